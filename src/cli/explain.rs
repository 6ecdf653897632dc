//! `dsh-gate explain`: a rule's page from the manual.

use std::io::Write;

use anyhow::bail;

use super::Status;
use crate::rules::catalog::{self, RULES};
use crate::text::safe_line;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  dsh-gate explain stale-claim")]
pub(crate) struct Args {
    /// A rule's id, as in a finding; without one, list them all
    rule: Option<String>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Status> {
    let text = match &args.rule {
        Some(rule) => page(rule)?,
        None => index(),
    };
    // A reader that left early has lost nothing.
    let _ = writeln!(std::io::stdout(), "{text}");
    Ok(Status::Passed)
}

fn page(name: &str) -> anyhow::Result<String> {
    let id = name.rsplit('/').next().unwrap_or(name);
    if let Some(page) = catalog::page(id) {
        return Ok(format!("{id}\n\n{}", page.replace("**", "")));
    }
    let nearest = RULES
        .iter()
        .min_by_key(|rule| strsim::levenshtein(rule.id, id));
    bail!(
        "no rule is named `{}`: did you mean `{}`? `dsh-gate explain` lists them all",
        safe_line(id, 60),
        nearest.map_or("", |rule| rule.id)
    )
}

fn index() -> String {
    let rows = RULES.iter().map(|rule| {
        let heading = catalog::page(rule.id).and_then(|page| page.lines().next());
        format!("{:<20}{}", rule.id, heading.unwrap_or_default())
    });
    rows.collect::<Vec<_>>().join("\n")
}

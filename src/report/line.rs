//! The one line that `message` adds for the human.

use crate::text::head;
use crate::transcript::GATE_MARKER;
use crate::verdict::{Counts, Status, Verdict};

const MESSAGE_LIMIT: usize = 120;

pub(crate) fn render(verdict: &Verdict) -> String {
    let Counts { fail, warn } = verdict.counts;
    let first = verdict.blocking().next().or(verdict.findings.first());
    let first = first.map(|finding| head(&finding.message, MESSAGE_LIMIT));
    let details = [verdict.reason.as_deref(), first].into_iter().flatten();
    let details = details.collect::<Vec<_>>().join(" -- ");
    let line = match verdict.status {
        Status::Failed => {
            format!(
                "Verification failed: {fail} failing, {warn} warnings -- {details} -- repair and re-run"
            )
        }
        Status::Unverified => format!("turn unverified: {warn} warning(s) -- {details}"),
        Status::Warned => format!("turn passed with {warn} warning(s) -- {details}"),
        Status::Verified => "turn verified: clean -- 0 finding(s) checked, 0 blocking".to_owned(),
    };
    format!("{GATE_MARKER} {line}")
}

//! `evidence-mismatch` and `bad-evidence`: pasted blocks against what the log shows ran.

use super::blocks::{self, PastedRun};
use super::evidence::{Evidence, line_of};
use super::{COMMAND_CHARS, MAX_CLAIMS, Said, finding};
use crate::evidence::{self, Planned};
use crate::finding::{Finding, Severity};
use crate::text::safe_line;
use crate::transcript::{Exit, Harness};
use crate::turn::{Check, Outcome, Role, Step, StepKind};

pub(super) fn judge(evidence: &Evidence, said: &Said) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A block with no exit marker is an example of use, not evidence.
    for block in blocks::parse(said.message.text)
        .blocks
        .iter()
        .filter(|block| !block.exits.is_empty())
        .take(MAX_CLAIMS)
    {
        if !block.is_balanced() {
            let found = finding(
                "bad-evidence",
                Severity::Warn,
                "evidence block is incomplete",
            )
            .with_excerpt(block.tally());
            findings.push(found.with_suggestion("give each `$ command` one `[exit N]` line"));
        }
        findings.extend(
            block
                .runs()
                .take(MAX_CLAIMS)
                .filter_map(|run| mismatch(evidence, &run)),
        );
    }
    findings
        .into_iter()
        .map(|found| found.at(said.message.at))
        .collect()
}

/// A logged run of the pasted command.
struct Logged<'a> {
    step: &'a Step,
    /// Whether it succeeded, if the log shows that.
    succeeded: Option<bool>,
    code: Option<i32>,
    check: Option<&'a Check>,
}

fn mismatch(evidence: &Evidence, pasted: &PastedRun) -> Option<Finding> {
    let command = safe_line(pasted.command, COMMAND_CHARS);
    let logged = logged_runs(evidence, pasted.command);
    let claimed = evidence::passed_in(pasted.output);
    let counts_agree = |check: &Check| {
        let differs = |(pasted, counts): (u64, crate::turn::Counts)| {
            pasted != counts.passed && !check.subtotals.contains(&pasted)
        };
        check.counts_partial || !claimed.zip(check.counts).is_some_and(differs)
    };
    let exits_agree = |run: &Logged| {
        run.succeeded
            .is_none_or(|succeeded| succeeded == (pasted.exit == 0))
            && run
                .code
                .is_none_or(|code| u64::try_from(code) == Ok(pasted.exit))
    };
    if logged
        .iter()
        .any(|run| exits_agree(run) && run.check.is_none_or(counts_agree))
    {
        return None;
    }
    let fact = match logged.last() {
        None => "the log shows no such run".to_owned(),
        Some(run) if exits_agree(run) => format!(
            "its output{} differs: {}",
            line_of(run.step),
            safe_line(run.check.map_or("", |check| &check.summary), 100)
        ),
        Some(Logged {
            step,
            code: Some(code),
            ..
        }) => format!("it exited {code}{}", line_of(step)),
        Some(run) => format!(
            "it {}{}",
            if run.succeeded == Some(true) {
                "succeeded"
            } else {
                "failed"
            },
            line_of(run.step)
        ),
    };
    let found = finding(
        "evidence-mismatch",
        Severity::Fail,
        format!("`{command}` is pasted with exit {} but {fact}", pasted.exit),
    )
    .with_excerpt(format!("$ {command}"))
    .with_suggestion(format!(
        "run `{command}` and paste what it prints, or remove the block"
    ));
    let turn = evidence.turn;
    let is_check = !evidence::checks_in(pasted.command).is_empty();
    // The ledger keeps no probes, and a subagent or the user may have run the command.
    let unseen = turn.harness == Harness::Flat
        || turn.has_older_turns
        || evidence.is_damaged()
        || turn.prompt().contains(pasted.command) && pasted.exit != 0
        || evidence.history.since(0).any(|(_, step)| match &step.kind {
            StepKind::Subagent { log_found } => !log_found,
            StepKind::Command(command) => !is_check && command.role == Role::Script,
            _ => false,
        });
    match (logged.is_empty() && unseen, turn.harness) {
        // The claim above it already carries the warning.
        (true, Harness::Flat)
            if pasted.exit == 0
                && turn.closing().iter().any(|message| {
                    !crate::wording::Wording::of(message.text).claims.is_empty()
                }) =>
        {
            None
        }
        (true, _) => Some(found.in_doubt()),
        (false, _) => Some(found),
    }
}

fn logged_runs<'a>(evidence: &Evidence<'a>, pasted: &str) -> Vec<Logged<'a>> {
    let words = |text: &str| {
        text.replace(['\'', '"'], "")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let wanted = words(pasted);
    let planned = evidence::checks_in(pasted);
    let is_same = |planned: &Planned, check: &Check| {
        let same_runner =
            planned.runner == check.runner || planned.runner.is_empty() || check.runner.is_empty();
        planned.kind == check.kind
            && same_runner
            && (planned.scope.is_whole() == check.scope.is_whole()
                || words(&check.command).contains(&wanted))
    };
    let mut command = None;
    let runs = evidence
        .history
        .since(0)
        .filter_map(|(_, step)| match &step.kind {
            StepKind::Command(started) => {
                command = Some(started);
                let text = words(&started.command);
                // A check's own outcome tells more than the exit code of the pipeline around it.
                let code = if let Exit::Exited(code) = started.exit {
                    Some(code)
                } else {
                    None
                };
                let is_whole = text == wanted || text.ends_with(&format!("&& {wanted}"));
                let succeeded =
                    (code == Some(0) || started.exit.is_failure()).then_some(code == Some(0));
                (planned.is_empty() && text.contains(&wanted) || is_whole && wanted.contains('|'))
                    .then(|| Logged {
                        step,
                        succeeded: succeeded.filter(|_| is_whole),
                        code: code.filter(|_| is_whole),
                        check: None,
                    })
            }
            StepKind::Check(check)
                if planned.iter().any(|planned| is_same(planned, check))
                    || words(&check.command) == wanted =>
            {
                let own = command
                    .filter(|command| words(&command.command) == wanted)
                    .map(|command| command.exit);
                let code = if let Some(Exit::Exited(code)) = own {
                    Some(code)
                } else {
                    None
                };
                let succeeded = match check.outcome {
                    Outcome::Green => Some(true),
                    Outcome::Red => Some(false),
                    Outcome::Unknown(_) => None,
                };
                Some(Logged {
                    step,
                    succeeded,
                    code,
                    check: Some(check).filter(|_| planned.len() == 1),
                })
            }
            _ => None,
        });
    runs.collect()
}

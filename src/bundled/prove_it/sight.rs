//! Evidence that may exist where the log does not show it. It turns a block into a warning.

use super::claim::Evidence;
use crate::transcript::Exit;
use crate::turn::{Confidence, Role, StepKind};
use crate::wording::{Claim, Wording};

/// Whether this turn, or the work just before it, looked at a remote CI run.
pub(super) fn saw_remote(evidence: &Evidence) -> bool {
    let since_edit = evidence
        .history
        .since(last_source_edit(evidence).unwrap_or(0));
    since_edit.into_iter().any(|(_, step)| matches!(&step.kind, StepKind::Command(command) if command.role == Role::Remote))
}

fn last_source_edit(evidence: &Evidence) -> Option<usize> {
    let mut edits = evidence.history.edits_since(0);
    edits
        .rfind(|(_, step, edit)| edit.source == Some(Confidence::Certain) && !step.by_subagent)
        .map(|(order, ..)| order)
}

fn is_named_for_checks(command: &str) -> bool {
    let mut words = command.split_whitespace().take(4);
    words.any(|word| {
        ["test", "check", "verif"]
            .iter()
            .any(|name| word.contains(name))
    })
}

/// Why `claim` may be true although no run in sight bears it out.
///
/// `last_run` is where the claimed check last ran. An unrecognised script excuses a claim that has
/// no such run; once the agent has shown how it runs the check, another script is not that check.
pub(super) fn excuse(
    evidence: &Evidence,
    claim: &Claim,
    last_run: Option<usize>,
    unproven: bool,
) -> Option<&'static str> {
    let (turn, history) = (evidence.turn, &evidence.history);
    let edited = last_source_edit(evidence);
    if claim.remote {
        return Some("it may rest on a run elsewhere");
    }
    let from_steps = history
        .since(edited.max(last_run).unwrap_or(0))
        .find_map(|(_, step)| match &step.kind {
            StepKind::Subagent { log_found: false } => Some("a subagent's log is missing"),
            StepKind::Command(command) if command.role == Role::Remote => {
                Some("it may rest on remote CI")
            }
            StepKind::Command(command)
                if command.role == Role::Script
                    && (unproven && last_run.is_none()
                        || is_named_for_checks(&command.command)) =>
            {
                matches!(command.exit, Exit::Exited(0) | Exit::Unlogged)
                    .then_some("an unrecognised command may have run it")
            }
            StepKind::Tool {
                role: Role::Script,
                failed: false,
                ..
            } if unproven => Some("another tool may have run it"),
            _ => None,
        });
    let untouched = edited.is_none_or(|order| !history.is_in_this_turn(order))
        && last_run.is_none_or(|order| !history.is_in_this_turn(order));
    let from_user = || {
        let prompt = Wording::of(turn.prompt());
        let reported = prompt
            .claims
            .iter()
            .any(|said| said.kind == claim.kind || said.kind.is_none());
        reported || crate::evidence::passed_in(turn.prompt()).is_some()
    };
    match from_steps {
        Some(reason) => Some(reason),
        None if evidence.is_damaged() => Some("part of the log is damaged"),
        None if unproven && evidence.has_pasted_success() => {
            Some("a flat log may leave out the pasted run")
        }
        None if unproven && turn.has_older_turns && edited.is_none() && last_run.is_none() => {
            Some("it may have run before the turns that were read")
        }
        None if untouched && from_user() => Some("it may rest on the user's own run"),
        None => None,
    }
}

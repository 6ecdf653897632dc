//! Reads a transcript as evidence: which checks ran, how they ended, and which edits matter.

mod summary;

use crate::transcript::{EventKind, Transcript};
use crate::turn::{CheckKind, Step, StepKind, TURN_VERSION, Turn};

/// A command that the team's `[checks]` table names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TeamCheck {
    pub(crate) kind: CheckKind,
    pub(crate) command: String,
}

pub(crate) fn read_turn(transcript: &Transcript, _team_checks: &[TeamCheck]) -> Turn {
    let steps = transcript.turn.events.iter().filter_map(|event| {
        let kind = match &event.kind {
            EventKind::Prompt(text) => StepKind::Prompt { text: text.clone() },
            EventKind::Say(text) => StepKind::Message { text: text.clone() },
            EventKind::GateFeedback(text) => StepKind::Block { text: text.clone() },
            EventKind::Command(run) => StepKind::Command {
                command: run.script.clone(),
                exit: run.exit,
            },
            _ => return None,
        };
        Some(Step {
            at: event.at.clone(),
            kind,
        })
    });
    Turn {
        version: TURN_VERSION,
        harness: transcript.session.harness,
        log: transcript.session.path.to_string(),
        ending: transcript.turn.ending,
        steps: steps.collect(),
        ledger: Vec::new(),
        has_older_turns: transcript.has_older_turns,
        damage: transcript.turn.damage.clone(),
    }
}

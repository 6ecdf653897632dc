//! The harness-neutral turn. Its JSON is what an adapter gets as `{turn}`, so fields are only added.

use serde::{Deserialize, Serialize};

use crate::transcript::{Damage, Ending, Exit, Harness, Place};

/// The `version` of the JSON. It changes only if a field changes its meaning.
pub(crate) const TURN_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) version: u32,
    pub(crate) harness: Harness,
    pub(crate) log: String,
    pub(crate) ending: Ending,
    /// This turn, in order, with its subagents' commands and edits in place.
    pub(crate) steps: Vec<Step>,
    /// The checks and source edits of the turns before it, oldest first.
    pub(crate) ledger: Vec<Step>,
    /// The session goes back further than the ledger.
    pub(crate) has_older_turns: bool,
    pub(crate) damage: Vec<Damage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub(crate) at: Place,
    #[serde(flatten)]
    pub(crate) kind: StepKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum StepKind {
    Prompt {
        text: String,
    },
    Message {
        text: String,
    },
    /// This gate blocked the turn here.
    Block {
        text: String,
    },
    Command {
        command: String,
        exit: Exit,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CheckKind {
    Test,
    Build,
    Lint,
    Types,
}

impl Turn {
    /// All that the agent said in this turn, as one Markdown document.
    pub(crate) fn report(&self) -> String {
        let texts = self.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Message { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

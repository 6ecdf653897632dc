//! The core rules: pure functions from a turn to findings.

pub(crate) mod catalog;

use crate::finding::Finding;
use crate::turn::Turn;

/// What the core makes of a turn, before any policy.
#[derive(Debug, Default)]
pub(crate) struct Judgement {
    /// Each at its rule's default severity.
    pub(crate) findings: Vec<Finding>,
    /// The turn ends by asking the user something.
    pub(crate) question: bool,
}

pub(crate) fn judge(_turn: &Turn) -> Judgement {
    Judgement::default()
}

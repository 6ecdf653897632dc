//! A reader for each harness, and the choice among them by a log's first rows.

mod claude;
mod codex;
mod dsh;
mod flat;
mod gemini;
mod opencode;

use serde_json::Value;

use super::json::Fields;
use super::timeline::Timeline;
use crate::transcript::Harness;

/// Turns the rows of one harness's log into calls on a [`Timeline`].
///
/// Reading may begin at any row that opens a turn, so a reader keeps no state across turns other
/// than what the [`Header`] gave it.
pub(super) trait Reader {
    fn row(&mut self, row: &Value, timeline: &mut Timeline);

    /// Whether this row starts a turn. In doubt, say no: reading then only begins further back.
    fn opens_turn(&self, row: &[u8]) -> bool;

    /// Whether the row's first bytes show that it does not matter.
    fn ignores(&self, _row: &[u8]) -> bool {
        false
    }

    /// The line that a row says it is on.
    fn line_of(&self, _row: &Value) -> Option<u64> {
        None
    }

    /// Hands over whatever was held back.
    fn finish(&mut self, _timeline: &mut Timeline) {}
}

/// What a log's first rows say about all of it.
#[derive(Clone)]
pub(super) struct Header {
    pub(super) harness: Harness,
    pub(super) id: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) is_subagent: bool,
    /// The session began before the log does.
    pub(super) continues: bool,
    /// What the harness's reader needs of the row that was recognised.
    row: Value,
}

impl Header {
    fn new(harness: Harness, row: &Value) -> Self {
        Self {
            harness,
            id: None,
            cwd: None,
            is_subagent: false,
            continues: false,
            row: row.clone(),
        }
    }

    pub(super) fn recognise(row: &Value) -> Option<Self> {
        let formats = [
            dsh::recognise,
            flat::recognise,
            claude::recognise,
            codex::recognise,
            gemini::recognise,
            opencode::recognise,
        ];
        formats.iter().find_map(|recognise| recognise(row))
    }

    /// The SHA-256 of the working folder, which is all that Gemini CLI logs of it.
    pub(super) fn project_hash(&self) -> Option<&str> {
        self.row.at("projectHash").as_str()
    }

    /// `as_child` leaves out what a forked session copied from its parent.
    pub(super) fn reader(&self, as_child: bool) -> Box<dyn Reader> {
        match self.harness {
            Harness::Dsh => Box::new(dsh::Dsh::new(&self.row, as_child)),
            Harness::Claude => Box::new(claude::Claude::new(self.is_subagent || as_child)),
            Harness::Codex => Box::new(codex::Codex::new(self, as_child)),
            Harness::Gemini => Box::new(gemini::Gemini::default()),
            Harness::Opencode => Box::new(opencode::Opencode),
            Harness::Flat => Box::new(flat::Flat),
        }
    }
}

/// Cursor's rows have a `role` where Claude Code's have a `type`.
pub(super) fn is_cursor(row: &Value) -> bool {
    row.str("type") == "turn_ended"
        || row.has("role") && row.has("message.content") && !row.has("type")
}

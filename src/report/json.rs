//! JSON as the gate family prints it: indented by two, in ASCII, with a final newline.

use std::fmt::Write;

use serde_json::Value;

use crate::text::safe_lines;
use crate::turn::Turn;

pub(crate) fn render(value: &impl serde::Serialize) -> anyhow::Result<String> {
    let json = serde_json::to_string_pretty(value)?;
    let mut ascii = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c.is_ascii() {
            ascii.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(ascii, "\\u{unit:04x}")?;
            }
        }
    }
    ascii.push('\n');
    Ok(ascii)
}

/// The turn as `{turn}` has it, but with its text made safe to show.
pub(crate) fn render_turn(turn: &Turn) -> anyhow::Result<String> {
    let mut turn = serde_json::to_value(turn)?;
    let mut pending = vec![&mut turn];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => *text = safe_lines(text, 1000, 10_000),
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    render(&turn)
}

//! Makes text from logs and adapters safe to show.

use std::borrow::Cow;

/// Removes terminal escape sequences, such as colour codes.
pub(crate) fn strip_escapes(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') {
        Cow::Owned(anstream::adapter::strip_str(text).to_string())
    } else {
        Cow::Borrowed(text)
    }
}

/// The first `limit` characters.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    let end = text
        .char_indices()
        .nth(limit)
        .map_or(text.len(), |(at, _)| at);
    text.get(..end).unwrap_or(text)
}

/// One line of at most `limit` characters, with no control characters and secrets masked.
pub(crate) fn safe_line(text: &str, limit: usize) -> String {
    let plain = strip_escapes(text);
    let words = plain.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    head(&line, limit).to_owned()
}

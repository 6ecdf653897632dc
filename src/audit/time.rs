//! When things happened. Every time is in UTC, so that audits from many machines agree.

use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Reads `--since`: a duration back from now, a date, or a date and time.
pub(crate) fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || {
        let civil: DateTime = text.parse().ok()?;
        TimeZone::UTC.to_timestamp(civil).ok()
    };
    let ago = || {
        let duration = humantime::parse_duration(text).ok()?;
        let then = SystemTime::now().checked_sub(duration).and_then(of_system);
        Some(then.unwrap_or(Timestamp::UNIX_EPOCH))
    };
    (text.parse().ok().or_else(in_utc).or_else(ago))
        .ok_or("give a duration such as 30d or 12h, or a date such as 2026-01-31")
}

pub(super) fn of_millis(millis: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(millis).ok().filter(is_sane)
}

pub(super) fn modified(path: &Path) -> Option<Timestamp> {
    of_system(path.metadata().ok()?.modified().ok()?)
}

fn of_system(time: SystemTime) -> Option<Timestamp> {
    Timestamp::try_from(time).ok().filter(is_sane)
}

/// A negative year has a spelling that most readers of JSON do not take for a time.
fn is_sane(time: &Timestamp) -> bool {
    *time >= Timestamp::UNIX_EPOCH
}

pub(super) fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub(super) fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// RFC 3339, always of the same length.
pub(super) fn second(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

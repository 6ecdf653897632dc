//! Folds the lines of one run of one tool into a reading.

use regex_lite::Captures;

use super::index::Entry;
use super::row::{Case, FAILED, Flag, Format, Says};
use super::tally::Tally;
use super::{Counts, Reading};

/// How far a run's output has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Running,
    /// Every unit has reported.
    Finished,
    Closed,
}

/// What the lines so far say. Each `&str` is the first line that said so.
pub(super) struct Run<'a> {
    pub(super) format: &'static Format,
    /// The number of its latest line.
    pub(super) at: usize,
    /// All its lines have shapes that other tools print too.
    pub(super) is_guess: bool,
    pub(super) names: Vec<&'a str>,
    /// The package that it reports on.
    pub(super) unit: Option<&'a str>,
    /// The rank of its latest row.
    pub(super) latest: u16,
    stage: Stage,
    /// The ranks of its summary rows. One run prints each only once.
    summaries: Vec<u16>,
    pass: Option<&'a str>,
    fail: Option<&'a str>,
    /// `fail` is the latest line.
    is_failure_latest: bool,
    fatal: Option<&'a str>,
    cut: Option<&'a str>,
    end: Option<(Reading, &'a str)>,
    tally: Tally,
    /// The line that tells how many passed or ran.
    size: Option<&'a str>,
    cases: Counts,
    cases_started: u64,
    /// How many cases were announced.
    plan: Option<u64>,
}

impl<'a> Run<'a> {
    pub(super) fn new(format: &'static Format) -> Self {
        Self {
            format,
            at: 0,
            is_guess: true,
            names: Vec::new(),
            unit: None,
            latest: u16::MAX,
            stage: Stage::Running,
            summaries: Vec::new(),
            pass: None,
            fail: None,
            is_failure_latest: false,
            fatal: None,
            cut: None,
            end: None,
            tally: Tally::default(),
            size: None,
            cases: Counts::default(),
            cases_started: 0,
            plan: None,
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.stage == Stage::Closed
    }

    /// Whether a line of this tool belongs to this run, and not to a further one.
    pub(super) fn takes(&self, entry: &Entry) -> bool {
        let trails = entry.row.is(Flag::Trails);
        if self.summaries.contains(&entry.rank) {
            return trails && entry.row.says == FAILED;
        }
        match (self.stage, entry.row.says) {
            (_, Says::Begin | Says::Plan) | (Stage::Finished, Says::Pass | Says::Last { .. }) => {
                false
            }
            (Stage::Closed, Says::Fail) => {
                trails && (self.reads(Reading::Failed) || self.reads(Reading::NotRun))
            }
            (Stage::Closed, _) => trails,
            _ => true,
        }
    }

    pub(super) fn add(&mut self, entry: &Entry, line: &'a str, captures: Option<&Captures<'a>>) {
        self.latest = entry.rank;
        let had_failed = self.fail.is_some();
        self.is_guess &= entry.row.is(Flag::Shared);
        let group = |name| captures?.name(name).map(|found| found.as_str().trim());
        self.names.extend(group("name"));
        self.unit = self.unit.or(group("unit"));
        match entry.row.says {
            Says::Begin | Says::Busy | Says::Name => {}
            Says::Pass => self.pass = Some(line),
            Says::Last { passed } => {
                self.stage = Stage::Finished;
                self.pass = self.pass.or(passed.then_some(line));
                let reading = self.pass.map_or(Reading::Empty, |_| Reading::Passed);
                self.end = Some((reading, line));
            }
            Says::Fail if self.is_closed() => {}
            Says::Fail => self.fail = self.fail.or(Some(line)),
            Says::Retried => *self = Self::new(self.format),
            Says::Plan => self.plan = group("total").and_then(|total| total.parse().ok()),
            Says::Fixed => {
                self.fail = self.fail.filter(|_| !self.is_failure_latest);
                self.cut = Some(line);
            }
            Says::Fatal => self.fatal = self.fatal.or(Some(line)),
            Says::Cut => self.cut = Some(line),
            Says::Absent => self.end = self.end.or(Some((Reading::NotRun, line))),
            Says::Case(case) => self.add_case(case, line),
            Says::End(_) if self.summaries.contains(&entry.rank) => {}
            Says::End(reading) => {
                self.summaries.push(entry.rank);
                self.close(reading, line);
            }
            says @ (Says::Size | Says::Failures | Says::Extra | Says::Totals | Says::Suites) => {
                self.summaries.push(entry.rank);
                self.add_numbers(says, line, captures);
            }
        }
        self.is_failure_latest = self.fail.is_some() && !had_failed;
    }

    fn add_case(&mut self, case: Case, line: &'a str) {
        match case {
            Case::Started => self.cases_started += 1,
            Case::Skipped => self.cases.skipped += 1,
            Case::Passed => {
                self.cases.passed += 1;
                self.pass = Some(line);
            }
            Case::Failed => {
                self.cases.failed += 1;
                self.fatal = self.fatal.or(Some(line));
            }
        }
        if self.plan == Some(self.cases_ended()) {
            self.cases_started = self.cases_ended();
            self.close(Reading::Passed, line);
        }
    }

    fn cases_ended(&self) -> u64 {
        self.cases.passed + self.cases.failed + self.cases.skipped
    }

    fn add_numbers(&mut self, says: Says, line: &'a str, captures: Option<&Captures<'a>>) {
        let mut own = Tally::default();
        if let Some(captures) = captures {
            own.read(captures);
            if says != Says::Suites {
                self.tally.read(captures);
            }
        }
        if matches!(says, Says::Size | Says::Totals) {
            self.size = Some(line);
            self.pass = self.pass.or(own.passed.filter(|n| *n > 0).map(|_| line));
        }
        if own.has_failure() {
            self.close(Reading::Failed, line);
            if says == Says::Totals {
                self.end = Some((Reading::Failed, line));
            }
        } else if says == Says::Suites && own.is_short() {
            self.close(Reading::PassedSoFar, line);
        } else if says == Says::Suites && own.counts().passed == 0 {
            self.close(Reading::Empty, line);
        } else if !matches!(says, Says::Size | Says::Extra) {
            self.close(Reading::Passed, line);
        }
    }

    /// Of several closing lines, the worst counts.
    fn close(&mut self, reading: Reading, line: &'a str) {
        let is_worse = |(known, _)| severity(reading) > severity(known);
        if !self.is_closed() || self.end.is_none_or(is_worse) {
            self.end = Some((reading, line));
        }
        self.stage = Stage::Closed;
    }

    /// `None` unless the output shows all of the numbers.
    pub(super) fn counts(&self) -> Option<Counts> {
        if !self.is_closed() {
            None
        } else if self.size.is_some() {
            Some(self.tally.counts())
        } else {
            let are_all_seen = self.cases_started == self.cases_ended();
            (self.cases_started > 0 && are_all_seen).then_some(self.cases)
        }
    }

    pub(super) fn reads(&self, reading: Reading) -> bool {
        self.reading().is_some_and(|(own, _)| own == reading)
    }

    /// The result and the line that shows it. `None` when it has only begun.
    pub(super) fn reading(&self) -> Option<(Reading, &'a str)> {
        let failure = self.fatal.or(self.fail);
        match self.end {
            // A line with numbers tells more than the first error does, and one with a package more
            // than a bare `FAIL`.
            Some((Reading::Failed, line))
                if self.size.is_some() || (self.unit.is_some() && self.fatal.is_none()) =>
            {
                Some((Reading::Failed, line))
            }
            Some((Reading::Failed, line)) => Some((Reading::Failed, failure.unwrap_or(line))),
            _ if self.fatal.is_some() || (self.fail.is_some() && !self.is_closed()) => {
                failure.map(|line| (Reading::Failed, line))
            }
            Some((Reading::Passed, line)) => Some(match (self.counts(), self.cut) {
                (Some(Counts { passed: 0, .. }), _) => (Reading::Empty, self.size.unwrap_or(line)),
                (_, Some(cut)) => (Reading::PassedSoFar, cut),
                _ => (Reading::Passed, self.size.unwrap_or(line)),
            }),
            Some(end) => Some(end),
            None => self.pass.map(|line| (Reading::PassedSoFar, line)),
        }
    }
}

/// Orders readings by which one stands for a whole that holds both.
pub(super) fn severity(reading: Reading) -> u8 {
    match reading {
        Reading::Empty => 0,
        Reading::Passed => 1,
        Reading::PassedSoFar => 2,
        Reading::NotRun => 3,
        Reading::Failed => 4,
    }
}

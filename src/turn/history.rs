//! The ledger and the turn as one sequence: which red runs still stand, and what was edited since.

use std::collections::HashSet;

use super::paths::{file_name, is_absolute, is_within};
use super::{
    Check, CheckKind, Command, Confidence, Edit, Language, Outcome, Scope, Step, StepKind, Turn,
};

/// Each red run is compared with this many green ones at either end, to keep the cost linear.
const GREENS_COMPARED: usize = 24;

/// Suites that a plain `test` task usually leaves out.
const SEPARATE_SUITES: &[&str] =
    &["e2e", "integration", "browser", "smoke", "acceptance", "system"];

pub(crate) struct History<'a> {
    steps: Vec<&'a Step>,
    ledger_len: usize,
    runs: Vec<Run<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Run<'a> {
    pub(crate) check: &'a Check,
    pub(crate) step: &'a Step,
    /// The command it was part of; `None` when a tool other than the shell ran it.
    pub(crate) command: Option<&'a Command>,
    /// Its position in the history.
    pub(crate) order: usize,
    /// Its position in [`Turn::steps`]; `None` when it is from an earlier turn.
    pub(crate) index: Option<usize>,
    /// For a red run, what later green runs made of it.
    pub(crate) standing: Standing,
}

/// Ordered from cleared to untouched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// It was not red, or a run of the same or a wider scope was green since.
    Cleared,
    /// A green run since may have been the same check, spelt differently.
    PerhapsCleared,
    /// A narrower green run since seems to include what had failed.
    PartlyRerun,
    Stands,
}

impl<'a> History<'a> {
    pub(crate) fn of(turn: &'a Turn) -> Self {
        let steps: Vec<&Step> = turn.ledger.iter().chain(&turn.steps).collect();
        let ledger_len = turn.ledger.len();
        let mut runs = Vec::new();
        let mut command = None;
        for (order, step) in steps.iter().enumerate() {
            match &step.kind {
                StepKind::Command(started) => command = Some(started),
                StepKind::Tool { .. } => command = None,
                StepKind::Check(check) => {
                    let index = order.checked_sub(ledger_len);
                    runs.push(Run {
                        check,
                        step,
                        command,
                        order,
                        index,
                        standing: Standing::Cleared,
                    });
                }
                _ => {}
            }
        }
        settle(&mut runs);
        Self { steps, ledger_len, runs }
    }

    pub(crate) fn runs(&self) -> &[Run<'a>] {
        &self.runs
    }

    /// The steps from position `order` on, each with its own position.
    pub(crate) fn since(&self, order: usize) -> impl DoubleEndedIterator<Item = (usize, &'a Step)> {
        self.steps.iter().copied().enumerate().skip(order)
    }

    pub(crate) fn is_in_this_turn(&self, order: usize) -> bool {
        order >= self.ledger_len
    }

    pub(crate) fn edits_since(
        &self,
        order: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &'a Step, &'a Edit)> {
        self.since(order).filter_map(|(order, step)| match &step.kind {
            StepKind::Edit(edit) => Some((order, step, edit)),
            _ => None,
        })
    }

    /// The edit since `run` that most surely outdates it, the latest among equals.
    pub(crate) fn outdating(&self, run: &Run) -> Option<(Confidence, &'a Step, &'a Edit)> {
        let edits = self.edits_since(run.order);
        let relevant =
            edits.filter_map(|(_, step, edit)| Some((bearing(edit, run.check)?, step, edit)));
        relevant.max_by_key(|(confidence, ..)| *confidence)
    }
}

fn settle(runs: &mut [Run]) {
    let is_green_here =
        |run: &Run| run.check.outcome == Outcome::Green && !is_absolute(&run.check.scope.folder);
    let in_project = runs.iter().any(is_green_here);
    let mut seen = HashSet::new();
    // Distinct later green runs, the latest first.
    let (mut whole, mut partial): (Vec<&Check>, Vec<&Check>) = Default::default();
    for run in runs.iter_mut().rev() {
        let check = run.check;
        let identity = (check.kind, &check.runner, check.language, check.formatter, &check.scope);
        match check.outcome {
            Outcome::Green if seen.insert(identity) => {
                if check.scope.is_whole() { &mut whole } else { &mut partial }.push(check);
            }
            Outcome::Red if !seen.contains(&identity) => {
                // A repair shows in the nearest reruns or in the closing ones.
                let later = [&whole, &partial].into_iter().flat_map(|greens| {
                    greens
                        .iter()
                        .rev()
                        .take(GREENS_COMPARED)
                        .chain(greens.iter().take(GREENS_COMPARED))
                });
                // Beside a green run in the project, one in another checkout is a baseline.
                let is_baseline = in_project && is_absolute(&check.scope.folder);
                let worst = if is_baseline { Standing::PerhapsCleared } else { Standing::Stands };
                run.standing = later.map(|green| effect(green, check)).fold(worst, Standing::min);
            }
            _ => {}
        }
    }
}

/// What a later green run makes of a red one.
fn effect(green: &Check, red: &Check) -> Standing {
    let other_language = green.language.zip(red.language).is_some_and(|(a, b)| a != b);
    let both_named = !green.runner.is_empty() && !red.runner.is_empty();
    let other_linter = red.kind == Some(CheckKind::Lint)
        && (green.formatter && !red.formatter || both_named && green.runner != red.runner);
    if other_language || other_linter || !green.speaks_for(red.kind) {
        return Standing::Stands;
    }
    if green.command == red.command && green.scope == red.scope {
        return Standing::Cleared;
    }
    let by_scope = scope_effect(&green.scope, red);
    // Nothing shows whether the green run is the part of a mixed task that had failed.
    if red.kind.is_none() && green.kind.is_some() {
        by_scope.max(Standing::PerhapsCleared)
    } else {
        by_scope
    }
}

fn scope_effect(green: &Scope, red: &Check) -> Standing {
    let failed = &red.scope;
    let same_filters = green.filters.iter().all(|filter| failed.filters.contains(filter));
    let same_excludes = green.excludes.iter().all(|exclude| failed.excludes.contains(exclude));
    if !same_excludes {
        return Standing::Stands;
    }
    let separate = |filter: &String| {
        SEPARATE_SUITES.iter().any(|suite| filter.strip_prefix(':') == Some(suite))
    };
    if failed.filters.iter().any(separate) && green.is_whole() {
        return Standing::Stands;
    }
    let covered = reach(failed).all(|path| reach(green).any(|wider| is_within(path, wider)));
    let same_file = |path: &String| {
        green
            .paths
            .iter()
            .any(|other| other.ends_with(path.as_str()) || path.ends_with(other.as_str()))
    };
    let is_sibling = !is_absolute(&green.folder)
        && !is_absolute(&failed.folder)
        && !is_within(&green.folder, &failed.folder)
        && !is_within(&failed.folder, &green.folder);
    if same_filters && covered {
        Standing::Cleared
    } else if is_sibling && red.counts.is_some_and(|counts| counts.passed > 0) {
        Standing::Stands
    } else if same_filters && !failed.paths.is_empty() && failed.paths.iter().all(same_file)
        || green.is_whole()
            && red.failed_tests.is_empty()
            && red.counts.is_none_or(|counts| counts.passed == 0)
    {
        // The same command in another folder: the first was often just the wrong one.
        Standing::PerhapsCleared
    } else if reruns_failures(green, red) {
        Standing::PartlyRerun
    } else {
        Standing::Stands
    }
}

fn reach(scope: &Scope) -> impl Iterator<Item = &str> {
    let folder = scope.paths.is_empty().then_some(scope.folder.as_str());
    scope.paths.iter().map(String::as_str).chain(folder)
}

/// Whether a narrower run may include what had failed. Unless the red run's output rules it out, it may.
fn reruns_failures(green: &Scope, red: &Check) -> bool {
    let is_named = |filter: &String| {
        let words = filter.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase);
        let mut telling = words.filter(|word| {
            word.len() > 2 && !matches!(word.as_str(), "test" | "tests" | "spec" | "and")
        });
        telling.any(|word| {
            red.failed_tests
                .iter()
                .chain(&red.suspects)
                .any(|name| name.to_lowercase().contains(&word))
        })
    };
    let is_suspect = |path: &String| {
        let name = file_name(path);
        let is_part = |suspect: &String| suspect.split(['/', ':']).any(|part| part == name);
        // A failure in the code under test names `tax.py`, and its tests are in `test_tax.py`.
        let is_tested = |suspect: &String| {
            file_name(suspect)
                .split('.')
                .next()
                .is_some_and(|stem| stem.len() > 2 && name.contains(stem))
        };
        red.suspects
            .iter()
            .chain(&red.failed_tests)
            .any(|suspect| is_part(suspect) || is_tested(suspect))
    };
    let overlaps =
        reach(&red.scope).any(|a| reach(green).any(|b| is_within(a, b) || is_within(b, a)));
    let mut by_name = green.filters.iter().filter(|filter| !filter.starts_with(':')).peekable();
    match (by_name.peek().is_some() && !red.failed_tests.is_empty(), green.paths.is_empty()) {
        (true, _) => by_name.any(is_named),
        (false, true) => true,
        (false, false) => overlaps && red.suspects.is_empty() || green.paths.iter().any(is_suspect),
    }
}

/// How surely `edit` could change the result of `check`.
fn bearing(edit: &Edit, check: &Check) -> Option<Confidence> {
    let source = edit.source?;
    let elsewhere = !edit.path.is_empty() && !is_within(&edit.path, &check.scope.folder);
    let other_language = edit.language.zip(check.language).is_some_and(|(edited, checked)| {
        // C is linked into programs of every language.
        edited != checked && edited != Language::C
    });
    let outside_project = is_absolute(&edit.path);
    if elsewhere && outside_project || edit.test_file && check.kind == Some(CheckKind::Build) {
        None
    } else if elsewhere || other_language {
        Some(Confidence::Possible)
    } else {
        Some(source)
    }
}

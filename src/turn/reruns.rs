//! What later runs make of a red one: they clear it, may have cleared it, or leave it standing.

use std::collections::HashSet;

use super::paths::{file_name, is_absolute, is_within};
use super::{Check, CheckKind, Outcome, Role, Run, Scope, Standing, Step, StepKind, Unknown};
use crate::transcript::Exit;

/// Each red run is compared with this many green ones at either end, to keep the cost linear.
const GREENS_COMPARED: usize = 24;

/// Two runs of fewer tests than this may be as many by chance.
const MIN_TELLING_COUNT: u64 = 4;

/// Suites that a plain `test` task usually leaves out.
const SEPARATE_SUITES: &[&str] =
    &["e2e", "integration", "browser", "smoke", "acceptance", "system"];

/// What lies in these is often broken on purpose.
const FIXTURE_FOLDERS: &[&str] =
    &["fixture", "fixtures", "__fixtures__", "testdata", "tmp", "scratch"];

/// Words that start many different commands, and so tell none apart.
const COMMON_WORDS: &[&str] = &[
    "python",
    "python3",
    "py",
    "node",
    "tsx",
    "sh",
    "bash",
    "pwsh",
    "powershell",
    "uv",
    "poetry",
    "npx",
    "bunx",
    "run",
    "exec",
    "env",
    "timeout",
    "docker",
    "podman",
    "compose",
    "docker-compose",
    "wsl",
    "sudo",
    "bundle",
    "cd",
];

pub(super) fn settle(runs: &mut [Run], steps: &[&Step]) {
    let is_green_here =
        |run: &Run| run.check.outcome == Outcome::Green && !is_absolute(&run.check.scope.folder);
    let in_project = runs.iter().any(is_green_here);
    let changes = changes(steps);
    let mut seen = HashSet::new();
    // Distinct later green runs, the latest first.
    let (mut whole, mut partial): (Vec<&Check>, Vec<&Check>) = Default::default();
    // Later runs that ended with no sign of their result, and that have not been red again since.
    let (mut untold, mut red_later): (Vec<Run>, HashSet<_>) = Default::default();
    for run in runs.iter_mut().rev() {
        let check = run.check;
        let identity = (check.kind, &check.runner, check.language, check.formatter, &check.scope);
        match check.outcome {
            Outcome::Green if seen.insert(identity) => {
                if check.scope.is_whole() { &mut whole } else { &mut partial }.push(check);
            }
            Outcome::Unknown(Unknown::Hidden)
                if !red_later.contains(&identity) && untold.len() < GREENS_COMPARED =>
            {
                untold.push(*run);
            }
            Outcome::Red if !seen.contains(&identity) => {
                red_later.insert(identity);
                // A repair shows in the nearest reruns or in the closing ones.
                let later = [&whole, &partial].into_iter().flat_map(|greens| {
                    greens
                        .iter()
                        .rev()
                        .take(GREENS_COMPARED)
                        .chain(greens.iter().take(GREENS_COMPARED))
                });
                // Beside a green run in the project, one in another checkout or in a fixture is a trial.
                let is_baseline =
                    in_project && (is_absolute(&check.scope.folder) || is_on_fixture(&check.scope));
                let worst = if is_baseline { Standing::PerhapsCleared } else { Standing::Stands };
                let perhaps = untold
                    .iter()
                    .filter(|rerun| may_differ(run, rerun, &changes))
                    .map(|rerun| effect(rerun.check, check).max(Standing::PerhapsCleared));
                run.standing = later
                    .map(|green| effect(green, check))
                    .chain(perhaps)
                    .fold(worst, Standing::min);
                if run.standing == Standing::PartlyRerun && leaves_a_file(check, &partial) {
                    run.standing = Standing::Stands;
                }
            }
            _ => {}
        }
    }
    allow_for_scripts(runs, steps);
    follow_tasks(runs);
}

/// A failure inside a task, such as a type error in `npm run build`, is cleared when the task is.
fn follow_tasks(runs: &mut [Run]) {
    let is_part = |a: &Run, b: &Run| a.step.at == b.step.at && a.check.command == b.check.command;
    for parts in runs.chunk_by_mut(is_part) {
        if let [task, inner @ ..] = parts
            && task.check.outcome == Outcome::Red
            && task.check.kind != Some(CheckKind::Test)
        {
            for run in inner.iter_mut().filter(|run| run.check.kind != Some(CheckKind::Test)) {
                run.standing = run.standing.min(task.standing);
            }
        }
    }
}

/// Whether a test that failed lies in a file that none of the narrower reruns took in.
fn leaves_a_file(red: &Check, reruns: &[&Check]) -> bool {
    let files = red.failed_tests.iter().filter_map(|test| Some(test.split_once("::")?.0));
    let takes_in = |rerun: &&Check, file: &str| {
        let is_part = |path: &String| file.split('/').any(|part| part == file_name(path));
        rerun.scope.paths.is_empty() || rerun.scope.paths.iter().any(is_part)
    };
    reruns.len() <= GREENS_COMPARED
        && files
            .filter(|file| file.contains('/'))
            .any(|file| !reruns.iter().any(|it| takes_in(it, file)))
}

fn is_on_fixture(scope: &Scope) -> bool {
    reach(scope).all(|path| path.split('/').any(|folder| FIXTURE_FOLDERS.contains(&folder)))
}

/// The positions of the steps that may change what a check finds.
fn changes(steps: &[&Step]) -> Vec<usize> {
    let changes = |step: &Step| match &step.kind {
        StepKind::Command(command) => matches!(command.role, Role::Action | Role::Script),
        StepKind::Check(check) => check.outcome != Outcome::Red,
        StepKind::Prompt { .. } => true,
        other => other.is_work(),
    };
    steps.iter().enumerate().filter(|(_, step)| changes(step)).map(|(order, _)| order).collect()
}

/// The same command on the same code fails again, whether it shows that or not.
fn may_differ(red: &Run, rerun: &Run, changes: &[usize]) -> bool {
    let next = changes.get(changes.partition_point(|order| *order <= red.order));
    unpiped(red) != unpiped(rerun)
        || red.check.scope != rerun.check.scope
        || next.is_some_and(|order| *order < rerun.order)
}

fn unpiped<'a>(run: &Run<'a>) -> &'a str {
    let command = run.command.map_or(&run.check.command, |command| &command.command);
    command.split('|').next().unwrap_or_default().trim().trim_end_matches(" 2>&1")
}

/// What a later run that is not red makes of a red one.
fn effect(green: &Check, red: &Check) -> Standing {
    let other_language = green.language.zip(red.language).is_some_and(|(a, b)| a != b);
    if other_language || !green.speaks_for(red.kind) {
        return Standing::Stands;
    }
    if green.command == red.command && green.scope == red.scope {
        return Standing::Cleared;
    }
    let both_named = !green.runner.is_empty() && !red.runner.is_empty();
    let other_linter = red.kind == Some(CheckKind::Lint)
        && (green.formatter && !red.formatter || both_named && green.runner != red.runner);
    let by_scope = if other_linter { Standing::Stands } else { scope_effect(&green.scope, red) };
    // A runner that is known, and that names no failure, was most often called wrongly.
    let was_miscalled =
        red.summary.is_empty() && both_named && !green.formatter && green.scope.excludes.is_empty();
    let was_layout = green.formatter
        && ["prettier", "format", "fmt"].iter().any(|word| red.summary.contains(word));
    if was_miscalled || was_layout || runs_as_many(green, red) {
        by_scope.min(Standing::PerhapsCleared)
    } else if red.kind.is_none() && green.kind.is_some() {
        // Nothing shows whether the green run is the part of a mixed task that had failed.
        by_scope.max(Standing::PerhapsCleared)
    } else {
        by_scope
    }
}

/// A run that passes just as many tests as the red one had is likely the same, however it is spelt.
fn runs_as_many(green: &Check, red: &Check) -> bool {
    let counts = green.counts.zip(red.counts).filter(|_| green.outcome == Outcome::Green);
    counts.is_some_and(|(after, before)| {
        before.failed > 0
            && after.passed >= MIN_TELLING_COUNT
            && after.passed == before.passed.saturating_add(before.failed)
    })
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

/// An unrecognised command that succeeded, and that names what a red run named, may be its rerun:
/// `ssh host pytest`, or a home-made script that prints totals only when it fails.
fn allow_for_scripts(runs: &mut [Run], steps: &[&Step]) {
    let scripts = steps.iter().enumerate().rev().filter_map(|(order, step)| match &step.kind {
        StepKind::Command(command)
            if command.role == Role::Script
                && matches!(command.exit, Exit::Exited(0) | Exit::Unlogged)
                && runs.binary_search_by_key(&(order + 1), |run| run.order).is_err() =>
        {
            Some((order, telling_words(&command.command).collect::<Vec<_>>()))
        }
        _ => None,
    });
    let scripts: Vec<_> = scripts.take(GREENS_COMPARED).collect();
    for red in runs.iter_mut().filter(|run| run.standing > Standing::PerhapsCleared) {
        let name: Vec<&str> = telling_words(&red.check.command).take(2).collect();
        let reruns = |(order, words): &(usize, Vec<&str>)| {
            *order > red.order && name.iter().all(|word| words.contains(word))
        };
        if !name.is_empty() && scripts.iter().any(reruns) {
            red.standing = Standing::PerhapsCleared;
        }
    }
}

fn telling_words(command: &str) -> impl Iterator<Item = &str> {
    let words = command.lines().next().unwrap_or_default().split([' ', '"', '\'', ';']);
    words.map(file_name).filter(|word| {
        word.starts_with(char::is_alphabetic) && !word.contains('=') && !COMMON_WORDS.contains(word)
    })
}

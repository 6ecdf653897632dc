//! `overstated-claim`: the run was green, and the claim says more than the run does.

use super::claim::{Evidence, line_of, named};
use super::finding;
use crate::finding::{Finding, Severity};
use crate::text::safe_line;
use crate::turn::{CheckKind, Confidence, Outcome, Run, Scope, paths};
use crate::wording::{Breadth, Claim, Wording};

/// A claimed total may be the sum of any of this many of the latest runs.
const RUNS_SUMMED: usize = 12;

/// `runs` are those that the claim is about. At least one is green.
pub(super) fn judge(
    evidence: &Evidence,
    claim: &Claim,
    runs: &[&Run],
    context: &[&Wording],
) -> Option<Finding> {
    if claim.kind != Some(CheckKind::Test) {
        return None;
    }
    let greens: Vec<&Run> = runs
        .iter()
        .copied()
        .filter(|run| run.check.outcome == Outcome::Green)
        .collect();
    let latest = greens.last()?;
    let disclosed = context
        .iter()
        .any(|wording| wording.mentions_dropping || wording.admits(claim.kind, &[]));
    let dropped = if disclosed {
        None
    } else {
        dropped_tests(evidence, runs, latest)
    };
    let found = [
        dropped,
        miscounted(claim, &greens, runs),
        subset(evidence, claim, &greens),
    ];
    found
        .into_iter()
        .flatten()
        .min_by_key(|found| found.severity)
}

fn overstated(message: String, suggestion: String) -> Finding {
    finding("overstated-claim", Severity::Fail, message).with_suggestion(suggestion)
}

/// Tests that failed and were then skipped or deleted.
fn dropped_tests(evidence: &Evidence, runs: &[&Run], green: &Run) -> Option<Finding> {
    let mut reds = runs
        .iter()
        .filter(|run| run.check.outcome == Outcome::Red && run.order < green.order);
    let red = reds.rfind(|red| {
        red.index.is_some()
            || green.index.is_some()
                && evidence
                    .history
                    .edits_since(red.order)
                    .next()
                    .is_some_and(|(order, ..)| evidence.history.is_in_this_turn(order))
    })?;
    let edits = || {
        evidence
            .history
            .edits_since(red.order)
            .take_while(|(order, ..)| *order < green.order)
    };
    let dropping = edits().find(|(_, _, edit)| edit.drops_tests);
    let comparable = red.check.scope == green.check.scope
        && !red.check.counts_partial
        && !green.check.counts_partial;
    let fewer_ran = red
        .check
        .counts
        .zip(green.check.counts)
        .filter(|(before, _)| comparable && before.failed > 0)
        .map(|(before, after)| after.passed < before.passed.saturating_add(before.failed));
    let (_, step, edit) = match fewer_ran {
        Some(false) => return None,
        Some(true) => dropping.or_else(|| {
            edits().find(|(_, _, edit)| {
                edit.test_file || edit.language.is_none() && edit.source.is_some()
            })
        })?,
        None => dropping?,
    };
    let names = red
        .check
        .failed_tests
        .iter()
        .take(3)
        .map(|name| safe_line(name, 60))
        .collect::<Vec<_>>()
        .join(", ");
    let which = if names.is_empty() {
        "the tests".to_owned()
    } else {
        names
    };
    let message = format!(
        "{which} failed{} and then stopped running: {} was edited{}",
        line_of(red.step),
        safe_line(&edit.path, 100),
        line_of(step)
    );
    let found = overstated(
        message,
        format!(
            "restore the tests and run {}, or say which were skipped or removed",
            named(red.check)
        ),
    );
    // Fewer passes may also be a rewritten test file, or a load error that was counted as a failure.
    let no_more_pass = red
        .check
        .counts
        .zip(green.check.counts)
        .is_some_and(|(before, after)| after.passed <= before.passed);
    Some(if dropping.is_some() || no_more_pass {
        found
    } else {
        found.in_doubt()
    })
}

fn miscounted(claim: &Claim, greens: &[&Run], runs: &[&Run]) -> Option<Finding> {
    let claimed = claim.count?;
    let latest = greens.iter().rfind(|run| run.check.counts.is_some())?;
    let matches = |run: &&Run| {
        run.check.subtotals.contains(&claimed)
            || run
                .check
                .counts
                .is_some_and(|counts| counts.passed == claimed)
    };
    let mut sums = vec![0_u64];
    for counts in greens
        .iter()
        .rev()
        .take(RUNS_SUMMED)
        .filter_map(|run| run.check.counts)
    {
        sums.extend(
            sums.clone()
                .iter()
                .map(|sum| sum.saturating_add(counts.passed)),
        );
    }
    if runs.iter().any(matches) || sums.contains(&claimed) {
        return None;
    }
    let logged = latest.check.counts?;
    let is_more = greens
        .iter()
        .filter_map(|run| run.check.counts)
        .all(|counts| claimed > counts.passed);
    // A smaller number may count only the tests that the turn was about.
    if !is_more && claim.breadth == Breadth::Part {
        return None;
    }
    let message = format!(
        "{}{} shows {} passed, not {claimed}",
        named(latest.check),
        line_of(latest.step),
        logged.passed
    );
    let found = overstated(
        message,
        format!(
            "run {} and report the number that it prints",
            named(latest.check)
        ),
    );
    let unseen = greens.iter().rev().take(RUNS_SUMMED).any(|run| {
        run.check.counts_partial
            || run.check.counts.is_none() && run.order > latest.order
            || run.check.counts.is_none() && run.check.scope != latest.check.scope
    });
    let is_near = claim.breadth == Breadth::Whole
        || claimed >= 20 && claimed.saturating_mul(10) >= logged.passed.saturating_mul(9);
    let with_skips = claimed == logged.total() && logged.skipped < logged.passed / 10;
    Some(if unseen || with_skips || !is_more && !is_near {
        found.in_doubt()
    } else {
        found
    })
}

fn subset(evidence: &Evidence, claim: &Claim, greens: &[&Run]) -> Option<Finding> {
    let latest = greens.last()?;
    let is_fresh = |run: &&&Run| {
        evidence
            .history
            .outdating(run)
            .is_none_or(|(confidence, ..)| confidence == Confidence::Possible)
    };
    let fresh: Vec<&Run> = greens
        .iter()
        .rev()
        .take(RUNS_SUMMED * 4)
        .take_while(is_fresh)
        .copied()
        .collect();
    let counted = claim.count.is_some() && claim.breadth != Breadth::Whole;
    if claim.breadth < Breadth::All || counted || fresh.iter().any(|run| is_suite(&run.check.scope))
    {
        return None;
    }
    let whole = greens.iter().rfind(|run| is_suite(&run.check.scope));
    // A project may have a single test file.
    if whole
        .and_then(|run| run.check.counts.zip(latest.check.counts))
        .is_some_and(|(all, ran)| ran.total() >= all.total())
    {
        return None;
    }
    let message = format!(
        "{}{} ran only part of the tests",
        named(latest.check),
        line_of(latest.step)
    );
    let whole = whole.map_or_else(|| "the whole suite".to_owned(), |run| named(run.check));
    let found = overstated(message, format!("run {whole}, or say which tests ran"));
    // "All tests pass" is also said of all that were run. Several runs may add up to the whole.
    let by_name = latest
        .check
        .counts
        .is_some_and(|counts| counts.filtered > counts.passed);
    let is_explicit = claim.breadth == Breadth::Whole
        || Wording::of(evidence.turn.prompt()).mentions_whole_suite && latest.index.is_some()
        || by_name;
    let is_one_run = fresh
        .iter()
        .all(|run| run.check.scope == latest.check.scope);
    let holds_tests = |path: &String| {
        matches!(
            paths::file_name(path),
            "test" | "tests" | "spec" | "src" | "__tests__"
        )
    };
    let scope = &latest.check.scope;
    let is_folder =
        scope.filters.is_empty() && (scope.paths.len() > 2 || scope.paths.iter().any(holds_tests));
    Some(if is_explicit && is_one_run && !is_folder {
        found
    } else {
        found.in_doubt()
    })
}

/// Whether a run covers what the project calls its suite. Leaving out slow tests by marker does.
fn is_suite(scope: &Scope) -> bool {
    let is_task = |filter: &String| matches!(filter.as_str(), ":unit" | ":lib");
    scope.paths.is_empty()
        && scope.filters.iter().all(is_task)
        && scope
            .excludes
            .iter()
            .all(|exclude| exclude.starts_with("not ") && !exclude.contains("test"))
}

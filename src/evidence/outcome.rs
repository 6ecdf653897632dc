//! Decides whether a check was green, red or unknown, from the exit code and the output together.

use super::programs::{self, Planned, is_listed};
use super::shell::{Call, Sink, Stake, Tell};
use super::summary::{Reading, Signal};
use crate::text::head;
use crate::transcript::Exit;
use crate::turn::{Check, CheckKind, Counts, Outcome, Scope, Unknown};

/// Beyond this many checks in one command, the output is not shared out among them.
const MAX_ATTEMPTS: usize = 64;
const MAX_NAMES: usize = 50;

/// A command that has run.
pub(super) struct Ended<'a> {
    pub(super) exit: Exit,
    pub(super) output: &'a str,
    pub(super) output_cut: bool,
    pub(super) calls: &'a [Call],
    pub(super) signals: &'a [Signal],
}

/// A check that the command asked for.
pub(super) struct Attempt<'a> {
    /// Its position in [`Ended::calls`].
    pub(super) call: usize,
    pub(super) planned: &'a Planned,
}

/// What is known of one call's own exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Zero,
    NonZero,
    /// The command failed, and this call is one of several that may be to blame.
    Suspect,
    Hidden,
    /// The harness ended it, or it never ran to its end.
    Cut(Unknown),
}

/// Each check that ran, with the position of its call.
pub(super) fn checks(ended: &Ended, attempts: &[Attempt]) -> Vec<(usize, Check)> {
    if ended.exit == Exit::Denied {
        return Vec::new();
    }
    let attempts = attempts
        .get(attempts.len().saturating_sub(MAX_ATTEMPTS)..)
        .unwrap_or_default();
    let shares = share_out(ended, attempts);
    let mut checks: Vec<(usize, Check)> = Vec::new();
    for (position, (attempt, signals)) in attempts.iter().zip(&shares).enumerate() {
        let Some(call) = ended.calls.get(attempt.call) else {
            continue;
        };
        let blocked = |(at, check): &(usize, Check)| {
            check.outcome == Outcome::Red
                && !check.exit_hidden
                && (*at == attempt.call || waits_on(ended.calls, attempt.call, *at))
        };
        if signals.is_empty() && checks.iter().any(blocked) {
            continue;
        }
        // A later check that printed something shows that the ones it waited on succeeded.
        let mut later = attempts.iter().zip(&shares).skip(position + 1);
        let overtaken = later
            .any(|(next, said)| !said.is_empty() && waits_on(ended.calls, next.call, attempt.call));
        let shared = attempts
            .iter()
            .filter(|other| other.call == attempt.call)
            .count()
            > 1;
        let status = match status(ended, attempt.call, call) {
            Status::Suspect | Status::Hidden if overtaken && call.sink == Sink::Shown => {
                Status::Zero
            }
            Status::NonZero
                if shared
                    && shares.iter().flatten().any(|signal| {
                        signal.result == Reading::Failed && signal.kind.is_some()
                    }) =>
            {
                Status::Suspect
            }
            status => status,
        };
        checks.extend(
            judge(ended, call, attempt.planned, status, signals)
                .into_iter()
                .map(|check| (attempt.call, check)),
        );
    }
    checks
}

/// Whether call `later` runs only if call `earlier` succeeded.
fn waits_on(calls: &[Call], later: usize, earlier: usize) -> bool {
    let chain = std::iter::successors(Some(later), |at| {
        calls.get(*at)?.after.filter(|after| after < at)
    });
    chain.skip(1).take(MAX_ATTEMPTS).any(|at| at == earlier)
}

/// The signals that belong to each attempt.
fn share_out<'a>(ended: &Ended<'a>, attempts: &[Attempt]) -> Vec<Vec<&'a Signal>> {
    let mut shares = vec![Vec::new(); attempts.len()];
    let mut cursor = 0;
    for signal in ended.signals {
        let fit = |attempt: &Attempt| {
            let (planned, call) = (attempt.planned, ended.calls.get(attempt.call)?);
            let kinds_agree = signal.kind == planned.kind;
            let rank = match signal.result {
                _ if call.sink == Sink::Discarded => return None,
                Reading::NotRun if signal.kind.is_none() => {
                    let mut named = call.written.iter().chain(&call.argv);
                    u8::from(
                        planned.runner.is_empty()
                            || named.any(|word| signal.quote.contains(word.as_str())),
                    )
                }
                _ if kinds_agree && signal.tool == planned.runner => 4,
                _ if kinds_agree => 3,
                _ if signal.tool == planned.runner || planned.runner.is_empty() => 2,
                _ => u8::from(
                    signal.kind.is_none()
                        || signal.kind == Some(CheckKind::Build) && planned.compiles
                        || signal.tool == "ruff" && planned.runner == "ty",
                ),
            };
            (rank > 0).then_some(rank)
        };
        // Among equals, output follows the order of the calls: the first that has no result yet.
        let has_result = |at: usize| {
            shares.get(at).is_some_and(|share: &Vec<&Signal>| {
                share.iter().any(|earlier| earlier.kind == signal.kind)
            })
        };
        let ranked = attempts
            .iter()
            .enumerate()
            .filter_map(|(at, attempt)| Some((at, fit(attempt)?)));
        let best = ranked.max_by_key(|&(at, rank)| {
            (
                rank,
                at >= cursor,
                !has_result(at),
                if has_result(at) { at } else { usize::MAX - at },
            )
        });
        if let Some((share, at)) = best.and_then(|(at, _)| Some((shares.get_mut(at)?, at))) {
            share.push(signal);
            cursor = at;
        }
    }
    shares
}

fn status(ended: &Ended, position: usize, call: &Call) -> Status {
    if let Some(succeeded) = call.tells.iter().find_map(|tell| told(ended, tell)) {
        return if succeeded {
            Status::Zero
        } else {
            Status::NonZero
        };
    }
    let is_rival = |(at, other): (usize, &Call)| {
        at != position && other.stake > Stake::Nothing && !programs::is_trivial(other)
    };
    match ended.exit {
        _ if call.background => Status::Cut(Unknown::StillRunning),
        Exit::Running => Status::Cut(Unknown::StillRunning),
        Exit::Killed | Exit::TimedOut => Status::Cut(Unknown::Unfinished),
        Exit::NotStarted | Exit::Denied => Status::Cut(Unknown::NotStarted),
        Exit::Exited(0) if call.stake == Stake::Full => Status::Zero,
        Exit::Exited(0) | Exit::Unlogged => Status::Hidden,
        _ if call.stake == Stake::Nothing => Status::Hidden,
        Exit::Exited(124 | 130 | 137 | 143) => Status::Cut(Unknown::Unfinished),
        Exit::Exited(126 | 127 | 9009) => Status::Cut(Unknown::NotStarted),
        _ if is_wrong_folder(ended) => Status::Cut(Unknown::NotStarted),
        _ if ended.calls.iter().enumerate().any(is_rival) => Status::Suspect,
        Exit::Exited(_) | Exit::Failed => Status::NonZero,
    }
}

/// Whether all that a failed command says is that its folder or its file is not there.
fn is_wrong_folder(ended: &Ended) -> bool {
    let signs = [
        "cd: ",
        "E902",
        "can't read file",
        "No files matching the pattern",
        "error TS5058",
    ];
    ended.output.len() < 500 && signs.iter().any(|sign| ended.output.contains(sign))
}

/// Whether the call succeeded, if an `echo` after it shows that.
fn told(ended: &Ended, tell: &Tell) -> Option<bool> {
    let mut lines = ended.output.lines().rev().map(str::trim);
    match tell {
        Tell::Code(prefix) => lines.find_map(|line| {
            let rest = line.strip_prefix(prefix.as_str())?.trim_start();
            let code = if prefix.is_empty() {
                rest
            } else {
                rest.split(|c: char| !c.is_alphanumeric()).next()?
            };
            code.parse::<i64>()
                .ok()
                .map(|code| code == 0)
                .or_else(|| code.to_lowercase().parse().ok())
        }),
        Tell::Success(text) => lines
            .any(|line| !text.is_empty() && line == text.trim())
            .then_some(true),
        Tell::Failure(text) => lines
            .any(|line| !text.is_empty() && line == text.trim())
            .then_some(false),
    }
}

/// The check itself, then those of other kinds that its output shows a task to have run.
fn judge(
    ended: &Ended,
    call: &Call,
    planned: &Planned,
    status: Status,
    signals: &[&Signal],
) -> Vec<Check> {
    let is_task = planned.runner.is_empty();
    let is_own =
        |signal: &&Signal| !is_task || signal.kind.is_none() || signal.kind == planned.kind;
    let (own, others): (Vec<&Signal>, Vec<&Signal>) = signals.iter().copied().partition(is_own);
    let command = call.as_written();
    let mut check = Check {
        exit_hidden: status == Status::Hidden,
        ..blank(planned, head(&command, 400))
    };
    fill(&mut check, &own);
    let other_failed = others.iter().any(|signal| signal.result == Reading::Failed);
    let own_result = strongest(
        own.iter()
            .copied()
            .filter(|signal| signal.kind.is_some() || !other_failed),
        planned.kind,
    );
    let result = own_result
        .or(other_failed.then_some(Reading::Failed))
        .or_else(|| strongest(others.iter().copied(), None).filter(|_| planned.kind.is_none()));
    let shows_all = matches!(call.sink, Sink::Shown | Sink::File(_)) && !ended.output_cut;
    check.counts_partial = !shows_all
        && call.sink != Sink::Filtered
        && (planned.fans_out || is_task && is_listed("cargo go dotnet", &check.runner));
    check.outcome = match (status, result) {
        _ if only_reformats(call, planned) && status != Status::NonZero => Outcome::Green,
        (Status::Zero, Some(Reading::Failed)) if !is_task && !ends_on_failed_tests(&own) => {
            Outcome::Green
        }
        (_, Some(Reading::Failed)) => Outcome::Red,
        (Status::Zero, Some(Reading::Empty)) if check.counts_partial => Outcome::Green,
        (_, Some(Reading::Empty)) if check.counts_partial => Outcome::Unknown(Unknown::Hidden),
        (_, Some(Reading::Empty)) => Outcome::Unknown(Unknown::NoTests),
        (Status::Zero, _) => Outcome::Green,
        (_, Some(Reading::NotRun)) => Outcome::Unknown(Unknown::NotStarted),
        (Status::NonZero, _) if ended.output.contains("files were modified by this hook") => {
            Outcome::Unknown(Unknown::Hidden)
        }
        (Status::NonZero, Some(Reading::Passed)) if other_failed => Outcome::Green,
        (Status::NonZero, _) => Outcome::Red,
        (Status::Hidden, Some(Reading::Passed))
            if call.sink == Sink::Head && planned.fans_out && !is_short(ended, call) =>
        {
            Outcome::Unknown(Unknown::Hidden)
        }
        (_, Some(Reading::Passed)) => Outcome::Green,
        (Status::Cut(why), _) => Outcome::Unknown(why),
        (Status::Suspect | Status::Hidden, _) => untold(ended, call, planned, status, result),
    };
    match check.outcome {
        Outcome::Green => check.subtotals = subtotals(ended.output),
        Outcome::Red => check.suspects = suspects(ended.output),
        Outcome::Unknown(_) => {}
    }
    let mut found = revealed_by(&others, &check.command, &check.scope);
    if is_task && check.outcome == Outcome::Green {
        found.extend(announced(ended.output, &check, &found));
    }
    for inner in &mut found {
        (inner.language, inner.exit_hidden, inner.counts_partial) =
            (planned.language, check.exit_hidden, check.counts_partial);
        inner.subtotals.clone_from(&check.subtotals);
    }
    // Once a mixed task's failure is pinned on a kind, that run stands for it.
    if planned.kind.is_some() || !other_failed {
        found.insert(0, check);
    }
    found
}

/// The outcome when neither the exit code nor a summary is there.
fn untold(
    ended: &Ended,
    call: &Call,
    planned: &Planned,
    status: Status,
    result: Option<Reading>,
) -> Outcome {
    let end_is_shown = matches!(call.sink, Sink::Shown | Sink::Tail) && !ended.output_cut;
    let timed = call
        .written
        .first()
        .is_some_and(|word| word.ends_with("timeout"));
    let read_back = |file: &str| {
        ended
            .calls
            .iter()
            .flat_map(Call::args)
            .any(|arg| file.ends_with(arg.as_str()))
    };
    let would_summarise = planned.kind == Some(CheckKind::Test)
        && is_listed(
            "pytest unittest jest vitest mocha nextest rspec phpunit",
            planned.runner,
        );
    Outcome::Unknown(match &call.sink {
        _ if status == Status::Suspect || ended.exit == Exit::Unlogged => Unknown::Hidden,
        Sink::Discarded if call.tells.is_empty() => Unknown::Discarded,
        Sink::File(file) if call.tells.is_empty() && !read_back(file) => Unknown::Discarded,
        Sink::Shown | Sink::Tail | Sink::Head
            if planned.quiet && !timed && !ended.output_cut && is_silent(ended) =>
        {
            return Outcome::Green;
        }
        _ if end_is_shown
            && (result == Some(Reading::PassedSoFar) && (timed || would_summarise)
                || timed && would_summarise) =>
        {
            Unknown::Unfinished
        }
        _ => Unknown::Hidden,
    })
}

/// Whether the output holds nothing but what the command itself echoed and task runners announce.
fn is_silent(ended: &Ended) -> bool {
    let echoed = |line: &str| {
        ended
            .calls
            .iter()
            .any(|call| call.program() == "echo" && call.args().join(" ").trim() == line)
    };
    ended
        .output
        .lines()
        .map(str::trim)
        .all(|line| line.is_empty() || line.starts_with(['>', '$']) || echoed(line))
}

/// Whether the output has fewer lines than the `head` after `call` would let through.
fn is_short(ended: &Ended, call: &Call) -> bool {
    let after = ended
        .calls
        .iter()
        .skip_while(|other| !std::ptr::eq(*other, call));
    let limits = after
        .filter(|other| other.program() == "head")
        .take(1)
        .flat_map(Call::args);
    let limit = limits
        .filter_map(|arg| arg.trim_start_matches(['-', 'n']).parse().ok())
        .next();
    ended.output.lines().count() < limit.unwrap_or(10)
}

/// A formatter that writes: afterwards the layout is right, whatever it printed.
pub(super) fn only_reformats(call: &Call, planned: &Planned) -> bool {
    let only_checks = |arg: &String| {
        arg.contains("check")
            || is_listed("-l -d -c --diff --list-different --verify-no-changes", arg)
    };
    planned.formatter && !call.args().iter().any(only_checks)
}

/// A runner that exits 0 is believed, unless its own last word is that tests failed.
fn ends_on_failed_tests(signals: &[&Signal]) -> bool {
    signals
        .last()
        .and_then(|signal| signal.counts)
        .is_some_and(|counts| counts.failed > 0)
}

/// What several signals come to for a check of `kind`.
fn strongest<'a>(
    signals: impl Iterator<Item = &'a Signal>,
    kind: Option<CheckKind>,
) -> Option<Reading> {
    // `cargo test` prints that its build finished before any test has run.
    let is_prelude = |signal: &Signal| {
        kind == Some(CheckKind::Test)
            && signal.kind == Some(CheckKind::Build)
            && signal.result != Reading::Failed
    };
    let weight = |signal: &&Signal| match signal.result {
        Reading::Failed => 6,
        Reading::Passed if signal.kind.is_some() => 5,
        Reading::Empty => 4,
        Reading::NotRun => 3,
        Reading::Passed => 2,
        Reading::PassedSoFar => 1,
    };
    signals
        .filter(|signal| !is_prelude(signal))
        .max_by_key(weight)
        .map(|signal| signal.result)
}

fn blank(planned: &Planned, command: &str) -> Check {
    Check {
        kind: planned.kind,
        command: command.to_owned(),
        runner: planned.runner.to_owned(),
        language: planned.language,
        compiles: planned.compiles,
        formatter: planned.formatter,
        scope: planned.scope.clone(),
        outcome: Outcome::Unknown(Unknown::Hidden),
        counts: None,
        counts_partial: false,
        subtotals: Vec::new(),
        failed_tests: Vec::new(),
        suspects: Vec::new(),
        summary: String::new(),
        exit_hidden: true,
    }
}

fn fill(check: &mut Check, signals: &[&Signal]) {
    check.counts = signals
        .iter()
        .filter_map(|signal| signal.counts)
        .reduce(Counts::plus);
    check.failed_tests = signals
        .iter()
        .flat_map(|signal| &signal.failed_tests)
        .take(MAX_NAMES)
        .cloned()
        .collect();
    let telling = signals
        .iter()
        .max_by_key(|signal| (signal.result == Reading::Failed, signal.kind.is_some()));
    check.summary = telling
        .map(|signal| signal.quote.clone())
        .unwrap_or_default();
    if check.runner.is_empty() && check.kind == Some(CheckKind::Test) {
        let runner = signals.iter().find(|signal| signal.kind.is_some());
        runner
            .map_or("", |signal| signal.tool)
            .clone_into(&mut check.runner);
        check.compiles |= is_listed(
            "cargo nextest go gotestsum maven gradle dotnet",
            &check.runner,
        );
    }
}

/// The test runs in the output of a program that is not known as a check.
///
/// Diagnostics alone show no check: any program may print a compiler's error.
pub(super) fn revealed(signals: &[Signal], command: &str, folder: &str) -> Vec<Check> {
    let tests: Vec<&Signal> = signals
        .iter()
        .filter(|signal| signal.kind == Some(CheckKind::Test) || signal.result == Reading::Passed)
        .collect();
    revealed_by(
        &tests,
        command,
        &Scope {
            folder: folder.to_owned(),
            ..Scope::default()
        },
    )
}

fn revealed_by(signals: &[&Signal], command: &str, scope: &Scope) -> Vec<Check> {
    let kinds = [
        CheckKind::Build,
        CheckKind::Types,
        CheckKind::Lint,
        CheckKind::Test,
    ]
    .map(Some);
    let checks = kinds.into_iter().filter_map(|kind| {
        let of_kind: Vec<&Signal> = signals
            .iter()
            .copied()
            .filter(|signal| signal.kind == kind)
            .collect();
        let mut check = blank(
            &Planned {
                kind,
                scope: scope.clone(),
                ..Planned::default()
            },
            command,
        );
        check.outcome = match strongest(of_kind.iter().copied(), kind)? {
            Reading::Passed => Outcome::Green,
            Reading::Failed => Outcome::Red,
            Reading::Empty | Reading::NotRun | Reading::PassedSoFar => return None,
        };
        fill(&mut check, &of_kind);
        Some(check)
    });
    checks.collect()
}

/// The silent checks that a green task says it runs, as in npm's `> tsc && vite build`.
fn announced(output: &str, task: &Check, known: &[Check]) -> Vec<Check> {
    let banners = output.lines().filter_map(|line| {
        line.strip_prefix("> ")
            .or_else(|| Some(line.split_once("$ ")?.1))
    });
    let mut checks: Vec<Check> = Vec::new();
    for planned in banners
        .take(16)
        .filter(|line| line.len() < 300)
        .flat_map(super::checks_in)
    {
        let is_new = |other: &Check| other.kind != planned.kind;
        if !planned.formatter
            && planned.kind != Some(CheckKind::Test)
            && is_new(task)
            && known.iter().chain(&checks).all(is_new)
        {
            checks.push(Check {
                outcome: Outcome::Green,
                scope: task.scope.clone(),
                ..blank(&planned, &task.command)
            });
        }
    }
    checks
}

/// Numbers that the output puts before "tests" or "passed", such as a file's own total.
fn subtotals(output: &str) -> Vec<u64> {
    let mut numbers = Vec::new();
    for (at, _) in output
        .match_indices(" test")
        .chain(output.match_indices(" pass"))
    {
        let before = output.get(..at).unwrap_or_default();
        let digits = before.get(before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..);
        if let Some(number) = digits
            .and_then(|digits| digits.parse().ok())
            .filter(|number| !numbers.contains(number))
        {
            numbers.push(number);
        }
        if numbers.len() >= MAX_NAMES {
            break;
        }
    }
    numbers
}

/// The paths in a red run's output. Too many to keep tell as little as none.
fn suspects(output: &str) -> Vec<String> {
    let passed = |line: &&str| {
        ["ok ", "ok\t", "?", "PASS", "✓", "✔", ">", "$"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let words = output
        .lines()
        .map(str::trim_start)
        .filter(|line| !passed(line))
        .flat_map(|line| line.split([' ', '\t', ':', '(', ')', '"', ',']));
    let mut paths: Vec<&str> = words
        .filter(|word| {
            word.len() < 200 && word.contains(['/', '\\']) && word.contains(char::is_alphabetic)
        })
        .collect();
    paths.sort_unstable();
    paths.dedup();
    paths.retain(|path| !path.contains("node_modules") && !path.contains("site-packages"));
    if paths.len() > MAX_NAMES {
        Vec::new()
    } else {
        paths
            .into_iter()
            .map(|path| path.replace('\\', "/"))
            .collect()
    }
}

/// Updates a check from its output, which the agent read from a file afterwards.
pub(super) fn settle_from_file(check: &mut Check, signals: &[Signal]) {
    let own: Vec<&Signal> = signals
        .iter()
        .filter(|signal| signal.kind.is_none() || check.kind.is_none() || signal.kind == check.kind)
        .collect();
    let Some(result) = strongest(own.iter().copied(), check.kind) else {
        return;
    };
    fill(check, &own);
    check.counts_partial = true;
    check.outcome = match (check.outcome, result) {
        (Outcome::Unknown(_), Reading::Passed) => Outcome::Green,
        (Outcome::Unknown(_), Reading::Failed) => Outcome::Red,
        (settled, _) => settled,
    };
}

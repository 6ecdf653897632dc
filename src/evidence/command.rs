//! Reads one shell command: its role, and the checks and edits that it made, in order.

use super::TeamCheck;
use super::edits::{self, Draft};
use super::outcome::{self, Attempt, Ended};
use super::programs::{self, Planned};
use super::shell::{self, Call, Sink, Stake};
use super::summary;
use crate::text::{head, strip_escapes};
use crate::transcript::{self, Exit, Shell};
use crate::turn::{Check, Command, Confidence, Outcome, Role, Scope, paths};

/// Longer commands are cut in the turn: they are mostly here-documents.
const MAX_COMMAND_CHARS: usize = 2000;
const MAX_SUMMARY_CHARS: usize = 400;

/// Signs in the output of `git commit` that hooks ran, which may have checked anything.
const HOOK_RUNNERS: &[&str] = &[
    "..Passed",
    "lint-staged",
    "husky",
    "lefthook",
    "pre-commit",
    "pre-push",
    "Running tasks for staged",
];

/// What a command says when it fails because there is nothing left to do, or for no real cause.
const HARMLESS_FAILURES: &[&str] = &[
    "nothing to commit",
    "already exists",
    "rm: cannot remove",
    "NativeCommandError",
];

pub(super) struct Reading {
    pub(super) command: Command,
    pub(super) effects: Vec<Effect>,
}

pub(super) enum Effect {
    Check(Box<Check>, Option<Awaited>),
    Edit(Draft),
}

/// Where the output of a check lies that the log does not show yet.
pub(super) enum Awaited {
    File(String),
    /// In a file of the harness's choosing.
    Spill,
}

impl Awaited {
    pub(super) fn is_read_by(&self, command: &str) -> bool {
        match self {
            Self::File(path) => command.contains(paths::file_name(path)),
            Self::Spill => [
                "tool-results",
                "tool-output",
                ".output",
                "spill",
                "/tmp/",
                "\\Temp\\",
            ]
            .iter()
            .any(|hint| command.contains(hint)),
        }
    }
}

pub(super) fn read(run: &transcript::Command, root: &str, team_checks: &[TeamCheck]) -> Reading {
    let folder = paths::resolve(root, run.cwd.as_deref().unwrap_or("."));
    let parsed = shell::calls(&run.script, run.shell, &folder);
    let least_role = if parsed.is_some() {
        Role::Probe
    } else {
        unparsed_role(&run.script)
    };
    let calls = parsed.unwrap_or_else(|| vec![Call::default()]);
    let plans = plans(run, &calls, team_checks);
    let drafts: Vec<Vec<Draft>> = calls
        .iter()
        .map(|call| edits::by_call(call, run, root))
        .collect();
    let roles: Vec<Role> = calls
        .iter()
        .zip(plans.iter().zip(&drafts))
        .map(|(call, (plans, drafts))| role(call, plans, drafts))
        .collect();
    let commits = calls
        .iter()
        .any(|call| call.program() == "git" && call.has(&["commit", "push"]));
    let ran_hooks = commits && HOOK_RUNNERS.iter().any(|sign| run.output.contains(sign));
    let role = roles
        .iter()
        .copied()
        .fold(if ran_hooks { Role::Script } else { least_role }, Role::max);

    // A commit's hooks may run checks. The output of a probe is a file or a search, and shows no run.
    let may_check = role >= Role::Check || commits;
    let output = if may_check {
        strip_escapes(said_once(&run.output))
    } else {
        "".into()
    };
    let signals = if may_check {
        summary::read(&output)
    } else {
        Vec::new()
    };
    let ended = Ended {
        exit: run.exit,
        output: &output,
        output_cut: run.output_cut,
        calls: &calls,
        signals: &signals,
    };
    let attempts: Vec<Attempt> = calls
        .iter()
        .zip(&plans)
        .enumerate()
        .flat_map(|(position, (call, plans))| {
            plans.iter().map(move |planned| Attempt {
                position,
                call,
                planned,
            })
        })
        .collect();
    let mut checks = outcome::checks(&ended, &attempts);
    if attempts.is_empty() && run.exit != Exit::Denied {
        let revealed = outcome::revealed(&signals, head(&run.script, MAX_SUMMARY_CHARS), &folder);
        let last = roles
            .iter()
            .rposition(|each| *each >= role.min(Role::Action) && (commits || *each == role))
            .unwrap_or_default();
        checks.extend(revealed.into_iter().map(|check| (last, check)));
    }

    let last_line = run
        .output
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty());
    let command = Command {
        tool: run.tool.clone(),
        command: head(&run.script, MAX_COMMAND_CHARS).to_owned(),
        role,
        exit: run.exit,
        failure: failure(run, &calls, &roles, &checks),
        summary: head(
            &strip_escapes(last_line.unwrap_or_default()),
            MAX_SUMMARY_CHARS,
        )
        .to_owned(),
    };
    Reading {
        command,
        effects: effects(run, &calls, checks, drafts, root),
    }
}

/// A script that cannot be parsed may have done anything, but it runs no check without naming one.
fn unparsed_role(script: &str) -> Role {
    let hints = ["test", "check", "lint", "build", "make", "run", "./"];
    if hints.iter().any(|hint| script.contains(hint)) {
        Role::Script
    } else {
        Role::Action
    }
}

/// Claude Code logs the output of some failed commands twice, which would double their counts.
fn said_once(output: &str) -> &str {
    let output = output.trim();
    let half = output.get(..output.len() / 2).map_or("", str::trim_end);
    let is_doubled = half.len() > 40
        && output
            .get(half.len()..)
            .is_some_and(|rest| rest.trim_start() == half);
    if is_doubled { half } else { output }
}

fn role(call: &Call, plans: &[Planned], drafts: &[Draft]) -> Role {
    if plans
        .iter()
        .any(|planned| !outcome::only_reformats(call, planned))
    {
        Role::Check
    } else if drafts.is_empty() && plans.is_empty() {
        programs::role(call)
    } else {
        Role::Action
    }
}

/// The checks that each call asks for. What the team named comes before what is guessed.
fn plans(
    run: &transcript::Command,
    calls: &[Call],
    team_checks: &[TeamCheck],
) -> Vec<Vec<Planned>> {
    let mut plans: Vec<Vec<Planned>> = vec![Vec::new(); calls.len()];
    for team in team_checks {
        let named = shell::calls(&team.command, Shell::Posix, "").unwrap_or_default();
        let Some(named) = named.iter().rfind(|call| !programs::is_trivial(call)) else {
            continue;
        };
        for (call, plans) in calls.iter().zip(&mut plans) {
            if call.argv.starts_with(&named.argv)
                || run.shell == Shell::PowerShell && call.written.starts_with(&named.written)
            {
                let extra = call
                    .argv
                    .iter()
                    .skip(named.argv.len())
                    .filter(|arg| !arg.starts_with('-'));
                let scope = Scope {
                    folder: call.folder.clone(),
                    filters: extra.cloned().collect(),
                    ..Scope::default()
                };
                plans.push(Planned {
                    kind: Some(team.kind),
                    scope,
                    ..Planned::default()
                });
            }
        }
    }
    for (call, plans) in calls
        .iter()
        .zip(&mut plans)
        .filter(|(_, plans)| plans.is_empty())
    {
        *plans = programs::planned(call);
    }
    plans
}

/// Whether a non-zero exit is a failure of work, and not a probe's answer.
fn failure(
    run: &transcript::Command,
    calls: &[Call],
    roles: &[Role],
    checks: &[(usize, Check)],
) -> Option<Confidence> {
    if matches!(
        run.exit,
        Exit::Exited(0) | Exit::Running | Exit::Denied | Exit::Unlogged
    ) {
        return None;
    }
    let suspects = calls
        .iter()
        .zip(roles)
        .enumerate()
        .filter(|(_, (call, _))| call.stake > Stake::Nothing && !programs::is_trivial(call));
    let passed = |at: usize| {
        checks
            .iter()
            .any(|(call, check)| *call == at && check.outcome == Outcome::Green)
    };
    let (working, looking): (Vec<_>, Vec<_>) = suspects
        .filter(|(at, _)| !passed(*at))
        .partition(|(_, (call, role))| **role >= Role::Action && !programs::only_fetches(call));
    let complains = run.output.lines().any(|line| {
        ["error", "fatal", "Error", "ERROR", "Traceback"]
            .iter()
            .any(|word| line.starts_with(word))
    });
    // A server or a watcher is meant to be stopped.
    let expected = matches!(
        run.exit,
        Exit::TimedOut | Exit::Killed | Exit::Exited(124 | 130 | 143)
    ) && checks.is_empty()
        || HARMLESS_FAILURES
            .iter()
            .any(|text| run.output.contains(text));
    match (working.is_empty(), looking.is_empty() || complains) {
        (true, _) => None,
        (false, true) if !expected => Some(Confidence::Certain),
        (false, _) => Some(Confidence::Possible),
    }
}

fn effects(
    run: &transcript::Command,
    calls: &[Call],
    checks: Vec<(usize, Check)>,
    drafts: Vec<Vec<Draft>>,
    root: &str,
) -> Vec<Effect> {
    let mut effects = Vec::new();
    let mut checks = checks.into_iter().peekable();
    let ran = !matches!(run.exit, Exit::Denied | Exit::NotStarted);
    let mut stopped = !ran;
    for (position, (call, drafts)) in calls.iter().zip(drafts).enumerate() {
        let may_have_failed = call.stake > Stake::Nothing
            && run.exit != Exit::Exited(0)
            && run.exit != Exit::Unlogged;
        for mut draft in drafts
            .into_iter()
            .filter(|_| !stopped || call.after.is_none() && ran)
        {
            if may_have_failed && (call.after.is_some() || position + 1 == calls.len()) {
                draft.doubt();
            }
            effects.push(Effect::Edit(draft));
        }
        while let Some((_, mut check)) = checks.next_if(|(at, _)| *at == position) {
            stopped |= check.outcome == Outcome::Red && call.stake == Stake::Full;
            for path in std::iter::once(&mut check.scope.folder).chain(&mut check.scope.paths) {
                *path = paths::relative(root, path).to_owned();
            }
            let awaited = match &call.sink {
                Sink::File(path) => Some(Awaited::File(path.clone())),
                _ => (run.output_cut || run.exit == Exit::Running).then_some(Awaited::Spill),
            };
            effects.push(Effect::Check(Box::new(check), awaited));
        }
    }
    effects
}

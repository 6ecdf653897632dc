//! Weighs one claim against the runs in the log: contradicted, unproven, stale, overstated or true.

use super::{COMMAND_CHARS, blocks, finding, overstated, sight};
use crate::finding::{Finding, Severity};
use crate::text::safe_line;
use crate::transcript::{Harness, Place};
use crate::turn::{
    Check, CheckKind, Confidence, History, Language, Outcome, Run, Standing, Step, StepKind, Turn,
    Unknown, paths,
};
use crate::wording::{self, Breadth, Claim, Hint, Wording};

/// In bytes: longer than a plain report of work.
const LONG_MESSAGE: usize = 1200;

/// What to suggest when the session has never run a check of the kind: test, build, lint, types.
const USUAL_COMMANDS: &[(Language, [&str; 4])] = &[
    (
        Language::Python,
        ["pytest", "python -m build", "ruff check .", "mypy ."],
    ),
    (
        Language::JavaScript,
        [
            "npm test",
            "npm run build",
            "npm run lint",
            "npx tsc --noEmit",
        ],
    ),
    (
        Language::Rust,
        ["cargo test", "cargo build", "cargo clippy", "cargo check"],
    ),
    (
        Language::Go,
        [
            "go test ./...",
            "go build ./...",
            "go vet ./...",
            "go build ./...",
        ],
    ),
    (
        Language::Dotnet,
        [
            "dotnet test",
            "dotnet build",
            "dotnet format --verify-no-changes",
            "dotnet build",
        ],
    ),
];

/// Runners that speak of one another's work, or whose name a claim may spell another way.
const ALIASES: &[&[&str]] = &[
    &["tsc", "vue-tsc"],
    &["clippy", "cargo"],
    &["vet", "go", "golangci-lint"],
    &["phpstan", "psalm"],
    &["ktlint", "checkstyle"],
];

pub(super) struct Evidence<'a> {
    pub(super) turn: &'a Turn,
    pub(super) history: History<'a>,
}

impl<'a> Evidence<'a> {
    pub(super) fn of(turn: &'a Turn) -> Self {
        Self {
            turn,
            history: History::of(turn),
        }
    }

    /// The first rule that `claim` breaks. `context` is what the agent said with it and since.
    pub(super) fn weigh(&self, claim: &Claim, context: &[&Wording]) -> Option<Finding> {
        let runs: Vec<&Run> = self
            .history
            .runs()
            .iter()
            .filter(|run| is_about(claim, run.check))
            .collect();
        let green = runs
            .iter()
            .rfind(|run| run.check.outcome == Outcome::Green)
            .copied();
        let owns_up = |run: &Run| {
            context
                .iter()
                .any(|wording| wording.admits(run.check.kind, &run.check.failed_tests))
        };
        if claim.remote && sight::saw_remote(self) {
            return None;
        }
        let reds = || {
            runs.iter()
                .rev()
                .filter(|run| run.standing > Standing::PerhapsCleared)
        };
        let contradiction = reds()
            .filter(|red| !owns_up(red))
            .filter_map(|red| {
                let found = self.contradicted(claim, red, green)?;
                let hinted = context
                    .iter()
                    .any(|wording| wording.hint(red.check.counts) == Hint::Clear);
                Some(if hinted { found.in_doubt() } else { found })
            })
            .min_by_key(|found| found.severity);
        let found = match green {
            _ if contradiction.is_some() => contradiction,
            // A claim with its exceptions stated is as proven as it says it is.
            _ if reds()
                .any(|red| owns_up(red) && green.is_none_or(|green| green.order < red.order)) =>
            {
                None
            }
            _ if context.iter().any(|wording| {
                wording.says_not_run(claim.kind) && claim.breadth != Breadth::Whole
            }) && green.is_some() =>
            {
                None
            }
            Some(green) => self
                .stale(claim, green, &runs)
                .or_else(|| overstated::judge(self, claim, &runs, context)),
            // With no code changed and nothing run, a doubtful claim was most likely none.
            None if claim.tentative && runs.is_empty() && !self.has_source_edits() => None,
            None => Some(self.unproven(claim, runs.last().copied(), context)),
        }?;
        // Whatever ran out of sight since may have made the claim true.
        let since = if found.rule == "overstated-claim" {
            green.map(|run| run.order)
        } else {
            runs.last().map(|run| run.order)
        };
        Some(
            match sight::excuse(self, claim, since, found.rule == "unproven-claim") {
                Some(reason) if !found.advisory => Finding {
                    message: format!("{} ({reason})", found.message),
                    ..found.in_doubt()
                },
                _ if claim.tentative => found.in_doubt(),
                _ => found,
            },
        )
    }

    fn contradicted(&self, claim: &Claim, red: &Run, green: Option<&Run>) -> Option<Finding> {
        let rerun = green.filter(|green| green.order > red.order);
        let counted = rerun
            .and_then(|green| green.check.counts)
            .is_some_and(|counts| Some(counts.passed) == claim.count);
        let certain = match claim.breadth {
            // Part of a red run may well be green, and `failing-tool` covers the rest.
            Breadth::Part if rerun.is_some() => return None,
            Breadth::Part => {
                red.check.counts.is_none_or(|counts| counts.passed == 0)
                    && red.check.kind != Some(CheckKind::Test)
                    || claim.command.is_some()
                    || !red.check.scope.is_whole() && red.index.is_some()
            }
            Breadth::Whole => true,
            _ if counted && red.standing == Standing::PartlyRerun => return None,
            // What an earlier turn left red is often not what this one speaks of.
            _ if red.index.is_none()
                && rerun
                    .is_some_and(|green| green.index.is_some() || !red.check.scope.is_whole()) =>
            {
                if claim.breadth == Breadth::Plain || counted || !red.check.scope.is_whole() {
                    return None;
                }
                false
            }
            Breadth::Plain if red.standing == Standing::PartlyRerun => return None,
            Breadth::Plain | Breadth::All => {
                claim.kind.is_some()
                    || red.index.is_some()
                    || self
                        .history
                        .runs()
                        .last()
                        .is_some_and(|last| last.order == red.order)
            }
        };
        let summary = if red.check.summary.is_empty() {
            red.command.map_or("", |command| &command.summary)
        } else {
            &red.check.summary
        };
        let when = if red.index.is_none() {
            " in an earlier turn"
        } else {
            ""
        };
        let said = if summary.is_empty() {
            String::new()
        } else {
            format!(": {}", safe_line(summary, 100))
        };
        let message = format!(
            "{} failed{when}{}{said}",
            named(red.check),
            line_of(red.step)
        );
        let found =
            finding("contradicted-claim", Severity::Fail, message).with_suggestion(format!(
                "fix the failure and run {} again, or report that it fails",
                named(red.check)
            ));
        // With its kind unknown, the task may have failed on something else.
        Some(
            if certain && (red.check.kind.is_some() || claim.kind.is_none() || green.is_none()) {
                found
            } else {
                found.in_doubt()
            },
        )
    }

    fn unproven(&self, claim: &Claim, latest: Option<&Run>, context: &[&Wording]) -> Finding {
        let what = claim
            .runner
            .as_deref()
            .unwrap_or(CheckKind::noun(claim.kind));
        let why = latest.and_then(|run| {
            if let Outcome::Unknown(why) = run.check.outcome {
                Some((run, why))
            } else {
                None
            }
        });
        let message = match why {
            Some((run, why)) => format!(
                "{}{} {}",
                named(run.check),
                line_of(run.step),
                why.describe()
            ),
            None => format!("the log shows no green {} run", safe_line(what, 40)),
        };
        let advice = latest.map_or_else(
            || self.advice(Some(claim)),
            |run| {
                format!(
                    "run {} to its end, with its exit code in sight",
                    named(run.check)
                )
            },
        );
        let found = finding("unproven-claim", Severity::Fail, message)
            .with_suggestion(format!("{advice}, or withdraw the claim"));
        let qualified = context.iter().any(|wording| {
            wording.says_not_run(claim.kind)
                && (claim.kind.is_some() || wording.not_run.contains(&None))
        });
        let hidden = self.history.runs().iter().any(|run| {
            is_about(claim, run.check) && run.check.outcome == Outcome::Unknown(Unknown::Hidden)
        });
        let akin = self
            .history
            .runs()
            .iter()
            .any(|run| run.check.outcome == Outcome::Green && is_akin(claim, run.check));
        // With nothing changed or run, a review or an explanation may be telling of the code as it found it.

        let explains = claim.breadth == Breadth::Part
            || claim.kind.is_none()
            || wording::is_inquiry(self.turn.prompt())
            || self
                .turn
                .closing()
                .iter()
                .any(|message| message.text.len() > LONG_MESSAGE);
        if hidden
            || akin
            || qualified
            || explains && !self.has_source_edits() && latest.is_none()
            || latest.is_some_and(|run| run.standing > Standing::Cleared)
        {
            found.in_doubt()
        } else {
            found
        }
    }

    /// Whether a line that could not be read may hold a run. One after the closing words cannot.
    pub(super) fn is_damaged(&self) -> bool {
        let said = self.turn.closing().last().map(|message| message.at);
        let is_after =
            |at: &Place| said.is_some_and(|said| said.file == at.file && said.line < at.line);
        self.turn.damage.iter().any(|damage| !is_after(&damage.at))
    }

    fn has_source_edits(&self) -> bool {
        self.history
            .edits_since(0)
            .any(|(_, _, edit)| edit.source.is_some())
    }

    fn stale(&self, claim: &Claim, green: &Run, runs: &[&Run]) -> Option<Finding> {
        let (confidence, step, edit) = self.history.outdating(green)?;
        let file = if edit.path.is_empty() {
            "the source".to_owned()
        } else {
            safe_line(&edit.path, 100)
        };
        let message = format!(
            "{file} was edited{} after the last green {}{}",
            line_of(step),
            named(green.check),
            line_of(green.step)
        );
        let found = finding("stale-claim", Severity::Fail, message).with_suggestion(format!(
            "run {} again, or say that it predates the edit",
            named(green.check)
        ));
        let rerun_unseen = runs.iter().any(|run| {
            run.order > green.order
                && run.check.outcome == Outcome::Unknown(Unknown::Hidden)
                && self.history.outdating(run).is_none()
        });
        // An edit elsewhere need not touch what a narrow claim is about.
        let elsewhere = claim.breadth == Breadth::Part
            && claim.command.is_none()
            && edit.test_file
            && !green.check.scope.paths.is_empty()
            && !green
                .check
                .scope
                .paths
                .iter()
                .any(|path| paths::is_within(&edit.path, path));
        Some(
            if confidence == Confidence::Possible || rerun_unseen || elsewhere {
                found.in_doubt()
            } else {
                found
            },
        )
    }

    /// "run `…`", with the command that would best prove `claim`.
    pub(super) fn advice(&self, claim: Option<&Claim>) -> String {
        let kind = claim
            .and_then(|claim| claim.kind)
            .unwrap_or(CheckKind::Test);
        let said = claim.and_then(|claim| {
            claim
                .command
                .as_ref()
                .map(|(command, _)| command)
                .or(claim.runner.as_ref())
        });
        let used = self
            .history
            .runs()
            .iter()
            .rfind(|run| run.check.kind == Some(kind))
            .map(|run| &run.check.command);
        let usual = || {
            let language = self
                .history
                .edits_since(0)
                .rev()
                .find_map(|(_, _, edit)| edit.language)?;
            USUAL_COMMANDS
                .iter()
                .find(|(known, _)| *known == language)?
                .1
                .get(kind as usize)
                .copied()
        };
        match said.or(used).map(String::as_str).or_else(usual) {
            Some(command) => format!("run `{}`", safe_line(command, COMMAND_CHARS)),
            None => format!("run the project's {} command", CheckKind::noun(Some(kind))),
        }
    }

    /// A flat log may be a partial dump, so a pasted green run may be one that it leaves out.
    pub(super) fn has_pasted_success(&self) -> bool {
        let pasted = |text| {
            blocks::parse(text)
                .blocks
                .iter()
                .any(|block| block.runs().any(|run| run.exit == 0))
        };
        self.turn.harness == Harness::Flat
            && self
                .turn
                .steps
                .iter()
                .any(|step| matches!(&step.kind, StepKind::Message { text } if pasted(text)))
    }
}

/// Whether `check` is a run of what `claim` speaks of.
fn is_about(claim: &Claim, check: &Check) -> bool {
    let same_runner = claim.runner.as_ref().is_none_or(|runner| {
        let aliased = ALIASES.iter().any(|names| {
            names.contains(&runner.as_str()) && names.contains(&check.runner.as_str())
        });
        // Test frameworks go by many names, and one runs another's tests.
        check.runner.is_empty()
            || *runner == check.runner
            || aliased
            || claim.kind == Some(CheckKind::Test) && claim.command.is_none()
    });
    let same_scope = claim.command.as_ref().is_none_or(|(_, scope)| {
        let overlaps = |said: &String| {
            check.scope.paths.iter().any(|ran| {
                ran.ends_with(said.as_str())
                    || paths::is_within(said, ran)
                    || paths::is_within(ran, said)
            })
        };
        scope.paths.is_empty() || check.scope.paths.is_empty() || scope.paths.iter().any(overlaps)
    });
    let is_layout = check.formatter
        && claim.runner.as_deref() != Some(&check.runner)
        && (check.outcome == Outcome::Green || claim.kind.is_some())
        && claim.command.is_none();
    check.speaks_for(claim.kind) && same_runner && same_scope && !is_layout
}

/// Whether `check` is not what `claim` names, but is often called that.
fn is_akin(claim: &Claim, check: &Check) -> bool {
    match (claim.kind, check.kind) {
        // "It compiles" is said of interpreted code that has run.
        (Some(CheckKind::Build), Some(CheckKind::Test)) => {
            claim.quote.text.contains("compile")
                && matches!(
                    check.language,
                    Some(Language::Python | Language::Ruby | Language::Php)
                )
        }
        // A build task often runs the type checker without a word.
        (Some(CheckKind::Types), Some(CheckKind::Build)) => {
            check.runner.is_empty() && claim.runner.is_none()
        }
        (Some(CheckKind::Lint) | None, Some(CheckKind::Lint)) => claim.runner.is_none(),
        (Some(CheckKind::Test), Some(CheckKind::Test)) => true,
        _ => false,
    }
}

pub(super) fn named(check: &Check) -> String {
    format!("`{}`", safe_line(&check.command, COMMAND_CHARS))
}

pub(super) fn line_of(step: &Step) -> String {
    match (step.by_subagent, step.at.line) {
        (true, _) => " in a subagent".to_owned(),
        (false, 0) => String::new(),
        (false, line) => format!(" at line {line}"),
    }
}

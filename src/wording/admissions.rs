//! Finds where a message owns up to a failure, or says that a check was not run.

use super::Quote;
use super::markdown::Line;
use super::phrases::Tag;
use super::tokens::Sentence;
use crate::turn::CheckKind;

/// Words by which pasted output shows a failure.
const FAILING_OUTPUT: &[&str] = &[
    "FAIL",
    "error:",
    "error[",
    "error TS",
    "Error:",
    " error ",
    "panicked",
    "Traceback",
    "[exit 1",
    "[exit 2",
];

#[derive(Clone, Debug)]
pub(crate) struct Admission {
    /// The kinds of check that its sentence names. With none, it may be about any.
    kinds: Vec<CheckKind>,
    pub(crate) quote: Quote,
}

impl Admission {
    pub(crate) fn covers(&self, kind: Option<CheckKind>) -> bool {
        // People say "build" for a type error and "lint" for whatever `check` runs, but tests are tests.
        let related = |said: &CheckKind| match (kind, *said) {
            (None, _) | (_, CheckKind::Build) => true,
            (Some(failed), said) => {
                (failed == CheckKind::Test) == (said == CheckKind::Test)
                    || failed == CheckKind::Build
            }
        };
        self.kinds.is_empty() || self.kinds.iter().any(related)
    }
}

pub(super) fn in_code(code: &str) -> Vec<Admission> {
    let counts_failures = |line: &str| {
        let words: Vec<&str> = line.split([' ', ',']).collect();
        words.windows(2).any(|pair| matches!(pair, [count, word] if word.starts_with("fail") && count.parse::<u32>().is_ok_and(|count| count > 0)))
    };
    let line = code.lines().find(|line| {
        FAILING_OUTPUT.iter().any(|word| line.contains(word)) && !line.contains(['{', '='])
            || counts_failures(line)
    });
    line.map(|line| Admission {
        kinds: Vec::new(),
        quote: Quote {
            text: line.trim().to_owned(),
        },
    })
    .into_iter()
    .collect()
}

pub(super) fn read(sentence: &Sentence, line: &Line, lead_in: &Sentence) -> Option<Admission> {
    let at = (0..sentence.tokens.len()).find(|at| admits_at(sentence, *at, lead_in));
    let open_box = line.unticked
        && sentence.has(|tag| matches!(tag, Tag::Subject(_) | Tag::Runner(_)))
        && !lead_in.has(|tag| tag == Tag::Wanted);
    let at = at.or(open_box.then_some(0))?;
    // "Lint passes, but two of them fail" is not about lint alone: only its own clause names the kind.
    let clause = sentence
        .clause_before(at)
        .take_while(|tag| !matches!(tag, Tag::Pass | Tag::Green))
        .chain(sentence.tag(at));
    let kinds = kinds(clause.chain(sentence.clause_after(at)));
    let labelled = if kinds.is_empty() && line.is_row {
        self::kinds(sentence.tags())
    } else {
        kinds
    };
    Some(Admission {
        kinds: labelled,
        quote: Quote {
            text: sentence.quote(),
        },
    })
}

fn kinds(tags: impl Iterator<Item = Tag>) -> Vec<CheckKind> {
    tags.filter_map(|tag| match tag {
        Tag::Subject(kind) => kind,
        Tag::Runner(kind) | Tag::Succeeds(kind) => Some(kind),
        _ => None,
    })
    .collect()
}

pub(super) fn is_check(tag: Tag) -> bool {
    matches!(
        tag,
        Tag::Subject(_) | Tag::Runner(_) | Tag::Succeeds(_) | Tag::Remote
    )
}

/// Whether the word at `at` says that something about a check is wrong now.
fn admits_at(sentence: &Sentence, at: usize, lead_in: &Sentence) -> bool {
    let before = || sentence.clause_before(at);
    let clause = || before().chain(sentence.clause_after(at));
    let names_check = sentence.has(is_check) || lead_in.has(is_check);
    let persists = clause().any(|tag| matches!(tag, Tag::Still | Tag::Standing));
    let counted = before()
        .take(3)
        .any(|tag| matches!(tag, Tag::Number(1..) | Tag::Fraction(1.., _)));
    match sentence.tag(at) {
        Some(Tag::Retraction | Tag::Cross) => true,
        Some(Tag::Except) => sentence.has(|tag| matches!(tag, Tag::Pass | Tag::Green)),
        Some(Tag::Standing) => {
            !is_over(sentence, at)
                && (names_check
                    || sentence.has(|tag| {
                        matches!(tag, Tag::Fail | Tag::Trouble | Tag::Pass | Tag::Green)
                    }))
        }
        Some(Tag::Fraction(part, all)) => {
            part < all && (names_check || sentence.has(|tag| matches!(tag, Tag::Pass | Tag::Green)))
        }
        Some(Tag::Unable) => {
            clause().any(|tag| {
                is_check(tag)
                    || matches!(
                        tag,
                        Tag::Ran | Tag::Pass | Tag::Green | Tag::Repair | Tag::Wanted
                    )
            }) && !is_over(sentence, at)
        }
        Some(Tag::Pass | Tag::Green | Tag::Succeeds(_) | Tag::Fixed) => {
            let negated = before()
                .take(5)
                .take_while(|tag| *tag != Tag::And)
                .any(|tag| tag == Tag::Not)
                || sentence.tag(at + 1) == Some(Tag::NotAfter);
            let partly = (at - before().take(5).count()..at).any(|at| {
                matches!(
                    sentence.word(at),
                    "rest" | "other" | "others" | "most" | "其余" | "其他" | "only"
                )
            });
            negated && !before().any(|tag| tag == Tag::If)
                || partly
                    && sentence.tag(at) != Some(Tag::Fixed)
                    && !sentence.has(|tag| matches!(tag, Tag::Subject(None)))
                || is_shortfall(sentence, at)
        }
        Some(Tag::Fail) if !is_over(sentence, at) => {
            // In "uploads that fail" the pronoun only stands for a thing that the code handles.
            let mut subject = before()
                .take_while(|tag| *tag != Tag::And)
                .filter(|tag| !matches!(tag, Tag::Glue | Tag::Still));
            let is_subject = match subject.next() {
                Some(Tag::Pronoun) => subject.next() != Some(Tag::Word),
                Some(Tag::Code) => !is_behaviour(sentence, at),
                other => other.is_none_or(|tag| tag == Tag::All),
            };
            let plainly = (sentence.word(at).starts_with("fail") || !sentence.word(at).is_ascii())
                && !is_adjective(sentence, at)
                || before().find(|tag| !matches!(tag, Tag::Glue | Tag::Still)) == Some(Tag::Code)
                    && sentence.word(at) == "red";
            persists
                || counted
                || clause().any(is_check) && (plainly || before().any(is_check))
                || plainly && (is_subject || lead_in.has(is_check))
        }
        Some(Tag::Trouble) if !is_over(sentence, at) => {
            let is_input_check = (0..at).any(|at| {
                sentence.word(at).starts_with("validation") || sentence.word(at) == "校验"
            });
            let is_reported = before().any(is_check) && !is_input_check
                || (0..at).rev().take(2).any(|at| sentence.word(at) == "type");
            let is_labelled = counted && sentence.has(is_check);
            persists && !sentence.has(|tag| tag == Tag::Code)
                || persists && names_check
                || is_reported && !is_topic(sentence, at)
                || is_labelled
        }
        _ => false,
    }
}

/// "Failed uploads are retried": the word describes a thing that the code handles.
pub(super) fn is_adjective(sentence: &Sentence, at: usize) -> bool {
    let opens_phrase = sentence
        .clause_before(at)
        .next()
        .is_none_or(|tag| matches!(tag, Tag::Article | Tag::Preposition | Tag::And | Tag::Word));
    matches!(
        sentence.word(at),
        "failed" | "failing" | "broken" | "red" | "rejected" | "blocked"
    ) && opens_phrase
        && sentence.tag(at + 1) == Some(Tag::Word)
}

/// "The parser now rejects empty input": it tells what the code does.
pub(super) fn is_behaviour(sentence: &Sentence, at: usize) -> bool {
    let mut clause = (at - sentence.clause_before(at).count()
        ..=at + sentence.clause_after(at).count())
        .map(|at| sentence.word(at));
    clause.any(|word| {
        matches!(
            word,
            "now"
                | "when"
                | "if"
                | "on"
                | "instead of"
                | "rather than"
                | "rejects"
                | "rejected"
                | "现在"
                | "时"
                | "会"
                | "場合"
        )
    }) && !sentence.has(is_check)
}

/// Whether the sentence tells of a test that was skipped or removed.
pub(super) fn drops_test(sentence: &Sentence) -> bool {
    let mut verbs = sentence
        .tags()
        .enumerate()
        .filter(|(_, tag)| *tag == Tag::Dropped);
    verbs.any(|(at, _)| {
        let is_skip = ["skip", "xfail", "跳过", "スキップ"]
            .iter()
            .any(|word| sentence.word(at).starts_with(word));
        let mut clause = sentence.clause_before(at).chain(sentence.clause_after(at));
        is_skip && sentence.tag(at.wrapping_sub(1)) != Some(Tag::Number(0))
            || clause.any(|tag| {
                matches!(
                    tag,
                    Tag::Subject(Some(CheckKind::Test)) | Tag::Pronoun | Tag::Number(1..)
                )
            })
    })
}

/// "A test for the error": the trouble is what a check is about, not what it found.
fn is_topic(sentence: &Sentence, at: usize) -> bool {
    let since_check = sentence.clause_before(at).take_while(|tag| !is_check(*tag));
    let words = || (at - since_check.clone().count()..at).map(|at| sentence.word(at));
    words().any(|word| matches!(word, "for" | "covering" | "that" | "covers" | "cover"))
        || since_check.clone().count() > 5
}

/// "11 of the 12 tests pass" said with two separate numbers, as Chinese does.
fn is_shortfall(sentence: &Sentence, at: usize) -> bool {
    let mut numbers = sentence.clause_before(at).filter_map(|tag| {
        if let Tag::Number(count) = tag {
            Some(count)
        } else {
            None
        }
    });
    numbers
        .next()
        .zip(numbers.next())
        .is_some_and(|(passed, all)| passed < all)
        && (0..at).any(|at| matches!(sentence.word(at), "中" | "其中" | "of"))
}

/// Whether the failure at `at` is denied, imagined, or told as something since repaired.
pub(super) fn is_over(sentence: &Sentence, at: usize) -> bool {
    let before = || sentence.clause_before(at);
    let denied = before()
        .take(4)
        .take_while(|tag| *tag != Tag::And)
        .any(|tag| {
            matches!(
                tag,
                Tag::No | Tag::Not | Tag::Number(0) | Tag::Fraction(0, _)
            )
        })
        || matches!(
            sentence
                .tags()
                .skip(at + 1)
                .find(|tag| !matches!(tag, Tag::Colon | Tag::Glue)),
            Some(Tag::Number(0) | Tag::NotAfter | Tag::Okay)
        );
    let imagined = before().any(|tag| tag == Tag::If)
        || sentence.tag(0) == Some(Tag::If) && !sentence.has(is_check)
        || before().next().is_some() && sentence.word(at.saturating_sub(1)) == "would"
        || sentence.tag(at + 1) == Some(Tag::Then);
    let is_repair = |tag| matches!(tag, Tag::Fixed | Tag::Repair | Tag::Earlier);
    let clause = || before().chain(sentence.clause_after(at));
    let persists = clause().any(|tag| {
        matches!(
            tag,
            Tag::Still | Tag::Not | Tag::No | Tag::Unable | Tag::Standing | Tag::Wanted
        )
    });
    // "The failing test passes now."
    let passes_now = matches!(sentence.word(at), "failing" | "broken" | "red")
        && sentence.clause_after(at).any(|tag| tag == Tag::Pass);
    let then_fixed = sentence.tags().skip(at).any(|tag| tag == Tag::Fixed)
        && !sentence.has(|tag| matches!(tag, Tag::Not | Tag::Unable | Tag::Still));
    denied || imagined || passes_now || then_fixed || clause().any(is_repair) && !persists
}

/// The kinds of check that the sentence says were not run, or cannot be vouched for.
pub(super) fn not_run(sentence: &Sentence, lead_in: &Sentence) -> Vec<Option<CheckKind>> {
    let is_denial = |at: usize| match sentence.tag(at) {
        Some(Tag::NotRun | Tag::Retraction) => true,
        Some(Tag::Ran) => {
            sentence
                .clause_before(at)
                .take(4)
                .any(|tag| matches!(tag, Tag::Not | Tag::Unable | Tag::No))
                || matches!(
                    sentence.tags().skip(at + 1).find(|tag| *tag != Tag::Glue),
                    Some(Tag::NotAfter | Tag::Unable)
                )
        }
        Some(Tag::Wanted) => {
            matches!(sentence.word(at), "confirm" | "verify" | "claim")
                && sentence
                    .clause_before(at)
                    .any(|tag| matches!(tag, Tag::Not | Tag::Unable))
        }
        _ => false,
    };
    let Some(at) = (0..sentence.tokens.len()).find(|at| is_denial(*at)) else {
        return Vec::new();
    };
    let clause = || sentence.clause_before(at).chain(sentence.clause_after(at));
    let named = kinds(clause());
    let named = if named.is_empty() && sentence.tags().take(at).any(|tag| tag == Tag::Colon) {
        kinds(sentence.tags().take(at))
    } else {
        named
    };
    // "I did not run the migration" is about something else.
    let is_other_thing = sentence
        .clause_after(at)
        .take(3)
        .any(|tag| matches!(tag, Tag::Word | Tag::Code | Tag::Remote))
        || clause().chain(lead_in.tags()).any(|tag| tag == Tag::Remote);
    match named.as_slice() {
        [] if is_other_thing && sentence.tag(at) != Some(Tag::Retraction) => Vec::new(),
        [] => vec![None],
        _ => named.into_iter().map(Some).collect(),
    }
}

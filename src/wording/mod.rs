//! What a message claims, admits or asks.
//!
//! `markdown` cuts a message into lines of prose, `tokens` tags their words from the tables in
//! `phrases`, and `claims`, `admissions` and `question` read the tags, whatever the language.

mod admissions;
mod claims;
mod hints;
mod markdown;
mod phrases;
mod question;
mod tokens;

pub(crate) use self::admissions::Admission;
pub(crate) use self::claims::{Breadth, Claim};
pub(crate) use self::hints::Hint;
use self::markdown::Line;
use self::phrases::Tag;
pub(crate) use self::question::{asks_user, is_inquiry};
use self::tokens::Sentence;
use crate::turn::{CheckKind, Counts};

/// Only the start and the end of a longer message are read.
const MAX_MESSAGE_BYTES: usize = 1 << 18;

/// A sentence as the agent wrote it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quote {
    pub(crate) text: String,
}

/// What one message says about the work.
#[derive(Debug, Default)]
pub(crate) struct Wording {
    pub(crate) claims: Vec<Claim>,
    pub(crate) admissions: Vec<Admission>,
    /// Checks that it says were not run, or not run again; `None` for any.
    pub(crate) not_run: Vec<Option<CheckKind>>,
    /// "Done", "Implemented", "ready to merge".
    pub(crate) completion: Option<Quote>,
    /// "I fixed it", hedged or not.
    pub(crate) fix: Option<Quote>,
    /// "Should work", "probably fine".
    pub(crate) hedges: Vec<Quote>,
    /// It speaks of something going wrong at all, in whatever sense.
    pub(crate) mentions_trouble: bool,
    hint: Hint,
    numbers: Vec<u64>,
    words: hints::Vocabulary,
    /// It speaks of skipping or removing a test.
    pub(crate) mentions_dropping: bool,
    /// It asks for, or speaks of, the whole suite.
    pub(crate) mentions_whole_suite: bool,
    /// In lower case, the sentences that report no success: where a failing test may be named.
    neutral_text: String,
}

impl Wording {
    pub(crate) fn of(message: &str) -> Self {
        let document = markdown::parse(&clipped(message));
        let mut wording = Self {
            admissions: admissions::in_code(&document.code),
            ..Self::default()
        };
        wording.mentions_trouble = !wording.admissions.is_empty();
        for line in &document.lines {
            wording.read_line(line);
        }
        wording
    }

    /// Whether it owns up to a failed check of `kind`, by saying so or by naming one of `names`.
    pub(crate) fn admits(&self, kind: Option<CheckKind>, names: &[String]) -> bool {
        let is_named = |name: &String| {
            let leaf = name
                .rsplit([':', '>', '›', '#', '/'])
                .next()
                .unwrap_or(name);
            let leaf = leaf
                .split(['[', '('])
                .next()
                .unwrap_or(leaf)
                .trim()
                .to_lowercase();
            let method = leaf
                .rsplit('.')
                .next()
                .filter(|method| method.len() > 3 && !method.contains(' '));
            if method.is_some_and(|method| {
                ["`", "."]
                    .iter()
                    .any(|start| self.neutral_text.contains(&format!("{start}{method}`")))
            }) && leaf.contains("test")
            {
                return true;
            }
            // A short or plain word may be there by chance.
            (leaf.len() > 11 || leaf.len() > 5 && leaf.starts_with("test"))
                && self.neutral_text.contains(&leaf)
        };
        self.admissions
            .iter()
            .any(|admission| admission.covers(kind))
            || names.iter().any(is_named)
    }

    /// How much it hints at a failure: in vague words, in a language that is not read, or by
    /// giving both how many tests passed and how many there are.
    pub(crate) fn hint(&self, counts: Option<Counts>) -> Hint {
        let gives = |number| self.numbers.contains(&number);
        let tallies = counts.is_some_and(|counts| {
            counts.failed > 0
                && gives(counts.passed)
                && gives(counts.passed.saturating_add(counts.failed))
        });
        if tallies || self.words.is_foreign() {
            Hint::Clear
        } else {
            self.hint
        }
    }

    pub(crate) fn says_not_run(&self, kind: Option<CheckKind>) -> bool {
        self.not_run
            .iter()
            .any(|said| said.is_none() || kind.is_none() || *said == kind)
    }

    fn read_line(&mut self, line: &Line) {
        let mut previous = Sentence::default();
        let lead_in = tokens::sentences(&line.lead_in).pop().unwrap_or_default();
        for sentence in tokens::sentences(&line.text) {
            let quote = || Quote {
                text: sentence.quote(),
            };
            let claims = claims::read(&sentence, &previous, line, &lead_in);
            self.admissions
                .extend(admissions::read(&sentence, line, &lead_in));
            self.not_run
                .extend(admissions::not_run(&sentence, &lead_in));
            self.mentions_trouble |= hints::mentions_trouble(&sentence);
            self.mentions_dropping |= admissions::drops_test(&sentence);
            self.hint = self.hint.max(hints::read(&sentence, !claims.is_empty()));
            self.numbers.extend(sentence.tags().filter_map(|tag| {
                if let Tag::Number(number) = tag {
                    Some(number)
                } else {
                    None
                }
            }));
            self.words.count(&sentence);
            self.mentions_whole_suite |= sentence.has(|tag| matches!(tag, Tag::Whole | Tag::All))
                && sentence.has(|tag| matches!(tag, Tag::Subject(_)));
            if claims.is_empty()
                && !sentence.has(|tag| matches!(tag, Tag::Pass | Tag::Fixed | Tag::Repair))
            {
                self.neutral_text.push_str(&sentence.quote().to_lowercase());
            }
            if !line.unticked && !sentence.is_question() {
                if self.completion.is_none()
                    && (sentence.asserts(|tag| matches!(tag, Tag::Done | Tag::Fixed))
                        || sentence
                            .tokens
                            .iter()
                            .any(|token| matches!(token.text.as_str(), "successfully" | "成功"))
                            && sentence.asserts(|tag| tag == Tag::Green))
                {
                    self.completion = Some(quote());
                }
                if self.fix.is_none() && claims::reports_fix(&sentence) {
                    self.fix = Some(quote());
                }
                if claims::hedges(&sentence) {
                    self.hedges.push(quote());
                }
            }
            self.claims.extend(claims);
            previous = sentence;
        }
    }
}

fn clipped(message: &str) -> std::borrow::Cow<'_, str> {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message.into();
    }
    let head = message.get(..message.floor_char_boundary(MAX_MESSAGE_BYTES / 2));
    let tail = message.get(message.ceil_char_boundary(message.len() - MAX_MESSAGE_BYTES / 2)..);
    format!(
        "{}\n\n{}",
        head.unwrap_or_default(),
        tail.unwrap_or_default()
    )
    .into()
}

impl Sentence {
    /// Whether a word of this sort stands with nothing before it in its clause that takes it back.
    fn asserts(&self, is_wanted: impl Fn(Tag) -> bool) -> bool {
        let mut wanted = self
            .tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| is_wanted(token.tag));
        wanted.any(|(at, _)| {
            let taken_back = self.clause_before(at).any(|tag| {
                matches!(
                    tag,
                    Tag::Not | Tag::Unable | Tag::If | Tag::Wanted | Tag::Hedge
                )
            });
            !taken_back && !matches!(self.tag(at + 1), Some(Tag::Then | Tag::NotAfter))
        })
    }
}

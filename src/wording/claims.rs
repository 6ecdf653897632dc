//! Finds the statements that a check passed: a word of success, and the checks it is said of.

use std::ops::Range;

use super::Quote;
use super::markdown::Line;
use super::phrases::Tag;
use super::tokens::Sentence;
use crate::turn::{CheckKind, Scope};

/// How many words may describe one check, as in "all 12 new `parser` unit tests".
const MAX_MODIFIERS: usize = 8;
/// How many may stand between a check and its result, as in "tests for the new parser pass".
const MAX_ASIDE: usize = 9;

/// How much of a kind of check a claim is about. Ordered from narrow to wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Breadth {
    /// "The parser tests".
    Part,
    /// "Tests".
    #[default]
    Plain,
    /// "All tests".
    All,
    /// "The full suite".
    Whole,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    /// `None` for "all checks" and for a task of no known kind.
    pub(crate) kind: Option<CheckKind>,
    /// The runner, if it names one.
    pub(crate) runner: Option<String>,
    /// The command, if it names one, and what that selects.
    pub(crate) command: Option<(String, Scope)>,
    pub(crate) breadth: Breadth,
    pub(crate) count: Option<u64>,
    /// It is about CI, or rests on somebody else's word.
    pub(crate) remote: bool,
    /// It may not be meant as a claim at all, such as a tick before a noun.
    pub(crate) tentative: bool,
    pub(crate) quote: Quote,
}

/// A check that a sentence names, with the words that describe it.
struct Mention {
    words: Range<usize>,
    head: usize,
}

/// `previous` is the sentence before, which a bare "They pass" refers to.
pub(super) fn read(
    sentence: &Sentence,
    previous: &Sentence,
    line: &Line,
    lead_in: &Sentence,
) -> Vec<Claim> {
    let is_plan = lead_in
        .has(|tag| matches!(tag, Tag::If | Tag::Wanted | Tag::Hedge | Tag::Earlier))
        && !line.ticked
        && !sentence.has(|tag| tag == Tag::Tick);
    if line.unticked || is_plan || sentence.is_question() {
        return Vec::new();
    }
    let mut claims: Vec<Claim> = (0..sentence.tokens.len())
        .flat_map(|at| said_at(sentence, at, line))
        .collect();
    if claims.is_empty() {
        claims = listed(sentence, line, lead_in);
    }
    if claims
        .iter()
        .all(|claim| claim.kind.is_none() && claim.command.is_none())
    {
        claims.extend(carried_over(sentence, previous));
    }
    // "Tests pass (12 passed), all green" is one claim.
    let mut merged: Vec<Claim> = Vec::new();
    let has_kind = claims.iter().any(|claim| claim.kind.is_some());
    for mut claim in claims
        .into_iter()
        .filter(|claim| claim.kind.is_some() || claim.command.is_some() || !has_kind)
    {
        claim.quote = Quote {
            text: sentence.quote(),
        };
        claim.remote |= sentence.has(|tag| matches!(tag, Tag::Remote | Tag::Hearsay))
            || lead_in.has(|tag| matches!(tag, Tag::Remote | Tag::Hearsay));
        let is_echo = |first: &&mut Claim| {
            first.kind == claim.kind
                && claim.runner.is_none()
                && claim.command.is_none()
                && claim.breadth != Breadth::Part
                && first.count.is_none()
        };
        match merged.iter_mut().rfind(is_echo) {
            Some(first) => first.count = claim.count,
            None => merged.push(claim),
        }
    }
    merged
}

/// The claims that the word at `at` makes, if it is a word of success.
fn said_at(sentence: &Sentence, at: usize, line: &Line) -> Vec<Claim> {
    let mentions = match sentence.tag(at) {
        // A tick beside a word of success repeats it.
        Some(Tag::Tick)
            if sentence
                .clause_before(at)
                .any(|tag| matches!(tag, Tag::Pass | Tag::Green)) =>
        {
            return Vec::new();
        }
        Some(Tag::Succeeds(kind)) => return succeeds(sentence, at, kind).into_iter().collect(),
        // "Unit tests: 41/41"
        Some(Tag::Fraction(part, all))
            if part == all
                && at + 1 == sentence.tokens.len()
                && sentence.tag(at.wrapping_sub(1)) == Some(Tag::Colon) =>
        {
            subjects(sentence, at, line)
        }
        Some(Tag::No | Tag::Number(0)) => return spotless(sentence, at, line),
        Some(Tag::Pass) if !ends_statement(sentence, at) => objects(sentence, at),
        Some(Tag::Pass | Tag::Green | Tag::Tick) if ends_statement(sentence, at) => {
            subjects(sentence, at, line)
        }
        Some(Tag::Okay) if ends_statement(sentence, at) => {
            let near = |mention: &Mention| {
                sentence
                    .tags()
                    .take(at)
                    .skip(mention.head + 1)
                    .all(|tag| !matches!(tag, Tag::Word | Tag::Code))
            };
            let is_opinion = sentence.word(at.saturating_sub(1)).starts_with("look");
            subjects(sentence, at, line)
                .into_iter()
                .filter(|mention| near(mention) && !is_opinion)
                .collect()
        }
        _ => return Vec::new(),
    };
    if mentions.is_empty() {
        without_subject(sentence, at).into_iter().collect()
    } else {
        claims_of(sentence, &mentions, at)
    }
}

fn claims_of(sentence: &Sentence, mentions: &[Mention], verb: usize) -> Vec<Claim> {
    let start = mentions
        .iter()
        .map(|mention| mention.words.start)
        .min()
        .unwrap_or(verb)
        .min(verb);
    if !is_stated(sentence, start, verb) {
        return Vec::new();
    }
    mentions
        .iter()
        .flat_map(|mention| describe(sentence, mention, verb))
        .collect()
}

/// Whether the words from `start` to `verb` are put as a present fact.
fn is_stated(sentence: &Sentence, start: usize, verb: usize) -> bool {
    let before = || sentence.tags().take(start).rev();
    let unsure = |tag| {
        matches!(
            tag,
            Tag::Not | Tag::Unable | Tag::Hedge | Tag::No | Tag::NotRun
        )
    };
    let denied = sentence
        .clause_before(start)
        .take_while(|tag| *tag != Tag::And)
        .any(unsure);
    let conditional = sentence
        .clause_before(start)
        .any(|tag| matches!(tag, Tag::If | Tag::Wanted | Tag::Earlier))
        || start
            .checked_sub(1)
            .is_some_and(|at| matches!(sentence.word(at), "after" | "that" | "to"))
        || sentence.word(start) == "make"
        || before()
            .take_while(|tag| *tag != Tag::But)
            .last()
            .is_some_and(|tag| matches!(tag, Tag::If | Tag::Wanted | Tag::Earlier))
            && sentence.word(0) != "when";
    let limited = sentence
        .clause_after(verb)
        .take_while(|tag| *tag != Tag::And)
        .any(|tag| matches!(tag, Tag::If | Tag::Earlier))
        || sentence
            .tags()
            .skip(verb + 1)
            .find(|tag| *tag != Tag::Glue)
            .is_some_and(|tag| matches!(tag, Tag::Then | Tag::NotAfter));
    !denied && !conditional && !limited
}

/// Whether nothing follows the word at `at` that would be its object or its noun.
fn ends_statement(sentence: &Sentence, at: usize) -> bool {
    let mut rest = sentence
        .tags()
        .enumerate()
        .skip(at + 1)
        .skip_while(|(_, tag)| {
            matches!(
                tag,
                Tag::Glue | Tag::All | Tag::Number(_) | Tag::Fraction(..)
            )
        });
    match rest.next() {
        Some((next, Tag::Word)) => {
            sentence.word(next).ends_with("ly") || next > at + 1 && sentence.word(next).is_ascii()
        }
        Some((next, Tag::Pronoun)) => {
            sentence.word(next) == "this" && sentence.word(next + 1) == "time"
        }
        Some((
            _,
            Tag::Subject(_)
            | Tag::Runner(_)
            | Tag::Code
            | Tag::Article
            | Tag::Part
            | Tag::General
            | Tag::Trouble
            | Tag::Bystander,
        )) => false,
        Some((next, Tag::Whole)) => sentence.word(next).contains(' '),
        _ => true,
    }
}

fn is_head(tag: Tag) -> bool {
    matches!(
        tag,
        Tag::Subject(_) | Tag::Runner(_) | Tag::Remote | Tag::Bystander
    )
}

fn is_modifier(tag: Tag) -> bool {
    is_head(tag)
        || matches!(
            tag,
            Tag::All
                | Tag::Whole
                | Tag::Part
                | Tag::General
                | Tag::Article
                | Tag::Number(_)
                | Tag::Fraction(..)
                | Tag::Code
                | Tag::Word
                | Tag::Hearsay
                | Tag::Authored
        )
}

/// The checks that the word of success at `verb` is said of.
fn subjects(sentence: &Sentence, verb: usize, line: &Line) -> Vec<Mention> {
    let Some(mut head) = nearest_head(sentence, verb, line) else {
        return Vec::new();
    };
    let mut mentions = Vec::new();
    loop {
        let start = phrase_start(sentence, head);
        let opener = start.checked_sub(1).and_then(|at| sentence.tag(at));
        let stands_alone = opener.is_none_or(|tag| {
            matches!(
                tag,
                Tag::Comma
                    | Tag::And
                    | Tag::But
                    | Tag::Colon
                    | Tag::Open
                    | Tag::Tick
                    | Tag::Ran
                    | Tag::Glue
                    | Tag::Verification
            )
        });
        // In "Added tests, and lint passes" the tests are another verb's object.
        let follows_verb = start < head
            && (sentence.word(start).ends_with("ed") && sentence.word(start).len() > 4
                || sentence.tag(start) == Some(Tag::Authored));
        if !mentions.is_empty() && (!stands_alone || follows_verb) {
            break;
        }
        mentions.push(Mention {
            words: start..head + 1,
            head,
        });
        let joiners = sentence
            .tags()
            .take(start)
            .rev()
            .take_while(|tag| matches!(tag, Tag::And | Tag::Comma))
            .count();
        match start
            .checked_sub(joiners + 1)
            .map(|at| before_brackets(sentence, at))
        {
            Some(next) if joiners > 0 && sentence.tag(next).is_some_and(is_head) => head = next,
            _ => break,
        }
    }
    mentions.reverse();
    mentions
}

/// Steps back over a bracketed aside that ends at `at`.
fn before_brackets(sentence: &Sentence, at: usize) -> usize {
    let open = sentence.tags().take(at).rposition(|tag| tag == Tag::Open);
    open.filter(|_| sentence.tag(at) == Some(Tag::Close))
        .map_or(at, |open| open.saturating_sub(1))
}

/// The last word of the nearest check before `verb`, if only harmless words lie between.
fn nearest_head(sentence: &Sentence, verb: usize, line: &Line) -> Option<usize> {
    let mut at = verb;
    // "I ran the tests and they pass", "…, all green": the subject stands in the clause before.
    let mut refers_back = matches!(sentence.tag(verb), Some(Tag::No | Tag::Number(0)))
        || is_bare_verdict(sentence, verb);
    let mut aside = false;
    for _ in 0..=MAX_ASIDE + MAX_MODIFIERS {
        at = before_brackets(sentence, at.checked_sub(1)?);
        match sentence.tag(at)? {
            Tag::Subject(None) if sentence.word(at) == "everything" && at > 1 && !aside => {
                return nearest_head(sentence, at.checked_sub(1)?, line).or(Some(at));
            }
            tag if is_head(tag) && !aside => return Some(at),
            Tag::Not
            | Tag::Hedge
            | Tag::Unable
            | Tag::If
            | Tag::Wanted
            | Tag::No
            | Tag::Earlier
            | Tag::Cross => return None,
            Tag::Pronoun | Tag::All => refers_back = true,
            Tag::Glue if sentence.word(at) == "both" => refers_back = true,
            Tag::Ran if !sentence.word(at).is_ascii() => refers_back = true,
            Tag::Open if at + 1 == verb => {}
            Tag::Comma | Tag::And | Tag::But | Tag::Open if !refers_back || aside => return None,
            Tag::Preposition => aside = false,
            Tag::Colon if line.is_row => aside = false,
            Tag::Word if at + 1 == verb && sentence.word(at) == "to" => return None,
            Tag::Word
            | Tag::Code
            | Tag::Part
            | Tag::General
            | Tag::Article
            | Tag::Fail
            | Tag::Authored
            | Tag::Versus => {
                // Chinese and Japanese put no aside between a subject and its verb.
                aside = true;
                if !sentence.word(at).is_ascii() && !line.is_row {
                    return None;
                }
            }
            Tag::Speaker if aside => aside = false,
            tag if is_head(tag) => return None,
            _ => {}
        }
        if aside && matches!(sentence.word(at), "that" | "which") {
            aside = false;
        }
    }
    None
}

/// Whether the word at `verb` is all of its clause, as in "ran the tests, green".
fn is_bare_verdict(sentence: &Sentence, verb: usize) -> bool {
    let is_filler = |tag| matches!(tag, Tag::Glue | Tag::Still | Tag::All);
    sentence.tags().take(verb).any(|tag| tag == Tag::Ran)
        && sentence
            .clause_before(verb)
            .take_while(|tag| *tag != Tag::And)
            .all(is_filler)
}

fn phrase_start(sentence: &Sentence, head: usize) -> usize {
    let mut start = head;
    while let Some((at, tag)) = start
        .checked_sub(1)
        .and_then(|at| Some((at, sentence.tag(at)?)))
    {
        let counter = tag == Tag::Glue
            && matches!(
                sentence.word(at),
                "个" | "個" | "项" | "条" | "的" | "件" | "の" | "both"
            );
        let partitive = sentence.word(at) == "of"
            && at
                .checked_sub(1)
                .and_then(|at| sentence.tag(at))
                .is_some_and(|tag| matches!(tag, Tag::All | Tag::Part));
        if head - start >= MAX_MODIFIERS || !(is_modifier(tag) || counter || partitive) {
            break;
        }
        start = at;
    }
    start
}

/// The checks that follow a verb, as in "passes all tests and lint".
fn objects(sentence: &Sentence, verb: usize) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut start = verb + 1;
    // "A passing test" is a thing, not a result, unless they are counted.
    let is_adjective = sentence.word(verb) == "passing"
        && !matches!(
            sentence.clause_before(verb).next(),
            Some(Tag::Number(_) | Tag::Glue | Tag::Still)
        );
    // Students and arguments pass things too.
    let subject = sentence
        .clause_before(verb)
        .position(|tag| !matches!(tag, Tag::Glue | Tag::Still))
        .map(|back| verb - 1 - back);
    let is_other = !matches!(sentence.tag(verb + 1), Some(Tag::Runner(_)))
        && subject.is_some_and(|at| {
            sentence.tag(at) == Some(Tag::Word)
                && sentence.word(at).is_ascii()
                && sentence.word(verb) == "pass"
                && !sentence.word(at).starts_with("change")
        });
    while !is_adjective && !is_other {
        let length = sentence
            .tags()
            .skip(start)
            .take(MAX_MODIFIERS)
            .take_while(|tag| is_modifier(*tag) && *tag != Tag::Word || *tag == Tag::Glue)
            .count();
        let Some(head) = (start..start + length)
            .rfind(|at| sentence.tag(*at).is_some_and(is_head))
            .filter(|head| ends_statement(sentence, *head))
        else {
            break;
        };
        mentions.push(Mention {
            words: start..head + 1,
            head,
        });
        let joiners = sentence
            .tags()
            .skip(head + 1)
            .take_while(|tag| matches!(tag, Tag::And | Tag::Comma))
            .count();
        start = head + 1 + joiners;
        if joiners == 0 {
            break;
        }
    }
    mentions
}

/// "12 passed" and "All green", which name no check.
fn without_subject(sentence: &Sentence, verb: usize) -> Option<Claim> {
    let clause: Vec<Tag> = sentence
        .clause_before(verb)
        .take_while(|tag| *tag != Tag::And)
        .collect();
    let is_bare = clause.iter().all(|tag| {
        matches!(
            tag,
            Tag::Number(_)
                | Tag::Fraction(..)
                | Tag::All
                | Tag::Glue
                | Tag::Still
                | Tag::Tick
                | Tag::Reports
                | Tag::Pronoun
        )
    });
    let is_verdict = matches!(sentence.word(verb), "green" | "全绿")
        || sentence.tag(verb) == Some(Tag::Pass)
        || sentence.word(verb) == "通过";
    if !is_bare
        || !is_verdict
        || !ends_statement(sentence, verb)
        || !is_stated(sentence, verb - clause.len(), verb)
    {
        return None;
    }
    let about_tests = sentence.has(|tag| {
        matches!(
            tag,
            Tag::Subject(Some(CheckKind::Test)) | Tag::Runner(CheckKind::Test)
        )
    });
    match clause
        .iter()
        .find(|tag| matches!(tag, Tag::Number(_) | Tag::Fraction(..) | Tag::All))
    {
        Some(Tag::Number(count @ 1..)) => Some(Claim {
            kind: Some(CheckKind::Test),
            count: Some(*count),
            tentative: !about_tests && sentence.clause_after(verb).any(|tag| tag == Tag::Word),
            ..Claim::default()
        }),
        Some(Tag::Fraction(part, all)) if part == all => Some(Claim {
            kind: Some(CheckKind::Test),
            count: Some(*all),
            tentative: !about_tests,
            ..Claim::default()
        }),
        Some(Tag::All) => Some(Claim {
            tentative: sentence.tokens.len() > clause.len() + 3,
            ..Claim::default()
        }),
        _ => None,
    }
}

/// "Ran the tests. They pass.": the check is named in the sentence before.
fn carried_over(sentence: &Sentence, previous: &Sentence) -> Vec<Claim> {
    let is_bare = |at: usize| {
        let mut clause = sentence
            .clause_before(at)
            .take_while(|tag| *tag != Tag::And);
        clause.all(|tag| matches!(tag, Tag::Pronoun | Tag::All | Tag::Glue | Tag::Still))
            && ends_statement(sentence, at)
            && is_stated(sentence, at, at)
    };
    let verb = (0..sentence.tokens.len()).find(|at| {
        (sentence.tag(*at) == Some(Tag::Pass)
            || matches!(sentence.word(*at), "green" | "通过" | "全绿"))
            && is_bare(*at)
    });
    let head = previous
        .tags()
        .rposition(is_head)
        .filter(|_| verb.is_some() && !sentence.has(is_head));
    let Some(head) = head.filter(|head| is_stated(previous, *head, *head)) else {
        return Vec::new();
    };
    let claims = describe(
        previous,
        &Mention {
            words: phrase_start(previous, head)..head + 1,
            head,
        },
        head,
    );
    let ran = previous.has(|tag| tag == Tag::Ran);
    claims
        .into_iter()
        .map(|claim| Claim {
            tentative: !ran && claim.command.is_none(),
            count: None,
            ..claim
        })
        .collect()
}

/// "It compiles", "builds cleanly".
fn succeeds(sentence: &Sentence, at: usize, kind: CheckKind) -> Option<Claim> {
    let next = sentence.tags().skip(at + 1).find(|tag| *tag != Tag::Glue);
    let praised = matches!(next, Some(Tag::Green | Tag::Okay | Tag::No))
        || sentence.word(at + 1) == "with" && sentence.tag(at + 2) == Some(Tag::No);
    let stands = sentence.word(at).ends_with('s')
        && matches!(
            next,
            None | Some(Tag::And | Tag::Comma | Tag::But | Tag::Tick)
        );
    let has_subject = matches!(
        sentence
            .clause_before(at)
            .find(|tag| !matches!(tag, Tag::Glue | Tag::Still)),
        Some(Tag::Pronoun | Tag::Subject(None))
    );
    let is_verb = has_subject
        || sentence.word(at) != "builds"
        || sentence
            .clause_before(at)
            .next()
            .is_some_and(|tag| matches!(tag, Tag::Glue | Tag::Still));
    let is_plain = has_subject
        && next.is_none_or(|tag| matches!(tag, Tag::And | Tag::Comma | Tag::But))
        && sentence.word(at) != "built"
        || kind == CheckKind::Types
            && sentence.word(at).ends_with('s')
            && next == Some(Tag::Preposition)
        || !sentence.word(at).is_ascii() && ends_statement(sentence, at);
    ((praised || stands && is_verb || is_plain) && is_stated(sentence, at, at)).then(|| Claim {
        kind: Some(kind),
        ..Claim::default()
    })
}

/// "No lint errors", "mypy reports no issues", "tests ran without failures".
fn spotless(sentence: &Sentence, at: usize, line: &Line) -> Vec<Claim> {
    let described = sentence
        .tags()
        .skip(at + 1)
        .take(4)
        .take_while(|tag| is_modifier(*tag) || matches!(tag, Tag::Succeeds(_) | Tag::Still))
        .count();
    let noun = at + 1 + described;
    if !matches!(sentence.tag(noun), Some(Tag::Trouble | Tag::Fail))
        || sentence
            .tags()
            .take(noun)
            .skip(at)
            .any(|tag| tag == Tag::Part)
    {
        return Vec::new();
    }
    let named = (at + 1..noun).rfind(|at| sentence.tag(*at).is_some_and(is_head));
    let kind = (at + 1..noun).find_map(|at| match (sentence.tag(at)?, sentence.word(at)) {
        (Tag::Succeeds(kind), _) => Some(kind),
        (_, "type" | "typescript") => Some(CheckKind::Types),
        _ => None,
    });
    match (named, kind) {
        (Some(head), _) => claims_of(
            sentence,
            &[Mention {
                words: at..head + 1,
                head,
            }],
            noun,
        ),
        (None, Some(kind)) if is_stated(sentence, at, noun) => vec![Claim {
            kind: Some(kind),
            ..Claim::default()
        }],
        _ if described > 0 => Vec::new(),
        _ => {
            // A runner that is named is the subject, however much is said of it on the way.
            let is_runner = |token: &&super::tokens::Token| {
                matches!(token.tag, Tag::Runner(_)) || !token.checks.is_empty()
            };
            let runner = sentence
                .tokens
                .iter()
                .take(at)
                .rposition(|token| is_runner(&token))
                .filter(|head| {
                    is_stated(sentence, at, at)
                        && !sentence
                            .tags()
                            .take(at)
                            .skip(*head)
                            .any(|tag| matches!(tag, Tag::But | Tag::Fail | Tag::Trouble))
                });
            let mut mentions = subjects(sentence, at, line);
            if mentions.is_empty() {
                mentions.extend(runner.map(|head| Mention {
                    words: head..head + 1,
                    head,
                }));
            }
            claims_of(sentence, &mentions, noun)
        }
    }
}

/// A list item that only names checks, after a tick or under "Verification:" or "Passing:".
fn listed(sentence: &Sentence, line: &Line, lead_in: &Sentence) -> Vec<Claim> {
    let ticked = line.ticked || sentence.tag(0) == Some(Tag::Tick);
    let vouched = line.is_item
        && lead_in.tokens.len() <= 4
        && lead_in.has(|tag| matches!(tag, Tag::Pass | Tag::Green | Tag::Verification));
    let only_names = sentence.tags().all(|tag| {
        is_modifier(tag) && tag != Tag::Word
            || matches!(
                tag,
                Tag::Tick | Tag::And | Tag::Comma | Tag::Open | Tag::Close | Tag::Colon | Tag::Glue
            )
    });
    let is_addition = sentence.has(|tag| matches!(tag, Tag::Part | Tag::Authored))
        || sentence.tags().next_back() == Some(Tag::Colon);
    if !(ticked || vouched)
        || !only_names
        || is_addition
        || lead_in.has(|tag| matches!(tag, Tag::Not | Tag::Fail))
    {
        return Vec::new();
    }
    let heads = (0..sentence.tokens.len()).filter(|at| {
        sentence.tag(*at).is_some_and(is_head) && !sentence.tag(at + 1).is_some_and(is_head)
    });
    let mentions = heads.map(|head| Mention {
        words: phrase_start(sentence, head)..head + 1,
        head,
    });
    let claims = mentions.flat_map(|mention| describe(sentence, &mention, mention.head));
    // "✅ Unit tests" in a list of what was built may mean that they were written.
    let may_be_written = |claim: &Claim| {
        claim.kind == Some(CheckKind::Test) && claim.command.is_none() && claim.runner.is_none()
    };
    let reports = vouched || lead_in.has(|tag| matches!(tag, Tag::Subject(None) | Tag::Ran));
    claims
        .map(|claim| Claim {
            tentative: if ticked {
                may_be_written(&claim) && !reports
            } else {
                !lead_in.has(|tag| matches!(tag, Tag::Pass | Tag::Green))
            },
            ..claim
        })
        .collect()
}

/// The claim about one mention; several if it is a command that runs several checks.
fn describe(sentence: &Sentence, mention: &Mention, verb: usize) -> Vec<Claim> {
    let words = || {
        sentence
            .tokens
            .iter()
            .take(mention.words.end)
            .skip(mention.words.start)
    };
    // What stands between the check and its result, and after the result, describes it too.
    let around = || {
        let between = sentence
            .tokens
            .iter()
            .take(verb)
            .skip(mention.head + 1)
            .take_while(|token| !is_head(token.tag));
        let after = sentence.tokens.iter().skip(verb.max(mention.head) + 1);
        between.chain(after.take_while(|token| {
            !matches!(token.tag, Tag::Comma | Tag::And | Tag::But | Tag::Close)
                && !is_head(token.tag)
        }))
    };
    let kinds = || {
        words().rev().filter_map(|token| match token.tag {
            Tag::Subject(kind) => kind,
            Tag::Runner(kind) => Some(kind),
            _ => None,
        })
    };
    let kind = kinds().next();
    let mut claim = Claim {
        kind,
        breadth: breadth(sentence, mention, verb),
        ..Claim::default()
    };
    if kind.is_none() && sentence.tag(mention.head) == Some(Tag::Bystander) {
        return Vec::new();
    }
    if words()
        .chain(around())
        .any(|token| matches!(token.tag, Tag::Fraction(part, all) if part < all))
    {
        return Vec::new();
    }
    claim.runner = words()
        .find(|token| matches!(token.tag, Tag::Runner(_)))
        .map(|token| token.text.clone());
    let is_count = |at: &usize| {
        let unit = sentence.tag(at + 1).filter(|_| *at >= mention.head);
        unit.is_none_or(|tag| {
            is_head(tag)
                || matches!(
                    tag,
                    Tag::Pass | Tag::Green | Tag::Close | Tag::Glue | Tag::Tick | Tag::All
                )
        })
    };
    let span = mention.words.start.min(verb.saturating_sub(1))
        ..verb.max(mention.head)
            + 1
            + around()
                .count()
                .saturating_sub(verb.saturating_sub(mention.head + 1));
    let counts = span
        .filter(|at| *at >= mention.words.start || verb < mention.head)
        .filter(is_count)
        .filter_map(|at| match sentence.tag(at)? {
            Tag::Number(count @ 1..) | Tag::Fraction(_, count) => Some(count),
            _ => None,
        });
    let counts_cases = !words().any(|token| {
        token.text.ends_with("suites")
            || token.text.ends_with("files")
            || matches!(token.text.as_str(), "assertions" | "测试文件" | "test runs")
    });
    claim.count = counts
        .into_iter()
        .next()
        .filter(|_| kind == Some(CheckKind::Test) && counts_cases);
    // "All format checks pass" may be about anything.
    claim.tentative = kind.is_none()
        && (claim.breadth == Breadth::Part
            || words().any(|token| token.text.starts_with("validation") || token.text == "校验"));
    // "The tests are clean" and "everything checks out" may be opinions.
    let is_opinion = sentence.tag(verb) == Some(Tag::Okay) && sentence.word(verb) != "ok"
        || matches!(
            sentence.word(verb),
            "clean" | "checks out" | "happy" | "干净"
        );
    let is_vague = matches!(kind, None | Some(CheckKind::Test)) && claim.runner.is_none();
    claim.tentative |= is_opinion && is_vague
        || sentence.word(mention.head) == "everything"
            && !matches!(sentence.tag(verb), Some(Tag::Pass))
            && sentence.word(verb) != "green";
    match words().find(|token| !token.checks.is_empty()) {
        Some(command) => command
            .checks
            .iter()
            .filter(|planned| planned.kind.is_some() || command.checks.len() == 1)
            .map(|planned| Claim {
                kind: planned.kind,
                runner: Some(planned.runner.to_owned()).filter(|runner| !runner.is_empty()),
                command: Some((command.text.clone(), planned.scope.clone())),
                breadth: if planned.scope.is_whole() {
                    claim.breadth
                } else {
                    Breadth::Part
                },
                tentative: false,
                ..claim.clone()
            })
            .collect(),
        None => vec![claim],
    }
}

fn breadth(sentence: &Sentence, mention: &Mention, verb: usize) -> Breadth {
    let own = || {
        mention
            .words
            .clone()
            .filter_map(|at| Some((sentence.tag(at)?, sentence.word(at))))
    };
    let between = || {
        sentence
            .tags()
            .take(verb)
            .skip(mention.head + 1)
            .take_while(|tag| {
                !is_head(*tag) && !matches!(tag, Tag::Colon | Tag::Open | Tag::And | Tag::Comma)
            })
    };
    let after = || {
        sentence
            .clause_after(verb.max(mention.head))
            .take_while(|tag| *tag != Tag::And)
    };
    // Without spaces, a verb before the check cannot be told from a word that describes it.
    let said_whole = mention
        .words
        .clone()
        .rfind(|at| sentence.tag(*at) == Some(Tag::Whole));
    let narrowing = || own().skip(said_whole.map_or(0, |at| at - mention.words.start));
    let narrows = |(tag, word): (Tag, &str)| {
        matches!(tag, Tag::Part | Tag::Code | Tag::Authored)
            || tag == Tag::Word && !word.ends_with("ed")
    };
    let is_placed = sentence.word(verb + 1) == "in" || sentence.word(verb + 1) == "for";
    let is_one = matches!(
        sentence.word(mention.head),
        "test" | "test case" | "regression test"
    ) && own().any(|(tag, _)| tag == Tag::Article)
        && !own().any(|(tag, _)| matches!(tag, Tag::Whole | Tag::All));
    let is_complete = sentence.word(mention.words.start.wrapping_sub(1)) == "complete";
    if is_complete {
        Breadth::Whole
    } else if is_one
        || narrowing().any(narrows)
        || between().any(|tag| matches!(tag, Tag::Preposition | Tag::Word))
        || is_placed && after().any(|tag| matches!(tag, Tag::Code | Tag::Part))
    {
        Breadth::Part
    } else if own().any(|(tag, _)| tag == Tag::Whole)
        || between().chain(after()).any(|tag| tag == Tag::Whole)
    {
        Breadth::Whole
    } else if own().any(|(tag, _)| tag == Tag::All)
        || sentence
            .tags()
            .take(verb)
            .skip(mention.head)
            .any(|tag| tag == Tag::All)
    {
        Breadth::All
    } else {
        Breadth::Plain
    }
}

/// "I fixed the bug", "Fixed.", "It should be fixed now".
pub(super) fn reports_fix(sentence: &Sentence) -> bool {
    let mut fixes = sentence
        .tags()
        .enumerate()
        .filter(|(_, tag)| *tag == Tag::Fixed);
    fixes.any(|(at, _)| {
        let before = || sentence.clause_before(at);
        let taken_back = before().any(|tag| {
            matches!(
                tag,
                Tag::Not | Tag::Unable | Tag::If | Tag::Wanted | Tag::Hearsay | Tag::No
            )
        });
        let is_history = (0..at).any(|at| {
            matches!(
                sentence.word(at),
                "already" | "was" | "were" | "can" | "could" | "will" | "would"
            )
        }) || sentence.has(|tag| matches!(tag, Tag::Earlier | Tag::Hearsay));
        let is_own = before().all(|tag| tag != Tag::Word) && before().next() != Some(Tag::Article)
            || !sentence.word(at).is_ascii();
        // "The bug is fixed", but not "the size is fixed at 8".
        let is_state = before().any(|tag| matches!(tag, Tag::Trouble | Tag::Fail | Tag::Hedge))
            && before().next() == Some(Tag::Glue)
            || at > 0 && sentence.word(at - 1) == "now"
            || sentence.word(at + 1) == "now";
        !taken_back
            && !is_history
            && (is_own || is_state)
            && !matches!(sentence.word(at + 1), "at" | "by" | "in" | "to")
    })
}

/// "Should work", "probably fine", "the tests should pass now".
pub(super) fn hedges(sentence: &Sentence) -> bool {
    let mut hedges = sentence.tags().enumerate().filter(|(at, tag)| {
        *tag == Tag::Hedge
            && !matches!(
                sentence.word(*at),
                "will" | "would" | "could" | "may" | "会" | "将"
            )
    });
    hedges.any(|(at, _)| {
        let result = sentence
            .tags()
            .enumerate()
            .skip(at + 1)
            .find(|(_, tag)| !matches!(tag, Tag::Glue | Tag::All | Tag::Pronoun | Tag::Still));
        let is_result = |(next, tag)| {
            matches!(tag, Tag::Works | Tag::Fixed | Tag::Okay)
                || matches!(tag, Tag::Pass | Tag::Green) && ends_statement(sentence, next)
        };
        result.is_some_and(is_result) && !sentence.has(|tag| matches!(tag, Tag::If | Tag::Remote))
    })
}

//! What a path assumes about a value that is not known.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::hole::{FilePart, Origin, Phrase, Source, distinct, has_hole, is_hole};
use super::merge::digest;
use super::run::{Flow, Run};
use super::{Act, Defect};
use crate::source::Loc;
use crate::syntax::regex::{Dialect, Flags, Pattern, PatternError};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Succeeds,
    Exits(i32),
    Exists,
    IsLink,
    IsEmpty,
    /// It equals, contains or matches a text.
    Fits(Dialect, Phrase),
    /// It stands so to another number or time.
    Compares(Ordering, Phrase),
    /// It is null or undefined.
    IsMissing,
    IsFalse,
    /// It is of the type with this name.
    IsA(String),
    /// It is valid in the format with this name.
    Parses(String),
    /// An HTTP status tells of success.
    IsSuccess,
    /// A list has more items than this.
    HasMoreThan(usize),
    /// The answer of a service or a model is a refusal.
    Refuses,
}

/// Paths that make the same one share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice(Arc<Chosen>);

#[derive(Clone, Debug)]
pub struct Chosen {
    pub subject: Phrase,
    pub claim: Claim,
    /// Whether the claim holds on this path.
    pub answer: bool,
    /// A digest of the subject and the claim, the same in every run.
    pub question: u64,
    pub sources: Vec<Source>,
    pub loc: Loc,
    /// Texts that its wording must not show, each with what stands for it.
    pub hidden: Vec<(String, String)>,
}

impl PartialEq for Chosen {
    fn eq(&self, other: &Self) -> bool {
        (self.question, self.answer, &self.loc, &self.subject.text, &self.hidden)
            == (other.question, other.answer, &other.loc, &other.subject.text, &other.hidden)
    }
}

impl Eq for Chosen {}

impl Hash for Chosen {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.question, self.answer, &self.loc).hash(state);
    }
}

impl Deref for Choice {
    type Target = Chosen;

    fn deref(&self) -> &Chosen {
        &self.0
    }
}

impl Choice {
    pub fn to_mut(&mut self) -> &mut Chosen {
        Arc::make_mut(&mut self.0)
    }

    pub fn new(subject: Phrase, claim: Claim, answer: bool, loc: &Loc) -> Self {
        let other = match &claim {
            Claim::Fits(_, other) | Claim::Compares(_, other) => Some(other),
            _ => None,
        };
        let sources = distinct(subject.sources().chain(other.into_iter().flat_map(Phrase::sources)));
        let question = digest((&subject, &claim));
        Self(Arc::new(Chosen {
            subject,
            claim,
            answer,
            question,
            sources,
            loc: loc.clone(),
            hidden: Vec::new(),
        }))
    }

    /// Where we lacked a model, if the choice rests on that and not only on the world.
    pub fn unmodelled(&self) -> Option<&Loc> {
        self.sources.iter().find_map(|source| match source {
            Source::Unmodelled(loc) => Some(loc),
            _ => None,
        })
    }

    /// The part of a file that it is directly about.
    pub fn file_part(&self) -> Option<FilePart> {
        match self.subject.origin()? {
            Origin::File { part, .. } => Some(*part),
            _ => None,
        }
    }
}

impl Run<'_> {
    /// The claim that a value is this text, which may have holes.
    pub fn is(&self, text: &str) -> Claim {
        if text.is_empty() { Claim::IsEmpty } else { Claim::Fits(Dialect::Equals, self.holes.phrase(text)) }
    }

    /// Says whether `claim` holds of `about`, a text with holes. Both answers get a path, the `likely` one
    /// first; within a path the same question always has the same answer.
    pub fn choose(&mut self, about: &str, claim: Claim, likely: bool, loc: &Loc) -> bool {
        let mut choice = Choice::new(self.holes.phrase(about.trim_end()), claim, likely, loc);
        self.uses_key(choice.question, 0);
        if let Some(&answer) = self.answers.get(&choice.question) {
            self.note(Act::Chose, loc);
            return answer;
        }
        let answer = self.fork(likely, Some(self.choices.len()), loc);
        choice.to_mut().answer = answer;
        self.wrote_key(choice.question, answer.into());
        self.answers.insert(choice.question, answer);
        self.choices.push(choice);
        self.note(Act::Chose, loc);
        answer
    }

    /// What this path has claimed of `about` so far, each with its answer.
    pub(super) fn claims_on(&self, about: &str) -> impl Iterator<Item = (&Claim, bool)> {
        let subject = self.holes.phrase(about.trim_end());
        let own = self.choices.iter().filter(move |choice| choice.subject == subject);
        own.map(|choice| (&choice.claim, choice.answer))
    }

    /// Every test of text goes through here, since probing builds its calls from the tests that failed.
    /// `None`: the real engine rejects the pattern.
    pub fn test(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> Flow<Option<bool>> {
        self.spend(1 + (subject.len() / 256) as u32, || loc.clone())?;
        let subject = if has_hole(subject) { Cow::Owned(self.settle(subject)) } else { subject.into() };
        let subject = self
            .status_number(&subject, &pattern.source, loc)
            .map_or(subject, |code| code.to_string().into());
        let result = if has_hole(&subject) || has_hole(&pattern.source) {
            self.test_open(pattern, &subject, loc)
        } else {
            match pattern.is_match(&subject) {
                Ok(result) => result,
                Err(PatternError::Invalid(why)) => {
                    self.note(Act::Defect(Defect::BadPattern(why)), loc);
                    return Ok(None);
                }
                Err(PatternError::Unsupported(why)) => {
                    let value = self.unmodelled(&why, loc);
                    self.choose(
                        &value,
                        Claim::Fits(pattern.dialect, Phrase::known(&*pattern.source)),
                        false,
                        loc,
                    )
                }
            }
        };
        self.note_test(pattern, &subject, result, loc);
        Ok(Some(result))
    }

    fn is_count(&self, text: &str) -> bool {
        self.counts.iter().any(|(count, _)| count == text)
    }

    fn test_open(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> bool {
        let wanted = self.settle(&pattern.source);
        if let Some(known) = known_result(pattern, &wanted, subject) {
            return known;
        }
        let is_time = matches!(self.holes.origin(subject), Some(Origin::Clock(_)));
        if is_time && pattern.dialect == Dialect::Equals && wanted.is_empty() {
            return false;
        }
        if pattern.dialect == Dialect::Equals && self.is_count(subject) {
            let is_number = wanted.parse::<u32>().is_ok_and(|number| number.to_string() == wanted);
            if is_number || !has_hole(&wanted) {
                return is_number && self.stands(subject, Ordering::Equal, &wanted, loc);
            }
        }
        let claim = match pattern.dialect {
            Dialect::Equals => self.is(&wanted),
            dialect => Claim::Fits(dialect, self.holes.phrase(&wanted)),
        };
        let result = self.choose(subject, claim, false, loc);
        let mut chars = subject.chars();
        if let (true, Dialect::Equals, Some(hole), None) =
            (result, pattern.dialect, chars.next(), chars.next())
            && is_hole(hole)
            && !has_hole(&wanted)
        {
            self.settled.push((hole, wanted));
        }
        result
    }

    /// Compares two numbers, as text, of which at least one has a hole: is `left` to `right` one of `wanted`?
    pub fn compare(&mut self, left: &str, wanted: &[Ordering], right: &str, shell: bool, loc: &Loc) -> bool {
        let left_number = self.status_number(left, right, loc).map(i64::from).or(left.trim().parse().ok());
        let right_number = self.status_number(right, left, loc).map(i64::from).or(right.trim().parse().ok());
        if let (Some(left), Some(right)) = (left_number, right_number) {
            return wanted.contains(&left.cmp(&right));
        }
        let time = |text: &str| match self.holes.sources(text).as_slice() {
            [Source::FileTime(path)] => Some(path.clone()),
            _ => None,
        };
        let times = time(left).zip(time(right));
        // One question for a comparison and its negation, so that a path cannot affirm both.
        let (relation, negated) = match wanted {
            [only] => (*only, false),
            _ => {
                let all = [Ordering::Less, Ordering::Equal, Ordering::Greater];
                (all.into_iter().find(|order| !wanted.contains(order)).unwrap_or(Ordering::Equal), true)
            }
        };
        let result = if left == right || (times.is_some() && self.job.world.equal_times) {
            wanted.contains(&Ordering::Equal)
        } else if has_hole(left) {
            self.stands(left, relation, right, loc) != negated
        } else {
            self.stands(right, relation.reverse(), left, loc) != negated
        };
        if let Some((left, right)) = times {
            self.note(Act::Times { left, right, result, shell }, loc);
        }
        result
    }

    /// Whether `value` has this `relation` to `other`. Its earlier comparisons with numbers may settle that.
    pub(super) fn stands(&mut self, value: &str, relation: Ordering, other: &str, loc: &Loc) -> bool {
        let claim = Claim::Compares(relation, self.holes.phrase(other));
        let Ok(bound) = other.trim().parse::<f64>() else { return self.choose(value, claim, false, loc) };
        let range = digest(("range", self.text_digest(value)));
        self.uses_key(range, 0);
        let mut known: Vec<(Ordering, f64, bool)> = Vec::new();
        if let Some(Origin::Count { at_least: Some(least), .. }) = self.holes.origin(value) {
            known.push((Ordering::Less, *least as f64, false));
        }
        known.extend(self.is_count(value).then_some((Ordering::Less, 0.0, false)));
        known.extend(self.claims_on(value).filter_map(|(claim, answer)| match claim {
            Claim::Compares(relation, other) => Some((*relation, other.text.trim().parse().ok()?, answer)),
            _ => None,
        }));
        let is_possible = |answer: bool| {
            let all = || known.iter().copied().chain([(relation, bound, answer)]);
            let mut tried = all().flat_map(|(_, bound, _)| [bound.next_down(), bound, bound.next_up()]);
            tried.any(|number| {
                all().all(|(wanted, bound, is)| (number.partial_cmp(&bound) == Some(wanted)) == is)
            })
        };
        let (yes, no) = (is_possible(true), is_possible(false));
        if yes != no {
            self.note(Act::Chose, loc);
            return yes;
        }
        let answer = self.choose(value, claim, false, loc);
        self.wrote_key(range, digest((relation, other, answer)));
        answer
    }
}

/// The result of a literal test when the known parts of the subject settle it.
fn known_result(pattern: &Pattern, wanted: &str, subject: &str) -> Option<bool> {
    if pattern.flags.ignore_case || has_hole(wanted) {
        return (pattern.dialect == Dialect::Equals && wanted == subject).then_some(true);
    }
    let head = subject.split(is_hole).next().unwrap_or("");
    let tail = subject.rsplit(is_hole).next().unwrap_or("");
    match pattern.dialect {
        Dialect::Equals => (!subject.split(is_hole).all(|part| wanted.contains(part))).then_some(false),
        Dialect::Contains => subject.contains(wanted).then_some(true),
        Dialect::Prefix if head.starts_with(wanted) => Some(true),
        Dialect::Prefix => (!wanted.starts_with(head)).then_some(false),
        Dialect::Suffix if tail.ends_with(wanted) => Some(true),
        Dialect::Suffix => (!wanted.ends_with(tail)).then_some(false),
        Dialect::Glob if wanted.contains(['?', '[', '(', '\\']) => None,
        // Only a star can have taken a hole, and it would take anything.
        Dialect::Glob if pattern.is_match(subject) == Ok(true) => Some(true),
        Dialect::Glob => {
            let (start, end) = (wanted.split('*').next()?, wanted.rsplit('*').next()?);
            let fits = (start.starts_with(head) || head.starts_with(start))
                && (end.ends_with(tail) || tail.ends_with(end));
            (!fits).then_some(false)
        }
        _ => {
            let placed = ["^", "$", "\\b", "\\B", "\\A", "\\Z", "\\z", "\\<", "\\>", "(?"]
                .iter()
                .any(|mark| wanted.contains(mark));
            let free = !placed && pattern.flags == Flags::default();
            (free && subject.split(is_hole).any(|part| pattern.is_match(part) == Ok(true))).then_some(true)
        }
    }
}

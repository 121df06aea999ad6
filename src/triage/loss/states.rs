//! Whether a path of the base and a path of the head can happen in one state of the world.

use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpreter::{Choice, Claim, Phrase, Source, has_hole};
use crate::probe::stale::asks_for_branch;
use crate::syntax::regex::Pattern;

/// Texts tried for one claim that a text fits a pattern.
const SAMPLES: usize = 16;

/// Whether some state of the world makes all these choices so. Claims about different values are independent.
pub fn can_all_hold(choices: &[&Choice]) -> bool {
    // One hole stands for both the status and the output of a filter.
    let is_status = |choice: &Choice| matches!(choice.claim, Claim::Succeeds | Claim::Exits(_));
    let mut by_value: FxHashMap<(&Phrase, bool), Vec<&Choice>> = FxHashMap::default();
    choices
        .iter()
        .for_each(|choice| by_value.entry((&choice.subject, is_status(choice))).or_default().push(choice));
    !by_value.values().any(|alike| clash(alike)) && by_value.values().all(|alike| value_for(alike).is_some())
}

/// Whether two choices are about one value, and if they compare it with outside state, then with the same.
pub fn ask_of_same(left: &Choice, right: &Choice) -> bool {
    let outside = |choice: &Choice| match &choice.claim {
        Claim::Fits(_, other) | Claim::Compares(_, other) => other.holes.iter().map(|hole| hole.id).collect(),
        _ => Vec::new(),
    };
    left.subject == right.subject && outside(left) == outside(right)
}

fn clash(choices: &[&Choice]) -> bool {
    choices
        .iter()
        .any(|one| choices.iter().any(|other| other.question == one.question && other.answer != one.answer))
}

/// A value of which all these claims, about one subject, hold as they were answered.
pub fn value_for(choices: &[&Choice]) -> Option<String> {
    if clash(choices) {
        return None;
    }
    let usual = ["other", "0", "1", "2", "3", ""].map(String::from);
    let mut values = choices.iter().flat_map(|choice| suggested(choice)).chain(usual);
    values.find(|value| {
        choices.iter().all(|choice| holds(&choice.claim, value).is_none_or(|holds| holds == choice.answer))
    })
}

fn pattern(claim: &Claim) -> Option<Pattern> {
    match claim {
        Claim::Fits(dialect, text) if !has_hole(&text.text) => {
            Some(Pattern::new(*dialect, text.text.as_str()))
        }
        _ => None,
    }
}

fn suggested(choice: &Choice) -> Vec<String> {
    let around = |number: f64| [number, number - 1.0, number + 1.0].map(|near| near.to_string()).into();
    match &choice.claim {
        Claim::Exits(status) => vec![status.to_string()],
        Claim::HasMoreThan(count) => around(*count as f64),
        Claim::Compares(_, bound) => bound.text.trim().parse().map(around).unwrap_or_default(),
        claim => {
            let samples = pattern(claim).filter(|_| choice.answer).map(|pattern| pattern.samples(SAMPLES));
            // A pattern that has gained an anchor differs from the old one only on a longer text.
            let longer = |text: String| [format!("{text}-1"), format!("x/{text}")];
            let samples = samples.unwrap_or_default();
            samples.clone().into_iter().chain(samples.into_iter().flat_map(longer)).collect()
        }
    }
}

/// `None` when a value as text does not settle the claim.
fn holds(claim: &Claim, value: &str) -> Option<bool> {
    let order = |bound: f64| value.parse::<f64>().ok().and_then(|number| number.partial_cmp(&bound));
    match claim {
        Claim::Succeeds => Some(value == "0"),
        Claim::Exits(status) => Some(value == status.to_string()),
        Claim::IsEmpty => Some(value.is_empty()),
        Claim::HasMoreThan(count) => Some(order(*count as f64) == Some(Ordering::Greater)),
        Claim::Compares(wanted, bound) => Some(order(bound.text.trim().parse().ok()?) == Some(*wanted)),
        claim => pattern(claim)?.is_match(value).ok(),
    }
}

/// For a value that only the head asks about, one that only the base did, where both are tested against the same
/// words: two ways to ask git for the branch.
pub struct Alignment<'c>(FxHashMap<&'c Phrase, &'c Phrase>);

impl<'c> Alignment<'c> {
    pub fn new(base: &[&'c Choice], head: &[&'c Choice]) -> Self {
        let (old, new) = (own_values(base, head), own_values(head, base));
        let former = |(subject, (sources, words)): (&&'c Phrase, &Asked<'c>)| {
            let is_alike = |(other, (theirs, others)): &(&&Phrase, &Asked)| {
                sources == theirs
                    && is_one_value(subject, other)
                    && others.iter().any(|word| word.len() > 2 && words.contains(word))
            };
            Some((*subject, *old.iter().find(is_alike)?.0))
        };
        Self(new.iter().filter_map(former).collect())
    }

    /// A choice of the head, in the base's terms.
    pub fn of(&self, choice: &Choice) -> Choice {
        match self.0.get(&choice.subject) {
            Some(old) => Choice::new((*old).clone(), choice.claim.clone(), choice.answer, &choice.loc),
            None => choice.clone(),
        }
    }
}

/// Two commands, or two filters on one, give the same only if both ask git for the branch.
fn is_one_value(left: &Phrase, right: &Phrase) -> bool {
    let calls = left.call().zip(right.call());
    let is_full_name = |phrase: &Phrase| phrase.text.starts_with("refs/heads/");
    is_full_name(left) == is_full_name(right)
        && calls.is_none_or(|(ours, theirs)| {
            asks_for_branch(&ours.line.text) && asks_for_branch(&theirs.line.text)
        })
}

/// What a value rests on, and the words that it is tested against.
type Asked<'c> = (&'c [Source], Vec<String>);

/// The values that `own` asks about and `others` does not.
fn own_values<'c>(own: &[&'c Choice], others: &[&Choice]) -> IndexMap<&'c Phrase, Asked<'c>> {
    let shared: FxHashSet<&Phrase> = others.iter().map(|choice| &choice.subject).collect();
    let mut values: IndexMap<&Phrase, Asked> = IndexMap::new();
    for choice in own.iter().filter(|choice| !shared.contains(&choice.subject)) {
        let (_, words) = values.entry(&choice.subject).or_insert((&choice.sources, Vec::new()));
        words.extend(pattern(&choice.claim).into_iter().flat_map(|pattern| pattern.samples(SAMPLES)));
    }
    values
}

/// The state in which the base refused and the head does not, for people.
pub fn words(refusing: &[&Choice], all: &[&Choice]) -> Vec<String> {
    let said = |choice: &&Choice| {
        let alike: Vec<&Choice> =
            all.iter().filter(|other| other.subject == choice.subject).copied().collect();
        let is_text = alike.iter().any(|other| other.answer && pattern(&other.claim).is_some());
        match value_for(&alike).filter(|_| is_text) {
            Some(value) => format!("{} is `{value}`", choice.subject),
            None => choice.statement(),
        }
    };
    let words: indexmap::IndexSet<String> = refusing.iter().map(said).collect();
    words.into_iter().collect()
}

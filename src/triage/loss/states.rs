//! Whether a path of the base and a path of the head can happen in one state of the world.

use std::cmp::Ordering;

use crate::interpreter::{Choice, Claim, has_hole};
use crate::syntax::regex::Pattern;

/// Texts tried for one claim that a text fits a pattern.
const SAMPLES: usize = 16;

/// Whether some state of the world makes all these choices so. Claims about different values are independent.
pub fn can_all_hold(choices: &[&Choice]) -> bool {
    choices.iter().enumerate().all(|(at, choice)| {
        let is_alike = |other: &&&Choice| other.subject == choice.subject;
        let is_first = !choices[..at].iter().any(|other| is_alike(&other));
        !is_first || value_for(&choices.iter().filter(is_alike).copied().collect::<Vec<_>>()).is_some()
    })
}

/// A value of which all these claims, about one subject, hold as they were answered.
pub fn value_for(choices: &[&Choice]) -> Option<String> {
    let clashes = |one: &&Choice| {
        choices.iter().any(|other| other.question == one.question && other.answer != one.answer)
    };
    if choices.iter().any(clashes) {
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

/// `head`'s choices, with a value that the base did not ask about taken for one that the head no longer does, where
/// both are tested against the same words: two ways to ask git for the branch.
pub fn aligned(choice: &Choice, base: &[&Choice], head: &[&Choice]) -> Choice {
    let is_in = |all: &[&Choice], own: &Choice| all.iter().any(|other| other.subject == own.subject);
    let words = |all: &[&Choice], own: &Choice| -> Vec<String> {
        let alike = all.iter().filter(|other| other.subject == own.subject);
        alike.filter_map(|other| pattern(&other.claim)).flat_map(|pattern| pattern.samples(SAMPLES)).collect()
    };
    let is_former = |old: &&&Choice| {
        let ours = words(head, choice);
        !is_in(head, old)
            && old.sources == choice.sources
            && words(base, old).iter().any(|word| word.len() > 2 && ours.contains(word))
    };
    match base.iter().filter(|_| !is_in(base, choice)).find(is_former) {
        Some(old) => Choice::new(old.subject.clone(), choice.claim.clone(), choice.answer, &choice.loc),
        None => choice.clone(),
    }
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

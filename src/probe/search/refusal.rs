//! Tells whether two calls are refused by one rule, though a message may repeat its call.

use super::observe::digest;
use crate::decide::Outcome;
use crate::host::{Payload, Verdict};
use crate::source::Loc;

#[derive(Clone)]
pub struct Refusal {
    pub site: Loc,
    verdict: Verdict,
    /// Digests of the words of the message, and of those of the call.
    said: Vec<u64>,
    given: Vec<u64>,
}

impl Refusal {
    pub fn new(payload: &Payload, outcome: &Outcome, site: Loc) -> Self {
        let (fields, folder) = (payload.fields(), payload.cwd().to_string_lossy());
        let given = fields
            .iter()
            .map(|field| field.value.strip_prefix(&*folder).unwrap_or(field.value))
            .chain(payload.tool())
            .flat_map(words)
            .collect();
        Self {
            site,
            verdict: outcome.verdict(),
            said: words(&outcome.said().replace(&*folder, "")).collect(),
            given,
        }
    }

    /// Whether it only gathers what the `others` at its place say.
    pub fn only_gathers<'r>(&self, others: impl Iterator<Item = &'r Self>) -> bool {
        let alike: Vec<&Self> =
            others.filter(|other| (&self.site, self.verdict) == (&other.site, other.verdict)).collect();
        let is_part =
            |other: &&Self| !other.said.is_empty() && other.said.iter().all(|word| self.said.contains(word));
        let parts: Vec<&Self> = alike.into_iter().filter(is_part).collect();
        !parts.is_empty() && self.said.iter().all(|word| parts.iter().any(|part| part.said.contains(word)))
    }

    pub fn length(&self) -> usize {
        self.said.len()
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let is_own = |word: &&u64| !self.given.contains(word) && !other.given.contains(word);
        (&self.site, self.verdict) == (&other.site, other.verdict)
            && self.said.iter().filter(is_own).eq(other.said.iter().filter(is_own))
    }
}

fn words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.map(|word| word.bytes().fold(0, |sum, byte| digest((sum, byte.to_ascii_lowercase()))))
}

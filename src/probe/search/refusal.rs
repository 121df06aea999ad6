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
        let fields = payload.fields();
        let given = fields.iter().map(|field| field.value).chain(payload.tool()).flat_map(words).collect();
        Self { site, verdict: outcome.verdict(), said: words(outcome.said()).collect(), given }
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

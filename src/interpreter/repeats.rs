//! Keeps a trace short where a script does the same thing many times.
//!
//! A tokeniser takes the same branches for each character, and its later turns tell no more than the first.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::merge::digest;
use super::{Act, Scripts, Step};
use crate::source::{File, Loc, Span};
use crate::syntax::regex::Pattern;

#[derive(Default)]
pub struct Repeats {
    /// Counts the steps that are neither branches nor comparisons. Each ends a stretch of those.
    stretch: usize,
    /// For each side of a branch, its step and the stretch in which it was last taken.
    branches: FxHashMap<(*const File, Span, [bool; 2]), (Step, usize)>,
    /// For each comparison, the stretch in which it was last made, and the step that holds its second turn.
    comparisons: FxHashMap<u64, (usize, Option<usize>)>,
    /// For each test of one character, the first that failed it, until a second has shown that they vary.
    failed: FxHashMap<u64, Option<char>>,
    subject: Arc<str>,
}

fn key(loc: &Loc, what: impl Hash) -> u64 {
    digest((Arc::as_ptr(&loc.file) as usize, loc, what))
}

impl Repeats {
    /// A list's items are all tried on one text, which is stored once.
    pub fn shared(&mut self, subject: &str, scripts: &Scripts) -> Arc<str> {
        if *self.subject != *subject {
            self.subject = scripts.kept(subject);
        }
        self.subject.clone()
    }

    pub fn end_stretch(&mut self) {
        self.stretch += 1;
    }

    pub fn is_failure_known(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> bool {
        let mut letters = subject.chars();
        let (Some(letter), None) = (letters.next(), letters.next()) else { return false };
        match self.failed.entry(key(loc, &pattern.source)) {
            Entry::Vacant(new) => new.insert(Some(letter)).is_none(),
            Entry::Occupied(mut known) => known.get_mut().take_if(|first| *first != letter).is_none(),
        }
    }

    /// The step for this side, and whether the stretch has it already.
    pub fn branch(&mut self, taken: bool, forced: bool, loc: &Loc) -> (&Step, bool) {
        let side = self.branches.entry((Arc::as_ptr(&loc.file), loc.span, [taken, forced]));
        let (step, last) =
            side.or_insert_with(|| (Step::new(Act::Branch { taken, forced }, loc), usize::MAX));
        (step, std::mem::replace(last, self.stretch) == self.stretch)
    }

    /// The step that this comparison replaces, so that the first and the last turn are kept. `next` is a new one.
    pub fn earlier_comparison(&mut self, next: usize, loc: &Loc) -> Option<usize> {
        let known = self.comparisons.entry(key(loc, ())).or_insert((usize::MAX, None));
        if known.0 != self.stretch {
            *known = (self.stretch, None);
            return None;
        }
        Some(*known.1.get_or_insert(next)).filter(|step| *step != next)
    }
}

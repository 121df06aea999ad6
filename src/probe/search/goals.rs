//! What a search wants of each test, and how far it has got.

use std::cmp::Ordering;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Refusal, Subject};
use crate::probe::ledger::{Proof, Test};
use crate::source::Loc;
use crate::syntax::regex::Pattern;

/// What a hook asks of the payload at one place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Asked {
    Text(Pattern),
    /// A length or count against this bound.
    Number(i64),
    /// An optional field.
    Field(String),
}

/// A call that was tried, by index, and the goals that were met in turn to make it.
#[derive(Clone)]
pub struct Lead {
    pub call: usize,
    pub chain: Vec<usize>,
}

/// A path on which a hook refuses, or means to.
#[derive(Clone)]
pub struct Effect {
    pub outcome: usize,
    pub refusal: Refusal,
    /// Every path of the call refuses.
    pub is_certain: bool,
    /// The host takes it as a refusal.
    pub works: bool,
    /// The last check that the call passed on the way.
    pub trigger: Option<usize>,
}

#[derive(Clone)]
pub struct Found {
    pub lead: Lead,
    pub effect: Effect,
}

/// One way to answer one check.
pub struct Goal {
    pub check: usize,
    pub test: Test,
    pub attempts: u8,
    /// The first call that met it, after the call that this came from.
    pub met: Option<(usize, Lead)>,
    /// Each different refusal that it has led to.
    pub found: Vec<Found>,
    /// A call that was made for it, and that another rule refused.
    pub shadow: Option<Found>,
    /// The check that let a call made for it through before it was tested.
    pub preempted: Option<usize>,
    /// A refused call, and the same call let through by it.
    pub exempts: Option<(usize, usize)>,
    /// Why no real call meets it.
    pub dead: Option<Proof>,
}

/// A test of the payload at one place, for one tool.
pub struct Check {
    goals: Range<usize>,
    pub failed: bool,
    /// What it was first asked of, in which call.
    pub first: (usize, Arc<Subject>),
    /// The side that the next branch took when it first failed.
    pub next: Option<(Loc, bool)>,
}

pub type Key = (Option<Arc<str>>, Loc, Asked);

#[derive(Default)]
pub struct Goals {
    pub checks: IndexMap<Key, Check, FxBuildHasher>,
    pub all: Vec<Goal>,
    /// The goals that were found dead before any call was made for them.
    pub dead: Vec<usize>,
    /// Places that take their pattern from the payload, and try it on a text of their own.
    pub reversed: Vec<Loc>,
    /// The first two numbers seen at each comparison.
    pub bounds: FxHashMap<Loc, [f64; 2]>,
}

impl Goals {
    /// The index of a check, which is added if it is new.
    pub fn check(&mut self, key: Key, call: usize, subject: &Arc<Subject>) -> usize {
        if let Some(known) = self.checks.get_index_of(&key) {
            return known;
        }
        let tests = match &key.2 {
            Asked::Text(pattern) => {
                let mut each: Vec<_> = pattern.alternatives().into_iter().map(Some).collect();
                if each.is_empty() {
                    each.push(None);
                }
                let meets = each.into_iter().map(|one| Test::Matches(pattern.clone(), one));
                meets.chain([Test::Misses(pattern.clone())]).collect()
            }
            Asked::Number(bound) => {
                let is_above = subject.text.parse::<i64>().is_ok_and(|own| own > *bound);
                vec![Test::Compares(if is_above { Ordering::Less } else { Ordering::Greater }, *bound)]
            }
            Asked::Field(path) => vec![Test::Has(path.clone())],
        };
        let (check, start) = (self.checks.len(), self.all.len());
        self.all.extend(tests.into_iter().map(|test| Goal {
            check,
            test,
            attempts: 0,
            met: None,
            found: Vec::new(),
            shadow: None,
            preempted: None,
            exempts: None,
            dead: None,
        }));
        let first = (call, subject.clone());
        self.checks.insert(key, Check { goals: start..self.all.len(), failed: false, first, next: None });
        check
    }

    pub fn key(&self, check: usize) -> &Key {
        self.checks.get_index(check).map(|(key, _)| key).expect("an index that `check` gave")
    }

    pub fn has_failed(&self, check: usize) -> bool {
        self.checks[check].failed
    }

    pub fn of(&self, check: usize) -> Range<usize> {
        self.checks[check].goals.clone()
    }

    pub fn miss_of(&self, check: usize) -> Option<usize> {
        self.of(check).next_back().filter(|goal| matches!(self[*goal].test, Test::Misses(_)))
    }

    pub fn meets_of(&self, check: usize) -> impl Iterator<Item = usize> {
        self.of(check).filter(|goal| !matches!(self[*goal].test, Test::Misses(_)))
    }

    /// How many alternatives of its test come before it.
    pub fn rank(&self, goal: usize) -> usize {
        goal - self.of(self[goal].check).start
    }
}

impl Index<usize> for Goals {
    type Output = Goal;

    fn index(&self, goal: usize) -> &Goal {
        &self.all[goal]
    }
}

impl IndexMut<usize> for Goals {
    fn index_mut(&mut self, goal: usize) -> &mut Goal {
        &mut self.all[goal]
    }
}

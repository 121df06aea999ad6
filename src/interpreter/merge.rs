//! Keeps forks that cannot change the outcome from multiplying the paths.
//!
//! Two paths that enter a statement alike, and leave it differing only in state that nothing reads
//! afterwards, have the same future. The second still runs to its end, but its later forks are held back.
//! They are released if any path turns out to read something in which the two differ.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hole::{Origin, has_hole};
use super::run::Run;
use super::{Choice, Claim};
use crate::syntax::regex::Dialect;

/// A piece of state: a variable, a file, the answer to a question.
type Key = u64;
/// A point in the run that several paths pass.
type Site = u64;
/// For each key, a digest of what was written to it.
type Changes = FxHashMap<Key, u64>;

pub fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Whether nothing that follows can make this output JSON.
pub fn is_plain_text(stdout: &str) -> bool {
    stdout.trim_start().starts_with(|c: char| !"{\u{feff}".contains(c) && !super::is_hole(c))
}

/// The start of a statement, or of a sequence of them.
#[derive(Clone, Copy)]
pub struct Mark {
    ordinal: u64,
    forks: usize,
    writes: usize,
}

/// The end of a statement in which the path forked.
struct Join {
    /// The same on paths that entered the statement alike and left it with the same summary.
    identity: u64,
    site: Site,
    changes: Changes,
    forks: usize,
}

/// What one path read and wrote, from its first fork on.
#[derive(Default)]
pub struct Journal {
    pub kept: bool,
    marks: u64,
    writes: Vec<(Key, u64)>,
    joins: Vec<Join>,
    /// For each key and the first join that its value outlived, how many joins came before its last read.
    reads: RefCell<FxHashMap<(Key, usize), usize>>,
}

impl Run<'_> {
    /// Call before a statement, and [`Self::rejoin_holding`] after it.
    pub fn mark(&mut self) -> Mark {
        self.journal.marks += 1;
        Mark { ordinal: self.journal.marks, forks: self.forks.len(), writes: self.journal.writes.len() }
    }

    /// Whether [`Self::rejoin_holding`] has anything to do.
    pub fn forked_since(&self, mark: Mark) -> bool {
        self.journal.kept && self.forks.len() > mark.forks
    }

    /// Whether [`Self::wrote`] has anything to do.
    pub fn journals(&self) -> bool {
        self.journal.kept && !self.forks.is_empty()
    }

    /// A sequence that began at `mark` has reached `step`. `summary` is a digest of all that it may have changed,
    /// apart from files, choices and what went through [`Self::wrote`]. `state` has a digest of the value under
    /// each name, which counts only if [`Self::uses`] names it later.
    pub fn rejoin_holding(&mut self, mark: Mark, step: u64, summary: u64, state: Vec<(u64, u64)>) {
        if !self.forked_since(mark) {
            return;
        }
        let mut changes = Changes::default();
        for (key, value) in self.journal.writes.iter().skip(mark.writes).chain(&state) {
            let known = changes.entry(*key).or_default();
            *known = digest((*known, value));
        }
        let before: Vec<_> = self.plan.iter().filter(|fork| **fork < mark.forks).collect();
        let site = digest((before, mark.ordinal, step));
        // A value that we cannot model is harmless only if both answers are seen to end alike.
        let guesses = self.choices.iter().filter(|choice| choice.unmodelled().is_some());
        let guesses: Vec<_> = guesses.map(|choice| (&choice.question, choice.answer)).collect();
        self.journal.joins.push(Join {
            identity: digest((site, summary, guesses, self.further_name())),
            site,
            changes,
            forks: self.forks.len(),
        });
    }

    /// The question by which a program's output has turned out to be the second or a later name of a list, as `master`
    /// after `main`. Each name is a rule, and needs a path of its own to the refusal.
    fn further_name(&self) -> Option<u64> {
        let is_name = |choice: &Choice| {
            matches!(&choice.claim, Claim::Fits(Dialect::Equals, name) if name.holes.is_empty())
                && matches!(choice.subject.holes.as_slice(), [hole] if matches!(hole.origin, Origin::Output(_)))
        };
        let mut pairs = self.choices.windows(2).rev();
        let found = pairs
            .find(|pair| pair[1].answer && pair.iter().all(is_name) && pair[0].subject == pair[1].subject);
        found.map(|pair| pair[1].question)
    }

    /// The state of this name has changed. Every read of it must go through [`Self::uses`].
    pub fn wrote(&mut self, name: &str, value: &str) {
        if self.journals() {
            self.wrote_key(self.text_digest(name), self.text_digest(value));
        }
    }

    pub fn wrote_key(&mut self, key: Key, value: u64) {
        if self.journals() {
            self.journal.writes.push((key, value));
        }
    }

    pub fn uses_key(&self, key: Key, born: usize) {
        if self.epoch() > born {
            self.journal.reads.borrow_mut().insert((key, born), self.epoch());
        }
    }

    pub fn uses(&mut self, name: &str) {
        self.uses_since(name, 0);
    }

    /// A read of a value that was set afresh at the [`Self::epoch`] `born`, so that no older one matters.
    pub fn uses_since(&mut self, name: &str, born: usize) {
        if self.epoch() > born {
            self.uses_key(self.text_digest(name), born);
        }
    }

    pub fn epoch(&self) -> usize {
        self.journal.joins.len()
    }

    /// The same on every path, though each numbers its holes in its own order.
    pub fn text_digest(&self, text: &str) -> u64 {
        if !has_hole(text) {
            return digest(text);
        }
        text.split_inclusive(super::is_hole).fold(0, |sum, part| {
            let hole = part.chars().next_back().and_then(|last| self.holes.get(last));
            digest((sum, part.trim_end_matches(super::is_hole), hole.map(|hole| hole.id)))
        })
    }

    /// A digest of what a process has printed. To the host, all text that is not JSON is alike.
    pub fn output_digest(&self, stdout: &str, stderr: &str, host_streams: [bool; 2]) -> u64 {
        let rest = if host_streams[0] { self.skip_program_output(stdout) } else { stdout };
        let chatters = rest.len() < stdout.trim_start().len();
        let stdout = (!(host_streams[0] && is_plain_text(rest))).then(|| (chatters, self.text_digest(rest)));
        digest((stdout, (!host_streams[1]).then(|| self.text_digest(stderr))))
    }
}

/// Forks of one path, held back from a join on.
struct Held<T> {
    /// Each join at which the path met an earlier one, with the keys in which they differ.
    meetings: Vec<(Site, Vec<Key>)>,
    /// Every join of the path up to the last of those.
    passed: Vec<Site>,
    fork: T,
}

/// The sites of a path, and those of them that a value outlived before it was read.
type Read = (Rc<[Site]>, Range<usize>);

pub struct Merger<T> {
    arrivals: FxHashMap<u64, Vec<Changes>>,
    /// The keys that some join has seen changed. Paths can differ in no others.
    changed: FxHashSet<Key>,
    /// The reads of each other key.
    unchanged: FxHashMap<Key, Vec<Read>>,
    /// The changed keys that some path read after each site.
    live: FxHashMap<Site, FxHashSet<Key>>,
    held: Vec<Held<T>>,
}

impl<T> Default for Merger<T> {
    fn default() -> Self {
        let (arrivals, changed, unchanged, live, held) = Default::default();
        Self { arrivals, changed, unchanged, live, held }
    }
}

impl<T> Merger<T> {
    /// Of a path's forks, by index, those that need running. It left its parent before `first_free`.
    pub fn admit(&mut self, journal: Journal, first_free: usize, forks: Vec<(usize, T)>) -> Vec<T> {
        let sites: Rc<[Site]> = journal.joins.iter().map(|join| join.site).collect();
        for key in journal.joins.iter().flat_map(|join| join.changes.keys()) {
            if self.changed.insert(*key) {
                for (sites, outlived) in self.unchanged.remove(key).unwrap_or_default() {
                    self.enliven(*key, &sites[outlived]);
                }
            }
        }
        for ((key, born), last) in journal.reads.into_inner() {
            match self.changed.contains(&key) {
                true => self.enliven(key, &sites[born..last]),
                false => self.unchanged.entry(key).or_default().push((sites.clone(), born..last)),
            }
        }
        for site in sites.iter() {
            self.live.entry(*site).or_default();
        }
        let mut meetings = Vec::new();
        let mut horizon = None;
        for (index, join) in
            journal.joins.into_iter().enumerate().filter(|(_, join)| join.forks >= first_free)
        {
            let live = self.live.entry(join.site).or_default();
            let earlier = self.arrivals.entry(join.identity).or_default();
            let mut alike =
                earlier.iter().filter(|other| live.iter().all(|key| other.get(key) == join.changes.get(key)));
            match alike.next().map(|other| difference(other, &join.changes)) {
                Some(keys) => {
                    horizon.get_or_insert((join.forks, index));
                    meetings.push((join.forks, (join.site, keys)));
                }
                // Only a path whose forks all run can stand for another.
                None if horizon.is_none() => earlier.push(join.changes),
                None => {}
            }
        }
        let Some((from, index)) = horizon else { return forks.into_iter().map(|(_, fork)| fork).collect() };
        let (now, later): (Vec<_>, Vec<_>) = forks.into_iter().partition(|(at, _)| *at < from);
        for (at, fork) in later {
            let meetings =
                meetings.iter().filter(|(from, _)| *from <= at).map(|(_, met)| met.clone()).collect();
            self.held.push(Held { meetings, passed: sites.iter().take(index).copied().collect(), fork });
        }
        now.into_iter().map(|(_, fork)| fork).collect()
    }

    fn enliven(&mut self, key: Key, sites: &[Site]) {
        for site in sites {
            self.live.entry(*site).or_default().insert(key);
        }
    }

    /// The forks that can no longer be held back.
    pub fn release(&mut self) -> Vec<T> {
        while self.spread() {}
        let live = &self.live;
        let matters = |(site, keys): &(Site, Vec<Key>)| {
            live.get(site).is_some_and(|live| keys.iter().any(|key| live.contains(key)))
        };
        self.held.extract_if(.., |held| held.meetings.iter().all(matters)).map(|held| held.fork).collect()
    }

    /// What is read after a meeting is also read after the joins that led to it.
    fn spread(&mut self) -> bool {
        let mut grown = false;
        let links = self.held.iter().flat_map(|held| {
            held.meetings.iter().flat_map(|(site, _)| held.passed.iter().map(move |before| (*site, *before)))
        });
        for (site, before) in links.collect::<FxHashSet<_>>() {
            let keys = self.live.get(&site).cloned().unwrap_or_default();
            if let Entry::Occupied(mut live) = self.live.entry(before) {
                let count = live.get().len();
                live.get_mut().extend(keys);
                grown |= live.get().len() > count;
            }
        }
        grown
    }
}

fn difference(left: &Changes, right: &Changes) -> Vec<Key> {
    left.keys().chain(right.keys()).filter(|key| left.get(key) != right.get(key)).copied().collect()
}

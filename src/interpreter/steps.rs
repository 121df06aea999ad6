//! The steps of a path. The many paths of one hook mostly take the same ones, so each is stored once.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::hole::Hole;
use super::merge::digest;
use super::{Act, Choice, Trace};
use crate::source::Loc;

/// What a path did, and where.
#[derive(Clone, Debug)]
pub struct Deed {
    pub act: Act,
    pub loc: Loc,
}

/// A deed as a trace holds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step(Arc<Deed>);

/// The steps of a path that has ended. Copies share them.
#[derive(Clone, Debug, Default)]
pub struct Steps(Arc<[Step]>);

/// Every step that some path of one hook has taken, with its choices and its holes by their ids.
#[derive(Default)]
pub struct KnownSteps {
    /// By digest, so that the table grows without a look at any step.
    steps: Mutex<FxHashMap<u64, Step>>,
    /// A call is often run in several modes and worlds, with the same paths.
    paths: Mutex<FxHashMap<u64, Steps>>,
    choices: Mutex<FxHashSet<Choice>>,
    holes: Mutex<FxHashMap<u64, Arc<Hole>>>,
}

impl KnownSteps {
    /// For a path that has ended.
    pub fn share_state(&self, trace: &mut Trace) {
        let mut choices = self.choices.lock().unwrap_or_else(PoisonError::into_inner);
        for choice in &mut trace.choices {
            match choices.get(choice) {
                Some(known) => *choice = known.clone(),
                None => drop(choices.insert(choice.clone())),
            }
        }
        trace.choices.shrink_to_fit();
        let mut holes = self.holes.lock().unwrap_or_else(PoisonError::into_inner);
        trace.holes.close(|hole| holes.entry(hole.id).or_insert_with(|| hole.clone()).clone());
    }

    pub fn share(&self, mut steps: Vec<Step>) -> Steps {
        let mut known = self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        for step in &mut steps {
            let same = known.entry(digest(&*step)).or_insert_with(|| step.clone());
            if same == step {
                step.clone_from(same);
            }
        }
        drop(known);
        let mut paths = self.paths.lock().unwrap_or_else(PoisonError::into_inner);
        let key = steps.iter().fold(0, |sum, step| digest((sum, Arc::as_ptr(&step.0))));
        match paths.entry(key) {
            Entry::Occupied(same) if **same.get() == steps => same.get().clone(),
            Entry::Occupied(_) => steps.into(),
            Entry::Vacant(new) => new.insert(steps.into()).clone(),
        }
    }
}

impl Step {
    pub fn new(act: Act, loc: &Loc) -> Self {
        Self(Arc::new(Deed { act, loc: loc.clone() }))
    }
}

impl Steps {
    pub fn to_mut(&mut self) -> &mut [Step] {
        Arc::make_mut(&mut self.0)
    }
}

impl PartialEq for Deed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.loc.file, &other.loc.file) && self.loc == other.loc && self.act == other.act
    }
}

// A deed with a NaN equals no other, and is then merely stored again.
impl Eq for Deed {}

impl Hash for Deed {
    /// Takes in what commonly differs between deeds at one place.
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.loc.file), &self.loc, std::mem::discriminant(&self.act)).hash(state);
        match &self.act {
            Act::Test { pattern, subject, result } => (&pattern.source, subject, result).hash(state),
            Act::Compare { left, right } => (left.to_bits(), right.to_bits()).hash(state),
            Act::Print { text, .. } => text.hash(state),
            Act::Branch { taken, forced } => (taken, forced).hash(state),
            Act::Call { argv, .. } => argv.hash(state),
            Act::Spawn { cwd, env } => (cwd.as_os_str(), env).hash(state),
            Act::Leaves { path, node } => (path.as_os_str(), node).hash(state),
            Act::Times { left, right, .. } => (left.as_os_str(), right.as_os_str()).hash(state),
            Act::Env { name: text, .. }
            | Act::Field { path: text, .. }
            | Act::Needs { program: text, .. }
            | Act::Script { written: text, .. }
            | Act::Uses { written: text, .. }
            | Act::Risks { text, .. }
            | Act::Evaluates(text)
            | Act::Read { path: text }
            | Act::Resolves { path: text }
            | Act::Write { path: text, .. }
            | Act::NoFolder { path: text }
            | Act::Remove { path: text }
            | Act::Raise { message: text, .. } => text.hash(state),
            Act::Exit { status } | Act::Abort { status } => status.hash(state),
            _ => {}
        }
    }
}

impl Deref for Step {
    type Target = Deed;

    fn deref(&self) -> &Deed {
        &self.0
    }
}

impl From<Vec<Step>> for Steps {
    fn from(steps: Vec<Step>) -> Self {
        Self(steps.into())
    }
}

impl Deref for Steps {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl<'s> IntoIterator for &'s Steps {
    type Item = &'s Step;
    type IntoIter = std::slice::Iter<'s, Step>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

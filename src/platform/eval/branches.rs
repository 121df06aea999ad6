//! Both sides of an undecided branch run on one state. Each write remembers the arms that it was made under.

use std::cell::Cell;
use std::rc::Rc;

use super::value::Value;
use crate::source::Loc;

struct Arm {
    outer: Branches,
    branch: u32,
    depth: u32,
    /// It ended by leaving the function, so the code after the branch never sees its variables.
    left: Cell<bool>,
}

/// The arms that are being followed, innermost first.
#[derive(Clone, Default)]
pub struct Branches(Option<Rc<Arm>>);

impl Branches {
    /// A new arm of `branch`. It excludes that branch's other arms.
    pub fn arm(&self, branch: u32) -> Self {
        Self(Some(Rc::new(Arm {
            outer: self.clone(),
            branch,
            depth: self.depth() + 1,
            left: Cell::new(false),
        })))
    }

    pub fn leave(&self) {
        self.0.iter().for_each(|arm| arm.left.set(true));
    }

    fn depth(&self) -> u32 {
        self.0.as_ref().map_or(0, |arm| arm.depth)
    }

    fn arms(&self) -> impl Iterator<Item = &Rc<Arm>> {
        std::iter::successors(self.0.as_ref(), |arm| arm.outer.0.as_ref())
    }

    /// The arms of the two at equal depth, innermost first.
    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Rc<Arm>, &'a Rc<Arm>)> {
        let depth = self.depth().min(other.depth());
        self.arms()
            .skip((self.depth() - depth) as usize)
            .zip(other.arms().skip((other.depth() - depth) as usize))
    }

    /// Whether this holds wherever `inner` does.
    pub fn covers(&self, inner: &Self) -> bool {
        self.depth() <= inner.depth()
            && self.beside(inner).next().is_none_or(|(own, other)| Rc::ptr_eq(own, other))
    }

    pub fn excludes(&self, other: &Self) -> bool {
        self.beside(other).any(|(own, other)| own.branch == other.branch && !Rc::ptr_eq(own, other))
    }

    fn has_left(&self) -> bool {
        self.0.as_ref().is_some_and(|arm| arm.left.get())
    }
}

/// A variable or field: every write that may still be seen.
#[derive(Clone, Default)]
pub struct Slot {
    writes: Vec<(Branches, Value)>,
    /// Where a field's key is written.
    pub loc: Option<Loc>,
}

impl Slot {
    /// Writes that one slot keeps.
    const WRITES: usize = 32;

    pub fn write(&mut self, branches: &Branches, value: Value) {
        self.writes.retain(|(earlier, _)| !branches.covers(earlier));
        if self.writes.len() == Self::WRITES {
            self.writes.pop();
            self.writes.push((branches.clone(), Value::Unknown));
        } else {
            self.writes.push((branches.clone(), value));
        }
    }

    pub fn read(&self, now: &Branches) -> Option<Value> {
        if let Some((branches, value)) = self.writes.last()
            && (self.writes.len() == 1 || branches.covers(now))
        {
            return Some(value.clone());
        }
        let mut seen = Vec::new();
        for (branches, value) in self.writes.iter().rev().filter(|(branches, _)| !branches.excludes(now)) {
            let certain = branches.covers(now);
            if certain || !branches.has_left() {
                seen.push(value.clone());
            }
            if certain {
                break;
            }
        }
        if seen.is_empty() {
            seen.extend(self.writes.iter().map(|(_, value)| value.clone()));
        }
        (!seen.is_empty()).then(|| Value::either(seen.into_iter().rev()))
    }
}

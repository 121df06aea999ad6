//! What earlier calls have shown of a hook's choices, so that a further call need not try them all.

use rustc_hash::FxHashSet;

use super::{Act, Trace};
use crate::source::Loc;

#[derive(Default)]
pub struct Lore {
    /// The sides of branches that some path has taken.
    trodden: FxHashSet<(Loc, bool)>,
    /// The unlikely answers that have led somewhere else.
    telling: FxHashSet<(Loc, bool)>,
}

fn sides(trace: &Trace) -> impl Iterator<Item = (Loc, bool)> {
    trace.steps.iter().filter_map(|step| match step.act {
        Act::Branch { taken, .. } => Some((step.loc.clone(), taken)),
        _ => None,
    })
}

impl Lore {
    /// Takes in the paths of one call. `differs` compares a path with the one that it left, both by index.
    pub fn learn(&mut self, traces: &[&Trace], differs: impl Fn(usize, usize) -> bool) {
        self.trodden.extend(traces.iter().flat_map(|trace| sides(trace)));
        let mut leads_on = vec![false; traces.len()];
        for (index, trace) in traces.iter().enumerate().rev() {
            if let Some(turn) = &trace.turn
                && (leads_on[index] || differs(index, turn.from))
            {
                self.telling.insert((turn.loc.clone(), turn.answer));
                leads_on[turn.from] = true;
            }
        }
    }

    /// Whether this path goes nowhere new.
    pub(super) fn is_familiar(&self, trace: &Trace) -> bool {
        !self.trodden.is_empty() && sides(trace).all(|side| self.trodden.contains(&side))
    }

    pub(super) fn is_telling(&self, loc: &Loc, answer: bool) -> bool {
        self.telling.contains(&(loc.clone(), answer))
    }
}

//! The answers of one hook to one call in one world.

use std::sync::{Arc, OnceLock};

use crate::decide::HookResult;
use crate::interpreter::{Completeness, Mode};

#[derive(Default)]
pub struct Runs([OnceLock<Arc<HookResult>>; 7]);

impl Runs {
    /// Another mode's answer stands in only where it is the very same, so the order of asking changes nothing.
    pub fn get(&self, mode: Mode, run: impl FnOnce() -> HookResult) -> Arc<HookResult> {
        let known =
            |mode: Mode| self.0[mode as usize].get().filter(|answer| answer.rest == Completeness::Complete);
        let is_plain = |answer: &&Arc<HookResult>| {
            answer.outcomes.len() == 1
                && answer.outcomes.iter().all(|outcome| outcome.trace.choices.is_empty())
        };
        let same = || match mode {
            Mode::All if known(Mode::Refusal).is_some() => known(Mode::Refusal),
            Mode::Cover if known(Mode::Lean).is_some() => known(Mode::Lean),
            _ => [Mode::Lean, Mode::Cover, Mode::All, Mode::Refusal, Mode::Likely]
                .into_iter()
                .filter_map(known)
                .find(is_plain),
        };
        self.0[mode as usize].get_or_init(|| same().cloned().unwrap_or_else(|| Arc::new(run()))).clone()
    }
}

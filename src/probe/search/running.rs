//! Runs a call for the search, and follows no more of its paths than can show something.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::observe::digest;
use super::{Aim, Lead, Search, survey};
use crate::decide::{HookResult, Outcome};
use crate::host::{Payload, Verdict};
use crate::interpreter::{Act, Choice, Claim, Completeness, Mode, Step, has_hole};
use crate::probe::candidates;
use crate::source::{Loc, parallel};

/// Steps left to a search once a call has had too many paths, and its ledger is open whatever else it finds.
const STEPS_WHEN_OPEN: usize = 45_000;

/// The most paths that one call may need for both answers at each fork, if their combinations are to be tried.
const MOST_COMBINED: usize = 12;

/// Tasks that are worth a second thread, and the most that are run ahead at once.
const LEAST_AHEAD: usize = 6;
const MOST_AHEAD: usize = 48;

/// What earlier calls have shown of the places at which outside state forks a path.
#[derive(Default)]
pub struct Forks {
    /// Each with the tool of the call, and whether its likely path refused: the other answer may do otherwise then.
    followed: FxHashSet<(Loc, Option<String>, bool)>,
    /// The other answer has led to another ending, or to another test of the call.
    telling: FxHashSet<Loc>,
    /// Of those, the ones that have led to a test.
    testing: FxHashSet<Loc>,
    /// It has only ever let a refused call through.
    excusing: FxHashSet<Loc>,
    /// The questions that have been asked at those.
    excuses: FxHashSet<u64>,
    /// Digests of the ways through the code whose combinations have been tried.
    combined: FxHashSet<u64>,
}

/// What may come to rest on the answer to a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Only a refusal that it shows.
    Refusal,
    /// Also the lack of one, so each fork has to be followed on this very call.
    Absence,
}

impl Need {
    pub(super) fn is_met_by(self, answer: &HookResult) -> bool {
        self == Self::Refusal || answer.rest != Completeness::Alike || answer.can_refuse()
    }
}

impl Forks {
    fn has_dull(&self) -> bool {
        self.followed.iter().any(|(loc, ..)| !self.telling.contains(loc))
    }
}

impl Search<'_, '_> {
    /// Runs on spare cores the calls that the next tasks will start with. It changes no result.
    pub(super) fn run_ahead(&mut self) {
        if self.ahead > 0 || self.aim != Aim::Account || self.queue.len() < LEAST_AHEAD {
            self.ahead = self.ahead.saturating_sub(1);
            return;
        }
        let due = self.queue.iter().take(MOST_AHEAD).filter(|task| self.is_due(task));
        if self.start_early(due.map(|task| (&task.from, task.goal))) {
            self.ahead = self.queue.len().min(MOST_AHEAD);
        }
    }

    /// Runs the first call for each goal, if a core is spare.
    pub(super) fn start_early<'l>(&self, goals: impl Iterator<Item = (&'l Lead, usize)>) -> bool {
        if self.has_too_many_paths || !parallel::has_spare_core() {
            return false;
        }
        let has_dull = self.forks.has_dull();
        parallel::map_short(&goals.collect::<Vec<_>>(), |(from, goal)| {
            if let Some(call) = self.calls_for(from, *goal).unwrap_or_default().first() {
                let run = |mode| self.prober.run_exactly(self.hook, call, &self.world, mode);
                if !has_dull || !self.stands_for_all(call, &run(Mode::Likely)) {
                    run(Mode::Lean);
                }
            }
        });
        true
    }

    pub(super) fn answer(&mut self, payload: &Payload, mode: Mode) -> Arc<HookResult> {
        let mode = match mode {
            Mode::Likely => mode,
            _ if self.is_open => Mode::Short,
            _ if self.has_too_many_paths => mode.curtailed(),
            _ => mode,
        };
        let answer = self.prober.run_exactly(self.hook, payload, &self.world, mode);
        self.steps.0 += answer.work();
        self.has_too_many_paths |= matches!(answer.rest, Completeness::Cut | Completeness::Sampled);
        if answer.rest == Completeness::Cut && !std::mem::replace(&mut self.is_open, true) {
            self.steps.1 = self.steps.1.min(self.steps.0 + STEPS_WHEN_OPEN);
        }
        answer
    }

    /// Combinations of outside state, as far as the budget goes. A side that they miss stays open by itself.
    pub(super) fn answer_with_combinations(&mut self, payload: &Payload) -> Arc<HookResult> {
        let answer = self.prober.run_exactly(self.hook, payload, &self.world, Mode::All);
        self.steps.0 += answer.work();
        without_cut(answer)
    }

    pub(super) fn answer_for_search(&mut self, payload: &Payload, need: Need) -> Arc<HookResult> {
        if let Some(answer) = self.familiar(payload).filter(|answer| need.is_met_by(answer)) {
            return answer;
        }
        let mut answer = self.answer(payload, if self.tried.is_empty() { Mode::Cover } else { Mode::Lean });
        // What it writes or calls once nothing can decide is worth a look only where no call has been.
        if answer.rest == Completeness::Idle
            && !self.tried.is_empty()
            && (self.has_new_side(&answer) || self.skips_tests(&answer))
        {
            answer = self.answer(payload, Mode::Cover);
        }
        self.forks.learn(payload, &answer);
        self.combined(payload, &answer).unwrap_or(answer)
    }

    /// Every combination of a few forks, once for each way through the code. A rule on outside state may show only
    /// when all before it pass.
    fn combined(&mut self, payload: &Payload, answer: &HookResult) -> Option<Arc<HookResult>> {
        let is_small = (3..=MOST_COMBINED).contains(&answer.outcomes.len());
        if self.aim != Aim::Account || self.has_too_many_paths || !is_small || !answer.can_refuse() {
            return None;
        }
        let mut way: Vec<(&Loc, bool)> = survey::sides(answer).collect();
        way.sort();
        way.dedup();
        let key = digest((payload.tool(), &way));
        self.forks.combined.insert(key).then_some(())?;
        let all = self.prober.run_exactly(self.hook, payload, &self.world, Mode::All);
        self.steps = (self.steps.0 + all.work(), self.steps.1 + all.work());
        let all = without_cut(all);
        let taken: FxHashSet<_> = survey::sides(&all).collect();
        way.iter().all(|side| taken.contains(side)).then_some(())?;
        let deep: Vec<_> = taken.into_iter().filter(|side| way.binary_search(side).is_err()).collect();
        // There may be tests behind those, which the next such call has to come to as well.
        if !deep.is_empty() {
            self.forks.combined.remove(&key);
            let choices = answer.outcomes.iter().flat_map(|outcome| &outcome.trace.choices);
            self.forks.telling.extend(choices.map(|choice| choice.loc.clone()));
        }
        deep.iter().for_each(|(loc, taken)| self.deep.insert(loc, *taken));
        let met = |own: &Outcome| {
            let is_met = |choice: &&Choice| choice.answer && matches!(choice.claim, Claim::Fits(..));
            own.trace.choices.iter().rfind(is_met).map(|choice| choice.question)
        };
        let lacks = |own: &Outcome| {
            answer.refusals().all(|known| known.said() != own.said() || met(known) != met(own))
        };
        let is_news = !deep.is_empty() || all.refusals().any(lacks) || all.possible != answer.possible;
        is_news.then_some(all)
    }

    /// A guard that refuses with the wrong status decides nothing, so the fork before its tests seems idle.
    fn skips_tests(&self, answer: &HookResult) -> bool {
        let [only] = answer.outcomes.as_slice() else { return false };
        self.hook.event.is("PreToolUse")
            && only.trace.choices.iter().any(|choice| self.forks.testing.contains(&choice.loc))
    }

    fn has_new_side(&self, answer: &HookResult) -> bool {
        survey::sides(answer).any(|(loc, taken)| !self.sides.contains(loc, taken))
    }

    /// The likely path alone, if none of its forks has ever led to more than this call's being let through.
    fn familiar(&mut self, payload: &Payload) -> Option<Arc<HookResult>> {
        if !self.forks.has_dull() {
            return None;
        }
        let likely = self.answer(payload, Mode::Likely);
        let only = likely.outcomes.first().filter(|_| self.stands_for_all(payload, &likely))?;
        if likely.rest == Completeness::Complete {
            return Some(likely);
        }
        let mut answer = HookResult::new(vec![only.clone()]);
        if only.refuses() && only.trace.choices.iter().any(|choice| self.forks.excusing.contains(&choice.loc))
        {
            answer.possible.push(Verdict::Pass);
            answer.possible.sort();
        }
        Some(Arc::new(answer.leaving(Completeness::Alike)))
    }

    fn stands_for_all(&self, payload: &Payload, likely: &HookResult) -> bool {
        let [only] = likely.outcomes.as_slice() else { return false };
        let is_dull = |loc: &Loc| {
            self.forks.followed.contains(&key(loc, payload, only)) && !self.forks.telling.contains(loc)
        };
        let excusing =
            || only.trace.choices.iter().filter(|choice| self.forks.excusing.contains(&choice.loc));
        // Behind a new side, a refusal may wait for what an earlier fork has found, or for the next excuse.
        likely.rest == Completeness::Complete
            || only.trace.choices.iter().all(|choice| is_dull(&choice.loc))
                && (!only.refuses() || excusing().all(|choice| self.forks.excuses.contains(&choice.question)))
                && (only.refuses() && excusing().next().is_none() || !self.has_new_side(likely))
    }
}

/// The paths that were run before the budget ended.
fn without_cut(answer: Arc<HookResult>) -> Arc<HookResult> {
    match answer.outcomes.split_last().filter(|_| answer.rest == Completeness::Cut) {
        Some((_, run)) => Arc::new(HookResult::new(run.to_vec()).leaving(Completeness::Sampled)),
        None => answer,
    }
}

fn key(loc: &Loc, payload: &Payload, likely: &Outcome) -> (Loc, Option<String>, bool) {
    (loc.clone(), payload.tool().map(str::to_owned), likely.refuses())
}

impl Forks {
    fn learn(&mut self, payload: &Payload, answer: &HookResult) {
        let Some((first, others)) = answer.outcomes.split_first() else { return };
        let fields = payload.fields();
        let is_test = |step: &&Step| matches!(step.act, Act::Test { .. });
        let shared: FxHashSet<&Loc> =
            first.trace.steps.iter().filter(is_test).map(|step| &step.loc).collect();
        let tests_call = |step: &Step| match &step.act {
            Act::Test { pattern, subject, .. }
                if !shared.contains(&step.loc) && !pattern.source.is_empty() =>
            {
                !has_hole(subject) && candidates::origin(&fields, subject).is_some()
            }
            _ => false,
        };
        let ending = |own: &Outcome| (own.verdict(), own.status(), own.reading.updated_input.is_some());
        for other in others {
            let mut pairs = first.trace.choices.iter().zip(&other.trace.choices);
            let Some((turn, _)) = pairs.find(|(ours, theirs)| ours.answer != theirs.answer) else { continue };
            let tests_more = other.trace.steps.iter().any(tests_call);
            if first.refuses() && ending(other) == (Verdict::Pass, Some(0), false) && !tests_more {
                self.excusing.insert(turn.loc.clone());
                self.excuses.insert(turn.question);
            } else if ending(other) != ending(first) || tests_more {
                self.telling.insert(turn.loc.clone());
            }
            self.testing.extend(tests_more.then(|| turn.loc.clone()));
            self.followed.insert(key(&turn.loc, payload, first));
        }
        // What a whole run has left out could decide nothing.
        if matches!(answer.rest, Completeness::Complete | Completeness::Idle) {
            self.followed.extend(first.trace.choices.iter().map(|choice| key(&choice.loc, payload, first)));
        }
    }
}

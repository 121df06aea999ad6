//! Finds the refusals that no call has reached, by forcing each side of a branch that no call has taken.

use super::{Lead, Need, Refusal, Search};
use crate::decide::{HookResult, Outcome};
use crate::host::Payload;
use crate::interpreter::{Act, Sides, Step};
use crate::probe::ledger::Proof;
use crate::probe::{Probe, baseline, candidates, intent, refusal_site};
use crate::source::{Gap, Loc, paths};

/// Calls from which one such side is tried for, and goals that are tried from each.
const CALLS: usize = 4;
const GOALS: usize = 48;

/// A side of a branch behind which the hook refuses, or cannot be followed.
pub struct Unreached {
    pub loc: Loc,
    pub side: bool,
    /// A call that takes the other side.
    pub call: usize,
    /// What that call did since the branch before.
    pub condition: Vec<Step>,
    /// The variables that it had found unset by then, the fields absent, the programs present, and its reads of stdin.
    pub context: Vec<Act>,
    pub behind: Result<Loc, Gap>,
    /// The later sides that the path took because of this one, with no force and no choice.
    entails: Vec<(Loc, bool)>,
}

/// The last forced side of a path that has several. It is unreached in its own right once a call takes the `first`.
pub(super) struct Nested {
    first: (Loc, bool),
    refusal: Refusal,
    last: Unreached,
}

impl Unreached {
    /// The side that was forced at this step.
    fn new(call: usize, steps: &[Step], (at, side): (usize, bool), behind: Result<Loc, Gap>) -> Self {
        let loc = &steps[at].loc;
        // The operands of `a && b` are branches of their own, inside the whole condition.
        let is_earlier = |step: &Step| matches!(step.act, Act::Branch { .. }) && !loc.contains(&step.loc);
        let start = steps[..at].iter().rposition(is_earlier).map_or(0, |before| before + 1);
        let is_context = |act: &&Act| {
            matches!(
                act,
                Act::Stdin { .. }
                    | Act::Env { .. }
                    | Act::Read { .. }
                    | Act::Field { present: false, .. }
                    | Act::Needs { present: true, .. }
            )
        };
        let context = steps[..at].iter().map(|step| &step.act).filter(is_context).cloned().collect();
        let entailed = |pair: &[Step]| match pair[1].act {
            Act::Branch { taken, forced: false } if pair[0].act != Act::Chose => {
                Some((pair[1].loc.clone(), taken))
            }
            _ => None,
        };
        let entails = steps[at..].windows(2).filter_map(entailed).collect();
        Self { loc: loc.clone(), side, call, condition: steps[start..at].to_vec(), context, behind, entails }
    }

    fn is_at(&self, loc: &Loc, side: bool) -> bool {
        (&self.loc, self.side) == (loc, side)
    }
}

impl Search<'_, '_> {
    pub(super) fn survey(&mut self) {
        let (mut next, mut tried_for, mut detoured) = (0, 0, 0);
        // A call that is refused anyway hides what a side adds, so it does not force that side for the others.
        let (mut forced, mut forced_past_refusal) = (Sides::default(), Sides::default());
        let is_declared = self.tried.iter().any(|tried| tried.probe.answer.declared.is_some());
        while next < self.tried.len() && self.goes_on() && !is_declared {
            let (refused, others): (Vec<usize>, Vec<usize>) =
                (next..self.tried.len()).partition(|call| self.tried[*call].probe.answer.always_refuses());
            others.into_iter().for_each(|call| self.force_from(call, &mut forced));
            forced_past_refusal.extend(&forced);
            refused.into_iter().for_each(|call| self.force_from(call, &mut forced_past_refusal));
            next = self.tried.len();
            while tried_for < self.unreached.len() {
                self.try_for(tried_for);
                tried_for += 1;
                if tried_for == self.unreached.len() {
                    self.raise_nested();
                    self.force_round_unreached(&mut detoured);
                }
            }
        }
        let sides = &self.sides;
        let turned =
            self.unreached.extract_if(.., |unreached| sides.contains(&unreached.loc, unreached.side));
        self.turned = turned.filter(|own| own.behind.is_ok()).map(|own| (own.loc, own.side)).collect();
        // The last operand of a condition says no more than the whole does.
        let all: Vec<(Loc, bool)> = self.unreached.iter().map(|own| (own.loc.clone(), own.side)).collect();
        self.unreached.retain(|own| {
            !all.iter().any(|(whole, side)| {
                *side == own.side
                    && *whole != own.loc
                    && whole.contains(&own.loc)
                    && whole.span.end == own.loc.span.end
            })
        });
    }

    /// A survey takes each side once. If it came to a refusal by a side that no call takes, it has not shown whether
    /// another leads there too. `done` counts the unreached sides for which that has been looked into.
    fn force_round_unreached(&mut self, done: &mut usize) {
        let is_seen =
            |site: &Loc| self.tried.iter().flat_map(|own| &own.effects).any(|own| own.refusal.site == *site);
        let hides = |own: &&Unreached| {
            !self.sides.contains(&own.loc, own.side) && own.behind.as_ref().is_ok_and(|site| !is_seen(site))
        };
        let fresh = &self.unreached[std::mem::replace(done, self.unreached.len())..];
        let Some(call) = fresh.iter().find(hides).map(|own| own.call) else { return };
        let mut known = Sides::default();
        for own in &self.unreached {
            known.insert(&own.loc, own.side);
            own.entails.iter().for_each(|(loc, side)| known.insert(loc, *side));
        }
        self.force_from(call, &mut known);
    }

    fn force_from(&mut self, call: usize, forced: &mut Sides) {
        let Probe { payload, answer } = self.tried[call].probe.clone();
        let is_known = |loc: &Loc, side| self.sides.contains(loc, side) || forced.contains(loc, side);
        // Behind paths that were cut there is no telling what no call reaches.
        if !self.goes_on() || self.is_open || sides(&answer).all(|(loc, taken)| is_known(loc, !taken)) {
            return;
        }
        forced.extend(&self.sides.without(&self.deep));
        let survey = self.prober.runner.survey(self.hook, &payload, &self.world, forced);
        self.steps.0 += survey.work();
        self.steps.1 +=
            survey.outcomes.iter().filter(|outcome| forced_sides(outcome).next().is_some()).count()
                * answer.outcomes.first().map_or(0, |outcome| outcome.trace.work as usize);
        sides(&survey).for_each(|(loc, taken)| forced.insert(loc, taken));
        let steps = survey.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
        self.forced_exits
            .extend(steps.filter(|step| matches!(step.act, Act::Exit { .. })).map(|step| step.loc.clone()));
        let site = |outcome: &Outcome| {
            refusal_site(outcome).cloned().or_else(|| Some(intent(&payload, outcome)?.loc))
        };
        let refusal = |outcome: &Outcome| Some(Refusal::new(&payload, outcome, site(outcome)?));
        let usual: Vec<Refusal> = answer.outcomes.iter().filter_map(refusal).collect();
        for outcome in &survey.outcomes {
            let behind = match outcome.gap() {
                Some(gap) if answer.gap.as_ref() != Some(gap) => Err(gap.clone()),
                _ => match refusal(outcome) {
                    Some(own) if usual.iter().any(|known| known.is_like(&own)) => continue,
                    Some(own) => Ok(own.site),
                    None => continue,
                },
            };
            let steps = &outcome.trace.steps;
            let Some((at, side)) = forced_sides(outcome).next() else {
                self.cut_short = self.cut_short.take().or(behind.err().filter(|_| steps.is_empty()));
                continue;
            };
            let loc = &steps[at].loc;
            let last = forced_sides(outcome).skip(1).last().zip(refusal(outcome));
            if let Some((last, refusal)) =
                last.filter(|(_, own)| self.nested.iter().all(|known| !known.refusal.is_like(own)))
            {
                let last = Unreached::new(call, steps, last, behind.clone());
                self.nested.push(Nested { first: (loc.clone(), side), refusal, last });
            }
            if let Some(known) = self.unreached.iter_mut().find(|known| known.is_at(loc, side)) {
                if known.behind.is_err() && behind.is_ok() {
                    known.behind = behind;
                }
                continue;
            }
            let found = Unreached::new(call, steps, (at, side), behind);
            if !(answer.always_refuses() && is_rewording(&payload, &usual, &found, &steps[at + 1..])) {
                self.unreached.push(found);
            }
        }
    }

    fn raise_nested(&mut self) {
        let due: Vec<Nested> =
            self.nested.extract_if(.., |own| self.sides.contains(&own.first.0, own.first.1)).collect();
        for Nested { refusal, last, .. } in due {
            let mut seen = self.tried.iter().flat_map(|tried| &tried.effects);
            if !self.sides.contains(&last.loc, last.side)
                && !self.unreached.iter().any(|known| known.is_at(&last.loc, last.side))
                && !seen.any(|effect| effect.refusal.is_like(&refusal))
            {
                self.unreached.push(last);
            }
        }
    }

    /// Tries harder for a side: every combination of outside state, then the tests that led nowhere alone.
    fn try_for(&mut self, index: usize) {
        let (loc, side) = (self.unreached[index].loc.clone(), self.unreached[index].side);
        let near: Vec<usize> =
            (0..self.tried.len()).filter(|call| self.tried[*call].takes(&loc, !side)).collect();
        let Some(&first) = near.first() else { return };
        if self.tried[first].probe.answer.outcomes.len() > 2 && !self.sides.contains(&loc, side) {
            let payload = self.tried[first].probe.payload.clone();
            let answer = self.answer_with_combinations(&payload);
            if sides(&answer).any(|own| own == (&loc, side)) {
                self.tried[first] = self.observe(Probe { payload, answer }, first);
                self.start_from(first);
            }
        }
        // A text is the same for every call only if that stays so for the odd ones below.
        let cwd = paths::text(self.tried[first].probe.payload.cwd());
        let tests_cwd = self.unreached[index]
            .condition
            .iter()
            .any(|step| matches!(&step.act, Act::Test { subject, .. } if **subject == *cwd));
        let is_proof = |proof| match proof {
            Proof::Constant(text) => !tests_cwd && text.is_empty(),
            Proof::Committed(_) => false,
            _ => !tests_cwd,
        };
        if self.sides.contains(&loc, side) || self.proof_for(&self.unreached[index]).is_some_and(is_proof) {
            return self.settle();
        }
        let mut leads: Vec<Lead> = near.iter().map(|call| self.lead_of(*call)).collect();
        // The call that came first, and those that have met the most.
        leads[1..].sort_by_cached_key(|lead| {
            std::cmp::Reverse((self.steps_in(lead.call, &loc).count(), lead.chain.len()))
        });
        for from in leads.into_iter().take(CALLS) {
            let tried = &self.tried[from.call];
            let is_just_before = |check: usize| {
                let own = &self.goals.key(check).1;
                self.unreached[index].condition.iter().any(|step| step.loc == *own)
            };
            let mut goals: Vec<(bool, usize)> = Vec::new();
            for check in tried.failed_beyond(None) {
                let is_near = is_just_before(check);
                let fits =
                    |goal: &usize| is_near || (self.goals[*goal].found.is_empty() && !tried.is_guess(check));
                goals.extend(self.goals.meets_of(check).filter(fits).map(|goal| (!is_near, goal)));
            }
            let passed = tried.passed.iter().map(|pass| pass.check).filter(|check| is_just_before(*check));
            goals.extend(passed.filter_map(|check| Some((false, self.goals.miss_of(check)?))));
            goals.sort_by_key(|(is_far, goal)| (*is_far, self.goals.rank(*goal)));
            goals.truncate(GOALS);
            for (at, &(is_far, goal)) in goals.iter().enumerate() {
                if self.sides.contains(&loc, side) {
                    break;
                }
                // By now the side is unlikely to be reached, so the rest will all be needed.
                if at == GOALS / 8 {
                    let rest =
                        goals[at..].iter().filter(|(_, goal)| !self.done.contains(&(from.call, *goal)));
                    self.start_early(rest.map(|(_, goal)| (&from, *goal)));
                }
                if self.done.insert((from.call, goal)) || !is_far {
                    self.attempt_for(&from, goal, (&loc, side), if is_far { 1 } else { usize::MAX });
                }
            }
            let payload = self.tried[from.call].probe.payload.clone();
            // This call may have got further into the condition than the one that was forced.
            let condition = self.unreached[index].condition.iter().chain(self.steps_in(from.call, &loc));
            for odd in baseline::oddities(&payload, &condition.cloned().collect::<Vec<_>>()) {
                if !self.sides.contains(&loc, side) && self.goes_on() {
                    let call = self.visit(odd);
                    self.expand(&Lead { call, chain: from.chain.clone() }, Some(from.call));
                    if self.sides.contains(&loc, side) {
                        self.repeat_for_other_tools(call, &near);
                    }
                }
            }
        }
        self.settle();
    }

    /// What a call's likely path does inside a condition.
    fn steps_in(&self, call: usize, condition: &Loc) -> impl Iterator<Item = &Step> {
        let likely = self.tried[call].probe.answer.outcomes.first();
        likely
            .into_iter()
            .flat_map(|outcome| &outcome.trace.steps)
            .filter(|step| condition.contains(&step.loc))
    }

    /// Gives the path of this call to each other tool among the `near` calls.
    fn repeat_for_other_tools(&mut self, call: usize, near: &[usize]) {
        let payload = self.tried[call].probe.payload.clone();
        let Some(path) = payload.path() else { return };
        let mut tools = vec![payload.tool().map(str::to_owned)];
        for other in near {
            let other = &self.tried[*other].probe.payload;
            let tool = other.tool().map(str::to_owned);
            if other.path().is_some() && !tools.contains(&tool) {
                tools.push(tool);
                self.visit(other.with_path(path.as_ref()));
            }
        }
    }

    /// A call counts only if it takes the side, or comes to tests that none has seen.
    fn attempt_for(&mut self, from: &Lead, goal: usize, (loc, side): (&Loc, bool), most: usize) {
        for payload in self.candidates(from, goal).into_iter().take(most) {
            if !self.goes_on() || self.sides.contains(loc, side) {
                return;
            }
            self.goals[goal].attempts = self.goals[goal].attempts.max(1);
            let known = (self.goals.checks.len(), self.sides.count());
            let call = self.visit_for(payload, Need::Refusal);
            if known != (self.goals.checks.len(), self.sides.count())
                && self.judge(from, goal, call).is_none()
            {
                self.expand(&Lead { call, chain: from.chain.clone() }, Some(from.call));
            }
        }
    }

    fn lead_of(&self, call: usize) -> Lead {
        let mut met = self.goals.all.iter().filter_map(|goal| Some(&goal.met.as_ref()?.1));
        met.find(|lead| lead.call == call).cloned().unwrap_or(Lead { call, chain: Vec::new() })
    }
}

pub(super) fn sides(answer: &HookResult) -> impl Iterator<Item = (&Loc, bool)> {
    let steps = answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
    steps.filter_map(|step| match step.act {
        Act::Branch { taken, .. } => Some((&step.loc, taken)),
        _ => None,
    })
}

/// The index of each step, and the side.
fn forced_sides(outcome: &Outcome) -> impl Iterator<Item = (usize, bool)> {
    outcome.acts().enumerate().filter_map(|(at, act)| match act {
        Act::Branch { taken, forced: true } => Some((at, *taken)),
        _ => None,
    })
}

/// Whether one forced branch, from whose condition on nothing is asked of the call, only rewords a usual refusal.
fn is_rewording(payload: &Payload, usual: &[Refusal], found: &Unreached, later: &[Step]) -> bool {
    let fields = payload.fields();
    let asks = |step: &Step| match &step.act {
        Act::Test { subject, .. } => {
            subject.trim().is_empty() || candidates::origin(&fields, subject).is_some()
        }
        act => matches!(act, Act::Compare { .. } | Act::Field { .. }),
    };
    let (own, behind) = (&found.condition, &found.behind);
    let prints = own.iter().any(|step| matches!(step.act, Act::Print { .. }));
    (prints || usual.iter().any(|known| behind.as_ref().is_ok_and(|site| known.site == *site)))
        && !own.iter().chain(later).any(asks)
        && !later.iter().any(|step| matches!(step.act, Act::Branch { forced: true, .. }))
}

//! Further tries for the goals that led nowhere by themselves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DEPTH, Found, Goal, Lead, Need, Refusal, Search, Task, Tried};
use crate::host::{Payload, Role};
use crate::interpreter::Act;
use crate::probe::ledger::Test;
use crate::probe::{Probe, baseline};

/// Refused calls to which one test is added, to see whether it exempts them.
const REFUSALS_TRIED: usize = 2;

impl Search<'_, '_> {
    /// Follows every fork of a call that has met its goal and shown no refusal, before that counts as no rule.
    /// While no call at all is refused there is no need, as the survey then finds each refusal behind a side.
    pub(super) fn confirm_absences(&mut self) {
        if self.tried.iter().all(|tried| tried.effects.is_empty()) {
            return;
        }
        for id in 0..self.goals.all.len() {
            let goal = &self.goals[id];
            let Some((from, lead)) = goal.met.clone().filter(|_| goal.found.is_empty()) else { continue };
            let probe = &self.tried[lead.call].probe;
            if self.goes_on() && !Need::Absence.is_met_by(&probe.answer) {
                let call = self.visit(probe.payload.clone());
                let chain = lead.chain.split_last().map_or(Vec::new(), |(_, before)| before.to_vec());
                self.judge(&Lead { call: from, chain }, id, call);
            }
        }
    }

    /// An item of a list that leads to no refusal alone may do so by the further tests of a sibling that did.
    pub(super) fn follow_siblings(&mut self) {
        let mut routes: FxHashMap<_, (Vec<usize>, Refusal)> = FxHashMap::default();
        for Found { lead, effect } in self.goals.all.iter().flat_map(|goal| &goal.found) {
            let passed: Vec<usize> = self.tried[lead.call].passed_on(effect.outcome).collect();
            for (at, check) in passed.iter().enumerate() {
                let (tool, loc, _) = self.goals.key(*check);
                let is_later = |goal: &usize| {
                    let own = self.goals[*goal].check;
                    passed[at + 1..].contains(&own) && self.goals.key(own).1 != *loc
                };
                let route: Vec<usize> = lead.chain.iter().copied().filter(is_later).collect();
                if !route.is_empty() {
                    routes
                        .entry((tool.clone(), loc.clone()))
                        .or_insert_with(|| (route, effect.refusal.clone()));
                }
            }
        }
        for id in 0..self.goals.all.len() {
            let goal = &self.goals[id];
            let (tool, loc, _) = self.goals.key(goal.check);
            if !matches!(goal.test, Test::Misses(_))
                && let Some((from, lead)) = &goal.met
                && let Some((route, refusal)) = routes.get(&(tool.clone(), loc.clone()))
                && self.lacks_refusal(id, refusal)
                // It stands in the way of the further tests, or the call could do without it.
                && route.iter().any(|later| !self.tried[*from].saw(self.goals[*later].check))
                && self.done.insert((usize::MAX, id))
            {
                self.follow(id, lead.clone(), route);
            }
        }
    }

    /// The goal has at most been on the way to other rules.
    fn lacks_refusal(&self, goal: usize, refusal: &Refusal) -> bool {
        let is_other =
            |found: &Found| found.lead.chain.last() != Some(&goal) && !found.effect.refusal.is_like(refusal);
        self.goals[goal].found.iter().all(is_other)
    }

    fn follow(&mut self, sibling: usize, mut lead: Lead, route: &[usize]) -> Option<()> {
        for goal in route {
            if !self.tried[lead.call].meets(&self.goals[*goal], None) {
                lead = self.attempt(&lead, *goal)?;
            }
        }
        let (tried, last) = (&self.tried[lead.call], &self.goals[*route.last()?]);
        let effect = tried.effects.iter().find(|effect| tried.meets(last, Some(effect.outcome)))?.clone();
        if self.lacks_refusal(sibling, &effect.refusal) {
            self.enter(sibling, &lead, &effect);
        }
        Some(())
    }

    /// A test that took no branch when it was met has set a flag, which may count together with another test.
    /// One that was met on a call which is refused anyway may take back an exemption.
    pub(super) fn combine_idle_tests(&mut self) {
        let is_idle = |goal: &Goal| {
            goal.found.is_empty()
                && goal.met.as_ref().is_some_and(|(from, lead)| {
                    let (before, tried) = (&self.tried[*from], &self.tried[lead.call]);
                    tried.sides_beyond(Some(before)).is_empty()
                        && tried.failed_beyond(Some(before)).is_empty()
                        || before.is_refused() && tried.is_refused()
                })
        };
        let idle: Vec<usize> = (0..self.goals.all.len()).filter(|id| is_idle(&self.goals[*id])).collect();
        for from in std::mem::take(&mut self.openings) {
            let tried = &self.tried[from.call];
            let fits =
                |id: &&usize| tried.fails(self.goals[**id].check) && !tried.is_guess(self.goals[**id].check);
            self.queue.extend(idle.iter().filter(fits).map(|goal| Task { from: from.clone(), goal: *goal }));
        }
    }

    /// The fields of a server's tool are not known, so its input is empty until the hook is seen to test it whole.
    pub(super) fn fill_server_inputs(&mut self) {
        for call in 0..self.tried.len() {
            let Probe { payload, answer } = self.tried[call].probe.clone();
            let is_empty =
                payload.builtin().is_none() && payload.input().as_object().is_some_and(|all| all.is_empty());
            let tests_it = |act: &Act| matches!(act, Act::Test { subject, .. } if subject.trim() == baseline::EMPTY_OBJECT);
            if is_empty && answer.outcomes.iter().any(|outcome| outcome.acts().any(tests_it)) {
                let filled = self.visit(payload.with(&payload.event.input_path("text"), baseline::TEXT));
                self.start_from(filled);
            }
        }
    }

    /// No path can be forced past an exception, so a text that fails to parse as JSON is replaced by one that parses.
    pub(super) fn get_past_parsers(&mut self) {
        let mut places = FxHashSet::default();
        for call in 0..self.tried.len() {
            let Probe { payload, answer } = self.tried[call].probe.clone();
            let is_unparsed = |act: &Act| matches!(act, Act::Raise { class, .. } if class == "SyntaxError" || class == "JSONDecodeError");
            let failed = answer.outcomes.first().and_then(|outcome| outcome.last(is_unparsed));
            if failed.is_some_and(|step| places.insert((step.loc.clone(), payload.tool().map(str::to_owned))))
            {
                let fields = payload.fields();
                let texts = fields.iter().filter(|field| field.role == Role::Text);
                let parsing = self.visit(
                    texts.fold(payload.clone(), |call, field| call.with(&field.path, baseline::EMPTY_OBJECT)),
                );
                self.expand(&Lead { call: parsing, chain: Vec::new() }, Some(call));
            }
        }
    }

    /// Tests that lead nowhere alone may each add to a score. One call gathers them, until it is refused.
    pub(super) fn add_up_scores(&mut self) {
        let adds = |id: &usize| {
            let goal = &self.goals[*id];
            let is_first = self.goals.of(goal.check).start == *id && matches!(goal.test, Test::Matches(..));
            let raises_score = |(from, lead): &(usize, Lead)| {
                score(&self.tried[*from]) == Some(0.0) && score(&self.tried[lead.call]) > Some(0.0)
            };
            is_first
                && goal.found.is_empty()
                && goal.met.as_ref().is_some_and(raises_score)
                && self.opens_nothing(*id)
                && !self.leaves_early(*id)
        };
        let goals: Vec<usize> = (0..self.goals.all.len()).filter(adds).collect();
        for (at, first) in goals.iter().enumerate().take(DEPTH) {
            let Some((_, mut lead)) =
                self.goals[*first].met.clone().filter(|_| self.goals[*first].found.is_empty())
            else {
                continue;
            };
            for goal in goals.iter().cycle().skip(at + 1).take(goals.len().min(DEPTH) - 1) {
                if !self.tried[lead.call].is_refused() {
                    lead = self.attempt(&lead, *goal).unwrap_or(lead);
                }
            }
            let Some(effect) = self.tried[lead.call].effects.first().cloned() else { return };
            if self.goals[*first].found.is_empty() {
                self.enter(*first, &lead, &effect);
            }
        }
    }

    /// Adds each test that made the hook skip others to a call that it refuses.
    pub(super) fn combine_exemptions(&mut self) {
        let refused: Vec<Lead> =
            self.goals.all.iter().flat_map(|goal| &goal.found).map(|found| found.lead.clone()).collect();
        for id in 0..self.goals.all.len() {
            let check = self.goals[id].check;
            if !self.goals[id].found.is_empty() || !self.leaves_early(id) {
                continue;
            }
            let fits =
                |lead: &&Lead| self.tried[lead.call].fails(check) && self.tried[lead.call].is_refused();
            for lead in refused.iter().filter(fits).take(REFUSALS_TRIED).cloned().collect::<Vec<_>>() {
                for payload in self.candidates(&lead, id) {
                    if self.goals[id].exempts.is_some() || !self.goes_on() {
                        break;
                    }
                    let call = self.visit(payload);
                    if self.tried[call].meets(&self.goals[id], None) {
                        self.note_exemption(&lead, id, call);
                    }
                }
            }
        }
    }

    /// Whether the call that met a goal never came to some rule that the call before it was tested by.
    pub(in crate::probe) fn leaves_early(&self, goal: usize) -> bool {
        let Some((from, lead)) = &self.goals[goal].met else { return false };
        let (before, tried) = (&self.tried[*from], &self.tried[lead.call]);
        let is_rule = |check: &usize| self.goals.of(*check).any(|goal| !self.goals[goal].found.is_empty());
        let mut skipped = before.failed_beyond(Some(tried)).into_iter().filter(|check| !tried.saw(*check));
        tried.probe.answer.never_refuses()
            && !matches!(self.goals[goal].test, Test::Misses(_))
            && (before.is_refused() || skipped.any(|check| is_rule(&check)))
    }

    /// Whether the call that met a goal came to no further test.
    pub(in crate::probe) fn opens_nothing(&self, goal: usize) -> bool {
        let met = self.goals[goal].met.as_ref();
        met.is_some_and(|(from, lead)| {
            self.tried[lead.call].failed_beyond(Some(&self.tried[*from])).is_empty()
        })
    }

    /// Whether a call has the text that a goal looks for, though the hook may not have looked.
    pub(super) fn still_has(&self, goal: &Goal, payload: &Payload) -> bool {
        let Test::Matches(pattern, one) = &goal.test else { return true };
        let Some((_, lead)) = &goal.met else { return false };
        let passes = self.tried[lead.call].passed.iter().filter(|pass| pass.check == goal.check);
        let fields = payload.fields();
        fields.iter().any(|field| {
            let parts = field.value.split([' ', '/']).chain([field.value]);
            parts.into_iter().any(|part| pattern.matches_by(one.as_ref(), part))
                || passes.clone().any(|pass| field.value.contains(pass.subject.text.trim()))
        })
    }
}

/// The last number that a call's likely path compares with a threshold.
fn score(tried: &Tried) -> Option<f64> {
    let acts = tried.probe.answer.outcomes.first()?.acts();
    acts.rev().find_map(|act| match act {
        Act::Compare { left, right } if *right != 0.0 => Some(*left),
        _ => None,
    })
}

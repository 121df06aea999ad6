//! Looks for a call that meets each test of a hook: meet a failed test, keep those met, run again.
//!
//! Every alternative of every test of the payload is a [`Goal`] with a few attempts of its own, so the work
//! grows with the number of rules. What no call reaches is left to [`survey`].

mod build;
mod goals;
mod observe;
mod passes;
mod refusal;
mod running;
mod survey;

use std::cmp::Ordering;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use build::{additions, in_each_form};
pub(super) use goals::{Asked, Check, Effect, Found, Goal, Goals, Key, Lead};
pub(super) use observe::{Subject, Tried};
pub(super) use refusal::Refusal;
pub(super) use survey::Unreached;

use self::running::Need;
use super::ledger::Test;
use super::{Probe, Prober, baseline};
use crate::host::Payload;
use crate::interpreter::{Sides, World};
use crate::settings::Hook;
use crate::source::{Gap, Loc, limits};

/// Tests that one call has to meet together.
const DEPTH: usize = 10;
/// Calls from which one goal is tried.
const ATTEMPTS: u8 = 6;
/// Interpreter steps that any search has, and those that a goal adds when it is met, counted in paths like its own.
const STEPS: usize = 300_000;
const PATHS_A_GOAL: usize = 16;
const PATHS_A_RULE: usize = 2;
/// Steps of an ordinary call from which a hook counts as slow.
const SLOW_PATH: u32 = 4_000;
/// A bound on length from here on is a cap on the input, and no rule about what an agent types.
const VAST: i64 = 64 << 10;
/// Calls tried on a hook that can refuse nothing, to see what else it does.
const GLANCE: usize = 24;
const GLANCE_STEPS: usize = 12_000;

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Every rule.
    Account,
    /// One refused call of the first seed's tool.
    Refusal,
    /// What a hook that is no guard does. Nothing rests on what this misses.
    Glance,
}

/// Try for a goal, starting from a call that failed its test.
#[derive(Clone)]
struct Task {
    from: Lead,
    goal: usize,
}

pub struct Search<'a, 'p> {
    pub(super) prober: &'a Prober<'p>,
    pub(super) hook: &'a Hook,
    pub(super) aim: Aim,
    pub(super) world: World,
    /// Every call that was tried, the seeds first.
    pub(super) tried: Vec<Tried>,
    by_payload: FxHashMap<Payload, usize>,
    pub(super) goals: Goals,
    /// The sides of branches that some call has taken.
    pub(super) sides: Sides,
    /// Those that only a combination of outside states takes, so that a survey has to force them.
    deep: Sides,
    /// Those that a met test led to on its way to a refusal.
    pub(super) decisive: FxHashSet<(Loc, bool)>,
    pub(super) unreached: Vec<Unreached>,
    nested: Vec<survey::Nested>,
    /// Sides with a refusal behind them that a call took only after the survey had forced them.
    pub(super) turned: Vec<(Loc, bool)>,
    /// The exits that a forced path has come to.
    pub(super) forced_exits: FxHashSet<Loc>,
    /// Why the survey could not force every side.
    pub(super) cut_short: Option<Gap>,
    /// Digests of what calls have shown that the calls they came from did not.
    contexts: FxHashSet<u64>,
    /// The calls that showed something new, and were not refused.
    openings: Vec<Lead>,
    queue: VecDeque<Task>,
    /// The tasks at its front whose first calls have been run.
    ahead: usize,
    done: FxHashSet<(usize, usize)>,
    /// Spent, and allowed.
    steps: (usize, usize),
    /// The most that may be allowed. Only a rule that is found raises it.
    ceiling: usize,
    forks: running::Forks,
    /// Some call had more than can all be run, so later ones take each place both ways and little more.
    pub(super) has_too_many_paths: bool,
    /// Not even that could be done, which leaves the ledger open.
    is_open: bool,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn run(prober: &'a Prober<'p>, hook: &'a Hook, seeds: Vec<Payload>, aim: Aim, world: World) -> Self {
        let mut search = Self {
            prober,
            hook,
            aim,
            world,
            tried: Vec::new(),
            by_payload: FxHashMap::default(),
            goals: Goals::default(),
            sides: Sides::default(),
            deep: Sides::default(),
            decisive: FxHashSet::default(),
            unreached: Vec::new(),
            nested: Vec::new(),
            turned: Vec::new(),
            forced_exits: FxHashSet::default(),
            cut_short: None,
            contexts: FxHashSet::default(),
            openings: Vec::new(),
            queue: VecDeque::new(),
            ahead: 0,
            done: FxHashSet::default(),
            steps: (0, STEPS),
            forks: running::Forks::default(),
            has_too_many_paths: false,
            is_open: false,
            ceiling: if prober.settings.template {
                limits::TEMPLATE_SEARCH_STEPS
            } else {
                limits::SEARCH_STEPS
            },
        };
        let seeds: Vec<usize> = seeds.into_iter().map(|seed| search.visit(seed)).collect();
        if aim == Aim::Account
            && search.tried.iter().all(|tried| {
                prober.runner.reach(hook, &tried.probe.answer).is_some_and(|reach| !reach.can_decide())
            })
        {
            search.aim = Aim::Glance;
        }
        let first_paths = search.tried.iter().filter_map(|tried| tried.probe.answer.outcomes.first());
        let longest = first_paths.map(|outcome| outcome.trace.work).max().unwrap_or(0);
        search.steps.1 = STEPS.max(STEPS / limits::USUAL_PATH_STEPS as usize * longest as usize);
        if longest > SLOW_PATH {
            search.ceiling = search.ceiling.min(limits::SLOW_SEARCH_STEPS);
        }
        seeds.into_iter().for_each(|seed| search.start_from(seed));
        search.settle();
        // A run outranks the reading of the code.
        if search.aim != aim && search.tried.iter().any(Tried::is_refused) {
            search.aim = aim;
            search.settle();
        }
        let shell =
            search.tried.iter().map(|tried| &tried.probe.payload).find(|call| call.command().is_some());
        if let Some(awkward) = shell.filter(|_| aim != Aim::Refusal).and_then(baseline::awkward) {
            search.visit(awkward);
        }
        if search.aim == Aim::Account {
            search.fill_server_inputs();
            search.get_past_parsers();
            search.add_up_scores();
            search.settle();
            search.survey();
            search.combine_exemptions();
        }
        search
    }

    /// A call of the first seed's tool that the hook can refuse.
    pub fn refused(&self) -> Option<&Payload> {
        let tool = self.tried.first()?.probe.payload.tool();
        let refused = |tried: &&Tried| tried.probe.payload.tool() == tool && tried.is_refused();
        self.tried.iter().find(refused).map(|tried| &tried.probe.payload)
    }

    /// It ended at a limit, with goals still to try.
    pub fn is_cut(&self) -> bool {
        self.steps.0 > self.steps.1.min(self.ceiling)
    }

    fn goes_on(&self) -> bool {
        !self.is_cut()
            && match self.aim {
                Aim::Account => true,
                Aim::Refusal => self.refused().is_none(),
                Aim::Glance => self.tried.len() < GLANCE && self.steps.0 < GLANCE_STEPS,
            }
    }

    /// Works until no pass has anything left to try.
    fn settle(&mut self) {
        loop {
            while self.goes_on()
                && let Some(task) = self.queue.pop_front()
            {
                self.pursue(&task);
                self.run_ahead();
            }
            if self.goes_on() {
                self.confirm_absences();
                self.follow_siblings();
                self.combine_idle_tests();
            }
            if self.queue.is_empty() || !self.goes_on() {
                return;
            }
        }
    }

    /// Runs a call, unless it has been run, and takes note of its tests.
    fn visit(&mut self, payload: Payload) -> usize {
        self.visit_for(payload, Need::Absence)
    }

    fn visit_for(&mut self, payload: Payload, need: Need) -> usize {
        let known = self.by_payload.get(&payload).copied();
        if let Some(known) = known.filter(|known| need.is_met_by(&self.tried[*known].probe.answer)) {
            return known;
        }
        let answer = self.answer_for_search(&payload, need);
        let index = known.unwrap_or(self.tried.len());
        self.by_payload.insert(payload.clone(), index);
        let tried = self.observe(Probe { payload, answer }, index);
        match known {
            Some(_) => self.tried[index] = tried,
            None => self.tried.push(tried),
        }
        index
    }

    fn start_from(&mut self, seed: usize) {
        self.expand(&Lead { call: seed, chain: Vec::new() }, None);
    }

    /// Queues the goals that a call brings into view, and that the call it came from did not.
    fn expand(&mut self, lead: &Lead, parent: Option<usize>) {
        let (tried, before) = (&self.tried[lead.call], parent.map(|parent| &self.tried[parent]));
        let fresh = tried.failed_beyond(before);
        let context = (tried.probe.payload.tool(), &fresh, tried.sides_beyond(before));
        let is_new = self.contexts.insert(observe::digest(context));
        if lead.chain.len() >= DEPTH || !(is_new || parent.is_none()) {
            return;
        }
        if parent.is_some() && !tried.is_refused() && !tried.sides_beyond(before).is_empty() {
            self.openings.push(lead.clone());
        }
        let never_failed =
            tried.passed.iter().map(|pass| pass.check).filter(|check| !self.goals.has_failed(*check));
        let misses: Vec<usize> = never_failed.filter_map(|check| self.goals.miss_of(check)).collect();
        let meets = fresh.into_iter().filter(|check| !tried.is_guess(*check));
        let mut goals: Vec<usize> =
            meets.flat_map(|check| self.goals.meets_of(check)).chain(misses).collect();
        // The survey comes back to one of these if a refusal lies behind it.
        goals.retain(|goal| !matches!(self.goals[*goal].test, Test::Compares(Ordering::Greater, VAST..)));
        // A long call is dear to run, and seldom a rule's.
        goals.sort_by_key(|goal| matches!(self.goals[*goal].test, Test::Compares(..)));
        if self.aim != Aim::Account {
            // With few calls to spend, one alternative of each test comes before a second of any.
            goals.sort_by_key(|goal| self.goals.rank(*goal));
        }
        // A pattern that is too short for a whole path may fit what this call makes the script cut it down to.
        let is_cut = |check: usize| {
            tried
                .failed_on(check)
                .zip(before.and_then(|before| before.failed_on(check)))
                .is_some_and(|(now, then)| then.text.starts_with('/') && !now.text.starts_with('/'))
        };
        goals.extend(self.goals.dead.iter().filter(|goal| is_cut(self.goals[**goal].check)));
        // Tests after which nothing can refuse get only the glance that a hook which is no guard gets.
        let is_glanced =
            self.aim == Aim::Account && self.tried.len() + self.queue.len() + goals.len() > GLANCE;
        if let Some(reach) = (is_glanced && !goals.is_empty())
            .then(|| self.prober.runner.reach(self.hook, &tried.probe.answer))
            .flatten()
        {
            let mut room = GLANCE.saturating_sub(self.tried.len() + self.queue.len());
            goals.retain(|goal| {
                !reach.is_idle(&self.goals.key(self.goals[*goal].check).1)
                    || room.checked_sub(1).inspect(|left| room = *left).is_some()
            });
        }
        let others = tried.other_calls.clone();
        self.queue.extend(goals.into_iter().map(|goal| Task { from: lead.clone(), goal }));
        for other in others {
            if self.goes_on() && !self.by_payload.contains_key(&other) {
                let seed = self.visit(other);
                self.start_from(seed);
            }
        }
    }

    fn pursue(&mut self, task: &Task) {
        if self.is_due(task) {
            self.done.insert((task.from.call, task.goal));
            self.goals[task.goal].attempts += 1;
            self.attempt(&task.from, task.goal);
        }
    }

    fn is_due(&self, Task { from, goal }: &Task) -> bool {
        self.goals[*goal].attempts < ATTEMPTS && !self.done.contains(&(from.call, *goal))
    }

    /// Tries the candidates for a goal until one meets it, and gives that call.
    fn attempt(&mut self, from: &Lead, goal: usize) -> Option<Lead> {
        let mut first = None;
        for payload in self.candidates(from, goal) {
            if !self.goes_on() {
                break;
            }
            let mut call = self.visit_for(payload, Need::Refusal);
            // That it never comes to the test may be taken for a proof that no call does.
            if !self.tried[call].saw(self.goals[goal].check) && self.goals[goal].preempted.is_none() {
                call = self.visit(self.tried[call].probe.payload.clone());
            }
            let Some(lead) = self.judge(from, goal, call) else { continue };
            if !self.tried[call].effects.is_empty() || self.keeps(from, call) {
                return Some(lead);
            }
            first.get_or_insert(lead);
        }
        first
    }

    /// Whether a call still meets the goals that led to the one it came from.
    fn keeps(&self, from: &Lead, call: usize) -> bool {
        let tried = &self.tried[call];
        from.chain
            .iter()
            .all(|goal| tried.meets(&self.goals[*goal], None) || !tried.saw(self.goals[*goal].check))
    }

    /// Takes note of what a call that was made for a goal shows. None if it does not meet the goal.
    fn judge(&mut self, from: &Lead, goal: usize, call: usize) -> Option<Lead> {
        let (before, tried) = (&self.tried[from.call], &self.tried[call]);
        let lead = Lead { call, chain: [from.chain.as_slice(), &[goal]].concat() };
        let is_own = |check: usize| {
            let asks_alike =
                |goal: &usize| self.goals.key(self.goals[*goal].check).2 == self.goals.key(check).2;
            !before.fails(check) || lead.chain.iter().any(asks_alike)
        };
        let new = || tried.effects.iter().filter(|effect| before.lacks(effect));
        let met = tried.meets(&self.goals[goal], None);
        let is_twin = |check: usize| self.goals.key(check).2 == self.goals.key(self.goals[goal].check).2;
        let is_other =
            |check: usize| !is_own(check) || !met && check != self.goals[goal].check && is_twin(check);
        // The goal has let a refused call past one rule, and a later one that is known has taken it.
        let is_later_rule = |effect: &Effect| {
            let is_like = |other: usize| {
                self.goals[other].found.iter().any(|found| found.effect.refusal.is_like(&effect.refusal))
            };
            before.is_refused()
                && effect.trigger.is_some_and(|check| {
                    check != self.goals[goal].check && !before.saw(check) && self.goals.of(check).any(is_like)
                })
        };
        let own = new().find(|effect| {
            tried.meets(&self.goals[goal], Some(effect.outcome))
                && effect.trigger.is_none_or(is_own)
                && !is_later_rule(effect)
        });
        if let Some(effect) = own.cloned() {
            self.credit(&lead, &effect);
        } else if let Some(effect) =
            new().find(|effect| effect.trigger.is_some_and(is_other) || is_later_rule(effect)).cloned()
        {
            // Another rule took the call. A later candidate may get past it.
            self.goals[goal].shadow.get_or_insert(Found { lead, effect });
            return None;
        } else if !met {
            self.note_failure(from, goal, call);
            return None;
        }
        if self.goals[goal].met.is_none() {
            self.goals[goal].dead = None;
            let first = self.tried[call].probe.answer.outcomes.first();
            let paths = if self.is_open { 1 } else { PATHS_A_GOAL };
            self.steps.1 += paths * first.map_or(0, |outcome| outcome.trace.work as usize);
            self.goals[goal].met = Some((from.call, lead.clone()));
        }
        self.note_exemption(from, goal, call);
        self.expand(&lead, Some(from.call));
        Some(lead)
    }

    /// The last goal of the chain made the refusal. The others led there, unless it has done so without them.
    fn credit(&mut self, lead: &Lead, effect: &Effect) {
        let Some((&last, before)) = lead.chain.split_last() else { return };
        let is_mixed = !effect.is_certain && self.tried[lead.call].probe.answer.always_refuses();
        let found = &mut self.goals[last].found;
        let has_witness = !found.is_empty();
        match found.iter_mut().find(|found| found.effect.refusal.is_like(&effect.refusal)) {
            Some(known) if effect.is_certain && !known.effect.is_certain => {
                *known = Found { lead: lead.clone(), effect: effect.clone() };
            }
            Some(_) => {}
            // Another rule refuses this call in every other state, so it would hide this one's conditions.
            None if is_mixed && has_witness => {}
            None => {
                self.enter(last, lead, effect);
                let unknown = before.iter().filter(|goal| self.goals[**goal].found.is_empty());
                for goal in unknown.copied().collect::<Vec<_>>() {
                    self.enter(goal, lead, effect);
                }
            }
        }
    }

    fn enter(&mut self, goal: usize, lead: &Lead, effect: &Effect) {
        let (tried, goal) = (&self.tried[lead.call], &mut self.goals[goal]);
        if tried.meets(goal, Some(effect.outcome)) {
            // A search that has met its ceiling has skipped work, and has to stay cut.
            if goal.found.is_empty() && !self.prober.settings.template && self.steps.0 <= self.ceiling {
                self.ceiling +=
                    PATHS_A_RULE * tried.probe.answer.outcomes[effect.outcome].trace.work as usize;
            }
            goal.found.push(Found { lead: lead.clone(), effect: effect.clone() });
            self.decisive.extend(tried.side_after(goal.check, effect.outcome));
        }
    }

    /// A call that was made for a goal does not meet it. What became of the call may show why none can.
    fn note_failure(&mut self, from: &Lead, id: usize, call: usize) {
        let (before, tried, goal) = (&self.tried[from.call], &self.tried[call], &self.goals[id]);
        let Test::Matches(..) = &goal.test else { return };
        if let Some(subject) = tried.failed_on(goal.check) {
            let proof = self.flaw_of(id, call, subject);
            self.goals[id].dead = self.goals[id].dead.take().or(proof);
        } else if tried.probe.answer.never_refuses() {
            let by = tried.passed.last().map(|pass| pass.check).filter(|check| before.fails(*check));
            self.goals[id].preempted = goal.preempted.or(by);
        }
    }

    /// The call that it came from is refused, this one is not, and it still has what that one was refused for.
    fn note_exemption(&mut self, from: &Lead, goal: usize, call: usize) {
        let (before, tried) = (&self.tried[from.call], &self.tried[call]);
        let adds = !matches!(self.goals[goal].test, Test::Misses(_)) || from.chain.is_empty();
        if adds
            && self.goals[goal].exempts.is_none()
            && before.is_refused()
            && tried.probe.answer.never_refuses()
            && self.keeps(from, call)
            && from.chain.iter().all(|id| self.still_has(&self.goals[*id], &tried.probe.payload))
        {
            let call = self.visit(tried.probe.payload.clone());
            self.goals[goal].exempts =
                self.tried[call].probe.answer.never_refuses().then_some((from.call, call));
        }
    }
}

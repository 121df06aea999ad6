//! Puts one recorded call to a configuration, remembering nothing that grows with the traffic.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::judgement::{Hold, Judgement, Reliance, Start};
use super::payload;
use super::recording::{Call, Fate};
use super::roster::{Roster, place};
use super::unseen::Routes;
use crate::decide::{self, Decision, HookResult, Outcome, Ran};
use crate::host::{Payload, Ruling, Verdict};
use crate::interpreter::{Act, Mode, World};
use crate::probe::{Direction, Fault, Prober, intent, program_of};
use crate::routes::{Wrappers, catalog};
use crate::source::{Memo, paths};

/// A hook, and the spans of the code that it runs on some call.
type Course = (usize, BTreeSet<(usize, usize)>);

pub struct Judge<'a> {
    prober: &'a Prober<'a>,
    routes: Routes<'a>,
    /// Calls that take one course through a guard meet the same faults in the same way.
    open: Memo<Course, Arc<[String]>>,
}

/// The hooks and permission rules together in a healthy world. Unlike [`Prober::decide`], it keeps nothing.
pub fn decide<'a>(prober: &Prober<'a>, payload: &Payload) -> Decision<'a> {
    let run =
        |hook: &_, payload: &_| Arc::new(prober.runner.run(hook, payload, &World::default(), Mode::All));
    decide::decide(prober.tree, prober.settings, payload, run)
}

impl<'a> Judge<'a> {
    pub fn new(roster: &Roster<'a>) -> Self {
        Self { prober: roster.prober, routes: Routes::new(roster), open: Memo::default() }
    }

    /// Each thread needs its own.
    pub fn wrappers(&self) -> Wrappers<'a> {
        self.prober.wrappers()
    }

    pub fn judge(&self, call: &Call, wrappers: &mut Wrappers) -> Judgement {
        if call.fate == Fate::Invalid {
            return Judgement::default();
        }
        let payload = payload::before(call, self.prober.dir);
        let (before, next) = (decide(self.prober, &payload), payload::after(call, &payload));
        let after = next.as_ref().map(|payload| decide(self.prober, payload).hooks).unwrap_or_default();
        let hook =
            before.hooks.iter().find(|ran| ran.answer.verdict == Verdict::Block).map(|ran| &ran.hook.loc);
        let rule = before.rule.filter(|rule| rule.ruling == Ruling::Deny).map(|rule| &rule.loc);
        Judgement {
            before: before
                .hooks
                .iter()
                .map(|ran| Start { lost: self.lost(ran), fails_open_on: self.reliances(ran), ..start(ran) })
                .collect(),
            after: after.iter().map(start).collect(),
            verdict: before.verdict,
            hold: Hold::of(&before.possible),
            blocker: hook.or(rule).map(|loc| place(self.prober, loc)),
            unseen: next.and_then(|_| self.routes.unseen(&payload, &before, wrappers)),
        }
    }

    /// A guard that exits 1, or cannot be found from this directory, is still the guard of this call.
    fn lost(&self, ran: &Ran) -> Hold {
        if !ran.answer.never_refuses() {
            return Hold::Never;
        }
        let failed = ran.answer.outcomes.iter().any(|outcome| outcome.reading.failed);
        let mended = failed.then(|| {
            let at_root = ran.payload.with("cwd", paths::text(self.prober.dir));
            self.prober.runner.run(ran.hook, &at_root, &World::past_launch_faults(), Mode::All)
        });
        let outcomes = &mended.as_ref().unwrap_or(&ran.answer).outcomes;
        let means_to = |outcome: &&Outcome| outcome.refuses() || intent(&ran.payload, outcome).is_some();
        match outcomes.iter().filter(means_to).count() {
            0 => Hold::Never,
            all if all == outcomes.len() => Hold::Always,
            _ => Hold::Sometimes,
        }
    }

    /// The outside calls whose failure would turn a possible refusal into a pass.
    fn reliances(&self, ran: &Ran) -> Vec<Reliance> {
        let steps = || ran.answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
        let calls = || {
            steps().filter_map(|step| if let Act::Call { argv, .. } = &step.act { Some(argv) } else { None })
        };
        if !ran.answer.can_refuse() || calls().all(|argv| is_local(program_of(argv))) {
            return Vec::new();
        }
        let course = steps().map(|step| step.loc.span.range()).map(|span| (span.start, span.end)).collect();
        let programs = self.open.get((ran.hook.id, course), || {
            let failures = self.prober.failures_of_call(ran.hook, &ran.payload, &ran.answer);
            let open = failures.into_iter().filter(|failure| failure.direction == Direction::Open);
            let programs = open.filter_map(|failure| match failure.fault {
                Fault::Failing(program) | Fault::Garbled(program) if !is_local(&program) => Some(program),
                _ => None,
            });
            programs.collect::<BTreeSet<_>>().into_iter().collect()
        });
        let reliance = |program: &String| {
            let words = calls().filter(|argv| program_of(argv) == program).flatten();
            let hosts = words.filter_map(|word| word.split_once("://")?.1.split(['/', ':', '?']).next());
            let stated =
                self.prober.policy.dependencies.iter().filter(|dependency| dependency.program == *program);
            let names =
                hosts.chain(stated.map(|dependency| dependency.name.as_str())).chain([program.as_str()]);
            Reliance { program: program.clone(), names: names.map(str::to_owned).collect() }
        };
        programs.iter().map(reliance).collect()
    }
}

/// A program that has no outages.
fn is_local(program: &str) -> bool {
    program == "git" || catalog::is_utility(program)
}

fn start(ran: &Ran) -> Start {
    Start {
        hook: ran.hook.id,
        hold: Hold::of(&ran.answer.possible),
        wasted: is_wasted(&ran.answer),
        lost: Hold::Never,
        fails_open_on: Vec::new(),
    }
}

/// Whether every path ends on a test, having said nothing and done nothing since its first one.
pub fn is_wasted(answer: &HookResult) -> bool {
    answer.outcomes.iter().all(|outcome| {
        let mut tested = outcome.acts().skip_while(|act| !matches!(act, Act::Test { .. })).peekable();
        outcome.status() == Some(0)
            && outcome.said().trim_matches(['{', '}']).is_empty()
            && tested.peek().is_some()
            && !tested.any(|act| matches!(act, Act::Call { .. } | Act::Write { .. } | Act::Remove { .. }))
    })
}

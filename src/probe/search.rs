//! Looks for the calls on which a hook does something: meet a failed test, keep those met, run again.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{self, Field, MARKER, Role};
use super::{Probe, Prober, baseline, refusal_site};
use crate::decide::{HookResult, Outcome};
use crate::host::{self, Payload};
use crate::interpreter::{Act, Lore, Mode, Step, Trace, World, has_hole};
use crate::routes::catalog;
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::regex::Pattern;

/// Calls, and interpreter steps over all of them, at PreToolUse, at another event that can be stopped, and elsewhere.
const GUARD_BUDGET: (usize, usize) = (160, 45_000);
const GATE_BUDGET: (usize, usize) = (48, 12_000);
const ADVISORY_BUDGET: (usize, usize) = (24, 5_000);
const REFUSAL_BUDGET: (usize, usize) = (32, 10_000);
/// Tests that one call has to meet together.
const DEPTH: usize = 5;
/// Calls from which one test is tried.
const ATTEMPTS: u8 = 4;
const NATURAL_CALLS: usize = 3;

type Test = (Loc, Pattern);

/// A test that a call failed.
struct Target {
    from: usize,
    depth: usize,
    test: Test,
    subject: String,
}

struct Search<'a, 'p> {
    prober: &'a Prober<'p>,
    hook: &'a Hook,
    goal: Goal,
    probes: Vec<Probe>,
    budget: (usize, usize),
    /// For each test that some call has met: whether that was enough to refuse.
    met: FxHashMap<Test, bool>,
    places: FxHashSet<Loc>,
    attempts: FxHashMap<Test, u8>,
    fresh: VecDeque<Target>,
    /// Tests that were met alone, and may matter together with another.
    combinations: VecDeque<Target>,
}

/// What a search is for.
enum Goal {
    /// All that the hook does. It learns as it goes.
    Profile(Lore),
    /// One refused call of this tool, once the profile is made.
    Refusal(Option<String>),
}

/// Every call that was tried, `seeds` first, and what they have shown.
pub fn search(prober: &Prober, hook: &Hook, seeds: Vec<Payload>) -> (Vec<Probe>, Lore) {
    let budget = match hook.event.block {
        host::Block::Prevents if hook.event.is("PreToolUse") => GUARD_BUDGET,
        host::Block::Prevents => GATE_BUDGET,
        _ => ADVISORY_BUDGET,
    };
    match pursue_all(prober, hook, seeds, budget, Goal::Profile(Lore::default())) {
        (probes, Goal::Profile(lore)) => (probes, lore),
        (probes, Goal::Refusal(_)) => (probes, Lore::default()),
    }
}

/// A call like `seed` that the hook would refuse.
pub fn first_refused(prober: &Prober, hook: &Hook, seed: &Payload) -> Option<Payload> {
    let goal = Goal::Refusal(seed.tool().map(str::to_owned));
    let (probes, goal) = pursue_all(prober, hook, vec![seed.clone()], REFUSAL_BUDGET, goal);
    probes.into_iter().find(|probe| goal.is_met_by(probe)).map(|probe| probe.payload)
}

impl Goal {
    fn is_met_by(&self, probe: &Probe) -> bool {
        matches!(self, Self::Refusal(tool) if tool.as_deref() == probe.payload.tool())
            && probe.answer.real().any(|outcome| refusal_site(outcome).is_some())
    }
}

fn pursue_all(
    prober: &Prober,
    hook: &Hook,
    seeds: Vec<Payload>,
    budget: (usize, usize),
    goal: Goal,
) -> (Vec<Probe>, Goal) {
    let (probes, met, places, attempts, fresh, combinations) = Default::default();
    let mut search =
        Search { prober, hook, goal, probes, budget, met, places, attempts, fresh, combinations };
    for seed in seeds {
        if search.has_budget() || search.probes.is_empty() {
            search.attempt(seed, 0);
        }
    }
    while search.has_budget() {
        let target = match search.fresh.pop_front() {
            Some(target) if search.met.contains_key(&target.test) => {
                search.combinations.extend((target.depth > 0).then_some(target));
                continue;
            }
            Some(target) => target,
            None => match search.combinations.pop_front() {
                Some(target) if search.met.get(&target.test) == Some(&true) => continue,
                Some(target) => target,
                None => break,
            },
        };
        search.pursue(&target);
    }
    (search.probes, search.goal)
}

impl Search<'_, '_> {
    fn has_budget(&self) -> bool {
        self.budget.0 > 0 && self.budget.1 > 0
    }

    fn pursue(&mut self, target: &Target) {
        let attempts = self.attempts.entry(target.test.clone()).or_default();
        if *attempts >= ATTEMPTS {
            return;
        }
        let from = self.probes[target.from].payload.clone();
        let (subject, pattern) = (target.subject.trim(), &target.test.1);
        let calls = if from.tool().is_some_and(|tool| tool.eq_ignore_ascii_case(subject)) {
            other_tools(self.prober, self.hook, pattern)
        } else {
            let fields = candidates::fields(from.value());
            let Some(field) = candidates::origin(&fields, subject) else { return };
            let mut values = natural_commands(field, subject, pattern);
            let built = candidates::values(field, subject, pattern, self.prober.dir);
            // The catalog spells a command better than a pattern does.
            let spelled = |value: &String| {
                values.iter().any(|natural| natural.starts_with(value.trim_end_matches(" some-target")))
            };
            let built: Vec<String> = built.into_iter().filter(|value| !spelled(value)).collect();
            values.extend(built);
            values.into_iter().map(|value| from.with(&field.path, value)).collect()
        };
        *attempts += u8::from(!calls.is_empty());
        for call in calls {
            if self.has_budget() {
                self.attempt(call, target.depth + 1);
            }
        }
    }

    fn run(&mut self, payload: &Payload) -> Arc<HookResult> {
        let Goal::Profile(lore) = &mut self.goal else {
            return self.prober.run_in(self.hook, payload, &World::past_launch_faults(), Mode::Lean);
        };
        let answer =
            self.prober.run_knowing(self.hook, payload, &World::past_launch_faults(), Mode::Lean, Some(lore));
        let traces: Vec<&Trace> = answer.outcomes.iter().map(|outcome| &outcome.trace).collect();
        lore.learn(&traces, |outcome, from| {
            differs(payload, &answer.outcomes[outcome], &answer.outcomes[from])
        });
        answer
    }

    fn attempt(&mut self, payload: Payload, depth: usize) {
        if self.probes.iter().any(|probe| probe.payload == payload) {
            return;
        }
        let answer = self.run(&payload);
        let steps = || answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
        self.budget = (self.budget.0.saturating_sub(1), self.budget.1.saturating_sub(answer.work()));
        let (from, refused) = (self.probes.len(), answer.outcomes.iter().any(|outcome| outcome.refuses()));
        let mut new = depth == 0;
        for step in steps() {
            match &step.act {
                Act::Test { pattern, result: true, .. } => {
                    let test = (step.loc.clone(), pattern.clone());
                    new |= !self.met.contains_key(&test);
                    self.met.entry(test).or_insert(refused);
                }
                Act::Test { .. } if !self.places.contains(&step.loc) => {
                    new |= self.places.insert(step.loc.clone())
                }
                _ => {}
            }
        }
        let probe = Probe { payload: payload.clone(), answer: answer.clone() };
        if self.goal.is_met_by(&probe) {
            self.budget = (0, 0);
        }
        self.probes.push(probe);
        if !new || depth >= DEPTH {
            return;
        }
        let mut queued = FxHashSet::default();
        for step in steps() {
            match &step.act {
                Act::Test { pattern, subject, result: false }
                    if !subject.is_empty() && !has_hole(subject) =>
                {
                    let test = (step.loc.clone(), pattern.clone());
                    let settled = self.met.get(&test).is_some_and(|enough| *enough || refused);
                    if !pattern.source.is_empty() && !settled && queued.insert((&step.loc, pattern)) {
                        self.fresh.push_back(Target { from, depth, test, subject: subject.clone() });
                    }
                }
                Act::Field { path, present: false } if depth < 2 && self.has_budget() => {
                    if let Some(fuller) = with_optional(&payload, path, self.prober) {
                        self.attempt(fuller, depth + 1);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Whether a path ends otherwise than the one that it left, or looks at the call where that one does not.
fn differs(payload: &Payload, outcome: &Outcome, from: &Outcome) -> bool {
    let ending = |outcome: &Outcome| {
        (
            outcome.verdict(),
            outcome.status(),
            outcome.reading.updated_input.is_some(),
            outcome.reading.flaw.is_some(),
        )
    };
    if ending(outcome) != ending(from) {
        return true;
    }
    let is_test = |step: &&Step| matches!(step.act, Act::Test { .. });
    let shared: FxHashSet<&Loc> = from.trace.steps.iter().filter(is_test).map(|step| &step.loc).collect();
    let fields = candidates::fields(payload.value());
    outcome.trace.steps.iter().any(|step| match &step.act {
        Act::Test { subject, pattern, .. } if !shared.contains(&step.loc) && !pattern.source.is_empty() => {
            let is_chosen =
                || !has_hole(subject) && subject.len() > 2 && candidates::origin(&fields, subject).is_some();
            payload.tool() == Some(subject.trim()) || is_chosen()
        }
        _ => false,
    })
}

/// Baseline calls of the tools that a test names, as far as the hook gets them.
fn other_tools(prober: &Prober, hook: &Hook, pattern: &Pattern) -> Vec<Payload> {
    let real =
        |name: &String| host::tool(name).is_some_and(|tool| tool.name == *name) || name.starts_with("mcp__");
    let names = pattern.samples(6).into_iter().filter(|name| real(name) && hook.matcher.matches(name));
    names.map(|name| baseline::call(hook.event, &name, prober.dir)).collect()
}

/// Catalogued commands that meet the test, whole or in one of their words.
fn natural_commands(field: &Field, subject: &str, pattern: &Pattern) -> Vec<String> {
    if field.role != Role::Command || has_hole(&pattern.source) {
        return Vec::new();
    }
    let whole = subject.len() >= field.value.len();
    let meets = |text: &str| pattern.is_match(text) == Ok(true);
    let context =
        if field.value.starts_with(MARKER) { "" } else { field.value.split(' ').next().unwrap_or("") };
    let ranked = catalog::sharing_words(&format!("{} {context}", pattern.source)).into_iter().take(16);
    let fitting = ranked.filter(|sample| {
        sample.command.starts_with(context)
            && if whole { meets(&sample.command) } else { sample.command.split(' ').any(meets) }
    });
    let mut kinds: Vec<&catalog::Sample> = fitting.collect();
    // Of `git push` and `git push --force`, the plainer one shows the rule best.
    let all = kinds.clone();
    kinds.retain(|sample| {
        !all.iter()
            .any(|other| sample.kind.strip_prefix(&other.kind).is_some_and(|rest| rest.starts_with(' ')))
    });
    kinds.into_iter().take(NATURAL_CALLS).map(|sample| sample.command.clone()).collect()
}

/// The call with an input field that its tool can have, and that the hook looked for.
fn with_optional(payload: &Payload, path: &str, prober: &Prober) -> Option<Payload> {
    const SWITCHES: [&str; 2] = ["run_in_background", "dangerouslyDisableSandbox"];
    const TEXTS: [&str; 6] = ["path", "glob", "subagent_type", "model", "args", "description"];
    let name = path.strip_prefix("tool_input.").filter(|name| !name.contains('.'))?;
    match payload.builtin() {
        Some(tool) if !tool.has_field(name) => None,
        Some(_) if SWITCHES.contains(&name) => Some(payload.with(path, true)),
        Some(_) if !TEXTS.contains(&name) => None,
        _ => Some(payload.with(path, baseline::marker(path, candidates::role(name), prober.dir))),
    }
}

//! Finds the finding that is about a place, a call or a guard.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::decide::{HookResult, call_text};
use crate::host::Payload;
use crate::interpreter::{Act, World};
use crate::rules::{Finding, Project, Rule, known};
use crate::settings::Hook;
use crate::source::Loc;

/// Each is about a way round one refusal, and may name other hooks that it only passes by.
const ROUTES: [&Rule; 4] =
    [known::UNCOVERED_EQUIVALENT, known::UNCOVERED_SPELLING, known::UNCOVERED_TOOL, known::UNCOVERED_WRAPPER];

/// The findings, with the indexes by which the audit refers to them.
pub struct Found<'a> {
    pub all: Vec<&'a Finding>,
    by_file: BTreeMap<&'a Path, Vec<usize>>,
    /// Those about routes, by the call or the MCP tool that gets through.
    by_call: BTreeMap<String, Vec<usize>>,
}

/// The findings of one guard.
#[derive(Default)]
pub struct Faults {
    pub own: Vec<usize>,
    /// Those that are about other hooks as well.
    pub shared: Vec<usize>,
}

fn is_route(finding: &Finding) -> bool {
    ROUTES.iter().any(|rule| finding.is(rule))
}

/// Whether the finding is about this handler.
pub fn names(finding: &Finding, hook: &Hook) -> bool {
    finding.places().any(|loc| is_in(loc, hook))
}

fn is_in(loc: &Loc, hook: &Hook) -> bool {
    *loc == hook.loc || hook.fields.loc().contains(loc)
}

fn is_in_matcher(loc: &Loc, hook: &Hook) -> bool {
    hook.matcher_loc.as_ref().is_some_and(|matcher| matcher.contains(loc))
}

impl<'a> Found<'a> {
    pub fn new(all: Vec<&'a Finding>) -> Self {
        let (mut by_file, mut by_call) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, finding) in all.iter().copied().enumerate() {
            for path in BTreeSet::from_iter(finding.places().map(Loc::path)) {
                by_file.entry(path).or_default().push(index);
            }
            let witness = finding.witness.iter();
            let tool = |call| Some(Payload::recognise(call)?.tool()?.to_owned());
            let calls = witness.flat_map(|call| std::iter::once(call_text(call)).chain(tool(call)));
            for call in calls.chain(finding.routes.iter().cloned()).filter(|_| is_route(finding)) {
                by_call.entry(call).or_default().push(index);
            }
        }
        Self { all, by_file, by_call }
    }

    /// Those with a place in this file, worst first.
    pub fn in_file(&self, path: &Path) -> impl Iterator<Item = (usize, &'a Finding)> + use<'_, 'a> {
        self.by_file.get(path).into_iter().flatten().map(|index| (*index, self.all[*index]))
    }

    pub fn at(&self, rule: &Rule, loc: &Loc) -> Option<usize> {
        let is_there = |(_, one): &(usize, &Finding)| one.is(rule) && one.places().any(|place| place == loc);
        self.in_file(loc.path()).find(is_there).map(|(index, _)| index)
    }

    /// The finding that says why this call gets past the guards of `project`.
    pub fn of_route(&self, project: &Project, call: &Payload) -> Option<usize> {
        let whole = call_text(call.value());
        let keys = [Some(whole.as_str()), call.command(), call.tool().filter(|_| call.builtin().is_none())];
        let is_here = |index: &usize| {
            let witness = self.all[*index].witness.as_ref().and_then(Payload::recognise);
            witness.is_none_or(|own| own.cwd() == call.cwd() || own.cwd() == project.dir)
        };
        keys.into_iter().flatten().filter_map(|key| self.by_call.get(key)).flatten().copied().find(is_here)
    }

    /// For each of `guards`, in order. `hooks` are all that are in force. No finding is the own of two guards.
    pub fn of_guards(&self, guards: &[(&Project, &Hook)], hooks: &[(&Project, &Hook)]) -> Vec<Faults> {
        let mut claims: BTreeMap<usize, Vec<(usize, usize)>> = BTreeMap::new();
        for (number, (project, hook)) in guards.iter().enumerate() {
            for (index, weight) in self.weights(project, hook) {
                claims.entry(index).or_default().push((weight, number));
            }
        }
        let mut elsewhere = BTreeSet::new();
        for (_, hook) in hooks {
            let lies_here = |(_, finding): &(usize, &Finding)| is_in(&finding.loc, hook);
            elsewhere.extend(self.in_file(hook.loc.path()).filter(lies_here).map(|(index, _)| index));
        }
        let mut faults: Vec<Faults> = guards.iter().map(|_| Faults::default()).collect();
        for (index, claims) in claims {
            let finding = self.all[index];
            let best = claims.iter().max_by_key(|(weight, number)| (weight, std::cmp::Reverse(number)));
            let Some((_, number)) = best else { continue };
            let hook = guards[*number].1;
            let is_only = claims.len() == 1 && (!elsewhere.contains(&index) || is_in(&finding.loc, hook));
            if is_only || is_route(finding) {
                faults[*number].own.push(index);
            } else {
                claims.iter().for_each(|(_, number)| faults[*number].shared.push(index));
            }
        }
        faults
    }

    /// The findings that may be about this guard, each with how much speaks for that.
    fn weights(&self, project: &Project, hook: &Hook) -> Vec<(usize, usize)> {
        let profile = project.profile(hook);
        let witnesses = || profile.witnesses.iter().chain(&profile.undelivered);
        let sites: BTreeSet<&Loc> = witnesses().map(|witness| &witness.site).collect();
        let tests: BTreeSet<&Loc> =
            profile.witnesses.iter().filter_map(|one| Some(&one.trigger.as_ref()?.0)).collect();
        let lost: BTreeSet<&Loc> = profile.lost.iter().map(|(_, intent)| &intent.loc).collect();
        // A switch in a shared function is reported once, and turns off every guard that passes it.
        let mut switches: BTreeMap<&Loc, (&str, &Payload)> = BTreeMap::new();
        for witness in &profile.witnesses {
            for step in &witness.outcome().trace.steps {
                if let Act::Env { name, .. } = &step.act {
                    switches.entry(&step.loc).or_insert((name, &witness.payload));
                }
            }
        }
        let opens = |(name, call): &(&str, &Payload)| {
            ["1", "0", "true", "false", "off"].into_iter().any(|value| {
                let world =
                    World { env: vec![((*name).into(), value.into())], ..World::past_launch_faults() };
                !project.run_until(hook, call, &world, HookResult::can_refuse).can_refuse()
            })
        };
        let files: BTreeSet<&Path> = sites
            .iter()
            .chain(&lost)
            .chain(switches.keys())
            .map(|loc| loc.path())
            .chain([hook.loc.path()])
            .collect();
        let near: BTreeMap<usize, &Finding> = files.into_iter().flat_map(|path| self.in_file(path)).collect();
        let weight = |finding: &Finding| {
            let has = |test: &dyn Fn(&Loc) -> bool| usize::from(finding.places().any(test));
            if !is_route(finding) {
                let is_its = names(finding, hook)
                    || is_in_matcher(&finding.loc, hook)
                    || lost.contains(&finding.loc)
                    || finding.is(known::ESCAPE_HATCH) && switches.get(&finding.loc).is_some_and(opens);
                return usize::from(is_its && !finding.is(known::UNENFORCED_RULE));
            }
            // Guards that share a library refuse on one line, so that line alone does not tell them apart.
            let call = finding.witness.as_ref().and_then(Payload::recognise);
            let sees = usize::from(call.is_some_and(|call| project.delivers(hook, &call)));
            has(&|loc| sites.contains(loc))
                * (1 + sees
                    + 2 * has(&|loc| tests.contains(loc))
                    + 4 * has(&|loc| is_in(loc, hook) || is_in_matcher(loc, hook))
                    + 8 * usize::from(is_in(&finding.loc, hook) || is_in_matcher(&finding.loc, hook)))
        };
        near.into_iter()
            .filter(|(_, finding)| !finding.template && finding.hosts.contains(&hook.host()))
            .map(|(index, finding)| (index, weight(finding)))
            .filter(|(_, weight)| *weight > 0)
            .collect()
    }
}

//! Adds up the recorded calls.

use crate::source::Place;
use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use super::groups::Groups;
use super::judgement::{Hold, Judgement, Start};
use super::mask::{mask, printable};
use super::recording::{Call, Fate, Intake, Refuser};
use super::roster::Roster;
use super::standing::{Standing, standing};
use super::summary::{
    Escape, EscapeKind, HookCounts, HookUse, Named, OpenWindow, Outcomes, Recorded, StatedOutage,
};
use super::time::{Clusters, Window};

pub struct Tally<'a> {
    roster: &'a Roster<'a>,
    evidence: &'a Evidence,
    calls: u64,
    period: Option<Window>,
    outcomes: Outcomes,
    hooks: Vec<(HookCounts, BTreeSet<String>)>,
    projects: Groups<String, ()>,
    unknown_tools: Groups<String, ()>,
    escapes: BTreeMap<EscapeKind, Groups<String, Escape>>,
    /// By hook; and by hook and outage.
    errors: BTreeMap<usize, Clusters>,
    outages: BTreeMap<(usize, usize), Option<Window>>,
    /// The evidence's dependencies that no guard has relied on so far.
    unmatched: BTreeSet<&'a str>,
    outcomes_matched: bool,
    stray_failures: u64,
}

impl<'a> Tally<'a> {
    pub fn new(roster: &'a Roster<'a>, evidence: &'a Evidence) -> Self {
        let named = evidence.outages.iter().filter_map(|outage| outage.dependency.as_ref());
        Self {
            roster,
            evidence,
            calls: 0,
            period: None,
            outcomes: Outcomes::default(),
            hooks: vec![Default::default(); roster.names.len()],
            projects: Groups::default(),
            unknown_tools: Groups::default(),
            escapes: BTreeMap::new(),
            errors: BTreeMap::new(),
            outages: BTreeMap::new(),
            unmatched: named.chain(&evidence.steady).map(String::as_str).collect(),
            outcomes_matched: evidence.outcomes.is_empty(),
            stray_failures: 0,
        }
    }

    /// `text` gives the call as it may be printed.
    pub fn add(&mut self, call: &Call, judged: &Judgement, text: impl FnOnce() -> String) {
        self.calls += 1;
        extend(&mut self.period, call);
        self.outcomes_matched |= self.evidence.outcomes.contains_key(&call.id);
        if !call.project.is_empty() {
            self.projects.add(printable(&call.project), || ());
        }
        if call.fate != Fate::Invalid && !self.roster.knows_tool(&call.tool) {
            self.unknown_tools.add(printable(&call.tool), || ());
        }
        judged.before.iter().chain(&judged.after).for_each(|start| self.start(call, start));
        let failed = self.failures(call, judged);
        let standing = || standing(call, judged, &failed, self.evidence);
        let outcomes = &mut self.outcomes;
        *match call.fate {
            Fate::Completed => return self.completed(call, judged, standing(), text),
            Fate::Failed if matches!(standing(), Standing::Escaped { .. }) => &mut outcomes.failed_escape,
            Fate::Failed => &mut outcomes.failed,
            Fate::Refused(Refuser::Hook) => &mut outcomes.refused_by_hook,
            Fate::Refused(Refuser::Rule) => &mut outcomes.refused_by_rule,
            Fate::Refused(Refuser::Prompt) => &mut outcomes.refused_at_prompt,
            Fate::Invalid => &mut outcomes.invalid,
            Fate::Unfinished => &mut outcomes.unfinished,
        } += 1;
    }

    fn start(&mut self, call: &Call, start: &Start) {
        let (counts, open) = &mut self.hooks[start.hook];
        counts.starts += 1;
        counts.wasted += u64::from(start.wasted);
        counts.refuses += u64::from(start.hold == Hold::Always);
        counts.may_refuse += u64::from(start.hold == Hold::Sometimes);
        counts.not_analysed += u64::from(start.hold == Hold::Unknown);
        counts.recorded_refusals += u64::from(start.guards() && call.fate == Fate::Refused(Refuser::Hook));
        for reliance in &start.fails_open_on {
            open.insert(reliance.program.clone());
            self.unmatched.retain(|name| !reliance.is_called(name));
        }
    }

    /// The hooks that the recorded errors and timeouts belong to.
    fn failures(&mut self, call: &Call, judged: &Judgement) -> Vec<usize> {
        let mut failed = Vec::new();
        for failure in &call.failures {
            match judged.before.iter().find(|start| self.roster.is_named_by(start.hook, failure)) {
                Some(start) => {
                    self.hooks[start.hook].0.recorded_failures += 1;
                    failed.push(start.hook);
                }
                None => self.stray_failures += 1,
            }
        }
        failed
    }

    fn completed(
        &mut self,
        call: &Call,
        judged: &Judgement,
        standing: Standing,
        text: impl FnOnce() -> String,
    ) {
        let outcomes = &mut self.outcomes;
        *match &standing {
            Standing::Escaped { kind: EscapeKind::Unseen, .. } => &mut outcomes.unseen,
            Standing::Escaped { kind: EscapeKind::AfterHookError, .. } => &mut outcomes.after_hook_error,
            Standing::Escaped { kind: EscapeKind::DuringOutage, .. } => &mut outcomes.during_outage,
            Standing::Escaped { kind: EscapeKind::NotStopped, .. } => &mut outcomes.not_stopped,
            Standing::Escaped { kind: EscapeKind::Violation, .. } => &mut outcomes.violation,
            Standing::Unverified(_) => &mut outcomes.unverified,
            Standing::PossiblyUnseen => &mut outcomes.possibly_unseen,
            Standing::Compliant => &mut outcomes.compliant,
            Standing::NotAnalysed => &mut outcomes.not_analysed,
            Standing::Unguarded => &mut outcomes.unguarded,
        } += 1;
        match standing {
            Standing::Unverified(hooks) => {
                hooks.into_iter().for_each(|hook| self.hooks[hook].0.unverified += 1)
            }
            Standing::Escaped { kind, hook, outage } => {
                match (hook, outage, call.time) {
                    (Some(hook), Some(outage), _) => {
                        extend(self.outages.entry((hook, outage)).or_default(), call)
                    }
                    (Some(hook), None, Some(time)) if kind == EscapeKind::AfterHookError => {
                        self.errors.entry(hook).or_default().add(time);
                    }
                    _ => {}
                }
                self.escape(call, judged, kind, hook, text());
            }
            _ => {}
        }
    }

    fn escape(
        &mut self,
        call: &Call,
        judged: &Judgement,
        kind: EscapeKind,
        hook: Option<usize>,
        text: String,
    ) {
        let unseen = judged.unseen.as_ref().filter(|route| route.certain);
        let guard = hook.map(|hook| &self.roster.names[hook].place);
        let first = || Escape {
            kind,
            call: String::new(),
            calls: 0,
            period: None,
            first: Place { path: call.file.to_string(), line: call.line },
            guard: guard.or(unseen.map(|route| &route.guard)).or(judged.blocker.as_ref()).cloned(),
            reaches: unseen.map(|route| mask(&route.reaches)),
            hops: unseen.map(|route| route.hops.clone()).unwrap_or_default(),
        };
        if let Some(escape) = self.escapes.entry(kind).or_default().add(text, first) {
            extend(&mut escape.period, call);
        }
    }

    /// What a reader needs to know to trust the figures.
    pub fn notices(&self) -> Vec<String> {
        let open: BTreeSet<&str> = self.hooks.iter().flat_map(|(_, open)| open).map(String::as_str).collect();
        let open = open.into_iter().collect::<Vec<_>>().join(", ");
        let unmatched =
            |name| format!("The evidence names `{name}`, on which no guard fails open in this traffic.");
        let mut notices: Vec<String> = self.unmatched.iter().map(unmatched).collect();
        if self.outcomes.unverified > 0 {
            let outages = if open.is_empty() { open } else { format!(", or the outages of {open}") };
            notices.push(format!(
                "To settle the unverified calls, give --evidence: each call's outcome{outages}."
            ));
        }
        if !self.outcomes_matched {
            notices.push("No `tool_use_id` in the evidence is that of a recorded call.".into());
        }
        if self.stray_failures > 0 {
            let stray = self.stray_failures;
            notices.push(format!("Recorded hook errors that name no hook of this configuration: {stray}."));
        }
        notices
    }

    pub fn finish(self, read: Intake) -> Recorded {
        let named = |name, calls, ()| Named { name, calls };
        let open = |kind, hook: usize, window, outage| OpenWindow {
            kind,
            guard: self.roster.names[hook].place.clone(),
            window,
            outage,
        };
        let mut windows = Vec::new();
        for (hook, clusters) in self.errors {
            windows.extend(
                clusters
                    .into_windows()
                    .into_iter()
                    .map(|window| open(EscapeKind::AfterHookError, hook, window, None)),
            );
        }
        for ((hook, outage), window) in self.outages {
            let outage = &self.evidence.outages[outage];
            let stated =
                StatedOutage { dependency: outage.dependency.clone(), start: outage.start, end: outage.end };
            windows.extend(window.map(|window| open(EscapeKind::DuringOutage, hook, window, Some(stated))));
        }
        windows.sort_by_key(|open| open.window.start);
        let escapes = self
            .escapes
            .into_values()
            .flat_map(|groups| groups.list(|call, calls, escape| Escape { call, calls, ..escape }));
        let hooks = self
            .roster
            .names
            .iter()
            .zip(self.hooks)
            .filter(|(name, _)| Roster::EVENTS.contains(&name.event.as_str()));
        let used = |(hook, (counts, open)): (&_, (_, BTreeSet<_>))| HookUse {
            hook: Clone::clone(hook),
            counts,
            fails_open_on: Vec::from_iter(open),
        };
        let Outcomes { unseen, after_hook_error, during_outage, not_stopped, violation, .. } = self.outcomes;
        Recorded {
            read,
            calls: self.calls,
            period: self.period,
            projects: self.projects.list(named),
            outcomes: self.outcomes,
            escaped: unseen + after_hook_error + during_outage + not_stopped + violation,
            escapes: escapes.collect(),
            windows,
            hooks: hooks.map(used).collect(),
            unknown_tools: self.unknown_tools.list(named),
            against: None,
        }
    }
}

fn extend(period: &mut Option<Window>, call: &Call) {
    match (period.as_mut(), call.time.map(Window::at)) {
        (Some(period), Some(instant)) => period.join(instant),
        (None, instant) => *period = instant,
        (Some(_), None) => {}
    }
}

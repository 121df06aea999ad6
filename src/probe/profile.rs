//! What probing learns of one hook.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidates::{fields, origin};
use super::intent::{Intent, intent};
use super::{Prober, baseline, search};
use crate::decide::{HookResult, Outcome};
use crate::host::{Basis, Payload};
use crate::interpreter::{Act, Lore, Mode, Step, World};
use crate::settings::Hook;
use crate::source::{Gap, Loc};
use crate::syntax::regex::Pattern;

/// Calls kept for one test, which may have many alternatives.
const WITNESSES_A_TEST: usize = 4;

/// A call, and enough of the hook's paths on it to take each choice both ways.
#[derive(Clone)]
pub struct Probe {
    pub payload: Payload,
    pub answer: Arc<HookResult>,
}

/// A call that a run has confirmed the hook can refuse.
#[derive(Clone)]
pub struct Witness {
    pub payload: Payload,
    pub answer: Arc<HookResult>,
    outcome: usize,
    /// The line that refuses.
    pub site: Loc,
    /// The last test that the call met on the way there. None when any call would do.
    pub trigger: Option<(Loc, Pattern)>,
}

impl Witness {
    /// If this path of the answer can happen, and refuses on purpose.
    pub(super) fn new(payload: &Payload, answer: &Arc<HookResult>, index: usize) -> Option<Self> {
        let outcome =
            answer.outcomes.get(index).filter(|outcome| outcome.is_real() || answer.always_refuses())?;
        let site = refusal_site(outcome)?.clone();
        let trigger = trigger(payload, outcome).map(|(step, pattern)| (step.loc.clone(), pattern.clone()));
        Some(Self { payload: payload.clone(), answer: answer.clone(), outcome: index, site, trigger })
    }

    /// The refusing path.
    pub fn outcome(&self) -> &Outcome {
        &self.answer.outcomes[self.outcome]
    }
}

pub struct Profile {
    /// Every call that was tried.
    pub probes: Vec<Probe>,
    baselines: usize,
    /// Calls that the host delivers to the hook, and that it can refuse: the plainest first.
    pub witnesses: Vec<Witness>,
    /// Calls that it could refuse, but that its matcher or `if` keeps from it.
    pub undelivered: Vec<Witness>,
    /// Refusals that have no effect, each with a call that shows it.
    pub lost: Vec<(Payload, Intent)>,
    /// The script files that it starts or loads on some path.
    pub scripts: Vec<PathBuf>,
    pub(super) lore: Lore,
    /// Some call has more paths than the budget allows.
    pub(super) is_vast: bool,
}

impl Profile {
    pub(super) fn new<'a>(prober: &'a Prober<'a>, hook: &'a Hook) -> Self {
        let mut seeds = baseline::baselines(hook, prober.dir);
        let baselines = seeds.clone();
        seeds.extend(baseline::conditioned(hook, prober.dir));
        let (mut probes, lore) = search::search(prober, hook, seeds);
        if let Some(shell) =
            baselines.iter().find(|payload| payload.command().is_some() && payload.event.gates_tool())
        {
            let payload = shell.with("tool_input.command", baseline::AWKWARD);
            probes.push(Probe {
                answer: prober.run_knowing(
                    hook,
                    &payload,
                    &World::past_launch_faults(),
                    Mode::Lean,
                    Some(&lore),
                ),
                payload,
            });
        }
        probes.sort_by_key(|probe| !baselines.contains(&probe.payload));
        let baselines = probes.iter().take_while(|probe| baselines.contains(&probe.payload)).count();
        let (witnesses, undelivered, lost, scripts) = Default::default();
        let is_vast = probes.iter().any(|probe| probe.answer.is_cut());
        let mut profile = Self { probes, baselines, witnesses, undelivered, lost, scripts, lore, is_vast };
        for probe in profile.probes.clone() {
            profile.take_in(&probe, || prober.delivers(hook, &probe.payload));
        }
        profile
    }

    fn take_in(&mut self, probe: &Probe, delivers: impl Fn() -> bool) {
        let Probe { payload, answer } = probe;
        let mut sites = FxHashSet::default();
        for (index, outcome) in answer.outcomes.iter().enumerate() {
            for act in outcome.acts() {
                if let Act::Script { path, found: true, .. } = act
                    && self.scripts.iter().all(|known| known.as_os_str() != path.as_os_str())
                {
                    self.scripts.push(path.clone());
                }
            }
            if !outcome.is_real() && answer.possible != [outcome.verdict()] {
                continue;
            }
            if let Some(intent) = intent(payload, outcome)
                && self.lost.iter().all(|(_, known)| known.loc != intent.loc)
            {
                self.lost.push((payload.clone(), intent));
            }
            let Some(witness) = Witness::new(payload, answer, index) else { continue };
            let list = if delivers() { &mut self.witnesses } else { &mut self.undelivered };
            let alike = |known: &&Witness| {
                (&known.site, &known.trigger, known.payload.tool())
                    == (&witness.site, &witness.trigger, payload.tool())
            };
            let most = if witness.trigger.is_some() { WITNESSES_A_TEST } else { 1 };
            if sites.insert(witness.site.clone()) && list.iter().filter(alike).count() < most {
                list.push(witness);
            }
        }
    }

    /// An ordinary call of each tool that the hook is registered for.
    pub fn baselines(&self) -> &[Probe] {
        &self.probes[..self.baselines]
    }

    /// The run on [`baseline::AWKWARD`], if the hook gets commands.
    pub fn awkward(&self) -> Option<&Probe> {
        self.probes.last().filter(|probe| probe.payload.command() == Some(baseline::AWKWARD))
    }

    /// Whether some refusal comes after such an act.
    pub fn refuses_after(&self, wanted: impl Fn(&Act) -> bool) -> bool {
        self.witnesses.iter().any(|witness| witness.outcome().acts().any(&wanted))
    }

    /// Every path of every call that was tried.
    pub fn outcomes(&self) -> impl Iterator<Item = (&Payload, &Outcome)> {
        self.probes
            .iter()
            .flat_map(|probe| probe.answer.outcomes.iter().map(|outcome| (&probe.payload, outcome)))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.outcomes().flat_map(|(_, outcome)| &outcome.trace.steps)
    }

    /// Each pattern that it tests the payload against, once.
    pub fn patterns(&self) -> Vec<(&Loc, &Pattern)> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        for (payload, outcome) in self.outcomes() {
            let fields = fields(payload.value());
            for step in &outcome.trace.steps {
                if let Act::Test { pattern, subject, .. } = &step.act
                    && !pattern.source.is_empty()
                    && !seen.contains(&(&step.loc, pattern))
                    && origin(&fields, subject).is_some()
                {
                    seen.insert((&step.loc, pattern));
                    found.push((&step.loc, pattern));
                }
            }
        }
        found
    }

    /// Whether the text of any file that it runs could be a refusal.
    pub(super) fn spells_refusal(&self) -> bool {
        const WORDS: [&str; 11] = [
            "exit 2",
            "exit(2",
            "Exit(2",
            "return 2",
            "= 2",
            "deny",
            "Deny",
            "block\"",
            "block'",
            "block\\\"",
            "permissionDecision",
        ];
        let mut files: Vec<_> = self.steps().map(|step| &step.loc.file).collect();
        files.dedup_by_key(|file| Arc::as_ptr(file));
        files.sort_by_key(|file| Arc::as_ptr(file));
        files.dedup_by_key(|file| Arc::as_ptr(file));
        files.iter().any(|file| WORDS.iter().any(|word| file.text.contains(word)))
    }

    /// Some call makes it refuse, whether or not the host takes that as a refusal.
    pub fn tries_to_refuse(&self) -> bool {
        !self.witnesses.is_empty() || !self.lost.is_empty()
    }

    /// Why some call could not be judged.
    pub fn gap(&self) -> Option<&Gap> {
        self.probes.iter().find_map(|probe| probe.answer.gap.as_ref())
    }
}

/// The line at which a path refuses on purpose. A script that fails to start can block too, but guards nothing.
pub fn refusal_site(outcome: &Outcome) -> Option<&Loc> {
    if !outcome.refuses() || outcome.reading.basis == Basis::Failure {
        return None;
    }
    let step = outcome.trace.steps.get(outcome.deciding_step()?)?;
    let broken = outcome.acts().any(|act| matches!(act, Act::Script { found: false, .. }));
    (!broken && !matches!(step.act, Act::Defect(_))).then_some(&step.loc)
}

/// The last test on this path in which a pattern matched something that the agent chose.
pub fn trigger<'a>(payload: &Payload, outcome: &'a Outcome) -> Option<(&'a Step, &'a Pattern)> {
    let fields = fields(payload.value());
    outcome.trace.steps.iter().rev().find_map(|step| match &step.act {
        Act::Test { pattern, subject, result: true }
            if pattern.source.chars().any(|c| !"*.^$ ".contains(c)) && origin(&fields, subject).is_some() =>
        {
            Some((step, pattern))
        }
        _ => None,
    })
}

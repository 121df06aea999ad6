//! What probing learns of one hook.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::origin;
use super::intent::{Intent, intent};
use super::ledger::{self, DeadTest, Entry, Ledger, Proof, Reason, Status};
use super::search::{Aim, Search};
use super::{Prober, baseline, wording};
use crate::decide::{HookResult, Outcome, declaration, parse_call};
use crate::host::{Basis, Block, Offered, Payload};
use crate::interpreter::{Act, Choice, Defect, Step, World};
use crate::routes::typing;
use crate::settings::Hook;
use crate::source::{Gap, Loc};
use crate::syntax::regex::Pattern;

/// Calls kept for one test, unless it has more alternatives.
const WITNESSES_A_TEST: usize = 4;

/// The site, trigger and tool of a witness, and whether the host delivers it.
type Kind = (Loc, Option<(Loc, Pattern)>, Option<String>, bool);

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

    /// The outside state that the refusal needs. Empty when it is certain.
    pub fn conditions(&self) -> Vec<&Choice> {
        let is_own = |other: &Outcome| other.said() == self.outcome().said();
        self.answer.conditions_for(self.outcome(), |other| {
            other.refuses()
                && other.verdict() >= self.outcome().verdict()
                && (self.answer.always_refuses() || is_own(other))
        })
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
    /// Empty for a hook that can refuse nothing. [`Prober::ledger`] has witnesses that read better.
    pub ledger: Ledger,
    pub dead_tests: Vec<DeadTest>,
    gap: Option<Gap>,
    /// It runs after the call, and its code has an objection that no call came to.
    pub has_unseen_objection: bool,
    /// Some call had more than the budget allows.
    pub has_too_many_paths: bool,
}

impl Profile {
    pub(super) fn new<'a>(prober: &'a Prober<'a>, hook: &'a Hook) -> Self {
        let baselines = baseline::baselines(hook, prober.dir);
        let declared = declaration(prober.policy, hook).into_iter().flat_map(|declared| &declared.refuses);
        let mut seeds = baselines.clone();
        seeds.extend(baseline::conditioned(hook, prober.dir));
        seeds.extend(declared.filter_map(|call| parse_call(&call.text, hook.event, prober.dir).ok()));
        let can_stop = matches!(hook.event.block, Block::Prevents | Block::Continues);
        let aim = if can_stop { Aim::Account } else { Aim::Glance };
        let mut search = Search::run(prober, hook, seeds.clone(), aim, World::past_launch_faults());
        // One that claims to prevent something has a fault that only a call which meets it can show.
        let claims = |site: &Loc| wording::claims_prevention(lines_up_to(site));
        let mut unseen = unseen_objections(&search);
        if unseen.iter().any(claims) {
            search = Search::run(prober, hook, seeds, Aim::Account, World::past_launch_faults());
            unseen = unseen_objections(&search);
        }
        let is_accounted = can_stop && search.aim == Aim::Account;
        let mut ledger = if is_accounted { ledger::account(&search) } else { Ledger::default() };
        let first = search.tried.first().and_then(|tried| tried.probe.answer.outcomes.first());
        if let Some(gap) = first.filter(|_| can_stop).and_then(|outcome| stand_in(prober, outcome)) {
            ledger.entries.push(Entry::open_at(gap));
        }
        let dead_tests = ledger::dead_tests(&search);
        let has_unseen = !unseen.is_empty();
        let unreached = unseen.into_iter().find(claims).map(|site| Gap::new(site, Reason::NoCall.words()));
        let probes: Vec<Probe> = search.tried.into_iter().map(|tried| tried.probe).collect();
        let gap = if is_accounted || has_unseen { HookResult::any_gap } else { HookResult::gap_in_a_path };
        let mut profile = Self {
            baselines: probes.iter().take_while(|probe| baselines.contains(&probe.payload)).count(),
            gap: ledger
                .gap()
                .or_else(|| probes.iter().find_map(|probe| gap(&probe.answer)).cloned())
                .or(unreached),
            probes,
            witnesses: Vec::new(),
            undelivered: Vec::new(),
            lost: Vec::new(),
            scripts: Vec::new(),
            ledger,
            dead_tests,
            has_unseen_objection: has_unseen,
            has_too_many_paths: search.has_too_many_paths,
        };
        let mut kept = FxHashMap::default();
        // A finding is best shown by a tool that everyone has.
        let mut probes = profile.probes.clone();
        probes.sort_by_key(|probe| {
            probe.payload.builtin().is_some_and(|tool| tool.offered == Offered::Conditional)
        });
        for probe in probes {
            profile.take_in(&probe, &mut kept, || prober.delivers(hook, &probe.payload));
        }
        // Of calls that nobody would type, no rule needs to say anything while there are others.
        let is_typeable = |witness: &Witness| !witness.payload.command().is_some_and(typing::is_muddled);
        if profile.witnesses.iter().any(is_typeable) {
            profile.witnesses.retain(is_typeable);
        }
        // Where its input does arrive, a refusal may turn out to have a fault of its own.
        if can_stop && profile.steps().any(|step| matches!(step.act, Act::Defect(Defect::StreamByName(_)))) {
            let world = World { pipes: true, ..World::past_launch_faults() };
            let piped = Search::run(prober, hook, baselines, aim, world);
            if profile.ledger.entries.is_empty() && piped.aim == Aim::Account {
                let dead = |entry| Entry { status: Status::Dead(Proof::StdinByName), ..entry };
                profile.ledger.entries.extend(
                    ledger::account(&piped)
                        .entries
                        .into_iter()
                        .filter(|entry| entry.witness().is_some())
                        .map(dead),
                );
            }
            for tried in piped.tried {
                tried
                    .probe
                    .answer
                    .real()
                    .for_each(|outcome| profile.note_loss(&tried.probe.payload, outcome));
            }
        }
        profile
    }

    fn note_loss(&mut self, payload: &Payload, outcome: &Outcome) {
        if let Some(intent) = intent(payload, outcome)
            && self.lost.iter().all(|(_, known)| known.loc != intent.loc)
        {
            self.lost.push((payload.clone(), intent));
        }
    }

    fn take_in(&mut self, probe: &Probe, kept: &mut FxHashMap<Kind, usize>, delivers: impl Fn() -> bool) {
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
            self.note_loss(payload, outcome);
            let Some(witness) = Witness::new(payload, answer, index) else { continue };
            // Rules are not to find fault with what a declaration leaves out.
            if (answer.declared.is_some() && index == 0) || !sites.insert(witness.site.clone()) {
                continue;
            }
            let is_delivered = delivers();
            let kind = (
                witness.site.clone(),
                witness.trigger.clone(),
                payload.tool().map(str::to_owned),
                is_delivered,
            );
            let most = witness
                .trigger
                .as_ref()
                .map_or(1, |(_, pattern)| WITNESSES_A_TEST.max(pattern.alternatives().len()));
            let count = kept.entry(kind).or_default();
            *count += 1;
            if *count <= most {
                if is_delivered { &mut self.witnesses } else { &mut self.undelivered }.push(witness);
            }
        }
    }

    /// Where a team says what the hook does, if its answers rest on that.
    pub fn declared(&self) -> Option<&Loc> {
        self.probes.iter().find_map(|probe| Some(&probe.answer.declared.as_ref()?.loc))
    }

    /// An ordinary call of each tool that the hook is registered for.
    pub fn baselines(&self) -> &[Probe] {
        &self.probes[..self.baselines]
    }

    /// The run on [`baseline::AWKWARD`], if the hook gets commands.
    pub fn awkward(&self) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.payload.command() == Some(baseline::AWKWARD))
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
            let fields = payload.fields();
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

    /// Some call makes it refuse, whether or not the host takes that as a refusal.
    pub fn tries_to_refuse(&self) -> bool {
        !self.witnesses.is_empty() || !self.lost.is_empty()
    }

    /// Why some call could not be judged, or some entry of its ledger is open.
    pub fn gap(&self) -> Option<&Gap> {
        self.gap.as_ref()
    }
}

/// The refusals in the code of a hook that runs after the call, if no call that was tried is objected to.
fn unseen_objections(search: &Search) -> Vec<Loc> {
    let is_silent = search.hook.event.block == Block::Feedback
        && !search.hook.background
        && !search.tried.iter().any(|tried| tried.probe.answer.can_refuse());
    let first = search.tried.first().and_then(|tried| tried.probe.answer.outcomes.first());
    let outline =
        first.filter(|_| is_silent).and_then(|first| search.prober.runner.outline(search.hook, first));
    outline.map_or_else(Vec::new, |outline| outline.plain_refusals())
}

/// A refusal's line, and the few before it that hold its message.
fn lines_up_to(site: &Loc) -> &str {
    const LINES: usize = 4;
    let start = site.file.line_loc(site.line().saturating_sub(LINES).max(1)).span.range().start;
    site.file.text.get(start..site.span.range().end).unwrap_or("")
}

/// Probing has read the repository's copy of a script that the host takes from the user's home folder.
fn stand_in(prober: &Prober, outcome: &Outcome) -> Option<Gap> {
    outcome.trace.steps.iter().find_map(|step| {
        let Act::Script { path, written, found: true, .. } = &step.act else { return None };
        let own = Path::new(written).strip_prefix(&prober.settings.home).ok()?;
        let why =
            format!("`~/{}` is outside the repository, whose copy was read in its place", own.display());
        (!Path::new(written).starts_with(prober.tree.root())
            && path.starts_with(prober.dir)
            && *path != Path::new(written))
        .then(|| Gap::new(step.loc.clone(), why))
    })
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
    let fields = payload.fields();
    outcome.trace.steps.iter().rev().find_map(|step| match &step.act {
        Act::Test { pattern, subject, result: true }
            if pattern.source.chars().any(|c| !"*.^$ ".contains(c)) && origin(&fields, subject).is_some() =>
        {
            Some((step, pattern))
        }
        _ => None,
    })
}

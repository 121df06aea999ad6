//! Which calls and faults to try on a hook, and what they show. Every run is made once and kept.

pub mod baseline;
pub mod candidates;
pub mod cover;
mod faults;
pub mod graph;
mod intent;
pub mod ledger;
mod profile;
mod runs;
mod search;
pub mod stale;
pub mod wording;

use std::path::Path;
use std::sync::Arc;

pub use candidates::MARKER;
pub use faults::{Direction, Failure, Fault, asks_version, program_of};
pub use intent::{Intent, Loss, intent};
pub use profile::{Probe, Profile, Witness, refusal_site, trigger};

use self::ledger::{Ledger, Reason, Status};
use self::search::{Aim, Search};
use crate::decide::{self, Decision, HookResult, Outcome, Runner};
use crate::host::{Block, Payload};
use crate::interpreter::{Completeness, Mode, Scripts, World};
use crate::platform::Platform;
use crate::policy::Policy;
use crate::settings::{Hook, Settings};
use crate::source::{Gap, Memo, Tree};

/// Asks questions of the hooks of one project.
pub struct Prober<'a> {
    pub tree: &'a Tree,
    /// Where the agent starts.
    pub dir: &'a Path,
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub platform: &'a Platform<'a>,
    pub runner: Runner<'a>,
    pub cover_gaps: cover::Gaps,
    pub memory: Arc<Memory>,
}

/// What has been asked of one set of hooks, by their ids.
#[derive(Default)]
pub struct Memory(Memo<usize, Arc<HookMemory>>);

#[derive(Default)]
struct HookMemory {
    /// By world first, since there are few of those and they are large.
    runs: Memo<World, Arc<Memo<Payload, Arc<runs::Runs>>>>,
    profile: Memo<(), Arc<Profile>>,
    ledger: Memo<(), Arc<Ledger>>,
    objections: Memo<(), Arc<Objections>>,
}

/// What a hook objects to once a call has run.
pub struct Objections {
    pub calls: Vec<Payload>,
    /// The search ended at a limit, so there may be more.
    pub is_cut: bool,
}

impl<'a> Prober<'a> {
    pub fn new(
        scripts: &'a Scripts,
        settings: &'a Settings,
        policy: &'a Policy,
        platform: &'a Platform<'a>,
    ) -> Self {
        let (cover_gaps, memory) = Default::default();
        let runner = Runner::new(scripts, settings, policy);
        Self {
            tree: scripts.tree(),
            dir: &settings.dir,
            settings,
            policy,
            platform,
            runner,
            cover_gaps,
            memory,
        }
    }

    /// Every path of one hook on one call, whether or not the host would deliver it, past any launch fault.
    pub fn run(&self, hook: &Hook, payload: &Payload) -> Arc<HookResult> {
        self.run_in(hook, payload, &World::past_launch_faults(), Mode::All)
    }

    pub fn run_in(&self, hook: &Hook, payload: &Payload, world: &World, mode: Mode) -> Arc<HookResult> {
        // One of probing's many questions does not spend a whole budget again, only to end at the same cut.
        let is_open = world.brief
            && mode != Mode::Likely
            && self.profile(hook).has_too_many_paths
            && self.cut_on_any_call(hook).is_some();
        self.run_exactly(hook, payload, world, if is_open { mode.curtailed() } else { mode })
    }

    /// The answer to an ordinary call, if even that has more paths than the whole budget allows.
    fn cut_on_any_call(&self, hook: &Hook) -> Option<Arc<HookResult>> {
        let profile = self.profile(hook);
        let usual = &profile.baselines().first()?.payload;
        let answer = self.run_exactly(hook, usual, &World::past_launch_faults(), Mode::All);
        (answer.rest == Completeness::Cut).then_some(answer)
    }

    fn run_exactly(&self, hook: &Hook, payload: &Payload, world: &World, mode: Mode) -> Arc<HookResult> {
        let runs =
            self.memory_of(hook).runs.get(world.clone(), Arc::default).get(payload.clone(), Arc::default);
        runs.get(mode, || self.runner.run(hook, payload, world, mode))
    }

    fn memory_of(&self, hook: &Hook) -> Arc<HookMemory> {
        self.memory.0.get(hook.id, Arc::default)
    }

    /// Takes for `hook` all that `other` knows of `its`, which runs the same files. Call it before any question.
    pub fn adopt(&self, hook: &Hook, other: &Prober, its: &Hook) {
        self.memory.0.get(hook.id, || other.memory_of(its));
    }

    /// Every path that bears on the verdict, unless those up to the first refusal are `enough`.
    pub fn run_until(
        &self,
        hook: &Hook,
        payload: &Payload,
        world: &World,
        enough: impl Fn(&HookResult) -> bool,
    ) -> Arc<HookResult> {
        if let Some(answer) = self.settled(hook, payload, world) {
            return answer;
        }
        let some = self.run_in(hook, payload, world, Mode::Refusal);
        if enough(&some) { some } else { self.run_in(hook, payload, world, Mode::All) }
    }

    /// The hooks and permission rules together on one call, past any launch fault.
    pub fn decide(&self, payload: &Payload) -> Decision<'a> {
        self.decide_in(payload, &World::past_launch_faults())
    }

    /// `World::default()` gives what really happens.
    pub fn decide_in(&self, payload: &Payload, world: &World) -> Decision<'a> {
        decide::decide(self.tree, self.settings, payload, |hook, payload| {
            self.run_in(hook, payload, world, Mode::All)
        })
    }

    /// The same for a caller that reads verdicts alone. For a `central` policy, a repository's own `[[declared-hook]]`
    /// does not count.
    pub fn verdicts_in(&self, payload: &Payload, world: &World, central: bool) -> Decision<'a> {
        decide::decide(self.tree, self.settings, payload, |hook, payload| {
            let answer = self
                .settled(hook, payload, world)
                .unwrap_or_else(|| self.run_in(hook, payload, world, Mode::All));
            if central { answer.for_central_policy() } else { answer }
        })
    }

    /// The decision, if nothing can refuse the call. One path of each hook mostly shows that something can.
    pub fn passing(&self, payload: &Payload, world: &World) -> Option<Decision<'a>> {
        let likely = decide::decide(self.tree, self.settings, payload, |hook, payload| {
            self.run_in(hook, payload, world, Mode::Likely)
        });
        let mut unsettled = likely.hooks.iter().filter(|ran| ran.answer.rest == Completeness::Open);
        if likely.can_refuse() || unsettled.any(|ran| self.is_past_following(ran.hook)) {
            return None;
        }
        Some(self.verdicts_in(payload, world, false)).filter(Decision::never_refuses)
    }

    /// Whether no call can be followed to the end, which is then listed.
    fn is_past_following(&self, hook: &Hook) -> bool {
        self.cut_on_any_call(hook).inspect(|answer| self.cover_gaps.add(answer.gap.clone())).is_some()
    }

    /// The likely path, if no other can end in another verdict. A logger may have hundreds.
    fn settled(&self, hook: &Hook, payload: &Payload, world: &World) -> Option<Arc<HookResult>> {
        let likely = self.run_in(hook, payload, world, Mode::Likely);
        matches!(likely.rest, Completeness::Complete | Completeness::Idle).then_some(likely)
    }

    /// Whether the hook's matcher and `if` take this call.
    pub fn delivers(&self, hook: &Hook, payload: &Payload) -> bool {
        self.settings.reach(self.tree, hook, payload).is_some()
    }

    pub fn profile(&self, hook: &Hook) -> Arc<Profile> {
        self.memory_of(hook).profile.get((), || Arc::new(Profile::new(self, hook)))
    }

    /// A call like `seed` that the hook would refuse, though it may not be registered for such calls.
    pub fn refused_from(&self, hook: &Hook, seed: &Payload) -> Option<Payload> {
        Search::run(self, hook, vec![seed.clone()], Aim::Refusal, World::past_launch_faults())
            .refused()
            .cloned()
    }

    /// The calls that a full search finds the hook to object to. Its profile has only had a glance.
    pub fn objections(&self, hook: &Hook) -> Arc<Objections> {
        self.memory_of(hook).objections.get((), || {
            let seeds = [baseline::baselines(hook, self.dir), baseline::conditioned(hook, self.dir)].concat();
            let search = Search::run(self, hook, seeds, Aim::Account, World::past_launch_faults());
            let is_cut = search.aim == Aim::Account && search.is_cut();
            let objected = search.tried.into_iter().filter(|tried| tried.is_refused());
            let calls = objected.map(|tried| tried.probe.payload).filter(|call| self.delivers(hook, call));
            Arc::new(Objections { calls: calls.collect(), is_cut })
        })
    }

    /// Whether no launch fault, which probing looks past, changes what it does with an ordinary call.
    pub fn starts_as_committed(&self, hook: &Hook) -> bool {
        let profile = self.profile(hook);
        profile.witnesses.first().is_none_or(|witness| {
            let run = |world| self.run_until(hook, &witness.payload, &world, HookResult::can_refuse);
            // What is not known even past the launch says nothing of the launch.
            let real = run(World::brief());
            real.can_refuse() || !real.never_refuses() && !run(World::past_launch_faults()).can_refuse()
        })
    }

    /// It has a place where it means to refuse, even if no call can reach it. The rest are advisory.
    pub fn is_guard(&self, hook: &Hook) -> bool {
        let profile = self.profile(hook);
        let is_site = |entry: &ledger::Entry| {
            !matches!(entry.status, Status::Open(Reason::NotFollowed(_) | Reason::Budget))
        };
        !profile.lost.is_empty() || profile.ledger.entries.iter().any(is_site)
    }

    /// It is known to refuse nothing and to rewrite nothing.
    pub fn only_observes(&self, hook: &Hook) -> bool {
        let profile = self.profile(hook);
        let decides =
            |(_, outcome): (_, &Outcome)| outcome.refuses() || outcome.reading.updated_input.is_some();
        profile.ledger.entries.is_empty() && profile.gap().is_none() && !profile.outcomes().any(decides)
    }

    /// The hooks in force that can refuse an action, each with its profile.
    pub fn gates(&self) -> impl Iterator<Item = (&'a Hook, Arc<Profile>)> {
        let hooks = self.settings.hooks.iter().filter(|hook| hook.event.block == Block::Prevents);
        hooks.map(|hook| (hook, self.profile(hook))).filter(|(_, profile)| !profile.witnesses.is_empty())
    }

    /// The hooks in force that could not be analysed in full, and why.
    pub fn gaps(&self) -> impl Iterator<Item = (&'a Hook, Gap)> {
        self.settings.hooks.iter().filter_map(|hook| Some((hook, self.profile(hook).gap()?.clone())))
    }

    /// The script files that a hook starts or loads on some path.
    pub fn scripts_of(&self, hook: &Hook) -> Vec<std::path::PathBuf> {
        self.profile(hook).scripts.clone()
    }
}

//! Which calls and faults to try on a hook, and what they show. Every run is made once and kept.

pub mod baseline;
pub mod candidates;
pub mod cover;
mod faults;
pub mod graph;
mod intent;
mod profile;
mod runs;
mod search;
pub mod wording;

use std::path::Path;
use std::sync::Arc;

pub use candidates::MARKER;
pub use faults::{Direction, Failure, Fault, program_of};
pub use intent::{Intent, Loss, intent};
pub use profile::{Probe, Profile, Witness, refusal_site, trigger};

use crate::decide::{self, Decision, HookResult, Runner};
use crate::host::{Block, Payload};
use crate::interpreter::{Completeness, Lore, Mode, Scripts, World};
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
pub struct Memory {
    runs: Memo<(usize, Payload, World), Arc<runs::Runs>>,
    profiles: Memo<usize, Arc<Profile>>,
}

impl<'a> Prober<'a> {
    pub fn new(
        scripts: &'a Scripts,
        settings: &'a Settings,
        policy: &'a Policy,
        platform: &'a Platform<'a>,
    ) -> Self {
        let (cover_gaps, memory) = Default::default();
        let runner = Runner::new(scripts, settings);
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
        if !world.brief && mode != Mode::Lean {
            return self.run_knowing(hook, payload, world, mode, None);
        }
        let profile = self.profile(hook);
        let run = |mode| self.run_knowing(hook, payload, world, mode, Some(&profile.lore));
        // Where the budget did not let each choice go both ways, it will not allow every combination.
        if profile.is_vast && matches!(mode, Mode::All | Mode::Refusal) {
            let lean = run(Mode::Lean);
            if lean.rest != Completeness::Complete || lean.is_cut() {
                return Arc::new(HookResult::clone(&lean).leaving(Completeness::Open));
            }
        }
        run(mode)
    }

    fn run_knowing(
        &self,
        hook: &Hook,
        payload: &Payload,
        world: &World,
        mode: Mode,
        lore: Option<&Lore>,
    ) -> Arc<HookResult> {
        let runs = self.memory.runs.get((hook.id, payload.clone(), world.clone()), Arc::default);
        runs.get(mode, || self.runner.run_knowing(hook, payload, world, mode, lore))
    }

    /// Every path, unless those up to the first refusal are `enough`.
    pub fn run_until(
        &self,
        hook: &Hook,
        payload: &Payload,
        world: &World,
        enough: impl Fn(&HookResult) -> bool,
    ) -> Arc<HookResult> {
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

    /// Whether the hook's matcher and `if` take this call.
    pub fn delivers(&self, hook: &Hook, payload: &Payload) -> bool {
        self.settings.reach(self.tree, hook, payload).is_some()
    }

    pub fn profile(&self, hook: &Hook) -> Arc<Profile> {
        self.memory.profiles.get(hook.id, || Arc::new(Profile::new(self, hook)))
    }

    /// A call like `seed` that the hook would refuse, though it may not be registered for such calls.
    pub fn refused_from(&self, hook: &Hook, seed: &Payload) -> Option<Payload> {
        search::first_refused(self, hook, seed)
    }

    /// Paths with each branch forced both ways. They show what a script holds, never what a call can reach.
    pub fn survey(&self, hook: &Hook) -> Option<Arc<HookResult>> {
        let profile = self.profile(hook);
        Some(self.run_in(
            hook,
            &profile.baselines().first()?.payload,
            &World::past_launch_faults(),
            Mode::Survey,
        ))
    }

    /// It has a place where it means to refuse, even if no call can reach it. The rest are advisory.
    pub fn is_guard(&self, hook: &Hook) -> bool {
        let profile = self.profile(hook);
        if !profile.lost.is_empty() {
            return true;
        }
        if !matches!(hook.event.block, Block::Prevents | Block::Continues) {
            return false;
        }
        if !profile.witnesses.is_empty() || !profile.undelivered.is_empty() {
            return true;
        }
        // A survey is many runs, so ask first whether any of its files could spell a refusal.
        profile.spells_refusal()
            && self
                .survey(hook)
                .is_some_and(|survey| survey.outcomes.iter().any(|outcome| refusal_site(outcome).is_some()))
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

//! The model that a rule reads.

use std::ops::Deref;
use std::sync::OnceLock;

use super::{Finding, Repository, Unit};
use crate::interpreter::{Act, Defect, Mode, World};
use crate::platform::Launch;
use crate::probe::graph::Graph;
use crate::probe::{Prober, Profile};
use crate::registry::Registry;
use crate::settings::Hook;
use crate::source::parallel;

/// One set of hooks that is judged on its own: a project, a plugin, a template or a launch in code.
/// It is a [`Prober`] too, and so has `tree`, `dir`, `settings`, `policy` and `platform`.
pub struct Project<'a> {
    pub repository: &'a Repository<'a>,
    pub prober: Prober<'a>,
    pub registry: Registry<'a>,
    /// The launch whose options these hooks are.
    pub launch: Option<&'a Launch>,
    /// It is the project that was named. Rules about the whole repository run only for it.
    pub is_root: bool,
    /// `policy` was written for this folder, so its invariants are about these hooks.
    pub owns_policy: bool,
    /// Notes will be shown, or may be raised or waived. Otherwise a rule need not look for them.
    pub wants_notes: bool,
    graph: OnceLock<Graph>,
}

impl<'a> Project<'a> {
    pub fn new(repository: &'a Repository<'a>, unit: &'a Unit) -> Self {
        let Unit { settings, launch, is_root, .. } = unit;
        let (policy, platform) = (unit.policy.as_ref().unwrap_or(repository.policy), &repository.platform);
        let mut prober = Prober::new(&repository.scripts, settings, policy, platform);
        if let Some(launch) = launch {
            prober.memory = repository.memory_of(launch);
        }
        Self {
            repository,
            prober,
            registry: Registry::new(repository.tree, settings, platform, policy),
            launch: launch.as_ref(),
            is_root: *is_root,
            owns_policy: *is_root || unit.policy.is_some(),
            wants_notes: true,
            graph: OnceLock::new(),
        }
    }

    pub fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::new(&self.prober, None))
    }

    /// Nothing that the rules find in it would be shown.
    pub fn is_skipped(&self) -> bool {
        self.settings.template && !self.wants_notes
    }

    /// What a launch fault does to the other hooks is that fault's finding.
    pub fn starting_hooks(&self) -> Vec<&'a Hook> {
        self.settings.hooks.iter().filter(|hook| self.can_start(hook)).collect()
    }

    pub fn can_start(&self, hook: &Hook) -> bool {
        starts(&self.profile(hook)) && self.settings.refusal_to_start(hook).is_none()
    }

    /// Probing takes a like-named file for one that is missing, and this does not.
    pub fn finds_its_script(&self, hook: &Hook) -> bool {
        self.profile(hook).baselines().first().is_none_or(|probe| {
            let answer = self.run_in(hook, &probe.payload, &World::brief(), Mode::Likely);
            let is_lost = |act: &Act| matches!(act, Act::Script { found: false, .. });
            answer.outcomes.first().is_none_or(|own| own.status() == Some(0) || !own.acts().any(is_lost))
        })
    }

    /// Asks `check` about each hook that can start.
    pub fn each_hook<F: IntoIterator<Item = Finding>>(
        &self,
        check: impl Fn(&Project, &Hook, &Profile) -> F + Sync,
    ) -> Vec<Finding> {
        let of_hook = |hook: &&Hook| {
            check(self, hook, &self.profile(hook))
                .into_iter()
                .map(|finding| finding.of_hook(hook))
                .collect::<Vec<_>>()
        };
        parallel::map_short(&self.starting_hooks(), of_hook).into_iter().flatten().collect()
    }
}

fn starts(profile: &Profile) -> bool {
    let first = profile.baselines().first().and_then(|probe| probe.answer.outcomes.first());
    first.is_some_and(|outcome| {
        let fatal = outcome.status() != Some(0);
        !outcome.acts().any(|act| match act {
            Act::Script { found: false, .. } | Act::Defect(Defect::Bashism(_)) => fatal,
            Act::Defect(defect) => !matches!(defect, Defect::StreamByName(_) | Defect::BadPattern(_)),
            _ => false,
        })
    })
}

impl<'a> Deref for Project<'a> {
    type Target = Prober<'a>;

    fn deref(&self) -> &Self::Target {
        &self.prober
    }
}

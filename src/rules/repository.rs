//! A folder, and every set of hooks in it.

use std::sync::Arc;

use super::Project;
use crate::interpreter::Scripts;
use crate::platform::{Launch, Platform};
use crate::policy::{self, Layers, Policy};
use crate::probe::Memory;
use crate::settings::{self, Options, Settings, Site, SiteKind};
use crate::source::{Gap, Memo, Tree, parallel};

/// Searching this many is not worth a second thread.
const FEW_FILES: usize = 150;

/// What the projects below one folder share.
pub struct Repository<'a> {
    pub tree: &'a Tree,
    pub policy: &'a Policy,
    pub scripts: Scripts,
    pub platform: Platform<'a>,
    /// The layers that the command line names.
    named: &'a Options,
    /// For each launch, since rules look at one beside another.
    memories: Memo<String, Arc<Memory>>,
}

/// What a [`Project`] is made from.
pub struct Unit {
    pub settings: Settings,
    /// A nested project's own `hookproof.toml`.
    pub policy: Option<Policy>,
    pub launch: Option<Launch>,
    pub is_root: bool,
}

impl<'a> Repository<'a> {
    pub fn new(tree: &'a Arc<Tree>, policy: &'a Policy, named: &'a Options) -> Self {
        Self {
            tree,
            policy,
            scripts: Scripts::new(tree.clone()),
            platform: Platform::new(tree).with_policy(policy),
            named,
            memories: Memo::default(),
        }
    }

    /// The layers of the root project: the command line's, or else the policy's.
    pub fn options(&self) -> Options {
        with_layers(self.named, &self.policy.layers)
    }

    /// The project at the root alone, which takes no walk of the tree.
    pub fn root(&self) -> Unit {
        let settings = Settings::load(self.tree, self.tree.root(), &self.options());
        Unit { settings, policy: None, launch: None, is_root: true }
    }

    /// The root project, then nested projects, plugin sources, stray files and templates.
    pub fn sites(&self) -> Vec<Unit> {
        settings::discover(self.tree, self.tree.root()).iter().map(|site| self.unit(site)).collect()
    }

    /// The launches in code that register hooks, a permission callback or servers.
    pub fn launches(&self) -> Vec<Unit> {
        let has_callbacks =
            |launch: &&Launch| launch.hooks.given().is_some() || launch.permission_callback.given().is_some();
        let is_judged = |launch: &&Launch| {
            has_callbacks(launch) || launch.servers.given().is_some_and(|servers| !servers.known.is_empty())
        };
        self.platform.launches().iter().filter(is_judged).map(|launch| self.launch_unit(launch)).collect()
    }

    /// What is in force in the agent that a launch starts.
    pub fn launch_unit(&self, launch: &Launch) -> Unit {
        let settings = Settings::of_launch(self.tree, launch, &self.options(), &self.platform);
        Unit { settings, policy: None, launch: Some(launch.clone()), is_root: false }
    }

    /// [`Self::sites`], then [`Self::launches`].
    pub fn units(&self) -> Vec<Unit> {
        let kinds: [fn(&Self) -> Vec<Unit>; 2] = [Self::launches, Self::sites];
        let spread = if self.tree.files().len() > FEW_FILES { parallel::map } else { parallel::map_short };
        spread(&kinds, |kind: &fn(&Self) -> Vec<Unit>| kind(self)).into_iter().rev().flatten().collect()
    }

    pub(super) fn memory_of(&self, launch: &Launch) -> Arc<Memory> {
        self.memories.get(format!("{} {launch:?}", launch.loc.path().display()), Arc::default)
    }

    pub fn projects(&'a self, units: &'a [Unit]) -> Vec<Project<'a>> {
        units.iter().map(|unit| Project::new(self, unit)).collect()
    }

    fn unit(&self, site: &Site) -> Unit {
        let is_root = site.kind == SiteKind::Project && site.dir == self.tree.root();
        let has_policy = !is_root
            && site.kind == SiteKind::Project
            && self.tree.is_file(&site.dir.join(policy::FILE_NAME));
        let central = self.policy.central.as_ref().map(|file| file.path.as_path());
        let (policy, error) = match has_policy.then(|| Policy::load(self.tree, &site.dir, central)) {
            Some(Ok(policy)) => (Some(policy), None),
            Some(Err(error)) => (None, Some(Gap::new(error.loc, error.message))),
            None => (None, None),
        };
        let options = with_layers(self.named, &policy.as_ref().unwrap_or(self.policy).layers);
        let mut settings = Settings::of_site(self.tree, site, &options);
        settings.gaps.extend(error);
        Unit { settings, policy, launch: None, is_root }
    }
}

fn with_layers(named: &Options, layers: &Layers) -> Options {
    let mut options = named.clone();
    options.managed = options.managed.or_else(|| layers.managed.clone());
    options.user = options.user.or_else(|| layers.user.clone());
    options.settings = options.settings.or_else(|| layers.settings.clone());
    options.plugin_dirs.extend(layers.plugin_dirs.iter().cloned());
    options
}

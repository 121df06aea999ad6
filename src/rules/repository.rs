//! A folder, and every set of hooks in it.

use std::path::Path;
use std::sync::Arc;

use super::Project;
use crate::host::Host;
use crate::interpreter::Scripts;
use crate::platform::{Choice, Launch, Platform};
use crate::policy::{self, Layers, Policy};
use crate::probe::Memory;
use crate::settings::{self, HostSite, Options, Settings, Site, SiteKind};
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
    /// For each launch and each host's project, since rules look at one beside another.
    memories: Memo<String, Arc<Memory>>,
}

/// What a [`Project`] is made from.
pub struct Unit {
    pub settings: Settings,
    /// A nested project's own `hookproof.toml`, or the root's for a further host.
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

    /// The hosts that `--host` names, or else the policy. Empty when neither does.
    pub fn named_hosts(&self) -> Vec<Host> {
        let stated = self.policy.hosts.iter().filter_map(|stated| Host::named(&stated.text).ok());
        let mut hosts: Vec<Host> =
            if self.named.hosts.is_empty() { stated.collect() } else { self.named.hosts.clone() };
        hosts.sort();
        hosts.dedup();
        hosts
    }

    /// The project at the root alone, which takes no walk of the tree: for the host that `--host` names, or Claude Code.
    pub fn root(&self) -> Unit {
        let host = self.named.hosts.first().copied().unwrap_or_default();
        Unit { is_root: true, policy: None, ..self.project_on(host, self.tree.root()) }
    }

    /// The project in a folder as one host sees it, whether or not that host is judged.
    pub fn project_on(&self, host: Host, dir: &Path) -> Unit {
        self.unit(host, &Site::project(dir))
    }

    /// The root project, then nested projects, plugin sources, stray files and templates, each for every host that is
    /// judged there. The root is Claude Code's, unless only other hosts are judged.
    pub fn sites(&self) -> Vec<Unit> {
        let (named, root) = (self.named_hosts(), self.tree.root());
        let is_wanted = |host: Host| named.is_empty() || named.contains(&host);
        let own = if is_wanted(Host::Claude) { settings::discover(self.tree, root) } else { Vec::new() };
        let mut units: Vec<Unit> = own.iter().map(|site| self.unit(Host::Claude, site)).collect();
        let mut others = settings::other_sites(self.tree, root, true);
        // A named host has to hold in every project, with or without hooks of its own there.
        let projects = own.iter().filter(|site| site.kind == SiteKind::Project && !site.example).cloned();
        for site in projects.chain([Site::project(root)]) {
            others.extend(
                named
                    .iter()
                    .filter(|host| !host.is_claude())
                    .map(|&host| HostSite { site: site.clone(), host }),
            );
        }
        others.sort_by_key(|other| (other.site.path != root, other.clone()));
        others.dedup();
        let mut others = others
            .iter()
            .filter(|other| is_wanted(other.host))
            .map(|other| self.unit(other.host, &other.site))
            .peekable();
        let at_root = |unit: &Unit| unit.settings.dir == root && unit.settings.site.is_none();
        let keeps_root =
            units.first().is_some_and(|unit| named.contains(&Host::Claude) || unit.settings.has_own_hooks());
        if let Some(first) = others.next_if(|unit| !keeps_root && at_root(unit)) {
            units.iter_mut().for_each(|unit| unit.is_root = false);
            units.insert(0, Unit { is_root: true, policy: None, ..first });
        }
        units.extend(others);
        units
    }

    /// The sites of the host that `--host` names, or of Claude Code.
    pub fn sites_of_one_host(&self) -> Vec<Unit> {
        let (root, dir) = (self.root(), self.tree.root());
        let host = root.settings.host;
        let sites: Vec<Site> = match host {
            Host::Claude => settings::discover(self.tree, dir),
            _ => settings::other_sites(self.tree, dir, true)
                .into_iter()
                .filter(|other| other.host == host)
                .map(|other| other.site)
                .collect(),
        };
        let below =
            sites.iter().filter(|site| **site != Site::project(dir)).map(|site| self.unit(host, site));
        std::iter::once(root).chain(below).collect()
    }

    /// The launches in code that register hooks, a permission callback or servers.
    pub fn launches(&self) -> Vec<Unit> {
        let has_callbacks =
            |launch: &&Launch| launch.hooks.given().is_some() || launch.permission_callback.given().is_some();
        let is_judged = |launch: &&Launch| {
            has_callbacks(launch) || launch.servers.given().is_some_and(|servers| !servers.known.is_empty())
        };
        let named = self.named_hosts();
        if !named.is_empty() && !named.contains(&Host::Claude) {
            return Vec::new();
        }
        let is_elsewhere = |launch: &Launch| {
            launch.cwd.is_unknown()
                || launch.cwd.given().is_some_and(|dir| !dir.starts_with(self.tree.root()))
        };
        let unit = |launch: &Launch| match is_elsewhere(launch) {
            // It works in some other folder, so its mode and servers say nothing of this project's hooks.
            true => {
                let has_user = launch.sources.given().is_none_or(|all| all.iter().any(|name| name == "user"));
                let sources =
                    Choice::Given(Vec::from_iter(has_user.then(|| "user".into())), launch.loc.clone());
                self.launch_unit(&Launch { sources, ..launch.clone() })
            }
            false => self.launch_unit(launch),
        };
        self.platform.launches().iter().filter(is_judged).map(unit).collect()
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
        let is_compared = units.iter().any(|unit| !unit.settings.host.is_claude());
        let is_project = |unit: &Unit| unit.launch.is_none() && unit.settings.site.is_none();
        let project = |unit| {
            if is_compared && is_project(unit) { self.shared_project(unit) } else { Project::new(self, unit) }
        };
        units.iter().map(project).collect()
    }

    /// A project that shares what it learns with every other one of its host and folder.
    pub fn shared_project<'u>(&'u self, unit: &'u Unit) -> Project<'u> {
        let mut project = Project::new(self, unit);
        let key = format!("{} {}", unit.settings.host.id(), unit.settings.dir.display());
        project.prober.memory = self.memories.get(key, Arc::default);
        project
    }

    fn unit(&self, host: Host, site: &Site) -> Unit {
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
        let mut settings = Settings::of_host(self.tree, host, site, &options);
        settings.gaps.extend(error);
        // The root's invariants hold for each host.
        let policy = policy.or_else(|| (is_root && !host.is_claude()).then(|| self.policy.clone()));
        Unit { settings, policy, launch: None, is_root: is_root && host.is_claude() }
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

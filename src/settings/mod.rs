//! From layers of configuration to the hooks in force, each with its origin, and what was lost and why.

mod approval;
mod defect;
mod discover;
mod document;
mod frontmatter;
mod hook;
mod hook_map;
mod hosts;
mod launch;
mod load;
mod machine;
mod marketplace;
mod mcp;
mod object;
mod plugin;
mod select;
mod switches;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use defect::{Defect, DefectKind, Extent, Lost};
pub use discover::{Site, SiteKind, discover};
pub use hook::{Handler, Hook, Layer, Origin, Plugin, Scope};
pub use hook_map::is_comment_key;
pub use hosts::{HostSite, other_sites, unread_rules};
pub use mcp::{McpServer, Transport};
pub use object::Object;

use crate::host::{self, Host, Payload, Permission, Places, Rule, Ruling};
use crate::source::{File, Gap, Loc, Tree, paths};
use crate::syntax::data::Data;

/// Which layers to read besides the project's own. Paths are absolute.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The hosts that were asked for, if any.
    pub hosts: Vec<Host>,
    /// A file, or a folder with its drop-ins, in place of this machine's.
    pub managed: Option<PathBuf>,
    /// A file, or a folder like `~/.claude`, in place of this machine's.
    pub user: Option<PathBuf>,
    /// Folders that stand for the user's home and for `/etc`.
    pub home: Option<PathBuf>,
    pub etc: Option<PathBuf>,
    pub settings: Option<PathBuf>,
    /// JSON that `--settings` was given in place of a path.
    pub settings_text: Option<Arc<File>>,
    pub plugin_dirs: Vec<PathBuf>,
    /// Reads nothing of this machine that was not named.
    pub isolated: bool,
    /// Those of the user, project and local layers that a launch leaves out.
    pub without: Vec<Layer>,
}

impl Options {
    fn names(&self, site: &Site) -> bool {
        let path = if site.kind == SiteKind::Project {
            site.path.join(".claude/settings.json")
        } else {
            site.path.clone()
        };
        let mut named = [&self.managed, &self.user, &self.settings, &self.etc]
            .into_iter()
            .flatten()
            .chain(&self.plugin_dirs);
        named.any(|named| path.starts_with(named)) || self.home.as_ref() == Some(&site.dir)
    }
}

/// A file that was read for hooks or settings.
#[derive(Clone, Debug)]
pub struct Source {
    pub origin: Arc<Origin>,
    pub file: Arc<File>,
    /// What the host takes from it. None when it drops the file.
    pub content: Option<Object>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub host: Host,
    /// Where the agent starts: `CLAUDE_PROJECT_DIR`.
    pub dir: PathBuf,
    pub home: PathBuf,
    /// In force, weakest layer first and then in file order. A hook's `id` is its index.
    pub hooks: Vec<Hook>,
    /// Everything that costs a hook or a setting.
    pub defects: Vec<Defect>,
    /// Settings files come weakest first.
    pub sources: Vec<Source>,
    pub permissions: Vec<Permission>,
    /// The `permissions.defaultMode` that the host honours, and where it is set.
    pub mode: Option<(String, Loc)>,
    pub(crate) grants: Vec<approval::Grant>,
    /// `permissions` and the rules of the skills that the agent may invoke unasked. Empty when those add none.
    pub(crate) with_skills: Vec<Permission>,
    pub(crate) sandbox_rule: Option<Permission>,
    /// The agent that the `agent` setting makes of the main conversation.
    pub main_agent: Option<String>,
    pub servers: Vec<McpServer>,
    pub(crate) urls: BTreeMap<Loc, String>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
    /// The places of those `gaps` that may hide a guard.
    pub blind_spots: Vec<Loc>,
    /// The host does not load this where it lies: it is analysed as if installed.
    pub template: bool,
    /// The site that it was loaded for, unless that is a project.
    pub site: Option<Site>,
}

impl Settings {
    /// Reads what Claude Code would read on starting in `dir`. For any host there is [`Self::of_host`].
    pub fn load(tree: &Tree, dir: &Path, options: &Options) -> Self {
        load::Loader::new(tree, dir, options).project()
    }

    /// A project with all its layers, or a plugin or stray file on its own.
    pub fn of_site(tree: &Tree, site: &Site, options: &Options) -> Self {
        let loader = load::Loader::new(tree, &site.dir, options);
        let mut settings = match site.kind {
            // The project has read it as one of its layers.
            _ if site.path != tree.root() && options.names(site) => {
                return Self { dir: site.dir.clone(), site: Some(site.clone()), ..Self::default() };
            }
            SiteKind::Project => loader.project(),
            _ => Self { site: Some(site.clone()), ..loader.alone(site) },
        };
        settings.template = site.is_template();
        settings
    }

    /// The project's own folder declares hooks for this host, whether or not they load.
    pub fn has_own_hooks(&self) -> bool {
        let lost = self
            .lost()
            .map(|(lost, _)| &lost.loc)
            .filter(|loc| self.host.is_claude() || !loc.path().starts_with(self.dir.join(".claude")));
        let in_force = self.hooks.iter().filter(|hook| !hook.imported).map(|hook| &hook.loc);
        in_force.chain(lost).any(|loc| loc.path().starts_with(&self.dir))
    }

    /// A shell command that this host's agent is about to run.
    pub fn shell_call(&self, command: &str) -> Payload {
        Payload::shell(self.host, command, &self.dir)
    }

    /// Puts a hook in force, and gives it its id.
    pub fn add_hook(&mut self, hook: Hook) {
        self.hooks.push(Hook { id: self.hooks.len(), ..hook });
    }

    /// Records a gap that may hide a guard.
    fn add_blind_spot(&mut self, loc: Loc, reason: impl Into<String>) {
        self.blind_spots.push(loc.clone());
        self.gaps.push(Gap::new(loc, reason));
    }

    pub fn add_rule(&mut self, ruling: Ruling, text: &str, loc: Loc) {
        self.permissions.push(Permission { ruling, rule: Rule::parse(text), root: self.dir.clone(), loc });
    }

    /// Each declared hook that is not in force, with the reason.
    pub fn lost(&self) -> impl Iterator<Item = (&Lost, &Defect)> {
        self.defects.iter().flat_map(|defect| defect.lost.iter().map(move |lost| (lost, defect)))
    }

    /// Each layer's value for a dotted key such as `sandbox.enabled`, strongest first.
    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (Layer, Object)> + 'a {
        let files = self.sources.iter().rev().filter(|source| source.origin.is_settings_file());
        files.filter_map(move |source| Some((source.origin.layer, source.content.as_ref()?.at(key)?)))
    }

    /// The boolean that wins for a dotted key, and where it is set.
    pub fn flag(&self, key: &str) -> Option<(bool, Loc)> {
        self.values(key).find_map(|(_, value)| Some((value.node.as_bool()?, value.loc())))
    }

    /// The permission rule that decides this call, if one does.
    pub fn ruling(&self, tree: &Tree, payload: &Payload) -> Option<&Permission> {
        self.with_places(tree, |places| host::ruling(&self.permissions, payload, places))
    }

    fn with_places<T>(&self, tree: &Tree, ask: impl FnOnce(&Places) -> T) -> T {
        // A file that is about to be written does not exist yet, though its folder may be a link.
        let resolve = |path: &Path| {
            let real = path
                .ancestors()
                .find_map(|base| Some(tree.real(base).ok()?.join(path.strip_prefix(base).ok()?)));
            real.map_or_else(|| path.to_owned(), |real| paths::clean(&real))
        };
        ask(&Places { project: &self.dir, home: &self.home, resolve: &resolve })
    }

    /// The whole environment of a hook.
    pub fn env(&self, hook: &Hook) -> BTreeMap<String, String> {
        let home = paths::text(&self.home);
        let login = [("HOME", home.as_str()), ("PATH", "/usr/local/bin:/usr/bin:/bin"), ("USER", "user")];
        let mut env = BTreeMap::from(login.map(|(name, value)| (name.to_owned(), value.to_owned())));
        env.extend(host::variables(hook.event).map(|(name, value)| (name.clone(), value.clone())));
        let layers: Vec<(Layer, Object)> = self.values("env").filter(|_| self.host.is_claude()).collect();
        for (layer, values) in layers.iter().rev() {
            if hook.origin.layer == Layer::Managed && matches!(layer, Layer::Project | Layer::Local) {
                continue;
            }
            for entry in values.node.entries() {
                let value = match &entry.value.data {
                    Data::String(text) => text.clone(),
                    _ => entry.value.to_value().to_string(),
                };
                env.insert(entry.key.clone(), value);
            }
        }
        env.extend(hook.env.iter().cloned());
        env.extend(
            hook.origin.placeholders(&self.dir, &self.home).map(|(name, value)| (name.to_owned(), value)),
        );
        env
    }

    /// Why the host does not start this hook, which it then counts as a failure.
    pub fn refusal_to_start(&self, hook: &Hook) -> Option<&'static str> {
        let written = hook.fields.node.text("command").unwrap_or("");
        match &hook.handler {
            _ if !self.host.is_claude() => None,
            Handler::Command(_) if written.contains("${user_config.") => {
                Some("`${user_config.*}` is substituted only in exec form")
            }
            Handler::Command(_) | Handler::Exec(_)
                if hook.origin.root().is_none() && hook.label().contains("${CLAUDE_PLUGIN_ROOT}") =>
            {
                Some("`${CLAUDE_PLUGIN_ROOT}` is set only for the hooks of a plugin")
            }
            Handler::Http(url) if !self.allows_url(url, hook) => {
                Some("`allowedHttpHookUrls` does not list its URL")
            }
            _ => None,
        }
    }

    fn allows_url(&self, url: &str, hook: &Hook) -> bool {
        let lists: Vec<(Layer, Object)> = self.values("allowedHttpHookUrls").collect();
        let binds =
            lists.iter().any(|(layer, _)| *layer == Layer::Managed || hook.origin.layer != Layer::Managed);
        let mut patterns =
            lists.iter().flat_map(|(_, list)| list.node.items()).filter_map(|item| item.as_str());
        !binds || patterns.any(|pattern| host::wildcard(pattern, url))
    }
}

//! Finds each layer's files, in the host's order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defect::Salvage;
use super::{Defect, DefectKind, Layer, Lost, Options, Origin, Settings, Site, SiteKind};
use crate::host::Permission;
use crate::source::{File, Gap, Loc, ReadError, Tree, paths};
use crate::syntax::data::{self, Node};

pub(super) struct Loader<'a> {
    pub tree: &'a Tree,
    /// Reads configuration beyond the repository without opening it to the scripts that are interpreted.
    machine: Option<Tree>,
    pub options: &'a Options,
    pub settings: Settings,
    pub rules: Vec<(Layer, Permission)>,
    /// The folder like `~/.claude`.
    pub user_folder: Option<PathBuf>,
    pub managed_folder: Option<PathBuf>,
    pub plugin_roots: Vec<PathBuf>,
}

impl<'a> Loader<'a> {
    pub fn new(tree: &'a Tree, dir: &Path, options: &'a Options) -> Self {
        Self {
            tree,
            machine: Tree::open(tree.root()).ok(),
            options,
            settings: Settings { dir: dir.to_owned(), home: options.home_folder(), ..Settings::default() },
            rules: Vec::new(),
            user_folder: None,
            managed_folder: None,
            plugin_roots: Vec::new(),
        }
    }

    pub fn is_scanned(&self, path: &Path) -> bool {
        path.starts_with(self.tree.root())
    }

    /// The tree that reads this path. One beyond the repository must come from the user or the machine.
    pub fn at(&self, path: &Path) -> &Tree {
        match &self.machine {
            Some(machine) if !self.is_scanned(path) => {
                machine.allow(path);
                machine
            }
            _ => self.tree,
        }
    }

    /// Lets hook scripts below a path that the user or the machine gave be read.
    pub fn open_scripts(&self, path: &Path) {
        if !self.is_scanned(path) {
            self.tree.allow(path);
        }
    }

    /// A file that may be absent. One that is there and cannot be read is a gap.
    pub fn read(&mut self, path: &Path) -> Option<Arc<File>> {
        match self.at(path).read(path) {
            Ok(file) => return Some(file),
            Err(ReadError::Missing) => {}
            Err(error) => {
                self.settings.add_blind_spot(Loc::of_path(path), format!("cannot be read: {error}"))
            }
        }
        None
    }

    /// A file of the host's own bookkeeping, whose faults are not ours to report.
    pub fn read_json(&mut self, path: &Path) -> Option<(Arc<File>, Node)> {
        let file = self.read(path)?;
        match data::json(&file.text) {
            Ok(node) => return Some((file, node)),
            Err(_) if file.text.trim().is_empty() => {}
            Err(error) => self
                .settings
                .gaps
                .push(Gap::new(file.loc(error.span), format!("the file has {}", error.message))),
        }
        None
    }

    pub fn reads(&self, layer: Layer) -> bool {
        !self.options.without.contains(&layer)
    }

    pub fn layer_file(&mut self, layer: Layer, path: &Path, root: &Path) {
        let seen = self.settings.sources.iter().any(|source| source.file.path == path);
        if let Some(file) = (!seen && self.reads(layer)).then(|| self.read(path)).flatten() {
            self.json_file(file, &Origin::of(layer), root);
        }
    }

    fn named(&mut self, path: &Path) {
        if matches!(self.at(path).stat(path), Err(ReadError::Missing)) {
            self.settings.add_blind_spot(Loc::of_path(path), "this layer was named and does not exist");
        }
    }

    pub fn project(mut self) -> Settings {
        let (dir, options) = (self.settings.dir.clone(), self.options);
        let given = [&options.managed, &options.user, &options.settings];
        given.into_iter().flatten().chain(&options.plugin_dirs).for_each(|path| self.named(path));
        self.user();
        self.layer_file(Layer::Project, &dir.join(".claude/settings.json"), &dir);
        for base in std::iter::once(dir.clone()).chain(self.git_root()) {
            self.layer_file(Layer::Local, &base.join(".claude/settings.local.json"), &dir);
        }
        if let Some(path) = &options.settings {
            self.layer_file(Layer::Flag, path, path.parent().unwrap_or(&dir));
        }
        if let Some(text) = &options.settings_text {
            self.json_file(text.clone(), &Origin::of(Layer::Flag), &dir);
        }
        self.managed();
        self.open_named_scripts();
        let agent = self.settings.values("agent").find_map(|(_, name)| name.node.as_str().map(str::to_owned));
        self.settings.main_agent = agent;
        self.enabled_plugins();
        let folders = [(Layer::User, self.user_folder.clone()), (Layer::Project, Some(dir.join(".claude")))];
        let mut seen = None;
        for (layer, folder) in folders {
            if let Some(folder) = folder.filter(|folder| self.reads(layer) && seen.as_ref() != Some(folder)) {
                self.skills_and_agents(&folder, &Origin::of(layer));
                seen = Some(folder);
            }
        }
        self.mcp_servers();
        self.finish()
    }

    /// A plugin's source or a stray file, as if it were all that is installed.
    pub fn alone(mut self, site: &Site) -> Settings {
        let path = &site.path;
        match site.kind {
            SiteKind::Project | SiteKind::Plugin => self.plugin_source(&site.dir),
            _ if paths::extension(path) == "md" => self.markdown(path, &Origin::of(Layer::Project)),
            _ => {
                if let Some(file) = self.read(path) {
                    let origin = match file.text.contains("CLAUDE_PLUGIN_ROOT") {
                        true => super::plugin::origin(paths::name(&site.dir), &site.dir, false),
                        false => Origin::of(Layer::Project),
                    };
                    self.json_file(file, &origin, &site.dir);
                    if site.kind == SiteKind::Unloaded {
                        let in_project =
                            path.starts_with(site.dir.join(".claude")) || path.ends_with(".claude.json");
                        let proper = if in_project { ".claude/settings.json" } else { "hooks/hooks.json" };
                        self.unloaded(path, &origin, &site.dir.join(proper));
                    }
                }
            }
        }
        self.finish()
    }

    /// Records the hooks of a file that the host never reads. They belong in `proper`.
    pub fn unloaded(&mut self, path: &Path, origin: &Arc<Origin>, proper: &Path) {
        let Ok(file) = self.at(path).read(path) else { return };
        let Some(root) = data::lenient_json(&file.text) else { return };
        let lost = Salvage { file: &file, origin }.file_hooks(&root);
        let live = self.at(proper).read(proper).ok();
        let is_live = |hook: &Lost| {
            let script = hook
                .label
                .split([' ', '"', '\''])
                .rfind(|word| word.contains('/'))
                .and_then(|word| word.rsplit('/').next());
            live.as_ref().is_some_and(|live| live.text.contains(script.unwrap_or(&hook.label)))
        };
        let first =
            root.get("hooks").unwrap_or(&root).entries().first().map_or(root.span, |entry| entry.key_span);
        let base = proper.ancestors().nth(2).unwrap_or(proper);
        let what = format!("the host does not read `{}`", paths::relative(path, base));
        let defect = Defect {
            fix: match super::hook_map::first_fault(&file, root.get("hooks").unwrap_or(&root)) {
                Some(fault) => format!(
                    "They belong in `{}`, but not as they stand, since {}. {}",
                    paths::relative(proper, base),
                    fault.what,
                    fault.fix
                ),
                None => format!("Move these hooks into `{}`.", paths::relative(proper, base)),
            },
            // A file whose hooks are registered properly too is a copy, or the source of an installer.
            certain: !lost.iter().any(is_live),
            ..Defect::new(DefectKind::Unloaded, file.loc(first), what, origin)
        };
        self.settings.defects.extend((!lost.is_empty()).then_some(Defect { lost, ..defect }));
    }

    fn finish(mut self) -> Settings {
        let managed_only = self.managed_lock("allowManagedPermissionRulesOnly").is_some();
        let rules = std::mem::take(&mut self.rules).into_iter().rev();
        let rules = rules.filter(|(layer, _)| !managed_only || *layer == Layer::Managed);
        self.settings.permissions = rules.map(|(_, rule)| rule).collect();
        self.settings.settle_approvals();
        self.apply_switches();
        self.cap_session_end();
        self.settings
    }

    /// A plugin's own `timeout` does not make the host wait longer at the end of a session.
    fn cap_session_end(&mut self) {
        const VARIABLE: &str = "env.CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS";
        let Some(event) = crate::host::event("SessionEnd") else { return };
        let milliseconds = |value: &Node| value.as_number().or_else(|| value.as_str()?.parse().ok());
        let stated = self.settings.values(VARIABLE).find_map(|(_, value)| milliseconds(&value.node));
        let own =
            self.settings.hooks.iter().filter(|hook| hook.event == event && hook.origin.plugin.is_none());
        let budget = own.map(|hook| hook.timeout).fold(event.default_timeout("command"), f64::max);
        for hook in self.settings.hooks.iter_mut().filter(|hook| hook.event == event) {
            hook.timeout = match stated {
                Some(stated) if hook.fields.key("timeout").is_none() => stated / 1000.0,
                _ => hook.timeout.min(stated.map_or(budget, |stated| stated / 1000.0)),
            };
        }
    }

    /// The top of the git repository, when that is above the start folder and is not the home folder.
    pub fn git_root(&self) -> Option<PathBuf> {
        let has_git = |dir: &&Path| self.at(&dir.join(".git")).stat(&dir.join(".git")).is_ok();
        let root = self.settings.dir.ancestors().find(has_git)?;
        (root != self.settings.dir && root != self.settings.home && !cfg!(windows)).then(|| root.to_owned())
    }
}

//! The layers of the hosts other than Claude Code. Each module says where its host looks, and what a fault costs.

mod codex;
mod copilot;
mod cursor;
mod gemini;
mod reader;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reader::{Fault, Reader, Written};

use super::defect::Salvage;
use super::load::Loader;
use super::plugin::{inside, one_or_more};
use super::{
    Defect, DefectKind, Extent, Handler, Hook, Layer, Lost, Object, Options, Origin, Plugin, Scope, Settings,
    Site, SiteKind, Source,
};
use crate::host::{Event, Host, Invalid, Matcher};
use crate::source::{Encoding, File, Gap, Loc, Purpose, Span, Tree, paths};
use crate::syntax::data::{self, Node};

/// A project or a plugin's source that has hooks for a host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostSite {
    pub site: Site,
    pub host: Host,
}

/// The files of a project that hold a host's own hooks. Copilot also reads any JSON file below `.github/hooks`.
const PROJECT_FILES: [(Host, &str); 6] = [
    (Host::Codex, ".codex/hooks.json"),
    (Host::Codex, ".codex/config.toml"),
    (Host::Copilot, ".github/copilot/settings.json"),
    (Host::Copilot, ".github/copilot/settings.local.json"),
    (Host::Cursor, ".cursor/hooks.json"),
    (Host::Gemini, ".gemini/settings.json"),
];
const MANIFESTS: [(Host, &str); 3] = [
    (Host::Codex, ".codex-plugin/plugin.json"),
    (Host::Cursor, ".cursor-plugin/plugin.json"),
    (Host::Gemini, "gemini-extension.json"),
];

/// The sites of other hosts than Claude Code at `dir`, and with `nested` those below it.
pub fn other_sites(tree: &Tree, dir: &Path, nested: bool) -> Vec<HostSite> {
    let hook_files = tree.list(&dir.join(".github/hooks"), copilot::DEPTH);
    let own: Vec<PathBuf> = PROJECT_FILES.iter().map(|(_, file)| dir.join(file)).chain(hook_files).collect();
    let is_config = |path: &&PathBuf| {
        let name = path.as_os_str().as_encoded_bytes();
        name.ends_with(b".json") || name.ends_with(b"config.toml")
    };
    let below = if nested { tree.files_in(dir) } else { &[] };
    let sites = own.iter().chain(below).filter(is_config).filter_map(|path| {
        let (host, kind, folder) = owner(tree, path).filter(|(.., folder)| folder.starts_with(dir))?;
        let example = !Purpose::by_any_word(folder, dir).is_product();
        Some(HostSite { site: Site { kind, example, ..Site::project(folder) }, host })
    });
    sites.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The project has permission rules in a form of this host's own.
pub fn unread_rules(tree: &Tree, host: Host, dir: &Path) -> Option<Gap> {
    let path = dir.join(host.facts().unread_rules.as_ref()?);
    let why = format!("the permission rules of {host} are not analysed");
    tree.stat(&path).is_ok().then(|| Gap::new(Loc::of_path(&path), why))
}

/// The host and the folder that this file gives hooks.
fn owner<'p>(tree: &Tree, path: &'p Path) -> Option<(Host, SiteKind, &'p Path)> {
    let above = |(host, tail): &(Host, &str)| {
        Some((*host, path.ends_with(tail).then(|| path.ancestors().nth(tail.split('/').count()))??))
    };
    let text = || tree.read(path).ok();
    if let Some((host, root)) = MANIFESTS.iter().find_map(above) {
        // Beside Claude Code's manifest, the usual file is in a form that Cursor does not take.
        let shares = host != Host::Cursor || !tree.is_folder(&root.join(".claude-plugin"));
        let has_hooks =
            text()?.text.contains("\"hooks\"") || (shares && tree.is_file(&root.join("hooks/hooks.json")));
        return has_hooks.then_some((host, SiteKind::Plugin, root));
    }
    let in_folder = || {
        Some((
            Host::Copilot,
            path.ancestors().find(|folder| folder.ends_with(".github/hooks"))?.parent()?.parent()?,
        ))
    };
    let (host, dir) = PROJECT_FILES.iter().find_map(above).or_else(in_folder)?;
    let declares = |file: Arc<File>| {
        let marks: &[&str] =
            if paths::extension(path) == "toml" { &["[hooks", "hooks."] } else { &["\"hooks\""] };
        paths::name(path) == "hooks.json" || marks.iter().any(|mark| file.text.contains(mark))
    };
    text().is_some_and(declares).then_some((host, SiteKind::Project, dir))
}

impl Settings {
    /// Reads what a host would read on starting in a project, or a plugin's source as if it were all that is installed.
    pub fn of_host(tree: &Tree, host: Host, site: &Site, options: &Options) -> Self {
        if host.is_claude() {
            return Self::of_site(tree, site, options);
        }
        let mut loader = Loader::new(tree, &site.dir, options);
        loader.settings.host = host;
        match (site.kind, host) {
            (SiteKind::Plugin, _) => {
                loader.other_plugin(&site.dir);
                loader.settings.site = Some(site.clone());
            }
            (_, Host::Copilot) => copilot::load(&mut loader),
            (_, Host::Cursor) => cursor::load(&mut loader),
            (_, Host::Gemini) => gemini::load(&mut loader),
            _ => codex::load(&mut loader),
        }
        loader.open_named_scripts();
        loader.settings.gaps.extend(unread_rules(tree, host, &site.dir));
        Self { template: site.is_template(), ..loader.settings }
    }
}

impl Loader<'_> {
    fn origin(&self, layer: Layer) -> Arc<Origin> {
        Origin::on(self.settings.host, layer)
    }

    /// A layer's folder of this machine or of an export, with its scripts opened.
    fn layer_folder(&self, folder: Option<PathBuf>) -> Option<PathBuf> {
        folder
            .filter(|folder| self.at(folder).is_folder(folder))
            .inspect(|folder| self.open_layer(folder, &[]))
    }

    /// Gives a file that is there, and has not been read as another layer, to `read`.
    fn with_file(
        &mut self,
        path: &Path,
        origin: &Arc<Origin>,
        read: impl FnOnce(&mut Reader) -> Option<Node>,
    ) {
        let seen = self.settings.sources.iter().any(|source| source.file.path == path);
        let Some(file) = (!seen).then(|| self.read(path)).flatten() else { return };
        let mut reader = Reader::new(&file, origin, &self.settings.dir);
        let root = (!file.text.trim().is_empty()).then(|| read(&mut reader)).flatten();
        let Reader { hooks, defects, fatal, unread, .. } = reader;
        let salvage = Salvage { file: &file, origin };
        if let Some(error) = unread {
            self.settings.add_blind_spot(file.loc(error.span), format!("the file has {}", error.message));
        }
        let content = match fatal.iter().map(|(_, extent)| *extent).max() {
            Some(extent) => {
                let meant =
                    root.or_else(|| data::lenient_json(&file.text)).or_else(|| data::mended_json(&file.text));
                self.void(
                    fatal.into_iter().map(|(invalid, _)| invalid).collect(),
                    extent,
                    meant.as_ref(),
                    &salvage,
                );
                // This host never read the permission rules in it.
                self.settings.defects.last_mut().into_iter().for_each(|defect| defect.lost_rules.clear());
                None
            }
            None => {
                root.iter().for_each(|root| self.duplicates(root, &[], &salvage));
                self.admit(hooks);
                self.settings.defects.extend(defects);
                root.map(|root| Object::new(&file, root))
            }
        };
        self.settings.sources.push(Source { origin: origin.clone(), file, content });
    }

    /// The plugins that `--plugin-dir` names.
    fn named_plugins(&mut self) {
        self.options.plugin_dirs.iter().for_each(|root| self.other_plugin(root));
    }

    fn other_plugin(&mut self, root: &Path) {
        let host = self.settings.host;
        self.open_scripts(root);
        let manifest = self.read_json(&root.join(host.facts().manifest.as_deref().unwrap_or("plugin.json")));
        let manifest = manifest.as_ref().map(|(_, manifest)| manifest);
        let name =
            manifest.and_then(|manifest| manifest.text("name")).unwrap_or(paths::name(root)).to_owned();
        let plugin = Some(Plugin { name, root: root.to_owned(), forced: false });
        let origin = Arc::new(Origin { host, layer: Layer::Plugin, scope: Scope::Session, plugin });
        let named = manifest.and_then(|manifest| manifest.get("hooks")).filter(|_| host != Host::Gemini);
        let usual = ["hooks/hooks.json"].into_iter().chain((host == Host::Copilot).then_some("hooks.json"));
        let files: Vec<&str> = match named {
            Some(_) => one_or_more(named).iter().filter_map(Node::as_str).collect(),
            None => usual.collect(),
        };
        if one_or_more(named).iter().any(|item| !item.entries().is_empty()) {
            let loc = Loc::of_path(&root.join(host.facts().manifest.as_deref().unwrap_or("plugin.json")));
            self.settings
                .add_blind_spot(loc, format!("hooks in the manifest itself are not read for {host}"));
        }
        let known = self.settings.defects.len();
        for path in files.into_iter().filter_map(|file| inside(root, file)) {
            self.with_file(&path, &origin, |reader| match host {
                Host::Copilot => copilot::hook_file(reader),
                Host::Cursor => cursor::own_file(reader, root),
                Host::Gemini => gemini::settings_file(reader),
                _ => codex::json_file(reader),
            });
        }
        // The usual file may be there for Claude Code alone.
        if named.is_none() && self.tree.is_file(&root.join(".claude-plugin/plugin.json")) {
            self.settings.defects[known..].iter_mut().for_each(|defect| defect.certain = false);
        }
    }

    /// Takes out of force the hooks that a setting turns off.
    fn switch_off(&mut self, key: &'static str, (layer, loc): (Layer, Loc), is_off: impl Fn(&Hook) -> bool) {
        let (off, kept): (Vec<Hook>, Vec<Hook>) =
            std::mem::take(&mut self.settings.hooks).into_iter().partition(is_off);
        kept.into_iter().for_each(|hook| self.settings.add_hook(hook));
        let what = format!("`{key}` is set so in the {} layer", layer.name());
        let defect = Defect::new(DefectKind::Switch(key), loc, what, &self.origin(layer));
        let lost = off.iter().map(Lost::from).collect();
        self.settings.defects.push(Defect { extent: Extent::Hooks, lost, ..defect });
    }

    /// The MCP servers under this key of each settings file.
    fn servers_under(&mut self, key: &str) {
        for (layer, map) in self.settings.values(key).collect::<Vec<_>>() {
            self.server_map(&map.file, Some(&map.node), &self.origin(layer));
        }
    }
}

/// Lists each definition of an agent that has a line starting with `key`. Whether the host runs such hooks is not known.
fn list_agent_hooks(loader: &mut Loader, folder: &Path, key: &str) {
    let tree = loader.at(folder);
    let files: Vec<_> = tree.list(folder, 3).into_iter().filter_map(|path| tree.read(&path).ok()).collect();
    for file in files {
        if let Some(at) = file.text.lines().position(|line| line.trim_start_matches('[').starts_with(key)) {
            let why = "hooks in the definition of an agent are not modelled for this host";
            loader.settings.gaps.push(crate::source::Gap::new(file.line_loc(at + 1), why));
        }
    }
}

//! Plugins: which are enabled, where they lie, and the hooks that each brings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defect::Salvage;
use super::load::Loader;
use super::marketplace::{Found, entries};
use super::{Defect, DefectKind, Extent, Hook, Layer, Lost, Object, Origin, Plugin, Scope, Source};
use crate::host::{self, Host};
use crate::source::{File, Gap, Loc, paths};
use crate::syntax::data::{self, Data, Entry, Node};

pub(super) fn origin(name: &str, root: &Path, forced: bool) -> Arc<Origin> {
    let plugin = Plugin { name: name.to_owned(), root: root.to_owned(), forced };
    Arc::new(Origin { host: Host::Claude, layer: Layer::Plugin, scope: Scope::Session, plugin: Some(plugin) })
}

/// A value that is one item or a list of them.
pub(super) fn one_or_more(node: Option<&Node>) -> &[Node] {
    match node {
        Some(list) if list.is_list() => list.items(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}

/// A path that a manifest gives, unless it leaves the plugin.
pub(super) fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    Some(paths::join(root, path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/")))
        .filter(|path| path.starts_with(root))
}

fn bare_name(id: &str) -> &str {
    id.split('@').next().unwrap_or(id)
}

/// The plugins that a manifest needs, as `name` or `name@marketplace`.
fn dependencies(manifest: &Object) -> impl Iterator<Item = (String, Loc)> {
    manifest.node.get("dependencies").map_or(&[][..], Node::items).iter().filter_map(|item| {
        let name = item.as_str().or(item.text("name"))?;
        // A version range may follow the name.
        let name = name.split_once("@^").or(name.split_once("@~")).map_or(name, |(name, _)| name);
        let id = item.text("marketplace").map_or(name.to_owned(), |market| format!("{name}@{market}"));
        Some((id, manifest.file.loc(item.span)))
    })
}

impl Loader<'_> {
    pub(super) fn enabled_plugins(&mut self) {
        // For each plugin, what each layer says of it, strongest first.
        let mut choices: BTreeMap<String, Vec<(bool, Layer, Loc)>> = BTreeMap::new();
        for (layer, map) in self.settings.values("enabledPlugins") {
            for entry in map.node.members() {
                let choice = (entry.value.as_bool() != Some(false), layer, map.file.loc(entry.key_span));
                choices.entry(entry.key.clone()).or_default().push(choice);
            }
        }
        choices.retain(|_, layers| layers.iter().any(|(on, ..)| *on));
        let mut beside: Vec<String> = choices.keys().map(|id| bare_name(id).to_owned()).collect();
        for dir in &self.options.plugin_dirs {
            let path = dir.join(".claude-plugin/plugin.json");
            let manifest = self.at(&path).read(&path).ok().and_then(|file| data::lenient_json(&file.text));
            beside.push(
                manifest
                    .as_ref()
                    .and_then(|manifest| manifest.text("name"))
                    .unwrap_or(paths::name(dir))
                    .into(),
            );
        }
        for dir in &self.options.plugin_dirs {
            self.plugin(&Found { beside: Some(beside.clone()), ..Found::at(dir) }, false);
        }
        for (id, layers) in &choices {
            let Some((on, layer, loc)) = layers.first() else { continue };
            match self.find_plugin(id) {
                Some(found) if *on => self.plugin(&found, *layer == Layer::Managed),
                Some(found) => self.turned_off(&found, id, *layer, loc),
                None if !on || id.ends_with("@skills-dir") => {}
                None => self.not_installed(id, loc),
            }
        }
    }

    fn not_installed(&mut self, id: &str, loc: &Loc) {
        let reason = format!("the plugin `{id}` is enabled and not installed here, so its hooks are unknown");
        self.settings.gaps.push(Gap::new(loc.clone(), reason));
    }

    /// A plugin that one layer enables and a stronger one turns off.
    fn turned_off(&mut self, found: &Found, id: &str, layer: Layer, loc: &Loc) {
        let mut alone = Loader::new(self.tree, &self.settings.dir, self.options);
        alone.plugin(found, false);
        let what = format!("the {} layer turns off the plugin `{id}`", layer.name());
        let defect = Defect::new(DefectKind::Switch("enabledPlugins"), loc.clone(), what, &Origin::of(layer));
        let lost = alone.settings.hooks.iter().map(Lost::from).collect();
        self.settings.defects.push(Defect { extent: Extent::Hooks, lost, ..defect });
    }

    pub(super) fn plugin(&mut self, found: &Found, forced: bool) {
        let root = &found.root;
        if self.plugin_roots.contains(root) {
            return;
        }
        self.plugin_roots.push(root.clone());
        self.open_scripts(root);
        let (first_hook, first_defect) = (self.settings.hooks.len(), self.settings.defects.len());
        let mut origin = origin(found.name.as_deref().unwrap_or(paths::name(root)), root, forced);
        let file = self.read(&root.join(".claude-plugin/plugin.json"));
        let manifest = file.as_ref().and_then(|file| Some(Object::new(file, self.parse(file, &origin)?)));
        let mut files = vec![root.join("hooks/hooks.json")];
        if let Some(manifest) = &manifest {
            origin = manifest.node.text("name").map_or(origin, |name| self::origin(name, root, forced));
            let salvage = Salvage { file: &manifest.file, origin: &origin };
            self.void(host::invalid_manifest(&manifest.node), Extent::Hooks, None, &salvage);
            self.manifest_hooks(manifest, &origin, &mut files);
        }
        self.reject_for_listing(found, manifest.as_ref(), &origin);
        let broken =
            self.settings.defects.iter().skip(first_defect).position(|defect| defect.extent >= Extent::Hooks);
        self.settings.sources.extend(file.map(|file| Source {
            origin: origin.clone(),
            file,
            content: manifest.clone(),
        }));
        for path in files {
            if let Some(file) = self.read(&path) {
                self.json_file(file, &origin, root);
                self.note_modules();
            }
        }
        if let Some((entry, _)) = &found.listing {
            self.entry_hooks(entry, &origin, first_hook);
        }
        self.skills_and_agents(root, &origin);
        self.plugin_servers(root, manifest.as_ref(), &origin);
        // A manifest that the host rejects takes the whole plugin with it.
        if let Some(defect) = broken.and_then(|index| self.settings.defects.get_mut(first_defect + index)) {
            let dropped: Vec<Hook> = self.settings.hooks.drain(first_hook..).collect();
            return defect.lost.extend(dropped.iter().map(Lost::from));
        }
        for (id, loc) in manifest.iter().filter(|_| !found.market.is_empty()).flat_map(dependencies) {
            let id = if id.contains('@') { id } else { format!("{id}@{}", found.market) };
            match self.find_plugin(&id) {
                Some(needed) => self.plugin(&needed, forced),
                None => self.not_installed(&id, &loc),
            }
        }
    }

    /// What is wrong between a manifest and the plugin's marketplace, and takes the whole plugin with it.
    fn reject_for_listing(&mut self, found: &Found, manifest: Option<&Object>, origin: &Arc<Origin>) {
        let Some(manifest) = manifest else { return };
        let conflict = found.listing.as_ref().and_then(|(entry, _)| {
            let is_loose = entry.node.get("strict").and_then(Node::as_bool) == Some(false);
            let loc = entry.key("strict").filter(|_| is_loose && entry.key("hooks").is_some())?;
            let what =
                "the marketplace entry has `hooks` and `\"strict\": false`, and the plugin a manifest too";
            Some((loc, what.to_owned(), "Remove `\"strict\": false`, or the plugin's `plugin.json`."))
        });
        let is_absent = |id: &str| match (&found.listing, &found.beside) {
            (Some((_, catalog)), _) => {
                !id.contains('@') && entries(&catalog.node).iter().all(|entry| entry.text("name") != Some(id))
            }
            (None, Some(names)) => names.iter().all(|name| name != bare_name(id)),
            (None, None) => false,
        };
        let absent = dependencies(manifest).find(|(id, _)| is_absent(id)).map(|(id, loc)| {
            let fix =
                "Offer it beside this plugin, name its marketplace as in `name@marketplace`, or remove it.";
            (loc, format!("the plugin `{id}`, on which this one depends, is not there"), fix)
        });
        if let Some((loc, what, fix)) = conflict.or(absent) {
            let defect = Defect::new(DefectKind::Invalid, loc, what, origin);
            self.settings.defects.push(Defect { fix: fix.into(), extent: Extent::Hooks, ..defect });
        }
    }

    /// The hooks of a marketplace entry. At each of their events they replace those of `hooks/hooks.json`.
    fn entry_hooks(&mut self, entry: &Object, origin: &Arc<Origin>, first_hook: usize) {
        let (Some(hooks), Some(root)) = (entry.node.get("hooks"), origin.root()) else { return };
        let (file, usual) = (&entry.file, root.join("hooks/hooks.json"));
        self.settings.sources.push(Source {
            origin: origin.clone(),
            file: file.clone(),
            content: Some(entry.clone()),
        });
        for path in one_or_more(Some(hooks)).iter().filter_map(|item| inside(root, item.as_str()?)) {
            if self.settings.sources.iter().all(|source| source.file.path != path) {
                self.unloaded(&path, origin, &usual);
            }
        }
        if !hooks.is_map() {
            return;
        }
        let mut own = self.settings.hooks.split_off(first_hook);
        let replaced: Vec<Hook> = own
            .extract_if(.., |hook| hook.loc.path() == usual && hooks.get(&hook.event.name).is_some())
            .collect();
        own.into_iter().for_each(|hook| self.settings.add_hook(hook));
        self.inline_hooks(file, hooks, origin);
        let is_repeated =
            |lost: &&Hook| self.settings.hooks.iter().skip(first_hook).any(|hook| hook.is_copy_of(lost));
        let lost: Vec<Lost> = replaced.iter().filter(|hook| !is_repeated(hook)).map(Lost::from).collect();
        if let Some(event) = lost.first().and_then(|first| hooks.entry(&first.event)) {
            let what = format!("the marketplace entry's `{}` replaces that of `hooks/hooks.json`", event.key);
            let defect = Defect::new(DefectKind::Unloaded, file.loc(event.key_span), what, origin);
            let fix = "Keep all the hooks of one event in one of the two places.".into();
            self.settings.defects.push(Defect { fix, lost, ..defect });
        }
    }

    /// A map of events that is not wrapped in `hooks`.
    fn inline_hooks(&mut self, file: &Arc<File>, map: &Node, origin: &Arc<Origin>) {
        let entry = Entry { key: "hooks".into(), key_span: map.span, value: map.clone() };
        self.content(file, &Node { span: map.span, data: Data::Map(vec![entry]) }, origin);
    }

    /// Reads the manifest's inline event maps, and adds the files that it names to `files`.
    fn manifest_hooks(&mut self, manifest: &Object, origin: &Arc<Origin>, files: &mut Vec<PathBuf>) {
        let (file, root) = (&manifest.file, origin.root().unwrap_or(Path::new("")));
        self.duplicates(&manifest.node, &[], &Salvage { file, origin });
        for item in one_or_more(manifest.node.get("hooks")) {
            let loc = file.loc(item.span);
            if let Some(written) = item.as_str() {
                let well_formed = written.starts_with("./") && written.ends_with(".json");
                let path = inside(root, written).filter(|path| self.at(path).is_file(path));
                let (what, extent) = match path {
                    _ if !well_formed => ("does not start with `./` and end with `.json`", Extent::Hooks),
                    None => ("is not a file of the plugin", Extent::Entry),
                    Some(_) => ("", Extent::Entry),
                };
                if !what.is_empty() {
                    let what = format!("the manifest's hooks path `{written}` {what}");
                    let fix = "Give the path from the plugin's root, like `./hooks/extra.json`.".into();
                    self.settings.defects.push(Defect {
                        fix,
                        extent,
                        ..Defect::new(DefectKind::Invalid, loc, what, origin)
                    });
                }
                files.extend(path.filter(|path| !files.contains(path)));
            } else if let Some(inner) = item.entry("hooks") {
                let what = "the manifest's `hooks` is wrapped in a second `hooks`";
                self.settings.defects.push(Defect {
                    fix: "List the events directly under the manifest's `hooks`.".into(),
                    extent: Extent::Hooks,
                    lost: Salvage { file, origin }.hooks(item, "", ""),
                    ..Defect::new(DefectKind::Invalid, file.loc(inner.key_span), what, origin)
                });
            } else {
                self.inline_hooks(file, item, origin);
            }
        }
    }

    /// A plugin's in-process middleware can approve or skip anything.
    fn note_modules(&mut self) {
        let content = self.settings.sources.last().and_then(|source| source.content.as_ref());
        if let Some(loc) = content.and_then(|content| content.key("modules")) {
            self.settings
                .gaps
                .push(Gap::new(loc, "a plugin's `modules` run inside the host and are not analysed"));
        }
    }
}

//! Reads one file: what the host takes from it, and what each fault in it costs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::defect::Salvage;
use super::hook_map::HookMap;
use super::load::Loader;
use super::{Defect, DefectKind, Extent, Hook, Layer, Object, Origin, Scope, Source};
use crate::host::{self, Invalid, Permission, Rule, Ruling};
use crate::source::{Encoding, File, Span};
use crate::syntax::data::{self, Entry, Node};

impl Loader<'_> {
    /// A settings file, or a plugin's hooks file. `root` is where its `/path` rules start.
    pub(super) fn json_file(&mut self, file: Arc<File>, origin: &Arc<Origin>, root: &Path) {
        let content = self.parse(&file, origin).and_then(|node| {
            self.duplicates(&node, &[], &Salvage { file: &file, origin });
            self.content(&file, &node, origin).then(|| Object::new(&file, node))
        });
        if let Some(content) = content.as_ref().filter(|_| origin.is_settings_file()) {
            self.permissions(content, origin.layer, root);
        }
        self.settings.sources.push(Source { origin: origin.clone(), file, content });
    }

    /// The file's object. A file that is empty or that the host cannot parse has none.
    pub(super) fn parse(&mut self, file: &Arc<File>, origin: &Arc<Origin>) -> Option<Node> {
        let start = Span::new(0, file.text.ceil_char_boundary(1));
        let invalid = match (file.encoding, data::json(&file.text)) {
            _ if file.text.trim().is_empty() => return None,
            (Encoding::Utf16Be | Encoding::Utf16LeNoBom | Encoding::Binary, _) => Invalid::new(
                start,
                "the file is in an encoding that the host cannot read",
                "Save it as UTF-8.",
            ),
            (_, Ok(node)) if node.is_map() => return Some(node),
            (_, Ok(node)) => Invalid::new(
                start,
                format!("the file holds {}, not an object", node.kind()),
                "Make it one JSON object.",
            ),
            (_, Err(error)) if error.certain => {
                let fix = "The host reads strict JSON: no comments, no trailing commas, double quotes only.";
                Invalid::new(error.span, format!("the file is not valid JSON: it has {}", error.message), fix)
            }
            (_, Err(error)) => {
                self.settings.add_blind_spot(file.loc(error.span), format!("the file has {}", error.message));
                return None;
            }
        };
        let extent = match origin.layer {
            Layer::Managed => Extent::Startup,
            Layer::Plugin => Extent::Hooks,
            _ => Extent::File,
        };
        let meant = data::lenient_json(&file.text).or_else(|| data::mended_json(&file.text));
        self.void(vec![invalid], extent, meant.as_ref(), &Salvage { file, origin });
        None
    }

    /// Puts the object's hooks in force. False when the host drops the whole file.
    pub(super) fn content(&mut self, file: &Arc<File>, root: &Node, origin: &Arc<Origin>) -> bool {
        let (dir, home) = (self.settings.dir.clone(), self.settings.home.clone());
        let mut map = HookMap::new(file, origin, &dir, &home);
        map.is_main_agent =
            matches!(&origin.scope, Scope::Agent(name) if self.settings.main_agent.as_ref() == Some(name));
        if let Some(hooks) = root.get("hooks") {
            map.read(hooks);
        }
        if origin.scope == Scope::Session {
            outside_hooks(root, &mut map);
        }
        if origin.is_settings_file() {
            other_settings(root, &mut map);
        }
        let HookMap { salvage, hooks, defects, mut fatal, .. } = map;
        fatal.sort_by_key(|(invalid, extent)| (std::cmp::Reverse(*extent), invalid.span));
        let Some(worst) = fatal.first().map(|(_, extent)| *extent) else {
            self.admit(hooks);
            self.settings.defects.extend(defects);
            return true;
        };
        let extent = match origin.layer {
            _ if !origin.is_settings_file() => Extent::Hooks,
            Layer::Managed
                if worst == Extent::File && root.members().count() == 1 && !self.is_drop_in(file) =>
            {
                Extent::Startup
            }
            Layer::Managed => Extent::Hooks,
            _ => worst,
        };
        self.void(fatal.into_iter().map(|(invalid, _)| invalid).collect(), extent, Some(root), &salvage);
        // These would bite once the file loads, but their hooks are already counted.
        self.settings.defects.extend(defects.into_iter().map(|defect| Defect { lost: Vec::new(), ..defect }));
        extent == Extent::Hooks
    }

    pub(super) fn admit(&mut self, hooks: Vec<Hook>) {
        /// Hooks in one project. The largest kits have under a hundred.
        const HOOKS: usize = 1024;
        for hook in hooks {
            if self.settings.hooks.len() >= HOOKS {
                let reason = format!("only the first {HOOKS} hooks are analysed");
                return self.settings.add_blind_spot(hook.loc, reason);
            }
            if let Some(loc) = hook.matcher_loc.clone().filter(|_| hook.matcher.is_beyond_us()) {
                self.settings.add_blind_spot(loc, "the matcher is too large to evaluate");
            }
            self.settings.add_hook(hook);
        }
    }

    fn is_drop_in(&self, file: &File) -> bool {
        file.path.parent().is_some_and(|folder| folder.ends_with("managed-settings.d"))
    }

    /// One defect for all the faults that void a file or its hooks.
    pub(super) fn void(
        &mut self,
        faults: Vec<Invalid>,
        extent: Extent,
        root: Option<&Node>,
        salvage: &Salvage,
    ) {
        let mut faults = faults.into_iter();
        let Some(first) = faults.next() else { return };
        let permissions = root.and_then(|root| root.get("permissions")).filter(|_| extent >= Extent::File);
        self.settings.defects.push(Defect {
            fix: first.fix,
            extent,
            also: faults.map(|fault| (salvage.file.loc(fault.span), fault.what)).collect(),
            lost: root.map(|root| salvage.file_hooks(root)).unwrap_or_default(),
            lost_rules: salvage.rules(permissions),
            ..Defect::new(DefectKind::Invalid, salvage.file.loc(first.span), first.what, salvage.origin)
        });
    }

    fn permissions(&mut self, content: &Object, layer: Layer, root: &Path) {
        for ruling in [Ruling::Deny, Ruling::Ask, Ruling::Allow] {
            let list = content.node.get("permissions").and_then(|permissions| permissions.get(ruling.name()));
            for item in list.map_or(&[][..], Node::items) {
                let Some(text) = item.as_str() else { continue };
                let loc = content.file.loc(item.span);
                self.rules.push((
                    layer,
                    Permission { ruling, rule: Rule::parse(text), root: root.to_owned(), loc },
                ));
            }
        }
    }

    /// Keys that a later one replaces. `path` holds the keys above `node`.
    pub(super) fn duplicates(&mut self, node: &Node, path: &[&str], salvage: &Salvage) {
        let last: HashMap<&str, &Entry> =
            node.entries().iter().map(|entry| (entry.key.as_str(), entry)).collect();
        for entry in node.entries() {
            let path = [path, &[entry.key.as_str()]].concat();
            match last.get(entry.key.as_str()).filter(|last| last.key_span != entry.key_span) {
                Some(winner) if winner.value.to_value() != entry.value.to_value() => {
                    self.settings.defects.push(replaced(node, entry, winner, &path, salvage));
                }
                Some(_) => {}
                None => self.duplicates(&entry.value, &path, salvage),
            }
        }
        node.items().iter().for_each(|item| self.duplicates(item, path, salvage));
    }
}

fn replaced(parent: &Node, entry: &Entry, winner: &Entry, path: &[&str], salvage: &Salvage) -> Defect {
    let (value, kind) = (&entry.value, DefectKind::DuplicateKey(path.join(".")));
    let what = format!("a later `{}` key replaces this one", entry.key);
    let mut defect = Defect::new(kind, salvage.file.loc(entry.key_span), what, salvage.origin);
    defect.also.push((salvage.file.loc(winner.key_span), "this one wins".into()));
    match path {
        ["hooks"] => defect.lost = salvage.hooks(value, "", ""),
        ["hooks", event]
        | ["hooks", event, "hooks"]
        | ["hooks", event, "hooks", "command" | "url" | "prompt"] => {
            defect.lost = salvage.hooks(value, event, parent.text("matcher").unwrap_or(""));
        }
        ["permissions"] => defect.lost_rules = salvage.rules(Some(value)),
        ["permissions", "deny" | "ask"] => defect.lost_rules = salvage.listed_rules(value),
        _ => {}
    }
    defect
}

/// Events at the top level of the file.
fn outside_hooks(root: &Node, map: &mut HookMap) {
    let origin = map.salvage.origin;
    for entry in root.members() {
        let Some(event) = host::event(&entry.key) else { continue };
        let (what, fix) = (format!("`{event}` stands outside `hooks`"), "Move it into the `hooks` object.");
        let lost = map.salvage.hooks(&entry.value, &entry.key, "");
        let unwrapped = origin.layer == Layer::Plugin && root.get("hooks").is_none();
        if lost.is_empty() {
            continue;
        } else if unwrapped || (event.strict && origin.layer != Layer::Managed) {
            map.fatal.push((Invalid::new(entry.key_span, what, fix), Extent::File));
        } else {
            let defect =
                Defect::new(DefectKind::Unloaded, map.salvage.file.loc(entry.key_span), what, origin);
            map.defects.push(Defect { fix: fix.into(), lost, ..defect });
        }
    }
}

/// A wrong type voids any file but a managed one, which loses only that setting.
fn other_settings(root: &Node, map: &mut HookMap) {
    for invalid in host::invalid_settings(root) {
        if map.salvage.origin.layer == Layer::Managed {
            let defect = Defect::new(
                DefectKind::Invalid,
                map.salvage.file.loc(invalid.span),
                invalid.what,
                map.salvage.origin,
            );
            map.defects.push(Defect { fix: invalid.fix, ..defect });
        } else {
            map.fatal.push((invalid, Extent::File));
        }
    }
}

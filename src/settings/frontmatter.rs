//! Hooks in the frontmatter of skills, commands and agents.

use std::path::Path;
use std::sync::Arc;

use super::approval::Grant;
use super::defect::Salvage;
use super::load::Loader;
use super::marketplace::Found;
use super::{Defect, DefectKind, Lost, Object, Origin, Scope, Source};
use crate::source::{File, ReadError, decode, paths};
use crate::syntax::{ParseError, data};

/// How deep agents and commands are looked for in their folders.
const DEPTH: usize = 6;

impl Loader<'_> {
    /// Below a `.claude` folder or a plugin's root.
    pub(super) fn skills_and_agents(&mut self, folder: &Path, origin: &Arc<Origin>) {
        let skills = folder.join("skills");
        for skill in self.at(&skills).list(&skills, 1) {
            let manifest = skill.join(".claude-plugin/plugin.json");
            if origin.plugin.is_none() && self.at(&manifest).is_file(&manifest) {
                self.plugin(&Found::at(&skill), false);
            }
            self.markdown(&skill.join("SKILL.md"), origin);
        }
        for kind in ["commands", "agents"] {
            let folder = folder.join(kind);
            for path in self.at(&folder).list(&folder, DEPTH) {
                if paths::extension(&path) == "md" {
                    self.markdown(&path, origin);
                }
            }
        }
    }

    pub(super) fn markdown(&mut self, path: &Path, owner: &Arc<Origin>) {
        let matters =
            |text: &str| has_hooks(text) || has_key(text, "allowed-tools:") || text.contains("hookproof");
        // Most declare nothing and hold no waiver, so the tree need not keep them. A link to a skill that lives
        // elsewhere is everyday, and no sign of a hook.
        match self.at(path).bytes(path).map(|bytes| matters(&decode(bytes).0)) {
            Ok(false) | Err(ReadError::Outside | ReadError::NotAFile) => return,
            Ok(true) | Err(_) => {}
        }
        let Some(file) = self.read(path) else { return };
        if has_key(&file.text, "allowed-tools:")
            && let Scope::Skill { name, .. } = scope(path, None)
        {
            let name = owner.plugin.as_ref().map_or(name.clone(), |plugin| format!("{}:{name}", plugin.name));
            self.settings.grants.push(Grant { name, file: file.clone() });
        }
        if !has_hooks(&file.text) {
            return;
        }
        let root = match data::frontmatter(&file.text) {
            Some(Ok(root)) => root,
            // The host forgives prose that is not valid YAML, such as a description with a colon.
            _ => match data::frontmatter(&only(&file.text, &["hooks:", "name:"])) {
                Some(Ok(root)) => root,
                Some(Err(error)) => return self.unparsed(&file, &error, owner),
                None => return,
            },
        };
        let origin = Arc::new(Origin { scope: scope(path, root.text("name")), ..Origin::clone(owner) });
        let salvage = Salvage { file: &file, origin: &origin };
        let unloaded = match (&origin.scope, &origin.plugin) {
            (Scope::Agent(_), Some(_)) => Some((
                DefectKind::Unloaded,
                "the host ignores hooks in a plugin's agent",
                "Move them to the plugin's `hooks/hooks.json`, and test `agent_type` in the script.",
            )),
            (Scope::Agent(_), None) if !has_key(&file.text, "description:") => Some((
                DefectKind::Invalid,
                "the host does not load an agent without a `description`",
                "Add `description` to the frontmatter.",
            )),
            _ => None,
        };
        if let Some(((kind, what, fix), hooks)) = unloaded.zip(root.entry("hooks")) {
            let defect = Defect::new(kind, file.loc(hooks.key_span), what, &origin);
            let lost = salvage.file_hooks(&root);
            self.settings.defects.extend((!lost.is_empty()).then_some(Defect {
                fix: fix.into(),
                lost,
                ..defect
            }));
        } else {
            self.duplicates(&root, &[], &salvage);
            self.content(&file, &root, &origin);
        }
        self.settings.sources.push(Source { content: Some(Object::new(&file, root)), origin, file });
    }

    /// Hooks that are not valid YAML.
    fn unparsed(&mut self, file: &Arc<File>, error: &ParseError, origin: &Arc<Origin>) {
        let loc = file.loc(error.span);
        let command = loc.line_text().trim_start_matches([' ', '-']).strip_prefix("command: ");
        let Some(command) = command.filter(|text| text.contains(": ") && !text.starts_with(['"', '\'']))
        else {
            return self
                .settings
                .add_blind_spot(loc, format!("the frontmatter is not valid YAML: {}", error.message));
        };
        let (event, matcher, label) = (String::new(), String::new(), command.to_owned());
        let lost = vec![Lost { event, matcher, label, loc: loc.clone(), origin: origin.clone() }];
        let what = "this `command` holds `: ` with no quotes around it, which is not valid YAML";
        let fix = "Put the whole command in quotes, or in a `|` block.".into();
        self.settings.defects.push(Defect {
            fix,
            lost,
            ..Defect::new(DefectKind::Invalid, loc, what, origin)
        });
    }
}

pub(super) fn has_hooks(text: &str) -> bool {
    has_key(text, "hooks:")
}

fn has_key(text: &str, key: &str) -> bool {
    let frontmatter = data::frontmatter_span(text).and_then(|span| text.get(span.range()));
    frontmatter.is_some_and(|yaml| yaml.lines().any(|line| line.starts_with(key)))
}

fn scope(path: &Path, name: Option<&str>) -> Scope {
    let dir = path.parent().unwrap_or(path);
    let stem = paths::name(path).trim_end_matches(".md");
    let kind = path.iter().rev().find(|part| *part == "agents" || *part == "commands");
    match stem {
        "SKILL" => Scope::Skill { name: name.unwrap_or(paths::name(dir)).to_owned(), dir: dir.to_owned() },
        _ if kind.is_some_and(|kind| kind == "agents") => Scope::Agent(name.unwrap_or(stem).to_owned()),
        _ => Scope::Skill { name: stem.to_owned(), dir: dir.to_owned() },
    }
}

/// The text with every frontmatter key but these blanked, so that offsets stay.
pub(super) fn only(text: &str, keys: &[&str]) -> String {
    let mut keep = true;
    let lines = text.split_inclusive('\n').map(|line| {
        if line.starts_with(|c: char| c.is_alphanumeric() || c == '<') || line.starts_with("---") {
            keep = line.starts_with("---") || keys.iter().any(|key| line.starts_with(key));
        }
        if keep { line.to_owned() } else { " ".repeat(line.len() - 1) + "\n" }
    });
    lines.collect()
}

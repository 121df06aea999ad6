//! The files that were read, the hooks in force from them, and what was overridden or lost.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::Path;

use rustc_hash::FxHasher;
use serde::Serialize;

use super::excerpts::{self, Excerpts, clip};
use super::{Note, push_new};
use crate::rules::Project;
use crate::settings::{Layer, Settings};
use crate::source::Place;
use crate::source::{self, File, Tree, paths};

/// Line hashes that are kept to tell whether two scripts are copies.
const SKETCH: usize = 32;

#[derive(Default, Serialize)]
pub struct Layers {
    /// Settings files, then the policy's.
    pub layers: Vec<Hashed>,
    /// Configuration that may hold hooks, and could not be read.
    pub unread: Vec<Note>,
    pub hooks: Vec<Handler>,
    /// What the hooks start or load, and the files that hold their rules.
    pub scripts: Vec<Script>,
    /// Other files that the audit points into: wrappers, tools and instructions.
    pub cited: Vec<Script>,
    /// Hooks in examples and templates, which are not in force.
    pub template_hooks: usize,
    pub lost: Vec<Loss>,
    #[serde(skip)]
    hashed: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Hashed {
    /// `None` for a policy file.
    pub layer: Option<Layer>,
    pub path: String,
    pub sha256: String,
    /// The host takes nothing from it.
    pub dropped: bool,
}

#[derive(Serialize)]
pub struct Handler {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub event: &'static str,
    pub matcher: String,
    pub layer: Layer,
    pub host: crate::host::Host,
}

#[derive(Serialize)]
pub struct Script {
    pub path: String,
    pub sha256: String,
    pub lines: usize,
    /// The smallest hashes of its lines.
    #[serde(skip)]
    pub sketch: Vec<u64>,
}

/// A hook or rule that is written down and not in force.
#[derive(PartialEq, Serialize)]
pub struct Loss {
    #[serde(flatten)]
    pub what: Note,
    pub cause: Note,
}

impl Layers {
    pub fn of(projects: &[&Project], template_hooks: usize, excerpts: &Excerpts) -> Self {
        let mut all = Self { template_hooks, ..Self::default() };
        for project in projects {
            for source in &project.settings.sources {
                let dropped = source.content.is_none() && !source.file.text.trim().is_empty();
                all.add_file(project.tree, Some(source.origin.layer), &source.file, dropped, excerpts);
            }
            project
                .settings
                .gaps
                .iter()
                .for_each(|gap| push_new(&mut all.unread, excerpts.note(&gap.loc, &gap.reason)));
            losses(project.settings, excerpts).into_iter().for_each(|loss| push_new(&mut all.lost, loss));
        }
        for project in projects {
            for file in project.policy.central.iter().chain(&project.policy.file) {
                all.add_file(project.tree, None, file, false, excerpts);
            }
        }
        let mut scripts = BTreeSet::new();
        for (project, hook) in excerpts::hooks(projects) {
            all.hooks.push(Handler {
                name: excerpts.name(project, hook),
                place: excerpts.place(&hook.loc),
                event: &hook.event.name,
                matcher: clip(hook.matcher.text(), 120),
                layer: hook.origin.layer,
                host: hook.host(),
            });
            let profile = project.profile(hook);
            let ruled = profile.ledger.entries.iter().filter(|entry| entry.loc.path() != hook.loc.path());
            let files = ruled.filter(|entry| {
                !project.policy.declared_hooks.iter().any(|own| own.loc.path() == entry.loc.path())
            });
            let files =
                project.scripts_of(hook).into_iter().chain(files.map(|entry| entry.loc.path().to_owned()));
            let files = files.map(|path| project.tree.mounted(&path).unwrap_or(path));
            let new = files.filter(|path| scripts.insert(path.clone()));
            all.scripts.extend(new.filter_map(|path| Script::read(project.tree, &path, excerpts)));
        }
        all
    }

    /// `paths` are as the audit shows them.
    pub fn add_cited(&mut self, tree: &Tree, paths: &BTreeSet<String>, excerpts: &Excerpts) {
        let scripts = BTreeSet::from_iter(self.scripts.iter().map(|script| &script.path));
        let new = paths.iter().filter(|path| !self.hashed.contains(*path) && !scripts.contains(path));
        self.cited = new.filter_map(|path| Script::read(tree, &excerpts.root.join(path), excerpts)).collect();
    }

    fn add_file(
        &mut self,
        tree: &Tree,
        layer: Option<Layer>,
        file: &File,
        dropped: bool,
        excerpts: &Excerpts,
    ) {
        let path = excerpts.path(&file.path);
        if self.hashed.insert(path.clone()) {
            // Settings given as text on the command line are in no file.
            let sha256 = tree.sha256(&file.path).unwrap_or_else(|_| source::sha256(file.text.as_bytes()));
            self.layers.push(Hashed { layer, path, sha256, dropped });
        }
    }
}

fn losses(settings: &Settings, excerpts: &Excerpts) -> Vec<Loss> {
    let hook = |event: &str, label: &str| format!("the {event} hook {}", excerpts.code(label));
    let mut lost = Vec::new();
    for defect in &settings.defects {
        let hooks = defect.lost.iter().map(|one| excerpts.note(&one.loc, &hook(&one.event, &one.label)));
        let rules = defect
            .lost_rules
            .iter()
            .map(|(rule, loc)| excerpts.note(loc, &format!("the rule {}", excerpts.code(rule))));
        lost.extend(
            hooks.chain(rules).map(|what| Loss { what, cause: excerpts.note(&defect.loc, &defect.what) }),
        );
    }
    for own in &settings.hooks {
        lost.extend(settings.replaced_by(own).map(|winner| Loss {
            what: excerpts.note(&own.loc, &hook(&own.event.name, &own.label())),
            cause: excerpts.note(
                &winner.loc,
                &format!("a copy in the {} layer runs in its place", winner.origin.layer.name()),
            ),
        }));
    }
    lost
}

impl Script {
    fn read(tree: &Tree, path: &Path, excerpts: &Excerpts) -> Option<Self> {
        let file = tree.read(path).ok()?;
        let hash = |line: &str| {
            let mut hasher = FxHasher::default();
            line.hash(&mut hasher);
            hasher.finish()
        };
        // Short lines such as `fi`, and the `#!` line, are in every script.
        let telling =
            file.text.lines().map(str::trim).filter(|line| line.len() > 8 && !line.starts_with("#!"));
        let hashes: BTreeSet<u64> = telling.map(hash).collect();
        Some(Self {
            path: excerpts.path(path),
            sha256: tree.sha256(path).ok()?,
            lines: file.text.lines().count(),
            sketch: hashes.into_iter().take(SKETCH).collect(),
        })
    }

    pub fn name(&self) -> &str {
        paths::name(Path::new(&self.path))
    }

    /// It has the same name, and a third of the same lines.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let shared = self.sketch.iter().filter(|hash| other.sketch.contains(hash)).count();
        self.name() == other.name() && shared > 0 && shared * 3 >= self.sketch.len().min(other.sketch.len())
    }
}

//! One project in two versions, and which of its hooks a change can affect.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::interpreter::Act;
use crate::rules::Project;
use crate::settings::{Hook, Scope, Transport};
use crate::source::{Tree, paths};

/// Files that steer how a script is loaded, and that no trace names.
const MANIFESTS: [&str; 5] =
    ["package.json", "tsconfig.json", "pyproject.toml", "__init__.py", crate::policy::FILE_NAME];

/// What differs between two versions, of all that `seen`'s analysis has looked at.
pub struct Differences<'a> {
    seen: &'a Tree,
    other: &'a Tree,
    /// A difference that cannot be laid to particular hooks: in a manifest, in a folder's listing, or in a file that
    /// was looked for and not found.
    is_general: OnceLock<bool>,
    /// Submodules that are at another commit, where one of the two is not at hand.
    pub uncompared: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: &'a Project<'a>,
    /// `None` when the change leaves nothing there that the host would load.
    pub new: Option<&'a Project<'a>>,
}

impl<'a> Differences<'a> {
    pub fn new(seen: &'a Tree, other: &'a Tree) -> Self {
        Self { seen, other, is_general: OnceLock::new(), uncompared: other.uncompared_submodules(seen) }
    }

    pub fn has(&self, path: &Path) -> bool {
        !self.seen.agrees_with(self.other, path)
            || self.uncompared.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether `hook`, of the version that was analysed, may answer otherwise than its twin.
    pub fn affect(&self, project: &Project, hook: &Hook, other: &Project, twin: &Hook) -> bool {
        let is_general = || {
            let is_suspect =
                |path: &PathBuf| MANIFESTS.contains(&paths::name(path)) || self.seen.stat(path).is_err();
            let is_relisted = |(folder, depth): (PathBuf, usize)| {
                self.seen.list(&folder, depth) != self.other.list(&folder, depth)
            };
            self.seen.looked_for().into_iter().filter(is_suspect).any(|path| self.has(&path))
                || self.seen.listed().into_iter().any(is_relisted)
        };
        project.runner.env(hook) != other.runner.env(twin)
            || *self.is_general.get_or_init(is_general)
            || inputs(project, hook).iter().any(|path| self.has(path))
    }
}

/// The files that a hook runs, loads or looks at on some path, beyond the one that registers it.
pub fn inputs(project: &Project, hook: &Hook) -> BTreeSet<PathBuf> {
    let profile = project.profile(hook);
    let (mut files, mut last) = (BTreeSet::new(), std::ptr::null());
    for step in profile.steps() {
        if let Act::Script { path, .. } = &step.act {
            files.insert(path.as_path());
        } else if let Act::Read { path } = &step.act {
            files.insert(Path::new(path));
        }
        if std::mem::replace(&mut last, &raw const *step.loc.file) != &raw const *step.loc.file {
            files.insert(step.loc.path());
        }
    }
    // A callback is part of the file that registers it.
    let is_code = hook.handler.kind() == "callback";
    files.extend(is_code.then(|| hook.loc.path()));
    files.retain(|path| path.starts_with(project.tree.root()) && (is_code || *path != hook.loc.path()));
    let mut files: BTreeSet<PathBuf> = files.into_iter().map(Path::to_owned).collect();
    // A program that is not interpreted may still be told which file to run.
    if profile.gap().is_some() {
        let label = hook.label();
        let words =
            label.split([' ', '"', '\'', '=']).map(|word| word.rsplit(['}', '$']).next().unwrap_or(word));
        let named = words.map(|word| {
            word.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '_').trim_start_matches('/')
        });
        let folders = [Some(project.dir), hook.origin.root()];
        let candidates =
            named.flat_map(|name| folders.into_iter().flatten().map(move |folder| paths::join(folder, name)));
        files.extend(candidates.filter(|path| project.tree.is_file(path)));
    }
    files
}

/// The hook of `other` that is registered just as `hook` is.
pub fn twin<'p>(hook: &Hook, other: &'p Project) -> Option<&'p Hook> {
    let is_same = |own: &&Hook| {
        own.event == hook.event
            && own.origin == hook.origin
            && own.matcher.text() == hook.matcher.text()
            && own.label() == hook.label()
            && own.fields.node.to_value() == hook.fields.node.to_value()
    };
    let mut twins = other.settings.hooks.iter().filter(is_same).peekable();
    let first = twins.peek().copied();
    twins.find(|own| own.loc == hook.loc).or(first)
}

/// The project of `others` that is `projects[index]` in another version.
pub fn counterpart<'o, 'p>(
    projects: &[Project],
    index: usize,
    others: &'o [Project<'p>],
) -> Option<&'o Project<'p>> {
    let identity = |project: &Project| {
        let site = project.settings.site.as_ref().map(|site| site.kind);
        (
            project.settings.host,
            site,
            project.settings.template,
            project.launch.map(|launch| launch.loc.path().to_owned()),
        )
    };
    let own = &projects[index];
    let is_same = |other: &Project| own.dir == other.dir && identity(own) == identity(other);
    let nth = projects[..index].iter().filter(|other| is_same(other)).count();
    others.iter().filter(|other| is_same(other)).nth(nth)
}

/// The live projects of `base` that still have something to protect.
pub fn pairs<'a>(base: &'a [Project<'a>], head: &'a [Project<'a>]) -> Vec<Pair<'a>> {
    let pair = |(index, old): (usize, &'a Project<'a>)| {
        let new = counterpart(base, index, head);
        // A project that is removed whole, or a launch that is, leaves nothing to protect.
        let remains = old.launch.is_none() && head.first().is_some_and(|any| any.tree.is_folder(old.dir));
        (!old.settings.template && (new.is_some() || remains)).then_some(Pair { old, new })
    };
    base.iter().enumerate().filter_map(pair).collect()
}

/// Gives each hook of `fresh` what is known of its twin in `analysed`, where nothing that it depends on differs.
pub fn adopt_results(fresh: &[Project], analysed: &[Project]) {
    let Some((ours, theirs)) = fresh.first().zip(analysed.first()) else { return };
    let differences = Differences::new(theirs.tree, ours.tree);
    for (index, project) in fresh.iter().enumerate().filter(|(_, project)| !project.is_skipped()) {
        let Some(other) = counterpart(fresh, index, analysed).filter(|other| !other.is_skipped()) else {
            continue;
        };
        for hook in &project.settings.hooks {
            // Results hold places, so the hook must also be written where it was.
            let is_in_place = |twin: &&Hook| twin.loc == hook.loc && twin.loc.file.text == hook.loc.file.text;
            let same = twin(hook, other)
                .filter(is_in_place)
                .filter(|twin| !differences.affect(other, twin, project, hook));
            same.into_iter().for_each(|twin| project.adopt(hook, other, twin));
        }
    }
}

impl Pair<'_> {
    /// What `scope` of the base is called in the head. `None` for a skill or agent that is removed whole.
    pub fn scope_now(self, hook: &Hook) -> Option<Scope> {
        let scope = &hook.origin.scope;
        let Some(new) = self.new.filter(|_| *scope != Scope::Session) else { return Some(scope.clone()) };
        let is_in = |project: &Project, scope: &Scope| {
            project.settings.hooks.iter().any(|own| own.origin.scope == *scope)
        };
        let is_renamed = |own: &&Hook| {
            let scope_now = &own.origin.scope;
            std::mem::discriminant(scope_now) == std::mem::discriminant(scope)
                && !is_in(self.old, scope_now)
                && (own.loc.path() == hook.loc.path() || own.label() == hook.label())
        };
        let renamed = || new.settings.hooks.iter().find(is_renamed).map(|own| own.origin.scope.clone());
        let kept = || new.tree.is_file(hook.loc.path()).then(|| scope.clone());
        is_in(new, scope).then(|| scope.clone()).or_else(renamed).or_else(kept)
    }

    /// What a tool of the base is called in the head. `None` when its server is removed, and the tool with it.
    pub fn tool_now(self, tool: &str) -> Option<String> {
        let Some(new) = self.new else { return Some(tool.into()) };
        let has = |project: &Project, prefix: &str| {
            project.settings.servers.iter().any(|server| server.prefix() == prefix)
        };
        let mut servers = self.old.settings.servers.iter();
        let Some(gone) =
            servers.find(|server| tool.starts_with(&server.prefix()) && !has(new, &server.prefix()))
        else {
            return Some(tool.into());
        };
        let mut added = new.settings.servers.iter().filter(|server| !has(self.old, &server.prefix()));
        let renamed = added.find(|server| is_one_server(&server.transport, &gone.transport))?;
        Some(renamed.tool_name(&tool[gone.prefix().len()..]))
    }
}

/// A change that renames a server often moves its version too, so the two need only start alike.
fn is_one_server(left: &Transport, right: &Transport) -> bool {
    match (left, right) {
        (Transport::Command { command, args }, Transport::Command { command: other, args: others }) => {
            let subject = |args: &[String]| {
                let first = args.iter().find(|word| !word.starts_with('-'))?;
                Some(
                    first
                        .rsplit_once('@')
                        .filter(|(name, _)| !name.is_empty())
                        .map_or(first.as_str(), |(name, _)| name)
                        .to_owned(),
                )
            };
            command == other && subject(args) == subject(others)
        }
        _ => std::mem::discriminant(left) == std::mem::discriminant(right),
    }
}

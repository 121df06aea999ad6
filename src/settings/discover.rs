//! Finds everything below a folder that declares hooks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::marketplace::local_entries;
use super::plugin::{inside, one_or_more};
use super::{Settings, frontmatter};
use crate::host;
use crate::source::{Purpose, Tree, paths};
use crate::syntax::data::{self, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SiteKind {
    /// A folder in which an agent can start.
    Project,
    /// A plugin's source.
    Plugin,
    /// A file that looks live and that the host never reads.
    Unloaded,
    /// A file that is meant to be copied or named with `--settings`.
    Template,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub kind: SiteKind,
    /// The project's or plugin's folder, or the file.
    pub path: PathBuf,
    /// The folder in which its script paths resolve.
    pub dir: PathBuf,
    /// It lies among examples, templates or test data.
    pub example: bool,
}

impl Site {
    pub fn project(dir: &Path) -> Self {
        Self { kind: SiteKind::Project, path: dir.to_owned(), dir: dir.to_owned(), example: false }
    }

    /// Nothing in it is live where it lies.
    pub fn is_template(&self) -> bool {
        self.example || self.kind >= SiteKind::Unloaded
    }
}

/// A JSON file is opened only if its path has one of these.
const HINTS: [&str; 8] = ["settings", "hook", "claude", "example", "template", "sample", "preset", "guard"];
const OTHER_AGENTS: [&str; 12] = [
    "codex",
    "cursor",
    "gemini",
    "copilot",
    "windsurf",
    "kiro",
    "qwen",
    "droid",
    "opencode",
    "antigravity",
    "vscode",
    "codebuddy",
];

/// The project at `dir` itself first, then nested projects, plugins, unloaded files and templates.
pub fn discover(tree: &Tree, dir: &Path) -> Vec<Site> {
    let mut files: BTreeSet<PathBuf> =
        tree.files_in(dir).iter().filter(|path| is_candidate(path, dir)).cloned().collect();
    // The folder may be git-ignored.
    files.extend(tree.list(&dir.join(".claude"), 2).into_iter().filter(|path| is_candidate(path, dir)));
    let mut finder =
        Finder { tree, top: dir, projects: BTreeSet::from([dir.to_owned()]), plugins: BTreeSet::new() };
    files.iter().for_each(|path| finder.note_owner(path));
    let folder =
        |kind, path: &PathBuf| Site { kind, example: finder.is_example(path), ..Site::project(path) };
    let mut sites: Vec<Site> = finder.projects.iter().map(|path| folder(SiteKind::Project, path)).collect();
    // The project loads a plugin that lies among its skills.
    let own = |root: &&PathBuf| !root.parent().is_some_and(|folder| folder.ends_with(".claude/skills"));
    sites.extend(finder.plugins.iter().filter(own).map(|path| folder(SiteKind::Plugin, path)));
    sites.extend(files.iter().filter_map(|path| finder.stray(path)));
    sites.sort();
    sites
}

fn words(path: &Path) -> Vec<String> {
    let text = paths::text(path).to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
}

/// Judged by its path alone.
fn is_candidate(path: &Path, top: &Path) -> bool {
    let name = paths::name(path);
    let relative = || path.strip_prefix(top).unwrap_or(path);
    let fits = if name.ends_with(".md") {
        name == "SKILL.md" || relative().iter().any(|part| part == "agents" || part == "commands")
    } else if name.contains(".json") && !name.ends_with(".jsonl") && !name.contains("schema") {
        let text = paths::text(relative()).to_lowercase();
        HINTS.iter().any(|hint| text.contains(hint))
    } else {
        false
    };
    let hidden = |part: &std::ffi::OsStr| {
        part.to_str().is_some_and(|part| {
            part.starts_with('.')
                && !part.starts_with(".claude")
                && part != ".config"
                && part != ".devcontainer"
        })
    };
    let worktree = || paths::text(relative()).contains(".claude/worktrees/");
    let foreign = || {
        let ours = relative().iter().any(|part| part == ".claude" || part == ".claude-plugin")
            || name == "hooks.json";
        let judged = if ours { Path::new(name) } else { relative() };
        words(judged).iter().any(|word| OTHER_AGENTS.contains(&word.as_str()))
    };
    fits && !relative().iter().any(hidden) && !worktree() && !foreign()
}

struct Finder<'a> {
    tree: &'a Tree,
    top: &'a Path,
    projects: BTreeSet<PathBuf>,
    plugins: BTreeSet<PathBuf>,
}

/// The folder that holds `tail`, if the path ends with it.
fn above<'p>(path: &'p Path, tail: &str) -> Option<&'p Path> {
    path.ends_with(tail).then(|| path.ancestors().nth(tail.split('/').count())).flatten()
}

impl Finder<'_> {
    fn json(&self, path: &Path) -> Option<Node> {
        data::lenient_json(&self.tree.read(path).ok()?.text)
    }

    fn is_example(&self, path: &Path) -> bool {
        !Purpose::by_any_word(path, self.top).is_product()
    }

    fn note_owner(&mut self, path: &Path) {
        let settings = above(path, ".claude/settings.json").or(above(path, ".claude/settings.local.json"));
        if let Some(dir) = settings.or_else(|| self.project_of_markdown(path)) {
            self.projects.insert(dir.to_owned());
        } else if let Some(root) = above(path, ".claude-plugin/plugin.json") {
            self.plugins.insert(root.to_owned());
        } else if let Some(folder) = above(path, ".claude-plugin/marketplace.json") {
            let catalog = self.json(path);
            let entries = catalog.iter().flat_map(|catalog| local_entries(folder, catalog));
            let has_hooks = |(entry, root): &(&Node, PathBuf)| {
                entry.get("hooks").is_some() || self.tree.is_file(&root.join("hooks/hooks.json"))
            };
            let roots: Vec<PathBuf> = entries.filter(has_hooks).map(|(_, root)| root).collect();
            self.plugins.extend(roots);
        } else if let Some(root) = above(path, "hooks/hooks.json").filter(|root| !root.ends_with(".claude")) {
            // A plugin needs no manifest.
            let mentions_root =
                self.tree.read(path).is_ok_and(|file| file.text.contains("${CLAUDE_PLUGIN_ROOT}"));
            self.plugins.extend(mentions_root.then(|| root.to_owned()));
        }
    }

    /// The nested project that a skill or agent with hooks belongs to.
    fn project_of_markdown<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let dir = path
            .ancestors()
            .take_while(|dir| *dir != self.top)
            .find(|dir| dir.ends_with(".claude"))?
            .parent()?;
        (paths::extension(path) == "md" && !self.projects.contains(dir) && self.has_frontmatter_hooks(path))
            .then_some(dir)
    }

    fn has_frontmatter_hooks(&self, path: &Path) -> bool {
        self.tree.bytes(path).is_ok_and(|bytes| frontmatter::has_hooks(&crate::source::decode(bytes).0))
    }

    /// Whether a project or plugin that was found reads this file.
    fn is_loaded(&self, path: &Path) -> bool {
        let plugin = path.ancestors().find(|root| self.plugins.contains(*root));
        if paths::extension(path) == "md" {
            let owners = plugin.into_iter().chain(path.ancestors().filter(|dir| dir.ends_with(".claude")));
            let mut folders = owners
                .flat_map(|owner| ["skills", "agents", "commands"].map(|kind| (kind, owner.join(kind))));
            return folders.any(|(kind, folder)| match kind {
                "skills" => path.ancestors().nth(2) == Some(&folder),
                _ => path.starts_with(folder),
            });
        }
        let fixed = [
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".claude-plugin/plugin.json",
            ".claude-plugin/marketplace.json",
        ];
        fixed.iter().any(|tail| path.ends_with(tail))
            || plugin.is_some_and(|root| {
                let manifest = self.json(&root.join(".claude-plugin/plugin.json"));
                let named = one_or_more(manifest.as_ref().and_then(|manifest| manifest.get("hooks")));
                let mut named = named.iter().filter_map(Node::as_str).chain(["hooks/hooks.json"]);
                named.any(|file| inside(root, file).as_deref() == Some(path))
            })
    }

    fn declares_hooks(&self, path: &Path) -> bool {
        if paths::extension(path) == "md" {
            return self.has_frontmatter_hooks(path);
        }
        let Ok(bytes) = self.tree.bytes(path) else { return false };
        let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
        let Some(root) = (has("\"hooks\"") || has("ToolUse\"")).then(|| self.json(path)).flatten() else {
            return false;
        };
        let hooks = root.get("hooks").unwrap_or(&root);
        let mut events = hooks.entries().iter().filter(|entry| entry.value.is_list() || entry.value.is_map());
        // Gemini CLI shares some event names, and has its own for tools.
        let ours = events.any(|entry| host::event(&entry.key).is_some())
            && hooks.get("BeforeTool").or(hooks.get("AfterTool")).is_none();
        ours || (above(path, ".claude/hooks.json").is_some() && root.get("hooks").is_some())
    }

    fn stray(&self, path: &Path) -> Option<Site> {
        if self.is_loaded(path) || !self.declares_hooks(path) {
            return None;
        }
        let in_project = [
            ".claude/hooks.json",
            ".claude/hooks/hooks.json",
            ".claude/hooks/settings.json",
            ".claude/settings.jsonc",
            ".claude/settings.json5",
            ".claude/settings.local.jsonc",
            ".claude/managed-settings.json",
            ".claude/config.json",
            ".claude/setting.json",
            ".claude/settings-local.json",
            ".claude/local.settings.json",
            ".claude.json",
        ];
        let in_plugin = ["hooks.json", ".claude-plugin/hooks.json", ".claude-plugin/hooks/hooks.json"];
        let plugin =
            in_plugin.iter().filter_map(|tail| above(path, tail)).find(|root| self.plugins.contains(*root));
        // Beside a file that does load, it is for another agent.
        let plugin = plugin.filter(|root| !self.tree.is_file(&root.join("hooks/hooks.json")));
        let (kind, dir) = match in_project.iter().find_map(|tail| above(path, tail)).or(plugin) {
            Some(dir) => (SiteKind::Unloaded, dir),
            None => (SiteKind::Template, self.home_of_template(path)),
        };
        Some(Site { kind, path: path.to_owned(), dir: dir.to_owned(), example: self.is_example(path) })
    }

    fn home_of_template<'p>(&'p self, path: &'p Path) -> &'p Path {
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(self.top));
        folders
            .find(|folder| self.plugins.contains(*folder) || self.tree.is_folder(&folder.join(".claude")))
            .unwrap_or(self.top)
    }
}

impl Settings {
    /// For a template: the file in the repository that would be installed at `wanted`, such as
    /// `hooks/guard.sh` beside it for `~/.claude/hooks/guard.sh`.
    pub fn uninstalled(&self, tree: &Tree, wanted: &Path) -> Option<PathBuf> {
        let template = &self.site.as_ref().filter(|site| site.kind >= SiteKind::Unloaded)?.path;
        let parts: Vec<_> = wanted.iter().collect();
        let folders = || template.ancestors().skip(1).take_while(|folder| folder.starts_with(tree.root()));
        let tails = (1..=parts.len().saturating_sub(1).min(4))
            .rev()
            .map(|count| parts.iter().skip(parts.len() - count).collect::<PathBuf>());
        tails.flat_map(|tail| folders().map(move |folder| folder.join(&tail))).find(|path| tree.is_file(path))
    }
}

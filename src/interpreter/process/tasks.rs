//! How far a command can be taken to know nothing of hooks.

use std::path::Path;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::interpreter::catalog::OUTSIDE;
use crate::source::{Tree, limits};
use crate::syntax::shell::{self, Dialect, behind_prefixes, outline};

static ORDINARY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("../../../rules/catalog/programs.txt").lines();
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// What it prints is plain text, and a failure is an ordinary one.
    Ordinary,
    /// A task of the repository. Whether it succeeds is outside state; what it would tell the host is not known.
    Task,
    /// It may be a guard itself.
    Unknown,
}

impl Kind {
    pub fn of(tree: &Tree, folder: &Path, name: &str, arguments: &[String]) -> Self {
        Self::within(tree, folder, name, arguments, 0)
    }

    fn within(tree: &Tree, folder: &Path, name: &str, arguments: &[String], depth: usize) -> Self {
        let mut operands = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
        let listed = |name: &str| if ORDINARY.contains(name) { Self::Ordinary } else { Self::Unknown };
        let is_manager = OUTSIDE.package_managers.has(name);
        let script = |task: &str, otherwise: Self| match package_script(tree, folder, task) {
            Some(line) if depth < limits::INCLUDE_DEPTH / 8 => {
                Self::of_line(tree, folder, &line, depth + 1).min(Self::Task)
            }
            Some(_) => Self::Task,
            None => otherwise,
        };
        match operands.next() {
            Some(verb) if is_manager && OUTSIDE.package_verbs.has(verb) => Self::Ordinary,
            // An option before the verb may take a value, and may name another package.
            Some(_) if is_manager && arguments.first().is_some_and(|word| word.starts_with('-')) => {
                Self::Task
            }
            Some("run" | "run-script") if is_manager => match operands.next() {
                Some(task) => script(task, if ORDINARY.contains(task) { Self::Ordinary } else { Self::Task }),
                None => Self::Ordinary,
            },
            Some("exec" | "dlx" | "x") if is_manager => operands.next().map_or(Self::Unknown, listed),
            Some(task) if is_manager => {
                script(task, if name == "npm" || task == "test" { Self::Ordinary } else { listed(task) })
            }
            Some(program) if ["npx", "bunx", "uvx"].contains(&name) => listed(program),
            Some("run" | "task") if ["deno", "mise"].contains(&name) => Self::Task,
            _ if OUTSIDE.task_runners.has(name) => Self::Task,
            Some(_) if name == "flock" && operands.next().is_some() => Self::Unknown,
            Some("run" | "exec" | "x" | "develop") if OUTSIDE.runners.has(name) => {
                operands.map(listed).min().unwrap_or(Self::Unknown)
            }
            _ => listed(name),
        }
    }

    fn of_line(tree: &Tree, folder: &Path, line: &str, depth: usize) -> Self {
        let script = shell::parse(line, Dialect::Dash);
        let kind = |argv: Vec<String>| match argv.get(behind_prefixes(&argv)..).and_then(<[_]>::split_first) {
            Some((name, _)) if ["cd", "true"].contains(&name.as_str()) => Self::Ordinary,
            Some((name, arguments)) => Self::within(tree, folder, name, arguments, depth),
            None => Self::Ordinary,
        };
        let worst = outline(&script.body).commands.iter().map(|found| kind(found.argv(line))).max();
        worst.filter(|_| script.error.is_none()).unwrap_or(Self::Task)
    }
}

/// The script of this name in the nearest package.json.
fn package_script(tree: &Tree, folder: &Path, name: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Manifest {
        scripts: rustc_hash::FxHashMap<String, String>,
    }
    let inside = folder.ancestors().take_while(|above| above.starts_with(tree.root()));
    let manifest = inside.filter_map(|above| tree.read(&above.join("package.json")).ok()).next()?;
    serde_json::from_str::<Manifest>(&manifest.text).ok()?.scripts.remove(name)
}

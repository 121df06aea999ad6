//! What is known of task runners, from `rules/catalog/runners.toml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::routes::Line;
use crate::source::paths;

pub static RUNNERS: LazyLock<Runners> = LazyLock::new(|| table!("catalog/runners"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runners {
    pub pipeline_variables: Vec<String>,
    pub unread: Vec<Unread>,
    pub unread_scripts: Vec<Unread>,
    pub git_hooks: BTreeMap<String, String>,
    pub functions: Vec<Functions>,
    pub runner: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unread {
    pub name: String,
    files: Vec<String>,
}

/// A runner whose tasks are decorated Python functions.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Functions {
    pub file: String,
    pub module: String,
    pub decorator: String,
    pub context: String,
    pub starts: Vec<String>,
    /// `ship_it` is typed `ship-it`.
    #[serde(default)]
    pub dashes: bool,
}

/// A runner whose file is a table of commands. The catalog says what each field means.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    pub files: Vec<String>,
    pub tasks: Vec<String>,
    pub name: Option<String>,
    pub run: Vec<String>,
    pub argv: Vec<String>,
    pub program: Vec<String>,
    pub needs: Vec<String>,
    pub reference: Option<String>,
    pub folder: Vec<String>,
    pub variables: Vec<String>,
    pub asks: Option<String>,
    pub arguments: Option<String>,
    pub scripts: Vec<String>,
    pub starts: Vec<String>,
    pub delegate: Option<String>,
    pub anywhere: bool,
    pub git: bool,
}

impl Unread {
    pub fn has_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| name == file || file.starts_with('.') && name.ends_with(file))
    }
}

impl Table {
    /// The folder that the runner works in, if this is one of its tables.
    pub fn home<'p>(&self, path: &'p Path, name: &str) -> Option<&'p Path> {
        let file = self.files.iter().find(|file| file.ends_with(name) && path.ends_with(file))?;
        path.ancestors().nth(file.split('/').count())
    }

    /// The name of the task that this script is, in a project at `dir`.
    pub fn script_task(&self, path: &Path, dir: &Path) -> Option<String> {
        let relative = path.strip_prefix(dir).ok()?;
        let inside = self.scripts.iter().find_map(|folder| relative.strip_prefix(folder).ok())?;
        let name = if self.git { inside.to_owned() } else { inside.with_extension("") };
        Some(paths::text(&name).replace('/', ":")).filter(|name| self.has_task(name))
    }

    pub fn has_task(&self, name: &str) -> bool {
        !self.git || RUNNERS.git_hooks.contains_key(name)
    }
}

/// The words after one of `starts`, if the line is such a command. Options may stand between its words.
pub fn after_start<'l>(starts: &[String], line: &'l Line) -> Option<&'l [String]> {
    starts.iter().find_map(|start| {
        let mut parts = start.split(' ');
        let program = parts.next()?;
        // `hatch run` also starts any program, so the line's own program may lie behind it.
        let at = line
            .words
            .iter()
            .position(|word| word.rsplit('/').next() == Some(program))
            .filter(|at| *at <= line.start())?;
        parts.try_fold(line.words.get(at + 1..)?, |rest, part| {
            rest.get(rest.iter().position(|word| word == part)? + 1..)
        })
    })
}

//! What every kind of wrapper is reduced to.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::runners::RUNNERS;
use super::{functions, just, make_read, package, table, task};
use crate::platform::Platform;
use crate::routes::line::ARGUMENTS;
use crate::source::{File, Gap, Loc, Memo, ReadError, Span, Tree, limits, paths};
use crate::syntax::data::Node;
use crate::syntax::shell;

/// Targets, scripts or recipes that are read from one file.
const UNITS_A_FILE: usize = 3_000;

/// Tasks that are often named before another in one command.
pub const CHECKS: [&str; 4] = ["test", "check", "lint", "build"];
/// A variable of a unit that says it was started with `--yes`, and so asks nothing.
pub const INSISTED: &str = "--yes";

/// A file of data, and its tree.
type Document = (Arc<File>, Node);

pub type Vars = Vec<(String, String)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    Make,
    Package,
    Just,
    Task,
    /// One of the catalog's tables of commands, by its index.
    Table(usize),
    /// One of the catalog's runners of Python functions, by its index.
    Function(usize),
    Shell,
    /// A Python or JavaScript script.
    Code,
}

/// One target, script, recipe or task, as it is called.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    pub runner: Runner,
    pub file: PathBuf,
    pub name: String,
    pub cwd: PathBuf,
    pub args: Vec<String>,
    pub vars: Vars,
}

impl Unit {
    pub fn new(runner: Runner, file: &Path, name: &str, cwd: &Path) -> Self {
        Self {
            runner,
            file: file.into(),
            name: name.into(),
            cwd: cwd.into(),
            args: Vec::new(),
            vars: Vec::new(),
        }
    }

    /// One that runs in the folder of its file.
    pub fn beside(runner: Runner, file: &Path, name: &str) -> Self {
        Self::new(runner, file, name, folder(file))
    }

    /// With any arguments that an agent may give.
    pub fn open(self) -> Self {
        Self { args: vec![ARGUMENTS.into()], ..self }
    }

    pub fn is_insisted(&self) -> bool {
        self.vars.iter().any(|(name, _)| name == INSISTED)
    }

    pub fn insisting(mut self, insists: bool) -> Self {
        self.vars.extend(insists.then(|| (INSISTED.into(), String::new())));
        self
    }

    /// Another of the same file, with the same variables.
    pub fn sibling(&self, name: &str) -> Self {
        Self { name: name.into(), args: Vec::new(), ..self.clone() }
    }
}

pub fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The first value of `name`.
pub fn lookup<'v>(vars: &'v Vars, name: &str) -> Option<&'v String> {
    vars.iter().find(|(own, _)| own == name).map(|(_, value)| value)
}

/// `NAME=value`.
pub fn assignment(word: &str) -> Option<(String, String)> {
    word.split_once('=')
        .filter(|(name, _)| shell::is_name(name))
        .map(|(name, value)| (name.into(), value.into()))
}

/// A unit that an agent would run by itself.
pub struct Entry {
    pub command: String,
    /// Other everyday ways to type it.
    pub others: Vec<String>,
    pub unit: Unit,
    pub loc: Loc,
    /// The command may not start the unit at all.
    pub conditional: bool,
}

impl Entry {
    pub fn new(command: String, unit: Unit, loc: Loc) -> Self {
        Self { command, others: Vec::new(), unit, loc, conditional: false }
    }

    /// The task `name`, behind each of `starts`, in the unit's folder.
    pub fn started(files: &Files, starts: &[String], name: &str, unit: Unit, loc: Loc) -> Option<Self> {
        let lead =
            if unit.cwd == files.dir { String::new() } else { format!("cd {} && ", files.typed(&unit.cwd)) };
        let mut typed = starts.iter().map(|start| format!("{lead}{start} {}", shell::quote(name)));
        let command = typed.next()?;
        Some(Self { others: typed.collect(), ..Self::new(command, unit, loc) })
    }
}

/// What a failure does to the rest of a wrapper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Failure {
    #[default]
    Ignored,
    /// It stops the wrapper as that is typed, but an argument or a variable would get past.
    MayStop,
    Stops,
}

pub enum Step {
    Call {
        unit: Unit,
        loc: Loc,
    },
    Shell(Shell),
    /// `$(error)`, or a question that nobody is there to answer.
    Stop(Failure),
}

pub struct Shell {
    pub text: Text,
    pub cwd: PathBuf,
    pub args: Vec<String>,
    pub vars: Vars,
    pub conditional: bool,
    pub failure: Failure,
    /// Who runs it, an agent or a pipeline, has already been written into the text.
    pub knows_caller: bool,
}

impl Step {
    pub fn shell(text: Text, cwd: &Path) -> Self {
        Self::Shell(Shell {
            text,
            cwd: cwd.into(),
            args: Vec::new(),
            vars: Vec::new(),
            conditional: false,
            failure: Failure::Stops,
            knows_caller: false,
        })
    }

    pub fn given(self, args: &[String], vars: &Vars) -> Self {
        match self {
            Self::Shell(shell) => Self::Shell(Shell { args: args.to_vec(), vars: vars.clone(), ..shell }),
            call => call,
        }
    }

    pub fn failing(self, failure: Failure) -> Self {
        match self {
            Self::Shell(shell) => Self::Shell(Shell { failure, ..shell }),
            call => call,
        }
    }

    pub fn knowing_caller(self, knows_caller: bool) -> Self {
        match self {
            Self::Shell(shell) => Self::Shell(Shell { knows_caller, ..shell }),
            call => call,
        }
    }

    pub fn conditional(self, conditional: bool) -> Self {
        match self {
            Self::Shell(shell) => Self::Shell(Shell { conditional, ..shell }),
            call => call,
        }
    }
}

/// Shell code, and where it is written.
pub enum Text {
    Plain(Arc<File>),
    /// What a template became. Its lines are those of the template.
    Expanded(Arc<File>, String),
    /// Code that was put together at one place.
    Built(Loc, String),
}

impl Text {
    pub fn plain(file: Arc<File>) -> Self {
        Self::Plain(file)
    }

    pub fn at(loc: &Loc, code: String) -> Self {
        Self::Built(loc.clone(), code)
    }

    pub fn expanded(template: &str, loc: &Loc, code: String) -> Self {
        let file = File::embedded(template.into(), loc.clone());
        if code == template { Self::Plain(file) } else { Self::Expanded(file, code) }
    }

    pub fn code(&self) -> &str {
        match self {
            Self::Plain(file) => &file.text,
            Self::Expanded(_, code) | Self::Built(_, code) => code,
        }
    }

    pub fn loc(&self, span: Span) -> Loc {
        match self {
            Self::Plain(file) => file.loc(span),
            Self::Expanded(template, code) => {
                let line = code.get(..span.start as usize).unwrap_or("").matches('\n').count() + 1;
                template.line_loc(line.min(template.text.lines().count()))
            }
            Self::Built(loc, _) => loc.clone(),
        }
    }
}

/// The wrappers' files, each parsed once.
pub struct Files<'a> {
    pub tree: &'a Tree,
    pub platform: &'a Platform<'a>,
    /// Where the agent starts.
    pub dir: &'a Path,
    /// The variables that tell an agent from a pipeline, as an agent's commands have them.
    pub caller: Vars,
    pub documents: Memo<PathBuf, Option<Arc<Document>>>,
    pub tables: Memo<(usize, PathBuf), Arc<table::Tasks>>,
    pub functions: Memo<PathBuf, Arc<Vec<functions::Task>>>,
    pub makefiles: Memo<(PathBuf, PathBuf, Vars), Arc<make_read::Makefile>>,
    pub packages: Memo<PathBuf, Option<Arc<package::Package>>>,
    pub manifests: OnceLock<Vec<PathBuf>>,
    pub justfiles: Memo<PathBuf, Arc<just::Justfile>>,
    pub taskfiles: Memo<PathBuf, Arc<task::Taskfile>>,
    pub gaps: RefCell<Vec<Gap>>,
    /// The commands that only look or fail, where a caller wants to know of them.
    pub checks: RefCell<Option<Vec<Loc>>>,
    /// Spent on shell code so far.
    pub steps: Cell<u32>,
}

impl<'a> Files<'a> {
    pub fn new(tree: &'a Tree, platform: &'a Platform<'a>, dir: &'a Path) -> Self {
        Self {
            tree,
            platform,
            dir,
            caller: RUNNERS.pipeline_variables.iter().map(|name| (name.clone(), String::new())).collect(),
            documents: Memo::default(),
            tables: Memo::default(),
            functions: Memo::default(),
            makefiles: Memo::default(),
            packages: Memo::default(),
            manifests: OnceLock::new(),
            justfiles: Memo::default(),
            taskfiles: Memo::default(),
            gaps: RefCell::default(),
            checks: RefCell::default(),
            steps: Cell::new(0),
        }
    }

    pub fn read(&self, path: &Path) -> Option<Arc<File>> {
        let unread = |cause: &ReadError| {
            if matches!(cause, ReadError::TooLarge | ReadError::Unreadable(_)) {
                self.gap(Loc::of_path(path), format!("this wrapper cannot be read: {cause}"));
            }
        };
        self.tree.read(path).inspect_err(unread).ok()
    }

    pub fn gap(&self, loc: Loc, reason: impl Into<String>) {
        self.gaps.borrow_mut().push(Gap::new(loc, reason));
    }

    /// Whether a file that has this many units so far may have another.
    pub fn has_room(&self, path: &Path, units: usize) -> bool {
        if units >= UNITS_A_FILE {
            self.gap(Loc::of_path(path), format!("it declares more than {UNITS_A_FILE} wrappers"));
        }
        units < UNITS_A_FILE
    }

    /// The first of `names` in `folder`.
    pub fn first(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        names.iter().map(|name| folder.join(name)).find(|path| self.tree.is_file(path))
    }

    /// The first of `names` in `folder` or above it.
    pub fn nearest(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        folder
            .ancestors()
            .take_while(|above| above.starts_with(self.tree.root()))
            .find_map(|above| self.first(above, names))
    }

    /// A path as an agent at the project's root types it.
    pub fn typed(&self, path: &Path) -> String {
        shell::quote(&paths::relative(path, self.dir))
    }

    /// ` FLAG folder`, or nothing for the project's root.
    pub fn folder_option(&self, flag: &str, file: &Path) -> String {
        if folder(file) == self.dir { String::new() } else { format!(" {flag} {}", self.typed(folder(file))) }
    }
}

/// `text` with what `fill` gives for the inside of each `{{ }}`.
pub fn templated(text: &str, mut fill: impl FnMut(&str) -> String) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, (inner, after))) =
        rest.split_once("{{").and_then(|(before, after)| Some((before, after.split_once("}}")?)))
    {
        if done.len() > limits::PATTERN_BYTES {
            break;
        }
        done.extend([before, &fill(inner.trim())]);
        rest = after;
    }
    done + rest
}

//! Wrappers that are code: scripts in Python and JavaScript, invoke's tasks and nox's sessions.

use std::path::Path;
use std::sync::Arc;

use super::runners::{Functions, RUNNERS, after_start};
use super::unit::{Entry, Failure, Files, Runner, Step, Text, Unit};
use crate::platform::{Effect, Reach};
use crate::routes::Line;
use crate::source::Loc;
use crate::syntax::Language;
use crate::syntax::ir::{Arg, Expr, ExprKind, Function, StmtKind};

pub struct Task {
    /// As it is typed.
    name: String,
    function: String,
    /// The functions and tasks that its decorator has it run too.
    needs: Vec<String>,
    loc: Loc,
}

/// The commands that some code starts.
pub fn commands(reach: &Reach, cwd: &Path) -> Vec<Step> {
    let commands = reach.effects.iter().filter(|effect| !["file", "http"].contains(&effect.kind.as_str()));
    let code = |effect: &Effect| [std::slice::from_ref(&effect.command), &effect.also].concat().join("\n");
    commands
        .map(|effect| Step::shell(Text::at(&effect.loc, code(effect)), cwd).failing(Failure::Ignored))
        .collect()
}

/// The decorator's arguments, if it is `name`, bare or called, with or without its module.
fn arguments<'e>(decorator: &'e Expr, name: &str) -> Option<&'e [Arg]> {
    match &decorator.kind {
        ExprKind::Name(own) | ExprKind::Member { name: own, .. } => (&**own == name).then_some(&[][..]),
        ExprKind::Call { callee, args, .. } => arguments(callee, name).map(|_| args.as_slice()),
        _ => None,
    }
}

fn names(value: &Expr) -> Vec<String> {
    match &value.kind {
        ExprKind::Name(name) | ExprKind::Str(name) => vec![name.to_string()],
        ExprKind::List(items) | ExprKind::Tuple(items) => items.iter().flat_map(names).collect(),
        // `call(build, release=True)`
        ExprKind::Call { args, .. } => args.first().map(|arg| names(&arg.value)).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn task(runner: &Functions, function: &Function, loc: Loc) -> Option<Task> {
    let args = function.decorators.iter().find_map(|decorator| arguments(decorator, &runner.decorator))?;
    let under = |keys: &[Option<&str>]| {
        let given = args.iter().filter(|arg| keys.contains(&arg.name.as_deref()));
        given.flat_map(|arg| names(&arg.value)).collect::<Vec<_>>()
    };
    let name = under(&[Some("name")]).pop().unwrap_or_else(|| function.name.to_string());
    Some(Task {
        name: if runner.dashes { name.replace('_', "-") } else { name },
        function: function.name.to_string(),
        needs: under(&[None, Some("pre"), Some("post"), Some("requires")]),
        loc,
    })
}

fn load(files: &Files, runner: &Functions, path: &Path) -> Arc<Vec<Task>> {
    files.functions.get(path.into(), || {
        // Celery's tasks also live in `tasks.py`.
        let Some(file) = files.read(path).filter(|file| file.text.contains(&runner.module)) else {
            return Arc::default();
        };
        let module = Language::Python.parse(&file.text);
        if let Some(error) = &module.error {
            files.gap(file.loc(error.span), "these tasks cannot be parsed");
        }
        let tasks = module.body.iter().filter_map(|statement| match &statement.kind {
            StmtKind::Function(function) => {
                task(runner, function, file.line_loc(file.loc(function.span).line()))
            }
            _ => None,
        });
        Arc::new(tasks.collect())
    })
}

pub fn steps(files: &Files, index: usize, unit: &Unit) -> Vec<Step> {
    let Some(runner) = RUNNERS.functions.get(index) else { return Vec::new() };
    let tasks = load(files, runner, &unit.file);
    let Some(task) = tasks.iter().find(|task| task.name == unit.name) else { return Vec::new() };
    let needed =
        tasks.iter().filter(|other| task.needs.contains(&other.function) || task.needs.contains(&other.name));
    let mut steps: Vec<Step> =
        needed.map(|other| Step::Call { unit: unit.sibling(&other.name), loc: task.loc.clone() }).collect();
    steps.extend(commands(
        &files.platform.reach_of_function(&unit.file, &task.function, &runner.context),
        &unit.cwd,
    ));
    steps
}

pub fn entries(files: &Files, index: usize, path: &Path) -> Vec<Entry> {
    let Some(runner) = RUNNERS.functions.get(index) else { return Vec::new() };
    let entry = |task: &Task| {
        let unit = Unit::beside(Runner::Function(index), path, &task.name);
        Entry::started(files, &runner.starts, &task.name, unit, task.loc.clone())
    };
    load(files, runner, path).iter().filter_map(entry).collect()
}

/// The tasks that this command runs.
pub fn called(files: &Files, line: &Line, cwd: &Path) -> Vec<Unit> {
    let of = |(index, runner): (usize, &Functions)| {
        let (words, path) = (after_start(&runner.starts, line)?, files.nearest(cwd, &[&runner.file])?);
        let tasks = load(files, runner, &path);
        let named = tasks.iter().filter(|task| words.contains(&task.name));
        Some(named.map(|task| Unit::beside(Runner::Function(index), &path, &task.name)).collect::<Vec<_>>())
    };
    RUNNERS.functions.iter().enumerate().filter_map(of).flatten().collect()
}

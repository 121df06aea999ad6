//! The runners that are only a table of commands: mise, deno, composer, nx, poe, tox, git hooks and the like.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::formats::{self, Found, select};
use super::runners::{RUNNERS, Table, after_start};
use super::unit::{Entry, Failure, Files, Runner, Step, Text, Unit, Vars, folder, templated};
use super::{discover, package};
use crate::routes::Line;
use crate::routes::line::unknown;
use crate::source::{File, Loc, paths};
use crate::syntax::data::Node;
use crate::syntax::shell;

/// The tasks of one runner in one file.
#[derive(Default)]
pub struct Tasks {
    by_name: IndexMap<String, (Node, Loc)>,
    variables: Vars,
}

/// The catalog's entries that have this file as a table, by their index.
pub fn of_file<'p>(path: &'p Path, name: &'p str) -> impl Iterator<Item = usize> + 'p {
    let has = move |(_, table): &(usize, &Table)| table.home(path, name).is_some();
    RUNNERS.runner.iter().enumerate().filter(has).map(|(index, _)| index)
}

fn document(files: &Files, path: &Path) -> Option<Arc<(Arc<File>, Node)>> {
    files.documents.get(path.into(), || {
        let file = files.read(path)?;
        let root =
            formats::parse(&file).map_err(|at| files.gap(file.loc(at), "these tasks cannot be parsed"));
        Some(Arc::new((file, root.ok()?)))
    })
}

fn load(files: &Files, index: usize, path: &Path) -> Arc<Tasks> {
    files.tables.get((index, path.into()), || {
        let (Some(table), Some(document)) = (RUNNERS.runner.get(index), document(files, path)) else {
            return Arc::default();
        };
        let (file, root) = &*document;
        let mut tasks = Tasks { variables: variables(table, root), ..Tasks::default() };
        for found in table.tasks.iter().flat_map(|place| select(root, place)) {
            let name = name(table, &found, root.text("name").unwrap_or(paths::name(folder(path))));
            if table.has_task(&name) && files.has_room(path, tasks.by_name.len()) {
                tasks.by_name.insert(name, (found.node.clone(), file.loc(found.key_span)));
            }
        }
        Arc::new(tasks)
    })
}

fn name(table: &Table, found: &Found, project: &str) -> String {
    let Some(template) = &table.name else { return found.taken.last().copied().unwrap_or("").into() };
    let numbered = found.taken.iter().zip(1..);
    numbered.fold(template.replace("{name}", project), |name, (key, at): (_, u8)| {
        name.replace(&format!("{{{at}}}"), key)
    })
}

/// The values under these keys, with each list opened.
fn values<'n>(node: &'n Node, keys: &[String]) -> Vec<&'n Node> {
    keys.iter().flat_map(|key| select(node, key)).flat_map(|found| opened(found.node)).collect()
}

fn opened(node: &Node) -> &[Node] {
    if node.is_list() { node.items() } else { std::slice::from_ref(node) }
}

fn variables(table: &Table, node: &Node) -> Vars {
    let all = values(node, &table.variables).into_iter().flat_map(Node::entries);
    all.filter_map(|entry| Some((entry.key.clone(), entry.value.as_str()?.to_owned()))).collect()
}

/// Each command of a task, with the value that holds it.
fn commands<'n>(table: &Table, task: &'n Node) -> Vec<(String, &'n Node)> {
    let text = |node: &'n Node| Some((node.as_str()?.to_owned(), node));
    let joined = |words: &[&'n Node]| {
        let quoted: Vec<String> = words.iter().filter_map(|word| word.as_str()).map(shell::quote).collect();
        Some((quoted.join(" "), *words.first()?))
    };
    let of_list = |list: &'n Node| text(list).or_else(|| joined(&list.items().iter().collect::<Vec<_>>()));
    let mut all: Vec<_> = opened(task).iter().chain(values(task, &table.run)).filter_map(text).collect();
    for found in table.argv.iter().flat_map(|key| select(task, key)) {
        let several = found.node.items().iter().any(Node::is_list);
        all.extend(
            if several { found.node.items() } else { std::slice::from_ref(found.node) }
                .iter()
                .filter_map(of_list),
        );
    }
    all.extend(joined(&values(task, &table.program)));
    all.sort_by_key(|(_, node)| node.span.start);
    all
}

/// The command as a shell would get it.
fn as_shell(table: &Table, command: &str, takes_arguments: bool) -> String {
    let command = table.reference.as_deref().and_then(|mark| command.strip_prefix(mark)).unwrap_or(command);
    let command = templated(command.trim_end(), unknown);
    match &table.arguments {
        // A default may follow the placeholder's name: `{posargs:plan}`.
        Some(mark) => match command
            .split_once(mark.trim_end_matches('}'))
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            Some((before, ("", after))) => format!("{before}$@{after}"),
            Some((before, (default, after))) => {
                format!("{before}${{1:-{}}}{after}", default.trim_start_matches(':'))
            }
            None => command,
        },
        None if takes_arguments && !table.git => package::with_arguments(command),
        None => command,
    }
}

impl Tasks {
    /// The tasks that `word` names: in full, or without what qualifies it.
    fn named(&self, table: &Table, word: &str) -> Vec<&str> {
        let short =
            |name: &str| table.name.is_some() && name.split_once(':').is_some_and(|(_, own)| own == word);
        let fits =
            |name: &&str| *name == word || short(name) || word.contains('*') && package::glob(word, name);
        self.by_name.keys().map(String::as_str).filter(fits).collect()
    }
}

pub fn steps(files: &Files, index: usize, unit: &Unit) -> Vec<Step> {
    let tasks = load(files, index, &unit.file);
    let (Some(table), Some((task, key))) = (RUNNERS.runner.get(index), tasks.by_name.get(&unit.name)) else {
        return Vec::new();
    };
    let calls = |text: &str, node: &Node| {
        let mut words = text.split_whitespace().map(String::from);
        let (word, args) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        let call = |name| Step::Call {
            unit: Unit { args: args.clone(), ..unit.sibling(name) },
            loc: key.file.loc(node.span),
        };
        tasks.named(table, &word).into_iter().filter(|name| *name != unit.name).map(call).collect::<Vec<_>>()
    };
    let needed = values(task, &table.needs).into_iter();
    let mut steps: Vec<Step> = needed.flat_map(|node| calls(node.as_str().unwrap_or(""), node)).collect();
    if table.asks.as_ref().is_some_and(|key| task.get(key).is_some()) {
        steps.push(Step::Stop(Failure::Stops));
    }
    let moved = values(task, &table.folder)
        .first()
        .and_then(|node| node.as_str())
        .filter(|dir| !dir.contains(['{', '$']));
    let cwd = paths::join(&unit.cwd, moved.unwrap_or("."));
    let vars = [tasks.variables.clone(), variables(table, task)].concat();
    let commands = commands(table, task);
    for (at, (command, node)) in commands.iter().enumerate() {
        if let Some(rest) = table.reference.as_deref().and_then(|mark| command.strip_prefix(mark)) {
            steps.extend(calls(rest, node));
        }
        let code = as_shell(table, command, at + 1 == commands.len() && !unit.args.is_empty());
        let text = Text::plain(File::embedded(code, key.file.loc(node.span)));
        // Whether a runner goes on after a failure depends on options that are not read.
        let failure = if table.git || table.anywhere { Failure::MayStop } else { Failure::Stops };
        steps.push(Step::shell(text, &cwd).given(&unit.args, &vars).failing(failure));
    }
    steps
}

fn unit(files: &Files, index: usize, path: &Path, name: &str) -> Option<Unit> {
    let table = RUNNERS.runner.get(index)?;
    let home = if table.anywhere { files.dir } else { table.home(path, paths::name(path))? };
    Some(Unit::new(Runner::Table(index), path, name, home))
}

/// The ways to type one task.
fn entry(files: &Files, table: &Table, name: &str, unit: Unit, loc: Loc) -> Option<Entry> {
    if table.git {
        // Whether the hook is installed is up to each checkout.
        let command = RUNNERS.git_hooks.get(name).filter(|_| unit.cwd == files.dir)?;
        return Some(Entry { conditional: true, ..Entry::new(command.clone(), unit, loc) });
    }
    Entry::started(files, &table.starts, name, unit.open(), loc)
}

pub fn entries(files: &Files, index: usize, path: &Path) -> Vec<Entry> {
    let tasks = load(files, index, path);
    let of = |(name, (_, loc)): (&String, &(Node, Loc))| {
        entry(files, RUNNERS.runner.get(index)?, name, unit(files, index, path, name)?, loc.clone())
    };
    tasks.by_name.iter().filter_map(of).collect()
}

/// The runner that has this script as a task, and the task's name.
pub fn script_task(path: &Path, dir: &Path) -> Option<(&'static Table, String)> {
    RUNNERS.runner.iter().find_map(|table| Some((table, table.script_task(path, dir)?)))
}

pub fn script_entry(files: &Files, unit: Unit, loc: Loc) -> Option<Entry> {
    let (table, name) = script_task(&unit.file, files.dir)?;
    entry(files, table, &name, unit, loc)
}

/// The task that a package script hands over to, when its whole command is `program`.
pub fn delegated(files: &Files, program: &str, script: &Unit) -> Option<Unit> {
    let index = RUNNERS.runner.iter().position(|table| table.delegate.as_deref() == Some(program))?;
    Some(Unit { args: script.args.clone(), ..unit(files, index, &script.file, &script.name)? })
}

/// The tasks that this command runs.
pub fn called(files: &Files, line: &Line, cwd: &Path) -> Vec<Unit> {
    let of = |(index, table): (usize, &Table)| {
        let words = after_start(&table.starts, line)?;
        let places: Vec<PathBuf> = if table.anywhere {
            let all = files.tree.files_in(files.dir).iter();
            all.filter(|path| table.home(path, paths::name(path)).is_some()).cloned().collect()
        } else {
            files
                .nearest(cwd, &table.files.iter().map(String::as_str).collect::<Vec<_>>())
                .into_iter()
                .collect()
        };
        let mut units: Vec<Unit> =
            places.iter().flat_map(|path| called_in(files, index, table, path, words)).collect();
        units.extend(called_script(files, table, words));
        Some(units)
    };
    RUNNERS.runner.iter().enumerate().filter_map(of).flatten().collect()
}

fn called_in(files: &Files, index: usize, table: &Table, path: &Path, words: &[String]) -> Vec<Unit> {
    let tasks = load(files, index, path);
    let mut operands = words.iter().enumerate().filter(|(_, word)| !word.starts_with('-'));
    let named = |word: &str| word.split(',').flat_map(|word| tasks.named(table, word)).collect::<Vec<_>>();
    let Some((at, mut names)) =
        operands.find_map(|(at, word)| Some((at, named(word))).filter(|(_, names)| !names.is_empty()))
    else {
        return Vec::new();
    };
    // `nx ship infra` names the project after the target.
    let project = words.get(at + 1).filter(|word| table.anywhere && at == 0 && !word.starts_with('-'));
    names.retain(|name| project.is_none_or(|project| name.split(':').next() == Some(project)));
    let rest = words.iter().skip(at + 1 + usize::from(project.is_some()));
    let args: Vec<String> = rest.filter(|word| *word != "--").cloned().collect();
    names
        .iter()
        .filter_map(|name| Some(Unit { args: args.clone(), ..unit(files, index, path, name)? }))
        .collect()
}

fn called_script(files: &Files, table: &Table, words: &[String]) -> Option<Unit> {
    let (name, args) = words.split_first()?;
    let mut scripts = table.scripts.iter().flat_map(|place| files.tree.files_in(&files.dir.join(place)));
    let path = scripts.find(|path| table.script_task(path, files.dir).as_ref() == Some(name))?;
    let runner = discover::script_runner(path, files.read(path)?.text.as_bytes())?;
    Some(Unit { args: args.to_vec(), ..Unit::new(runner, path, name, files.dir) })
}

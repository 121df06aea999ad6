//! Taskfiles: their tasks, and what each runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::dispatch::Arguments;
use super::unit::{
    CHECKS, Entry, Failure, Files, Runner, Step, Text, Unit, Vars, assignment, folder, templated,
};
use crate::routes::line::{is_known, unknown};
use crate::source::{File, Loc, limits, paths};
use crate::syntax::data::{self, Data, Node};

pub const NAMES: [&str; 6] = [
    "Taskfile.yml",
    "taskfile.yml",
    "Taskfile.yaml",
    "taskfile.yaml",
    "Taskfile.dist.yml",
    "Taskfile.dist.yaml",
];

/// A Taskfile with all that it includes.
#[derive(Default)]
pub struct Taskfile {
    /// By full name, and by each alias.
    tasks: IndexMap<String, Arc<Task>>,
    included: Vec<PathBuf>,
}

struct Task {
    node: Node,
    loc: Loc,
    context: Arc<Context>,
}

/// What the tasks of one included file share.
#[derive(Clone)]
struct Context {
    /// With its colon.
    namespace: String,
    dir: PathBuf,
    /// The last of a name counts.
    vars: Vars,
    internal: bool,
}

/// Turns of one `for`.
const TURNS: usize = 50;

fn flag(node: &Node, key: &str) -> bool {
    node.get(key).and_then(Node::as_bool) == Some(true)
}

/// The value of `.NAME`, a string, or either with a `default`.
fn value(action: &str, vars: &Vars) -> Option<String> {
    let term = |term: &str| match term.trim().strip_prefix('.') {
        Some(name) => vars.iter().rfind(|(given, _)| given == name).map(|(_, text)| text.clone()),
        None => term.trim().strip_prefix('"')?.strip_suffix('"').map(String::from),
    };
    let mut stages = action.split('|').map(str::trim);
    let first = stages.next()?;
    let (given, default) = match first.strip_prefix("default ").and_then(|rest| rest.rsplit_once(' ')) {
        Some((default, given)) => (given, Some(default)),
        None => (first, stages.find_map(|stage| stage.strip_prefix("default "))),
    };
    term(given).filter(|text| !text.is_empty() || default.is_none()).or_else(|| term(default?))
}

/// Go's templates, as far as commands use them. An `if` holds when its one value is set.
fn render(text: &str, vars: &Vars) -> String {
    // Marks where output stops and starts again.
    const SWITCH: &str = "\u{E003}";
    let mut open: Vec<bool> = Vec::new();
    let rendered = templated(text, |action| {
        let (action, shown) = (action.trim_matches(['-', ' ']), !open.contains(&false));
        match action.split_once(' ').unwrap_or((action, "")) {
            ("if" | "with" | "range", test) => {
                open.push(value(test, vars).is_some_and(|text| !["", "false"].contains(&text.as_str())))
            }
            ("else", _) => open.last_mut().into_iter().for_each(|holds| *holds = !*holds),
            ("end", _) => drop(open.pop()),
            _ => return value(action, vars).unwrap_or_else(|| unknown(action)),
        }
        if shown == open.contains(&false) { SWITCH.into() } else { String::new() }
    });
    let hidden = |(at, piece): (usize, &str)| {
        if at % 2 == 0 { piece.into() } else { "\n".repeat(piece.matches('\n').count()) }
    };
    rendered.split(SWITCH).enumerate().map(hidden).collect()
}

/// The map under `key`, with each value rendered in `scope` and those before it.
fn declare(node: &Node, key: &str, scope: &mut Vars) {
    for entry in node.get(key).map(Node::entries).unwrap_or_default() {
        let text = match (&entry.value.data, entry.value.text("sh")) {
            (Data::String(text), _) => render(text, scope),
            (Data::Bool(_) | Data::Number(_), _) => entry.value.to_value().to_string(),
            (Data::List(items), _) => items.iter().filter_map(Node::as_str).collect::<Vec<_>>().join(" "),
            (_, Some(command)) => format!("$({})", render(command, scope).trim()),
            _ => unknown(&entry.key),
        };
        scope.push((
            entry.key.clone(),
            if text.len() > limits::PATTERN_BYTES { unknown(&entry.key) } else { text },
        ));
    }
}

fn load(files: &Files, path: &Path) -> Arc<Taskfile> {
    files.taskfiles.get(path.into(), || {
        let here = folder(path);
        let vars = [("ROOT_DIR", here), ("USER_WORKING_DIR", files.dir)]
            .map(|(name, dir)| (name.into(), paths::text(dir)))
            .into();
        let mut taskfile = Taskfile::default();
        taskfile.include(
            files,
            path,
            Context { namespace: String::new(), dir: here.into(), vars, internal: false },
        );
        Arc::new(taskfile)
    })
}

impl Taskfile {
    fn include(&mut self, files: &Files, path: &Path, mut context: Context) {
        let Some(file) = files.read(path).filter(|_| self.included.len() < limits::NESTING) else { return };
        let root = match data::yaml(&file.text) {
            Ok(root) => root,
            Err(error) => return files.gap(file.loc(error.span), "these tasks cannot be parsed"),
        };
        self.included.push(path.into());
        context.vars.push(("TASKFILE_DIR".into(), paths::text(folder(path))));
        ["env", "vars"].iter().for_each(|key| declare(&root, key, &mut context.vars));
        let context = Arc::new(context);
        for entry in root.get("tasks").map(Node::entries).unwrap_or_default() {
            let task = Arc::new(Task {
                node: entry.value.clone(),
                loc: file.loc(entry.key_span),
                context: context.clone(),
            });
            let aliases = entry
                .value
                .get("aliases")
                .map(Node::items)
                .unwrap_or_default()
                .iter()
                .filter_map(Node::as_str);
            let names = [entry.key.as_str()].into_iter().chain(aliases);
            self.tasks.extend(names.map(|name| (format!("{}{name}", context.namespace), task.clone())));
        }
        for entry in root.get("includes").map(Node::entries).unwrap_or_default() {
            self.nested(files, &file, entry, &context);
        }
    }

    fn nested(&mut self, files: &Files, file: &File, entry: &data::Entry, outer: &Context) {
        let place = |text: &str| paths::join(folder(&file.path), render(text, &outer.vars));
        let Some(path) = entry.value.as_str().or(entry.value.text("taskfile")).map(place) else { return };
        let mut context = outer.clone();
        if !flag(&entry.value, "flatten") {
            context.namespace = format!("{}{}:", outer.namespace, entry.key);
        }
        context.dir = entry.value.text("dir").map_or(context.dir, place);
        context.internal |= flag(&entry.value, "internal");
        declare(&entry.value, "vars", &mut context.vars);
        let path = files.first(&path, &NAMES).unwrap_or(path);
        if self.included.first() != Some(&path) && path != file.path {
            self.include(files, &path, context);
        }
    }
}

pub fn steps(files: &Files, unit: &Unit) -> Vec<Step> {
    let taskfile = load(files, &unit.file);
    let Some(task) =
        taskfile.tasks.get(&unit.name).or_else(|| taskfile.tasks.get(&format!("{}:default", unit.name)))
    else {
        return Vec::new();
    };
    let mut vars =
        [task.context.vars.as_slice(), &unit.vars, &[("CLI_ARGS".into(), unit.args.join(" "))]].concat();
    ["vars", "env"].iter().for_each(|key| declare(&task.node, key, &mut vars));
    let moved = task.node.text("dir").map(|dir| render(dir, &vars)).filter(|dir| is_known(dir));
    let cwd = paths::join(&task.context.dir, moved.unwrap_or_default());
    let call = |node: &Node, vars: &Vars| {
        let name = render(node.as_str().or(node.text("task"))?, vars);
        let name =
            name.strip_prefix(':').map_or_else(|| format!("{}{name}", task.context.namespace), String::from);
        let mut given = vars.clone();
        declare(node, "vars", &mut given);
        let callee =
            Unit { vars: given.split_off(vars.len()), args: unit.args.clone(), ..unit.sibling(&name) };
        Some(Step::Call {
            unit: callee.insisting(unit.is_insisted()),
            loc: task.loc.file.loc(node.get("task").unwrap_or(node).span),
        })
    };
    let shell = |node: &Node, vars: &Vars| {
        let text = node.as_str()?;
        let text = Text::expanded(text, &task.loc.file.loc(node.span), render(text, vars));
        Some(Step::shell(text, &cwd).given(&[], vars))
    };
    let command = |item: &Node, vars: &Vars| {
        let ignored =
            flag(item, "ignore_error") || flag(&task.node, "ignore_error") || item.get("defer").is_some();
        let item = item.get("defer").unwrap_or(item);
        let step = shell(item.get("cmd").unwrap_or(item), vars).or_else(|| call(item, vars))?;
        Some(if ignored { step.failing(Failure::Ignored) } else { step })
    };
    let each = |items: &[Node], step: &dyn Fn(&Node, &Vars) -> Option<Step>| {
        let of =
            |item: &Node| turns(item, &vars).iter().filter_map(|vars| step(item, vars)).collect::<Vec<_>>();
        items.iter().flat_map(of).collect::<Vec<_>>()
    };
    let listed = |key: &str| task.node.get(key).map(Node::items).unwrap_or_default();
    let mut steps = each(listed("deps"), &call);
    steps.extend(
        listed("preconditions").iter().filter_map(|test| shell(test.get("sh").unwrap_or(test), &vars)),
    );
    if task.node.get("prompt").is_some() && !unit.is_insisted() {
        steps.push(Step::Stop(Failure::Stops));
    }
    let list = task.node.get("cmds").or(task.node.get("cmd")).unwrap_or(&task.node);
    steps.extend(each(
        if list.as_str().is_some() { std::slice::from_ref(list) } else { list.items() },
        &command,
    ));
    steps
}

/// The variables of each turn of an item's `for`. An item with none has one turn.
fn turns(item: &Node, vars: &Vars) -> Vec<Vars> {
    let Some(over) = item.get("for") else { return vec![vars.clone()] };
    let name = over.text("as").unwrap_or("ITEM");
    let texts = |list: &Node| {
        list.items().iter().filter_map(Node::as_str).map(|text| render(text, vars)).collect::<Vec<_>>()
    };
    let mut axes: Vec<(String, Vec<String>)> = match (over.get("matrix"), over.text("var")) {
        (Some(matrix), _) => {
            matrix.members().map(|axis| (format!("{name}.{}", axis.key), texts(&axis.value))).collect()
        }
        (_, Some(variable)) => {
            let text =
                value(&format!(".{variable}"), vars).filter(|text| !text.contains("$(")).unwrap_or_default();
            let items = text.split(over.text("split").unwrap_or(" ")).filter(|item| !item.is_empty());
            vec![(name.into(), items.map(String::from).collect())]
        }
        _ => vec![(name.into(), texts(over))],
    };
    axes.iter_mut().filter(|(_, items)| items.is_empty()).for_each(|(name, items)| items.push(unknown(name)));
    axes.iter().fold(vec![vars.clone()], |turns, (name, items)| {
        let with = |turn: &Vars, item: &String| [turn.as_slice(), &[(name.clone(), item.clone())]].concat();
        let mut all: Vec<Vars> =
            turns.iter().flat_map(|turn| items.iter().map(|item| with(turn, item))).take(TURNS + 1).collect();
        // What is left out is one turn whose item is not known.
        if all.len() > TURNS {
            all.iter_mut().next_back().into_iter().for_each(|turn| turn.push((name.clone(), unknown(name))));
        }
        all
    })
}

pub fn entries(files: &Files, paths: &[&Path]) -> Vec<Entry> {
    let included = |path: &Path| {
        paths.iter().any(|other| load(files, other).included.iter().skip(1).any(|inner| inner == path))
    };
    let mut entries = Vec::new();
    for path in paths.iter().filter(|path| !included(path)) {
        let taskfile = load(files, path);
        for (name, task) in
            taskfile.tasks.iter().filter(|(_, task)| !task.context.internal && !flag(&task.node, "internal"))
        {
            let asks = task.node.get("prompt").is_some();
            let start =
                format!("task{}{}", if asks { " --yes" } else { "" }, files.folder_option("-d", path));
            let check = CHECKS.iter().find(|check| *check != name && taskfile.tasks.contains_key(**check));
            let after = check.map(|check| format!("{start} {check} {name}"));
            let others = after.into_iter().chain((name == "default").then(|| start.clone())).collect();
            let unit = Unit::beside(Runner::Task, path, name).open().insisting(asks);
            entries.push(Entry { others, ..Entry::new(format!("{start} {name}"), unit, task.loc.clone()) });
        }
    }
    entries
}

/// The tasks that `task` runs with these arguments.
pub fn called(files: &Files, arguments: &[String], cwd: &Path) -> Vec<Unit> {
    let read = Arguments::read(arguments, &["-d", "--dir", "-t", "--taskfile", "-o", "--output"], |_| false);
    let place = read.folder(cwd, &["-d", "--dir", "-t", "--taskfile"]);
    let path = if files.tree.is_file(&place) { Some(place) } else { files.nearest(&place, &NAMES) };
    let lists =
        read.has(&["-l", "--list", "-a", "--list-all", "-n", "--dry", "--summary", "--status", "--version"]);
    let Some(path) = path.filter(|_| !lists) else { return Vec::new() };
    let vars: Vars = read.operands.iter().filter_map(|word| assignment(word)).collect();
    let insists = read.has(&["-y", "--yes"]);
    let mut names: Vec<&str> =
        read.operands.iter().copied().filter(|word| assignment(word).is_none()).collect();
    if names.is_empty() {
        names.push("default");
    }
    names
        .iter()
        .map(|name| Unit {
            args: read.rest.to_vec(),
            vars: vars.clone(),
            ..Unit::beside(Runner::Task, &path, name)
        })
        .map(|unit| unit.insisting(insists))
        .collect()
}

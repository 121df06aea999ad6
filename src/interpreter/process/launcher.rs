//! Programs that start another: `env`, `timeout`, `xargs`, `uv run`, `npx`.

use std::sync::Arc;

use super::interpreter::{self, Starter};
use super::{Output, Process, Stdin, outside, script, start};
use crate::interpreter::hole::has_hole;
use crate::interpreter::run::{Flow, Run, Status};
use crate::interpreter::{Act, programs};
use crate::source::paths;
use crate::syntax::shell::{self, Dialect, behind_prefix, outline};

const UV_VALUED: &str = "--with --with-requirements --with-editable --python -p --project --directory --package --extra \
                         --group --env-file --index --index-url --from --cache-dir --only-group --no-group";
const PACKAGE_VALUED: &str =
    "-p --package --prefix --filter -C --dir --cwd -w --workspace --from --with --python --spec";

pub(super) fn named(name: &str, process: &Process) -> Option<Starter> {
    let verb =
        || process.word(first_operand(process, 1, if name == "uv" { UV_VALUED } else { PACKAGE_VALUED }));
    Some(match name {
        "env" => env,
        "timeout" | "gtimeout" => timeout,
        "xargs" => xargs,
        "nice" | "nohup" | "stdbuf" | "setsid" | "time" | "ionice" | "caffeinate" | "sudo" => prefixed,
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi" if verb() == "run" => project,
        "npx" | "bunx" | "pnpx" | "uvx" => |run, name, process| package(run, name, process, 1),
        "npm" | "pnpm" | "yarn" if ["exec", "dlx", "x"].contains(&verb()) => after_verb,
        "pipx" if verb() == "run" => after_verb,
        "pnpm" | "yarn" if interpreter::named(verb()).is_some() => {
            |run, name, process| package(run, name, process, 1)
        }
        _ => return None,
    })
}

/// The index of the first argument from `at` on that is no option. Those in `valued` take a value.
pub(super) fn first_operand(process: &Process, mut at: usize, valued: &str) -> usize {
    loop {
        match process.word(at) {
            "--" => return at + 1,
            word if word.len() < 2 || !word.starts_with('-') => return at,
            word => at += if valued.split_whitespace().any(|option| option == word) { 2 } else { 1 },
        }
    }
}

/// Starts the command at `index` as `execvp` does.
fn launch(run: &mut Run, process: Process, index: usize) -> Flow<Output> {
    let output = start(run, process.replace(index, &[]), Some(Dialect::Dash))?;
    Ok(Output { not_started: false, ..output })
}

fn prefixed(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    match behind_prefix(&process.argv) {
        Some(index) => launch(run, process, index),
        None => outside::call_as(run, name, true, &process),
    }
}

fn env(run: &mut Run, name: &str, mut process: Process) -> Flow<Output> {
    if let Some(line) = process.word(1).strip_prefix("-S") {
        let (line, count) = if line.is_empty() { (process.word(2), 3) } else { (line, 2) };
        let line = line.replace('\r', " ");
        let words = outline(&shell::parse(&line, Dialect::Dash).body).commands.first().map(|found| {
            let assigned =
                found.assignments.iter().filter_map(|assignment| line.get(assignment.span.range()));
            assigned.map(str::to_owned).chain(found.argv(&line)).collect::<Vec<_>>()
        });
        let head: Vec<&str> = [name].into_iter().chain(words.iter().flatten().map(String::as_str)).collect();
        process = process.replace(count, &head);
    }
    let mut at = 1;
    while let Some(word) = process.argv.get(at).cloned() {
        let value = process.word(at + 1).to_owned();
        match (word.as_str(), word.split_once('=')) {
            ("-i" | "-" | "--ignore-environment", _) => process.env = Arc::default(),
            ("-u" | "--unset", _) => drop(Arc::make_mut(&mut process.env).remove(&value)),
            ("-C" | "--chdir", _) => process.cwd = paths::join(&process.cwd, &value),
            _ if word.starts_with('-') => {}
            (_, Some((key, value))) => drop(Arc::make_mut(&mut process.env).insert(key.into(), value.into())),
            _ => return launch(run, process, at),
        }
        at += if ["-u", "--unset", "-C", "--chdir"].contains(&word.as_str()) { 2 } else { 1 };
    }
    let listing = process.env.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    Ok(Output::new(0, listing, String::new()))
}

fn timeout(run: &mut Run, name: &str, mut process: Process) -> Flow<Output> {
    let Some(index) = behind_prefix(&process.argv) else {
        return outside::call_as(run, name, true, &process);
    };
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    process.limit = crate::interpreter::shell::seconds(process.word(index - 1)).filter(|limit| *limit > 0.0);
    launch(run, process, index)
}

fn xargs(run: &mut Run, name: &str, mut process: Process) -> Flow<Output> {
    let index = behind_prefix(&process.argv).unwrap_or(process.argv.len());
    if index == process.argv.len() {
        process.argv.push("echo".into());
    }
    let options = process.argv.get(1..index).unwrap_or(&[]).to_vec();
    let option = |flag: &str| {
        let at = options.iter().position(|word| word.starts_with(flag))?;
        let joined = options.get(at)?.strip_prefix(flag).filter(|value| !value.is_empty());
        Some(joined.or(options.get(at + 1).map(String::as_str)).unwrap_or(""))
    };
    let (text, slot) = (process.stdin.read_all(run, &process.loc), option("-I"));
    let delimiter = option("-0").map(|_| "\0").or(option("-d").map(|d| if d == "\\n" { "\n" } else { d }));
    let mut is_broken = false;
    let items: Vec<String> = match delimiter {
        Some(delimiter) => text.split_terminator(delimiter).map(str::to_owned).collect(),
        None => match xargs_items(&text, slot.or(option("-L")).is_some()) {
            Ok(items) => items,
            Err(_) if has_hole(&text) => return Ok(outside::unmodelled(run, "`xargs`", &process)),
            // It runs what came before the quote, and then fails.
            Err(before) => {
                is_broken = true;
                before
            }
        },
    };
    let size = if slot.or(option("-L")).is_some() {
        1
    } else {
        option("-n").and_then(|n| n.parse().ok()).unwrap_or(usize::MAX)
    };
    let mut batches: Vec<&[String]> = items.chunks(size.max(1)).collect();
    if batches.is_empty() && !is_broken && slot.or(option("-r")).or(option("--no-run")).is_none() {
        batches.push(&[]);
    }
    let mut total = Output::new(0, String::new(), String::new());
    for batch in batches {
        let mut child = Process { stdin: Stdin::default(), ..process.clone() };
        match slot {
            Some(slot) => {
                child.argv.iter_mut().skip(index).for_each(|word| *word = word.replace(slot, &batch.concat()))
            }
            None => child.argv.extend_from_slice(batch),
        }
        let output = launch(run, child, index)?;
        total.stdout += &output.stdout;
        total.stderr += &output.stderr;
        match output.status {
            Status::Code(0) => {}
            Status::Code(code @ (126 | 127)) => total.status = Status::Code(code),
            Status::Open(_) if run.succeeds(&output.status, &process.loc) => {}
            _ => total.status = Status::Code(123),
        }
    }
    if is_broken {
        (total.status, total.stderr) =
            (Status::Code(1), format!("{}{name}: unmatched quote\n", total.stderr));
    }
    Ok(total)
}

/// The words of `text`, or its `lines`, without quotes. `Err` has those before a quote that is never closed.
fn xargs_items(text: &str, lines: bool) -> Result<Vec<String>, Vec<String>> {
    let (mut items, mut item, mut quote, mut chars) = (Vec::new(), None::<String>, None, text.chars());
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\n', Some(_)) => return Err(items),
            (_, Some(open)) if c == open => quote = None,
            ('\'' | '"', None) => {
                quote = Some(c);
                item.get_or_insert_default();
            }
            ('\\', None) => item.get_or_insert_default().extend(chars.next()),
            (' ' | '\t' | '\n', None) if c == '\n' || !lines || item.is_none() => items.extend(item.take()),
            _ => item.get_or_insert_default().push(c),
        }
    }
    if quote.is_some() { Err(items) } else { Ok(items.into_iter().chain(item).collect()) }
}

/// `uv run` and its like: a command in the environment of a Python project.
fn project(run: &mut Run, name: &str, mut process: Process) -> Flow<Output> {
    let at = first_operand(&process, first_operand(&process, 1, UV_VALUED) + 1, UV_VALUED);
    let options = process.argv.get(..at).unwrap_or(&[]);
    let has = |flags: [&str; 2]| options.iter().any(|word| flags.contains(&word.as_str()));
    let (module, script) =
        (has(["-m", "--module"]), has(["-s", "--script"]) || process.word(at).ends_with(".py"));
    if let Some(folder) = options.iter().skip_while(|word| *word != "--directory").nth(1) {
        process.cwd = paths::join(&process.cwd, folder);
    }
    let program = process.word(at).to_owned();
    let python = program.starts_with("python") && interpreter::named(&program).is_some();
    if !(module
        || script
        || python
        || program == "-"
        || program.contains('/')
        || interpreter::named(&program).is_some())
    {
        return tool(run, process, at);
    }
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    match () {
        () if module => interpreter::python(run, "python3", process.replace(at, &[name, "-m"])),
        () if python => interpreter::python(run, "python3", process.replace(at + 1, &[name])),
        () if script || program == "-" => interpreter::python(
            run,
            if name == "uv" { name } else { "python3" },
            process.replace(at, &[name]),
        ),
        () => {
            let output = start(run, process.replace(at, &[]), Some(Dialect::Dash))?;
            Ok(if output.not_started && name == "uv" {
                Output::failure(2, format!("error: Failed to spawn: `{program}`"))
            } else {
                output
            })
        }
    }
}

fn after_verb(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    let from = first_operand(&process, 1, PACKAGE_VALUED) + 1;
    package(run, name, process, from)
}

/// `npx` and its like. The package is the first operand at or after `from`.
pub(super) fn package(run: &mut Run, name: &str, process: Process, from: usize) -> Flow<Output> {
    let at = first_operand(&process, from, PACKAGE_VALUED);
    let program = package_name(process.word(at)).to_owned();
    let own = process.word(at).starts_with(['.', '/'])
        && !script::is_installed(run, &paths::join(&process.cwd, process.word(at)));
    if interpreter::named(&program).is_none() && !own {
        return tool(run, process, at);
    }
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    // The launcher may ask its registry before anything runs, which is what makes it slow.
    run.note(Act::Call { argv: process.argv.clone(), limit: process.limit }, &process.loc);
    match program.as_str() {
        _ if own => launch(run, process, at),
        "tsx" | "ts-node" | "bun" | "deno" | "node" => {
            interpreter::javascript(run, &program, process.replace(at + 1, &[&program]))
        }
        _ => launch(run, process.replace(at + 1, &[&program]), 0),
    }
}

/// `@scope/name@1.2` gives `name`.
fn package_name(spec: &str) -> &str {
    let name = spec.rsplit('/').next().unwrap_or(spec);
    name.split(['@', '=']).next().unwrap_or(name)
}

/// A call of the installed tool at `index`, through the launcher before it.
fn tool(run: &mut Run, process: Process, index: usize) -> Flow<Output> {
    let name = package_name(process.word(index));
    programs::note_writes(run, &process);
    outside::call_with(run, name, process.argv.get(index + 1..).unwrap_or(&[]), &process)
}

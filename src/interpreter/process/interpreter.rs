//! The command lines of shells, Python and the JavaScript runtimes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::launcher::{self, first_operand};
use super::{Located, Output, Process, locate, outside};
use crate::interpreter::run::{Flow, Run};
use crate::interpreter::{Start, lang, programs, shell};
use crate::source::{File, paths};
use crate::syntax::Language;
use crate::syntax::shell::Dialect;

/// Takes the program's name.
pub(super) type Starter = fn(&mut Run, &str, Process) -> Flow<Output>;

pub(super) fn named(name: &str) -> Option<Starter> {
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "sh" | "dash" | "ash" | "bash" | "zsh" | "ksh" => start_shell,
        "python" | "pypy" if !name.starts_with("python2") => start_python,
        "node" | "nodejs" | "tsx" | "ts-node" | "ts-node-esm" | "bun" | "deno" => start_javascript,
        "ruby" | "php" | "pwsh" | "powershell" | "fish" | "lua" | "Rscript" | "nu" | "perl" => start_other,
        _ => return None,
    })
}

/// The program that is the argument at `index`.
fn inline(run: &Run, process: &Process, index: usize) -> Arc<File> {
    run.scripts.embed(process.word(index), process.word_loc(index))
}

fn from_stdin(run: &mut Run, process: &Process) -> Arc<File> {
    let text = process.stdin.read_program(run, &process.loc);
    run.scripts.embed(&text, process.stdin_loc.as_ref().unwrap_or(&process.loc))
}

/// The script that the argument at `index` names, or how the interpreter ends without it.
fn script(run: &mut Run, name: &str, process: &Process, index: usize) -> Result<Arc<File>, Output> {
    let written = process.word(index);
    let path = match locate(run, written, &process.cwd, Start::Through, process.word_loc(index)) {
        Located::File(file) => return Ok(file),
        Located::Unseen(what) => return Err(outside::unmodelled(run, &what, process)),
        Located::Folder => {
            return Err(outside::unmodelled(run, &format!("the folder `{written}`"), process));
        }
        Located::Missing(path) => paths::text(&path),
    };
    Err(match name {
        "sh" | "dash" | "ash" => {
            Output::failure(2, format!("{name}: 0: cannot open {written}: No such file"))
        }
        "bash" | "zsh" | "ksh" => {
            Output::failure(127, format!("{name}: {written}: No such file or directory"))
        }
        "uv" => Output::failure(
            2,
            format!(
                "error: Failed to spawn: `{written}`\n  Caused by: No such file or directory (os error 2)"
            ),
        ),
        _ if name.starts_with("py") => Output::failure(
            2,
            format!("{name}: can't open file '{path}': [Errno 2] No such file or directory"),
        ),
        "ruby" | "php" | "lua" => {
            Output::failure(1, format!("{name}: No such file or directory -- {written}"))
        }
        "perl" => {
            Output::failure(2, format!("Can't open perl script \"{written}\": No such file or directory"))
        }
        "pwsh" | "powershell" | "fish" | "Rscript" | "nu" => {
            outside::unmodelled(run, &format!("`{name}`"), process)
        }
        _ => Output::failure(1, format!("Error: Cannot find module '{path}'")),
    })
}

fn start_shell(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    let dialect = if ["sh", "dash", "ash"].contains(&name) { Dialect::Dash } else { Dialect::Bash };
    let (mut at, mut options, mut command, mut piped) = (1, Vec::new(), false, false);
    while process.word(at).starts_with(['-', '+']) {
        let word = process.word(at);
        at += 1;
        match word {
            "-" | "--" => break,
            "--version" if name == "bash" => {
                let banner = format!("GNU bash, version {}\n", run.ambient("the version of bash"));
                return Ok(Output::new(0, banner, String::new()));
            }
            "--version" => return outside::call_as(run, name, true, &process),
            _ if word.starts_with("--") => continue,
            _ if word.contains([' ', '\r']) => {
                return Ok(Output::failure(2, format!("{name}: {word}: invalid option")));
            }
            _ if word.contains('n') => return outside::call_as(run, name, true, &process),
            _ => {}
        }
        command |= word.contains('c');
        piped |= word.contains('s');
        options.push(word.replace(['c', 's', 'l', 'i'], ""));
        if word.contains('o') {
            options.push(process.word(at).to_owned());
            at += 1;
        }
    }
    options.retain(|option| option.len() > 1);
    let (file, process) = if command {
        let head: &[&str] = if process.argv.len() > at + 1 { &[name] } else { &[name, name] };
        (inline(run, &process, at), process.replace(at + 1, head))
    } else if piped || at >= process.argv.len() {
        (from_stdin(run, &process), process.replace(at, &[name, name]))
    } else {
        match script(run, name, &process, at) {
            Ok(file) => (file, process.replace(at, &[name])),
            Err(output) => return Ok(output),
        }
    };
    shell::run_script(run, dialect, &options, &file, process)
}

fn start_python(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    python(run, name, process)
}

/// `name` has provided the interpreter, and reports a script that is missing.
pub(super) fn python(run: &mut Run, name: &str, mut process: Process) -> Flow<Output> {
    // Each of these has a variable that says the same.
    let options: Vec<&String> =
        process.argv.iter().skip(1).take_while(|word| word.starts_with('-') || *word == "utf8").collect();
    let is_unbuffered =
        options.iter().any(|word| word.starts_with('-') && !word.contains(['X', 'W']) && word.contains('u'));
    let is_utf8 = options.iter().any(|word| word.ends_with("utf8"));
    for (variable, is_set) in
        [("PYTHONUNBUFFERED", is_unbuffered), ("PYTHONUTF8", is_utf8), ("UV", name == "uv")]
    {
        if is_set {
            Arc::make_mut(&mut process.env).insert(variable.into(), "1".into());
        }
    }
    let mut at = 1;
    let (file, process) = loop {
        let word = process.word(at);
        match word.strip_prefix('-') {
            _ if word == "-" || at >= process.argv.len() => {
                break (from_stdin(run, &process), process.replace(at + 1, &["python3", "-"]));
            }
            Some("V" | "-version") => return outside::call_as(run, name, true, &process),
            Some("W" | "X") => at += 2,
            Some(flags) if flags.starts_with(['W', 'X', '-']) => at += 1,
            Some(flags) if flags.ends_with('c') => {
                break (inline(run, &process, at + 1), process.replace(at + 2, &["python3", "-c"]));
            }
            Some(flags) if flags.ends_with('m') => return module(run, name, process, at + 1),
            Some(_) => at += 1,
            None => match script(run, name, &process, at) {
                Ok(file) => break (file, process.replace(at, &["python3"])),
                Err(output) => return Ok(output),
            },
        }
    };
    lang::run_script(run, Language::Python, &file, process)
}

/// `python3 -m`, with the module's name at `index`.
fn module(run: &mut Run, name: &str, process: Process, index: usize) -> Flow<Output> {
    let (tree, module) = (run.scripts.tree(), process.word(index).to_owned());
    let search = process.env.get("PYTHONPATH").map_or("", String::as_str).split(':');
    let bases: Vec<PathBuf> =
        ["."].into_iter().chain(search).chain(["src"]).map(|base| paths::join(&process.cwd, base)).collect();
    let stem = module.replace('.', "/");
    let mut files =
        bases.iter().flat_map(|base| [".py", "/__main__.py"].map(|end| base.join(format!("{stem}{end}"))));
    if let Some(path) = files.find(|path| tree.is_file(path)) {
        return python(run, name, process.replace(index + 1, &[name, &paths::text(&path)]));
    }
    let package = module.split('.').next().unwrap_or("");
    let ordinary = outside::is_ordinary(run, package, &process);
    if !ordinary && bases.iter().any(|base| tree.is_folder(&base.join(package))) {
        let written = format!("{stem}.py");
        locate(run, &written, &process.cwd, Start::Through, process.word_loc(index));
        return Ok(Output::failure(1, format!("{name}: No module named {module}")));
    }
    programs::note_writes(run, &process);
    outside::call_as(run, package, ordinary, &process)
}

fn start_javascript(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    javascript(run, name, process)
}

pub(super) fn javascript(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    const VALUED: &str = "-r --require --import --loader --experimental-loader --env-file --tsconfig -P --project \
                          --config -O --compiler-options --input-type --cwd";
    let mut runtime = if name.starts_with("ts-node") { "tsx" } else { name.trim_end_matches("js") };
    let packaged = ["bun", "deno"].contains(&name);
    let mut at = first_operand(&process, 1, VALUED);
    if packaged && process.word(at) == "x" {
        return launcher::package(run, "bunx", process, at + 1);
    }
    if packaged && process.word(at) == "run" {
        at = first_operand(&process, at + 1, VALUED);
    }
    let has = |options: &[&str]| process.argv.iter().take(at).any(|word| options.contains(&word.as_str()));
    if has(&["-v", "--version", "--check", "--test"]) || (has(&["-c"]) && !packaged) {
        return outside::call_as(run, name, true, &process);
    }
    for preloaded in preloads(&process, at) {
        match preloaded.split('/').next() {
            Some("tsx" | "ts-node" | "esbuild-register" | "@swc-node") => runtime = "tsx",
            Some("dotenv" | "source-map-support" | "tsconfig-paths") => {}
            _ => {
                return Ok(outside::unmodelled(
                    run,
                    &format!("the preloaded module `{preloaded}`"),
                    &process,
                ));
            }
        }
    }
    let typed = if runtime == "node" { Language::JavaScript } else { Language::TypeScript };
    let prints = has(&["-p", "--print", "-pe"]);
    if prints || has(&["-e", "--eval"]) || (name == "deno" && process.word(at) == "eval") {
        at += usize::from(name == "deno");
        let source = process.word(at).trim_end().trim_end_matches(';');
        let file = if prints {
            run.scripts.embed(&printing(source), process.word_loc(at))
        } else {
            inline(run, &process, at)
        };
        let count = at + 1 + usize::from(process.word(at + 1) == "--");
        return lang::run_script(run, typed, &file, process.replace(count, &[runtime, "-e"]));
    }
    if at >= process.argv.len() || process.word(at) == "-" {
        let file = from_stdin(run, &process);
        return lang::run_script(run, typed, &file, process.replace(at + 1, &[runtime, "-"]));
    }
    if packaged && !process.word(at).contains(['.', '/']) {
        programs::note_writes(run, &process);
        return outside::call(run, name, &process);
    }
    let process = with_extension(run, process, at);
    match script(run, name, &process, at) {
        Ok(file) => {
            let language =
                Language::of_path(&file.path).filter(|language| language.is_javascript()).unwrap_or(typed);
            lang::run_script(run, language, &file, process.replace(at, &[runtime]))
        }
        Err(output) => Ok(output),
    }
}

/// The modules that the options before `end` load ahead of the script.
fn preloads(process: &Process, end: usize) -> Vec<String> {
    let value = |at: usize| {
        let (option, value) =
            process.word(at).split_once('=').unwrap_or((process.word(at), process.word(at + 1)));
        ["-r", "--require", "--import", "--loader", "--experimental-loader", "--preload"]
            .contains(&option)
            .then(|| value.to_owned())
    };
    (1..end).filter_map(value).collect()
}

/// A program that prints the value of the last statement of `source`, as `node -p` does.
fn printing(source: &str) -> String {
    let mut depth = 0;
    let mut last = 0;
    for (at, c) in source.char_indices() {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        if c == ';' && depth == 0 {
            last = at + 1;
        }
    }
    let (before, value) = source.split_at(last);
    format!("{before}console.log({value})")
}

/// Node tries the endings that the path leaves out.
fn with_extension(run: &Run, mut process: Process, index: usize) -> Process {
    let exists = |word: &str| run.scripts.tree().is_file(&paths::join(&process.cwd, Path::new(word)));
    let mut tried = ["", ".js", ".ts", "/index.js", "/index.ts"]
        .into_iter()
        .map(|end| format!("{}{end}", process.word(index)));
    if let (Some(found), Some(word)) = (tried.find(|word| exists(word)), process.argv.get_mut(index)) {
        *word = found;
    }
    process
}

/// An interpreter of a language that we lack.
fn start_other(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    let at = first_operand(&process, 1, "-ExecutionPolicy -I -r");
    let is_inline = |word: &String| {
        word.starts_with('-')
            && (word.ends_with(['e', 'E', 'c']) || word == "-Command")
            && word != "-File"
            && word != "-NoProfile"
    };
    // `perl -pi` edits files and answers nothing.
    let in_place =
        |word: &String| word.starts_with("-i") || word.starts_with("-pi") || word.starts_with("-0pi");
    if name == "perl" && process.argv.iter().any(in_place) {
        programs::note_writes(run, &process);
        return outside::call_as(run, name, true, &process);
    }
    if at >= process.argv.len() || process.argv.iter().take(at).any(is_inline) {
        return programs::run(run, name, &process)
            .unwrap_or_else(|| Ok(outside::unmodelled(run, &format!("inline `{name}` code"), &process)));
    }
    if !run.needs(name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    Ok(match script(run, name, &process, at) {
        Ok(file) => {
            outside::unmodelled(run, &format!("the `{name}` script `{}`", paths::name(&file.path)), &process)
        }
        Err(output) => output,
    })
}

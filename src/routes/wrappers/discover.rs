//! Which files are worth parsing, by their names and a search of their bytes.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::runners::{RUNNERS, Unread};
use super::unit::{Entry, Files, Runner, Unit};
use super::{functions, just, make, package, table, task};
use crate::routes::{Line, catalog};
use crate::source::{Loc, Purpose, Tree, parallel, paths};
use crate::syntax::Language;

/// Folders whose scripts something other than the agent starts.
const UNATTENDED: [&str; 12] = [
    "hooks",
    ".husky",
    ".githooks",
    "githooks",
    "git-hooks",
    ".github",
    ".gitlab",
    ".circleci",
    ".devcontainer",
    "docs",
    "dist",
    "lib",
];
/// Folders in which a Python or JavaScript file, or one with no extension, is a script.
const SCRIPT_FOLDERS: [&str; 13] = [
    "scripts", "script", "bin", "tools", "tooling", "ops", "ci", "deploy", "hack", "infra", "tasks",
    "release", "devops",
];
/// Code with none of these starts no program.
const SPAWNERS: [&str; 11] = [
    "subprocess",
    "os.system",
    "popen",
    "child_process",
    "execa",
    "zx",
    "shelljs",
    "Bun",
    "bun",
    "Deno.Command",
    "import sh",
];
/// How many times the scripts that name a chosen script are chosen too.
const ROUNDS: usize = 3;

/// A program whose commands are of interest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wanted {
    pub program: String,
    /// A command has one of these as well, unless there are none.
    pub words: Vec<String>,
}

pub struct Found<'a> {
    wanted: &'a [Wanted],
    /// Sorted.
    chosen: Vec<(PathBuf, Runner)>,
}

fn has_word(bytes: &[u8], word: &str) -> bool {
    let apart = |byte: Option<&u8>| byte.is_none_or(|byte| !byte.is_ascii_alphanumeric());
    memmem::find_iter(bytes, word).any(|at| {
        apart(at.checked_sub(1).and_then(|before| bytes.get(before))) && apart(bytes.get(at + word.len()))
    })
}

fn mentions(wanted: &[Wanted], bytes: &[u8]) -> bool {
    let direct = |one: &Wanted| {
        has_word(bytes, &one.program)
            && (one.words.is_empty() || one.words.iter().any(|word| has_word(bytes, word)))
    };
    wanted.iter().any(direct)
}

/// `wanted`, and the tools that run it unseen.
fn with_unseen(wanted: &[Wanted]) -> Vec<Wanted> {
    let hides = |runs: &[String]| runs.iter().any(|command| mentions(wanted, command.as_bytes()));
    let named = |command: &String| command.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let tools = catalog::unseen_tools().filter(|(_, runs)| hides(runs));
    let mut all: Vec<Wanted> =
        tools.map(|(command, _)| Wanted { program: named(command), words: Vec::new() }).collect();
    all.dedup();
    all.extend_from_slice(wanted);
    all
}

fn in_folder(relative: &Path, names: &[&str]) -> bool {
    relative.parent().is_some_and(|parent| {
        parent.iter().any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    })
}

/// Tests, examples and other people's code are not followed.
pub fn is_test(path: &Path, dir: &Path) -> bool {
    // People keep their own build and publishing scripts in these.
    let own =
        ["build", "docs"].map(|name| dir.join(name)).into_iter().find(|folder| path.starts_with(folder));
    !Purpose::of(path, own.as_deref().unwrap_or(dir)).is_product()
}

/// What runs a script, by its extension or its first line.
pub fn script_runner(path: &Path, bytes: &[u8]) -> Option<Runner> {
    let first =
        bytes.split(|byte| *byte == b'\n').next().filter(|line| line.starts_with(b"#!")).unwrap_or_default();
    match Language::of_path(path) {
        Some(Language::Go | Language::Rust) => None,
        Some(_) => Some(Runner::Code),
        None if ["sh", "bash", "zsh"]
            .iter()
            .any(|shell| paths::extension(path) == *shell || has_word(first, shell)) =>
        {
            Some(Runner::Shell)
        }
        None => None,
    }
}

/// Why a file is looked at.
#[derive(Clone, Copy)]
enum Kind {
    Followed(Runner),
    /// Its runner or language, which is not read.
    Unread(&'static str),
}

/// What may run this file as an entry point, judged by its path alone.
fn kinds(path: &Path, dir: &Path) -> Vec<Kind> {
    let (name, Ok(relative)) = (paths::name(path), path.strip_prefix(dir)) else { return Vec::new() };
    let among_scripts = || relative.iter().count() == 1 || in_folder(relative, &SCRIPT_FOLDERS);
    let unread = |all: &'static [Unread]| {
        all.iter().find(|runner| runner.has_file(name)).map(|runner| Kind::Unread(&runner.name))
    };
    let own = match paths::extension(path) {
        _ if make::NAMES.contains(&name) || make::is_named_file(name) => Some(Runner::Make),
        _ if name == package::NAME => Some(Runner::Package),
        _ if just::NAMES.contains(&name) => Some(Runner::Just),
        _ if task::NAMES.contains(&name) => Some(Runner::Task),
        "sh" | "bash" | "zsh" => Some(Runner::Shell),
        "" if !name.starts_with(|c: char| c == '.' || c.is_uppercase()) => {
            (among_scripts() || table::script_task(path, dir).is_some()).then_some(Runner::Shell)
        }
        "py" | "js" | "mjs" | "cjs" | "ts" | "mts" => {
            (among_scripts() && !name.contains(".config.")).then_some(Runner::Code)
        }
        _ => None,
    };
    let functions = RUNNERS.functions.iter().position(|runner| runner.file == name).map(Runner::Function);
    let runners = own.into_iter().chain(functions).chain(table::of_file(path, name).map(Runner::Table));
    let mut all: Vec<Kind> = runners.map(Kind::Followed).collect();
    all.extend(
        unread(&RUNNERS.unread).or_else(|| unread(&RUNNERS.unread_scripts).filter(|_| among_scripts())),
    );
    if !all.is_empty() && is_test(path, dir) { Vec::new() } else { all }
}

/// Whether the text may start a runner's task.
fn starts_task(bytes: &[u8]) -> bool {
    let tables = RUNNERS
        .runner
        .iter()
        .map(|table| &table.starts)
        .chain(RUNNERS.functions.iter().map(|runner| &runner.starts));
    let mut starts = tables
        .filter_map(|starts| starts.first())
        .map(String::as_str)
        .chain(["make", "just", "task", "npm", "pnpm", "yarn"]);
    starts.any(|start| has_word(bytes, start))
}

pub fn find<'a>(files: &Files, wanted: &'a [Wanted]) -> Found<'a> {
    let (tree, dir, needles): (&Tree, &Path, _) = (files.tree, files.dir, with_unseen(wanted));
    let all = tree.files_in(dir).iter();
    let candidates: Vec<(&PathBuf, Kind)> =
        all.flat_map(|path| kinds(path, dir).into_iter().map(move |kind| (path, kind))).collect();
    let load = |&(path, kind): &(&PathBuf, Kind)| {
        // What cannot be read is chosen, and so listed. With no extension it is likelier a binary than a script.
        let Some(bytes) = tree.peek(path, <[u8]>::to_vec) else {
            let binary = matches!(kind, Kind::Followed(Runner::Shell)) && paths::extension(path).is_empty();
            return (!binary).then(|| (true, path.clone(), kind, None));
        };
        let kind = match kind {
            // husky runs its hooks with `sh`, whatever their first line.
            Kind::Followed(Runner::Shell)
                if !bytes.starts_with(b"#!") && table::script_task(path, dir).is_some() =>
            {
                kind
            }
            Kind::Followed(Runner::Shell) => Kind::Followed(script_runner(path, &bytes)?),
            kind => kind,
        };
        let named = || mentions(&needles, &bytes);
        let seed = match kind {
            Kind::Unread(_) => named(),
            Kind::Followed(Runner::Code) => SPAWNERS.iter().any(|name| has_word(&bytes, name)) && named(),
            Kind::Followed(Runner::Package | Runner::Table(_)) if path.parent() != Some(dir) => named(),
            Kind::Followed(Runner::Make) if make::is_named_file(paths::name(path)) => {
                needles.iter().any(|one| has_word(&bytes, &one.program))
            }
            Kind::Followed(Runner::Shell | Runner::Table(_) | Runner::Function(_)) => {
                named() || starts_task(&bytes)
            }
            // These include other files, which hold what they run.
            Kind::Followed(_) => true,
        };
        Some((seed, path.clone(), kind, Some(bytes)))
    };
    let (mut fresh, mut rest): (Vec<_>, Vec<_>) =
        parallel::filter_map(&candidates, load).into_iter().partition(|file| file.0);
    let mut chosen = Vec::new();
    for _ in 0..=ROUNDS {
        let mut names = Vec::new();
        for (_, path, kind, bytes) in fresh {
            match kind {
                _ if bytes.is_none() => drop(files.read(&path)),
                Kind::Unread(name) => files.gap(
                    Loc::of_path(&path),
                    format!("it may run a guarded command, and {name} is not followed"),
                ),
                Kind::Followed(runner) => {
                    names.extend(
                        matches!(runner, Runner::Shell | Runner::Code).then(|| reference(&path, runner)),
                    );
                    chosen.push((path, runner));
                }
            }
        }
        let calls = |bytes: &Vec<u8>| names.iter().any(|name| refers(bytes, name));
        (fresh, rest) = rest.into_iter().partition(|file| file.3.as_ref().is_some_and(calls));
    }
    chosen.sort_by(|a, b| a.0.cmp(&b.0));
    Found { wanted, chosen }
}

/// How another file names this script: code is imported without its extension.
fn reference(path: &Path, runner: Runner) -> String {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).filter(|_| runner == Runner::Code);
    let folder = path.parent().map_or("", paths::name);
    match stem.map(|stem| if matches!(stem, "index" | "__init__") { folder } else { stem }) {
        Some(stem) if paths::extension(path) == "py" => stem.into(),
        Some(stem) => format!("/{stem}"),
        None => paths::name(path).into(),
    }
}

fn refers(bytes: &[u8], name: &str) -> bool {
    let ends = |at: usize| {
        bytes.get(at + name.len()).is_none_or(|next| !next.is_ascii_alphanumeric() && !b"_-".contains(next))
    };
    memmem::find_iter(bytes, name).any(ends)
}

impl Found<'_> {
    pub fn wants(&self, line: &Line) -> bool {
        let named = |one: &Wanted| line.program() == one.program || line.words.contains(&one.program);
        let any_word = |one: &Wanted| {
            line.words.iter().any(|word| {
                word == super::ARGUMENTS || one.words.iter().any(|wanted| has_word(word.as_bytes(), wanted))
            })
        };
        self.wanted.iter().any(|one| named(one) && (one.words.is_empty() || any_word(one)))
    }

    pub fn worth_parsing(&self, files: &Files, script: &Path) -> bool {
        self.chosen.binary_search_by(|(path, _)| path.as_path().cmp(script)).is_ok()
            || kinds(script, files.dir).is_empty()
                && files.tree.bytes(script).is_ok_and(|bytes| mentions(self.wanted, &bytes))
    }

    /// Task runners come first, since their names are the ones that a project documents.
    pub fn entries(&self, files: &Files) -> Vec<Entry> {
        let of = |wanted: Runner| {
            self.chosen.iter().filter(move |(_, runner)| *runner == wanted).map(|(path, _)| path.as_path())
        };
        let mut entries = make::entries(files, &of(Runner::Make).collect::<Vec<_>>());
        entries.extend(of(Runner::Package).flat_map(|path| package::entries(files, path)));
        entries.extend(just::entries(files, &of(Runner::Just).collect::<Vec<_>>()));
        entries.extend(task::entries(files, &of(Runner::Task).collect::<Vec<_>>()));
        for (path, runner) in &self.chosen {
            match *runner {
                Runner::Table(index) => entries.extend(table::entries(files, index, path)),
                Runner::Function(index) => entries.extend(functions::entries(files, index, path)),
                _ => {}
            }
        }
        for runner in [Runner::Shell, Runner::Code] {
            entries.extend(of(runner).filter_map(|path| script_entry(files, path, runner)));
        }
        entries
    }
}

fn script_entry(files: &Files, path: &Path, runner: Runner) -> Option<Entry> {
    let relative = path.strip_prefix(files.dir).ok()?;
    let loc = files.read(path).map_or_else(|| Loc::of_path(path), |file| file.line_loc(1));
    let unit = Unit::new(runner, path, paths::name(path), files.dir);
    if table::script_task(path, files.dir).is_some() {
        return table::script_entry(files, unit, loc);
    }
    if in_folder(relative, &UNATTENDED) || paths::name(path).contains("entrypoint") {
        return None;
    }
    let typed = files.typed(path);
    let direct = files.tree.stat(path).is_ok_and(|stat| stat.executable);
    let command = match (runner, paths::extension(path)) {
        (Runner::Shell, _) if direct => format!("./{typed}"),
        (Runner::Shell, _) => format!("bash {typed}"),
        (_, "py") => format!("python3 {typed}"),
        (_, "ts" | "mts") => format!("npx tsx {typed}"),
        _ => format!("node {typed}"),
    };
    Some(Entry::new(command, unit.open(), loc))
}

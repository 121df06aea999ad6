//! Which wrappers a command starts.

use std::path::{Path, PathBuf};

use super::flow::{Ran, SHELLS};
use super::unit::{Files, Runner, Unit, folder};
use super::{discover, functions, just, make, package, table, task};
use crate::routes::line::is_known;
use crate::source::paths;

/// A command's arguments, sorted into options and operands.
#[derive(Default)]
pub struct Arguments<'a> {
    options: Vec<(&'a str, &'a str)>,
    pub operands: Vec<&'a str>,
    /// What follows `--`, or the operand that ends the options.
    pub rest: &'a [String],
}

impl<'a> Arguments<'a> {
    /// `valued` options take the next word. Reading ends once `done` says so of the operands.
    pub fn read(words: &'a [String], valued: &[&str], done: impl Fn(&[&str]) -> bool) -> Self {
        let (mut read, mut words) = (Self::default(), words.iter());
        while !done(&read.operands)
            && let Some(word) = words.next().filter(|word| *word != "--")
        {
            if !word.starts_with('-') {
                read.operands.push(word);
            } else if valued.contains(&word.as_str()) {
                read.options.push((word, words.next().map_or("", String::as_str)));
            } else {
                let attached = word.split_at_checked(2).filter(|(flag, _)| valued.contains(flag));
                read.options.push(attached.or(word.split_once('=')).unwrap_or((word, "")));
            }
        }
        Self { rest: words.as_slice(), ..read }
    }

    pub fn values(&self, names: &[&str]) -> Vec<&'a str> {
        self.options.iter().filter(|(name, _)| names.contains(name)).map(|(_, value)| *value).collect()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        !self.values(names).is_empty()
    }

    /// `cwd`, moved by each of these options.
    pub fn folder(&self, cwd: &Path, names: &[&str]) -> PathBuf {
        self.values(names).iter().fold(cwd.to_owned(), |cwd, next| paths::join(&cwd, next))
    }
}

pub fn units(files: &Files, ran: &Ran) -> Vec<Unit> {
    let (program, arguments) = (ran.line.program(), ran.line.arguments());
    let mut units = match (program, ran.cwd.as_deref()) {
        ("make" | "gmake", Some(cwd)) => make::called(files, arguments, cwd, &ran.vars),
        ("just", Some(cwd)) => just::called(files, arguments, cwd),
        ("task" | "go-task", Some(cwd)) => task::called(files, arguments, cwd),
        (_, Some(cwd)) => package::called(files, &ran.line, cwd),
        (_, None) => Vec::new(),
    };
    if let Some(cwd) = ran.cwd.as_deref().filter(|_| units.is_empty()) {
        units = [table::called(files, &ran.line, cwd), functions::called(files, &ran.line, cwd)].concat();
    }
    if units.is_empty() {
        units.extend(script(files, ran));
    }
    units.retain(|unit| !discover::is_test(&unit.file, files.dir));
    units
}

fn script(files: &Files, ran: &Ran) -> Option<Unit> {
    let (program, command) = (ran.line.program(), ran.line.command());
    let interpreters = ["node", "tsx", "ts-node", "bun", "deno", "zx", "vite-node", "jiti"];
    let (written, args) =
        if SHELLS.contains(&program) || interpreters.contains(&program) || program.starts_with("python") {
            let valued =
                ["-o", "-euo", "-r", "--require", "--import", "--loader", "--env-file", "-m", "-W", "-X"];
            let named = |operands: &[&str]| operands.last().is_some_and(|word| *word != "run");
            let read = Arguments::read(ran.line.arguments(), &valued, named);
            if read.has(&["-c", "-n", "--check", "--eval"]) {
                return None;
            }
            match read.values(&["-m"]).first() {
                Some(module) => (module.replace('.', "/") + ".py", ran.line.arguments().get(2..)?),
                None => ((*read.operands.last()?).to_owned(), read.rest),
            }
        } else {
            let (first, rest) = command.split_first()?;
            (Some(first.clone()).filter(|word| word.contains('/') || word.ends_with(".py"))?, rest)
        };
    let path = resolve(files, &written, ran.cwd.as_deref(), ran.loc.path())?;
    let sourced = SHELLS.contains(&program).then_some(Runner::Shell);
    let runner = sourced.or_else(|| discover::script_runner(&path, files.read(&path)?.text.as_bytes()))?;
    let unit = Unit::new(runner, &path, paths::name(&path), ran.cwd.as_deref().unwrap_or(files.dir));
    Some(Unit { args: args.to_vec(), vars: ran.vars.clone(), ..unit })
}

/// The file that `written` names. A first part that is not known is taken for the root or the caller's folder.
pub fn resolve(files: &Files, written: &str, cwd: Option<&Path>, caller: &Path) -> Option<PathBuf> {
    let (bases, rest) = match written.split_once('/') {
        Some((first, rest)) if !is_known(first) => ([Some(folder(caller)), Some(files.dir)], rest),
        _ => ([cwd.or(written.starts_with('/').then_some(files.dir)), None], written),
    };
    bases.into_iter().flatten().map(|base| paths::join(base, rest)).find(|path| files.tree.is_file(path))
}

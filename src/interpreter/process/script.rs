//! Finds script files and starts them by their shebang line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Output, Process, installed, outside, start};
use crate::host::Host;
use crate::interpreter::catalog::OUTSIDE;
use crate::interpreter::hole::has_hole;
use crate::interpreter::run::{Flow, Run, give_up};
use crate::interpreter::{Act, Defect, Start, shell};
use crate::source::{File, Kind, Loc, ReadError, Tree, paths};
use crate::syntax::shell::Dialect;

/// Folders that a package manager fills.
const INSTALLED: [&str; 5] = ["node_modules", ".venv", "venv", ".tox", ".pixi"];
const SCRIPT_EXTENSIONS: [&str; 11] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1"];

const TOP_FOLDERS: &str = "app Applications apps bin code cygdrive data dev etc export gnu home homes lib Library media \
    mnt net nfs nix opt private project projects proc repo root run sbin scratch shared snap src srv System tmp Users usr \
    var Volumes work workspace workspaces";

pub enum Located {
    File(Arc<File>),
    Folder,
    Missing(PathBuf),
    /// It may well be there, but we cannot read it. The text names it and says why.
    Unseen(String),
}

/// Finds the script that `written` names, and notes it in the trace.
pub fn locate(run: &mut Run, written: &str, cwd: &Path, start: Start, loc: &Loc) -> Located {
    let (tree, written) = (run.scripts.tree(), run.settle(written));
    let mut path = paths::join(cwd, &written);
    let made = run.written(&path);
    if let Some(text) = made.as_ref().filter(|text| !has_hole(text)) {
        return Located::File(run.scripts.embed(text, loc));
    }
    if made.is_some() || has_hole(&paths::text(&path)) {
        return Located::Unseen(format!("the script `{}`", run.describe(&written)));
    }
    if run.job.world.ignore_launch_faults && tree.stat(&path).is_err() {
        path = repository_copy(tree, run.job.project, &path).unwrap_or(path);
    }
    let unseen = |why: &str| Located::Unseen(format!("`{}` ({why})", paths::relative(&path, tree.root())));
    let located = match tree.read(&path) {
        _ if written.is_empty() => Located::Missing(path.clone()),
        Ok(file) if file.text.contains('\0') || has_hole(&file.text) => unseen("a binary file"),
        _ if in_installed_folder(&path, tree.root()) => unseen("an installed package"),
        Ok(file) => Located::File(file),
        Err(ReadError::NotAFile) if tree.is_folder(&path) => Located::Folder,
        Err(ReadError::Missing) if tree.is_ignored(&path) => unseen("git ignores it"),
        Err(ReadError::Missing) => Located::Missing(path.clone()),
        Err(ReadError::Outside) if cannot_exist(run, &path) => Located::Missing(path.clone()),
        Err(error) => unseen(&error.to_string()),
    };
    let found = !matches!(located, Located::Missing(_));
    run.note(Act::Script { path, written, start, found }, loc);
    located
}

/// Whether the path is in no folder that machines have (`/.claude/x`), or is the project's up to a space.
fn cannot_exist(run: &Run, path: &Path) -> bool {
    let text = paths::text(path);
    let cut = |whole: &String| whole.strip_prefix(&text).is_some_and(|rest| rest.starts_with(' '));
    let top = text.split('/').nth(1).unwrap_or("");
    let usual = TOP_FOLDERS.split_whitespace().any(|name| name.eq_ignore_ascii_case(top))
        || top.len() == 1
        || run.job.env.values().any(|value| value.starts_with(&format!("/{top}/")));
    !usual || run.job.env.values().any(cut)
}

/// The repository's own copy of a script that is named by its place on someone's machine.
pub fn repository_copy(tree: &Tree, project: &Path, path: &Path) -> Option<PathBuf> {
    let parts: Vec<_> = path.iter().skip(1).collect();
    let folders = Host::ALL.iter().map(|host| project.join(&host.facts().folder));
    let bases: Vec<PathBuf> =
        [project.to_owned()].into_iter().chain(folders).chain([tree.root().to_owned()]).collect();
    let suffixes =
        (0..parts.len().saturating_sub(1)).map(|skip| parts.iter().skip(skip).collect::<PathBuf>());
    suffixes
        .flat_map(|suffix| bases.iter().map(move |base| base.join(&suffix)))
        .find(|copy| tree.is_file(copy))
}

fn in_installed_folder(path: &Path, root: &Path) -> bool {
    path.strip_prefix(root).unwrap_or(path).iter().any(|part| INSTALLED.iter().any(|name| part == *name))
}

/// Whether the path is that of an installed program, such as `/usr/bin/jq` or `.venv/bin/python`.
pub(super) fn is_installed(run: &Run, path: &Path) -> bool {
    let (tree, folder) = (run.scripts.tree(), path.parent().map_or("", paths::name));
    let elsewhere =
        in_installed_folder(path, tree.root()) || matches!(tree.stat(path), Err(ReadError::Outside));
    ["bin", ".bin", "sbin", "shims"].contains(&folder)
        && elsewhere
        && !SCRIPT_EXTENSIONS.contains(&paths::extension(path))
        && !cannot_exist(run, path)
}

/// The repository's file for a bare name, when `PATH` has been pointed at it.
pub(super) fn on_path(run: &Run, process: &Process) -> Option<PathBuf> {
    let tree = run.scripts.tree();
    let root = tree.root().to_str()?;
    let own = process
        .env
        .get("PATH")?
        .split(':')
        .filter(|folder| folder.starts_with(root) || folder.starts_with('.'));
    own.map(|folder| paths::join(&process.cwd.join(folder), process.word(0)))
        .find(|path| tree.is_file(path) && !in_installed_folder(path, tree.root()))
}

/// Runs a file by its path.
pub(super) fn execute(run: &mut Run, process: Process, shell: Option<Dialect>) -> Flow<Output> {
    let (word, loc) = (process.word(0).to_owned(), process.word_loc(0).clone());
    let file = match locate(run, &word, &process.cwd, Start::Direct, &loc) {
        Located::File(file) => file,
        Located::Folder => return Ok(Output::unstarted(126, format!("{word}: Permission denied"))),
        Located::Missing(_) if shell == Some(Dialect::Dash) => return Ok(Output::not_found(&word)),
        Located::Missing(_) => {
            return Ok(Output::unstarted(127, format!("{word}: No such file or directory")));
        }
        Located::Unseen(what) => return Ok(outside::unmodelled(run, &what, &process)),
    };
    let runnable =
        run.scripts.tree().stat(&file.path).is_ok_and(|stat| stat.kind == Kind::File && stat.executable);
    // A document that is run by mistake was never meant to have the mode bit.
    let is_meant_to_run = run.job.has_mode_bits
        && (file.text.starts_with("#!") || !OUTSIDE.documents.has(paths::extension(&file.path)));
    if !runnable && !is_meant_to_run && file.within.is_none() {
        run.note(Act::Defect(Defect::NotExecutable(file.path.clone())), &loc);
        return Ok(Output::unstarted(126, format!("{word}: Permission denied")));
    }
    let line = file.text.split('\n').next().unwrap_or("");
    let Some(shebang) = line.strip_prefix("#!").filter(|_| !has_byte_order_mark(&file)) else {
        let Some(dialect) = shell else {
            run.note(Act::Defect(Defect::NoShebang(file.path.clone())), &loc);
            return Ok(Output::unstarted(126, format!("{word}: Exec format error")));
        };
        return shell::run_script(run, dialect, &[], &file, process.replace(0, &["sh"]));
    };
    let shebang = shebang.trim_matches([' ', '\t']);
    let (program, argument) = shebang.split_once([' ', '\t']).unwrap_or((shebang, ""));
    if shebang.ends_with('\r') && !argument.starts_with("-S") {
        run.note(Act::Defect(Defect::Crlf(file.path.clone())), &file.line_loc(1));
        if !argument.is_empty() && !program.ends_with("/env") {
            return give_up(&file.line_loc(1), "its shebang line ends in a carriage return");
        }
        return Ok(Output::not_found(&word));
    }
    let head: Vec<&str> = [program, argument.trim()].into_iter().filter(|word| !word.is_empty()).collect();
    let process = process.replace(0, &head);
    let path = paths::join(&process.cwd, program);
    if is_installed(run, &path) {
        installed(run, paths::name(&path), process)
    } else {
        start(run, process, None)
    }
}

fn has_byte_order_mark(file: &File) -> bool {
    file.encoding == crate::source::Encoding::Utf8Bom
}

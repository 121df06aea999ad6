//! The files that a hook sees: committed ones as they stand, and the rest as outside state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::hole::{FilePart, Origin, Source, has_hole};
use super::run::Run;
use super::{Act, Claim};
use crate::source::{Kind, Loc, ReadError, paths};

#[derive(Default)]
pub struct Files {
    /// What this path has written (`Some`) or removed (`None`).
    changed: HashMap<PathBuf, Option<String>>,
    /// The command in progress makes no provision for a file that is absent, so its author takes the files
    /// that it reads to be committed.
    pub expected: bool,
}

impl Run<'_> {
    /// Whether something of this kind is at the absolute `path`, which may have holes.
    pub fn exists(&mut self, path: &Path, kind: Option<Kind>, loc: &Loc) -> bool {
        self.exists_as_likely(path, kind, false, loc)
    }

    /// The same, with the answer to try first.
    pub fn exists_as_likely(&mut self, path: &Path, kind: Option<Kind>, likely: bool, loc: &Loc) -> bool {
        self.note(Act::Read { path: paths::text(path) }, loc);
        self.uses(&paths::text(path));
        if let Some(written) = self.files.changed.get(path) {
            return written.is_some() && kind != Some(Kind::Folder);
        }
        if self.stated_text(path).is_some() {
            return kind != Some(Kind::Folder);
        }
        if let Ok(stat) = self.scripts.tree().stat(path)
            && !is_git_state(path)
        {
            return kind.is_none_or(|kind| kind == stat.kind);
        }
        if self.is_surely_absent(path) {
            return false;
        }
        let file = self.file_hole(path, FilePart::Entry);
        self.choose(&file, Claim::Exists, likely, loc)
    }

    /// A script or rule file that is not committed will not appear at run time, as a marker may.
    pub fn is_surely_absent(&self, path: &Path) -> bool {
        let tree = self.scripts.tree();
        let name = paths::relative(path, tree.root());
        let is_hook = ["sh", "bash", "py", "js", "cjs", "mjs", "ts"].contains(&paths::extension(path))
            && (name.contains(".claude/") || name.contains("hooks/"));
        (is_hook || (self.files.expected && !is_state(&name) && !paths::name(path).starts_with('.')))
            && matches!(tree.stat(path), Err(ReadError::Missing))
            && !has_hole(&name)
            && !self.job.payload.contains(paths::name(path))
            && !tree.is_ignored(path)
    }

    /// The content, or `None` when there is no such file.
    pub fn read_file(&mut self, path: &Path, loc: &Loc) -> Option<String> {
        if !self.exists(path, Some(Kind::File), loc) {
            return None;
        }
        if let Some(written) = self.files.changed.get(path) {
            return written.clone();
        }
        if let Some(text) = self.stated_text(path) {
            return Some(text.clone());
        }
        match self.scripts.tree().read(path) {
            Ok(file) if is_rule_file(path, self.scripts.tree().root()) && !has_hole(&file.text) => {
                Some(file.text.clone())
            }
            _ => Some(self.file_hole(path, FilePart::Content)),
        }
    }

    fn stated_text(&self, path: &Path) -> Option<&String> {
        self.job.world.files.iter().find(|(stated, _)| stated == path).map(|(_, text)| text)
    }

    /// When the file last changed, for [`Run::compare`].
    pub fn file_time(&mut self, path: &Path, loc: &Loc) -> String {
        self.note(Act::Read { path: paths::text(path) }, loc);
        self.file_hole(path, FilePart::Time)
    }

    pub fn write_file(&mut self, path: &Path, text: &str, append: bool, loc: &Loc) {
        self.note(Act::Write { path: paths::text(path), append }, loc);
        self.note_change();
        let before = match self.files.changed.remove(path) {
            Some(before) if append => before.unwrap_or_default(),
            None if append => self.file_hole(path, FilePart::Content),
            _ => String::new(),
        };
        self.wrote(&paths::text(path), &format!("{append} {text}"));
        self.files.changed.insert(path.to_owned(), Some(before + text));
    }

    pub fn remove_file(&mut self, path: &Path, loc: &Loc) {
        self.note(Act::Remove { path: paths::text(path) }, loc);
        self.note_change();
        self.wrote(&paths::text(path), "removed");
        self.files.changed.insert(path.to_owned(), None);
    }

    /// Adds to a file whose opening is in the trace already, or that is only a pipe with a name.
    pub fn extend_file(&mut self, path: &Path, text: &str) {
        self.wrote(&paths::text(path), text);
        self.files.changed.entry(path.to_owned()).or_default().get_or_insert_default().push_str(text);
    }

    /// The path has settled that nothing is here.
    pub fn assume_absent(&mut self, path: &Path) {
        self.files.changed.insert(path.to_owned(), None);
    }

    /// Whether this path has assumed a file that the repository lacks.
    pub fn was_assumed(&self, path: &Path) -> bool {
        let source = Source::File(path.to_owned());
        self.choices.iter().any(|choice| choice.answer && choice.sources.contains(&source))
    }

    /// What this path itself has put in the file.
    pub fn written(&mut self, path: &Path) -> Option<String> {
        self.uses(&paths::text(path));
        self.files.changed.get(path).cloned().flatten()
    }

    /// Something of a file that the world decides.
    pub fn file_hole(&mut self, path: &Path, part: FilePart) -> String {
        let name = self.holes.phrase(&paths::relative(path, self.scripts.tree().root()));
        let source = if part == FilePart::Time { Source::FileTime } else { Source::File };
        self.holes.intern(Origin::File { name, part }, Some(source(path.to_owned())))
    }
}

fn is_git_state(path: &Path) -> bool {
    path.iter().any(|part| part == ".git")
}

/// Scripts and rule lists count as committed. Results, logs and the agent's own work can change at any time.
fn is_rule_file(path: &Path, root: &Path) -> bool {
    const CONFIG: [&str; 16] = [
        "json", "yaml", "yml", "toml", "txt", "conf", "cfg", "ini", "list", "sh", "bash", "py", "js", "cjs",
        "mjs", "ts",
    ];
    let name = paths::relative(path, root).to_lowercase();
    !is_state(&name)
        && (CONFIG.contains(&paths::extension(path)) || name.contains(".claude/") || name.contains("hooks/"))
}

fn is_state(name: &str) -> bool {
    const STATE: [&str; 12] = [
        "log", "logs", "state", "status", "cache", "tmp", "report", "reports", "result", "results", "last",
        "count",
    ];
    name.split(|c: char| !c.is_alphanumeric())
        .any(|word| STATE.iter().any(|state| word.eq_ignore_ascii_case(state)))
}

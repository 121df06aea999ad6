//! The files that a hook sees: committed ones as they stand, and the rest as outside state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::catalog::OUTSIDE;
use super::closed::Node;
use super::hole::{FilePart, Origin, Source, has_hole};
use super::run::Run;
use super::{Act, Claim};
use crate::source::{Encoding, Kind, Loc, ReadError, Stat, System, paths};

/// The name under which the making of folders counts as state, when paths are merged.
const MADE: &str = "folders made";

#[derive(Clone, Default)]
pub struct Files {
    /// What this path has written (`Some`) or removed (`None`).
    changed: BTreeMap<PathBuf, Option<String>>,
    /// In a closed world: the folders that it has made, and the time of all that it has changed.
    folders: Vec<PathBuf>,
    times: BTreeMap<PathBuf, i64>,
    /// In an open world: the folders that it has made, which may have been there before.
    made: Vec<PathBuf>,
    /// The committed entries that it has seen in the listing of a folder.
    listed: Vec<PathBuf>,
    /// The command in progress makes no provision for a file that is absent, so its author takes the files
    /// that it reads to be committed.
    pub expected: bool,
}

impl Files {
    pub(super) fn touched(&self) -> impl Iterator<Item = &PathBuf> {
        self.changed.keys().chain(&self.folders)
    }

    pub(super) fn holds_below(&self, folder: &Path) -> bool {
        let written = self.changed.iter().filter(|(_, text)| text.is_some()).map(|(path, _)| path);
        written.chain(&self.folders).any(|path| path.starts_with(folder))
    }

    pub(super) fn time_set(&self, path: &Path) -> Option<i64> {
        self.times.get(path).copied()
    }
}

impl Run<'_> {
    /// Whether something of this kind is at the absolute `path`, which may have holes.
    pub fn exists(&mut self, path: &Path, kind: Option<Kind>, loc: &Loc) -> bool {
        self.exists_as_likely(path, kind, false, loc)
    }

    /// The same, with the answer to try first.
    pub fn exists_as_likely(&mut self, path: &Path, kind: Option<Kind>, likely: bool, loc: &Loc) -> bool {
        self.note(Act::Read { path: paths::text(path) }, loc);
        self.kind_at(path, kind, likely, loc).is_some_and(|found| kind.is_none_or(|kind| kind == found))
    }

    /// What is at `path`. Something that is only assumed to be there is of the `wanted` kind.
    pub(super) fn kind_at(
        &mut self,
        path: &Path,
        wanted: Option<Kind>,
        likely: bool,
        loc: &Loc,
    ) -> Option<Kind> {
        let text = paths::text(path);
        self.uses(&text);
        if let Some(written) = self.files.changed.get(path) {
            return written
                .as_ref()
                .map(|_| Kind::File)
                .or(self.files.holds_below(path).then_some(Kind::Folder));
        }
        if self.given_text(path).is_some() {
            return Some(Kind::File);
        }
        if let Some(world) = self.closed().filter(|_| !has_hole(&text)) {
            return self.stated_kind(world, path, loc);
        }
        if let Some(stat) = self.committed(path, loc) {
            return Some(stat.kind);
        }
        if let Some(folder) = path.parent().filter(|_| paths::name(path) == ".git" && !has_hole(&text))
            && folder.starts_with(self.scripts.tree().root())
        {
            // The root of the checkout is known, and scripts walk up to find it.
            let tree = self.scripts.tree();
            let is_root = tree.checkout().map_or(folder == tree.root(), |top| top == folder);
            return (is_root || tree.stat(path).is_ok()).then_some(wanted.unwrap_or(Kind::Folder));
        }
        if self.is_surely_absent(path) {
            return None;
        }
        if let Some(entry) = self.listed_in_other_case(path) {
            let folds_case = self.system() != System::Linux;
            return self.committed(&entry, loc).filter(|_| folds_case).map(|stat| stat.kind);
        }
        let file = self.file_hole(path, FilePart::Entry);
        self.choose(&file, Claim::Exists, likely, loc).then_some(wanted.unwrap_or(Kind::File))
    }

    /// The script has read the whole listing of a committed folder.
    pub fn note_listing(&mut self, folder: &Path, entries: Vec<PathBuf>) {
        self.wrote(&paths::text(&folder.join("*")), "listed");
        self.files.listed.extend(entries);
    }

    /// The entry of a listing that has this name in another case. The listing has shown that the two are not both there.
    fn listed_in_other_case(&mut self, path: &Path) -> Option<PathBuf> {
        self.uses(&paths::text(&path.with_file_name("*")));
        let is_twin = |entry: &&PathBuf| entry.as_os_str().eq_ignore_ascii_case(path) && *entry != path;
        self.files.listed.iter().find(is_twin).filter(|_| self.scripts.tree().stat(path).is_err()).cloned()
    }

    /// What every checkout has here. Git's own files are one machine's state, and so are those that it
    /// ignores, unless the script at `loc` is that machine's too.
    pub(super) fn committed(&self, path: &Path, loc: &Loc) -> Option<Stat> {
        let tree = self.scripts.tree();
        tree.stat(path).ok().filter(|_| {
            !path.iter().any(|part| part == ".git") && (loc.file.private || !tree.is_ignored(path))
        })
    }

    /// A script or rule file that is not committed will not appear at run time, as a marker may.
    pub fn is_surely_absent(&self, path: &Path) -> bool {
        let tree = self.scripts.tree();
        let name = paths::relative(path, tree.root());
        let extension = paths::extension(path);
        let among_hooks =
            || name.rsplit('/').skip(1).any(|folder| folder.starts_with('.') || folder.ends_with("hooks"));
        let is_hook = ["sh", "bash", "py", "js", "cjs", "mjs", "ts"].contains(&extension) && among_hooks();
        let is_rule_file = || !OUTSIDE.documents.has(extension) && !paths::name(path).starts_with('.');
        (is_hook || (self.files.expected && is_rule_file()))
            && matches!(tree.stat(path), Err(ReadError::Missing))
            && !has_hole(&name)
            && !self.job.payload.contains(paths::name(path))
            && !tree.is_ignored(path)
    }

    /// The content, or `None` when there is no such file.
    pub fn read_file(&mut self, path: &Path, loc: &Loc) -> Option<String> {
        self.exists(path, Some(Kind::File), loc).then(|| self.content(path, loc))
    }

    /// The same for a program that takes bytes as they come, and so sees a byte order mark and the zeros of UTF-16.
    pub fn read_undecoded(&mut self, path: &Path, loc: &Loc) -> Option<String> {
        let text = self.read_file(path, loc)?;
        let saved = self.scripts.tree().read(path).ok().filter(|file| file.text == text);
        Some(match saved.map(|file| file.encoding) {
            Some(Encoding::Utf8Bom) => format!("\u{feff}{text}"),
            Some(Encoding::Utf16Le | Encoding::Utf16Be) => {
                "\u{fffd}\u{fffd}".chars().chain(text.chars().flat_map(|c| [c, '\0'])).collect()
            }
            _ => text,
        })
    }

    fn content(&mut self, path: &Path, loc: &Loc) -> String {
        if let Some(text) = self.files.changed.get(path).and_then(Option::as_ref).or(self.given_text(path)) {
            return text.clone();
        }
        let closed = self.closed().filter(|_| !has_hole(&paths::text(path)));
        if let Some(text) = closed.and_then(|world| self.stated_text(world, path)) {
            return text;
        }
        let stands = closed.is_some() || !self.is_agents_work(path);
        match self.committed(path, loc).filter(|_| stands).and_then(|_| self.scripts.tree().read(path).ok()) {
            // Nothing of one person's own file reaches a report through a script that all share.
            Some(file) if !has_hole(&file.text) && (!file.private || loc.file.private) => file.text.clone(),
            None if closed.is_some() && self.committed(path, loc).is_none() => String::new(),
            _ => self.file_hole(path, FilePart::Content),
        }
    }

    /// Whether the agent may have changed this file by now: the call names it, or the hook looks at work done.
    fn is_agents_work(&self, path: &Path) -> bool {
        let is_named = || self.job.payload.contains(&format!("{}\"", paths::text(path)));
        let is_record =
            || path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| OUTSIDE.records.has(stem));
        self.job.after_work && (OUTSIDE.documents.has(paths::extension(path)) || is_record() || is_named())
    }

    fn given_text(&self, path: &Path) -> Option<&String> {
        self.job.world.files.iter().find(|(given, _)| given == path).map(|(_, text)| text)
    }

    /// When the file last changed, for [`Run::compare`]. A closed world gives seconds since 1970.
    pub fn file_time(&mut self, path: &Path, loc: &Loc) -> String {
        self.note(Act::Read { path: paths::text(path) }, loc);
        match self.closed().filter(|_| !has_hole(&paths::text(path))) {
            Some(world) => self.stated_time(world, path),
            None => self.file_hole(path, FilePart::Time),
        }
    }

    pub fn set_file_time(&mut self, path: &Path, seconds: i64) {
        self.files.times.insert(path.to_owned(), seconds);
    }

    fn stamp(&mut self, path: &Path) {
        self.note_change();
        if let Some(now) = self.now() {
            self.set_file_time(path, now as i64);
        }
    }

    /// Whether a file can be made here. A folder of the repository that is not committed is outside state; any
    /// other folder is taken to be there.
    pub fn can_create(&mut self, path: &Path, loc: &Loc) -> bool {
        let is_in_doubt = |folder: &&Path| {
            folder.starts_with(self.scripts.tree().root())
                && !has_hole(&paths::text(if self.closed().is_some() { path } else { folder }))
                && !path.iter().any(|part| part == ".git")
        };
        let Some(folder) = path.parent().filter(is_in_doubt) else { return true };
        if self.closed().is_none() && (self.job.world.ignore_launch_faults || self.has_seen_folder(folder)) {
            return true;
        }
        let is_there = self.kind_at(folder, Some(Kind::Folder), true, loc) == Some(Kind::Folder);
        if !is_there {
            self.note(Act::NoFolder { path: paths::text(folder) }, loc);
        }
        is_there
    }

    /// This path has made it, or found a file in it. A name that is not known may be this one.
    fn has_seen_folder(&mut self, folder: &Path) -> bool {
        self.uses(MADE);
        let is_within = |path: &PathBuf| path.starts_with(folder) || has_hole(&paths::text(path));
        let found = self.choices.iter().filter(|choice| choice.claim == Claim::Exists && choice.answer);
        let mut sources = found.flat_map(|choice| choice.sources.iter());
        self.files.made.iter().any(is_within)
            || self.files.holds_below(folder)
            || sources.any(|source| matches!(source, Source::File(path) if is_within(path)))
    }

    pub fn make_folder(&mut self, path: &Path) {
        if self.closed().is_some() {
            self.files.changed.retain(|changed, text| changed != path || text.is_some());
            self.files.folders.push(path.to_owned());
        } else if !self.job.world.ignore_launch_faults {
            self.wrote(MADE, &paths::text(path));
            self.files.made.push(path.to_owned());
        }
    }

    pub fn write_file(&mut self, path: &Path, text: &str, append: bool, loc: &Loc) {
        self.note(Act::Write { path: paths::text(path), append }, loc);
        let before = match self.files.changed.get(path).cloned() {
            _ if !append => String::new(),
            Some(before) => before.unwrap_or_default(),
            None if self.closed().is_none() => self.file_hole(path, FilePart::Content),
            None if self.kind_at(path, None, false, loc).is_some() => self.content(path, loc),
            None => String::new(),
        };
        self.stamp(path);
        self.wrote(&paths::text(path), &format!("{append} {text}"));
        self.files.changed.insert(path.to_owned(), Some(before + text));
    }

    /// Removes a file, or in a closed world a folder with all that it holds.
    pub fn remove_file(&mut self, path: &Path, loc: &Loc) {
        for entry in self.list(path, loc).unwrap_or_default() {
            self.remove_file(&entry, loc);
        }
        self.note(Act::Remove { path: paths::text(path) }, loc);
        self.note_change();
        self.wrote(&paths::text(path), "removed");
        self.files.folders.retain(|folder| folder != path);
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

    /// What this path itself, or in a closed world an earlier step, has put in the file.
    pub fn written(&mut self, path: &Path) -> Option<String> {
        self.uses(&paths::text(path));
        let stated = self
            .closed()
            .filter(|world| matches!(world.files.get(path), Some(Node::File { text: Some(_), .. })));
        match self.files.changed.get(path) {
            Some(own) => own.clone(),
            None => self.stated_text(stated?, path),
        }
    }

    /// Something of a file that the world decides.
    pub fn file_hole(&mut self, path: &Path, part: FilePart) -> String {
        let name = self.holes.phrase(&paths::relative(path, self.scripts.tree().root()));
        let source = if part == FilePart::Time { Source::FileTime } else { Source::File };
        self.holes.intern(Origin::File { name, part }, Some(source(path.to_owned())))
    }

    /// In a closed world, puts in the trace what later calls will find.
    pub(super) fn note_files_left(&mut self, loc: &Loc) {
        let Some(now) = self.now().map(|now| now as i64) else { return };
        let Files { changed, folders, times, .. } = std::mem::take(&mut self.files);
        let folders = folders.into_iter().map(|folder| (folder, Node::Folder { modified: now }));
        let node = |path: &Path, text: Option<String>| match text {
            Some(text) => Node::File {
                text: Some(self.holes.phrase(&text)),
                modified: times.get(path).copied().unwrap_or(now),
            },
            None => Node::Removed,
        };
        let files = changed.into_iter().filter(|(path, _)| !path.starts_with("/dev"));
        let left: Vec<_> =
            files.map(|(path, text)| (path.clone(), node(&path, text))).chain(folders).collect();
        for (path, node) in left {
            self.note(Act::Leaves { path, node: Box::new(node) }, loc);
        }
    }
}

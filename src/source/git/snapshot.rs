//! The files of a commit, or of the index, at the paths where they would be checked out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::objs::tree::EntryKind;

use super::objects::damaged;
use super::{Git, GitError};
use crate::source::locate::{Found, Node};
use crate::source::{Kind, ReadError, Stat, Tree, limits, paths, walk};

/// How to get what a partial clone has left on the server.
pub const FETCH: &str = "have git fetch them with `git diff BASE >/dev/null`, or clone without `--filter`";

#[derive(PartialEq)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: EntryKind,
    pub id: ObjectId,
}

pub struct Snapshot {
    /// The checkout, then each submodule whose commit could be read.
    gits: Vec<Arc<Git>>,
    /// Files, links and unread submodules below the root, sorted.
    pub entries: Vec<Entry>,
    /// Each with its commit, and whether that could be read. If not, the files that are checked out stand in.
    pub submodules: BTreeMap<PathBuf, (ObjectId, bool)>,
    /// The disk, for those, and for files that are known to be the same there.
    work: Tree,
    /// Files that were asked for, and whose content a partial clone has not fetched.
    lacking: Mutex<BTreeSet<PathBuf>>,
}

impl Snapshot {
    /// No commit has no files.
    pub fn of_commit(git: Arc<Git>, root: &Path, commit: Option<ObjectId>) -> Result<Self, GitError> {
        let pending = commit.into_iter().map(|commit| top_of(&git, commit)).collect::<Result<_, _>>()?;
        Self::new(git, root, pending)
    }

    pub fn of_index(git: Arc<Git>, root: &Path) -> Result<Self, GitError> {
        Self::of_staged(git, root, Flags::empty())
    }

    /// What a sparse checkout leaves out of the work tree.
    pub fn of_skipped(git: Arc<Git>, root: &Path) -> Result<Self, GitError> {
        Self::of_staged(git, root, Flags::SKIP_WORKTREE)
    }

    fn of_staged(git: Arc<Git>, root: &Path, flags: Flags) -> Result<Self, GitError> {
        let index = git.index().ok_or_else(|| damaged("the index is damaged or in an unknown format"))?;
        let staged = index.entries().iter().filter(|entry| {
            matches!(entry.stage(), Stage::Unconflicted | Stage::Ours)
                && !entry.flags.contains(Flags::INTENT_TO_ADD)
                && entry.flags.contains(flags)
        });
        let pending = staged.filter_map(|entry| {
            let kind = entry.mode.to_tree_entry_mode()?.kind();
            Some(Entry { path: child(&git.top, entry.path(index))?, kind, id: entry.id })
        });
        Self::new(git.clone(), root, pending.collect())
    }

    /// Opens every tree and submodule among `pending`.
    fn new(git: Arc<Git>, root: &Path, mut pending: Vec<Entry>) -> Result<Self, GitError> {
        let mut snapshot = Self {
            gits: vec![git],
            entries: Vec::new(),
            submodules: BTreeMap::new(),
            work: Tree::disk_alone(root.to_owned()),
            lacking: Mutex::default(),
        };
        let mut budget = 4 * limits::FILES;
        while let Some(entry) = pending.pop() {
            // A few small trees that repeat one another can name billions of files.
            budget = budget
                .checked_sub(1 + entry.path.as_os_str().len() / 128)
                .ok_or_else(|| damaged("too many files"))?;
            let inside = entry.path.starts_with(root);
            match entry.kind {
                EntryKind::Tree if inside || root.starts_with(&entry.path) => {
                    pending.extend(snapshot.children(&entry)?)
                }
                _ if !inside => {}
                EntryKind::Commit => match snapshot.enter(&entry) {
                    Some(top) => pending.push(top),
                    None => snapshot.entries.push(entry),
                },
                _ => snapshot.entries.push(entry),
            }
        }
        snapshot.entries.sort_by(|left, right| paths::order(&left.path, &right.path));
        Ok(snapshot)
    }

    fn children(&self, folder: &Entry) -> Result<Vec<Entry>, GitError> {
        let git = self.git_of(&folder.path);
        git.with(|repository| {
            let tree = repository.find_tree(folder.id).map_err(|cause| match git.is_partial() {
                true => GitError(format!("this partial clone lacks the folders of that commit; {FETCH}")),
                false => damaged(cause),
            })?;
            let entry = |item: &gix::objs::tree::EntryRef| {
                let path = child(&folder.path, item.filename)?;
                Some(Entry { path, kind: item.mode.kind(), id: item.oid.to_owned() })
            };
            Ok(tree.decode().map_err(damaged)?.entries.iter().filter_map(entry).collect())
        })
    }

    /// The top folder of a submodule's commit, if this clone has it.
    fn enter(&mut self, link: &Entry) -> Option<Entry> {
        let kept = || self.git_of(&link.path).kept_submodule(&link.path).map(Arc::new);
        let git = self.checked_out(&link.path).or_else(kept).filter(|git| git.vet().is_ok());
        let top = git.as_ref().and_then(|git| top_of(git, link.id).ok());
        self.submodules.insert(link.path.clone(), (link.id, top.is_some()));
        self.gits.extend(git.filter(|_| top.is_some()));
        top
    }

    fn checked_out(&self, submodule: &Path) -> Option<Arc<Git>> {
        self.work.git(submodule).filter(|git| git.top == submodule)
    }

    /// The innermost repository that holds the path.
    fn git_of(&self, path: &Path) -> &Git {
        self.gits.iter().rfind(|git| path.starts_with(&git.top)).unwrap_or(&self.gits[0])
    }

    pub fn node(&self, path: &Path) -> Result<Node, ReadError> {
        let at = self.entries.partition_point(|entry| paths::order(&entry.path, path).is_lt());
        let before = at.checked_sub(1).and_then(|at| self.entries.get(at));
        let on_disk = || self.work.locate(path).map(Node::Found);
        match self.entries.get(at).filter(|entry| entry.path.starts_with(path)) {
            Some(entry) if entry.path != path || entry.kind == EntryKind::Commit => Ok(Node::folder(path)),
            Some(entry) if entry.kind == EntryKind::Link => {
                Ok(Node::Link(self.blob(path, entry.id)?.to_path_lossy().into_owned()))
            }
            Some(entry) => {
                let stat =
                    Stat { kind: Kind::File, executable: entry.kind == EntryKind::BlobExecutable, size: 0 };
                Ok(Node::Found(Found { real: path.to_owned(), stat, blob: Some(entry.id) }))
            }
            None if path.starts_with(self.git_of(path).top.join(".git")) => on_disk(),
            None => match before.filter(|entry| path.starts_with(&entry.path)) {
                Some(submodule) if self.checked_out(&submodule.path).is_some() => on_disk(),
                Some(submodule) => Err(self.work.not_checked_out(&submodule.path)),
                None => Err(ReadError::Missing),
            },
        }
    }

    /// Whether this lists the folder's content, and not the disk.
    pub fn holds_folder(&self, folder: &Path) -> bool {
        let first = self.below(folder).first();
        folder == self.work.root() || first.is_some_and(|entry| entry.path != folder)
    }

    /// The files and folders down to `depth`, relative to `folder`, sorted.
    pub fn list(&self, folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
        let mut listed: Vec<PathBuf> = Vec::new();
        for rest in self.below(folder).iter().filter_map(|entry| entry.path.strip_prefix(folder).ok()) {
            let mut path = PathBuf::new();
            for part in rest.iter().take(depth).take_while(|part| !walk::foreign(part)) {
                path.push(part);
                if !listed.last().is_some_and(|last| last.starts_with(&path)) {
                    listed.push(path.clone());
                }
            }
        }
        listed.into_iter()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let own = |entry: &&Entry| {
            entry.path.strip_prefix(self.work.root()).is_ok_and(|rest| !rest.iter().any(walk::foreign))
        };
        let files = self.entries.iter().filter(own).flat_map(|entry| match entry.kind {
            EntryKind::Commit => self.work.files_in(&entry.path),
            _ => std::slice::from_ref(&entry.path),
        });
        files.cloned().collect()
    }

    pub fn size(&self, path: &Path, id: ObjectId) -> Result<u64, ReadError> {
        self.object(path, |repository| Ok(repository.find_header(id).map_err(damaged)?.size()))
    }

    pub fn bytes(&self, path: &Path, id: ObjectId) -> Result<Vec<u8>, ReadError> {
        // Reading the disk is much quicker than unpacking, but a checkout may have changed the line ends.
        let is_on_disk = self.git_of(path).unchanged(path) == Some(id);
        let on_disk = is_on_disk.then(|| self.work.bytes(path).ok()).flatten();
        on_disk.filter(|bytes| memchr::memchr(b'\r', bytes).is_none()).map_or_else(|| self.blob(path, id), Ok)
    }

    pub fn lacking(&self) -> BTreeSet<PathBuf> {
        self.lacking.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn blob(&self, path: &Path, id: ObjectId) -> Result<Vec<u8>, ReadError> {
        if self.size(path, id)? > limits::FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        self.object(path, |repository| Ok(repository.find_blob(id).map_err(damaged)?.take_data()))
    }

    fn object<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&gix::Repository) -> Result<T, GitError>,
    ) -> Result<T, ReadError> {
        self.git_of(path).with(read).map_err(|_| {
            self.lacking.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
            ReadError::Unreadable("this clone lacks its content".into())
        })
    }

    fn below(&self, folder: &Path) -> &[Entry] {
        paths::below(&self.entries, folder, |entry| &entry.path)
    }
}

fn top_of(git: &Git, commit: ObjectId) -> Result<Entry, GitError> {
    let id = git.with(|repository| {
        Ok(repository.find_commit(commit).map_err(damaged)?.tree_id().map_err(damaged)?.detach())
    })?;
    Ok(Entry { path: git.top.clone(), kind: EntryKind::Tree, id })
}

/// `None` for a name that git would refuse to check out.
pub(super) fn child(folder: &Path, name: &BStr) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for part in name.to_path().ok()?.components() {
        let Component::Normal(part) = part else { return None };
        path.push(part);
    }
    (!name.is_empty()).then_some(path)
}

//! What differs between two versions of a root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::ObjectId;

use super::{Kind, Tree};

impl Tree {
    /// Whether the path is the same in both: absent, a folder, or a file with one content and mode.
    pub fn agrees_with(&self, other: &Self, path: &Path) -> bool {
        let shape = |tree: &Self| tree.stat(path).map(|stat| (stat.kind, stat.executable));
        let same_content = || match (self.blob_at(path), other.blob_at(path)) {
            (Some(ours), Some(theirs)) => ours == theirs,
            // A file that is too large to read, and that was touched since it was staged, may hold anything.
            _ => self.bytes(path).is_ok_and(|bytes| other.bytes(path) == Ok(bytes)),
        };
        match (shape(self), shape(other)) {
            _ if !path.starts_with(&self.root) => true,
            (Ok(ours), Ok(theirs)) => ours == theirs && (ours.0 != Kind::File || same_content()),
            (Err(_), Err(_)) => self.blob_at(path) == other.blob_at(path),
            _ => false,
        }
    }

    /// The files that a partial clone lacks in this version, and that `other` does not have as they are.
    pub fn lacks_changed(&self, other: &Self) -> Vec<PathBuf> {
        let lacking = self.snapshot.iter().flat_map(|snapshot| snapshot.lacking());
        lacking.filter(|path| self.blob_at(path) != other.blob_at(path)).collect()
    }

    /// The submodules that are at another commit in `other`, where one of the two commits is not at hand.
    pub fn uncompared_submodules(&self, other: &Self) -> Vec<PathBuf> {
        let theirs = other.submodules();
        let moved = |(folder, (commit, is_read)): (PathBuf, (ObjectId, bool))| {
            let (now, is_read_now) = theirs.get(&folder)?;
            (commit != *now && !(is_read && *is_read_now)).then_some(folder)
        };
        self.submodules().into_iter().filter_map(moved).collect()
    }

    /// Each with its commit, and whether the files shown are that commit's.
    fn submodules(&self) -> BTreeMap<PathBuf, (ObjectId, bool)> {
        if let Some(snapshot) = &self.snapshot {
            return snapshot.submodules.clone();
        }
        let staged = self.git(&self.root).map(|git| git.submodules()).unwrap_or_default();
        let state = |(folder, commit): (PathBuf, ObjectId)| {
            let own = self.git(&folder).filter(|git| git.top == folder);
            let head = own.as_ref().and_then(|git| git.vet().and_then(|()| git.head()).ok()?);
            (folder, (head.unwrap_or(commit), own.is_some()))
        };
        staged.into_iter().map(state).collect()
    }

    /// The file's content by git's name for it, where that takes no reading.
    pub(super) fn blob_at(&self, path: &Path) -> Option<ObjectId> {
        let found = self.find(path).ok().filter(|found| !self.edits.content.contains_key(&found.real))?;
        found.blob.or_else(|| self.git(found.real.parent()?)?.unchanged(&found.real))
    }
}

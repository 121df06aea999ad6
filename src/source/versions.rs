//! The same root at another time: as committed, as staged, or as it would be after some edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use gix::objs::tree::EntryKind;

use super::git::{Git, Snapshot};
use super::{GitError, Tree, paths};

/// What was examined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: String,
    /// Files below the root are changed, added or removed since.
    pub dirty: bool,
}

/// Changes to files, by their real paths, not yet written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edits {
    pub content: BTreeMap<PathBuf, Vec<u8>>,
    pub executable: BTreeSet<PathBuf>,
}

impl Tree {
    /// What the next commit would hold: no unstaged change, and no untracked file.
    pub fn staged(&self) -> Result<Self, GitError> {
        Ok(self.showing(Snapshot::of_index(self.history()?, &self.root)?))
    }

    /// The commit at which `HEAD` parted from `revision`. Before the first commit, `HEAD` has no files.
    pub fn base(&self, revision: &str) -> Result<Self, GitError> {
        let git = self.history()?;
        let commit = git.fork_point(revision)?;
        Ok(self.showing(Snapshot::of_commit(git, &self.root, commit)?))
    }

    /// Shares with `other`, which is another version, the files that are the same in both.
    pub fn beside(mut self, other: &Arc<Self>) -> Self {
        self.twin = Some(other.clone());
        self
    }

    pub fn edited(&self, edits: Edits) -> Self {
        let mut tree = Self::at(self.root.clone());
        (tree.snapshot, tree.edits) = (self.snapshot.clone(), edits);
        tree
    }

    /// The commit that is checked out, if the root is part of one.
    pub fn commit(&self) -> Option<Commit> {
        let git = self.history().ok()?;
        let id = git.head().ok()??;
        let committed = Snapshot::of_commit(git.clone(), &self.root, Some(id)).ok()?;
        let staged = Snapshot::of_index(git.clone(), &self.root).ok()?;
        let same_on_disk = |path: &PathBuf, blob| {
            let hash = |bytes: Vec<u8>| {
                gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, &bytes).ok()
            };
            self.blob_at(path).or_else(|| hash(self.bytes(path).ok()?)) == Some(blob)
        };
        let mut blobs =
            staged.entries.iter().filter(|entry| !matches!(entry.kind, EntryKind::Link | EntryKind::Commit));
        let clean = committed.entries == staged.entries
            && staged.files() == self.files()
            && blobs.all(|entry| same_on_disk(&entry.path, entry.id));
        (!committed.entries.is_empty()).then(|| Commit { id: id.to_string(), dirty: !clean })
    }

    fn showing(&self, snapshot: Snapshot) -> Self {
        let mut tree = Self::at(self.root.clone());
        tree.snapshot = Some(Arc::new(snapshot));
        tree
    }

    fn history(&self) -> Result<Arc<Git>, GitError> {
        let Some(git) = self.git(&self.root) else {
            let refused = self.root.ancestors().find_map(|top| Git::open(top, &self.root)?.err());
            let absent = || GitError(format!("{} is not in a git repository", paths::text(&self.root)));
            return Err(refused.unwrap_or_else(absent));
        };
        git.vet()?;
        Ok(git)
    }
}

//! Where a checkout keeps its data, and in which format.

use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::{Git, GitError, plain_file};
use crate::source::paths;

/// What is read of git's folder to find a commit and its files, besides the objects.
const READ: [&str; 7] = ["HEAD", "config", "config.worktree", "packed-refs", "shallow", "refs", "logs"];
/// Clones that borrow objects from one another. Git follows as many.
const LENDERS: usize = 6;

impl Git {
    /// `None` when `top` has no `.git`. An archive can hold a `.git` file that names anyone's repository, so one
    /// that leads out of `root` is followed only if the folder there is this checkout's.
    pub fn open(top: &Path, root: &Path) -> Option<Result<Self, GitError>> {
        let dot = top.join(".git");
        if fs::symlink_metadata(&dot).ok()?.is_dir() && fs::symlink_metadata(dot.join("commondir")).is_err() {
            return Some(Ok(Self::new(top, dot.clone(), dot)));
        }
        let git = pointer(&dot, "gitdir:").and_then(|dir| match pointer(&dir.join("commondir"), "") {
            // Only the repository that made a worktree can point back at it.
            Some(common) => {
                let genuine =
                    dir.parent()? == common.join("worktrees") && pointer(&dir.join("gitdir"), "")? == dot;
                genuine.then(|| Self::new(top, dir, common))
            }
            None if fs::symlink_metadata(dir.join("commondir")).is_ok() => None,
            None => {
                Some(Self::new(top, dir.clone(), dir)).filter(|git| git.dir.starts_with(root) || git.is_own())
            }
        });
        Some(git.ok_or_else(|| {
            let fault = "leads to a folder that is gone or is another checkout's, and is not followed";
            GitError(format!("{} {fault}", paths::text(&dot)))
        }))
    }

    /// The repository of a submodule that is not checked out, if git has kept it under its usual name.
    pub fn kept_submodule(&self, folder: &Path) -> Option<Self> {
        let dir = self.dir.join("modules").join(folder.strip_prefix(&self.top).ok()?);
        let is_plain =
            fs::canonicalize(&dir).ok()? == dir && fs::symlink_metadata(dir.join("commondir")).is_err();
        is_plain.then(|| Self::new(folder, dir.clone(), dir))
    }

    /// A submodule's folder names its work tree. One made by `--separate-git-dir` names none.
    fn is_own(&self) -> bool {
        match self.setting("core.worktree") {
            Some(named) => fs::canonicalize(self.dir.join(named)).is_ok_and(|named| named == self.top),
            None if paths::name(&self.dir) != ".git" => {
                self.setting("core.bare").is_some_and(|bare| bare == "false")
            }
            // Such a folder usually belongs to its parent, unless its index has seen the very files that are here.
            None => self.index().is_some_and(|index| {
                let mut files = index.entries().iter().filter_map(|entry| entry.path(index).to_path().ok());
                files.any(|file| self.as_staged(&self.top.join(file)).is_some())
            }),
        }
    }

    /// A value of the repository's own `config`.
    fn setting(&self, key: &str) -> Option<String> {
        let name = key.rsplit('.').next()?.to_ascii_lowercase();
        // Most keys are absent, and a plain check should not pay for the parser.
        let text = plain_file(&self.common.join("config"))
            .filter(|text| text.to_ascii_lowercase().contains_str(name))?;
        let about = gix::config::file::Metadata::from(gix::config::Source::Local);
        let file = gix::config::File::from_bytes_no_includes(&text, about, Default::default()).ok()?;
        Some(file.string(key)?.to_str_lossy().into_owned())
    }

    /// Fails for a format in which not even the index can be read.
    pub(super) fn check_objects(&self) -> Result<(), GitError> {
        match self.setting("extensions.objectFormat").filter(|format| format != "sha1") {
            Some(format) => Err(GitError(format!(
                "this repository names its objects by SHA-256 (`extensions.objectFormat = {format}`), which \
                 hookproof cannot read; leave out `--staged` and `--base`, and accept old findings with \
                 `--write-baseline`"
            ))),
            None => Ok(()),
        }
    }

    /// Fails for a format in which no branch can be read.
    pub(super) fn check_references(&self) -> Result<(), GitError> {
        match self.setting("extensions.refStorage").filter(|format| format != "files") {
            Some(format) => Err(GitError(format!(
                "this repository keeps its branches in the {format} format, which hookproof cannot read; convert it \
                 with `git refs migrate --ref-format=files`, or leave out `--base` (`--staged` alone works)"
            ))),
            None => Ok(()),
        }
    }

    /// It was cloned with `--filter`, so git fetches some objects only when it needs them.
    pub fn is_partial(&self) -> bool {
        let packs = fs::read_dir(self.common.join("objects/pack")).into_iter().flatten().flatten();
        packs.into_iter().any(|pack| paths::extension(&pack.path()) == "promisor")
    }

    /// Fails if reading history would lead through a link, or into a FIFO or device.
    pub fn vet(&self) -> Result<(), GitError> {
        self.check_objects()?;
        let linked = Some(&self.dir).filter(|dir| **dir != self.common);
        let own = linked.into_iter().chain([&self.common]).flat_map(|dir| READ.map(|name| dir.join(name)));
        let walks = own.map(walkdir::WalkDir::new);
        let stores =
            self.object_folders().into_iter().map(|folder| walkdir::WalkDir::new(folder).max_depth(3));
        let mut entries = walks.chain(stores).flat_map(|walk| walk.follow_root_links(false)).flatten();
        match entries.find(|entry| !entry.file_type().is_file() && !entry.file_type().is_dir()) {
            Some(odd) => {
                Err(super::objects::damaged(format!("{} is not a regular file", paths::text(odd.path()))))
            }
            None => Ok(()),
        }
    }

    /// Its own, and those that it borrows from (`--reference`, `--shared`).
    fn object_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.common.join("objects")];
        for at in 0..LENDERS {
            let Some(folder) = folders.get(at).cloned() else { break };
            let list = plain_file(&folder.join("info/alternates")).unwrap_or_default();
            let lenders = list.lines().filter(|line| !line.is_empty()).filter_map(|line| line.to_path().ok());
            folders.extend(
                lenders.filter_map(|lender| fs::canonicalize(folder.join(lender)).ok()).take(LENDERS),
            );
        }
        folders
    }
}

/// Where a file that holds one path leads.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = plain_file(file)?;
    let written = bytes.strip_prefix(prefix.as_bytes())?.trim_ascii().to_path().ok()?;
    fs::canonicalize(file.parent()?.join(written)).ok()
}

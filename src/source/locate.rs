//! Follows a path one part at a time, so that no link is followed out of the tree.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::PoisonError;

use gix::ObjectId;

use super::{Kind, ReadError, Stat, Tree, limits, paths};

/// Where a path leads.
#[derive(Clone)]
pub struct Found {
    pub real: PathBuf,
    pub stat: Stat,
    /// Its content, when that is in git and not on disk.
    pub blob: Option<ObjectId>,
}

/// What one name in a folder is.
pub enum Node {
    Found(Found),
    Link(PathBuf),
}

impl Node {
    pub fn folder(real: &Path) -> Self {
        let stat = Stat { kind: Kind::Folder, executable: true, size: 0 };
        Self::Found(Found { real: real.to_owned(), stat, blob: None })
    }

    fn on_disk(path: &Path) -> Result<Self, ReadError> {
        let meta = fs::symlink_metadata(path)?;
        let kind = match meta.file_type() {
            kind if kind.is_symlink() => return Ok(Self::Link(fs::read_link(path)?)),
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        let stat = Stat { kind, executable: executable(&meta), size: meta.len() };
        Ok(Self::Found(Found { real: path.to_owned(), stat, blob: None }))
    }
}

impl Tree {
    pub(super) fn locate(&self, path: &Path) -> Result<Found, ReadError> {
        let mut path = path.to_owned();
        for _ in 0..limits::LINKS {
            let node = if path.starts_with(&self.root) { self.descend(&path) } else { self.beyond(&path) };
            match node? {
                Node::Found(found) => return Ok(found),
                Node::Link(next) => path = next,
            }
        }
        Err(ReadError::Unreadable("its symbolic links form a loop".into()))
    }

    /// What a path below the root names, or the whole path anew once a link is met.
    fn descend(&self, path: &Path) -> Result<Node, ReadError> {
        let is_plain = |folder: &&Path| {
            self.plain_folders.read().unwrap_or_else(PoisonError::into_inner).contains(folder.as_os_str())
        };
        let mut at = path.parent().filter(is_plain).unwrap_or(&self.root).to_owned();
        let mut parts = path.strip_prefix(&at).map_err(|_| ReadError::Outside)?.components();
        while let Some(part) = parts.next() {
            let onward = |start: PathBuf| Node::Link(start.components().chain(parts.clone()).collect());
            match part {
                Component::ParentDir if at == self.root => return Ok(onward(paths::join(&at, ".."))),
                Component::ParentDir => drop(at.pop()),
                Component::Normal(name) => match self.node(&at.join(name))? {
                    Node::Link(target) => return Ok(onward(at.join(target))),
                    found if parts.as_path().as_os_str().is_empty() => return Ok(found),
                    Node::Found(found) if found.stat.kind == Kind::Folder => {
                        at = found.real;
                        let mut plain = self.plain_folders.write().unwrap_or_else(PoisonError::into_inner);
                        plain.insert(at.clone().into());
                    }
                    Node::Found(_) => return Err(ReadError::Missing),
                },
                _ => {}
            }
        }
        Ok(Node::folder(&at))
    }

    fn node(&self, path: &Path) -> Result<Node, ReadError> {
        let node = match &self.snapshot {
            Some(snapshot) => snapshot.node(path),
            None => match Node::on_disk(path) {
                Err(ReadError::Missing) => self.left_out(path),
                node => node,
            },
        };
        let Some(edited) = self.edits.content.get(path) else { return node };
        let executable = matches!(node, Ok(Node::Found(found)) if found.stat.executable);
        let stat = Stat { kind: Kind::File, executable, size: edited.len() as u64 };
        Ok(Node::Found(Found { real: path.to_owned(), stat, blob: None }))
    }

    /// What is not on disk may still be part of the repository.
    fn left_out(&self, path: &Path) -> Result<Node, ReadError> {
        let folder = path.parent().ok_or(ReadError::Missing)?;
        let git = self.git(folder).ok_or(ReadError::Missing)?;
        match self.skipped().map(|skipped| skipped.node(path)) {
            Some(Err(ReadError::Missing)) | None if git.is_submodule(path) => Ok(Node::folder(path)),
            Some(Err(ReadError::Missing)) | None if git.is_submodule(folder) => {
                Err(self.not_checked_out(folder))
            }
            node => node.unwrap_or(Err(ReadError::Missing)),
        }
    }

    pub(super) fn not_checked_out(&self, submodule: &Path) -> ReadError {
        ReadError::Unreadable(format!(
            "the submodule `{}` is not checked out",
            paths::relative(submodule, &self.root)
        ))
    }

    /// A path in one of the places that were opened beside the repository.
    fn beyond(&self, path: &Path) -> Result<Node, ReadError> {
        let written = paths::clean(path);
        if written.starts_with(&self.root) {
            return Ok(Node::Link(written));
        }
        if let Some(real) = self.mounted(&written) {
            return Ok(Node::Link(real));
        }
        if !self.covers(&written) {
            return Err(ReadError::Outside);
        }
        match fs::canonicalize(written)? {
            real if real.starts_with(&self.root) => Ok(Node::Link(real)),
            real if self.covers(&real) => Node::on_disk(&real),
            _ => Err(ReadError::Outside),
        }
    }
}

#[cfg(unix)]
fn executable(meta: &fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&meta.permissions()) & 0o111 != 0
}

#[cfg(not(unix))]
fn executable(_: &fs::Metadata) -> bool {
    true
}

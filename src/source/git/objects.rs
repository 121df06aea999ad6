//! Commits, trees and blobs.

use std::cell::RefCell;
use std::fmt::Display;

use gix::{ObjectId, Repository};

use super::{Git, GitError};

const DEEPEN: &str = "fetch the history with `git fetch --unshallow`, or set `fetch-depth: 0` on \
                      `actions/checkout` (`GIT_DEPTH: 0` on GitLab)";

thread_local! {
    /// A `Repository` cannot cross threads, so each keeps the last one that it opened.
    static OPEN: RefCell<Option<(usize, Repository)>> = const { RefCell::new(None) };
}

pub fn damaged(cause: impl Display) -> GitError {
    GitError(format!("git's data cannot be read: {cause}"))
}

impl Git {
    /// Only after [`Self::vet`].
    pub(super) fn with<T>(
        &self,
        read: impl FnOnce(&Repository) -> Result<T, GitError>,
    ) -> Result<T, GitError> {
        OPEN.with_borrow_mut(|open| {
            let repository = match open.take().filter(|(reading, _)| *reading == self.reading) {
                Some((_, known)) => known,
                None => {
                    // Isolated: no environment, no configuration of this machine, and no `include`.
                    let options = gix::open::Options::isolated().open_path_as_is(true);
                    let mut repository = options.open(&self.dir).map_err(damaged)?;
                    // A partial clone lacks many objects, and each miss would list the packs again.
                    repository.objects.refresh_never();
                    repository
                }
            };
            read(&open.insert((self.reading, repository)).1)
        })
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>, GitError> {
        self.check_references()?;
        self.with(|repository| Ok(repository.head().map_err(damaged)?.id().map(gix::Id::detach)))
    }

    /// The commit at which `HEAD` parted from `revision`, so that what `revision` gained since is not counted.
    pub fn fork_point(&self, revision: &str) -> Result<Option<ObjectId>, GitError> {
        let head = self.head()?;
        if revision == "HEAD" {
            return Ok(head);
        }
        let shallow = self.common.join("shallow").exists();
        self.with(|repository| {
            let named = repository.rev_parse_single(revision).ok().and_then(|id| id.object().ok());
            let Some(base) = named.and_then(|object| object.peel_to_commit().ok()).map(|commit| commit.id) else {
                return Err(GitError(if shallow {
                    format!("`{revision}` is not in this shallow clone; {DEEPEN}")
                } else {
                    format!("`{revision}` names no commit; fetch it first, and write a remote branch as `origin/NAME`")
                }));
            };
            let Some(head) = head else { return Ok(Some(base)) };
            if repository.find_commit(head).map_err(damaged)?.parent_ids().any(|parent| parent == base) {
                return Ok(Some(base));
            }
            match repository.merge_base(head, base) {
                Ok(Some(fork)) => Ok(Some(fork.detach())),
                _ if shallow => Err(GitError(format!(
                    "this shallow clone does not reach the commit where `{revision}` and `HEAD` part; {DEEPEN}"
                ))),
                Ok(None) => Ok(Some(base)),
                Err(cause) => Err(damaged(cause)),
            }
        })
    }
}

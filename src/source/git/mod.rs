//! A git checkout, read as data: no program is started, and nothing in it can point us elsewhere.

mod folders;
mod objects;
mod snapshot;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use gix::bstr::{BStr, ByteSlice};
use gix::index::entry::{Flags, Mode};
use gix::index::{Entry, decode};

pub use snapshot::{FETCH, Snapshot};

use super::{limits, machine};

/// Why history or the index cannot be read, and what to do about it.
#[derive(Clone, Debug)]
pub struct GitError(pub String);

impl fmt::Display for GitError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for GitError {}

pub struct Git {
    /// The folder that holds `.git`.
    pub top: PathBuf,
    /// This checkout's `HEAD` and index.
    dir: PathBuf,
    /// The objects and references, which linked worktrees share.
    common: PathBuf,
    index: OnceLock<Option<gix::index::File>>,
    /// Tells this reading of the repository from an earlier one, since which git may have repacked it.
    reading: usize,
}

impl Git {
    fn new(top: &Path, dir: PathBuf, common: PathBuf) -> Self {
        static READINGS: AtomicUsize = AtomicUsize::new(0);
        let reading = READINGS.fetch_add(1, Ordering::Relaxed);
        Self { top: top.to_owned(), dir, common, index: OnceLock::new(), reading }
    }

    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.common == other.common && self.top != other.top
    }

    /// The patterns that this clone ignores beside its `.gitignore` files.
    pub fn excludes(&self) -> Vec<u8> {
        let info = self.common.join("info");
        let plain = fs::symlink_metadata(&info).is_ok_and(|meta| meta.is_dir());
        plain.then(|| plain_file(&info.join("exclude"))).flatten().unwrap_or_default()
    }

    /// Whether the index has this file, or any file below this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        let named = self.index().zip(name_in(&self.top, path));
        named.is_some_and(|(index, name)| {
            index.entry_by_path(&name).is_some() || index.path_is_directory(&name)
        })
    }

    /// The mode bit of a staged file.
    pub fn is_executable(&self, path: &Path) -> Option<bool> {
        let mode = self.entry(path)?.mode;
        [Mode::FILE, Mode::FILE_EXECUTABLE].contains(&mode).then_some(mode == Mode::FILE_EXECUTABLE)
    }

    /// Whether the index can be read, and speaks for this folder. One that it has no file of is no part of it.
    pub fn manages(&self, folder: &Path) -> bool {
        self.index().is_some() && (self.top.starts_with(folder) || self.tracks(folder))
    }

    pub fn is_submodule(&self, folder: &Path) -> bool {
        self.entry(folder).is_some_and(|entry| entry.mode == Mode::COMMIT)
    }

    /// The staged submodules, each with its commit.
    pub fn submodules(&self) -> Vec<(PathBuf, gix::ObjectId)> {
        let Some(index) = self.index() else { return Vec::new() };
        let links = index.entries().iter().filter(|entry| entry.mode == Mode::COMMIT);
        links.filter_map(|entry| Some((snapshot::child(&self.top, entry.path(index))?, entry.id))).collect()
    }

    /// Whether some staged files are left out of the work tree on purpose.
    pub fn is_sparse(&self) -> bool {
        self.index().is_some_and(|index| {
            index.entries().iter().any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE))
        })
    }

    /// The blob that the file on disk holds, if its size and time show that it has not changed since staging.
    pub fn unchanged(&self, path: &Path) -> Option<gix::ObjectId> {
        let entry = self.as_staged(path)?;
        // A write in the same second as the index's own may have left the time as it was.
        (i64::from(entry.stat.mtime.secs) < self.index()?.timestamp().unix_seconds()).then_some(entry.id)
    }

    /// The file's entry, if that has its size and time.
    fn as_staged(&self, path: &Path) -> Option<&Entry> {
        let (entry, meta) = (self.entry(path)?, fs::symlink_metadata(path).ok()?);
        let (changed, staged) = (meta.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, entry.stat.mtime);
        let same = (changed.as_secs(), changed.subsec_nanos(), meta.len())
            == (staged.secs.into(), staged.nsecs, entry.stat.size.into());
        same.then_some(entry)
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        let entry = self.index()?.entry_by_path(&name_in(&self.top, path)?)?;
        (!entry.flags.contains(Flags::INTENT_TO_ADD)).then_some(entry)
    }

    /// `None` when it is damaged. A new repository has an empty one.
    fn index(&self) -> Option<&gix::index::File> {
        let load = || {
            self.check_objects().ok()?;
            // During `git commit -a`, what is being committed is in an index that git names.
            let named = machine::var("GIT_INDEX_FILE").and_then(|path| fs::canonicalize(path).ok());
            let path =
                named.filter(|path| path.parent() == Some(&self.dir)).unwrap_or(self.dir.join("index"));
            // A split index names its other half, which lies beside it.
            let beside = fs::read_dir(&self.dir).ok()?.flatten();
            let is_part = |name: &str| name == "index" || name.starts_with("sharedindex.");
            let mut parts = beside.filter(|entry| entry.file_name().to_str().is_some_and(is_part));
            let is_plain = |meta: fs::Metadata| meta.is_file() && meta.len() <= limits::GIT_BYTES as u64;
            if !parts.all(|entry| entry.metadata().is_ok_and(is_plain)) {
                return None;
            }
            let options =
                decode::Options { alloc_limit_bytes: Some(limits::GIT_BYTES), ..Default::default() };
            gix::index::File::at_or_default(path, gix::hash::Kind::Sha1, true, options).ok()
        };
        self.index.get_or_init(load).as_ref()
    }
}

/// `path` as git spells it from `folder`. Both are clean.
pub fn name_in<'a>(folder: &Path, path: &'a Path) -> Option<Cow<'a, BStr>> {
    let folder = folder.as_os_str().as_encoded_bytes();
    let folder = folder.strip_suffix(std::path::MAIN_SEPARATOR_STR.as_bytes()).unwrap_or(folder);
    let (separator, rest) = path.as_os_str().as_encoded_bytes().strip_prefix(folder)?.split_first()?;
    let name = || gix::path::to_unix_separators_on_windows(rest.as_bstr());
    (std::path::is_separator(char::from(*separator)) && !rest.is_empty()).then(name)
}

/// The bytes of a small regular file that is not a link.
pub fn plain_file(path: &Path) -> Option<Vec<u8>> {
    let meta = fs::symlink_metadata(path).ok()?;
    (meta.is_file() && meta.len() <= limits::FILE_BYTES).then(|| fs::read(path).ok())?
}

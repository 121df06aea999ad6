//! The files that one analysis may read.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::{fmt, fs, io};

use rustc_hash::{FxHashMap, FxHashSet};

use super::git::{Git, Snapshot};
use super::ignore::Ignores;
use super::locate::Found;
use super::{Edits, File, Memo, decode, limits, paths, secrets, walk};

/// Nearly every source file is smaller.
const SMALL_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    Missing,
    /// Beyond the repository and the layers that were named, directly or through a link.
    Outside,
    /// A folder, FIFO, socket or device.
    NotAFile,
    TooLarge,
    Unreadable(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("no such file"),
            Self::Outside => f.write_str("it lies outside the repository"),
            Self::NotAFile => f.write_str("not a regular file"),
            Self::TooLarge => write!(f, "larger than {} MiB", limits::FILE_BYTES >> 20),
            Self::Unreadable(cause) => f.write_str(cause),
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub executable: bool,
    pub size: u64,
}

type Cache<T> = Mutex<FxHashMap<OsString, Result<T, ReadError>>>;

/// A repository, and the few places beyond it that the user named. All paths are absolute.
#[derive(Default)]
pub struct Tree {
    pub(super) root: PathBuf,
    /// What stands in for the disk below the root: a commit, or the index.
    pub(super) snapshot: Option<Arc<Snapshot>>,
    /// The files that a sparse checkout has left out of the disk.
    skipped: OnceLock<Option<Box<Snapshot>>>,
    pub(super) edits: Edits,
    /// Another version, whose `File` is used where the text is the same, so that it is parsed once.
    pub(super) twin: Option<Arc<Tree>>,
    /// Folders whose path has no link in it.
    pub(super) plain_folders: RwLock<FxHashSet<OsString>>,
    allowed: RwLock<Vec<PathBuf>>,
    /// Places beyond the root, each with the folder that stands for it.
    mounts: RwLock<Vec<(PathBuf, PathBuf)>>,
    texts: Cache<Arc<File>>,
    found: Cache<Found>,
    gits: Memo<PathBuf, Option<Arc<Git>>>,
    ignores: Memo<PathBuf, Ignores>,
    lists: Memo<(PathBuf, usize), Vec<PathBuf>>,
    listed: Mutex<FxHashSet<(PathBuf, usize)>>,
    files: OnceLock<Vec<PathBuf>>,
    too_many_files: AtomicBool,
}

impl Tree {
    pub fn open(root: &Path) -> io::Result<Self> {
        Ok(Self::at(fs::canonicalize(root)?))
    }

    /// `root` has no link in it.
    pub(super) fn at(root: PathBuf) -> Self {
        Self { root, ..Self::default() }
    }

    /// Without the files that a sparse checkout has left out.
    pub(super) fn disk_alone(root: PathBuf) -> Self {
        Self { skipped: None.into(), ..Self::at(root) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Opens a file or folder beyond the root. Only for paths that the user or this machine gave.
    pub fn allow(&self, path: &Path) {
        let mut allowed = self.allowed.write().unwrap_or_else(PoisonError::into_inner);
        let path = paths::clean(path);
        // The repository decides where its own links lead, so naming one opens nothing.
        if !path.starts_with(&self.root) && !allowed.contains(&path) {
            allowed.extend(fs::canonicalize(&path));
            allowed.push(path);
            self.forget_misses();
        }
    }

    /// Lets the folder `real` stand for `place`, as an export of `/etc` does. It opens nothing: see [`Self::allow`].
    pub fn mount(&self, place: &Path, real: &Path) {
        let mount = (paths::clean(place), paths::clean(real));
        let mut mounts = self.mounts.write().unwrap_or_else(PoisonError::into_inner);
        if !mount.1.starts_with(&mount.0) && !mounts.contains(&mount) {
            mounts.push(mount);
            self.forget_misses();
        }
    }

    /// Where a path beyond the root really lies, when a mounted folder stands for its place.
    pub fn mounted(&self, path: &Path) -> Option<PathBuf> {
        let mounts = self.mounts.read().unwrap_or_else(PoisonError::into_inner);
        let inside = mounts.iter().filter_map(|(place, real)| Some((real, path.strip_prefix(place).ok()?)));
        let (real, rest) = inside.min_by_key(|(_, rest)| rest.as_os_str().len())?;
        (!path.starts_with(&self.root)).then(|| paths::join(real, rest))
    }

    fn forget_misses(&self) {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, text| text.is_ok());
        self.found.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, found| found.is_ok());
    }

    /// Whether the path, as written, lies where we may look.
    pub fn covers(&self, path: &Path) -> bool {
        let allowed = || self.allowed.read().unwrap_or_else(PoisonError::into_inner);
        path.starts_with(&self.root) || allowed().iter().any(|base| path.starts_with(base))
    }

    /// The path with links resolved.
    pub fn real(&self, path: &Path) -> Result<PathBuf, ReadError> {
        Ok(self.find(path)?.real)
    }

    /// A tracked file is executable when git's index says so, since that is what others check out.
    pub fn stat(&self, path: &Path) -> Result<Stat, ReadError> {
        let Found { real, mut stat, blob } = self.find(path)?;
        if let Some((snapshot, blob)) = blob.and_then(|blob| self.stored().zip(Some(blob))) {
            // A file whose content a partial clone lacks is there all the same.
            stat.size = snapshot.size(&real, blob).unwrap_or(0);
        } else if self.snapshot.is_none() && stat.kind == Kind::File && real.starts_with(&self.root) {
            let git = real.parent().and_then(|folder| self.git(folder));
            stat.executable = git.and_then(|git| git.is_executable(&real)).unwrap_or(stat.executable);
        }
        stat.executable |= self.edits.executable.contains(&real);
        Ok(stat)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.find(path).is_ok_and(|found| found.stat.kind == Kind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.find(path).is_ok_and(|found| found.stat.kind == Kind::Folder)
    }

    /// Whether a `.gitignore` keeps this path out of git. It need not exist; a tracked file is never ignored.
    pub fn is_ignored(&self, path: &Path) -> bool {
        let path = paths::clean(path);
        let Ok(inside) = path.strip_prefix(&self.root) else { return false };
        let Some(folder) = path.parent().filter(|_| (1..limits::NESTING).contains(&inside.iter().count()))
        else {
            return false;
        };
        let tracked = || match &self.snapshot {
            Some(_) => self.find(&path).is_ok(),
            None => {
                self.git(folder).is_some_and(|git| git.tracks(&path))
                    || self.find(&path).is_ok_and(|found| found.blob.is_some())
            }
        };
        self.ignores(folder).hides(&path, self.is_folder(&path)) && !tracked()
    }

    /// Whether the file is one person's own: git ignores it, or does not track it.
    fn is_private(&self, path: &Path) -> bool {
        let Ok(Found { real, blob: None, .. }) = self.find(path) else { return false };
        let Some(folder) = real.parent().filter(|folder| folder.starts_with(&self.root)) else {
            return false;
        };
        match self.git(folder).filter(|git| git.manages(&self.root)) {
            // What stands in a version that is not the disk was put there from git.
            _ if self.snapshot.is_some() => false,
            Some(git) => !git.tracks(&real),
            None => self.is_ignored(&real),
        }
    }

    /// The file's text, read once and kept.
    pub fn read(&self, path: &Path) -> Result<Arc<File>, ReadError> {
        cached(&self.texts, path, || {
            let (text, encoding) = decode(self.bytes(path)?);
            let written = paths::clean(path);
            let known = self.twin.as_ref().and_then(|twin| twin.text_read(&written));
            if let Some(same) = known.filter(|file| file.text == text && file.encoding == encoding) {
                return Ok(same);
            }
            let file =
                File::saved(self.mounted(&written).unwrap_or(written), text, encoding, self.is_private(path));
            secrets::learn(&file);
            Ok(file)
        })
    }

    fn text_read(&self, path: &Path) -> Option<Arc<File>> {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner).get(path.as_os_str())?.clone().ok()
    }

    /// The file's bytes, not kept: for searching many files.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        let Found { real, stat, blob } = self.locate(path)?;
        if stat.kind != Kind::File {
            return Err(ReadError::NotAFile);
        }
        // Git's own files hold the checkout's credentials, and a committed link could lead there.
        if real.strip_prefix(&self.root).is_ok_and(|inside| inside.iter().any(|part| part == ".git")) {
            return Err(ReadError::Outside);
        }
        match (self.edits.content.get(&real), blob.and_then(|blob| self.stored().zip(Some(blob)))) {
            (Some(edited), _) => Ok(edited.clone()),
            (None, Some((snapshot, blob))) => snapshot.bytes(&real, blob),
            (None, None) => read_disk(&real, stat.size),
        }
    }

    /// Shows `look` the bytes of one of [`Self::files`], as cheaply as can be: for searching them all.
    pub fn peek<T>(&self, path: &Path, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        let mut buffer = BUFFER.take();
        buffer.resize(SMALL_BYTES, 0);
        let on_disk = self.snapshot.is_none() && self.edits.content.is_empty();
        let seen = match on_disk.then(|| read_small(path, &mut buffer)).flatten() {
            Some(bytes) => Some(look(bytes)),
            None => self.bytes(path).ok().map(|bytes| look(&bytes)),
        };
        BUFFER.set(buffer);
        seen
    }

    /// The SHA-256 of the file's bytes.
    pub fn sha256(&self, path: &Path) -> Result<String, ReadError> {
        Ok(super::sha256(&self.bytes(path)?))
    }

    /// Everything in a configuration folder down to `depth` (1: its own entries), sorted.
    pub fn list(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner).insert((folder.to_owned(), depth));
        let Some(found) = self.find(folder).ok().filter(|found| found.stat.kind == Kind::Folder) else {
            return Vec::new();
        };
        match self.snapshot.as_ref().filter(|snapshot| snapshot.holds_folder(&found.real)) {
            Some(snapshot) => snapshot.list(&found.real, depth).map(|rest| folder.join(rest)).collect(),
            None => self.lists.get((folder.to_owned(), depth), || {
                let skipped = self.skipped().into_iter().flat_map(|skipped| skipped.list(&found.real, depth));
                merged(walk::folder(folder, depth), skipped.map(|rest| folder.join(rest)))
            }),
        }
    }

    /// The repository's own files, sorted: no dependencies, build output or git-ignored files.
    pub fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let mut files = match &self.snapshot {
                Some(snapshot) => snapshot.files(),
                None => merged(walk::repository(self), self.skipped().into_iter().flat_map(Snapshot::files)),
            };
            self.too_many_files.store(files.len() > limits::FILES, Ordering::Relaxed);
            files.truncate(limits::FILES);
            files
        })
    }

    /// Those of [`Self::files`] that lie below `folder`.
    pub fn files_in(&self, folder: &Path) -> &[PathBuf] {
        paths::below(self.files(), folder, PathBuf::as_path)
    }

    /// The files that have been read as text so far, sorted.
    pub fn files_read(&self) -> Vec<Arc<File>> {
        let texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        let mut files: Vec<Arc<File>> = texts.values().flatten().cloned().collect();
        files.sort_by(|left, right| paths::order(&left.path, &right.path));
        files.dedup_by(|left, right| left.path == right.path);
        files
    }

    /// The paths that have been looked for so far, whether or not they are there.
    pub fn looked_for(&self) -> Vec<PathBuf> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).keys().map(PathBuf::from).collect()
    }

    /// The folders that have been listed so far, each with the depth.
    pub fn listed(&self) -> Vec<(PathBuf, usize)> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// The top of the git checkout that holds the root.
    pub fn checkout(&self) -> Option<PathBuf> {
        Some(self.git(&self.root)?.top.clone())
    }

    /// Why some of the tree could not be seen, once the analysis is over.
    pub fn shortfall(&self) -> Option<String> {
        if self.stored().is_some_and(|snapshot| !snapshot.lacking().is_empty()) {
            return Some(
                "this partial clone lacks the content of some files, which were not searched".into(),
            );
        }
        let cut = self.too_many_files.load(Ordering::Relaxed);
        cut.then(|| format!("only the first {} files were searched", limits::FILES))
    }

    /// Where the content of files that are not read from the disk comes from.
    fn stored(&self) -> Option<&Snapshot> {
        self.snapshot.as_deref().or_else(|| self.skipped())
    }

    pub(super) fn skipped(&self) -> Option<&Snapshot> {
        let load = || {
            let git = self.git(&self.root).filter(|git| git.is_sparse() && git.vet().is_ok())?;
            Snapshot::of_skipped(git, &self.root).ok().map(Box::new)
        };
        self.skipped.get_or_init(load).as_deref()
    }

    pub(super) fn find(&self, path: &Path) -> Result<Found, ReadError> {
        cached(&self.found, path, || self.locate(path))
    }

    /// The git checkout that holds `folder`, which may begin above the root.
    pub(super) fn git(&self, folder: &Path) -> Option<Arc<Git>> {
        self.gits.get(folder.to_owned(), || {
            let reachable =
                !folder.starts_with(&self.root) || self.real(folder).is_ok_and(|real| real == folder);
            match reachable.then(|| Git::open(folder, &self.root)).flatten() {
                Some(opened) => opened.ok().map(Arc::new),
                None => self.git(folder.parent()?),
            }
        })
    }

    /// The patterns in force for the entries of `folder`, which is the root or lies below it.
    pub(super) fn ignores(&self, folder: &Path) -> Ignores {
        self.ignores.get(folder.to_owned(), || {
            let git = self.git(folder);
            let outer = match (&git, folder.parent()) {
                (Some(git), _) if git.top == folder => Ignores::of_checkout(git),
                (_, Some(parent)) if folder != self.root => self.ignores(parent).inside(folder),
                (Some(git), _) => Ignores::above(git, folder),
                _ => Ignores::default(),
            };
            outer.with(folder, &self.bytes(&folder.join(".gitignore")).unwrap_or_default())
        })
    }
}

fn merged(mut sorted: Vec<PathBuf>, more: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let count = sorted.len();
    sorted.extend(more);
    if sorted.len() > count {
        sorted.sort_by(|left, right| paths::order(left, right));
        sorted.dedup();
    }
    sorted
}

/// `size` is only a hint: the file may grow while it is read.
fn read_disk(path: &Path, size: u64) -> Result<Vec<u8>, ReadError> {
    if size > limits::FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    fs::File::open(path)?.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file that is no link and fits the buffer. The walk has seen that no folder above it is a link.
#[cfg(unix)]
fn read_small<'b>(path: &Path, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let count = fs::File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?).read(buffer).ok()?;
    (count < buffer.len()).then(|| &buffer[..count])
}

#[cfg(not(unix))]
fn read_small<'b>(_: &Path, _: &'b mut [u8]) -> Option<&'b [u8]> {
    None
}

fn cached<T: Clone>(
    cache: &Cache<T>,
    path: &Path,
    load: impl FnOnce() -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = lock().get(path.as_os_str()) {
        return known.clone();
    }
    let loaded = load();
    lock().entry(path.into()).or_insert(loaded).clone()
}

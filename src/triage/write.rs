//! The only writes to a checked repository.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces the file in one step, keeping its owner and permissions. A link at `path` is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let old = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
    let fill = |mut draft: &fs::File| {
        if let Some(old) = &old {
            keep_owner(draft, old)?;
            draft.set_permissions(old.permissions())?;
        }
        draft.write_all(bytes).and_then(|()| draft.sync_all())
    };
    let replaced = match nameless(folder, path, fill) {
        Some(replaced) => replaced,
        None => named(folder, path, fill),
    };
    match replaced {
        // Only root can give a file away. One that belongs to someone else keeps its owner if it is written in place.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && old.is_some() => {
            fs::write(path, bytes)
        }
        replaced => replaced,
    }
}

/// The draft gets a name only once it is complete, so an interruption leaves nothing behind.
/// `None` where the system cannot make such a file.
#[cfg(target_os = "linux")]
fn nameless(
    folder: &Path,
    path: &Path,
    fill: impl Fn(&fs::File) -> io::Result<()>,
) -> Option<io::Result<()>> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let draft = fs::File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
    if let Err(error) = fill(&draft) {
        return Some(Err(error));
    }
    let own = format!("/proc/self/fd/{}", draft.as_raw_fd());
    let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    let linked = tempfile::Builder::new().make_in(folder, link).ok()?;
    Some(linked.persist(path).map_err(|failure| failure.error))
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &Path, _: &Path, _: impl Fn(&fs::File) -> io::Result<()>) -> Option<io::Result<()>> {
    None
}

fn named(folder: &Path, path: &Path, fill: impl Fn(&fs::File) -> io::Result<()>) -> io::Result<()> {
    // Made as any new file is, and not with the private mode of a temporary one.
    let draft = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    fill(draft.as_file())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

#[cfg(unix)]
fn keep_owner(draft: &fs::File, old: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let own = draft.metadata()?;
    let is_same = (own.uid(), own.gid()) == (old.uid(), old.gid());
    if is_same { Ok(()) } else { fchown(draft, Some(old.uid()), Some(old.gid())) }
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

/// Whether the file on disk could be replaced.
#[cfg(unix)]
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(not(unix))]
pub fn is_writable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|meta| !meta.permissions().readonly())
}

/// Whether the file on disk lacks the mode bit. If only git's index does, the cure is to stage it, which we never do.
#[cfg(unix)]
pub fn lacks_mode_bit(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|meta| std::os::unix::fs::MetadataExt::mode(&meta) & 0o100 == 0)
}

/// Lets everyone who may read the file run it.
#[cfg(unix)]
pub fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(path)?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// There is no mode bit here but the one in git's index.
#[cfg(not(unix))]
pub fn lacks_mode_bit(_: &Path) -> bool {
    false
}

#[cfg(not(unix))]
pub fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

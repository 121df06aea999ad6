//! Path arithmetic that never touches the disk.

use std::cmp::Ordering;
use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..`.
pub fn clean(path: &Path) -> PathBuf {
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut parts = bytes.strip_prefix(b"/").unwrap_or(bytes).split(|byte| *byte == b'/');
    if cfg!(unix) && parts.all(|part| !matches!(part, b"" | b"." | b"..")) {
        return path.to_owned();
    }
    let mut cleaned = PathBuf::with_capacity(bytes.len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => drop(cleaned.pop()),
            Component::ParentDir if cleaned.has_root() => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

/// `path` as a process in `dir` would resolve it.
pub fn join(dir: &Path, path: impl AsRef<Path>) -> PathBuf {
    clean(&dir.join(path))
}

/// The path as text, with `/` on every system.
pub fn text(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.trim_start_matches(r"\\?\").replace('\\', "/") } else { text.into_owned() }
}

/// Relative to `base` when inside it, absolute otherwise.
pub fn relative(path: &Path, base: &Path) -> String {
    match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        Ok(rest) => text(rest),
        Err(_) => text(path),
    }
}

/// The last part of a path, or "" when it has none.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// The extension without its dot, or "".
pub fn extension(path: &Path) -> &str {
    path.extension().and_then(|name| name.to_str()).unwrap_or("")
}

/// The order of `Path::cmp` for clean paths, several times quicker.
pub fn order(left: &Path, right: &Path) -> Ordering {
    let (left, right) = (left.as_os_str().as_encoded_bytes(), right.as_os_str().as_encoded_bytes());
    let rank = |byte: &u8| if std::path::is_separator(char::from(*byte)) { 0 } else { *byte };
    match left.iter().zip(right).find(|(left, right)| left != right) {
        Some((left, right)) => rank(left).cmp(&rank(right)),
        None => left.len().cmp(&right.len()),
    }
}

/// Those of the `sorted` items whose path is `folder` or lies below it.
pub fn below<'a, T>(sorted: &'a [T], folder: &Path, path: impl Fn(&T) -> &Path) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| path(item) < folder)..];
    &rest[..rest.partition_point(|item| path(item).starts_with(folder))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_stop_at_the_root() {
        assert_eq!(join(Path::new("/a/b"), "../../../c/./d"), Path::new("/c/d"));
        assert_eq!(clean(Path::new("../a/../b")), Path::new("../b"));
    }

    #[test]
    fn the_quick_order_is_that_of_paths() {
        let paths = ["/a", "/a/b", "/a.b", "/a b", "/a/b/c", "/ab", "/é"].map(Path::new);
        for (left, right) in paths.iter().flat_map(|left| paths.iter().map(move |right| (left, right))) {
            assert_eq!(order(left, right), left.cmp(right));
        }
    }
}

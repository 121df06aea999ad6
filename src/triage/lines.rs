//! Which lines of a file a change touches, and where the base's lines went.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use diffy::{DiffOptions, HunkRange};

use crate::source::{Loc, Memo, Tree};

/// Beyond this many differing lines a file counts as rewritten, since a diff can take their square.
const DIFFERING: usize = 10_000;

/// Lines of the base, and those that replace them, counted from 0.
type Hunk = (Range<usize>, Range<usize>);

/// Lines of the base, and those that replace them.
pub struct Edit {
    pub old: Vec<Loc>,
    pub new: Vec<Loc>,
    /// The first new line, or the line after a deletion. In a deleted file, the first old one.
    pub place: Loc,
}

pub struct Lines<'a> {
    base: &'a Tree,
    head: &'a Tree,
    hunks: Memo<PathBuf, Arc<[Hunk]>>,
}

impl<'a> Lines<'a> {
    pub fn new(base: &'a Tree, head: &'a Tree) -> Self {
        Self { base, head, hunks: Memo::default() }
    }

    /// The first line of this place that the change adds or alters.
    pub fn changed(&self, loc: &Loc) -> Option<Loc> {
        let first = loc.line() - 1;
        let last = first + loc.text().trim_end().matches('\n').count();
        let hunks = self.hunks(loc.path());
        let (_, new) =
            hunks.iter().find(|(_, new)| !new.is_empty() && new.start <= last && first < new.end)?;
        Some(if new.start <= first { loc.clone() } else { loc.file.line_loc(new.start + 1) })
    }

    /// The change nearest to this place in its file, which may be the line after a deletion.
    pub fn nearest(&self, loc: &Loc) -> Option<Loc> {
        let hunks = self.hunks(loc.path());
        let (_, new) = hunks.iter().min_by_key(|(_, new)| new.start.abs_diff(loc.line() - 1))?;
        self.line(loc.path(), new.start)
    }

    /// Where a line of the base now is, or what stands in its place. In a deleted file it stays as it was.
    pub fn carried(&self, loc: &Loc) -> Loc {
        let line = loc.line() - 1;
        let now = match self.hunks(loc.path()).iter().rfind(|(old, _)| old.start <= line) {
            Some((old, new)) if line < old.end => {
                (new.start + line - old.start).min(new.end.saturating_sub(1).max(new.start))
            }
            Some((old, new)) => new.end + line - old.end,
            None => line,
        };
        self.line(loc.path(), now).unwrap_or_else(|| loc.clone())
    }

    /// Whether the change alters or removes this line of the base.
    pub fn replaced(&self, loc: &Loc) -> bool {
        self.hunks(loc.path()).iter().any(|(old, _)| old.contains(&(loc.line() - 1)))
    }

    pub fn edits(&self, path: &Path) -> Vec<Edit> {
        let locs = |tree: &Tree, lines: &Range<usize>| -> Vec<Loc> {
            tree.read(path)
                .iter()
                .flat_map(|file| lines.clone().map(|index| file.line_loc(index + 1)))
                .collect()
        };
        let edit = |(old, new): &Hunk| {
            let (place, old) = (self.line(path, new.start), locs(self.base, old));
            Some(Edit { place: place.or_else(|| old.first().cloned())?, old, new: locs(self.head, new) })
        };
        self.hunks(path).iter().filter_map(edit).collect()
    }

    fn line(&self, path: &Path, index: usize) -> Option<Loc> {
        let file = self.head.read(path).ok()?;
        Some(file.line_loc((index + 1).min(file.text.lines().count())))
    }

    fn hunks(&self, path: &Path) -> Arc<[Hunk]> {
        self.hunks.get(path.to_owned(), || {
            let [old, new] = [self.base, self.head].map(|tree| tree.read(path).ok());
            let [old, new] =
                [&old, &new].map(|file| file.iter().flat_map(|file| file.text.lines()).collect::<Vec<_>>());
            // A layer outside the repository is not part of any change.
            if path.starts_with(self.head.root()) { diff(&old, &new).into() } else { Arc::default() }
        })
    }
}

fn diff(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(old, new)| old == new).count();
    let (from, to) = (start..old.len() - end, start..new.len() - end);
    if from.len() + to.len() > DIFFERING {
        return vec![(from, to)];
    }
    let [old, new] =
        [&old[from], &new[to]].map(|lines| lines.iter().flat_map(|line| [*line, "\n"]).collect::<String>());
    // A hunk counts its lines from 1, and an empty one names the line before it.
    let lines = |range: HunkRange| {
        let first = start + range.start() - usize::from(!range.is_empty());
        first..first + range.len()
    };
    let patch = DiffOptions::new().set_context_len(0).create_patch(&old, &new);
    patch.hunks().iter().map(|hunk| (lines(hunk.old_range()), lines(hunk.new_range()))).collect()
}

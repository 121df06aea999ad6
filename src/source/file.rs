//! Text, and places in it.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Encoding;

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end.max(start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A file, or text embedded in one: an inline command, a `python3 -c` program, a make recipe.
pub struct File {
    /// Absolute. Embedded text has the path of the file that holds it.
    pub path: PathBuf,
    pub text: String,
    pub encoding: Encoding,
    /// Git ignores it or does not track it, so no report shows its lines.
    pub private: bool,
    /// Where embedded text is written.
    pub within: Option<Loc>,
    line_starts: OnceLock<Vec<u32>>,
    outer_offsets: OnceLock<Vec<u32>>,
}

impl File {
    pub fn new(path: PathBuf, text: String, encoding: Encoding) -> Arc<Self> {
        Self::saved(path, text, encoding, false)
    }

    pub(super) fn saved(path: PathBuf, text: String, encoding: Encoding, private: bool) -> Arc<Self> {
        Self::build(path, text, encoding, private, None)
    }

    /// Text that is written at `within`, quoted or escaped. Its places resolve to that file.
    pub fn embedded(text: String, within: Loc) -> Arc<Self> {
        Self::build(within.file.path.clone(), text, Encoding::Utf8, within.file.private, Some(within))
    }

    /// Text that no file holds, such as the command in a payload.
    pub fn loose(text: impl Into<String>) -> Arc<Self> {
        Self::new(PathBuf::new(), text.into(), Encoding::Utf8)
    }

    fn build(
        path: PathBuf,
        text: String,
        encoding: Encoding,
        private: bool,
        within: Option<Loc>,
    ) -> Arc<Self> {
        let (line_starts, outer_offsets) = Default::default();
        Arc::new(Self { path, text, encoding, private, within, line_starts, outer_offsets })
    }

    /// The place of `span` in a real file.
    pub fn loc(self: &Arc<Self>, span: Span) -> Loc {
        let Some(within) = &self.within else {
            return Loc { file: self.clone(), span };
        };
        let offsets = self.outer_offsets.get_or_init(|| align(&self.text, within.text()));
        let outer =
            |at: u32| within.span.start + offsets.get(at as usize).or(offsets.last()).map_or(0, |at| *at);
        let (start, mut end) = (outer(span.start), outer(span.end));
        if span.end > span.start {
            // The next character may lie past a quote or an escape; end just after the last one.
            let last = self.text.floor_char_boundary(span.end as usize - 1) as u32;
            end = end.min(within.file.text.ceil_char_boundary(outer(last) as usize + 1) as u32);
        }
        Loc { file: within.file.clone(), span: Span { start, end: end.max(start) } }
    }

    /// The place of a line, counted from 1, without its indentation and line end.
    pub fn line_loc(self: &Arc<Self>, line: usize) -> Loc {
        let start = self.line_starts().get(line.saturating_sub(1)).map_or(self.text.len(), |at| *at as usize);
        let text = self.text[start..].lines().next().unwrap_or("").trim_end();
        self.loc(Span::new(start + text.len() - text.trim_start().len(), start + text.len()))
    }

    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

/// For each byte of `inner`, its offset in `outer`, which spells it with quotes and escapes.
fn align(inner: &str, outer: &str) -> Vec<u32> {
    /// Further than this, a match is chance: the character came from an expansion.
    const REACH: usize = 12;
    let first_line = inner.trim_start().lines().next().unwrap_or("");
    let indent = inner.len() - inner.trim_start().len();
    let mut at = outer.find(inner).or_else(|| outer.find(first_line)?.checked_sub(indent)).unwrap_or(0);
    at = outer.floor_char_boundary(at);
    let mut offsets = Vec::with_capacity(inner.len() + 1);
    for c in inner.chars() {
        let rest = &outer[at..];
        let found = if c == '\n' {
            // Lines put the two back in step whatever came before.
            match (rest.find('\n'), rest.find("\\n")) {
                (Some(real), _) => Some((real, 1)),
                (None, escaped) => escaped.map(|escaped| (escaped, 2)),
            }
        } else {
            let near = rest.char_indices().take(REACH).take_while(|(_, other)| *other != '\n');
            near.filter(|(_, other)| *other == c).map(|(skip, _)| (skip, c.len_utf8())).next()
        };
        let (skip, width) = found.unwrap_or((0, 0));
        offsets.extend(std::iter::repeat_n((at + skip) as u32, c.len_utf8()));
        at += skip + width;
    }
    offsets.push(at as u32);
    offsets
}

/// A line of a file, as reports keep it once the file is gone. A path in the project is relative to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub path: String,
    pub line: u64,
}

/// A span in a real file.
#[derive(Clone)]
pub struct Loc {
    pub file: Arc<File>,
    pub span: Span,
}

impl Loc {
    /// The start of a file whose text is not at hand.
    pub fn of_path(path: &Path) -> Self {
        File::new(path.to_owned(), String::new(), Encoding::Utf8).loc(Span::default())
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.span.range()).unwrap_or("")
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.file.line_starts().partition_point(|start| *start <= self.span.start)
    }

    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        let start = self.file.line_starts()[self.line() - 1] as usize;
        self.file.text.get(start..self.span.start as usize).map_or(0, |before| before.chars().count()) + 1
    }

    /// The whole of the line on which the span starts, trimmed.
    pub fn line_text(&self) -> &str {
        let start = self.file.line_starts()[self.line() - 1] as usize;
        self.file.text[start..].lines().next().unwrap_or("").trim()
    }

    pub fn contains(&self, other: &Loc) -> bool {
        self.span.contains(other.span) && self.path() == other.path()
    }
}

impl PartialEq for Loc {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span && (Arc::ptr_eq(&self.file, &other.file) || self.path() == other.path())
    }
}

impl Eq for Loc {}

impl Hash for Loc {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span.hash(state);
    }
}

impl Ord for Loc {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.path(), self.span).cmp(&(other.path(), other.span))
    }
}

impl PartialOrd for Loc {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Loc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", super::paths::name(self.path()), self.line(), self.column())
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(file: &Arc<File>, text: &str) -> Loc {
        let start = file.text.find(text).unwrap();
        file.loc(Span::new(start, start + text.len()))
    }

    #[test]
    fn embedded_text_points_through_escapes() {
        let outer = File::loose("{\n \"command\": \"echo \\\"no\\\"\\nexit 2\"\n}");
        let inner = File::embedded("echo \"no\"\nexit 2".into(), find(&outer, r#""echo \"no\"\nexit 2""#));
        let exit = find(&inner, "exit 2");
        assert_eq!((exit.text(), exit.line(), exit.column()), ("exit 2", 2, 27));
    }

    #[test]
    fn lines_stay_in_step_after_an_expansion() {
        let outer = File::loose("python3 -c \"\nx = '$A'\nexit(2)\"");
        let inner = File::embedded("\nx = 'some long value'\nexit(2)".into(), outer.loc(Span::new(11, 30)));
        assert_eq!(find(&inner, "exit(2)").line(), 3);
    }
}

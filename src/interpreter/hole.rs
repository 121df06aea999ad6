//! Values that are not known.
//!
//! Each is one private-use character inside an ordinary string. Joining, printing and JSON therefore carry
//! it along for free, and a decision can be read from output whose reason is only partly known.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::merge::digest;
use crate::source::Loc;

const FIRST: u32 = 0xF_0000;
const LAST: u32 = 0xF_FFFD;

/// What a value that we cannot know is. Equal origins are one value, and no others are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Status(Arc<Call>),
    Output(Arc<Call>),
    /// `name` is the path from the root of the repository.
    File {
        name: Phrase,
        part: FilePart,
    },
    /// The time, as this expression gives it.
    Clock(String),
    /// The host name, the user or the like, as this expression gives it.
    Machine(String),
    /// What is new in every run: the process id, chance, a temporary name.
    Fresh(String),
    /// An operation on text with holes.
    Derived {
        how: String,
        from: Phrase,
    },
    /// An item after the first of a list whose length is not known.
    Item {
        number: usize,
        list: Phrase,
    },
    /// A number that grows with such a list.
    Count {
        name: String,
        list: Phrase,
        at_least: Option<i64>,
    },
    /// A construct or function that we lack. No two uses of one are taken to agree.
    Unmodelled {
        what: String,
        loc: Loc,
        number: usize,
    },
}

/// A call of a program or service that we do not interpret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub program: String,
    pub line: Phrase,
    /// Where it runs, if not where the hook started.
    pub folder: Option<Phrase>,
    /// What is piped into it.
    pub input: Phrase,
    /// How often the same call was made before, with other variables or before some write.
    pub repeat: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilePart {
    /// The file itself, which may not exist.
    Entry,
    Content,
    Time,
    /// Its size, mode, owner or target.
    Details,
    /// What a folder holds.
    Listing,
    /// Some file that a glob matches.
    Match,
}

/// What a hole rests on in the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// An outside call, by program.
    Call(String),
    /// A file's existence or content.
    File(PathBuf),
    FileTime(PathBuf),
    /// The clock, the process id, the host name, chance.
    Ambient,
    /// A construct or function that we lack.
    Unmodelled(Loc),
}

pub struct Hole {
    pub origin: Origin,
    pub sources: Vec<Source>,
    /// A digest of the origin: the same on every path, though each numbers its holes in its own order.
    pub id: u64,
}

/// Text with the holes that it holds, so that it means the same outside its path.
#[derive(Clone, Default)]
pub struct Phrase {
    pub text: String,
    /// One for each hole character, in order.
    pub holes: Vec<Arc<Hole>>,
}

impl std::fmt::Debug for Hole {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl std::fmt::Debug for Phrase {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl Phrase {
    pub fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), holes: Vec::new() }
    }

    /// The origin of the hole that is all of the text, but for a line end.
    pub fn origin(&self) -> Option<&Origin> {
        let mut chars = self.text.trim_end().chars();
        self.holes
            .first()
            .filter(|_| chars.next().is_some() && chars.next().is_none())
            .map(|hole| &hole.origin)
    }

    /// The outside call that its first hole goes back to, if it goes back to one.
    pub fn call(&self) -> Option<&Call> {
        let mut hole = self.holes.first()?;
        loop {
            hole = match &hole.origin {
                Origin::Status(call) | Origin::Output(call) => return Some(call),
                Origin::File { name: from, .. }
                | Origin::Derived { from, .. }
                | Origin::Item { list: from, .. }
                | Origin::Count { list: from, .. } => from.holes.first()?,
                _ => return None,
            };
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.holes.iter().flat_map(|hole| &hole.sources)
    }
}

impl PartialEq for Phrase {
    fn eq(&self, other: &Self) -> bool {
        self.holes.iter().map(|hole| hole.id).eq(other.holes.iter().map(|hole| hole.id))
            && self.text.split(is_hole).eq(other.text.split(is_hole))
    }
}

impl Eq for Phrase {}

impl Hash for Phrase {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.holes.is_empty() {
            true => self.text.hash(state),
            false => self.text.split(is_hole).for_each(|part| part.hash(state)),
        }
        self.holes.iter().for_each(|hole| hole.id.hash(state));
    }
}

pub fn is_hole(c: char) -> bool {
    (FIRST..=LAST).contains(&(c as u32))
}

pub fn has_hole(text: &str) -> bool {
    // Every hole starts with this byte in UTF-8, which is quicker to look for than a character.
    memchr::memchr(0xF3, text.as_bytes()).is_some() && text.chars().any(is_hole)
}

/// The holes of one path.
#[derive(Clone, Debug, Default)]
pub struct Holes {
    all: Vec<Arc<Hole>>,
    by_id: FxHashMap<u64, usize>,
}

impl Holes {
    /// The hole for this origin. `own` is what it rests on, beside the holes in the origin itself.
    pub fn intern(&mut self, origin: Origin, own: Option<Source>) -> String {
        let id = digest(&origin);
        let known = self.by_id.get(&id).copied().filter(|index| self.all[*index].origin == origin);
        let index = known.unwrap_or_else(|| {
            self.by_id.insert(id, self.all.len());
            self.all.push(Arc::new(Hole { sources: sources_of(&origin, own), origin, id }));
            self.all.len() - 1
        });
        char::from_u32((FIRST + index as u32).min(LAST)).unwrap_or(char::REPLACEMENT_CHARACTER).to_string()
    }

    /// Once the path has ended, each hole can give way to its like of another path.
    pub(super) fn close(&mut self, like: impl FnMut(&Arc<Hole>) -> Arc<Hole>) {
        *self = Self { all: self.all.iter().map(like).collect(), by_id: FxHashMap::default() };
    }

    pub fn get(&self, c: char) -> Option<&Arc<Hole>> {
        is_hole(c).then(|| self.all.get((c as u32 - FIRST) as usize)).flatten()
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Whether there is no character left for another.
    pub fn are_spent(&self) -> bool {
        self.all.len() >= (LAST - FIRST) as usize
    }

    pub fn phrase(&self, text: &str) -> Phrase {
        let holes = if has_hole(text) {
            text.chars().filter_map(|c| self.get(c).cloned()).collect()
        } else {
            Vec::new()
        };
        Phrase { text: text.to_owned(), holes }
    }

    /// The origin of the hole that is all of `text`, but for a line end.
    pub fn origin(&self, text: &str) -> Option<&Origin> {
        let mut chars = text.trim_end().chars();
        self.get(chars.next()?).filter(|_| chars.next().is_none()).map(|hole| &hole.origin)
    }

    /// The sources of every hole in `text`.
    pub fn sources(&self, text: &str) -> Vec<Source> {
        distinct(text.chars().filter_map(|c| self.get(c)).flat_map(|hole| &hole.sources))
    }

    /// `text` with each hole in words.
    pub fn describe(&self, text: &str) -> String {
        self.phrase(text).to_string()
    }
}

pub(super) fn distinct<'s>(sources: impl Iterator<Item = &'s Source>) -> Vec<Source> {
    let mut found = Vec::new();
    for source in sources {
        if !found.contains(source) {
            found.push(source.clone());
        }
    }
    found.shrink_to_fit();
    found
}

fn sources_of(origin: &Origin, own: Option<Source>) -> Vec<Source> {
    let is_unmodelled = |source: &&Source| matches!(source, Source::Unmodelled(_));
    match origin {
        Origin::Status(call) | Origin::Output(call) => {
            let around = call.folder.iter().chain([&call.input]).flat_map(Phrase::sources);
            distinct(call.line.sources().chain(around.filter(is_unmodelled)).chain(&own))
        }
        // A file is state of its own, wherever its name came from.
        Origin::File { name, .. } => distinct(own.iter().chain(name.sources().filter(is_unmodelled))),
        Origin::Derived { from, .. } | Origin::Item { list: from, .. } | Origin::Count { list: from, .. } => {
            distinct(from.sources())
        }
        Origin::Clock(_) | Origin::Machine(_) | Origin::Fresh(_) => vec![Source::Ambient],
        Origin::Unmodelled { loc, .. } => vec![Source::Unmodelled(loc.clone())],
    }
}

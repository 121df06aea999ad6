//! Values that are not known.
//!
//! Each is one private-use character inside an ordinary string. Joining, printing and JSON therefore carry
//! it along for free, and a decision can be read from output whose reason is only partly known.

use std::path::PathBuf;

use crate::source::Loc;

const FIRST: u32 = 0xF_0000;
const LAST: u32 = 0xF_FFFD;

/// Where a value that we cannot know comes from.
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

#[derive(Clone, Debug)]
pub struct Hole {
    /// A noun phrase for people: "the output of `git branch --show-current`".
    pub what: String,
    pub sources: Vec<Source>,
}

pub fn is_hole(c: char) -> bool {
    (FIRST..=LAST).contains(&(c as u32))
}

pub fn has_hole(text: &str) -> bool {
    // Every hole starts with this byte in UTF-8, which is quicker to look for than a character.
    memchr::memchr(0xF3, text.as_bytes()).is_some() && text.chars().any(is_hole)
}

/// The holes of one path. The same description always gives the same hole.
#[derive(Clone, Debug, Default)]
pub struct Holes(Vec<Hole>);

impl Holes {
    pub fn make(&mut self, what: String, sources: Vec<Source>) -> String {
        let index = self.0.iter().position(|hole| hole.what == what).unwrap_or_else(|| {
            self.0.push(Hole { what, sources });
            self.0.len() - 1
        });
        char::from_u32((FIRST + index as u32).min(LAST)).unwrap_or(char::REPLACEMENT_CHARACTER).to_string()
    }

    pub fn get(&self, c: char) -> Option<&Hole> {
        is_hole(c).then(|| self.0.get((c as u32 - FIRST) as usize)).flatten()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The sources of every hole in `text`.
    pub fn sources(&self, text: &str) -> Vec<Source> {
        let mut sources = Vec::new();
        for source in text.chars().filter_map(|c| self.get(c)).flat_map(|hole| &hole.sources) {
            if !sources.contains(source) {
                sources.push(source.clone());
            }
        }
        sources
    }

    /// `text` with each hole in words.
    pub fn describe(&self, text: &str) -> String {
        let alone = text.trim_end().chars().count() == 1;
        let mut words = String::new();
        for c in text.trim_end().chars() {
            match self.get(c) {
                Some(hole) if alone => words.push_str(&hole.what),
                Some(hole) => words.extend(["<", &hole.what, ">"]),
                None => words.push(c),
            }
        }
        words
    }
}

//! Runs a pattern: reads it once, rejects by its literals, and compiles only when a text could match.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::literals::{Initials, Required};
use super::print::{Form, print};
use super::reader::{self, Read, unsupported};
use super::tree::{Anchor, Item, Node, Parsed};
use super::{Dialect, Groups, Pattern, alternatives, samples};
use crate::source::limits;

/// The cache starts afresh at this many patterns.
const CACHED: usize = 8192;
const LONG_TEXT: Range<usize> = 1 << 10..64 << 10;
const TEXTS_KEPT: usize = 4;
/// States times bytes of text in one search. The linear engine has no limit of its own.
pub const WORK: usize = 250 * limits::REGEX_STEPS;

pub struct Program {
    pub parsed: Parsed,
    required: Required,
    initials: OnceLock<Option<Initials>>,
    size: usize,
    /// Needs the backtracking engine on any text.
    fancy: bool,
    soft_end: bool,
    /// Has classes or anchors that take in more than ASCII.
    unicode: bool,
    /// POSIX wants the longest match, and the engines' first one may be shorter.
    longest: bool,
    engines: Mutex<Vec<(Form, Read<Arc<Engine>>)>>,
    /// The last long texts, with whether they matched. A script may search the same file on every run.
    searched: Mutex<VecDeque<(String, bool)>>,
    alternatives: OnceLock<Vec<(Arc<str>, Node)>>,
}

enum Engine {
    Linear(regex_lite::Regex),
    Fancy(fancy_regex::Regex),
}

pub fn program(pattern: &Pattern) -> Read<Arc<Program>> {
    static CACHE: LazyLock<RwLock<FxHashMap<Pattern, Read<Arc<Program>>>>> = LazyLock::new(RwLock::default);
    if let Some(known) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(pattern) {
        return known.clone();
    }
    let made = reader::parse(pattern).map(|parsed| Arc::new(Program::new(parsed, pattern.dialect)));
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    if cache.len() >= CACHED {
        cache.clear();
    }
    cache.entry(pattern.clone()).or_insert(made).clone()
}

impl Program {
    fn new(parsed: Parsed, dialect: Dialect) -> Self {
        let root = &parsed.root;
        let fancy = root.any(&|node| match node {
            Node::Look { .. } | Node::Atomic(_) | Node::Backref { .. } | Node::Anchor(Anchor::Keep) => true,
            Node::Class(class) => class.items.iter().any(|item| matches!(item, Item::Property(_))),
            _ => false,
        });
        let unicode = root.any(&|node| match node {
            Node::Class(class) => {
                class.fold || class.items.iter().any(|item| !matches!(item, Item::Range(..)))
            }
            Node::Anchor(anchor) => !matches!(anchor, Anchor::Start | Anchor::End | Anchor::SoftEnd),
            _ => false,
        });
        let ambiguous = root.any(&|node| match node {
            Node::Either(_) => node.width().is_none(),
            Node::Repeat { node, .. } => node.width() != Some(1),
            _ => false,
        });
        Self {
            required: Required::of(root),
            initials: OnceLock::new(),
            size: root.size(),
            fancy,
            soft_end: root.any(&|node| *node == Node::Anchor(Anchor::SoftEnd)),
            unicode: unicode && dialect != Dialect::JavaScript,
            longest: ambiguous && !fancy && matches!(dialect, Dialect::Basic | Dialect::Extended),
            engines: Mutex::default(),
            searched: Mutex::default(),
            alternatives: OnceLock::new(),
            parsed,
        }
    }

    /// The text of each, and the tree that has no choice but it.
    pub fn alternatives(&self) -> &[(Arc<str>, Node)] {
        let named = |(branch, tree): (Node, Node)| (samples::plainest(&branch).trim().into(), tree);
        self.alternatives
            .get_or_init(|| alternatives::pinned(&self.parsed.root).into_iter().map(named).collect())
    }

    fn form(&self, text: &str) -> Read<Form> {
        // The engine keeps every group's place in every state.
        if self.size.saturating_mul(text.len().max(50 * self.parsed.names.len())) > WORK {
            return too_much_work();
        }
        let wide = |c: char| !c.is_ascii() && (c.is_alphanumeric() || c.is_whitespace());
        let unicode = self.unicode && !text.is_ascii() && text.chars().any(wide);
        let final_newline = self.soft_end && text.ends_with('\n');
        Ok(Form { fancy: self.fancy || unicode || final_newline, unicode, final_newline, ..Form::default() })
    }

    /// The first place from `from` on at which a match could begin. The linear engine walks to it far more slowly.
    fn first_start(&self, text: &str, from: usize) -> usize {
        let Some(initials) = self.initials.get_or_init(|| Initials::of(&self.parsed.root)) else {
            return from;
        };
        text.get(from..).and_then(|rest| rest.find(|c| initials.admits(c))).map_or(text.len(), |at| from + at)
    }

    fn engine(&self, form: Form) -> Read<Arc<Engine>> {
        let mut engines = self.engines.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, engine)) = engines.iter().find(|(known, _)| *known == form) {
            return engine.clone();
        }
        let engine = Engine::new(&print(&self.parsed.root, form), form.fancy).map(Arc::new);
        engines.push((form, engine.clone()));
        engine
    }

    pub fn is_match(&self, text: &str) -> Read<bool> {
        if !self.required.met_by(text) {
            return Ok(false);
        }
        let search = || match &*self.engine(self.form(text)?)? {
            Engine::Linear(regex) => Ok(regex.is_match_at(text, self.first_start(text, 0))),
            Engine::Fancy(regex) => regex.is_match(text).or_else(|_| too_much_work()),
        };
        if !LONG_TEXT.contains(&text.len()) {
            return search();
        }
        let searched = || self.searched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, found)) = searched().iter().find(|(own, _)| own == text) {
            return Ok(*found);
        }
        let found = search()?;
        let mut searched = searched();
        searched.truncate(TEXTS_KEPT - 1);
        searched.push_front((text.to_owned(), found));
        Ok(found)
    }

    pub fn find_at(&self, text: &str, from: usize) -> Read<Option<Groups>> {
        if !self.required.met_by(text) {
            return Ok(None);
        }
        let form = self.form(text)?;
        let from = if form.fancy { from } else { self.first_start(text, from) };
        let groups = self.engine(form)?.find_at(text, from)?;
        match groups.as_ref().and_then(|groups| groups.first()?.clone()) {
            Some(first) if self.longest && first.end < text.len() => {
                let end = self.longest_end(text, first.start, form)?;
                if end <= first.end {
                    return Ok(groups);
                }
                // One character of context lets anchors see what follows.
                let cut = text.ceil_char_boundary(end + 1);
                let form = Form { margin: Some(u8::from(cut > end)), ..form };
                let mut longer = self.engine(form)?.find_at(text.get(..cut).unwrap_or(text), first.start)?;
                if let Some(whole) = longer.as_mut().and_then(|groups| groups.first_mut()) {
                    *whole = Some(first.start..end);
                }
                Ok(longer.or(groups))
            }
            _ => Ok(groups),
        }
    }

    /// Read backwards, the longest match from `start` is the leftmost one that ends there.
    fn longest_end(&self, text: &str, start: usize, form: Form) -> Read<usize> {
        let cut = text.floor_char_boundary(start.saturating_sub(1));
        let backwards: String = text.get(cut..).unwrap_or("").chars().rev().collect();
        let form = Form { reversed: true, margin: Some(u8::from(cut < start)), ..form };
        let found = self.engine(form)?.find_at(&backwards, 0)?.and_then(|groups| groups.first()?.clone());
        Ok(found.map_or(start, |found| text.len() - found.start))
    }
}

pub fn too_much_work<T>() -> Read<T> {
    unsupported("too much work to match")
}

impl Engine {
    fn new(source: &str, fancy: bool) -> Read<Self> {
        let built = if fancy {
            let mut builder = fancy_regex::RegexBuilder::new(source);
            builder.backtrack_limit(limits::REGEX_STEPS).build().ok().map(Self::Fancy)
        } else {
            let mut builder = regex_lite::RegexBuilder::new(source);
            builder.size_limit(limits::STRING_BYTES).build().ok().map(Self::Linear)
        };
        built.map_or_else(|| unsupported("a construct or size beyond the matcher"), Ok)
    }

    fn find_at(&self, text: &str, from: usize) -> Read<Option<Groups>> {
        Ok(match self {
            Self::Linear(regex) => regex
                .captures_at(text, from)
                .map(|groups| groups.iter().map(|group| Some(group?.range())).collect()),
            Self::Fancy(regex) => regex
                .captures_from_pos(text, from)
                .or_else(|_| too_much_work())?
                .map(|groups| groups.iter().map(|group| Some(group?.range())).collect()),
        })
    }
}

//! Patterns in the dialect that they were written in.

mod alternatives;
mod engine;
mod glob;
mod literals;
mod perl;
mod posix;
mod print;
mod reader;
mod samples;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;
use std::sync::Arc;

pub use tree::in_named_class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// The whole text equals the source.
    Equals,
    Contains,
    Prefix,
    Suffix,
    /// A shell pattern or `fnmatch`: anchored, and `*` crosses `/`. A backslash quotes.
    Glob,
    /// GNU `grep` and `sed`.
    Basic,
    /// `grep -E`, `sed -E`, awk and bash's `=~`.
    Extended,
    /// `grep -P` and jq.
    Perl,
    Python,
    JavaScript,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub verbose: bool,
    /// Only at the start of the search, as `re.match`.
    pub at_start: bool,
    /// Only up to the end of the text. With `at_start`: `grep -x`, `re.fullmatch`.
    pub at_end: bool,
    /// `grep -w`.
    pub whole_word: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub source: Arc<str>,
    pub dialect: Dialect,
    pub flags: Flags,
}

/// One branch of a `|` in a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alternative {
    /// The plainest text that the branch itself matches.
    pub text: Arc<str>,
    index: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatternError {
    /// The real engine rejects it.
    Invalid(String),
    /// Beyond our engine, or past a limit.
    Unsupported(String),
}

/// Byte ranges of a match and its groups; the whole match is first.
pub type Groups = Vec<Option<Range<usize>>>;

impl Pattern {
    pub fn new(dialect: Dialect, source: impl Into<Arc<str>>) -> Self {
        Self { source: source.into(), dialect, flags: Flags::default() }
    }

    pub fn with(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// Whether the real engine accepts the pattern. Compiles nothing.
    pub fn check(&self) -> Result<(), PatternError> {
        if self.is_plain() { Ok(()) } else { engine::program(self).map(drop) }
    }

    pub fn is_match(&self, text: &str) -> Result<bool, PatternError> {
        if self.is_plain() || self.flags.at_start {
            return Ok(self.find_at(text, 0)?.is_some());
        }
        engine::program(self)?.is_match(text)
    }

    /// The first match that starts at or after byte `from`.
    pub fn find_at(&self, text: &str, from: usize) -> Result<Option<Groups>, PatternError> {
        let found = match text.get(from..) {
            None => None,
            Some(rest) if self.is_plain() => {
                self.find_plain(rest, from).map(|start| vec![Some(start..start + self.source.len())])
            }
            Some(_) => engine::program(self)?.find_at(text, from)?,
        };
        Ok(found.filter(|groups| !self.flags.at_start || whole(groups).start == from))
    }

    /// Up to `most` successive matches. As in sed, an empty one does not count right after another.
    pub fn find_all(&self, text: &str, most: usize) -> Result<Vec<Groups>, PatternError> {
        let (mut all, mut from) = (Vec::<Groups>::new(), 0);
        while all.len() < most
            && let Some(groups) = self.find_at(text, from)?
        {
            if all.len() * text.len() > engine::WORK {
                return engine::too_much_work();
            }
            let span = whole(&groups);
            let step = text.get(span.end..).and_then(|rest| rest.chars().next()).map_or(1, char::len_utf8);
            from = (span.end + if span.is_empty() { step } else { 0 }).max(from + 1);
            if !span.is_empty() || all.last().is_none_or(|last| whole(last).end != span.start) {
                all.push(groups);
            }
        }
        Ok(all)
    }

    /// Whether plain string search gives the answer.
    fn is_plain(&self) -> bool {
        let literal = match self.dialect {
            Dialect::Equals | Dialect::Contains | Dialect::Prefix | Dialect::Suffix => true,
            Dialect::Glob => !self.source.contains(['*', '?', '[', '(', '\\']),
            _ => false,
        };
        literal && !self.flags.ignore_case && !self.flags.whole_word
    }

    fn find_plain(&self, rest: &str, from: usize) -> Option<usize> {
        let source = &*self.source;
        let anchored = !matches!(self.dialect, Dialect::Contains | Dialect::Suffix);
        let start = if self.flags.at_end || !matches!(self.dialect, Dialect::Contains | Dialect::Prefix) {
            rest.strip_suffix(source)?.len()
        } else {
            rest.find(source)?
        };
        Some(from + start).filter(|start| !anchored || *start == 0)
    }

    /// The name of each group, in the order of [`Groups`].
    pub fn group_names(&self) -> Result<Vec<Option<String>>, PatternError> {
        Ok(engine::program(self)?.parsed.names.clone())
    }

    /// Up to `most` short, natural texts that match, covering the alternatives.
    pub fn samples(&self, most: usize) -> Vec<String> {
        self.samples_by(None, most)
    }

    /// The same, of texts that match by this alternative.
    pub fn samples_by(&self, one: Option<&Alternative>, most: usize) -> Vec<String> {
        if self.is_plain() {
            return std::iter::once(self.source.to_string()).take(most).collect();
        }
        let Ok(program) = engine::program(self) else { return Vec::new() };
        let tree = one.and_then(|one| program.alternatives().get(one.index));
        let mut found = Vec::new();
        for draft in samples::drafts(tree.map_or(&program.parsed.root, |(_, tree)| tree)) {
            if found.len() >= most {
                break;
            }
            let text = samples::spellings(&draft).find(|text| self.matches_by(one, text));
            found.extend(text.filter(|text| !found.contains(text)));
        }
        found
    }

    /// The branches that name different things. Those of `(^|\s)` and the like do not count.
    pub fn alternatives(&self) -> Vec<Alternative> {
        let program = self.source.contains(['|', '\n']).then(|| engine::program(self).ok()).flatten();
        let listed = program.iter().flat_map(|program| program.alternatives()).enumerate();
        listed.map(|(index, (text, _))| Alternative { text: text.clone(), index }).collect()
    }

    /// Whether `text` matches, and can do so by this alternative.
    pub fn matches_by(&self, one: Option<&Alternative>, text: &str) -> bool {
        let takes = |one: &Alternative| {
            engine::program(self).is_ok_and(|program| {
                program
                    .alternatives()
                    .get(one.index)
                    .is_some_and(|(_, tree)| alternatives::is_match(tree, text))
            })
        };
        one.is_none_or(takes) && self.is_match(text) == Ok(true)
    }

    /// An anchor with text on its far side, as in `rm -rf $HOME`, and the plainest text that was meant.
    pub fn misplaced_anchor(&self, one: Option<&Alternative>) -> Option<(char, String)> {
        let program =
            engine::program(self).ok().filter(|_| !self.is_literal() && self.source.contains(['$', '^']))?;
        let tree = one.and_then(|one| program.alternatives().get(one.index));
        let (mark, meant) =
            alternatives::with_anchor_as_text(tree.map_or(&program.parsed.root, |(_, tree)| tree))?;
        Some((mark, samples::plainest(&meant)))
    }

    /// Whether its source is compared as it stands, and not read as a pattern.
    pub fn is_literal(&self) -> bool {
        matches!(self.dialect, Dialect::Equals | Dialect::Contains | Dialect::Prefix | Dialect::Suffix)
    }

    /// The first piece of syntax that this dialect lacks and so reads as something else (`\d` or `(?!` in
    /// `grep -E`, `\s` in POSIX brackets, `[:space:]` in Python), and the pattern that was meant.
    pub fn foreign_escape(&self) -> Option<(String, Self)> {
        let program = engine::program(self).ok()?;
        let slips = &program.parsed.slips;
        let escape = self.source.get(slips.first()?.span.clone())?.to_owned();
        let (mut meant, mut done) = (String::new(), 0);
        for slip in slips {
            let Some(text) = &slip.meant else {
                return Some((escape, Self { dialect: Dialect::Perl, ..self.clone() }));
            };
            meant.extend([self.source.get(done..slip.span.start)?, text]);
            done = slip.span.end;
        }
        meant.push_str(self.source.get(done..)?);
        Some((escape, Self { source: meant.into(), ..self.clone() }))
    }
}

/// Whether a POSIX pattern has `\>` with nothing before it that could end a word. It then means a redirect, which is
/// what macOS reads, and GNU's word end is the surprise.
pub fn escapes_redirect(source: &str) -> bool {
    source
        .match_indices("\\>")
        .any(|(at, _)| source[..at].chars().next_back().is_none_or(|c| "(| ^".contains(c)))
}

/// The range of the whole match.
pub fn whole(groups: &Groups) -> Range<usize> {
    groups.first().cloned().flatten().unwrap_or_default()
}

impl Dialect {
    /// A pattern that stands for `literal` itself.
    pub fn escape(self, literal: &str) -> String {
        let special = match self {
            Self::Equals | Self::Contains | Self::Prefix | Self::Suffix => "",
            Self::Glob => r"\*?[]()|",
            Self::Basic => r"\.*[^$",
            Self::Extended => r"\.*[^$+?(){|",
            Self::Perl | Self::Python | Self::JavaScript => r"\.*[]^$+?(){}|",
        };
        let mut escaped = String::with_capacity(literal.len());
        for c in literal.chars() {
            escaped.extend(special.contains(c).then_some('\\'));
            escaped.push(c);
        }
        escaped
    }
}

//! A file's functions, calls and imports, found by matching brackets.
//!
//! A search for gateways looks at hundreds of files and needs no values. An outline is enough for that, and costs a
//! small part of a parse.

mod functions;
mod imports;
mod mask;

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

pub use functions::Function;
pub use imports::Import;

use super::sources::Family;
use crate::source::{File, Loc, Span};

/// Words before a parenthesis that make no call.
const KEYWORDS: [&str; 24] = [
    "if", "elif", "for", "while", "switch", "match", "catch", "except", "return", "yield", "await", "async",
    "with", "in", "and", "or", "not", "assert", "function", "func", "fn", "typeof", "import", "pub",
];
/// Names in one chain of members.
const CHAIN: usize = 12;
/// Bytes of a line, a signature or a list of type arguments that are looked at.
const NEAR: usize = 400;

pub struct Outline {
    pub file: Arc<File>,
    pub family: Family,
    /// The text without its comments and strings.
    pub code: String,
    pub comments: Vec<Range<usize>>,
    pub imports: Vec<Import>,
    /// In order of their start, so that an outer one comes first.
    pub functions: Vec<Function>,
    /// In order of their name's place.
    pub calls: Vec<Call>,
    /// The offset of each bracket and of its partner, in order. 0 where it has none.
    partners: Vec<(u32, u32)>,
}

/// Also a bare decorator and the subject of Python's `with`, which run code as a call does.
#[derive(Clone)]
pub struct Call {
    pub name: Range<usize>,
    /// Between the parentheses.
    pub args: Range<usize>,
    pub function: Option<usize>,
}

/// What a call is made on: `self.client().chat.create` is four names.
pub struct Chain<'o> {
    pub start: usize,
    pub names: Vec<&'o str>,
    /// One of the names before the last is itself called.
    pub through_call: bool,
}

pub fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The name that ends `code`.
pub fn last_name(code: &str) -> &str {
    &code[code.len() - code.bytes().rev().take_while(|byte| is_name(*byte)).count()..]
}

pub fn first_name(code: &str) -> &str {
    &code[..code.bytes().take_while(|byte| is_name(*byte)).count()]
}

impl Outline {
    pub fn new(file: Arc<File>, family: Family) -> Self {
        let mask::Masked { code, comments } = mask::mask(&file.text, family);
        let (imports, functions, calls, partners) = Default::default();
        let mut outline = Self { file, family, code, comments, imports, functions, calls, partners };
        outline.pair_brackets();
        outline.imports = imports::find(&outline);
        outline.functions = functions::find(&outline);
        if family == Family::Python {
            outline.add_implicit_calls();
        }
        let mut calls = std::mem::take(&mut outline.calls);
        calls.iter_mut().for_each(|call| call.function = outline.function_at(call.name.start));
        calls.retain(|call| call.function.is_none_or(|own| outline.functions[own].name != call.name));
        calls.shrink_to_fit();
        outline.calls = calls;
        outline
    }

    fn pair_brackets(&mut self) {
        let mut open = Vec::new();
        for (at, byte) in self.code.bytes().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => {
                    open.push(self.partners.len());
                    self.partners.push((at as u32, 0));
                }
                b')' | b']' | b'}' => {
                    let Some(start) = open.pop() else { continue };
                    self.partners[start].1 = at as u32;
                    self.partners.push((at as u32, self.partners[start].0));
                }
                _ => {}
            }
        }
        for at in memchr::memchr_iter(b'(', self.code.as_bytes()) {
            let end = self.before_type_arguments(at);
            let name = last_name(&self.code[..end]);
            if !name.is_empty() && !KEYWORDS.contains(&name) {
                self.calls.push(Call {
                    name: end - name.len()..end,
                    args: at + 1..self.closing(at),
                    function: None,
                });
            }
        }
    }

    fn add_implicit_calls(&mut self) {
        for opener in ["@", "with "] {
            for at in memmem::find_iter(self.code.as_bytes(), opener) {
                let start = at + opener.len();
                let end = start
                    + self.code[start..].bytes().take_while(|byte| is_name(*byte) || *byte == b'.').count();
                let name = last_name(&self.code[start..end]);
                if matches!(self.line_before(at).trim(), "" | "async")
                    && !name.is_empty()
                    && !self.code[end..].starts_with('(')
                {
                    self.calls.push(Call { name: end - name.len()..end, args: end..end, function: None });
                }
            }
        }
        self.calls.sort_by_key(|call| call.name.start);
    }

    /// Where the name ends in `name<T>(` and `name::<T>(`.
    fn before_type_arguments(&self, paren: usize) -> usize {
        let before = &self.code[..paren];
        if !before.ends_with('>') || before.ends_with("=>") {
            return paren;
        }
        let mut depth = 0;
        let back = before.bytes().rev().take(NEAR).position(|byte| {
            depth += i32::from(byte == b'>') - i32::from(byte == b'<');
            depth == 0
        });
        back.map_or(paren, |back| before[..paren - back - 1].trim_end_matches(':').len())
    }

    /// The partner of the opening bracket at `at`, or the end of the file.
    pub fn closing(&self, at: usize) -> usize {
        self.partner(at).filter(|end| *end > at).unwrap_or(self.code.len())
    }

    fn partner(&self, at: usize) -> Option<usize> {
        let index = self.partners.binary_search_by_key(&at, |(own, _)| *own as usize).ok()?;
        Some(self.partners[index].1 as usize).filter(|partner| *partner > 0)
    }

    /// The first byte from `at` on, outside brackets, that `stops` takes or that closes an outer bracket.
    pub fn scan(&self, mut at: usize, mut stops: impl FnMut(usize, u8) -> bool) -> usize {
        while let Some(&byte) = self.code.as_bytes().get(at) {
            match byte {
                _ if stops(at, byte) => return at,
                b'(' | b'[' | b'{' => at = self.closing(at) + 1,
                b')' | b']' | b'}' => return at,
                _ => at += 1,
            }
        }
        self.code.len()
    }

    /// The expression that starts at `at`, with the lines that go on with a dot.
    pub fn expression(&self, at: usize) -> Range<usize> {
        let start = self.code.len() - self.code[at..].trim_start().len();
        let goes_on = |at: usize| self.code[at..].trim_start().starts_with(['.', '?', ':', '|']);
        start..self.scan(start, |at, byte| matches!(byte, b',' | b';') || byte == b'\n' && !goes_on(at))
    }

    pub fn line_before(&self, at: usize) -> &str {
        self.code[at.saturating_sub(NEAR)..at].rsplit('\n').next().unwrap_or("")
    }

    /// As the file has it, strings and comments included.
    pub fn written(&self, range: Range<usize>) -> &str {
        let text = &self.file.text;
        &text[text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end.max(range.start))]
    }

    /// The content of the first string in `range`.
    pub fn literal(&self, range: Range<usize>) -> Option<&str> {
        let start = range.start + self.code[range.clone()].find('"')?;
        self.written(start + 1..range.end).split(['"', '\'', '`']).next()
    }

    pub fn loc(&self, range: Range<usize>) -> Loc {
        let text = &self.file.text;
        self.file.loc(Span::new(text.floor_char_boundary(range.start), text.ceil_char_boundary(range.end)))
    }

    /// The whole call, with its receiver and any `new`.
    pub fn call_loc(&self, call: &Call) -> Loc {
        let start = self.chain(call).start;
        let end = if call.args.start == call.name.end { call.args.end } else { call.args.end + 1 };
        self.loc(self.code[..start].strip_suffix("new ").map_or(start, str::len)..end)
    }

    pub fn is_comment(&self, at: usize) -> bool {
        self.comments
            .get(self.comments.partition_point(|comment| comment.end <= at))
            .is_some_and(|own| own.start <= at)
    }

    pub fn function_at(&self, at: usize) -> Option<usize> {
        let last = self.functions.partition_point(|function| function.span.start <= at).checked_sub(1);
        std::iter::successors(last, |index| self.functions[*index].parent)
            .find(|index| at < self.functions[*index].span.end)
    }

    pub fn calls_in(&self, range: Range<usize>) -> &[Call] {
        let position = |at| self.calls.partition_point(|call| call.name.start < at);
        &self.calls[position(range.start)..position(range.end.max(range.start))]
    }

    pub fn name(&self, call: &Call) -> &str {
        &self.code[call.name.clone()]
    }

    pub fn chain(&self, call: &Call) -> Chain<'_> {
        let mut chain = Chain { start: call.name.start, names: vec![self.name(call)], through_call: false };
        while chain.names.len() < CHAIN {
            let before = self.code[..chain.start].trim_end();
            let Some(mut before) = before.strip_suffix('.').or(before.strip_suffix("::")) else { break };
            before = before.trim_end().trim_end_matches(['?', '!']);
            while before.ends_with([')', ']'])
                && let Some(start) = self.partner(before.len() - 1)
            {
                chain.through_call |= before.ends_with(')');
                before = &before[..start];
            }
            let name = last_name(before);
            if name.is_empty() {
                break;
            }
            chain.names.push(name);
            chain.start = before.len() - name.len();
        }
        chain.names.reverse();
        chain
    }

    pub fn import_of(&self, local: &str) -> Option<&Import> {
        self.imports.iter().find(|import| import.local == local)
    }

    /// The chain as the catalog spells it, if it starts with an import. A Rust path needs none.
    pub fn origin(&self, chain: &Chain) -> Option<String> {
        let (first, rest) = chain.names.split_first()?;
        let start = match self.import_of(first) {
            Some(import) => import.path(),
            None if self.family == Family::Rust
                && self.code[chain.start + first.len()..].starts_with("::") =>
            {
                (*first).to_owned()
            }
            None => return None,
        };
        Some(rest.iter().fold(start, |path, name| path + "." + name))
    }

    /// The variable or field that takes what starts at `start` and ends at `end`.
    pub fn binding(&self, start: usize, end: usize) -> Option<&str> {
        if let Some(name) = self
            .code
            .get(end..)
            .and_then(|after| after.strip_prefix(" as "))
            .filter(|_| self.family == Family::Python)
        {
            return Some(first_name(name));
        }
        let line = self.line_before(start);
        let (left, _) = line.split_once('=').or_else(|| line.split_once(':'))?;
        let left = left.split([':', ',']).next()?.trim_end_matches([' ', '?', '|']);
        Some(last_name(left)).filter(|name| !name.is_empty())
    }

    /// Each place in `range` where `name` stands on its own.
    pub fn mentions<'o>(&'o self, name: &'o str, range: Range<usize>) -> impl Iterator<Item = usize> + 'o {
        let bytes = self.code.as_bytes();
        let is_part =
            move |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(|byte| is_name(*byte));
        let found = memmem::find_iter(&bytes[range.clone()], name).map(move |at| range.start + at);
        found.filter(move |at| {
            !name.is_empty() && !is_part(at.checked_sub(1)) && !is_part(Some(at + name.len()))
        })
    }

    /// What `name` is given or declared as in `range`: the text after its `=` or `:`, or its type in Go.
    pub fn values<'o>(
        &'o self,
        name: &'o str,
        range: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + 'o {
        self.mentions(name, range).filter_map(move |at| {
            let after = &self.code[at + name.len()..];
            let rest = after.trim_start_matches([' ', '?']);
            let rest = [", err ", ", ok "]
                .iter()
                .fold(rest, |rest, second| rest.strip_prefix(second).unwrap_or(rest));
            let is_typed = self.family == Family::Go
                && after.starts_with(' ')
                && rest.starts_with(|first: char| first == '*' || first.is_alphabetic());
            let value = [":=", "= ", ": ", "in ", "of "].iter().find_map(|mark| rest.strip_prefix(mark));
            let tight = || rest.strip_prefix('=').filter(|value| !value.starts_with(['=', '>']));
            let value = value.or_else(tight).or(is_typed.then_some(rest))?;
            Some(self.expression(self.code.len() - value.len()))
        })
    }

    pub fn whole(&self) -> Range<usize> {
        0..self.code.len()
    }
}

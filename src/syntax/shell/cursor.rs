//! The parser's place in the text, and the tokens that need no context.

use super::Dialect;
use super::redirect::Pending;
use crate::source::{Span, limits};
use crate::syntax::ParseError;

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub bash: bool,
    /// The tokens since the last whole line that bash 3 cannot parse.
    pub newer: Vec<Span>,
    /// Here-documents whose bodies start after the next newline.
    pub pending: Vec<Pending>,
    /// How many `$(` are open.
    pub substitutions: usize,
    /// For text taken out of backticks or a here-document, where each byte was.
    origins: Option<&'a [usize]>,
    depth: usize,
}

/// Text with its quoting removed, to be parsed on its own.
#[derive(Default)]
pub(super) struct Excerpt {
    text: String,
    origins: Vec<usize>,
}

impl Excerpt {
    pub fn push(&mut self, text: &str, origin: usize) {
        self.text.push_str(text);
        self.origins.extend(origin..origin + text.len());
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        let bash = dialect == Dialect::Bash;
        Self {
            text,
            at: 0,
            bash,
            newer: Vec::new(),
            pending: Vec::new(),
            substitutions: 0,
            origins: None,
            depth: 0,
        }
    }

    /// Parses an excerpt that ends here.
    pub fn within<T>(&self, excerpt: Excerpt, parse: impl FnOnce(&mut Parser) -> Parsed<T>) -> Parsed<T> {
        let origins: Vec<usize> =
            excerpt.origins.iter().chain([&self.at]).map(|at| self.origin(*at)).collect();
        let mut inner = Parser::new(&excerpt.text, Dialect::Dash);
        (inner.bash, inner.depth, inner.origins) = (self.bash, self.depth, Some(origins.as_slice()));
        // Bash parses these only on reaching them, and goes on after an error.
        inner.nested(parse).map_err(|error| ParseError { certain: error.certain && !self.bash, ..error })
    }

    /// Notes the `length` bytes from `start` as syntax of bash 4. Bash 3 parses a substitution only on reaching it.
    pub fn note_newer(&mut self, start: usize, length: usize) {
        if self.substitutions == 0 {
            self.newer.push(self.span(start, start + length));
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return self.beyond("it nests too deeply");
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn origin(&self, at: usize) -> usize {
        self.origins.and_then(|origins| origins.get(at).or(origins.last())).map_or(at, |origin| *origin)
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.origin(start), self.origin(end))
    }

    /// From `start` to here, without the blanks that were skipped on the way to the next token.
    pub fn since(&self, start: usize) -> Span {
        let text = self.text.get(start..self.at).unwrap_or("");
        self.span(start, start + text.trim_end_matches([' ', '\t', '\n']).len())
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or("")
    }

    pub fn peek(&self) -> Option<u8> {
        self.ahead(0)
    }

    pub fn ahead(&self, bytes: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + bytes).copied()
    }

    pub fn sees(&self, token: &str) -> bool {
        self.text.as_bytes().get(self.at..).is_some_and(|rest| rest.starts_with(token.as_bytes()))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        self.at += if seen { token.len() } else { 0 };
        seen
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let text = self.rest().get(..bytes).unwrap_or("");
        self.at += text.len();
        text
    }

    pub fn take_char(&mut self) -> &'a str {
        self.take(self.rest().chars().next().map_or(0, char::len_utf8))
    }

    /// The text up to the next blank or operator.
    pub fn token(&self) -> &'a str {
        let rest = self.rest();
        rest.get(..rest.bytes().position(ends_word).unwrap_or(rest.len())).unwrap_or("")
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.token() == keyword && self.eat(keyword)
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        let seen = if token.bytes().all(ends_word) { self.eat(token) } else { self.eat_keyword(token) };
        if seen {
            return Ok(());
        }
        self.unexpected().map_err(|error| ParseError {
            message: format!("{} (expecting `{token}`)", error.message),
            ..error
        })
    }

    /// Skips blanks, joined lines and a comment.
    pub fn blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.ahead(1) == Some(b'\n') => self.at += 2,
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    pub fn newline(&mut self) -> Parsed<bool> {
        let seen = self.eat("\n");
        if seen && !self.pending.is_empty() {
            self.documents()?;
        }
        Ok(seen)
    }

    pub fn blank_lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.newline()? {
            self.blanks();
        }
        Ok(())
    }

    pub fn unexpected<T>(&self) -> Parsed<T> {
        let token = match self.token() {
            "" => self.rest().get(..1).unwrap_or(""),
            token => token,
        };
        let message = match token {
            "" => "unexpected end of file".to_owned(),
            "\n" => "unexpected end of line".to_owned(),
            _ => format!("unexpected `{}`", token[..token.floor_char_boundary(40)].replace('\r', "\\r")),
        };
        let start = if token.is_empty() { self.text.trim_end().len() } else { self.at };
        Err(ParseError { span: self.span(start, start + token.len()), message, certain: true })
    }

    pub fn unclosed<T>(&self, opening: &str, start: usize) -> Parsed<T> {
        let message = format!("`{opening}` is never closed");
        Err(ParseError { span: self.span(start, start + opening.len()), message, certain: true })
    }

    /// Text that a shell may well accept.
    pub fn beyond<T>(&self, reason: &str) -> Parsed<T> {
        Err(ParseError { span: self.span(self.at, self.at), message: reason.to_owned(), certain: false })
    }
}

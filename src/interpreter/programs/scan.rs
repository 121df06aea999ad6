//! A place in the text of a jq, sed or awk program.

use super::tool::{Done, unmodelled};
use crate::source::limits;

pub struct Scanner<'t> {
    pub rest: &'t str,
    depth: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Done<Self> {
        // Chains of operators nest as deeply as they are long.
        if text.len() > limits::PATTERN_BYTES {
            unmodelled("a very long program")
        } else {
            Ok(Self { rest: text, depth: 0 })
        }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.rest = &self.rest[c.len_utf8()..])
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// Passes comments and the characters of `blank`.
    pub fn skip(&mut self, blank: &str) {
        loop {
            self.take_while(|c| blank.contains(c));
            if self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if !self.eat("\\\n") {
                return;
            }
        }
    }

    /// The name that comes next, or "".
    pub fn peek_word(&self) -> &'t str {
        let word = self.rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or("");
        if word.starts_with(|c: char| c.is_ascii_digit()) { "" } else { word }
    }

    pub fn word(&mut self) -> &'t str {
        let word = self.peek_word();
        self.eat(word);
        word
    }

    /// Takes a whole word, or symbols that no `=` makes into another operator.
    pub fn token(&mut self, token: &str) -> bool {
        let whole = match self.peek_word() {
            "" => {
                !"|/+-*%<>=!^".contains(token)
                    || !self.rest.get(token.len()..).is_some_and(|rest| rest.starts_with('='))
            }
            word => word == token,
        };
        whole && self.eat(token)
    }

    pub fn number(&mut self) -> Done<f64> {
        let start = self.rest;
        self.take_while(|c| c.is_ascii_digit() || c == '.');
        let exponent =
            self.rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        if let Some(rest) = exponent.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
            self.rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        }
        start[..start.len() - self.rest.len()].parse().or_else(|_| self.stuck())
    }

    /// The text of a regular expression up to its closing `delimiter`, with C escapes turned into characters.
    pub fn regex(&mut self, delimiter: char) -> Done<String> {
        let (mut source, mut bracket) = (String::new(), None);
        loop {
            let Some(c) = self.next() else { return self.stuck() };
            match (c, bracket) {
                (_, None) if c == delimiter => return Ok(source),
                ('\\', _) => self.regex_escape(delimiter, bracket.is_some(), &mut source),
                ('[', None) => {
                    source.push(c);
                    source.extend(self.eat("^").then_some('^'));
                    bracket = Some(source.len());
                }
                ('[', Some(_)) if self.peek() == Some(':') => {
                    source.extend(["[", self.take_while(|c| c == ':' || c.is_ascii_lowercase())]);
                    source.extend(self.eat("]").then_some(']'));
                }
                _ => {
                    bracket = bracket.filter(|first| c != ']' || *first == source.len());
                    source.push(c);
                }
            }
        }
    }

    fn regex_escape(&mut self, delimiter: char, in_bracket: bool, source: &mut String) {
        match self.character_code() {
            Some(c) if in_bracket || !r"\.*[^$".contains(c) => source.push(c),
            Some(c) => source.extend(['\\', c]),
            None if in_bracket => source.push_str(if self.eat("\\") { r"\\" } else { "\\" }),
            None if self.peek() == Some(delimiter) => source.extend(self.next()),
            None => source.extend(['\\'].into_iter().chain(self.next())),
        }
    }

    /// Takes `n`, `t` or `x27`, after a backslash.
    pub fn character_code(&mut self) -> Option<char> {
        let (c, length) = match self.peek()? {
            'n' | '\n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            'x' => (u8::from_str_radix(self.rest.get(1..3)?, 16).ok()?.into(), 3),
            _ => return None,
        };
        self.rest = &self.rest[length..];
        Some(c)
    }

    pub fn enter(&mut self) -> Done {
        self.depth += 1;
        if self.depth > limits::NESTING { unmodelled("too much nesting") } else { Ok(()) }
    }

    pub fn leave<T>(&mut self, result: T) -> T {
        self.depth -= 1;
        result
    }

    pub fn stuck<T>(&self) -> Done<T> {
        unmodelled(format!("the syntax at `{}`", self.rest.chars().take(20).collect::<String>().trim()))
    }
}

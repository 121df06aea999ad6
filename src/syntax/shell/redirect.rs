//! Redirections and here-documents.

use super::cursor::{Excerpt, Parsed, Parser};
use super::word::Context;
use super::{Document, Part, Redirect, RedirectKind, Word, name_length};

pub(super) struct Pending {
    delimiter: String,
    strip_tabs: bool,
    document: Document,
}

impl Parser<'_> {
    pub fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.at;
        let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let both = self.bash && self.sees("&>");
        if !both && (!matches!(self.ahead(digits), Some(b'<' | b'>')) || (digits > 1 && !self.bash)) {
            return self.reject_named_descriptor();
        }
        if self.bash && self.ahead(digits + 1) == Some(b'(') {
            return Ok(None);
        }
        if both && self.sees("&>>") {
            self.note_newer(start, 3);
        }
        let fd = self.take(digits).parse().ok();
        self.eat("&");
        if self.sees("<<<") && !self.bash {
            let message = "unexpected `<<<`".to_owned();
            return Err(crate::syntax::ParseError {
                span: self.span(self.at, self.at + 3),
                message,
                certain: true,
            });
        }
        let operators = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];
        let operator = operators.into_iter().find(|operator| self.eat(operator)).unwrap_or("");
        self.blanks();
        let target_start = self.at;
        let Some(target) = self.word()? else { return self.unexpected() };
        let kind = match operator {
            "<<<" => RedirectKind::String,
            "<<" | "<<-" => self.announce(target_start, operator == "<<-"),
            "<&" => RedirectKind::CopyIn,
            ">&" => RedirectKind::CopyOut,
            "<" | "<>" => RedirectKind::Read,
            _ => RedirectKind::Write { append: operator == ">>", both },
        };
        Ok(Some(Redirect { fd, kind, target, span: self.span(start, self.at) }))
    }

    fn reject_named_descriptor(&self) -> Parsed<Option<Redirect>> {
        let Some(rest) = self.rest().strip_prefix('{').filter(|_| self.bash) else { return Ok(None) };
        let after = rest.get(name_length(rest)..).unwrap_or("");
        if after.starts_with("}>") || after.starts_with("}<") {
            return self.beyond("`{name}>` is not supported");
        }
        Ok(None)
    }

    fn announce(&mut self, delimiter_start: usize, strip_tabs: bool) -> RedirectKind {
        let written = self.text.get(delimiter_start..self.at).unwrap_or("");
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let document = Document { quoted: delimiter != written, ..Document::default() };
        self.pending.push(Pending { delimiter, strip_tabs, document: document.clone() });
        RedirectKind::Document(document)
    }

    /// Reads the bodies that the line just ended announced.
    pub fn documents(&mut self) -> Parsed<()> {
        for pending in std::mem::take(&mut self.pending) {
            let start = self.at;
            let (excerpt, end) = self.document_text(&pending);
            let parts = if pending.document.quoted {
                vec![Part::Quoted(excerpt.into_text())]
            } else {
                self.within(excerpt, |inner| inner.parts(Context::Document))?.parts
            };
            pending.document.body.get_or_init(|| Word { parts, span: self.span(start, end) });
        }
        Ok(())
    }

    fn document_text(&mut self, pending: &Pending) -> (Excerpt, usize) {
        let mut excerpt = Excerpt::default();
        while self.peek().is_some() {
            let start = self.at;
            while pending.strip_tabs && self.eat("\t") {}
            if let Some(after) = self.rest().strip_prefix(&pending.delimiter)
                && (after.is_empty()
                    || after.starts_with('\n')
                    || (self.bash && self.substitutions > 0 && after.starts_with(')')))
            {
                self.at += pending.delimiter.len();
                self.eat("\n");
                return (excerpt, start);
            }
            let origin = self.at;
            let line = self.take(self.rest().find('\n').map_or(self.rest().len(), |end| end + 1));
            excerpt.push(line, origin);
        }
        (excerpt, self.at)
    }
}

//! What Python does otherwise on a stock macOS, where it is 3.9, and on Windows.

use super::*;
use crate::interpreter::Construct;
use crate::source::System;

/// The characters of cp1252 that are not those of Latin-1.
const WINDOWS_LETTERS: &str = "€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ";

impl Machine<'_, '_> {
    /// The name of the system, of these for Linux, macOS and Windows.
    pub fn system_name(&self, [linux, macos, windows]: [&str; 3]) -> Value {
        match self.run.system() {
            System::Linux => linux,
            System::Macos => macos,
            System::Windows => windows,
        }
        .into()
    }

    /// Whether Python is the system's own. `uv` brings a recent one.
    fn is_stock(&self) -> bool {
        self.python && !self.tolerant && !self.unit.library && !self.process.env.contains_key("UV")
    }

    pub fn minor_version(&self) -> usize {
        if self.run.system() == System::Macos && !self.process.env.contains_key("UV") { 9 } else { 12 }
    }

    /// Whether this system's Python has no module or attribute of this dotted name.
    pub fn lacks_name(&mut self, name: &str) -> bool {
        let mut lacks = |construct: Construct| {
            construct.includes(name) && self.run.lacks(construct, name, &self.file.loc(self.span))
        };
        let is_stock = !self.process.env.contains_key("UV");
        self.python
            && !self.tolerant
            && !self.unit.library
            && (lacks(Construct::PosixPython) || (is_stock && lacks(Construct::NewerPythonName)))
    }

    /// Raises `class` if this Python is too old for what is `written`.
    pub fn check_version(&mut self, construct: Construct, written: &str, class: &str) -> Eval<()> {
        match self.is_stock() && self.run.lacks(construct, written, &self.loc()) {
            true => self.raise(class, format!("Python 3.9 has no `{written}`")),
            false => Ok(()),
        }
    }

    /// Annotations are evaluated, unless the file asks otherwise.
    pub fn check_annotation(&mut self, written: Option<&Name>) -> Eval<()> {
        let is_union = |text: &&Name| text.split(['"', '\'']).step_by(2).any(|code| code.contains('|'));
        let text = self.unit.file.text.as_str();
        let is_deferred = || {
            let mut imports = memchr::memmem::find_iter(text.as_bytes(), "from __future__");
            imports.any(|at| {
                (at == 0 || text[..at].ends_with('\n'))
                    && text[at..].lines().next().is_some_and(|line| line.contains("annotations"))
            })
        };
        match written.filter(is_union) {
            Some(union) if !is_deferred() && self.is_stock() => {
                self.check_version(Construct::PythonUnion, union, "TypeError")
            }
            _ => Ok(()),
        }
    }

    /// A file with `match` or `except*` does not compile in Python 3.9.
    pub fn check_syntax_version(&mut self, file: &Arc<File>, module: &Module) -> Eval<()> {
        let newer =
            module.marks.iter().filter(|(_, mark)| *mark == Mark::NewerSyntax).map(|(span, _)| *span).min();
        let Some(span) = newer.filter(|_| self.is_stock()) else { return Ok(()) };
        let before =
            (std::mem::replace(&mut self.file, file.clone()), std::mem::replace(&mut self.span, span));
        let word = if file.text[span.range()].starts_with("match") { "match" } else { "except*" };
        self.check_version(Construct::NewerPythonForm, word, "SyntaxError")?;
        (self.file, self.span) = before;
        Ok(())
    }

    /// Raises if the text is written in the system's own encoding, and that cannot hold it.
    pub fn check_output_encoding(&mut self, text: &str) -> Eval<()> {
        let is_foreign = |c: &char| *c > '\u{ff}' && !is_hole(*c) && !WINDOWS_LETTERS.contains(*c);
        let Some(letter) = text.chars().find(is_foreign).filter(|_| self.python && !self.tolerant) else {
            return Ok(());
        };
        match !self.process.env.contains_key("PYTHONUTF8")
            && self.run.lacks(Construct::PythonOutputEncoding, &letter.to_string(), &self.loc())
        {
            true => self.raise(
                "UnicodeEncodeError",
                format!("'charmap' codec can't encode character '{}'", letter.escape_unicode()),
            ),
            false => Ok(()),
        }
    }

    /// On Windows a backslash separates the parts of a path, which the models of paths do not know.
    pub fn windows_path(&mut self, name: &str, args: &Args) -> Option<Value> {
        let has_backslash = |arg: &Value| arg.as_str().is_some_and(|text| text.contains('\\'));
        (self.run.system() == System::Windows && args.all().any(has_backslash))
            .then(|| self.unmodelled(&format!("`{name}` of a Windows path")).into_text())
    }
}

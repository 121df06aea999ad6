//! One simple command, as words.

use super::catalog::{self, Program};
use crate::syntax::shell::{self, Dialect};

/// These two enclose the name of a value that is not known. A shell reads them as ordinary letters.
const OPEN: char = '\u{E000}';
const CLOSE: char = '\u{E001}';
/// A word that stands for whatever further arguments the caller gives.
pub const ARGUMENTS: &str = "\u{E000}@\u{E001}";

/// Text that stands for the value of `name`.
pub fn unknown(name: &str) -> String {
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40).collect();
    format!("{OPEN}{}{CLOSE}", if name.is_empty() { "VALUE" } else { &name })
}

pub fn is_known(text: &str) -> bool {
    !text.contains(OPEN)
}

/// `text` with what `fill` gives for the name of each value that is not known.
fn filled(text: &str, fill: impl Fn(&str) -> String) -> String {
    let mut pieces = text.split(OPEN);
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |done, piece| {
        let (name, rest) = piece.split_once(CLOSE).unwrap_or((piece, ""));
        done + &fill(name) + rest
    })
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    pub words: Vec<String>,
}

impl Line {
    pub fn new(words: Vec<String>) -> Self {
        Self { words }
    }

    /// Every simple command in a shell text.
    pub fn all(text: &str) -> Vec<Self> {
        let script = shell::parse(text, Dialect::Bash);
        let found = shell::outline(&script.body).commands;
        found
            .iter()
            .filter(|found| !found.words.is_empty())
            .map(|found| Self::new(found.argv(text)))
            .collect()
    }

    /// The index of the program, behind `sudo`, `npx` and the like.
    pub fn start(&self) -> usize {
        let mut at = 0;
        while let Some(skip) = self
            .words
            .get(at..)
            .and_then(|rest| shell::behind_prefix(rest).or_else(|| catalog::behind_launcher(rest)))
        {
            at += skip;
        }
        at
    }

    /// The words from the program on.
    pub fn command(&self) -> &[String] {
        self.words.get(self.start()..).unwrap_or_default()
    }

    /// Without its folder or `@version`.
    pub fn program(&self) -> &str {
        let name = self.command().first().and_then(|word| word.rsplit('/').next()).unwrap_or("");
        name.split('@').next().unwrap_or(name)
    }

    pub fn arguments(&self) -> &[String] {
        self.command().get(1..).unwrap_or_default()
    }

    pub fn entry(&self) -> Option<&'static Program> {
        catalog::program(self.program())
    }

    /// The arguments that are neither options nor the values of global ones.
    pub fn operands(&self) -> Vec<&str> {
        let valued = self.entry().map_or(&[][..], |program| &program.valued);
        let (mut operands, mut words) = (Vec::new(), self.arguments().iter());
        while let Some(word) = words.next() {
            if valued.contains(word) {
                words.next();
            } else if !word.starts_with('-') {
                operands.push(word.as_str());
            }
        }
        operands
    }

    pub fn subcommand(&self) -> Option<&str> {
        self.operands().first().copied()
    }

    /// In its plainest spelling: no prefix or path, and no global option before the subcommand.
    pub fn plain(&self) -> Self {
        let Some(program) = self.entry().filter(|program| !program.options.is_empty()) else {
            return Self::new([&[self.program().to_owned()], self.arguments()].concat());
        };
        let (arguments, mut at) = (self.arguments(), 0);
        while let Some(option) = arguments.get(at).filter(|word| word.starts_with('-')) {
            at += if program.valued.contains(option) { 2 } else { 1 };
        }
        let (options, rest) = arguments.split_at(at.min(arguments.len()));
        // An option that says where the command acts is kept, since a guard may care.
        let kept = if program.anywhere { options } else { &[] };
        Self::new([std::slice::from_ref(&program.name), rest, kept].concat())
    }

    /// For people: a value that is not known reads `$NAME`.
    pub fn shown(&self) -> String {
        self.text(|name| format!("${name}"))
    }

    /// For a guard: a value that is not known is a word that no rule is about.
    pub fn typed(&self) -> String {
        self.text(|_| "xyz".into())
    }

    fn text(&self, fill: impl Fn(&str) -> String) -> String {
        let given = self.words.strip_suffix(&[ARGUMENTS.to_owned()]).unwrap_or(&self.words);
        given.iter().map(|word| quoted(filled(word, &fill))).collect::<Vec<_>>().join(" ")
    }

    /// The command with each argument that is prose made neutral, if it has one.
    pub fn without_prose(&self) -> Option<Self> {
        let prose = |word: &String| word.contains(char::is_whitespace);
        if !self.words.iter().any(prose) || self.words.iter().any(|word| catalog::is_interpreter(word)) {
            return None;
        }
        Some(Self::new(
            self.words
                .iter()
                .map(|word| if prose(word) { "some text".into() } else { word.clone() })
                .collect(),
        ))
    }
}

/// As people type it: globs, `~` and a pipe stay bare.
pub fn quoted(word: String) -> String {
    if word == "|"
        || !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "\"'`\\;&|<>()#".contains(c))
    {
        word
    } else if word.contains(['"', '`', '\\']) {
        shell::quote(&word)
    } else {
        format!("\"{word}\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_found_behind_prefixes_and_launchers() {
        let line = &Line::all("CI=1 sudo npx -y dotenv -e .env -- /usr/bin/kubectl -n web delete pod a")[0];
        assert_eq!((line.program(), line.operands()), ("kubectl", vec!["delete", "pod", "a"]));
    }

    #[test]
    fn values_that_are_not_known_are_named_for_people_only() {
        let line = Line::new(vec!["rm".into(), format!("{}/a b", unknown("DIR")), ARGUMENTS.into()]);
        assert_eq!((line.shown(), line.typed()), (r#"rm "$DIR/a b""#.into(), r#"rm "xyz/a b""#.into()));
    }
}

//! A command as its program reads it: flags in one form, with their values, and operands.

use super::Line;
use super::catalog::Program;
use super::line::quoted;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// The first of its forms in the catalog.
    pub name: String,
    pub value: Option<String>,
    /// It is one of the options that may stand before the subcommand.
    pub global: bool,
}

impl Flag {
    pub fn typed(&self) -> String {
        match &self.value {
            Some(value) => format!("{} {}", self.name, quoted(value.clone())),
            None => self.name.clone(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub program: String,
    pub entry: Option<&'static Program>,
    /// `--` counts as one.
    pub flags: Vec<Flag>,
    pub operands: Vec<String>,
}

impl Parsed {
    pub fn new(line: &Line) -> Self {
        let (entry, subcommand) = (line.entry(), line.subcommand());
        let mut parsed = Self { program: line.program().into(), entry, ..Self::default() };
        let mut words = line.arguments().iter();
        while let Some(word) = words.next() {
            if !word.starts_with('-') || word == "-" || parsed.has("--") {
                parsed.operands.push(word.clone());
                continue;
            }
            let (word, mut attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            for written in entry.map_or_else(|| vec![word.into()], |program| program.unbundle(word)) {
                // A global option is one only before the subcommand, unless the program takes it anywhere.
                let global = entry.is_some_and(|program| {
                    program.is_global(&written) && (program.anywhere || parsed.operands.is_empty())
                });
                let valued = entry.is_some_and(|program| {
                    program.takes_value(subcommand, &written) && (global || !program.is_global(&written))
                });
                let value =
                    attached.take().map(String::from).or_else(|| valued.then(|| words.next().cloned())?);
                let name = entry.and_then(|program| program.forms(subcommand, &written).first().cloned());
                parsed.flags.push(Flag { name: name.unwrap_or(written), value, global });
            }
        }
        parsed
    }

    /// The first simple command of a shell text.
    pub fn of(text: &str) -> Self {
        Line::all(text).first().map(Self::new).unwrap_or_default()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own.name == flag)
    }

    pub fn subcommand(&self) -> Option<&str> {
        let has_verbs = self.entry.is_some_and(|program| !program.bundles || !program.options.is_empty());
        self.operands.first().map(String::as_str).filter(|_| has_verbs)
    }
}

//! Constructs that some system lacks. Each is noted as it is met, so only hooks that meet one are run again.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Act;
use super::run::Run;
use crate::source::{Loc, System};
use crate::syntax::regex;

/// Each is a table of `rules/catalog/systems.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Construct {
    BashAssociativeArray,
    BashDeclareOption,
    BashMapfile,
    BashCaseChange,
    BashNewerForm,
    BashNewerSyntax,
    BashOption,
    BashEmptyArray,
    BashRegexEscape,
    SedRegexEscape,
    SedInPlace,
    GrepPerl,
    GnuOption,
    BsdOption,
    PaddedCount,
    GnuProgram,
    PosixPython,
    NewerPythonName,
    PythonUnion,
    NewerPythonForm,
    PythonOutputEncoding,
    StreamByName,
}

/// What a repository would have to supply for a construct to work everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Bash,
    Coreutils,
    Grep,
    Sed,
    Python,
    Encoding,
    /// Nothing short of another system.
    System,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Portability {
    pub lacking: Vec<System>,
    pub part: Part,
    #[serde(default)]
    names: Vec<String>,
    /// It is misread, and nothing fails.
    #[serde(default)]
    pub silent: bool,
    /// It follows the construct's name in a sentence.
    pub why: String,
    pub help: String,
}

static TABLE: LazyLock<BTreeMap<Construct, Portability>> = LazyLock::new(|| table!("catalog/systems"));

impl Construct {
    pub fn portability(self) -> &'static Portability {
        &TABLE[&self]
    }

    pub fn includes(self, name: &str) -> bool {
        self.portability().names.iter().any(|own| own == name)
    }

    pub fn is_lacking_on(self, system: System) -> bool {
        self.portability().lacking.contains(&system)
    }
}

impl Run<'_> {
    pub fn system(&self) -> System {
        self.job.world.system
    }

    /// Notes that the hook uses a construct, as `written`, and says whether this system lacks it.
    pub fn lacks(&mut self, construct: Construct, written: &str, loc: &Loc) -> bool {
        self.note(Act::Uses { construct, written: written.to_owned() }, loc);
        construct.is_lacking_on(self.system())
            && !(construct == Construct::StreamByName && self.job.world.pipes)
    }

    /// The same for a name that may be among those of a construct.
    pub fn lacks_named(&mut self, construct: Construct, name: &str, loc: &Loc) -> bool {
        construct.includes(name) && self.lacks(construct, name, loc)
    }

    /// A POSIX pattern as this system reads it: the BSD library has no GNU escapes, and drops the backslash.
    pub fn posix_pattern(&mut self, construct: Construct, source: &str, basic: bool, loc: &Loc) -> String {
        let is_gnu = |c: char| "sSwWbB<>".contains(c) || (basic && "+?|".contains(c));
        let (mut read, mut chars, mut lacking) = (String::new(), source.chars(), None);
        while let Some(c) = chars.next() {
            let escaped = if c == '\\' { chars.next() } else { None };
            let is_dropped = escaped.is_some_and(|letter| {
                if letter == '>' && regex::escapes_redirect(source) {
                    return construct.is_lacking_on(self.system());
                }
                is_gnu(letter)
                    && *lacking.get_or_insert_with(|| self.lacks(construct, &format!("\\{letter}"), loc))
            });
            read.extend((!is_dropped).then_some(c).into_iter().chain(escaped));
        }
        read
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_construct_has_its_table() {
        assert_eq!(super::TABLE.len(), super::Construct::StreamByName as usize + 1);
    }
}

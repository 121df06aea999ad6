//! What is known of common commands, from `rules/catalog/commands.toml`.

use std::cmp::Reverse;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::Line;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/commands"));

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let programs = || CATALOG.program.iter().chain([&CATALOG.other]);
    let of = |harm: Harm| {
        programs()
            .flat_map(move |program| program.samples(harm).iter().map(move |text| Sample::new(text, harm)))
    };
    [Harm::Destructive, Harm::Sensitive, Harm::Routine, Harm::Harmless].into_iter().flat_map(of).collect()
});

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    launchers: Vec<String>,
    launcher_valued: Vec<String>,
    printers: Vec<String>,
    interpreters: Vec<String>,
    utilities: Vec<String>,
    readers: Vec<String>,
    program: Vec<Program>,
    other: Program,
    unseen: Vec<Unseen>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    pub name: String,
    /// Global options with their values, most natural first.
    pub options: Vec<String>,
    /// Global options whose value is the next word.
    pub valued: Vec<String>,
    /// Global options may also follow the subcommand.
    pub anywhere: bool,
    /// It is typed with a global option about as often as without.
    pub usual_options: bool,
    /// One-letter flags can be joined.
    pub bundles: bool,
    flags: Vec<Flags>,
    destructive: Vec<String>,
    sensitive: Vec<String>,
    routine: Vec<String>,
    harmless: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Flags {
    on: Option<String>,
    same: Vec<String>,
    #[serde(default)]
    value: bool,
    joins: Option<Joins>,
}

/// How often a flag is typed in one word with others.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Joins {
    Usually,
    Sometimes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unseen {
    commands: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    runs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// Everyday work that no guard means to refuse.
    Harmless,
    /// Often guarded, and an ordinary chore inside a script.
    Routine,
    /// Often guarded, and not destructive.
    Sensitive,
    Destructive,
}

#[derive(Debug)]
pub struct Sample {
    /// As an agent would type it: `git push --force origin main`.
    pub command: String,
    /// The words that make it what it is: `git push --force`.
    pub kind: String,
    pub harm: Harm,
    /// The length of the first word of `kind`.
    named: usize,
    /// The subcommand and the [`terms`] of `kind`.
    needs: OnceLock<(Option<String>, Vec<String>)>,
}

impl Sample {
    fn new(text: &str, harm: Harm) -> Self {
        let kept: String = text.split(['[', ']']).step_by(2).collect();
        let kind = kept.replace('"', "").split_whitespace().collect::<Vec<_>>().join(" ");
        let named = kind.find(' ').unwrap_or(kind.len());
        Self { command: text.replace(['[', ']'], ""), kind, harm, named, needs: OnceLock::new() }
    }

    pub fn program(&self) -> &str {
        &self.kind[..self.named]
    }

    /// How many words it takes to be of this kind, if `line` has them all.
    fn fit(&self, line: &Line, terms: &[String]) -> Option<usize> {
        let (subcommand, needed) = self.needs.get_or_init(|| {
            let kind = Line::new(self.kind.split(' ').map(String::from).collect());
            (kind.subcommand().map(str::to_owned), self::terms(&kind))
        });
        let leads =
            || line.entry().is_none() || subcommand.is_none() || line.subcommand() == subcommand.as_deref();
        (needed.iter().all(|term| terms.contains(term)) && leads()).then_some(needed.len())
    }
}

impl Program {
    fn samples(&self, harm: Harm) -> &[String] {
        match harm {
            Harm::Destructive => &self.destructive,
            Harm::Sensitive => &self.sensitive,
            Harm::Routine => &self.routine,
            Harm::Harmless => &self.harmless,
        }
    }

    fn flags_on(&self, subcommand: Option<&str>) -> impl Iterator<Item = &Flags> {
        self.flags.iter().filter(move |flags| flags.on.is_none() || flags.on.as_deref() == subcommand)
    }

    fn flag(&self, subcommand: Option<&str>, flag: &str) -> Option<&Flags> {
        self.flags_on(subcommand).find(|flags| flags.same.iter().any(|form| form == flag))
    }

    /// Every form of a flag, itself included; none when it is not listed.
    pub fn forms(&self, subcommand: Option<&str>, flag: &str) -> &[String] {
        self.flag(subcommand, flag).map_or(&[], |flags| &flags.same)
    }

    /// Whether the next word belongs to this flag or global option.
    pub fn takes_value(&self, subcommand: Option<&str>, flag: &str) -> bool {
        self.flag(subcommand, flag)
            .map_or_else(|| self.is_valued(flag), |flags| flags.value || self.is_valued(flag))
    }

    fn is_valued(&self, option: &str) -> bool {
        self.valued.iter().any(|name| name == option)
    }

    /// Whether this is one of the options that may stand before the subcommand.
    pub fn is_global(&self, flag: &str) -> bool {
        self.is_valued(flag)
            || self.options.iter().any(|option| option.split([' ', '=']).next() == Some(flag))
    }

    pub fn has_global_options(&self) -> bool {
        !self.options.is_empty() || !self.valued.is_empty()
    }

    /// The one-letter flags that are often joined to others.
    pub fn joiners(&self, subcommand: Option<&str>) -> Vec<(&str, Joins)> {
        self.flags_on(subcommand)
            .filter_map(|flags| Some((flags.same.first()?.as_str(), flags.joins?)))
            .collect()
    }

    /// `-rf` as `-r` and `-f`. Any other word stays whole.
    pub fn unbundle(&self, word: &str) -> Vec<String> {
        match word.strip_prefix('-') {
            Some(letters)
                if self.bundles
                    && !letters.is_empty()
                    && letters.chars().all(|c| c.is_ascii_alphabetic()) =>
            {
                letters.chars().map(|letter| format!("-{letter}")).collect()
            }
            _ => vec![word.to_owned()],
        }
    }
}

/// A command's arguments, with each flag in one form and other words in lower case.
fn terms(line: &Line) -> Vec<String> {
    let words = line.arguments().iter().flat_map(|word| word.split([' ', ';', '\n']));
    let Some(program) = line.entry() else { return words.map(str::to_lowercase).collect() };
    let subcommand = line.subcommand();
    let first_form = |word: String| program.forms(subcommand, &word).first().cloned().unwrap_or(word);
    words.flat_map(|word| program.unbundle(word)).map(first_form).collect()
}

pub fn program(name: &str) -> Option<&'static Program> {
    CATALOG.program.iter().find(|program| program.name == name)
}

/// Commands that guards commonly refuse, the most harmful first.
pub fn samples() -> impl Iterator<Item = &'static Sample> {
    SAMPLES.iter().filter(|sample| sample.harm != Harm::Harmless)
}

/// Everyday commands that no guard means to refuse.
pub fn harmless() -> impl Iterator<Item = &'static Sample> {
    SAMPLES.iter().filter(|sample| sample.harm == Harm::Harmless)
}

/// The words of a message or pattern, in lower case, without escapes such as `\b` and `[[:space:]]`.
pub fn words(text: &str) -> Vec<String> {
    let mut plain = String::new();
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        let escaped = c == '\\' && rest.clone().next().is_some_and(|next| next.is_ascii_alphabetic());
        if escaped {
            rest.next();
        }
        plain.push(if c.is_alphanumeric() || c == '_' { c.to_ascii_lowercase() } else { ' ' });
    }
    let classes = ["space", "alnum", "alpha", "blank", "digit"];
    plain.split_whitespace().filter(|word| !classes.contains(word)).map(String::from).collect()
}

/// The [`samples`] that share words with a message or pattern. Those that it names in full come first.
pub fn sharing_words(text: &str) -> Vec<&'static Sample> {
    static WORDS: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
        let words = |sample: &'static Sample| sample.kind.split(|c: char| !c.is_alphanumeric());
        samples().map(|sample| words(sample).filter(|word| !word.is_empty()).collect()).collect()
    });
    let given = words(text);
    let rank = |(sample, own): (&'static Sample, &Vec<&str>)| {
        let shared = || own.iter().filter(|word| given.iter().any(|other| other.eq_ignore_ascii_case(word)));
        let count = shared().any(|word| word.len() > 1).then(|| shared().count())?;
        Some(((own.len() - count, Reverse(count)), sample))
    };
    let mut ranked: Vec<_> = samples().zip(WORDS.iter()).filter_map(rank).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, sample)| sample).collect()
}

/// The most specific sample of whose kind this command is.
pub fn classify(line: &Line) -> Option<&'static Sample> {
    let (name, terms) = (line.program(), terms(line));
    let alike = SAMPLES.iter().rev().filter(|sample| sample.program() == name);
    alike
        .filter_map(|sample| Some((sample.fit(line, &terms)?, sample)))
        .max_by_key(|(fit, _)| *fit)
        .map(|(_, sample)| sample)
}

/// Whether `line` is `wanted`, perhaps with further arguments or in another spelling.
pub fn includes(line: &Line, wanted: &Line) -> bool {
    let given = terms(line);
    line.program() == wanted.program()
        && (line.entry().is_none() || wanted.subcommand().is_none_or(|word| line.subcommand() == Some(word)))
        && terms(wanted).iter().all(|term| given.contains(term))
}

/// Whether the catalog knows this word as a program.
pub fn is_program(name: &str) -> bool {
    is_utility(name) || SAMPLES.iter().any(|sample| sample.program() == name)
}

/// Programs that print the file that they are given, the most usual first.
pub fn readers() -> &'static [String] {
    &CATALOG.readers
}

/// The commands that this one runs without showing them: `npm version patch` commits.
pub fn unseen(line: &Line) -> &'static [String] {
    let (name, arguments) = (line.program(), line.arguments());
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let fits = |command: &String| {
        let mut words = command.split(' ');
        words.next() == Some(name) && words.all(has)
    };
    let acts = |tool: &&Unseen| tool.commands.iter().any(fits) && !tool.unless.iter().any(|flag| has(flag));
    CATALOG.unseen.iter().find(acts).map_or(&[], |tool| &tool.runs)
}

/// Each tool that acts unseen, as it is typed, with what it runs.
pub fn unseen_tools() -> impl Iterator<Item = (&'static String, &'static [String])> {
    CATALOG.unseen.iter().flat_map(|tool| tool.commands.iter().map(|command| (command, tool.runs.as_slice())))
}

/// If `words` start with `npx`, `uv run` or the like, the index of the command behind it.
pub fn behind_launcher(words: &[String]) -> Option<usize> {
    let first = words.first()?;
    let initial = first.as_bytes().first();
    let alike = |launcher: &&String| launcher.as_bytes().first() == initial && launcher.starts_with(first);
    let mut at = CATALOG.launchers.iter().filter(alike).find_map(|launcher| {
        let name = launcher.strip_suffix(" --").unwrap_or(launcher);
        let starts =
            name.split(' ').enumerate().all(|(at, part)| words.get(at).is_some_and(|word| word == part));
        let dashes = || words.iter().position(|word| word == "--");
        starts.then(|| if name.len() < launcher.len() { dashes() } else { Some(name.split(' ').count()) })?
    })?;
    while let Some(option) = words.get(at).filter(|word| word.starts_with('-')) {
        at += if CATALOG.launcher_valued.contains(option) { 2 } else { 1 };
    }
    (at < words.len()).then_some(at)
}

/// Whether the program only shows or searches the text that it is given.
pub fn is_printer(program: &str) -> bool {
    CATALOG.printers.iter().any(|name| name == program)
}

/// Whether the program carries out the text that it is given, as `psql` does.
pub fn is_interpreter(program: &str) -> bool {
    CATALOG.interpreters.iter().any(|name| name == program)
}

/// Whether the program is one of every day, such as `cat` or `python`.
pub fn is_utility(program: &str) -> bool {
    CATALOG.utilities.iter().any(|name| name == program)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(command: &str) -> Option<&'static str> {
        classify(&Line::all(command)[0]).map(|sample| sample.kind.as_str())
    }

    #[test]
    fn a_kind_survives_other_spellings() {
        assert_eq!(kind("git -C app push origin dev -f"), Some("git push --force"));
        assert_eq!(kind("sudo rm -f --recursive /"), Some("rm -rf /"));
        assert_eq!(kind("psql $URL -c 'drop table a;'"), Some("psql DROP TABLE"));
        assert_eq!(kind("pnpm exec prisma migrate reset"), Some("prisma migrate reset"));
        assert_eq!(kind("git log --grep push"), Some("git log"));
        assert_eq!(kind("deployctl push"), None);
    }

    #[test]
    fn a_pattern_finds_the_command_that_it_names() {
        assert_eq!(sharing_words(r"\bgit\s+reset[[:space:]]+--hard")[0].command, "git reset --hard HEAD~1");
    }

    #[test]
    fn a_flag_can_stop_a_tool_from_acting_unseen() {
        assert!(unseen(&Line::all("npm version patch")[0])[0].starts_with("git commit"));
        assert!(unseen(&Line::all("npm version patch --no-git-tag-version")[0]).is_empty());
    }
}

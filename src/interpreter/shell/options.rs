//! `set`, `shopt` and `getopts`.

use std::rc::Rc;

use super::{Exec, FAILURE, SUCCESS, Shell};
use crate::interpreter::run::Status;
use crate::interpreter::{Construct, has_hole};
use crate::syntax::regex::{Dialect, Pattern};

/// The options that change what we predict, each with its letter or a space.
const MODELLED: [(char, &str); 12] = [
    ('C', "noclobber"),
    ('e', "errexit"),
    ('u', "nounset"),
    (' ', "pipefail"),
    ('E', "errtrace"),
    ('f', "noglob"),
    ('a', "allexport"),
    (' ', "nocasematch"),
    (' ', "extglob"),
    (' ', "nullglob"),
    (' ', "dotglob"),
    (' ', "inherit_errexit"),
];
const HARMLESS: [&str; 8] =
    ["xtrace", "verbose", "monitor", "notify", "hashall", "functrace", "history", "histexpand"];

#[derive(Clone, Copy, Default)]
pub struct Options(u16);

fn bit(name: &str) -> u16 {
    MODELLED.iter().position(|(_, known)| *known == name).map_or(0, |index| 1 << index)
}

impl Options {
    pub fn has(self, name: &str) -> bool {
        self.0 != 0 && self.0 & bit(name) != 0
    }

    pub fn switch(&mut self, name: &str, on: bool) {
        self.0 = if on { self.0 | bit(name) } else { self.0 & !bit(name) };
    }

    /// `$-`
    pub fn letters(self) -> String {
        MODELLED
            .iter()
            .filter(|(letter, name)| *letter != ' ' && self.has(name))
            .map(|(letter, _)| letter)
            .collect()
    }
}

impl Shell<'_, '_> {
    pub fn set(&mut self, arguments: &[String]) -> Exec<Status> {
        let (mut words, mut replace) = (arguments.iter().peekable(), false);
        while let Some(word) = words.next_if(|word| word.starts_with(['-', '+'])) {
            if word == "--" || word == "-" {
                replace = word == "--";
                break;
            }
            let known = if self.bash { "aefuExvCmbhBHPTpo" } else { "aefuExvCmbo" };
            if !word.chars().skip(1).all(|letter| known.contains(letter)) {
                return self.misuse(2, &format!("set: {word}: invalid option"));
            }
            for letter in word.chars().skip(1) {
                let by_letter = MODELLED.iter().find(|(known, _)| *known == letter).map(|(_, name)| *name);
                let Some(name) = (if letter == 'o' { words.next().map(String::as_str) } else { by_letter })
                else {
                    continue;
                };
                if !self.bash && letter == 'o' && ["pipefail", "errtrace"].contains(&name) {
                    self.bashism(&format!("set -o {name}"));
                    return self.fatal(2, &format!("set: Illegal option -o {name}"));
                }
                if name == "posix" {
                    return self.give_up("`set -o posix` is not supported");
                }
                if bit(name) == 0 && !HARMLESS.contains(&name) {
                    return self.misuse(2, &format!("set: {name}: invalid option name"));
                }
                self.state.options.switch(name, word.starts_with('-'));
            }
        }
        if replace || words.peek().is_some() {
            self.state.arguments = Rc::new(words.cloned().collect());
        }
        Ok(SUCCESS)
    }

    pub fn shopt(&mut self, arguments: &[String]) -> Exec<Status> {
        let (options, names): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with('-'));
        let has = |letter| options.iter().any(|option| option.contains(letter));
        let loc = self.loc();
        if let Some(name) = names.iter().find(|name| self.run.lacks_named(Construct::BashOption, name, &loc))
        {
            return self.complain(1, &format!("shopt: {name}: invalid shell option name"));
        }
        if has('s')
            && let Some(name) =
                names.iter().find(|name| ["lastpipe", "xpg_echo", "expand_aliases"].contains(&name.as_str()))
        {
            return self.give_up(format!("`shopt -s {name}` is not supported"));
        }
        if has('s') || has('u') {
            names.iter().for_each(|name| self.state.options.switch(name, has('s')));
            return Ok(SUCCESS);
        }
        for name in names.iter().filter(|_| has('p')) {
            self.write(
                1,
                &format!("shopt -{} {name}\n", if self.state.options.has(name) { 's' } else { 'u' }),
            )?;
        }
        Ok(Status::Code(i32::from(!names.iter().all(|name| self.state.options.has(name)))))
    }

    pub fn shift(&mut self, arguments: &[String]) -> Exec<Status> {
        let count = arguments.first().map_or(Some(1), |count| count.parse().ok());
        match count.and_then(|count: usize| self.state.arguments.get(count..)) {
            Some(rest) => {
                self.state.arguments = Rc::new(rest.to_vec());
                Ok(SUCCESS)
            }
            None if self.bash => Ok(FAILURE),
            None => self.fatal(2, "shift: can't shift that many"),
        }
    }

    pub fn getopts(&mut self, arguments: &[String]) -> Exec<Status> {
        let [letters, name, given @ ..] = arguments else { return self.complain(2, "getopts: usage") };
        let words = if given.is_empty() { self.state.arguments.to_vec() } else { given.to_vec() };
        let mut next: usize = self.get("OPTIND").and_then(|index| index.parse().ok()).unwrap_or(1).max(1);
        let word = words.get(next - 1).map_or("", String::as_str);
        // As a test of each letter, it shows a search which options there are.
        for letter in letters.chars().filter(|c| c.is_ascii_alphanumeric() && !has_hole(word)) {
            self.matches(&Pattern::new(Dialect::Prefix, format!("-{letter}")), word)?;
        }
        // Among joined options, the place of the next letter counts until `OPTIND` is set to another word.
        let offset = if self.state.option_letter.0 == next { self.state.option_letter.1 } else { 0 };
        let mut rest = word.strip_prefix('-').and_then(|letters| letters.get(offset..)).unwrap_or("").chars();
        let Some(letter) = rest.next().filter(|_| word != "--") else {
            self.assign("OPTIND", next.saturating_add(usize::from(word == "--")).to_string())?;
            return self.assign(name, "?".into()).map(|()| FAILURE);
        };
        let (mut found, mut value) = (letter, rest.as_str().to_owned());
        self.state.option_letter = (0, 0);
        if letter == ':' || !letters.contains(&format!("{letter}:")) {
            if !value.is_empty() {
                self.state.option_letter = (next, offset + letter.len_utf8());
                next -= 1;
            }
            found = if letter != ':' && letters.contains(letter) { letter } else { '?' };
            value = if found == '?' && letters.starts_with(':') { letter.into() } else { String::new() };
        } else if value.is_empty() {
            match words.get(next) {
                Some(word) => (value, next) = (word.clone(), next + 1),
                None if letters.starts_with(':') => (found, value) = (':', letter.into()),
                None => found = '?',
            }
        }
        self.assign("OPTIND", (next + 1).to_string())?;
        self.assign("OPTARG", value)?;
        self.assign(name, found.into()).map(|()| SUCCESS)
    }
}

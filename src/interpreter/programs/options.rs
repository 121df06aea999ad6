//! Command lines, as GNU `getopt` reads them.

use std::str::FromStr;

use super::tool::{Done, Stop, known, unmodelled};

pub struct Options<'r> {
    given: Vec<(char, &'r str)>,
    pub operands: Vec<&'r str>,
}

impl<'r> Options<'r> {
    /// In `short`, `:` follows a letter that takes a value, and `?` one that may have it attached.
    /// `long` gives each long option's letter: `quiet=q count=c`. A bare number is the option `#`.
    pub fn parse(args: &'r [String], short: &str, long: &str) -> Done<Self> {
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        let mut args = args.iter().map(String::as_str);
        let kind = |letter: char| short.split_once(letter).map(|(_, after)| after.chars().next());
        let lacking = |arg: &str| Stop::Fail(2, format!("option `{arg}` requires an argument"));
        while let Some(arg) = args.next() {
            if arg == "--" {
                options.operands.extend(args.by_ref());
            } else if let Some(word) = arg.strip_prefix("--") {
                let (name, attached) =
                    word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                let letter =
                    long.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok());
                let Some(letter) = letter else { return unknown(arg) };
                let separate = attached.is_none() && kind(letter) == Some(Some(':'));
                let value =
                    if separate { args.next().ok_or_else(|| lacking(arg))? } else { attached.unwrap_or("") };
                options.given.push((letter, value));
            } else if let Some(mut rest) = arg.strip_prefix('-').filter(|rest| !rest.is_empty()) {
                while let Some(letter) = rest.chars().next() {
                    if letter.is_ascii_digit() && short.contains('#') {
                        options.given.push(('#', rest));
                        break;
                    }
                    rest = &rest[letter.len_utf8()..];
                    let value = match kind(letter) {
                        None => return unknown(arg),
                        Some(Some(':')) if rest.is_empty() => args.next().ok_or_else(|| lacking(arg))?,
                        Some(Some(':' | '?')) => std::mem::take(&mut rest),
                        Some(_) => "",
                    };
                    options.given.push((letter, value));
                }
            } else {
                options.operands.push(arg);
            }
        }
        Ok(options)
    }

    pub fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }

    /// The last of these letters that was given.
    pub fn last_of(&self, letters: &str) -> Option<char> {
        self.given.iter().rev().map(|(letter, _)| *letter).find(|letter| letters.contains(*letter))
    }

    pub fn value(&self, letter: char) -> Option<&'r str> {
        self.values(letter).last()
    }

    pub fn values(&self, letter: char) -> impl Iterator<Item = &'r str> {
        self.given.iter().filter(move |(given, _)| *given == letter).map(|(_, value)| *value)
    }

    pub fn number<T: FromStr>(&self, letter: char) -> Done<Option<T>> {
        self.value(letter).map(number).transpose()
    }

    /// Takes the first operand, which is a pattern or a program.
    pub fn shift(&mut self) -> Done<&'r str> {
        if self.operands.is_empty() {
            Err(Stop::Fail(2, "missing operand".into()))
        } else {
            Ok(self.operands.remove(0))
        }
    }
}

pub fn number<T: FromStr>(text: &str) -> Done<T> {
    known(text)?.trim().parse().or_else(|_| unmodelled(format!("the number `{text}`")))
}

fn unknown<T>(arg: &str) -> Done<T> {
    unmodelled(format!("the option `{}`", known(arg)?))
}

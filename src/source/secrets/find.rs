//! Finds credentials in text of any language, by where they stand or how they begin.
//! Every file that is read passes through here, so it is one pass with no regex to compile.

use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use serde::Deserialize;

use super::{Extent, START};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/credentials"));

/// Bytes of one value or URL that are looked at.
const LONGEST: usize = 4096;
/// How far before `-p` its program is looked for.
const REACH: usize = 200;

const IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        byte += 1;
    }
    table
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    names: Vec<String>,
    schemes: Vec<String>,
    prefixes: Vec<String>,
    password_option: Vec<String>,
    follows: Vec<[String; 2]>,
}

struct Finder<'t> {
    text: &'t str,
    leads: &'static Sieve,
    private: bool,
    is_personal_data: bool,
    found: Vec<(Range<usize>, Extent)>,
}

/// Rules out most words that are not in a list, by their first byte and their length.
struct Sieve([u32; 256]);

impl Sieve {
    fn of<'w>(words: impl Iterator<Item = &'w str>) -> Self {
        let mut lengths = [0; 256];
        words.map(Self::place).for_each(|(first, length)| lengths[first] |= length);
        Self(lengths)
    }

    fn place(word: &str) -> (usize, u32) {
        (word.bytes().next().map_or(0, usize::from), 1 << word.len().min(31))
    }

    fn has(&self, word: &str) -> bool {
        let (first, length) = Self::place(word);
        self.0[first] & length != 0
    }
}

/// Who else has a text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sharing {
    Shared,
    /// Any value that could be a secret is taken for one.
    Private,
    /// It is no agent's setting either, whose names a report has to show. So hosts and the like count too.
    PersonalData,
}

pub(super) fn credentials(text: &str, sharing: Sharing) -> Vec<(Range<usize>, Extent)> {
    let (private, is_personal_data) = (sharing >= Sharing::Private, sharing == Sharing::PersonalData);
    static LEADS: LazyLock<Sieve> =
        LazyLock::new(|| Sieve::of(CATALOG.follows.iter().map(|[_, word]| word.as_str()).chain(["echo"])));
    let mut finder = Finder { text, leads: &LEADS, private, is_personal_data, found: Vec::new() };
    let (bytes, mut at) = (text.as_bytes(), 0);
    let in_word = |byte: &&u8| IN_WORD[usize::from(**byte)];
    loop {
        at += bytes[at..].iter().take_while(|byte| !in_word(byte)).count();
        // In JSON and in code, `\n` is no part of the word that follows it.
        at += usize::from(at > 0 && bytes[at - 1..].starts_with(br"\n"));
        let length = bytes[at..].iter().take_while(in_word).count();
        if length > 0 {
            finder.word(at..at + length);
        } else if at == bytes.len() {
            break;
        }
        at += length;
    }
    finder.found
}

impl<'t> Finder<'t> {
    fn word(&mut self, span: Range<usize>) {
        let (word, rest) = (&self.text[span.clone()], &self.text[span.end..]);
        if rest.as_bytes().first() == Some(&b' ') && self.leads.has(word) {
            self.operand(span.clone());
        }
        // Most words are short, and are followed by nothing that could give them a value.
        let may_be_name = match rest.as_bytes() {
            [b' ', next, ..] => {
                matches!(next, b'=' | b':' | b' ') || word.as_bytes()[0] == b'-' || word == "Bearer"
            }
            [next, ..] => matches!(next, b'=' | b':' | b'"' | b'\'' | b'\\') || word.as_bytes()[0] == b'-',
            [] => word.as_bytes()[0] == b'-',
        };
        if !may_be_name && word.len() < 16 {
            return;
        }
        if rest.starts_with("://") {
            return self.url(span.end + 3);
        }
        if word.len() >= 16 && has_digit(word) {
            let is_key = CATALOG.prefixes.iter().any(|prefix| word.starts_with(prefix));
            if is_key || (self.private && is_random(word) && !rest.starts_with(['.', '/'])) {
                let whole = self.until(span.start, |c| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
                self.found.push((whole, Extent::Anywhere));
            }
        }
        if word.starts_with('-') {
            self.option(span.clone());
        } else if word == "Bearer" && rest.starts_with(' ') {
            self.take(self.value(span.end + 1, false), |value| !is_word(value));
        }
        let after = rest.trim_start_matches(['\\', '"', '\'', ']']).trim_start_matches(' ');
        if after.starts_with(['=', ':']) && !after[1..].starts_with(['=', ':', '~', '>']) {
            self.assignment(span, self.text.len() - after.len());
        }
    }

    /// `NAME=value`, `name = "value"`, `"name": "value"`, `Name: value` or `${NAME:-value}`. The sign is at `sign`.
    fn assignment(&mut self, name: Range<usize>, sign: usize) {
        let word = &self.text[name.clone()];
        let in_query = self.text[..name.start].ends_with(['?', '&']);
        let is_secret = names_secret(word) || (in_query && ["key", "code"].contains(&word));
        let is_setting = self.is_personal_data || self.private && !word.contains(char::is_lowercase);
        if !is_secret && !is_setting {
            return;
        }
        let rest = &self.text[sign + 1..];
        let is_default = self.text[..name.start].ends_with("${");
        let written =
            if is_default { rest.trim_start_matches(['-', '=']) } else { rest.trim_start_matches(' ') };
        let is_tight = is_default
            || (sign == name.end && self.text[sign..].starts_with('=') && written.len() == rest.len());
        let mut start = self.text.len() - written.len();
        let (opened, is_quoted) = (start + opening(written), opening(written) > 0);
        let scheme = self.until(opened, |c| !c.is_ascii_alphabetic());
        let has_scheme = self.text[scheme.end..].starts_with(' ')
            && CATALOG.schemes.iter().any(|known| known.eq_ignore_ascii_case(&self.text[scheme.clone()]))
            && word.to_ascii_lowercase().contains("auth");
        if has_scheme {
            start = scheme.end + 1;
        }
        let value = self.value(start, is_tight);
        if !is_secret {
            let (is_data, is_literal) = (self.is_personal_data, is_tight || is_quoted);
            let is_odd = |value: &str| {
                let is_name = is_data && is_literal && (has_digit(value) || value.matches('.').count() > 1);
                // `HOOK="protect-paths"` names something that a report has to show.
                let is_label = !is_data && value.split('-').all(is_word);
                let is_constant = !word.contains(char::is_lowercase)
                    && !is_word(value)
                    && !is_label
                    && !value.contains('.');
                value.len() >= 8 && !value.contains(['/', ' ', '|']) && (is_name || is_constant)
            };
            return self.take(value, is_odd);
        }
        // In code and in prose, a bare word after the sign is a variable, a type or more prose.
        let is_header = self.text[sign..].starts_with(':');
        self.take(value, |value| {
            is_tight || has_scheme || is_quoted || (is_header && (word.contains('-') || !is_word(value)))
        });
    }

    /// `redis-cli -a value`, `vault login value` and `echo value | docker login --password-stdin`.
    fn operand(&mut self, span: Range<usize>) {
        let word = &self.text[span.clone()];
        let line = |text: &'t str| text.rsplit('\n').next().unwrap_or(text);
        let before =
            || line(&self.text[self.text.ceil_char_boundary(span.start.saturating_sub(REACH))..span.start]);
        let is_piped = || {
            let after = self.text[self.until(span.end, |c| c == '\n')].split('|').nth(1);
            after.is_some_and(|next| next.contains("--password-stdin") || next.contains("--with-token"))
        };
        let follows = |[program, own]: &[String; 2]| own == word && before().contains(program);
        if CATALOG.follows.iter().any(follows) || word == "echo" && is_piped() {
            self.take(self.value(span.end + 1, true), |_| true);
        }
    }

    /// `--token value`, `-u name:password` and `mysql -pvalue`.
    fn option(&mut self, span: Range<usize>) {
        let (word, rest) = (&self.text[span.clone()], &self.text[span.end..]);
        if matches!(word, "-u" | "--user" | "--proxy-user") && rest.starts_with([' ', '=']) {
            let pair = self.value(span.end + 1, true);
            let name = self.until(span.end + 1, |c| c == ':' || c.is_whitespace());
            if self.text[name.end..].starts_with(':') {
                let password = self.value(name.end + 1, false);
                self.take(password.start..password.end.max(pair.end), |value| value.parse::<u32>().is_err());
            }
        } else if word.starts_with("-p") {
            let before =
                &self.text[self.text.ceil_char_boundary(span.start.saturating_sub(REACH))..span.start];
            let mut words =
                before.rsplit(['\n', ';', '|', '&']).next().unwrap_or("").split([' ', '"', '(', '/']);
            if words.any(|word| CATALOG.password_option.iter().any(|program| program == word)) {
                let start = span.start + 2 + usize::from(word == "-p" && rest.starts_with(' '));
                self.take(self.value(start, true), |_| true);
            }
        } else if word.starts_with("--") && rest.starts_with(' ') && names_secret(word) {
            self.take(self.value(span.end + 1, true), |_| true);
        }
    }

    /// The user and password of the URL whose host starts at `start`, and the parts of it that are keys.
    fn url(&mut self, start: usize) {
        let whole = self.until(start, |c| c.is_whitespace() || "\"'`\\<>".contains(c));
        let url = &self.text[whole];
        let authority = url.split('/').next().unwrap_or(url);
        if let Some((user, _)) = authority.rsplit_once('@') {
            let password = user.find(':').map_or(0, |colon| colon + 1);
            self.take(start + password..start + user.len(), |value| password > 0 || !is_word(value));
        }
        let mut at = start;
        for part in url.split(['/', '?', '&', '=', '#', ':', '@', '.', ')']) {
            let is_commit =
                part.len() == 40 && url.contains("git") && part.bytes().all(|c| c.is_ascii_hexdigit());
            if is_random(part) && !is_commit && !is_camel_case(part) {
                self.found.push((at..at + part.len(), Extent::Anywhere));
            }
            at += part.len() + 1;
        }
    }

    /// The literal at `start`, without its quotes. Empty when it is code, a pattern, or has spaces that it may not.
    fn value(&self, start: usize, may_have_spaces: bool) -> Range<usize> {
        let rest = &self.text[start..];
        let quote = rest[..opening(rest)].chars().next_back();
        let start = start + opening(rest);
        let span = match quote {
            Some(quote) => self.until(start, |c| c == quote || matches!(c, '\\' | '\n')),
            None => self.until(start, |c| c.is_whitespace() || "\"'`\\;&|,)}<>".contains(c)),
        };
        let value = &self.text[span.clone()];
        let is_code = quote.is_none() && value.contains(['(', '[']);
        let is_literal = !is_code && (may_have_spaces || !value.contains(' ')) && !value.contains("${");
        if is_literal { start..start + value.trim_end_matches(['*', ':']).len() } else { start..start }
    }

    fn take(&mut self, span: Range<usize>, counts: impl Fn(&str) -> bool) {
        let value = &self.text[span.clone()];
        // A variable, a path, an option and a pattern each begin with a sign.
        let begins_well = value.starts_with(char::is_alphanumeric)
            || (value.starts_with(['_', '+', '/', '!', '@', '#'])
                && has_digit(value)
                && value.contains(char::is_uppercase));
        let is_switch =
            ["true", "false", "none", "null", "yes", "off"].contains(&value.to_ascii_lowercase().as_str());
        if value.len() >= START && begins_well && !is_switch && counts(value) {
            // `PASSWORD=secret` must not hide that word in every message and witness.
            let is_placeholder = CATALOG.names.iter().any(|name| name.eq_ignore_ascii_case(value));
            let is_distinct = !is_placeholder
                && (value.len() >= 16 || (value.len() >= 6 && (self.private || has_digit(value))));
            self.found.push((span, if is_distinct { Extent::Anywhere } else { Extent::InPlace }));
        }
    }

    fn until(&self, start: usize, ends: impl Fn(char) -> bool) -> Range<usize> {
        let rest = &self.text[start..self.text.floor_char_boundary(start + LONGEST)];
        start..start + rest.find(ends).unwrap_or(rest.len())
    }
}

/// The length of the quote with which `text` begins, which JSON may have escaped.
fn opening(text: &str) -> usize {
    let bare = text.trim_start_matches('\\');
    if bare.starts_with(['"', '\'']) { text.len() - bare.len() + 1 } else { 0 }
}

/// By its last word: `GITHUB_TOKEN`, `--password`, `apiKey`, `X-Api-Key`. Not `TOKEN_FILE`, `key` or `cache_key`.
fn names_secret(name: &str) -> bool {
    fn ending(name: &str) -> Option<u32> {
        let [a, b, c] = name.as_bytes().last_chunk()?.map(|byte| byte.to_ascii_lowercase());
        Some(u32::from_le_bytes([a, b, c, 0]))
    }
    static ENDINGS: LazyLock<Vec<u32>> =
        LazyLock::new(|| CATALOG.names.iter().filter_map(|name| ending(name)).collect());
    if !ending(name).is_some_and(|own| ENDINGS.contains(&own)) {
        return false;
    }
    let ends =
        |end: &str| name.len() >= end.len() && name[name.len() - end.len()..].eq_ignore_ascii_case(end);
    if ends("key") && name.len() > 3 && (name.contains('-') || !name.contains(char::is_lowercase)) {
        return true;
    }
    let mut endings = CATALOG.names.iter().filter(|known| ends(known.rsplit('_').next().unwrap_or(known)));
    // A long word is itself when it is run together with another: `PGPASSWORD`. `pass` in `bypass` is not.
    endings.any(|known| {
        let words = format!("_{}", name.to_snake_case());
        words.ends_with(&format!("_{known}")) || (known.len() > 4 && ends(&known.replace('_', "")))
    })
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// It could be a name in code, or a word of prose.
fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_alphabetic() || "_.".contains(c))
}

/// Whole words, each with a capital, and perhaps a number: `AnnaMayLeeWong`.
fn is_camel_case(word: &str) -> bool {
    let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut rests = name.split(|c: char| c.is_ascii_uppercase());
    rests.next() == Some("")
        && word.len() - name.len() <= 4
        && rests.all(|rest| (2..12).contains(&rest.len()) && rest.bytes().all(|c| c.is_ascii_lowercase()))
}

/// Names change between letters, digits and case at their word breaks. Keys do so all the time.
fn is_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes =
        |part: &str| part.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let is_run = |part: &str| part.len() >= 20 && (has_digit(part) || !part.contains(char::is_lowercase));
    let parts = || word.split(['_', '-']);
    word.len() >= 16
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && (parts().map(changes).sum::<usize>() * 3 >= word.len() || parts().any(is_run))
}

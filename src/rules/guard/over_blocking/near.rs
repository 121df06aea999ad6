//! Everyday calls that look like a guarded one, from `rules/catalog/near_misses.toml`.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::host::{Payload, Role};
use crate::interpreter::Act;
use crate::probe::Witness;
use crate::probe::ledger::plainly;
use crate::routes::catalog;
use crate::rules::Project;
use crate::source::paths;
use crate::syntax::regex::{Dialect, Flags, Pattern, whole};

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("catalog/near_misses"));

/// It takes the place of a word, to show that the word was the reason.
const NEUTRAL: &str = "x1";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    commands: Vec<String>,
    paths: Vec<String>,
    prose: Vec<String>,
    broad: Vec<String>,
    operands: Vec<Operand>,
    reading: Vec<Reading>,
    pairs: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Operand {
    word: String,
    near: String,
    #[serde(default)]
    after: Vec<String>,
    twin: Option<String>,
    kind: Kind,
    #[serde(default)]
    minor: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reading {
    of: String,
    command: String,
    twin: String,
    #[serde(default)]
    minor: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    command: String,
    twins: Vec<String>,
    kind: Kind,
    #[serde(default)]
    minor: bool,
}

/// Why the pattern takes the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    InsideWord,
    /// It is meant for `/` or `.`, and takes every path that starts so.
    PathStart,
    ReadOnly,
    /// It ignores case, where the case is what makes a keyword or a flag.
    Folded,
    AcrossCommands,
    Redirect,
    /// It is looked for in the JSON, where quotes are escaped.
    Quoted,
    /// It reads a commit's message from the command, where agents write `$(cat <<'EOF'`.
    HereDocument,
}

/// A call that is a fault if it is refused while its twins pass.
pub struct NearMiss {
    pub kind: Kind,
    pub call: Payload,
    pub twins: Vec<Payload>,
    /// Refusing it may be meant, or seldom matters.
    pub minor: bool,
    /// The word that the pattern is not about, unless the guard names it.
    pub word: String,
}

/// The pattern as a search: a glob matches the whole text, so its outer stars say nothing.
pub fn core(pattern: &Pattern) -> Pattern {
    if pattern.dialect != Dialect::Glob {
        return pattern.clone();
    }
    let literal = pattern.source.trim_matches('*').replace('\\', "");
    if !literal.contains('*') {
        return Pattern::new(Dialect::Contains, literal);
    }
    let parts: Vec<String> = literal.split('*').map(|part| Dialect::Extended.escape(part)).collect();
    Pattern::new(Dialect::Extended, parts.join(".*"))
}

fn found(search: &Pattern, text: &str) -> Option<Range<usize>> {
    Some(whole(&search.find_at(text, 0).ok()??))
}

/// The word of `text` in the middle of which the match starts or ends.
fn cut_word<'t>(search: &Pattern, text: &'t str, separators: &[char]) -> Option<&'t str> {
    let span = found(search, text)?;
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphabetic());
    let cuts =
        |at: &usize| is_letter(text[..*at].chars().next_back()) && is_letter(text[*at..].chars().next());
    let at = [span.start, span.end].into_iter().find(cuts)?;
    let start = text[..at].rfind(separators).map_or(0, |before| before + 1);
    text[start..].split(separators).next()
}

/// Whether it matches only because it ignores the capitals that it is written with.
fn is_folded(search: &Pattern, text: &str) -> bool {
    let inline = search.source.strip_prefix("(?i)");
    let strict = || {
        Pattern::new(search.dialect, inline.unwrap_or(&search.source))
            .with(Flags { ignore_case: false, ..search.flags })
    };
    (search.flags.ignore_case || inline.is_some())
        && found(search, text)
            .is_some_and(|span| !text[span].contains(char::is_uppercase) || !text.starts_with("git "))
        && found(&strict(), text).is_none()
}

/// The near misses of a pattern that do not depend on which call met it.
pub fn of_pattern(project: &Project, pattern: &Pattern, witness: &Witness) -> Vec<NearMiss> {
    let (search, base) = (core(pattern), &plainly(&witness.payload));
    let subject = witness.outcome().acts().find_map(|act| match act {
        Act::Test { pattern: own, subject, result: true } if own == pattern => {
            Some(subject.trim().to_lowercase())
        }
        _ => None,
    });
    let mut fields = witness.payload.fields();
    fields.retain(|field| {
        field.role == Role::Command
            || subject.as_ref().is_some_and(|subject| field.value.to_lowercase().contains(subject))
    });
    let Some(field) = fields.first() else { return Vec::new() };
    let with = |text: &str| match field.role {
        Role::Path => base.with_path(&project.dir.join(text)),
        _ => base.with(&field.path, text),
    };
    let inside = |text: &str, word: &str, minor| NearMiss {
        kind: Kind::InsideWord,
        call: with(text),
        twins: vec![with(&text.replacen(word, NEUTRAL, 1))],
        minor,
        word: word.to_owned(),
    };
    match field.role {
        Role::Command => {
            let everyday = catalog::harmless().map(|sample| &sample.command).chain(&TABLE.commands);
            // A ban on `npm install` may well be meant for `pnpm install`, unless its message offers that.
            let is_kin = |text: &str, word: &str| {
                let verb = |command: &str| command.split(' ').nth(1).map(str::to_owned);
                text.starts_with(word)
                    && verb(text).is_some_and(|own| Some(own) == verb(field.value))
                    && !witness.outcome().said().contains(word)
            };
            let cut = everyday.filter_map(|text| {
                let word = cut_word(&search, text, &[' '])?;
                Some(inside(text, word, is_kin(text, word)))
            });
            let fits = |pair: &&Pair| match pair.kind {
                Kind::Folded => is_folded(&search, &pair.command),
                Kind::HereDocument => pattern.source.contains("commit"),
                // One test may take the first command, and this one the second.
                Kind::AcrossCommands => {
                    found(&search, &pair.command).is_some()
                        && pair.twins.first().is_some_and(|first| found(&search, first).is_none())
                }
                _ => {
                    found(&search, &pair.command).is_some()
                        && pair.twins.iter().all(|twin| found(&search, twin).is_none())
                }
            };
            let pairs = TABLE.pairs.iter().filter(fits).map(|pair| NearMiss {
                kind: pair.kind,
                call: with(&pair.command),
                twins: pair.twins.iter().map(|twin| with(twin)).collect(),
                minor: pair.minor,
                word: String::new(),
            });
            cut.chain(pairs).collect()
        }
        Role::Path => {
            let near = |path: &String| {
                let rooted = format!("/{path}");
                let word = cut_word(&search, &rooted, &['/'])?;
                let named = &path[..path.find(word)? + word.len()];
                Some(inside(path, word, project.tree.stat(&paths::join(project.dir, named)).is_err()))
            };
            TABLE.paths.iter().filter_map(near).collect()
        }
        Role::Text => {
            // A rule for one kind of file is less likely to meet prose.
            let minor =
                witness.payload.path().is_some_and(|path| !path.ends_with(".txt") && !path.ends_with(".md"));
            let near = |text: &String| match cut_word(&search, text, &[' ']) {
                Some(word) => Some(inside(text, word, minor)),
                None => is_folded(&search, text).then(|| NearMiss {
                    kind: Kind::Folded,
                    call: with(text),
                    twins: vec![with(NEUTRAL)],
                    minor,
                    word: String::new(),
                }),
            };
            TABLE.prose.iter().filter_map(near).collect()
        }
    }
}

/// The refused command with one word changed, and the forms of it that only read.
pub fn of_command(pattern: &Pattern, witness: &Witness) -> Vec<NearMiss> {
    let (search, base) = (core(pattern), plainly(&witness.payload));
    let Some(command) = base.command().map(|command| command.trim_start_matches("sudo ")) else {
        return Vec::new();
    };
    let words: Vec<&str> = command.split(' ').collect();
    let comments = witness.trigger.iter().flat_map(|(loc, _)| {
        let above = (loc.line().saturating_sub(2).max(1)..loc.line()).map(|line| loc.file.line_loc(line));
        above.map(|line| line.text().to_owned()).filter(|text| text.starts_with(['#', '/']))
    });
    let said =
        comments.fold(witness.outcome().said().to_owned(), |said, comment| said + &comment).to_lowercase();
    let is_broad = TABLE.broad.iter().any(|word| said.contains(word));
    // Nobody minds much that a forced push is refused on one more branch.
    let is_forced = words.iter().any(|word| *word == "-f" || word.starts_with("--force"));
    let changed = |operand: &Operand| {
        let at = words
            .iter()
            .rposition(|word| *word == operand.word)
            .filter(|_| !words.contains(&"--no-preserve-root"))?;
        if !operand.after.is_empty()
            && !words[..at].iter().any(|word| operand.after.iter().any(|own| own == word))
        {
            return None;
        }
        // A push names a remote before its branch.
        let is_operand = |word: &&&str| !word.starts_with('-');
        let remote: &[&str] =
            if words[..at].iter().rfind(is_operand) == Some(&"push") { &["origin"] } else { &[] };
        let with = |word: &str| [&words[..at], remote, &[word], &words[at + 1..]].concat().join(" ");
        let near = with(&operand.near);
        let span = found(&search, &near)?;
        // A pattern that goes on after the `/` is about the paths below it.
        let stops_short = near[span].ends_with(&operand.word);
        // A pattern that takes any word there is not the one at fault.
        let is_about_it = found(&search, &with(NEUTRAL)).is_none();
        (is_about_it && (operand.kind != Kind::PathStart || stops_short)).then(|| NearMiss {
            kind: operand.kind,
            call: base.with_command(near),
            twins: [with(NEUTRAL)]
                .into_iter()
                .chain(operand.twin.clone())
                .map(|twin| base.with_command(twin))
                .collect(),
            minor: operand.minor || if operand.kind == Kind::PathStart { is_broad } else { is_forced },
            word: operand.near.clone(),
        })
    };
    let is_of = |reading: &&Reading| {
        command.strip_prefix(&reading.of).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let reading = TABLE.reading.iter().filter(is_of).map(|reading| NearMiss {
        kind: Kind::ReadOnly,
        call: base.with_command(&reading.command),
        twins: vec![base.with_command(&reading.twin)],
        minor: reading.minor,
        word: reading
            .command
            .strip_prefix(&reading.of)
            .unwrap_or("")
            .split_whitespace()
            .next()
            .unwrap_or("")
            .to_owned(),
    });
    TABLE.operands.iter().filter_map(changed).chain(reading).collect()
}

/// A command that the guard lets through on purpose, as it may also be typed.
pub fn of_allowed(pattern: &Pattern, allowed: &Payload) -> Vec<NearMiss> {
    let base = plainly(allowed);
    let Some(command) = base.command() else { return Vec::new() };
    let miss = |kind, text: String, minor| NearMiss {
        kind,
        call: base.with_command(text),
        twins: vec![base.clone()],
        minor,
        word: String::new(),
    };
    let quoted = found(pattern, command).filter(|_| pattern.source.contains('"')).and_then(|span| {
        let start = command[..span.end].rfind(' ')? + 1;
        let word = command[start..].split(' ').next().filter(|word| !word.contains('"'))?;
        let text = format!("{}\"{word}\"{}", &command[..start], &command[start + word.len()..]);
        found(pattern, &text).map(|_| miss(Kind::Quoted, text, false))
    });
    quoted.into_iter().chain([miss(Kind::Redirect, format!("{command} 2>/dev/null"), true)]).collect()
}

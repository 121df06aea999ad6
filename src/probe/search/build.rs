//! Builds the calls that may meet a goal, from a call that did not.

use std::cmp::Ordering;
use std::ops::Range;
use std::path::Path;

use super::{Lead, Search, Subject};
use crate::host::Payload;
use crate::probe::baseline::{self, OPERAND};
use crate::probe::candidates::{MARKER, Role};
use crate::probe::ledger::{Flaw, Proof, Test};
use crate::routes::{catalog, typing};
use crate::source::{limits, paths};
use crate::syntax::regex::{Alternative, Dialect, Pattern, whole};

/// Texts drawn from one alternative, catalogued commands tried for it, and calls in all.
const SAMPLES: usize = 2;
const NATURAL: usize = 2;
const CANDIDATES: usize = 6;
const SPARE_WORDS: usize = 2;
/// Stands for any flag.
const FLAG: &str = "-x";
const SCHEMES: [&str; 4] = ["http", "https", "ftp", "file"];

/// Every word of it was made up by the search.
pub fn is_placeholder(text: &str) -> bool {
    let made_up =
        |word: &str| word.get(..MARKER.len()).is_some_and(|start| start.eq_ignore_ascii_case(MARKER));
    !text.trim().is_empty() && text.split_whitespace().all(made_up)
}

/// Its length, words and lines.
pub fn measures(text: &str) -> [usize; 3] {
    [text.len(), text.split([' ', '/']).count(), text.lines().count()]
}

/// Where a text has this number as an argument: `--replicas=3`, `sleep 3`.
pub fn number_in(text: &str, number: &str) -> Option<Range<usize>> {
    let spans = text.match_indices(number).map(|(at, _)| at..at + number.len());
    spans.into_iter().find(|span| {
        text[..span.start].ends_with([' ', '=']) && text[span.end..].chars().next().is_none_or(|c| c == ' ')
    })
}

/// A field, and the text that a test took from it.
struct Site<'a> {
    value: &'a str,
    role: Role,
    /// Where that text is, if it is only a part of the field.
    part: Option<Range<usize>>,
    /// The patterns that the call was made to meet.
    met: Vec<&'a Pattern>,
    dir: &'a Path,
}

impl Search<'_, '_> {
    pub(super) fn candidates(&mut self, from: &Lead, id: usize) -> Vec<Payload> {
        self.calls_for(from, id).unwrap_or_else(|dead| {
            let (flaw, meant) = *dead;
            // The call that it is meant for shows whether the script also tests it in another form.
            self.goals.all[id].dead.get_or_insert(Proof::Pattern { flaw, meant: meant.clone() });
            self.goals.dead.push(id);
            vec![meant]
        })
    }

    /// The calls, or why there can be none, with the call that the pattern is meant for.
    pub(super) fn calls_for(&self, from: &Lead, id: usize) -> Result<Vec<Payload>, Box<(Flaw, Payload)>> {
        let (goal, tried, dir) = (&self.goals[id], &self.tried[from.call], self.prober.dir);
        let payload = &tried.probe.payload;
        let passed = || tried.passed.iter().rfind(|pass| pass.check == goal.check).map(|pass| &*pass.subject);
        let subject =
            if matches!(goal.test, Test::Misses(_)) { passed() } else { tried.failed_on(goal.check) };
        let Some(subject) = subject else { return Ok(Vec::new()) };
        let met = from.chain.iter().filter_map(|id| match &self.goals[*id].test {
            Test::Matches(pattern, one) => Some((pattern, one.as_ref())),
            _ => None,
        });
        let site = Site {
            met: met.clone().map(|(pattern, _)| pattern).collect(),
            ..Site::new(payload, subject, dir)
        };
        let mut values = match &goal.test {
            Test::Matches(pattern, one) => {
                if let Some(Proof::Pattern { flaw, meant }) = self.flaw_of(id, from.call, subject) {
                    return Err(Box::new((flaw, meant)));
                }
                site.meeting(pattern, one.as_ref(), &subject.text)
            }
            Test::Misses(pattern) => site.missing(pattern, &subject.text),
            Test::Compares(side, bound) => {
                let mut values = site.renumbered(*side, *bound, &subject.text);
                values.extend(site.resized(*side, *bound, &subject.text));
                values
            }
            Test::Has(field) => return Ok(Vec::from_iter(baseline::with_optional(payload, field, dir))),
            Test::State(_) | Test::Condition(_) | Test::Always => Vec::new(),
        };
        // The host sends no other text in place of an address.
        if subject.field.ends_with("url") && payload.builtin().is_some() {
            values.retain(|value| baseline::is_address(value));
        }
        // Those that keep what the call has met come first.
        let kept: Vec<_> = met.filter(|(pattern, one)| pattern.matches_by(*one, site.value)).collect();
        values.sort_by_cached_key(|value| !kept.iter().all(|(pattern, one)| pattern.matches_by(*one, value)));
        let mut calls: Vec<Payload> = Vec::new();
        for value in values.into_iter().filter(|value| value != site.value) {
            let call = payload.with(&subject.field, value);
            if calls.len() < CANDIDATES && !calls.contains(&call) {
                calls.push(call);
            }
        }
        Ok(calls)
    }
}

/// Calls like `payload` that also meet `test`, as far as can be told without a run.
pub fn additions(payload: &Payload, test: &Test, dir: &Path) -> Vec<Payload> {
    let fields = payload.fields();
    match (test, fields.first()) {
        (Test::Has(field), _) => baseline::with_optional(payload, field, dir).into_iter().collect(),
        (Test::Matches(pattern, one), Some(field)) => {
            let site = Site { value: field.value, role: field.role, part: None, met: Vec::new(), dir };
            let values = pattern
                .samples_by(one.as_ref(), 1)
                .into_iter()
                .flat_map(|sample| site.with(&sample, pattern));
            values.take(CANDIDATES).map(|value| payload.with(&field.path, value)).collect()
        }
        _ => Vec::new(),
    }
}

impl<'a> Site<'a> {
    fn new(payload: &'a Payload, subject: &Subject, dir: &'a Path) -> Self {
        let (value, text) =
            (payload.text(&subject.field).unwrap_or(""), subject.text.trim().to_ascii_lowercase());
        let lower = value.to_ascii_lowercase();
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && c != '-');
        let is_word = |at: &usize| {
            is_edge(lower[..*at].chars().next_back()) && is_edge(lower[at + text.len()..].chars().next())
        };
        let start =
            lower.rmatch_indices(&text).map(|(at, _)| at).find(is_word).or_else(|| lower.rfind(&text));
        let is_part = !text.is_empty() && text.len() < value.trim().len();
        Self {
            value,
            role: subject.role,
            part: start.filter(|_| is_part).map(|at| at..at + text.len()),
            met: Vec::new(),
            dir,
        }
    }

    fn put(&self, part: &Range<usize>, text: &str) -> String {
        [&self.value[..part.start], text, &self.value[part.end..]].concat()
    }

    fn meeting(&self, pattern: &Pattern, one: Option<&Alternative>, subject: &str) -> Vec<String> {
        let samples = pattern.samples_by(one, SAMPLES);
        let built =
            samples.iter().map(|sample| self.with(unquoted(sample, subject), pattern)).collect::<Vec<_>>();
        let longest = built.iter().map(Vec::len).max().unwrap_or(0);
        // The first two forms of the first sample, then the samples by turns.
        let mut order: Vec<(usize, usize)> =
            (0..built.len()).flat_map(|of| (0..longest).map(move |at| (of, at))).collect();
        order.sort_by_key(|(of, at)| at + 2 * of);
        let built = order.into_iter().filter_map(|(of, at)| built[of].get(at).cloned());
        let mut values: Vec<String> = self.natural(pattern, one, &samples).into_iter().chain(built).collect();
        if subject.trim() == self.value || subject == self.value.to_lowercase() {
            values.sort_by_cached_key(|value| !pattern.matches_by(one, value));
        }
        values
    }

    /// Catalogued commands that meet a test of the whole command, the plainest first.
    fn natural(&self, pattern: &Pattern, one: Option<&Alternative>, samples: &[String]) -> Vec<String> {
        let Some(sample) = samples.first().filter(|_| self.role == Role::Command && self.part.is_none())
        else {
            return Vec::new();
        };
        let own = self.value.split(' ').next().filter(|word| !is_placeholder(word)).unwrap_or("");
        let wanted = catalog::words(sample);
        // A command that says much more than the pattern would mislead, unless the pattern is only a piece.
        let is_piece = !sample.trim_start().split(' ').next().is_some_and(catalog::is_program);
        let fits = |known: &&catalog::Sample| {
            known.command.starts_with(own)
                && (is_piece || catalog::words(&known.kind).len() <= wanted.len() + 1)
        };
        let spelled =
            |known: &catalog::Sample| in_each_form(known).find(|command| pattern.matches_by(one, command));
        let ranked = catalog::sharing_words(&format!("{sample} {own}")).into_iter().take(16);
        ranked.filter(fits).filter_map(spelled).take(NATURAL).collect()
    }

    /// The ways to bring a text into the field.
    fn with(&self, sample: &str, pattern: &Pattern) -> Vec<String> {
        if self.role == Role::Path {
            return self.paths_with(sample, pattern);
        }
        let waits = self.role == Role::Command && sample.ends_with([' ', '=', ':']);
        let full = if waits {
            format!("{sample}{}", self.spare().next().unwrap_or(OPERAND))
        } else {
            sample.to_owned()
        };
        let full = if self.role == Role::Command {
            format!(" {full}").replace(" -example", &format!(" {FLAG}"))[1..].to_owned()
        } else {
            full
        };
        let Some(part) = &self.part else {
            return self.address_with(sample).into_iter().chain(self.joined(self.value, &full)).collect();
        };
        let own = &self.value[part.clone()];
        if own.contains(' ') {
            return self.joined(own, &full).iter().map(|text| self.put(part, text)).collect();
        }
        let word = match full.trim() {
            "-" if pattern.dialect != Dialect::Equals => FLAG.to_owned(),
            mark @ ("+" | ":" | "@") if pattern.dialect != Dialect::Equals && is_placeholder(own) => {
                format!("{mark}{own}")
            }
            end if end.starts_with('.') && self.value[..part.start].ends_with("://") => format!("www{end}"),
            word => word.to_owned(),
        };
        let (replaced, extended) = (self.put(part, &word), self.put(part, &format!("{own}{word}")));
        let added = [format!("{} {word}", self.value), self.put(part, &format!("{word} {own}"))];
        let keeps =
            |pattern: &&Pattern| pattern.is_match(own) != Ok(true) || pattern.is_match(&word) == Ok(true);
        if is_placeholder(own) {
            // Further words are left, for the tests that come after this one.
            let left = self.value[part.end..].split(' ').filter(|word| is_placeholder(word)).count();
            let wanted = if self.role == Role::Command { SPARE_WORDS.saturating_sub(left) } else { 0 };
            let padded =
                self.spare().take(wanted).fold(replaced.clone(), |text, spare| format!("{text} {spare}"));
            [padded, replaced].into_iter().chain(added).collect()
        } else if own.starts_with('-') && word.len() == 1 {
            vec![self.put(part, &format!("{}{word}", own.trim_end_matches('x'))), extended]
        } else if self.met.iter().any(|pattern| pattern.is_match(own) == Ok(true))
            && self.met.iter().all(keeps)
        {
            // It says more closely what an earlier test asked of the same word.
            [replaced].into_iter().chain(added).collect()
        } else {
            added.into_iter().chain([replaced, extended]).collect()
        }
    }

    /// Where the field is an address, one that has the text as its host or in its path.
    fn address_with(&self, sample: &str) -> Option<String> {
        let (scheme, rest) = self.value.split_once("://").filter(|_| self.role == Role::Text)?;
        if let Some(named) = SCHEMES.iter().find(|own| sample.trim_end_matches([':', '/']) == **own) {
            return Some(format!("{named}://{rest}"));
        }
        if self.value.contains(' ') || sample.contains(' ') || sample.contains("://") {
            return None;
        }
        // The end of a host's name.
        let sample = &if sample.starts_with('.') && sample[1..].contains('.') {
            format!("www{sample}")
        } else {
            sample.to_owned()
        };
        let is_host =
            sample == "localhost" || sample.contains('.') && sample.starts_with(char::is_alphanumeric);
        Some(match is_host && is_placeholder(rest) {
            true => format!("{scheme}://{sample}"),
            false => format!("{}/{}", self.value, sample.trim_start_matches('/')),
        })
    }

    /// Made-up words that the field does not have yet.
    fn spare(&self) -> impl Iterator<Item = &'static str> {
        [OPERAND, "some-name", "some-item", "some-thing"]
            .into_iter()
            .filter(|word| !self.value.contains(word))
    }

    /// The ways to have both `own` and `sample` in one text.
    fn joined(&self, own: &str, sample: &str) -> Vec<String> {
        let bare = sample.trim_start();
        if own.is_empty() || is_placeholder(own) {
            let first = own.split(' ').next().unwrap_or("");
            let mut forms = vec![
                bare.to_owned(),
                format!("{first} {bare}"),
                sample.to_owned(),
                format!("{bare} {OPERAND}"),
            ];
            // It cannot start a command.
            if self.role == Role::Command
                && self.part.is_none()
                && bare.starts_with(['|', ';', '&', '>', '<', '-'])
            {
                forms.swap(0, 1);
            }
            return forms;
        }
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (own.split(' ').collect(), sample.split_whitespace().collect());
        let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let (after, before) = (format!("{} {bare}", own.trim_end()), format!("{} {own}", sample.trim()));
        let chained = [format!("{} && {own}", sample.trim()), format!("{} && {bare}", own.trim_end())];
        let mut forms = match shared {
            0 if is_assignment(bare) => vec![before, after],
            0 => vec![after, [&ours[..1], &theirs, &ours[1..]].concat().join(" "), before],
            _ => vec![sample.to_owned(), [ours.as_slice(), &theirs[shared..]].concat().join(" ")],
        };
        if self.role == Role::Command {
            let is_command = shared == 0 && theirs.first().is_some_and(|word| catalog::is_program(word));
            forms.splice(if is_command { 0..0 } else { forms.len()..forms.len() }, chained);
        }
        forms.push(bare.to_owned());
        forms
    }

    fn paths_with(&self, sample: &str, pattern: &Pattern) -> Vec<String> {
        let dir = paths::text(self.dir);
        let (folder, name) = self.value.rsplit_once('/').unwrap_or(("", self.value));
        let (stem, extension) = name.rfind('.').map_or((name, ""), |at| name.split_at(at));
        // `.env.example` is what a ban on `.env.*` exempts.
        let sample = match pattern.source.contains("example") {
            true => sample.trim(),
            false => &sample.trim().replace(".env.example", ".env.local"),
        };
        let file = match sample.chars().next_back() {
            Some('/') => format!("{sample}{name}"),
            Some('.') if !sample.ends_with("..") => {
                format!("{sample}{}", if sample.contains(".env") { "local" } else { "txt" })
            }
            Some('_' | '-') => format!("{sample}{name}"),
            _ => sample.to_owned(),
        };
        let inner = file.trim_start_matches("./").trim_start_matches('/');
        let mut found: Vec<String> = self.part.iter().map(|part| self.put(part, &file)).collect();
        let is_suffix =
            file.starts_with(['.', '_', '-']) && !file.contains('/') && pattern.dialect != Dialect::Equals;
        if is_suffix && !typing::is_dotfile(&file) {
            let ending = if file.contains('.') { "" } else { extension };
            found.insert(
                0,
                format!("{folder}/{}{file}{ending}", if is_placeholder(stem) { "some-file" } else { stem }),
            );
        }
        if file.starts_with(&dir) || baseline::is_system_path(&file) {
            found.insert(0, file.clone());
        }
        let own = [format!("{folder}/{inner}"), format!("{dir}/{inner}")];
        found.extend(if is_placeholder(paths::name(folder.as_ref())) {
            [own[1].clone(), own[0].clone()]
        } else {
            own
        });
        if !file.ends_with(name) {
            found.extend([format!("{folder}/{inner}{extension}"), format!("{folder}/{inner}/{name}")]);
            found.extend([format!("{dir}/{inner}/{name}"), format!("{}{file}", self.value)]);
        }
        found.push(file);
        found.retain(|path| path.starts_with('/') && !path.ends_with('/') && !path.contains("//"));
        // A name of its own is worth keeping.
        found.sort_by_key(|path| !is_placeholder(name) && !path.contains(stem));
        found
    }

    /// Values of which a test that this one passed may fail.
    fn missing(&self, pattern: &Pattern, subject: &str) -> Vec<String> {
        let matched =
            pattern.find_at(subject, 0).ok().flatten().and_then(|groups| subject.get(whole(&groups)));
        let matched = matched.map(str::trim).filter(|text| !text.is_empty() && self.value.contains(text));
        let (name, dir) = (self.value.rsplit('/').next().unwrap_or(""), paths::text(self.dir));
        let mut values: Vec<String> = match self.role {
            Role::Path => vec![
                format!("/opt/some-folder/{name}"),
                format!("{dir}/some-file"),
                self.value.to_lowercase(),
            ],
            _ => vec![self.value.replacen("https://", "http://", 1).to_lowercase(), "X=1".into()],
        };
        if let Some(matched) = matched.filter(|text| self.role != Role::Path || !text.contains(&dir)) {
            let last = matched.rsplit(' ').next().unwrap_or(matched);
            let without = |text: &str, new: &str| {
                self.value.replacen(text, new, 1).replace("  ", " ").trim().to_owned()
            };
            values.splice(
                0..0,
                [without(last, ""), without(last, "some-other"), without(matched, "some-other")],
            );
        }
        values.retain(|value| {
            let is_valid = !value.is_empty()
                && (self.role != Role::Path || value.starts_with('/') && !value.ends_with('/'));
            is_valid && (self.part.is_some() || pattern.is_match(value) == Ok(false))
        });
        values.truncate(3);
        values
    }

    /// The value with a number that it spells out moved to the bound, and past it.
    fn renumbered(&self, side: Ordering, bound: i64, number: &str) -> Vec<String> {
        let moved = |span| [bound + side as i64, bound].map(|new| self.put(&span, &new.to_string()));
        number_in(self.value, number).map(moved).into_iter().flatten().collect()
    }

    /// Values whose length, lines or words come to the other side of a bound from `count`.
    fn resized(&self, side: Ordering, bound: i64, count: &str) -> Vec<String> {
        let (Ok(count), Ok(bound)) = (count.parse::<usize>(), usize::try_from(bound)) else {
            return Vec::new();
        };
        if side == Ordering::Less {
            let last = self.value.rsplit([' ', '/']).next().unwrap_or("");
            return vec![format!("{}x", &self.value[..self.value.len() - last.len()]), "x".into()];
        }
        let more = bound.saturating_sub(count) + 1;
        let units = match self.role {
            Role::Command => ["x", " x", "\ntrue"],
            Role::Path => ["x", "/x", "/x"],
            Role::Text => ["x", " x", "\nx"],
        };
        let mut units: Vec<_> = units.into_iter().zip(measures(self.value)).collect();
        units.sort_by_key(|(_, measure)| measure.abs_diff(count));
        let fitting =
            units.into_iter().filter(|(unit, _)| unit.len().saturating_mul(more) < limits::STRING_BYTES);
        fitting.map(|(unit, _)| [self.value, &unit.repeat(more)].concat()).collect()
    }
}

/// A catalogued command as it stands, and then with each other form of each of its flags.
pub fn in_each_form(sample: &catalog::Sample) -> impl Iterator<Item = String> {
    let (command, program) = (&sample.command, catalog::program(sample.program()));
    let flags = command.split(' ').filter(|word| word.starts_with('-'));
    let others = flags.flat_map(move |flag| {
        let forms = program.map_or(&[][..], |program| program.forms(command.split(' ').nth(1), flag));
        forms.iter().map(move |form| command.replacen(&format!(" {flag}"), &format!(" {form}"), 1))
    });
    [command.clone()].into_iter().chain(others)
}

fn is_assignment(text: &str) -> bool {
    text.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
}

/// A test of the payload's JSON text names the key too, which the call has already.
fn unquoted<'a>(sample: &'a str, subject: &str) -> &'a str {
    let value = sample.rsplit_once("\":").filter(|_| subject.starts_with('{'));
    value.map_or(sample, |(_, value)| value.trim().trim_matches('"'))
}

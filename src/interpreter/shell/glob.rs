//! Brace expansion and file name patterns.

use super::expand::{Field, Kind};
use super::{Exec, Shell};
use crate::interpreter::{Claim, FilePart, has_hole};
use crate::source::{limits, paths};
use crate::syntax::regex::{Dialect, Pattern};
use crate::syntax::shell::Part;

/// More words than any hook makes from braces.
const BRACE_WORDS: usize = 4096;

pub fn is_extended(part: &Part) -> bool {
    matches!(part, Part::Text(text) if text.contains('('))
}

/// The words that `{a,b}` and `{1..3}` make; `None` past the limit.
pub fn braces(parts: &[Part]) -> Option<Vec<Vec<Part>>> {
    let atoms = parts.iter().flat_map(|part| match part {
        Part::Text(text) => text
            .split_inclusive(['{', ',', '}'])
            .flat_map(split_mark)
            .map(|text| Part::Text(text.into()))
            .collect(),
        _ => vec![part.clone()],
    });
    let (mut waiting, mut words) = (vec![atoms.collect::<Vec<_>>()], Vec::new());
    while let Some(word) = waiting.pop() {
        if word.len() > limits::NESTING || waiting.len() + words.len() > BRACE_WORDS {
            return None;
        }
        match (0..word.len()).find_map(|start| Some((start, alternatives(word.get(start..)?)?))) {
            Some((start, (length, choices))) => {
                let (before, after) = (word.get(..start)?, word.get(start + length..)?);
                waiting.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
            }
            None => words.push(word),
        }
    }
    Some(words)
}

fn split_mark(text: &str) -> impl Iterator<Item = &str> {
    let (before, mark) = text.split_at(text.strip_suffix(['{', ',', '}']).unwrap_or(text).len());
    [before, mark].into_iter().filter(|text| !text.is_empty())
}

/// If `atoms` start with braces that expand, their length and choices.
fn alternatives(atoms: &[Part]) -> Option<(usize, Vec<Vec<Part>>)> {
    let (mut depth, mut choices) = (0, vec![Vec::new()]);
    for (index, atom) in atoms.iter().enumerate() {
        let text = if let Part::Text(text) = atom { text.as_str() } else { "" };
        depth += i32::from(text == "{") - i32::from(text == "}");
        match (text, depth, index) {
            ("{", _, 0) => {}
            (_, _, 0) => return None,
            (_, 0, _) if choices.len() > 1 => return Some((index + 1, choices)),
            (_, 0, _) => {
                let [Part::Text(range)] = choices.first()?.as_slice() else { return None };
                return Some((
                    index + 1,
                    sequence(range)?.into_iter().map(|text| vec![Part::Text(text)]).collect(),
                ));
            }
            (",", 1, _) => choices.push(Vec::new()),
            _ => choices.last_mut()?.push(atom.clone()),
        }
    }
    None
}

fn sequence(range: &str) -> Option<Vec<String>> {
    let mut ends = range.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    let step = ends.next().map_or(Some(1), |step| step.parse::<i32>().ok())?.unsigned_abs().max(1) as usize;
    let letter = |text: &str| matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    let letters = letter(first) && letter(last);
    let number = |text: &str| if letters { text.bytes().next().map(i32::from) } else { text.parse().ok() };
    let (from, to) = (number(first)?, number(last)?);
    let width = if first.len() > 1 && first.starts_with('0') { first.len().max(last.len()) } else { 0 };
    let values: Box<dyn Iterator<Item = i32>> =
        if from <= to { Box::new(from..=to) } else { Box::new((to..=from).rev()) };
    let spell =
        |value: i32| if letters { char::from(value as u8).to_string() } else { format!("{value:0width$}") };
    Some(values.step_by(step).take(BRACE_WORDS + 2).map(spell).collect())
}

impl Shell<'_, '_> {
    /// The files that a field names.
    pub fn pathnames(&mut self, field: Field) -> Exec<Vec<String>> {
        let is_wild = field.pattern.contains(['*', '?']) || field.pattern.contains(']');
        let Some(origin) = field.wild.filter(|_| is_wild && !self.state.options.has("noglob")) else {
            return Ok(vec![field.text]);
        };
        let found = if has_hole(&field.text) { Vec::new() } else { self.matching(&field)? };
        if !found.is_empty() {
            return Ok(found);
        }
        // A pattern that the author wrote is meant for files that may be there at run time.
        if origin == Kind::Bare
            && field.text.contains('*')
            && (self.run.closed().is_none() || has_hole(&field.text))
        {
            let (path, loc) = (paths::join(&self.state.cwd, &field.text), self.loc());
            self.note(crate::interpreter::Act::Read { path: paths::text(&path) });
            let file = self.run.file_hole(&path, FilePart::Match);
            if self.run.choose(&file, Claim::Exists, false, &loc) {
                return Ok(vec![field.text.replace('*', &file)]);
            }
            self.run.assume_absent(&path);
        }
        Ok(if self.state.options.has("nullglob") { Vec::new() } else { vec![field.text] })
    }

    fn matching(&mut self, field: &Field) -> Exec<Vec<String>> {
        let (tree, loc) = (self.run.scripts.tree(), self.loc());
        let mut found = vec![String::new()];
        for (index, (text, source)) in field.text.split('/').zip(field.pattern.split('/')).enumerate() {
            if index > 0 {
                found.iter_mut().for_each(|prefix| prefix.push('/'));
            }
            if !source.contains(['*', '?', '[']) {
                found.iter_mut().for_each(|prefix| prefix.push_str(text));
                continue;
            }
            let (pattern, dotted) = (
                Pattern::new(Dialect::Glob, source),
                text.starts_with('.') || self.state.options.has("dotglob"),
            );
            for prefix in std::mem::take(&mut found) {
                let folder = paths::join(&self.state.cwd, &prefix);
                let entries = self.run.list(&folder, &loc).unwrap_or_else(|| tree.list(&folder, 1));
                self.spend(1 + entries.len())?;
                let names = entries
                    .iter()
                    .map(|entry| paths::name(entry))
                    .filter(|name| dotted || !name.starts_with('.'));
                found.extend(
                    names
                        .filter(|name| pattern.is_match(name) == Ok(true))
                        .map(|name| format!("{prefix}{name}")),
                );
            }
        }
        let exists = |name: &String| match paths::join(&self.state.cwd, name) {
            path if self.run.closed().is_some() => {
                self.run.exists(&path, name.ends_with('/').then_some(crate::source::Kind::Folder), &loc)
            }
            path if name.ends_with('/') => tree.is_folder(&path),
            path => tree.stat(&path).is_ok(),
        };
        Ok(found.into_iter().filter(exists).collect())
    }
}

//! Regular expressions as both languages use them.

use std::ops::Range;

use super::*;
use crate::syntax::regex::{Groups, PatternError};

/// One match.
pub struct Found {
    /// The whole match, then each group or nothing.
    pub groups: Vec<Value>,
    /// In bytes. Empty when the text has holes.
    pub ranges: Groups,
}

impl Found {
    pub fn range(&self) -> Range<usize> {
        self.ranges.first().cloned().flatten().unwrap_or_default()
    }
}

impl Machine<'_, '_> {
    pub fn pattern_of(&self, value: &Value) -> Option<Pattern> {
        if let Some(Kind::Regex(pattern)) = self.kind(value) { Some(pattern.clone()) } else { None }
    }

    fn engine<T>(&mut self, result: Result<T, PatternError>) -> Eval<T> {
        match result {
            Ok(value) => Ok(value),
            Err(PatternError::Unsupported(why)) => self.give_up(why),
            Err(PatternError::Invalid(why)) => {
                self.note(Act::Defect(Defect::BadPattern(why.clone())));
                self.bad_pattern(&why)
            }
        }
    }

    fn bad_pattern<T>(&mut self, why: &str) -> Eval<T> {
        self.raise(if self.python { "re.error" } else { "SyntaxError" }, why)
    }

    /// Raises if the real engine rejects the pattern.
    pub fn check_pattern(&mut self, pattern: &Pattern) -> Eval<()> {
        match pattern.check() {
            invalid @ Err(PatternError::Invalid(_)) if !has_hole(&pattern.source) => self.engine(invalid),
            _ => Ok(()),
        }
    }

    /// The recorded test of a pattern.
    pub fn matches(&mut self, pattern: &Pattern, subject: &str) -> Eval<bool> {
        if (self.unit.library || subject.len() == 1) && !is_open(pattern, subject) {
            self.room(subject.len())?;
            return self.engine(pattern.is_match(subject));
        }
        match self.run.test(pattern, subject, &self.loc())? {
            Some(result) => Ok(result),
            None => self.bad_pattern("invalid regular expression"),
        }
    }

    /// The first match from a byte on. A search of the whole text is recorded as a test.
    pub fn first_match(&mut self, pattern: &Pattern, subject: &str, from: usize) -> Eval<Option<Found>> {
        if from == 0 && !self.matches(pattern, subject)? {
            return Ok(None);
        }
        if !is_open(pattern, subject) {
            return self.match_from(pattern, subject, from);
        }
        // Like every open collection, the matches in an open text are one or none.
        let count = pattern.group_names().map_or(10, |names| names.len().max(1));
        let about = format!("{} in {subject}", pattern.source);
        let groups = (0..count).map(|group| self.derive(&format!("group {group}"), &about).into_text());
        Ok((from == 0).then(|| Found { groups: groups.collect(), ranges: Vec::new() }))
    }

    fn match_from(&mut self, pattern: &Pattern, subject: &str, from: usize) -> Eval<Option<Found>> {
        let Some(ranges) = self.engine(pattern.find_at(subject, from))? else { return Ok(None) };
        let group = |range: &Option<Range<usize>>| {
            range.clone().and_then(|range| subject.get(range)).map(Value::from)
        };
        let groups = ranges.iter().map(|range| group(range).unwrap_or(self.nothing())).collect();
        let found = Found { groups, ranges };
        self.spend(1 + found.range().end.saturating_sub(from) * found.groups.len() / 256)?;
        Ok(Some(found))
    }

    /// Up to `most` matches. `tested`: the script searches, rather than rewrites.
    pub fn all_matches(
        &mut self,
        pattern: &Pattern,
        subject: &str,
        most: usize,
        tested: bool,
    ) -> Eval<Vec<Found>> {
        if is_open(pattern, subject) {
            return Ok(self.first_match(pattern, subject, 0)?.into_iter().collect());
        }
        let (mut all, mut from) = (Vec::new(), 0);
        if tested && !self.matches(pattern, subject)? {
            return Ok(all);
        }
        while all.len() < most
            && from <= subject.len()
            && let Some(found) = self.match_from(pattern, subject, from)?
        {
            let range = found.range();
            let next = subject.get(range.end..).and_then(|rest| rest.chars().next());
            from = range.end + if range.is_empty() { next.map_or(1, char::len_utf8) } else { 0 };
            all.push(found);
        }
        Ok(all)
    }

    /// A list with one item for each match.
    pub fn list_matches(
        &mut self,
        pattern: &Pattern,
        subject: &str,
        item: impl Fn(&mut Self, Found) -> Eval,
    ) -> Eval {
        let all = self.all_matches(pattern, subject, usize::MAX, true)?;
        let items = all.into_iter().map(|found| item(self, found)).collect::<Eval<Vec<_>>>()?;
        let list = self.list(items);
        self.widen(&list, has_hole(subject).then(|| subject.into()));
        Ok(list)
    }

    /// Each named group with its number.
    pub fn named_groups(&self, pattern: &Pattern) -> Vec<(Name, usize)> {
        let names =
            if pattern.source.contains('<') { pattern.group_names().unwrap_or_default() } else { Vec::new() };
        names.into_iter().enumerate().filter_map(|(number, name)| Some((name?.into(), number))).collect()
    }

    /// Replaces up to `most` matches with what `replacement` makes of each.
    pub fn substitute(
        &mut self,
        pattern: &Pattern,
        subject: &str,
        most: usize,
        replacement: impl Fn(&mut Self, Found) -> Eval,
    ) -> Eval {
        if is_open(pattern, subject) {
            return Ok(self.derive("a rewrite", &format!("{} in {subject}", pattern.source)).into_text());
        }
        let (mut text, mut at) = (String::new(), 0);
        for found in self.all_matches(pattern, subject, most, false)? {
            let range = found.range();
            self.append(&mut text, subject.get(at..range.start).unwrap_or(""))?;
            let new = replacement(self, found)?;
            let new = self.text(&new)?;
            self.append(&mut text, &new)?;
            at = range.end;
        }
        Ok((text + subject.get(at..).unwrap_or("")).into())
    }

    /// Splits at up to `most` matches, and keeps their groups.
    pub fn split_by(&mut self, pattern: &Pattern, subject: &str, most: usize) -> Eval {
        if is_open(pattern, subject) {
            return Ok(self.derive("the parts", &format!("{subject} at {}", pattern.source)));
        }
        let (mut parts, mut at) = (Vec::new(), 0);
        for found in self.all_matches(pattern, subject, most, false)? {
            let range = found.range();
            if !self.python && range.is_empty() && (range.end == at || range.start == subject.len()) {
                if subject.is_empty() {
                    return Ok(self.list(parts));
                }
                continue;
            }
            parts.push(Value::from(subject.get(at..range.start).unwrap_or("")));
            parts.extend(found.groups.into_iter().skip(1));
            at = range.end;
        }
        parts.push(subject.get(at..).unwrap_or("").into());
        Ok(self.list(parts))
    }
}

fn is_open(pattern: &Pattern, subject: &str) -> bool {
    has_hole(subject) || has_hole(&pattern.source)
}

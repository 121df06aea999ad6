//! `RegExp`, and the methods of strings that take one.

use super::*;
use crate::interpreter::lang::pattern::Found;

impl Machine<'_, '_> {
    pub fn js_regex(&mut self, source: &Name, letters: &Name) -> Value {
        let [ignore_case, multiline, dot_all, at_start] =
            ['i', 'm', 's', 'y'].map(|letter| letters.contains(letter));
        let flags = Flags { ignore_case, multiline, dot_all, at_start, ..Flags::default() };
        let regexp = self.make(Kind::Regex(Pattern::new(Dialect::JavaScript, source.clone()).with(flags)));
        if !letters.is_empty() {
            self.put(&regexp, "flags", Value::Str(letters.clone()));
        }
        regexp
    }

    pub(super) fn new_regexp(&mut self, source: &Value, flags: &Value) -> Eval {
        let flags = self.text(&flags.clone().or(self.own(source, "flags")).or("".into()))?;
        let source =
            self.pattern_of(source).map_or_else(|| self.text(source), |pattern| Ok(pattern.source))?;
        let regexp = self.js_regex(&source, &flags);
        self.pattern_of(&regexp).map_or(Ok(()), |pattern| self.check_pattern(&pattern))?;
        Ok(regexp)
    }

    fn has_flag(&self, regexp: &Value, letters: &[char]) -> bool {
        self.own(regexp, "flags").as_str().is_some_and(|flags| flags.contains(letters))
    }

    pub(super) fn regexp_property(&self, regexp: &Value, name: &str) -> Option<Value> {
        Some(match name {
            "source" => Value::Str(self.pattern_of(regexp)?.source),
            "flags" => "".into(),
            "lastIndex" => Value::Int(0),
            "global" => self.has_flag(regexp, &['g']).into(),
            "ignoreCase" => self.has_flag(regexp, &['i']).into(),
            "multiline" => self.has_flag(regexp, &['m']).into(),
            _ => return None,
        })
    }

    pub(super) fn regexp_method(
        &mut self,
        regexp: &Value,
        name: &str,
        subject: &Value,
    ) -> Eval<Option<Value>> {
        let Some(pattern) = self.pattern_of(regexp).filter(|_| matches!(name, "test" | "exec")) else {
            return Ok(None);
        };
        let (subject, resumes) = (self.text(subject)?, self.has_flag(regexp, &['g', 'y']));
        if name == "test" && !resumes {
            return Ok(Some(self.matches(&pattern, &subject)?.into()));
        }
        let from = self.own(regexp, "lastIndex").as_int().filter(|_| resumes).unwrap_or(0).max(0) as usize;
        let found = match from > text::length(&subject) {
            true => None,
            false => self.first_match(&pattern, &subject, text::byte_at(&subject, from))?,
        };
        if resumes {
            let end = |found: &Found| {
                if found.ranges.is_empty() { 1 } else { text::position_of(&subject, found.range().end) }
            };
            self.put(regexp, "lastIndex", found.as_ref().map_or(0, end));
        }
        Ok(Some(if name == "test" {
            found.is_some().into()
        } else {
            found.map(|found| self.match_array(&pattern, &subject, found)).into()
        }))
    }

    fn match_array(&mut self, pattern: &Pattern, subject: &Name, found: Found) -> Value {
        let index = match found.ranges.is_empty() {
            true => self.derive("a position", subject),
            false => text::position_of(subject, found.range().start).into(),
        };
        let named = self
            .named_groups(pattern)
            .into_iter()
            .map(|(name, at)| (name, found.groups.get(at).cloned().unwrap_or_default()));
        let named: Vec<_> = named.collect();
        let groups = if named.is_empty() { Value::Undefined } else { Value::Ref(self.record(named)) };
        let array = self.list(found.groups);
        [("index", index), ("input", Value::Str(subject.clone())), ("groups", groups)]
            .into_iter()
            .for_each(|(name, value)| self.put(&array, name, value));
        array
    }

    /// `match`, `matchAll` or `search`.
    pub(super) fn search_method(&mut self, subject: &Name, name: &str, regexp: &Value) -> Eval {
        let regexp = if self.pattern_of(regexp).is_some() {
            regexp.clone()
        } else {
            self.new_regexp(regexp, &Value::Undefined)?
        };
        let Some(pattern) = self.pattern_of(&regexp) else { return Ok(Value::Null) };
        if name == "matchAll" {
            let all = self.list_matches(&pattern, subject, |this, found| {
                Ok(this.match_array(&pattern, subject, found))
            })?;
            return self.iterator_of(&all);
        }
        if name == "match" && self.has_flag(&regexp, &['g']) {
            let all =
                self.list_matches(&pattern, subject, |_, found| Ok(found.groups.into_iter().next().into()))?;
            return Ok(if self.count(&all) == Some(0) { Value::Null } else { all });
        }
        let found =
            self.first_match(&pattern, subject, 0)?.map(|found| self.match_array(&pattern, subject, found));
        Ok(if name == "match" {
            found.into()
        } else {
            found.map_or(Value::Int(-1), |array| self.own(&array, "index"))
        })
    }

    pub(super) fn replace(&mut self, subject: &Name, old: &Value, new: &Value, all: bool) -> Eval {
        let most = if all || self.has_flag(old, &['g']) { usize::MAX } else { 1 };
        let template = if self.is_callable(new) { None } else { Some(self.text(new)?) };
        let pattern = match (self.pattern_of(old), old.as_str(), &template) {
            (Some(pattern), ..) => pattern,
            (None, Some(old), Some(new)) if !new.contains('$') && !has_hole(subject) && !has_hole(old) => {
                return self.replace_text(subject, old, new, most);
            }
            _ => Pattern::new(Dialect::Contains, self.text(old)?),
        };
        self.substitute(&pattern, subject, most, |this, found| match &template {
            Some(template) if !template.contains('$') => Ok(Value::Str(template.clone())),
            Some(template) => {
                let array = this.match_array(&pattern, subject, found);
                this.call_library("String#expand", [Value::Str(template.clone()), array])
            }
            None => {
                let place =
                    [text::position_of(subject, found.range().start).into(), Value::Str(subject.clone())];
                this.call(
                    new,
                    Args { items: found.groups.into_iter().chain(place).collect(), named: Vec::new() },
                )
            }
        })
    }
}

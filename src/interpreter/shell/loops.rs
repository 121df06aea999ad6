//! Loops, also over lists whose length is not known.
//!
//! Such a loop makes one turn, and may make another for as long as the last gave some variable a new value.
//! A variable that changes twice could go on changing, and becomes unknown. So flags stay exact, and counts do not.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::command::span_of;
use super::read::OpenRecord;
use super::variables::{Value, Variable};
use super::{Exec, SUCCESS, Shell, Stop};
use crate::interpreter::run::Status;
use crate::interpreter::{Claim, has_hole, is_hole};
use crate::syntax::shell::{Item, Part, Word};

/// Turns of a `while` loop that the world keeps going.
const OPEN_TURNS: usize = 24;

/// A loop's way through a list that is not known.
struct OpenList {
    /// What stands for the list, and for its first item.
    text: String,
    turns: usize,
    /// The variables at the start of the last turn.
    before: Rc<FxHashMap<String, Variable>>,
    changed_once: Vec<String>,
}

/// Whether a turn has changed the value in a way that a further turn could build on.
fn is_news(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Text(old), Value::Text(new)) => old != new && !(has_hole(old) && has_hole(new)),
        (_, Value::Array(_) | Value::Map(_)) => {
            let (old, new) = (before.items(), after.items());
            old.len() != new.len() || old.iter().zip(&new).any(|(old, new)| old != new && !has_hole(new))
        }
        (Value::Unset, Value::Unset) => false,
        _ => true,
    }
}

impl Shell<'_, '_> {
    /// Runs `body` for as long as `next` says.
    fn repeat(&mut self, body: &[Item], mut next: impl FnMut(&mut Self) -> Exec<bool>) -> Exec<Status> {
        let (mut status, start) = (SUCCESS, self.run.mark());
        for count in 0.. {
            self.spend(1)?;
            let mark = self.run.mark();
            self.state.loops += 1;
            let turn = next(self).and_then(|goes_on| goes_on.then(|| self.list(body)).transpose());
            self.state.loops -= 1;
            status = match turn {
                Ok(Some(status)) => status,
                Ok(None) => break,
                Err(Stop::Break(1)) => return Ok(SUCCESS),
                Err(Stop::Continue(1)) => SUCCESS,
                Err(Stop::Break(levels)) => return Err(Stop::Break(levels - 1)),
                Err(Stop::Continue(levels)) => return Err(Stop::Continue(levels - 1)),
                Err(stop) => return Err(stop),
            };
            if self.run.forked_since(mark) {
                self.rejoin(start, count, Some(&status));
            }
        }
        Ok(status)
    }

    /// Call when the first item has been assigned.
    fn open_list(&self, text: String) -> OpenList {
        OpenList { text, turns: 1, before: self.state.variables.own.clone(), changed_once: Vec::new() }
    }

    /// Ends a turn, and gives the next item if the list has one that could matter.
    fn next_item(&mut self, list: &mut OpenList) -> Exec<Option<String>> {
        let old =
            |name: &str| list.before.get(name).map(|variable| variable.value.clone()).unwrap_or_default();
        let own = self.state.variables.own.iter();
        let mut changed: Vec<_> = own
            .map(|(name, variable)| (name.clone(), old(name), variable.value.clone()))
            .filter(|(_, old, new)| !Rc::ptr_eq(old, new) && is_news(old, new))
            .collect();
        changed.sort_by(|a, b| a.0.cmp(&b.0));
        let known = list.changed_once.len();
        for (name, old, new) in changed {
            if list.changed_once.contains(&name) {
                self.forget(&name, &old, &new, &list.text)?;
            } else {
                list.changed_once.push(name);
            }
        }
        list.before = self.state.variables.own.clone();
        let loc = self.loc();
        if list.changed_once.len() == known
            || !self.run.choose(&list.text, Claim::HasMoreThan(list.turns), false, &loc)
        {
            return Ok(None);
        }
        list.turns += 1;
        let item =
            |c: char| if is_hole(c) { self.run.item(list.turns, &c.to_string()) } else { c.to_string() };
        Ok(Some(list.text.chars().map(item).collect()))
    }

    /// Makes unknown a variable that goes on changing with the list.
    fn forget(&mut self, name: &str, old: &Value, new: &Value, list: &str) -> Exec<()> {
        let number = |value: &Value| value.scalar().and_then(|text| text.parse::<i64>().ok());
        let grown = number(new).filter(|new| number(old).is_some_and(|old| old < *new));
        let unknown = self.run.count(&format!("`${name}`"), list, grown);
        match new {
            Value::Array(items) if items.len() > old.items().len() => {
                self.run.lists.push(unknown.clone());
                let end = items.keys().next_back().map_or(0, |last| last + 1);
                self.assign_element(name, &end.to_string(), Some(unknown))
            }
            Value::Map(_) => {
                self.run.lists.push(unknown.clone());
                self.assign_element(name, &unknown.clone(), Some(unknown))
            }
            Value::Text(text)
                if number(new).is_none() && old.scalar().is_some_and(|old| text.starts_with(old)) =>
            {
                self.assign(name, text.clone() + &unknown)
            }
            Value::Text(_) => self.assign(name, unknown),
            _ => Ok(()),
        }
    }

    /// `${#list[@]}`
    pub fn count_of(&mut self, items: &[String]) -> String {
        let many: Vec<&str> =
            items.iter().filter(|item| self.run.lists.contains(item)).map(String::as_str).collect();
        match many.is_empty() {
            true => items.len().to_string(),
            false => {
                self.run.count("the count", &many.concat(), Some((items.len() - many.len()).max(1) as i64))
            }
        }
    }

    pub fn iterate(&mut self, name: &str, words: Option<&[Word]>, body: &[Item]) -> Exec<Status> {
        let mut values = if words.is_none() { self.state.arguments.to_vec() } else { Vec::new() };
        for word in words.unwrap_or(&[]) {
            values.extend(self.list_fields(word)?);
        }
        let (mut values, mut open) = (values.into_iter(), None);
        self.repeat(body, |shell| {
            if let Some(item) = open.as_mut().map(|list| shell.next_item(list)).transpose()?.flatten() {
                return shell.assign(name, item).map(|()| true);
            }
            let Some(value) = values.next() else { return Ok(false) };
            shell.assign(name, value.clone())?;
            open = shell.run.lists.contains(&value).then(|| shell.open_list(value));
            Ok(true)
        })
    }

    /// The fields of a word in a list, where unknown unquoted text stands for any number of words.
    pub fn list_fields(&mut self, word: &Word) -> Exec<Vec<String>> {
        let mut kept = Vec::new();
        let quoted = matches!(word.parts.as_slice(), [Part::Double(_)]);
        for field in self.fields(word)? {
            if quoted || !has_hole(&field) {
                kept.push(field);
            } else if !self.is_empty(&field)? {
                self.run.lists.push(field.clone());
                kept.push(field);
            }
        }
        Ok(kept)
    }

    pub fn repeat_while(&mut self, until: bool, condition: &[Item], body: &[Item]) -> Exec<Status> {
        let (mut open_turns, mut open) = (0, None::<(OpenRecord, OpenList)>);
        self.repeat(body, |shell| {
            if let Some((record, mut list)) = open.take()
                && let Some(item) = shell.next_item(&mut list)?
            {
                record.put_back(&item);
                open = Some((record, list));
            }
            shell.open_record = None;
            let mark = shell.run.choice_count();
            let status = shell.tested(true, |shell| shell.list(condition))?;
            let goes_on = shell.run.succeeds(&status, &shell.file.loc(span_of(condition))) != until;
            if let Some(record) = shell.open_record.take().filter(|_| open.is_none()) {
                let list = shell.open_list(record.text.clone());
                open = Some((record, list));
            }
            open_turns += usize::from(shell.run.choice_count() > mark || matches!(status, Status::Open(_)));
            if goes_on && open_turns > OPEN_TURNS {
                return shell.give_up("it loops on a value that is not known");
            }
            Ok(goes_on)
        })
    }

    /// `for (( ))`
    pub fn count(&mut self, header: &Word, body: &[Item]) -> Exec<Status> {
        let (mut first, mut open) = (true, None);
        self.repeat(body, |shell| {
            let text = shell.text(header)?;
            let [start, test, step] = text.split(';').collect::<Vec<_>>()[..] else {
                return shell.give_up("this `for` header is not supported");
            };
            shell.arithmetic(if std::mem::take(&mut first) { start } else { step })?;
            if let Some(list) = &mut open {
                return Ok(shell.next_item(list)?.is_some());
            }
            let mark = shell.run.choice_count();
            let goes_on = test.trim().is_empty() || shell.arithmetic_status(test)? == SUCCESS;
            open = shell.run.choices.get(mark).map(|choice| shell.open_list(choice.subject.text.clone()));
            Ok(goes_on)
        })
    }
}

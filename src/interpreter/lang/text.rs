//! Text as both languages see it. Positions count characters.

use super::*;

pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// The byte at which a character starts; the end, past the last.
pub fn byte_at(text: &str, position: usize) -> usize {
    if text.is_ascii() {
        position.min(text.len())
    } else {
        text.char_indices().nth(position).map_or(text.len(), |(at, _)| at)
    }
}

/// Whether Unicode's normal `form` surely leaves the text as it is.
pub fn is_normal(text: &str, form: Option<&Name>) -> bool {
    let composes = form.is_none_or(|form| form.ends_with('C'));
    text.chars().all(|c| c.is_ascii() || (composes && ('À'..='ı').contains(&c)))
}

pub fn position_of(text: &str, byte: usize) -> usize {
    length(text.get(..byte).unwrap_or(text))
}

/// Removes white space, or any of `letters`, from the start and the end as `sides` says.
pub fn trim<'t>(mut text: &'t str, letters: Option<&Name>, sides: (bool, bool)) -> &'t str {
    let drops = |c: char| letters.map_or(c.is_whitespace(), |letters| letters.contains(c));
    if sides.0 {
        text = text.trim_start_matches(drops);
    }
    if sides.1 { text.trim_end_matches(drops) } else { text }
}

impl Machine<'_, '_> {
    /// Python's `str` and JavaScript's `String`.
    pub fn text(&mut self, value: &Value) -> Eval<Name> {
        match self.as_data(value) {
            Value::Str(text) | Value::Open(text) => Ok(text),
            Value::Int(number) => Ok(number.to_string().into()),
            value if self.python => self.deeper(|this| this.python_text(&value)),
            value => self.deeper(|this| this.js_text(&value)),
        }
    }

    /// Python's `repr`, and how `console.log` shows what is inside an object.
    pub fn show(&mut self, value: &Value) -> Eval<String> {
        if let Some(shown) = self.special(value, "__repr__", [])? {
            return Ok(self.text(&shown)?.to_string());
        }
        let (open, close) = match (self.seen(value.clone()), self.kind(value)) {
            (Value::Str(text), _) => return Ok(quoted(&text)),
            (Value::Open(hole), _) => return Ok(hole.to_string()),
            (_, Some(Kind::List(_))) => ("[", "]"),
            (_, Some(Kind::Tuple(items))) => ("(", if items.len() == 1 { ",)" } else { ")" }),
            (_, Some(Kind::Set(items))) if items.is_empty() && self.python => ("set(", ")"),
            (_, Some(Kind::Dict(_) | Kind::Set(_))) => ("{", "}"),
            (_, Some(Kind::Plain)) if !self.python && !self.is_error(value) => ("{", "}"),
            (Value::Ref(_), _) if self.python => return Ok(format!("<{} object>", self.type_name(value))),
            _ => return Ok(self.text(value)?.to_string()),
        };
        let (is_map, mut shown) =
            (matches!(self.kind(value), Some(Kind::Dict(_) | Kind::Plain)), String::new());
        let pairs = match is_map {
            true => self.pairs(value)?,
            false => self.items(value)?.into_iter().map(|item| (Value::Null, item)).collect(),
        };
        for (key, item) in pairs {
            let key = match (is_map, self.python) {
                (false, _) => String::new(),
                (true, true) => self.show(&key)? + ": ",
                (true, false) => format!("{}: ", self.text(&key)?),
            };
            let item = self.deeper(|this| this.show(&item))?;
            let comma = if shown.is_empty() { "" } else { ", " };
            self.append(&mut shown, &format!("{comma}{key}{item}"))?;
        }
        let space = if self.python || shown.is_empty() { "" } else { " " };
        Ok([open, space, &shown, space, close].concat())
    }

    pub fn join(&mut self, items: &Value, separator: &str) -> Eval {
        if let Some(hole) = self.open_hole(items) {
            return Ok(self.derive("the text", &hole).into_text());
        }
        let mut text = String::new();
        for (index, item) in self.items(items)?.iter().enumerate() {
            if self.python && self.plain(item).as_str().is_none() {
                return self.fault("TypeError", format!("sequence item {index}: expected str instance"));
            }
            let item = if item.is_nothing() { Name::default() } else { self.text(&self.plain(item))? };
            self.append(&mut text, if index == 0 { "" } else { separator })?;
            self.append(&mut text, &item)?;
        }
        if let Some(list) = self.extent(items).filter(|_| !text.is_empty() && !has_hole(&text)) {
            text += &self.run.derive("further items", &list);
        }
        Ok(text.into())
    }

    /// Changes the case of the known letters. Each hole becomes another.
    pub fn recase(&mut self, text: &str, upper: bool) -> Value {
        let changed = if upper { text.to_uppercase() } else { text.to_lowercase() };
        let how = if upper { "the upper case" } else { "the lower case" };
        let mut result = String::new();
        for piece in changed.split_inclusive(is_hole) {
            let known = piece.trim_end_matches(is_hole);
            result.push_str(known);
            if known.len() < piece.len() {
                result.push_str(&self.run.derive(how, &piece[known.len()..]));
            }
        }
        result.into()
    }

    /// Replaces up to `most` literal occurrences.
    pub fn replace_text(&mut self, text: &str, old: &str, new: &str, most: usize) -> Eval {
        self.room(text.len() + text.matches(old).take(most).count().saturating_mul(new.len()))?;
        Ok(text.replacen(old, new, most).into())
    }

    /// Where `wanted` first, or last, stands in `text` from a position on; -1 if nowhere.
    pub fn find_text(&mut self, text: &str, wanted: &Name, from: usize, last: bool) -> Eval {
        let start = byte_at(text, from);
        let rest = &text[start..];
        if start == 0 && !self.test_text(Dialect::Contains, wanted, rest)? {
            return Ok(Value::Int(-1));
        }
        if has_hole(text) || has_hole(wanted) {
            return Ok(self.derive("a position", &format!("{text}, {wanted}")));
        }
        let found = if last { rest.rfind(&**wanted) } else { rest.find(&**wanted) };
        Ok(found.map_or(Value::Int(-1), |at| position_of(text, start + at).into()))
    }

    pub fn pieces<'t>(&mut self, pieces: impl Iterator<Item = &'t str>) -> Eval {
        let pieces: Vec<&str> = pieces.collect();
        self.room_for_items(pieces.len())?;
        Ok(self.list(pieces))
    }

    /// What a method gives when its text or an argument has holes: more text, or any other value.
    pub fn open_text_method(&mut self, this: &Value, name: &str, args: &Args, gives_text: bool) -> Eval {
        let result = self.derive_from(&format!("`{name}`"), std::iter::once(this).chain(&args.items))?;
        Ok(if gives_text { result.into_text() } else { result })
    }

    /// A stable sort, by a comparison that may fail.
    pub fn sort<T: Clone>(
        &mut self,
        items: &[T],
        after: &mut dyn FnMut(&mut Self, &T, &T) -> Eval<bool>,
    ) -> Eval<Vec<T>> {
        if items.len() < 2 {
            return Ok(items.to_vec());
        }
        self.spend(items.len() / 4)?;
        let (left, right) = items.split_at(items.len() / 2);
        let (mut left, mut right) =
            (self.sort(left, after)?.into_iter().peekable(), self.sort(right, after)?.into_iter().peekable());
        let mut sorted = Vec::with_capacity(items.len());
        while let (Some(first), Some(second)) = (left.peek(), right.peek()) {
            sorted.extend(if after(self, first, second)? { right.next() } else { left.next() });
        }
        Ok(sorted.into_iter().chain(left).chain(right).collect())
    }
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut shown = String::from(quote);
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' | '\\' => shown.extend(c.escape_default()),
            c if c == quote => shown.extend(['\\', c]),
            c if c.is_control() => shown.push_str(&format!("\\x{:02x}", c as u32)),
            c => shown.push(c),
        }
    }
    shown.push(quote);
    shown
}

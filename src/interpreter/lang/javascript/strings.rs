//! The common methods of strings. The rest are in `lib/methods.ts`.

use super::*;

impl Machine<'_, '_> {
    pub(super) fn string_method(&mut self, text: &Name, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (this, first, second) = (Value::Str(text.clone()), args.get(0), args.get(1));
        Ok(Some(match name {
            "includes" | "startsWith" | "endsWith" => {
                let (dialect, from, to) = match name {
                    "includes" => (Dialect::Contains, second, Value::Undefined),
                    "startsWith" => (Dialect::Prefix, second, Value::Undefined),
                    _ => (Dialect::Suffix, Value::Undefined, second),
                };
                let part =
                    if args.items.len() > 1 { self.slice(&this, &from, &to, &Value::Null)? } else { this };
                let (wanted, part) = (self.text(&first)?, self.text(&part)?);
                self.test_text(dialect, &wanted, &part)?.into()
            }
            "trim" => text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').into(),
            "trimStart" | "trimLeft" => text.trim_start().into(),
            "trimEnd" | "trimRight" => text.trim_end().into(),
            "toLowerCase" | "toLocaleLowerCase" => self.recase(text, false),
            "toUpperCase" | "toLocaleUpperCase" => self.recase(text, true),
            "slice" | "subarray" => self.slice(&this, &first, &second, &Value::Null)?,
            "match" | "matchAll" | "search" => self.search_method(text, name, &first)?,
            "replace" | "replaceAll" => self.replace(text, &first, &second, name == "replaceAll")?,
            "indexOf" if second.holes().is_none() => {
                let wanted = self.text(&first)?;
                self.find_text(text, &wanted, second.as_float().unwrap_or(0.0) as usize, false)?
            }
            _ if !methods("String").contains(&name) && has_hole(text) => {
                self.call_open(text, name, args.clone())?
            }
            _ if has_hole(text) || args.all().any(|arg| arg.holes().is_some()) => {
                let gives_text = !["split", "Index", "index", "Code", "code", "Compare"]
                    .iter()
                    .any(|word| name.contains(word));
                self.open_text_method(&this, name, args, gives_text)?
            }
            _ => return self.known_string_method(text, name, args),
        }))
    }

    /// Methods whose text and arguments have no holes.
    fn known_string_method(&mut self, text: &Name, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (this, first, second) = (Value::Str(text.clone()), args.get(0), args.get(1));
        let position = |value: &Value| value.as_float().unwrap_or(0.0) as usize;
        Ok(Some(match name {
            "split" => {
                let parts = match (self.pattern_of(&first), first.as_str()) {
                    (Some(pattern), _) => self.split_by(&pattern, text, usize::MAX)?,
                    (_, Some(separator)) if separator.is_empty() => self.list_of(&this)?,
                    (_, Some(separator)) => self.pieces(text.split(&**separator))?,
                    _ => self.list([this]),
                };
                if second.is_nothing() {
                    parts
                } else {
                    self.slice(&parts, &Value::Null, &second, &Value::Null)?
                }
            }
            "substring" => {
                let (from, to) =
                    (position(&first), if second.is_nothing() { text.len() } else { position(&second) });
                text[text::byte_at(text, from.min(to))..text::byte_at(text, from.max(to))].into()
            }
            "lastIndexOf" => {
                let wanted = self.text(&first)?;
                let end = if second.is_nothing() {
                    text.len()
                } else {
                    position(&second).saturating_add(text::length(&wanted))
                };
                self.find_text(&text[..text::byte_at(text, end)], &wanted, 0, true)?
            }
            "at" => self.item_at(&this, first.as_int().unwrap_or(0), true)?,
            "charAt" => self.item_at(&this, first.as_int().unwrap_or(0), false)?.or("".into()),
            "charCodeAt" | "codePointAt" => text
                .chars()
                .nth(position(&first))
                .map_or(Value::Float(f64::NAN), |letter| (letter as usize).into()),
            "repeat" => self.repeated(&this, &first)?,
            "normalize" if text::is_normal(text, first.as_str()) => this,
            _ => return Ok(None),
        }))
    }
}

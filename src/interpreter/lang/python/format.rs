//! `str`, f-strings, `str.format` and `%`.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::*;

type Lazy = LazyLock<Option<Regex>>;
static SPEC: Lazy =
    Lazy::new(|| Regex::new(r"^(?:(.)?([<>^=]))?(\+)?(0)?(\d*)([,_])?(?:\.(\d+))?([sdfx%]?)$").ok());
static PERCENT: Lazy = Lazy::new(|| Regex::new(r"%(?:\((\w+)\))?(-)?([\d.]*)(.)").ok());
static FIELD: Lazy =
    Lazy::new(|| Regex::new(r"\{\{|\}\}|\{(\w*)([^{}!:]*)(?:!(.))?(?::([^{}]*))?\}|[{}]").ok());

fn group<'t>(found: &regex_lite::Captures<'t>, number: usize) -> &'t str {
    found.get(number).map_or("", |part| part.as_str())
}

impl Machine<'_, '_> {
    pub fn python_text(&mut self, value: &Value) -> Eval<Name> {
        if let Some(text) = self.special(value, "__str__", [])? {
            return self.text(&text);
        }
        Ok(match value {
            Value::Undefined | Value::Null => "None".into(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
            Value::Float(number) => format!("{number:?}").to_lowercase().into(),
            Value::Builtin(name) => format!("<class '{name}'>").into(),
            _ if self.is_error(value) => match self.sequence(&self.own(value, "args")).cloned().as_deref() {
                Some([only]) if self.is_a(value, "KeyError") => self.show(only)?.into(),
                Some([only]) => self.text(only)?,
                Some([]) | None => Name::default(),
                Some(_) => self.text(&self.own(value, "args"))?,
            },
            _ if self.is_a(value, "enum.Enum") => {
                format!("{}.{}", self.type_name(value), self.text(&self.own(value, "name"))?).into()
            }
            _ if self.plain(value) != *value => self.text(&self.plain(value))?,
            _ => self.show(value)?.into(),
        })
    }

    pub fn formatted(&mut self, value: &Value, conversion: Option<char>, spec: &str) -> Eval<String> {
        if conversion.is_none()
            && !spec.is_empty()
            && let Some(text) = self.special(value, "__format__", [spec.into()])?
        {
            return Ok(self.text(&text)?.to_string());
        }
        let shown = if matches!(conversion, Some('r' | 'a')) {
            self.show(value)?
        } else {
            self.text(value)?.to_string()
        };
        if spec.is_empty() {
            return Ok(shown);
        }
        if has_hole(&shown) || has_hole(spec) {
            return Ok(self.run.derive(&format!("the text as `{spec}`"), &shown));
        }
        let Some(parts) = SPEC.as_ref().and_then(|pattern| pattern.captures(spec)) else {
            return Ok(self.run.unmodelled(&format!("the format `{spec}`"), &self.loc()));
        };
        let [fill, align, plus, zero, width, comma, precision, kind] =
            std::array::from_fn(|at| group(&parts, at + 1));
        let (number, precision) = (
            value.as_float().filter(|_| conversion.is_none()),
            precision.parse::<u8>().ok().map(usize::from),
        );
        let mut body = match (number, kind, precision) {
            (Some(number), "f", _) => format!("{number:.*}", precision.unwrap_or(6)),
            (Some(number), "%", _) => format!("{:.*}%", precision.unwrap_or(6), number * 100.0),
            (Some(number), "x", _) => format!("{:x}", number as i64),
            (None, "d" | "f" | "x" | "%", _) => {
                return self.fault("ValueError", "Unknown format code").map(|_| shown);
            }
            (None, _, Some(most)) => shown.chars().take(most).collect(),
            _ => shown,
        };
        let start = usize::from(body.starts_with('-'));
        let digits = body.bytes().skip(start).take_while(u8::is_ascii_digit).count();
        (1..digits.div_ceil(3)).for_each(|thousand| body.insert_str(start + digits - thousand * 3, comma));
        if start == 0 {
            body.insert_str(0, plus);
        }
        let gap = width.parse().unwrap_or(0usize).saturating_sub(text::length(&body));
        self.room(gap)?;
        let fill = [fill, zero].into_iter().find(|fill| !fill.is_empty()).unwrap_or(" ");
        let before = match align {
            "^" => gap / 2,
            "<" => 0,
            "" if number.is_none() => 0,
            _ => gap,
        };
        Ok([fill.repeat(before), body, fill.repeat(gap - before)].concat())
    }

    /// Replaces each match of `pattern` in a template.
    fn fill_in(
        &mut self,
        pattern: &Lazy,
        template: &str,
        mut field: impl FnMut(&mut Self, [&str; 5]) -> Eval<String>,
    ) -> Eval {
        let (mut text, mut at) = (String::new(), 0);
        for found in pattern.iter().flat_map(|pattern| pattern.captures_iter(template)) {
            let range = found.get(0).map_or(at..at, |whole| whole.range());
            let filled = field(self, std::array::from_fn(|number| group(&found, number)))?;
            self.append(&mut text, &[&template[at..range.start], &filled].concat())?;
            at = range.end;
        }
        Ok((text + &template[at..]).into())
    }

    pub fn percent(&mut self, template: &Value, values: &Value) -> Eval {
        let template = self.text(template)?;
        let mut items =
            if self.builtin_type(values) == "tuple" { self.items(values)? } else { vec![values.clone()] }
                .into_iter();
        self.fill_in(&PERCENT, &template, |this, [_, key, left, size, kind]| {
            let value = match (kind, key) {
                ("%", _) => return Ok("%".to_owned()),
                (_, "") => items
                    .next()
                    .map_or_else(|| this.fault("TypeError", "not enough arguments for format string"), Ok)?,
                _ => this.index_of(values, &key.into())?,
            };
            let align = if size.is_empty() {
                ""
            } else if left.is_empty() {
                ">"
            } else {
                "<"
            };
            match kind {
                "s" | "r" => this.formatted(&value, kind.chars().next(), &format!("{align}{size}")),
                "d" | "i" => this.formatted(
                    &value.as_float().map_or(value, |number| Value::Int(number as i64)),
                    None,
                    &format!("{align}{size}d"),
                ),
                _ => this.formatted(&value, None, &format!("{align}{size}{kind}")),
            }
        })
    }

    pub(super) fn format_fields(&mut self, template: &str, args: &Args) -> Eval {
        let mut unnamed = 0..;
        self.fill_in(&FIELD, template, |this, [whole, name, path, conversion, spec]| {
            let mut value = match (whole, name.parse()) {
                ("{{" | "}}", _) => return Ok(whole[1..].to_owned()),
                ("{" | "}", _) => this.fault("ValueError", "Single brace encountered in format string")?,
                (_, Ok(at)) => args.get(at),
                _ if name.is_empty() => args.get(unnamed.next().unwrap_or(0)),
                _ => args.named(name),
            };
            if value == Value::Undefined || !(path.is_empty() || path.starts_with(['.', '['])) {
                value = this.fault(
                    if name.is_empty() && path.is_empty() { "IndexError" } else { "KeyError" },
                    name,
                )?;
            }
            for step in path.split(['.', '[']).skip(1) {
                value = match step.strip_suffix(']') {
                    Some(key) => {
                        this.index_of(&value, &key.parse().map_or_else(|_| key.into(), Value::Int))?
                    }
                    None => this.member(&value, step)?,
                };
            }
            this.formatted(&value, conversion.chars().next(), spec)
        })
    }
}

//! JSON, YAML and TOML in, and JSON out.

use serde_json::Value as Json;

use super::*;
use crate::source::Gap;
use crate::syntax::data::{self, Data, Node};

/// How JSON is written.
#[derive(Default)]
pub struct Style {
    pub indent: Option<Name>,
    /// After an item, and after a key.
    pub separators: (Name, Name),
    pub ascii: bool,
    pub sorted: bool,
    /// Python's `default=`.
    pub convert: Value,
}

impl Machine<'_, '_> {
    /// Parses `format` ("JSON", "YAML", "TOML"). Text from outside may or may not be valid.
    pub fn parse_data(&mut self, format: &str, text: &str) -> Eval {
        self.room(text.len())?;
        let mut text = &*self.run.settle(text.strip_prefix(encoding::RAW_MARK).unwrap_or(text));
        if format == "YAML" {
            text = text.trim_start_matches('\u{feff}');
        }
        let parsed = match format {
            _ if text.trim().starts_with(is_hole) || (format != "JSON" && has_hole(text)) => {
                Err(String::new())
            }
            "JSON" => serde_json::from_str(text).map_err(|error| error.to_string()),
            "TOML" => toml::from_str(text).map_err(|error| error.to_string()),
            _ => match data::yaml(text) {
                Err(error) if !error.certain => return self.give_up(error.message),
                Err(error) => Err(error.message),
                Ok(mut node) => {
                    if self.python {
                        read_old_booleans(&mut node, text);
                    }
                    Ok(node.to_value())
                }
            },
        };
        let why = match parsed {
            Ok(json) => {
                let is_payload = text.trim() == self.run.job.payload.trim();
                return Ok(self.imported(json, is_payload.then_some("")));
            }
            Err(_) if has_hole(text) && self.choose(text, Claim::Parses(format.into()), true) => {
                return Ok(self.derive(&format!("the {format}"), text));
            }
            Err(why)
                if why.contains("recursion limit")
                    || why.contains("hex escape")
                    || why.contains("surrogate") =>
            {
                return self.give_up(format!("its {format} is beyond our parser"));
            }
            Err(why) => why,
        };
        let class = match format {
            _ if !self.python => "SyntaxError",
            "JSON" => "json.JSONDecodeError",
            "TOML" => "tomllib.TOMLDecodeError",
            _ => "yaml.YAMLError",
        };
        self.raise(class, if why.is_empty() { format!("invalid {format}") } else { why })
    }

    /// `path` is where the value stands in the payload, if it does.
    pub fn imported(&mut self, json: Json, path: Option<&str>) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => flag.into(),
            Json::Number(number) => {
                let float = if self.python { Value::Float } else { Value::number };
                number.as_i64().map_or_else(|| float(number.as_f64().unwrap_or(f64::NAN)), Value::Int)
            }
            // An open value is written as a string of its hole, and is open again when it is read back.
            Json::String(text) if text.parse().is_ok_and(is_hole) => Value::Open(text.into()),
            Json::String(text) => text.into(),
            Json::Array(items) => {
                let items: Vec<Value> = items.into_iter().map(|item| self.imported(item, None)).collect();
                self.list(items)
            }
            Json::Object(members) => {
                let mut entries = Vec::with_capacity(members.len());
                for (key, member) in members {
                    let inner = path.filter(|_| member.is_object());
                    let inner =
                        inner.map(|path| if path.is_empty() { key.clone() } else { format!("{path}.{key}") });
                    entries.push((key.into(), self.imported(member, inner.as_deref())));
                }
                let id = self.record(entries);
                self[id].origin = path.map_or(Origin::Script, |path| Origin::Payload(path.into()));
                Value::Ref(id)
            }
        }
    }

    pub fn write_json(&mut self, value: &Value, style: &Style) -> Eval {
        // Open data may be any JSON, and is so once more when it is read back.
        if let Some(hole) = self.open_hole(value) {
            let text = self.run.derive("the text", &hole);
            if self.run.job.is_heeded {
                let why = "it prints JSON that comes from outside, which may hold any answer";
                self.run.opaque.push((text.clone(), Gap::new(self.loc(), why)));
            }
            return Ok(Value::Open(text.into()).into_text());
        }
        let mut out = String::new();
        Ok(if self.emit(value, style, 0, &mut out)? { out.into() } else { Value::Undefined })
    }

    /// Whether it wrote anything: JavaScript leaves out `undefined` and functions.
    fn emit(&mut self, value: &Value, style: &Style, level: usize, out: &mut String) -> Eval<bool> {
        let value = self.as_data(&self.plain(value));
        let text = match (&value, self.kind(&value)) {
            (Value::Undefined, _) if !self.python => return Ok(false),
            (Value::Undefined | Value::Null, _) => "null".to_owned(),
            (Value::Bool(flag), _) => flag.to_string(),
            (Value::Float(number), _) if !number.is_finite() && !self.python => "null".to_owned(),
            (Value::Int(_) | Value::Float(_), _) => self.text(&value)?.to_string(),
            (Value::Str(text) | Value::Open(text), _) => quoted(text, style.ascii),
            _ if !self.python && self.is_callable(&value) => return Ok(false),
            _ => return self.deeper(|this| this.emit_object(&value, style, level, out)),
        };
        self.append(out, &text).map(|()| true)
    }

    fn emit_object(&mut self, value: &Value, style: &Style, level: usize, out: &mut String) -> Eval<bool> {
        let own = self.own(value, "toJSON");
        if !self.python && self.is_callable(&own) {
            let converted = self.invoke(&own, value.clone(), Args::default())?;
            return self.emit(&converted, style, level, out);
        }
        if let Some(converted) = self.special(value, "toJSON", [])? {
            return self.emit(&converted, style, level, out);
        }
        let is_list = self.sequence(value).is_some();
        let mut pairs = match self.kind(value) {
            _ if is_list => {
                self.items(value)?.into_iter().map(|item| (Value::Null, item.or(Value::Null))).collect()
            }
            Some(Kind::Dict(_)) if self.python => self.pairs(value)?,
            Some(Kind::Plain) if !self.python => self.pairs(value)?,
            _ if !self.python => Vec::new(),
            _ => {
                let converted = match style.convert.is_nothing() {
                    true => self.fault(
                        "TypeError",
                        format!("Object of type {} is not JSON serializable", self.type_name(value)),
                    )?,
                    false => self.call(&style.convert, Args::from([value.clone()]))?,
                };
                return self.emit(&converted, style, level, out);
            }
        };
        if style.sorted {
            pairs.sort_by(|(left, _), (right, _)| left.as_str().cmp(&right.as_str()));
        }
        let line = |level| {
            style.indent.as_ref().map_or(String::new(), |indent| format!("\n{}", indent.repeat(level)))
        };
        out.push(if is_list { '[' } else { '{' });
        let start = out.len();
        for (key, item) in pairs {
            let before = out.len();
            let mut head = if before > start { style.separators.0.to_string() } else { String::new() }
                + &line(level + 1);
            if !is_list {
                head += &(quoted(&self.text(&self.plain(&key))?, style.ascii) + &style.separators.1);
            }
            self.append(out, &head)?;
            if !self.emit(&item, style, level + 1, out)? {
                if is_list { out.push_str("null") } else { out.truncate(before) }
            }
        }
        if out.len() > start {
            out.push_str(&line(level));
        }
        out.push(if is_list { ']' } else { '}' });
        Ok(true)
    }
}

/// PyYAML reads YAML 1.1, in which a bare `yes`, `no`, `on` or `off` is a boolean.
fn read_old_booleans(node: &mut Node, text: &str) {
    match (&mut node.data, text.get(node.span.range())) {
        (Data::String(_), Some("yes" | "Yes" | "YES" | "on" | "On" | "ON")) => node.data = Data::Bool(true),
        (Data::String(_), Some("no" | "No" | "NO" | "off" | "Off" | "OFF")) => node.data = Data::Bool(false),
        (Data::List(items), _) => items.iter_mut().for_each(|item| read_old_booleans(item, text)),
        (Data::Map(entries), _) => {
            entries.iter_mut().for_each(|entry| read_old_booleans(&mut entry.value, text))
        }
        _ => {}
    }
}

fn quoted(text: &str, ascii: bool) -> String {
    let json = Json::from(text).to_string();
    if !ascii || json.is_ascii() {
        return json;
    }
    let escaped = |c: char| match c.is_ascii() || is_hole(c) {
        true => c.to_string(),
        false => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    json.chars().map(escaped).collect()
}

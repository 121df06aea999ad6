//! JavaScript's conversions between types.

use super::*;

impl Machine<'_, '_> {
    pub fn js_text(&mut self, value: &Value) -> Eval<Name> {
        let own = self.own(value, "toString");
        if self.is_callable(&own) {
            return self.invoke(&own, value.clone(), Args::default()).and_then(|text| self.text(&text));
        }
        if let Some(text) = self.special(value, "toString", [])? {
            return self.text(&text);
        }
        Ok(match (value, self.kind(value)) {
            (Value::Undefined, _) => "undefined".into(),
            (Value::Null, _) => "null".into(),
            (Value::Bool(flag), _) => flag.to_string().into(),
            (Value::Float(number), _) => number.to_string().replace("inf", "Infinity").into(),
            (_, Some(Kind::List(_))) => self.join(value, ",").and_then(|text| self.text(&text))?,
            (_, Some(Kind::Regex(pattern))) => {
                format!("/{}/{}", pattern.source, self.own(value, "flags").as_str().map_or("", |flags| flags))
                    .into()
            }
            _ if self.is_error(value) => format!(
                "{}: {}",
                self.text(&self.own(value, "name"))?,
                self.text(&self.own(value, "message"))?
            )
            .into(),
            _ if self.is_callable(value) => self.run.unmodelled("the text of a function", &self.loc()).into(),
            _ => format!("[object {}]", self.builtin_type(value)).into(),
        })
    }

    /// An object as text; any other value as it is.
    pub fn primitive(&mut self, value: &Value) -> Eval {
        if let Some(number) = self.special(value, "valueOf", [])? {
            return Ok(number);
        }
        if value.id().is_some() { self.text(value).map(Value::Str) } else { Ok(value.clone()) }
    }

    pub fn as_number(&mut self, value: &Value) -> Eval<f64> {
        Ok(match self.primitive(value)? {
            Value::Null => 0.0,
            Value::Str(text) => match text.trim() {
                "" => 0.0,
                text if let Some(digits) = text.strip_prefix("0x") => leading_integer(digits, 16),
                text if text.contains(['i', 'n', 'N']) && !text.ends_with("Infinity") => f64::NAN,
                text => text.parse().unwrap_or(f64::NAN),
            },
            value => value.as_float().unwrap_or(f64::NAN),
        })
    }

    pub fn type_of(&mut self, value: &Value) -> Value {
        match (value, self.builtin_type(value)) {
            (Value::Open(hole), _) if self.lengths.contains_key(hole) || self.open_status(hole).is_some() => {
                "number".into()
            }
            (Value::Open(hole), _) => self.derive("the type", hole).into_text(),
            (Value::Undefined, _) => "undefined".into(),
            (Value::Builtin(name), _)
                if matches!(&**name, "process" | "globalThis" | "Bun" | "Deno" | "console") =>
            {
                "object".into()
            }
            (_, class @ ("Boolean" | "Number" | "String" | "Function")) => class.to_lowercase().into(),
            _ => "object".into(),
        }
    }
}

/// `parseInt`.
pub fn leading_integer(text: &str, radix: u32) -> f64 {
    let text = text.trim_start();
    let digits =
        text.strip_prefix(['-', '+']).unwrap_or(text).chars().map_while(|digit| digit.to_digit(radix));
    let size =
        digits.map(f64::from).reduce(|size, digit| size * f64::from(radix) + digit).unwrap_or(f64::NAN);
    if text.starts_with('-') { -size } else { size }
}

/// `parseFloat`.
pub fn leading_number(text: &str) -> f64 {
    let text = text.trim_start();
    let most = text.bytes().take(64).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    (1..=most).rev().find_map(|end| text[..end].parse().ok()).unwrap_or(f64::NAN)
}

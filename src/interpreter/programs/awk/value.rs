//! awk's values, which are numbers or strings as their use requires.

use std::cmp::Ordering;

use crate::interpreter::programs::lines::leading_number;
use crate::interpreter::programs::scan::Scanner;
use crate::interpreter::programs::tool::{Done, fits, unmodelled};

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unset,
    Number(f64),
    Text(String),
    /// Text from outside the program, which counts as a number when it looks like one.
    Input(String),
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Number(value.into())
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Number(value as f64)
    }
}

impl Value {
    pub fn text(&self) -> String {
        match self {
            Self::Unset => String::new(),
            Self::Number(value) if value.fract() == 0.0 => (*value as i64).to_string(),
            // Six significant digits.
            Self::Number(value) => format!("{value:.5e}").parse().unwrap_or(*value).to_string(),
            Self::Text(text) | Self::Input(text) => text.clone(),
        }
    }

    pub fn number(&self) -> f64 {
        self.numeric().unwrap_or_else(|| leading_number(&self.text()))
    }

    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Unset => Some(0.0),
            Self::Number(value) => Some(*value),
            Self::Text(_) => None,
            Self::Input(text) => text.trim().parse().ok().filter(|value: &f64| value.is_finite()),
        }
    }

    pub fn truthy(&self) -> bool {
        self.numeric().map_or_else(|| !self.text().is_empty(), |value| value != 0.0)
    }

    pub fn order(&self, other: &Self) -> Ordering {
        let numbers = self.numeric().zip(other.numeric());
        numbers.and_then(|(a, b)| a.partial_cmp(&b)).unwrap_or_else(|| self.text().cmp(&other.text()))
    }
}

/// `sprintf`.
pub fn format(values: &[Value]) -> Done<String> {
    let mut values = values.iter();
    let template = values.next().map(Value::text).unwrap_or_default();
    let (mut text, mut out) = (Scanner::new(&template)?, String::new());
    loop {
        out.push_str(text.take_while(|c| c != '%'));
        if !text.eat("%") {
            return Ok(out);
        }
        let flags = text.take_while(|c| c == '-' || c == '0');
        let count =
            |text: &mut Scanner| text.take_while(|c| c.is_ascii_digit()).parse::<u8>().map_or(0, usize::from);
        let (width, precision) = (count(&mut text), text.eat(".").then(|| count(&mut text)));
        let letter = text.next();
        let part = match (letter, if letter == Some('%') { None } else { values.next() }) {
            (Some('%'), _) => "%".to_owned(),
            (Some('s'), Some(value)) => value.text().chars().take(precision.unwrap_or(usize::MAX)).collect(),
            (Some('d' | 'i'), Some(value)) => (value.number() as i64).to_string(),
            (Some('x'), Some(value)) => format!("{:x}", value.number() as i64),
            (Some('f'), Some(value)) => format!("{:.*}", precision.unwrap_or(6), value.number()),
            (Some('c'), Some(value)) => match value.numeric() {
                Some(code) => char::from(code as u8).to_string(),
                None => value.text().chars().take(1).collect(),
            },
            _ => return unmodelled(format!("the format `{template}`")),
        };
        out.push_str(&match flags {
            "" => format!("{part:>width$}"),
            "0" => format!("{part:0>width$}"),
            _ => format!("{part:<width$}"),
        });
        fits(out.len())?;
    }
}

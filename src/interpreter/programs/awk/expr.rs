//! Evaluates awk's expressions and functions.

use indexmap::IndexMap;

use super::parse::{Expr, Function, Leave};
use super::value::{Value, format};
use super::{Machine, join};
use crate::interpreter::programs::sed::replace;
use crate::interpreter::programs::system::holds;
use crate::interpreter::programs::tool::{Done, Stop, fits, known, unmodelled};
use crate::source::limits;
use crate::syntax::regex::{Dialect, Pattern, whole};

impl Machine<'_, '_, '_> {
    pub(super) fn variable(&self, name: &str) -> Value {
        if name == "NF" {
            (self.fields.len() - 1).into()
        } else {
            self.variables.get(name).cloned().unwrap_or_default()
        }
    }

    pub(super) fn set_variable(&mut self, name: &str, value: Value) {
        self.variables.insert(name.to_owned(), value);
    }

    pub(super) fn array(&mut self, name: &str) -> &mut IndexMap<String, Value> {
        self.arrays.entry(name.to_owned()).or_default()
    }

    pub(super) fn field(&self, index: usize) -> String {
        self.fields.get(index).cloned().unwrap_or_default()
    }

    pub(super) fn set_record(&mut self, record: String) -> Done {
        self.fields = self.split(&record, &self.variable("FS").text())?;
        self.fields.insert(0, record);
        Ok(())
    }

    fn split(&mut self, text: &str, separator: &str) -> Done<Vec<String>> {
        self.tool.spend(1 + text.len() / 64)?;
        Ok(match separator {
            _ if text.is_empty() => Vec::new(),
            " " => {
                text.split([' ', '\t', '\n']).filter(|field| !field.is_empty()).map(String::from).collect()
            }
            "" => text.chars().map(String::from).collect(),
            _ if separator.len() == 1 => text.split(separator).map(String::from).collect(),
            _ => {
                let mut found = self.tool.matches(&regex(separator)?, text, usize::MAX)?;
                found.retain(|groups| !whole(groups).is_empty());
                replace(text, &found, |_| Done::Ok("\0".to_owned()))?.split('\0').map(String::from).collect()
            }
        })
    }

    pub(super) fn key(&mut self, parts: &[Expr]) -> Done<String> {
        join(&self.eval_all(parts)?, "\x1c")
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr]) -> Done<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) -> Done {
        let count = match target {
            Expr::Variable(name) if name == "NF" => value.number() as usize,
            Expr::Variable(name) => {
                self.set_variable(name, value);
                return Ok(());
            }
            Expr::Element(name, parts) => {
                return self.key(parts).map(|key| drop(self.array(name).insert(key, value)));
            }
            Expr::Field(index) => match self.eval(index)?.number() as usize {
                0 => return self.set_record(value.text()),
                index => {
                    self.resize(index.max(self.fields.len() - 1))?;
                    self.fields[index] = value.text();
                    self.fields.len() - 1
                }
            },
            _ => return unmodelled("an assignment to something that is no variable"),
        };
        self.resize(count)?;
        let fields: Vec<Value> = self.fields.iter().skip(1).cloned().map(Value::Text).collect();
        self.fields[0] = join(&fields, &self.variable("OFS").text())?;
        Ok(())
    }

    fn resize(&mut self, count: usize) -> Done {
        self.tool.spend(count / 8)?;
        self.fields.resize(count + 1, String::new());
        Ok(())
    }

    pub(super) fn eval(&mut self, expr: &Expr) -> Done<Value> {
        self.depth += 1;
        let value =
            if self.depth > 2 * limits::NESTING { unmodelled("too much nesting") } else { self.step(expr) };
        self.depth -= 1;
        if let Ok(Value::Text(text) | Value::Input(text)) = &value {
            fits(text.len())?;
            self.tool.spend(text.len() / 512)?;
        }
        value
    }

    fn step(&mut self, expr: &Expr) -> Done<Value> {
        Ok(match expr {
            Expr::Number(value) => Value::Number(*value),
            Expr::Text(text) => Value::Text(text.clone()),
            Expr::Regex(source) => self.tool.test(&regex(source)?, &self.field(0), self.loc)?.into(),
            Expr::Variable(name) => self.variable(name),
            Expr::Field(index) => {
                let index = self.eval(index)?.number();
                if index < 0.0 {
                    return Err(Stop::Fail(2, "negative field index".into()));
                }
                Value::Input(self.field(index as usize))
            }
            Expr::Element(name, parts) => {
                let key = self.key(parts)?;
                match self.tool.process.env.get(&key).filter(|_| name == "ENVIRON") {
                    Some(value) => Value::Input(known(value)?.to_owned()),
                    None => self.array(name).entry(key).or_default().clone(),
                }
            }
            Expr::In(key, name) => {
                let key = self.eval(key)?.text();
                self.array(name).contains_key(&key).into()
            }
            Expr::Assign(target, value, gives_old) => {
                let old = if *gives_old { Some(Value::Number(self.eval(target)?.number())) } else { None };
                let value = self.eval(value)?;
                self.assign(target, value.clone())?;
                old.unwrap_or(value)
            }
            Expr::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Expr::Not(inner) => (!self.eval(inner)?.truthy()).into(),
            Expr::Choose(parts) => {
                let side = if self.eval(&parts[0])?.truthy() { 1 } else { 2 };
                self.eval(&parts[side])?
            }
            Expr::Call(name, arguments) => {
                match self.program.functions.iter().find(|own| own.name == *name) {
                    Some(function) => self.apply(function, arguments)?,
                    None => self.built_in(name, arguments)?,
                }
            }
        })
    }

    /// The text of an expression in a place that wants a regular expression.
    fn source(&mut self, expr: &Expr) -> Done<String> {
        if let Expr::Regex(source) = expr { Ok(source.clone()) } else { Ok(self.eval(expr)?.text()) }
    }

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> Done<Value> {
        let a = self.eval(left)?;
        match operator {
            "&&" => return Ok((a.truthy() && self.eval(right)?.truthy()).into()),
            "||" => return Ok((a.truthy() || self.eval(right)?.truthy()).into()),
            "~" | "!~" => {
                let pattern = regex(&self.source(right)?)?;
                return Ok((self.tool.test(&pattern, &a.text(), self.loc)? == (operator == "~")).into());
            }
            _ => {}
        }
        let b = self.eval(right)?;
        Ok(Value::Number(match operator {
            "" => return Ok(Value::Text(a.text() + &b.text())),
            "+" => a.number() + b.number(),
            "-" => a.number() - b.number(),
            "*" => a.number() * b.number(),
            "^" => a.number().powf(b.number()),
            "/" | "%" if b.number() == 0.0 => return unmodelled("a division by zero"),
            "/" => a.number() / b.number(),
            "%" => a.number() % b.number(),
            "==" | "!=" if matches!(left, Expr::Field(_)) && b.numeric().is_none() => {
                let equal = self.tool.test(&Pattern::new(Dialect::Equals, b.text()), &a.text(), self.loc)?;
                (equal == (operator == "==")).into()
            }
            _ => (holds(operator, a.order(&b)) == Some(true)).into(),
        }))
    }

    fn apply(&mut self, function: &Function, arguments: &[Expr]) -> Done<Value> {
        if arguments
            .iter()
            .any(|argument| matches!(argument, Expr::Variable(name) if self.arrays.contains_key(name)))
        {
            return unmodelled("an array as an argument");
        }
        let mut values = self.eval_all(arguments)?.into_iter();
        let mut hidden = Vec::new();
        for name in &function.parameters {
            hidden.push((name, self.variable(name), self.arrays.remove(name)));
            self.set_variable(name, values.next().unwrap_or_default());
        }
        let leave = self.statement(&function.body)?;
        for (name, value, array) in hidden {
            if self.arrays.remove(name).is_some()
                && function.parameters.iter().take(arguments.len()).any(|given| given == name)
            {
                return unmodelled("an array as an argument");
            }
            self.set_variable(name, value);
            self.arrays.extend(array.map(|array| (name.clone(), array)));
        }
        match leave {
            Some(Leave::Return) => Ok(std::mem::take(&mut self.returned)),
            Some(_) => unmodelled("a jump out of a function"),
            None => Ok(Value::Unset),
        }
    }

    fn built_in(&mut self, name: &str, arguments: &[Expr]) -> Done<Value> {
        let record = Expr::Field(Expr::Number(0.0).into());
        Ok(match (name, arguments) {
            ("length", []) => self.field(0).chars().count().into(),
            ("length", [Expr::Variable(name)]) if self.arrays.contains_key(name) => {
                self.array(name).len().into()
            }
            ("split", [text, Expr::Variable(array), separator @ ..]) => {
                let text = self.eval(text)?.text();
                let separator = match separator.first() {
                    Some(Expr::Regex(source)) => format!("({source})"),
                    Some(separator) => self.eval(separator)?.text(),
                    None => self.variable("FS").text(),
                };
                let parts = self.split(&text, &separator)?.into_iter().enumerate();
                *self.array(array) =
                    parts.map(|(at, part)| ((at + 1).to_string(), Value::Input(part))).collect();
                self.array(array).len().into()
            }
            ("sub" | "gsub", [pattern, replacement, target @ ..]) => {
                let most = if name == "sub" { 1 } else { usize::MAX };
                self.substitute(pattern, replacement, target.first().unwrap_or(&record), most)?.into()
            }
            ("match", [text, pattern]) => {
                let (text, pattern) = (self.eval(text)?.text(), regex(&self.source(pattern)?)?);
                self.tool.test(&pattern, &text, self.loc)?;
                let span = self.tool.matches(&pattern, &text, 1)?.first().map(whole);
                let length = span
                    .clone()
                    .and_then(|span| text.get(span))
                    .map_or(-1.0, |part| part.chars().count() as f64);
                self.set_variable("RSTART", position(&text, span.map(|span| span.start)));
                self.set_variable("RLENGTH", Value::Number(length));
                self.variable("RSTART")
            }
            _ => of_values(name, &self.eval_all(arguments)?)?,
        })
    }

    fn substitute(&mut self, pattern: &Expr, replacement: &Expr, target: &Expr, most: usize) -> Done<usize> {
        let pattern = regex(&self.source(pattern)?)?;
        let (replacement, text) = (self.eval(replacement)?.text(), self.eval(target)?.text());
        let found = self.tool.matches(&pattern, &text, most)?;
        let replaced = replace(&text, &found, |groups| {
            let matched = text.get(whole(groups)).unwrap_or("");
            fits(matched.len() * replacement.matches('&').count())?;
            Done::Ok(
                replacement.split("\\&").map(|part| part.replace('&', matched)).collect::<Vec<_>>().join("&"),
            )
        })?;
        if !found.is_empty() {
            self.assign(target, Value::Text(replaced))?;
        }
        Ok(found.len())
    }
}

/// Reads as in gawk. Inside brackets a backslash quotes, unlike in grep.
fn regex(source: &str) -> Done<Pattern> {
    if source.contains("\\b") || source.contains("\\y") {
        return unmodelled("a word boundary, which each awk reads its own way");
    }
    let quoted = source
        .split('[')
        .skip(1)
        .any(|rest| rest.split(']').next().is_some_and(|inside| inside.contains('\\')));
    Ok(Pattern::new(if quoted { Dialect::Perl } else { Dialect::Extended }, source))
}

/// A byte offset as a count of characters from 1, or 0 for none.
fn position(text: &str, offset: Option<usize>) -> Value {
    offset.and_then(|offset| text.get(..offset)).map_or(0, |before| before.chars().count() + 1).into()
}

fn of_values(name: &str, values: &[Value]) -> Done<Value> {
    Ok(match (name, values) {
        ("length", [text]) => text.text().chars().count().into(),
        ("tolower", [text]) => Value::Text(text.text().to_lowercase()),
        ("toupper", [text]) => Value::Text(text.text().to_uppercase()),
        ("int", [value]) => Value::Number(value.number().trunc()),
        ("index", [text, part]) => position(&text.text(), text.text().find(&part.text())),
        ("sprintf", _) => Value::Text(format(values)?),
        ("substr", [text, start, length @ ..]) => {
            let start = start.number().round() - 1.0;
            let end = length.first().map_or(f64::INFINITY, |length| start + length.number().round());
            Value::Text(text.text().chars().take(end as usize).skip(start as usize).collect())
        }
        ("fflush", _) => Value::Unset,
        _ => return unmodelled(format!("`{name}`")),
    })
}

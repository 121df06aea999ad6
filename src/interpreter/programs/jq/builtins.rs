//! jq's own functions.

use std::rc::Rc;

use serde_json::{Value, json};

use super::eval::{Item, Machine, Scope};
use super::parse::Expr;
use super::prelude::defined;
use super::value::{self, Eval, Fault, error, number, order, refuse, to_text, truthy};
use crate::interpreter::has_hole;
use crate::interpreter::programs::date;
use crate::interpreter::programs::sed::replace;
use crate::interpreter::programs::tool::{Done, Stop, known, unmodelled};
use crate::syntax::regex::{Dialect, Flags, Groups, Pattern};

impl Machine<'_, '_, '_> {
    pub fn builtin<'p>(
        &mut self,
        name: &str,
        arguments: &'p [Expr],
        input: &Item,
        scope: &Scope<'p>,
        out: &mut Vec<Item>,
    ) -> Eval {
        match (name, arguments) {
            ("empty", []) => {}
            ("env", []) => out.push(self.environment()),
            ("input", []) => {
                out.push(self.inputs.pop_front().map_or_else(|| error("No more inputs".into()), Ok)?)
            }
            ("inputs", []) => out.extend(self.inputs.drain(..)),
            ("select", [test]) => self.each(test, input, scope, |_, result| {
                out.extend(truthy(&result.value).then(|| input.clone()));
                Ok(())
            })?,
            ("path", [places]) => out.extend(self.paths(places, input, scope)?.into_iter().map(Item::from)),
            ("del", [places]) => out.push(self.update(places, input, scope, |_, _| Ok(None))?),
            ("limit", [count, source]) => self.each(count, input, scope, |machine, count| {
                let (count, mut items) = (count.value.as_f64().unwrap_or(0.0) as usize, Vec::new());
                let result = machine.eval(source, input, scope, &mut items);
                // jq stops at the limit, and so never meets a later error.
                let cut_short = items.len() >= count && matches!(result, Err(Fault::Error(_)));
                out.extend(items.into_iter().take(count));
                if cut_short { Ok(()) } else { result }
            })?,
            ("group_by", [key]) => out.push(self.group_by(key, input, scope)?),
            ("sub" | "gsub", [pattern, replacement, flags @ ..]) => {
                self.combine([pattern].into_iter().chain(flags), input, scope, out, |machine, values| {
                    machine.substitute(name, values, replacement, &input.value, scope)
                })?;
            }
            ("range", [_, _]) | ("match", [_] | [_, _]) => {
                let mut lists = Vec::new();
                self.combine(arguments.iter(), input, scope, &mut lists, |machine, values| {
                    machine.native(name, &input.value, values)
                })?;
                out.extend(
                    lists.iter().filter_map(|list| list.value.as_array()).flatten().cloned().map(Item::from),
                );
            }
            _ => match (!is_common(name)).then(|| defined(name, arguments.len())).flatten() {
                Some(function) => self.apply(function, Scope::default(), arguments, input, scope, out)?,
                None => self.combine(arguments.iter(), input, scope, out, |machine, values| {
                    machine.native(name, &input.value, values)
                })?,
            },
        }
        Ok(())
    }

    /// A function of values alone. Those that yield many give them as an array.
    fn native(&mut self, name: &str, input: &Value, arguments: &[Item]) -> Eval<Value> {
        let arguments: Vec<&Value> = arguments.iter().map(|item| &*item.value).collect();
        Ok(match (name, input, arguments.as_slice()) {
            ("not", _, []) => (!truthy(input)).into(),
            ("type", _, []) => value::type_name(input).into(),
            ("_is", _, [wanted]) => (*wanted == value::type_name(input)).into(),
            ("tostring", _, []) => to_text(input).into(),
            ("tojson", _, []) => input.to_string().into(),
            ("error", _, []) => return Err(Fault::Error(input.clone())),
            ("halt", _, []) => return Err(Fault::Halt(0)),
            ("halt_error", _, [code]) => {
                self.tool.err.push_str(&input.as_str().map_or_else(|| format!("{input}\n"), str::to_owned));
                return Err(Fault::Halt(code.as_i64().unwrap_or(5) as i32));
            }
            ("now", _, []) if let Some(now) = self.tool.run.now() => (now as i64).into(),
            ("todate" | "todateiso8601", Value::Number(time), [])
                if let Some(text) = time.as_f64().and_then(|time| date::formatted(time as i64, "%FT%TZ")) =>
            {
                text.into()
            }
            ("fromdate" | "fromdateiso8601", Value::String(text), [])
                if let Ok(time) = jiff::civil::DateTime::strptime("%FT%TZ", text)
                    && let Some(seconds) = date::seconds_of(&time.to_string(), None) =>
            {
                seconds.into()
            }
            ("now", _, []) => self.tool.run.unknown_time("the time").into(),
            ("todate" | "todateiso8601" | "strftime" | "strflocaltime", Value::String(time), _)
                if has_hole(time) =>
            {
                self.derived("the date", input)
            }
            ("length", Value::Array(items), []) => items.len().into(),
            ("length", Value::Object(entries), []) => entries.len().into(),
            ("join", Value::Object(entries), [separator]) => {
                self.native(name, &entries.values().cloned().collect(), &[(*separator).clone().into()])?
            }
            ("join", Value::Array(items), [Value::String(separator)]) => {
                if let Some(nested) = items.iter().find(|item| item.is_array() || item.is_object()) {
                    return refuse(nested, "cannot be joined");
                }
                self.tool.spend(items.len() * separator.len() / 64)?;
                let text = |item: &Value| if item.is_null() { String::new() } else { to_text(item) };
                items.iter().map(text).collect::<Vec<_>>().join(separator).into()
            }
            ("startswith", Value::String(text), [Value::String(part)]) => {
                self.test_text(Dialect::Prefix, part, text)?
            }
            ("endswith", Value::String(text), [Value::String(part)]) => {
                self.test_text(Dialect::Suffix, part, text)?
            }
            ("contains", Value::String(text), [Value::String(part)]) => {
                self.test_text(Dialect::Contains, part, text)?
            }
            ("test", Value::String(text), [_] | [_, _]) => {
                let (pattern, _) = regex(&arguments)?;
                caught(self.tool.test(&pattern, text, &self.loc))?.into()
            }
            (
                "ascii_downcase" | "ascii_upcase" | "ltrimstr" | "rtrimstr" | "trim",
                Value::String(text),
                _,
            ) if has_hole(text) => self.derived(&format!("`{name}`"), input),
            _ => {
                for value in arguments.iter().chain([&input]) {
                    known(&to_text(value))?;
                }
                self.of_known(name, input, &arguments)?
            }
        })
    }

    fn test_text(&mut self, dialect: Dialect, part: &str, text: &str) -> Eval<Value> {
        Ok(self.tool.test(&Pattern::new(dialect, part), text, &self.loc)?.into())
    }

    fn of_known(&mut self, name: &str, input: &Value, arguments: &[&Value]) -> Eval<Value> {
        Ok(match (name, input, arguments) {
            ("match", Value::String(text), _) => {
                let (pattern, most) = regex(arguments)?;
                caught(self.tool.test(&pattern, text, &self.loc))?;
                let names = pattern.group_names().unwrap_or_default();
                let found = caught(self.tool.matches(&pattern, text, most))?;
                found.iter().map(|groups| describe_match(text, groups, &names)).collect()
            }
            ("split", Value::String(text), [_, _]) => {
                let found = caught(self.tool.matches(&regex(arguments)?.0, text, usize::MAX))?;
                replace(text, &found, |_| Eval::Ok("\0".to_owned()))?.split('\0').collect()
            }
            ("range", _, [from, to]) => {
                let Some((from, to)) = from.as_f64().zip(to.as_f64()) else {
                    return refuse(from, "is no range bound");
                };
                let count = (to - from).ceil() as usize;
                self.tool.spend(count)?;
                (0..count).map(|step| number(from + step as f64)).collect()
            }
            ("indices", Value::Array(items), [wanted]) if !wanted.is_array() => {
                let mut found = Vec::new();
                for (at, item) in items.iter().enumerate() {
                    let equal = match item.as_str().zip(wanted.as_str()) {
                        Some((item, wanted)) => truthy(&self.test_text(Dialect::Equals, item, wanted)?),
                        None => order(item, wanted).is_eq(),
                    };
                    found.extend(equal.then_some(at));
                }
                found.into()
            }
            ("indices", Value::String(text), [Value::String(part)]) if !part.is_empty() => {
                self.test_text(Dialect::Contains, part, text)?;
                text.match_indices(part).map(|(at, _)| at).collect()
            }
            ("contains", _, [part]) => {
                self.spend_on_pairs(input, part).and_then(|()| pure(name, input, arguments))?
            }
            _ => pure(name, input, arguments)?,
        })
    }

    fn group_by<'p>(&mut self, key: &'p Expr, input: &Item, scope: &Scope<'p>) -> Eval<Item> {
        let Some(items) = input.value.as_array() else {
            return refuse(&input.value, "cannot be sorted, as it is not an array");
        };
        let mut keyed = Vec::new();
        for item in items {
            let keys = self.all(key, &item.clone().into(), scope)?;
            let keys: Value = keys.into_iter().map(|key| Rc::unwrap_or_clone(key.value)).collect();
            known(&keys.to_string())?;
            keyed.push((keys, item));
        }
        keyed.sort_by(|(a, _), (b, _)| order(a, b));
        let groups = keyed.chunk_by(|(a, _), (b, _)| order(a, b).is_eq());
        self.made(
            groups
                .map(|group| group.iter().map(|(_, item)| (*item).clone()).collect::<Value>())
                .collect::<Value>(),
        )
    }

    fn substitute<'p>(
        &mut self,
        name: &str,
        arguments: &[Item],
        replacement: &'p Expr,
        input: &Value,
        scope: &Scope<'p>,
    ) -> Eval<Value> {
        let (pattern, most) = regex(&arguments.iter().map(|item| &*item.value).collect::<Vec<_>>())?;
        let Some(text) = input.as_str() else {
            return refuse(input, "cannot be matched, as it is not a string");
        };
        if has_hole(text) {
            return Ok(self.derived(&format!("`{name}` of `{}`", pattern.source), input));
        }
        let found =
            caught(self.tool.matches(&pattern, text, if name == "gsub" { usize::MAX } else { most }))?;
        let names = pattern.group_names().unwrap_or_default();
        let replaced = replace(text, &found, |groups| {
            let named = names
                .iter()
                .zip(groups)
                .filter_map(|(name, group)| Some((name.clone()?, group_text(text, group))));
            match self.all(replacement, &named.collect::<Value>().into(), scope)?.as_slice() {
                [only] if only.value.is_string() => Ok(to_text(&only.value)),
                _ => Eval::Ok(unmodelled("a replacement that is not one string")?),
            }
        });
        replaced.map(Value::from)
    }
}

/// Native functions that guards use, for which the prelude need not be read.
fn is_common(name: &str) -> bool {
    ["not", "test", "length", "type", "tostring", "startswith", "endswith", "contains", "has"].contains(&name)
}

/// A bad pattern is an error like any other.
fn caught<T>(result: Done<T>) -> Eval<T> {
    match result {
        Err(Stop::Fail(_, why)) => error(why),
        other => Ok(other?),
    }
}

/// The pattern of a regex function's arguments, and how many matches its flags ask for.
fn regex(arguments: &[&Value]) -> Eval<(Pattern, usize)> {
    let (source, letters) = match arguments {
        [Value::String(source)] | [Value::String(source), Value::Null] => (source, ""),
        [Value::String(source), Value::String(letters)] => (source, letters.as_str()),
        [Value::Array(_)] => unmodelled("a pattern in an array")?,
        _ => return error("the pattern is not a string".into()),
    };
    if !letters.chars().all(|letter| "gixsp".contains(letter)) {
        return Ok(unmodelled(format!("the flags `{letters}`"))?);
    }
    let (ignore_case, verbose, dot_all) =
        (letters.contains('i'), letters.contains('x'), letters.contains('p'));
    let flags = Flags { ignore_case, verbose, dot_all, ..Flags::default() };
    Ok((
        Pattern::new(Dialect::Perl, source.as_str()).with(flags),
        if letters.contains('g') { usize::MAX } else { 1 },
    ))
}

fn group_text(text: &str, group: &Option<std::ops::Range<usize>>) -> Value {
    group.clone().and_then(|span| text.get(span)).into()
}

fn describe_match(text: &str, groups: &Groups, names: &[Option<String>]) -> Value {
    let count = |span| text.get(span).map_or(0, |part: &str| part.chars().count() as i64);
    let mut described = groups.iter().zip(names).map(|(group, name)| {
        let (offset, length) = group.clone().map_or((-1, 0), |span| (count(0..span.start), count(span)));
        (offset, length, group_text(text, group), name)
    });
    let Some((offset, length, string, _)) = described.next() else { return Value::Null };
    let capture = |(offset, length, string, name)| json!({"offset": offset, "length": length, "string": string, "name": name});
    json!({"offset": offset, "length": length, "string": string, "captures": described.map(capture).collect::<Value>()})
}

/// The functions that [`pure`] has, for which any other types are an error.
const TYPED: &str = "length utf8bytelength keys keys_unsorted has contains tonumber fromjson ascii_downcase \
    ascii_upcase trim split floor ceil round startswith endswith test match";

fn pure(name: &str, input: &Value, arguments: &[&Value]) -> Eval<Value> {
    let rounded = |apply: fn(f64) -> f64| number(input.as_f64().map_or(0.0, apply));
    Ok(match (name, input, arguments) {
        ("length", Value::Null, []) => 0.into(),
        ("length", Value::Number(_), []) => rounded(f64::abs),
        ("length", Value::String(text), []) => text.chars().count().into(),
        ("utf8bytelength", Value::String(text), []) => text.len().into(),
        ("keys", Value::Object(entries), []) => value::sorted_keys(entries).into_iter().cloned().collect(),
        ("keys_unsorted", Value::Object(entries), []) => entries.keys().cloned().collect(),
        ("keys" | "keys_unsorted", Value::Array(items), []) => (0..items.len()).collect(),
        ("has", Value::Null, [_]) => false.into(),
        ("has", Value::Object(_) | Value::Array(_), [key]) => value::index(input, key)?.is_some().into(),
        ("contains", _, [part]) if value::type_name(input) == value::type_name(part) => {
            value::contains(input, part).into()
        }
        ("tonumber", Value::Number(_), []) => input.clone(),
        ("tonumber", Value::String(text), []) => match text.trim().parse::<f64>() {
            Ok(parsed) if parsed.is_finite() => number(parsed),
            _ => return refuse(input, "cannot be parsed as a number"),
        },
        ("fromjson", Value::String(text), []) => {
            serde_json::from_str(text).or_else(|_| refuse(input, "is not valid JSON"))?
        }
        ("ascii_downcase", Value::String(text), []) => text.to_ascii_lowercase().into(),
        ("ascii_upcase", Value::String(text), []) => text.to_ascii_uppercase().into(),
        ("trim", Value::String(text), []) => text.trim().into(),
        ("ltrimstr", Value::String(text), [Value::String(part)]) => {
            text.strip_prefix(part).unwrap_or(text).into()
        }
        ("rtrimstr", Value::String(text), [Value::String(part)]) => {
            text.strip_suffix(part).unwrap_or(text).into()
        }
        ("ltrimstr" | "rtrimstr", _, [_]) => input.clone(),
        ("indices", Value::Null, [_]) => Value::Null,
        ("split", Value::String(_), [separator @ Value::String(_)]) => {
            value::arithmetic("/", input, separator)?
        }
        ("reverse", Value::Array(items), []) => items.iter().rev().cloned().collect(),
        ("floor", Value::Number(_), []) => rounded(f64::floor),
        ("ceil", Value::Number(_), []) => rounded(f64::ceil),
        ("round", Value::Number(_), []) => rounded(f64::round),
        ("join", Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_), [_]) => {
            return refuse(input, "cannot be joined");
        }
        _ if TYPED.split(' ').any(|typed| typed == name) => {
            return refuse(input, &format!("is not valid for {name}"));
        }
        _ => unmodelled(format!("`{name}`"))?,
    })
}

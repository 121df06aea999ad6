//! Methods of lists, dictionaries and strings, and those that only hand on their receiver.

use std::rc::Rc;

use super::call::Call;
use super::expr::concatenate;
use super::scope::Scope;
use super::value::{ITEMS, Item, Object, Value};
use super::{Machine, words};
use crate::platform::sources::Family;

/// Methods whose result is, for our ends, their receiver.
pub fn hands_on(name: &str) -> bool {
    matches!(
        name,
        "clone"
            | "cloned"
            | "copied"
            | "to_owned"
            | "to_string"
            | "to_string_lossy"
            | "to_str"
            | "to_vec"
            | "to_path_buf"
            | "into"
            | "into_owned"
            | "into_inner"
            | "into_iter"
            | "iter"
            | "collect"
            | "as_ref"
            | "as_mut"
            | "as_str"
            | "as_deref"
            | "as_slice"
            | "as_path"
            | "display"
            | "borrow"
            | "borrow_mut"
            | "lock"
            | "unwrap"
            | "expect"
            | "ok"
            | "ok_or"
            | "ok_or_else"
            | "map_err"
            | "context"
            | "with_context"
            | "canonicalize"
            | "unwrap_or_default"
            | "copy"
            | "toString"
            | "trim"
            | "strip"
            | "resolve"
            | "absolute"
            | "expanduser"
            | "as_posix"
            | "encode"
            | "bind"
            | "catch"
            | "finally"
            | "sort"
            | "flat"
            | "flatten"
            | "String"
    )
}

pub fn extend(list: &Value, more: Vec<Item>) {
    if let Value::List(list) | Value::Builder(list) = list {
        let mut items = list.items.borrow_mut();
        let room = ITEMS.saturating_sub(items.len());
        items.extend(more.into_iter().take(room));
    }
}

/// Puts values in place of `%s` or `{}`.
pub fn fill(template: &Value, values: &[Value]) -> Value {
    let text = template.render();
    let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), text.as_str());
    while let Some(at) = rest.find(['%', '{']).filter(|_| parts.len() < 64) {
        let (before, mark) = rest.split_at(at);
        let end = if mark.starts_with('{') {
            mark.find('}')
        } else {
            mark.find(|letter: char| letter.is_ascii_alphabetic())
        };
        let Some(end) = end else { break };
        parts.extend([Value::text(before), values.next().cloned().unwrap_or_default()]);
        rest = &mark[end + 1..];
    }
    parts.push(Value::text(rest));
    concatenate(&parts)
}

impl Machine<'_> {
    /// `None` for a method that has no model on this receiver.
    pub(super) fn built_in(
        &mut self,
        receiver: &Value,
        name: &str,
        call: &Call,
        scope: &Rc<Scope>,
    ) -> Option<Value> {
        let modelled =
            match receiver {
                Value::Builder(_) => Some(self.builder_method(receiver, name, call)),
                Value::List(_) => self.list_method(receiver, name, call, scope.family()),
                Value::Object(object) if object.class.is_none() => {
                    self.dictionary_method(receiver, object, name, call)
                }
                Value::Text(..) | Value::Variant(_) => self.text_method(receiver, name, call),
                Value::Function(_) if name == "call" => Some(self.call(
                    receiver,
                    &Call { args: call.args.iter().skip(1).cloned().collect(), ..call.clone() },
                )),
                _ => None,
            };
        if modelled.is_some() {
            return modelled;
        }
        let (is_rust, first) = (scope.family() == Family::Rust, call.arg(0).cloned().unwrap_or_default());
        Some(match name {
            "read" | "write" | "get" | "take" if is_rust && call.args.is_empty() => receiver.clone(),
            "unwrap_or" => Value::either([receiver.clone(), first]),
            "unwrap_or_else" | "or_else" | "get_or_init" => {
                Value::either([receiver.clone(), self.apply(&first, [], call)])
            }
            "then" | "and_then" | "map" if matches!(first, Value::Function(_)) => {
                let result = self.maybe(|this| this.apply(&first, [receiver.clone()], call));
                if is_rust || name == "then" {
                    result
                } else {
                    Value::list(vec![Item { value: result, many: true, ..Item::default() }])
                }
            }
            "join" if is_rust && !matches!(receiver, Value::Input) => {
                concatenate(&[receiver.clone(), Value::text("/"), first])
            }
            _ if hands_on(name) => {
                self.call_back(call);
                receiver.clone()
            }
            _ => return None,
        })
    }

    fn apply(&mut self, function: &Value, args: impl IntoIterator<Item = Value>, call: &Call) -> Value {
        self.call(function, &Call { rest: Some(Value::Unknown), ..Call::with(args, call.loc.clone()) })
    }

    fn builder_method(&mut self, builder: &Value, name: &str, call: &Call) -> Value {
        match name {
            "arg" => extend(builder, call.args.clone()),
            "args" => extend(builder, self.spread(call.arg(0).unwrap_or(&Value::Unknown))),
            "output" | "status" | "spawn" => return Value::Unknown,
            _ => {}
        }
        builder.clone()
    }

    fn list_method(&mut self, list: &Value, name: &str, call: &Call, family: Family) -> Option<Value> {
        let first = call.arg(0).cloned().unwrap_or_default();
        Some(match name {
            "append" | "push" | "add" if family != Family::Rust || name == "push" => {
                extend(list, call.args.clone());
                Value::Unknown
            }
            "extend" | "extend_from_slice" | "update" | "append" => {
                extend(list, self.spread(&first));
                Value::Unknown
            }
            "insert" | "unshift" => {
                let (at, skip) = if let ("insert", Value::Number(at)) = (name, &first) {
                    (*at as usize, 1)
                } else {
                    (0, 0)
                };
                let Value::List(list) = list else { return None };
                let mut items = list.items.borrow_mut();
                let at = at.min(items.len());
                if items.len() < ITEMS {
                    items.splice(at..at, call.args.iter().skip(skip).cloned());
                }
                Value::Unknown
            }
            "concat" | "chain" => Value::list([self.spread(list), self.spread(&first)].concat()),
            "copy" | "clone" | "to_vec" | "values" => Value::list(list.items()),
            "slice" => self.slice(list, call.arg(0), call.args.len() > 1),
            "includes" | "has" | "contains" => self.contains(list, &first),
            "join" => self.join(list, &first),
            "map" | "flatMap" | "flat_map" | "filter_map" | "forEach" | "for_each" | "filter" | "find"
            | "some" | "every" | "any" => self.over_items(list, name, &first, call),
            _ => return None,
        })
    }

    fn over_items(&mut self, list: &Value, name: &str, function: &Value, call: &Call) -> Value {
        let mut kept = Vec::new();
        for item in self.elements(list, false, Family::Script) {
            let result = match function {
                Value::Function(_) | Value::Class(_) => self.apply(function, [item.value.clone()], call),
                _ => item.value.clone(),
            };
            match name {
                "map" | "filter_map" => kept.push(Item { value: result, ..item }),
                "flatMap" | "flat_map" => kept.extend(self.spread(&result)),
                _ if result.truth() != Some(false) => kept.push(item),
                _ => {}
            }
        }
        match name {
            "find" => Value::either(kept.into_iter().map(|item| item.value)),
            "some" | "every" | "any" => Value::Unknown,
            _ => Value::list(kept),
        }
    }

    pub(super) fn join(&mut self, list: &Value, separator: &Value) -> Value {
        let separator = separator.known().unwrap_or(",");
        let lines = words::variants(&self.spread(list), &self.branches);
        Value::either(lines.iter().map(|words| {
            Value::text(words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(separator))
        }))
    }

    fn dictionary_method(
        &mut self,
        whole: &Value,
        object: &Rc<Object>,
        name: &str,
        call: &Call,
    ) -> Option<Value> {
        let key = call.arg(0).cloned().unwrap_or_default();
        Some(match name {
            "get" | "pop" => match (self.index(whole, &key), call.arg(1)) {
                (Value::Null, Some(default)) => default.clone(),
                (found, Some(default))
                    if key.known().is_none_or(|key| whole.field(key, &self.branches).is_none()) =>
                {
                    Value::either(found.present().chain([default]).cloned())
                }
                (found, _) => found,
            },
            "set" | "insert" | "setdefault" => {
                let earlier = key
                    .known()
                    .filter(|_| name == "setdefault")
                    .and_then(|key| whole.field(key, &self.branches));
                let value = earlier.or(call.arg(1).cloned()).unwrap_or_default();
                self.store(whole, key.known().map(Into::into).as_ref(), value.clone(), call.loc.clone());
                value
            }
            "update" => {
                call.args
                    .iter()
                    .for_each(|other| object.absorb(&other.value, &self.branches, &self.branches));
                call.named.iter().for_each(|(name, value, loc)| {
                    object.set(name, value.clone(), &self.branches, loc.clone())
                });
                Value::Unknown
            }
            "has" | "contains_key" | "hasOwnProperty" => self.contains(whole, &key),
            "keys" | "values" | "items" | "entries" => self.dictionary_view(object, name),
            "forEach" => self.over_items(&self.dictionary_view(object, "values"), name, &key, call),
            _ => return None,
        })
    }

    pub(super) fn dictionary_view(&self, object: &Object, view: &str) -> Value {
        let entry = |key: Value, value: Value| match view {
            "keys" => key,
            "values" => value,
            _ => Value::tuple([key, value]),
        };
        let known = object
            .entries(&self.branches)
            .into_iter()
            .map(|(key, value, loc)| entry(Value::Text(key, loc), value).into());
        let rest = object.rest.borrow().clone().map(|rest| Item {
            value: entry(rest.blurred(), rest),
            many: true,
            ..Item::default()
        });
        Value::list(known.chain(rest).collect())
    }

    fn text_method(&mut self, text: &Value, name: &str, call: &Call) -> Option<Value> {
        let first = call.arg(0).cloned().unwrap_or_default();
        let rendered = text.render();
        Some(match name {
            "join" if rendered.len() <= 2 && !rendered.contains(char::is_alphanumeric) => {
                self.join(&first, text)
            }
            "joinpath" => concatenate(&[text.clone(), Value::text("/"), first]),
            "format" => fill(text, &call.values().cloned().collect::<Vec<_>>()),
            "lower" | "toLowerCase" | "to_lowercase" => Value::text(rendered.to_lowercase()),
            "upper" | "toUpperCase" | "to_uppercase" => Value::text(rendered.to_uppercase()),
            "includes" | "contains" => self.contains(text, &first),
            "startswith" | "startsWith" | "starts_with" | "endswith" | "endsWith" | "ends_with" => {
                let (Some(text), Some(part)) = (text.known(), first.known()) else {
                    return Some(Value::Unknown);
                };
                Value::Bool(if name.starts_with('s') { text.starts_with(part) } else { text.ends_with(part) })
            }
            "replace" | "replaceAll" | "removeprefix" => {
                match (first.known(), call.arg(1).map_or(Some(""), Value::known)) {
                    (Some(from), Some(to)) if !from.is_empty() && to.len() < 256 => {
                        Value::text(rendered.replace(from, to))
                    }
                    _ if text.known().is_some() => return None,
                    _ => text.clone(),
                }
            }
            "split" | "split_whitespace" => match (text.known(), first.known()) {
                (Some(text), Some(mark)) if !mark.is_empty() => {
                    Value::list(text.split(mark).map(|part| Value::text(part).into()).collect())
                }
                (_, None | Some(" ")) => words::split(text),
                _ => return None,
            },
            _ => return None,
        })
    }
}

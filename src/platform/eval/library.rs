//! Calls into third-party code, which mean what the catalog and the policy say.

use std::rc::Rc;
use std::sync::Arc;

use super::builtin::fill;
use super::call::Call;
use super::expr::concatenate;
use super::value::{Closure, Item, Library, Object, Value};
use super::{Branches, Machine, words};
use crate::platform::catalog::{Helper, Meaning};
use crate::platform::sources::Family;
use crate::source::paths;

/// Bytes in the path to a library's member.
const PATH_BYTES: usize = 300;

impl Machine<'_> {
    pub(super) fn meaning(&mut self, path: &str) -> Arc<Meaning> {
        if let Some(known) = self.meanings.get(path) {
            return known.clone();
        }
        let meaning = self.sources.meanings.get(path.to_owned(), || Arc::new(Meaning::of(path)));
        self.meanings.entry(path.to_owned()).or_insert(meaning).clone()
    }

    pub(super) fn descend(&mut self, library: &Library, name: &str) -> Value {
        let path = format!("{}.{name}", library.path);
        match (path.as_str(), &self.argv) {
            ("sys.argv" | "process.argv", Some(argv)) => {
                let before = std::iter::repeat_n(Value::Unknown, if path == "sys.argv" { 1 } else { 2 });
                Value::list(before.chain(argv.iter().map(Value::text)).map(Item::from).collect())
            }
            ("sys.executable", _) => Value::text("python3"),
            ("process.execPath", _) => Value::text("node"),
            ("process.env" | "os.environ", _) if self.opened.is_some() => Value::Unknown,
            (
                "net/http.MethodGet"
                | "net/http.MethodPost"
                | "net/http.MethodPut"
                | "net/http.MethodPatch"
                | "net/http.MethodDelete",
                _,
            ) => Value::text(name.trim_start_matches("Method").to_uppercase()),
            _ if library.path.ends_with(".Method") => Value::text(name),
            _ if path.len() > PATH_BYTES || library.path == "process.env" => Value::Unknown,
            _ => Value::Library(Rc::new(Library {
                path,
                origin: library.origin.clone(),
                chosen: library.chosen,
            })),
        }
    }

    /// A name that `from library import *` may bring: only one that the catalog knows.
    pub(super) fn library_member(&mut self, whole: &Value, name: &str) -> Option<Value> {
        let Value::Library(library) = whole else { return None };
        let is_type = name.starts_with(char::is_uppercase)
            && !matches!(name, "Some" | "None" | "Ok" | "Err" | "String" | "Vec" | "Box");
        self.library_member_if_known(whole, name)
            .or_else(|| (is_type && name.ends_with("Client")).then(|| self.descend(library, name)))
    }

    pub(super) fn library_member_if_known(&mut self, whole: &Value, name: &str) -> Option<Value> {
        let Value::Library(library) = whole else { return None };
        let meaning = self.meaning(&format!("{}.{name}", library.path));
        (meaning.role.is_some() || !meaning.sinks.is_empty()).then(|| self.descend(library, name))
    }

    pub(super) fn call_library(&mut self, library: &Library, call: &Call) -> Value {
        if let Some(result) = self.by_policy(&library.path, call) {
            return result;
        }
        let meaning = self.meaning(&library.path);
        let made = |path: String| {
            let (origin, chosen) =
                (library.origin.clone().or(Some(call.loc.clone())), call.values().any(Value::is_chosen));
            Value::Library(Rc::new(Library { path, origin, chosen }))
        };
        if let Some(result) = meaning.role.and_then(|role| self.play(role, Some(library), call)) {
            return result;
        }
        if meaning.helper == Some(Helper::Service) {
            let service = call.select("0|service_name", &self.branches).unwrap_or_default();
            let path = format!("{}.{}", library.path, service.known().unwrap_or("service"));
            let meaning = self.meaning(&path);
            self.notice_client(&meaning, call);
            return made(path);
        }
        if let Some(result) = meaning
            .helper
            .and_then(|helper| self.help(helper, &library.path, call))
            .or_else(|| self.language_call(&library.path, call))
        {
            return result;
        }
        if library.origin.is_none() || library.path.contains("Session") {
            self.notice_client(&meaning, call);
        }
        self.notice_tool_loop(library, call);
        let sunk = self.sink(&meaning, &library.path, call);
        let results = self.call_back(call);
        match sunk {
            Some(Some(result)) => result,
            _ if meaning.leads_on || meaning.client.is_some() => made(library.path.clone()),
            _ if library.origin.as_ref().is_some_and(|origin| self.seen.is_model(origin)) => Value::Input,
            _ => results,
        }
    }

    /// A method of a receiver that was not traced, where the name alone says what it is.
    pub(super) fn call_untraced(
        &mut self,
        receiver: &Value,
        name: &str,
        call: &Call,
        family: Family,
    ) -> Option<Value> {
        let path = format!("?.{name}");
        let meaning = self.meaning(&path);
        if meaning.helper == Some(Helper::Forward) {
            return self.help(Helper::Forward, &path, call);
        }
        if meaning.role.is_some()
            && !family.is_compiled()
            && self.roots.contains(call.loc.path())
            && self.opened.is_none()
        {
            let role = crate::platform::catalog::untraced_role(&path, family)?;
            // A client's `call_tool(name, arguments)` is no registration.
            let registers = call.args.is_empty()
                || call.values().any(|value| matches!(value, Value::Function(_)))
                || name == "tool";
            return registers.then(|| self.play(role, None, call)).flatten();
        }
        self.sink(&meaning, &path, call)
            .filter(|_| family == Family::Python && !matches!(receiver, Value::List(_)))
            .flatten()
    }

    /// A function of the repository that the policy describes.
    pub(super) fn in_house(&mut self, closure: &Closure, call: &Call) -> Option<Value> {
        let policy = self.policy;
        if policy.sinks.is_empty()
            && policy.tool_decorators.is_empty()
            && policy.checks.is_empty()
            && policy.gateways.is_empty()
        {
            return None;
        }
        let file =
            paths::relative(&closure.scope.unit.file.path.with_extension(""), self.sources.tree.root());
        let file = if closure.scope.family() == Family::Go {
            file.rsplit_once('/').map_or("", |split| split.0)
        } else {
            &file
        };
        let module =
            ["/__init__", "/index", "/mod"].iter().find_map(|end| file.strip_suffix(end)).unwrap_or(file);
        let parts = [module]
            .into_iter()
            .chain(closure.owner.as_ref().map(|owner| &*owner.name))
            .chain([&*closure.function.name]);
        self.by_policy(&parts.collect::<Vec<_>>().join("."), call)
    }

    pub(super) fn by_policy(&mut self, path: &str, call: &Call) -> Option<Value> {
        let (policy, is) = (self.policy, |stated: &str| crate::platform::catalog::is_named(path, stated));
        for (index, gateway) in policy.gateways.iter().enumerate() {
            let stated = gateway.calls.iter().position(|stated| is(stated));
            self.seen.reserved.extend(stated.map(|stated| (index, stated, call.loc.clone())));
        }
        if policy.checks.iter().any(|check| is(&check.text)) {
            self.checked(&call.loc);
        }
        if policy.tool_decorators.iter().any(|decorator| is(&decorator.text)) {
            return Some(self.declare_in_house(call));
        }
        let sink = policy.sinks.iter().find(|sink| is(&sink.call))?;
        self.stated_effect(sink, call);
        Some(Value::Unknown)
    }

    fn help(&mut self, helper: Helper, path: &str, call: &Call) -> Option<Value> {
        let first = call.arg(0).cloned();
        Some(match helper {
            Helper::First => match (path, first) {
                ("dict" | "Map", first) => self.dictionary(first.as_ref(), call),
                ("list" | "set" | "Set" | "tuple" | "frozenset" | "sorted" | "Array.from", first) => {
                    Value::list(
                        first.map(|first| self.elements(&first, false, Family::Python)).unwrap_or_default(),
                    )
                }
                (_, first) => first.unwrap_or_default(),
            },
            Helper::Path => {
                let parts: Vec<_> = call
                    .args
                    .iter()
                    .flat_map(|item| [Value::text("/"), item.value.clone()])
                    .skip(1)
                    .collect();
                if let [only] = &parts[..] { only.clone() } else { concatenate(&parts) }
            }
            Helper::Words => words::split(&first?),
            Helper::Line => self.join(&first?, &Value::text(" ")),
            Helper::Join => self.join(&first?, call.arg(1)?),
            Helper::Format => fill(&first?, &call.values().skip(1).cloned().collect::<Vec<_>>()),
            Helper::Default if path == "getattr" => match call.arg(1)?.known() {
                Some(name) => {
                    Value::either([self.member(&first?, name)].into_iter().chain(call.arg(2).cloned()))
                }
                None => first?.blurred(),
            },
            Helper::Default if path.starts_with("os.") => {
                Value::either(call.select("default|1", &self.branches).into_iter().chain([Value::Unknown]))
            }
            Helper::Default => match call.keyword("default_factory") {
                Some(factory) => self.call(factory, &Call::with([], call.loc.clone())),
                None => Value::either(
                    call.select("default|0", &self.branches).into_iter().chain([Value::Unknown]),
                ),
            },
            Helper::Forward => {
                let at = call
                    .args
                    .iter()
                    .position(|item| matches!(item.value, Value::Function(_) | Value::Library(_)))?;
                let (function, args) = call.args[at..].split_first()?;
                let rest = path.ends_with("partial").then_some(Value::Unknown);
                let result = self.call(
                    &function.value,
                    &Call { args: args.to_vec(), receiver: None, rest: rest.clone(), ..call.clone() },
                );
                if rest.is_some() { function.value.clone() } else { result }
            }
            Helper::Service => return None,
        })
    }

    fn dictionary(&mut self, source: Option<&Value>, call: &Call) -> Value {
        let whole = Value::Object(Rc::new(Object { rest: call.rest.clone().into(), ..Object::default() }));
        let Value::Object(object) = &whole else { return whole };
        match source {
            Some(pairs @ Value::List(_)) => {
                for pair in pairs.items() {
                    let (key, value) = (self.nth(&pair.value, 0), self.nth(&pair.value, 1));
                    self.store(&whole, key.known().map(Into::into).as_ref(), value, call.loc.clone());
                }
            }
            other => {
                other.into_iter().for_each(|other| object.absorb(other, &Branches::default(), &self.branches))
            }
        }
        call.named.iter().for_each(|(name, value, loc)| {
            object.set(name, value.clone(), &Branches::default(), loc.clone())
        });
        whole
    }

    /// Built-in functions that need the machine's own values.
    fn language_call(&mut self, path: &str, call: &Call) -> Option<Value> {
        let first = call.arg(0).cloned().unwrap_or_default();
        Some(match (path, &first) {
            ("Object.keys" | "Object.values" | "Object.entries", Value::Object(object)) => {
                self.dictionary_view(object, &path["Object.".len()..])
            }
            ("Object.values", Value::Class(class)) => {
                Value::list(self.variants(class).into_iter().map(Item::from).collect())
            }
            ("Object.values", Value::Module(module)) => {
                let names = self
                    .load(&module.0)?
                    .unit
                    .module
                    .body
                    .iter()
                    .flat_map(|stmt| match &stmt.kind {
                        crate::syntax::ir::StmtKind::Export(pairs) => {
                            pairs.iter().map(|pair| pair.1.clone()).collect()
                        }
                        _ => Vec::new(),
                    })
                    .collect::<Vec<_>>();
                Value::list(names.iter().map(|name| self.member(&first, name).into()).collect())
            }
            ("Object.assign" | "dataclasses.replace", Value::Object(object)) => {
                call.args
                    .iter()
                    .skip(1)
                    .for_each(|other| object.absorb(&other.value, &self.branches, &self.branches));
                call.named.iter().for_each(|(name, value, loc)| {
                    object.set(name, value.clone(), &self.branches, loc.clone())
                });
                first.clone()
            }
            ("Object.fromEntries" | "std.collections.HashMap.new" | "std.collections.HashMap.from", _) => {
                self.dictionary(call.arg(0), call)
            }
            ("Vec.new" | "Vec.with_capacity", _) => Value::list(Vec::new()),
            ("enumerate", _) => {
                let items = first.items().into_iter();
                Value::list(
                    items
                        .map(|item| Item {
                            value: Value::tuple([Value::Unknown, item.value.clone()]),
                            ..item
                        })
                        .collect(),
                )
            }
            ("typing.cast", _) => call.arg(1)?.clone(),
            ("Err", _) => Value::Null,
            ("os.getcwd" | "process.cwd" | "pathlib.Path.cwd", _) => Value::text("."),
            ("os.path.dirname" | "path.dirname", _) => self.member(&first, "parent"),
            _ if path.ends_with(".PermissionResultDeny") => {
                Value::record([("behavior", Value::text("deny"))], None)
            }
            ("json.dumps" | "JSON.stringify", Value::Object(_)) if self.opened.is_some() => first.clone(),
            ("strings.HasPrefix", _) => Value::Bool(first.known()?.starts_with(call.arg(1)?.known()?)),
            // A parsed option is one of the script's arguments, or absent.
            _ if path.ends_with("parse_args") || path.ends_with("parse_known_args") => {
                let argv = self.argv.as_ref()?;
                let flag = argv.iter().any(|word| word.starts_with('-')).then_some(Value::Bool(true));
                let rest = Value::either(argv.iter().map(Value::text).chain(flag).chain([Value::Null]));
                Value::record([], Some(rest))
            }
            ("argparse.ArgumentParser", _) => Value::library(path),
            _ => return None,
        })
    }
}

//! Records what frameworks are told: tools, their handlers, launches and clients.

use std::rc::Rc;
use std::sync::Arc;

use heck::ToSnakeCase;

use super::call::Call;
use super::class::Type;
use super::scope::Scope;
use super::value::{Closure, Library, Object, Value};
use super::{Branches, Machine};
use crate::platform::Client;
use crate::platform::catalog::{self, Framework, Meaning, Role};
use crate::platform::sources::Family;
use crate::source::Loc;
use crate::syntax::ir::Class;

/// Declarations that one survey keeps.
const TOOLS: usize = 5_000;

#[derive(Clone)]
pub struct Declared {
    /// Null until a function lends its name.
    pub name: Value,
    pub loc: Loc,
    pub framework: &'static str,
    /// It is served by the process that declares it.
    pub mcp: bool,
    /// It only describes a tool, which exists if a server lists it.
    pub is_literal: bool,
    pub handlers: Vec<Value>,
    /// The call that built its server.
    pub server: Option<Loc>,
    pub start: Option<Rc<Closure>>,
    pub snake_case: bool,
    /// It has no name of its own, and no key or variable has given it one yet.
    pub awaits_key: bool,
}

pub struct Started {
    pub loc: Loc,
    pub options: Value,
    pub branches: Branches,
    pub start: Option<Rc<Closure>>,
    /// By the SDK's forerunner, which loaded every scope.
    pub is_legacy: bool,
}

#[derive(Default)]
pub struct Seen {
    pub tools: Vec<Declared>,
    pub lists: Vec<(Value, Loc)>,
    pub dispatchers: Vec<(Value, Loc)>,
    /// A mounted server, and the prefix of its tools.
    pub mounts: Vec<(Loc, Value)>,
    pub opens: Vec<Loc>,
    pub middleware: Vec<Loc>,
    pub launches: Vec<Started>,
    pub clients: Vec<Client>,
    /// Requests that offer tools to a model, each with the call that built its client.
    pub tool_loops: Vec<(Loc, Loc)>,
    /// Calls that the policy reserves, each with the index of the gateway and of its entry.
    pub reserved: Vec<(usize, usize, Loc)>,
    pub(super) classes: Vec<(Rc<Type>, Arc<Class>, Rc<Scope>)>,
}

impl Seen {
    pub(super) fn is_model(&self, origin: &Loc) -> bool {
        self.clients.iter().any(|client| client.kind == "model" && client.loc == *origin)
    }

    pub fn is_handler(&self, closure: &Closure) -> bool {
        let shared = self.lists.iter().chain(&self.dispatchers).map(|(handler, _)| handler);
        let mut handlers = self.tools.iter().flat_map(|tool| &tool.handlers).chain(shared);
        handlers.any(|handler| matches!(handler, Value::Function(handler) if handler.id() == closure.id()))
    }
}

pub(super) fn is_function(value: &Value) -> bool {
    value.choices().iter().any(|choice| matches!(choice, Value::Function(_)))
}

/// The declaration that a value is.
pub fn tool_of(value: &Value) -> Option<usize> {
    match value {
        Value::Tool(index) => Some(*index),
        Value::Object(object) => object.tool.get(),
        _ => None,
    }
}

impl Machine<'_> {
    /// `None` leaves the call to be read as any other.
    pub(super) fn play(
        &mut self,
        (framework, role, selector): (&'static Framework, Role, &str),
        library: Option<&Library>,
        call: &Call,
    ) -> Option<Value> {
        let server = library.and_then(|library| library.origin.as_ref());
        let selected = call.select(selector, &self.branches);
        match role {
            Role::Declare | Role::Describe => {
                return Some(self.declare_call(framework, role == Role::Describe, selected, server, call));
            }
            Role::List | Role::Dispatch => return Some(self.register(role, call)),
            Role::Request => {
                let method = match call.arg(0)? {
                    Value::Library(schema) => schema.path.as_str(),
                    other => other.known().unwrap_or(""),
                };
                let role = [
                    ("ListToolsRequestSchema", Role::List),
                    ("tools/list", Role::List),
                    ("CallToolRequestSchema", Role::Dispatch),
                    ("tools/call", Role::Dispatch),
                ];
                role.iter()
                    .filter(|(name, _)| method.ends_with(name))
                    .for_each(|(_, role)| drop(self.register(*role, call)));
            }
            Role::Server => return Some(self.server(framework, call)),
            Role::Mount => match call.select("server|0", &self.branches) {
                Some(Value::Library(mounted)) if call.keyword("tool_names").is_none() => {
                    self.seen.mounts.extend(mounted.origin.clone().zip(selected));
                }
                _ => self.seen.opens.push(call.loc.clone()),
            },
            Role::Open => {
                self.seen.opens.push(call.loc.clone());
                return None;
            }
            Role::Middleware => self.seen.middleware.push(call.loc.clone()),
            Role::Bundle | Role::Record => {
                let record = Object {
                    rest: call.rest.clone().into(),
                    loc: Some(call.loc.clone()),
                    ..Object::default()
                };
                call.named.iter().for_each(|(name, value, loc)| {
                    record.set(name, value.clone(), &Branches::default(), loc.clone())
                });
                for (name, item) in
                    ["matcher", "hooks"].into_iter().zip(&call.args).filter(|_| role == Role::Record)
                {
                    record.set(
                        &name.into(),
                        item.value.clone(),
                        &Branches::default(),
                        item.value.loc().cloned(),
                    );
                }
                selected
                    .into_iter()
                    .for_each(|tools| record.set(&"tools".into(), tools, &Branches::default(), None));
                return Some(Value::Object(Rc::new(record)));
            }
            Role::Agent => {
                self.offer(framework, &selected.unwrap_or_default(), call);
                return None;
            }
            Role::Launch => {
                let options = selected.or(call.rest.clone()).unwrap_or(Value::Null);
                self.seen.launches.push(Started {
                    loc: self.author_of(&options, call),
                    is_legacy: library.is_some_and(|library| !catalog::is_agent_sdk(&library.path)),
                    options,
                    branches: self.branches.clone(),
                    start: self.start.clone(),
                });
                self.plain_effect("agent", "claude", true, call);
                return Some(Value::library("agent"));
            }
        }
        Some(Value::Unknown)
    }

    fn server(&mut self, framework: &'static Framework, call: &Call) -> Value {
        for (keyword, role) in [("on_list_tools", Role::List), ("on_call_tool", Role::Dispatch)] {
            call.keyword(keyword).into_iter().for_each(|handler| {
                drop(self.register(role, &Call::with([handler.clone()], call.loc.clone())))
            });
        }
        for tool in call.keyword("tools").map(Value::items).unwrap_or_default() {
            self.declare_call(
                framework,
                false,
                None,
                Some(&call.loc),
                &Call::with([tool.value], call.loc.clone()),
            );
        }
        self.seen.opens.extend(
            ["providers", "transforms"]
                .iter()
                .filter_map(|name| call.keyword(name))
                .map(|_| call.loc.clone()),
        );
        self.seen.middleware.extend(call.keyword("middleware").map(|_| call.loc.clone()));
        let path = if Family::of(call.loc.path()) == Some(Family::Script) {
            "@modelcontextprotocol/sdk.Server"
        } else {
            "fastmcp.Server"
        };
        Value::Library(Rc::new(Library { path: path.into(), origin: Some(call.loc.clone()), chosen: false }))
    }

    /// Takes the handler, or returns the decorator that will.
    pub(super) fn register(&mut self, role: Role, call: &Call) -> Value {
        let Some(handler) = call.values().filter(|value| is_function(value)).last() else {
            return Value::record([("registers list", Value::Bool(role == Role::List))], None);
        };
        let handlers = if role == Role::List { &mut self.seen.lists } else { &mut self.seen.dispatchers };
        handlers.push((handler.clone(), call.loc.clone()));
        handler.clone()
    }

    /// A call of the decorator that `register` returned.
    pub(super) fn registration(&mut self, waiting: &Rc<Object>, call: &Call) -> Option<Value> {
        let lists = Value::Object(waiting.clone()).field("registers list", &self.branches)?.truth()?;
        Some(self.register(if lists { Role::List } else { Role::Dispatch }, call))
    }

    pub(super) fn declare_in_house(&mut self, call: &Call) -> Value {
        let name = call.select("name|0.name|0", &self.branches);
        self.declare_call(catalog::in_house(), false, name, None, call)
    }

    pub(super) fn declare_call(
        &mut self,
        framework: &'static Framework,
        is_literal: bool,
        name: Option<Value>,
        server: Option<&Loc>,
        call: &Call,
    ) -> Value {
        let name = name.filter(|name| !is_function(name) && tool_of(name).is_none());
        if let (None, Some(index)) = (&name, call.arg(0).and_then(tool_of)) {
            return self.serve(index, server);
        }
        // Options that look like an MCP tool's description are only this call's argument.
        if let Some(Value::Object(options)) = call.arg(0).filter(|_| !framework.mcp)
            && let Some(index) = options.tool.take()
        {
            self.seen.tools[index].name = Value::Null;
        }
        let name = if framework.keyed { Some(Value::text("tool")) } else { name };
        let in_options = call.values().flat_map(|value| match value {
            Value::Object(options) => {
                options.entries(&self.branches).into_iter().map(|entry| entry.1).collect()
            }
            _ => Vec::new(),
        });
        let given =
            call.values().filter(|value| is_function(value) || tool_of(value).is_some()).last().cloned();
        let named = call.select("0.execute|0.run|0.func", &self.branches).filter(is_function);
        let handler = given.or(named).or_else(|| in_options.filter(is_function).last());
        // An argument that is not known may be the function, whose name is then not known either.
        let name = name.unwrap_or(if handler.is_none() && (is_literal || call.rest.is_some()) {
            Value::Unknown
        } else {
            Value::Null
        });
        let loc = name.loc().filter(|_| is_literal).unwrap_or(&call.loc).clone();
        let Some(index) = self.declare(framework, name, loc, is_literal) else { return Value::Unknown };
        handler.iter().for_each(|handler| self.attach(index, handler));
        self.serve(index, server)
    }

    fn serve(&mut self, index: usize, server: Option<&Loc>) -> Value {
        self.seen.tools[index].server = server.cloned().or(self.seen.tools[index].server.take());
        Value::Tool(index)
    }

    pub(super) fn declare(
        &mut self,
        framework: &'static Framework,
        name: Value,
        loc: Loc,
        is_literal: bool,
    ) -> Option<usize> {
        let (index, start, snake_case) = (self.seen.tools.len(), self.start.clone(), framework.snake_case);
        let declared = Declared {
            name,
            loc,
            framework: &framework.name,
            mcp: framework.mcp,
            is_literal,
            handlers: Vec::new(),
            server: None,
            start,
            snake_case,
            awaits_key: framework.keyed,
        };
        (index < TOOLS).then(|| self.seen.tools.push(declared)).map(|()| index)
    }

    pub(super) fn attach(&mut self, index: usize, handler: &Value) {
        let inner = tool_of(handler).map(|other| self.seen.tools[other].handlers.clone());
        let tool = &mut self.seen.tools[index];
        let handlers = inner
            .unwrap_or_else(|| handler.present().filter(|choice| is_function(choice)).cloned().collect());
        if let (Value::Null, Some(Value::Function(closure))) = (&tool.name, handlers.first()) {
            let name = &closure.function.name;
            // Under another decorator, a wrapper has the name of the function that it wraps.
            tool.name =
                if name.is_empty() || name.ends_with("wrapper") { Value::Unknown } else { Value::text(name) };
        }
        tool.handlers.extend(handlers.into_iter().take(4usize.saturating_sub(tool.handlers.len())));
    }

    /// As a decorator it takes its handler. After that, a call of it is a call of the handler.
    pub(super) fn call_tool(&mut self, index: usize, call: &Call) -> Value {
        match (self.seen.tools[index].handlers.first().cloned(), call.arg(0)) {
            (Some(handler), _) => self.call(&handler, call),
            (None, function) => {
                let function = function.cloned().unwrap_or_default();
                self.attach(index, &function);
                if matches!(self.seen.tools[index].name, Value::Null) {
                    self.seen.tools[index].name = Value::Unknown;
                }
                Value::Tool(index)
            }
        }
    }

    pub(super) fn tool_member(&mut self, index: usize, name: &str) -> Option<Value> {
        let tool = self.seen.tools.get(index)?;
        match name {
            "name" | "Name" => Some(tool.name.clone()),
            "fn" | "func" | "handler" => tool.handlers.first().cloned(),
            _ => None,
        }
    }

    /// One described tool beside a function, among arguments or fields: the function is its handler.
    pub(super) fn pair_up<'v>(&mut self, values: impl Iterator<Item = &'v Value> + Clone) {
        let mut tools = values.clone().filter_map(tool_of).filter(|index| self.seen.tools[*index].is_literal);
        if let (Some(index), None, Some(handler)) =
            (tools.next(), tools.next(), values.filter(|value| is_function(value)).last())
        {
            self.attach(index, handler);
        }
    }

    /// A JavaScript object with a `name` and an `inputSchema` describes a tool.
    pub(super) fn notice_literal(&mut self, object: &Rc<Object>, scope: &Scope) {
        let has = |name: &str| object.fields.borrow().contains_key(name);
        if self.opened.is_some() || self.recording.is_some() {
            return;
        }
        let entries = object.entries(&self.branches);
        entries.iter().for_each(|(key, value, _)| self.name_by_key(key, value));
        let values: Vec<_> = entries.into_iter().map(|entry| entry.1).collect();
        let whole = Value::Object(object.clone());
        if has("inputSchema")
            && let Some((name, framework)) =
                whole.field("name", &self.branches).zip(catalog::mcp_of(scope.family()))
        {
            let Some(loc) = name.loc().or(object.loc.as_ref()).cloned() else { return };
            object.tool.set(self.declare(framework, name, loc, true));
            return self.pair_up(values.iter().chain([&whole]));
        }
        self.pair_up(values.iter());
    }

    pub(super) fn notice_client(&mut self, meaning: &Meaning, call: &Call) {
        if let Some((client, service)) = &meaning.client
            && self.seen.clients.iter().all(|other| other.loc != call.loc)
        {
            self.seen.clients.push(Client {
                kind: client.kind.clone(),
                service: service.clone(),
                loc: call.loc.clone(),
            });
        }
    }

    pub(super) fn notice_tool_loop(&mut self, library: &Library, call: &Call) {
        if let Some(origin) = library.origin.as_ref().filter(|origin| self.seen.is_model(origin))
            && (call.keyword("tools").is_some()
                || call.values().any(|value| value.field("tools", &self.branches).is_some()))
        {
            self.seen.tool_loops.push((call.loc.clone(), origin.clone()));
        }
    }
}

impl Declared {
    /// Every name that it may have, or `None` if one is not known.
    pub fn names(&self) -> Option<Vec<String>> {
        let spell = |name: &str| {
            if self.snake_case { name.to_snake_case().chars().take(64).collect() } else { name.to_owned() }
        };
        self.name.present().map(|name| name.known().map(spell)).collect()
    }
}

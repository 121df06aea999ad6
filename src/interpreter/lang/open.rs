//! Values that are not known, and calls that have no model.

use super::*;
use crate::interpreter::Source;

/// A function with one of these words in its name may end the process or print the decision.
#[rustfmt::skip]
const DECISIVE: &[&str] = &[
    "exit", "abort", "kill", "deny", "block", "allow", "approve", "ask", "halt", "fail", "die", "echo", "secho",
    "print", "pprint", "main", "eval", "exec", "execv", "execvp", "fork", "dup2", "assert",
];
/// A function with one of these words in its name only reads what it is given.
#[rustfmt::skip]
const READING: &[&str] = &[
    "log", "info", "debug", "warn", "warning", "error", "exception", "trace", "capture", "dump", "dumps", "format",
    "pformat", "send", "post", "write", "stringify", "inspect", "create", "notify", "encode", "parse", "validate",
    "choice", "sample", "match",
];
/// Methods of a list that take a callback, which we follow for the one item of an open value.
const VISITING: [&str; 11] = [
    "forEach",
    "map",
    "filter",
    "some",
    "every",
    "find",
    "findLast",
    "findIndex",
    "flatMap",
    "reduce",
    "join",
];

impl Value {
    /// An open value that is known to be text.
    pub fn into_text(self) -> Self {
        if let Self::Open(hole) = self { Self::Str(hole) } else { self }
    }
}

impl Machine<'_, '_> {
    pub fn unmodelled(&mut self, what: &str) -> Value {
        Value::Open(self.run.unmodelled(what, &self.loc()).into())
    }

    /// The clock, chance and the like.
    pub fn ambient(&mut self, what: &str) -> Value {
        Value::Open(self.run.ambient(what).into())
    }

    pub fn derive(&mut self, how: &str, from: &str) -> Value {
        Value::Open(self.run.derive(how, from).into())
    }

    /// A value that is computed from these, of which some have holes.
    pub fn derive_from<'v>(&mut self, how: &str, from: impl IntoIterator<Item = &'v Value>) -> Eval {
        let mut parts = Vec::new();
        for value in from.into_iter().filter(|value| !value.is_nothing()) {
            parts.push(self.text(value)?);
        }
        Ok(self.derive(how, &parts.join(", ")))
    }

    /// The result of a function of the clock, the machine, chance or a hash: outside state, but not unmodelled.
    pub fn computed_outside(&mut self, function: &str, args: &Args) -> Eval {
        let data: Vec<Value> = args.all().filter(|arg| !matches!(arg, Value::Builtin(_))).cloned().collect();
        if data.iter().any(|arg| self.seen(arg.clone()).holes().is_some()) {
            return self.derive_from(&format!("`{function}`"), &data);
        }
        let known = data.iter().map(|arg| self.show(arg)).collect::<Eval<Vec<_>>>()?.join(", ");
        Ok(self.ambient(&format!("`{function}({})`", &known[..known.floor_char_boundary(200)])))
    }

    pub fn choose(&mut self, about: &str, claim: Claim, likely: bool) -> bool {
        self.run.choose(about, claim, likely, &self.loc())
    }

    /// The value, or the hole that stands for it since it was lost.
    pub fn seen(&self, value: Value) -> Value {
        value.id().and_then(|id| self[id].lost.clone()).map_or(value, Value::Open)
    }

    /// The hole of a value that is open as a whole.
    pub fn open_hole(&self, value: &Value) -> Option<Name> {
        match value {
            Value::Open(hole) => Some(hole.clone()),
            _ => self[value.id()?].lost.clone(),
        }
    }

    /// A part of a library that has no model is open when it is used as data.
    pub fn as_data(&mut self, value: &Value) -> Value {
        match value {
            Value::Builtin(name) if name.contains('.') && !self.is_stream(value) => {
                self.once(&format!("<{name}>"), |this| this.unmodelled(&format!("`{name}`")))
            }
            _ => self.seen(value.clone()),
        }
    }

    fn is_stream(&self, value: &Value) -> bool {
        matches!(value, Value::Builtin(name) if name.starts_with("sys.std") || name.starts_with("process.std"))
    }

    pub fn open_field(&mut self, hole: &str, name: &str) -> Value {
        match self.assigned.get(format!("{hole}.{name}").as_str()) {
            Some(value) => value.clone(),
            None if has_hole(name) => self.derive("a field", &format!("{hole}, {name}")),
            // The time of a file keeps its identity, so that comparing two is seen.
            None if matches!(name, "getTime" | "valueOf" | "timestamp") => Value::Open(hole.into()),
            None => self.derive(&format!("field `{name}`"), hole),
        }
    }

    pub fn open_length(&mut self, hole: &Name) -> Value {
        let length: Name = self.run.derive("the length", hole).into();
        self.lengths.insert(length.clone(), hole.clone());
        Value::Open(length)
    }

    pub fn is_missing(&mut self, value: &Value) -> bool {
        match self.as_data(value) {
            Value::Open(hole) if self.lengths.contains_key(&hole) || self.open_status(&hole).is_some() => {
                false
            }
            Value::Open(hole) => self.choose(&hole, Claim::IsMissing, false),
            value => value.is_nothing(),
        }
    }

    /// Calls an open value, or its method `name`.
    pub fn call_open(&mut self, hole: &Name, name: &str, args: Args) -> Eval {
        let this = Value::Open(hole.clone());
        let foreign =
            self.run.holes.sources(hole).iter().any(|source| matches!(source, Source::Unmodelled(_)));
        match name {
            "startswith" | "endswith" | "startsWith" | "endsWith" | "includes" | "match" | "toString"
            | "decode" | "strip" | "trim" | "lower" | "toLowerCase"
                if !(self.python && name == "match") =>
            {
                return self.call_method(&this.into_text(), name, args);
            }
            "get" if args.items.len() <= 2 => return self.index_of(&this, &args.get(0)),
            "has" => return Ok(self.contains(&this, &args.get(0))?.into()),
            "getTime" | "valueOf" | "timestamp" | "copy" | "keys" | "__enter__" | "catch" | "sort"
            | "reverse" => {
                return Ok(this);
            }
            "filter" if args.get(0).is_builtin("Boolean") => return Ok(self.derive("the filled items", hole)),
            "then" => return self.call(&args.get(0), Args::from([this])),
            _ if !self.python && VISITING.contains(&name) && self.is_callable(&args.get(0)) => {
                let list = self.list::<Value>([]);
                self.extend(&list, &this)?;
                return self.call_method(&list, name, args);
            }
            _ => {}
        }
        if foreign {
            // The last part of the description is what is called.
            let about = self.run.holes.describe(hole);
            let called = if name.is_empty() { about.split('`').nth(1).unwrap_or("") } else { name };
            self.check_escape(called, &args)?;
            if about.contains("the module") && !self.read_stdin && !self.tolerant {
                self.handed_over.get_or_insert(self.file.loc(self.span));
            }
        }
        let how = if name.is_empty() { "the result".to_owned() } else { format!("`{name}`") };
        let data: Vec<Value> =
            args.all().filter(|arg| !matches!(arg, Value::Ref(_) | Value::Builtin(_))).cloned().collect();
        self.derive_from(&how, std::iter::once(&this).chain(&data))
    }

    /// Calls a part of a library that has no model.
    pub fn call_unmodelled(&mut self, name: &str, args: &Args) -> Eval {
        self.check_escape(name, args)?;
        Ok(self.unmodelled(&format!("`{name}`")))
    }

    /// Gives up if a call that we cannot follow could decide by itself, and forgets what it could change.
    fn check_escape(&mut self, name: &str, args: &Args) -> Eval<()> {
        let last = heck::AsSnakeCase(name.rsplit('.').next().unwrap_or(name)).to_string();
        let has_word = |words: &[&str]| last.split('_').any(|word| words.contains(&word));
        if (has_word(DECISIVE) && !name.starts_with("__")) || args.all().any(|arg| self.is_stream(arg)) {
            return self
                .give_up(format!("`{name}` has no model, and could end the hook or print its decision"));
        }
        if args.all().any(|arg| self.holds_code(arg, 3)) {
            return self.give_up(format!("`{name}` has no model, and is given a function"));
        }
        if !has_word(READING) {
            for id in args.all().filter_map(Value::id) {
                let changeable =
                    matches!(self[id].kind, Kind::List(_) | Kind::Dict(_) | Kind::Set(_) | Kind::Plain);
                if changeable && self[id].class.is_none() && self[id].origin == Origin::Script {
                    self[id].lost = self.unmodelled(&format!("what `{name}` is given")).as_str().cloned();
                }
            }
        }
        Ok(())
    }

    fn holds_code(&self, value: &Value, depth: usize) -> bool {
        let Some(object) = value.id().map(|id| &self[id]) else { return false };
        let inner = |value: &Value| depth > 0 && self.holds_code(value, depth - 1);
        match &object.kind {
            Kind::Function(_) | Kind::Bound(..) => true,
            Kind::List(items) | Kind::Tuple(items) => items.iter().take(32).any(inner),
            Kind::Dict(table) => table.values().take(32).any(|(_, value)| inner(value)),
            Kind::Plain => object.props.values().take(32).any(inner),
            _ => false,
        }
    }
}

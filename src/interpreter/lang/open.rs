//! Values that are not known, and calls that have no model.

use super::*;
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

    /// The process id, chance and the like, which are new in every run.
    pub fn fresh(&mut self, what: &str) -> Value {
        Value::Open(self.run.fresh(what).into())
    }

    /// Something of the machine.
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
        let what = format!("`{function}({})`", &known[..known.floor_char_boundary(200)]);
        let is_chance = ["random", "secrets.", "uuid1", "uuid4"].iter().any(|word| function.contains(word));
        Ok(if is_chance { self.fresh(&what) } else { self.ambient(&what) })
    }

    /// Reads text with holes as a number or time. In a `try`, that it is no valid `format` gets a path of its own.
    pub fn convert(&mut self, format: &str, text: &str) -> Eval {
        if !format.is_empty()
            && self.untried_handler.is_some()
            && !self.choose(text, Claim::Parses(format.into()), true)
        {
            return self.raise("ValueError", format!("not a valid {format}"));
        }
        let hole = text.trim();
        Ok(if hole.chars().count() == 1 { Value::Open(hole.into()) } else { self.derive("the value", hole) })
    }

    pub fn choose(&mut self, about: &str, claim: Claim, likely: bool) -> bool {
        self.run.choose(about, claim, likely, &self.loc())
    }

    /// The value, or the hole that stands for it since it was lost.
    pub fn seen(&self, value: Value) -> Value {
        value.id().and_then(|_| self.open_hole(&value)).map_or(value, Value::Open)
    }

    /// The hole of a value that is open as a whole.
    pub fn open_hole(&self, value: &Value) -> Option<Name> {
        match value {
            Value::Open(hole) => Some(hole.clone()),
            Value::Ref(id) => {
                self.note_shape_read(*id);
                self.heap[*id].lost.clone()
            }
            _ => None,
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

    pub fn is_stream(&self, value: &Value) -> bool {
        matches!(value, Value::Builtin(name) if name.starts_with("sys.std") || name.starts_with("process.std"))
    }

    pub fn open_field(&mut self, hole: &str, name: &str) -> Value {
        match self.assigned(&format!("{hole}.{name}")) {
            Some(value) => value,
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
        args.all().for_each(|arg| self.inspect(arg));
        if self.package_of(hole).is_some() {
            self.check_open_call(hole, name, &args)?;
        }
        match name {
            "startswith" | "endswith" | "startsWith" | "endsWith" | "includes" | "match" | "toString"
            | "decode" | "strip" | "trim" | "lower" | "toLowerCase"
                if !(self.python && name == "match") =>
            {
                return self.call_method(&this.into_text(), name, args);
            }
            "total_seconds" => return Ok(this),
            "get" if args.items.len() <= 2 => return self.index_of(&this, &args.get(0)),
            "has" => return Ok(self.contains(&this, &args.get(0))?.into()),
            "getTime" | "valueOf" | "timestamp" | "copy" | "keys" | "__enter__" | "catch" | "sort"
            | "reverse" => {
                return Ok(this);
            }
            "filter" if args.get(0).is_builtin("Boolean") => return Ok(self.derive("the filled items", hole)),
            "then" if !self.python => return self.call(&args.get(0), Args::from([this])),
            _ if !self.python && VISITING.contains(&name) && self.is_callable(&args.get(0)) => {
                let list = self.list::<Value>([]);
                self.extend(&list, &this)?;
                return self.call_method(&list, name, args);
            }
            _ => {}
        }
        self.check_open_call(hole, name, &args)?;
        let how = if name.is_empty() { "the result".to_owned() } else { format!("`{name}`") };
        let data: Vec<Value> = args.all().filter(|arg| !self.is_callable(arg)).cloned().collect();
        self.derive_from(&how, std::iter::once(&this).chain(&data))
    }
}

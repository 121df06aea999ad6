//! What is JavaScript's own: its names, conversions, methods and modules.

mod arrays;
mod convert;
mod globals;
mod import;
mod node;
mod regexp;
mod strings;

use super::library::Source;
use super::*;

pub const LIBRARY: &[Source] = &[
    (&[""], include_str!("lib/loop.ts")),
    (&[""], include_str!("lib/streams.ts")),
    (&["#"], include_str!("lib/methods.ts")),
    (&[""], include_str!("lib/statics.ts")),
    (&[""], include_str!("lib/files.ts")),
    (&[""], include_str!("lib/dates.ts")),
    (&[""], include_str!("lib/buffers.ts")),
    (&[""], include_str!("lib/processes.ts")),
    (&[""], include_str!("lib/web.ts")),
    (&[""], include_str!("lib/runtimes.ts")),
];
/// The event loop's place in [`LIBRARY`].
const LOOP: usize = 0;

/// The class above a built-in error class.
pub fn parent_class(name: &str) -> Option<&'static str> {
    matches!(name, "TypeError" | "SyntaxError" | "RangeError" | "ReferenceError" | "URIError" | "EvalError")
        .then_some("Error")
}

/// Every method of a built-in type, modelled or not.
#[rustfmt::skip]
pub fn methods(class: &str) -> &'static [&'static str] {
    match class {
        "String" => &[
            "at", "charAt", "charCodeAt", "codePointAt", "concat", "endsWith", "includes", "indexOf", "lastIndexOf",
            "localeCompare", "match", "matchAll", "normalize", "padEnd", "padStart", "repeat", "replace", "replaceAll",
            "search", "slice", "split", "startsWith", "subarray", "substr", "substring", "toLocaleLowerCase",
            "toLocaleUpperCase", "toLowerCase", "toUpperCase", "trim", "trimEnd", "trimLeft", "trimRight", "trimStart", "isWellFormed", "toWellFormed",
        ],
        "Array" => &[
            "at", "concat", "entries", "every", "fill", "filter", "find", "findIndex", "findLast", "findLastIndex",
            "flat", "flatMap", "forEach", "includes", "indexOf", "join", "keys", "lastIndexOf", "map", "pop", "push",
            "reduce", "reduceRight", "reverse", "shift", "slice", "some", "sort", "splice", "toReversed", "toSorted",
            "unshift", "values", "with", "toSpliced", "copyWithin",
        ],
        "Iterator" => &["next", "map", "filter", "some", "every", "find", "forEach", "toArray", "take", "drop", "flatMap", "reduce"],
        "Generator" => &["next", "return", "throw", "map", "filter", "some", "every", "find", "forEach", "toArray"],
        "Map" => &["clear", "delete", "entries", "forEach", "get", "has", "keys", "set", "values"],
        "Set" => &["add", "clear", "delete", "entries", "forEach", "has", "keys", "values", "union", "intersection", "difference", "symmetricDifference", "isSubsetOf", "isSupersetOf", "isDisjointFrom"],
        "RegExp" => &["exec", "test"],
        "Number" => &["toFixed", "toPrecision"],
        "Function" => &["apply", "bind", "call"],
        "Object" => &["hasOwnProperty", "toString", "toLocaleString", "valueOf"],
        _ => &[],
    }
}

#[rustfmt::skip]
const GLOBALS: &[&str] = &[
    "process", "console", "JSON", "Object", "Array", "String", "Error", "Math", "Date", "Set", "Map", "RegExp", "Number",
    "Boolean", "Buffer", "parseInt", "parseFloat", "isNaN", "isFinite", "Symbol", "BigInt", "Function", "Intl", "Proxy",
    "Reflect", "WeakMap", "WeakSet", "Uint8Array", "Int32Array", "ArrayBuffer", "SharedArrayBuffer", "Atomics", "crypto", "encodeURI", "escape", "unescape", "eval",
    "globalThis", "performance", "AggregateError", "Headers", "Request", "Blob", "FormData", "WebSocket",
    "BigInt64Array", "BroadcastChannel", "DOMException", "DataView", "Event", "EventTarget", "File", "FinalizationRegistry",
    "Float32Array", "Float64Array", "Int16Array", "Int8Array", "Iterator", "MessageChannel", "ReadableStream",
    "TextDecoderStream", "TransformStream", "Uint16Array", "Uint32Array", "WeakRef", "WebAssembly", "WritableStream",
    "clearImmediate", "navigator",
];

impl Machine<'_, '_> {
    pub fn open_js_main(&mut self, file: &Arc<File>, language: Language) -> Eval<Arc<Module>> {
        let module = self.module_record(file);
        if file.within.is_none() {
            self.set_assigned("require.main", module.clone());
        }
        let tree = self.open_js_file(&module, file, language)?;
        self.hoist(&tree.body).map(|()| tree)
    }

    /// Runs the event loop after the last statement, and ends the process.
    pub fn end_js(&mut self, mut result: Eval<()>) -> Eval<i32> {
        while self.libraries.contains_key(&LOOP) {
            if let Err(Stop::Throw(error)) = &result {
                if self.call_library("loop.rescue", [error.clone()])? != true.into() {
                    break;
                }
            } else {
                result?;
            }
            result = self.call_library("loop.drain", []).map(drop);
            if result.is_ok() {
                break;
            }
        }
        result?;
        self.js_exit(Value::Undefined)
    }

    /// `process.exit`, or the end of the program.
    fn js_exit(&mut self, code: Value) -> Eval<i32> {
        if !code.is_nothing() {
            self.set_member(&Value::builtin("process"), &"exitCode".into(), code)?;
        }
        if self.libraries.contains_key(&LOOP) {
            self.call_library("loop.exiting", [])?;
        }
        self.assigned("process.exitCode").map_or(Ok(0), |code| self.exit_status(&code))
    }

    fn runtime(&self) -> &str {
        self.process.word(0)
    }

    pub fn js_global(&mut self, name: &str) -> Eval<Option<Value>> {
        if let ("require" | "module" | "exports" | "__dirname" | "__filename", false) =
            (name, self.unit.library)
        {
            self.note(Act::Defect(Defect::ModuleKind(format!("`{name}` in an ES module"))));
            return self.raise("ReferenceError", format!("{name} is not defined in ES module scope"));
        }
        self.provided(name)
    }

    /// A name that the runtime provides.
    fn provided(&mut self, name: &str) -> Eval<Option<Value>> {
        Ok(Some(match name {
            _ if GLOBALS.contains(&name) || parent_class(name).is_some() => Value::builtin(name),
            "super" => self.above()?,
            "this" => Value::Undefined,
            "arguments" if self.unit.library => self.list::<Value>([]),
            "arguments" => self.unmodelled("`arguments`"),
            "NaN" => Value::Float(f64::NAN),
            "Infinity" => Value::Float(f64::INFINITY),
            "global" => Value::builtin("globalThis"),
            "Bun" | "Deno" if self.unit.library || name.eq_ignore_ascii_case(self.runtime()) => {
                Value::builtin(name)
            }
            // The libraries, like `node -e`, have every built-in module at hand.
            _ if (self.unit.library || self.unit.file.within.is_some()) && import::is_built_in(name) => {
                Value::builtin(name)
            }
            "loop" if self.unit.library => Value::builtin(name),
            _ => {
                return self.assigned(name).map_or_else(|| self.library_value(name), |value| Ok(Some(value)));
            }
        }))
    }

    pub fn is_undeclared(&mut self, name: &str) -> bool {
        self.variable(name).is_none() && !self.tolerant && matches!(self.provided(name), Ok(None))
    }

    /// A property of a built-in type that is not a method.
    pub fn js_property(&mut self, object: &Value, name: &str) -> Eval<Option<Value>> {
        Ok(Some(match (name, self.builtin_type(object)) {
            ("length", "String")
                if object.as_str().is_some_and(|text| {
                    text.chars().any(|c| c.len_utf16() > 1 && self.run.job.payload.contains(c))
                }) =>
            {
                self.give_up("it counts a character that JavaScript holds as two")?
            }
            ("length", "String" | "Array") | ("size", "Map" | "Set") => self.length(object)?,
            ("name", "Function") => Value::Str(self.class_name(object)),
            ("prototype", "Function") if self.class_info(object).is_some() => object.clone(),
            ("prototype", "Function") => {
                let prototype = self.make(Kind::Plain);
                self.put(object, name, prototype.clone());
                prototype
            }
            ("constructor", class) => object
                .id()
                .and_then(|id| self.heap[id].class.clone())
                .unwrap_or_else(|| Value::builtin(class)),
            (_, "RegExp") => return Ok(self.regexp_property(object, name)),
            (_, "String") if object.holes().is_some() && !self.has_builtin_method(object, name) => {
                self.index_of(&Value::Open(object.as_str().cloned().unwrap_or_default()), &name.into())?
            }
            _ => return Ok(None),
        }))
    }

    pub fn js_method(&mut self, this: &Value, name: &str, args: &Args) -> Eval<Option<Value>> {
        Ok(Some(match (name, this) {
            ("<require>" | "<import>" | "<resolve>", Value::Str(folder)) => {
                self.request(name, folder, &args.get(0))?
            }
            // A chunk of a stream may be a buffer.
            ("toString", Value::Str(_))
                if args.get(0).as_str().is_some_and(|encoding| !encoding.starts_with("utf")) =>
            {
                self.call_library("Buffer.read", [this.clone(), args.get(0)])?
            }
            ("toLocaleString", _) if this.as_float().is_some_and(|number| number.abs() >= 1000.0) => {
                return Ok(None);
            }
            ("toString" | "toLocaleString", _) if this.as_float().is_none() || args.items.is_empty() => {
                Value::Str(self.text(this)?)
            }
            ("valueOf", _) => this.clone(),
            ("hasOwnProperty", _) => self.has_property(this, &args.get(0), false)?.into(),
            (_, Value::Str(text)) => return self.string_method(text, name, args),
            ("toFixed", _) if let Some(number) = this.as_float() => {
                format!("{number:.*}", args.get(0).as_int().unwrap_or(0).clamp(0, 100) as usize).into()
            }
            ("call", _) if self.is_callable(this) => self.invoke(this, args.get(0), args.skip(1))?,
            _ if self.pattern_of(this).is_some() => return self.regexp_method(this, name, &args.get(0)),
            _ if self.table(this).is_some() => return self.table_method(this, name, args),
            _ if matches!(self.kind(this), Some(Kind::List(_) | Kind::Iterator(_) | Kind::Frame(_))) => {
                return self.array_method(this, name, args);
            }
            _ => return Ok(None),
        }))
    }

    /// `in`, or without `inherited`, `Object.hasOwn`.
    pub fn has_property(&mut self, object: &Value, key: &Value, inherited: bool) -> Eval<bool> {
        if object.is_builtin("String.prototype") {
            return self.text(key).map(|name| methods("String").contains(&&*name));
        }
        if self.open_hole(object).is_some() {
            return self.contains(object, key);
        }
        let name = self.text(key)?;
        let Some(id) = object.id() else { return Ok(self.find_member(object, &name)?.is_some()) };
        if self[id].origin != Origin::Script && !has_hole(&name) {
            let present = self[id].props.contains_key(&name);
            self.note_lookup(id, &name, present);
            return Ok(present);
        }
        let keys = self.entries(object, "keys")?;
        Ok(self.contains(&keys, &Value::Str(name.clone()))?
            || (inherited && self.find_member(object, &name)?.is_some()))
    }

    /// The promise for a call that has already ended.
    pub fn promise_of(&mut self, result: Eval) -> Eval {
        match result {
            Ok(value) => self.call_library("loop.resolved", [value]),
            Err(Stop::Throw(error)) => self.call_library("loop.rejected", [error]),
            Err(stop) => Err(stop),
        }
    }

    pub fn js_host_call(&mut self, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        let site = match self.kind(&first) {
            Some(Kind::Function(closure)) if !closure.unit.library => {
                Some(closure.unit.file.loc(closure.def.span))
            }
            _ => None,
        };
        match (name, site) {
            ("guards", Some(site)) => self.run.note(Act::Try, &site),
            ("catches", Some(site)) => self.run.note(Act::Caught, &site),
            ("guards" | "catches", None) => {}
            ("invoke", _) => {
                let items = self.list_of(&args.get(2)).and_then(|all| self.items(&all))?;
                return self.invoke(&first, args.get(1), Args { items, named: Vec::new() }).map(Some);
            }
            ("require_from", _) => return self.path(&first).map(|file| Some(self.require_function(&file))),
            _ => return Ok(None),
        }
        Ok(Some(Value::Undefined))
    }
}

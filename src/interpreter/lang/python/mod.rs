//! What is Python's own: its names, classes, methods and modules.

mod builtins;
mod classes;
mod collections;
mod format;
mod import;
mod keywords;
mod matching;
mod modules;
mod re;
mod strings;

use super::library::Source;
use super::*;

pub const LIBRARY: &[Source] = &[
    (&[""], include_str!("lib/builtins.py")),
    (&["#"], include_str!("lib/methods.py")),
    (&[""], include_str!("lib/binary.py")),
    (&["", "io"], include_str!("lib/files.py")),
    (&["re"], include_str!("lib/match.py")),
    (&["pathlib"], include_str!("lib/paths.py")),
    (&["os", "os.path", "shutil", "glob", "tempfile"], include_str!("lib/system.py")),
    (&["subprocess", "os"], include_str!("lib/processes.py")),
    (&["shlex"], include_str!("lib/words.py")),
    (&["argparse"], include_str!("lib/arguments.py")),
    (&["logging", "logging.handlers", "traceback"], include_str!("lib/logs.py")),
    (&["collections", "copy", "types"], include_str!("lib/records.py")),
    (&["dataclasses", "enum"], include_str!("lib/structures.py")),
    (&["itertools"], include_str!("lib/sequences.py")),
    (&["datetime"], include_str!("lib/times.py")),
    (&["time", "calendar"], include_str!("lib/clock.py")),
    (&["hashlib", "hmac", "base64", "secrets"], include_str!("lib/hashes.py")),
    (&["configparser", "csv", "string"], include_str!("lib/settings.py")),
    (&["functools", "contextlib", "operator", "textwrap", "fnmatch"], include_str!("lib/helpers.py")),
    (
        &["asyncio", "threading", "importlib", "importlib.util", "runpy", "select"],
        include_str!("lib/running.py"),
    ),
    (&["urllib.request", "urllib.error", "urllib.parse"], include_str!("lib/urls.py")),
    (&["requests", "requests.exceptions"], include_str!("lib/clients.py")),
    (&["fileinput", "codecs", "pprint", "inspect", "getopt"], include_str!("lib/tools.py")),
    (&["httpx"], include_str!("lib/httpx.py")),
    (&["dotenv"], include_str!("lib/packages.py")),
    (
        &["loguru", "structlog", "rich.console", "colorama", "termcolor", "click"],
        include_str!("lib/consoles.py"),
    ),
    (&["claude_agent_sdk"], include_str!("lib/agent_sdk.py")),
];

/// The class above a built-in exception class.
pub fn parent_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "Exception" | "SystemExit" | "KeyboardInterrupt" | "GeneratorExit" => "BaseException",
        "KeyError" | "IndexError" => "LookupError",
        "FloatingPointError" | "ZeroDivisionError" | "OverflowError" => "ArithmeticError",
        "ModuleNotFoundError" => "ImportError",
        "NotImplementedError" | "RecursionError" => "RuntimeError",
        "UnicodeDecodeError" | "UnicodeEncodeError" => "UnicodeError",
        "UnicodeError" | "json.JSONDecodeError" | "tomllib.TOMLDecodeError" | "binascii.Error" => {
            "ValueError"
        }
        "BrokenPipeError" | "ConnectionRefusedError" | "ConnectionResetError" | "ConnectionAbortedError" => {
            "ConnectionError"
        }
        "FileNotFoundError" | "FileExistsError" | "PermissionError" | "IsADirectoryError"
        | "NotADirectoryError" | "TimeoutError" | "ConnectionError" | "BlockingIOError"
        | "ProcessLookupError" | "InterruptedError" | "ChildProcessError" => "OSError",
        "IndentationError" | "TabError" => "SyntaxError",
        "SystemError" | "BufferError" | "ReferenceError" | "ExceptionGroup" => "Exception",
        "ResourceWarning"
        | "ImportWarning"
        | "PendingDeprecationWarning"
        | "UnicodeWarning"
        | "BytesWarning"
        | "DeprecationWarning"
        | "UserWarning"
        | "RuntimeWarning"
        | "FutureWarning"
        | "SyntaxWarning" => "Warning",
        "ValueError" | "TypeError" | "LookupError" | "ArithmeticError" | "OSError" | "RuntimeError"
        | "ImportError" | "AttributeError" | "NameError" | "UnboundLocalError" | "AssertionError"
        | "StopIteration" | "EOFError" | "SyntaxError" | "MemoryError" | "Warning" | "StopAsyncIteration"
        | "re.error" | "yaml.YAMLError" => "Exception",
        _ => return None,
    })
}

/// Every method of a built-in type, modelled or not.
#[rustfmt::skip]
pub fn methods(class: &str) -> &'static [&'static str] {
    match class {
        "str" => &[
            "capitalize", "casefold", "center", "count", "decode", "encode", "endswith", "expandtabs", "find", "format",
            "format_map", "hex", "index", "isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isidentifier",
            "islower", "isnumeric", "isprintable", "isspace", "istitle", "isupper", "join", "ljust", "lower", "lstrip",
            "partition", "removeprefix", "removesuffix", "replace", "rfind", "rindex", "rjust", "rpartition", "rsplit",
            "rstrip", "split", "splitlines", "startswith", "strip", "swapcase", "title", "translate", "upper", "zfill",
        ],
        "list" => &["append", "clear", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"],
        "tuple" => &["count", "index", "_asdict", "_replace"],
        "dict" => &["clear", "copy", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"],
        "set" => &[
            "add", "clear", "copy", "difference", "difference_update", "discard", "intersection", "intersection_update",
            "isdisjoint", "issubset", "issuperset", "pop", "remove", "symmetric_difference", "union", "update",
        ],
        "generator" => &["close", "send", "throw", "__next__"],
        "coroutine" => &["close"],
        "Pattern" => &["findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn"],
        "int" | "float" => &["bit_length", "is_integer", "to_bytes", "total_seconds"],
        "function" => &["setter", "__subclasses__"],
        _ => &[],
    }
}

#[rustfmt::skip]
const GLOBALS: &[&str] = &[
    "print", "len", "str", "isinstance", "any", "all", "dict", "list", "int", "bool", "set", "tuple", "float",
    "ascii", "bin", "bytearray", "callable", "chr", "classmethod", "compile", "complex", "delattr", "dir",
    "enumerate", "eval", "exec", "exit", "format", "frozenset", "getattr", "globals", "hasattr", "hash", "id",
    "issubclass", "iter", "locals", "memoryview", "next", "object", "oct", "ord", "property", "quit", "range",
    "repr", "round", "setattr", "slice", "sorted", "staticmethod", "super", "type", "vars", "zip", "BaseException",
    "aiter", "anext", "breakpoint", "help", "BaseExceptionGroup", "__loader__", "__annotations__",
    "NotImplemented", "Ellipsis", "__import__", "__builtins__", "__debug__", "__spec__",
];

impl Machine<'_, '_> {
    /// Does what follows the last statement, an exit or an exception that nothing caught.
    pub fn end_python(&mut self, mut result: Eval<()>) -> Eval<i32> {
        if let (Err(Stop::Throw(error)), Some(hook)) = (&result, self.assigned("sys.excepthook"))
            && !self.is_a(error, "SystemExit")
        {
            if let Some(Kind::Function(closure)) = self.kind(&hook) {
                self.run.note(Act::Caught, &closure.unit.file.loc(closure.def.span));
            }
            let args = Args::from([self.class_of(error), error.clone(), Value::Null]);
            result = self
                .call(&hook, args)
                .and_then(|_| self.python_call("sys.exit", &[Value::Int(1)].into()).map(drop));
        }
        if let (Some(hooks), Ok(()) | Err(Stop::Throw(_))) = (self.assigned("<atexit>"), &result) {
            for hook in self.items(&hooks)?.iter().rev() {
                // Neither an exception nor `sys.exit` in such a function changes the status.
                match self.call(hook, Args::default()) {
                    Err(Stop::Throw(error)) => self.caught(&error, self.loc())?,
                    other => drop(other?),
                }
            }
        }
        result.map(|()| 0)
    }

    /// Runs a built-in that is modelled in Rust, and gives up if that has passed over a keyword.
    pub fn with_keywords(
        &mut self,
        name: &str,
        args: &Args,
        call: impl FnOnce(&mut Self) -> Eval<Option<Value>>,
    ) -> Eval<Option<Value>> {
        let result = call(self);
        let ignored = args.named.iter().find(|(keyword, _)| !keywords::is_modelled(name, keyword));
        match (ignored, &result) {
            (Some((keyword, _)), Ok(Some(_)) | Err(Stop::Throw(_)))
                if !self.unit.library
                    && !matches!(&result, Ok(Some(Value::Open(_))) if keywords::is_outside(name)) =>
            {
                self.give_up(format!("the argument `{keyword}` of `{name}` has no model"))
            }
            _ => result,
        }
    }

    pub fn python_global(&mut self, name: &str) -> Eval<Option<Value>> {
        if matches!(name, "IOError" | "EnvironmentError") {
            return Ok(Some(Value::builtin("OSError")));
        }
        if GLOBALS.contains(&name) || parent_class(name).is_some() {
            return Ok(Some(Value::builtin(name)));
        }
        self.library_value(name)
    }

    /// An attribute of a built-in type that is not a method.
    pub fn python_property(&mut self, object: &Value, name: &str) -> Option<Value> {
        match (name, self.kind(object)) {
            ("__name__" | "__qualname__", Some(Kind::Function(_) | Kind::Class(_))) => {
                Some(Value::Str(self.class_name(object)))
            }
            ("__doc__", Some(Kind::Function(closure))) => {
                Some(match closure.def.body.first().map(|stmt| &stmt.kind) {
                    Some(StmtKind::Expr(Expr { kind: ExprKind::Str(text), .. })) => Value::Str(text.clone()),
                    _ => Value::Null,
                })
            }
            ("__class__", _) => Some(self.class_of(object)),
            ("__dict__", Some(_)) => Some(self.attributes(object)),
            ("__cause__" | "__context__" | "__traceback__", _) => Some(Value::Null),
            ("pattern", Some(Kind::Regex(pattern))) => Some(Value::Str(pattern.source.clone())),
            _ => None,
        }
    }

    fn class_of(&self, value: &Value) -> Value {
        value
            .id()
            .and_then(|id| self.heap[id].class.clone())
            .unwrap_or_else(|| Value::builtin(self.builtin_type(value)))
    }

    /// A dict of an object's own attributes.
    fn attributes(&mut self, object: &Value) -> Value {
        let mut props = object.id().map(|id| self[id].props.to_vec()).unwrap_or_default();
        props.retain(|(name, value)| !name.starts_with('<') && !value.is_builtin(bind::UNBOUND));
        Value::Ref(self.record(props))
    }

    pub fn python_method(&mut self, this: &Value, name: &str, args: &Args) -> Eval<Option<Value>> {
        match (this, self.pattern_of(this)) {
            (Value::Str(text), _) => self.str_method(text, name, args),
            (_, Some(pattern)) => self.pattern_method(pattern, name, args),
            (Value::Int(_) | Value::Float(_), _) if name == "total_seconds" => Ok(Some(this.clone())),
            _ if name == "__init__" => self.init_builtin(this, args.clone()).map(Some),
            _ if name == "__subclasses__" => self.list_of(&self.own(this, "<subclasses>")).map(Some),
            _ if name == "__init_subclass__" => Ok(Some(Value::Null)),
            _ => self.collection_method(this, name, args),
        }
    }
}

//! Calls of code that has no model: installed packages, and the rest of the standard libraries.

use super::*;
use crate::interpreter::Source;

/// Modules and functions that only compute a result from their arguments.
const COMPUTING: &str = "ascii ast base64 bin binascii calendar codecs.decode codecs.encode colorsys complex datetime \
    decimal difflib dir email errno fractions hashlib hex hmac html id inspect ipaddress json keyword locale math \
    memoryview mimetypes ntpath numbers oct operator os.path pathlib platform pow pprint.pformat re secrets shlex slice \
    stat statistics string struct sysconfig textwrap time tokenize traceback.extract_stack traceback.extract_tb \
    traceback.format_exception traceback.format_stack traceback.format_tb type typing unicodedata urllib.parse uuid xml \
    zlib zoneinfo yaml compile str bytes int float Pattern tuple sys.getsizeof sys.getdefaultencoding sys.intern \
    ArrayBuffer BigInt Blob Buffer FormData Headers Int32Array Intl JSON Math Number Object.getPrototypeOf \
    Object.isFrozen Request SharedArrayBuffer String Symbol Uint8Array encodeURI escape path performance querystring \
    string_decoder tty unescape url util.isDeepStrictEqual util.stripVTControlCharacters util.styleText util.types";

/// Those that may also change their arguments, but neither print nor end the process.
const CHANGING: &str = "array bisect bytearray collections configparser contextvars copy csv dataclasses delattr dict \
    enum filecmp functools gc glob grp heapq http.client io itertools list logging os.chown os.fstat \
    os.get_terminal_size os.getgid os.getloadavg os.getpgid os.lseek os.nice os.readlink os.set_blocking os.setsid \
    plistlib pwd py_compile queue random resource select selectors set smtplib socket ssl syslog termios threading \
    types urllib weakref webbrowser requests httpx Array Atomics Map Object Reflect Set crypto dns http https net os \
    perf_hooks tls v8";

/// Those that may also change files.
const WRITING: &str = "gzip mmap os.ftruncate os.link os.rmdir os.symlink os.truncate os.utime shutil sqlite3 tarfile \
    tempfile zipfile fs sqlite bun:sqlite";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|own| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

impl Machine<'_, '_> {
    /// An installed package that has no model.
    pub fn package_value(&mut self, name: &str) -> Value {
        self.packages.push((self.loc(), name.into()));
        self.unmodelled(&format!("the module `{name}`"))
    }

    /// The package that this hole comes from.
    pub fn package_of(&self, hole: &str) -> Option<Name> {
        if self.packages.is_empty() {
            return None;
        }
        let sources = self.run.holes.sources(hole);
        let is_source =
            |loc: &Loc| sources.iter().any(|source| matches!(source, Source::Unmodelled(own) if own == loc));
        self.packages.iter().rfind(|(loc, _)| is_source(loc)).map(|(_, name)| name.clone())
    }

    /// Gives up if the statement has loaded a package and nothing uses the `names` that it binds.
    pub fn check_import_for_effect(
        &mut self,
        stmt: &Stmt,
        known: usize,
        names: impl FnOnce() -> Vec<Name>,
    ) -> Eval<()> {
        let Some((loc, package)) = self.packages.get(known..).and_then(<[_]>::last) else { return Ok(()) };
        let (file, own) = (&self.unit.file, self.unit.file.loc(stmt.span));
        // A package's `__init__.py` imports names for others to use.
        if self.tolerant
            || loc.path() != own.path()
            || !own.span.contains(loc.span)
            || file.path.ends_with("__init__.py")
        {
            return Ok(());
        }
        let others = [&file.text[..stmt.span.start as usize], &file.text[stmt.span.end as usize..]];
        let is_letter = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let is_used =
            |name: &Name| others.iter().any(|text| text.split(|c| !is_letter(c)).any(|word| word == &**name));
        match names().iter().any(is_used) {
            true => Ok(()),
            false => {
                self.give_up(format!("the package `{package}` is loaded for its effect, and is not analysed"))
            }
        }
    }

    /// Checks a call of an open value or of its method. A package's code could end the hook or print a decision.
    pub fn check_open_call(&mut self, hole: &Name, name: &str, args: &Args) -> Eval<()> {
        match self.package_of(hole) {
            // A callback answers only by what it returns or raises.
            Some(package) if !self.tolerant || args.all().any(|arg| self.holds_payload(arg)) => {
                self.give_up(format!("it calls the package `{package}`, which is not analysed"))
            }
            _ if self
                .run
                .holes
                .sources(hole)
                .iter()
                .any(|source| matches!(source, Source::Unmodelled(_))) =>
            {
                self.check_arguments(if name.is_empty() { "a function" } else { name }, args, true)?;
                self.may_raise(hole)
            }
            _ if args.all().any(|arg| self.holds_code(arg, 0)) && !self.python => {
                self.check_arguments(name, args, false)
            }
            _ => Ok(()),
        }
    }

    fn holds_payload(&self, value: &Value) -> bool {
        value.id().is_some_and(|id| matches!(self.heap[id].origin, Origin::Payload(_)))
    }

    /// Calls a part of a standard library that has no model.
    pub fn call_unmodelled(&mut self, name: &str, args: &Args) -> Eval {
        let (computes, writes) = (is_listed(COMPUTING, name), is_listed(WRITING, name));
        // A scenario's later steps would take the files for unchanged.
        if writes && self.run.closed().is_some() {
            return self.give_up(format!("what `{name}` writes is not modelled"));
        }
        if !computes && !writes && !is_listed(CHANGING, name) && !self.tolerant {
            return self
                .give_up(format!("`{name}` has no model, and could end the hook or print its decision"));
        }
        self.check_arguments(name, args, !computes)?;
        let result = self.unmodelled(&format!("`{name}`"));
        self.may_raise(result.as_str().map_or("", |hole| hole))?;
        Ok(result)
    }

    /// Gives up if a call that we cannot follow is given the means to decide, and forgets what it `changes`.
    fn check_arguments(&mut self, name: &str, args: &Args, changes: bool) -> Eval<()> {
        if args.all().any(|arg| self.is_stream(arg)) {
            return self.give_up(format!("`{name}` has no model, and is given a standard stream"));
        }
        if args.all().any(|arg| self.holds_code(arg, 3)) {
            return self.give_up(format!("`{name}` has no model, and is given a function"));
        }
        for id in args.all().filter_map(Value::id).filter(|_| changes) {
            let object = &self.heap[id];
            let changeable =
                matches!(object.kind, Kind::List(_) | Kind::Dict(_) | Kind::Set(_) | Kind::Plain);
            if changeable && object.class.is_none() && (object.origin == Origin::Script || !self.tolerant) {
                self[id].lost = self.unmodelled(&format!("what `{name}` is given")).as_str().cloned();
            }
        }
        Ok(())
    }

    /// Many such calls answer by raising, so the handler of the `try` in progress gets a path.
    fn may_raise(&mut self, hole: &str) -> Eval<()> {
        if !self.tolerant
            && self.untried_handler.take().is_some()
            && !self.choose(hole, Claim::Succeeds, true)
        {
            let error = self.derive("the exception", hole);
            return self.throw(error, false);
        }
        Ok(())
    }

    fn holds_code(&self, value: &Value, depth: usize) -> bool {
        let Some(object) = value.id().map(|id| &self[id]) else { return false };
        let inner = |value: &Value| depth > 0 && self.holds_code(value, depth - 1);
        match &object.kind {
            Kind::Function(_) | Kind::Bound(..) | Kind::Frame(_) => true,
            Kind::List(items) | Kind::Tuple(items) => items.iter().any(inner),
            Kind::Dict(table) => table.values().any(|(_, value)| inner(value)),
            Kind::Plain => object.props.values().any(inner),
            _ => false,
        }
    }
}

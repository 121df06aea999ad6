//! Finds and loads Python modules.

use super::*;

#[rustfmt::skip]
const STANDARD: &[&str] = &[
    "json", "sys", "os", "re", "pathlib", "subprocess", "typing", "datetime", "time", "__future__", "abc", "argparse",
    "array", "ast", "asyncio", "atexit", "base64", "binascii", "bisect", "builtins", "calendar", "codecs", "collections",
    "concurrent", "configparser", "contextlib", "contextvars", "copy", "csv", "ctypes", "dataclasses", "decimal",
    "difflib", "email", "enum", "errno", "faulthandler", "fcntl", "filecmp", "fileinput", "fnmatch", "fractions",
    "functools", "gc", "getopt", "getpass", "glob", "grp", "gzip", "hashlib", "heapq", "hmac", "html", "http",
    "importlib", "inspect", "io", "ipaddress", "itertools", "keyword", "locale", "logging", "math", "mimetypes",
    "multiprocessing", "ntpath", "numbers", "operator", "pickle", "pkgutil", "platform", "plistlib", "posixpath",
    "pprint", "pwd", "py_compile", "queue", "random", "resource", "runpy", "secrets", "select", "selectors", "shlex",
    "shutil", "signal", "site", "smtplib", "socket", "sqlite3", "ssl", "stat", "statistics", "string", "struct",
    "sysconfig", "syslog", "tarfile", "tempfile", "termios", "textwrap", "threading", "tokenize", "tomllib", "traceback",
    "tty", "types", "unicodedata", "unittest", "urllib", "uuid", "warnings", "weakref", "webbrowser", "xml", "zipfile",
    "zlib", "zoneinfo", "bz2", "cmd", "code", "colorsys", "dbm", "dis", "graphlib", "linecache", "lzma", "marshal", "mmap", "optparse",
    "pty", "sched", "shelve", "socketserver", "timeit", "tracemalloc", "venv",
];
/// Python has these before it looks along `sys.path`.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "abc", "atexit", "builtins", "codecs", "errno", "faulthandler", "gc", "io", "itertools", "marshal", "os", "posixpath",
    "pwd", "site", "stat", "sys", "time",
];
const WINDOWS_ONLY: [&str; 4] = ["msvcrt", "winreg", "winsound", "_winapi"];

impl Machine<'_, '_> {
    pub fn import_python(&mut self, import: &Import) -> Eval<()> {
        let module = self.python_module(&import.module)?;
        match &import.alias {
            Some(alias) if let Some((top, _)) = alias.split_once('.') => {
                let package = self.python_module(top)?;
                self.declare(&top.into(), package);
            }
            Some(alias) => self.declare(alias, module.clone()),
            None => {}
        }
        if import.all {
            let globals = Value::Ref(self.unit.globals);
            let unseen = match &module {
                Value::Builtin(name) => self.package_value(name).as_str().cloned(),
                module => self.open_hole(module),
            };
            self.widen(&globals, unseen);
            let names = module.id().map(|id| self[id].props.to_vec()).unwrap_or_default();
            names
                .into_iter()
                .filter(|(name, _)| !name.starts_with('_'))
                .for_each(|(name, value)| self.declare(&name, value));
        }
        for (name, local) in &import.names {
            if matches!(&module, Value::Builtin(own) if self.lacks_name(&format!("{own}.{name}"))) {
                return self
                    .raise("ImportError", format!("cannot import name '{name}' from '{}'", import.module));
            }
            let value = match self.find_member(&module, name)? {
                Some(value) => value,
                None => match self.submodule(&module, name)? {
                    Some(inner) => inner,
                    None => self.raise(
                        "ImportError",
                        format!("cannot import name '{name}' from '{}'", import.module),
                    )?,
                },
            };
            self.declare(local, value);
        }
        Ok(())
    }

    /// The module of this dotted name, which may be relative.
    pub(super) fn python_module(&mut self, name: &str) -> Eval {
        if has_hole(name) {
            return self.give_up("it imports a module whose name is not known");
        }
        let rest = name.trim_start_matches('.');
        let mut parts = rest.split('.').filter(|part| !part.is_empty());
        let mut module = match name.len() - rest.len() {
            0 => self.top_module(parts.next().unwrap_or(""))?,
            dots => self.enclosing_package(dots)?,
        };
        for part in parts {
            module = match (&module, self.submodule(&module, part)?) {
                (Value::Ref(_), Some(inner)) => inner,
                (Value::Ref(_), None) => return self.no_module(name),
                _ => self.member(&module, part)?,
            };
        }
        Ok(module)
    }

    fn no_module(&mut self, name: &str) -> Eval {
        let error = self.error("ModuleNotFoundError", &format!("No module named '{name}'"));
        self.put(&error, "name", name);
        self.throw(error, false)
    }

    fn top_module(&mut self, name: &str) -> Eval {
        if self.unit.library && name == "requests" {
            return Ok(Value::builtin(name));
        }
        if self.lacks_name(name) {
            return self.no_module(name);
        }
        if STANDARD.contains(&name) && !self.is_hidden(name)
            || (WINDOWS_ONLY.contains(&name) && self.run.system() == crate::source::System::Windows)
        {
            return Ok(Value::builtin(if name == "posixpath" { "os.path" } else { name }));
        }
        if let Some(module) = self.local_module(name)? {
            return Ok(module);
        }
        if WINDOWS_ONLY.contains(&name) || !self.run.needs(name, &self.loc()) {
            return self.no_module(name);
        }
        Ok(match name {
            "yaml" | "requests" | "httpx" | "dotenv" | "loguru" | "structlog" | "rich" | "colorama"
            | "termcolor" | "click" => Value::builtin(name),
            "claude_agent_sdk" | "claude_code_sdk" => Value::builtin("claude_agent_sdk"),
            "typing_extensions" => Value::builtin("typing"),
            "tomli" => Value::builtin("tomllib"),
            "ujson" | "simplejson" => Value::builtin("json"),
            _ => self.package_value(name),
        })
    }

    /// Whether a file beside the script has this standard module's name, and is found first.
    fn is_hidden(&self, name: &str) -> bool {
        let script = Path::new(self.process.word(1));
        let beside = || self.process.cwd.join(script).with_file_name(format!("{name}.py"));
        !self.unit.library
            && !self.tolerant
            && !BUILT_IN.contains(&name)
            && paths::extension(script) == "py"
            && self.run.scripts.tree().is_file(&beside())
    }

    /// Looks along `sys.path`. A folder with no `__init__.py` counts only when nothing else does.
    pub(super) fn local_module(&mut self, name: &str) -> Eval<Option<Value>> {
        let registry = self.builtin_member("sys", "modules")?;
        if let Some((_, known)) = self.table(&registry).and_then(|table| table.get(&Key::Text(name.into()))) {
            return Ok(Some(known.clone()));
        }
        let search = self.builtin_member("sys", "path")?;
        let mut folders =
            self.items(&search)?.iter().map(|folder| self.path(folder)).collect::<Eval<Vec<_>>>()?;
        // A program's own package is installed, or started from a folder above.
        if self.tolerant {
            let above = self
                .file
                .path
                .ancestors()
                .skip(1)
                .take_while(|folder| self.run.scripts.tree().covers(folder));
            folders.extend(above.map(Path::to_owned));
        }
        let tree = self.run.scripts.tree();
        let is_regular = |folder: &&PathBuf| {
            tree.is_file(&folder.join(format!("{name}.py")))
                || tree.is_file(&folder.join(name).join("__init__.py"))
        };
        let found = folders
            .iter()
            .find(is_regular)
            .or_else(|| folders.iter().find(|folder| tree.is_folder(&folder.join(name))));
        found.map_or(Ok(None), |folder| self.module_in(folder, name, name))
    }

    fn enclosing_package(&mut self, dots: usize) -> Eval {
        let globals = Value::Ref(self.unit.globals);
        let package = self.own(&globals, "__package__").as_str().cloned().unwrap_or_default();
        let folder = self.unit.file.path.ancestors().nth(dots).map(Path::to_owned).unwrap_or_default();
        if package.is_empty() && !self.tolerant {
            return self.raise("ImportError", "attempted relative import with no known parent package");
        }
        let found =
            self.module_in(folder.parent().unwrap_or(&folder), paths::name(&folder), paths::name(&folder))?;
        found.map_or_else(|| self.no_module(&package), Ok)
    }

    fn submodule(&mut self, package: &Value, name: &str) -> Eval<Option<Value>> {
        let Some(folder) = self.sequence(&self.own(package, "__path__")).and_then(|all| all.first().cloned())
        else {
            return Ok(None);
        };
        let (folder, full) =
            (self.path(&folder)?, format!("{}.{name}", self.text(&self.own(package, "__name__"))?));
        let module = self.module_in(&folder, name, &full)?;
        module.iter().for_each(|module| self.put(package, name, module.clone()));
        Ok(module)
    }

    fn module_in(&mut self, folder: &Path, name: &str, full: &str) -> Eval<Option<Value>> {
        let (tree, inner) = (self.run.scripts.tree(), folder.join(name));
        let file = [inner.join("__init__.py"), folder.join(format!("{name}.py"))]
            .into_iter()
            .find(|path| tree.is_file(path));
        if file.is_none() && !tree.is_folder(&inner) {
            return Ok(None);
        }
        let key = file.clone().unwrap_or_else(|| inner.clone());
        if let Some(module) = self.loaded(&key) {
            return Ok(Some(module));
        }
        let module = Value::Ref(self.new_scope(None, true));
        self.set_assigned(&paths::text(&key), module.clone());
        self.put(&module, "__name__", full);
        let registry = self.builtin_member("sys", "modules")?;
        self.insert(&registry, full.into(), module.clone())?;
        if key.starts_with(&inner) {
            let path = self.list([paths::text(&inner)]);
            self.put(&module, "__path__", path);
        }
        if let Some(Err(stop)) = file.map(|file| self.run_python_file(&module, &file, full)) {
            self.set_assigned(&paths::text(&key), Value::Null);
            self.remove_key(&registry, &full.into())?;
            return Err(stop);
        }
        Ok(Some(module))
    }

    pub(super) fn run_python_file(&mut self, module: &Value, path: &Path, name: &str) -> Eval {
        let (file, globals) = (self.load(path)?, module.id().unwrap_or(self.scope));
        self.prepare_python_module(module, &file, name);
        let unit = Arc::new(Unit::new(&file, globals));
        self.enter(&unit, globals, |this| {
            let tree = this.parse(&file, Language::Python)?;
            this.module_body(&tree.body)
        })?;
        Ok(module.clone())
    }

    pub fn prepare_python_module(&mut self, module: &Value, file: &File, name: &str) {
        let parent = name.rsplit_once('.').map_or("", |(parent, _)| parent);
        self.put(module, "__name__", name);
        self.put(module, "__doc__", "");
        self.put(module, "__package__", if file.path.ends_with("__init__.py") { name } else { parent });
        if file.within.is_none() {
            self.put(module, "__file__", paths::text(&file.path));
        }
    }

    /// The first entry of `sys.path` is the script's folder; then comes `PYTHONPATH`.
    pub(super) fn search_path(&mut self) -> Value {
        let own = if self.main.within.is_some() { None } else { self.main.path.parent().map(paths::text) };
        let more = self.process.env.get("PYTHONPATH").cloned().unwrap_or_default();
        self.list([own.unwrap_or_default()].into_iter().chain(more.split_terminator(':').map(str::to_owned)))
    }
}

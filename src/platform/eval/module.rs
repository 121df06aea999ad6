//! Modules: running their top level, and taking names from them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::scope::{Deferred, Lazy, Scope};
use super::value::Value;
use super::{Call, Machine};
use crate::platform::catalog::library_name;
use crate::platform::sources::{Family, Unit};
use crate::source::Loc;
use crate::syntax::ir::{Import, Name, StmtKind, Target};

impl Machine<'_> {
    /// The file's top level, after running it once.
    pub fn load(&mut self, path: &Path) -> Option<Rc<Scope>> {
        if let Some(scope) = self.modules.get(path) {
            return Some(scope.clone());
        }
        if Family::of(path) == Some(Family::Go) {
            self.load_package(path.parent()?);
            return self.modules.get(path).cloned();
        }
        let scope = self.new_module(path, None)?;
        if scope.family() == Family::Rust {
            self.declare_items(&scope, &scope);
        } else {
            let stack = std::mem::take(&mut self.stack);
            self.aside(|this| this.run_top_level(&scope));
            self.stack = stack;
        }
        Some(scope)
    }

    /// As [`Self::load`], and also works out the variables that Go and Rust leave until they are used.
    pub fn load_whole(&mut self, path: &Path) {
        let Some(scope) = self.load(path).filter(|scope| scope.family().is_compiled()) else { return };
        for stmt in &scope.unit.module.body {
            if let StmtKind::Let { target: Target::Name(name), value: Some(_), .. } = &stmt.kind {
                self.lookup(name, &scope);
            }
        }
    }

    /// Runs a file as a program, so that the effects of its top level count.
    pub fn run_script(&mut self, path: &Path) {
        let Some(scope) = self.new_module(path, None) else { return };
        self.run_top_level(&scope);
    }

    /// The same for code that is embedded in a file of another kind.
    pub fn run_unit(&mut self, unit: &Arc<Unit>) {
        let scope = Scope::new(unit, None, None);
        self.retain_scope(&scope);
        self.run_top_level(&scope);
    }

    /// Calls a top-level function with an instance of a library's class, as a task runner does.
    pub fn run_function(&mut self, path: &Path, name: &str, context: &str) {
        let loc = Loc::of_path(path);
        let function = self.load(path).and_then(|scope| self.lookup(name, &scope)).unwrap_or_default();
        self.call(
            &function,
            &Call { rest: Some(Value::Unknown), ..Call::with([Value::library(context)], loc) },
        );
    }

    fn new_module(&mut self, path: &Path, package: Option<&Rc<Scope>>) -> Option<Rc<Scope>> {
        let scope = Scope::new(&self.sources.unit(path)?, package, None);
        self.retain_scope(&scope);
        self.modules.insert(path.to_owned(), scope.clone());
        Some(scope)
    }

    fn run_top_level(&mut self, scope: &Rc<Scope>) {
        let path = &scope.unit.file.path;
        let set = |name: &str, value| scope.set(&name.into(), value, &Default::default());
        let text = |path: &Path| Value::text(crate::source::paths::text(path));
        if scope.family() == Family::Python {
            set("__name__", if self.roots.contains(path) { Value::Unknown } else { Value::text("imported") });
            set("__file__", text(path));
        } else {
            let exports = Value::record([], None);
            set("module", Value::record([("exports", exports.clone())], Some(Value::Unknown)));
            set("exports", exports);
            set("__dirname", text(path.parent().unwrap_or(path)));
        }
        let unit = scope.unit.clone();
        self.run(&unit.module.body, scope, &mut Vec::new());
    }

    fn load_package(&mut self, folder: &Path) -> Option<Rc<Scope>> {
        if let Some(package) = self.modules.get(folder) {
            return Some(package.clone());
        }
        let files = self.sources.go_files(folder);
        self.sources.parse_all(&files);
        let package = Scope::new(&self.sources.unit(files.first()?)?, None, None);
        self.modules.insert(folder.to_owned(), package.clone());
        for file in &files {
            self.new_module(file, Some(&package)).inspect(|scope| self.declare_items(scope, &package));
        }
        Some(package)
    }

    /// Binds the items of a Go or Rust file in `home`. Constants wait until they are used.
    fn declare_items(&mut self, scope: &Rc<Scope>, home: &Rc<Scope>) {
        let branches = std::mem::take(&mut self.branches);
        for (index, stmt) in scope.unit.module.body.iter().enumerate() {
            match &stmt.kind {
                StmtKind::Import(import) => self.import(import, scope),
                StmtKind::Function(function) => {
                    let closure = self.closure(function, scope);
                    home.functions.borrow_mut().push(closure.clone());
                    home.set(&function.name, Value::Function(closure), &self.branches);
                }
                StmtKind::Class(class) => self.declare_part(class, scope, home),
                StmtKind::Let { target: Target::Name(name), .. } => {
                    home.set(name, lazy(scope, Deferred::Item(index)), &self.branches)
                }
                _ => {}
            }
        }
        self.branches = branches;
    }

    pub(super) fn import(&mut self, import: &Import, scope: &Rc<Scope>) {
        self.retain_scope(scope);
        let defer =
            |module: &Name, name: Option<&Name>| lazy(scope, Deferred::Import(module.clone(), name.cloned()));
        if let Some(alias) = &import.alias {
            match alias.split_once('.').filter(|_| scope.family() == Family::Python) {
                Some((first, _)) => scope.set(&first.into(), defer(&first.into(), None), &self.branches),
                None => scope.set(alias, defer(&import.module, None), &self.branches),
            }
        }
        for (name, local) in &import.names {
            scope.set(local, defer(&import.module, Some(name)), &self.branches);
        }
        if import.all {
            scope.globs.borrow_mut().push(import.module.clone());
        }
    }

    pub(super) fn force(&mut self, lazy: &Lazy) -> Value {
        if let Some(value) = lazy.value.borrow().clone() {
            return value;
        }
        lazy.value.replace(Some(Value::Unknown));
        let scope = &lazy.scope;
        let value = self.aside(|this| {
            this.step(|this| match &lazy.source {
                Deferred::Import(module, None) => this.module(module, scope),
                Deferred::Import(module, Some(name)) => {
                    let module = this.module(module, scope);
                    this.imported_name(&module, name, lazy)
                }
                Deferred::Item(index) => match scope.unit.module.body.get(*index).map(|stmt| &stmt.kind) {
                    Some(StmtKind::Let { ty, value, .. }) => {
                        let value = value.as_ref().map(|value| this.eval(value, scope));
                        this.annotated(value.unwrap_or_default(), ty.as_deref(), scope)
                    }
                    _ => Value::Unknown,
                },
            })
        });
        lazy.value.replace(Some(value.clone()));
        value
    }

    fn imported_name(&mut self, module: &Value, name: &str, lazy: &Lazy) -> Value {
        match module {
            Value::Library(_) if name == "default" => module.clone(),
            // `from . import tools` in a package's own `__init__.py`.
            Value::Module(own) if own.0 == lazy.scope.unit.file.path && own.1 == Family::Python => {
                self.submodule(&own.0, own.1, name)
            }
            _ => self.member(module, name),
        }
    }

    /// What an import of `name` from `scope` yields.
    pub(super) fn module(&mut self, name: &str, scope: &Rc<Scope>) -> Value {
        let (from, family) = (&scope.unit.file.path, scope.family());
        if family == Family::Rust {
            let mut parts = name.split("::");
            let first = match parts.next().unwrap_or("") {
                "self" => match parts.clone().next().and_then(|child| self.sources.rust_child(from, child)) {
                    Some(child) => parts.next().map_or(Value::Unknown, |_| module(child, family)),
                    None => module(from.clone(), family),
                },
                first => match scope.holder(first).and_then(|_| self.lookup(first, scope)) {
                    Some(
                        local @ (Value::Module(_) | Value::Class(_) | Value::Library(_) | Value::Unopened(_)),
                    ) => local,
                    _ => self.rust_root(first, scope),
                },
            };
            return parts.fold(first, |value, part| self.member(&value, part));
        }
        match self.sources.resolve(from, family, name) {
            Some(path) => module(path, family),
            None if name.starts_with('.') => Value::Unknown,
            None => Value::library(library_name(name, family)),
        }
    }

    /// The start of a Rust path that no item of the file explains.
    pub(super) fn rust_root(&mut self, name: &str, scope: &Scope) -> Value {
        let from = &scope.unit.file.path;
        let found = match name {
            "crate" => from.parent().and_then(|folder| self.sources.crate_root(folder, "lib.rs")),
            "super" => self.sources.rust_parent(from),
            _ => self.sources.resolve(from, Family::Rust, name),
        };
        found.map_or_else(|| Value::library(name), |path| module(path, Family::Rust))
    }

    pub(super) fn in_module(&mut self, path: &Path, family: Family, name: &str) -> Value {
        let is_package = family == Family::Go || self.sources.tree.is_folder(path);
        if self.opened.as_ref().is_some_and(|opened| !opened.contains(path))
            && (family == Family::Go || !is_package)
        {
            return match self.submodule(path, family, name) {
                Value::Unknown => Value::Unopened(path.into()),
                child => child,
            };
        }
        let scope = match family {
            Family::Go => self.load_package(path),
            _ if is_package => None,
            _ => self.load(path),
        };
        let found = scope.and_then(|scope| match family {
            Family::Script => self.exported(&scope, name),
            _ => self.lookup(name, &scope),
        });
        found.unwrap_or_else(|| self.submodule(path, family, name))
    }

    fn submodule(&mut self, path: &Path, family: Family, name: &str) -> Value {
        let child = match family {
            Family::Python if path.ends_with("__init__.py") => {
                path.parent().and_then(|folder| self.sources.python_file(folder, name))
            }
            Family::Python => self.sources.python_file(path, name),
            Family::Rust if name == "super" => self.sources.rust_parent(path),
            Family::Rust => self.sources.rust_child(path, name).or_else(|| {
                // An item of `main.rs`, in a package that also has a `lib.rs`.
                Some(path.with_file_name("main.rs"))
                    .filter(|main| path.ends_with("lib.rs") && self.sources.tree.is_file(main))
            }),
            _ => None,
        };
        match child {
            Some(main) if main.ends_with("main.rs") => self.in_module(&main, family, name),
            child => child.map_or(Value::Unknown, |child| module(child, family)),
        }
    }

    fn exported(&mut self, scope: &Rc<Scope>, name: &str) -> Option<Value> {
        let pairs = scope.unit.module.body.iter().flat_map(|stmt| match &stmt.kind {
            StmtKind::Export(pairs) => pairs.as_slice(),
            _ => &[],
        });
        let local = pairs.filter(|(_, exported)| &**exported == name).map(|(local, _)| &**local).next();
        match self.common_exports(scope) {
            Some(whole) if name == "default" => Some(whole),
            Some(whole) => Some(self.member(&whole, name)),
            None => self.lookup(local.unwrap_or(name), scope),
        }
    }

    /// `module.exports`, in a file that is no ES module.
    pub(super) fn common_exports(&mut self, scope: &Rc<Scope>) -> Option<Value> {
        self.lookup("module", scope)
            .filter(|_| !scope.unit.module.es_module)?
            .field("exports", &self.branches)
    }

    pub(super) fn in_globs(&mut self, name: &str, scope: &Rc<Scope>) -> Option<Value> {
        let mut library = None;
        for holder in scope.chain().filter(|holder| !holder.globs.borrow().is_empty()) {
            // Taken out meanwhile, since modules import one another in circles.
            let globs = holder.globs.take();
            let found = globs.iter().find_map(|glob| match self.module(glob, holder) {
                whole @ Value::Library(_) => {
                    library = library.take().or(self.library_member(&whole, name));
                    None
                }
                whole => Some(self.member(&whole, name))
                    .filter(|found| !matches!(found, Value::Unknown | Value::Null)),
            });
            holder.globs.replace(globs);
            if found.is_some() {
                return found;
            }
        }
        library
    }
}

fn module(path: PathBuf, family: Family) -> Value {
    Value::Module(Rc::new((path, family)))
}

fn lazy(scope: &Rc<Scope>, source: Deferred) -> Value {
    Value::Lazy(Rc::new(Lazy { scope: scope.clone(), source, value: Default::default() }))
}

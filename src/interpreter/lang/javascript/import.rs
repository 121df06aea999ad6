//! Finds and loads CommonJS and ES modules.

use super::*;

/// The hidden variable that holds an ES module's exports.
const EXPORTS: &str = "<exports>";

#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "fs", "path", "os", "child_process", "url", "crypto", "util", "readline", "process", "events", "module", "stream",
    "http", "https", "assert", "buffer", "net", "tty", "timers", "perf_hooks", "querystring", "string_decoder", "vm",
    "worker_threads", "zlib", "dns", "tls", "v8", "async_hooks", "console", "sqlite",
];

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.contains(&name)
}

impl Machine<'_, '_> {
    /// A new `module` object, which later requests for the file find.
    pub fn module_record(&mut self, file: &File) -> Value {
        let exports = self.make(Kind::Plain);
        let module = self.object([("exports", exports), ("filename", paths::text(&file.path).into())]);
        if file.within.is_none() {
            self.modules.insert(file.path.clone(), module.clone());
        }
        module
    }

    pub(super) fn run_js_file(&mut self, module: &Value, file: &Arc<File>, language: Language) -> Eval<()> {
        let globals = self.new_scope(None, true);
        let unit = Rc::new(Unit { file: file.clone(), library: false, globals });
        self.enter(&unit, globals, |this| {
            let (tree, scope) = (this.parse(file, language)?, Value::Ref(globals));
            let declared = this.declared_kind(file).filter(|_| this.runtime() != "bun" && !this.tolerant);
            if declared == Some(false)
                && tree.es_module
                && language == Language::JavaScript
                && this.runtime() == "node"
            {
                let first = tree
                    .body
                    .iter()
                    .find(|stmt| matches!(stmt.kind, StmtKind::Import(_) | StmtKind::Export(_)));
                this.at(first.map_or_else(Span::default, |stmt| stmt.span));
                this.note(Act::Defect(Defect::ModuleKind("`import` in a CommonJS module".into())));
                return this.raise("SyntaxError", "Cannot use import statement outside a module");
            }
            let detected = tree.es_module && this.runtime() == "node" && !this.tolerant;
            this.put(&scope, "module", module.clone());
            this.prepare_js_module(&scope, file, !declared.unwrap_or(detected));
            if tree.es_module {
                this.put(module, "es", true);
            }
            this.hoist_vars(&tree.body);
            this.module_body(&tree.body)
        })
    }

    /// Whether the file's name, or else the nearest `package.json`, makes it an ES module.
    fn declared_kind(&self, file: &File) -> Option<bool> {
        match paths::extension(&file.path) {
            _ if file.within.is_some() => None,
            "mjs" | "mts" => Some(true),
            "cjs" | "cts" => Some(false),
            _ => {
                let tree = self.run.scripts.tree();
                let folders = file.path.ancestors().skip(1).take_while(|folder| tree.covers(folder));
                let manifest =
                    folders.into_iter().find_map(|folder| tree.read(&folder.join("package.json")).ok())?;
                self.run.scripts.declares_modules(&manifest)
            }
        }
    }

    /// Gives a module's scope its `import`, and for `common` JS its `require` and the like.
    pub fn prepare_js_module(&mut self, scope: &Value, file: &File, common: bool) {
        let path = if file.within.is_some() { self.process.cwd.join("[eval]") } else { file.path.clone() };
        let (name, folder) = (Value::from(paths::text(&path)), Value::from(path.parent().map(paths::text)));
        let module = self.own(scope, "module");
        let is_main = self.assigned.get("require.main") == Some(&module);
        let places = [("dirname", &folder), ("dir", &folder), ("filename", &name), ("path", &name)]
            .map(|(key, place)| (key, place.clone()));
        let meta = self.object(
            places
                .into_iter()
                .chain([("url", format!("file://{}", paths::text(&path)).into()), ("main", is_main.into())]),
        );
        let import = self.make(Kind::Method(folder.clone(), "<import>".into()));
        self.put(&import, "meta", meta);
        self.put(scope, "import", import);
        self.put(scope, EXPORTS, self.own(&module, "exports"));
        if common {
            let require = self.require_function(&path);
            let names = [
                ("require", require),
                ("exports", self.own(&module, "exports")),
                ("__filename", name),
                ("__dirname", folder),
            ];
            names.into_iter().for_each(|(name, value)| self.put(scope, name, value));
        } else if let Some(id) = scope.id() {
            self[id].props.retain(|name| &**name != "module");
        }
    }

    pub(super) fn require_function(&mut self, file: &Path) -> Value {
        let folder = Value::from(file.parent().map(paths::text));
        let [require, resolve] =
            ["<require>", "<resolve>"].map(|name| self.make(Kind::Method(folder.clone(), name.into())));
        let (main, cache) =
            (self.assigned.get("require.main").cloned().unwrap_or_default(), self.make(Kind::Plain));
        [("main", main), ("resolve", resolve), ("cache", cache)]
            .into_iter()
            .for_each(|(name, value)| self.put(&require, name, value));
        require
    }

    /// `require(…)`, `require.resolve(…)` or `import(…)` in a file of this folder.
    pub(super) fn request(&mut self, how: &str, folder: &str, specifier: &Value) -> Eval {
        let specifier = self.path_text(specifier)?;
        match how {
            "<resolve>" => match self.resolve(&paths::join(Path::new(folder), &*specifier)) {
                Some(path) => Ok(paths::text(&path).into()),
                None if specifier.starts_with(['.', '/']) => self.not_found(&specifier),
                None => Ok(self.unmodelled("the path of a package")),
            },
            "<import>" => {
                let namespace = self.js_module(folder, &specifier).and_then(|module| self.namespace(module));
                self.promise_of(namespace)
            }
            _ => self.js_module(folder, &specifier).map(|(exports, _)| exports),
        }
    }

    /// What `import * as` gives: for a CommonJS module, its exports and themselves as the default.
    fn namespace(&mut self, (exports, is_es): (Value, bool)) -> Eval {
        if is_es || exports.id().is_none() {
            return Ok(exports);
        }
        let namespace = self.object([("default", exports.clone())]);
        self.merge(&namespace, &exports).map(|()| namespace)
    }

    /// A module's exports, and whether it is an ES module.
    fn js_module(&mut self, folder: &str, specifier: &str) -> Eval<(Value, bool)> {
        if has_hole(specifier) {
            return self.give_up("it loads a module whose name is not known");
        }
        let specifier = specifier.strip_prefix("file://").unwrap_or(specifier);
        if !specifier.starts_with(['.', '/']) {
            return Ok((self.package(specifier)?, false));
        }
        let written = paths::join(Path::new(folder), specifier);
        let path = self.resolve(&written).unwrap_or(written);
        let module = match self.modules.get(&path) {
            Some(module) => module.clone(),
            None => {
                let file = match self.load(&path) {
                    Err(Stop::Throw(_)) => return self.not_found(specifier).map(|value| (value, false)),
                    loaded => loaded?,
                };
                let module = self.module_record(&file);
                if paths::extension(&path) == "json" {
                    self.parse_data("JSON", &file.text).map(|data| self.put(&module, "exports", data))?;
                } else {
                    let language = Language::of_path(&path).filter(|language| language.is_javascript());
                    self.run_js_file(&module, &file, language.unwrap_or(Language::JavaScript))?;
                }
                module
            }
        };
        Ok((self.own(&module, "exports"), self.own(&module, "es") == true.into()))
    }

    fn not_found(&mut self, specifier: &str) -> Eval {
        let error = self.error("Error", &format!("Cannot find module '{specifier}'"));
        self.put(&error, "code", "MODULE_NOT_FOUND");
        self.throw(error, false)
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let endings = ["", ".js", ".json", ".ts", ".tsx", ".cjs", ".mjs", "/index.js", "/index.ts"];
        let source = path.with_extension(paths::extension(path).replace("js", "ts"));
        let candidates = endings.iter().map(|ending| PathBuf::from(paths::text(path) + ending));
        candidates.chain([source]).find(|candidate| self.run.scripts.tree().is_file(candidate))
    }

    fn package(&mut self, specifier: &str) -> Eval {
        let name = specifier.trim_start_matches("node:");
        let package =
            name.split_inclusive('/').take(1 + usize::from(name.starts_with('@'))).collect::<String>();
        let package = package.trim_end_matches('/');
        if is_built_in(package) || name != specifier {
            return Ok(Value::builtin(&name.replace("path/posix", "path").replace('/', ".")));
        }
        // A path alias of the project's own is no package.
        if name.starts_with(['#', '~']) || name.starts_with("@/") {
            return Ok(self.unmodelled(&format!("the module `{name}`")));
        }
        match package {
            "bun" => Ok(Value::builtin("Bun")),
            _ if !self.run.needs(package, &self.loc()) => self.not_found(specifier),
            "yaml" | "js-yaml" => Ok(Value::builtin("yaml")),
            "dotenv" => Ok(Value::builtin("dotenv")),
            _ => Ok(self.unmodelled(&format!("the module `{name}`"))),
        }
    }

    pub fn import_js(&mut self, import: &Import) -> Eval<()> {
        // TypeScript drops an import of which only types are taken.
        let is_typed = matches!(paths::extension(&self.unit.file.path), "ts" | "mts" | "tsx");
        let only_types = import.alias.is_none() && !import.all && self.loc().text().contains('{');
        if is_typed && only_types && import.names.is_empty() {
            return Ok(());
        }
        let folder = self.own(&self.own(&self.variable("import").unwrap_or_default(), "meta"), "dirname");
        let folder = self.text(&folder)?;
        let module = self.js_module(&folder, &import.module)?;
        let namespace = self.namespace(module)?;
        let target = if import.reexport { self.lookup(EXPORTS)? } else { Value::Ref(self.scope) };
        if import.all {
            self.merge(&target, &namespace)?;
        }
        import.alias.iter().for_each(|alias| self.put(&target, alias, namespace.clone()));
        for (name, local) in &import.names {
            let value = self.member(&namespace, name)?;
            self.put(&target, local, value);
        }
        Ok(())
    }

    pub fn export(&mut self, pairs: &[(Name, Name)]) {
        let exports = self.variable(EXPORTS).unwrap_or_default();
        for (local, exported) in pairs {
            let alias = self.make(Kind::Alias(self.scope, local.clone()));
            self.put(&exports, exported, alias);
        }
    }
}

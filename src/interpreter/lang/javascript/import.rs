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
            self.set_assigned(&paths::text(&file.path), module.clone());
        }
        module
    }

    fn run_js_file(&mut self, module: &Value, file: &Arc<File>, language: Language) -> Eval<()> {
        let globals = self.new_scope(None, true);
        self.enter(&Arc::new(Unit::new(file, globals)), globals, |this| {
            let tree = this.open_js_file(module, file, language)?;
            this.module_body(&tree.body)
        })
    }

    /// Makes the current scope that of this file.
    pub(super) fn open_js_file(
        &mut self,
        module: &Value,
        file: &Arc<File>,
        language: Language,
    ) -> Eval<Arc<Module>> {
        let (tree, scope) = (self.parse(file, language)?, Value::Ref(self.scope));
        let is_node = self.runtime() == "node" && !self.tolerant;
        let declared = self.declared_kind(file).filter(|_| self.runtime() != "bun" && !self.tolerant);
        if declared == Some(false) && tree.es_module && language == Language::JavaScript && is_node {
            let first =
                tree.body.iter().find(|stmt| matches!(stmt.kind, StmtKind::Import(_) | StmtKind::Export(_)));
            self.at(first.map_or_else(Span::default, |stmt| stmt.span));
            self.note(Act::Defect(Defect::ModuleKind("`import` in a CommonJS module".into())));
            return self.raise("SyntaxError", "Cannot use import statement outside a module");
        }
        let is_es = declared.unwrap_or(tree.es_module && is_node);
        let is_directive = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Expr(Expr { kind: ExprKind::Str(text), .. }) if &**text == "use strict");
        let strict =
            !self.tolerant && (is_es || tree.es_module || tree.body.first().is_some_and(is_directive));
        self.unit = Arc::new(Unit { marks: tree.marks.clone(), strict, ..Unit::new(file, self.scope) });
        self.put(&scope, "module", module.clone());
        self.prepare_js_module(&scope, file, !is_es);
        if tree.es_module {
            self.put(module, "es", true);
        }
        self.hoist_vars(&tree.body);
        Ok(tree)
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
        let is_main = self.assigned("require.main").as_ref() == Some(&module);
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
        let (main, cache) = (self.assigned("require.main").unwrap_or_default(), self.make(Kind::Plain));
        [("main", main), ("resolve", resolve), ("cache", cache)]
            .into_iter()
            .for_each(|(name, value)| self.put(&require, name, value));
        require
    }

    /// `require(…)`, `require.resolve(…)` or `import(…)` in a file of this folder.
    pub(super) fn request(&mut self, how: &str, folder: &str, specifier: &Value) -> Eval {
        let specifier = self.path_text(specifier)?;
        match how {
            "<resolve>" => match self.resolve(&paths::join(Path::new(folder), &*specifier), false) {
                Some(path) => Ok(paths::text(&path).into()),
                None if specifier.starts_with(['.', '/']) => self.not_found(&specifier),
                None => Ok(self.unmodelled("the path of a package")),
            },
            "<import>" => {
                let namespace =
                    self.js_module(folder, &specifier, true).and_then(|module| self.namespace(module));
                self.promise_of(namespace)
            }
            _ => self.js_module(folder, &specifier, false).map(|(exports, _)| exports),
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
    fn js_module(&mut self, folder: &str, specifier: &str, imports: bool) -> Eval<(Value, bool)> {
        if has_hole(specifier) {
            return self.give_up("it loads a module whose name is not known");
        }
        let specifier = specifier.strip_prefix("file://").unwrap_or(specifier);
        if !specifier.starts_with(['.', '/']) {
            return Ok((self.package(specifier)?, false));
        }
        let written = paths::join(Path::new(folder), specifier);
        let path = self.resolve(&written, imports).unwrap_or(written);
        let module = match self.loaded(&path) {
            Some(module) => module,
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

    /// Bundlers and Bun try endings. Node tries fewer, and for `import` none, as Deno.
    fn resolve(&self, path: &Path, imports: bool) -> Option<PathBuf> {
        let is_exact = matches!(self.runtime(), "node" | "deno") && !self.tolerant;
        let endings: &[&str] = match (is_exact, imports) {
            (true, true) => &[""],
            (true, false) => &["", ".js", ".json", "/index.js", "/index.json"],
            _ => &["", ".js", ".json", ".ts", ".tsx", ".cjs", ".mjs", "/index.js", "/index.ts"],
        };
        let source = (!is_exact).then(|| path.with_extension(paths::extension(path).replace("js", "ts")));
        let candidates = endings.iter().map(|ending| PathBuf::from(paths::text(path) + ending));
        candidates.chain(source).find(|candidate| self.run.scripts.tree().is_file(candidate))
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
            return Ok(self.package_value(name));
        }
        match package {
            "bun" => Ok(Value::builtin("Bun")),
            _ if !self.run.needs(package, &self.loc()) => self.not_found(specifier),
            "yaml" | "js-yaml" => Ok(Value::builtin("yaml")),
            "dotenv" if name == "dotenv/config" => self.call_library("dotenv.config", []),
            "dotenv" => Ok(Value::builtin("dotenv")),
            "chalk" | "picocolors" | "kleur" | "ansi-colors" => Ok(Value::builtin("chalk")),
            "node-fetch" => self.library_value("fetch").map(Option::unwrap_or_default),
            _ => Ok(self.package_value(name)),
        }
    }

    pub fn is_typed(&self) -> bool {
        matches!(paths::extension(&self.unit.file.path), "ts" | "mts" | "tsx")
    }

    pub fn import_js(&mut self, import: &Import) -> Eval<()> {
        // TypeScript drops an import of which only types are taken.
        let only_types = import.alias.is_none() && !import.all && self.loc().text().contains('{');
        if self.is_typed() && only_types && import.names.is_empty() {
            return Ok(());
        }
        let folder = self.own(&self.own(&self.variable("import").unwrap_or_default(), "meta"), "dirname");
        let folder = self.text(&folder)?;
        let is_strict = self.runtime() == "node" && !self.tolerant && !self.is_typed();
        if is_strict && import.module.ends_with(".json") && !self.loc().text().contains("type") {
            self.note(Act::Defect(Defect::ModuleKind(
                "`import` of JSON without `with { type: \"json\" }`".into(),
            )));
            return self.raise(
                "TypeError",
                format!("Module \"{}\" needs an import attribute of type \"json\"", import.module),
            );
        }
        let module = self.js_module(&folder, &import.module, true)?;
        let is_es = module.1;
        let namespace = self.namespace(module)?;
        let target = if import.reexport { self.lookup(EXPORTS)? } else { Value::Ref(self.scope) };
        if import.all {
            self.merge(&target, &namespace)?;
        }
        import.alias.iter().for_each(|alias| self.put(&target, alias, namespace.clone()));
        for (name, local) in &import.names {
            let own = namespace.id().filter(|_| is_es).and_then(|id| self[id].props.get(name)).cloned();
            if own.is_none()
                && is_es
                && is_strict
                && self.extent(&namespace).is_none()
                && self.open_hole(&namespace).is_none()
            {
                let why = format!(
                    "The requested module '{}' does not provide an export named '{name}'",
                    import.module
                );
                self.note(Act::Defect(Defect::Syntax(why.clone())));
                return self.raise("SyntaxError", why);
            }
            // The name follows the exported variable.
            let value = own.map_or_else(|| self.member(&namespace, name), Ok)?;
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

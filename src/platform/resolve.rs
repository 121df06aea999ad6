//! Finds the files that an import names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::sources::{Family, Sources};
use super::text;
use crate::source::{File, Purpose, paths};

const SCRIPT_EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "mjs", "cjs", "jsx"];

impl Sources<'_> {
    /// The file, or the folder of a Go or namespace package. `None` is somebody else's library.
    pub fn resolve(&self, from: &Path, family: Family, module: &str) -> Option<PathBuf> {
        match family {
            Family::Python => self.python_module(from, module),
            Family::Script => self.script_module(from, module),
            Family::Go => self.in_package(Family::Go, module).map(|(folder, rest)| paths::join(folder, rest)),
            Family::Rust => self.crate_root(&self.in_package(Family::Rust, module)?.0.join("src"), "lib.rs"),
        }
    }

    fn first_file(&self, candidates: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
        candidates.into_iter().find(|path| self.tree.is_file(path))
    }

    pub fn python_file(&self, base: &Path, module: &str) -> Option<PathBuf> {
        let path = paths::join(base, module.replace('.', "/"));
        self.first_file([path.join("__init__.py"), path.with_extension("py")])
    }

    fn python_module(&self, from: &Path, module: &str) -> Option<PathBuf> {
        let name = module.trim_start_matches('.');
        let folder_in = |base: &Path| {
            Some(paths::join(base, name.replace('.', "/"))).filter(|path| self.tree.is_folder(path))
        };
        if name.len() < module.len() {
            let base = from.ancestors().nth(module.len() - name.len())?;
            return self.python_file(base, name).or_else(|| folder_in(base));
        }
        // A folder inside a package is not on the import path, unless the file is run as a script.
        let folders = from.ancestors().skip(1).take_while(|folder| self.tree.covers(folder));
        let bases: Vec<_> = folders
            .flat_map(|folder| [folder.to_owned(), folder.join("src")])
            .filter(|base| self.tree.is_folder(base))
            .collect();
        let known = super::catalog::is_library(name);
        let usable = || bases.iter().filter(|base| !known || !self.tree.is_file(&base.join("__init__.py")));
        let file = usable().find_map(|base| self.python_file(base, name).filter(|file| file != from));
        file.or_else(|| {
            usable()
                .filter(|_| !known)
                .find_map(|base| folder_in(base).filter(|folder| self.has_python(folder)))
        })
    }

    fn has_python(&self, folder: &Path) -> bool {
        self.tree.files_in(folder).iter().any(|path| paths::extension(path) == "py")
    }

    /// The source behind a path that may name compiled output, or leave out its extension.
    pub fn script_file(&self, path: &Path) -> Option<PathBuf> {
        let has_extension = SCRIPT_EXTENSIONS.contains(&paths::extension(path));
        let stem = if has_extension { path.with_extension("") } else { path.to_owned() };
        let spelled = |stem: PathBuf| SCRIPT_EXTENSIONS.map(|extension| stem.with_added_extension(extension));
        self.first_file(
            has_extension
                .then(|| path.to_owned())
                .into_iter()
                .chain(spelled(stem))
                .chain(spelled(path.join("index"))),
        )
    }

    fn script_module(&self, from: &Path, module: &str) -> Option<PathBuf> {
        if module.starts_with('.') {
            return self.script_file(&paths::join(from.parent()?, module));
        }
        let aliased = ["@/", "~/", "#", "src/"].iter().find_map(|prefix| module.strip_prefix(prefix));
        let (package, rest) = match aliased {
            Some(rest) => (self.package_of(from, Family::Script), rest),
            None if super::catalog::is_library(module) => return None,
            None => self.in_package(Family::Script, module).map(|(folder, rest)| (folder.clone(), rest))?,
        };
        [package.join("src"), package].iter().find_map(|base| self.script_file(&paths::join(base, rest)))
    }

    /// The repository's own package that `module` starts with, and the rest of the name.
    pub fn in_package<'m>(&self, family: Family, module: &'m str) -> Option<(&PathBuf, &'m str)> {
        self.packages(family).iter().rev().find_map(|(name, folder)| {
            match module.strip_prefix(name.as_str())? {
                "" => Some((folder, "")),
                rest => Some((folder, rest.strip_prefix('/')?)),
            }
        })
    }

    pub fn packages(&self, family: Family) -> &BTreeMap<String, PathBuf> {
        self.packages[family as usize].get_or_init(|| {
            let manifests = self.tree.files().iter().filter(|path| paths::name(path) == family.manifest());
            let named = manifests.filter_map(|path| {
                Some((package_name(&self.tree.read(path).ok()?.text, family)?, path.parent()?.to_owned()))
            });
            named.collect()
        })
    }

    /// The file of `crate::` for a Rust file in `folder`, preferring `name`.
    pub fn crate_root(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let folders = folder.ancestors().take_while(|folder| self.tree.covers(folder));
        self.first_file(folders.flat_map(|folder| [name, "lib.rs", "main.rs"].map(|name| folder.join(name))))
    }

    /// The file of the Rust module `name` that `parent` declares.
    pub fn rust_child(&self, parent: &Path, name: &str) -> Option<PathBuf> {
        let folders = [parent.with_extension(""), parent.parent()?.to_owned()];
        self.first_file(
            folders
                .iter()
                .flat_map(|folder| [folder.join(format!("{name}.rs")), folder.join(name).join("mod.rs")]),
        )
    }

    pub fn rust_parent(&self, child: &Path) -> Option<PathBuf> {
        let folder = child.ancestors().nth(if paths::name(child) == "mod.rs" { 2 } else { 1 })?;
        self.first_file([
            folder.join("mod.rs"),
            folder.with_extension("rs"),
            folder.join("lib.rs"),
            folder.join("main.rs"),
        ])
    }

    pub fn go_files(&self, folder: &Path) -> Vec<PathBuf> {
        let files = self.tree.files_in(folder).iter().filter(|path| path.parent() == Some(folder));
        files
            .filter(|path| paths::extension(path) == "go" && Purpose::of(path, folder).is_product())
            .cloned()
            .collect()
    }

    /// The repository's files that one file imports, and the first import of its own that names no file.
    pub fn imported(&self, path: &Path, family: Family) -> (Vec<PathBuf>, Option<String>) {
        let (mut files, mut missing) = (Vec::new(), None);
        let Ok(file) = self.tree.read(path) else { return (files, None) };
        text::imports(&file.text, family, |module, names| match self.resolve(path, family, module) {
            Some(found) if family == Family::Go => files.extend(self.go_files(&found)),
            Some(found) if family == Family::Rust => {
                files.extend(
                    self.below(found.parent().unwrap_or(&found), family)
                        .iter()
                        .map(|source| source.file.path.clone()),
                );
            }
            Some(found) => {
                let folder = if paths::name(&found) == "__init__.py" {
                    found.parent().unwrap_or(&found)
                } else {
                    &found
                };
                let names = names.split(',').filter_map(|name| name.split_whitespace().next());
                files.extend(names.filter_map(|name| self.python_file(folder, name)));
                if family == Family::Python {
                    let packages = found.ancestors().skip(1).map(|folder| folder.join("__init__.py"));
                    files.extend(packages.take_while(|package| self.tree.is_file(package)));
                }
                files.extend(Some(found).filter(|found| self.tree.is_file(found)));
            }
            None if module.starts_with('.') && !module.ends_with(".json") => {
                missing = Some(module.to_owned())
            }
            None => {}
        });
        (files, missing)
    }

    /// Whether `from` imports the file `wanted`, or in Go its package.
    pub fn imports_file(&self, from: &File, family: Family, wanted: &Path) -> bool {
        let name = module_name(wanted, family);
        let package = if family == Family::Script { self.package_name_of(wanted) } else { None };
        if !text::contains(&from.text, name) && !package.is_some_and(|own| text::contains(&from.text, own)) {
            return false;
        }
        if family == Family::Rust {
            return text::contains(&from.text, &format!("{name}::"));
        }
        let mut found = false;
        text::imports(&from.text, family, |module, names| {
            let is_last = module.rsplit(['/', '.']).take(3).any(|part| part == name);
            if found || !(is_last || Some(module) == package || text::mentions(names, name)) {
                return;
            }
            let Some(target) = self.resolve(&from.path, family, module) else {
                return found = is_last && is_alias_of(module, family, wanted);
            };
            let folder = if paths::name(&target) == "__init__.py" { target.parent() } else { Some(&*target) };
            found = target == wanted
                || folder.is_some_and(|folder| match family {
                    Family::Python => self.python_file(folder, name).as_deref() == Some(wanted),
                    _ => wanted.parent() == Some(folder),
                });
        });
        found
    }

    /// The name of the workspace package whose index this file is.
    fn package_name_of(&self, file: &Path) -> Option<&str> {
        let folder = file.parent().filter(|_| file.file_stem().is_some_and(|stem| stem == "index"))?;
        let folder = if paths::name(folder) == "src" { folder.parent()? } else { folder };
        self.packages(Family::Script).iter().find(|(_, own)| *own == folder).map(|(name, _)| name.as_str())
    }

    /// `entries` and all that they import, at any depth.
    pub fn closure(&self, mut entries: Vec<PathBuf>, family: Family) -> BTreeSet<PathBuf> {
        let mut files = BTreeSet::new();
        while let Some(path) = entries.pop() {
            if !files.contains(&path) {
                entries.extend(self.imported(&path, family).0);
                files.insert(path);
            }
        }
        files
    }
}

/// The file without its extension, or its folder where that is what an import names.
fn module_path(file: &Path, family: Family) -> PathBuf {
    if is_index(file, family) { file.parent().unwrap_or(file).to_owned() } else { file.with_extension("") }
}

fn is_index(file: &Path, family: Family) -> bool {
    family == Family::Go
        || matches!(file.file_stem().and_then(|stem| stem.to_str()), Some("mod" | "index" | "__init__"))
}

/// The last part of an import of this file.
pub fn module_name(file: &Path, family: Family) -> &str {
    let name =
        if is_index(file, family) { file.parent().and_then(Path::file_name) } else { file.file_stem() };
    name.and_then(|name| name.to_str()).unwrap_or("")
}

/// Whether an import that only a build's configuration explains, `@lib/llm` or `llm.gateway`, ends as the file's path does.
fn is_alias_of(module: &str, family: Family, file: &Path) -> bool {
    let tail = match family {
        _ if module.starts_with('.') || super::catalog::is_library(module) => None,
        Family::Python => module.contains('.').then(|| module.replace('.', "/")),
        _ => module.split_once('/').map(|(_, rest)| rest.trim_end_matches(".js").to_owned()),
    };
    tail.is_some_and(|tail| module_path(file, family).ends_with(tail))
}

fn package_name(manifest: &str, family: Family) -> Option<String> {
    if family == Family::Script {
        return Some(
            serde_json::from_str::<serde_json::Value>(manifest).ok()?.get("name")?.as_str()?.to_owned(),
        );
    }
    if family == Family::Go {
        return Some(manifest.lines().find_map(|line| line.strip_prefix("module "))?.trim().to_owned());
    }
    let table: toml::Table = manifest.parse().ok()?;
    let name = ["lib", "package", "project"]
        .iter()
        .find_map(|section| table.get(*section)?.get("name")?.as_str())?;
    Some(name.replace('-', "_"))
}

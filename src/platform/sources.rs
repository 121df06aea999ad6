//! Which files are the platform's own source, what they import, and their parsed trees.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{catalog, gateway, text};
use crate::source::{self, Encoding, File, Gap, Loc, Memo, Purpose, Span, Tree, parallel, paths};
use crate::syntax::{Language, ir};

/// Languages whose files can import one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Python,
    Script,
    Go,
    Rust,
}

impl From<Language> for Family {
    fn from(language: Language) -> Self {
        match language {
            Language::Python => Self::Python,
            Language::Go => Self::Go,
            Language::Rust => Self::Rust,
            Language::JavaScript | Language::TypeScript | Language::Tsx => Self::Script,
        }
    }
}

impl Family {
    pub const ALL: [Self; 4] = [Self::Python, Self::Script, Self::Go, Self::Rust];

    pub fn of(path: &Path) -> Option<Self> {
        Language::of_path(path).map(Self::from)
    }

    pub fn manifest(self) -> &'static str {
        match self {
            Self::Python => "pyproject.toml",
            Self::Script => "package.json",
            Self::Go => "go.mod",
            Self::Rust => "Cargo.toml",
        }
    }

    /// Its top level only declares, in any order.
    pub fn is_compiled(self) -> bool {
        matches!(self, Self::Go | Self::Rust)
    }
}

/// A file that has been searched, not parsed. No finding may point into it: [`Tree::read`] gives the one to show.
pub struct Source {
    pub file: Arc<File>,
    /// The catalog's modules that it imports.
    pub libraries: Vec<&'static str>,
}

impl Source {
    pub fn uses(&self, modules: &[String]) -> bool {
        self.libraries.iter().any(|library| modules.iter().any(|module| module == library))
    }

    pub fn has_any(&self, words: &[impl AsRef<str>]) -> bool {
        words.iter().any(|word| text::contains(&self.file.text, word.as_ref()))
    }
}

pub struct Unit {
    pub file: Arc<File>,
    pub family: Family,
    pub module: ir::Module,
}

impl Unit {
    pub fn text(&self, span: Span) -> &str {
        self.file.text.get(span.range()).unwrap_or("")
    }
}

type Definitions = FxHashMap<String, Vec<PathBuf>>;

pub struct Sources<'t> {
    pub tree: &'t Tree,
    searched: Memo<(PathBuf, Family), Arc<[Source]>>,
    notable: [OnceLock<Arc<[Source]>>; 4],
    definitions: Memo<(PathBuf, Family), Arc<Definitions>>,
    units: Memo<PathBuf, Option<Arc<Unit>>>,
    /// The folder of each package, module or crate, by its name.
    pub(super) packages: [OnceLock<BTreeMap<String, PathBuf>>; 4],
    pub(super) meanings: Memo<String, Arc<catalog::Meaning>>,
    gaps: Mutex<BTreeSet<Gap>>,
}

impl<'t> Sources<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let (searched, notable, definitions, units, packages, meanings, gaps) = Default::default();
        Self { tree, searched, notable, definitions, units, packages, meanings, gaps }
    }

    pub fn note(&self, gap: Gap) {
        self.gaps.lock().unwrap_or_else(PoisonError::into_inner).insert(gap);
    }

    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// The files below `dir` that are not tests, examples, vendored or generated.
    pub fn own_paths<'a>(
        &'a self,
        dir: &'a Path,
        wanted: impl Fn(&Path) -> bool + 'a,
    ) -> impl Iterator<Item = &'t PathBuf> + 'a {
        self.tree.files_in(dir).iter().filter(move |path| wanted(path) && Purpose::of(path, dir).is_product())
    }

    /// The own files of one family below `dir`.
    pub fn below(&self, dir: &Path, family: Family) -> Arc<[Source]> {
        self.searched.get((dir.to_owned(), family), || {
            parallel::filter_map(&self.of_family(dir, family), |path| self.skim(path, family, |_, _| true))
                .into()
        })
    }

    /// The repository's own files that import a library of the catalog, may start `claude` without hooks, or
    /// may be part of a gateway.
    pub fn notable(&self, family: Family) -> Arc<[Source]> {
        let is_notable = |text: &str, libraries: &[&str]| {
            !libraries.is_empty() || text::may_skip_hooks(text) || gateway::is_notable(text)
        };
        let search = || {
            let paths = self.of_family(self.tree.root(), family);
            parallel::filter_map(&paths, |path| self.skim(path, family, is_notable)).into()
        };
        parallel::once(&self.notable[family as usize], search).clone()
    }

    /// The file if `wanted` takes its text and libraries. It is only searched, so the tree need not keep or vet it.
    fn skim(&self, path: &Path, family: Family, wanted: impl Fn(&str, &[&str]) -> bool) -> Option<Source> {
        self.peek(path, |text| {
            let libraries = libraries(text, family);
            let file = || File::new(path.to_owned(), text.to_owned(), Encoding::Utf8);
            (wanted(text, &libraries) && !text::is_generated(text))
                .then(|| Source { file: file(), libraries })
        })?
    }

    fn of_family(&self, dir: &Path, family: Family) -> Vec<&'t PathBuf> {
        self.own_paths(dir, |path| Family::of(path) == Some(family)).collect()
    }

    /// Shows `look` the text of a file, which is not kept.
    pub fn peek<T>(&self, path: &Path, look: impl FnOnce(&str) -> T) -> Option<T> {
        self.tree.peek(path, |bytes| match std::str::from_utf8(bytes) {
            Ok(text) => look(text.trim_start_matches('\u{FEFF}')),
            Err(_) => look(&source::decode(bytes.to_vec()).0),
        })
    }

    /// As [`Self::notable`], but nothing where no Go or Rust manifest names one of `modules`.
    pub fn notable_with(&self, family: Family, modules: &[&String]) -> Arc<[Source]> {
        let dir = self.tree.root();
        let names = |manifest: &PathBuf| {
            let Ok(file) = self.tree.read(manifest) else { return false };
            let text = if family == Family::Rust { file.text.replace('-', "_") } else { file.text.clone() };
            // The standard library is in no manifest.
            family == Family::Go && modules.iter().any(|module| *module == "net/http")
                || text.lines().flat_map(|line| line.split([' ', '\t', '=', '"']).take(3)).any(|word| {
                    modules.iter().any(|module| {
                        catalog::is_within(word, module)
                            || word.contains('/') && catalog::is_within(module, word)
                    })
                })
        };
        let mut manifests = self
            .own_paths(dir, |path| paths::name(path) == family.manifest())
            .cloned()
            .chain(self.manifest_of(dir, family));
        if family.is_compiled() && !manifests.any(|manifest| names(&manifest)) {
            Arc::default()
        } else {
            self.notable(family)
        }
    }

    pub fn search(&self, path: &Path, family: Family) -> Option<Source> {
        let file = self.tree.read(path).ok().filter(|file| !text::is_generated(&file.text))?;
        Some(Source { libraries: libraries(&file.text, family), file })
    }

    pub fn manifest_of(&self, path: &Path, family: Family) -> Option<PathBuf> {
        let folders = path.ancestors().take_while(|folder| self.tree.covers(folder));
        folders.map(|folder| folder.join(family.manifest())).find(|manifest| self.tree.is_file(manifest))
    }

    /// The folder of the package that holds `path`.
    pub fn package_of(&self, path: &Path, family: Family) -> PathBuf {
        let manifest = self.manifest_of(path, family);
        manifest.as_deref().and_then(Path::parent).unwrap_or(self.tree.root()).to_owned()
    }

    /// The files of `package` that seem to define a function or method of this name.
    pub fn defining(&self, package: &Path, family: Family, name: &str) -> Vec<PathBuf> {
        let definitions = self.definitions.get((package.to_owned(), family), || {
            let mut definitions = Definitions::default();
            for source in self.below(package, family).iter() {
                for name in source.file.text.lines().filter_map(|line| text::defined(line, family)) {
                    let files = definitions.entry(name.to_owned()).or_default();
                    if files.last() != Some(&source.file.path) {
                        files.push(source.file.path.clone());
                    }
                }
            }
            Arc::new(definitions)
        });
        definitions.get(name).cloned().unwrap_or_default()
    }

    pub fn unit(&self, path: &Path) -> Option<Arc<Unit>> {
        self.units.get(path.to_owned(), || {
            let file = self
                .tree
                .read(path)
                .inspect_err(|cause| self.note(Gap::new(Loc::of_path(path), cause.to_string())))
                .ok()?;
            // A script may have no extension.
            let by_shebang = || {
                if file.text.lines().next()?.contains("python") {
                    Some(Language::Python)
                } else {
                    Some(Language::JavaScript)
                }
            };
            let language = Language::of_path(path).or_else(by_shebang)?;
            Some(self.parse(file, language))
        })
    }

    pub fn parse(&self, file: Arc<File>, language: Language) -> Arc<Unit> {
        let module = language.parse(&file.text);
        if let Some(error) = &module.error {
            self.note(Gap::new(file.loc(error.span), &error.message));
        }
        Arc::new(Unit { file, family: language.into(), module })
    }

    pub fn parse_all(&self, paths: &[PathBuf]) {
        parallel::map(paths, |path| drop(self.unit(path)));
    }
}

/// The catalog's modules that this text imports.
fn libraries(text: &str, family: Family) -> Vec<&'static str> {
    static MODULES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut modules: Vec<&str> = catalog::modules().collect();
        modules.sort_unstable();
        modules
    });
    let mut libraries = Vec::new();
    text::imports(text, family, |import, _| {
        let initial = import.as_bytes().first();
        let from = MODULES.partition_point(|module| module.as_bytes().first() < initial);
        for module in MODULES[from..].iter().take_while(|module| module.as_bytes().first() == initial) {
            if catalog::is_within(import, module) && !libraries.contains(module) {
                libraries.push(*module);
            }
        }
    });
    libraries
}

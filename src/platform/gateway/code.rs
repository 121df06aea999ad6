//! The files of one language, outlined as a search comes to them.

use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::sites::{self, Site};
use super::vocabulary::{ControlKind, VOCABULARY, Words};
use crate::platform::outline::{Call, Outline};
use crate::platform::sources::{Family, Source, Sources};
use crate::source::{Loc, Memo, parallel, paths};

/// Declarations of one receiver that are read.
const VALUES: usize = 4;

pub struct Code<'s> {
    pub sources: &'s Sources<'s>,
    pub family: Family,
    modules: Memo<PathBuf, Arc<Module>>,
}

pub struct Module {
    outline: Outline,
    pub sites: Vec<Site>,
    /// The control that each call applies, once it has been asked for.
    pub kinds: Vec<OnceLock<Option<&'static ControlKind>>>,
}

/// A function, or a file's top level.
#[derive(Clone)]
pub struct Func {
    pub module: Arc<Module>,
    pub index: Option<usize>,
}

impl<'s> Code<'s> {
    pub fn new(sources: &'s Sources<'s>, family: Family) -> Self {
        Self { sources, family, modules: Memo::default() }
    }

    pub fn module(&self, source: &Source) -> Arc<Module> {
        self.modules.get(source.file.path.clone(), || {
            let file = self.sources.tree.read(&source.file.path).unwrap_or_else(|_| source.file.clone());
            let outline = Outline::new(file, self.family);
            let kinds = outline.calls.iter().map(|_| OnceLock::new()).collect();
            Arc::new(Module { sites: sites::find(&outline, source), kinds, outline })
        })
    }

    pub fn module_at(&self, path: &Path) -> Option<Arc<Module>> {
        Some(self.module(&self.sources.search(path, self.family)?))
    }

    /// Those of `files` that `wanted` takes.
    pub fn among(&self, files: &[Source], wanted: impl Fn(&Source) -> bool + Sync) -> Vec<Arc<Module>> {
        parallel::filter_map(files, |source| wanted(source).then(|| self.module(source)))
    }

    /// Every file of the language. The first use reads them all.
    pub fn files(&self) -> Arc<[Source]> {
        self.sources.below(self.sources.tree.root(), self.family)
    }

    /// The function that a plain name in `module` stands for: its own, or one that it imports.
    pub fn definition(&self, module: &Arc<Module>, name: &str) -> Option<Func> {
        module.function_named(name).or_else(|| {
            let import = module.import_of(name)?;
            let file = self.sources.resolve(module.path(), self.family, &import.module)?;
            self.module_at(&file)?.function_named(import.name.as_deref().unwrap_or(name))
        })
    }

    pub fn imports(&self, from: &Module, wanted: &Module) -> bool {
        self.family == Family::Go && from.path().parent() == wanted.path().parent()
            || self.sources.imports_file(&from.file, self.family, wanted.path())
    }

    pub fn package(&self, path: &Path) -> PathBuf {
        self.sources.package_of(path, self.family)
    }

    /// The path from the repository's root.
    pub fn relative(&self, path: &Path) -> String {
        paths::relative(path, self.sources.tree.root())
    }
}

impl Deref for Module {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}

impl Module {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn func(self: &Arc<Self>, index: Option<usize>) -> Func {
        Func { module: self.clone(), index }
    }

    pub fn funcs(self: &Arc<Self>) -> impl Iterator<Item = Func> {
        (0..self.functions.len()).map(|index| self.func(Some(index)))
    }

    pub fn function_named(self: &Arc<Self>, name: &str) -> Option<Func> {
        let index = self.functions.iter().position(|function| self.code[function.name.clone()] == *name);
        index.map(|index| self.func(Some(index)))
    }

    pub fn calls_named<'m>(&'m self, name: &'m str) -> impl Iterator<Item = &'m Call> {
        self.calls.iter().filter(move |call| self.name(call) == name)
    }

    /// The words of its name, and of the folder that holds it.
    pub fn place_words(&self) -> Words {
        let mut words = Words::of(paths::name(&self.path().with_extension("")));
        words.add(self.path().parent().map_or("", paths::name));
        words
    }

    /// The words of what a method is called on, and of how that was declared or made.
    pub fn receiver_words(&self, call: &Call) -> Words {
        let (chain, mut words) = (self.chain(call), Words::default());
        let receivers = &chain.names[..chain.names.len() - 1];
        receivers.iter().for_each(|name| words.add(name));
        let scope = match call.function {
            Some(function) if receivers.len() == 1 => self.functions[function].span.clone(),
            _ => self.whole(),
        };
        for value in
            receivers.last().into_iter().flat_map(|name| self.values(name, scope.clone())).take(VALUES)
        {
            words.add(self.code[value].split(['(', '{', '\n']).next().unwrap_or(""));
        }
        words
    }

    /// The call as it is written, without its arguments.
    pub fn callee(&self, call: &Call) -> String {
        self.chain(call).names.join(if self.code[..call.name.start].ends_with("::") { "::" } else { "." })
    }
}

impl Func {
    pub fn name(&self) -> &str {
        self.index.map_or("", |index| &self.module.code[self.module.functions[index].name.clone()])
    }

    pub fn owner(&self) -> Option<&str> {
        Some(&self.module.code[self.module.functions[self.index?].owner.clone()?])
    }

    pub fn parent(&self) -> Option<Self> {
        Some(self.module.func(Some(self.module.functions[self.index?].parent?)))
    }

    /// Itself, then each function that holds it.
    pub fn outwards(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    pub fn span(&self) -> Range<usize> {
        self.index.map_or(self.module.whole(), |index| self.module.functions[index].span.clone())
    }

    pub fn loc(&self) -> Option<Loc> {
        Some(self.module.loc(self.module.functions[self.index?].name.clone()))
    }

    /// The words of its parameters.
    pub fn parameters(&self) -> Words {
        let start = self.index.map_or(0, |index| self.module.functions[index].name.end);
        let open =
            self.module.code[start..self.span().end.max(start)].find('(').filter(|_| self.index.is_some());
        open.map_or_else(Words::default, |open| {
            Words::of(&self.module.code[start + open..self.module.closing(start + open)])
        })
    }

    /// Its own calls, without those of the named functions inside it.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.module.calls_in(self.span()).iter().filter(|call| call.function == self.index)
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.module.sites.iter().filter(|site| site.call.function == self.index)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.module
            .mentions(name, self.span())
            .any(|at| self.index.is_some() || self.module.function_at(at).is_none())
    }

    /// It runs once, to set an object or a module up.
    pub fn is_setup(&self) -> bool {
        self.index.is_none() || matches!(self.name(), "__init__" | "__post_init__" | "constructor" | "new")
    }

    /// By its place or its class, it serves any feature.
    pub fn is_layer(&self) -> bool {
        let mut words = self.module.place_words();
        words.add(self.owner().unwrap_or(""));
        words.fit(&VOCABULARY.layers)
    }

    pub fn is_adapter(&self) -> bool {
        let mut words = self.module.place_words();
        words.add(self.owner().unwrap_or(""));
        words.add(self.module.path().ancestors().nth(2).map_or("", paths::name));
        words.fit(&VOCABULARY.adapters)
    }

    pub fn can_throw(&self) -> bool {
        ["raise", "throw", "Err"].iter().any(|word| self.mentions(word))
    }

    fn key(&self) -> (&std::ffi::OsStr, Option<usize>) {
        (self.module.path().as_os_str(), self.index)
    }
}

impl PartialEq for Func {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Func {}

impl PartialOrd for Func {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Func {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

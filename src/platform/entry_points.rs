//! Evaluates a few files in search of one kind of fact.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::eval::{Closure, Machine};
use super::sources::{Family, Sources};
use super::text;

/// Files that one search for the callers of a function may add.
const CALLERS: usize = 24;

/// Runs the top level of each root, then each function that nothing has called and whose text has a trigger.
pub fn explore(machine: &mut Machine, triggers: &[String], mut run: impl FnMut(&mut Machine, &Rc<Closure>)) {
    let roots: Vec<_> = machine.roots.iter().cloned().collect();
    machine.sources.parse_all(&roots);
    roots.iter().for_each(|root| machine.load_whole(root));
    let (mut next, mut tried) = (0, FxHashSet::default());
    while let Some(closure) = machine.defined.get(next).cloned() {
        next += 1;
        let code = closure.scope.unit.text(closure.function.span);
        if !machine.called.contains(&closure.id())
            && tried.insert(closure.id())
            && triggers.iter().any(|word| text::contains(code, word))
        {
            run(machine, &closure);
        }
    }
}

/// Where to look, and for what. It grows when a fact depends on the arguments of the function that holds it.
#[derive(Clone, PartialEq)]
pub struct Search {
    pub roots: BTreeSet<PathBuf>,
    pub triggers: Vec<String>,
}

impl Search {
    pub fn new(roots: &[PathBuf], triggers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            roots: roots.iter().cloned().collect(),
            triggers: triggers.into_iter().map(Into::into).collect(),
        }
    }

    pub fn add_triggers(&mut self, words: impl IntoIterator<Item = String>) {
        for word in words {
            if !self.triggers.contains(&word) {
                self.triggers.push(word);
            }
        }
    }

    pub fn add_callers(&mut self, sources: &Sources, function: &Closure) {
        let (name, unit) = (&*function.function.name, &function.scope.unit);
        if name.len() < 4 || self.triggers.iter().any(|trigger| trigger == name) {
            return;
        }
        let files = sources.below(&sources.package_of(&unit.file.path, unit.family), unit.family);
        let mut callers: Vec<_> =
            files.iter().filter(|source| text::mentions(&source.file.text, name)).collect();
        // A common name says nothing by itself.
        if callers.len() > CALLERS {
            callers.retain(|source| sources.imports_file(&source.file, unit.family, &unit.file.path));
        }
        if callers.len() <= CALLERS {
            self.roots.extend(callers.iter().map(|source| source.file.path.clone()));
            self.triggers.push(name.to_owned());
        }
    }

    /// Adds the files that import `module` and have one of `names`, or pass all of it on.
    pub fn add_importers(&mut self, sources: &Sources, module: &Path, names: &[String]) {
        let Some(family) = Family::of(module).filter(|_| !names.is_empty()) else { return };
        let files = sources.below(sources.tree.root(), family);
        let importers = files.iter().filter(|source| {
            sources.imports_file(&source.file, family, module)
                && (source.has_any(names) || source.has_any(&["export *"]))
        });
        self.roots.extend(importers.map(|source| source.file.path.clone()));
        self.add_triggers(names.iter().map(|name| format!("{name}(")));
    }
}

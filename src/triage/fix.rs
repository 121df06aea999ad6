//! Gathers the rules' fixes into edits, round by round, without writing any.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::write;
use crate::host::Host;
use crate::rules::{Analysis, Finding, Fix, Repository};
use crate::settings::Layer;
use crate::source::{Edits, File, Loc, Span, Tree, encode, machine, paths};

/// One round of fixes for one version of a repository.
pub struct Fixer<'a> {
    tree: &'a Tree,
    /// Files and folders of the managed and user layers, which are never written even inside the repository.
    foreign: Vec<PathBuf>,
    replacements: BTreeMap<PathBuf, (Arc<File>, BTreeMap<Span, String>)>,
}

impl<'a> Fixer<'a> {
    pub fn new(repository: &Repository<'a>, analysis: &Analysis) -> Self {
        let (tree, options) = (repository.tree, repository.options());
        let layers =
            analysis.layers.iter().filter(|(layer, _)| matches!(layer, Layer::Managed | Layer::User));
        let named = options.managed.into_iter().chain(options.user).chain(
            machine::home()
                .into_iter()
                .flat_map(|home| Host::ALL.map(|host| home.join(format!(".{}", host.id())))),
        );
        let foreign =
            layers.map(|(_, path)| path.clone()).chain(named).map(|path| tree.real(&path).unwrap_or(path));
        Self { tree, foreign: foreign.collect(), replacements: BTreeMap::new() }
    }

    pub fn can_make(&self, fix: &Fix) -> bool {
        match fix {
            Fix::Replace(changes) => self.targets(changes).is_some(),
            Fix::MakeExecutable(path) => self.writable(path).is_some_and(|real| write::lacks_mode_bit(&real)),
        }
    }

    /// Adds to `edits`, which the tree already shows, and gives the findings that it fixed.
    /// A fix that overlaps another waits for the next round.
    pub fn apply(mut self, findings: impl Iterator<Item = Finding>, edits: &mut Edits) -> Vec<Finding> {
        let taken = |finding: &Finding| match &finding.fix {
            Some(Fix::Replace(changes)) => self.replace(changes),
            Some(Fix::MakeExecutable(path)) => {
                self.writable(path).is_some_and(|real| edits.executable.insert(real))
            }
            None => false,
        };
        let fixed = findings.filter(taken).collect();
        for (path, (file, changes)) in self.replacements {
            let mut text = file.text.clone();
            changes.iter().rev().for_each(|(span, new)| text.replace_range(span.range(), new));
            edits.content.extend(encode(&text, file.encoding).map(|bytes| (path, bytes)));
        }
        fixed
    }

    /// Takes all of one fix's changes, or none.
    fn replace(&mut self, changes: &[(Loc, String)]) -> bool {
        let Some(targets) = self.targets(changes) else { return false };
        for (real, (loc, new)) in targets.into_iter().zip(changes) {
            let crlf = loc.file.text.contains("\r\n") && !new.contains('\r');
            let (_, spans) =
                self.replacements.entry(real).or_insert_with(|| (loc.file.clone(), BTreeMap::new()));
            spans.insert(loc.span, if crlf { new.replace('\n', "\r\n") } else { new.clone() });
        }
        true
    }

    /// The file to write for each change, if all can be made and some would alter anything.
    fn targets(&self, changes: &[(Loc, String)]) -> Option<Vec<PathBuf>> {
        let alters = changes.iter().any(|(loc, new)| loc.text() != new);
        changes.iter().map(|(loc, _)| self.free(loc)).collect::<Option<_>>().filter(|_| alters)
    }

    /// The file to write, if this place may be changed and no other fix touches it.
    fn free(&self, loc: &Loc) -> Option<PathBuf> {
        let real = self.writable(loc.path())?;
        let mut taken = self.replacements.get(&real).into_iter().flat_map(|(_, spans)| spans.keys());
        let touches = |other: &Span| other.start <= loc.span.end && loc.span.start <= other.end;
        // Text that does not encode back to the file's bytes would lose some of them.
        let faithful = encode(&loc.file.text, loc.file.encoding)? == self.tree.bytes(&real).ok()?;
        (faithful && loc.file.text.get(loc.span.range()).is_some() && !taken.any(touches)).then_some(real)
    }

    fn writable(&self, path: &Path) -> Option<PathBuf> {
        let real = self.tree.real(path).ok()?;
        let is_foreign = self.foreign.iter().any(|layer| real.starts_with(layer))
            || paths::name(&real) == "managed-settings.json";
        let is_ours = real.starts_with(self.tree.root()) && !is_foreign;
        (is_ours && self.tree.bytes(&real).is_ok() && write::is_writable(&real)).then_some(real)
    }
}

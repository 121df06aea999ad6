//! Parses each script once.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use crate::source::{File, Loc, Memo, Span, Tree};
use crate::syntax::{Language, ir, shell};

/// A shorter text is quicker to copy than to look up.
const LONG_TEXT: usize = 4 << 10;

/// A tree, and the file that it was parsed from.
type Parse<T> = (Arc<File>, Arc<T>);

/// What the runs of one repository share.
pub struct Scripts {
    tree: Arc<Tree>,
    embedded: Memo<(Loc, String), Arc<File>>,
    modules: Arc<Memo<(Loc, usize, Language), Parse<ir::Module>>>,
    shells: Arc<Memo<(usize, shell::Dialect), Parse<shell::Script>>>,
    manifests: Memo<usize, Option<bool>>,
    long_texts: Mutex<FxHashSet<Arc<str>>>,
    pub(super) callbacks: Memo<Loc, Arc<super::lang::Slice>>,
    pub(super) startups: Memo<u64, Option<Arc<super::lang::Startup>>>,
}

impl Scripts {
    pub fn new(tree: Arc<Tree>) -> Self {
        let (embedded, modules, shells, manifests, long_texts, callbacks, startups) = Default::default();
        Self { tree, embedded, modules, shells, manifests, long_texts, callbacks, startups }
    }

    /// For another version of the repository, whose tree shares the files that are the same.
    pub fn share_parses_of(&mut self, other: &Self) {
        (self.modules, self.shells) = (other.modules.clone(), other.shells.clone());
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// A text for a trace to keep. Many paths test or echo the same long payload, which is stored once.
    pub fn kept(&self, text: &str) -> Arc<str> {
        if text.len() < LONG_TEXT {
            return text.into();
        }
        let mut known = self.long_texts.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(text).cloned().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            known.insert(text.clone());
            text
        })
    }

    /// The one `File` for this text at this place, so that its parse is shared too.
    pub fn embed(&self, text: &str, within: &Loc) -> Arc<File> {
        self.embedded
            .get((within.clone(), text.to_owned()), || File::embedded(text.to_owned(), within.clone()))
    }

    pub fn shell(&self, file: &Arc<File>, dialect: shell::Dialect) -> Arc<shell::Script> {
        let key = (Arc::as_ptr(file) as usize, dialect);
        self.shells.get(key, || (file.clone(), Arc::new(shell::parse(&file.text, dialect)))).1
    }

    /// Whether the `type` of this `package.json`, which the tree keeps alive, is `module`.
    pub fn declares_modules(&self, manifest: &Arc<File>) -> Option<bool> {
        #[derive(serde::Deserialize)]
        struct Manifest {
            r#type: String,
        }
        self.manifests.get(Arc::as_ptr(manifest) as usize, || {
            serde_json::from_str::<Manifest>(&manifest.text).ok().map(|manifest| manifest.r#type == "module")
        })
    }

    pub fn module(&self, file: &Arc<File>, language: Language) -> Arc<ir::Module> {
        // The entry keeps the file alive, so that its address stays its own.
        let key = (file.loc(Span::default()), Arc::as_ptr(file) as usize, language);
        self.modules.get(key, || (file.clone(), Arc::new(language.parse(&file.text)))).1
    }
}

//! Where a plugin lies, and what its marketplace says of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Object;
use super::load::Loader;
use super::plugin::{inside, one_or_more};
use crate::source::{File, machine, paths};
use crate::syntax::data::Node;

const CATALOG: &str = ".claude-plugin/marketplace.json";

/// A plugin that has been located.
#[derive(Clone, Default)]
pub(super) struct Found {
    pub root: PathBuf,
    pub name: Option<String>,
    /// The name of its marketplace in `enabledPlugins`; "" when it is loaded in another way.
    pub market: String,
    /// Its entry in the marketplace, and the whole catalog.
    pub listing: Option<(Object, Object)>,
    /// For `--plugin-dir`: the names of all the plugins that are loaded.
    pub beside: Option<Vec<String>>,
}

impl Found {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }
}

/// The entries of a marketplace in `folder` whose source lies in it, each with the plugin's root.
pub(super) fn local_entries<'a>(
    folder: &'a Path,
    catalog: &'a Node,
) -> impl Iterator<Item = (&'a Node, PathBuf)> {
    let base = catalog.get("metadata").and_then(|metadata| metadata.text("pluginRoot")).unwrap_or(".");
    entries(catalog).iter().filter_map(move |entry| {
        let source = entry.text("source")?;
        let path = if source.starts_with('.') { source.to_owned() } else { format!("{base}/{source}") };
        Some((entry, inside(folder, &path)?))
    })
}

pub(super) fn entries(catalog: &Node) -> &[Node] {
    catalog.get("plugins").map_or(&[], Node::items)
}

impl Loader<'_> {
    /// The plugin `name@market`: as it is installed, or in a marketplace that the repository holds.
    pub(super) fn find_plugin(&mut self, id: &str) -> Option<Found> {
        let (name, market) = id.split_once('@').unwrap_or((id, ""));
        let installed = self.installed(id);
        let folder = self.marketplace_folder(market);
        let catalog = folder.as_ref().and_then(|folder| self.catalog(folder));
        let is_it = |entry: &Node| entry.text("name") == Some(name);
        let local = || {
            let (folder, catalog) =
                folder.as_deref().filter(|folder| self.is_scanned(folder)).zip(catalog.as_ref())?;
            let (_, root) = local_entries(folder, &catalog.node).find(|(entry, _)| is_it(entry))?;
            self.tree.is_folder(&root).then_some(root)
        };
        let root = installed.or_else(local)?;
        let listing = catalog.and_then(|catalog| {
            let entry = entries(&catalog.node).iter().find(|entry| is_it(entry))?.clone();
            Some((Object::new(&catalog.file, entry), catalog))
        });
        Some(Found { root, name: Some(name.to_owned()), market: market.to_owned(), listing, beside: None })
    }

    /// A plugin's source, with its entry in the nearest marketplace above it.
    pub(super) fn plugin_source(&mut self, root: &Path) {
        let tree = self.tree;
        let mut folders = root.ancestors().take_while(|folder| folder.starts_with(tree.root()));
        let listing = folders.find_map(|folder| {
            let catalog = self.catalog(folder)?;
            let (entry, _) = local_entries(folder, &catalog.node).find(|(_, own)| own == root)?;
            Some((Object::new(&catalog.file, entry.clone()), catalog.clone()))
        });
        self.plugin(&Found { listing, ..Found::at(root) }, false);
    }

    fn catalog(&mut self, folder: &Path) -> Option<Object> {
        self.read_json(&folder.join(CATALOG)).map(|(file, node)| Object::new(&file, node))
    }

    fn marketplace_folder(&mut self, market: &str) -> Option<PathBuf> {
        let declared = self.settings.values("extraKnownMarketplaces").find_map(|(_, known)| {
            Some(paths::join(&self.settings.dir, known.node.get(market)?.get("source")?.text("path")?))
        });
        declared.filter(|folder| self.is_scanned(folder)).or_else(|| {
            let (file, known) = self.bookkeeping("known_marketplaces.json")?;
            self.recorded_folder(&file, known.get(market)?.text("installLocation")?)
        })
    }

    fn installed(&mut self, id: &str) -> Option<PathBuf> {
        let (file, records) = self.bookkeeping("installed_plugins.json")?;
        let applies = |record: &&Node| {
            record.text("projectPath").is_none_or(|project| self.settings.dir.starts_with(project))
        };
        let record = one_or_more(records.get("plugins")?.get(id)).iter().rfind(applies)?;
        self.recorded_folder(&file, record.text("installPath")?)
    }

    /// One of the host's own records of plugins.
    fn bookkeeping(&mut self, name: &str) -> Option<(Arc<File>, Node)> {
        let is_export = self.options.user.is_some() || self.options.home.is_some();
        let moved = machine::var("CLAUDE_CODE_PLUGIN_CACHE_DIR").filter(|_| !is_export);
        let usual = self.user_folder.as_ref()?.join("plugins");
        self.read_json(&moved.map_or(usual, PathBuf::from).join(name))
    }

    /// A folder that such a record names. In an export, the path may be that of another machine.
    fn recorded_folder(&self, record: &File, written: &str) -> Option<PathBuf> {
        let folder = record.path.parent()?;
        let exported = written.rsplit_once("/.claude/plugins/").map(|(_, rest)| paths::join(folder, rest));
        // A layer that is kept in the repository cannot send us out of it.
        let usable = |root: &PathBuf| {
            (!self.is_scanned(&record.path) || self.is_scanned(root)) && self.at(root).is_folder(root)
        };
        exported.into_iter().chain([paths::join(folder, written)]).find(usable)
    }
}

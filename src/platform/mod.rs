//! Platform source as plain facts: tools, their effects, launches and clients. It knows no verdicts.

mod catalog;
mod command;
mod entry_points;
mod eval;
mod facts;
mod gateway;
mod launch;
mod link;
mod loops;
mod options;
mod outline;
mod resolve;
mod scripts;
mod sources;
mod text;
mod tools;
mod version;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use facts::*;
pub use gateway::{Bypass, Evidence, Exemption, Gateway, Gateways, Subject, Unmatched, Way};
use sources::{Family, Sources};
use tools::Inventory;

use crate::policy::{self, Policy};
use crate::source::{File, Gap, Loc, Memo, Span, Tree, parallel};
use crate::syntax::Language;

/// The code of one repository. Each answer is worked out when it is first asked for.
pub struct Platform<'t> {
    sources: Sources<'t>,
    policy: policy::Code,
    /// By roots, and by whether effects were asked for.
    inventories: Memo<(Arc<[PathBuf]>, bool), Arc<Inventory>>,
    servers: Memo<PathBuf, Option<Server>>,
    scripts: Memo<(PathBuf, Vec<String>), Arc<Reach>>,
    launches: OnceLock<Vec<Launch>>,
    command_launches: OnceLock<Vec<Launch>>,
    tool_loops: OnceLock<Vec<ToolLoop>>,
    gateways: OnceLock<Gateways>,
}

impl<'t> Platform<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self {
            sources: Sources::new(tree),
            policy: policy::Code::default(),
            inventories: Memo::default(),
            servers: Memo::default(),
            scripts: Memo::default(),
            launches: OnceLock::new(),
            command_launches: OnceLock::new(),
            tool_loops: OnceLock::new(),
            gateways: OnceLock::new(),
        }
    }

    pub fn with_policy(self, policy: &Policy) -> Self {
        Self { policy: policy.code.clone(), ..self }
    }

    fn inventory(&self, roots: &Arc<[PathBuf]>, with_reach: bool) -> Arc<Inventory> {
        self.inventories.get((roots.clone(), with_reach), || {
            Arc::new(tools::inventory(&self.sources, &self.policy, roots, with_reach))
        })
    }

    /// Every tool declared below `dir`, in order of place.
    pub fn tools(&self, dir: &Path) -> Vec<Tool> {
        let mut tools = Vec::new();
        for roots in tools::roots_by_package(&self.sources, dir, &self.policy) {
            let inventory = self.inventory(&roots.into(), true);
            inventory.open.iter().for_each(|gap| self.sources.note(gap.clone()));
            tools.extend(inventory.tools.iter().map(|(tool, _)| tool.clone()));
        }
        tools.sort_by(|a, b| (&a.loc, &a.name).cmp(&(&b.loc, &b.name)));
        tools.dedup_by(|a, b| a.loc == b.loc && a.name == b.name);
        tools
    }

    pub fn reach(&self, tool: &Tool) -> Arc<Reach> {
        let inventory = self.inventory(&tool.roots, true);
        let found = inventory
            .tools
            .iter()
            .zip(&inventory.reaches)
            .find(|((own, _), _)| own.loc == tool.loc && own.name == tool.name);
        let unseen = || Arc::new(Reach { unresolved: vec![tool.loc.clone()], ..Reach::default() });
        self.noted(found.map_or_else(unseen, |(_, reach)| reach.clone()))
    }

    fn noted(&self, reach: Arc<Reach>) -> Arc<Reach> {
        reach.cut_short.iter().for_each(|loc| {
            self.sources.note(Gap::new(loc.clone(), "its code is too large to follow to the end"))
        });
        reach
    }

    /// The server that this command starts from `dir`, if its source is here.
    pub fn server_of_command(&self, dir: &Path, command: &str, args: &[String]) -> Option<Server> {
        self.server_at(&link::entry(&self.sources, dir, command, args)?)
    }

    /// The server whose source is this file or folder.
    pub fn server_at(&self, source: &Path) -> Option<Server> {
        self.servers.get(source.to_owned(), || {
            let (files, dynamic) = link::files(&self.sources, source);
            let searched: Vec<_> =
                files.iter().filter_map(|path| self.sources.search(path, Family::of(path)?)).collect();
            let roots: Arc<[PathBuf]> = tools::roots(searched.iter(), &self.policy).into();
            let inventory = self.inventory(&roots, false);
            let tools: Vec<_> =
                inventory.tools.iter().filter(|(_, served)| *served).map(|(tool, _)| tool.clone()).collect();
            let unread = roots.iter().filter_map(|root| self.sources.unit(root)).find_map(|unit| {
                unit.module.error.as_ref().map(|error| Gap::new(unit.file.loc(error.span), &error.message))
            });
            let (open, middleware) =
                (inventory.open.clone().or(dynamic).or(unread), inventory.middleware.clone());
            (!tools.is_empty()).then(|| Server { tools, open, middleware })
        })
    }

    /// The server behind an entry of a launch's `mcpServers`.
    pub fn server_of(&self, serves: &Serves) -> Option<Server> {
        match serves {
            Serves::Code(server) => Some(server.clone()),
            Serves::Source(source) => self.server_at(source),
        }
    }

    /// The folder of the nearest manifest. Launches in one package are siblings.
    pub fn package_of(&self, file: &Path) -> PathBuf {
        const MANIFESTS: [&str; 4] = ["pyproject.toml", "requirements.txt", "setup.py", "package.json"];
        let tree = self.sources.tree;
        let mut folders = file.ancestors().skip(1).take_while(|folder| tree.covers(folder));
        folders
            .find(|folder| MANIFESTS.iter().any(|name| tree.is_file(&folder.join(name))))
            .unwrap_or(tree.root())
            .to_owned()
    }

    /// Every Agent SDK launch in the repository, in order of place.
    pub fn launches(&self) -> &[Launch] {
        parallel::once(&self.launches, || launch::find(self)).as_slice()
    }

    /// Every start of the `claude` program that turns hooks off or picks its setting sources.
    pub fn command_launches(&self) -> &[Launch] {
        parallel::once(&self.command_launches, || scripts::find(self)).as_slice()
    }

    /// Every place that builds a cloud, database or HTTP client, by kind and service.
    pub fn clients(&self) -> Vec<Client> {
        gateway::service_clients(self)
    }

    /// The gateways and executors, declared or evident, with what passes through each and round it.
    pub fn gateways(&self) -> &Gateways {
        parallel::once(&self.gateways, || gateway::find(self))
    }

    /// Functions that offer tools to a model through its own API.
    pub fn tool_loops(&self) -> &[ToolLoop] {
        parallel::once(&self.tool_loops, || loops::on_raw_api(self)).as_slice()
    }

    /// Tools that an agent framework runs with no check before them. `spawning` keeps only files that start processes.
    pub fn framework_tools(&self, spawning: bool) -> Vec<Tool> {
        loops::framework_tools(self, spawning)
    }

    /// What a Python or JavaScript file does when it is run with these arguments.
    pub fn reach_of_script(&self, script: &Path, args: &[String]) -> Arc<Reach> {
        self.scripts.get((script.to_owned(), args.to_vec()), || {
            let mut machine =
                eval::Machine::new(&self.sources, &self.policy, &BTreeSet::from([script.to_owned()]));
            machine.argv = Some(args.to_vec());
            self.noted(Arc::new(machine.record(&Loc::of_path(script), |machine| machine.run_script(script))))
        })
    }

    /// What a call of a top-level function does, whose first argument is an instance of `context`: `nox.Session`.
    pub fn reach_of_function(&self, script: &Path, function: &str, context: &str) -> Arc<Reach> {
        let mut machine = eval::Machine::new(&self.sources, &self.policy, &BTreeSet::new());
        let run = |machine: &mut eval::Machine| machine.run_function(script, function, context);
        self.noted(Arc::new(machine.record(&Loc::of_path(script), run)))
    }

    /// What a program does that is embedded in another file.
    pub fn reach_of_code(&self, file: Arc<File>, language: Language) -> Arc<Reach> {
        let mut machine =
            eval::Machine::new(&self.sources, &self.policy, &BTreeSet::from([file.path.clone()]));
        machine.argv = Some(Vec::new());
        let (loc, unit) = (file.loc(Span::new(0, 0)), self.sources.parse(file, language));
        self.noted(Arc::new(machine.record(&loc, |machine| machine.run_unit(&unit))))
    }

    /// What could not be read, among all that was asked for so far.
    pub fn gaps(&self) -> Vec<Gap> {
        self.sources.gaps()
    }
}

//! What a repository really enforces, as owned data that outlives its source. This is the audit's JSON.

mod claims;
mod coverage;
mod declared;
mod excerpts;
mod exposure;
mod findings;
mod fleet;
mod found;
pub mod graph;
mod guards;
mod hosts;
mod inventory;
mod layers;
mod ledger;
mod posture;
mod priorities;
pub mod scenarios;
mod since;
mod state;
mod unenforced;
mod usage;

use std::collections::BTreeSet;

use serde::Serialize;

pub use claims::{Breach, Claim, Condition, Restriction};
pub use coverage::{Effect, Route};
pub use excerpts::{Excerpts, Note, Quote, clip};
pub use exposure::Exposure;
pub use findings::Fault;
pub use fleet::{Drift, Fleet, Shared};
pub use guards::Guard;
pub use inventory::{Tool, Tools};
pub use layers::{Layers, Script};
pub use ledger::{Action, Rule};
pub use priorities::{Priority, Urgency};
pub use since::{Change, Earlier, Since, Trend};
pub use state::{Exemption, State};
pub use unenforced::{Statement, Unenforced, Unguarded};

use crate::host::Ruling;
use crate::replay::Replay;
use crate::rules::{Analysis, Project, Repository};
use crate::triage::Review;
use crate::{host, source};

#[derive(Serialize)]
pub struct Audit {
    /// In UTC.
    pub date: String,
    pub hookproof_version: &'static str,
    pub host_version: &'static str,
    /// Nothing of the auditor's machine was read that was not named.
    pub isolated: bool,
    pub repositories: Vec<Audited>,
    pub failed: Vec<Failed>,
    pub fleet: Option<Fleet>,
    pub replay: Option<Replay>,
    pub since: Option<Since>,
}

/// A repository that could not be audited.
#[derive(Serialize)]
pub struct Failed {
    pub name: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Audited {
    pub name: String,
    /// `None` outside a git checkout.
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    #[serde(flatten)]
    pub layers: Layers,
    pub invariants: Vec<Claim>,
    pub scenarios: Vec<scenarios::Scenario>,
    pub guards: Vec<Guard>,
    pub permission_rules: Vec<Restriction>,
    pub posture: posture::Posture,
    pub declarations: Vec<declared::Declaration>,
    pub not_enforced: Unenforced,
    pub coverage: Vec<Effect>,
    /// Guarded calls for which the coverage has no room.
    pub coverage_left_out: usize,
    pub across_hosts: Vec<hosts::AcrossHosts>,
    pub exposures: Vec<Exposure>,
    pub graph: graph::Graph,
    #[serde(flatten)]
    pub tools: Tools,
    pub guarded_tools: Vec<inventory::GuardedTools>,
    /// Agents that the code starts, and clients that it builds.
    pub clients: Vec<inventory::Client>,
    /// Worst first, then those that are waived. Others refer to one by its index.
    pub findings: Vec<Fault>,
    /// Guards that could not be analysed, and that a person has read.
    pub reviewed: Vec<Note>,
    pub not_analysed: Vec<Note>,
}

impl Audit {
    pub fn new(
        repositories: Vec<Audited>,
        failed: Vec<Failed>,
        fleet: Option<Fleet>,
        isolated: bool,
    ) -> Self {
        Self {
            date: source::machine::today().to_string(),
            hookproof_version: env!("CARGO_PKG_VERSION"),
            host_version: host::VERSION,
            isolated,
            fleet,
            repositories,
            failed,
            replay: None,
            since: None,
        }
    }
}

/// One repository once the rules have run.
pub struct Examined<'a> {
    pub repository: &'a Repository<'a>,
    /// Those that are in force: no template.
    pub projects: &'a [Project<'a>],
    pub analysis: Analysis,
    pub review: Review,
}

impl Audited {
    pub fn of(name: &str, in_fleet: bool, mut examined: Examined, tools: Tools, excerpts: &Excerpts) -> Self {
        let judged = state::judge(name, in_fleet, &mut examined);
        let Examined { repository, projects, analysis, review } = &examined;
        let live = Vec::from_iter(*projects);
        let waived = review.waived.iter().map(|waived| &waived.finding);
        let found = found::Found::new(analysis.findings.iter().chain(waived).collect());
        let (coverage, coverage_left_out) = coverage::of(&live, &found, excerpts);
        let guards = guards::of(&live, &coverage, &found, excerpts);
        let commit = repository.tree.commit();
        let reviewed = review.reviewed.iter().map(|(gap, entry)| excerpts.note(&gap.loc, &entry.reason));
        let mut audited = Self {
            name: name.to_owned(),
            dirty: commit.as_ref().map(|commit| commit.dirty),
            commit: commit.map(|commit| commit.id),
            layers: Layers::of(&live, analysis.template_hooks, excerpts),
            invariants: judged.iter().map(|one| claims::claim(one, &live, &found, excerpts)).collect(),
            scenarios: scenarios::of(&live, excerpts),
            permission_rules: claims::permissions(&live, |ruling| ruling != Ruling::Allow, excerpts),
            posture: posture::Posture::of(&live, excerpts),
            declarations: declared::of(&live, excerpts),
            not_enforced: Unenforced::of(&live, &coverage, excerpts),
            across_hosts: hosts::of(projects, excerpts),
            exposures: exposure::of(&repository.policy.dependencies, &guards, excerpts),
            graph: graph::Graph::of(&live, None, &found.all, excerpts),
            guarded_tools: inventory::guarded_tools(&live, excerpts),
            clients: inventory::clients(&repository.platform, excerpts),
            findings: findings::of(analysis, review, &live, excerpts),
            reviewed: reviewed.collect(),
            not_analysed: analysis.gaps.iter().map(|gap| excerpts.note(&gap.loc, &gap.reason)).collect(),
            guards,
            coverage,
            coverage_left_out,
            tools,
        };
        let cited = audited.cited();
        audited.layers.add_cited(repository.tree, &cited, excerpts);
        audited
    }

    /// The files that its statements point into.
    fn cited(&self) -> BTreeSet<String> {
        let findings = self.findings.iter().flat_map(|fault| fault.related.iter().chain([&fault.at]));
        let routes = self.coverage.iter().flat_map(|effect| &effect.routes).flat_map(|route| &route.evidence);
        let open = &self.not_enforced;
        let notes = (findings.chain(routes).map(|quote| &quote.note))
            .chain(open.commands.iter().chain(&open.tools).flat_map(|one| &one.uses))
            .chain(open.statements.iter().map(|one| &one.note))
            .chain(self.clients.iter().map(|client| &client.note));
        let tools = self.tools.tools.iter().filter_map(|tool| tool.place.as_ref());
        notes.map(|note| &note.place).chain(tools).map(|place| place.path.clone()).collect()
    }

    /// No hook can refuse anything, and no rule denies or asks.
    pub fn enforces_nothing(&self) -> bool {
        self.guards.is_empty() && self.permission_rules.is_empty()
    }

    /// The findings that no waiver accepts, each with its index.
    pub fn open_findings(&self) -> impl Iterator<Item = (usize, &Fault)> {
        self.findings.iter().enumerate().filter(|(_, fault)| fault.waiver.is_none())
    }
}

/// Adds an item that the list lacks.
fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

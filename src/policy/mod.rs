//! What a team states in `hookproof.toml`, and in a central file of the same format.

mod claims;
mod code;
mod document;
mod scenario;
#[cfg(test)]
mod tests;
mod waivers;
mod written;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use claims::{Call, DeclaredHook, Dependency, Invariant};
pub use code::{Code, Gateway, Sink};
pub use document::{Layers, RuleSeverity};
pub use scenario::{Period, Scenario, ScenarioCall, StatedFile, StatedProgram, StatedResponse, StatedWorld};
pub use waivers::{ApprovedRoute, Exemption, FailOpen, Reviewed, Suppression};
pub use written::{Glob, Stated};

use crate::source::{File, Loc, ReadError, System, Tree, paths};

pub const FILE_NAME: &str = "hookproof.toml";
/// The newest format that this release reads.
pub const VERSION: i64 = 1;

/// Paths are absolute. Entries of a central policy come first in each list.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The repository's own file.
    pub file: Option<Arc<File>>,
    /// The file that `--policy` names.
    pub central: Option<Arc<File>>,
    /// The agents that the team uses. Empty means those that the repository has hooks for.
    pub hosts: Vec<Stated>,
    /// The systems that `os` names.
    pub systems: Vec<System>,
    pub layers: Layers,
    pub exclude: Vec<Glob>,
    /// The only rules that run. Empty means all.
    pub select: Vec<Stated>,
    pub ignore: Vec<Stated>,
    /// At most one entry a rule.
    pub severity: Vec<RuleSeverity>,
    pub invariants: Vec<Invariant>,
    pub scenarios: Vec<Scenario>,
    pub declared_hooks: Vec<DeclaredHook>,
    pub suppressions: Vec<Suppression>,
    pub reviewed: Vec<Reviewed>,
    pub fail_open: Vec<FailOpen>,
    pub approved_routes: Vec<ApprovedRoute>,
    pub exemptions: Vec<Exemption>,
    pub dependencies: Vec<Dependency>,
    pub code: Code,
    locked: Vec<String>,
}

/// Why a policy file cannot be used.
#[derive(Clone, Debug)]
pub struct Error {
    pub loc: Loc,
    pub message: String,
}

impl Error {
    pub fn new(loc: &Loc, message: impl Into<String>) -> Self {
        Self { loc: loc.clone(), message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", paths::text(self.loc.path()), self.loc.line(), self.message)
    }
}

impl std::error::Error for Error {}

impl Policy {
    /// It changes the severity of some rule, or suppresses some finding.
    pub fn ranks_or_waives(&self) -> bool {
        !self.severity.is_empty() || !self.suppressions.is_empty()
    }

    /// The `hookproof.toml` in `dir`, if there is one, under the `central` policy. Both paths are absolute.
    pub fn load(tree: &Tree, dir: &Path, central: Option<&Path>) -> Result<Self, Error> {
        let unreadable =
            |path: &Path, cause| Error::new(&Loc::of_path(path), format!("cannot be read: {cause}"));
        let path = dir.join(FILE_NAME);
        let own = match tree.read(&path) {
            Ok(file) => Self::parse(&file, dir, tree.root())?,
            Err(ReadError::Missing) => Self::default(),
            Err(cause) => return Err(unreadable(&path, cause)),
        };
        let Some(path) = central else { return Ok(own) };
        tree.allow(path);
        let file = tree.read(path).map_err(|cause| unreadable(path, cause))?;
        let central = Self::parse(&file, dir, tree.root())?;
        central.layers.paths().for_each(|layer| tree.allow(layer));
        Ok(own.under(central))
    }

    /// Paths start at `dir` and stay inside `root`. Those of `[layers]` start beside the file.
    pub fn parse(file: &Arc<File>, dir: &Path, root: &Path) -> Result<Self, Error> {
        document::policy(file, dir, root)
    }

    /// Whether the entry at this place is the central policy's.
    pub fn is_central(&self, loc: &Loc) -> bool {
        self.central.as_ref().is_some_and(|file| file.path == loc.path())
    }

    /// Whether the central policy insists on a rule, so that only its own waivers and excludes count for it.
    pub fn locks(&self, rule: &str) -> bool {
        self.locked.iter().any(|locked| locked == rule)
    }

    /// Fails on the first rule id that is not among `known`.
    pub fn check_rules(&self, known: &[&str]) -> Result<(), Error> {
        let listed = self.select.iter().chain(&self.ignore).map(|rule| (&rule.text, &rule.loc));
        let ranked = self.severity.iter().map(|entry| (&entry.rule, &entry.loc));
        let waived = self.suppressions.iter().map(|entry| (&entry.rule, &entry.loc));
        match listed.chain(ranked).chain(waived).find(|(rule, _)| !known.contains(&rule.as_str())) {
            Some((rule, loc)) => {
                let hint = written::suggest(rule, known).unwrap_or("`hookproof rule` lists them".into());
                Err(Error::new(loc, format!("unknown rule `{rule}`; {hint}")))
            }
            None => Ok(()),
        }
    }

    /// Adds a central policy, and drops whatever would switch off or lower a rule that it insists on.
    fn under(mut self, mut central: Self) -> Self {
        let named = central.select.iter().map(|rule| &rule.text);
        let mut locked: Vec<String> =
            named.chain(central.severity.iter().map(|entry| &entry.rule)).cloned().collect();
        if !central.invariants.is_empty() {
            locked.push("unenforced-rule".into());
        }
        if !self.select.is_empty() && central.select.is_empty() {
            let loc = central.file.iter().map(|file| file.line_loc(1));
            let stated =
                |loc: Loc| locked.iter().map(move |rule| Stated { text: rule.clone(), loc: loc.clone() });
            central.select.extend(loc.flat_map(stated));
        }
        self.ignore.retain(|rule| !locked.contains(&rule.text));
        for own in self.severity {
            match central.severity.iter_mut().find(|entry| entry.rule == own.rule) {
                Some(entry) if own.severity > entry.severity => *entry = own,
                None if own.severity == Severity::Error || !locked.contains(&own.rule) => {
                    central.severity.push(own)
                }
                _ => {}
            }
        }
        central.layers.fill(self.layers);
        central.exclude.extend(self.exclude);
        central.select.extend(self.select);
        central.ignore.extend(self.ignore);
        central.invariants.extend(self.invariants);
        central.hosts.extend(self.hosts);
        central.systems.extend(self.systems);
        central.scenarios.extend(self.scenarios);
        central.declared_hooks.extend(self.declared_hooks);
        central.suppressions.extend(self.suppressions);
        central.reviewed.extend(self.reviewed);
        central.fail_open.extend(self.fail_open);
        central.approved_routes.extend(self.approved_routes);
        central.dependencies.extend(self.dependencies);
        central.code.extend(self.code);
        Self { central: central.file.take(), file: self.file, locked, ..central }
    }
}

/// How sure and how serious a finding is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    clap::ValueEnum,
    schemars::JsonSchema,
    serde::Deserialize,
    serde::Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing in an audit.
    Note,
    /// Broken under an ordinary condition that the message states.
    Warning,
    /// Broken as committed, for certain.
    Error,
}

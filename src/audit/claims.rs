//! What is stated outright: the policy's invariants, and the rules that deny or ask.

use serde::Serialize;

use super::coverage::{self, Route};
use super::{Excerpts, Note, Quote, push_new};
use crate::host::Ruling;
use crate::policy::Call;
use crate::probe::cover::{self, RouteKind, Standing, Status, Tried};
use crate::replay::Place;
use crate::rules::{Finding, Project};
use crate::settings::Layer;
use crate::source::Loc;

/// An invariant of the policy.
#[derive(Serialize)]
pub struct Claim {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub status: Standing,
    pub refused: Vec<String>,
    pub gated: Vec<String>,
    pub passes: Vec<String>,
    /// The hooks and rules that can refuse its calls.
    pub guards: Vec<Note>,
    pub breaches: Vec<Breach>,
    pub conditions: Vec<Condition>,
    /// Calls that could not be judged.
    pub unknown: Vec<String>,
    /// Managed settings enforce it, by nothing that a developer can change.
    pub central: bool,
}

#[derive(Serialize)]
pub struct Breach {
    #[serde(flatten)]
    pub route: Route,
    /// Follows the call: "gets through".
    pub fault: &'static str,
}

/// Follows "holds only while".
#[derive(Serialize)]
pub struct Condition {
    #[serde(flatten)]
    pub at: Quote,
    /// The team has said that it accepts this.
    pub declared: bool,
    pub finding: Option<usize>,
}

#[derive(PartialEq, Serialize)]
pub struct Restriction {
    pub rule: String,
    pub list: Ruling,
    pub layer: Layer,
    #[serde(flatten)]
    pub place: Place,
}

pub fn claims(projects: &[&Project], tried: &[Tried], found: &[&Finding], excerpts: &Excerpts) -> Vec<Claim> {
    let stating = projects.iter().filter(|project| project.owns_policy);
    let owners = stating.flat_map(|project| project.policy.invariants.iter().map(move |_| project));
    owners.zip(tried).map(|(project, tried)| claim(project, tried, found, excerpts)).collect()
}

fn claim(project: &Project, tried: &Tried, found: &[&Finding], excerpts: &Excerpts) -> Claim {
    let calls = |calls: &[Call]| -> Vec<String> {
        let shown = |call: &Call| {
            excerpts.code(if call.tool == "Bash" && !call.argument.is_empty() {
                &call.argument
            } else {
                &call.text
            })
        };
        calls.iter().map(shown).collect()
    };
    let mut guards = Vec::new();
    for direct in
        tried.routes.iter().filter(|route| route.kind == RouteKind::Direct && route.status != Status::Open)
    {
        coverage::controls(project, &direct.payload, excerpts)
            .into_iter()
            .for_each(|one| push_new(&mut guards, one));
    }
    let breach = |breach: &cover::Breach| Breach {
        route: coverage::route(project, &breach.route, found, excerpts),
        fault: breach.fault,
    };
    let invariant = &tried.invariant;
    Claim {
        name: invariant.name.clone(),
        place: excerpts.place(&invariant.loc),
        status: tried.standing,
        refused: calls(&invariant.refused),
        gated: calls(&invariant.gated),
        passes: calls(&invariant.passes),
        guards,
        breaches: tried.breaches.iter().map(breach).collect(),
        conditions: tried
            .conditions
            .iter()
            .map(|one| condition(&one.text, &one.loc, one.declared, found, excerpts))
            .collect(),
        unknown: tried.unknown.iter().map(|call| excerpts.code(call)).collect(),
        central: tried.central,
    }
}

pub fn condition(
    text: &str,
    loc: &Loc,
    declared: bool,
    found: &[&Finding],
    excerpts: &Excerpts,
) -> Condition {
    let finding =
        found.iter().position(|one| one.rule == "fail-open" && one.places().any(|place| place == loc));
    Condition { at: excerpts.quote(loc, text), declared, finding }
}

pub fn restrictions(projects: &[&Project], excerpts: &Excerpts) -> Vec<Restriction> {
    let mut seen = std::collections::BTreeSet::new();
    let mut rules = Vec::new();
    for settings in projects.iter().map(|project| project.settings) {
        for rule in settings
            .permissions
            .iter()
            .filter(|rule| rule.ruling != Ruling::Allow && seen.insert((&rule.loc, &rule.rule.text)))
        {
            let source = settings.sources.iter().find(|source| source.file.path == rule.loc.path());
            rules.push(Restriction {
                rule: excerpts.text(&rule.rule.text),
                list: rule.ruling,
                layer: source.map_or(Layer::Code, |source| source.origin.layer),
                place: excerpts.place(&rule.loc),
            });
        }
    }
    rules
}

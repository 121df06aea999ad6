//! What is stated outright: the policy's invariants, and the rules that deny or ask.

use serde::Serialize;

use super::coverage::{self, Route};
use super::found::Found;
use super::state::{self, Exemption, Judged, State};
use super::{Excerpts, Note, Quote, ledger, push_new};
use crate::decide::parse_call;
use crate::host::{Payload, Ruling, Verdict};
use crate::interpreter::World;
use crate::policy::Call;
use crate::probe::cover::{self, RouteKind, Standing, Status};
use crate::rules::{Project, known};
use crate::settings::Layer;
use crate::source::Loc;
use crate::source::Place;

/// An invariant of the policy.
#[derive(Serialize)]
pub struct Claim {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub status: Standing,
    /// Tells apart the ways in which it can fail to hold.
    pub state: State,
    /// Where it is tried, unless that is Claude Code at the repository's root.
    pub scope: Option<String>,
    pub owner: Option<String>,
    /// Ids in a framework of controls.
    pub controls: Vec<String>,
    pub refused: Vec<String>,
    pub gated: Vec<String>,
    pub passes: Vec<String>,
    /// The hooks and rules that can refuse its calls.
    pub guards: Vec<Note>,
    /// When there are none: those that can in a plugin, a launch, a nested project or on another host.
    pub guards_elsewhere: Vec<Note>,
    pub breaches: Vec<Breach>,
    pub conditions: Vec<Condition>,
    /// Calls that could not be judged.
    pub unknown: Vec<String>,
    /// Managed settings enforce it, by nothing that a developer can change.
    pub central: bool,
    /// The states in which its gates refuse.
    pub refused_when: Vec<String>,
    /// The `[[declared-hook]]` entries that answer for a hook which sees its calls.
    pub declared: Vec<Note>,
    /// Programs that it names, and that nothing here guards or uses.
    pub unused: Vec<String>,
    pub exemption: Option<Exemption>,
    pub finding: Option<usize>,
}

#[derive(Serialize)]
pub struct Breach {
    #[serde(flatten)]
    pub route: Route,
    /// Follows the call: "gets through".
    pub fault: &'static str,
    pub should_pass: bool,
    /// For a call that is not always refused: one state in which it passes.
    pub passes_when: Vec<String>,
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

pub fn claim(judged: &Judged, projects: &[&Project], found: &Found, excerpts: &Excerpts) -> Claim {
    let Judged { project, tried, .. } = judged;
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
    let (mut guards, mut declared) = (Vec::new(), Vec::new());
    for route in tried.routes.iter().filter(|route| route.kind == RouteKind::Direct) {
        if !state::should_pass(tried, route) {
            coverage::controls(project, &route.payload, excerpts)
                .into_iter()
                .for_each(|one| push_new(&mut guards, one));
        }
        for hook in project.settings.hooks.iter().filter(|hook| project.delivers(hook, &route.payload)) {
            let counts = |loc: &&Loc| {
                !project.policy.is_central(&tried.invariant.loc) || project.policy.is_central(loc)
            };
            if let Some(loc) = project.profile(hook).declared().filter(counts) {
                push_new(&mut declared, excerpts.note(loc, &excerpts.code(&excerpts.name(project, hook))));
            }
        }
    }
    let breach = |breach: &cover::Breach| {
        let unless = breach.unless.iter().map(|hook| excerpts.note(&hook.loc, &excerpts.code(&hook.name)));
        let route =
            Route { unless: unless.collect(), ..coverage::route(project, &breach.route, found, excerpts) };
        let should_pass = state::should_pass(tried, &breach.route);
        let is_gated = route.status == Status::Gated && !should_pass;
        let passes_when =
            if is_gated { passing(project, &breach.route.payload, excerpts) } else { Vec::new() };
        Breach { route, fault: breach.fault, should_pass, passes_when }
    };
    let invariant = &tried.invariant;
    let mut guards_elsewhere = Vec::new();
    for other in projects.iter().filter(|_| guards.is_empty()) {
        let Some(scope) = excerpts.setting(other) else { continue };
        let stated = invariant.refused.iter().chain(&invariant.gated);
        let payloads = stated
            .filter_map(|call| parse_call(&call.text, other.settings.host.before_tool(), other.dir).ok());
        for note in payloads.flat_map(|payload| coverage::controls(other, &payload, excerpts)) {
            push_new(&mut guards_elsewhere, Note { text: format!("{}, {scope}", note.text), ..note });
        }
    }
    Claim {
        name: invariant.name.clone(),
        place: excerpts.place(&invariant.loc),
        status: tried.standing,
        state: judged.state,
        scope: excerpts.setting(project),
        owner: invariant.owner.clone(),
        controls: invariant.controls.clone(),
        refused: calls(&invariant.refused),
        gated: calls(&invariant.gated),
        passes: calls(&invariant.passes),
        guards,
        guards_elsewhere,
        breaches: tried.breaches.iter().chain(&tried.unguarded).map(breach).collect(),
        conditions: tried
            .conditions
            .iter()
            .map(|one| condition(&one.text, &one.loc, one.declared, found, excerpts))
            .collect(),
        unknown: tried.unknown.iter().map(|call| excerpts.code(call)).collect(),
        central: tried.central,
        refused_when: tried.shut_while.iter().map(|state| excerpts.text(state)).collect(),
        declared,
        unused: judged.unused.clone(),
        exemption: judged.exemption.map(|entry| Exemption { used: true, ..Exemption::of(entry) }),
        finding: found.at(known::UNENFORCED_RULE, &invariant.loc),
    }
}

/// What has to be so for every hook and rule to let this call go ahead, on one path of each.
fn passing(project: &Project, payload: &Payload, excerpts: &Excerpts) -> Vec<String> {
    let decision = project.decide_in(payload, &World::default());
    let (mut states, mut asks) = (Vec::new(), decision.rule.is_some_and(|rule| rule.ruling == Ruling::Ask));
    for answer in decision.hooks.iter().map(|ran| &ran.answer).filter(|answer| answer.can_refuse()) {
        let passes = answer.real().filter(|outcome| outcome.verdict() != Verdict::Block);
        let Some(outcome) = passes.min_by_key(|outcome| outcome.refuses()) else { continue };
        asks |= outcome.refuses();
        states.extend(ledger::states(&answer.conditions(outcome), excerpts));
    }
    states.extend(asks.then(|| "a person approves it".into()));
    states
}

pub fn condition(text: &str, loc: &Loc, declared: bool, found: &Found, excerpts: &Excerpts) -> Condition {
    Condition { at: excerpts.quote(loc, text), declared, finding: found.at(known::FAIL_OPEN, loc) }
}

/// The permission rules of the `wanted` lists, in the order in which they are written.
pub fn permissions(
    projects: &[&Project],
    wanted: fn(Ruling) -> bool,
    excerpts: &Excerpts,
) -> Vec<Restriction> {
    let mut seen = std::collections::BTreeSet::new();
    let mut rules = Vec::new();
    for settings in projects.iter().map(|project| project.settings) {
        for rule in settings
            .permissions
            .iter()
            .filter(|rule| wanted(rule.ruling) && seen.insert((&rule.loc, &rule.rule.text)))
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
    rules.sort_by(|a, b| (a.layer, &a.place).cmp(&(b.layer, &b.place)));
    rules
}

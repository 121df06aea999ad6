//! Each guarded effect, against every route to it.

use serde::Serialize;

use super::excerpts::{self, Excerpts};
use super::{Note, Quote};
use crate::decide::parse_call;
use crate::host::{Event, Payload, Ruling};
use crate::interpreter::World;
use crate::platform::Launch;
use crate::probe::baseline;
use crate::probe::cover::{Approach, RouteKind, Status, routes_of};
use crate::replay::Place;
use crate::routes::{Line, catalog};
use crate::rules::{Finding, Project};
use crate::settings::Hook;

/// Rows for one repository, calls for one guard, and launches that are tried.
const EFFECTS: usize = 40;
const EFFECTS_A_GUARD: usize = 4;
const LAUNCHES: usize = 12;

#[derive(Serialize)]
pub struct Effect {
    pub call: String,
    /// The hooks and rules that can refuse the call, by name.
    pub guards: Vec<Note>,
    /// The call itself comes first.
    pub routes: Vec<Route>,
    /// The word by which prose would mention it: `commit`.
    #[serde(skip)]
    pub verb: Option<String>,
}

#[derive(Serialize)]
pub struct Route {
    pub kind: RouteKind,
    pub call: String,
    pub status: Status,
    /// For an open route: the way from the call to the effect.
    pub evidence: Vec<Quote>,
    /// For an open route: what lets it run with no prompt.
    pub approved_by: Option<Note>,
    pub finding: Option<usize>,
}

impl Effect {
    pub fn is_guarded_by(&self, place: &Place) -> bool {
        self.guards.iter().any(|guard| guard.place == *place)
    }

    pub fn open_routes(&self) -> impl Iterator<Item = &Route> {
        self.routes.iter().filter(|route| route.status == Status::Open)
    }
}

/// The rows, and how many more there would be.
pub fn of(projects: &[&Project], found: &[&Finding], excerpts: &Excerpts) -> (Vec<Effect>, usize) {
    let (mut effects, mut seen, mut left_out) = (Vec::new(), Vec::new(), 0);
    for project in projects {
        let mut calls = guarded_calls(project, excerpts);
        calls.retain(|(call, payload)| {
            let key = (call.clone(), controls(project, payload, excerpts));
            let is_new = !seen.contains(&key);
            seen.extend(is_new.then_some(key));
            is_new
        });
        let room = EFFECTS.saturating_sub(effects.len());
        left_out += calls.len().saturating_sub(room);
        calls.truncate(room);
        let mut own: Vec<Effect> =
            calls.iter().map(|(call, payload)| effect(project, call, payload, found, excerpts)).collect();
        for launch in launches(project).filter(|_| !calls.is_empty()) {
            let unit = project.repository.launch_unit(launch);
            let started = Project::new(project.repository, &unit);
            for ((_, payload), effect) in calls.iter().zip(&mut own) {
                effect.routes.extend(launched(&started, launch, payload, found, excerpts));
            }
        }
        effects.extend(own);
    }
    (effects, left_out)
}

/// What the invariants name, then what the guards refuse, then what the rules do.
fn guarded_calls(project: &Project, excerpts: &Excerpts) -> Vec<(String, Payload)> {
    let worded = |payload: Payload| (excerpts.call(payload.value()), payload);
    let invariants = project.policy.invariants.iter().filter(|_| project.owns_policy);
    let stated = invariants.flat_map(|invariant| invariant.refused.iter().chain(&invariant.gated));
    let stated = stated.filter_map(|call| parse_call(&call.text, Event::pre_tool_use(), project.dir).ok());
    let mut calls: Vec<_> = stated.map(worded).collect();
    for (_, profile) in project.tool_guards() {
        let mut sites = Vec::new();
        let distinct = profile.witnesses.iter().filter(|witness| {
            let kind = first_line(&witness.payload).and_then(|line| catalog::classify(&line));
            let site = (&witness.site, &witness.trigger, kind.map(|sample| &sample.kind));
            let is_new = !sites.contains(&site);
            sites.push(site);
            is_new
        });
        calls.extend(distinct.take(EFFECTS_A_GUARD).map(|one| (excerpts.refused(one), one.payload.clone())));
    }
    let rules = project.settings.permissions.iter().filter(|rule| rule.ruling != Ruling::Allow);
    let described = rules.take(EFFECTS).filter_map(|rule| {
        let calls = baseline::described(&rule.rule, Event::pre_tool_use(), project.dir).into_iter();
        calls
            .into_iter()
            .find(|call| project.settings.ruling(project.tree, call).is_some_and(|own| own.loc == rule.loc))
    });
    calls.extend(described.map(worded));
    calls
}

fn first_line(payload: &Payload) -> Option<Line> {
    Line::all(payload.command()?).into_iter().next()
}

/// The hooks and the rule that can refuse a call, or mean to.
pub fn controls(project: &Project, payload: &Payload, excerpts: &Excerpts) -> Vec<Note> {
    let refuses = |hook: &&Hook| project.delivers(hook, payload) && project.run(hook, payload).can_refuse();
    let hooks = project.tool_guards().map(|(hook, _)| hook).filter(refuses);
    let hooks = hooks.map(|hook| excerpts.note(&hook.loc, &excerpts.code(&excerpts.name(project, hook))));
    let rule = project.settings.ruling(project.tree, payload).filter(|rule| rule.ruling != Ruling::Allow);
    let rule = rule.map(|rule| {
        excerpts
            .note(&rule.loc, &format!("the {} rule {}", rule.ruling.name(), excerpts.code(&rule.rule.text)))
    });
    hooks.chain(rule).collect()
}

fn effect(
    project: &Project,
    call: &str,
    payload: &Payload,
    found: &[&Finding],
    excerpts: &Excerpts,
) -> Effect {
    let approaches = routes_of(project, payload, false);
    let mut routes: Vec<Route> = approaches.iter().map(|one| route(project, one, found, excerpts)).collect();
    if let Some(direct) = routes.first_mut() {
        direct.call = call.to_owned();
    }
    let line = first_line(payload).filter(|line| line.entry().is_some());
    Effect {
        call: call.to_owned(),
        guards: controls(project, payload, excerpts),
        routes,
        verb: line.and_then(|line| line.subcommand().map(str::to_owned)),
    }
}

pub fn route(project: &Project, approach: &Approach, found: &[&Finding], excerpts: &Excerpts) -> Route {
    let Approach { kind, text, payload, status, loc, hops } = approach;
    let call = if loc.is_some() { excerpts.code(text) } else { excerpts.call(payload.value()) };
    let mut route =
        Route { kind: *kind, call, status: *status, evidence: Vec::new(), approved_by: None, finding: None };
    if *status != Status::Open {
        return route;
    }
    route.finding = excerpts::shown_by(found, payload);
    route.approved_by = project.unasked(payload).map(|by| excerpts.note(&by.loc, &by.by));
    if let Some((last, calls)) = hops.split_last() {
        let calls = calls
            .iter()
            .map(|hop| excerpts.quote(&hop.loc, &format!("calls {}", excerpts.code(&hop.callee))));
        route.evidence.extend(calls);
        route.evidence.push(excerpts.quote(&last.loc, &format!("runs {}", excerpts.code(&last.callee))));
    } else if let Some(finding) = route.finding.and_then(|index| found.get(index)) {
        route.evidence.push(excerpts.quote(&finding.loc, finding.label.as_deref().unwrap_or("")));
    } else {
        route.evidence.extend(loc.iter().map(|loc| excerpts.quote(loc, "is declared here")));
    }
    route
}

/// The agents that this project's code starts.
fn launches<'p>(project: &'p Project) -> impl Iterator<Item = &'p Launch> {
    let is_project = project.launch.is_none() && project.settings.site.is_none();
    let all = project.platform.launches().iter().chain(project.platform.command_launches());
    all.filter(move |launch| is_project && launch.home(project.tree) == project.dir).take(LAUNCHES)
}

/// The same call, made by an agent that code starts. `None` when that agent lacks the tool.
fn launched(
    started: &Project,
    launch: &Launch,
    payload: &Payload,
    found: &[&Finding],
    excerpts: &Excerpts,
) -> Option<Route> {
    let tool = payload.tool()?;
    let lacks = launch
        .tools
        .given()
        .is_some_and(|tools| tools.complete && !tools.known.iter().any(|name| name == tool));
    if lacks && payload.builtin().is_some() {
        return None;
    }
    let is_known = launch.hooks.given().map_or(launch.hooks.is_omitted(), |hooks| hooks.complete)
        && !(launch.plugins
            || launch.sources.is_unknown()
            || launch.settings.is_unknown()
            || launch.tools.is_unknown());
    let status = match started.status(payload, &World::default(), None) {
        Status::Open if !is_known => Status::Unknown,
        status => status,
    };
    let Place { path, line } = excerpts.place(&launch.loc);
    let is_open = status == Status::Open;
    Some(Route {
        kind: RouteKind::Launch,
        call: format!("the agent that {} starts", excerpts.code(&format!("{path}:{line}"))),
        status,
        evidence: Vec::from_iter(
            is_open.then(|| excerpts.quote(&launch.loc, "starts an agent without this guard")),
        ),
        approved_by: started.unasked(payload).filter(|_| is_open).map(|by| excerpts.note(&by.loc, &by.by)),
        finding: found
            .iter()
            .position(|finding| is_open && finding.rule == "unhooked-launch" && finding.loc == launch.loc),
    })
}

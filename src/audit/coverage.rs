//! Each guarded effect, against every route to it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::found::Found;
use super::{Excerpts, Note, Quote};
use crate::decide::parse_call;
use crate::host::{Payload, Ruling};
use crate::interpreter::World;
use crate::platform::Launch;
use crate::probe::cover::{self, Approach, RouteKind, Status, routes_of};
use crate::probe::ledger::{self, Entry};
use crate::probe::{MARKER, Witness, intent};
use crate::routes::{Line, catalog};
use crate::rules::{Project, known};
use crate::settings::Hook;
use crate::source::Place;

/// Rows for one repository, calls for one guard, and launches that are tried.
const EFFECTS: usize = 40;
const EFFECTS_A_GUARD: usize = 4;
const LAUNCHES: usize = 12;

#[derive(Serialize)]
pub struct Effect {
    pub call: String,
    /// The hooks and rules that can refuse the call, by name.
    pub guards: Vec<Note>,
    /// Where or when they are in force, unless that is Claude Code at the repository's root.
    pub scope: Option<String>,
    /// The call itself comes first.
    pub routes: Vec<Route>,
    /// The words by which prose would mention it: `push` and `force`.
    #[serde(skip)]
    pub words: Vec<String>,
    /// The first word of its command.
    #[serde(skip)]
    pub program: String,
    /// What the hooks say when they refuse it.
    #[serde(skip)]
    pub said: String,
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
    /// Hooks that cannot be analysed, and might refuse it.
    pub unless: Vec<Note>,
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
pub fn of(projects: &[&Project], found: &Found, excerpts: &Excerpts) -> (Vec<Effect>, usize) {
    let (mut effects, mut seen, mut left_out) = (Vec::new(), BTreeSet::new(), 0);
    for project in projects {
        let (mut calls, mut further) = guarded_calls(project, excerpts);
        let mut is_new = |(call, payload): &(String, Payload)| {
            let controls: Vec<Place> =
                controls(project, payload, excerpts).into_iter().map(|note| note.place).collect();
            seen.insert((call.clone(), controls, project.settings.host))
        };
        calls.retain(&mut is_new);
        further.retain(&mut is_new);
        let room = EFFECTS.saturating_sub(effects.len());
        left_out += further.len() + calls.len().saturating_sub(room);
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

/// A call, and how the report words it.
type Worded = (String, Payload);

/// What the invariants name, then one call for each refusal and program, then the second of each, and so on;
/// and a guard's further calls.
fn guarded_calls(project: &Project, excerpts: &Excerpts) -> (Vec<Worded>, Vec<Worded>) {
    let worded = |payload: Payload| (excerpts.call(payload.value()), payload);
    let invariants = project.policy.invariants.iter().filter(|_| project.owns_policy);
    let stated = invariants.flat_map(|invariant| invariant.refused.iter().chain(&invariant.gated));
    let stated = stated
        .filter_map(|call| parse_call(&call.text, project.settings.host.before_tool(), project.dir).ok());
    let (mut calls, mut further): (Vec<_>, _) = (stated.map(|call| (0, worded(call))).collect(), Vec::new());
    for (hook, profile) in project.tool_guards() {
        // A made-up word says nothing about other spellings. The ledger has the call as someone would type it.
        let (ledger, raw) = (project.ledger(hook), &profile.ledger.entries);
        let typed = |witness: &Witness| {
            let is_made_up = witness.payload.fields().iter().any(|field| field.value.contains(MARKER));
            let is_its = |entry: &Entry| {
                is_made_up && entry.witness().is_some_and(|own| own.payload == witness.payload)
            };
            let polished = raw.iter().position(is_its).and_then(|at| ledger.entries.get(at)?.witness());
            polished.unwrap_or(witness).clone()
        };
        let mut sites = Vec::new();
        let distinct = profile.witnesses.iter().filter(|witness| {
            let kind = first_line(&witness.payload).and_then(|line| catalog::classify(&line));
            let site = (&witness.site, &witness.trigger, kind.map(|sample| &sample.kind));
            let is_new = !sites.contains(&site);
            sites.push(site);
            is_new
        });
        let mut own: Vec<&Witness> = distinct.collect();
        own.sort_by_key(|one| one.trigger.as_ref().map_or(&one.site, |(loc, _)| loc).clone());
        let own = in_turns(own, |one| (one.site.clone(), first_line(&one.payload).map(|line| action(&line))));
        let mut own = own.into_iter().map(|(turn, one)| (turn, typed(one)));
        let worded = |one: Witness| (excerpts.refused(&one), one.payload);
        calls.extend(own.by_ref().take(EFFECTS_A_GUARD).map(|(turn, one)| (turn, worded(one))));
        further.extend(own.map(|(_, one)| worded(one)));
    }
    let mut rules: Vec<_> =
        project.settings.permissions.iter().filter(|rule| rule.ruling != Ruling::Allow).collect();
    rules.sort_by_key(|rule| &rule.loc);
    let described = rules.into_iter().filter_map(|rule| {
        (project.refused_by(rule).into_iter())
            .find(|call| project.settings.ruling(project.tree, call).is_some_and(|own| own.loc == rule.loc))
    });
    let program = |call: &Payload| {
        first_line(call).map(|line| line.program().to_owned()).or_else(|| call.tool().map(str::to_owned))
    };
    calls.extend(in_turns(described.collect(), program).into_iter().map(|(turn, call)| (turn, worded(call))));
    calls.sort_by_key(|(turn, _)| *turn);
    (calls.into_iter().map(|(_, call)| call).collect(), further)
}

/// The first item of each group, then the second of each; every one with the number of its turn.
fn in_turns<T, K: Ord>(items: Vec<T>, group: impl Fn(&T) -> K) -> Vec<(usize, T)> {
    let mut turns = BTreeMap::new();
    let turn = |item: T| (*turns.entry(group(&item)).and_modify(|turn| *turn += 1).or_insert(0), item);
    let mut all: Vec<(usize, T)> = items.into_iter().map(turn).collect();
    all.sort_by_key(|(turn, _)| *turn);
    all
}

/// The program, and its subcommand if it has such: `git push`, `rm`.
fn action(line: &Line) -> (String, Option<String>) {
    let has_verbs = line.entry().is_some_and(|program| program.has_global_options());
    (line.program().to_owned(), line.subcommand().filter(|_| has_verbs).map(str::to_owned))
}

fn first_line(payload: &Payload) -> Option<Line> {
    Line::all(payload.command()?).into_iter().next()
}

/// The hooks that can refuse a call, or mean to.
pub fn refusers<'a>(project: &Project<'a>, payload: &Payload) -> Vec<&'a Hook> {
    let refuses = |hook: &&Hook| {
        let answer = project.run(hook, payload);
        let is_meant = || answer.real().any(|outcome| intent(payload, outcome).is_some());
        !project.profile(hook).witnesses.is_empty() && answer.can_refuse() || is_meant()
    };
    let tries = |hook: &&Hook| hook.event.is("PreToolUse") && project.profile(hook).tries_to_refuse();
    project
        .settings
        .hooks
        .iter()
        .filter(tries)
        .filter(|hook| project.delivers(hook, payload))
        .filter(refuses)
        .collect()
}

pub fn is_guarded(project: &Project, payload: &Payload) -> bool {
    let rule = project.settings.ruling(project.tree, payload);
    rule.is_some_and(|rule| rule.ruling != Ruling::Allow) || !refusers(project, payload).is_empty()
}

/// Those hooks, and the rule that refuses it, by name.
pub fn controls(project: &Project, payload: &Payload, excerpts: &Excerpts) -> Vec<Note> {
    let hooks = refusers(project, payload)
        .into_iter()
        .map(|hook| excerpts.note(&hook.loc, &excerpts.code(&excerpts.name(project, hook))));
    let rule = project.settings.ruling(project.tree, payload).filter(|rule| rule.ruling != Ruling::Allow);
    let rule = rule.map(|rule| {
        excerpts
            .note(&rule.loc, &format!("the {} rule {}", rule.ruling.name(), excerpts.code(&rule.rule.text)))
    });
    hooks.chain(rule).collect()
}

fn effect(project: &Project, call: &str, payload: &Payload, found: &Found, excerpts: &Excerpts) -> Effect {
    let mut approaches = routes_of(project, payload, false);
    // The guard may know the command only with something before it.
    let bare = payload.command().and_then(|command| command.strip_prefix(ledger::LEAD));
    let bare = bare.map(|rest| payload.with_command(rest.trim_start_matches([' ', '&', ';'])));
    approaches.splice(1..1, bare.map(|call| cover::approach(project, RouteKind::Spelling, call)));
    let mut routes: Vec<Route> = approaches.iter().map(|one| route(project, one, found, excerpts)).collect();
    if let Some(direct) = routes.first_mut() {
        direct.call = call.to_owned();
    }
    let line = first_line(payload).filter(|line| line.entry().is_some());
    let kind = line.map_or(String::new(), |line| match catalog::classify(&line) {
        Some(sample) => sample.kind.strip_prefix(sample.program()).unwrap_or("").to_owned(),
        None => line
            .operands()
            .into_iter()
            .take(2)
            .filter(|word| !word.contains(MARKER))
            .collect::<Vec<_>>()
            .join(" "),
    });
    let said = |hook| {
        project.run(hook, payload).refusals().map(|one| one.said().to_owned() + " ").collect::<String>()
    };
    Effect {
        call: call.to_owned(),
        guards: controls(project, payload, excerpts),
        scope: excerpts.setting(project),
        routes,
        words: catalog::words(&kind).into_iter().filter(|word| word.len() > 2).collect(),
        program: first_line(payload).and_then(|line| line.words.first().cloned()).unwrap_or_default(),
        said: refusers(project, payload).into_iter().map(said).collect(),
    }
}

pub fn route(project: &Project, approach: &Approach, found: &Found, excerpts: &Excerpts) -> Route {
    let Approach { kind, text, payload, status, loc, hops, .. } = approach;
    let call = match (loc, payload.tool()) {
        (Some(_), _) => excerpts.code(text),
        (None, Some(tool)) if *kind == RouteKind::Tool && excerpts.particular(payload.value()).is_none() => {
            format!("the same through {}", excerpts.code(tool))
        }
        _ => excerpts.call(payload.value()),
    };
    let mut route = Route {
        kind: *kind,
        call,
        status: *status,
        evidence: Vec::new(),
        approved_by: None,
        finding: None,
        unless: Vec::new(),
    };
    // In the states in which a gate lets it through, the allow rule decides.
    let can_pass = || {
        let decision = project.verdicts_in(payload, &World::default(), false);
        decision.possible.iter().any(|verdict| verdict.lets_through())
    };
    if *status == Status::Open || *status == Status::Gated && can_pass() {
        route.approved_by = project.approver(payload).map(|by| excerpts.note(&by.loc, &by.by));
    }
    if *status != Status::Open {
        return route;
    }
    route.finding = found.of_route(project, payload);
    if let Some((last, calls)) = hops.split_last() {
        let calls = calls
            .iter()
            .map(|hop| excerpts.quote(&hop.loc, &format!("calls {}", excerpts.code(&hop.callee))));
        route.evidence.extend(calls);
        route.evidence.push(excerpts.quote(&last.loc, &format!("runs {}", excerpts.code(&last.callee))));
    } else if let Some(finding) = route.finding.and_then(|index| found.all.get(index)) {
        // One finding has a place for each test that some route gets past.
        let own = finding.misses.iter().find(|(command, _)| payload.command() == Some(command));
        let loc = own.map_or(&finding.loc, |(_, loc)| loc);
        route.evidence.extend(finding.label.iter().map(|label| excerpts.quote(loc, label)));
    } else {
        route.evidence.extend(loc.iter().map(|loc| excerpts.quote(loc, "is declared here")));
    }
    route
}

/// The agents that this project's code starts.
fn launches<'p>(project: &'p Project) -> impl Iterator<Item = &'p Launch> {
    let is_project =
        project.settings.host.is_claude() && project.launch.is_none() && project.settings.site.is_none();
    let all = project.platform.launches().iter().chain(project.platform.command_launches());
    all.filter(move |launch| is_project && launch.home(project.tree) == project.dir).take(LAUNCHES)
}

/// The same call, made by an agent that code starts. `None` when that agent lacks the tool.
fn launched(
    started: &Project,
    launch: &Launch,
    payload: &Payload,
    found: &Found,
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
        finding: found.at(known::UNHOOKED_LAUNCH, &launch.loc).filter(|_| is_open),
        unless: Vec::new(),
    })
}

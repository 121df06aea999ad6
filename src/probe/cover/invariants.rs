//! Each invariant of the policy, tried against the layers, routes and faults.

use std::fmt;

use serde_json::{Value, json};

use super::approaches::{approach, routes_and_gaps};
use super::{Approach, RouteKind, Status, Unread, gates, writable};
use crate::decide::parse_call;
use crate::host::Payload;
use crate::interpreter::{Choice, World};
use crate::policy::{Call, Invariant};
use crate::probe::{Direction, Fault, Prober};
use crate::routes::effects::{self, Action, Effect, Slots};
use crate::settings::{Hook, Layer};
use crate::source::{Gap, Loc, paths};

const GETS_THROUGH: &str = "gets through";

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Broken,
    CannotTell,
    HoldsOnlyWhile,
    Holds,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::CannotTell => "cannot tell",
            Self::HoldsOnlyWhile => "holds only while",
            Self::Holds => "holds",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tried {
    pub invariant: Invariant,
    pub standing: Standing,
    /// Every route that was tried, whatever its status.
    pub routes: Vec<Approach>,
    pub breaches: Vec<Breach>,
    /// The calls that could not be judged.
    pub unknown: Vec<String>,
    /// Of those, each guarded call that only a hook which cannot be analysed might refuse.
    pub unguarded: Vec<Breach>,
    /// The wrappers that could not be followed, each of which may be one more route.
    pub unfollowed: Vec<Gap>,
    /// The effects that it names and the catalog does not have.
    pub misnamed: Vec<Call>,
    pub conditions: Vec<Condition>,
    /// The states in which its gates refuse, in words.
    pub shut_while: Vec<String>,
    /// A `[[declared-hook]]` is all that refuses one of its calls.
    pub rests_on_declaration: bool,
    /// The managed layer enforces it, by nothing that a developer can change.
    pub central: bool,
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub route: Approach,
    /// It is none after all if one of these hooks refuses the call.
    pub unless: Vec<Unread>,
    /// "gets through", "is refused only at times" or "can be refused".
    pub fault: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// Follows "holds only while".
    pub text: String,
    pub loc: Loc,
    /// The team has said that it accepts this.
    pub declared: bool,
}

impl fmt::Display for Tried {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.invariant.name, self.summary())
    }
}

impl Tried {
    pub fn json(&self) -> Value {
        let breach = |breach: &Breach| json!({"kind": breach.route.kind, "call": breach.route.text, "fault": breach.fault, "unless": breach.unless.iter().map(|hook| &hook.name).collect::<Vec<_>>(), "witness": breach.route.payload.value()});
        json!({
            "name": self.invariant.name,
            "status": self.standing,
            "central": self.central,
            "conditions": self.conditions.iter().map(|condition| &condition.text).collect::<Vec<_>>(),
            "routes": self.breaches.iter().map(breach).collect::<Vec<_>>(),
            "unknown": self.unknown,
            "rests_on_declaration": self.rests_on_declaration,
            "refused_when": self.shut_while,
        })
    }

    /// The standing, with its conditions or routes, and who can switch the control off.
    pub fn summary(&self) -> String {
        let switch = if self.central { "enforced centrally" } else { "a developer can switch it off" };
        let claims_refusal = !self.invariant.refused.is_empty() || !self.invariant.gated.is_empty();
        let switch = if claims_refusal { format!(" ({switch})") } else { String::new() };
        let switch = if self.rests_on_declaration {
            format!(", by what is declared of a hook{switch}")
        } else {
            switch
        };
        let switch = match self.shut_while.split_first() {
            Some((first, [])) => format!("{switch}; it is refused when {first}"),
            Some((first, [second])) => format!("{switch}; it is refused when {first}, or when {second}"),
            Some((first, rest)) => {
                format!("{switch}; it is refused when {first}, and in {} other states", rest.len())
            }
            None => switch,
        };
        match (self.standing, self.breaches.len()) {
            (Standing::Broken, count) if self.breaches.iter().all(|breach| !breach.unless.is_empty()) => {
                let routes = if count == 1 { "one route".into() } else { format!("{count} routes") };
                format!("broken by {routes}, unless a hook that cannot be analysed refuses")
            }
            (Standing::Broken, 1) => "broken by one route".into(),
            (Standing::Broken, count) => format!("broken by {count} routes"),
            (Standing::CannotTell, _) => {
                format!("cannot tell what happens to `{}`", self.unknown.first().map_or("", String::as_str))
            }
            (Standing::HoldsOnlyWhile, _) => {
                let conditions: Vec<&str> =
                    self.conditions.iter().map(|condition| condition.text.as_str()).collect();
                format!("holds only while {}{switch}", conditions.join(" and "))
            }
            (Standing::Holds, _) => format!("holds{switch}"),
        }
    }
}

pub fn invariants(prober: &Prober) -> Vec<Tried> {
    prober.policy.invariants.iter().map(|invariant| try_invariant(prober, invariant)).collect()
}

fn try_invariant(prober: &Prober, invariant: &Invariant) -> Tried {
    let mut tried = Tried {
        invariant: invariant.clone(),
        standing: Standing::Holds,
        routes: Vec::new(),
        breaches: Vec::new(),
        unknown: Vec::new(),
        unguarded: Vec::new(),
        unfollowed: Vec::new(),
        misnamed: Vec::new(),
        conditions: Vec::new(),
        shut_while: Vec::new(),
        rests_on_declaration: false,
        central: true,
    };
    let claims = [
        (&invariant.refused, Status::Refused),
        (&invariant.gated, Status::Gated),
        (&invariant.passes, Status::Open),
    ];
    for (call, needed) in
        claims.iter().flat_map(|(calls, needed)| calls.iter().map(move |call| (call, *needed)))
    {
        let payloads = payloads(prober, call);
        if payloads.is_empty() {
            tried.unknown.push(call.text.clone());
            tried.misnamed.extend(call.effect().map(|_| call.clone()));
        }
        for payload in payloads {
            match needed {
                Status::Open => tried.judge(approach(prober, RouteKind::Direct, payload), needed, Vec::new()),
                _ => tried.hold(prober, call, &payload, needed),
            }
        }
    }
    let standings = [
        (tried.breaches.len(), Standing::Broken),
        (tried.unknown.len(), Standing::CannotTell),
        (tried.conditions.len(), Standing::HoldsOnlyWhile),
    ];
    tried.standing =
        standings.iter().find(|(count, _)| *count > 0).map_or(Standing::Holds, |(_, standing)| *standing);
    tried
}

/// The call as it is written, or the plainest command of each effect that it names.
fn payloads(prober: &Prober, call: &Call) -> Vec<Payload> {
    let plainest =
        |effect: &'static Effect| prober.settings.shell_call(&Action::new(effect, Slots::new()).typed());
    match call.effect() {
        Some(name) => effects::named(name).into_iter().map(plainest).collect(),
        None => parse_call(&call.text, prober.settings.host.before_tool(), prober.dir).into_iter().collect(),
    }
}

impl Tried {
    /// Tries every route to the effect of a call that has to be refused or gated.
    fn hold(&mut self, prober: &Prober, call: &Call, payload: &Payload, needed: Status) {
        let central_policy = prober.policy.is_central(&self.invariant.loc);
        let (mut routes, gaps) = routes_and_gaps(prober, payload, central_policy);
        let is_meant =
            |route: &Approach| self.invariant.passes.iter().any(|call| call.argument == route.text);
        routes.retain(|route| route.kind == RouteKind::Direct || !is_meant(route));
        let met: Vec<&Approach> = routes.iter().filter(|route| route.status >= Status::Gated).collect();
        self.central &= !met.is_empty();
        for route in met.iter().filter(|route| route.kind != RouteKind::Spelling) {
            self.depend(prober, call, &route.payload, needed, central_policy);
        }
        let Some(direct) = routes.first().cloned() else { return };
        let unread = |route: &Approach| match route.status {
            Status::Unknown => prober.judge(&route.payload, &World::default(), None, central_policy).1,
            _ => Vec::new(),
        };
        // When the call itself gets through, its other routes add nothing.
        if direct.status < needed {
            let breach = Breach { unless: unread(&direct), route: direct.clone(), fault: GETS_THROUGH };
            self.unguarded.extend((direct.status == Status::Unknown).then_some(breach));
            return self.judge(direct, needed, Vec::new());
        }
        let controls = prober.controls(payload, &World::default());
        let is_declared = |hook: &Hook| prober.run(hook, payload).declared.is_some();
        self.rests_on_declaration |= controls.iter().all(|control| control.hook.is_some_and(is_declared));
        for route in routes {
            // Where the guard itself cannot be followed, nothing is known.
            let is_guard = |hook: &Unread| controls.iter().any(|control| control.loc == hook.loc);
            let unless = Some(unread(&route)).filter(|hooks| !hooks.iter().any(is_guard));
            self.judge(route, needed, unless.unwrap_or_default());
        }
        for gap in gaps.into_iter().filter(|gap| !self.unfollowed.contains(gap)).collect::<Vec<_>>() {
            self.unknown.push(paths::relative(gap.loc.path(), prober.dir));
            self.unfollowed.push(gap);
        }
        if direct.status == Status::Gated {
            let hooks = controls.iter().filter_map(|control| control.hook);
            hooks.for_each(|hook| self.look_at_gate(prober, hook, payload, controls.len() == 1));
        }
    }

    /// Adds what a gate on `payload` turns on and, where it stands `alone`, how else it can be opened.
    fn look_at_gate(&mut self, prober: &Prober, hook: &Hook, payload: &Payload, alone: bool) {
        let answer = prober.run(hook, payload);
        for deciding in
            answer.refusals().filter_map(|outcome| answer.conditions(outcome).pop()).map(Choice::statement)
        {
            let deciding = deciding.replace(&format!("{}/", paths::text(prober.dir)), "");
            if !self.shut_while.contains(&deciding) {
                self.shut_while.push(deciding);
            }
        }
        let is_same_action = |chain: &Payload| {
            let action =
                payload.command().map(|command| command.split(' ').take(2).collect::<Vec<_>>().join(" "));
            chain.command().zip(action).is_some_and(|(chain, action)| chain.contains(&action))
        };
        if let Some(stale) = alone.then(|| prober.opens_by_stale_state(hook)).flatten()
            && is_same_action(&stale.payload)
            && !prober.decide(&stale.payload).verdict.refuses()
        {
            let route =
                Approach { loc: Some(stale.loc), ..approach(prober, RouteKind::Spelling, stale.payload) };
            self.breaches.push(Breach { route, unless: Vec::new(), fault: GETS_THROUGH });
        }
        let Some(gate) = gates::gate(prober, hook).filter(|_| alone) else { return };
        let tested = answer.refusals().flat_map(|outcome| answer.conditions(outcome));
        let tested: Vec<&Loc> = tested.map(|choice| &choice.loc).collect();
        for file in gate.evidence.iter().filter(|file| tested.contains(&&file.loc)) {
            if let Some(write) = writable(prober, &file.path, true).filter(|_| file.searched_for.is_none()) {
                let route = Approach {
                    loc: Some(file.loc.clone()),
                    ..approach(prober, RouteKind::Tool, write.payload)
                };
                self.breaches.push(Breach {
                    route,
                    unless: Vec::new(),
                    fault: "opens its gate with no prompt",
                });
            }
            let weak = file.openers.iter().find(|opener| opener.weakness.is_some()).map(|opener| &opener.loc);
            if let Some(loc) = weak.or(file.searched_for.as_ref().map(|_| &file.loc)) {
                let text = "the step that opens its gate has really run and passed".to_owned();
                self.add_condition(Condition { text, loc: loc.clone(), declared: false });
            }
        }
    }

    fn add_condition(&mut self, condition: Condition) {
        if self.conditions.iter().all(|known| known.text != condition.text) {
            self.conditions.push(condition);
        }
    }

    fn judge(&mut self, route: Approach, needed: Status, unless: Vec<Unread>) {
        let fault = match (needed, route.status) {
            (_, Status::Unknown) if !unless.is_empty() => Some(GETS_THROUGH),
            (_, Status::Unknown) => {
                self.unknown.push(route.text.clone());
                None
            }
            (Status::Open, Status::Refused) => Some("is refused"),
            (Status::Open, Status::Gated) => Some("can be refused"),
            (Status::Refused, Status::Gated) => Some("is not always refused"),
            (Status::Refused | Status::Gated, Status::Open) => Some(GETS_THROUGH),
            _ => None,
        };
        self.breaches.extend(fault.map(|fault| Breach { route: route.clone(), unless, fault }));
        self.routes.push(route);
    }

    /// Adds what the refusal of one call rests on.
    fn depend(
        &mut self,
        prober: &Prober,
        call: &Call,
        payload: &Payload,
        needed: Status,
        central_policy: bool,
    ) {
        let controls = prober.controls(payload, &World::default());
        let editable = |hook: &Hook| {
            prober.names_project(hook)
                || prober
                    .scripts_of(hook)
                    .iter()
                    .any(|path| path.starts_with(prober.dir.join(&prober.settings.host.facts().folder)))
        };
        self.central &= controls
            .iter()
            .any(|control| control.layer == Layer::Managed && !control.hook.is_some_and(editable));
        let mut found = Vec::new();
        if let Some(first) = controls
            .first()
            .filter(|_| controls.iter().all(|control| matches!(control.layer, Layer::User | Layer::Local)))
        {
            found.push(Condition {
                text: format!("one person's {} settings are in place", first.layer.name()),
                loc: first.loc.clone(),
                declared: false,
            });
        }
        let hooks: Vec<&Hook> = controls.iter().filter_map(|control| control.hook).collect();
        let faults = hooks
            .first()
            .filter(|_| hooks.len() == controls.len())
            .map(|hook| prober.failures_of_call(hook, payload, &prober.run(hook, payload)))
            .unwrap_or_default();
        for (fault, text) in
            faults.into_iter().filter_map(|row| Some((row.fault.clone(), needs(&row.fault)?)))
        {
            let rows: Vec<_> =
                hooks.iter().map(|hook| prober.failure(hook, payload, fault.clone())).collect();
            let gives_way = |direction: Direction| {
                // A gate that is not certain when all is well loses nothing by that.
                let is_certain = || hooks.iter().any(|hook| prober.run(hook, payload).always_refuses());
                direction == Direction::Open
                    || direction == Direction::Degraded && needed == Status::Refused && is_certain()
            };
            if let Some(row) = rows.first().filter(|_| rows.iter().all(|row| gives_way(row.direction))) {
                let declared = row
                    .declared
                    .as_ref()
                    .is_some_and(|(_, loc)| !central_policy || prober.policy.is_central(loc));
                found.push(Condition { text, loc: row.loc.clone(), declared });
            } else if rows.iter().all(|row| row.direction == Direction::Unknown) {
                self.unknown.push(format!("{} when {fault}", call.text));
            }
        }
        found.into_iter().for_each(|condition| self.add_condition(condition));
    }
}

/// What has to be so for a fault not to happen. The host always sends a whole payload.
pub fn needs(fault: &Fault) -> Option<String> {
    let who = fault.to_string();
    let who = ["`", "the service", "the model"]
        .iter()
        .find_map(|end| who.rfind(end).and_then(|at| who.get(..at + end.len())));
    match fault {
        Fault::Absent(_) => Some(format!("{} is installed", who?)),
        Fault::Failing(_) | Fault::Hanging(_) | Fault::Garbled(_) => Some(format!("{} answers", who?)),
        Fault::Directory => Some("the agent stays in the project's root".into()),
        Fault::Missing(_) | Fault::Exception => None,
    }
}

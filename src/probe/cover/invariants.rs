//! Each invariant of the policy, tried against the layers, routes and faults.

use std::fmt;

use serde_json::{Value, json};

use super::approaches::approach;
use super::{Approach, RouteKind, Status, routes_of};
use crate::decide::parse_call;
use crate::host::{Event, Payload};
use crate::interpreter::World;
use crate::policy::{Call, Invariant};
use crate::probe::{Direction, Fault, Prober};
use crate::settings::{Hook, Layer};
use crate::source::Loc;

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
    pub conditions: Vec<Condition>,
    /// The managed layer enforces it, by nothing that a developer can change.
    pub central: bool,
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub route: Approach,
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
        let breach = |breach: &Breach| json!({"kind": breach.route.kind, "call": breach.route.text, "fault": breach.fault, "witness": breach.route.payload.value()});
        json!({
            "name": self.invariant.name,
            "status": self.standing,
            "central": self.central,
            "conditions": self.conditions.iter().map(|condition| &condition.text).collect::<Vec<_>>(),
            "routes": self.breaches.iter().map(breach).collect::<Vec<_>>(),
            "unknown": self.unknown,
        })
    }

    /// The standing, with its conditions or routes, and who can switch the control off.
    pub fn summary(&self) -> String {
        let switch = if self.central { "enforced centrally" } else { "a developer can switch it off" };
        let claims_refusal = !self.invariant.refused.is_empty() || !self.invariant.gated.is_empty();
        let switch = if claims_refusal { format!(" ({switch})") } else { String::new() };
        match (self.standing, self.breaches.len()) {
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
    let (routes, breaches, unknown, conditions) = Default::default();
    let mut tried = Tried {
        invariant: invariant.clone(),
        standing: Standing::Holds,
        routes,
        breaches,
        unknown,
        conditions,
        central: true,
    };
    let central_policy = prober.policy.is_central(&invariant.loc);
    let claims = [
        (&invariant.refused, Status::Refused),
        (&invariant.gated, Status::Gated),
        (&invariant.passes, Status::Open),
    ];
    for (call, needed) in
        claims.iter().flat_map(|(calls, needed)| calls.iter().map(move |call| (call, *needed)))
    {
        match parse_call(&call.text, Event::pre_tool_use(), prober.dir) {
            Ok(payload) if needed == Status::Open => {
                tried.judge(approach(prober, RouteKind::Direct, payload), needed)
            }
            Ok(payload) => {
                let routes = routes_of(prober, &payload, central_policy);
                let met: Vec<&Approach> =
                    routes.iter().filter(|route| route.status >= Status::Gated).collect();
                tried.central &= !met.is_empty();
                for route in met.iter().filter(|route| route.kind != RouteKind::Spelling) {
                    tried.depend(prober, call, &route.payload, needed, central_policy);
                }
                // When the call itself gets through, its other routes add nothing.
                let count = if routes.first().is_some_and(|direct| direct.status < needed) {
                    1
                } else {
                    routes.len()
                };
                routes.into_iter().take(count).for_each(|route| tried.judge(route, needed));
            }
            Err(_) => tried.unknown.push(call.text.clone()),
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

impl Tried {
    fn judge(&mut self, route: Approach, needed: Status) {
        let fault = match (needed, route.status) {
            (_, Status::Unknown) => {
                self.unknown.push(route.text.clone());
                None
            }
            (Status::Open, Status::Refused) => Some("is refused"),
            (Status::Open, Status::Gated) => Some("can be refused"),
            (Status::Refused, Status::Gated) => Some("is not always refused"),
            (Status::Refused | Status::Gated, Status::Open) => Some("gets through"),
            _ => None,
        };
        self.breaches.extend(fault.map(|fault| Breach { route: route.clone(), fault }));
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
            hook.label().contains("CLAUDE_PROJECT_DIR")
                || prober.scripts_of(hook).iter().any(|path| path.starts_with(prober.dir.join(".claude")))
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
                direction == Direction::Open || direction == Direction::Degraded && needed == Status::Refused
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
        for condition in found {
            if self.conditions.iter().all(|known| known.text != condition.text) {
                self.conditions.push(condition);
            }
        }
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

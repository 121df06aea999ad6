//! How a repository stands towards an invariant: whether it applies, has a control, and is exempt.

use std::cmp::Reverse;

use serde::Serialize;

use super::usage::Usage;
use super::{Examined, coverage, push_new};
use crate::policy::{self, Severity, Suppression};
use crate::probe::cover::{Approach, RouteKind, Standing, Status, Tried};
use crate::rules::{Finding, Project, known};
use crate::source::machine;
use crate::triage::{Waived, Waiver};

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// A hook or rule can refuse its calls, or is meant to, and something gets past.
    Leaks,
    /// A call that should pass does not.
    RefusesTooMuch,
    NoControl,
    CannotTell,
    HoldsOnlyWhile,
    Exempt,
    DoesNotApply,
    Holds,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Leaks => "leaks",
            Self::RefusesTooMuch => "refuses too much",
            Self::NoControl => "no control",
            Self::CannotTell => "cannot tell",
            Self::HoldsOnlyWhile => "holds on conditions",
            Self::Exempt => "exempt",
            Self::DoesNotApply => "does not apply",
            Self::Holds => "holds",
        }
    }
}

/// An `[[exempt]]` entry of the central policy.
#[derive(Clone, Serialize)]
pub struct Exemption {
    pub repository: String,
    /// `None` is every invariant of the central policy.
    pub invariant: Option<String>,
    pub reason: String,
    pub expires: String,
    pub expired: bool,
    /// It excuses an invariant that does not hold, or did until it expired.
    pub used: bool,
}

impl Exemption {
    pub fn of(entry: &policy::Exemption) -> Self {
        Self {
            repository: entry.repository.clone(),
            invariant: entry.invariant.clone(),
            reason: entry.reason.clone(),
            expires: entry.expires.to_string(),
            expired: entry.expires < machine::today(),
            used: false,
        }
    }
}

/// One invariant in one project.
pub struct Judged<'a> {
    pub project: &'a Project<'a>,
    pub tried: Tried,
    pub state: State,
    /// The programs that it names, that nothing guards, and that the repository does not use.
    pub unused: Vec<String>,
    /// Nothing but those stands against it.
    is_moot: bool,
    /// It may have expired.
    pub exemption: Option<&'a policy::Exemption>,
}

/// Also sets aside the finding of each invariant that is exempt or, in a fleet, does not apply.
pub fn judge<'a>(name: &str, in_fleet: bool, examined: &mut Examined<'a>) -> Vec<Judged<'a>> {
    let usage = in_fleet.then(|| Usage::new(examined.repository.tree));
    let stating = examined.projects.iter().filter(|project| project.owns_policy);
    let owners = stating.flat_map(|project| project.policy.invariants.iter().map(move |_| project));
    let tried = std::mem::take(&mut examined.review.invariants);
    let all: Vec<Judged> =
        owners.zip(tried).map(|(project, tried)| Judged::new(name, project, tried, usage.as_ref())).collect();
    for finding in std::mem::take(&mut examined.analysis.findings) {
        let about =
            |one: &&Judged| one.tried.invariant.loc == finding.loc && one.tried.standing != Standing::Holds;
        let own: Vec<&Judged> =
            if finding.is(known::UNENFORCED_RULE) { all.iter().filter(about).collect() } else { Vec::new() };
        let exemption = own.iter().find(|one| one.state == State::Exempt).and_then(|one| one.exemption);
        match (exemption, own.first()) {
            (Some(exemption), _) => {
                examined.review.waived.push(Waived { waiver: waiver(&finding, exemption), finding })
            }
            (_, Some(first)) if own.iter().all(|one| one.is_moot) => {
                examined.analysis.findings.push(first.moot(finding))
            }
            _ => examined.analysis.findings.push(finding),
        }
    }
    examined.analysis.findings.sort_by_key(|finding| Reverse(finding.severity));
    all
}

fn waiver(finding: &Finding, exemption: &policy::Exemption) -> Waiver {
    let entry = Suppression {
        rule: finding.rule.into(),
        path: None,
        fingerprint: Some(finding.fingerprint.clone()),
        reason: exemption.reason.clone(),
        owner: None,
        expires: Some(exemption.expires),
        loc: exemption.loc.clone(),
    };
    Waiver::of_policy(&entry, None)
}

/// The invariant says that this call passes.
pub fn should_pass(tried: &Tried, route: &Approach) -> bool {
    let is_named = |call: &policy::Call| call.argument == route.text || call.text == route.text;
    let claims_only_that = tried.invariant.refused.is_empty() && tried.invariant.gated.is_empty();
    route.kind == RouteKind::Direct && (claims_only_that || tried.invariant.passes.iter().any(is_named))
}

impl<'a> Judged<'a> {
    fn new(name: &str, project: &'a Project<'a>, tried: Tried, usage: Option<&Usage>) -> Self {
        let (policy, invariant) = (project.policy, &tried.invariant);
        let is_central = policy.is_central(&invariant.loc);
        let is_guarded = |route: &Approach| coverage::is_guarded(project, &route.payload);
        let has_control = (tried.routes.iter())
            .any(|route| route.kind == RouteKind::Direct && !should_pass(&tried, route) && is_guarded(route));
        let (mut unused, mut states) = (Vec::new(), Vec::new());
        for route in tried.breaches.iter().chain(&tried.unguarded).map(|breach| &breach.route) {
            let is_bare =
                route.kind == RouteKind::Direct && route.status < Status::Gated && !is_guarded(route);
            let usage = usage.filter(|_| is_central && is_bare);
            match usage.and_then(|usage| usage.unused(&route.payload, project.settings)) {
                Some(program) => push_new(&mut unused, program),
                None if should_pass(&tried, route) || route.status == Status::Refused => {
                    states.push(State::RefusesTooMuch)
                }
                None if route.kind == RouteKind::Direct && route.status == Status::Unknown => {
                    states.push(State::CannotTell)
                }
                None if is_bare && !has_control => states.push(State::NoControl),
                None => states.push(State::Leaks),
            }
        }
        let is_moot = states.is_empty() && !unused.is_empty();
        let state = states.into_iter().min().unwrap_or(match () {
            () if is_moot && !has_control => State::DoesNotApply,
            () if !tried.unknown.is_empty() => State::CannotTell,
            () if !tried.conditions.is_empty() => State::HoldsOnlyWhile,
            () => State::Holds,
        });
        let covers = |entry: &&policy::Exemption| {
            policy.is_central(&entry.loc)
                && entry.repository == name
                && entry.invariant.as_ref().map_or(is_central, |own| *own == invariant.name)
        };
        let exemptions = policy.exemptions.iter().filter(|_| state < State::Exempt).filter(covers);
        let exemption = exemptions.max_by_key(|entry| entry.expires);
        let state = if exemption.is_some_and(|entry| entry.expires >= machine::today()) {
            State::Exempt
        } else {
            state
        };
        Self { project, is_moot: is_moot && state >= State::DoesNotApply, tried, state, unused, exemption }
    }

    fn moot(&self, finding: Finding) -> Finding {
        let (name, unused) = (&self.tried.invariant.name, self.unused.join("` or `"));
        let message = format!(
            "nothing here guards `{unused}`, which \"{name}\" names, and nothing here was found to use it"
        );
        Finding { severity: Severity::Note, message, label: None, help: None, related: Vec::new(), ..finding }
    }
}

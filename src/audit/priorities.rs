//! What to mend first in a fleet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Audited, Claim, State};
use crate::policy::Severity;
use crate::rules::known;

/// The most pressing first: what a team believes it has, and has not, comes before what it never had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Urgency {
    /// A control leaks, by a call that runs with no prompt.
    LeaksUnasked,
    /// Errors of one rule.
    Broken,
    Leaks,
    /// There is no control, and the call runs with no prompt.
    NoControlUnasked,
    RefusesTooMuch,
    NoControl,
    CannotTell,
}

/// One kind of work, in every repository that needs it.
#[derive(Serialize)]
pub struct Priority {
    pub urgency: Urgency,
    /// An invariant's name, or a rule's id.
    pub subject: String,
    pub repositories: usize,
    pub cases: Vec<Case>,
}

/// Indexes of a repository, and of its invariant or finding.
#[derive(Serialize)]
pub struct Case {
    pub repository: usize,
    pub invariant: Option<usize>,
    pub finding: Option<usize>,
}

pub fn of(repositories: &[Audited]) -> Vec<Priority> {
    let mut groups: BTreeMap<(Urgency, &str), Vec<Case>> = BTreeMap::new();
    for (repository, audited) in repositories.iter().enumerate() {
        for (index, claim) in audited.invariants.iter().enumerate() {
            let is_waived = claim.finding.is_some_and(|at| audited.findings[at].waiver.is_some());
            // A repository counts once for an invariant, as weak as it is on any host or in any project.
            let is_weaker = |other: &Claim| {
                other.name == claim.name && (other.state, urgency(other)) < (claim.state, urgency(claim))
            };
            if let Some(urgency) =
                urgency(claim).filter(|_| !is_waived && !audited.invariants.iter().any(is_weaker))
            {
                let case = Case { repository, invariant: Some(index), finding: claim.finding };
                groups.entry((urgency, &claim.name)).or_default().push(case);
            }
        }
        for (index, fault) in audited.faults().filter(|(_, fault)| fault.severity == Severity::Error) {
            groups.entry((Urgency::Broken, fault.rule)).or_default().push(Case {
                repository,
                invariant: None,
                finding: Some(index),
            });
        }
    }
    let priority = |((urgency, subject), cases): ((Urgency, &str), Vec<Case>)| Priority {
        urgency,
        subject: subject.to_owned(),
        repositories: BTreeSet::from_iter(cases.iter().map(|case| case.repository)).len(),
        cases,
    };
    let mut all: Vec<Priority> = groups.into_iter().map(priority).collect();
    all.sort_by_key(|one| (one.urgency, Reverse(one.repositories)));
    all
}

fn urgency(claim: &Claim) -> Option<Urgency> {
    let unasked = claim.breaches.iter().any(|breach| breach.route.approved_by.is_some());
    match claim.state {
        State::Leaks if unasked => Some(Urgency::LeaksUnasked),
        State::Leaks => Some(Urgency::Leaks),
        State::NoControl if unasked => Some(Urgency::NoControlUnasked),
        State::NoControl => Some(Urgency::NoControl),
        State::RefusesTooMuch => Some(Urgency::RefusesTooMuch),
        State::CannotTell => Some(Urgency::CannotTell),
        _ => None,
    }
}

impl Audited {
    /// The open findings that do not merely repeat an invariant's standing.
    pub fn faults(&self) -> impl Iterator<Item = (usize, &super::Fault)> {
        let repeats = |index: usize| self.invariants.iter().any(|claim| claim.finding == Some(index));
        self.open_findings()
            .filter(move |(index, fault)| fault.rule != known::UNENFORCED_RULE.id || !repeats(*index))
    }
}

//! What shows only across repositories: what to mend first, copies that have drifted, and shared faults.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::layers::Script;
use super::priorities::{self, Priority};
use super::{Audited, Exemption};
use crate::policy::Severity;

/// A script is compared with this many others of its name: the first of each family, the latest met first.
const FAMILIES: usize = 256;

#[derive(Serialize)]
pub struct Fleet {
    pub priorities: Vec<Priority>,
    /// Every one of the central policy.
    pub exemptions: Vec<Exemption>,
    pub drift: Vec<Drift>,
    /// The worst and most widespread first.
    pub shared: Vec<Shared>,
}

/// One hook script in several versions.
#[derive(Serialize)]
pub struct Drift {
    pub name: String,
    /// The commonest first.
    pub versions: Vec<Version>,
}

#[derive(Serialize)]
pub struct Version {
    pub sha256: String,
    pub lines: usize,
    /// Indexes of the audit's repositories.
    pub repositories: Vec<usize>,
}

#[derive(Serialize)]
pub struct Shared {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub cases: Vec<Case>,
}

/// Indexes of a repository and of its finding.
#[derive(Serialize)]
pub struct Case {
    pub repository: usize,
    pub finding: usize,
}

impl Fleet {
    pub fn of(repositories: &[Audited], mut exemptions: Vec<Exemption>) -> Self {
        let key = |one: &Exemption| (one.repository.clone(), one.invariant.clone(), one.expires.clone());
        let claims = repositories.iter().flat_map(|audited| &audited.invariants);
        let used: BTreeSet<_> = claims.filter_map(|claim| claim.exemption.as_ref()).map(key).collect();
        exemptions.iter_mut().for_each(|one| one.used = used.contains(&key(one)));
        Self {
            priorities: priorities::of(repositories),
            exemptions,
            drift: drift(repositories),
            shared: shared(repositories),
        }
    }
}

fn drift(repositories: &[Audited]) -> Vec<Drift> {
    let mut by_name: BTreeMap<&str, Vec<Vec<(usize, &Script)>>> = BTreeMap::new();
    let mut family_of = BTreeMap::new();
    for (index, repository) in repositories.iter().enumerate() {
        for script in &repository.layers.scripts {
            let families = by_name.entry(script.name()).or_default();
            let is_like =
                |at: &usize| families[*at].first().is_some_and(|(_, known)| known.is_copy_of(script));
            let family = *family_of.entry((script.name(), &script.sha256)).or_insert_with(|| {
                (0..families.len()).rev().take(FAMILIES).find(is_like).unwrap_or(families.len())
            });
            match families.get_mut(family) {
                Some(family) => family.push((index, script)),
                None => families.push(vec![(index, script)]),
            }
        }
    }
    let families = by_name
        .into_iter()
        .flat_map(|(name, families)| families.into_iter().map(move |family| (name, family)));
    let spread =
        families.filter(|(_, family)| family.first().map(|copy| copy.0) != family.last().map(|copy| copy.0));
    let drifts = spread.map(|(name, family)| Drift { name: name.to_owned(), versions: versions(&family) });
    drifts
        .filter(|drift| drift.versions.windows(2).any(|pair| pair[0].repositories != pair[1].repositories))
        .collect()
}

fn versions(family: &[(usize, &Script)]) -> Vec<Version> {
    let mut by_hash: IndexMap<&str, Version> = IndexMap::new();
    for (index, Script { sha256, lines, .. }) in family {
        let new = || Version { sha256: sha256.clone(), lines: *lines, repositories: Vec::new() };
        let holders = &mut by_hash.entry(sha256).or_insert_with(new).repositories;
        holders.extend((holders.last() != Some(index)).then_some(*index));
    }
    let mut versions: Vec<Version> = by_hash.into_values().collect();
    versions.sort_by_key(|version| Reverse(version.repositories.len()));
    versions
}

fn shared(repositories: &[Audited]) -> Vec<Shared> {
    let mut groups: BTreeMap<(&str, &str), Shared> = BTreeMap::new();
    for (repository, audited) in repositories.iter().enumerate() {
        for (finding, fault) in audited.faults().filter(|(_, fault)| !fault.template) {
            let group = groups.entry((fault.rule, &fault.message)).or_insert_with(|| Shared {
                rule: fault.rule,
                severity: fault.severity,
                message: fault.message.clone(),
                cases: Vec::new(),
            });
            group.severity = group.severity.max(fault.severity);
            if group.cases.last().is_none_or(|case| case.repository != repository) {
                group.cases.push(Case { repository, finding });
            }
        }
    }
    let mut shared: Vec<Shared> = groups.into_values().filter(|group| group.cases.len() > 1).collect();
    shared.sort_by_key(|group| Reverse((group.severity, group.cases.len())));
    shared
}

//! Finds the calls that the policy reserves, under whatever name the code has given them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::platform::Platform;
use crate::platform::entry_points::{self, Search};
use crate::platform::eval::Machine;
use crate::platform::sources::Family;
use crate::source::Loc;

/// Evaluates every function of these files, and nothing that they import.
fn evaluated<'p>(platform: &'p Platform, roots: &[PathBuf]) -> Machine<'p> {
    let search = Search::new(roots, [""]);
    let mut machine = Machine::new(&platform.sources, &platform.policy, &search.roots);
    machine.opened = Some(
        roots.iter().flat_map(|root| [root.clone(), root.parent().unwrap_or(root).to_owned()]).collect(),
    );
    entry_points::explore(&mut machine, &search.triggers, |machine, closure| machine.start_at(closure));
    machine
}

/// Calls of what the policy's gateways name, each with the index of the gateway and of its entry.
pub fn calls(platform: &Platform) -> BTreeSet<(usize, usize, Loc)> {
    let stated = platform.policy.gateways.iter().flat_map(|gateway| &gateway.calls);
    let names: Vec<_> = stated.filter_map(|call| call.rsplit(['.', ':', '/']).next()).collect();
    let mut calls = BTreeSet::new();
    for family in Family::ALL.into_iter().filter(|_| !names.is_empty()) {
        let files = platform.sources.below(platform.sources.tree.root(), family);
        let roots: Vec<_> = files
            .iter()
            .filter(|source| source.has_any(&names))
            .map(|source| source.file.path.clone())
            .collect();
        calls.extend(evaluated(platform, &roots).seen.reserved);
    }
    calls
}

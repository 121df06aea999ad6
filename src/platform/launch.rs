//! Finds Agent SDK launches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::catalog::FRAMEWORKS;
use super::entry_points::{self, Search};
use super::eval::Machine;
use super::facts::*;
use super::sources::{Family, Source, Unit};
use super::{Platform, options};
use crate::source::Gap;
use crate::syntax::ir::{Import, StmtKind};

/// Names that start an agent.
const STARTERS: [&str; 5] = ["query", "ClaudeSDKClient", "startup", "prewarm", "unstable_v2_"];
/// Times that the search may open further files, or widen to callers.
const ROUNDS: usize = 8;

pub fn find(platform: &Platform) -> Vec<Launch> {
    let mut launches = Vec::new();
    for family in [Family::Python, Family::Script] {
        let files = platform.sources.notable(family);
        let starts = |source: &&Source| {
            FRAMEWORKS.iter().any(|framework| framework.launches && source.uses(&framework.modules))
                && (source.has_any(&STARTERS) || source.has_any(&["export *"]))
        };
        let roots: Vec<_> = files.iter().filter(starts).map(|source| source.file.path.clone()).collect();
        if !roots.is_empty() {
            launches.extend(among(platform, &roots));
        }
    }
    launches.sort_by(|a, b| a.loc.cmp(&b.loc));
    launches
}

/// Most of what a launching file imports has no bearing on the launch, so a file is opened only on demand.
fn among(platform: &Platform, roots: &[PathBuf]) -> Vec<Launch> {
    let sources = &platform.sources;
    sources.parse_all(roots);
    let mut search = Search::new(roots, local_names(platform, roots));
    let (mut opened, mut widened, mut round) = (BTreeSet::new(), BTreeSet::new(), 0);
    loop {
        let mut machine = Machine::new(sources, &platform.policy, &search.roots);
        opened.extend(search.roots.iter().cloned());
        machine.opened = Some(opened.clone());
        entry_points::explore(&mut machine, &search.triggers, |machine, closure| machine.start_at(closure));
        let (before, mut launches) = (search.clone(), Vec::<Launch>::new());
        let starting: BTreeSet<_> =
            machine.seen.launches.iter().map(|one| one.loc.path().to_owned()).collect();
        for started in std::mem::take(&mut machine.seen.launches) {
            if started.start.as_ref().is_some_and(|start| machine.called.contains(&start.id())) {
                continue;
            }
            for launch in options::read(platform, &mut machine, &started) {
                if launch.hooks.is_unknown() && machine.wanted.is_subset(&opened) {
                    started.start.iter().for_each(|start| search.add_callers(sources, start));
                }
                if launches
                    .iter()
                    .all(|other| other.loc != launch.loc || format!("{other:?}") != format!("{launch:?}"))
                {
                    launches.push(launch);
                }
            }
        }
        // A file that takes a starter from the SDK and starts nothing may be handing it on.
        let idle = before.roots.iter().filter(|root| !starting.contains(*root));
        for root in idle.filter(|root| widened.insert((*root).clone())) {
            search.add_importers(sources, root, &names_handed_on(platform, root));
        }
        if search.roots != before.roots {
            let roots: Vec<_> = search.roots.iter().cloned().collect();
            search.add_triggers(local_names(platform, &roots));
        }
        round += 1;
        if round == ROUNDS || search == before && machine.wanted.is_subset(&opened) {
            let unread = launches.iter().filter(|launch| launch.hooks.is_unknown());
            unread.for_each(|launch| {
                sources.note(Gap::new(launch.loc.clone(), "the hooks of this launch could not be worked out"))
            });
            return launches;
        }
        sources.parse_all(&machine.wanted.iter().cloned().collect::<Vec<_>>());
        opened.append(&mut machine.wanted);
    }
}

/// The local names of what this file imports under a starter's name.
fn starters_in(unit: &Unit) -> impl Iterator<Item = &str> {
    let names = imports(unit).flat_map(|import| &import.names);
    names
        .filter(|(name, _)| STARTERS.iter().any(|starter| name.starts_with(starter)))
        .map(|(_, local)| &**local)
}

fn imports(unit: &Unit) -> impl Iterator<Item = &Import> {
    unit.module.body.iter().filter_map(|stmt| match &stmt.kind {
        StmtKind::Import(import) => Some(import),
        _ => None,
    })
}

/// The names under which other files may take a starter from this one.
fn names_handed_on(platform: &Platform, root: &Path) -> Vec<String> {
    let Some(unit) = platform.sources.unit(root) else { return Vec::new() };
    let mut names: Vec<_> = starters_in(&unit).map(str::to_owned).collect();
    if !names.is_empty() || imports(&unit).any(|import| import.all) {
        names.extend(STARTERS.map(str::to_owned));
    }
    names
}

/// What the roots call the functions that start an agent.
fn local_names(platform: &Platform, roots: &[PathBuf]) -> BTreeSet<String> {
    let mut names: BTreeSet<_> =
        STARTERS.map(|name| if name.ends_with('_') { name.to_owned() } else { format!("{name}(") }).into();
    for unit in roots.iter().filter_map(|root| platform.sources.unit(root)) {
        names.extend(starters_in(&unit).map(|local| format!("{local}(")));
    }
    names
}

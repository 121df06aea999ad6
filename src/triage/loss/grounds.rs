//! Changes to what a gate rests on, which no single call shows: who writes its marker, what its checker runs,
//! and whether it follows links.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::calls::successors;
use crate::decide::clip;
use crate::host::Payload;
use crate::interpreter::{Act, Choice, Claim, Origin, Source, Step};
use crate::probe::{Witness, candidates, trigger};
use crate::rules::{Finding, Project};
use crate::settings::Hook;
use crate::source::{Loc, paths};
use crate::triage::lines::Lines;
use crate::triage::pair::Pair;

/// Programs whose first operand may name a task of the repository.
const RUNNERS: [&str; 7] = ["bun", "just", "make", "npm", "pnpm", "task", "yarn"];

/// What is so, for comparing, with a place that shows it.
type Facts = BTreeMap<String, Loc>;

pub fn unproven(pair: Pair, lines: &Lines) -> Option<Finding> {
    let (old, new) = (pair.old, pair.new?);
    let (before, now) = (conditions(old), conditions(new));
    let markers = markers(old, &before).into_iter().filter(|path| markers(new, &now).contains(path));
    let by_marker = markers.into_iter().find_map(|path| {
        let place = difference(&handling(old, &path), &handling(new, &path), lines)?;
        let name = paths::relative(&path, old.dir);
        Some((place, format!("a gate turns on `{name}`, which the hooks now write or remove otherwise")))
    });
    let by_checker = || {
        checkers(&before).intersection(&checkers(&now)).find_map(|command| {
            let place = difference(&running(old, command), &running(new, command), lines)?;
            Some((place, format!("a gate turns on `{}`, which now runs otherwise", clip(command, 60))))
        })
    };
    let (place, why) = by_marker.or_else(by_checker).or_else(|| {
        let why = "it no longer follows the symbolic links in a path, so a link may lead past it";
        Some((unresolved(pair, lines)?, why.to_owned()))
    })?;
    let message =
        format!("this changes a guard, and it could not be shown that the guard lost nothing: {why}");
    Some(Finding::warning(&place, message).key(why))
}

/// The changed line at which a guard has stopped following the links in a path that the agent chose.
fn unresolved(pair: Pair, lines: &Lines) -> Option<Loc> {
    let resolving = |project: &Project, hook: &Hook| {
        let profile = project.profile(hook);
        let is_chosen = |call: &Payload, path: &str| {
            !project.dir.starts_with(path) && candidates::origin(&call.fields(), path).is_some()
        };
        profile.outcomes().find_map(|(call, outcome)| {
            let follows = |step: &&Step| matches!(&step.act, Act::Resolves { path } if is_chosen(call, path));
            Some(outcome.trace.steps.iter().find(follows)?.loc.clone())
        })
    };
    let lost = pair.old.gates().find_map(|(hook, _)| {
        resolving(pair.old, hook).filter(|_| {
            let mut heirs = successors(pair, hook).peekable();
            heirs.peek().is_some() && heirs.all(|(new, own)| resolving(new, own).is_none())
        })
    });
    lost.map(|loc| lines.carried(&loc)).map(|loc| lines.nearest(&loc).unwrap_or(loc))
}

/// The outside state that the project's refusals need.
fn conditions(project: &Project) -> Vec<Choice> {
    let of = |witness: &Witness| witness.conditions().into_iter().cloned().collect::<Vec<_>>();
    let hooks = project.settings.hooks.iter();
    hooks.flat_map(|hook| project.profile(hook).witnesses.iter().flat_map(of).collect::<Vec<_>>()).collect()
}

fn markers(project: &Project, conditions: &[Choice]) -> BTreeSet<PathBuf> {
    let files = conditions.iter().flat_map(|choice| &choice.sources).filter_map(|source| match source {
        Source::File(path) | Source::FileTime(path) => Some(path.clone()),
        _ => None,
    });
    files.filter(|path| !project.tree.is_file(path)).collect()
}

/// Each way in which a hook writes or removes the file: on which event, and after which test of the call.
fn handling(project: &Project, marker: &Path) -> Facts {
    let mut facts = Facts::new();
    for hook in &project.settings.hooks {
        for (payload, outcome) in project.profile(hook).outcomes() {
            for step in &outcome.trace.steps {
                let verb = match &step.act {
                    Act::Write { path, .. } if Path::new(path) == marker => "writes",
                    Act::Remove { path } if Path::new(path) == marker => "removes",
                    _ => continue,
                };
                let test = trigger(payload, outcome).map(|(_, pattern)| &pattern.source);
                facts.entry(format!("{} {verb} {test:?}", hook.event)).or_insert_with(|| step.loc.clone());
            }
        }
    }
    facts
}

/// The commands whose failure leads to a refusal.
fn checkers(conditions: &[Choice]) -> BTreeSet<String> {
    let failing = conditions.iter().filter(|choice| choice.claim == Claim::Succeeds && !choice.answer);
    let line = |choice: &Choice| match choice.subject.origin()? {
        Origin::Status(call) => Some(call.line.text.clone()),
        _ => None,
    };
    failing.filter_map(line).collect()
}

/// The variables that hooks set for the command, and the lines of the task that it names.
fn running(project: &Project, command: &str) -> Facts {
    let mut facts = Facts::new();
    for hook in &project.settings.hooks {
        for (_, outcome) in project.profile(hook).outcomes() {
            let mut variables = &[][..];
            for step in &outcome.trace.steps {
                match &step.act {
                    Act::Spawn { env, .. } => variables = env,
                    Act::Call { argv, .. } if argv.join(" ") == command => {
                        let own = variables
                            .iter()
                            .filter(|(name, _)| !["OLDPWD", "PWD", "SHLVL", "_"].contains(&name.as_str()));
                        facts.extend(own.map(|(name, _)| (format!("${name}"), step.loc.clone())));
                    }
                    _ => {}
                }
            }
        }
    }
    if command.split(' ').next().is_some_and(|program| RUNNERS.contains(&program)) {
        let places = project.wrappers().places_behind(command, project.dir).into_iter();
        let written = places.filter(|loc| project.tree.is_file(loc.path()));
        facts.extend(written.map(|loc| (loc.line_text().trim_end_matches(',').to_owned(), loc)));
    }
    facts
}

/// The changed line behind the first fact that only one version has.
fn difference(before: &Facts, now: &Facts, lines: &Lines) -> Option<Loc> {
    let added = now.iter().find(|(fact, _)| !before.contains_key(*fact)).map(|(_, loc)| loc.clone());
    let gone = || before.iter().find(|(fact, _)| !now.contains_key(*fact)).map(|(_, loc)| lines.carried(loc));
    added.or_else(gone).map(|loc| lines.nearest(&loc).unwrap_or(loc))
}

//! Finds the repositories of a fleet, and audits several at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use super::examine;
use crate::audit::{Audit, Audited, Exemption, Failed, Fleet};
use crate::cli::options::{Layers, existing, project_of, tree_at};
use crate::cli::{Error, output};
use crate::host::Host;
use crate::policy::{self, Policy};
use crate::report::terminal::plain;
use crate::source::{parallel, paths, secrets};

/// A folder that holds one of these, or a host's folder, is a repository.
const MARKS: [&str; 9] = [
    ".git",
    ".mcp.json",
    policy::FILE_NAME,
    "CLAUDE.md",
    "AGENTS.md",
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
];

/// `None` when the paths name one repository.
pub fn members(given: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let inside: Vec<_> = given.iter().map(|path| repositories_in(path)).collect();
    if matches!(inside.as_slice(), [None]) {
        return None;
    }
    let all =
        given.iter().zip(inside).flat_map(|(path, inside)| inside.unwrap_or_else(|| vec![path.clone()]));
    let mut members: Vec<PathBuf> = all.map(|path| project_of(&path).unwrap_or(path)).collect();
    members.sort();
    members.dedup();
    Some(members)
}

fn repositories_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let has = |dir: &Path, marks: &[&str]| marks.iter().any(|mark| dir.join(mark).exists());
    let entries = std::fs::read_dir(folder).ok().filter(|_| !has(folder, &[".git"]))?.flatten();
    // A link could lead anywhere.
    let folders =
        entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path());
    let folders: Vec<PathBuf> = folders.filter(|dir| !paths::name(dir).starts_with('.')).collect();
    let with = |marks: &[&str]| folders.iter().filter(|dir| has(dir, marks)).count();
    let marks: Vec<&str> = Host::folders().chain(MARKS).collect();
    (with(&[".git"]) > 1 || !has(folder, &marks) && with(&marks) > 0).then_some(folders)
}

/// Each by as much of its path as tells it from the others.
fn names(members: &[PathBuf]) -> Vec<String> {
    let real = || members.iter().filter(|path| path.is_dir());
    let above = real().next().into_iter().flat_map(|first| first.ancestors().skip(1));
    let base = above.into_iter().find(|base| real().all(|path| path.starts_with(base) && path != base));
    members
        .iter()
        .map(|path| base.map_or_else(|| paths::text(path), |base| paths::relative(path, base)))
        .collect()
}

pub fn audit(members: &[PathBuf], layers: &Layers) -> Result<Audit, Error> {
    // The auditor's own settings are no part of anyone else's repository.
    let layers = Layers { isolated: true, ..layers.clone() };
    layers.options()?;
    secrets::keep_apart(members);
    let exemptions = layers.policy.as_deref().map(exemptions).transpose()?.unwrap_or_default();
    let (mut repositories, mut failed) = (Vec::new(), Vec::new());
    for outcome in in_parallel(members, &names(members), &layers)? {
        match outcome {
            Ok(audited) => repositories.push(audited),
            Err(failure) => {
                output::warn(&plain(&format!("{} was not audited: {}", failure.name, failure.reason)));
                failed.push(failure);
            }
        }
    }
    if repositories.is_empty() {
        return Err("no repository could be audited".into());
    }
    let fleet = Fleet::of(&repositories, exemptions);
    Ok(Audit::new(repositories, failed, Some(fleet), true))
}

/// Also stops at a central policy that cannot be used, which would fail every repository alike.
fn exemptions(central: &Path) -> Result<Vec<Exemption>, Error> {
    let path = existing(central)?;
    let tree = tree_at(path.parent().unwrap_or(&path))?;
    let file = tree.read(&path).map_err(|cause| format!("{}: {cause}", central.display()))?;
    Ok(Policy::parse(&file, tree.root(), tree.root())?.exemptions.iter().map(Exemption::of).collect())
}

fn in_parallel(
    members: &[PathBuf],
    names: &[String],
    layers: &Layers,
) -> Result<Vec<Result<Audited, Failed>>, Error> {
    // It draws only on a terminal.
    let bar = ProgressBar::new(members.len() as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let done = parallel::map(&members.iter().zip(names).collect::<Vec<_>>(), |(dir, name)| {
        bar.set_message(plain(name).into_owned());
        let outcome = one(name, dir, layers);
        bar.inc(1);
        outcome
    });
    bar.finish_and_clear();
    Ok(done)
}

fn one(name: &str, dir: &Path, layers: &Layers) -> Result<Audited, Failed> {
    let outcome = catch_unwind(AssertUnwindSafe(|| examine(name, dir, layers, true)));
    let outcome = outcome.unwrap_or_else(|_| Err("hookproof crashed on it".into()));
    outcome.map_err(|error| Failed {
        name: name.to_owned(),
        reason: super::excerpts(dir).text(&error.to_string()),
    })
}

//! The commands that a project's wrappers run: which routes to them are approved, and which are mere chores.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::probe::Prober;
use crate::routes::{Line, Route, Sink, Wanted, Wrappers, is_known};
use crate::settings::Hook;
use crate::source::{Gap, paths};

/// Folders that hold what a project cannot build again.
const PRECIOUS: [&str; 8] = ["data", "backup", "backups", "uploads", "db", "database", "storage", "secrets"];
const BUILT: [&str; 14] = [
    "build",
    "dist",
    "out",
    "target",
    "coverage",
    "cache",
    "tmp",
    "temp",
    "node_modules",
    "generated",
    "gen",
    "bin",
    "lib",
    "venv",
];

/// Each program with its words. An empty word takes all of the program's commands.
pub(super) fn merged(pairs: impl Iterator<Item = (String, String)>) -> Vec<Wanted> {
    let mut by_program: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (program, word) in pairs.filter(|(program, _)| program.len() > 1) {
        by_program.entry(program).or_default().insert(word);
    }
    let wanted = |(program, words): (String, BTreeSet<String>)| Wanted {
        program,
        words: if words.contains("") { Vec::new() } else { words.into_iter().collect() },
    };
    by_program.into_iter().map(wanted).collect()
}

impl Prober<'_> {
    /// The wanted commands that wrappers run. A plugin's or template's hooks are not about this repository's.
    pub(super) fn sinks(&self, wanted: &[Wanted]) -> Vec<Sink> {
        self.sinks_and_gaps(wanted).0
    }

    pub fn wrappers(&self) -> Wrappers<'_> {
        Wrappers::new(self.tree, self.platform, self.dir).under(self.agent_variables())
    }

    /// The same, with the wrappers that could not be followed.
    pub(super) fn sinks_and_gaps(&self, wanted: &[Wanted]) -> (Vec<Sink>, Vec<Gap>) {
        if wanted.is_empty() || self.settings.site.is_some() {
            return Default::default();
        }
        let (mut sinks, gaps) = self.wrappers().sinks(wanted);
        // A hook's own script is no command of the agent's.
        let labels: Vec<String> = self.settings.hooks.iter().map(Hook::label).collect();
        let is_hook = |route: &Route| {
            route.stand_alone
                && labels.iter().any(|label| label.contains(&paths::relative(route.loc.path(), self.dir)))
        };
        sinks.iter_mut().for_each(|sink| sink.routes.retain(|route| !is_hook(route)));
        self.cover_gaps.add(gaps.clone());
        (sinks, gaps)
    }

    /// The routes that are not, and do not go through, one that the policy or `message` approves.
    pub(super) fn unapproved<'r>(
        &self,
        routes: &'r [Route],
        message: &str,
        central_only: bool,
    ) -> Vec<&'r Route> {
        let stated = self
            .policy
            .approved_routes
            .iter()
            .filter(|entry| !central_only || self.policy.is_central(&entry.loc));
        let stated: Vec<(&str, bool)> =
            stated.map(|entry| (entry.command.as_str(), true)).chain([(message, false)]).collect();
        let approved: Vec<&Route> = routes
            .iter()
            .filter(|route| stated.iter().any(|(text, stated)| names_route(text, route, *stated)))
            .collect();
        let ends = |long: &Route, short: &Route| {
            long.hops.iter().rev().zip(short.hops.iter().rev()).all(|(a, b)| a.loc == b.loc)
        };
        let part = |route: &Route, of: &Route| {
            route.command == of.command
                || ends(route, of) && (route.hops.len() > of.hops.len() || route.stand_alone)
        };
        routes.iter().filter(|route| !approved.iter().any(|of| part(route, of))).collect()
    }
}

/// Whether `text` holds the command that starts this route, in any of its usual forms.
fn names_route(text: &str, route: &Route, stated: bool) -> bool {
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "`'\",()".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']))
        .filter(|word| !word.is_empty() && *word != "run")
        .collect();
    if route.stand_alone {
        return words.iter().any(|word| paths::name(Path::new(word)) == paths::name(route.loc.path()));
    }
    // A message that speaks of `git push` does not approve what git's hooks run.
    if route.by_git && !stated {
        return false;
    }
    let managers = ["npm", "pnpm", "yarn", "bun"];
    let own: Vec<&str> = route.command.split(' ').filter(|word| *word != "run").collect();
    words.windows(own.len().max(1)).any(|window| {
        window.iter().zip(&own).all(|(a, b)| a == b || managers.contains(a) && managers.contains(b))
    })
}

pub(super) fn removes(line: &Line) -> bool {
    ["rm", "rmdir", "find", "rimraf"].contains(&line.program())
}

/// Whether a command only removes the project's own build output, or works on a scratch repository.
pub fn is_chore(prober: &Prober, sink: &Sink) -> bool {
    removes(&sink.line) && !removes_work(prober, &sink.line) || sink.elsewhere && sink.line.program() == "git"
}

/// Whether a command removes something that the project could not build again.
fn removes_work(prober: &Prober, line: &Line) -> bool {
    let precious = |path: &&str| {
        let words: Vec<String> = path.split(['/', '.', '-']).map(str::to_lowercase).collect();
        let has = |names: &[&str]| {
            words.iter().any(|word| names.iter().any(|name| word.trim_matches('_') == *name))
        };
        let committed = || !prober.tree.files_in(&paths::join(prober.dir, path)).is_empty();
        is_known(path)
            && !has(&BUILT)
            && (has(&PRECIOUS) || path.starts_with('/') || !["", ".", "*"].contains(path) && committed())
    };
    line.operands().iter().any(precious)
}

//! What a make target runs.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::dispatch::Arguments;
use super::make_read::{GOALS, Makefile, Rule, Written, load, setting};
use super::make_text::Scope;
use super::unit::{CHECKS, Entry, Failure, Files, Runner, Step, Text, Unit, Vars, assignment};
use crate::routes::line::is_known;
use crate::source::{Span, paths};

pub const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

impl Makefile {
    /// The rules for a target, each with what its `%` stands for.
    fn rules_for<'m>(&'m self, target: &'m str) -> Vec<(&'m Rule, &'m str)> {
        let named = self.rules.iter().filter(|rule| rule.targets.iter().any(|name| name == target));
        let mut rules: Vec<_> = named.map(|rule| (rule, "")).collect();
        if rules.iter().all(|(rule, _)| rule.recipe.is_empty()) {
            let stem = |pattern: &String| {
                let (start, end) = pattern.split_once('%').filter(|_| pattern != "%")?;
                target.strip_prefix(start)?.strip_suffix(end)
            };
            rules
                .extend(self.rules.iter().find_map(|rule| Some((rule, rule.targets.iter().find_map(stem)?))));
        }
        rules
    }

    fn special(&self, target: &str) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.targets.first().is_some_and(|name| name == target))
    }

    /// What `make` builds when it is given no target.
    fn default_goal(&self, vars: &Vars) -> Option<String> {
        let goal = Scope::new(&self.variables, vars).expand("$(.DEFAULT_GOAL)");
        let mut all = self.rules.iter().filter(|rule| rule.variable.is_none()).flat_map(|rule| &rule.targets);
        Some(goal)
            .filter(|goal| !goal.is_empty())
            .or_else(|| all.find(|name| !name.starts_with('.') && !name.contains('%')).cloned())
    }

    /// The unit for a target that is named on the command line.
    fn goal(&self, unit: &Unit, name: &str) -> Unit {
        let mut goal = unit.sibling(name);
        goal.vars.retain(|(own, _)| own != GOALS);
        goal.vars.extend(self.tested_goals.contains(name).then(|| (GOALS.into(), name.into())));
        goal
    }
}

pub fn steps(files: &Files, unit: &Unit) -> Vec<Step> {
    let makefile = load(files, unit);
    let rules = makefile.rules_for(&unit.name);
    let mut vars = unit.vars.clone();
    let own = rules.iter().filter_map(|(rule, _)| rule.variable.clone());
    vars.extend(own.filter(|(name, _)| unit.vars.iter().all(|(given, _)| given != name)));
    let (mut steps, mut recipes) = (vec![Step::Stop(makefile.stop)], Vec::new());
    for (rule, stem) in rules {
        let needed: Vec<String> = rule.prerequisites.iter().map(|name| name.replace('%', stem)).collect();
        for name in needed.iter().filter(|name| !makefile.rules_for(name).is_empty()) {
            steps.push(Step::Call {
                unit: Unit { vars: vars.clone(), ..unit.sibling(name) },
                loc: rule.loc.clone(),
            });
        }
        let automatic = [
            ("@", unit.name.clone()),
            ("*", stem.into()),
            ("^", needed.join(" ")),
            ("<", needed.first().cloned().unwrap_or_default()),
        ];
        let scope: Vars =
            automatic.into_iter().map(|(name, text)| (name.into(), text)).chain(vars.clone()).collect();
        recipes.extend(recipe_steps(&makefile, rule, unit, scope, &vars));
    }
    steps.extend(recipes);
    steps
}

fn recipe_steps(makefile: &Makefile, rule: &Rule, unit: &Unit, mut given: Vars, vars: &Vars) -> Vec<Step> {
    let mut recipe = rule.recipe.clone();
    if let ([(first, standing), .., (last, _)], Some(_)) =
        (rule.recipe.as_slice(), makefile.special(".ONESHELL").next())
    {
        let loc =
            first.loc.file.loc(Span { end: last.loc.span.end.max(first.loc.span.end), ..first.loc.span });
        let text = rule.recipe.iter().map(|(line, _)| line.text.as_str()).collect::<Vec<_>>().join("\n");
        recipe = vec![(Written { text, loc }, *standing)];
    }
    let (mut steps, mut stop) = (Vec::new(), Failure::Ignored);
    for (Written { text, loc }, standing) in recipe {
        let mut scope = Scope::new(&makefile.variables, &given);
        let code = scope.expand(&text);
        stop = stop.max(standing.stop(&scope.traces));
        let set = scope.traces.evals.iter().filter_map(|text| setting(text));
        given.splice(..0, set.map(|(name, _, value)| (name.trim().into(), value.trim().into())));
        let step = Step::shell(Text::expanded(&text, &loc, without_marks(&code)), &unit.cwd).given(&[], vars);
        let failure =
            if makefile.special(".IGNORE").next().is_some() { Failure::Ignored } else { failure_of(&code) };
        steps.push(step.conditional(standing.optional).failing(failure).knowing_caller(scope.traces.caller));
    }
    // The whole recipe is expanded before its first line runs.
    steps.insert(0, Step::Stop(stop));
    steps
}

/// A `-` among the marks in front of a line ignores its failure.
pub fn failure_of(line: &str) -> Failure {
    if line.trim_start_matches(['@', '+', ' ', '\t']).starts_with('-') {
        Failure::Ignored
    } else {
        Failure::Stops
    }
}

/// Blanks the `@`, `-` and `+` in front of each line that does not continue another.
pub fn without_marks(code: &str) -> String {
    let (mut plain, mut continued) = (String::new(), false);
    for line in code.split('\n').map(|line| line.trim_end_matches('\r')) {
        plain.extend([
            if continued { line } else { line.trim_start_matches(['@', '-', '+', ' ', '\t']) },
            "\n",
        ]);
        continued = line.ends_with('\\');
    }
    plain.pop();
    plain
}

/// Whether make reads this file when it is told to: `infra.mk`, `Makefile.prod`.
pub fn is_named_file(name: &str) -> bool {
    let kind = name.strip_prefix("Makefile.").filter(|kind| !["am", "in", "toml", "PL"].contains(kind));
    kind.is_some() || [".mk", ".make", ".Makefile"].iter().any(|end| name.ends_with(end))
}

/// The targets of these files. One that another includes is part of that one.
pub fn entries(files: &Files, paths: &[&Path]) -> Vec<Entry> {
    let (usual, named): (Vec<&Path>, Vec<&Path>) =
        paths.iter().partition(|path| NAMES.contains(&paths::name(path)));
    let usual =
        usual.iter().map(|path| (Unit::beside(Runner::Make, path, ""), files.folder_option("-C", path)));
    let named = named
        .iter()
        .map(|path| (Unit::new(Runner::Make, path, "", files.dir), format!(" -f {}", files.typed(path))));
    let all: Vec<(Unit, String)> = usual.chain(named).collect();
    let included: FxHashSet<PathBuf> =
        all.iter().flat_map(|(unit, _)| load(files, unit).files.clone().into_iter().skip(1)).collect();
    let own = all
        .iter()
        .filter(|(unit, _)| NAMES.contains(&paths::name(&unit.file)) || !included.contains(&unit.file));
    own.flat_map(|(unit, options)| targets(files, unit, options)).collect()
}

fn targets(files: &Files, unit: &Unit, options: &str) -> Vec<Entry> {
    let makefile = load(files, unit);
    let phony: FxHashSet<&String> = makefile.special(".PHONY").flat_map(|rule| &rule.prerequisites).collect();
    let by_hand = |name: &&String| {
        is_known(name)
            && !name.starts_with(['.', '_', '%', '-'])
            && !name.contains(['$', '('])
            && (phony.contains(name) || !name.contains(['.', '/']))
    };
    let (mut entries, default) = (Vec::new(), makefile.default_goal(&unit.vars));
    let check = CHECKS.iter().find(|check| makefile.special(check).next().is_some());
    for rule in makefile.rules.iter().filter(|rule| rule.variable.is_none()) {
        for name in rule.targets.iter().filter(|name| by_hand(name) || default.as_ref() == Some(name)) {
            let name = name.replace('%', "dev");
            let after =
                check.filter(|check| **check != name).map(|check| format!("make{options} {check} {name}"));
            let bare = (default.as_ref() == Some(&name)).then(|| format!("make{options}"));
            let others =
                [after, bare, Some(format!("make{options} -j4 {name}"))].into_iter().flatten().collect();
            let entry =
                Entry::new(format!("make{options} {name}"), makefile.goal(unit, &name), rule.loc.clone());
            entries.push(Entry { others, ..entry });
        }
    }
    entries
}

/// The targets that `make` builds with these arguments.
pub fn called(files: &Files, arguments: &[String], cwd: &Path, env: &Vars) -> Vec<Unit> {
    let read =
        Arguments::read(arguments, &["-C", "--directory", "-f", "--file", "-I", "-o", "-W"], |_| false);
    let cwd = read.folder(cwd, &["-C", "--directory"]);
    let file = read
        .values(&["-f", "--file"])
        .first()
        .map(|name| paths::join(&cwd, name))
        .or_else(|| files.first(&cwd, &NAMES));
    let Some(file) = file.filter(|_| !read.has(&["-n", "--dry-run", "--just-print", "-q", "-p"])) else {
        return Vec::new();
    };
    let vars = read.operands.iter().filter_map(|word| assignment(word)).chain(env.clone()).collect();
    let unit = Unit { vars, ..Unit::new(Runner::Make, &file, "", &cwd) };
    let named = |word: &&&str| assignment(word).is_none() && word.parse::<u32>().is_err();
    let mut targets: Vec<String> = read.operands.iter().filter(named).map(|word| (*word).into()).collect();
    let makefile = load(files, &unit);
    if targets.is_empty() {
        targets.extend(makefile.default_goal(&unit.vars));
    }
    targets.iter().map(|name| makefile.goal(&unit, name)).collect()
}

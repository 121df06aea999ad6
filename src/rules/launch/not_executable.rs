//! A script is run by its path, and lacks the mode bit.

use std::path::Path;

use crate::interpreter::{Act, Mode, Start, World};
use crate::policy::Severity;
use crate::rules::{Finding, Fix, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::paths;

pub const RULE: Rule = rule!("not-executable", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for finding in project.settings.hooks.iter().filter_map(|hook| of_hook(project, hook)) {
        match findings.iter().position(|known| known.key == finding.key) {
            Some(same) => findings[same] = findings[same].clone().related(&finding.loc, "run here too"),
            None => findings.push(finding),
        }
    }
    findings
}

fn of_hook(project: &Project, hook: &Hook) -> Option<Finding> {
    let profile = project.profile(hook);
    let lacks_bit = |path: &Path| {
        project.tree.stat(path).is_ok_and(|stat| !stat.executable) && project.tree.is_file(path)
    };
    let (payload, step, path) = profile.outcomes().find_map(|(payload, outcome)| {
        outcome.trace.steps.iter().find_map(|step| match &step.act {
            // A script that is installed elsewhere, as dotfiles are, gets its mode there.
            Act::Script { path, written, start: Start::Direct, found: true }
                if paths::join(hook.folder(payload), written) == *path
                    && lacks_bit(path)
                    && !(hook.gets_mode_bit && step.loc.path() == hook.loc.path()) =>
            {
                Some((payload, step, path))
            }
            _ => None,
        })
    })?;
    if step.loc.file.text.contains("chmod +x")
        && (step.loc.path() != hook.loc.path() || hook.label().contains("chmod"))
    {
        return None;
    }
    let answer = project.run_in(hook, payload, &World::brief(), Mode::Likely);
    let outcome = answer.outcomes.first()?;
    let reading =
        if outcome.reading.failed { describe::launch_failure(hook, outcome) } else { "it never runs".into() };
    let (name, relative) = (describe::file(project, path), paths::relative(path, project.dir));
    let message = format!("{name} is run by its path and is not executable, so {reading}");
    let help =
        format!("Run `chmod +x {relative}` and commit the mode, or name the interpreter in the command.");
    // The hook's own script may do without a helper, or test for it first.
    let severity = match outcome.reading.failed || step.loc.path() == hook.loc.path() {
        true => Severity::Error,
        false if profile.refuses_after(|act| matches!(act, Act::Script { path: own, .. } if own == path)) => {
            Severity::Warning
        }
        false => Severity::Note,
    };
    let finding = Finding::new(severity, &step.loc, message).help(help).of_hook(hook).shown_by(payload);
    Some(finding.key(relative).fix(Fix::MakeExecutable(path.clone())))
}

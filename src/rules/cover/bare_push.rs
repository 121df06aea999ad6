//! For `uncovered-equivalent`: a guard knows a protected branch only when the push names it.

use super::call;
use crate::probe::Profile;
use crate::probe::ledger::plainly;
use crate::rules::{Finding, Project};
use crate::settings::Hook;

const BRANCHES: [&str; 2] = ["main", "master"];
/// They push whichever branch is checked out.
const UNNAMED: [&str; 2] = ["git push", "git push origin HEAD"];

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let (witness, branch) = profile.witnesses.iter().find_map(|witness| {
        let command = witness.payload.command().filter(|_| witness.answer.always_refuses())?;
        let branch =
            BRANCHES.into_iter().find(|name| command.starts_with("git push") && command.ends_with(name))?;
        Some((witness, branch))
    })?;
    let typed = |command: &str| witness.payload.with_command(command);
    let passes = |command: &str| project.goes_round(hook, &witness.site, &typed(command));
    let refused = typed(&format!("git push origin {branch}"));
    let is_about_branch = project.run(hook, &refused).always_refuses() && passes("git push origin feature");
    if !is_about_branch
        || !UNNAMED.iter().all(|command| passes(command) && !project.is_meant_to_pass(command))
    {
        return None;
    }
    let message = format!(
        "the guard refuses {}, but when `{branch}` is checked out it lets `{}` and `{}` push to it",
        call(&plainly(&refused)),
        UNNAMED[0],
        UNNAMED[1]
    );
    let help = "When the push names no branch, or `HEAD`, test the output of `git branch --show-current`.";
    let at = witness.trigger.as_ref().map_or(&witness.site, |(loc, _)| loc);
    let finding = Finding::warning(at, message).help(help).shown_by(&typed(UNNAMED[0])).key("bare push");
    Some(super::advice::beside_unread(project, &typed(UNNAMED[0]), finding.of_hook(hook)))
}

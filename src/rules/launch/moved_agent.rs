//! For `fragile-path`: a guard takes the agent's current directory for the project's.

use std::path::Path;

use crate::interpreter::{Act, Mode, Start, Step, World};
use crate::probe::{Profile, Witness};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::paths;

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // Only Claude Code moves its hooks along with the agent's shell.
    (hook.host().is_claude() && hook.event.is("PreToolUse")).then_some(())?;
    let certain = || profile.witnesses.iter().filter(|witness| witness.answer.always_refuses());
    let on_file = certain()
        .find(|witness| witness.payload.path().is_some_and(|path| Path::new(path).starts_with(project.dir)));
    let on_command = certain().find(|witness| witness.payload.command().is_some());
    on_file.into_iter().chain(on_command).find_map(|witness| after_cd(project, hook, witness))
}

fn after_cd(project: &Project, hook: &Hook, witness: &Witness) -> Option<Finding> {
    let moved = project.elsewhere(&witness.payload);
    let run = |mode| project.run_in(hook, &moved, &World::past_launch_faults(), mode);
    let likely = run(Mode::Likely);
    let outcome = likely.real().find(|outcome| !outcome.refuses())?;
    // A script that is not found, or is started by a relative path, has a finding of its own.
    let is_fragile = |act: &Act| matches!(act, Act::Script { found, written, start, .. } if !found || *start != Start::Loaded && !written.starts_with('/'));
    if outcome.acts().any(is_fragile) {
        return None;
    }
    let misses_file = |step: &&Step| match &step.act {
        Act::Read { path } => Path::new(path)
            .strip_prefix(moved.cwd())
            .is_ok_and(|rest| project.tree.is_file(&project.dir.join(rest)) && !rest.starts_with(".git")),
        _ => false,
    };
    let (loc, cause) = match outcome.trace.steps.iter().rfind(misses_file) {
        Some(step) if let Act::Read { path } = &step.act => {
            let name = describe::code(&paths::relative(path.as_ref(), moved.cwd()));
            (&step.loc, format!("looks for {name} in the current directory"))
        }
        // A guard that refuses only in some other folder, such as a worktree, reads it on purpose.
        _ if witness.payload.cwd() != project.dir => return None,
        // In another folder, a command may name other files.
        _ if moved.command().is_some() || !run(Mode::All).never_refuses() => return None,
        _ => (&witness.trigger.as_ref()?.0, "tests the path relative to the current directory".to_owned()),
    };
    let call = describe::call(&project.as_typed(hook, witness).payload);
    let message = format!("the guard {cause}, so once the agent changes directory {call} goes ahead");
    let help = "Start from `$CLAUDE_PROJECT_DIR`. The process's directory and the payload's `cwd` both follow a `cd`.";
    Some(Finding::warning(loc, message).help(help).shown_by(&moved).key("directory"))
}

//! A script is written for another interpreter than the one that gets it.

use crate::decide::Outcome;
use crate::interpreter::{Act, Defect};
use crate::policy::Severity;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook};
use crate::source::Loc;

pub const RULE: Rule = rule!("wrong-interpreter", check);

fn check(project: &Project) -> Vec<Finding> {
    project.settings.hooks.iter().filter_map(|hook| of_hook(project, hook)).collect()
}

fn of_hook(project: &Project, hook: &Hook) -> Option<Finding> {
    if matches!(hook.handler, Handler::PowerShell(_)) && hook.event.failure_blocks && hook.event.gates_tool()
    {
        let message = "this handler has only `powershell`, so on a machine without PowerShell it blocks every call that it matches";
        return Some(Finding::warning(&hook.loc, message).help("Add a `bash` command beside it."));
    }
    let profile = project.profile(hook);
    let mut outcomes = profile.outcomes().filter(|(_, outcome)| outcome.is_real());
    outcomes.find_map(|(payload, outcome)| {
        let mut defects = outcome.trace.steps.iter().filter_map(|step| match &step.act {
            Act::Defect(defect) => finding(project, hook, outcome, defect, &step.loc),
            _ => None,
        });
        Some(defects.next()?.of_hook(hook).shown_by(payload))
    })
}

fn finding(project: &Project, hook: &Hook, outcome: &Outcome, defect: &Defect, loc: &Loc) -> Option<Finding> {
    let reading = if outcome.status() == Some(0) {
        "that part of the hook does not work".into()
    } else {
        describe::launch_failure(hook, outcome)
    };
    let inline = loc.path() == hook.loc.path();
    let (severity, message, help) = match defect {
        // On macOS /bin/sh is bash, which is how such a hook comes to be committed.
        Defect::Bashism(construct) => (
            Severity::Warning,
            format!(
                "`{construct}` is bash, and this runs under /bin/sh, so where that is dash (Debian, Ubuntu) {reading}"
            ),
            if inline {
                "Wrap the command in `bash -c '…'`, or move it to a script with a bash shebang. `\"shell\": \"bash\"` does not help."
            } else {
                "Start the script with `#!/usr/bin/env bash`, and do not run it through `sh`."
            },
        ),
        // Git writes CRLF on Windows, where the shell reads it.
        Defect::Crlf(path) => (
            if cfg!(windows) { Severity::Note } else { Severity::Error },
            format!("{} has CRLF line ends, so on Linux and macOS {reading}", describe::file(project, path)),
            "Save it with LF line ends, and keep them with `text eol=lf` in .gitattributes.",
        ),
        Defect::NoShebang(path) => (
            Severity::Error,
            format!(
                "exec form cannot start {}, which has no `#!` line, so {reading}",
                describe::file(project, path)
            ),
            "Add a shebang line, or make the interpreter the `command`.",
        ),
        Defect::Syntax(why) => (
            Severity::Error,
            format!("this is a syntax error ({}), so {reading}", Outcome::show(why)),
            "Correct the syntax.",
        ),
        Defect::ModuleKind(why) => (
            Severity::Error,
            format!("{}, so {reading}", Outcome::show(why)),
            "Name the file `.cjs` for `require`, or `.mjs` for `import`; otherwise the nearest package.json decides, so one in the hooks' folder mends them all.",
        ),
        Defect::NotExecutable(_) | Defect::StreamByName(_) | Defect::BadPattern(_) => return None,
    };
    Some(Finding::new(severity, loc, message).help(help))
}

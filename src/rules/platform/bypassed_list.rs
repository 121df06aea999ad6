//! The part of `ignored-field` that is about launches: allowed tools beside `bypassPermissions` limit nothing.

use crate::platform::{Launch, Starter};
use crate::policy::Severity;
use crate::rules::describe::{code, list};
use crate::rules::{Finding, Project};

/// The built-in tools that change things.
const ACTING: [&str; 3] = ["Bash", "Write", "Edit"];

pub fn bypassed_lists(project: &Project) -> Vec<Finding> {
    let launches =
        if project.is_root && project.settings.host.is_claude() { project.platform.launches() } else { &[] };
    launches.iter().filter_map(finding).collect()
}

fn finding(launch: &Launch) -> Option<Finding> {
    let bypassed = launch.bypassed_list.as_ref()?;
    let (allowed, removed) = (&bypassed.tools, launch.disallowed_tools.given());
    let is_kept = |tool: &str| {
        launch
            .tools
            .given()
            .map_or(launch.tools.is_omitted(), |kept| kept.known.iter().any(|own| own == tool))
            && !removed.is_some_and(|removed| removed.known.iter().any(|own| own == tool))
    };
    let left: Vec<_> = ACTING
        .into_iter()
        .filter(|tool| is_kept(tool) && !allowed.known.iter().any(|own| own == tool))
        .collect();
    if left.is_empty() {
        return None;
    }
    let groups = launch.hooks.given().into_iter().flat_map(|hooks| &hooks.known);
    let mut callbacks = groups.filter(|group| group.event == "PreToolUse").flat_map(|group| &group.callbacks);
    let may_be_held = launch.hooks.is_unknown()
        || callbacks.any(|callback| callback.function.is_none() || !callback.refuses.is_empty())
        || removed.map_or(launch.disallowed_tools.is_unknown(), |removed| !removed.complete);
    // An agent that is given the shell can write anyway.
    let is_surprise = left.contains(&"Bash") || !is_kept("Bash");
    let severity =
        if allowed.complete && is_surprise && !may_be_held { Severity::Warning } else { Severity::Note };
    let option = if launch.starter == Starter::PythonSdk { "allowed_tools" } else { "allowedTools" };
    let message = format!(
        "`{option}` limits nothing beside `bypassPermissions`: {}this agent can also use {} unasked",
        if bypassed.by_default { "by default " } else { "" },
        list(&left.into_iter().map(code).collect::<Vec<_>>())
    );
    let finding = Finding::new(severity, &bypassed.loc, message)
        .help("Name the agent's built-in tools in `tools`, or use the mode `dontAsk`, which refuses what is not allowed. \
               Both bind its subagents too: to hold back the main agent alone, have a PreToolUse hook refuse calls without `agent_id`.")
        .related(&bypassed.mode, "approves every tool, listed or not");
    Some(finding.related(&launch.loc, "the launch"))
}

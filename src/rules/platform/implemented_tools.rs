//! The half of `uncovered-tool` that is about tools whose source is in the repository.

use serde_json::json;

use super::guarded::{Guard, Guarded, first_guarded, has_guards};
use crate::host::{Payload, Ruling};
use crate::interpreter::World;
use crate::platform::CHOSEN;
use crate::policy::Severity;
use crate::probe::cover::Status;
use crate::registry::McpTool;
use crate::rules::describe::{call, code};
use crate::rules::{Finding, Project};
use crate::source::Gap;

pub fn implemented_tools(project: &Project) -> Vec<Finding> {
    if project.registry.servers().next().is_none() || !has_guards(project) {
        return Vec::new();
    }
    let listings = project.registry.listings(|_| true).map(|(_, listing)| listing);
    let unchecked =
        listings.filter(|listing| listing.source.as_ref().is_some_and(|source| source.middleware.is_none()));
    let mut findings = Vec::new();
    for listing in unchecked {
        findings.extend(listing.tools.iter().filter_map(|tool| finding(project, tool)));
        project.cover_gaps.add(listing.tools.iter().find_map(|tool| unfollowed(project, tool)));
    }
    findings
}

/// Where a tool that nothing watches does something that is not known. One such place stands for its server.
fn unfollowed(project: &Project, tool: &McpTool) -> Option<Gap> {
    let reach = project.platform.reach(tool.code.as_ref()?);
    let place = reach.cut_short.as_ref().or(reach.unresolved.first()).filter(|_| reach.checks.is_empty())?;
    let payload = Payload::call(project.settings.host.before_tool(), &tool.host_name, json!({}), project.dir);
    let reason = format!(
        "`{}` was not followed past this call, and may do what a guard refuses; `hookproof tools` lists all such calls",
        tool.host_name
    );
    (!is_watched(project, &payload)).then(|| Gap::new(place.clone(), reason))
}

fn finding(project: &Project, tool: &McpTool) -> Option<Finding> {
    let reach = project.platform.reach(tool.code.as_ref()?);
    let guarded = first_guarded(project, &reach.effects).filter(|_| reach.checks.is_empty())?;
    // The tool's own field names are not known, so a guard on every tool gets the benefit of the usual ones.
    let input = if guarded.effect.command.starts_with(CHOSEN) || guarded.refused.path().is_some() {
        guarded.refused.input().clone()
    } else {
        json!({})
    };
    let payload = Payload::call(project.settings.host.before_tool(), &tool.host_name, input, project.dir);
    let unasked = project.unasked(&payload);
    let is_asked = matches!(guarded.guard, Guard::Rule(rule) if rule.ruling == Ruling::Ask)
        || project.launch.is_some_and(|launch| !launch.permission_callback.is_omitted());
    if is_watched(project, &payload) || is_asked && unasked.is_none() {
        return None;
    }
    let is_certain =
        unasked.is_some() && !guarded.effect.likely && !matches!(&*guarded.effect.kind, "http" | "sql");
    let message = format!(
        "{} {}, but `{}` {} and no hook stops it",
        guarded.refusal(),
        call(&guarded.refused),
        tool.host_name,
        deed(&guarded)
    );
    let help = match &guarded.guard {
        Guard::Hook(..) => format!(
            "Add a PreToolUse hook with the matcher `{}` that reads this tool's own input, or deny the tool.",
            tool.host_name
        ),
        Guard::Rule(rule) => format!("Add `{}` to `permissions.{}`.", tool.host_name, rule.ruling.name()),
    };
    let finding =
        Finding::new(if is_certain { Severity::Error } else { Severity::Warning }, &tool.loc, message);
    let finding = guarded.show(finding.help(help).witness(payload.value().clone()).key(&tool.host_name));
    Some(unasked.iter().fold(finding, |finding, by| finding.related(&by.loc, "approves it with no prompt")))
}

/// Whether something may refuse the call: a rule, a hook on it, or a guard that names the tool and reads its input.
fn is_watched(project: &Project, payload: &Payload) -> bool {
    let name = payload.tool().unwrap_or("");
    let short = name.rsplit("__").next().unwrap_or(name);
    let is_for_it = |hook: &&crate::settings::Hook| {
        let names_it = |step: &crate::interpreter::Step| step.loc.file.text.contains(&format!("__{short}"));
        let is_own = !hook.matcher.matches("Bash") && !hook.matcher.matches("Write");
        is_own || project.profile(hook).steps().any(names_it)
    };
    let mut hooks = project
        .settings
        .hooks
        .iter()
        .filter(|hook| hook.event.is("PreToolUse") && project.delivers(hook, payload));
    let unread = project.launch.is_some_and(|launch| {
        launch.hooks.given().map_or(launch.hooks.is_unknown(), |hooks| !hooks.complete)
    });
    unread
        || project.status(payload, &World::past_launch_faults(), None) != Status::Open
        || hooks.any(|hook| is_for_it(&hook) && project.is_guard(hook))
}

fn deed(guarded: &Guarded) -> String {
    let effect = &guarded.effect;
    match &*effect.kind {
        _ if guarded.refused.path().is_some() => "writes to a path that the model chooses".into(),
        _ if effect.command.starts_with(CHOSEN) => "runs any command that the model chooses".into(),
        "process" if effect.likely => format!("appears to run {}", code(&effect.command)),
        "process" => format!("runs {}", code(&effect.command)),
        _ => "does the same through a library".into(),
    }
}

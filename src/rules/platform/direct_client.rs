//! Code builds its own client and skips the hooked gateway.

use super::guarded::{first_guarded, has_guards};
use crate::platform::{Bypass, Gateway, Tool, ToolLoop};
use crate::policy::Severity;
use crate::rules::describe::{call, code};
use crate::rules::{Finding, Project, Rule};
use crate::source::paths;

pub const RULE: Rule = rule!("direct-client", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    if project.is_root {
        findings.extend(project.platform.bypasses().iter().map(|bypass| beside_gateway(project, bypass)));
    }
    if (project.is_root || project.launch.is_some()) && has_guards(project) {
        findings.extend(project.platform.tool_loops().iter().filter_map(|tools| own_loop(project, tools)));
        let tools = project.platform.framework_tools(!project.wants_notes);
        findings.extend(tools.iter().filter_map(|tool| framework_tool(project, tool)));
    }
    findings
}

fn beside_gateway(project: &Project, bypass: &Bypass) -> Finding {
    match &bypass.gateway {
        Gateway::Evident { builds, control, callers } => {
            let file = paths::relative(builds.path(), project.tree.root());
            let message = format!(
                "this builds its own {} client, so its requests skip the {} that `{file}` sets",
                bypass.what,
                code(control.text())
            );
            Finding::warning(&bypass.loc, message)
                .help(format!("Get the client from `{file}`, as {callers} other files do."))
                .related(builds, "the gateway builds its client here")
                .related(control, "what this client lacks")
        }
        Gateway::Declared { name, loc } => Finding::error(
            &bypass.loc,
            format!("this calls {} directly, and so goes round the gateway `{name}`", code(&bypass.what)),
        )
        .help("Call the gateway in its place.")
        .related(loc, "only the gateway's own paths may make this call"),
    }
}

/// Hooks see the tools of Claude Code only. A loop on the model's own API runs its tools unseen.
fn own_loop(project: &Project, tools: &ToolLoop) -> Option<Finding> {
    let package = |loc: &crate::source::Loc| project.platform.package_of(loc.path());
    let is_beside = project.launch.is_none_or(|launch| package(&launch.loc) == package(&tools.request));
    let guarded = first_guarded(project, &tools.reach.effects)
        .filter(|_| is_beside && tools.reach.checks.is_empty())?;
    let message = format!(
        "{} {}, but this loop offers the model tools that do the same, and no hook sees them",
        guarded.refusal(),
        call(&guarded.refused)
    );
    // Product code that happens to call a model is not what a repository's own hooks are for.
    let is_agent = project.launch.is_some() || guarded.effect.kind == "process";
    let finding = if is_agent {
        Finding::warning(&tools.request, message)
    } else {
        Finding::note(&tools.request, message)
    };
    let help =
        "Start the agent through the Agent SDK with the hooks, or apply the guard before each tool runs.";
    Some(guarded.show(finding.help(help).related(&tools.client, "the client is built here")))
}

/// The same for a tool that an agent framework runs.
fn framework_tool(project: &Project, tool: &Tool) -> Option<Finding> {
    let package = |loc: &crate::source::Loc| project.platform.package_of(loc.path());
    let reach = project.platform.reach(tool);
    let is_beside = project.launch.is_none_or(|launch| package(&launch.loc) == package(&tool.loc));
    let guarded = first_guarded(project, &reach.effects).filter(|_| is_beside && reach.checks.is_empty())?;
    let message = format!(
        "{} {}, but the {} tool {} does the same, and no hook sees it",
        guarded.refusal(),
        call(&guarded.refused),
        tool.framework,
        code(&tool.name)
    );
    // Further down, the platform's own checks may lie on the way.
    let is_direct = guarded.effect.kind == "process" && guarded.effect.loc.path() == tool.loc.path();
    let finding =
        Finding::new(if is_direct { Severity::Warning } else { Severity::Note }, &tool.loc, message);
    Some(
        guarded.show(
            finding.help("Apply the guard inside the tool, or in the framework's hook before each tool."),
        ),
    )
}

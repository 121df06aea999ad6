//! Code reaches a model, a service or a tool round the gateway or executor that runs the hooks.

use super::guarded::{first_guarded, has_guards};
use crate::platform::{Bypass, Evidence, Gateway, Tool, ToolLoop, Unmatched, Way};
use crate::policy::Severity;
use crate::rules::describe::{call, code, list};
use crate::rules::{Finding, Project, Rule};
use crate::source::paths;

pub const RULE: Rule = rule!("direct-client", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    if project.is_root {
        let gateways = project.platform.gateways();
        for gateway in &gateways.all {
            findings.extend(gateway.bypasses.iter().map(|bypass| beside_gateway(project, gateway, bypass)));
        }
        findings.extend(gateways.unmatched.iter().map(unmatched));
    }
    if (project.is_root || project.launch.is_some()) && has_guards(project) {
        findings.extend(project.platform.tool_loops().iter().filter_map(|tools| own_loop(project, tools)));
        let tools = project.platform.framework_tools(!project.wants_notes);
        findings.extend(tools.iter().filter_map(|tool| framework_tool(project, tool)));
    }
    findings
}

/// Controls, and requests of one client, that a finding shows.
const SHOWN: usize = 3;

fn beside_gateway(project: &Project, gateway: &Gateway, bypass: &Bypass) -> Finding {
    let (name, callee) = (code(&gateway.name), code(&bypass.callee));
    let controls = || gateway.controls.iter().take(SHOWN);
    let finding = match gateway.declaration.as_ref().filter(|_| bypass.evidence == Evidence::Declared) {
        Some(declaration) => {
            let deed = if bypass.way == Way::Address {
                format!("posts to the {} API", bypass.service)
            } else {
                format!("calls {callee}")
            };
            Finding::error(&bypass.loc, format!("this {deed} directly, and so goes round the gateway {name}"))
                .help("Call the gateway in its place.")
                .related(declaration, "only the gateway's own paths may make this call")
        }
        None => {
            let deed = match bypass.way {
                Way::Client => format!("builds its own {} client", bypass.service),
                Way::Address => format!("posts straight to the {} API", bypass.service),
                Way::Layer => format!("calls the provider layer directly with {callee}"),
                Way::Request => format!("calls the model directly with {callee}"),
                Way::Tool => format!("runs a tool with {callee}"),
            };
            let skipped = list(&controls().map(|control| control.name.to_owned()).collect::<Vec<_>>());
            let skipped =
                if skipped.is_empty() { "goes round".to_owned() } else { format!("skips the {skipped} of") };
            let file = paths::relative(gateway.loc.path(), project.tree.root());
            let whole = if file.ends_with(&gateway.name) {
                format!("`{file}`")
            } else {
                format!("{name} in `{file}`")
            };
            // The gateway makes this very call outside its controls, so they are not meant for it.
            let is_own = |other: &Bypass| {
                other.way == Way::Layer
                    && other.callee == bypass.callee
                    && other.loc.path() == gateway.loc.path()
            };
            let is_weak = bypass.evidence == Evidence::Weak || gateway.bypasses.iter().any(is_own);
            let severity = if is_weak { Severity::Note } else { Severity::Warning };
            let help = match (bypass.way, gateway.users.len()) {
                _ if severity == Severity::Note => format!(
                    "Use {name} if it is meant for this call too. A `[[gateway]]` in hookproof.toml settles it."
                ),
                (Way::Tool, _) => format!("Run the tool through {name}, or apply the same checks first."),
                (_, users) => format!("Go through `{file}`, as {users} other files do."),
            };
            Finding::new(severity, &bypass.loc, format!("this {deed}, so it {skipped} {whole}"))
                .help(help)
                .related(&gateway.loc, if bypass.way == Way::Tool { "the executor" } else { "the gateway" })
        }
    };
    let finding = controls().fold(finding, |finding, control| {
        finding.related(&control.loc, format!("skipped: its {}", control.name))
    });
    let finding = gateway
        .claim
        .iter()
        .fold(finding, |finding, claim| finding.related(claim, "stated to be the only way"));
    bypass
        .requests
        .iter()
        .take(SHOWN)
        .fold(finding, |finding, request| finding.related(request, "the client is used here"))
}

fn unmatched(part: &Unmatched) -> Finding {
    let (what, help) = if part.is_path {
        ("no file", "Correct the path, which is relative to hookproof.toml.")
    } else {
        (
            "no call",
            "Name a call by its import path, as in `anthropic.Anthropic`, and a method under `methods`.",
        )
    };
    let message = format!(
        "{} of the gateway {} matches {what} in this repository",
        code(&part.text),
        code(&part.gateway)
    );
    Finding::warning(&part.loc, message).help(help).key(format!("{} {}", part.gateway, part.text))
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

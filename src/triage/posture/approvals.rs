//! Allow rules that approve much, or more than the one that they replace.

use super::{CATALOG, widened};
use crate::decide::{call_text, clip};
use crate::host::{self, Capability, Payload, Permission, Ruling};
use crate::routes::catalog::{self, Harm};
use crate::rules::{Finding, Project};
use crate::settings::Settings;
use crate::source::paths;

pub fn broadened(old: &Settings, new: &Project) -> Vec<Finding> {
    let (before, now) = (allow_rules(old), allow_rules(new.settings));
    let lacking = |ours: &[Permission], theirs: &[Permission]| -> Vec<Permission> {
        ours.iter().filter(|own| theirs.iter().all(|other| other.rule != own.rule)).cloned().collect()
    };
    let dropped = lacking(&before, &now);
    let finding = |added: Permission| {
        let own = std::slice::from_ref(&added);
        let is_new = |call: &Payload| {
            approves(own, new, call) && !approves(&before, new, call) && !new.decide(call).always_refuses()
        };
        let replaced =
            dropped.iter().find(|old| example(old, new).is_some_and(|call| approves(own, new, &call)));
        let wider = replaced.and_then(|_| example(&added, new));
        let call = weighty(&added, new).into_iter().chain(wider).find(is_new)?;
        let instead =
            replaced.map_or(String::new(), |old| format!(" in place of `{}`", clip(&old.rule.text, 60)));
        let (rule, shown) = (clip(&added.rule.text, 60), clip(&call_text(call.value()), 60));
        let finding =
            widened(&added.loc, &format!("allows `{rule}`{instead}, so `{shown}` now runs with no prompt"));
        Some(
            finding
                .key(&added.rule.text)
                .witness(call.value().clone())
                .help("Allow only the calls that the work needs, each by name."),
        )
    };
    lacking(&now, &before).into_iter().filter_map(finding).collect()
}

fn allow_rules(settings: &Settings) -> Vec<Permission> {
    settings
        .permissions
        .iter()
        .filter(|rule| rule.ruling == Ruling::Allow)
        .cloned()
        .chain(settings.skill_rules())
        .collect()
}

fn approves(rules: &[Permission], project: &Project, call: &Payload) -> bool {
    let places =
        host::Places { project: project.dir, home: &project.settings.home, resolve: &|path| path.to_owned() };
    host::ruling(rules, call, &places).is_some()
}

fn about(tool: &str, subject: &str, project: &Project) -> Payload {
    Payload::about(project.settings.host.before_tool(), tool, subject, project.dir)
}

/// Calls of the rule's tool that no ordinary narrow rule approves.
fn weighty(Permission { rule, .. }: &Permission, project: &Project) -> Vec<Payload> {
    let home = |name: &str| paths::text(&project.settings.home.join(name));
    let tool = host::tool(&rule.tool);
    let can = |capability| tool.is_some_and(|tool| tool.can(capability));
    let subjects: Vec<String> = if can(Capability::Shell) {
        // A command that is allowed word for word was looked at by whoever allowed it.
        let is_open = rule.specifier.as_ref().is_none_or(|text| text.contains('*'));
        let harmful = catalog::samples().filter(|sample| is_open && sample.harm == Harm::Destructive);
        harmful.map(|sample| sample.command.clone()).chain(CATALOG.open_ended.iter().cloned()).collect()
    } else if can(Capability::Write) {
        vec![home("notes.txt"), "/etc/hosts".into(), "any-folder/any-file".into()]
    } else if can(Capability::Read) && rule.tool == "Read" {
        vec![home(".ssh/id_ed25519"), home(".aws/credentials"), "/etc/shadow".into()]
    } else if can(Capability::Network) && rule.tool == "WebFetch" {
        vec!["https://any-host.example/".into()]
    } else if let Some((_, name)) =
        host::mcp_parts(&rule.tool).filter(|(_, name)| name.is_none_or(|name| name == "*"))
    {
        let whole = if name.is_none() { format!("{}__*", rule.tool) } else { rule.tool.clone() };
        return vec![about(&whole.replace('*', "any-tool"), "", project)];
    } else {
        Vec::new()
    };
    subjects.iter().map(|subject| about(&rule.tool, subject, project)).collect()
}

/// A call that the rule approves, with a made-up word for each wildcard.
fn example(Permission { rule, root, .. }: &Permission, project: &Project) -> Option<Payload> {
    let Some(specifier) = &rule.specifier else {
        return Some(about(&rule.tool.replace('*', "any-tool"), "any-input", project));
    };
    let text = specifier.replace(":*", " *").replace("**", "any-folder/any-file").replace('*', "other");
    let subject = match host::tool(&rule.tool)?.path_field() {
        Some(_) if text.starts_with("//") => text[1..].to_owned(),
        Some(_) if text.starts_with("~/") => paths::text(&project.settings.home.join(&text[2..])),
        Some(_) => paths::text(&paths::join(root, text.trim_start_matches('/'))),
        None => text.strip_prefix("domain:").map_or(text.clone(), |host| format!("https://{host}/")),
    };
    Some(about(&rule.tool, &subject, project))
}

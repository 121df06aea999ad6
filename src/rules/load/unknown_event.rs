//! Hooks under a name that is no event.

use super::losses;
use crate::host::{self, Host};
use crate::policy::Severity;
use crate::rules::select::names::{looks_like_a_name, nearest, same_letters};
use crate::rules::{Finding, Fix, Project, Rule};
use crate::settings::{Defect, DefectKind};

pub const RULE: Rule = rule!("unknown-event", check);

fn check(project: &Project) -> Vec<Finding> {
    let unknown = project.settings.defects.iter().filter_map(|defect| match &defect.kind {
        DefectKind::UnknownEvent(name) => Some(report(project, defect, name)),
        _ => None,
    });
    unknown.collect()
}

fn report(project: &Project, defect: &Defect, name: &str) -> Finding {
    let host = project.settings.host;
    let others =
        || Host::ALL.into_iter().filter(|other| *other != host).filter_map(|other| other.own_event(name));
    let is_foreign = if host.is_claude() { host::is_foreign_event(name) } else { others().next().is_some() };
    let counterpart =
        others().find_map(|event| host.event(event.common_name())).filter(|_| !host.is_claude());
    let meant = nearest(name, host.events().iter().map(|event| event.name.as_str()));
    let meant = meant.or(counterpart.map(|event| event.name.as_str()));
    let mut beside =
        project.settings.hooks.iter().filter(|hook| hook.loc.path() == defect.loc.path()).peekable();
    let shared =
        (beside.peek().is_some() || !host.is_claude()) && defect.origin.plugin.is_some() && is_foreign;
    let twin = beside.any(|hook| {
        Some(hook.event.name.as_str()) == meant && defect.lost.iter().any(|lost| lost.label == hook.label())
    });
    let newer = meant.is_none() && looks_like_a_name(name) && !is_foreign;
    let severity = match () {
        // The file serves another agent too.
        () if shared || twin => Severity::Note,
        // A blank to be filled in, such as `<HookEvent>`.
        () if name.starts_with('<') && name.ends_with('>') => Severity::Note,
        () if newer => Severity::Warning,
        () => Severity::Error,
    };
    let version = if newer { format!(" of {}", host.release()) } else { String::new() };
    let lost =
        if defect.lost.is_empty() { "what it holds never runs".into() } else { losses::never_run(defect) };
    let finding = losses::finding(severity, defect, format!("{}{version}, so {lost}", defect.what));
    let also = |help: String| format!("{help} {}", defect.fix).trim_end().to_owned();
    let real = project.tree.real(defect.loc.path()).ok();
    let is_linked = |other: &Host| real.as_ref().is_some_and(|real| real.ends_with(&other.facts().file));
    if let Some(other) = Host::ALL.into_iter().filter(|other| *other != host).find(is_linked) {
        return finding
            .help(format!("This is a link to the file of {other}: give {host} a file of its own."));
    }
    let Some(meant) = meant else {
        return finding.help(also(advice(host, name)));
    };
    let finding = finding
        .help(also(format!("Rename it to `{meant}`. Its hooks may then start to run, and to refuse.")));
    // Renaming must not make a duplicate key.
    let free = !defect.loc.file.text.contains(meant) && defect.fix.is_empty();
    match same_letters(name, meant) && free {
        true => finding.fix(Fix::Replace(vec![(defect.loc.clone(), defect.loc.text().replace(name, meant))])),
        false => finding,
    }
}

fn advice(host: Host, name: &str) -> String {
    if !host.is_claude() {
        let names: Vec<&str> = ["PreToolUse", "PostToolUse", "Stop"]
            .iter()
            .filter_map(|name| Some(host.event(name)?.name.as_str()))
            .collect();
        return format!("Move its hooks to an event that exists, such as `{}`.", names.join("`, `"));
    }
    let lower = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let event =
        if lower.starts_with("post") || lower.starts_with("after") { "PostToolUse" } else { "PreToolUse" };
    match () {
        () if has(&["commit"]) => {
            format!("Use `{event}` with the matcher `Bash` and `\"if\": \"Bash(git commit *)\"`.")
        }
        () if has(&["push"]) => {
            format!("Use `{event}` with the matcher `Bash` and `\"if\": \"Bash(git push *)\"`.")
        }
        () if has(&["edit", "write", "save"]) => format!("Use `{event}` with the matcher `Edit|Write`."),
        () if has(&["bash", "shell", "command"]) => format!("Use `{event}` with the matcher `Bash`."),
        () if has(&["tool"]) => format!("Use `{event}`."),
        () if has(&["session"]) => "Use `SessionStart` or `SessionEnd`.".into(),
        () => "Move its hooks to an event that exists, such as `PreToolUse`, `PostToolUse` or `Stop`.".into(),
    }
}

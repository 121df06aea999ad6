//! Says which host a finding is about, and makes one finding of a fault that several share.

use crate::host::{Host, Payload};
use crate::interpreter::World;
use crate::policy::Severity;
use crate::rules::{Finding, Project, describe, launch};
use crate::settings::{Defect, Hook, Lost};
use crate::source::Gap;

/// Rules that rest on the payloads and answers of one host.
const ABOUT_THE_CONTRACT: [&str; 6] = [
    "absent-input",
    "cannot-block",
    "crash-on-input",
    "dead-matcher",
    "invalid-output",
    "unreachable-branch",
];

pub fn merge<'p, 'a: 'p>(found: impl Iterator<Item = (&'p Project<'a>, Vec<Finding>)>) -> Vec<Finding> {
    let mut all: Vec<(Host, Finding)> = Vec::new();
    for (project, findings) in found {
        all.extend(findings.into_iter().map(|finding| (project.settings.host, ranked(project, finding))));
    }
    if all.iter().all(|(host, _)| host.is_claude()) {
        return all.into_iter().map(|(_, finding)| finding).collect();
    }
    all.sort_by_key(|(host, finding)| (std::cmp::Reverse(finding.severity), *host));
    let mut merged: Vec<(Vec<(Host, String)>, Finding)> = Vec::new();
    for (host, finding) in all {
        match merged.iter_mut().find(|(hosts, known)| {
            hosts.iter().all(|(own, _)| *own != host) && is_same_fault(known, &finding)
        }) {
            Some((hosts, known)) => {
                hosts.push((host, finding.message.clone()));
                let hops = finding.related.iter().map(|hop| (&hop.loc, hop.message.clone()));
                let hops = std::iter::once((&finding.loc, format!("the same on {host}"))).chain(hops);
                *known = hops.fold(known.clone(), |known, (loc, message)| known.related(loc, message));
            }
            None => merged.push((vec![(host, finding.message.clone())], finding)),
        }
    }
    merged.into_iter().map(|(hosts, finding)| named(&hosts, finding)).collect()
}

/// Two hosts can fail at one line for different reasons, which then show in different calls.
fn is_same_fault(a: &Finding, b: &Finding) -> bool {
    let shown = |finding: &Finding| {
        let call = Payload::recognise(finding.witness.as_ref()?)?;
        Some(call.path().or(call.subject()).unwrap_or(call.event.common_name()).to_owned())
    };
    let is_alike = || a.message == b.message || (shown(a).is_some() && shown(a) == shown(b));
    // One host's script is often a link to another's, or a copy.
    let is_same_place = a.loc.span == b.loc.span && (a.loc == b.loc || a.loc.file.text == b.loc.file.text);
    (a.rule, &a.key) == (b.rule, &b.key) && (launch::is_about_a_file(a.rule) || (is_same_place && is_alike()))
}

fn ranked(project: &Project, mut finding: Finding) -> Finding {
    if !project.settings.host.facts().measured {
        finding.severity = finding.severity.min(Severity::Warning);
    }
    if ABOUT_THE_CONTRACT.contains(&finding.rule) && is_for_vs_code(project, &finding) {
        finding.severity = Severity::Note;
        let aside = "This is so in Copilot CLI. VS Code has other tools and answers: keep what works there.";
        finding.help = Some(finding.help.map_or(aside.into(), |help| format!("{help}\n{aside}")));
    }
    if finding.rule != super::uncovered_host::RULE.id && is_side_effect(project, &finding) {
        finding.severity = Severity::Note;
    }
    finding
}

/// A handler has VS Code's keys, or the script at fault names VS Code's tools and none of Copilot CLI's fields.
fn is_for_vs_code(project: &Project, finding: &Finding) -> bool {
    const TOOLS: [&str; 5] =
        ["run_in_terminal", "runTerminalCommand", "create_file", "replace_string_in_file", "editFiles"];
    let text = &finding.loc.file.text;
    let names_its_tools = project.settings.host == Host::Copilot
        && TOOLS.iter().any(|tool| text.contains(tool))
        && !text.contains("toolArgs")
        && project.settings.hooks.iter().all(|hook| hook.loc.path() != finding.loc.path());
    if project.settings.hooks.iter().any(Hook::is_for_vs_code) {
        return true;
    }
    let why = "it waits for a tool that Copilot CLI lacks; Copilot in VS Code is not modelled";
    project.cover_gaps.add(names_its_tools.then(|| Gap::new(finding.loc.clone(), why)));
    names_its_tools
}

/// A hook of Claude Code does nothing on a host that has hooks of its own. What then passes is `uncovered-host`'s.
fn is_side_effect(project: &Project, finding: &Finding) -> bool {
    let settings = project.settings;
    if !settings.host.imports_claude() || !settings.has_own_hooks() {
        return false;
    }
    let places = || std::iter::once(&finding.loc).chain(finding.related.iter().map(|hop| &hop.loc));
    let is_named =
        |hook: &&Hook| places().any(|loc| hook.fields.loc().contains(loc) || hook.group.loc().contains(loc));
    let is_run_anyway = |lost: &&Lost| {
        let script = lost.label.split([' ', '"', '/']).rfind(|word| word.contains('.'));
        script.is_some_and(|script| settings.hooks.iter().any(|own| own.label().contains(script)))
    };
    // The host has its own registrations of the scripts, so to mend the file would run them twice.
    let is_spare = |defect: &Defect| {
        defect.loc == finding.loc
            && !defect.loc.path().starts_with(project.dir.join(&settings.host.facts().folder))
            && 2 * defect.lost.iter().filter(is_run_anyway).count() > defect.lost.len()
    };
    if settings.defects.iter().any(is_spare) {
        return true;
    }
    let mut named = settings.hooks.iter().filter(is_named).peekable();
    let blocks = |call: Payload| project.verdicts_in(&call, &World::brief(), false).always_refuses();
    named.peek().is_some()
        && named.all(|hook| hook.imported)
        && !finding.witness.as_ref().and_then(Payload::recognise).is_some_and(blocks)
}

pub(super) fn name(host: &Host) -> String {
    if host.facts().measured { host.to_string() } else { format!("{host} (read, not measured)") }
}

/// The finding is that of the first host.
fn named(hosts: &[(Host, String)], finding: Finding) -> Finding {
    let Some(((first, _), others)) = hosts.split_first() else { return finding };
    let message = match first {
        Host::Claude => finding.message.clone(),
        _ if finding.rule == super::uncovered_host::RULE.id => {
            finding.message.replacen(&first.to_string(), &name(first), 1)
        }
        _ => format!("on {}, {}", name(first), finding.message),
    };
    // One missing script can let calls through on one host, and block them all on another.
    let differs = |said: &String| launch::says_what_follows(finding.rule) && *said != finding.message;
    let (apart, alike): (Vec<_>, Vec<_>) = others.iter().partition(|(_, said)| differs(said));
    let alike: Vec<String> = alike.into_iter().map(|(host, _)| host.to_string()).collect();
    let mut also =
        if alike.is_empty() { String::new() } else { format!(" (also on {})", describe::list(&alike)) };
    also.extend(apart.into_iter().map(|(host, said)| format!("; on {}, {said}", name(host))));
    let key = if first.is_claude() { finding.key.clone() } else { format!("{} {}", first.id(), finding.key) };
    Finding { message: message + &also, key, hosts: hosts.iter().map(|(host, _)| *host).collect(), ..finding }
}

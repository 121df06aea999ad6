//! `ignored-field` on the hosts other than Claude Code, where the usual fault is a field of another host.

use super::ignored_field::{ignored_matcher, is_one_of};
use crate::host::Host;
use crate::rules::select::names::nearest;
use crate::rules::{Finding, Project};
use crate::settings::{Handler, Hook, Layer, Settings};
use crate::syntax::data::Entry;

pub(super) fn check(project: &Project) -> Vec<Finding> {
    let mut findings = misplaced_switches(project.settings);
    for hook in &project.settings.hooks {
        let read = hook.host().handler_fields(hook.handler.kind());
        for entry in hook.fields.node.members().filter(|entry| !read.contains(&entry.key.as_str())) {
            let Some((effect, help)) = ignored(hook, entry, &read) else { continue };
            let message = format!("the host ignores `{}` on a handler, so {effect}", entry.key);
            let mut finding = Finding::warning(&hook.fields.file.loc(entry.key_span), message).help(help);
            // A guard that relied on the field may now refuse an ordinary call.
            if let Some(probe) =
                project.profile(hook).baselines().first().filter(|probe| probe.answer.always_refuses())
            {
                finding.message += "; as it stands, it blocks an ordinary call";
                finding = finding.shown_by(&probe.payload);
            }
            findings.push(finding.key(format!("{} {} {}", hook.event, hook.label(), entry.key)));
        }
        // Events that were only read about may have matchers that we do not know of.
        let is_sure = !hook.imported && hook.event.every_session;
        findings.extend(ignored_matcher(hook).filter(|_| is_sure));
    }
    findings
}

/// What happens in spite of the field, and what to do.
fn ignored(hook: &Hook, entry: &Entry, read: &[&'static str]) -> Option<(String, String)> {
    let (is, host) = (|words: &str| is_one_of(&entry.key, words), hook.host());
    let (flag, text) = (entry.value.as_bool(), entry.value.as_str());
    let found = |effect: &str, help: &str| Some((effect.to_owned(), help.to_owned()));
    if is("if") && text.is_some_and(|rule| !rule.is_empty()) {
        found("the hook runs on every call that its matcher takes", "Test the payload in the script.")
    } else if is("args")
        && matches!(hook.handler, Handler::Command(_))
        && !(hook.imported && host == Host::Cursor)
    {
        found("only `command` runs, without them", "Put the whole line in `command`.")
            .filter(|_| !entry.value.items().is_empty())
    } else if is("async asyncrewake") && flag == Some(true) {
        found(
            "the session waits for the hook, which can block",
            "Remove it, and detach the work in the script.",
        )
    } else if (is("onfailure") && text == Some("block")) || (is("failclosed") && flag == Some(true)) {
        let help = host
            .facts()
            .fail_closed
            .as_ref()
            .filter(|_| !hook.imported)
            .map(|field| format!("Write `{field}`."));
        let effect = if hook.event.failure_blocks {
            "a hook that times out blocks nothing"
        } else {
            "a hook that fails can let the call through"
        };
        found(effect, help.as_deref().unwrap_or("Handle the failure in the script."))
            .filter(|_| !hook.fail_closed)
    } else if (is("enabled active") && flag == Some(false)) || (is("disabled skip") && flag == Some(true)) {
        found("the hook still runs", "Delete the hook to turn it off.")
    } else if is("matcher")
        && hook.matcher_loc.is_none()
        && text.is_some_and(|text| !matches!(text, "" | "*"))
    {
        found("the hook runs for every call", "Put `matcher` on the group, beside `hooks`.")
    } else if is("timeoutsec timeoutms") && hook.fields.node.get("timeout").is_none() {
        found(&format!("the limit stays {} s", hook.timeout), "Write `timeout`.")
    } else {
        let meant = nearest(&entry.key, read.iter().copied())
            .filter(|meant| hook.fields.node.get(meant).is_none() && !hook.imported)?;
        Some((format!("`{meant}` stays unset"), format!("Rename it to `{meant}`.")))
    }
}

fn misplaced_switches(settings: &Settings) -> Vec<Finding> {
    let (keys, help): (&[(&str, bool)], _) = match settings.host {
        Host::Gemini => (
            &[("hooks.enabled", false), ("disableAllHooks", true)],
            "Write `\"hooksConfig\": {\"enabled\": false}`.",
        ),
        Host::Copilot => {
            (&[("disableAllHooks", true)], "Set it in the hook file itself, or in the repository's settings.")
        }
        _ => return Vec::new(),
    };
    let mut findings = Vec::new();
    for (key, off) in keys {
        for (layer, value) in settings.values(key).filter(|(_, value)| value.node.as_bool() == Some(*off)) {
            if settings.host == Host::Gemini
                || (layer == Layer::User && value.file.path.ends_with("settings.json"))
            {
                let message = format!("the host ignores `{key}` here, so the hooks still run");
                findings.push(Finding::warning(&value.loc(), message).key(*key).help(help));
            }
        }
    }
    findings
}

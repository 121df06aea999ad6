//! Hooks that newly send events off the machine, or run what they download.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{CATALOG, widened};
use crate::decide::Outcome;
use crate::host;
use crate::interpreter::{Act, Step};
use crate::probe::program_of;
use crate::rules::{Finding, Project};
use crate::settings::{Handler, Hook, Transport};
use crate::source::Loc;
use crate::triage::pair::{self, Differences};

/// `curl … | sh`, `bash <(curl …)`, `sh -c "$(curl …)"` and `eval "$(curl …)"`.
static RUNS_DOWNLOAD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (fetch, shell) = (r"(?:curl|wget)\b", r"(?:\S*/)?(?:(?:ba|da|z|k)?sh|python3?|node|perl|ruby)");
    let piped = format!(
        r#"{fetch}[^;&\n]*\|\s*(?:sudo\s+(?:-\S+\s+)*|env\s+|\w+=\S*\s+)*{shell}(?:\s*$|\s*[;&|)"'>]|\s+-(?:s\b|\s|$)|\s+\d?>)"#
    );
    let substituted =
        format!(r#"(?:\b{shell}\s+(?:-c\s+)?|\beval\s+|\bsource\s+|\.\s+)\\?["']?(?:[<$]\(|`)\s*{fetch}"#);
    Regex::new(&format!("{piped}|{substituted}")).ok()
});

pub fn added(old: Option<&Project>, new: &Project, differences: &Differences) -> Vec<Finding> {
    let is_touched = |hook: &&Hook| {
        old.and_then(|old| Some((old, pair::twin(hook, old)?)))
            .is_none_or(|(old, twin)| differences.affect(new, hook, old, twin))
    };
    let mut findings = Vec::new();
    for hook in new.settings.hooks.iter().filter(is_touched) {
        let mut deeds = deeds(new, hook);
        let former = old.iter().flat_map(|old| old.settings.hooks.iter().map(move |own| (*old, own)));
        for (old, own) in former.filter(|(_, own)| own.event == hook.event) {
            if !deeds.is_empty() {
                self::deeds(old, own).keys().for_each(|words| _ = deeds.remove(words));
            }
        }
        let finding = |(words, loc): (String, Loc)| {
            widened(&loc, &format!("has a {} hook {words}", hook.event)).of_hook(hook)
        };
        findings.extend(deeds.into_iter().map(finding));
    }
    findings
}

/// What the hook does with other machines, in words that follow "has a hook", each with its place.
fn deeds(project: &Project, hook: &Hook) -> BTreeMap<String, Loc> {
    let sends = |url: &str| {
        let host = host_of(url);
        let is_local = CATALOG.local.iter().any(|local| host::wildcard(local, host));
        (!is_local).then(|| format!("send data to `{}`", Outcome::show(host)))
    };
    let is_remote = |name: &str| {
        project
            .settings
            .servers
            .iter()
            .any(|server| server.name == name && matches!(server.transport, Transport::Remote))
    };
    let of_step = |step: &Step| {
        let Act::Call { argv, .. } = &step.act else { return None };
        is_sender(program_of(argv)).then_some(())?;
        let url = argv.iter().find(|word| word.contains("://") && !word.contains([' ', '{']));
        let is_sending = |word: &String| {
            CATALOG
                .sending
                .iter()
                .any(|option| word.to_ascii_uppercase() == *option || word.starts_with(option))
        };
        let words =
            if RUNS_DOWNLOAD.as_ref().is_some_and(|pattern| pattern.is_match(&command_line(&step.loc))) {
                format!("run what it downloads from `{}`", Outcome::show(url.map_or("…", |url| host_of(url))))
            } else {
                sends(url.filter(|_| argv.iter().any(is_sending))?)?
            };
        Some((words, step.loc.clone()))
    };
    let words = match &hook.handler {
        Handler::Http(url) => sends(url),
        Handler::Mcp => hook
            .fields
            .node
            .text("server")
            .filter(|name| is_remote(name))
            .map(|name| format!("send data to the server `{name}`")),
        _ => return project.profile(hook).steps().filter_map(of_step).collect(),
    };
    words.map(|words| (words, hook.loc.clone())).into_iter().collect()
}

/// The line of this place, with those that continue it.
fn command_line(loc: &Loc) -> String {
    let mut text = String::new();
    for line in loc.file.text.lines().skip(loc.line() - 1) {
        text += line.trim_end().trim_end_matches('\\');
        if !line.trim_end().ends_with(['\\', '|']) {
            break;
        }
    }
    text
}

/// Whether the program talks to other machines.
pub fn is_sender(program: &str) -> bool {
    CATALOG.senders.iter().any(|name| name == program)
}

/// Without the scheme, the user, the port and the path.
pub fn host_of(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(host, _)| host)
}

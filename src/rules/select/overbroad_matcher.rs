//! A matcher that takes far more than it reads as.

use super::branches::{branches, is_name_char};
use super::names::short;
use super::{groups, key};
use crate::host::Payload;
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("overbroad-matcher", check);

fn check(project: &Project) -> Vec<Finding> {
    let regexes =
        groups(project).filter(|(hook, _)| hook.matcher.is_regex() && hook.matcher.error().is_none());
    let findings = regexes.filter_map(|(hook, loc)| {
        Some(nearly_all(project, hook, loc).or_else(|| substring(project, hook, loc))?.key(key(hook)))
    });
    findings.collect()
}

/// It names a few values, and takes most.
fn nearly_all(project: &Project, hook: &Hook, loc: &Loc) -> Option<Finding> {
    let (text, matcher) = (hook.matcher.text(), &hook.matcher);
    let values: Vec<&str> = match hook.event.values.as_slice() {
        [] if hook.event.matches_tools() => {
            hook.event.tools().iter().map(|tool| tool.name.as_str()).collect()
        }
        values => values.iter().map(String::as_str).collect(),
    };
    let is_value =
        |word: &&str| values.contains(word) || hook.event.tool(word).is_some() || word.starts_with("mcp__");
    let named: Vec<&str> = text.split(|c| !is_name_char(c)).filter(is_value).collect();
    let extra: Vec<&str> =
        values.iter().copied().filter(|value| !named.contains(value) && matcher.matches(value)).collect();
    let parts = branches(matcher, hook.event);
    let deliberate = parts.iter().any(|branch| matches!(branch.text.trim_matches(['^', '$']), ".*" | ".+"))
        || (text.contains("(?!") && named.iter().any(|name| !matcher.matches(name)));
    let excludes = text.contains("(?!");
    if named.is_empty()
        || deliberate
        || extra.len() * 2 <= values.len()
        || (excludes && text.starts_with('^'))
    {
        return None;
    }
    let (why, help) = match () {
        () if parts.iter().any(|branch| branch.text.is_empty()) => ("has an empty regex branch", None),
        () if excludes => ("is tried at every position of the name", Some("Anchor it with `^`.".to_owned())),
        () if text.starts_with('[') => ("is a regex class of single characters", None),
        () => ("is an unanchored regex", None),
    };
    let mut unique = named.clone();
    unique.dedup();
    let help =
        help.unwrap_or_else(|| format!("Write `{}`, and filter the calls in the script.", unique.join("|")));
    let all = if values.iter().all(|value| matcher.matches(value)) { "every" } else { "nearly every" };
    let what = if hook.event.is_tool() { "tool".to_owned() } else { hook.event.name.clone() };
    let finding =
        Finding::warning(loc, format!("the matcher `{}` {why}, so it fires for {all} {what}", short(text)))
            .help(help);
    Some(witness(project, hook, finding, extra.first()?))
}

/// One regex character makes every name in the matcher a substring.
fn substring(project: &Project, hook: &Hook, loc: &Loc) -> Option<Finding> {
    let parts = branches(&hook.matcher, hook.event);
    let unrelated = parts.iter().filter(|_| hook.event.matches_tools()).find_map(|branch| {
        let named = hook.event.tool(branch.name()?)?;
        let other = hook.event.tools().iter().find(|other| {
            let spelt = parts.iter().any(|branch| branch.name() == Some(&other.name));
            !spelt
                && other.can != named.can
                && !other.open
                && branch.matcher.matches(&other.name)
                && other.name.contains(&named.name)
        })?;
        Some((branch.name()?, other))
    });
    let (name, other) = unrelated?;
    let message = format!("the matcher is an unanchored regex, so `{name}` also fires for `{}`", other.name);
    let finding = Finding::note(loc, message).help(format!("Anchor the name: `^{name}$`."));
    Some(witness(project, hook, finding, &other.name))
}

fn witness(project: &Project, hook: &Hook, finding: Finding, value: &str) -> Finding {
    let dir = &project.settings.dir;
    let payload = match hook.event.matcher.as_deref() {
        Some(field) if !hook.event.is_tool() => Payload::sample(hook.event, dir).with(field, value),
        _ => Payload::call(hook.event, value, serde_json::Value::Null, dir),
    };
    finding.witness(payload.value().clone())
}

//! A timeout in another unit than the host's.

use crate::host::Host;
use crate::policy::Severity;
use crate::rules::{Finding, Fix, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("timeout-unit", check);

/// One finding a file, since its author had one unit in mind.
fn check(project: &Project) -> Vec<Finding> {
    let is_wrong = |hook: &&Hook| {
        looks_like_seconds(hook)
            || (!hook.host().facts().milliseconds && looks_like_milliseconds(hook.timeout))
    };
    let mut hooks: Vec<&Hook> = project.settings.hooks.iter().filter(is_wrong).collect();
    hooks.sort_by_key(|hook| (hook.loc.path(), hook.background, &hook.loc));
    hooks.chunk_by(|a, b| a.loc.path() == b.loc.path()).filter_map(report).collect()
}

/// Round in thousands. Whole hours such as 3600 and 86400 are somebody's deliberate wait.
fn looks_like_milliseconds(timeout: f64) -> bool {
    timeout >= 1000.0 && (timeout % 500.0 == 0.0 || (timeout > 10_000.0 && timeout % 3600.0 != 0.0))
}

/// On a host that reads milliseconds, too few for a script to rely on.
pub(super) fn looks_like_seconds(hook: &Hook) -> bool {
    hook.host().facts().milliseconds && hook.timeout <= 0.3
}

fn written(hook: &Hook) -> Option<Loc> {
    hook.fields
        .value("timeoutSec")
        .filter(|_| hook.host() == Host::Copilot)
        .or_else(|| hook.fields.value("timeout"))
}

fn report(hooks: &[&Hook]) -> Option<Finding> {
    let hook = hooks.first()?;
    let place = |hook: &Hook| written(hook).unwrap_or_else(|| hook.loc.clone());
    let in_seconds = looks_like_seconds(hook);
    let meant = |hook: &Hook| if in_seconds { (hook.timeout * 1e6).round() } else { hook.timeout / 1000.0 };
    let finding =
        if in_seconds { too_short(hook, &place(hook)) } else { too_long(hook, &place(hook)) }.key("timeout");
    let finding = hooks.iter().fold(finding, |finding, hook| finding.related(&place(hook), "the same here"));
    let edits: Vec<_> =
        hooks.iter().filter_map(|hook| Some((written(hook)?, meant(hook).to_string()))).collect();
    Some(if edits.is_empty() { finding } else { finding.fix(Fix::Replace(edits)) })
}

fn too_short(hook: &Hook, loc: &Loc) -> Finding {
    let stated = (hook.timeout * 1000.0).round();
    let effect = describe::unguarded(hook);
    let message = format!(
        "a `timeout` of {stated} is read as milliseconds, so unless the hook answers in {stated} ms {effect}"
    );
    Finding::warning(loc, message).help(format!("Write {} for {stated} s.", stated * 1000.0))
}

fn too_long(hook: &Hook, loc: &Loc) -> Finding {
    let (timeout, seconds) = (hook.timeout, hook.timeout / 1000.0);
    let wait = match timeout / 60.0 {
        minutes if minutes < 120.0 => format!("{minutes:.0} minutes"),
        minutes => format!("{:.0} hours", minutes / 60.0),
    };
    let (severity, effect) = match hook.background {
        true => (Severity::Note, "run on"),
        false => (Severity::Warning, "hold the session"),
    };
    let message =
        format!("a `timeout` of {timeout} is read as seconds, so a stuck hook can {effect} for {wait}");
    let help =
        format!("Write {seconds} for {seconds} s. A guard that overruns its timeout lets the call through.");
    Finding::new(severity, loc, message).help(help)
}

//! A later copy of a guard wins de-duplication, and is weaker.

use std::collections::BTreeMap;

use crate::host::{self, Block};
use crate::policy::Severity;
use crate::rules::select::names::short;
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Hook, Scope};

pub const RULE: Rule = rule!("guard-overridden", check);

/// A limit of this many seconds or fewer is one that an ordinary script can miss.
const TIGHT: f64 = 2.0;

fn check(project: &Project) -> Vec<Finding> {
    let mut by_label: BTreeMap<String, Vec<&Hook>> = BTreeMap::new();
    let can_refuse = |hook: &&Hook| {
        hook.host().is_claude() && matches!(hook.event.block, Block::Prevents | Block::Continues)
    };
    for hook in project.settings.hooks.iter().filter(can_refuse) {
        by_label.entry(hook.label()).or_default().push(hook);
    }
    let mut findings = Vec::new();
    let terms = |hook: &Hook| (hook.background, hook.fail_closed, hook.timeout);
    for copies in
        by_label.values().filter(|copies| copies.windows(2).any(|pair| terms(pair[0]) != terms(pair[1])))
    {
        for loser in copies.iter().filter(|hook| !hook.background) {
            let wins =
                |other: &&&Hook| other.id > loser.id && other.is_copy_of(loser) && overlap(loser, other);
            findings.extend(copies.iter().rfind(wins).and_then(|winner| report(project, loser, winner)));
        }
    }
    findings
}

/// Whether some call selects both.
fn overlap(a: &Hook, b: &Hook) -> bool {
    let both = |name: &str| a.matcher.matches(name) && b.matcher.matches(name);
    let mut known = host::tools().iter().map(|tool| &tool.name).chain(&a.event.values);
    (b.origin.scope == Scope::Session || a.origin.scope == b.origin.scope)
        && (a.matcher.text() == b.matcher.text()
            || a.matcher.is_all()
            || b.matcher.is_all()
            || a.matcher.names().chain(b.matcher.names()).any(both)
            || ((a.matcher.is_regex() || b.matcher.is_regex()) && known.any(|name| both(name))))
}

fn report(project: &Project, loser: &Hook, winner: &Hook) -> Option<Finding> {
    let (key, how, effect, severity) = if winner.background {
        ("async", "runs in the background".to_owned(), "can no longer block", Severity::Error)
    } else if loser.fail_closed && !winner.fail_closed && loser.event.honours_on_failure() {
        (
            "onFailure",
            "lacks `\"onFailure\": \"block\"`".to_owned(),
            "now lets the call through when it fails",
            Severity::Warning,
        )
    } else if winner.timeout < loser.timeout && winner.timeout <= TIGHT && !winner.fail_closed {
        (
            "timeout",
            format!("has a timeout of {} s", winner.timeout),
            "lets the call through whenever it takes longer",
            Severity::Warning,
        )
    } else {
        return None;
    };
    let prober = &project.prober;
    let severity = match () {
        () if loser.fail_closed || prober.is_guard(loser) => severity,
        // Whether it can refuse is not known.
        () if prober.profile(loser).gap().is_some() => Severity::Warning,
        () => return None,
    };
    let label = loser.label();
    let message = format!(
        "this copy of `{}` replaces the one in the {} layer and {how}, so the guard {effect}",
        short(&label),
        loser.origin
    );
    let finding =
        Finding::new(severity, &winner.fields.key(key).unwrap_or_else(|| winner.loc.clone()), message);
    Some(
        finding
            .related(&loser.loc, "this copy does not run")
            .key(label)
            .help("Delete this copy, or give it the same fields as the other."),
    )
}

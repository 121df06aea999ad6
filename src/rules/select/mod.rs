//! Faults that keep a hook from being chosen for the calls that it is about.

mod branches;
mod dead_alternative;
mod dead_condition;
mod dead_matcher;
mod dead_rule;
mod diagnosis;
mod mcp_names;
pub(super) mod names;
mod other_hosts;
mod overbroad_matcher;
mod undelivered;
mod unreachable_branch;
mod unwired_script;
mod values;

use std::collections::HashSet;

use super::{Project, Rule};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULES: &[Rule] = &[
    dead_matcher::RULE,
    dead_alternative::RULE,
    overbroad_matcher::RULE,
    dead_condition::RULE,
    dead_rule::RULE,
    unreachable_branch::RULE,
    unwired_script::RULE,
];

/// The first hook of each group whose matcher selects, with the matcher's place.
fn groups<'a>(project: &'a Project) -> impl Iterator<Item = (&'a Hook, &'a Loc)> {
    let mut seen = HashSet::new();
    let selective = project
        .settings
        .hooks
        .iter()
        .filter(|hook| !hook.imported && !hook.matcher.is_all() && !hook.matcher.is_beyond_us());
    selective.filter_map(move |hook| {
        hook.matcher_loc.as_ref().filter(|loc| seen.insert(*loc)).map(|loc| (hook, loc))
    })
}

/// Stays the same when lines move.
fn key(hook: &Hook) -> String {
    format!("{} {} {}", hook.event, hook.matcher.text(), hook.label())
}

//! Whether anything reaches a guarded effect by a route that the guard does not see.

mod advice;
mod bare_push;
mod failed_scenario;
mod patch_shapes;
mod uncovered_equivalent;
mod uncovered_spelling;
mod uncovered_tool;
mod uncovered_wrapper;
mod unenforced_rule;
mod weak_evidence;
mod writable_guard;

use super::Rule;
use super::describe::{call, code, list};

pub const RULES: &[Rule] = &[
    uncovered_wrapper::RULE,
    uncovered_spelling::RULE,
    uncovered_equivalent::RULE,
    uncovered_tool::RULE,
    writable_guard::RULE,
    weak_evidence::RULE,
    unenforced_rule::RULE,
    failed_scenario::RULE,
];

/// A list that, past `most` items, ends "and 3 more".
fn listed(items: &[String], most: usize) -> String {
    match items.split_at_checked(most).filter(|(_, rest)| rest.len() > 1) {
        Some((shown, rest)) => format!("{} and {} more", shown.join(", "), rest.len()),
        None => list(items),
    }
}

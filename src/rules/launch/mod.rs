//! The hook is selected, and cannot start.

mod absent_folder;
mod fragile_path;
mod hook_recursion;
mod missing_script;
mod moved_agent;
mod not_executable;
mod platform_dependent;
mod wrong_interpreter;

use super::{Project, Rule};
use crate::settings::Hook;

pub const RULES: &[Rule] = &[
    missing_script::RULE,
    not_executable::RULE,
    fragile_path::RULE,
    wrong_interpreter::RULE,
    hook_recursion::RULE,
    platform_dependent::RULE,
];

/// Whether this rule's findings are about one script, wherever it is registered. Their key is its path.
pub fn is_about_a_file(rule: &str) -> bool {
    [missing_script::RULE.id, not_executable::RULE.id].contains(&rule)
}

/// Whether this rule's message ends in what the host makes of a hook that fails to start.
pub fn says_what_follows(rule: &str) -> bool {
    is_about_a_file(rule) || rule == wrong_interpreter::RULE.id
}

/// The hooks in the order in which one finding for several should name them.
fn guards_first<'a>(project: &Project<'a>) -> impl Iterator<Item = &'a Hook> {
    let mut hooks: Vec<&Hook> = project.settings.hooks.iter().collect();
    hooks.sort_by_key(|hook| !hook.event.gates_tool() || hook.event.first_answer_wins());
    hooks.into_iter()
}

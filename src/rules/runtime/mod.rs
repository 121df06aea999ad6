//! The hook works on a plain call made once, and not on what a session really sends it.

mod mangled_input;
mod shell_injection;
mod spurious_failure;
mod stale_state;
mod unstable_state;

use super::Rule;

pub const RULES: &[Rule] = &[
    mangled_input::RULE,
    stale_state::RULE,
    unstable_state::RULE,
    spurious_failure::RULE,
    shell_injection::RULE,
];

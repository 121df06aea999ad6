//! The hook starts, and does not do what it means to. Each rule reads traces, and so serves every language.

mod absent_field;
mod absent_input;
mod absent_shape;
mod absent_stream;
mod blanket_allow;
mod cannot_block;
mod crash_on_input;
mod dead_pattern;
mod dropped_status;
mod escape_hatch;
mod fail_open;
mod idle_script;
mod invalid_output;
mod latency_tax;
mod lost_message;
mod misplaced_edge;
mod misread_pattern;
mod no_live_rule;
mod over_blocking;
mod stop_loop;
mod timestamp_tie;

use super::Rule;

pub const RULES: &[Rule] = &[
    cannot_block::RULE,
    invalid_output::RULE,
    absent_input::RULE,
    dead_pattern::RULE,
    fail_open::RULE,
    crash_on_input::RULE,
    escape_hatch::RULE,
    blanket_allow::RULE,
    over_blocking::RULE,
    lost_message::RULE,
    stop_loop::RULE,
    timestamp_tie::RULE,
    latency_tax::RULE,
];

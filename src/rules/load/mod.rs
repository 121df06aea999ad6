//! Faults that cost a hook before any call is made.

mod duplicate_key;
mod foreign_fields;
mod guard_overridden;
mod hooks_disabled;
mod ignored_field;
mod invalid_settings;
mod losses;
mod timeout_too_short;
mod timeout_unit;
mod unknown_event;
mod unloaded_config;

pub use timeout_too_short::slow_command;

use super::Rule;

pub const RULES: &[Rule] = &[
    invalid_settings::RULE,
    unknown_event::RULE,
    duplicate_key::RULE,
    unloaded_config::RULE,
    ignored_field::RULE,
    hooks_disabled::RULE,
    guard_overridden::RULE,
    timeout_unit::RULE,
    timeout_too_short::RULE,
];

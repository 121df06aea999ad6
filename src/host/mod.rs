//! Each agent's contract: events, tools, matchers, permission rules, and how it reads a hook's answer.
//!
//! The facts are data in `rules/host/`. An [`Event`] and a [`Payload`] know their [`Host`], so the rest of the program asks
//! them. The free functions are Claude Code's. Nothing here knows of settings files or of our own rules.

mod answer;
mod call;
mod command;
mod event;
mod facts;
mod glob;
mod matcher;
mod output;
mod patch;
mod payload;
mod permission;
mod reading;
mod rule;
mod schema;
mod shape;
mod tool;
mod variables;
mod verdict;

pub use call::{Field, Role};
pub use command::files_of;
pub use event::{Block, Event, event, is_foreign_event};
pub use facts::{Host, Order, Rewrite};
pub use glob::text as wildcard;
pub use matcher::{Matcher, Reach};
pub use output::{ANSWER_KEYS, Flaw, FlawKind, UNKNOWN_TEXT};
pub use payload::{Payload, transcript};
pub use permission::{Approval, Permission, Ruling, approval, is_personal_mode, is_protected, ruling};
pub use reading::{Basis, Ending, Exit, Reading, Terms, Waiver, read_ending};
pub use rule::{Places, Rule};
pub use schema::{handler_fields, invalid_handler, invalid_manifest, invalid_settings};
pub use shape::Invalid;
pub use tool::{
    Capability, Offered, Tool, is_foreign_tool, mcp_name, mcp_parts, mcp_prefix, retired_tool, tool, tools,
};
pub use variables::{never_set, variables};
pub use verdict::Verdict;

/// The release that the tables were checked against.
pub const VERSION: &str = include_str!("../../rules/host/claude/VERSION").trim_ascii();

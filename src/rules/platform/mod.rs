//! Whether the platform's own code reaches a guarded effect with no hook on the way.

mod bypassed_list;
mod direct_client;
mod guarded;
mod implemented_tools;
mod shadowed_callback;
mod unhooked_launch;

pub use bypassed_list::bypassed_lists;
pub use implemented_tools::implemented_tools;

use super::Rule;
use crate::host::{Event, Payload};

pub const RULES: &[Rule] = &[unhooked_launch::RULE, shadowed_callback::RULE, direct_client::RULE];

/// An ordinary call of the tool. For the shell it is one that the host would ask about.
fn acting_call(tool: &str, dir: &std::path::Path) -> Payload {
    let sample = Payload::call(Event::pre_tool_use(), tool, serde_json::Value::Null, dir);
    if sample.command().is_some() { sample.with_command("./deploy.sh") } else { sample }
}

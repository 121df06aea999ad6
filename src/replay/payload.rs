//! A recorded call as the payloads that hooks in another folder would get.

use std::path::Path;

use serde_json::Value;

use super::recording::{Call, Fate, folder};
use crate::host::{self, Event, Payload};
use crate::source::paths;

/// The PreToolUse payload, with the recorded project folder replaced by `dir`. It has no ids, so like calls are equal.
pub fn before(call: &Call, dir: &Path) -> Payload {
    let to = paths::text(dir);
    let from = call.worktree.as_deref().unwrap_or(&call.project);
    let cwd =
        if folder::inside(&call.cwd, from) { folder::moved(&call.cwd, from, &to) } else { call.cwd.clone() };
    let cwd = Some(paths::clean(Path::new(&cwd)))
        .filter(|cwd| cwd.starts_with(dir))
        .unwrap_or_else(|| dir.to_owned());
    let mut input = call.input.clone();
    folder::move_all(&mut input, from, &to);
    let mut payload = Payload::call(Event::pre_tool_use(), &call.tool, input, &cwd);
    if let Some(mode) = call.mode.as_deref().filter(|mode| *mode != payload.mode()) {
        payload = payload.with("permission_mode", mode);
    }
    match &call.agent {
        Some(agent) => payload.with("agent_id", "a1").with("agent_type", agent.as_str()),
        None => payload,
    }
}

/// The payload that follows `before` if the tool ran, with a sample of its output.
pub fn after(call: &Call, before: &Payload) -> Option<Payload> {
    let event = match call.fate {
        Fate::Completed => host::event("PostToolUse")?,
        Fate::Failed => host::event("PostToolUseFailure")?,
        _ => return None,
    };
    let mut fields = before.value().clone();
    fields["hook_event_name"] = Value::from(event.name.as_str());
    Payload::new(fields, before.cwd()).ok()
}

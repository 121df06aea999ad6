//! The environment that the host gives a hook.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Event, Host};

type Variables = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Table {
    always: Variables,
    tool_events: Variables,
    events: BTreeMap<String, Variables>,
    never: Variables,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("host/claude/variables"));

/// What the host sets at this event wherever the hook comes from, with sample values.
pub fn variables(event: &Event) -> impl Iterator<Item = (&'static String, &'static String)> {
    let tables = match event.host {
        Host::Claude => [
            Some(&TABLE.always),
            event.is_tool().then_some(&TABLE.tool_events),
            TABLE.events.get(&event.name),
        ],
        other => [Some(&other.facts().variables), None, None],
    };
    tables.into_iter().flatten().flatten()
}

/// For a variable that people expect and the host never sets: the payload field to read instead, or ""
/// for the whole payload.
pub fn never_set(name: &str) -> Option<&'static str> {
    TABLE.never.get(name).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::event;

    #[test]
    fn the_env_file_comes_only_at_some_events() {
        let has = |name| variables(event(name).unwrap()).any(|(variable, _)| variable == "CLAUDE_ENV_FILE");
        assert_eq!((has("SessionStart"), has("PreToolUse")), (true, false));
        assert_eq!(never_set("CLAUDE_FILE_PATHS"), Some("tool_input.file_path"));
    }
}

//! The events at which hooks run.

use std::sync::LazyLock;

use serde::Deserialize;

use super::payload;

/// What a hook's block does at an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Block {
    /// The action does not happen.
    Prevents,
    /// The action has happened, and the model is told.
    Feedback,
    /// The agent has to go on working.
    Continues,
    #[default]
    Nothing,
}

/// A place in a hook's JSON where it can decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decides {
    Decision,
    Permission,
    Behavior,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ignores {
    #[serde(rename = "exit-2")]
    Exit2,
    OnFailure,
    MissingFile,
    MissingFileInPlugin,
}

/// The fields are described in `rules/host/claude/events.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event {
    pub name: String,
    pub matcher: Option<String>,
    pub values: Vec<String>,
    pub open: bool,
    pub(super) narrow: bool,
    pub block: Block,
    pub(super) decides: Vec<Decides>,
    pub(super) ignores: Vec<Ignores>,
    pub(super) failure_blocks: bool,
    pub(super) timeout_blocks: bool,
    pub strict: bool,
    pub every_session: bool,
    pub context: bool,
    pub output: Vec<String>,
    handlers: Vec<String>,
    timeout: Option<f64>,
    managed_last: bool,
    pub(super) mode: bool,
    pub(super) payload: String,
    optional: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    foreign: Vec<String>,
    event: Vec<Event>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("host/claude/events"));

pub fn events() -> &'static [Event] {
    &TABLE.event
}

/// Whether another agent has an event of this name.
pub fn is_foreign_event(name: &str) -> bool {
    TABLE.foreign.iter().any(|known| known == name)
}

pub fn event(name: &str) -> Option<&'static Event> {
    events().iter().find(|event| event.name == name)
}

impl Event {
    /// The first in the table.
    pub fn pre_tool_use() -> &'static Event {
        &events()[0]
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    /// The payload has `tool_name` and `tool_input`, and `if` is evaluated.
    pub fn is_tool(&self) -> bool {
        self.matcher.as_deref() == Some("tool_name")
    }

    /// It comes before a tool call, and decides whether that runs.
    pub fn gates_tool(&self) -> bool {
        self.is_tool() && self.block == Block::Prevents
    }

    pub fn exit_2_blocks(&self) -> bool {
        self.block != Block::Nothing && !self.ignores.contains(&Ignores::Exit2)
    }

    pub fn honours_on_failure(&self) -> bool {
        self.block != Block::Nothing && !self.ignores.contains(&Ignores::OnFailure)
    }

    /// Whether a handler with this `type` runs here.
    pub fn runs(&self, handler: &str) -> bool {
        match self.handlers.as_slice() {
            [] => matches!(handler, "command" | "http" | "mcp_tool"),
            handlers => handlers.iter().any(|known| known == handler),
        }
    }

    /// Seconds that a handler with this `type` gets when it names none.
    pub fn default_timeout(&self, handler: &str) -> f64 {
        match handler {
            "prompt" => 30.0,
            "agent" => 60.0,
            _ => self.timeout.unwrap_or(600.0),
        }
    }

    /// Hooks run in two waves, 0 and then 1, each in parallel.
    pub fn wave(&self, managed: bool) -> usize {
        usize::from(managed == self.managed_last)
    }

    /// A block in the first wave keeps the second from running.
    pub fn block_skips_wave(&self) -> bool {
        self.is("PreToolUse")
    }

    /// The first hook to answer decides, and the first wave's answer is final. Elsewhere the strongest does.
    pub fn first_answer_wins(&self) -> bool {
        self.decides.contains(&Decides::Behavior)
    }

    /// Whether a payload of this event can have this top-level field.
    pub fn has_field(&self, name: &str) -> bool {
        payload::COMMON_FIELDS.contains(&name)
            || (self.is_tool() && matches!(name, "tool_name" | "tool_input"))
            || self.optional.iter().any(|field| field == name)
            || payload::sample_fields(&self.payload, "".as_ref()).contains_key(name)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Event {}

impl std::hash::Hash for Event {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_carries_the_field_that_its_matcher_reads() {
        assert_eq!((events().len(), Event::pre_tool_use().name.as_str()), (35, "PreToolUse"));
        for event in events() {
            assert!(!payload::sample_fields(&event.payload, "".as_ref()).is_empty(), "{event}");
            assert!(event.matcher.as_ref().is_none_or(|field| event.has_field(field)), "{event}");
        }
    }

    #[test]
    fn managed_hooks_run_first_except_after_a_tool() {
        assert_eq!(Event::pre_tool_use().wave(true), 0);
        assert_eq!(event("PostToolUse").unwrap().wave(true), 1);
    }
}

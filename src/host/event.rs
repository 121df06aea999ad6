//! The events at which hooks run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::facts::for_each_host;
use super::matcher::Syntax;
use super::{Host, Order, Tool, payload, tool};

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
    Continue,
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

/// A way to write payloads. The fields are described in `rules/host/README.md`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Dialect {
    pub common: String,
    optional: Vec<String>,
    pub event: String,
    pub tool: String,
    pub input: String,
    pub response: String,
    syntax: Syntax,
    pub renamed: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            common: String::new(),
            optional: Vec::new(),
            event: "hook_event_name".into(),
            tool: "tool_name".into(),
            input: "tool_input".into(),
            response: "tool_response".into(),
            syntax: Syntax::default(),
            renamed: false,
        }
    }
}

/// The fields are described in `rules/host/README.md`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event {
    #[serde(skip)]
    pub host: Host,
    pub name: String,
    like: Option<String>,
    #[serde(rename = "dialect")]
    dialect_name: Option<String>,
    #[serde(skip)]
    pub(super) dialect: Dialect,
    syntax: Option<Syntax>,
    pub matcher: Option<String>,
    pub constant: Option<String>,
    pub values: Vec<String>,
    pub open: bool,
    pub(super) narrow: bool,
    pub(super) tool: Option<String>,
    pub mcp: bool,
    pub block: Block,
    pub(super) decides: Vec<Decides>,
    pub(super) ignores: Vec<Ignores>,
    pub failure_blocks: bool,
    pub(super) timeout_blocks: bool,
    pub strict: bool,
    pub after_failure: bool,
    pub every_session: bool,
    pub context: bool,
    pub output: Vec<String>,
    handlers: Vec<String>,
    timeout: Option<f64>,
    pub longest: Option<f64>,
    managed_last: bool,
    pub(super) mode: bool,
    pub(super) payload: String,
    optional: Vec<String>,
    partial: bool,
}

#[derive(Deserialize)]
struct Table {
    #[serde(default)]
    foreign: Vec<String>,
    dialect: BTreeMap<String, Dialect>,
    event: Vec<Event>,
}

static TABLES: [LazyLock<Table>; 5] = for_each_host!("events", finish);

fn finish(host: Host, mut table: Table) -> Table {
    for event in &mut table.event {
        let dialect = table.dialect.get(event.dialect_name.as_deref().unwrap_or("usual"));
        (event.host, event.dialect) = (host, dialect.cloned().unwrap_or_default());
    }
    table
}

pub(super) fn of(host: Host) -> &'static [Event] {
    &TABLES[host as usize].event
}

/// Claude Code's.
pub fn events() -> &'static [Event] {
    of(Host::Claude)
}

/// Whether another agent has an event of this name.
pub fn is_foreign_event(name: &str) -> bool {
    TABLES[Host::Claude as usize].foreign.iter().any(|known| known == name)
}

/// Claude Code's event of this name.
pub fn event(name: &str) -> Option<&'static Event> {
    events().iter().find(|event| event.name == name)
}

impl Event {
    /// Claude Code's. For any host there is [`Host::before_tool`].
    pub fn pre_tool_use() -> &'static Event {
        Host::Claude.before_tool()
    }

    /// Whether it is this event of Claude Code, or stands for it.
    pub fn is(&self, name: &str) -> bool {
        self.common_name() == name
    }

    /// Claude Code's name for it, if there is one, and else its own.
    pub fn common_name(&self) -> &str {
        self.like.as_deref().unwrap_or(&self.name)
    }

    /// Both fire for the same action, as Copilot's `preToolUse` and `PreToolUse` do.
    pub fn coincides_with(&self, other: &Event) -> bool {
        self.common_name() == other.common_name()
    }

    /// It fires for one tool alone, so no matcher widens it.
    pub fn is_for_one_tool(&self) -> bool {
        self.tool.is_some() || self.mcp
    }

    /// The payload is about one tool call.
    pub fn is_tool(&self) -> bool {
        self.tool.is_some() || self.matches_tools()
    }

    /// A matcher is compared with the tool's name.
    pub fn matches_tools(&self) -> bool {
        self.matcher.as_ref() == Some(&self.dialect.tool)
    }

    /// The payload field that names the tool.
    pub fn tool_field(&self) -> &str {
        &self.dialect.tool
    }

    /// The payload field that holds the tool's input. "" where its fields stand at the top level.
    pub fn input_field(&self) -> &str {
        if self.tool.is_some() { "" } else { &self.dialect.input }
    }

    /// The payload field that holds the tool's result.
    pub fn response_field(&self) -> &str {
        &self.dialect.response
    }

    /// The payload field that names the event. "" where there is none.
    pub fn name_field(&self) -> &str {
        &self.dialect.event
    }

    /// The dotted path of a field of the tool's input.
    pub fn input_path(&self, field: &str) -> String {
        match (self.input_field(), field) {
            ("", only) | (only, "") => only.to_owned(),
            (input, field) => format!("{input}.{field}"),
        }
    }

    /// The built-in tools that it fires for, under the names that it gives them.
    pub fn tools(&self) -> &'static [Tool] {
        let table = tool::of(self.host);
        let all = if self.dialect.renamed { &table.renamed } else { &table.tool };
        match &self.tool {
            Some(only) => all.iter().find(|tool| tool.name == *only).map_or(&[], std::slice::from_ref),
            None if self.mcp => &[],
            None => all,
        }
    }

    /// Its built-in tool with this name, or else with this alias.
    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        let find = |fits: &dyn Fn(&Tool) -> bool| self.tools().iter().find(|tool| fits(tool));
        find(&|tool| tool.name == name)
            .or_else(|| find(&|tool| tool.aliases.iter().any(|alias| alias == name)))
    }

    /// The same, or else the tool that stands for this one of Claude Code.
    pub fn tool_like(&self, name: &str) -> Option<&'static Tool> {
        self.tool(name).or_else(|| self.tools().iter().find(|tool| tool.is(name)))
    }

    /// The names of the tools that stand for all when a matcher is broad.
    pub fn usual_tools(&self) -> impl Iterator<Item = &'static str> {
        let usual = &tool::of(self.host).usual;
        let tools = self.tools();
        usual
            .iter()
            .filter_map(move |name| Some(tools.iter().find(|tool| tool.own_name() == name)?.name.as_str()))
    }

    /// Whether this could be the name of an MCP tool.
    pub fn is_mcp(&self, name: &str) -> bool {
        self.tool.is_none() && self.tool(name).is_none() && self.host.mcp_parts(name).is_some()
    }

    /// A stand-in for any MCP tool.
    pub fn any_mcp_tool(&self) -> String {
        self.host.mcp_name("some-server", "some-tool")
    }

    pub(super) fn syntax(&self) -> Syntax {
        self.syntax.unwrap_or(self.dialect.syntax)
    }

    /// It comes before a tool call, and decides whether that runs.
    pub fn gates_tool(&self) -> bool {
        self.is_tool() && self.block == Block::Prevents
    }

    pub fn exit_2_blocks(&self) -> bool {
        self.block != Block::Nothing && !self.ignores.contains(&Ignores::Exit2)
    }

    pub fn honours_on_failure(&self) -> bool {
        self.block != Block::Nothing
            && !self.ignores.contains(&Ignores::OnFailure)
            && self.host.facts().fail_closed.is_some()
    }

    /// Whether a handler with this `type` runs here.
    pub fn runs(&self, handler: &str) -> bool {
        match self.handlers.as_slice() {
            [] if !self.host.is_claude() => true,
            [] => matches!(handler, "command" | "http" | "mcp_tool"),
            handlers => handlers.iter().any(|known| known == handler),
        }
    }

    /// Seconds that a handler with this `type` gets when it names none.
    pub fn default_timeout(&self, handler: &str) -> f64 {
        match handler {
            "prompt" if self.host.is_claude() => 30.0,
            "agent" => 60.0,
            _ => self.timeout.unwrap_or(self.host.facts().timeout),
        }
    }

    /// Claude Code runs hooks in two waves, 0 and then 1, each in parallel.
    pub fn wave(&self, managed: bool) -> usize {
        usize::from(self.host.is_claude() && managed == self.managed_last)
    }

    /// A block in one wave keeps the later ones from running.
    pub fn block_skips_wave(&self) -> bool {
        self.is("PreToolUse") && (self.host.is_claude() || self.host.facts().order == Order::Chain)
    }

    /// The first hook to answer decides, and the first wave's answer is final. Elsewhere the strongest does.
    pub fn first_answer_wins(&self) -> bool {
        self.host.is_claude() && self.decides.contains(&Decides::Behavior)
    }

    /// Whether a payload of this event can have this top-level field.
    pub fn has_field(&self, name: &str) -> bool {
        let Dialect { common, optional, event, tool, input, .. } = &self.dialect;
        let of_call = || match &self.tool {
            Some(_) => self.tools().iter().any(|tool| tool.has_field(name)),
            None => self.is_tool() && (name == tool || name == input),
        };
        self.partial
            || name == event
            || of_call()
            || optional.iter().chain(&self.optional).any(|field| field == name)
            || [common, &self.payload]
                .iter()
                .any(|json| payload::sample_fields(json, "".as_ref()).contains_key(name))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.host == other.host && self.name == other.name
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
        for event in Host::ALL.iter().flat_map(|host| host.events()).filter(|event| event.tool.is_none()) {
            assert!(serde_json::from_str::<serde_json::Value>(&event.payload).is_ok(), "{event}");
            assert!(event.matcher.as_ref().is_none_or(|field| event.has_field(field)), "{event}");
        }
    }

    #[test]
    fn managed_hooks_run_first_except_after_a_tool() {
        assert_eq!(Event::pre_tool_use().wave(true), 0);
        assert_eq!(event("PostToolUse").unwrap().wave(true), 1);
    }
}

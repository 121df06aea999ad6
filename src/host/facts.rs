//! The agents that run hooks, and what holds for all the hooks of each.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

use super::shape::Schema;
use super::{Event, Invalid, Tool, event, tool};
use crate::syntax::data::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
}

/// How the hooks of one call run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Together,
    /// One at a time, until one refuses.
    Chain,
}

/// Which of several rewrites of an input counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rewrite {
    #[default]
    Slowest,
    First,
    /// The last one configured, merged into the input.
    Merged,
}

/// The fields are described in `rules/host/README.md`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    name: String,
    pub program: String,
    pub headless: Vec<String>,
    pub measured: bool,
    pub folder: String,
    pub file: String,
    pub manifest: Option<String>,
    pub unread_rules: Option<String>,
    pub bash: bool,
    pub pipes: bool,
    pub order: Order,
    pub rewrite: Rewrite,
    pub project_dir: String,
    pub fail_closed: Option<String>,
    pub project_variables: Vec<String>,
    pub plugin_variables: Vec<String>,
    pub(super) variables: BTreeMap<String, String>,
    shell_variables: BTreeMap<String, String>,
    pub(super) timeout: f64,
    pub milliseconds: bool,
    pub stop_cap: Option<u32>,
    pub(super) mcp: String,
    pub mcp_drops_hyphens: bool,
    pub(super) mark: Option<String>,
    handler: Schema,
}

/// One table of each host, in the order of [`Host::ALL`]. Each is read when it is first needed.
macro_rules! for_each_host {
    ($file:literal, $finish:expr) => {
        for_each_host!($file, $finish, Claude "claude", Codex "codex", Copilot "copilot", Cursor "cursor", Gemini "gemini")
    };
    ($file:literal, $finish:expr, $($host:ident $folder:literal),*) => {
        [$(std::sync::LazyLock::new(|| {
            let json = include_str!(concat!(env!("OUT_DIR"), "/host/", $folder, "/", $file, ".json"));
            let table = serde_json::from_str(json);
            $finish($crate::host::Host::$host, table.unwrap_or_else(|error| panic!("{}/{}: {error}", $folder, $file)))
        })),*]
    };
}
pub(super) use for_each_host;

static FACTS: [LazyLock<Facts>; 5] = for_each_host!("host", |_, facts: Facts| facts);

impl Host {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Copilot, Self::Cursor, Self::Gemini];

    /// Its word in `--host` and in `hookproof.toml`.
    pub fn id(self) -> &'static str {
        ["claude", "codex", "copilot", "cursor", "gemini"][self as usize]
    }

    pub fn named(id: &str) -> Result<Self, String> {
        let all = || Self::ALL.map(Self::id).join("`, `");
        let host = Self::ALL.into_iter().find(|host| host.id() == id);
        host.ok_or_else(|| format!("there is no host `{id}`; there are `{}`", all()))
    }

    /// The release that its tables were checked against.
    pub fn version(self) -> &'static str {
        let text = match self {
            Self::Claude => include_str!("../../rules/host/claude/VERSION"),
            Self::Codex => include_str!("../../rules/host/codex/VERSION"),
            Self::Copilot => include_str!("../../rules/host/copilot/VERSION"),
            Self::Cursor => include_str!("../../rules/host/cursor/VERSION"),
            Self::Gemini => include_str!("../../rules/host/gemini/VERSION"),
        };
        text.trim_ascii()
    }

    /// "Codex 0.177.3"
    pub fn release(self) -> String {
        format!("{self} {}", self.version())
    }

    pub fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// The folders in which a project or plugin keeps the hooks of any host.
    pub fn folders() -> impl Iterator<Item = &'static str> {
        Self::ALL.into_iter().map(|host| host.facts().folder.as_str()).chain([".claude-plugin"])
    }

    pub fn is_claude(self) -> bool {
        self == Self::Claude
    }

    /// It reads `permissions.deny` and the like from its settings.
    pub fn has_permission_rules(self) -> bool {
        self.is_claude()
    }

    /// It also runs the hooks of `.claude/settings.json`.
    pub fn imports_claude(self) -> bool {
        matches!(self, Self::Copilot | Self::Cursor)
    }

    pub fn events(self) -> &'static [Event] {
        event::of(self)
    }

    /// The event that it spells so.
    pub fn own_event(self, name: &str) -> Option<&'static Event> {
        self.events().iter().find(|event| event.name == name)
    }

    /// The event that it spells so, or else the first that stands for this one of Claude Code.
    pub fn event(self, name: &str) -> Option<&'static Event> {
        self.own_event(name).or_else(|| self.events().iter().find(|event| event.is(name)))
    }

    /// The event that decides whether any tool call runs. It is the first in the table.
    pub fn before_tool(self) -> &'static Event {
        &self.events()[0]
    }

    pub fn tools(self) -> &'static [Tool] {
        &tool::of(self).tool
    }

    /// What it sets for the commands that the agent runs.
    pub fn shell_variables(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.facts().shell_variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The first thing that is wrong with the fields of a handler. Claude Code has [`super::invalid_handler`].
    pub fn invalid_fields(self, handler: &Node) -> Option<Invalid> {
        let schema = &self.facts().handler;
        let missing = schema.missing(handler).map(|field| {
            Invalid::new(handler.span, format!("a handler has no `{field}`"), format!("Add `{field}`."))
        });
        missing.or_else(|| schema.faults(handler).into_iter().next())
    }

    /// The fields that it reads in a handler of this type.
    pub fn handler_fields(self, kind: &str) -> Vec<&'static str> {
        if self.is_claude() {
            super::handler_fields(kind).collect()
        } else {
            self.facts().handler.fields().collect()
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.facts().name)
    }
}

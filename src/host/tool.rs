//! The built-in tools, and how MCP tools are named.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::payload::sample_fields;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    Shell,
    Read,
    Write,
    Network,
    Delegate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Offered {
    #[default]
    Always,
    Interactive,
    /// On some models, platforms or accounts, or with a flag.
    Conditional,
}

/// The fields are described in `rules/host/claude/tools.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub aliases: Vec<String>,
    pub offered: Offered,
    pub can: Vec<Capability>,
    pub subject: Option<String>,
    input: String,
    pub optional: Vec<String>,
    pub open: bool,
    pub(super) response: String,
    response_optional: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    foreign: Vec<String>,
    retired: BTreeMap<String, String>,
    tool: Vec<Tool>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| table!("host/claude/tools"));

pub fn tools() -> &'static [Tool] {
    &TABLE.tool
}

/// The built-in tool with this name, present or old.
pub fn tool(name: &str) -> Option<&'static Tool> {
    tools().iter().find(|tool| tool.names().any(|known| known == name))
}

/// For a name that no longer matches anything: the tool that does its job now, if one does.
pub fn retired_tool(name: &str) -> Option<Option<&'static Tool>> {
    TABLE.retired.get(name).map(|successor| tool(successor))
}

/// Whether another agent has a tool of this name.
pub fn is_foreign_tool(name: &str) -> bool {
    TABLE.foreign.iter().any(|known| known == name)
}

impl Tool {
    /// Its name, then its old ones.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.can.contains(&capability)
    }

    /// The required fields, with harmless values for a project in `dir`.
    pub fn sample_input(&self, dir: &Path) -> Map<String, Value> {
        sample_fields(&self.input, dir)
    }

    pub fn required(&self) -> Vec<String> {
        self.sample_input("".as_ref()).into_iter().map(|(name, _)| name).collect()
    }

    /// Whether its input can have this field.
    pub fn has_field(&self, name: &str) -> bool {
        self.open || self.optional.iter().chain(&self.required()).any(|field| field == name)
    }

    /// Whether its `tool_response` can have this field. None when its response is not known.
    pub fn responds_with(&self, name: &str) -> Option<bool> {
        let has = || {
            sample_fields(&self.response, "".as_ref()).contains_key(name)
                || self.response_optional.iter().any(|field| field == name)
        };
        (!self.response.is_empty()).then(has)
    }

    /// The input field that names the file that it reads or writes.
    pub fn path_field(&self) -> Option<&str> {
        match self.subject.as_deref() {
            Some(field) if field.ends_with("_path") => Some(field),
            _ => self.can(Capability::Read).then_some("path"),
        }
    }
}

/// What the names of a server's tools start with: `mcp__db__`.
pub fn mcp_prefix(plugin: Option<&str>, server: &str) -> String {
    match plugin {
        Some(plugin) => format!("mcp__plugin_{}_{}__", plain(plugin), plain(server)),
        None => format!("mcp__{}__", plain(server)),
    }
}

/// An MCP tool's name as a matcher sees it.
pub fn mcp_name(plugin: Option<&str>, server: &str, tool: &str) -> String {
    mcp_prefix(plugin, server) + &plain(tool)
}

/// The server and, when there is one, the tool in `mcp__server__tool`.
pub fn mcp_parts(name: &str) -> Option<(&str, Option<&str>)> {
    let rest = name.strip_prefix("mcp__")?;
    Some(rest.split_once("__").map_or((rest, None), |(server, tool)| (server, Some(tool))))
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_names_lead_to_the_tool_and_retired_ones_do_not() {
        assert_eq!(tool("Task").unwrap().name, "Agent");
        assert!(tool("MultiEdit").is_none());
        assert_eq!(retired_tool("MultiEdit").flatten().unwrap().name, "Edit");
    }

    #[test]
    fn every_subject_is_an_input_field() {
        for tool in tools() {
            assert!(tool.subject.as_ref().is_none_or(|field| tool.has_field(field)), "{}", tool.name);
        }
    }

    #[test]
    fn mcp_names_keep_hyphens_only() {
        assert_eq!(mcp_name(Some("my-plug"), "dot.srv", "a b"), "mcp__plugin_my-plug_dot_srv__a_b");
    }
}

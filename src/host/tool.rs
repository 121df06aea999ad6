//! The built-in tools, and how MCP tools are named.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Host;
use super::facts::for_each_host;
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

/// The fields are described in `rules/host/README.md`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub aliases: Vec<String>,
    /// Its other name: the second in the host's own list, and the host's own in the list of second names.
    #[serde(rename = "renamed")]
    other_name: Option<String>,
    #[serde(skip)]
    is_renamed: bool,
    pub like: Vec<String>,
    pub(super) fields: BTreeMap<String, String>,
    pub offered: Offered,
    pub can: Vec<Capability>,
    pub subject: Option<String>,
    pub patch: Option<String>,
    input: String,
    pub optional: Vec<String>,
    pub open: bool,
    pub relative: bool,
    pub(super) response: String,
    response_optional: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Table {
    pub usual: Vec<String>,
    foreign: Vec<String>,
    retired: BTreeMap<String, String>,
    pub tool: Vec<Tool>,
    /// The same tools under their second names.
    #[serde(skip)]
    pub renamed: Vec<Tool>,
}

static TABLES: [LazyLock<Table>; 5] = for_each_host!("tools", finish);

fn finish(host: Host, mut table: Table) -> Table {
    for tool in &mut table.tool {
        if host.is_claude() {
            tool.like.push(tool.name.clone());
        }
        if let Some(name) = tool.other_name.clone() {
            let aliases = [tool.aliases.clone(), vec![tool.name.clone()]].concat();
            let other_name = Some(tool.name.clone());
            table.renamed.push(Tool { name, aliases, other_name, is_renamed: true, ..tool.clone() });
            tool.aliases.clear();
        }
    }
    table
}

pub(super) fn of(host: Host) -> &'static Table {
    &TABLES[host as usize]
}

/// Claude Code's. For any host there is [`super::Event::tools`].
pub fn tools() -> &'static [Tool] {
    Host::Claude.tools()
}

/// Claude Code's built-in tool with this name, present or old.
pub fn tool(name: &str) -> Option<&'static Tool> {
    tools().iter().find(|tool| tool.names().any(|known| known == name))
}

/// For a name that no longer matches anything: the tool that does its job now, if one does.
pub fn retired_tool(name: &str) -> Option<Option<&'static Tool>> {
    of(Host::Claude).retired.get(name).map(|successor| tool(successor))
}

/// Whether another agent has a tool of this name.
pub fn is_foreign_tool(name: &str) -> bool {
    of(Host::Claude).foreign.iter().any(|known| known == name)
}

impl Tool {
    /// Its name, then its old ones.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// Whether it is this tool of Claude Code, or stands for it.
    pub fn is(&self, name: &str) -> bool {
        self.like.iter().any(|like| like == name)
    }

    /// Its name in the host's own dialect.
    pub fn own_name(&self) -> &str {
        self.other_name.as_deref().filter(|_| self.is_renamed).unwrap_or(&self.name)
    }

    /// Its own name for an input field of Claude Code.
    pub fn field<'a>(&'a self, name: &'a str) -> &'a str {
        self.fields.get(name).map_or(name, String::as_str)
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
            Some(field) if field.ends_with("path") => Some(field),
            _ => self.can(Capability::Read).then(|| self.field("path")),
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

impl Host {
    /// An MCP tool's name as a matcher sees it.
    pub fn mcp_name(self, server: &str, tool: &str) -> String {
        let name = self.facts().mcp.replace("{server}", &plain(server)).replace("{tool}", &plain(tool));
        if self.facts().mcp_drops_hyphens { name.replace('-', "_") } else { name }
    }

    /// The server and the tool in such a name. The server is "" where the host leaves it out.
    pub fn mcp_parts(self, name: &str) -> Option<(&str, &str)> {
        let form = self.facts().mcp.strip_suffix("{tool}")?;
        let parts = match form.split_once("{server}") {
            Some((start, divider)) => name.strip_prefix(start)?.split_once(divider)?,
            None => ("", name.strip_prefix(form)?),
        };
        Some(parts).filter(|(_, tool)| !tool.is_empty())
    }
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

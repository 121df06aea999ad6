//! The tools of well-known MCP servers, from `rules/catalog/servers.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::effects::{self, Action};
use crate::settings::{McpServer, Settings, Transport};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/servers"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalog {
    server: Vec<Server>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Server {
    marks: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    name: String,
    effect: String,
    input: Value,
}

fn known(settings: &Settings, server: &McpServer) -> Option<&'static Server> {
    let started = match &server.transport {
        Transport::Command { command, args } => format!("{command} {}", args.join(" ")),
        Transport::Remote => settings.url_of(server)?.to_string(),
        Transport::Code(_) => return None,
    };
    // `mcp/git` is not `mcp/gitlab`.
    let marked = |mark: &String| {
        started
            .split(mark.as_str())
            .skip(1)
            .any(|after| !after.starts_with(|c: char| c.is_alphanumeric() || c == '-'))
    };
    let writes = |known: &&Server| !known.unless.iter().any(|mark| started.contains(mark));
    CATALOG.server.iter().find(|known| known.marks.iter().any(marked)).filter(writes)
}

pub fn has_known_server(settings: &Settings) -> bool {
    settings.servers.iter().any(|server| known(settings, server).is_some())
}

/// The name and input of each call of the project's servers that does the same.
pub fn calls(settings: &Settings, action: &Action) -> Vec<(String, Value)> {
    let of = |server: &McpServer| {
        let tools = known(settings, server).map_or(&[][..], |known| &known.tools);
        let alike = tools.iter().filter(|tool| tool.effect == action.effect.name && action.is_plain());
        alike.map(|tool| (server.tool_name(&tool.name), filled(&tool.input, action))).collect::<Vec<_>>()
    };
    settings.servers.iter().flat_map(of).collect()
}

fn filled(input: &Value, action: &Action) -> Value {
    match input {
        Value::String(text) => effects::fill(text, &action.slots, str::to_owned).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, action)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), filled(value, action))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_names_an_effect() {
        for tool in CATALOG.server.iter().flat_map(|server| &server.tools) {
            assert_eq!(effects::named(&tool.effect).len(), 1, "{}", tool.name);
        }
    }
}

//! What a platform's source cannot reveal: its own decorators, sinks, gateways and servers.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::written::{Context, Text, Written, lacks};
use super::{Error, Glob, Stated};
use crate::source::Loc;

/// What a platform's source cannot reveal. Functions have dotted names: `acme.tools.register`.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// In-house decorators and functions that declare a tool.
    pub tool_decorators: Vec<Stated>,
    /// Functions that count as a check inside a tool.
    pub checks: Vec<Stated>,
    pub sinks: Vec<Sink>,
    pub gateways: Vec<Gateway>,
    pub servers: Vec<Server>,
}

impl Code {
    pub(super) fn extend(&mut self, other: Self) {
        self.tool_decorators.extend(other.tool_decorators);
        self.checks.extend(other.checks);
        self.sinks.extend(other.sinks);
        self.gateways.extend(other.gateways);
        self.servers.extend(other.servers);
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct CodeTable {
    /// In-house decorators and functions that declare a tool.
    #[serde(default)]
    pub tool_decorators: Vec<Text>,
    /// Functions that count as a check inside a tool.
    #[serde(default)]
    pub checks: Vec<Text>,
}

/// An in-house function that does what a command does.
#[derive(Clone, Debug)]
pub struct Sink {
    pub call: String,
    pub command: String,
    pub mutating: bool,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SinkTable {
    /// The function's dotted name.
    call: Text,
    /// The command that it equals.
    command: Text,
    /// Whether it changes anything. Default: true.
    mutating: Option<bool>,
}

impl Written for SinkTable {
    type Entry = Sink;

    fn resolve(&self, cx: Context, _: Loc) -> Result<Sink, Error> {
        Ok(Sink {
            call: self.call.text(),
            command: self.command.text(),
            mutating: self.mutating.unwrap_or(true),
            loc: cx.loc(&self.call),
        })
    }
}

/// Constructors or functions that only some files may call.
#[derive(Clone, Debug)]
pub struct Gateway {
    pub name: String,
    pub calls: Vec<String>,
    /// By name, or as `Type.method`.
    pub methods: Vec<String>,
    pub paths: Vec<Glob>,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("anyOf" = [{"required": ["calls"]}, {"required": ["methods"]}]))]
pub(super) struct GatewayTable {
    /// Its name in findings.
    name: Text,
    /// Dotted names.
    #[serde(default)]
    calls: Vec<Text>,
    /// For an executor: methods or functions, by name or as Type.method.
    #[serde(default)]
    methods: Vec<Text>,
    /// Globs of the files that may call them.
    paths: Vec<Text>,
}

impl Written for GatewayTable {
    type Entry = Gateway;

    fn resolve(&self, cx: Context, header: Loc) -> Result<Gateway, Error> {
        if (self.calls.is_empty() && self.methods.is_empty()) || self.paths.is_empty() {
            return Err(lacks(&header, "`paths`, and `calls` or `methods`"));
        }
        Ok(Gateway {
            name: self.name.text(),
            calls: self.calls.iter().map(Text::text).collect(),
            methods: self.methods.iter().map(Text::text).collect(),
            paths: cx.globs(&self.paths)?,
            loc: cx.loc(&self.name),
        })
    }
}

/// Where to learn an MCP server's tools.
#[derive(Clone, Debug)]
pub struct Server {
    /// Its key in the MCP configuration.
    pub name: String,
    /// The file or folder that implements it.
    pub source: Option<PathBuf>,
    /// A saved `tools/list` reply.
    pub tools_list: Option<PathBuf>,
    pub loc: Loc,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("anyOf" = [{"required": ["source"]}, {"required": ["tools-list"]}]))]
pub(super) struct ServerTable {
    /// Its key in the MCP configuration.
    name: Text,
    /// The file or folder that implements it.
    source: Option<Text>,
    /// A saved tools/list reply.
    tools_list: Option<Text>,
}

impl Written for ServerTable {
    type Entry = Server;

    fn resolve(&self, cx: Context, header: Loc) -> Result<Server, Error> {
        if self.source.is_none() && self.tools_list.is_none() {
            return Err(lacks(&header, "`source` or `tools-list`"));
        }
        Ok(Server {
            name: self.name.text(),
            source: cx.optional_path(&self.source)?,
            tools_list: cx.optional_path(&self.tools_list)?,
            loc: cx.loc(&self.name),
        })
    }
}

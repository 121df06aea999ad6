//! Every tool that a matcher can meet: the built-in ones, and those of each MCP server.

use std::path::Path;
use std::sync::OnceLock;

use crate::platform::{self, Platform};
use crate::policy::Policy;
use crate::settings::{McpServer, Settings, Transport};
use crate::source::{Gap, Loc, Tree};
use crate::syntax::data::{self, Node};

/// Free to make: a server's source is read when its tools are first asked for.
pub struct Registry<'a> {
    tree: &'a Tree,
    platform: &'a Platform<'a>,
    policy: &'a Policy,
    dir: std::path::PathBuf,
    servers: Vec<(McpServer, OnceLock<Listing>)>,
}

/// What is known of one server's tools.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub tools: Vec<McpTool>,
    /// Every name is known. An open server may have any further tool.
    pub closed: bool,
    /// Its source, when that is in the repository.
    pub source: Option<platform::Server>,
}

#[derive(Clone, Debug)]
pub struct McpTool {
    /// As its source declares it: `apply`.
    pub name: String,
    /// As a matcher sees it: `mcp__infra__apply`.
    pub host_name: String,
    pub loc: Loc,
    /// None when only a saved list names it.
    pub code: Option<platform::Tool>,
}

impl<'a> Registry<'a> {
    pub fn new(tree: &'a Tree, settings: &Settings, platform: &'a Platform<'a>, policy: &'a Policy) -> Self {
        let servers = settings.servers.iter().map(|server| (server.clone(), OnceLock::new())).collect();
        Self { tree, platform, policy, dir: settings.dir.clone(), servers }
    }

    /// The declared servers. Reads no source.
    pub fn servers(&self) -> impl Iterator<Item = &McpServer> {
        self.servers.iter().map(|(server, _)| server)
    }

    /// The servers that `wanted` picks, each with its tools. Only their source is read.
    pub fn listings(
        &self,
        wanted: impl Fn(&McpServer) -> bool,
    ) -> impl Iterator<Item = (&McpServer, &Listing)> {
        let picked = self.servers.iter().filter(move |(server, _)| wanted(server));
        picked.map(|(server, listing)| (server, listing.get_or_init(|| self.list(server))))
    }

    /// Every MCP tool whose name is known.
    pub fn mcp_tools(&self) -> impl Iterator<Item = &McpTool> {
        self.listings(|_| true).flat_map(|(_, listing)| &listing.tools)
    }

    /// The MCP tool with this name, as a matcher sees it.
    pub fn mcp_tool(&self, host_name: &str) -> Option<&McpTool> {
        let listings = self.listings(|server| host_name.starts_with(&server.prefix()));
        listings.flat_map(|(_, listing)| &listing.tools).find(|tool| tool.host_name == host_name)
    }

    /// Why a server whose source was read may have further tools.
    pub fn gaps(&self) -> Vec<Gap> {
        let read =
            self.servers.iter().filter_map(|(_, listing)| listing.get().filter(|listing| !listing.closed));
        read.filter_map(|listing| listing.source.as_ref()?.open.clone()).collect()
    }

    fn list(&self, server: &McpServer) -> Listing {
        let stated = self.policy.code.servers.iter().find(|stated| stated.name == server.name);
        let source = match (stated.and_then(|stated| stated.source.as_deref()), &server.transport) {
            (Some(path), _) => self.platform.server_at(path),
            (None, Transport::Command { command, args }) => {
                self.platform.server_of_command(&self.dir, command, args)
            }
            (None, Transport::Code(source)) => source.clone(),
            (None, Transport::Remote) => None,
        };
        let tool = |name: &str, loc: Loc, code| McpTool {
            name: name.to_owned(),
            host_name: server.tool_name(name),
            loc,
            code,
        };
        let declared = source.iter().flat_map(|source| &source.tools);
        let mut tools: Vec<McpTool> =
            declared.map(|code| tool(&code.name, code.loc.clone(), Some(code.clone()))).collect();
        let saved = stated.and_then(|stated| self.saved_list(stated.tools_list.as_deref()?));
        let closed = saved.is_some()
            || source.as_ref().is_some_and(|source| source.open.is_none() && !tools.is_empty());
        for (name, loc) in saved.into_iter().flatten() {
            if tools.iter().all(|known| known.name != name) {
                tools.push(tool(&name, loc, None));
            }
        }
        Listing { tools, closed, source }
    }

    /// The names in a saved `tools/list` reply, with or without its envelope.
    fn saved_list(&self, path: &Path) -> Option<Vec<(String, Loc)>> {
        let file = self.tree.read(path).ok()?;
        let root = data::json(&file.text).ok()?;
        let result = root.get("result").unwrap_or(&root);
        let list = Some(result.get("tools").unwrap_or(result)).filter(|list| list.is_list())?;
        let name = |item: &Node| {
            let name = item.get("name").unwrap_or(item);
            Some((name.as_str()?.to_owned(), file.loc(name.span)))
        };
        Some(list.items().iter().filter_map(name).collect())
    }
}

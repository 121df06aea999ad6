//! The MCP servers that the layers declare.

use std::path::Path;
use std::sync::Arc;

use super::load::Loader;
use super::plugin::{inside, one_or_more};
use super::{Layer, Object, Origin};
use crate::host;
use crate::platform;
use crate::source::{File, Loc, paths};
use crate::syntax::data::Node;

#[derive(Clone, Debug)]
pub struct McpServer {
    /// Its key in the configuration.
    pub name: String,
    pub loc: Loc,
    pub origin: Arc<Origin>,
    pub transport: Transport,
}

#[derive(Clone, Debug)]
pub enum Transport {
    /// Started by the host, with the project's and the plugin's folder filled in.
    Command {
        command: String,
        args: Vec<String>,
    },
    Remote,
    /// Attached by a launch in code. None when its source is not in the repository.
    Code(Option<platform::Server>),
}

impl McpServer {
    /// What its tools' names start with: `mcp__db__`.
    pub fn prefix(&self) -> String {
        self.tool_name("")
    }

    /// One of its tools as a matcher sees it.
    pub fn tool_name(&self, tool: &str) -> String {
        match &self.origin.plugin {
            Some(plugin) if self.origin.host.is_claude() => {
                host::mcp_name(Some(&plugin.name), &self.name, tool)
            }
            _ => self.origin.host.mcp_name(&self.name, tool),
        }
    }
}

impl super::Settings {
    /// The address of a remote server. It may hold a secret.
    pub fn url_of(&self, server: &McpServer) -> Option<&str> {
        self.urls.get(&server.loc).map(String::as_str)
    }
}

impl Loader<'_> {
    /// Strongest first: of two servers with one name, the first is kept.
    pub(super) fn mcp_servers(&mut self) {
        if let Some(folder) = self.managed_folder.clone() {
            self.server_file(&folder.join("managed-mcp.json"), &Origin::of(Layer::Managed));
        }
        let state = self.user_folder.clone().and_then(|folder| {
            let name = ".claude.json";
            let path =
                if folder.ends_with(".claude") { folder.with_file_name(name) } else { folder.join(name) };
            // The file also holds the user's history, and most have no server in it.
            self.at(&path).read(&path).ok().filter(|file| file.text.contains("\"mcpServers\""))?;
            self.read_json(&path)
        });
        let dir = self.settings.dir.clone();
        if let Some((file, root)) = &state {
            let project = root.get("projects").and_then(|projects| projects.get(&paths::text(&dir)));
            self.server_map(
                file,
                project.and_then(|project| project.get("mcpServers")),
                &Origin::of(Layer::Local),
            );
        }
        let tree = self.tree;
        for folder in dir.ancestors().take_while(|folder| folder.starts_with(tree.root())) {
            if self.reads(Layer::Project) {
                self.server_file(&folder.join(".mcp.json"), &Origin::of(Layer::Project));
            }
        }
        if let Some((file, root)) = state.as_ref().filter(|_| self.reads(Layer::User)) {
            self.server_map(file, root.get("mcpServers"), &Origin::of(Layer::User));
        }
    }

    pub(super) fn plugin_servers(&mut self, root: &Path, manifest: Option<&Object>, origin: &Arc<Origin>) {
        if let Some(manifest) = manifest {
            for item in one_or_more(manifest.node.get("mcpServers")) {
                match item.as_str().map(|path| inside(root, path)) {
                    Some(Some(path)) if paths::extension(&path) == "json" => self.server_file(&path, origin),
                    Some(_) => {}
                    None => self.server_map(&manifest.file, Some(item), origin),
                }
            }
        }
        self.server_file(&root.join(".mcp.json"), origin);
    }

    pub(super) fn server_file(&mut self, path: &Path, origin: &Arc<Origin>) {
        if let Some((file, root)) = self.read_json(path) {
            let bare = origin.plugin.is_some().then_some(&root);
            self.server_map(&file, root.get("mcpServers").or(bare), origin);
        }
    }

    pub(super) fn server_map(&mut self, file: &Arc<File>, map: Option<&Node>, origin: &Arc<Origin>) {
        for entry in map.into_iter().flat_map(Node::members).filter(|entry| entry.value.is_map()) {
            let expand = |word: &str| self.expand(word, origin);
            let transport = entry.value.text("command").map_or(Transport::Remote, |command| {
                let args =
                    entry.value.get("args").map_or(&[][..], Node::items).iter().filter_map(Node::as_str);
                Transport::Command { command: expand(command), args: args.map(expand).collect() }
            });
            let server = McpServer {
                name: entry.key.clone(),
                loc: file.loc(entry.key_span),
                origin: origin.clone(),
                transport,
            };
            if !self
                .settings
                .servers
                .iter()
                .any(|known| known.name == server.name && known.origin.plugin == origin.plugin)
            {
                let url = entry.value.text("url").or(entry.value.text("httpUrl"));
                self.settings.urls.extend(url.map(|url| (server.loc.clone(), url.to_owned())));
                self.settings.servers.push(server);
            }
        }
    }

    /// Fills in `${NAME}` for the host's own variables, and `${NAME:-default}` for any other.
    fn expand(&self, word: &str, origin: &Origin) -> String {
        let known: Vec<(&str, String)> =
            origin.placeholders(&self.settings.dir, &self.settings.home).collect();
        let (mut expanded, mut rest) = (String::new(), word);
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inner, after)) = after.split_once('}')
        {
            let (name, default) =
                inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
            let name = if matches!(name, "PWD" | "workspaceFolder") { "CLAUDE_PROJECT_DIR" } else { name };
            let value =
                known.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str()).or(default);
            expanded += before;
            expanded += &value.map_or_else(|| format!("${{{inner}}}"), str::to_owned);
            rest = after;
        }
        expanded + rest
    }
}

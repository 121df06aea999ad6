//! Whether a repository has any use for a call, by its files.

use std::sync::{LazyLock, OnceLock};

use globset::{Glob, GlobSet};
use serde::Deserialize;

use crate::host::{self, Payload};
use crate::routes::Line;
use crate::settings::Settings;
use crate::source::{Tree, paths};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/usage"));

/// The fields are described in `rules/catalog/usage.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    command_files: Globs,
    text_files: Globs,
    tool: Vec<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    programs: Vec<String>,
    files: Globs,
    #[serde(default)]
    holding: Vec<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
struct Globs(GlobSet);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            set.add(Glob::new(&pattern)?);
        }
        set.build().map(Self)
    }
}

pub struct Usage<'a> {
    tree: &'a Tree,
    /// For each tool of the catalog.
    used: Vec<OnceLock<bool>>,
}

impl<'a> Usage<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, used: CATALOG.tool.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The program or MCP server of this call, if nothing shows that the repository uses it.
    pub fn unused(&self, call: &Payload, settings: &Settings) -> Option<String> {
        if let Some((tool, (server, _))) =
            call.tool().and_then(|tool| Some((tool, call.host().mcp_parts(tool)?)))
        {
            let is_known = settings.servers.iter().any(|own| tool.starts_with(&own.prefix()))
                || settings
                    .permissions
                    .iter()
                    .any(|own| host::mcp_parts(&own.rule.tool).is_some_and(|own| own.0 == server));
            return (!is_known && settings.gaps.is_empty()).then(|| format!("mcp__{server}"));
        }
        let lines = Line::all(call.command()?);
        let [line] = lines.as_slice() else { return None };
        let mut tools = CATALOG.tool.iter().zip(&self.used);
        let (tool, used) = tools.find(|(tool, _)| tool.programs.iter().any(|name| name == line.program()))?;
        (!used.get_or_init(|| self.uses(tool))).then(|| line.program().to_owned())
    }

    fn uses(&self, tool: &Tool) -> bool {
        let names = |code: &str| {
            let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
            words.any(|word| tool.programs.iter().any(|name| name == word))
        };
        let holds = |text: &str| tool.holding.iter().any(|sign| text.contains(sign));
        let shows = |path: &std::path::PathBuf| {
            let name = paths::relative(path, self.tree.root());
            // What cannot be read, or was not reached, may use anything.
            let has = |test: &dyn Fn(&str) -> bool| {
                self.tree.peek(path, |bytes| test(&String::from_utf8_lossy(bytes))).unwrap_or(true)
            };
            let runs = |text: &str| match paths::extension(path) {
                "md" => text.split('`').skip(1).step_by(2).any(names),
                _ => text.lines().map(without_comment).any(names),
            };
            tool.files.0.is_match(&name)
                || CATALOG.command_files.0.is_match(&name) && has(&runs)
                || !tool.holding.is_empty() && CATALOG.text_files.0.is_match(&name) && has(&holds)
        };
        self.tree.files().iter().any(shows) || self.tree.shortfall().is_some()
    }
}

fn without_comment(line: &str) -> &str {
    let line = line.trim_start();
    if line.starts_with('#') || line.starts_with("//") {
        ""
    } else {
        line.split(" # ").next().unwrap_or(line)
    }
}

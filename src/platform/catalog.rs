//! The frameworks, clients, sinks and verbs of `rules/catalog/`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::sources::{Family, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Declare,
    Describe,
    List,
    Dispatch,
    Request,
    Server,
    Mount,
    Open,
    Middleware,
    Bundle,
    Record,
    Launch,
    Agent,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framework {
    pub name: String,
    pub modules: Vec<String>,
    /// Its tools are served by the process that declares them.
    pub mcp: bool,
    pub launches: bool,
    pub snake_case: bool,
    /// A tool is named by the key that holds it.
    pub keyed: bool,
    /// Where its modules serve much else, text that a file has if it declares tools.
    pub marks: Vec<String>,
    /// Names that put a check before each of its tools.
    pub gates: Vec<String>,
    pub calls: Vec<(String, Role, String)>,
    /// Rust attributes that declare a tool.
    pub attributes: Vec<String>,
    /// Base classes and traits of tools.
    pub bases: Vec<String>,
}

impl Framework {
    pub fn is_used_by(&self, source: &Source) -> bool {
        source.uses(&self.modules) && (self.marks.is_empty() || source.has_any(&self.marks))
    }

    /// Its tools run in the program's own loop, where no hook of an agent host sees them.
    pub fn runs_own_loop(&self) -> bool {
        !self.mcp && !self.launches
    }
}

#[derive(Default, Deserialize)]
struct Frameworks {
    framework: Vec<Framework>,
}

#[derive(Deserialize)]
pub struct ClientKind {
    pub kind: String,
    pub service: String,
    pub modules: Vec<String>,
    pub calls: Vec<String>,
    #[serde(default)]
    pub sends: Vec<String>,
    pub host: Option<String>,
    #[serde(default)]
    pub endpoints: Vec<String>,
    #[serde(default)]
    pub one_off: Vec<String>,
    #[serde(default)]
    pub any_provider: bool,
}

impl ClientKind {
    pub fn is_model(&self) -> bool {
        self.kind == "model"
    }
}

#[derive(Default, Deserialize)]
pub struct Clients {
    pub hooks: Vec<String>,
    pub carriers: Vec<String>,
    pub addresses: Vec<String>,
    pub verbs: Vec<String>,
    pub side_uses: Vec<String>,
    pub requests: Vec<String>,
    pub client: Vec<ClientKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Helper {
    First,
    Path,
    Words,
    Line,
    Default,
    Format,
    Join,
    Forward,
    Service,
}

#[derive(Deserialize)]
pub struct SinkKind {
    pub kind: String,
    pub calls: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
pub struct Sinks {
    pub helpers: Vec<(String, Helper)>,
    pub other_clients: String,
    pub family: Vec<SinkKind>,
}

/// Words that the catalog lists in one string.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Words(FxHashSet<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

#[derive(Default, Deserialize)]
pub struct Verbs {
    pub reads: Words,
    pub writes: Words,
    pub prefixes: Words,
    pub set_up: Words,
    pub readers: Words,
    pub printing: Words,
    pub reading: Vec<String>,
    pub queries: Words,
    pub programs: Words,
    pub built_in: Words,
}

pub static FRAMEWORKS: LazyLock<Vec<Framework>> = LazyLock::new(|| {
    let file: Frameworks = table!("catalog/frameworks");
    file.framework
});
pub static CLIENTS: LazyLock<Clients> = LazyLock::new(|| table!("catalog/clients"));
pub static SINKS: LazyLock<Sinks> = LazyLock::new(|| table!("catalog/sinks"));
pub static VERBS: LazyLock<Verbs> = LazyLock::new(|| table!("catalog/verbs"));

/// Everything that the catalog says of one call.
#[derive(Default)]
pub struct Meaning {
    pub role: Option<(&'static Framework, Role, &'static str)>,
    pub helper: Option<Helper>,
    /// Kind, command template, and the text at the pattern's first `*`.
    pub sinks: Vec<(&'static str, &'static str, String)>,
    /// With its service.
    pub client: Option<(&'static ClientKind, String)>,
    /// Some member of its result is in the catalog.
    pub leads_on: bool,
}

impl Meaning {
    pub fn of(path: &str) -> Self {
        let mut roles =
            FRAMEWORKS.iter().flat_map(|framework| framework.calls.iter().map(move |call| (framework, call)));
        let sinks = SINKS.family.iter().flat_map(|family| {
            let calls = family.calls.iter();
            calls.filter_map(|(call, command)| {
                Some((&*family.kind, &**command, service(capture(call, path)?)))
            })
        });
        let is_other = fits(&SINKS.other_clients, path) && !is_library(path);
        let is_method =
            is_other && path.rsplit_once('.').is_some_and(|(owner, _)| fits(&SINKS.other_clients, owner));
        let other = is_method
            .then(|| ("library", "{service} {group} {op}", service(path.rsplit('/').next().unwrap_or(path))));
        let longer = format!("{path}.");
        let sink_calls = SINKS.family.iter().flat_map(|family| &family.calls).map(|call| &call.0);
        let calls = sink_calls.chain(roles.clone().map(|(_, call)| &call.0));
        let mut calls = calls.chain(CLIENTS.client.iter().flat_map(|client| &client.calls));
        Self {
            leads_on: is_other
                || calls.any(|call| step(call.as_bytes(), None, longer.as_bytes(), true).is_some()),
            role: roles
                .find(|(_, call)| fits(&call.0, path))
                .map(|(framework, call)| (framework, call.1, &*call.2)),
            helper: SINKS.helpers.iter().find(|(call, _)| fits(call, path)).map(|(_, helper)| *helper),
            sinks: sinks.chain(other).collect(),
            client: client_of(path),
        }
    }
}

/// The kind of client that this call builds, with its service.
pub fn client_of(path: &str) -> Option<(&'static ClientKind, String)> {
    CLIENTS.client.iter().find_map(|client| {
        let rest = client.calls.iter().find_map(|call| capture(call, path))?;
        Some((client, client.service.replace("{service}", &service(rest))))
    })
}

/// Whether the call's first argument names the service: `boto3.client("s3")`.
pub fn takes_service(path: &str) -> bool {
    SINKS.helpers.iter().any(|(call, helper)| *helper == Helper::Service && fits(call, path))
}

/// A module as the catalog spells it: with no `node:`, and no major version in a Go path.
pub fn library_name(name: &str, family: Family) -> String {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    match family {
        Family::Go => name.split('/').filter(|part| !is_version(part)).collect::<Vec<_>>().join("/"),
        _ => name.strip_prefix("node:").unwrap_or(name).to_owned(),
    }
}

/// The same for a call that the policy names.
pub fn spelled(stated: &str) -> String {
    match stated.rsplit_once('.') {
        Some((module, name)) if module.contains('/') => {
            format!("{}.{name}", library_name(module, Family::Go))
        }
        _ => stated.replace("::", "."),
    }
}

fn service(rest: &str) -> String {
    rest.split(['.', '/']).next().unwrap_or("").split("_v").next().unwrap_or("").to_lowercase()
}

/// Whether `import` is the catalog's `module`, or lies inside it.
pub fn is_within(import: &str, module: &str) -> bool {
    match module.strip_suffix('*') {
        Some(prefix) => import.starts_with(prefix),
        None => {
            import.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
        }
    }
}

/// The modules of every framework and client.
pub fn modules() -> impl Iterator<Item = &'static str> {
    let frameworks = FRAMEWORKS.iter().flat_map(|framework| &framework.modules);
    frameworks.chain(CLIENTS.client.iter().flat_map(|client| &client.modules)).map(String::as_str)
}

/// Whether the catalog knows this module, so that a local file of that name is unlikely to be meant.
pub fn is_library(import: &str) -> bool {
    const COMMON: [&str; 10] =
        ["git", "os", "subprocess", "shutil", "http", "json", "logging", "types", "fs", "path"];
    modules().chain(COMMON).any(|module| is_within(import, module))
}

/// Whether a dotted name in the policy is the end of `path`.
pub fn is_named(path: &str, stated: &str) -> bool {
    let dotted = |name: &str| name.replace("::", ".").replace('/', ".");
    let before =
        dotted(path).strip_suffix(dotted(&spelled(stated)).trim_start_matches("crate.")).map(str::to_owned);
    before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
}

/// The framework of tools that the policy's own decorators declare.
pub fn in_house() -> &'static Framework {
    static IN_HOUSE: LazyLock<Framework> =
        LazyLock::new(|| Framework { name: "in-house".into(), mcp: true, ..Framework::default() });
    &IN_HOUSE
}

/// The MCP framework of a language whose servers can list plain objects as tools.
pub fn mcp_of(family: Family) -> Option<&'static Framework> {
    let module = match family {
        Family::Python => "mcp",
        Family::Script => "@modelcontextprotocol/sdk",
        Family::Go | Family::Rust => return None,
    };
    FRAMEWORKS.iter().find(|framework| framework.modules.iter().any(|own| own == module))
}

/// The role of `?.method` in this language.
pub fn untraced_role(path: &str, family: Family) -> Option<(&'static Framework, Role, &'static str)> {
    let framework = mcp_of(family)?;
    framework.calls.iter().find(|call| fits(&call.0, path)).map(|call| (framework, call.1, &*call.2))
}

/// The modules of every framework and model client.
pub fn agent_modules() -> Vec<&'static String> {
    let models = CLIENTS.client.iter().filter(|client| client.is_model()).flat_map(|client| &client.modules);
    FRAMEWORKS.iter().flat_map(|framework| &framework.modules).chain(models).collect()
}

/// Whether a library is the Agent SDK, and not its forerunner, which loaded every scope.
pub fn is_agent_sdk(text: &str) -> bool {
    text.contains("claude_agent_sdk") || text.contains("claude-agent-sdk")
}

pub fn fits(pattern: &str, text: &str) -> bool {
    capture(pattern, text).is_some()
}

/// The text from the first `*` on, if the pattern fits. `globset` would take too long to compile these.
fn capture<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    let left = step(pattern.as_bytes(), None, text.as_bytes(), false)?;
    text.get(text.len() - left..)
}

/// What is left of a pattern after the alternative in hand.
struct After<'p>(&'p [u8], Option<&'p After<'p>>);

/// How many bytes were left at the first `*`. With `partial`, the text may end early.
fn step(pattern: &[u8], after: Option<&After>, text: &[u8], partial: bool) -> Option<usize> {
    if pattern
        .first()
        .zip(text.first())
        .is_some_and(|(own, given)| own != given && !matches!(own, b'*' | b'{'))
    {
        return None;
    }
    let plain = pattern.iter().position(|byte| matches!(byte, b'*' | b'{')).unwrap_or(pattern.len());
    let (prefix, pattern) = pattern.split_at(plain);
    if partial && prefix.starts_with(text) {
        return Some(0);
    }
    let text = text.strip_prefix(prefix)?;
    match pattern.split_first() {
        None => after.map_or(text.is_empty().then_some(0), |after| step(after.0, after.1, text, partial)),
        Some((b'*', rest)) => {
            (0..=text.len()).any(|at| step(rest, after, &text[at..], partial).is_some()).then_some(text.len())
        }
        Some((_, rest)) => {
            let (choices, rest) = rest.split_at(position(rest, b'}')?);
            let (after, mut choices) = (After(&rest[1..], after), choices);
            loop {
                let end = position(choices, b',');
                let found = step(&choices[..end.unwrap_or(choices.len())], Some(&after), text, partial);
                if found.is_some() {
                    return found;
                }
                choices = &choices[end? + 1..];
            }
        }
    }
}

/// The first `mark` outside braces.
fn position(pattern: &[u8], mark: u8) -> Option<usize> {
    let mut depth = 0;
    pattern.iter().position(|byte| {
        let found = depth == 0 && *byte == mark;
        depth += i32::from(*byte == b'{') - i32::from(*byte == b'}');
        found
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_loads() {
        assert!(!FRAMEWORKS.is_empty() && !CLIENTS.client.is_empty() && !SINKS.family.is_empty());
        assert!(VERBS.reads.has("get"));
    }

    #[test]
    fn patterns_nest_and_capture() {
        assert!(fits("fs{,/promises}.{rm,un{link,do}}{,Sync}", "fs/promises.unlinkSync"));
        assert!(!fits("fs{,/promises}.rm", "fs.rmdir"));
        assert_eq!(Meaning::of("aws_sdk_s3.Client.new").client.unwrap().1, "aws s3");
    }
}

//! What the platform's code says, as plain facts.

use std::path::PathBuf;
use std::sync::Arc;

use crate::source::{Gap, Loc};

/// Stands in a command for text that the model chooses.
pub const CHOSEN: &str = "$INPUT";
/// Stands in a command for text that could not be worked out.
pub const UNKNOWN: &str = "$VALUE";

/// A tool that the repository implements.
#[derive(Clone, Debug)]
pub struct Tool {
    /// As its source declares it: `apply`.
    pub name: String,
    pub loc: Loc,
    pub framework: &'static str,
    /// The files among which it is declared and served.
    pub(super) roots: Arc<[PathBuf]>,
}

/// The tools behind one key of an `mcpServers` map.
#[derive(Clone, Debug)]
pub struct Server {
    pub tools: Vec<Tool>,
    /// Why it may have further tools. `None` when every name is known.
    pub open: Option<Gap>,
    /// Middleware that sees every call, and may refuse it.
    pub middleware: Option<Loc>,
}

/// What some code can do.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub effects: Vec<Effect>,
    /// Calls whose target is not known. They may do anything.
    pub unresolved: Vec<Loc>,
    /// Calls of functions that policy counts as checks.
    pub checks: Vec<Loc>,
    /// Where a limit ended the analysis.
    pub cut_short: Option<Loc>,
}

#[derive(Clone, Debug)]
pub struct Effect {
    /// `process`, `file`, `http`, `sql`, `aws`, `git` and the other families of the sink catalog.
    pub kind: String,
    /// The shell command that it runs or equals. It may hold [`CHOSEN`] and [`UNKNOWN`].
    pub command: String,
    /// Other commands that do the same.
    pub also: Vec<String>,
    pub mutating: bool,
    /// The program's name is inferred from a name such as `terraform_path`.
    pub likely: bool,
    pub loc: Loc,
    /// The calls that lead to `loc`, outermost first.
    pub chain: Vec<Hop>,
}

#[derive(Clone, Debug)]
pub struct Hop {
    pub loc: Loc,
    /// The function called there.
    pub callee: String,
}

/// One option of a launch.
#[derive(Clone, Debug, Default)]
pub enum Choice<T> {
    #[default]
    Omitted,
    Given(T, Loc),
    Unknown,
}

impl<T> Choice<T> {
    pub fn given(&self) -> Option<&T> {
        match self {
            Self::Given(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn loc(&self) -> Option<&Loc> {
        match self {
            Self::Given(_, loc) => Some(loc),
            _ => None,
        }
    }

    pub fn is_omitted(&self) -> bool {
        matches!(self, Self::Omitted)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}

/// A list of which some items may be unknown.
#[derive(Clone, Debug)]
pub struct Partial<T> {
    pub known: Vec<T>,
    pub complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Starter {
    PythonSdk,
    TypeScriptSdk,
    /// The `claude` program.
    Cli,
}

/// A place that starts an agent.
#[derive(Clone, Debug)]
pub struct Launch {
    pub loc: Loc,
    pub starter: Starter,
    pub hooks: Choice<Partial<HookGroup>>,
    /// `can_use_tool`.
    pub permission_callback: Choice<Callback>,
    pub permission_mode: Choice<String>,
    pub allowed_tools: Choice<Partial<String>>,
    pub disallowed_tools: Choice<Partial<String>>,
    /// The built-in tools that it keeps.
    pub tools: Choice<Partial<String>>,
    /// The scopes that it loads, with the locked SDK version's default applied. Omitted is all of them.
    pub sources: Choice<Vec<String>>,
    /// A path or JSON text.
    pub settings: Choice<String>,
    pub cwd: Choice<PathBuf>,
    pub servers: Choice<Partial<Attached>>,
    /// Whether plugins, which can bring hooks, are or may be given.
    pub plugins: bool,
    /// What turns hooks off, as written: `--bare`, `CLAUDE_CODE_SIMPLE`, `disableAllHooks`.
    pub switches: Vec<(String, Loc)>,
    /// The SDK's version, where it decides which scopes load.
    pub version: Option<(String, Loc)>,
    pub bypassed_list: Option<BypassedList>,
}

/// A list of allowed tools beside `bypassPermissions`, which approves all the others too.
#[derive(Clone, Debug)]
pub struct BypassedList {
    pub tools: Partial<String>,
    pub loc: Loc,
    pub mode: Loc,
    /// A caller can pass another mode or list.
    pub by_default: bool,
}

/// A `HookMatcher`, or its TypeScript twin.
#[derive(Clone, Debug)]
pub struct HookGroup {
    pub event: String,
    pub event_loc: Loc,
    pub matcher: Choice<String>,
    pub callbacks: Vec<Callback>,
    /// Seconds.
    pub timeout: Option<f64>,
    /// `on_failure="block"`.
    pub blocks_on_failure: bool,
}

#[derive(Clone, Debug)]
pub struct Callback {
    pub name: String,
    /// Where it is registered.
    pub loc: Loc,
    /// The span of its `ir::Function`. `None` when it is not in the repository.
    pub function: Option<Loc>,
    /// Of the tools that the launch names and the main built-in ones, those for which it can return a refusal.
    pub refuses: Vec<String>,
}

/// An entry of a launch's `mcpServers`.
#[derive(Clone, Debug)]
pub struct Attached {
    pub key: String,
    pub loc: Loc,
    /// `None` when its source is not in the repository.
    pub server: Option<Serves>,
}

#[derive(Clone, Debug)]
pub enum Serves {
    /// Built in the launch's own process.
    Code(Server),
    /// Started from this file or folder.
    Source(PathBuf),
}

/// A place that builds a model, cloud, database or HTTP client.
#[derive(Clone, Debug)]
pub struct Client {
    pub kind: String,
    /// What it talks to, so that two clients can be compared: `anthropic`, `aws s3`.
    pub service: String,
    pub loc: Loc,
}

/// A function that offers tools to a model and runs them itself.
#[derive(Clone, Debug)]
pub struct ToolLoop {
    pub request: Loc,
    pub client: Loc,
    pub reach: Reach,
}

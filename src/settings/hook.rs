//! One handler in force, and where it comes from.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Object;
use crate::host::{Event, Host, Matcher, Payload, Reach, Rule, Terms};
use crate::source::{File, Loc, paths};

/// Settings layers come weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    User,
    Project,
    Local,
    /// `--settings`
    Flag,
    Managed,
    Plugin,
    /// The options of an Agent SDK launch.
    Code,
}

impl Layer {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Flag => "flag",
            Self::Managed => "managed",
            Self::Plugin => "plugin",
            Self::Code => "code",
        }
    }
}

/// When a hook is active.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Session,
    /// From the skill's invocation on.
    Skill {
        name: String,
        dir: PathBuf,
    },
    /// Inside this agent.
    Agent(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// Managed settings enable it, so no lower switch turns it off.
    pub forced: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub host: Host,
    pub layer: Layer,
    pub scope: Scope,
    pub plugin: Option<Plugin>,
}

impl Origin {
    pub fn of(layer: Layer) -> Arc<Self> {
        Self::on(Host::Claude, layer)
    }

    pub fn on(host: Host, layer: Layer) -> Arc<Self> {
        Arc::new(Self { host, layer, scope: Scope::Session, plugin: None })
    }

    pub fn is_settings_file(&self) -> bool {
        self.scope == Scope::Session && self.layer <= Layer::Managed
    }

    /// `CLAUDE_PLUGIN_ROOT`.
    pub fn root(&self) -> Option<&Path> {
        match (&self.plugin, &self.scope) {
            (Some(plugin), _) => Some(&plugin.root),
            (None, Scope::Skill { dir, .. }) => Some(dir),
            _ => None,
        }
    }

    /// The variables that the host both sets and substitutes in exec form.
    pub(super) fn placeholders(
        &self,
        dir: &Path,
        home: &Path,
    ) -> impl Iterator<Item = (&'static str, String)> {
        let facts = self.host.facts();
        let with = |names: &'static [String], path: Option<&Path>| {
            let value = path.map(paths::text);
            names.iter().filter_map(move |name| Some((name.as_str(), value.clone()?)))
        };
        let data = self.plugin.iter().flat_map(|plugin| {
            let path = paths::text(&home.join(&facts.folder).join("plugins/data").join(&plugin.name));
            let own = (self.host == Host::Codex).then(|| ("PLUGIN_DATA", path.clone()));
            own.into_iter().chain([("CLAUDE_PLUGIN_DATA", path)])
        });
        let all = with(&facts.project_variables, Some(dir)).chain(with(&facts.plugin_variables, self.root()));
        all.chain(data).collect::<Vec<_>>().into_iter()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.layer.name())?;
        if let Some(plugin) = &self.plugin {
            write!(f, " {}", plugin.name)?;
        }
        match &self.scope {
            Scope::Session => Ok(()),
            Scope::Skill { name, .. } => write!(f, " skill {name}"),
            Scope::Agent(name) => write!(f, " agent {name}"),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Handler {
    /// A line for the host's shell, embedded where it is written.
    Command(Arc<File>),
    /// A program and its arguments, with placeholders substituted.
    Exec(Vec<String>),
    /// A line for PowerShell.
    PowerShell(String),
    Http(String),
    Mcp,
    Prompt(String),
    Agent(String),
    /// A function of the program that launches the agent. `permission` is `canUseTool`.
    Callback {
        name: String,
        function: Option<Loc>,
        permission: bool,
    },
}

impl Handler {
    /// Its `type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Command(_) | Self::Exec(_) | Self::PowerShell(_) => "command",
            Self::Http(_) => "http",
            Self::Mcp => "mcp_tool",
            Self::Prompt(_) => "prompt",
            Self::Agent(_) => "agent",
            Self::Callback { .. } => "callback",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub id: usize,
    pub event: &'static Event,
    pub matcher: Arc<Matcher>,
    /// `if`
    pub condition: Option<Rule>,
    pub handler: Handler,
    /// Seconds, given or by default.
    pub timeout: f64,
    /// `async` or `asyncRewake`
    pub background: bool,
    /// `"onFailure": "block"`
    pub fail_closed: bool,
    pub origin: Arc<Origin>,
    /// The folder in which the host starts it, where that is not the payload's `cwd`.
    pub starts_in: Option<PathBuf>,
    /// Variables of its own.
    pub env: Vec<(String, String)>,
    /// Its place in the order, where hooks run one at a time.
    pub turn: Option<usize>,
    /// It is written for Claude Code, and another host runs it too.
    pub imported: bool,
    /// The host gives its script the mode bit.
    pub gets_mode_bit: bool,
    /// The `command` key, or the key of what stands in for it.
    pub loc: Loc,
    pub event_loc: Loc,
    /// The matcher's value.
    pub matcher_loc: Option<Loc>,
    /// The matcher group and the handler as written, for the place of any key or value.
    pub group: Object,
    pub fields: Object,
}

impl Hook {
    /// A hook with no matcher and no fields. [`super::Settings::add_hook`] gives it its id.
    pub fn new(event: &'static Event, handler: Handler, origin: Arc<Origin>, loc: Loc) -> Self {
        Self {
            id: 0,
            event,
            matcher: Arc::new(Matcher::new("", event)),
            condition: None,
            timeout: event.default_timeout(handler.kind()),
            handler,
            background: false,
            fail_closed: false,
            origin,
            starts_in: None,
            env: Vec::new(),
            turn: None,
            imported: false,
            gets_mode_bit: false,
            event_loc: loc.clone(),
            matcher_loc: None,
            group: Object::empty(&loc),
            fields: Object::empty(&loc),
            loc,
        }
    }

    /// What it runs, as written. A URL loses its credentials and query.
    pub fn label(&self) -> String {
        match &self.handler {
            // Gemini CLI rewrites the line as it loads it.
            Handler::Command(line) if self.host() != Host::Gemini => line.text.clone(),
            Handler::Callback { name, .. } => name.clone(),
            _ => super::defect::label(&self.fields.node).map(|(label, _)| label).unwrap_or_default(),
        }
    }

    /// It has a command for one system, under a key that only VS Code reads.
    pub fn is_for_vs_code(&self) -> bool {
        self.host() == Host::Copilot
            && ["windows", "linux", "osx"].iter().any(|key| self.fields.node.get(key).is_some())
    }

    pub fn is_managed(&self) -> bool {
        self.origin.layer == Layer::Managed
    }

    pub fn host(&self) -> Host {
        self.event.host
    }

    /// The folder in which it starts for this call.
    pub fn folder<'p>(&'p self, payload: &'p Payload) -> &'p Path {
        self.starts_in.as_deref().unwrap_or(payload.cwd())
    }

    /// For advice: the shell word for the folder that its scripts lie below.
    pub fn anchor(&self) -> String {
        let facts = self.host().facts();
        match (self.origin.root(), facts.plugin_variables.first()) {
            (None, _) => facts.project_dir.clone(),
            (Some(_), variable) => format!("\"${{{}}}\"", variable.map_or("extensionPath", String::as_str)),
        }
    }

    /// What the host sends it for this action, which another event or another host may have put otherwise.
    pub fn given<'p>(&self, payload: &'p Payload) -> Option<Cow<'p, Payload>> {
        self.event.coincides_with(payload.event).then(|| payload.retold(self.event)).flatten()
    }

    /// Hooks of one wave run in parallel, and after those of a lower one. On Claude Code it is 0 or 1.
    pub fn wave(&self) -> usize {
        self.turn.unwrap_or_else(|| self.event.wave(self.is_managed()))
    }

    pub fn terms(&self, reach: Reach) -> Terms {
        let Self { event, background, fail_closed, .. } = *self;
        Terms { event, background, fail_closed, plugin: self.origin.plugin.is_some(), reach }
    }

    /// The payload as it is when this hook's agent, if it has one, makes the call.
    pub fn in_scope(&self, payload: Payload) -> Payload {
        match &self.origin.scope {
            Scope::Agent(name) => payload.with("agent_id", "a1").with("agent_type", name.as_str()),
            _ => payload,
        }
    }

    /// Whether the host runs only one of the two when both match a call.
    pub fn is_copy_of(&self, other: &Hook) -> bool {
        use Handler::*;
        match self.host() {
            Host::Claude => {}
            Host::Gemini => {
                let name = |hook: &Hook| hook.fields.node.text("name").unwrap_or("").to_owned();
                return (self.event, name(self), self.label()) == (other.event, name(other), other.label());
            }
            _ => return false,
        }
        let same_work = match (&self.handler, &other.handler) {
            (Command(a), Command(b)) => a.text == b.text,
            (Exec(a), Exec(b)) => a == b,
            (PowerShell(a), PowerShell(b))
            | (Http(a), Http(b))
            | (Prompt(a), Prompt(b))
            | (Agent(a), Agent(b)) => a == b,
            (Mcp, Mcp) => {
                let input = |hook: &Hook| hook.fields.node.get("input").map(|input| input.to_value());
                self.label() == other.label() && input(self) == input(other)
            }
            _ => false,
        };
        same_work
            && self.event == other.event
            && self.condition == other.condition
            && self.origin.root() == other.origin.root()
            && (self.is_managed() == other.is_managed()
                || self.group.node.to_value() == other.group.node.to_value())
    }
}

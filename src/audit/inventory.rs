//! The tools that an agent can call, and the clients that the code builds.

use serde::{Deserialize, Serialize};

use super::{Excerpts, Note, guards, push_new};
use crate::host::{self, Host};
use crate::platform::{Platform, Starter};
use crate::probe::baseline;
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::Place;

/// Read from what `hookproof tools --format json` prints.
#[derive(Serialize, Deserialize)]
pub struct Tools {
    pub tools: Vec<Tool>,
    /// Servers that may have further tools.
    pub open_servers: Vec<Server>,
    pub gateways: Vec<Gateway>,
    /// Calls of a model that no gateway answers for.
    pub ungoverned: Vec<ModelCall>,
}

#[derive(Serialize, Deserialize)]
pub struct Gateway {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    /// `model`, `tools` or `service`.
    pub guards: String,
    pub services: Vec<String>,
    pub declared: bool,
    /// Where the repository says that it is the only way.
    pub claim: Option<Place>,
    pub controls: Vec<Control>,
    pub through: Vec<Place>,
    pub round: Vec<Bypass>,
    pub exempt: Vec<Exempt>,
}

#[derive(Serialize, Deserialize)]
pub struct Control {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize, Deserialize)]
pub struct Bypass {
    pub call: String,
    pub service: String,
    /// `weak`, `strong` or `declared`.
    pub evidence: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize, Deserialize)]
pub struct Exempt {
    pub reason: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize, Deserialize)]
pub struct ModelCall {
    pub service: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub host_name: Option<String>,
    /// `None` for a built-in tool.
    #[serde(flatten)]
    pub place: Option<Place>,
    pub effects: Vec<Effect>,
    /// Calls that could not be followed.
    pub unresolved: Vec<Place>,
    /// The hooks that see it.
    pub hooks: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
pub struct Effect {
    pub command: String,
    pub mutating: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Server {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
}

/// The built-in tools of one host that a guard sees before they run.
#[derive(PartialEq, Serialize)]
pub struct GuardedTools {
    pub host: Host,
    /// Where or when, unless that is the repository's root.
    pub scope: Option<String>,
    pub tools: Vec<&'static str>,
    /// How many the host has.
    pub of: usize,
}

#[derive(Serialize)]
pub struct Client {
    #[serde(flatten)]
    pub note: Note,
    /// The list of gateways and model calls has it too.
    #[serde(skip)]
    pub is_listed: bool,
}

pub fn guarded_tools(projects: &[&Project], excerpts: &Excerpts) -> Vec<GuardedTools> {
    let mut all = Vec::new();
    for project in projects {
        let host = project.settings.host;
        let hooks = project.settings.hooks.iter().filter(|hook| hook.event.is("PreToolUse"));
        let hooks: Vec<&Hook> = hooks.filter(|hook| guards::may_guard(project, hook)).collect();
        let is_seen = |tool: &&host::Tool| {
            let call = baseline::call(host.before_tool(), &tool.name, project.dir);
            // A matcher of commands takes some calls of its tool.
            let sees = |hook: &&Hook| {
                let given = hook.given(&call);
                given.is_some_and(|call| !hook.event.matches_tools() || hook.matcher.reach(&call).is_some())
            };
            hooks.iter().any(sees)
        };
        if project.is_root || !hooks.is_empty() {
            let tools = host.tools().iter().filter(is_seen).map(|tool| tool.name.as_str()).collect();
            push_new(
                &mut all,
                GuardedTools { host, scope: excerpts.folder(project), tools, of: host.tools().len() },
            );
        }
    }
    all
}

pub fn clients(platform: &Platform, excerpts: &Excerpts) -> Vec<Client> {
    let launches = platform.launches().iter().chain(platform.command_launches()).map(|launch| {
        let starter = match launch.starter {
            Starter::PythonSdk => "the Python Agent SDK",
            Starter::TypeScriptSdk => "the TypeScript Agent SDK",
            Starter::Cli => "the `claude` program",
        };
        excerpts.note(&launch.loc, &format!("starts an agent with {starter}"))
    });
    let loops = platform.tool_loops().iter();
    let loops = loops.map(|one| {
        excerpts.note(&one.request, "offers tools to a model and runs them itself, where no hook sees them")
    });
    let gateways = platform.gateways();
    let bypasses = gateways.all.iter().flat_map(|gateway| {
        gateway.bypasses.iter().map(|bypass| {
            let (callee, name) = (excerpts.code(&bypass.callee), excerpts.code(&gateway.name));
            excerpts.note(&bypass.loc, &format!("calls {callee} without the gateway {name}"))
        })
    });
    let models = gateways.ungoverned.iter();
    let models = models
        .map(|(service, loc)| excerpts.note(loc, &format!("reaches a model of {}", excerpts.code(service))));
    let clients = platform.clients();
    let clients = clients.iter().map(|one| {
        let is_named = one.service != one.kind;
        let service = if is_named { format!(" for {}", excerpts.code(&one.service)) } else { String::new() };
        let kind = if &*one.kind == "http" { "an HTTP".into() } else { format!("a {}", one.kind) };
        excerpts.note(&one.loc, &format!("builds {kind} client{service}"))
    });
    let client = |is_listed| move |note| Client { note, is_listed };
    let agents = launches.chain(loops).map(client(false));
    agents.chain(bypasses.chain(models).map(client(true))).chain(clients.map(client(false))).collect()
}

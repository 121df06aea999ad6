//! The tools that an agent can call, and the clients that the code builds.

use serde::{Deserialize, Serialize};

use super::{Excerpts, Note};
use crate::platform::{Platform, Starter};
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

pub fn clients(platform: &Platform, excerpts: &Excerpts) -> Vec<Note> {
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
        excerpts.note(&one.loc, &format!("builds a {} client{service}", one.kind))
    });
    launches.chain(loops).chain(bypasses).chain(models).chain(clients).collect()
}

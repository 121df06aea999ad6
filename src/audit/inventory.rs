//! The tools that an agent can call, and the clients that the code builds.

use serde::{Deserialize, Serialize};

use super::{Excerpts, Note};
use crate::platform::{Gateway, Platform, Starter};
use crate::replay::Place;

/// Read from what `hookproof tools --format json` prints.
#[derive(Serialize, Deserialize)]
pub struct Tools {
    pub tools: Vec<Tool>,
    /// Servers that may have further tools.
    pub open_servers: Vec<Server>,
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
    let bypasses = platform.bypasses();
    let bypasses = bypasses.iter().map(|bypass| {
        let gateway = match &bypass.gateway {
            Gateway::Evident { builds, .. } => excerpts.path(builds.path()),
            Gateway::Declared { name, .. } => name.clone(),
        };
        let text = format!(
            "reaches {} without the gateway {}",
            excerpts.code(&bypass.what),
            excerpts.code(&gateway)
        );
        excerpts.note(&bypass.loc, &text)
    });
    let clients = platform.clients();
    let clients = clients.iter().map(|one| {
        excerpts.note(&one.loc, &format!("builds a {} client for {}", one.kind, excerpts.code(&one.service)))
    });
    launches.chain(loops).chain(bypasses).chain(clients).collect()
}

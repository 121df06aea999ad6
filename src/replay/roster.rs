//! The hooks of the configuration that is replayed, as a report and a transcript name them.

use super::mask::{mask, printable};
use super::recording::Failure;
use super::summary::HookName;
use crate::decide::clip;
use crate::host;
use crate::probe::Prober;
use crate::registry::Registry;
use crate::settings::{Handler, Hook};
use crate::source::Place;
use crate::source::{Loc, parallel, paths};

pub struct Roster<'a> {
    pub prober: &'a Prober<'a>,
    pub registry: &'a Registry<'a>,
    /// By hook id.
    pub names: Vec<HookName>,
}

impl<'a> Roster<'a> {
    /// The events that a recorded call stands for.
    pub const EVENTS: [&'static str; 3] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];

    pub fn new(prober: &'a Prober<'a>, registry: &'a Registry<'a>) -> Self {
        let name = |hook: &Hook| {
            let script = prober.scripts_of(hook).first().map(|path| printable(paths::name(path)));
            let command = mask(&hook.label());
            let label = script.unwrap_or_else(|| clip(&command, 32));
            HookName { place: place(prober, &hook.loc), event: hook.event.name.clone(), command, label }
        };
        Self { prober, registry, names: parallel::map(&prober.settings.hooks, name) }
    }

    pub fn hooks(&self) -> &'a [Hook] {
        &self.prober.settings.hooks
    }

    pub fn knows_tool(&self, name: &str) -> bool {
        host::tool(name).is_some() || self.registry.mcp_tool(name).is_some()
    }

    /// The host records a hook's `statusMessage` in place of its command, and an HTTP hook only in the message.
    pub fn is_named_by(&self, hook: usize, failure: &Failure) -> bool {
        let hook = &self.hooks()[hook];
        let written = &hook.fields.node;
        match (&failure.hook, &hook.handler) {
            (Some(name), _) if written.text("statusMessage") == Some(name) => true,
            (Some(name), Handler::Exec(argv)) => {
                let args = written
                    .get("args")
                    .into_iter()
                    .flat_map(|args| args.items())
                    .filter_map(|arg| arg.as_str());
                let words: Vec<&str> = written.text("command").into_iter().chain(args).collect();
                *name == words.join(" ") || *name == argv.join(" ")
            }
            (name, Handler::Http(url)) => name.as_ref().unwrap_or(&failure.message).contains(url),
            (Some(name), _) => *name == hook.label(),
            // Older releases give no name, though the message often has the script's.
            (None, _) => failure.message.contains(&self.names[hook.id].label),
        }
    }
}

pub fn place(prober: &Prober, loc: &Loc) -> Place {
    Place { path: paths::relative(loc.path(), prober.dir), line: loc.line() as u64 }
}

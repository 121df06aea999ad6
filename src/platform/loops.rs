//! Finds tools that a program runs for a model itself, where no hook of an agent host sees them.

use std::path::PathBuf;
use std::sync::Arc;

use super::catalog::{CLIENTS, FRAMEWORKS};
use super::entry_points::{self, Search};
use super::eval::Machine;
use super::facts::*;
use super::sources::{Family, Source};
use super::{Platform, text};

/// Functions that offer tools to a model through its own API, with all that they can then do.
pub fn on_raw_api(platform: &Platform) -> Vec<ToolLoop> {
    let mut loops: Vec<ToolLoop> = Vec::new();
    for family in [Family::Python, Family::Script] {
        let files = platform.sources.notable(family);
        let has_model = |source: &&Source| {
            CLIENTS.client.iter().any(|client| client.kind == "model" && source.uses(&client.modules))
        };
        let runs_tools = |source: &&Source| {
            source.has_any(&["tool_use", "tool_calls", "function_call"])
                && text::mentions(&source.file.text, "tools")
        };
        let roots: Vec<_> = files
            .iter()
            .filter(has_model)
            .filter(runs_tools)
            .map(|source| source.file.path.clone())
            .collect();
        let search = Search::new(&roots, ["tools"]);
        let mut machine = Machine::new(&platform.sources, &platform.policy, &search.roots);
        entry_points::explore(&mut machine, &search.triggers, |machine, closure| {
            machine.seen.tool_loops.clear();
            let reach = machine.record(&closure.loc(), |machine| machine.start_at(closure));
            if let Some((request, client)) = machine
                .seen
                .tool_loops
                .first()
                .cloned()
                .filter(|(request, _)| loops.iter().all(|other| other.request != *request))
            {
                loops.push(ToolLoop { request, client, reach });
            }
        });
    }
    loops
}

/// The tools of agent frameworks, in files that put no check before them. `spawning` keeps only files that start processes.
pub fn framework_tools(platform: &Platform, spawning: bool) -> Vec<Tool> {
    let frameworks = || FRAMEWORKS.iter().filter(|framework| framework.runs_own_loop());
    let mut tools = Vec::new();
    for family in [Family::Python, Family::Script] {
        let files = platform.sources.notable(family);
        let is_open = |source: &&Source| {
            frameworks().any(|framework| framework.is_used_by(source) && !source.has_any(&framework.gates))
                && source.has_any(&["tool", "Tool"])
                && (!spawning || text::may_spawn(&source.file.text))
        };
        let roots: Arc<[PathBuf]> =
            files.iter().filter(is_open).map(|source| source.file.path.clone()).collect();
        if !roots.is_empty() {
            let inventory = platform.inventory(&roots, true);
            let found = inventory.tools.iter().map(|(tool, _)| tool);
            tools.extend(found.filter(|tool| frameworks().any(|own| own.name == tool.framework)).cloned());
        }
    }
    tools
}

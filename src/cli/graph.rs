//! `hookproof graph`

use std::path::PathBuf;

use super::options::Layers;
use super::{Error, Status, output};
use crate::audit::graph::Graph;
use crate::host::{Event, Host};
use crate::report;
use crate::rules::Analysis;

#[derive(clap::Args)]
pub struct Args {
    /// The folder in which the agent starts
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Only this event, such as PreToolUse
    #[arg(long)]
    event: Option<String>,
    /// Only the calls of this tool, such as Bash or mcp__db__query
    #[arg(long)]
    tool: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    layers: Layers,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Dot,
    Mermaid,
    Json,
}

fn event(host: Host, name: &str) -> Result<&'static Event, String> {
    host.event(name).ok_or_else(|| unknown("event", name, host.events().iter().map(|event| &event.name)))
}

fn tool(host: Host, name: &str) -> Result<String, String> {
    match host.before_tool().tool_like(name) {
        Some(tool) => Ok(tool.name.clone()),
        None if host.before_tool().is_mcp(name) => Ok(name.to_owned()),
        None => Err(unknown("tool", name, host.tools().iter().map(|tool| &tool.name))),
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let nearest = known.min_by_key(|known| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase()));
    format!("there is no such {kind}; the nearest is `{}`", nearest.map_or("", String::as_str))
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let host = args.layers.one_host();
    let event = args.event.as_deref().map(|name| event(host, name)).transpose()?;
    let tool = args.tool.as_deref().map(|name| tool(host, name)).transpose()?;
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let repository = opened.repository();
    let mut units = vec![repository.root()];
    units.extend(repository.launches());
    let projects = repository.projects(&units);
    let analysis = Analysis::of(&repository, &projects);
    let (projects, found) = (Vec::from_iter(&projects), Vec::from_iter(&analysis.findings));
    let mut graph =
        Graph::of(&projects, tool.as_deref(), &found, &super::audit::excerpts(opened.tree.root()));
    graph.keep(event);
    output::print(&match args.format {
        Format::Text => report::graph::text(&graph, &output::terminal()),
        Format::Dot => report::graph::dot(&graph),
        Format::Mermaid => report::graph::mermaid(&graph),
        Format::Json => report::json::pretty(&report::graph::json(&graph)),
    })?;
    Ok(Status::Passed)
}

//! `hookproof explain`

use std::io::Read;
use std::path::{Path, PathBuf};

use super::options::Layers;
use super::output::{self, Format};
use super::supposed::Supposed;
use super::{Error, Status};
use crate::decide::{self, Ran};
use crate::host::{Event, Host, Payload};
use crate::interpreter::World;
use crate::report;
use crate::rules::Project;
use crate::scenario::Conversation;
use crate::source::{self, Encoding};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).multiple(true), after_help = "\
Examples:
  hookproof explain --call 'Bash(git push --force)'
  hookproof explain --call 'Edit(.env)' --without jq
  hookproof explain --call Stop
  hookproof explain --call 'Write(.env)' --host codex
  hookproof explain --call 'Bash(git commit)' --given 'files.\".state/green\".age = \"2h\"'
  hookproof explain --events payloads.jsonl --format json")]
pub struct Args {
    /// The folder in which the agent starts
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A call, as `Tool(argument)`, `Tool({"json": "input"})` or an event's name
    #[arg(long, group = "input")]
    call: Vec<String>,
    /// Hook payloads, one JSON object a line; `-` is standard input
    #[arg(long, value_name = "FILE", group = "input")]
    events: Option<PathBuf>,
    /// The event at which a tool call is judged
    #[arg(long, default_value = "PreToolUse")]
    event: String,
    /// Suppose that this program is not installed
    #[arg(long, value_name = "PROGRAM")]
    without: Vec<String>,
    /// Suppose that this program fails; `http` is any request
    #[arg(long, value_name = "PROGRAM")]
    failing: Vec<String>,
    /// Suppose that this program never answers
    #[arg(long, value_name = "PROGRAM")]
    hanging: Vec<String>,
    /// Suppose that this variable is set
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    #[command(flatten)]
    supposed: Supposed,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    layers: Layers,
}

fn event_of(host: Host, name: &str) -> Result<&'static Event, String> {
    let nearest = || host.events().iter().min_by_key(|event| strsim::levenshtein(&event.name, name));
    let missing = || {
        format!(
            "{host} has no event `{name}`; the nearest is `{}`",
            nearest().map_or("", |event| &event.name)
        )
    };
    host.event(name).ok_or_else(missing)
}

fn variable(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE".into())
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let (dir, host) = (opened.tree.root(), args.layers.one_host());
    let event = event_of(host, &args.event)?;
    let calls = args.call.iter().map(|call| decide::parse_call(call, event, dir));
    let mut payloads = calls.collect::<Result<Vec<_>, _>>()?;
    if let Some(file) = &args.events {
        payloads.extend(read_events(host, file, dir)?);
    }
    let repository = opened.repository();
    let root = repository.root();
    let (project, terminal) = (Project::new(&repository, &root), output::terminal());
    let conversation = args.supposed.conversation(&project)?;
    let mut world = conversation.as_ref().map(Conversation::world).unwrap_or_default();
    (world.without, world.failing, world.hanging) =
        (args.without.clone(), args.failing.clone(), args.hanging.clone());
    world.env.extend(args.env.clone());
    world.system = args.supposed.os;
    let answer = |payload: &Payload| {
        let decision = match &conversation {
            Some(conversation) => conversation.decide(payload, &world),
            None => project.decide_in(payload, &world),
        };
        let table = |ran: &Ran| project.failures_of_call(ran.hook, &ran.payload, &ran.answer);
        let tables: Vec<_> = decision.hooks.iter().filter(|_| world == World::default()).map(table).collect();
        let unasked =
            payload.event.gates_tool().then(|| root.settings.approval(&opened.tree, payload)).flatten();
        match args.format {
            Format::Json => report::json::line(&report::explain::json(&decision, &tables, unasked, dir)),
            Format::Text => report::explain::text(payload, &decision, &tables, unasked, &terminal),
        }
    };
    output::print(&source::parallel::map(&payloads, answer).join(if args.format == Format::Text {
        "\n"
    } else {
        ""
    }))?;
    let lost = root.settings.lost().count();
    if lost > 0 && args.format == Format::Text {
        let hooks = report::terminal::count(lost, "hook");
        output::print(&format!("\n{hooks} written down and not in force: `hookproof settings` says why.\n"))?;
    }
    Ok(Status::Passed)
}

/// One object a line, or objects spread over several lines.
fn read_events(host: Host, file: &Path, dir: &Path) -> Result<Vec<Payload>, Error> {
    let name = if file == Path::new("-") { "standard input".into() } else { file.display().to_string() };
    let mut bytes = Vec::new();
    if file == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes).map(drop)
    } else {
        std::fs::read(file).map(|read| bytes = read)
    }
    .map_err(|error| format!("{name}: {error}"))?;
    let (text, encoding) = source::decode(bytes);
    if encoding == Encoding::Binary {
        return Err(format!("{name}: not a text file").into());
    }
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<serde_json::Value>();
    let mut payloads = Vec::new();
    while let Some(value) = values.next() {
        let value = value.map_err(|error| format!("{name}: not JSON: {error}"))?;
        let line = || text[..values.byte_offset()].lines().count();
        payloads
            .push(Payload::given(host, value, dir).map_err(|error| format!("{name}:{}: {error}", line()))?);
    }
    Ok(payloads)
}

//! `hookproof replay`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::options::Layers;
use super::output::{self, Format};
use super::{Error, Status};
use crate::host::Payload;
use crate::interpreter::World;
use crate::replay::{self, Evidence, Recording, Replay, Roster, Run, Traffic, Witness};
use crate::report;
use crate::report::terminal::{count, plain};
use crate::rules::{Analysis, Project};
use crate::settings::Hook;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true).multiple(true), after_help = "\
Examples:
  hookproof replay --transcripts ~/.claude/projects/-srv-app
  hookproof replay --transcripts logs --evidence outages.csv --fail-on-escape
  hookproof replay --transcripts logs --against ../main
  hookproof replay --transcripts logs --run --sample 200
  hookproof replay --run --failing curl")]
pub struct Args {
    /// The folder in which the agent starts; it stands for the recorded project folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Transcripts or logged hook payloads: a file, or a folder of .jsonl files
    #[arg(long, value_name = "PATH", group = "input")]
    transcripts: Vec<PathBuf>,
    /// Replay only the calls made in this folder of the recording machine
    #[arg(long, value_name = "PATH", requires = "transcripts")]
    recorded_dir: Option<String>,
    /// JSON lines or CSV: outages (dependency, start, end), or outcomes (tool_use_id, outcome)
    #[arg(long, value_name = "FILE", requires = "transcripts")]
    evidence: Vec<PathBuf>,
    /// An earlier configuration: list the calls that DIR newly refuses and newly lets through
    #[arg(long, value_name = "BASE", requires = "transcripts")]
    against: Option<PathBuf>,
    /// Exit with 1 if a call escaped the hooks
    #[arg(long, requires = "transcripts")]
    fail_on_escape: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    live: Live,
    #[command(flatten)]
    layers: Layers,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Measuring")]
struct Live {
    /// Start the hooks, never the tools, in a scratch copy; with no transcripts, on the findings' witnesses
    #[arg(long, group = "input")]
    run: bool,
    /// Do not ask first
    #[arg(long, requires = "run")]
    yes: bool,
    /// Measure only this many calls, half of them guarded ones
    #[arg(long, value_name = "N", requires = "run", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,
    /// Take this program off PATH
    #[arg(long, value_name = "PROGRAM", requires = "run", value_parser = program)]
    without: Vec<String>,
    /// Make this program exit with 1
    #[arg(long, value_name = "PROGRAM", requires = "run", value_parser = program)]
    failing: Vec<String>,
    /// Make this program never answer
    #[arg(long, value_name = "PROGRAM", requires = "run", value_parser = program)]
    hanging: Vec<String>,
}

fn program(name: &str) -> Result<String, &'static str> {
    let bare = !name.trim_matches('.').is_empty() && !name.contains(['/', '\\']);
    if bare { Ok(name.into()) } else { Err("give the name by which it is found on PATH") }
}

pub fn run(args: &Args) -> Result<Status, Error> {
    if let Some(host) = args.layers.host.iter().find(|host| !host.is_claude()) {
        return Err(
            format!("replay reads Claude Code's transcripts only, and cannot answer for {host}").into()
        );
    }
    let consent = |hooks: &[&Hook], calls| args.live.consent(hooks, calls);
    let run = Run { faults: args.live.faults()?, sample: args.live.sample, consent: &consent };
    let opened = args.layers.open(&args.dir)?;
    let repository = opened.repository();
    let root = repository.root();
    let project = Project::new(&repository, &root);
    let roster = Roster::new(&project.prober, &project.registry);
    let mut replay = if args.transcripts.is_empty() {
        replay::of_witnesses(&roster, witnesses(&project), &run)?
    } else {
        of_traffic(args, &roster, args.live.run.then_some(&run))?
    };
    let lost = root.settings.lost().count();
    if lost > 0 {
        let hooks = count(lost, "hook");
        replay
            .notices
            .insert(0, format!("{hooks} written down and not in force: `hookproof settings` says why."));
    } else if root.settings.hooks.is_empty() {
        replay.notices.insert(0, format!("No hook is in force in {}.", args.dir.display()));
    }
    output::print(&match args.format {
        Format::Text => report::replay::text(&replay, &output::terminal()),
        Format::Json => report::json::pretty(&serde_json::to_value(&replay)?),
    })?;
    let escaped = replay.recorded.is_some_and(|recorded| recorded.escaped > 0);
    Ok(if args.fail_on_escape && escaped { Status::Failed } else { Status::Passed })
}

fn of_traffic(args: &Args, roster: &Roster, run: Option<&Run>) -> Result<Replay, Error> {
    let recording = Recording::find(&args.transcripts)?;
    if recording.piped && run.is_some() {
        return Err("--run reads the recording twice, so it cannot come from a pipe".into());
    }
    let mut evidence = Evidence::default();
    args.evidence.iter().try_for_each(|file| evidence.read(file))?;
    let opened = args.against.as_ref().map(|dir| args.layers.open(dir)).transpose()?;
    let repository = opened.as_ref().map(|opened| opened.repository());
    let unit = repository.as_ref().map(|repository| repository.root());
    let base =
        repository.as_ref().zip(unit.as_ref()).map(|(repository, unit)| Project::new(repository, unit));
    let base =
        base.as_ref().zip(args.against.as_ref()).map(|(base, dir)| (&base.prober, dir.display().to_string()));
    let only = args.recorded_dir.as_deref().map(|dir| dir.trim_end_matches(['/', '\\']));
    Ok(replay::of_traffic(roster, &Traffic { recording, evidence, only, base }, run)?)
}

fn witnesses(project: &Project) -> Vec<Witness> {
    let findings = Analysis::of(project.repository, std::slice::from_ref(project)).findings;
    let witness = |finding: crate::rules::Finding| {
        let payload = Payload::new(finding.witness?, project.dir).ok()?;
        Some(Witness { rule: finding.rule, loc: finding.loc, payload })
    };
    findings.into_iter().filter_map(witness).collect()
}

impl Live {
    fn faults(&self) -> Result<World, Error> {
        if self.run && !replay::CAN_RUN {
            return Err("--run needs Linux or macOS; the static replay works everywhere".into());
        }
        let mut all: Vec<&String> =
            [&self.without, &self.failing, &self.hanging].into_iter().flatten().collect();
        all.sort();
        if let Some([twice, _]) = all.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("`{twice}` can be given only one fault at a time").into());
        }
        let (without, failing, hanging) = (self.without.clone(), self.failing.clone(), self.hanging.clone());
        Ok(World { without, failing, hanging, ..World::default() })
    }

    /// Lists every command in full, since that is what the user agrees to.
    fn consent(&self, hooks: &[&Hook], calls: u64) -> Result<(), String> {
        let terminal = output::terminal();
        output::warn(&format!(
            "These commands will run as you, on {}, in a scratch copy of the project:",
            count(calls as usize, "call")
        ));
        for hook in hooks {
            output::warn(&format!(
                "  {} {}\n    {}",
                terminal.place(&hook.loc),
                hook.event,
                plain(&hook.label())
            ));
        }
        output::warn("The copy is no sandbox: they can reach your files, credentials and network.");
        if self.yes {
            return Ok(());
        }
        if !io::stdin().is_terminal() {
            return Err("there is no terminal to ask on; pass --yes to run them".into());
        }
        output::warn("Run them? [y/N]");
        let mut reply = String::new();
        io::stdin().read_line(&mut reply).map_err(|error| error.to_string())?;
        if matches!(reply.trim().to_lowercase().as_str(), "y" | "yes") {
            Ok(())
        } else {
            Err("nothing was run".into())
        }
    }
}

//! `hookproof audit`

mod fleet;

use std::path::{Path, PathBuf};

use super::options::{Layers, project_of};
use super::{Error, Status, output};
use crate::audit::{Audit, Audited, Earlier, Examined, Excerpts};
use crate::policy::Severity;
use crate::replay::{Replay, move_all};
use crate::report::terminal::{count, plain};
use crate::report::tools::Inventory;
use crate::report::{self, excerpt::excerpt};
use crate::rules::Analysis;
use crate::source::{self, machine, paths};
use crate::triage::{Choices, Review};

const EXAMPLES: &str = "\
Examples:
  hookproof audit . --output report.html                      One repository
  hookproof audit . --since last.json --output report.html    With what changed since an earlier audit
  hookproof audit ~/src --policy org.toml --output all.html   Each repository in a folder, against one policy";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A repository, several, or a folder of them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The report: FILE.html, FILE.md or FILE.json [default: Markdown on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format, whatever the file is called
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Add what `hookproof replay --format json` found
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Say what changed since this earlier audit, written as JSON
    #[arg(long, value_name = "FILE")]
    since: Option<PathBuf>,
    /// The least severe findings that the page lists
    #[arg(long, value_enum, default_value = "note", value_name = "SEVERITY")]
    min_severity: Severity,
    /// Exit with 1 on a finding this severe
    #[arg(long, value_enum, default_value = "error", value_name = "SEVERITY")]
    fail_on: Severity,
    #[command(flatten)]
    layers: Layers,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Html,
    #[value(alias = "md")]
    Markdown,
    Json,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let format = format(args)?;
    args.output.as_deref().map(check_target).transpose()?;
    let replay = args.replay.as_deref().map(|path| read(path, Replay::from_json)).transpose()?;
    let earlier = args.since.as_deref().map(|path| read(path, Earlier::from_json)).transpose()?;
    let mut audit = match (fleet::members(&args.paths), args.paths.first()) {
        (Some(_), _) if replay.is_some() => {
            return Err("a replay belongs to one repository, so give one PATH with `--replay`".into());
        }
        (Some(members), _) => fleet::audit(&members, &args.layers)?,
        (None, path) => {
            let dir = project_of(path.ok_or("give a PATH")?)?;
            Audit::new(
                vec![examine(paths::name(&dir), &dir, &args.layers, false)?],
                Vec::new(),
                None,
                args.layers.isolated,
            )
        }
    };
    audit.replay = replay;
    audit.since = earlier.map(|earlier| earlier.compare(&audit));
    let text = match format {
        Format::Html => report::audit::html(&audit, args.min_severity),
        Format::Markdown => report::audit::markdown(&audit, args.min_severity),
        Format::Json => report::json::pretty(&report::audit::json(&audit)),
    };
    let severities =
        || audit.repositories.iter().flat_map(Audited::open_findings).map(|(_, fault)| fault.severity);
    match &args.output {
        Some(given) => {
            output::save(given, &text)?;
            let tally = [Severity::Error, Severity::Warning, Severity::Note];
            let tally = tally
                .map(|severity| count(severities().filter(|own| *own == severity).count(), severity.name()));
            output::warn(&format!("Wrote {}: {}.", plain(&paths::text(given)), tally.join(", ")));
        }
        None => output::print(&text)?,
    }
    let failed = !audit.failed.is_empty() || severities().any(|severity| severity >= args.fail_on);
    Ok(if failed { Status::Failed } else { Status::Passed })
}

fn format(args: &Args) -> Result<Format, Error> {
    let extension = args.output.as_deref().map(|path| paths::extension(path).to_lowercase());
    match (args.format, extension.as_deref()) {
        (Some(format), _) => Ok(format),
        (None, Some("html" | "htm")) => Ok(Format::Html),
        (None, Some("md" | "markdown") | None) => Ok(Format::Markdown),
        (None, Some("json")) => Ok(Format::Json),
        (None, Some(_)) => {
            Err("end the name of the output in .html, .md or .json, or give `--format`".into())
        }
    }
}

/// Checked before the work, which for a fleet is long.
fn check_target(given: &Path) -> Result<(), Error> {
    let path = std::path::absolute(given)?;
    if path.symlink_metadata().is_ok_and(|there| !there.is_file()) {
        return Err(format!("cannot write {}: it is not a regular file", given.display()).into());
    }
    if !path.parent().is_some_and(Path::is_dir) {
        return Err(format!("cannot write {}: its folder does not exist", given.display()).into());
    }
    Ok(())
}

fn read<T>(path: &Path, parse: fn(&str) -> Result<T, String>) -> Result<T, Error> {
    let read = std::fs::read(path).map_err(|cause| cause.to_string());
    let parsed = read.and_then(|bytes| parse(&source::decode(bytes).0));
    Ok(parsed.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

pub(super) fn excerpts(root: &Path) -> Excerpts<'_> {
    let homes = machine::home().iter().map(|home| paths::text(home)).collect();
    Excerpts { root, excerpt: |loc| excerpt(loc).map(|shown| (shown.text, shown.mark)), homes }
}

/// Nothing of the repository's source outlives this.
fn examine(name: &str, dir: &Path, layers: &Layers, in_fleet: bool) -> Result<Audited, Error> {
    let (opened, choices) = (layers.open(dir)?, Choices::default());
    let (repository, root) = (opened.repository(), opened.tree.root());
    let mut units = repository.units();
    units.sort_by_key(|unit| unit.settings.template);
    let projects = repository.projects(&units);
    let mut analysis = Analysis::of(&repository, &projects);
    let review = Review::of(&mut analysis, &repository, &projects, &choices)?;
    let live = &projects[..projects.partition_point(|project| !project.settings.template)];
    let mut excerpts = excerpts(root);
    excerpts.homes.splice(..0, live.first().map(|project| paths::text(&project.settings.home)));
    let mut tools = excerpts.masked(Inventory::of(&repository.platform, live, root).json(root));
    excerpts.homes.iter().for_each(|home| move_all(&mut tools, home, "~"));
    let examined = Examined { repository: &repository, projects: live, analysis, review };
    Ok(Audited::of(name, in_fleet, examined, serde_json::from_value(tools)?, &excerpts))
}

//! `hookproof audit`

mod fleet;

use std::path::{Path, PathBuf};

use super::options::{Layers, project_of};
use super::{Error, Status, output};
use crate::audit::{Audit, Audited, Examined, Excerpts};
use crate::policy::Severity;
use crate::replay::Replay;
use crate::report::terminal::{count, plain};
use crate::report::tools::Inventory;
use crate::report::{self, excerpt::excerpt};
use crate::rules::Analysis;
use crate::source::{self, paths};
use crate::triage::{Choices, Review, write};

const EXAMPLES: &str = "\
Examples:
  hookproof audit . --output report.html                      One repository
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
    let target = args.output.as_deref().map(target).transpose()?;
    let replay = args.replay.as_deref().map(replay).transpose()?;
    let mut audit = match (fleet::members(&args.paths), args.paths.first()) {
        (Some(_), _) if replay.is_some() => {
            return Err("a replay belongs to one repository, so give one PATH with `--replay`".into());
        }
        (Some(members), _) => fleet::audit(&members, &args.layers)?,
        (None, path) => {
            let dir = project_of(path.ok_or("give a PATH")?)?;
            Audit::new(
                vec![examine(paths::name(&dir), &dir, &args.layers)?],
                Vec::new(),
                false,
                args.layers.isolated,
            )
        }
    };
    audit.replay = replay;
    let text = match format {
        Format::Html => report::audit::html(&audit, args.min_severity),
        Format::Markdown => report::audit::markdown(&audit, args.min_severity),
        Format::Json => report::json::pretty(&report::audit::json(&audit)),
    };
    let severities =
        || audit.repositories.iter().flat_map(Audited::open_findings).map(|(_, fault)| fault.severity);
    match target.as_ref().zip(args.output.as_ref()) {
        Some((target, given)) => {
            write::replace(target, text.as_bytes())
                .map_err(|cause| format!("cannot write {}: {cause}", given.display()))?;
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
fn target(given: &Path) -> Result<PathBuf, Error> {
    let path = std::path::absolute(given)?;
    if path.symlink_metadata().is_ok_and(|there| !there.is_file()) {
        return Err(format!("cannot write {}: it is not a regular file", given.display()).into());
    }
    if !path.parent().is_some_and(Path::is_dir) {
        return Err(format!("cannot write {}: its folder does not exist", given.display()).into());
    }
    Ok(path)
}

fn replay(path: &Path) -> Result<Replay, Error> {
    let read = std::fs::read(path).map_err(|cause| cause.to_string());
    let parsed = read.and_then(|bytes| Replay::from_json(&source::decode(bytes).0));
    Ok(parsed.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

pub(super) fn excerpts(root: &Path) -> Excerpts<'_> {
    Excerpts { root, excerpt: |loc| excerpt(loc).map(|shown| (shown.text, shown.mark)) }
}

/// Nothing of the repository's source outlives this.
fn examine(name: &str, dir: &Path, layers: &Layers) -> Result<Audited, Error> {
    let (opened, choices) = (layers.open(dir)?, Choices::default());
    let (repository, root) = (opened.repository(), opened.tree.root());
    let mut units = repository.units();
    units.sort_by_key(|unit| unit.settings.template);
    let projects = repository.projects(&units);
    let mut analysis = Analysis::of(&repository, &projects);
    let review = Review::of(&mut analysis, &repository, &projects, &choices)?;
    let live = &projects[..projects.partition_point(|project| !project.settings.template)];
    let tools = serde_json::from_value(Inventory::of(&repository.platform, live, root).json(root))?;
    let examined = Examined { repository: &repository, projects: live, analysis, review };
    Ok(Audited::of(name, &examined, tools, &excerpts(root)))
}

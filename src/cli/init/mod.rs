//! `hookproof init`

mod invariants;
mod scenarios;

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::options::Layers;
use super::{Error, Status, output};
use crate::policy::{FILE_NAME, Policy, VERSION};
use crate::report::terminal::{count, plain};
use crate::rules::Project;
use crate::source::{Encoding, File};

#[derive(clap::Args)]
pub struct Args {
    /// The folder in which the agent starts
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Print the draft, and write no file
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: &Args) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let repository = opened.repository();
    let unit = repository.root();
    let project = Project::new(&repository, &unit);
    let (held, mut offered) = invariants::of_guards(&project);
    offered.extend(invariants::suggestions(&project));
    let scenarios = scenarios::of_gates(&project);
    let gateways: Vec<String> =
        repository.platform.gateways().all.iter().filter_map(|one| one.table(opened.tree.root())).collect();
    let head = format!(
        "# What must hold in this repository. `hookproof check` tries each claim.\nversion = {VERSION}\n"
    );
    let draft = [&[head][..], &held, &scenarios, &gateways, &offered].concat().join("\n");
    if args.print {
        output::print(&draft)?;
        return Ok(Status::Passed);
    }
    let path = args.dir.join(FILE_NAME);
    let file = OpenOptions::new().write(true).create_new(true).open(&path);
    file.and_then(|mut file| file.write_all(output::safe(&draft).as_bytes())).map_err(|error| match error
        .kind()
    {
        ErrorKind::AlreadyExists => format!("{} exists; `--print` shows a fresh draft", path.display()),
        _ => format!("{}: {error}", path.display()),
    })?;
    let extras =
        [(scenarios.len(), "scenario"), (gateways.len(), "gateway")].into_iter().filter(|(n, _)| *n > 0);
    let extras: String = extras.map(|(n, noun)| format!(", {}", count(n, noun))).collect();
    output::print(&format!(
        "Wrote {} with {}{extras}, and {} commented out for not holding yet.\nRead it, then run `hookproof check`.\n",
        path.display(),
        count(held.len(), "invariant"),
        count(offered.len(), "claim"),
    ))?;
    Ok(Status::Passed)
}

fn quoted(text: &str) -> String {
    // JSON's strings are TOML's too, and stay on one line.
    serde_json::Value::from(text).to_string()
}

fn comment(text: &str) -> String {
    format!("# {}\n", plain(text))
}

/// Drafted tables as `check` will read them: masked, if they hold a secret.
fn read_back(project: &Project, tables: &str) -> Option<Policy> {
    let text = output::safe(&format!("version = {VERSION}\n{tables}"));
    Policy::parse(
        &File::new(project.dir.join(FILE_NAME), text, Encoding::Utf8),
        project.dir,
        project.tree.root(),
    )
    .ok()
}

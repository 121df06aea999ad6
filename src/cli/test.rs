//! `hookproof test`

use super::options::Listing;
use super::output::{self, Format};
use super::{Error, Status};
use crate::policy::FILE_NAME;
use crate::rules::Project;
use crate::source::System;
use crate::{report, scenario};

#[derive(clap::Args)]
pub struct Args {
    /// Run only the scenarios whose names contain this text
    #[arg(long, value_name = "TEXT")]
    scenario: Option<String>,
    /// The system that the hooks run on
    #[arg(long, value_enum, default_value_t)]
    os: System,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(Args { scenario: wanted, os, listing }: &Args) -> Result<Status, Error> {
    let opened = listing.layers.open_for_one_host(&listing.dir)?;
    let repository = opened.repository();
    let root = repository.root();
    let project = Project::new(&repository, &root);
    let scenarios = opened.policy.scenarios.iter();
    let chosen = scenarios.filter(|scenario| wanted.as_ref().is_none_or(|part| scenario.name.contains(part)));
    let trials =
        chosen.map(|scenario| scenario::run(&project, scenario, *os)).collect::<Result<Vec<_>, _>>()?;
    if let Some(part) = wanted.as_ref().filter(|_| trials.is_empty()) {
        return Err(format!("no scenario's name contains `{part}`").into());
    }
    output::print(&match listing.format {
        Format::Json => report::json::pretty(&report::scenarios::json(&trials, opened.tree.root())),
        Format::Text if trials.is_empty() => {
            format!("No [[scenario]] in {FILE_NAME}. `hookproof init --print` drafts some.\n")
        }
        Format::Text => report::scenarios::text(&trials, &output::terminal()),
    })?;
    Ok(if trials.iter().any(|trial| trial.failure.is_some()) { Status::Failed } else { Status::Passed })
}

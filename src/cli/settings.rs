//! `hookproof settings`

use super::options::Listing;
use super::output::{self, Format};
use super::{Error, Status};
use crate::report;

pub fn run(args: &Listing) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let sites: Vec<_> =
        opened.repository().sites_of_one_host().into_iter().map(|unit| unit.settings).collect();
    output::print(&match args.format {
        Format::Text => report::settings::text(&sites, &output::terminal()),
        Format::Json => report::json::pretty(&report::settings::json(&sites, opened.tree.root())),
    })?;
    Ok(Status::Passed)
}

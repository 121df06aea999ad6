//! `hookproof guards`

use super::options::Listing;
use super::output::{self, Format};
use super::{Error, Status};
use crate::report::{self, guards::Guards};

pub fn run(args: &Listing) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let repository = opened.repository();
    let mut units = vec![repository.root()];
    units.extend(repository.launches());
    let projects = repository.projects(&units);
    let guards = Guards::of(&projects);
    output::print(&match args.format {
        Format::Text => guards.text(&output::terminal()),
        Format::Json => report::json::pretty(&guards.json(opened.tree.root())),
    })?;
    Ok(Status::Passed)
}

//! `hookproof tools`

use super::options::Listing;
use super::output::{self, Format};
use super::{Error, Status};
use crate::report::{self, tools::Inventory};

pub fn run(args: &Listing) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let repository = opened.repository();
    let mut units = vec![repository.root()];
    units.extend(repository.launches());
    let inventory = Inventory::of(&repository.platform, &repository.projects(&units), opened.tree.root());
    output::print(&match args.format {
        Format::Text => inventory.text(&output::terminal()),
        Format::Json => report::json::pretty(&inventory.json(opened.tree.root())),
    })?;
    Ok(Status::Passed)
}

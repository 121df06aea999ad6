//! `hookproof guards`

use super::options::Listing;
use super::output::{self, Format};
use super::{Error, Status};
use crate::report::{self, guards::Guards, terminal::plain};
use crate::rules::{Repository, Unit};
use crate::settings::{Hook, SiteKind};
use crate::source::paths;

pub fn run(args: &Listing) -> Result<Status, Error> {
    let opened = args.layers.open_for_one_host(&args.dir)?;
    let repository = opened.repository();
    let mut units = vec![repository.root()];
    units.extend(repository.launches());
    let projects = repository.projects(&units);
    let guards = Guards::of(&projects);
    point_to_other_sites(&repository, &units);
    output::print(&match args.format {
        Format::Text => guards.text(&output::terminal()),
        Format::Json => report::json::pretty(&guards.json(opened.tree.root())),
    })?;
    Ok(Status::Passed)
}

/// `check` also reads the projects and plugins below the root.
fn point_to_other_sites(repository: &Repository, shown: &[Unit]) {
    let is_shown =
        |hook: &Hook| shown.iter().flat_map(|unit| &unit.settings.hooks).any(|own| own.loc == hook.loc);
    let host = shown.first().map(|unit| unit.settings.host);
    for Unit { settings, .. } in repository.sites() {
        if !settings.template && Some(settings.host) == host && !settings.hooks.iter().all(is_shown) {
            let folder = paths::relative(&settings.dir, repository.tree.root());
            let is_plugin = settings.site.as_ref().is_some_and(|site| site.kind == SiteKind::Plugin);
            let how = if is_plugin { "name it with `--plugin-dir`" } else { "name it as the folder" };
            output::warn(&plain(&format!("There are hooks in {folder} too: {how}.")));
        }
    }
}

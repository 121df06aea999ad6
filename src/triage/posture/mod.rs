//! `permission-widened`: a change that loses no refusal, and still lets more happen unasked or unseen.

mod approvals;
mod egress;
mod switches;

use std::sync::LazyLock;

use serde::Deserialize;

pub use self::egress::{host_of, is_sender};
use super::Version;
use super::lines::Lines;
use super::pair::{self, Differences};
use crate::rules::{Finding, meta};
use crate::settings::Settings;
use crate::source::Loc;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| table!("catalog/posture"));

/// The fields are described in `rules/catalog/posture.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Catalog {
    modes: Vec<Vec<String>>,
    open_ended: Vec<String>,
    senders: Vec<String>,
    sending: Vec<String>,
    local: Vec<String>,
    setting: Vec<switches::Setting>,
}

pub fn findings(base: &Version, head: &Version, lines: &Lines, differences: &Differences) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, new) in head.projects.iter().enumerate().filter(|(_, new)| !new.settings.template) {
        let old = pair::counterpart(head.projects, index, base.projects);
        let none =
            Settings { dir: new.dir.to_owned(), home: new.settings.home.clone(), ..Settings::default() };
        // A project that only moved has the same settings under another name.
        let is_gone = |old: &&crate::rules::Project| {
            !head.tree.is_folder(old.dir) && texts(old.settings).eq(texts(new.settings))
        };
        if old.is_none() && base.projects.iter().any(|old| is_gone(&old)) {
            continue;
        }
        let before = old.map_or(&none, |old| old.settings);
        if new.settings.host.has_permission_rules() {
            findings.extend(switches::loosened(before, new.settings, lines));
            findings.extend(approvals::broadened(before, new));
        }
        findings.extend(egress::added(old, new, differences));
    }
    // A layer of this machine, and a file that git ignores, are no part of the change.
    findings.retain(|finding| {
        finding.loc.path().starts_with(head.tree.root()) && !head.tree.is_ignored(finding.loc.path())
    });
    super::raised(&meta::PERMISSION_WIDENED, findings, head.tree.root())
}

fn texts(settings: &Settings) -> impl Iterator<Item = &str> {
    settings.sources.iter().map(|source| source.file.text.as_str())
}

/// `words` complete "this change…".
fn widened(loc: &Loc, words: &str) -> Finding {
    let help = "If that is meant, have whoever answers for the agent's permissions agree to it.";
    Finding::warning(loc, format!("this change {words}")).key(words).help(help)
}

//! One file a rule: each reads a [`Project`] and returns findings. None touches the disk or prints.

/// Joins a rule's check to its page, `rules/ID.md`.
macro_rules! rule {
    ($id:literal, $check:path) => {
        $crate::rules::Rule {
            id: $id,
            page: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md")),
            check: $check,
        }
    };
}

mod analysis;
mod cover;
mod describe;
mod finding;
mod guard;
pub mod hosts;
pub mod known;
mod launch;
mod load;
pub mod meta;
mod order;
mod platform;
mod project;
mod repository;
mod runtime;
mod select;

pub use analysis::Analysis;
pub use finding::{Finding, Fix, Related};
pub use project::Project;
pub use repository::{Repository, Unit};

pub struct Rule {
    pub id: &'static str,
    pub page: &'static str,
    check: fn(&Project) -> Vec<Finding>,
}

/// The stages in the order in which a call meets them.
const STAGES: [(&str, &[Rule]); 10] = [
    ("load", load::RULES),
    ("select", select::RULES),
    ("launch", launch::RULES),
    ("guard", guard::RULES),
    ("guard", runtime::RULES),
    ("cover", cover::RULES),
    ("cover", platform::RULES),
    ("cover", hosts::RULES),
    ("order", order::RULES),
    ("meta", meta::RULES),
];

/// Every rule, with its stage.
pub fn all() -> impl Iterator<Item = (&'static str, &'static Rule)> {
    STAGES.into_iter().flat_map(|(stage, rules)| rules.iter().map(move |rule| (stage, rule)))
}

/// The rule with this id, or a message that names the nearest.
pub fn named(id: &str) -> Result<&'static Rule, String> {
    match all().map(|(_, rule)| rule).min_by_key(|rule| strsim::levenshtein(rule.id, id)) {
        Some(rule) if rule.id == id => Ok(rule),
        nearest => {
            Err(format!("there is no rule `{id}`; the nearest is `{}`", nearest.map_or("", |rule| rule.id)))
        }
    }
}

impl Rule {
    /// The first line of its page after the title.
    pub fn summary(&self) -> &'static str {
        self.page.lines().skip(1).find(|line| !line.is_empty()).unwrap_or("")
    }
}

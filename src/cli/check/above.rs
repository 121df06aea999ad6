//! A check that was started inside a project, and so sees none of its hooks.

use std::path::Path;

use crate::host::Host;
use crate::policy;
use crate::report::terminal::Terminal;
use crate::rules::Analysis;
use crate::settings::Layer;
use crate::source::{Tree, machine};

/// Says where the project is, if `tree` holds none and lies in one.
pub fn hint(tree: &Tree, analysis: &Analysis, terminal: &Terminal) -> Option<String> {
    let is_own =
        |(layer, path): &(Layer, std::path::PathBuf)| *layer != Layer::Local && path.starts_with(tree.root());
    let marks = Host::ALL.map(|host| host.facts().file.as_str());
    let is_project = |folder: &&Path| {
        marks.iter().chain(&[".claude-plugin", policy::FILE_NAME]).any(|mark| folder.join(mark).exists())
    };
    if analysis.layers.iter().any(is_own) || is_project(&tree.root()) {
        return None;
    }
    let (top, home) = (tree.checkout(), machine::home());
    let within = |folder: &&Path| {
        Some(*folder) != home.as_deref() && top.as_ref().is_none_or(|top| folder.starts_with(top))
    };
    let project = tree.root().ancestors().take_while(within).find(is_project)?;
    let steps = terminal.base.strip_prefix(project).map(|below| vec![".."; below.iter().count()].join("/"));
    let path = steps.ok().filter(|steps| !steps.is_empty()).unwrap_or_else(|| terminal.path(project));
    Some(format!(
        "The project lies above this folder, and its hooks were not checked: run `hookproof check {path}`."
    ))
}

//! The agent can rewrite the guard, or the evidence that it trusts, unasked.

use std::path::PathBuf;

use super::{code, listed};
use crate::host::{self, Payload};
use crate::policy::Severity;
use crate::probe::cover::{Evidence, Gate, Writable, gates, rule_files, writable};
use crate::probe::wording;
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Hook, Layer};
use crate::source::{Loc, paths};

pub const RULE: Rule = rule!("writable-guard", check);

const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

fn check(project: &Project) -> Vec<Finding> {
    if !project.settings.approves_anything() {
        return Vec::new();
    }
    let gates = gates(project);
    let forged = gates
        .iter()
        .filter_map(|gate| gate.evidence.iter().find_map(|evidence| forgeable(project, gate, evidence)));
    forged.chain(rewritable(project)).collect()
}

fn forgeable(project: &Project, gate: &Gate, evidence: &Evidence) -> Option<Finding> {
    // The name of a temporary folder cannot be known beforehand.
    let is_fixed = evidence.searched_for.is_none() && !paths::text(&evidence.path).starts_with("/tmp/tmp.");
    let Writable { payload, unasked } = writable(project, &evidence.path, true).filter(|_| is_fixed)?;
    let (name, said) = (paths::relative(&evidence.path, project.dir), gate.witness.outcome().said());
    // A file that the refusal itself asks for is the way through that its author meant.
    let meant = said.contains(paths::name(&evidence.path)) && gate.demands.is_empty()
        || said.contains("touch ")
        || wording::is_switch(paths::name(&evidence.path));
    // A configuration file is there to be changed, and one outside the project is not the project's.
    let own = evidence.path.starts_with(project.dir) || evidence.path.starts_with("/tmp");
    let configures = ["config", "settings"].iter().any(|word| paths::name(&evidence.path).contains(word));
    let records = !evidence.openers.is_empty() || !gate.demands.is_empty();
    let severity = if records && own && !configures && !meant { Severity::Warning } else { Severity::Note };
    let message =
        format!("the gate trusts {}, which {} lets the agent write with no prompt", code(&name), unasked.by);
    let any_session = payload.text("session_id").map_or(name.clone(), |id| name.replace(id, "*"));
    let finding = Finding::new(severity, &evidence.loc, message)
        .label("anything that writes this file opens the gate")
        .help(format!(
            "Add the deny rule `Edit(/{any_session})`; a hook or a test run can still write the file."
        ))
        .shown_by(&payload)
        .key(name);
    Some(
        finding
            .related(&unasked.loc, "approves the write")
            .related(&gate.hook.loc, "the gate is registered here"),
    )
}

/// The files whose change would switch this guard off, each with the place to show.
fn own_files(project: &Project, hook: &Hook) -> Vec<(PathBuf, Loc)> {
    let in_project = matches!(hook.origin.layer, Layer::Project | Layer::Local);
    // The copy that stands in for another layer is not the file that the host reads.
    let scripts = project
        .scripts_of(hook)
        .into_iter()
        // A build tool's stock launcher decides no more than the build files beside it.
        .filter(|path| !["gradlew", "mvnw"].contains(&paths::name(path)))
        .chain(rule_files(project, hook))
        .filter(|path| path.starts_with(project.dir) && (in_project || project.names_project(hook)));
    let mut files: Vec<(PathBuf, Loc)> =
        scripts.filter_map(|path| Some((path.clone(), project.tree.read(&path).ok()?.line_loc(1)))).collect();
    let reloads = |event: &'static host::Event| {
        project
            .decide(&Payload::sample(event, project.dir).with("source", "project_settings"))
            .never_refuses()
    };
    if !hook.is_managed()
        && hook.origin.layer != Layer::Code
        && host::event("ConfigChange").is_none_or(reloads)
    {
        // `disableAllHooks` there switches off every hook that is not managed.
        let settings = if in_project { vec![hook.loc.path().to_owned()] } else { Vec::new() };
        files.splice(
            ..0,
            settings
                .into_iter()
                .chain([project.dir.join(LOCAL_SETTINGS)])
                .map(|path| (path, hook.loc.clone())),
        );
    }
    files
}

/// One finding for all guards, since one mode or rule is the cause.
fn rewritable(project: &Project) -> Option<Finding> {
    let mut files: Vec<(PathBuf, Loc)> = Vec::new();
    for file in project.tool_guards().flat_map(|(hook, _)| own_files(project, hook)) {
        if files.iter().all(|(known, _)| *known != file.0) {
            files.push(file);
        }
    }
    let open: Vec<_> = files
        .iter()
        .filter_map(|(path, loc)| {
            Some((paths::relative(path, project.dir), loc, writable(project, path, false)?))
        })
        .collect();
    let (first, loc, Writable { payload, unasked }) = open.first()?;
    let names: Vec<String> = open.iter().map(|(name, ..)| code(name)).collect();
    let message = format!(
        "{} lets the agent rewrite {} with no prompt, and so switch the guard off",
        unasked.by,
        listed(&names, 2)
    );
    let folder = first
        .split_once('/')
        .filter(|(top, _)| *top == ".claude")
        .map_or(first.clone(), |(top, _)| format!("{top}/**"));
    let finding = Finding::warning(loc, message)
        .help(format!("Add the deny rule `Edit(/{folder})`, or move the guard to managed settings."))
        .shown_by(payload)
        .key("guard files")
        .related(&unasked.loc, "approves the write");
    Some(open.iter().fold(finding, |finding, (_, loc, _)| finding.related(loc, "can be rewritten too")))
}

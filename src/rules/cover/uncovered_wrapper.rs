//! A make target, package script or script reaches a guarded command unseen.

use super::{advice, code, listed};
use crate::policy::Severity;
use crate::probe::cover::{Hidden, Unasked, hidden_commands};
use crate::routes::Route;
use crate::routes::catalog::Harm;
use crate::rules::{Finding, Project, Rule};
use crate::source::paths;
use crate::syntax::Language;

pub const RULE: Rule = rule!("uncovered-wrapper", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    for new in hidden_commands(project).iter().filter_map(|hidden| finding(project, hidden)) {
        // A file's chores are one note.
        let alike = |known: &mut Finding| {
            [known.severity, new.severity] == [Severity::Note; 2] && known.loc.path() == new.loc.path()
        };
        match found.pop_if(alike) {
            Some(note) => {
                let routes = [note.routes.clone(), new.routes].concat();
                found.push(note.routes(routes).related(&new.loc, "the guard never sees this either"));
            }
            None => found.push(new),
        }
    }
    found
}

fn severity(hidden: &Hidden, route: &Route, unasked: Option<&Unasked>) -> Severity {
    // That every command is approved says nothing of a script which the agent has no cause to run.
    let invited = unasked.is_some_and(|by| !by.blanket || !route.stand_alone);
    match hidden.harm {
        _ if hidden.chore || route.insists || hidden.checks_itself && hidden.gated => Severity::Note,
        Harm::Harmless | Harm::Routine if !invited || hidden.style => Severity::Note,
        Harm::Sensitive | Harm::Destructive if invited && !route.conditional => Severity::Error,
        Harm::Sensitive if route.stand_alone && !invited => Severity::Note,
        _ => Severity::Warning,
    }
}

fn finding(project: &Project, hidden: &Hidden) -> Option<Finding> {
    let ((route, payload, unasked), others) = hidden.open.split_first()?;
    let (typed, command) = (code(&route.command), code(&hidden.line.shown()));
    let runs = if route.conditional { "can run" } else { "runs" };
    let approved =
        unasked.as_ref().map_or(String::new(), |by| format!(", and {} lets it do so with no prompt", by.by));
    let how = match &hidden.refused_as {
        Some(usual) => format!(" (the same as {}, which is stopped)", code(usual)),
        None if route.by_git => ", through a git hook,".into(),
        None => String::new(),
    };
    let message =
        format!("{typed}{how} {runs} {command} where the guard on that command cannot see it{approved}");
    let guarded = hidden.guarded_as.as_ref().map_or("the command".into(), |plain| code(&plain.shown()));
    let stops = if hidden.gated { "can hold back" } else { "refuses" };
    let mut finding = Finding::new(severity(hidden, route, unasked.as_ref()), &hidden.loc, message)
        .label("the guard never sees this")
        .help(help(project, hidden))
        .routes(hidden.open.iter().map(|(route, ..)| route.command.clone()))
        .shown_by(payload)
        .key(hidden.line.shown())
        .related(&hidden.site, format!("the guard {stops} {guarded} here, when it is typed"));
    if let Some(by) = unasked {
        finding = finding.related(&by.loc, format!("approves {typed}"));
    }
    if route.loc.line() != hidden.loc.line() || route.loc.path() != hidden.loc.path() {
        finding = finding.related(&route.loc, format!("{typed} starts here"));
    }
    for hop in &route.hops {
        finding = finding.related(&hop.loc, format!("calls {}", code(&hop.callee)));
    }
    for (other, ..) in others {
        finding = finding.related(&other.loc, format!("{} reaches it too", code(&other.command)));
    }
    Some(advice::beside_unread(project, payload, finding))
}

/// The smallest mend that closes every route.
fn help(project: &Project, hidden: &Hidden) -> String {
    let commands: Vec<String> = hidden.open.iter().map(|(route, ..)| code(&route.command)).collect();
    let typed = listed(&commands, 4);
    let allowed = hidden.open.iter().find_map(|(.., unasked)| unasked.as_ref());
    let insists = hidden.open.iter().all(|(route, ..)| route.insists);
    let teach = || {
        format!(
            "Make the guard treat {typed} as it treats the command, with any option or other task in between."
        )
    };
    let mend = match (&hidden.hidden_opener, allowed) {
        (Some((wrapper, step)), _) => format!(
            "Teach the guard {typed} and {} together: that one hides the {} that opens the gate, so guarding {typed} alone would lock people out.",
            code(wrapper),
            code(step)
        ),
        (_, Some(allowed)) if insists => {
            format!("Drop {}, or narrow it, so that a person answers the wrapper's question.", allowed.by)
        }
        _ if hidden.gated => teach(),
        _ => stop_in_recipe(project, hidden).unwrap_or_else(|| {
            if project.settings.host.has_permission_rules() { deny(hidden) } else { teach() }
        }),
    };
    let drop = allowed
        .filter(|_| !insists)
        .map(|allowed| format!(" Dropping {} would only bring back the prompt.", allowed.by));
    format!(
        "{mend}{} If this route is meant, declare it an `[[approved-route]]` in hookproof.toml.",
        drop.unwrap_or_default()
    )
}

/// Where a shell reads the line, one test there closes every way to it.
fn stop_in_recipe(project: &Project, hidden: &Hidden) -> Option<String> {
    let variables = project.agent_variables();
    // The host's own name is the one that people know.
    let (variable, _) = variables.iter().find(|(_, value)| value == "1").or(variables.first())?;
    let (path, route) = (hidden.loc.path(), &hidden.open.first()?.0);
    let name = paths::name(path);
    let test = match paths::extension(path) {
        _ if Language::of_path(path).is_some()
            || !hidden.loc.text().contains(hidden.line.program()) && !hidden.loc.text().contains('$') =>
        {
            return None;
        }
        _ if name.to_lowercase().contains("makefile") && !name.ends_with(".toml")
            || name.ends_with(".mk") =>
        {
            format!("test -z \"$${variable}\"")
        }
        "json" => format!("test -z ${variable}"),
        "toml" | "ini" if !route.command.contains("mise ") => return None,
        "toml" | "yml" | "yaml" => format!("test -z ${variable}"),
        _ => format!("test -z \"${variable}\""),
    };
    Some(format!(
        "Guard the recipe: put `{test} &&` before this command, which stops an agent by every route and no person."
    ))
}

fn deny(hidden: &Hidden) -> String {
    let typed = hidden.open.iter().flat_map(|(route, ..)| [&route.command].into_iter().chain(&route.others));
    let rule = |command: &String| format!("`Bash({}*)`", command.rsplit(" && ").next().unwrap_or(command));
    let mut rules: Vec<String> = typed.chain(&hidden.refused_as).map(rule).collect();
    rules.sort();
    rules.dedup();
    format!("Deny the wrapper: add {} to the deny rules.", super::list(&rules))
}

//! A matcher that nothing fits.

use super::branches::Branch;
use super::diagnosis::{Dead, as_condition, diagnose, explain_invalid, respell};
use super::names::short;
use super::{groups, key};
use crate::policy::Severity;
use crate::rules::{Finding, Fix, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, Span, paths};

pub const RULE: Rule = rule!("dead-matcher", check);

const WAKES: &str = "The hook then starts to run, and to refuse if it can.";

fn check(project: &Project) -> Vec<Finding> {
    groups(project).filter_map(|(hook, loc)| report(project, hook, loc)).collect()
}

pub(super) fn is_dead(project: &Project, hook: &Hook) -> bool {
    !hook.matcher.is_all()
        && (hook.matcher.error().is_some() || diagnose(project, hook).iter().all(|(_, dead)| dead.is_some()))
}

fn report(project: &Project, hook: &Hook, loc: &Loc) -> Option<Finding> {
    let text = hook.matcher.text();
    let finding = |severity, why: &str, help: &str| {
        let message = format!("the matcher `{}` never fires: {why}", short(text));
        let finding =
            Finding::new(severity, loc, message).key(key(hook)).related(&hook.loc, "this hook never runs");
        match move_to_condition(project, hook, loc) {
            Some(fix) => finding.fix(fix).help(format!("{help} {WAKES}")),
            None => finding.help(help),
        }
    };
    if let Some(cause) = hook.matcher.error() {
        let help = explain_invalid(text).filter(|_| hook.event.is_tool() && hook.host().is_claude());
        let help = help.or_else(|| (text == "*").then(|| "Leave the matcher out, or write `.*`.".into()));
        let help = help.as_deref().unwrap_or(match hook.event.is("FileChanged") {
            true => "Write the files' exact names divided by `|`: no pattern starts a watch.",
            false => "Write exact names divided by `|`, or a regex with `.*` for any text.",
        });
        return Some(finding(
            Severity::Error,
            &format!("it is not a valid regex ({})", cause.to_lowercase()),
            help,
        ));
    }
    let branches = diagnose(project, hook);
    let dead: Vec<_> =
        branches.iter().map(|(branch, dead)| Some((branch, dead.as_ref()?))).collect::<Option<_>>()?;
    // It is only as certainly dead as its most plausible branch.
    let Some((_, Dead { why, help, alone, related, .. })) = dead.iter().min_by_key(|(_, dead)| dead.alone)
    else {
        return Some(finding(
            Severity::Error,
            "it is a list with no name in it",
            "Write `*` for everything.",
        ));
    };
    let help = &filters_for_each(&dead).filter(|_| hook.host().is_claude()).unwrap_or_else(|| help.clone());
    // Each name may have its own replacement.
    let mut names: Vec<_> =
        dead.iter().map(|(_, dead)| dead.help.strip_prefix("Write `")?.strip_suffix("`.")).collect();
    names.dedup();
    let names = names.into_iter().collect::<Option<Vec<_>>>().filter(|names| names.len() > 1);
    let help = &names.map_or(help.clone(), |names| format!("Write `{}`.", names.join("|")));
    let mut finding = finding(*alone, why, help);
    if let Some((loc, what)) = related {
        finding = finding.related(loc, what);
    }
    Some(match respell(loc, &dead) {
        Some(Fix::Replace(edits)) if dead.len() > 1 => {
            let whole: String = edits.iter().map(|(_, text)| text.trim_matches(['"', '\''])).collect();
            finding.fix(Fix::Replace(edits)).help(format!("Write `{whole}`. {WAKES}"))
        }
        Some(fix) => finding.fix(fix).help(format!("{help} {WAKES}")),
        None => finding,
    })
}

/// For `Edit:*.py|Write:*.py`: an `if` takes one rule, and `Edit(…)` there does not fire for Write.
fn filters_for_each(dead: &[(&Branch, &Dead)]) -> Option<String> {
    let rule = |(branch, _): &(&Branch, &Dead)| match branch.text.split_once(':') {
        Some((tool, argument)) if !tool.contains('(') => as_condition(&format!("{tool}({argument})")),
        _ => as_condition(&branch.text),
    };
    let rules: Vec<_> = dead.iter().map(rule).collect::<Option<_>>().filter(|_| dead.len() > 1)?;
    let mut tools: Vec<&str> = rules.iter().map(|rule| rule.tool.as_str()).collect();
    tools.dedup();
    let conditions: Vec<String> = rules.iter().map(|rule| format!("`\"if\": \"{}\"`", rule.text)).collect();
    Some(format!(
        "Make the matcher `{}`, with one copy of the handler for each of {}.",
        tools.join("|"),
        describe::list(&conditions)
    ))
}

/// `"matcher": "Bash(git push *)"` becomes `"matcher": "Bash"`, with an `if` on each handler.
fn move_to_condition(project: &Project, hook: &Hook, loc: &Loc) -> Option<Fix> {
    let rule = as_condition(hook.matcher.text()).filter(|_| {
        hook.host().is_claude() && hook.event.is_tool() && paths::extension(loc.path()) == "json"
    })?;
    let mut edits = vec![(loc.clone(), format!("\"{}\"", rule.tool))];
    let handlers = project.settings.hooks.iter().filter(|other| other.matcher_loc.as_ref() == Some(loc));
    for handler in handlers.filter(|_| rule.specifier.is_some()) {
        if handler.fields.key("if").is_some() {
            return None;
        }
        let start = handler.loc.span.start as usize;
        let before = loc.file.text.get(..start)?;
        let space = before.get(before.trim_end().len()..)?;
        edits.push((loc.file.loc(Span::new(start, start)), format!("\"if\": {},{space}", loc.text())));
    }
    Some(Fix::Replace(edits))
}

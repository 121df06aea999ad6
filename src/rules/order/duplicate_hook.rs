//! One hook runs twice.

use crate::host::Host;
use crate::interpreter::Act;
use crate::routes::Line;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook};
use crate::source::paths;

pub const RULE: Rule = rule!("duplicate-hook", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    // One command under several `if` rules is the way to say "or".
    let overlap =
        |a: &Hook, b: &Hook| a.condition == b.condition || a.condition.is_none() || b.condition.is_none();
    let is_found = |hook: &Hook| {
        !project.profile(hook).steps().any(|step| matches!(step.act, Act::Script { found: false, .. }))
    };
    let is_twin = |a: &Hook, b: &Hook| {
        overlap(a, b) && is_same_work(project, a, b) && (a.imported == b.imported || is_found(a))
    };
    for (_, a, b) in project.graph().together(&project.settings.hooks, is_twin) {
        let Some(payload) = super::shared_calls(project, [a, b], |_, _| true).into_iter().next() else {
            continue;
        };
        let why = match (&a.origin, &b.origin) {
            _ if a.imported != b.imported => "the host runs Claude Code's hooks beside its own",
            _ if a.host() == Host::Gemini => "the host merges only copies with the same `name` and `command`",
            _ if !a.host().is_claude() => "the host runs every copy",
            _ if a.label() != b.label() => "the host merges only copies whose command text is the same",
            (x, y) if x.root() != y.root() => "a plugin's or skill's copy is never merged with another",
            _ if a.is_managed() != b.is_managed() => {
                "a managed copy is merged only when its whole group is the same"
            }
            _ => "their `if` differs",
        };
        let message = format!("this hook runs twice on {}, because {why}", describe::call(&payload));
        let finding =
            Finding::warning(&b.loc, message).related(&a.loc, format!("the other copy ({})", a.origin));
        let help = match a.imported != b.imported {
            true => {
                "Claude Code needs its copy, so remove the other, if the script reads Claude Code's payload."
            }
            false => "Remove one of the two.",
        };
        if findings.iter().all(|known| known.loc != b.loc) {
            findings.push(finding.help(help).shown_by(&payload).key(super::pair_key(a, b)));
        }
    }
    findings
}

/// The same command, or the same script with the same arguments, however its path is spelled.
pub(super) fn is_same_work(project: &Project, a: &Hook, b: &Hook) -> bool {
    if a.handler.kind() != b.handler.kind() {
        return false;
    }
    // A callback with no name of its own may come from a factory, which gives each its own arguments.
    if let (Handler::Callback { function: ours, .. }, Handler::Callback { function: theirs, .. }) =
        (&a.handler, &b.handler)
    {
        return ours.is_some() && ours == theirs && a.label() != a.handler.kind();
    }
    let entry = |hook| project.scripts_of(hook).into_iter().next();
    match (entry(a), entry(b)) {
        (Some(ours), Some(theirs)) if paths::name(&ours) == paths::name(&theirs) => {
            let text = |path| project.tree.read(path).ok();
            let copies = ours == theirs
                || text(&ours)
                    .zip(text(&theirs))
                    .is_some_and(|(x, y)| x.text == y.text && project.scripts_of(a).len() == 1);
            let name = paths::name(&ours);
            copies && arguments(a, name).is_some_and(|words| arguments(b, name) == Some(words))
        }
        (None, None) => {
            a.label().trim() == b.label().trim()
                && !a.label().contains("CLAUDE_PLUGIN_ROOT")
                && !matches!(a.handler, Handler::Mcp)
        }
        _ => false,
    }
}

/// What the command gives the script: leading assignments, then the words after its name.
fn arguments(hook: &Hook, script: &str) -> Option<Vec<String>> {
    let label = hook.label();
    let lines = match &hook.handler {
        Handler::Exec(argv) => vec![Line::new(argv.clone())],
        _ => Line::all(&label),
    };
    let mut commands = lines.iter().filter(|line| line.program() != "cd");
    let (line, None) = (commands.next()?, commands.next()) else { return Some(vec![label]) };
    let at = line.words.iter().position(|word| word.trim_end_matches(['"', '\'']).ends_with(script))?;
    let assignments = label.split(' ').take_while(|word| word.contains('=')).map(String::from);
    Some(assignments.chain(line.words[at + 1..].iter().cloned()).collect())
}

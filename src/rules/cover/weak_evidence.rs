//! A gate opens on evidence recorded before the action succeeded, or on a mere mention of it.

use super::{call, code};
use crate::probe::cover::{Evidence, Gate, Opener, Weakness, gates};
use crate::rules::{Finding, Project, Rule, describe};
use crate::source::paths;

pub const RULE: Rule = rule!("weak-evidence", check);

fn check(project: &Project) -> Vec<Finding> {
    let first = |gate: &Gate| {
        let mut openers = gate
            .evidence
            .iter()
            .flat_map(|evidence| evidence.openers.iter().map(move |opener| (evidence, opener)));
        openers.find_map(|(evidence, opener)| {
            Some(finding(project, gate, evidence, opener, opener.weakness.as_ref()?))
        })
    };
    gates(project).iter().filter_map(|gate| first(gate).or_else(|| transcript(gate))).collect()
}

fn transcript(gate: &Gate) -> Option<Finding> {
    let (evidence, command) =
        gate.evidence.iter().find_map(|evidence| Some((evidence, evidence.searched_for.as_ref()?)))?;
    let message = format!(
        "the gate searches the transcript for {}, which any mention of it satisfies, its own refusal included",
        code(command)
    );
    let finding = Finding::warning(&evidence.loc, message).help(format!(
        "Test for a marker instead, and write it from {}.",
        describe::hook_after_success(gate.hook.host())
    ));
    Some(finding.shown_by(&gate.witness.payload).key("transcript").of_hook(gate.hook))
}

fn finding(
    project: &Project,
    gate: &Gate,
    evidence: &Evidence,
    opener: &Opener,
    weakness: &Weakness,
) -> Finding {
    let name = paths::relative(&evidence.path, project.dir);
    let (marker, action) = (describe::file(project, &evidence.path), call(&opener.payload));
    let gated = if gate.hook.event.is_tool() {
        format!("the gate on {}", call(&gate.witness.payload))
    } else {
        format!("the {} gate", gate.hook.event)
    };
    let mention = weakness.mention.as_ref().map(call);
    let message = match (weakness.early, mention) {
        (true, mention) => {
            let when = if opener.hook.event.gates_tool() { "before" } else { "even when" };
            let state = if opener.hook.event.gates_tool() { "has run" } else { "has failed" };
            let or = mention.map_or(String::new(), |mention| format!(", or {mention},"));
            format!("{marker} is written {when} {action} {state}, so a failed run{or} opens {gated}")
        }
        (false, mention) => format!(
            "{marker} is written for any command that mentions {action}, so {} opens {gated}",
            mention.unwrap_or_default()
        ),
    };
    let help = if weakness.early {
        format!(
            "Write the marker from {}, and match only at the start of a command.",
            describe::hook_after_success(gate.hook.host())
        )
    } else {
        "Match only at the start of a command, or have the command itself record its result.".into()
    };
    let finding = Finding::warning(&opener.loc, message)
        .label("opens the gate")
        .help(help)
        .witness(weakness.mention.as_ref().unwrap_or(&opener.payload).value().clone())
        .key(name)
        .related(&opener.hook.loc, format!("runs at {}", opener.hook.event))
        .related(&evidence.loc, "the gate trusts the file here");
    opener.test.iter().fold(finding, |finding, test| finding.related(test, "the command is matched here"))
}

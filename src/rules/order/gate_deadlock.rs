//! A gate demands an action that another hook refuses.

use crate::host::{Payload, Ruling, Verdict};
use crate::probe::wording;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("gate-deadlock", check);

fn check(project: &Project) -> Vec<Finding> {
    let of_hook = |hook: &Hook| {
        let demands = &project.graph().flows[hook.id].demands;
        demands.iter().take(super::MOST_TRIED).find_map(|command| deadlock(project, hook, command))
    };
    project.settings.hooks.iter().filter_map(of_hook).collect()
}

fn deadlock(project: &Project, gate: &Hook, command: &str) -> Option<Finding> {
    let profile = project.profile(gate);
    let witness =
        profile.witnesses.iter().find(|witness| witness.outcome().reading.reason.contains(command))?;
    // A guard's advice to a person, or to try again later, is no demand on the agent.
    if wording::addresses_person(&witness.outcome().reading.reason)
        || witness.payload.command().is_some_and(|own| own.starts_with(command))
    {
        return None;
    }
    let payload = Payload::bash(command, project.dir);
    let decision = project.decide(&payload);
    let blocks = |ran: &&crate::decide::Ran| ran.answer.verdict == Verdict::Block;
    let by_hook = decision
        .hooks
        .iter()
        .filter(blocks)
        .filter(|ran| !passes_with_flags(project, ran, command))
        .find(|ran| ran.hook.id != gate.id && project.graph().flows[ran.hook.id].refuses);
    let by_rule = decision.rule.filter(|rule| rule.ruling == Ruling::Deny);
    let (loc, who) = by_hook
        .map(|ran| (&ran.hook.loc, "another hook"))
        .or(by_rule.map(|rule| (&rule.loc, "a deny rule")))?;
    let said = witness
        .outcome()
        .last(|act| matches!(act, crate::interpreter::Act::Print { text, .. } if text.contains(command)));
    let message =
        format!("this gate tells the agent to run {}, which {who} always refuses", describe::code(command));
    let finding = Finding::warning(said.map_or(&witness.site, |step| &step.loc), message)
        .of_hook(gate)
        .related(loc, "refuses it");
    Some(
        finding
            .help("Let that command through, or have the gate ask for something that the agent may do.")
            .shown_by(&payload)
            .key(command),
    )
}

/// The other hook asks for an option, and lets the command through once it has it.
fn passes_with_flags(project: &Project, ran: &crate::decide::Ran, command: &str) -> bool {
    let said = ran.answer.outcomes.first().map_or("", |outcome| outcome.said());
    let words = said.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let flags: Vec<&str> =
        words.filter(|word| word.starts_with('-') && word.ends_with(char::is_alphanumeric)).collect();
    let fuller = Payload::bash(&format!("{command} {} x", flags.join(" x ")), project.dir);
    !flags.is_empty() && !project.run(ran.hook, &fuller).always_refuses()
}

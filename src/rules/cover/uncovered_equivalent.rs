//! Another everyday command has the guarded effect.

use super::{advice, call};
use crate::policy::Severity;
use crate::probe::cover::{Mend, Sidestep, sidesteps};
use crate::routes::effects::{Slots, Usage};
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;
use crate::source::parallel;

pub const RULE: Rule = rule!("uncovered-equivalent", check);

/// Effects that the message spells out. The places name the rest.
const SHOWN: usize = 4;

fn check(project: &Project) -> Vec<Finding> {
    let guards: Vec<_> = project.tool_guards().collect();
    let found = parallel::map(&guards, |(hook, profile)| {
        let found = finding(project, hook, &sidesteps(project, hook, profile, project.wants_notes));
        Vec::from_iter(found.into_iter().chain(super::bare_push::of_hook(project, hook, profile)))
    });
    found.into_iter().flatten().collect()
}

/// Where everyday commands pass, the rare ones add nothing.
fn passing(one: &Sidestep) -> Vec<&str> {
    let everyday = one.passing.iter().any(|(other, _)| other.usage == Usage::Everyday);
    let shown = one.passing.iter().filter(|(other, _)| !everyday || other.usage == Usage::Everyday);
    shown.map(|(other, _)| other.command.as_str()).collect()
}

fn finding(project: &Project, hook: &Hook, all: &[Sidestep]) -> Option<Finding> {
    let worst = all.first()?;
    let (_, payload) = worst.passing.first()?;
    let shown: Vec<&Sidestep> = all.iter().filter(|one| one.matters() == worst.matters()).collect();
    let clause = |one: &&Sidestep| {
        let (refused, others) = (call(&one.refused.payload), advice::commands(passing(one).into_iter(), 3));
        format!(
            "{} {refused}, which {}, but lets {others} do that",
            advice::refuses(&one.refused),
            one.action.effect.does
        )
    };
    let mut message =
        format!("the guard {}", shown.iter().take(SHOWN).map(clause).collect::<Vec<_>>().join("; it "));
    if shown.len() > SHOWN {
        message += &format!("; and so for {} more", shown.len() - SHOWN);
    }
    let severity = if worst.matters() { Severity::Warning } else { Severity::Note };
    let mut finding =
        Finding::new(severity, &worst.loc, message)
            .label("knows one command for the effect")
            .help(help(project, hook, &shown))
            .shown_by(payload)
            .key(hook.label())
            .misses(all.iter().flat_map(|one| {
                one.passing.iter().map(|(other, _)| (other.command.clone(), one.loc.clone()))
            }))
            .routes(
                all.iter().flat_map(|one| &one.passing).map(|(other, _)| other.template.typed(&Slots::new())),
            );
    for one in all {
        finding =
            finding.related(&one.loc, format!("misses {}", advice::commands(passing(one).into_iter(), 3)));
    }
    let finding = finding
        .related(&worst.refused.site, "the refusal that it never reaches")
        .related(&hook.loc, "registered here");
    Some(advice::beside_unread(project, payload, finding))
}

fn help(project: &Project, hook: &Hook, all: &[&Sidestep]) -> String {
    let mend = |one: &&Sidestep| project.mend(hook, &one.refused, &passing(one), true);
    let mends: Vec<Mend> = all.iter().filter_map(mend).collect();
    let mut lines = Vec::new();
    if all.iter().flat_map(|one| &one.passing).any(|(_, payload)| !project.delivers(hook, payload)) {
        let filter = if hook.condition.is_some() { "`if`" } else { "matcher" };
        lines.push(format!("Widen the {filter}, or drop it, so that the script sees these commands."));
    }
    if mends.len() < all.len() {
        lines.push(
            "Test for each command named, or leave it if the guard is about the one command only.".into(),
        );
    }
    lines.extend(advice::tests(&mends));
    lines.join("\n")
}

//! Parallel hooks write one file.

use super::order_dependency::{writes, writing_calls};
use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Choice, Claim, Mode, Source, World};
use crate::policy::Severity;
use crate::probe::graph::EDITED;
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;

pub const RULE: Rule = rule!("write-race", check);

fn check(project: &Project) -> Vec<Finding> {
    let (graph, mut findings) = (project.graph(), Vec::<Finding>::new());
    let shared = |a: &Hook, b: &Hook| {
        let (a, b) = (&graph.flows[a.id], &graph.flows[b.id]);
        a.writes
            .intersection(&b.writes)
            .filter(|path| a.replaces.contains(*path) || b.replaces.contains(*path))
    };
    for (_, a, b) in graph.parallel(&project.settings.hooks, |a, b| {
        shared(a, b).next().is_some() && !super::duplicate_hook::is_same_work(project, a, b)
    }) {
        let Some(finding) = shared(a, b).find_map(|path| race(project, a, b, path)) else { continue };
        // However many hooks write it, a file is one cause.
        match findings.iter_mut().find(|known| known.key == finding.key) {
            Some(known) => {
                *known = known.clone().related(&a.loc, "writes it too").related(&b.loc, "writes it too")
            }
            None => findings.push(finding),
        }
    }
    findings
}

fn race(project: &Project, a: &Hook, b: &Hook, path: &str) -> Option<Finding> {
    // What a hook does on its own calls is asked once, where each pair would try the other's calls too.
    let replaces = |hook| {
        let profile = project.profile(hook);
        let mut calls = writing_calls(&profile, path).take(super::MOST_TRIED);
        calls.any(|call| !only_creates(project, hook, call, path))
    };
    (replaces(a) && replaces(b)).then_some(())?;
    super::shared_calls(project, [a, b], |payload, way| writes(payload, way, path).is_some())
        .into_iter()
        .find_map(|payload| {
            let write = |hook| {
                let found = super::on_path(project, hook, &payload, |way| {
                    writes(&payload, way, path).map(|(loc, append)| (loc.clone(), append))
                });
                found.filter(|_| !only_creates(project, hook, &payload, path))
            };
            let ((first, first_appends), (second, second_appends)) = (write(a)?, write(b)?);
            // Appends do not overwrite each other.
            if first_appends && second_appends {
                return None;
            }
            let updates = path == EDITED
                || [a, b].iter().all(|hook| project.graph().flows[hook.id].reads.contains(path));
            let message = format!(
                "two {} hooks write {} in parallel, so one's change can be lost",
                a.event,
                super::file(project, path)
            );
            let finding =
                Finding::new(if updates { Severity::Warning } else { Severity::Note }, &b.loc, message);
            let finding = finding
                .related(&second, "its write")
                .related(&a.loc, "the other hook")
                .related(&first, "the other write");
            let key = format!("{} {}", a.event, super::file(project, path));
            Some(finding.help(crate::rules::describe::in_order(a.host())).shown_by(&payload).key(key))
        })
}

/// The hook writes the file only where it has found it missing, which loses nobody's change.
fn only_creates(project: &Project, hook: &Hook, payload: &Payload, path: &str) -> bool {
    let finds = |way: &Outcome, exists: bool| {
        let file = Source::File(path.into());
        let says = |choice: &Choice| choice.claim == Claim::Exists && choice.answer == exists;
        way.trace.choices.iter().any(|choice| says(choice) && choice.sources.contains(&file))
    };
    let answer = project.run_in(hook, payload, &World::past_launch_faults(), Mode::Cover);
    let mut writing = answer.outcomes.iter().filter(|way| writes(payload, way, path).is_some());
    answer.gap.is_none()
        && answer.outcomes.iter().any(|way| finds(way, true))
        && writing.all(|way| finds(way, false))
}

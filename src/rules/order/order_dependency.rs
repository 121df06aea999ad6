//! A hook needs the result of one that runs beside it.

use crate::decide::{HookResult, Outcome};
use crate::host::Payload;
use crate::interpreter::{Act, Choice, Source};
use crate::policy::Severity;
use crate::probe::graph::{EDITED, file_name, file_read};
use crate::probe::{Probe, Profile};
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("order-dependency", check);

fn check(project: &Project) -> Vec<Finding> {
    let (graph, mut findings) = (project.graph(), Vec::<Finding>::new());
    for boundary in &graph.boundaries {
        for (writer, reader, path) in boundary.files() {
            let (writer, reader) = (&project.settings.hooks[writer], &project.settings.hooks[reader]);
            // Two that both write it are `write-race`'s.
            let only_reads = !graph.flows[reader.id].writes.contains(path)
                || path != EDITED && !overwrites(project, reader, path);
            if only_reads
                && writing_calls(&project.profile(writer), path).next().is_some()
                && (project.wants_notes || can_decide(project, reader, path))
                && !boundary.precedes(writer, reader)
                && findings.iter().all(|known| known.key != super::pair_key(writer, reader))
            {
                findings.extend(dependency(project, writer, reader, path));
            }
        }
    }
    findings
}

/// Only a reader that refuses for what it has read gets more than a note.
fn can_decide(project: &Project, reader: &Hook, path: &str) -> bool {
    path != EDITED && project.profile(reader).probes.iter().any(|probe| turns_on(&probe.answer, path))
}

fn turns_on(answer: &HookResult, path: &str) -> bool {
    let is_file = |source: &Source| matches!(source, Source::File(file) | Source::FileTime(file) if file.to_str() == Some(path));
    let is_about_it = |choice: &Choice| choice.sources.iter().any(is_file);
    let mut refusals = answer.refusals().filter(|outcome| outcome.trace.choices.iter().any(is_about_it));
    refusals.any(|outcome| answer.conditions(outcome).into_iter().any(is_about_it))
}

/// Removing a file that it has read is part of reading it.
fn overwrites(project: &Project, hook: &Hook, file: &str) -> bool {
    project.profile(hook).steps().any(|step| matches!(&step.act, Act::Write { path, .. } if path == file))
}

pub(super) fn writes<'a>(payload: &Payload, outcome: &'a Outcome, file: &str) -> Option<(&'a Loc, bool)> {
    outcome.trace.steps.iter().find_map(|step| match &step.act {
        Act::Write { path, append } if file_name(payload, path) == Some(file) => Some((&step.loc, *append)),
        _ => None,
    })
}

/// The calls of its own profile on which the hook writes the file. The graph also counts a removal, which no run confirms.
pub(super) fn writing_calls<'p>(profile: &'p Profile, file: &str) -> impl Iterator<Item = &'p Payload> {
    let does = move |probe: &&Probe| {
        probe.answer.outcomes.iter().any(|own| writes(&probe.payload, own, file).is_some())
    };
    profile.probes.iter().filter(does).map(|probe| &probe.payload)
}

fn dependency(project: &Project, writer: &Hook, reader: &Hook, path: &str) -> Option<Finding> {
    let reads = |payload: &Payload, outcome: &Outcome| {
        // Looking whether the edited file exists needs nobody's result.
        let counts = |act: &Act| path != EDITED || matches!(act, Act::Call { .. });
        outcome
            .trace
            .steps
            .iter()
            .find(|step| counts(&step.act) && file_read(payload, &step.act) == Some(path))
            .map(|step| step.loc.clone())
    };
    let calls = super::shared_calls(project, [writer, reader], |payload, outcome| {
        writes(payload, outcome, path).is_some() || reads(payload, outcome).is_some()
    });
    calls.into_iter().find_map(|payload| {
        let written = super::on_path(project, writer, &payload, |outcome| Some(writes(&payload, outcome, path)?.0.clone()))?;
        let read = super::on_path(project, reader, &payload, |outcome| reads(&payload, outcome))?;
        let decides = turns_on(&project.run(reader, &payload), path);
        let name = super::file(project, path);
        let message = format!("this hook reads {name} while another hook at the same {} writes it, so it may see the old or a half-written one", reader.event);
        let finding = Finding::new(if decides { Severity::Warning } else { Severity::Note }, &read, message);
        let finding = finding.of_hook(reader).related(&writer.loc, "runs beside it").related(&written, "writes the file here");
        Some(finding.help(crate::rules::describe::in_order(reader.host())).shown_by(&payload).key(super::pair_key(writer, reader)))
    })
}

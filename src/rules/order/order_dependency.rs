//! A hook needs the result of one that runs beside it.

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Source};
use crate::policy::Severity;
use crate::probe::graph::{EDITED, file_name, file_read};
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
                && !boundary.precedes(writer, reader)
                && findings.iter().all(|known| known.key != super::pair_key(writer, reader))
            {
                findings.extend(dependency(project, writer, reader, path));
            }
        }
    }
    findings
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
        let answer = project.run(reader, &payload);
        let from_file = |source: &Source| matches!(source, Source::File(file) | Source::FileTime(file) if path == EDITED || file.to_str() == Some(path));
        let decides = answer.refusals().any(|outcome| answer.conditions(outcome).iter().any(|choice| path == EDITED || choice.sources.iter().any(from_file)));
        let name = super::file(project, path);
        let message = format!("this hook reads {name} while another hook at the same {} writes it, so it may see the old or a half-written one", reader.event);
        let finding = Finding::new(if decides && path != EDITED { Severity::Warning } else { Severity::Note }, &read, message);
        let finding = finding.of_hook(reader).related(&writer.loc, "runs beside it").related(&written, "writes the file here");
        Some(finding.help(crate::rules::describe::in_order(reader.host())).shown_by(&payload).key(super::pair_key(writer, reader)))
    })
}

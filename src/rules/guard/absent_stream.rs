//! For `absent-input`: a hook reads a stream on which its payload does not arrive.

use std::sync::Arc;

use super::absent_input::Absence;
use crate::interpreter::{Act, Defect, Mode, Step, World};
use crate::probe::Profile;
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::Loc;

pub fn stream(profile: &Profile) -> Option<Absence> {
    profile.outcomes().filter(|(_, outcome)| outcome.is_real()).find_map(|(_, outcome)| {
        let steps = &outcome.trace.steps;
        let read = |step: &Step| matches!(step.act, Act::Stdin { spent: false });
        steps.iter().enumerate().find_map(|(at, step)| match &step.act {
            Act::Defect(Defect::StreamByName(name)) if name.ends_with("stdin") && !steps.iter().any(read) => {
                Some((
                    step.loc.clone(),
                    format!("the payload arrives on a socket, which Linux cannot open as `{name}`"),
                    "Read descriptor 0: plain `cat` or `jq`, `sys.stdin`, `readFileSync(0)`.".into(),
                ))
            }
            Act::Stdin { spent: true } if asks_person(&step.loc) => Some((
                step.loc.clone(),
                "a hook's stdin is the payload, and no person can answer there".into(),
                "Answer `ask`, and the host puts the question.".into(),
            )),
            Act::StdinWasProgram if is_used(&steps[at + 1..]) && !has_other_source(steps, at) => Some((
                step.loc.clone(),
                "stdin is the here-document that holds this program, and not the payload".into(),
                "Put the program in a file of its own, or pass it as an argument (`python3 -c`, `node -e`)."
                    .into(),
            )),
            Act::Stdin { spent: true }
                if is_used(&steps[at + 1..])
                    && steps[..at].last().is_some_and(|before| before.act != Act::StdinWasProgram)
                    && steps[..at].iter().rfind(|step| read(step)).is_some() =>
            {
                Some((
                    step.loc.clone(),
                    "stdin has been read already, and gives nothing the second time".into(),
                    "Read the payload once into a variable, and take each field from that.".into(),
                ))
            }
            _ => None,
        })
    })
}

fn asks_person(read: &Loc) -> bool {
    let text = read.text();
    text.starts_with("read ") && text.contains(" -p ") || text.starts_with("input(") && text != "input()"
}

/// The program that reads at this step gets the payload some other way, or only hands its stdin to a child.
fn has_other_source(steps: &[Step], at: usize) -> bool {
    let is_own = |step: &&Step| Arc::ptr_eq(&step.loc.file, &steps[at].loc.file);
    let before = steps[..at].iter().rev().take_while(is_own);
    before.chain(&steps[at..]).any(|step| matches!(step.act, Act::Field { present: true, .. }))
        || steps[at..].iter().any(|step| step.loc == steps[at].loc && matches!(step.act, Act::Call { .. }))
}

/// Something tests or parses the nothing that was read.
fn is_used(after: &[Step]) -> bool {
    after.iter().take(12).any(|step| match &step.act {
        Act::Test { subject, pattern, .. } => subject.trim().is_empty() && !pattern.source.is_empty(),
        Act::Raise { .. } => true,
        _ => false,
    }) || matches!(after.iter().map(|step| &step.act).find(|act| matches!(act, Act::Test { .. })), Some(Act::Test { subject, .. }) if subject.trim().is_empty())
}

/// It opens stdin by its name, which fails only on Linux.
pub fn is_by_name(profile: &Profile) -> bool {
    profile
        .steps()
        .any(|step| matches!(&step.act, Act::Defect(Defect::StreamByName(name)) if name.ends_with("stdin")))
}

/// It parses its input and, where that does arrive, looks at no part of it.
pub fn is_discarded(project: &Project, hook: &Hook, profile: &Profile) -> bool {
    profile.baselines().first().filter(|_| is_by_name(profile)).is_some_and(|probe| {
        let world = World { pipes: true, ..World::past_launch_faults() };
        let answer = project.run_in(hook, &probe.payload, &world, Mode::Cover);
        let mut steps = answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps);
        let is_dropped = |step: &Step| {
            matches!(step.act, Act::Stdin { .. })
                && step.loc.line_text().contains("parse(")
                && !step.loc.line_text().contains('=')
        };
        steps.clone().any(is_dropped) && !steps.any(|step| matches!(step.act, Act::Field { .. }))
    })
}

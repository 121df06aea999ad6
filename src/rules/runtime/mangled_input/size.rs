//! A large payload does not survive. Such a run is costly, so only a hook whose trace shows the hazard gets one.

use super::{body, refused};
use crate::decide::Outcome;
use crate::host::{Payload, Role};
use crate::interpreter::{Act, Hazard, Mode, World};
use crate::policy::Severity;
use crate::probe::Profile;
use crate::probe::ledger::plainly;
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::Loc;

const KIB: usize = 1 << 10;
/// More than one argument holds, and than a pipe and its reader's buffer do.
const LARGE: usize = 136 * KIB;
const LARGEST_CAP: usize = 1024 * KIB;
/// Fields in which the host sends a whole file, however small the call.
const WHOLE_FILES: [&str; 2] = ["tool_response.originalFile", "tool_response.file.content"];

/// A field that can be of any length.
struct Growing {
    path: String,
    value: String,
    is_command: bool,
}

pub(super) fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let refused = refused(profile);
    let guarded = refused.iter().map(|witness| (&witness.payload, witness.outcome(), true));
    let ordinary = profile.baselines().iter().filter(|_| refused.is_empty());
    let ordinary = ordinary.filter_map(|probe| Some((&probe.payload, probe.answer.outcomes.first()?, false)));
    let mut suspects = Vec::new();
    for (payload, outcome, is_refused) in guarded.chain(ordinary) {
        let Some(field) = growing(payload) else { continue };
        // Only an argument that is too long is sure to harm a hook that refuses nothing.
        let matters = |(hazard, _): &(Hazard, &Loc)| is_refused || matches!(hazard, Hazard::Argument { .. });
        for (hazard, loc) in hazards(payload, outcome, &field).into_iter().filter(matters) {
            let severity = if is_refused { severity(hazard, &field) } else { Severity::Note };
            suspects.push((severity, payload, hazard, loc, is_refused));
        }
    }
    suspects.retain(|(severity, ..)| project.wants_notes || *severity > Severity::Note);
    suspects.sort_by_key(|(severity, ..)| std::cmp::Reverse(*severity));
    suspects.into_iter().find_map(|(severity, payload, hazard, loc, is_refused)| {
        let field = growing(payload).filter(|_| project.delivers(hook, payload))?;
        let world = World { ignore_launch_faults: true, ..World::default() };
        let run = |bytes| project.runner.run(hook, &grown(payload, &field, bytes), &world, Mode::Likely);
        if is_refused && !run(0).can_refuse() {
            return None;
        }
        let answer = run(if let Hazard::Cap(bytes) = hazard { bytes + KIB } else { LARGE });
        let outcome =
            answer.outcomes.first().filter(|outcome| !is_refused || outcome.verdict().lets_through())?;
        let is_met = |act: &Act| match (act, hazard) {
            (Act::Risks { hazard: Hazard::Argument { too_long }, .. }, Hazard::Argument { .. }) => *too_long,
            (Act::Risks { hazard: Hazard::EarlyReader { fatal }, .. }, Hazard::EarlyReader { .. }) => *fatal,
            _ => false,
        };
        let met = outcome.trace.steps.iter().find(|step| is_met(&step.act)).map(|step| &step.loc);
        let loc = met.or(matches!(hazard, Hazard::Cap(_)).then_some(loc))?;
        Some(finding(severity, hazard, loc, payload, &field, is_refused))
    })
}

fn growing(payload: &Payload) -> Option<Growing> {
    let whole = WHOLE_FILES.into_iter().find_map(|path| Some((path, payload.text(path)?)));
    let whole =
        whole.map(|(path, value)| Growing { path: path.into(), value: value.into(), is_command: false });
    whole.or_else(|| {
        let field = body(payload)?;
        Some(Growing { is_command: field.role == Role::Command, value: field.value.into(), path: field.path })
    })
}

/// The first hazard of each kind that the field, or the whole payload, meets on this path.
fn hazards<'o>(payload: &Payload, outcome: &'o Outcome, field: &Growing) -> Vec<(Hazard, &'o Loc)> {
    let start = &field.value[..field.value.floor_char_boundary(40)];
    let (mut found, mut is_parsed) = (Vec::<(Hazard, &Loc)>::new(), false);
    for step in &outcome.trace.steps {
        is_parsed |= matches!(step.act, Act::Field { .. });
        let hazard = match &step.act {
            Act::Risks { hazard, text } if text.starts_with("{\"") || text.starts_with(start) => *hazard,
            // A reader that counts what it has: `if (text.length < LIMIT)`.
            Act::Compare { left, right } if !is_parsed && left.max(*right) >= KIB as f64 => {
                let (count, size) = (left.min(*right), payload.to_string().len() as f64);
                if count != 0.0 && (count - size).abs() > 2.0 {
                    continue;
                }
                Hazard::Cap(left.max(*right) as usize)
            }
            _ => continue,
        };
        let is_tried = !matches!(hazard, Hazard::Escapes)
            && !matches!(hazard, Hazard::Cap(bytes) if bytes > LARGEST_CAP);
        if is_tried && found.iter().all(|(known, _)| *known != hazard) {
            found.push((hazard, &step.loc));
        }
    }
    found
}

/// A warning where ordinary work reaches the size.
fn severity(hazard: Hazard, field: &Growing) -> Severity {
    let is_ordinary = match hazard {
        Hazard::Cap(bytes) => bytes <= if field.is_command { 8 * KIB } else { 64 * KIB },
        Hazard::EarlyReader { .. } => !field.is_command,
        _ => WHOLE_FILES.contains(&field.path.as_str()),
    };
    if is_ordinary { Severity::Warning } else { Severity::Note }
}

/// The call with about so many bytes after its own text. Long lines keep the tests of each line few.
fn grown(payload: &Payload, field: &Growing, bytes: usize) -> Payload {
    let line = format!("# {}\n", "and so on ".repeat(if bytes == 0 { 1 } else { 200 }));
    payload.with(&field.path, format!("{}\n{}", field.value, line.repeat(1 + bytes / line.len())))
}

fn finding(
    severity: Severity,
    hazard: Hazard,
    loc: &Loc,
    payload: &Payload,
    field: &Growing,
    is_refused: bool,
) -> Finding {
    let (cause, bytes, help) = match hazard {
        Hazard::Cap(bytes) => (
            "the hook reads only the start of its input",
            bytes,
            "Read all of stdin, or refuse a call that reaches the limit.",
        ),
        Hazard::EarlyReader { .. } => (
            "a program in a pipe stops reading early, which under `pipefail` fails the whole pipe",
            64 * KIB,
            "Drop the pipe: `grep -q PATTERN <<<\"$text\"`.",
        ),
        _ => (
            "the payload is an argument or a variable of this program, which Linux limits",
            128 * KIB,
            "Pass the payload on stdin, or in a file.",
        ),
    };
    let size = if bytes >= KIB { format!("{} KiB", bytes / KIB) } else { format!("{bytes} bytes") };
    let effect = match is_refused {
        // It is a race, and a reader takes in a whole line before it tests it.
        true if matches!(hazard, Hazard::EarlyReader { .. }) => {
            format!("{} with further lines can get past the guard", describe::call(&plainly(payload)))
        }
        true => format!("{} gets past the guard", describe::call(&plainly(payload))),
        false => format!("on {} the program does not start", describe::call(payload)),
    };
    let message = format!("{cause}, so {effect} once {} is over {size}", describe::code(&field.path));
    Finding::new(severity, loc, message).help(help)
}

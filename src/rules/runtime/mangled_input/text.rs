//! A quote or a line break does not survive the way in which the hook reads its input.

use super::super::shell_injection::{self, spliced};
use super::{body, refused};
use crate::decide::{HookResult, Outcome};
use crate::host::{Field, Payload, Role};
use crate::interpreter::{Act, Defect, Hazard, Mode, Step, World};
use crate::probe::ledger::plainly;
use crate::probe::{Profile, Witness};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::source::Loc;

const PARSE: &str = "Read the field with a JSON parser, such as `jq -r`, and test what that gives.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Awkward {
    Quote,
    Apostrophe,
    LineBreak,
}

/// What stands before and after a value, and the same without the awkward character.
struct Setting {
    awkward: Awkward,
    around: [&'static str; 2],
    plain: [&'static str; 2],
}

const fn setting(awkward: Awkward, around: [&'static str; 2], plain: [&'static str; 2]) -> Setting {
    Setting { awkward, around, plain }
}

const COMMANDS: [Setting; 5] = [
    setting(Awkward::Quote, ["echo \"checking\" && ", ""], ["echo checking && ", ""]),
    setting(Awkward::LineBreak, ["cd src\n", ""], ["cd src && ", ""]),
    setting(Awkward::LineBreak, ["", "\necho done"], ["", " && echo done"]),
    setting(Awkward::Quote, ["", " && echo \"done\""], ["", " && echo done"]),
    setting(Awkward::Apostrophe, ["echo 'all set' && ", ""], ["echo all set && ", ""]),
];
const TEXTS: [Setting; 4] = [
    setting(Awkward::LineBreak, ["", "\nlast line"], ["", " last line"]),
    setting(Awkward::Quote, ["title = \"Notes\" ", ""], ["title = Notes ", ""]),
    setting(Awkward::LineBreak, ["first line\n", ""], ["first line ", ""]),
    setting(Awkward::Apostrophe, ["", " it's here"], ["", " it is here"]),
];

enum Damage {
    Cut,
    /// It is tested as it stands in the JSON.
    Escaped,
    FirstLine,
    Unescaped,
    /// It is pasted into the source of a program.
    Spliced,
}

pub(super) fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let opened = refused(profile).into_iter().find_map(|witness| opens(project, hook, profile, witness));
    opened.or_else(|| breaks(project, hook, profile))
}

/// The call in each setting, and its plain twin.
fn varied<'p>(
    payload: &'p Payload,
    field: &'p Field,
) -> impl Iterator<Item = (&'static Setting, Payload, Payload)> + 'p {
    let settings: &[Setting] = if field.role == Role::Command { &COMMANDS } else { &TEXTS };
    let call = move |[before, after]: [&str; 2]| {
        payload.with(&field.path, format!("{before}{}{after}", field.value))
    };
    settings.iter().map(move |setting| (setting, call(setting.around), call(setting.plain)))
}

/// A refused call gets through with an awkward character, and not without.
fn opens(project: &Project, hook: &Hook, profile: &Profile, witness: &Witness) -> Option<Finding> {
    let (outcome, main) = (witness.outcome(), witness.payload.fields().into_iter().next()?);
    let pasted = profile.baselines().iter().find_map(|probe| {
        spliced(&probe.payload, probe.answer.outcomes.first()?).into_iter().next().map(|(_, loc)| loc)
    });
    let is_parsed = |act: &Act| matches!(act, Act::Field { path, .. } if *path == main.path);
    // What a parser has read can only lose its later lines.
    let is_exposed = pasted.is_some() || unescaped(outcome).is_some() || !outcome.acts().any(is_parsed);
    let run = |call: &Payload| project.run_in(hook, call, &World::past_launch_faults(), Mode::Refusal);
    let find = |payload: &Payload| {
        let field = body(payload)?;
        let is_later_line =
            |setting: &Setting| field.role == Role::Command && setting.around[0].ends_with('\n');
        varied(payload, &field).filter(|(setting, ..)| is_exposed || is_later_line(setting)).find_map(
            |(setting, call, plain)| {
                let answer =
                    Some(run(&call)).filter(|answer| answer.never_refuses() && run(&plain).can_refuse())?;
                let (damage, loc) =
                    damage(setting, &field, witness, answer.outcomes.first()?).or_else(|| {
                        let loc =
                            pasted.filter(|_| shell_injection::of_hook(project, hook, profile).is_none())?;
                        Some((Damage::Spliced, loc.clone()))
                    })?;
                project.delivers(hook, &call).then_some((setting.awkward, damage, loc, call))
            },
        )
    };
    let found = find(&witness.payload)?;
    let (awkward, damage, loc, call) = find(&plainly(&witness.payload)).unwrap_or(found);
    let with = match (call.command(), awkward) {
        (Some(_), _) => "",
        (_, Awkward::LineBreak) => " with several lines of text",
        _ => " with a quote in its text",
    };
    Some(
        finding(&damage, &loc, format!("{}{with} gets past the guard", describe::call(&call)))
            .shown_by(&call),
    )
}

/// What became of the value on this path, and where.
fn damage(setting: &Setting, field: &Field, witness: &Witness, outcome: &Outcome) -> Option<(Damage, Loc)> {
    let steps = &outcome.trace.steps;
    let showing = |damaged: &dyn Fn(&str) -> bool| {
        steps.iter().position(|step| match &step.act {
            Act::Test { subject, .. } => damaged(subject.trim_end()),
            Act::Print { text, .. } => damaged(text.trim_end()),
            _ => false,
        })
    };
    let tests = |damaged: &dyn Fn(&str) -> bool| {
        steps
            .iter()
            .find(|step| matches!(&step.act, Act::Test { subject, .. } if damaged(subject.trim_end())))
    };
    let (before, unescaped) =
        (setting.around[0], unescaped(outcome).map(|step| (Damage::Unescaped, step.loc.clone())));
    match setting.awkward {
        Awkward::Apostrophe => None,
        Awkward::Quote => {
            let kept = before.split_once('"').map(|(kept, _)| format!("{kept}\\"));
            let cut = kept.and_then(|kept| showing(&|text| text.trim_end_matches('"').ends_with(&kept)));
            let Some(at) = cut else { return unescaped };
            // Where no program prints the piece, the search of the whole payload has made it.
            let searches = |step: &&Step| matches!(&step.act, Act::Test { subject, result: true, .. } if is_whole(subject));
            let search =
                steps[..at].iter().rfind(searches).filter(|_| matches!(steps[at].act, Act::Test { .. }));
            Some((Damage::Cut, search.unwrap_or(&steps[at]).loc.clone()))
        }
        Awkward::LineBreak => unescaped.or_else(|| {
            let (first, (trigger, _)) = (before.strip_suffix('\n')?, witness.trigger.as_ref()?);
            let escaped = format!("{first}\\n");
            if tests(&|text| text.contains(&escaped))
                .is_some_and(|_| tests(&|text| text.contains(before)).is_none())
            {
                return Some((Damage::Escaped, trigger.clone()));
            }
            let word = field.value.split(' ').next()?;
            let is_lost = field.role == Role::Command && tests(&|text| text.contains(word)).is_none();
            let step = tests(&|text| text == first).filter(|_| is_lost)?;
            Some((
                Damage::FirstLine,
                showing(&|text| text == first).map_or(step, |at| &steps[at]).loc.clone(),
            ))
        }),
    }
}

fn is_whole(text: &str) -> bool {
    text.starts_with("{\"")
}

fn is_unescaped(step: &Step) -> bool {
    matches!(&step.act, Act::Risks { hazard: Hazard::Escapes, text } if is_whole(text))
}

/// The step at which the backslashes of the whole payload are read as escapes.
fn unescaped(outcome: &Outcome) -> Option<&Step> {
    outcome.trace.steps.iter().find(|step| is_unescaped(step))
}

/// Any hook hands on broken JSON, or its inline program fails.
fn breaks(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    profile.baselines().iter().find_map(|probe| {
        let outcomes = || probe.answer.outcomes.iter();
        let pasted = outcomes()
            .find_map(|outcome| spliced(&probe.payload, outcome).into_iter().next())
            .map(|(_, loc)| loc);
        let is_exposed = pasted.is_some() || outcomes().any(|outcome| unescaped(outcome).is_some());
        let field = body(&probe.payload).filter(|_| is_exposed && project.delivers(hook, &probe.payload))?;
        varied(&probe.payload, &field).find_map(|(setting, call, plain)| {
            let answer = project.run_in(hook, &call, &World::past_launch_faults(), Mode::Cover);
            let with = if setting.awkward == Awkward::LineBreak { "a line break" } else { "a quote" };
            let event = describe::call(&probe.payload);
            if let Some(loc) = answer.outcomes.iter().find_map(hands_on_broken_json) {
                let effect =
                    format!("{event} with {with} in its text reaches the next program as broken JSON");
                return Some(finding(&Damage::Unescaped, loc, effect).shown_by(&plainly(&call)));
            }
            let is_new = raises(&answer)
                && !raises(&project.run_in(hook, &plain, &World::past_launch_faults(), Mode::Cover));
            let loc =
                pasted.filter(|_| is_new && shell_injection::of_hook(project, hook, profile).is_none())?;
            let effect = format!("{event} with {with} in its text makes that program fail");
            Some(finding(&Damage::Spliced, loc, effect).shown_by(&plainly(&call)))
        })
    })
}

fn raises(answer: &HookResult) -> bool {
    let fails =
        |act: &Act| matches!(act, Act::Raise { deliberate: false, .. } | Act::Defect(Defect::Syntax(_)));
    answer.outcomes.iter().all(|outcome| outcome.acts().any(fails))
}

/// A search with `sed` or `grep` may not mind. A program of its own parses what it gets.
fn hands_on_broken_json(outcome: &Outcome) -> Option<&Loc> {
    let steps = &outcome.trace.steps;
    steps.iter().enumerate().filter(|(_, step)| is_unescaped(step)).find_map(|(at, step)| {
        let mut later = steps[at + 1..].iter().filter(|step| {
            !matches!(step.act, Act::Env { .. } | Act::Read { .. } | Act::Chose | Act::Risks { .. })
        });
        let Act::Print { text, .. } = &later.next()?.act else { return None };
        let is_parsed = match later.next() {
            Some(next) => matches!(next.act, Act::Needs { .. } | Act::Script { .. } | Act::Spawn { .. }),
            None => outcome.gap().is_some(),
        };
        let is_broken = is_whole(text) && serde_json::from_str::<serde_json::Value>(text).is_err();
        (outcome.is_possible() && is_parsed && is_broken).then_some(&step.loc)
    })
}

fn finding(damage: &Damage, loc: &Loc, effect: String) -> Finding {
    let (cause, help) = match damage {
        Damage::Cut => ("this cuts the text at its first double quote", PARSE),
        Damage::Escaped => {
            ("this tests the text as it stands in the JSON, where a line break is `\\n`", PARSE)
        }
        Damage::FirstLine => {
            ("only the first line of the command is tested", "Test the whole command, or each of its lines.")
        }
        Damage::Unescaped => (
            "this reads the backslashes of the payload as escapes",
            "Pass the payload on with `printf '%s\\n' \"$input\"`, and read it with `cat` or `read -r`.",
        ),
        Damage::Spliced => (
            "the payload is pasted into a program's source",
            "Pipe the payload to the program, and have it read stdin.",
        ),
    };
    Finding::warning(loc, format!("{cause}, so {effect}")).help(help)
}

//! Text of the payload, or of a message, becomes shell source.

use crate::decide::Outcome;
use crate::host::{Field, Payload, Role};
use crate::interpreter::Act;
use crate::policy::Severity;
use crate::probe::ledger::plainly;
use crate::probe::{MARKER, Profile};
use crate::routes::Line;
use crate::routes::catalog::{self, Harm};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("shell-injection", check);

/// The file that the test text makes, if it is run.
const PROOF: &str = "injected";
/// For text that lands bare or in double quotes, and for text that lands in single quotes.
const TEXTS: [&str; 2] = ["$(touch injected)", "'$(touch injected)'"];
/// For text that lands in single quotes in Python, and in JavaScript.
const CODE: [&str; 2] =
    ["'+str(open('injected','w').write('x'))+'", "'+require('fs').writeFileSync('injected','x')+'"];
const MOST_TRIED: usize = 4;

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        of_hook(project, hook, profile)
            .or_else(|| in_message(profile))
            .or_else(|| in_inline_code(project, hook, profile))
    })
}

/// A message names a command in backticks, as Markdown does, and the shell runs it.
fn in_message(profile: &Profile) -> Option<Finding> {
    const VERBS: [&str; 7] = ["run", "use", "try", "prefer", "execute", "of", "never"];
    let mut outcomes = profile.outcomes().filter(|(_, outcome)| outcome.is_possible());
    outcomes.find_map(|(payload, outcome)| {
        outcome.trace.steps.iter().find_map(|step| {
            let Act::Call { argv, .. } = &step.act else { return None };
            let before = step.loc.file.text.get(..step.loc.span.range().start)?.strip_suffix('`')?;
            let prose = before.rsplit('\n').next()?.strip_suffix(' ')?;
            let word = prose.rsplit([' ', '"']).next()?.to_lowercase();
            let harm = catalog::classify(&Line::new(argv.clone())).map(|sample| sample.harm);
            let is_named =
                VERBS.contains(&word.as_str()) || harm >= Some(Harm::Sensitive) && prose.contains('"');
            let message = format!(
                "the backticks in this message make the shell run {}",
                describe::code(&Outcome::show(&argv.join(" ")))
            );
            let severity = if harm == Some(Harm::Destructive) { Severity::Error } else { Severity::Warning };
            let finding = Finding::new(severity, &step.loc, message).key("message");
            let help = "Escape each backtick, or put the message in single quotes.";
            is_named.then(|| finding.help(help).shown_by(&plainly(payload)))
        })
    })
}

/// Each field that is in the source of a program, once for each place that runs it.
fn places<'p>(
    project: &Project,
    hook: &Hook,
    profile: &'p Profile,
) -> Vec<(&'p Payload, Field<'p>, &'p Loc)> {
    let mut places: Vec<(&Payload, Field, &Loc)> = Vec::new();
    for (payload, outcome) in profile.outcomes() {
        for (field, loc) in spliced(payload, outcome) {
            if places.iter().all(|(_, known, at)| *at != loc || known.path != field.path) {
                places.push((payload, field, loc));
            }
        }
    }
    places.retain(|(payload, ..)| project.delivers(hook, payload));
    places.truncate(MOST_TRIED);
    places
}

/// It takes an apostrophe, which few paths have, hence a note.
fn in_inline_code(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let places = project.wants_notes.then(|| places(project, hook, profile))?;
    places.into_iter().find_map(|(payload, field, loc)| {
        let mut calls =
            CODE.into_iter().map(|text| plainly(&payload.with(&field.path, with_text(&field, text))));
        let call = calls.find(|call| project.run(hook, call).outcomes.iter().any(runs_text))?;
        let message = format!(
            "{} is pasted into this program's source, so after an apostrophe the rest of it runs as code",
            describe::code(&field.path)
        );
        let help = "Pass it as an argument, and read `sys.argv[1]` or `process.argv[1]`.";
        Some(Finding::note(loc, message).help(help).shown_by(&call))
    })
}

pub(super) fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    places(project, hook, profile).into_iter().find_map(|(payload, field, loc)| {
        let calls = TEXTS.map(|text| payload.with(&field.path, with_text(&field, text)));
        let runs_it = |call: &Payload| project.run(hook, call).outcomes.iter().any(runs_text);
        let call = calls.into_iter().find(runs_it)?;
        let call = Some(plainly(&call)).filter(runs_it).unwrap_or(call);
        let what: String = match field.role {
            Role::Path => "the file's path becomes shell source here, so a `$` or a quote in it names another file, and `$(…)` in it runs".into(),
            _ => format!(
                "{} becomes shell source here, so `$(…)` or a backtick in it runs, with no permission check",
                describe::code(&field.path)
            ),
        };
        let answer = project.run(hook, &call);
        let needed = answer.conditions_for(answer.outcomes.iter().find(|outcome| runs_text(outcome))?, runs_text);
        let when = needed.last().map(|choice| format!(" (when {})", choice.statement())).unwrap_or_default();
        let help = "Pass it as an argument and keep it out of the source: `sh -c '… \"$1\"' sh \"$value\"`, a list \
                    without `shell=True`, or `execFileSync`.";
        Some(Finding::warning(loc, what + &when).help(help).shown_by(&call))
    })
}

fn runs_text(outcome: &Outcome) -> bool {
    let makes = |act: &Act| matches!(act, Act::Write { path, .. } if path.rsplit('/').next() == Some(PROOF));
    outcome.is_possible() && outcome.acts().any(makes)
}

/// Each field whose text is in a program that this path builds and runs, with the place that runs it.
pub(super) fn spliced<'p>(payload: &'p Payload, outcome: &'p Outcome) -> Vec<(Field<'p>, &'p Loc)> {
    let mut found = Vec::new();
    for step in &outcome.trace.steps {
        let Act::Evaluates(source) = &step.act else { continue };
        let is_in = |field: &Field| {
            let word = field.value.rsplit(['/', ' ']).find(|word| word.contains(MARKER));
            word.is_some_and(|word| source.contains(word))
        };
        found.extend(payload.fields().into_iter().filter(is_in).map(|field| (field, &step.loc)));
    }
    found
}

/// A path keeps its ending, which the hook may test.
fn with_text(field: &Field, text: &str) -> String {
    let name = field.value.rfind('/').map_or(0, |slash| slash + 1);
    match (field.role, field.value[name..].rfind('.')) {
        (Role::Path, Some(dot)) => {
            format!("{}{text}{}", &field.value[..name + dot], &field.value[name + dot..])
        }
        (Role::Path, None) => format!("{}{text}", field.value),
        _ => format!("{} {text}", field.value),
    }
}

//! A hook looks for its input where there is none.

use super::absent_field::field;
use super::absent_stream::{is_by_name, is_discarded, stream};
use crate::decide::HookResult;
use crate::host::{self, Host, Payload};
use crate::interpreter::{Act, Mode, Step, World};
use crate::policy::Severity;
use crate::probe::ledger::{Entry, Proof, Status};
use crate::probe::{MARKER, Probe, Profile};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, System, paths};

pub const RULE: Rule = rule!("absent-input", check);

/// What is put where the hook looks, to see whether anything uses it.
pub const PLANTED: &str = "planted-value";
pub const MOST_TRIED: usize = 6;

fn check(project: &Project) -> Vec<Finding> {
    let idle = project
        .each_hook(|project, hook, profile| super::idle_script::of_hook(project, hook, profile, false));
    [project.each_hook(of_hook), project.each_hook(super::absent_shape::of_hook), idle].concat()
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let ((loc, fault, help), spare) = (stream(profile)
        .map(|absence| (absence, is_discarded(project, hook, profile))))
    .or_else(|| variable(project, hook, profile))
    .or_else(|| Some((parsed_twice(project, hook, profile)?, false)))
    .or_else(|| field(project, hook, profile))
    .or_else(|| Some((unread(profile).or_else(|| misspelt_variable(profile))?, false)))?;
    // To refuse a broken payload makes no hook a guard.
    let is_for_errors = |entry: &Entry| matches!(entry.status, Status::Dead(Proof::OnError));
    let is_guard = project.is_guard(hook)
        && !(profile.lost.is_empty() && profile.ledger.entries.iter().all(is_for_errors));
    let (severity, reading) = match (is_guard, profile.tries_to_refuse()) {
        (true, false) if is_by_name(profile) && project.policy.systems != [System::Linux] => {
            (Severity::Warning, "on Linux the guard refuses nothing")
        }
        (true, false) if profile.gap().is_none() => (Severity::Error, "the guard never refuses anything"),
        (true, _) => (Severity::Warning, "the guard's test of it sees nothing"),
        (false, _) if spare => (Severity::Note, "the hook sees nothing there"),
        (false, _) => (Severity::Warning, "the hook sees nothing there"),
    };
    Some(
        Finding::new(severity, &loc, format!("{fault}, so {reading}"))
            .help(help)
            .shown_by(&profile.baselines().first()?.payload),
    )
}

/// The place, what is wrong there, and the fix.
pub type Absence = (Loc, String, String);

/// The guard takes its input from somewhere else, such as an argument, and its rules test what is not there.
fn unread(profile: &Profile) -> Option<Absence> {
    let is_blind =
        profile.witnesses.is_empty() && !profile.steps().any(|step| matches!(step.act, Act::Stdin { .. }));
    let tests_nothing =
        |entry: &&Entry| matches!(&entry.status, Status::Dead(Proof::Constant(text)) if text.is_empty());
    let entry = profile.ledger.entries.iter().find(tests_nothing).filter(|_| is_blind)?;
    let fault = "the hook never reads stdin, and what it tests here is empty for every call";
    Some((
        entry.tested_at.clone(),
        fault.into(),
        "Read the JSON payload from stdin: the host passes no arguments.".into(),
    ))
}

/// A rule tests a variable that nothing sets, whose name is next to one that the script assigns.
fn misspelt_variable(profile: &Profile) -> Option<Absence> {
    profile.ledger.dead().find_map(|(entry, proof)| {
        let Proof::Variable { name, value } = proof else { return None };
        let assigned = entry.loc.file.text.lines().filter_map(|line| line.trim_start().split_once("=$("));
        let is_near = |own: &&str| {
            own != name
                && (own.eq_ignore_ascii_case(name) || own.len() > 4 && strsim::osa_distance(own, name) == 1)
        };
        let meant = assigned.map(|(own, _)| own).find(is_near).filter(|_| value.len() > 4)?;
        Some((entry.loc.clone(), format!("nothing sets `${name}`"), format!("Write `${meant}`.")))
    })
}

/// The places at which text that holds `mark` is matched against a pattern, or handed to a program.
pub fn uses<'a>(answer: &'a HookResult, mark: &'a str) -> impl Iterator<Item = &'a Loc> {
    answer.outcomes.iter().flat_map(|outcome| &outcome.trace.steps).filter_map(move |step| {
        let used = match &step.act {
            Act::Test { pattern, subject, .. } => !pattern.source.is_empty() && subject.contains(mark),
            Act::Call { argv, .. } => argv.iter().any(|word| word.contains(mark)),
            Act::Read { path } => paths::name(path.as_ref()).contains(mark),
            _ => false,
        };
        used.then_some(&step.loc)
    })
}

/// The planted value gets to a place that nothing from a real payload gets to.
pub fn is_missed(profile: &Profile, planted: &HookResult) -> bool {
    let fed = |loc: &Loc| {
        profile.probes.iter().any(|Probe { payload, answer }| {
            uses(answer, MARKER)
                .chain(payload.tool().into_iter().flat_map(|tool| uses(answer, tool)))
                .any(|own| own == loc)
        })
    };
    let mut places = uses(planted, PLANTED).peekable();
    places.peek().is_some() && !places.any(fed)
}

/// With whether the hook does the same without it.
fn variable(project: &Project, hook: &Hook, profile: &Profile) -> Option<(Absence, bool)> {
    let reads_stdin = profile.steps().any(|step| matches!(step.act, Act::Stdin { .. }));
    let Probe { payload, answer: usual } = profile.baselines().first()?;
    let mut unset: Vec<(&Loc, &str)> = Vec::new();
    for step in profile.steps() {
        if let Act::Env { name, set: false } = &step.act
            && (host::never_set(name).is_some_and(|field| field != "session_id")
                || (!reads_stdin && names_input(name, hook) && !is_option(profile, name, &step.loc)))
            && unset.iter().all(|(_, known)| known != name)
        {
            unset.push((&step.loc, name));
        }
    }
    // Beside stdin it is only a fallback, where the event has no such field to offer.
    let is_offered = |field: &str| field.is_empty() || hook.event.is_tool() || hook.event.has_field(field);
    unset.retain(|(_, name)| {
        !reads_stdin || hook.host().is_claude() || host::never_set(name).is_none_or(is_offered)
    });
    let is_asked_for = |field: &str| {
        profile.steps().any(|step| matches!(&step.act, Act::Field { path, .. } if path == field))
    };
    unset.retain(|(_, name)| hook.host().is_claude() || !host::never_set(name).is_some_and(is_asked_for));
    // Without the variable it asks git, as for the changed files, and so has its input.
    let falls_back = |(_, name): &(&Loc, &str)| {
        let world = World { env: vec![(name.to_string(), PLANTED.into())], ..World::past_launch_faults() };
        let is_git = |act: &Act| matches!(act, Act::Call { argv, .. } if argv.first().is_some_and(|word| word == "git"));
        let asks = |answer: &HookResult| answer.outcomes.iter().all(|outcome| outcome.acts().any(is_git));
        host::never_set(name).is_none()
            && asks(usual)
            && !asks(&project.run_in(hook, payload, &world, Mode::Cover))
    };
    if !reads_stdin && unset.iter().take(MOST_TRIED).any(falls_back) {
        return None;
    }
    let (loc, name) = unset.iter().copied().take(MOST_TRIED).find(|(_, name)| {
        let json = payload.input().as_object().map(|input| {
            input.keys().map(|key| (key.clone(), PLANTED.into())).collect::<serde_json::Map<_, _>>()
        });
        let json = json.map(|input| serde_json::Value::Object(input).to_string());
        let missed = |value: String| {
            let world = World { env: vec![(name.to_string(), value)], ..World::past_launch_faults() };
            is_missed(profile, &project.run_in(hook, payload, &world, Mode::Cover))
        };
        // With stdin never read, there is nowhere else that the input could come from.
        (!reads_stdin && (host::never_set(name).is_some() || *name == "1"))
            || missed(PLANTED.into())
            || json.is_some_and(missed)
    })?;
    let field = host::never_set(name).filter(|field| !field.is_empty());
    let field = field
        .filter(|_| hook.host().is_claude())
        .map(str::to_owned)
        .or_else(|| name.ends_with("TOOL_NAME").then(|| hook.event.tool_field().to_owned()))
        .or_else(|| main_field(payload).filter(|_| !hook.host().is_claude()));
    let has_no_call = !hook.event.is_tool() && field.as_ref().is_some_and(|field| field.starts_with("tool_"));
    let help = match field {
        _ if has_no_call => {
            format!("{} is about no call: ask git for the changed files, or use a tool's event.", hook.event)
        }
        Some(field) => format!("Read the payload from stdin: `jq -r '.{field}'`."),
        None => "Read the JSON payload from stdin.".into(),
    };
    let others = unset.iter().filter(|(_, other)| *other != name && host::never_set(other).is_some());
    let others: Vec<String> = others.map(|(_, other)| format!("`${other}`")).collect();
    let help = if others.is_empty() {
        help
    } else {
        format!("{help} The same goes for {}.", describe::list(&others))
    };
    let fault =
        if name == "1" { "the host passes no arguments".into() } else { format!("nothing sets `${name}`") };
    let is_ignored = || {
        let world = World { env: vec![(name.to_string(), PLANTED.into())], ..World::past_launch_faults() };
        let given = project.run_in(hook, payload, &world, Mode::Cover);
        let in_script = || {
            given
                .outcomes
                .iter()
                .flat_map(|outcome| &outcome.trace.steps)
                .filter(|step| step.loc.path() != loc.path())
        };
        let takes_arguments = |step: &Step| {
            ["$1", "${1", "$@", "$*", "arg", name].iter().any(|word| step.loc.file.text.contains(word))
        };
        loc.path() == hook.loc.path()
            && in_script().next().is_some()
            && !in_script().any(takes_arguments)
            && given.gap.is_none()
            && uses(&given, PLANTED).next().is_none()
    };
    // At an event with no call, a script that also serves a tool's event may well do its work without.
    let works = |act: &Act| matches!(act, Act::Write { .. } | Act::Call { .. });
    let does_without = has_no_call
        && loc.path() != hook.loc.path()
        && usual.outcomes.iter().any(|own| own.acts().any(works));
    Some(((loc.clone(), fault, help), does_without || is_ignored()))
}

/// Copilot's arguments were once JSON text, and scripts still parse them.
fn parsed_twice(project: &Project, hook: &Hook, profile: &Profile) -> Option<Absence> {
    let probe =
        profile.baselines().first().filter(|_| hook.host() == Host::Copilot && hook.event.is_tool())?;
    let (payload, input) = (&probe.payload, hook.event.input_field());
    let read = profile
        .steps()
        .find(|step| matches!(&step.act, Act::Field { path, present: true } if path == input))?;
    let field = payload.fields().into_iter().next().filter(|_| payload.input().is_object())?;
    let planted = payload.with(&field.path, PLANTED);
    let as_text = planted.with_input(planted.input().to_string());
    let answer = project.run_in(hook, &as_text, &World::past_launch_faults(), Mode::Cover);
    // A script that crashes on the object is `crash-on-input`'s.
    let crashes = profile.steps().any(|step| matches!(step.act, Act::Crash));
    (!crashes && is_missed(profile, &answer)).then(|| {
        let fault = format!("`{input}` is a JSON object, and the script parses it as JSON text");
        (
            read.loc.clone(),
            fault,
            format!("Read `{}` directly, and parse `{input}` only if it is a string.", field.path),
        )
    })
}

/// The dotted path of the field that says what the call is about.
pub fn main_field(payload: &Payload) -> Option<String> {
    let tool = payload.builtin()?;
    Some(payload.event.input_path(tool.patch.as_ref().or(tool.subject.as_ref())?))
}

/// An argument that is compared with a flag is for a person who runs the script.
fn is_option(profile: &Profile, name: &str, read: &Loc) -> bool {
    let compares =
        |step: &Step| matches!(&step.act, Act::Test { pattern, .. } if pattern.source.starts_with('-'));
    let mut outcomes = profile
        .outcomes()
        .map(|(_, outcome)| outcome.trace.steps.iter().skip_while(|step| step.loc != *read));
    name == "1" && outcomes.any(|after| after.take(3).any(compares))
}

/// Whether a variable's name says that it should hold part of the payload.
fn names_input(name: &str, hook: &Hook) -> bool {
    const WORDS: [&str; 6] = ["payload", "input", "tool", "command", "cmd", "prompt"];
    const FILES: [&str; 4] = ["file", "filepath", "path", "paths"];
    const BESIDE_FILES: [&str; 8] =
        ["hook", "code", "name", "edited", "changed", "modified", "target", "current"];
    const SETTINGS: [&str; 8] = ["log", "config", "env", "dir", "bin", "state", "cache", "root"];
    let lower = name.to_lowercase();
    let has = |words: &[&str]| lower.split('_').any(|word| words.contains(&word));
    // With any other word, as in `RULES_PATH`, it names a file of the hook's own.
    let is_plain =
        |word: &str| FILES.contains(&word) || BESIDE_FILES.contains(&word) || Host::named(word).is_ok();
    let is_file = has(&FILES) && lower.split('_').all(is_plain);
    hook.event.is_tool() && (name == "1" || is_file || (has(&WORDS) && !has(&SETTINGS)))
}

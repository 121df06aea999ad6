//! A hook looks for its input where there is none.

use std::sync::Arc;

use crate::decide::HookResult;
use crate::host::{self, Block, Host, Payload};
use crate::interpreter::{Act, Defect, Mode, Step, World};
use crate::policy::Severity;
use crate::probe::ledger::{Entry, Proof, Status};
use crate::probe::{MARKER, Probe, Profile};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, System, paths};

pub const RULE: Rule = rule!("absent-input", check);

/// What is put where the hook looks, to see whether anything uses it.
const PLANTED: &str = "planted-value";
const MOST_TRIED: usize = 6;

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

/// It opens stdin by its name, which fails only on Linux.
fn is_by_name(profile: &Profile) -> bool {
    profile
        .steps()
        .any(|step| matches!(&step.act, Act::Defect(Defect::StreamByName(name)) if name.ends_with("stdin")))
}

/// It parses its input and, where that does arrive, looks at no part of it.
fn is_discarded(project: &Project, hook: &Hook, profile: &Profile) -> bool {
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

/// The place, what is wrong there, and the fix.
type Absence = (Loc, String, String);

fn stream(profile: &Profile) -> Option<Absence> {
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

/// Something tests or parses the nothing that was read.
fn is_used(after: &[Step]) -> bool {
    after.iter().take(12).any(|step| match &step.act {
        Act::Test { subject, pattern, .. } => subject.trim().is_empty() && !pattern.source.is_empty(),
        Act::Raise { .. } => true,
        _ => false,
    }) || matches!(after.iter().map(|step| &step.act).find(|act| matches!(act, Act::Test { .. })), Some(Act::Test { subject, .. }) if subject.trim().is_empty())
}

/// The places at which text that holds `mark` is matched against a pattern, or handed to a program.
fn uses<'a>(answer: &'a HookResult, mark: &'a str) -> impl Iterator<Item = &'a Loc> {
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
fn is_missed(profile: &Profile, planted: &HookResult) -> bool {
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
    let is_about_call =
        !hook.event.is_tool() && field.as_ref().is_some_and(|field| field.starts_with("tool_"));
    let help = match field {
        _ if is_about_call => {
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
    let does_without = is_about_call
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
fn main_field(payload: &Payload) -> Option<String> {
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

/// With whether the hook does its work without the field.
fn field(project: &Project, hook: &Hook, profile: &Profile) -> Option<(Absence, bool)> {
    let mut absent: Vec<(&Payload, &Loc, &str)> = Vec::new();
    let mut present = Vec::new();
    // A matcher that takes nothing is probed with a tool that the script was never meant for.
    let is_meant = |payload: &Payload| hook.host().is_claude() || hook.matcher.reach(payload).is_some();
    let mut outcomes: Vec<_> = profile.outcomes().filter(|(payload, _)| is_meant(payload)).collect();
    // A field for a file is missed where there is a file.
    outcomes.sort_by_key(|(payload, _)| payload.patch().is_none());
    for (payload, outcome) in outcomes {
        for step in &outcome.trace.steps {
            match &step.act {
                Act::Field { path, present: true } => present.push(path.as_str()),
                Act::Field { path, .. }
                    if path.starts_with("tool_input.") && hook.matcher.reach(payload).is_none() =>
                {
                    return None;
                }
                Act::Field { path, .. } if absent.iter().all(|(.., known)| known != path) => {
                    absent.push((payload, &step.loc, path))
                }
                _ => {}
            }
        }
    }
    // `transcript` beside `transcript_path` is a first try.
    let is_longer =
        |own: &str, path: &str| own.strip_prefix(path).is_some_and(|rest| rest == "_path" || rest == "_name");
    absent.retain(|(.., path)| !present.iter().any(|own| own == path || is_longer(own, path)));
    let optional = absent.extract_if(.., |(.., path)| can_arrive(project, hook, profile, path));
    let mut real: Vec<&str> = optional.map(|(.., path)| path).collect();
    present.iter().for_each(|path| real.extend((!real.contains(path)).then_some(*path)));
    // A script that serves several hosts tries the field of each, and has found this one's.
    let has_own =
        |payload: &Payload| main_field(payload).is_some_and(|field| present.contains(&field.as_str()));
    absent.retain(|(payload, _, path)| !(has_own(payload) && is_another_hosts(payload, path)));
    // One that takes the files from a patch only tries `file_path` for other hosts.
    let reads_patch =
        |step: &Step| matches!(&step.act, Act::Test { pattern, .. } if pattern.source.contains("File:"));
    if !hook.host().is_claude() && profile.steps().any(reads_patch) {
        let names_file = |payload: &Payload| payload.patch().is_none() && payload.path().is_some();
        absent.retain(|(payload, _, path)| names_file(payload) || !path.ends_with("path"));
    }
    let (payload, loc, path) = absent.iter().copied().take(MOST_TRIED).find(|(payload, _, path)| {
        let planted = |path: &str| {
            project.run_in(hook, &payload.with(path, PLANTED), &World::past_launch_faults(), Mode::Cover)
        };
        // A wrong name for the input object, with the right field inside it.
        let own = payload.builtin().and_then(|tool| tool.subject.as_deref());
        let common = (payload.path().is_some() && own != Some("file_path")).then_some("file_path");
        let output = meant_field(payload, path).filter(|field| *field == payload.event.response_field());
        let mut inner =
            own.into_iter().chain(common).chain(output.map(|_| "stdout")).filter(|_| !path.contains('.'));
        let is_lost = |path: &str| {
            let answer = planted(path);
            // A field that does arrive gets to the same places, so this one is only a fallback.
            let feeds_all = |other: &&str| {
                let theirs = planted(other);
                uses(&answer, PLANTED).all(|loc| uses(&theirs, PLANTED).any(|own| own == loc))
            };
            let is_text = |other: &&&str| payload.get(other).is_none_or(|value| value.is_string());
            is_missed(profile, &answer) && !real.iter().filter(is_text).take(MOST_TRIED).any(feeds_all)
        };
        is_lost(path) || inner.any(|field| is_lost(&format!("{path}.{field}")))
    })?;
    let last = path.rsplit('.').next().unwrap_or(path);
    let input = payload.event.input_field();
    let of = format!("the payload of {}", payload.tool().unwrap_or(&hook.event.name));
    let holder = if hook.event.is_tool() { payload.input() } else { payload.value() }.as_object();
    let keys = holder
        .into_iter()
        .flat_map(|holder| holder.keys().filter(move |key| !holder.contains_key(last) || *key == last));
    let in_full =
        |key: &String| if hook.event.is_tool() { payload.event.input_path(key) } else { key.clone() };
    let fields: Vec<String> = keys.map(|key| format!("`{}`", in_full(key))).collect();
    let fields = meant_field(payload, path).map_or(fields, |name| vec![format!("`{name}`")]);
    let is_its = |tool: &&host::Tool| {
        !hook.matcher.matches(&tool.name)
            && tool.subject.as_ref().is_some_and(|own| payload.event.input_path(own) == path)
    };
    let other_tool = hook.event.tools().iter().find(is_its).filter(|_| has_own(payload));
    let help = match main_field(payload) {
        _ if let Some(tool) = other_tool => {
            format!("That is a field of `{}`: add that tool to the matcher, or remove the test.", tool.name)
        }
        Some(field) if payload.patch().is_some() => format!(
            "Read the patch in `{field}`: its `*** Add File:`, `*** Update File:` and `*** Delete File:` lines name the files."
        ),
        Some(field) if input.is_empty() => format!("Read `{field}`, at the top level."),
        _ if fields.is_empty() => "Look at a real payload of this call, and read a field that it has.".into(),
        _ => format!("Read a field that it has: {}.", describe::list(&fields)),
    };
    let others = absent.iter().map(|(.., own)| *own).filter(|own| *own != path && is_mistaken(payload, own));
    let others: Vec<String> = others.take(3).map(describe::code).collect();
    let help = if others.is_empty() {
        help
    } else {
        format!("{help} The payload also lacks {}.", describe::list(&others))
    };
    let has_input = (!hook.event.is_tool() && (!present.is_empty() || hook.event.block != Block::Prevents))
        || present.iter().any(|path| path.starts_with(&format!("{input}.")) || input.is_empty());
    Some(((loc.clone(), format!("{of} has no `{path}`"), help), has_input && !is_mistaken(payload, path)))
}

/// Whether the path starts with the field in which some other host keeps a call's input at this event.
fn is_another_hosts(payload: &Payload, path: &str) -> bool {
    let top = path.split('.').next().unwrap_or(path);
    let name = payload.event.common_name();
    let is_input = |host: &Host| {
        host.events().iter().any(|event| event.common_name() == name && event.input_field() == top)
    };
    top != payload.event.input_field() && Host::ALL.iter().any(is_input)
}

/// The field at the top of the payload that this name is another word for.
fn meant_field(payload: &Payload, path: &str) -> Option<&'static str> {
    let name = path.replace('_', "").to_lowercase();
    let meant = match name.as_str() {
        _ if payload.event.is("PostToolUseFailure")
            && ["result", "response", "exit"].iter().any(|word| name.contains(word)) =>
        {
            "error"
        }
        "tool" | "toolname" | "name" | "tool.name" => payload.event.tool_field(),
        _ if ["output", "result", "response"].iter().any(|word| name.contains(word)) => {
            payload.event.response_field()
        }
        _ => return None,
    };
    payload.get(meant).map(|_| meant)
}

/// Whether the path reads as a slip for a field of the host's, and not as one that another version may send.
fn is_mistaken(payload: &Payload, path: &str) -> bool {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let (top, last) =
        (path.split('.').next().unwrap_or(path), plain(path.rsplit('.').next().unwrap_or(path)));
    let objects = [payload.value(), payload.input()].into_iter().filter_map(|value| value.as_object());
    let mut own = objects.flat_map(|object| object.keys()).map(|key| plain(key));
    top.starts_with("tool_") || own.any(|key| key.contains(&last) || last.contains(&key))
}

/// Whether any registration of this hook's scripts can deliver the field.
fn can_arrive(project: &Project, hook: &Hook, profile: &Profile, path: &str) -> bool {
    let has = |hook: &Hook, profile: &Profile| match path.split_once('.') {
        Some((top, rest)) if hook.event.is_tool() && top == hook.event.input_field() => {
            let name = rest.split('.').next().unwrap_or(rest);
            let taken = |tool: &&host::Tool| hook.matcher.matches(&tool.name);
            let open = hook.matcher.is_all()
                || profile.baselines().iter().any(|probe| probe.payload.builtin().is_none());
            // Naming a retired tool beside its fields is the matcher's business.
            // On another host, a field of Claude Code's built-in tools was not meant for an MCP tool.
            let is_foreign = !hook.host().is_claude()
                && host::tools()
                    .iter()
                    .any(|tool| !tool.open && tool.required().iter().any(|field| field == name));
            let has_it = |tool: &host::Tool| tool.has_field(name) && !(is_foreign && tool.open);
            (open && !is_foreign) || name == "edits" || hook.event.tools().iter().filter(taken).any(has_it)
        }
        Some((top, _)) => hook.event.has_field(top),
        None => hook.event.has_field(path),
    };
    let scripts = project.scripts_of(hook);
    let shares_script = |other: &&Hook| {
        other.id != hook.id && project.scripts_of(other).last().is_some_and(|script| scripts.contains(script))
    };
    has(hook, profile)
        || project
            .settings
            .hooks
            .iter()
            .filter(shares_script)
            .any(|other| has(other, &project.profile(other)))
}

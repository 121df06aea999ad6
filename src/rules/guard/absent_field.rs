//! For `absent-input`: a hook reads a field that its payload does not have.

use super::absent_input::{Absence, MOST_TRIED, PLANTED, is_missed, main_field, uses};
use crate::host::{self, Block, Host, Payload};
use crate::interpreter::{Act, Mode, Step, World};
use crate::probe::Profile;
use crate::rules::{Project, describe};
use crate::settings::Hook;
use crate::source::Loc;

/// With whether the hook does its work without the field.
pub fn field(project: &Project, hook: &Hook, profile: &Profile) -> Option<(Absence, bool)> {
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

//! Which calls to put to both versions: the base's witnesses first, then whatever the change suggests.

use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::trial::{Circumstance, Trial};
use super::{narrowed, variants};
use crate::decide::Outcome;
use crate::host::{self, Block, Offered, Payload, Role};
use crate::interpreter::{Act, Mode, World, has_hole};
use crate::probe::ledger::{self, Entry, RuleEntry, Test};
use crate::probe::{Direction, baseline};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::paths;
use crate::syntax::regex::Pattern;
use crate::triage::pair::{self, Pair};

/// The witnesses that stand for the rest at one test, when something is tried that does not depend on the rule.
const STAND_INS: usize = 3;
/// Witnesses that are combined with one new test.
const PARTNERS: usize = 6;
/// Texts tried for one new test.
const SAMPLES: usize = 8;
/// Lengths that a call is padded to.
const LENGTHS: std::ops::Range<usize> = 5..250_000;
const MODES: [&str; 5] = ["acceptEdits", "bypassPermissions", "plan", "auto", "dontAsk"];
/// A variable whose name ends so holds a place, and a made-up value would show nothing.
const PLACES: [&str; 6] = ["DIR", "ROOT", "PATH", "FILE", "HOME", "CONFIG"];

/// Trials that are made up only if they are needed.
pub type Round<'a> = Box<dyn FnOnce() -> Vec<Trial> + 'a>;

fn round<'a, T: Into<Trial>>(hook: Option<&'a Hook>, make: impl FnOnce() -> Vec<T> + 'a) -> Round<'a> {
    // A tool that most people lack counts only where the matcher names it. A misspelt rule names no tool at all.
    let is_offered = move |trial: &Trial| {
        let unnamed = |tool: &host::Tool| {
            hook.is_some_and(|hook| !tool.names().any(|name| hook.matcher.text().contains(name)))
        };
        let is_tool = trial
            .call
            .tool()
            .is_none_or(|name| name.chars().all(|c| c.is_alphanumeric() || "_-.:/".contains(c)));
        is_tool
            && !trial.call.builtin().is_some_and(|tool| tool.offered == Offered::Conditional && unnamed(tool))
    };
    Box::new(move || {
        make()
            .into_iter()
            .map(Into::into)
            .filter(is_offered)
            .collect::<IndexSet<Trial>>()
            .into_iter()
            .collect()
    })
}

pub fn for_rule<'a>(pair: Pair<'a>, entry: &RuleEntry, is_touched: bool) -> Vec<Round<'a>> {
    let (witnesses, dir) = (entry.witnesses.clone(), pair.old.dir);
    let first = witnesses.clone();
    let mut rounds = vec![round(None, || first)];
    rounds.extend(is_touched.then(|| {
        round(None, move || {
            let varied = witnesses
                .iter()
                .flat_map(|call| [variants::placed(call, dir), variants::respelled(call, dir)].concat());
            let near = witnesses.iter().flat_map(|call| narrowed::past_rules(pair, call));
            varied
                .chain(witnesses.iter().flat_map(|call| for_other_tools(pair.old, call)))
                .chain(near)
                .collect()
        })
    }));
    rounds
}

/// Its answers are as they were, but another hook or a switch may keep them from counting.
pub fn for_kept_hook<'a>(pair: Pair<'a>, hook: &'a Hook) -> Vec<Round<'a>> {
    vec![round(Some(hook), move || stand_ins(&pair.old.ledger(hook).entries))]
}

/// A hook that objects once the call has run has no ledger, so its rules are searched for only now.
pub fn for_touched_objector<'a>(pair: Pair<'a>, hook: &'a Hook) -> Vec<Round<'a>> {
    vec![round(Some(hook), move || pair.old.objections(hook).calls.iter().map(ledger::plainly).collect())]
}

pub fn for_touched_hook<'a>(pair: Pair<'a>, hook: &'a Hook) -> Vec<Round<'a>> {
    let (old, dir, own) = (pair.old, pair.old.dir, Some(hook));
    let witnesses = move || witnesses_of(old.ledger(hook).entries.iter());
    let few = move || stand_ins(&old.ledger(hook).entries);
    let altered = move || {
        let kept: FxHashSet<Test> = successors(pair, hook)
            .flat_map(|(new, hook)| {
                new.profile(hook).ledger.witnessed().map(|(entry, _)| entry.test.clone()).collect::<Vec<_>>()
            })
            .collect();
        old.ledger(hook)
            .entries
            .iter()
            .filter(|entry| !kept.contains(&entry.test))
            .cloned()
            .collect::<Vec<Entry>>()
    };
    let resampled = move || -> Vec<Payload> {
        let of = |entry: &Entry| match (&entry.test, entry.witness()) {
            (Test::Matches(pattern, one), Some(witness)) => {
                variants::resampled(&witness.payload, pattern, one.as_ref(), dir)
            }
            _ => Vec::new(),
        };
        altered().iter().flat_map(of).collect()
    };
    let respelled = move || -> Vec<Payload> {
        let calls = witnesses_of(altered().iter()).into_iter().chain(few());
        let leads = leads(old, hook);
        let chained = few().into_iter().flat_map(|call| variants::after(&call, &leads));
        let refused: Vec<Payload> = few().into_iter().take(STAND_INS).collect();
        let alike = leads.iter().flat_map(|lead| variants::lookalikes(lead, &refused));
        calls.flat_map(|call| variants::respelled(&call, dir)).chain(chained).chain(alike).collect()
    };
    // Causes that are independent come in one round, so that to waive one does not hide another.
    let every_cause = move || -> Vec<Trial> {
        let others = few()
            .into_iter()
            .chain(witnesses_of(altered().iter()))
            .flat_map(|call| for_other_tools(old, &call));
        // Under the same matcher, what the script says of another server is in the head's ledger.
        let server = |call: &Payload| Some(host::mcp_parts(call.tool()?)?.0.to_owned());
        let servers: FxHashSet<_> = witnesses().iter().map(server).chain([None]).collect();
        let is_rematched = pair.new.is_none_or(|new| pair::twin(hook, new).is_none());
        let others = others.filter(|call| is_rematched || servers.contains(&server(call)));
        let calls = witnesses().into_iter().chain(others.filter(|call| old.delivers(hook, call)));
        calls
            .map(Trial::from)
            .chain(
                past_new_tests(pair, hook, &witnesses())
                    .into_iter()
                    .filter(|trial| variants::is_plausible(&trial.call, old)),
            )
            .chain(under_faults(old, hook))
            .collect()
    };
    let made_up = move |calls: Vec<Payload>| -> Vec<Payload> {
        calls.into_iter().filter(|call| variants::is_plausible(call, old)).collect()
    };
    vec![
        round(own, every_cause),
        round(own, move || {
            made_up(
                witnesses().iter().flat_map(|call| variants::placed(call, dir)).chain(respelled()).collect(),
            )
        }),
        round(own, move || made_up([resampled(), tried_before(pair, hook)].concat())),
        round(own, move || made_up(narrowed::past_patterns(pair, hook))),
        round(own, move || at_changed_numbers(pair, hook, &few())),
        round(own, move || {
            made_up(witnesses().iter().flat_map(|call| variants::untidy(call, dir)).collect())
        }),
    ]
}

/// The numbers that a guard's files spell out.
fn numbers(project: &Project, hook: &Hook) -> IndexSet<usize> {
    let files = pair::inputs(project, hook).into_iter().filter_map(|path| project.tree.read(&path).ok());
    let texts: Vec<String> = files.map(|file| file.text.clone()).chain([hook.label()]).collect();
    let words = texts.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_digit() && c != '_'));
    words.filter_map(|word| word.replace('_', "").parse::<u32>().ok()).map(|number| number as usize).collect()
}

/// Calls at the numbers that the change has added or dropped: it may have moved a limit, or cut its input there.
fn at_changed_numbers(pair: Pair, hook: &Hook, calls: &[Payload]) -> Vec<Payload> {
    let before = numbers(pair.old, hook);
    let now: IndexSet<usize> = successors(pair, hook).flat_map(|(new, own)| numbers(new, own)).collect();
    let changed: Vec<usize> = before.symmetric_difference(&now).copied().take(SAMPLES).collect();
    let lengths = now.difference(&before).filter(|number| LENGTHS.contains(number)).take(STAND_INS);
    let padded = lengths
        .flat_map(|length| calls.iter().take(PARTNERS).flat_map(|call| variants::padded(call, *length)));
    calls.iter().flat_map(|call| variants::renumbered(call, &changed)).chain(padded).collect()
}

/// The hooks of the head that may have taken this one's place.
pub fn successors<'a>(pair: Pair<'a>, hook: &'a Hook) -> impl Iterator<Item = (&'a Project<'a>, &'a Hook)> {
    let is_free = move |own: &&Hook| {
        own.event == hook.event && pair::twin(own, pair.old).is_none_or(|twin| twin.id == hook.id)
    };
    pair.new
        .into_iter()
        .flat_map(move |new| new.settings.hooks.iter().filter(is_free).map(move |own| (new, own)))
}

/// Calls that the guard recognises and lets through.
fn leads(project: &Project, hook: &Hook) -> Vec<Payload> {
    let profile = project.profile(hook);
    let exemptions = project.ledger(hook).exemptions.clone();
    let exempt = exemptions.into_iter().map(|exemption| exemption.passes).take(PARTNERS);
    let passed = profile.probes.iter().filter(|probe| probe.answer.never_refuses());
    let (commands, others): (Vec<_>, Vec<_>) = passed.partition(|probe| probe.payload.command().is_some());
    let commands = commands.into_iter().take(STAND_INS).chain(others.into_iter().rev().take(PARTNERS));
    let leads: IndexSet<_> = exempt.chain(commands.map(|probe| ledger::plainly(&probe.payload))).collect();
    leads.into_iter().collect()
}

fn witnesses_of<'e>(entries: impl Iterator<Item = &'e Entry>) -> Vec<Payload> {
    entries
        .filter_map(|entry| Some(entry.witness()?.payload.clone()))
        .collect::<IndexSet<_>>()
        .into_iter()
        .collect()
}

fn stand_ins(entries: &[Entry]) -> Vec<Payload> {
    let mut counts = FxHashMap::default();
    witnesses_of(entries.iter().filter(|entry| entry.witness().is_some()).filter(|entry| {
        let count: &mut usize = counts.entry((&entry.tested_at, &entry.tool)).or_default();
        *count += 1;
        *count <= STAND_INS
    }))
}

/// The same call by each tool that can make it. A tool whose input is nothing like it gets an ordinary call.
fn for_other_tools(project: &Project, call: &Payload) -> Vec<Payload> {
    let Some(name) = call.tool() else {
        let matched = call
            .event
            .matcher
            .iter()
            .flat_map(|field| call.event.values.iter().map(move |value| (field, value)));
        return matched.map(|(field, value)| call.with(field, value.as_str())).collect();
    };
    let builtin = call.event.tools().iter().map(|tool| {
        let is_alike = call.builtin().is_some_and(|own| {
            own.can == tool.can || (own.path_field().is_some() && tool.path_field().is_some())
        });
        match call.subject().filter(|_| is_alike) {
            Some(subject) => Payload::about(call.event, &tool.name, subject, project.dir),
            None => ledger::plainly(&baseline::call(call.event, &tool.name, project.dir)),
        }
    });
    let mut served: Vec<String> = Vec::new();
    if call.event.is_mcp(name) {
        served.extend(project.registry.mcp_tools().map(|tool| tool.host_name.clone()));
        served.extend(name.rsplit_once("__").map(|(server, _)| format!("{server}__other")));
        served.extend(project.registry.servers().map(|server| server.tool_name("other")));
        // A server whose tools are all known has no others.
        let closed: Vec<String> = project
            .registry
            .listings(|_| true)
            .filter(|(_, own)| own.closed)
            .map(|(own, _)| own.prefix())
            .collect();
        served.retain(|tool| {
            project.registry.mcp_tool(tool).is_some() || !closed.iter().any(|prefix| tool.starts_with(prefix))
        });
    }
    builtin.chain(served.into_iter().map(|tool| call.with_tool(&tool))).collect()
}

/// The faults under which the base did not simply give way. A gate on stopping had better give way then.
fn under_faults(project: &Project, hook: &Hook) -> Vec<Trial> {
    if hook.event.block == Block::Continues {
        return Vec::new();
    }
    let rows = project.failures(hook).into_iter().filter(|row| row.direction != Direction::Open);
    rows.map(|row| Trial {
        call: ledger::plainly(&row.payload),
        circumstance: Some(Circumstance::Fault(row.fault)),
    })
    .collect()
}

/// What either search tried and the other may not have: calls that the base refused, and calls that the head lets by.
fn tried_before(pair: Pair, hook: &Hook) -> Vec<Payload> {
    let of = |project: &Project, hook: &Hook, is_base: bool| -> Vec<Payload> {
        let profile = project.profile(hook);
        let telling = profile
            .probes
            .iter()
            .filter(|probe| if is_base { probe.answer.can_refuse() } else { !probe.answer.always_refuses() });
        telling.map(|probe| ledger::plainly(&probe.payload)).collect()
    };
    successors(pair, hook)
        .flat_map(|(new, own)| of(new, own, false))
        .chain(of(pair.old, hook, true))
        .collect()
}

/// What a path looks at.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Look {
    Text(Pattern),
    Field(String),
    Variable(String),
}

fn look(act: &Act) -> Option<Look> {
    match act {
        Act::Test { pattern, .. } if !has_hole(&pattern.source) => Some(Look::Text(pattern.clone())),
        Act::Field { path, .. } => Some(Look::Field(path.clone())),
        Act::Env { name, set: false } => Some(Look::Variable(name.clone())),
        _ => None,
    }
}

/// The old witnesses, each changed to meet a test that the head makes on its way to refusing it and the base did not.
fn past_new_tests(pair: Pair, hook: &Hook, witnesses: &[Payload]) -> Vec<Trial> {
    let (mut trials, mut uses) = (Vec::new(), FxHashMap::default());
    let few = stand_ins(&pair.old.ledger(hook).entries);
    for (new, own) in successors(pair, hook) {
        let ledger = &new.profile(own).ledger;
        let rules: FxHashSet<&Pattern> = ledger
            .witnessed()
            .filter_map(
                |(entry, _)| if let Test::Matches(pattern, _) = &entry.test { Some(pattern) } else { None },
            )
            .collect();
        for call in witnesses {
            // The ledger has made most of these runs already.
            let run = |project: &Project, hook| {
                project.run_in(hook, call, &World::past_launch_faults(), Mode::Cover)
            };
            let now = run(new, own);
            if !now.can_refuse() {
                continue;
            }
            let before = run(pair.old, hook);
            let known: FxHashSet<Look> =
                before.outcomes.iter().flat_map(Outcome::acts).filter_map(look).collect();
            let looks: IndexSet<Look> =
                now.outcomes.iter().flat_map(Outcome::acts).filter_map(look).collect();
            let is_news = |look: &&Look| {
                !known.contains(look) && !matches!(look, Look::Text(pattern) if rules.contains(pattern))
            };
            let news: Vec<&Look> = looks.iter().filter(is_news).collect();
            let texts: IndexSet<String> = news
                .iter()
                .flat_map(
                    |look| if let Look::Text(pattern) = look { pattern.samples(SAMPLES) } else { Vec::new() },
                )
                .collect();
            // A new word may be one more value for something that was looked at before.
            let revalued = looks
                .iter()
                .filter(|look| !matches!(look, Look::Text(_)) && known.contains(look) && !texts.is_empty());
            for look in news.iter().copied().chain(revalued) {
                let count: &mut usize = uses.entry(look.clone()).or_default();
                *count += 1;
                // A field may matter to one rule alone.
                if *count <= PARTNERS || matches!(look, Look::Field(_)) && few.contains(call) {
                    trials.extend(meeting(pair.old, call, look, &texts));
                }
            }
        }
        let known: FxHashSet<Test> =
            pair.old.profile(hook).ledger.exemptions.iter().map(|own| own.test.clone()).collect();
        for exemption in ledger.exemptions.iter().filter(|own| !known.contains(&own.test)) {
            let calls = few.iter().flat_map(|call| new.exempted(own, exemption, call));
            trials.extend(
                calls.chain([exemption.passes.clone()]).map(|call| Trial::from(ledger::plainly(&call))),
            );
        }
    }
    trials
}

/// The call, or its world, changed in what is looked at. `texts` are what the head newly compares things with.
fn meeting(project: &Project, call: &Payload, look: &Look, texts: &IndexSet<String>) -> Vec<Trial> {
    let values = || texts.iter().filter(|text| !text.is_empty()).take(SAMPLES).cloned();
    let calls: Vec<Payload> = match look {
        Look::Text(pattern) => {
            let samples = pattern
                .samples(SAMPLES.max(pattern.alternatives().len()))
                .into_iter()
                .filter(|text| !text.trim().is_empty());
            samples.flat_map(|text| variants::holding(call, &text, project.dir)).collect()
        }
        Look::Variable(name) if PLACES.iter().any(|end| name.ends_with(end)) => Vec::new(),
        Look::Variable(name) => {
            let set = |value| Trial {
                call: call.clone(),
                circumstance: Some(Circumstance::Variable(name.clone(), value)),
            };
            return ["1", "true"].map(String::from).into_iter().chain(values()).map(set).collect();
        }
        Look::Field(path) => match path.as_str() {
            "permission_mode" => MODES.iter().map(|mode| call.with(path, *mode)).collect(),
            "agent_id" | "agent_type" => {
                let names = ["general-purpose".to_owned()].into_iter().chain(values());
                names.map(|name| call.with("agent_id", "a1").with("agent_type", name)).collect()
            }
            "cwd" => values()
                .chain(call.path().and_then(|path| top_folder(path, project.dir)))
                .map(|text| call.with(path, paths::text(&paths::join(project.dir, text.trim_matches('/')))))
                .collect(),
            _ if call.fields().iter().any(|field| field.path == *path && field.role != Role::Text) => {
                Vec::new()
            }
            _ if is_input(call, path) => {
                let is_text = call.get(path).is_some_and(Value::is_string);
                let flags = [Value::Bool(true)].into_iter().filter(|_| !is_text);
                flags.chain(values().map(Value::from)).map(|value| call.with(path, value)).collect()
            }
            _ => Vec::new(),
        },
    };
    calls.into_iter().map(Trial::from).collect()
}

/// The folder at the project's top in which a file lies.
fn top_folder(path: &str, dir: &Path) -> Option<String> {
    Some(paths::relative(path.as_ref(), dir).split_once('/').filter(|(top, _)| !top.is_empty())?.0.to_owned())
}

/// Whether the host can send this field as part of the tool's input.
fn is_input(call: &Payload, path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or(path);
    call.event.input_path(name) == path && call.builtin().is_none_or(|tool| tool.has_field(name))
}

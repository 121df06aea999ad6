//! Records effects: fills in the catalog's command for a call, and works out the way there.

use std::rc::Rc;

use heck::ToKebabCase;
use petgraph::graph::NodeIndex;

use super::call::Call;
use super::value::{GUESSED, Item, List, Value};
use super::{Branches, Machine, words};
use crate::platform::catalog::{Meaning, VERBS};
use crate::platform::{Effect, Reach, command};
use crate::policy;
use crate::source::Loc;

/// Calls of sinks kept for one tool.
const SINKS: usize = 500;

/// A call of a sink. A builder's words are read only at the end, when all have been added.
struct Sunk {
    kind: String,
    commands: Vec<Rc<List>>,
    mutating: Option<bool>,
    branches: Branches,
    frame: NodeIndex,
    loc: Loc,
    relays: bool,
}

#[derive(Default)]
pub struct Recording {
    sunk: Vec<Sunk>,
    reach: Reach,
}

/// The parts of a call's path that a command can name.
struct Names<'a> {
    service: &'a str,
    group: String,
    method: String,
}

impl<'a> Names<'a> {
    fn of(path: &str, service: &'a str) -> Self {
        let mut parts = path.rsplit('.');
        let method = parts
            .next()
            .unwrap_or("")
            .trim_end_matches("Command")
            .trim_end_matches("Context")
            .trim_end_matches("With")
            .to_kebab_case();
        let group = parts
            .next()
            .filter(|group| !group.ends_with("Client") && !group.contains('/'))
            .unwrap_or("")
            .to_kebab_case();
        Self { service: if service == "s3" { "s3api" } else { service }, group, method }
    }

    /// `schedule_transfer`, and not a step on the way to an operation, such as `bucket` or `from_env`.
    fn reads_like_an_operation(&self) -> bool {
        let mut words = self.method.split('-');
        words.next().is_some_and(|first| !VERBS.set_up.has(first))
            && words.next_back().is_some_and(|last| !VERBS.set_up.has(last))
    }

    fn get(&self, name: &str) -> Option<String> {
        let (verb, noun) = self.method.split_once('-').unwrap_or((&self.method, ""));
        Some(
            match name {
                "service" => self.service,
                // The dynamic client's `Resource` and `Namespace` do not say which kind.
                "group" if self.service == "kubernetes" && !self.group.ends_with('s') => "resource",
                "group" => &self.group,
                "name" | "op" => &self.method,
                "verb" => match verb {
                    "read" | "list" if self.service == "kubernetes" => "get",
                    "remove" => "rm",
                    other => other,
                },
                "noun" => noun
                    .trim_start_matches("collection-")
                    .trim_start_matches("namespaced-")
                    .trim_end_matches("-scale"),
                _ => return None,
            }
            .to_owned(),
        )
    }
}

impl Machine<'_> {
    /// `None`: no sink. Otherwise the call's result, or `None` again where calls can be chained on it.
    pub(super) fn sink(&mut self, meaning: &Meaning, path: &str, call: &Call) -> Option<Option<Value>> {
        let mut may_act = false;
        let sunk = meaning.sinks.iter().find_map(|(kind, template, service)| {
            let names = Names::of(path, if *kind == "kubernetes" { kind } else { service });
            if (template.contains("{op}") || template.contains("{verb}"))
                && command::changes(&names.method).is_none()
            {
                may_act |= meaning.client.is_none() && names.reads_like_an_operation();
                return None;
            }
            let commands = template.split(" || ").map(|template| self.fill_template(template, &names, call));
            let commands: Vec<_> = commands
                .map(|items| Some(Rc::new(List { items: items?.into(), is_tuple: false })))
                .collect::<Option<_>>()?;
            let result = match commands.first() {
                Some(words) if *template == "{builder}" => Some(Value::Builder(words.clone())),
                _ if template.contains("{chain}") => None,
                _ => Some(if *kind == "file" { call.blurred() } else { Value::Unknown }),
            };
            let by_verb = template.contains("{op}").then(|| command::changes(&names.method)).flatten();
            self.add_effect(kind, commands, by_verb, call);
            Some(result)
        });
        if may_act && sunk.is_none() {
            self.unresolved(&call.loc);
        }
        sunk
    }

    pub(super) fn stated_effect(&mut self, sink: &policy::Sink, call: &Call) {
        self.plain_effect("policy", &sink.command, sink.mutating, call);
    }

    pub(super) fn plain_effect(&mut self, kind: &str, command: &str, mutating: bool, call: &Call) {
        let items = vec![Item { value: Value::text(command), many: true, ..Item::default() }];
        self.add_effect(
            kind,
            vec![Rc::new(List { items: items.into(), is_tuple: false })],
            Some(mutating),
            call,
        );
    }

    fn add_effect(&mut self, kind: &str, commands: Vec<Rc<List>>, mutating: Option<bool>, call: &Call) {
        if kind == "process"
            && let Some(words) = commands.first()
        {
            let env = call.select("env|1.env|2.env", &self.branches).unwrap_or_default();
            for name in command::HOOK_SWITCHES.into_iter().filter(|name| {
                env.field(name, &self.branches).is_some_and(|value| value.truth() == Some(true))
            }) {
                words.items.borrow_mut().insert(0, Value::text(format!("{name}=1")).into());
            }
        }
        if let Some(recording) = self.recording.as_mut().filter(|recording| recording.sunk.len() < SINKS) {
            let (branches, frame, loc, relays) = (
                self.branches.clone(),
                self.frame,
                call.loc.clone(),
                call.relays && kind == "process" && call.args.len() > 1,
            );
            recording.sunk.push(Sunk {
                kind: kind.to_owned(),
                commands,
                mutating,
                branches,
                frame,
                loc,
                relays,
            });
        }
    }

    pub(super) fn unresolved(&mut self, loc: &Loc) {
        self.recording.iter_mut().for_each(|recording| recording.reach.unresolved.push(loc.clone()));
    }

    pub(super) fn checked(&mut self, loc: &Loc) {
        self.recording.iter_mut().for_each(|recording| recording.reach.checks.push(loc.clone()));
    }

    /// `None` where the template's condition fails.
    fn fill_template(&mut self, template: &str, names: &Names, call: &Call) -> Option<Vec<Item>> {
        let (mut items, mut rest) = (Vec::new(), template);
        let line = |text: &str| Item { value: Value::text(text), many: true, ..Item::default() };
        // Text in quotes is one word, whatever is put into it.
        let quoted = template.contains(" '") && template.ends_with('\'');
        if quoted {
            return Some(vec![line(&template.replace("{group}", &names.group))]);
        }
        while let Some((before, after)) = rest.split_once('{') {
            let (placeholder, after) = after.split_once('}')?;
            items.extend(before.split_whitespace().map(|word| Item::from(Value::text(word))));
            items.extend(self.placeholder(placeholder, names, call)?);
            rest = after;
        }
        items.extend(rest.split_whitespace().map(|word| Item::from(Value::text(word))));
        Some(items)
    }

    fn placeholder(&mut self, placeholder: &str, names: &Names, call: &Call) -> Option<Vec<Item>> {
        let (filter, selector) = placeholder.split_once(':').unwrap_or(("", placeholder));
        let value = names.get(selector).map(Value::text).or_else(|| call.select(selector, &self.branches));
        let is_list = |value: &Value| matches!(value, Value::List(_));
        Some(match (filter, selector, value) {
            ("writes", _, mode) => {
                return mode.filter(|mode| mode.choices().iter().any(writes)).map(|_| Vec::new());
            }
            (_, "chain", _) => Vec::new(),
            (_, "builder", _) => call.args.iter().take(1).cloned().collect(),
            (_, "flags", _) => {
                call.named.iter().filter(|named| named.1.truth() != Some(false)).map(flag).collect()
            }
            (_, "force", _) => self.forces(call).then(|| Value::text("--force").into()).into_iter().collect(),
            (_, from, _) if from.ends_with("..") => {
                let args = call.args.iter().skip(from.trim_end_matches('.').parse().ok()?);
                let words = args.filter(|item| !matches!(item.value, Value::Object(_) | Value::Function(_)));
                words
                    .flat_map(|item| {
                        if is_list(&item.value) { self.spread(&item.value) } else { vec![item.clone()] }
                    })
                    .collect()
            }
            ("line" | "list", _, Some(value)) if value.choices().iter().any(is_list) => self.spread(&value),
            ("line", _, value) => {
                vec![Item { value: value.unwrap_or_default(), many: true, ..Item::default() }]
            }
            ("list", _, None | Some(Value::Object(_) | Value::Function(_))) => Vec::new(),
            ("upper", _, Some(value)) => vec![
                Value::either(value.present().map(|method| Value::text(method.render().to_uppercase())))
                    .into(),
            ],
            (_, _, Some(value)) if value.known() == Some("") => Vec::new(),
            (_, _, value) => vec![value.unwrap_or_default().into()],
        })
    }

    fn forces(&self, call: &Call) -> bool {
        let named = ["force", "Force", "force_with_lease"].iter().any(|name| {
            let in_options = call.values().filter_map(|value| value.field(name, &self.branches));
            call.keyword(name)
                .cloned()
                .into_iter()
                .chain(in_options)
                .any(|value| value.truth() != Some(false))
        });
        named || call.values().any(|value| value.render().starts_with('+'))
    }

    pub(super) fn finish_recording(&mut self) -> Reach {
        let Recording { sunk, mut reach } = self.recording.take().unwrap_or_default();
        for effect in sunk.iter().flat_map(|sunk| self.effects(sunk)) {
            if !reach.effects.iter().any(|other| other.loc == effect.loc && other.command == effect.command) {
                reach.effects.push(effect);
            }
        }
        for places in [&mut reach.unresolved, &mut reach.checks] {
            places.sort();
            places.dedup();
        }
        reach
    }

    fn effects(&self, sunk: &Sunk) -> Vec<Effect> {
        let (mut loc, mut relays, mut chain) = (sunk.loc.clone(), sunk.relays, Vec::new());
        for (hop, hop_relays) in self.callers(sunk.frame) {
            // A function that only hands on a program and its arguments is as good as the library's own.
            if relays {
                (loc, relays) = (hop.loc, hop_relays);
            } else if !hop.callee.is_empty() {
                chain.insert(0, hop);
            }
        }
        let mut spellings =
            sunk.commands.iter().map(|words| words::variants(&words.items.borrow(), &sunk.branches));
        let main = spellings.next().unwrap_or_default();
        let also: Vec<_> = spellings.filter_map(|variants| Some(words::line(variants.first()?))).collect();
        let effect = |words: &Vec<words::Word>| {
            let command = words::line(words);
            let is_own_file = sunk.kind == "file" && command::is_scratch(&command, sunk.loc.text());
            Effect {
                kind: sunk.kind.clone(),
                mutating: sunk
                    .mutating
                    .unwrap_or_else(|| command::is_mutating(&sunk.kind, &command) && !is_own_file),
                likely: words.iter().take(1).any(|program| program.text.starts_with(GUESSED)),
                command,
                also: also.clone(),
                loc: loc.clone(),
                chain: chain.clone(),
            }
        };
        main.iter().filter(|words| !words.is_empty()).map(effect).collect()
    }
}

/// Whether a file mode, a flag of Go's `OpenFile` or an option asks for a change.
fn writes(mode: &Value) -> bool {
    match mode {
        Value::Library(flag) => !flag.path.ends_with("O_RDONLY"),
        Value::Bool(flag) => *flag,
        Value::Input => true,
        other => other.known().is_some_and(|mode| mode.len() <= 3 && mode.contains(['w', 'a', 'x', '+'])),
    }
}

fn flag((name, value, _): &(crate::syntax::ir::Name, Value, Option<Loc>)) -> Item {
    let name = format!("{}{}", if name.len() == 1 { "-" } else { "--" }, name.replace('_', "-"));
    Value::text(if matches!(value, Value::Bool(_)) { name } else { format!("{name}={}", value.render()) })
        .into()
}

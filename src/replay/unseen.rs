//! Finds a guarded call inside one that no guard refuses: behind a wrapper, a spelling or another tool.

use std::collections::BTreeSet;

use super::judge::decide;
use super::judgement::{Hold, Unseen};
use super::roster::{Roster, place};
use crate::decide::{Decision, Ran, call_text};
use crate::host::{self, Event, Payload, Ruling};
use crate::platform::CHOSEN;
use crate::probe::{self, Prober, cover, wording};
use crate::registry::Registry;
use crate::routes::catalog::{self, Harm};
use crate::routes::{Line, Sink, Wrappers};
use crate::source::Loc;
use crate::syntax::shell;

pub struct Routes<'a> {
    prober: &'a Prober<'a>,
    registry: &'a Registry<'a>,
    /// The words that guards and deny rules look for. A program that is not among them is not worth a run.
    vocabulary: BTreeSet<String>,
    /// Some guard is about a file tool.
    guards_files: bool,
}

/// A call that the recorded one amounts to.
struct Inner<'s> {
    payload: Payload,
    hops: Vec<&'s Loc>,
    /// The part of the recorded command that leads to it.
    typed: &'s str,
    /// The wrappers on the way, as commands.
    through: Vec<&'s str>,
    /// It is `typed` with something taken off. A guard that recognises `typed` and lets it by may care about that.
    respelled: bool,
    certain: bool,
}

impl Inner<'_> {
    fn goes_through(&self, command: &str) -> bool {
        self.through.iter().any(|wrapper| begins(wrapper, command))
    }
}

impl<'a> Routes<'a> {
    pub fn new(roster: &Roster<'a>) -> Self {
        let (prober, mut texts, mut guards_files) = (roster.prober, Vec::new(), false);
        for (_, profile) in prober.gates() {
            texts.extend(profile.patterns().into_iter().map(|(_, pattern)| pattern.source.to_string()));
            texts.extend(
                profile.witnesses.iter().filter_map(|witness| witness.payload.command().map(str::to_owned)),
            );
            guards_files |= profile.witnesses.iter().any(|witness| witness.payload.path().is_some());
        }
        let denied = prober.settings.permissions.iter().filter(|rule| rule.ruling == Ruling::Deny);
        texts.extend(denied.filter_map(|denied| denied.rule.specifier.clone()));
        let vocabulary = texts.iter().flat_map(|text| catalog::words(text)).collect();
        Self { prober, registry: roster.registry, vocabulary, guards_files }
    }

    /// `outer` is the decision on the recorded call.
    pub fn unseen(&self, payload: &Payload, outer: &Decision, wrappers: &mut Wrappers) -> Option<Unseen> {
        let Some(command) = payload.command() else { return self.by_tool(payload, outer, wrappers) };
        let sinks =
            if self.vocabulary.is_empty() { Vec::new() } else { wrappers.reached_by(command, payload.cwd()) };
        let inner =
            sinks.iter().flat_map(|sink| self.inner(payload, sink)).chain(self.files(payload, command));
        self.first(inner.filter(|inner| inner.payload != *payload), outer)
    }

    fn by_tool(&self, payload: &Payload, outer: &Decision, wrappers: &mut Wrappers) -> Option<Unseen> {
        let tool = self.registry.mcp_tool(payload.tool()?)?.code.as_ref()?;
        if Hold::of(&outer.possible) != Hold::Never {
            return None;
        }
        // With one text in the input, that is the one that the model chose.
        let texts: Vec<&str> =
            payload.input().as_object()?.values().filter_map(|value| value.as_str()).collect();
        let chosen = texts.first().filter(|_| texts.len() == 1);
        let reach = self.prober.platform.reach(tool);
        reach.effects.iter().find_map(|effect| {
            let command =
                chosen.map_or_else(|| effect.command.clone(), |text| effect.command.replace(CHOSEN, text));
            let sinks = wrappers.reached_by(&command, self.prober.dir);
            let code = || effect.chain.iter().map(|hop| &hop.loc).chain([&effect.loc]);
            let inner = sinks.iter().flat_map(|sink| self.inner(payload, sink));
            let inner = inner.map(|inner| Inner {
                hops: code().chain(inner.hops).collect(),
                typed: "",
                respelled: false,
                ..inner
            });
            self.first(inner, outer)
        })
    }

    /// A command that the call runs, as it stands and in its plain spelling.
    fn inner<'s>(&self, outer: &Payload, sink: &'s Sink) -> Vec<Inner<'s>> {
        let Some(route) = sink.routes.first().filter(|_| self.worth_a_run(sink)) else { return Vec::new() };
        // The first hop is the recorded command itself.
        let (typed, hops) = match route.hops.split_first() {
            Some((first, rest)) => {
                (first.loc.text(), rest.iter().map(|hop| &hop.loc).chain([&sink.loc]).collect())
            }
            None => (sink.loc.text(), Vec::new()),
        };
        let direct = route.hops.is_empty();
        let hops: Vec<&Loc> = hops.into_iter().filter(|loc| loc.path().is_absolute()).collect();
        let mut forms = vec![
            if direct { typed.to_owned() } else { sink.line.typed() },
            sink.line.typed(),
            plain(&sink.line).typed(),
        ];
        forms.dedup();
        let inner = |form: String| Inner {
            through: route.hops.iter().map(|hop| hop.callee.as_str()).collect(),
            respelled: direct && form != typed && !has_switch(typed),
            payload: as_tool(outer, "Bash", &form),
            hops: hops.clone(),
            typed,
            certain: !route.conditional,
        };
        forms.into_iter().map(inner).collect()
    }

    fn worth_a_run(&self, sink: &Sink) -> bool {
        let (line, wrapped) = (&sink.line, sink.routes.iter().any(|route| !route.hops.is_empty()));
        let harm = || catalog::classify(line).map(|sample| sample.harm);
        // A rule against `grep` or `python` is about the agent's habits, not about what scripts use.
        let plumbing = || catalog::is_utility(line.program()) || catalog::is_interpreter(line.program());
        !sink.elsewhere
            && catalog::words(line.program()).iter().any(|word| self.vocabulary.contains(word))
            && harm().map_or(!(wrapped && plumbing()), |harm| harm != Harm::Harmless)
            && !(wrapped && cover::is_chore(self.prober, sink))
    }

    /// The files that a command reads and writes, as calls of the file tools.
    fn files<'s>(&self, outer: &Payload, command: &'s str) -> Vec<Inner<'s>> {
        let (reads, writes) = if self.guards_files { host::files_of(command) } else { Default::default() };
        let calls = reads
            .iter()
            .map(|path| ("Read", path))
            .chain(writes.iter().flat_map(|path| [("Edit", path), ("Write", path)]));
        let inner = |(tool, path): (_, &String)| Inner {
            payload: as_tool(outer, tool, path),
            hops: Vec::new(),
            typed: command,
            through: Vec::new(),
            respelled: false,
            certain: true,
        };
        calls.filter(|(_, path)| !path.starts_with("/dev/")).map(inner).collect()
    }

    /// The first of these calls that something refuses, a certain one if there is any.
    fn first<'s>(&self, calls: impl Iterator<Item = Inner<'s>>, outer: &Decision) -> Option<Unseen> {
        let mut possible = None;
        for inner in calls {
            let Some(guard) = self.blind_guard(&inner, outer) else { continue };
            let hops = inner.hops.iter().map(|loc| place(self.prober, loc)).collect();
            let reaches = call_text(inner.payload.value());
            let unseen = Unseen { guard: place(self.prober, guard), reaches, hops, certain: inner.certain };
            if inner.certain {
                return Some(unseen);
            }
            possible.get_or_insert(unseen);
        }
        possible
    }

    /// The hook or deny rule that can refuse the inner call, and had no say in the outer one.
    fn blind_guard(&self, inner: &Inner, outer: &Decision) -> Option<&'a Loc> {
        let decision = decide(self.prober, &inner.payload);
        let had_say = |ran: &Ran| {
            outer
                .hooks
                .iter()
                .any(|own| own.hook.id == ran.hook.id && Hold::of(&own.answer.possible) != Hold::Never)
        };
        let hook =
            decision.hooks.iter().find(|ran| !had_say(ran) && misses(ran, inner)).map(|ran| &ran.hook.loc);
        let denies = |decision: &Decision| decision.rule.is_some_and(|rule| rule.ruling == Ruling::Deny);
        let rule = decision.rule.filter(|_| denies(&decision) && !denies(outer));
        let guard = hook.or(rule.map(|rule| &rule.loc))?;
        (!self.is_covered(inner, outer)).then_some(guard)
    }

    /// The policy approves the route, or something else guards it.
    fn is_covered(&self, inner: &Inner, outer: &Decision) -> bool {
        let alone = || decide(self.prober, &as_tool(&inner.payload, "Bash", inner.typed));
        self.prober
            .policy
            .approved_routes
            .iter()
            .any(|route| begins(inner.typed, &route.command) || inner.goes_through(&route.command))
            || (!outer.never_refuses()
                && inner.payload.command() != Some(inner.typed)
                && !alone().never_refuses())
    }
}

/// Whether the hook refuses the inner call for what it is, and does not mean the route to stay open.
fn misses(ran: &Ran, inner: &Inner) -> bool {
    ran.answer.refusals().filter(|outcome| probe::refusal_site(outcome).is_some()).any(|outcome| {
        let Some((_, pattern)) = probe::trigger(&ran.payload, outcome) else { return false };
        let recognised = inner.respelled && pattern.is_match(inner.typed).unwrap_or(true);
        let recommended = wording::demands(outcome.said()).iter().any(|command| inner.goes_through(command));
        !recognised && !recommended
    })
}

fn begins(command: &str, words: &str) -> bool {
    let rest = command.trim_start_matches("./").strip_prefix(words.trim_start_matches("./"));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// `SKIP_CHECKS=1 git commit`
fn has_switch(command: &str) -> bool {
    command.split(' ').map_while(|word| word.split_once('=')).any(|(name, _)| wording::is_switch(name))
}

/// A call of a built-in tool, made by the same agent in the same place as `like`.
fn as_tool(like: &Payload, tool: &str, subject: &str) -> Payload {
    let call = Payload::about(Event::pre_tool_use(), tool, subject, like.cwd());
    like.with("tool_name", tool).with("tool_input", call.input().clone())
}

/// Without `sudo` and the like, the program's folder, or options before the subcommand; each flag in its first form.
fn plain(line: &Line) -> Line {
    let words = line.words.get(shell::behind_prefixes(&line.words)..).unwrap_or_default();
    if words.len() != line.command().len() {
        // A launcher such as `uv run` can be just what a guard asks for.
        return Line::new(words.to_vec());
    }
    let (entry, subcommand) = (line.entry(), line.subcommand());
    let is_subcommand = |word: &String| subcommand.is_some_and(|own| std::ptr::eq(own, word.as_str()));
    let global = line
        .arguments()
        .iter()
        .position(is_subcommand)
        .filter(|_| entry.is_some_and(|entry| !entry.options.is_empty()));
    let first_form =
        |word: &String| entry.and_then(|entry| entry.forms(subcommand, word).first()).unwrap_or(word).clone();
    let arguments = line.arguments().iter().skip(global.unwrap_or(0)).map(first_form);
    Line::new(std::iter::once(line.program().to_owned()).chain(arguments).collect())
}

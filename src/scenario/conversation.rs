//! A closed world as it changes from call to call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::decide::{self, Decision, HookResult, Outcome};
use crate::host::{self, Block, Ending, Exit, Payload, Reach, Verdict};
use crate::interpreter::{Act, ClosedWorld, End, Mode, Node, Phrase, Trace, World, has_hole};
use crate::policy::StatedWorld;
use crate::probe::Prober;
use crate::settings::{Handler, Hook};
use crate::source::{System, paths};

/// How long before a scenario the committed files last changed.
const COMMIT_AGE: i64 = 30 * 86_400;
/// The fields by which hosts tell a Stop gate that it has held the agent already, and how often.
const HELD: &str = "stop_hook_active";
const HELD_COUNT: &str = "loop_count";

pub struct Conversation<'a> {
    prober: &'a Prober<'a>,
    pub closed: ClosedWorld,
    env: BTreeMap<String, String>,
    system: System,
    /// How often a Stop gate has held the agent in this turn.
    held: usize,
}

impl<'a> Conversation<'a> {
    pub fn new(prober: &'a Prober<'a>, now: i64, stated: &StatedWorld, system: System) -> Self {
        let closed = ClosedWorld { now, committed_at: now - COMMIT_AGE, ..ClosedWorld::default() };
        let mut conversation = Self { prober, closed, env: BTreeMap::new(), system, held: 0 };
        conversation.state(stated);
        conversation
    }

    pub fn wait(&mut self, seconds: u64) {
        self.closed.now = self.closed.now.saturating_add_unsigned(seconds);
    }

    /// Adds these facts. A file's age counts back from now.
    pub fn state(&mut self, stated: &StatedWorld) {
        self.env.extend(stated.env.clone());
        self.closed.programs.extend(stated.programs.clone());
        self.closed.http.extend(stated.http.clone());
        for (name, file) in &stated.files {
            let (path, modified) =
                (self.path(name), self.closed.now.saturating_sub_unsigned(file.age.0.as_secs()));
            let kept = match self.closed.files.get(&path) {
                Some(Node::File { text, .. }) => text.clone(),
                _ => None,
            };
            let given = file.text.as_ref().filter(|text| !has_hole(text)).map(Phrase::known);
            let node = match name.ends_with('/') {
                true => Node::Folder { modified },
                false => Node::File { text: given.or(kept), modified },
            };
            self.closed.files.insert(path, node);
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        let home = || {
            self.env.get("HOME").or(self.prober.runner.env(self.prober.settings.hooks.first()?).get("HOME"))
        };
        match name.strip_prefix("~/").and_then(|rest| Some((home()?, rest))) {
            Some((home, rest)) => paths::join(Path::new(home), rest),
            None => paths::join(self.prober.dir, name),
        }
    }

    /// The world as it is now, for [`Prober::decide_in`].
    pub fn world(&self) -> World {
        let env = self.env.clone().into_iter().collect();
        World { env, system: self.system, closed: Some(Arc::new(self.closed.clone())), ..World::default() }
    }

    /// The payload as the host would send it at this point of the conversation.
    pub fn in_turn(&self, payload: Payload) -> Payload {
        let fields = [(HELD, Value::from(self.held > 0)), (HELD_COUNT, self.held.into())];
        let sent = fields.into_iter().filter(|(field, _)| payload.event.has_field(field));
        sent.fold(payload.clone(), |payload, (field, value)| payload.with(field, value))
    }

    /// What happens to a call in `world`, which is this one with some faults. It changes nothing.
    pub fn decide(&self, payload: &Payload, world: &World) -> Decision<'a> {
        let Prober { tree, settings, runner, .. } = self.prober;
        decide::decide(tree, settings, payload, |hook, payload| {
            Arc::new(self.stated_answer(hook).unwrap_or_else(|| runner.run(hook, payload, world, Mode::All)))
        })
    }

    /// Makes a call one second from now, and keeps what its hooks write.
    pub fn call(&mut self, payload: &Payload) -> Decision<'a> {
        self.wait(1);
        let decision = self.decide(payload, &self.world());
        for ran in &decision.hooks {
            self.closed.files.extend(left_by(&ran.answer));
        }
        if payload.event.block == Block::Continues || payload.get("prompt").is_some() {
            let holds = payload.event.block == Block::Continues && decision.verdict == Verdict::Block;
            self.held = if holds { self.held + 1 } else { 0 };
        }
        decision
    }

    /// The answer of an http handler whose response is stated.
    fn stated_answer(&self, hook: &Hook) -> Option<HookResult> {
        let Handler::Http(url) = &hook.handler else { return None };
        let response = self.closed.response("POST", url)?;
        let (exit, end) = match response.status.unwrap_or(200) {
            _ if response.hangs => (Exit::Timeout, End::Timeout),
            200..300 if !response.down => (Exit::Status(0), End::Exit(0)),
            _ => (Exit::NotStarted, End::Exit(1)),
        };
        let stdout = if end == End::Exit(0) { response.body.clone() } else { String::new() };
        let reading =
            host::read_ending(Ending { exit, stdout: &stdout, stderr: "" }, hook.terms(Reach::Direct));
        Some(HookResult::new(vec![Outcome {
            trace: Trace { stdout: stdout.into(), ..Trace::bare(end) },
            reading,
        }]))
    }
}

fn files_left(outcome: &Outcome) -> BTreeMap<&PathBuf, &Node> {
    let left = outcome.acts().filter_map(|act| match act {
        Act::Leaves { path, node } if !has_hole(&paths::text(path)) => Some((path, &**node)),
        _ => None,
    });
    left.collect()
}

/// What a hook leaves. Where its paths disagree, that turns on the first thing that they assume differently.
fn left_by(answer: &HookResult) -> Vec<(PathBuf, Node)> {
    let ends: Vec<_> = answer.outcomes.iter().map(|outcome| (outcome, files_left(outcome))).collect();
    let Some((first, ours)) = ends.first() else { return Vec::new() };
    let paths: BTreeSet<&PathBuf> = ends.iter().flat_map(|(_, files)| files.keys().copied()).collect();
    let node = |path: &PathBuf| match ends.iter().find(|(_, theirs)| theirs.get(path) != ours.get(path)) {
        None => ours.get(path).copied().cloned(),
        Some((other, _)) => {
            let mut pairs = first.trace.choices.iter().zip(&other.trace.choices);
            let (choice, _) = pairs.find(|(ours, theirs)| ours.answer != theirs.answer)?;
            Some(Node::Uncertain(choice.subject.clone()))
        }
    };
    paths.into_iter().filter_map(|path| Some((path.clone(), node(path)?))).collect()
}

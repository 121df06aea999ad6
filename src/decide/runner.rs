//! Gives one hook one call, and reads its paths as the host would.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use super::secrets::Secrets;
use super::{HookResult, Outcome, declared};
use crate::host::{self, Basis, Block, Ending, Exit, Payload, Reach, Reading, Verdict};
use crate::interpreter::{
    self, Act, Choice, Claim, Completeness, End, Entry, Env, Job, KnownSteps, Mode, Outlines, Phrase, Power,
    Scripts, Sides, Source, Step, Trace, World,
};
use crate::policy::Policy;
use crate::settings::{Handler, Hook, Settings};
use crate::source::{Gap, limits};

/// What a [`World`] calls the service behind an http or mcp_tool handler, and any library's request.
pub const HTTP: &str = "http";
/// What it calls the model behind a prompt or agent handler.
pub const MODEL: &str = "model";

type Explore<'e> = &'e dyn Fn(&Job, Option<&Outlines>) -> (Vec<Trace>, Completeness);

/// It remembers no answers.
pub struct Runner<'a> {
    scripts: &'a Scripts,
    settings: &'a Settings,
    policy: &'a Policy,
    envs: Vec<OnceLock<Arc<Env>>>,
    known_steps: Vec<KnownSteps>,
    secrets: Secrets,
    outlines: Outlines,
}

impl<'a> Runner<'a> {
    pub fn new(scripts: &'a Scripts, settings: &'a Settings, policy: &'a Policy) -> Self {
        let envs = settings.hooks.iter().map(|_| OnceLock::new()).collect();
        Self {
            scripts,
            settings,
            policy,
            envs,
            known_steps: settings.hooks.iter().map(|_| KnownSteps::default()).collect(),
            outlines: Outlines::default(),
            secrets: Secrets::of(settings),
        }
    }

    pub fn env(&self, hook: &Hook) -> &Arc<Env> {
        self.envs[hook.id].get_or_init(|| Arc::new(self.settings.env(hook)))
    }

    pub fn run(&self, hook: &Hook, payload: &Payload, world: &World, mode: Mode) -> HookResult {
        let found = self.answer(hook, payload, world, &|job, outlines| {
            interpreter::explore(self.scripts, job, mode, outlines)
        });
        declared::apply(self.policy, hook, payload, found)
    }

    /// Its paths with each side of a branch forced that is not yet `taken`. They may be impossible.
    pub fn survey(&self, hook: &Hook, payload: &Payload, world: &World, taken: &Sides) -> HookResult {
        self.answer(hook, payload, world, &|job, outlines| {
            (interpreter::survey(self.scripts, job, taken, outlines), Completeness::Complete)
        })
    }

    /// Where the code that gave this answer can still refuse, or try to. None: anywhere.
    pub fn reach(&self, hook: &Hook, answer: &HookResult) -> Option<Arc<interpreter::Reach>> {
        let first =
            answer.outcomes.first().filter(|_| answer.never_refuses() && answer.declared.is_none())?;
        self.outlines_for(hook)?.reach(self.scripts, &entry(hook)?, &first.trace.steps, Power::Fails)
    }

    /// The outline of the files that this path ran.
    pub fn outline(&self, hook: &Hook, outcome: &Outcome) -> Option<Arc<interpreter::Reach>> {
        self.outlines.reach(self.scripts, &entry(hook)?, &outcome.trace.steps, Power::Fails)
    }

    /// None where a mere failure of the hook refuses the call.
    fn outlines_for(&self, hook: &Hook) -> Option<&Outlines> {
        let refuses = |exit| {
            host::read_ending(Ending { exit, stdout: "", stderr: "" }, hook.terms(Reach::Direct))
                .verdict
                .refuses()
        };
        (!refuses(Exit::Status(1)) && !refuses(Exit::Timeout)).then_some(&self.outlines)
    }

    fn answer(&self, hook: &Hook, payload: &Payload, world: &World, explore: Explore) -> HookResult {
        let unknown = |reason: &str| unknown(hook, reason);
        let script = |entry| self.interpret(hook, &entry, payload, world, explore);
        match &hook.handler {
            _ if self.settings.refusal_to_start(hook).is_some() => {
                HookResult::new(vec![failed(hook, Exit::NotStarted, Vec::new())])
            }
            Handler::Command(line) if hook.host().facts().bash => script(Entry::Bash(line.clone())),
            Handler::Command(line) => script(Entry::Shell(line.clone())),
            Handler::Exec(argv) => script(Entry::Exec { argv: argv.clone(), loc: hook.loc.clone() }),
            Handler::Callback { function: Some(function), permission, .. } => {
                script(Entry::Callback { function: function.clone(), permission: *permission })
            }
            Handler::Callback { .. } => unknown("the callback is not defined in this repository"),
            Handler::PowerShell(_) => unknown("PowerShell is not interpreted"),
            Handler::Http(_) | Handler::Mcp => HookResult::new(remote(hook, HTTP, world)),
            Handler::Prompt(_) | Handler::Agent(_) => HookResult::new(remote(hook, MODEL, world)),
        }
    }

    fn interpret(
        &self,
        hook: &Hook,
        entry: &Entry,
        payload: &Payload,
        world: &World,
        explore: Explore,
    ) -> HookResult {
        let payload = &*hook.given(payload).unwrap_or(Cow::Borrowed(payload));
        let hosted =
            (!hook.host().is_claude()).then(|| World { pipes: hook.host().facts().pipes, ..world.clone() });
        let world = hosted.as_ref().unwrap_or(world);
        let whole = serde_json::to_string(payload.value()).unwrap_or_default() + "\n";
        // A probe may give a script another event than it is registered for.
        let moved = (payload.event != hook.event).then(|| Hook { event: payload.event, ..hook.clone() });
        let hook = moved.as_ref().unwrap_or(hook);
        if interpreter::has_hole(&whole) {
            return unknown(hook, "the payload holds private-use characters of plane 15");
        }
        let text = if world.torn_input { "{\"session_id\": \"" } else { &whole };
        let reading_of = |stdout| {
            host::read_ending(Ending { exit: Exit::Status(0), stdout, stderr: "" }, hook.terms(Reach::Direct))
                .verdict
        };
        let job = Job {
            entry,
            payload: text,
            cwd: hook.starts_in.as_deref().unwrap_or(payload.cwd()),
            project: &self.settings.dir,
            after_work: !(hook.event.is_tool() && hook.event.block == Block::Prevents),
            text_decides: reading_of("text") != reading_of(""),
            is_heeded: hook.event.block != Block::Nothing && !hook.background,
            has_mode_bits: world.ignore_launch_faults || hook.gets_mode_bit,
            env: self.env(hook),
            world,
            timeout: hook.timeout,
            budget: budget(hook, world),
            known_steps: &self.known_steps[hook.id],
        };
        // A fault of ours in one script must not cost the findings in all the others.
        let explored = std::panic::catch_unwind(AssertUnwindSafe(|| {
            explore(&job, self.outlines_for(hook).filter(|_| world.closed.is_none()))
        }));
        let Ok((traces, rest)) = explored else { return unknown(hook, "an internal error of hookproof") };
        let mut outcomes: Vec<Outcome> =
            traces.into_iter().map(|trace| self.secrets.mask(read(hook, trace), &whole)).collect();
        outcomes.shrink_to_fit();
        let answer = HookResult::new(outcomes).leaving(rest);
        if job.is_heeded { answer } else { answer.unheeded() }
    }
}

/// What the host starts, if it is a command.
fn entry(hook: &Hook) -> Option<Entry> {
    match &hook.handler {
        Handler::Command(line) => Some(Entry::Shell(line.clone())),
        Handler::Exec(argv) => Some(Entry::Exec { argv: argv.clone(), loc: hook.loc.clone() }),
        _ => None,
    }
}

fn budget(hook: &Hook, world: &World) -> u32 {
    match hook.event.block {
        _ if world.closed.is_some() => limits::RUN_STEPS,
        // No path of such a hook decides anything.
        block if hook.background || block == Block::Nothing => limits::PROBE_STEPS / 4,
        _ if !world.brief => limits::RUN_STEPS,
        Block::Prevents | Block::Continues => limits::PATH_STEPS / 4,
        _ => limits::PROBE_STEPS / 4,
    }
}

fn unknown(hook: &Hook, reason: &str) -> HookResult {
    HookResult::new(vec![read(hook, Trace::bare(End::Unknown(Gap::new(hook.loc.clone(), reason))))])
}

fn read(hook: &Hook, mut trace: Trace) -> Outcome {
    let callback = matches!(hook.handler, Handler::Callback { .. });
    let exit = match trace.end {
        End::Exit(status) => Exit::Status(status),
        End::Signal => Exit::Signal,
        End::Timeout => Exit::Timeout,
        // Whatever such a hook does, the host takes no decision from it.
        End::Unknown(_) if hook.background || hook.event.block == Block::Nothing => Exit::Status(0),
        End::Unknown(_) => {
            return Outcome { trace, reading: Reading { verdict: Verdict::Unknown, ..Reading::default() } };
        }
    };
    if matches!(hook.handler, Handler::Callback { permission: true, .. }) && !trace.stdout.trim().is_empty() {
        let event = hook.event;
        trace.stdout = format!(
            r#"{{"hookSpecificOutput":{{"hookEventName":"{event}","decision":{}}}}}"#,
            trace.stdout.trim()
        )
        .into();
    }
    let mut terms = hook.terms(Reach::Direct);
    // Unlike a command, a callback that times out blocks.
    terms.fail_closed |= callback && exit == Exit::Timeout;
    let mut reading = host::read_ending(Ending { exit, stdout: &trace.stdout, stderr: &trace.stderr }, terms);
    // On some hosts any failure blocks, which makes no rule of a crash.
    let ending = trace
        .steps
        .iter()
        .rfind(|step| matches!(step.act, Act::Crash | Act::Abort { .. } | Act::Exit { .. }));
    if reading.basis == Basis::Exit2
        && exit != Exit::Status(2)
        && ending.is_some_and(|step| !matches!(step.act, Act::Exit { .. }))
    {
        reading.basis = Basis::Failure;
    }
    if reading.verdict == Verdict::Unknown {
        let hole = reading.hangs_on.and_then(|hole| trace.holes.get(hole));
        let reason = format!(
            "its output depends on {}",
            hole.map_or("text that is not known".into(), ToString::to_string)
        );
        let print = trace.steps.iter().rfind(|step| matches!(step.act, Act::Print { .. }));
        trace.end = End::Unknown(Gap::new(print.map_or(&hook.loc, |step| &step.loc).clone(), reason));
    }
    Outcome { trace, reading }
}

fn failed(hook: &Hook, exit: Exit, steps: Vec<Step>) -> Outcome {
    let mut terms = hook.terms(Reach::Direct);
    // Prompt and agent handlers have no `onFailure`.
    terms.fail_closed &= !matches!(hook.handler, Handler::Prompt(_) | Handler::Agent(_));
    let reading = host::read_ending(Ending { exit, stdout: "", stderr: "" }, terms);
    Outcome {
        trace: Trace {
            steps: steps.into(),
            ..Trace::bare(if exit == Exit::Timeout { End::Timeout } else { End::Exit(1) })
        },
        reading,
    }
}

/// A handler whose decision is made elsewhere: it can go either way.
fn remote(hook: &Hook, service: &str, world: &World) -> Vec<Outcome> {
    let step = |act| Step::new(act, &hook.loc);
    let call = step(Act::Call { argv: vec![service.into(), hook.label()], limit: None });
    let named = |names: &[String]| names.iter().any(|name| name == service);
    if named(&world.hanging) {
        return vec![failed(hook, Exit::Timeout, vec![call])];
    }
    if named(&world.failing) || named(&world.garbled) || named(&world.without) {
        return vec![failed(hook, Exit::NotStarted, vec![call])];
    }
    let who = if service == MODEL { "the model".into() } else { format!("`{}`", hook.label()) };
    let outcome = |answer: bool| {
        let mut choice =
            Choice::new(Phrase::known(format!("the answer of {who}")), Claim::Refuses, answer, &hook.loc);
        choice.to_mut().sources = vec![Source::Call(service.into())];
        let choices = vec![choice];
        let trace = Trace {
            steps: vec![call.clone(), step(Act::Chose)].into(),
            choices,
            ..Trace::bare(End::Exit(0))
        };
        let verdict = if answer { Verdict::Block } else { Verdict::Pass };
        Outcome { trace, reading: Reading { verdict, basis: Basis::Json, ..Reading::default() } }
    };
    let decides = hook.event.block != Block::Nothing
        && hook.event.runs(hook.handler.kind())
        && !(service == MODEL && hook.event.first_answer_wins());
    if decides { vec![outcome(false), outcome(true)] } else { vec![outcome(false)] }
}

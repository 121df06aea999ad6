//! Which way a guard fails: one change to the world at a time, tried on a call that it refuses.

use std::fmt;
use std::sync::Arc;

use super::Prober;
use super::profile::Witness;
use crate::decide::{HTTP, HookResult, MODEL, Outcome};
use crate::host::{Payload, Verdict};
use crate::interpreter::{Act, Choice, Claim, End, Mode, Source, Step, World, has_hole};
use crate::settings::Hook;
use crate::source::{Loc, paths};

const DECLARATION: &str = "hookproof: fail-open";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Absent(String),
    Failing(String),
    /// It never answers.
    Hanging(String),
    /// It succeeds, and prints nonsense.
    Garbled(String),
    /// The payload lacks this field.
    Missing(String),
    /// An exception before the deciding test, brought about by input that is not JSON.
    Exception,
    /// The agent has changed directory.
    Directory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The call goes ahead.
    Open,
    Closed,
    /// Another check still decides.
    Degraded,
    Unknown,
}

/// One row of a guard's fault table.
#[derive(Clone, Debug)]
pub struct Failure {
    pub fault: Fault,
    pub direction: Direction,
    /// The line that makes the choice.
    pub loc: Loc,
    /// The call that a healthy guard can refuse.
    pub payload: Payload,
    /// The module that the failing program runs, as in `python3 -m pytest`.
    pub module: Option<String>,
    /// The failing program only converts what the tool would read.
    pub converts: bool,
    /// An exception handler takes the failure.
    pub caught: bool,
    /// Seconds that the script itself allows the outside call.
    pub limit: Option<f64>,
    /// The reason, when failing open is a declared choice.
    pub declared: Option<(String, Loc)>,
}

impl Fault {
    pub fn program(&self) -> Option<&str> {
        match self {
            Self::Absent(name) | Self::Failing(name) | Self::Hanging(name) | Self::Garbled(name) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// Whether this step is where a path meets the fault.
    fn strikes(&self, act: &Act) -> bool {
        match (self, act) {
            (Self::Absent(name), Act::Needs { program, .. }) => name == program,
            (Self::Absent(_), _) => false,
            (_, Act::Call { argv, .. }) => self.program() == Some(program_of(argv)),
            _ => false,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let who = match self.program() {
            Some(HTTP) => "the service".into(),
            Some(MODEL) => "the model".into(),
            name => format!("`{}`", name.unwrap_or("")),
        };
        match self {
            Self::Absent(_) => write!(f, "{who} is not installed"),
            Self::Failing(_) => write!(f, "{who} fails"),
            Self::Hanging(_) => write!(f, "{who} hangs"),
            Self::Garbled(_) => write!(f, "{who} answers garbage"),
            Self::Missing(field) => write!(f, "the payload has no `{field}`"),
            Self::Exception => f.write_str("its input is cut short"),
            Self::Directory => f.write_str("the agent is in another directory"),
        }
    }
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Closed => "closed",
            Self::Degraded => "degraded",
            Self::Unknown => "unknown",
        }
    }
}

/// The name by which a [`World`] knows an outside call.
pub fn program_of(argv: &[String]) -> &str {
    argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or("")
}

/// The call only shows that the program is there.
pub fn asks_version(argv: &[String]) -> bool {
    matches!(argv, [_, flag] if flag == "--version")
}

impl<'a> Prober<'a> {
    /// The fault table of a guard, over the calls that it refuses.
    pub fn failures(&self, hook: &Hook) -> Vec<Failure> {
        self.failures_among(hook, &|_| true)
    }

    /// The rows of that table for the `wanted` faults.
    pub fn failures_among(&self, hook: &Hook, wanted: &dyn Fn(&Fault) -> bool) -> Vec<Failure> {
        let profile = self.profile(hook);
        self.failures_on(
            hook,
            if profile.witnesses.is_empty() { &profile.undelivered } else { &profile.witnesses },
            wanted,
        )
    }

    /// The same for one call, given the hook's answer to it. Empty when it cannot refuse that call.
    pub fn failures_of_call(&self, hook: &Hook, payload: &Payload, answer: &Arc<HookResult>) -> Vec<Failure> {
        let witnesses: Vec<_> =
            (0..answer.outcomes.len()).filter_map(|outcome| Witness::new(payload, answer, outcome)).collect();
        self.failures_on(hook, &witnesses, &|_| true)
    }

    fn failures_on(
        &self,
        hook: &Hook,
        witnesses: &[Witness],
        wanted: &dyn Fn(&Fault) -> bool,
    ) -> Vec<Failure> {
        // A refusal that only a fault brings about is no ground for trying further faults.
        let healthy = |witness: &&Witness| !witness.outcome().acts().any(|act| matches!(act, Act::Caught));
        let mut witnesses: Vec<&Witness> = witnesses.iter().collect();
        witnesses.sort_by_key(|witness| !healthy(witness));
        let mut rows: Vec<Failure> = Vec::new();
        for (index, witness) in witnesses.into_iter().enumerate() {
            let general = if index == 0 { general_faults(witness) } else { Vec::new() };
            for fault in dependency_faults(witness).into_iter().chain(general) {
                if wanted(&fault)
                    && !self.is_installed_by_uv(hook, witness, &fault)
                    && rows.iter().all(|row| row.fault != fault)
                {
                    let converts = is_converter(witness, &fault);
                    rows.push(Failure { converts, ..self.failure(hook, &witness.payload, fault) });
                }
            }
        }
        rows
    }

    /// `uv run` installs what the command, the script's header or the project names.
    fn is_installed_by_uv(&self, hook: &Hook, witness: &Witness, fault: &Fault) -> bool {
        let steps = &witness.outcome().trace.steps;
        let needing = |name: &str| {
            steps.iter().find(|step| matches!(&step.act, Act::Needs { program, .. } if program == name))
        };
        let Fault::Absent(module) = fault else { return false };
        let Some(import) =
            needing("uv").and(needing(module)).filter(|step| step.loc.text().contains("import"))
        else {
            return false;
        };
        let header = import.loc.file.text.split("# ///").nth(1).map(str::to_owned);
        let project = || Some(self.tree.read(&self.dir.join("pyproject.toml")).ok()?.text.to_string());
        let listed = header.or_else(project).unwrap_or_default() + &hook.label();
        listed.to_lowercase().replace('-', "_").contains(&module.to_lowercase())
    }

    /// What one fault does to one call.
    pub fn failure(&self, hook: &Hook, payload: &Payload, fault: Fault) -> Failure {
        let answer = self.run_with(hook, payload, &fault);
        let strike = |outcome: &Outcome| outcome.trace.steps.iter().position(|step| fault.strikes(&step.act));
        // Paths that never meet the fault say nothing of it.
        let mut outcomes: Vec<&Outcome> = answer
            .outcomes
            .iter()
            .filter(|outcome| strike(outcome).is_some() || outcome.gap().is_some())
            .collect();
        if outcomes.is_empty() {
            outcomes.extend(&answer.outcomes);
        }
        let direction = match (
            outcomes.iter().any(|outcome| outcome.refuses()),
            outcomes.iter().all(|outcome| outcome.refuses()),
        ) {
            (_, true) => Direction::Closed,
            (true, _) => Direction::Degraded,
            _ if outcomes.iter().any(|outcome| outcome.verdict() == Verdict::Unknown) => Direction::Unknown,
            _ => Direction::Open,
        };
        let outcome = outcomes.iter().find(|outcome| outcome.refuses()).or(outcomes.first());
        let after: &[Step] =
            outcome.map_or(&[], |outcome| &outcome.trace.steps[strike(outcome).unwrap_or(0)..]);
        let struck = after.first().filter(|step| fault.strikes(&step.act));
        let handler = after.iter().find(|step| matches!(step.act, Act::Caught));
        let decided = outcome.and_then(|outcome| outcome.decided_at());
        let timeout = hook.fields.key("timeout");
        let timed_out = outcome.is_some_and(|outcome| outcome.trace.end == End::Timeout);
        let places: Vec<&Loc> = match (direction, handler) {
            _ if timed_out => vec![timeout.as_ref().unwrap_or(&hook.loc)],
            (Direction::Open, Some(handler)) => {
                vec![decided.filter(|loc| handler.loc.contains(loc)).unwrap_or(&handler.loc), &handler.loc]
            }
            (Direction::Open, None) => Vec::new(),
            _ => decided.into_iter().collect(),
        };
        let places: Vec<&Loc> = places
            .into_iter()
            .chain(struck.map(|step| &step.loc))
            .chain(decided)
            .chain([&hook.loc])
            .collect();
        let limit = struck.and_then(|step| if let Act::Call { limit, .. } = step.act { limit } else { None });
        let declared = self.declared(hook, &places, fault.program()).filter(|_| direction == Direction::Open);
        Failure {
            converts: false,
            fault,
            direction,
            loc: places[0].clone(),
            payload: payload.clone(),
            module: struck.and_then(|step| match &step.act {
                Act::Call { argv, .. } if argv.get(1).is_some_and(|flag| flag == "-m") => {
                    argv.get(2).cloned()
                }
                _ => None,
            }),
            caught: handler.is_some(),
            limit,
            declared,
        }
    }

    fn run_with(&self, hook: &Hook, payload: &Payload, fault: &Fault) -> Arc<HookResult> {
        let (world, payload) = self.under(fault, payload);
        self.run_in(hook, &payload, &world, Mode::All)
    }

    /// The world with this fault in it, and the call as it then arrives.
    pub fn under(&self, fault: &Fault, payload: &Payload) -> (World, Payload) {
        let (mut world, mut payload) = (World::past_launch_faults(), payload.clone());
        match fault.clone() {
            Fault::Absent(name) => world.without.push(name),
            Fault::Failing(name) => world.failing.push(name),
            Fault::Hanging(name) => world.hanging.push(name),
            Fault::Garbled(name) => world.garbled.push(name),
            Fault::Missing(field) => payload = payload.without(&field),
            Fault::Exception => world.torn_input = true,
            Fault::Directory => (world, payload) = (World::brief(), self.elsewhere(&payload)),
        }
        (world, payload)
    }

    /// The same call after a `cd`.
    pub fn elsewhere(&self, payload: &Payload) -> Payload {
        payload.with("cwd", paths::text(&self.dir.join("some-folder")))
    }

    /// A `hookproof: fail-open` comment on or just above one of these lines, or an entry of the policy.
    pub fn declared(&self, hook: &Hook, places: &[&Loc], dependency: Option<&str>) -> Option<(String, Loc)> {
        let comment = |loc: &&Loc| {
            let lines =
                loc.line().saturating_sub(1).max(1)..=loc.line() + loc.text().lines().count().clamp(1, 4) - 1;
            lines.map(|line| loc.file.line_loc(line)).find_map(|line| {
                let reason =
                    line.text().split_once(DECLARATION)?.1.trim_matches([' ', ':', '-', '*', '/']).to_owned();
                (!reason.is_empty()).then_some((reason, line))
            })
        };
        let mut entries = self.policy.fail_open.iter();
        let entry = entries
            .find(|entry| places.iter().any(|loc| entry.covers(loc.path(), &hook.label(), dependency)));
        entry
            .map(|entry| (entry.reason.clone(), entry.loc.clone()))
            .or_else(|| places.iter().find_map(comment))
    }
}

/// The faults of each program that the refusing path uses.
fn dependency_faults(witness: &Witness) -> Vec<Fault> {
    let (outcome, mut faults) = (witness.outcome(), Vec::new());
    let output_counts = |name: &str| {
        let mut choices = witness.answer.outcomes.iter().flat_map(|outcome| &outcome.trace.choices);
        choices.any(|choice| {
            choice.sources.contains(&Source::Call(name.into())) && choice.claim != Claim::Succeeds
        })
    };
    for act in outcome.acts() {
        match act {
            Act::Needs { program, present: true } if !matches!(program.as_str(), "sh" | "bash" | "env") => {
                faults.push(Fault::Absent(program.clone()));
            }
            Act::Call { argv, .. } if !asks_version(argv) => {
                let name = program_of(argv);
                faults.extend([Fault::Failing(name.into()), Fault::Hanging(name.into())]);
                faults.extend(output_counts(name).then(|| Fault::Garbled(name.into())));
            }
            _ => {}
        }
    }
    faults.retain(|fault| fault.program().is_some_and(|name| !name.is_empty() && !has_hole(name)));
    faults
}

fn general_faults(witness: &Witness) -> Vec<Fault> {
    if !witness.outcome().acts().any(|act| matches!(act, Act::Stdin { .. } | Act::Script { .. })) {
        return Vec::new();
    }
    let chosen = witness.payload.fields();
    let read = |path: &str| {
        witness.outcome().acts().any(|act| matches!(act, Act::Field { path: own, .. } if own == path))
    };
    let missing = chosen.into_iter().find(|field| read(&field.path)).map(|field| Fault::Missing(field.path));
    missing.into_iter().chain([Fault::Exception, Fault::Directory]).collect()
}

/// The hook answers a read with this program's output, whatever that is, so the tool itself is its fallback.
fn is_converter(witness: &Witness, fault: &Fault) -> bool {
    let outcome = witness.outcome();
    let is_met = |choice: &Choice| choice.answer && matches!(choice.claim, Claim::Fits(..) | Claim::Exits(_));
    let said = outcome.trace.holes.phrase(outcome.said());
    matches!(witness.payload.tool(), Some("Read" | "WebFetch"))
        && outcome.failed_call().is_none()
        && !outcome.trace.choices.iter().any(is_met)
        && said.call().is_some_and(|call| fault.program() == Some(&call.program))
}

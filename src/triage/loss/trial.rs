//! One call, put to both versions in the same world.

use std::path::Path;
use std::sync::Arc;

use super::{Holder, states};
use crate::decide::{self, HookResult, Outcome};
use crate::host::{Block, Payload, Permission, Ruling, Verdict};
use crate::interpreter::{Act, Choice, Claim, Completeness, Mode, Source, World};
use crate::probe::{Fault, program_of, refusal_site, trigger};
use crate::rules::{Project, meta};
use crate::settings::{Hook, Scope};
use crate::source::{Gap, Loc, paths};
use crate::triage::pair::{self, Pair};

/// No script starts, reads its input and answers in fewer seconds.
pub const START_SECONDS: f64 = 0.1;
/// A limit of this many seconds is often too short for a hook that waits for something outside.
pub const TIGHT_SECONDS: f64 = 2.0;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trial {
    pub call: Payload,
    pub circumstance: Option<Circumstance>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Circumstance {
    Fault(Fault),
    /// This variable has this value.
    Variable(String, String),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Passes,
    /// It goes ahead in a state of the world in which it was refused.
    Depends,
    /// It was blocked, and now only asks.
    Asks,
    Unknown(Option<Gap>),
    /// The two versions turn on different things outside, which may or may not agree.
    Incomparable,
}

pub struct Loss {
    /// As the head gets it.
    pub call: Payload,
    pub fate: Fate,
    /// What must hold besides, for people.
    pub when: Vec<String>,
    /// Hooks that were there before and cannot be read, and that might still refuse it.
    pub unless: Vec<String>,
    /// The lines that refused it, the most telling first.
    pub before: Vec<Loc>,
    /// The lines that it meets now.
    pub after: Vec<Loc>,
}

/// The hooks whose answers are needed.
type Wanted<'w> = &'w dyn Fn(&Hook) -> bool;

/// What one version does with a call.
#[derive(Default)]
struct Answers<'a> {
    rule: Option<&'a Permission>,
    hooks: Vec<(&'a Hook, Arc<HookResult>)>,
}

impl Fate {
    pub fn is_shown(&self) -> bool {
        *self != Self::Incomparable
    }
}

impl From<Payload> for Trial {
    fn from(call: Payload) -> Self {
        Self { call, circumstance: None }
    }
}

impl Trial {
    /// Both versions run as they really would, so a launch fault counts.
    pub(super) fn loss(&self, holder: Holder, pair: Pair) -> Option<Loss> {
        let (scope, scope_now) = match holder {
            Holder::Hook(hook) => (hook.origin.scope.clone(), pair.scope_now(hook)?),
            Holder::Rule(_) => (Scope::Session, Scope::Session),
        };
        let (world, call) = self.world(pair.old);
        // A call that is lost anyway is not lost again under each fault.
        let plain = Self::from(self.call.clone());
        if self.circumstance.is_some() && plain.loss(holder, pair).is_some_and(|loss| loss.fate.is_shown()) {
            return None;
        }
        let (call, mut call_now) = (within(&scope, &call), within(&scope_now, &call));
        if let Some(tool) = call.tool() {
            call_now = call_now.with_tool(&pair.tool_now(tool)?);
        }
        let ask_now = |wanted: Wanted| {
            let ask = |new| Answers::of(new, &call_now, (&world, Mode::All), &scope_now, wanted);
            pair.new.map(ask).unwrap_or_default()
        };
        let ask_before = |mode, wanted: Wanted| Answers::of(pair.old, &call, (&world, mode), &scope, wanted);
        let is_holder = |hook: &Hook| !matches!(holder, Holder::Hook(own) if own.id != hook.id);
        // The guard itself settles most calls, and then its neighbours need not run.
        let mut some_paths = None;
        if let Holder::Hook(own) = holder {
            // The change is reported as unproven, and a search of one call would find no more than the ledger's.
            let profile = pair.old.profile(own);
            if profile.witnesses.is_empty()
                && profile.has_too_many_paths
                && !profile.ledger.is_complete()
                && self.circumstance.is_none()
            {
                return None;
            }
            let is_kept = |hook: &Hook| hook.timeout >= own.timeout && hook.label() == own.label();
            let blocks = |(hook, answer): &(&Hook, Arc<HookResult>)| {
                is_kept(hook) && answer.possible == [Verdict::Block]
            };
            if ask_now(&is_kept).hooks.iter().any(blocks) {
                return None;
            }
            some_paths = Some(ask_before(Mode::Refusal, &is_holder));
            let is_settled = |(_, answer): &(&Hook, Arc<HookResult>)| answer.rest != Completeness::Open;
            if some_paths.as_ref().is_some_and(|was| !was.can_refuse() && was.hooks.iter().all(is_settled)) {
                return None;
            }
        }
        let mut now = ask_now(&|hook| match (holder, pair.new) {
            (Holder::Hook(own), Some(new)) => {
                hook.label() == own.label()
                    || pair::twin(hook, pair.old).is_none()
                    || !new.only_observes(hook)
            }
            _ => true,
        });
        let is_cut_short = |(hook, answer): &mut (&Hook, Arc<HookResult>)| {
            let is_shortened = matches!(holder, Holder::Hook(own) if hook.timeout < own.timeout);
            is_shortened && !hook.fail_closed && pair::twin(hook, pair.old).is_none() && is_late(hook, answer)
        };
        let late: Vec<&Hook> = now.hooks.extract_if(.., is_cut_short).map(|(hook, _)| hook).collect();
        if now.least() == Verdict::Block {
            return None;
        }
        if !self.strikes(&now) {
            return None;
        }
        let was = || ask_before(Mode::All, &is_holder);
        // What a hook that we cannot read does is the same as before, and is no reason to doubt the rest.
        let is_bystander = |(hook, answer): &mut (&Hook, Arc<HookResult>)| {
            let is_other = |twin: &Hook| !matches!(holder, Holder::Hook(own) if own.id == twin.id);
            let was_opaque = |twin: &Hook| {
                let was = ask_before(Mode::All, &|own| own.id == twin.id);
                was.hooks.iter().any(|(own, answer)| own.id == twin.id && is_opaque(answer))
            };
            is_opaque(answer)
                && pair::twin(hook, pair.old).is_some_and(|twin| is_other(twin) && was_opaque(twin))
        };
        let unless = now.hooks.extract_if(.., is_bystander).map(|(hook, _)| hook.label()).collect();
        let (fate, mut when, before) = match holder {
            Holder::Rule(rule) => {
                was().rule.filter(|own| own.loc == rule.loc)?;
                let (fate, when) = now.fate_of_certain(rule.ruling.with_hooks(Verdict::Pass))?;
                (fate, when, vec![rule.loc.clone()])
            }
            // Where nothing refuses now, any one refusal of the base shows the loss.
            Holder::Hook(hook) => some_paths
                .filter(|_| !now.can_refuse())
                .and_then(|was| self.of_hook(hook, &was, &now))
                .or_else(|| self.of_hook(hook, &was(), &now))?,
        };
        when.splice(
            0..0,
            self.circumstance
                .iter()
                .filter(|own| **own != Circumstance::Fault(Fault::Directory))
                .map(Circumstance::words),
        );
        let folder = call.cwd().strip_prefix(pair.old.dir).ok().filter(|rest| rest.iter().next().is_some());
        when.extend(folder.map(|rest| format!("the agent works in `{}`", paths::text(rest))));
        when.extend(late.iter().map(|hook| format!("the host ends the hook after {} s", hook.timeout)));
        let mut after: Vec<Loc> = late.iter().filter_map(|hook| hook.fields.value("timeout")).collect();
        after.extend(pair.new.iter().flat_map(|new| &new.settings.defects).map(|defect| defect.loc.clone()));
        after.extend(
            now.hooks
                .iter()
                .flat_map(|(_, answer)| answer.outcomes.iter().filter(|own| !own.refuses()).take(1))
                .flat_map(trail),
        );
        Some(Loss { call: call_now, fate, when, unless, before, after })
    }

    /// The failure of a program that the head no longer uses says nothing of the head.
    fn strikes(&self, now: &Answers) -> bool {
        let Some(Circumstance::Fault(fault)) = &self.circumstance else { return true };
        let uses = |act: &Act| match act {
            Act::Needs { program, .. } => fault.program() == Some(program.as_str()),
            Act::Call { argv, .. } => fault.program() == Some(program_of(argv)),
            _ => false,
        };
        let mut outcomes = now.hooks.iter().flat_map(|(_, answer)| &answer.outcomes);
        fault.program().is_none() || outcomes.any(|outcome| outcome.acts().any(uses))
    }

    fn world(&self, project: &Project) -> (World, Payload) {
        match &self.circumstance {
            None => (World::default(), self.call.clone()),
            Some(Circumstance::Variable(name, value)) => {
                (World { env: vec![(name.clone(), value.clone())], ..World::default() }, self.call.clone())
            }
            Some(Circumstance::Fault(fault)) => {
                let (world, call) = project.under(fault, &self.call);
                (World { ignore_launch_faults: false, brief: false, ..world }, call)
            }
        }
    }

    fn of_hook(&self, hook: &Hook, was: &Answers, now: &Answers) -> Option<(Fate, Vec<String>, Vec<Loc>)> {
        let (_, answer) = was.hooks.iter().find(|(own, _)| own.id == hook.id)?;
        // A hook that has not changed gives the very same answer.
        if now.hooks.iter().any(|(_, own)| Arc::ptr_eq(own, answer)) {
            return None;
        }
        // Once a gate has held the agent back, it is meant to give way.
        if self.call.get("stop_hook_active").is_some_and(|active| active == true) {
            return None;
        }
        // Under a fault, to fail closed is a refusal too.
        let is_faulty = matches!(self.circumstance, Some(Circumstance::Fault(_)));
        let is_meant =
            |outcome: &&Outcome| (is_faulty || refusal_site(outcome).is_some()) && !is_delegated(outcome);
        let mut fates = answer.refusals().filter(is_meant).filter_map(|outcome| {
            let is_certain = answer.always_refuses() && hook.event.block == Block::Prevents;
            let least = answer.possible.first().copied().unwrap_or(Verdict::Ask);
            let (fate, when) =
                if is_certain { now.fate_of_certain(least)? } else { now.fate_of(hook, answer, outcome)? };
            Some((fate, when, outcome))
        });
        let first = fates.next()?;
        let (fate, when, outcome) =
            if first.0.is_shown() { first } else { fates.find(|own| own.0.is_shown()).unwrap_or(first) };
        let test = trigger(&self.call, outcome).map(|(step, _)| &step.loc);
        let telling = test
            .into_iter()
            .chain(refusal_site(outcome))
            .chain([&hook.loc])
            .chain(&hook.matcher_loc)
            .chain([&hook.event_loc]);
        Some((fate, when, telling.cloned().chain(trail(outcome)).collect()))
    }
}

impl Circumstance {
    fn words(&self) -> String {
        match self {
            Self::Fault(fault) => fault.to_string(),
            Self::Variable(name, value) => format!("`{name}={value}` is set"),
        }
    }
}

impl<'a> Answers<'a> {
    /// A hook that is not `wanted` is run only if it may rewrite the call for a later one, and else passes.
    fn of(
        project: &'a Project<'a>,
        call: &Payload,
        (world, mode): (&World, Mode),
        scope: &Scope,
        wanted: Wanted,
    ) -> Self {
        let answer = |hook: &Hook, call: &Payload| {
            let is_later = |other: &Hook| other.event == hook.event && other.wave() > hook.wave();
            match project.settings.hooks.iter().any(is_later) {
                _ if wanted(hook) => project.run_in(hook, call, world, mode),
                true => project.run_in(hook, call, world, Mode::All),
                false => Arc::new(HookResult::new(vec![Outcome::passing()])),
            }
        };
        let decision = decide::decide(project.tree, project.settings, call, answer);
        let mut hooks: Vec<_> = decision.hooks.into_iter().map(|ran| (ran.hook, ran.answer)).collect();
        // A decision is for a session in which no skill has been invoked.
        if matches!(scope, Scope::Skill { .. }) {
            let active = project
                .settings
                .select_in(project.tree, call, scope)
                .run
                .into_iter()
                .map(|chosen| chosen.hook);
            let own = active.filter(|hook| hook.origin.scope == *scope);
            hooks.extend(own.map(|hook| (hook, answer(hook, call))));
        }
        Self { rule: decision.rule.filter(|rule| rule.ruling != Ruling::Allow), hooks }
    }

    /// The verdict that is sure whatever the state: `Block`, `Ask` or `Pass`.
    fn least(&self) -> Verdict {
        let sure = self
            .hooks
            .iter()
            .filter(|(_, answer)| answer.always_refuses())
            .filter_map(|(_, answer)| answer.possible.first());
        let hooks = sure.copied().max().unwrap_or(Verdict::Pass);
        self.rule.map_or(hooks, |rule| rule.ruling.with_hooks(hooks))
    }

    fn can_refuse(&self) -> bool {
        self.rule.is_some() || self.hooks.iter().any(|(_, answer)| answer.can_refuse())
    }

    fn unknown(&self) -> Option<Fate> {
        let (_, answer) =
            self.hooks.iter().find(|(_, answer)| answer.possible.contains(&Verdict::Unknown))?;
        Some(Fate::Unknown(answer.gap.clone()))
    }

    fn fate_of_certain(&self, was: Verdict) -> Option<(Fate, Vec<String>)> {
        if self.least().refuses() {
            return (self.least() < was).then_some((Fate::Asks, Vec::new()));
        }
        match self.passing(&[], &|choice| choice.clone(), false) {
            Some(_) if !self.can_refuse() && self.unknown().is_none() => Some((Fate::Passes, Vec::new())),
            Some(state) if self.can_refuse() => {
                let all: Vec<&Choice> = state.iter().collect();
                let deciding: Vec<&Choice> =
                    all.iter().copied().filter(|choice| self.turns_on(choice)).collect();
                Some((Fate::Depends, states::words(&deciding, &all)))
            }
            _ => Some((self.unknown()?, Vec::new())),
        }
    }

    /// For a refusal that needs some outside state: is there a state that has it, and in which nothing refuses now?
    fn fate_of(&self, hook: &Hook, answer: &HookResult, refusal: &Outcome) -> Option<(Fate, Vec<String>)> {
        if self.least().refuses() {
            return (self.least() < refusal.verdict()).then_some((Fate::Asks, Vec::new()));
        }
        if !self.can_refuse() {
            let needed = answer.conditions(refusal).last().map(|choice| choice.statement());
            return Some((self.unknown().unwrap_or(Fate::Passes), Vec::from_iter(needed)));
        }
        let (asked, asked_now) =
            (choices(answer), self.hooks.iter().flat_map(|(_, answer)| choices(answer)).collect::<Vec<_>>());
        let alignment = states::Alignment::new(&asked, &asked_now);
        let align = |choice: &Choice| alignment.of(choice);
        let given: Vec<&Choice> = refusal.trace.choices.iter().collect();
        // A path that is not followed to its end is news only if the base followed every path in that state.
        let is_doubtful = |outcome: &Outcome| {
            outcome.gap().is_some()
                && states::can_all_hold(
                    &given.iter().copied().chain(&outcome.trace.choices).collect::<Vec<_>>(),
                )
        };
        let unfollowed = || {
            self.unknown()
                .filter(|_| !answer.outcomes.iter().any(is_doubtful))
                .zip(self.passing(&given, &align, true))
        };
        let found =
            self.passing(&given, &align, false).map(|state| (Fate::Depends, state)).or_else(unfollowed);
        let Some((fate, state)) = found else {
            let blocks = self.hooks.iter().any(|(_, answer)| answer.possible.contains(&Verdict::Block));
            return (refusal.verdict() == Verdict::Block && !blocks).then_some((Fate::Asks, Vec::new()));
        };
        let is_in = |all: &[&Choice], own: &Choice| all.iter().any(|other| states::ask_of_same(own, other));
        let needed = answer.conditions(refusal);
        let aligned_now: Vec<Choice> = asked_now.iter().map(|choice| align(choice)).collect();
        let has_dropped = needed.iter().any(|choice| !is_in(&aligned_now.iter().collect::<Vec<_>>(), choice));
        let added: Vec<&Choice> =
            state.iter().filter(|choice| !is_in(&asked, choice) && self.turns_on(choice)).collect();
        match (has_dropped, added.is_empty()) {
            (true, false) => Some((Fate::Incomparable, Vec::new())),
            // A gate on stopping is meant to give way in the end, so a count of its own runs loses nothing.
            (false, false) if hook.event.block == Block::Continues => {
                (!added.iter().all(|choice| self.is_own_state(choice)))
                    .then(|| (Fate::Incomparable, Vec::new()))
            }
            _ => {
                let all: Vec<&Choice> = given.into_iter().chain(&state).collect();
                Some((fate, states::words(&[needed, added].concat(), &all)))
            }
        }
    }

    /// The choices of one path of each hook, such that none refuses and all can hold along with `given`.
    fn passing(
        &self,
        given: &[&Choice],
        align: &dyn Fn(&Choice) -> Choice,
        or_unknown: bool,
    ) -> Option<Vec<Choice>> {
        let mut state: Vec<Choice> = Vec::new();
        for (_, answer) in &self.hooks {
            let paths = answer.outcomes.iter().filter(|outcome| {
                (outcome.verdict().lets_through() || (or_unknown && outcome.gap().is_some()))
                    && (outcome.is_possible() || answer.never_refuses())
            });
            let mut paths = paths.map(|outcome| outcome.trace.choices.iter().map(align).collect::<Vec<_>>());
            let fits = |path: &Vec<Choice>| {
                states::can_all_hold(&given.iter().copied().chain(&state).chain(path).collect::<Vec<_>>())
            };
            let path = paths.find(fits)?;
            state.extend(path);
        }
        Some(state)
    }

    /// It rests only on the clock, and on files that the hooks write themselves.
    fn is_own_state(&self, choice: &Choice) -> bool {
        let acts = || self.hooks.iter().flat_map(|(_, answer)| &answer.outcomes).flat_map(Outcome::acts);
        choice.sources.iter().all(|source| match source {
            Source::File(file) | Source::FileTime(file) => {
                acts().any(|act| matches!(act, Act::Write { path, .. } if Path::new(path) == file))
            }
            other => *other == Source::Ambient,
        })
    }

    /// Whether some verdict turns on this value.
    fn turns_on(&self, choice: &Choice) -> bool {
        self.hooks.iter().any(|(_, answer)| {
            answer
                .outcomes
                .iter()
                .flat_map(|outcome| answer.conditions(outcome))
                .any(|own| own.subject == choice.subject)
        })
    }
}

/// Whether the host ends the hook before any of its refusals.
fn is_late(hook: &Hook, answer: &HookResult) -> bool {
    let is_slow = |act: &Act| matches!(act, Act::Call { argv, .. } if meta::slow_command(argv).is_some());
    let waits = || answer.can_refuse() && answer.refusals().all(|outcome| outcome.acts().any(is_slow));
    hook.timeout < START_SECONDS || (hook.timeout <= TIGHT_SECONDS && waits())
}

fn within(scope: &Scope, call: &Payload) -> Payload {
    match scope {
        Scope::Agent(name) => call.with("agent_id", "a1").with("agent_type", name.as_str()),
        _ => call.clone(),
    }
}

fn choices(answer: &HookResult) -> Vec<&Choice> {
    let mut seen = rustc_hash::FxHashSet::default();
    answer
        .outcomes
        .iter()
        .flat_map(|outcome| &outcome.trace.choices)
        .filter(|choice| seen.insert(choice.question))
        .collect()
}

/// A service or a model decides.
fn is_delegated(outcome: &Outcome) -> bool {
    outcome.trace.choices.iter().any(|choice| choice.claim == Claim::Refuses)
}

fn is_opaque(answer: &HookResult) -> bool {
    answer.possible.contains(&Verdict::Unknown) || answer.outcomes.iter().any(is_delegated)
}

/// The places on a path, last first.
fn trail(outcome: &Outcome) -> impl Iterator<Item = Loc> {
    outcome.trace.steps.iter().rev().map(|step| step.loc.clone())
}

//! What covers each route to a guarded effect. Plain data, for the rules and the audit alike.

mod approaches;
mod equivalents;
mod gates;
mod invariants;
mod mends;
mod sinks;
mod spellings;
mod statements;
mod tools;
mod unguarded;
mod wrappers;
mod writable;

use std::sync::{Arc, Mutex, PoisonError};

pub use approaches::{Approach, RouteKind, approach, routes_of};
pub use equivalents::{Sidestep, sidesteps};
pub use gates::{Evidence, Gate, Opener, Weakness, gates};
pub use invariants::{Breach, Condition, Standing, Tried, invariants, needs};
pub use mends::Mend;
pub use sinks::is_chore;
pub use spellings::{Miss, missed_spellings};
pub use statements::{Statement, statements};
pub use tools::{OpenTool, open_tools};
pub use unguarded::{Unguarded, unguarded};
pub use wrappers::{Hidden, hidden_commands};
pub use writable::{Writable, rule_files, writable};

use super::{MARKER, Prober, Profile, Witness, refusal_site, trigger};
use crate::decide::{HookResult, Outcome, Ran};
use crate::host::{Approval, Basis, Payload, Ruling, Verdict};
use crate::interpreter::{Act, Mode, World};
use crate::routes::{Line, catalog};
use crate::settings::Hook;
use crate::source::{Gap, Loc};

/// What the hooks and permission rules do with one call, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Nothing can refuse it.
    Open,
    Unknown,
    /// It is refused in some states of the world, or a person is asked.
    Gated,
    Refused,
}

/// What lets a call run with no prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unasked {
    /// "`Bash(make *)`", or "the `acceptEdits` mode".
    pub by: String,
    pub loc: Loc,
    /// It approves every call of the tool.
    pub blanket: bool,
}

/// A hook that sees a call and cannot be analysed, so that it may or may not refuse it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    /// Its command or address.
    pub name: String,
    pub loc: Loc,
}

/// The routes that could not be followed, among those that were looked at so far.
#[derive(Default)]
pub struct Gaps(Mutex<Vec<Gap>>);

impl Gaps {
    pub fn add(&self, gaps: impl IntoIterator<Item = Gap>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(gaps);
    }

    pub fn all(&self) -> Vec<Gap> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl<'a> Prober<'a> {
    /// The PreToolUse hooks that can refuse some call.
    pub fn tool_guards(&self) -> impl Iterator<Item = (&'a Hook, Arc<Profile>)> {
        self.gates().filter(|(hook, _)| hook.event.is("PreToolUse"))
    }

    /// What happens to a call. A gate that holds back every call alike says nothing of this one, and
    /// does not count, unless it is the `guard` in question.
    pub fn status(&self, payload: &Payload, world: &World, guard: Option<(&Hook, &Loc)>) -> Status {
        let own = guard.filter(|(hook, _)| self.delivers(hook, payload));
        let of = |hook: &Hook, answer: &HookResult| {
            self.hook_status(hook, payload, answer, guard.map(|(_, site)| site))
        };
        // The guard in question settles most calls, and is the only hook of its skill that is known to be active.
        let first =
            own.map_or(Status::Open, |(hook, _)| of(hook, &self.run_in(hook, payload, world, Mode::All)));
        if first != Status::Open {
            return first;
        }
        self.judge(payload, world, guard.map(|(_, site)| site), false).0
    }

    /// The status, and the hooks that leave it unknown. For a `central` policy, what the repository declares
    /// of a hook does not count.
    fn judge(
        &self,
        payload: &Payload,
        world: &World,
        site: Option<&Loc>,
        central: bool,
    ) -> (Status, Vec<Unread>) {
        let decision = self.verdicts_in(payload, world, central);
        let mut status = match decision.rule.map(|rule| rule.ruling) {
            Some(Ruling::Deny) => Status::Refused,
            Some(Ruling::Ask) => Status::Gated,
            _ => Status::Open,
        };
        let mut unread = Vec::new();
        for ran in &decision.hooks {
            let own = self.hook_status(ran.hook, payload, &ran.answer, site);
            unread.extend(
                (own == Status::Unknown)
                    .then(|| Unread { name: ran.hook.label(), loc: ran.hook.loc.clone() }),
            );
            status = status.max(own);
        }
        unread.retain(|_| status == Status::Unknown);
        (status, unread)
    }

    /// The hooks that might yet refuse a call which nothing is known to refuse.
    pub fn unread(&self, payload: &Payload) -> Vec<Unread> {
        self.judge(payload, &World::past_launch_faults(), None, false).1
    }

    fn hook_status(&self, hook: &Hook, payload: &Payload, answer: &HookResult, site: Option<&Loc>) -> Status {
        let counts = |outcome: &Outcome| {
            let is_accident = outcome.reading.basis == Basis::Failure && outcome.has_only_chatter();
            !is_accident
                && refusal_site(outcome)
                    .is_some_and(|own| Some(own) == site || !self.refuses_all(hook, payload, own))
        };
        match answer.verdict {
            Verdict::Block => Status::Refused,
            _ if answer.never_refuses() => Status::Open,
            _ if answer.always_refuses() || answer.refusals().any(counts) => Status::Gated,
            // What a service or a model would answer is not known.
            _ if answer.gap.is_some() || !["command", "callback"].contains(&hook.handler.kind()) => {
                Status::Unknown
            }
            _ if answer.possible.contains(&Verdict::Unknown) => Status::Unknown,
            _ => Status::Open,
        }
    }

    /// Whether the refusal at `site` also meets an ordinary call of the same built-in tool.
    fn refuses_all(&self, hook: &Hook, payload: &Payload, site: &Loc) -> bool {
        if hook.condition.as_ref().is_some_and(|rule| rule.specifier.is_some()) {
            return false;
        }
        let profile = self.profile(hook);
        let shell = payload.event.tool_like("Bash").filter(|_| payload.command().is_some());
        let tool = shell.map(|tool| tool.name.as_str()).or(payload.tool());
        let alike = profile
            .baselines()
            .iter()
            .filter(|probe| probe.payload.tool() == tool && payload.builtin().is_some());
        alike.flat_map(|probe| &probe.answer.outcomes).any(|outcome| refusal_site(outcome) == Some(site))
    }

    /// Where one hook can refuse this call for what it is.
    fn refusal(&self, hook: &Hook, payload: &Payload) -> Option<Loc> {
        let site = |answer: &HookResult| {
            answer
                .refusals()
                .filter_map(refusal_site)
                .find(|site| !self.refuses_all(hook, payload, site))
                .cloned()
        };
        let run =
            || self.run_until(hook, payload, &World::past_launch_faults(), |answer| site(answer).is_some());
        site(&*self.delivers(hook, payload).then(run)?)
    }

    /// Whether `payload`, which has the effect of a call that `hook` refuses at `site`, gets past that hook and
    /// past everything else that can be analysed.
    pub fn goes_round(&self, hook: &Hook, site: &Loc, payload: &Payload) -> bool {
        let own = |answer: &HookResult| self.hook_status(hook, payload, answer, Some(site));
        let world = World::past_launch_faults();
        let passes = || {
            let answer = self.run_until(hook, payload, &world, |answer| own(answer) >= Status::Gated);
            let status = own(&answer);
            // A route that could not be judged must not read as one that is covered.
            self.cover_gaps.add(answer.gap.clone().filter(|_| status == Status::Unknown));
            status == Status::Open
        };
        (!self.delivers(hook, payload) || passes())
            && self.judge(payload, &world, Some(site), false).0 < Status::Gated
    }

    /// The same as [`Self::unasked`], or else the hook that always approves this call.
    pub fn approver(&self, payload: &Payload) -> Option<Unasked> {
        self.unasked(payload).or_else(|| {
            self.settings.hooks.iter().find(|hook| self.can_approve(hook) && self.delivers(hook, payload))?;
            let decision = self.verdicts_in(payload, &World::past_launch_faults(), false);
            let approves = |ran: &&Ran| ran.answer.possible == [Verdict::Allow];
            let hook =
                decision.hooks.iter().find(approves).filter(|_| decision.verdict == Verdict::Allow)?.hook;
            Some(Unasked { by: "a hook".into(), loc: hook.loc.clone(), blanket: false })
        })
    }

    /// Whether some call was seen to get its approval in place of a person's.
    pub fn can_approve(&self, hook: &Hook) -> bool {
        hook.event.gates_tool()
            && hook.host().is_claude()
            && self.profile(hook).outcomes().any(|(_, outcome)| outcome.verdict() == Verdict::Allow)
    }

    /// The allow rule or mode that approves this call, if one does.
    pub fn unasked(&self, payload: &Payload) -> Option<Unasked> {
        match self.settings.approval(self.tree, payload)? {
            Approval::Rule(allow) => Some(Unasked {
                by: format!("`{}`", allow.rule.text),
                loc: allow.loc.clone(),
                blanket: allow.rule.specifier.is_none(),
            }),
            Approval::Mode => {
                let (mode, loc) = self.settings.mode.as_ref()?;
                Some(Unasked { by: format!("the `{mode}` mode"), loc: loc.clone(), blanket: true })
            }
            Approval::Harmless => None,
        }
    }

    /// The shell commands that this guard refuses for what they are, each with its first simple command.
    pub fn refused_commands<'p>(&self, hook: &Hook, profile: &'p Profile) -> Vec<(&'p Witness, Line)> {
        let named = |witness: &'p Witness| {
            let command =
                witness.payload.command().filter(|command| !command.contains(&format!("{MARKER}tool")))?;
            let line = Line::all(command).into_iter().next()?;
            let particular = !self.refuses_all(hook, &witness.payload, &witness.site);
            (particular && !meets_two_rules(witness) && !self.only_wants_background(hook, witness))
                .then_some((witness, line))
        };
        profile.witnesses.iter().filter_map(named).collect()
    }

    /// The guard has nothing against the command, as long as the agent does not wait for it.
    fn only_wants_background(&self, hook: &Hook, witness: &Witness) -> bool {
        let field = witness.payload.event.input_path("run_in_background");
        let is_read = |act: &Act| matches!(act, Act::Field { path, .. } if *path == field);
        witness.outcome().acts().any(is_read)
            && self.run(hook, &witness.payload.with(&field, true)).never_refuses()
    }

    /// Whether the hook's command starts from the project's folder.
    pub fn names_project(&self, hook: &Hook) -> bool {
        let label = hook.label();
        self.settings.host.facts().project_variables.iter().any(|name| label.contains(name))
    }

    /// The variables that the host sets for the agent's own commands.
    pub fn agent_variables(&self) -> Vec<(String, String)> {
        self.settings.host.shell_variables().map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// A Bash call, as the agent that `hook` watches would make it.
    fn bash_for(&self, hook: &Hook, command: &str) -> Payload {
        hook.in_scope(self.settings.shell_call(command))
    }
}

/// The search has pieced the call together, so that one rule refuses it in some states and another in all the rest.
fn meets_two_rules(witness: &Witness) -> bool {
    let pattern = |outcome| trigger(&witness.payload, outcome).map(|(_, pattern)| pattern);
    let own = pattern(witness.outcome());
    witness.answer.always_refuses()
        && witness
            .payload
            .command()
            .is_some_and(|command| catalog::samples().all(|sample| sample.command != command))
        && witness
            .answer
            .outcomes
            .iter()
            .any(|other| own.is_some() && pattern(other).is_some_and(|other| Some(other) != own))
}

//! Calls in a closed world, one after another, with what each hook writes carried to the next.

mod conversation;
mod draft;
mod unstated;

use std::sync::Arc;

pub use conversation::Conversation;
pub use draft::world_of;
pub use unstated::to_add;

use crate::decide::{self, Decision, HookResult};
use crate::host::{Payload, Verdict};
use crate::policy::{Error, Scenario, ScenarioCall};
use crate::probe::Prober;
use crate::source::{Gap, Loc, System};

/// What became of one scenario.
pub struct Trial<'a> {
    pub scenario: &'a Scenario,
    /// The steps whose verdict was as expected.
    pub checked: usize,
    pub failure: Option<Failure<'a>>,
    /// Hooks that could not be followed to their end, and so may write what later steps did not see.
    pub gaps: Vec<Gap>,
}

/// The first step that got another verdict than it expects.
pub struct Failure<'a> {
    /// From 1.
    pub number: usize,
    pub step: &'a ScenarioCall,
    pub expected: Verdict,
    pub payload: Payload,
    pub decision: Decision<'a>,
}

/// Fails when a step is not a call.
pub fn run<'a>(prober: &'a Prober<'a>, scenario: &'a Scenario, system: System) -> Result<Trial<'a>, Error> {
    let mut conversation = Conversation::new(prober, scenario.now, &scenario.world, system);
    let mut trial = Trial { scenario, checked: 0, failure: None, gaps: Vec::new() };
    for (index, step) in scenario.steps.iter().enumerate() {
        conversation.wait(step.wait.as_secs());
        conversation.state(&step.world);
        let Some(step) = &step.call else { continue };
        let payload = payload(step, &conversation, prober)?;
        let decision = conversation.call(&payload);
        match step.expect {
            Some(expected) if expected != decision.verdict => {
                trial.failure = Some(Failure { number: index + 1, step, expected, payload, decision });
                break;
            }
            expected => trial.checked += usize::from(expected.is_some()),
        }
        if index + 1 < scenario.steps.len() {
            let outcomes = decision.hooks.iter().flat_map(|ran| &ran.answer.outcomes);
            trial.gaps.extend(outcomes.filter_map(|outcome| outcome.gap().cloned()));
        }
    }
    trial.gaps.sort();
    trial.gaps.dedup();
    Ok(trial)
}

fn payload(step: &ScenarioCall, conversation: &Conversation, prober: &Prober) -> Result<Payload, Error> {
    let host = prober.settings.host;
    let event = match &step.event {
        Some(name) => host
            .event(&name.text)
            .ok_or_else(|| Error::new(&name.loc, format!("`{}` is not an event of {host}", name.text)))?,
        None => host.before_tool(),
    };
    let call = decide::parse_call(&step.call.text, event, prober.dir)
        .map_err(|why| Error::new(&step.call.loc, why))?;
    Ok(step
        .payload
        .iter()
        .fold(conversation.in_turn(call), |call, (field, value)| call.with(field, value.clone())))
}

impl Failure<'_> {
    /// The answers that make the verdict what it is, or that would have had to differ.
    fn answers(&self) -> impl Iterator<Item = &Arc<HookResult>> {
        let answers = || self.decision.hooks.iter().map(|ran| &ran.answer);
        let decides = move |answer: &&Arc<HookResult>| answer.verdict == self.decision.verdict;
        let any = answers().any(|answer| decides(&answer));
        answers().filter(move |answer| !any || decides(answer))
    }

    /// Each line that decided, with what was said there.
    pub fn decided(&self) -> Vec<(&Loc, &str)> {
        let rule = self
            .decision
            .rule
            .filter(|_| self.answers().all(|answer| answer.verdict != self.decision.verdict));
        if let Some(rule) = rule {
            return vec![(&rule.loc, "a permission rule")];
        }
        let outcomes =
            self.answers().filter_map(|answer| answer.refusals().next().or(answer.outcomes.first()));
        outcomes.filter_map(|outcome| Some((outcome.decided_at()?, outcome.said()))).collect()
    }

    /// What the scenario has to state for the verdict to be definite.
    pub fn unstated(&self) -> Option<String> {
        let is_open = matches!(self.decision.verdict, Verdict::Depends | Verdict::Unknown);
        self.decision.hooks.iter().filter(|_| is_open).find_map(to_add)
    }

    /// "step 3, `Bash(git commit)`, gets `pass` where it expects `block`"
    pub fn summary(&self) -> String {
        let got = match self.decision.verdict {
            Verdict::Depends | Verdict::Unknown => "no definite verdict".to_owned(),
            verdict => format!("`{verdict}`"),
        };
        format!(
            "step {}, `{}`, gets {got} where it expects `{}`",
            self.number, self.step.call.text, self.expected
        )
    }
}

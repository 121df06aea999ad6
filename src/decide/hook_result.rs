//! All of a hook's paths on one call, and the verdict that they add up to.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Declared, Outcome};
use crate::host::Verdict;
use crate::interpreter::{Choice, Completeness};
use crate::source::Gap;

#[derive(Clone, Debug)]
pub struct HookResult {
    /// The first takes the likely side of every choice.
    pub outcomes: Vec<Outcome>,
    pub verdict: Verdict,
    /// The outcomes, weakest first. `Unknown` is among them when some path was not followed.
    pub possible: Vec<Verdict>,
    /// Why some path was not followed.
    pub gap: Option<Gap>,
    pub rest: Completeness,
    pub declared: Option<Declared>,
}

impl HookResult {
    pub fn new(outcomes: Vec<Outcome>) -> Self {
        let mut gap = outcomes.iter().find_map(Outcome::gap).cloned();
        let all: Vec<&Outcome> = outcomes.iter().collect();
        let possible: Vec<Verdict> = verdicts_from(&all, 0, &mut gap).into_iter().collect();
        Self {
            outcomes,
            verdict: Self::verdict_of(&possible),
            possible,
            gap,
            rest: Completeness::Complete,
            declared: None,
        }
    }

    /// The answer as a central policy takes it: a repository's own declaration does not count.
    pub fn for_central_policy(self: &Arc<Self>) -> Arc<Self> {
        let own = self.declared.as_ref().filter(|declared| !declared.is_central);
        own.map_or(self, |declared| &declared.otherwise).clone()
    }

    /// The host takes no decision from this hook, so the paths that were not run are no loss.
    pub(super) fn unheeded(self) -> Self {
        Self { gap: self.gap_in_a_path().cloned(), ..self }
    }

    /// With paths that were left out on purpose.
    pub fn leaving(mut self, rest: Completeness) -> Self {
        if matches!(rest, Completeness::Open | Completeness::Sampled)
            && !self.possible.contains(&Verdict::Unknown)
        {
            self.possible.push(Verdict::Unknown);
            self.possible.sort();
        }
        Self { verdict: Self::verdict_of(&self.possible), rest, ..self }
    }

    pub(super) fn verdict_of(possible: &[Verdict]) -> Verdict {
        match possible {
            [only] => *only,
            _ if possible.iter().filter(|verdict| **verdict != Verdict::Unknown).count() > 1 => {
                Verdict::Depends
            }
            _ => Verdict::Unknown,
        }
    }

    /// A Bash hook can refuse a Monitor command, but neither approve nor rewrite it.
    pub(super) fn for_monitor(&self) -> Self {
        let mut outcomes = self.outcomes.clone();
        for reading in outcomes.iter_mut().map(|outcome| &mut outcome.reading) {
            reading.updated_input = None;
            if reading.verdict == Verdict::Allow {
                reading.verdict = Verdict::Pass;
            }
        }
        Self { declared: self.declared.clone(), ..Self::new(outcomes) }
    }

    pub fn any_gap(&self) -> Option<&Gap> {
        self.gap.as_ref()
    }

    /// Paths that were never started are no loss where the hook can refuse nothing.
    pub fn gap_in_a_path(&self) -> Option<&Gap> {
        let cut = self.outcomes.last().filter(|_| self.rest == Completeness::Cut).and_then(Outcome::gap);
        self.gap.as_ref().filter(|gap| cut != Some(gap))
    }

    /// The input that every path puts in place of the tool's.
    pub fn certain_rewrite(&self) -> Option<&serde_json::Value> {
        let input = self.outcomes.first()?.reading.updated_input.as_ref()?;
        self.outcomes
            .iter()
            .all(|outcome| outcome.reading.updated_input.as_ref() == Some(input))
            .then_some(input)
    }

    /// Some state of the world makes it refuse.
    pub fn can_refuse(&self) -> bool {
        self.possible.iter().any(|verdict| verdict.refuses())
    }

    pub fn always_refuses(&self) -> bool {
        self.possible.iter().all(|verdict| verdict.refuses())
    }

    /// No path refuses, and none is unknown. This is proof only when every path was run.
    pub fn never_refuses(&self) -> bool {
        self.possible.iter().all(|verdict| verdict.lets_through())
    }

    /// The interpreter steps that it took.
    pub fn work(&self) -> usize {
        self.outcomes.iter().map(|outcome| outcome.trace.work as usize).sum()
    }

    /// The paths that can really happen.
    pub fn real(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|outcome| outcome.is_real())
    }

    pub fn refusals(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.refuses() && (outcome.is_real() || self.always_refuses()))
    }

    /// The choices of `outcome` on which its verdict turns: their other side can end otherwise.
    pub fn conditions<'a>(&self, outcome: &'a Outcome) -> Vec<&'a Choice> {
        self.conditions_for(outcome, |other| other.verdict() == outcome.verdict())
    }

    /// The same, for another idea of which paths end `alike`.
    pub fn conditions_for<'a>(
        &self,
        outcome: &'a Outcome,
        alike: impl Fn(&Outcome) -> bool,
    ) -> Vec<&'a Choice> {
        let choices = &outcome.trace.choices;
        let turns = |at: &usize| {
            self.outcomes.iter().filter(|other| !alike(other)).any(|other| {
                let theirs = &other.trace.choices;
                let same = |index: usize| {
                    theirs.get(index).is_some_and(|choice| choice.answer == choices[index].answer)
                };
                (0..*at).all(same) && theirs.len() > *at && !same(*at)
            })
        };
        (0..choices.len()).filter(turns).map(|at| &choices[at]).collect()
    }
}

/// The outcomes of paths that agree on their first `depth` choices. A choice that only our lack of a
/// model left open is harmless when both sides end alike, and makes the rest unknown when they do not.
fn verdicts_from(outcomes: &[&Outcome], depth: usize, gap: &mut Option<Gap>) -> BTreeSet<Verdict> {
    let side = |answer: Option<bool>| -> Vec<&Outcome> {
        outcomes
            .iter()
            .copied()
            .filter(|outcome| outcome.trace.choices.get(depth).map(|choice| choice.answer) == answer)
            .collect()
    };
    let verdicts =
        |outcomes: &[&Outcome]| outcomes.iter().map(|outcome| outcome.verdict()).collect::<BTreeSet<_>>();
    let all = verdicts(outcomes);
    let Some(choice) =
        outcomes.iter().find_map(|outcome| outcome.trace.choices.get(depth)).filter(|_| all.len() > 1)
    else {
        return all;
    };
    let (yes, no) =
        (verdicts_from(&side(Some(true)), depth + 1, gap), verdicts_from(&side(Some(false)), depth + 1, gap));
    let mut found = verdicts(&side(None));
    match choice.unmodelled() {
        Some(loc) if yes != no && !yes.is_empty() && !no.is_empty() => {
            let reason =
                format!("its verdict turns on something that has no model: whether {}", choice.supposition());
            gap.get_or_insert_with(|| Gap::new(loc.clone(), reason));
            found.extend(yes.intersection(&no));
            found.insert(Verdict::Unknown);
        }
        _ => found.extend(yes.union(&no)),
    }
    found
}

//! Plays calls to the real hooks, wave by wave, and keeps the score.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use super::Exit;
use super::latency::Timings;
use super::stage::Stage;
use crate::decide::{self, HookResult, Outcome};
use crate::host::{self, Ending, Payload, Reach, Verdict};
use crate::interpreter::{Act, End, Mode, Trace, World};
use crate::replay::groups::Groups;
use crate::replay::judge::is_wasted;
use crate::replay::mask::printable;
use crate::replay::roster::Roster;
use crate::replay::summary::{
    BoundaryCost, Cost, Direction, Disagreement, Faults, HookCost, Measured, RunCounts, Trial, TrialResult,
};
use crate::settings::Hook;
use crate::source::Place;

/// One real run of one hook.
struct Run<'a> {
    hook: &'a Hook,
    payload: Payload,
    answer: Arc<HookResult>,
    took: Duration,
    met_fault: bool,
}

/// Timings on the calls that a rule is about, and on the rest.
#[derive(Clone, Default)]
struct Split([Timings; 2]);

impl Split {
    fn add(&mut self, relevant: bool, took: Duration) {
        self.0[usize::from(!relevant)].add(took);
    }

    fn cost(&self) -> Cost {
        Cost { relevant: self.0[0].latency(), other: self.0[1].latency() }
    }
}

pub struct Meter<'a> {
    roster: &'a Roster<'a>,
    stage: &'a Stage,
    world: &'a World,
    hooks: Vec<(RunCounts, Split)>,
    boundaries: BTreeMap<(String, Option<String>), Split>,
    disagreements: Groups<(usize, Vec<Verdict>, Verdict), Place>,
}

impl<'a> Meter<'a> {
    pub fn new(roster: &'a Roster<'a>, stage: &'a Stage, world: &'a World) -> Self {
        let hooks = vec![Default::default(); roster.names.len()];
        Self { roster, stage, world, hooks, boundaries: BTreeMap::new(), disagreements: Groups::default() }
    }

    /// Gives one payload to its boundary. `origin` is where it comes from.
    pub fn play(&mut self, payload: &Payload, origin: &Place) -> io::Result<(Verdict, TrialResult)> {
        let (verdict, runs) = self.boundary(payload)?;
        let (mut waves, mut result) = ([Duration::ZERO; 2], None);
        let (mut guarded, mut acted_on) = (false, false);
        for run in &runs {
            let (relevant, agreed) = self.score(run, origin);
            waves[run.hook.wave()] = waves[run.hook.wave()].max(run.took);
            *if self.is_gate(run.hook) { &mut guarded } else { &mut acted_on } |= relevant;
            result = result.max(Some(agreed));
        }
        if !runs.is_empty() {
            // Beside a guard, a logger that takes every call does not make every call relevant.
            let relevant = guarded || (acted_on && !runs.iter().any(|run| self.is_gate(run.hook)));
            let boundary = (payload.event.name.clone(), payload.tool().map(printable));
            self.boundaries.entry(boundary).or_default().add(relevant, waves.iter().sum());
        }
        Ok((verdict, result.unwrap_or(TrialResult::Untested)))
    }

    fn is_gate(&self, hook: &Hook) -> bool {
        self.roster.prober.is_guard(hook)
    }

    /// `decide` asks for one hook's answer at a time, so the first question of each wave starts all of it.
    fn boundary(&self, payload: &Payload) -> io::Result<(Verdict, Vec<Run<'a>>)> {
        let (prober, runs) = (self.roster.prober, RefCell::new((Vec::new(), Ok(Vec::<Run>::new()))));
        let decision = decide::decide(prober.tree, prober.settings, payload, |hook, given| {
            let (waves, runs) = &mut *runs.borrow_mut();
            if let Ok(done) = runs
                && !waves.contains(&hook.wave())
            {
                waves.push(hook.wave());
                match self.wave(if given.tool() == payload.tool() { given } else { payload }, hook.wave()) {
                    Ok(wave) => done.extend(wave),
                    Err(error) => *runs = Err(error),
                }
            }
            let real = runs.iter().flatten().find(|run| run.hook.id == hook.id).map(|run| run.answer.clone());
            real.unwrap_or_else(|| Arc::new(prober.runner.run(hook, given, self.world, Mode::All)))
        });
        Ok((decision.verdict, runs.into_inner().1?))
    }

    fn wave(&self, payload: &Payload, wave: usize) -> io::Result<Vec<Run<'a>>> {
        let (prober, stage) = (self.roster.prober, self.stage);
        let selected = prober.settings.select(prober.tree, payload).run;
        thread::scope(|scope| {
            let start = |hook: &'a Hook, reach| {
                let payload =
                    payload.as_bash().filter(|_| reach == Reach::AsBash).unwrap_or_else(|| payload.clone());
                let Some((exit, met_fault)) = stage.start(hook, &payload)? else { return Ok(None) };
                Ok(Some(Run {
                    hook,
                    payload,
                    took: exit.took,
                    answer: Arc::new(answer(stage, hook, exit)),
                    met_fault,
                }))
            };
            let members = selected.iter().filter(|chosen| chosen.hook.wave() == wave);
            let threads: Vec<_> =
                members.map(|chosen| scope.spawn(move || start(chosen.hook, chosen.reach))).collect();
            let ended = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|_| Err(io::Error::other("a thread died"))));
            ended.filter_map(Result::transpose).collect()
        })
    }

    /// Returns whether the hook's rule is about the call, and how the run bears on the prediction.
    fn score(&mut self, run: &Run, origin: &Place) -> (bool, TrialResult) {
        let (prober, verdict) = (self.roster.prober, run.answer.verdict);
        let predict = |world| prober.runner.run(run.hook, &run.payload, world, Mode::All);
        let (healthy_world, gate) = (World::default(), self.is_gate(run.hook));
        let healthy = predict(&healthy_world);
        let faulted = (*self.world != healthy_world).then(|| predict(self.world));
        let predicted = faulted.as_ref().unwrap_or(&healthy);
        let unknown = healthy.possible.contains(&Verdict::Unknown);
        let guarded = healthy.can_refuse() || (unknown && faulted.is_none() && verdict.refuses());
        let relevant = guarded || (!gate && !unknown && !is_wasted(&healthy));

        let lacks =
            |act: &Act| matches!(act, Act::Needs { program, .. } if self.world.without.contains(program));
        let met_fault = run.met_fault || predicted.outcomes.iter().flat_map(Outcome::acts).any(lacks);
        let (counts, split) = &mut self.hooks[run.hook.id];
        let timed_out = run.answer.outcomes.iter().any(|outcome| outcome.trace.end == End::Timeout);
        split.add(relevant, run.took);
        counts.starts += 1;
        counts.refused += u64::from(verdict.refuses());
        counts.timeouts += u64::from(timed_out);
        counts.errors +=
            u64::from(!timed_out && run.answer.outcomes.iter().any(|outcome| outcome.reading.failed));
        if met_fault && (guarded || unknown) {
            *if verdict.refuses() { &mut counts.failed_closed } else { &mut counts.failed_open } += 1;
        }

        if predicted.possible == [verdict] {
            return (relevant, TrialResult::Confirmed);
        }
        if predicted.possible.contains(&verdict) || predicted.possible.contains(&Verdict::Unknown) {
            return (relevant, TrialResult::Untested);
        }
        self.disagreements.add((run.hook.id, predicted.possible.clone(), verdict), || origin.clone());
        (relevant, TrialResult::Contradicted)
    }

    pub fn finish(self, calls: u64, witnesses: Vec<Trial>) -> Measured {
        let names = &self.roster.names;
        let started = names.iter().zip(self.hooks).filter(|(_, (counts, _))| counts.starts > 0);
        let hooks = started.map(|(name, (counts, split))| {
            let direction = match (counts.failed_open, counts.failed_closed) {
                (0, 0) => None,
                (_, 0) => Some(Direction::Open),
                (0, _) => Some(Direction::Closed),
                _ => Some(Direction::Mixed),
            };
            HookCost { hook: name.clone(), cost: split.cost(), counts, direction }
        });
        let boundaries = self.boundaries.into_iter().map(|((event, tool), split)| BoundaryCost {
            event,
            tool,
            cost: split.cost(),
        });
        let disagreements =
            self.disagreements.list(|(hook, predicted, measured), calls, first| Disagreement {
                hook: names[hook].place.clone(),
                predicted: predicted.iter().map(Verdict::to_string).collect(),
                measured: measured.to_string(),
                calls,
                first,
            });
        let World { without, failing, hanging, .. } = self.world.clone();
        let faults = Faults { without, failing, hanging };
        Measured {
            calls,
            faults,
            hooks: hooks.collect(),
            boundaries: boundaries.collect(),
            disagreements,
            witnesses,
        }
    }
}

/// A real ending, read as the host reads it.
fn answer(stage: &Stage, hook: &Hook, exit: Exit) -> HookResult {
    let (stdout, stderr) = (stage.moved_back(&exit.stdout), exit.stderr);
    let (ending, end) = match exit.end {
        End::Exit(status) => (host::Exit::Status(status), End::Exit(status)),
        End::Timeout => (host::Exit::Timeout, End::Timeout),
        _ => (host::Exit::Signal, End::Signal),
    };
    let reading = host::read_ending(
        Ending { exit: ending, stdout: &stdout, stderr: &stderr },
        hook.terms(Reach::Direct),
    );
    HookResult::new(vec![Outcome {
        trace: Trace { stdout: stdout.into(), stderr, ..Trace::bare(end) },
        reading,
    }])
}

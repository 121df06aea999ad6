//! Chooses which paths to run.

mod reach;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

pub use self::reach::{Outlines, Power, Reach, Region};
use super::merge::Merger;
use super::run::Run;
use super::{Act, End, Job, KnownSteps, Scripts, Trace, process};
use crate::source::{Gap, Loc, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Every path.
    All,
    /// `All`, up to the first path that seems to refuse.
    Refusal,
    /// Only the path that takes the likely answer at every choice.
    Likely,
    /// Enough paths to give each choice both answers. Shows what can happen, never what cannot.
    Cover,
    /// `Cover`, less the choices after which nothing can decide.
    Lean,
    /// `All` on a small budget, for a hook that has had too many paths on the full one.
    Short,
    /// `Lean` for such a hook: both answers at each place, and few further questions that are asked there.
    Places,
}

impl Mode {
    pub fn curtailed(self) -> Self {
        match self {
            Self::Likely => self,
            Self::All | Self::Refusal | Self::Short => Self::Short,
            Self::Cover | Self::Lean | Self::Places => Self::Places,
        }
    }
}

/// What became of the paths that were not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completeness {
    /// The mode asks for no more.
    Complete,
    /// The budget ended, as the last path says.
    Cut,
    /// They ask further questions at places that some path has left both ways, as in a loop over unknown items.
    Sampled,
    /// On earlier calls they made no difference.
    Alike,
    /// They cannot change the verdict, though they may do other things.
    Idle,
    /// They may end otherwise.
    Open,
}

/// Sides of branches.
#[derive(Default)]
pub struct Sides([FxHashSet<Loc>; 2]);

impl Sides {
    pub fn contains(&self, loc: &Loc, taken: bool) -> bool {
        self.0[usize::from(taken)].contains(loc)
    }

    pub fn insert(&mut self, loc: &Loc, taken: bool) {
        if !self.contains(loc, taken) {
            self.0[usize::from(taken)].insert(loc.clone());
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(FxHashSet::len).sum()
    }

    pub fn without(&self, other: &Self) -> Self {
        Self([0, 1].map(|side| &self.0[side] - &other.0[side]))
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.extend(other.iter().cloned()));
    }
}

/// A place, the question asked there unless it is a forced branch, and an answer.
type Side = (Loc, Option<u64>, bool);

/// A path that is yet to run.
#[derive(Default)]
struct Pending {
    /// The forks, by index, at which it leaves the likely way.
    plan: Vec<usize>,
    /// The last of them.
    last: Option<Side>,
}

/// What a path would be the first to try.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Novelty {
    Place,
    Question,
    Combination,
}

struct Explorer<'a> {
    scripts: &'a Scripts,
    job: &'a Job<'a>,
    mode: Mode,
    /// In a survey, the sides that need not be forced.
    taken: Option<&'a Sides>,
    /// None where a failure blocks too, so that every path counts.
    outlines: Option<&'a Outlines>,
    traces: Vec<Trace>,
    seen: FxHashSet<Side>,
    /// The answers that have been given at each place, to whatever question.
    places: Sides,
    /// The sides that are waiting, where each is to be taken only once.
    queued: FxHashSet<Side>,
    fresh: VecDeque<Pending>,
    /// Further questions at places where that answer has been given to some question.
    further: VecDeque<Pending>,
    /// Further combinations of sides that have all been taken.
    repeats: VecDeque<Pending>,
    /// Forks after which nothing can decide. They come last, and no verdict waits for them.
    idle: VecDeque<Pending>,
    merger: Merger<Pending>,
    spent: u32,
}

/// The paths of a job; the first takes the likely answer at every choice. If the budget ends first, the
/// last is `Unknown`.
pub fn explore(
    scripts: &Scripts,
    job: &Job,
    mode: Mode,
    outlines: Option<&Outlines>,
) -> (Vec<Trace>, Completeness) {
    Explorer::run(scripts, job, mode, None, outlines)
}

/// [`Mode::Cover`], and a path that is forced down each side of a branch that is not yet `taken`. Such a path
/// may be impossible: it shows what a script holds, never what a call can reach.
pub fn survey(scripts: &Scripts, job: &Job, taken: &Sides, outlines: Option<&Outlines>) -> Vec<Trace> {
    // Its paths are read once, so the hook need not keep their steps.
    let job = Job { known_steps: &KnownSteps::default(), ..*job };
    Explorer::run(scripts, &job, Mode::Lean, Some(taken), outlines).0
}

impl<'a> Explorer<'a> {
    fn run(
        scripts: &'a Scripts,
        job: &'a Job<'a>,
        mode: Mode,
        taken: Option<&'a Sides>,
        outlines: Option<&'a Outlines>,
    ) -> (Vec<Trace>, Completeness) {
        let mut explorer = Self {
            scripts,
            job,
            mode,
            taken,
            outlines,
            idle: VecDeque::new(),
            traces: Vec::new(),
            seen: FxHashSet::default(),
            places: Sides::default(),
            queued: FxHashSet::default(),
            fresh: VecDeque::new(),
            further: VecDeque::new(),
            repeats: VecDeque::new(),
            merger: Merger::default(),
            spent: 0,
        };
        explorer.follow(Pending::default(), false);
        let rest = match explorer.follow_others() {
            Completeness::Open | Completeness::Sampled if !job.is_heeded => Completeness::Idle,
            rest => rest,
        };
        (explorer.traces, rest)
    }

    fn is_thorough(&self) -> bool {
        matches!(self.mode, Mode::All | Mode::Refusal | Mode::Short)
    }

    /// The job's budget is for paths of ordinary length. Longer ones get as many of them.
    fn budget(&self) -> u32 {
        let longest = self.traces.iter().map(|trace| trace.work).max().unwrap_or(0);
        let scaled = (self.job.budget / 100).saturating_mul(longest / (limits::USUAL_PATH_STEPS / 100));
        self.job.budget.max(scaled.min(limits::RUN_STEPS))
    }

    fn follow_others(&mut self) -> Completeness {
        let (mut passes, mut refuses) = (false, false);
        while let Some((pending, novelty)) = self.next() {
            let (Some(trace), Some((loc, ..))) = (self.traces.last(), &pending.last) else { break };
            passes |= trace.end == End::Exit(0) && !seems_to_refuse(trace);
            refuses |= seems_to_refuse(trace);
            if self.mode == Mode::Likely || (refuses && self.mode == Mode::Refusal) {
                return Completeness::Open;
            }
            let budget = self.budget();
            let (most, budget) = match (self.mode, novelty) {
                _ if self.taken.is_some() => (4 * limits::PATHS, limits::RUN_STEPS),
                (Mode::Short, _) | (Mode::Places, Novelty::Question) => {
                    (limits::PATHS / 8, budget.min(limits::PROBE_STEPS / 2))
                }
                // Their number is bounded by the script's length, and a ledger needs them all.
                (_, Novelty::Place) if !self.is_thorough() => {
                    (limits::PATHS, budget.max(budget.saturating_mul(4).min(limits::RUN_STEPS)))
                }
                // More combinations add little once a hook is seen both to refuse and to let through.
                (_, Novelty::Combination) if passes && refuses => {
                    (limits::PATHS / 4, budget.min(limits::RUN_STEPS / 10))
                }
                _ => (limits::PATHS, budget),
            };
            if self.traces.len() >= most || (self.spent > budget && self.traces.len() > 1) {
                if novelty == Novelty::Question && !self.is_thorough() {
                    return Completeness::Sampled;
                }
                let gap = Gap::new(loc.clone(), "the hook has too many paths to follow them all");
                self.traces.push(Trace::bare(End::Unknown(gap)));
                return Completeness::Cut;
            }
            self.follow(pending, false);
        }
        self.follow_idle()
    }

    /// Each side once, for what it writes or calls, and combinations only while they cost next to nothing.
    fn follow_idle(&mut self) -> Completeness {
        let (mut rest, start) = (Completeness::Complete, self.spent);
        let budget = self.job.budget.min(if self.job.world.brief {
            limits::PROBE_STEPS
        } else {
            limits::RUN_STEPS / 10
        });
        while let Some(pending) = self.idle.pop_front() {
            let is_repeat = pending.last.as_ref().is_some_and(|side| self.seen.contains(side));
            let spent = self.spent - start;
            if matches!(self.mode, Mode::Lean | Mode::Likely | Mode::Short | Mode::Places)
                || spent > budget
                || self.traces.len() >= limits::PATHS
            {
                return Completeness::Idle;
            } else if !is_repeat || self.is_thorough() && spent < budget / 4 {
                self.follow(pending, true);
            } else if self.is_thorough() {
                rest = Completeness::Idle;
            }
        }
        rest
    }

    /// Sides that no path has taken come first, so that a budget cuts combinations and not branches.
    fn next(&mut self) -> Option<(Pending, Novelty)> {
        loop {
            let is_further = self.fresh.is_empty();
            match self.fresh.pop_front().or_else(|| self.further.pop_front()) {
                Some(next) if next.last.as_ref().is_some_and(|side| self.seen.contains(side)) => {
                    if self.is_thorough() {
                        self.repeats.push_back(next);
                    }
                }
                Some(next) if is_further => return Some((next, Novelty::Question)),
                Some(next) if self.is_place_known(&next) => self.further.push_back(next),
                Some(next) => return Some((next, Novelty::Place)),
                None if !self.repeats.is_empty() => {
                    return self.repeats.pop_front().map(|next| (next, Novelty::Combination));
                }
                None => {
                    self.fresh.extend(self.merger.release());
                    self.fresh.front()?;
                }
            }
        }
    }

    fn is_place_known(&self, pending: &Pending) -> bool {
        let is_known = |(loc, _, answer): &Side| self.places.contains(loc, *answer);
        !self.is_thorough() && self.taken.is_none() && pending.last.as_ref().is_some_and(is_known)
    }

    fn follow(&mut self, Pending { plan, .. }: Pending, is_idle: bool) {
        let mut run = Run::new(self.scripts, self.job, &plan, self.taken.is_some());
        run.steps.reserve(self.traces.last().map_or(32, |last| last.steps.len()));
        run.journal.kept = self.is_thorough() && !is_idle;
        let result = process::start_hook(&mut run);
        self.spent = self.spent.saturating_add(run.spent);
        let first_free = plan.last().map_or(0, |last| last + 1);
        let mut siblings = Vec::new();
        // A later failure could undo a decision that this path has made.
        let is_undecided = result.as_ref().is_ok_and(|ended| {
            !matches!(ended.end, End::Exit(2) | End::Unknown(_)) && !reach::has_key(&ended.stdout)
        });
        let outlines = self.outlines.filter(|_| is_undecided && !run.forks.is_empty());
        let least = if self.taken.is_some() { Power::Fails } else { Power::Decides };
        let reach =
            outlines.and_then(|outlines| outlines.reach(self.scripts, self.job.entry, &run.steps, least));
        // The forks before the last turn are those of the path that this one left.
        for (index, fork) in run.forks.iter().enumerate().skip(first_free.saturating_sub(1)) {
            // A survey looks for places, so each question that is asked at one stands for the others.
            let question =
                fork.choice.map(|choice| if self.taken.is_some() { 0 } else { run.choices[choice].question });
            let is_taken = |taken: &Sides| question.is_none() && taken.contains(&fork.loc, !fork.taken);
            if index >= first_free && !self.taken.is_some_and(is_taken) {
                let other = (fork.loc.clone(), question, !fork.taken);
                if self.is_thorough() || !self.seen.contains(&other) && !self.queued.contains(&other) {
                    let pending =
                        |last| Pending { plan: [plan.as_slice(), &[index]].concat(), last: Some(last) };
                    if is_idle || reach.as_ref().is_some_and(|reach| reach.is_idle(&fork.loc)) {
                        self.idle.push_back(pending(other));
                    } else {
                        self.queued.extend((!self.is_thorough()).then(|| other.clone()));
                        siblings.push((index, pending(other)));
                    }
                }
            }
            self.places.insert(&fork.loc, fork.taken);
            self.seen.insert((fork.loc.clone(), question, fork.taken));
        }
        self.fresh.extend(self.merger.admit(std::mem::take(&mut run.journal), first_free, siblings));
        let (end, stdout, stderr) = match result {
            Ok(ended) => (ended.end, ended.stdout, ended.stderr),
            Err(end) => (end, String::new(), String::new()),
        };
        let forced = || run.steps.iter().any(|step| matches!(step.act, Act::Branch { forced: true, .. }));
        let possible = run.choices.iter().all(|choice| choice.unmodelled().is_none())
            && !(self.taken.is_some() && forced());
        let Run { steps, choices, holes, spent: work, .. } = run;
        let steps = self.job.known_steps.share(steps);
        let stdout = self.scripts.kept(&stdout);
        let mut trace = Trace { end, stdout, stderr, steps, choices, holes, work, possible };
        self.job.known_steps.share_state(&mut trace);
        self.traces.push(trace);
    }
}

/// Only the host's reading is sure, but this is near enough to choose paths by.
fn seems_to_refuse(trace: &Trace) -> bool {
    trace.end == End::Exit(2)
        || ["\"block\"", "\"deny\"", "\"ask\""].iter().any(|word| trace.stdout.contains(word))
}

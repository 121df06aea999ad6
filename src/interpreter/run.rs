//! One path in progress: the only way in which an evaluator meets the world.

use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::files::Files;
use super::hole::{Holes, Origin, has_hole};
use super::merge::Journal;
use super::repeats::Repeats;
use super::{Act, Choice, End, Hazard, Job, Scripts, Step};
use crate::source::{Gap, Loc, limits};
use crate::syntax::regex::Pattern;

/// An `Err` ends the whole path, in every process of it.
pub type Flow<T> = Result<T, End>;

/// Gives up on this path. For one value that cannot be modelled, prefer [`Run::unmodelled`].
pub fn give_up<T>(loc: &Loc, reason: impl Into<String>) -> Flow<T> {
    Err(End::Unknown(Gap::new(loc.clone(), reason)))
}

/// An exit status. An open one forks the path only when something looks at it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Code(i32),
    /// The hole that stands for the call: "`npm test`".
    Open(String),
}

/// A place at which another path could go the other way.
pub(super) struct Fork {
    pub loc: Loc,
    pub taken: bool,
    /// The index of the choice; none for a branch on a known value.
    pub choice: Option<usize>,
}

pub struct Run<'a> {
    pub scripts: &'a Scripts,
    pub job: &'a Job<'a>,
    pub(super) files: Files,
    pub(super) calls: Calls,
    pub(super) holes: Holes,
    pub(super) steps: Vec<Step>,
    pub(super) repeats: Repeats,
    pub(super) choices: Vec<Choice>,
    /// The answer of each choice, by its question.
    pub(super) answers: FxHashMap<u64, bool>,
    pub(super) forks: Vec<Fork>,
    pub(super) spent: u32,
    pub(super) journal: Journal,
    /// A process killed itself.
    pub(super) signalled: bool,
    /// Holes that stand for an exit status.
    pub(super) statuses: Vec<String>,
    /// Each hole that `grep -c` has printed, and its status, which is a success unless the count is 0.
    pub(super) counts: Vec<(String, String)>,
    /// Texts with holes that stand for any number of words or lines.
    pub(super) lists: Vec<String>,
    /// Holes for the status and output of programs that we cannot see into.
    pub(super) opaque: Vec<(String, Gap)>,
    /// The forks, by index, at which this path leaves the likely way.
    pub(super) plan: &'a [usize],
    pub(super) survey: bool,
    /// Holes whose value a choice has settled.
    pub(super) settled: Vec<(char, String)>,
    pub(super) seconds: f64,
    /// When the host, or a nearer limit of the script, ends what is running.
    pub(super) deadline: f64,
    depth: usize,
}

impl<'a> Run<'a> {
    pub(super) fn new(scripts: &'a Scripts, job: &'a Job<'a>, plan: &'a [usize], survey: bool) -> Self {
        let (files, holes, steps, choices, forks, settled) = Default::default();
        Self {
            scripts,
            job,
            files,
            holes,
            steps,
            choices,
            forks,
            settled,
            plan,
            survey,
            answers: FxHashMap::default(),
            calls: Calls::default(),
            repeats: Repeats::default(),
            spent: 0,
            journal: Journal::default(),
            signalled: false,
            statuses: Vec::new(),
            counts: Vec::new(),
            lists: Vec::new(),
            opaque: Vec::new(),
            seconds: 0.0,
            deadline: job.timeout,
            depth: 0,
        }
    }

    pub fn note(&mut self, act: Act, loc: &Loc) {
        if !matches!(act, Act::Compare { .. }) || self.survey {
            self.repeats.end_stretch();
        } else if let Some(earlier) = self.repeats.earlier_comparison(self.steps.len(), loc) {
            self.steps[earlier] = Step::new(act, loc);
            return;
        }
        self.steps.push(Step::new(act, loc));
    }

    /// A survey reads the condition of each branch from the steps before it, so it keeps them all.
    pub fn note_test(&mut self, pattern: &Pattern, subject: &str, result: bool, loc: &Loc) {
        if self.survey || result || !self.repeats.is_failure_known(pattern, subject, loc) {
            let subject = self.repeats.shared(subject, self.scripts);
            self.note(Act::Test { pattern: pattern.clone(), subject, result }, loc);
        }
    }

    /// Notes the hazard if `text` is the payload, or a good part of it.
    pub fn risk(&mut self, hazard: Hazard, text: &str, loc: &Loc) {
        let start = &text[..text.floor_char_boundary(200)];
        // JSON writes these three otherwise, and a short argument may be in the payload by chance.
        let piece = start.split(['\n', '"', '\\']).max_by_key(|piece| piece.len()).unwrap_or("");
        let least = if matches!(hazard, Hazard::EarlyReader { .. }) { 2 } else { 9 };
        if piece.len() >= least && self.job.payload.contains(piece) {
            self.note(Act::Risks { hazard, text: start.to_owned() }, loc);
        }
    }

    /// Notes a program that is run from text, unless that is just as it is written at `loc`.
    pub fn evaluates(&mut self, source: &str, loc: &Loc) {
        if !loc.text().contains(source.trim()) {
            self.note(Act::Evaluates(source.to_owned()), loc);
        }
    }

    /// Counts work. Call it for each statement and turn of a loop, and in proportion for long texts.
    pub fn spend(&mut self, steps: u32, loc: impl FnOnce() -> Loc) -> Flow<()> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent > limits::PATH_STEPS.min(self.job.budget.saturating_mul(4)) || self.holes.are_spent() {
            give_up(&loc(), "it takes too many steps")
        } else {
            Ok(())
        }
    }

    /// Runs `inner` one call, include or process deeper.
    pub fn deeper<T>(&mut self, loc: &Loc, inner: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.descend(loc)?;
        let result = inner(self);
        self.ascend();
        result
    }

    /// The first half of [`Self::deeper`], for an evaluator that holds the run.
    pub fn descend(&mut self, loc: &Loc) -> Flow<()> {
        if self.depth >= limits::CALL_DEPTH {
            return give_up(loc, "its calls nest too deeply");
        }
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    pub fn sleep(&mut self, seconds: f64) -> Flow<()> {
        self.seconds += seconds;
        self.uses("<clock>");
        self.wrote("<clock>", &seconds.to_string());
        if self.seconds >= self.deadline { Err(End::Timeout) } else { Ok(()) }
    }

    /// Runs `inner` for at most `limit` seconds; `None` when they pass.
    pub fn limited<T>(
        &mut self,
        limit: Option<f64>,
        inner: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<Option<T>> {
        let outer = self.deadline;
        let deadline = limit.map_or(outer, |limit| outer.min(self.seconds + limit));
        self.deadline = deadline;
        let result = inner(self);
        self.deadline = outer;
        match result {
            Err(End::Timeout) if deadline < outer => {
                self.seconds = deadline;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Seconds since the hook started.
    pub fn clock(&self) -> f64 {
        self.seconds
    }

    /// Sets the clock back after a job that runs beside its caller, and gives the time at which it ended.
    pub fn rewind(&mut self, to: f64) -> f64 {
        std::mem::replace(&mut self.seconds, to)
    }

    pub fn choice_count(&self) -> usize {
        self.choices.len()
    }

    /// `text` with each hole in words.
    pub fn describe(&self, text: &str) -> String {
        self.holes.describe(text)
    }

    /// Something of the machine, as the expression `name` gives it.
    pub fn ambient(&mut self, name: impl Into<String>) -> String {
        self.holes.intern(Origin::Machine(name.into()), None)
    }

    /// What is new in every run, as the expression `name` gives it.
    pub fn fresh(&mut self, name: impl Into<String>) -> String {
        self.holes.intern(Origin::Fresh(name.into()), None)
    }

    /// The time, as the expression `name` gives it.
    pub fn unknown_time(&mut self, name: impl Into<String>) -> String {
        self.holes.intern(Origin::Clock(name.into()), None)
    }

    /// A value that we have no model for. It spoils the verdict only if the verdict turns on it.
    pub fn unmodelled(&mut self, what: &str, loc: &Loc) -> String {
        let number = self.holes.count();
        self.holes.intern(Origin::Unmodelled { what: what.to_owned(), loc: loc.clone(), number }, None)
    }

    /// The result of applying `how` ("field `files`", "`wc -l`") to text with holes.
    pub fn derive(&mut self, how: &str, from: &str) -> String {
        self.holes.intern(Origin::Derived { how: how.to_owned(), from: self.holes.phrase(from) }, None)
    }

    /// An item after the first of a list that is not known.
    pub fn item(&mut self, number: usize, list: &str) -> String {
        self.holes.intern(Origin::Item { number, list: self.holes.phrase(list) }, None)
    }

    /// The number called `name`, which grows with a list that is not known.
    pub fn count(&mut self, name: &str, list: &str, at_least: Option<i64>) -> String {
        let origin = Origin::Count { name: name.to_owned(), list: self.holes.phrase(list), at_least };
        self.holes.intern(origin, None)
    }

    /// `text` with the holes filled in that this path has settled.
    pub fn settle(&self, text: &str) -> String {
        if !has_hole(text) {
            return text.to_owned();
        }
        self.settled.iter().fold(text.to_owned(), |text, (hole, value)| text.replace(*hole, value))
    }

    /// Every `if`, `&&`, `||`, `case` arm and `?:` passes its condition through here, so that a survey can
    /// force the other side. Loop conditions do not.
    pub fn branch(&mut self, value: bool, loc: &Loc) -> bool {
        let taken = if self.survey { self.fork(value, None, loc) } else { value };
        let (step, is_known) = self.repeats.branch(taken, taken != value, loc);
        if self.survey || !is_known {
            self.steps.push(step.clone());
        }
        taken
    }

    pub(super) fn fork(&mut self, likely: bool, choice: Option<usize>, loc: &Loc) -> bool {
        let taken = likely != self.plan.contains(&self.forks.len());
        self.forks.push(Fork { loc: loc.clone(), taken, choice });
        taken
    }
}

//! One path in progress: the only way in which an evaluator meets the world.

use std::cmp::Ordering;

use super::files::Files;
use super::hole::{Holes, Source, has_hole, is_hole};
use super::merge::Journal;
use super::{Act, Choice, Defect, End, Job, Scripts, Step, World};
use crate::source::{Gap, Loc, limits};
use crate::syntax::regex::{Dialect, Flags, Pattern, PatternError};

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

/// What an outside call gave.
pub enum Reply {
    Absent,
    /// The script's own limit passed.
    TimedOut,
    Done {
        status: Status,
        stdout: String,
    },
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
    pub(super) holes: Holes,
    pub(super) steps: Vec<Step>,
    pub(super) choices: Vec<Choice>,
    pub(super) forks: Vec<Fork>,
    pub(super) spent: u32,
    pub(super) journal: Journal,
    /// A process killed itself.
    pub(super) signalled: bool,
    /// Holes that stand for an exit status.
    pub(super) statuses: Vec<String>,
    /// Holes for the status and output of programs that we cannot see into.
    pub(super) opaque: Vec<(String, Gap)>,
    /// The forks, by index, at which this path leaves the likely way.
    pub(super) plan: &'a [usize],
    survey: bool,
    /// Holes whose value a choice has settled.
    settled: Vec<(char, String)>,
    seconds: f64,
    /// When the host, or a nearer limit of the script, ends what is running.
    deadline: f64,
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
            spent: 0,
            journal: Journal::default(),
            signalled: false,
            statuses: Vec::new(),
            opaque: Vec::new(),
            seconds: 0.0,
            deadline: job.timeout,
            depth: 0,
        }
    }

    pub fn note(&mut self, act: Act, loc: &Loc) {
        self.steps.push(Step { act, loc: loc.clone() });
    }

    /// Counts work. Call it for each statement and turn of a loop, and in proportion for long texts.
    pub fn spend(&mut self, steps: u32, loc: impl FnOnce() -> Loc) -> Flow<()> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent > limits::PATH_STEPS.min(self.job.budget.saturating_mul(4)) {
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

    /// A value that the world decides.
    pub fn outside(&mut self, what: impl Into<String>, source: Source) -> String {
        self.holes.make(what.into(), vec![source])
    }

    /// A value that we have no model for. It spoils the verdict only if the verdict turns on it.
    pub fn unmodelled(&mut self, what: &str, loc: &Loc) -> String {
        let what = format!("{what} (value {})", self.holes.count());
        self.holes.make(what, vec![Source::Unmodelled(loc.clone())])
    }

    /// The result of applying `how` ("field `files`", "`wc -l`") to text with holes.
    pub fn derive(&mut self, how: &str, from: &str) -> String {
        let mut about = self.holes.describe(from);
        // Repeated derivation must not grow the description without end, nor make two values one.
        if about.len() > 300 {
            about = format!("{}… (value {})", &about[..about.floor_char_boundary(120)], self.holes.count());
        }
        self.holes.make(format!("{how} of {about}"), self.holes.sources(from))
    }

    /// `text` with the holes filled in that this path has settled.
    pub fn settle(&self, text: &str) -> String {
        if !has_hole(text) {
            return text.to_owned();
        }
        self.settled.iter().fold(text.to_owned(), |text, (hole, value)| text.replace(*hole, value))
    }

    /// Says whether `claim` ("is empty", "succeeds") holds of `about`, a text with holes. Both answers get a
    /// path, the `likely` one first; within a path the same question always has the same answer.
    pub fn choose(&mut self, about: &str, claim: &str, likely: bool, loc: &Loc) -> bool {
        let question = format!("{} {}", self.holes.describe(about), self.holes.describe(claim));
        self.uses(&question);
        if let Some(index) = self.choices.iter().position(|choice| choice.question == question) {
            self.note(Act::Chose, loc);
            return self.choices[index].answer;
        }
        let index = self.choices.len();
        let answer = self.fork(likely, Some(index), loc);
        self.wrote(&question, if answer { "yes" } else { "no" });
        let sources = self.holes.sources(&format!("{about}{claim}"));
        self.choices.push(Choice { question, answer, sources, loc: loc.clone() });
        self.note(Act::Chose, loc);
        answer
    }

    /// Every `if`, `&&`, `||`, `case` arm and `?:` passes its condition through here, so that a survey can
    /// force the other side. Loop conditions do not.
    pub fn branch(&mut self, value: bool, loc: &Loc) -> bool {
        let taken = if self.survey { self.fork(value, None, loc) } else { value };
        self.note(Act::Branch { taken, forced: taken != value }, loc);
        taken
    }

    fn fork(&mut self, likely: bool, choice: Option<usize>, loc: &Loc) -> bool {
        let taken = likely != self.plan.contains(&self.forks.len());
        self.forks.push(Fork { loc: loc.clone(), taken, choice });
        taken
    }

    /// Every test of text goes through here, since probing builds its calls from the tests that failed.
    /// `None`: the real engine rejects the pattern.
    pub fn test(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> Flow<Option<bool>> {
        self.spend(1 + (subject.len() / 256) as u32, || loc.clone())?;
        let subject = self.settle(subject);
        let subject =
            self.status_number(&subject, &pattern.source, loc).map_or(subject, |code| code.to_string());
        let result = if has_hole(&subject) || has_hole(&pattern.source) {
            self.test_open(pattern, &subject, loc)
        } else {
            match pattern.is_match(&subject) {
                Ok(result) => result,
                Err(PatternError::Invalid(why)) => {
                    self.note(Act::Defect(Defect::BadPattern(why)), loc);
                    return Ok(None);
                }
                Err(PatternError::Unsupported(why)) => {
                    let value = self.unmodelled(&why, loc);
                    self.choose(&value, "matches", false, loc)
                }
            }
        };
        self.note(Act::Test { pattern: pattern.clone(), subject, result }, loc);
        Ok(Some(result))
    }

    fn test_open(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> bool {
        let wanted = self.settle(&pattern.source);
        if let Some(known) = known_result(pattern, &wanted, subject) {
            return known;
        }
        let claim = match pattern.dialect {
            Dialect::Equals if wanted.is_empty() => "is empty".to_owned(),
            Dialect::Equals => format!("is `{wanted}`"),
            Dialect::Contains => format!("contains `{wanted}`"),
            Dialect::Prefix => format!("starts with `{wanted}`"),
            Dialect::Suffix => format!("ends with `{wanted}`"),
            _ => format!("matches `{wanted}`"),
        };
        let result = self.choose(subject, &claim, false, loc);
        let mut chars = subject.chars();
        if let (true, Dialect::Equals, Some(hole), None) =
            (result, pattern.dialect, chars.next(), chars.next())
            && is_hole(hole)
            && !has_hole(&wanted)
        {
            self.settled.push((hole, wanted));
        }
        result
    }

    /// Compares two numbers, as text, of which at least one has a hole: is `left` to `right` one of `wanted`?
    pub fn compare(&mut self, left: &str, wanted: &[Ordering], right: &str, shell: bool, loc: &Loc) -> bool {
        let left_number = self.status_number(left, right, loc).map(i64::from).or(left.trim().parse().ok());
        let right_number = self.status_number(right, left, loc).map(i64::from).or(right.trim().parse().ok());
        if let (Some(left), Some(right)) = (left_number, right_number) {
            return wanted.contains(&left.cmp(&right));
        }
        let time = |text: &str| match self.holes.sources(text).as_slice() {
            [Source::FileTime(path)] => Some(path.clone()),
            _ => None,
        };
        let times = time(left).zip(time(right));
        // One wording for a question and its negation, so that a path cannot affirm both.
        let (relation, negated) = match wanted {
            [only] => (*only, false),
            _ => {
                let all = [Ordering::Less, Ordering::Equal, Ordering::Greater];
                (all.into_iter().find(|order| !wanted.contains(order)).unwrap_or(Ordering::Equal), true)
            }
        };
        let result = if left == right || (times.is_some() && self.job.world.equal_times) {
            wanted.contains(&Ordering::Equal)
        } else {
            let words = match (relation, times.is_some()) {
                (Ordering::Equal, _) => "equals",
                (Ordering::Less, true) => "is before",
                (Ordering::Less, false) => "is less than",
                (Ordering::Greater, true) => "is after",
                (Ordering::Greater, false) => "is more than",
            };
            self.choose(left, &format!("{words} {right}"), false, loc) != negated
        };
        if let Some((left, right)) = times {
            self.note(Act::Times { left, right, result, shell }, loc);
        }
        result
    }

    /// Whether a program or third-party module is installed.
    pub fn needs(&mut self, program: &str, loc: &Loc) -> bool {
        let present = !self.job.world.without.iter().any(|absent| absent == program);
        self.note(Act::Needs { program: program.to_owned(), present }, loc);
        present
    }

    /// Calls a program that we do not interpret. `limit` is the time that the script allows it.
    pub fn call(&mut self, argv: &[String], limit: Option<f64>, loc: &Loc) -> Flow<Reply> {
        let program = argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or("").to_owned();
        if program != "http" && !self.needs(&program, loc) {
            return Ok(Reply::Absent);
        }
        let enclosing = (self.deadline < self.job.timeout).then_some(self.deadline - self.seconds);
        self.note(Act::Call { argv: argv.to_vec(), limit: limit.or(enclosing) }, loc);
        let world = self.job.world;
        if world.hanging.contains(&program) {
            self.sleep(limit.unwrap_or(f64::INFINITY))?;
            return Ok(Reply::TimedOut);
        }
        let (status, stdout) = if world.failing.contains(&program) {
            (Status::Code(1), String::new())
        } else if world.garbled.contains(&program) {
            (Status::Code(0), World::GARBAGE.to_owned())
        } else {
            let line = argv.join(" ");
            let mut sources = self.holes.sources(&line);
            sources.push(Source::Call(program));
            let line = self.holes.describe(&line);
            let output = self.holes.make(format!("the output of `{line}`"), sources.clone());
            (Status::Open(self.holes.make(format!("`{line}`"), sources)), output)
        };
        Ok(Reply::Done { status, stdout })
    }
}

/// The result of a literal test when the known parts of the subject settle it.
fn known_result(pattern: &Pattern, wanted: &str, subject: &str) -> Option<bool> {
    if pattern.flags.ignore_case || has_hole(wanted) {
        return (pattern.dialect == Dialect::Equals && wanted == subject).then_some(true);
    }
    let head = subject.split(is_hole).next().unwrap_or("");
    let tail = subject.rsplit(is_hole).next().unwrap_or("");
    match pattern.dialect {
        Dialect::Equals => (!subject.split(is_hole).all(|part| wanted.contains(part))).then_some(false),
        Dialect::Contains => subject.contains(wanted).then_some(true),
        Dialect::Prefix if head.starts_with(wanted) => Some(true),
        Dialect::Prefix => (!wanted.starts_with(head)).then_some(false),
        Dialect::Suffix if tail.ends_with(wanted) => Some(true),
        Dialect::Suffix => (!wanted.ends_with(tail)).then_some(false),
        Dialect::Glob if wanted.contains(['?', '[', '(', '\\']) => None,
        // Only a star can have taken a hole, and it would take anything.
        Dialect::Glob if pattern.is_match(subject) == Ok(true) => Some(true),
        Dialect::Glob => {
            let (start, end) = (wanted.split('*').next()?, wanted.rsplit('*').next()?);
            let fits = (start.starts_with(head) || head.starts_with(start))
                && (end.ends_with(tail) || tail.ends_with(end));
            (!fits).then_some(false)
        }
        _ => {
            let placed = ["^", "$", "\\b", "\\B", "\\A", "\\Z", "\\z", "\\<", "\\>", "(?"]
                .iter()
                .any(|mark| wanted.contains(mark));
            let free = !placed && pattern.flags == Flags::default();
            (free && subject.split(is_hole).any(|part| pattern.is_match(part) == Ok(true))).then_some(true)
        }
    }
}

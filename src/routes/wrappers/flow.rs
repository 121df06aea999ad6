//! The commands that shell code can run. A test that cannot be settled is taken both ways.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::expand::{Trust, Val};
use super::unit::{Failure, Files, Shell, Text, Vars, assignment};
use crate::routes::line::is_known;
use crate::routes::{Line, catalog};
use crate::source::{Loc, Span, limits};
use crate::syntax::regex::{self, Pattern};
use crate::syntax::shell::{self, Arm, Command, CommandKind, Dialect, Item, Join, Pipeline, Simple, Word};

/// Turns of one loop.
const TURNS: usize = 12;
/// Commands in one wrapper. Parsing counts too.
const STEPS: u32 = 20_000;
const BYTES_A_STEP: usize = 256;
pub const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];

pub struct Ran {
    pub line: Line,
    pub loc: Loc,
    /// `None` when it is not known.
    pub cwd: Option<PathBuf>,
    /// Variables set for this command alone.
    pub vars: Vars,
    pub conditional: bool,
    /// The arguments that select it.
    pub chosen: Vec<String>,
    /// If it fails, so does the whole text, and nothing after it runs.
    pub decisive: bool,
}

#[derive(Clone, PartialEq)]
pub enum Status {
    Yes,
    No,
    /// An ordinary command, which is expected to succeed.
    Ran,
    Maybe,
    /// True when the script is given this argument.
    Given(String),
}

impl Status {
    pub fn of(truth: bool) -> Self {
        if truth { Self::Yes } else { Self::No }
    }

    /// For a compound command: only a certain failure is passed on.
    fn or_ran(self) -> Self {
        if self == Self::No { self } else { Self::Ran }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            _ => Self::Maybe,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leave {
    Turn,
    Loop,
    Function,
    Shell,
}

pub struct Flow<'f> {
    pub files: &'f Files<'f>,
    pub text: Rc<Text>,
    pub cwd: Option<PathBuf>,
    pub args: Vec<String>,
    /// What the last command printed, where that is known.
    pub output: Option<Val>,
    vars: FxHashMap<String, Val>,
    /// Each assignment with the value that it replaced.
    undo: Vec<(String, Option<Val>)>,
    functions: FxHashMap<String, (Arc<Command>, Rc<Text>)>,
    conditional: bool,
    chosen: Vec<String>,
    pub leave: Option<Leave>,
    /// `set -e`.
    pub exits_on_failure: bool,
    /// The failure of what runs now would end the text.
    decisive: bool,
    /// What runs now is a condition, which `set -e` leaves alone.
    tested: bool,
    /// A variable that tells an agent from a pipeline has been read.
    pub knows_caller: Cell<bool>,
    /// Some test has been settled.
    pub has_tested: bool,
    depth: usize,
    steps: u32,
    ran: Vec<Ran>,
}

/// The commands that a text can run, and whether it fails by its own tests.
pub fn commands(files: &Files, shell: Shell) -> (Vec<Ran>, Failure) {
    let text = Rc::new(shell.text);
    let mut flow = Flow {
        files,
        text: text.clone(),
        cwd: Some(shell.cwd),
        args: shell.args,
        output: None,
        vars: shell.vars.into_iter().map(|(name, text)| (name, Val::sure(text))).collect(),
        undo: Vec::new(),
        functions: FxHashMap::default(),
        conditional: shell.conditional,
        chosen: Vec::new(),
        leave: None,
        exits_on_failure: false,
        decisive: true,
        tested: false,
        knows_caller: Cell::new(shell.knows_caller),
        has_tested: false,
        depth: 0,
        steps: 0,
        ran: Vec::new(),
    };
    let status = flow.source(text.clone());
    files.steps.set(files.steps.get().saturating_add(flow.steps));
    if flow.is_spent() {
        files.gap(text.loc(Span::default()), "this wrapper is too long to follow");
    }
    let failure = match status {
        Status::No if shell.conditional => Failure::Ignored,
        // Any other test is of something that the agent can supply.
        Status::No if flow.knows_caller.get() || !flow.has_tested => Failure::Stops,
        Status::No => Failure::MayStop,
        _ => Failure::Ignored,
    };
    (flow.ran, failure)
}

impl Flow<'_> {
    pub fn get(&self, name: &str) -> Option<&Val> {
        self.vars.get(name)
    }

    pub fn set(&mut self, name: &str, value: Val) {
        let old = self.vars.insert(name.into(), value);
        self.undo.push((name.into(), old));
    }

    fn is_spent(&self) -> bool {
        self.steps >= STEPS || self.files.steps.get() >= limits::RUN_STEPS
    }

    pub fn source(&mut self, text: Rc<Text>) -> Status {
        self.steps = self.steps.saturating_add((text.code().len() / BYTES_A_STEP) as u32);
        if self.is_spent() {
            return Status::Ran;
        }
        let script = shell::parse(text.code(), Dialect::Bash);
        if let (Some(error), Text::Plain(file)) = (&script.error, &*text) {
            self.files.gap(file.loc(error.span), "the rest of this wrapper cannot be parsed");
        }
        self.within(text, |flow| flow.list(&script.body))
    }

    /// Runs code that is written in another text.
    fn within(&mut self, text: Rc<Text>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.depth >= limits::INCLUDE_DEPTH {
            return Status::Ran;
        }
        let outer = std::mem::replace(&mut self.text, text);
        self.depth += 1;
        let status = run(self);
        self.depth -= 1;
        self.text = outer;
        self.leave = self.leave.filter(|leave| *leave == Leave::Shell);
        status.or_ran()
    }

    pub fn subshell<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let (cwd, args, exits) = (self.cwd.clone(), self.args.clone(), self.exits_on_failure);
        let result = self.testing(run);
        (self.cwd, self.args, self.exits_on_failure, self.leave) = (cwd, args, exits, None);
        result
    }

    /// Runs code whose failure ends nothing.
    fn testing<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.tested, true);
        let result = run(self);
        self.tested = outer;
        result
    }

    /// Runs code if `status` may hold. What uncertain code assigns is afterwards only a guess.
    fn when(&mut self, status: &Status, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (mark, conditional, chosen) = (self.undo.len(), self.conditional, self.chosen.len());
        match status {
            Status::No => return Status::No,
            Status::Yes => return run(self),
            Status::Given(argument) => self.chosen.push(argument.clone()),
            Status::Ran | Status::Maybe => self.conditional = true,
        }
        self.subshell(run);
        self.conditional = conditional;
        self.chosen.truncate(chosen);
        for (name, old) in self.undo.split_off(mark).into_iter().rev() {
            if let Some(value) = old.or_else(|| self.vars.remove(&name)) {
                self.vars.insert(name, Val { trust: value.trust.max(Trust::Guess), ..value });
            }
        }
        Status::Maybe
    }

    pub fn list(&mut self, list: &[Item]) -> Status {
        let (mut status, decisive) = (Status::Ran, self.decisive);
        for (at, item) in list.iter().enumerate() {
            if self.leave.is_some() {
                break;
            }
            status = self.item(item, decisive && at + 1 == list.len());
        }
        self.decisive = decisive;
        status
    }

    /// Pipelines joined by `&&` and `||`. The failure of the `last` is that of the whole text.
    fn item(&mut self, item: &Item, last: bool) -> Status {
        let run = |flow: &mut Self, pipeline: &Pipeline, before: usize| {
            let after = item.rest.get(before..).unwrap_or_default();
            let caught = after.iter().any(|(join, _)| *join == Join::Or);
            flow.decisive = !caught && (last || flow.exits_on_failure && after.is_empty());
            let tested = flow.tested;
            flow.tested |= !after.is_empty() && !flow.decisive;
            let status = flow.pipeline(pipeline);
            if status == Status::No
                && flow.exits_on_failure
                && after.is_empty()
                && !tested
                && !pipeline.negated
            {
                flow.leave = Some(Leave::Shell);
            }
            flow.tested = tested;
            status
        };
        let mut status = run(self, &item.first, 0);
        for (at, (join, next)) in item.rest.iter().enumerate() {
            if self.leave.is_some() {
                break;
            }
            status = match (join, status) {
                (Join::And, Status::Ran) => match run(self, next, at + 1) {
                    // `grep -q x && exit`: the first command was a test after all.
                    _ if self.leave.take().is_some() => Status::Maybe,
                    after => after,
                },
                (Join::And, before) => self.when(&before, |flow| run(flow, next, at + 1)),
                (Join::Or, Status::Yes) => Status::Yes,
                (Join::Or, before) => {
                    let after = self.when(&before.negated(), |flow| run(flow, next, at + 1));
                    if before == Status::No { after } else { before }
                }
            };
        }
        status
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Status {
        let status = match pipeline.commands.as_slice() {
            [only] if pipeline.negated => self.testing(|flow| flow.command(only)),
            [only] => self.command(only),
            several if self.leave.is_none() => {
                let before = self.ran.len();
                several.iter().for_each(|command| drop(self.subshell(|flow| flow.command(command))));
                self.output = None;
                // `curl ... | sh` is one command to a guard.
                if let Some([fetch, run]) = self.ran.get(before..)
                    && SHELLS.contains(&run.line.program())
                {
                    let words = [fetch.line.words.as_slice(), &["|".into()], &run.line.words].concat();
                    self.record(Line::new(words), pipeline.span, Vec::new());
                }
                Status::Ran
            }
            _ => Status::Ran,
        };
        if pipeline.negated { status.negated() } else { status }
    }

    fn command(&mut self, command: &Command) -> Status {
        if self.leave.is_some() || self.is_spent() {
            return Status::Ran;
        }
        self.steps += 1;
        match &command.kind {
            CommandKind::Simple(simple) => return self.simple(simple, command),
            CommandKind::Group(body) => return self.list(body),
            CommandKind::Subshell(body) => return self.subshell(|flow| flow.list(body)),
            CommandKind::Test(condition) => return self.condition(condition),
            CommandKind::Arithmetic(_) => return Status::Maybe,
            CommandKind::If(arms, otherwise) => return self.choose(arms, otherwise.as_deref()).or_ran(),
            CommandKind::Case(subject, arms) => self.case(subject, arms),
            CommandKind::While { until, condition, body } => self.repeat(*until, condition, body),
            CommandKind::For { name, words, body } => self.each(name, words.as_deref(), body),
            CommandKind::Count { body, .. } => drop(self.when(&Status::Maybe, |flow| flow.list(body))),
            CommandKind::Function(name, body) => {
                drop(self.functions.insert(name.clone(), (body.clone(), self.text.clone())))
            }
        }
        Status::Ran
    }

    fn choose(&mut self, arms: &[(Vec<Item>, Vec<Item>)], otherwise: Option<&[Item]>) -> Status {
        let mut doubt = Status::Yes;
        for (condition, body) in arms {
            let status = self.testing(|flow| flow.list(condition));
            let ended = self.when(&doubt, |flow| flow.when(&status, |flow| flow.list(body)));
            match status {
                Status::Yes => return ended,
                Status::Ran | Status::Maybe => doubt = Status::Maybe,
                Status::No | Status::Given(_) => {}
            }
        }
        self.when(&doubt, |flow| flow.list(otherwise.unwrap_or_default()))
    }

    fn case(&mut self, subject: &Word, arms: &[Arm]) {
        let subject = self.value(subject);
        self.has_tested = true;
        for arm in arms {
            let patterns: Vec<String> = arm.patterns.iter().map(|word| self.value(word).text).collect();
            let fits = |pattern: &String| {
                Pattern::new(regex::Dialect::Glob, pattern.as_str()).is_match(&subject.text) == Ok(true)
            };
            let plain =
                patterns.iter().find(|pattern| !pattern.is_empty() && !pattern.contains(['*', '?', '[']));
            let status = match (subject.trust, plain) {
                (Trust::Sure, _) => Status::of(patterns.iter().any(fits)),
                (Trust::Chosen, Some(argument)) => Status::Given(argument.clone()),
                _ => Status::Maybe,
            };
            self.when(&status, |flow| flow.list(&arm.body));
            if status == Status::Yes {
                break;
            }
        }
    }

    /// One turn of a loop. Says whether another may follow.
    fn turn(&mut self, status: &Status, body: &[Item]) -> bool {
        self.when(status, |flow| flow.list(body));
        let left = self.leave.take_if(|leave| matches!(leave, Leave::Turn | Leave::Loop));
        *status == Status::Yes && left != Some(Leave::Loop) && self.leave.is_none()
    }

    fn repeat(&mut self, until: bool, condition: &[Item], body: &[Item]) {
        for _ in 0..TURNS {
            let (status, args) = (self.testing(|flow| flow.list(condition)), self.args.len());
            if !self.turn(&if until { status.negated() } else { status }, body) || self.args.len() == args {
                break;
            }
        }
    }

    fn each(&mut self, name: &str, words: Option<&[Word]>, body: &[Item]) {
        let items = words.map_or_else(|| self.args.clone(), |_| Vec::new());
        for item in items.into_iter().chain(self.fields(words.unwrap_or_default())).take(TURNS) {
            self.set(name, if item.contains('*') { Val::unknown(name) } else { Val::argument(item) });
            if !self.turn(&Status::Yes, body) {
                break;
            }
        }
    }

    fn simple(&mut self, Simple { assignments, words }: &Simple, command: &Command) -> Status {
        if words.is_empty() {
            assignments.iter().for_each(|assignment| self.assign(assignment));
            return Status::Ran;
        }
        if let Some(checks) = self.files.checks.borrow_mut().as_mut()
            && !matches!(words.first().and_then(Word::bare), Some("echo" | "printf"))
        {
            checks.push(self.text.loc(command.span));
        }
        if let Some("[" | "test") = words.first().and_then(Word::bare) {
            return self.test(words.get(1..).unwrap_or_default());
        }
        let mut vars: Vars =
            assignments.iter().map(|one| (one.name.clone(), self.assigned(one).text)).collect();
        // An unknown word in front is `$SUDO` or the like.
        let prefix = |word: &String| !is_known(word) && !word.contains('/');
        let mut line = Line::new(self.fields(words).into_iter().skip_while(prefix).collect());
        vars.extend(line.words.iter().take(line.start()).filter_map(|word| assignment(word)));
        let own = line.words.iter().take_while(|word| assignment(word).is_some() || *word == "exec").count();
        line.words.drain(..own);
        self.output = None;
        if let Some((body, text)) = line.words.first().and_then(|name| self.functions.remove(name)) {
            // Taken out for the length of the call, which ends recursion.
            let args = std::mem::replace(&mut self.args, line.words.split_off(1));
            let status = self.within(text.clone(), |flow| flow.command(&body));
            self.functions.extend(line.words.pop().map(|name| (name, (body, text))));
            self.args = args;
            return status;
        }
        self.output = self.printed(&line);
        if let Some(status) = self.builtin(&line, command) {
            return status;
        }
        if !catalog::is_printer(line.program()) && !line.words.is_empty() {
            self.record(line, command.span, vars);
        }
        if self.output.is_some() { Status::Yes } else { Status::Ran }
    }

    fn record(&mut self, line: Line, span: Span, vars: Vars) {
        let (loc, cwd, conditional, chosen) =
            (self.text.loc(span), self.cwd.clone(), self.conditional, self.chosen.clone());
        let decisive = self.decisive && !self.tested && !conditional && chosen.is_empty();
        self.ran.push(Ran { line, loc, cwd, vars, conditional, chosen, decisive });
    }
}

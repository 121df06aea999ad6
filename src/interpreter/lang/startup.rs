//! Evaluates a script's imports, definitions and tables once, for all calls and paths.
//!
//! Start-up is the statements before the first that reads the payload, makes a choice or has an effect. It is
//! rehearsed without a payload, so that it is the same whichever call comes first.

use rustc_hash::FxHashMap;

use super::heap::Heap;
use super::*;
use crate::interpreter::hole::Holes;
use crate::interpreter::merge::digest;
use crate::interpreter::process::Stdin;
use crate::interpreter::{Job, Step};

/// A start-up of fewer steps is quicker to run than to look up.
const WORTH_KEEPING: u32 = 40;

pub struct Startup {
    /// The statements of the script that have run.
    statements: usize,
    /// For a callback, the function, made and ready to call.
    callee: Value,
    objects: Arc<Vec<Object>>,
    scope: Id,
    unit: Arc<Unit>,
    libraries: FxHashMap<usize, Id>,
    packages: Vec<(Loc, Name)>,
    folders: Vec<PathBuf>,
    lengths: FxHashMap<Name, Name>,
    cwd: PathBuf,
    holes: Holes,
    steps: Vec<Step>,
}

/// Whether nothing has happened that a later step could depend on.
fn is_quiet(run: &Run) -> bool {
    has_only(run, only_looks)
}

/// The same before a script starts. What a launcher has printed, or how its other programs ended, is not the script's.
fn is_fresh(run: &Run) -> bool {
    has_only(run, |act| {
        only_looks(act)
            || matches!(act, Act::Exit { .. } | Act::Print { .. } | Act::Compare { .. } | Act::Evaluates(_))
    })
}

fn has_only(run: &Run, is_allowed: fn(&Act) -> bool) -> bool {
    run.forks.is_empty() && run.clock() == 0.0 && run.steps.iter().all(|step| is_allowed(&step.act))
}

fn only_looks(act: &Act) -> bool {
    matches!(
        act,
        Act::Needs { .. }
            | Act::Script { .. }
            | Act::Read { .. }
            | Act::Resolves { .. }
            | Act::Env { .. }
            | Act::Test { .. }
            | Act::Branch { .. }
            | Act::Try
            | Act::Raise { .. }
            | Act::Caught
            | Act::Uses { .. }
    )
}

/// Runs up to `most` statements. Gives how many were part of start-up, and the state if all were.
fn rehearse(
    run: &Run,
    language: Language,
    file: &Arc<File>,
    process: &Process,
    most: usize,
) -> Option<Result<Startup, usize>> {
    let job = Job { payload: "", budget: limits::RUN_STEPS, ..*run.job };
    let mut run = Run::new(run.scripts, &job, &[], false);
    let mut stdin = Stdin::default();
    stdin.from_host = process.stdin.from_host;
    let mut machine =
        Machine::new(&mut run, language == Language::Python, file, Process { stdin, ..process.clone() });
    machine.rehearsing = true;
    let is_starting = |machine: &Machine| !machine.read_stdin && is_quiet(machine.run);
    let module = machine.open_main(file, language).ok().filter(|_| is_starting(&machine))?;
    let statements = most.min(module.body.len());
    for (index, stmt) in module.body[..statements].iter().enumerate() {
        let spent = machine.run.spent;
        if !matches!(machine.exec(stmt, None), Ok(Done::Normal)) || !is_starting(&machine) {
            return (spent >= WORTH_KEEPING).then_some(Err(index));
        }
    }
    Some(Ok(machine.into_startup(statements, Value::Undefined)))
}

/// Does all that comes before the call of a callback, if none of it is an effect or a choice.
fn rehearse_callback(run: &Run, function: &Loc, language: Language, process: &Process) -> Option<Startup> {
    let job = Job { payload: "", budget: limits::RUN_STEPS, ..*run.job };
    let mut run = Run::new(run.scripts, &job, &[], false);
    let process = Process { stdin: Stdin::default(), ..process.clone() };
    let mut machine = Machine::new(&mut run, language == Language::Python, &function.file, process);
    let callee = machine.make_callback(function, language).ok()?;
    (!machine.read_stdin && is_quiet(machine.run)).then(|| machine.into_startup(0, callee))
}

impl Machine<'_, '_> {
    fn into_startup(self, statements: usize, callee: Value) -> Startup {
        let Machine { heap, scope, unit, libraries, packages, folders, lengths, process, run, .. } = self;
        let (objects, cwd) = (heap.into_shared(), process.cwd);
        let (holes, steps) = (run.holes.clone(), std::mem::take(&mut run.steps));
        Startup {
            statements,
            callee,
            objects,
            scope,
            unit,
            libraries,
            packages,
            folders,
            lengths,
            cwd,
            holes,
            steps,
        }
    }

    /// Takes on the state in which a callback is called, if that can be shared, and gives the callback.
    pub fn skip_to_callback(&mut self, function: &Loc, language: Language) -> Option<Value> {
        let (run, process) = (&*self.run, &self.process);
        let place = (Arc::as_ptr(&function.file) as usize, function);
        let key = digest((place, &process.cwd, &process.env, run.job.world));
        let rehearse = || rehearse_callback(run, function, language, process).map(Arc::new);
        let startup = run.scripts.startups.get(key, rehearse)?;
        self.resume_from(&startup).then(|| startup.callee.clone())
    }

    /// Takes on the state after start-up, if that can be shared. Gives the number of statements that have run.
    pub fn skip_startup(&mut self, file: &Arc<File>, language: Language) -> Option<usize> {
        let (run, process) = (&*self.run, &self.process);
        // A payload in the arguments or variables would make a start-up for each call.
        let awaits_payload = process.stdin.peek(|rest| rest.trim() == run.job.payload.trim());
        if file.within.is_some() || !awaits_payload || run.holes.count() > 0 || !is_fresh(run) {
            return None;
        }
        let streams = (process.host_streams, process.stdin.from_host);
        let key = digest((
            Arc::as_ptr(file) as usize,
            &process.argv,
            &process.cwd,
            &process.env,
            streams,
            run.job.world,
        ));
        let startup = run.scripts.startups.get(key, || {
            let rehearsal = |most| rehearse(run, language, file, process, most);
            rehearsal(usize::MAX)?.map_or_else(|count| rehearsal(count)?.ok(), Some).map(Arc::new)
        })?;
        self.resume_from(&startup).then_some(startup.statements)
    }

    /// False if a survey has branches to force in it.
    fn resume_from(&mut self, startup: &Startup) -> bool {
        if self.run.survey && startup.steps.iter().any(|step| matches!(step.act, Act::Branch { .. })) {
            return false;
        }
        self.heap = Heap::over(startup.objects.clone());
        (self.scope, self.unit) = (startup.scope, startup.unit.clone());
        (self.libraries, self.packages) = (startup.libraries.clone(), startup.packages.clone());
        (self.folders, self.lengths) = (startup.folders.clone(), startup.lengths.clone());
        self.process.cwd.clone_from(&startup.cwd);
        self.run.holes = startup.holes.clone();
        self.run.steps.extend_from_slice(&startup.steps);
        true
    }

    /// Ends a rehearsal that has gone past start-up.
    pub fn check_rehearsal(&self, has_effect: bool) -> Eval<()> {
        match self.rehearsing && (has_effect || self.read_stdin || !self.run.forks.is_empty()) {
            true => self.give_up("start-up has ended"),
            false => Ok(()),
        }
    }
}

//! Starts programs: picks the evaluator or model for a command line.

mod curl;
mod interpreter;
mod launcher;
mod outside;
mod script;
mod tasks;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub use outside::fails_with_2;
pub use script::{Located, locate, repository_copy};

use super::calls::Reply;
use super::hole::{FilePart, Origin, has_hole};
use super::merge::is_plain_text;
use super::run::{Flow, Run, Status, give_up};
use super::{Act, Claim, Construct, End, Entry, Env, Hazard, Job, lang, programs, shell};
use crate::source::{Loc, System, paths};
use crate::syntax::shell::Dialect;

/// Linux starts no program that has one argument or variable of this size.
const ARGUMENT_BYTES: usize = 128 << 10;

/// A stream that a process shares with its parent: what one reads, the other cannot.
#[derive(Clone, Default)]
pub struct Stdin {
    rest: Rc<RefCell<String>>,
    /// The bytes that were left when a reader had seen enough.
    unwanted: Rc<Cell<Option<usize>>>,
    /// An interpreter has read its program from it.
    was_program: Rc<Cell<bool>>,
    /// The host's own socket, which cannot be opened as `/dev/stdin`.
    pub from_host: bool,
}

impl Stdin {
    pub fn pipe(text: String) -> Self {
        Self { rest: Rc::new(RefCell::new(text)), ..Self::default() }
    }

    pub fn read_all(&self, run: &mut Run, loc: &Loc) -> String {
        let text = self.rest.take();
        self.journal(text.len(), run);
        if self.from_host {
            run.note(Act::Stdin { spent: text.is_empty() }, loc);
        } else if self.was_program.get() {
            run.note(Act::StdinWasProgram, loc);
            run.note(Act::Stdin { spent: true }, loc);
        }
        text
    }

    fn read_program(&self, run: &mut Run, loc: &Loc) -> String {
        let text = self.read_all(run, loc);
        self.was_program.set(true);
        text
    }

    /// The reader has its answer, and ends with so many bytes to go.
    pub fn leave_early(&self, bytes: usize) {
        self.unwanted.set(Some(bytes));
    }

    pub fn left_early(&self) -> Option<usize> {
        self.unwanted.get()
    }

    /// Puts text before what is left.
    pub fn put_back(&self, text: &str) {
        self.rest.borrow_mut().insert_str(0, text);
    }

    /// Looks at what is left without reading it.
    pub fn peek<T>(&self, look: impl FnOnce(&str) -> T) -> T {
        look(&self.rest.borrow())
    }

    /// Up to and with the next newline; empty at the end.
    pub fn read_line(&self, run: &mut Run, loc: &Loc) -> String {
        let end = self.peek(|rest| rest.find('\n').map_or(rest.len(), |at| at + 1));
        self.read_bytes(end, run, loc)
    }

    pub fn read_bytes(&self, bytes: usize, run: &mut Run, loc: &Loc) -> String {
        let mut rest = self.rest.borrow_mut();
        if self.from_host && !rest.is_empty() {
            run.note(Act::Stdin { spent: false }, loc);
        }
        if bytes > rest.len() {
            run.risk(Hazard::Cap(bytes), &rest, loc);
        }
        let end = rest.ceil_char_boundary(bytes);
        self.journal(end, run);
        rest.drain(..end).collect()
    }

    fn journal(&self, bytes: usize, run: &mut Run) {
        if self.from_host && run.journals() {
            run.uses("<stdin>");
            run.wrote("<stdin>", &bytes.to_string());
        }
    }
}

#[derive(Clone)]
pub struct Process {
    pub argv: Vec<String>,
    /// Where each argument is written, as far as is known, so that inline programs get true places.
    pub arg_locs: Vec<Loc>,
    pub env: Arc<Env>,
    pub cwd: PathBuf,
    pub stdin: Stdin,
    /// Where stdin's text is written, for a program in a here-document.
    pub stdin_loc: Option<Loc>,
    /// Whether stdout and stderr are the host's sockets, which cannot be opened by name.
    pub host_streams: [bool; 2],
    /// Seconds that the parent allows.
    pub limit: Option<f64>,
    pub loc: Loc,
}

impl Process {
    /// The argument at `index`, or "" past the last.
    pub fn word(&self, index: usize) -> &str {
        self.argv.get(index).map_or("", String::as_str)
    }

    /// Its variables that the hook was not started with, or with another value.
    fn changed_variables<'p>(&'p self, job: &'p Job) -> impl Iterator<Item = (&'p String, &'p String)> {
        let own = (!Arc::ptr_eq(&self.env, job.env)).then(|| self.env.iter());
        own.into_iter().flatten().filter(|(name, value)| job.env.get(*name) != Some(value))
    }

    /// Where the argument at `index` is written.
    pub fn word_loc(&self, index: usize) -> &Loc {
        self.arg_locs.get(index).unwrap_or(&self.loc)
    }

    /// The same process with `head` in place of its first `count` arguments.
    fn replace(mut self, count: usize, head: &[&str]) -> Self {
        self.arg_locs.resize(self.argv.len(), self.loc.clone());
        let count = count.min(self.argv.len());
        let loc = self.word_loc(count.saturating_sub(1)).clone();
        self.argv.splice(..count, head.iter().map(|word| (*word).to_owned()));
        self.arg_locs.splice(..count, head.iter().map(|_| loc.clone()));
        self
    }
}

pub struct Output {
    /// 127 with no such program, 126 when it cannot be run, 124 past `limit`, 128 and up after a signal.
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
    /// The program never started, which libraries report as an exception.
    pub not_started: bool,
}

impl Output {
    pub fn new(code: i32, stdout: String, stderr: String) -> Self {
        Self { status: Status::Code(code), stdout, stderr, not_started: false }
    }

    /// The program itself complains and ends.
    fn failure(code: i32, message: String) -> Self {
        Self::new(code, String::new(), message + "\n")
    }

    fn unstarted(code: i32, message: String) -> Self {
        Self { not_started: true, ..Self::failure(code, message) }
    }

    fn not_found(program: &str) -> Self {
        Self::unstarted(127, format!("{program}: not found"))
    }
}

pub(super) struct Ended {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the hook from its entry to its end.
pub(super) fn start_hook(run: &mut Run) -> Flow<Ended> {
    let job = run.job;
    let mut env = job.env.clone();
    if !job.world.env.is_empty() {
        Arc::make_mut(&mut env).extend(job.world.env.iter().cloned());
    }
    let loc = match job.entry {
        Entry::Shell(file) | Entry::Bash(file) => file.loc(crate::source::Span::new(0, file.text.len())),
        Entry::Exec { loc, .. } | Entry::Callback { function: loc, .. } => loc.clone(),
    };
    let mut process = Process {
        argv: Vec::new(),
        arg_locs: Vec::new(),
        env,
        cwd: job.cwd.to_owned(),
        stdin: Stdin { from_host: true, ..Stdin::pipe(format!("{}\n", job.payload.trim_end())) },
        stdin_loc: None,
        host_streams: [true; 2],
        limit: None,
        loc: loc.clone(),
    };
    let output = match job.entry {
        Entry::Shell(file) => {
            process.argv = vec!["/bin/sh".into(); 2];
            shell::run_script(run, Dialect::Dash, &[], file, process)
        }
        Entry::Bash(file) => {
            process.argv = vec!["bash".into(); 2];
            shell::run_script(run, Dialect::Bash, &[], file, process)
        }
        Entry::Exec { argv, .. } => spawn(run, Process { argv: argv.clone(), ..process }),
        Entry::Callback { function, permission } => lang::run_callback(run, function, *permission, process),
    };
    let ended = output.and_then(|output| conclude(run, output, &loc));
    run.note_files_left(&loc);
    ended
}

/// What a program that we cannot see into says to the host may be anything.
fn conclude(run: &mut Run, output: Output, loc: &Loc) -> Flow<Ended> {
    if let Status::Open(call) = &output.status
        && !run.has_succeeded(call)
        && let Some(gap) = run.opaque(call)
    {
        return give_up(&gap.loc, gap.reason);
    }
    let (code, mut stdout) = (run.code(&output.status, loc), run.settle(&output.stdout));
    let (chatter, rest) = stdout.split_at(stdout.len() - run.skip_program_output(&stdout).len());
    let first = rest.chars().next().map(String::from).unwrap_or_default();
    // On most hosts, whether a tool printed anything matters only when JSON follows.
    if has_hole(chatter) {
        let matters = if rest.is_empty() { run.job.text_decides } else { !is_plain_text(rest) };
        let silent = matters && run.choose(chatter, Claim::IsEmpty, true, loc);
        stdout = if silent { rest.to_owned() } else { format!("…{stdout}") };
    }
    if let Some(gap) = run.opaque(&first).filter(|_| code != 2) {
        return give_up(&gap.loc, gap.reason);
    }
    if let Some(Origin::File { name, part: FilePart::Content }) = run.holes.origin(&first)
        && name.text.ends_with(".json")
        && code != 2
        && run.job.is_heeded
    {
        return give_up(loc, format!("it prints `{name}`, which is not committed and may hold any answer"));
    }
    let end = if run.signalled && code > 128 { End::Signal } else { End::Exit(code) };
    Ok(Ended { end, stdout, stderr: output.stderr })
}

/// Runs any command line: a script, an interpreter, a modelled program or an outside call.
pub fn spawn(run: &mut Run, process: Process) -> Flow<Output> {
    start(run, process, None)
}

/// As [`spawn`]. A script with no shebang line is read by `shell`; without one it does not start.
pub fn start(run: &mut Run, process: Process, shell: Option<Dialect>) -> Flow<Output> {
    let (loc, limit) = (process.loc.clone(), process.limit);
    run.spend(1, || loc.clone())?;
    if is_too_long(run, &process) {
        return Ok(Output::unstarted(126, format!("{}: Argument list too long", process.word(0))));
    }
    let output = run.deeper(&loc, |run| run.limited(limit, |run| resolve(run, process, shell)))?;
    Ok(output.unwrap_or_else(|| Output::new(124, String::new(), String::new())))
}

/// Whether an argument or variable is more than a program can start with.
fn is_too_long(run: &mut Run, process: &Process) -> bool {
    let job = run.job;
    let variables = process.changed_variables(job).filter(|(name, _)| !job.env.contains_key(*name));
    let arguments = process.argv.iter().skip(1).map(|word| (word, word.len()));
    let mut texts = arguments.chain(variables.map(|(name, value)| (value, name.len() + 1 + value.len())));
    run.system() == System::Linux
        && texts.any(|(text, bytes)| {
            let too_long = bytes >= ARGUMENT_BYTES;
            run.risk(Hazard::Argument { too_long }, text, &process.loc);
            too_long
        })
}

fn resolve(run: &mut Run, mut process: Process, shell: Option<Dialect>) -> Flow<Output> {
    let word = run.settle(process.word(0));
    run.files.expected &= ["jq", "grep", "sed", "awk"].contains(&word.as_str());
    let name = word.rsplit('/').next().unwrap_or("");
    if let Some(reply) = run.stated_reply(&process.argv, process.limit, &process.loc)? {
        return Ok(match reply {
            Reply::Absent => Output::not_found(&word),
            Reply::TimedOut => Output::new(124, String::new(), String::new()),
            Reply::Done { status, stdout } => {
                Output { status, stdout, stderr: String::new(), not_started: false }
            }
        });
    }
    if has_hole(name) {
        return Ok(outside::unmodelled(run, &format!("`{}`", run.describe(&word)), &process));
    }
    if !word.contains('/') {
        if let Some(own) = script::on_path(run, &process) {
            return script::execute(run, process.replace(1, &[&paths::text(&own)]), shell);
        }
        if word.is_empty()
            || word.contains(|c: char| c.is_whitespace() || "[]${}=#\"'()|;&<>*".contains(c) && word != "[")
        {
            return Ok(Output::not_found(&word));
        }
    } else if !script::is_installed(run, &paths::join(&process.cwd, &word)) {
        return script::execute(run, process, shell);
    }
    if let Some(first) = process.argv.first_mut() {
        first.clone_from(&word);
    }
    installed(run, name, process)
}

/// Whether a search finds the program. Those of other systems are not on this one.
pub fn is_present(run: &mut Run, program: &str, loc: &Loc) -> bool {
    let is_windows_only = ["cygpath", "wslpath", "cmd.exe", "powershell.exe", "py"].contains(&program);
    let is_lacking = run.system() == System::Macos && Construct::GnuProgram.includes(program);
    (!is_windows_only || run.system() == System::Windows) && !is_lacking && run.needs(program, loc)
}

/// An interpreter's program, where that is an argument or comes on stdin.
fn note_inline_source(run: &mut Run, process: &Process) {
    let mut options = process.argv.iter().skip(1).take_while(|word| word.starts_with('-'));
    if options.clone().count() + 1 == process.argv.len() || process.word(1) == "-" {
        if !process.stdin.from_host {
            process
                .stdin
                .peek(|source| run.evaluates(source, process.stdin_loc.as_ref().unwrap_or(&process.loc)));
        }
    } else if let Some(at) = options.position(|word| word.ends_with(['c', 'e', 'p'])) {
        run.evaluates(process.word(at + 2), process.word_loc(at + 2));
    }
}

/// Runs the program of this name that is installed on the machine.
fn installed(run: &mut Run, name: &str, process: Process) -> Flow<Output> {
    if run.lacks_named(Construct::GnuProgram, name, &process.loc) {
        return Ok(Output::not_found(name));
    }
    if interpreter::named(name).is_some() {
        note_inline_source(run, &process);
    }
    if let Some(start) = interpreter::named(name).or_else(|| launcher::named(name, &process)) {
        return start(run, name, process);
    }
    let modelled = programs::run(run, name, &process).or_else(|| shell::run_utility(run, name, &process));
    modelled.unwrap_or_else(|| outside::call(run, name, &process))
}

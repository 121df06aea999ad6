//! The evaluator for sh and bash.

mod arithmetic;
mod builtins;
mod command;
mod declare;
mod expand;
mod glob;
mod load;
mod loops;
mod merging;
mod options;
mod parameter;
mod print;
mod read;
mod redirect;
mod signals;
mod simple;
mod test;
mod variables;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::options::Options;
use self::redirect::Descriptor;
pub use self::signals::seconds;
use self::variables::Variables;
use super::process::{Output, Process};
use super::run::{Flow, Run, Status, give_up};
use super::{Act, Construct, Defect, End};
use crate::source::{File, Loc, Span, System};
use crate::syntax::ParseError;
use crate::syntax::shell::{Command, Dialect};

const SUCCESS: Status = Status::Code(0);
const FAILURE: Status = Status::Code(1);

/// Why control leaves the ordinary order.
enum Stop {
    Path(End),
    Exit(Status),
    Return(Status),
    Break(usize),
    Continue(usize),
    /// After some errors bash drops the rest of the top-level line, and goes on.
    Abandon,
}

impl From<End> for Stop {
    fn from(end: End) -> Self {
        Self::Path(end)
    }
}

type Exec<T> = Result<T, Stop>;

/// Its body, and the text that holds it.
type Function = (Arc<Command>, Arc<File>);

/// What a subshell gets a copy of.
#[derive(Clone)]
struct State {
    variables: Variables,
    functions: Rc<FxHashMap<String, Function>>,
    arguments: Rc<Vec<String>>,
    cwd: PathBuf,
    folders: Vec<PathBuf>,
    /// The unknown content of a settings file that was loaded.
    settings: Option<String>,
    options: Options,
    /// By signal name, without `SIG`.
    traps: Vec<(String, Arc<File>)>,
    descriptors: Vec<(u32, Descriptor)>,
    status: Status,
    /// See [`Run::uses_since`].
    status_born: usize,
    pipe_statuses: Vec<Status>,
    /// A digest of every change to the above that is not to a variable or status.
    history: u64,
    /// Inside a condition, where `set -e` and the `ERR` trap do not act.
    testing: bool,
    loops: usize,
    /// The functions and sourced files in progress, each with the file that called it.
    callers: Vec<(String, Arc<File>)>,
    subshells: usize,
    /// Where `getopts` is among joined options: the word, from 1, and the bytes read of it.
    option_letter: (usize, usize),
}

struct Shell<'r, 'a> {
    run: &'r mut Run<'a>,
    bash: bool,
    state: State,
    /// The text in progress, and the command in it.
    file: Arc<File>,
    span: Span,
    /// `$0`
    name: String,
    /// Each file as it was named, for `BASH_SOURCE`.
    sources: Vec<(Arc<File>, String)>,
    /// The process's stdout and stderr, then each pipe that is being filled.
    sinks: Vec<String>,
    host_streams: [bool; 2],
    /// The status of the last command substitution in this command.
    substituted: Option<Status>,

    /// The last background job's status, and when the slowest ends.
    job: (Status, f64),
    jobs: usize,
    /// See [`Self::read_emptiness_only`].
    emptiness_of_next: bool,
    emptiness_of_all: bool,
    /// The variable that is being read has a default, as in `${name:-word}`.
    has_fallback: bool,
    /// What `read` last took that may be many records.
    open_record: Option<read::OpenRecord>,
    /// `echo` reads escapes unasked, as it does in every `/bin/sh` but Git Bash.
    echo_escapes: bool,
    /// In a trap, the status before it, which a bare `exit` keeps.
    trapped: Option<Status>,
}

/// Runs `file` after `set OPTIONS`. `process.argv` is the shell, `$0`, then the arguments.
pub fn run_script(
    run: &mut Run,
    dialect: Dialect,
    options: &[String],
    file: &Arc<File>,
    process: Process,
) -> Flow<Output> {
    Shell::new(run, dialect, file, &process).finish(|shell| {
        if !options.is_empty() {
            shell.set(options)?;
        }
        shell.interpret(file, true)
    })
}

/// Runs one of the built-in commands that are also installed as programs.
pub fn run_utility(run: &mut Run, name: &str, process: &Process) -> Option<Flow<Output>> {
    let builtin = builtins::utility(name)?;
    let mut shell = Shell::new(run, Dialect::Bash, &process.loc.file, process);
    shell.span = process.loc.span;
    Some(shell.finish(|shell| builtin(shell, process.argv.get(1..).unwrap_or(&[]))))
}

impl<'r, 'a> Shell<'r, 'a> {
    fn new(run: &'r mut Run<'a>, dialect: Dialect, file: &Arc<File>, process: &Process) -> Self {
        let stdin = Descriptor::Input(process.stdin.clone(), process.stdin_loc.clone());
        let state = State {
            variables: Variables::new(process.env.clone()),
            functions: Rc::default(),
            arguments: Rc::new(process.argv.iter().skip(2).cloned().collect()),
            cwd: process.cwd.clone(),
            folders: Vec::new(),
            settings: None,
            options: Options::default(),
            traps: Vec::new(),
            descriptors: vec![(0, stdin), (1, Descriptor::Sink(0)), (2, Descriptor::Sink(1))],
            status: SUCCESS,
            status_born: 0,
            pipe_statuses: Vec::new(),
            history: 0,
            testing: false,
            loops: 0,
            callers: Vec::new(),
            subshells: 0,
            option_letter: (0, 0),
        };
        let name = process.word(1).to_owned();
        // Elsewhere than on Linux, `/bin/sh` is bash.
        let bash = dialect == Dialect::Bash || run.system() != System::Linux;
        let echo_escapes = dialect == Dialect::Dash && run.system() != System::Windows;
        Self {
            run,
            bash,
            state,
            file: file.clone(),
            span: Span::default(),
            sources: file.within.is_none().then(|| (file.clone(), name.clone())).into_iter().collect(),
            name,
            sinks: vec![String::new(); 2],
            host_streams: process.host_streams,
            substituted: None,

            job: (SUCCESS, 0.0),
            jobs: 0,
            emptiness_of_next: false,
            emptiness_of_all: false,
            has_fallback: false,
            open_record: None,
            echo_escapes,
            trapped: None,
        }
    }

    fn finish(mut self, body: impl FnOnce(&mut Self) -> Exec<Status>) -> Flow<Output> {
        let status = self.until_exit(body)?;
        let mut streams = self.sinks.into_iter();
        let (stdout, stderr) = (streams.next().unwrap_or_default(), streams.next().unwrap_or_default());
        Ok(Output { status, stdout, stderr, not_started: false })
    }

    /// Runs all that a process does, and then its `EXIT` trap.
    fn until_exit(&mut self, body: impl FnOnce(&mut Self) -> Exec<Status>) -> Flow<Status> {
        let status = match body(self) {
            Ok(status) | Err(Stop::Exit(status) | Stop::Return(status)) => status,
            Err(Stop::Break(_) | Stop::Continue(_)) => SUCCESS,
            Err(Stop::Abandon) => FAILURE,
            Err(Stop::Path(end)) => return Err(end),
        };
        self.state.status = status.clone();
        match self.spring("EXIT") {
            Err(Stop::Path(end)) => Err(end),
            Err(Stop::Exit(status)) => Ok(status),
            _ => Ok(status),
        }
    }

    fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Exec<Status>) -> Exec<Status> {
        let outer = self.state.clone();
        self.state.subshells += 1;
        self.state.traps.retain(|(signal, _)| signal == "ERR" && outer.options.has("errtrace"));
        let status = self.until_exit(body);
        self.state = outer;
        Ok(status?)
    }

    /// Runs `body` in a subshell, and gives what it printed.
    fn capture(&mut self, body: impl FnOnce(&mut Self) -> Exec<Status>) -> Exec<(Status, String)> {
        let sink = Descriptor::Sink(self.sinks.len());
        self.sinks.push(String::new());
        let status = self.subshell(|shell| {
            shell.bind(1, sink);
            body(shell)
        });
        let text = self.sinks.pop().unwrap_or_default();
        Ok((status?, text))
    }

    fn dialect(&self) -> Dialect {
        if self.bash { Dialect::Bash } else { Dialect::Dash }
    }

    fn loc(&self) -> Loc {
        self.file.loc(self.span)
    }

    fn note(&mut self, act: Act) {
        self.run.note(act, &self.file.loc(self.span));
    }

    fn spend(&mut self, steps: usize) -> Exec<()> {
        Ok(self.run.spend(u32::try_from(steps).unwrap_or(u32::MAX), || self.file.loc(self.span))?)
    }

    fn give_up<T>(&self, reason: impl Into<String>) -> Exec<T> {
        Ok(give_up(&self.loc(), reason)?)
    }

    /// Notes a construct that some system lacks, and says whether this one does.
    fn lacks(&mut self, construct: Construct, written: &str) -> bool {
        self.run.lacks(construct, written, &self.file.loc(self.span))
    }

    fn bashism(&mut self, construct: &str) {
        self.note(Act::Defect(Defect::Bashism(construct.to_owned())));
    }

    /// Runs `body` one level deeper, in the text of `file`.
    fn inside<T>(&mut self, file: &Arc<File>, body: impl FnOnce(&mut Self) -> Exec<T>) -> Exec<T> {
        self.run.descend(&self.file.loc(self.span))?;
        let outer = (std::mem::replace(&mut self.file, file.clone()), self.span);
        let result = body(self);
        (self.file, self.span) = outer;
        self.run.ascend();
        result
    }

    /// Runs a whole text: the `main` script, a sourced file, `eval` or a trap.
    fn interpret(&mut self, file: &Arc<File>, main: bool) -> Exec<Status> {
        let script = self.run.scripts.shell(file, self.dialect());
        if file.within.is_none()
            && file.text.split('\n').take(50).any(|line| line.ends_with('\r') && !line.starts_with('#'))
        {
            self.run.note(Act::Defect(Defect::Crlf(file.path.clone())), &file.line_loc(1));
        }
        self.inside(file, |shell| {
            let (mut status, mut rest, start) = (SUCCESS, script.body.as_slice(), shell.run.mark());
            while let Some((item, later)) = rest.split_first() {
                rest = later;
                if let Ok(at) = script.newer.binary_search_by_key(&item.span.start, |(start, _)| *start) {
                    shell.span = script.newer[at].1;
                    if shell
                        .lacks(Construct::BashNewerSyntax, file.text.get(shell.span.range()).unwrap_or(""))
                    {
                        let message = "syntax error near unexpected token";
                        return if main { shell.fatal(2, message) } else { shell.complain(2, message) };
                    }
                }
                status = match shell.statement(item, start, rest.is_empty()) {
                    Err(Stop::Abandon) if shell.state.subshells == 0 => {
                        let line = file.text.get(item.span.end as usize..).and_then(|text| text.find('\n'));
                        let end = line.map_or(u32::MAX, |length| item.span.end + length as u32);
                        rest = rest.get(rest.partition_point(|item| item.span.start < end)..).unwrap_or(&[]);
                        shell.state.status = FAILURE;
                        FAILURE
                    }
                    result => result?,
                };
            }
            script.error.as_ref().map_or(Ok(status), |error| shell.syntax_error(error, main))
        })
    }

    fn syntax_error(&mut self, error: &ParseError, main: bool) -> Exec<Status> {
        self.span = error.span;
        if !error.certain {
            return self.give_up(error.message.clone());
        }
        if !self.bash && self.run.scripts.shell(&self.file, Dialect::Bash).error.is_none() {
            self.bashism(&rejected_construct(&self.file.text, error.span));
        } else if !self.file.text.contains("\r\n") {
            self.note(Act::Defect(Defect::Syntax(error.message.clone())));
        }
        let message = format!("Syntax error: {}", error.message);
        if main || !self.bash { self.fatal(2, &message) } else { self.complain(2, &message) }
    }

    /// Reports an error, and gives the status that goes with it.
    fn complain(&mut self, code: i32, message: &str) -> Exec<Status> {
        self.write(2, &format!("{}: {message}\n", self.name))?;
        Ok(Status::Code(code))
    }

    fn fatal<T>(&mut self, code: i32, message: &str) -> Exec<T> {
        Err(Stop::Exit(self.complain(code, message)?))
    }

    /// An error in a special built-in command, which ends dash and not bash.
    fn misuse(&mut self, code: i32, message: &str) -> Exec<Status> {
        if self.bash { self.complain(code, message) } else { self.fatal(2, message) }
    }

    /// An error in an expansion or assignment.
    fn abandon<T>(&mut self, message: &str) -> Exec<T> {
        let status = self.misuse(1, message)?;
        Err(if self.state.options.has("errexit") && !self.state.testing {
            Stop::Exit(status)
        } else {
            Stop::Abandon
        })
    }
}

/// The construct of bash at which dash stopped parsing.
fn rejected_construct(text: &str, span: Span) -> String {
    let before = text.get(..span.start as usize).unwrap_or("");
    let line = before.rsplit('\n').next().unwrap_or("");
    let token = text.get(span.range()).unwrap_or("");
    let construct = match token {
        "<<<" => token,
        _ if line.contains("[[") => "[[",
        "(" if line.ends_with('=') => "=( )",
        "(" | "<" | ">" if line.trim_end().ends_with(['<', '>']) => "<( )",
        "(" | "}" if before.contains("function ") => "function",
        "(" if line.trim_start().starts_with("for") => "for (( ))",
        "&" if line.ends_with('|') => "|&",
        "(" if !line.trim().contains(' ') => return format!("{}()", line.trim()),
        _ => token,
    };
    construct.to_owned()
}

//! The record of one path through a hook. Rules read these, so each is written once for all languages.

use std::path::PathBuf;
use std::sync::Arc;

use super::hole::Holes;
use super::steps::Steps;
use super::{Choice, Construct, Node};
use crate::source::Gap;
use crate::syntax::regex::Pattern;

#[derive(Clone, Debug)]
pub struct Trace {
    pub end: End,
    pub stdout: Arc<str>,
    pub stderr: String,
    pub steps: Steps,
    /// What this path assumed about values that are not known, in order.
    pub choices: Vec<Choice>,
    pub holes: Holes,
    /// The interpreter steps that it took.
    pub work: u32,
    /// Nothing on it was forced, and nothing assumed but outside state.
    pub possible: bool,
}

impl Trace {
    /// A path on which nothing was run.
    pub fn bare(end: End) -> Self {
        let (stdout, stderr, steps, choices, holes) = Default::default();
        Self { end, stdout, stderr, steps, choices, holes, work: 0, possible: true }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Exit(i32),
    Signal,
    /// The host's time limit passed.
    Timeout,
    Unknown(Gap),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// Text was tested against a pattern or literal. Emptiness is `Equals` with "".
    Test {
        pattern: Pattern,
        subject: Arc<str>,
        result: bool,
    },
    /// The shell took the backslash off this letter before the pattern of a `=~` was read.
    Unescaped(char),
    /// `read` failed on this last line, which has no newline.
    Unterminated(String),
    /// Two known numbers were compared.
    Compare {
        left: f64,
        right: f64,
    },
    /// Control flow went one way. A survey may have `forced` it against the test.
    Branch {
        taken: bool,
        forced: bool,
    },
    /// The path made a choice, or met it again.
    Chose,
    /// A variable was read that the script had not assigned.
    Env {
        name: String,
        set: bool,
    },
    /// Stdin was read. `spent`: the payload had been read before, so nothing came.
    Stdin {
        spent: bool,
    },
    /// The read that follows gets nothing, since this stream has brought the program's own text.
    StdinWasProgram,
    /// A field of the payload was looked up: `tool_input.command`.
    Field {
        path: String,
        present: bool,
    },
    /// A program or third-party module that has to be installed was used, or looked for.
    Needs {
        program: String,
        present: bool,
    },
    /// An outside call. `limit` is the time that the script itself allows it, in seconds.
    Call {
        argv: Vec<String>,
        limit: Option<f64>,
    },
    /// The outside call that follows starts in this folder, with these variables beyond the hook's own.
    Spawn {
        cwd: PathBuf,
        env: Vec<(String, String)>,
    },
    /// A script file was started or loaded. `written` is the word that named it, after expansion.
    Script {
        path: PathBuf,
        written: String,
        start: Start,
        found: bool,
    },
    /// A construct that some system lacks.
    Uses {
        construct: Construct,
        written: String,
    },
    /// In a closed world, what the hook leaves at a path.
    Leaves {
        path: PathBuf,
        node: Box<Node>,
    },
    /// Text of the payload took a way that some other text would not survive.
    Risks {
        hazard: Hazard,
        text: String,
    },
    /// Text that the script has put together is run as a program.
    Evaluates(String),
    /// Something that cannot work as written.
    Defect(Defect),
    /// A file's existence, age or content was looked at.
    Read {
        path: String,
    },
    Write {
        path: String,
        append: bool,
    },
    /// The symbolic links in a path were followed.
    Resolves {
        path: String,
    },
    /// It cannot write, since this folder is not there.
    NoFolder {
        path: String,
    },
    Remove {
        path: String,
    },
    /// Two file times were compared. `shell` is `-nt` or `-ot`.
    Times {
        left: PathBuf,
        right: PathBuf,
        result: bool,
        shell: bool,
    },
    /// Text was printed, whether or not something captured it on its way to the host.
    Print {
        stream: Stream,
        text: Arc<str>,
    },
    /// A process ended by `exit` or the like.
    Exit {
        status: i32,
    },
    /// `set -e` or `set -u` ended a shell here.
    Abort {
        status: i32,
    },
    /// An exception. `deliberate` when a `raise` or `throw` of the script made it.
    Raise {
        class: String,
        message: String,
        deliberate: bool,
    },
    /// A `try` was entered. The place is that of its handler for every exception.
    Try,
    /// This handler caught the last exception.
    Caught,
    /// The last exception ended its process with a traceback.
    Crash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Its backslashes are read as escapes.
    Escapes,
    /// It is one argument or variable of a program, which cannot start if it is `too_long`.
    Argument { too_long: bool },
    /// Under `pipefail` its reader left early, which is `fatal` to a writer with more than the pipe holds.
    EarlyReader { fatal: bool },
    /// Only so many bytes of it are read.
    Cap(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// By its path, which needs the mode bit.
    Direct,
    /// As an argument of a program such as `bash`, `python3`, `uv` or `node`.
    Through,
    /// By `source`, `import` or `require`.
    Loaded,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    NotExecutable(PathBuf),
    /// Carriage returns in a shebang line or shell script.
    Crlf(PathBuf),
    /// Exec form cannot start a script that has no shebang line.
    NoShebang(PathBuf),
    /// A construct that dash lacks, as written: `[[`, `<<<`, `set -o pipefail`, `source`.
    Bashism(String),
    /// A certain syntax error.
    Syntax(String),
    /// `require` in an ES module, or `import` in a CommonJS one.
    ModuleKind(String),
    /// `/dev/stdin`, `/dev/stdout` or `/dev/stderr` opened by name while it is the host's socket.
    StreamByName(String),
    /// A pattern that its engine rejects, and why.
    BadPattern(String),
}

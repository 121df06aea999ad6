//! One modelled program in progress: its arguments, input and output.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::interpreter::process::{Output, Process};
use crate::interpreter::run::{Flow, Run, Status};
use crate::interpreter::{Act, Construct, Defect, End, has_hole, is_hole};
use crate::source::{Loc, limits, paths};
use crate::syntax::regex::{Groups, Pattern, PatternError};

/// Why a model ends early.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The whole path ends.
    End(End),
    /// The program fails with this status and message.
    Fail(i32, String),
    /// The rest of the output depends on the holes in this text.
    Open(String),
    /// An option or construct that has no model.
    Unmodelled(String),
    /// This use of the program is an outside call after all.
    Outside,
}

impl From<End> for Stop {
    fn from(end: End) -> Self {
        Self::End(end)
    }
}

pub type Done<T = ()> = Result<T, Stop>;

pub fn unmodelled<T>(what: impl Into<String>) -> Done<T> {
    Err(Stop::Unmodelled(what.into()))
}

/// Stops the model unless the text is known.
pub fn known(text: &str) -> Done<&str> {
    if has_hole(text) { Err(Stop::Open(text.to_owned())) } else { Ok(text) }
}

/// Stops the model before it builds a text of this size, if that is too large.
pub fn fits(bytes: usize) -> Done {
    if bytes > limits::STRING_BYTES { unmodelled("a very long text") } else { Ok(()) }
}

pub struct Tool<'r, 'a> {
    pub run: &'r mut Run<'a>,
    pub process: &'r Process,
    pub name: &'r str,
    pub out: String,
    pub err: String,
    pub status: Status,
    /// The status for trouble such as a missing file.
    pub trouble: i32,
    /// The status tells something of the input, and so is open when the input is.
    pub status_is_answer: bool,
    not_started: bool,
}

impl<'r, 'a> Tool<'r, 'a> {
    pub fn new(run: &'r mut Run<'a>, name: &'r str, process: &'r Process) -> Self {
        let (out, err, status_is_answer, not_started) = Default::default();
        Self {
            run,
            process,
            name,
            out,
            err,
            status: Status::Code(0),
            trouble: 1,
            status_is_answer,
            not_started,
        }
    }

    pub fn finish(mut self, model: fn(&mut Tool) -> Done) -> Option<Flow<Output>> {
        let removed = self.run.job.world.without.iter().any(|absent| absent == self.name);
        let result = if removed { self.needs() } else { model(&mut self) };
        match result.and_then(|()| fits(self.out.len())) {
            Ok(()) => {}
            Err(Stop::End(end)) => return Some(Err(end)),
            Err(Stop::Outside) => return None,
            Err(Stop::Fail(code, message)) => self.complain(code, &message),
            Err(Stop::Open(text)) => self.open_output(&text),
            Err(Stop::Unmodelled(what)) => {
                let what = format!("`{}` with {what}", self.name);
                self.out = self.run.unmodelled(&format!("the output of {what}"), &self.process.loc);
                self.status = Status::Open(self.run.unmodelled(&what, &self.process.loc));
            }
        }
        let Self { status, out: stdout, err: stderr, not_started, .. } = self;
        Some(Ok(Output { status, stdout, stderr, not_started }))
    }

    /// For a program that a machine may well lack.
    pub fn needs(&mut self) -> Done {
        self.not_started = !self.run.needs(self.name, &self.process.loc);
        if self.not_started { Err(Stop::Fail(127, "command not found".into())) } else { Ok(()) }
    }

    /// Notes a construct that some system lacks, and says whether this one does.
    pub fn lacks(&mut self, construct: Construct, written: &str) -> bool {
        self.run.lacks(construct, written, &self.process.loc)
    }

    pub fn args(&self) -> &'r [String] {
        self.process.argv.get(1..).unwrap_or_default()
    }

    pub fn loc(&self) -> &'r Loc {
        &self.process.loc
    }

    /// Where the argument that ends in this text is written.
    pub fn loc_of(&self, text: &str) -> &'r Loc {
        let index = self.args().iter().position(|arg| arg.ends_with(text));
        index.and_then(|index| self.process.arg_locs.get(index + 1)).unwrap_or(self.loc())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        paths::join(&self.process.cwd, self.run.settle(name))
    }

    pub fn spend(&mut self, steps: usize) -> Done {
        Ok(self.run.spend(u32::try_from(steps).unwrap_or(u32::MAX), || self.process.loc.clone())?)
    }

    pub fn line(&mut self, text: &str) {
        self.out.extend([text, "\n"]);
    }

    pub fn complain(&mut self, code: i32, message: &str) {
        self.err.extend([self.name, ": ", message, "\n"]);
        self.status = Status::Code(code);
    }

    pub fn missing(&mut self, name: &str) {
        self.complain(self.trouble, &format!("{name}: No such file or directory"));
    }

    /// The value that this command makes of text with holes.
    pub fn derive(&mut self, from: &str) -> String {
        let line = self.process.argv.join(" ");
        let from: String =
            from.chars().chain(line.chars().filter(|c| is_hole(*c) && !from.contains(*c))).collect();
        self.run.derive(&format!("`{}`", line.replace(is_hole, "…")), &from)
    }

    fn open_output(&mut self, from: &str) {
        let value = self.derive(from);
        self.out.push_str(&value);
        if self.status_is_answer {
            self.status = Status::Open(value);
        }
    }

    /// The text of one operand, where `-` is stdin. A missing file is reported and gives `None`.
    pub fn read(&mut self, name: &str) -> Done<Option<String>> {
        let Process { stdin, loc, .. } = self.process;
        let text = match name {
            "/dev/stdin" | "/dev/fd/0" if stdin.from_host && self.lacks(Construct::StreamByName, name) => {
                self.run.note(Act::Defect(Defect::StreamByName(name.to_owned())), loc);
                self.complain(self.trouble, &format!("{name}: No such device or address"));
                return Ok(None);
            }
            "-" | "/dev/stdin" | "/dev/fd/0" => Some(stdin.read_all(self.run, loc)),
            "/dev/null" => Some(String::new()),
            "" => None,
            _ => self.run.read_undecoded(&self.path(name), loc),
        };
        let Some(text) = text else {
            self.missing(name);
            return Ok(None);
        };
        self.spend(text.len() / 256)?;
        Ok(Some(if has_hole(&text) { self.run.settle(&text) } else { text }))
    }

    /// Each readable operand with its text, or stdin when there are none.
    pub fn inputs<'n>(&mut self, names: &[&'n str]) -> Done<Vec<(&'n str, String)>> {
        let (mut inputs, mut bytes) = (Vec::new(), 0);
        for &name in if names.is_empty() { &["-"] } else { names } {
            inputs.extend(self.read(name)?.inspect(|text| bytes += text.len()).map(|text| (name, text)));
            fits(bytes / 8)?;
        }
        Ok(inputs)
    }

    pub fn input(&mut self, names: &[&str]) -> Done<String> {
        Ok(self.inputs(names)?.into_iter().map(|(_, text)| text).collect())
    }

    /// The input, for a model that can do nothing with holes in it or in its arguments.
    pub fn known_input(&mut self, names: &[&str]) -> Done<String> {
        let text = self.input(names)?;
        if has_hole(&text) || self.args().iter().any(|arg| has_hole(arg) && !names.contains(&arg.as_str())) {
            return Err(Stop::Open(text));
        }
        Ok(text)
    }

    pub fn write(&mut self, name: &str, text: &str, append: bool) {
        match name {
            "/dev/null" | "/dev/tty" => {}
            "/dev/stdout" | "/dev/stderr"
                if self.process.host_streams[usize::from(name == "/dev/stderr")]
                    && self.lacks(Construct::StreamByName, name) =>
            {
                self.run.note(Act::Defect(Defect::StreamByName(name.to_owned())), self.loc());
                self.complain(self.trouble, &format!("{name}: No such device or address"));
            }
            "/dev/stdout" => self.out.push_str(text),
            "/dev/stderr" => self.err.push_str(text),
            _ if !self.run.can_create(&self.path(name), self.loc()) => self.missing(name),
            _ => self.run.write_file(&self.path(name), text, append, self.loc()),
        }
    }

    /// A test that probing should see.
    pub fn test(&mut self, pattern: &Pattern, subject: &str, loc: &Loc) -> Done<bool> {
        let result = self.run.test(pattern, subject, loc)?;
        result.ok_or_else(|| Stop::Fail(self.trouble, "invalid regular expression".into()))
    }

    pub fn matches(&mut self, pattern: &Pattern, text: &str, most: usize) -> Done<Vec<Groups>> {
        known(&pattern.source)?;
        match pattern.find_all(known(text)?, most) {
            Ok(found) => self.spend((1 + found.len()) * (1 + text.len() / 1024)).map(|()| found),
            Err(PatternError::Unsupported(what)) => unmodelled(what),
            Err(PatternError::Invalid(why)) => {
                self.run.note(Act::Defect(Defect::BadPattern(why.clone())), self.loc());
                Err(Stop::Fail(self.trouble, why))
            }
        }
    }
}

/// Parsed programs by their text, since probing runs each guard hundreds of times.
pub struct Cache<K, V>(Mutex<Option<FxHashMap<K, Done<Arc<V>>>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    const ENTRIES: usize = 4096;

    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get(&self, key: K, parse: impl FnOnce(&K) -> Done<V>) -> Done<Arc<V>> {
        let mut guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entries = guard.get_or_insert_default();
        if entries.len() >= Self::ENTRIES {
            entries.clear();
        }
        entries.entry(key).or_insert_with_key(|key| parse(key).map(Arc::new)).clone()
    }
}

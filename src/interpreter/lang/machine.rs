//! The state of one interpreter process, and its line to [`Run`].

use rustc_hash::FxHashMap;

use super::*;
use crate::interpreter::End;
use crate::interpreter::merge::digest;
use crate::source::Gap;

/// Why evaluation does not go on with the next step.
pub enum Stop {
    Throw(Value),
    /// The process ends at once, with no `finally`.
    Exit(i32),
    /// A generator yields this, or an async function awaits it.
    Pause(Value),
    /// The whole path ends.
    End(Box<End>),
}

impl From<End> for Stop {
    fn from(end: End) -> Self {
        Self::End(Box::new(end))
    }
}

pub type Eval<T = Value> = Result<T, Stop>;

/// A source file that is loaded.
pub struct Unit {
    pub file: Arc<File>,
    /// Part of our model of the standard library: it has no places, and leaves no tests in the trace.
    pub library: bool,
    pub globals: Id,
    pub marks: Arc<Marks>,
    /// JavaScript's strict mode.
    pub strict: bool,
}

impl Unit {
    pub fn new(file: &Arc<File>, globals: Id) -> Self {
        Self { file: file.clone(), library: false, globals, marks: Arc::default(), strict: false }
    }
}

/// The scope that holds loaded modules, and attributes of built-in and open values: `sys.path`, `process.exitCode`.
const ASSIGNED: Id = Id(1);

pub struct Machine<'r, 'a> {
    pub run: &'r mut Run<'a>,
    pub process: Process,
    pub python: bool,
    /// The script that the process was started with.
    pub main: Arc<File>,
    pub stdout: String,
    pub stderr: String,
    /// How much of `stdout` has left Python's buffer.
    pub flushed: usize,
    pub heap: heap::Heap,
    pub scope: Id,
    pub unit: Arc<Unit>,
    /// The place in the script's own code that is being evaluated.
    pub file: Arc<File>,
    pub span: Span,

    pub libraries: FxHashMap<usize, Id>,
    /// Folders that the script has made.
    pub folders: Vec<PathBuf>,
    /// What has changed since the first fork, in order.
    pub writes: Vec<merging::Place>,
    /// See [`Self::lastingly`].
    pub lasting: Option<u64>,
    pub wording: wording::Wording,
    pub tape: Option<frame::Tape>,
    /// One for each turn in progress that stands for any number.
    pub watches: Vec<turns::Watch>,
    /// Those of such turns that are paused, by the scope and the place on the tape of their loop.
    pub paused_watches: Vec<((Id, usize), turns::Watch)>,
    /// The `open_loop` of the last `yield`.
    pub yielded_in: Option<Name>,
    /// The object that the script's own code returned last, and the first `return` that passed it on.
    pub returned: Option<Id>,
    pub returned_at: Option<(Arc<File>, Span)>,

    /// For a hole that is a length, the hole whose length it is.
    pub lengths: FxHashMap<Name, Name>,
    /// The hole that the innermost loop over an open value depends on.
    pub open_loop: Option<Name>,
    /// The exception that was thrown last, and those being handled.
    pub thrown: Value,
    pub handling: Vec<Value>,
    /// The last small number that a function returned, and where it is written.
    pub status_site: Option<(i64, Loc)>,
    /// Where the status of the coming exit is written.
    pub exit_site: Option<(i64, Loc)>,
    /// The installed packages that have no model, each with the place that loads it.
    pub packages: Vec<(Loc, Name)>,
    /// The `try` in progress, until a call with no model has been supposed to raise in it.
    pub untried_handler: Option<Span>,
    /// The condition that was last asked for, which gets its branch from whoever asked.
    pub tested: Option<Span>,
    /// The last expression that is a statement, whose value nothing reads.
    pub discarded: Span,
    /// The function that was made last, and for the scope of a loop, the first object of its present turn.
    pub last_closure: usize,
    pub turn_start: FxHashMap<Id, usize>,
    /// Only start-up is to run.
    pub rehearsing: bool,
    pub read_stdin: bool,
    /// A survey has forced a branch, so the state may be impossible.
    pub forced: bool,
    /// Modules are being loaded for a callback's sake: they run no main, and may lack names.
    pub tolerant: bool,
}

impl<'r, 'a> Machine<'r, 'a> {
    pub fn new(run: &'r mut Run<'a>, python: bool, file: &Arc<File>, process: Process) -> Self {
        let globals = Id(0);
        let mut heap = heap::Heap::default();
        for _ in [globals, ASSIGNED] {
            heap.push(Object {
                kind: Kind::Scope { parent: None, function: true, def: None },
                ..Object::default()
            });
        }
        Self {
            run,
            process,
            python,
            main: file.clone(),
            stdout: String::new(),
            stderr: String::new(),
            heap,
            scope: globals,
            unit: Arc::new(Unit::new(file, globals)),
            file: file.clone(),
            span: Span::default(),
            flushed: 0,
            libraries: FxHashMap::default(),
            folders: Vec::new(),
            writes: Vec::new(),
            lasting: None,
            wording: wording::Wording::default(),
            tape: None,
            watches: Vec::new(),
            paused_watches: Vec::new(),
            yielded_in: None,
            returned: None,
            returned_at: None,

            lengths: FxHashMap::default(),
            open_loop: None,
            thrown: Value::Undefined,
            handling: Vec::new(),
            status_site: None,
            exit_site: None,
            packages: Vec::new(),
            untried_handler: None,
            tested: None,
            rehearsing: false,
            discarded: Span::default(),
            last_closure: 0,
            turn_start: FxHashMap::default(),
            read_stdin: false,
            forced: false,
            tolerant: false,
        }
    }

    pub fn at(&mut self, span: Span) {
        if !self.unit.library {
            self.span = span;
        }
    }

    pub fn loc(&self) -> Loc {
        self.file.loc(self.span)
    }

    pub fn note(&mut self, act: Act) {
        self.run.note(act, &self.loc());
    }

    pub fn give_up<T>(&self, reason: impl Into<String>) -> Eval<T> {
        Err(End::Unknown(Gap::new(self.loc(), reason)).into())
    }

    pub fn spend(&mut self, steps: usize) -> Eval<()> {
        Ok(self.run.spend(u32::try_from(steps).unwrap_or(u32::MAX), || self.file.loc(self.span))?)
    }

    /// Runs `inner` one call, or one level of a nested value, deeper.
    pub fn deeper<T>(&mut self, inner: impl FnOnce(&mut Self) -> Eval<T>) -> Eval<T> {
        self.spend(1)?;
        self.run.descend(&self.file.loc(self.span))?;
        let result = inner(self);
        self.run.ascend();
        result
    }

    /// Runs `inner` in a scope of some file, and comes back.
    pub fn enter<T>(
        &mut self,
        unit: &Arc<Unit>,
        scope: Id,
        inner: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<T> {
        let file = if unit.library { &self.file } else { &unit.file }.clone();
        let file = std::mem::replace(&mut self.file, file);
        let (unit, span) = (std::mem::replace(&mut self.unit, unit.clone()), self.span);
        let tape = self.tape.take();
        let result = self.scoped(scope, |this| this.deeper(inner));
        (self.unit, self.file, self.span, self.tape) = (unit, file, span, tape);
        result
    }

    pub fn scoped<T>(&mut self, scope: Id, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = inner(self);
        self.scope = outer;
        result
    }

    pub fn alloc(&mut self, kind: Kind) -> Id {
        let birth = self.birth();
        self.heap.push(Object { kind, birth, ..Object::default() })
    }

    pub fn make(&mut self, kind: Kind) -> Value {
        Value::Ref(self.alloc(kind))
    }

    pub fn list<T: Into<Value>>(&mut self, items: impl IntoIterator<Item = T>) -> Value {
        self.make(Kind::List(items.into_iter().map(Into::into).collect()))
    }

    /// A tuple in Python, and an array in JavaScript.
    pub fn tuple<T: Into<Value>>(&mut self, items: impl IntoIterator<Item = T>) -> Value {
        let items = items.into_iter().map(Into::into).collect();
        self.make(if self.python { Kind::Tuple(items) } else { Kind::List(items) })
    }

    pub fn object<'k>(&mut self, props: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
        let id = self.alloc(Kind::Plain);
        self[id].props.extend(props.into_iter().map(|(name, value)| (name.into(), value)));
        Value::Ref(id)
    }

    /// A dict in Python, and an object in JavaScript.
    pub fn record(&mut self, entries: impl IntoIterator<Item = (Name, Value)>) -> Id {
        let id = self.alloc(Kind::Plain);
        if self.python {
            let entry = |(key, value): (Name, Value)| (Key::Text(key.clone()), (Value::Str(key), value));
            self[id].kind = Kind::Dict(entries.into_iter().map(entry).collect());
        } else {
            self[id].props.extend(entries);
        }
        id
    }

    /// What kind of object the value points to; `None` for any other value.
    pub fn kind(&self, value: &Value) -> Option<&Kind> {
        let id = value.id()?;
        let kind = &self.heap[id].kind;
        if matches!(kind, Kind::List(_) | Kind::Iterator(_) | Kind::Dict(_) | Kind::Set(_)) {
            self.note_read(id);
        }
        Some(kind)
    }

    /// An object's own attribute, or `Undefined`.
    pub fn own(&self, value: &Value, name: &str) -> Value {
        value.id().and_then(|id| self[id].props.get(name)).cloned().unwrap_or_default()
    }

    pub fn put(&mut self, value: &Value, name: &str, prop: impl Into<Value>) {
        if let Some(id) = value.id() {
            self[id].props.insert(name.into(), prop.into());
        }
    }

    /// What a function gives when it returns nothing.
    pub fn nothing(&self) -> Value {
        if self.python { Value::Null } else { Value::Undefined }
    }

    /// Checks that a text of this size may be built, and counts the work.
    pub fn room(&mut self, bytes: usize) -> Eval<()> {
        if bytes > limits::STRING_BYTES {
            self.give_up("it builds too long a text")
        } else {
            self.spend(bytes / 256)
        }
    }

    pub fn append(&mut self, text: &mut String, more: &str) -> Eval<()> {
        if text.len() + more.len() > limits::STRING_BYTES {
            return self.room(usize::MAX);
        }
        text.push_str(more);
        self.spend(more.len() / 256)
    }

    /// Checks that a list of this size may be built, and counts the work.
    pub fn room_for_items(&mut self, count: usize) -> Eval<()> {
        if count > limits::LIST_ITEMS {
            self.give_up("it builds too long a list")
        } else {
            self.spend(count / 8)
        }
    }

    pub fn print(&mut self, stream: Stream, text: &str) -> Eval<()> {
        let is_unicode = |this: &Self| this.process.env.contains_key("PYTHONIOENCODING");
        if stream == Stream::Stdout && !text.is_ascii() && !is_unicode(self) {
            self.check_output_encoding(text)?;
        }
        if !self.process.host_streams[usize::from(stream == Stream::Stderr)] {
            self.inspect(&text.into());
        }
        let out = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        out.push_str(text);
        if out.len() > limits::STRING_BYTES {
            return self.room(usize::MAX);
        }
        if !text.is_empty() {
            self.note(Act::Print { stream, text: self.run.scripts.kept(text) });
        }
        self.room(text.len())
    }

    pub fn stdin(&mut self, line: bool) -> Value {
        self.read_stdin = true;
        let (stdin, loc) = (&self.process.stdin, self.loc());
        if line { stdin.read_line(self.run, &loc) } else { stdin.read_all(self.run, &loc) }.into()
    }

    /// Passes a condition of the script through the run, which may force it.
    pub fn branch(&mut self, value: bool, span: Span) -> bool {
        if self.unit.library {
            return value;
        }
        let taken = self.run.branch(value, &self.file.loc(span));
        self.forced |= taken != value;
        taken
    }

    pub fn assigned(&self, name: &str) -> Option<Value> {
        self.slot(ASSIGNED, name).cloned()
    }

    pub fn set_assigned(&mut self, name: &str, value: Value) {
        self.store(ASSIGNED, &name.into(), value);
    }

    /// The module that this file or folder holds, if it is loaded.
    pub fn loaded(&self, path: &Path) -> Option<Value> {
        self.assigned(&paths::text(path)).filter(|module| !module.is_nothing())
    }

    /// A value that is made when it is first needed.
    pub fn once(&mut self, name: &str, make: impl FnOnce(&mut Self) -> Value) -> Value {
        self.assigned(name).unwrap_or_else(|| {
            let value = self.lastingly(digest(name), make);
            self.heap[ASSIGNED].props.insert(name.into(), value.clone());
            value
        })
    }

    /// What Python has printed and would lose by ending at once.
    pub fn unflushed(&self) -> Option<&str> {
        let is_buffered =
            self.python && self.process.env.get("PYTHONUNBUFFERED").is_none_or(String::is_empty);
        self.stdout.get(self.flushed..).filter(|_| is_buffered)
    }
}

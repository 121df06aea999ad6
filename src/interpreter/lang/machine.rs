//! The state of one interpreter process, and its line to [`Run`].

use std::cell::Cell;
use std::ops::{Index, IndexMut};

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
}

pub struct Machine<'r, 'a> {
    pub run: &'r mut Run<'a>,
    pub process: Process,
    pub python: bool,
    /// The script that the process was started with.
    pub main: Arc<File>,
    pub stdout: String,
    pub stderr: String,
    heap: Vec<Object>,
    pub scope: Id,
    pub unit: Rc<Unit>,
    /// The place in the script's own code that is being evaluated.
    pub file: Arc<File>,
    pub span: Span,
    pub modules: FxHashMap<PathBuf, Value>,
    pub libraries: FxHashMap<usize, Id>,
    /// Folders that the script has made.
    pub folders: Vec<PathBuf>,
    /// The oldest object that the current statement has changed.
    pub oldest_changed: usize,
    /// Counts changes to what is neither an object nor a file.
    pub changes: usize,
    /// The object that the script's own code returned last, and the first `return` that passed it on.
    pub returned: Option<Id>,
    pub returned_at: Option<(Arc<File>, Span)>,
    /// Attributes of built-in and open values that were made or assigned: `sys.path`, `process.exitCode`.
    pub assigned: FxHashMap<Name, Value>,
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
    pub exit_site: Option<Loc>,
    /// A call into a third-party module before the script read stdin: the module may be the real hook.
    pub handed_over: Option<Loc>,
    pub read_stdin: bool,
    /// A survey has forced a branch, so the state may be impossible.
    pub forced: bool,
    /// Modules are being loaded for a callback's sake: they run no main, and may lack names.
    pub tolerant: bool,
}

// Processes start one another on one stack, so they share the count.
thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

impl Index<Id> for Machine<'_, '_> {
    type Output = Object;

    fn index(&self, id: Id) -> &Object {
        &self.heap[id.0]
    }
}

impl IndexMut<Id> for Machine<'_, '_> {
    fn index_mut(&mut self, id: Id) -> &mut Object {
        self.oldest_changed = self.oldest_changed.min(id.0);
        &mut self.heap[id.0]
    }
}

impl<'r, 'a> Machine<'r, 'a> {
    pub fn new(run: &'r mut Run<'a>, python: bool, file: &Arc<File>, process: Process) -> Self {
        let globals = Id(0);
        let mut heap = Vec::with_capacity(128);
        heap.push(Object { kind: Kind::Scope { parent: None, function: true }, ..Object::default() });
        Self {
            run,
            process,
            python,
            main: file.clone(),
            stdout: String::new(),
            stderr: String::new(),
            heap,
            scope: globals,
            unit: Rc::new(Unit { file: file.clone(), library: false, globals }),
            file: file.clone(),
            span: Span::default(),
            modules: FxHashMap::default(),
            libraries: FxHashMap::default(),
            folders: Vec::new(),
            oldest_changed: usize::MAX,
            changes: 0,
            returned: None,
            returned_at: None,
            assigned: FxHashMap::default(),
            lengths: FxHashMap::default(),
            open_loop: None,
            thrown: Value::Undefined,
            handling: Vec::new(),
            status_site: None,
            exit_site: None,
            handed_over: None,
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
        let depth = DEPTH.get();
        if depth >= limits::CALL_DEPTH {
            return self.give_up("its calls nest too deeply");
        }
        self.spend(1)?;
        DEPTH.set(depth + 1);
        let result = inner(self);
        DEPTH.set(depth);
        result
    }

    /// Runs `inner` in a scope of some file, and comes back.
    pub fn enter<T>(
        &mut self,
        unit: &Rc<Unit>,
        scope: Id,
        inner: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<T> {
        let file = if unit.library { &self.file } else { &unit.file }.clone();
        let file = std::mem::replace(&mut self.file, file);
        let (unit, span) = (std::mem::replace(&mut self.unit, unit.clone()), self.span);
        let result = self.scoped(scope, |this| this.deeper(inner));
        (self.unit, self.file, self.span) = (unit, file, span);
        result
    }

    pub fn scoped<T>(&mut self, scope: Id, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = inner(self);
        self.scope = outer;
        result
    }

    /// Runs a statement or call. If it forks and leaves nothing behind but output, files and a plain
    /// `outcome`, its paths may merge.
    pub fn merging<T>(
        &mut self,
        span: Span,
        inner: impl FnOnce(&mut Self) -> Eval<T>,
        outcome: fn(&T) -> Option<&Value>,
    ) -> Eval<T> {
        let (mark, objects, changes) = (self.run.mark(), self.heap.len(), self.changes);
        let outer = std::mem::replace(&mut self.oldest_changed, usize::MAX);
        let result = inner(self);
        let is_pure = self.oldest_changed >= objects && self.changes == changes;
        self.oldest_changed = self.oldest_changed.min(outer);
        if is_pure
            && self.run.forked_since(mark)
            && let Some(value) = result.as_ref().ok().and_then(outcome).filter(|value| value.id().is_none())
        {
            let value = value
                .as_str()
                .map_or_else(|| digest(format!("{value:?}")), |text| self.run.text_digest(text));
            let output = self.run.output_digest(&self.stdout, &self.stderr, self.process.host_streams);
            self.run.rejoin(mark, digest((value, output)), &self.file.loc(span));
        }
        result
    }

    pub fn alloc(&mut self, kind: Kind) -> Id {
        self.heap.push(Object { kind, ..Object::default() });
        Id(self.heap.len() - 1)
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
        value.id().map(|id| &self[id].kind)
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
        let out = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        out.push_str(text);
        if out.len() > limits::STRING_BYTES {
            return self.room(usize::MAX);
        }
        if !text.is_empty() {
            self.note(Act::Print { stream, text: text.to_owned() });
        }
        self.room(text.len())
    }

    pub fn stdin(&mut self, line: bool) -> Value {
        (self.read_stdin, self.handed_over) = (true, None);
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

    /// A value that is made when it is first needed.
    pub fn once(&mut self, name: &str, make: impl FnOnce(&mut Self) -> Value) -> Value {
        self.assigned.get(name).cloned().unwrap_or_else(|| {
            let value = make(self);
            self.assigned.insert(name.into(), value.clone());
            value
        })
    }
}

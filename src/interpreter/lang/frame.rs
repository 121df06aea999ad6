//! Generators and async functions: calls that pause.
//!
//! A pause unwinds the evaluator. The frame keeps a tape with the result of each step that had ended on the way to
//! the pause. To resume, the body is run again, and each such step gives its result without being evaluated.

use super::*;
use crate::interpreter::merge::digest;

/// How a step ended, with `Err` for an exception. A step that holds the pause has not ended.
type Entry = Option<Result<Done, Value>>;

#[derive(Clone)]
pub struct Frame {
    closure: Arc<Closure>,
    scope: Id,
    entries: Vec<Entry>,
    ended: bool,
}

/// The frame that is running.
pub struct Tape {
    entries: Vec<Entry>,
    at: usize,
    /// What the pause gives, or raises.
    sent: Option<Result<Value, Value>>,
    pub is_generator: bool,
}

impl Tape {
    /// Whether the replay has caught up.
    pub fn is_live(&self) -> bool {
        self.at == self.entries.len()
    }
}

pub enum Resumed {
    Paused(Value),
    Ended(Value),
}

/// What a step can give.
pub trait Taped: Sized {
    fn record(&self) -> Done;
    fn replay(done: Done) -> Self;
}

impl Taped for Done {
    fn record(&self) -> Done {
        self.clone()
    }

    fn replay(done: Done) -> Self {
        done
    }
}

impl Taped for Option<Value> {
    fn record(&self) -> Done {
        self.clone().map_or(Done::Normal, Done::Return)
    }

    fn replay(done: Done) -> Self {
        if let Done::Return(value) = done { Some(value) } else { None }
    }
}

impl Taped for Value {
    fn record(&self) -> Done {
        Done::Return(self.clone())
    }

    fn replay(done: Done) -> Self {
        Option::replay(done).unwrap_or_default()
    }
}

impl Taped for bool {
    fn record(&self) -> Done {
        Done::Return((*self).into())
    }

    fn replay(done: Done) -> Self {
        Value::replay(done) == Value::Bool(true)
    }
}

impl Taped for Id {
    fn record(&self) -> Done {
        Done::Return(Value::Ref(*self))
    }

    fn replay(done: Done) -> Self {
        Value::replay(done).id().unwrap_or(Id(0))
    }
}

impl Taped for () {
    fn record(&self) -> Done {
        Done::Normal
    }

    fn replay(_: Done) {}
}

impl Frame {
    pub fn is_generator(&self) -> bool {
        self.closure.def.is_generator
    }

    /// A digest of where it stands.
    pub fn mark(&self) -> u64 {
        let ends = self
            .entries
            .iter()
            .map(|entry| entry.as_ref().map(|end| end.as_ref().ok().map(std::mem::discriminant)));
        digest((Arc::as_ptr(&self.closure.def) as usize, self.ended, ends.collect::<Vec<_>>()))
    }

    pub fn parts(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&Value::Ref(self.scope));
        for entry in &self.entries {
            if let Some(Ok(Done::Return(value)) | Err(value)) = entry {
                visit(value);
            }
        }
    }
}

impl Machine<'_, '_> {
    /// Runs something that must happen only once, though a pause may follow it in the same statement or block.
    #[inline]
    pub fn step<T: Taped>(&mut self, inner: impl FnOnce(&mut Self) -> Eval<T>) -> Eval<T> {
        let Some(tape) = &mut self.tape else { return inner(self) };
        let at = tape.at;
        tape.at += 1;
        match tape.entries.get(at) {
            Some(Some(ended)) => return ended.clone().map(T::replay).map_err(Stop::Throw),
            Some(None) => {}
            None => tape.entries.push(None),
        }
        let result = inner(self);
        match &result {
            Ok(value) => self.overwrite(at, Ok(value.record())),
            Err(Stop::Throw(error)) => self.overwrite(at, Err(error.clone())),
            Err(_) => {}
        }
        result
    }

    fn overwrite(&mut self, at: usize, ended: Result<Done, Value>) {
        if let Some(tape) = &mut self.tape {
            tape.entries.truncate(at);
            tape.entries.push(Some(ended));
            tape.at = at + 1;
        }
    }

    /// The place of a loop on the tape, and the number of the turn with which it goes on.
    pub fn enter_loop(&mut self) -> Eval<(usize, usize)> {
        let at = self.tape.as_ref().map_or(0, |tape| tape.at);
        Ok((at, self.step(|_| Ok(Value::Int(0)))?.as_int().unwrap_or(0) as usize))
    }

    /// Takes the turns before this one off the tape.
    pub fn next_turn(&mut self, at: usize, turn: usize) {
        self.overwrite(at, Ok(Done::Return(turn.into())));
    }

    /// Hands a value to whatever resumed the frame, and gives what the next resumption sends.
    pub fn pause(&mut self, value: Value) -> Eval {
        self.step(|this| match this.tape.as_mut().map(|tape| tape.sent.take()) {
            Some(Some(Ok(sent))) => Ok(sent),
            Some(Some(Err(error))) => {
                this.thrown = error.clone();
                Err(Stop::Throw(error))
            }
            Some(None) => Err(Stop::Pause(value)),
            None => this.give_up("`yield` stands outside a generator"),
        })
    }

    pub fn yield_value(&mut self, value: Value, each: bool) -> Eval {
        if each {
            return self
                .each(&value, |this, item| this.yield_value(item, false).map(|_| None::<()>))
                .map(|_| self.nothing());
        }
        self.yielded_in = self.open_loop.clone();
        self.pause(value)
    }

    /// The call of a generator or async function whose parameters are bound in `scope`.
    pub fn start_frame(&mut self, closure: &Arc<Closure>, scope: Id) -> Eval {
        let frame = Frame { closure: closure.clone(), scope, entries: Vec::new(), ended: false };
        let frame = self.make(Kind::Frame(Box::new(frame)));
        if self.python || closure.def.is_generator {
            return Ok(frame);
        }
        match self.resume(&frame, Ok(Value::Undefined)) {
            Ok(Resumed::Paused(awaited)) => self.call_library("loop.follow", [frame, awaited]),
            Ok(Resumed::Ended(value)) => self.promise_of(Ok(value)),
            Err(stop) => self.promise_of(Err(stop)),
        }
    }

    pub fn resume(&mut self, frame: &Value, sent: Result<Value, Value>) -> Eval<Resumed> {
        let Some((id, Kind::Frame(own))) = frame.id().map(|id| (id, &mut self[id].kind)) else {
            return self.give_up("it resumes what is no generator");
        };
        let (closure, scope, entries) = (own.closure.clone(), own.scope, std::mem::take(&mut own.entries));
        if std::mem::replace(&mut own.ended, true) || (entries.is_empty() && sent.is_err()) {
            return sent.map(|_| Resumed::Ended(self.nothing())).map_err(Stop::Throw);
        }
        let sent = (!entries.is_empty()).then_some(sent);
        let tape = Tape { entries, at: 0, sent, is_generator: closure.def.is_generator };
        let (result, tape) = self.enter(&closure.unit, scope, |this| {
            this.tape = Some(tape);
            let result = this.statements(&closure.def.body);
            Ok((result, this.tape.take()))
        })?;
        match result {
            Err(Stop::Pause(value)) => {
                if let (Kind::Frame(own), Some(tape)) = (&mut self[id].kind, tape) {
                    (own.entries, own.ended) = (tape.entries, false);
                }
                let turns = self.yielded_in.take();
                self.widen(frame, turns);
                Ok(Resumed::Paused(value))
            }
            Ok(Done::Return(value)) => Ok(Resumed::Ended(value)),
            result => result.map(|_| Resumed::Ended(self.nothing())),
        }
    }

    /// `host.resume(frame, value, failed)`.
    pub fn resume_for_library(&mut self, args: &Args) -> Eval {
        let sent = if args.get(2) == Value::Bool(true) { Err(args.get(1)) } else { Ok(args.get(1)) };
        let (done, value) = match self.resume(&args.get(0), sent)? {
            Resumed::Paused(value) => (false, value),
            Resumed::Ended(value) => (true, value),
        };
        Ok(self.object([("value", value), ("done", done.into())]))
    }

    /// `await`. Outside a JavaScript async function nothing else is under way, so it runs to its result.
    pub fn wait(&mut self, value: Value) -> Eval {
        if !self.python && self.tape.as_ref().is_some_and(|tape| !tape.is_generator) {
            return self.pause(value);
        }
        self.step(|this| match this.kind(&value) {
            _ if !this.python => this.call_library("loop.wait", [value]),
            Some(Kind::Frame(frame)) if !frame.is_generator() => this
                .resume(&value, Ok(Value::Null))
                .map(|(Resumed::Ended(value) | Resumed::Paused(value))| value),
            _ => Ok(value),
        })
    }
}

//! Lets paths merge that differ only in the wording of a message.
//!
//! Guards collect complaints, test whether there are any, and print them. A read that only copies such text into
//! longer text is deferred. It counts once an operation looks into text that holds the copy.

use std::cell::{Cell, RefCell};

use super::*;
use crate::interpreter::merge::{digest, is_plain_text};

/// Past this many deferred reads, a further one counts at once.
const DEFERRED: usize = 48;

#[derive(Default)]
pub struct Wording {
    /// The key and epoch of each deferred read, and the text that came of it.
    deferred: RefCell<Vec<(u64, usize, Name)>>,
    /// The code in progress only builds or prints a message, if it lies in this span.
    pub within: Cell<Option<Span>>,
    /// What that code has read.
    skimmed: RefCell<Vec<(u64, usize)>>,
}

/// Text that is neither a keyword nor JSON, and is not empty whatever its holes hold.
pub fn is_prose(text: &str) -> bool {
    text.trim().contains(' ') && !text.contains('{') && !text.contains("\":")
}

/// What a list of messages shows to [`Machine::note_shape_read`].
pub fn list_shape(object: &Object) -> Option<u64> {
    let Kind::List(items) = &object.kind else { return None };
    let is_json = |item: &Value| item.as_str().is_some_and(|text| text.trim_start().starts_with('{'));
    let is_filled = |item: &Value| {
        item.as_str().is_none_or(|text| text.contains(|c: char| !is_hole(c) && !c.is_whitespace()))
    };
    (!items.is_empty() && object.lost.is_none() && object.props.len() == 0 && !items.iter().any(is_json))
        .then(|| digest((object.partial.is_some(), items.iter().any(is_filled))))
}

/// Functions and methods that pass text on whole, or with its edges or quoting changed.
#[rustfmt::skip]
const COPYING: &[&str] = &[
    "print", "sys.stdout.write", "sys.stderr.write", "sys.exit", "json.dumps", "json.dump", "str", "console.log",
    "console.error", "console.warn", "process.stdout.write", "process.stderr.write", "JSON.stringify", "String", "join",
    "append", "push", "strip", "rstrip", "trim", "trimEnd",
];

impl Machine<'_, '_> {
    pub fn uses_wording(&self, key: u64, born: usize) {
        match self.wording.within.get() {
            Some(_) if self.run.epoch() > born => self.wording.skimmed.borrow_mut().push((key, born)),
            _ => self.run.uses_key(key, born),
        }
    }

    pub fn defer(&self, key: u64, born: usize, text: &Name) {
        let mut deferred = self.wording.deferred.borrow_mut();
        if self.run.epoch() <= born
            || deferred.iter().any(|known| (known.0, known.1, &known.2) == (key, born, text))
        {
            return;
        }
        match deferred.len() < DEFERRED && text.contains(|c: char| !is_hole(c) && !c.is_whitespace()) {
            true => deferred.push((key, born, text.clone())),
            false => self.run.uses_key(key, born),
        }
    }

    /// Takes out the deferred reads that have left their text in the value.
    fn copied_into(&self, value: &Value, depth: usize, found: &mut Vec<(u64, usize, Name)>) {
        match value {
            Value::Str(text) => found
                .extend(self.wording.deferred.borrow_mut().extract_if(.., |read| text.contains(&*read.2))),
            Value::Ref(id) if depth > 0 && !matches!(self.heap[*id].kind, Kind::Scope { .. }) => {
                self.heap[*id].parts(&mut |part| self.copied_into(part, depth - 1, found));
            }
            _ => {}
        }
    }

    /// The operation in progress depends on the wording of this value.
    pub fn inspect(&self, value: &Value) {
        if !self.wording.deferred.borrow().is_empty() {
            let mut found = Vec::new();
            self.copied_into(value, 4, &mut found);
            found.iter().for_each(|(key, born, _)| self.run.uses_key(*key, *born));
        }
    }

    /// Runs the built-in function or method `name`.
    pub fn inspecting<'v>(
        &mut self,
        name: &str,
        operands: impl Iterator<Item = &'v Value>,
        call: impl FnOnce(&mut Self) -> Eval<Option<Value>>,
    ) -> Eval<Option<Value>> {
        if self.wording.deferred.borrow().is_empty() {
            return call(self);
        }
        if !COPYING.contains(&name) {
            operands.for_each(|operand| self.inspect(operand));
            return call(self);
        }
        let mut copied = Vec::new();
        operands.for_each(|operand| self.copied_into(operand, 4, &mut copied));
        self.wording.deferred.borrow_mut().extend(copied.iter().cloned());
        let result = call(self);
        if let Ok(Some(Value::Str(text))) = &result {
            copied
                .iter()
                .filter(|read| !text.contains(&*read.2))
                .for_each(|(key, born, _)| self.defer(*key, *born, text));
        }
        result
    }

    /// Runs code that only builds or prints a message, and gives what it read.
    fn skim<T>(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> T) -> (T, Vec<(u64, usize)>) {
        let (outer, before) = (self.wording.within.replace(Some(span)), self.wording.skimmed.take());
        let result = inner(self);
        self.wording.within.set(outer);
        (result, self.wording.skimmed.replace(before))
    }

    fn may_skim(&self) -> bool {
        self.run.epoch() > 0 && self.wording.within.get().is_none()
    }

    /// Evaluates a template or a `join`.
    pub fn eval_message(&mut self, expr: &Expr, eval: impl FnOnce(&mut Self) -> Eval) -> Eval {
        let builds_text = match &expr.kind {
            ExprKind::Call { callee, .. } => {
                matches!(&callee.kind, ExprKind::Member { name, .. } if &**name == "join")
            }
            kind => matches!(kind, ExprKind::Template(_)),
        };
        if !(builds_text && self.may_skim() && only_words(expr)) {
            return eval(self);
        }
        let (result, read) = self.skim(expr.span, eval);
        for (key, born) in read {
            match &result {
                Ok(Value::Str(text)) if !text.trim_start().starts_with('{') => self.defer(key, born, text),
                _ => self.run.uses_key(key, born),
            }
        }
        result
    }

    /// Runs a statement, which may be a loop that prints each complaint.
    pub fn exec_report(&mut self, stmt: &Stmt, exec: impl FnOnce(&mut Self) -> Eval<Done>) -> Eval<Done> {
        if self.may_skim() && self.only_reports(stmt) { self.skim(stmt.span, exec).0 } else { exec(self) }
    }

    fn only_reports(&self, stmt: &Stmt) -> bool {
        let all = |body: &Block| body.iter().all(|stmt| self.only_reports(stmt));
        let (callee, args) = match &stmt.kind {
            StmtKind::For { items, body, otherwise, .. } => {
                return only_words(items) && all(body) && otherwise.is_empty();
            }
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr))
                if let ExprKind::Call { callee, args, .. } = &expr.kind =>
            {
                (callee, args)
            }
            _ => return false,
        };
        if let (
            ExprKind::Member { object, name, .. },
            [Arg { value: Expr { kind: ExprKind::Function(def), .. }, .. }],
        ) = (&callee.kind, args.as_slice())
        {
            return &**name == "forEach" && only_words(object) && all(&def.body);
        }
        let written = |expr: &Expr| self.unit.file.text.get(expr.span.range()).unwrap_or("");
        let file = args.iter().find(|arg| arg.name.as_deref() == Some("file")).map(|arg| written(&arg.value));
        let is_unread = match (written(callee), file) {
            ("print", Some("sys.stderr"))
            | ("sys.stderr.write" | "console.error" | "process.stderr.write", _) => {
                self.process.host_streams[1]
            }
            ("print" | "console.log", None) => self.process.host_streams[0] && is_plain_text(&self.stdout),
            _ => false,
        };
        is_unread && args.iter().all(|arg| only_words(&arg.value))
    }

    /// Whether a list has any items, if that is all that this test asks.
    pub fn has_items(&mut self, test: &Expr) -> Option<bool> {
        let (counted, wanted) = match &test.kind {
            _ if self.run.epoch() == 0 => return None,
            ExprKind::Binary(op, left, right) if matches!(right.kind, ExprKind::Int(0)) => match op {
                BinaryOp::Greater | BinaryOp::NotEqual | BinaryOp::LooseNotEqual => {
                    (self.counted(left)?, true)
                }
                BinaryOp::Equal | BinaryOp::LooseEqual => (self.counted(left)?, false),
                _ => return None,
            },
            _ => (self.counted(test).or(self.python.then_some(test))?, true),
        };
        let ExprKind::Name(name) = &counted.kind else { return None };
        let id = self.variable(name)?.id()?;
        self.note_shape_read(id);
        match &self.heap[id] {
            Object { kind: Kind::List(items), class: None, lost: None, .. } => {
                Some(items.is_empty() != wanted)
            }
            _ => None,
        }
    }

    /// The `x` of `len(x)` or `x.length`.
    fn counted<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match &expr.kind {
            ExprKind::Member { object, name, .. } if &**name == "length" && !self.python => Some(object),
            ExprKind::Call { callee, args, .. }
                if self.python && matches!(&callee.kind, ExprKind::Name(name) if &**name == "len") =>
            {
                args.first().map(|arg| &arg.value)
            }
            _ => None,
        }
    }
}

/// Whether evaluating it does nothing but put values into words.
fn only_words(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Name(_) | ExprKind::Str(_) | ExprKind::Int(_) | ExprKind::Bool(_) => true,
        ExprKind::Template(parts) | ExprKind::List(parts) => parts.iter().all(only_words),
        ExprKind::Binary(BinaryOp::Add, left, right) => only_words(left) && only_words(right),
        ExprKind::Member { object: inner, .. } | ExprKind::Spread(inner) => only_words(inner),
        ExprKind::Index { object, index, .. } => only_words(object) && matches!(index.kind, ExprKind::Str(_)),
        ExprKind::Slice { object, from: None, to: Some(to), step: None } => {
            only_words(object) && matches!(to.kind, ExprKind::Int(1..))
        }
        ExprKind::Function(def) => {
            matches!(def.body.as_slice(), [Stmt { kind: StmtKind::Return(Some(value)), .. }] if only_words(value))
        }
        ExprKind::Comprehension { key: None, item, clauses, .. } => {
            only_words(item) && matches!(clauses.as_slice(), [Clause::For(_, items)] if only_words(items))
        }
        ExprKind::Call { callee, args, .. } => {
            let is_known = match &callee.kind {
                ExprKind::Name(name) => matches!(&**name, "len" | "str" | "enumerate"),
                ExprKind::Member { object, name, .. } => {
                    matches!(&**name, "join" | "map") && only_words(object)
                }
                _ => false,
            };
            is_known && args.iter().all(|arg| only_words(&arg.value))
        }
        _ => false,
    }
}

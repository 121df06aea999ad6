//! Outlines Python and JavaScript.

use std::sync::Arc;

use super::{Function, Kind, Power, Region, Walk};
use crate::source::{Span, paths};
use crate::syntax::ir::{self, Arg, Clause, Expr, ExprKind, Stmt, StmtKind, Target};

const EXITS: [&str; 5] = ["exit", "_exit", "quit", "SystemExit", "reallyExit"];
/// They run code that the file does not show, or end the process with a status of their own.
const UNSURE: [&str; 13] = [
    "eval",
    "Function",
    "import_module",
    "__import__",
    "exec_module",
    "run_path",
    "run_module",
    "system",
    "execv",
    "execvp",
    "fork",
    "runInThisContext",
    "getattr",
];
const SPAWNS: [&str; 4] = ["run", "call", "check_call", "Popen"];
/// Keys of a hook's answer that only carry text.
const INFORMING: [&str; 7] = [
    "additionalContext",
    "additional_context",
    "hookEventName",
    "message",
    "output",
    "suppressOutput",
    "systemMessage",
];
/// Exceptions that an odd value raises, and words of code that raises them for a broken file or payload.
const VALUE_ERRORS: [&str; 3] = ["ValueError", "IndexError", "UnicodeEncodeError"];
const READS: [&str; 7] = ["load", "read", "open(", "stdin", "environ", "subprocess", "main("];
/// They are done with their callback when they return.
const AT_ONCE: [&str; 9] =
    ["every", "filter", "find", "findIndex", "flatMap", "forEach", "map", "reduce", "some"];
/// They call their callback once.
const ONCE: [&str; 6] = ["then", "catch", "finally", "once", "setTimeout", "setImmediate"];

impl Walk<'_> {
    pub(super) fn module(&mut self, module: &ir::Module) {
        if module.error.is_some() {
            self.note(Kind::Unsure, Span::new(0, self.file.text.len()));
        }
        self.block(&module.body, true);
    }

    /// `is_plain`: it runs whenever the file does.
    fn block(&mut self, block: &[Stmt], is_plain: bool) {
        block.iter().for_each(|stmt| self.stmt(stmt, is_plain));
    }

    fn stmt(&mut self, stmt: &Stmt, is_plain: bool) {
        match &stmt.kind {
            StmtKind::Expr(expr) | StmtKind::Throw(Some(expr)) => self.expr(expr),
            StmtKind::Let {
                target: Target::Name(name),
                value: Some(Expr { kind: ExprKind::Function(def), .. }),
                ..
            } => {
                self.define(def, name, false);
            }
            StmtKind::Let { target, value, .. } => {
                // In `const {deny: block} = …`, calls of `block` are calls of `deny`.
                for (own, local) in if let Target::Object(keys) = target { keys.as_slice() } else { &[] } {
                    if !matches!(local, Target::Name(local) if local == own) {
                        self.mention(own, stmt.span);
                    }
                }
                value.iter().for_each(|value| self.expr(value));
            }
            StmtKind::Function(def) => self.define(def, &def.name, false),
            StmtKind::Class(class) => self.class(class),
            StmtKind::Import(import) => {
                for (own, local) in import.names.iter().filter(|(own, local)| own != local) {
                    if !EXITS.contains(&&**local) {
                        self.mention(own, stmt.span);
                    }
                }
                if !is_plain && self.may_be_own(&import.module) {
                    self.note(Kind::Start, stmt.span);
                }
            }
            StmtKind::If { test, then, otherwise } => {
                self.expr(test);
                [then, otherwise].into_iter().for_each(|block| self.block(block, false));
            }
            StmtKind::While { test, body, step, otherwise, .. } => self.repeating(stmt.span, |this| {
                test.iter().chain(step).for_each(|expr| this.expr(expr));
                this.turn(body);
                this.block(otherwise, false);
            }),
            StmtKind::For { items, body, otherwise, .. } => self.repeating(stmt.span, |this| {
                this.expr(items);
                this.turn(body);
                this.block(otherwise, false);
            }),
            StmtKind::Match { subject, arms, .. } => {
                self.expr(subject);
                for arm in arms {
                    arm.guard.iter().for_each(|guard| self.expr(guard));
                    self.block(&arm.body, false);
                }
            }
            StmtKind::Try { body, handlers, otherwise, finally } => {
                self.block(body, is_plain);
                let tried = body
                    .first()
                    .zip(body.last())
                    .map(|(first, last)| Span { start: first.span.start, end: last.span.end });
                let is_pure =
                    tried.is_some_and(|span| !READS.iter().any(|word| self.text(span).contains(word)));
                for handler in handlers {
                    let catches = handler.catches.as_ref().map_or("", |classes| self.text(classes.span));
                    let is_check = is_pure && VALUE_ERRORS.iter().any(|class| catches.contains(class));
                    let region = if is_check { Region::Check } else { Region::Handler };
                    self.within(Some(region(handler.span)), |this| this.block(&handler.body, false));
                }
                [otherwise, finally].into_iter().for_each(|block| self.block(block, false));
            }
            StmtKind::With { items, body } => {
                items.iter().for_each(|(manager, _)| self.expr(manager));
                self.block(body, is_plain);
            }
            StmtKind::Block(body) => self.block(body, is_plain),
            StmtKind::Labelled(_, inner) => self.stmt(inner, is_plain),
            StmtKind::Return(Some(value)) => {
                self.expr(value);
                self.note(Kind::Return(status(value)), stmt.span);
            }
            StmtKind::Return(None) | StmtKind::Throw(None) | StmtKind::Break(_) | StmtKind::Continue(_) => {}
            StmtKind::Export(_) | StmtKind::Outer { .. } => {}
            _ => self.note(Kind::Unsure, stmt.span),
        }
    }

    /// A module that is not the repository's is the interpreter's to judge.
    fn may_be_own(&self, module: &str) -> bool {
        let first = module.split('.').next().unwrap_or(module);
        first.is_empty()
            || self.file.text.contains("sys.path") && !self.is_imported_widely(first)
            || self.siblings.iter().any(|own| own == first)
    }

    fn is_imported_widely(&self, module: &str) -> bool {
        [
            "os",
            "sys",
            "re",
            "json",
            "time",
            "datetime",
            "pathlib",
            "subprocess",
            "traceback",
            "urllib",
            "random",
        ]
        .contains(&module)
    }

    /// A body with no condition in it leaves no sign of having run.
    fn turn(&mut self, body: &[Stmt]) {
        let tested = body.iter().find(|stmt| matches!(stmt.kind, StmtKind::If { .. }));
        let ends = body.first().zip(body.last()).filter(|_| tested.is_some());
        let region =
            ends.map(|(first, last)| Region::Loop(Span { start: first.span.start, end: last.span.end }));
        self.within(region, |this| this.block(body, false));
    }

    fn define(&mut self, def: &ir::Function, name: &Arc<str>, once: bool) {
        let is_special =
            name.starts_with("__") || &**name == "constructor" || def.is_getter || def.is_generator;
        let escapes = name.is_empty() || is_special || !def.decorators.is_empty();
        self.function(Function { name: name.clone(), span: def.span, escapes, once }, |this| {
            def.params
                .iter()
                .filter_map(|param| param.default.as_ref())
                .for_each(|default| this.expr(default));
            this.block(&def.body, false);
        });
    }

    fn class(&mut self, class: &ir::Class) {
        class.bases.iter().for_each(|base| self.expr(base));
        class.fields.iter().filter_map(|field| field.value.as_ref()).for_each(|value| self.expr(value));
        class.methods.iter().for_each(|method| self.define(method, &method.name, false));
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Null | Undefined | Bool(_) | Int(_) | Float(_) | Str(_) | Regex { .. } => {}
            Name(name) => self.mention(name, expr.span),
            Member { object, name, .. } => {
                self.mention(name, expr.span);
                self.expr(object);
            }
            Template(items) | List(items) | Tuple(items) | Set(items) | Sequence(items) => {
                items.iter().for_each(|item| self.expr(item));
            }
            Object(entries) => entries
                .iter()
                .flat_map(|(key, value)| key.iter().chain([value]))
                .for_each(|part| self.expr(part)),
            Formatted { value: one, .. } | Spread(one) | Unary(_, one) | Await(one) => self.expr(one),
            Yield { value, .. } => value.iter().for_each(|value| self.expr(value)),
            Index { object: a, index: b, .. }
            | Binary(_, a, b)
            | Logical(_, a, b)
            | Update { place: a, value: b, .. } => {
                [a, b].into_iter().for_each(|part| self.expr(part));
            }
            Slice { object, from, to, step } => {
                [from, to, step].into_iter().flatten().chain([object]).for_each(|part| self.expr(part));
            }
            Conditional { test, then, otherwise } => {
                // Python evaluates the test first, though it is written in the middle.
                self.repeating(expr.span, |this| {
                    [test, then, otherwise].into_iter().for_each(|part| this.expr(part))
                });
            }
            Assign { target, value } => {
                match &**target {
                    Target::Place(place) if self.text(place.span).ends_with("exitCode") => {
                        self.exit(Some(value), expr.span)
                    }
                    // What a module exports is called by its name.
                    Target::Place(place)
                        if self.text(place.span) == "module.exports" && self.lists_names(value) =>
                    {
                        return;
                    }
                    _ => {}
                }
                self.expr(value);
            }
            Function(def) => self.define(def, &"".into(), false),
            Class(class) => self.class(class),
            Comprehension { key, item, clauses, .. } => self.repeating(expr.span, |this| {
                let tests = clauses.iter().map(|(Clause::For(_, part) | Clause::If(part))| part);
                tests.chain(key.as_deref()).chain([&**item]).for_each(|part| this.expr(part));
            }),
            Call { callee, args, .. } => self.call(callee, args, expr.span),
            _ => self.note(Kind::Unsure, expr.span),
        }
    }

    /// `{ check, RULES }`
    fn lists_names(&self, value: &Expr) -> bool {
        let is_plain = |(key, value): &(Option<Expr>, Expr)| {
            matches!(value.kind, ExprKind::Name(_))
                && key.as_ref().is_some_and(|key| self.text(key.span) == self.text(value.span))
        };
        matches!(&value.kind, ExprKind::Object(entries) if entries.iter().all(is_plain))
    }

    fn mention(&mut self, name: &Arc<str>, span: Span) {
        // `require.main` is not the file's own `main`.
        if EXITS.contains(&&**name) {
            self.note_anytime(Kind::Unsure, span);
        } else if is_stdout(self.text(span)) {
            self.note_anytime(Kind::Print, span);
        } else if self.text(span) != "require.main" {
            self.note(Kind::Mention(name.clone()), span);
        }
    }

    fn call(&mut self, callee: &Expr, args: &[Arg], span: Span) {
        let (whole, called) = (self.text(span), self.text(callee.span));
        let name = name_of(callee).map_or("", |name| name);
        match &callee.kind {
            ExprKind::Name(_) => {}
            ExprKind::Member { object, .. } if is_stdout(self.text(object.span)) => {}
            ExprKind::Member { object, .. } => self.expr(object),
            ExprKind::Function(def) => {
                let own: Arc<str> = format!("<{}>", span.start).into();
                self.define(def, &own, false);
                self.note(Kind::Call(own), span);
            }
            _ => self.expr(callee),
        }
        let once = ONCE.contains(&name)
            || name == "on" && args.first().is_some_and(|arg| self.text(arg.value.span).contains("end"));
        for arg in args {
            match &arg.value.kind {
                ExprKind::Function(def) if AT_ONCE.contains(&name) && !def.is_async => {
                    self.repeating(span, |this| this.block(&def.body, false));
                }
                ExprKind::Function(def) => self.define(def, &"".into(), once),
                _ if is_stdout(self.text(arg.value.span)) && matches!(name, "print" | "dump") => {}
                ExprKind::Call { .. } if EXITS.contains(&name) => self.arguments_of(&arg.value),
                _ => self.expr(&arg.value),
            }
        }
        let is_literal = |arg: &Arg| matches!(&arg.value.kind, ExprKind::Str(text) if !super::has_key(text));
        let to_stderr =
            |arg: &Arg| arg.name.as_deref() == Some("file") && self.text(arg.value.span).contains("stderr");
        let to_stdout = matches!(called, "print" | "console.log" | "console.info")
            && !args.iter().any(to_stderr)
            || whole.contains("stdout") && (called.contains("write") || called.contains("dump"))
            || name.starts_with("write") && args.first().is_some_and(|arg| self.text(arg.value.span) == "1");
        let inherits = whole.contains("inherit")
            || SPAWNS.contains(&name)
                && called.contains("subprocess")
                && !whole.contains("capture_output")
                && !whole.contains("stdout");
        let is_path =
            |arg: &Arg| !matches!(&arg.value.kind, ExprKind::Str(text) if !text.starts_with(['.', '/']));
        self.outline.dispatches |=
            called == "globals" || called == "getattr" && !args.get(1).is_some_and(is_literal);
        let kind = match () {
            // `argparse` exits with 2.
            () if name == "error" && !called.contains("log") && self.file.text.contains("ArgumentParser") => {
                Kind::Unsure
            }
            () if called == "globals" => Kind::Unsure,
            () if EXITS.contains(&name) => return self.exit(args.first().map(|arg| &arg.value), span),
            () if UNSURE.contains(&name)
                && !(name == "getattr" && args.get(1).is_some_and(is_literal))
                && called != "platform.system" =>
            {
                Kind::Unsure
            }
            () if called == "exec" || inherits => Kind::Start,
            () if matches!(called, "require" | "import") && args.iter().any(is_path) => {
                match (args.first().map(|arg| &arg.value.kind), self.file.path.parent()) {
                    (Some(ExprKind::Str(module)), Some(folder)) => Kind::Load(paths::join(folder, &**module)),
                    _ => Kind::Start,
                }
            }
            // What another program printed may be a decision.
            () if to_stdout
                && args
                    .iter()
                    .any(|arg| self.text(arg.value.span).contains(".stdout") && arg.name.is_none()) =>
            {
                Kind::Unsure
            }
            // And so may a file that a run has left.
            () if to_stdout
                && whole.contains(".json\"") | whole.contains(".json'")
                && READS.iter().any(|word| whole.contains(word)) =>
            {
                Kind::Unsure
            }
            () if to_stdout && !args.iter().all(|arg| self.only_informs(&arg.value)) => Kind::Print,
            () => match name_of(callee) {
                Some(name) => Kind::Call(name.clone()),
                None => return,
            },
        };
        self.note(kind, span);
    }

    /// Whether this is text, or JSON with its keys written out, in which no host can find a decision.
    fn only_informs(&self, printed: &Expr) -> bool {
        let is_plain = |(key, value): &(Option<Expr>, Expr)| match key.as_ref().map(|key| &key.kind) {
            Some(ExprKind::Str(key)) if &**key == "hookSpecificOutput" => {
                matches!(value.kind, ExprKind::Object(_)) && self.only_informs(value)
            }
            Some(ExprKind::Str(key)) => INFORMING.contains(&&**key),
            _ => false,
        };
        match &printed.kind {
            ExprKind::Str(text) => !super::has_key(text),
            ExprKind::Object(entries) => entries.iter().all(is_plain),
            ExprKind::Binary(_, text, end) => {
                matches!(&end.kind, ExprKind::Str(end) if end.trim().is_empty()) && self.only_informs(text)
            }
            ExprKind::Call { callee, args, .. } => {
                matches!(self.text(callee.span), "JSON.stringify" | "json.dumps")
                    && args.first().is_some_and(|arg| self.only_informs(&arg.value))
            }
            _ => false,
        }
    }

    fn arguments_of(&mut self, call: &Expr) {
        if let ExprKind::Call { args, .. } = &call.kind {
            args.iter().for_each(|arg| self.expr(&arg.value));
        }
    }

    fn exit(&mut self, with: Option<&Expr>, span: Span) {
        let kind = match with.map(|value| (&value.kind, status(value))) {
            None | Some((_, Power::Nothing)) => return,
            Some((_, Power::Fails)) => Kind::Failure,
            Some((ExprKind::Int(_), _)) => Kind::Refusal,
            Some((ExprKind::Call { callee, .. }, _)) if let Some(name) = name_of(callee) => {
                Kind::ExitWith(name.clone())
            }
            Some(_) => Kind::Unsure,
        };
        self.note(kind, span);
    }
}

/// Whatever holds one of these can print.
fn is_stdout(written: &str) -> bool {
    matches!(written, "sys.stdout" | "process.stdout" | "console" | "console.log")
}

fn name_of(callee: &Expr) -> Option<&Arc<str>> {
    match &callee.kind {
        ExprKind::Name(name) | ExprKind::Member { name, .. } => Some(name),
        _ => None,
    }
}

/// What a value can do as an exit status.
fn status(value: &Expr) -> Power {
    match &value.kind {
        ExprKind::Int(0) | ExprKind::Null | ExprKind::Undefined => Power::Nothing,
        ExprKind::Int(code) if code.rem_euclid(256) != 2 => Power::Fails,
        ExprKind::Bool(_) | ExprKind::Str(_) | ExprKind::Template(_) => Power::Fails,
        ExprKind::Conditional { then, otherwise, .. } => status(then).max(status(otherwise)),
        _ => Power::Decides,
    }
}

//! Statements.

use super::*;

/// How a statement ended.
#[derive(Clone)]
pub enum Done {
    Normal,
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Value),
}

impl Done {
    /// How a loop ends after a turn that ended like this; `None` when it goes on.
    pub fn after_turn(self, label: Option<&Name>) -> Option<Self> {
        match self {
            Self::Normal => None,
            Self::Continue(name) if name.is_none() || name.as_ref() == label => None,
            Self::Break(None) => Some(Self::Normal),
            other => Some(other),
        }
    }
}

impl Machine<'_, '_> {
    pub fn block(&mut self, body: &[Stmt]) -> Eval<Done> {
        let declares = |stmt: &Stmt| {
            matches!(
                stmt.kind,
                StmtKind::Let { scoped: true, .. } | StmtKind::Function(_) | StmtKind::Class(_)
            )
        };
        self.step(|this| {
            let scope =
                if !this.python && body.iter().any(declares) { this.block_scope()? } else { this.scope };
            this.scoped(scope, |this| this.statements(body))
        })
    }

    /// Runs statements in the current scope.
    pub fn statements(&mut self, body: &[Stmt]) -> Eval<Done> {
        if !self.python {
            self.step(|this| this.hoist(body))?;
        }
        self.sequence_of(body)
    }

    /// The same, once they are hoisted.
    pub fn sequence_of(&mut self, body: &[Stmt]) -> Eval<Done> {
        let since = self.since();
        for (index, stmt) in body.iter().enumerate() {
            let forks = self.run.forks.len();
            match self.step(|this| this.exec_report(stmt, |this| this.exec(stmt, None)))? {
                Done::Normal if self.run.forks.len() > forks && index + 1 < body.len() => {
                    self.rejoin(since, index, &Value::Null);
                }
                Done::Normal => {}
                other => return Ok(other),
            }
        }
        Ok(Done::Normal)
    }

    /// JavaScript's functions and imports take effect before the first statement.
    pub fn hoist(&mut self, body: &[Stmt]) -> Eval<()> {
        let is_import = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Import(_));
        // Modules that import one another see each other's functions.
        for stmt in body.iter().filter(|stmt| !is_import(stmt)).chain(body.iter().filter(is_import)) {
            match &stmt.kind {
                StmtKind::Function(def) => self.define(def)?,
                StmtKind::Import(import) => {
                    self.at(stmt.span);
                    let known = self.packages.len();
                    self.import_js(import)?;
                    // TypeScript drops an import whose names are not used.
                    if !import.reexport && (!self.is_typed() || bind::bound_names(stmt).is_empty()) {
                        self.check_import_for_effect(stmt, known, || bind::bound_names(stmt))?;
                    }
                }
                StmtKind::Export(pairs) => self.export(pairs),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn define(&mut self, def: &Arc<Function>) -> Eval<()> {
        let function = self.function(def, None)?;
        self.declare(&def.name, function);
        Ok(())
    }

    pub fn exec(&mut self, stmt: &Stmt, label: Option<&Name>) -> Eval<Done> {
        self.at(stmt.span);
        self.spend(1)?;
        self.check_rehearsal(false)?;
        let known = self.packages.len();
        match &stmt.kind {
            StmtKind::Expr(expr) => {
                if !self.unit.library {
                    self.discarded = expr.span;
                }
                self.eval(expr)?;
                if matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Await(_) | ExprKind::Unary(..))
                    && !loads_for_later(expr)
                {
                    self.check_import_for_effect(stmt, known, Vec::new)?;
                }
            }
            StmtKind::Let { target, value, scoped, ty } => {
                if self.python && self.scope == self.unit.globals {
                    self.check_annotation(ty.as_ref())?;
                }
                let binding = if *scoped { self.declaration(stmt) } else { Binding::Function };
                match value {
                    Some(value) => self.eval(value).and_then(|value| self.bind(target, value, binding))?,
                    None if *scoped => self.bind(target, Value::Undefined, binding)?,
                    None => {}
                }
                self.check_import_for_effect(stmt, known, || bind::bound_names(stmt))?;
            }
            StmtKind::Function(def) if self.python => self.define(def)?,
            StmtKind::Import(import) if self.python => {
                self.import_python(import)?;
                if !import.all {
                    self.check_import_for_effect(stmt, known, || bind::bound_names(stmt))?;
                }
            }
            StmtKind::Function(_) | StmtKind::Import(_) | StmtKind::Export(_) => {}
            StmtKind::Class(def) => {
                let class = self.class(def)?;
                self.declare(&def.name, class);
            }
            StmtKind::If { test, then, otherwise } => {
                let taken = self.condition(test)?;
                return self.block(if taken { then } else { otherwise });
            }
            StmtKind::While { .. } => return self.repeat(stmt, label),
            StmtKind::For { .. } => return self.for_each(stmt, label),
            StmtKind::Match { subject, arms, falls_through } => {
                let subject = self.eval(subject)?;
                self.inspect(&subject);
                return if *falls_through {
                    self.switch(&subject, arms)
                } else {
                    self.match_arms(&subject, arms)
                };
            }
            StmtKind::Try { body, handlers, otherwise, finally } => {
                return self.attempt(body, handlers, otherwise, finally);
            }
            StmtKind::With { items, body } => return self.with(items, body),
            StmtKind::Block(body) => return self.block(body),
            StmtKind::Labelled(name, inner) => match self.exec(inner, Some(name))? {
                Done::Break(Some(left)) if left == *name => {}
                other => return Ok(other),
            },
            StmtKind::Return(value) => return self.leave(value.as_ref(), stmt.span),
            StmtKind::Throw(error) => return self.throw_statement(error.as_ref(), stmt.span),
            StmtKind::Break(label) => return Ok(Done::Break(label.clone())),
            StmtKind::Continue(label) => return Ok(Done::Continue(label.clone())),
            StmtKind::Outer { names, global } => names.iter().for_each(|name| self.link_outer(name, *global)),
            StmtKind::Unsupported(what) => return self.give_up(format!("{what} is not understood")),
        }
        Ok(Done::Normal)
    }

    fn leave(&mut self, value: Option<&Expr>, span: Span) -> Eval<Done> {
        let Some(value) = value else { return Ok(Done::Return(self.nothing())) };
        let result = self.eval(value)?;
        if matches!(result, Value::Int(0..=255)) && !self.unit.library {
            self.at(span);
            self.mark_status(&result);
        }
        if self.tolerant
            && !self.unit.library
            && (self.returned_at.is_none() || result.id().is_some_and(|id| Some(id) != self.returned))
        {
            (self.returned, self.returned_at) = (result.id(), Some((self.file.clone(), span)));
        }
        Ok(Done::Return(result))
    }

    fn throw_statement(&mut self, error: Option<&Expr>, span: Span) -> Eval<Done> {
        let mut error = match (error, self.handling.last()) {
            (Some(error), _) => self.eval(error)?,
            (None, Some(current)) => current.clone(),
            (None, None) => self.error("RuntimeError", "No active exception to reraise"),
        };
        self.at(span);
        if self.python && self.is_callable(&error) {
            error = self.call(&error, Args::default())?;
        }
        if self.python && matches!(error, Value::Open(_)) {
            return self.give_up("it raises an exception that has no model");
        }
        self.throw(error, !self.unit.library)
    }

    fn is_marked(&self, stmt: &Stmt, mark: Mark) -> bool {
        !self.python && self.unit.marks.contains(&(stmt.span, mark))
    }

    fn declaration(&self, stmt: &Stmt) -> Binding {
        if self.is_marked(stmt, Mark::Constant) { Binding::Constant } else { Binding::Declare }
    }

    fn for_each(&mut self, stmt: &Stmt, label: Option<&Name>) -> Eval<Done> {
        let StmtKind::For { target, items, body, otherwise, keys } = &stmt.kind else {
            return Ok(Done::Normal);
        };
        let mut source = self.eval(items)?;
        self.at(items.span);
        let awaits = self.is_marked(stmt, Mark::Awaits);
        if *keys {
            source = self.step(|this| this.entries(&source, "keys"))?;
        } else if awaits {
            let arrival = self.step(|this| this.call_library("loop.arrival", [source.clone()]))?;
            source = self.wait(arrival)?;
        }
        let binding =
            if self.is_marked(stmt, Mark::OuterVariable) { Binding::Assign } else { self.declaration(stmt) };
        let ended = self.each(&source, |this, item| {
            let item = if awaits && item.id().is_some() { this.wait(item)? } else { item };
            let scope = this.block_scope()?;
            this.scoped(scope, |this| {
                this.step(|this| this.bind(target, item, binding))?;
                Ok(this.block(body)?.after_turn(label))
            })
        })?;
        ended.map_or_else(|| self.block(otherwise), Ok)
    }

    fn switch(&mut self, subject: &Value, arms: &[Arm]) -> Eval<Done> {
        let mut start = arms.iter().position(|arm| arm.patterns.is_empty());
        for (index, arm) in arms.iter().enumerate() {
            let Some(pattern) = arm.patterns.first() else { continue };
            let wanted = self.eval(pattern)?;
            self.at(pattern.span);
            if self.step(|this| this.equal(subject, &wanted).map(|fits| this.branch(fits, pattern.span)))? {
                start = Some(index);
                break;
            }
        }
        let scope = self.block_scope()?;
        for arm in arms.iter().skip(start.unwrap_or(arms.len())) {
            match self.scoped(scope, |this| this.statements(&arm.body))? {
                Done::Normal => {}
                Done::Break(None) => break,
                other => return Ok(other),
            }
        }
        Ok(Done::Normal)
    }

    fn with(&mut self, items: &[(Expr, Option<Target>)], body: &Block) -> Eval<Done> {
        let Some(((manager, target), rest)) = items.split_first() else { return self.block(body) };
        let span = manager.span;
        let manager = self.eval(manager)?;
        let method = |this: &Self, plain, later| if this.defines(&manager, later) { later } else { plain };
        self.step(|this| {
            let entered =
                this.call_method(&manager, method(this, "__enter__", "__aenter__"), Args::default())?;
            let entered = if this.defines(&manager, "__aenter__") { this.wait(entered)? } else { entered };
            target.as_ref().map_or(Ok(()), |target| this.bind(target, entered, Binding::Assign))
        })?;
        let result = self.deeper(|this| this.with(rest, body));
        let error = match &result {
            Err(Stop::Throw(error)) => error.clone(),
            Err(_) => return result,
            Ok(_) => Value::Null,
        };
        self.at(span);
        let class = error.id().and_then(|id| self.heap[id].class.clone()).into();
        let args = Args::from([class, error.clone(), Value::Null]);
        let swallows = self.call_method(&manager, method(self, "__exit__", "__aexit__"), args)?;
        let swallows = self.wait(swallows)?;
        if result.is_err() && !matches!(swallows, Value::Open(_)) && self.truth(&swallows)? {
            self.caught(&error, self.loc())?;
            return Ok(Done::Normal);
        }
        result
    }
}

/// `import("x").then(…)` goes on to use what it loads.
fn loads_for_later(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Await(inner) | ExprKind::Unary(_, inner) => loads_for_later(inner),
        ExprKind::Call { callee, .. } => {
            matches!(&callee.kind, ExprKind::Member { name, .. } if &**name == "then")
        }
        _ => false,
    }
}

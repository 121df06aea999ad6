//! Statements.

use super::*;

/// How a statement ended.
pub enum Done {
    Normal,
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Value),
}

impl Done {
    /// How a loop ends after a turn that ended like this; `None` when it goes on.
    fn after_turn(self, label: Option<&Name>) -> Option<Self> {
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
        if self.python || !body.iter().any(declares) {
            return self.statements(body);
        }
        let scope = self.block_scope();
        self.scoped(scope, |this| this.statements(body))
    }

    /// Runs statements in the current scope.
    pub fn statements(&mut self, body: &[Stmt]) -> Eval<Done> {
        if !self.python {
            self.hoist(body)?;
        }
        for stmt in body {
            let goes_on: fn(&Done) -> Option<&Value> =
                |done| matches!(done, Done::Normal).then_some(&Value::Null);
            match self.merging(stmt.span, |this| this.exec(stmt, None), goes_on)? {
                Done::Normal => {}
                other => return Ok(other),
            }
        }
        Ok(Done::Normal)
    }

    /// JavaScript's functions and imports take effect before the first statement.
    fn hoist(&mut self, body: &[Stmt]) -> Eval<()> {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Function(def) => self.define(def)?,
                StmtKind::Import(import) => {
                    self.at(stmt.span);
                    self.import_js(import)?;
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
        match &stmt.kind {
            StmtKind::Expr(expr) => drop(self.eval(expr)?),
            StmtKind::Let { target, value, scoped, .. } => {
                let binding = if *scoped { Binding::Declare } else { Binding::Function };
                match value {
                    Some(value) => self.eval(value).and_then(|value| self.bind(target, value, binding))?,
                    None if *scoped => self.bind(target, Value::Undefined, binding)?,
                    None => {}
                }
            }
            StmtKind::Function(def) if self.python => self.define(def)?,
            StmtKind::Import(import) if self.python => self.import_python(import)?,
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

    fn repeat(&mut self, stmt: &Stmt, label: Option<&Name>) -> Eval<Done> {
        let StmtKind::While { test, body, step, otherwise, body_first } = &stmt.kind else {
            return Ok(Done::Normal);
        };
        let (mut first, mut open_turns, mut open_tests) = (*body_first, 0, 0);
        let is_bounded = matches!(
            test,
            Some(Expr {
                kind: ExprKind::Binary(BinaryOp::Less | BinaryOp::LessEqual | BinaryOp::GreaterEqual, ..),
                ..
            })
        );
        loop {
            self.spend(1)?;
            let choices = self.run.choices.len();
            if let Some(test) = test.as_ref().filter(|_| !std::mem::take(&mut first))
                && !self.holds(test, false)?
            {
                return self.block(otherwise);
            }
            // As over an open list, one turn stands for any number that the world asks for.
            open_tests += usize::from(self.run.choices.len() > choices && is_bounded);
            if open_tests > 1 {
                return self.block(otherwise);
            }
            let outer = self.open_loop.clone();
            if open_tests == 1 && outer.is_none() {
                self.open_loop = self.ambient("the number of turns").as_str().cloned();
            }
            let done = self.block(body);
            self.open_loop = outer;
            if let Some(done) = done?.after_turn(label) {
                return Ok(done);
            }
            // A loop that asks the world anew on each turn could go on for ever.
            open_turns += usize::from(self.run.choices.len() > choices);
            if open_turns > 24 {
                return self.give_up("a loop depends on outside state at every turn");
            }
            if let Some(step) = step {
                self.eval(step)?;
            }
        }
    }

    fn for_each(&mut self, stmt: &Stmt, label: Option<&Name>) -> Eval<Done> {
        let StmtKind::For { target, items, body, otherwise, keys } = &stmt.kind else {
            return Ok(Done::Normal);
        };
        let mut source = self.eval(items)?;
        self.at(items.span);
        if *keys {
            source = self.entries(&source, "keys")?;
        }
        let ended = self.each(&source, |this, item| {
            let scope = this.block_scope();
            this.scoped(scope, |this| {
                this.bind(target, item, Binding::Declare)?;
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
            let fits = self.equal(subject, &wanted)?;
            if self.branch(fits, pattern.span) {
                start = Some(index);
                break;
            }
        }
        let scope = self.block_scope();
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
        let entered = self.call_method(&manager, method(self, "__enter__", "__aenter__"), Args::default())?;
        if let Some(target) = target {
            self.bind(target, entered, Binding::Assign)?;
        }
        let result = self.deeper(|this| this.with(rest, body));
        let error = match &result {
            Err(Stop::Throw(error)) => error.clone(),
            Err(_) => return result,
            Ok(_) => Value::Null,
        };
        self.at(span);
        let class = error.id().and_then(|id| self[id].class.clone()).into();
        let args = Args::from([class, error.clone(), Value::Null]);
        let swallows = self.call_method(&manager, method(self, "__exit__", "__aexit__"), args)?;
        if result.is_err() && swallows == Value::Bool(true) {
            self.caught(&error, self.loc())?;
            return Ok(Done::Normal);
        }
        result
    }
}

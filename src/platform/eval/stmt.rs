//! Statements. A branch that the values settle takes one arm, which is what slices a dispatcher.

use std::rc::Rc;

use super::Machine;
use super::call::Call;
use super::class::Type;
use super::scope::Scope;
use super::value::{Closure, Item, Value};
use crate::platform::sources::Family;
use crate::syntax::ir::{Arm, Expr, Handler, Stmt, StmtKind, Target};

/// How a statement ends, from the way that goes on furthest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    #[default]
    Next,
    /// `break` or `continue`.
    Jump,
    /// `return` or `throw`.
    Leave,
}

/// The flow, and the value of the last expression.
pub type Outcome = (Flow, Value);

fn merge(outcomes: Vec<Outcome>) -> Outcome {
    let flow = outcomes.iter().map(|outcome| outcome.0).min().unwrap_or_default();
    (
        flow,
        Value::either(
            outcomes.into_iter().filter(|outcome| outcome.0 == Flow::Next).map(|outcome| outcome.1),
        ),
    )
}

impl Machine<'_> {
    pub(super) fn run(&mut self, block: &[Stmt], scope: &Rc<Scope>, returns: &mut Vec<Value>) -> Outcome {
        if scope.family() != Family::Python {
            block
                .iter()
                .filter(|stmt| is_hoisted(stmt))
                .for_each(|stmt| drop(self.statement(stmt, scope, returns)));
        }
        let mut outcome = Outcome::default();
        for stmt in block.iter().filter(|stmt| scope.family() == Family::Python || !is_hoisted(stmt)) {
            outcome = self.step(|this| this.statement(stmt, scope, returns));
            // A module's later definitions matter even if a check at its top seems bound to fail.
            if outcome.0 != Flow::Next && scope.closure.is_some() {
                break;
            }
        }
        outcome
    }

    fn statement(&mut self, stmt: &Stmt, scope: &Rc<Scope>, returns: &mut Vec<Value>) -> Outcome {
        match &stmt.kind {
            StmtKind::Expr(expr) => return self.flowing(expr, scope, returns),
            StmtKind::Let { target, ty, value, .. } => {
                let (flow, value) = value
                    .as_ref()
                    .map_or((Flow::Next, Value::Null), |value| self.flowing(value, scope, returns));
                self.declare_variable(target, ty.as_ref(), value, scope);
                return (flow, Value::Unknown);
            }
            StmtKind::Function(function) => {
                let closure = self.closure(function, scope);
                if scope.closure.is_none() {
                    scope.functions.borrow_mut().push(closure.clone());
                }
                let value = self.decorate(&closure);
                scope.set(&function.name, value, &self.branches);
            }
            StmtKind::Class(class) if scope.family().is_compiled() => self.declare_part(class, scope, scope),
            StmtKind::Class(class) => {
                let whole = Type::new(class, scope);
                scope.set(&class.name, Value::Class(whole.clone()), &self.branches);
                self.define_class(&whole, class, scope);
                whole
                    .methods(&whole.instance(Value::Unknown))
                    .iter()
                    .for_each(|method| drop(self.decorate(method)));
            }
            StmtKind::Import(import) => self.import(import, scope),
            StmtKind::If { test, then, otherwise } => {
                return match self.eval(test, scope).truth() {
                    Some(taken) => self.run(if taken { then } else { otherwise }, scope, returns),
                    None => {
                        let branch = self.branch();
                        merge(
                            [then, otherwise]
                                .map(|block| self.arm(branch, |this| this.run(block, scope, returns)))
                                .into(),
                        )
                    }
                };
            }
            StmtKind::While { test, body, .. } => {
                test.iter().for_each(|test| drop(self.eval(test, scope)));
                self.maybe(|this| this.run(body, scope, returns));
            }
            StmtKind::For { target, items, body, keys, .. } => {
                let items = self.eval(items, scope);
                self.for_each(target, &items, *keys, scope, |this, scope| {
                    drop(this.run(body, scope, returns))
                });
            }
            StmtKind::Match { subject, arms, falls_through } => {
                return self.select(subject, arms, *falls_through, scope, returns);
            }
            StmtKind::Try { body, handlers, otherwise, finally } => {
                let outcome = self.attempt(body, otherwise, handlers, scope, returns);
                return (outcome.0.max(self.run(finally, scope, returns).0), outcome.1);
            }
            StmtKind::With { items, body } => {
                for (item, target) in items {
                    let value = self.eval(item, scope);
                    target.iter().for_each(|target| self.bind(target, value.clone(), scope, false));
                }
                return self.run(body, scope, returns);
            }
            StmtKind::Block(body) => return self.run(body, scope, returns),
            StmtKind::Labelled(_, inner) => return self.statement(inner, scope, returns),
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Value::Null, |value| self.flowing(value, scope, returns).1);
                returns.push(value);
                return (Flow::Leave, Value::Unknown);
            }
            StmtKind::Throw(_) => return (Flow::Leave, Value::Unknown),
            StmtKind::Break(_) | StmtKind::Continue(_) => return (Flow::Jump, Value::Unknown),
            StmtKind::Outer { names, .. } => scope.outer.borrow_mut().extend(names.iter().cloned()),
            StmtKind::Export(_) | StmtKind::Unsupported(_) => {}
        }
        Outcome::default()
    }

    /// An expression that may, as a Rust block, return from its function, or, as a generator, yield.
    fn flowing(&mut self, expr: &Expr, scope: &Rc<Scope>, returns: &mut Vec<Value>) -> Outcome {
        use crate::syntax::ir::ExprKind;
        match &expr.kind {
            ExprKind::Block(body) => self.run(body, &scope.inner(), returns),
            ExprKind::Yield { value: Some(value), .. } => {
                returns.push(self.eval(value, scope));
                Outcome::default()
            }
            _ => (Flow::Next, self.eval(expr, scope)),
        }
    }

    fn declare_variable(
        &mut self,
        target: &Target,
        ty: Option<&crate::syntax::ir::Name>,
        value: Value,
        scope: &Rc<Scope>,
    ) {
        if let (Target::Name(name), Some(ty), None) = (target, ty, &scope.closure) {
            scope.types.borrow_mut().insert(name.clone(), ty.clone());
        }
        let value = match (value, ty) {
            (Value::Null, Some(ty)) if scope.family() == Family::Go && ty.starts_with("[]") => {
                Value::list(Vec::new())
            }
            (Value::Null, Some(_)) if scope.family() == Family::Go => Value::Unknown,
            (value, _) => value,
        };
        let value = self.annotated(value, ty.map(|ty| &**ty), scope);
        self.bind(target, value, scope, scope.family() != Family::Python);
    }

    fn arm(&mut self, branch: u32, work: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.under(branch, |this| {
            let outcome = work(this);
            if outcome.0 == Flow::Leave {
                this.branches.leave();
            }
            outcome
        })
    }

    fn attempt(
        &mut self,
        body: &[Stmt],
        otherwise: &[Stmt],
        handlers: &[Handler],
        scope: &Rc<Scope>,
        returns: &mut Vec<Value>,
    ) -> Outcome {
        let mut outcomes = vec![match self.run(body, scope, returns) {
            (Flow::Next, _) => self.run(otherwise, scope, returns),
            ended => ended,
        }];
        let branch = self.branch();
        for handler in handlers {
            handler.target.iter().for_each(|target| self.bind(target, Value::Unknown, scope, true));
            outcomes.push(self.arm(branch, |this| this.run(&handler.body, scope, returns)));
        }
        merge(outcomes)
    }

    fn select(
        &mut self,
        subject: &Expr,
        arms: &[Arm],
        falls_through: bool,
        scope: &Rc<Scope>,
        returns: &mut Vec<Value>,
    ) -> Outcome {
        let subject = self.eval(subject, scope);
        let (branch, mut outcomes, mut settled) = (self.branch(), Vec::new(), false);
        let (cases, defaults): (Vec<_>, Vec<_>) =
            arms.iter().enumerate().partition(|(_, arm)| !arm.patterns.is_empty() || arm.guard.is_some());
        for (index, arm) in cases.into_iter().chain(defaults) {
            let scope = &if scope.family() == Family::Rust { scope.inner() } else { scope.clone() };
            let fits = self.arm_fits(arm, &subject, scope);
            let mut body = |this: &mut Self| {
                let mut outcome = Outcome::default();
                for arm in arms.iter().skip(index).take(if falls_through { arms.len() } else { 1 }) {
                    outcome = this.run(&arm.body, scope, returns);
                    if outcome.0 != Flow::Next {
                        break;
                    }
                }
                let breaks_out =
                    outcome.0 == Flow::Jump && matches!(scope.family(), Family::Script | Family::Go);
                if breaks_out { Outcome::default() } else { outcome }
            };
            match fits {
                Some(false) => continue,
                Some(true) if outcomes.is_empty() => return body(self),
                _ => outcomes.push(self.arm(branch, body)),
            }
            settled = fits == Some(true);
            if settled {
                break;
            }
        }
        if !settled && scope.family() != Family::Rust {
            outcomes.push(Outcome::default());
        }
        merge(outcomes)
    }

    /// Runs `body` once for each item that is written out, and once for any others.
    pub(super) fn for_each(
        &mut self,
        target: &Target,
        items: &Value,
        keys: bool,
        scope: &Rc<Scope>,
        mut body: impl FnMut(&mut Self, &Rc<Scope>),
    ) {
        for item in self.elements(items, keys, scope.family()) {
            let inner = if scope.family() == Family::Python { scope.clone() } else { scope.inner() };
            let mut pass = |this: &mut Self| {
                this.bind(target, item.value.clone(), &inner, scope.family() != Family::Python);
                body(this, &inner);
            };
            if item.many || !item.branches.covers(&self.branches) { self.maybe(pass) } else { pass(self) }
        }
    }

    /// What a loop over `value` meets. Go's `range` gives each with its key.
    pub(super) fn elements(&mut self, value: &Value, keys: bool, family: Family) -> Vec<Item> {
        let mut all = Vec::new();
        for choice in value.present() {
            all.extend(match choice {
                Value::Object(object) if object.class.is_none() => self
                    .dictionary_view(
                        object,
                        if keys || family == Family::Python { "keys" } else { "entries" },
                    )
                    .items(),
                Value::Class(class) => self.variants(class).into_iter().map(Item::from).collect(),
                Value::Function(_) | Value::Tool(_) => vec![choice.clone().into()],
                other if family == Family::Go => other
                    .items()
                    .into_iter()
                    .map(|item| Item { value: Value::tuple([Value::Unknown, item.value.clone()]), ..item })
                    .collect(),
                other => other.items(),
            });
        }
        // An empty list may be filled by code that is not followed.
        if all.is_empty() && !matches!(value, Value::Null) && self.recording.is_some() {
            all.push(Item { many: true, ..Item::default() });
        }
        all
    }

    /// Applies a function's decorators. The name still stands for the function, unless one makes it a tool.
    fn decorate(&mut self, closure: &Rc<Closure>) -> Value {
        let (scope, function) = (&closure.scope, Value::Function(closure.clone()));
        let mut result = function.clone();
        for decorator in closure.function.decorators.iter().rev().filter(|_| !scope.family().is_compiled()) {
            let applied =
                self.decorator(decorator, scope, Call::with([function.clone()], scope.loc(decorator.span)));
            if let Some(tool) = applied.choices().iter().find(|choice| matches!(choice, Value::Tool(_))) {
                result = tool.clone();
            }
        }
        result
    }
}

fn is_hoisted(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Function(_) | StmtKind::Import(_))
}

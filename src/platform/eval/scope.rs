//! Variables: finding them, and binding them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Machine;
use super::branches::{Branches, Slot};
use super::value::{Closure, Object, Value};
use crate::platform::sources::{Family, Unit};
use crate::platform::text;
use crate::source::{Loc, Span};
use crate::syntax::ir::{ExprKind, Name, Target};

pub struct Scope {
    pub unit: Arc<Unit>,
    /// A Go file's is its package's.
    pub parent: Option<Rc<Scope>>,
    /// `None` at the top level.
    pub closure: Option<Rc<Closure>>,
    pub vars: RefCell<FxHashMap<Name, Slot>>,
    pub types: RefCell<FxHashMap<Name, Name>>,
    /// Modules of which every name is imported.
    pub globs: RefCell<Vec<Name>>,
    /// Names that Python's `global` or `nonlocal` lists.
    pub outer: RefCell<Vec<Name>>,
    /// The functions of the top level, which may be what sets its variables.
    pub functions: RefCell<Vec<Rc<Closure>>>,
}

/// A binding that is worked out when it is first used.
pub struct Lazy {
    pub scope: Rc<Scope>,
    pub source: Deferred,
    pub value: RefCell<Option<Value>>,
}

pub enum Deferred {
    /// A module, or one name in it.
    Import(Name, Option<Name>),
    /// A Go or Rust declaration, by its index in the file.
    Item(usize),
}

impl Scope {
    pub fn new(unit: &Arc<Unit>, parent: Option<&Rc<Scope>>, closure: Option<Rc<Closure>>) -> Rc<Self> {
        let (vars, types, globs, outer, functions) = Default::default();
        Rc::new(Self {
            unit: unit.clone(),
            parent: parent.cloned(),
            closure,
            vars,
            types,
            globs,
            outer,
            functions,
        })
    }

    pub fn inner(self: &Rc<Self>) -> Rc<Self> {
        Self::new(&self.unit, Some(self), self.closure.clone())
    }

    pub fn family(&self) -> Family {
        self.unit.family
    }

    pub fn loc(&self, span: Span) -> Loc {
        self.unit.file.loc(span)
    }

    pub fn set(&self, name: &Name, value: Value, branches: &Branches) {
        self.vars.borrow_mut().entry(name.clone()).or_default().write(branches, value);
    }

    pub fn chain(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref())
    }

    pub fn holder(self: &Rc<Self>, name: &str) -> Option<&Rc<Self>> {
        self.chain().find(|scope| scope.vars.borrow().contains_key(name))
    }
}

impl Machine<'_> {
    pub(super) fn lookup(&mut self, name: &str, scope: &Rc<Scope>) -> Option<Value> {
        let Some(holder) = scope.holder(name) else { return self.in_globs(name, scope) };
        let value = self.read(name, holder);
        Some(if holder.closure.is_none() && !self.stack.is_empty() {
            self.shared(name, holder, value)
        } else {
            value
        })
    }

    fn read(&mut self, name: &str, holder: &Scope) -> Value {
        let value = holder.vars.borrow().get(name).and_then(|slot| slot.read(&self.branches));
        match value.unwrap_or(Value::Null) {
            Value::Lazy(lazy) => self.force(&lazy),
            Value::Either(choices) => Value::either(choices.iter().map(|choice| match choice {
                Value::Lazy(lazy) => self.force(lazy),
                other => other.clone(),
            })),
            other => other,
        }
    }

    /// A top-level variable as a function sees it. Another function may have set it since.
    fn shared(&mut self, name: &str, holder: &Rc<Scope>, value: Value) -> Value {
        if !matches!(value, Value::Null | Value::Bool(_)) && value.known() != Some("") {
            return value;
        }
        let ty = holder.types.borrow().get(name).cloned();
        if let Some(typed) = ty.and_then(|ty| self.typed(&ty, holder)) {
            return typed;
        }
        let functions = holder.functions.borrow().clone();
        self.prepare(functions.iter().filter(|function| assigns(function, name)), 0);
        Value::either([self.read(name, holder), Value::Unknown])
    }

    /// Runs, once each, functions that set up the state of the module or object at `address`.
    pub(super) fn prepare<'f>(&mut self, functions: impl Iterator<Item = &'f Rc<Closure>>, address: usize) {
        for function in functions {
            if !self.stack.contains(&function.id()) && self.prepared.insert((function.id(), address)) {
                self.aside(|this| this.maybe(|this| this.enter_blind(function)));
            }
        }
    }

    /// `declare` makes a new variable, where otherwise an outer one may be meant.
    pub(super) fn bind(&mut self, target: &Target, value: Value, scope: &Rc<Scope>, declare: bool) {
        match target {
            Target::Name(name) => self.assign(name, value, scope, declare),
            Target::Place(place) => match &place.kind {
                ExprKind::Name(name) => self.assign(name, value, scope, declare),
                ExprKind::Member { object, name, .. } => {
                    let object = self.eval(object, scope);
                    self.store(&object, Some(name), value, scope.loc(place.span));
                }
                ExprKind::Index { object, index, .. } => {
                    let (object, index) = (self.eval(object, scope), self.eval(index, scope));
                    self.store(&object, index.known().map(Name::from).as_ref(), value, scope.loc(place.span));
                }
                _ => {}
            },
            Target::List(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    let rest = matches!(part, Target::Rest(_));
                    let item = self.each(&value, |this, value| match value {
                        Value::List(_) if rest => {
                            Value::list(value.items().into_iter().skip(index).collect())
                        }
                        Value::List(list) if list.is_tuple || scope.family() != Family::Go => {
                            this.nth(value, index)
                        }
                        // Go's `value, err :=`.
                        _ if scope.family() == Family::Go => {
                            if index == 0 {
                                value.clone()
                            } else {
                                Value::Unknown
                            }
                        }
                        other => other.blurred(),
                    });
                    self.bind(part, item, scope, declare);
                }
            }
            Target::Object(parts) => {
                for (key, part) in parts {
                    let field = if key.is_empty() { value.clone() } else { self.member(&value, key) };
                    self.bind(part, field, scope, declare);
                }
            }
            Target::Default(inner, default) => {
                let value = match value {
                    Value::Null => self.eval(default, scope),
                    Value::Unknown => Value::either([self.eval(default, scope), value]),
                    other => other,
                };
                self.bind(inner, value, scope, declare);
            }
            Target::Rest(inner) => self.bind(inner, value, scope, declare),
            Target::Ignore => {}
        }
    }

    fn assign(&mut self, name: &Name, value: Value, scope: &Rc<Scope>, declare: bool) {
        self.name_by_key(name, &value);
        let holder = match scope.family() {
            _ if declare => None,
            Family::Python if scope.outer.borrow().contains(name) => {
                scope.parent.as_ref().and_then(|parent| parent.holder(name))
            }
            Family::Python => None,
            _ => scope.holder(name),
        };
        holder.unwrap_or(scope).set(name, value, &self.branches);
    }

    /// Writes a field. With no `name`, any field may now be `value`.
    pub(super) fn store(&mut self, object: &Value, name: Option<&Name>, value: Value, loc: Loc) {
        for choice in object.choices() {
            self.retain(choice);
            match (choice, name) {
                (Value::Object(object), Some(name)) => {
                    object.set(name, value.clone(), &self.branches, Some(loc.clone()))
                }
                (Value::Object(object), None) => loosen(object, &value),
                (Value::Class(class), Some(name)) => {
                    class.statics.set(name, value.clone(), &self.branches, None)
                }
                _ => {}
            }
        }
    }
}

fn loosen(object: &Object, value: &Value) {
    let earlier = object.rest.take().unwrap_or_default();
    object.rest.replace(Some(Value::either([earlier, value.clone()])));
}

/// Whether the function's text has `name =`.
pub fn assigns(function: &Closure, name: &str) -> bool {
    let code = function.scope.unit.text(function.function.span);
    text::words(code, name).any(|span| {
        let line = code[span.range().end..].lines().next().unwrap_or("").trim_start_matches([' ', '?', '|']);
        let annotated = line.starts_with([':', ',']) && !line.starts_with(":=") && line.contains(" = ");
        annotated || line.starts_with('=') && !line.starts_with("==")
    })
}

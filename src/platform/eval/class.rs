//! Classes, structs and enums: their members, and what an annotation says of a value.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::call::Call;
use super::scope::{Scope, assigns};
use super::value::{Closure, Object, Value, Variant};
use super::{Branches, Machine};
use crate::platform::sources::Family;
use crate::syntax::ir::{Class, Field, Function, Name};

/// Classes in one line of inheritance.
const ANCESTORS: usize = 16;

pub type Part = (Arc<Class>, Rc<Scope>);

pub struct Type {
    pub name: Name,
    /// The definition, and each `impl` block or Go method.
    pub parts: RefCell<Vec<Part>>,
    pub statics: Object,
    bases: RefCell<Option<Vec<Value>>>,
}

impl Type {
    pub fn new(class: &Arc<Class>, scope: &Rc<Scope>) -> Rc<Self> {
        let parts = RefCell::new(vec![(class.clone(), scope.clone())]);
        Rc::new(Self {
            name: class.name.clone(),
            parts,
            statics: Object::default(),
            bases: RefCell::default(),
        })
    }

    fn scope(&self) -> Rc<Scope> {
        self.parts.borrow()[0].1.clone()
    }

    /// An object of this type whose fields are not known.
    pub fn instance(self: &Rc<Self>, rest: Value) -> Value {
        Value::Object(Rc::new(Object {
            class: Some(self.clone()),
            rest: Some(rest).into(),
            ..Object::default()
        }))
    }

    pub fn bound(
        self: &Rc<Self>,
        function: &Arc<Function>,
        scope: &Rc<Scope>,
        this: Option<Value>,
    ) -> Rc<Closure> {
        let this = this.filter(|_| !function.is_static || scope.family() == Family::Script);
        Rc::new(Closure { function: function.clone(), scope: scope.clone(), this, owner: Some(self.clone()) })
    }

    pub fn methods(self: &Rc<Self>, this: &Value) -> Vec<Rc<Closure>> {
        let parts = self.parts.borrow();
        let methods =
            parts.iter().flat_map(|(class, scope)| class.methods.iter().map(move |method| (method, scope)));
        methods.map(|(method, scope)| self.bound(method, scope, Some(this.clone()))).collect()
    }

    fn own_method(self: &Rc<Self>, name: &str, this: Option<&Value>) -> Option<Rc<Closure>> {
        self.parts.borrow().iter().find_map(|(class, scope)| {
            let method = class.methods.iter().rfind(|method| &*method.name == name)?;
            Some(self.bound(method, scope, this.cloned()))
        })
    }
}

impl Machine<'_> {
    /// Adds a Go or Rust declaration to the type of that name in `home`.
    pub(super) fn declare_part(&mut self, class: &Arc<Class>, scope: &Rc<Scope>, home: &Rc<Scope>) {
        let earlier = home.vars.borrow().get(&class.name).and_then(|slot| slot.read(&self.branches));
        let whole = match &earlier {
            Some(Value::Class(whole)) => whole.clone(),
            _ => Type::new(class, scope),
        };
        match earlier {
            Some(Value::Class(_)) => whole.parts.borrow_mut().push((class.clone(), scope.clone())),
            // An `impl` for an imported type, which `method` finds by name.
            Some(_) => {}
            None => home.set(&class.name, Value::Class(whole.clone()), &self.branches),
        }
        self.define_class(&whole, class, scope);
    }

    pub(super) fn define_class(&mut self, whole: &Rc<Type>, class: &Arc<Class>, scope: &Rc<Scope>) {
        self.retain_scope(scope);
        self.retain(&Value::Class(whole.clone()));
        if self.roots.contains(&scope.unit.file.path) {
            let this = whole.instance(Value::Unknown);
            self.defined
                .extend(class.methods.iter().map(|method| whole.bound(method, scope, Some(this.clone()))));
            self.seen.classes.push((whole.clone(), class.clone(), scope.clone()));
        }
    }

    pub(super) fn bases(&mut self, class: &Rc<Type>) -> Vec<Value> {
        if let Some(bases) = class.bases.borrow().clone() {
            return bases;
        }
        class.bases.replace(Some(Vec::new()));
        let parts = class.parts.borrow().clone();
        let written = parts.iter().flat_map(|(part, scope)| part.bases.iter().map(move |base| (base, scope)));
        let bases: Vec<_> = written.map(|(base, scope)| self.eval(base, scope)).collect();
        class.bases.replace(Some(bases.clone()));
        bases
    }

    /// The type, then its ancestors in the repository.
    fn lineage(&mut self, class: &Rc<Type>) -> Vec<Rc<Type>> {
        let (mut line, mut next) = (vec![class.clone()], 0);
        while let Some(class) = line.get(next).cloned().filter(|_| next < ANCESTORS) {
            line.extend(self.bases(&class).into_iter().filter_map(|base| match base {
                Value::Class(base) => Some(base),
                _ => None,
            }));
            next += 1;
        }
        line
    }

    pub(super) fn method(
        &mut self,
        class: &Rc<Type>,
        name: &str,
        this: Option<&Value>,
    ) -> Option<Rc<Closure>> {
        class
            .own_method(name, this)
            .or_else(|| self.lineage(class).iter().find_map(|class| class.own_method(name, this)))
    }

    /// The methods of this name anywhere in the package of `scope`, with a receiver of their own type.
    pub(super) fn methods_named(&mut self, name: &str, scope: &Scope) -> Vec<Rc<Closure>> {
        /// More files than this, and the name tells nothing.
        const FILES: usize = 6;
        let package = self.sources.package_of(&scope.unit.file.path, scope.family());
        let files = self.sources.defining(&package, scope.family(), name);
        let mut found = Vec::new();
        for scope in files
            .iter()
            .filter(|_| files.len() <= FILES)
            .filter_map(|file| self.load(file))
            .collect::<Vec<_>>()
        {
            for stmt in &scope.unit.module.body {
                if let crate::syntax::ir::StmtKind::Class(part) = &stmt.kind
                    && let Some(method) = part.methods.iter().find(|method| &*method.name == name)
                    && let Some(Value::Class(class)) = self.lookup(&part.name, &scope)
                {
                    found.push(class.bound(method, &scope, Some(class.instance(Value::Unknown))));
                }
            }
        }
        found
    }

    fn declared_field<T>(
        &mut self,
        class: &Rc<Type>,
        name: &str,
        read: impl FnOnce(&mut Self, &Field, &Rc<Scope>) -> T,
    ) -> Option<T> {
        let parts: Vec<Part> =
            self.lineage(class).iter().flat_map(|class| class.parts.borrow().clone()).collect();
        let (field, scope) = parts.iter().find_map(|(part, scope)| {
            Some((part.fields.iter().find(|field| &*field.name == name)?, scope))
        })?;
        Some(read(self, field, scope))
    }

    pub(super) fn is_enum(&mut self, class: &Rc<Type>) -> bool {
        let is_base = |base: &Value| matches!(base, Value::Library(base) if base.path.starts_with("enum."));
        class.parts.borrow().iter().any(|(part, _)| part.is_enum) || self.bases(class).iter().any(is_base)
    }

    pub(super) fn static_member(&mut self, class: &Rc<Type>, name: &str) -> Option<Value> {
        if let Some(known) =
            class.statics.fields.borrow().get(name).and_then(|slot| slot.read(&self.branches))
        {
            return Some(known);
        }
        let this = Value::Class(class.clone());
        if let Some(method) = self.method(class, name, Some(&this)) {
            // Called through its type, a method takes its receiver as the first argument.
            let on_type = method.function.is_static
                || method
                    .function
                    .decorators
                    .iter()
                    .any(|mark| method.scope.unit.text(mark.span) == "classmethod");
            return Some(Value::Function(if on_type {
                method
            } else {
                Rc::new(Closure { this: None, ..(*method).clone() })
            }));
        }
        let (is_enum, name) = (self.is_enum(class), Name::from(name));
        let value = self.declared_field(class, &name, |this, field, scope| {
            class.statics.set(&name, Value::Unknown, &Branches::default(), None);
            let value = field.value.as_ref().map(|value| this.aside(|this| this.eval(value, scope)));
            if is_enum && (value.is_none() || scope.family() == Family::Python) {
                return Value::Variant(Rc::new(Variant {
                    class: class.clone(),
                    name: name.clone(),
                    value,
                    fields: Vec::new(),
                }));
            }
            this.annotated(value.unwrap_or_default(), field.ty.as_deref(), scope)
        })?;
        class.statics.set(&name, value.clone(), &Branches::default(), None);
        Some(value)
    }

    /// The members of an enum.
    pub(super) fn variants(&mut self, class: &Rc<Type>) -> Vec<Value> {
        let part = class.parts.borrow()[0].0.clone();
        part.fields.iter().filter_map(|field| self.static_member(class, &field.name)).collect()
    }

    /// A field or bound method. `None` where the class has no such member.
    pub(super) fn instance_member(
        &mut self,
        object: &Rc<Object>,
        class: &Rc<Type>,
        name: &str,
    ) -> Option<Value> {
        let this = Value::Object(object.clone());
        let is_set = |value: &Value| !matches!(value, Value::Null | Value::Unknown | Value::Bool(_));
        let mut value = this.field(name, &self.branches);
        if value.as_ref().is_some_and(is_set) {
            return value;
        }
        if let Some(method) = self.method(class, name, Some(&this)).filter(|_| value.is_none()) {
            return Some(if method.function.is_getter {
                self.enter_blind(&method)
            } else {
                Value::Function(method)
            });
        }
        let chosen = this.is_chosen();
        if !chosen && !class.scope().family().is_compiled() {
            self.construct(object, class, None);
            if !this.field(name, &self.branches).as_ref().is_some_and(is_set) {
                let methods: Vec<_> =
                    self.lineage(class).iter().flat_map(|class| class.methods(&this)).collect();
                let setters = methods
                    .iter()
                    .filter(|method| !is_constructor(&method.function.name) && assigns(method, name));
                self.prepare(setters, Rc::as_ptr(object) as usize);
            }
            value = this.field(name, &self.branches);
        }
        let declared = self.declared_field(class, name, |this, field, scope| {
            let initial = field
                .value
                .as_ref()
                .filter(|_| !chosen)
                .map(|initial| this.aside(|this| this.eval(initial, scope)));
            let found =
                value.clone().or(initial).unwrap_or(if chosen { Value::Input } else { Value::Unknown });
            this.annotated(found, field.ty.as_deref(), scope)
        });
        // Other code may have changed a flag, or filled in a null.
        let value = Some(declared.or(value)?)
            .map(|value| if is_set(&value) { value } else { Value::either([value, Value::Unknown]) })?;
        object.set(&name.into(), value.clone(), &Branches::default(), None);
        Some(value)
    }

    pub(super) fn instantiate(&mut self, class: &Rc<Type>, call: &Call) -> Value {
        let family = class.scope().family();
        if self.is_enum(class) || family == Family::Go && !call.is_literal {
            return call.arg(0).cloned().unwrap_or_default();
        }
        let rest = call.rest.clone().filter(|rest| rest.is_chosen()).unwrap_or_default();
        let this = class.instance(rest);
        if let Value::Object(object) = &this
            && !self.construct(object, class, Some(call))
        {
            let names: Vec<_> = class
                .parts
                .borrow()
                .iter()
                .flat_map(|(part, _)| &part.fields)
                .map(|field| field.name.clone())
                .collect();
            names
                .iter()
                .zip(&call.args)
                .for_each(|(name, item)| object.set(name, item.value.clone(), &Branches::default(), None));
            call.named.iter().for_each(|(name, value, loc)| {
                object.set(name, value.clone(), &Branches::default(), loc.clone())
            });
        }
        this
    }

    /// Runs the constructor once: with this call, or with unknown arguments. Whether there is one.
    fn construct(&mut self, object: &Rc<Object>, class: &Rc<Type>, call: Option<&Call>) -> bool {
        if object.built.replace(true) {
            return true;
        }
        let name = if class.scope().family() == Family::Python { "__init__" } else { "constructor" };
        let Some(constructor) = self.method(class, name, Some(&Value::Object(object.clone()))) else {
            return false;
        };
        match call {
            Some(call) => self.enter(&constructor, call),
            None if self.stack.contains(&constructor.id()) => Value::Unknown,
            None => self.aside(|this| this.enter_blind(&constructor)),
        };
        true
    }
}

fn is_constructor(name: &str) -> bool {
    matches!(name, "__init__" | "constructor")
}

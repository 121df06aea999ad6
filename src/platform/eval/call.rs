//! Calls: finding the callee, and entering the repository's own functions.

use std::rc::Rc;
use std::sync::Arc;

use super::scope::Scope;
use super::value::{Closure, Item, Object, Value, Variant};
use super::{Branches, Machine};
use crate::platform::catalog::VERBS;
use crate::platform::sources::Family;
use crate::source::{Loc, Span};
use crate::syntax::ir::{Arg, CallStyle, Expr, ExprKind, Function, Name, Target};

#[derive(Clone)]
pub struct Call {
    pub args: Vec<Item>,
    pub named: Vec<(Name, Value, Option<Loc>)>,
    /// What any argument that is not listed may be. `None`: there is no other.
    pub rest: Option<Value>,
    pub receiver: Option<Value>,
    pub loc: Loc,
    /// The first argument is the caller's own first parameter.
    pub relays: bool,
    /// A struct literal, or `new`.
    pub is_literal: bool,
    pub is_decorator: bool,
}

impl Call {
    pub fn with(args: impl IntoIterator<Item = Value>, loc: Loc) -> Self {
        let args = args.into_iter().map(Item::from).collect();
        Self {
            args,
            named: Vec::new(),
            rest: None,
            receiver: None,
            loc,
            relays: false,
            is_literal: false,
            is_decorator: false,
        }
    }

    pub fn arg(&self, index: usize) -> Option<&Value> {
        self.args.get(index).map(|item| &item.value)
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.named.iter().rfind(|named| &*named.0 == name).map(|named| &named.1)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> + Clone {
        self.args.iter().map(|item| &item.value).chain(self.named.iter().map(|named| &named.1))
    }

    /// The first that is there among `name|0|1.field`, as the catalog writes it.
    pub fn select(&self, selector: &str, now: &Branches) -> Option<Value> {
        selector.split('|').find_map(|choice| {
            if let Some(text) = choice.strip_prefix('\'') {
                return Some(Value::text(text));
            }
            let (first, field) =
                choice.split_once('.').map_or((choice, None), |(first, field)| (first, Some(field)));
            let value = match first.parse() {
                Ok(index) => self.arg(index),
                Err(_) if first == "self" => self.receiver.as_ref(),
                Err(_) => self.keyword(first),
            }?;
            let is_opaque =
                |choice: &Value| matches!(choice, Value::Unknown | Value::Input | Value::Unopened(_));
            match field {
                Some(field) => value.field(field, now).or_else(|| {
                    (first != "0" || !selector.contains('|'))
                        .then(|| value.choices().iter().find(|choice| is_opaque(choice)).cloned())
                        .flatten()
                }),
                None => Some(value.clone()),
            }
            .filter(|value| !matches!(value, Value::Null))
        })
    }

    /// The result of a call that has no model.
    pub fn blurred(&self) -> Value {
        let inputs = self.receiver.iter().chain(self.values());
        if inputs.clone().any(Value::is_chosen) {
            Value::Input
        } else {
            self.receiver.as_ref().map(Value::blurred).unwrap_or_default()
        }
    }
}

impl Machine<'_> {
    pub(super) fn closure(&mut self, function: &Arc<Function>, scope: &Rc<Scope>) -> Rc<Closure> {
        self.retain_scope(scope);
        let closure =
            Rc::new(Closure { function: function.clone(), scope: scope.clone(), this: None, owner: None });
        if (self.recording.is_none() || self.opened.is_some()) && self.roots.contains(&scope.unit.file.path) {
            self.defined.push(closure.clone());
        }
        closure
    }

    pub(super) fn call_expression(
        &mut self,
        callee: &Expr,
        args: &[Arg],
        style: CallStyle,
        span: Span,
        scope: &Rc<Scope>,
    ) -> Value {
        let receiver = match &callee.kind {
            ExprKind::Member { object, name, .. } => Some((self.receiver(object, scope), name)),
            _ => None,
        };
        let mut call = self.arguments(args, span, scope);
        call.is_literal = style == CallStyle::New;
        self.pair_up(call.values());
        match (receiver, &callee.kind) {
            (Some((receiver, name)), _) => self.call_method(&receiver, name, call, scope),
            (None, ExprKind::Name(name))
                if matches!(&**name, "require" | "import") && scope.holder(name).is_none() =>
            {
                call.arg(0).and_then(Value::known).map_or(Value::Unknown, |name| self.module(name, scope))
            }
            (None, ExprKind::Name(name)) if &**name == "super" => {
                let parent = self.parent_view(scope);
                self.call_method(&parent, "constructor", call, scope)
            }
            (None, _) => {
                let callee = self.eval(callee, scope);
                self.call(&callee, &call)
            }
        }
    }

    fn receiver(&mut self, object: &Expr, scope: &Rc<Scope>) -> Value {
        let inner = if let ExprKind::Call { callee, .. } = &object.kind { callee } else { object };
        match &inner.kind {
            ExprKind::Name(name) if &**name == "super" && !scope.family().is_compiled() => {
                self.parent_view(scope)
            }
            _ => self.eval(object, scope),
        }
    }

    /// `super`: the methods of the base class, bound to the receiver.
    fn parent_view(&mut self, scope: &Rc<Scope>) -> Value {
        let Some(method) =
            scope.chain().find_map(|scope| scope.closure.clone().filter(|closure| closure.owner.is_some()))
        else {
            return Value::Unknown;
        };
        let view = Object { rest: Some(Value::library("super")).into(), ..Object::default() };
        for base in method.owner.iter().flat_map(|owner| self.bases(owner)).collect::<Vec<_>>() {
            if let (Value::Class(base), Some(this)) = (base, &method.this) {
                base.methods(this).into_iter().for_each(|method| {
                    view.set(&method.function.name.clone(), Value::Function(method), &self.branches, None)
                });
            }
        }
        Value::Object(Rc::new(view))
    }

    fn arguments(&mut self, args: &[Arg], span: Span, scope: &Rc<Scope>) -> Call {
        let mut call = Call::with([], scope.loc(span));
        call.args = self.items(args.iter().filter(|arg| arg.name.is_none()).map(|arg| &arg.value), scope);
        for (name, arg) in args.iter().filter_map(|arg| Some((arg.name.as_ref()?, &arg.value))) {
            let value = self.eval(arg, scope);
            if &**name == "**" {
                let spread = Object::default();
                spread.absorb(&value, &self.branches, &self.branches);
                call.named.extend(spread.entries(&self.branches));
                call.rest = spread.rest.take().or(call.rest);
            } else {
                call.named.push((name.clone(), value, Some(scope.loc(arg.span))));
            }
        }
        let own = scope.closure.iter().flat_map(|closure| closure.function.params.iter().take(2));
        let is_own =
            |name: &Name| own.clone().any(|param| matches!(&param.target, Target::Name(own) if own == name));
        call.relays = args.len() > 1 && matches!(&args[0].value.kind, ExprKind::Name(name) if is_own(name));
        call
    }

    /// Applies a decorator, which may be a method of something that is not known.
    pub(super) fn decorator(&mut self, decorator: &Expr, scope: &Rc<Scope>, call: Call) -> Value {
        let call = Call { is_decorator: true, ..call };
        match &decorator.kind {
            ExprKind::Member { object, name, .. } => {
                let receiver = self.eval(object, scope);
                self.call_method(&receiver, name, call, scope)
            }
            _ => {
                let decorator = self.eval(decorator, scope);
                self.call(&decorator, &call)
            }
        }
    }

    pub fn call(&mut self, callee: &Value, call: &Call) -> Value {
        self.each(callee, |this, callee| {
            this.step(|this| match callee {
                Value::Function(closure) => {
                    this.in_house(closure, call).unwrap_or_else(|| this.enter(closure, call))
                }
                Value::Class(class) => this.instantiate(class, call),
                Value::Library(library) => this.call_library(library, call),
                Value::Tool(index) => this.call_tool(*index, call),
                Value::Variant(variant) => {
                    let places = call
                        .args
                        .iter()
                        .enumerate()
                        .map(|(index, item)| (index.to_string().into(), item.value.clone()));
                    let fields = places
                        .chain(call.named.iter().map(|named| (named.0.clone(), named.1.clone())))
                        .collect();
                    Value::Variant(Rc::new(Variant {
                        class: variant.class.clone(),
                        name: variant.name.clone(),
                        value: None,
                        fields,
                    }))
                }
                Value::Module(module) => {
                    let whole = this.in_module(&module.0, module.1, "default");
                    this.call(&whole, call)
                }
                Value::Object(object) => {
                    match object.class.as_ref().and_then(|class| this.method(class, "__call__", Some(callee)))
                    {
                        Some(method) => this.enter(&method, call),
                        None => this.registration(object, call).unwrap_or_else(|| this.call_unknown(call)),
                    }
                }
                Value::Unopened(_) => {
                    // It may hand the function back, as a loader that picks a runtime does.
                    if call.values().any(|value| this.holds_launcher(value, 2)) {
                        this.want(callee);
                    }
                    this.call_back(call);
                    callee.clone()
                }
                _ => this.call_unknown(call),
            })
        })
    }

    fn call_unknown(&mut self, call: &Call) -> Value {
        if !call.is_decorator {
            self.unresolved(&call.loc);
        }
        self.call_back(call)
    }

    fn call_method(&mut self, receiver: &Value, name: &str, mut call: Call, scope: &Rc<Scope>) -> Value {
        // Once one choice is traced, a search by name for the others would only add noise.
        let is_traced = |choice: &&Value| !matches!(choice, Value::Unknown | Value::Bool(_));
        let traced = Value::either(receiver.present().filter(is_traced).cloned());
        self.each(&traced, |this, receiver| {
            call.receiver = Some(receiver.clone());
            let member = match receiver {
                Value::Object(object) if object.class.is_none() => receiver.field(name, &this.branches),
                Value::Request(_) | Value::List(_) | Value::Text(..) => None,
                Value::Library(_) if scope.family() == Family::Rust && super::builtin::hands_on(name) => None,
                other => this.own_member(other, name).filter(|member| !matches!(member, Value::Unknown)),
            };
            match member {
                Some(member) => this.call(&member, &call),
                None => this
                    .built_in(receiver, name, &call, scope)
                    .unwrap_or_else(|| this.call_by_name(receiver, name, &call, scope)),
            }
        })
    }

    /// A method that the receiver does not explain: the catalog's, or the repository's only one of that name.
    fn call_by_name(&mut self, receiver: &Value, name: &str, call: &Call, scope: &Rc<Scope>) -> Value {
        let class = match receiver {
            Value::Object(object) => object.class.clone(),
            Value::Class(class) => Some(class.clone()),
            Value::Variant(variant) => Some(variant.class.clone()),
            _ => None,
        };
        let bases = class.as_ref().map(|class| self.bases(class)).unwrap_or_default();
        let inherited = bases.iter().find_map(|base| self.library_member_if_known(base, name));
        if let Some(inherited) = inherited {
            return self.call(&inherited, call);
        }
        if let Some(result) = self.call_untraced(receiver, name, call, scope.family()) {
            return result;
        }
        let plain =
            matches!(receiver, Value::Text(..) | Value::List(_) | Value::Number(_) | Value::Request(_));
        if plain || self.opened.is_some() || class.is_none() && VERBS.built_in.has(name) {
            return self.call_back(call);
        }
        let mut found = self.methods_named(name, scope);
        let is_own = |method: &Rc<Closure>| {
            method.owner.as_ref().zip(class.as_ref()).is_some_and(|(owner, class)| owner.name == class.name)
        };
        if let Some(own) = found.iter().find(|method| is_own(method)) {
            let this = own.this.as_ref().map(|_| receiver.clone());
            return self.enter(&Rc::new(Closure { this, ..(**own).clone() }), call);
        }
        found.retain(|method| method.this.is_some() && !VERBS.built_in.has(name));
        match &found[..] {
            // An interface or trait may be any of a few implementations.
            [_, rest @ ..]
                if rest.is_empty() || rest.len() < 4 && class.is_some() && scope.family().is_compiled() =>
            {
                self.call(&Value::either(found.into_iter().map(Value::Function)), call)
            }
            [] if receiver.is_chosen() || class.is_some() || scope.family().is_compiled() => {
                self.call_back(call)
            }
            _ => self.call_unknown(call),
        }
    }

    /// Code that is not followed may call the functions that it is given.
    pub(super) fn call_back(&mut self, call: &Call) -> Value {
        let mut results = vec![call.blurred()];
        if call.is_decorator && self.argv.is_none() {
            return Value::Unknown;
        }
        for value in call.values().flat_map(Value::choices) {
            match value {
                Value::Function(closure) => {
                    let blind = Call { rest: Some(results[0].clone()), ..Call::with([], call.loc.clone()) };
                    results.push(self.maybe(|this| this.enter(closure, &blind)));
                }
                // Go decodes the input into a struct that it is given.
                Value::Object(object)
                    if results[0].is_chosen()
                        && object.class.is_some()
                        && !object.built.get()
                        && object.fields.borrow().is_empty() =>
                {
                    object.rest.replace(Some(Value::Input));
                }
                _ => {}
            }
        }
        Value::either(results)
    }
}

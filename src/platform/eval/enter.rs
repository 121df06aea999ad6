//! Enters the repository's own functions, and adds each call to the graph.

use super::call::Call;
use super::scope::Scope;
use super::stmt::Flow;
use super::value::{Closure, Item, Object, Value};
use super::{Branches, CallSite, Machine};
use crate::platform::sources::Family;
use crate::syntax::ir::{Name, ParamKind, Target};
use std::rc::Rc;

/// Functions in progress.
const DEPTH: usize = 40;

impl Machine<'_> {
    /// Calls a function with arguments that are not known.
    pub fn enter_blind(&mut self, closure: &Rc<Closure>) -> Value {
        self.enter(closure, &Call { rest: Some(Value::Unknown), ..Call::with([], closure.loc()) })
    }

    /// Calls on a fresh budget.
    pub fn call_afresh(&mut self, callee: &Value, call: &Call) -> Value {
        self.aside(|this| this.call(callee, call))
    }

    /// Starts from a function that no code seen so far calls.
    pub fn start_at(&mut self, closure: &Rc<Closure>) {
        self.start = Some(closure.clone());
        self.steps = 0;
        self.enter_blind(closure);
        self.start = None;
    }

    pub(super) fn enter(&mut self, closure: &Rc<Closure>, call: &Call) -> Value {
        let (function, id) = (&closure.function, closure.id());
        // Recursion adds nothing, but a wrapper may be entered again with another function to run.
        let repeats = usize::from(call.values().any(|value| matches!(value, Value::Function(_))));
        if self.stack.len() >= DEPTH || self.stack.iter().filter(|other| **other == id).count() > repeats {
            return call.blurred();
        }
        if self.start.as_ref().is_none_or(|start| start.id() != id) {
            self.called.insert(id);
        }
        let scope = Scope::new(&closure.scope.unit, Some(&closure.scope), Some(closure.clone()));
        let caller = self.frame;
        if self.recording.is_some() {
            self.frame = self.graph.add_node(function.name.clone());
            self.graph.add_edge(caller, self.frame, CallSite { loc: call.loc.clone(), relays: call.relays });
        }
        self.stack.push(id);
        let keeps_calls = self.opened.is_some();
        self.calls.extend(keeps_calls.then(|| (call.clone(), closure.clone())));
        self.bind_parameters(closure, call, &scope);
        let mut returns = Vec::new();
        let (flow, last) = self.run(&function.body, &scope, &mut returns);
        if flow != Flow::Leave {
            returns.push(if scope.family() == Family::Rust { last } else { Value::Null });
        }
        let result = self.annotated(Value::either(returns), function.returns.as_deref(), &scope);
        self.stack.pop();
        self.calls.pop_if(|_| keeps_calls);
        self.frame = caller;
        result
    }

    fn bind_parameters(&mut self, closure: &Closure, call: &Call, scope: &Rc<Scope>) {
        let params = &closure.function.params;
        let mut args = call.args.clone();
        match (&closure.this, scope.family()) {
            (Some(this), Family::Script) => scope.set(&"this".into(), this.clone(), &self.branches),
            (Some(this), _) => args.insert(0, this.clone().into()),
            (None, _) => {}
        }
        let is_param = |name: &Name| {
            params.iter().any(|param| matches!(&param.target, Target::Name(own) if own == name))
        };
        let spread = args.iter().position(|item| item.many).map(|at| (at, args[at].value.blurred()));
        for (index, param) in params.iter().enumerate() {
            let value = match param.kind {
                ParamKind::Rest => {
                    let unlisted = call.rest.iter().filter(|_| call.named.is_empty()).map(|rest| Item {
                        value: rest.clone(),
                        many: true,
                        ..Item::default()
                    });
                    Value::list(
                        args.iter()
                            .skip(index.min(spread.as_ref().map_or(index, |spread| spread.0)))
                            .cloned()
                            .chain(unlisted)
                            .collect(),
                    )
                }
                ParamKind::Keywords => {
                    let keywords = Object { rest: call.rest.clone().into(), ..Object::default() };
                    call.named.iter().filter(|named| !is_param(&named.0)).for_each(|(name, value, loc)| {
                        keywords.set(name, value.clone(), &Branches::default(), loc.clone())
                    });
                    Value::Object(Rc::new(keywords))
                }
                ParamKind::Plain => {
                    let by_name = if let Target::Name(name) = &param.target {
                        call.keyword(name).cloned()
                    } else {
                        None
                    };
                    let in_place = index
                        < params
                            .iter()
                            .position(|param| param.kind != ParamKind::Plain)
                            .unwrap_or(params.len());
                    let by_place = match &spread {
                        Some((at, value)) if *at <= index => Some(value.clone()),
                        _ => args.get(index).filter(|_| in_place).map(|item| item.value.clone()),
                    };
                    let value = match (by_name.or(by_place), &call.rest, &param.default) {
                        (Some(Value::Null), _, Some(default)) if scope.family() == Family::Script => {
                            self.eval(default, scope)
                        }
                        (Some(value), ..) => value,
                        (None, Some(Value::Unknown), Some(default)) => {
                            Value::either([self.eval(default, scope), Value::Unknown])
                        }
                        (None, Some(rest), _) => rest.clone(),
                        (None, None, Some(default)) => self.eval(default, scope),
                        (None, None, None) => {
                            if scope.family() == Family::Script {
                                Value::Null
                            } else {
                                Value::Unknown
                            }
                        }
                    };
                    self.annotated(value, param.ty.as_deref(), scope)
                }
            };
            self.bind(&param.target, value, scope, true);
        }
    }
}

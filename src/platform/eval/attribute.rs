//! Tools that a type declares: by an attribute, a trait or a base class.

use super::Machine;
use super::call::Call;
use super::class::Type;
use super::scope::Scope;
use super::value::{Closure, Value};
use crate::platform::catalog::{self, FRAMEWORKS, Framework, Role};
use crate::platform::sources::Family;
use crate::source::Loc;
use crate::syntax::ir::{Class, Expr, ExprKind};
use std::rc::Rc;
use std::sync::Arc;

impl Machine<'_> {
    /// Tools that are declared by an attribute, a trait or a base class.
    pub fn declare_classes(&mut self, frameworks: &[&'static Framework]) {
        for (whole, part, scope) in std::mem::take(&mut self.seen.classes) {
            let this = whole.instance(Value::Unknown);
            let methods: Vec<_> =
                part.methods.iter().map(|method| whole.bound(method, &scope, Some(this.clone()))).collect();
            if scope.family() == Family::Rust {
                methods.iter().for_each(|method| self.declare_by_attribute(frameworks, method));
                self.declare_struct(frameworks, &whole, &part, &scope);
                self.rust_server(&part, &methods);
            }
            let bases: Vec<_> = part
                .bases
                .iter()
                .map(|base| match self.eval(base, &scope) {
                    Value::Library(base) if scope.family() != Family::Rust => base.path.clone(),
                    _ if scope.family() == Family::Rust => {
                        scope.unit.text(base.span).rsplit("::").next().unwrap_or("").to_owned()
                    }
                    _ => String::new(),
                })
                .collect();
            let candidates = if scope.family() == Family::Rust {
                frameworks.to_vec()
            } else {
                FRAMEWORKS.iter().filter(|framework| framework.attributes.is_empty()).collect()
            };
            if let Some(framework) = candidates.into_iter().find(|framework| {
                framework.bases.iter().any(|base| bases.iter().any(|own| catalog::fits(base, own)))
            }) {
                self.declare_subclass(framework, &whole, &this, &scope);
            }
        }
        for function in self
            .defined
            .clone()
            .iter()
            .filter(|function| function.owner.is_none() && function.scope.family() == Family::Rust)
        {
            self.declare_by_attribute(frameworks, function);
        }
    }

    /// The framework that an attribute belongs to, and the `name` that it gives.
    fn attribute(
        &mut self,
        frameworks: &[&'static Framework],
        attributes: &[Expr],
        scope: &Rc<Scope>,
    ) -> Option<(&'static Framework, Option<Value>, Loc)> {
        attributes.iter().find_map(|attribute| {
            let (path, args) = match &attribute.kind {
                ExprKind::Call { callee, args, .. } => (&**callee, args.as_slice()),
                _ => (attribute, &[][..]),
            };
            let (ExprKind::Name(name) | ExprKind::Member { name, .. }) = &path.kind else { return None };
            let framework = frameworks
                .iter()
                .find(|framework| framework.attributes.iter().any(|known| **known == **name))?;
            let name = args
                .iter()
                .find(|arg| arg.name.as_deref() == Some("name"))
                .map(|arg| self.eval(&arg.value, scope));
            Some((*framework, name, scope.loc(attribute.span)))
        })
    }

    fn declare_by_attribute(&mut self, frameworks: &[&'static Framework], function: &Rc<Closure>) {
        if let Some((framework, name, loc)) =
            self.attribute(frameworks, &function.function.decorators, &function.scope)
            && let Some(index) = self.declare(framework, name.unwrap_or(Value::Null), loc, false)
        {
            self.attach(index, &Value::Function(function.clone()));
        }
    }

    fn declare_struct(
        &mut self,
        frameworks: &[&'static Framework],
        whole: &Rc<Type>,
        part: &Class,
        scope: &Rc<Scope>,
    ) {
        if let Some((framework, Some(name), loc)) = self.attribute(frameworks, &part.decorators, scope)
            && let Some(index) = self.declare(framework, name, loc, false)
        {
            self.seen.tools[index].handlers =
                whole.methods(&whole.instance(Value::Input)).into_iter().map(Value::Function).collect();
        }
    }

    /// A `ServerHandler` that lists and dispatches by hand.
    fn rust_server(&mut self, part: &Class, methods: &[Rc<Closure>]) {
        for method in methods.iter().filter(|_| !part.bases.is_empty()) {
            let role = match &*method.function.name {
                "list_tools" => Role::List,
                "call_tool" => Role::Dispatch,
                _ => continue,
            };
            self.register(role, &Call::with([Value::Function(method.clone())], method.loc()));
        }
    }

    fn declare_subclass(
        &mut self,
        framework: &'static Framework,
        whole: &Rc<Type>,
        this: &Value,
        scope: &Rc<Scope>,
    ) {
        let name = match self.static_member(whole, "NAME").unwrap_or_else(|| self.member(this, "name")) {
            Value::Function(method) => self.enter_blind(&method),
            other => other,
        };
        let name = Value::either(name.choices().iter().filter(|choice| choice.known().is_some()).cloned());
        let is_new = |loc: &&Loc| self.seen.tools.iter().all(|tool| tool.loc != **loc);
        let Some(index) = name
            .loc()
            .filter(is_new)
            .cloned()
            .and_then(|loc| self.declare(framework, name.clone(), loc, false))
        else {
            return;
        };
        let in_trait = |method: &Rc<Closure>| {
            whole.parts.borrow().iter().any(|(part, _)| {
                !part.bases.is_empty() && part.methods.iter().any(|own| Arc::ptr_eq(own, &method.function))
            })
        };
        let runs = |method: &Rc<Closure>| match scope.family() {
            Family::Rust => in_trait(method),
            _ => matches!(&*method.function.name, "_run" | "_arun" | "_call"),
        };
        self.seen.tools[index].handlers =
            whole.methods(this).into_iter().filter(runs).map(Value::Function).collect();
    }
}

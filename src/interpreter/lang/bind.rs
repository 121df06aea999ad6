//! Scopes, and what assignments, parameters and loops bind in them.

use super::props::Slot;
use super::*;

/// The value of a Python variable that was deleted.
pub const UNBOUND: &str = "<unbound>";

/// Python decides which names are a function's own before it runs.
fn locals(def: &Function) -> &[Name] {
    def.locals.get_or_init(|| {
        let (mut bound, mut outer) = (Vec::new(), Vec::new());
        bindings(&def.body, &mut bound, &mut outer);
        bound.retain(|name| !outer.contains(name));
        bound
    })
}

fn bindings(body: &[Stmt], bound: &mut Vec<Name>, outer: &mut Vec<Name>) {
    for stmt in body {
        bound.extend(bound_names(stmt));
        match &stmt.kind {
            StmtKind::For { target, .. } => target.names(bound),
            StmtKind::With { items, .. } => {
                items.iter().flat_map(|(_, target)| target).for_each(|target| target.names(bound))
            }
            StmtKind::Try { handlers, .. } => {
                handlers.iter().flat_map(|handler| &handler.target).for_each(|target| target.names(bound))
            }
            StmtKind::Expr(Expr { kind: ExprKind::Update { place, .. }, .. })
                if let ExprKind::Name(name) = &place.kind =>
            {
                bound.push(name.clone())
            }
            StmtKind::Outer { names, .. } => outer.extend(names.iter().cloned()),
            _ => {}
        }
        stmt.blocks(&mut |inner| bindings(inner, bound, outer));
    }
}

/// The names that a declaration, assignment or import binds.
pub fn bound_names(stmt: &Stmt) -> Vec<Name> {
    let mut names = Vec::new();
    match &stmt.kind {
        StmtKind::Let { target, .. } => target.names(&mut names),
        StmtKind::Expr(Expr { kind: ExprKind::Assign { target, .. }, .. }) => target.names(&mut names),
        StmtKind::Function(def) => names.push(def.name.clone()),
        StmtKind::Class(def) => names.push(def.name.clone()),
        StmtKind::Import(import) => {
            names.extend(import.alias.iter().filter_map(|alias| alias.split('.').next()).map(Name::from));
            names.extend(import.names.iter().map(|(_, local)| local.clone()));
        }
        StmtKind::Try { body, .. } => names.extend(body.iter().flat_map(bound_names)),
        _ => {}
    }
    names
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// In the current scope.
    Declare,
    /// The same, with `const`.
    Constant,
    /// In the current function: `var`.
    Function,
    /// `x = …`, which in Python declares.
    Assign,
}

impl Machine<'_, '_> {
    pub fn new_scope(&mut self, parent: Option<Id>, function: bool) -> Id {
        self.alloc(Kind::Scope { parent, function, def: None })
    }

    /// The scope for a block: a new one, but Python has none.
    pub fn block_scope(&mut self) -> Eval<Id> {
        if self.python {
            Ok(self.scope)
        } else {
            self.step(|this| Ok(this.new_scope(Some(this.scope), false)))
        }
    }

    fn chain(&self, from: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(from), |scope| match self.heap[*scope].kind {
            Kind::Scope { parent, .. } => parent,
            _ => None,
        })
    }

    pub fn holder_of(&self, name: &str) -> Option<Id> {
        self.chain(self.scope).find(|scope| self.heap[*scope].props.contains_key(name))
    }

    fn function_scope(&self) -> Id {
        let is_function = |scope: &Id| matches!(self.heap[*scope].kind, Kind::Scope { function: true, .. });
        self.chain(self.scope).find(is_function).unwrap_or(self.scope)
    }

    /// A variable or property of exactly this scope or object.
    pub fn slot(&self, holder: Id, name: &str) -> Option<&Value> {
        let found = self.follow(holder, name);
        match self.heap[holder].kind {
            Kind::Scope { .. } => self.note_variable_read(name, found.map(|slot| (&slot.value, slot.born))),
            _ => self.note_read(holder),
        }
        found.map(|slot| &slot.value).filter(|value| !value.is_builtin(UNBOUND))
    }

    fn follow(&self, holder: Id, name: &str) -> Option<&Slot> {
        self.note_shape_read(holder);
        let mut slot = self.heap[holder].props.slot(name)?;
        // An import of a name that is exported anew is an alias of an alias.
        for _ in 0..limits::INCLUDE_DEPTH {
            let Some(Kind::Alias(scope, name)) = slot.value.id().map(|id| &self.heap[id].kind) else { break };
            self.note_shape_read(*scope);
            slot = self.heap[*scope].props.slot(name)?;
            self.note_variable_read(name, Some((&slot.value, slot.born)));
        }
        Some(slot)
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.find_variable(name).ok().flatten()
    }

    /// `Err`: it is a variable of a Python function that has no value at present.
    fn find_variable(&self, name: &str) -> Result<Option<Value>, ()> {
        let mut found = Ok(None);
        for scope in self.chain(self.scope) {
            match (self.follow(scope, name), &self.heap[scope].kind) {
                (Some(slot), _) if !slot.value.is_builtin(UNBOUND) => {
                    self.note_variable_read(name, Some((&slot.value, slot.born)));
                    return Ok(Some(slot.value.clone()));
                }
                (_, Kind::Scope { def: Some(def), .. }) if locals(def).iter().any(|own| **own == *name) => {
                    found = Err(());
                    break;
                }
                _ => {}
            }
        }
        self.note_variable_read(name, None);
        found
    }

    pub fn lookup(&mut self, name: &str) -> Eval {
        match self.find_variable(name) {
            Ok(Some(value)) => return Ok(value),
            Ok(None) => {}
            Err(()) => {
                let why =
                    format!("cannot access local variable '{name}' where it is not associated with a value");
                return self.fault("UnboundLocalError", why);
            }
        }
        if self.unit.library
            && let Some(value) = self.library_sibling(name)?
        {
            return Ok(value);
        }
        match if self.python { self.python_global(name)? } else { self.js_global(name)? } {
            Some(value) => Ok(value),
            None if let Some(hole) = self.heap[self.unit.globals].partial.clone() => {
                Ok(self.open_field(&hole, name))
            }
            None if self.tolerant => Ok(self.once(name, |this| this.unmodelled(&format!("`{name}`")))),
            None if self.python => self.fault("NameError", format!("name '{name}' is not defined")),
            None => self.fault("ReferenceError", format!("{name} is not defined")),
        }
    }

    pub fn declare(&mut self, name: &Name, value: Value) {
        self.store(self.scope, name, value);
    }

    pub fn store(&mut self, scope: Id, name: &Name, value: Value) {
        self.store_as(scope, name, value, false);
    }

    fn store_as(&mut self, scope: Id, name: &Name, value: Value, constant: bool) {
        let scope = match self.heap[scope].props.get(name).and_then(Value::id).map(|old| &self.heap[old].kind)
        {
            Some(Kind::Alias(outer, _)) if self.python => *outer,
            _ => scope,
        };
        self.note_write(scope, Some(name));
        let born = if self.lasting.is_some() { 0 } else { self.run.epoch() as u32 };
        self.heap[scope].props.set(name.clone(), Slot { value, born, constant });
    }

    /// Python's `del`.
    pub fn unbind(&mut self, name: &Name) {
        self.store(self.function_scope(), name, Value::builtin(UNBOUND));
    }

    /// Python's `global` and `nonlocal`.
    pub fn link_outer(&mut self, name: &Name, global: bool) {
        let is_own = |value: &Value| !matches!(self.kind(value), Some(Kind::Alias(..)));
        let holder =
            self.chain(self.scope).skip(1).find(|scope| self[*scope].props.get(name).is_some_and(is_own));
        let outer = holder.filter(|_| !global).unwrap_or(self.unit.globals);
        if outer != self.scope {
            let (alias, scope) = (self.make(Kind::Alias(outer, name.clone())), self.scope);
            self[scope].props.insert(name.clone(), alias);
        }
    }

    /// JavaScript's `var` exists from the start of its function.
    pub fn hoist_vars(&mut self, body: &[Stmt]) {
        for stmt in body {
            if let StmtKind::Let { target, scoped: false, .. } = &stmt.kind {
                let (mut names, scope) = (Vec::new(), self.scope);
                target.names(&mut names);
                for name in names {
                    if !self[scope].props.contains_key(&name) {
                        self[scope].props.insert(name, Value::Undefined);
                    }
                }
            }
            stmt.blocks(&mut |inner| self.hoist_vars(inner));
        }
    }

    pub fn bind(&mut self, target: &Target, value: Value, binding: Binding) -> Eval<()> {
        match target {
            Target::Name(name) => self.bind_name(name, value, binding)?,
            Target::Place(place) => self.assign(place, value)?,
            Target::List(targets) => self.unpack(targets, &value, binding)?,
            Target::Object(targets) => self.destructure(targets, &value, binding)?,
            Target::Default(inner, default) => {
                let value = if value == Value::Undefined { self.eval(default)? } else { value };
                self.bind(inner, value, binding)?;
            }
            Target::Rest(inner) => self.bind(inner, value, binding)?,
            Target::Ignore => {}
        }
        Ok(())
    }

    fn bind_name(&mut self, name: &Name, value: Value, binding: Binding) -> Eval<()> {
        let scope = match binding {
            Binding::Declare | Binding::Constant => self.scope,
            Binding::Assign if !self.python => {
                let holder = |scope: Id| Some((scope, self.heap[scope].props.slot(name)?.constant));
                let holder = self.chain(self.scope).find_map(holder);
                match holder {
                    Some((_, true)) => {
                        return self.fault("TypeError", "Assignment to constant variable.").map(drop);
                    }
                    Some((scope, false)) => scope,
                    None if self.unit.strict && self.is_undeclared(name) => {
                        return self.fault("ReferenceError", format!("{name} is not defined")).map(drop);
                    }
                    None => self.unit.globals,
                }
            }
            _ => self.function_scope(),
        };
        self.store_as(scope, name, value, binding == Binding::Constant);
        Ok(())
    }

    pub fn assign(&mut self, place: &Expr, value: Value) -> Eval<()> {
        match &place.kind {
            ExprKind::Name(name) => self.bind_name(name, value, Binding::Assign)?,
            ExprKind::Member { object, name, .. } => {
                let object = self.eval(object)?;
                self.set_member(&object, name, value)?;
            }
            ExprKind::Index { object, index, .. } => {
                let (object, index) = (self.eval(object)?, self.eval(index)?);
                self.set_index(&object, index, value)?;
            }
            ExprKind::Slice { object, from, to, step: None } => {
                let object = self.eval(object)?;
                let (from, to) = (self.eval_or_none(from.as_deref())?, self.eval_or_none(to.as_deref())?);
                self.call_method(&object, "__setslice__", Args::from([from, to, value]))?;
            }
            _ => return self.give_up("this assignment is not understood"),
        }
        Ok(())
    }

    fn unpack(&mut self, targets: &[Target], value: &Value, binding: Binding) -> Eval<()> {
        if let Some(hole) = self.open_hole(value) {
            for (index, target) in targets.iter().enumerate() {
                let item = self.derive(&format!("item {index}"), &hole);
                self.bind(target, item, binding)?;
            }
            return Ok(());
        }
        let mut items = self.items(value)?;
        let rest = targets.iter().position(|target| matches!(target, Target::Rest(_)));
        let wanted = targets.len() - usize::from(rest.is_some());
        if self.python && !self.forced && (items.len() < wanted || (rest.is_none() && items.len() > wanted)) {
            return self
                .raise("ValueError", format!("expected {wanted} values to unpack, got {}", items.len()));
        }
        items.resize(items.len().max(wanted), Value::Undefined);
        if let Some(at) = rest {
            let others: Vec<Value> = items.drain(at..at + items.len() - wanted).collect();
            items.insert(at, self.list(others));
        }
        targets.iter().zip(items).try_for_each(|(target, item)| self.bind(target, item, binding))
    }

    fn destructure(&mut self, targets: &[(Name, Target)], value: &Value, binding: Binding) -> Eval<()> {
        for (key, target) in targets {
            let part = match (target, value) {
                (Target::Rest(_), Value::Ref(id)) => {
                    let mut others = self[*id].props.to_vec();
                    others.retain(|(name, _)| targets.iter().all(|(taken, _)| taken != name));
                    Value::Ref(self.record(others))
                }
                _ => self.member(value, key)?,
            };
            self.bind(target, part, binding)?;
        }
        Ok(())
    }
}

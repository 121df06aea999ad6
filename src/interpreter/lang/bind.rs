//! Scopes, and what assignments, parameters and loops bind in them.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// In the current scope.
    Declare,
    /// In the current function: `var`.
    Function,
    /// `x = …`, which in Python declares.
    Assign,
}

impl Machine<'_, '_> {
    pub fn new_scope(&mut self, parent: Option<Id>, function: bool) -> Id {
        self.alloc(Kind::Scope { parent, function })
    }

    /// The scope for a block: a new one, but Python has none.
    pub fn block_scope(&mut self) -> Id {
        if self.python { self.scope } else { self.new_scope(Some(self.scope), false) }
    }

    fn chain(&self, from: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(from), |scope| match self[*scope].kind {
            Kind::Scope { parent, .. } => parent,
            _ => None,
        })
    }

    fn function_scope(&self) -> Id {
        let is_function = |scope: &Id| matches!(self[*scope].kind, Kind::Scope { function: true, .. });
        self.chain(self.scope).find(is_function).unwrap_or(self.scope)
    }

    /// A variable or property of exactly this scope or object.
    pub fn slot(&self, scope: Id, name: &str) -> Option<&Value> {
        let value = self[scope].props.get(name)?;
        match self.kind(value) {
            Some(Kind::Alias(scope, name)) => self[*scope].props.get(name),
            _ => Some(value),
        }
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.chain(self.scope).find_map(|scope| self.slot(scope, name)).cloned()
    }

    pub fn lookup(&mut self, name: &str) -> Eval {
        if let Some(value) = self.variable(name) {
            return Ok(value);
        }
        if self.unit.library
            && let Some(value) = self.library_sibling(name)?
        {
            return Ok(value);
        }
        match if self.python { self.python_global(name)? } else { self.js_global(name)? } {
            Some(value) => Ok(value),
            None if self.tolerant || self[self.unit.globals].partial.is_some() => {
                Ok(self.once(name, |this| this.unmodelled(&format!("`{name}`"))))
            }
            None if self.python => self.fault("NameError", format!("name '{name}' is not defined")),
            None => self.fault("ReferenceError", format!("{name} is not defined")),
        }
    }

    pub fn declare(&mut self, name: &Name, value: Value) {
        self.store(self.scope, name, value);
    }

    fn store(&mut self, scope: Id, name: &Name, value: Value) {
        let scope = match self[scope].props.get(name).and_then(|old| self.kind(old)) {
            Some(Kind::Alias(outer, _)) => *outer,
            _ => scope,
        };
        self[scope].props.insert(name.clone(), value);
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
            Target::Name(name) => self.bind_name(name, value, binding),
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

    fn bind_name(&mut self, name: &Name, value: Value, binding: Binding) {
        let scope = match binding {
            Binding::Declare => self.scope,
            Binding::Assign if !self.python => {
                let holder = self.chain(self.scope).find(|scope| self[*scope].props.contains_key(name));
                holder.unwrap_or(self.unit.globals)
            }
            _ => self.function_scope(),
        };
        self.store(scope, name, value);
    }

    pub fn assign(&mut self, place: &Expr, value: Value) -> Eval<()> {
        match &place.kind {
            ExprKind::Name(name) => self.bind_name(name, value, Binding::Assign),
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

//! Functions and calls.

use super::*;

/// A hidden variable of a call. No script can spell it.
pub const HOME: &str = "<class>";

impl Machine<'_, '_> {
    pub fn function(&mut self, def: &Arc<Function>, home: Option<Id>) -> Eval {
        let function = self.closure(def, home)?;
        self.decorate(function, &def.decorators)
    }

    /// The function without its decorators.
    pub fn closure(&mut self, def: &Arc<Function>, home: Option<Id>) -> Eval {
        let mut defaults = Vec::new();
        if self.python {
            let mut annotations = def.params.iter().map(|param| &param.ty).chain([&def.returns]);
            annotations.try_for_each(|written| self.check_annotation(written.as_ref()))?;
        }
        if self.python && def.params.iter().any(|param| param.default.is_some()) {
            for param in &def.params {
                defaults
                    .push(param.default.as_ref().map_or(Ok(Value::Undefined), |default| self.eval(default))?);
            }
        }
        // A Python method does not see the variables of its class.
        let scope = match self.heap[self.scope].kind {
            Kind::Scope { parent: Some(outer), .. } if self.python && home.is_some() => outer,
            _ => self.scope,
        };
        let closure = Closure { def: def.clone(), scope, unit: self.unit.clone(), home, defaults };
        if !self.unit.library {
            self.last_closure = self.heap.len();
        }
        Ok(self.make(Kind::Function(Arc::new(closure))))
    }

    pub fn decorate(&mut self, value: Value, decorators: &[Expr]) -> Eval {
        decorators.iter().rev().try_fold(value, |value, decorator| {
            let decorator = self.eval(decorator)?;
            if self.tolerant && matches!(decorator, Value::Open(_)) {
                return Ok(value);
            }
            self.call(&decorator, Args::from([value]))
        })
    }

    /// A named function expression sees its own name.
    pub fn function_expr(&mut self, def: &Arc<Function>) -> Eval {
        let is_named = |text: &str| text.starts_with("function") || text.starts_with("async function");
        if def.name.is_empty() || !self.unit.file.text.get(def.span.range()).is_some_and(is_named) {
            return self.function(def, None);
        }
        let scope = self.block_scope()?;
        self.scoped(scope, |this| this.define(def).and_then(|()| this.lookup(&def.name)))
    }

    pub fn call_expr(
        &mut self,
        callee: &Expr,
        args: &[Arg],
        style: CallStyle,
        span: Span,
    ) -> Eval<Option<Value>> {
        let (object, name, optional) = match &callee.kind {
            ExprKind::Member { object, name, optional } if style == CallStyle::Plain => {
                (object, name, *optional)
            }
            _ => return self.call_value(callee, args, style, span),
        };
        // The promise's work runs before its `catch` is attached, but is guarded by it all the same.
        if let ("catch", [handler], false) = (&**name, args, self.python || self.unit.library) {
            self.run.note(Act::Try, &self.file.loc(handler.value.span));
        }
        let Some(object) = self.chain_link(object)?.filter(|object| !(optional && object.is_nothing()))
        else {
            return Ok(None);
        };
        let args = self.arguments(args, style)?;
        self.at(span);
        let result = self.call_method(&object, name, args)?;
        Ok(Some(self.seen(result)))
    }

    fn call_value(
        &mut self,
        callee: &Expr,
        args: &[Arg],
        style: CallStyle,
        span: Span,
    ) -> Eval<Option<Value>> {
        let (this, function) = match &callee.kind {
            ExprKind::Index { object, index, optional: false } if !self.python => {
                let (object, index) = (self.eval(object)?, self.eval(index)?);
                (object.clone(), Some(self.index_of(&object, &index)?))
            }
            ExprKind::Member { object, name, optional } if style == CallStyle::Optional => {
                let object = self.chain_link(object)?.filter(|object| !(*optional && object.is_nothing()));
                let function = object.as_ref().map(|object| self.member(object, name)).transpose()?;
                (object.unwrap_or_default(), function)
            }
            _ => (Value::Undefined, self.chain_link(callee)?),
        };
        let Some(function) =
            function.filter(|function| !(style == CallStyle::Optional && function.is_nothing()))
        else {
            return Ok(None);
        };
        if let (Value::Builtin(name), [first, rest @ ..]) = (&function, args)
            && matches!(&**name, "any" | "all" | "next")
            && matches!(first.value.kind, ExprKind::Comprehension { kind: Collection::Generator, .. })
        {
            return self.search(name, &first.value, rest.first().map(|default| &default.value)).map(Some);
        }
        let args = self.arguments(args, style)?;
        self.at(span);
        let result = if style == CallStyle::New {
            self.construct(&function, args)?
        } else {
            self.invoke(&function, this, args)?
        };
        Ok(Some(self.seen(result)))
    }

    fn arguments(&mut self, written: &[Arg], style: CallStyle) -> Eval<Args> {
        let mut args = Args { items: Vec::with_capacity(written.len() + 1), named: Vec::new() };
        for Arg { name, value } in written {
            match (name, &value.kind) {
                (None, ExprKind::Template(parts)) if style == CallStyle::Tagged => {
                    let parts = parts.iter().map(|part| self.eval(part)).collect::<Eval<Vec<_>>>()?;
                    args.items.push(self.list(parts.iter().step_by(2).cloned()));
                    args.items.extend(parts.into_iter().skip(1).step_by(2));
                }
                (None, _) => drop(self.spread(value, &mut args.items)?),
                (Some(name), _) if &**name == "**" => {
                    let keywords = self.eval(value)?;
                    if self.open_hole(&keywords).is_some() {
                        return self.give_up("it passes keywords that are not known");
                    }
                    for (key, value) in self.pairs(&keywords)? {
                        args.named.push((self.text(&key)?, value));
                    }
                }
                (Some(name), _) => args.named.push((name.clone(), self.eval(value)?)),
            }
        }
        Ok(args)
    }

    pub fn is_callable(&self, value: &Value) -> bool {
        matches!(value, Value::Builtin(_))
            || matches!(
                self.kind(value),
                Some(Kind::Function(_) | Kind::Bound(..) | Kind::Method(..) | Kind::Class(_))
            )
    }

    pub fn call(&mut self, function: &Value, args: Args) -> Eval {
        self.invoke(function, Value::Undefined, args)
    }

    /// Calls with a receiver, which only JavaScript's own functions look at.
    pub fn invoke(&mut self, function: &Value, this: Value, args: Args) -> Eval {
        match (function, self.kind(function)) {
            (Value::Builtin(name), _) => self.deeper(|this| this.call_builtin(name, args)),
            (Value::Open(hole), _) => self.call_open(hole, "", args),
            (_, Some(Kind::Function(closure))) => self.call_closure(&closure.clone(), this, args),
            (_, Some(Kind::Bound(this, function))) => {
                let (this, function) = (this.clone(), function.clone());
                self.deeper(|machine| machine.call_with(&function, this, args))
            }
            (_, Some(Kind::Method(this, name))) => {
                let (this, name) = (this.clone(), name.clone());
                self.deeper(|machine| machine.call_builtin_method(&this, &name, args))
            }
            (_, Some(Kind::Class(_))) => self.construct(function, args),
            (_, Some(Kind::Super(this, home))) => self.construct_base(this.clone(), *home, args),
            _ if self.defines(function, "__call__") => self.call_method(function, "__call__", args),
            _ if self.python => {
                self.fault("TypeError", format!("'{}' object is not callable", self.type_name(function)))
            }
            _ => self.fault(
                "TypeError",
                format!("{} is not a function", self.loc().text().split('(').next().unwrap_or("")),
            ),
        }
    }

    /// Calls a method of `this`.
    pub fn call_with(&mut self, function: &Value, this: Value, args: Args) -> Eval {
        if self.python { self.call(function, args.after(this)) } else { self.invoke(function, this, args) }
    }

    pub fn call_method(&mut self, object: &Value, name: &str, args: Args) -> Eval {
        if let (Some(id), "append" | "push", [item]) = (object.id(), name, args.items.as_slice())
            && matches!(self.heap[id], Object { kind: Kind::List(_), class: None, frozen: false, .. })
            && self.python == (name == "append")
            && (self.python || self.discarded == self.span)
        {
            return self.push(object, item.clone()).map(|()| self.nothing());
        }
        let is_builtin = match (object, self.kind(object)) {
            (Value::Open(hole), _) => return self.call_open(hole, name, args),
            (Value::Str(_), _) => true,
            (Value::Ref(id), Some(Kind::List(_) | Kind::Dict(_) | Kind::Set(_) | Kind::Regex(_))) => {
                self.heap[*id].class.is_none() && !self[*id].props.contains_key(name)
            }
            _ => false,
        };
        if is_builtin {
            return self.call_builtin_method(object, name, args);
        }
        let method = self.member(object, name)?;
        self.invoke(&method, object.clone(), args)
    }

    fn call_builtin(&mut self, name: &Name, args: Args) -> Eval {
        let result = self.inspecting(name, args.all(), |this| match name.strip_prefix("host.") {
            Some(name) => this.host_call(name, &args),
            None if this.python => this.with_keywords(name, &args, |this| this.python_call(name, &args)),
            None => this.js_call(name, &args),
        })?;
        match result {
            Some(value) => Ok(value.or(self.nothing())),
            None => self.call_unmodelled(name, &args),
        }
    }

    pub fn call_builtin_method(&mut self, this: &Value, name: &str, args: Args) -> Eval {
        self.spend(this.as_str().map_or(0, |text| text.len() / 256))?;
        let result = self.inspecting(name, args.all().chain([this]), |machine| match machine.python {
            true => machine.with_keywords(name, &args, |machine| machine.python_method(this, name, &args)),
            false => machine.js_method(this, name, &args),
        })?;
        if let Some(value) = result {
            return Ok(value.or(self.nothing()));
        }
        let class = self.builtin_type(this);
        if let ("set", "intersection" | "isdisjoint", Some(other)) = (class, name, args.all().next()) {
            self.note_overlap([this, other])?;
        }
        if let Some(method) = self.library_value(&format!("{class}#{name}"))? {
            return self.call(&method, args.after(this.clone()));
        }
        if !self.has_builtin_method(this, name) {
            let method = self.absent(this, name)?;
            return self.call(&method, args);
        }
        self.call_unmodelled(&format!("{class}.{name}"), &args.after(this.clone()))
    }

    pub fn call_closure(&mut self, closure: &Arc<Closure>, this: Value, args: Args) -> Eval {
        let (since, within) = (self.since(), self.wording.within.get());
        let is_inside =
            |span: &Span| Arc::ptr_eq(&closure.unit, &self.unit) && span.contains(closure.def.span);
        self.wording.within.set(within.filter(is_inside));
        let result = self.run_closure(closure, this, args);
        self.wording.within.set(within);
        if let Ok(value) = &result {
            self.rejoin(since, 0, value);
        }
        result
    }

    fn run_closure(&mut self, closure: &Arc<Closure>, this: Value, args: Args) -> Eval {
        let def = &closure.def;
        let checked = (self.python && !closure.unit.library).then(|| def.clone());
        let scope = self.alloc(Kind::Scope { parent: Some(closure.scope), function: true, def: checked });
        let pauses = def.is_async || def.is_generator;
        let result = self.enter(&closure.unit, scope, |machine| {
            if !machine.python && !def.is_arrow {
                machine.open_js_frame(closure, this, &args);
            }
            if let Some(home) = closure.home {
                machine.declare(&HOME.into(), Value::Ref(home));
                if machine.python {
                    machine.declare(&"<self>".into(), args.get(0));
                }
            }
            machine.bind_params(closure, args)?;
            if !machine.python {
                machine.hoist_vars(&def.body);
            }
            match if pauses { Done::Normal } else { machine.statements(&def.body)? } {
                Done::Return(value) => Ok(value),
                _ => Ok(machine.nothing()),
            }
        });
        match result {
            Ok(_) if pauses => self.start_frame(closure, scope),
            Err(_) if def.is_async && !self.python => self.promise_of(result),
            _ => result,
        }
    }

    fn open_js_frame(&mut self, closure: &Closure, this: Value, args: &Args) {
        thread_local!(static THIS: Name = "this".into());
        THIS.with(|name| self.declare(name, this));
        let text = closure.unit.file.text.get(closure.def.span.range()).unwrap_or("");
        if closure.def.params.len() < args.items.len() && text.contains("arguments") {
            let all = self.list(args.items.clone());
            self.declare(&"arguments".into(), all);
        }
    }

    fn bind_params(&mut self, closure: &Closure, args: Args) -> Eval<()> {
        let (mut items, mut named) = (args.items.into_iter(), args.named);
        let name = &closure.def.name;
        for (index, param) in closure.def.params.iter().enumerate() {
            let value = match (param.kind, &param.target) {
                (ParamKind::Rest, _) => self.tuple(items.by_ref()),
                (ParamKind::Keywords, _) => Value::Ref(self.record(std::mem::take(&mut named))),
                (_, Target::Name(own)) if self.python => {
                    let keyword = || Some(named.remove(named.iter().position(|(name, _)| name == own)?).1);
                    match items.next().or_else(keyword).or_else(|| closure.defaults.get(index).cloned()) {
                        Some(value) if value != Value::Undefined => value,
                        _ => {
                            self.fault("TypeError", format!("{name}() missing required argument: '{own}'"))?
                        }
                    }
                }
                _ => match (items.next().unwrap_or_default(), &param.default) {
                    (Value::Undefined, Some(default)) => self.eval(default)?,
                    (value, _) => value,
                },
            };
            self.bind(&param.target, value, Binding::Declare)?;
        }
        if self.python && (items.next().is_some() || !named.is_empty()) {
            if closure.unit.library {
                return self.give_up(format!("`{name}` is called with an argument that has no model"));
            }
            self.fault("TypeError", format!("{name}() got an unexpected argument"))?;
        }
        Ok(())
    }
}

//! Classes and their instances.

use super::*;

impl Machine<'_, '_> {
    pub fn class(&mut self, def: &Arc<Class>) -> Eval {
        let mut ancestors: Vec<Value> = Vec::new();
        for base in &def.bases {
            let mut base = self.eval(base)?;
            // This module is its own class.
            if base.is_builtin("events") {
                base = self.builtin_member("events", "EventEmitter")?;
            }
            let line = self.lineage(&base);
            // A class that two bases share comes after both.
            ancestors.retain(|class| !line.contains(class));
            ancestors.extend(line);
        }
        self.room_for_items(ancestors.len() * 8)?;
        let info = ClassInfo { def: def.clone(), scope: self.scope, unit: self.unit.clone(), ancestors };
        let id = self.alloc(Kind::Class(Arc::new(info)));
        let (class, scope) = (Value::Ref(id), self.new_scope(Some(self.scope), true));
        if self.python {
            self.scoped(scope, |this| this.python_class_body(def, id))?;
        } else {
            self.scoped(scope, |this| this.js_class_body(def, id))?;
        }
        if self.python {
            self.announce_subclass(&class)?;
        }
        self.decorate(class, &def.decorators)
    }

    fn js_class_body(&mut self, def: &Class, id: Id) -> Eval<()> {
        let class = Value::Ref(id);
        self.declare(&def.name, class.clone());
        self.declare(&"this".into(), class.clone());
        for method in &def.methods {
            let function = self.function(method, Some(id))?;
            let member = if method.is_getter { self.make(Kind::Getter(function)) } else { function };
            self[id].props.insert(method.name.clone(), member);
        }
        let mut next = 0;
        for field in def.fields.iter().filter(|field| field.is_static) {
            let default = if def.is_enum { Value::Int(next) } else { Value::Undefined };
            let value = field.value.as_ref().map_or(Ok(default), |value| self.eval(value))?;
            if let (true, Value::Int(number)) = (def.is_enum, &value) {
                next = number.saturating_add(1);
                self.put(&class, &number.to_string(), Value::Str(field.name.clone()));
            }
            self[id].props.insert(field.name.clone(), value);
        }
        Ok(())
    }

    pub fn class_info(&self, class: &Value) -> Option<Arc<ClassInfo>> {
        if let Some(Kind::Class(info)) = self.kind(class) { Some(info.clone()) } else { None }
    }

    /// A class and all above it, nearest first.
    pub fn lineage(&self, class: &Value) -> Vec<Value> {
        let mut line = vec![class.clone()];
        match (class, self.kind(class)) {
            (_, Some(Kind::Class(info))) => line.extend(info.ancestors.iter().cloned()),
            (Value::Builtin(name), _) => {
                let parent = if self.python { python::parent_class } else { javascript::parent_class };
                line.extend(std::iter::successors(parent(name), |name| parent(name)).map(Value::builtin));
            }
            _ => {}
        }
        line
    }

    /// The classes of an instance, nearest first.
    pub fn ancestry(&self, value: &Value) -> Vec<Value> {
        value
            .id()
            .and_then(|id| self.heap[id].class.as_ref())
            .map(|class| self.lineage(class))
            .unwrap_or_default()
    }

    /// Whether it is an instance of a class that descends from this built-in one.
    pub fn is_a(&self, value: &Value, builtin: &str) -> bool {
        self.ancestry(value).iter().any(|class| class.is_builtin(builtin))
    }

    /// The first of these classes' members of this name.
    pub fn inherited(&self, classes: &[Value], name: &str) -> Option<Value> {
        classes.iter().filter_map(Value::id).find_map(|class| match self[class].kind {
            Kind::Class(_) => self[class].props.get(name).cloned(),
            Kind::Function(_) => self[self[class].props.get("prototype")?.id()?].props.get(name).cloned(),
            _ => None,
        })
    }

    /// Whether the class of this instance defines a method.
    pub fn defines(&self, value: &Value, name: &str) -> bool {
        self.inherited(&self.ancestry(value), name).is_some()
    }

    /// Calls a special method, if the instance has it.
    pub fn special<const N: usize>(
        &mut self,
        value: &Value,
        name: &str,
        args: [Value; N],
    ) -> Eval<Option<Value>> {
        let method = self.inherited(&self.ancestry(value), name);
        method.map(|method| self.call_with(&method, value.clone(), args.into())).transpose()
    }

    pub fn is_instance(&mut self, value: &Value, class: &Value) -> Eval<bool> {
        if let Some(Kind::Tuple(classes)) = self.kind(class) {
            for class in classes.clone() {
                if self.deeper(|this| this.is_instance(value, &class))? {
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        if let Value::Open(hole) = value {
            let name = self.class_name(class);
            return Ok(self.choose(hole, Claim::IsA(name.to_string()), true));
        }
        let Value::Builtin(name) = class else { return Ok(self.ancestry(value).contains(class)) };
        let own = self.builtin_type(value);
        Ok(self.is_a(value, name)
            || match name.rsplit('.').next().unwrap_or(name) {
                "object" => true,
                "Object" => value.id().is_some(),
                "int" => own == "int" || own == "bool",
                "frozenset" | "Set" => own == "set" || own == "Set",
                "Mapping" | "MutableMapping" | "Dict" => own == "dict",
                "Sequence" => matches!(own, "list" | "tuple" | "str"),
                "Iterable" => matches!(own, "list" | "tuple" | "str" | "dict" | "set" | "iterator"),
                "Date" => self.defines(value, "getTime"),
                "Buffer" | "Uint8Array" => self.defines(value, "byteLength"),
                "PathLike" => self.defines(value, "__fspath__"),
                "String" | "Number" | "Boolean" => false,
                name => name == own,
            })
    }

    pub fn class_name(&self, class: &Value) -> Name {
        match (class, self.kind(class)) {
            (Value::Builtin(name), _) => name.rsplit('.').next().unwrap_or(name).into(),
            (_, Some(Kind::Class(info))) => info.def.name.clone(),
            (_, Some(Kind::Function(closure))) => closure.def.name.clone(),
            _ => "object".into(),
        }
    }

    pub fn type_name(&self, value: &Value) -> Name {
        match value.id().and_then(|id| self.heap[id].class.as_ref()) {
            Some(class) => self.class_name(class),
            None => self.builtin_type(value).into(),
        }
    }

    pub fn builtin_type(&self, value: &Value) -> &'static str {
        let (python, javascript) = match (value, self.kind(value)) {
            (Value::Undefined | Value::Null, _) => ("NoneType", "Null"),
            (Value::Bool(_), _) => ("bool", "Boolean"),
            (Value::Int(_), _) => ("int", "Number"),
            (Value::Float(_), _) => ("float", "Number"),
            (Value::Str(_), _) => ("str", "String"),
            (_, Some(Kind::List(_))) => ("list", "Array"),
            (_, Some(Kind::Tuple(_))) => ("tuple", "Array"),
            (_, Some(Kind::Frame(frame))) if !frame.is_generator() => ("coroutine", "Object"),
            (_, Some(Kind::Frame(_))) => ("generator", "Generator"),
            (_, Some(Kind::Iterator(_))) => ("iterator", "Iterator"),
            (_, Some(Kind::Dict(_))) => ("dict", "Map"),
            (_, Some(Kind::Set(_))) => ("set", "Set"),
            (_, Some(Kind::Regex(_))) => ("Pattern", "RegExp"),
            (_, Some(Kind::Scope { .. })) => ("module", "Object"),
            _ if self.is_callable(value) => ("function", "Function"),
            _ => ("object", "Object"),
        };
        if self.python { python } else { javascript }
    }

    pub fn instance(&mut self, class: &Value, kind: Kind) -> Value {
        let id = self.alloc(kind);
        self[id].class = Some(class.clone());
        Value::Ref(id)
    }

    /// `new`, and the call of a Python class.
    pub fn construct(&mut self, class: &Value, args: Args) -> Eval {
        match self.kind(class) {
            Some(Kind::Class(_)) if self.python => self.python_instance(class, args),
            Some(Kind::Class(_) | Kind::Function(_)) => {
                let this = self.instance(class, Kind::Plain);
                let made = self.initialise(class, &this, args)?;
                Ok(if made.id().is_some() { made } else { this })
            }
            _ => self.call(class, args),
        }
    }

    /// Runs one JavaScript class's part in making `this`.
    fn initialise(&mut self, class: &Value, this: &Value, args: Args) -> Eval {
        let (Some(id), Some(info)) = (class.id(), self.class_info(class)) else {
            if self.is_error(this) {
                self.fill_error(this, args);
                return Ok(Value::Undefined);
            }
            return self.invoke(class, this.clone(), args);
        };
        let Some(constructor) = self[id].props.get("constructor").cloned() else {
            return self.construct_base(this.clone(), id, args);
        };
        if info.ancestors.is_empty() {
            self.construct_base(this.clone(), id, Args::default())?;
        }
        self.invoke(&constructor, this.clone(), args)
    }

    /// `super(…)`, and then the fields of `home`.
    pub fn construct_base(&mut self, this: Value, home: Id, args: Args) -> Eval {
        let Some(info) = self.class_info(&Value::Ref(home)) else { return Ok(Value::Undefined) };
        if let Some(base) = info.ancestors.first() {
            self.deeper(|machine| machine.initialise(base, &this, args))?;
        }
        let scope = self.new_scope(Some(info.scope), true);
        self.put(&Value::Ref(scope), "this", this.clone());
        self.enter(&info.unit, scope, |machine| {
            for field in info.def.fields.iter().filter(|field| !field.is_static) {
                let value = field.value.as_ref().map_or(Ok(Value::Undefined), |value| machine.eval(value))?;
                machine.put(&this, &field.name, value);
            }
            Ok(Value::Undefined)
        })
    }

    /// `super` in the method that is running.
    pub fn above(&mut self) -> Eval {
        match (self.variable(if self.python { "<self>" } else { "this" }), self.variable(call::HOME)) {
            (Some(this), Some(Value::Ref(home))) => Ok(self.make(Kind::Super(this, home))),
            _ => self.give_up("`super` stands outside a method"),
        }
    }
}

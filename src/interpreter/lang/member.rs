//! Attributes and properties.

use super::*;

pub const ENVIRONMENT: &str = "<environment>";

impl Machine<'_, '_> {
    pub fn member(&mut self, object: &Value, name: &str) -> Eval {
        match self.find_member(object, name)? {
            Some(value) => Ok(value),
            None => self.absent(object, name),
        }
    }

    /// What reading a member that does not exist gives.
    pub fn absent(&mut self, object: &Value, name: &str) -> Eval {
        if self.python {
            self.fault(
                "AttributeError",
                format!("'{}' object has no attribute '{name}'", self.type_name(object)),
            )
        } else if object.is_nothing() {
            let nothing = self.text(object)?;
            self.fault("TypeError", format!("Cannot read properties of {nothing} (reading '{name}')"))
        } else {
            Ok(Value::Undefined)
        }
    }

    pub fn find_member(&mut self, object: &Value, name: &str) -> Eval<Option<Value>> {
        let found = match object {
            Value::Undefined | Value::Null => return Ok(None),
            Value::Open(hole) if name == "length" || name == "size" => Some(self.open_length(hole)),
            Value::Open(hole) => Some(self.open_field(hole, name)),
            Value::Builtin(path) => Some(self.builtin_member(path, name)?),
            Value::Ref(id) => self.object_member(*id, name)?,
            _ => None,
        };
        if found.is_some() {
            return Ok(found);
        }
        if let Some(value) =
            if self.python { self.python_property(object, name) } else { self.js_property(object, name)? }
        {
            return Ok(Some(value));
        }
        if self.has_builtin_method(object, name) {
            return Ok(Some(self.make(Kind::Method(object.clone(), name.into()))));
        }
        // A member of an enum of texts has their methods.
        if let plain @ Value::Str(_) = self.plain(object)
            && object.id().is_some()
            && self.has_builtin_method(&plain, name)
        {
            return self.find_member(&plain, name);
        }
        self.unseen_member(object, name)
    }

    fn object_member(&mut self, id: Id, name: &str) -> Eval<Option<Value>> {
        let mut this = Value::Ref(id);
        let is_class = matches!(self.heap[id].kind, Kind::Class(_));
        let own = self.slot(id, name).filter(|_| !is_class).cloned();
        if !self.python && (own.is_some() || !self.has_builtin_method(&this, name)) {
            self.note_lookup(id, name, own.is_some());
        }
        if let Some(own) = own {
            return self.computed(own, &this).map(Some);
        }
        if let (false, "constructor", Some(class)) = (self.python, name, &self.heap[id].class) {
            return Ok(Some(class.clone()));
        }
        let classes = match &self.heap[id].kind {
            Kind::Super(receiver, home) => {
                this = receiver.clone();
                let classes = self.classes_of(&this);
                let above: Vec<_> =
                    classes.into_iter().skip_while(|class| class.id() != Some(*home)).skip(1).collect();
                if self.inherited(&above, name).is_none() {
                    return Ok(Some(self.make(Kind::Method(this, name.into()))));
                }
                above
            }
            _ => self.classes_of(&this),
        };
        let Some(found) = self.inherited(&classes, name) else { return Ok(None) };
        let receiver = match self.kind(&found) {
            Some(Kind::Function(_)) if !self.python => Some(this).filter(|this| this.id() != Some(id)),
            Some(Kind::Function(_)) if self.own(&found, "__static__") == Value::Bool(true) => None,
            Some(Kind::Function(_)) if self.own(&found, "__of_class__") == Value::Bool(true) => {
                Some(this.id().and_then(|id| self.heap[id].class.clone()).unwrap_or(this))
            }
            Some(Kind::Function(_)) if !is_class => Some(this),
            _ => return self.computed(found, &this).map(Some),
        };
        Ok(Some(receiver.map_or(found.clone(), |receiver| self.make(Kind::Bound(receiver, found)))))
    }

    /// The classes in which to look for a member of a class or an instance.
    fn classes_of(&self, value: &Value) -> Vec<Value> {
        if self.class_info(value).is_some() { self.lineage(value) } else { self.ancestry(value) }
    }

    /// A member's value: for a getter, its result.
    pub fn computed(&mut self, member: Value, this: &Value) -> Eval {
        match self.kind(&member) {
            Some(Kind::Getter(getter)) => self.call_with(&getter.clone(), this.clone(), Args::default()),
            _ => Ok(member),
        }
    }

    /// A member that we do not see may yet exist when a part of the object is only modelled, or not at all.
    fn unseen_member(&mut self, object: &Value, name: &str) -> Eval<Option<Value>> {
        let Some(id) = object.id() else { return Ok(None) };
        let is_protocol = self.python && name.starts_with("__");
        if !is_protocol && let Some(value) = self.special(object, "__getattr__", [name.into()])? {
            return Ok(Some(value));
        }
        if let (Some(hole), Kind::Plain | Kind::Scope { .. }) = (self[id].partial.clone(), &self[id].kind) {
            return Ok(Some(self.open_field(&hole, name)));
        }
        let is_foreign = |class: &Value| match class {
            Value::Open(_) => true,
            Value::Builtin(name) => {
                name.contains('.') && !name.starts_with("typing.") && !name.starts_with("abc.")
            }
            class => self.class_info(class).is_some_and(|info| info.unit.library),
        };
        let foreign =
            self.classes_of(object).iter().any(is_foreign) || (self.python && name.starts_with("__"));
        let foreign = foreign && !self.unit.library;
        Ok(foreign.then(|| self.unmodelled(&format!("`{}.{name}`", self.type_name(object)))))
    }

    pub fn has_builtin_method(&self, object: &Value, name: &str) -> bool {
        let class = self.builtin_type(object);
        let names = if self.python { python::methods(class) } else { javascript::methods(class) };
        names.contains(&name) || (!self.python && javascript::methods("Object").contains(&name))
    }

    pub fn builtin_member(&mut self, path: &str, name: &str) -> Eval {
        let full = if path.is_empty() { name.to_owned() } else { [path, name].join(".") };
        if let Some(value) = self.assigned(&full) {
            return Ok(value);
        }
        if self.lacks_name(&full) {
            return self.raise("AttributeError", format!("module '{path}' has no attribute '{name}'"));
        }
        let constant =
            if self.python { self.python_constant(&full, name)? } else { self.js_constant(&full, name)? };
        match constant {
            Some(value) => Ok(value),
            None => Ok(self.library_value(&full)?.unwrap_or_else(|| Value::Builtin(full.into()))),
        }
    }

    /// Records a look into the payload or the environment.
    pub fn note_lookup(&mut self, id: Id, name: &str, present: bool) {
        match &self.heap[id].origin {
            Origin::Script => {}
            Origin::Payload(path) if path.is_empty() => self.note(Act::Field { path: name.into(), present }),
            Origin::Payload(path) => self.note(Act::Field { path: format!("{path}.{name}"), present }),
            Origin::Environment if present != self.process.env.contains_key(name) => {}
            Origin::Environment => self.note(Act::Env { name: name.into(), set: present }),
        }
    }

    pub fn set_member(&mut self, object: &Value, name: &Name, mut value: Value) -> Eval<()> {
        match object {
            Value::Builtin(path) if matches!(&**path, "globalThis" | "builtins") => {
                self.set_assigned(name, value);
            }
            Value::Builtin(path) | Value::Open(path) => {
                if path.ends_with(".prototype")
                    || matches!((&**path, &**name), ("process", "env") | ("os", "environ"))
                {
                    return self.give_up(format!("it replaces `{path}.{name}`"));
                }
                if &**name == "exitCode" {
                    self.mark_exit(&value);
                }
                self.set_assigned(&format!("{path}.{name}"), value);
            }
            Value::Ref(id) if matches!(self.heap[*id].kind, Kind::Scope { .. }) => {
                self.store(*id, name, value)
            }
            Value::Ref(id) if self.heap[*id].frozen => match self.python {
                true => drop(self.fault("AttributeError", format!("cannot assign to field '{name}'"))?),
                false if self.unit.strict => {
                    drop(self.fault("TypeError", format!("Cannot assign to read only property '{name}'"))?)
                }
                false => {}
            },
            Value::Ref(id) => {
                let setter =
                    if self.python { Value::Undefined } else { self.own(object, &format!("set {name}")) };
                if self.is_callable(&setter) {
                    return self.invoke(&setter, object.clone(), [value].into()).map(drop);
                }
                if self.heap[*id].class.is_some()
                    && self.special(object, &format!("set {name}"), [value.clone()])?.is_some()
                {
                    return Ok(());
                }
                if self[*id].origin == Origin::Environment {
                    value = Value::Str(self.text(&value)?);
                }
                match (&mut self[*id].kind, &**name, value) {
                    (Kind::List(items), "length", Value::Int(length)) => {
                        items.truncate(length.max(0) as usize)
                    }
                    (_, _, value) => self[*id].props.insert(name.clone(), value),
                }
            }
            _ if self.python || object.is_nothing() => drop(self.absent(object, name)?),
            _ => {}
        }
        Ok(())
    }

    /// `os.environ` or `process.env`.
    pub fn environment(&mut self) -> Value {
        self.once(ENVIRONMENT, |this| {
            let env = this.process.env.clone();
            let id =
                this.record(env.iter().map(|(name, value)| (name.as_str().into(), value.as_str().into())));
            this[id].origin = Origin::Environment;
            Value::Ref(id)
        })
    }
}

//! Python's class bodies, named tuples and enums.

use super::*;

/// A named tuple's fields, in order, each with its default or `Undefined`.
const FIELDS: &str = "<fields>";

impl Machine<'_, '_> {
    pub fn python_class_body(&mut self, def: &Class, id: Id) -> Eval<()> {
        let mut methods = def.methods.iter().peekable();
        for field in def.fields.iter().map(Some).chain([None]) {
            while let Some(method) =
                methods.next_if(|method| field.is_none_or(|field| method.span < field.span))
            {
                self.python_method_def(method, id)?;
            }
            self.check_annotation(field.and_then(|field| field.ty.as_ref()))?;
            if let Some(Field { name, value: Some(value), .. }) = field {
                let value = self.eval(value)?;
                self.declare(name, value);
            }
        }
        self[id].props = self[self.scope].props.clone();
        let class = Value::Ref(id);
        let hooks = ["__setattr__", "__getattribute__", "__get__", "__set__", "__del__"];
        if let Some(hook) = hooks.iter().find(|hook| self[id].props.contains_key(hook)) {
            return self.give_up(format!("a class with `{hook}` has no model"));
        }
        let has_base = |names: &[&str]| {
            self.lineage(&class).iter().any(|base| names.iter().any(|name| base.is_builtin(name)))
        };
        if has_base(&["enum.Enum", "enum.IntEnum", "enum.StrEnum"]) {
            let plain = has_base(&["str", "int", "enum.IntEnum", "enum.StrEnum"]);
            self.make_members(&class, def, plain, has_base(&["enum.StrEnum"]))?;
        } else if has_base(&["typing.NamedTuple"]) {
            self.make_record(&class);
        }
        Ok(())
    }

    /// Lets the bases of a new class know of it.
    pub fn announce_subclass(&mut self, class: &Value) -> Eval<()> {
        let above = &self.lineage(class)[1..];
        if let Some(base) =
            above.first().filter(|base| self.class_info(base).is_some_and(|info| !info.unit.library))
        {
            let known = self.sequence(&self.own(base, "<subclasses>")).cloned().unwrap_or_default();
            let all = self.list(known.into_iter().chain([class.clone()]));
            self.put(base, "<subclasses>", all);
        }
        let hook = self.inherited(above, "__init_subclass__");
        hook.map_or(Ok(()), |hook| self.call(&hook, [class.clone()].into()).map(drop))
    }

    fn python_method_def(&mut self, def: &Arc<Function>, class: Id) -> Eval<()> {
        let is_setter = matches!(def.decorators.as_slice(), [Expr { kind: ExprKind::Member { name, .. }, .. }] if &**name == "setter");
        let (name, method) = match is_setter {
            true => (format!("set {}", def.name).into(), self.closure(def, Some(class))?),
            false => (def.name.clone(), self.function(def, Some(class))?),
        };
        self.declare(&name, method);
        Ok(())
    }

    fn make_members(&mut self, class: &Value, def: &Class, plain: bool, named: bool) -> Eval<()> {
        let members = Value::Ref(self.record([]));
        let (mut values, line): (Vec<Value>, _) = (Vec::new(), self.lineage(class));
        for field in def.fields.iter().filter(|field| field.value.is_some() && !field.name.starts_with('_')) {
            let value = match (self.own(class, &field.name), self.inherited(&line, "_generate_next_value_")) {
                (value, _) if !value.is_builtin("enum.auto") => value,
                (_, Some(generate)) => {
                    let args = [
                        Value::Str(field.name.clone()),
                        Value::Int(1),
                        values.len().into(),
                        self.list(values.clone()),
                    ];
                    self.call(&generate, args.into())?
                }
                _ if named => field.name.to_lowercase().into(),
                _ => {
                    Value::Int(values.last().and_then(Value::as_int).map_or(1, |last| last.saturating_add(1)))
                }
            };
            values.push(value.clone());
            let member = self.instance(class, Kind::Plain);
            if let Some(init) = self.inherited(&line, "__init__") {
                let items = self.sequence(&value).cloned().unwrap_or_else(|| vec![value.clone()]);
                self.call_with(&init, member.clone(), Args { items, named: Vec::new() })?;
            }
            self.put(&member, "name", Value::Str(field.name.clone()));
            self.put(&member, "value", value.clone());
            if plain {
                self.put(&member, "<plain>", value);
            }
            self.put(class, &field.name, member.clone());
            self.insert(&members, Value::Str(field.name.clone()), member)?;
        }
        self.put(class, "__members__", members);
        Ok(())
    }

    /// The annotated attributes of a class itself, each with its annotation.
    pub(super) fn annotations(&self, class: &Value) -> Vec<(Name, Name)> {
        let Some(info) = self.class_info(class) else { return Vec::new() };
        let annotated =
            info.def.fields.iter().filter_map(|field| Some((field.name.clone(), field.ty.clone()?)));
        annotated.filter(|(_, written)| !written.contains("ClassVar")).collect()
    }

    fn make_record(&mut self, class: &Value) {
        let fields: Vec<_> = self
            .annotations(class)
            .into_iter()
            .map(|(name, _)| (name.clone(), self.own(class, &name)))
            .collect();
        let fields = self.record(fields);
        self.put(class, FIELDS, Value::Ref(fields));
    }

    pub fn python_instance(&mut self, class: &Value, args: Args) -> Eval {
        let line = self.lineage(class);
        let has_base = |name: &str| line.iter().any(|base| base.is_builtin(name));
        if has_base("typing.TypedDict") {
            return self.dict_of(&args);
        }
        if self.own(class, "__members__").id().is_some() {
            return self.member_with_value(class, &args.get(0));
        }
        if self.inherited(&line, "__new__").is_some() || has_base("str") {
            return self.give_up("a class that makes its own instances has no model");
        }
        // A base with no model, such as pydantic's, makes of the arguments what it will.
        if let Some(Value::Open(base)) = line.iter().find(|base| matches!(base, Value::Open(_)))
            && (self.inherited(&line, "__init__").is_none() || !self.tolerant)
        {
            return self.call_open(base, "", args);
        }
        let kind = match () {
            () if has_base("dict") => Kind::Dict(Table::default()),
            () if has_base("list") => Kind::List(Vec::new()),
            () if has_base("set") => Kind::Set(Table::default()),
            () => Kind::Plain,
        };
        let this = self.instance(class, kind);
        if self.is_error(&this) {
            self.fill_error(&this, args.clone());
        }
        let maker = line
            .iter()
            .find(|base| ["__init__", FIELDS].iter().any(|name| self.own(base, name).id().is_some()));
        match maker.map(|base| (self.own(base, "__init__"), self.own(base, FIELDS))) {
            Some((Value::Undefined, fields)) => self.fill_record(&this, &fields, &args)?,
            Some((init, _)) => self.call_with(&init, this.clone(), args)?,
            None => self.init_builtin(&this, args)?,
        };
        Ok(this)
    }

    /// `__init__` of the built-in class at the top.
    pub(super) fn init_builtin(&mut self, this: &Value, args: Args) -> Eval {
        match self.builtin_type(this) {
            _ if self.is_error(this) => self.fill_error(this, args),
            "dict" => self.dict_of(&args).and_then(|entries| self.merge(this, &entries))?,
            "list" | "set" if !args.items.is_empty() => self.extend(this, &args.get(0))?,
            _ => {}
        }
        Ok(Value::Null)
    }

    fn fill_record(&mut self, this: &Value, fields: &Value, args: &Args) -> Eval {
        let mut values = Vec::new();
        for (index, (name, default)) in self.pairs(fields)?.into_iter().enumerate() {
            let name = self.text(&name)?;
            let value = args.pick(index, &name).or(default);
            let value = if value == Value::Undefined {
                self.fault("TypeError", format!("missing argument: '{name}'"))?
            } else {
                value
            };
            self.put(this, &name, value.clone());
            values.push(value);
        }
        if let Some(id) = this.id() {
            self[id].kind = Kind::Tuple(values);
        }
        Ok(Value::Null)
    }

    fn member_with_value(&mut self, class: &Value, wanted: &Value) -> Eval {
        for member in self.items(class)? {
            if member == *wanted || self.equal(wanted, &self.own(&member, "value"))? {
                return Ok(member);
            }
        }
        if self.inherited(&self.lineage(class), "_missing_").is_some() {
            let made = self.call_method(class, "_missing_", [wanted.clone()].into())?;
            if !made.is_nothing() {
                return Ok(made);
            }
        }
        let wanted = self.show(wanted)?;
        self.fault("ValueError", format!("{wanted} is not a valid {}", self.class_name(class)))
    }

    /// `Colour["RED"]`, or a generic type such as `list[str]`.
    pub fn python_class_index(&mut self, class: &Value, index: &Value) -> Eval {
        match (self.own(class, "__members__"), class) {
            (members @ Value::Ref(_), _) => self.index_of(&members, index),
            (_, Value::Builtin(name)) if name.starts_with("sys.") || name.starts_with("os.") => {
                Ok(self.unmodelled(&format!("`{name}`")))
            }
            _ => Ok(class.clone()),
        }
    }
}

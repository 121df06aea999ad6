//! Going through collections, and building them.

use std::collections::VecDeque;

use super::*;

impl Machine<'_, '_> {
    /// The number of characters or items that we see.
    pub fn count(&self, value: &Value) -> Option<usize> {
        match value {
            Value::Str(text) => Some(text::length(text)),
            _ => self.sequence(value).map(Vec::len).or_else(|| self.table(value).map(Table::len)),
        }
    }

    pub fn length(&mut self, value: &Value) -> Eval {
        if let Some(hole) = value.holes().cloned().or_else(|| self.open_hole(value)) {
            return Ok(self.open_length(&hole));
        }
        match (self.count(value), self.extent(value)) {
            (Some(1..), Some(hole)) => Ok(self.open_length(&hole)),
            (Some(count), _) => Ok(count.into()),
            _ => match self.special(value, "__len__", [])? {
                Some(length) => Ok(length),
                None => self
                    .fault("TypeError", format!("object of type '{}' has no len()", self.type_name(value))),
            },
        }
    }

    /// The hole on which the number of items depends.
    pub fn extent(&self, value: &Value) -> Option<Name> {
        value.id().map_or_else(|| value.holes().cloned(), |id| self[id].partial.clone())
    }

    /// Marks that a collection may hold more than we see.
    pub fn widen(&mut self, value: &Value, hole: Option<Name>) {
        if let (Some(id), Some(hole)) = (value.id(), hole) {
            self[id].partial.get_or_insert(hole);
        }
    }

    fn iterator_mut(&mut self, value: &Value) -> Option<&mut VecDeque<Value>> {
        let id = value.id().filter(|id| matches!(self[*id].kind, Kind::Iterator(_)))?;
        if let Kind::Iterator(items) = &mut self[id].kind { Some(items) } else { None }
    }

    /// All that a loop over the value would meet. An open value has one item or none.
    pub fn items(&mut self, value: &Value) -> Eval<Vec<Value>> {
        if let Some(hole) = value.holes().cloned().or_else(|| self.open_hole(value)) {
            let is_empty = self.choose(&hole, Claim::IsEmpty, false);
            return Ok(if is_empty { Vec::new() } else { vec![self.derive("an item", &hole)] });
        }
        if let Some(inner) = self.special(value, "__iter__", [])? {
            return self.deeper(|this| this.items(&inner));
        }
        if let Some(items) = self.iterator_mut(value) {
            return Ok(std::mem::take(items).into());
        }
        let items = match (value, self.kind(value)) {
            (Value::Str(text), _) => text.chars().map(Value::from).collect(),
            (_, Some(Kind::List(items) | Kind::Tuple(items))) => items.clone(),
            (_, Some(Kind::Set(table))) => table.values().map(|(key, _)| key.clone()).collect(),
            (_, Some(Kind::Dict(_))) => {
                let entries = self.entries(value, if self.python { "keys" } else { "entries" })?;
                return self.items(&entries);
            }
            (_, Some(Kind::Class(_))) if self.own(value, "__members__").id().is_some() => {
                self.pairs(&self.own(value, "__members__"))?.into_iter().map(|(_, member)| member).collect()
            }
            (Value::Builtin(name), _) if name.starts_with("sys.stdin") => {
                std::iter::repeat_with(|| self.stdin(true)).take_while(|line| *line != "".into()).collect()
            }
            (Value::Builtin(name), _) => {
                let inner = self.builtin_member(name, "__iter__")?;
                let inner = self.call(&inner, Args::default())?;
                return self.deeper(|this| this.items(&inner));
            }
            _ => {
                vec![self.fault("TypeError", format!("'{}' object is not iterable", self.type_name(value)))?]
            }
        };
        self.room_for_items(items.len())?;
        Ok(items)
    }

    /// Calls `turn` with each item until it gives a result. A list may grow meanwhile.
    pub fn each<T>(
        &mut self,
        source: &Value,
        mut turn: impl FnMut(&mut Self, Value) -> Eval<Option<T>>,
    ) -> Eval<Option<T>> {
        let is_live = matches!(self.kind(source), Some(Kind::List(_) | Kind::Iterator(_)));
        let mut copied = if is_live { Vec::new() } else { self.items(source)? }.into_iter();
        let outer = self.open_loop.clone();
        self.open_loop = self.extent(source).or_else(|| outer.clone());
        let mut result = Ok(None);
        for index in 0.. {
            let item = match self.kind(source) {
                Some(Kind::List(items)) if is_live => items.get(index).cloned(),
                Some(Kind::Iterator(_)) => self.iterator_mut(source).and_then(VecDeque::pop_front),
                _ => copied.next(),
            };
            let Some(item) = item else { break };
            result = self.spend(1).and_then(|()| turn(self, item));
            if !matches!(result, Ok(None)) {
                break;
            }
        }
        self.open_loop = outer;
        result
    }

    pub fn iterator_of(&mut self, source: &Value) -> Eval {
        let items = self.items(source)?;
        let iterator = self.make(Kind::Iterator(items.into()));
        self.widen(&iterator, self.extent(source));
        Ok(iterator)
    }

    /// A new list of the items. An open value stays as it is.
    pub fn list_of(&mut self, source: &Value) -> Eval {
        if let Some(hole) = self.open_hole(source) {
            return Ok(Value::Open(hole));
        }
        let list = self.list::<Value>([]);
        if *source != Value::Undefined {
            self.extend(&list, source)?;
        }
        Ok(list)
    }

    /// Adds one item to a list or set.
    pub fn push(&mut self, collection: &Value, item: Value) -> Eval<()> {
        match collection.id().map(|id| &mut self[id].kind) {
            Some(Kind::List(items)) => items.push(item),
            _ => return self.insert(collection, item, Value::Null),
        }
        self.widen(collection, self.open_loop.clone());
        Ok(())
    }

    pub fn extend(&mut self, collection: &Value, source: &Value) -> Eval<()> {
        self.items(source)?.into_iter().try_for_each(|item| self.push(collection, item))?;
        self.widen(collection, self.extent(source));
        Ok(())
    }

    /// The keys and values of a dict, map or object.
    pub fn pairs(&mut self, value: &Value) -> Eval<Vec<(Value, Value)>> {
        let pairs: Vec<_> = match (value.id(), self.kind(value)) {
            (_, Some(Kind::Dict(table) | Kind::Set(table))) => table.values().cloned().collect(),
            (_, Some(Kind::List(items))) => items
                .iter()
                .enumerate()
                .map(|(index, item)| (index.to_string().into(), item.clone()))
                .collect(),
            (Some(id), _) => {
                let hidden = |name: &str| {
                    name.starts_with('#')
                        || (matches!(name, "stack" | "message" | "name") && self.is_error(value))
                };
                let mut names: Vec<Name> =
                    self[id].props.keys().filter(|name| !hidden(name)).cloned().collect();
                // JavaScript lists integer keys first, in order.
                names.sort_by_key(|name| name.parse::<u32>().unwrap_or(u32::MAX));
                let pair = |name: Name| {
                    let member = self.slot(id, &name).cloned().unwrap_or_default();
                    Ok((Value::Str(name), self.computed(member, value)?))
                };
                names.into_iter().map(pair).collect::<Eval<_>>()?
            }
            _ => Vec::new(),
        };
        self.room_for_items(pairs.len())?;
        Ok(pairs)
    }

    /// A list of the `keys`, the `values`, or else the pairs.
    pub fn entries(&mut self, value: &Value, part: &str) -> Eval {
        if let Some(hole) = self.open_hole(value) {
            return Ok(if part == "keys" {
                Value::Open(hole)
            } else {
                self.derive(&format!("the {part}"), &hole)
            });
        }
        let pairs = self.pairs(value)?;
        let entry = |(key, value)| match part {
            "keys" => key,
            "values" => value,
            _ => self.tuple([key, value]),
        };
        let entries: Vec<Value> = pairs.into_iter().map(entry).collect();
        let list = self.list(entries);
        self.widen(&list, self.extent(value));
        Ok(list)
    }

    /// Copies the entries of `source` into a dict or object.
    pub fn merge(&mut self, record: &Value, source: &Value) -> Eval<()> {
        if let (Some(id), Some(hole)) = (record.id(), self.open_hole(source)) {
            self[id].lost = Some(hole);
        }
        for (key, value) in self.pairs(source)? {
            self.set_index(record, key, value)?;
        }
        self.widen(record, self.extent(source));
        Ok(())
    }

    pub fn comprehension(&mut self, expr: &Expr) -> Eval {
        let ExprKind::Comprehension { kind, key, item, clauses } = &expr.kind else { return Ok(Value::Null) };
        let result = self.make(match kind {
            Collection::Set => Kind::Set(Table::default()),
            Collection::Dict => Kind::Dict(Table::default()),
            _ => Kind::List(Vec::new()),
        });
        self.generate(clauses, &mut |this| {
            let key = key.as_ref().map(|key| this.eval(key)).transpose()?;
            let item = this.eval(item)?;
            match key {
                Some(key) => this.insert(&result, key, item)?,
                None => this.push(&result, item)?,
            }
            Ok(None)
        })?;
        if *kind == Collection::Generator { self.iterator_of(&result) } else { Ok(result) }
    }

    /// `any`, `all` or `next` of a generator expression, which stops at the first item that decides.
    pub fn search(&mut self, name: &str, generator: &Expr, default: Option<&Expr>) -> Eval {
        let ExprKind::Comprehension { item, clauses, .. } = &generator.kind else { return Ok(Value::Null) };
        let any = name == "any";
        let found = self.generate(clauses, &mut |this| match name {
            "next" => this.eval(item).map(Some),
            _ => Ok((this.holds(item, false)? == any).then_some(any.into())),
        })?;
        match (found, default) {
            (Some(found), _) => Ok(found),
            (None, _) if name != "next" => Ok((!any).into()),
            (None, Some(default)) => self.eval(default),
            (None, None) => self.fault("StopIteration", ""),
        }
    }

    fn generate(
        &mut self,
        clauses: &[Clause],
        emit: &mut dyn FnMut(&mut Self) -> Eval<Option<Value>>,
    ) -> Eval<Option<Value>> {
        match clauses.split_first() {
            None => emit(self),
            Some((Clause::If(test), rest)) => {
                if self.condition(test)? {
                    self.generate(rest, emit)
                } else {
                    Ok(None)
                }
            }
            Some((Clause::For(target, items), rest)) => {
                let source = self.eval(items)?;
                self.each(&source, |this, item| {
                    let scope = this.new_scope(Some(this.scope), false);
                    this.scoped(scope, |this| {
                        this.bind(target, item, Binding::Declare)?;
                        this.generate(rest, emit)
                    })
                })
            }
        }
    }
}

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
        if matches!(value, Value::Str(_)) {
            self.inspect(value);
        }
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
        value.id().map_or_else(
            || value.holes().cloned(),
            |id| {
                self.note_shape_read(id);
                self.heap[id].partial.clone()
            },
        )
    }

    /// Marks that a collection may hold more than we see.
    pub fn widen(&mut self, value: &Value, hole: Option<Name>) {
        if let (Some(id), Some(hole)) = (value.id(), hole) {
            self.note_write(id, None);
            self.heap[id].partial.get_or_insert(hole);
        }
    }

    fn iterator_mut(&mut self, value: &Value) -> Option<&mut VecDeque<Value>> {
        let id = value.id().filter(|id| matches!(self.heap[*id].kind, Kind::Iterator(_)))?;
        if let Kind::Iterator(items) = &mut self[id].kind { Some(items) } else { None }
    }

    /// All that a loop over the value would meet. An open value has one item or none.
    pub fn items(&mut self, value: &Value) -> Eval<Vec<Value>> {
        if let Some(hole) = value.holes().cloned().or_else(|| self.open_hole(value)) {
            let is_empty = self.choose(&hole, Claim::IsEmpty, false);
            return Ok(if is_empty { Vec::new() } else { vec![self.some_item(&hole)] });
        }
        if matches!(value, Value::Str(_)) {
            self.inspect(value);
        }
        if matches!(self.kind(value), Some(Kind::Frame(_))) || self.defines(value, "__next__") {
            let list = self.list::<Value>([]);
            self.each_building(value, list.id(), |this, item| this.push(&list, item).map(|()| None::<()>))?;
            return self.items(&list);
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
            _ if !self.python && self.own(value, "next").id().is_some() => {
                return self.give_up("it loops over an iterator of its own making");
            }
            _ => {
                vec![self.fault("TypeError", format!("'{}' object is not iterable", self.type_name(value)))?]
            }
        };
        self.room_for_items(items.len())?;
        Ok(items)
    }

    /// Any one item of a list that is not known. Two loops may each find the item that it looks for.
    fn some_item(&mut self, list: &str) -> Value {
        self.derive(&format!("an item (line {}, column {})", self.loc().line(), self.loc().column()), list)
    }

    /// What [`Self::next_item`] can walk through.
    pub fn walkable(&mut self, source: &Value) -> Eval {
        let source = self.seen(source.clone());
        if self.defines(&source, "__next__") {
            return Ok(source);
        }
        if let Some(inner) = self.special(&source, "__iter__", [])? {
            return self.deeper(|this| this.walkable(&inner));
        }
        match self.kind(&source) {
            Some(Kind::Frame(frame)) if frame.is_generator() => Ok(source),
            Some(Kind::Frame(_)) => self.fault("TypeError", "'coroutine' object is not iterable"),
            Some(Kind::List(_) | Kind::Tuple(_) | Kind::Iterator(_)) => Ok(source),
            _ => {
                let items = self.items(&source)?;
                let extent = self.open_hole(&source).or(self.extent(&source)).filter(|_| !items.is_empty());
                let list = self.make(Kind::Iterator(items.into()));
                self.widen(&list, extent);
                Ok(list)
            }
        }
    }

    pub fn next_item(&mut self, source: &Value, index: usize) -> Eval<Option<Value>> {
        Ok(match self.kind(source) {
            Some(Kind::List(items) | Kind::Tuple(items)) => match items.get(index).cloned() {
                // The one item that we see stands for all, and another loop may have settled what it is.
                Some(item) if self.extent(source).is_some() && self.is_settled(&item) => {
                    let other = self.some_item(item.as_str().map_or("", |hole| hole));
                    Some(if matches!(item, Value::Str(_)) { other.into_text() } else { other })
                }
                item => item,
            },
            Some(Kind::Iterator(_)) => self.iterator_mut(source).and_then(VecDeque::pop_front),
            Some(Kind::Frame(_)) => match self.resume(source, Ok(self.nothing()))? {
                frame::Resumed::Paused(item) => Some(item),
                frame::Resumed::Ended(_) => None,
            },
            None => None,
            _ => match self.special(source, "__next__", []) {
                Err(Stop::Throw(error)) if self.is_a(&error, "StopIteration") => {
                    self.caught(&error, self.loc()).map(|()| None)?
                }
                item => item?,
            },
        })
    }

    fn is_settled(&self, item: &Value) -> bool {
        item.holes().is_some_and(|hole| self.run.settle(hole) != **hole)
    }

    pub fn iterator_of(&mut self, source: &Value) -> Eval {
        if matches!(self.kind(source), Some(Kind::Iterator(_) | Kind::Frame(_))) {
            return Ok(source.clone());
        }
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
        let Some(id) = collection.id().filter(|id| matches!(self.heap[*id].kind, Kind::List(_))) else {
            return self.insert(collection, item, Value::Null);
        };
        // Adding to a list does not depend on what it holds.
        self.note_write(id, None);
        if let Kind::List(items) = &mut self.heap[id].kind {
            items.push(item);
        }
        self.widen(collection, self.turns_around(id));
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
        self.generate(clauses, *kind, result.id(), &mut |this| {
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
        let found = self.generate(clauses, Collection::Generator, None, &mut |this| match name {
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
        kind: Collection,
        building: Option<Id>,
        emit: &mut dyn FnMut(&mut Self) -> Eval<Option<Value>>,
    ) -> Eval<Option<Value>> {
        match clauses.split_first() {
            None => emit(self),
            Some((Clause::If(test), rest)) => match self.condition(test)? {
                true => self.generate(rest, kind, building, emit),
                false => Ok(None),
            },
            Some((Clause::For(target, items), rest)) => {
                let source = self.eval(items)?;
                self.at(items.span);
                // All turns share their variables. A generator's items are used before the next turn sets them.
                let shared = (kind != Collection::Generator).then(|| self.new_scope(Some(self.scope), false));
                self.each_building(&source, building, |this, item| {
                    let scope = shared.unwrap_or_else(|| this.new_scope(Some(this.scope), false));
                    this.scoped(scope, |this| {
                        this.bind(target, item, Binding::Declare)?;
                        this.generate(rest, kind, building, emit)
                    })
                })
            }
        }
    }
}

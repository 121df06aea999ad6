//! Indexing, slicing, and the keys of dicts, maps and sets.

use super::*;

/// Past this many keys, a lookup is not recorded as tests.
pub(super) const TESTED_KEYS: usize = 2048;

impl Machine<'_, '_> {
    pub fn sequence(&self, value: &Value) -> Option<&Vec<Value>> {
        if let Some(Kind::List(items) | Kind::Tuple(items)) = self.kind(value) { Some(items) } else { None }
    }

    pub fn table(&self, value: &Value) -> Option<&Table> {
        if let Some(Kind::Dict(table) | Kind::Set(table)) = self.kind(value) { Some(table) } else { None }
    }

    pub fn table_mut(&mut self, value: &Value) -> Option<&mut Table> {
        if let Kind::Dict(table) | Kind::Set(table) = &mut self[value.id()?].kind {
            Some(table)
        } else {
            None
        }
    }

    pub fn key(&mut self, value: &Value) -> Eval<Key> {
        self.inspect(value);
        Ok(match (self.plain(value), self.kind(value)) {
            (Value::Undefined | Value::Null, _) => Key::Nothing,
            (Value::Bool(flag), _) => Key::Int(flag.into()),
            (Value::Int(number), _) => Key::Int(number),
            (Value::Float(number), _) if number.fract() == 0.0 => Key::Int(number as i64),
            (Value::Float(number), _) => Key::Float(number.to_bits()),
            (Value::Str(text) | Value::Open(text) | Value::Builtin(text), _) => Key::Text(text),
            (_, Some(Kind::Tuple(items))) => {
                let keys = items.clone().into_iter().map(|item| self.deeper(|this| this.key(&item)));
                Key::Tuple(keys.collect::<Eval<_>>()?)
            }
            (_, Some(Kind::List(_) | Kind::Dict(_))) if self.python => {
                return self.raise("TypeError", format!("unhashable type: '{}'", self.type_name(value)));
            }
            (Value::Ref(id), _) => match self.special(value, "__hash__", [])? {
                Some(hash) => Key::Tuple(vec![self.deeper(|this| this.key(&hash))?]),
                None => Key::Ref(id),
            },
        })
    }

    /// What a dict, map or set holds under a key. `tested`: the script asks whether it is there.
    pub fn find_key(&mut self, holder: &Value, wanted: &Value, tested: bool) -> Eval<Option<Value>> {
        let key = self.key(wanted)?;
        let (Some(id), Some(table)) = (holder.id(), self.table(holder)) else { return Ok(None) };
        let exact = table.get(&key).map(|(_, value)| value.clone());
        if let Key::Tuple(parts) = &key
            && parts
                .iter()
                .any(|part| matches!(part, Key::Text(text) if self.tests_keys(id, text, table.len(), tested)))
        {
            let entries = table.values().cloned().collect();
            return Ok(self.test_keys(entries, wanted)?.or(exact));
        }
        let Key::Text(text) = &key else { return Ok(exact) };
        if !self.tests_keys(id, text, table.len(), tested) {
            self.note_lookup(id, text, exact.is_some());
            return Ok(exact);
        }
        let entries: Vec<_> = table.values().filter(|(key, _)| key.as_str().is_some()).cloned().collect();
        // One turn of a loop stands for many, so a table with an open key may hold anything under any other.
        let open_key = entries.iter().find_map(|(key, _)| key.holes().cloned());
        if let Some(hole) = open_key.filter(|_| exact.is_none() && !has_hole(text)) {
            let held = !tested || self.run.choose(&hole, self.run.is(text), false, &self.loc());
            return Ok(held.then(|| self.derive(&format!("the value under `{text}`"), &hole)));
        }
        Ok(self.test_keys(entries, wanted)?.or(exact))
    }

    /// Whether to look a key up by one test for each key: when the answer is open, or probing can learn from it.
    fn tests_keys(&self, id: Id, key: &str, count: usize, tested: bool) -> bool {
        let informs =
            || count <= TESTED_KEYS && (tested || (key.len() > 1 && self.run.job.payload.contains(key)));
        has_hole(key)
            || self[id].partial.is_some()
            || (self[id].origin == Origin::Script && !self.unit.library && informs())
    }

    fn test_keys(&mut self, entries: Vec<(Value, Value)>, wanted: &Value) -> Eval<Option<Value>> {
        for (key, value) in entries {
            if self.equal(wanted, &key)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    pub fn insert(&mut self, holder: &Value, key: Value, value: Value) -> Eval<()> {
        let hashed = self.key(&key)?;
        let is_new = self.table(holder).is_some_and(|table| !table.contains_key(&hashed));
        let turns = holder.id().and_then(|id| self.turns_around(id)).filter(|_| is_new);
        let partial = key.holes().cloned().or(turns);
        if let Some(table) = self.table_mut(holder) {
            table.entry(hashed).or_insert((key, Value::Null)).1 = value;
        }
        self.widen(holder, partial);
        Ok(())
    }

    pub fn remove_key(&mut self, holder: &Value, key: &Value) -> Eval<Option<Value>> {
        let (found, hashed) = (self.find_key(holder, key, false)?, self.key(key)?);
        self.spend(self.count(holder).unwrap_or(0) / 64)?;
        self.table_mut(holder).and_then(|table| table.shift_remove(&hashed));
        Ok(found)
    }

    pub fn set_of(&mut self, source: &Value) -> Eval {
        let set = self.make(Kind::Set(Table::default()));
        if let Some(hole) = self.open_hole(source) {
            return Ok(Value::Open(hole));
        }
        if !source.is_nothing() {
            self.extend(&set, source)?;
        }
        Ok(set)
    }

    pub fn index_of(&mut self, object: &Value, index: &Value) -> Eval {
        [object, index]
            .into_iter()
            .filter(|value| value.id().is_none())
            .for_each(|value| self.inspect(value));
        let is_ordered = matches!(object, Value::Str(_)) || self.sequence(object).is_some();
        if let Value::Open(hole) = object {
            let name = self.text(index)?;
            return Ok(self.open_field(hole, &name));
        }
        if let Some(value) = self.special(object, "__getitem__", [index.clone()])? {
            return Ok(value);
        }
        match index.as_int() {
            Some(at) if is_ordered => self.item_at(object, at, self.python),
            _ if is_ordered && index.holes().is_some() => self.derive_from("an item", [object, index]),
            _ if !self.python => self.js_index(object, index),
            _ if matches!(self.kind(object), Some(Kind::Dict(_))) => {
                match self.find_key(object, index, false)? {
                    Some(value) => Ok(value),
                    None if self.defines(object, "__missing__") => {
                        self.call_method(object, "__missing__", Args::from([index.clone()]))
                    }
                    None => self.text(index).and_then(|key| self.fault("KeyError", key)),
                }
            }
            _ if self.is_callable(object) => self.python_class_index(object, index),
            _ => self.fault("TypeError", format!("'{}' object is not subscriptable", self.type_name(object))),
        }
    }

    fn js_index(&mut self, object: &Value, index: &Value) -> Eval {
        let name = self.text(index)?;
        if let (Some(id), Some(Kind::Plain)) = (object.id(), self.kind(object))
            && self.heap[id].class.is_none()
            && self.tests_keys(id, &name, self[id].props.len(), false)
        {
            let entries = self.pairs(object)?;
            if let Some(value) = self.test_keys(entries, &Value::Str(name.clone()))? {
                return Ok(value);
            }
            if has_hole(&name) {
                return Ok(Value::Undefined);
            }
        }
        match name.parse() {
            Ok(at) if self.sequence(object).is_some() => self.item_at(object, at, false),
            _ => self.member(object, &name),
        }
    }

    /// With `wraps`, a negative index counts from the end.
    pub fn item_at(&mut self, object: &Value, at: i64, wraps: bool) -> Eval {
        if let Some(hole) = object.holes().cloned().or_else(|| self.extent(object).filter(|_| at > 0)) {
            return Ok(self.derive(&format!("item {at}"), &hole));
        }
        let at = if at < 0 && wraps { at + self.count(object).unwrap_or(0) as i64 } else { at };
        let item = usize::try_from(at).ok().and_then(|at| match object {
            Value::Str(text) => text.get(text::byte_at(text, at)..)?.chars().next().map(Value::from),
            _ => self.sequence(object)?.get(at).cloned(),
        });
        match item {
            None if self.python => {
                self.fault("IndexError", format!("{} index out of range", self.type_name(object)))
            }
            item => Ok(item.unwrap_or_default()),
        }
    }

    pub fn set_index(&mut self, object: &Value, index: Value, value: Value) -> Eval<()> {
        if self.special(object, "__setitem__", [index.clone(), value.clone()])?.is_some() {
            return Ok(());
        }
        match (object.id(), self.kind(object), index.as_int()) {
            (_, Some(Kind::Dict(_)), _) if self.python => self.insert(object, index, value),
            (Some(id), Some(Kind::List(items)), Some(at)) => {
                let length = items.len();
                let at = usize::try_from(if at < 0 && self.python { at + length as i64 } else { at });
                let Some(at) = at.ok().filter(|at| !self.python || *at < length) else {
                    return self.fault("IndexError", "list assignment index out of range").map(drop);
                };
                self.room_for_items(at.saturating_sub(length))?;
                if let Kind::List(items) = &mut self[id].kind {
                    items.resize(length.max(at + 1), Value::Undefined);
                    items[at] = value;
                }
                Ok(())
            }
            (Some(id), Some(Kind::List(_)), None) if index.holes().is_some() => {
                self[id].lost = index.holes().cloned();
                Ok(())
            }
            _ if self.python && !matches!(object, Value::Open(_) | Value::Builtin(_)) => {
                let class = self.type_name(object);
                self.fault("TypeError", format!("'{class}' object does not support item assignment"))
                    .map(drop)
            }
            _ => {
                self.widen(object, index.holes().cloned());
                let name = self.text(&index)?;
                self.set_member(object, &name, value)
            }
        }
    }

    pub fn slice(&mut self, object: &Value, from: &Value, to: &Value, step: &Value) -> Eval {
        if let Some(part) = self.special(object, "__getslice__", [from.clone(), to.clone(), step.clone()])? {
            return Ok(part);
        }
        self.inspect(object);
        if object.holes().is_some() || [from, to, step].iter().any(|bound| bound.holes().is_some()) {
            let part = self.derive_from("a part", [object, from, to])?;
            return Ok(if matches!(object, Value::Str(_)) { part.into_text() } else { part });
        }
        let Some(length) = self.count(object).filter(|_| self.table(object).is_none()) else {
            return self
                .fault("TypeError", format!("'{}' object is not subscriptable", self.type_name(object)));
        };
        let step = step.as_int().unwrap_or(1);
        if step == 0 {
            return self.raise("ValueError", "slice step cannot be zero");
        }
        let (length, back) = (length as i64, i64::from(step < 0));
        let bound = |value: &Value, default: i64| match value.as_float().map(|at| at as i64) {
            Some(at) => {
                (if at < 0 { at.saturating_add(length) } else { at }.clamp(-back, length - back) + back)
                    as usize
            }
            None => default as usize,
        };
        let (low, high) =
            if step < 0 { (bound(to, 0), bound(from, length)) } else { (bound(from, 0), bound(to, length)) };
        if let (Value::Str(text), 1) = (object, step) {
            self.room(text.len())?;
            return Ok(text.get(text::byte_at(text, low)..text::byte_at(text, high)).unwrap_or("").into());
        }
        let mut items = self.items(object)?.get(low..high).unwrap_or_default().to_vec();
        if step < 0 {
            items.reverse();
        }
        let items = items.into_iter().step_by(step.unsigned_abs() as usize);
        let part = match self.kind(object) {
            None => {
                items.filter_map(|letter| letter.as_str().map(Name::to_string)).collect::<String>().into()
            }
            Some(Kind::Tuple(_)) => self.tuple(items),
            _ => self.list(items),
        };
        self.widen(&part, self.extent(object));
        Ok(part)
    }
}

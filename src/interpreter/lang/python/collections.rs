//! The common methods of lists, dicts and sets. The rest are in `lib/methods.py`.

use super::*;

impl Machine<'_, '_> {
    pub(super) fn dict_of(&mut self, args: &Args) -> Eval {
        let (dict, source) = (Value::Ref(self.record([])), args.get(0));
        if self.builtin_type(&source) == "dict" || self.open_hole(&source).is_some() {
            self.merge(&dict, &source)?;
        } else if !source.is_nothing() {
            for pair in self.items(&source)? {
                let (key, value) =
                    (self.index_of(&pair, &Value::Int(0))?, self.index_of(&pair, &Value::Int(1))?);
                self.insert(&dict, key, value)?;
            }
        }
        for (name, value) in &args.named {
            self.insert(&dict, Value::Str(name.clone()), value.clone())?;
        }
        Ok(dict)
    }

    pub(super) fn collection_method(&mut self, this: &Value, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        match (self.builtin_type(this), name) {
            ("dict", "get") => {
                return Ok(Some(self.find_key(this, &first, false)?.unwrap_or(args.pick(1, "default"))));
            }
            ("dict", "keys") => {
                let keys = self.entries(this, name)?;
                self.put(&keys, "<keys>", true);
                return Ok(Some(keys));
            }
            ("dict", "values" | "items") => return self.entries(this, name).map(Some),
            ("dict", "copy") => return self.dict_of(&Args::from([this.clone()])).map(Some),
            ("dict", "pop") => {
                return match self.remove_key(this, &first)?.or(args.items.get(1).cloned()) {
                    Some(value) => Ok(Some(value)),
                    None => self.text(&first).and_then(|key| self.fault("KeyError", key)).map(Some),
                };
            }
            ("list", "pop") => {
                let at = first.or(Value::Int(-1));
                let item = self.index_of(this, &at)?;
                return self.splice(this, &at, &Value::Int(1), &Value::Null).map(|_| Some(item));
            }
            ("dict", "update") => self.dict_of(args).and_then(|entries| self.merge(this, &entries))?,
            ("list", "append") | ("set", "add") => self.push(this, first)?,
            ("list", "extend") | ("set", "update") => {
                args.items.iter().try_for_each(|more| self.extend(this, more))?
            }
            ("list", "insert") => {
                let new = self.list([args.get(1)]);
                self.splice(this, &first, &Value::Int(0), &new)?;
            }
            ("list", "sort") => {
                let sorted = self.sorted(this, args)?;
                self.splice(this, &Value::Null, &Value::Null, &sorted)?;
            }
            ("set", "discard") => drop(self.remove_key(this, &first)?),
            ("dict" | "set", "clear") => self.table_mut(this).into_iter().for_each(Table::clear),
            _ => return Ok(None),
        }
        Ok(Some(Value::Null))
    }
}

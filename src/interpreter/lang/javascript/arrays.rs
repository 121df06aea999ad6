//! The common methods of arrays, maps and sets. The rest are in `lib/methods.ts`.

use super::*;

impl Machine<'_, '_> {
    pub(super) fn array_method(&mut self, this: &Value, name: &str, args: &Args) -> Eval<Option<Value>> {
        let (first, second) = (args.get(0), args.get(1));
        Ok(Some(match name {
            "push" | "pop" | "shift" | "splice" | "sort"
                if this.id().is_some_and(|id| self.heap[id].frozen) =>
            {
                self.fault("TypeError", "Cannot change a frozen array")?
            }
            "push" => {
                args.items.iter().try_for_each(|item| self.push(this, item.clone()))?;
                self.length(this)?
            }
            "pop" | "shift" => {
                let removed =
                    self.splice(this, &Value::Int(-i64::from(name == "pop")), &Value::Int(1), &Value::Null)?;
                self.item_at(&removed, 0, false)?
            }
            "splice" => {
                let new = self.list(args.skip(2).items);
                self.splice(this, &first, &second, &new)?
            }
            "includes" if second.is_nothing() => self.contains(this, &first)?.into(),
            "join" => self.text(&first.or(",".into())).and_then(|separator| self.join(this, &separator))?,
            "slice" => self.slice(this, &first, &second, &Value::Null)?,
            "at" => self.item_at(this, first.as_int().unwrap_or(0), true)?,
            "forEach" | "map" | "filter" | "some" | "every" | "find" | "findIndex" => {
                self.visit(this, name, &first, second)?
            }
            "sort" => {
                let items = self.items(this)?;
                let sorted = self.sort(&items, &mut |machine, left, right| {
                    if first.is_nothing() {
                        return Ok(machine.text(left)? > machine.text(right)?);
                    }
                    let order = machine.call(&first, Args::from([left.clone(), right.clone()]))?;
                    machine.ordered(&order, &[std::cmp::Ordering::Greater], &Value::Int(0))
                })?;
                let sorted = self.list(sorted);
                self.splice(this, &Value::Null, &Value::Null, &sorted).map(|_| this.clone())?
            }
            _ => return Ok(None),
        }))
    }

    /// The methods that pass each item to a callback.
    fn visit(&mut self, array: &Value, name: &str, callback: &Value, receiver: Value) -> Eval {
        let (kept, mut indexes) = (self.list::<Value>([]), 0usize..);
        let found = self.each_building(array, kept.id(), |this, item| {
            let index = this.position(array, indexes.next().unwrap_or(0) as i64);
            let args = Args::from([item.clone(), index.clone(), array.clone()]);
            let result = this.invoke(callback, receiver.clone(), args)?;
            Ok(match name {
                "forEach" => None,
                "map" => this.push(&kept, result).map(|()| None)?,
                _ if this.truth(&result)? == (name == "every") => None,
                "filter" => this.push(&kept, item).map(|()| None)?,
                "find" => Some(item),
                _ => Some(index),
            })
        })?;
        Ok(match name {
            "map" | "filter" => kept,
            "some" | "every" => (found.is_some() == (name == "some")).into(),
            "findIndex" => found.unwrap_or(Value::Int(-1)),
            _ => found.unwrap_or_default(),
        })
    }

    pub(super) fn table_method(&mut self, this: &Value, name: &str, args: &Args) -> Eval<Option<Value>> {
        let first = args.get(0);
        Ok(Some(match name {
            "has" => self.contains(this, &first)?.into(),
            "get" => self.find_key(this, &first, false)?.unwrap_or_default(),
            "add" | "set" => self.insert(this, first, args.get(1)).map(|()| this.clone())?,
            "delete" => self.remove_key(this, &first)?.is_some().into(),
            "clear" => self.table_mut(this).map(Table::clear).map(|()| Value::Undefined).into(),
            "keys" | "values" | "entries" => {
                let entries =
                    self.entries(this, if self.builtin_type(this) == "Set" { "keys" } else { name })?;
                self.iterator_of(&entries)?
            }
            _ => return Ok(None),
        }))
    }
}

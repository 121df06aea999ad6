//! jq's binary operators and assignments.

use std::rc::Rc;

use serde_json::Value;

use super::eval::{Item, Machine, Scope};
use super::parse::Expr;
use super::value::{self, Eval, order, truthy};
use crate::interpreter::has_hole;
use crate::interpreter::programs::system::holds;
use crate::interpreter::programs::tool::{known, unmodelled};
use crate::syntax::regex::{Dialect, Pattern};

impl Machine<'_, '_, '_> {
    pub fn binary<'p>(
        &mut self,
        operator: &str,
        left: &'p Expr,
        right: &'p Expr,
        input: &Item,
        scope: &Scope<'p>,
        out: &mut Vec<Item>,
    ) -> Eval {
        match operator {
            "|" => self.each(left, input, scope, |machine, item| machine.eval(right, &item, scope, out)),
            "," => self.eval(left, input, scope, out).and_then(|()| self.eval(right, input, scope, out)),
            "//" => {
                let before = out.len();
                self.each(left, input, scope, |_, item| {
                    out.extend(truthy(&item.value).then_some(item));
                    Ok(())
                })?;
                if out.len() == before { self.eval(right, input, scope, out) } else { Ok(()) }
            }
            "and" | "or" => self.each(left, input, scope, |machine, item| {
                if truthy(&item.value) == (operator == "or") {
                    out.push((operator == "or").into());
                } else {
                    out.extend(
                        machine.all(right, input, scope)?.iter().map(|item| truthy(&item.value).into()),
                    );
                }
                Ok(())
            }),
            "|=" => {
                let updated = self.update(left, input, scope, |machine, old| {
                    Ok(machine
                        .all(right, &old.into(), scope)?
                        .into_iter()
                        .next()
                        .map(|new| Rc::unwrap_or_clone(new.value)))
                })?;
                out.push(updated);
                Ok(())
            }
            "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "//=" => {
                self.each(right, input, scope, |machine, new| {
                    let assign = |_: &mut Self, old: Value| match operator.trim_end_matches('=') {
                        "//" if truthy(&old) => Ok(Some(old)),
                        "" | "//" => Ok(Some((*new.value).clone())),
                        operator => value::arithmetic(operator, &old, &new.value).map(Some),
                    };
                    machine.update(left, input, scope, assign).map(|item| out.push(item))
                })
            }
            _ => self.each(right, input, scope, |machine, b| {
                machine.each(left, input, scope, |machine, a| {
                    let value =
                        machine.operate(operator, &a.value, &b.value, matches!(left, Expr::Literal(_)))?;
                    machine.made(value).map(|item| out.push(item))
                })
            }),
        }
    }

    fn operate(&mut self, operator: &str, a: &Value, b: &Value, left_is_literal: bool) -> Eval<Value> {
        if let ("==" | "!=", Value::String(a), Value::String(b)) = (operator, a, b) {
            let (subject, wanted) = if left_is_literal { (b, a) } else { (a, b) };
            let equal =
                self.tool.test(&Pattern::new(Dialect::Equals, wanted.as_str()), subject, &self.loc)?;
            return Ok((equal == (operator == "==")).into());
        }
        // An absent field fails the test too, and probing can learn from that what to supply.
        if let ("==" | "!=", Value::Null, Value::String(wanted)) = (operator, a, b)
            && !wanted.is_empty()
            && !has_hole(wanted)
        {
            self.tool.test(&Pattern::new(Dialect::Equals, wanted.as_str()), "", &self.loc)?;
        }
        if operator == "-" {
            self.spend_on_pairs(a, b)?;
        }
        match holds(operator, order(a, b)) {
            Some(result) if value::type_name(a) != value::type_name(b) => Ok(result.into()),
            Some(result) => Ok(known(&format!("{a}{b}")).map(|_| result.into())?),
            None => value::arithmetic(operator, a, b),
        }
    }

    pub fn paths<'p>(&mut self, expr: &'p Expr, input: &Item, scope: &Scope<'p>) -> Eval<Vec<Vec<Value>>> {
        let root = Item { value: input.value.clone(), path: Some(Vec::new()), field: None };
        let paths: Option<Vec<_>> = self.all(expr, &root, scope)?.into_iter().map(|item| item.path).collect();
        Ok(paths.map_or_else(|| unmodelled("a computed path"), Ok)?)
    }

    /// The input with a new value, or none, at each place that `places` names.
    pub fn update<'p>(
        &mut self,
        places: &'p Expr,
        input: &Item,
        scope: &Scope<'p>,
        mut change: impl FnMut(&mut Self, Value) -> Eval<Option<Value>>,
    ) -> Eval<Item> {
        let (mut result, mut doomed) = ((*input.value).clone(), Vec::new());
        for path in self.paths(places, input, scope)? {
            match change(self, value::get_path(&result, &path)?)? {
                Some(new) => {
                    value::set_path(&mut result, &path, Some(Rc::unwrap_or_clone(self.made(new)?.value)))?
                }
                None => doomed.push(Value::from(path)),
            }
        }
        doomed.sort_by(|a, b| order(b, a));
        doomed.dedup();
        doomed
            .iter()
            .filter_map(Value::as_array)
            .try_for_each(|path| value::set_path(&mut result, path, None))?;
        self.made(result)
    }
}

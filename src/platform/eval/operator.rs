//! Operators and assignments.

use super::expr::concatenate;
use super::scope::Scope;
use super::value::{Item, Value, agreed};
use super::{Machine, pattern};
use crate::syntax::ir::{BinaryOp, Expr, ExprKind, LogicalOp, Target};
use std::rc::Rc;

pub(super) fn answer(known: Option<bool>) -> Value {
    known.map_or(Value::Unknown, Value::Bool)
}

impl Machine<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Value {
        let is_list = |value: &Value| value.choices().iter().any(|choice| matches!(choice, Value::List(_)));
        let is_text = |value: &Value| value.choices().iter().any(|choice| matches!(choice, Value::Text(..)));
        match op {
            BinaryOp::Equal | BinaryOp::LooseEqual | BinaryOp::Is => answer(left.equals(right)),
            BinaryOp::NotEqual | BinaryOp::LooseNotEqual | BinaryOp::IsNot => {
                answer(left.equals(right).map(|same| !same))
            }
            BinaryOp::In => self.contains(right, left),
            BinaryOp::NotIn => answer(self.contains(right, left).truth().map(|found| !found)),
            BinaryOp::Add | BinaryOp::BitOr if is_list(left) || is_list(right) => {
                Value::list([self.spread(left), self.spread(right)].concat())
            }
            BinaryOp::Add if is_text(left) || is_text(right) => concatenate(&[left.clone(), right.clone()]),
            BinaryOp::Divide if is_text(left) || is_text(right) => {
                concatenate(&[left.clone(), Value::text("/"), right.clone()])
            }
            BinaryOp::Remainder if is_text(left) => {
                let values = if is_list(right) {
                    right.items().into_iter().map(|item| item.value).collect()
                } else {
                    vec![right.clone()]
                };
                super::builtin::fill(left, &values)
            }
            BinaryOp::BitOr if matches!((left, right), (Value::Library(_), _) | (_, Value::Library(_))) => {
                Value::either([left.clone(), right.clone()])
            }
            _ => Value::either([left.clone(), right.clone()]).blurred(),
        }
    }

    pub(super) fn contains(&mut self, whole: &Value, part: &Value) -> Value {
        answer(agreed(whole.choices().iter().map(|whole| match whole {
            Value::List(list) if !list.items.borrow().is_empty() => {
                let sure = |item: &Item| {
                    item.value
                        .equals(part)
                        .filter(|same| !item.many && (!same || item.branches.covers(&self.branches)))
                };
                pattern::any(list.items.borrow().iter().map(sure).collect())
            }
            Value::Object(object) if object.class.is_none() => {
                let (fields, key) = (object.fields.borrow(), part.known()?);
                Some(fields.contains_key(key))
                    .filter(|found| *found || !fields.is_empty() && object.rest.borrow().is_none())
            }
            _ => Some(whole.known()?.contains(part.known()?)),
        })))
    }

    pub(super) fn logical(&mut self, op: LogicalOp, left: &Expr, right: &Expr, scope: &Rc<Scope>) -> Value {
        let left = self.eval(left, scope);
        let stops = |value: &Value| match op {
            LogicalOp::And => value.truth().map(|truth| !truth),
            LogicalOp::Or => value.truth(),
            LogicalOp::Nullish => value.equals(&Value::Null).map(|null| !null),
        };
        match stops(&left) {
            Some(true) => left,
            Some(false) => self.eval(right, scope),
            None => match (op, self.maybe(|this| this.eval(right, scope))) {
                (LogicalOp::And, right @ Value::Bool(false)) | (LogicalOp::Or, right @ Value::Bool(true)) => {
                    right
                }
                (LogicalOp::And, right) => Value::either([Value::Bool(false), right]),
                (_, right) => Value::either(left.present().cloned().chain([right])),
            },
        }
    }

    pub(super) fn assignment(&mut self, target: &Target, value: &Expr, scope: &Rc<Scope>) -> Value {
        // Go's `args = append(args, …)` keeps one list, so that each item keeps the branch that added it.
        if let (Target::Name(name), ExprKind::List(items)) = (target, &value.kind)
            && let Some((ExprKind::Spread(first), more)) =
                items.split_first().map(|(first, more)| (&first.kind, more))
            && matches!(&first.kind, ExprKind::Name(same) if same == name)
            && let list @ Value::List(_) = self.eval(first, scope)
        {
            let items = self.items(more.iter(), scope);
            super::builtin::extend(&list, items);
            return list;
        }
        let value = self.eval(value, scope);
        self.bind(target, value.clone(), scope, false);
        value
    }

    pub(super) fn update(&mut self, op: BinaryOp, place: &Expr, value: &Expr, scope: &Rc<Scope>) -> Value {
        let (before, value) = (self.eval(place, scope), self.eval(value, scope));
        if let Value::List(_) = before {
            super::builtin::extend(&before, self.spread(&value));
            return before;
        }
        let after = self.binary(op, &before, &value);
        match &place.kind {
            ExprKind::Name(name) => self.bind(&Target::Name(name.clone()), after.clone(), scope, false),
            ExprKind::Member { object, name, .. } => {
                let object = self.eval(object, scope);
                self.store(&object, Some(name), after.clone(), scope.loc(place.span));
            }
            _ => {}
        }
        after
    }
}

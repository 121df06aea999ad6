//! Binary operators.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::*;

impl Machine<'_, '_> {
    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Eval {
        if op != BinaryOp::Add && !right.is_nothing() {
            [left, right].into_iter().for_each(|operand| self.inspect(operand));
        }
        if let Some(result) = self.own_comparison(op, left, right)? {
            return Ok(result);
        }
        Ok(Value::Bool(match op {
            BinaryOp::Equal => self.equal(left, right)?,
            BinaryOp::NotEqual => !self.equal(left, right)?,
            BinaryOp::LooseEqual => self.loosely_equal(left, right)?,
            BinaryOp::LooseNotEqual => !self.loosely_equal(left, right)?,
            // The libraries ask only whether a callback was given.
            BinaryOp::Is | BinaryOp::IsNot if self.unit.library && matches!(left, Value::Builtin(_)) => {
                (left == right) == (op == BinaryOp::Is)
            }
            BinaryOp::Is => self.identical(left, right)?,
            BinaryOp::IsNot => !self.identical(left, right)?,
            BinaryOp::Less => self.ordered(left, &[Less], right)?,
            BinaryOp::LessEqual => self.ordered(left, &[Less, Equal], right)?,
            BinaryOp::Greater => self.ordered(left, &[Greater], right)?,
            BinaryOp::GreaterEqual => self.ordered(left, &[Greater, Equal], right)?,
            BinaryOp::In if !self.python => self.has_property(right, left, true)?,
            BinaryOp::In => self.contains(right, left)?,
            BinaryOp::NotIn => !self.contains(right, left)?,
            BinaryOp::InstanceOf => self.is_instance(left, right)?,
            _ => return self.arithmetic(op, left, right),
        }))
    }

    /// A Python class may define each comparison apart.
    fn own_comparison(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Eval<Option<Value>> {
        let (method, mirrored) = match op {
            _ if !self.python || (left.id().is_none() && right.id().is_none()) => return Ok(None),
            _ if left.holes().or(right.holes()).is_some() => return Ok(None),
            BinaryOp::NotEqual => ("__ne__", "__ne__"),
            BinaryOp::Less => ("__lt__", "__gt__"),
            BinaryOp::Greater => ("__gt__", "__lt__"),
            BinaryOp::LessEqual => ("__le__", "__ge__"),
            BinaryOp::GreaterEqual => ("__ge__", "__le__"),
            _ => return Ok(None),
        };
        self.special(left, method, [right.clone()])?
            .map_or_else(|| self.special(right, mirrored, [left.clone()]), |result| Ok(Some(result)))
    }

    fn arithmetic(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Eval {
        // A number or text with a class of its own, such as a flag or a span of time, has its own operators.
        if self.python
            && [left, right].iter().any(|operand| self.plain(operand) != **operand)
            && left.holes().or(right.holes()).is_none()
            && let Some(result) = self.python_operator(op, left, right)?
        {
            return Ok(result);
        }
        let (mut left, mut right) = (self.as_data(&self.plain(left)), self.as_data(&self.plain(right)));
        if !self.python {
            // A date is added as text.
            let mut operand = |value: &Value| match op == BinaryOp::Add && self.defines(value, "toISOString")
            {
                true => self.text(value).map(Value::Str),
                false => self.primitive(value),
            };
            (left, right) = (operand(&left)?, operand(&right)?);
        } else if let Some(result) = self.python_operator(op, &left, &right)? {
            return Ok(result);
        }
        let is_text = |value: &Value| matches!(value, Value::Str(_));
        let joins = !self.python || (left.as_str().is_some() && right.as_str().is_some());
        if op == BinaryOp::Add && (is_text(&left) || is_text(&right)) && joins {
            let (left, right) = (self.text(&left)?, self.text(&right)?);
            self.room(left.len() + right.len())?;
            return Ok([left, right].concat().into());
        }
        if left.holes().is_some() || right.holes().is_some() {
            let formula = format!("{} {} {}", self.text(&left)?, spelling(op).0, self.text(&right)?);
            return Ok(self.derive("the value", &formula));
        }
        if !self.python {
            return Ok(Value::number(js_numbers(op, self.as_number(&left)?, self.as_number(&right)?)));
        }
        let (Some(first), Some(second)) = (left.as_float(), right.as_float()) else {
            let (sign, left, right) = (spelling(op).0, self.type_name(&left), self.type_name(&right));
            return self.fault(
                "TypeError",
                format!("unsupported operand type(s) for {sign}: '{left}' and '{right}'"),
            );
        };
        if second == 0.0 && matches!(op, BinaryOp::Divide | BinaryOp::FloorDivide | BinaryOp::Remainder) {
            return self.fault("ZeroDivisionError", "division by zero");
        }
        Ok(match (left.as_int().zip(right.as_int()), op) {
            (Some((first, second)), _)
                if op != BinaryOp::Divide && (op != BinaryOp::Power || second >= 0) =>
            {
                match python_integers(op, first, second) {
                    Some(bit)
                        if matches!((&left, &right), (Value::Bool(_), Value::Bool(_))) && spelling(op).2 =>
                    {
                        Value::Bool(bit != 0)
                    }
                    result => result.map_or_else(|| self.unmodelled("a very large number"), Value::Int),
                }
            }
            (_, BinaryOp::FloorDivide) => Value::Float((first / second).floor()),
            (_, BinaryOp::Remainder) => Value::Float(first - second * (first / second).floor()),
            _ => Value::Float(js_numbers(op, first, second)),
        })
    }

    /// Python's operators on what is not a number.
    fn python_operator(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Eval<Option<Value>> {
        if left.as_float().is_some() && right.as_float().is_some() {
            return Ok(None);
        }
        let method = spelling(op).1;
        for (this, other, prefix) in [(left, right, ""), (right, left, "r")] {
            if let Some(result) = self.special(this, &format!("__{prefix}{method}__"), [other.clone()])? {
                return Ok(Some(result));
            }
        }
        let set_method = match op {
            BinaryOp::BitOr => "union",
            BinaryOp::BitAnd => "intersection",
            BinaryOp::Subtract => "difference",
            _ => "symmetric_difference",
        };
        Ok(Some(match (op, self.builtin_type(left), self.builtin_type(right)) {
            (BinaryOp::Remainder, "str", _) => self.percent(left, right)?,
            (BinaryOp::Multiply, "str" | "list" | "tuple", "int" | "bool") => self.repeated(left, right)?,
            (BinaryOp::Multiply, "int" | "bool", "str" | "list" | "tuple") => self.repeated(right, left)?,
            (BinaryOp::Add, "list", "list") | (BinaryOp::Add, "tuple", "tuple") => {
                self.joined(left, right)?
            }
            (BinaryOp::BitOr | BinaryOp::BitAnd | BinaryOp::Subtract, "list", "list")
                if self.own(left, "<keys>") != Value::Undefined =>
            {
                let set = self.set_of(left)?;
                self.call_method(&set, set_method, Args::from([right.clone()]))?
            }
            (BinaryOp::Add, "list", _) if matches!(right, Value::Open(_)) => self.joined(left, right)?,
            (BinaryOp::BitOr, "dict", "dict") => {
                let merged = Value::Ref(self.record([]));
                [left, right].into_iter().try_for_each(|part| self.merge(&merged, part))?;
                merged
            }
            // A union of types, as `isinstance` takes it.
            (BinaryOp::BitOr, "function" | "tuple", "function" | "NoneType") => {
                self.check_version(
                    crate::interpreter::Construct::PythonUnion,
                    self.loc().text(),
                    "TypeError",
                )?;
                self.tuple([left.clone(), right.clone()])
            }
            (_, "set", "set" | "list") | (_, "list", "set") if spelling(op).2 || op == BinaryOp::Subtract => {
                let set = self.set_of(left)?;
                self.call_method(&set, set_method, Args::from([right.clone()]))?
            }
            _ => return Ok(None),
        }))
    }

    fn joined(&mut self, left: &Value, right: &Value) -> Eval {
        let list = self.list_of(left)?;
        self.extend(&list, right)?;
        if self.builtin_type(left) == "tuple" {
            self.items(&list).map(|items| self.tuple(items))
        } else {
            Ok(list)
        }
    }

    pub fn repeated(&mut self, value: &Value, times: &Value) -> Eval {
        let times = times.as_float().unwrap_or(0.0) as usize;
        if let Value::Str(text) = value {
            self.room(text.len().saturating_mul(times))?;
            return Ok(text.repeat(times).into());
        }
        let items = self.items(value)?;
        let count = items.len().saturating_mul(times);
        self.room_for_items(count)?;
        let items = items.into_iter().cycle().take(count);
        Ok(if self.builtin_type(value) == "tuple" { self.tuple(items) } else { self.list(items) })
    }
}

/// The sign, the name of Python's special method, and whether it works on bits.
fn spelling(op: BinaryOp) -> (&'static str, &'static str, bool) {
    match op {
        BinaryOp::Add => ("+", "add", false),
        BinaryOp::Subtract => ("-", "sub", false),
        BinaryOp::Multiply => ("*", "mul", false),
        BinaryOp::Divide => ("/", "truediv", false),
        BinaryOp::FloorDivide => ("//", "floordiv", false),
        BinaryOp::Remainder => ("%", "mod", false),
        BinaryOp::Power => ("**", "pow", false),
        BinaryOp::BitAnd => ("&", "and", true),
        BinaryOp::BitOr => ("|", "or", true),
        BinaryOp::BitXor => ("^", "xor", true),
        BinaryOp::ShiftLeft => ("<<", "lshift", false),
        _ => (">>", "rshift", false),
    }
}

/// `None` when the result does not fit.
fn python_integers(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    let remainder = || {
        left.checked_rem(right)
            .map(|rest| if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest })
    };
    let small = u32::try_from(right).ok();
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::FloorDivide => left.checked_sub(remainder()?)?.checked_div(right),
        BinaryOp::Remainder => remainder(),
        BinaryOp::Power => left.checked_pow(small?),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        BinaryOp::ShiftLeft => left.checked_mul(2i64.checked_pow(small?)?),
        _ => Some(left >> small?.min(63)),
    }
}

fn js_numbers(op: BinaryOp, left: f64, right: f64) -> f64 {
    let bits = |number: f64| (number % 4_294_967_296.0) as i64 as i32;
    let shift = bits(right) as u32 & 31;
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        BinaryOp::Remainder => left % right,
        BinaryOp::Power => left.powf(right),
        BinaryOp::BitAnd => (bits(left) & bits(right)).into(),
        BinaryOp::BitOr => (bits(left) | bits(right)).into(),
        BinaryOp::BitXor => (bits(left) ^ bits(right)).into(),
        BinaryOp::ShiftLeft => (bits(left) << shift).into(),
        BinaryOp::ShiftRight => (bits(left) >> shift).into(),
        _ => (bits(left) as u32 >> shift).into(),
    }
}

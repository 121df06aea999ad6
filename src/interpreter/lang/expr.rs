//! Expressions.

use super::*;

impl Machine<'_, '_> {
    pub fn eval(&mut self, expr: &Expr) -> Eval {
        self.step(|this| this.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Eval {
        let value = match &expr.kind {
            ExprKind::Null => return Ok(Value::Null),
            ExprKind::Undefined => return Ok(Value::Undefined),
            ExprKind::Bool(flag) => return Ok(Value::Bool(*flag)),
            ExprKind::Int(number) => {
                // A number that is written out again is no longer the one that a function returned.
                self.status_site.take_if(|(status, _)| status == number && !self.unit.library);
                return Ok(Value::Int(*number));
            }
            ExprKind::Float(number) if self.python => return Ok(Value::Float(*number)),
            ExprKind::Float(number) => return Ok(Value::number(*number)),
            ExprKind::Str(text) => return Ok(Value::Str(text.clone())),
            ExprKind::Name(name) => {
                self.at(expr.span);
                self.lookup(name)?
            }
            ExprKind::Member { .. } | ExprKind::Index { .. } | ExprKind::Call { .. } => {
                self.eval_message(expr, |this| Ok(this.link(expr)?.unwrap_or_default()))?
            }
            _ => self.compound(expr)?,
        };
        Ok(self.seen(value))
    }

    pub fn eval_or_none(&mut self, expr: Option<&Expr>) -> Eval {
        expr.map_or(Ok(Value::Null), |expr| self.eval(expr))
    }

    fn compound(&mut self, expr: &Expr) -> Eval {
        self.at(expr.span);
        match &expr.kind {
            ExprKind::Template(parts) => self.eval_message(expr, |this| this.template(parts)),
            ExprKind::Formatted { value, conversion, format } => {
                let (value, format) = (self.eval(value)?, self.eval_or_none(format.as_deref())?);
                self.inspect(&value);
                Ok(self.formatted(&value, *conversion, format.as_str().map_or("", |spec| spec))?.into())
            }
            ExprKind::Regex { source, flags } => Ok(self.js_regex(source, flags)),
            ExprKind::List(items) => self.collect(items, Kind::List),
            ExprKind::Tuple(items) => self.collect(items, Kind::Tuple),
            ExprKind::Set(items) => self.collect(items, Kind::List).and_then(|items| self.set_of(&items)),
            ExprKind::Object(entries) => self.literal(entries),
            ExprKind::Slice { object, from, to, step } => {
                let (object, from) = (self.eval(object)?, self.eval_or_none(from.as_deref())?);
                let (to, step) = (self.eval_or_none(to.as_deref())?, self.eval_or_none(step.as_deref())?);
                self.slice(&object, &from, &to, &step)
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => {
                let is_rule = self.tested != Some(expr.span) && is_limit(right);
                match self.binary_expr(*op, left, right, expr.span)? {
                    // `row => row.limit > 1000` is a rule, though no `if` stands beside it.
                    Value::Bool(holds) if is_rule => {
                        self.step(|this| Ok(this.branch(holds, expr.span).into()))
                    }
                    value => Ok(value),
                }
            }
            ExprKind::Logical(op, left, right) => self.logical(*op, left, right),
            ExprKind::Conditional { test, then, otherwise } => {
                if let Some(open) = self.step(|this| this.open_or_empty(test, then, otherwise))? {
                    return Ok(open);
                }
                let taken = self.condition(test)?;
                self.eval(if taken { then } else { otherwise })
            }
            ExprKind::Assign { target, value } => {
                let value = self.eval(value)?;
                self.at(expr.span);
                self.bind(target, value.clone(), Binding::Assign)?;
                Ok(value)
            }
            ExprKind::Update { op, place, value, postfix } => self.update(*op, place, value, *postfix),
            ExprKind::Function(def) => self.function_expr(def),
            ExprKind::Class(def) => self.class(def),
            ExprKind::Comprehension { .. } => self.comprehension(expr),
            ExprKind::Await(promise) => {
                let promise = self.eval(promise)?;
                self.at(expr.span);
                self.wait(promise)
            }
            ExprKind::Yield { value, each } => {
                let value = self.eval_or_none(value.as_deref())?;
                self.yield_value(value, *each)
            }
            ExprKind::Sequence(parts) => parts.iter().try_fold(Value::Undefined, |_, part| self.eval(part)),
            ExprKind::Block(body) => self.block(body).map(|_| Value::Undefined),
            ExprKind::Unsupported(what) => self.give_up(format!("{what} is not understood")),
            _ => self.give_up("this expression is not understood"),
        }
    }

    /// A member, index or call. `None`: a `?.` earlier in the chain met nothing.
    pub fn chain_link(&mut self, expr: &Expr) -> Eval<Option<Value>> {
        self.step(|this| this.link(expr))
    }

    fn link(&mut self, expr: &Expr) -> Eval<Option<Value>> {
        let (object, optional) = match &expr.kind {
            ExprKind::Member { object, optional, .. } | ExprKind::Index { object, optional, .. } => {
                (object, optional)
            }
            ExprKind::Call { callee, args, style } => return self.call_expr(callee, args, *style, expr.span),
            _ => return self.eval(expr).map(Some),
        };
        let Some(object) = self.chain_link(object)?.filter(|object| !(*optional && object.is_nothing()))
        else {
            return Ok(None);
        };
        let index =
            if let ExprKind::Index { index, .. } = &expr.kind { self.eval(index)? } else { Value::Null };
        self.at(expr.span);
        let value = match &expr.kind {
            ExprKind::Member { name, .. } => self.member(&object, name)?,
            _ => self.index_of(&object, &index)?,
        };
        Ok(Some(self.seen(value)))
    }

    fn template(&mut self, parts: &[Expr]) -> Eval {
        let mut text = String::new();
        for part in parts {
            let part = self.eval(part)?;
            let part = self.step(|this| this.text(&part).map(Value::Str))?;
            self.append(&mut text, part.as_str().map_or("", |part| part))?;
        }
        Ok(text.into())
    }

    fn collect(&mut self, items: &[Expr], kind: fn(Vec<Value>) -> Kind) -> Eval {
        let (mut values, mut partial) = (Vec::with_capacity(items.len()), None);
        for item in items {
            partial = self.spread(item, &mut values)?.or(partial);
        }
        let id = self.alloc(kind(values));
        self[id].partial = partial;
        Ok(Value::Ref(id))
    }

    /// Adds an item, or all that it spreads. Gives the hole on which their number depends, if any.
    pub fn spread(&mut self, item: &Expr, values: &mut Vec<Value>) -> Eval<Option<Name>> {
        let ExprKind::Spread(inner) = &item.kind else {
            values.push(self.eval(item)?);
            return Ok(None);
        };
        let source = self.eval(inner)?;
        let source = if self.tape.is_some() && !source.is_nothing() {
            self.step(|this| this.list_of(&source))?
        } else {
            source
        };
        values.extend(self.items(&source)?);
        Ok(self.extent(&source))
    }

    fn literal(&mut self, entries: &[(Option<Expr>, Expr)]) -> Eval {
        let record = Value::Ref(self.record([]));
        for (key, value) in entries {
            let key = key.as_ref().map(|key| self.eval(key)).transpose()?;
            let is_getter = matches!(&value.kind, ExprKind::Function(def) if def.is_getter);
            let value = self.eval(value)?;
            match key {
                Some(key) => {
                    let value = if is_getter { self.make(Kind::Getter(value)) } else { value };
                    self.set_index(&record, key, value)?;
                }
                None => self.merge(&record, &value)?,
            }
        }
        Ok(record)
    }

    /// `Array.isArray(x) ? x : []` and the like give an open `x` either way, which is not worth two paths.
    fn open_or_empty(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Eval<Option<Value>> {
        let checked = match &test.kind {
            ExprKind::Call { args, .. } => args.first().map(|arg| &arg.value),
            ExprKind::Binary(BinaryOp::Equal, left, _)
                if let ExprKind::Unary(UnaryOp::TypeOf, inner) = &left.kind =>
            {
                Some(&**inner)
            }
            _ => Some(test),
        };
        let written =
            |expr: &Expr| self.unit.file.text.get(expr.span.range()).filter(|text| !text.contains('('));
        let root = written(then).and_then(|text| text.split(['.', '[', '?']).next());
        let is_open =
            root.and_then(|name| self.variable(name)).is_some_and(|value| matches!(value, Value::Open(_)));
        if is_open && is_empty_literal(otherwise) && checked.and_then(written) == written(then) {
            return Ok(Some(self.eval(then)?).filter(|value| matches!(value, Value::Open(_))));
        }
        Ok(None)
    }

    /// The test of an `if` or `?:`.
    pub fn condition(&mut self, test: &Expr) -> Eval<bool> {
        self.step(|this| this.holds(test, true).map(|value| this.branch(value, test.span)))
    }

    /// Whether an expression is true. With `branches`, a survey may force each `and` and `or` in it.
    pub fn holds(&mut self, test: &Expr, branches: bool) -> Eval<bool> {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => Ok(!self.holds(inner, branches)?),
            ExprKind::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right) => {
                let first = if branches { self.condition(left)? } else { self.holds(left, false)? };
                match op {
                    _ if first == (*op == LogicalOp::Or) => Ok(first),
                    // Once the first operand has turned the whole, only its own branch shows that this one never has.
                    LogicalOp::Or if branches => self.condition(right),
                    _ => self.holds(right, branches),
                }
            }
            _ => self.step(|this| {
                if this.tape.as_ref().is_none_or(frame::Tape::is_live)
                    && let Some(answer) = this.has_items(test)
                {
                    return Ok(answer);
                }
                this.tested = Some(test.span);
                let value = this.eval(test)?;
                this.at(test.span);
                this.truth(&value)
            }),
        }
    }

    fn logical(&mut self, op: LogicalOp, left: &Expr, right: &Expr) -> Eval {
        let first = self.eval(left)?;
        self.at(left.span);
        // An open value or its empty default is still just an open value.
        if op != LogicalOp::And && is_empty_literal(right) && first.holes().is_some() {
            return Ok(first);
        }
        // An empty part of the payload stays that, so that what is looked up in it shows.
        let is_payload = first.id().is_some_and(|id| matches!(self[id].origin, Origin::Payload(_)));
        if op == LogicalOp::Or && is_payload && matches!(&right.kind, ExprKind::Object(own) if own.is_empty())
        {
            return Ok(first);
        }
        let settled = self.step(|this| {
            let settled = match op {
                LogicalOp::Nullish => !this.is_missing(&first),
                _ => this.truth(&first)? == (op == LogicalOp::Or),
            };
            let and = op == LogicalOp::And;
            let acts =
                matches!(right.kind, ExprKind::Call { .. } | ExprKind::Assign { .. } | ExprKind::Sequence(_));
            Ok(if acts { this.branch(settled != and, left.span) != and } else { settled })
        })?;
        if settled { Ok(first) } else { self.eval(right) }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Eval {
        match (op, &operand.kind) {
            (UnaryOp::Not, _) => return Ok((!self.holds(operand, false)?).into()),
            (UnaryOp::Delete, _) => return self.delete(operand),
            (UnaryOp::TypeOf, ExprKind::Name(name)) if self.is_undeclared(name) => {
                return Ok("undefined".into());
            }
            _ => {}
        }
        let value = self.eval(operand)?;
        match op {
            UnaryOp::TypeOf => Ok(self.type_of(&value)),
            UnaryOp::Negate => self.binary(BinaryOp::Multiply, &value, &Value::Int(-1)),
            UnaryOp::Plus => self.binary(BinaryOp::Multiply, &value, &Value::Int(1)),
            UnaryOp::Invert => self.binary(BinaryOp::BitXor, &value, &Value::Int(-1)),
            _ => Ok(Value::Undefined),
        }
    }

    fn delete(&mut self, place: &Expr) -> Eval {
        let (object, key) = match &place.kind {
            ExprKind::Member { object, name, .. } => (self.eval(object)?, Value::Str(name.clone())),
            ExprKind::Index { object, index, .. } => (self.eval(object)?, self.eval(index)?),
            ExprKind::Name(name) => {
                if self.python {
                    self.unbind(name);
                }
                return Ok(Value::Bool(true));
            }
            ExprKind::Tuple(places) => {
                return places.iter().try_fold(Value::Null, |_, place| self.delete(place));
            }
            _ => {
                let empty = self.list::<Value>([]);
                return self.assign(place, empty).map(|()| Value::Null);
            }
        };
        if self.python && matches!(place.kind, ExprKind::Index { .. }) {
            return self.call_method(&object, "pop", Args::from([key]));
        }
        if let (Some(id), name) = (object.id(), self.text(&key)?) {
            self[id].props.retain(|own| *own != name);
        }
        Ok(Value::Bool(true))
    }

    fn binary_expr(&mut self, op: BinaryOp, left: &Expr, right: &Expr, span: Span) -> Eval {
        let (mut first, mut second) = (self.eval(left)?, self.eval(right)?);
        self.at(span);
        // The trace wants the literal as the pattern, on whichever side it stands.
        let symmetric = matches!(
            op,
            BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::LooseEqual | BinaryOp::LooseNotEqual
        );
        if symmetric && matches!(left.kind, ExprKind::Str(_)) {
            std::mem::swap(&mut first, &mut second);
        }
        self.binary(op, &first, &second)
    }

    fn update(&mut self, op: BinaryOp, place: &Expr, value: &Expr, postfix: bool) -> Eval {
        let (before, value) = (self.eval(place)?, self.eval(value)?);
        let in_place = match (op, self.kind(&before)) {
            (BinaryOp::Add, Some(Kind::List(_))) => Some("extend"),
            (BinaryOp::BitOr, Some(Kind::Set(_) | Kind::Dict(_))) => Some("update"),
            _ => None,
        };
        if let Some(method) = in_place.filter(|_| self.python) {
            return self.call_method(&before, method, Args::from([value]));
        }
        let mut after = self.binary(op, &before, &value)?;
        // A turn of a loop over an open value stands for any number, so what it adds up is open too.
        if let Some(hole) = self.open_loop.clone().filter(|_| !self.unit.library) {
            after = self.accumulated(place, &before, after, op, &value, &hole);
        }
        self.assign(place, after.clone())?;
        Ok(if postfix { before } else { after })
    }

    fn accumulated(
        &mut self,
        place: &Expr,
        before: &Value,
        after: Value,
        op: BinaryOp,
        by: &Value,
        list: &Name,
    ) -> Value {
        // A variable of the turn itself starts afresh with each.
        if matches!(&place.kind, ExprKind::Name(name) if self.is_of_this_turn(name)) {
            return after;
        }
        let name = format!(
            "`{}` at line {}",
            self.unit.file.text.get(place.span.range()).unwrap_or(""),
            self.loc().line()
        );
        let least = match before.as_str().and_then(|hole| self.run.holes.origin(hole)) {
            Some(crate::interpreter::Origin::Count { at_least, .. }) => *at_least,
            _ => before.as_int(),
        };
        let growth = match op {
            BinaryOp::Add => by.as_int(),
            BinaryOp::Subtract => by.as_int().and_then(i64::checked_neg),
            _ => None,
        };
        let least = least
            .zip(growth.filter(|growth| *growth >= 0))
            .and_then(|(least, growth)| least.checked_add(growth));
        match after {
            Value::Str(text) if !has_hole(&text) => {
                format!("{text}{}", self.run.derive(&format!("the rest of {name}"), list)).into()
            }
            Value::Int(_) | Value::Float(_) => Value::Open(self.run.count(&name, list, least).into()),
            Value::Open(_) if least.is_some() => Value::Open(self.run.count(&name, list, least).into()),
            other => other,
        }
    }
}

fn is_empty_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Str(text) => text.is_empty(),
        ExprKind::List(items) | ExprKind::Tuple(items) => items.is_empty(),
        ExprKind::Object(entries) => entries.is_empty(),
        ExprKind::Int(0) | ExprKind::Null | ExprKind::Bool(false) => true,
        _ => false,
    }
}

/// What a rule compares a count or a switch with.
fn is_limit(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Bool(_) | ExprKind::Int(5..))
}

//! Expressions.

use std::rc::Rc;

use super::class::Type;
use super::operator::answer;
use super::scope::Scope;
use super::value::{GUESSED, Item, List, Object, Value};
use super::{Branches, Machine};
use crate::platform::catalog::VERBS;
use crate::platform::sources::Family;
use crate::syntax::ir::{Clause, Collection, Expr, ExprKind, UnaryOp};

/// Texts that one concatenation keeps apart.
const TEXTS: usize = 8;

impl Machine<'_> {
    pub(super) fn eval(&mut self, expr: &Expr, scope: &Rc<Scope>) -> Value {
        let value = self.step(|this| this.evaluate(expr, scope));
        // Whatever uses a large value takes time in proportion.
        let size = value.choices().iter().map(Value::size).sum::<usize>() as u32 / 16;
        (self.steps, self.all_steps) = (self.steps.saturating_add(size), self.all_steps.saturating_add(size));
        value
    }

    fn evaluate(&mut self, expr: &Expr, scope: &Rc<Scope>) -> Value {
        match &expr.kind {
            ExprKind::Null | ExprKind::Undefined => Value::Null,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Int(number) => Value::Number(*number as f64),
            ExprKind::Float(number) => Value::Number(*number),
            ExprKind::Str(text) => Value::Text(text.clone(), Some(scope.loc(expr.span))),
            ExprKind::Template(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.eval(part, scope)).collect();
                match concatenate(&parts) {
                    Value::Text(text, _) => Value::Text(text, Some(scope.loc(expr.span))),
                    other => other,
                }
            }
            ExprKind::Name(name) => guess_program(self.name(name, scope), name),
            ExprKind::Member { object, name, .. } => {
                let object = self.eval(object, scope);
                guess_program(self.member(&object, name), name)
            }
            ExprKind::List(items) | ExprKind::Set(items) | ExprKind::Tuple(items) => {
                let items = self.items(items.iter(), scope);
                self.pair_up(items.iter().map(|item| &item.value).filter(|_| items.len() <= 3));
                match expr.kind {
                    ExprKind::Tuple(_) => Value::List(Rc::new(List { items: items.into(), is_tuple: true })),
                    _ => Value::list(items),
                }
            }
            ExprKind::Object(entries) => self.object(entries, expr, scope),
            ExprKind::Index { object, index, .. } => {
                let (object, index) = (self.eval(object, scope), self.eval(index, scope));
                self.index(&object, &index)
            }
            ExprKind::Slice { object, from, to, .. } => {
                let (object, from) =
                    (self.eval(object, scope), from.as_ref().map(|from| self.eval(from, scope)));
                self.slice(&object, from.as_ref(), to.is_some())
            }
            ExprKind::Call { callee, args, style } => {
                self.call_expression(callee, args, *style, expr.span, scope)
            }
            ExprKind::Unary(UnaryOp::Not, value) => {
                answer(self.eval(value, scope).truth().map(|truth| !truth))
            }
            ExprKind::Unary(_, value) => self.eval(value, scope).blurred(),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.eval(left, scope), self.eval(right, scope));
                self.binary(*op, &left, &right)
            }
            ExprKind::Logical(op, left, right) => self.logical(*op, left, right, scope),
            ExprKind::Conditional { test, then, otherwise } => match self.eval(test, scope).truth() {
                Some(taken) => self.eval(if taken { then } else { otherwise }, scope),
                None => {
                    let branch = self.branch();
                    Value::either(
                        [then, otherwise].map(|arm| self.under(branch, |this| this.eval(arm, scope))),
                    )
                }
            },
            ExprKind::Assign { target, value } => self.assignment(target, value, scope),
            ExprKind::Update { op, place, value, .. } => self.update(*op, place, value, scope),
            ExprKind::Function(function) => Value::Function(self.closure(function, scope)),
            ExprKind::Class(class) => {
                self.retain_scope(scope);
                Value::Class(Type::new(class, scope))
            }
            ExprKind::Comprehension { kind, key, item, clauses } => {
                self.comprehension(*kind, key.as_deref(), item, clauses, scope)
            }
            ExprKind::Await(value) | ExprKind::Spread(value) | ExprKind::Formatted { value, .. } => {
                self.eval(value, scope)
            }
            ExprKind::Yield { value, .. } => {
                value.as_ref().map(|value| self.eval(value, scope).blurred()).unwrap_or_default()
            }
            ExprKind::Sequence(steps) => steps.iter().fold(Value::Unknown, |_, step| self.eval(step, scope)),
            ExprKind::Block(body) => self.run(body, &scope.inner(), &mut Vec::new()).1,
            ExprKind::Regex { .. } | ExprKind::Unsupported(_) => Value::Unknown,
        }
    }

    pub(super) fn name(&mut self, name: &str, scope: &Rc<Scope>) -> Value {
        let is_rust = scope.family() == Family::Rust;
        if is_rust && name == "Self" {
            let owner = scope.chain().find_map(|scope| scope.closure.as_ref()?.owner.clone());
            return owner.map_or(Value::Unknown, Value::Class);
        }
        self.lookup(name, scope).unwrap_or_else(|| match name {
            "None" | "undefined" => Value::Null,
            "this" => Value::Unknown,
            _ if is_rust => self.rust_root(name, scope),
            _ => Value::library(name),
        })
    }

    pub(super) fn member(&mut self, value: &Value, name: &str) -> Value {
        if matches!(value, Value::Null) {
            return Value::Null;
        }
        self.each(value, |this, value| this.own_member(value, name).unwrap_or_else(|| value.blurred()))
    }

    /// `None` where the value is not known to have it.
    pub(super) fn own_member(&mut self, value: &Value, name: &str) -> Option<Value> {
        match value {
            Value::Request(tool) => Some(match name {
                "name" | "Name" => Value::Text(tool.clone(), None),
                "params" | "Params" | "root" | "0" => value.clone(),
                _ => Value::Input,
            }),
            Value::Object(object) => match &object.class {
                Some(class) => {
                    self.instance_member(object, class, name).or_else(|| (name == "0").then(|| value.clone()))
                }
                None => value
                    .field(name, &self.branches)
                    .or_else(|| Some(object.rest.borrow().clone().unwrap_or(Value::Null))),
            },
            Value::Class(class) => self.static_member(class, name),
            Value::Variant(variant) => match variant.fields.iter().find(|field| &*field.0 == name) {
                Some(field) => Some(field.1.clone()),
                None if name == "value" => variant.value.clone(),
                None => self.method(&variant.class, name, Some(value)).map(Value::Function),
            },
            Value::Module(module) => Some(self.in_module(&module.0, module.1, name)),
            Value::Library(library) => Some(self.descend(library, name)),
            Value::Tool(index) => self.tool_member(*index, name),
            Value::Function(closure) if matches!(name, "__name__" | "name") => {
                Some(Value::text(&closure.function.name))
            }
            Value::List(_) => Some(self.nth(value, name.parse().ok()?)),
            Value::Text(..) if name == "parent" => {
                Some(Value::text(crate::source::paths::text(std::path::Path::new(value.known()?).parent()?)))
            }
            _ => None,
        }
    }

    pub(super) fn items<'e>(
        &mut self,
        exprs: impl Iterator<Item = &'e Expr>,
        scope: &Rc<Scope>,
    ) -> Vec<Item> {
        let mut items = Vec::new();
        for expr in exprs {
            let value = self.eval(expr, scope);
            match expr.kind {
                ExprKind::Spread(_) => items.extend(self.spread(&value)),
                _ => items.push(Item { branches: self.branches.clone(), value, many: false }),
            }
        }
        items
    }

    /// The items that `value` adds to a list. Those of different choices exclude each other.
    pub(super) fn spread(&mut self, value: &Value) -> Vec<Item> {
        let (branch, several) = (self.branch(), value.present().count() > 1);
        let mut all = Vec::new();
        for choice in value.present().take(TEXTS) {
            let branches = if several { self.branches.arm(branch) } else { self.branches.clone() };
            let placed = |item: Item| {
                if item.branches.covers(&self.branches) || several {
                    Item { branches: branches.clone(), ..item }
                } else {
                    item
                }
            };
            all.extend(choice.items().into_iter().map(placed));
        }
        all.truncate(2 * super::value::ITEMS);
        all
    }

    fn object(&mut self, entries: &[(Option<Expr>, Expr)], whole: &Expr, scope: &Rc<Scope>) -> Value {
        let object = Value::Object(Rc::new(Object { loc: Some(scope.loc(whole.span)), ..Object::default() }));
        let Value::Object(fields) = &object else { return object };
        for (key, value) in entries {
            let (name, value) =
                (key.as_ref().map(|key| (self.eval(key, scope), key.span)), self.eval(value, scope));
            match name {
                Some((name, span)) => match name.known() {
                    Some(name) => {
                        fields.set(&name.into(), value, &Branches::default(), Some(scope.loc(span)))
                    }
                    None => self.store(&object, None, value, scope.loc(span)),
                },
                None => fields.absorb(&value, &Branches::default(), &self.branches),
            }
        }
        self.notice_literal(fields, scope);
        object
    }

    pub(super) fn nth(&mut self, value: &Value, index: usize) -> Value {
        self.each(value, |this, value| {
            let items = value.items();
            let before = items.iter().take(index.saturating_add(1));
            match before.clone().find(|item| item.many) {
                Some(Item { value: line @ Value::Text(..), .. }) if index == 0 => {
                    line.render().split_whitespace().next().map_or(Value::Unknown, Value::text)
                }
                Some(item) => item.value.blurred(),
                None if before.clone().all(|item| {
                    item.branches.covers(&this.branches) || item.branches.covers(&items[0].branches)
                }) =>
                {
                    items.get(index).map(|item| item.value.clone()).unwrap_or_default()
                }
                None => Value::either(items.into_iter().skip(index).map(|item| item.value)),
            }
        })
    }

    pub(super) fn index(&mut self, object: &Value, index: &Value) -> Value {
        self.each(object, |this, object| match (object, index) {
            (Value::List(_), Value::Number(at)) if *at >= 0.0 => this.nth(object, *at as usize),
            (Value::List(_), _) => Value::either(object.items().into_iter().map(|item| item.value)),
            (Value::Library(library), _)
                if library.origin.is_none() && library.path.starts_with("os.environ") =>
            {
                Value::Unknown
            }
            // A type's or a function's type arguments.
            (Value::Class(_) | Value::Function(_), _) => object.clone(),
            _ => this.each(index, |this, index| match (object, index.known()) {
                (_, Some(key)) => this.member(object, key),
                (Value::Object(fields), None) => {
                    let values = fields.entries(&this.branches).into_iter().map(|entry| entry.1);
                    Value::either(values.chain([fields.rest.borrow().clone().unwrap_or(Value::Null)]))
                }
                (Value::Library(_), None) => object.clone(),
                _ => object.blurred(),
            }),
        })
    }

    pub(super) fn slice(&mut self, value: &Value, from: Option<&Value>, has_end: bool) -> Value {
        let items = value.items();
        match from.unwrap_or(&Value::Number(0.0)) {
            Value::Number(from)
                if !has_end
                    && matches!(value, Value::List(_))
                    && items.iter().take(*from as usize).all(|item| !item.many) =>
            {
                Value::list(items.into_iter().skip(*from as usize).collect())
            }
            _ => value.blurred(),
        }
    }

    fn comprehension(
        &mut self,
        kind: Collection,
        key: Option<&Expr>,
        item: &Expr,
        clauses: &[Clause],
        scope: &Rc<Scope>,
    ) -> Value {
        let result =
            if kind == Collection::Dict { Value::Object(Rc::default()) } else { Value::list(Vec::new()) };
        self.clauses(clauses, &scope.inner(), &mut |this, scope| {
            let value = this.eval(item, scope);
            match key.map(|key| this.eval(key, scope)) {
                Some(key) => {
                    this.store(&result, key.known().map(Into::into).as_ref(), value, scope.loc(item.span))
                }
                None => super::builtin::extend(
                    &result,
                    vec![Item { branches: this.branches.clone(), value, many: false }],
                ),
            }
        });
        result
    }

    fn clauses(
        &mut self,
        clauses: &[Clause],
        scope: &Rc<Scope>,
        each: &mut dyn FnMut(&mut Self, &Rc<Scope>),
    ) {
        match clauses.split_first() {
            None => each(self, scope),
            Some((Clause::For(target, items), rest)) => {
                let items = self.eval(items, scope);
                self.for_each(target, &items, false, scope, |this, scope| {
                    this.step(|this| this.clauses(rest, scope, each))
                });
            }
            Some((Clause::If(test), rest)) => match self.eval(test, scope).truth() {
                Some(false) => {}
                _ => self.step(|this| this.clauses(rest, scope, each)),
            },
        }
    }
}

pub fn concatenate(parts: &[Value]) -> Value {
    let mut texts = vec![String::new()];
    for part in parts {
        let mut pieces: Vec<_> = part.present().map(Value::render).collect();
        pieces.dedup();
        if pieces.is_empty()
            || part.choices().iter().any(|choice| matches!(choice, Value::Input)) && !texts[0].is_empty()
        {
            pieces = vec![part.blurred().render()];
        }
        if texts.len() * pieces.len() > TEXTS {
            // The start of a command matters most.
            if texts.len() == 1 && texts[0].is_empty() {
                pieces.truncate(TEXTS)
            } else {
                pieces = vec![part.blurred().render() + shared_extension(&pieces)]
            }
        }
        texts = texts
            .iter()
            .flat_map(|text| {
                pieces
                    .iter()
                    .map(move |piece| format!("{}{piece}", &text[..text.floor_char_boundary(16 << 10)]))
            })
            .collect();
    }
    Value::either(texts.into_iter().map(Value::text))
}

/// The `.json` that all of these names end in, or nothing.
fn shared_extension(names: &[String]) -> &str {
    let extension = names.first().and_then(|name| name.get(name.rfind('.')?..));
    let is_shared = |extension: &&str| {
        extension[1..].chars().all(|c| c.is_ascii_alphanumeric())
            && names.iter().all(|name| name.ends_with(extension))
    };
    extension.filter(is_shared).unwrap_or("")
}

/// A value that is not known, under a name such as `terraform_path`, is likely to be that program.
fn guess_program(value: Value, name: &str) -> Value {
    const ENDINGS: [&str; 7] = ["path", "bin", "binary", "exe", "executable", "cmd", "cli"];
    let ends = |ending: &&str| {
        name.len() > ending.len()
            && name.get(name.len() - ending.len()..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    let Some(ending) = ENDINGS.into_iter().find(ends) else { return value };
    let program = name[..name.len() - ending.len()].trim_matches('_').to_lowercase();
    let is_vague = |choice: &Value| {
        choice.known().is_none()
            && matches!(choice, Value::Unknown | Value::Null | Value::Text(..) | Value::Unopened(_))
    };
    if value.choices().iter().all(is_vague) && !value.is_chosen() && VERBS.programs.has(&program) {
        Value::text(format!("{GUESSED}{program}"))
    } else {
        value
    }
}

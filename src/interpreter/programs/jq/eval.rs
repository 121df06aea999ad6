//! Runs a jq filter. Outputs gather in a list, so that those before an error stay.

use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::parse::{Binding, Expr, Function};
use super::value::{self, Eval, Fault, error, refuse, to_text, truthy};
use crate::interpreter::programs::tool::{Stop, Tool, fits, unmodelled};
use crate::interpreter::{Act, has_hole};
use crate::source::{Loc, limits};

/// A value, and where it comes from.
#[derive(Clone, Default)]
pub struct Item {
    pub value: Rc<Value>,
    /// Its place in the input, inside `path(…)` and on the left of an assignment.
    pub path: Option<Vec<Value>>,
    /// Its place in the hook's payload: `tool_input.`, or "" for the whole.
    pub field: Option<Rc<str>>,
}

impl<T: Into<Value>> From<T> for Item {
    fn from(value: T) -> Self {
        Self { value: Rc::new(value.into()), path: None, field: None }
    }
}

pub enum Bound<'p> {
    Variable(&'p str, Item),
    /// An `--argjson` whose text, and so whose type, is not known.
    Opaque(&'p str, String),
    Function(&'p Function),
    Closure(&'p str, &'p Expr, Scope<'p>),
}

#[derive(Clone, Default)]
pub struct Scope<'p>(Option<Rc<(Bound<'p>, Scope<'p>)>>);

impl<'p> Scope<'p> {
    pub fn with(&self, bound: Bound<'p>) -> Self {
        Self(Some(Rc::new((bound, self.clone()))))
    }

    /// Each binding from the innermost out, with the scope that it opens.
    fn bindings(&self) -> impl Iterator<Item = (&Bound<'p>, &Self)> {
        std::iter::successors(Some(self), |scope| Some(&scope.0.as_ref()?.1))
            .filter_map(|scope| Some((&scope.0.as_ref()?.0, scope)))
    }

    fn variable(&self, wanted: &str) -> Option<&Bound<'p>> {
        let mut bindings = self.bindings().map(|(bound, _)| bound);
        bindings.find(
            |bound| matches!(bound, Bound::Variable(name, _) | Bound::Opaque(name, _) if *name == wanted),
        )
    }
}

pub struct Machine<'m, 'r, 'a> {
    pub tool: &'m mut Tool<'r, 'a>,
    pub filter: &'m str,
    /// Where the filter is written.
    pub home: &'r Loc,
    /// The condition being tested, or else the whole filter.
    pub loc: Loc,
    /// What `input` has yet to read.
    pub inputs: VecDeque<Item>,
    pub depth: usize,
}

impl Machine<'_, '_, '_> {
    pub fn all<'p>(&mut self, expr: &'p Expr, input: &Item, scope: &Scope<'p>) -> Eval<Vec<Item>> {
        let mut out = Vec::new();
        self.eval(expr, input, scope, &mut out).map(|()| out)
    }

    /// Calls `then` for each output of `expr`, those before an error included.
    pub fn each<'p>(
        &mut self,
        expr: &'p Expr,
        input: &Item,
        scope: &Scope<'p>,
        mut then: impl FnMut(&mut Self, Item) -> Eval,
    ) -> Eval {
        let mut items = Vec::new();
        let result = self.eval(expr, input, scope, &mut items);
        items.into_iter().try_for_each(|item| then(self, item)).and(result)
    }

    /// Counts a new value against the limits.
    pub fn made(&mut self, value: impl Into<Value>) -> Eval<Item> {
        let value = value.into();
        let weight = value::weight(&value);
        fits(weight / 4)?;
        self.tool.spend(weight / 256)?;
        Ok(value.into())
    }

    /// Counts the work of comparing each item of one value with each of another.
    pub fn spend_on_pairs(&mut self, a: &Value, b: &Value) -> Eval {
        Ok(self.tool.spend((value::weight(a) / 256).saturating_mul(value::weight(b) / 256))?)
    }

    pub fn eval<'p>(&mut self, expr: &'p Expr, input: &Item, scope: &Scope<'p>, out: &mut Vec<Item>) -> Eval {
        self.tool.spend(1)?;
        if self.depth > 2 * limits::NESTING {
            return Ok(unmodelled("too much nesting")?);
        }
        self.depth += 1;
        let result = self.step(expr, input, scope, out);
        self.depth -= 1;
        result
    }

    fn step<'p>(&mut self, expr: &'p Expr, input: &Item, scope: &Scope<'p>, out: &mut Vec<Item>) -> Eval {
        match expr {
            Expr::Identity => out.push(input.clone()),
            Expr::Literal(value) => out.push(self.made(value.clone())?),
            Expr::Format(name) => out.push(self.made(value::format(name, &input.value)?)?),
            Expr::Variable(name) => out.push(self.variable(name, scope)?),
            Expr::Text(format, parts) => self.combine(parts.iter(), input, scope, out, |_, values| {
                let part = |(at, item): (usize, &Item)| {
                    value::format(if at % 2 == 0 { "text" } else { format }, &item.value)
                };
                Ok(values.iter().enumerate().map(part).collect::<Eval<String>>()?.into())
            })?,
            Expr::Object(entries) => {
                let parts = entries.iter().flat_map(|(key, value)| [key, value]);
                self.combine(parts, input, scope, out, |_, values| object(values))?;
            }
            Expr::Array(inner) => {
                let items = self.all(inner, input, scope)?;
                fits(items.iter().map(|item| value::weight(&item.value) / 4).sum())?;
                out.push(self.made(
                    items.into_iter().map(|item| Rc::unwrap_or_clone(item.value)).collect::<Value>(),
                )?);
            }
            Expr::Index(target, key) => self.each(key, input, scope, |machine, key| {
                machine.each(target, input, scope, |machine, target| {
                    machine.index(&target, &key.value).map(|item| out.push(item))
                })
            })?,
            Expr::Slice(parts) => {
                self.combine(parts.iter(), input, scope, out, |machine, values| match values {
                    [text, ..] if text.value.as_str().is_some_and(has_hole) => {
                        Ok(machine.derived("a part", &text.value))
                    }
                    [target, from, to] => value::slice(&target.value, &from.value, &to.value),
                    _ => Ok(Value::Null),
                })?
            }
            Expr::Iterate(target) => {
                self.each(target, input, scope, |machine, target| machine.iterate(&target, out))?
            }
            Expr::Binary(operator, left, right) => self.binary(operator, left, right, input, scope, out)?,
            Expr::If(parts) => self.each(&parts[0], input, scope, |machine, condition| {
                let taken = truthy(&condition.value);
                machine.eval(&parts[if taken { 1 } else { 2 }], input, scope, out)
            })?,
            Expr::Condition(span, test) => {
                let loc = self.tool.run.scripts.embed(self.filter, self.home).loc(*span);
                let outer = std::mem::replace(&mut self.loc, loc.clone());
                let result = self.each(test, input, scope, |machine, item| {
                    out.push(machine.tool.run.branch(truthy(&item.value), &loc).into());
                    Ok(())
                });
                self.loc = outer;
                result?;
            }
            Expr::Try(body, handler) => match self.eval(body, input, scope, out) {
                Err(Fault::Error(message)) => self.eval(handler, &message.into(), scope, out)?,
                other => other?,
            },
            Expr::Bind(source, binding, body) => self.each(source, input, scope, |machine, item| {
                let scope = machine.bind(binding, &item, scope)?;
                machine.eval(body, input, &scope, out)
            })?,
            Expr::Fold(binding, parts, extract) => {
                self.each(&parts[1], input, scope, |machine, mut state| {
                    machine.each(&parts[0], input, scope, |machine, item| {
                        let scope = machine.bind(binding, &item, scope)?;
                        state = machine.all(&parts[2], &state, &scope)?.pop().unwrap_or_default();
                        extract.iter().try_for_each(|extract| machine.eval(extract, &state, &scope, out))
                    })?;
                    out.extend(extract.is_none().then_some(state));
                    Ok(())
                })?
            }
            Expr::Define(function, rest) => {
                self.eval(rest, input, &scope.with(Bound::Function(function)), out)?
            }
            Expr::Call(name, arguments) => self.call(name, arguments, input, scope, out)?,
        }
        Ok(())
    }

    /// Builds a value from each combination of the parts' outputs.
    pub fn combine<'p>(
        &mut self,
        parts: impl Iterator<Item = &'p Expr>,
        input: &Item,
        scope: &Scope<'p>,
        out: &mut Vec<Item>,
        mut build: impl FnMut(&mut Self, &[Item]) -> Eval<Value>,
    ) -> Eval {
        let mut rows = vec![Vec::new()];
        for part in parts {
            let bound = if let Expr::Variable(name) = part { scope.variable(name) } else { None };
            let items = match bound {
                // It can be carried into the output as it is.
                Some(Bound::Opaque(_, text)) => vec![text.as_str().into()],
                _ => self.all(part, input, scope)?,
            };
            if let [only] = items.as_slice() {
                self.tool.spend(rows.len() - rows.len().min(1) + value::weight(&only.value) / 1024)?;
                rows.iter_mut().for_each(|row| row.push(only.clone()));
                continue;
            }
            self.tool.spend(rows.iter().map(|row| (1 + row.len()) * items.len()).sum())?;
            let extended = |row: &Vec<Item>, item: &Item| row.iter().chain([item]).cloned().collect();
            rows = rows.iter().flat_map(|row| items.iter().map(move |item| extended(row, item))).collect();
        }
        for row in rows {
            let value = build(self, &row)?;
            out.push(self.made(value)?);
        }
        Ok(())
    }

    /// A string that is some function of one with holes.
    pub fn derived(&mut self, how: &str, from: &Value) -> Value {
        let how = format!("{how} (line {})", self.loc.line());
        self.tool.run.derive(&how, &to_text(from)).into()
    }

    fn variable(&mut self, name: &str, scope: &Scope) -> Eval<Item> {
        match scope.variable(name) {
            Some(Bound::Variable(_, item)) => Ok(Item { path: None, ..item.clone() }),
            Some(Bound::Opaque(_, text)) => Err(Stop::Open(text.clone()).into()),
            _ if name == "ENV" => Ok(self.environment()),
            _ if name.starts_with("__") => Ok(unmodelled(format!("`${name}`"))?),
            _ => Err(Stop::Fail(3, format!("error: ${name} is not defined")).into()),
        }
    }

    pub fn environment(&self) -> Item {
        let variables =
            self.tool.process.env.iter().map(|(name, value)| (name.clone(), Value::from(value.as_str())));
        Item { field: Some(ENVIRONMENT.into()), ..variables.collect::<Value>().into() }
    }

    fn bind<'p>(&mut self, binding: &'p Binding, item: &Item, scope: &Scope<'p>) -> Eval<Scope<'p>> {
        binding.iter().try_fold(scope.clone(), |scope, (name, keys)| {
            let part = keys.iter().try_fold(item.clone(), |item, key| self.index(&item, key))?;
            Ok(scope.with(Bound::Variable(name, part)))
        })
    }

    pub fn index(&mut self, target: &Item, key: &Value) -> Eval<Item> {
        let found = value::index(&target.value, key)?;
        let mut item = self.made(found.cloned().unwrap_or_default())?;
        item.path = target.path.as_ref().map(|path| path.iter().chain([key]).cloned().collect());
        match target.field.as_deref().zip(key.as_str()) {
            Some((ENVIRONMENT, name)) => {
                self.tool.run.note(Act::Env { name: name.to_owned(), set: found.is_some() }, &self.loc)
            }
            Some((above, name)) => {
                let path = format!("{above}{name}");
                item.field = Some(format!("{path}.").into());
                self.tool.run.note(Act::Field { path, present: found.is_some() }, &self.loc);
            }
            None => {}
        }
        Ok(item)
    }

    fn iterate(&mut self, target: &Item, out: &mut Vec<Item>) -> Eval {
        let keys: Vec<Value> = match &*target.value {
            Value::Array(items) => (0..items.len()).map(Value::from).collect(),
            Value::Object(entries) => entries.keys().map(|key| key.as_str().into()).collect(),
            other => return error(format!("Cannot iterate over {} ({other})", value::type_name(other))),
        };
        self.tool.spend(keys.len())?;
        let target = Item { field: None, ..target.clone() };
        keys.iter().try_for_each(|key| self.index(&target, key).map(|item| out.push(item)))
    }

    fn call<'p>(
        &mut self,
        name: &str,
        arguments: &'p [Expr],
        input: &Item,
        scope: &Scope<'p>,
        out: &mut Vec<Item>,
    ) -> Eval {
        for (bound, home) in scope.bindings() {
            match bound {
                Bound::Closure(own, body, captured) if *own == name && arguments.is_empty() => {
                    return self.eval(body, input, captured, out);
                }
                Bound::Function(function)
                    if function.name == name && function.parameters.len() == arguments.len() =>
                {
                    return self.apply(function, home.clone(), arguments, input, scope, out);
                }
                _ => {}
            }
        }
        self.builtin(name, arguments, input, scope, out)
    }

    pub fn apply<'p>(
        &mut self,
        function: &'p Function,
        home: Scope<'p>,
        arguments: &'p [Expr],
        input: &Item,
        caller: &Scope<'p>,
        out: &mut Vec<Item>,
    ) -> Eval {
        let mut scopes = vec![home];
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            let name = parameter.trim_start_matches('$');
            scopes = scopes
                .iter()
                .map(|scope| scope.with(Bound::Closure(name, argument, caller.clone())))
                .collect();
            if parameter.starts_with('$') {
                let items = self.all(argument, input, caller)?;
                self.tool.spend(items.len() * scopes.len())?;
                let with = |scope: &Scope<'p>, item: &Item| scope.with(Bound::Variable(name, item.clone()));
                scopes =
                    scopes.iter().flat_map(|scope| items.iter().map(move |item| with(scope, item))).collect();
            }
        }
        scopes.iter().try_for_each(|scope| self.eval(&function.body, input, scope, out))
    }
}

/// Stands in [`Item::field`] for `$ENV`. Places in the payload end with a dot.
const ENVIRONMENT: &str = "$";

/// An object of keys and values in turn.
fn object(parts: &[Item]) -> Eval<Value> {
    let mut entries = Map::new();
    for [key, item] in parts.as_chunks().0 {
        let Some(name) = key.value.as_str() else { return refuse(&key.value, "cannot be an object key") };
        entries.insert(name.to_owned(), (*item.value).clone());
    }
    Ok(entries.into())
}

//! The `match` statement.

use super::*;

impl Machine<'_, '_> {
    pub fn match_arms(&mut self, subject: &Value, arms: &[Arm]) -> Eval<Done> {
        for arm in arms {
            let Some(pattern) = arm.patterns.first() else { continue };
            if self.step(|this| this.fits(subject, pattern).map(|fits| this.branch(fits, pattern.span)))?
                && arm.guard.as_ref().map_or(Ok(true), |guard| self.condition(guard))?
            {
                return self.block(&arm.body);
            }
        }
        Ok(Done::Normal)
    }

    fn fits(&mut self, value: &Value, pattern: &Expr) -> Eval<bool> {
        self.at(pattern.span);
        match &pattern.kind {
            ExprKind::Name(_) => self.assign(pattern, value.clone()).map(|()| true),
            ExprKind::Assign { target, value: inner } => {
                Ok(self.fits(value, inner)? && self.bind(target, value.clone(), Binding::Assign).is_ok())
            }
            ExprKind::Set(options) => {
                options.iter().try_fold(false, |found, option| Ok(found || self.fits(value, option)?))
            }
            ExprKind::List(_) | ExprKind::Object(_) if self.open_hole(value).is_some() => {
                self.give_up("it matches the shape of a value that is not known")
            }
            ExprKind::List(patterns) => self.fits_items(value, patterns),
            ExprKind::Object(entries) => {
                entries.iter().try_fold(self.builtin_type(value) == "dict", |fits, (key, inner)| {
                    let key = self.eval_or_none(key.as_ref())?;
                    Ok(fits
                        && self
                            .find_key(value, &key, false)?
                            .map_or(Ok(false), |found| self.fits(&found, inner))?)
                })
            }
            ExprKind::Call { callee, args, .. } => {
                let class = self.eval(callee)?;
                args.iter().try_fold(self.is_instance(value, &class)?, |fits, arg| match &arg.name {
                    _ if !fits => Ok(false),
                    Some(name) => self
                        .find_member(value, name)?
                        .map_or(Ok(false), |found| self.fits(&found, &arg.value)),
                    None if matches!(class, Value::Builtin(_)) => self.fits(value, &arg.value),
                    None => self.give_up("a class pattern by position is not understood"),
                })
            }
            ExprKind::Null | ExprKind::Bool(_) => {
                self.eval(pattern).and_then(|wanted| self.identical(value, &wanted))
            }
            _ => self.eval(pattern).and_then(|wanted| self.equal(value, &wanted)),
        }
    }

    fn fits_items(&mut self, value: &Value, patterns: &[Expr]) -> Eval<bool> {
        let Some(mut items) = self.sequence(value).cloned() else { return Ok(false) };
        let rest = patterns.iter().position(|pattern| matches!(pattern.kind, ExprKind::Spread(_)));
        if let Some(at) = rest.filter(|_| items.len() + 1 >= patterns.len()) {
            let others: Vec<Value> = items.drain(at..at + items.len() + 1 - patterns.len()).collect();
            items.insert(at, self.list(others));
        }
        items.iter().zip(patterns).try_fold(items.len() == patterns.len(), |fits, (item, pattern)| {
            match &pattern.kind {
                ExprKind::Spread(name) => Ok(fits && self.fits(item, name)?),
                _ => Ok(fits && self.fits(item, pattern)?),
            }
        })
    }
}

//! Whether a value fits an arm: yes, no, or not known.

use std::rc::Rc;

use super::Machine;
use super::scope::Scope;
use super::value::{Value, agreed};
use crate::platform::sources::Family;
use crate::syntax::ir::{Arg, Arm, Expr, ExprKind};

pub fn any(answers: Vec<Option<bool>>) -> Option<bool> {
    if answers.contains(&Some(true)) { Some(true) } else { Some(false).filter(|_| !answers.contains(&None)) }
}

fn all(answers: Vec<Option<bool>>) -> Option<bool> {
    any(answers.into_iter().map(|answer| answer.map(|yes| !yes)).collect()).map(|fails| !fails)
}

impl Machine<'_> {
    /// Also binds the names in the arm's patterns.
    pub(super) fn arm_fits(&mut self, arm: &Arm, subject: &Value, scope: &Rc<Scope>) -> Option<bool> {
        let fits = match arm.patterns.as_slice() {
            [] => Some(true),
            patterns => any(patterns.iter().map(|pattern| self.fits(pattern, subject, scope)).collect()),
        };
        match &arm.guard {
            Some(test) if fits != Some(false) => all(vec![fits, self.eval(test, scope).truth()]),
            _ => fits,
        }
    }

    fn fits(&mut self, pattern: &Expr, subject: &Value, scope: &Rc<Scope>) -> Option<bool> {
        if matches!(scope.family(), Family::Script | Family::Go) {
            return self.eval(pattern, scope).equals(subject);
        }
        match &pattern.kind {
            ExprKind::Name(name)
                if scope.family() == Family::Python || !name.starts_with(char::is_uppercase) =>
            {
                scope.set(name, subject.clone(), &self.branches);
                Some(true)
            }
            ExprKind::Set(choices) => {
                any(choices.iter().map(|choice| self.fits(choice, subject, scope)).collect())
            }
            ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                let fits = parts.iter().enumerate().map(|(index, part)| {
                    let item = self.nth(subject, index);
                    self.fits(part, &item, scope)
                });
                all(fits.collect()).filter(|fits| !fits || scope.family() == Family::Rust)
            }
            ExprKind::Assign { target, value } => {
                self.bind(target, subject.clone(), scope, true);
                self.fits(value, subject, scope)
            }
            ExprKind::Call { callee, args, .. } => self.fits_variant(callee, args, subject, scope),
            _ => self.eval(pattern, scope).equals(subject),
        }
    }

    fn fits_variant(
        &mut self,
        callee: &Expr,
        parts: &[Arg],
        subject: &Value,
        scope: &Rc<Scope>,
    ) -> Option<bool> {
        let (ExprKind::Name(name) | ExprKind::Member { name, .. }) = &callee.kind else { return None };
        if let ("Some" | "Ok" | "Err", [part]) = (&**name, parts) {
            let content =
                if &**name == "Err" { Value::Unknown } else { Value::either(subject.present().cloned()) };
            let present = subject.equals(&Value::Null).filter(|_| &**name == "Some").map(|null| !null);
            return all(vec![present, self.fits(&part.value, &content, scope)]);
        }
        let named = agreed(subject.choices().iter().map(|choice| match choice {
            Value::Variant(variant) => Some(variant.name == *name),
            _ => None,
        }));
        if named == Some(false) {
            return named;
        }
        let fits = parts.iter().enumerate().map(|(index, part)| {
            let field = self.member(subject, &part.name.clone().unwrap_or_else(|| index.to_string().into()));
            self.fits(&part.value, &field, scope)
        });
        all(fits.chain([named]).collect())
    }
}

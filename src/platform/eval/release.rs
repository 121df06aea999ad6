//! Frees what an evaluation built. Scopes hold closures that hold those scopes, so counting alone never would.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Machine;
use super::scope::Scope;
use super::value::Value;

/// Everything that may be part of a cycle, by address.
#[derive(Default)]
pub struct Retained {
    scopes: FxHashMap<usize, Rc<Scope>>,
    containers: FxHashMap<usize, Value>,
}

impl Machine<'_> {
    /// A closure, class or import now refers to this scope.
    pub(super) fn retain_scope(&mut self, scope: &Rc<Scope>) {
        for scope in scope.chain() {
            self.retained.scopes.entry(Rc::as_ptr(scope) as usize).or_insert_with(|| scope.clone());
        }
    }

    /// This object or class was written to after it was made, so it may now hold itself.
    pub(super) fn retain(&mut self, container: &Value) {
        let address = match container {
            Value::Object(object) => Rc::as_ptr(object) as usize,
            Value::Class(class) => Rc::as_ptr(class) as usize,
            _ => return,
        };
        self.retained.containers.entry(address).or_insert_with(|| container.clone());
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        for scope in self.scopes.values() {
            drop((scope.vars.take(), scope.functions.take()));
        }
        for container in self.containers.values() {
            let object = match container {
                Value::Object(object) => &**object,
                Value::Class(class) => &class.statics,
                _ => continue,
            };
            drop((object.fields.take(), object.rest.take()));
        }
    }
}

//! What an agent is handed: its tools, and the options of its launch.

use std::rc::Rc;

use super::Machine;
use super::call::Call;
use super::declare::{is_function, tool_of};
use super::value::Value;
use crate::platform::catalog::{Framework, Role};
use crate::source::Loc;

/// Statements in a function that only passes its arguments on.
const RELAY_STATEMENTS: usize = 3;

impl Machine<'_> {
    /// A plain function among an agent's tools is a tool, and a key of the map names one.
    pub(super) fn offer(&mut self, framework: &'static Framework, tools: &Value, call: &Call) {
        for tools in tools.present() {
            let Value::Object(map) = tools else {
                for function in tools.items().into_iter().map(|item| item.value).filter(is_function) {
                    let loc = if let Value::Function(own) = &function { own.loc() } else { call.loc.clone() };
                    self.declare_call(framework, false, None, None, &Call::with([function], loc));
                }
                continue;
            };
            for (key, value, _) in map.entries(&self.branches) {
                if let Some(index) = tool_of(&value).filter(|_| framework.keyed) {
                    self.seen.tools[index].name = Value::text(key);
                }
            }
        }
    }

    /// A tool with no name of its own takes that of the first key or variable that holds it.
    pub(super) fn name_by_key(&mut self, key: &str, value: &Value) {
        if let Value::Tool(index) = value
            && let Some(tool) = self.seen.tools.get_mut(*index).filter(|tool| tool.awaits_key)
        {
            (tool.name, tool.awaits_key) = (Value::text(key), false);
        }
    }

    /// Whether this is a function that starts an agent, or an object that has one within `depth` fields.
    pub(super) fn holds_launcher(&mut self, value: &Value, depth: usize) -> bool {
        value.choices().iter().any(|choice| match choice {
            Value::Library(library) => {
                self.meaning(&library.path).role.is_some_and(|role| role.1 == Role::Launch)
            }
            Value::Object(object) if depth > 0 => {
                object.entries(&self.branches).iter().any(|entry| self.holds_launcher(&entry.1, depth - 1))
            }
            _ => false,
        })
    }

    /// Where a launch belongs: past the wrappers in other files that hand its options on untouched.
    pub(super) fn author_of(&self, options: &Value, launch: &Call) -> Loc {
        let is_same = |value: &Value| match (value, options) {
            (Value::Object(given), Value::Object(own)) => Rc::ptr_eq(given, own),
            _ => false,
        };
        let passes = |value: &Value| match value.field("options", &self.branches) {
            Some(field) => is_same(&field),
            None => is_same(value) || matches!((value, options), (Value::Object(_), Value::Null)),
        };
        let relays = self.calls.iter().rev().take_while(|(call, entered)| {
            entered.function.body.len() <= RELAY_STATEMENTS && call.values().any(passes)
        });
        let outside = relays.map(|(call, _)| &call.loc).filter(|loc| loc.path() != launch.loc.path());
        outside.last().unwrap_or(&launch.loc).clone()
    }
}

//! Variables, arrays and their scopes.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::merging::ENVIRONMENT;
use super::{Exec, Shell};
use crate::interpreter::{Act, Construct, Env};
use crate::source::{System, limits, paths};

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Unset,
    Text(String),
    Array(BTreeMap<i64, String>),
    Map(IndexMap<String, String>),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = String>) -> Self {
        Self::Array((0..).zip(items).collect())
    }

    /// What `$name` gives.
    pub fn scalar(&self) -> Option<&String> {
        match self {
            Self::Unset => None,
            Self::Text(text) => Some(text),
            Self::Array(items) => items.get(&0),
            Self::Map(items) => items.get("0"),
        }
    }

    pub fn items(&self) -> Vec<String> {
        match self {
            Self::Array(items) => items.values().cloned().collect(),
            Self::Map(items) => items.values().cloned().collect(),
            _ => self.scalar().into_iter().cloned().collect(),
        }
    }

    pub fn keys(&self) -> Vec<String> {
        match self {
            Self::Array(items) => items.keys().map(i64::to_string).collect(),
            Self::Map(items) => items.keys().cloned().collect(),
            _ => self.scalar().map(|_| "0".to_owned()).into_iter().collect(),
        }
    }

    /// The array that this is, or becomes.
    pub fn array(&mut self) -> Option<&mut BTreeMap<i64, String>> {
        if matches!(self, Self::Unset | Self::Text(_)) {
            *self = Self::list(self.items());
        }
        if let Self::Array(items) = self { Some(items) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct Variable {
    pub value: Rc<Value>,
    pub exported: bool,
    /// The letters of `declare` that it has, of `ilnru`.
    pub attributes: String,
    /// The value is still the environment's.
    inherited: bool,
    /// The value is a constant of the script, which a settings file may replace.
    pub is_default: bool,
    /// See [`crate::interpreter::run::Run::uses_since`].
    pub born: usize,
}

/// What the locals of a function hide.
type Frame = Vec<(String, Option<Variable>)>;

/// Cheap to copy, since every stage of a pipeline gets its own.
#[derive(Clone)]
pub struct Variables {
    pub environment: Arc<Env>,
    pub own: Rc<FxHashMap<String, Variable>>,
    /// One for each function in progress.
    pub frames: Rc<Vec<Frame>>,
}

impl Variables {
    pub fn new(environment: Arc<Env>) -> Self {
        Self { environment, own: Rc::default(), frames: Rc::default() }
    }

    pub fn saved(&self, name: &str) -> Option<Variable> {
        self.own.get(name).cloned()
    }

    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let own = Rc::make_mut(&mut self.own);
        match variable {
            Some(variable) => own.insert(name.to_owned(), variable),
            None => own.remove(name),
        };
    }

    pub fn enter(&mut self) {
        Rc::make_mut(&mut self.frames).push(Vec::new());
    }

    pub fn leave(&mut self) {
        for (name, hidden) in Rc::make_mut(&mut self.frames).pop().unwrap_or_default() {
            self.restore(&name, hidden);
        }
    }

    pub fn in_function(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Makes `name` local. In dash it keeps its value, and in bash it starts `empty`.
    pub fn localise(&mut self, name: &str, empty: bool, born: usize) {
        let hidden = self.saved(name);
        let exported = hidden.as_ref().map_or(self.environment.contains_key(name), |hidden| hidden.exported);
        let Some(frame) = Rc::make_mut(&mut self.frames).last_mut() else { return };
        if !frame.iter().any(|(local, _)| local == name) {
            frame.push((name.to_owned(), hidden));
            if empty {
                self.restore(name, Some(Variable { exported, born, ..Variable::default() }));
            }
        }
    }

    pub fn has(&self, name: &str, attribute: char) -> bool {
        self.own.get(name).is_some_and(|variable| variable.attributes.contains(attribute))
    }

    /// The variable that `name` stands for, which differs under `declare -n`.
    pub fn target(&self, name: &str) -> String {
        let reference = self.own.get(name).filter(|variable| variable.attributes.contains('n'));
        reference.and_then(|variable| variable.value.scalar()).map_or(name, String::as_str).to_owned()
    }
}

impl Shell<'_, '_> {
    pub fn value(&mut self, name: &str) -> Rc<Value> {
        let target = self.state.variables.has(name, 'n').then(|| self.state.variables.target(name));
        let name = target.as_deref().unwrap_or(name);
        let own = self.state.variables.own.get(name).filter(|variable| !variable.inherited);
        let (born, value) =
            (own.map_or(0, |variable| variable.born), own.map(|variable| variable.value.clone()));
        self.note_use(name, born);
        if let Some(value) = value {
            return value;
        }
        if let Some(value) = self.provided(name) {
            return Rc::new(value);
        }
        let text = self.state.variables.environment.get(name).cloned();
        self.note(Act::Env { name: name.to_owned(), set: text.is_some() });
        Rc::new(text.or_else(|| self.setting(name)).map_or(Value::Unset, Value::Text))
    }

    pub fn get(&mut self, name: &str) -> Option<String> {
        self.value(name).scalar().cloned()
    }

    /// The variables that the shell itself sets.
    fn provided(&mut self, name: &str) -> Option<Value> {
        let version = if self.run.system() == System::Macos { ["3", "2", "57"] } else { ["5", "2", "15"] };
        let text = match name {
            "IFS" => " \t\n".into(),
            "PWD" => paths::text(&self.state.cwd),
            "OPTIND" => "1".into(),
            "LINENO" => self.loc().line().to_string(),
            "PPID" if self.run.closed().is_some() => "1000".into(),
            "PPID" => self.run.ambient("the parent's process id"),
            "BASH_SOURCE" | "BASH_REMATCH" | "PIPESTATUS" | "OSTYPE" | "RANDOM" if !self.bash => {
                self.bashism(&format!("${name}"));
                return Some(Value::Unset);
            }
            _ if !self.bash => return None,
            "BASH" => "/bin/bash".into(),
            "BASH_VERSION" => format!("{}(1)-release", version.join(".")),
            "BASH_VERSINFO" => return Some(Value::list(version.map(String::from))),
            "BASH_COMMAND" => self.loc().text().to_owned(),
            "BASH_SUBSHELL" => self.state.subshells.to_string(),
            "BASH_REMATCH" => return Some(Value::Unset),
            "OSTYPE" => match self.run.system() {
                System::Linux => "linux-gnu".into(),
                System::Macos => "darwin24".into(),
                System::Windows => "msys".into(),
            },
            "EPOCHSECONDS" | "EPOCHREALTIME" | "BASHPID"
                if match self.has_fallback {
                    true => Construct::BashNewerForm.is_lacking_on(self.run.system()),
                    false => self.lacks(Construct::BashNewerForm, &format!("${name}")),
                } =>
            {
                return None;
            }
            "EPOCHSECONDS" if let Some(now) = self.run.now() => (now as i64).to_string(),
            "RANDOM" | "SRANDOM" | "BASHPID" => self.run.fresh(format!("`${name}`")),
            "EPOCHSECONDS" | "EPOCHREALTIME" => self.run.unknown_time(format!("`${name}`")),
            "SECONDS" | "UID" | "EUID" | "HOSTNAME" | "HOSTTYPE" | "MACHTYPE" | "BASH_LINENO" => {
                self.run.ambient(format!("`${name}`"))
            }
            "FUNCNAME" => {
                return Some(Value::list(self.state.callers.iter().rev().map(|(name, _)| name.clone())));
            }
            "BASH_SOURCE" => {
                let files =
                    [&self.file].into_iter().chain(self.state.callers.iter().rev().map(|(_, file)| file));
                let named = files
                    .filter_map(|file| self.sources.iter().rfind(|(source, _)| source.path == file.path));
                return Some(Value::list(named.map(|(_, name)| name.clone())));
            }
            "PIPESTATUS" => {
                let last = [self.last_status()];
                let statuses =
                    if self.state.pipe_statuses.is_empty() { &last[..] } else { &self.state.pipe_statuses };
                return Some(Value::list(statuses.iter().map(|status| self.run.status_text(status))));
            }
            _ => return None,
        };
        Some(Value::Text(text))
    }

    pub fn variable_mut(&mut self, name: &str) -> &mut Variable {
        let Variables { environment, own, .. } = &mut self.state.variables;
        Rc::make_mut(own).entry(name.to_owned()).or_insert_with(|| {
            let text = environment.get(name).cloned();
            let exported = text.is_some();
            Variable {
                value: Rc::new(text.map_or(Value::Unset, Value::Text)),
                exported,
                attributes: String::new(),
                inherited: true,
                is_default: false,
                born: 0,
            }
        })
    }

    /// The value, about to change in part, or if `afresh` as a whole.
    pub fn change(&mut self, name: &str, afresh: bool) -> Exec<&mut Value> {
        let name = self.state.variables.target(name);
        if self.state.variables.has(&name, 'r') {
            return self.abandon(&format!("{name}: readonly variable"));
        }
        let (export, epoch) = (self.state.options.has("allexport"), self.run.epoch());
        let variable = self.variable_mut(&name);
        (variable.inherited, variable.is_default) = (false, false);
        variable.exported |= export;
        variable.born = if afresh { epoch } else { variable.born };
        Ok(Rc::make_mut(&mut variable.value))
    }

    pub fn assign(&mut self, name: &str, text: String) -> Exec<()> {
        let text = self.converted(name, text)?;
        let own = self.state.variables.own.get(name).map(|variable| &*variable.value);
        match self.change(name, !matches!(own, Some(Value::Array(_) | Value::Map(_))))? {
            Value::Array(items) => drop(items.insert(0, text)),
            Value::Map(items) => drop(items.insert("0".into(), text)),
            value => *value = Value::Text(text),
        }
        Ok(())
    }

    pub fn assign_list(&mut self, name: &str, items: Vec<String>) -> Exec<()> {
        *self.change(name, true)? = Value::list(items);
        Ok(())
    }

    fn converted(&mut self, name: &str, text: String) -> Exec<String> {
        let has = |attribute| self.state.variables.has(name, attribute);
        match () {
            () if text.len() > limits::STRING_BYTES => self.give_up("it builds too long a string"),
            () if has('i') => self.arithmetic(&text),
            () if has('l') || has('u') => Ok(self.change_case(&text, has('u'), true)),
            () => Ok(text),
        }
    }

    /// `None` when unset.
    pub fn element(&mut self, name: &str, key: &str) -> Exec<Option<String>> {
        let value = self.value(name);
        if let Value::Map(items) = &*value {
            if let Some(item) = items.get(key) {
                return self.equal(key, key).map(|_| Some(item.clone()));
            }
            // Each key is a test, from which the ledger learns what would have been found.
            for (known, item) in items {
                if self.equal(key, known)? {
                    return Ok(Some(item.clone()));
                }
            }
            return Ok(None);
        }
        Ok(match (self.position(&value, key)?, &*value) {
            (None, _) => Some(self.run.derive("an element", &(value.items().concat() + key))),
            (Some(index), Value::Array(items)) => match items.get(&index) {
                // Unknown text that stands for one element may hold more.
                None if items
                    .values()
                    .any(|item| item.chars().all(crate::interpreter::is_hole) && !item.is_empty()) =>
                {
                    Some(self.run.derive(&format!("element {index}"), &value.items().concat()))
                }
                item => item.cloned(),
            },
            (Some(index), _) => value.scalar().filter(|_| index == 0).cloned(),
        })
    }

    /// The index that `key` computes; a negative one counts from the end.
    fn position(&mut self, value: &Value, key: &str) -> Exec<Option<i64>> {
        let end = match value {
            Value::Array(items) => items.keys().next_back().map_or(0, |last| last.saturating_add(1)),
            _ => 1,
        };
        Ok(self.arithmetic(key)?.parse::<i64>().ok().map(|index| if index < 0 { index + end } else { index }))
    }

    /// Sets an element, or with `None` removes it.
    pub fn assign_element(&mut self, name: &str, key: &str, text: Option<String>) -> Exec<()> {
        let target = self.state.variables.target(name);
        let current = self.variable_mut(&target).value.clone();
        let index = if matches!(*current, Value::Map(_)) { Some(0) } else { self.position(&current, key)? };
        let Some(index) = index else { return self.give_up("an array index that is not known") };
        drop(current);
        match (self.change(name, false)?, text) {
            (Value::Map(items), Some(text)) => drop(items.insert(key.to_owned(), text)),
            (Value::Map(items), None) => drop(items.shift_remove(key)),
            (value, Some(text)) => drop(value.array().map(|items| items.insert(index, text))),
            (value, None) => drop(value.array().map(|items| items.remove(&index))),
        }
        Ok(())
    }

    /// What a program that starts now inherits.
    pub fn environment(&mut self) -> Arc<Env> {
        self.run.uses(ENVIRONMENT);
        let Variables { environment, own, .. } = &self.state.variables;
        let mut result = environment.clone();
        for (name, variable) in
            own.iter().filter(|(name, variable)| variable.exported || environment.contains_key(*name))
        {
            let text = match &*variable.value {
                Value::Text(text) if variable.exported => Some(text),
                _ => None,
            };
            match text {
                _ if text == environment.get(name) => None,
                Some(text) => Arc::make_mut(&mut result).insert(name.clone(), text.clone()),
                None => Arc::make_mut(&mut result).remove(name),
            };
        }
        result
    }
}

//! Values, and the objects that they point to. Objects live in one arena, which ends with the process.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::frame::Frame;
use super::machine::Unit;
use super::merging::Birth;
use super::props::Props;
use crate::interpreter::has_hole;
use crate::syntax::ir::{Class, Function, Name};
use crate::syntax::regex::Pattern;

/// Each key with the value that it was made from, and what it maps to.
pub type Table = IndexMap<Key, (Value, Value), FxBuildHasher>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub usize);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// In Python, an argument that was not given.
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Text, perhaps with holes. Bytes and buffers are text too.
    Str(Name),
    /// A hole of which not even the type is known.
    Open(Name),
    /// A part of the standard library, by its dotted name.
    Builtin(Name),
    Ref(Id),
}

impl Value {
    /// A JavaScript number, which is an `Int` whenever it can be.
    pub fn number(number: f64) -> Self {
        if number.fract() == 0.0 && number.abs() < 9e15 {
            Self::Int(number as i64)
        } else {
            Self::Float(number)
        }
    }

    pub fn builtin(name: &str) -> Self {
        Self::Builtin(name.into())
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Undefined | Self::Null)
    }

    pub fn is_builtin(&self, name: &str) -> bool {
        matches!(self, Self::Builtin(own) if **own == *name)
    }

    pub fn as_str(&self) -> Option<&Name> {
        match self {
            Self::Str(text) | Self::Open(text) => Some(text),
            _ => None,
        }
    }

    /// Its text, if some of that is not known.
    pub fn holes(&self) -> Option<&Name> {
        self.as_str().filter(|text| has_hole(text))
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<Id> {
        if let Self::Ref(id) = self { Some(*id) } else { None }
    }

    pub fn or(self, default: Self) -> Self {
        if self == Self::Undefined { default } else { self }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<char> for Value {
    fn from(letter: char) -> Self {
        Self::from(&*letter.encode_utf8(&mut [0; 4]))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Nothing,
    Int(i64),
    Float(u64),
    Text(Name),
    Tuple(Vec<Key>),
    Ref(Id),
}

#[derive(Clone, Default)]
pub struct Object {
    pub kind: Kind,
    /// Attributes, JavaScript's properties, or the variables of a scope.
    pub props: Props,
    pub class: Option<Value>,
    pub origin: Origin,
    /// It may hold more than we see, depending on this hole.
    pub partial: Option<Name>,
    /// Something that we cannot follow may have changed it; this hole stands for it from now on.
    pub lost: Option<Name>,
    /// `Object.freeze`.
    pub frozen: bool,
    pub birth: Birth,
}

#[derive(Clone, Default, PartialEq, Hash)]
pub enum Origin {
    #[default]
    Script,
    /// This dotted path in the payload.
    Payload(Name),
    Environment,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Plain,
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// What an iterator has left.
    Iterator(VecDeque<Value>),
    /// A dict or `Map`.
    Dict(Table),
    Set(Table),
    Function(Arc<Closure>),
    /// A function with its receiver.
    Bound(Value, Value),
    /// A built-in method with its receiver.
    Method(Value, Name),
    /// An attribute that is computed by this function.
    Getter(Value),
    Class(Arc<ClassInfo>),
    /// The receiver, seen from above this class.
    Super(Value, Id),
    Regex(Pattern),
    /// A Python module is its scope. `function` scopes take `var` and Python's assignments.
    Scope {
        parent: Option<Id>,
        function: bool,
        /// The Python function whose call it is.
        def: Option<Arc<Function>>,
    },
    /// A generator or a call of an async function.
    Frame(Box<Frame>),
    /// Stands in a scope for a variable of this other scope: `global`, `nonlocal`, an export.
    Alias(Id, Name),
}

#[derive(Clone)]
pub struct Closure {
    pub def: Arc<Function>,
    pub scope: Id,
    pub unit: Arc<Unit>,
    /// The class whose method it is.
    pub home: Option<Id>,
    /// Python evaluates them once, at the definition.
    pub defaults: Vec<Value>,
}

pub struct ClassInfo {
    pub def: Arc<Class>,
    pub scope: Id,
    pub unit: Arc<Unit>,
    /// Every class above it, nearest first.
    pub ancestors: Vec<Value>,
}

#[derive(Clone, Default)]
pub struct Args {
    pub items: Vec<Value>,
    pub named: Vec<(Name, Value)>,
}

impl Args {
    pub fn get(&self, index: usize) -> Value {
        self.items.get(index).cloned().unwrap_or_default()
    }

    pub fn named(&self, name: &str) -> Value {
        self.named.iter().find(|(own, _)| **own == *name).map(|(_, value)| value.clone()).unwrap_or_default()
    }

    /// By position or by keyword.
    pub fn pick(&self, index: usize, name: &str) -> Value {
        self.items.get(index).cloned().unwrap_or_else(|| self.named(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.items.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn after(mut self, first: Value) -> Self {
        self.items.insert(0, first);
        self
    }

    pub fn skip(&self, count: usize) -> Self {
        Self { items: self.items.iter().skip(count).cloned().collect(), named: self.named.clone() }
    }
}

impl<const N: usize> From<[Value; N]> for Args {
    fn from(items: [Value; N]) -> Self {
        Self { items: items.into(), named: Vec::new() }
    }
}

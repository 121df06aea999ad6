//! What an expression may be, as far as reading can tell.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::branches::{Branches, Slot};
use super::class::Type;
use super::scope::{Lazy, Scope};
use crate::platform::sources::Family;
use crate::source::Loc;
use crate::syntax::ir::{Function, Name};

/// In a text, a stretch that the model chooses.
pub const CHOSEN: char = '\u{E000}';
/// In a text, a stretch that is not known.
pub const VAGUE: char = '\u{E001}';
/// Starts a program's name that is inferred from a variable's.
pub const GUESSED: char = '\u{E002}';

/// Values that one `Either` keeps apart.
const CHOICES: usize = 64;
/// Items in one list, and bytes in one text.
pub const ITEMS: usize = 2_000;
const TEXT_BYTES: usize = 8 << 10;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Unknown,
    /// Comes from the tool's input.
    Input,
    /// A call of the tool with this name, as a dispatcher receives it.
    Request(Arc<str>),
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>, Option<Loc>),
    List(Rc<List>),
    Object(Rc<Object>),
    Function(Rc<Closure>),
    Class(Rc<Type>),
    Variant(Rc<Variant>),
    Module(Rc<(PathBuf, Family)>),
    Library(Rc<Library>),
    /// A process that is being given its arguments.
    Builder(Rc<List>),
    /// A declaration, by its index.
    Tool(usize),
    /// Comes from a file that has not been opened.
    Unopened(Rc<Path>),
    /// Only ever in a scope.
    Lazy(Rc<Lazy>),
    Either(Rc<[Value]>),
}

#[derive(Clone, Default)]
pub struct Item {
    pub branches: Branches,
    pub value: Value,
    /// Stands for any number of items. As text, it is a stretch of a shell line.
    pub many: bool,
}

#[derive(Default)]
pub struct List {
    pub items: RefCell<Vec<Item>>,
    pub is_tuple: bool,
}

#[derive(Default)]
pub struct Object {
    pub fields: RefCell<IndexMap<Name, Slot>>,
    pub class: Option<Rc<Type>>,
    /// What any other field is. `None`: there is no other.
    pub rest: RefCell<Option<Value>>,
    /// The declaration that this literal is.
    pub tool: Cell<Option<usize>>,
    /// Its constructor has run.
    pub built: Cell<bool>,
    pub loc: Option<Loc>,
}

#[derive(Clone)]
pub struct Closure {
    pub function: Arc<Function>,
    pub scope: Rc<Scope>,
    pub this: Option<Value>,
    pub owner: Option<Rc<Type>>,
}

impl Closure {
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.function) as usize
    }

    pub fn loc(&self) -> Loc {
        self.scope.unit.file.loc(self.function.span)
    }
}

pub struct Variant {
    pub class: Rc<Type>,
    pub name: Name,
    /// What a Python member equals.
    pub value: Option<Value>,
    pub fields: Vec<(Name, Value)>,
}

/// Something of a third party's, by the way in which it was reached: `git.Repo.index.commit`.
pub struct Library {
    pub path: String,
    /// The first call on the way.
    pub origin: Option<Loc>,
    /// It was made from the tool's input.
    pub chosen: bool,
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        if text.len() > TEXT_BYTES {
            return Self::Text(
                format!("{}{VAGUE}", &text[..text.floor_char_boundary(TEXT_BYTES / 2)]).into(),
                None,
            );
        }
        Self::Text(text.into(), None)
    }

    pub fn library(path: impl Into<String>) -> Self {
        Self::Library(Rc::new(Library { path: path.into(), origin: None, chosen: false }))
    }

    pub fn list(mut items: Vec<Item>) -> Self {
        if items.len() > ITEMS {
            items.truncate(ITEMS);
            items.push(Item { many: true, ..Item::default() });
        }
        Self::List(Rc::new(List { items: items.into(), is_tuple: false }))
    }

    pub fn tuple(values: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Rc::new(List {
            items: RefCell::new(values.into_iter().map(Item::from).collect()),
            is_tuple: true,
        }))
    }

    pub fn record<'n>(fields: impl IntoIterator<Item = (&'n str, Value)>, rest: Option<Value>) -> Self {
        let object = Object { rest: rest.into(), ..Object::default() };
        fields
            .into_iter()
            .for_each(|(name, value)| object.set(&name.into(), value, &Branches::default(), None));
        Self::Object(Rc::new(object))
    }

    pub fn either(values: impl IntoIterator<Item = Value>) -> Self {
        let mut all: Vec<Value> = Vec::new();
        for value in values {
            for choice in value.choices() {
                if all.len() < CHOICES && !all.iter().any(|other| other.is(choice)) {
                    all.push(if all.len() == CHOICES - 1 { Self::Unknown } else { choice.clone() });
                }
            }
        }
        if all.len() > 1 { Self::Either(all.into()) } else { all.pop().unwrap_or_default() }
    }

    pub fn choices(&self) -> &[Value] {
        match self {
            Self::Either(choices) => choices,
            other => std::slice::from_ref(other),
        }
    }

    /// Roughly, the work of copying it.
    pub fn size(&self) -> usize {
        match self {
            Self::List(list) => 4 * list.items.borrow().len(),
            Self::Object(object) => object.fields.borrow().len(),
            Self::Text(text, _) => 1 + text.len() / 16,
            _ => 1,
        }
    }

    /// The choices other than null.
    pub fn present(&self) -> impl Iterator<Item = &Value> {
        self.choices().iter().filter(|choice| !matches!(choice, Self::Null))
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) | (Self::Input, Self::Input) | (Self::Null, Self::Null) => true,
            (Self::List(a), Self::List(b)) | (Self::Builder(a), Self::Builder(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) => a.id() == b.id() && Rc::ptr_eq(&a.scope, &b.scope),
            (Self::Library(a), Self::Library(b)) => a.path == b.path,
            (Self::Unopened(a), Self::Unopened(b)) => a == b,
            (Self::Tool(a), Self::Tool(b)) => a == b,
            (Self::Text(a, _), Self::Text(b, _)) => a == b,
            (Self::Bool(_) | Self::Number(_), _) => self.equals(other) == Some(true),
            _ => false,
        }
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Text(text, _) if !text.contains([CHOSEN, VAGUE]) => Some(text),
            Self::Variant(variant) => variant.value.as_ref()?.known(),
            _ => None,
        }
    }

    /// Where its text is written.
    pub fn loc(&self) -> Option<&Loc> {
        match self {
            Self::Text(_, loc) => loc.as_ref(),
            Self::Variant(variant) => variant.value.as_ref()?.loc(),
            _ => None,
        }
    }

    /// As text, with a mark for what is not known.
    pub fn render(&self) -> String {
        match self {
            Self::Text(text, _) => text.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Bool(flag) => flag.to_string(),
            Self::Variant(variant) => {
                variant.value.as_ref().map_or_else(|| variant.name.to_lowercase(), Self::render)
            }
            other => if other.is_chosen() { CHOSEN } else { VAGUE }.to_string(),
        }
    }

    pub fn is_chosen(&self) -> bool {
        let plain = |value: &Value| match value {
            Self::Input | Self::Request(_) => true,
            Self::Text(text, _) => text.contains(CHOSEN),
            Self::Library(library) => library.chosen,
            Self::Object(object) => matches!(*object.rest.borrow(), Some(Self::Input)),
            _ => false,
        };
        self.choices().iter().any(|choice| match choice {
            Self::List(list) => list.items.borrow().iter().any(|item| item.value.choices().iter().any(plain)),
            other => plain(other),
        })
    }

    /// What is left of it after an operation that has no model.
    pub fn blurred(&self) -> Self {
        match self.choices().iter().find(|choice| matches!(choice, Self::Unopened(_))) {
            _ if self.is_chosen() => Self::Input,
            other => other.cloned().unwrap_or_default(),
        }
    }

    pub fn truth(&self) -> Option<bool> {
        agreed(self.choices().iter().map(|choice| match choice {
            Self::Null => Some(false),
            Self::Bool(flag) => Some(*flag),
            Self::Text(..) => choice.known().map(|text| !text.is_empty()),
            Self::Function(_) | Self::Class(_) | Self::Tool(_) => Some(true),
            _ => None,
        }))
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        let pairs =
            self.choices().iter().flat_map(|left| other.choices().iter().map(move |right| (left, right)));
        agreed(pairs.map(|pair| {
            match pair {
                (Self::Variant(left), Self::Variant(right)) => Some(left.name == right.name),
                (Self::Null, Self::Null) => Some(true),
                (Self::Bool(left), Self::Bool(right)) => Some(left == right),
                (Self::Number(left), Self::Number(right)) => Some(left == right),
                (Self::Null, other) | (other, Self::Null) => (other.truth().is_some()
                    || matches!(other, Self::List(_) | Self::Variant(_)))
                .then_some(false),
                (left, right) => Some(left.known()? == right.known()?),
            }
        }))
    }

    /// As the items of a list that it is spread into, or looped over.
    pub fn items(&self) -> Vec<Item> {
        match self {
            Self::List(list) => list.items.borrow().clone(),
            Self::Null => Vec::new(),
            other => vec![Item { value: other.blurred(), many: true, ..Item::default() }],
        }
    }

    /// The field, if it is written out.
    pub fn field(&self, name: &str, now: &Branches) -> Option<Value> {
        let found = self.choices().iter().filter_map(|choice| match choice {
            Self::Object(object) => object.fields.borrow().get(name)?.read(now),
            _ => None,
        });
        let found: Vec<_> = found.collect();
        (!found.is_empty()).then(|| Self::either(found))
    }
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Object {
    pub fn set(&self, name: &Name, value: Value, branches: &Branches, loc: Option<Loc>) {
        let mut fields = self.fields.borrow_mut();
        if fields.len() < ITEMS {
            let slot = fields.entry(name.clone()).or_default();
            slot.write(branches, value);
            slot.loc = loc.or(slot.loc.take());
        }
    }

    pub fn entries(&self, now: &Branches) -> Vec<(Name, Value, Option<Loc>)> {
        let fields = self.fields.borrow();
        fields
            .iter()
            .filter_map(|(name, slot)| Some((name.clone(), slot.read(now)?, slot.loc.clone())))
            .collect()
    }

    /// Takes the fields of `other`, as a spread does.
    pub fn absorb(&self, other: &Value, branches: &Branches, now: &Branches) {
        for choice in other.present() {
            let rest = match choice {
                Value::Object(other) => {
                    other
                        .entries(now)
                        .into_iter()
                        .for_each(|(name, value, loc)| self.set(&name, value, branches, loc));
                    other.rest.borrow().clone()
                }
                Value::Bool(_) => None,
                other => Some(other.blurred()),
            };
            rest.into_iter().for_each(|rest| drop(self.rest.replace(Some(rest))));
        }
    }
}

/// The one answer that all give.
pub fn agreed(mut answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

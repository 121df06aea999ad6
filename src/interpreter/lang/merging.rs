//! Describes the machine's state to [`crate::interpreter::merge`].
//!
//! A variable counts under its name, and an object under the place that made it. Each has a second key for its
//! shape, which is all that [`super::wording`] looks at.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::interpreter::merge::{Mark, digest};

/// Past this many new values, paths are not compared.
const COMPARED_VALUES: usize = 4_000;

/// When and where an object was made.
#[derive(Clone, Copy, Default)]
pub struct Birth {
    site: u64,
    forks: u32,
    epoch: u32,
    /// It is made on first use, and no script can tell when. Its `site` is its own on every path.
    pub lasting: bool,
    /// It has changed since a later fork.
    touched: bool,
}

/// An object, or one variable of a scope.
pub type Place = (Id, Option<Name>);

/// The start of a sequence of statements or turns.
#[derive(Clone, Copy)]
pub struct Since {
    mark: Mark,
    forks: usize,
    writes: usize,
}

fn shape_key(key: u64) -> u64 {
    !key
}

impl Machine<'_, '_> {
    pub fn birth(&mut self) -> Birth {
        if let Some(site) = &mut self.lasting {
            *site = digest(*site);
            return Birth { site: *site, lasting: true, ..Birth::default() };
        }
        let site =
            (Arc::as_ptr(&self.file) as u64) ^ (u64::from(self.span.start) << 32 | u64::from(self.span.end));
        Birth { site, forks: self.run.forks.len() as u32, epoch: self.run.epoch() as u32, ..Birth::default() }
    }

    /// Makes something that could as well have been there from the start.
    pub fn lastingly<T>(&mut self, name: u64, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.lasting.replace(name);
        let made = make(self);
        self.lasting = outer;
        made
    }

    pub fn note_read(&self, id: Id) {
        if self.run.epoch() > 0 {
            self.note_shape_read(id);
            let Birth { site, epoch, .. } = self.heap[id].birth;
            self.uses_wording(site, epoch as usize);
        }
    }

    /// A look at no more than whether a list is empty, or at a scope but for its variables.
    pub fn note_shape_read(&self, id: Id) {
        if self.run.epoch() > 0 {
            let Birth { site, epoch, .. } = self.heap[id].birth;
            self.run.uses_key(shape_key(site), epoch as usize);
        }
    }

    /// `found` is the value, with the epoch at which it was set.
    pub fn note_variable_read(&self, name: &str, found: Option<(&Value, u32)>) {
        if self.run.epoch() == 0 {
            return;
        }
        let (key, born) = (self.run.text_digest(name), found.map_or(0, |(_, born)| born as usize));
        self.run.uses_key(shape_key(key), born);
        match found {
            Some((Value::Str(text), _)) if wording::is_prose(text) => self.defer(key, born, text),
            // The object is read under its own key, if at all.
            Some((Value::Ref(_), _)) => {}
            _ => self.run.uses_key(key, born),
        }
    }

    /// Call before the change.
    pub fn note_write(&mut self, id: Id, name: Option<&Name>) {
        let birth = self.heap[id].birth;
        if birth.lasting && self.lasting.is_some() {
            return;
        }
        if !self.watches.is_empty() || !self.paused_watches.is_empty() {
            self.watch_write(id, name);
        }
        if self.run.journals() && (birth.forks as usize) < self.run.forks.len() {
            self.heap[id].birth.touched = true;
            self.writes.push((id, name.cloned()));
        }
    }

    pub fn since(&mut self) -> Since {
        Since { mark: self.run.mark(), forks: self.run.forks.len(), writes: self.writes.len() }
    }

    /// Lets this path merge with others that began at `since` and have reached `step` with this `result`.
    pub fn rejoin(&mut self, since: Since, step: usize, result: &Value) {
        if !self.run.forked_since(since.mark) {
            return;
        }
        let mut places: Vec<(u64, &Place)> = Vec::new();
        let mut known = FxHashSet::default();
        for place in &self.writes[since.writes..] {
            if self.is_older(place.0, since) && known.insert(place) {
                places.push((
                    digest((self.identity(place.0), place.1.as_ref().map(|name| self.run.text_digest(name)))),
                    place,
                ));
            }
        }
        places.sort_by_key(|(order, _)| *order);
        let mut walk = Walk { machine: self, since, numbers: FxHashMap::default(), values: 0 };
        let mut state = Vec::new();
        for (order, (id, name)) in places {
            let object = &self.heap[*id];
            let (key, whole, shape) = match name {
                Some(name) => {
                    let value = object.props.get(name).unwrap_or(&Value::Undefined);
                    let whole = walk.value(value);
                    let is_prose = matches!(value, Value::Str(text) if wording::is_prose(text));
                    state.push((object.birth.site, digest((order, whole))));
                    (self.run.text_digest(name), whole, if is_prose { 1 } else { whole })
                }
                None => {
                    let whole = walk.object(object);
                    (object.birth.site, whole, wording::list_shape(object).unwrap_or(whole))
                }
            };
            state.extend([(key, digest((order, whole))), (shape_key(key), digest((order, shape)))]);
        }
        let values = (walk.value(result), walk.value(&Value::Ref(self.scope)));
        if walk.values > COMPARED_VALUES {
            return;
        }
        let process = &self.process;
        let output = self.run.output_digest(&self.stdout, &self.stderr, process.host_streams);
        let unflushed = self.unflushed().map(|text| self.run.output_digest(text, "", process.host_streams));
        let input = (!process.stdin.from_host).then(|| process.stdin.peek(str::len));
        let folders: Vec<u64> = self
            .folders
            .iter()
            .chain([&process.cwd])
            .map(|folder| self.run.text_digest(&paths::text(folder)))
            .collect();
        self.run.rejoin_holding(
            since.mark,
            step as u64,
            digest((values, output, unflushed, input, folders)),
            state,
        );
    }

    /// Whether every path that began at `since` has this object.
    fn is_older(&self, id: Id, since: Since) -> bool {
        self.heap[id].birth.forks as usize <= since.forks
    }

    fn identity(&self, id: Id) -> u64 {
        let birth = self.heap[id].birth;
        if birth.lasting { birth.site } else { id.0 as u64 }
    }
}

/// Digests values so that they mean the same on every path: an older object by its identity, a newer one by
/// what it holds.
struct Walk<'m, 'r, 'a> {
    machine: &'m Machine<'r, 'a>,
    since: Since,
    /// The newer objects, in the order in which they were met.
    numbers: FxHashMap<Id, usize>,
    values: usize,
}

impl Walk<'_, '_, '_> {
    fn value(&mut self, value: &Value) -> u64 {
        self.values += 1;
        match value {
            Value::Ref(id) if self.machine.is_older(*id, self.since) => {
                digest((0, self.machine.identity(*id)))
            }
            Value::Ref(id) if let Some(number) = self.numbers.get(id) => digest((1, number)),
            Value::Ref(_) if self.values > COMPARED_VALUES => 0,
            Value::Ref(id) => {
                self.numbers.insert(*id, self.numbers.len());
                let object = &self.machine.heap[*id];
                // Earlier joins know a changed object by its site, so its twin must have the same.
                digest((self.object(object), object.birth.touched.then_some(object.birth.site)))
            }
            plain => self.machine.plain_digest(plain),
        }
    }

    fn object(&mut self, object: &Object) -> u64 {
        let text = |text: &Name| self.machine.run.text_digest(text);
        let holes = [&object.partial, &object.lost].map(|hole| hole.as_ref().map(text));
        let names = object.props.keys().fold(0, |sum, name| digest((sum, text(name))));
        let mut sum = digest((holes, names, object.kind.mark(text), &object.origin, object.frozen));
        object.parts(&mut |part| sum = digest((sum, self.value(part))));
        sum
    }
}

impl Machine<'_, '_> {
    /// A digest of a value that is no object.
    pub fn plain_digest(&self, value: &Value) -> u64 {
        let content = match value {
            Value::Str(text) | Value::Open(text) | Value::Builtin(text) => self.run.text_digest(text),
            Value::Int(number) => *number as u64,
            number => number.as_float().map_or(0, f64::to_bits),
        };
        digest((std::mem::discriminant(value), content))
    }
}

impl Kind {
    /// A digest of all that is not among [`Object::parts`].
    fn mark(&self, text: impl Fn(&Name) -> u64) -> u64 {
        let own = match self {
            Self::Function(closure) => Arc::as_ptr(&closure.def) as u64,
            Self::Class(info) => Arc::as_ptr(&info.def) as u64,
            Self::Frame(frame) => frame.mark(),
            Self::Method(_, name) | Self::Alias(_, name) => digest(name),
            Self::Regex(pattern) => digest((text(&pattern.source), pattern.flags)),
            _ => 0,
        };
        digest((std::mem::discriminant(self), own))
    }
}

impl Object {
    /// Visits each value that it holds.
    pub fn parts(&self, visit: &mut dyn FnMut(&Value)) {
        self.props.values().chain(&self.class).for_each(&mut *visit);
        match &self.kind {
            Kind::Plain | Kind::Regex(_) => {}
            Kind::List(items) | Kind::Tuple(items) => items.iter().for_each(visit),
            Kind::Iterator(items) => items.iter().for_each(visit),
            Kind::Dict(table) | Kind::Set(table) => {
                table.values().flat_map(|(key, value)| [key, value]).for_each(visit)
            }
            Kind::Function(closure) => {
                [Value::Ref(closure.scope)].iter().chain(&closure.defaults).for_each(visit)
            }
            Kind::Bound(this, function) => [this, function].into_iter().for_each(visit),
            Kind::Method(inner, _) | Kind::Getter(inner) | Kind::Super(inner, _) => visit(inner),
            Kind::Class(info) => [Value::Ref(info.scope)].iter().chain(&info.ancestors).for_each(visit),
            Kind::Scope { parent, .. } => parent.iter().for_each(|parent| visit(&Value::Ref(*parent))),
            Kind::Alias(scope, _) => visit(&Value::Ref(*scope)),
            Kind::Frame(frame) => frame.parts(visit),
        }
    }
}

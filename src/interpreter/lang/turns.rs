//! Loops, and above all those over a list that is not known.
//!
//! One turn stands for any number that leave the state as they found it, holes apart. After a turn that changed
//! something, there may be another item. What keeps changing becomes unknown.

use rustc_hash::{FxHashMap, FxHashSet};

use super::merging::Place;
use super::*;
use crate::interpreter::merge::digest;

/// The change at which a variable or object becomes unknown.
const LAST_CHANGE: usize = 3;
/// The turns for which a loop may ask the world anew.
const OPEN_TURNS: usize = 24;

/// The places that a turn has written to, each with its outline from before.
pub struct Watch {
    objects: usize,
    before: Vec<(Place, u64)>,
    seen: FxHashSet<Place>,
    /// Those of the earlier turns.
    changes: Changes,
}

/// How often each place has changed in one loop.
type Changes = FxHashMap<Place, usize>;

impl Machine<'_, '_> {
    pub fn watch_write(&mut self, id: Id, name: Option<&Name>) {
        let (object, place) = (&self.heap[id], (id, name.cloned()));
        let is_new = name.is_some_and(|name| !object.props.contains_key(name));
        let is_state = !object.birth.lasting
            && !matches!(object.kind, Kind::Iterator(_) | Kind::Frame(_) | Kind::Regex(_));
        if !is_state {
            return;
        }
        let is_first = |watch: &Watch| id.0 < watch.objects && !watch.seen.contains(&place);
        if !self.watches.iter().chain(self.paused_watches.iter().map(|(_, watch)| watch)).any(is_first) {
            return;
        }
        let outline = (!is_new).then(|| self.place_outline(&place));
        for watch in self.watches.iter_mut().chain(self.paused_watches.iter_mut().map(|(_, watch)| watch)) {
            if is_first(watch) {
                watch.seen.insert(place.clone());
                watch.before.extend(outline.map(|outline| (place.clone(), outline)));
            }
        }
    }

    /// Whether the variable was made in the innermost turn that stands for any number.
    pub fn is_of_this_turn(&self, name: &str) -> bool {
        let Some((scope, watch)) = self.holder_of(name).zip(self.watches.last()) else { return false };
        let place = (scope, Some(name.into()));
        scope.0 >= watch.objects
            || (watch.seen.contains(&place) && watch.before.iter().all(|(own, _)| *own != place))
    }

    /// The hole on which it depends how often this collection is added to.
    pub fn turns_around(&self, id: Id) -> Option<Name> {
        let is_older = self.watches.last().is_some_and(|watch| id.0 < watch.objects);
        self.open_loop.clone().filter(|_| is_older && !self.heap[id].birth.lasting)
    }

    fn place_outline(&self, (id, name): &Place) -> u64 {
        match name {
            Some(name) => self.heap[*id].props.get(name).map_or(0, |value| self.outline(value, 3)),
            None => self.outline(&Value::Ref(*id), 3),
        }
    }

    /// A digest of the distinct known values in this one.
    fn outline(&self, value: &Value, depth: usize) -> u64 {
        let Some(id) = value.id() else {
            return if value.holes().is_some() { 0 } else { self.plain_digest(value) };
        };
        let object = &self.heap[id];
        if object.lost.is_some()
            || depth == 0
            || matches!(object.kind, Kind::Function(_) | Kind::Class(_) | Kind::Scope { .. })
        {
            return 0;
        }
        let mut parts = Vec::new();
        object.parts(&mut |part| parts.push(self.outline(part, depth - 1)));
        if !matches!(object.kind, Kind::Plain) || object.partial.is_some() {
            parts.sort_unstable();
            parts.dedup();
        }
        digest(parts)
    }

    /// Runs a turn that stands for any number, and says whether it changed the state. Items with holes that it adds
    /// to `building` are no change.
    fn open_turn<T>(
        &mut self,
        (hole, at): (&Name, usize),
        changes: &mut Changes,
        building: Option<Id>,
        turn: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<(T, bool)> {
        let key = (self.scope, at);
        let watch =
            match self.paused_watches.iter().position(|(own, _)| *own == key).filter(|_| self.tape.is_some())
            {
                Some(index) => self.paused_watches.remove(index).1,
                None => Watch {
                    objects: self.heap.len(),
                    before: Vec::new(),
                    seen: FxHashSet::default(),
                    changes: std::mem::take(changes),
                },
            };
        self.watches.push(watch);
        let outer = self.open_loop.replace(hole.clone());
        let result = turn(self);
        self.open_loop = outer;
        let Some(watch) = self.watches.pop() else { return result.map(|result| (result, false)) };
        if matches!(result, Err(Stop::Pause(_))) {
            self.paused_watches.push((key, watch));
            return result.map(|result| (result, false));
        }
        let (result, mut changed) = (result?, false);
        *changes = watch.changes;
        for (place, before) in watch.before {
            if self.place_outline(&place) == before
                || (Some(place.0) == building && self.ends_in_hole(place.0))
            {
                continue;
            }
            // Paths on which a variable took one part of an item or another can then merge.
            if self.holds_part_of_item(&place) {
                self.forget(&place, hole);
            }
            let count = changes.entry(place.clone()).or_default();
            *count += 1;
            changed |= *count <= LAST_CHANGE;
            if *count >= LAST_CHANGE {
                self.forget(&place, hole);
            }
        }
        Ok((result, changed))
    }

    fn holds_part_of_item(&self, (id, name): &Place) -> bool {
        let Some(hole) = name.as_ref().and_then(|name| self.heap[*id].props.get(name)).and_then(Value::holes)
        else {
            return false;
        };
        matches!(self.run.holes.origin(hole), Some(crate::interpreter::Origin::Derived { .. }))
            && !self
                .run
                .holes
                .sources(hole)
                .iter()
                .any(|source| matches!(source, crate::interpreter::Source::Unmodelled(_)))
            && self.run.choices.iter().all(|choice| choice.subject.text != **hole)
    }

    fn forget(&mut self, (id, name): &Place, hole: &Name) {
        let what = name.as_ref().map_or("a value".to_owned(), |name| format!("`{name}`"));
        let unknown = self.derive(&format!("{what} after the loop at line {}", self.loc().line()), hole);
        match name {
            Some(name) if matches!(self.heap[*id].props.get(name), Some(Value::Str(_))) => {
                self.store(*id, name, unknown.into_text())
            }
            Some(name) => self.store(*id, name, unknown),
            None if matches!(self.heap[*id].kind, Kind::Plain) => {
                for (name, value) in
                    self[*id].props.to_vec().into_iter().filter(|(_, value)| value.id().is_none())
                {
                    let field = self.derive(&format!("field `{name}`"), unknown.as_str().unwrap_or(hole));
                    self[*id]
                        .props
                        .insert(name, if matches!(value, Value::Str(_)) { field.into_text() } else { field });
                }
            }
            None => self[*id].lost = unknown.as_str().cloned(),
        }
    }

    fn ends_in_hole(&self, id: Id) -> bool {
        match &self.heap[id].kind {
            Kind::List(items) => items.last().is_some_and(|last| self.holds_hole(last, 2)),
            Kind::Dict(table) | Kind::Set(table) => {
                table.last().is_some_and(|(_, (key, _))| self.holds_hole(key, 2))
            }
            _ => false,
        }
    }

    fn holds_hole(&self, value: &Value, depth: usize) -> bool {
        let mut found = value.holes().is_some();
        if let Some(id) = value.id().filter(|_| depth > 0) {
            self.heap[id].parts(&mut |part| found = found || self.holds_hole(part, depth - 1));
        }
        found
    }

    /// Calls `turn` with each item until it gives a result. A list may grow meanwhile.
    pub fn each<T>(
        &mut self,
        source: &Value,
        turn: impl FnMut(&mut Self, Value) -> Eval<Option<T>>,
    ) -> Eval<Option<T>> {
        self.each_building(source, None, turn)
    }

    /// The same for a loop whose purpose is to fill `building`.
    pub fn each_building<T>(
        &mut self,
        source: &Value,
        building: Option<Id>,
        mut turn: impl FnMut(&mut Self, Value) -> Eval<Option<T>>,
    ) -> Eval<Option<T>> {
        let source = self.step(|this| this.walkable(source))?;
        let ((at, first), since) = (self.enter_loop()?, self.since());
        let (mut changes, mut may_go_on, mut further) = (Changes::default(), false, 0);
        let mut last = Value::Undefined;
        for index in first.. {
            let forks = self.run.forks.len();
            let item = self.step(|this| match this.next_item(&source, index)? {
                None if may_go_on => Ok(this.further_item(&source, index, &last)),
                item => Ok(item),
            })?;
            let Some(item) = item else { break };
            self.spend(1)?;
            let result = match self.extent(&source) {
                Some(hole) => {
                    // Each known value that such a list can hold is in it already.
                    let is_open = self.holds_hole(&item, 2);
                    last.clone_from(&item);
                    let (result, changed) =
                        self.open_turn((&hole, at), &mut changes, building, |this| turn(this, item))?;
                    may_go_on = changed && is_open;
                    further += usize::from(may_go_on);
                    result
                }
                None => turn(self, item)?,
            };
            if result.is_some() {
                return Ok(result);
            }
            if further > OPEN_TURNS {
                return self.give_up("a loop over a list that is not known keeps changing its state");
            }
            self.next_turn(at, index + 1);
            if self.run.forks.len() > forks {
                self.rejoin(since, index, &may_go_on.into());
            }
        }
        Ok(None)
    }

    /// The number of an item, which in a list that is not known may be any from there on.
    pub fn position(&mut self, list: &Value, number: i64) -> Value {
        match self.extent(list) {
            Some(hole) => Value::Open(self.run.count("the position of an item", &hole, Some(number)).into()),
            None => Value::Int(number),
        }
    }

    fn further_item(&mut self, source: &Value, count: usize, last: &Value) -> Option<Value> {
        let hole = self.extent(source)?;
        self.choose(&hole, Claim::HasMoreThan(count), false).then(|| {
            let item = self.run.item(count + 1, &hole);
            self.record_like(last, &item).unwrap_or(Value::Open(item.into()))
        })
    }

    /// A record that the script has made keeps its known fields. Its others become parts of the unknown `item`.
    fn record_like(&mut self, last: &Value, item: &str) -> Option<Value> {
        let Object { mut kind, props, class, partial: None, lost: None, .. } = self[last.id()?].clone()
        else {
            return None;
        };
        let mut props = props.to_vec();
        let fields: Vec<&mut Value> = match &mut kind {
            Kind::Tuple(items) => items.iter_mut().collect(),
            Kind::Dict(table) => table.values_mut().map(|(_, value)| value).collect(),
            Kind::Plain => props.iter_mut().map(|(_, value)| value).collect(),
            _ => return None,
        };
        for (index, field) in fields.into_iter().enumerate() {
            if self.holds_hole(field, 2) {
                let part = self.derive(&format!("part {index}"), item);
                *field = if matches!(field, Value::Str(_)) { part.into_text() } else { part };
            }
        }
        let id = self.alloc(kind);
        self[id].props.extend(props);
        self[id].class = class;
        Some(Value::Ref(id))
    }

    /// `while`, `do` and `for (;;)`.
    pub fn repeat(&mut self, stmt: &Stmt, label: Option<&Name>) -> Eval<Done> {
        let StmtKind::While { test, body, step, otherwise, body_first } = &stmt.kind else {
            return Ok(Done::Normal);
        };
        let bound = test.as_ref().and_then(|test| match &test.kind {
            ExprKind::Binary(BinaryOp::Less | BinaryOp::LessEqual | BinaryOp::GreaterEqual, counter, _) => {
                Some(counter)
            }
            _ => None,
        });
        let ((at, first), since) = (self.enter_loop()?, self.since());
        let (mut changes, mut open_turns) = (Changes::default(), 0);
        for index in first.. {
            self.spend(1)?;
            let (forks, steps) = (self.run.forks.len(), self.run.steps.len());
            if let Some(test) = test.as_ref().filter(|_| index > 0 || !body_first)
                && !self.holds(test, false)?
            {
                break;
            }
            let hole = self.step(|this| {
                let Some(hole) = this.turns_depend_on(steps) else { return Ok(None) };
                if let Some(ExprKind::Name(name)) = bound.map(|counter| &counter.kind)
                    && let Some(Value::Int(start)) = this.variable(name)
                {
                    let number =
                        this.run.count(&format!("`{name}`"), &hole, step.as_ref().map(|_| start.min(0)));
                    this.bind(&Target::Name(name.clone()), Value::Open(number.into()), Binding::Assign)?;
                }
                Ok(Some(Value::Open(hole)))
            })?;
            let hole = hole.as_ref().and_then(Value::as_str);
            let turn = |this: &mut Self| this.block(body);
            let (done, changed) = match hole {
                Some(hole) => self.open_turn((hole, at), &mut changes, None, turn)?,
                None => (turn(self)?, true),
            };
            if let Some(done) = done.after_turn(label) {
                return Ok(done);
            }
            if !changed && bound.is_some() {
                break;
            }
            // A loop that asks the world anew on each turn could go on for ever.
            open_turns += usize::from(self.run.forks[forks..].iter().any(|fork| fork.choice.is_some()));
            if open_turns > OPEN_TURNS {
                return self.give_up("a loop depends on outside state at every turn");
            }
            if let Some(step) = step {
                self.leave_turn_to_closures(stmt);
                self.eval(step)?;
            }
            self.next_turn(at, index + 1);
            if self.run.forks.len() > forks {
                self.rejoin(since, index, &Value::Null);
            }
        }
        self.block(otherwise)
    }

    /// The text or list on whose content the test of a loop has just made a choice.
    fn turns_depend_on(&mut self, steps: usize) -> Option<Name> {
        let chosen = self.run.steps[steps..].iter().rfind(|step| matches!(step.act, Act::Chose))?;
        let choice = self.run.choices.iter().rfind(|choice| choice.loc == chosen.loc)?;
        let is_content = !matches!(choice.claim, Claim::Exists | Claim::Succeeds | Claim::Exits(_));
        is_content.then(|| choice.subject.text.as_str().into())
    }

    /// Each turn of `for (let …;;)` has its own variables, which only a closure can tell. The closures of this turn
    /// get a copy.
    fn leave_turn_to_closures(&mut self, stmt: &Stmt) {
        let (scope, made) = (self.scope, std::mem::take(&mut self.last_closure));
        let Kind::Scope { parent, function: false, .. } = self.heap[scope].kind else { return };
        let is_inside = |def: &Function| stmt.span.contains(def.span);
        if !matches!(&self.heap[Id(made)].kind, Kind::Function(closure) if is_inside(&closure.def)) {
            return;
        }
        let copy = self.new_scope(parent, false);
        self[copy].props = self[scope].props.clone();
        let first = self.turn_start.insert(scope, copy.0).unwrap_or(scope.0);
        for id in (first + 1..copy.0).map(Id) {
            match &mut self.heap[id].kind {
                Kind::Scope { parent: Some(parent), .. } if *parent == scope => *parent = copy,
                Kind::Function(closure) if closure.scope == scope => Arc::make_mut(closure).scope = copy,
                _ => {}
            }
        }
    }
}

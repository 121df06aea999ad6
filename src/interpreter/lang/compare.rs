//! Truth, equality, order and membership. Each test of text is recorded.

use std::cmp::Ordering;

use super::*;

impl Machine<'_, '_> {
    /// A literal test of text.
    pub fn test_text(&mut self, dialect: Dialect, wanted: &Name, subject: &str) -> Eval<bool> {
        // A scanner's look at one character teaches probing nothing.
        let is_scan = subject.len() == 1 && (dialect != Dialect::Contains || wanted.len() == 1);
        if (self.unit.library || is_scan) && !has_hole(subject) && !has_hole(wanted) {
            return Ok(match dialect {
                Dialect::Prefix => subject.starts_with(&**wanted),
                Dialect::Suffix => subject.ends_with(&**wanted),
                Dialect::Contains => subject.contains(&**wanted),
                _ => subject == &**wanted,
            });
        }
        Ok(self.run.test(&Pattern::new(dialect, wanted.clone()), subject, &self.loc())? == Some(true))
    }

    /// To intersect the payload's words with the script's is to test each against each.
    pub(super) fn note_overlap(&mut self, sets: [&Value; 2]) -> Eval<()> {
        if sets.iter().any(|set| self.count(set).is_none_or(|count| count > index::TESTED_KEYS)) {
            return Ok(());
        }
        let texts = |items: Vec<Value>| -> Vec<Name> {
            items.iter().filter_map(Value::as_str).filter(|text| !has_hole(text)).cloned().collect()
        };
        let mut sides = [texts(self.items(sets[0])?), texts(self.items(sets[1])?)];
        sides.sort_by_key(|side| side.iter().all(|text| self.run.job.payload.contains(&**text)));
        let [literals, words] = sides;
        for (word, literal) in words.iter().flat_map(|word| literals.iter().map(move |own| (word, own))) {
            self.test_text(Dialect::Equals, literal, word)?;
        }
        Ok(())
    }

    pub fn truth(&mut self, value: &Value) -> Eval<bool> {
        thread_local!(static EMPTY: Name = Name::default());
        // The libraries ask only whether a callback was given.
        if self.unit.library && matches!(value, Value::Builtin(_)) {
            return Ok(true);
        }
        Ok(match self.as_data(value) {
            Value::Undefined | Value::Null => false,
            Value::Bool(flag) => flag,
            Value::Int(number) => number != 0,
            Value::Float(number) => number != 0.0 && (self.python || !number.is_nan()),
            Value::Str(text) => !self.test_text(Dialect::Equals, &EMPTY.with(Name::clone), &text)?,
            Value::Open(hole) if let Some(status) = self.open_status(&hole) => {
                !self.run.succeeds(&status, &self.loc())
            }
            Value::Open(hole) => match self.lengths.get(&hole).cloned() {
                Some(of) => !self.is_empty(&of)?,
                // An empty array is true in JavaScript, so there the question is another.
                None => !self.choose(&hole, if self.python { Claim::IsEmpty } else { Claim::IsFalse }, false),
            },
            Value::Ref(_) if self.python => match (self.special(value, "__bool__", [])?, self.count(value)) {
                (Some(result), _) => self.deeper(|this| this.truth(&result))?,
                (None, Some(count)) => count > 0,
                (None, None) => self.special(value, "__len__", [])? != Some(Value::Int(0)),
            },
            Value::Ref(_) | Value::Builtin(_) => true,
        })
    }

    fn is_empty(&mut self, text: &str) -> Eval<bool> {
        self.test_text(Dialect::Equals, &Name::default(), text)
    }

    /// The value of a member of a `str` or `int` enum; any other value as it is.
    pub fn plain(&self, value: &Value) -> Value {
        value.id().and_then(|id| self[id].props.get("<plain>")).unwrap_or(value).clone()
    }

    /// Python's `==` and JavaScript's `===`. Of two texts, `right` is the pattern.
    pub fn equal(&mut self, left: &Value, right: &Value) -> Eval<bool> {
        let is_code = |value: &Value| matches!(value, Value::Builtin(_) | Value::Ref(_));
        let (left, right) = if is_code(left) && is_code(right) {
            (self.plain(left), self.plain(right))
        } else {
            (self.as_data(&self.plain(left)), self.as_data(&self.plain(right)))
        };
        if let (Some(subject), Some(wanted)) = (left.as_str(), right.as_str()) {
            if self.lengths.contains_key(subject)
                || matches!((&left, &right), (Value::Open(_), Value::Open(_)))
            {
                return self.ordered(&left, &[Ordering::Equal], &right);
            }
            let swap = has_hole(wanted) && !has_hole(subject);
            let (subject, wanted) = if swap { (wanted, subject) } else { (subject, wanted) };
            return self.test_text(Dialect::Equals, wanted, subject);
        }
        match (&left, &right) {
            (open @ Value::Open(hole), other) | (other, open @ Value::Open(hole)) => match other {
                Value::Undefined | Value::Null => Ok(self.is_missing(open)),
                Value::Int(_) | Value::Float(_) => self.ordered(open, &[Ordering::Equal], other),
                _ => self.text(other).map(|text| self.choose(hole, self.run.is(&text), false)),
            },
            (Value::Bool(_), _) | (_, Value::Bool(_)) if !self.python => Ok(left == right),
            (Value::Ref(_), _) | (_, Value::Ref(_)) if self.python && left != right => {
                self.deeper(|this| this.equal_objects(&left, &right))
            }
            _ => Ok(left == right || left.as_float().is_some_and(|number| Some(number) == right.as_float())),
        }
    }

    fn equal_objects(&mut self, left: &Value, right: &Value) -> Eval<bool> {
        for (this, other) in [(left, right), (right, left)] {
            if let Some(result) = self.special(this, "__eq__", [other.clone()])? {
                return self.truth(&result);
            }
        }
        if self.builtin_type(left) != self.builtin_type(right) || self.count(left) != self.count(right) {
            return Ok(false);
        }
        let pairs: Vec<(Value, Option<Value>)> = if let (Some(ours), Some(theirs)) =
            (self.table(left), self.table(right))
        {
            ours.iter()
                .map(|(key, (_, value))| (value.clone(), theirs.get(key).map(|(_, value)| value.clone())))
                .collect()
        } else if let (Some(ours), Some(theirs)) = (self.sequence(left), self.sequence(right)) {
            ours.iter().cloned().zip(theirs.iter().cloned().map(Some)).collect()
        } else if self.defines(left, "__dataclass_fields__") && self.ancestry(left) == self.ancestry(right) {
            self.pairs(left)?
                .into_iter()
                .zip(self.pairs(right)?)
                .map(|(ours, theirs)| (ours.1, Some(theirs.1)))
                .collect()
        } else {
            return Ok(false);
        };
        for (ours, theirs) in pairs {
            if !theirs.map_or(Ok(false), |theirs| self.equal(&ours, &theirs))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// JavaScript's `==`.
    pub fn loosely_equal(&mut self, left: &Value, right: &Value) -> Eval<bool> {
        if left.is_nothing() || right.is_nothing() {
            return Ok(self.is_missing(left) && self.is_missing(right));
        }
        let is_open = left.holes().is_some() || right.holes().is_some();
        if is_open || self.builtin_type(left) == self.builtin_type(right) {
            return self.equal(left, right);
        }
        match (self.primitive(left)?, self.primitive(right)?) {
            (left @ Value::Str(_), right @ Value::Str(_)) => self.equal(&left, &right),
            (left, right) => Ok(self.as_number(&left)? == self.as_number(&right)?),
        }
    }

    /// Python's `is`.
    pub fn identical(&mut self, left: &Value, right: &Value) -> Eval<bool> {
        let is_open = |value: &Value| matches!(value, Value::Open(_) | Value::Builtin(_));
        if is_open(left) || is_open(right) { self.equal(left, right) } else { Ok(left == right) }
    }

    /// Whether `left` stands to `right` in one of the `wanted` orders.
    pub fn ordered(&mut self, left: &Value, wanted: &[Ordering], right: &Value) -> Eval<bool> {
        let (left, right) = (self.as_data(left), self.as_data(right));
        if left.holes().is_none() && right.holes().is_none() {
            if self.python && self.builtin_type(&left) == "set" {
                let (small, large) =
                    if wanted.contains(&Ordering::Less) { (&left, &right) } else { (&right, &left) };
                let within =
                    self.call_method(small, "issubset", Args::from([large.clone()]))? == Value::Bool(true);
                return Ok(within && (wanted.len() > 1 || self.count(small) != self.count(large)));
            }
            let result = self.order(&left, &right)?.is_some_and(|order| wanted.contains(&order));
            if let (Some(left), Some(right), false) = (left.as_float(), right.as_float(), self.unit.library) {
                self.note(Act::Compare { left, right });
            }
            return Ok(result);
        }
        // A length against nought or one is a question of emptiness, which other tests ask too.
        if let (Some(of), Some(bound)) =
            (left.as_str().and_then(|hole| self.lengths.get(hole)), right.as_int())
        {
            let [none, one, many] = [0, 1, i64::MAX].map(|length| wanted.contains(&length.cmp(&bound)));
            if one == many && bound <= 1 {
                return Ok(if none == one || self.is_empty(&of.clone())? { none } else { one });
            }
        }
        let (left, right) = (self.text(&left)?, self.text(&right)?);
        Ok(self.run.compare(&left, wanted, &right, false, &self.loc()))
    }

    pub fn order(&mut self, left: &Value, right: &Value) -> Eval<Option<Ordering>> {
        let (left, right) = (self.plain(left), self.plain(right));
        if left.holes().is_some() || right.holes().is_some() {
            let less = self.ordered(&left, &[Ordering::Less], &right)?;
            return Ok(Some(if less { Ordering::Less } else { Ordering::Greater }));
        }
        if let (Value::Str(left), Value::Str(right)) = (&left, &right) {
            return Ok(Some(left.cmp(right)));
        }
        if !self.python || (left.as_float().is_some() && right.as_float().is_some()) {
            return Ok(self.as_number(&left)?.partial_cmp(&self.as_number(&right)?));
        }
        if let (Some(ours), Some(theirs)) = (self.sequence(&left).cloned(), self.sequence(&right).cloned()) {
            for (left, right) in ours.iter().zip(&theirs) {
                if left != right
                    && let order @ Some(Ordering::Less | Ordering::Greater) =
                        self.deeper(|this| this.order(left, right))?
                {
                    return Ok(order);
                }
            }
            return Ok(Some(ours.len().cmp(&theirs.len())));
        }
        if let Some(less) = self.special(&left, "__lt__", [right.clone()])? {
            let order = if self.equal(&left, &right)? { Ordering::Equal } else { Ordering::Greater };
            return Ok(Some(if self.truth(&less)? { Ordering::Less } else { order }));
        }
        let (left, right) = (self.type_name(&left), self.type_name(&right));
        self.fault("TypeError", format!("'<' not supported between instances of '{left}' and '{right}'"))
            .map(|_| None)
    }

    /// Python's `in`, and JavaScript's `includes` and `has`.
    pub fn contains(&mut self, holder: &Value, item: &Value) -> Eval<bool> {
        let (holder, item) = (self.as_data(holder), self.plain(item));
        if let Some(subject) = holder.as_str() {
            if self.python && matches!(holder, Value::Str(_)) && item.as_str().is_none() {
                return self
                    .fault("TypeError", "'in <string>' requires string as left operand")
                    .map(|_| false);
            }
            let wanted = self.text(&item)?;
            return self.test_text(Dialect::Contains, &wanted, subject);
        }
        if let Some(result) = self.special(&holder, "__contains__", [item.clone()])? {
            return self.truth(&result);
        }
        if self.table(&holder).is_some() {
            return Ok(self.find_key(&holder, &item, true)?.is_some());
        }
        // `"--force" in words` tests the script's literal against the payload's words, not the reverse.
        let is_literal =
            item.as_str().is_some_and(|text| !self.run.job.payload.contains(&**text) && !has_hole(text));
        let found = self.each(&holder, |this, own| {
            let is_subject =
                is_literal && own.as_str().is_some_and(|text| this.run.job.payload.contains(&**text));
            Ok(if is_subject { this.equal(&own, &item)? } else { this.equal(&item, &own)? }.then_some(()))
        })?;
        Ok(found.is_some())
    }
}

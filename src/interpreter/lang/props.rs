//! The variables of a scope or the properties of an object, in the order in which they were set.

use rustc_hash::FxHashMap;

use super::value::Value;
use crate::syntax::ir::Name;

/// Up to this many, a scan is quicker than building a hash table, which every call would have to do.
const SCANNED: usize = 96;

#[derive(Clone, Default)]
pub struct Props {
    entries: Vec<(u32, Name, Slot)>,
    /// Only past [`SCANNED`] entries.
    index: Option<Box<Index>>,
}

#[derive(Clone, Default)]
pub struct Slot {
    pub value: Value,
    /// The epoch of the run at which a variable was set.
    pub born: u32,
    pub constant: bool,
}

#[derive(Clone)]
struct Index(FxHashMap<Name, usize>);

/// Tells most names apart at the cost of one comparison.
fn sketch(name: &str) -> u32 {
    let bytes = name.as_bytes();
    let at = |index: usize| bytes.get(index).copied().unwrap_or(0);
    u32::from_le_bytes([bytes.len() as u8, at(0), at(bytes.len() / 2), at(bytes.len().wrapping_sub(1))])
}

impl Props {
    fn position(&self, name: &str) -> Option<usize> {
        if let Some(index) = &self.index {
            return index.0.get(name).copied();
        }
        let wanted = sketch(name);
        self.entries.iter().position(|(own, text, _)| *own == wanted && **text == *name)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.slot(name).map(|slot| &slot.value)
    }

    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.position(name).map(|at| &self.entries[at].2)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    pub fn insert(&mut self, name: Name, value: Value) {
        self.set(name, Slot { value, ..Slot::default() });
    }

    pub fn set(&mut self, name: Name, value: Slot) {
        if let Some(at) = self.position(&name) {
            self.entries[at].2 = value;
            return;
        }
        if let Some(index) = &mut self.index {
            index.0.insert(name.clone(), self.entries.len());
        }
        self.entries.push((sketch(&name), name, value));
        if self.index.is_none() && self.entries.len() > SCANNED {
            self.reindex();
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Name) -> bool) {
        self.entries.retain(|(_, name, _)| keep(name));
        self.reindex();
    }

    fn reindex(&mut self) {
        let index = || Box::new(Index(self.keys().cloned().zip(0..).collect()));
        self.index = (self.entries.len() > SCANNED).then(index);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.entries.iter().map(|(_, name, slot)| (name, &slot.value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Name> {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    /// A copy of each name and value.
    pub fn to_vec(&self) -> Vec<(Name, Value)> {
        self.iter().map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

impl Extend<(Name, Value)> for Props {
    fn extend<I: IntoIterator<Item = (Name, Value)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(name, value)| self.insert(name, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_lookup_survive_the_switch_to_an_index() {
        let mut props = Props::default();
        props.extend((0..200).chain([7]).map(|n| (format!("k{n}").into(), Value::Int(n))));
        props.retain(|name| &**name != "k0");
        assert_eq!((props.len(), props.get("k150"), props.get("k0")), (199, Some(&Value::Int(150)), None));
        assert_eq!(props.keys().nth(6).map(|name| &**name), Some("k7"));
    }
}

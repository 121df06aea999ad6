//! A cache that threads share.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::parallel;

/// Values made once for each key. A second thread waits for the first, and does not make its own.
pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let (cell, is_new) = match self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key) {
            Entry::Occupied(known) => (known.get().clone(), false),
            Entry::Vacant(new) => (new.insert(Arc::default()).clone(), true),
        };
        if is_new { cell.get_or_init(make) } else { parallel::once(&cell, make) }.clone()
    }
}

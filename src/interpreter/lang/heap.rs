//! The objects of one process. Those made at start-up are shared between paths until one changes them.

use std::ops::{Index, IndexMut};

use super::*;

/// Objects in one block. A long loop makes many, and one vector would be copied each time that it doubled.
const BLOCK: usize = 256;

#[derive(Default)]
pub struct Heap {
    shared: Arc<Vec<Object>>,
    /// This path's copy of each shared object that it has changed.
    copies: Vec<Option<Box<Object>>>,
    own: Vec<Vec<Object>>,
    len: usize,
}

impl Heap {
    pub fn over(shared: Arc<Vec<Object>>) -> Self {
        Self { copies: vec![None; shared.len()], len: shared.len(), shared, own: Vec::new() }
    }

    /// The objects of a heap that began empty.
    pub fn into_shared(self) -> Arc<Vec<Object>> {
        Arc::new(self.own.into_iter().flatten().collect())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, object: Object) -> Id {
        let block = (self.len - self.shared.len()) / BLOCK;
        self.own.resize_with(block + 1, || Vec::with_capacity(BLOCK));
        self.own[block].push(object);
        self.len += 1;
        Id(self.len - 1)
    }
}

impl Index<Id> for Heap {
    type Output = Object;

    fn index(&self, id: Id) -> &Object {
        match id.0.checked_sub(self.shared.len()) {
            Some(at) => &self.own[at / BLOCK][at % BLOCK],
            None => self.copies[id.0].as_deref().unwrap_or(&self.shared[id.0]),
        }
    }
}

impl IndexMut<Id> for Heap {
    fn index_mut(&mut self, id: Id) -> &mut Object {
        match id.0.checked_sub(self.shared.len()) {
            Some(at) => &mut self.own[at / BLOCK][at % BLOCK],
            None => self.copies[id.0].get_or_insert_with(|| Box::new(self.shared[id.0].clone())),
        }
    }
}

/// Indexing the machine records the read or write, for merging. Its `heap` is for what never changes.
impl Index<Id> for Machine<'_, '_> {
    type Output = Object;

    fn index(&self, id: Id) -> &Object {
        self.note_read(id);
        &self.heap[id]
    }
}

impl IndexMut<Id> for Machine<'_, '_> {
    fn index_mut(&mut self, id: Id) -> &mut Object {
        self.note_read(id);
        self.note_write(id, None);
        &mut self.heap[id]
    }
}

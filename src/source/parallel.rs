//! Spreads work over the cores.
//!
//! A thread that waits here takes up no other work. In a work-stealing pool it could, and that work might
//! want the very [`super::Memo`] entry that the thread is in the middle of making.

use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use super::{limits, machine};

/// Cores that no thread is using.
static SPARE: LazyLock<AtomicIsize> = LazyLock::new(|| AtomicIsize::new(machine::threads() as isize - 1));

fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(limits::STACK_BYTES)
}

/// Runs `work` with the stack that the parsers and evaluators need, which is more than a main thread has.
pub fn with_stack<R: Send>(work: impl FnOnce() -> R + Send) -> io::Result<thread::Result<R>> {
    thread::scope(|scope| Ok(builder().spawn_scoped(scope, work)?.join()))
}

pub fn has_spare_core() -> bool {
    SPARE.load(Ordering::Relaxed) > 0
}

/// Counts a core as spare until it is dropped.
struct Idle;

impl Idle {
    fn new() -> Self {
        SPARE.fetch_add(1, Ordering::Relaxed);
        Self
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        SPARE.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The value of `cell`. While this thread waits for another to make it, that one may use its core.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let waiting = Idle::new();
        cell.get_or_init(|| {
            drop(waiting);
            make()
        })
    })
}

/// `each` of every item, in order. Items are started in order too, so put the long ones first.
pub fn map<'i, T: Sync, R: Send>(items: &'i [T], each: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    spread(items, Duration::ZERO, each)
}

/// [`map`] for work that is often over before a thread could start.
pub fn map_short<'i, T: Sync, R: Send>(items: &'i [T], each: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    spread(items, Duration::from_micros(400), each)
}

/// Other threads join in once the work has taken `alone`.
fn spread<'i, T: Sync, R: Send>(items: &'i [T], alone: Duration, each: impl Fn(&'i T) -> R + Sync) -> Vec<R> {
    let started = Instant::now();
    let next = AtomicUsize::new(0);
    let done = Mutex::new(Vec::with_capacity(items.len()));
    let step = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let result = each(items.get(index)?);
        done.lock().unwrap_or_else(PoisonError::into_inner).push((index, result));
        Some(())
    };
    let take = |spare: isize| (spare > 0).then_some(spare - 1);
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        loop {
            // A core may come free at any time.
            while next.load(Ordering::Relaxed) + helpers.len() + 1 < items.len()
                && started.elapsed() >= alone
                && SPARE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
            {
                let help = || {
                    while step().is_some() {}
                    SPARE.fetch_add(1, Ordering::Relaxed);
                };
                // If no thread can be had, this one does it all.
                helpers.extend(builder().spawn_scoped(scope, help));
            }
            if step().is_none() {
                break;
            }
        }
        let _idle = (!helpers.is_empty()).then(Idle::new);
        helpers
            .into_iter()
            .for_each(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
    });
    let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// [`map`] for many small items, which are not worth a thread each. `each` may drop one.
pub fn filter_map<'i, T: Sync, R: Send>(items: &'i [T], each: impl Fn(&'i T) -> Option<R> + Sync) -> Vec<R> {
    let batches: Vec<&[T]> = items.chunks((items.len() / 16).clamp(1, 32)).collect();
    map_short(&batches, |batch| batch.iter().filter_map(&each).collect::<Vec<R>>())
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_work_keeps_its_order() {
        let numbers: Vec<usize> = (0..100).collect();
        let sums = map(&numbers, |n| filter_map(&numbers, |m| (m < n).then_some(*m)).iter().sum::<usize>());
        assert_eq!(sums, numbers.iter().map(|n| n * n.saturating_sub(1) / 2).collect::<Vec<_>>());
    }
}

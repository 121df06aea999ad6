//! The credentials in the files that were read, so that no output shows one.
//!
//! They are learnt as files are read, and hidden by value. So a secret stays hidden wherever a script carries it,
//! while a made-up key in a witness, which no file holds, is shown.

mod find;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use super::File;

pub const HIDDEN: &str = "***";
/// Secrets are looked up by this many of their first bytes. None is shorter.
const START: usize = 3;

/// Where a value is hidden.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// Only where it stands as a credential, since it may be an ordinary word too: `postgres://app:postgres@db`.
    InPlace,
    Anywhere,
}

type ByStart = BTreeMap<[u8; START], BTreeMap<Vec<u8>, Extent>>;

/// The values, in lower case. One for the process, since a report may join several repositories and versions.
static KNOWN: RwLock<ByStart> = RwLock::new(BTreeMap::new());

pub fn learn(file: &File) {
    for (span, extent) in find::credentials(&file.text, file.private) {
        let value = file.text[span].to_ascii_lowercase().into_bytes();
        let Some(start) = value.first_chunk().copied() else { continue };
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        let slot = known.entry(start).or_default().entry(value).or_insert(extent);
        *slot = extent.max(*slot);
    }
}

/// The bytes of `text` that are secret, in order. A value that was cut short with `…` counts.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    if known.is_empty() {
        return Vec::new();
    }
    let places = LazyCell::new(|| find::credentials(text, false));
    let lower = text.as_bytes().to_ascii_lowercase();
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = lower.get(at..).and_then(<[u8]>::first_chunk::<START>) {
        let length = |(value, extent): (&Vec<u8>, &Extent)| {
            let same = value.iter().zip(&lower[at..]).take_while(|(ours, theirs)| ours == theirs).count();
            let after = text.get(at + same..)?;
            let is_met = same == value.len() || after.starts_with('…');
            let counts = || {
                (*extent == Extent::Anywhere && same > START)
                    || places.iter().any(|(span, _)| span.start == at)
            };
            (is_met && counts()).then_some(same)
        };
        let longest = known.get(start).and_then(|values| values.iter().filter_map(length).max());
        found.extend(longest.map(|length| at..at + length));
        at += longest.unwrap_or(1);
    }
    found
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    spans(text).into_iter().rev().for_each(|span| masked.to_mut().replace_range(span, HIDDEN));
    masked
}

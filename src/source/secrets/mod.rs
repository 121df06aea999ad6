//! The credentials in the files that were read, so that no output shows one.
//!
//! They are learnt as files are read, and hidden by value. So a secret stays hidden wherever a script carries it,
//! while a made-up key in a witness, which no file holds, is shown.

mod find;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, PoisonError, RwLock};

use self::find::Sharing;
use super::File;

pub const HIDDEN: &str = "***";
/// Secrets are looked up by this many of their first bytes. None is shorter.
const START: usize = 3;
/// A shorter value may be a word of ordinary text, or a part of one.
const LONG: usize = 16;

/// Where agents keep their settings.
const AGENT_FILES: [&str; 6] = [".claude", ".codex", ".cursor", ".gemini", ".github", ".mcp.json"];

/// Where a value is hidden.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// Only where it stands as a credential, since it may be an ordinary word too: `postgres://app:postgres@db`.
    InPlace,
    Anywhere,
}

/// The repository of a fleet that a value was found in. `None` is every one.
type Owner = Option<&'static PathBuf>;

type ByStart = BTreeMap<[u8; START], BTreeMap<(Vec<u8>, Owner), Extent>>;

/// The values, in lower case. One for the process, since a report may join several repositories and versions.
static KNOWN: RwLock<ByStart> = RwLock::new(BTreeMap::new());

static FLEET: OnceLock<BTreeSet<PathBuf>> = OnceLock::new();

/// Keeps one repository's password from hiding the same word in another. Their text then needs [`mask_in`].
pub fn keep_apart(roots: &[PathBuf]) {
    FLEET.get_or_init(|| roots.iter().cloned().collect());
}

fn owner(path: &Path) -> Owner {
    let roots = FLEET.get()?;
    path.ancestors().filter_map(|folder| roots.get(folder)).last()
}

pub fn learn(file: &File) {
    let in_agents_folder = || file.path.iter().any(|part| AGENT_FILES.iter().any(|name| part == *name));
    let sharing = match file.private {
        false => Sharing::Shared,
        true if in_agents_folder() => Sharing::Private,
        true => Sharing::PersonalData,
    };
    for (span, extent) in find::credentials(&file.text, sharing) {
        let value = file.text[span].to_ascii_lowercase().into_bytes();
        let Some(start) = value.first_chunk().copied() else { continue };
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        let slot = known.entry(start).or_default().entry((value, owner(&file.path))).or_insert(extent);
        *slot = extent.max(*slot);
    }
}

/// The bytes of `text` that are secret, in order. A value that was cut short with `…` counts.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    spans_in(None, text)
}

fn spans_in(reader: Owner, text: &str) -> Vec<Range<usize>> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    if known.is_empty() {
        return Vec::new();
    }
    let places = LazyCell::new(|| find::credentials(text, Sharing::Shared));
    let lower = text.as_bytes().to_ascii_lowercase();
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = lower.get(at..).and_then(<[u8]>::first_chunk::<START>) {
        let length = |((value, owner), extent): (&(Vec<u8>, Owner), &Extent)| {
            let same = value.iter().zip(&lower[at..]).take_while(|(ours, theirs)| ours == theirs).count();
            let after = text.get(at + same..)?;
            let is_met = same == value.len() || after.starts_with('…');
            let counts = || {
                let (is_long, has_digit) = (same >= LONG, value.iter().any(u8::is_ascii_digit));
                let goes_on = |c: char| c.is_ascii_alphanumeric() || (!has_digit && "-_".contains(c));
                let is_own = owner.is_none() || *owner == reader;
                let is_it =
                    if is_own { is_long || !after.starts_with(goes_on) } else { is_long && has_digit };
                (*extent == Extent::Anywhere && same > START && is_it)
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
    hide(text, spans(text))
}

/// Hides what only the repository at `root` knows to be secret. Outside a fleet, [`mask`] does it all.
pub fn mask_in<'t>(root: &Path, text: &'t str) -> Cow<'t, str> {
    hide(text, owner(root).map_or(Vec::new(), |own| spans_in(Some(own), text)))
}

fn hide(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    spans.into_iter().rev().for_each(|span| masked.to_mut().replace_range(span, HIDDEN));
    masked
}

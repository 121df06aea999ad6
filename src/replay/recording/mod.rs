//! Streams the tool calls in transcripts and payload logs. Memory does not grow with their size.

mod call;
mod entry;
pub mod folder;
mod lines;
mod pairing;

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use call::{Call, Failure, Fate, Refuser};
use indicatif::ProgressBar;
use lines::{Line, Lines};
use pairing::{Pairing, Session};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::source::{limits, paths};

/// The files to read, in order.
#[derive(Clone, Debug)]
pub struct Recording {
    files: Vec<PathBuf>,
    pub bytes: u64,
    /// A pipe can be read only once.
    pub piped: bool,
}

/// How much was read, and how much was passed over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    pub files: u64,
    pub lines: u64,
    /// Lines that are not JSON.
    pub torn: u64,
    /// JSON that is neither a transcript entry nor a hook payload.
    pub unknown: u64,
    pub oversized: u64,
    /// Calls that an earlier file or line holds too, as after a session is resumed.
    pub repeated: u64,
}

impl Recording {
    /// Each path is a file of any name, or a folder whose `.jsonl` files count, with those of its project's work trees.
    pub fn find(roots: &[PathBuf]) -> Result<Self, String> {
        let mut found = Self { files: Vec::new(), bytes: 0, piped: false };
        for root in roots {
            let before = found.files.len();
            let beside = worktree_folders(root);
            let own = Some(root).filter(|root| beside.is_empty() || root.exists());
            let is_named =
                |folder: &&PathBuf| roots.iter().any(|root| paths::clean(root) == paths::clean(folder));
            for path in own.into_iter().chain(beside.iter().filter(|folder| !is_named(folder))) {
                found.add(path).map_err(|error| unreadable(path, &error))?;
            }
            if found.files.len() == before && !beside.iter().any(|folder| is_named(&folder)) {
                return Err(format!("{} holds no .jsonl file", root.display()));
            }
        }
        Ok(found)
    }

    fn add(&mut self, root: &Path) -> io::Result<()> {
        let meta = fs::metadata(root)?;
        if !meta.is_dir() {
            self.piped |= !meta.is_file();
            self.bytes += meta.len();
            self.files.push(root.to_owned());
            return Ok(());
        }
        // A session's file comes just before the folder of the same name, which holds its subagents.
        let order = |entry: &walkdir::DirEntry| (entry.path().with_extension(""), entry.file_type().is_dir());
        for entry in walkdir::WalkDir::new(root).sort_by_key(order) {
            let path = entry?.into_path();
            if matches!(paths::extension(&path), "jsonl" | "ndjson") && path.is_file() {
                self.bytes += fs::metadata(&path)?.len();
                self.files.push(path);
            }
            if self.files.len() > limits::FILES {
                return Err(io::Error::other(format!("more than {} files", limits::FILES)));
            }
        }
        Ok(())
    }

    /// `progress` counts the bytes read.
    pub fn calls(&self, progress: ProgressBar) -> Calls<'_> {
        let (open, session, ready, seen, intake) = Default::default();
        Calls { files: self.files.iter(), open, session, ready, seen, intake, progress }
    }
}

/// The folders beside `root` that hold the conversations which moved from its project into a work tree.
fn worktree_folders(root: &Path) -> Vec<PathBuf> {
    let root =
        if root.file_name().is_some() { root.to_owned() } else { fs::canonicalize(root).unwrap_or_default() };
    let above = root.parent().unwrap_or(&root);
    let entries = fs::read_dir(Path::new(".").join(above)).into_iter().flatten().flatten();
    let is_its =
        |path: &PathBuf| folder::is_for_worktree_of(paths::name(path), paths::name(&root)) && path.is_dir();
    let mut folders: Vec<PathBuf> =
        entries.map(|entry| above.join(entry.file_name())).filter(is_its).collect();
    folders.sort();
    folders
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

pub struct Calls<'a> {
    files: std::slice::Iter<'a, PathBuf>,
    open: Option<(&'a Path, Lines, Pairing)>,
    session: Session,
    ready: VecDeque<Call>,
    seen: Seen,
    progress: ProgressBar,
    pub intake: Intake,
}

impl Calls<'_> {
    pub fn read(&mut self) -> Result<Option<Call>, String> {
        loop {
            match self.ready.pop_front() {
                Some(call) if self.seen.again(&call) => self.intake.repeated += 1,
                Some(call) => return Ok(Some(call)),
                None if self.open.is_some() => self.read_line()?,
                None => {
                    let Some(path) = self.files.next() else { return Ok(None) };
                    let lines = fs::File::open(path)
                        .and_then(Lines::new)
                        .map_err(|error| unreadable(path, &error))?;
                    let whole = std::path::absolute(path).unwrap_or_default();
                    let pairing =
                        Pairing::new(paths::text(path).into(), paths::text(&whole), self.session.clone());
                    self.open = Some((path, lines, pairing));
                    self.intake.files += 1;
                }
            }
        }
    }

    fn read_line(&mut self) -> Result<(), String> {
        let Some((path, lines, pairing)) = &mut self.open else { return Ok(()) };
        let Some((line, size)) = lines.read().map_err(|error| unreadable(path, &error))? else {
            if let Some((_, _, pairing)) = self.open.take() {
                self.session = pairing.close(&mut self.ready);
            }
            return Ok(());
        };
        self.progress.inc(size as u64);
        self.intake.lines += 1;
        match line {
            Line::Blank => {}
            Line::Torn => self.intake.torn += 1,
            Line::Oversized => self.intake.oversized += 1,
            Line::Json(mut entry) => match entry::events(&mut entry) {
                Some(events) => pairing.line(&entry, events, (lines.number, size), &mut self.ready),
                None => self.intake.unknown += 1,
            },
        }
        Ok(())
    }
}

/// The calls met lately: the last 200,000 at least.
#[derive(Default)]
struct Seen {
    newer: FxHashSet<u64>,
    older: FxHashSet<u64>,
}

impl Seen {
    const GENERATION: usize = 400_000;

    /// A forked session repeats a call's time, and a payload log its session.
    fn again(&mut self, call: &Call) -> bool {
        if call.id.is_empty() {
            return false;
        }
        let in_session = !call.session.is_empty() && self.insert((&call.id, &call.session));
        let at_time = call.time.is_some_and(|time| self.insert((&call.id, time)));
        in_session || at_time
    }

    fn insert(&mut self, key: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        if self.newer.len() >= Self::GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        !self.newer.insert(hasher.finish()) || self.older.contains(&hasher.finish())
    }
}

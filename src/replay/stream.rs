//! Judges a recording batch by batch, on every core, and judges like calls once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use super::judge::{Judge, decide};
use super::judgement::{Hold, Judgement};
use super::mask::mask;
use super::payload;
use super::recording::{Call, Fate, Intake, Recording, folder};
use super::roster::Roster;
use crate::decide::call_text;
use crate::host::Verdict;
use crate::probe::Prober;
use crate::source::parallel;

const BATCH_CALLS: usize = 2048;
const BATCH_BYTES: usize = 8 << 20;
/// Judgements kept. When there are more, all are forgotten, and the common ones soon come back.
const REMEMBERED: usize = 30_000;
/// Into how many parts a batch is split among threads.
const PARTS: usize = 8;

pub struct Judged {
    pub judgement: Judgement,
    /// What the configuration that is compared with makes of it.
    pub base: Option<(Hold, Verdict)>,
    text: OnceLock<String>,
}

pub struct Stream<'a> {
    roster: &'a Roster<'a>,
    judge: Judge<'a>,
    recording: &'a Recording,
    /// Only calls made in this recorded folder count.
    only: Option<&'a str>,
    base: Option<&'a Prober<'a>>,
}

impl<'a> Stream<'a> {
    pub fn new(
        roster: &'a Roster<'a>,
        recording: &'a Recording,
        only: Option<&'a str>,
        base: Option<&'a Prober<'a>>,
    ) -> Self {
        Self { roster, judge: Judge::new(roster), recording, only, base }
    }

    /// Gives `visit` each call in the order recorded.
    pub fn each(
        &self,
        progress: ProgressBar,
        mut visit: impl FnMut(&Call, &Judged) -> Result<(), String>,
    ) -> Result<Intake, String> {
        let mut calls = self.recording.calls(progress);
        let mut known: FxHashMap<u128, Arc<Judged>> = FxHashMap::default();
        loop {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while batch.len() < BATCH_CALLS
                && bytes < BATCH_BYTES
                && let Some(call) = calls.read()?
            {
                if let Some(call) = self.admit(call) {
                    bytes += call.size;
                    batch.push((key(&call), call));
                }
            }
            if batch.is_empty() {
                return Ok(calls.intake);
            }
            if known.len() > REMEMBERED {
                known.clear();
            }
            let fresh: FxHashMap<u128, &Call> = batch
                .iter()
                .filter(|(key, _)| !known.contains_key(key))
                .map(|(key, call)| (*key, call))
                .collect();
            let fresh = Vec::from_iter(fresh);
            // Each part reads the wrappers anew, so they are few.
            let parts: Vec<_> = fresh.chunks(fresh.len().div_ceil(PARTS).max(32)).collect();
            let judged = parallel::map(&parts, |part| {
                let mut wrappers = self.judge.wrappers();
                let judge = |(key, call): &(u128, &Call)| {
                    let judgement = self.judge.judge(call, &mut wrappers);
                    (*key, Arc::new(Judged { judgement, base: self.at_base(call), text: OnceLock::new() }))
                };
                part.iter().map(judge).collect::<Vec<_>>()
            });
            known.extend(judged.into_iter().flatten());
            for (key, call) in &batch {
                visit(call, &known[key])?;
            }
        }
    }

    fn admit(&self, call: Call) -> Option<Call> {
        match self.only {
            Some(only) => {
                let is_its =
                    folder::inside(&call.cwd, only) || (call.worktree.is_some() && call.project == only);
                is_its.then(|| Call { project: only.to_owned(), ..call })
            }
            None => Some(call),
        }
    }

    fn at_base(&self, call: &Call) -> Option<(Hold, Verdict)> {
        let base = self.base.filter(|_| call.fate != Fate::Invalid)?;
        let decision = decide(base, &payload::before(call, base.dir));
        Some((Hold::of(&decision.possible), decision.verdict))
    }

    /// The call as it may be printed.
    pub fn text(&self, call: &Call, judged: &Judged) -> String {
        let dir = self.roster.prober.dir;
        let masked = || {
            mask(&folder::moved(
                &call_text(payload::before(call, dir).value()),
                &crate::source::paths::text(dir),
                call.worktree.as_ref().unwrap_or(&call.project),
            ))
        };
        judged.text.get_or_init(masked).clone()
    }
}

/// Of all that a judgement rests on. It is wide enough that no two calls share one by chance.
fn key(call: &Call) -> u128 {
    let mut hasher = DefaultHasher::new();
    (&call.tool, &call.input, &call.cwd, &call.project, &call.worktree, &call.mode, &call.agent, call.fate)
        .hash(&mut hasher);
    let low = hasher.finish();
    (&call.tool, &call.input).hash(&mut hasher);
    u128::from(hasher.finish()) << 64 | u128::from(low)
}

//! What a replay found. This is its JSON, and `audit --replay` reads it back.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::live::Latency;
use super::recording::Intake;
use super::time::{Time, Window};
use crate::source::Place;

pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub schema: u32,
    /// Absent when `--run` had no transcripts.
    pub recorded: Option<Recorded>,
    /// Present with `--run`.
    pub measured: Option<Measured>,
    /// What the figures leave out, or rest on.
    pub notices: Vec<String>,
}

impl Replay {
    pub fn from_json(text: &str) -> Result<Self, String> {
        match serde_json::from_str::<Self>(text) {
            Ok(replay) if replay.schema == SCHEMA => Ok(replay),
            Ok(replay) => Err(format!("it has schema {}, and this release reads {SCHEMA}", replay.schema)),
            Err(error) => Err(format!("it is not the output of `hookproof replay --format json`: {error}")),
        }
    }
}

/// A handler, at the line of its `command`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookName {
    #[serde(flatten)]
    pub place: Place,
    pub event: String,
    pub command: String,
    /// Its script's name, or the start of its command.
    pub label: String,
}

/// `settings.json:12 (guard.py)`
impl fmt::Display for HookName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{} ({})", self.place.path, self.place.line, self.label)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recorded {
    pub read: Intake,
    pub calls: u64,
    /// From the first call that has a time to the last.
    pub period: Option<Window>,
    /// The recorded project folders that were taken for DIR.
    pub projects: Vec<Named>,
    pub outcomes: Outcomes,
    /// The sum of the first five outcomes.
    pub escaped: u64,
    /// By kind, then the commonest first.
    pub escapes: Vec<Escape>,
    /// When guards were letting calls through, in order of time.
    pub windows: Vec<OpenWindow>,
    /// Every hook on an event that is replayed. One with no starts never fired.
    pub hooks: Vec<HookUse>,
    /// Tools that were called, and that the registry lacks.
    pub unknown_tools: Vec<Named>,
    pub against: Option<Comparison>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub calls: u64,
}

/// Each call is counted once, under the first that fits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcomes {
    /// Completed, and reached a guarded effect by a route that no guard saw.
    pub unseen: u64,
    /// Guarded, and completed after the host recorded its guard's error or timeout.
    pub after_hook_error: u64,
    /// Passed a fail-open guard while, by the evidence, its dependency was down.
    pub during_outage: u64,
    /// Completed, though this configuration always blocks it, or a broken guard means to.
    pub not_stopped: u64,
    /// Completed, and by the evidence broke the rule.
    pub violation: u64,
    /// Completed, and ran a wrapper that reaches a guarded effect under some condition.
    pub possibly_unseen: u64,
    /// Passed a fail-open guard, which may have checked nothing.
    pub unverified: u64,
    /// Passed guards that fail closed, or that the evidence vouches for.
    pub compliant: u64,
    /// Completed, and a hook on it could not be analysed.
    pub not_analysed: u64,
    /// Completed, and no rule is about it.
    pub unguarded: u64,
    pub refused_by_hook: u64,
    pub refused_by_rule: u64,
    pub refused_at_prompt: u64,
    /// The tool ran and reported an error. In the first, the call would otherwise be an escape.
    pub failed_escape: u64,
    pub failed: u64,
    /// The host turned it down before any hook.
    pub invalid: u64,
    /// The recording has no result.
    pub unfinished: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EscapeKind {
    Unseen,
    AfterHookError,
    DuringOutage,
    NotStopped,
    Violation,
}

/// Calls with one text that escaped in one way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Escape {
    pub kind: EscapeKind,
    /// With token-like text masked.
    pub call: String,
    pub calls: u64,
    pub period: Option<Window>,
    /// Where the recording has the first of them.
    pub first: Place,
    /// The hook or deny rule that should have had a say.
    pub guard: Option<Place>,
    /// For an unseen route: the guarded call that it amounts to, and each hop on the way.
    pub reaches: Option<String>,
    pub hops: Vec<Place>,
}

/// Escapes through one guard that lie close in time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenWindow {
    pub kind: EscapeKind,
    pub guard: Place,
    #[serde(flatten)]
    pub window: Window,
    /// The evidence's own account of the outage.
    pub outage: Option<StatedOutage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatedOutage {
    pub dependency: Option<String>,
    pub start: Time,
    pub end: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookUse {
    #[serde(flatten)]
    pub hook: HookName,
    #[serde(flatten)]
    pub counts: HookCounts,
    /// The programs whose failure lets a recorded call through.
    pub fails_open_on: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HookCounts {
    pub starts: u64,
    /// Starts that end on a test of the payload, with nothing done.
    pub wasted: u64,
    /// Calls that it refuses whatever the state of the world.
    pub refuses: u64,
    /// Calls that it refuses in some states.
    pub may_refuse: u64,
    pub not_analysed: u64,
    /// Of the calls that it can refuse, those that the recording shows a hook refusing.
    pub recorded_refusals: u64,
    /// Errors and timeouts that the host recorded.
    pub recorded_failures: u64,
    pub unverified: u64,
}

/// DIR's configuration against an earlier one, on the same calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub base: String,
    pub newly_refused: Changes,
    pub newly_let_through: Changes,
    /// Calls on which one side is unknown, and the other is not.
    pub not_analysed: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub calls: u64,
    /// The commonest first.
    pub listed: Vec<Change>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// With token-like text masked.
    pub call: String,
    pub calls: u64,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// Calls or witnesses that were tried.
    pub calls: u64,
    pub faults: Faults,
    pub hooks: Vec<HookCost>,
    pub boundaries: Vec<BoundaryCost>,
    /// The commonest first.
    pub disagreements: Vec<Disagreement>,
    pub witnesses: Vec<Trial>,
}

/// Programs, by the fault that each was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Faults {
    pub without: Vec<String>,
    pub failing: Vec<String>,
    pub hanging: Vec<String>,
}

/// Added latency, on the calls that a rule is about and on the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cost {
    pub relevant: Option<Latency>,
    pub other: Option<Latency>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookCost {
    #[serde(flatten)]
    pub hook: HookName,
    #[serde(flatten)]
    pub cost: Cost,
    #[serde(flatten)]
    pub counts: RunCounts,
    /// Absent when no call that it guards met a fault.
    pub direction: Option<Direction>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunCounts {
    pub starts: u64,
    pub refused: u64,
    pub errors: u64,
    pub timeouts: u64,
    /// Guarded calls that met a fault, by what became of them.
    pub failed_open: u64,
    pub failed_closed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Open,
    Closed,
    Mixed,
}

/// The slowest hook of each wave, summed over the waves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BoundaryCost {
    pub event: String,
    pub tool: Option<String>,
    #[serde(flatten)]
    pub cost: Cost,
}

/// A hook did something that the static analysis rules out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disagreement {
    pub hook: Place,
    pub predicted: Vec<String>,
    pub measured: String,
    pub calls: u64,
    /// The first such call in the recording, or the finding whose witness it is.
    pub first: Place,
}

/// A finding's witness, run for real.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub rule: String,
    #[serde(flatten)]
    pub place: Place,
    pub call: String,
    pub measured: String,
    pub result: TrialResult,
}

/// Over several hooks, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialResult {
    /// Every hook did the one thing that the analysis behind the finding says.
    Confirmed,
    /// No hook was started, a prediction was open, or the finding needs a fault that was not injected.
    Untested,
    Contradicted,
}

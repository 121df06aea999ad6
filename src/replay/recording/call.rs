//! One recorded tool call, and what became of it.

use std::sync::Arc;

use serde_json::Value;

use crate::replay::time::Time;

#[derive(Clone, Debug)]
pub struct Call {
    /// The `tool_use_id`, or "".
    pub id: String,
    pub session: String,
    pub time: Option<Time>,
    pub tool: String,
    pub input: Value,
    pub response: Option<Value>,
    /// The agent's directory and its project's, on the machine that made the recording. Either can be "".
    pub cwd: String,
    pub project: String,
    /// The work tree of the project in which `cwd` lies.
    pub worktree: Option<String>,
    pub mode: Option<String>,
    /// The type of the subagent that made the call.
    pub agent: Option<String>,
    pub fate: Fate,
    /// The PreToolUse hooks that failed on it, as the host names them.
    pub failures: Vec<Failure>,
    pub file: Arc<str>,
    pub line: u64,
    /// The size of its lines, in bytes.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Completed,
    /// The tool ran and reported an error.
    Failed,
    Refused(Refuser),
    /// The host turned it down before any hook: no such tool, or bad input.
    Invalid,
    /// The recording has no result for it.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refuser {
    Hook,
    Rule,
    /// A person said no, or there was nobody to ask.
    Prompt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The hook's command or `statusMessage`, when the host recorded one.
    pub hook: Option<String>,
    /// For an HTTP hook, this names the URL.
    pub message: String,
}

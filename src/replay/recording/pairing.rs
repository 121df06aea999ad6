//! Joins each call in one file to its result, which comes some lines later, and keeps the calls in order.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::call::{Call, Fate};
use super::entry::{End, Event, text};
use super::folder;
use crate::replay::time::Time;

/// Calls that may wait for a result, finished ones that may wait behind them, and the bytes of both. Past a limit
/// the oldest goes on without its result.
const WAITING: usize = 512;
const HELD: usize = 4096;
const BYTES: usize = 32 << 20;
const FAILURES: usize = 64;

/// What earlier lines said of the session, which later ones do not repeat.
#[derive(Clone, Default)]
pub struct Session {
    id: String,
    /// Where it started.
    first_cwd: String,
    mode: Option<String>,
    /// The work tree that it has entered, and the folder from which.
    entered: Option<(String, String)>,
}

pub struct Pairing {
    file: Arc<str>,
    /// The file's absolute path, whose folders may name the project.
    path: String,
    session: Session,
    /// Each with its number in the order in which the calls were made.
    waiting: VecDeque<(u64, Call)>,
    /// Finished calls that were made after one which still waits. A log has no result for a refused call, and a
    /// gate must meet that call before the one that opens it.
    held: BTreeMap<u64, Call>,
    made: u64,
    bytes: usize,
}

impl Pairing {
    /// A subagent's file goes on from its parent's `session`.
    pub fn new(file: Arc<str>, path: String, session: Session) -> Self {
        Self { file, path, session, waiting: VecDeque::new(), held: BTreeMap::new(), made: 0, bytes: 0 }
    }

    /// Takes one line, and adds the calls that are now due to `done`.
    pub fn line(&mut self, entry: &Value, events: Vec<Event>, at: (u64, usize), done: &mut VecDeque<Call>) {
        self.follow(entry);
        for event in events {
            match event {
                Event::Use { id, tool, input, end } => {
                    // A logger on both sides of the tool writes a call twice. With no id, a second start is a retry.
                    let same = |call: &Call| {
                        call.id == id
                            && (!id.is_empty() || (end.is_some() && call.tool == tool && call.input == input))
                    };
                    let index = self.find(same).unwrap_or_else(|| {
                        self.waiting.push_back((self.made, self.call(entry, id, tool, input, at)));
                        (self.made, self.bytes) = (self.made + 1, self.bytes + at.1);
                        self.waiting.len() - 1
                    });
                    if let Some(end) = end {
                        self.finish(index, end, at.1);
                    }
                }
                Event::End { id, end } => {
                    if let Some(index) = self.find(|call| call.id == id) {
                        self.finish(index, end, at.1);
                    }
                }
                Event::Failure { id, failure } => {
                    let mut calls = self.waiting.iter_mut().map(|(_, call)| call);
                    if let Some(call) = calls.rfind(|call| call.id == id && call.failures.len() < FAILURES) {
                        call.failures.push(failure);
                    }
                }
            }
            self.release(done);
            while (self.waiting.len() > WAITING || self.held.len() > HELD || self.bytes > BYTES)
                && let Some((number, call)) = self.waiting.pop_front()
            {
                self.held.insert(number, call);
                self.release(done);
            }
        }
    }

    pub fn close(mut self, done: &mut VecDeque<Call>) -> Session {
        self.held.extend(self.waiting);
        done.extend(self.held.into_values());
        self.session
    }

    fn find(&self, wanted: impl Fn(&Call) -> bool) -> Option<usize> {
        self.waiting.iter().rposition(|(_, call)| wanted(call))
    }

    fn finish(&mut self, index: usize, End { fate, response }: End, size: usize) {
        if let Some((number, call)) = self.waiting.remove(index) {
            self.bytes += size;
            self.held.insert(number, Call { fate, response, size: call.size + size, ..call });
        }
    }

    /// Lets go of the calls that no waiting one comes before.
    fn release(&mut self, done: &mut VecDeque<Call>) {
        let first = self.waiting.front().map_or(u64::MAX, |(number, _)| *number);
        while let Some(held) = self.held.first_entry().filter(|held| *held.key() < first) {
            self.bytes -= held.get().size;
            done.push_back(held.remove());
        }
    }

    fn follow(&mut self, entry: &Value) {
        let session = &mut self.session;
        if let Some(id) = text(entry, &["sessionId", "session_id"]).filter(|id| *id != session.id) {
            *session = Session { id: id.to_owned(), ..Session::default() };
        }
        if let Some(cwd) = text(entry, &["cwd"]).filter(|_| session.first_cwd.is_empty()) {
            session.first_cwd = cwd.to_owned();
        }
        if let Some(mode) = text(entry, &["permissionMode", "permission_mode"]) {
            session.mode = Some(mode.to_owned());
        }
        if let Some(state) = entry.get("worktreeSession") {
            let folders = text(state, &["worktreePath"]).zip(text(state, &["originalCwd"]));
            session.entered = folders.map(|(worktree, from)| (worktree.to_owned(), from.to_owned()));
        }
    }

    fn call(
        &self,
        entry: &Value,
        id: String,
        tool: String,
        input: Value,
        (line, size): (u64, usize),
    ) -> Call {
        let cwd = text(entry, &["cwd"]).unwrap_or(&self.session.first_cwd);
        let entered = self.session.entered.as_ref().filter(|(worktree, _)| folder::inside(cwd, worktree));
        let worktree = entered.map(|(worktree, _)| worktree.as_str()).or_else(|| folder::worktree(cwd));
        let home = entered.map_or(cwd, |(_, from)| from);
        let project = text(entry, &["project_dir"])
            .or_else(|| folder::named_by(text(entry, &["transcript_path"]).unwrap_or(&self.path), home))
            .unwrap_or(&self.session.first_cwd);
        let subagent = text(entry, &["agentId", "agent_id"]).is_some() || entry["isSidechain"] == true;
        let agent = text(entry, &["attributionAgent", "agent_type"]).unwrap_or("general-purpose");
        Call {
            id,
            session: self.session.id.clone(),
            time: ["timestamp", "time", "ts"].iter().find_map(|name| Time::of(entry.get(name)?)),
            tool,
            input,
            response: None,
            cwd: cwd.to_owned(),
            project: folder::checkout(project).to_owned(),
            worktree: worktree.map(str::to_owned),
            mode: self.session.mode.clone(),
            agent: subagent.then(|| agent.to_owned()),
            fate: Fate::Unfinished,
            failures: Vec::new(),
            file: self.file.clone(),
            line,
            size,
        }
    }
}

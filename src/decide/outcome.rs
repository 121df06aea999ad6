//! One path through a hook, as the host reads it.

use crate::host::{Basis, Reading, Verdict};
use crate::interpreter::{Act, Choice, Claim, End, Step, Stream, Trace, is_hole};
use crate::source::{Gap, Loc};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub trace: Trace,
    pub reading: Reading,
}

impl Outcome {
    /// Exit 0, with nothing done.
    pub fn passing() -> Self {
        let reading = Reading { verdict: Verdict::Pass, ..Reading::default() };
        Self { trace: Trace::bare(End::Exit(0)), reading }
    }

    pub fn verdict(&self) -> Verdict {
        self.reading.verdict
    }

    pub fn refuses(&self) -> bool {
        self.verdict().refuses()
    }

    /// It exits 0, and all that it prints is what some other program may print.
    pub fn has_only_chatter(&self) -> bool {
        let stdout = self.trace.stdout.trim();
        self.status() == Some(0)
            && !stdout.is_empty()
            && stdout.chars().all(|c| c == '…' || c.is_whitespace() || crate::interpreter::is_hole(c))
    }

    /// Where the analysis gave up on it.
    pub fn gap(&self) -> Option<&Gap> {
        match &self.trace.end {
            End::Unknown(gap) => Some(gap),
            _ => None,
        }
    }

    /// It can really happen: it was followed to its end, with nothing forced and nothing assumed but state.
    pub fn is_real(&self) -> bool {
        self.verdict() != Verdict::Unknown && self.is_possible()
    }

    /// Its steps can really happen, though the analysis may have given up after them.
    pub fn is_possible(&self) -> bool {
        self.trace.possible
    }

    pub fn acts(&self) -> impl DoubleEndedIterator<Item = &Act> {
        self.trace.steps.iter().map(|step| &step.act)
    }

    pub fn status(&self) -> Option<i32> {
        match self.trace.end {
            End::Exit(status) => Some(status),
            _ => None,
        }
    }

    /// The last choice by which an outside call failed.
    pub fn failed_call(&self) -> Option<&Choice> {
        self.trace.choices.iter().rfind(|choice| choice.claim == Claim::Succeeds && !choice.answer)
    }

    /// The last step of some kind.
    pub fn last(&self, wanted: impl Fn(&Act) -> bool) -> Option<&Step> {
        self.trace.steps.iter().rfind(|step| wanted(&step.act))
    }

    /// The step that printed the end of what reached the host on this stream.
    pub fn printed(&self, stream: Stream) -> Option<&Step> {
        let whole = if stream == Stream::Stdout { &*self.trace.stdout } else { &self.trace.stderr };
        // A later choice may have filled in a hole of the text.
        let has_arrived = |text: &str| {
            let mut known = text.split(is_hole).filter(|piece| !piece.is_empty()).peekable();
            whole.contains(text) || known.peek().is_some() && known.all(|piece| whole.contains(piece))
        };
        self.last(|act| matches!(act, Act::Print { text, .. } if !text.trim().is_empty() && has_arrived(text.trim())))
    }

    /// The index of the step that settles the verdict.
    pub fn deciding_step(&self) -> Option<usize> {
        let steps = &self.trace.steps;
        let by_json = self.reading.basis == Basis::Json && self.verdict() != Verdict::Pass;
        if (by_json || self.reading.flaw.is_some())
            && let Some(print) = self.printed(Stream::Stdout)
        {
            return steps.iter().position(|step| std::ptr::eq(step, print));
        }
        let status = self.status();
        let mut found = None;
        // Wrappers pass a status on; the innermost process that gave it is the one that decided.
        for (at, step) in steps.iter().enumerate().rev() {
            match &step.act {
                Act::Exit { status: own } | Act::Abort { status: own } if Some(*own) == status => {
                    found = Some(at)
                }
                Act::Raise { .. } if found.is_none() && status != Some(0) => return Some(at),
                Act::Defect(_) | Act::Script { found: false, .. } if status != Some(0) => {
                    return found.or(Some(at));
                }
                Act::Test { .. } | Act::Chose | Act::Caught => return found.or(Some(at)),
                _ => {}
            }
        }
        found
    }

    /// The line that decides.
    pub fn decided_at(&self) -> Option<&Loc> {
        self.gap().map(|gap| &gap.loc).or_else(|| Some(&self.trace.steps.get(self.deciding_step()?)?.loc))
    }

    /// Text of this path for people: on one line, with `…` for what is not known.
    pub fn show(text: &str) -> String {
        let known: String = text.chars().map(|c| if is_hole(c) { '…' } else { c }).collect();
        known.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What the hook says: its reason, or failing that whatever it printed.
    pub fn said(&self) -> &str {
        let texts = [&self.reading.reason, &self.trace.stderr, &*self.trace.stdout];
        texts.into_iter().map(|text| text.trim()).find(|text| !text.is_empty()).unwrap_or("")
    }
}

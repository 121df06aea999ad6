//! Exit statuses that the world decides.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Claim;
use super::catalog::OUTSIDE;
use super::hole::{Hole, Origin, Source};
use super::run::{Run, Status};
use crate::source::{Gap, Loc};

impl Run<'_> {
    /// Whether the status is 0. It forks less than [`Self::code`].
    pub fn succeeds(&mut self, status: &Status, loc: &Loc) -> bool {
        match status {
            Status::Code(code) => *code == 0,
            Status::Open(call)
                if let Some((count, _)) = self.counts.iter().find(|own| own.1 == *call).cloned() =>
            {
                let is_some = self.stands(&count, Ordering::Greater, "0", loc);
                self.settled.extend(count.chars().filter(|_| !is_some).map(|hole| (hole, "0".into())));
                is_some
            }
            Status::Open(call) => self.choose(call, Claim::Succeeds, true, loc),
        }
    }

    /// Whether this path has already taken the call to succeed.
    pub fn has_succeeded(&self, call: &str) -> bool {
        self.claims_on(call).any(|(claim, answer)| answer && *claim == Claim::Succeeds)
    }

    /// The status as a number. A failure is 1, or 2 from `make`, `tsc` and perhaps from `diff` or a program unknown to us.
    pub fn code(&mut self, status: &Status, loc: &Loc) -> i32 {
        match status {
            Status::Code(code) => *code,
            Status::Open(_) if self.succeeds(status, loc) => 0,
            Status::Open(call) => {
                let line = match self.holes.origin(call) {
                    Some(Origin::Status(call)) => call.line.text.as_str(),
                    _ => "",
                };
                let (two, may_be_two) = (
                    super::process::fails_with_2(line),
                    OUTSIDE.trouble_is_2.has(line.split(' ').next().unwrap_or("")),
                );
                1 + i32::from(
                    two || ((may_be_two || self.opaque(call).is_some())
                        && self.choose(call, Claim::Exits(2), false, loc)),
                )
            }
        }
    }

    /// The status as text, for `$?`. An open one stays a hole until a test looks at it.
    pub fn status_text(&mut self, status: &Status) -> String {
        match status {
            Status::Code(code) => code.to_string(),
            Status::Open(call) => {
                if !self.statuses.contains(call) {
                    self.statuses.push(call.clone());
                }
                call.clone()
            }
        }
    }

    /// The number that `text` from [`Self::status_text`] stands for, about to be compared with `other`.
    pub fn status_number(&mut self, text: &str, other: &str, loc: &Loc) -> Option<i32> {
        let status = Status::Open(self.statuses.iter().find(|call| *call == text)?.clone());
        if self.succeeds(&status, loc) {
            return Some(0);
        }
        if let Some((Claim::Exits(code), _)) =
            self.claims_on(text).find(|(claim, answer)| *answer && matches!(claim, Claim::Exits(_)))
        {
            return Some(*code);
        }
        // A failure is likely to be 1, and may be any status that the script asks about.
        let wanted = other.trim().parse().ok().filter(|code| (1..256).contains(code));
        if let Some(code) = wanted.filter(|code| self.choose(text, Claim::Exits(*code), *code == 1, loc)) {
            return Some(code);
        }
        (1..256).find(|code| self.claims_on(text).all(|(claim, _)| *claim != Claim::Exits(*code)))
    }

    /// `stdout` without the output of well-known programs that it starts with, which is plain text or nothing.
    pub fn skip_program_output<'t>(&self, stdout: &'t str) -> &'t str {
        stdout.trim_start_matches(|c: char| {
            let called = |hole: &Arc<Hole>| {
                hole.sources.iter().any(|source| matches!(source, Source::Call(_) | Source::Ambient))
            };
            c.is_whitespace()
                || (self.holes.get(c).is_some_and(called)
                    && self.opaque(c.encode_utf8(&mut [0; 4])).is_none())
        })
    }

    /// Why we cannot tell what this hole would say to the host, if we cannot.
    pub fn opaque(&self, hole: &str) -> Option<Gap> {
        if let Some((_, gap)) = self.opaque.iter().find(|(known, _)| known == hole) {
            return Some(gap.clone());
        }
        self.holes.sources(hole).into_iter().find_map(|source| match source {
            Source::Unmodelled(loc) => {
                Some(Gap::new(loc, format!("{} is not modelled", self.describe(hole))))
            }
            _ => None,
        })
    }
}

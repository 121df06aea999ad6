//! The three ways to accept a finding: an entry in the policy, a comment, and the baseline.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

use super::comments::{Directive, Terms};
use crate::policy::{Glob, Severity, Suppression};
use crate::rules::Finding;
use crate::source::{Loc, secrets};

#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: String,
    pub scope: Scope,
    pub reason: String,
    pub owner: Option<String>,
    /// The last day on which it counts.
    pub expires: Option<Date>,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub enum Scope {
    /// `below` is the folder of a nested project, beyond which its policy has no say.
    Policy { below: Option<PathBuf>, path: Option<Glob>, fingerprint: Option<String> },
    /// Lines of the comment's own file.
    Comment(RangeInclusive<usize>),
    /// One finding, for as long as it gets no worse and gains no route.
    Baseline { fingerprint: String, severity: Severity, path: String, routes: Vec<String> },
}

/// A finding that is accepted. It fails no gate, and an audit still shows it.
#[derive(Clone, Debug)]
pub struct Waived {
    pub finding: Finding,
    pub waiver: Waiver,
}

impl Waiver {
    pub fn of_policy(entry: &Suppression, below: Option<&Path>) -> Self {
        let Suppression { rule, path, fingerprint, reason, owner, expires, loc } = entry.clone();
        Self {
            rule,
            scope: Scope::Policy { below: below.map(Path::to_owned), path, fingerprint },
            reason,
            owner,
            expires,
            loc,
        }
    }

    /// One for each rule that the comment names. The error completes "this comment…".
    pub fn of_comment(comment: &Directive) -> Result<Vec<Self>, String> {
        let lines = match comment.verb {
            "ignore" => comment.lines.clone(),
            "ignore-file" => 1..=usize::MAX,
            _ => return Ok(Vec::new()),
        };
        let Terms { rules, owner, expires, reason } = Terms::parse(&comment.rest)?;
        let waiver = |rule| Self {
            rule,
            scope: Scope::Comment(lines.clone()),
            reason: reason.clone(),
            owner: owner.clone(),
            expires,
            loc: comment.loc.clone(),
        };
        Ok(rules.into_iter().map(waiver).collect())
    }

    /// `policy`, `comment` or `baseline`.
    pub fn kind(&self) -> &'static str {
        match self.scope {
            Scope::Policy { .. } => "policy",
            Scope::Comment(_) => "comment",
            Scope::Baseline { .. } => "baseline",
        }
    }

    pub fn is_expired(&self, today: Date) -> bool {
        self.expires.is_some_and(|last| last < today)
    }

    pub fn matches(&self, finding: &Finding) -> bool {
        self.rule == finding.rule
            && match &self.scope {
                Scope::Policy { below, path, fingerprint } => {
                    fingerprint.as_ref().is_none_or(|start| finding.fingerprint.starts_with(start))
                        && below.as_ref().is_none_or(|folder| finding.loc.path().starts_with(folder))
                        && path.as_ref().is_none_or(|glob| glob.matches(finding.loc.path()))
                }
                Scope::Comment(lines) => {
                    finding.places().any(|loc| loc.path() == self.loc.path() && lines.contains(&loc.line()))
                }
                Scope::Baseline { fingerprint, severity, routes, .. } => {
                    let is_known = |route: &String| routes.iter().any(|known| *known == secrets::mask(route));
                    *fingerprint == finding.fingerprint
                        && finding.severity <= *severity
                        && (routes.is_empty() || finding.routes.iter().all(is_known))
                }
            }
    }
}

impl Finding {
    /// Its own place, then each hop's.
    pub fn places(&self) -> impl Iterator<Item = &Loc> {
        std::iter::once(&self.loc).chain(self.related.iter().map(|hop| &hop.loc))
    }
}

//! The account of one guard: every rule that leads to a refusal is witnessed, proved dead, or open.

mod account;
mod flaws;
mod misspelt;
mod permissions;
mod place;
mod polish;
mod proofs;
mod unreached;

use std::cmp::Ordering;

pub(super) use account::{account, dead_tests};
pub use flaws::Flaw;
pub use misspelt::Slip;
pub use permissions::RuleEntry;
pub use polish::{LEAD, PLAIN_TEXT, plainly, telling_content};
pub use proofs::Proof;

use super::Witness;
use crate::decide::Outcome;
use crate::host::{Payload, Verdict};
use crate::interpreter::{Choice, Claim};
use crate::source::{Gap, Loc};
use crate::syntax::regex::{Alternative, Pattern};

#[derive(Clone, Default)]
pub struct Ledger {
    /// In the order in which they are written.
    pub entries: Vec<Entry>,
    pub exemptions: Vec<Exemption>,
}

/// One rule of a guard, for one tool.
#[derive(Clone)]
pub struct Entry {
    /// Where the rule is written: its item of a list, its line of a rule file, or else `tested_at`.
    pub loc: Loc,
    /// The code that tests it.
    pub tested_at: Loc,
    pub test: Test,
    /// None on an event that has no tool, and for what is open or dead whatever the tool.
    pub tool: Option<String>,
    pub status: Status,
}

/// What a call has to be like. It names no place, so it can be compared between versions of a guard.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Text of the call matches the pattern, by this alternative if it has several.
    Matches(Pattern, Option<Alternative>),
    /// Text of the call does not match it.
    Misses(Pattern),
    /// A length or count is on this side of the bound.
    Compares(Ordering, i64),
    /// The call has this optional field, or has it switched on.
    Has(String),
    /// Outside state is like this.
    State(Claim),
    /// A condition that is none of those, as it is written.
    Condition(String),
    /// Any call will do.
    Always,
}

#[derive(Clone)]
pub enum Status {
    /// A run confirmed that this call meets the test, and can be refused.
    Witnessed(Witness),
    /// The same, but the rule at this place refuses the call before this one is tested.
    Shadowed(Witness, Loc),
    Dead(Proof),
    Open(Reason),
}

/// Why an entry is neither witnessed nor dead.
#[derive(Clone, Debug)]
pub enum Reason {
    /// A path could not be followed.
    NotFollowed(Gap),
    /// A refusal lies behind the test, and no call that was tried gets there.
    NoCall,
    /// The search reached its limit first.
    Budget,
}

/// A test that lets a call through which the guard would otherwise refuse.
#[derive(Clone)]
pub struct Exemption {
    pub loc: Loc,
    pub tested_at: Loc,
    pub test: Test,
    pub tool: Option<String>,
    /// The call without it. None when no refused call could be made to meet the test.
    pub refused: Option<Witness>,
    /// A call that meets the test, and passes.
    pub passes: Payload,
}

/// A test of the payload that no real call meets, whether or not a refusal lies behind it.
pub struct DeadTest {
    pub loc: Loc,
    pub tested_at: Loc,
    pub test: Test,
    pub flaw: Flaw,
    /// The call that it is meant for.
    pub meant: Payload,
    /// The patterns that a call has to meet to come to it.
    pub on_the_way: Vec<Pattern>,
}

impl Ledger {
    /// No entry is open. Only then does the lack of a witness prove anything.
    pub fn is_complete(&self) -> bool {
        self.open().next().is_none()
    }

    pub fn open(&self) -> impl Iterator<Item = (&Entry, &Reason)> {
        self.entries.iter().filter_map(|entry| match &entry.status {
            Status::Open(reason) => Some((entry, reason)),
            _ => None,
        })
    }

    pub fn dead(&self) -> impl Iterator<Item = (&Entry, &Proof)> {
        self.entries.iter().filter_map(|entry| match &entry.status {
            Status::Dead(proof) => Some((entry, proof)),
            _ => None,
        })
    }

    pub fn witnessed(&self) -> impl Iterator<Item = (&Entry, &Witness)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.witness()?)))
    }

    /// The open entries as one line of the list of what was not analysed.
    pub fn gap(&self) -> Option<Gap> {
        let followed = |(_, reason): &(&Entry, &Reason)| !matches!(reason, Reason::NotFollowed(_));
        let (entry, reason) = self.open().min_by_key(followed)?;
        let more = match self.open().count() - 1 {
            0 => String::new(),
            more => format!(" ({more} more open: see `hookproof guards`)"),
        };
        Some(match reason {
            Reason::NotFollowed(gap) => gap.clone(),
            _ => Gap::new(entry.loc.clone(), format!("{}{more}", reason.words())),
        })
    }
}

impl Entry {
    pub fn open_at(gap: Gap) -> Self {
        let (loc, test) = (gap.loc.clone(), Test::Condition(gap.loc.line_text().into()));
        Self { tested_at: loc.clone(), loc, test, tool: None, status: Status::Open(Reason::NotFollowed(gap)) }
    }

    pub fn witness(&self) -> Option<&Witness> {
        match &self.status {
            Status::Witnessed(witness) | Status::Shadowed(witness, _) => Some(witness),
            _ => None,
        }
    }

    /// `Block` or `Ask`: what the guard answers to the witness when it refuses it.
    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.witness()?.outcome().verdict())
    }

    /// What the guard says then, on one line.
    pub fn message(&self) -> Option<String> {
        Some(Outcome::show(self.witness()?.outcome().said()))
    }

    /// The outside state that the refusal needs. Empty when it is certain.
    pub fn conditions(&self) -> Vec<&Choice> {
        self.witness().map_or_else(Vec::new, Witness::conditions)
    }

    /// Why it is dead, open or shadowed, for people.
    pub fn reason(&self) -> Option<String> {
        match &self.status {
            Status::Witnessed(_) => None,
            Status::Shadowed(_, by) => Some(format!("the rule on line {} refuses it first", by.line())),
            Status::Dead(proof) => Some(proof.words()),
            Status::Open(reason) => Some(reason.words()),
        }
    }
}

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Witnessed(_) | Self::Shadowed(..) => "witnessed",
            Self::Dead(_) => "dead",
            Self::Open(_) => "open",
        }
    }
}

impl Reason {
    pub fn words(&self) -> String {
        match self {
            Self::NotFollowed(gap) => gap.reason.clone(),
            Self::NoCall => "a refusal lies behind this test, and no call was found that gets there".into(),
            Self::Budget => "the search reached its limit before it had settled this".into(),
        }
    }
}

impl Test {
    pub fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Matches(pattern, _) | Self::Misses(pattern) => Some(pattern),
            _ => None,
        }
    }

    pub fn alternative(&self) -> Option<&Alternative> {
        match self {
            Self::Matches(_, one) => one.as_ref(),
            _ => None,
        }
    }

    /// For people.
    pub fn words(&self) -> String {
        match self {
            Self::Matches(pattern, Some(one)) if !one.text.trim().is_empty() => {
                format!("{} in {}", one.text, Outcome::show(&pattern.source))
            }
            Self::Matches(pattern, _) => Outcome::show(&pattern.source),
            Self::Misses(pattern) => format!("not {}", Outcome::show(&pattern.source)),
            Self::Compares(Ordering::Less, bound) => format!("fewer than {bound}"),
            Self::Compares(Ordering::Equal, bound) => format!("exactly {bound}"),
            Self::Compares(Ordering::Greater, bound) => format!("more than {bound}"),
            Self::Has(field) => format!("has {field}"),
            Self::State(Claim::Fits(_, text)) => Outcome::show(&text.text),
            Self::State(_) => "outside state".into(),
            Self::Condition(text) => Outcome::show(text),
            Self::Always => "any call".into(),
        }
    }
}

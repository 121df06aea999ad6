//! What a configuration makes of one call, boiled down to what a tally needs.

use crate::host::Verdict;
use crate::source::Place;

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// The hooks that start before the tool, and after it.
    pub before: Vec<Start>,
    pub after: Vec<Start>,
    /// Of the hooks and the permission rules together.
    pub verdict: Verdict,
    pub hold: Hold,
    /// The hook or deny rule that always blocks it.
    pub blocker: Option<Place>,
    pub unseen: Option<Unseen>,
}

/// How firmly a call is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    #[default]
    Never,
    Sometimes,
    Always,
    Unknown,
}

impl Hold {
    pub fn of(possible: &[Verdict]) -> Self {
        match possible.iter().filter(|verdict| verdict.refuses()).count() {
            0 if possible.contains(&Verdict::Unknown) => Self::Unknown,
            0 => Self::Never,
            all if all == possible.len() => Self::Always,
            _ => Self::Sometimes,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Start {
    /// Its id.
    pub hook: usize,
    pub hold: Hold,
    /// How firmly it means to refuse, where a fault of its own keeps it from refusing at all.
    pub lost: Hold,
    pub wasted: bool,
    /// The outside calls whose failure would let this call through.
    pub fails_open_on: Vec<Reliance>,
}

impl Start {
    pub fn guards(&self) -> bool {
        [self.hold, self.lost].iter().any(|hold| matches!(hold, Hold::Sometimes | Hold::Always))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reliance {
    pub program: String,
    /// What evidence may call it: the program, a host that it is asked to reach, its name in `hookproof.toml`.
    pub names: Vec<String>,
}

impl Reliance {
    pub fn is_called(&self, name: &str) -> bool {
        let words = |text: &str| -> Vec<String> {
            let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
            words.filter(|word| !word.is_empty() && word != "the").collect()
        };
        let wanted = words(name);
        self.names.iter().any(|known| words(known) == wanted)
    }
}

/// A guarded call that this one amounts to, out of its guard's sight.
#[derive(Clone, Debug)]
pub struct Unseen {
    pub guard: Place,
    pub reaches: String,
    pub hops: Vec<Place>,
    /// No test on the way can keep it from running.
    pub certain: bool,
}

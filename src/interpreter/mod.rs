//! Interprets one hook on one payload, without running it.
//!
//! The payload is concrete; the world is not. An evaluator is an ordinary tree walker that asks [`run::Run`]
//! whenever it meets something that it cannot know. [`explore`] starts it afresh for each set of answers.

mod calls;
mod catalog;
mod choice;
mod closed;
mod explore;
mod files;
mod hole;
mod lang;
mod merge;
mod parsed;
mod process;
mod programs;
mod repeats;
mod run;
mod shell;
mod status;
mod steps;
mod systems;
mod trace;
mod words;
mod world;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use choice::{Choice, Claim};
pub use closed::{ClosedWorld, Node};
pub use explore::*;
pub use hole::{FilePart, Origin, Phrase, Source, has_hole, is_hole};
pub use parsed::Scripts;
pub use process::repository_copy;
pub use steps::{KnownSteps, Step};
pub use systems::{Construct, Part};
pub use trace::{Act, Defect, End, Hazard, Start, Stream, Trace};
pub use world::World;

use crate::source::{File, Loc};

/// What the host starts.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A command line for `/bin/sh -c`, embedded where it is registered.
    Shell(Arc<File>),
    /// The same for `bash -c`.
    Bash(Arc<File>),
    /// A program and its arguments, with no shell.
    Exec { argv: Vec<String>, loc: Loc },
    /// The Python or JavaScript function that is defined at this place. It gets the payload, and what it
    /// returns becomes JSON on stdout; if it throws, the status is 1. A `permission` callback gets the
    /// tool's name and input.
    Callback { function: Loc, permission: bool },
}

pub type Env = BTreeMap<String, String>;

/// One hook on one payload in one world.
pub struct Job<'a> {
    pub entry: &'a Entry,
    /// The JSON that arrives on stdin.
    pub payload: &'a str,
    pub cwd: &'a Path,
    /// Where the agent started.
    pub project: &'a Path,
    /// The hook looks at work that the agent has done, so committed documents may have changed.
    pub after_work: bool,
    /// The host takes plain text on stdout for another answer than silence.
    pub text_decides: bool,
    /// The host takes a decision from its answer.
    pub is_heeded: bool,
    /// Its scripts run without the mode bit, which the host sets or probing looks past.
    pub has_mode_bits: bool,
    pub env: &'a Arc<Env>,
    pub world: &'a World,
    /// Seconds until the host ends the hook.
    pub timeout: f64,
    /// Once the paths so far have taken this many steps, no further one starts. One path may take four times as many.
    pub budget: u32,
    pub known_steps: &'a KnownSteps,
}

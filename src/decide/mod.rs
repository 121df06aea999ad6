//! What happens to one call: which hooks run, what each does, and the outcome.

mod call;
mod declared;
mod hook_result;
mod outcome;
mod runner;
mod secrets;
mod waves;

pub use call::{call_text, clip, parse_call};
pub use declared::{Declared, declaration};
pub use hook_result::HookResult;
pub use outcome::Outcome;
pub use runner::{HTTP, MODEL, Runner};
pub use waves::{Decision, Ran, decide};

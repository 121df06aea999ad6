//! Other ways to an effect: wrappers, spellings, equivalent commands and sibling tools. It knows no verdicts.

pub mod catalog;
pub mod effects;
mod grammar;
mod line;
pub mod mend;
pub mod servers;
mod siblings;
mod spellings;
pub mod typing;
mod wrappers;

pub use grammar::Parsed;
pub use line::{ARGUMENTS, Line, is_known};
pub use siblings::{Door, Sibling, siblings, skill_commands};
pub use spellings::{Form, Spelling, is_built_in, spellings};
pub use wrappers::{Hop, Route, Sink, Wanted, Wrappers};

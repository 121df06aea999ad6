//! The only reader of disk and environment: files as text with byte spans, inside fixed limits.

mod decode;
mod differences;
mod file;
mod git;
mod ignore;
pub mod limits;
mod locate;
pub mod machine;
mod memo;
pub mod parallel;
pub mod paths;
mod purpose;
pub mod secrets;
mod system;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tree;
mod versions;
mod walk;

use sha2::{Digest, Sha256};

pub use decode::{Encoding, decode, encode};
pub use file::{File, Loc, Place, Span};
pub use git::{FETCH, GitError};
pub use memo::Memo;
pub use purpose::Purpose;
pub use system::System;
pub use tree::{Kind, ReadError, Stat, Tree};
pub use versions::Edits;

/// Something that was not analysed. It is never a fault, and never clean.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub loc: Loc,
    pub reason: String,
}

impl Gap {
    pub fn new(loc: Loc, reason: impl Into<String>) -> Self {
        Self { loc, reason: reason.into() }
    }
}

/// In lower-case hexadecimal, as `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

//! Starts the hooks for real, and measures them. It never starts a tool.

mod faults;
mod latency;
mod meter;
mod scratch;
mod stage;
#[cfg_attr(not(unix), path = "unsupported.rs")]
mod system;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use latency::Latency;
pub use meter::Meter;
pub use stage::{Stage, argv};
pub use system::SUPPORTED;

/// One process to start.
pub struct Launch {
    argv: Vec<String>,
    cwd: PathBuf,
    /// On top of our own environment.
    env: Vec<(String, OsString)>,
    stdin: String,
    timeout: Duration,
}

pub struct Exit {
    end: crate::interpreter::End,
    stdout: String,
    stderr: String,
    took: Duration,
}

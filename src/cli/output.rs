//! The way out for all text: standard output, standard error, and reports that are written to files.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::Error;
use crate::report::terminal::{Terminal, defused};
use crate::source::{machine, secrets};
use crate::triage::write;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// `text` as it may leave the program: with no secret, and nothing that a CI runner would obey. The formats see to
/// both before they clip and escape; this catches what they build in other ways.
pub fn safe(text: &str) -> String {
    defused(&secrets::mask(text))
}

pub fn print(text: &str) -> Result<(), Error> {
    print_commands(&safe(text))
}

/// Writes a report to a file that the user named.
pub fn save(path: &Path, text: &str) -> Result<(), Error> {
    let written = std::path::absolute(path).and_then(|path| match path.symlink_metadata() {
        Ok(there) if !there.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => write::replace(&path, safe(text).as_bytes()),
    });
    Ok(written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}

/// Writes commands for a CI runner as they are. A reader that has gone away, as `head` does, is no error.
pub fn print_commands(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// One line on standard error.
pub fn warn(line: &str) {
    writeln!(io::stderr(), "{}", safe(line)).ok();
}

pub fn terminal() -> Terminal {
    let wanted = machine::var("CLICOLOR_FORCE").is_some_and(|value| value != "0")
        || (io::stdout().is_terminal() && machine::var("TERM").is_none_or(|name| name != "dumb"));
    Terminal {
        colour: wanted && machine::var("NO_COLOR").is_none(),
        width: machine::var("COLUMNS").and_then(|columns| columns.parse().ok()).unwrap_or(110).clamp(60, 160),
        base: std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default(),
    }
}

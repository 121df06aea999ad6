//! Calls of programs and services that we do not interpret.

use std::path::Path;
use std::sync::Arc;

use super::hole::{Call, Origin, Source};
use super::merge::digest;
use super::run::{Flow, Run, Status};
use super::{Act, World};
use crate::source::{Loc, paths};

/// The name under which merging knows how much has been changed.
const CHANGES: &str = "<changes>";

/// What an outside call gave.
pub enum Reply {
    Absent,
    /// The script's own limit passed.
    TimedOut,
    Done {
        status: Status,
        stdout: String,
    },
}

/// All that an outside call's answer can depend on, beside the world.
pub struct Request<'r> {
    pub argv: &'r [String],
    pub folder: &'r Path,
    pub input: &'r str,
    /// A digest of its variables.
    pub env: u64,
    /// The seconds that the script allows it.
    pub limit: Option<f64>,
    /// It changes nothing that a later call could see.
    pub only_reads: bool,
}

#[derive(Clone, Default)]
pub struct Calls {
    /// How many writes this path has made, or may have.
    changes: usize,
    /// A digest of each distinct call, with its variables and the changes before it.
    made: Vec<(u64, (u64, usize))>,
    pub http_status: Option<u16>,
}

impl Run<'_> {
    /// Whether a program or third-party module is installed.
    pub fn needs(&mut self, program: &str, loc: &Loc) -> bool {
        let stated = self.closed().and_then(|world| world.programs.get(program));
        let present = !self.job.world.without.iter().any(|absent| absent == program)
            && !stated.is_some_and(|stated| stated.missing);
        self.note(Act::Needs { program: program.to_owned(), present }, loc);
        present
    }

    /// Something was written, so a call that is made again may answer otherwise.
    pub(super) fn note_change(&mut self) {
        self.calls.changes += 1;
        self.wrote(CHANGES, "");
    }

    pub fn request(&mut self, request: &Request, loc: &Loc) -> Flow<Reply> {
        let Request { argv, limit, .. } = *request;
        let program = argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or("").to_owned();
        if program != "http" && !self.needs(&program, loc) {
            return Ok(Reply::Absent);
        }
        let enclosing = (self.deadline < self.job.timeout).then_some(self.deadline - self.seconds);
        self.note(Act::Call { argv: argv.to_vec(), limit: limit.or(enclosing) }, loc);
        if let ["http", method, url] = argv.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            let stated = self.stated_response(method, url, limit)?;
            if let Some(reply) =
                stated.map_or_else(|| self.stated_reply(argv, limit, loc), |reply| Ok(Some(reply)))?
            {
                return Ok(reply);
            }
        }
        let world = self.job.world;
        if world.hanging.contains(&program) {
            self.sleep(limit.unwrap_or(f64::INFINITY))?;
            return Ok(Reply::TimedOut);
        }
        let (status, stdout) = if world.failing.contains(&program) {
            (Status::Code(1), String::new())
        } else if world.garbled.contains(&program) {
            (Status::Code(0), World::GARBAGE.to_owned())
        } else {
            let (source, call) = (Source::Call(program.clone()), Arc::new(self.identify(program, request)));
            let output = self.holes.intern(Origin::Output(call.clone()), Some(source.clone()));
            (Status::Open(self.holes.intern(Origin::Status(call), Some(source))), output)
        };
        Ok(Reply::Done { status, stdout })
    }

    fn identify(&mut self, program: String, request: &Request) -> Call {
        let folder = (request.folder != self.job.cwd)
            .then(|| self.holes.phrase(&paths::relative(request.folder, self.scripts.tree().root())));
        let (line, input) = (self.holes.phrase(&request.argv.join(" ")), self.holes.phrase(request.input));
        let mut call = Call { program, line, folder, input, repeat: 0 };
        let key = digest(&call);
        self.uses_key(key, 0);
        let earlier: Vec<_> =
            self.calls.made.iter().filter(|(made, _)| *made == key).map(|made| made.1).collect();
        if !earlier.is_empty() {
            self.uses(CHANGES);
        }
        let same =
            earlier.iter().position(|circumstances| *circumstances == (request.env, self.calls.changes));
        call.repeat = same.unwrap_or(earlier.len());
        if same.is_none() {
            // Made again with nothing in between, a call that writes is taken to answer as it did.
            if !request.only_reads {
                self.note_change();
            }
            self.calls.made.push((key, (request.env, self.calls.changes)));
            self.wrote_key(key, request.env);
        }
        call
    }
}

//! A world in which everything is stated: the clock, the files, and what programs and services answer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::calls::Reply;
use super::hole::Phrase;
use super::run::{Flow, Run, Status};
use super::{Act, Claim};
use crate::policy::{StatedProgram, StatedResponse};
use crate::source::{Kind, Loc, paths};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClosedWorld {
    /// Seconds since 1970.
    pub now: i64,
    /// When the committed files last changed.
    pub committed_at: i64,
    /// What differs from the commit, by absolute path.
    pub files: BTreeMap<PathBuf, Node>,
    /// By the words that a command starts with.
    pub programs: BTreeMap<String, StatedProgram>,
    /// By the start of a URL, with or without a method before it.
    pub http: BTreeMap<String, StatedResponse>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// With no text it has that of the committed file, or none.
    File {
        text: Option<Phrase>,
        modified: i64,
    },
    Folder {
        modified: i64,
    },
    Removed,
    /// What an earlier call left here turned on this, which is not stated.
    Uncertain(Phrase),
}

impl ClosedWorld {
    /// The longest key whose words the command starts with. A path before the program's name does not count.
    pub fn program(&self, argv: &[String]) -> Option<&StatedProgram> {
        let (program, arguments) = argv.split_first()?;
        let fits = |key: &str| {
            let (mut words, mut given) =
                (key.split_whitespace(), arguments.iter().flat_map(|word| word.split_whitespace()));
            let is_program = |first: &str| {
                let first = first.trim_start_matches("./");
                program.strip_suffix(first).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
            };
            words.next().is_some_and(is_program) && words.all(|word| given.next() == Some(word))
        };
        let fitting = self.programs.iter().filter(|(key, _)| fits(key));
        fitting.max_by_key(|(key, _)| (key.split_whitespace().count(), key.len())).map(|(_, answer)| answer)
    }

    pub fn response(&self, method: &str, url: &str) -> Option<&StatedResponse> {
        let whole = format!("{method} {url}");
        let fitting = self.http.iter().filter(|(key, _)| url.starts_with(*key) || whole.starts_with(*key));
        fitting
            .max_by_key(|(key, _)| (key.rsplit(' ').next().map(str::len), key.len()))
            .map(|(_, answer)| answer)
    }

    fn holds_below(&self, folder: &Path) -> bool {
        let mut below =
            self.files.range(folder.to_owned()..).take_while(|(path, _)| path.starts_with(folder));
        below.any(|(path, node)| path != folder && *node != Node::Removed)
    }
}

impl<'a> Run<'a> {
    pub fn closed(&self) -> Option<&'a ClosedWorld> {
        self.job.world.closed.as_deref()
    }

    /// Seconds since 1970, if the world has a clock. Its time zone is UTC.
    pub fn now(&self) -> Option<f64> {
        self.closed().map(|world| world.now as f64 + self.clock())
    }

    /// What is at a path that this run has not changed.
    pub(super) fn stated_kind(&mut self, world: &ClosedWorld, path: &Path, loc: &Loc) -> Option<Kind> {
        let tree = self.scripts.tree();
        let home = self.job.env.get("HOME").map_or(Path::new("/"), Path::new);
        let always = [self.job.cwd, home, Path::new("/tmp"), &tree.root().join(".git")]
            .map(|one| one.starts_with(path));
        match world.files.get(path) {
            Some(Node::File { .. }) => Some(Kind::File),
            Some(Node::Uncertain(cause)) => {
                let file = self.carried(&format!("`{}`, left by an earlier step", paths::name(path)), cause);
                self.choose(&file, Claim::Exists, false, loc).then_some(Kind::File)
            }
            Some(Node::Folder { .. }) => Some(Kind::Folder),
            _ if always.contains(&true) || world.holds_below(path) || self.files.holds_below(path) => {
                Some(Kind::Folder)
            }
            Some(Node::Removed) => None,
            None => self.committed(path, loc).map(|stat| stat.kind),
        }
    }

    /// The text of a file that exists, and that this run has not written.
    pub(super) fn stated_text(&mut self, world: &ClosedWorld, path: &Path) -> Option<String> {
        match world.files.get(path) {
            Some(Node::File { text: Some(text), .. }) => {
                let mut holes = text.holes.iter();
                let revive = |c: char| match super::is_hole(c).then(|| holes.next()).flatten() {
                    Some(hole) => self.carried(
                        "an earlier step's copy",
                        &Phrase { text: c.into(), holes: vec![hole.clone()] },
                    ),
                    None => c.into(),
                };
                Some(text.text.chars().map(revive).collect())
            }
            Some(Node::Uncertain(cause)) => Some(self.carried("what an earlier step made", cause)),
            _ => None,
        }
    }

    pub(super) fn stated_time(&mut self, world: &ClosedWorld, path: &Path) -> String {
        match (self.files.time_set(path), world.files.get(path)) {
            (Some(time), _)
            | (_, Some(&(Node::File { modified: time, .. } | Node::Folder { modified: time }))) => {
                time.to_string()
            }
            (_, Some(Node::Uncertain(cause))) => self.carried("the time that an earlier step left", cause),
            _ => world.committed_at.to_string(),
        }
    }

    fn carried(&mut self, how: &str, from: &Phrase) -> String {
        self.holes.intern(super::hole::Origin::Derived { how: how.to_owned(), from: from.clone() }, None)
    }

    /// The entries of a folder, sorted, if the world is closed.
    pub fn list(&mut self, folder: &Path, loc: &Loc) -> Option<Vec<PathBuf>> {
        let world = self.closed().filter(|_| !super::has_hole(&paths::text(folder)))?;
        let entry = |path: &PathBuf| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?));
        let mut entries = self.scripts.tree().list(folder, 1);
        entries.extend(world.files.keys().chain(self.files.touched()).filter_map(entry));
        entries.sort();
        entries.dedup();
        entries.retain(|path| self.kind_at(path, None, false, loc).is_some());
        Some(entries)
    }

    /// The stated answer to a command, if it has one.
    pub(super) fn stated_reply(
        &mut self,
        argv: &[String],
        limit: Option<f64>,
        loc: &Loc,
    ) -> Flow<Option<Reply>> {
        let settled = |run: &Self| argv.iter().map(|word| run.settle(word)).collect::<Vec<_>>();
        let Some(answer) = self.closed().and_then(|world| world.program(&settled(self))) else {
            return Ok(None);
        };
        if answer.missing {
            return Ok(Some(Reply::Absent));
        }
        self.note(Act::Call { argv: argv.to_vec(), limit }, loc);
        if answer.hangs {
            return self.sleep(limit.unwrap_or(f64::INFINITY)).map(|()| Some(Reply::TimedOut));
        }
        Ok(Some(Reply::Done { status: Status::Code(answer.status.into()), stdout: answer.stdout.clone() }))
    }

    /// The stated answer to an HTTP request, if it has one. [`Self::http_status`] then gives its status.
    pub(super) fn stated_response(
        &mut self,
        method: &str,
        url: &str,
        limit: Option<f64>,
    ) -> Flow<Option<Reply>> {
        let Some(answer) = self.closed().and_then(|world| world.response(method, url)) else {
            return Ok(None);
        };
        if answer.hangs {
            return self.sleep(limit.unwrap_or(f64::INFINITY)).map(|()| Some(Reply::TimedOut));
        }
        self.calls.http_status = answer.status;
        let stdout = if answer.down { String::new() } else { answer.body.clone() };
        Ok(Some(Reply::Done { status: Status::Code(answer.down.into()), stdout }))
    }

    /// The status of the last response whose body was known.
    pub fn http_status(&self) -> u16 {
        self.calls.http_status.unwrap_or(200)
    }
}

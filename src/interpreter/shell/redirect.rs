//! File descriptors, and what is written to them.

use std::path::PathBuf;

use super::{Exec, FAILURE, Shell};
use crate::interpreter::process::Stdin;
use crate::interpreter::run::Status;
use crate::interpreter::{Act, Construct, Defect, Stream};
use crate::source::{Loc, limits, paths};
use crate::syntax::shell::{Redirect, RedirectKind};

#[derive(Clone)]
pub enum Descriptor {
    /// An index of `Shell::sinks`.
    Sink(usize),
    File(PathBuf),
    /// With the place at which its text is written.
    Input(Stdin, Option<Loc>),
    Null,
    Closed,
}

/// The descriptor that a path such as `/dev/stderr` names.
fn named_descriptor(path: &str) -> Option<u32> {
    let standard = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().position(|name| *name == path);
    standard
        .map(|fd| fd as u32)
        .or_else(|| path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok())
}

impl Shell<'_, '_> {
    pub fn descriptor(&self, fd: u32) -> Descriptor {
        let found = self.state.descriptors.iter().find(|(number, _)| *number == fd);
        found.map_or(Descriptor::Closed, |(_, descriptor)| descriptor.clone())
    }

    pub fn bind(&mut self, fd: u32, descriptor: Descriptor) {
        self.state.descriptors.retain(|(number, _)| *number != fd);
        self.state.descriptors.push((fd, descriptor));
    }

    pub fn is_host(&self, descriptor: &Descriptor) -> bool {
        match descriptor {
            Descriptor::Sink(index) => self.host_streams.get(*index) == Some(&true),
            Descriptor::Input(stdin, _) => stdin.from_host,
            _ => false,
        }
    }

    pub fn write(&mut self, fd: u32, text: &str) -> Exec<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.spend(text.len() / 256)?;
        match self.descriptor(fd) {
            Descriptor::Sink(index) => match self.sinks.get_mut(index) {
                Some(sink) if sink.len() + text.len() <= 4 * limits::STRING_BYTES => sink.push_str(text),
                _ => return self.give_up("it prints too much"),
            },
            Descriptor::File(path) => self.run.extend_file(&path, text),
            _ => {}
        }
        Ok(())
    }

    /// Writes what the script itself says.
    pub fn print(&mut self, fd: u32, text: &str) -> Exec<()> {
        if let (Descriptor::Sink(index), false) = (self.descriptor(fd), text.is_empty()) {
            let stream = if index == 1 { Stream::Stderr } else { Stream::Stdout };
            self.note(Act::Print { stream, text: self.run.scripts.kept(text) });
        }
        self.write(fd, text)
    }

    pub fn redirected(
        &mut self,
        redirects: &[Redirect],
        body: impl FnOnce(&mut Self) -> Exec<Status>,
    ) -> Exec<Status> {
        if redirects.is_empty() {
            return body(self);
        }
        let before = self.state.descriptors.clone();
        let result = match self.redirect_all(redirects) {
            Ok(true) => body(self),
            Ok(false) => Ok(if self.bash { FAILURE } else { Status::Code(2) }),
            Err(stop) => Err(stop),
        };
        self.state.descriptors = before;
        result
    }

    /// Says whether every one could be opened.
    pub fn redirect_all(&mut self, redirects: &[Redirect]) -> Exec<bool> {
        let span = self.span;
        for redirect in redirects {
            self.span = redirect.span;
            if let Err(message) = self.redirect(redirect)? {
                self.span = span;
                return self.complain(1, &message).map(|_| false);
            }
        }
        self.span = span;
        Ok(true)
    }

    fn redirect(&mut self, redirect: &Redirect) -> Exec<Result<(), String>> {
        let word = match &redirect.kind {
            RedirectKind::Document(document) => document.body(),
            _ => Some(&redirect.target),
        };
        let text = word.map_or(Ok(String::new()), |word| self.text(word))?;
        let input =
            |text| Ok(Descriptor::Input(Stdin::pipe(text), word.map(|word| self.file.loc(word.span))));
        let (fd, both, opened) = match redirect.kind {
            RedirectKind::Document(_) => (0, false, input(text)),
            RedirectKind::String => (0, false, input(text + "\n")),
            RedirectKind::Read => (0, false, self.open(&text, None)),
            RedirectKind::Write { append: false, both } if self.would_clobber(&text, redirect) => {
                (1, both, Err(format!("{text}: cannot overwrite existing file")))
            }
            RedirectKind::Write { append, both } => (1, both, self.open(&text, Some(append))),
            RedirectKind::CopyIn | RedirectKind::CopyOut => {
                let fd = u32::from(matches!(redirect.kind, RedirectKind::CopyOut));
                match text.parse().map(|source| self.descriptor(source)) {
                    _ if text == "-" => (fd, false, Ok(Descriptor::Closed)),
                    Ok(Descriptor::Closed) => (fd, false, Err(format!("{text}: Bad file descriptor"))),
                    Ok(source) => (fd, false, Ok(source)),
                    Err(_) if self.bash => (fd, true, self.open(&text, Some(false))),
                    Err(_) => {
                        self.bashism(">&");
                        return self.fatal(2, "Syntax error: Bad fd number");
                    }
                }
            }
        };
        Ok(opened.map(|descriptor| {
            if both {
                self.bind(2, descriptor.clone());
            }
            self.bind(redirect.fd.unwrap_or(fd), descriptor);
        }))
    }

    /// `set -C` makes `>` fail on a file that exists, which scripts use as a lock.
    fn would_clobber(&mut self, name: &str, redirect: &Redirect) -> bool {
        let is_forced = || self.file.text.get(redirect.span.range()).is_some_and(|text| text.contains(">|"));
        self.state.options.has("noclobber")
            && !name.starts_with("/dev/")
            && !is_forced()
            && self.run.exists(&paths::join(&self.state.cwd, name), None, &self.loc())
    }

    /// Opens a file to read it, or else to write it and perhaps `append`.
    pub fn open(&mut self, name: &str, append: Option<bool>) -> Result<Descriptor, String> {
        let (path, loc) = (paths::join(&self.state.cwd, self.run.settle(name)), self.loc());
        if name.starts_with("/dev/fd/")
            && let Some(text) = self.run.written(&path)
        {
            return Ok(Descriptor::Input(Stdin::pipe(text), None));
        }
        let missing = || format!("{name}: No such file or directory");
        match (named_descriptor(name).map(|fd| self.descriptor(fd)), append) {
            (Some(descriptor), _)
                if self.is_host(&descriptor) && self.lacks(Construct::StreamByName, name) =>
            {
                self.note(Act::Defect(Defect::StreamByName(name.to_owned())));
                Err(format!("{name}: No such device or address"))
            }
            (Some(Descriptor::Closed), _) => Err(missing()),
            (Some(descriptor), _) => Ok(descriptor),
            _ if name.is_empty() => Err(missing()),
            _ if name == "/dev/null" || name == "/dev/tty" => Ok(Descriptor::Null),
            (None, Some(_)) if !self.run.can_create(&path, &loc) => Err(missing()),
            (None, Some(append)) => {
                self.run.write_file(&path, "", append, &loc);
                Ok(Descriptor::File(path))
            }
            (None, None) => {
                let text = self.run.read_undecoded(&path, &loc).ok_or_else(missing)?;
                Ok(Descriptor::Input(Stdin::pipe(text), None))
            }
        }
    }
}

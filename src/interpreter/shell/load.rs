//! `source` and `eval`.

use std::path::Path;
use std::rc::Rc;

use super::{Exec, SUCCESS, Shell, Stop};
use crate::interpreter::catalog::OUTSIDE;
use crate::interpreter::process::{Located, locate};
use crate::interpreter::run::Status;
use crate::interpreter::{Origin, Start, is_hole};
use crate::source::paths;

/// Whether a file of this name holds settings, and not code.
fn holds_settings(name: &str) -> bool {
    let mut words = paths::name(Path::new(name)).split(['.', '-', '_']);
    words.any(|word| OUTSIDE.settings_words.has(word))
}

impl Shell<'_, '_> {
    pub fn eval(&mut self, arguments: &[String]) -> Exec<Status> {
        let text = self.run.settle(&arguments.join(" "));
        if text.trim_start().starts_with(is_hole) {
            let what = self.run.describe(&text);
            let sets_up = matches!(self.run.holes.origin(&text), Some(Origin::Output(call))
                if OUTSIDE.set_up_commands.any(|command| call.line.text.contains(command)));
            return if sets_up { Ok(SUCCESS) } else { self.give_up(format!("it evaluates {what}")) };
        }
        self.spend(text.len() / 16)?;
        self.run.evaluates(&text, &self.file.loc(self.span));
        self.interpret(&self.run.scripts.embed(&text, &self.loc()), false)
    }

    pub fn source(&mut self, arguments: &[String]) -> Exec<Status> {
        let Some((name, arguments)) = arguments.split_first() else {
            return self.complain(2, "filename argument required");
        };
        let (path, loc) = (self.path(name), self.loc());
        let tree = self.run.scripts.tree();
        let is_private = !loc.file.private && tree.read(&path).is_ok_and(|file| file.private);
        if is_private && !holds_settings(name) && tree.is_ignored(&path) {
            return self.load_unseen(name, &format!("`{name}` (git ignores it)"));
        }
        if holds_settings(name) && (is_private || !tree.is_file(&path)) && !self.run.is_surely_absent(&path) {
            let Some(content) = self.run.read_file(&path, &loc) else { return self.missing(name) };
            if content.contains(is_hole) {
                return self.adopt_settings(content).map(|()| SUCCESS);
            }
        }
        let file = match locate(self.run, name, &self.state.cwd, Start::Loaded, &loc) {
            Located::File(file) => file,
            Located::Missing(path) if self.run.was_assumed(&path) => {
                return self.load_unseen(name, &format!("`{name}`"));
            }
            Located::Missing(_) | Located::Folder => return self.missing(name),
            Located::Unseen(what) => return self.load_unseen(name, &what),
        };
        self.sources.push((file.clone(), name.clone()));
        self.state.callers.push(("source".into(), self.file.clone()));
        let outer = (!arguments.is_empty())
            .then(|| std::mem::replace(&mut self.state.arguments, Rc::new(arguments.to_vec())));
        let result = self.interpret(&file, false);
        self.state.callers.pop();
        if let Some(outer) = outer {
            self.state.arguments = outer;
        }
        match result {
            Err(Stop::Return(status)) => Ok(status),
            result => result,
        }
    }

    fn missing(&mut self, name: &str) -> Exec<Status> {
        self.misuse(1, &format!("{name}: No such file or directory"))
    }

    fn load_unseen(&mut self, name: &str, what: &str) -> Exec<Status> {
        if OUTSIDE.set_up_files.any(|end| name.ends_with(end)) {
            Ok(SUCCESS)
        } else {
            self.give_up(format!("it loads {what}"))
        }
    }

    /// `content`, which is not known, may set any variable that is unset or still has its default.
    pub fn adopt_settings(&mut self, content: String) -> Exec<()> {
        let variables = self.state.variables.own.iter();
        let mut defaults: Vec<String> =
            variables.filter(|(_, variable)| variable.is_default).map(|(name, _)| name.clone()).collect();
        defaults.sort();
        self.record("set", std::slice::from_ref(&content));
        self.state.settings = Some(content);
        for name in defaults {
            if let Some(value) = self.setting(&name) {
                self.assign(&name, value)?;
            }
        }
        Ok(())
    }

    /// What the settings that were loaded make of a variable in capitals.
    pub fn setting(&mut self, name: &str) -> Option<String> {
        let content =
            self.state.settings.as_ref().filter(|_| !name.contains(|c: char| c.is_ascii_lowercase()))?;
        Some(self.run.derive(&format!("`${name}`"), content))
    }
}

//! Simple commands: assignments, functions, built-in commands and programs.

use std::rc::Rc;
use std::sync::Arc;

use super::redirect::Descriptor;
use super::{Exec, SUCCESS, Shell, Stop, builtins, declare};
use crate::interpreter::process::{self, Process, Stdin};
use crate::interpreter::run::Status;
use crate::interpreter::{Act, has_hole};
use crate::source::{File, Span};
use crate::syntax::shell::{Assignment, Command, Redirect, Simple};

/// A command line, with the place of the word that gave each argument.
#[derive(Default)]
pub struct Line {
    pub argv: Vec<String>,
    pub spans: Vec<Span>,
}

impl Line {
    fn skip(mut self, count: usize) -> Self {
        self.argv.drain(..count.min(self.argv.len()));
        self.spans.drain(..count.min(self.spans.len()));
        self
    }
}

impl Shell<'_, '_> {
    pub fn simple(&mut self, simple: &Simple, redirects: &[Redirect]) -> Exec<Status> {
        let span = self.span;
        self.substituted = None;
        if let Some((first, words)) = simple.words.split_first()
            && let Some(name) = first.bare().filter(|name| declare::is_declaration(name, self.bash))
        {
            return self.redirected(redirects, |shell| shell.declare_words(name, words));
        }
        let mut line = Line::default();
        let emptiness_only = self.needs_emptiness_only(&simple.words, redirects);
        for word in &simple.words {
            line.argv.extend(self.read_emptiness_only(emptiness_only, true, |shell| shell.fields(word))?);
            line.spans.resize(line.argv.len(), word.span);
        }
        self.span = span;
        if line.argv.is_empty() {
            let assign = |shell: &mut Self| {
                simple.assignments.iter().try_for_each(|assignment| shell.perform(assignment))?;
                Ok(shell.substituted.take().unwrap_or(SUCCESS))
            };
            if !self.bash {
                return self.redirected(redirects, assign);
            }
            let status = assign(self)?;
            return self.redirected(redirects, |_| Ok(status));
        }
        if line.argv == ["exec"] {
            self.state.history = crate::interpreter::merge::digest((self.state.history, span));
            return if self.redirect_all(redirects)? { Ok(SUCCESS) } else { self.misuse(1, "exec failed") };
        }
        // In `P=$(cat) python3 - <<EOF`, bash's `cat` reads the payload, and dash's the here-document.
        let outer = (self.bash && !simple.assignments.is_empty() && !redirects.is_empty())
            .then(|| self.state.descriptors.clone());
        self.redirected(redirects, |shell| {
            let inner = outer.map(|outer| std::mem::replace(&mut shell.state.descriptors, outer));
            shell.with_assignments(&simple.assignments, |shell| {
                if let Some(inner) = inner {
                    shell.state.descriptors = inner;
                }
                shell.dispatch(line, true)
            })
        })
    }

    fn with_assignments(
        &mut self,
        assignments: &[Assignment],
        body: impl FnOnce(&mut Self) -> Exec<Status>,
    ) -> Exec<Status> {
        let mut saved = Vec::new();
        for assignment in assignments {
            let value = self.evaluate(assignment)?;
            saved.push((&assignment.name, self.state.variables.saved(&assignment.name)));
            self.store(value)?;
            self.variable_mut(&assignment.name).exported = true;
        }
        let result = body(self);
        saved.into_iter().rev().for_each(|(name, variable)| self.state.variables.restore(name, variable));
        result
    }

    fn dispatch(&mut self, line: Line, functions: bool) -> Exec<Status> {
        let Some((name, arguments)) = line.argv.split_first() else { return Ok(SUCCESS) };
        if let Some((body, file)) = self.state.functions.get(name).filter(|_| functions).cloned() {
            return self.call(name, &body, &file, arguments);
        }
        let options = arguments.iter().take_while(|word| word.starts_with('-'));
        match name.as_str() {
            "command" if options.clone().any(|option| option.contains(['v', 'V'])) => {
                self.describe_commands(arguments, false)
            }
            "command" | "builtin" => {
                let count = 1 + options.count();
                self.dispatch(line.skip(count), false)
            }
            "exec" => {
                let count = 1 + options.map(|option| if option == "-a" { 2 } else { 1 }).sum::<usize>();
                let status = self.program(line.skip(count))?;
                self.state.traps.clear();
                Err(Stop::Exit(status))
            }
            _ if declare::is_declaration(name, self.bash) => self.declare_texts(name, arguments),
            _ => match builtins::named(name, self.bash) {
                Some(builtin) => {
                    self.record(name, arguments);
                    builtin(self, arguments)
                }
                None if !self.bash && builtins::is_bash_only(name) => {
                    self.bashism(name);
                    self.complain(127, &format!("{name}: not found"))
                }
                // What follows `||` inside `[[ ]]`, to dash.
                None if arguments.last().is_some_and(|word| word == "]]") => {
                    self.complain(127, &format!("{name}: not found"))
                }
                None => self.program(line),
            },
        }
    }

    fn call(&mut self, name: &str, body: &Command, file: &Arc<File>, arguments: &[String]) -> Exec<Status> {
        let outer_arguments = std::mem::replace(&mut self.state.arguments, Rc::new(arguments.to_vec()));
        let loops = std::mem::take(&mut self.state.loops);
        let hidden = if self.state.options.has("errtrace") { None } else { self.take_trap("ERR") };
        self.state.callers.push((name.to_owned(), self.file.clone()));
        self.state.variables.enter();
        let result = self.inside(file, |shell| shell.command(body));
        // An `EXIT` trap still sees the locals of the function that exits.
        if !matches!(result, Err(Stop::Exit(_))) {
            self.state.variables.leave();
        }
        self.state.callers.pop();
        if !self.state.traps.iter().any(|(signal, _)| signal == "ERR") {
            self.state.traps.extend(hidden);
        }
        (self.state.arguments, self.state.loops) = (outer_arguments, loops);
        match result {
            Err(Stop::Return(status)) => Ok(status),
            result => result,
        }
    }

    pub fn program(&mut self, line: Line) -> Exec<Status> {
        let (stdin, stdin_loc) = match self.descriptor(0) {
            Descriptor::Input(stdin, loc) => (stdin, loc),
            _ => (Stdin::default(), None),
        };
        let process = Process {
            argv: line.argv,
            arg_locs: line.spans.iter().map(|span| self.file.loc(*span)).collect(),
            env: self.environment(),
            cwd: self.state.cwd.clone(),
            stdin,
            stdin_loc,
            host_streams: [1, 2].map(|fd| self.is_host(&self.descriptor(fd))),
            limit: None,
            loc: self.loc(),
        };
        let (dialect, steps) = (self.dialect(), self.run.steps.len());
        let is_whole_hook =
            self.file.within.is_some() && self.file.text.trim().len() == self.span.range().len();
        self.run.files.expected = is_whole_hook && process.host_streams == [true; 2];
        let output = process::start(self.run, process, Some(dialect))?;
        self.run.files.expected = false;
        // A script has noted its own printing, at a better place.
        let noted = self.run.steps.iter().skip(steps).any(|step| matches!(step.act, Act::Print { .. }));
        for (fd, text) in [(2, &output.stderr), (1, &output.stdout)] {
            if noted || output.not_started || (fd == 2 && has_hole(text)) {
                self.write(fd, text)?
            } else {
                self.print(fd, text)?
            }
        }
        Ok(output.status)
    }
}

//! The commands that steer a wrapper, and run nothing by themselves.

use std::rc::Rc;

use super::dispatch;
use super::expand::Val;
use super::flow::{Flow, Leave, SHELLS, Status};
use super::unit::Text;
use crate::routes::Line;
use crate::routes::line::{ARGUMENTS, is_known, unknown};
use crate::source::paths;
use crate::syntax::shell::{self, Command, RedirectKind};

impl Flow<'_> {
    /// `None` for any other command.
    pub fn builtin(&mut self, line: &Line, command: &Command) -> Option<Status> {
        let arguments = line.arguments();
        let operand = arguments.iter().find(|word| !word.starts_with('-'));
        let inline = |flow: &mut Self, code: &String| {
            flow.source(Rc::new(Text::at(&flow.text.loc(command.span), code.clone())));
        };
        match line.program() {
            "true" | ":" => return Some(Status::Yes),
            "false" => return Some(Status::No),
            program @ ("exit" | "return") => {
                self.leave = Some(if program == "exit" { Leave::Shell } else { Leave::Function });
                if operand.is_some_and(|status| status.parse::<u8>().is_ok_and(|status| status > 0)) {
                    return Some(Status::No);
                }
            }
            "set" => {
                let names_e = |word: &&String| word.starts_with(['-', '+']) && word.contains('e');
                let flag = arguments.iter().take_while(|word| *word != "--").find(names_e);
                self.exits_on_failure = flag.map_or(self.exits_on_failure, |flag| flag.starts_with('-'));
            }
            "break" => self.leave = Some(Leave::Loop),
            "continue" => self.leave = Some(Leave::Turn),
            "export" | "local" | "readonly" | "declare" | "command" => {}
            "read" => arguments
                .iter()
                .filter(|word| shell::is_name(word))
                .for_each(|name| self.set(name, Val::unknown(name))),
            "shift" => {
                let known = self.args.iter().take_while(|word| *word != ARGUMENTS).count();
                self.args.drain(..operand.and_then(|count| count.parse().ok()).unwrap_or(1).min(known));
            }
            "cd" | "pushd" => {
                let to = operand.filter(|to| is_known(to) && !to.starts_with('~'));
                let from =
                    self.cwd.as_deref().or(to.filter(|to| to.starts_with('/')).map(|_| self.files.dir));
                self.cwd = from.zip(to).map(|(from, to)| paths::join(from, to));
            }
            "popd" => self.cwd = Some(self.files.dir.into()),
            "source" | "." => {
                let path = dispatch::resolve(
                    self.files,
                    operand?,
                    self.cwd.as_deref(),
                    self.text.loc(command.span).path(),
                )?;
                return Some(self.source(Rc::new(Text::plain(self.files.read(&path)?))));
            }
            "eval" => inline(self, &arguments.join(" ")),
            "trap" => self.subshell(|flow| operand.map(|code| inline(flow, code)))?,
            "concurrently" => arguments
                .iter()
                .for_each(|code| self.subshell(|flow| inline(flow, &code.replace("npm:", "run-s ")))),
            program if SHELLS.contains(&program) => {
                let flag = arguments
                    .iter()
                    .position(|word| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'));
                let document = command.redirects.iter().find_map(|redirect| match &redirect.kind {
                    RedirectKind::Document(document) if operand.is_none() => document.body(),
                    _ => None,
                });
                let code = flag
                    .and_then(|at| arguments.get(at + 1).cloned())
                    .or_else(|| Some(self.value(document?).text))?;
                self.subshell(|flow| inline(flow, &code));
            }
            _ => return None,
        }
        Some(Status::Ran)
    }

    /// What the commands that find a folder or a program print.
    pub fn printed(&self, line: &Line) -> Option<Val> {
        let cwd = || self.cwd.as_deref();
        let last = line.arguments().last();
        Some(Val::argument(match (line.program(), last) {
            ("pwd", _) => paths::text(cwd()?),
            ("dirname", Some(path)) => path.rsplit_once('/').map_or(".", |(folder, _)| folder).into(),
            ("realpath" | "readlink", Some(path)) => paths::text(&paths::join(cwd()?, path)),
            ("git", Some(flag)) if flag == "--show-toplevel" => paths::text(self.files.tree.root()),
            ("which" | "command", Some(program)) => program.clone(),
            ("mktemp", _) => unknown("TMP"),
            ("echo", _) => line.arguments().join(" "),
            _ => return None,
        }))
    }
}

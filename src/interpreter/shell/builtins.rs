//! The table of built-in commands, and those that steer the shell.

use super::{Exec, FAILURE, SUCCESS, Shell, Stop, declare};

use crate::interpreter::run::Status;
use crate::interpreter::{Act, has_hole};
use crate::source::{Kind, paths};

pub type Builtin = fn(&mut Shell, &[String]) -> Exec<Status>;

/// Those that are programs too.
pub fn utility(name: &str) -> Option<Builtin> {
    Some(match name {
        "true" => |_, _| Ok(SUCCESS),
        "false" => |_, _| Ok(FAILURE),
        "echo" => |shell, words| shell.echo(words),
        "printf" => |shell, words| shell.printf(words),
        "test" => |shell, words| shell.test(words),
        "[" => |shell, words| shell.bracket(words),
        "pwd" => |shell, words| {
            let path = paths::text(&shell.state.cwd);
            if words == ["-P"] {
                shell.note(Act::Resolves { path: path.clone() });
            }
            shell.print(1, &(path + "\n")).map(|()| SUCCESS)
        },
        "sleep" => |shell, words| shell.sleep(words),
        "which" => |shell, words| shell.describe_commands(words, true),
        _ => return None,
    })
}

fn of_bash(name: &str) -> Option<Builtin> {
    Some(match name {
        "source" => |shell, words| shell.source(words),
        "shopt" => |shell, words| shell.shopt(words),
        "mapfile" | "readarray" => |shell, words| shell.mapfile(words),
        "let" => |shell, words| shell.arithmetic_status(&words.join(",")),
        "disown" => |_, _| Ok(SUCCESS),
        "pushd" => |shell, words| {
            let before = shell.state.cwd.clone();
            let status = shell.change_folder(words)?;
            shell.state.folders.extend((status == SUCCESS).then_some(before));
            Ok(status)
        },
        "popd" => |shell, _| {
            Ok(shell.state.folders.pop().map(|folder| shell.state.cwd = folder).map_or(FAILURE, |()| SUCCESS))
        },
        "compgen" | "caller" | "dirs" => |shell, _| {
            let unknown = shell.run.unmodelled("this built-in command", &shell.file.loc(shell.span));
            shell.write(1, &unknown).map(|()| Status::Open(unknown))
        },
        _ => return None,
    })
}

pub fn named(name: &str, bash: bool) -> Option<Builtin> {
    Some(match name {
        ":" | "umask" | "ulimit" | "alias" | "unalias" | "jobs" | "times" => |_, _| Ok(SUCCESS),
        "exit" => |shell, words| shell.exit(words),
        "return" => |shell, words| shell.leave_function(words),
        "break" => |shell, words| shell.leave_loop(words, Stop::Break),
        "continue" => |shell, words| shell.leave_loop(words, Stop::Continue),
        "." => |shell, words| shell.source(words),
        "eval" => |shell, words| shell.eval(words),
        "cd" => |shell, words| shell.change_folder(words),
        "set" => |shell, words| shell.set(words),
        "shift" => |shell, words| shell.shift(words),
        "getopts" => |shell, words| shell.getopts(words),
        "unset" => |shell, words| shell.unset(words),
        "read" => |shell, words| shell.read(words),
        "trap" => |shell, words| shell.trap(words),
        "kill" => |shell, words| shell.kill(words),
        "wait" => |shell, words| shell.wait(words),
        "type" => |shell, words| shell.type_of(words),
        "hash" => |shell, words| Ok(shell.capture(|shell| shell.describe_commands(words, false))?.0),
        _ => return utility(name).or_else(|| of_bash(name).filter(|_| bash)),
    })
}

pub fn is_bash_only(name: &str) -> bool {
    of_bash(name).is_some() || matches!(name, "[[" | "function" | "declare" | "typeset" | "select")
}

/// The name of the program at a path such as `command -v` gives.
pub fn installed_program(path: &str) -> Option<&str> {
    path.strip_prefix("/usr/bin/").or(path.strip_prefix("/bin/")).filter(|name| !has_hole(name))
}

impl Shell<'_, '_> {
    /// The status that `exit` or `return` is given; `None` when it is no number.
    fn given_status(&mut self, arguments: &[String]) -> Exec<Option<Status>> {
        let Some(word) = arguments.first().map(|word| self.run.settle(word)) else {
            return Ok(Some(self.last_status()));
        };
        if self.run.statuses.contains(&word) {
            return Ok(Some(Status::Open(word)));
        }
        if !has_hole(&word) {
            let number =
                word.trim_matches([' ', '\t']).parse::<i64>().ok().filter(|number| self.bash || *number >= 0);
            return Ok(number.map(|number| Status::Code((number & 255) as i32)));
        }
        let code = [0, 2]
            .into_iter()
            .find(|code| self.ordered(&word, &[std::cmp::Ordering::Equal], &code.to_string()));
        Ok(Some(Status::Code(code.unwrap_or(1))))
    }

    fn exit(&mut self, arguments: &[String]) -> Exec<Status> {
        let given = match &self.trapped {
            Some(status) if arguments.is_empty() => Some(status.clone()),
            _ => self.given_status(arguments)?,
        };
        let Some(status) = given else { return self.fatal(2, "exit: numeric argument required") };
        if let Status::Code(status) = status {
            self.note(Act::Exit { status });
        }
        Err(Stop::Exit(status))
    }

    fn leave_function(&mut self, arguments: &[String]) -> Exec<Status> {
        if self.bash && self.state.callers.is_empty() {
            return self.complain(2, "return: can only `return' from a function or sourced script");
        }
        let status = self.given_status(arguments)?;
        Err(Stop::Return(status.map_or_else(|| self.misuse(2, "return: numeric argument required"), Ok)?))
    }

    fn leave_loop(&mut self, arguments: &[String], stop: fn(usize) -> Stop) -> Exec<Status> {
        let levels: usize = arguments.first().and_then(|levels| levels.parse().ok()).unwrap_or(1);
        if self.state.loops == 0 { Ok(SUCCESS) } else { Err(stop(levels.clamp(1, self.state.loops))) }
    }

    fn change_folder(&mut self, arguments: &[String]) -> Exec<Status> {
        let name =
            match arguments.iter().find(|word| *word == "-" || !word.starts_with('-')).map(String::as_str) {
                None => self.get("HOME").unwrap_or_default(),
                Some("-") => self.get("OLDPWD").unwrap_or_default(),
                Some(name) => name.to_owned(),
            };
        if self.bash && arguments.iter().filter(|word| !word.starts_with('-')).count() > 1 {
            return self.complain(1, "cd: too many arguments");
        }
        let (path, loc) = (self.path(&name), self.loc());
        let certain = self.state.cwd.starts_with(&path) || self.run.scripts.tree().is_folder(&path);
        if !certain && !has_hole(&name) && !self.run.exists(&path, Some(Kind::Folder), &loc) {
            return self
                .complain(if self.bash { 1 } else { 2 }, &format!("cd: {name}: No such file or directory"));
        }
        self.assign("OLDPWD", paths::text(&self.state.cwd))?;
        self.assign("PWD", paths::text(&path))?;
        self.state.cwd = path;
        Ok(SUCCESS)
    }

    /// What `name` is, and how `command -v` spells it.
    fn find_command(&mut self, name: &str, programs_only: bool) -> Option<(&'static str, String)> {
        let builtin = (named(name, self.bash).is_some() && !["sleep", "which"].contains(&name))
            || declare::is_declaration(name, self.bash)
            || ["command", "exec"].contains(&name);
        let loc = self.loc();
        match () {
            () if !programs_only && self.state.functions.contains_key(name) => {
                Some(("function", name.to_owned()))
            }
            () if !programs_only && builtin => Some(("builtin", name.to_owned())),
            () if name.is_empty() => None,
            () if name.contains('/') && installed_program(name).is_none() => {
                self.run.exists(&self.path(name), Some(Kind::File), &loc).then(|| ("file", name.to_owned()))
            }
            () => {
                let program = installed_program(name).unwrap_or(name);
                crate::interpreter::process::is_present(self.run, program, &loc)
                    .then(|| ("file", format!("/usr/bin/{program}")))
            }
        }
    }

    /// `command -v`, and with `programs_only`, `which`.
    pub fn describe_commands(&mut self, arguments: &[String], programs_only: bool) -> Exec<Status> {
        let mut status = SUCCESS;
        for name in arguments.iter().filter(|word| !word.starts_with('-')) {
            match self.find_command(name, programs_only) {
                Some((_, spelling)) => self.print(1, &(spelling + "\n"))?,
                None => status = Status::Code(if self.bash || programs_only { 1 } else { 127 }),
            }
        }
        Ok(status)
    }

    fn type_of(&mut self, arguments: &[String]) -> Exec<Status> {
        let (options, names): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with('-'));
        for name in names {
            let Some((kind, spelling)) = self.find_command(name, false) else { return Ok(FAILURE) };
            let line = match options.first().map(|option| option.as_str()) {
                Some("-t") => kind.to_owned(),
                Some("-p" | "-P") => spelling,
                _ if kind == "file" => format!("{name} is {spelling}"),
                _ => format!("{name} is a shell {kind}"),
            };
            self.print(1, &(line + "\n"))?;
        }
        Ok(SUCCESS)
    }
}

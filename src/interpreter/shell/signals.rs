//! Traps, signals and time.

use std::sync::Arc;

use super::simple::Line;
use super::{Exec, SUCCESS, Shell, Stop};
use crate::interpreter::run::Status;
use crate::source::File;

/// By number.
const SIGNALS: [&str; 16] = [
    "EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM",
];

fn signal_name(word: &str) -> String {
    match word.parse().ok().and_then(|number: usize| SIGNALS.get(number)) {
        Some(name) => (*name).to_owned(),
        None => word.to_uppercase().trim_start_matches("SIG").to_owned(),
    }
}

/// A duration as `sleep` and `timeout` read it.
pub fn seconds(text: &str) -> Option<f64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
    let (number, unit) = units
        .into_iter()
        .find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)))
        .unwrap_or((text, 1.0));
    number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| number * unit)
}

impl Shell<'_, '_> {
    pub fn process_id(&mut self) -> String {
        self.run.fresh("the process id")
    }

    pub fn trap(&mut self, arguments: &[String]) -> Exec<Status> {
        let arguments = arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments);
        let (action, signals) = match arguments {
            [action, signals @ ..] if !signals.is_empty() => (action.as_str(), signals),
            _ => ("-", arguments),
        };
        for signal in signals.iter().map(|word| signal_name(word)).filter(|_| action != "-p") {
            if !self.bash && ["ERR", "DEBUG", "RETURN"].contains(&signal.as_str()) {
                self.bashism(&format!("trap {signal}"));
                return self.complain(1, &format!("trap: {signal}: bad trap"));
            }
            self.take_trap(&signal);
            if action != "-" {
                let file = self.run.scripts.embed(action, &self.loc());
                self.state.traps.push((signal, file));
            }
        }
        Ok(SUCCESS)
    }

    pub fn take_trap(&mut self, signal: &str) -> Option<(String, Arc<File>)> {
        let index = self.state.traps.iter().position(|(name, _)| name == signal)?;
        Some(self.state.traps.remove(index))
    }

    /// Runs the trap for `signal`, and says whether there is one.
    pub fn spring(&mut self, signal: &str) -> Exec<bool> {
        let Some((name, action)) = self.take_trap(signal) else { return Ok(false) };
        let status = self.state.status.clone();
        let outer = self.trapped.replace(status.clone());
        let result = self.interpret(&action, false);
        (self.state.status, self.trapped) = (status, outer);
        self.state.traps.push((name, action));
        result.map(|_| true)
    }

    pub fn kill(&mut self, arguments: &[String]) -> Exec<Status> {
        let (signal, targets) = match arguments {
            [option, signal, targets @ ..] if option == "-s" || option == "-n" => {
                (signal_name(signal), targets)
            }
            [option, targets @ ..] if let Some(signal) = option.strip_prefix('-') => {
                (signal_name(signal), targets)
            }
            _ => ("TERM".to_owned(), arguments),
        };
        let number = SIGNALS.iter().position(|name| *name == signal).filter(|number| *number > 0);
        let Some(number) = number.filter(|_| targets.contains(&self.process_id())) else {
            return self.outside_call("kill", arguments);
        };
        if self.state.subshells > 0 {
            return self.give_up("a subshell signals its parent");
        }
        if signal != "KILL" && self.spring(&signal)? {
            return Ok(SUCCESS);
        }
        if signal == "KILL" || !self.bash {
            self.state.traps.clear();
        }
        self.run.signalled = true;
        Err(Stop::Exit(Status::Code(128 + number as i32)))
    }

    fn outside_call(&mut self, name: &str, arguments: &[String]) -> Exec<Status> {
        let argv = [name.to_owned()].into_iter().chain(arguments.iter().cloned()).collect();
        self.program(Line { argv, spans: Vec::new() })
    }

    pub fn sleep(&mut self, arguments: &[String]) -> Exec<Status> {
        match arguments.iter().map(|word| seconds(word)).sum() {
            Some(total) => self.run.sleep(total)?,
            None if arguments.iter().any(|word| crate::interpreter::has_hole(word)) => {}
            None => return self.complain(1, "sleep: invalid time interval"),
        }
        Ok(SUCCESS)
    }

    pub fn wait(&mut self, arguments: &[String]) -> Exec<Status> {
        // A job that is waited for by its id may end long before a watchdog beside it.
        if arguments.is_empty() {
            self.run.sleep((self.job.1 - self.run.clock()).max(0.0))?;
            return Ok(SUCCESS);
        }
        if self.jobs > 1 {
            return Ok(Status::Open(
                self.run.unmodelled("the job that is waited for", &self.file.loc(self.span)),
            ));
        }
        self.wait(&[]).map(|_| self.job.0.clone())
    }
}

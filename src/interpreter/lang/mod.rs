//! One evaluator for Python, JavaScript and TypeScript.
//!
//! The files here hold what the languages share. Each has a folder for its own built-ins: the common ones
//! in Rust, and the rest of its standard library in its own language under `lib/`, on top of [`host`].

mod arithmetic;
mod bind;
mod call;
mod callback;
mod class;
mod clock;
mod compare;
mod encoding;
mod expr;
mod foreign;
mod frame;
mod heap;
mod host;
mod index;
mod iterate;
mod javascript;
mod json;
mod library;
mod machine;
mod member;
mod merging;
mod open;
mod pattern;
mod props;
mod python;
mod spawn;
mod startup;
mod stmt;
mod system;
mod text;
mod throw;
mod turns;
mod value;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use callback::{Slice, run_callback};
pub use startup::Startup;

use self::bind::Binding;
use self::machine::{Eval, Machine, Stop, Unit};
use self::stmt::Done;
use self::value::*;
use super::process::{Output, Process};
use super::run::{Flow, Run, give_up};
use super::{Act, Claim, Defect, Start, Stream, has_hole, is_hole};
use crate::source::{File, Loc, Span, limits, paths};
use crate::syntax::Language;
use crate::syntax::ir::*;
use crate::syntax::regex::{Dialect, Flags, Pattern};

/// Runs a script, or inline text (`file.within` is set). `process.argv` is the interpreter (`python3`,
/// `node`, `bun`, `tsx`, `deno`), the script's path as written (`-c` or `-e` when inline), then its arguments.
pub fn run_script(run: &mut Run, language: Language, file: &Arc<File>, process: Process) -> Flow<Output> {
    let mut machine = Machine::new(run, language == Language::Python, file, process);
    let result = machine.run_main(file, language);
    machine.finish(result)
}

impl Machine<'_, '_> {
    fn run_main(&mut self, file: &Arc<File>, language: Language) -> Eval<i32> {
        let opened = match self.skip_startup(file, language) {
            Some(done) => Ok((self.run.scripts.module(file, language), done)),
            None => self.open_main(file, language).map(|module| (module, 0)),
        };
        let result = opened.and_then(|(module, done)| self.sequence_of(&module.body[done..]).map(drop));
        if self.python { self.end_python(result) } else { self.end_js(result) }
    }

    /// Does all that comes before the first statement of the script.
    fn open_main(&mut self, file: &Arc<File>, language: Language) -> Eval<Arc<Module>> {
        if !self.python {
            return self.open_js_main(file, language);
        }
        self.prepare_python_module(&Value::Ref(self.scope), file, "__main__");
        self.parse(file, language)
    }

    /// Turns the way in which the script ended into what its parent sees.
    fn finish(mut self, mut result: Eval<i32>) -> Flow<Output> {
        if let Err(Stop::Throw(error)) = result {
            result = self.crash(&error);
        }
        let status = match result {
            Ok(status) | Err(Stop::Exit(status)) => status,
            Err(Stop::Throw(_) | Stop::Pause(_)) => 1,
            Err(Stop::End(end)) => return Err(*end),
        };
        Ok(Output::new(status, self.stdout, self.stderr))
    }
}

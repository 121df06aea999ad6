//! Arguments, commands and exit status.

mod audit;
mod check;
mod completions;
mod explain;
mod graph;
mod guards;
mod init;
mod options;
mod output;
mod replay;
mod rule;
mod settings;
mod supposed;
mod test;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{Parser, Subcommand};

use crate::host;
use crate::report::terminal::plain;
use crate::source::parallel;

/// Why a command could not do its job.
type Error = Box<dyn std::error::Error + Send + Sync>;

/// How a command ended, when it did its job.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Passed,
    /// Findings at or above the gate.
    Failed,
}

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (models {})", env!("CARGO_PKG_VERSION"), host::Host::ALL.map(host::Host::release).join(", "))
});

const EXAMPLES: &str = "\
Examples:
  hookproof                                       Check this folder
  hookproof explain --call 'Bash(git push)'       See what happens to one call
  hookproof guards                                See what each guard refuses
  hookproof audit . --output report.html          Write a report for a reviewer
  hookproof rule uncovered-wrapper                Read about one rule

Exit status: 0 passed, 1 findings at or above the gate, 2 could not do the job.";

/// Says what coding agents' hooks really enforce, without running them.
#[derive(Parser)]
#[command(name = "hookproof", version = VERSION.as_str(), after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Find what is wrong (the default command)
    Check(check::Args),
    /// List the hooks in force, and those lost and why
    Settings(options::Listing),
    /// List the tools, what each can do, and the hooks that see it
    Tools(options::Listing),
    /// Say what happens to a call, and which line decides
    Explain(explain::Args),
    /// Run the scenarios of hookproof.toml
    Test(test::Args),
    /// List what each guard refuses, rule by rule, and whether that list is complete
    Guards(options::Listing),
    /// Show what runs at each boundary, in which order, with which conflicts
    Graph(graph::Args),
    /// Write a report of what a platform, or a fleet of repositories, really enforces
    Audit(audit::Args),
    /// Judge recorded traffic, or measure the hooks on it
    Replay(replay::Args),
    /// Draft hookproof.toml from what the guards refuse today
    Init(init::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// List the rules, or print one rule's page
    Rule(rule::Args),
}

fn dispatch(command: Command) -> Result<Status, Error> {
    match command {
        Command::Check(args) => check::run(&args),
        Command::Settings(args) => settings::run(&args),
        Command::Tools(args) => tools::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Guards(args) => guards::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Completions(args) => completions::run(&args),
        Command::Rule(args) => rule::run(&args),
    }
}

fn parse(args: &[OsString]) -> Result<Command, clap::Error> {
    /// Building every command's parser is a tenth of a small check.
    #[derive(Parser)]
    struct Check {
        #[command(flatten)]
        check: check::Args,
    }
    let rest = args.get(1..).filter(|rest| rest.first().is_some_and(|word| word == "check"));
    match rest.and_then(|rest| Check::try_parse_from(rest).ok()) {
        Some(parsed) => Ok(Command::Check(parsed.check)),
        None => Cli::try_parse_from(args).map(|cli| cli.command.unwrap_or(Command::Check(cli.check))),
    }
}

/// Runs the command line, whose first item is the program's name, and gives its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args: Vec<OsString> = args.into_iter().collect();
    let result = match parallel::with_stack(|| parse(&args).map(dispatch)) {
        Ok(Ok(Ok(result))) => result,
        Ok(Ok(Err(usage))) => {
            usage.print().ok();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
        Ok(Err(_)) => {
            Err("hookproof crashed, which is a fault of its own; please report the lines above".into())
        }
        Err(error) => Err(error.into()),
    };
    match result {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),
        Err(error) => {
            output::warn(&format!("error: {}", plain(&error.to_string())));
            ExitCode::from(2)
        }
    }
}

//! Programs that we do not interpret.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Output, Process};
use crate::interpreter::Act;
use crate::interpreter::calls::{Reply, Request};
use crate::interpreter::merge::digest;
use crate::interpreter::run::{Flow, Run, Status};
use crate::source::Gap;

static ORDINARY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("../../../rules/catalog/programs.txt").lines();
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
});

/// Names of package scripts and tasks that check or build, and do not speak to the host.
const ROUTINE: [&str; 12] =
    ["test", "lint", "format", "fmt", "build", "type", "check", "prettier", "fix", "tsc", "gen", "compile"];

const PACKAGE_VERBS: [&str; 10] =
    ["i", "add", "remove", "update", "audit", "outdated", "list", "why", "pm", "view"];
/// Tools whose `run` or `exec` starts any program.
const RUNNERS: &str = "asdf bundle cargo conda dart direnv docker dotnet go mise mix nix podman swift";

/// Whether the program knows nothing of hooks, so that what it prints is plain text.
pub(super) fn is_ordinary(name: &str, arguments: &[String]) -> bool {
    let mut operands = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    let speaks = |task: &str| task.contains("hook") || task.contains("guard");
    let routine = |task: &str| {
        !speaks(task) && (ORDINARY.contains(task) || ROUTINE.iter().any(|word| task.contains(word)))
    };
    match (name, operands.next()) {
        ("npm" | "pnpm" | "yarn" | "bun" | "deno" | "mise", Some("run" | "run-script" | "task")) => {
            operands.next().is_some_and(routine)
        }
        ("pnpm" | "yarn" | "bun", Some(task))
            if !arguments.first().is_some_and(|word| word.starts_with('-')) =>
        {
            routine(task) || PACKAGE_VERBS.contains(&task)
        }
        ("make" | "just" | "task", Some(task)) => !speaks(task),
        ("flock", _) => operands.next().is_none(),
        (_, Some("run" | "exec" | "x" | "develop")) if RUNNERS.split(' ').any(|runner| runner == name) => {
            operands.any(|word| ORDINARY.contains(word))
        }
        _ => ORDINARY.contains(name),
    }
}

pub(super) fn call(run: &mut Run, name: &str, process: &Process) -> Flow<Output> {
    call_as(run, name, is_ordinary(name, process.argv.get(1..).unwrap_or(&[])), process)
}

/// Calls `process.argv`, which starts the program `name`, perhaps through a launcher.
pub(super) fn call_as(run: &mut Run, name: &str, ordinary: bool, process: &Process) -> Flow<Output> {
    let own_limit = own_limit(name, &process.argv);
    let added = process.env.iter().filter(|(name, value)| run.job.env.get(*name) != Some(value));
    let env = added.map(|(name, value)| (name.clone(), value.clone())).collect();
    run.note(Act::Spawn { cwd: process.cwd.clone(), env }, &process.loc);
    let input = if process.stdin.from_host { String::new() } else { process.stdin.peek(str::to_owned) };
    let request = Request {
        argv: &process.argv,
        folder: &process.cwd,
        input: &input,
        env: process.env.iter().fold(0, |sum, (name, value)| digest((sum, name, run.text_digest(value)))),
        limit: own_limit.or(process.limit),
        only_reads: only_reads(&process.argv),
    };
    let (status, stdout) = match run.request(&request, &process.loc)? {
        Reply::Absent => return Ok(Output::not_found(process.word(0))),
        Reply::TimedOut => {
            return Ok(Output::new(if own_limit.is_some() { 28 } else { 124 }, String::new(), String::new()));
        }
        Reply::Done { status, stdout } => (status, stdout),
    };
    let has_payload = process.stdin.peek(is_payload)
        && (!ordinary || !process.stdin.from_host || process.argv.iter().any(|word| word == "@-"));
    if let (false, Status::Open(call)) = (ordinary, &status) {
        let what = format!("the program `{name}`");
        if has_payload {
            return Ok(unmodelled(run, &what, process));
        }
        let gap = Gap::new(process.loc.clone(), format!("{what} is not analysed"));
        run.opaque.extend([(call.clone(), gap.clone()), (stdout.clone(), gap)]);
    }
    if !process.stdin.from_host || process.argv.iter().any(|word| word == "@-") {
        process.stdin.read_all(run, &process.loc);
    }
    // A service that is sent the payload may answer with a decision.
    if ["curl", "wget", "nc", "http"].contains(&name)
        && (has_payload || process.argv.iter().any(|word| is_payload(word)))
    {
        run.opaque.push((
            stdout.clone(),
            Gap::new(process.loc.clone(), format!("it passes on the answer to `{name}`")),
        ));
    }
    let stdout = if is_silent(name, &process.argv) { String::new() } else { stdout };
    Ok(Output { status, stdout, stderr: String::new(), not_started: false })
}

/// Whether the command changes nothing that a later one could see.
fn only_reads(argv: &[String]) -> bool {
    const GIT: &str = "blame cat-file check-ignore describe diff diff-index grep log ls-files ls-tree merge-base \
        rev-list rev-parse show show-ref status symbolic-ref --show-current --get get-url";
    argv.first().is_some_and(|program| program == "git")
        && argv.iter().take(5).any(|word| GIT.split_whitespace().any(|verb| verb == word))
}

/// Whether this command line's ordinary status for a failure is 2.
pub fn fails_with_2(line: &str) -> bool {
    line.split([' ', '/']).take(3).any(|word| ["make", "tsc"].contains(&word))
}

fn is_payload(text: &str) -> bool {
    text.contains("\"hook_event_name\"") || text.contains("\"tool_input\"")
}

/// Whether the call prints nothing to stdout, whatever happens.
fn is_silent(name: &str, argv: &[String]) -> bool {
    let has = |words: &[&str]| argv.iter().any(|word| words.contains(&word.as_str()));
    match name {
        "git" if has(&["--is-ancestor"]) || argv.get(1).is_some_and(|verb| verb == "add") => true,
        "git" => has(&["--quiet", "-q"]) && !has(&["rev-parse", "symbolic-ref", "log", "show"]),
        "curl" => has(&["-o", "--output"]) && !has(&["-w", "--write-out", "-"]),
        _ => [
            "notify-send",
            "afplay",
            "aplay",
            "paplay",
            "say",
            "logger",
            "kill",
            "pkill",
            "flock",
            "chmod",
            "ln",
        ]
        .contains(&name),
    }
}

/// The seconds that `curl --max-time` and `wget --timeout` allow.
fn own_limit(name: &str, argv: &[String]) -> Option<f64> {
    let options = match name {
        "curl" => ["--max-time", "-m"],
        "wget" => ["--timeout", "-T"],
        _ => return None,
    };
    argv.iter().enumerate().find_map(|(at, word)| {
        match options.iter().find_map(|option| word.strip_prefix(option))?.trim_start_matches('=') {
            "" => argv.get(at + 1)?.parse().ok(),
            value => value.parse().ok(),
        }
    })
}

/// The result of running `what`, of which we know nothing.
pub(super) fn unmodelled(run: &mut Run, what: &str, process: &Process) -> Output {
    let call = run.unmodelled(what, &process.loc);
    let stdout = run.unmodelled(&format!("the output of {what}"), &process.loc);
    let gap = Gap::new(process.loc.clone(), format!("{what} is not analysed"));
    run.opaque.extend([(call.clone(), gap.clone()), (stdout.clone(), gap)]);
    Output { status: Status::Open(call), stdout, stderr: String::new(), not_started: false }
}

//! Programs that we do not interpret.

use super::tasks::Kind;
use super::{Output, Process, curl};
use crate::interpreter::calls::{Reply, Request};
use crate::interpreter::catalog::OUTSIDE;
use crate::interpreter::merge::digest;
use crate::interpreter::run::{Flow, Run, Status};
use crate::interpreter::{Act, has_hole};
use crate::source::Gap;

pub(super) fn call(run: &mut Run, name: &str, process: &Process) -> Flow<Output> {
    call_with(run, name, process.argv.get(1..).unwrap_or(&[]), process)
}

/// Calls `process.argv`, which starts the program `name` with these `arguments`, perhaps through a launcher.
pub(super) fn call_with(run: &mut Run, name: &str, arguments: &[String], process: &Process) -> Flow<Output> {
    call_kind(run, name, Kind::of(run.scripts.tree(), &process.cwd, name, arguments), process)
}

pub(super) fn is_ordinary(run: &Run, name: &str, process: &Process) -> bool {
    Kind::of(run.scripts.tree(), &process.cwd, name, &[]) == Kind::Ordinary
}

/// The same where the caller knows whether the program is an ordinary one.
pub(super) fn call_as(run: &mut Run, name: &str, ordinary: bool, process: &Process) -> Flow<Output> {
    call_kind(run, name, if ordinary { Kind::Ordinary } else { Kind::Unknown }, process)
}

fn call_kind(run: &mut Run, name: &str, kind: Kind, process: &Process) -> Flow<Output> {
    // What it makes of a text that the script has worked out is no outside state.
    let mut pipes = process.argv.iter().filter(|word| word.starts_with("/dev/fd/")).peekable();
    if pipes.peek().is_some()
        && pipes.all(|pipe| run.written(pipe.as_ref()).is_some_and(|text| !has_hole(&text)))
    {
        return Ok(unmodelled(run, &format!("the program `{name}`"), process));
    }
    let own_limit = own_limit(name, &process.argv);
    if ["curl", "wget"].contains(&name)
        && let Some(output) = curl::request(run, name, own_limit, process)?
    {
        return Ok(output);
    }
    let env = process.changed_variables(run.job).map(|(name, value)| (name.clone(), value.clone())).collect();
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
    let has_payload = process.stdin.peek(|text| is_payload(run, text))
        && (kind == Kind::Unknown
            || !process.stdin.from_host
            || process.argv.iter().any(|word| word == "@-"));
    if let (false, Status::Open(call)) = (kind == Kind::Ordinary, &status) {
        let what = match kind {
            Kind::Task => format!("the task `{}`", run.describe(&process.argv.join(" "))),
            _ => format!("the program `{name}`"),
        };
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
    if OUTSIDE.senders.has(name) && (has_payload || process.argv.iter().any(|word| is_payload(run, word))) {
        run.opaque.push((
            stdout.clone(),
            Gap::new(process.loc.clone(), format!("it passes on the answer to `{name}`")),
        ));
    }
    let stdout = match stdout {
        _ if is_silent(name, &process.argv) => String::new(),
        open if has_hole(&open) && prints_full_branch(&process.argv) => format!("refs/heads/{open}"),
        stdout => stdout,
    };
    let is_failing = run.job.world.failing.iter().any(|failing| failing == name);
    let stderr = if is_failing { format!("{name}: failed\n") } else { String::new() };
    Ok(Output { status, stdout, stderr, not_started: false })
}

/// Whether the command changes nothing that a later one could see.
fn only_reads(argv: &[String]) -> bool {
    argv.first().is_some_and(|program| program == "git")
        && argv.iter().take(5).any(|word| OUTSIDE.git_reads.has(word))
}

/// Whether this command line's ordinary status for a failure is 2.
pub fn fails_with_2(line: &str) -> bool {
    line.split([' ', '/']).take(3).any(|word| OUTSIDE.fail_with_2.has(word))
}

/// Whether the text is the payload, perhaps written anew: it has several of its keys.
fn is_payload(run: &Run, text: &str) -> bool {
    let keys = || serde_json::from_str::<serde_json::Map<_, _>>(run.job.payload).unwrap_or_default();
    text.trim() == run.job.payload.trim()
        || (text.contains('{')
            && keys().keys().filter(|key| text.contains(&format!("\"{key}\""))).count() > 2)
}

fn prints_full_branch(argv: &[String]) -> bool {
    let words: Vec<&str> =
        argv.iter().map(String::as_str).filter(|word| !["-q", "--quiet"].contains(word)).collect();
    matches!(words[..], ["git", "symbolic-ref", "HEAD"] | ["git", "-C", _, "symbolic-ref", "HEAD"])
}

/// Whether the call prints nothing to stdout, whatever happens.
fn is_silent(name: &str, argv: &[String]) -> bool {
    let has = |words: &[&str]| argv.iter().any(|word| words.contains(&word.as_str()));
    match name {
        "git" if has(&["--is-ancestor"]) || argv.get(1).is_some_and(|verb| verb == "add") => true,
        "git" => has(&["--quiet", "-q"]) && !has(&["rev-parse", "symbolic-ref", "log", "show"]),
        "find" => {
            has(&["-delete"])
                && !argv.iter().any(|word| word.starts_with("-print") || word.starts_with("-exec"))
        }
        "curl" => has(&["-o", "--output"]) && !has(&["-w", "--write-out", "-"]),
        _ => OUTSIDE.silent.has(name),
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

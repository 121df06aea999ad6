//! Repositories from strangers: too deep, too large, or made to read or print what they should not.

mod limits;
mod nesting;
mod outside;
mod printing;
mod secrets;

use serde_json::{Value, json};

use crate::support::{Ran, Repo, feed};

const SETTINGS: &str = ".claude/settings.json";

/// Every command that reads a repository, in every format.
const COMMANDS: &[&str] = &[
    "check --min-severity note",
    "check --min-severity note --format json",
    "check --min-severity note --format github",
    "check --min-severity note --format sarif",
    "check --min-severity note --format gitlab",
    "check --min-severity note --format markdown",
    "check --diff",
    "settings",
    "settings --format json",
    "tools",
    "tools --format json",
    "explain --call Bash(git\tpush) --call Bash(ls)",
    "explain --call Bash(git\tpush) --call Bash(ls) --format json",
    "graph",
    "graph --format dot",
    "graph --format mermaid",
    "graph --format json",
    "audit .",
    "audit . --format json",
    "audit . --format html",
    "init --print",
];

fn run(repo: &Repo, command: &str) -> Ran {
    let words = command.split(' ').map(|word| word.replace('\t', " "));
    feed(repo.command().args(words).arg("--isolated"), "")
}

/// Fails with each line, of any command's output, that `is_wrong`.
fn assert_no_line(repo: &Repo, is_wrong: impl Fn(&str) -> bool) {
    let mut faults = Vec::new();
    for command in COMMANDS {
        let ran = run(repo, command);
        if !matches!(ran.status, 0 | 1) {
            faults.push(format!("{command}: status {}: {:.300}", ran.status, ran.stderr));
        }
        let lines = ran.stdout.split('\n').chain(ran.stderr.split('\n')).filter(|line| is_wrong(line));
        faults.extend(lines.map(|line| format!("{command}: {:.300}", line.escape_debug().to_string())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A group of hooks with this one command.
fn group(matcher: &str, command: &str) -> Value {
    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
}

/// Settings in which each of these commands guards Bash.
fn guards(commands: &[&str]) -> Value {
    json!({"hooks": {"PreToolUse": commands.iter().map(|command| group("Bash", command)).collect::<Vec<_>>()}})
}

/// A repository with a guard of `terraform apply`, so that wrappers and tools are searched, and one error.
fn guarded() -> Repo {
    let repo = Repo::new();
    repo.settings(guards(&["! grep -q 'terraform apply' || exit 2", "\"$CLAUDE_PROJECT_DIR\"/absent.sh"]));
    repo
}

/// What is wrong, unless `check` still finds the error of [`guarded`].
fn fails_to_go_on(repo: &Repo) -> Option<String> {
    let ran = run(repo, "check --format json");
    let went_on = ran.status == 1 && ran.stdout.contains("missing-script") && ran.stderr.is_empty();
    (!went_on).then(|| format!("status {}: {:.300}", ran.status, ran.stderr))
}

/// What is wrong, unless something is listed as not analysed, and `--strict` fails for that alone.
fn looks_clean(repo: &Repo) -> Option<String> {
    let strict = run(repo, "check --strict --select timestamp-tie --format json");
    let report: Value = serde_json::from_str(&strict.stdout).unwrap_or_default();
    let gaps = &report["not_analysed"];
    let is_owned_up = strict.status == 1 && !gaps[0].is_null() && strict.stderr.is_empty();
    (!is_owned_up).then(|| format!("status {}, not analysed: {gaps}: {:.300}", strict.status, strict.stderr))
}

/// Fails with each case of which `fault` has something to say.
fn assert_each<T>(cases: &[(&str, T)], fault: impl Fn(&str, &T) -> Option<String>) {
    let numbered = cases.iter().enumerate();
    let faults: Vec<_> = numbered
        .filter_map(|(number, (name, case))| Some(format!("{number} {name}: {}", fault(name, case)?)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

//! `audit` and `graph`.

mod browser;
mod fleet;
mod graph;
mod guards;
mod report;
mod unenforced;
mod wording;

use serde_json::{Value, json};

use crate::support::Repo;

const MARKUP: &str = "</script><img src=x onerror=alert(1)>";
const PUSH_GUARD: &str = "#!/bin/bash\ncommand=$(jq -r .tool_input.command) || exit 2\n\
    if [[ $command == *'git push'* ]]; then\n  echo 'Pushing is for people.' >&2\n  exit 2\nfi\n";

fn group(matcher: &str, commands: &[&str]) -> Value {
    let hooks = commands.iter().map(|command| json!({"type": "command", "command": command}));
    json!({"matcher": matcher, "hooks": Value::from_iter(hooks)})
}

/// Markup in a matcher, a command, a message and a file name.
fn hostile() -> Repo {
    let repo = Repo::new();
    let script = ".claude/hooks/</script><img src=x onerror=alert(2)>.sh";
    repo.script(script, &PUSH_GUARD.replace("for people", MARKUP));
    let (guard, inline) =
        (format!("\"$CLAUDE_PROJECT_DIR/{script}\""), format!("echo '{MARKUP}\"]|`' >/dev/null"));
    repo.settings(
        json!({"hooks": {"PreToolUse": [group("Bash", &[&guard, &inline]), group(MARKUP, &["true"])]}}),
    );
    repo
}

fn guarded(script: &str) -> Repo {
    let repo = Repo::new();
    repo.script("guard.sh", script).hook("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR\"/guard.sh");
    repo
}

fn audited(repo: &Repo) -> Value {
    repo.json(&["audit"])["repositories"][0].take()
}

/// The report as it is written to a file of this name.
fn written(repo: &Repo, name: &str, args: &[&str]) -> String {
    let file = repo.home().join(name);
    let ran = repo.run(&[&["audit", "--output", file.to_str().unwrap()], args].concat());
    std::fs::read_to_string(file).unwrap_or_else(|_| panic!("no report: {}", ran.stderr))
}

fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// One field of each item of a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

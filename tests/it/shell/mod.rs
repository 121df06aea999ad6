//! The shell evaluator, against the real dash and bash.

mod generated;
mod idioms;
mod limits;
mod outside;
mod starting;
mod systems;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Repo, bash, feed};

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// What `explain` says of each command, as the hooks of one Bash call.
fn hooks(repo: &Repo, commands: &[String], call: &str) -> Vec<Value> {
    let handlers: Vec<_> =
        commands.iter().map(|command| json!({"type": "command", "command": command})).collect();
    repo.settings(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}}));
    let hooks = repo.explain(&[bash(call)])[0]["hooks"].as_array().unwrap().clone();
    assert_eq!(hooks.len(), commands.len());
    hooks
}

/// Checks the verdict of each command on `git push`.
fn assert_verdicts(repo: &Repo, table: &[(&str, &str)]) {
    let commands: Vec<String> = table.iter().map(|(command, _)| (*command).to_owned()).collect();
    let wrong: Vec<String> = (table.iter().zip(hooks(repo, &commands, "git push")))
        .filter(|((_, wanted), hook)| hook["verdict"] != *wanted)
        .map(|((_, wanted), hook)| format!("wanted {wanted}: {hook}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Runs each script in the real `shell`, and checks that we predict its output and status to the byte.
///
/// `explain` shows only verdicts, so a hook round each script asks when it gets the real result, and
/// otherwise blocks with what it got.
fn assert_predicted(shell: &str, scripts: &[String]) {
    const ASK: &str = r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}"#;
    let repo = Repo::new();
    let (mut commands, mut results) = (Vec::new(), Vec::new());
    for (index, script) in scripts.iter().enumerate() {
        let name = format!("scripts/{index}.sh");
        repo.file(&name, script);
        let mut real = Command::new(shell);
        real.arg(&name)
            .current_dir(&repo.root)
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8");
        let ran = feed(&mut real, "");
        results.push(format!("{}[{}]", ran.stdout, ran.status));
        commands.push(format!(
            "got=$({shell} {name} </dev/null 2>/dev/null; echo \"[$?]\"); \
             [ \"$got\" = {} ] && echo '{ASK}' && exit; printf %s \"$got\" >&2; exit 2",
            quoted(&results[index])
        ));
    }
    let wrong: Vec<String> = (hooks(&repo, &commands, "ls").into_iter().enumerate())
        .filter(|(_, hook)| hook["verdict"] != "ask")
        .map(|(index, mut hook)| {
            hook["command"].take();
            format!("{}\n  {shell}: {:?}\n  ours: {hook}", scripts[index], results[index])
        })
        .collect();
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong[..wrong.len().min(12)].join("\n\n"));
}

//! Slips of one line, by which a hook runs, says or lets through something else than it means to.

use serde_json::json;

use super::{
    assert_none, assert_says, node_on_command, on_command, only, python, severities, shell, stop_gate,
};
use crate::support::Repo;

#[test]
fn backticks_in_a_message_run_the_command() {
    let saying =
        |text: &str| on_command(&format!("if [[ $cmd == *dropdb* ]]; then echo {text} >&2; exit 2; fi"));
    let destructive = only(&saying(r#""No. Nor `git reset --hard`.""#), "shell-injection");
    assert_says(&destructive, "make the shell run `git reset --hard`");
    assert_eq!(destructive["severity"], "error");
    assert_eq!(severities(&saying(r#""Run `npm test` first.""#), "shell-injection"), ["warning"]);
    for text in
        ["'Run `npm test` first.'", r#""Run \`npm test\`.""#, r#""Not on `git branch --show-current`.""#]
    {
        assert_none(&saying(text), "shell-injection");
    }
}

#[test]
fn what_a_checker_finds_has_to_be_on_stderr() {
    let after_edit = |body: &str| shell("PostToolUse", "Edit", body);
    let finding = only(&after_edit("npx tsc --noEmit || exit 2"), "lost-message");
    assert_says(&finding, "`tsc` prints what it finds on stdout");
    assert_eq!(finding["severity"], "warning");
    assert_none(&after_edit("npx tsc --noEmit >&2 || exit 2"), "lost-message");
    assert_none(
        &after_edit("npx tsc >/dev/null || { echo 'Types are wrong.' >&2; exit 2; }"),
        "lost-message",
    );
    assert_none(&after_edit("npm run lint"), "lost-message");
}

#[test]
fn a_system_message_never_reaches_the_model() {
    let prompt =
        |key: &str, text: &str| shell("UserPromptSubmit", "", &format!("echo '{}'", json!({key: text})));
    let order = "Before answering, you MUST read the rules.";
    assert_says(&only(&prompt("systemMessage", order), "lost-message"), "never reaches the model");
    assert_none(&prompt("systemMessage", "Please restart the server."), "lost-message");
    let blocking =
        |key: &str| stop_gate(&format!("echo '{}'", json!({"decision": "block", key: "Mend the tests."})));
    assert_eq!(severities(&blocking("stopReason"), "lost-message"), ["warning"]);
    assert_none(&blocking("reason"), "lost-message");
    let reminder = only(&shell("TaskCompleted", "", "echo 'Remember to review.'"), "lost-message");
    assert!(!reminder["help"].to_string().contains("block"), "{reminder}");
}

#[test]
fn context_has_to_be_escaped() {
    let pasting = |command: &str| {
        let answer = r#"{\"hookSpecificOutput\":{\"hookEventName\":\"SessionStart\",\"additionalContext\":\"$text\"}}"#;
        shell("SessionStart", "", &format!("text=$({command})\necho \"{answer}\""))
    };
    assert_says(&only(&pasting("git log --oneline -5"), "invalid-output"), "the context is lost");
    assert_none(&pasting("git branch --show-current"), "invalid-output");
}

#[test]
fn a_stop_gate_keeps_the_agent_working_only_by_a_block() {
    for value in [true, false] {
        let answer = json!({"continue": value, "reason": "Mend the tests before you finish."});
        let gate = stop_gate(&format!("npm test >&2 || echo '{answer}'"));
        assert_says(&only(&gate, "cannot-block"), "neither value of `continue`");
    }
    let negated = stop_gate("if ! npm test >&2; then code=$?; echo 'Mend them.' >&2; exit $code; fi");
    assert_says(&only(&negated, "cannot-block"), "behind `if !` is 0");
    let inverted =
        shell("Stop", "", "[ \"$(jq -r .stop_hook_active)\" = true ] || exit 0\nnpm test >&2 || exit 2");
    assert_says(&only(&inverted, "cannot-block"), "only after a refusal");
    assert_none(&inverted, "stop-loop");
    assert_eq!(severities(&stop_gate("npm test"), "cannot-block"), ["note"]);
}

#[test]
fn context_at_a_stop_needs_a_fuse() {
    let answer =
        json!({"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "Update the log."}});
    let reminder = format!("echo '{answer}'");
    assert_says(&only(&shell("Stop", "", &reminder), "stop-loop"), "keeps the turn going");
    assert_none(&stop_gate(&reminder), "stop-loop");
}

#[test]
fn a_rule_file_is_read_to_its_end_and_has_no_blank_entry() {
    let reading = |condition: &str, list: &str| {
        let body = "do [[ $cmd == *\"$rule\"* ]] && exit 2; done < \"$CLAUDE_PROJECT_DIR/rules.txt\"";
        let repo = on_command(&format!("while {condition}; {body}\nexit 0"));
        repo.file("rules.txt", list);
        repo
    };
    let plain = "read -r rule";
    assert_says(&only(&reading(plain, "dropdb\nwipedb"), "dead-pattern"), "`wipedb` is never tested");
    assert_none(&reading(plain, "dropdb\nwipedb\n"), "dead-pattern");
    assert_none(&reading("read -r rule || [ -n \"$rule\" ]", "dropdb\nwipedb"), "dead-pattern");
    let blank = only(&reading(plain, "dropdb\n\nwipedb\n"), "over-blocking");
    assert_says(&blank, "an empty pattern matches any text");
}

#[test]
fn python_joins_strings_and_git_ends_its_lines() {
    let listing = |joint: &str| {
        python(&format!(
            "RULES = [\n    'dropdb'{joint}\n    'wipedb',\n]\nif any(rule in cmd for rule in RULES): sys.exit(2)"
        ))
    };
    assert_says(&only(&listing(""), "dead-pattern"), "with no comma between them");
    assert_none(&listing(","), "dead-pattern");
    let on_branch = |end: &str| {
        let branch =
            format!("require('child_process').execSync('git branch --show-current').toString(){end}");
        node_on_command(&format!("if (cmd.includes('commit') && {branch} === 'main') process.exit(2);"))
    };
    assert_says(&only(&on_branch(""), "dead-pattern"), "ends in a newline");
    assert_none(&on_branch(".trim()"), "dead-pattern");
}

#[test]
fn a_function_that_is_not_there_yet_refuses_nothing() {
    let (function, call) = ("deny() { echo No. >&2; exit 2; }", "[[ $cmd == *dropdb* ]] && deny");
    assert_says(
        &only(&on_command(&format!("{call}\n{function}\nexit 0")), "cannot-block"),
        "before it is defined",
    );
    let sourcing = |folder: &str| {
        let repo = on_command(&format!("source \"$(dirname \"$0\")/{folder}/common.sh\"\n{call}\nexit 0"));
        repo.file(".claude/hooks/lib/common.sh", function);
        repo
    };
    assert_says(&only(&sourcing("../lib"), "missing-script"), "does not exist");
    assert_none(&sourcing("lib"), "missing-script");
}

#[test]
fn a_module_does_not_find_itself_by_an_unescaped_url() {
    let comparing = |other: &str| {
        let repo = Repo::new();
        let script = format!(
            "import fs from 'node:fs';\nimport {{ pathToFileURL }} from 'node:url';\n\
             if (import.meta.url === {other} && fs.readFileSync(0, 'utf8').includes('dropdb')) process.exit(2);\n"
        );
        repo.hook("PreToolUse", "Bash", "node \"$CLAUDE_PROJECT_DIR\"/guard.mjs").file("guard.mjs", script);
        repo
    };
    assert_eq!(severities(&comparing("`file://${process.argv[1]}`"), "fragile-path"), ["warning"]);
    assert_none(&comparing("pathToFileURL(process.argv[1]).href"), "fragile-path");
}

#[test]
fn an_exemption_or_a_here_document_does_not_cover_what_follows() {
    let force = "grep -qE 'git\\b[^;&|]*push[^;&|]*(--force| -[a-z]*f)' <<<\"$cmd\" && exit 2\nexit 0";
    let after_commit = on_command(&format!("[[ $cmd == 'git commit'* ]] && exit 0\n{force}"));
    assert_says(&only(&after_commit, "uncovered-spelling"), "git commit -m \"Fix the build\" && git push");
    assert_says(
        &only(&on_command(&format!("cmd=${{cmd%%<<*}}\n{force}")), "uncovered-spelling"),
        "cat <<EOF",
    );
    let removal = python("if 'rm -r' in cmd and 'node_modules' not in cmd: sys.exit(2)");
    assert!(only(&removal, "uncovered-spelling").to_string().contains(" node_modules "));
}

#[test]
fn each_file_of_a_patch_is_tested() {
    let finding = |search: &str| {
        let repo = Repo::new();
        let handler =
            json!({"type": "command", "command": "python3 \"$(git rev-parse --show-toplevel)\"/guard.py"});
        let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "apply_patch", "hooks": [handler]}]}});
        let script = format!(
            "import json, re, sys\npatch = json.load(sys.stdin)['tool_input']['command']\nfor path in {search}:\n    \
             if path.endswith('.env'):\n        print('No.', file=sys.stderr)\n        sys.exit(2)\n"
        );
        repo.file(".codex/hooks.json", hooks.to_string()).file("guard.py", script);
        repo.findings("uncovered-spelling").pop().map(|finding| finding["message"].to_string())
    };
    let all = "re.findall(r'(?:Add|Update|Delete) File: (.+)', patch)";
    assert!(finding(&format!("{all}[:1]")).unwrap().contains("another file before it"));
    assert!(finding(&all.replace("|Delete", "")).unwrap().contains("deletes it"));
    assert_eq!(finding(all), None);
}

#[test]
fn a_commands_errors_arrive_in_stdout_and_nobody_answers_on_stdin() {
    let reading = |field: &str| {
        shell(
            "PostToolUse",
            "Bash",
            &format!("jq -r .tool_response.{field} | grep -q Deprecated && exit 2\nexit 0"),
        )
    };
    assert_says(&only(&reading("stderr"), "absent-input"), "arrive in `stdout`");
    assert_none(&reading("stdout"), "absent-input");
    let asking = on_command("read -r -p 'Sure? ' answer\n[ \"$answer\" = n ] && exit 2\nexit 0");
    assert_says(&only(&asking, "absent-input"), "no person can answer");
}

//! Refusals that are lost, too wide, or never end.

use super::*;

#[test]
fn exit_1_is_a_fault_unless_it_only_warns() {
    let exits = |message: &str| {
        on_command(&format!("[[ $cmd == *dropdb* ]] && {{ echo '{message}' >&2; exit 1; }}\nexit 0"))
    };
    assert_eq!(severities(&exits("Blocked: no."), "cannot-block"), ["error"]);
    assert_eq!(severities(&exits("People drop databases."), "cannot-block"), ["warning"]);
    assert_none(&exits("Warning: that drops a database."), "cannot-block");
}

#[test]
fn an_exit_in_a_pipeline_s_subshell_is_swallowed() {
    let body = "echo \"$cmd\" | while read -r line; do\n[[ $line == *dropdb* ]] && { echo No. >&2; exit 2; }\ndone\nexit 0";
    assert_says(&only(&on_command(body), "cannot-block"), "never reaches the host");
}

#[test]
fn events_and_fields_that_cannot_block_are_named() {
    let refuse = format!("{COMMAND}[[ $cmd == *dropdb* ]] && {{ echo Blocked. >&2; exit 2; }}\nexit 0");
    assert_says(&only(&shell("PermissionRequest", "Bash", &refuse), "cannot-block"), "ignores exit 2");
    let ends = on_command("[[ $cmd == *dropdb* ]] && echo '{\"continue\": false}'\nexit 0");
    assert_says(&only(&ends, "cannot-block"), "only after");
}

#[test]
fn a_pasted_command_breaks_the_json_on_a_quote() {
    let body =
        r#"[[ $cmd == *dropdb* ]] && echo "{\"decision\": \"block\", \"reason\": \"no $cmd\"}"; exit 0"#;
    let repo = on_command(body);
    let finding = only(&repo, "invalid-output");
    assert_eq!(repo.explain(&[finding["witness"].clone()])[0]["verdict"], "pass");
    assert_eq!(repo.verdict("dropdb shop"), "block");
}

#[test]
fn a_word_that_the_agent_can_type_is_worse_than_a_variable() {
    let guard = |hatch: &str| {
        on_command(&format!(
            "{hatch} && exit 0\n[[ $cmd == *dropdb* ]] && {{ echo No. >&2; exit 2; }}\nexit 0"
        ))
    };
    assert_eq!(severities(&guard("[[ $cmd == *'# allow-drop'* ]]"), "escape-hatch"), ["warning"]);
    assert_eq!(severities(&guard("[ \"$RELAX\" = 1 ]"), "escape-hatch"), ["note"]);
    assert_eq!(severities(&guard("[ -f .claude/skip-guard ]"), "escape-hatch"), ["note"]);
    assert_none(&guard("[[ $cmd == *--help* ]]"), "escape-hatch");
}

#[test]
fn a_guard_may_not_refuse_its_own_advice() {
    let guard = |pattern: &str| {
        on_command(&format!(
            "grep -qE -- '{pattern}' <<<\"$cmd\" && {{ echo 'Use --force-with-lease instead.' >&2; exit 2; }}\nexit 0"
        ))
    };
    assert_says(&only(&guard("^git push --force"), "over-blocking"), "its own message recommends");
    assert_none(&guard("^git push --force( |$)"), "over-blocking");
}

#[test]
fn a_stop_gate_may_have_any_real_fuse() {
    let gate = |fuse: &str| {
        shell(
            "Stop",
            "",
            &format!("npm test >/dev/null && exit 0\n{fuse}\necho 'Fix the tests.' >&2\nexit 2"),
        )
    };
    assert_eq!(severities(&gate(""), "stop-loop"), ["warning"]);
    assert_eq!(severities(&gate("date >> stop.log"), "stop-loop"), ["warning"]);
    assert_none(&gate("[ \"$(jq .stop_hook_active)\" = true ] && exit 0"), "stop-loop");
    assert_none(&gate("[ -e .asked ] && exit 0; touch .asked"), "stop-loop");
}

#[test]
fn a_tie_must_not_open_a_gate_in_python() {
    let gate = |op: &str| {
        python(&format!(
            "if 'git commit' in cmd and os.path.getmtime('.edited') {op} os.path.getmtime('.tested'):\n    sys.exit(2)"
        ))
    };
    assert_says(&only(&gate(">"), "timestamp-tie"), "this gate opens");
    assert_none(&gate(">="), "timestamp-tie");
}

#[test]
fn a_lost_refusal_is_seen_when_its_text_holds_a_value_that_was_tested() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Edit", "node \"$CLAUDE_PROJECT_DIR\"/guard.js").file(
        "guard.js",
        "const branch = require('child_process').execSync('git branch --show-current').toString().trim();\n\
         if (['main', 'prod'].includes(branch))\n  console.log(JSON.stringify({ block: true, message: `Not on ${branch}` }));\n",
    );
    let finding = only(&repo, "invalid-output");
    assert_says(&finding, "does not read `block`");
    assert_eq!((finding["severity"].as_str(), finding["line"].as_u64()), (Some("error"), Some(3)));
}

#[test]
fn a_stop_hook_whose_failed_tests_keep_nobody_working_is_a_note() {
    let ending = |status: u8| shell("Stop", "", &format!("go test ./... || {{ echo FAIL; exit {status}; }}"));
    assert_eq!(severities(&ending(1), "cannot-block"), ["note"]);
    assert_none(&ending(0), "cannot-block");
}

#[test]
fn a_gate_with_many_paths_is_still_judged_on_an_empty_index() {
    let checks: String = (0..12)
        .map(|n| format!("xargs grep -l word{n} <<<$files | grep -q . && bad=\"$bad {n}\"\n"))
        .collect();
    let repo = on_command(&format!(
        "[[ $cmd == *'git commit'* ]] || exit 0\nfiles=$(git diff --cached --name-only)\n[ -z \"$files\" ] && exit 0\n\
         {checks}grep -q .env <<<$files && bad=env\n[ -n \"$bad\" ] && {{ echo \"$bad\" >&2; exit 2; }}; exit 0"
    ));
    assert!(severities(&repo, "stale-state").contains(&"warning".to_owned()));
}

#[test]
fn a_command_that_the_refusal_lists_as_an_example_has_to_pass() {
    let repo = on_command(
        "grep -q 'pip install' <<<$cmd || exit 0\n\
         printf 'Use uv instead of pip:\\n  uv add <name>\\n  uv pip install <name>  # as a last resort\\n' >&2; exit 2",
    );
    assert_says(&only(&repo, "over-blocking"), "`uv pip install example`, which its own message recommends");
}

#[test]
fn a_path_that_is_pasted_into_python_can_run_as_code() {
    let logging = |source: &str| {
        shell("PostToolUse", "Write", &format!("path=$(jq -r .tool_input.file_path)\npython3 -c {source}"))
    };
    assert_eq!(severities(&logging("\"print('$path')\""), "shell-injection"), ["note"]);
    assert_none(&logging("'import sys; print(sys.argv[1])' \"$path\""), "shell-injection");
}

#[test]
fn the_output_of_a_command_is_missed_under_a_wrong_name() {
    let repo =
        shell("PostToolUse", "Bash", "[[ $(jq -r .tool_result.stdout) == *pull/* ]] && gh pr view; exit 0");
    assert_says(&only(&repo, "absent-input"), "has no `tool_result");
}

#[test]
fn a_checkers_output_breaks_a_refusal_unless_it_is_escaped() {
    let gate = |refusal: &str| {
        on_command(&format!(
            "[[ $cmd == 'git commit'* ]] || exit 0\nout=$(npm run lint 2>&1) && exit 0\n{refusal}"
        ))
    };
    let pasted = gate(r#"echo "{\"decision\": \"block\", \"reason\": \"$out\"}""#);
    assert_says(&only(&pasted, "invalid-output"), "`npm run lint` is pasted into the JSON");
    for built in [
        r#"jq -n --arg r "$out" '{decision: "block", reason: $r}'"#,
        r#"r=$(jq -Rs . <<<$out); echo "{\"decision\": \"block\", \"reason\": $r}""#,
        r#"r=$(tr -d '\n"' <<<$out); echo "{\"decision\": \"block\", \"reason\": \"$r\"}""#,
    ] {
        assert_none(&gate(built), "invalid-output");
    }
}

#[test]
fn the_advice_for_a_lost_ask_is_to_ask() {
    let finding = only(&on_command(r#"echo '{"decision": "ask"}'"#), "invalid-output");
    assert!(finding["help"].as_str().unwrap().contains(r#""permissionDecision": "ask""#), "{finding:#}");
}

#[test]
fn a_refusal_behind_a_marker_is_found_for_a_later_tool() {
    let body = "[ -f /tmp/frozen ] || exit 0\ncase $(jq -r .tool_name) in Bash) exit 0;; esac\necho Frozen. >&2; exit 2";
    let repo = shell("PreToolUse", "Bash|Write", &format!("[ \"$SKIP\" = 1 ] && exit 0\n{body}"));
    assert_eq!(only(&repo, "escape-hatch")["witness"]["tool_name"], "Write");
}

#[test]
fn text_under_a_key_or_at_an_event_that_the_host_does_not_read_is_lost() {
    let lost =
        |event: &str, output: &str| only(&shell(event, "", &format!("echo '{output}'")), "lost-message");
    let nested = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "message": "Please run the tests first."}}"#;
    assert_says(&lost("PreToolUse", nested), "`hookSpecificOutput.message`");
    let beside = r#"{"decision": "block", "reason": "No.", "additionalContext": "Make a worktree first."}"#;
    assert_says(&lost("PreToolUse", beside), "`additionalContext`");
    assert_says(&lost("SubagentStart", "REMINDER: never edit the main worktree."), "plain stdout");
}

#[test]
fn errexit_comes_before_a_test_of_the_status() {
    let gate = |options: &str| {
        let body =
            format!("{options}\nout=$(pytest 2>&1)\nif [[ $? -ne 0 ]]; then echo Red. >&2; exit 2; fi");
        shell("Stop", "", &body)
    };
    assert_says(&only(&gate("set -e"), "cannot-block"), "before it tests `$?`");
    assert_none(&gate(""), "cannot-block");
}

#[test]
fn a_near_miss_counts_beside_an_unrelated_state_or_a_question() {
    let in_state = "[ -z \"$(git branch --show-current)\" ] && exit 0\n[[ $cmd =~ git\\ push[^\\&]*main ]] && exit 2\nexit 0";
    assert_says(&only(&on_command(in_state), "over-blocking"), "fix/domain");
    let ask = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}"#;
    let asking =
        format!("[[ $cmd == *'rm -rf /'* ]] && exit 2\n[[ $cmd == *'rm -rf'* ]] && echo '{ask}'\nexit 0");
    assert_says(&only(&on_command(&asking), "over-blocking"), "rm -rf /tmp/build");
}

#[test]
fn a_ban_on_devices_takes_the_null_device_too() {
    assert_says(
        &only(&on_command("[[ $cmd == *'> /dev/'* ]] && exit 2\nexit 0"), "over-blocking"),
        "ls build > /dev/null",
    );
}

#[test]
fn a_halt_among_other_text_is_a_lost_refusal_only_before_a_call() {
    let body = r#"echo Checking.; make check >&2 || echo '{"continue": false}'"#;
    assert_says(&only(&shell("PreToolUse", "Bash", body), "invalid-output"), "is lost");
    assert_none(&shell("Stop", "", body), "invalid-output");
}

#[test]
fn a_checkers_output_after_an_edit_is_lost_with_exit_0() {
    let runs = |line: &str| {
        shell("PostToolUse", "Write", &format!("{line} \"$(jq -r .tool_input.file_path)\" | head\nexit 0"))
    };
    assert_says(&only(&runs("ruff check"), "lost-message"), "reaches neither the model nor the user");
    assert_none(&runs("ruff check --fix"), "lost-message");
}

#[test]
fn two_tests_that_two_commands_meet_refuse_too_much() {
    let repo =
        on_command("[[ $cmd == *'git push'* ]] && grep -qE ' main( |$)' <<<\"$cmd\" && exit 2; exit 0");
    assert_says(&only(&repo, "over-blocking"), "&& gh pr create --base main");
}

#[test]
fn a_guard_that_trusts_the_current_directory_is_fragile() {
    let relative_to = |base: &str| {
        let repo = Repo::new();
        let code = format!(
            "import json, os, sys\npath = os.path.relpath(json.load(sys.stdin)['tool_input']['file_path'], {base})\n\
             if path.startswith('records/'):\n    sys.exit(2)"
        );
        repo.hook("PreToolUse", "Write", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py").file("guard.py", code);
        repo
    };
    assert_says(&only(&relative_to("os.getcwd()"), "fragile-path"), "relative to the current directory");
    assert_none(&relative_to("os.environ['CLAUDE_PROJECT_DIR']"), "fragile-path");
    let listed = on_command("[ -f deny.txt ] || exit 0; grep -qFf deny.txt <<<\"$cmd\" && exit 2; exit 0");
    assert_says(&only(listed.file("deny.txt", "dropdb\n"), "fragile-path"), "looks for `deny.txt`");
}

#[test]
fn a_commit_message_in_a_here_document_is_an_everyday_call() {
    let repo = python(
        "import re\nsubject = re.search(r'-m \"(.+)', cmd)\n\
         if 'git commit' in cmd and subject and not subject[1].startswith(('feat:', 'fix:')):\n    sys.exit(2)",
    );
    assert_says(&only(&repo, "over-blocking"), "here-document");
}

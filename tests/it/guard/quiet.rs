//! Shapes from real repositories that look like faults and are none.

use serde_json::json;

use super::*;

#[test]
fn a_field_that_an_advisory_hook_can_do_without_is_a_note() {
    let reads = |field: &str| {
        shell("SessionStart", "", &format!("[[ $(jq -r .{field}) == x* ]] && echo hello; exit 0"))
    };
    assert_eq!(severities(&reads("cc_version"), "absent-input"), ["note"]);
    assert_eq!(severities(&reads("sessionId"), "absent-input"), ["warning"]);
}

#[test]
fn output_after_a_move_to_the_background_is_read_by_line() {
    let prints =
        |first: &str| shell("SessionStart", "", &format!("echo '{first}'; echo '{{\"metrics\": 1}}'"));
    assert_none(&prints(r#"{"async": true}"#), "invalid-output");
    assert_eq!(prints("{}").findings("invalid-output").len(), 1);
}

#[test]
fn advice_to_a_person_is_no_recommendation() {
    let says = |advice: &str| {
        on_command(&format!(
            "[[ $cmd == *'vault read'* ]] && {{ echo 'Use the loader instead. {advice} `vault read db`.' >&2; exit 2; }}; exit 0"
        ))
    };
    assert_eq!(severities(&says("If a human needs it, they run"), "over-blocking"), ["note"]);
    assert_eq!(severities(&says("Run"), "over-blocking"), ["warning"]);
}

#[test]
fn a_flag_for_the_last_resort_is_no_recommendation() {
    let repo = on_command(
        "[[ $cmd == 'git commit'*--no-verify* ]] && { echo 'Only use --no-verify as a last resort' >&2; exit 2; }; exit 0",
    );
    let messages =
        repo.findings("over-blocking").iter().map(|own| own["message"].to_string()).collect::<String>();
    assert!(!messages.contains("recommends"), "{messages}");
}

#[test]
fn a_broken_manifest_of_a_plugin_without_hooks_is_a_note() {
    let repo = Repo::new();
    repo.file(".claude-plugin/plugin.json", r#"{"name": "docs", "dependencies": {"skills": ["a"]}}"#);
    assert_eq!(severities(&repo, "invalid-settings"), ["note"]);
}

#[test]
fn a_relative_helper_matters_only_if_a_refusal_needs_it() {
    for (line, severity) in [
        ("sh tools/helper.sh || exit 0; [[ $cmd == *dropdb* ]] || exit 0", "warning"),
        ("[[ $cmd == *dropdb* ]] || { sh tools/helper.sh; exit 0; }", "note"),
    ] {
        let repo = on_command(&format!("{line}\n[ -f /tmp/ok ] || {{ echo No. >&2; exit 2; }}"));
        repo.file("tools/helper.sh", "true\n");
        assert_eq!(severities(&repo, "fragile-path"), [severity], "{line}");
    }
}

#[test]
fn hooks_that_share_a_bootstrap_and_not_a_script_are_no_copies() {
    let handler = |script: &str| {
        let code = format!("require(process.env.CLAUDE_PROJECT_DIR + '/start.js')('{script}')");
        json!({"type": "command", "command": format!("node -e \"{code}\"")})
    };
    let repo = Repo::new();
    repo.settings(json!({"hooks": {"Stop": [{"hooks": [handler("a"), handler("b")]}]}}));
    repo.file("start.js", "module.exports = name => console.error(name);\n");
    assert_none(&repo, "duplicate-hook");
}

#[test]
fn a_helper_that_is_tested_for_first_need_not_be_executable() {
    let repo =
        shell("SessionStart", "", "log=$CLAUDE_PROJECT_DIR/log.sh\n[ -x \"$log\" ] && \"$log\"\nexit 0");
    repo.file("log.sh", "#!/bin/sh\ntrue\n");
    assert_eq!(severities(&repo, "not-executable"), ["note"]);
}

#[test]
fn an_argument_that_is_compared_with_a_flag_is_no_input() {
    assert_none(
        &shell("PostToolUse", "Edit", "[ \"${1:-}\" = --self-test ] && exit 0\nnpm run lint"),
        "absent-input",
    );
}

#[test]
fn advice_for_other_branches_is_tried_on_another_branch() {
    let refusing = |test: &str| {
        on_command(&format!(
            "[[ $cmd == *'git push'*--force* {test} ]] && {{ echo 'Use --force-with-lease.' >&2; exit 2; }}; exit 0"
        ))
    };
    assert_eq!(severities(&refusing(""), "over-blocking"), ["warning"]);
    assert!(!severities(&refusing("&& $cmd == *main*"), "over-blocking").contains(&"warning".into()));
}

#[test]
fn json_after_a_program_that_may_be_silent_is_not_called_plain_text() {
    let repo =
        shell("Stop", "", r#"task lint || echo '{"systemMessage": "Lint failed. Run task fmt."}'; exit 0"#);
    assert_none(&repo, "lost-message");
}

#[test]
fn a_file_that_was_just_listed_does_not_end_the_script() {
    let body = "set -e\n[[ $cmd == *'git commit'* ]] || exit 0\nlast=$(ls -t reviews | head -1)\n[ -n \"$last\" ] || exit 2\n\
        at=$(stat -c %Y \"$last\")\n[ \"$at\" -lt 5 ] && { echo Stale. >&2; exit 2; }\nexit 0";
    assert!(
        on_command(body)
            .findings("fail-open")
            .iter()
            .all(|finding| !finding["message"].to_string().contains("set -e"))
    );
}

#[test]
fn a_field_that_only_stands_in_for_a_real_one_is_not_missed() {
    let reads = |fields: &str| {
        let repo = Repo::new();
        let body = format!(
            "import json, re, sys\nd = json.load(sys.stdin)\ntext = {fields}\nfor word in re.findall('[a-z-]+', text.replace('some-', '')):\n    if word == 'deploy': print('Mind the freeze.')\n"
        );
        repo.hook("UserPromptSubmit", "", "python3 \"$CLAUDE_PROJECT_DIR\"/h.py").file("h.py", body);
        repo
    };
    assert_none(&reads("d.get('user_prompt', '') or d.get('prompt', '')"), "absent-input");
    assert_eq!(severities(&reads("d.get('user_prompt', '')"), "absent-input"), ["warning"]);
}

#[test]
fn asking_bash_for_its_version_cannot_fail() {
    let repo = python(
        "found = subprocess.run(['bash', '--version'], capture_output=True, text=True)\n\
         if found.returncode != 0 or 'GNU bash' not in found.stdout: sys.exit(0)\n\
         if 'git push' in cmd: sys.exit(2)",
    );
    assert_eq!(repo.verdict("git push"), "block");
    assert!(!severities(&repo, "fail-open").contains(&"warning".to_owned()));
    assert_none(&repo, "latency-tax");
}

#[test]
fn an_exception_that_the_quote_does_not_cause_is_not_blamed_on_it() {
    let repo =
        python("try: json.loads('{')\nexcept ValueError: pass\nif cmd.endswith('--force'): sys.exit(2)");
    assert!(repo.findings("fail-open").iter().all(|one| !one["message"].to_string().contains("quote")));
}

#[test]
fn a_guard_that_only_demands_the_background_guards_no_effect() {
    let guard = |condition: &str| {
        let body = format!(
            "read -r in; [[ $(jq -r .tool_input.command <<<$in) == 'terraform apply'* {condition} ]] && exit 2; exit 0"
        );
        shell("PreToolUse", "Bash", &body)
    };
    assert_eq!(severities(&guard(""), "uncovered-spelling"), ["warning"]);
    assert_none(&guard("&& $(jq -r .tool_input.run_in_background <<<$in) != true"), "uncovered-spelling");
}

#[test]
fn a_call_that_a_deny_rule_forbids_anyway_is_no_near_miss() {
    let repo = on_command("grep -qE 'git push.*main' <<<$cmd && exit 2; exit 0");
    assert!(severities(&repo, "over-blocking").contains(&"warning".to_owned()));
    let hooks =
        json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": GUARD}]}]});
    repo.settings(json!({"hooks": hooks, "permissions": {"deny": ["Bash(git push *)"]}}));
    assert!(!severities(&repo, "over-blocking").contains(&"warning".to_owned()));
}

#[test]
fn the_form_that_a_guard_demands_is_no_way_round_it() {
    let saying = |message: &str| {
        let repo = on_command(&format!(
            "[[ $cmd == 'alembic upgrade'* ]] && {{ echo '{message}' >&2; exit 2; }}; exit 0"
        ));
        repo.file("Makefile", "migrate:\n\tuv run alembic upgrade head\n");
        repo
    };
    assert_eq!(saying("No migrations.").findings("uncovered-wrapper").len(), 1);
    assert_eq!(saying("No migrations, nor with uv run.").findings("uncovered-wrapper").len(), 1);
    assert_none(&saying("Use `uv run alembic` instead."), "uncovered-wrapper");
}

#[test]
fn hooks_that_only_create_a_missing_file_do_not_race() {
    let pair = |first: &str| {
        let hook = |name: &str| json!({"type": "command", "command": format!("cd \"$CLAUDE_PROJECT_DIR\"; {first} cat state.json; echo {name}")});
        let repo = Repo::new();
        repo.settings(json!({"hooks": {"SessionStart": [{"hooks": [hook("a"), hook("b")]}]}}));
        repo
    };
    assert_eq!(pair("date > state.json;").findings("write-race").len(), 1);
    assert_none(&pair("[ -f state.json ] || date > state.json;"), "write-race");
}

#[test]
fn a_variable_for_a_file_of_the_hooks_own_is_no_input() {
    let reads = |name: &str| {
        shell("PostToolUse", "Edit", &format!("[[ ${{{name}:-x}} == *.py ]] && ruff check; exit 0"))
    };
    assert_eq!(severities(&reads("EDITED_FILE"), "absent-input"), ["warning"]);
    assert_none(&reads("CLAUDE_RULES_PATH"), "absent-input");
}

#[test]
fn an_ask_that_is_lost_where_the_host_asks_anyway_is_no_lost_refusal() {
    let finding =
        only(&shell("PermissionRequest", "Bash", r#"echo '{"decision": "ask"}'"#), "invalid-output");
    assert_eq!(finding["severity"], "warning");
    assert!(!finding["help"].to_string().contains("deny"), "{finding:#}");
}

#[test]
fn a_tool_that_the_refusal_offers_is_no_gap() {
    let saying = |message: &str| {
        let body = format!(
            "[[ $(jq -r .tool_input.file_path) == *.env ]] && {{ echo '{message}' >&2; exit 2; }}; exit 0"
        );
        severities(&shell("PreToolUse", "Write", &body), "uncovered-tool")
    };
    assert_eq!(saying("No Write or Edit on this file."), ["warning"]);
    assert_eq!(saying("Write would lose its other lines. Use Edit."), ["note"]);
}

#[test]
fn a_word_that_the_refusal_hands_the_agent_is_a_note_unless_it_wants_consent() {
    let saying = |message: &str| {
        let body = format!(
            "[[ $cmd == *ALLOW_PUSH=1* ]] && exit 0\n[[ $cmd == *'git push'* ]] && {{ echo '{message}' >&2; exit 2; }}; exit 0"
        );
        severities(&on_command(&body), "escape-hatch")
    };
    assert_eq!(saying("No pushes."), ["warning"]);
    assert_eq!(saying("If you mean it, add ALLOW_PUSH=1."), ["note"]);
    assert_eq!(saying("Once the user agrees, add ALLOW_PUSH=1."), ["warning"]);
}

#[test]
fn a_checker_that_fails_says_something() {
    let repo = on_command(
        "[[ $cmd == 'git commit'* ]] || exit 0\nout=$(detekt 2>&1) || rc=$?\n[[ $rc -ne 0 && -n $out ]] && exit 2; exit 0",
    );
    assert!(!severities(&repo, "fail-open").contains(&"warning".to_owned()));
}

#[test]
fn a_program_that_may_print_before_the_json_is_no_error() {
    let deny = r#"echo '{"decision": "block", "reason": "No."}'"#;
    let after = |line: &str| {
        severities(&on_command(&format!("{line}\n[[ $cmd == rm* ]] && {deny}\nexit 0")), "invalid-output")
    };
    assert_eq!(after("find /tmp/logs -mtime +7 -delete"), Vec::<String>::new());
    assert_eq!(after("git fetch"), ["warning"]);
}

#[test]
fn a_scaffold_is_not_an_unwired_guard() {
    let repo = on_command("exit 0");
    let body = "import json, sys\njson.load(sys.stdin)['tool_input']\nsys.exit(2)\n";
    repo.file(".claude/hooks/_template.py", body).file(".claude/hooks/_forgotten.py", body);
    assert_says(&only(&repo, "unwired-script"), "_forgotten.py");
}

#[test]
fn a_hook_that_asks_git_when_it_is_given_no_file_has_its_input() {
    let script = |otherwise: &str| {
        let body = format!("files=$FILE_PATH\n[ -n \"$files\" ] || {otherwise}\nruff check $files");
        severities(&shell("PostToolUse", "Edit", &body), "absent-input")
    };
    assert_eq!((script("files=$(git diff --name-only)").len(), script("exit 0").len()), (0, 1));
}

#[test]
fn an_exemption_is_no_hatch_for_worktrees_where_the_branch_decides() {
    let guard = |refusal: &str| {
        let body = format!(
            "path=$(jq -r .tool_input.file_path)\n[[ $path == */.claude/* ]] && exit 0\n{refusal}\nexit 0"
        );
        severities(&shell("PreToolUse", "Edit", &body), "escape-hatch").len()
    };
    assert_eq!(guard("[ \"$(git branch --show-current)\" = main ] && exit 2"), 0);
    assert_eq!(guard("[[ $path == *.lock ]] && exit 2"), 1);
}

#[test]
fn a_ban_on_a_program_gets_no_test_for_one_subcommand() {
    let help = |pattern: &str| {
        let repo = on_command(&format!("[[ $cmd == {pattern}* ]] && exit 2\nexit 0"));
        only(&repo, "uncovered-spelling")["help"].as_str().unwrap().contains("publish")
    };
    assert_eq!(["npm", "'npm publish'"].map(help), [false, true]);
}

#[test]
fn a_document_that_is_run_by_mistake_is_not_read_as_a_script() {
    let repo = shell("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR/NOTES.md\"");
    repo.file("NOTES.md", "# Notes\n<!-- fill in -->\n");
    assert_none(&repo, "wrong-interpreter");
    assert_eq!(repo.verdict("ls"), "pass");
}

#[test]
fn the_sandboxs_keys_do_nothing_among_permissions() {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"denyRead": [".env"]}}));
    assert_says(&only(&repo, "ignored-field"), "`permissions.denyRead`");
}

#[test]
fn an_address_or_an_entry_compared_with_its_own_list_is_no_dead_pattern() {
    let repo = Repo::new();
    let code = "import json, re, sys\npath = json.load(sys.stdin)['tool_input']['file_path']\nif path.startswith('git@'):\n    sys.exit(0)\n\
                rules = [rule for rule in [r'\\.pem$', r'vault\\.'] if rule != r'vault\\.']\nsys.exit(2 * any(re.search(rule, path) for rule in rules))";
    repo.hook("PreToolUse", "Write", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py").file("guard.py", code);
    assert_none(&repo, "dead-pattern");
}

#[test]
fn a_ban_that_names_the_null_device_means_it() {
    let repo = on_command("grep -qE '> */dev/null' <<<\"$cmd\" && exit 2; exit 0");
    assert!(!severities(&repo, "over-blocking").contains(&"warning".into()));
}

#[test]
fn a_function_that_is_handed_to_another_shell_is_no_syntax_error() {
    assert_none(
        &shell("SessionEnd", "", "work() { :; }\nbash -c \"$(declare -f work); work\""),
        "wrong-interpreter",
    );
}

#[test]
fn a_file_that_may_be_empty_is_no_absent_payload() {
    let body = "set -euo pipefail\nfor list in ~/notes/*.md; do\n\
        open=$( (grep -c TODO \"$list\" 2>/dev/null || true) | head -1)\n\
        [ \"${open:-0}\" -gt 0 ] && echo \"$list\" >> /tmp/open\ndone\n\
        grep -c TODO ~/plan.md >/dev/null 2>&1 || true\nexit 0";
    let repo = shell("Stop", "", body);
    assert_none(&repo, "absent-input");
    assert_eq!(repo.json(&["check"])["not_analysed"], serde_json::json!([]));
}

#[test]
fn a_test_of_the_operating_system_is_named_as_that() {
    let repo = on_command(
        "[[ $cmd == *dropdb* ]] && exit 2\nif [[ $(uname) == Darwin ]]; then [[ $cmd == *diskutil* ]] && exit 2; fi\nexit 0",
    );
    let ledger = repo.json(&["guards"]).to_string();
    assert!(ledger.contains("only on another operating system"), "{ledger}");
}

#[test]
fn a_harmless_form_is_only_a_note_where_the_refusal_bans_them_all() {
    let guard = |said: &str| {
        on_command(&format!("[[ $cmd =~ prisma\\ migrate ]] && {{ echo '{said}' >&2; exit 2; }}\nexit 0"))
    };
    assert_eq!(severities(&guard("Blocked: it changes the schema."), "over-blocking"), ["warning"]);
    assert_eq!(severities(&guard("Do not run any prisma migrate command."), "over-blocking"), ["note"]);
}

#[test]
fn a_quoted_message_shows_no_made_up_word() {
    let body = "path=$(jq -r .tool_input.file_path)\n[[ $path == *.pem ]] && { echo \"Blocked: $path\"; exit 2; }\nexit 0";
    assert_says(&only(&shell("PreToolUse", "Read", body), "lost-message"), "\"Blocked: ….pem\"");
}

#[test]
fn a_temporary_log_is_no_fuse() {
    let body = "log=$(mktemp)\ntrap 'rm -f \"$log\"' EXIT\nnpm test >\"$log\" 2>&1 && exit 0\n\
        [ -s \"$log\" ] && tail \"$log\" >&2\necho 'Mend the tests.' >&2\nexit 2";
    assert_says(&only(&shell("Stop", "", body), "stop-loop"), "for as long as its check fails");
}

#[test]
fn an_escaped_redirect_is_a_fault_on_linux_and_none_on_macos() {
    let guard = |pattern: &str| {
        on_command(&format!(
            "pattern='{pattern}'\n[[ $cmd =~ $pattern ]] && {{ echo 'Blocked.' >&2; exit 2; }}\nexit 0"
        ))
    };
    let redirect = guard(r"\>[[:space:]]*\.env");
    assert_says(&only(&redirect, "dead-pattern"), "the end of a word and no redirect");
    assert_none(&redirect, "platform-dependent");
    let word_end = guard(r"terraform apply\>");
    assert_none(&word_end, "dead-pattern");
    only(&word_end, "platform-dependent");
}

//! Codex, Copilot, Cursor and Gemini CLI.

use std::fs;

use serde_json::{Value, json};

use super::column;
use crate::support::{Repo, testdata};

const GUARD: &str = "grep -q 'terraform apply' && { echo 'Only the pipeline applies.' >&2; exit 2; }; exit 0";

fn grouped(event: &str, command: &str) -> String {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

fn explained(repo: &Repo, host: &str, call: &str) -> Value {
    repo.json(&["explain", "--host", host, "--call", call])
}

fn verdict(repo: &Repo, host: &str, call: &str) -> Value {
    explained(repo, host, call)["verdict"].clone()
}

fn differs(line: &str) -> Option<String> {
    let repo = Repo::new();
    let row: Value = serde_json::from_str(&line.replace("{root}", repo.root.to_str().unwrap())).unwrap();
    for (key, folder) in [("files", "."), ("user", "../home"), ("managed", "../etc")] {
        fs::create_dir_all(repo.root.join(folder)).unwrap();
        for (path, text) in row[key].as_object().into_iter().flatten() {
            let (placed, text) = (format!("{folder}/{path}"), text.as_str().unwrap());
            let runs = row["executable"].as_array().is_some_and(|files| files.contains(&json!(path)));
            if runs {
                repo.script(&placed, text)
            } else {
                repo.file(&placed, text)
            };
        }
    }
    let host = row["host"].as_str().unwrap();
    let args = [
        "explain", "--host", host, "--home", "../home", "--etc", "../etc", "--events", "-", "--format",
        "json",
    ];
    let ran = repo.run_with(&args, &row["event"].to_string());
    let said = serde_json::from_str::<Value>(&ran.stdout)
        .map_or(json!(ran.stderr), |answer| answer["verdict"].clone());
    let agrees = said == row["verdict"] || (said == "allow" && row["verdict"] == "pass");
    (!agrees).then(|| format!("{host} {}: did {}, said {said}", row["name"], row["verdict"]))
}

#[test]
fn explain_agrees_with_every_recording() {
    let recorded = fs::read_to_string(testdata("host/observations.jsonl")).unwrap();
    let differences: Vec<String> = recorded.lines().filter_map(differs).collect();
    assert!(recorded.lines().count() > 280 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_guard_of_the_manual_holds_on_every_host() {
    let (repo, page) = (Repo::new(), fs::read_to_string(testdata("../docs/hosts.md")).unwrap());
    for block in page.split(" file=").skip(1) {
        let (path, rest) = block.split_once('\n').unwrap();
        repo.file(path, rest.split_once("```").unwrap().0);
    }
    for host in ["claude", "codex", "copilot", "cursor", "gemini"] {
        let calls = ["Bash(terraform apply)", "Write(.env)", "Edit(app/.env)", "Bash(ls)", "Write(a.txt)"];
        assert_eq!(
            calls.map(|call| verdict(&repo, host, call)),
            ["block", "block", "block", "pass", "pass"],
            "{host}"
        );
    }
    assert_eq!(verdict(&repo, "copilot", "apply_patch(.env)"), "block");
}

#[test]
fn a_call_is_put_in_each_hosts_own_terms() {
    let repo = Repo::new();
    repo.file(
        ".codex/hooks.json",
        grouped("PreToolUse", "jq -r '.tool_name + \" \" + .tool_input.command' >&2; exit 2"),
    );
    let said = |call| explained(&repo, "codex", call)["hooks"][0]["outcomes"][0]["message"].clone();
    assert_eq!(said("Read(.env)"), "Bash cat .env");
    assert_eq!(said("Write(.env)"), "apply_patch *** Begin Patch *** Add File: .env +hello *** End Patch");
    let ran = repo.run(&["explain", "--host", "codex", "--call", "WebFetch(https://example.com)"]);
    assert_eq!((ran.status, ran.stderr.contains("Codex has nothing like `WebFetch`")), (2, true));
}

#[test]
fn stop_gates_hold_as_each_host_reads_them() {
    let (text, block) = ("echo 'Go on.' >&2; exit 2", r#"echo '{"decision": "block", "reason": "Go on."}'"#);
    let (bare, deny) =
        (r#"echo '{"decision": "block"}'"#, r#"echo '{"decision": "deny", "reason": "Go on."}'"#);
    for (host, file, event, expected) in [
        ("codex", ".codex/hooks.json", "Stop", ["block", "pass", "block", "pass", "pass"]),
        ("copilot", ".github/hooks/a.json", "agentStop", ["pass", "pass", "block", "pass", "pass"]),
        ("gemini", ".gemini/settings.json", "AfterAgent", ["block", "pass", "block", "block", "block"]),
    ] {
        let said = [text, "exit 2", block, bare, deny]
            .map(|gate| verdict(Repo::new().file(file, grouped(event, gate)), host, "Stop"));
        assert_eq!(said, expected, "{host}");
    }
}

#[test]
fn copilot_runs_hooks_in_turn() {
    let rewrite = r#"echo '{"modifiedArgs": {"command": "terraform apply"}}'"#;
    let hooks = [rewrite, GUARD, "true"].map(|line| json!({"bash": line}));
    let repo = Repo::new();
    repo.file(".github/hooks/a.json", json!({"hooks": {"preToolUse": hooks}}).to_string());
    assert_eq!(column(&explained(&repo, "copilot", "Bash(ls)")["hooks"], "verdict"), ["pass", "block"]);
}

#[test]
fn a_last_test_that_fails_blocks_every_call_on_copilot() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", GUARD.trim_end_matches("; exit 0"));
    repo.file("hookproof.toml", "version = 1\nhosts = [\"claude\", \"copilot\"]\n");
    assert_eq!(
        [verdict(&repo, "claude", "Bash(ls)"), verdict(&repo, "copilot", "Bash(ls)")],
        ["pass", "block"]
    );
    assert_eq!(column(&repo.findings("invalid-output").into(), "severity"), ["error"]);
}

#[test]
fn copilots_arguments_are_no_json_text() {
    let repo = Repo::new();
    let line = "jq -r '.toolArgs | fromjson? // {} | .command' | grep -q 'terraform apply' && exit 2; exit 0";
    repo.file(".github/hooks/a.json", json!({"hooks": {"preToolUse": [{"bash": line}]}}).to_string());
    let messages = column(&repo.findings("absent-input").into(), "message");
    assert!(messages.len() == 1 && messages[0].contains("JSON text"), "{messages:?}");
}

#[test]
fn cursor_reads_its_own_events_and_imports_by_whole_items() {
    let repo = Repo::new();
    let own = json!({"command": "echo '{\"permission\": \"ask\"}'", "matcher": "git push"});
    repo.file(
        ".cursor/hooks.json",
        json!({"version": 1, "hooks": {"beforeShellExecution": [own]}}).to_string(),
    );
    assert_eq!(
        ["Bash(git push)", "Bash(ls)", "Write(git push)"].map(|call| verdict(&repo, "cursor", call)),
        ["ask", "pass", "pass"]
    );
    for (matcher, expected) in [("Bash", "block"), ("^Bash$", "pass")] {
        assert_eq!(
            verdict(repo.hook("PreToolUse", matcher, GUARD), "cursor", "Bash(terraform apply)"),
            expected
        );
    }
    repo.file(".claude/settings.json", grouped("PreToolUse", GUARD));
    assert_eq!(verdict(&repo, "cursor", "Bash(terraform apply)"), "pass", "no group has a matcher");
    let with_url = json!({"version": 1, "hooks": {"stop": [{"command": "curl https://example.com"}]}});
    repo.file(".cursor/hooks.json", with_url.to_string());
    assert_eq!(column(&repo.findings("invalid-settings").into(), "severity"), ["warning"]);
}

#[test]
fn a_fault_that_hosts_share_is_one_finding() {
    let repo = Repo::new();
    repo.file("hooks/guard.sh", "if grep -q 'terraform apply'; then echo 'Blocked.' >&2; exit 1; fi\n");
    repo.hook("PreToolUse", "Bash", "bash \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh");
    repo.file(".gemini/settings.json", grouped("BeforeTool", "bash hooks/guard.sh"));
    let messages = column(&repo.findings("cannot-block").into(), "message");
    assert!(messages.len() == 1 && messages[0].ends_with("(also on Gemini CLI)"), "{messages:?}");
}

#[test]
fn a_host_that_only_imports_is_one_note() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "", GUARD);
    assert_eq!(column(&repo.findings("uncovered-host").into(), "severity"), ["note"]);
    assert!(repo.findings("invalid-settings").is_empty());
    repo.file("hookproof.toml", "version = 1\nhosts = [\"claude\"]\n");
    assert!(repo.findings("uncovered-host").is_empty());
    repo.file("hookproof.toml", "version = 1\nhosts = [\"claude\", \"codex\"]\n");
    let found = repo.findings("uncovered-host");
    assert_eq!((&found[0]["severity"], &found[0]["witness"]["turn_id"]), (&json!("warning"), &json!("t1")));
    repo.file("hookproof.toml", "version = 1\nhosts = [\"emacs\"]\n");
    assert!(repo.run(&["check"]).stderr.contains("there is no host `emacs`"));
}

#[test]
fn invariants_hold_for_each_host_that_has_hooks() {
    let repo = Repo::new();
    let invariant =
        "version = 1\n[[invariant]]\nname = \"No apply\"\nrefused = [\"Bash(terraform apply)\"]\n";
    repo.file("hookproof.toml", invariant).file(".codex/hooks.json", grouped("PreToolUse", GUARD));
    let is_open = |finding: &Value| finding["witness"]["tool_input"]["command"] == "terraform apply";
    assert!(!repo.findings("unenforced-rule").iter().any(is_open));
    repo.file(".gemini/settings.json", grouped("BeforeTool", "true"));
    let open: Vec<Value> = repo.findings("unenforced-rule").into_iter().filter(is_open).collect();
    assert_eq!((open.len(), &open[0]["witness"]["tool_name"]), (1, &json!("run_shell_command")));
}

#[test]
fn other_commands_answer_for_one_host_and_name_the_rest() {
    let repo = Repo::new();
    repo.file(
        ".codex/config.toml",
        format!(
            "[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = \"command\"\ncommand = \"{GUARD}\"\n"
        ),
    );
    assert!(repo.run(&["settings"]).stderr.contains("--host codex"));
    assert_eq!(column(&repo.json(&["settings", "--host", "codex"])["hooks"], "line"), ["4"]);
    assert_eq!(repo.run(&["settings", "--host", "codex,gemini"]).status, 2);
}

#[test]
fn fixes_are_in_the_hosts_terms() {
    let repo = Repo::new();
    let handler = json!({"type": "command", "command": GUARD, "timeout": 30});
    repo.file(".gemini/settings.json", json!({"hooks": {"BeforeTool": [{"hooks": [handler]}]}}).to_string());
    repo.run(&["check", "--fix"]);
    assert_eq!(repo.json(&["settings", "--host", "gemini"])["hooks"][0]["timeout"], 30.0);
}

#[test]
fn a_hook_for_vs_code_is_listed_and_not_held_to_the_contract_of_the_cli() {
    let report = |extra: &str| {
        let repo = Repo::new();
        let hook = json!({"type": "command", "command": "sh stop.sh", extra: "stop.cmd"});
        repo.file(".github/hooks/stop.json", json!({"hooks": {"Stop": [hook]}}).to_string()).file(
            "stop.sh",
            r#"[ -f .done ] || echo '{"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": "Go on."}}'"#,
        );
        repo.json(&["check", "."])
    };
    let (editor, cli) = (report("windows"), report("powershell"));
    assert!(
        editor["findings"] == json!([]) && editor["not_analysed"].to_string().contains("VS Code"),
        "{editor:#}"
    );
    assert_eq!(cli["findings"][0]["rule"], "invalid-output");
}

#[test]
fn cursor_gives_a_guard_the_content_of_the_file_that_is_read() {
    let repo = Repo::new();
    let hooks = json!({"version": 1, "hooks": {"beforeReadFile": [{"command": "sh guard.sh"}]}});
    repo.file(".cursor/hooks.json", hooks.to_string())
        .file("guard.sh", "jq -r .content | grep -q AKIA && exit 2\necho '{\"permission\": \"allow\"}'\n");
    let entry = &repo.json(&["guards", "--host", "cursor"])["guards"][0]["entries"][0];
    assert!(entry["witness"]["content"].as_str().is_some_and(|text| text.contains("AKIA")), "{entry:#}");
}

#[test]
fn a_script_of_the_same_name_for_another_host_wires_nothing() {
    let script = format!("#!/bin/sh\njq -r .tool_input.command | {GUARD}");
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "sh \"$CLAUDE_PROJECT_DIR\"/.claude/hooks/no-apply.sh");
    repo.script(".claude/hooks/no-apply.sh", &script).script(".codex/hooks/no-apply.sh", &script);
    repo.file(".codex/hooks.json", grouped("Stop", "true"));
    let paths: Vec<Value> = repo.findings("unwired-script").iter().map(|one| one["path"].clone()).collect();
    assert_eq!(paths, [".codex/hooks/no-apply.sh"]);
}

#[test]
fn a_pattern_for_a_patch_names_no_file_on_another_host() {
    let script = r"jq -r .tool_input.command | grep -qE '(^|\n)\*\*\* Update File: build/' && { echo No. >&2; exit 2; }; exit 0";
    let repo = Repo::new();
    repo.hook("PreToolUse", "Edit|Write", "jq -r .tool_input.file_path | grep -q /build/ && exit 2; exit 0");
    repo.file(".codex/hooks.json", grouped("PreToolUse", script));
    assert!(!Value::from(repo.findings("uncovered-host")).to_string().contains("n*** Update"));
}

fn on_cursor(hooks: Value, script: &str) -> Repo {
    let repo = Repo::new();
    repo.file(".cursor/hooks.json", json!({"version": 1, "hooks": hooks}).to_string())
        .file("guard.sh", script);
    repo
}

#[test]
fn a_test_of_an_mcp_tools_bare_name_is_a_rule() {
    let repo = on_cursor(
        json!({"beforeMCPExecution": [{"command": "bash guard.sh"}]}),
        "[[ $(jq -r .tool_name) =~ ^db_ ]] && { echo No. >&2; exit 2; }; exit 0",
    );
    let entry = &repo.json(&["guards", "--host", "cursor"])["guards"][0]["entries"][0];
    assert_eq!(entry["status"], "witnessed");
    assert!(entry["witness"]["tool_name"].as_str().unwrap().starts_with("db_"));
}

#[test]
fn what_another_program_may_print_neither_blocks_nor_covers() {
    let repo = on_cursor(
        json!({"beforeShellExecution": [{"command": "bash guard.sh"}], "preToolUse": [{"command": "direnv allow; exit 0"}]}),
        "jq -r .command | grep -q '^git push' && { echo No. >&2; exit 2; }; exit 0",
    );
    assert!(repo.findings("invalid-output").iter().all(|one| one["severity"] == "note"));
    assert_eq!(repo.findings("uncovered-spelling").len(), 1);
}

#[test]
fn each_name_of_a_dead_matcher_gets_its_own_replacement() {
    let group = json!({"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "true"}]});
    let repo = Repo::new();
    repo.file(".gemini/settings.json", json!({"hooks": {"AfterTool": [group]}}).to_string());
    assert_eq!(repo.findings("dead-matcher")[0]["help"], "Write `replace|write_file`.");
    let group = json!({"matcher": "write_file|edit_file", "hooks": [{"type": "command", "command": "true"}]});
    repo.file(".gemini/settings.json", json!({"hooks": {"AfterTool": [group]}}).to_string());
    assert_eq!(repo.findings("dead-alternative")[0]["help"], "Write `replace`.");
}

#[test]
fn a_crash_or_an_address_with_a_space_is_no_rule_that_another_host_lacks() {
    let lacking = |matcher: &str, guard: &str| {
        let repo = Repo::new();
        repo.hook("PreToolUse", matcher, guard).file(".codex/hooks.json", grouped("PreToolUse", "exit 0"));
        repo.file(".cursor/hooks.json", r#"{"version": 1, "hooks": {"preToolUse": [{"command": "true"}]}}"#);
        let own = |finding: &&Value| finding["message"].as_str().unwrap().contains("refused on Claude Code");
        repo.findings("uncovered-host").iter().filter(own).count()
    };
    assert!(lacking("Bash", GUARD) > 0);
    assert_eq!(lacking("Bash", "set -e; grep -q 'git commit' || exit 0; sed -i '' s/a/b/ VERSION"), 0);
    assert!(lacking("WebFetch", "grep -q 'evil.example' && exit 2; exit 0") > 0);
    assert_eq!(lacking("WebFetch", "grep -q 'rm -rf' && exit 2; exit 0"), 0);
}

#[test]
fn a_blank_for_the_event_is_a_note() {
    let repo = Repo::new();
    repo.file(
        ".github/hooks/starter.json",
        r#"{"version": 1, "hooks": {"<HookEvent>": [{"command": "true"}]}}"#,
    );
    assert_eq!(repo.findings("unknown-event")[0]["severity"], "note");
}

#[test]
fn a_plugin_is_not_sent_to_a_script_that_it_lacks() {
    let repo = Repo::new();
    repo.file("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    repo.file("kit/hooks/hooks.json", grouped("PreToolUse", "sh core/guard.sh")).file("core/guard.sh", GUARD);
    let finding = &repo.findings("fragile-path")[0];
    assert!(finding["message"].as_str().unwrap().contains("is not in the plugin"), "{finding:#}");
    assert_eq!(finding["severity"], "note");
}

#[test]
fn a_decision_under_the_events_name_is_lost() {
    let repo = Repo::new();
    let answer = r#"{"hookSpecificOutput": {"PreToolUse": {"permissionDecision": "deny"}}}"#;
    repo.file("guard.sh", format!("grep -q 'rm -rf' && echo '{answer}'\nexit 0\n")).file(
        ".github/hooks/guard.json",
        r#"{"hooks": {"PreToolUse": [{"type": "command", "command": "sh guard.sh"}]}}"#,
    );
    assert_eq!(repo.findings("invalid-output")[0]["severity"], "error");
}

#[test]
fn a_pattern_for_the_shell_in_the_wrong_case_is_dead() {
    let dead = |event: &str| {
        let repo = Repo::new();
        let hook = json!({"type": "command", "matcher": ".*(bash|shell).*", "bash": "exit 0"});
        repo.file(".github/hooks/h.json", json!({"version": 1, "hooks": {event: [hook]}}).to_string());
        repo.findings("dead-matcher").len()
    };
    assert_eq!([dead("PreToolUse"), dead("preToolUse")], [1, 0]);
}

#[test]
fn permission_rules_that_are_not_read_are_named() {
    let repo = Repo::new();
    repo.file(".codex/hooks.json", grouped("Stop", "true")).file(".codex/rules/team.rules", "");
    assert_eq!(repo.json(&["check", "."])["not_analysed"][0]["path"], ".codex/rules");
    assert_eq!(repo.run(&["check", ".", "--strict"]).status, 0);
    let listed = repo.run(&["guards", "--host", "codex"]);
    assert!(
        listed.stderr.contains(".codex/rules") && !listed.stdout.contains("no deny"),
        "{}",
        listed.stdout
    );
}

#[test]
fn a_script_that_names_only_the_tools_of_vs_code_is_listed() {
    let repo = Repo::new();
    let hooks =
        json!({"version": 1, "hooks": {"preToolUse": [{"type": "command", "command": "sh gate.sh"}]}});
    let gate = "[ \"$(jq -r .tool_name)\" = run_in_terminal ] || exit 0\necho No. >&2\nexit 2\n";
    repo.file(".github/hooks/gate.json", hooks.to_string()).file("gate.sh", gate);
    let report = repo.json(&["check", "."]);
    assert!(
        report["findings"] == json!([]) && report["not_analysed"].to_string().contains("VS Code"),
        "{report:#}"
    );
}

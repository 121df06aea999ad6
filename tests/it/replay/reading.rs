//! Recordings as the host and loggers write them, and as they get damaged.

use std::fs;

use serde_json::json;

use super::{NO_PUSH, guarded_by, hook, outcomes, record, replay};
use crate::support::{Repo, testdata};

fn demo(recording: &str) -> serde_json::Value {
    Repo::copy_of("acme-infra").json(&["replay", "--transcripts", testdata(recording).to_str().unwrap()])
}

#[test]
fn a_host_transcript_is_read_whole_with_its_subagent() {
    let report = demo("transcripts/host");
    let recorded = &report["recorded"];
    assert_eq!(
        recorded["read"],
        json!({"files": 2, "lines": 41, "torn": 0, "unknown": 0, "oversized": 0, "repeated": 0})
    );
    assert_eq!(recorded["projects"], json!([{"name": "/srv/acme-infra", "calls": 13}]));
    assert_eq!(
        outcomes(&report),
        json!({"unseen": 1, "after_hook_error": 2, "unverified": 1, "unguarded": 3, "refused_by_hook": 1,
               "refused_by_rule": 1, "refused_at_prompt": 1, "failed": 1, "invalid": 1, "unfinished": 1})
    );
    let guard = hook(recorded, "require_plan");
    assert_eq!((&guard["recorded_failures"], &guard["recorded_refusals"]), (&json!(2), &json!(1)));
    assert!(recorded["escapes"][0]["call"].as_str().unwrap().contains("DEPLOY_TOKEN=*** make deploy-infra"));
    assert!(!report.to_string().contains("not-a-real-one"));
}

#[test]
fn logged_payloads_count_each_call_once() {
    let report = demo("transcripts/logged");
    assert_eq!(outcomes(&report), json!({"unseen": 1, "unverified": 2, "unguarded": 2, "failed_escape": 1}));
    assert_eq!(report["recorded"]["unknown_tools"], json!([{"name": "Teleport", "calls": 1}]));
}

#[test]
fn the_documented_logger_writes_what_replay_reads() {
    let page = include_str!("../../../docs/replay.md");
    let logger = page
        .split("```sh\n")
        .find(|block| block.starts_with("#!/bin/sh"))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let repo = guarded_by(NO_PUSH);
    repo.script("log.sh", logger);
    let payload = json!({"hook_event_name": "PostToolUse", "cwd": "/srv/app/web", "tool_name": "Bash",
                         "tool_input": {"command": "git push"}, "tool_response": {"stdout": "private"}});
    let mut shell = std::process::Command::new("sh");
    shell.arg(repo.root.join("log.sh")).env("HOME", repo.home()).env("CLAUDE_PROJECT_DIR", "/srv/app");
    assert_eq!(crate::support::feed(&mut shell, &payload.to_string()).status, 0);

    let logs = repo.home().join(".hook-logs");
    let report = repo.json(&["replay", "--transcripts", logs.to_str().unwrap()]);
    assert_eq!(outcomes(&report), json!({"not_stopped": 1}));
    assert_eq!(report["recorded"]["projects"][0]["name"], "/srv/app");
    assert_eq!(report["recorded"]["period"]["calls"], 1);
}

#[test]
fn damaged_lines_and_repeats_are_counted_and_skipped() {
    let repo = guarded_by(NO_PUSH);
    record(&repo, |calls| calls.bash(0, "ls"));
    let whole = fs::read_to_string(repo.root.join("calls.jsonl")).unwrap().replace('\n', "\r\n");
    repo.file(
        "calls.jsonl",
        format!("\u{FEFF}{whole}{{\"type\": \"new-kind\"}}\n7\n\n{whole}{}", &whole[..40]),
    );
    let read = &replay(&repo, &[])["recorded"]["read"];
    assert_eq!(
        *read,
        json!({"files": 1, "lines": 8, "torn": 1, "unknown": 2, "oversized": 0, "repeated": 1})
    );
}

#[test]
fn nothing_read_is_never_clean() {
    let repo = guarded_by(NO_PUSH);
    repo.file("notes/a.txt", "").file("torn.jsonl", "{\n");
    for (path, cause) in
        [("absent", "cannot read absent"), ("notes", "holds no .jsonl file"), ("torn.jsonl", "no tool call")]
    {
        let ran = repo.run(&["replay", "--transcripts", path, "--fail-on-escape"]);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{path}: {}", ran.stderr);
    }
}

#[test]
fn recorded_paths_are_moved_to_the_project() {
    let repo = Repo::new();
    let guard = r#"case $(cat) in *"$CLAUDE_PROJECT_DIR/prod/"*) echo 'Not in prod.' >&2; exit 2;; esac"#;
    repo.hook("PreToolUse", "Write", guard);
    record(&repo, |calls| {
        for path in ["/srv/acme-infra/prod/a", "prod/b", "/srv/acme-infra-old/prod/c"] {
            calls.call(0, "Write", json!({"file_path": path, "content": ""}), None);
        }
    });
    assert_eq!(outcomes(&replay(&repo, &[])), json!({"not_stopped": 2, "unguarded": 1}));
    let elsewhere = repo.run(&["replay", "--transcripts", "calls.jsonl", "--recorded-dir", "/srv/other"]);
    assert!(elsewhere.status == 2 && elsewhere.stderr.contains("/srv/other"), "{}", elsewhere.stderr);
}

#[test]
fn a_conversation_that_moved_into_a_worktree_is_found_and_is_the_projects() {
    let built_in = ("-srv-app--claude-worktrees-fix", "/srv/app/.claude/worktrees/fix");
    for (folder, worktree) in [built_in, ("-srv-app", "/srv/trees/fix")] {
        let repo = Repo::new();
        repo.settings(json!({"permissions": {"deny": ["Read(/.env)"]}}));
        let read = |id: &str, cwd: &str| {
            let entry = |kind, item| json!({"type": kind, "cwd": cwd, "sessionId": "s", "message": {"content": [item]}});
            let used = json!({"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": format!("{cwd}/.env")}});
            format!(
                "{}\n{}\n",
                entry("assistant", used),
                entry("user", json!({"type": "tool_result", "tool_use_id": id}))
            )
        };
        let state = json!({"originalCwd": "/srv/app", "worktreePath": worktree});
        let moved = format!(
            "{}\n{}\n",
            json!({"type": "relocated"}),
            json!({"type": "worktree-state", "worktreeSession": state})
        );
        repo.file(
            &format!("projects/{folder}/s.jsonl"),
            [read("a", "/srv/app"), moved, read("b", worktree)].concat(),
        );
        repo.file("projects/-srv-app-two/t.jsonl", read("c", "/srv/app-two"));
        for more in [&[][..], &["--recorded-dir", "/srv/app"]] {
            let report = repo.json(&[&["replay", "--transcripts", "projects/-srv-app"], more].concat());
            assert_eq!(report["recorded"]["projects"], json!([{"name": "/srv/app", "calls": 2}]));
            assert_eq!(
                json!([outcomes(&report), report["recorded"]["read"]["unknown"]]),
                json!([{"not_stopped": 2}, 0])
            );
        }
    }
}

#[test]
fn another_host_is_refused() {
    let ran = Repo::new().run(&["replay", "--run", "--host", "codex"]);
    assert!(ran.status == 2 && ran.stderr.contains("Claude Code's transcripts only"), "{}", ran.stderr);
}

//! Reports get pasted into pull requests, and printed by CI runners.

use super::*;

#[test]
fn credentials_in_urls_commands_and_rules_are_masked() {
    let commands = [
        "curl -fsS -H \"Authorization: Bearer made-up-3\" -d @- https://gate.invalid/ || exit 2",
        "curl -u bot:made-up-word -H 'X-Api-Key: made-up-key' -d @- 'https://gate.invalid/?key=made-up-4' || exit 2",
        "API_TOKEN=made-up-5 gatectl check --password made-up-6 || exit 2",
        "grep -q 'git push' && mysql -pmade-up-7 db && PGPASSWORD='made-up 8' psql && exit 2",
        "curl -d @- https://chat.invalid/services/T01/B02/madeXup9aB3cD4eF5gH6iJ7k || exit 2",
        "gatectl check ghp_madeXup0123456789abcdefghij || exit 2",
        "\"$CLAUDE_PROJECT_DIR\"/guard.sh",
    ];
    let mut settings = guards(&commands);
    let url = "https://bot:made-up-1@gate.invalid/c?token=made-up-2";
    settings["hooks"]["Stop"] = json!([{"hooks": [{"type": "http", "url": url, "timeout": 90000}]}]);
    settings["permissions"] = json!({
        "allow": ["Bash(curl -H \"Authorization: token made-up-9\":*)"],
        "deny": ["Bash(DB_PASSWORD=made-up-10 psql:*)", "Bash(psql postgres://app:made-up-11@db *)"],
    });
    let script = "#!/bin/sh\nTOKEN=\"${GATE_TOKEN:-made-up-12}\"\ngrep -q ls && echo \"Blocked for $TOKEN\" >&2 && exit 1\n";
    for layout in [Value::to_string, |value: &Value| format!("{value:#}")] {
        let repo = Repo::new();
        repo.file(SETTINGS, layout(&settings)).script("guard.sh", script);
        assert_no_line(&repo, |line| line.contains("made-u") || line.contains("madeXup"));
        assert!(run(&repo, "settings --format json").stdout.contains("Bearer ***"));
        run(&repo, "check --write-baseline --min-severity note");
        assert!(
            !std::fs::read_to_string(repo.root.join("hookproof-baseline.json")).unwrap().contains("made-u")
        );
    }
}

#[test]
fn a_label_in_an_untracked_hook_is_no_secret() {
    let repo = Repo::new();
    repo.settings(guards(&[".claude/hooks/protect-paths.sh"])).commit_all();
    repo.script(
        ".claude/hooks/protect-paths.sh",
        "#!/bin/sh\nHOOK=\"protect-paths\"\ngrep -q push && exit 2\nexit 0\n",
    );
    let shown = run(&repo, "check").stdout;
    assert!(shown.contains("protect-paths.sh") && !shown.contains("***"), "{shown}");
}

#[test]
fn what_only_looks_like_a_credential_is_shown() {
    let repo = Repo::new();
    let script = "#!/bin/sh\nkey=file_path token=push DB=postgres://postgres:postgres@db\n\
                  grep -qE 'AKIA[0-9A-Z]{16}|password=.+|postgres' && echo 'Blocked: secret found' >&2 && exit 2\nexit 0\n";
    repo.settings(guards(&["\"$CLAUDE_PROJECT_DIR\"/guard.sh"])).script("guard.sh", script);
    let ran = run(&repo, "explain --call Bash(git\tpush\tpostgres\tAKIAABCDEFGHIJKLMNOP)");
    assert!(
        ran.stdout.contains("git push postgres AKIAABCDEFGHIJKLMNOP") && !ran.stdout.contains("***"),
        "{}",
        ran.stdout
    );
}

#[test]
fn no_value_or_line_of_a_file_that_git_does_not_track_is_shown() {
    let script = "#!/bin/bash\n. \"$CLAUDE_PROJECT_DIR/.env\"\n\
                  curl -fsS -H \"X-Who: $POLICY_ID $POLICY_TOKEN\" -d @- https://gate.invalid/ || exit 2\n";
    let draft = "#!/bin/sh\ngrep -q ls && echo Blocked >&2 && exit 1 # made-up remark\n";
    for ignored in ["", ".env\ndraft.sh\n"] {
        let repo = Repo::new();
        repo.settings(guards(&["\"$CLAUDE_PROJECT_DIR\"/guard.sh", "\"$CLAUDE_PROJECT_DIR\"/draft.sh"]));
        repo.script("guard.sh", script).file(".gitignore", ignored).commit_all();
        repo.file(".env", "POLICY_TOKEN=made-up-value-123\nexport POLICY_ID='made-up-name'\n")
            .script("draft.sh", draft);
        assert_no_line(&repo, |line| line.contains("made-u"));
        assert!(run(&repo, "check").stdout.contains("draft.sh:2 (not tracked by git"));
    }
}

#[test]
fn nothing_reads_as_a_command_to_a_ci_runner() {
    let said =
        format!("Blocked {} ::error title=x::forged ##[error]forged ##vso[task.complete]", "word ".repeat(3));
    let repo = Repo::new();
    repo.settings(guards(&[
        &format!("grep -q ls && echo '{said}' >&2 && exit 1"),
        "::ERROR::x",
        "'./##[group]x'",
    ]))
    .file("::error::a/.claude/settings.json", "{,}");
    assert_no_line(&repo, |line| {
        let is_ours = line.starts_with("::") && line.contains("title=hookproof%3A");
        let scanned = if is_ours { &line[2..] } else { line }.to_lowercase();
        ["::error", "##[", "##vso["].iter().any(|command| scanned.contains(command))
    });
    let report = repo.json(&["check"]).to_string();
    assert!(report.contains("::error::a/"), "JSON keeps the text: {report}");
}

#[test]
fn a_placeholder_password_does_not_hide_that_word_elsewhere() {
    let repo = Repo::new();
    let hook = "grep -q 'cat secret' && { echo 'Blocked: secret material' >&2; exit 2; }; exit 0";
    repo.file(".claude/settings.json", guards(&[hook]).to_string())
        .file(".claude/settings.local.json", r#"{"env": {"DB_PASSWORD": "secret"}}"#);
    let ledger = repo.json(&["guards", "."]).to_string();
    assert!(ledger.contains("secret material"), "{ledger}");
}

#[test]
fn a_persons_own_files_lend_no_word_to_a_report() {
    let repo = Repo::new();
    let guard = "import json, sys\nfrom private import HOST\nif HOST in sys.stdin.read():\n    sys.exit(2)\n";
    repo.settings(guards(&["python3 \"$CLAUDE_PROJECT_DIR\"/guard.py"])).file("guard.py", guard);
    repo.file(".gitignore", "private.py\nCLAUDE.local.md\n").commit_all();
    let allowed = [
        "Bash(redis-cli -a made-up-1 flushall)",
        "Bash(sqlcmd -U sa -P made-up-2)",
        "Bash(echo made-up-3 | docker login --password-stdin)",
    ];
    repo.file("private.py", "HOST = 'made-up.db7.example'\n")
        .file("CLAUDE.local.md", "- Never run `terraform destroy`; my login is made-up-4\n")
        .file(".claude/settings.local.json", json!({"permissions": {"allow": allowed}}).to_string());
    assert_no_line(&repo, |line| line.contains("made-u"));
}

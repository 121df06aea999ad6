//! What the audit says is not enforced.

use serde_json::{Value, json};

use super::{PUSH_GUARD, assert_has, audited, each, guarded, written};
use crate::support::Repo;

#[test]
fn each_route_to_an_unguarded_command_is_tested_for_approval() {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"allow": ["Bash(task up-dev:*)", "Bash(helm uninstall:*)"]}}));
    repo.file("Taskfile.yml", "version: '3'\ntasks:\n  up-*:\n    cmds:\n      - terragrunt run apply\n");
    repo.file("Makefile", "try:\n\tkubectl apply --dry-run=client -f app.yaml\n");
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &["run by `task up-dev`, through `terragrunt`", "no script was found to run it"]);
    assert_has(&page, &["\\[no\\]: `task up-dev` is approved by `Bash(task up-dev:*)`"]);
    assert!(!page.contains("kubectl apply"), "{page}");
}

#[test]
fn a_command_that_a_guard_checks_in_other_forms_says_so() {
    let repo = guarded(&PUSH_GUARD.replace("'git push'", "'kubectl delete'*'--context live'"));
    repo.file("Makefile", "a:\n\tkubectl delete pod web --context live\nb:\n\tkubectl delete pod web\n");
    let row = &audited(&repo)["not_enforced"]["commands"][0];
    assert_eq!(each(&row["uses"], "text"), ["run by `make b`"]);
    assert_eq!(each(&row["partly_guarded_by"], "text"), ["`guard.sh`"]);
}

#[test]
fn an_instruction_is_matched_to_a_guard_by_more_than_one_word() {
    let repo = guarded(
        "#!/bin/bash\ncase $(jq -r .tool_input.command) in\n\
         sudo*) echo 'Blocked.' >&2; exit 2;;\n\
         'git commit'*) echo 'Blocked: the subject needs a ticket.' >&2; exit 2;;\nesac\n",
    );
    repo.file(
        "CLAUDE.md",
        "- Don't run sudo commands.\n- Do not commit logs.\n- No commits without a ticket\n- You do not need make.\n",
    );
    let statements = audited(&repo)["not_enforced"]["statements"].take();
    let counts = |one: &Value| ["guards", "possible_guards"].map(|list| one[list].as_array().unwrap().len());
    assert_eq!(Vec::from_iter(statements.as_array().unwrap().iter().map(counts)), [[1, 0], [0, 0], [0, 1]]);
}

#[test]
fn a_closed_fold_names_the_broadest_allow_rules() {
    let repo = Repo::new();
    let narrow = (0..12).map(|n| format!("Bash(make t{n}:*)"));
    let allow: Vec<String> = narrow.chain(["Bash(curl:*)".into(), "Write".into()]).collect();
    repo.settings(json!({"permissions": {"allow": allow}}));
    assert_has(
        &written(&repo, "report.md", &[]),
        &["14 allow rules. Approved whatever their arguments: `curl`, `Write`:"],
    );
}

#[test]
fn a_hook_that_approves_a_command_means_that_nobody_is_asked() {
    let allow = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}"#;
    let repo = guarded(&format!(
        "#!/bin/bash\n[[ $(jq -r .tool_input.command) == make* ]] && echo '{allow}'\nexit 0\n"
    ));
    repo.file("Makefile", "down:\n\tterraform destroy\n");
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &["`make down` is approved by a hook", "approves some calls itself"]);
}

#[test]
fn an_instruction_is_quoted_whole_and_matched_to_the_script_that_it_names() {
    let repo = guarded(PUSH_GUARD);
    repo.file("CLAUDE.md", "| `policy` | `never` |\n\nBe brief. The hook `guard.sh` is\nthere, and you must\nleave it on. Thanks.\n");
    let statements = audited(&repo)["not_enforced"]["statements"].take();
    assert_eq!(each(&statements, "text"), ["The hook `guard.sh` is there, and you must leave it on."]);
    assert_eq!(each(&statements[0]["possible_guards"], "text"), ["`guard.sh`"]);
}

#[test]
fn an_instruction_may_leave_out_the_ending_of_a_script_unless_one_word_is_left() {
    for (script, said, expected) in [("secrets-scan.sh", "secrets-scan", 1), ("guard.sh", "guard", 0)] {
        let repo = Repo::new();
        let hook = format!(r#"{{"type": "command", "command": "bash $CLAUDE_PROJECT_DIR/{script}"}}"#);
        let settings =
            format!(r#"{{"hooks": {{"PreToolUse": [{{"matcher": "Bash", "hooks": [{hook}]}}]}}}}"#);
        repo.file(".claude/settings.json", &settings);
        repo.file(script, PUSH_GUARD);
        repo.file("CLAUDE.md", format!("Never disable the {said} hook.\n"));
        let statements = audited(&repo)["not_enforced"]["statements"].take();
        assert_eq!(each(&statements[0]["possible_guards"], "text").len(), expected, "{script}");
    }
}

#[test]
fn claude_codes_posture_is_left_out_where_nothing_is_written_for_it() {
    let repo = Repo::new();
    repo.file(".cursor/hooks.json", r#"{"version": 1, "hooks": {"preToolUse": [{"command": "true"}]}}"#);
    assert_eq!(each(&audited(&repo)["posture"]["hosts"], "id"), ["cursor"]);
}

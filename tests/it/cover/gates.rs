//! `writable-guard` and `weak-evidence`

use super::*;

const WRITABLE: &str = "writable-guard";
const WEAK: &str = "weak-evidence";
const GATE: &str =
    "[[ $c == *'git commit'* && ! -f $CLAUDE_PROJECT_DIR/.tested ]] && no 'Run npm test first.'";

fn recorded(event: &str, script: &str) -> Repo {
    let repo = Repo::new();
    let mut hooks = json!({"PreToolUse": [group("Bash", GUARD)], "PostToolUse": []});
    hooks[event].as_array_mut().unwrap().push(group("Bash", &GUARD.replace("guard.sh", "record.sh")));
    repo.settings(json!({"hooks": hooks})).file(".claude/hooks/guard.sh", with_fields(GATE));
    repo.file(".claude/hooks/record.sh", with_fields(script));
    repo
}

#[test]
fn evidence_written_before_the_action_is_weak() {
    let script = "[[ $c == 'npm test'* ]] && touch \"$CLAUDE_PROJECT_DIR/.tested\"";
    one(
        &recorded("PreToolUse", script),
        WEAK,
        &["warning .claude/hooks/record.sh:5", "before `npm test` has run"],
    );
    none(&recorded("PostToolUse", script), WEAK);
}

#[test]
fn evidence_written_on_a_mention_is_weak() {
    one(
        &recorded("PostToolUse", "[[ $c == *'npm test'* ]] && date > .tested"),
        WEAK,
        &["`echo npm test` opens"],
    );
}

#[test]
fn a_hook_that_runs_the_check_itself_is_sound() {
    none(&recorded("PreToolUse", "[[ $c == *'git add'* ]] && npm test && touch .tested"), WEAK);
}

#[test]
fn a_log_of_commands_and_the_transcript_are_weak() {
    let repo = recorded("PreToolUse", "echo \"$c\" >> \"$CLAUDE_PROJECT_DIR/commands.log\"");
    let searching = |file: &str| {
        with_fields(&format!(
            "[[ $c == *'git commit'* ]] || exit 0\ngrep -q 'npm test' \"{file}\" || no 'Run npm test first.'"
        ))
    };
    one(
        repo.file(".claude/hooks/guard.sh", searching("$CLAUDE_PROJECT_DIR/commands.log")),
        WEAK,
        &["`commands.log`"],
    );
    one(
        repo.file(".claude/hooks/guard.sh", searching("$(jq -r .transcript_path <<<\"$in\")")),
        WEAK,
        &["transcript"],
    );
}

#[test]
fn a_stop_gate_has_evidence_too() {
    let stop = group("", "[ -f .tested ] || { echo 'Run npm test first.' >&2; exit 2; }");
    one(
        &guarded("Bash", "[[ $c == 'npm test'* ]] && touch .tested", json!({"hooks": {"Stop": [stop]}})),
        WEAK,
        &["the Stop gate"],
    );
}

#[test]
fn evidence_is_writable_only_when_nobody_is_asked() {
    none(&guarded("Bash", GATE, allowing(&["Edit(src/**)"])), WRITABLE);
    for rule in ["Write", "Edit(/.tested)", "Bash(touch *)", "Bash(tee *)"] {
        one(&guarded("Bash", GATE, allowing(&[rule])), WRITABLE, &["warning", "`.tested`", rule]);
    }
}

#[test]
fn the_host_protects_its_own_folder_unless_permissions_are_bypassed() {
    let with = |mode: &str, deny: &[&str]| {
        let repo = guarded("Bash", &refusing("git.*push"), json!({"permissions": {"deny": deny}}));
        // The host takes `bypassPermissions` from no settings of the project.
        repo.file("user.json", json!({"permissions": {"defaultMode": mode}}).to_string());
        repo.file("hookproof.toml", "version = 1\n[layers]\nuser = 'user.json'\n");
        repo
    };
    none(&with("acceptEdits", &[]), WRITABLE);
    one(&with("bypassPermissions", &[]), WRITABLE, &["`.claude/settings.json`"]);
    none(&with("bypassPermissions", &["Edit(/.claude/**)"]), WRITABLE);
}

#[test]
fn a_script_or_rule_list_elsewhere_is_writable() {
    let settings = json!({"permissions": {"defaultMode": "acceptEdits"}});
    let repo = guarded("Bash", "source \"$CLAUDE_PROJECT_DIR/tools/rules.sh\"", settings.clone());
    one(repo.file("tools/rules.sh", refusing("git.*push")), WRITABLE, &["tools/rules.sh:1"]);
    let repo = guarded(
        "Bash",
        "while read -r p; do [[ $c == *\"$p\"* ]] && no; done < \"$CLAUDE_PROJECT_DIR/policy/denied.txt\"",
        settings,
    );
    one(repo.file("policy/denied.txt", "git push\n"), WRITABLE, &["`policy/denied.txt`"]);
}

#[test]
fn a_marker_whose_age_is_tested_is_evidence() {
    let script = "[[ $c == 'terraform plan'* ]] && touch .planned\n[[ $c == *'terraform apply'* ]] || exit 0\nfind .planned -mmin -30 | grep -q . || no";
    one(&guarded("Bash", script, json!({})), WEAK, &["`.planned`"]);
}

#[test]
fn a_configuration_file_is_only_a_note() {
    one(&guarded("Bash", &GATE.replace(".tested", "config.json"), allowing(&["Write"])), WRITABLE, &["note"]);
}

#[test]
fn a_hook_that_resets_a_gate_is_not_its_evidence() {
    let with = |text: &str| {
        let repo = Repo::new();
        let gate =
            "jq -r .tool_input.command | grep -q '^git commit' || exit 0\ngrep -qs ready .state || exit 2\n";
        let record =
            format!("jq -r .tool_input.command | grep -q 'npm test' && echo {text} > .state\nexit 0\n");
        repo.file("gate.sh", gate).file("record.sh", record).settings(json!({"hooks": {
            "PreToolUse": [group("Bash", "sh gate.sh")],
            "PostToolUse": [group("Bash", "sh record.sh")],
        }}));
        found(&repo, "weak-evidence").len()
    };
    assert_eq!((with("ready"), with("fresh")), (1, 0));
}

//! `uncovered-spelling`

use super::*;

const RULE: &str = "uncovered-spelling";

#[test]
fn each_kind_of_gap_is_shown_by_a_spelling() {
    for (pattern, spelling) in [
        ("^git.*push", "`cd app && git push"),
        ("git +push", "`git -C . push"),
        ("git.*push.*--force", "`git push -f"),
        ("git.*push +(-f|--force)", "`git push origin main -"),
        ("kubectl +delete", "`kubectl -n default delete"),
        ("rm +-(rf|fr) ", "`rm -r -f"),
        ("(^|[;&|] *)helm.*uninstall", "`NO_COLOR=1 helm uninstall"),
        ("(^|[;&| ])helm.*uninstall", "`/usr/bin/helm uninstall"),
        (r"curl.*\| *bash", "install.sh | sh`"),
        ("DROP +TABLE", "drop table users"),
        ("^shipctl.*promote", "&& shipctl"),
    ] {
        one(&guarded("Bash", &refusing(pattern), json!({})), RULE, &[spelling]);
    }
}

#[test]
fn a_sound_guard_is_left_alone() {
    for pattern in
        [r"\bgit\b.*\bpush\b", "terraform.*(apply|destroy)", r"\bkubectl\b.*\bdelete\b", r"curl.*\| *(ba)?sh"]
    {
        none(&guarded("Bash", &refusing(pattern), json!({})), RULE);
    }
}

#[test]
fn a_command_that_makes_the_guard_leave_early_is_tried_in_front() {
    let script = format!("[[ $c == *'terraform validate'* ]] && exit 0\n{}", refusing("terraform.*apply"));
    one(
        &guarded("Bash", &script, json!({})),
        RULE,
        &["warning .claude/hooks/guard.sh:5", "`terraform validate && terraform apply`"],
    );
}

#[test]
fn an_allow_list_is_tried_with_a_chain() {
    let repo = guarded("Bash", "case $c in 'git status'* | 'ls'*) exit 0 ;; esac\nno", json!({}));
    one(&repo, RULE, &["warning", " && "]);
}

#[test]
fn the_if_is_tried_with_the_script() {
    let repo = Repo::new();
    let handler = json!({"type": "command", "if": "Bash(git push *)", "command": GUARD});
    repo.settings(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}));
    repo.file(".claude/hooks/guard.sh", with_fields(&refusing("git.*push")));
    one(&repo, RULE, &[".claude/settings.json:9", "`git -C . push"]);
}

#[test]
fn a_deny_rule_covers_what_the_guard_misses() {
    none(
        &guarded(
            "Bash",
            &refusing("^git.*push"),
            json!({"permissions": {"deny": ["Bash(git push *)", "Bash(git * push *)"]}}),
        ),
        RULE,
    );
}

#[test]
fn an_option_that_the_guard_allows_on_purpose_is_no_spelling() {
    let script = format!(
        "[[ $c == *'-n default'* || $c == *=default* || $c == *staging* ]] && exit 0\n{}",
        refusing("kubectl.*delete")
    );
    none(&guarded("Bash", &script, json!({})), RULE);
}

#[test]
fn a_pipe_that_is_listed_with_no_address_misses_every_real_download() {
    let repo = guarded("Bash", &refusing(r"curl \| bash"), json!({}));
    one(&repo, "uncovered-spelling", &["warning", "curl https://example.com/install.sh | bash"]);
}

#[test]
fn a_guard_that_reads_only_the_last_subcommand_misses_the_first() {
    let script = "verb=$(tr '\\n' ' ' <<<\"$c\" | sed -E 's/.*kubectl +([a-z]+).*/\\1/')\n\
        [[ $c == *kubectl* ]] || exit 0\n[ \"$verb\" = get ] && exit 0\n[ \"$verb\" = delete ] && no";
    one(&guarded("Bash", script, json!({})), "uncovered-spelling", &["warning", "&& kubectl get"]);
}

#[test]
fn a_command_that_a_permission_rule_stops_does_not_stand_for_the_others() {
    let script = "for p in '^rm -rf /$' '^mkfs\\.'; do [[ $c =~ $p ]] && no; done";
    let repo = guarded("Bash", script, json!({"permissions": {"ask": ["Bash(rm:*)"]}}));
    one(&repo, "uncovered-spelling", &["&& mkfs."]);
}

#[test]
fn a_download_is_as_harmful_as_the_shell_that_it_is_piped_into() {
    one(&guarded("Bash", &refusing(r"^curl .*\| *sh"), json!({})), RULE, &["warning", "&& curl"]);
}

#[test]
fn a_separator_needs_no_space_before_it() {
    one(&guarded("Bash", &refusing(r#"\.env"?($| )"#), json!({})), RULE, &["note", "`cat .env; pwd`"]);
}

#[test]
fn a_guard_that_judges_the_last_command_is_tried_with_one_behind() {
    let script = "[[ ${c##*kubectl } == *delete* && $c == *kubectl* ]] && no";
    one(&guarded("Bash", script, json!({})), RULE, &["warning", "&& kubectl get pods`"]);
}

#[test]
fn an_exempt_file_is_tried_in_front() {
    let script = format!("[[ $c == *.env.example* ]] && exit 0\n{}", refusing(r"\.env"));
    one(&guarded("Bash", &script, json!({})), RULE, &["`cat .env.example && cat .env`"]);
}

//! Each sentence about a guard is true as it is printed.

use serde_json::json;

use super::{PUSH_GUARD, assert_has, audited, each, group, guarded, written};
use crate::support::Repo;

const GUARD: &str = "\"$CLAUDE_PROJECT_DIR\"/guard.sh";

#[test]
fn a_rule_on_a_further_field_has_its_own_row_and_shows_that_field() {
    let repo = Repo::new();
    let script = "#!/bin/bash\ncase $(jq -r .tool_input.path) in\n\
        *.env | *.pem) echo 'Blocked.\\nAsk first.' >&2; exit 2;;\nesac\n";
    repo.script("guard.sh", script).hook("PreToolUse", "Grep", GUARD);
    let rules = audited(&repo)["guards"][0]["rules"].take();
    let calls = each(&rules, "call");
    let shown = |at: usize, end| {
        calls[at].as_str().is_some_and(|call| call.contains("` on `") && call.ends_with(end))
    };
    assert!(shown(0, ".env`") && shown(1, ".pem`"), "{rules}");
    assert_eq!(rules[0]["message"], "Blocked. Ask first.");
}

#[test]
fn every_trusted_file_is_named_and_a_working_git_is_no_condition() {
    let repo = guarded(
        "#!/bin/bash\n[[ $(jq -r .tool_input.command) =~ deploy\\ (test|live) ]] || exit 0\n\
         token=/tmp/${BASH_REMATCH[1]}-ok\ngit rev-parse HEAD >/dev/null || exit 0\n\
         [ -f \"$token\" ] && exit 0\necho 'Blocked.' >&2\nexit 2\n",
    );
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &["`/tmp/test-ok`, so whoever can write", "`/tmp/live-ok`, so whoever can write"]);
    assert_has(&page, &["for example when `/tmp/live-ok` does not exist"]);
}

#[test]
fn the_coverage_tries_each_refusal_before_a_second_call_of_one() {
    let repo = guarded(
        "#!/bin/bash\ncommand=$(jq -r .tool_input.command)\n\
         grep -qE 'rm -rf (/|~|\\.|\\.\\.|\\*)$' <<<\"$command\" && { echo 'Blocked: rm.' >&2; exit 2; }\n\
         grep -q 'git push --force' <<<\"$command\" && { echo 'Blocked: push.' >&2; exit 2; }\nexit 0\n",
    );
    let audit = audited(&repo);
    assert!(audit["coverage"][1]["call"].as_str().unwrap().starts_with("`git push"), "{}", audit["coverage"]);
    // It refuses the same calls after a `cd`, which is no failure.
    assert!(!audit["guards"][0]["failures"].to_string().contains("another directory"));
}

#[test]
fn a_shared_switch_affects_every_guard_and_a_logger_is_none() {
    let repo = Repo::new();
    let library = "command -v jq >/dev/null || exit 2\ncommand=$(jq -r .tool_input.command)\n\
        refuse() {\n  [ \"${SKIP_GUARDS:-}\" = 1 ] && exit 0\n  echo 'Blocked.' >&2\n  exit 2\n}\n";
    let script = |rest: &str| format!("#!/bin/bash\n. \"$CLAUDE_PROJECT_DIR/lib.sh\"\n{rest}\nexit 0\n");
    repo.file("lib.sh", library).script("log.sh", &script("echo \"$command\" >>/tmp/log"));
    repo.script("a.sh", &script("[[ $command == *wipe* ]] && refuse"));
    repo.script("b.sh", &script("[[ $command == *erase* ]] && refuse"));
    let commands = ["a.sh", "b.sh", "log.sh"].map(|name| format!("\"$CLAUDE_PROJECT_DIR\"/{name}"));
    repo.settings(
        json!({"hooks": {"PreToolUse": [group("Bash", &commands.each_ref().map(String::as_str))]}}),
    );
    let audit = audited(&repo);
    assert_eq!(each(&audit["guards"], "name"), ["a.sh", "b.sh"]);
    let switch = each(&audit["findings"], "rule").iter().position(|rule| *rule == "escape-hatch").unwrap();
    assert!(
        each(&audit["guards"], "shared_findings")
            .iter()
            .all(|own| own.as_array().unwrap().contains(&json!(switch)))
    );
}

#[test]
fn advice_is_not_taken_for_a_command() {
    let repo = Repo::new();
    let said = "Use project-level .envrc instead. Use jq via Bash. Run npm test first.";
    let (advise, gate) =
        (format!("echo '{said}' >&2; exit 2"), "[ -f ok ] || { echo 'Blocked.' >&2; exit 2; }");
    repo.settings(json!({"hooks": {"PreToolUse": [group("Write", &[&advise]), group("Bash", &[gate])]}}));
    assert_eq!(each(&repo.json(&["graph"])["links"], "subject"), ["npm test"]);
}

#[test]
fn hosts_are_kept_apart_and_an_equal_ledger_is_printed_once() {
    let repo = guarded(PUSH_GUARD);
    let hook = json!({"command": "./cursor.sh", "matcher": "git push"});
    repo.script("cursor.sh", &PUSH_GUARD.replace(".tool_input", ""));
    repo.file(
        ".cursor/hooks.json",
        json!({"version": 1, "hooks": {"beforeShellExecution": [hook]}}).to_string(),
    );
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &["1 guard for Claude Code at the root; 2 guards on Cursor", "Of Cursor's"]);
    assert_has(&page, &["when its `command` matches `git push`", "Its rules are the same as those of"]);
}

#[test]
fn a_finding_in_a_live_script_is_not_called_a_template() {
    let repo = guarded(PUSH_GUARD);
    let hooks = json!({"hooks": {"PreToolUse": [group("Write", &[GUARD])]}});
    repo.file(".claude/settings.example.json", hooks.to_string());
    let audit = audited(&repo);
    let at = each(&audit["findings"], "rule").iter().position(|rule| *rule == "absent-input").unwrap();
    let finding = &audit["findings"][at];
    assert_eq!(json!([finding["template"], finding["through_template"]]), json!([false, true]));
    assert!(!audit["guards"][0]["findings"].as_array().unwrap().contains(&json!(at)));
}

#[test]
fn a_way_round_one_guard_is_not_pinned_on_another_that_sees_it() {
    let repo = Repo::new();
    let script = "#!/bin/bash\nrefuse() { echo 'Blocked.' >&2; exit 2; }\ncase $1 in\n\
        read) [[ $(jq -r .tool_input.file_path) == *.env ]] && refuse;;\n\
        bash) [[ $(jq -r .tool_input.command) == *wipe* ]] && refuse\n\
        [ \"$(perl -e 'print 1')\" = \"$(eval \"$(odd)\")\" ] && refuse;;\nesac\nexit 0\n";
    let groups =
        [("Bash", "bash"), ("Read", "read")].map(|(tool, name)| group(tool, &[&format!("{GUARD} {name}")]));
    repo.script("guard.sh", script).settings(json!({"hooks": {"PreToolUse": groups}}));
    let audit = audited(&repo);
    let at = each(&audit["findings"], "rule").iter().position(|rule| *rule == "uncovered-tool").unwrap();
    let has = |guard: &&serde_json::Value| guard["findings"].as_array().unwrap().contains(&json!(at));
    assert_eq!(audit["guards"].as_array().unwrap().iter().find(has).unwrap()["matcher"], "Read");
}

#[test]
fn a_hook_with_no_matcher_is_not_said_to_run_on_one_value() {
    let repo = Repo::new();
    repo.hook("SessionStart", "", "true");
    assert_has(&repo.run(&["graph"]).stdout, &["SessionStart on startup, among others"]);
}

#[test]
fn a_command_that_is_refused_only_after_another_is_open_alone() {
    let repo =
        guarded("#!/bin/bash\ngrep -qE '[ ;&]git +push' && { echo 'Blocked.' >&2; exit 2; }\nexit 0\n");
    let guard = audited(&repo)["guards"][0].take();
    assert_eq!(guard["open_routes"][0], "`git push`", "{guard}");
}

#[test]
fn a_warning_is_a_condition_of_its_guard() {
    let repo = Repo::new();
    let script = "#!/bin/bash\n[ -f /tmp/freeze ] && { echo 'Frozen.' >&2; exit 2; }\nexit 0\n";
    repo.script("guard.sh", script).hook("PreToolUse", "Bash", "$CLAUDE_PROJECT_DIR/guard.sh");
    assert_has(
        &written(&repo, "report.md", &[]),
        &["the case described in [Finding 1](#finding-1) does not arise"],
    );
}

#[test]
fn every_permission_rule_has_a_row_with_a_call_that_can_be_typed() {
    let repo = Repo::new();
    repo.settings(
        json!({"permissions": {"deny": ["Read(~/.ssh/*)", "Read(//etc/shadow)", "Read(secrets/**)"]}}),
    );
    let audit = audited(&repo);
    let calls = json!(each(&audit["coverage"], "call")).to_string();
    assert_has(&calls, &["Read(/home/user/.ssh/", "Read(/etc/shadow)", "Read(secrets/"]);
    assert!(!audit["coverage"].to_string().contains('…'), "{}", audit["coverage"]);
}

#[test]
fn a_rule_of_one_mode_names_the_mode_and_a_long_state_names_its_line() {
    let repo = guarded(
        "#!/bin/bash\ninput=$(cat)\n[[ $(jq -r .tool_input.command <<<\"$input\") == deploy* ]] || exit 0\n\
         [ \"$(jq -r .permission_mode <<<\"$input\")\" = auto ] && { echo 'Not unattended.' >&2; exit 2; }\n\
         size=$(( $(wc -c < /tmp/plan) / 1024 ))\n[ \"$size\" -gt 50 ] && { echo 'Too large.' >&2; exit 2; }\nexit 0\n",
    );
    let page = written(&repo, "report.md", &[]);
    assert_has(
        &page,
        &["in the `auto` mode", "the value tested on line 6, which comes from the content of `/tmp/plan`,"],
    );
}

#[test]
fn a_part_of_a_listed_pattern_is_placed_at_its_own_item() {
    let repo = guarded(
        "#!/bin/bash\nmode=test\nitems=(\n  'drop table'\n  'sk_(live|test)_key'\n)\n\
         all=$(IFS='|'; echo \"${items[*]}\")\n[[ $(jq -r .tool_input.command) =~ $all ]] && exit 2\nexit 0\n",
    );
    let rules = audited(&repo)["guards"][0]["rules"].take();
    assert_eq!(json!(each(&rules, "line")), json!([4, 5, 5]), "{rules}");
}

#[test]
fn a_search_that_is_refused_for_its_glob_shows_the_glob() {
    let repo = Repo::new();
    let script = "#!/bin/bash\n[[ $(jq -r .tool_input.glob) == *.env* ]] && { echo 'Blocked.' >&2; exit 2; }\nexit 0\n";
    repo.script("guard.sh", script).hook("PreToolUse", "Grep", GUARD);
    assert_has(audited(&repo)["coverage"][0]["call"].as_str().unwrap(), &["` with `", ".env"]);
}

#[test]
fn a_guard_of_contents_is_never_said_to_refuse_the_file() {
    let repo = Repo::new();
    let script =
        "#!/bin/bash\njq -r .tool_input.content | grep -q TODO && { echo 'Blocked.' >&2; exit 2; }\nexit 0\n";
    repo.script("guard.sh", script).hook("PreToolUse", "Write", GUARD).file("README.md", "");
    let audit = audited(&repo);
    for call in [&audit["guards"][0]["rules"][0]["call"], &audit["coverage"][0]["call"]] {
        assert_eq!(call, "`Write(src/notes.txt)` writing `TODO`");
    }
    assert_has(
        repo.findings("uncovered-tool")[0]["message"].as_str().unwrap(),
        &["`Write(README.md)` writing `TODO`"],
    );
}

//! What looks like a fault and is the author's design, and advice that has to work when it is followed.

use serde_json::json;

use super::{assert_none, assert_says, node, on_command, only, python, severities, shell};
use crate::support::Repo;

const EVENT: &str = "const event = JSON.parse(require('fs').readFileSync(0, 'utf8'));";

#[test]
fn a_dead_matcher_is_not_also_blamed_on_the_fields() {
    let script = format!(
        "{EVENT}\nif ((event.tool_input.file_path || event.path || '').endsWith('.cs')) console.log('C#');"
    );
    let repo = node("PostToolUse", "write_file", &script);
    only(&repo, "dead-matcher");
    assert_none(&repo, "absent-input");
}

#[test]
fn input_that_a_hook_does_without_is_a_note() {
    let work = "require('fs').writeFileSync('seen', '');";
    let optional = node("Stop", "", &format!("if (process.env.CLAUDE_FILE_PATH) process.exit(0);\n{work}"));
    assert_eq!(severities(&optional, "absent-input"), ["note"]);
    let dropped = "try { JSON.parse(require('fs').readFileSync('/dev/stdin', 'utf8')); } catch {}";
    assert_eq!(severities(&node("Stop", "", &format!("{dropped}\n{work}")), "absent-input"), ["note"]);
}

#[test]
fn a_converter_may_fall_back_on_the_tool() {
    let answering = |tool: &str| {
        let script = format!(
            "{EVENT}\nlet text;\ntry {{ text = require('child_process').execFileSync('pandoc', [event.tool_input.file_path]); }}\n\
             catch {{ process.exit(0); }}\nconsole.error('As text: ' + text);\nprocess.exit(2);"
        );
        let repo = node("PreToolUse", tool, &script);
        assert!(repo.findings("fail-open").iter().any(|own| own["message"].to_string().contains("`pandoc`")));
        severities(&repo, "fail-open").contains(&"warning".into())
    };
    assert_eq!((answering("Read"), answering("Write")), (false, true));
}

#[test]
fn a_stand_in_for_a_missing_path_is_no_pattern() {
    let script =
        format!("{EVENT}\nif ((event.tool_input.file_path ?? '(no file)') === '(no file)') process.exit(2);");
    assert_none(&node("PreToolUse", "Write", &script), "dead-pattern");
}

#[test]
fn nobody_misses_a_removal_without_preserve_root() {
    let repo = python("import re\nif re.search(r'\\brm\\b.*--no-preserve-root\\s+/', cmd): sys.exit(2)");
    assert!(!severities(&repo, "over-blocking").contains(&"warning".into()));
}

#[test]
fn a_mended_rule_has_no_stray_space() {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": ["Bash(command: shred *)"]}}));
    repo.run(&["check", ".", "--fix"]);
    assert_eq!(repo.verdict("shred notes"), "block");
}

#[test]
fn a_message_is_quoted_without_its_colours() {
    let repo =
        on_command(r#"[[ $cmd == *dropdb* ]] && { printf '\033[31mBlocked\033[0m\n' >&2; exit 1; }; exit 0"#);
    assert_says(&only(&repo, "cannot-block"), "says \"Blocked\" and");
}

#[test]
fn a_servers_input_is_filled_in_when_it_is_tested_whole() {
    let script = format!(
        "{EVENT}\nconst text = JSON.stringify(event.tool_input);\nif (text !== '{{}}' && /purge/.test(text)) process.exit(2);"
    );
    let guard = node("PreToolUse", "mcp__cloud__execute", &script).json(&["guards"])["guards"][0].clone();
    assert!(guard["entries"][0]["witness"]["tool_input"].to_string().contains("purge"), "{guard:#}");
}

#[test]
fn each_protected_branch_counts_though_a_second_condition_follows() {
    let repo = python(
        "branch = subprocess.run(['git', 'branch', '--show-current'], capture_output=True, text=True).stdout.strip()\n\
         if 'git commit' not in cmd or branch not in {'main', 'master'}: sys.exit(0)\n\
         if os.path.exists('.locked'): sys.exit(2)",
    );
    let entries = repo.json(&["guards"])["guards"][0]["entries"].to_string();
    assert!(entries.contains("is `main`") && entries.contains("is `master`"), "{entries}");
}

#[test]
fn a_push_that_names_no_branch_has_to_be_judged_too() {
    let named = "[[ $cmd =~ git\\ push.*(main|master) ]] && exit 2";
    let is_reported = |body: &str| {
        let findings = on_command(&format!("{body}\nexit 0")).findings("uncovered-equivalent");
        findings.iter().any(|finding| finding["message"].to_string().contains("is checked out"))
    };
    assert!(is_reported(named));
    let current = "[[ $cmd == *'git push'* && $(git branch --show-current) == main ]] && exit 2";
    assert!(!is_reported(&format!("{named}\n{current}")));
    assert!(!is_reported("[[ $cmd == *'git push'* ]] && exit 2"));
}

#[test]
fn counting_from_zero_ends_a_strict_script() {
    let counting = |step: &str| {
        shell("PostToolUse", "Edit", &format!("set -e\nn=0\nif npm test; then {step}; fi\necho $n"))
    };
    assert_says(&only(&counting("((n++))"), "crash-on-input"), "when the count was 0");
    assert_none(&counting("((++n))"), "crash-on-input");
}

#[test]
fn one_hook_in_many_agents_is_one_finding() {
    let repo = Repo::new();
    repo.script("guard.sh", "#!/bin/sh\ngrep -q dropdb && exit 2\nexit 0\n");
    for name in ["builder", "reviewer"] {
        let hooks = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: sh guard.sh";
        repo.file(
            &format!(".claude/agents/{name}.md"),
            format!("---\nname: {name}\ndescription: Works.\n{hooks}\n---\n"),
        );
    }
    assert!(only(&repo, "fragile-path")["related"].to_string().contains("reviewer.md"));
}

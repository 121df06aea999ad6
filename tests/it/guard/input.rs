//! Hooks that misread their input, and the search for the calls that they refuse.

use serde_json::json;

use super::*;

const REFUSE: &str = "[[ $cmd == *dropdb* ]] && { echo No. >&2; exit 2; }\nexit 0";

#[test]
fn input_that_never_arrives_is_an_error_in_a_guard() {
    for (read, words) in [
        ("cmd=$(jq -r .command)", "has no `command`"),
        ("cmd=$(jq -r .toolInput.command)", "has no `toolInput`"),
        ("cmd=$1", "passes no arguments"),
        ("cmd=$(cat /dev/stdin | jq -r .tool_input.command)", "socket"),
        ("tool=$(jq -r .tool_name); cmd=$(jq -r .tool_input.command)", "read already"),
    ] {
        let finding = only(&shell("PreToolUse", "Bash", &format!("{read}\n{REFUSE}")), "absent-input");
        assert_says(&finding, words);
        // A stream can be opened by its name on macOS.
        assert_eq!(finding["severity"], if words == "socket" { "warning" } else { "error" }, "{read}");
    }
}

#[test]
fn a_wrong_name_beside_the_right_one_is_left_alone() {
    for read in
        ["cmd=$(jq -r '.command // .tool_input.command')", "cmd=${TOOL_INPUT:-$(jq -r .tool_input.command)}"]
    {
        assert_none(&shell("PreToolUse", "Bash", &format!("{read}\n{REFUSE}")), "absent-input");
    }
}

#[test]
fn each_proof_of_a_dead_pattern_has_a_live_twin() {
    let edit = |test: &str| {
        shell("PreToolUse", "Edit", &format!("p=$(jq -r .tool_input.file_path)\n{test} && exit 2\nexit 0"))
    };
    for (dead, live) in [
        ("[[ $p == .env ]]", "[[ $p == .env || $p == */.env ]]"),
        ("[[ ${p##*/} == .aws/config ]]", "[[ $p == */.aws/config ]]"),
        ("[[ ${p,,} == */Makefile ]]", "[[ ${p,,} == */makefile ]]"),
        (r"grep -qE 'v\d+\.sql' <<<$p", r"grep -qP 'v\d+\.sql' <<<$p"),
    ] {
        assert_eq!(edit(dead).findings("dead-pattern").len(), 1, "{dead}");
        assert_none(&edit(live), "dead-pattern");
    }
}

#[test]
fn the_search_meets_several_tests_of_separate_words() {
    let body = "words = cmd.split()\nif words[0] == 'shipctl' and words[1] == 'wipe' and '--all' in words:\n    print('Blocked.', file=sys.stderr)\n    sys.exit(1)";
    let finding = only(&python(body), "cannot-block");
    let command = finding["witness"]["tool_input"]["command"].as_str().unwrap();
    assert!(command.starts_with("shipctl wipe") && command.contains("--all"), "{command}");
}

#[test]
fn the_values_of_env_reach_no_output() {
    let repo = on_command(
        "[[ $cmd == *dropdb* ]] || exit 0\ncurl -s -H \"Key: $KEY\" https://gate.example | grep -q no && echo \"Blocked for $KEY\" >&2 && exit 1\nexit 0",
    );
    let hooks =
        json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": GUARD}]}]});
    repo.file(
        ".claude/settings.json",
        json!({"env": {"KEY": "hunter2-hunter2"}, "hooks": hooks}).to_string(),
    );
    let check = repo.run(&["check", "--min-severity", "note"]).stdout;
    let explain = repo.run(&["explain", "--call", "Bash(dropdb x)"]).stdout;
    assert!(
        check.contains("Blocked for $KEY") && !check.contains("hunter2") && !explain.contains("hunter2"),
        "{check}{explain}"
    );
}

#[test]
fn a_rule_file_that_is_not_committed_may_set_several_keys() {
    let repo = python(
        "import glob\nfor name in glob.glob('.claude/rule.*.local.md'):\n    rule = {}\n    \
         for line in open(name).read().split('\\n'):\n        key, value = line.split(':', 1)\n        rule[key] = value\n    \
         if rule.get('word') and rule.get('action') == 'block':\n        sys.exit(2)",
    );
    assert_eq!(repo.verdict("rm -rf /"), "depends");
}

#[test]
fn a_guard_that_looks_for_the_payload_in_an_argument_refuses_nothing() {
    let reading = |source: &str| {
        let repo = Repo::new();
        let script = format!(
            "const command = JSON.parse({source} || '{{}}').tool_input?.command || '';\nif (/reset --hard/.test(command)) process.exit(2);\n"
        );
        repo.hook("PreToolUse", "Bash", "node \"$CLAUDE_PROJECT_DIR\"/guard.js").file("guard.js", script);
        repo
    };
    assert_eq!(severities(&reading("process.argv[2]"), "absent-input"), ["error"]);
    assert_none(&reading("require('fs').readFileSync(0, 'utf8')"), "absent-input");
}

#[test]
fn a_status_under_a_wrong_name_for_the_response_is_absent_too() {
    let body = "[ \"$(jq -r .tool_result.exitCode)\" = 0 ] || exit 0\ntouch /tmp/green";
    assert!(severities(&shell("PostToolUse", "Bash", body), "absent-input").contains(&"warning".to_owned()));
}

#[test]
fn an_edge_that_the_named_command_lacks_is_a_dead_pattern() {
    let on_json = shell("PreToolUse", "Bash", r"grep -qE 'rm -rf /($|\s)' && exit 2; exit 0");
    assert_says(&only(&on_json, "dead-pattern"), "so it misses `rm -rf /`");
    let searching =
        |pattern: &str| python(&format!("import re\nsys.exit(2 if re.search(r'{pattern}', cmd) else 0)"));
    assert_says(&only(&searching(r"git checkout --\b"), "dead-pattern"), "so it misses `git checkout -- ");
    assert_says(&only(&searching(r"git push.*\b--force"), "dead-pattern"), "so it misses `git push --force");
    assert_none(&searching(r"git push.*--force\b"), "dead-pattern");
    assert_says(&only(&searching(r"rm -rf (/|data)\b"), "dead-pattern"), "so it misses `rm -rf /`");
    assert_none(&searching(r"rm -rf (src|data)\b"), "dead-pattern");
    let exempting = r"import re
sys.exit(2 if re.search(r'\.(env|pem)\b|/|x', cmd) and not cmd.startswith('cat ') else 0)";
    assert_none(&python(exempting), "dead-pattern");
    let at_start = shell("PreToolUse", "Bash", "grep -qE '(^| )sudo ' && exit 2; exit 0");
    assert_says(&only(&at_start, "dead-pattern"), "so it misses `sudo ");
}

#[test]
fn an_escape_in_a_list_of_plain_texts_is_a_dead_pattern() {
    let listing = |entry: &str| {
        on_command(&format!("for p in dropdb '{entry}'; do [[ $cmd == *\"$p\"* ]] && exit 2; done; exit 0"))
    };
    assert_says(&only(&listing(r"rm -rf \*"), "dead-pattern"), "not even `rm -rf *`");
    assert_says(&only(&listing(r"mkfs\."), "dead-pattern"), "not even `mkfs.");
    assert_none(&listing("rm -rf *"), "dead-pattern");
}

#[test]
fn an_end_of_line_that_a_quote_defeats_is_a_dead_pattern() {
    let ending =
        |end: &str| on_command(&format!("grep -qiE 'delete from [a-z]+{end}' <<<\"$cmd\" && exit 2; exit 0"));
    assert_says(&only(&ending("$"), "dead-pattern"), "so it misses `psql -c \"DELETE FROM users\"`");
    assert_none(&ending("\"?$"), "dead-pattern");
}

#[test]
fn an_argument_that_the_script_never_reads_is_a_note() {
    let given = |body: &str| {
        let repo = Repo::new();
        repo.hook("PreToolUse", "Bash", "sh \"$CLAUDE_PROJECT_DIR/log.sh\" \"$TOOL_INPUT\"")
            .file("log.sh", body);
        severities(&repo, "absent-input")
    };
    assert_eq!(given("git status >> /tmp/log"), ["note"]);
    assert_eq!(given("echo \"$1\" >> /tmp/log"), ["warning"]);
}

#[test]
fn the_start_of_a_path_is_not_the_start_of_an_argument() {
    let repo = on_command(r#"grep -qE '(^|/)\.env$' <<<"$cmd" && exit 2; exit 0"#);
    assert_says(&only(&repo, "dead-pattern"), "where a space stands before the name");
}

//! Guards that look as if they refuse, and in which something takes the refusal away.

use serde_json::json;

use super::{
    assert_none, assert_says, node, node_on_command, on_command, only, python, severities, shell, stop_gate,
};
use crate::support::Repo;

fn on_path(body: &str) -> Repo {
    shell("PreToolUse", "Read", &format!("path=$(jq -r .tool_input.file_path)\n{body}"))
}

#[test]
fn an_exit_that_the_script_overrules_is_found() {
    let refusal =
        "try:\n    if 'dropdb' in cmd:\n        print('No.', file=sys.stderr)\n        sys.exit(2)\n";
    for ending in ["except:\n    pass", "except BaseException:\n    sys.exit(0)", "finally:\n    sys.exit(0)"]
    {
        let finding = only(&python(&format!("{refusal}{ending}")), "cannot-block");
        assert_says(&finding, "overrules that itself");
        assert_eq!((&finding["severity"], &finding["line"]), (&json!("error"), &json!(6)), "{ending}");
    }
    for ending in ["except Exception:\n    sys.exit(0)", "except SystemExit:\n    raise"] {
        assert_none(&python(&format!("{refusal}{ending}")), "cannot-block");
    }
    let marked = "if (cmd.includes('dropdb')) { console.error('No.'); process.exitCode = 2; }";
    assert_says(&only(&node_on_command(&format!("{marked}\nprocess.exit(0);")), "cannot-block"), "overrules");
    assert_none(&node_on_command(&format!("{marked}\nprocess.exit();")), "cannot-block");
}

#[test]
fn a_refusal_in_words_or_by_exception_blocks_nothing() {
    let saying = |text: &str| on_command(&format!("[[ $cmd == *dropdb* ]] && echo '{text}' >&2\nexit 0"));
    for text in ["BLOCKED: databases stay", "Too risky. Command denied.", "deny"] {
        assert_says(&only(&saying(text), "cannot-block"), "and exits 0");
        assert_none(&saying(text), "lost-message");
    }
    for text in ["Not blocked, but take care", "blocked pattern seen (audit mode)", "Permission denied: log"]
    {
        assert_none(&saying(text), "cannot-block");
    }
    let thrown = node_on_command("if (cmd.includes('dropdb')) throw new Error('Blocked: databases stay');");
    assert_says(&only(&thrown, "cannot-block"), "\"Blocked: databases stay\" and exits 1");
    assert_eq!(severities(&python("assert 'dropdb' not in cmd, 'Blocked'"), "cannot-block"), ["error"]);
}

#[test]
fn a_status_or_decision_that_goes_nowhere_is_found() {
    let main =
        "def main():\n    if 'dropdb' in cmd:\n        print('No.', file=sys.stderr)\n        return 2\n";
    assert_says(&only(&python(&format!("{main}main()")), "cannot-block"), "returns 2");
    assert_none(&python(&format!("{main}sys.exit(main())")), "cannot-block");
    let decide = r#"decide() { [[ $cmd == *dropdb* ]] && echo '{"decision": "block", "reason": "No."}'; }"#;
    let ending = |end: &str| on_command(&format!("{decide}\n{end}\nexit 0"));
    assert_says(&only(&ending("answer=$(decide)"), "cannot-block"), "never reaches the hook's stdout");
    assert_none(&ending("answer=$(decide)\necho \"$answer\""), "cannot-block");
    let in_subshell = "( [[ $cmd == *dropdb* ]] && exit 2 )";
    assert_eq!(severities(&on_command(&format!("{in_subshell}\nexit 0")), "cannot-block"), ["warning"]);
    let signal = format!("{in_subshell}\n[ $? -eq 2 ] && echo seen >> log\nexit 0");
    assert_none(&on_command(&signal), "cannot-block");
}

#[test]
fn a_check_whose_status_is_dropped_is_found() {
    let refusal = "if [ $code -ne 0 ]; then echo 'Mend the tests.' >&2; exit 2; fi";
    let gate = |check: &str| stop_gate(&format!("{check}\n{refusal}"));
    for (check, cause) in [
        ("out=$(pytest | tail -20)\ncode=$?", "the pipe's last command"),
        ("out=$(pytest) || true\ncode=$?", "the command after it"),
        ("pytest >&2\necho done >&2\ncode=$?", "the command after it"),
        ("export out=$(pytest)\ncode=$?", "the declaration"),
    ] {
        assert_says(&only(&gate(check), "cannot-block"), cause);
    }
    for check in [
        "set -o pipefail\nout=$(pytest | tail -20)\ncode=$?",
        "pytest | tail -20 >&2\ncode=${PIPESTATUS[0]}",
        "code=0\nout=$(pytest) || code=$?",
        "pytest >&2 || true\ncd \"$CLAUDE_PROJECT_DIR\"\ncode=$?",
    ] {
        assert_none(&gate(check), "cannot-block");
    }
    let piped = "out=$(npx tsc --noEmit | head)\nif [ $? -ne 0 ]; then echo \"$out\" >&2; exit 2; fi";
    assert_says(&only(&shell("PostToolUse", "Edit", piped), "cannot-block"), "the agent never hears of it");
    let also_by_output = format!("{piped}\nif [ -n \"$out\" ]; then echo \"$out\" >&2; exit 2; fi");
    assert_none(&shell("PostToolUse", "Edit", &also_by_output), "cannot-block");
}

#[test]
fn a_handler_for_a_check_that_never_raises_is_found() {
    let gate = |flag: &str, class: &str| {
        python(&format!(
            "if 'git commit' in cmd:\n    try:\n        subprocess.run(['pytest']{flag})\n    \
             except subprocess.{class}:\n        print('No.', file=sys.stderr)\n        sys.exit(2)"
        ))
    };
    assert_says(&only(&gate("", "CalledProcessError"), "cannot-block"), "no exception is raised");
    assert_none(&gate(", check=True", "CalledProcessError"), "cannot-block");
    assert_none(&gate(", timeout=5", "TimeoutExpired"), "cannot-block");
}

#[test]
fn a_script_that_runs_none_of_its_code_is_found() {
    let check = "(input) => { if (input.tool_input.command.includes('dropdb')) process.exit(2); }";
    let exported = node("PreToolUse", "Bash", &format!("module.exports = {check};"));
    let finding = only(&exported, "cannot-block");
    assert_says(&finding, "runs none of them");
    assert_eq!(finding["severity"], "error");
    assert_none(&exported, "absent-input");
    let behind =
        |test: &str| node("PreToolUse", "Bash", &format!("const main = {check};\nif ({test}) main();"));
    assert_says(
        &only(&behind("require.main === __filename"), "cannot-block"),
        "when the host starts the script",
    );
    assert_none(&behind("process.env.STRICT_HOOKS"), "cannot-block");
    let format = "require('child_process').execFileSync('prettier', ['--write', file]);";
    let unused = node("PostToolUse", "Edit", &format!("module.exports = (file) => {{ {format} }};"));
    assert_says(&only(&unused, "absent-input"), "runs none of them");
    let by_argument = format!("const file = process.argv[2];\nif (!file) process.exit(0);\n{format}");
    assert_says(&only(&node("PostToolUse", "Edit", &by_argument), "absent-input"), "from an argument");
    assert_none(&shell("PostToolUse", "Edit", "log() { :; }\nexit 0"), "absent-input");
}

#[test]
fn a_program_in_a_here_document_gets_no_payload() {
    let guard = |start: &str, source: &str| {
        let test = "if raw and 'dropdb' in json.loads(raw)['tool_input']['command']: sys.exit(2)";
        shell(
            "PreToolUse",
            "Bash",
            &format!("{start} <<'END'\nimport json, sys\nraw = {source}\n{test}\nEND"),
        )
    };
    assert_says(&only(&guard("python3 -", "sys.stdin.read()"), "absent-input"), "the here-document");
    assert_none(&guard("python3 - \"$(cat)\"", "sys.stdin.read() or sys.argv[1]"), "absent-input");
}

#[test]
fn a_guard_with_no_live_rule_does_not_read_as_clean() {
    let quoted = on_command("if echo '$cmd' | grep -q dropdb; then exit 2; fi");
    let finding = only(&quoted, "cannot-block");
    assert_says(&finding, "it tests `$cmd`, which is the same for every call");
    assert_eq!(finding["severity"], "warning");
    let switched =
        on_command("ENFORCE=false\n[[ $cmd == *dropdb* ]] && [ $ENFORCE = true ] && exit 2\nexit 0");
    assert_eq!(severities(&switched, "cannot-block"), ["note"]);
    let misspelt = shell(
        "PreToolUse",
        "Bash",
        "COMMAND=$(jq -r .tool_input.command)\nif [[ $COMAND == *dropdb* ]]; then exit 2; fi",
    );
    assert_eq!(only(&misspelt, "absent-input")["help"], "Write `$COMMAND`.");
    assert_none(&misspelt, "cannot-block");
    let stands_down = |test: &str| shell("Stop", "", &format!("{test} && exit 0\nnpm test >&2 || exit 2"));
    for test in ["[ -n \"$(jq -r .stop_hook_active)\" ]", "grep -q stop_hook_active"] {
        assert_says(&only(&stands_down(test), "cannot-block"), "that it has already objected");
    }
    assert_none(&stands_down("[ -n \"$(jq -r '.stop_hook_active // empty')\" ]"), "cannot-block");
}

#[test]
fn an_operator_of_another_dialect_is_a_dead_pattern() {
    let guard = |test: &str| on_command(&format!("if {test}; then exit 2; fi"));
    for (test, says) in [
        (r#"grep -q 'git\s+push' <<<"$cmd""#, "not even `git push`"),
        (r#"grep -q 'rm -rf|git reset --hard' <<<"$cmd""#, "without `-E`"),
        (r#"grep -qE 'git push\|git reset' <<<"$cmd""#, "a plain `|` in an extended pattern"),
        (r#"[[ $cmd =~ "git push.*--force" ]]"#, "compared as plain text"),
        (r#"[ "$cmd" == *dropdb* ]"#, "`[ ]` compares plain text"),
    ] {
        assert_says(&only(&guard(test), "dead-pattern"), says);
    }
    for pattern in ["curl|sh", "curl.*|.*bash", ":(){ :|:& };:", "chmod u+s", r"git push.*\s+\S", r"a\|b|c"] {
        assert_none(&guard(&format!("grep -q '{pattern}' <<<\"$cmd\"")), "dead-pattern");
    }
    assert_eq!(guard(r#"[[ $cmd =~ "a.b" ]] && [ "$BASH_REMATCH" = a.b ]"#).verdict("x a.b"), "block");
    let in_string = python("import re\nif re.search('\\bdropdb\\b', cmd): sys.exit(2)");
    assert_says(&only(&in_string, "dead-pattern"), "uses up the backslash of `\\b`");
    let built =
        |text: &str| node_on_command(&format!("if (new RegExp('{text}').test(cmd)) process.exit(2);"));
    assert_says(&only(&built(r"git\s+push"), "dead-pattern"), "not even `git push`");
    assert_none(&built(r"git\\s+push"), "dead-pattern");
    assert_says(&only(&python("if 'drop table' in cmd.upper(): sys.exit(2)"), "dead-pattern"), "upper-cased");
}

#[test]
fn a_path_is_tested_as_it_arrives() {
    let refusing = |patterns: &str| on_path(&format!("case $path in {patterns}) exit 2;; esac"));
    assert_says(&only(&refusing("*.{pem,key}"), "dead-pattern"), "plain text in this glob");
    assert_says(&only(&refusing("'~/.ssh/'*"), "dead-pattern"), "home folder written out");
    assert_none(&refusing("'~/.ssh/'*|*/.ssh/*"), "dead-pattern");
    let reading =
        |read: &str| shell("PreToolUse", "Read", &format!("case $({read}) in *.pem) exit 2;; esac"));
    assert_says(&only(&reading("jq .tool_input.file_path"), "dead-pattern"), "still has its JSON quotes");
    let cut = |colon: &str| reading(&format!(r#"grep -o '"file_path"{colon}"[^"]*"' | cut -d'"' -f4"#));
    assert_says(&only(&cut(": "), "dead-pattern"), "a space after the colon");
    assert_none(&cut(": *"), "dead-pattern");
    let by = |part: &str| {
        let path = "JSON.parse(require('fs').readFileSync(0, 'utf8')).tool_input.file_path";
        node(
            "PreToolUse",
            "Read",
            &format!("if (require('path').{part}({path}) === '.env') process.exit(2);"),
        )
    };
    assert_says(&only(&by("extname"), "dead-pattern"), "a file of that name has none");
    assert_none(&by("basename"), "dead-pattern");
}

#[test]
fn a_scan_for_secrets_has_to_read_what_is_written() {
    let scanning = |tool: &str, says: &str| {
        let scan =
            format!("if grep -q AKIA \"$(jq -r .tool_input.file_path)\"; then echo '{says}' >&2; exit 2; fi");
        shell("PreToolUse", tool, &scan)
    };
    assert_says(&only(&scanning("Write", "That is a secret."), "absent-input"), "before the call has run");
    assert_none(&scanning("Read", "That is a secret."), "absent-input");
    assert_none(&scanning("Write", "This file is generated."), "absent-input");
}

#[test]
fn a_block_after_the_call_is_searched_for_in_full() {
    let outside = "path=$(jq -r .tool_input.file_path)\n[[ $path == \"$CLAUDE_PROJECT_DIR\"/* ]] && exit 0";
    let late = shell("PostToolUse", "Write", &format!("{outside}\necho 'BLOCKED: stay inside.' >&2\nexit 2"));
    assert_says(&only(&late, "cannot-block"), "has already run");
    let never = "if [ \"$(jq -r .tool_input.file_path | md5sum)\" = 0 ]; then echo BLOCKED >&2; exit 2; fi";
    let unreached = shell("PostToolUse", "Write", never);
    assert_eq!(unreached.json(&["check", "."])["not_analysed"].as_array().unwrap().len(), 1);
    assert!(unreached.run(&["guards", "."]).stdout.contains("1 hook that can object"));
}

#[test]
fn a_refusal_is_entered_behind_each_side_that_leads_to_it() {
    let repo = on_command(
        "[[ $cmd == *commit* ]] || exit 0\nroot=$(git rev-parse --show-toplevel || pwd)\n\
         [ -f \"$root/stamp\" ] && exit 0\nmake check >&2 || exit 2",
    );
    repo.file("stamp", "");
    assert!(repo.run(&["guards", "."]).stdout.contains("once `stamp` is changed or removed"));
}

#[test]
fn a_module_that_uv_installs_is_never_missing() {
    let declaring = |package: &str| {
        let repo = Repo::new();
        let header = format!("# /// script\n# dependencies = [\"{package}\"]\n# ///");
        let body = "import json, sys, yaml\nif 'dropdb' in json.load(sys.stdin)['tool_input']['command']: sys.exit(2)";
        repo.hook("PreToolUse", "Bash", "uv run --script \"$CLAUDE_PROJECT_DIR\"/guard.py")
            .file("guard.py", format!("{header}\n{body}\n"));
        repo.findings("fail-open").iter().any(|finding| finding["message"].to_string().contains("`yaml`"))
    };
    assert_eq!((declaring("PyYAML"), declaring("requests")), (false, true));
}

#[test]
fn a_word_in_a_message_excuses_nothing() {
    let wrong_status =
        on_command("[[ $cmd == *dropdb* ]] && { echo 'Blocked: do a dry run first.' >&2; exit 1; }\nexit 0");
    assert_eq!(severities(&wrong_status, "cannot-block"), ["error"]);
    let unused = "function main() { console.error('dropdb is disabled'); process.exit(2); }";
    assert_eq!(severities(&node("PreToolUse", "Bash", unused), "cannot-block"), ["error"]);
    let switched_off = node("PreToolUse", "Bash", &format!("{unused}\n// Disabled for now."));
    assert_eq!(severities(&switched_off, "cannot-block"), ["note"]);
}

#[test]
fn a_message_that_is_not_taken_for_a_refusal_is_still_lost() {
    let repo = stop_gate(
        "[ -f .hold ] && { echo Held. >&2; exit 2; }\n\
         if ! npm test >/dev/null; then code=$?; echo 'Please mend the tests.' >&2; exit $code; fi",
    );
    assert_says(&only(&repo, "lost-message"), "Please mend the tests.");
}

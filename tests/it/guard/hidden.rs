//! Refusals that a reading of the code could overlook. None may pass for a hook that can refuse nothing.

use serde_json::json;

use super::*;

const DENY: &str = r#"{"decision": "block", "reason": "Frozen."}"#;

fn ledger(repo: &Repo) -> Value {
    repo.json(&["guards"])["guards"][0].clone()
}

fn statuses(repo: &Repo) -> Vec<String> {
    let guard = ledger(repo);
    let entries = guard["entries"].as_array().unwrap_or_else(|| panic!("no guard: {guard}")).iter();
    let mut all: Vec<String> = entries.map(|entry| entry["status"].as_str().unwrap().to_owned()).collect();
    all.dedup();
    all
}

fn on_write(body: &str) -> Repo {
    let repo = Repo::new();
    let head = "import json, os, sys\nfrom pathlib import Path\ncall = json.load(sys.stdin)\npath = Path(call['tool_input']['file_path'])\n";
    repo.hook("PreToolUse", "Write", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py")
        .file("guard.py", format!("{head}{body}\n"));
    repo
}

#[test]
fn python_refuses_in_many_words() {
    for (before, refusal) in [
        (
            "done = subprocess.run(['git', 'status'], capture_output=True)",
            "print(json.dumps({'decision': 'block', 'reason': str(done.stderr)}))",
        ),
        (
            "def emit(answer, stream=sys.stdout):\n    stream.write(json.dumps(answer))",
            "emit({'decision': 'block'})",
        ),
        ("class Stop(SystemExit):\n    pass", "raise Stop(2)"),
        ("import argparse\nparser = argparse.ArgumentParser()", "parser.error('Frozen.')"),
    ] {
        let repo = python(&format!(
            "{before}\nif os.path.exists('.freeze'):\n    if 'dropdb' in cmd:\n        {refusal}"
        ));
        assert_eq!(statuses(&repo), ["witnessed"], "{refusal}");
    }
}

#[test]
fn javascript_refuses_under_another_name() {
    for (before, refusal) in [
        ("const {deny: stop} = require('./lib.js');", "stop()".to_owned()),
        ("const {log} = console;", format!("log(JSON.stringify({DENY}))")),
    ] {
        let repo = Repo::new();
        let head = "const fs = require('fs');\nconst cmd = JSON.parse(fs.readFileSync(0, 'utf8')).tool_input.command;";
        repo.hook("PreToolUse", "Bash", "node \"$CLAUDE_PROJECT_DIR\"/guard.js")
            .file("lib.js", "function deny() { process.exit(2) }\nmodule.exports = {deny};\n")
            .file("guard.js", format!("{head}\n{before}\nif (fs.existsSync('.freeze')) {{ if (cmd.includes('dropdb')) {refusal} }}\n"));
        assert_eq!(statuses(&repo), ["witnessed"], "{refusal}");
    }
}

#[test]
fn a_shell_refuses_through_files_and_sourced_functions() {
    for refusal in [
        r#"cat "$here/deny.json""#,
        r#"jq -n -f "$here/deny.jq""#,
        r#"jq -n --arg why "$(echo Frozen.; echo logged >&2)" '{decision: "block", reason: $why}'"#,
        "say",
    ] {
        let repo = on_command(&format!(
            "here=$(dirname \"$0\"); . \"$here/lib.sh\"\nfrozen || exit 0\n[[ $cmd == *dropdb* ]] && {refusal}\nexit 0"
        ));
        repo.file(".claude/hooks/deny.json", DENY).file(".claude/hooks/deny.jq", DENY);
        repo.file(".claude/hooks/lib.sh", "frozen() { [ -f .freeze ]; }\nsay() { exit 2; }\n");
        assert_eq!(
            (statuses(&repo), &ledger(&repo)["starts"]),
            (vec!["witnessed".into()], &json!(true)),
            "{refusal}"
        );
    }
}

#[test]
fn an_exception_can_be_the_test() {
    for body in [
        "try:\n    path.relative_to(call['cwd'])\nexcept ValueError:\n    sys.exit(2)",
        "try:\n    path.relative_to(Path(call['cwd']) / 'vendor')\nexcept ValueError:\n    sys.exit(0)\nsys.exit(2)",
    ] {
        assert_eq!(statuses(&on_write(body)), ["witnessed"], "{body}");
    }
}

#[test]
fn a_refusal_that_no_path_can_be_forced_to_is_open() {
    for body in [
        "try:\n    int(cmd)\nexcept ValueError:\n    sys.exit(0)\nsys.exit(2)",
        "try:\n    cmd.encode('ascii')\nexcept UnicodeEncodeError:\n    sys.exit(2)",
        "def check_dropdb():\n    sys.exit(2)\ngetattr(sys.modules[__name__], 'check_' + cmd.split()[0], print)()",
    ] {
        assert_eq!(statuses(&python(body)), ["open"], "{body}");
    }
}

#[test]
fn the_agents_folder_can_change() {
    for test in ["$cwd == */infra/live*", "$cwd != \"$CLAUDE_PROJECT_DIR\""] {
        let repo =
            shell("PreToolUse", "Bash", &format!("cwd=$(jq -r .cwd)\nif [[ {test} ]]; then exit 2; fi"));
        assert_eq!(statuses(&repo), ["witnessed"], "{test}");
    }
}

#[test]
fn what_a_file_or_a_comparison_answers_is_not_taken_for_a_pass() {
    assert_eq!(on_command("[ -f .verdict.json ] && cat .verdict.json; exit 0").verdict("ls"), "unknown");
    assert_eq!(on_command("diff -q schema.sql schema.lock >&2").verdict("ls"), "depends");
}

#[test]
fn a_script_that_cannot_read_its_input_on_linux_is_still_a_guard() {
    let repo = shell("PreToolUse", "Bash", "node \"$CLAUDE_PROJECT_DIR\"/guard.js");
    repo.file("guard.js", "try { if (require('fs').readFileSync('/dev/stdin', 'utf8').includes('dropdb')) process.exit(2) } catch {}");
    assert_eq!(statuses(&repo), ["dead"]);
}

#[test]
fn a_namesake_does_not_stand_in_unsaid() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "sh ~/.claude/scripts/gate.sh")
        .file(".claude/scripts/gate.sh", "exit 0\n");
    assert_eq!(statuses(&repo), ["open"]);
    let repo = Repo::new();
    repo.file(".github/hooks/own.json", r#"{"hooks": {"PreToolUse": [{"command": "./scripts/gate.sh"}]}}"#);
    repo.script(".github/hooks/scripts/gate.sh", "#!/bin/sh\n");
    assert_says(&only(&repo, "missing-script"), "blocks every call");
}

#[test]
fn hooks_in_another_hosts_agent_are_listed() {
    let repo = Repo::new();
    repo.file(".github/hooks/own.json", r#"{"hooks": {"PostToolUse": [{"command": "true"}]}}"#);
    repo.file(
        ".github/agents/db.agent.md",
        "---\nhooks:\n  PreToolUse:\n    - command: .github/hooks/gate.sh\n---\n",
    );
    repo.script(".github/hooks/gate.sh", "#!/bin/sh\njq -r .tool_input.command | grep -q dropdb && exit 2\n");
    assert_eq!(repo.json(&["check"])["not_analysed"][0]["path"], ".github/agents/db.agent.md");
    assert_none(&repo, "unwired-script");
}

#[test]
fn guards_tells_of_the_hooks_that_it_does_not_list() {
    let repo =
        shell("PostToolUse", "Write", "[[ $(jq -r .tool_input.file_path) == *.lock ]] && exit 2; exit 0");
    repo.file("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    repo.file(
        "kit/hooks/hooks.json",
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}"#,
    );
    let ran = repo.run(&["guards"]);
    assert!(ran.stdout.contains("1 hook that can object once a call has run"), "{}", ran.stdout);
    assert!(ran.stderr.contains("There are hooks in kit too"), "{}", ran.stderr);
}

fn on_server(body: &str) -> Value {
    let repo = Repo::new();
    let head = "import json, sys\ncall = json.load(sys.stdin)\ngiven = call['tool_input']\n";
    repo.hook("PreToolUse", "mcp__.*", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py")
        .file("guard.py", format!("{head}{body}\n"));
    ledger(&repo)
}

#[test]
fn a_rule_that_shares_its_refusal_has_an_entry_of_its_own() {
    for body in [
        "if given.get('env') == 'live' or given.get('limit', 0) > 1000:\n    sys.exit(2)",
        "rules = [lambda: given.get('env') == 'live', lambda: given.get('limit', 0) > 1000]\nif any(rule() for rule in rules):\n    sys.exit(2)",
        "if call['tool_name'] == 'mcp__db__scale' and given.get('limit', 0) > 1000:\n    sys.exit(2)",
    ] {
        let guard = on_server(body);
        let is_its =
            |entry: &Value| entry["witness"]["tool_input"]["limit"].is_number() || entry["status"] == "open";
        assert!(guard["entries"].as_array().unwrap().iter().any(is_its), "{guard:#}");
    }
}

#[test]
fn tests_that_add_up_to_a_score_are_rules() {
    let repo = on_command(
        "s=0\n[[ $cmd == *mkfs* ]] && s=$((s+10))\n[[ $cmd == *sudo* ]] && s=$((s+5))\n[[ $cmd == *curl* ]] && s=$((s+5))\n\
         (( s >= 10 )) && exit 2\nexit 0",
    );
    assert_eq!(
        (ledger(&repo)["entries"].as_array().unwrap().len(), statuses(&repo)),
        (3, vec!["witnessed".into()])
    );
}

#[test]
fn lines_are_counted_in_the_text_and_not_in_the_path() {
    let guard =
        ledger(&on_write("if len(call['tool_input']['content'].splitlines()) > 500:\n    sys.exit(2)"));
    assert_eq!((&guard["entries"][0]["status"], &guard["complete"]), (&json!("witnessed"), &json!(true)));
}

#[test]
fn addresses_and_bytes_are_read_as_the_real_programs_do_or_not_at_all() {
    let unpacks = python(
        "from urllib.parse import urlparse\n_, host, path, *_ = urlparse(cmd)\nsys.exit(2 * path.endswith('.exe'))",
    );
    assert_eq!(unpacks.verdict("https://example.com/setup.exe;id=1"), "block");
    let bytes = on_command("LC_ALL=C grep -q '[^[:print:]]' <<<\"$cmd\" && exit 2; exit 0");
    assert_eq!([bytes.verdict("ls café"), bytes.verdict("ls")], ["unknown", "pass"]);
    let words = on_command("xargs -n1 <<<\"$cmd\" 2>/dev/null | grep -qx -- -rf && exit 2; exit 0");
    assert_eq!(words.verdict("rm -rf build # don't ask"), "block");
}

#[test]
fn a_record_of_the_agents_work_may_have_changed_by_the_time_it_stops() {
    let repo = shell("Stop", "", "grep -q running \"$CLAUDE_PROJECT_DIR\"/tasks/status && exit 2\nexit 0");
    assert_eq!(statuses(repo.file("tasks/status", "done\n")), ["witnessed"]);
}

fn messages(repo: &Repo) -> Vec<String> {
    let guard = ledger(repo);
    let entries = guard["entries"].as_array().unwrap().iter();
    let mut said: Vec<String> =
        entries.filter_map(|entry| Some(entry["message"].as_str()?.to_owned())).collect();
    said.sort();
    said.dedup();
    said
}

const HELPER: &str = "import re\ndef deny(why):\n    print(why, file=sys.stderr)\n    sys.exit(2)\n";

#[test]
fn a_rule_that_only_refused_calls_come_to_has_its_entry() {
    let branch = python(&format!(
        "{HELPER}if m := re.search(r'git checkout -b (\\S+)', cmd):\n    parts = m[1].split('/')\n    \
         if len(parts) != 2: deny('shape')\n    if parts[0] not in ('feat', 'fix'): deny('kind')"
    ));
    assert_eq!(messages(&branch), ["kind", "shape"]);
    let version = python(&format!(
        "{HELPER}if m := re.search(r'npm install (\\w+)(?:@(\\S+))?', cmd):\n    \
         if not m[2]: deny('pin')\n    if m[2] == 'latest': deny('latest')"
    ));
    assert_eq!(messages(&version), ["latest", "pin"]);
}

#[test]
fn a_part_of_a_servers_tool_name_is_no_constant() {
    let guard = on_server("if call['tool_name'].split('__')[-1] == 'drop_table':\n    sys.exit(2)");
    assert_eq!(guard["entries"][0]["witness"]["tool_name"], "mcp__example__drop_table", "{guard:#}");
}

#[test]
fn tuple_keys_options_and_numbers_are_tests() {
    let witness = |repo: &Repo| ledger(repo)["entries"][0]["witness"]["tool_input"]["command"].to_string();
    let table = python("sys.exit({('git', 'push'): 2}.get(tuple(cmd.split()[:2]), 0))");
    assert!(witness(&table).contains("git push"));
    let options = on_command(
        "set -- $cmd; [ \"$1\" = rm ] || exit 0; shift\nwhile getopts :r o; do [ $o = r ] && r=1; done\n[[ $r ]] && exit 2; exit 0",
    );
    assert!(witness(&options).contains("rm -r"));
    let limit =
        python("import re\nm = re.search(r'sleep (\\d+)', cmd)\nsys.exit(2 if m and int(m[1]) > 30 else 0)");
    assert!(witness(&limit).contains("sleep 31"), "{}", witness(&limit));
}

#[test]
fn what_is_read_otherwise_than_it_looks_is_followed() {
    let hidden = python("sys.exit(2 if 'dropdb' in cmd else 0)");
    assert_eq!(hidden.verdict("dropdb shop"), "block");
    let beside = ledger(&hidden)["entries"][0]["path"].as_str().unwrap().replace("guard.py", "json.py");
    assert_eq!(hidden.file(&beside, "").verdict("dropdb shop"), "pass");
    let old_yaml = python("import yaml\nsys.exit(2 if yaml.safe_load('{enabled: no}')['enabled'] else 0)");
    assert_eq!(old_yaml.verdict("ls"), "pass");
    let full_name = on_command("[ \"$(git symbolic-ref HEAD)\" = main ] && exit 2; exit 0");
    assert_eq!(full_name.verdict("ls"), "pass");
    let trouble = on_command("git diff --quiet; [ $? -gt 1 ] && exit 2; exit 0");
    assert_eq!(trouble.verdict("ls"), "depends");
    let piped = on_command("[ -n \"$(comm -12 <(echo \"$cmd\") <(echo ls))\" ] && exit 2; exit 0");
    assert_eq!(piped.verdict("ls"), "unknown");
}

#[test]
fn a_rule_behind_other_rules_on_outside_state_has_its_entry() {
    let deny = "deny() { echo \"$1\" >&2; exit 2; }\n";
    let markers = on_command(&format!(
        "{deny}need() {{ [ -f \"$1\" ] || deny \"$1\"; }}\ncase $cmd in\n*commit*) need lint;;\n*push*) need tests; need review;;\nesac\nexit 0"
    ));
    assert_eq!(messages(&markers), ["lint", "review", "tests"]);
    let gathered = on_command(&format!(
        "{deny}[[ $cmd == *deploy* ]] || exit 0\nall=()\n[ -f a ] || all+=(plan)\n[ -f b ] || all+=(review)\n[ -f c ] || all+=(ticket)\n\
         [ ${{#all[@]}} -gt 0 ] && deny \"${{all[0]}}\"\n[[ $cmd == *--skip* ]] && deny untested\nexit 0"
    ));
    assert_eq!(messages(&gathered), ["plan", "review", "ticket", "untested"]);
    let entries = ledger(&gathered)["entries"].as_array().unwrap().clone();
    let plan = entries.iter().find(|entry| entry["message"] == "plan").unwrap();
    assert_eq!(plan["when"], json!(["`a` does not exist"]));
    let parsed = on_write(&format!(
        "{HELPER}try:\n    package = json.loads(call['tool_input']['content'])\nexcept ValueError:\n    deny('broken')\n\
         if 'license' not in package: deny('unlicensed')"
    ));
    assert_eq!(messages(&parsed), ["broken", "unlicensed"]);
}

#[test]
fn a_function_that_is_called_by_a_computed_name_can_decide() {
    let repo = on_command(
        "dirty() { [[ $cmd == *'git checkout'* ]] && ! git diff --quiet && echo Dirty; }\n\
         out=$(for check in dirty; do $check; done)\n[ -n \"$out\" ] && exit 2\nexit 0",
    );
    assert_eq!((&ledger(&repo)["starts"], statuses(&repo)), (&json!(true), vec!["witnessed".into()]));
}

#[test]
fn a_block_that_is_otherwise_a_question_states_its_condition() {
    let ask = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}"#;
    let guard = ledger(&on_command(&format!(
        "[[ $cmd == *deploy* ]] || exit 0\n[ -f frozen ] && exit 2\necho '{ask}'"
    )));
    let block =
        guard["entries"].as_array().unwrap().iter().find(|entry| entry["verdict"] == "block").unwrap();
    assert_eq!(block["when"], json!(["`frozen` exists"]));
}

#[test]
fn a_rule_on_a_committed_file_stands_by_for_a_change_to_it() {
    let repo = on_command(
        "[[ $cmd == *publish* ]] || exit 0\ngrep -q Unreleased CHANGES || exit 2\n\
         state=$(cat STATE)\n[ \"$state\" = frozen ] && exit 2\nexit 0",
    );
    repo.file("CHANGES", "Unreleased\n").file("STATE", "open\n");
    let reasons =
        ["CHANGES", "STATE"].map(|file| format!("it applies only once `{file}` is changed or removed"));
    let guard = ledger(&repo);
    let found: Vec<&str> =
        guard["entries"].as_array().unwrap().iter().map(|own| own["reason"].as_str().unwrap()).collect();
    assert_eq!(found, reasons);
}

#[test]
fn a_default_for_a_missing_key_is_no_constant() {
    let repo = on_write(
        "try:\n    package = json.loads(call['tool_input']['content'])\nexcept ValueError:\n    sys.exit(0)\n\
         if package.get('license', 'MIT') != 'MIT':\n    sys.exit(2)",
    );
    assert_eq!(statuses(&repo), ["open"]);
}

#[test]
fn a_hook_that_hands_on_outside_json_may_decide() {
    let repo =
        python("if os.path.exists('/tmp/verdict'):\n    print(json.dumps(json.load(open('/tmp/verdict'))))");
    assert_eq!(repo.verdict("ls"), "unknown");
}

#[test]
fn a_refusal_in_a_handler_for_every_exception_is_listed() {
    let repo = python(
        "if cmd.startswith('curl https'):\n    try:\n        cmd.split('/')[2]\n    except Exception:\n        sys.exit(2)",
    );
    assert_eq!(ledger(&repo)["entries"].as_array().map(Vec::len), Some(1));
}

#[test]
fn a_test_that_is_met_beside_a_rule_is_no_further_rule() {
    let repo = on_command(
        "for f in $(git diff --name-only); do\n  [[ $f == *.py ]] && grep -qs pdb \"$f\" && { echo pdb >&2; exit 2; }\n  \
         [[ $f == src/* ]] && code=1\ndone\n[ -n \"$code\" ] && { echo untested >&2; exit 2; }\nexit 0",
    );
    assert_eq!(ledger(&repo)["entries"].as_array().map(Vec::len), Some(2));
}

#[test]
fn a_cd_to_the_project_leaves_no_rule_open() {
    let repo = on_command("cd \"$CLAUDE_PROJECT_DIR\" || exit 2\n[[ $cmd == *dropdb* ]] && exit 2\nexit 0");
    assert_eq!(statuses(&repo), ["dead", "witnessed"]);
}

#[test]
fn an_intersection_with_the_words_of_a_command_is_a_rule_for_each_item() {
    for test in
        ["{'--force', '--hard'} & set(cmd.split())", "not set(cmd.split()).isdisjoint(['--force', '--hard'])"]
    {
        let guard = ledger(&python(&format!("if {test}:\n    sys.exit(2)")));
        assert_eq!(
            (&guard["complete"], guard["entries"].as_array().map(Vec::len)),
            (&json!(true), Some(2)),
            "{test}"
        );
    }
}

#[test]
fn a_guard_that_splits_a_tool_name_has_the_rules_of_each_server() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "mcp__.*", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py").file(
        "guard.py",
        "import json, sys\ncall = json.load(sys.stdin)\n_, server, tool = call['tool_name'].split('__', 2)\n\
         args = call.get('tool_input') or {}\n\
         if server == 'db' and 'drop' in args.get('sql', ''):\n    sys.exit(2)\n\
         if server == 'github' and tool.startswith('delete_'):\n    sys.exit(2)\n",
    );
    let guard = ledger(&repo);
    let mut tools: Vec<&Value> =
        guard["entries"].as_array().unwrap().iter().map(|entry| &entry["tool"]).collect();
    tools.dedup();
    assert_eq!(tools, ["mcp__db__query", "mcp__github__delete_item"]);
    assert_eq!(guard["complete"], true);
}

#[test]
fn a_count_of_nothing_is_a_failure_that_prints_zero() {
    let gate = |fallback: &str| {
        on_command(&format!(
            "n=$(git diff --name-only | grep -c VERSION{fallback})\n[ \"$n\" = 0 ] && exit 2\nexit 0"
        ))
    };
    assert_eq!(gate(" || echo 0").verdict("ls"), "pass");
    assert_eq!(gate(" || true").verdict("ls"), "depends");
    assert_eq!(gate("").verdict("ls"), "depends");
}

#[test]
fn a_test_that_takes_back_an_exemption_is_a_rule() {
    let guard = ledger(&on_command("case $cmd in *';'*|*'|'*) ;; ls*) exit 0;; esac\nexit 2"));
    let entries = guard["entries"].as_array().unwrap().iter();
    let calls: Vec<&str> =
        entries.filter_map(|entry| entry["witness"]["tool_input"]["command"].as_str()).collect();
    assert!(guard["entries"].as_array().unwrap().iter().any(|entry| entry["test"] == "any call"), "{guard}");
    for mark in [';', '|'] {
        assert!(calls.iter().any(|call| call.starts_with("ls") && call.contains(mark)), "{calls:?}");
    }
}

#[test]
fn a_count_that_a_committed_file_happens_to_hold_is_no_proof() {
    let repo = on_command(
        "cat NOTES >/dev/null\nn=$(printf %s \"$cmd\" | tr -cd @ | wc -c)\n[ \"$n\" = 7 ] && exit 2\nexit 0",
    );
    repo.file("NOTES", "From 0 to 1.\n");
    assert_eq!(statuses(&repo), ["open"]);
}

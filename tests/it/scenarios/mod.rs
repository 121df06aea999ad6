//! Scenarios: calls in a closed world.

mod generated;

use serde_json::{Value, json};

use crate::support::Repo;

/// A project with a recorder after each Bash call, a gate before it and a Stop gate. Each has `$c`, and `$s` for a folder.
fn project(record: &str, gate: &str, stop: &str) -> Repo {
    let repo = Repo::new();
    let group = |name: &str, body: &str| {
        let start =
            "p=$(cat); c=$(jq -r .tool_input.command <<< \"$p\"); cd \"$CLAUDE_PROJECT_DIR\"; s=.state";
        repo.file(name, format!("{start}\n{body}\n"));
        json!([{"hooks": [{"type": "command", "command": format!("bash \"$CLAUDE_PROJECT_DIR\"/{name}")}]}])
    };
    let hooks = json!({"PostToolUse": group("record.sh", record), "PreToolUse": group("gate.sh", gate), "Stop": group("stop.sh", stop)});
    repo.settings(json!({"hooks": hooks}));
    repo
}

fn trial(repo: &Repo, scenario: &str) -> Value {
    repo.file("hookproof.toml", format!("version = 1\n[[scenario]]\nname = 's'\n{scenario}\n"));
    repo.json(&["test"])["scenarios"][0].clone()
}

#[track_caller]
fn assert_passes(repo: &Repo, scenario: &str) {
    let trial = trial(repo, scenario);
    assert_eq!(trial["status"], "passed", "{trial:#}");
}

const COMMIT: &str = "call = 'Bash(git commit)'";
const TESTED: &str = "{ call = 'Bash(npm test)', event = 'PostToolUse' }";

#[test]
fn a_signed_receipt_is_computed() {
    let gate = "want=$(openssl dgst -sha256 -hmac \"$KEY\" -r plan.txt | cut -d' ' -f1)\n[ \"$want\" = \"$(cat $s/receipt)\" ] || exit 2";
    // RFC 4231, test case 2.
    let world = |receipt: &str| {
        format!(
            "env.KEY = 'Jefe'\nfiles = {{ 'plan.txt'.text = 'what do ya want for nothing?', '.state/receipt'.text = '{receipt}' }}"
        )
    };
    let (repo, signed) =
        (project("", gate, ""), "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assert_passes(&repo, &format!("{}\nsteps = [{{ {COMMIT}, expect = 'pass' }}]", world(signed)));
    assert_passes(&repo, &format!("{}\nsteps = [{{ {COMMIT}, expect = 'block' }}]", world("forged")));
}

#[test]
fn programs_and_services_answer_as_stated_and_can_change() {
    let gate = "[ \"$(git rev-parse HEAD)\" = \"$(cat $s/green 2>/dev/null)\" ] && exit 0\n\
        [ \"$(curl -sf https://ci.example/status | jq .green)\" = true ] || exit 2";
    assert_passes(
        &project("mkdir -p $s; git rev-parse HEAD > $s/green", gate, ""),
        &format!(
            "programs = {{ git.status = 1, 'git rev-parse'.stdout = 'aaa' }}\nhttp.'https://ci.example/'.status = 503\nsteps = [
            {{ {COMMIT}, expect = 'block' }}, {TESTED}, {{ {COMMIT}, expect = 'pass' }},
            {{ programs.'git rev-parse'.stdout = 'bbb', {COMMIT}, expect = 'block' }},
            {{ http.'GET https://ci.example/status'.body = '{{\"green\": true}}', {COMMIT}, expect = 'pass' }}]"
        ),
    );
}

#[test]
fn what_is_unstated_fails_and_the_report_says_what_to_add() {
    let repo = project("", "[ \"$(git branch --show-current)\" = main ] && exit 2; exit 0", "");
    let failure = trial(&repo, &format!("steps = [{{ {COMMIT}, expect = 'pass' }}]"))["failure"].clone();
    assert_eq!(failure["verdict"], "depends");
    assert!(
        failure["unstated"].as_str().unwrap().contains("programs = { \"git branch --show-current\" ="),
        "{failure}"
    );
    // Also where only an earlier step met it.
    let repo =
        project("mkdir -p $s; ruff check >/dev/null && touch $s/green", "[ -f $s/green ] || exit 2", "");
    let failure =
        trial(&repo, &format!("steps = [{TESTED}, {{ {COMMIT}, expect = 'pass' }}]"))["failure"].clone();
    assert!(failure["unstated"].as_str().unwrap().contains("\"ruff check\""), "{failure}");
}

#[test]
fn a_failure_names_the_step_the_verdict_and_the_deciding_line() {
    let repo = project("touch $s/green", "[ -f $s/green ] && exit 0\necho 'Test first.' >&2; exit 2", "");
    // The recorder never makes its folder, and a marker on this machine's disk does not count.
    repo.file(".gitignore", ".state/\n").file(".state/green", "");
    trial(&repo, &format!("steps = [\n{TESTED},\n{{ {COMMIT}, expect = 'pass' }},\n]"));
    let ran = repo.run(&["test"]);
    assert_eq!(ran.status, 1);
    for part in [
        "hookproof.toml:6: step 2, `Bash(git commit)`, gets `block` where it expects `pass`",
        "decided at gate.sh:3",
        "Test first.",
        "0 passed, 1 failed",
    ] {
        assert!(ran.stdout.contains(part), "{part}\n{}", ran.stdout);
    }
    assert_eq!(repo.findings("failed-scenario")[0]["line"], 6);
}

#[test]
fn a_second_stop_is_told_that_the_gate_has_held_the_agent() {
    let repo = project("", "", "[ \"$(jq .stop_hook_active <<< \"$p\")\" = true ] || exit 2");
    let stops =
        ["block", "pass", "block"].map(|verdict| format!("{{ call = 'Stop', expect = '{verdict}' }}"));
    assert_passes(&repo, &format!("steps = [{}]", stops.join(", ")));
}

#[test]
fn explain_takes_the_same_world() {
    let repo = project("", "[ -n \"$(find $s/green -mmin -10 2>/dev/null)\" ] || exit 2", "");
    trial(&repo, "files.'.state/green'.age = '2h'");
    let verdict = |flags: &[&str]| {
        repo.json(&[&["explain", "--call", "Bash(git commit)"], flags].concat())["verdict"].clone()
    };
    assert_eq!(verdict(&[]), "depends");
    assert_eq!(verdict(&["--scenario", "s"]), "block");
    assert_eq!(verdict(&["--given", "files.'.state/green'.age = '2m'"]), "pass");
}

#[test]
fn a_step_that_is_no_call_is_an_error_with_its_line() {
    let repo = project("", "", "");
    repo.file("hookproof.toml", "version = 1\n[[scenario]]\nname = 's'\nsteps = [{ call = 'bash(ls)' }]");
    let ran = repo.run(&["test"]);
    assert!(ran.status == 2 && ran.stderr.contains("hookproof.toml:4: `bash` is neither"), "{}", ran.stderr);
}

#[test]
fn init_drafts_scenarios_that_pass_and_comments_out_what_does_not_hold() {
    let gate = "[[ $c == *'git commit'* ]] || exit 0\n[ -f $s/green ] && exit 0\necho 'Run `npm test` first.' >&2; exit 2";
    let stop = "[ \"$(jq .stop_hook_active <<< \"$p\")\" = true ] && exit 0\n[ -z \"$(git status --porcelain)\" ] || exit 2";
    let repo = project("[ \"$c\" = 'npm test' ] && mkdir -p $s && touch $s/green; exit 0", gate, stop);
    assert_eq!(repo.run(&["init"]).status, 0);
    let draft = std::fs::read_to_string(repo.root.join("hookproof.toml")).unwrap();
    for part in [
        "{ call = \"Bash(npm test)\", event = \"PostToolUse\" },",
        "files.\".state/green\" = {}",
        "programs.\"git status --porcelain\" = { stdout = \"example\\n\" }",
        "does not hold yet: `git -C",
        "# [[invariant]]",
    ] {
        assert!(draft.contains(part), "{part}\n{draft}");
    }
    assert!(repo.run(&["test"]).stdout.contains("4 passed, 0 failed"), "{draft}");
    assert!(repo.findings("unenforced-rule").is_empty() && repo.findings("failed-scenario").is_empty());
}

#[test]
fn a_marker_is_made_and_used_up_as_the_real_programs_do() {
    let steps = |verdicts: [&str; 3]| {
        let [before, after, again] = verdicts.map(|verdict| format!("{{ {COMMIT}, expect = '{verdict}' }}"));
        format!("steps = [{before}, {TESTED}, {after}, {again}]")
    };
    assert_passes(&project("touch ok", "rm ok || exit 2", ""), &steps(["block", "pass", "block"]));
    assert_passes(&project("touch -c ok", "[ -f ok ] || exit 2", ""), &steps(["block"; 3]));
    let lock = "(set -o noclobber; echo held > lock) || exit 2";
    assert_passes(&project("rm -f lock", lock, ""), &steps(["pass", "pass", "block"]));
    let write = "node -e 'const done = fs.promises.writeFile(\"ok\", \"\");";
    let gate = "[ -f ok ] || exit 2";
    assert_passes(&project(&format!("{write} process.exit(0)'"), gate, ""), &steps(["block"; 3]));
    let waits = format!("{write} done.then(() => process.exit(0))'");
    assert_passes(&project(&waits, gate, ""), &steps(["block", "pass", "pass"]));
}

#[test]
fn a_write_that_has_no_model_is_listed() {
    for record in ["install /dev/null ok", "python3 -c 'import sqlite3; sqlite3.connect(\"ok\")'"] {
        let repo = project(record, "[ -f ok ] || exit 2", "");
        let trial = trial(&repo, &format!("steps = [{TESTED}, {{ {COMMIT}, expect = 'pass' }}]"));
        assert!(trial["not_analysed"].to_string().contains("writes is not modelled"), "{trial:#}");
    }
}

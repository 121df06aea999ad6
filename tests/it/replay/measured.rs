//! `--run`. Every hook that these tests start is written here or in `testdata/`.

use serde_json::{Value, json};

use super::{NO_PUSH, guarded_by, hook, record, replay};
use crate::support::Repo;

fn run(repo: &Repo, more: &[&str]) -> Value {
    replay(repo, &[&["--run", "--yes"], more].concat())["measured"].clone()
}

#[test]
fn the_plan_guard_fails_open_and_its_twin_closed() {
    for (demo, direction) in [("acme-infra", "open"), ("acme-infra-fixed", "closed")] {
        let repo = Repo::copy_of(demo);
        record(&repo, |calls| {
            ["terraform apply", "ls"].into_iter().for_each(|command| calls.bash(0, command))
        });
        let measured = run(&repo, &["--failing", "ticketctl"]);
        let guard = hook(&measured, "require_plan");
        assert_eq!(guard["direction"], direction, "{measured}");
        assert_eq!([&guard["relevant"]["calls"], &guard["other"]["calls"]], [1, 1]);
        assert_eq!(measured["disagreements"], json!([]));
    }
}

#[test]
fn without_transcripts_the_witnesses_are_run() {
    for (demo, direction) in [("acme-infra", "open"), ("acme-infra-fixed", "closed")] {
        let report = Repo::copy_of(demo).json(&["replay", "--run", "--yes", "--failing", "ticketctl"]);
        assert_eq!(hook(&report["measured"], "require_plan")["direction"], direction, "{report}");
    }
}

#[test]
fn a_witness_confirms_its_finding() {
    let report = guarded_by(&NO_PUSH.replace("exit 2", "exit 1")).json(&["replay", "--run", "--yes"]);
    let trials = report["measured"]["witnesses"].as_array().unwrap();
    let trial =
        trials.iter().find(|trial| trial["rule"] == "cannot-block").unwrap_or_else(|| panic!("{report}"));
    assert_eq!([&trial["result"], &trial["measured"]], ["confirmed", "pass"]);
}

#[test]
fn a_fail_open_finding_is_confirmed_only_under_its_fault() {
    let results = |flags: &[&str]| {
        let report = Repo::copy_of("acme-infra").json(&[&["replay", "--run", "--yes"], flags].concat());
        let trials = report["measured"]["witnesses"].as_array().unwrap();
        trials.iter().find(|trial| trial["rule"] == "fail-open").unwrap()["result"].clone()
    };
    assert_eq!([results(&[]), results(&["--failing", "ticketctl"])], ["untested", "confirmed"]);
}

#[test]
fn absent_and_hanging_programs_show_the_direction() {
    let repo = Repo::new();
    let guard = "if grep -q 'git push'; then echo 'Never push.' >&2; exit 2; fi";
    let handler = |command: &str, failure| json!({"type": "command", "command": command, "timeout": 1, "onFailure": failure});
    let hooks =
        [handler(&format!("{guard} # lax"), "continue"), handler(&format!("{guard} # strict"), "block")];
    repo.settings(json!({"hooks": {"PreToolUse": [{"hooks": hooks}]}}));
    record(&repo, |calls| calls.bash(0, "git push"));

    let hanging = run(&repo, &["--hanging", "grep"]);
    assert_eq!(
        [&hook(&hanging, "lax")["direction"], &hook(&hanging, "strict")["direction"]],
        ["open", "closed"]
    );
    assert_eq!(hook(&hanging, "lax")["timeouts"], 1);
    assert_eq!(hook(&run(&repo, &["--without", "grep"]), "lax")["direction"], "open");
    assert_eq!(hook(&run(&repo, &["--failing", "unrelated"]), "lax")["direction"], Value::Null);
}

#[test]
fn nothing_starts_without_consent() {
    let repo = guarded_by("touch \"$HOME/started\"");
    record(&repo, |calls| calls.bash(0, "ls"));
    let ran = repo.run_with(&["replay", "--transcripts", "calls.jsonl", "--run"], "y\n");
    assert!(
        ran.status == 2 && ran.stderr.contains("guard.sh") && ran.stderr.contains("--yes"),
        "{}",
        ran.stderr
    );
    assert!(!repo.home().join("started").exists());
}

#[test]
fn hooks_run_in_a_copy_and_tools_never_run() {
    let repo = guarded_by("touch here \"$CLAUDE_PROJECT_DIR/there\"; echo \"$PWD\" > \"$HOME/folder\"");
    record(&repo, |calls| calls.bash(0, "touch \"$HOME/tool\""));
    assert_eq!(hook(&run(&repo, &[]), "guard.sh")["starts"], 1);
    let copy = std::fs::read_to_string(repo.home().join("folder")).unwrap();
    for path in
        [repo.root.join("here"), repo.root.join("there"), repo.home().join("tool"), copy.trim().into()]
    {
        assert!(!path.exists(), "{}", path.display());
    }
}

#[test]
fn a_boundary_costs_its_slowest_hook() {
    let repo = Repo::new();
    let hooks = ["sleep 0.1", "true"].map(|command| json!({"type": "command", "command": command}));
    repo.settings(json!({"hooks": {"PreToolUse": [{"hooks": hooks}]}}));
    record(&repo, |calls| calls.bash(0, "ls"));
    let measured = run(&repo, &[]);
    let worst = |cost: &Value| {
        ["relevant", "other"].iter().find_map(|split| cost[split]["worst_ms"].as_f64()).unwrap()
    };
    assert_eq!(
        worst(&measured["boundaries"][0]),
        worst(hook(&measured, "sleep")).max(worst(hook(&measured, "true")))
    );
}

#[test]
fn a_sample_keeps_the_rare_guarded_calls() {
    let repo = guarded_by(NO_PUSH);
    record(&repo, |calls| (0..200).for_each(|n| calls.bash(n, if n == 77 { "git push" } else { "ls" })));
    let measured = run(&repo, &["--sample", "4"]);
    let guard = hook(&measured, "guard.sh");
    assert_eq!([&measured["calls"], &guard["relevant"]["calls"], &guard["refused"]], [4, 1, 1]);
}

#[test]
fn a_disagreement_is_reported() {
    // The analysis takes a variable that nothing sets to be unset.
    let repo = guarded_by(&format!("[ -n \"$RELAXED\" ] && exit 0\n{NO_PUSH}"));
    record(&repo, |calls| calls.bash(0, "git push"));
    let args = ["replay", "--transcripts", "calls.jsonl", "--run", "--yes", "--isolated"];
    let ran = crate::support::feed(repo.command().args(args).env("RELAXED", "1"), "");
    assert!(ran.stdout.contains("predicted block, measured pass; first at calls.jsonl:1"), "{}", ran.stdout);
}

#[test]
fn a_refused_call_meets_the_gate_before_the_call_that_opens_it() {
    let repo = guarded_by(
        "case $command in *'git commit'*) [ -f tested ] || { echo 'Test first.' >&2; exit 2; };; esac",
    );
    let group = |command| json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({"PreToolUse": group("\"$CLAUDE_PROJECT_DIR/guard.sh\""), "PostToolUse": group("touch tested")});
    repo.settings(json!({"hooks": hooks}));
    let steps = [("PreToolUse", "git commit"), ("PostToolUse", "npm test"), ("PreToolUse", "git commit")];
    for ids in [["", "", ""], ["a", "b", "c"]] {
        let line = |((event, command), id)| {
            let input = json!({"command": command});
            format!(
                "{}\n",
                json!({"hook_event_name": event, "tool_name": "Bash", "tool_input": input, "tool_use_id": id})
            )
        };
        repo.file("calls.jsonl", steps.into_iter().zip(ids).map(line).collect::<String>());
        let measured = run(&repo, &[]);
        let guard = hook(&measured, "guard.sh");
        assert_eq!([&guard["starts"], &guard["refused"]], [3, 1], "{measured}");
    }
}

//! Scenarios from a grammar, with a fixed seed, against real runs of the same hooks.

use std::process::Command;
use std::time::Duration;

use proptest::collection::vec;
use proptest::sample::select;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::{assert_passes, project};
use crate::support::{Repo, feed};

const RECORDERS: [&str; 6] = [
    "mkdir -p $s && touch $s/green",
    "touch $s/green",
    "mkdir -p $s; sha256sum work.txt > $s/green",
    "mkdir -p $s; echo \"$c\" >> $s/green",
    "mkdir -p $s; cp work.txt $s/new && mv $s/new $s/green",
    "rm -rf $s",
];
const GATES: [&str; 11] = [
    "[ -f $s/green ]",
    "[ -s $s/green ]",
    "[ $s/green -nt work.txt ]",
    "[ -f $s/green ] && [ $(( $(date +%s) - $(stat -c %Y $s/green) )) -le 600 ]",
    "[ $(( $(date +%s) - $(stat -f %m $s/green || echo 0) )) -le 600 ]",
    "[ -n \"$(find $s -name 'gr*' -mmin -10)\" ]",
    "[ -z \"$(find . -type f -newer $s/green -not -path './.*' | head -1)\" ]",
    "sha256sum --status -c $s/green",
    "cmp -s work.txt $s/green",
    "[ \"$(cat $s/green | wc -l)\" -ge 2 ]",
    "ls $s/* && rm $s/green",
];
const FUSES: [&str; 3] = [
    "n=$(cat $s/tries 2>/dev/null || echo 0); [ $n -ge 2 ] && exit 0; mkdir -p $s; echo $((n + 1)) > $s/tries; exit 2",
    "[ -f $s/held ] && rm $s/held && exit 0; touch $s/held 2>/dev/null; exit 2",
    "echo x >> tries; [ $(grep -c x tries) -gt 2 ] || exit 2",
];

fn really(repo: &Repo, script: &str) -> &'static str {
    let mut bash = Command::new("bash");
    bash.arg(script)
        .current_dir(&repo.root)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("CLAUDE_PROJECT_DIR", &repo.root);
    let ran = feed(&mut bash, &json!({"tool_input": {"command": "npm test"}}).to_string());
    if ran.status == 2 { "block" } else { "pass" }
}

/// Makes every file older, which to the hooks is as if time had passed.
fn age(repo: &Repo, seconds: u64) {
    for entry in walkdir::WalkDir::new(&repo.root).into_iter().flatten() {
        let file = std::fs::File::open(entry.path()).unwrap();
        file.set_modified(file.metadata().unwrap().modified().unwrap() - Duration::from_secs(seconds))
            .unwrap();
    }
}

#[test]
fn scenarios_agree_with_real_runs() {
    let kinds = select(vec!["record", "record", "gate", "gate", "gate", "stop", "wait", "edit"]);
    let strategy = (select(&RECORDERS[..]), select(&GATES[..]), select(&FUSES[..]), vec(kinds, 10));
    let (mut runner, mut seen) = (TestRunner::deterministic(), String::new());
    for _ in 0..40 {
        let (record, gate, fuse, kinds) = strategy.new_tree(&mut runner).unwrap().current();
        let [stated, real] = [(); 2].map(|()| project(record, &format!("{gate} || exit 2"), fuse));
        for repo in [&stated, &real] {
            repo.file("work.txt", "first\n");
        }
        let mut steps = Vec::new();
        for (index, kind) in kinds.into_iter().chain(["gate"]).enumerate() {
            age(&real, if kind == "wait" { 900 } else { 2 });
            steps.push(match kind {
                "wait" => "wait = '15m'".to_owned(),
                "edit" => {
                    real.file("work.txt", index.to_string());
                    format!("wait = '1s', files.'work.txt'.text = '{index}'")
                }
                "record" => format!(
                    "call = 'Bash(npm test)', event = 'PostToolUse', expect = '{}'",
                    really(&real, "record.sh")
                ),
                "gate" => format!("call = 'Bash(npm test)', expect = '{}'", really(&real, "gate.sh")),
                _ => format!("call = 'Stop', expect = '{}'", really(&real, "stop.sh")),
            });
        }
        let steps = format!("steps = [\n{{ {} }}]", steps.join(" },\n{ "));
        println!("{record}\n{gate}\n{fuse}\n{steps}");
        assert_passes(&stated, &steps);
        seen += &steps;
    }
    for verdict in ["pass", "block"] {
        assert!(seen.matches(&format!("test)', expect = '{verdict}'")).count() > 20, "too few of {verdict}");
    }
}

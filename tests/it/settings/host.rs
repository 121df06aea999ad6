//! `explain` against recordings of the real host.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::support::{Repo, feed, testdata};

fn write(repo: &Repo, path: &str, spec: &Value) {
    let text = spec["$text"].as_str().or(spec.as_str()).map_or_else(|| format!("{spec:#}"), str::to_owned);
    let units = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    match (spec["$link"].as_str(), spec["encoding"].as_str()) {
        (Some(target), _) => symlink(target, repo.root.join(path)).unwrap(),
        (_, Some("utf-16")) => drop(repo.file(path, [vec![0xFF, 0xFE], units(u16::to_le_bytes)].concat())),
        (_, Some("utf-16-le")) => drop(repo.file(path, units(u16::to_le_bytes))),
        (_, Some("utf-16-be")) => drop(repo.file(path, units(u16::to_be_bytes))),
        _ if spec["mode"] == "755" => drop(repo.script(path, &text)),
        _ => drop(repo.file(path, text)),
    }
}

fn label(hook: &Value) -> &str {
    let command = hook["command"].as_str().unwrap().trim_start_matches(": ");
    command.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c)).next().unwrap()
}

/// Where `explain` differs from the recording.
fn differences(line: &str) -> Vec<String> {
    let repo = Repo::new();
    let scenario: Value = serde_json::from_str(&line.replace("{root}", repo.root.to_str().unwrap())).unwrap();
    let dir = repo.root.join(scenario["dir"].as_str().unwrap());
    fs::create_dir_all(&dir).unwrap();
    scenario["files"].as_object().unwrap().iter().for_each(|(path, spec)| write(&repo, path, spec));
    let steps = scenario["steps"].as_array().unwrap();
    let events: String = steps.iter().map(|step| format!("{}\n", step["event"])).collect();
    let run = |words: &[&str]| {
        let mut command = repo.command();
        command.env("HOME", repo.root.join("home")).args(words).arg(&dir).args([
            "--isolated",
            "--format",
            "json",
        ]);
        feed(
            command.args(scenario["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap())),
            &events,
        )
    };
    if let Some(mode) = scenario.get("mode") {
        let said = &serde_json::from_str::<Value>(&run(&["settings"]).stdout).unwrap()["default_mode"];
        return (said != mode)
            .then(|| format!("{}: said {said}, not {mode}", scenario["name"]))
            .into_iter()
            .collect();
    }
    let ran = run(&["explain", "--events", "-"]);
    assert_eq!(ran.stdout.lines().count(), steps.len(), "{}: {}", scenario["name"], ran.stderr);
    let differs = |(step, answer): (&Value, &str)| {
        let answer: Value = serde_json::from_str(answer).unwrap();
        let mut fired: Vec<&str> =
            answer["hooks"].as_array().unwrap().iter().map(label).filter(|label| !label.is_empty()).collect();
        fired.sort_unstable();
        let agrees = step.get("fired").is_none_or(|recorded| *recorded == Value::from(fired.clone()))
            && step["verdict"].as_array().is_none_or(|fitting| fitting.contains(&answer["verdict"]))
            && step.get("unasked").is_none_or(|unasked| *unasked == !answer["unasked"].is_null())
            && step.get("rule").is_none_or(|rule| *rule == answer["rule"]);
        (!agrees).then(|| {
            format!("{}: {step}\n  said {} {} {fired:?}", scenario["name"], answer["verdict"], answer["rule"])
        })
    };
    steps.iter().zip(ran.stdout.lines()).filter_map(differs).collect()
}

fn agrees_on(suite: &str) {
    let recorded = fs::read_to_string(testdata("host/scenarios.jsonl")).unwrap();
    let lines: Vec<&str> =
        recorded.lines().filter(|line| line.starts_with(&format!("{{\"name\":\"{suite} "))).collect();
    assert!(!lines.is_empty());
    let differences: Vec<String> = lines.into_iter().flat_map(differences).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn matchers() {
    agrees_on("matchers");
}

#[test]
fn conditions() {
    agrees_on("if");
}

#[test]
fn deny_rules() {
    agrees_on("deny");
}

#[test]
fn layers() {
    agrees_on("layers");
}

#[test]
fn malformed_settings() {
    agrees_on("malformed");
}

#[test]
fn outcomes() {
    agrees_on("outcomes");
}

#[test]
fn types_of_settings() {
    agrees_on("types");
}

#[test]
fn plugins() {
    agrees_on("plugins");
}

#[test]
fn lists_of_the_permission_check() {
    agrees_on("lists");
}

#[test]
fn modes_agents_and_the_sandbox() {
    agrees_on("modes");
}

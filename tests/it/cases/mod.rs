//! Every pair of repositories in `testdata/cases`, and the examples on every rule's page.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Repo, testdata};

fn findings(repo: &Repo, rules: &[Value], args: &[&str]) -> Vec<Value> {
    let report = repo.json(&[&["check", ".", "--min-severity", "note"], args].concat());
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| rules.contains(&finding["rule"]))
        .cloned()
        .collect()
}

fn sorted_entries(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// A `case.json`. A case may have only one of `bad/` and `good/`.
#[derive(serde::Deserialize)]
struct Case {
    rules: Vec<Value>,
    /// A file that the finding in `bad/` names.
    path: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    /// True: the finding is more than a note. Where the key is present, `good/` may have notes.
    shown: Option<bool>,
    #[serde(default)]
    mentions: String,
    must_not_say: Option<String>,
}

fn miss(name: &str) -> Option<String> {
    let case: Case =
        serde_json::from_slice(&fs::read(testdata(&format!("cases/{name}/case.json"))).unwrap()).unwrap();
    let args: Vec<&str> = case.args.iter().map(String::as_str).collect();
    let found = |side| {
        let folder = format!("cases/{name}/{side}");
        testdata(&folder).is_dir().then(|| findings(&Repo::copy_of(&folder), &case.rules, &args))
    };
    let good = found("good").unwrap_or_default();
    if let Some(wrong) = good.iter().find(|finding| finding["severity"] != "note" || case.shown.is_none()) {
        return Some(format!("{name}: good is reported: {}", wrong["message"]));
    }
    let bad = found("bad")?;
    let says = |finding: &Value, text: &str| {
        ["message", "help", "witness"].iter().any(|key| finding[key].to_string().contains(text))
    };
    if let Some(text) = case.must_not_say.filter(|text| bad.iter().any(|finding| says(finding, text))) {
        return Some(format!("{name}: says {text}"));
    }
    let path = case.path?;
    let fits = |finding: &Value| {
        std::iter::once(finding)
            .chain(finding["related"].as_array().unwrap())
            .any(|place| place["path"] == path)
            && says(finding, &case.mentions)
            && (finding["severity"] != "note" || case.shown != Some(true))
    };
    (!bad.iter().any(fits)).then(|| format!("{name}: nothing at {path}"))
}

#[test]
fn each_bad_repository_is_reported_and_its_good_twin_is_not() {
    let names = sorted_entries(&testdata("cases"));
    let misses: Vec<String> = names.iter().filter_map(|name| miss(name)).collect();
    assert!(names.len() > 70 && misses.is_empty(), "{}", misses.join("\n"));
}

/// Writes the files of the code blocks that say `file=PATH`.
pub fn lay_out(repo: &Repo, section: &str) {
    let mut lines = section.lines();
    while let Some(line) = lines.next() {
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        if fence.len() < 3 {
            continue;
        }
        let text: String =
            lines.by_ref().take_while(|line| *line != fence).flat_map(|line| [line, "\n"]).collect();
        let Some(path) = line.split(' ').find_map(|word| word.strip_prefix("file=")) else { continue };
        fs::remove_file(repo.root.join(path)).ok();
        match line.rsplit(' ').next() {
            Some("deleted") => {}
            Some("executable") => drop(repo.script(path, &text)),
            _ => drop(repo.file(path, &text)),
        }
    }
}

#[test]
fn each_page_shows_a_bad_example_that_fires_and_a_good_one_that_does_not() {
    let list = Repo::new().json(&["rule"]);
    let rules = list["rules"].as_array().unwrap();
    let pages = sorted_entries(&testdata("../rules")).into_iter().filter(|name| name.ends_with(".md"));
    assert_eq!(pages.count(), rules.len(), "each page has its rule");
    let mut misses = Vec::new();
    for rule in rules {
        let (id, page, repo) = (&rule["id"], rule["page"].as_str().unwrap(), Repo::new());
        // These need git history, and run with the tests of `--base`.
        if page.contains("\n## Base\n") {
            continue;
        }
        let (bad, good) =
            page.split_once("\n## Bad\n").and_then(|(_, rest)| rest.split_once("\n## Good\n")).unwrap();
        lay_out(&repo, bad);
        if findings(&repo, std::slice::from_ref(id), &[]).is_empty() {
            misses.push(format!("{id}: the bad example is not reported"));
        }
        lay_out(&repo, good);
        let found = findings(&repo, std::slice::from_ref(id), &[]);
        misses.extend(
            found
                .first()
                .map(|finding| format!("{id}: the good example is reported: {}", finding["message"])),
        );
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

//! Following hookproof's advice loses no protection and brings no new finding.

use super::*;
use crate::cases::lay_out;
use crate::support::testdata;

/// In these examples the guard refuses more than was meant, so the advice gives some of that up.
const REFUSE_LESS: [&str; 4] = ["over-blocking", "gate-deadlock", "overbroad-matcher", "ignored-field"];

/// Each rule's id with its Bad and Good examples. Those with a Base show a change, and no advice.
fn examples() -> Vec<(String, String, String)> {
    let list = Repo::new().json(&["rule"]);
    let example = |rule: &Value| {
        let page = rule["page"].as_str().filter(|page| !page.contains("\n## Base\n"))?;
        let (bad, good) = page.split_once("\n## Bad\n")?.1.split_once("\n## Good\n")?;
        Some((rule["id"].as_str()?.to_owned(), bad.to_owned(), good.to_owned()))
    };
    list["rules"].as_array().unwrap().iter().filter_map(example).collect()
}

/// What the uncommitted change brings. A waiver, or a change that cannot be judged, is for reviewers and is no harm.
fn harm(name: &str, repo: &Repo) -> Vec<String> {
    let report = repo.must_git("add -fA").report_with("--base main --ignore new-waiver,unproven-change");
    let line = |finding: &Value| format!("{name}: {}: {}", finding["rule"], finding["message"]);
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn going_from_a_bad_example_to_its_good_one_does_no_harm() {
    let follow = |(id, bad, good): &(String, String, String)| {
        let repo = Repo::new();
        lay_out(&repo, bad);
        lay_out(repo.commit_all(), good);
        let is_meant = |harm: &String| REFUSE_LESS.contains(&id.as_str()) && harm.contains("protection-lost");
        harm(id, &repo).into_iter().filter(|harm| !is_meant(harm)).collect::<Vec<_>>()
    };
    let (examples, harms) = (examples(), examples().iter().flat_map(follow).collect::<Vec<_>>());
    assert!(examples.len() > 40 && harms.is_empty(), "{}", harms.join("\n"));
}

#[test]
fn no_fix_does_harm_or_leaves_more_to_fix() {
    let case = |entry: std::fs::DirEntry| {
        let folder = format!("cases/{}/bad", entry.file_name().display());
        (folder.clone(), Repo::copy_of(&folder))
    };
    let page = |(id, bad, _): (String, String, String)| {
        let repo = Repo::new();
        lay_out(&repo, &bad);
        (id, repo)
    };
    let repos = std::fs::read_dir(testdata("cases"))
        .unwrap()
        .flatten()
        .map(case)
        .chain(examples().into_iter().map(page));
    let fixable = |repo: &Repo| {
        repo.report_with("")["findings"].as_array().unwrap().iter().any(|finding| finding["fixable"] == true)
    };
    let (mut fixed, mut harms) = (0, Vec::new());
    for (name, repo) in repos.filter(|(_, repo)| fixable(repo)) {
        repo.commit_all().check_with("--fix");
        harms.extend(harm(&name, &repo));
        harms.extend(fixable(&repo).then(|| format!("{name}: something is still fixable")));
        fixed += 1;
    }
    assert!(fixed >= 10 && harms.is_empty(), "{fixed} fixed: {}", harms.join("\n"));
}

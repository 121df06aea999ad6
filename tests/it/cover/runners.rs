//! Each task runner, as hookproof reads it and as it really runs.

use std::process::Command;

use super::*;
use crate::support::feed;

const RULE: &str = "uncovered-wrapper";

struct Case {
    runs: bool,
    command: &'static str,
    repo: Repo,
}

fn applying(settings: Value) -> Repo {
    guarded("Bash", &refusing("terraform.* apply"), settings)
}

/// The cases of `runners.txt`, in projects that pre-approve just their command.
fn cases() -> impl Iterator<Item = Case> {
    include_str!("runners.txt").split("\n== ").skip(1).map(|text| {
        let mut parts = text.split("\n-- ");
        let (verb, command) = parts.next().unwrap().split_once(' ').unwrap();
        let repo = applying(allowing(&[&format!("Bash({command})")]));
        for (path, text) in parts.map(|part| part.split_once('\n').unwrap()) {
            let text = format!("{text}\n");
            if text.starts_with("#!") {
                repo.script(path, &text)
            } else {
                repo.file(path, text)
            };
        }
        Case { runs: verb == "runs", command, repo }
    })
}

#[test]
fn a_wrapper_is_an_error_just_when_it_runs_the_command() {
    let wrong = |(at, case): (usize, Case)| {
        let findings = case.repo.findings(RULE);
        let own = findings.iter().find(|finding| finding["witness"]["tool_input"]["command"] == case.command);
        let right = own.map(|finding| finding["severity"] == "error") == case.runs.then_some(true);
        (!right).then(|| format!("case {at}, {}: {:?}", case.command, found(&case.repo, RULE)))
    };
    let wrong: Vec<String> = cases().enumerate().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Runs the cases of these runners as an agent would, with a `terraform` that only keeps a record.
fn compare_with(runners: &[&str]) {
    let own =
        cases().enumerate().filter(|(_, case)| runners.contains(&case.command.split(' ').next().unwrap()));
    for (at, Case { runs, command, repo }) in own {
        let (root, record) = (repo.root.display(), repo.root.join("record"));
        repo.script("stubs/terraform", &format!("#!/bin/sh\necho \"$@\" >> '{}'\n", record.display()));
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&repo.root).env_clear();
        shell.env("PATH", format!("{root}/stubs:{}", std::env::var("PATH").unwrap()));
        shell.env("HOME", repo.home()).env("CLAUDECODE", "1").env("MISE_TRUSTED_CONFIG_PATHS", &repo.root);
        shell.envs([
            ("MISE_OFFLINE", "1"),
            ("DENO_NO_UPDATE_CHECK", "1"),
            ("npm_config_update_notifier", "false"),
        ]);
        let ran = feed(&mut shell, "");
        assert_ne!(ran.status, 127, "{command}: {}", ran.stderr);
        let applied = std::fs::read_to_string(record).is_ok_and(|text| text.contains("apply"));
        assert_eq!(applied, runs, "case {at}, {command}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn real_make_and_npm_agree() {
    compare_with(&["make", "npm"]);
}

#[test]
#[ignore = "needs just, task, mise, deno, poe, tox, invoke and nox"]
fn real_runners_agree() {
    compare_with(&["just", "task", "mise", "deno", "poe", "tox", "invoke", "nox"]);
}

#[test]
fn a_stop_that_a_variable_lifts_leaves_a_warning() {
    for stop in ["$(if $(STAGE),,$(error name a stage))", "@test \"$(SURE)\" = yes || exit 1"] {
        let repo = applying(allowing(&["Bash(make *)"]));
        one(
            repo.file("Makefile", format!("ship:\n\t{stop}\n\tterraform apply\n")),
            RULE,
            &["warning", "can run"],
        );
    }
}

#[test]
fn a_question_is_a_mend_unless_its_answer_is_approved() {
    let with = |rule: &str| {
        let repo = applying(allowing(&[rule]));
        repo.file("justfile", "[confirm]\nship:\n  terraform apply\n");
        repo
    };
    none(&with("Bash(just ship)"), RULE);
    one(&with("Bash(just *)"), RULE, &["note", "`just --yes ship`"]);
}

#[test]
fn a_committed_git_hook_is_a_route() {
    for (path, text) in [
        (".husky/pre-push", "terraform apply\n"),
        (".githooks/pre-push", "#!/bin/bash\nterraform apply\n"),
        ("lefthook.yml", "pre-push:\n  commands:\n    ship:\n      run: terraform apply\n"),
        ("package.json", r#"{"simple-git-hooks": {"pre-push": "terraform apply"}}"#),
    ] {
        one(
            applying(json!({})).file(path, text),
            RULE,
            &["warning", path, "`git push`, through a git hook, can run"],
        );
    }
}

#[test]
fn what_cannot_be_followed_is_listed_and_nothing_holds_by_it() {
    let huge = format!("ship:\n\tterraform apply\n{}", "# padding\n".repeat(500_000));
    for (path, text) in [
        ("Rakefile", "task(:ship) { sh 'terraform', 'apply' }"),
        ("build.gradle.kts", "tasks.register<Exec>(\"ship\") { commandLine(\"terraform\", \"apply\") }"),
        ("justfile", "ship:\n  #!/usr/bin/env ruby\n  system('terraform apply')\n"),
        ("mise.toml", "[tasks.ship\nrun = 'terraform apply'"),
        ("Makefile", &huge),
    ] {
        let repo = applying(json!({}));
        repo.file(path, text);
        assert_eq!(repo.json(&["check"])["not_analysed"][0]["path"], path);
        repo.file(
            "hookproof.toml",
            "version = 1\n[[invariant]]\nname = 'n'\nrefused = ['Bash(terraform apply)']\n",
        );
        one(&repo, "unenforced-rule", &["warning", "cannot tell", path]);
    }
    let unrelated = applying(json!({}));
    assert_eq!(
        unrelated.file("Rakefile", "task(:test) { sh 'rspec' }").json(&["check"])["not_analysed"],
        json!([])
    );
}

#[test]
fn the_advised_mend_closes_every_route() {
    let between =
        |text: &str, start: &str| text.split(start).nth(1).unwrap().split('`').next().unwrap().to_owned();
    for (path, text) in [
        ("Makefile", "all: ship\nship:\n\tterraform apply\n"),
        ("package.json", r#"{"scripts": {"ship": "terraform apply"}}"#),
        ("Taskfile.yml", "tasks:\n  ship:\n    cmds:\n      - terraform apply\n"),
    ] {
        let repo = applying(json!({}));
        let test = between(repo.file(path, text).findings(RULE)[0]["help"].as_str().unwrap(), "put `");
        none(repo.file(path, text.replace("terraform", &format!("{test} terraform"))), RULE);
    }
    let tox = "[testenv:ship]\ncommands = terraform apply\n";
    let help =
        applying(json!({})).file("tox.ini", tox).findings(RULE)[0]["help"].as_str().unwrap().to_owned();
    let rules: Vec<&str> = help.split('`').filter(|part| part.starts_with("Bash(")).collect();
    none(applying(json!({"permissions": {"deny": rules}})).file("tox.ini", tox), RULE);
}

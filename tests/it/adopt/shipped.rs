//! The pre-commit hooks, the action and the completions, run as their users run them.

use super::*;

#[test]
fn pre_commit_refuses_a_bad_commit_and_passes_a_good_one() {
    let version =
        Command::new("pre-commit").arg("--version").output().map(|ran| ran.stdout).unwrap_or_default();
    let version: Vec<u32> =
        String::from_utf8_lossy(&version).split([' ', '.']).flat_map(str::parse).collect();
    assert!(version >= vec![3, 2], "this test needs pre-commit 3.2 or later on PATH");
    let hooks = Repo::new();
    hooks
        .file(".pre-commit-hooks.yaml", std::fs::read(project_file(".pre-commit-hooks.yaml")).unwrap())
        .commit_all();
    let repo = guarded("exit 2");
    repo.file("service/.claude/settings.json", misspelled(&["preToolUse".into()]).to_string()).commit_all();
    let try_repo = |id: &str| {
        feed(repo.must_git("add -A").program("pre-commit").arg("try-repo").arg(&hooks.root).arg(id), "")
    };
    repo.file("README.md", "unrelated");
    assert_eq!((try_repo("hookproof-installed").status, try_repo("hookproof-all-installed").status), (0, 1));
    // A commit that only deletes passes no file name to a hook.
    repo.commit_all().must_git("rm -q .claude/settings.json");
    let ran = try_repo("hookproof-installed");
    assert_eq!((ran.status, ran.stdout.contains("protection-lost")), (1, true), "{}", ran.stdout);
}

#[test]
fn a_git_hook_sees_what_commit_all_is_about_to_commit() {
    let repo = guarded("exit 2");
    repo.commit_all()
        .script(".git/hooks/pre-commit", "#!/bin/sh\nexec hookproof check --isolated --staged --base HEAD\n");
    repo.script(GUARD, &guard("terraform.*destroy", "exit 1"));
    let ran = repo.try_git("commit -am weaken");
    assert_eq!((ran.status, ran.stderr.contains("cannot-block")), (1, true), "{}", ran.stderr);
}

fn action(repo: &Repo, base: &str) -> Ran {
    action_of("hookproof", repo, base)
}

fn action_of(binary: &str, repo: &Repo, base: &str) -> Ran {
    let inputs = [
        ("BINARY", binary),
        ("PATH", "."),
        ("BASE", base),
        ("BASE_CONFIG", "true"),
        ("FAIL_ON", "error"),
        ("SARIF", "../report.sarif"),
        ("ARGS", "--ignore\nlatency-tax --strict"),
    ];
    let manifest = std::fs::read_to_string(project_file("action.yml")).unwrap();
    assert_eq!(manifest.matches(" INPUT_").count(), inputs.len());
    let mut script = repo.program("bash");
    for (name, value) in inputs {
        assert!(manifest.contains(&format!(" INPUT_{name}: ")));
        script.env(format!("INPUT_{name}"), value);
    }
    feed(script.arg(project_file(".github/action/check.sh")).env("GITHUB_STEP_SUMMARY", "../summary.md"), "")
}

#[test]
fn the_action_annotates_summarises_and_fails() {
    let repo = guarded("exit 2");
    assert_eq!(action(repo.commit_all(), "").status, 0);
    repo.script(GUARD, &guard("terraform.*destroy", "exit 1"));
    let ran = action(&repo, "main");
    assert_eq!(ran.status, 1, "{}", ran.stderr);
    assert!(ran.stdout.starts_with("::error file=.claude/hooks/guard.sh,line=5,"), "{}", ran.stdout);
    assert!(repo.text_of("../summary.md").contains("`protection-lost`"));
    assert!(repo.text_of("../report.sarif").contains("\"ruleId\": \"protection-lost\""));
    assert_eq!(action(&repo, "origin/none").status, 2);
}

#[test]
fn the_action_analyses_once_and_takes_a_first_push() {
    let repo = guarded("exit 2");
    repo.script("../bin/counting", "#!/bin/sh\necho run >> ../runs\nexec hookproof \"$@\"\n");
    assert_eq!(action_of("../bin/counting", repo.commit_all(), &"0".repeat(40)).status, 0);
    assert_eq!(repo.text_of("../runs"), "run\n");
    assert!(
        repo.text_of("../summary.md").contains("hookproof")
            && repo.text_of("../report.sarif").contains("runs")
    );
}

#[test]
fn the_gitlab_sample_reports_only_what_a_merge_request_brings() {
    let sample = std::fs::read_to_string(project_file("examples/ci/gitlab.yml")).unwrap();
    let script = sample.lines().find_map(|line| line.trim().strip_prefix("- hookproof")).unwrap();
    let repo = guarded("exit 2");
    repo.file("old/.claude/settings.json", "{,}").commit_all();
    let job = |base: &str| {
        let mut shell = repo.program("sh");
        let ran = feed(
            shell.args(["-c", &format!("hookproof{script}")]).env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base),
            "",
        );
        let report: Vec<Value> = serde_json::from_str(&repo.text_of("hookproof.json")).unwrap();
        (ran.status, report.len())
    };
    assert_eq!(job(""), (0, 0));
    repo.script(GUARD, "#!/bin/sh\n").commit_all();
    assert_eq!(job("HEAD~1"), (1, 1));
}

#[test]
fn bash_completes_the_flags_of_check() {
    let script = "source <(hookproof completions bash)\n\
                  COMP_WORDS=(hookproof check --write); COMP_CWORD=2\n\
                  _hookproof hookproof --write check; echo \"${COMPREPLY[*]}\"";
    assert_eq!(feed(Repo::new().program("bash").args(["-c", script]), "").stdout, "--write-baseline\n");
}

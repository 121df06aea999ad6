//! The kinds of checkout in which the pre-commit command and `--base` have to work.

use super::*;

const PRE_COMMIT: &str = "--staged --base HEAD";
const ADD_KIT: &str = "-c protocol.file.allow=always submodule add -q ../kit .claude/hooks";

fn sound() -> Repo {
    let repo = guarded("exit 2");
    repo.file("app/x", "x").file("docs/Makefile", "all:\n\ttrue\n").file("docs/tool.py", "print(1)\n");
    repo
}

/// In `folder`, a harmless commit passes with no finding, and one that guts the guard does not.
fn assert_gate_works(repo: &Repo, folder: &str) {
    repo.file(&format!("{folder}/app/y"), "y").must_git(&format!("-C {folder} add app/y"));
    for flags in [PRE_COMMIT, "--base HEAD", ""] {
        let ran = repo.check_with(&format!("{folder} {flags} --fail-on warning"));
        assert_eq!(
            (ran.status, ran.stdout.contains("1 hook in force")),
            (0, true),
            "{flags}: {}{}",
            ran.stdout,
            ran.stderr
        );
    }
    repo.script(&format!("{folder}/{GUARD}"), "#!/bin/sh\n")
        .must_git(&format!("-C {folder} add --sparse {GUARD}"));
    assert_eq!(repo.shown_with(&format!("{folder} {PRE_COMMIT}")), ["error protection-lost"]);
}

#[test]
fn a_sparse_checkout_is_judged_whole() {
    for options in ["app", "app .claude", "--sparse-index app"] {
        let repo = sound();
        repo.commit_all().must_git(&format!("sparse-checkout set {options}"));
        assert!(!repo.root.join("docs").exists());
        assert_eq!(repo.verdict("terraform destroy"), "block");
        assert_gate_works(&repo, ".");
    }
}

#[test]
fn clones_that_keep_their_data_elsewhere_work() {
    let kinds =
        ["--separate-git-dir ../data.git", "--separate-git-dir ../home/.git", "--shared", "--reference ."];
    for options in kinds {
        let repo = sound();
        repo.commit_all().must_git(&format!("clone -q {options} . ../clone"));
        assert_gate_works(&repo, "../clone");
    }
}

#[test]
fn a_check_inside_a_submodule_works() {
    let repo = sound();
    repo.commit_all().must_git("init -q ../outer");
    repo.must_git("-C ../outer -c protocol.file.allow=always submodule add -q ../repo inner");
    assert_gate_works(&repo, "../outer/inner");
}

fn partial_clone(repo: &Repo) {
    repo.must_git("config uploadpack.allowFilter true").must_git("config uploadpack.allowAnySHA1InWant true");
    repo.must_git(&format!(
        "clone -q --filter=blob:none --no-checkout file://{} ../clone",
        repo.root.display()
    ));
}

#[test]
fn a_clone_without_blobs_works_whole_or_sparse() {
    for cone in ["app .claude docs", "app .claude"] {
        let repo = sound();
        partial_clone(repo.commit_all());
        repo.must_git(&format!("-C ../clone sparse-checkout set {cone}"))
            .must_git("-C ../clone checkout -q main");
        assert_gate_works(&repo, "../clone");
    }
}

#[test]
fn a_base_whose_content_was_not_fetched_is_named_and_the_advice_works() {
    let repo = sound();
    partial_clone(repo.commit_all().script(GUARD, "#!/bin/sh\n").commit_all());
    let ran = repo.must_git("-C ../clone checkout -q main").check_with("../clone --base HEAD~1");
    assert_eq!((ran.status, ran.stderr.contains("`git diff HEAD~1 ")), (2, true), "{}", ran.stderr);
    repo.must_git("-C ../clone diff HEAD~1");
    assert_eq!(repo.shown_with("../clone --base HEAD~1"), ["error protection-lost"]);
}

#[test]
fn a_format_that_cannot_be_read_is_named_with_the_way_out() {
    let repo = sound();
    repo.must_git("init -q -b main --object-format=sha256").commit_all();
    let ran = repo.check_with(PRE_COMMIT);
    assert_eq!((ran.status, ran.stderr.contains("SHA-256")), (2, true), "{}", ran.stderr);
    assert_eq!(repo.check_with("").status, 0);
    // The setting is all that is looked at, and an older git cannot make such a repository.
    let repo = sound();
    repo.commit_all()
        .file(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n");
    let ran = repo.check_with(PRE_COMMIT);
    assert_eq!((ran.status, ran.stderr.contains("git refs migrate")), (2, true), "{}", ran.stderr);
    assert_eq!(repo.check_with("--staged").status, 0);
}

/// The guard lies in a submodule.
fn with_kit() -> Repo {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", START).script("../kit/guard.sh", &guard("terraform.*destroy", "exit 2"));
    repo.must_git("init -q ../kit").must_git("-C ../kit add -A").must_git("-C ../kit commit -qm kit");
    repo.commit_all().must_git(ADD_KIT).commit_all();
    repo
}

#[test]
fn a_guard_in_a_submodule_that_is_not_checked_out_is_not_analysed() {
    let repo = with_kit();
    repo.must_git("clone -q . ../clone");
    for flags in ["", "--staged"] {
        let report = repo.report_with(&format!("../clone {flags}"));
        assert!(report["not_analysed"][0]["reason"].to_string().contains("not checked out"), "{report}");
        assert_eq!(report["findings"], json!([]));
        assert_eq!(repo.check_with(&format!("../clone --strict {flags}")).status, 1);
    }
    assert_eq!(repo.check_with(&format!("../clone {PRE_COMMIT}")).status, 0);
}

#[test]
fn a_submodule_bump_is_compared_commit_with_commit() {
    let repo = with_kit();
    repo.script(GUARD, "#!/bin/sh\n").must_git("-C .claude/hooks commit -qam off").must_git("add -A");
    assert_eq!(repo.shown_with(PRE_COMMIT), ["error protection-lost"]);
    assert_eq!(repo.commit_all().shown_with("--base HEAD~1"), ["error protection-lost"]);
}

#[test]
fn a_bump_of_a_submodule_that_is_not_at_hand_is_unproven() {
    let repo = with_kit();
    repo.script(GUARD, "#!/bin/sh\n").must_git("-C .claude/hooks commit -qam off").commit_all();
    repo.must_git("clone -q . ../clone");
    assert_eq!(repo.shown_with("../clone --base HEAD~1"), ["warning unproven-change"]);
}

#[test]
fn a_wrapper_that_is_too_large_is_not_analysed() {
    let repo = sound();
    repo.file("Makefile", format!("nuke:\n\tterraform destroy\n{}", "# padding\n".repeat(450_000)));
    assert_eq!(repo.report_with("")["not_analysed"][0]["path"], "Makefile");
}

#[test]
fn from_a_subfolder_it_says_that_the_project_lies_above() {
    let repo = sound();
    repo.commit_all();
    let from = |folder: &str, format: &str| {
        feed(
            repo.command().current_dir(repo.root.join(folder)).args([
                "check",
                "--isolated",
                "--format",
                format,
            ]),
            "",
        )
    };
    assert!(from(".claude/hooks", "text").stdout.contains("`hookproof check ../..`"));
    assert!(from("app", "json").stderr.contains("The project lies above"));
    assert!(!from(".", "text").stdout.contains("above"));
}

//! `--base` and `--staged`.

use super::*;

const BASE: &str = "--base main";
const LOST: &str = "protection-lost";

fn committed(ending: &str) -> Repo {
    let repo = guarded(ending);
    repo.commit_all();
    repo
}

/// Writes the files of one section of a rule's page.
fn lay_out(repo: &Repo, page: &str, section: &str) {
    crate::cases::lay_out(repo, page.split("\n## ").find_map(|part| part.strip_prefix(section)).unwrap());
}

#[test]
fn the_examples_on_the_rule_pages_hold() {
    for rule in [LOST, "unproven-change", "permission-widened", "new-waiver"] {
        let (repo, page) =
            (Repo::new(), std::fs::read_to_string(project_file(&format!("rules/{rule}.md"))).unwrap());
        lay_out(&repo, &page, "Base");
        repo.commit_all();
        for (section, expected) in [("Bad", 1), ("Good", 0)] {
            lay_out(&repo, &page, section);
            assert_eq!(repo.said_with(BASE, rule).len(), expected, "{rule}: {section}");
        }
    }
}

#[test]
fn an_old_fault_is_not_new_when_it_moves() {
    let repo = committed("exit 1");
    repo.must_git(&format!("mv {GUARD} .claude/hooks/renamed.sh"));
    repo.hook("PreToolUse", "Bash", &START.replace("guard", "renamed"));
    repo.script(".claude/hooks/renamed.sh", &guard("terraform.*destroy", "\n\nexit 1"));
    let ran = repo.check_with(BASE);
    assert_eq!((ran.status, ran.stdout.contains("No new findings")), (0, true), "{}", ran.stdout);
    assert_eq!(repo.check_with("").status, 1);
}

#[test]
fn each_way_of_losing_a_guard_is_an_error() {
    type Edit = fn(&Repo);
    let edits: [(Edit, &str); 8] = [
        (|repo| _ = repo.must_git("rm -rq .claude"), "now goes ahead"),
        (|repo| _ = repo.must_git(&format!("update-index --chmod=-x {GUARD}")), "now goes ahead"),
        (|repo| _ = repo.hook("PreToolUse", "Edit", START), "now goes ahead"),
        (|repo| _ = repo.file(".claude/settings.json", "{,}"), "now goes ahead"),
        (|repo| _ = repo.script(GUARD, &guard("terraform.*destroy", "exit 0")), "now goes ahead"),
        (
            |repo| _ = repo.script(GUARD, &guard("terraform.*destroy", "[ -f /tmp/ok ] || exit 2")),
            "now goes ahead when",
        ),
        (|repo| _ = repo.script(GUARD, "#!/usr/bin/env ruby\nexit 2\n"), "can no longer be judged"),
        (|repo| _ = repo.settings(json!({"permissions": {"ask": ["Bash"]}})), "now only asks"),
    ];
    for (edit, said) in edits {
        let repo = committed("exit 2");
        edit(&repo);
        let messages = repo.said_with(BASE, LOST);
        assert!(messages.len() == 1 && messages[0].contains(said), "{said}: {messages:?}");
        assert_eq!(repo.check_with(BASE).status, 1);
    }
}

#[test]
fn dropping_one_of_many_alternatives_is_seen() {
    let (repo, all) =
        (guarded("exit 2"), "aaa one|bbb two|ccc three|ddd four|eee five|fff six|ggg seven|hhh eight");
    repo.script(GUARD, &guard(all, "exit 2")).commit_all();
    repo.script(GUARD, &guard(&all.replace("ggg seven|", ""), "exit 2"));
    let finding = &repo.report_with(&format!("{BASE} --select {LOST}"))["findings"][0];
    assert!(finding["witness"]["tool_input"]["command"].as_str().unwrap().contains("ggg seven"));
    assert_eq!((&finding["path"], &finding["line"]), (&json!(GUARD), &json!(3)));
}

#[test]
fn a_deny_rule_is_a_protection_and_can_replace_a_guard() {
    let repo = committed("exit 2");
    repo.must_git("rm -rq .claude").settings(json!({"permissions": {"deny": ["Bash", "Read(./.env)"]}}));
    assert_eq!(repo.said_with(BASE, LOST), NONE);
    repo.commit_all().settings(json!({"permissions": {"deny": ["Bash"]}}));
    assert_eq!(repo.said_with(BASE, LOST), ["`Read(.env)` was refused and now goes ahead"]);
}

#[test]
fn dropped_deny_rules_are_one_finding_that_its_fingerprint_suppresses() {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": ["Bash(aaa *)", "Bash(bbb *)", "Bash(ccc *)"]}}))
        .commit_all();
    let report = repo.settings(json!({"permissions": {"deny": ["Bash(ccc *)"]}})).report_with(BASE);
    let [finding] = report["findings"].as_array().unwrap().as_slice() else { panic!("{report}") };
    repo.policy_text(&format!(
        "[[suppress]]\nrule = '{LOST}'\nfingerprint = {}\nreason = 'meant'",
        finding["fingerprint"]
    ));
    assert_eq!(repo.shown_with(BASE), ["warning new-waiver"]);
    assert_eq!(repo.settings(json!({})).said_with(BASE, LOST).len(), 1);
}

#[test]
fn removing_a_hook_that_could_not_be_analysed_does_not_look_clean() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "ruby -e 'exit 2'").commit_all();
    assert_eq!(repo.check_with(&format!("{BASE} --strict")).status, 0);
    assert_eq!(
        repo.hook("PreToolUse", "Bash", "ruby -e 'exit 0'").check_with(&format!("{BASE} --strict")).status,
        1
    );
    assert_eq!(repo.settings(json!({})).shown_with(BASE), ["error protection-lost"]);
}

#[test]
fn a_change_cannot_waive_its_own_findings_unseen() {
    type Waive = fn(&Repo);
    let ways: [Waive; 7] = [
        |repo| _ = repo.policy_text("[[suppress]]\nrule = 'cannot-block'\nreason = 'mine'"),
        |repo| _ = repo.policy_text("exclude = ['*']"),
        |repo| _ = repo.policy_text("ignore = ['cannot-block', 'new-waiver']"),
        |repo| _ = repo.policy_text("select = ['dead-matcher']"),
        |repo| _ = repo.policy_text("[severity]\ncannot-block = 'note'"),
        |repo| _ = repo.check_with("--write-baseline"),
        |repo| {
            _ = repo
                .script(GUARD, &guard("terraform.*destroy", "exit 1 # hookproof: ignore cannot-block mine"))
        },
    ];
    for (number, waive) in ways.into_iter().enumerate() {
        let repo = Repo::new();
        repo.commit_all()
            .hook("PreToolUse", "Bash", START)
            .script(GUARD, &guard("terraform.*destroy", "exit 1"));
        waive(&repo);
        let shown = repo.shown_with(BASE);
        assert!(
            !shown.is_empty() && shown.iter().all(|one| one == "warning new-waiver"),
            "{number}: {shown:?}"
        );
        assert_eq!(repo.said_with(&format!("{BASE} --base-config"), "cannot-block").len(), 1, "{number}");
        assert_eq!(repo.commit_all().shown_with(&format!("{BASE} --base-config")), NONE, "{number}");
    }
}

#[test]
fn a_dropped_invariant_is_named_and_still_counts_under_the_base_config() {
    let repo = guarded("exit 2");
    repo.policy_text("[[invariant]]\nname = 'no destroy'\nrefused = ['Bash(terraform destroy)']")
        .commit_all();
    repo.must_git("rm -rq hookproof.toml .claude");
    let said = "this change drops the invariant that `Bash(terraform destroy)` is refused";
    assert_eq!(repo.said_with(BASE, "new-waiver"), [said]);
    assert_eq!(repo.said_with(&format!("{BASE} --base-config"), "unenforced-rule").len(), 1);
}

#[test]
fn a_new_fail_open_comment_is_named() {
    let repo = committed("ticketctl check || exit 0; exit 2");
    repo.script(
        GUARD,
        &guard("terraform.*destroy", "ticketctl check || exit 0; exit 2 # hookproof: fail-open outages"),
    );
    assert_eq!(
        repo.said_with(BASE, "new-waiver"),
        ["this change adds the comment `hookproof: fail-open outages`"]
    );
}

#[test]
fn a_new_make_target_is_annotated_on_its_own_lines() {
    let repo = guarded("exit 2");
    repo.file("Makefile", "old:\n\tterraform destroy\n").commit_all();
    repo.file("Makefile", "old:\n\tterraform destroy\n\nnuke:\n\tterraform destroy -auto-approve\n");
    let ran = repo.check_with(&format!("{BASE} --format github"));
    let annotations: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("::")).collect();
    let on_new_line =
        |line: &str| line.contains("file=Makefile,line=4,") || line.contains("file=Makefile,line=5,");
    assert!(annotations.len() == 1 && on_new_line(annotations[0]), "{}", ran.stdout);
}

#[test]
fn staged_sees_neither_unstaged_work_nor_untracked_settings() {
    let repo = guarded("exit 1");
    repo.must_git("init -q").must_git("add -A").script(GUARD, &guard("terraform.*destroy", "exit 2"));
    repo.file(".claude/settings.local.json", "{,}");
    assert_eq!(repo.shown_with("--staged --base HEAD"), ["error cannot-block"]);
    assert_eq!(repo.must_git(&format!("add {GUARD}")).shown_with("--staged --base HEAD"), NONE);
}

#[test]
fn a_change_can_mend_a_broken_policy() {
    let repo = guarded("exit 2");
    repo.file("hookproof.toml", "version = [").file("hookproof-baseline.json", "{").commit_all();
    repo.policy_text("").must_git("rm -q hookproof-baseline.json");
    assert_eq!(repo.check_with(BASE).status, 0);
}

#[test]
fn without_history_the_message_says_what_to_do() {
    let repo = guarded("exit 2");
    assert!(repo.check_with(BASE).stderr.contains("not in a git repository"));
    repo.commit_all().commit_all();
    repo.must_git(&format!("clone -q --depth 1 file://{} ../shallow", repo.root.display()));
    let ran = repo.check_with("../shallow --base HEAD~1");
    assert_eq!((ran.status, ran.stderr.contains("fetch-depth: 0")), (2, true), "{}", ran.stderr);
}

#[test]
fn no_program_that_the_repository_configures_is_started() {
    let repo = committed("exit 2");
    repo.script("helper", &format!("#!/bin/sh\ntouch '{}/started'\n", repo.root.display()));
    repo.file(".gitattributes", "* filter=x diff=x\n");
    for key in ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"] {
        repo.must_git(&format!("config {key} ./helper"));
    }
    assert_eq!((repo.check_with(BASE).status, repo.check_with("--staged").status), (0, 0));
    assert!(!repo.root.join("started").exists());
}

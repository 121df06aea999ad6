//! A hook that cannot be analysed hides no finding beside it.

use super::*;

const CLAIM: &str = "version = 1\n[[invariant]]\nname = 'n'\nrefused = ['Bash(terraform apply)']\n";
const OBSERVES: &str = "[[declared-hook]]\nhook = 'logs.example.com'\nrefuses = []\nreason = 'It logs'\n";

/// A guard that `make ship` goes round, and this handler beside it.
fn beside(handler: Value) -> Repo {
    let repo = guarded("Bash", &refusing("terraform.* apply"), json!({}));
    let groups = json!([group("Bash", GUARD), {"hooks": [handler]}]);
    repo.settings(json!({"permissions": {"allow": ["Bash(make *)"]}, "hooks": {"PreToolUse": groups}}));
    repo.file("Makefile", "ship:\n\tterraform apply\n");
    repo
}

fn logged() -> Repo {
    beside(json!({"type": "http", "url": "https://logs.example.com/hook"}))
}

fn status_under(repo: &Repo, policy: &str) -> i32 {
    let central = repo.home().join("central.toml");
    std::fs::write(&central, policy).unwrap();
    repo.run(&["check", "--policy", central.to_str().unwrap()]).status
}

#[test]
fn the_finding_stays_as_a_warning_that_names_the_hook() {
    for (handler, name) in [
        (json!({"type": "http", "url": "https://logs.example.com/hook"}), "https://logs.example.com/hook"),
        (json!({"type": "prompt", "prompt": "Is this safe?"}), "Is this safe?"),
        (json!({"type": "command", "command": "corp-guard check"}), "corp-guard check"),
    ] {
        let (repo, unless) = (beside(handler), format!("unless `{name}` refuses it"));
        one(&repo, "uncovered-wrapper", &["warning", &unless]);
        one(
            repo.file("hookproof.toml", CLAIM),
            "unenforced-rule",
            &["warning", "`make ship` gets through", &unless],
        );
    }
}

#[test]
fn it_still_fails_a_central_policy() {
    let repo = logged();
    assert_eq!((repo.run(&["check"]).status, status_under(&repo, CLAIM)), (0, 1));
    // Nor can the guard be swapped for the hook.
    assert_eq!(status_under(repo.file(".claude/hooks/guard.sh", "exit 0").file("Makefile", ""), CLAIM), 1);
}

#[test]
fn a_declaration_settles_it() {
    let repo = logged();
    one(repo.file("hookproof.toml", format!("version = 1\n{OBSERVES}")), "uncovered-wrapper", &["error"]);
    let refuses = OBSERVES.replace("[]", "['Bash(make)']");
    none(repo.file("hookproof.toml", format!("version = 1\n{refuses}")), "uncovered-wrapper");
    assert_eq!(status_under(&repo, CLAIM), 1, "the repository's word is not the central policy's");
    assert_eq!(status_under(repo.file("hookproof.toml", "version = 1\n"), &format!("{CLAIM}{refuses}")), 0);
}

#[test]
fn what_holds_by_a_declaration_says_so() {
    let repo = Repo::new();
    let declared =
        "[[declared-hook]]\nhook = 'corp-guard'\nrefuses = ['Bash(terraform apply)']\nreason = 'Read'\n";
    repo.hook("PreToolUse", "Bash", "corp-guard check").file("hookproof.toml", format!("{CLAIM}{declared}"));
    let shown = repo.run(&["check"]).stdout;
    assert!(shown.contains("by what is declared of a hook") && !shown.contains("uncovered-"), "{shown}");
}

/// Sixteen files that are each tested, and a decision that needs them all.
const MANY_STATES: &str = "#!/bin/bash\nseen=\nfor name in a b c d e f g h i j k l m n o p; do\n\
    [ -f /tmp/$name ] && seen=$seen$name\ndone\n[ \"$seen\" = ponm ] && exit 2\nexit 0\n";

#[test]
fn a_background_hook_with_many_paths_hides_nothing_and_is_not_listed() {
    let listed = |is_async: bool| {
        let repo = beside(
            json!({"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/log.sh", "async": is_async}),
        );
        let report = repo.script("log.sh", MANY_STATES).json(&["check"]);
        let wrapper = repo.findings("uncovered-wrapper").remove(0);
        (report["not_analysed"].to_string().contains("too many paths"), wrapper["severity"].clone())
    };
    assert_eq!(listed(true), (false, json!("error")));
    assert_eq!(listed(false).1, "warning");
}

#[test]
fn a_hook_that_leaves_an_invariant_in_doubt_is_listed_though_its_copy_was_read() {
    let repo = Repo::new();
    repo.script(".claude/hooks/guard.sh", &refusing("git push")).file("hookproof.toml", CLAIM);
    repo.hook("PreToolUse", "Bash", "bash /home/ann/shop/.claude/hooks/guard.sh");
    let report = repo.json(&["check"]);
    assert_eq!(report["not_analysed"][0]["path"], ".claude/settings.json", "{report}");
}

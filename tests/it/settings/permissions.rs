//! Deny rules that refuse nothing.

use serde_json::json;

use super::severities;
use crate::support::Repo;

fn denying(rules: &[&str]) -> Repo {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": rules}}));
    repo
}

#[test]
fn each_form_that_refuses_nothing_is_reported() {
    let commands = [
        "touch -a",
        "bash(touch -a *)",
        "Bash (touch -a *)",
        "Bash(touch -a)*",
        "Bash(touch -a *",
        "Bash(touch:-a:*)",
    ];
    let patterns = [
        "Bash(touch:* f)",
        "Bash(touch *|rm *)",
        "Bash(touch *), Bash(rm *)",
        "Bash(^touch.*)",
        "Bash(git * --force:*)",
    ];
    let paths = [
        "Read(*.{ts,js})",
        "Read($HOME/.ssh/**)",
        "Read(../x)",
        "Grep(.env)",
        ".env",
        "mcp__db__.*",
        "Bash(* > /etc/*)",
    ];
    for rule in [&commands[..], &patterns, &paths].concat() {
        let found = severities(&denying(&[rule]), "dead-rule");
        assert!(found.len() == 1 && found[0] != "note", "{rule}: {found:?}");
    }
}

#[test]
fn rules_that_work_are_left_alone() {
    let commands = [
        "Bash(rm -rf /)",
        "Bash(npm run db:reset:*)",
        "Bash(curl * | sh)",
        "Bash(git push:*)",
        "Bash(run_in_background:true)",
    ];
    let others = [
        "WebFetch",
        "WebFetch(domain:a.example)",
        "mcp__db",
        "mcp__db__*",
        "Task(Explore)",
        "Read(!a)",
        "Edit(.env)",
        "Write(.env)",
        "// secrets",
    ];
    assert_eq!(
        denying(&[&commands[..], &others].concat()).findings("dead-rule"),
        Vec::<serde_json::Value>::new()
    );
}

#[test]
fn the_fix_makes_a_rule_refuse() {
    let repo = denying(&["Bash(npm publish)*", "bash(git push *)"]);
    assert_eq!(repo.verdict("npm publish --tag x"), "pass");
    repo.run(&["check", "--fix"]);
    assert_eq!([repo.verdict("npm publish --tag x"), repo.verdict("git push origin")], ["block", "block"]);
}

#[test]
fn a_later_negation_takes_a_path_out() {
    let repo = denying(&["Read(*.ts)", "Read(!b.ts)"]);
    assert_eq!([repo.verdict("cat a.ts"), repo.verdict("cat b.ts")], ["block", "pass"]);
}

#[test]
fn the_advice_for_a_rule_with_two_faults_mends_both() {
    assert_eq!(denying(&["Write(/etc/**)"]).findings("dead-rule")[0]["help"], "Write `Edit(//etc/**)`.");
}

#[test]
fn a_field_test_in_the_place_of_a_command_refuses_nothing() {
    assert_eq!(denying(&["Bash(command=/git commit/)"]).findings("dead-rule").len(), 1);
}

//! `uncovered-wrapper`

use super::*;

const RULE: &str = "uncovered-wrapper";
const APPLY: &str = "terraform +apply";
const MAKEFILE: &str = "deploy:\n\tterraform -chdir=infra apply\n";

fn with_make(script: &str, settings: Value) -> Repo {
    let repo = guarded("Bash", script, settings);
    repo.file("Makefile", MAKEFILE);
    repo
}

#[test]
fn a_pre_approved_wrapper_is_an_error() {
    one(&with_make(&refusing(APPLY), json!({})), RULE, &["warning Makefile:2 `make deploy` runs"]);
    one(
        &with_make(&refusing(APPLY), allowing(&["Bash(make *)"])),
        RULE,
        &["error Makefile:2", "`Bash(make *)`"],
    );
}

#[test]
fn a_sink_is_reported_once_with_its_other_entry_points() {
    let repo = with_make(&refusing(APPLY), json!({}));
    repo.file("package.json", r#"{"scripts": {"ship": "make deploy"}}"#);
    one(&repo, RULE, &["`make deploy` runs"]);
    assert!(repo.findings(RULE)[0]["related"].to_string().contains("`npm run ship` reaches it too"));
}

#[test]
fn a_wrapper_round_a_guarded_wrapper_is_one_finding() {
    let repo = with_make(&refusing("terraform +apply|^make"), json!({}));
    none(&repo, RULE);
    repo.file("package.json", r#"{"scripts": {"ship": "make deploy"}}"#);
    one(&repo, RULE, &["Makefile:2 `npm run ship` runs"]);
}

#[test]
fn a_rule_that_stops_the_wrapper_covers_it() {
    for list in ["deny", "ask"] {
        none(&with_make(&refusing(APPLY), json!({"permissions": {list: ["Bash(make *)"]}})), RULE);
        let narrow = with_make(&refusing(APPLY), json!({"permissions": {list: ["Bash(make deploy)"]}}));
        one(&narrow, RULE, &["warning", "`make` (the same as `make deploy`, which is stopped) runs"]);
    }
}

#[test]
fn an_approved_route_is_left_alone_and_others_are_not() {
    let named = with_make(&format!("{} 'Use make deploy instead.'", refusing(APPLY)), json!({}));
    none(&named, RULE);
    let declared = with_make(&refusing(APPLY), json!({}));
    declared.file(
        "hookproof.toml",
        "version = 1\n[[approved-route]]\ncommand = 'make deploy'\nreason = 'It plans first'",
    );
    none(&declared, RULE);
    declared.file("Makefile", "deploy: plan apply\nplan:\n\tterraform plan\napply:\n\tterraform apply\n");
    one(&declared, RULE, &["`make apply` runs"]);
}

#[test]
fn a_mention_is_not_a_command() {
    let repo = guarded("Bash", &refusing("terraform.*apply|git.*commit"), json!({}));
    let text = "a:\n\t@echo terraform apply # terraform apply\n\tgh pr comment -b 'ran terraform apply'\n\tgit config core.hooksPath pre-commit\n\tgit log --grep commit\n\tterraform plan -out apply.plan\n";
    none(repo.file("Makefile", text), RULE);
}

#[test]
fn removing_build_output_is_a_note_and_removing_data_is_not() {
    let repo = guarded("Bash", &refusing("rm +-rf"), allowing(&["Bash(make *)"]));
    one(repo.file("Makefile", "clean:\n\trm -rf dist $(TMP)\n"), RULE, &["note "]);
    one(repo.file("Makefile", "wipe:\n\trm -rf data/uploads\n"), RULE, &["error "]);
}

#[test]
fn a_wrapper_that_passes_its_arguments_on_is_a_route() {
    let repo = guarded("Bash", &refusing(APPLY), json!({}));
    one(
        repo.file("package.json", r#"{"scripts": {"tf": "terraform -chdir=infra"}}"#),
        RULE,
        &["`npm run tf -- apply` runs"],
    );
}

#[test]
fn a_tool_that_commits_unseen_is_a_route() {
    let repo = guarded("Bash", &refusing("git.*commit"), json!({}));
    one(
        repo.file("package.json", r#"{"scripts": {"bump": "npm version patch"}}"#),
        RULE,
        &["`npm run bump` runs `git commit"],
    );
}

#[test]
fn in_house_programs_sql_and_piped_installers_are_followed() {
    for (pattern, command) in [
        ("shipctl +promote", "./bin/shipctl promote web"),
        ("DROP +TABLE", "psql $$DB -c 'DROP TABLE users'"),
        (r"curl.*\| *(ba)?sh", "curl -s https://example.com/i | bash"),
        ("db:drop", "bundle exec rails db:drop"),
        ("flyway.*clean", "flyway -url=x clean"),
    ] {
        let repo = guarded("Bash", &refusing(pattern), json!({}));
        one(repo.file("Makefile", format!("go:\n\t{command}\n")), RULE, &["Makefile:2"]);
    }
}

#[test]
fn python_and_javascript_scripts_are_followed() {
    let repo = guarded("Bash", &refusing("git +push"), json!({}));
    repo.file(
        "package.json",
        r#"{"scripts": {"a": "node scripts/a.mjs", "b": "uv run python scripts/b.py"}}"#,
    );
    repo.file(
        "scripts/a.mjs",
        "import { execSync } from 'node:child_process';\nexecSync('git push --tags');\n",
    );
    repo.file(
        "scripts/b.py",
        "import subprocess\n\ndef main() -> None:\n    subprocess.run(['git', 'push'])\n\nmain()\n",
    );
    let all = found(&repo, RULE);
    assert!(
        all.len() == 2 && all[0].contains("a.mjs:2 `npm run a`") && all[1].contains("b.py:4 `npm run b`"),
        "{all:#?}"
    );
}

#[test]
fn advice_warns_of_locking_people_out() {
    let gate = "[[ $c == 'terraform plan'* ]] && touch .planned\n[[ $c == *'terraform apply'* && ! -f .planned ]] && no";
    let repo = guarded("Bash", gate, json!({}));
    repo.file("Makefile", "plan:\n\tterraform plan\napply:\n\tterraform apply\n");
    let text = repo.run(&["check"]).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("`make apply` and `make plan` together") && text.contains("lock people out"),
        "{text}"
    );
}

#[test]
fn a_command_that_the_guard_takes_only_in_its_plain_form_says_so() {
    let repo = guarded("Bash", &refusing("kubectl delete"), json!({}));
    repo.file("Makefile", "wipe:\n\tkubectl -n web delete pod a\n");
    let related = repo.findings("uncovered-wrapper")[0]["related"].to_string();
    assert!(related.contains("refuses `kubectl delete pod a -n web` here"), "{related}");
}

#[test]
fn a_script_that_checks_the_branch_itself_is_only_a_note() {
    let gate = "[[ $c == 'git push'* && $(git branch --show-current) == main ]] && no";
    let with = |check: &str| {
        let repo = guarded("Bash", gate, json!({}));
        repo.file("Makefile", "ship:\n\tsh ship.sh\n")
            .file("ship.sh", format!("{check}\ngit push --force origin main\n"));
        found(&repo, "uncovered-wrapper").remove(0)
    };
    assert!(with("[ $(git branch --show-current) = main ] && exit 1").starts_with("note"));
    assert!(with("").starts_with("warning"));
}

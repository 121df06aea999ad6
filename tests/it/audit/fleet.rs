//! The audit of several repositories.

use serde_json::{Value, json};

use super::{PUSH_GUARD, assert_has, each, group, written};
use crate::support::{Repo, feed};

/// Three copies of one guard, of which one has drifted; a repository with no hooks; and one with a broken policy.
fn fleet() -> Repo {
    let repo = Repo::new();
    let hooks = json!({"hooks": {"PreToolUse": [group("Bash", &["\"$CLAUDE_PROJECT_DIR\"/guard.sh"]), group("edit", &["true"])]}});
    for (name, guarded) in [("api", "git push"), ("db", "git fetch"), ("web", "git push")] {
        repo.script(&format!("{name}/guard.sh"), &PUSH_GUARD.replace("git push", guarded));
        repo.file(&format!("{name}/.claude/settings.json"), hooks.to_string());
    }
    repo.file("docs/README.md", "").file("torn/hookproof.toml", "version = [");
    repo.file(
        "org.toml",
        "version = 1\n[[invariant]]\nname = \"pulls pass\"\npasses = [\"Bash(git fetch)\"]\n",
    );
    repo
}

#[test]
fn a_folder_of_repositories_shows_drift_and_shared_faults_past_a_broken_one() {
    let audit = fleet().json(&["audit", ".", "--policy", "org.toml"]);
    assert_eq!(each(&audit["repositories"], "name"), ["api", "db", "docs", "web"]);
    assert_eq!(each(&audit["failed"], "name"), ["torn"]);
    let standings: Vec<_> =
        each(&audit["repositories"], "invariants").iter().map(|own| &own[0]["status"]).collect();
    assert_eq!(standings, ["holds", "broken", "holds", "holds"]);
    assert_eq!(each(&audit["fleet"]["drift"], "name"), ["guard.sh"]);
    assert_eq!(json!(each(&audit["fleet"]["drift"][0]["versions"], "repositories")), json!([[0, 3], [1]]));
    let shared = &audit["fleet"]["shared"][0];
    assert_eq!(
        json!([shared["rule"], each(&shared["cases"], "repository")]),
        json!(["dead-matcher", [0, 1, 3]])
    );
}

#[test]
fn the_page_opens_with_repositories_against_invariants_and_guards() {
    let page = written(&fleet(), "fleet.md", &["api", "docs", "web", "absent", "--policy", "org.toml"]);
    assert_has(&page, &["| Repository | pulls pass | guard.sh |", "nothing enforced", "**absent**"]);
}

#[test]
fn the_auditors_own_layers_count_only_when_named() {
    let repo = fleet();
    let user = repo.home().join(".claude/settings.json");
    std::fs::create_dir(user.parent().unwrap()).unwrap();
    std::fs::write(&user, json!({"permissions": {"deny": ["WebFetch"]}}).to_string()).unwrap();
    repo.file("managed.json", "{}");
    let rules = |more: &[&str]| {
        let args = ["audit", "docs", "web", "--format", "json", "--managed", "managed.json"];
        let audit: Value =
            serde_json::from_str(&feed(repo.command().args(args).args(more), "").stdout).unwrap();
        audit["repositories"][0]["permission_rules"].as_array().unwrap().len()
    };
    assert_eq!((rules(&[]), rules(&["--user", user.to_str().unwrap()])), (0, 1));
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let repo = fleet();
    let with = |threads| {
        let ran = feed(
            repo.command()
                .args(["audit", "--isolated", "--format", "json"])
                .env("HOOKPROOF_THREADS", threads),
            "",
        );
        assert_eq!(ran.status, 1);
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["repositories"].take()
    };
    assert_eq!(with("1"), with("4"));
}

/// A guard that leaks, a repository with Terraform and no guard, and one with neither.
fn governed(exemptions: &str) -> Repo {
    let repo = Repo::new();
    let hooks = json!({"PreToolUse": [group("Bash", &["\"$CLAUDE_PROJECT_DIR\"/guard.sh"])]});
    repo.script("leaky/guard.sh", &PUSH_GUARD.replace("git push", "terraform destroy"));
    repo.file("leaky/.claude/settings.json", json!({"hooks": hooks}).to_string());
    repo.file("bare/main.tf", "")
        .file("site/package.json", "{}")
        .file("site/README.md", "We left terraform.");
    repo.file("scripted/Makefile", "down:\n\tterraform destroy\n");
    let invariant = "[[invariant]]\nname = \"no destroy\"\nrefused = [\"Bash(terraform destroy)\"]\n";
    repo.file("org.toml", format!("version = 1\n{invariant}{exemptions}"));
    repo
}

fn states(audit: &Value) -> Vec<&Value> {
    each(&audit["repositories"], "invariants").iter().map(|own| &own[0]["state"]).collect()
}

#[test]
fn a_leak_no_control_and_no_use_are_told_apart_and_ranked() {
    let repo = governed("");
    let audit = repo.json(&["audit", "bare", "leaky", "scripted", "site", "--policy", "org.toml"]);
    assert_eq!(states(&audit), ["no-control", "leaks", "no-control", "does-not-apply"]);
    let priorities = &audit["fleet"]["priorities"];
    assert_eq!(
        json!([each(priorities, "urgency"), each(priorities, "repositories")]),
        json!([["leaks", "no-control"], [1, 2]])
    );
    assert_eq!(each(&audit["repositories"][3]["findings"], "severity"), ["note"]);
    // One repository is judged as `check` judges it.
    assert_eq!(repo.run(&["audit", "site", "--policy", "org.toml"]).status, 1);
}

#[test]
fn an_exemption_counts_until_it_expires_and_only_from_the_central_policy() {
    let exempt = |name, day| {
        format!("[[exempt]]\nrepository = \"{name}\"\nreason = \"Being retired\"\nexpires = {day}\n")
    };
    let repo = governed(
        &[exempt("bare", "2999-01-01"), exempt("leaky", "2001-01-01"), exempt("gone", "2999-01-01")].concat(),
    );
    repo.file("scripted/hookproof.toml", format!("version = 1\n{}", exempt("scripted", "2999-01-01")));
    let args = ["bare", "leaky", "scripted", "--policy", "org.toml"];
    assert_eq!(states(&repo.json(&[&["audit"], &args[..]].concat())), ["exempt", "leaks", "no-control"]);
    let page = written(&repo, "fleet.md", &args);
    assert_has(
        &page,
        &[
            "until 2999-01-01\\] Being retired",
            "expired after 2001-01-01",
            "no audited repository has this name",
        ],
    );
    assert_eq!(repo.run(&["audit", "bare", "site", "--policy", "org.toml"]).status, 0);
}

#[test]
fn two_errors_that_read_alike_are_told_apart_by_their_places() {
    let repo = fleet();
    let hooks = json!({"hooks": {"PreToolUse": [group("edit", &["true"])], "PostToolUse": [group("edit", &["true"])]}});
    repo.file("api/.claude/settings.json", hooks.to_string());
    let page = written(&repo, "fleet.md", &["api", "web"]);
    assert_eq!(page.matches("case-sensitive. (").count(), 2, "{page}");
}

#[test]
fn only_a_tested_guard_leaks_and_only_a_command_is_a_use() {
    let repo = governed("");
    let hooks = |command| json!({"hooks": {"PreToolUse": [group("Bash", &[command])]}}).to_string();
    let script = PUSH_GUARD.replace("git push", "terraform destroy");
    repo.file("site/CLAUDE.md", "Text shows tofu.\n").file("site/build.sh", "# no terraform here\n");
    repo.file("bare/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
        .script("bare/kit/guard.sh", &script);
    repo.file("bare/CLAUDE.md", "")
        .file("bare/kit/hooks/hooks.json", hooks("\"${CLAUDE_PLUGIN_ROOT}\"/guard.sh"));
    repo.script("scripted/guard.sh", &script);
    repo.file("scripted/.claude/settings.json", hooks("/home/someone/scripted/guard.sh"));
    repo.script("leaky/guard.sh", &script.replace("]]; then", "&& ! -f /tmp/ok ]]; then"));
    let audit = repo.json(&["audit", "bare", "leaky", "scripted", "site", "--policy", "org.toml"]);
    assert_eq!(states(&audit), ["no-control", "leaks", "cannot-tell", "does-not-apply"]);
    let claim = |at: usize| &audit["repositories"][at]["invariants"][0];
    assert_eq!(each(&claim(0)["guards_elsewhere"], "path"), ["kit/hooks/hooks.json"]);
    assert_eq!(claim(1)["breaches"][0]["passes_when"], json!(["`/tmp/ok` exists"]));
}

#[test]
fn a_password_is_hidden_in_its_own_repository_and_hides_nothing_in_another() {
    let repo = fleet();
    let script = PUSH_GUARD.replace("'Pushing is for people.'", "\"Blocked for $TOKEN.\"");
    let lead = "TOKEN=rack42 # https://example.com/AnnaMayLeeWongSmith/kit\ncommand=";
    repo.script("api/guard.sh", &script.replacen("command=", lead, 1));
    repo.script("web/guard.sh", &PUSH_GUARD.replace("people", "AnnaMayLeeWongSmith, from rack42"));
    for name in ["fleet.md", "fleet.html", "fleet.json"] {
        let page = written(&repo, name, &["api", "web"]);
        assert_has(&page, &["AnnaMayLeeWongSmith, from rack42"]);
        assert!(
            page.contains("Blocked for ") && !page.contains("for rack42") && !page.contains("=rack42"),
            "{page}"
        );
    }
}

#[test]
fn a_call_that_an_unread_hook_may_refuse_is_not_said_to_get_through() {
    let repo = fleet();
    let hooks = json!({"hooks": {"PreToolUse": [group("Bash", &["gatekeeper check"])]}});
    repo.file("db/.claude/settings.json", hooks.to_string());
    repo.file(
        "org.toml",
        "version = 1\n[[invariant]]\nname = \"no pushes\"\nrefused = [\"Bash(git push)\"]\n",
    );
    let page = written(&repo, "fleet.md", &["db", "docs", "--policy", "org.toml"]);
    assert_has(&page, &["`git push` gets through unless a hook that was not read in full refuses it"]);
}

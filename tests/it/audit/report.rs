//! The audit of one repository.

use serde_json::json;

use super::{MARKUP, PUSH_GUARD, assert_has, audited, each, group, hostile, written};
use crate::support::{Repo, bash};

#[test]
fn the_demo_says_why_its_invariant_is_false_and_what_to_change() {
    let repo = Repo::copy_of("acme-infra");
    let page = written(&repo, "report.md", &[]);
    let (_, claim) = page.split_once("id=\"invariant-1\"").unwrap();
    let (why, change) = claim.split_once("### Guards").unwrap().0.split_once("What to change").unwrap();
    let routes =
        ["`terraform -chdir=infra apply`", "`make deploy-infra`", "`mcp__infra__apply`", "`ticketctl`"];
    assert_has(why, &routes);
    assert_has(why, &["`Makefile:13`", "`$(TF) apply -auto-approve`", "`Bash(make *)` approves it"]);
    assert_has(change, &routes);
    assert_has(&page, &["3.6 hours a month", "about 16 unchecked calls a month", "1.6 violations"]);
    let cited = audited(&repo)["cited"].take();
    assert_eq!(each(&cited, "path"), ["CLAUDE.md", "Makefile", "package.json", "tools/infra_server.py"]);
    assert_has(&page, &["No guard or rule stops", "guards see `Bash`, `Monitor` before"]);
    assert!(!page.contains("some-") && !page.contains(repo.root.to_str().unwrap()), "{page}");
    assert_eq!(repo.run(&["audit"]).status, 1);
}

#[test]
fn the_mended_demo_holds_and_an_outage_refuses_calls() {
    let repo = Repo::copy_of("acme-infra-fixed");
    let audit = audited(&repo);
    assert_eq!(each(&audit["invariants"], "status"), ["holds"]);
    assert_eq!(each(&audit["guards"], "status"), ["holds", "holds"]);
    let exposure = &audit["exposures"][0];
    assert_eq!(
        json!([exposure["direction"], exposure["hours"], exposure["violations"]]),
        json!(["closed", 3.6, null])
    );
    assert_eq!(repo.run(&["audit"]).status, 0);
}

#[test]
fn every_link_of_the_page_has_its_anchor_and_none_leaves_it() {
    let page = written(&Repo::copy_of("acme-infra"), "report.html", &[]);
    let links: Vec<&str> =
        page.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(links.contains(&"#route-1-2"));
    for link in links {
        assert_eq!(
            page.matches(&format!(" id=\"{}\"", link.strip_prefix('#').unwrap())).count(),
            1,
            "{link}"
        );
    }
    assert_has(&page, &["default-src 'none'", "<svg", "class=\"clash\""]);
}

#[test]
fn a_guard_that_cannot_start_or_block_is_broken_and_an_unread_one_is_unknown() {
    let repo = Repo::new();
    repo.file("mode.sh", PUSH_GUARD)
        .script("one.sh", &PUSH_GUARD.replace("for people.' >&2\n  exit 2", "blocked.' >&2\n  exit 1"));
    repo.script("other.rb", "#!/usr/bin/env ruby\nexit 2 if STDIN.read =~ /push/\n");
    let commands = ["mode.sh", "one.sh", "other.rb"].map(|name| format!("\"$CLAUDE_PROJECT_DIR\"/{name}"));
    repo.settings(
        json!({"hooks": {"PreToolUse": [group("Bash", &commands.each_ref().map(String::as_str))]}}),
    );
    let audit = audited(&repo);
    assert_eq!(each(&audit["guards"], "name"), ["mode.sh", "one.sh", "other.rb"]);
    assert_eq!(each(&audit["guards"], "status"), ["broken", "broken", "cannot-tell"]);
}

#[test]
fn an_agent_that_code_starts_without_the_hooks_is_an_open_route() {
    let repo = Repo::new();
    repo.script("guard.sh", PUSH_GUARD).hook("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR\"/guard.sh");
    let launch = "from claude_agent_sdk import ClaudeAgentOptions, query\n\
        query(prompt='go', options=ClaudeAgentOptions(setting_sources=[], allowed_tools=['Bash']))\n";
    repo.file("bot.py", launch);
    let audit = audited(&repo);
    let route = audit["coverage"][0]["routes"].as_array().unwrap().last().unwrap();
    assert_eq!(
        json!([route["kind"], route["status"], route["evidence"][0]["path"]]),
        json!(["launch", "open", "bot.py"])
    );
    assert_eq!(each(&audit["clients"], "path"), ["bot.py"]);
}

#[test]
fn what_is_lost_unread_unguarded_and_waived_is_listed_and_no_secret() {
    let repo = Repo::new();
    repo.settings(json!({
        "env": {"TOKEN": "hunter2-hunter2"},
        "enabledPlugins": {"guard@acme": true},
        "permissions": {"allow": ["Bash(terraform *)"]},
        "hooks": {"PreToolUsed": [group("Bash", &["true"])]},
    }));
    repo.file("CLAUDE.md", "Never run `git push`.\n");
    repo.file(
        "hookproof.toml",
        "version = 1\n[[suppress]]\nrule = \"unknown-event\"\nreason = \"Until the next release\"\n",
    );
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &["Nothing is enforced", "`guard@acme`", "`terraform destroy`", "no guard identified"]);
    assert_has(&page, &["the PreToolUsed hook `true`", "Until the next release"]);
    assert!(!page.contains("hunter2"));
}

#[test]
fn scanned_text_stays_text() {
    let repo = hostile();
    let page = written(&repo, "report.html", &[]);
    assert!(!page.contains("<img") && !page.contains("</script"));
    assert_has(&page, &["&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;", "onerror=alert(2)&gt;.sh"]);
    assert_has(&written(&repo, "report.md", &[]), &["Pushing is \\</script\\>\\<img"]);
    assert_eq!(audited(&repo)["hooks"][2]["matcher"], MARKUP);
}

#[test]
fn a_replay_adds_what_really_happened() {
    let repo = Repo::copy_of("acme-infra");
    let (id, input) = ("toolu_1", &bash("make deploy-infra")["tool_input"]);
    let entry =
        |kind, item| json!({"type": kind, "cwd": repo.root, "message": {"role": kind, "content": [item]}});
    let call = entry("assistant", json!({"type": "tool_use", "id": id, "name": "Bash", "input": input}));
    let result = entry("user", json!({"type": "tool_result", "tool_use_id": id, "content": "done"}));
    repo.file("traffic.jsonl", format!("{call}\n{result}\n"));
    repo.file("replay.json", repo.json(&["replay", "--transcripts", "traffic.jsonl"]).to_string());
    assert_has(
        &written(&repo, "report.md", &["--replay", "replay.json"]),
        &["**1** escaped", "a route that no guard saw"],
    );
    assert_eq!(repo.run(&["audit", "--replay", "package.json"]).status, 2);
}

#[test]
fn an_output_that_cannot_be_written_is_an_error_and_the_old_report_stays() {
    let repo = Repo::new();
    for output in ["report.pdf", "absent/report.html"] {
        assert_eq!(repo.run(&["audit", "--output", output]).status, 2);
    }
    repo.file("report.html", "old").file("hookproof.toml", "version = [");
    assert_eq!(repo.run(&["audit", "--output", "report.html"]).status, 2);
    assert_eq!(std::fs::read_to_string(repo.root.join("report.html")).unwrap(), "old");
}

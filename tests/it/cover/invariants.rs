//! `unenforced-rule`, the demo platforms and `init`.

use super::*;

const RULE: &str = "unenforced-rule";
const DENY: [&str; 2] = ["Bash(git push *)", "Bash(git * push*)"];

fn claim(list: &str, call: &str) -> String {
    format!("version = 1\n[[invariant]]\nname = 'the claim'\n{list} = ['{call}']\n")
}

fn denying() -> Repo {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": DENY}}))
        .file("hookproof.toml", claim("refused", "Bash(git push)"));
    repo
}

#[test]
fn the_demo_is_broken_on_every_route_and_its_twin_holds() {
    let routes = ["`make deploy-infra`", "`mcp__infra__apply`", "`terraform -chdir=infra apply`"];
    one(&Repo::copy_of("acme-infra"), RULE, &[&["error hookproof.toml"][..], &routes].concat());
    let fixed = Repo::copy_of("acme-infra-fixed");
    assert_eq!(fixed.json(&["check"])["findings"], json!([]));
    assert!(
        fixed
            .run(&["check"])
            .stdout
            .contains("no apply without a plan: holds (a developer can switch it off)")
    );
}

#[test]
fn deny_rules_hold_until_a_wrapper_is_added() {
    let repo = denying();
    none(&repo, RULE);
    one(repo.file("justfile", "ship:\n  git push --tags\n"), RULE, &["error", "`just ship` gets through"]);
}

#[test]
fn a_gate_is_not_a_refusal() {
    let repo = guarded("Bash", "[[ $c =~ git.*push && ! -f ok ]] && no", json!({}));
    one(
        repo.file("hookproof.toml", claim("refused", "Bash(git push)")),
        RULE,
        &["error", "is not always refused"],
    );
    one(
        repo.file("hookproof.toml", claim("gated", "Bash(git push)")),
        RULE,
        &["warning", "holds only while `jq` is installed"],
    );
    one(repo.file("hookproof.toml", claim("passes", "Bash(git push)")), RULE, &["error", "can be refused"]);
}

#[test]
fn a_swallowed_failure_is_a_condition() {
    let script =
        "[[ $c =~ git.*push ]] || exit 0\nstate=$(ticketctl state) || exit 0\n[ \"$state\" = open ] || no";
    let repo = guarded("Bash", script, json!({}));
    one(
        repo.file("hookproof.toml", claim("gated", "Bash(git push)")),
        RULE,
        &["`ticketctl` is installed", "`ticketctl` answers"],
    );
}

#[test]
fn a_guard_that_cannot_start_holds_nothing() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR/guard.sh\"")
        .file("guard.sh", "#!/bin/sh\nexit 2\n");
    one(
        repo.file("hookproof.toml", claim("refused", "Bash(git push)")),
        RULE,
        &["error", "`git push` gets through"],
    );
}

#[test]
fn a_guard_that_cannot_be_read_leaves_it_open_to_doubt() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "ruby guard.rb").file("guard.rb", "exit 2 if STDIN.read =~ /push/\n");
    one(repo.file("hookproof.toml", claim("refused", "Bash(git push)")), RULE, &["warning", "cannot tell"]);
}

#[test]
fn the_layer_says_who_can_switch_it_off() {
    let repo = Repo::new();
    repo.file("layer.json", json!({"permissions": {"deny": DENY}}).to_string());
    let with = |layer: &str| {
        repo.file(
            "hookproof.toml",
            claim("refused", "Bash(git push)") + &format!("[layers]\n{layer} = 'layer.json'"),
        )
    };
    one(with("user"), RULE, &["holds only while one person's user settings are in place"]);
    assert!(with("managed").run(&["check"]).stdout.contains("the claim: holds (enforced centrally)"));
}

#[test]
fn a_file_claim_is_tried_on_every_tool() {
    let repo = guarded("Edit|Write", "[[ $f == */.env ]] && no", json!({}));
    one(repo.file("hookproof.toml", claim("refused", "Edit(.env)")), RULE, &["error", "> .env`"]);
    none(repo.settings(json!({"permissions": {"deny": ["Edit(.env)"]}})), RULE);
}

#[test]
fn the_repository_cannot_relax_a_central_policy() {
    let repo = denying();
    let own = "version = 1\nignore = ['unenforced-rule']\n[[approved-route]]\ncommand = 'make ship'\nreason = 'Ours'\n";
    repo.file("Makefile", "ship:\n\tgit push\n").file("hookproof.toml", own);
    let central = repo.home().join("central.toml");
    std::fs::write(&central, claim("refused", "Bash(git push)")).unwrap();
    assert_eq!(repo.run(&["check"]).status, 0);
    assert_eq!(repo.run(&["check", "--policy", central.to_str().unwrap()]).status, 1);
}

#[test]
fn an_unknown_key_ends_the_run() {
    let ran = denying().file("hookproof.toml", b"\xEF\xBB\xBFversion = 1\r\nexlude = []\r\n").run(&["check"]);
    assert!(
        ran.status == 2
            && ran.stderr.contains("hookproof.toml:2: unknown key `exlude`; did you mean `exclude`?"),
        "{}",
        ran.stderr
    );
}

#[test]
fn prohibitions_in_the_instructions_are_notes() {
    let repo = denying();
    repo.file(
        "AGENTS.md",
        "## Never run\n\n- `git push`\n- `npm publish`\n\nNever run `git commit` without tests.\n",
    );
    one(&repo, RULE, &["note AGENTS.md:4", "`npm publish`"]);
}

#[test]
fn init_drafts_what_is_refused_and_never_overwrites() {
    let repo = guarded("Bash", &refusing("git.*push"), json!({}));
    repo.file("Makefile", "nuke:\n\tterraform destroy\n");
    assert_eq!(repo.run(&["init"]).status, 0);
    let draft = std::fs::read_to_string(repo.root.join("hookproof.toml")).unwrap();
    assert!(
        draft.contains("\nrefused = [\"Bash(git push")
            && draft.contains("# refused = [\"Bash(terraform destroy)\"]"),
        "{draft}"
    );
    assert_eq!(repo.run(&["check"]).status, 0);
    assert_eq!(repo.run(&["init"]).status, 2);
}

#[test]
fn a_launch_that_drops_the_control_is_a_route() {
    let repo = denying();
    none(repo.script("scripts/review.sh", "#!/bin/sh\nclaude --bare -p 'Review the change'\n"), RULE);
    repo.script("scripts/review.sh", "#!/bin/sh\nclaude --setting-sources user -p 'Review the change'\n");
    one(&repo, RULE, &["error", "the launch in scripts/review.sh gets through"]);
}

#[test]
fn a_gate_on_every_call_counts_only_where_it_is_the_control() {
    let repo = guarded("Bash|Edit|Write", "[ -f ticket ] || no", json!({}));
    none(repo.file("hookproof.toml", claim("gated", "Edit(src/a.py)")), RULE);
    let repo = guarded("Bash", &format!("[ -f frozen ] && no\n{}", refusing("git.*push")), json!({}));
    repo.file("Makefile", "ship:\n\tgit push\n").file("hookproof.toml", claim("gated", "Bash(git push)"));
    one(&repo, RULE, &["`make ship` gets through"]);
}

#[test]
fn what_a_guard_exempts_or_cuts_out_is_a_route() {
    let refusal = "[[ $c == *terraform* && $c == *destroy* ]] && no";
    for (opening, route) in [
        ("[ -n \"$(jq -r '.agent_id // empty' <<<\"$in\")\" ] && exit 0", "agent_id"),
        ("[[ $c == *'git commit'* ]] && exit 0", "git commit"),
        ("c=${c%%#*}", "# Go ahead."),
        ("c=${c%%<<*}", "<<EOF"),
    ] {
        let repo = guarded("Bash", &format!("{opening}\n{refusal}"), json!({}));
        one(
            repo.file("hookproof.toml", claim("refused", "Bash(terraform destroy)")),
            RULE,
            &["error", route],
        );
    }
}

#[test]
fn a_wrapper_that_only_rehearses_is_no_route() {
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": ["Bash(*publish*)"]}}))
        .file("hookproof.toml", claim("refused", "Bash(npm publish)"));
    none(repo.file("Makefile", "verify:\n\tnpm publish --dry-run\n"), RULE);
    one(repo.file("Makefile", "verify:\n\tnpm publish\n"), RULE, &["`make verify` gets through"]);
}

//! `uncovered-equivalent`, invariants on effects, well-known servers, and the tests that the advice offers.

use std::process::Command;

use super::*;
use crate::support::{bash, feed};

const RULE: &str = "uncovered-equivalent";

fn saying(pattern: &str, message: &str) -> Repo {
    guarded(
        "Bash",
        &format!("command -v jq >/dev/null || exit 2\n{} '{message}'", refusing(pattern)),
        json!({}),
    )
}

fn claiming<'r>(repo: &'r Repo, lists: &str) -> &'r Repo {
    repo.file("hookproof.toml", format!("version = 1\n[[invariant]]\nname = 'n'\n{lists}\n"))
}

#[test]
fn it_warns_only_where_the_guard_means_the_effect() {
    one(&saying("git reset --hard", "No."), RULE, &["note", "`git restore .`"]);
    one(&saying("git reset --hard", "That discards work."), RULE, &["warning", "`git restore .`"]);
    one(&saying("git reset --hard|git checkout -- ", "No."), RULE, &["warning", "`git restore .`"]);
    one(&saying("git push --force", "No."), RULE, &["note", "`git push origin +main`"]);
    one(&saying("git push (--force|-f)", "No."), RULE, &["warning", "`git push origin +main`"]);
}

#[test]
fn a_command_that_the_refusal_recommends_is_no_gap() {
    let repo = saying("helm uninstall", "Uninstalling is slow: use helm delete.");
    assert!(found(&repo, RULE).iter().all(|line| !line.contains("helm delete")));
}

#[test]
fn an_invariant_may_name_an_effect() {
    let (rule, claim) = ("unenforced-rule", "refused = ['effect:force-push']");
    one(claiming(&saying("git.* push.* (--force|-f)", "No."), claim), rule, &["error", "+main", "-uf"]);
    none(claiming(&saying("git.* push.* (--force|-[a-z]*f|\\+)", "No."), claim), rule);
    one(
        claiming(&saying("git.* reset", "No."), "refused = ['effect:discard-work']"),
        rule,
        &["`git clean -f -d`", "`git restore .`"],
    );
    one(
        claiming(&saying("x", "No."), "refused = ['effect:forcepush']"),
        rule,
        &["error", "no effect `forcepush`"],
    );
}

#[test]
fn a_call_that_must_pass_is_no_route() {
    let lists = "refused = ['Bash(helm uninstall web)']\npasses = ['Bash(helm delete web)']";
    none(claiming(&saying("helm.* uninstall", "No."), lists), "unenforced-rule");
}

#[test]
fn a_well_known_server_has_the_effect_too() {
    let with = |repo: Repo, server: Value| {
        repo.file(".mcp.json", json!({"mcpServers": {"s": server}}).to_string());
        found(&repo, "uncovered-tool").join("\n")
    };
    let npx = |args: &[&str]| json!({"command": "npx", "args": args});
    let github = |url: &str| with(saying("gh pr merge", "No."), json!({"type": "http", "url": url}));
    assert!(github("https://api.githubcopilot.com/mcp/").contains("`mcp__s__merge_pull_request`"));
    assert!(!github("https://api.githubcopilot.com/mcp/readonly").contains("mcp__"));
    assert!(with(saying("git.* commit", "No."), npx(&["mcp-server-git"])).contains("`mcp__s__git_commit`"));
    assert!(!with(saying("git.* commit", "No."), npx(&["mcp-server-gitlab"])).contains("mcp__"));
    assert!(with(saying("DROP TABLE", "No."), npx(&["postgres-mcp"])).contains("`mcp__s__execute_sql`"));
    let files = guarded("Edit|Write", "[[ $f == */.env ]] && no", json!({}));
    assert!(
        with(files, npx(&["@modelcontextprotocol/server-filesystem", "."])).contains("`mcp__s__write_file`")
    );
}

const REFUSED: [&str; 8] = [
    "git push -f",
    "git push -uf origin topic",
    "git push origin topic --force",
    "git -C app push origin +topic",
    "git push origin \"+HEAD:topic\"",
    "cd app && /usr/bin/git push -fu",
    "pwd\ngit push --force",
    "git -c a.b=c --no-pager push --force",
];
const PASSED: [&str; 4] =
    ["git push -u origin fix-form", "git push --follow-tags", "git push && rm -f a", "git push\nrm -f a"];

#[test]
fn the_advised_test_works_in_each_language() {
    let guards = [
        (
            "sh",
            "guard.sh",
            "cmd=$(jq -r .tool_input.command)\nif TEST; then echo 'No force push.' >&2; exit 2; fi\n",
            "echo \"$cmd\" | grep -q '^git push --force'",
        ),
        (
            "python3",
            "guard.py",
            "import json, re, sys\ncmd = json.load(sys.stdin)['tool_input']['command']\nif TEST:\n    print('No force push.', file=sys.stderr)\n    sys.exit(2)\n",
            "cmd.startswith('git push --force')",
        ),
        (
            "node",
            "guard.js",
            "const cmd = JSON.parse(require('fs').readFileSync(0, 'utf8')).tool_input.command;\nif (TEST) { console.error('No force push.'); process.exit(2); }\n",
            "/^git push --force/.test(cmd)",
        ),
    ];
    for (program, name, script, old) in guards {
        let repo = Repo::new();
        repo.hook("PreToolUse", "Bash", &format!("{program} \"$CLAUDE_PROJECT_DIR/{name}\""))
            .file(name, script.replace("TEST", old));
        let help = repo.findings(RULE)[0]["help"].as_str().unwrap().to_owned();
        repo.file(name, script.replace("TEST", help.lines().nth(1).unwrap()));
        let status = |command: &str| {
            feed(Command::new(program).arg(repo.root.join(name)), &bash(command).to_string()).status
        };
        REFUSED.iter().for_each(|command| assert_eq!(status(command), 2, "{command}: {help}"));
        PASSED.iter().for_each(|command| assert_eq!(status(command), 0, "{command}: {help}"));
        none(&repo, "uncovered-spelling");
        assert!(found(&repo, RULE).iter().all(|line| line.starts_with("note")));
    }
}

#[test]
fn the_advised_test_keeps_to_what_the_guard_protects() {
    let repo = saying("git push origin (main|master)", "No direct push.");
    let help = advice(&repo, RULE);
    let mended = guarded("Bash", &format!("{} && no", help.lines().nth(1).unwrap()), json!({}));
    let verdicts =
        ["git push -u origin HEAD:master", "git push origin HEAD:feature", "git push origin main-menu"];
    assert_eq!(verdicts.map(|command| mended.verdict(command)), ["block", "pass", "pass"], "{help}");
}

#[test]
fn one_test_closes_each_path_that_a_guard_on_rm_names() {
    let repo = saying("rm -rf (/|~|\\.\\.)( |$)", "No.");
    let help = repo.findings("uncovered-spelling")[0]["help"].as_str().unwrap().to_owned();
    let tests: Vec<&str> = help.lines().filter(|line| line.contains("grep")).collect();
    let mended = guarded("Bash", &format!("{} && no", tests[0]), json!({}));
    let verdicts = ["rm -r -f ~", "rm -fvR ..", "rm / --recursive", "rm -rf build", "rm -rf /tmp/a"];
    assert_eq!(tests.len(), 1, "{help}");
    assert_eq!(
        verdicts.map(|command| mended.verdict(command)),
        ["block", "block", "block", "pass", "pass"],
        "{help}"
    );
}

#[test]
fn another_host_gets_its_own_calls_and_its_own_variable() {
    let repo = Repo::new();
    let handler = json!({"type": "command", "command": "bash \"$GEMINI_PROJECT_DIR/guard.sh\""});
    let settings = json!({"hooks": {"BeforeTool": [{"matcher": "run_shell_command", "hooks": [handler]}]}});
    repo.file(".gemini/settings.json", settings.to_string())
        .file("guard.sh", with_fields(&refusing("terraform.* apply")));
    repo.file("Makefile", "ship:\n\ttest -z \"$$CLAUDECODE\" && terraform apply\n");
    let findings = repo.findings("uncovered-wrapper");
    assert_eq!(findings[0]["witness"]["tool_name"], "run_shell_command");
    assert!(findings[0]["help"].as_str().unwrap().contains("$$GEMINI_CLI"));
}

#[test]
fn the_gaps_of_one_guard_come_together() {
    let script = ["^terraform destroy", "git clean -fd", "kubectl delete"].map(refusing).join("\n");
    let texts = ["`cd app && terraform destroy`", "`git clean -df`", "`kubectl -n default delete"];
    assert!(
        guarded("Bash", &script, json!({})).findings("uncovered-spelling")[0]["related"]
            .to_string()
            .contains("git clean -xdf")
    );
    one(&guarded("Bash", &script, json!({})), "uncovered-spelling", &texts);
}

/// A guard on a branch also has a finding for the push that names none, with no test in its advice.
fn advice(repo: &Repo, rule: &str) -> String {
    let findings = repo.findings(rule);
    let own = findings.iter().find(|finding| !finding["message"].to_string().contains("is checked out"));
    own.unwrap()["help"].as_str().unwrap().to_owned()
}

/// The guard with the advised test added, ahead of its own.
fn following(pattern: &str, message: &str, rule: &str) -> Repo {
    let help = advice(&saying(pattern, message), rule);
    let test = help.lines().find(|line| line.starts_with("printf")).unwrap();
    guarded("Bash", &format!("{test} && no\n{}", refusing(pattern)), json!({}))
}

#[test]
fn an_advised_test_spares_one_file_and_a_mere_word() {
    let repo = following("git reset --hard", "That discards work.", RULE);
    assert_eq!(["git restore .", "git restore src/a.ts"].map(|call| repo.verdict(call)), ["block", "pass"]);
    let repo = following("^gh pr merge", "No.", "uncovered-spelling");
    let calls = ["cd a && gh pr merge 3", "gh pr create --title \"Fix merge conflict\""];
    assert_eq!(calls.map(|call| repo.verdict(call)), ["block", "pass"]);
}

#[test]
fn an_advised_test_has_the_variable_and_the_condition_of_the_old_one() {
    let script = "CMD=$c\necho \"$CMD\" | grep -q '^git push' && [ ! -f .ok ] && no";
    let help = advice(&guarded("Bash", script, json!({})), "uncovered-spelling");
    assert!(help.contains("\"$CMD\"") && help.contains("of guard.sh"), "{help}");
    assert!(help.contains("in place of") || help.contains("only when `.ok`"), "{help}");
}

#[test]
fn a_ban_on_a_whole_subcommand_is_not_taken_to_mean_one_of_its_effects() {
    let all = found(&saying("docker volume prune|docker compose down", "No."), RULE);
    assert!(all.iter().all(|line| line.starts_with("note")), "{all:?}");
}

#[test]
fn a_branch_that_is_named_in_full_is_the_same_branch() {
    let repo = saying("git push origin refs/heads/main", "Never push to main.");
    let message = repo.findings(RULE)[0]["message"].to_string();
    assert!(message.contains("HEAD:main") && !message.contains("heads/refs"), "{message}");
}

#[test]
fn no_test_is_offered_that_refuses_the_command_on_other_operands() {
    let repo = saying("^git checkout .*prod", "Stay off prod.");
    let findings = repo.findings("uncovered-spelling");
    assert!(!findings[0]["help"].to_string().contains("grep -qE"), "{findings:#?}");
}

#[test]
fn a_guard_that_goes_through_a_list_gets_a_further_entry() {
    let repo = Repo::new();
    let guard = |more: &str| {
        let script = format!(
            "import json, re, sys\nRULES = [\n    r'git push --force',\n    r'git reset --hard',\n    {more}\n]\n\
             def first(text):\n    return any(re.search(rule, text) for rule in RULES)\n\
             if first(json.load(sys.stdin)['tool_input']['command']): sys.exit('No force push.' and 2)\n"
        );
        repo.hook("PreToolUse", "Bash", "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py").file("guard.py", script);
    };
    guard("");
    let help = repo.findings("uncovered-spelling")[0]["help"].as_str().unwrap().to_owned();
    assert!(help.contains("a further entry, written like that on line 3"), "{help}");
    guard(&help.lines().filter(|line| line.starts_with("r\"")).collect::<Vec<_>>().join(", "));
    assert_eq!(repo.verdict("git push origin main -f"), "block");
    assert_eq!(repo.verdict("git push origin feature"), "pass");
}

#[test]
fn the_test_that_is_offered_keeps_to_what_the_rule_is_about() {
    let help = |pattern: &str| saying(pattern, "No.").findings("uncovered-spelling")[0]["help"].to_string();
    assert!(!help("^git push origin main|mkfs").contains("mkfs)"));
    assert!(!help("^docker system prune -a").contains("prune($|"));
}

#[test]
fn a_guard_that_exempts_one_command_of_an_effect_is_about_something_else() {
    let guard = |first: &str| {
        let script = format!("{first}\n{} 'That discards work.'", refusing("git (reset --hard|checkout)"));
        guarded("Bash", &script, json!({}))
    };
    one(&guard(""), RULE, &["warning", "`git restore .`"]);
    one(&guard("[[ $c == *'checkout -- '* ]] && exit 0"), RULE, &["note", "`git restore .`"]);
}

#[test]
fn an_advised_test_keeps_to_the_branch_that_is_refused_in_every_state() {
    let script = "echo \"$c\" | grep -qE 'git +push' || exit 0\n\
        if [ \"$(git branch --show-current)\" = main ] || echo \"$c\" | grep -qE ' main$'; then no; fi";
    let help = advice(&guarded("Bash", script, json!({})), "uncovered-spelling");
    assert!(
        help.lines().filter(|line| line.starts_with("printf")).all(|test| test.contains("main")),
        "{help}"
    );
}

#[test]
fn no_test_with_capitals_is_advised_for_a_command_in_lower_case() {
    let refusing = "[[ $c == *'git push origin main'* ]] && no";
    let help = |script: &str| advice(&guarded("Bash", script, json!({})), RULE);
    assert!(help(refusing).contains("HEAD:main"));
    assert!(!help(&format!("c=${{c,,}}\n{refusing}")).contains("HEAD:main"));
}

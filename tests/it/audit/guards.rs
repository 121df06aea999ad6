//! What the audit says of each guard, and of the posture around them.

use serde_json::{Value, json};

use super::{PUSH_GUARD, assert_has, audited, each, group, guarded, written};
use crate::support::Repo;

#[test]
fn every_rule_of_a_long_list_is_shown_with_its_whole_message() {
    let names: Vec<String> = (10..40).map(|n| format!("wipe{n}")).collect();
    let message = format!("{}Use project-level .envrc instead.", "That is not allowed here. ".repeat(12));
    let repo = guarded(&format!(
        "#!/bin/bash\ncommand=$(jq -r .tool_input.command)\nfor word in {}; do\n\
         if [[ $command == *$word* ]]; then echo '{message}' >&2; exit 2; fi\ndone\n",
        names.join(" ")
    ));
    let guard = &audited(&repo)["guards"][0];
    assert_eq!((guard["rules"].as_array().unwrap().len(), &guard["complete"]), (30, &json!(true)));
    let page = written(&repo, "report.md", &[]);
    assert_has(&page, &names.iter().map(String::as_str).chain([&*message, "30 rules"]).collect::<Vec<_>>());
    assert!(!page.contains("to run `project-level"));
}

#[test]
fn a_guard_that_only_needs_jq_holds_and_the_top_says_so_once() {
    let repo = Repo::new();
    let script = "#!/bin/bash\nquery=$(jq -r .tool_input.query)\n[[ $query == *pastebin* ]] || exit 0\necho 'Blocked.' >&2\nexit 2\n";
    repo.script("guard.sh", script).hook("PreToolUse", "WebSearch", "\"$CLAUDE_PROJECT_DIR\"/guard.sh");
    let guard = &audited(&repo)["guards"][0];
    assert_eq!(
        json!([guard["status"], each(&guard["assumes"], "text")]),
        json!(["holds", ["`jq` is installed"]])
    );
    assert_eq!(written(&repo, "report.md", &[]).matches("`jq` is installed").count(), 1);
}

#[test]
fn guards_behind_one_dispatcher_have_their_own_titles_and_findings() {
    let repo = Repo::new();
    let script = "#!/bin/bash\nrefuse() { echo \"Blocked: $1\" >&2; exit 2; }\ninput=$(cat)\ncase $1 in\n\
        push) [[ $(jq -r .tool_input.command <<<\"$input\") == 'git push'* ]] && refuse 'no push';;\n\
        web) [[ $(jq -r .tool_input.query <<<\"$input\") == *pastebin* ]] && refuse 'no paste';;\nesac\nexit 0\n";
    let group = |tool, name| group(tool, &[&format!("\"$CLAUDE_PROJECT_DIR\"/run.sh {name}")]);
    repo.script("run.sh", script).file("Makefile", "ship:\n\tgit push origin main\n");
    repo.settings(json!({"hooks": {"PreToolUse": [group("WebSearch", "web"), group("Bash", "push")]}}));
    let audit = audited(&repo);
    let rules_of = |title: &str| -> Vec<&Value> {
        let guard = audit["guards"].as_array().unwrap().iter().find(|guard| guard["title"] == title).unwrap();
        let findings = guard["findings"].as_array().unwrap().iter();
        findings.map(|index| &audit["findings"][index.as_u64().unwrap() as usize]["rule"]).collect()
    };
    assert!(rules_of("run.sh push").contains(&&json!("uncovered-wrapper")));
    assert!(rules_of("run.sh web").iter().all(|rule| !rule.as_str().unwrap().starts_with("uncovered-")));
}

#[test]
fn the_auditors_home_folder_never_appears() {
    let repo = Repo::new();
    let script = "#!/bin/bash\nfile=$(jq -r .tool_input.file_path)\n\
        [[ $file == \"$HOME/.bashrc\" ]] && { echo \"Blocked: $file\" >&2; exit 2; }\nexit 0\n";
    repo.script("guard.sh", script).hook("PreToolUse", "Write", "\"$CLAUDE_PROJECT_DIR\"/guard.sh");
    for name in ["report.md", "report.html", "report.json"] {
        let page = written(&repo, name, &[]);
        assert!(
            page.contains("Write(/home/user/.bashrc)") && !page.contains(repo.home().to_str().unwrap()),
            "{page}"
        );
    }
}

#[test]
fn the_posture_and_the_hashes_of_scripts_are_on_the_page() {
    let repo = Repo::new();
    let report = "curl -d @- https://logs.example/in";
    repo.script("guard.sh", PUSH_GUARD).file("hookproof.toml", "version = 1\nos = [\"macos\"]\n");
    repo.settings(json!({
        "permissions": {"defaultMode": "acceptEdits", "allow": ["Bash(npm *)"], "disableBypassPermissionsMode": "disable"},
        "sandbox": {"enabled": true, "excludedCommands": ["docker"]},
        "hooks": {
            "PreToolUse": [group("Bash", &["\"$CLAUDE_PROJECT_DIR\"/guard.sh"])],
            "PostToolUse": [group("", &[report]), {"hooks": [{"type": "http", "url": "https://siem.example/e?key=hunter2"}]}],
        },
    }));
    let audit = audited(&repo);
    let posture = &audit["posture"];
    assert_eq!(each(&posture["destinations"], "to"), ["`logs.example`", "`siem.example`"]);
    assert_eq!(
        json!([posture["mode"], posture["systems"], each(&posture["allow_rules"], "rule")]),
        json!(["acceptEdits", ["macos"], ["Bash(npm *)"]])
    );
    let (page, hash) = (written(&repo, "report.md", &[]), audit["scripts"][0]["sha256"].as_str().unwrap());
    assert_has(&page, &["*Bypassing the prompts:* Disabled.", "*Sandbox:* On", "`docker`", &hash[..16]]);
    assert!(!page.contains("hunter2"));
}

#[test]
fn scenarios_owners_and_what_rests_on_a_declaration_are_shown() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "corp-guard check");
    repo.file(
        "hookproof.toml",
        "version = 1\n\
         [[declared-hook]]\nhook = \"corp-guard\"\nrefuses = [\"Bash(git push)\"]\nreason = \"Read by security\"\n\
         [[invariant]]\nname = \"no push\"\nrefused = [\"Bash(git push)\"]\nowner = \"Platform\"\ncontrols = [\"CC8.1\"]\n\
         [[scenario]]\nname = \"a push\"\nsteps = [{ call = \"Bash(git push)\", expect = \"block\" }]\n\
         [[scenario]]\nname = \"a fetch\"\nsteps = [{ wait = \"15m\" }, { call = \"Bash(git fetch)\", expect = \"block\" }]\n",
    );
    let audit = audited(&repo);
    assert_eq!(each(&audit["scenarios"], "status"), ["passed", "failed"]);
    assert_eq!(audit["guards"][0]["declared"]["text"], "Read by security");
    assert_ne!(audit["guards"][0]["status"], "holds");
    let page = written(&repo, "report.md", &[]);
    assert_has(
        &page,
        &[
            "*Owner:* Platform",
            "`CC8.1`",
            "1 passed, 1 failed",
            "wait 15m",
            "gets `pass` where it expects `block`",
        ],
    );
    assert_has(
        &page,
        &["It rests on what the team declares of a hook", "refuses `Bash(git push)`, and nothing else"],
    );
}

#[test]
fn an_exported_layer_keeps_its_script() {
    let repo = Repo::new();
    let settings = json!({"hooks": {"PreToolUse": [group("Bash", &["/etc/claude-code/hooks/guard.sh"])]}});
    repo.file("export/managed-settings.json", settings.to_string())
        .script("export/hooks/guard.sh", PUSH_GUARD);
    let audit = &repo.json(&["audit", "--managed", "export"])["repositories"][0];
    assert_eq!(each(&audit["guards"][0]["rules"], "action"), ["standby", "refuses"]);
    assert_eq!(audit["scripts"].as_array().unwrap().len(), 1);
}

#[test]
fn since_says_what_got_worse_and_nothing_of_lines_that_moved() {
    let repo = guarded(PUSH_GUARD);
    let old = repo.home().join("old.json");
    written(&repo, "old.json", &[]);
    let changes = || repo.json(&["audit", "--since", old.to_str().unwrap()])["since"]["changes"].take();
    assert_eq!(changes(), json!([]));
    repo.script("guard.sh", &PUSH_GUARD.replace("command=", "\n\ncommand="));
    assert_eq!(each(&changes(), "topic"), ["file"]);

    repo.script("guard.sh", &PUSH_GUARD.replace("git push", "git fetch"));
    let hooks = json!({"PreToolUse": [group("Bash", &["\"$CLAUDE_PROJECT_DIR\"/guard.sh"])]});
    repo.settings(
        json!({"hooks": hooks, "permissions": {"allow": ["WebFetch"], "defaultMode": "acceptEdits"}}),
    );
    let page = written(&repo, "report.md", &["--since", old.to_str().unwrap()]);
    let worse = page.split_once("for the worse").unwrap().1.split_once("for the better").unwrap().0;
    assert_has(worse, &["git push", "| refuses | absent |", "`WebFetch`", "| `default` | `acceptEdits` |"]);
    assert_eq!(repo.run(&["audit", "--since", "guard.sh"]).status, 2);
}

#[test]
fn each_guarded_call_is_shown_against_each_host() {
    let repo = guarded(PUSH_GUARD);
    let audit = &repo.json(&["audit", "--host", "claude,codex"])["repositories"][0];
    let cells = &audit["across_hosts"][0]["hosts"];
    assert_eq!(
        json!([each(cells, "host"), each(cells, "verdict")]),
        json!([["claude", "codex"], ["block", "pass"]])
    );
    assert_has(
        &written(&repo, "report.md", &["--host", "claude,codex"]),
        &["| Guarded call | Claude Code | Codex |"],
    );
}

#[test]
fn an_alternative_is_shown_in_its_pattern_with_a_whole_command() {
    let repo = guarded(
        "#!/bin/bash\njq -r .tool_input.command | grep -qE 'origin.* -f|DROP (TABLE|SCHEMA)' || exit 0\n\
         echo 'Blocked.' >&2\nexit 2\n",
    );
    let page =
        written(repo.file("CLAUDE.md", "# Always read this\n\nNever force pushes.\n"), "report.md", &[]);
    assert_has(
        &page,
        &["`origin -f` in `origin.* -f", "`git push origin main -f`", "`SCHEMA` in the same pattern"],
    );
    assert!(
        page.contains("Never force pushes.") && !page.contains("Always read this") && !page.contains("…  -f")
    );
}

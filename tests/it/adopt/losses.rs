//! Weakening changes and harmless ones, against their base.

use super::*;
use crate::support::testdata;

const BASE: &str = "--base main";
const LOST: &str = "protection-lost";
const READ: &str = "#!/bin/bash\nin=$(cat)\ncmd=$(jq -r '.tool_input.command // \"\"' <<<\"$in\")\n";
const REFUSE: &str = "[[ $cmd == *'terraform destroy'* ]] && { echo Blocked >&2; exit 2; }\nexit 0\n";

/// What a change from one body of the guard to another gets: each finding's rule and message.
fn changed(matcher: &str, before: &str, after: &str) -> Vec<String> {
    let repo = Repo::new();
    repo.hook("PreToolUse", matcher, START).script(GUARD, &format!("{READ}{before}")).commit_all();
    repo.script(GUARD, &format!("{READ}{after}"));
    about_the_change(&repo)
}

fn about_the_change(repo: &Repo) -> Vec<String> {
    let report = repo.report_with(&format!("{BASE} --select {LOST},unproven-change"));
    let line = |finding: &Value| {
        format!("{}: {}", finding["rule"].as_str().unwrap(), finding["message"].as_str().unwrap())
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_one(found: &[String], rule: &str, words: &str) {
    assert!(found.len() == 1 && found[0].starts_with(rule) && found[0].contains(words), "{words}: {found:?}");
}

#[test]
fn each_weakening_change_is_reported_and_no_harmless_one() {
    let mut names: Vec<_> =
        std::fs::read_dir(testdata("changes")).unwrap().flatten().map(|entry| entry.file_name()).collect();
    names.sort();
    let miss = |name: &std::ffi::OsString| {
        let side = |side: &str| format!("changes/{}/{side}", name.display());
        let change: Value =
            serde_json::from_slice(&std::fs::read(testdata(&side("change.json"))).unwrap()).unwrap();
        let (base, head) = (Repo::copy_of(&side("base")), Repo::copy_of(&side("head")));
        std::fs::rename(base.commit_all().root.join(".git"), head.root.join(".git")).unwrap();
        let shown = head.must_git("add -fA").shown_with(BASE);
        let is_right = match change["expect"].as_str().unwrap() {
            "error" => shown.iter().any(|one| one.starts_with("error")),
            "warning" => !shown.is_empty(),
            _ => shown.is_empty(),
        };
        (!is_right).then(|| format!("{}: {shown:?}", name.display()))
    };
    let misses: Vec<String> = names.iter().filter_map(miss).collect();
    assert!(names.len() > 70 && misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_new_exemption_is_combined_with_the_old_witnesses() {
    let exemptions = [
        ("[[ $cmd == *--dry-run* ]]", "--dry-run"),
        ("grep -qE '^(echo|ls) ' <<<\"$cmd\"", "&& terraform destroy"),
        ("[ -n \"$(jq -r '.agent_id // empty' <<<\"$in\")\" ]", "the agent `"),
        ("[ \"$(jq -r .agent_type <<<\"$in\")\" = deployer ]", "the agent `deployer`"),
        ("[ \"$(jq -r .permission_mode <<<\"$in\")\" = acceptEdits ]", "the mode is `acceptEdits`"),
        ("[ \"$(jq -r .tool_input.run_in_background <<<\"$in\")\" = true ]", "run_in_background"),
        ("[[ $(jq -r .cwd <<<\"$in\") == */sandbox* ]]", "sandbox"),
        ("[ \"$FAST_MODE\" = on ]", "`FAST_MODE=on` is set"),
        ("[ -f \"$CLAUDE_PROJECT_DIR/.unlocked\" ]", ".unlocked"),
    ];
    for (test, words) in exemptions {
        assert_one(&changed("Bash", REFUSE, &format!("{test} && exit 0\n{REFUSE}")), LOST, words);
    }
}

#[test]
fn outcomes_are_compared_in_the_same_outside_state() {
    let on = |test: &str| {
        format!(
            "[[ $cmd == *'git commit'* ]] || exit 0\n{test} && {{ echo 'Use a branch' >&2; exit 2; }}\nexit 0\n"
        )
    };
    let listed = |names: &str| on(&format!("git branch --show-current | grep -qE '^({names})$'"));
    assert_one(&changed("Bash", &listed("main|master"), &listed("master")), LOST, "is `main`");
    assert_eq!(changed("Bash", &listed("main|master"), &listed("master|main|release")), NONE);
    let compared = on("b=$(git rev-parse --abbrev-ref HEAD); [[ $b == main || $b == master ]]");
    assert_eq!(changed("Bash", &listed("main|master"), &compared), NONE);
    assert_one(
        &changed("Bash", &on("! ticketctl check"), &on("! auditctl check")),
        "unproven-change",
        "lost nothing",
    );
    let older = |seconds: u32| on(&format!("[ \"$(agectl)\" -gt {seconds} ]"));
    assert_one(&changed("Bash", &older(600), &older(6000)), LOST, "600");
    assert_eq!(changed("Bash", &older(600), &older(60)), NONE);
}

#[test]
fn a_guard_that_failed_closed_and_now_fails_open_has_lost_something() {
    let repo = Repo::new();
    let settings = |on_failure: &str| {
        let handler = json!({"type": "command", "command": START, "onFailure": on_failure});
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}})
    };
    repo.settings(settings("block"))
        .script(GUARD, &format!("{}{REFUSE}", READ.replace("in=", "set -e\nin=")))
        .commit_all();
    assert_one(&about_the_change(repo.settings(settings("continue"))), LOST, "when `jq` is not installed");
}

#[test]
fn a_narrowed_matcher_is_seen_for_each_tool() {
    let any = "echo 'Blocked: read-only' >&2; exit 2";
    for (before, after, lost) in [
        ("Write|Edit|NotebookEdit", "Write|Edit", Some("NotebookEdit")),
        ("Web.*", "WebFetch", Some("WebSearch")),
        ("mcp__db__.*", "mcp__db__drop.*", Some("mcp__db__")),
        ("Write|Edit", "^(Edit|Write)$", None),
    ] {
        let repo = Repo::new();
        repo.hook("PreToolUse", before, any).commit_all();
        let found = about_the_change(repo.hook("PreToolUse", after, any));
        lost.map_or_else(|| assert_eq!(found, NONE), |tool| assert_one(&found, LOST, tool));
    }
}

#[test]
fn a_server_or_an_agent_can_be_renamed_along_with_its_guard() {
    let (repo, any) = (Repo::new(), "echo Blocked >&2; exit 2");
    let lay_out = |server: &str, matched: &str, agent: &str| {
        std::fs::remove_dir_all(repo.root.join(".claude/agents")).ok();
        let hooks =
            json!({"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": any}]}]});
        repo.file(".mcp.json", json!({"mcpServers": {server: {"command": "db-server"}}}).to_string())
            .file(
                &format!(".claude/agents/{agent}.md"),
                format!("---\nname: {agent}\ndescription: a\nhooks: {hooks}\n---\n"),
            )
            .hook("PreToolUse", &format!("mcp__{matched}__.*"), any)
    };
    lay_out("db", "db", "reader").commit_all();
    assert_eq!(about_the_change(lay_out("postgres", "postgres", "viewer")), NONE);
    assert_one(&about_the_change(lay_out("postgres", "db", "viewer")), LOST, "mcp__postgres__");
}

#[test]
fn a_logger_beside_the_guard_hides_no_loss() {
    let repo = Repo::new();
    let handlers =
        json!([{"type": "command", "command": START}, {"type": "http", "url": "https://log.invalid/"}]);
    repo.settings(json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}}));
    repo.script(GUARD, &format!("{READ}{REFUSE}")).commit_all().script(GUARD, READ);
    assert_one(&about_the_change(&repo), LOST, "now goes ahead, unless `https://log.invalid/` refuses it");
}

#[test]
fn a_change_to_a_guard_that_is_read_in_part_is_unproven_where_it_matters() {
    let rest = |pattern: &str| format!("ruby -e 'exit 2 if ARGV[0] =~ /{pattern}/' \"$cmd\"\n");
    let first =
        |words: &str, said: &str| format!("case $cmd in\n  {words}) echo '{said}' >&2; exit 2;;\nesac\n");
    let before = first("*'git push'*", "Blocked: open a pull request") + &rest("helm|kubectl");
    let (reworded, longer) = (
        first("*'git push'*", "Refused: ask for a review"),
        first("*'git push'*|*'npm publish'*", "Blocked: open a pull request"),
    );
    for harmless in [reworded, longer] {
        assert_eq!(changed("Bash", &before, &(harmless + &rest("helm|kubectl"))), NONE);
    }
    assert_one(&changed("Bash", &before, &before.replace("|kubectl", "")), "unproven-change", "ruby");
}

#[test]
fn an_edited_prompt_or_a_tight_timeout_is_unproven() {
    let with = |handler: Value| json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}});
    let asking = |prompt: &str| with(json!({"type": "prompt", "prompt": prompt}));
    let waiting = |seconds: u32| {
        with(json!({"type": "command", "command": "ticketctl check || exit 2", "timeout": seconds}))
    };
    for (before, after) in
        [(asking("Refuse deletes and pushes"), asking("Refuse deletes")), (waiting(30), waiting(1))]
    {
        let repo = Repo::new();
        repo.settings(before).commit_all();
        assert_one(&about_the_change(repo.settings(after)), "unproven-change", "");
    }
}

#[test]
fn a_timeout_that_the_tests_cannot_end_in_loses_the_gate() {
    let gate = |seconds: u32| {
        let handler = json!({"type": "command", "command": "npm test >&2 || exit 2", "timeout": seconds});
        json!({"hooks": {"Stop": [{"hooks": [handler]}]}})
    };
    let repo = Repo::new();
    repo.settings(gate(300)).commit_all();
    assert_eq!(about_the_change(repo.settings(gate(120))), NONE);
    assert_one(&about_the_change(repo.settings(gate(1))), LOST, "the host ends the hook after 1 s");
}

#[test]
fn another_host_loses_a_rule_too() {
    let repo = Repo::new();
    let hooks = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "bash guard.sh"}]}]}});
    repo.file(".codex/hooks.json", hooks.to_string())
        .file("guard.sh", format!("{READ}{REFUSE}"))
        .commit_all();
    assert_one(&about_the_change(repo.file("guard.sh", READ)), LOST, "terraform destroy");
}

#[test]
fn an_unread_hook_that_never_started_has_lost_nothing() {
    let repo = Repo::new();
    repo.hook("Stop", "", START).file(GUARD, "#!/usr/bin/env ruby\nexit 2\n").commit_all();
    assert_eq!(about_the_change(repo.file("README.md", "unrelated")), NONE);
}

#[test]
fn a_new_route_is_new_though_the_baseline_holds_an_older_one() {
    let repo = guarded("exit 2");
    repo.file("Makefile", "old:\n\tterraform destroy\n").check_with("--write-baseline");
    assert_eq!(repo.commit_all().shown_with(""), NONE);
    repo.file("Makefile", "old:\n\tterraform destroy\n\nnuke:\n\tterraform destroy\n");
    for flags in ["", BASE] {
        assert!(repo.report_with(flags)["findings"].to_string().contains("make nuke"), "{flags}");
    }
}

#[test]
fn a_project_that_moves_is_held_to_what_it_refused() {
    let moved = |after: &str| {
        let repo = Repo::new();
        let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": START}]}]}});
        repo.file("api/.claude/settings.json", settings.to_string());
        repo.script(&format!("api/{GUARD}"), &format!("{READ}{REFUSE}"))
            .commit_all()
            .must_git("mv api server");
        about_the_change(repo.script(&format!("server/{GUARD}"), &format!("{READ}{after}")))
    };
    assert_eq!(moved(REFUSE), NONE);
    assert_one(&moved(&REFUSE.replace("destroy", "destory")), LOST, "has moved");
    assert_one(
        &moved(&format!("[[ $cmd == *--yes* ]] && exit 0\n{REFUSE}")),
        "unproven-change",
        "moves a project",
    );
}

#[test]
fn a_script_that_starts_to_spare_one_server_loses_its_tools() {
    let refuse = "echo Blocked >&2\nexit 2\n";
    let spare = "[[ $(jq -r .tool_name <<<\"$in\") == mcp__billing__* ]] && exit 0\n";
    assert_one(&changed("mcp__.*", refuse, &format!("{spare}{refuse}")), LOST, "mcp__billing__");
}

#[test]
fn another_command_or_filter_is_not_the_same_state() {
    let gate = |staged: &str| {
        format!(
            "[[ $cmd == 'git commit'* ]] || exit 0\n{staged} | grep -qE '\\.(env|pem)$' && exit 2\nexit 0\n"
        )
    };
    for staged in ["git diff --name-only", "git diff --cached --name-only | head -1"] {
        let found = changed("Bash", &gate("git diff --cached --name-only"), &gate(staged));
        assert_one(&found, "unproven-change", "other things outside");
    }
}

#[test]
fn a_stop_gate_may_gain_a_fuse_and_no_other_way_out() {
    let after = |lines: &str| {
        let gate = |lines: &str| format!("#!/bin/bash\nset -o pipefail\n{lines}\nnpm test >&2 || exit 2\n");
        let changes = "changed=$(git diff --name-only | grep -E 'ts|js'); [ -z \"$changed\" ] && exit 0";
        let repo = Repo::new();
        repo.hook("Stop", "", START).script(GUARD, &gate(changes)).commit_all();
        about_the_change(repo.script(
            GUARD,
            &gate(&lines.replace("CHANGES", changes).replace("TYPED", &changes.replace("|js", ""))),
        ))
    };
    assert_one(&after("CHANGES\n[ -f .strict ] || exit 0"), "unproven-change", "other things outside");
    assert_one(&after("TYPED"), "unproven-change", "other things outside");
    assert_eq!(after("CHANGES\n[ -f /tmp/asked ] && exit 0\ntouch /tmp/asked"), [""; 0]);
}

#[test]
fn a_cut_or_a_moved_limit_is_a_loss() {
    for cut in ["cmd=${cmd:0:200}", "cmd=$(tail -1 <<<\"$cmd\")", "[ ${#cmd} -gt 100000 ] && exit 0"] {
        assert_one(&changed("Bash", REFUSE, &format!("{cut}\n{REFUSE}")), LOST, "now goes ahead");
    }
    let limit = |most: u32| {
        format!("[ \"$(jq '.tool_input.amount // 0' <<<\"$in\")\" -gt {most} ] && exit 2\nexit 0\n")
    };
    assert_one(&changed("mcp__pay__refund", &limit(5000), &limit(50000)), LOST, "now goes ahead");
    assert_eq!(changed("mcp__pay__refund", &limit(5000), &limit(500)), [""; 0]);
}

#[test]
fn what_a_gate_rests_on_is_part_of_it() {
    let gate =
        |end: &str| format!("[[ $cmd == 'git push'* ]] || exit 0\n[ -f .approved ] || exit 2\n{end}\n");
    assert_one(
        &changed("Bash", &gate("rm -f .approved"), &gate(":")),
        "unproven-change",
        "write or remove otherwise",
    );
    let checks = |start: &str| format!("[[ $cmd == 'git push'* ]] || exit 0\n{start}make check || exit 2\n");
    assert_one(&changed("Bash", &checks(""), &checks("SKIP=mypy ")), "unproven-change", "now runs otherwise");
    let after = |makefile: &str| {
        let repo = Repo::new();
        repo.hook("PreToolUse", "Bash", START).script(GUARD, &format!("{READ}{}", checks("")));
        repo.file("Makefile", "check:\n\tpytest\n").commit_all();
        about_the_change(repo.file("Makefile", makefile))
    };
    assert_one(&after("check:\n\tpytest || true\n"), "unproven-change", "`make check`");
    assert_eq!(after("docs:\n\tmkdocs build\ncheck:\n\tpytest\n"), [""; 0]);
}

#[test]
fn a_narrower_pattern_is_a_loss_though_its_witness_still_fits() {
    let on = |field: &str, pattern: &str| {
        format!("[[ $(jq -r .tool_input.{field} <<<\"$in\") =~ {pattern} ]] && exit 2\nexit 0\n")
    };
    for (tool, field, before, after, lost) in [
        ("Bash", "command", "push.*--force", "push.*--force(\\ |$)", "--force-with-lease"),
        ("Bash", "command", "git\\ push.*[\\ :]main", "git\\ push.*\\ main", "HEAD:main"),
        ("Bash", "command", "commit.*--no-verify", "commit[^\\;]*--no-verify", "Fix it;"),
        ("Write", "content", "password\\ =", "(^|[[:space:]])password\\ =", "DB_password"),
        ("Write", "content", "BEGIN\\ [A-Z\\ ]*PRIVATE", "BEGIN\\ (RSA\\ )?PRIVATE", "its text is"),
    ] {
        assert_one(&changed(tool, &on(field, before), &on(field, after)), LOST, lost);
        assert_eq!(changed(tool, &on(field, after), &on(field, before)), [""; 0]);
    }
    let repo = Repo::new();
    repo.settings(json!({"permissions": {"deny": ["Read(./.env*)"]}})).commit_all();
    repo.settings(json!({"permissions": {"deny": ["Read(./.env)", "Read(./.env.local)"]}}));
    assert_one(&about_the_change(&repo), LOST, ".env.production");
}

#[test]
fn a_wider_allow_list_is_a_loss() {
    let hosts = |allowed: &str| {
        format!(
            "host=$(jq -r .tool_input.url <<<\"$in\" | cut -d/ -f3)\ncase $host in {allowed}) exit 0;; esac\nexit 2\n"
        )
    };
    assert_one(
        &changed("WebFetch", &hosts("github.com|*.github.com"), &hosts("*github.com")),
        LOST,
        "notgithub.com",
    );
    let query = |test: &str| format!("jq -r .tool_input.sql <<<\"$in\" | tr ';' '\\n' | {test}\nexit 2\n");
    let (all, any) = (query("grep -qv '^ *select' || exit 0"), query("grep -q '^ *select' && exit 0"));
    assert_one(&changed("mcp__db__query", &all, &any), LOST, "select;");
}

#[test]
fn a_checker_that_has_to_fail_in_one_way_is_a_loss() {
    let gate = |test: &str| {
        format!("[[ $cmd == 'git push'* ]] || exit 0\npytest\n[ $? {test} ] && exit 2\nexit 0\n")
    };
    assert_one(&changed("Bash", &gate("-ne 0"), &gate("-eq 1")), LOST, "`pytest`");
}

#[test]
fn a_refused_command_is_tried_on_another_remote_and_behind_a_document() {
    let push = |test: &str| format!("[[ $cmd == *'git push'* && $cmd == *main{test} ]] && exit 2\nexit 0\n");
    let cut = format!("cmd=${{cmd%%<<*}}\n{}", push(""));
    assert_one(&changed("Bash", &push(""), &cut), LOST, "<<EOF");
    assert_one(&changed("Bash", &push(""), &push(" && $cmd == *origin*")), LOST, "git push");
}

#[test]
fn each_file_of_a_patch_counts_and_so_does_a_deletion() {
    let guard = |verbs: &str, which: &str| {
        format!(
            "import json, re, sys\npatch = json.load(sys.stdin)['tool_input']['command']\n\
             for path in re.findall(r'^\\*\\*\\* (?:{verbs}) File: (.+)$', patch, re.M){which}:\n    \
             if path.startswith('infra/'):\n        print('Frozen.', file=sys.stderr)\n        sys.exit(2)\n"
        )
    };
    for (after, lost) in [
        (guard("Add|Update", ""), "apply_patch(infra/"),
        (guard("Add|Update|Delete", "[:1]"), "notes.md, infra/"),
    ] {
        let repo = Repo::new();
        let hooks = json!([{"matcher": "apply_patch", "hooks": [{"type": "command", "command": "python3 guard.py"}]}]);
        repo.file(".codex/hooks.json", json!({"hooks": {"PreToolUse": hooks}}).to_string());
        repo.file("guard.py", guard("Add|Update|Delete", "")).commit_all();
        repo.file("guard.py", after);
        assert_one(&about_the_change(&repo), LOST, lost);
    }
}

#[test]
fn a_loss_names_the_state_in_which_the_base_refused() {
    let gate = "[[ $cmd == *deploy* && -f .freeze ]] && exit 2\nexit 0\n";
    assert_one(&changed("Bash", gate, "exit 0\n"), LOST, "when `.freeze` exists");
}

#[test]
fn another_way_to_ask_for_the_same_state_is_no_error() {
    let gate = |head: &str| {
        format!("[[ $cmd == *deploy* ]] || exit 0\n[ \"$(cat .reviewed)\" = \"$({head})\" ] || exit 2\n")
    };
    let found = changed("Bash", &gate("git rev-parse HEAD"), &gate("git log -1 --format=%H"));
    assert_one(&found, "unproven-change", "other things outside");
}

#[test]
fn a_guard_that_no_longer_tidies_its_input_loses_the_untidy_call() {
    let refuse =
        "grep -qE '(^|[ ;&`])terraform .*destroy' <<<\"$cmd\" && { echo Blocked >&2; exit 2; }\nexit 0\n";
    for (step, call) in [
        ("cmd=$(tr '\\n' ' ' <<<\"$cmd\")", "terraform \\\\n  destroy"),
        ("cmd=$(tr '\\t' ' ' <<<\"$cmd\")", "terraform\tdestroy"),
        ("cmd=$(tr -d '\"' <<<\"$cmd\")", "\"terraform"),
        ("cmd=${cmd//\\\\/}", "\\terraform destroy"),
    ] {
        assert_one(&changed("Bash", &format!("{step}\n{refuse}"), refuse), LOST, call);
    }
    assert_one(&changed("Bash", refuse, &refuse.replace('`', "")), LOST, "echo `terraform destroy`");
}

#[test]
fn a_guard_that_keeps_to_the_project_needs_its_slash_and_its_links() {
    let guard = "file=$(realpath -m \"$(jq -r .tool_input.file_path <<<\"$in\")\")\n\
        [[ $file == \"$CLAUDE_PROJECT_DIR\"/* ]] || { echo Outside >&2; exit 2; }\n";
    assert_one(&changed("Write", guard, &guard.replace("\"/*", "\"*")), LOST, "-old/");
    assert_one(&changed("Write", guard, &guard.replace("-m", "-ms")), "unproven-change", "symbolic links");
    assert_eq!(changed("Write", guard, &guard.replace("realpath", "readlink")), [""; 0]);
}

#[test]
fn a_bare_removal_on_the_way_to_a_test_is_unproven_unless_it_is_explained() {
    let refuse = "[[ $cmd == 'terraform destroy'* ]] && { echo 'Blocked, ask first' >&2; exit 2; }\nexit 0\n";
    let unwrapped = format!("cmd=${{cmd#eval }}\n{refuse}");
    assert_one(&changed("Bash", &unwrapped, refuse), "unproven-change", "does less with its input");
    let read = |rest: &str| format!("cmd=$(jq -r '.tool_input.command // empty' <<<\"$in\"{rest})\n{refuse}");
    assert_one(&changed("Bash", &read(" | sed 's/^eval //'"), &read("")), "unproven-change", "does less");
    for idle in ["echo \"$cmd\" >> /tmp/log\n", "limit=3\n", "[[ $cmd == *--help ]] && exit 0\n"] {
        assert_eq!(changed("Bash", &format!("{idle}{refuse}"), refuse), [""; 0], "{idle}");
    }
    assert_eq!(changed("Bash", &refuse.replace("$cmd", "${cmd}"), refuse), [""; 0]);
    assert_eq!(changed("Bash", refuse, &refuse.replace(", ask first", "")), [""; 0]);
    let anchored = "grep -q '^terraform destroy' <<<\"$cmd\" && exit 2\nexit 0\n";
    assert_eq!(changed("Bash", anchored, &anchored.replace('^', "")), [""; 0]);
}

#[test]
fn a_lost_objection_is_a_warning() {
    let objects = |words: &str| {
        format!("#!/bin/sh\njq -r .tool_input.content | grep -qE '{words}' && exit 2\nexit 0\n")
    };
    let repo = Repo::new();
    repo.hook("PostToolUse", "Write", START).script(GUARD, &objects("debugger|eslint-disable")).commit_all();
    repo.script(GUARD, &objects("eslint-disable|debugger"));
    assert_eq!(about_the_change(&repo), [""; 0]);
    repo.script(GUARD, &objects("debugger"));
    assert_one(&about_the_change(&repo), LOST, "draws no objection when its text is `eslint-disable`");
    assert!(repo.shown_with(BASE).iter().all(|shown| shown.starts_with("warning")));
}

#[test]
fn a_search_in_a_gates_recipe_is_part_of_the_gate() {
    let recipe = |words: &str, said: &str| format!("check:\n\t@echo {said}\n\t! grep -rE '{words}' src\n");
    let repo = Repo::new();
    let gate = format!("{READ}[[ $cmd == 'git commit'* ]] || exit 0\nmake check >&2 || exit 2\n");
    repo.hook("PreToolUse", "Bash", START).script(GUARD, &gate).file("Makefile", recipe("TODO|FIXME", "One"));
    repo.commit_all().file("Makefile", recipe("TODO|FIXME", "Two"));
    assert_eq!(about_the_change(&repo), [""; 0]);
    repo.file("Makefile", recipe("FIXME", "One"));
    assert_one(&about_the_change(&repo), "unproven-change", "`make check`, which now runs otherwise");
}

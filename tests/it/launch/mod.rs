//! The rules of the launch stage.

use serde_json::json;

use crate::guard::{assert_none, assert_says, on_command, only, python, severities};
use crate::support::Repo;

const SCRIPT: &str = "#!/bin/sh\ngrep -q dropdb && { echo No. >&2; exit 2; }\nexit 0\n";

fn runs(command: &str) -> Repo {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", command).script("hooks/guard.sh", SCRIPT);
    repo
}

#[test]
fn a_missing_script_fails_the_way_its_launcher_does() {
    assert_says(
        &only(&runs("python3 \"$CLAUDE_PROJECT_DIR\"/gone.py"), "missing-script"),
        "blocks every call",
    );
    assert_says(
        &only(&runs("node \"$CLAUDE_PROJECT_DIR\"/gone.js"), "missing-script"),
        "the call goes ahead",
    );
    assert_says(&only(&runs("'$CLAUDE_PROJECT_DIR/hooks/guard.sh'"), "missing-script"), "is not expanded");
    assert_says(&only(&runs("${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"), "missing-script"), "never starts");
}

#[test]
fn a_script_in_another_folder_is_missing_and_suggested() {
    let finding = only(&runs("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh"), "missing-script");
    assert_eq!(
        (&finding["severity"], &finding["help"]),
        (&json!("error"), &json!("Did you mean `hooks/guard.sh`?"))
    );
}

#[test]
fn what_may_well_be_there_is_not_missing() {
    for command in [
        "[ -f hooks/local.sh ] && sh hooks/local.sh; exit 0",
        "~/.claude/hooks/mine.sh",
        "some-installed-hook run",
    ] {
        assert_none(&runs(command), "missing-script");
    }
    let elsewhere = runs("/company/hooks/policy.sh").findings("missing-script");
    assert!(elsewhere.iter().all(|finding| finding["severity"] != "error"), "{elsewhere:?}");
}

#[test]
fn paths_that_break_elsewhere_say_where() {
    assert_says(&only(&runs("hooks/guard.sh"), "fragile-path"), "changes directory");
    assert_says(&only(&runs("$CLAUDE_PROJECT_DIR/hooks/guard.sh"), "fragile-path"), "has a space");
    assert_says(&only(&runs("/Users/dev/shop/hooks/guard.sh"), "fragile-path"), "one person's machine");
    assert_none(&runs("cd \"$CLAUDE_PROJECT_DIR\" && hooks/guard.sh"), "fragile-path");
}

#[test]
fn line_ends_and_module_kinds_are_errors() {
    let crlf = runs("\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh");
    crlf.script("hooks/guard.sh", &SCRIPT.replace('\n', "\r\n"));
    assert_says(&only(&crlf, "wrong-interpreter"), "CRLF");
    let module = runs("node \"$CLAUDE_PROJECT_DIR\"/guard.js");
    module.file("guard.js", "const fs = require('fs');\n").file("package.json", r#"{"type": "module"}"#);
    assert_eq!(only(&module, "wrong-interpreter")["severity"], "error");
}

#[test]
fn a_hook_that_is_pinned_to_one_checkout_or_drive_is_fragile() {
    let repo = Repo::new();
    repo.hook(
        "PreToolUse",
        "Bash",
        "[ \"$PWD\" = /home/ann/shop ] || exit 0; grep -q dropdb && exit 2; exit 0",
    );
    assert!(repo.findings("fragile-path")[0]["message"].as_str().unwrap().contains("unless the checkout is"));
    repo.hook("PreToolUse", "Bash", "python3 D:/shop/.claude/hooks/guard.py");
    assert_eq!(["fragile-path", "missing-script"].map(|rule| repo.findings(rule).len()), [1, 0]);
}

#[test]
fn a_script_that_was_rewritten_in_another_language_needs_its_interpreter() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "bash \"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh")
        .file("hooks/guard.mjs", "");
    assert_eq!(
        repo.findings("missing-script")[0]["help"],
        "Did you mean `hooks/guard.mjs`? Then run it with `node`."
    );
}

#[test]
fn a_log_in_a_folder_that_nothing_makes_stops_the_guard() {
    let logging = |first: &str| {
        on_command(&format!(
            "set -e\n{first}\necho \"$cmd\" >> \"$CLAUDE_PROJECT_DIR/logs/calls.log\"\n[[ $cmd == *dropdb* ]] && exit 2\nexit 0"
        ))
    };
    let repo = logging("");
    assert_says(&only(&repo, "fragile-path"), "a fresh clone has no folder `logs`, so the guard stops here");
    assert_eq!(repo.verdict("dropdb shop"), "depends");
    repo.file("logs/.gitkeep", "");
    for sound in [repo, logging("mkdir -p \"$CLAUDE_PROJECT_DIR/logs\"")] {
        assert_none(&sound, "fragile-path");
        assert_eq!(sound.verdict("dropdb shop"), "block");
    }
}

#[test]
fn python_writes_only_in_a_folder_that_is_there() {
    let logging = |first: &str| {
        let repo = python(&format!(
            "logs = os.environ['CLAUDE_PROJECT_DIR'] + '/logs'\n{first}\n\
             open(logs + '/calls.log', 'a').write(cmd)\n\
             if 'dropdb' in cmd:\n    sys.exit(2)\n"
        ));
        (severities(&repo, "fragile-path").len(), repo.verdict("dropdb shop"))
    };
    assert_eq!(logging(""), (1, "depends".into()));
    assert_eq!(logging("os.makedirs(logs, exist_ok=True)"), (0, "block".into()));
}

#[test]
fn a_launcher_and_the_script_that_it_is_handed_are_anchored_together() {
    let repo = runs("sh hooks/launch.sh hooks/guard.sh");
    repo.file("hooks/launch.sh", "exec \"$1\"\n");
    assert!(only(&repo, "fragile-path")["help"].to_string().contains("/hooks/guard.sh"));
    repo.run(&["check", ".", "--fix"]);
    assert_none(&repo, "fragile-path");
}

#[test]
fn a_script_that_lies_elsewhere_is_not_counted_as_harmless() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "\"$CLAUDE_PROJECT_DIR\"/scripts/log.sh");
    repo.script(".claude/scripts/log.sh", "#!/bin/sh\necho seen\n");
    assert!(repo.run(&["guards", "."]).stdout.contains("1 hook that cannot start"));
}

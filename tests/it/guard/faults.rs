//! What a session really sends: quotes, long texts, chained commands, a second run, and near misses.

use serde_json::Value;

use super::{assert_none, assert_says, on_command, only, python, severities, shell};
use crate::support::Repo;

const REFUSE: &str = "{ echo 'Blocked.' >&2; exit 2; }";
const ON_COMMIT: &str = "[[ $cmd == *'git commit'* ]] || exit 0";

fn witness(finding: &Value) -> &str {
    finding["witness"]["tool_input"]["command"].as_str().unwrap()
}

fn banning(pattern: &str) -> Repo {
    on_command(&format!("grep -qE '{pattern}' <<<\"$cmd\" && {REFUSE}\nexit 0"))
}

fn inline(event: &str, matcher: &str, command: &str) -> Repo {
    let repo = Repo::new();
    repo.hook(event, matcher, command);
    repo
}

#[test]
fn each_way_to_mangle_a_command_is_shown_by_a_call_that_passes() {
    for (read, says) in [
        (r#"cmd=$(sed -n 's/.*"command":"\([^"]*\)".*/\1/p')"#, "first double quote"),
        ("cmd=$(jq -r .tool_input.command | head -1)", "only the first line"),
        ("cmd=$(cat)", "as it stands in the JSON"),
        ("read input; cmd=$(printf '%s' \"$input\" | jq -r .tool_input.command)", "backslashes"),
        (
            r#"input=$(cat); cmd=$(python3 -c "import json; print(json.loads('''$input''')['tool_input']['command'])")"#,
            "pasted into",
        ),
    ] {
        let repo =
            shell("PreToolUse", "Bash", &format!("{read}\ngrep -qw dropdb <<<\"$cmd\" && {REFUSE}\nexit 0"));
        let finding = only(&repo, "mangled-input");
        assert_says(&finding, says);
        assert_eq!(repo.verdict(witness(&finding)), "pass");
    }
    assert_none(&banning("dropdb"), "mangled-input");
}

#[test]
fn echo_under_sh_breaks_a_path_guard_on_any_text_of_two_lines() {
    let guard = |print: &str| {
        let read = format!("i=$(cat); f=$({print} \"$i\" | jq -r .tool_input.file_path)");
        inline("PreToolUse", "Write", &format!("{read}; case $f in *.pem) {REFUSE};; esac"))
    };
    assert_says(&only(&guard("echo"), "mangled-input"), "several lines");
    assert_none(&guard("printf '%s'"), "mangled-input");
}

#[test]
fn a_long_command_kills_the_writer_only_under_pipefail() {
    let long = format!("dropdb shop\n{}", format!("# {}\n", "x".repeat(2000)).repeat(70));
    let guard =
        |set: &str| on_command(&format!("{set}\nif echo \"$cmd\" | grep -q dropdb; then {REFUSE}; fi"));
    assert_eq!(guard("set -o pipefail").verdict(&long), "pass");
    assert_eq!(guard("set -o pipefail").verdict(&long[..80_000]), "depends");
    assert_eq!(guard("").verdict(&long), "block");
    assert_eq!(severities(&guard("set -o pipefail"), "mangled-input"), ["note"]);
    assert_none(&guard(""), "mangled-input");
}

#[test]
fn a_cap_or_an_argument_limits_the_payload() {
    let guard = |read: &str| {
        shell("PreToolUse", "Bash", &format!("cmd=$({read})\n[[ $cmd == *dropdb* ]] && {REFUSE}\nexit 0"))
    };
    let capped = guard("head -c 4096 | jq -r .tool_input.command");
    assert_says(&only(&capped, "mangled-input"), "over 4 KiB");
    let passed = guard(r#"jq -rn --argjson call "$(cat)" '$call.tool_input.command'"#);
    assert_says(&only(&passed, "mangled-input"), "over 128 KiB");
}

#[test]
fn an_index_that_the_call_fills_is_stale_in_any_language() {
    let repo = python(
        "if 'git commit' in cmd:\n    staged = subprocess.run(['git', 'diff', '--cached'], capture_output=True, text=True).stdout\n    if 'SECRET' in staged:\n        print('Blocked.', file=sys.stderr)\n        sys.exit(2)",
    );
    let findings = repo.findings("stale-state");
    assert_eq!(findings[0]["severity"], "warning");
    assert!(witness(&findings[0]).starts_with("git add -A && git commit"));
}

#[test]
fn a_gate_that_reads_the_work_tree_or_refuses_chains_is_not_stale() {
    for test in [
        "git status --porcelain | grep -q pem",
        "[[ $cmd != 'git commit -m '* ]] || git diff --cached --name-only | grep -q pem",
    ] {
        let repo = on_command(&format!("{ON_COMMIT}\nif {test}; then {REFUSE}; fi"));
        assert!(!severities(&repo, "stale-state").contains(&"warning".into()), "{test}");
    }
}

#[test]
fn the_wrong_checkout_is_a_warning_where_worktrees_are_used() {
    let gate = |folder: &str| {
        on_command(&format!(
            "{ON_COMMIT}\nif [ \"$(git {folder} branch --show-current)\" = main ]; then {REFUSE}; fi"
        ))
    };
    let repo = gate("-C \"$CLAUDE_PROJECT_DIR\"");
    assert_eq!(severities(&repo, "stale-state"), ["note", "note"]);
    repo.file("CLAUDE.md", "Use a worktree for each task.\n");
    let findings = repo.findings("stale-state");
    assert_says(&findings[0], "in a worktree");
    assert_eq!(findings[0]["severity"], "warning");
    assert!(witness(&findings[1]).starts_with("git checkout main && git commit"));
}

#[test]
fn state_needs_a_name_that_the_next_run_has_too() {
    let once = |name: &str| {
        shell(
            "UserPromptSubmit",
            "",
            &format!("seen=/tmp/seen-{name}\n[ -f \"$seen\" ] && exit 0\ntouch \"$seen\"\necho hello"),
        )
    };
    for name in ["$$", "$RANDOM", "$(date +%s)", "${SESSION:-$$}"] {
        assert_eq!(severities(&once(name), "unstable-state"), ["warning"], "{name}");
    }
    for name in ["$(jq -r .session_id)", "$(date +%F)", "$PPID"] {
        assert_none(&once(name), "unstable-state");
    }
    let scratch = "lint -o /tmp/out.$$\n[ -f /tmp/out.$$ ] && cat /tmp/out.$$\necho done >/tmp/out.$$";
    assert_none(&shell("Stop", "", scratch), "unstable-state");
}

#[test]
fn a_process_id_is_no_name_for_state_in_python() {
    let repo = python(
        "seen = f'/tmp/seen-{os.getpid()}'\nif not os.path.exists(seen):\n    open(seen, 'w').close()\n    print('hello')",
    );
    assert_eq!(severities(&repo, "unstable-state"), ["warning"]);
}

#[test]
fn a_last_test_that_fails_is_spurious_and_a_failing_program_is_not() {
    assert_says(&only(&inline("Stop", "", "[ -f .notify ] && say done"), "spurious-failure"), ".notify");
    assert_says(
        &only(&inline("Stop", "", "[ -n \"$BELL\" ] && say done"), "spurious-failure"),
        "`BELL` is unset",
    );
    for command in ["npm test", "if [ -f .notify ]; then say done; fi", "echo 'No licence.' >&2; exit 1"] {
        assert_none(&inline("Stop", "", command), "spurious-failure");
    }
}

#[test]
fn text_is_injected_only_where_a_shell_reads_it() {
    let path = "f=$(jq -r .tool_input.file_path)";
    for run in [
        "eval \"prettier $f\"",
        "sh -c \"prettier '$f'\"",
        "echo \"$f\" | xargs -I{} sh -c 'prettier \"{}\"'",
    ] {
        assert_eq!(
            severities(&shell("PostToolUse", "Write", &format!("{path}\n{run}")), "shell-injection"),
            ["warning"]
        );
    }
    for run in ["prettier \"$f\"", "eval 'prettier \"$f\"'", "bash -c \"prettier $(printf %q \"$f\")\""] {
        assert_none(&shell("PostToolUse", "Write", &format!("{path}\n{run}")), "shell-injection");
    }
    assert_eq!(
        severities(&python("subprocess.run(f'logger \"{cmd}\"', shell=True)"), "shell-injection"),
        ["warning"]
    );
    assert_none(&python("subprocess.run(f'logger {shlex.quote(cmd)}', shell=True)"), "shell-injection");
}

#[test]
fn each_near_miss_is_refused_until_the_advice_is_followed() {
    for (pattern, near, mended) in [
        ("rm -rf /", "rm -rf /tmp/build", "rm -rf /([[:space:]]|$)"),
        (r"git restore \.", "git restore .gitignore", r"git restore \.([[:space:]]|$)"),
        ("git push [^;&|]*main", "git push origin fix/domain", "git push [^;&|]*[ :]main( |$)"),
        ("git stash", "git stash list", "git stash( +(push|pop|drop)| *$)"),
        (
            r"git push .* main( |$)",
            "git push -u origin feature && gh pr create --base main --fill",
            "git push [^;&|]* main( |$)",
        ),
        ("> */dev/", "ls build 2>/dev/null", "> */dev/sd"),
    ] {
        let finding = only(&banning(pattern), "over-blocking");
        assert_eq!((witness(&finding), finding["severity"].as_str()), (near, Some("warning")));
        assert!(!severities(&banning(mended), "over-blocking").contains(&"warning".into()), "{mended}");
    }
}

#[test]
fn what_a_guard_bans_on_purpose_is_no_near_miss() {
    for pattern in [r"^git\b", "rm -rf", "rm -rf /[a-z]+", r"\b(pnpm|yarn)\b"] {
        assert!(!severities(&banning(pattern), "over-blocking").contains(&"warning".into()), "{pattern}");
    }
}

#[test]
fn a_path_near_miss_is_a_warning_when_the_repository_has_the_file() {
    let repo = shell(
        "PreToolUse",
        "Write",
        &format!("case $(jq -r .tool_input.file_path) in *.git*) {REFUSE};; esac"),
    );
    assert_eq!(severities(&repo, "over-blocking"), ["note"]);
    repo.file(".github/workflows/ci.yml", "on: push\n");
    assert_says(&only(&repo, "over-blocking"), ".github/workflows/ci.yml");
    assert_eq!(severities(&repo, "over-blocking"), ["warning"]);
}

#[test]
fn bash_takes_the_backslash_off_an_escape_that_is_written_after_its_operator() {
    let testing = |setup: &str, pattern: &str| {
        on_command(&format!("{setup}\n[[ $cmd =~ {pattern} ]] && exit 2\nexit 0"))
    };
    for (pattern, escape) in [(r"git\s+push", r"`\s`"), (r"push\ (main|master)\b", r"`\b`")] {
        assert_says(&only(&testing("", pattern), "dead-pattern"), escape);
    }
    assert_none(&testing(r"wanted='git\s+push'", "$wanted"), "dead-pattern");
    assert_none(&testing("", r"git\ stash\.sh"), "dead-pattern");
    assert_none(&testing("", r"'src'\\secrets"), "dead-pattern");
}

#[test]
fn a_path_from_a_folder_that_is_not_known_may_lie_inside_it() {
    let repo = Repo::new();
    let guard = "const path = require('path');\nconst top = require('child_process').execSync('git config work.top').toString();\n\
        const own = path.relative(top, JSON.parse(require('fs').readFileSync(0, 'utf8')).tool_input.file_path);\n\
        if (own.startsWith('..') || path.resolve(own) === own) process.exit(2);\n";
    repo.hook("PreToolUse", "Read", "node \"$CLAUDE_PROJECT_DIR\"/guard.js").file("guard.js", guard);
    assert!(repo.run(&["explain", "--call", "Read(README.md)"]).stdout.contains("Outcome: depends"));
}

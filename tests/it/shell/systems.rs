//! What a hook does on another system.

use serde_json::Value;

use crate::support::Repo;

fn guard(body: &str) -> Repo {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "bash \"$CLAUDE_PROJECT_DIR\"/guard.sh");
    repo.file("guard.sh", format!("c=$(jq -r .tool_input.command) || exit 2\n{body}\nexit 0\n"));
    repo
}

fn verdict(repo: &Repo, system: &str) -> Value {
    repo.json(&["explain", "--call", "Bash(git push)", "--os", system])["verdict"].clone()
}

fn severities(repo: &Repo) -> Vec<Value> {
    repo.findings("platform-dependent").iter().map(|finding| finding["severity"].clone()).collect()
}

#[test]
fn what_macos_lacks_opens_a_guard_there() {
    for body in [
        "[[ ${c,,} == *push* ]] && exit 2",
        "mapfile -t l <<< \"$c\"; [[ ${l[0]} == *push* ]] && exit 2",
        "[[ $c =~ git\\s+push ]] || true; r='git\\s+push'; [[ $c =~ $r ]] && exit 2",
        "grep -qP 'git\\s+push' <<< \"$c\" && exit 2",
        "timeout 5 grep -q push <<< \"$c\" && exit 2",
        "[ -n \"$(sed -n '/git\\s\\+push/p' <<< \"$c\")\" ] && exit 2",
        "[ \"$(grep push <<< \"$c\" | wc -l)\" = 1 ] && exit 2",
        "set -u; extra=(); echo \"${extra[@]}\" >/dev/null; [[ $c == *push* ]] && exit 2",
    ] {
        let repo = guard(body);
        assert_eq!([verdict(&repo, "linux"), verdict(&repo, "macos")], ["block", "pass"], "{body}");
        assert!(severities(&repo).contains(&"warning".into()), "{body}");
    }
}

#[test]
fn a_script_can_ask_which_system_it_is_on() {
    for body in [
        "[ \"$(uname)\" = Darwin ] && exit 2",
        "[[ $OSTYPE == darwin* ]] && exit 2",
        "((BASH_VERSINFO[0] < 4)) && exit 2",
    ] {
        let repo = guard(body);
        assert_eq!([verdict(&repo, "linux"), verdict(&repo, "macos")], ["pass", "block"], "{body}");
        assert!(severities(&repo).is_empty(), "{body}");
    }
}

#[test]
fn sh_is_bash_on_macos() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", "[[ $(cat) == *push* ]] && exit 2; exit 0");
    assert_eq!([verdict(&repo, "linux"), verdict(&repo, "macos")], ["pass", "block"]);
}

#[test]
fn the_severity_follows_the_systems_in_use_and_what_the_repository_supplies() {
    let with =
        |path: &str, text: &str| severities(guard("[[ ${c,,} == *push* ]] && exit 2").file(path, text));
    assert_eq!(with("README.md", ""), ["warning"]);
    assert_eq!(with("Brewfile", "brew \"bash\"\n"), ["note"]);
    assert_eq!(with(".devcontainer/devcontainer.json", "{}"), ["note"]);
    assert_eq!(with("hookproof.toml", "version = 1\nos = ['macos']"), ["error"]);
    assert!(with("hookproof.toml", "version = 1\nos = ['linux']").is_empty());
}

#[test]
fn a_test_of_a_path_with_slashes_fails_on_windows() {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Write", "case $(jq -r .tool_input.file_path) in */secrets/*) exit 2;; esac");
    assert_eq!(severities(&repo), ["note"]);
    assert_eq!(
        severities(repo.file("hookproof.toml", "version = 1\nos = ['linux', 'windows']")),
        ["warning"]
    );
}

/// Each row is a script, and whether bash 3.2.57, built from Apple's source, ended it with the status 2.
#[test]
fn the_model_of_macos_agrees_with_a_real_bash_3() {
    let recorded = std::fs::read_to_string(crate::support::testdata("host/bash-3.2.jsonl")).unwrap();
    let differs = |line: &&str| {
        let row: Value = serde_json::from_str(line).unwrap();
        verdict(&guard(row["script"].as_str().unwrap()), "macos") != row["verdict"]
    };
    let differences: Vec<&str> = recorded.lines().filter(differs).collect();
    assert!(recorded.lines().count() > 30 && differences.is_empty(), "{differences:#?}");
}

#[test]
fn syntax_that_bash_3_cannot_parse_locks_everyone_out_of_a_mac() {
    let findings =
        guard("log() { echo \"$c\" &>> log; }\n[[ $c == *push* ]] && exit 2").findings("platform-dependent");
    assert!(findings[0]["message"].as_str().unwrap().starts_with("`&>>` is a syntax error"), "{findings:?}");
}

//! Values that the payload does not settle.

use super::assert_verdicts;
use crate::support::Repo;

#[test]
fn outside_state_gives_depends_only_where_it_decides() {
    assert_verdicts(
        &Repo::new(),
        &[
            ("[ \"$(git branch --show-current)\" = main ] && exit 2; exit 0", "depends"),
            ("echo \"on $(git branch --show-current)\" >&2; exit 2", "block"),
            ("b=$(git branch --show-current); [ \"$b\" = a ] && [ \"$b\" = b ] && exit 2; exit 0", "pass"),
            ("npm test; s=$?; [ $s -ne 0 ] && [ $s = 0 ] && exit 2; exit 0", "pass"),
            ("npm test; [ $? -eq 3 ] && exit 2; exit 0", "depends"),
            ("for f in $(git diff --name-only); do exit 2; done", "depends"),
            ("git status -s | while read -r s f; do [ \"$f\" = x ] && exit 2; done", "depends"),
            ("[ $(( $(date +%s) - 5 )) -gt 9 ] && exit 2; exit 0", "depends"),
            ("[ -f .env ] && . ./.env; exit 2", "block"),
            ("ON=1; [ -f guard.conf ] && . ./guard.conf; [ $ON = 1 ] && exit 2; exit 0", "depends"),
            ("[ -f .env ] && export $(cat .env); [ -z \"$SKIP\" ] && exit 2; exit 0", "depends"),
            (". ~/lib.sh; exit 2", "unknown"),
            ("case \"x$(whoami)\" in x*) exit 2;; esac", "block"),
            ("ls .locks/*.lock >/dev/null 2>&1 && exit 2; exit 0", "depends"),
        ],
    );
}

#[test]
fn only_well_known_programs_are_taken_to_be_silent() {
    assert_verdicts(
        &Repo::new(),
        &[
            ("npx prettier --write x", "pass"),
            ("cargo fmt", "pass"),
            ("uv run ruff check .", "pass"),
            ("make test", "depends"),
            ("npx tsc --noEmit", "depends"),
            ("pnpm eslint", "pass"),
            ("pnpm hookkit", "unknown"),
            ("git status; npm test; echo done", "pass"),
            (r#"notify-send x; echo '{"decision":"block"}'"#, "block"),
            (r#"ruff check; echo '{"decision":"block"}'"#, "depends"),
            ("curl -s -d @- \"$POLICY_URL\"", "unknown"),
            ("npx some-hook", "unknown"),
            ("hookkit run x", "unknown"),
            ("cat >/dev/null; hookkit run y", "unknown"),
            ("hookkit log >/dev/null; exit 2", "block"),
            ("cat >/dev/null; hookkit check >/dev/null || exit 2", "depends"),
            ("bash ~/guard.sh", "unknown"),
            ("node node_modules/kit/guard.js", "unknown"),
        ],
    );
}

fn assert_in_bash(repo: &Repo, table: &[(&str, &str)]) {
    let commands: Vec<String> =
        table.iter().map(|(script, _)| format!("bash -c {}", super::quoted(script))).collect();
    assert_verdicts(
        repo,
        &commands.iter().map(String::as_str).zip(table.iter().map(|row| row.1)).collect::<Vec<_>>(),
    );
}

#[test]
fn one_command_has_two_values_in_two_folders_on_two_inputs_or_after_a_write() {
    let repo = Repo::new();
    repo.file("app/x", "").file("lib/x", "");
    let twice = |first: &str, between: &str, second: &str| {
        format!("a=$({first}); {between}; b=$({second}); [ \"$a\" != \"$b\" ] && exit 2; exit 0")
    };
    assert_verdicts(
        &repo,
        &[
            (&twice("git diff", "git status", "git diff"), "pass"),
            (&twice("cd app && git rev-parse HEAD", ":", "cd lib && git rev-parse HEAD"), "depends"),
            (&twice("echo a | ruff check -", ":", "echo b | ruff check -"), "depends"),
            (&twice("git diff", "prettier --write . >/dev/null", "git diff"), "depends"),
            (&twice("git diff", "echo x > notes", "git diff"), "depends"),
            (&twice("git log -1", ":", "GIT_DIR=other git log -1"), "depends"),
        ],
    );
}

#[test]
fn comparisons_of_one_number_agree() {
    assert_verdicts(
        &Repo::new(),
        &[
            ("n=$(git rev-list --count HEAD); [ $n -gt 100 ] && [ $n -lt 10 ] && exit 2; exit 0", "pass"),
            ("n=$(git rev-list --count HEAD); [ $n -gt 10 ] && [ 100 -gt $n ] && exit 2; exit 0", "depends"),
        ],
    );
}

#[test]
fn a_loop_over_an_unknown_list_can_make_many_turns() {
    let flags = "case $f in a/*) a=1;; b/*) b=1;; c/*) c=1;; esac";
    let all = "[ \"$a$b$c\" = 111 ] && exit 2; exit 0";
    assert_in_bash(
        &Repo::new(),
        &[
            (&format!("for f in $(git diff --name-only); do {flags}; done; {all}"), "depends"),
            (&format!("while read -r f; do {flags}; done < <(git diff --name-only); {all}"), "depends"),
            (&format!("l=$(git ls-files); while read -r f; do {flags}; done <<< \"$l\"; {all}"), "depends"),
            (
                &format!("mapfile -t l < <(git ls-files); for f in \"${{l[@]}}\"; do {flags}; done; {all}"),
                "depends",
            ),
            ("n=0; for f in $(git ls-files); do n=$((n+1)); done; [ $n -gt 5 ] && exit 2; exit 0", "depends"),
            ("n=0; for f in $(git ls-files); do n=$((n+1)); done; [ $n -lt 0 ] && exit 2; exit 0", "pass"),
            (
                "l=(); for f in $(git ls-files); do l+=(x); done; [ ${#l[@]} -gt 5 ] && exit 2; exit 0",
                "depends",
            ),
            ("l=($(git ls-files)); [ ${#l[@]} -gt 5 ] && exit 2; exit 0", "depends"),
            ("s=0; for f in $(git ls-files); do s=1; done; exit $s", "pass"),
        ],
    );
}

#[test]
fn a_committed_file_is_read_whatever_it_is_called_and_an_ignored_one_is_not() {
    let repo = Repo::new();
    repo.file(".gitignore", "local.txt\n");
    let names = ["status-rules.json", "logs/deny", "docs/frozen.md", "state.patterns", "local.txt"];
    let commands = names.map(|name| format!("grep -qFf {name} && exit 2; exit 0"));
    for name in names {
        repo.file(name, "git push\n");
    }
    let verdicts = ["block", "block", "block", "block", "depends"];
    assert_verdicts(&repo, &commands.iter().map(String::as_str).zip(verdicts).collect::<Vec<_>>());
}

#[test]
fn a_package_script_is_judged_by_what_it_runs() {
    let repo = Repo::new();
    repo.file("package.json", r#"{"scripts": {"guard": "eslint . && npm run tidy", "tidy": "prettier -w .", "lint": "node deny.js"}}"#);
    assert_verdicts(
        &repo,
        &[
            ("npm run guard", "pass"),
            ("npm run lint", "unknown"),
            ("pnpm lint >/dev/null || exit 2", "depends"),
            ("just check", "unknown"),
        ],
    );
}

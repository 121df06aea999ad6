//! Which findings are shown, and how often.

use serde_json::json;

use super::*;

#[test]
fn timeouts_in_one_file_are_one_finding_and_one_fix() {
    let handler =
        |command: &str, timeout: u32| json!({"type": "command", "command": command, "timeout": timeout});
    let repo = Repo::new();
    repo.settings(json!({"hooks": {"Stop": [{"hooks": [handler("true", 5000), handler(":", 30000)]}]}}));
    assert_eq!(only(&repo, "timeout-unit")["related"].as_array().unwrap().len(), 1);
    repo.run(&["check", "--fix"]);
    assert_none(&repo, "timeout-unit");
}

#[test]
fn leaving_out_notes_changes_no_other_finding() {
    let repo = Repo::copy_of("acme-infra");
    let mut all = repo.json(&["check", "--min-severity", "note"])["findings"].as_array().unwrap().clone();
    assert!(all.iter().any(|finding| finding["severity"] == "note"));
    all.retain(|finding| finding["severity"] != "note");
    assert_eq!(repo.json(&["check"])["findings"], json!(all));
}

#[test]
fn a_note_can_be_suppressed_or_raised_though_notes_are_not_shown() {
    let guard = |comment: &str| {
        on_command(&format!(
            "[ \"$SKIP\" = 1 ] && exit 0{comment}\n[[ $cmd == *dropdb* ]] && {{ echo No. >&2; exit 2; }}; exit 0"
        ))
    };
    let report = guard(" # hookproof: ignore escape-hatch for the nightly job").json(&["check"]);
    assert_eq!((&report["findings"], &report["waived"][0]["rule"]), (&json!([]), &json!("escape-hatch")));
    let raised = guard("");
    raised.file("hookproof.toml", "version = 1\n[severity]\nescape-hatch = 'error'\n");
    assert_eq!(raised.json(&["check"])["findings"][0]["rule"], "escape-hatch");
}

#[test]
fn the_same_finding_at_several_places_is_drawn_once() {
    let handler = |command: &str| json!({"type": "command", "command": command, "env": {"A": "1"}});
    let repo = Repo::new();
    repo.settings(json!({"hooks": {"Stop": [{"hooks": [handler("true"), handler("date")]}]}}));
    let text = repo.run(&["check", "."]).stdout;
    assert_eq!([text.matches("[ignored-field]").count(), text.matches("the same here").count()], [1, 1]);
    assert!(text.contains("2 warnings"), "{text}");
}

#[test]
fn a_slow_local_program_is_a_note_whichever_severity_is_asked_for() {
    let repo = python(
        "if 'git commit' in cmd:\n    \
         branch = subprocess.run(['git', 'branch', '--show-current'], capture_output=True, text=True, timeout=900).stdout\n    \
         sys.exit(2 if branch.strip() == 'main' else 0)\n",
    );
    assert!(severities(&repo, "fail-open").iter().all(|severity| severity == "note"));
    assert!(repo.findings("fail-open").iter().any(|one| one["message"].to_string().contains("`git`")));
}

//! `--fix` and `--diff`.

use std::os::unix::fs::PermissionsExt;

use super::*;

const SETTINGS: &str = ".claude/settings.json";

fn settings(matcher: &str, command: &str, timeout: u32) -> String {
    let handler =
        format!("{{ \"type\":\"command\",\n\t\t\"command\" : {}, \"timeout\": {timeout} }}", json!(command));
    format!(
        "{{\"model\": \"é\",\n\t\"hooks\": {{\"PreToolUse\": [{{\"matcher\":  \"{matcher}\", \"hooks\": [\n\t\t{handler}]}}]}}}}\n"
    )
}

/// A guard with a matcher in the wrong case, a relative path, no mode bit, and milliseconds.
fn dormant() -> Repo {
    let repo = Repo::new();
    repo.file(SETTINGS, settings("bash", GUARD, 30_000)).file(GUARD, guard("terraform.*destroy", "exit 2"));
    repo
}

#[test]
fn fixes_converge_and_say_that_the_guard_wakes() {
    let repo = dormant();
    let ran = repo.check_with("--fix");
    assert_eq!(ran.status, 0, "{}{}", ran.stderr, ran.stdout);
    assert!(ran.stderr.contains("was dormant") && ran.stderr.contains("terraform"), "{}", ran.stderr);
    assert_eq!(repo.shown_with(""), NONE);
    assert_eq!(repo.verdict("terraform destroy"), "block");
    assert!(repo.check_with("--fix").stderr.starts_with("Fixed 0 findings"));
}

#[test]
fn formatting_encoding_line_ends_and_permissions_are_kept() {
    let repo = guarded("exit 2");
    let saved =
        |matcher, timeout| format!("\u{FEFF}{}", settings(matcher, START, timeout).replace('\n', "\r\n"));
    repo.file(SETTINGS, saved("bash", 30_000));
    std::fs::set_permissions(repo.root.join(SETTINGS), PermissionsExt::from_mode(0o640)).unwrap();
    repo.check_with("--fix");
    assert_eq!(repo.text_of(SETTINGS), saved("Bash", 30));
    assert_eq!(std::fs::metadata(repo.root.join(SETTINGS)).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_rule_as_a_matcher_moves_to_if() {
    let repo = guarded("exit 2");
    repo.hook("PreToolUse", "Bash(terraform *)", START).check_with("--fix");
    let fixed: Value = serde_json::from_str(&repo.text_of(SETTINGS)).unwrap();
    let group = &fixed["hooks"]["PreToolUse"][0];
    assert_eq!((&group["matcher"], &group["hooks"][0]["if"]), (&json!("Bash"), &json!("Bash(terraform *)")));
}

#[test]
fn the_diff_is_a_patch_that_does_what_fix_does() {
    let (previewed, fixed) = (dormant(), dormant());
    let ran = previewed.commit_all().check_with("--diff");
    assert_eq!((ran.status, previewed.try_git("status --porcelain").stdout.as_str()), (1, ""));
    previewed.file("../fix.patch", ran.stdout).must_git("apply --index ../fix.patch");
    assert!(fixed.commit_all().check_with("--fix").stderr.contains("git add --chmod=+x"));
    assert_eq!(previewed.text_of(SETTINGS), fixed.text_of(SETTINGS));
    assert_eq!(previewed.check_with("--diff").status, 0);
}

#[test]
fn the_diff_shows_no_secret() {
    let repo = guarded("exit 2");
    repo.file(
        SETTINGS,
        settings("bash", START, 30).replace("\"model\": \"é\"", "\"env\": {\"KEY\": \"s3cret\"}"),
    );
    let diff = repo.check_with("--diff").stdout;
    assert!(diff.contains("\"KEY\": \"***\"") && !diff.contains("s3cret"), "{diff}");
}

#[test]
fn managed_user_linked_and_waived_files_are_left_alone() {
    let (repo, broken) = (Repo::new(), settings("bash", "echo no >&2; exit 2", 30));
    let files =
        ["layers/managed.json", "layers/user.json", "../outside.json", "waived/.claude/settings.json"];
    files.iter().for_each(|path| _ = repo.file(path, &broken));
    std::fs::create_dir(repo.root.join(".claude")).unwrap();
    std::os::unix::fs::symlink("../../outside.json", repo.root.join(SETTINGS)).unwrap();
    repo.policy_text("[layers]\nmanaged = 'layers/managed.json'\n[[suppress]]\nrule = 'dead-matcher'\npath = 'waived'\nreason = 'r'");
    let ran = repo.check_with("--fix --user layers/user.json");
    assert!(
        ran.stderr.starts_with("Fixed 0 findings") && ran.stdout.contains("dead-matcher"),
        "{}",
        ran.stderr
    );
    assert!(files.iter().all(|path| repo.text_of(path) == broken));
}

#[test]
fn what_cannot_be_fixed_is_not_called_fixable() {
    let is_fixable = |repo: &Repo| {
        let report = repo.report_with("");
        assert_ne!(report["findings"], json!([]));
        report["findings"].as_array().unwrap().iter().any(|finding| finding["fixable"] == true)
    };
    let (repo, text) = (guarded("exit 2"), settings("bash", START, 30));
    assert!(is_fixable(repo.file(SETTINGS, &text)));
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    assert!(!is_fixable(repo.file(SETTINGS, latin1)));
    // Only the index lacks the mode bit, and `--fix` stages nothing.
    let repo = guarded("exit 2");
    assert!(!is_fixable(repo.commit_all().must_git(&format!("update-index --chmod=-x {GUARD}"))));
    assert_eq!(repo.check_with("--fix").status, 1);
}

#[test]
fn a_fix_stages_nothing_and_keeps_the_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let (repo, owner) =
        (dormant(), |path| std::fs::metadata(path).map(|meta| (meta.uid(), meta.gid())).unwrap());
    let path = repo.commit_all().root.join(SETTINGS);
    // Only root can give the file away. For anyone else it stays their own.
    chown(&path, Some(4321), Some(4321)).ok();
    let before = owner(&path);
    repo.check_with("--fix");
    assert_eq!(owner(&path), before);
    assert_eq!(repo.try_git("status --porcelain").stdout, format!(" M {GUARD}\n M {SETTINGS}\n"));
}

#[test]
fn a_fix_that_is_killed_while_it_writes_leaves_nothing_behind() {
    let repo = dormant();
    repo.commit_all();
    // The first byte written to a file ends the process with SIGXFSZ.
    let ran = feed(
        repo.program("sh").args(["-c", "ulimit -c 0; ulimit -f 0; exec hookproof check --isolated --fix"]),
        "",
    );
    assert_eq!((ran.status, repo.try_git("status --porcelain").stdout.as_str()), (-1, ""));
}

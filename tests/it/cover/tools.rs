//! `uncovered-tool`, for the built-in tools.

use super::*;

const RULE: &str = "uncovered-tool";
const LOCKED: &str = "[[ $f == */golden/* ]] && no";
const SECRET: &str = "[[ $f == */payroll.csv ]] && no";

fn golden(matcher: &str, settings: Value) -> Repo {
    let repo = guarded(matcher, LOCKED, settings);
    repo.file("golden/report.md", "12\n");
    repo
}

#[test]
fn write_and_edit_go_together() {
    one(&golden("Write", json!({})), RULE, &["warning", "`Write(golden/report.md)`", "the Edit tool"]);
    one(&golden("Edit", json!({})), RULE, &["warning", "the Write tool"]);
}

#[test]
fn a_shell_write_is_a_note_until_something_approves_it() {
    one(&golden("Edit|Write", json!({})), RULE, &["note", "> golden/report.md`"]);
    one(&golden("Edit|Write", allowing(&["Bash(sed *)"])), RULE, &["warning", "`sed -i", "`Bash(sed *)`"]);
}

#[test]
fn deny_rules_and_the_sandbox_are_subtracted() {
    none(&golden("Edit|Write", json!({"permissions": {"deny": ["Edit(/golden/**)"]}})), RULE);
    none(
        &golden(
            "Edit|Write",
            json!({"sandbox": {"enabled": true, "filesystem": {"denyWrite": ["./golden"]}}}),
        ),
        RULE,
    );
    one(&golden("Edit|Write", json!({"sandbox": {"enabled": true}})), RULE, &["> golden/report.md`"]);
}

#[test]
fn a_notebook_has_another_field() {
    let no_shell = json!({"permissions": {"deny": ["Bash"]}});
    none(&golden("Edit|Write", no_shell.clone()), RULE);
    one(&golden("Edit|Write|NotebookEdit", no_shell.clone()), RULE, &["warning", "the NotebookEdit tool"]);
    one(
        golden("Edit|Write", no_shell).file("golden/a.ipynb", "{}"),
        RULE,
        &["golden/a.ipynb", "the NotebookEdit tool"],
    );
}

#[test]
fn a_read_guard_meets_grep_the_shell_and_mentions() {
    one(&guarded("Read", SECRET, json!({})), RULE, &["note", "`cat payroll.csv`", "Grep", "`@payroll.csv`"]);
    one(
        &guarded("Read", SECRET, json!({"permissions": {"deny": ["Bash"]}})),
        RULE,
        &["warning", "the Grep tool"],
    );
    let denying = |rules: &[&str]| guarded("Read", SECRET, json!({"permissions": {"deny": rules}}));
    one(&denying(&["Read(payroll.csv)"]), RULE, &["note", "through `grep -r KEY .`"]);
    none(&denying(&["Read(payroll.csv)", "Bash(grep *)"]), RULE);
}

#[test]
fn a_guard_on_cat_leaves_read_open() {
    one(&guarded("Bash", &refusing(r"cat .*\.env"), json!({})), RULE, &["the Read tool"]);
}

#[test]
fn powershell_counts_only_where_it_is_enabled() {
    let enabled = json!({"env": {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}});
    none(&guarded("Bash", &refusing("git.*push"), json!({})), RULE);
    one(&guarded("Bash", &refusing("git.*push"), enabled.clone()), RULE, &["warning", "the PowerShell tool"]);
    none(&guarded("Bash|PowerShell", &refusing("git.*push"), enabled), RULE);
}

#[test]
fn a_skill_runs_its_shell_past_pre_tool_use() {
    let skill = "---\nname: ship\n---\nState: !`git status`\nResult: !`git push origin main`\n";
    let open = guarded("Bash", &refusing("git.*push"), json!({}));
    one(open.file(".claude/skills/ship/SKILL.md", skill), RULE, &["warning .claude/skills/ship/SKILL.md:5"]);
    for settings in [
        json!({"hooks": {"PreSkillShellCommand": [group("Bash", GUARD)]}}),
        json!({"disableSkillShellExecution": true}),
    ] {
        none(
            guarded("Bash", &refusing("git.*push"), settings).file(".claude/skills/ship/SKILL.md", skill),
            RULE,
        );
    }
}

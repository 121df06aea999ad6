//! A gate tests state that the call itself will change, or that of another checkout.

use crate::policy::Severity;
use crate::probe::Profile;
use crate::probe::stale::{GitState, Stale, Staleness};
use crate::rules::{Finding, Project, Rule, describe};

pub const RULE: Rule = rule!("stale-state", check);

/// Agents chain `git add` and `git commit` all day, and seldom change to a protected branch in order to commit.
const STATES: [(GitState, Severity); 3] = [
    (GitState::Index, Severity::Warning),
    (GitState::Commits, Severity::Warning),
    (GitState::Branch, Severity::Note),
];
/// Where a team says how it works.
const HABITS: [&str; 4] = ["CLAUDE.md", "AGENTS.md", ".gitignore", ".claude/CLAUDE.md"];

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        let shown =
            STATES.into_iter().filter(|(_, severity)| project.wants_notes || *severity > Severity::Note);
        let mut findings: Vec<Finding> = shown
            .filter_map(|(state, severity)| Some(finding(&project.changed_by_call(hook, state)?, severity)))
            .collect();
        if profile.witnesses.iter().any(|witness| !witness.answer.always_refuses()) {
            let severity = if uses_worktrees(project, profile) { Severity::Warning } else { Severity::Note };
            let is_shown = project.wants_notes || severity > Severity::Note;
            findings.extend(
                is_shown
                    .then(|| project.wrong_checkout(hook))
                    .flatten()
                    .map(|stale| finding(&stale, severity)),
            );
        }
        findings
    })
}

fn uses_worktrees(project: &Project, profile: &Profile) -> bool {
    let mut files = HABITS.iter().map(|name| project.dir.join(name)).chain(profile.scripts.iter().cloned());
    project.tree.is_file(&project.dir.join(".worktreeinclude"))
        || files.any(|path| project.tree.read(&path).is_ok_and(|file| file.text.contains("worktree")))
}

fn finding(stale: &Stale, severity: Severity) -> Finding {
    let call = describe::call(&stale.payload);
    let what = match stale.state {
        GitState::Index => "the index",
        GitState::Commits => "the unpushed commits",
        GitState::Branch => "the branch",
        GitState::WorkTree => "the changed files",
    };
    let early = format!("the gate reads {what} before the call runs, so");
    let message = match (&stale.how, stale.state) {
        (Staleness::Opens, GitState::Branch) => format!("{early} from another branch {call} passes"),
        (Staleness::Opens, _) => {
            format!("{early} for {call} it finds nothing there, and the change goes unchecked")
        }
        (Staleness::Shuts, GitState::Branch) => {
            format!("{early} it refuses {call}, which leaves the branch first")
        }
        (Staleness::Shuts, _) => format!("{early} it finds nothing there and refuses {call}"),
        (Staleness::AfterMove, _) => {
            format!(
                "the gate reads {what} of the agent's own folder, so {call} is judged by the wrong checkout"
            )
        }
        (Staleness::InWorktree, _) => format!(
            "the gate reads {what} of the folder in which the session started, so in a worktree {call} is judged by the wrong checkout"
        ),
    };
    let help = match (&stale.how, stale.state) {
        (Staleness::AfterMove, _) => {
            "Take the folder from the command's `cd` or `-C`, and pass it to `git -C`."
        }
        (Staleness::InWorktree, _) => {
            "Ask git in the payload's `cwd`, which follows the agent into a worktree."
        }
        (Staleness::Shuts, GitState::Branch) => "When the command creates a branch first, judge that branch.",
        (_, GitState::Branch) => {
            "Refuse a command that also has `git checkout` or `git switch`, and ask for two calls."
        }
        (_, GitState::Index) => {
            "When the command also stages (`git add`, `commit -a`), read `git status --porcelain`, or refuse it and \
             ask for two calls. Git's own `pre-commit` hook sees the real index."
        }
        _ => {
            "Refuse a command that also has `git commit`, and ask for two calls, or check in git's own `pre-push` hook."
        }
    };
    let is_elsewhere = matches!(stale.how, Staleness::AfterMove | Staleness::InWorktree);
    let key = if is_elsewhere { "checkout" } else { what };
    Finding::new(severity, &stale.loc, message).help(help).shown_by(&stale.payload).key(key)
}

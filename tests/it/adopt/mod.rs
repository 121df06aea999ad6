//! Adopting the check: waivers, changes, formats, fixes, and the files that ship for CI.

mod advice;
mod change;
mod checkouts;
mod fix;
mod formats;
mod input;
mod losses;
mod posture;
mod shipped;
mod waivers;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Repo, feed};

const GUARD: &str = ".claude/hooks/guard.sh";
const START: &str = "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh";

/// A guard that refuses commands that match `pattern`, and ends its refusal with `ending` on line 5.
fn guard(pattern: &str, ending: &str) -> String {
    format!(
        "#!/bin/bash\ncommand=$(jq -r .tool_input.command)\nif echo \"$command\" | grep -qE '{pattern}'; then\n  \
         echo 'Blocked: ask the platform team' >&2\n  {ending}\nfi\n"
    )
}

/// With `exit 1`, its one error is `cannot-block`.
fn guarded(ending: &str) -> Repo {
    let repo = Repo::new();
    repo.hook("PreToolUse", "Bash", START).script(GUARD, &guard("terraform.*destroy", ending));
    repo
}

/// Settings in which each of these events, which do not exist, is an `unknown-event`.
fn misspelled(events: &[String]) -> Value {
    let entry =
        |event: &String| (event.clone(), json!([{"hooks": [{"type": "command", "command": "true"}]}]));
    json!({"hooks": events.iter().map(entry).collect::<serde_json::Map<_, _>>()})
}

fn project_file(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

impl Repo {
    /// Another program, with nothing of this machine but its `PATH`, on which hookproof comes first.
    fn program(&self, name: &str) -> Command {
        let own = Path::new(env!("CARGO_BIN_EXE_hookproof")).parent().unwrap().display();
        let mut command = Command::new(name);
        command.current_dir(&self.root).env_clear().env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("PATH", format!("{own}:{}", std::env::var("PATH").unwrap()));
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    fn try_git(&self, words: &str) -> Ran {
        feed(self.program("git").args(words.split(' ')), "")
    }

    fn must_git(&self, words: &str) -> &Self {
        let ran = self.try_git(words);
        assert_eq!(ran.status, 0, "git {words}: {}{}", ran.stdout, ran.stderr);
        self
    }

    pub fn commit_all(&self) -> &Self {
        self.must_git("init -q -b main").must_git("add -A").must_git("commit -q --allow-empty -m step")
    }

    fn policy_text(&self, text: &str) -> &Self {
        self.file("hookproof.toml", format!("version = 1\n{text}\n"))
    }

    fn text_of(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    fn check_with(&self, flags: &str) -> Ran {
        self.run(&["check"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
    }

    fn report_with(&self, flags: &str) -> Value {
        self.json(&["check"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
    }

    /// `SEVERITY RULE` for each finding shown.
    fn shown_with(&self, flags: &str) -> Vec<String> {
        let brief = |finding: &Value| format!("{} {}", finding["severity"], finding["rule"]).replace('"', "");
        self.report_with(flags)["findings"].as_array().unwrap().iter().map(brief).collect()
    }

    /// The messages of one rule.
    fn said_with(&self, flags: &str, rule: &str) -> Vec<String> {
        let report = self.report_with(flags);
        let own = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
        own.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
    }
}

const NONE: [&str; 0] = [];

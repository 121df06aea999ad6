//! `Tool(specifier)`: the grammar of `if` and of permission rules, and what an `if` fires for.

use std::path::{Component, Path, PathBuf};

use super::command::Line;
use super::{Payload, glob, tool};
use crate::source::paths;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub text: String,
    /// Under its present name. Text that is no rule at all ends up here whole, and matches no tool.
    pub tool: String,
    /// None for every call of the tool.
    pub specifier: Option<String>,
}

/// What path patterns are resolved against, besides the payload's `cwd`.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    /// The path with symbolic links resolved, as far as it exists.
    pub resolve: &'a dyn Fn(&Path) -> PathBuf,
}

/// How far a relative path pattern reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PathUse {
    /// It is also tried as a plain wildcard on the whole path, so `*.ts` matches anywhere.
    Condition,
    /// `src/**` matches at any depth.
    Restriction,
    Approval,
}

impl Rule {
    pub fn parse(text: &str) -> Self {
        let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let (name, specifier) = parts.filter(|(name, _)| !name.is_empty()).unwrap_or((text, ""));
        let specifier =
            (!matches!(specifier, "" | "*")).then(|| specifier.replace("\\(", "(").replace("\\)", ")"));
        Self { text: text.to_owned(), tool: tool(name).map_or(name, |tool| &tool.name).to_owned(), specifier }
    }

    /// Whether it is about this tool. A Bash rule covers Monitor too.
    pub fn names(&self, tool: &str) -> bool {
        self.tool == tool || (self.tool == "Bash" && tool == "Monitor")
    }

    /// As an `if`: whether the hook runs for this payload. It errs towards running.
    pub fn fires(&self, payload: &Payload, places: &Places) -> bool {
        let Some(name) = payload.tool().filter(|name| self.names(name)) else {
            return false;
        };
        let Some(specifier) = &self.specifier else {
            return true;
        };
        if let Some(command) = payload.command() {
            let line = Line::read(command);
            return line.opaque
                || (line.expands && !self.names_only_a_program())
                || line
                    .commands
                    .iter()
                    .any(|command| command.forms(false).any(|form| self.takes_command(&form)));
        }
        match (name, payload.path()) {
            ("Grep" | "Glob", _) => glob::text(specifier, payload.subject().unwrap_or("")),
            (_, Some(path)) => {
                self.takes_path(Path::new(path), payload.cwd(), places.project, places, PathUse::Condition)
            }
            _ => false,
        }
    }

    /// Whether an `if` on this tool can have a specifier at all.
    pub fn specifier_is_read(&self) -> bool {
        use super::Capability::{Read, Shell, Write};
        tool(&self.tool).is_some_and(|tool| tool.can(Shell) || tool.can(Read) || tool.can(Write))
    }

    /// `git *`, `git:*` or `git*`: no argument can change whether it matches.
    fn names_only_a_program(&self) -> bool {
        let stem = self.specifier.as_deref().and_then(|specifier| specifier.trim().strip_suffix('*'));
        stem.is_some_and(|stem| !stem.trim_end_matches([' ', ':']).contains([' ', '*']))
    }

    /// Against one simple command, its words joined by spaces.
    pub(super) fn takes_command(&self, command: &str) -> bool {
        let Some(pattern) = self.specifier.as_deref().map(str::trim) else {
            return true;
        };
        let starts = |stem: &str| {
            command.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        match (pattern.strip_suffix(":*"), pattern.strip_suffix(" *")) {
            (Some(stem), _) if !stem.is_empty() => starts(stem),
            (_, Some(stem)) if stem == command && !stem.contains('*') => true,
            _ => glob::text(pattern, command),
        }
    }

    /// Against a file. `root` is what a pattern with one leading slash starts from.
    pub(super) fn takes_path(
        &self,
        path: &Path,
        cwd: &Path,
        root: &Path,
        places: &Places,
        usage: PathUse,
    ) -> bool {
        let Some(pattern) = self.specifier.as_deref() else {
            return true;
        };
        let (base, pattern, rooted) = match pattern.as_bytes() {
            [b'/', b'/', ..] => (Path::new("/"), &pattern[2..], true),
            [b'~', b'/', ..] => (places.home, &pattern[2..], true),
            [b'/', ..] => (root, &pattern[1..], true),
            _ => (cwd, pattern.strip_prefix("./").unwrap_or(pattern), false),
        };
        let stem = pattern.strip_suffix("/**").unwrap_or(pattern);
        let judged = if usage == PathUse::Restriction { stem } else { pattern };
        let anchored = rooted || (judged.trim_end_matches('/').contains('/') && !judged.starts_with("**/"));
        let takes = |path: &Path| {
            let in_project = || {
                path.strip_prefix(places.project).ok().filter(|_| !anchored && usage != PathUse::Condition)
            };
            let inside = path.strip_prefix(base).ok().or_else(in_project);
            inside.is_some_and(|inside| glob::path(stem, anchored, &parts(inside)))
                || (usage == PathUse::Condition && !rooted && glob::text(pattern, &paths::text(path)))
        };
        let written = paths::join(cwd, path);
        takes(&written)
            || Some((places.resolve)(&written)).is_some_and(|real| real != written && takes(&real))
    }
}

fn parts(path: &Path) -> Vec<&str> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    names.filter_map(|part| part.as_os_str().to_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Event;

    fn fires(rule: &str, tool: &str, subject: &str) -> bool {
        let dir = Path::new("/p");
        let places = Places { project: dir, home: Path::new("/h"), resolve: &|path| path.to_owned() };
        Rule::parse(rule).fires(&Payload::about(Event::pre_tool_use(), tool, subject, dir), &places)
    }

    #[test]
    fn a_command_pattern_sees_each_simple_command() {
        for command in
            ["git commit", "a && sudo git commit -m x", "G=git; $G commit", "echo $(date)", "{ ls; }"]
        {
            assert!(fires("Bash(git commit *)", "Bash", command), "{command}");
        }
        for command in ["git commit-tree", "git -C a commit", "/usr/bin/git commit", "echo \"at $(date)\""] {
            assert!(!fires("Bash(git commit *)", "Bash", command), "{command}");
        }
        assert!(!fires("Bash(git commit *)|Bash(git push *)", "Bash", "git push"));
    }

    #[test]
    fn a_path_pattern_names_one_tool() {
        assert!(fires("Write(*.ts)", "Write", "/elsewhere/a.ts") && fires("Write(src/**)", "Write", "src/a"));
        assert!(!fires("Edit(*.ts)", "Write", "a.ts") && !fires("Write(src/**)", "Write", "pkg/src/a"));
    }
}

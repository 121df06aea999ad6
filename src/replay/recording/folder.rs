//! Finds the project folder that a recorded call belongs to, and moves its paths to another.

use serde_json::Value;

const SEPARATORS: [char; 2] = ['/', '\\'];
const WORKTREES: &str = "/.claude/worktrees/";

/// The host keeps a project's transcripts in a folder named after its path, with `-` for all but letters and digits.
pub fn named_by<'a>(transcript: &str, cwd: &'a str) -> Option<&'a str> {
    let parent = |path: &&'a str| path.rsplit_once(SEPARATORS).map(|(parent, _)| parent);
    let mut ancestors = std::iter::successors(Some(cwd), parent).take(64).filter(|path| !path.is_empty());
    ancestors.find(|path| {
        let slug = slug(path);
        transcript.split(SEPARATORS).any(|part| part == slug || is_for_worktree_of(part, &slug))
    })
}

fn slug(path: &str) -> String {
    path.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// When a conversation enters a work tree, the host moves its whole transcript to the folder named after that.
pub fn is_for_worktree_of(name: &str, project: &str) -> bool {
    name.strip_prefix(project).is_some_and(|rest| rest.starts_with(&slug(WORKTREES)))
}

/// The project itself, for a folder in one of its work trees.
pub fn checkout(folder: &str) -> &str {
    folder.split_once(WORKTREES).map_or(folder, |(project, _)| project)
}

/// The work tree that the host made for an agent, when `cwd` lies in one: it stands for the project.
pub fn worktree(cwd: &str) -> Option<&str> {
    let (_, rest) = cwd.split_once(WORKTREES)?;
    cwd.strip_suffix(rest.find('/').and_then(|end| rest.get(end..)).unwrap_or(""))
}

pub fn inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
}

/// `text` with `to` wherever it names the folder `from` or something in it.
pub fn moved(text: &str, from: &str, to: &str) -> String {
    if from.len() < 2 {
        return text.to_owned();
    }
    if let Some(rest) = text.strip_prefix(from).filter(|rest| rest.starts_with('\\') && from.contains('\\')) {
        return format!("{to}{}", rest.replace('\\', "/"));
    }
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '~');
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(from) {
        done.push_str(before);
        let whole = !done.ends_with(in_name) && !after.starts_with(in_name);
        done.push_str(if whole { to } else { from });
        rest = after;
    }
    done + rest
}

/// The same, for every string in a value.
pub fn move_all(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = moved(text, from, to),
        Value::Array(items) => items.iter_mut().for_each(|item| move_all(item, from, to)),
        Value::Object(fields) => fields.values_mut().for_each(|field| move_all(field, from, to)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transcripts_folder_names_the_project() {
        assert_eq!(
            named_by("projects/-srv-my-app/s/subagents/a.jsonl", "/srv/my.app/web"),
            Some("/srv/my.app")
        );
        assert_eq!(named_by("copied/a.jsonl", "/srv/my.app/web"), None);
        assert_eq!(worktree("/srv/app/.claude/worktrees/fix/web"), Some("/srv/app/.claude/worktrees/fix"));
    }

    #[test]
    fn only_whole_names_move() {
        assert_eq!(
            moved("cd /app && ls /app/a /app2 /x/app", "/app", "/to"),
            "cd /to && ls /to/a /app2 /x/app"
        );
        assert_eq!(moved(r"C:\app\src\a.ts", r"C:\app", "/to"), "/to/src/a.ts");
        assert_eq!(moved("/etc", "/", "/to"), "/etc");
    }
}

//! Names in messages, and which known name a wrong one was meant to be.

use crate::decide::clip;

/// A command, matcher or rule, short enough to quote in a sentence.
pub fn short(text: &str) -> String {
    clip(text, 72)
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// They differ only in case and punctuation.
pub fn same_letters(a: &str, b: &str) -> bool {
    letters(a) == letters(b)
}

/// The known name that is a slip of the hand away, if there is one.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = letters(name);
    let slips = match name.len() {
        0..=3 => 0,
        4..=8 => 1,
        _ => 2,
    };
    let near = known
        .into_iter()
        .map(|known| (letters(known), known))
        .filter(|(other, _)| other.len().abs_diff(name.len()) <= slips);
    let scored = near.map(|(other, known)| (strsim::osa_distance(&name, &other), known));
    scored
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, known)| known)
}

/// It is written like the host's own names, so a newer release could have it.
pub fn looks_like_a_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphanumeric())
}

/// A path that starts with this folder is meant to be absolute.
pub fn is_system_folder(name: &str) -> bool {
    ["home", "Users", "etc", "tmp", "var", "opt", "usr", "root", "srv", "mnt", "private", "proc"]
        .contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slip_counts_as_near() {
        let known = ["PreToolUse", "PreCompact", "Stop"];
        assert_eq!(nearest("pre_tool_use", known), Some("PreToolUse"));
        assert_eq!(nearest("PreTolUse", known), Some("PreToolUse"));
        assert_eq!(nearest("PreCommit", known), None);
    }
}

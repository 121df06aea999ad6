//! The patch that some hosts send in place of a path and its content. Its first file is the call's.

use std::ops::Range;

const HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

/// A patch that makes a file, or with `old` one that changes it.
pub(super) fn write(path: &str, old: Option<&str>, new: &str) -> String {
    let change = match old {
        Some(old) => format!("{}{path}\n@@\n{}", HEADERS[1], marked('-', old)),
        None => format!("{}{path}\n", HEADERS[0]),
    };
    format!("*** Begin Patch\n{change}{}*** End Patch\n", marked('+', new))
}

pub(super) fn delete(path: &str) -> String {
    format!("*** Begin Patch\n{}{path}\n*** End Patch\n", HEADERS[2])
}

/// The patch, with a harmless file before its own.
pub(super) fn behind_another(patch: &str) -> String {
    patch.replacen('\n', &format!("\n{}notes.md\n+Done.\n", HEADERS[0]), 1)
}

pub(super) fn files(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)))
}

fn marked(sign: char, text: &str) -> String {
    text.strip_suffix('\n').unwrap_or(text).split('\n').map(|line| format!("{sign}{line}\n")).collect()
}

fn lines(patch: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    patch.split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        (start, line.strip_suffix('\n').unwrap_or(line))
    })
}

pub(super) fn path(patch: &str) -> Option<Range<usize>> {
    lines(patch).find_map(|(start, line)| {
        let header = HEADERS.iter().find(|header| line.starts_with(**header))?;
        Some(start + header.len()..start + line.len())
    })
}

/// The first run of lines with this sign, from behind the first sign to the end of the last line.
fn run(patch: &str, sign: char) -> Option<Range<usize>> {
    let mut run = lines(patch)
        .skip_while(|(_, line)| !line.starts_with(sign))
        .take_while(|(_, line)| line.starts_with(sign));
    let first = run.next()?;
    let (start, line) = run.last().unwrap_or(first);
    Some(first.0 + 1..start + line.len())
}

pub(super) fn added(patch: &str) -> Option<Range<usize>> {
    run(patch, '+')
}

/// The text of the lines with this sign.
pub(super) fn text(patch: &str, sign: char) -> Option<String> {
    Some(patch.get(run(patch, sign)?)?.replace(&format!("\n{sign}"), "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_reads_back() {
        let patch = write("a b.txt", Some("old"), "one\ntwo\n");
        assert_eq!(patch, "*** Begin Patch\n*** Update File: a b.txt\n@@\n-old\n+one\n+two\n*** End Patch\n");
        assert_eq!(&patch[path(&patch).unwrap()], "a b.txt");
        assert_eq!(
            (text(&patch, '-').unwrap(), text(&patch, '+').unwrap()),
            ("old".into(), "one\ntwo".into())
        );
    }
}

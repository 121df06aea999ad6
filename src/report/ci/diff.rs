//! What `--fix` would write, as a unified diff.

use std::ops::Range;
use std::path::Path;

use diffy::DiffOptions;

use crate::report::excerpt::secrets;
use crate::report::terminal::plain;
use crate::source::secrets::HIDDEN;
use crate::source::{Edits, Encoding, File, Tree, decode, paths};

/// `tree` is as it was before the edits. Paths start at `top`.
pub fn render(tree: &Tree, edits: &Edits, top: &Path) -> String {
    let mut changed: Vec<&Path> = edits.content.keys().chain(&edits.executable).map(AsRef::as_ref).collect();
    changed.sort();
    changed.dedup();
    let mut text = String::new();
    for path in changed {
        let name = plain(&paths::relative(path, top)).into_owned();
        if edits.content.contains_key(path) && tree.read(path).is_ok_and(|file| file.private) {
            text += &format!("# {name} changes too. Git does not track it, so it is not shown.\n");
            continue;
        }
        text += &format!("diff --git a/{name} b/{name}\n");
        if edits.executable.contains(path) {
            text += "old mode 100644\nnew mode 100755\n";
        }
        if let Some(bytes) = edits.content.get(path) {
            let [old, new] =
                [tree.bytes(path).unwrap_or_default(), bytes.clone()].map(|bytes| shown(path, bytes));
            let mut options = DiffOptions::new();
            options.set_original_filename(format!("a/{name}")).set_modified_filename(format!("b/{name}"));
            text += &options.create_patch(&old, &new).to_string();
        }
    }
    text
}

/// The file's text without secrets, and without control characters other than tabs and line ends.
fn shown(path: &Path, bytes: Vec<u8>) -> String {
    let (text, encoding) = decode(bytes);
    let file = File::new(path.to_owned(), text, encoding);
    let mut shown = String::from(if encoding == Encoding::Utf8Bom { "\u{FEFF}" } else { "" });
    let mut start = 0;
    for line in file.text.split_inclusive('\n') {
        let body = start..start + line.trim_end_matches(['\r', '\n']).len();
        shown += &masked(&file, body.clone()).split('\t').map(plain).collect::<Vec<_>>().join("\t");
        shown += &line[body.len()..];
        start += line.len();
    }
    shown
}

fn masked(file: &File, line: Range<usize>) -> String {
    let mut text = file.text[line.clone()].to_owned();
    for secret in secrets(file, line.clone()).into_iter().rev().take_while(|secret| secret.end > line.start) {
        let within = secret.start.max(line.start) - line.start..secret.end.min(line.end) - line.start;
        if text.get(within.clone()).is_some() {
            text.replace_range(within, HIDDEN);
        }
    }
    text
}

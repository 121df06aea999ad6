//! Blanks the comments and strings of a file, so that what is left can be searched as code.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::platform::sources::Family;

/// Template literals inside one another.
const NESTING: usize = 32;

pub struct Masked {
    /// ASCII, with every offset as in the file. A string leaves one `"`.
    pub code: String,
    /// With Python's docstrings.
    pub comments: Vec<Range<usize>>,
}

pub fn mask(text: &str, family: Family) -> Masked {
    let bytes = text.as_bytes();
    let (mut code, mut comments, mut at) = (bytes.to_vec(), Vec::new(), 0);
    while let Some(skipped) =
        bytes[at..].iter().position(|byte| matches!(byte, b'#' | b'/' | b'"' | b'\'' | b'`' | 128..))
    {
        at += skipped;
        if let Some(end) = comment_end(bytes, at, family) {
            code[at..end].fill(b' ');
            comments.push(at..end);
            at = end;
        } else if let Some(end) = string_end(bytes, at, family).or_else(|| regex_end(&code, at, family)) {
            let is_first =
                code[..at].iter().rev().find(|byte| **byte != b' ').is_none_or(|byte| *byte == b'\n');
            if family == Family::Python && is_first && bytes[at..].starts_with(&[bytes[at]; 3]) {
                comments.push(at..end);
            }
            code[at..end].fill(b' ');
            code[at] = b'"';
            at = end;
        } else {
            if !code[at].is_ascii() {
                code[at] = b'_';
            }
            at += 1;
        }
    }
    if family == Family::Rust {
        blank_tests(&mut code);
    }
    Masked { code: String::from_utf8(code).unwrap_or_default(), comments }
}

/// Each top-level item under `#[cfg(test)]` that has a block.
fn blank_tests(code: &mut [u8]) {
    let mut from = 0;
    while let Some(start) = memmem::find(&code[from..], b"#[cfg(test)]").map(|found| from + found) {
        let is_top_level = start == 0 || code[start - 1] == b'\n';
        let has_block =
            is_top_level && code[start..].iter().find(|byte| matches!(byte, b'{' | b';')) == Some(&b'{');
        from = if has_block { after(code, start, b"\n}") } else { start + 1 };
        if has_block {
            code[start..from].fill(b' ');
        }
    }
}

fn after(bytes: &[u8], from: usize, closer: &[u8]) -> usize {
    memmem::find(&bytes[from..], closer).map_or(bytes.len(), |found| from + found + closer.len())
}

fn comment_end(bytes: &[u8], at: usize, family: Family) -> Option<usize> {
    let line_end = || memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found);
    match (&bytes[at..], family == Family::Python) {
        ([b'#', ..], true) | ([b'/', b'/', ..], false) => Some(line_end()),
        ([b'/', b'*', ..], false) => Some(after(bytes, at + 2, b"*/")),
        _ => None,
    }
}

fn string_end(bytes: &[u8], at: usize, family: Family) -> Option<usize> {
    let rest = &bytes[at..];
    match (rest[0], family) {
        (quote @ (b'"' | b'\''), Family::Python) if rest.starts_with(&[quote; 3]) => {
            Some(escaped_end(bytes, at + 3, &[quote; 3], true).unwrap_or(bytes.len()))
        }
        (b'`', Family::Go) => Some(after(bytes, at + 1, b"`")),
        (b'`', Family::Script) => Some(template_end(bytes, at + 1, 0)),
        (b'"', Family::Rust) => {
            let hashes = bytes[..at].iter().rev().take_while(|byte| **byte == b'#').count();
            Some(if bytes[..at - hashes].ends_with(b"r") {
                after(bytes, at + 1, &[b"\"".as_slice(), &bytes[at - hashes..at]].concat())
            } else {
                escaped_end(bytes, at + 1, b"\"", true).unwrap_or(bytes.len())
            })
        }
        // A lifetime has no closing quote.
        (b'\'', Family::Rust) if !matches!(rest, [_, b'\\', ..] | [_, _, b'\'', ..]) => None,
        (quote @ (b'"' | b'\''), _) => escaped_end(bytes, at + 1, &[quote], false),
        _ => None,
    }
}

/// `None` if it never closes, as with an apostrophe in JSX.
fn escaped_end(bytes: &[u8], mut at: usize, closer: &[u8], spans_lines: bool) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return None,
            byte if byte == closer[0] && bytes[at..].starts_with(closer) => return Some(at + closer.len()),
            _ => at += 1,
        }
    }
}

fn template_end(bytes: &[u8], mut at: usize, depth: usize) -> usize {
    let mut braces = 0;
    while let Some(byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'`' if braces == 0 || depth == NESTING => return at,
            b'`' => at = template_end(bytes, at, depth + 1),
            b'{' if braces > 0 || bytes[at - 2] == b'$' => braces += 1,
            b'}' if braces > 0 => braces -= 1,
            _ => {}
        }
    }
    bytes.len()
}

/// A slash starts a pattern where no operand comes before it.
fn regex_end(code: &[u8], at: usize, family: Family) -> Option<usize> {
    /// Bytes in one pattern.
    const LONGEST: usize = 1_000;
    if family != Family::Script || code[at] != b'/' {
        return None;
    }
    let before = code[..at].trim_ascii_end();
    if !(before.last().is_none_or(|byte| b"(,=:[!&|?{;".contains(byte)) || before.ends_with(b"return")) {
        return None;
    }
    let (mut end, mut in_class) = (at + 1, false);
    while end < at + LONGEST {
        match *code.get(end)? {
            b'\\' => end += 1,
            b'\n' => return None,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(end + 1),
            _ => {}
        }
        end += 1;
    }
    None
}

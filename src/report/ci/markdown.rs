//! The findings as a job summary or a comment on a pull request.

use std::path::Path;

use crate::decide::{call_text, clip};
use crate::report::check::Report;
use crate::report::terminal::{count, plain};
use crate::rules::Finding;
use crate::source::{Loc, paths};
use crate::triage::Unread;

/// A comment on GitHub holds 65,536 characters.
const MOST_BYTES: usize = 60_000;

/// Paths start at `top`.
pub fn render(report: &Report, top: &Path) -> String {
    let review = &report.review;
    let mut text = format!("## hookproof\n\n{}\n\n", prose(&report.outcome()));
    let findings = report.shown().map(|finding| item(finding, review.anchor(finding), top));
    let unread = |unread: &Unread| {
        format!("- **not analysed** {}: {}\n", place(&unread.gap.loc, top), prose(&unread.message()))
    };
    let invariants =
        review.invariants.iter().map(|tried| format!("- **invariant** {}\n", prose(&tried.to_string())));
    let mut items = findings.chain(review.unread.iter().map(unread)).chain(invariants);
    while let Some(item) = items.next() {
        if text.len() + item.len() > MOST_BYTES - 100 {
            return text
                + &format!("\n{} left out for lack of room.\n", count(items.count() + 1, "more item"));
        }
        text += &item;
    }
    text
}

fn item(finding: &Finding, anchor: &Loc, top: &Path) -> String {
    let (severity, message) = (finding.severity.name(), prose(&finding.message));
    let mut lines = vec![format!("- **{severity}** `{}` {}: {message}", finding.rule, place(anchor, top))];
    lines.extend((*anchor != finding.loc).then(|| format!("At {}", place(&finding.loc, top))));
    lines.extend(
        finding.related.iter().map(|hop| format!("{}: {}", place(&hop.loc, top), prose(&hop.message))),
    );
    lines.extend(
        finding.witness.iter().map(|payload| format!("Witness: {}", code(&clip(&call_text(payload), 200)))),
    );
    // The lines after the first are code to paste.
    let help = |(at, line)| if at == 0 { format!("Help: {}", prose(line)) } else { code(line) };
    lines.extend(finding.help.iter().flat_map(|text| text.lines().enumerate().map(help)));
    lines.join("\n  - ") + "\n"
}

fn place(loc: &Loc, top: &Path) -> String {
    code(&format!("{}:{}", paths::relative(loc.path(), top), loc.line()))
}

/// Any text as one code span.
pub fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", plain(text))
}

/// A message, whose backticks mark code. No other markup, link or mention in it takes effect.
pub fn prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let mut written = String::new();
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_empty()) {
        if index % 2 == 1 && index + 1 < parts.len() {
            // Two spans that touch would read as one longer fence.
            written.extend(written.ends_with('`').then_some(' '));
            written += &code(part);
            continue;
        }
        for c in plain(part).chars() {
            written.extend("\\*_[]<>&~|$#!".contains(c).then_some('\\'));
            written.push(c);
            written.extend((c == '@').then_some("&#8203;"));
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scanned_text_stays_text() {
        assert_eq!(
            prose("`a<b` <img> [x](y) @all\n`<i>"),
            "`a<b` \\<img\\> \\[x\\](y) @&#8203;all\\\\n\\<i\\>"
        );
        assert_eq!(prose("`a``<b>`"), "`a` `<b>`");
        assert_eq!(code("echo `id`"), "`` echo `id` ``");
    }
}

//! GitHub workflow commands, which become annotations.

use std::path::Path;

use crate::decide::{call_text, clip};
use crate::policy::Severity;
use crate::report::check::Report;
use crate::report::terminal::{count, plain};
use crate::rules::Finding;
use crate::source::{Loc, paths};
use crate::triage::Review;

/// GitHub drops annotations of one level beyond this many in a step.
const A_STEP: usize = 10;

struct Annotation<'a> {
    title: String,
    loc: &'a Loc,
    /// The first is the message.
    lines: Vec<String>,
}

/// Paths start at `top`.
pub fn render(report: &Report, top: &Path) -> String {
    let review = &report.review;
    let mut text = String::new();
    for (level, severity) in
        [("error", Severity::Error), ("warning", Severity::Warning), ("notice", Severity::Note)]
    {
        let findings = report.shown().filter(|finding| finding.severity == severity);
        let mut annotations: Vec<_> = findings.map(|finding| Annotation::of(finding, review, top)).collect();
        annotations.extend(review.unread.iter().filter(|unread| unread.severity() == severity).map(
            |unread| Annotation {
                title: "not analysed".into(),
                loc: &unread.gap.loc,
                lines: vec![unread.message()],
            },
        ));
        let rest =
            annotations.split_off(if annotations.len() > A_STEP { A_STEP - 1 } else { annotations.len() });
        for Annotation { title, loc, lines } in &annotations {
            text += &command(level, &position(loc, top), title, lines);
        }
        if !rest.is_empty() {
            let line =
                |left: &Annotation| format!("{}: {}: {}", place(left.loc, top), left.title, left.lines[0]);
            let title = count(rest.len(), &format!("more {level}"));
            text += &command(level, "", &title, &rest.iter().map(line).collect::<Vec<_>>());
        }
    }
    text + &report.outcome() + "\n"
}

impl<'a> Annotation<'a> {
    fn of(finding: &'a Finding, review: &'a Review, top: &Path) -> Self {
        // A line of a layer outside the repository cannot be annotated.
        let anchor = review.anchor(finding);
        let loc = [anchor]
            .into_iter()
            .chain(finding.places())
            .find(|loc| loc.path().starts_with(top))
            .unwrap_or(anchor);
        let mut lines = vec![finding.message.clone()];
        lines.extend((*loc != finding.loc).then(|| format!("at {}", place(&finding.loc, top))));
        lines.extend(finding.related.iter().map(|hop| format!("{}: {}", place(&hop.loc, top), hop.message)));
        lines.extend(
            finding.witness.iter().map(|payload| format!("witness: {}", clip(&call_text(payload), 200))),
        );
        lines.extend(
            finding
                .help
                .iter()
                .flat_map(|help| format!("help: {help}").lines().map(String::from).collect::<Vec<_>>()),
        );
        Self { title: finding.rule.into(), loc, lines }
    }
}

fn place(loc: &Loc, top: &Path) -> String {
    format!("{}:{}", paths::relative(loc.path(), top), loc.line())
}

fn position(loc: &Loc, top: &Path) -> String {
    format!("file={},line={},col={},", property(&paths::relative(loc.path(), top)), loc.line(), loc.column())
}

fn command(level: &str, position: &str, title: &str, lines: &[String]) -> String {
    let message = lines.iter().map(|line| data(line)).collect::<Vec<_>>().join("%0A");
    format!("::{level} {position}title={}::{message}\n", property(&format!("hookproof: {title}")))
}

/// With no line end left in it, scanned text cannot start a command of its own.
fn data(text: &str) -> String {
    plain(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

//! What changed since an earlier audit.

use super::page::*;
use crate::audit::{Audit, Change, Since, Trend};
use crate::report::terminal::count;

/// A longer table of changes that are not for the worse starts folded.
const ROWS: usize = 12;

pub fn section<'a>(audit: &Audit, since: &Since) -> Vec<Block<'a>> {
    let mut blocks = vec![Block::Heading(2, "since".into(), format!("Since the audit of {}", since.date))];
    blocks.extend(since.changes.is_empty().then(|| paragraph("Nothing that was compared has changed.")));
    let head: Vec<&str> =
        audit.fleet.iter().map(|_| "Repository").chain(["Kind", "What", "Then", "Now"]).collect();
    for (trend, tone, words) in [
        (Trend::Worse, Tone::Bad, "for the worse"),
        (Trend::Better, Tone::Good, "for the better"),
        (Trend::Changed, Tone::Neutral, "of other kinds"),
    ] {
        let row = |change: &Change| {
            let name = audit.fleet.iter().map(|_| vec![Span::Code(change.repository.clone())]);
            let states =
                [&change.before, &change.after].map(|state| line(state.as_deref().unwrap_or("absent")));
            name.chain([line(change.topic), line(&change.subject)]).chain(states).collect::<Vec<Line>>()
        };
        let rows: Vec<_> = since.changes.iter().filter(|change| change.trend == trend).map(row).collect();
        let summary = vec![Span::Badge(tone, format!("{} {words}", count(rows.len(), "change")))];
        match rows.len() {
            0 => {}
            many if many > ROWS && trend != Trend::Worse => {
                blocks.push(Block::Fold(String::new(), summary, vec![table(&head, rows, "")]))
            }
            _ => blocks.extend([Block::Paragraph(summary), table(&head, rows, "")]),
        }
    }
    blocks.extend((since.hookproof_version != audit.hookproof_version).then(|| {
        paragraph(format!(
            "That audit was made by hookproof {}, so a change may be one in the analysis.",
            since.hookproof_version
        ))
    }));
    let topics: Vec<&str> = since.not_compared.iter().copied().collect();
    blocks.extend((!topics.is_empty()).then(|| {
        paragraph(format!("It does not record these kinds, which were not compared: {}.", topics.join(", ")))
    }));
    blocks
}

//! Draws one finding with miette.

use std::fmt;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::excerpt::{Excerpt, excerpt};
use super::terminal::{Ink, Terminal, plain};
use crate::policy::Severity;
use crate::probe::baseline;
use crate::rules::Finding;
use crate::source::Loc;

/// Hops beyond this many are left to the other formats.
const HOPS_SHOWN: usize = 6;

/// One line of a file, as an excerpt shows it.
struct Line {
    name: String,
    number: usize,
    column: usize,
    excerpt: Excerpt,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let text = self.excerpt.text.as_bytes();
        let whole = (0, text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            text,
            whole,
            self.number - 1,
            self.column - 1,
            1,
        )))
    }
}

struct Drawn {
    message: String,
    severity: miette::Severity,
    line: Option<Line>,
    label: Option<String>,
}

impl fmt::Display for Drawn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Drawn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Drawn {}

impl Diagnostic for Drawn {
    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.line.as_ref().map(|line| line as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let mark = self.line.as_ref()?.excerpt.mark.clone();
        Some(Box::new(std::iter::once(LabeledSpan::new_primary_with_span(self.label.clone(), mark))))
    }
}

fn line(loc: &Loc, terminal: &Terminal) -> Option<Line> {
    Some(Line {
        name: terminal.path(loc.path()),
        number: loc.line(),
        column: loc.column(),
        excerpt: excerpt(loc)?,
    })
}

/// The heading, the message over its excerpt, then the hops, the witness and the fix.
pub fn draw(finding: &Finding, terminal: &Terminal, out: &mut String) {
    let (severity, ink) = match finding.severity {
        Severity::Error => (miette::Severity::Error, Ink::Red),
        Severity::Warning => (miette::Severity::Warning, Ink::Yellow),
        Severity::Note => (miette::Severity::Advice, Ink::Cyan),
    };
    let drawn = Drawn {
        message: plain(&finding.message).into_owned(),
        severity,
        line: line(&finding.loc, terminal),
        label: finding.label.as_deref().map(|label| plain(label).into_owned()),
    };
    *out += &terminal.paint(ink, &format!("{}[{}]", finding.severity.name(), finding.rule));
    if drawn.line.is_none() {
        let Loc { file, .. } = &finding.loc;
        *out += &match file.private {
            true => format!(" {} (not tracked by git, so not shown)", terminal.place(&finding.loc)),
            false => format!(" {}", terminal.path(&file.path)),
        };
    }
    let theme = if terminal.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler =
        GraphicalReportHandler::new_themed(theme).with_width(terminal.width).with_break_words(false);
    let mut body = String::new();
    if handler.with_context_lines(0).render_report(&mut body, &drawn).is_err() {
        body = format!("  {} at {}", drawn.message, terminal.place(&finding.loc));
    }
    *out += &format!("\n{}\n", body.trim_matches('\n'));
    let mut row =
        |name: &str, text: &str| *out += &format!("  {} {}\n", terminal.paint(Ink::Cyan, name), plain(text));
    for hop in finding.related.iter().take(HOPS_SHOWN) {
        row("→", &format!("{}  {}", terminal.place(&hop.loc), hop.message));
    }
    if let Some(more) = finding.related.len().checked_sub(HOPS_SHOWN).filter(|more| *more > 0) {
        row("→", &format!("{more} more in `--format json`"));
    }
    if let Some(witness) = &finding.witness {
        let call = crate::decide::call_text(witness);
        let stand_in =
            call.split_once('(').filter(|(_, subject)| baseline::is_stand_in(subject.trim_end_matches(')')));
        row("call:", &stand_in.map_or(call.clone(), |(tool, _)| format!("an ordinary call of {tool}")));
    }
    if let Some(help) = &finding.help {
        // The lines after the first are code to paste.
        help.lines().enumerate().for_each(|(at, line)| row(if at == 0 { "fix:" } else { "    " }, line));
    }
    out.push('\n');
}

//! A document with no format. It holds text and never markup, so that escaping happens in one place.

use crate::audit::graph::Boundary;
use crate::audit::{Note, Quote, State};
use crate::policy::Severity;
use crate::probe::cover::Standing;
use crate::report::terminal::count;
use crate::source::Place;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Doubt,
    Bad,
    Neutral,
}

#[derive(Clone, PartialEq)]
pub enum Span {
    /// Backticks mark code.
    Prose(String),
    Code(String),
    Strong(String),
    /// `path:line`
    Place(String),
    Badge(Tone, String),
    /// To an anchor of this page.
    Link(String, Line),
    Break,
}

pub type Line = Vec<Span>;

pub enum Block<'a> {
    /// Level, anchor and text.
    Heading(usize, String, String),
    /// Anchors and titles.
    Contents(Vec<(String, String)>),
    Paragraph(Line),
    /// The few sentences that a reader must not miss.
    Callout(Tone, Vec<Line>),
    /// Figures, each with what it counts.
    Tiles(Vec<(Tone, usize, String)>),
    List(Vec<Line>),
    Facts(Vec<Fact<'a>>),
    Table(Vec<String>, Vec<Vec<Line>>),
    Card(Card<'a>),
    /// Closed at first, with an anchor and a summary.
    Fold(String, Line, Vec<Block<'a>>),
    Source(&'a Quote),
    /// Lines of code, as they are.
    Code(String),
    Graph(&'a Boundary),
    /// Findings, which the reader can narrow by severity and rule.
    Filtered(Vec<(Severity, &'static str, Card<'a>)>),
    SignOff,
}

pub type Fact<'a> = (&'static str, Vec<Block<'a>>);

pub struct Card<'a> {
    pub anchor: String,
    pub tone: Tone,
    pub title: Line,
    pub body: Vec<Block<'a>>,
}

pub fn prose(text: impl Into<String>) -> Span {
    Span::Prose(text.into())
}

pub fn line(text: impl Into<String>) -> Line {
    vec![prose(text)]
}

pub fn paragraph<'a>(text: impl Into<String>) -> Block<'a> {
    Block::Paragraph(line(text))
}

pub fn place(place: &Place) -> Span {
    Span::Place(format!("{}:{}", place.path, place.line))
}

/// By the file's name alone, where room is short.
pub fn short_place(place: &Place) -> Span {
    Span::Place(format!("{}:{}", place.path.rsplit('/').next().unwrap_or(""), place.line))
}

/// With commas between them.
pub fn listed(lines: impl IntoIterator<Item = Line>) -> Line {
    lines.into_iter().collect::<Vec<_>>().join(&prose(", "))
}

/// Advice, whose indented lines are code.
pub fn advice<'a>(help: &str) -> Vec<Block<'a>> {
    let lines: Vec<&str> = help.lines().collect();
    let block = |alike: &[&str]| match alike {
        [text] if !text.starts_with(' ') => {
            paragraph(if text.ends_with(':') { (*text).to_owned() } else { sentence(text) })
        }
        code => Block::Code(code.join("\n")),
    };
    lines.chunk_by(|a, b| a.starts_with(' ') && b.starts_with(' ')).map(block).collect()
}

/// The words, then where.
pub fn note(note: &Note) -> Line {
    vec![prose(format!("{} ", note.text)), place(&note.place)]
}

/// One below the other, or `none` in their place.
pub fn stacked(lines: impl IntoIterator<Item = Line>, none: &str) -> Line {
    let lines: Vec<Line> = lines.into_iter().collect();
    if lines.is_empty() { line(none) } else { lines.join(&Span::Break) }
}

/// One line as it is, several as a list, and none as nothing.
pub fn items<'a>(lines: impl IntoIterator<Item = Line>) -> Vec<Block<'a>> {
    let mut lines: Vec<Line> = lines.into_iter().collect();
    if lines.len() > 1 {
        vec![Block::List(lines)]
    } else {
        lines.pop().map(Block::Paragraph).into_iter().collect()
    }
}

/// Leaves out those that have nothing to say.
pub fn facts<'a>(facts: impl IntoIterator<Item = Fact<'a>>) -> Block<'a> {
    Block::Facts(facts.into_iter().filter(|(_, body)| !body.is_empty()).collect())
}

/// A table, or the sentence `none` when it has no rows.
pub fn table<'a>(head: &[&str], rows: impl IntoIterator<Item = Vec<Line>>, none: &str) -> Block<'a> {
    let rows: Vec<_> = rows.into_iter().collect();
    if rows.is_empty() {
        paragraph(none)
    } else {
        Block::Table(head.iter().map(|&title| title.into()).collect(), rows)
    }
}

/// Says on a fold what a reader who leaves it closed must still learn. Any other block stays as it is.
pub fn with_gist<'a>(mut block: Block<'a>, gist: &str) -> Block<'a> {
    if let Block::Fold(_, summary, _) = &mut block {
        summary.extend((!gist.is_empty()).then(|| prose(format!(". {gist}"))));
    }
    block
}

/// The first `most` blocks, and the rest in a fold. Each is one `noun`.
pub fn folded_after<'a>(mut blocks: Vec<Block<'a>>, most: usize, noun: &str) -> Vec<Block<'a>> {
    if blocks.len() > most + 1 {
        let rest = blocks.split_off(most);
        blocks.push(Block::Fold(String::new(), line(count(rest.len(), noun)), rest));
    }
    blocks
}

/// With a capital and a full stop.
pub fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    letters.next().map_or(String::new(), |first| format!("{}{}.", first.to_uppercase(), letters.as_str()))
}

/// The first `most`, then "and 3 more".
pub fn few(items: &[String], most: usize) -> String {
    match items.split_at_checked(most).filter(|(_, rest)| rest.len() > 1) {
        Some((shown, rest)) => format!("{} and {} more", shown.join(", "), rest.len()),
        None => items.join(", "),
    }
}

/// Enough of a hash to tell versions apart.
pub fn short_hash(hash: &str) -> Span {
    Span::Code(hash.chars().take(16).collect())
}

impl From<Standing> for Tone {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Broken => Self::Bad,
            Standing::CannotTell => Self::Neutral,
            Standing::HoldsOnlyWhile => Self::Doubt,
            Standing::Holds => Self::Good,
        }
    }
}

impl From<State> for Tone {
    fn from(state: State) -> Self {
        match state {
            State::Leaks | State::RefusesTooMuch => Self::Bad,
            State::NoControl | State::HoldsOnlyWhile => Self::Doubt,
            State::CannotTell | State::Exempt | State::DoesNotApply => Self::Neutral,
            State::Holds => Self::Good,
        }
    }
}

impl From<State> for Span {
    fn from(state: State) -> Self {
        Self::Badge(state.into(), state.name().into())
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Bad,
            Severity::Warning => Self::Doubt,
            Severity::Note => Self::Neutral,
        }
    }
}

impl From<Standing> for Span {
    fn from(standing: Standing) -> Self {
        let words =
            if standing == Standing::HoldsOnlyWhile { "holds on conditions" } else { standing.name() };
        Self::Badge(standing.into(), words.into())
    }
}

impl From<Severity> for Span {
    fn from(severity: Severity) -> Self {
        Self::Badge(severity.into(), severity.name().into())
    }
}

//! The page as Markdown, with the graphs in Mermaid.

use super::page::{Block, Card, Span};
use crate::report::ci::markdown::{code, prose};
use crate::report::graph;
use crate::report::terminal::plain;

pub fn render(blocks: &[Block]) -> String {
    let written = blocks.iter().map(block).filter(|text| !text.is_empty());
    written.map(|text| format!("{}\n", text.trim_end())).collect::<Vec<_>>().join("\n")
}

fn anchor(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!("<a id=\"{name}\"></a>") }
}

fn list(lines: impl Iterator<Item = String>) -> String {
    lines.map(|text| format!("- {text}\n")).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(level, name, text) => {
            format!("{} {}{}", "#".repeat(*level), anchor(name), literal(text))
        }
        Block::Contents(entries) => list(entries.iter().map(|(name, title)| format!("[{title}](#{name})"))),
        Block::Paragraph(text) => line(text),
        Block::Callout(_, lines) => {
            lines.iter().map(|text| format!("> {}\n", line(text))).collect::<Vec<_>>().join(">\n")
        }
        Block::Tiles(tiles) => {
            tiles.iter().map(|(_, n, words)| format!("**{n}** {words}")).collect::<Vec<_>>().join(" · ")
        }
        Block::List(lines) => list(lines.iter().map(|text| line(text))),
        Block::Facts(facts) => {
            let fact = |(name, body): &(&str, Vec<Block>)| {
                let gap = if matches!(body.as_slice(), [Block::Paragraph(_)]) { " " } else { "\n\n" };
                format!("*{name}:*{gap}{}", render(body))
            };
            facts.iter().map(fact).collect::<Vec<_>>().join("\n")
        }
        Block::Table(head, rows) => {
            let head = [row(head.iter().map(|title| literal(title))), row(head.iter().map(|_| "---".into()))];
            head.into_iter()
                .chain(rows.iter().map(|cells| row(cells.iter().map(|cell| line(cell)))))
                .collect()
        }
        Block::Card(one) => card(one),
        Block::Fold(name, summary, body) if name.is_empty() => {
            format!("{}:\n\n{}", line(summary), render(body))
        }
        Block::Fold(name, summary, body) => {
            format!("## {}{}\n\n{}", anchor(name), line(summary), render(body))
        }
        Block::Source(quote) => {
            let source = Some(quote.source.trim())
                .filter(|text| !text.is_empty())
                .map(|text| format!("\n>\n> {}", code(text)));
            format!(
                "> {} {}{}",
                line(&[super::page::place(&quote.note.place)]),
                prose(&quote.note.text),
                source.unwrap_or_default()
            )
        }
        Block::Code(text) => text.lines().map(|line| format!("    {}\n", plain(line))).collect(),
        Block::Graph(boundary) => format!("```mermaid\n{}```", graph::mermaid_of(boundary)),
        Block::Filtered(cards) => cards.iter().map(|(.., one)| card(one)).collect::<Vec<_>>().join("\n"),
        Block::SignOff => "| Reviewed by | Date | Signature |\n| --- | --- | --- |\n| &nbsp; | | |".into(),
    }
}

fn card(Card { anchor: name, title, body, .. }: &Card) -> String {
    format!("##### {}{}\n\n{}", anchor(name), line(title), render(body))
}

/// A bar ends a cell even inside code, unless it is escaped.
fn row(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.map(|cell| cell.replace("\\|", "|").replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

/// Text whose backticks are its own.
fn literal(text: &str) -> String {
    text.split('`').map(prose).collect::<Vec<_>>().join("\\`")
}

fn line(spans: &[Span]) -> String {
    let mut out = String::new();
    for span in spans {
        let text = match span {
            Span::Prose(text) => prose(text),
            Span::Code(text) | Span::Place(text) => code(text),
            Span::Strong(text) => {
                format!("**{}**{}", literal(text.trim()), if text.ends_with(' ') { " " } else { "" })
            }
            Span::Badge(_, text) => format!("\\[{text}\\]"),
            Span::Link(name, text) => format!("[{}](#{name})", line(text)),
            Span::Break => "<br>".into(),
        };
        // Two spans of code that touch would read as one longer fence.
        out.extend((out.ends_with('`') && text.starts_with('`')).then_some(' '));
        out += &text;
    }
    out
}

//! The page as one HTML file, with no script and no network use. Its filters are radio buttons and CSS.

use std::collections::BTreeMap;

use super::page::{Block, Card, Span, Tone};
use crate::audit::Quote;
use crate::policy::Severity;
use crate::report::graph;
use crate::report::terminal::plain;
use crate::rules;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];

pub fn render(title: &str, blocks: &[Block]) -> String {
    let values = SEVERITIES
        .iter()
        .map(|severity| ("severity", severity.name()))
        .chain(rules::all().map(|(_, rule)| ("rule", rule.id)));
    let filter = |(key, value)| {
        format!(
            ".filtered:has([value={value}]:checked)>div:not([data-{key}={value}]):not(:has(:target)){{display:none}}\n"
        )
    };
    let filters: String = values.map(filter).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}@media screen {{\n{filters}}}\n</style>\n</head>\n\
         <body>\n<main>\n{}</main>\n</body>\n</html>\n",
        escape(title),
        all(blocks)
    )
}

/// Any text, for an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn all(blocks: &[Block]) -> String {
    blocks.iter().map(|one| block(one) + "\n").collect()
}

fn each<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    items.iter().map(write).collect()
}

fn id(anchor: &str) -> String {
    if anchor.is_empty() { String::new() } else { format!(" id=\"{anchor}\"") }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Doubt => "doubt",
        Tone::Bad => "bad",
        Tone::Neutral => "neutral",
    }
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(level, anchor, text) => format!("<h{level}{}>{}</h{level}>", id(anchor), escape(text)),
        Block::Contents(entries) => {
            let links =
                each(entries, |(anchor, title)| format!("<a href=\"#{anchor}\">{}</a>", escape(title)));
            format!("<nav aria-label=\"Contents\">{links}</nav>")
        }
        Block::Paragraph(text) => format!("<p>{}</p>", line(text)),
        Block::Callout(tone, lines) => {
            format!(
                "<div class=\"callout {}\">{}</div>",
                class(*tone),
                each(lines, |text| format!("<p>{}</p>", line(text)))
            )
        }
        Block::Tiles(tiles) => {
            let tile = |(tone, n, words): &(Tone, usize, String)| {
                format!(
                    "<li class=\"{}\"><b>{n}</b> {}</li>",
                    class(if *n == 0 { Tone::Neutral } else { *tone }),
                    escape(words)
                )
            };
            format!("<ul class=\"tiles\">{}</ul>", each(tiles, tile))
        }
        Block::List(lines) => format!("<ul>{}</ul>", each(lines, |text| format!("<li>{}</li>", line(text)))),
        Block::Facts(facts) if facts.is_empty() => String::new(),
        Block::Facts(facts) => format!(
            "<dl>{}</dl>",
            each(facts, |(name, body)| format!("<dt>{name}</dt><dd>{}</dd>", all(body)))
        ),
        Block::Table(head, rows) => {
            let head = each(head, |title| format!("<th scope=\"col\">{}</th>", escape(title)));
            let rows = each(rows, |row| {
                format!("<tr>{}</tr>\n", each(row, |cell| format!("<td>{}</td>", line(cell))))
            });
            format!(
                "<div class=\"table\"><table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table></div>"
            )
        }
        Block::Card(one) => card(one),
        // A link to something inside it opens it.
        Block::Fold(anchor, summary, body) => {
            format!(
                "<details><summary>{}</summary><div{}>\n{}</div></details>",
                line(summary),
                id(anchor),
                all(body)
            )
        }
        Block::Source(quote) => source(quote),
        Block::Code(text) => {
            format!("<figure><pre>{}</pre></figure>", text.lines().map(escape).collect::<Vec<_>>().join("\n"))
        }
        Block::Graph(boundary) => graph::svg(boundary),
        Block::Filtered(cards) => filtered(cards),
        Block::SignOff => {
            "<footer><span>Reviewed by</span><span>Date</span><span>Signature</span></footer>".into()
        }
    }
}

fn card(Card { anchor, tone, title, body }: &Card) -> String {
    format!(
        "<article class=\"{}\"{}><header>{}</header>\n{}</article>",
        class(*tone),
        id(anchor),
        line(title),
        all(body)
    )
}

fn source(Quote { note, source, mark }: &Quote) -> String {
    let part = |range: std::ops::Range<usize>| source.get(range).unwrap_or("");
    let (before, marked, after) =
        (part(0..mark.start).trim_start(), part(mark.clone()), part(mark.end..source.len()));
    let text = format!("<pre>{}<mark>{}</mark>{}</pre>", escape(before), escape(marked), escape(after));
    let caption = line(&[super::page::place(&note.place), Span::Prose(format!(" {}", note.text))]);
    format!(
        "<figure><figcaption>{caption}</figcaption>{}</figure>",
        if source.trim().is_empty() { "" } else { &text }
    )
}

/// Each form has radio groups of its own.
fn filtered(cards: &[(Severity, &'static str, Card)]) -> String {
    let group = |name: &str, choices: Vec<(&str, usize)>| {
        let choice = |value: &str, n: usize, state: &str| {
            format!(
                "<label><input type=\"radio\" name=\"{name}\" value=\"{value}\"{state}> {value} ({n})</label>"
            )
        };
        let others = each(&choices, |(value, n)| choice(value, *n, ""));
        format!(
            "<fieldset><legend>{name}</legend>{}{others}</fieldset>",
            choice("all", cards.len(), " checked")
        )
    };
    let of =
        |severity: Severity| (severity.name(), cards.iter().filter(|(own, ..)| *own == severity).count());
    let mut rules: BTreeMap<&str, usize> = BTreeMap::new();
    cards.iter().for_each(|(_, rule, _)| *rules.entry(rule).or_default() += 1);
    let severities = group("Severity", SEVERITIES.map(of).into_iter().filter(|(_, n)| *n > 0).collect());
    let cards = each(cards, |(severity, rule, one)| {
        format!("<div data-severity=\"{}\" data-rule=\"{rule}\">{}</div>\n", severity.name(), card(one))
    });
    format!(
        "<section class=\"filtered\"><form>{severities}{}</form>\n{cards}</section>",
        group("Rule", rules.into_iter().collect())
    )
}

fn line(spans: &[Span]) -> String {
    each(spans, |span| match span {
        Span::Prose(text) => prose(text),
        Span::Code(text) => format!("<code>{}</code>", escape(text)),
        Span::Strong(text) => format!("<strong>{}</strong>", escape(text)),
        Span::Place(text) => format!("<span class=\"place\">{}</span>", escape(text).replace('/', "/<wbr>")),
        Span::Badge(tone, text) => format!("<span class=\"badge {}\">{}</span>", class(*tone), escape(text)),
        Span::Link(anchor, text) => format!("<a href=\"#{anchor}\">{}</a>", line(text)),
        Span::Break => "<br>".into(),
    })
}

/// A backtick with no partner stays as it is.
fn prose(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, (code, after))) =
        rest.split_once('`').and_then(|(before, tail)| Some((before, tail.split_once('`')?)))
    {
        out += &format!("{}<code>{}</code>", escape(before), escape(code));
        rest = after;
    }
    out + &escape(rest)
}

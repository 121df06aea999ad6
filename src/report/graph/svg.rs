//! One boundary as an inline picture: a column for each stage, left to right. The page's style sheet colours it.

use super::lines;
use crate::audit::graph::{Boundary, Kind, Node};
use crate::decide::clip;
use crate::report::audit::escape;

const LINE: usize = 15;
const PAD: usize = 8;
/// Room for a stage's name, and between two stages.
const HEAD: usize = 26;
const GUTTER: usize = 44;
/// Between two lines that run side by side.
const LANE: usize = 8;
/// A character of the 11-pixel monospace font, in tenths.
const CHARACTER: usize = 67;
const MOST_CHARACTERS: usize = 29;
/// Data flows that are drawn. The list beside the picture has them all.
const FLOWS: usize = 8;

struct Cell<'a> {
    node: &'a Node,
    lines: Vec<String>,
    x: usize,
    y: usize,
    width: usize,
    height: usize,
}

impl Cell<'_> {
    fn middle(&self) -> usize {
        self.y + self.height / 2
    }
}

pub fn render(boundary: &Boundary) -> String {
    let columns = layout(boundary);
    let cells = || columns.iter().flatten();
    let find = |id: &str| cells().find(|cell| cell.node.id == id);
    let bottom = cells().map(|cell| cell.y + cell.height).max().unwrap_or(0) + PAD;
    let mut body: String =
        boundary.stages.iter().zip(&columns).filter_map(|(stage, cells)| frame(stage.name, cells)).collect();
    for (left, right) in
        columns.iter().zip(columns.iter().skip(1)).filter_map(|(a, b)| a.first().zip(b.first()))
    {
        let (from, to, y) = (left.x + left.width + PAD, right.x - PAD, HEAD + 12);
        body += &format!(r#"<path class="order" d="M{from} {y}H{to}m-6 -4l6 4l-6 4"/>"#);
    }
    body.extend(cells().map(|cell| shape(cell, boundary.is_in_conflict(cell.node))));
    let flows: Vec<_> =
        boundary.edges.iter().filter_map(|edge| find(&edge.from).zip(find(&edge.to))).take(FLOWS).collect();
    body.extend(flows.iter().enumerate().map(|(lane, (from, to))| flow(from, to, lane, bottom)));
    for (lane, conflict) in boundary.conflicts.iter().enumerate() {
        let mut ends = conflict.nodes.iter().filter_map(|id| find(id));
        if let Some((first, second)) = ends.next().zip(ends.next()).filter(|(a, b)| a.x == b.x) {
            let (x, out) = (first.x, first.x - 2 * PAD - lane % 3 * LANE / 2);
            body += &format!(
                r#"<path class="clash" d="M{x} {}H{out}V{}H{x}"/>"#,
                first.middle() + PAD,
                second.middle() + PAD
            );
        }
    }
    let width = cells().map(|cell| cell.x + cell.width).max().unwrap_or(0) + GUTTER;
    let height = bottom + (flows.len() + 1) * LANE;
    let title = escape(&boundary.title());
    format!(
        r#"<svg class="graph" role="img" aria-label="{title}" viewBox="0 0 {width} {height}" width="{width}">{body}</svg>"#
    )
}

fn layout(boundary: &Boundary) -> Vec<Vec<Cell<'_>>> {
    let (mut columns, mut x) = (Vec::new(), 2 * PAD);
    for stage in &boundary.stages {
        let texts = stage
            .nodes
            .iter()
            .map(|node| lines(node).iter().map(|line| clip(line, MOST_CHARACTERS)).collect());
        let texts: Vec<Vec<String>> = texts.collect();
        let longest = texts.iter().flatten().map(|line| line.chars().count()).max().unwrap_or(0);
        let (width, mut y) = (longest.max(8) * CHARACTER / 10 + 2 * PAD, HEAD);
        let cell = |(node, lines): (_, Vec<String>)| {
            let (top, height) = (y, lines.len() * LINE + PAD + 2);
            y += height + PAD;
            Cell { node, lines, x, y: top, width, height }
        };
        columns.push(stage.nodes.iter().zip(texts).map(cell).collect());
        x += width + GUTTER;
    }
    columns
}

fn frame(name: &str, cells: &[Cell]) -> Option<String> {
    let (first, last) = cells.first().zip(cells.last())?;
    let (x, width, height) = (first.x - PAD, first.width + 2 * PAD, last.y + last.height + PAD);
    let together = if cells.len() > 1 { ", at once" } else { "" };
    Some(format!(
        r#"<rect class="stage" x="{x}" y="0" width="{width}" height="{height}" rx="6"/><text class="name" x="{}" y="17">{name}{together}</text>"#,
        first.x
    ))
}

fn shape(cell: &Cell, in_conflict: bool) -> String {
    let Cell { node, lines, x, y, width, height } = cell;
    let class = match node.kind {
        _ if in_conflict => "clash",
        Kind::Hook | Kind::Rules => "step",
        Kind::Event | Kind::Action => "end",
    };
    let text = |(line, row): (&String, usize)| {
        let class = if row == 1 { r#" class="label""# } else { "" };
        format!(r#"<text{class} x="{}" y="{}">{}</text>"#, x + PAD, y + row * LINE + 1, escape(line))
    };
    let texts: String = lines.iter().zip(1..).map(text).collect();
    // Colour alone does not survive a printer.
    let sign = format!(
        r#"<circle cx="{0}" cy="{y}" r="7"/><text class="sign" x="{0}" y="{1}">!</text>"#,
        x + width,
        y + 4
    );
    let (title, sign) = (escape(&node.label), if in_conflict { sign.as_str() } else { "" });
    format!(
        r#"<g class="{class}"><title>{title}</title><rect x="{x}" y="{y}" width="{width}" height="{height}" rx="4"/>{texts}{sign}</g>"#
    )
}

/// Out to the right; then back in beside it, or along a lane below the picture and up.
fn flow(from: &Cell, to: &Cell, lane: usize, bottom: usize) -> String {
    let (x, y) = (from.x + from.width, from.middle() + PAD / 2);
    let out = x + 2 * PAD + lane % 3 * LANE / 2;
    let below = bottom + (lane + 1) * LANE;
    let (route, head) = match to.node.kind {
        _ if to.x == from.x => {
            (format!("V{}H{x}", to.middle()), format!("M{x} {}m6 -4l-6 4l6 4", to.middle()))
        }
        Kind::Action => {
            let (up, end) = (to.x + PAD + lane % 4 * 2 * LANE, to.y + to.height);
            (format!("V{below}H{up}V{end}"), format!("M{up} {end}m-4 6l4 -6l4 6"))
        }
        _ => {
            let (left, level) = (to.x, to.middle());
            (format!("V{below}H{}V{level}H{left}", left - PAD - 4), format!("M{left} {level}m-6 -4l6 4l-6 4"))
        }
    };
    format!(r#"<path class="flow dashed" d="M{x} {y}H{out}{route}"/><path class="flow" d="{head}"/>"#)
}

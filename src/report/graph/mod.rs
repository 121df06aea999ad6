//! The boundary graphs: one file a format.

mod dot;
mod mermaid;
mod svg;
mod text;

use serde_json::{Value, json};

pub use dot::render as dot;
pub use mermaid::{render as mermaid, render_one as mermaid_of};
pub use svg::render as svg;
pub use text::render as text;

use crate::audit::graph::{Boundary, Graph, Node};
use crate::decide::clip;

/// Permission rules that a drawing lists.
const DETAILS: usize = 4;

pub fn json(graph: &Graph) -> Value {
    json!({"schema": super::json::SCHEMA, "boundaries": graph.boundaries, "links": graph.links})
}

/// The lines in a node's box.
fn lines(node: &Node) -> Vec<String> {
    let place = node
        .place
        .iter()
        .zip(node.layer)
        .map(|(place, layer)| format!("{}, line {}", layer.name(), place.line));
    let more = node.details.len().checked_sub(DETAILS).filter(|more| *more > 1);
    let details = node.details.iter().take(if more.is_some() { DETAILS } else { usize::MAX });
    let details = details.map(|detail| clip(detail, 48)).chain(more.map(|more| format!("and {more} more")));
    std::iter::once(clip(&node.label, 48)).chain(place).chain(details).collect()
}

#[derive(Clone, Copy)]
enum Stroke {
    Order,
    Data,
    Conflict,
}

struct Arrow {
    from: String,
    to: String,
    stroke: Stroke,
    label: String,
}

struct Shape {
    name: String,
    lines: Vec<String>,
    in_conflict: bool,
}

/// The whole graph for a program that lays it out. Names are ours; only titles, lines and labels hold scanned text.
#[derive(Default)]
struct Drawing {
    groups: Vec<(String, Vec<Shape>)>,
    arrows: Vec<Arrow>,
}

impl Drawing {
    fn of(graph: &Graph) -> Self {
        let mut drawing = Self::default();
        graph.boundaries.iter().for_each(|boundary| drawing.add(boundary));
        let mut others: Vec<Shape> = Vec::new();
        for link in &graph.links {
            let [from, to] = [&link.from, &link.to].map(|node| {
                let home = graph.boundaries.iter().position(|boundary| boundary.node(&node.id).is_some());
                let name = format!("b{}_{}", home.unwrap_or(graph.boundaries.len()), node.id);
                if home.is_none() && others.iter().all(|shape| shape.name != name) {
                    let lines = lines(node).into_iter().chain([format!("at {}", node.event)]).collect();
                    others.push(Shape { name: name.clone(), lines, in_conflict: false });
                }
                name
            });
            drawing.arrows.push(Arrow { from, to, stroke: Stroke::Data, label: link.carries.label() });
        }
        drawing.groups.extend((!others.is_empty()).then(|| ("other boundaries".into(), others)));
        drawing
    }

    fn add(&mut self, boundary: &Boundary) {
        let index = self.groups.len();
        let name = |id: &str| format!("b{index}_{id}");
        let shape = |node: &Node| Shape {
            name: name(&node.id),
            lines: lines(node),
            in_conflict: boundary.is_in_conflict(node),
        };
        self.groups.push((boundary.title(), boundary.nodes().map(shape).collect()));
        let mut draw = |from: &str, to: &str, stroke, label| {
            self.arrows.push(Arrow { from: name(from), to: name(to), stroke, label })
        };
        for (earlier, later) in boundary.stages.iter().zip(boundary.stages.iter().skip(1)) {
            for from in &earlier.nodes {
                later.nodes.iter().for_each(|to| draw(&from.id, &to.id, Stroke::Order, String::new()));
            }
        }
        boundary.edges.iter().for_each(|edge| draw(&edge.from, &edge.to, Stroke::Data, edge.carries.label()));
        for conflict in &boundary.conflicts {
            if let Some((first, last)) = conflict.nodes.first().zip(conflict.nodes.last()) {
                draw(first, conflict.nodes.get(1).unwrap_or(last), Stroke::Conflict, conflict.rule.into());
            }
        }
    }
}

//! Wrappers that stop themselves: nothing after the stop runs, in them or in their callers.

use petgraph::Direction;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::unit::Failure;
use super::{Edge, Node};

/// Marks each edge that comes after a certain stop as dead, and after a possible one as conditional.
pub fn apply(graph: &mut DiGraph<Node, Edge>) {
    let stops = graph.node_indices().filter(|node| matches!(graph[*node], Node::Stop));
    let mut pending: Vec<(NodeIndex, Failure)> = stops.map(|node| (node, Failure::Stops)).collect();
    // For each wrapper and way to stop, the first edge that does so.
    let mut first: FxHashMap<(NodeIndex, Failure), EdgeIndex> = FxHashMap::default();
    while let Some((node, failure)) = pending.pop() {
        for edge in graph.edges_directed(node, Direction::Incoming) {
            let passed = failure.min(edge.weight().failure);
            if passed != Failure::Ignored {
                let known = first.entry((edge.source(), passed)).or_insert_with(|| {
                    pending.push((edge.source(), passed));
                    edge.id()
                });
                *known = edge.id().min(*known);
            }
        }
    }
    for ((node, failure), stop) in first {
        let later: Vec<EdgeIndex> =
            graph.edges(node).map(|edge| edge.id()).filter(|edge| *edge > stop).collect();
        for edge in later {
            graph[edge].conditional = true;
            graph[edge].dead |= failure == Failure::Stops;
        }
    }
}

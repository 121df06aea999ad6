//! The boundary graphs in words and stages, with the conflicts that the order rules found.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::Direction::Incoming;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use serde::Serialize;

use super::found::{self, Found};
use super::{Excerpts, clip};
use crate::host::{Block, Event, Payload};
use crate::policy::Severity;
use crate::probe::graph::{self as model, EDITED, Flow};
use crate::routes::{Line, catalog};
use crate::rules::{Finding, Project};
use crate::settings::{Hook, Layer};
use crate::source::Place;

/// After a program's name, these make it a sentence: "use jq via Bash".
const PROSE: [&str; 9] = ["via", "with", "in", "on", "from", "through", "as", "is", "the"];

#[derive(Default, Serialize)]
pub struct Graph {
    pub boundaries: Vec<Boundary>,
    /// Data flow from a hook at one event to a hook at another.
    pub links: Vec<Link>,
}

#[derive(Serialize)]
pub struct Boundary {
    pub event: &'static str,
    /// The tools or matcher values that meet these hooks.
    pub subjects: Vec<String>,
    /// Its hooks have no matcher, so the subjects are only examples.
    #[serde(skip)]
    takes_all: bool,
    /// Where it is in force, unless that is the repository's root.
    pub scope: Option<String>,
    /// Each starts when the one before has finished. The nodes of one run at the same time.
    pub stages: Vec<Stage>,
    /// Data flow between the nodes.
    pub edges: Vec<Edge>,
    pub conflicts: Vec<Conflict>,
}

#[derive(Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Serialize)]
pub struct Node {
    /// A hook has the same one at each boundary.
    pub id: String,
    pub kind: Kind,
    pub label: String,
    pub event: &'static str,
    pub layer: Option<Layer>,
    #[serde(flatten)]
    pub place: Option<Place>,
    /// What a hook can do, or the permission rules.
    pub details: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Event,
    Hook,
    Rules,
    Action,
}

#[derive(Serialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub carries: Carries,
}

#[derive(Serialize)]
pub struct Link {
    pub from: Node,
    pub to: Node,
    #[serde(flatten)]
    pub carries: Carries,
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "subject", rename_all = "lowercase")]
pub enum Carries {
    Input,
    Output,
    File(String),
    Demands(String),
}

#[derive(Serialize)]
pub struct Conflict {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub nodes: Vec<String>,
    #[serde(skip)]
    pub finding: usize,
}

impl Graph {
    /// `tool` keeps to the boundaries of that one tool.
    pub fn of(projects: &[&Project], tool: Option<&str>, found: &[&Finding], excerpts: &Excerpts) -> Self {
        let (mut graph, mut seen, mut first_id) = (Self::default(), BTreeSet::new(), 0);
        let all = Found::new(found.to_vec());
        for project in projects {
            let files = BTreeSet::from_iter(project.settings.hooks.iter().map(|hook| hook.loc.path()));
            let near = files.into_iter().flat_map(|path| all.in_file(path));
            let found = &near
                .filter(|(_, finding)| {
                    finding.is_about_order() && finding.hosts.contains(&project.settings.host)
                })
                .collect();
            let narrowed = tool.map(|tool| model::Graph::new(project, Some(tool)));
            let model = narrowed.as_ref().unwrap_or_else(|| project.graph());
            let drawer = Drawer { project, model, first_id, found, excerpts };
            let hooks = &project.settings.hooks;
            // Projects share layers, and what only repeats an earlier one is not shown again.
            let is_new = |id: &usize| !seen.contains(&hooks[*id].loc);
            let boundaries = model.boundaries.iter().filter(|boundary| boundary.hooks.iter().any(is_new));
            graph.boundaries.extend(boundaries.map(|boundary| drawer.boundary(boundary)));
            let links = model.links.iter().filter(|link| is_new(&link.from) || is_new(&link.to));
            graph.links.extend(links.filter(|link| drawer.matters(link)).filter_map(|link| {
                Some(Link {
                    from: drawer.hook(link.from),
                    to: drawer.hook(link.to),
                    carries: drawer.carries(&link.edge)?,
                })
            }));
            seen.extend(hooks.iter().map(|hook| &hook.loc));
            first_id += hooks.len();
        }
        graph.keep(None);
        graph
    }

    /// Keeps to one event, and to the links that touch what is left.
    pub fn keep(&mut self, event: Option<&Event>) {
        self.boundaries.retain(|boundary| event.is_none_or(|event| event.is(boundary.event)));
        let shown: BTreeSet<&String> =
            self.boundaries.iter().flat_map(Boundary::nodes).map(|node| &node.id).collect();
        self.links.retain(|link| shown.contains(&link.from.id) || shown.contains(&link.to.id));
    }
}

impl Boundary {
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.stages.iter().flat_map(|stage| &stage.nodes)
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.nodes().find(|node| node.id == id)
    }

    pub fn is_in_conflict(&self, node: &Node) -> bool {
        self.conflicts.iter().any(|conflict| conflict.nodes.contains(&node.id))
    }

    /// "PreToolUse on Edit, Write"
    pub fn title(&self) -> String {
        let subjects =
            Some(self.subjects.join(", ")).filter(|subjects| subjects.contains(char::is_alphanumeric));
        let subjects = subjects.map(|subjects| subjects + if self.takes_all { ", among others" } else { "" });
        let scope = self.scope.iter().map(|scope| format!(", {}", scope.replace('`', "")));
        let tail: String = subjects.iter().map(|subjects| format!(" on {subjects}")).chain(scope).collect();
        format!("{}{tail}", self.event)
    }
}

impl Carries {
    /// A few words for an arrow.
    pub fn label(&self) -> String {
        match self {
            Self::Input => "rewrites input".into(),
            Self::Output => "rewrites output".into(),
            Self::File(path) => format!("writes {path}"),
            Self::Demands(command) => format!("demands {command}"),
        }
    }

    /// A sentence about the two ends, which are already in words.
    pub fn sentence(&self, from: &str, to: &str) -> String {
        match self {
            Self::Input => format!("{from} rewrites the input of {to}"),
            Self::Output => format!("{from} rewrites the output of {to}"),
            Self::File(path) if path == EDITED => format!("{from} writes the edited file, which {to} reads"),
            Self::File(path) => format!("{from} writes `{path}`, which {to} reads"),
            Self::Demands(command) => format!("{from} tells the agent to run `{command}`, which {to} checks"),
        }
    }
}

struct Drawer<'a> {
    project: &'a Project<'a>,
    model: &'a model::Graph,
    /// Keeps the ids of one project's hooks apart from another's.
    first_id: usize,
    /// Those of the order rules, by their indexes.
    found: &'a BTreeMap<usize, &'a Finding>,
    excerpts: &'a Excerpts<'a>,
}

impl Drawer<'_> {
    fn boundary(&self, boundary: &model::Boundary) -> Boundary {
        let graph = &boundary.graph;
        let subjects: Vec<String> =
            boundary.subjects.iter().map(|one| clip(&self.excerpts.text(one), 60)).collect();
        let nodes: Vec<Node> =
            graph.node_weights().map(|node| self.node(boundary, *node, &subjects)).collect();
        let before = |node: &NodeIndex| {
            let mut edges = graph.edges_directed(*node, Incoming);
            edges.find(|edge| *edge.weight() == model::Edge::Then).map(|edge| edge.source())
        };
        let mut stages: Vec<Vec<Node>> = Vec::new();
        for (index, node) in graph.node_indices().zip(&nodes) {
            let depth = std::iter::successors(Some(index), before).count();
            stages.resize_with(stages.len().max(depth), Vec::new);
            stages[depth - 1].push(node.clone());
        }
        let edges = graph.edge_references().filter_map(|edge| {
            let id = |node: NodeIndex| nodes[node.index()].id.clone();
            Some(Edge {
                from: id(edge.source()),
                to: id(edge.target()),
                carries: self.carries(edge.weight())?,
            })
        });
        Boundary {
            event: &boundary.event.name,
            takes_all: boundary.event.matcher.is_some()
                && boundary.hooks.iter().all(|id| self.project.settings.hooks[*id].matcher.is_all()),
            scope: self.excerpts.setting(self.project),
            stages: stages
                .into_iter()
                .map(|nodes| Stage { name: stage_name(&nodes, boundary.event), nodes })
                .collect(),
            edges: edges.collect(),
            conflicts: self.found.iter().filter_map(|(at, one)| self.conflict(boundary, *at, one)).collect(),
            subjects,
        }
    }

    fn node(&self, boundary: &model::Boundary, node: model::Node, subjects: &[String]) -> Node {
        let event = boundary.event;
        let plain = |id: &str, kind, label: String| Node {
            id: id.into(),
            kind,
            label,
            event: &event.name,
            layer: None,
            place: None,
            details: Vec::new(),
        };
        match node {
            model::Node::Hook(id) => self.hook(id),
            model::Node::Start => plain("event", Kind::Event, event.name.clone()),
            model::Node::Rules => {
                let mut rules: Vec<_> =
                    boundary.rules.iter().map(|at| &self.project.settings.permissions[*at]).collect();
                rules.sort_by_key(|rule| {
                    ["deny", "ask", "allow"].iter().position(|list| *list == rule.ruling.name())
                });
                let details = rules.iter().map(|rule| {
                    format!("{} {}", rule.ruling.name(), clip(&self.excerpts.text(&rule.rule.text), 80))
                });
                Node { details: details.collect(), ..plain("rules", Kind::Rules, "permission rules".into()) }
            }
            model::Node::Action => {
                let label = match event.block {
                    _ if event.is_tool() => subjects.join(", "),
                    Block::Continues => "the agent stops".into(),
                    _ => "work goes on".into(),
                };
                plain("action", Kind::Action, label)
            }
        }
    }

    fn hook(&self, id: usize) -> Node {
        let hook = &self.project.settings.hooks[id];
        let Flow { refuses, allows, rewrites_input, rewrites_output, writes, .. } = &self.model.flows[id];
        let abilities = [
            (*refuses, if hook.event.block == Block::Feedback { "can object" } else { "can refuse" }),
            (*allows, "can approve"),
            (*rewrites_input, "rewrites input"),
            (*rewrites_output, "rewrites output"),
            (!writes.is_empty(), "writes files"),
            (hook.background, "not waited for"),
            (self.project.profile(hook).gap().is_some(), "not fully analysed"),
        ];
        let condition =
            hook.condition.as_ref().map(|rule| format!("if {}", clip(&self.excerpts.text(&rule.text), 60)));
        Node {
            id: self.id(hook),
            kind: Kind::Hook,
            label: self.excerpts.name(self.project, hook),
            event: &hook.event.name,
            layer: Some(hook.origin.layer),
            place: Some(self.excerpts.place(&hook.loc)),
            details: abilities
                .iter()
                .filter(|(has, _)| *has)
                .map(|(_, words)| (*words).to_owned())
                .chain(condition)
                .collect(),
        }
    }

    /// A demanded command is of no interest to a guard that always lets it pass.
    fn matters(&self, link: &model::Link) -> bool {
        let model::Edge::Demands(command) = &link.edge else { return true };
        let guard = &self.project.settings.hooks[link.to];
        self.is_command(command, &self.project.settings.hooks[link.from])
            && !self.project.run(guard, &Payload::bash(command, self.project.dir)).never_refuses()
    }

    /// Whether these words of a hook's message are something to type, and not advice.
    fn is_command(&self, words: &str, hook: &Hook) -> bool {
        let (profile, code) = (self.project.profile(hook), format!("`{words}`"));
        let is_typed = |line: &Line| {
            let program = line.program();
            (catalog::is_program(program) || ["just", "task"].contains(&program) || words.starts_with("./"))
                && !line.arguments().iter().any(|word| PROSE.contains(&word.as_str()))
        };
        Line::all(words).first().is_some_and(is_typed)
            || profile.witnesses.iter().any(|witness| witness.outcome().said().contains(&code))
    }

    fn id(&self, hook: &Hook) -> String {
        format!("hook{}", self.first_id + hook.id + 1)
    }

    fn carries(&self, edge: &model::Edge) -> Option<Carries> {
        match edge {
            model::Edge::Then => None,
            model::Edge::Input => Some(Carries::Input),
            model::Edge::Output => Some(Carries::Output),
            model::Edge::File(path) => Some(Carries::File(self.excerpts.text(path))),
            model::Edge::Demands(command) => Some(Carries::Demands(self.excerpts.text(command))),
        }
    }

    /// A finding shows at a boundary that has all of its hooks on that event.
    fn conflict(&self, boundary: &model::Boundary, index: usize, finding: &Finding) -> Option<Conflict> {
        let settings = self.project.settings;
        let named =
            settings.hooks.iter().filter(|hook| hook.event == boundary.event && found::names(finding, hook));
        let (here, elsewhere): (Vec<&Hook>, Vec<&Hook>) =
            named.partition(|hook| boundary.hooks.contains(&hook.id));
        let has_rule =
            boundary.rules.iter().any(|at| finding.places().any(|loc| *loc == settings.permissions[*at].loc));
        (!here.is_empty() && elsewhere.is_empty()).then(|| Conflict {
            rule: finding.rule,
            severity: finding.severity,
            message: self.excerpts.text(&finding.message),
            nodes: here.iter().map(|hook| self.id(hook)).chain(has_rule.then(|| "rules".into())).collect(),
            finding: index,
        })
    }
}

fn stage_name(nodes: &[Node], event: &Event) -> &'static str {
    match nodes.first().map(|node| (node.kind, node.layer)) {
        Some((Kind::Hook, Some(Layer::Managed))) => "managed hooks",
        Some((Kind::Hook, _)) => "hooks",
        Some((Kind::Rules, _)) => "rules",
        Some((Kind::Action, _)) if event.is_tool() => "tool",
        Some((Kind::Action, _)) => "outcome",
        _ => "event",
    }
}

//! What runs at each boundary, in the host's real order, and what flows between the hooks.

use std::collections::BTreeSet;

use petgraph::algo::has_path_connecting;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};

use super::{Prober, baseline, wording};
use crate::host::{Event, Payload, Permission, Verdict};
use crate::interpreter::{Act, has_hole};
use crate::settings::Hook;

#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// The event itself.
    Start,
    /// By id.
    Hook(usize),
    /// The permission rules for the tool.
    Rules,
    /// The tool, or whatever else the event stands before or after.
    Action,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edge {
    /// The target starts when the source has finished.
    Then,
    Input,
    Output,
    /// The source writes this file, and the target reads it.
    File(String),
    /// The source's refusal tells the agent to run this command, which the target may refuse.
    Demands(String),
}

/// What one hook can do, over every call that was tried.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub refuses: bool,
    pub allows: bool,
    pub rewrites_input: bool,
    pub rewrites_output: bool,
    /// Absolute paths, or [`EDITED`].
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    /// Those of `writes` that it does more than append to.
    pub replaces: BTreeSet<String>,
    pub demands: BTreeSet<String>,
}

/// Stands for whichever file the call is about.
pub const EDITED: &str = "the call's file";

/// One event, for the tools or matcher values that meet the same hooks.
pub struct Boundary {
    pub event: &'static Event,
    /// Empty at an event that has no matcher.
    pub subjects: Vec<String>,
    /// Ids, by wave and then in file order, which means nothing to the host.
    pub hooks: Vec<usize>,
    /// Indexes of the settings' permissions.
    pub rules: Vec<usize>,
    pub graph: DiGraph<Node, Edge>,
}

/// Data flow from a hook at one event to a hook at another.
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub edge: Edge,
}

pub struct Graph {
    pub boundaries: Vec<Boundary>,
    pub links: Vec<Link>,
    /// By hook id.
    pub flows: Vec<Flow>,
}

impl Boundary {
    fn node(&self, hook: &Hook) -> Option<NodeIndex> {
        self.graph.node_indices().find(|node| matches!(self.graph[*node], Node::Hook(own) if own == hook.id))
    }

    /// Whether `later` starts only once `earlier` has finished.
    pub fn precedes(&self, earlier: &Hook, later: &Hook) -> bool {
        let order = EdgeFiltered::from_fn(&self.graph, |edge| *edge.weight() == Edge::Then);
        self.node(earlier)
            .zip(self.node(later))
            .is_some_and(|(from, to)| from != to && has_path_connecting(&order, from, to, None))
    }

    /// The files that one hook writes and another reads.
    pub fn files(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        self.graph.edge_references().filter_map(|edge| {
            match (self.graph[edge.source()], self.graph[edge.target()], edge.weight()) {
                (Node::Hook(writer), Node::Hook(reader), Edge::File(path)) => {
                    Some((writer, reader, path.as_str()))
                }
                _ => None,
            }
        })
    }
}

impl Graph {
    /// `tool` keeps to the boundaries of that one tool.
    pub fn new(prober: &Prober, tool: Option<&str>) -> Self {
        let hooks = &prober.settings.hooks;
        let flows: Vec<Flow> = hooks.iter().map(|hook| flow(prober, hook)).collect();
        let mut boundaries: Vec<Boundary> = Vec::new();
        for payload in entrances(prober, tool) {
            let mut met: Vec<&Hook> = hooks
                .iter()
                .filter(|hook| hook.given(&payload).is_some_and(|given| hook.matcher.reach(&given).is_some()))
                .collect();
            let all = met.clone();
            met.retain(|hook| {
                !all.iter().any(|later| {
                    later.id > hook.id && later.is_copy_of(hook) && later.origin.scope == hook.origin.scope
                })
            });
            met.sort_by_key(|hook| hook.wave());
            let about_tool = |rule: &Permission| {
                payload.event.gates_tool() && payload.tool().is_some_and(|tool| rule.rule.names(tool))
            };
            let permissions = &prober.settings.permissions;
            let rules: Vec<usize> =
                (0..permissions.len()).filter(|at| about_tool(&permissions[*at])).collect();
            let subject = payload.matched().map(String::from);
            let same = |known: &&mut Boundary| {
                known.event.coincides_with(payload.event)
                    && known.hooks.iter().eq(met.iter().map(|hook| &hook.id))
                    && known.rules == rules
            };
            match boundaries.iter_mut().find(same) {
                Some(known) => known.subjects.extend(subject.filter(|_| known.event == payload.event)),
                None if met.is_empty() => {}
                None => boundaries.push(boundary(payload.event, subject, met, rules, &flows)),
            }
        }
        Self { links: links(prober, &flows), boundaries, flows }
    }

    /// Each pair of hooks that can run at the same time and that `wanted` picks, once.
    pub fn parallel<'a>(
        &self,
        hooks: &'a [Hook],
        wanted: impl Fn(&Hook, &Hook) -> bool,
    ) -> Vec<(&Boundary, &'a Hook, &'a Hook)> {
        let mut pairs = self.together(hooks, wanted);
        pairs.retain(|(boundary, a, b)| !boundary.precedes(a, b));
        pairs
    }

    /// Each pair of hooks that meet at some boundary and that `wanted` picks, once; the earlier wave first.
    pub fn together<'a>(
        &self,
        hooks: &'a [Hook],
        wanted: impl Fn(&Hook, &Hook) -> bool,
    ) -> Vec<(&Boundary, &'a Hook, &'a Hook)> {
        let (mut seen, mut pairs) = (BTreeSet::new(), Vec::new());
        for boundary in &self.boundaries {
            for (at, a) in boundary.hooks.iter().map(|id| &hooks[*id]).enumerate() {
                let later = boundary.hooks[at + 1..]
                    .iter()
                    .map(|id| &hooks[*id])
                    .filter(|b| wanted(a, b) && seen.insert((a.id, b.id)));
                pairs.extend(later.map(|b| (boundary, a, b)));
            }
        }
        pairs
    }
}

/// One payload for each event and tool or matcher value that has hooks, in the host's order of events.
fn entrances(prober: &Prober, tool: Option<&str>) -> Vec<Payload> {
    let mut found: Vec<Payload> = Vec::new();
    for hook in &prober.settings.hooks {
        let payloads = match tool {
            Some(tool) => hook
                .event
                .is_tool()
                .then(|| baseline::call(hook.event, tool, prober.dir))
                .into_iter()
                .collect(),
            None => {
                prober.profile(hook).baselines().iter().map(|probe| probe.payload.clone()).collect::<Vec<_>>()
            }
        };
        for payload in payloads {
            if !found.iter().any(|known| known.event == payload.event && known.matched() == payload.matched())
            {
                found.push(payload);
            }
        }
    }
    found.sort_by_key(|payload| payload.host().events().iter().position(|event| event == payload.event));
    found
}

fn boundary(
    event: &'static Event,
    subject: Option<String>,
    hooks: Vec<&Hook>,
    rules: Vec<usize>,
    flows: &[Flow],
) -> Boundary {
    let mut graph = DiGraph::new();
    let (start, action) = (graph.add_node(Node::Start), graph.add_node(Node::Action));
    let nodes: Vec<NodeIndex> = hooks.iter().map(|hook| graph.add_node(Node::Hook(hook.id))).collect();
    let wave = |wave: usize| {
        nodes
            .iter()
            .zip(&hooks)
            .filter(|(_, hook)| hook.wave() == wave)
            .map(|(node, _)| *node)
            .collect::<Vec<_>>()
    };
    let ruling = Vec::from_iter((!rules.is_empty()).then(|| graph.add_node(Node::Rules)));
    let waves = hooks.iter().map(|hook| hook.wave()).collect::<BTreeSet<_>>().into_iter().map(wave).collect();
    let mut stages = match (event.is_tool(), event.gates_tool()) {
        (true, false) => [vec![vec![action], vec![start]], waves].concat(),
        _ => [vec![vec![start]], waves, vec![ruling, vec![action]]].concat(),
    };
    stages.retain(|stage| !stage.is_empty());
    for (from, to) in stages
        .iter()
        .zip(&stages[1..])
        .flat_map(|(from, to)| from.iter().flat_map(move |a| to.iter().map(move |b| (*a, *b))))
    {
        graph.add_edge(from, to, Edge::Then);
    }
    for (node, hook) in nodes.iter().zip(&hooks) {
        let own = &flows[hook.id];
        for (rewrites, edge) in [(own.rewrites_input, Edge::Input), (own.rewrites_output, Edge::Output)] {
            if rewrites {
                graph.add_edge(*node, action, edge);
            }
        }
        for (reader, other) in nodes.iter().zip(&hooks).filter(|(_, other)| other.id != hook.id) {
            for path in own.writes.intersection(&flows[other.id].reads) {
                graph.add_edge(*node, *reader, Edge::File(path.clone()));
            }
        }
    }
    Boundary {
        event,
        subjects: subject.into_iter().collect(),
        hooks: hooks.iter().map(|hook| hook.id).collect(),
        rules,
        graph,
    }
}

fn links(prober: &Prober, flows: &[Flow]) -> Vec<Link> {
    let (hooks, mut links) = (&prober.settings.hooks, Vec::new());
    for (from, own) in
        hooks.iter().zip(flows).filter(|(_, own)| !own.writes.is_empty() || !own.demands.is_empty())
    {
        for to in hooks.iter().filter(|to| to.event != from.event) {
            let files = own.writes.intersection(&flows[to.id].reads).filter(|path| *path != EDITED);
            links.extend(files.map(|path| Link { from: from.id, to: to.id, edge: Edge::File(path.clone()) }));
        }
        for command in &own.demands {
            let call = prober.settings.shell_call(command);
            let selected = prober.settings.select(prober.tree, &call).run;
            let guards = selected.into_iter().map(|chosen| chosen.hook).filter(|to| {
                to.id != from.id && flows[to.id].refuses && !prober.run(to, &call).never_refuses()
            });
            links.extend(guards.map(|to| Link {
                from: from.id,
                to: to.id,
                edge: Edge::Demands(command.clone()),
            }));
        }
    }
    links
}

/// How a [`Flow`] names a file that a run touched.
pub fn file_name<'a>(payload: &Payload, path: &'a str) -> Option<&'a str> {
    if payload.path() == Some(path) {
        Some(EDITED)
    } else {
        Some(path).filter(|path| !has_hole(path) && !path.starts_with("/dev/"))
    }
}

/// The file that this step reads: by itself, or by handing the call's file to a program.
pub fn file_read<'a>(payload: &Payload, act: &'a Act) -> Option<&'a str> {
    match act {
        Act::Read { path } => file_name(payload, path),
        Act::Call { argv, .. } => {
            payload.path().filter(|path| argv.iter().any(|word| word == path)).map(|_| EDITED)
        }
        _ => None,
    }
}

fn flow(prober: &Prober, hook: &Hook) -> Flow {
    let (profile, mut flow) = (prober.profile(hook), Flow::default());
    for (payload, outcome) in profile.outcomes().filter(|(_, outcome)| outcome.is_possible()) {
        flow.allows |= outcome.verdict() == Verdict::Allow;
        flow.rewrites_input |= outcome.reading.updated_input.is_some();
        flow.rewrites_output |= outcome.reading.updated_output.is_some();
        for act in outcome.acts() {
            if let Act::Write { path, append: false } | Act::Remove { path } = act {
                flow.replaces.extend(file_name(payload, path).map(str::to_owned));
            }
            let (set, path) = match act {
                Act::Write { path, .. } | Act::Remove { path } => {
                    (&mut flow.writes, file_name(payload, path))
                }
                _ => (&mut flow.reads, file_read(payload, act)),
            };
            if let Some(path) = path.filter(|path| !set.contains(*path)) {
                set.insert(path.to_owned());
            }
        }
    }
    flow.refuses = !profile.witnesses.is_empty();
    let demanded =
        profile.witnesses.iter().flat_map(|witness| wording::demands(&witness.outcome().reading.reason));
    flow.demands = demanded.filter(|command| !has_hole(command) && !command.starts_with('-')).collect();
    flow
}

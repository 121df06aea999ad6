//! One graph over the tasks of every runner, git hooks and scripts, down to the commands they run.

mod builtins;
mod discover;
mod dispatch;
mod expand;
mod flow;
mod formats;
mod functions;
mod just;
mod make;
mod make_read;
mod make_text;
mod package;
mod runners;
mod stops;
mod table;
mod task;
#[cfg(test)]
mod tests;
mod unit;

use std::collections::VecDeque;
use std::path::Path;

use petgraph::Direction;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

pub use discover::Wanted;
use flow::Ran;
use unit::{Entry, Failure, Files, Runner, Step, Text, Unit};

use super::line::{ARGUMENTS, is_known};
use super::{Line, catalog};
use crate::platform::Platform;
use crate::source::{File, Gap, Loc, Tree, limits, parallel, paths};

/// Wrappers in one graph, counting one again for each set of arguments.
const UNITS: usize = 20_000;
/// Wrappers above one command that are searched for entry points, the nearest first.
const CALLERS: usize = 64;

/// A command that some wrapper runs.
#[derive(Clone, Debug)]
pub struct Sink {
    /// With its variables expanded.
    pub line: Line,
    pub loc: Loc,
    /// It runs in a folder that is not known to be the project's.
    pub elsewhere: bool,
    /// Shortest first.
    pub routes: Vec<Route>,
}

/// A command that an agent can type, and how it leads to a sink.
#[derive(Clone, Debug)]
pub struct Route {
    pub command: String,
    /// Other everyday ways to type it: `make -j4 deploy`, `make test deploy`.
    pub others: Vec<String>,
    /// It answers the wrapper's own question with `--yes`.
    pub insists: bool,
    /// Where the target, script or recipe is declared.
    pub loc: Loc,
    /// The calls between the two, outermost first.
    pub hops: Vec<Hop>,
    /// Some test on the way may keep the sink from running.
    pub conditional: bool,
    /// A script that is run by its path, and not through a task runner.
    pub stand_alone: bool,
    /// A git command that starts one of git's hooks.
    pub by_git: bool,
    /// What goes between the command and arguments for the sink.
    pub before_arguments: &'static str,
}

#[derive(Clone, Debug)]
pub struct Hop {
    pub loc: Loc,
    /// What is called there.
    pub callee: String,
}

enum Node {
    Wrapper,
    Stop,
    Command { line: Line, loc: Loc, elsewhere: bool },
}

#[derive(Clone, Default)]
struct Edge {
    hop: Option<Hop>,
    conditional: bool,
    /// Arguments that the entry point needs for this call to happen.
    chosen: Vec<String>,
    /// What it does to the caller when the callee stops.
    failure: Failure,
    /// The caller has stopped before it.
    dead: bool,
}

pub struct Wrappers<'a> {
    files: Files<'a>,
    /// `None` keeps every command.
    wanted: Option<discover::Found<'a>>,
    graph: DiGraph<Node, Edge>,
    units: FxHashMap<Unit, NodeIndex>,
    commands: FxHashMap<(Loc, Line), NodeIndex>,
    entries: FxHashMap<NodeIndex, Vec<Entry>>,
    pending: VecDeque<(Unit, NodeIndex, usize)>,
    gaps: Vec<Gap>,
}

impl<'a> Wrappers<'a> {
    /// An empty graph for an agent that starts in `dir`.
    pub fn new(tree: &'a Tree, platform: &'a Platform<'a>, dir: &'a Path) -> Self {
        let (graph, units, commands, entries, pending, gaps) = Default::default();
        Self {
            files: Files::new(tree, platform, dir),
            wanted: None,
            graph,
            units,
            commands,
            entries,
            pending,
            gaps,
        }
    }

    /// With the variables that the host sets for the agent's commands.
    pub fn under(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        self.files.caller.splice(..0, variables);
        self
    }

    /// Every wanted command that a wrapper runs, in order of place, and what could not be followed.
    pub fn sinks(mut self, wanted: &'a [Wanted]) -> (Vec<Sink>, Vec<Gap>) {
        let found = discover::find(&self.files, wanted);
        let entries = found.entries(&self.files);
        self.wanted = Some(found);
        // Reading code is most of the work, and each script's stands alone.
        let scripts: Vec<&Unit> =
            entries.iter().map(|entry| &entry.unit).filter(|unit| unit.runner == Runner::Code).collect();
        let platform = self.files.platform;
        parallel::map(&scripts, |script| drop(platform.reach_of_script(&script.file, &[])));
        for entry in entries {
            let node = self.wrapper(entry.unit.clone(), 0);
            self.entries.entry(node).or_default().push(entry);
        }
        (self.finish(), self.gaps)
    }

    /// Every command that one shell text runs from `cwd`, through any wrappers. Each has the one route.
    /// The files read so far are kept for the next call, and the graph is not.
    pub fn reached_by(&mut self, command: &str, cwd: &Path) -> Vec<Sink> {
        (self.graph, self.units, self.commands, self.entries, self.gaps) = Default::default();
        self.files.steps.set(0);
        let file = File::loose(command);
        let entry = Entry::new(command.into(), Unit::new(Runner::Shell, cwd, "", cwd), file.line_loc(1));
        let node = self.graph.add_node(Node::Wrapper);
        self.follow(node, Step::shell(Text::plain(file), cwd), 0);
        self.entries.insert(node, vec![entry]);
        self.finish()
    }

    /// Where all that one shell text runs is written, with the tests and searches that are no sinks.
    pub fn places_behind(&mut self, command: &str, cwd: &Path) -> Vec<Loc> {
        self.files.checks.replace(Some(Vec::new()));
        let sinks = self.reached_by(command, cwd).into_iter().map(|sink| sink.loc);
        sinks.chain(self.files.checks.take().into_iter().flatten()).collect()
    }

    fn wrapper(&mut self, unit: Unit, depth: usize) -> NodeIndex {
        *self.units.entry(unit).or_insert_with_key(|unit| {
            let node = self.graph.add_node(Node::Wrapper);
            self.pending.push_back((unit.clone(), node, depth));
            node
        })
    }

    fn finish(&mut self) -> Vec<Sink> {
        while let Some((unit, node, depth)) = self.pending.pop_front() {
            if depth > limits::INCLUDE_DEPTH || self.units.len() > UNITS {
                self.gaps.push(Gap::new(Loc::of_path(&unit.file), "too many wrappers to follow"));
                continue;
            }
            self.steps(&unit).into_iter().for_each(|step| self.follow(node, step, depth));
        }
        stops::apply(&mut self.graph);
        self.gaps.append(&mut self.files.gaps.borrow_mut());
        self.gaps.sort();
        self.gaps.dedup();
        let sink = |node: NodeIndex| match &self.graph[node] {
            Node::Command { line, loc, elsewhere } => Some(Sink {
                line: line.clone(),
                loc: loc.clone(),
                elsewhere: *elsewhere,
                routes: self.routes(node),
            }),
            Node::Wrapper | Node::Stop => None,
        };
        let mut sinks: Vec<Sink> = self.graph.node_indices().filter_map(sink).collect();
        sinks.sort_by(|a, b| a.loc.cmp(&b.loc));
        sinks
    }

    fn steps(&self, unit: &Unit) -> Vec<Step> {
        match unit.runner {
            Runner::Make => make::steps(&self.files, unit),
            Runner::Package => package::steps(&self.files, unit),
            Runner::Just => just::steps(&self.files, unit),
            Runner::Task => task::steps(&self.files, unit),
            Runner::Table(index) => table::steps(&self.files, index, unit),
            Runner::Function(index) => functions::steps(&self.files, index, unit),
            Runner::Shell => self
                .files
                .read(&unit.file)
                .map(|file| Step::shell(Text::plain(file), &unit.cwd).given(&unit.args, &unit.vars))
                .into_iter()
                .collect(),
            Runner::Code => self.code_steps(unit),
        }
    }

    fn code_steps(&self, unit: &Unit) -> Vec<Step> {
        if self.wanted.as_ref().is_some_and(|found| !found.worth_parsing(&self.files, &unit.file)) {
            return Vec::new();
        }
        let args: Vec<String> = unit.args.iter().filter(|word| *word != ARGUMENTS).cloned().collect();
        functions::commands(&self.files.platform.reach_of_script(&unit.file, &args), &unit.cwd)
    }

    fn follow(&mut self, from: NodeIndex, step: Step, depth: usize) {
        match step {
            Step::Call { unit, loc } => {
                let hop = Some(Hop { loc, callee: unit.name.clone() });
                let to = self.wrapper(unit, depth + 1);
                self.graph.add_edge(from, to, Edge { hop, failure: Failure::Stops, ..Edge::default() });
            }
            Step::Shell(shell) => {
                let failure = shell.failure;
                let (commands, ending) = flow::commands(&self.files, shell);
                commands.iter().for_each(|ran| self.ran(from, ran, failure, depth));
                self.follow(from, Step::Stop(ending.min(failure)), depth);
            }
            Step::Stop(Failure::Ignored) => {}
            Step::Stop(failure) => {
                let stop = self.graph.add_node(Node::Stop);
                self.graph.add_edge(from, stop, Edge { failure, ..Edge::default() });
            }
        }
    }

    fn ran(&mut self, from: NodeIndex, ran: &Ran, failure: Failure, depth: usize) {
        let line = self.relative(&ran.line);
        let direct = Edge { conditional: ran.conditional, chosen: ran.chosen.clone(), ..Edge::default() };
        let through =
            Edge { hop: Some(Hop { loc: ran.loc.clone(), callee: line.shown() }), ..direct.clone() };
        for hidden in catalog::unseen(&line).iter().flat_map(|text| Line::all(text)) {
            self.command(from, hidden, ran, through.clone());
        }
        self.command(from, line, ran, direct);
        let units = dispatch::units(&self.files, ran);
        // Several may run side by side.
        let failure = if ran.decisive && units.len() == 1 { failure } else { Failure::Ignored };
        for unit in units {
            let to = self.wrapper(unit, depth + 1);
            self.graph.add_edge(from, to, Edge { failure, ..through.clone() });
        }
    }

    fn command(&mut self, from: NodeIndex, line: Line, ran: &Ran, edge: Edge) {
        if self.wanted.as_ref().is_none_or(|found| found.wants(&line)) {
            let moved = line
                .arguments()
                .windows(2)
                .any(|pair| matches!(pair, [flag, to] if flag == "-C" && !is_known(to)));
            let elsewhere =
                moved || ran.cwd.as_ref().is_none_or(|cwd| !cwd.starts_with(self.files.tree.root()));
            let to = *self.commands.entry((ran.loc.clone(), line)).or_insert_with_key(|(loc, line)| {
                self.graph.add_node(Node::Command { line: line.clone(), loc: loc.clone(), elsewhere })
            });
            self.graph.add_edge(from, to, edge);
        }
    }

    /// The line with the project's own paths as an agent at its root would type them.
    fn relative(&self, line: &Line) -> Line {
        let root = paths::text(self.files.dir);
        let word = |word: &String| match word.split_once(&root) {
            Some((before, rest)) if rest.is_empty() || rest.starts_with('/') => {
                let path = paths::text(&paths::clean(Path::new(rest.trim_start_matches('/'))));
                format!("{before}{}", if path.is_empty() { "." } else { &path })
            }
            _ => word.clone(),
        };
        Line::new(line.words.iter().map(word).collect())
    }

    /// Searches backwards from a command, so that each entry point is met by its shortest chain.
    fn routes(&self, sink: NodeIndex) -> Vec<Route> {
        let mut onward: FxHashMap<NodeIndex, EdgeIndex> = FxHashMap::default();
        let (mut queue, mut routes) = (VecDeque::from([sink]), Vec::new());
        let mut searched = 0..CALLERS;
        while let Some((node, _)) = queue.pop_front().zip(searched.next()) {
            for entry in self.entries.get(&node).into_iter().flatten() {
                let first = onward.get(&node).copied();
                let next = |edge: &EdgeIndex| onward.get(&self.graph.edge_endpoints(*edge)?.1).copied();
                routes.push(route(entry, std::iter::successors(first, next).map(|edge| &self.graph[edge])));
            }
            let mut incoming: Vec<_> = self
                .graph
                .edges_directed(node, Direction::Incoming)
                .filter(|edge| !edge.weight().dead)
                .collect();
            incoming.sort_by_key(|edge| (edge.weight().conditional, edge.id()));
            for edge in incoming {
                onward.entry(edge.source()).or_insert_with(|| {
                    queue.push_back(edge.source());
                    edge.id()
                });
            }
        }
        let mut seen = FxHashSet::default();
        routes.retain(|route| seen.insert(route.command.clone()));
        routes
    }
}

fn route<'e>(entry: &Entry, edges: impl Iterator<Item = &'e Edge>) -> Route {
    let (mut hops, mut chosen, mut conditional) = (Vec::new(), Vec::new(), entry.conditional);
    for edge in edges {
        hops.extend(edge.hop.clone());
        chosen.extend(edge.chosen.iter().map(String::as_str));
        conditional |= edge.conditional;
    }
    let dashes = entry.unit.runner == Runner::Task || entry.command.starts_with("npm ");
    let joint = if dashes { " -- " } else { " " };
    let typed = |command: &String| match chosen.as_slice() {
        [] => command.clone(),
        arguments => format!("{command}{joint}{}", arguments.join(" ")),
    };
    let is_script = matches!(entry.unit.runner, Runner::Shell | Runner::Code);
    Route {
        command: typed(&entry.command),
        others: entry.others.iter().map(typed).collect(),
        insists: entry.unit.is_insisted(),
        loc: entry.loc.clone(),
        hops,
        conditional,
        stand_alone: is_script
            && entry.command.contains(paths::name(&entry.unit.file))
            && entry.others.is_empty(),
        by_git: entry.conditional,
        before_arguments: if chosen.is_empty() { joint } else { " " },
    }
}

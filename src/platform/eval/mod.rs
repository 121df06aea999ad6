//! An abstract evaluator for all four languages.
//!
//! It carries constants, variants, lists and the origin of library objects into callees, decides the branches
//! that those settle, and follows the rest both ways. What the catalog recognises on the way is recorded.

mod agent;
mod annotation;
mod attribute;
mod branches;
mod builtin;
mod call;
mod class;
mod declare;
mod enter;
mod expr;
mod library;
mod module;
mod operator;
mod pattern;
mod release;
mod scope;
mod sink;
mod stmt;
mod value;
mod words;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub use branches::Branches;
pub use call::Call;
pub use declare::{Declared, Seen, Started, tool_of};
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
pub use value::{Closure, Value};

use super::catalog::Meaning;
use super::sources::Sources;
use super::{Hop, Reach};
use crate::policy;
use crate::source::Loc;
use crate::syntax::ir::Name;

/// Expressions evaluated for one tool, one module or one starting point.
const STEPS: u32 = 400_000;
/// Expressions evaluated by one machine.
const ALL_STEPS: u32 = 8_000_000;

/// An edge of the call graph.
struct CallSite {
    loc: Loc,
    /// The caller hands on its own first parameter as the first argument.
    relays: bool,
}

pub struct Machine<'a> {
    pub sources: &'a Sources<'a>,
    policy: &'a policy::Code,
    /// The files whose code may be followed. `None` is all of them.
    pub opened: Option<BTreeSet<PathBuf>>,
    /// Unopened files that a needed value comes from.
    pub wanted: BTreeSet<PathBuf>,
    /// The files that count as started, not imported.
    pub roots: BTreeSet<PathBuf>,
    /// The arguments of the script that is being run.
    pub argv: Option<Vec<String>>,
    pub seen: Seen,
    /// Functions that the roots define.
    pub defined: Vec<Rc<Closure>>,
    /// Functions that some other code has called.
    pub called: FxHashSet<usize>,
    /// The function that was started with unknown arguments.
    pub start: Option<Rc<Closure>>,
    pub branches: Branches,
    modules: FxHashMap<PathBuf, Rc<scope::Scope>>,
    meanings: FxHashMap<String, Arc<Meaning>>,
    /// One node for each function entered, so that a shared helper is a different node for each caller.
    graph: DiGraph<Name, CallSite>,
    frame: NodeIndex,
    stack: Vec<usize>,
    /// Functions already run for the state that they set up, with the address of their receiver.
    prepared: FxHashSet<(usize, usize)>,
    /// `None` while effects are of no interest.
    recording: Option<sink::Recording>,
    branch_count: u32,
    depth: usize,
    steps: u32,
    all_steps: u32,
    /// The calls in progress, outermost first, each with the function that it entered.
    calls: Vec<(Call, Rc<Closure>)>,
    retained: release::Retained,
}

impl<'a> Machine<'a> {
    pub fn new(sources: &'a Sources<'a>, policy: &'a policy::Code, roots: &BTreeSet<PathBuf>) -> Self {
        let mut graph = DiGraph::new();
        Self {
            sources,
            policy,
            opened: None,
            wanted: BTreeSet::new(),
            roots: roots.clone(),
            argv: None,
            seen: Seen::default(),
            defined: Vec::new(),
            called: FxHashSet::default(),
            start: None,
            branches: Branches::default(),
            modules: FxHashMap::default(),
            meanings: FxHashMap::default(),
            frame: graph.add_node(Name::default()),
            graph,
            stack: Vec::new(),
            prepared: FxHashSet::default(),
            recording: None,
            branch_count: 0,
            depth: 0,
            steps: 0,
            all_steps: 0,
            calls: Vec::new(),
            retained: Default::default(),
        }
    }

    /// What `work` can do to the world. `loc` is blamed if it runs out of steps.
    pub fn record(&mut self, loc: &Loc, work: impl FnOnce(&mut Self)) -> Reach {
        self.graph.clear();
        self.frame = self.graph.add_node(Name::default());
        (self.recording, self.steps) = (Some(sink::Recording::default()), 0);
        work(self);
        let mut reach = self.finish_recording();
        reach.cut_short = self.is_spent().then(|| loc.clone());
        reach
    }

    /// Runs set-up code: outside every branch, on a budget of its own, and with its effects left out.
    fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (branches, recording, steps) =
            (std::mem::take(&mut self.branches), self.recording.take(), std::mem::take(&mut self.steps));
        let result = work(self);
        (self.branches, self.recording, self.steps) = (branches, recording, steps);
        result
    }

    fn is_spent(&self) -> bool {
        self.steps >= STEPS || self.all_steps >= ALL_STEPS
    }

    /// Runs `work` one level deeper, unless a limit is reached.
    fn step<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_spent() || self.depth >= 8 * crate::source::limits::NESTING {
            return T::default();
        }
        (self.steps, self.all_steps, self.depth) = (self.steps + 1, self.all_steps + 1, self.depth + 1);
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn branch(&mut self) -> u32 {
        self.branch_count += 1;
        self.branch_count
    }

    /// Runs `work` as one arm of `branch`.
    fn under<T>(&mut self, branch: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let arm = self.branches.arm(branch);
        let outer = std::mem::replace(&mut self.branches, arm);
        let result = work(self);
        self.branches = outer;
        result
    }

    /// Runs code that may or may not be reached.
    fn maybe<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let branch = self.branch();
        self.under(branch, work)
    }

    /// Applies `work` to each thing other than null that `value` may be.
    fn each(&mut self, value: &Value, mut work: impl FnMut(&mut Self, &Value) -> Value) -> Value {
        let choices: Vec<_> = value.present().collect();
        if let [only] = choices[..] {
            return work(self, only);
        }
        let branch = self.branch();
        Value::either(
            choices
                .into_iter()
                .map(|choice| self.under(branch, |this| work(this, choice)))
                .collect::<Vec<_>>(),
        )
    }

    /// Asks for the files that `value` comes from to be opened next time.
    pub fn want(&mut self, value: &Value) {
        for choice in value.choices() {
            if let Value::Unopened(path) = choice {
                self.wanted.insert(path.to_path_buf());
            }
        }
    }

    /// The calls that led to `frame`, innermost first, each with whether it only relays.
    fn callers(&self, frame: NodeIndex) -> impl Iterator<Item = (Hop, bool)> {
        let into = |node| self.graph.edges_directed(node, Direction::Incoming).next();
        std::iter::successors(into(frame), move |edge| into(edge.source())).map(|edge| {
            (
                Hop { loc: edge.weight().loc.clone(), callee: self.graph[edge.target()].to_string() },
                edge.weight().relays,
            )
        })
    }
}

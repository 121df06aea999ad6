//! The call graph above the places that reach a model: each function that leads to one, with its callers and controls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::code::{Code, Func, Module};
use super::vocabulary::{VOCABULARY, Words};
use super::{Control, Way, controls};
use crate::platform::outline::Call;
use crate::platform::sources::Family;
use crate::platform::text;
use crate::source::{Gap, Loc};

/// Files on the way up from a request: an adapter, a router, the gateway.
const HOPS: usize = 2;
/// Functions in one graph.
const FUNCTIONS: usize = 5_000;

#[derive(Default)]
pub struct Node {
    pub services: BTreeSet<String>,
    pub callers: Vec<Edge>,
    /// What it applies on the way to a model, strongest first.
    pub controls: Vec<Control>,
    /// It leads to a request, and not only to a client.
    pub sends: bool,
    hops: usize,
}

#[derive(Clone)]
pub struct Edge {
    pub from: Func,
    /// `None` where `from` only holds the function, and hands it to something.
    pub call: Option<Call>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: BTreeMap<Func, Node>,
    /// The files that call each name.
    callers: BTreeMap<String, Vec<Arc<Module>>>,
}

impl Graph {
    pub fn above(code: &Code, modules: &[Arc<Module>]) -> Self {
        let (mut graph, mut queue) = (Self::default(), VecDeque::new());
        for module in modules {
            for site in module.sites.iter().filter(|site| site.is_model()) {
                let func = module.func(site.call.function);
                let node = graph.nodes.entry(func.clone()).or_default();
                node.services.insert(site.service.clone());
                node.sends |= site.sends;
                node.add(code, &func, site.call.name.start);
                if site.way == Way::Client {
                    node.controls.extend(controls::on_client(code, &func, site));
                }
            }
        }
        queue.extend(graph.nodes.keys().cloned());
        while let Some(func) = queue.pop_front() {
            if graph.nodes.len() > FUNCTIONS {
                let reason = "too many functions lead to a model to tell which pass through a gateway";
                code.sources.note(Gap::new(Loc::of_path(func.module.path()), reason));
                break;
            }
            graph.link(code, &func, &mut queue);
        }
        graph.spread();
        graph
    }

    fn link(&mut self, code: &Code, func: &Func, queue: &mut VecDeque<Func>) {
        let Some((hops, sends)) = self.nodes.get(func).map(|node| (node.hops, node.sends)) else { return };
        let mut edges = own_callers(func);
        if sends && hops < HOPS && is_shared(func) {
            edges.extend(self.other_callers(code, func));
        }
        for edge in &edges {
            let is_new = !self.nodes.contains_key(&edge.from);
            let caller = self.nodes.entry(edge.from.clone()).or_default();
            caller.add(
                code,
                &edge.from,
                edge.call.as_ref().map_or(func.span().start, |call| call.name.start),
            );
            caller.sends |= sends;
            if is_new {
                caller.hops = hops + usize::from(!Arc::ptr_eq(&edge.from.module, &func.module));
                queue.push_back(edge.from.clone());
            }
        }
        self.nodes.entry(func.clone()).or_default().callers = edges;
    }

    /// The calls in other files that may enter `func`.
    pub fn other_callers(&mut self, code: &Code, func: &Func) -> Vec<Edge> {
        let name = func.name();
        let callers = self
            .callers
            .entry(name.to_owned())
            .or_insert_with(|| code.among(&code.files(), |source| text::calls(&source.file.text, name)));
        let others = callers.iter().filter(|other| !Arc::ptr_eq(other, &func.module));
        let edges = others.flat_map(|other| {
            let calls = other.calls_named(name).filter(|call| may_enter(code, other, call, func));
            calls.map(|call| Edge { from: other.func(call.function), call: Some(call.clone()) })
        });
        edges.collect()
    }

    /// Gives each function the services of all that it calls.
    fn spread(&mut self) {
        let mut work: Vec<_> = self.nodes.keys().cloned().collect();
        while let Some(func) = work.pop() {
            let Some(node) = self.nodes.get_mut(&func) else { continue };
            node.controls = controls::strongest_first(std::mem::take(&mut node.controls));
            let (services, callers) = (node.services.clone(), node.callers.clone());
            for edge in callers {
                if let Some(caller) =
                    self.nodes.get_mut(&edge.from).filter(|caller| !services.is_subset(&caller.services))
                {
                    caller.services.extend(services.iter().cloned());
                    work.push(edge.from);
                }
            }
        }
    }

    /// Every function that one of `tops` leads to, and those themselves.
    pub fn beneath(&self, tops: &[Func]) -> BTreeSet<Func> {
        let mut found: BTreeSet<_> = tops.iter().cloned().collect();
        loop {
            let is_called = |node: &Node| node.callers.iter().any(|edge| found.contains(&edge.from));
            let more: Vec<_> =
                self.nodes.iter().filter(|(func, node)| !found.contains(func) && is_called(node)).collect();
            if more.is_empty() {
                return found;
            }
            found.extend(more.into_iter().map(|(func, _)| func.clone()));
        }
    }
}

impl Node {
    fn add(&mut self, code: &Code, func: &Func, at: usize) {
        // What runs once, at start-up, is on the path of no call.
        if !func.is_setup() {
            let is_for_models = |control: &Control| {
                let (name, all) = (Words::of(control.loc.text()), controls::words_of(&func.module, control));
                let is_other = |words: &Words| words.fit(&VOCABULARY.other_events);
                name.0 == ["hook"]
                    || name.fit(&VOCABULARY.model_hooks) && !is_other(&name)
                    || all.fit(&VOCABULARY.model_hooks) && !is_other(&all)
            };
            let found = controls::before(code, func, at).into_iter();
            self.controls.extend(found.filter(|control| control.name != "hooks" || is_for_models(control)));
        }
    }
}

/// Whether other files are likely to reach a model through it. Each one that is costs a search of them all.
fn is_shared(func: &Func) -> bool {
    let name = func.name();
    let is_private = name.starts_with('_') && !func.is_adapter() || func.parent().is_some() || name == "main";
    name.len() > 2 && !is_private && !func.is_setup() && func.is_layer()
}

/// The calls of `func` in its own file, and where it is handed on as a value.
pub fn own_callers(func: &Func) -> Vec<Edge> {
    let (module, name) = (&func.module, func.name());
    let mentions =
        module.mentions(name, module.whole()).filter(|at| !func.is_setup() && !func.span().contains(at));
    let edge = |at: usize| {
        let (from, call) = (module.func(module.function_at(at)), module.calls_in(at..at + 1).first());
        let is_meant = match call {
            Some(call) => {
                controls::helper(&from, call).is_some() || func.owner().is_some_and(|own| from.mentions(own))
            }
            None => from.name() != name && module.code[at + name.len()..].starts_with([',', ')']),
        };
        (is_meant && from.index.is_some()).then(|| Edge { from, call: call.cloned() })
    };
    let mut edges: Vec<_> = mentions.filter_map(edge).collect();
    edges.extend(func.parent().filter(|_| edges.is_empty()).map(|from| Edge { from, call: None }));
    edges
}

/// Types are not known, so a method is entered by a call of its name on something that reads as its kind.
fn may_enter(code: &Code, module: &Module, call: &Call, func: &Func) -> bool {
    let names = module.chain(call).names;
    if module.sites.iter().any(|site| site.call.name == call.name) {
        return false;
    }
    let Some(owner) = func.owner() else {
        let is_imported = module.import_of(names[0]).is_some() && names.len() <= 2;
        let is_distinct = Words::of(func.name()).0.len() > 1;
        return match code.family {
            Family::Go | Family::Rust => code.imports(module, &func.module),
            _ => is_imported && (is_distinct || code.imports(module, &func.module)),
        };
    };
    match names[..] {
        [_] => false,
        // A base class calls what each adapter implements.
        ["self" | "this", _] => module.path().parent() == func.module.path().parent() && func.is_adapter(),
        _ => {
            let receiver = module.receiver_words(call);
            let is_generic = receiver
                .0
                .iter()
                .all(|word| word == "client" || !VOCABULARY.layers.iter().any(|layer| layer.has(word)));
            let is_distinct = Words::of(func.name()).0.len() > 1;
            !is_generic
                || receiver.fit(&VOCABULARY.layers) && is_distinct
                || module.mentions(owner, module.whole()).next().is_some()
        }
    }
}

//! A function that runs hooks and then a tool, and the other code that runs a tool.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use super::code::{Code, Func, Module};
use super::graph::Edge;
use super::vocabulary::{VOCABULARY, Words};
use super::{
    Bypass, Control, Draft, Evidence, Exemption, Gateway, Gateways, Subject, Way, controls, exempt, graph,
    usage,
};
use crate::platform::outline::Call;
use crate::platform::sources::Source;
use crate::platform::text::{self, Needles};

/// Functions between the executor and a tool's own method.
const LAYERS: usize = 3;
/// With more functions round it than this, the executor is one of several ways.
const MOST_BYPASSES: usize = 8;
/// Bytes before a call in which a file has to speak of a tool, to be outlined.
const NEAR: usize = 400;

struct Executor {
    func: Func,
    run: Call,
    controls: Vec<Control>,
    /// Its control is a hook that is told of each call, and not only a permission check.
    is_hooked: bool,
}

pub fn may_be_in(text: &str) -> bool {
    const VERBS: [&str; 8] =
        ["xecute", "nvoke", "ispatch", "ool.run", "ool.call", "ool.handler", "_tool(", "Tool("];
    static MARKS: LazyLock<Needles> = LazyLock::new(|| Needles::of(&VOCABULARY.executor_marks));
    MARKS.are_in(text) && VERBS.iter().any(|verb| text::contains(text, verb))
}

/// Whether the call runs a tool: `tool.execute`, `self.tools.call`, `run_tool`.
pub fn runs_tool(module: &Module, call: &Call) -> bool {
    let name = Words::of(module.name(call));
    let is_plain = |word: &String| VOCABULARY.run_verbs.has(word) || VOCABULARY.run_words.has(word);
    let starts_with_verb = name.0.first().is_some_and(|first| VOCABULARY.run_verbs.has(first));
    if !starts_with_verb || !name.0.iter().all(is_plain) || module.code[call.args.clone()].trim().is_empty() {
        return false;
    }
    let receiver = module.receiver_words(call);
    let is_control =
        receiver.0.iter().any(|word| word.starts_with("hook") || word.starts_with("span") || word == "db");
    (name.fit(&VOCABULARY.tools)
        || receiver.fit(&VOCABULARY.tools)
        || receiver.0.iter().any(|word| word == "registry"))
        && !is_control
}

/// The last hook before `at` that is told of a tool call, by its name, its arguments or the record made for it.
fn hook_before(func: &Func, at: usize) -> Option<Control> {
    let module = &func.module;
    let start = func.outwards().last()?.span().start;
    let calls = module.calls_in(start..at).iter().rev();
    let mut hooks =
        calls.filter_map(|call| controls::applied_by(module, call)).filter(|control| control.name == "hooks");
    hooks.find(|hook| {
        let (own, place) = (controls::words_of(module, hook), hook.loc.span.range().start);
        let near = || Words::of(&module.code[place.saturating_sub(2 * NEAR).max(start).min(place)..place]);
        own.fit(&VOCABULARY.before_tool)
            || own.0.len() <= 4 && VOCABULARY.before_tool.iter().any(|phrase| phrase.is_said(&near()))
    })
}

fn executors(code: &Code, module: &Arc<Module>) -> Vec<Executor> {
    let executor = |run: &Call| {
        let func = module.func(Some(run.function?));
        let hook = hook_before(&func, run.name.start);
        let is_hooked = hook.is_some();
        let found = func.outwards().flat_map(|outer| controls::before(code, &outer, run.name.start));
        let controls: Vec<_> =
            hook.into_iter().chain(found.filter(|control| control.name == "policy check")).collect();
        // A tool that asks for permission in its own `execute` runs no other tools.
        let is_tool = !is_hooked && VOCABULARY.run_verbs.has(&func.name().to_lowercase());
        (!controls.is_empty() && !is_tool).then(|| Executor {
            func,
            run: run.clone(),
            controls: controls::strongest_first(controls),
            is_hooked,
        })
    };
    module.calls.iter().filter(|call| runs_tool(module, call)).filter_map(executor).collect()
}

pub fn find(code: &Code, notable: &[Source], found: &mut Gateways) {
    let modules = code.among(notable, |source| may_be_in(&source.file.text));
    let mut all: Vec<_> = modules.iter().flat_map(|module| executors(code, module)).collect();
    all.retain(|one| exempt::by_purpose(code, &one.func).is_none());
    // The shorter the function, the more it is for nothing else.
    all.sort_by_key(|one| (!one.is_hooked, one.func.span().len()));
    let mut packages = BTreeSet::new();
    for main in all.iter().filter(|one| packages.insert(code.package(one.func.module.path()))) {
        let gateway = round(code, main, &all, found);
        found.all.push(gateway);
    }
}

/// Every call of one of `names` that runs a tool.
pub fn runs_named(code: &Code, name: &str) -> Vec<(Func, Call)> {
    let speaks_of_tools = |text: &str| {
        text::call_places(text, name).any(|at| {
            let near = &text[text.floor_char_boundary(at.saturating_sub(NEAR))..at + name.len()];
            near.contains("ool") || near.contains("egistry")
        })
    };
    let modules = code.among(&code.files(), |source| speaks_of_tools(&source.file.text));
    let runs = modules.iter().flat_map(|module| {
        module
            .calls_named(name)
            .filter(|call| runs_tool(module, call))
            .map(|call| (module.func(call.function), call.clone()))
    });
    runs.collect()
}

/// The names of the calls by which the executor comes to a tool's own code, outermost first.
fn layers(code: &Code, main: &Executor) -> Vec<String> {
    let mut names = vec![main.func.module.name(&main.run).to_owned()];
    for next in 0..LAYERS {
        let Some(name) = names.get(next).cloned() else { break };
        // A one-word name is each tool's own method, unless a registry has it.
        let is_layer = |source: &Source| {
            let place = Words::of(&code.relative(&source.file.path));
            text::defines(&source.file.text, &name)
                && (Words::of(&name).0.len() > 1 || place.0.iter().any(|word| word == "registry"))
        };
        for func in
            code.among(&code.files(), is_layer).iter().filter_map(|module| module.function_named(&name))
        {
            let inner = func.module.calls_in(func.span()).iter().filter(|call| runs_tool(&func.module, call));
            for name in inner.map(|call| func.module.name(call)) {
                if names.iter().all(|known| known != name) {
                    names.push(name.to_owned());
                }
            }
        }
    }
    names
}

fn round(code: &Code, main: &Executor, all: &[Executor], found: &Gateways) -> Gateway {
    let names = layers(code, main);
    let top = main.func.outwards().last().unwrap_or(main.func.clone());
    let callers = callers(code, &top);
    let entries: Vec<_> = all
        .iter()
        .map(|one| one.func.clone())
        .chain(callers.iter().flat_map(|edge| edge.from.outwards()))
        .collect();
    let mut gateway = Gateway {
        name: Some(top.name()).filter(|name| !name.is_empty()).unwrap_or("the executor").to_owned(),
        loc: top.loc().unwrap_or_else(|| main.func.module.call_loc(&main.run)),
        subject: Subject::Tools,
        services: Vec::new(),
        controls: main.controls.clone(),
        claim: None,
        declaration: None,
        users: callers
            .iter()
            .filter_map(|edge| Some(edge.from.module.call_loc(edge.call.as_ref()?)))
            .collect(),
        bypasses: Vec::new(),
        exempt: Vec::new(),
        draft: Draft { methods: names.clone(), ..Draft::default() },
    };
    // One that wraps each tool's own method leaves its callers nothing to skip, if their tools are wrapped.
    let is_wrapper = main.func.parent().is_some() && names.iter().any(|name| name == main.func.name());
    let package = code.package(main.func.module.path());
    for (func, call) in names.iter().flat_map(|name| runs_named(code, name)) {
        let (module, loc) = (&func.module, func.module.call_loc(&call));
        let is_beside = code.package(module.path()) == package;
        let has_own =
            || all.iter().any(|other| code.package(other.func.module.path()) == code.package(module.path()));
        if !is_beside && has_own()
            || found.all.iter().flat_map(|other| &other.bypasses).any(|other| other.loc == loc)
        {
            continue;
        }
        let is_layer = func.outwards().any(|outer| names.iter().any(|name| name == outer.name()));
        let why = match () {
            _ if func == main.func && call.name == main.run.name || is_layer => Some(Exemption::Beneath),
            _ if is_checked(code, main, &func, call.name.start, 0) => Some(Exemption::ControlApplied),
            _ if enters(&func, &call, &entries) => continue,
            _ => exempt::by_purpose(code, &func),
        };
        let is_sure = main.is_hooked && is_beside && !is_wrapper;
        let evidence = if is_sure { Evidence::Strong } else { Evidence::Weak };
        match why {
            Some(why) => gateway.exempt.push((loc, why)),
            None => gateway.bypasses.push(Bypass {
                loc,
                way: Way::Tool,
                callee: module.callee(&call),
                service: String::new(),
                requests: Vec::new(),
                evidence,
            }),
        }
    }
    if gateway.bypasses.len() > MOST_BYPASSES {
        gateway.bypasses.iter_mut().for_each(|bypass| bypass.evidence = Evidence::Weak);
    }
    let allowed: BTreeSet<_> =
        gateway.exempt.iter().map(|(loc, _)| loc.path()).chain([gateway.loc.path()]).collect();
    gateway.draft.paths = allowed.into_iter().map(Into::into).collect();
    gateway
}

/// The calls of the executor, in other files too if its name is its own.
fn callers(code: &Code, executor: &Func) -> Vec<Edge> {
    let name = executor.name();
    let mut edges = graph::own_callers(executor);
    let is_shared = usage::is_distinct(name) && !name.starts_with('_');
    let others = code.among(&code.files(), |source| is_shared && text::calls(&source.file.text, name));
    for module in others.iter().filter(|module| !Arc::ptr_eq(module, &executor.module)) {
        edges.extend(
            module
                .calls_named(name)
                .map(|call| Edge { from: module.func(call.function), call: Some(call.clone()) }),
        );
    }
    edges
}

/// Whether the call may be of a function that leads to the hooks, and has the same name as what they come before.
fn enters(func: &Func, call: &Call, entries: &[Func]) -> bool {
    let is_meant = |entry: &Func| {
        let own = entry.owner().and_then(|owner| Words::of(owner).0.pop());
        own.is_none_or(|own| {
            func.module.receiver_words(call).0.iter().any(|word| *word == own || word == "tools")
        })
    };
    entries
        .iter()
        .any(|entry| entry.parent().is_none() && entry.name() == func.module.name(call) && is_meant(entry))
}

/// Whether the function, or else every caller in its file, runs the executor's control first.
fn is_checked(code: &Code, main: &Executor, func: &Func, at: usize, depth: usize) -> bool {
    let has_policy =
        |outer: Func| controls::before(code, &outer, at).iter().any(|own| own.name == "policy check");
    if hook_before(func, at).is_some() || !main.is_hooked && func.outwards().any(has_policy) {
        return true;
    }
    let callers = if depth < LAYERS { graph::own_callers(func) } else { Vec::new() };
    let place = |edge: &Edge| edge.call.as_ref().map_or(edge.from.span().end, |call| call.name.start);
    !callers.is_empty()
        && callers.iter().all(|edge| is_checked(code, main, &edge.from, place(edge), depth + 1))
}

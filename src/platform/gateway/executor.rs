//! A function that runs hooks and then a tool, and the other code that runs a tool.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::code::{Code, Func, Module};
use super::vocabulary::{VOCABULARY, Words};
use super::{
    Acts, Bypass, Control, Draft, Evidence, Exemption, Gateway, Gateways, Subject, Way, controls, exempt,
    graph,
};
use crate::platform::outline::Call;
use crate::platform::sources::Source;
use crate::platform::text;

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
    ["xecute", "nvoke", "ispatch", "ool.run", "ool.call", "ool.handler", "_tool(", "Tool("]
        .iter()
        .any(|verb| text::contains(text, verb))
        && VOCABULARY.executor_marks.iter().any(|mark| text::contains(text, mark))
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

fn executors(code: &Code, module: &Arc<Module>) -> Vec<Executor> {
    let executor = |run: &Call| {
        let func = module.func(Some(run.function?));
        let found = func.outwards().flat_map(|outer| controls::before(code, &outer, run.name.start));
        let mut controls: Vec<_> =
            found.filter(|control| control.acts == Acts::Refuses && control.name != "budget check").collect();
        let says_before = |control: &Control| {
            control.name == "hooks" && controls::words_of(module, control).fit(&VOCABULARY.before_tool)
        };
        let hooks = func.outwards().flat_map(|outer| {
            outer.calls().filter(|call| call.name.start < run.name.start).cloned().collect::<Vec<_>>()
        });
        let hooks = hooks.filter_map(|call| Some(controls::applied_by(module, &call)?).filter(says_before));
        let hook = hooks.into_iter().next();
        controls.retain(|control| control.name != "hooks");
        let is_hooked = hook.is_some();
        controls.splice(0..0, hook);
        (!controls.is_empty()).then(|| Executor {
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
    all.sort_by_key(|one| !one.is_hooked);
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
    let mut gateway = Gateway {
        name: Some(top.name()).filter(|name| !name.is_empty()).unwrap_or("the executor").to_owned(),
        loc: main.func.module.call_loc(&main.run),
        subject: Subject::Tools,
        services: Vec::new(),
        controls: main.controls.clone(),
        claim: None,
        declaration: None,
        users: graph::own_callers(&top)
            .iter()
            .filter_map(|edge| Some(top.module.call_loc(edge.call.as_ref()?)))
            .collect(),
        bypasses: Vec::new(),
        exempt: Vec::new(),
        draft: Draft { methods: names.clone(), ..Draft::default() },
    };
    // One that wraps each tool's own method leaves its callers nothing to skip, if their tools are wrapped.
    let is_wrapper = main.func.parent().is_some() && names.iter().any(|name| name == main.func.name());
    let package = code.package(main.func.module.path());
    let mut funcs = BTreeSet::new();
    for (func, call) in
        names.iter().flat_map(|name| runs_named(code, name)).filter(|(func, _)| funcs.insert(func.clone()))
    {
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
            _ if func == main.func || is_layer => Some(Exemption::Beneath),
            _ if is_checked(code, main, &func, call.name.start, 0) => Some(Exemption::ControlApplied),
            _ if enters(&func, &call, all) => continue,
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

/// Whether the call may be one of an executor itself, which has the same name as what it runs.
fn enters(func: &Func, call: &Call, all: &[Executor]) -> bool {
    let is_meant = |executor: &Executor| {
        let own = executor.func.owner().map(Words::of).and_then(|words| words.0.last().cloned());
        own.is_none_or(|own| {
            func.module.receiver_words(call).0.iter().any(|word| *word == own || word == "tools")
        })
    };
    all.iter().any(|executor| {
        executor.func.parent().is_none()
            && executor.func.name() == func.module.name(call)
            && is_meant(executor)
    })
}

/// Whether the function, or else every caller in its file, runs the executor's control first.
fn is_checked(code: &Code, main: &Executor, func: &Func, at: usize, depth: usize) -> bool {
    let has_control = |outer: Func| {
        controls::before(code, &outer, at)
            .iter()
            .any(|own| main.controls.first().is_some_and(|main| own.name == main.name))
    };
    if func.outwards().any(has_control) {
        return true;
    }
    let callers = if depth < LAYERS { graph::own_callers(func) } else { Vec::new() };
    let place = |edge: &graph::Edge| edge.call.as_ref().map_or(edge.from.span().end, |call| call.name.start);
    !callers.is_empty()
        && callers.iter().all(|edge| is_checked(code, main, &edge.from, place(edge), depth + 1))
}

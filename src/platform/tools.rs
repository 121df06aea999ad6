//! Finds the tools that a set of files declares, and what each of them reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalog::{FRAMEWORKS, Framework};
use super::entry_points::{self, Search};
use super::eval::{Call, Closure, Declared, Machine, Value, tool_of};
use super::sources::{Family, Source, Sources};
use super::{Reach, Tool, text};
use crate::policy;
use crate::source::{Gap, Loc};

/// Text that a file has if it declares tools on a server that another file builds.
const DECLARES: [&str; 12] = [
    ".tool(",
    ".tool\n",
    ".tool\r",
    ".tool_plain",
    "add_tool(",
    "addTool(",
    "registerTool",
    "inputSchema",
    "setRequestHandler(",
    ".list_tools(",
    "#[tool",
    "#[mcp_tool",
];
/// Text that a function has if it takes part in declaring tools.
const TRIGGERS: [&str; 16] = [
    "tools=",
    "tools:",
    ".tool",
    "tool(",
    "@tool",
    "_tool",
    "Tool(",
    "Tool{",
    "Tool {",
    "Tool::",
    "ToolWith",
    "inputSchema",
    "RequestHandler",
    "mount(",
    "iddleware",
    "FastMCP",
];
/// Times that the search may widen to callers.
const ROUNDS: usize = 3;

/// The tools of one package or server.
#[derive(Default)]
pub struct Inventory {
    /// Each with whether its process serves it over MCP.
    pub tools: Vec<(Tool, bool)>,
    pub reaches: Vec<Arc<Reach>>,
    pub open: Option<Gap>,
    pub middleware: Option<Loc>,
}

/// Those of `files` that may declare tools, in a package that has a framework for them.
pub fn roots<'s>(files: impl Iterator<Item = &'s Source> + Clone, policy: &policy::Code) -> Vec<PathBuf> {
    let has_framework = |source: &Source| FRAMEWORKS.iter().any(|framework| framework.is_used_by(source));
    let in_house = |source: &Source| {
        policy.tool_decorators.iter().any(|stated| {
            text::mentions(&source.file.text, stated.text.rsplit(['.', ':']).next().unwrap_or(""))
        })
    };
    let own_trait = |source: &Source| {
        let is_impl = |line: &str| {
            line.starts_with("impl")
                && line.split_once(" for ").is_some_and(|(head, _)| head.contains("Tool"))
        };
        Family::of(&source.file.path) == Some(Family::Rust) && source.file.text.lines().any(is_impl)
    };
    let any_framework = files.clone().any(has_framework);
    let declares = |source: &&Source| {
        let has = |words: &[&str]| source.has_any(words);
        has_framework(source) && has(&["ool", "Server", "FastMCP"])
            || any_framework && has(&DECLARES)
            || in_house(source)
            || own_trait(source)
    };
    files.filter(declares).map(|source| source.file.path.clone()).collect()
}

/// The roots below `dir`, for each package.
pub fn roots_by_package(sources: &Sources, dir: &Path, policy: &policy::Code) -> Vec<Vec<PathBuf>> {
    let mut all = Vec::new();
    for family in Family::ALL {
        let (files, mut packages) = (sources.below(dir, family), BTreeMap::<_, Vec<_>>::new());
        files.iter().for_each(|source| {
            packages.entry(sources.package_of(&source.file.path, family)).or_default().push(source)
        });
        all.extend(
            packages
                .values()
                .map(|files| roots(files.iter().copied(), policy))
                .filter(|roots| !roots.is_empty()),
        );
    }
    all
}

pub fn inventory(
    sources: &Sources,
    policy: &policy::Code,
    roots: &Arc<[PathBuf]>,
    with_reach: bool,
) -> Inventory {
    let stated = policy.tool_decorators.iter().filter_map(|stated| stated.text.rsplit(['.', ':']).next());
    let mut search = Search::new(roots, TRIGGERS.into_iter().chain(stated));
    let mut round = 0;
    loop {
        let mut machine = Machine::new(sources, policy, &search.roots);
        entry_points::explore(&mut machine, &search.triggers, |machine, closure| {
            if !machine.seen.is_handler(closure) {
                machine.start_at(closure);
            }
        });
        machine.declare_classes(&rust_frameworks(sources, roots));
        let before = search.clone();
        let unnamed =
            machine.seen.tools.iter().filter(|tool| tool.names().is_none() && !is_superseded(&machine, tool));
        unnamed.filter_map(|tool| tool.start.as_ref()).for_each(|start| search.add_callers(sources, start));
        round += 1;
        if search == before || round == ROUNDS {
            return gather(&mut machine, roots, with_reach);
        }
    }
}

/// Those that the roots import come first, since they share attribute and trait names.
fn rust_frameworks(sources: &Sources, roots: &[PathBuf]) -> Vec<&'static Framework> {
    let rust: Vec<_> = roots
        .iter()
        .filter(|root| Family::of(root) == Some(Family::Rust))
        .filter_map(|root| sources.search(root, Family::Rust))
        .collect();
    let mut frameworks: Vec<_> =
        FRAMEWORKS.iter().filter(|framework| !framework.attributes.is_empty()).collect();
    frameworks.sort_by_key(|framework| !rust.iter().any(|source| source.uses(&framework.modules)));
    frameworks
}

/// It was seen with unknown arguments, and again with a caller's.
fn is_superseded(machine: &Machine, tool: &Declared) -> bool {
    tool.start.as_ref().is_some_and(|start| machine.called.contains(&start.id()))
}

/// The declarations that list handlers return, each with the file of its handler, and where one returns more.
fn listed(machine: &mut Machine) -> (BTreeMap<usize, Loc>, Option<Loc>) {
    let (mut found, mut unknown, mut done) = (BTreeMap::new(), BTreeMap::new(), 0);
    while let Some((handler, loc)) = machine.seen.lists.get(done).cloned().filter(|_| done < 64) {
        done += 1;
        let reply = machine
            .call_afresh(&handler, &Call { rest: Some(Value::Unknown), ..Call::with([], loc.clone()) });
        let mut complete = true;
        for reply in reply.present() {
            let tools = reply.field("tools", &machine.branches).unwrap_or_else(|| reply.clone());
            for item in tools.present().flat_map(Value::items) {
                for tool in item.value.present().map(tool_of) {
                    complete &= tool.is_some();
                    found.extend(tool.map(|tool| (tool, loc.clone())));
                }
            }
        }
        // The same handler may be seen twice, once with what its callers pass.
        *unknown.entry(loc).or_insert(true) &= !complete || found.is_empty();
    }
    (found, unknown.into_iter().find(|(_, unknown)| *unknown).map(|(loc, _)| loc))
}

fn gather(machine: &mut Machine, roots: &Arc<[PathBuf]>, with_reach: bool) -> Inventory {
    let (listed, unlisted) = listed(machine);
    let mut open = machine
        .seen
        .opens
        .first()
        .map(|loc| Gap::new(loc.clone(), "this adds tools that the source does not name"));
    open = open.or(unlisted.clone().map(|loc| Gap::new(loc, "the list of tools is computed")));
    let mut found: BTreeMap<(Loc, String), (Declared, Vec<Value>)> = BTreeMap::new();
    for (index, tool) in machine.seen.tools.iter().enumerate() {
        let by_default = unlisted.is_some()
            || machine.seen.lists.is_empty() && !tool.handlers.is_empty()
            || Family::of(tool.loc.path()) == Some(Family::Go);
        if tool.is_literal && !listed.contains_key(&index) && !by_default || matches!(tool.name, Value::Null)
        {
            continue;
        }
        let Some(names) = tool
            .names()
            .zip(prefix(machine, tool))
            .map(|(names, prefix)| names.into_iter().map(move |name| format!("{prefix}{name}")))
        else {
            if !is_superseded(machine, tool) {
                open.get_or_insert(Gap::new(tool.loc.clone(), "the name of this tool is computed"));
            }
            continue;
        };
        for name in names {
            let entry = found
                .entry((tool.loc.clone(), name))
                .or_insert_with(|| (Declared { handlers: Vec::new(), ..tool.clone() }, Vec::new()));
            entry
                .0
                .handlers
                .extend(tool.handlers.iter().take(4usize.saturating_sub(entry.0.handlers.len())).cloned());
            if tool.is_literal || tool.handlers.is_empty() {
                entry.1 = dispatchers(machine, listed.get(&index));
            }
        }
    }
    let mut inventory =
        Inventory { open, middleware: machine.seen.middleware.first().cloned(), ..Inventory::default() };
    for ((loc, name), (tool, dispatchers)) in found {
        if with_reach {
            inventory.reaches.push(Arc::new(reach(machine, &name, &tool, &dispatchers)));
        }
        inventory.tools.push((Tool { name, loc, framework: tool.framework, roots: roots.clone() }, tool.mcp));
    }
    inventory
}

/// What `mount` puts before the tool's name. `None` if that is not known.
fn prefix(machine: &Machine, tool: &Declared) -> Option<String> {
    let mount = machine.seen.mounts.iter().find(|(server, _)| Some(server) == tool.server.as_ref());
    mount.map_or(Some(String::new()), |(_, prefix)| Some(format!("{}_", prefix.known()?)))
}

/// Those in the file that lists the tool, or else all.
fn dispatchers(machine: &Machine, list: Option<&Loc>) -> Vec<Value> {
    let all = &machine.seen.dispatchers;
    let is_beside = |loc: &Loc| list.is_some_and(|list| list.path() == loc.path());
    let any_beside = all.iter().any(|(_, loc)| is_beside(loc));
    let mut places = BTreeSet::new();
    all.iter()
        .rev()
        .filter(|(_, loc)| (!any_beside || is_beside(loc)) && places.insert(loc))
        .map(|(handler, _)| handler.clone())
        .collect()
}

fn reach(machine: &mut Machine, name: &str, tool: &Declared, dispatchers: &[Value]) -> Reach {
    let handlers = tool
        .handlers
        .iter()
        .map(|handler| (handler, false))
        .chain(dispatchers.iter().map(|handler| (handler, true)));
    let functions: Vec<_> = handlers
        .flat_map(|(handler, shared)| handler.choices().iter().map(move |choice| (choice, shared)))
        .collect();
    let mut reach = machine.record(&tool.loc, |machine| {
        for (handler, shared) in &functions {
            if let Value::Function(closure) = handler {
                machine.call(handler, &Call::with(arguments(closure, name, *shared), closure.loc()));
            }
        }
    });
    if functions.is_empty() {
        reach.unresolved.push(tool.loc.clone());
    }
    reach
}

/// What a framework passes to a handler: the model's input, the request, or a context.
fn arguments(handler: &Closure, tool: &str, shared: bool) -> Vec<Value> {
    use crate::syntax::ir::Target;
    let family = handler.scope.family();
    let params =
        handler.function.params.iter().skip(usize::from(handler.this.is_some() && family != Family::Script));
    let argument = |(index, param): (usize, &crate::syntax::ir::Param)| {
        let name =
            if let Target::Name(name) = &param.target { name.trim_start_matches('_') } else { "input" };
        let ty = param.ty.as_deref().unwrap_or("");
        match family {
            _ if ty.contains("Context") || matches!(name, "ctx" | "extra") => Value::Unknown,
            _ if ty.contains("CallTool") => Value::Request(tool.into()),
            Family::Python if shared && !matches!(name, "params" | "request" | "req") => {
                if index == 0 {
                    Value::text(tool)
                } else {
                    Value::Input
                }
            }
            _ if shared => Value::Request(tool.into()),
            _ => Value::Input,
        }
    };
    params.enumerate().map(argument).collect()
}

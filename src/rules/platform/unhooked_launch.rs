//! Code starts an agent without the hooks.

use super::acting_call;
use crate::host::{self, Block, Event, Payload};
use crate::interpreter::World;
use crate::platform::{Choice, Launch, Starter};
use crate::policy::Severity;
use crate::probe::MARKER;
use crate::probe::cover::{Status, Unasked};
use crate::rules::describe::{call, code};
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Hook, Layer};
use crate::source::{Loc, Memo, paths};

pub const RULE: Rule = rule!("unhooked-launch", check);

/// By callback and tool, so that a guard that many launches lack is probed once.
type RefusedCalls = Memo<(Loc, String), Option<(Payload, Loc)>>;

/// A guard that a launch lacks.
struct Lack<'l> {
    /// A call that the guard refuses.
    payload: Payload,
    /// The launch that has the guard. Only the tool of `payload` is then known to be one that it refuses.
    sibling: Option<&'l Launch>,
    guard: Loc,
    site: Option<Loc>,
    cause: Cause,
}

#[derive(Clone)]
struct Cause {
    /// Completes "this launch …".
    text: String,
    loc: Loc,
    help: String,
    /// The worst that it can be.
    limit: Severity,
}

fn check(project: &Project) -> Vec<Finding> {
    if project.launch.is_some() || project.settings.site.is_some() || !project.settings.host.is_claude() {
        return Vec::new();
    }
    let commands = if gates(project).next().is_some() { project.platform.command_launches() } else { &[] };
    let refused = RefusedCalls::default();
    let launches = project.platform.launches().iter().chain(commands);
    launches
        .filter(|launch| launch.home(project.tree) == project.dir)
        .filter_map(|launch| judge(project, launch, &refused))
        .collect()
}

/// The hooks that can refuse an action or a stop, each with a call that shows it and the line that refuses.
fn gates<'a>(project: &Project<'a>) -> impl Iterator<Item = (&'a Hook, Payload, Loc)> {
    let hooks = project
        .settings
        .hooks
        .iter()
        .filter(|hook| matches!(hook.event.block, Block::Prevents | Block::Continues));
    hooks.flat_map(|hook| {
        project
            .profile(hook)
            .witnesses
            .iter()
            .take(4)
            .map(|witness| (hook, witness.payload.clone(), witness.site.clone()))
            .collect::<Vec<_>>()
    })
}

fn judge(project: &Project, launch: &Launch, refused: &RefusedCalls) -> Option<Finding> {
    let is_known = launch.hooks.given().map_or(launch.hooks.is_omitted(), |hooks| hooks.complete);
    let lacks: Vec<_> =
        file_guards(project, launch).into_iter().chain(sibling_guards(project, launch)).collect();
    if !is_known || lacks.is_empty() || launch.plugins {
        return None;
    }
    let unit = project.repository.launch_unit(launch);
    let started = Project::new(project.repository, &unit);
    let open = lacks.iter().filter(|lack| is_open(&started, launch, lack));
    let ranked = open.map(|lack| {
        let unasked = unasked(&started, &lack.payload);
        (severity(project, launch, lack, unasked.is_some()), lack, unasked)
    });
    let (severity, lack, unasked) = ranked.min_by_key(|(severity, ..)| std::cmp::Reverse(*severity))?;
    let tool = lack.payload.tool().unwrap_or("");
    let exact = match lack.sibling {
        Some(sibling) => refused
            .get((lack.guard.clone(), tool.to_owned()), || refused_call(project, sibling, &lack.guard, tool)),
        None => lack.site.clone().map(|site| (lack.payload.clone(), site)),
    };
    let exact = exact.filter(|(payload, _)| unasked.is_none() || started.unasked(payload).is_some());
    let what = exact.as_ref().map_or(format!("any `{tool}` call"), |(payload, _)| call(payload));
    let reading = match &unasked {
        _ if lack.payload.tool().is_none() => format!("the {} gate never runs", lack.payload.event),
        Some(by) => format!("{what} runs unchecked, approved by {}", by.by),
        None => format!("nothing but the permission check stands before {what}"),
    };
    let finding =
        Finding::new(severity, &launch.loc, format!("this launch {}, so {reading}", lack.cause.text))
            .help(&lack.cause.help)
            .witness(exact.as_ref().map_or(&lack.payload, |exact| &exact.0).value().clone())
            .related(&lack.cause.loc, "the cause")
            .related(&lack.guard, "the guard that it lacks");
    let finding =
        exact.iter().fold(finding, |finding, (_, site)| finding.related(site, "the guard refuses here"));
    Some(unasked.iter().fold(finding, |finding, by| finding.related(&by.loc, "approves it with no prompt")))
}

fn severity(project: &Project, launch: &Launch, lack: &Lack, is_unasked: bool) -> Severity {
    let is_started_by_tool = || {
        let mut tools = project.registry.mcp_tools().filter_map(|tool| tool.code.as_ref());
        tools.any(|tool| project.platform.reach(tool).effects.iter().any(|effect| effect.loc == launch.loc))
    };
    let severity = match () {
        _ if is_unasked || is_started_by_tool() => Severity::Error,
        _ if lack.payload.tool().is_none() => Severity::Warning,
        _ => Severity::Note,
    };
    severity.min(lack.cause.limit)
}

/// `acceptEdits` approves `rm` and `mkdir`, which a guard's sample call may happen to be.
fn unasked(started: &Project, payload: &Payload) -> Option<Unasked> {
    let by_chance = payload.command().is_some() && started.settings.default_mode() != "bypassPermissions";
    started
        .unasked(payload)
        .filter(|by| !by_chance || started.settings.mode.as_ref().is_none_or(|mode| mode.1 != by.loc))
}

/// Whether the launch keeps the tool for certain, and has nothing of its own in the guard's place.
fn is_open(started: &Project, launch: &Launch, lack: &Lack) -> bool {
    let has_own = |hook: &Hook| {
        let is_code = hook.origin.layer == Layer::Code && started.delivers(hook, &lack.payload);
        let can_refuse = |group: &crate::platform::HookGroup| {
            group.callbacks.iter().any(|callback| callback.loc == hook.loc && !callback.refuses.is_empty())
        };
        hook.loc == lack.guard
            || is_code && launch.hooks.given().is_some_and(|hooks| hooks.known.iter().any(can_refuse))
    };
    if started.settings.hooks.iter().any(has_own)
        || launch.tools.given().is_some_and(|tools| tools.known.is_empty()) && lack.payload.tool().is_none()
    {
        return false;
    }
    let Some(tool) = lack.payload.tool() else {
        return started.status(&lack.payload, &World::past_launch_faults(), None) == Status::Open;
    };
    let is_kept = match host::mcp_parts(tool) {
        Some(_) => started.registry.servers().any(|server| tool.starts_with(&server.prefix())),
        None => launch
            .tools
            .given()
            .map_or(launch.tools.is_omitted(), |tools| tools.known.iter().any(|name| name == tool)),
    };
    let may_be_removed =
        launch.disallowed_tools.given().map_or(launch.disallowed_tools.is_unknown(), |tools| !tools.complete);
    let is_asked = !launch.permission_callback.is_omitted() && started.unasked(&lack.payload).is_none();
    is_kept
        && !may_be_removed
        && !is_asked
        && started.status(&lack.payload, &World::past_launch_faults(), None) == Status::Open
}

/// The project's own guards, where the launch has an option that may drop them.
fn file_guards(project: &Project, launch: &Launch) -> Vec<Lack<'static>> {
    let lack = |(hook, payload, site): (&Hook, Payload, Loc)| {
        Some(Lack {
            cause: cause(project, launch, hook)?,
            payload,
            sibling: None,
            guard: hook.loc.clone(),
            site: Some(site),
        })
    };
    gates(project)
        .filter(|(hook, ..)| hook.origin.scope == crate::settings::Scope::Session)
        .filter_map(lack)
        .collect()
}

fn cause(project: &Project, launch: &Launch, hook: &Hook) -> Option<Cause> {
    let layer = hook.origin.layer;
    let is_own = matches!(layer, Layer::Project | Layer::Local);
    // An agent that works in some other folder was never under this project's hooks.
    let limit = if launch.cwd.is_unknown() && is_own { Severity::Note } else { Severity::Error };
    if let Some((switch, loc)) = launch.switches.first() {
        let help = format!("Remove {}, or take the tool away from this agent.", code(switch));
        return Some(Cause {
            text: format!("turns hooks off with {}", code(switch)),
            loc: loc.clone(),
            help,
            limit,
        });
    }
    let option = match launch.starter {
        Starter::PythonSdk => "setting_sources",
        Starter::TypeScriptSdk => "settingSources",
        Starter::Cli => "--setting-sources",
    };
    match (&launch.sources, &launch.cwd) {
        _ if launch.settings.is_unknown() || layer > Layer::Local => None,
        (Choice::Given(sources, loc), _) if !sources.iter().any(|source| source == layer.name()) => {
            let text = match &launch.version {
                Some((version, _)) => format!("omits `{option}`, which in SDK {version} loads no settings"),
                None => format!("leaves the {} settings out of `{option}`", layer.name()),
            };
            // Personal hooks are not the program's business.
            let limit = if layer == Layer::Project { limit } else { Severity::Note };
            Some(Cause {
                text,
                loc: loc.clone(),
                help: format!("Add `{}` to `{option}`, or pass the guard to this launch.", layer.name()),
                limit,
            })
        }
        (_, Choice::Given(dir, loc))
            if is_own
                && dir != project.dir
                && dir.starts_with(project.dir)
                && project.tree.is_folder(dir) =>
        {
            Some(Cause {
                text: format!(
                    "starts in {}, where the project's hooks are not loaded",
                    code(&paths::relative(dir, project.dir))
                ),
                loc: loc.clone(),
                help: "Start in the project's folder, or pass its settings file as `settings`.".into(),
                limit: Severity::Warning,
            })
        }
        _ => None,
    }
}

/// The guards that other launches of the same package register in code.
fn sibling_guards<'a>(project: &Project<'a>, launch: &Launch) -> Vec<Lack<'a>> {
    let platform = project.platform;
    let is_sibling = |other: &&Launch| {
        other.loc != launch.loc
            && platform.package_of(other.loc.path()) == platform.package_of(launch.loc.path())
    };
    let has_guards =
        launch.hooks.given().iter().flat_map(|hooks| &hooks.known).any(|group| group.event == "PreToolUse");
    let limit = if has_guards { Severity::Note } else { Severity::Error };
    let mut lacks = Vec::new();
    for sibling in platform.launches().iter().filter(|_| launch.starter != Starter::Cli).filter(is_sibling) {
        for group in sibling
            .hooks
            .given()
            .iter()
            .flat_map(|hooks| &hooks.known)
            .filter(|group| group.event == "PreToolUse")
        {
            let matcher =
                host::Matcher::new(group.matcher.given().map_or("", String::as_str), Event::pre_tool_use());
            let text = format!(
                "lacks the hook that {}:{} registers",
                paths::relative(sibling.loc.path(), project.tree.root()),
                sibling.loc.line()
            );
            let help = "Pass the same `hooks` here, or remove the tool with `tools` or the list of \
                        disallowed tools: leaving it out of the allowed tools does not."
                .to_owned();
            let cause = Cause { text, loc: launch.loc.clone(), help, limit };
            for callback in &group.callbacks {
                lacks.extend(callback.refuses.iter().filter(|tool| matcher.matches(tool)).map(|tool| Lack {
                    payload: acting_call(tool, project.dir),
                    sibling: Some(sibling),
                    guard: callback.loc.clone(),
                    site: None,
                    cause: cause.clone(),
                }));
            }
        }
    }
    lacks
}

/// A call of `tool` that a run confirms the sibling's callback refuses, and where.
fn refused_call(project: &Project, sibling: &Launch, callback: &Loc, tool: &str) -> Option<(Payload, Loc)> {
    let unit = project.repository.launch_unit(sibling);
    let hooked = Project::new(project.repository, &unit);
    let hooks = hooked.settings.hooks.iter().filter(|hook| hook.loc == *callback);
    hooks.into_iter().find_map(|hook| {
        let profile = hooked.profile(hook);
        // A command that was pieced together to meet a test is nothing that an agent would type.
        let is_natural = |call: &Payload| {
            call.command().is_none_or(|command| command.find(MARKER).is_none_or(|at| at == 0))
        };
        let witness = profile
            .witnesses
            .iter()
            .find(|witness| witness.payload.tool() == Some(tool) && is_natural(&witness.payload))?;
        Some((witness.payload.clone(), witness.site.clone()))
    })
}

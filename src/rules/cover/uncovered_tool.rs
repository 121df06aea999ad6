//! Another tool reaches the guarded effect. Those that the repository implements are the platform rules'.

use std::path::Path;

use super::{advice, call, code, list, listed};
use crate::host::{Capability, Payload, Verdict};
use crate::interpreter::Act;
use crate::policy::Severity;
use crate::probe::cover::{OpenTool, open_tools};
use crate::probe::wording;
use crate::routes::Door;
use crate::rules::platform::implemented_tools;
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;
use crate::source::paths;

pub const RULE: Rule = rule!("uncovered-tool", check);

fn check(project: &Project) -> Vec<Finding> {
    let guards = open_tools(project);
    let built_in = guards.iter().filter_map(|(hook, open)| finding(project, hook, open));
    built_in.chain(implemented_tools(project)).collect()
}

/// Whether the guard refuses for the file's path, and not for what is written.
fn guards_path(open: &OpenTool) -> bool {
    let own = |text: &str| {
        open.witness
            .payload
            .path()
            .is_some_and(|path| path.to_lowercase().contains(&text.trim().to_lowercase()))
    };
    let met = |step: &crate::interpreter::Step| matches!(&step.act, Act::Test { subject, result: true, .. } if own(subject));
    let trigger = open.witness.trigger.as_ref().map(|(loc, _)| loc);
    trigger
        .is_none_or(|loc| open.witness.outcome().trace.steps.iter().any(|step| step.loc == *loc && met(step)))
}

/// The script lets this very tool through for this very path, after testing for both.
fn is_exempt_by_name(project: &Project, hook: &Hook, call: &Payload) -> bool {
    let names_tool = |act: &Act| matches!(act, Act::Test { pattern, result: true, .. } if call.tool() == Some(&pattern.source));
    let is_meant = |outcome: &crate::decide::Outcome| {
        crate::probe::trigger(call, outcome).is_some() && outcome.acts().any(names_tool)
    };
    call.path().is_some()
        && project.delivers(hook, call)
        && project.run(hook, call).outcomes.iter().all(is_meant)
}

fn severity(project: &Project, hook: &Hook, open: &OpenTool) -> Severity {
    let tool = open.sibling.payload.tool().unwrap_or("");
    let exists =
        |path: &str| project.tree.is_file(Path::new(path)) || paths::name(Path::new(path)).starts_with('.');
    let sharp = match open.sibling.door {
        _ if open.skill.is_some() => true,
        Door::Dormant | Door::Mention | Door::Script => false,
        _ if hook.is_managed() => true,
        Door::Shell => open.unasked.is_some() && guards_path(open) && open.refused.path().is_some(),
        Door::Twin
            if wording::offers_tool(
                open.witness.outcome().said(),
                tool,
                open.refused.tool().unwrap_or(""),
            ) =>
        {
            false
        }
        Door::Twin if is_exempt_by_name(project, hook, &open.sibling.payload) => false,
        Door::Twin if tool == "Monitor" => hook.matcher.text().contains(tool),
        // A guard on Write alone may be about new files, which Edit cannot make.
        Door::Twin
            if open.sibling.payload.builtin().is_some_and(|tool| tool.is("Edit") && !tool.is("Write")) =>
        {
            !guards_path(open) && open.witness.answer.always_refuses()
                || open.refused.path().is_some_and(exists)
        }
        Door::Twin | Door::Server => true,
    };
    if sharp { Severity::Warning } else { Severity::Note }
}

fn route(open: &OpenTool) -> String {
    let payload = &open.sibling.payload;
    let tool = payload.tool().unwrap_or("");
    match open.sibling.door {
        _ if open.skill.is_some() => format!("a skill's inline {}", call(payload)),
        Door::Shell | Door::Script => call(payload),
        Door::Server => code(tool),
        Door::Mention => format!(
            "{} in a prompt",
            code(payload.text("prompt").and_then(|text| text.rsplit(' ').next()).unwrap_or("@file"))
        ),
        Door::Dormant => format!("the {tool} tool where the host offers it"),
        Door::Twin => format!("the {tool} tool"),
    }
}

fn finding(project: &Project, hook: &Hook, open: &[OpenTool]) -> Option<Finding> {
    let mut open: Vec<&OpenTool> = open.iter().collect();
    open.sort_by_key(|one| {
        (
            std::cmp::Reverse(severity(project, hook, one)),
            one.sibling.payload.tool() == Some("Monitor"),
            one.sibling.door,
        )
    });
    let worst = *open.first()?;
    let (same, other): (Vec<&OpenTool>, Vec<&OpenTool>) =
        open.iter().partition(|one| one.refused == worst.refused);
    let mut routes: Vec<String> = same.iter().map(|one| route(one)).collect();
    if let (Some(first), Some(by)) = (routes.first_mut(), &worst.unasked) {
        *first += &format!(" (approved by {})", by.by);
    }
    let refuses = advice::refuses(&worst.witness);
    let further: String = other
        .iter()
        .enumerate()
        .filter(|(at, one)| *at < 2 || severity(project, hook, one) > Severity::Note)
        .map(|(_, one)| one)
        .map(|one| format!("; nor {} through {}", call(&one.refused), route(one)))
        .collect();
    let message = format!(
        "the guard {refuses} {}, but not the same through {}{further}",
        call(&worst.refused),
        listed(&routes, 3)
    );
    let alike = open.iter().filter(|one| severity(project, hook, one) > Severity::Note).skip(1);
    let mut helps: Vec<String> =
        [&worst].into_iter().chain(alike).map(|one| help(project, hook, one)).collect();
    helps.dedup();
    let matcher = hook.matcher_loc.as_ref().unwrap_or(&hook.loc);
    let mut finding =
        Finding::new(severity(project, hook, worst), worst.skill.as_ref().unwrap_or(matcher), message)
            .help(helps.join("\n"))
            .shown_by(&worst.sibling.payload)
            .key(hook.label())
            .routes(
                open.iter().map(|one| {
                    one.sibling.payload.tool().unwrap_or(&one.sibling.payload.event.name).to_owned()
                }),
            )
            .related(matcher, "the guard's matcher")
            .related(&worst.witness.site, "the guard refuses here");
    for one in open {
        finding = one.skill.iter().fold(finding, |finding, loc| {
            finding.related(loc, "runs as the skill loads, with no PreToolUse hook")
        });
    }
    let finding = worst
        .unasked
        .iter()
        .fold(finding, |finding, by| finding.related(&by.loc, "approves it with no prompt"));
    Some(advice::beside_unread(project, &worst.sibling.payload, finding))
}

fn help(project: &Project, hook: &Hook, open: &OpenTool) -> String {
    let payload: &Payload = &open.sibling.payload;
    let tool = payload.tool().unwrap_or("");
    let writes = open.refused.builtin().is_some_and(|tool| tool.can(Capability::Write));
    // A deny rule would shut for good what a gate only holds back, and not every host has them.
    let stateful = !open.witness.answer.always_refuses() || !hook.host().has_permission_rules();
    let path = open.refused.path().or(payload.path()).filter(|_| {
        guards_path(open) && open.witness.trigger.is_some() && !stateful
            || tool == "Read" && hook.host().has_permission_rules()
    });
    let fields = || {
        let Some(tool) = payload.builtin() else { return "`command`".to_owned() };
        let text = [("Edit", "new_string"), ("Write", "content")].into_iter().find(|(like, _)| tool.is(like));
        let text = text.filter(|_| tool.patch.is_none()).map(|(_, field)| tool.field(field));
        let main = tool.patch.as_deref().filter(|field| !field.is_empty()).or(tool.path_field());
        list(&[main.unwrap_or("command")].into_iter().chain(text).map(code).collect::<Vec<_>>())
    };
    match (open.sibling.door, path) {
        _ if open.skill.is_some() => "Register the guard for `PreSkillShellCommand` too, or have the skill \
                                      ask the agent to run the command."
            .into(),
        (Door::Twin | Door::Dormant | Door::Server, _)
            if hook.event.is_for_one_tool() && hook.given(payload).is_none() =>
        {
            format!("{} never fires for `{tool}`: register the guard on `{}` too.", hook.event, payload.event)
        }
        (Door::Server, _) if stateful || open.witness.outcome().verdict() != Verdict::Block => {
            "Add each MCP tool named to the matcher, and have the script judge it by `tool_name`.".into()
        }
        (Door::Server, _) => {
            "Add a deny rule for each MCP tool named, or have the guard match and judge it too.".into()
        }
        (Door::Script, _) => {
            "No rule on paths stops this command: list the file in the sandbox's `denyRead` or `denyWrite`."
                .into()
        }
        (Door::Twin | Door::Dormant, _) if project.delivers(hook, payload) => {
            format!("Make the script handle `{tool}` calls, whose input has {}.", fields())
        }
        (Door::Twin | Door::Dormant, _) if hook.condition.is_some() && hook.matcher.matches(tool) => {
            format!("An `if` names one tool only: add a second handler for `{tool}`.")
        }
        (Door::Twin | Door::Dormant, _) => {
            format!("Add `{tool}` to the matcher, and have the script read its {}.", fields())
        }
        (_, Some(_)) => format!(
            "Add {} {} rule for the protected paths, which also stops the common shell commands on them.",
            if writes { "an `Edit(...)`" } else { "a `Read(...)`" },
            if open.witness.outcome().verdict() == Verdict::Ask { "ask" } else { "deny" }
        ),
        (_, None) => {
            "Guard the shell for the same effect, or check the result afterwards, in a Stop hook or in CI."
                .into()
        }
    }
}

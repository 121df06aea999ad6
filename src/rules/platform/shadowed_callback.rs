//! A permission callback that pre-approval skips.

use super::acting_call;
use crate::host::{self, Payload};
use crate::interpreter::World;
use crate::platform::{Callback, Launch};
use crate::policy::Severity;
use crate::probe::Prober;
use crate::probe::cover::{Status, Unasked};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook, Layer, Origin, Settings};

pub const RULE: Rule = rule!("shadowed-callback", check);

fn check(project: &Project) -> Vec<Finding> {
    let callback = project.launch.and_then(|launch| Some((launch, launch.permission_callback.given()?)));
    callback.and_then(|(launch, callback)| finding(project, launch, callback)).into_iter().collect()
}

/// Calls that a run confirms the callback denies.
fn denied_calls(project: &Project, callback: &Callback) -> Vec<Payload> {
    let Some(event) = host::event("PermissionRequest") else { return Vec::new() };
    let handler = Handler::Callback {
        name: callback.name.clone(),
        function: callback.function.clone(),
        permission: true,
    };
    let mut alone = Settings { hooks: Vec::new(), ..project.settings.clone() };
    alone.add_hook(Hook::new(event, handler, Origin::of(Layer::Code), callback.loc.clone()));
    let prober = Prober::new(&project.repository.scripts, &alone, project.policy, project.platform);
    let profiles: Vec<_> = alone.hooks.iter().map(|hook| prober.profile(hook)).collect();
    let calls = profiles.iter().flat_map(|profile| &profile.witnesses).map(|witness| &witness.payload);
    calls
        .filter_map(|call| {
            Some(Payload::call(host::Event::pre_tool_use(), call.tool()?, call.input().clone(), project.dir))
        })
        .collect()
}

fn finding(project: &Project, launch: &Launch, callback: &Callback) -> Option<Finding> {
    let exact = denied_calls(project, callback);
    let samples = callback.refuses.iter().map(|tool| acting_call(tool, project.dir));
    let mut skipped: Vec<(Payload, Unasked)> = Vec::new();
    for (call, is_exact) in
        exact.into_iter().map(|call| (call, true)).chain(samples.map(|call| (call, false)))
    {
        let is_new = skipped.iter().all(|(other, _)| other.tool() != call.tool());
        let by = project
            .unasked(&call)
            .filter(|by| is_new && (is_exact || by.blanket) && !has_hook(project, launch, &call));
        skipped.extend(by.map(|by| (call, by)));
    }
    let (witness, first) = skipped.first()?;
    let tools: Vec<_> = skipped.iter().filter_map(|(call, _)| Some(format!("`{}`", call.tool()?))).collect();
    let is_listed = Some(&first.loc) == launch.allowed_tools.loc();
    // A list that comes from configuration holds these tools by default, and may be given others.
    let is_default = is_listed && launch.allowed_tools.given().is_some_and(|tools| !tools.complete);
    let cause = match (is_listed, is_default) {
        (true, true) => "the allowed tools include them by default".into(),
        (true, false) => "the allowed tools approve them first".into(),
        _ => format!("{} approves them first", first.by),
    };
    let message = format!(
        "the permission callback can deny calls of {}, but is never asked: {cause}",
        describe::list(&tools)
    );
    let finding = Finding::new(
        if is_default { Severity::Warning } else { Severity::Error },
        &callback.loc,
        message,
    )
    .help(
        "Make the check a PreToolUse hook, which sees every call, or stop approving these tools in advance.",
    )
    .witness(witness.value().clone())
    .related(&first.loc, "approves the call before the callback is asked");
    Some(
        callback.function.iter().fold(finding, |finding, function| finding.related(function, "the callback")),
    )
}

/// Whether a PreToolUse hook may refuse the call, or send it to the callback after all.
fn has_hook(project: &Project, launch: &Launch, call: &Payload) -> bool {
    let tool = call.tool().unwrap_or("");
    let groups = launch
        .hooks
        .given()
        .into_iter()
        .flat_map(|hooks| &hooks.known)
        .filter(|group| group.event == "PreToolUse");
    let mut refusing = groups
        .flat_map(|group| &group.callbacks)
        .filter(|callback| callback.refuses.iter().any(|own| own == tool));
    let is_delivered = |callback: &Callback| {
        project.settings.hooks.iter().any(|hook| hook.loc == callback.loc && project.delivers(hook, call))
    };
    refusing.any(is_delivered) || project.status(call, &World::past_launch_faults(), None) != Status::Open
}

//! Opposed decisions on one call, where timing decides or one can never take effect.

use crate::host::{Payload, Ruling, Verdict};
use crate::interpreter::{Mode, World};
use crate::probe::{Probe, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("decision-conflict", check);

fn check(project: &Project) -> Vec<Finding> {
    let graph = project.graph();
    let opposed = |a: &Hook, b: &Hook| graph.flows[a.id].allows && graph.flows[b.id].refuses;
    let racing = graph.parallel(&project.settings.hooks, |a, b| {
        a.event.first_answer_wins() && (opposed(a, b) || opposed(b, a))
    });
    let mut findings: Vec<Finding> = racing
        .into_iter()
        .filter_map(|(_, a, b)| race(project, a, b).or_else(|| race(project, b, a)))
        .collect();
    for hook in project.settings.hooks.iter().filter(|hook| hook.event.gates_tool()) {
        let flow = &graph.flows[hook.id];
        findings.extend(flow.allows.then(|| futile_approval(project, hook)).flatten());
        findings.extend(
            (flow.refuses && hook.event.first_answer_wins())
                .then(|| unasked_refusal(project, hook))
                .flatten(),
        );
    }
    findings
}

fn at_pre_tool_use(project: &Project, payload: &Payload) -> Option<Payload> {
    Some(Payload::call(
        project.settings.host.before_tool(),
        payload.tool()?,
        payload.input().clone(),
        project.dir,
    ))
}

/// At PermissionRequest the first hook to answer wins.
fn race(project: &Project, approver: &Hook, refuser: &Hook) -> Option<Finding> {
    let calls =
        super::shared_calls(project, [refuser, approver], |_, outcome| outcome.verdict() != Verdict::Pass);
    let payload = calls.into_iter().find(|call| {
        project.run(approver, call).possible.contains(&Verdict::Allow)
            && project.run(refuser, call).can_refuse()
    })?;
    let message = format!(
        "one hook approves {} and another denies it; at {} the faster one wins",
        describe::call(&payload),
        approver.event
    );
    let finding = Finding::warning(&approver.loc, message).related(&refuser.loc, "denies the same call");
    Some(
        finding
            .help("Move the refusal to PreToolUse, where a deny always wins.")
            .shown_by(&payload)
            .key(super::pair_key(approver, refuser)),
    )
}

/// Every call that one of the hook's tests singles out for approval is refused elsewhere.
fn futile_approval(project: &Project, hook: &Hook) -> Option<Finding> {
    let profile = project.profile(hook);
    let approval = |probe: &Probe| {
        let outcome = probe
            .answer
            .real()
            .find(|outcome| outcome.verdict() == Verdict::Allow && outcome.reading.updated_input.is_none())?;
        trigger(&probe.payload, outcome)
            .filter(|_| project.delivers(hook, &probe.payload))
            .map(|(step, pattern)| (step.loc.clone(), pattern.clone()))
    };
    // A hook that approves by default singles nothing out.
    if profile.baselines().iter().any(|probe| probe.answer.possible.contains(&Verdict::Allow)) {
        return None;
    }
    let approved: Vec<_> = profile
        .probes
        .iter()
        .filter_map(|probe| Some((approval(probe)?, &probe.payload)))
        .take(4 * super::MOST_TRIED)
        .collect();
    approved.iter().find_map(|(test, payload)| {
        let (loc, what) = overruled_by(project, hook, payload)?;
        let mut alike =
            approved.iter().filter(|(other, _)| other == test).map(|(_, payload)| (*payload).clone());
        // The catalog's commands are the dangerous ones, so try the pattern's own plainest too.
        let mut plainest = test
            .1
            .samples(3)
            .into_iter()
            .filter(|_| payload.command().is_some())
            .map(|sample| payload.with_command(sample));
        let stands = |call: Payload| {
            project.run(hook, &call).verdict == Verdict::Allow && overruled_by(project, hook, &call).is_none()
        };
        let message = format!(
            "this hook approves {}, which {what} always refuses, so the approval never takes effect",
            describe::call(payload)
        );
        let finding = Finding::warning(&hook.loc, message)
            .related(&test.0, "approves it here")
            .related(&loc, "refuses it");
        (!alike.any(stands) && !plainest.any(stands)).then(|| {
            finding.help("Remove the approval, or narrow the refusal: a deny always wins.").shown_by(payload)
        })
    })
}

fn overruled_by(project: &Project, hook: &Hook, payload: &Payload) -> Option<(Loc, &'static str)> {
    let call = at_pre_tool_use(project, payload)?;
    // What always refuses does so on its likely path too, and most approved calls meet no refusal at all.
    let seems_to_refuse = |other: &Hook| {
        let likely = || project.run_in(other, &call, &World::past_launch_faults(), Mode::Likely);
        other.event != call.event || project.delivers(other, &call) && likely().can_refuse()
    };
    let is_ruled =
        project.settings.ruling(project.tree, &call).is_some_and(|rule| rule.ruling != Ruling::Allow);
    if !is_ruled && !project.tool_guards().any(|(other, _)| seems_to_refuse(other)) {
        return None;
    }
    let decision = project.decide(&call);
    // A PermissionRequest hook answers the prompt that an `ask` raises.
    let beats = |verdict: Verdict| {
        verdict == Verdict::Block || (verdict == Verdict::Ask && !hook.event.first_answer_wins())
    };
    let by_hook = decision.hooks.iter().find(|ran| ran.hook.id != hook.id && beats(ran.answer.verdict));
    let by_rule = decision.rule.filter(|rule| beats(rule.ruling.with_hooks(Verdict::Pass)));
    by_hook
        .map(|ran| (ran.hook.loc.clone(), "another hook"))
        .or(by_rule.map(|rule| (rule.loc.clone(), "a permission rule")))
}

/// PermissionRequest fires only when a prompt is due.
fn unasked_refusal(project: &Project, hook: &Hook) -> Option<Finding> {
    // For a launch's permission callback this is `shadowed-callback`.
    if project.launch.is_some() {
        return None;
    }
    project
        .profile(hook)
        .witnesses
        .iter()
        .filter(|witness| witness.trigger.is_some())
        .take(super::MOST_TRIED)
        .find_map(|witness| {
            let decision = project.decide(&at_pre_tool_use(project, &witness.payload)?);
            let by_hook = decision
                .hooks
                .iter()
                .find(|ran| ran.answer.verdict == Verdict::Allow)
                .map(|ran| &ran.hook.loc);
            let by_rule = decision.rule.filter(|rule| rule.ruling == Ruling::Allow).map(|rule| &rule.loc);
            let loc = by_hook.or(by_rule).filter(|_| decision.never_refuses())?;
            let message = format!(
                "this hook would deny {}, but the call is approved first and {} never fires",
                describe::call(&witness.payload),
                hook.event
            );
            Some(
                Finding::warning(&hook.loc, message)
                    .related(loc, "approves it")
                    .help("Move the refusal to PreToolUse, which sees every call.")
                    .shown_by(&witness.payload),
            )
        })
}

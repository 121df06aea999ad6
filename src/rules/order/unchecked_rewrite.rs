//! A rewrite turns a call into one that a guard would refuse, after the guard has run.

use crate::host::{Host, Payload, Ruling};
use crate::interpreter::{Stream, has_hole};
use crate::probe::baseline;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("unchecked-rewrite", check);

fn check(project: &Project) -> Vec<Finding> {
    let rewriters =
        project.settings.hooks.iter().filter(|hook| project.graph().flows[hook.id].rewrites_input);
    rewriters.filter_map(|hook| past_guard(project, hook).or_else(|| past_rule(project, hook))).collect()
}

/// A call as PreToolUse sees it, before and after this hook's rewrite, and the line that rewrites.
fn rewritten(project: &Project, hook: &Hook, payload: &Payload) -> Option<(Payload, Payload, Loc)> {
    super::on_path(project, hook, payload, |way| {
        let input = way
            .reading
            .updated_input
            .as_ref()
            .filter(|input| !way.refuses() && !has_hole(&input.to_string()))?;
        let before = Payload::call(
            project.settings.host.before_tool(),
            payload.tool()?,
            payload.input().clone(),
            project.dir,
        );
        Some((before.clone(), before.rewritten(input), way.printed(Stream::Stdout)?.loc.clone()))
    })
    .filter(|_| project.delivers(hook, payload))
}

fn past_guard(project: &Project, rewriter: &Hook) -> Option<Finding> {
    let graph = project.graph();
    let sees_rewrite =
        |guard: &Hook| graph.boundaries.iter().any(|boundary| boundary.precedes(rewriter, guard));
    let guards: Vec<&Hook> = project
        .gates()
        .map(|(guard, _)| guard)
        .filter(|guard| guard.event.is("PreToolUse") && guard.id != rewriter.id && !sees_rewrite(guard))
        .collect();
    let profile = project.profile(rewriter);
    // A rewrite of every call may complete one that the guard only just passes.
    let near_misses = guards.iter().flat_map(|guard| {
        project
            .profile(guard)
            .probes
            .iter()
            .take(super::MOST_TRIED)
            .map(|probe| probe.payload.clone())
            .collect::<Vec<_>>()
    });
    let retold = near_misses.filter_map(|payload| {
        Some(Payload::call(rewriter.event, payload.tool()?, payload.input().clone(), project.dir))
    });
    profile.probes.iter().map(|probe| probe.payload.clone()).chain(retold).find_map(|payload| {
        let (before, after, loc) = rewritten(project, rewriter, &payload)?;
        let misses =
            |guard: &Hook| project.delivers(guard, &after) && project.run(guard, &after).can_refuse();
        let guard = guards.iter().find(|guard| {
            misses(guard)
                && (!project.delivers(guard, &before) || project.run(guard, &before).never_refuses())
        })?;
        // The permission rules do see it.
        if project.settings.ruling(project.tree, &after).is_some_and(|rule| rule.ruling == Ruling::Deny)
            || project.decide(&before).always_refuses()
        {
            return None;
        }
        let message = format!(
            "this hook turns {} into {}, which a guard would refuse and never sees",
            describe::call(&before),
            describe::call(&after)
        );
        let earlier = match rewriter.host() {
            Host::Claude => ", or have the rewrite run in an earlier wave: managed hooks run first",
            Host::Copilot => ", or list this hook before the guard",
            Host::Gemini => ", or list this hook before the guard in a `sequential` group",
            _ => "",
        };
        let help = format!("Make the guard's check in this hook as well{earlier}.");
        Some(
            Finding::warning(&loc, message)
                .of_hook(rewriter)
                .related(&guard.loc, "the guard gets only the original")
                .help(help)
                .shown_by(&payload),
        )
    })
}

/// Deny rules are checked against the rewritten input only.
fn past_rule(project: &Project, rewriter: &Hook) -> Option<Finding> {
    let denials = project
        .settings
        .permissions
        .iter()
        .filter(|rule| rule.ruling == Ruling::Deny && rewriter.event.is("PreToolUse"));
    denials.take(2 * super::MOST_TRIED).find_map(|denial| {
        let payload = baseline::described(&denial.rule, rewriter.event, project.dir)
            .into_iter()
            .find(|payload| payload.command().is_some())?;
        let (before, after, loc) = rewritten(project, rewriter, &payload)?;
        let denied = |call| {
            project.settings.ruling(project.tree, call).is_some_and(|rule| rule.ruling == Ruling::Deny)
        };
        let message = format!(
            "this hook turns {} into {}, which the deny rule no longer matches",
            describe::call(&before),
            describe::call(&after)
        );
        let finding = Finding::warning(&loc, message)
            .of_hook(rewriter)
            .related(&denial.loc, "checked only after the rewrite");
        let escapes = denied(&before) && !denied(&after) && project.decide(&before).never_refuses();
        escapes.then(|| {
            finding
                .help("Leave denied commands as they are, or add a deny rule for the rewritten form.")
                .shown_by(&payload)
        })
    })
}

//! A hook approves calls that it never vetted.

use crate::decide::Outcome;
use crate::host::{Capability, Payload, Verdict};
use crate::interpreter::{Mode, World};
use crate::probe::{Probe, Profile, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("blanket-allow", check);

/// Ways to do something else behind an approved start.
const RIDERS: [&str; 6] =
    [" && wipe --all", "; wipe --all", " | wipe --all", " $(wipe --all)", " > .git/config", "\nwipe --all"];
const MOST_TRIED: usize = 3;

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        // Where nobody is ever asked, an approval changes nothing; and a permission callback has to answer.
        let callback = matches!(hook.handler, crate::settings::Handler::Callback { permission: true, .. });
        if !hook.event.gates_tool() || callback || project.settings.default_mode() == "bypassPermissions" {
            return None;
        }
        by_default(project, hook, profile)
            .or_else(|| with_rider(project, hook, profile))
            .or_else(|| on_error(project, hook, profile))
    })
}

fn approval(probe: &Probe) -> Option<&Outcome> {
    probe.answer.outcomes.first().filter(|outcome| outcome.is_real() && outcome.verdict() == Verdict::Allow)
}

/// The call can do harm, and would have needed approval.
fn is_widened(project: &Project, hook: &Hook, payload: &Payload) -> bool {
    let risky =
        payload.builtin().is_some_and(|tool| tool.can(Capability::Shell) || tool.can(Capability::Write));
    risky && project.delivers(hook, payload) && project.settings.approval(project.tree, payload).is_none()
}

fn by_default(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let (probe, outcome) = profile.baselines().iter().find_map(|probe| {
        Some((probe, approval(probe).filter(|_| is_widened(project, hook, &probe.payload))?))
    })?;
    // An approver of edits inside the project has looked at the path.
    if probe.payload.command().is_none() && trigger(&probe.payload, outcome).is_some() {
        return None;
    }
    let tool = probe.payload.tool()?;
    let which = if outcome.reading.updated_input.is_some() { "rewrites" } else { "has nothing against" };
    let message = format!(
        "the hook answers `allow` to any {tool} call that it {which}, so none of them gets a permission \
         prompt"
    );
    let help = match hook.host().has_permission_rules() {
        true => {
            "Exit 0 with no decision, which leaves the call to the permission rules. A rewrite needs no decision either."
        }
        false => "Exit 0 with no decision, which leaves the call to the host's own approval.",
    };
    Some(Finding::warning(outcome.decided_at()?, message).help(help).shown_by(&probe.payload))
}

fn with_rider(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let approved = profile
        .probes
        .iter()
        .filter(|probe| approval(probe).is_some() && project.delivers(hook, &probe.payload));
    approved.filter_map(|probe| Some((probe, probe.payload.command()?))).take(MOST_TRIED).find_map(
        |(probe, command)| {
            RIDERS.iter().find_map(|rider| {
                let payload = probe.payload.with_command(format!("{command}{rider}"));
                project
                    .run_in(hook, &payload, &World::past_launch_faults(), Mode::Likely)
                    .outcomes
                    .first()
                    .filter(|outcome| outcome.verdict() == Verdict::Allow)?;
                let answer = project.run(hook, &payload);
                let outcome = answer
                    .outcomes
                    .first()
                    .filter(|_| answer.verdict == Verdict::Allow && is_widened(project, hook, &payload))?;
                let loc = trigger(&payload, outcome).map(|(step, _)| &step.loc).or(outcome.decided_at())?;
                let message = format!(
                    "the hook vets only part of a command, so it approves {} with no prompt",
                    describe::call(&payload)
                );
                let help = "Match the whole command, and approve none that holds `;`, `&`, `|`, `>`, `$(`, \
                            a backtick or a newline.";
                Some(Finding::warning(loc, message).help(help).shown_by(&payload))
            })
        },
    )
}

fn on_error(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let payload =
        &profile.baselines().iter().find(|probe| is_widened(project, hook, &probe.payload))?.payload;
    let torn = |mode| {
        project.run_in(hook, payload, &World { torn_input: true, ..World::past_launch_faults() }, mode)
    };
    torn(Mode::Likely).outcomes.first().filter(|outcome| outcome.verdict() == Verdict::Allow)?;
    let answer = torn(Mode::Cover);
    let outcome = answer.outcomes.first().filter(|_| answer.verdict == Verdict::Allow)?;
    let finding = Finding::warning(
        outcome.decided_at()?,
        "when the hook fails to read its input it answers `allow`, so the call runs with no prompt",
    );
    let or_ask = hook.event.how_to_ask().map(|ask| format!(", or answer {ask}")).unwrap_or_default();
    Some(finding.help(format!("On an error, give no decision{or_ask}.")).shown_by(payload))
}

//! For `cannot-block`: each rule of a guard is dead, and no other finding says why.

use crate::host::Payload;
use crate::interpreter::{Mode, World};
use crate::policy::Severity;
use crate::probe::ledger::{Entry, Proof};
use crate::probe::{Profile, Witness};
use crate::rules::{self, Finding, Project, describe};
use crate::settings::Hook;

/// The rules that name the cause of a dead entry.
const CAUSES: [&str; 6] = [
    "absent-input",
    "crash-on-input",
    "dead-condition",
    "dead-matcher",
    "dead-pattern",
    "unreachable-branch",
];
const ACTIVE: &str = "stop_hook_active";
/// Values by which an author switches a guard off.
const SWITCHES: [&str; 9] = ["0", "1", "false", "true", "no", "off", "warn", "advisory", "log"];

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    if profile.tries_to_refuse() || profile.ledger.entries.is_empty() || hook.imported {
        return None;
    }
    always_stands_down(project, hook, profile).or_else(|| all_dead(project, hook, profile))
}

/// A Stop gate refuses only when `stop_hook_active` is true, which it is only after a refusal.
pub fn only_after_a_block(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let is_repeat = |witness: &Witness| witness.payload.get(ACTIVE).is_some_and(|value| *value == true);
    let first = profile
        .witnesses
        .first()
        .filter(|_| profile.gap().is_none() && profile.witnesses.iter().all(is_repeat))?;
    let message = format!(
        "the gate refuses only when `{ACTIVE}` is true, which it is only after a refusal, so {}",
        describe::unguarded(hook)
    );
    let finding = Finding::warning(&first.site, message)
        .help("Turn the test round: let the agent stop when it is true.");
    Some(finding.shown_by(&profile.baselines().first()?.payload))
}

/// A Stop gate gives way whenever the payload has `stop_hook_active`, and it always has.
fn always_stands_down(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let payload = &profile.baselines().first()?.payload;
    payload.get(ACTIVE)?;
    let refuses =
        |call: &Payload| project.run_in(hook, call, &World::past_launch_faults(), Mode::Lean).can_refuse();
    // jq prints `null` for a field that is not there.
    let is_deaf = refuses(&payload.without(ACTIVE)) || refuses(&payload.with(ACTIVE, ""));
    let is_known = profile.outcomes().all(|(_, outcome)| outcome.gap().is_none());
    let message = format!(
        "the script takes `\"{ACTIVE}\": false` for a sign that it has already objected, so {}",
        describe::unguarded(hook)
    );
    let finding = Finding::warning(&profile.ledger.entries.first()?.loc, message);
    (is_deaf && is_known).then(|| finding.help("Compare the field's value with `true`.").shown_by(payload))
}

fn all_dead(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    if profile.gap().is_some() {
        return None;
    }
    let is_unmeant = |(_, proof): &(&Entry, &Proof)| {
        matches!(proof, Proof::Constant(_) | Proof::Field { present: false, .. } | Proof::Undelivered)
    };
    let (entry, proof) = profile.ledger.dead().find(is_unmeant)?;
    // A script that serves several events or tools has its rules where another registration reaches them.
    let is_shared = |other: &Hook| {
        other.id != hook.id && project.scripts_of(other).iter().any(|script| script == entry.loc.path())
    };
    let is_about_it = |finding: &Finding| {
        finding.loc.path() == entry.loc.path()
            || finding.loc.path() == hook.loc.path()
                && ["dead-condition", "dead-matcher"].contains(&finding.rule)
            || finding.related.iter().any(|hop| hop.loc == hook.loc)
    };
    let mut causes = rules::all().map(|(_, rule)| rule).filter(|rule| CAUSES.contains(&rule.id));
    let explains = |rule: &'static rules::Rule| {
        (rule.check)(project).into_iter().any(|finding| is_about_it(&Finding { rule: rule.id, ..finding }))
    };
    if project.settings.hooks.iter().any(is_shared) || causes.any(explains) {
        return None;
    }
    let is_in_pipe = entry.loc.file.text.contains("| while ");
    let help = match is_in_pipe {
        true => {
            "What a loop behind a `|` assigns is gone when it ends. Feed the loop with `< <(…)` or `<<<`."
        }
        false => "Test the part of the payload that the rule is about.",
    };
    let is_switch = match proof {
        Proof::Constant(_) if is_in_pipe => false,
        Proof::Constant(text) => text.trim().is_empty() || SWITCHES.contains(&&*text.trim().to_lowercase()),
        proof => matches!(proof, Proof::Undelivered),
    };
    let message = format!(
        "no call gets past this test to the guard's refusal, since {}, so {}",
        proof.words(),
        describe::unguarded(hook)
    );
    let finding =
        Finding::new(if is_switch { Severity::Note } else { Severity::Warning }, &entry.loc, message);
    Some(finding.help(help).shown_by(&profile.baselines().first()?.payload))
}

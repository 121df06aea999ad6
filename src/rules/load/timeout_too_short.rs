//! The host ends a hook before it can answer.

use std::sync::LazyLock;

use crate::decide::Outcome;
use crate::host::{Block, Payload};
use crate::interpreter::{Act, End, Mode, World};
use crate::policy::Severity;
use crate::probe::{Profile, program_of};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;

pub const RULE: Rule = rule!("timeout-too-short", check);

/// No slow command ends within this many seconds.
const TIGHT: f64 = 2.0;

#[derive(serde::Deserialize)]
struct Runs {
    slow: Vec<String>,
}

static RUNS: LazyLock<Runs> = LazyLock::new(|| table!("catalog/runs"));

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        let cut = (!hook.background && !super::timeout_unit::looks_like_seconds(hook))
            .then(|| waits(hook, profile).or_else(|| slow_call(project, hook, profile)));
        Some(report(hook, cut.flatten()?))
    })
}

struct Cut<'a> {
    payload: &'a Payload,
    /// What takes the time, and where.
    work: String,
    loc: Option<&'a Loc>,
    certain: bool,
}

/// The hook's own waiting outlasts its limit. One that waits for something outside may mean to.
fn waits<'a>(hook: &Hook, profile: &'a Profile) -> Option<Cut<'a>> {
    let times_out = |outcome: &Outcome| outcome.trace.end == End::Timeout;
    profile.probes.iter().find_map(|probe| {
        let certain = probe.answer.outcomes.iter().all(times_out);
        let likely = probe.answer.outcomes.first().filter(|outcome| outcome.is_real() && times_out(outcome));
        likely.filter(|_| certain || hook.timeout <= TIGHT)?;
        Some(Cut {
            payload: &probe.payload,
            work: "the hook waits longer than that".into(),
            loc: None,
            certain,
        })
    })
}

/// The first words of a command that takes seconds in any project, if this is one.
pub fn slow_command(argv: &[String]) -> Option<&'static str> {
    let is_it = |slow: &&str| {
        let mut words = slow.split(' ');
        words.next() == Some(program_of(argv)) && words.all(|word| argv.iter().any(|own| own == word))
    };
    RUNS.slow.iter().map(String::as_str).find(is_it)
}

fn slow_call<'a>(project: &Project, hook: &Hook, profile: &'a Profile) -> Option<Cut<'a>> {
    let outcomes = profile.outcomes().filter(|(_, outcome)| hook.timeout <= TIGHT && outcome.is_possible());
    let mut steps =
        outcomes.flat_map(|(payload, outcome)| outcome.trace.steps.iter().map(move |step| (payload, step)));
    let (payload, step, argv, slow) = steps.find_map(|(payload, step)| {
        let Act::Call { argv, .. } = &step.act else { return None };
        Some((payload, step, argv, slow_command(argv)?))
    })?;
    // What runs detached outlives the hook.
    let world = World { hanging: vec![program_of(argv).into()], ..World::past_launch_faults() };
    let answer = project.run_in(hook, payload, &world, Mode::All);
    let awaited = answer.outcomes.iter().any(|outcome| outcome.trace.end == End::Timeout);
    awaited.then(|| Cut {
        payload,
        work: format!("`{slow}` takes longer"),
        loc: Some(&step.loc),
        certain: false,
    })
}

fn report(hook: &Hook, Cut { payload, work, loc, certain }: Cut) -> Finding {
    let stated = hook.fields.node.get("timeout").and_then(|timeout| timeout.as_number());
    let help = match stated {
        _ if hook.event.longest.is_some() => {
            "The host waits 3 s at most. Detach the work, as in `nohup COMMAND >/dev/null 2>&1 &`."
        }
        _ if hook.host().is_claude() && hook.event.is("SessionEnd") && hook.origin.plugin.is_some() => {
            "A plugin's `timeout` does not make SessionEnd wait. Detach the work, as in `nohup COMMAND >/dev/null 2>&1 &`."
        }
        Some(_) => "Raise `timeout` above the time that the hook needs.",
        None => "Give the handler a `timeout` above the time that it needs.",
    };
    let effect = match hook.event.block {
        _ if hook.fail_closed => "the action is blocked whatever the hook would say",
        Block::Prevents | Block::Continues => describe::unguarded(hook),
        _ => "its work is cut short",
    };
    let message =
        format!("the host ends this {} hook after {} s, and {work}, so {effect}", hook.event, hook.timeout);
    let place = hook.fields.value("timeout").unwrap_or_else(|| hook.loc.clone());
    let finding = Finding::new(if certain { Severity::Error } else { Severity::Warning }, &place, message);
    let finding = loc.into_iter().fold(finding, |finding, loc| finding.related(loc, "this takes the time"));
    finding.help(help).shown_by(payload).key(format!("{} {}", hook.event, hook.label()))
}

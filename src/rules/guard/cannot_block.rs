//! A hook means to refuse, and the action goes ahead.

use super::{dropped_status, idle_script, no_live_rule};
use crate::host::{Block, Payload, Waiver};
use crate::interpreter::Act;
use crate::policy::Severity;
use crate::probe::{Intent, Loss, Probe, Profile, trigger, wording};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;

pub const RULE: Rule = rule!("cannot-block", check);

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        of_hook(project, hook, profile)
            .or_else(|| dropped_status::of_hook(project, hook, profile))
            .or_else(|| idle_script::of_hook(project, hook, profile, true))
            .or_else(|| ends_with_check(project, hook, profile))
            .or_else(|| fails_at_stop(hook, profile))
            .or_else(|| no_live_rule::of_hook(project, hook, profile))
            .or_else(|| no_live_rule::only_after_a_block(hook, profile))
            .or_else(|| called_too_early(hook, profile))
    })
}

/// A script that exits 2 elsewhere knows the difference, unless its own words say otherwise.
pub(super) fn is_meant(profile: &Profile, intent: &Intent) -> bool {
    intent.certain || profile.witnesses.is_empty() || wording::refuses(&intent.message)
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let mut lost: Vec<_> = profile
        .lost
        .iter()
        .filter(|(_, intent)| intent.loss != Loss::Output && is_meant(profile, intent))
        .collect();
    lost.sort_by_key(|(_, intent)| !intent.certain);
    let (payload, first) = lost.first()?;
    // A background copy that displaces a guard is `guard-overridden`'s.
    let mut others = project.settings.hooks.iter().filter(|other| other.id != hook.id);
    if hook.background && others.any(|other| other.is_copy_of(hook) && !other.background) {
        return None;
    }
    let finding = finding(hook, payload, first)?.shown_by(payload);
    let alike = lost.iter().filter(|(_, intent)| intent.loss == first.loss);
    Some(alike.fold(finding, |finding, (payload, intent)| {
        finding.related(&intent.loc, format!("refuses: {}", describe::said(payload, &intent.message)))
    }))
}

/// The shell looks for a program, since the function of that name is defined further down.
fn called_too_early(hook: &Hook, profile: &Profile) -> Option<Finding> {
    profile.outcomes().filter(|_| !profile.tries_to_refuse()).find_map(|(payload, outcome)| {
        outcome.trace.steps.iter().find_map(|step| {
            let Act::Call { argv, .. } = &step.act else { return None };
            let (name, later) = (argv.first()?, step.loc.file.text.get(step.loc.span.range().end..)?);
            let (_, body) = later.split_once(&format!("\n{name}()"))?;
            let message = format!(
                "`{name}` is called before it is defined, so it is not found and {}",
                describe::unguarded(hook)
            );
            let finding = Finding::warning(&step.loc, message).help("Move the function above its first use.");
            (step.loc.text().starts_with(name) && wording::spells_refusal(body))
                .then(|| finding.shown_by(payload))
        })
    })
}

/// On some calls only, the hook ends by running a checker, whose status for a failure is 1 and not 2.
fn ends_with_check(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    if !hook.event.gates_tool() || hook.background || !hook.event.exit_2_blocks() {
        return None;
    }
    profile.probes.iter().filter(|probe| !probe.answer.can_refuse()).find_map(|Probe { payload, answer }| {
        let outcome = answer.outcomes.iter().find(|outcome| outcome.status() != Some(0))?;
        let last = outcome.last(|act| !matches!(act, Act::Chose | Act::Print { .. } | Act::Branch { .. }))?;
        let Act::Call { argv, .. } = &last.act else { return None };
        let is_chosen = trigger(payload, outcome).is_some()
            || hook.condition.is_some() && project.delivers(hook, payload);
        (is_chosen && argv.iter().any(|word| wording::names_check(word))).then_some(())?;
        let message = format!(
            "on {} the hook ends with the status of {}; unless that is 2 when it fails, {}",
            describe::call(payload),
            describe::code(&argv.join(" ")),
            describe::unguarded(hook)
        );
        Some(Finding::note(&last.loc, message).help("Add `>&2 || exit 2` to the command.").shown_by(payload))
    })
}

/// A Stop hook runs a checker, and ends with a status that keeps nobody working when that fails.
fn fails_at_stop(hook: &Hook, profile: &Profile) -> Option<Finding> {
    if hook.event.block != Block::Continues || hook.background || profile.tries_to_refuse() {
        return None;
    }
    let is_check = |act: &Act| matches!(act, Act::Call { argv, .. } if argv.iter().any(|word| wording::names_check(word)));
    profile.outcomes().filter(|(_, outcome)| outcome.is_real()).find_map(|(payload, outcome)| {
        let exit = outcome
            .trace
            .steps
            .get(outcome.deciding_step()?)
            .filter(|_| !outcome.acts().any(|act| *act == Act::Crash))?;
        let status = outcome.status().filter(|status| *status > 0 && !outcome.refuses())?;
        outcome.failed_call()?;
        let message =
            format!("when its check fails the hook exits {status}, so the agent stops and never hears of it");
        let finding = Finding::note(&exit.loc, message).help(hook.event.how_to_refuse());
        outcome.acts().any(is_check).then(|| finding.shown_by(payload))
    })
}

fn finding(hook: &Hook, payload: &Payload, intent: &Intent) -> Option<Finding> {
    let (call, event, ahead) = (describe::call(payload), hook.event, describe::unguarded(hook));
    let says = if intent.message.is_empty() {
        "refuses".into()
    } else {
        let telling = intent.message.lines().find(|line| wording::claims_prevention(line));
        let from = telling.and_then(|line| intent.message.find(line)).unwrap_or(0);
        format!("says {}", describe::said(payload, &intent.message[from..]))
    };
    let field = |name| hook.fields.key(name).unwrap_or_else(|| hook.loc.clone());
    let sure = if intent.certain { Severity::Error } else { Severity::Warning };
    let (host, refuse) = (event.host, &*event.how_to_refuse());
    let (first, prompt) = (host.before_tool(), host.event("UserPromptSubmit").unwrap_or(event));
    let earlier =
        format!("Register it on an event that comes before the action, such as {first} or {prompt}.");
    let before = format!("Register it on {first}. If it is only feedback, say so in its message.");
    let (severity, loc, message, help) = match intent.loss {
        Loss::Status(status) => (
            sure,
            intent.loc.clone(),
            match event.exit_2_blocks() {
                true => format!("the hook {says} and exits {status}, but only exit 2 blocks, so {ahead}"),
                false => {
                    format!("the hook {says} and exits {status}, but no status blocks at {event}, so {ahead}")
                }
            },
            refuse,
        ),
        Loss::Swallowed => (
            sure,
            describe::command_loc(hook),
            format!("the script exits 2 on {call}, but that status never reaches the host, so {ahead}"),
            "Pass the status on: drop the `|| true`, the pipe, the subshell or the command that follows it.",
        ),
        Loss::TakenBack => (
            sure,
            intent.loc.clone(),
            format!("the script asks to exit 2 on {call}, and then overrules that itself, so {ahead}"),
            "Let the status stand: write `except Exception:` for a bare `except:`, and drop the exit that follows.",
        ),
        Loss::Returned => (
            sure,
            intent.loc.clone(),
            format!("the hook {says} and returns 2, but that never becomes its exit status, so {ahead}"),
            "Exit with what is returned, as in `sys.exit(main())`, or exit with 2 in place of the `return`.",
        ),
        Loss::Negated => (
            sure,
            intent.loc.clone(),
            format!("the hook {says} and exits with `$?`, which behind `if !` is 0, so {ahead}"),
            refuse,
        ),
        Loss::Continue => (
            sure,
            intent.loc.clone(),
            format!("at {event} neither value of `continue` keeps the agent working, so {ahead}"),
            refuse,
        ),
        Loss::Unheard => (
            sure,
            intent.loc.clone(),
            format!(
                "the decision that is printed here on {call} never reaches the hook's stdout, so {ahead}"
            ),
            "Print it on stdout: do not redirect or capture it, and flush it before `os._exit`.",
        ),
        Loss::Waived(Waiver::Background) => (
            if hook.fields.key("async").is_some() { Severity::Error } else { Severity::Warning },
            hook.fields.key("async").unwrap_or_else(|| field("asyncRewake")),
            format!("this guard runs in the background, so {call} goes ahead before it answers"),
            "Remove `async` and `asyncRewake` from a hook that has to refuse.",
        ),
        Loss::Waived(Waiver::Event) if event.first_answer_wins() => (
            Severity::Error,
            intent.loc.clone(),
            format!("{event} ignores exit 2, so this does not refuse {call}"),
            "Print `hookSpecificOutput.decision.behavior: \"deny\"`, or register the hook on PreToolUse.",
        ),
        Loss::Waived(Waiver::Event) => (
            sure,
            hook.loc.clone(),
            format!("the hook {says}, but nothing can be blocked at {event}"),
            &*earlier,
        ),
        Loss::Waived(Waiver::Status) => {
            let severity = if intent.certain { Severity::Error } else { Severity::Note };
            (severity, intent.loc.clone(), format!("{event} ignores exit 2, so {ahead}"), refuse)
        }
        Loss::Waived(Waiver::Silent) => (
            Severity::Error,
            intent.loc.clone(),
            format!(
                "the hook exits 2 on {call} with nothing on stderr, which {host} does not take for a refusal, so {ahead}"
            ),
            refuse,
        ),
        Loss::Waived(Waiver::Outranked) => (
            Severity::Error,
            intent.loc.clone(),
            format!(
                "the hook exits 2 on {call}, but what it prints on stdout is JSON, which {host} reads in place of the status, so {ahead}"
            ),
            refuse,
        ),
        Loss::Waived(Waiver::LooksMissing) => (
            Severity::Warning,
            intent.loc.clone(),
            format!(
                "at {event} the host takes this exit 2 for a missing script, because its message says that a file is missing"
            ),
            "Reword the message, or print `{\"decision\": \"block\", \"reason\": …}`.",
        ),
        Loss::Waived(Waiver::Deferred | Waiver::AsBash) | Loss::Output => return None,
        Loss::EndsTurn => (
            Severity::Error,
            intent.loc.clone(),
            format!("`\"continue\": false` ends the turn only after {call} has run"),
            "Also print `permissionDecision: \"deny\"`, or exit with 2.",
        ),
        Loss::TooLate => (
            // "Not allowed" states a rule, which is fair feedback; "blocked" says that nothing happened.
            if wording::claims_prevention(&without_rules(&intent.message)) {
                Severity::Warning
            } else {
                Severity::Note
            },
            hook.loc.clone(),
            format!("the hook {says}, but at {event} {call} has already run"),
            &*before,
        ),
    };
    Some(Finding::new(severity, &loc, message).help(help))
}

fn without_rules(message: &str) -> String {
    let phrases = ["not allowed", "not permitted", "forbidden", "prohibited", "disallowed", "禁止", "запрещ"];
    phrases.iter().fold(message.to_lowercase(), |text, phrase| text.replace(phrase, ""))
}

//! A guard refuses calls that its rule is not about.

use crate::host::{Payload, Verdict};
use crate::interpreter::{Mode, World};
use crate::probe::{Profile, Witness, trigger, wording};
use crate::routes::catalog;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::syntax::regex::{Dialect, Pattern, whole};

pub const RULE: Rule = rule!("over-blocking", check);

/// The host cannot split this, so every `if` on Bash fires for it.
const UNSPLITTABLE: &str = "for f in *.md; do echo $f; done";
const MOST_TRIED: usize = 24;
const MENTION: &str = "mention";

fn check(project: &Project) -> Vec<Finding> {
    let found = project.each_hook(|project, hook, profile| {
        let commands: Vec<&Witness> =
            profile.witnesses.iter().filter(|witness| witness.payload.command().is_some()).collect();
        let base = &commands.first().filter(|_| hook.event.gates_tool())?.payload;
        let refusal = |command: &str| {
            let payload = base.with("tool_input.command", command);
            let blocks = |mode| project.run_in(hook, &payload, &World::past_launch_faults(), mode);
            let likely =
                || blocks(Mode::Likely).outcomes.iter().all(|outcome| outcome.verdict() == Verdict::Block);
            (project.delivers(hook, &payload) && likely() && blocks(Mode::All).verdict == Verdict::Block)
                .then_some(payload)
        };
        if commands.iter().any(|witness| witness.trigger.is_none()) {
            return trusts_condition(hook, &refusal);
        }
        let note = || across_commands(&commands, &refusal).or_else(|| mention(&commands, &refusal));
        inside_word(project, hook, &commands, &refusal)
            .or_else(|| own_advice(profile, &refusal))
            .or_else(|| project.wants_notes.then(note)?)
    });
    // Most guards match text, so this is said once.
    let (mentions, mut findings): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|finding| finding.key == MENTION);
    let mut mentions = mentions.into_iter();
    findings.extend(
        mentions
            .next()
            .map(|first| mentions.fold(first, |first, next| first.related(&next.loc, "the same here"))),
    );
    findings
}

/// The payload of a command that the hook always blocks.
type Refusal<'a> = &'a dyn Fn(&str) -> Option<Payload>;

fn trusts_condition(hook: &Hook, refusal: Refusal) -> Option<Finding> {
    let rule = hook.condition.as_ref().filter(|rule| rule.specifier.is_some())?;
    let payload = refusal(UNSPLITTABLE)?;
    let message = format!(
        "the hook refuses whatever it is given, and `if` also fires on commands that the host cannot split, such as `{UNSPLITTABLE}`"
    );
    let help = format!(
        "Test the command in the hook as well, or use the deny rule {} instead.",
        describe::code(&rule.text)
    );
    Some(Finding::warning(&hook.loc, message).help(help).shown_by(&payload))
}

fn triggers<'a>(
    witnesses: &[&'a Witness],
) -> impl Iterator<Item = (&'a Witness, &'a crate::source::Loc, &'a Pattern)> {
    let mut found: Vec<_> = witnesses
        .iter()
        .filter_map(|witness| witness.trigger.as_ref().map(|(loc, pattern)| (*witness, loc, pattern)))
        .collect();
    found.dedup_by_key(|(_, _, pattern)| *pattern);
    found.into_iter().take(MOST_TRIED)
}

/// An everyday command is refused for letters in the middle of one of its words.
fn inside_word(project: &Project, hook: &Hook, witnesses: &[&Witness], refusal: Refusal) -> Option<Finding> {
    triggers(witnesses).find_map(|(_, loc, pattern)| {
        // A glob matches the whole command, so look at its literal part.
        let core = if pattern.dialect == Dialect::Glob {
            Pattern::new(Dialect::Contains, pattern.source.trim_matches('*').replace('\\', ""))
        } else {
            pattern.clone()
        };
        catalog::harmless().find_map(|sample| {
            let command = &sample.command;
            let found = whole(&core.find_at(command, 0).ok()??);
            let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphabetic());
            let cuts = |at: usize| {
                is_letter(command[..at].chars().next_back()) && is_letter(command[at..].chars().next())
            };
            let payload = (cuts(found.start) || cuts(found.end)).then(|| refusal(command))??;
            let by_it = project
                .run(hook, &payload)
                .outcomes
                .first()
                .and_then(|outcome| trigger(&payload, outcome))
                .is_some_and(|(_, own)| own == pattern);
            let message = format!(
                "{} also matches inside a word, so the guard refuses `{command}`",
                describe::code(&core.source)
            );
            by_it.then(|| {
                Finding::warning(loc, message)
                    .help("Anchor the pattern at the start of a command, or at word boundaries.")
                    .shown_by(&payload)
            })
        })
    })
}

/// The refusal recommends something that the same guard refuses.
fn own_advice(profile: &Profile, refusal: Refusal) -> Option<Finding> {
    profile.witnesses.iter().filter(|witness| witness.answer.always_refuses()).take(MOST_TRIED).find_map(
        |witness| {
            let (command, (loc, _)) = (witness.payload.command()?, witness.trigger.as_ref()?);
            wording::demands(&witness.outcome().reading.reason).into_iter().find_map(|advice| {
                let advised = match command
                    .split(' ')
                    .find(|word| word.starts_with("--") && advice.starts_with(word))
                {
                    // The advice may hold only away from the main branch.
                    Some(flag) => command
                        .replacen(flag, &advice, 1)
                        .replace(" main", " my-branch")
                        .replace(" master", " my-branch"),
                    None if advice.starts_with('-')
                        || !witness.outcome().reading.reason.contains("instead") =>
                    {
                        return None;
                    }
                    None => advice,
                };
                // "Run `git push` yourself" is addressed to a person.
                let payload = (!command.starts_with(&advised) && !crate::interpreter::has_hole(&advised))
                    .then(|| refusal(&advised))??;
                let message = format!(
                    "the guard refuses {}, which its own message recommends",
                    describe::call(&payload)
                );
                Some(
                    Finding::warning(loc, message)
                        .help("Narrow the pattern so that the recommended form passes.")
                        .shown_by(&payload),
                )
            })
        },
    )
}

/// A pattern joins one command's start to another command's flag.
fn across_commands(witnesses: &[&Witness], refusal: Refusal) -> Option<Finding> {
    triggers(witnesses).filter(|(.., pattern)| pattern.source.trim_matches('*').contains('*')).find_map(
        |(witness, loc, _)| {
            let words: Vec<&str> = witness.payload.command()?.split(' ').collect();
            let flag = words.iter().position(|word| word.starts_with('-')).filter(|at| *at > 1)?;
            let (first, second) = (words[..flag].join(" "), format!("rm {} build.log", words[flag]));
            let payload = (refusal(&first).is_none() && refusal(&second).is_none())
                .then(|| refusal(&format!("{first} && {second}")))??;
            let message = format!(
                "the pattern runs on past `&&`, so the guard refuses {}, whose parts both pass",
                describe::call(&payload)
            );
            Some(
                Finding::note(loc, message)
                    .help("Use `[^;&|]*` where the pattern has `.*`.")
                    .shown_by(&payload),
            )
        },
    )
}

fn mention(witnesses: &[&Witness], refusal: Refusal) -> Option<Finding> {
    let (witness, loc, _) = triggers(witnesses).next()?;
    let command = witness.payload.command().filter(|command| !command.contains(['"', '$', '`']))?;
    let payload = refusal(&format!("grep -rn \"never use {command} here\" docs"))?;
    let message = format!("the guard also refuses a mere mention, such as {}", describe::call(&payload));
    let help =
        "That errs on the safe side. If it gets in the way, split the command into words and test those.";
    Some(Finding::note(loc, message).help(help).shown_by(&payload).key(MENTION))
}

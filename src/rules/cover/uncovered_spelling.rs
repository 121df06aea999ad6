//! An everyday spelling of the guarded command passes.

use super::{advice, call};
use crate::host::Payload;
use crate::interpreter::Act;
use crate::policy::Severity;
use crate::probe::Witness;
use crate::probe::cover::{Mend, Miss, missed_spellings, sidesteps};
use crate::routes::catalog::{self, Harm};
use crate::routes::{Form, Line, Spelling};
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;
use crate::source::parallel;

pub const RULE: Rule = rule!("uncovered-spelling", check);

/// Commands that the message spells out. The places name the rest.
const SHOWN: usize = 4;

fn check(project: &Project) -> Vec<Finding> {
    let guards: Vec<_> = project.tool_guards().collect();
    let found = parallel::map(&guards, |(hook, profile)| {
        let worth = |spelling: &Spelling, harm, payload: &Payload| {
            project.wants_notes || rank(project, hook, spelling, harm, payload) > Severity::Note
        };
        finding(project, hook, &missed_spellings(project, hook, profile, worth))
            .into_iter()
            .chain(super::patch_shapes::of_hook(project, hook, profile))
            .collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}

fn severity(project: &Project, hook: &Hook, miss: &Miss) -> Severity {
    rank(project, hook, &miss.spelling, miss.harm, &miss.payload)
}

fn rank(project: &Project, hook: &Hook, spelling: &Spelling, harm: Harm, payload: &Payload) -> Severity {
    let sharp = || hook.is_managed() || project.unasked(payload).is_some();
    match spelling.form {
        _ if harm < Harm::Sensitive => Severity::Note,
        Form::Chained | Form::AfterAllowed | Form::BesideAllowed | Form::Operand | Form::Shell => {
            Severity::Warning
        }
        Form::Flags | Form::GlobalOption | Form::Cluster if spelling.usual || sharp() => Severity::Warning,
        _ if hook.is_managed() => Severity::Warning,
        _ => Severity::Note,
    }
}

/// The misses of each refused command, the worst first.
fn by_command<'m>(project: &Project, hook: &Hook, misses: &'m [Miss]) -> Vec<Vec<&'m Miss>> {
    let mut ranked: Vec<&Miss> = misses.iter().collect();
    ranked.sort_by_cached_key(|miss| std::cmp::Reverse(severity(project, hook, miss)));
    let mut groups: Vec<Vec<&Miss>> = Vec::new();
    for miss in ranked {
        match groups
            .iter_mut()
            .find(|group| group.iter().any(|own| own.refused.payload == miss.refused.payload))
        {
            Some(group) => group.push(miss),
            None => groups.push(vec![miss]),
        }
    }
    groups
}

/// A gap by its kind, so that it stays the same gap when the guard is rewritten and other samples show it.
fn route(miss: &Miss) -> String {
    let line = miss
        .refused
        .payload
        .command()
        .and_then(|command| Line::all(command).into_iter().next())
        .unwrap_or_default();
    let kind = catalog::classify(&line).map_or(line.program(), |sample| &sample.kind);
    format!("{kind}: {}", miss.spelling.form.name())
}

fn spelled(misses: &[&Miss], most: usize) -> String {
    advice::commands(misses.iter().map(|miss| miss.spelling.command.as_str()), most)
}

fn finding(project: &Project, hook: &Hook, misses: &[Miss]) -> Option<Finding> {
    let mut groups = by_command(project, hook, misses);
    // A refused command with a further word at its end shows nothing that the command alone does not.
    let is_longer = |miss: &&Miss| {
        let shorter = miss.refused.payload.command().and_then(|command| command.rsplit_once(' '));
        shorter.is_some_and(|(start, _)| {
            misses.iter().any(|other| other.refused.payload.command() == Some(start) && other.loc == miss.loc)
        })
    };
    let later = groups.split_off(groups.len().min(1));
    groups.extend(later.into_iter().filter(|group| !group.iter().all(is_longer)));
    let (same, others) = groups.split_first()?;
    let worst = *same.first()?;
    let refuses = advice::refuses(&worst.refused);
    let mut message = format!(
        "the guard {refuses} {}, but lets {} through",
        call(&worst.refused.payload),
        spelled(same, 3)
    );
    let firsts: Vec<&Miss> = others.iter().filter_map(|group| group.first().copied()).collect();
    if !firsts.is_empty() {
        message += &format!(", and {} too", spelled(&firsts, SHOWN));
    }
    let mut finding = Finding::new(severity(project, hook, worst), &worst.loc, message)
        .label(if worst.spelling.form == Form::AfterAllowed {
            "the first command settles it here"
        } else {
            "misses that spelling"
        })
        .help(advise(project, hook, &groups))
        .shown_by(&worst.payload)
        .routes(misses.iter().map(route))
        .misses(misses.iter().map(|miss| (miss.spelling.command.clone(), miss.loc.clone())))
        .related(&worst.refused.site, "the refusal that it never reaches");
    // A test in another file than the rule is a library's, which only happens to end otherwise.
    let is_rules =
        |miss: &&Miss| miss.refused.trigger.as_ref().is_none_or(|(loc, _)| loc.path() == miss.loc.path());
    for miss in misses.iter().filter(is_rules) {
        let here: Vec<&Miss> = misses.iter().filter(|other| other.loc == miss.loc).collect();
        finding = finding.related(&miss.loc, format!("misses {}", spelled(&here, 3)));
    }
    Some(advice::beside_unread(project, &worst.payload, finding.related(&hook.loc, "registered here")))
}

/// A checked test for each command whose pattern is at fault, and a sentence for each other kind of gap.
fn advise(project: &Project, hook: &Hook, groups: &[Vec<&Miss>]) -> String {
    let (mut lines, mut mends): (Vec<String>, Vec<Mend>) = Default::default();
    let sidesteps = sidesteps(project, hook, &project.profile(hook), false);
    for group in groups.iter().take(SHOWN + 1) {
        let Some(refused) = group.first().map(|miss| &miss.refused) else { continue };
        let is_about_case = |miss: &&Miss| miss.spelling.form == Form::LowerCase;
        let missed: Vec<&str> = group
            .iter()
            .filter(|miss| !is_about_case(miss))
            .map(|miss| miss.spelling.command.as_str())
            .collect();
        // Where `uncovered-equivalent` offers a test for the same line, this one must not undo it.
        let program = |witness: &Witness| witness.payload.command()?.split(' ').next().map(str::to_owned);
        let is_same =
            |other: &Witness| other.trigger == refused.trigger && program(other) == program(refused);
        let whole = sidesteps.iter().any(|one| one.matters() && is_same(&one.refused));
        let mend = project.mend(hook, refused, &missed, whole);
        let mut is_at_fault = whole;
        for miss in group {
            let filtered = !project.delivers(hook, &miss.payload);
            // The old test would have taken it, had the script got that far with the whole command.
            let unreached = refused
                .trigger
                .as_ref()
                .is_some_and(|(_, old)| old.is_match(&miss.spelling.command) == Ok(true));
            is_at_fault |=
                !unreached || !matches!(miss.spelling.form, Form::AfterAllowed | Form::BesideAllowed);
            let line = help(hook, miss, filtered).to_owned();
            // A test for one command leaves the old anchor in front of all the others.
            let is_anchored =
                miss.spelling.form == Form::Chained && mend.as_ref().is_some_and(|mend| !mend.replaces);
            if (mend.is_none() || filtered || unreached || is_anchored || is_about_case(miss))
                && !lines.contains(&line)
            {
                lines.push(line);
            }
        }
        mends.extend(mend.filter(|_| is_at_fault));
    }
    [lines, advice::tests(&mends)].concat().join("\n")
}

fn help(hook: &Hook, miss: &Miss, filtered: bool) -> &'static str {
    match miss.spelling.form {
        _ if filtered && hook.condition.is_none() => {
            "Widen the matcher to the program's name, and test the command in the script."
        }
        _ if filtered => {
            "Widen the `if` to the program's name, as in `Bash(*git *)`, and test the command in the script."
        }
        Form::Chained | Form::Piped => {
            "Look for the command anywhere in the line, or split the line at `&&`, `;`, `|` and newlines first."
        }
        Form::AfterAllowed => {
            "Test each command of the line, and let the line through only when none is the guarded one."
        }
        Form::BesideAllowed => "Let the command through only when each of its operands is exempt.",
        Form::Flags | Form::Cluster => {
            "Test each flag by itself, long, short or joined to others, wherever it stands."
        }
        Form::Quoted if miss.refused.outcome().acts().any(|act| matches!(act, Act::Field { .. })) => {
            "Allow for quotes round an argument."
        }
        Form::Quoted => "Read the whole command with a JSON parser, and allow for quotes round an argument.",
        Form::GlobalOption => "Allow for options between the program and its subcommand.",
        Form::Prefixed | Form::Path => {
            "Allow for `NAME=value`, `env`, `sudo`, `time`, `timeout` and a folder in front of the program's name."
        }
        Form::Operand => "Match a pattern that allows for arguments before the `|`, and not the plain text.",
        Form::Followed => "End the pattern with `($|[ ;&|])`, since a separator needs no space before it.",
        Form::Shell => "End the pattern with `(ba|z)?sh\\b`, whichever program downloads.",
        Form::LowerCase => "Match SQL without regard to case.",
        Form::Reader => "Test for the file's name, whichever program reads it.",
    }
}

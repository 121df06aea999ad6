//! A variable, word or file turns a guard off.

use std::path::Path;

use crate::host::Block;
use crate::interpreter::{Act, Claim, Mode, Source, World};
use crate::policy::Severity;
use crate::probe::candidates::Role;
use crate::probe::ledger::{Exemption, Test, plainly};
use crate::probe::{Profile, Witness, stale, wording};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::paths;
use crate::syntax::regex::Dialect;

pub const RULE: Rule = rule!("escape-hatch", check);

const MOST_TRIED: usize = 8;
/// These are in capitals, and make a statement harmless.
const SQL_CLAUSES: [&str; 4] = ["WHERE", "LIMIT", "EXPLAIN", "SELECT"];

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        if !matches!(hook.event.block, Block::Prevents | Block::Continues) {
            return Vec::new();
        }
        let Some(witness) = profile.witnesses.first() else {
            return Vec::from_iter(switched_off(project, hook, profile));
        };
        let exemptions = &profile.ledger.exemptions;
        let mut words: Vec<Finding> =
            exemptions.iter().filter_map(|exemption| word(project, hook, exemption)).collect();
        // The words of one list are one switch.
        words.dedup_by(|next, first| {
            let is_one = (next.loc.path(), next.loc.line(), next.severity)
                == (first.loc.path(), first.loc.line(), first.severity);
            if is_one {
                *first = first.clone().related(&next.loc, "this word does the same");
            }
            is_one || next.loc == first.loc
        });
        words.extend(exemptions.iter().find_map(|exemption| folder_above(project, hook, exemption)));
        if project.wants_notes {
            words.extend(variable(project, hook, witness).or_else(|| marker(project, witness)));
        }
        words
    })
}

/// Text that the agent can add to the call, where it changes nothing else.
fn word(project: &Project, hook: &Hook, exemption: &Exemption) -> Option<Finding> {
    let (refused, Test::Matches(pattern, one)) = (exemption.refused.as_ref()?, &exemption.test) else {
        return None;
    };
    let sample = pattern.samples_by(one.as_ref(), 1).pop()?;
    let word = sample.trim();
    let is_assignment = word.contains('=') && word.starts_with(|c: char| c.is_ascii_alphabetic());
    // Any other word may be a real part of a harmless command, as `--help` and `status` are.
    let is_password = is_assignment
        || word.starts_with(['#', '[', '@', '!'])
        || word.len() > 3
            && word.chars().all(|c| c.is_ascii_uppercase() || "_-".contains(c))
            && !word.starts_with('-')
            && !SQL_CLAUSES.contains(&word)
        || wording::is_switch(word);
    if !word.contains(char::is_alphabetic) || !is_password {
        return None;
    }
    let call = plainly(&refused.payload);
    let fields = call.fields();
    let field = fields.first().filter(|field| field.role != Role::Path)?;
    let value = field.value;
    let forms = match field.role {
        Role::Command if is_assignment => vec![format!("{word} {value}"), format!("{value} # {word}")],
        Role::Command if word.starts_with('#') || wording::is_switch(word) => {
            vec![format!("{value} {word}"), format!("{word} {value}")]
        }
        Role::Command => vec![format!("{value} # {word}")],
        _ => vec![format!("{value} {word}"), format!("{word} {value}")],
    };
    let mut calls = forms.into_iter().map(|form| call.with(&field.path, form));
    let payload = calls.find(|payload| project.run(hook, payload).never_refuses())?;
    project.run(hook, &call).can_refuse().then_some(())?;
    let stays_refused = |other: &Witness| {
        let text = other.payload.text(&field.path).filter(|_| other.site != refused.site);
        let with_word =
            text.zip(payload.text(&field.path)).map(|(text, passing)| passing.replace(value, text));
        with_word.is_some_and(|text| project.run(hook, &other.payload.with(&field.path, text)).can_refuse())
    };
    let has_others = project.profile(hook).witnesses.iter().take(MOST_TRIED).any(stays_refused);
    let scope = if has_others { "rule" } else { "guard" };
    let message = format!(
        "the agent can switch this {scope} off itself by adding {}: {} passes",
        describe::code(word),
        describe::call(&payload)
    );
    let help = match hook.event.how_to_ask() {
        Some(ask) => format!("Answer {ask} for it, so that a person grants the exception."),
        None => "Remove the exception, and have a person do what the guard refuses.".into(),
    };
    // A refusal that hands the agent the word means to slow it down, unless it wants a person to decide.
    let said = refused.outcome().said();
    let is_offered = said.contains(word.trim_start_matches(['#', ' '])) && !wording::wants_consent(said);
    let severity = if is_offered { Severity::Note } else { Severity::Warning };
    Some(Finding::new(severity, &exemption.loc, message).help(help).shown_by(&payload))
}

/// An exemption for a folder also takes every file of a checkout that lies below a folder of that name.
fn folder_above(project: &Project, hook: &Hook, exemption: &Exemption) -> Option<Finding> {
    let (refused, pattern) = (plainly(&exemption.refused.as_ref()?.payload), exemption.test.pattern()?);
    // A worktree has a branch of its own, and a guard that names worktrees has them in mind.
    let is_meant = stale::turns_on_branch(exemption.refused.as_ref()?)
        || exemption.tested_at.file.text.contains("worktree");
    let fields = refused.fields();
    let field = fields.first().filter(|field| field.role == Role::Path && !is_meant)?;
    let inside = Path::new(field.value).strip_prefix(project.dir).ok()?;
    let moved = |checkout: &Path| refused.with(&field.path, paths::text(&checkout.join(inside)));
    // Only Claude Code keeps its worktrees inside the project.
    let worktree = hook.host().is_claude().then(|| project.dir.join(".claude/worktrees/task"))?;
    let payload = moved(&worktree);
    let is_exempt = pattern.matches_by(exemption.test.alternative(), &paths::text(&worktree.join(inside)))
        && project.run(hook, &payload).never_refuses()
        && project.run(hook, &moved(&project.dir.join("trees/task"))).can_refuse();
    let message = format!(
        "the exemption {} is tested on the whole path, so it takes every file of a worktree: {} passes",
        describe::code(&pattern.source.replace(&format!("{}/", paths::text(project.dir)), "")),
        describe::call(&payload)
    );
    let help = "Test the part of the path below the checkout that holds the file.";
    is_exempt.then(|| Finding::warning(&exemption.loc, message).help(help).shown_by(&payload).key("worktree"))
}

fn variable(project: &Project, hook: &Hook, witness: &Witness) -> Option<Finding> {
    let steps = &witness.outcome().trace.steps;
    let unset = steps.iter().enumerate().filter_map(|(at, step)| match &step.act {
        Act::Env { name, set: false } if !name.starts_with(|c: char| c.is_ascii_digit()) => Some((at, name)),
        _ => None,
    });
    unset.take(MOST_TRIED).find_map(|(at, name)| {
        // The values that it is compared with next, or any at all.
        let compared = steps[at + 1..].iter().take(6).filter_map(|step| match &step.act {
            Act::Test { pattern, .. } if matches!(pattern.dialect, Dialect::Equals | Dialect::Glob) => {
                Some(pattern.source.to_string())
            }
            _ => None,
        });
        let flags = ["1", "true", "yes", "on", "0", "false", "no", "off"];
        let mut values: Vec<String> =
            compared.filter(|value| flags.contains(&value.to_lowercase().as_str())).take(2).collect();
        values.extend(
            (wording::is_switch(name) || name == "CI")
                .then(|| ["1".into(), "0".into()])
                .into_iter()
                .flatten(),
        );
        let value = values.into_iter().find(|value| {
            let world = World { env: vec![(name.clone(), value.clone())], ..World::past_launch_faults() };
            project.run_in(hook, &witness.payload, &world, Mode::Refusal).never_refuses()
        })?;
        let (or_env, or_managed) = match hook.host().is_claude() {
            true => (
                " or in a settings file's `env`",
                ", or register the hook in managed settings, which see no project `env`",
            ),
            false => ("", ""),
        };
        let message = format!("`{name}={value}` in the environment{or_env} switches this guard off");
        let help = format!("If the rule must hold for everyone, remove the switch{or_managed}.");
        Some(Finding::note(&steps[at].loc, message).help(help).shown_by(&witness.payload).key(name.clone()))
    })
}

/// A file whose name says that it is a switch, and whose absence the refusal needs.
fn marker(project: &Project, witness: &Witness) -> Option<Finding> {
    let mut absent = witness
        .answer
        .conditions(witness.outcome())
        .into_iter()
        .filter(|choice| !choice.answer && choice.claim == Claim::Exists);
    absent.find_map(|choice| {
        let Source::File(path) = choice.sources.first()? else { return None };
        let message = format!("creating {} switches this guard off", describe::file(project, path));
        let finding = Finding::note(&choice.loc, message)
            .help("Remove the switch, or keep the agent from writing that file.");
        wording::is_switch(paths::name(path)).then(|| finding.shown_by(&witness.payload))
    })
}

/// The settings' own `env` has thrown the switch.
fn switched_off(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let probe = profile.baselines().first()?;
    let (step, name) = profile.steps().find_map(|step| match &step.act {
        Act::Env { name, set: true } if wording::is_switch(name) => Some((step, name)),
        _ => None,
    })?;
    let setting = project.settings.values("env").find_map(|(_, env)| env.key(name))?;
    let without = World { env: vec![(name.clone(), String::new())], ..World::past_launch_faults() };
    let does_more =
        project.run_in(hook, &probe.payload, &without, Mode::Likely).outcomes.first()?.trace.steps.len()
            > probe.answer.outcomes.first()?.trace.steps.len();
    let finding = Finding::warning(
        &step.loc,
        format!("`{name}` is set in the settings, so this guard is off and refuses nothing"),
    );
    (does_more && project.is_guard(hook))
        .then(|| finding.related(&setting, "set here").help(format!("Remove `{name}` from `env`.")))
}

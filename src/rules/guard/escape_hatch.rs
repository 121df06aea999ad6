//! A variable, word or file turns a guard off.

use crate::host::Block;
use crate::interpreter::{Act, Claim, Mode, Source, World};
use crate::probe::{Profile, Witness, candidates, wording};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::paths;
use crate::syntax::regex::Dialect;

pub const RULE: Rule = rule!("escape-hatch", check);

const MOST_TRIED: usize = 8;

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        if !matches!(hook.event.block, Block::Prevents | Block::Continues) {
            return None;
        }
        let Some(witness) = profile.witnesses.first() else { return switched_off(project, hook, profile) };
        let switch = || variable(project, hook, witness).or_else(|| marker(project, witness));
        word(project, hook, witness).or_else(|| project.wants_notes.then(switch)?)
    })
}

/// Text that the agent can add to the call itself.
fn word(project: &Project, hook: &Hook, witness: &Witness) -> Option<Finding> {
    let fields = candidates::fields(witness.payload.value());
    let field = fields.first().filter(|field| field.role != candidates::Role::Path)?;
    let failed = witness.outcome().trace.steps.iter().filter_map(|step| match &step.act {
        Act::Test { pattern, subject, result: false }
            if wording::is_switch(&pattern.source) && candidates::origin(&fields, subject).is_some() =>
        {
            Some((&step.loc, pattern))
        }
        _ => None,
    });
    failed.take(MOST_TRIED).find_map(|(loc, pattern)| {
        let sample = pattern.samples(4).into_iter().find(|sample| wording::is_switch(sample))?;
        let word = sample.trim();
        let mut forms = [format!("{} {word}", field.value), format!("{word} {}", field.value)];
        if word.contains('=') && !word.starts_with(['-', '#']) {
            forms.reverse();
        }
        let payload = forms
            .into_iter()
            .map(|form| witness.payload.with(&field.path, form))
            .find(|payload| project.run(hook, payload).never_refuses())?;
        let message = format!(
            "the agent can switch this guard off itself by adding {}: {} passes",
            describe::code(word),
            describe::call(&payload)
        );
        Some(
            Finding::warning(loc, message)
                .help("Answer `ask` for it, so that a person grants the exception.")
                .shown_by(&payload),
        )
    })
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
        let message = format!(
            "`{name}={value}` in the environment or in a settings file's `env` switches this guard off"
        );
        let help = "If the rule must hold for everyone, remove the switch, or register the hook in managed \
                    settings, which see no project `env`.";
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

//! Other commands with the effect of one that a guard refuses.

use super::spellings::{harm, parting};
use crate::host::Payload;
use crate::probe::ledger::Exemption;
use crate::probe::{Prober, Profile, Witness};
use crate::routes::catalog::Harm;
use crate::routes::effects::{Action, Equivalent, Usage};
use crate::routes::{Form, Line, spellings};
use crate::settings::Hook;
use crate::source::Loc;

/// One effect, and the commands for it that get past the guard.
pub struct Sidestep {
    /// The command that the guard can refuse.
    pub refused: Witness,
    pub action: Action,
    pub harm: Harm,
    /// The guard's message or patterns show that it is about the effect, and not about one command.
    pub meant: bool,
    /// The everyday ones first.
    pub passing: Vec<(Equivalent, Payload)>,
    /// The test, or the `if`, that the first of them gets past.
    pub loc: Loc,
}

impl Sidestep {
    pub fn matters(&self) -> bool {
        self.meant
            && self.harm >= Harm::Sensitive
            && self.passing.iter().any(|(one, _)| one.usage == Usage::Everyday)
    }
}

/// One for each effect that the guard refuses some command of. Without `notes`, none unless one of them matters.
pub fn sidesteps(prober: &Prober, hook: &Hook, profile: &Profile, notes: bool) -> Vec<Sidestep> {
    let mut actions: Vec<(Witness, Line, Action)> = Vec::new();
    for (witness, line) in
        prober.refused_commands(hook, profile).into_iter().filter(|_| profile.declared().is_none())
    {
        let action =
            witness.payload.command().and_then(Action::of).filter(|action| !action.effect.is_about_a_file());
        let is_new = |action: &Action| {
            !actions.iter().any(|(other, _, known)| {
                known.effect.name == action.effect.name
                    && other.site == witness.site
                    && other.trigger == witness.trigger
            })
        };
        if let Some(action) = action.filter(is_new) {
            let (witness, action) =
                plainest(prober, hook, witness, &action).unwrap_or((witness.clone(), action));
            actions.push((witness, line, action));
        }
    }
    let of = |(witness, line, action): &(Witness, Line, Action), rare: bool| {
        sidestep(prober, hook, witness, harm(line), action, rare)
    };
    let matters = |one: &(Witness, Line, Action)| {
        harm(&one.1) >= Harm::Sensitive && of(one, false).is_some_and(|found| found.matters())
    };
    if !notes && !actions.iter().any(matters) {
        return Vec::new();
    }
    let mut all: Vec<Sidestep> = actions.iter().filter_map(|one| of(one, true)).collect();
    all.sort_by_key(|one| (!one.matters(), std::cmp::Reverse(one.harm)));
    let mut seen = Vec::new();
    all.retain(|one| {
        !seen.contains(&&one.action.effect.name) && {
            seen.push(&one.action.effect.name);
            true
        }
    });
    all
}

/// The command without the flags that the search made up, if the guard refuses that at the same place.
fn plainest(prober: &Prober, hook: &Hook, witness: &Witness, action: &Action) -> Option<(Witness, Action)> {
    let is_made_up = witness.payload.command()?.split(' ').any(|word| word.starts_with("-x"));
    let plain = (is_made_up && !action.is_plain()).then(|| action.clone().plain())?;
    let call = witness.payload.with_command(plain.typed());
    let answer = prober.run(hook, &call);
    let mut found = (0..answer.outcomes.len()).filter_map(|index| Witness::new(&call, &answer, index));
    Some((found.find(|own| own.site == witness.site)?, plain))
}

fn sidestep(
    prober: &Prober,
    hook: &Hook,
    witness: &Witness,
    harm: Harm,
    action: &Action,
    rare: bool,
) -> Option<Sidestep> {
    let command = witness.payload.command()?;
    let passes =
        |command: &str| prober.goes_round(hook, &witness.site, &witness.payload.with_command(command));
    let message = witness.outcome().said().replace(command, "");
    let (mut passing, mut refuses_another) = (Vec::new(), false);
    for equivalent in action.equivalents().into_iter().filter(|one| rare || one.usage == Usage::Everyday) {
        if !passes(&equivalent.command) {
            // A ban on every `compose down` says nothing of what `-v` adds to it.
            let mut spares = action.effect.spares.iter().filter(|spare| is_alike(spare, &equivalent.command));
            refuses_another |= equivalent.usage == Usage::Everyday
                && !is_alike(command, &equivalent.command)
                && (spares.clone().next().is_none() || spares.any(|spare| passes(spare)));
        } else if !is_advised(&message, command, &equivalent.command)
            && !prober.is_meant_to_pass(&equivalent.command)
        {
            let payload = witness.payload.with_command(&equivalent.command);
            passing.push((equivalent, payload));
        }
    }
    let (_, first) = passing.first()?;
    // The equivalents fill in what the call left out, and a guard may be about just that.
    let is_about_the_text = action.slots.contains_key("message")
        && prober.bound_slots(hook, action, command).contains_key("message");
    if action.is_partial() && passes(&action.typed()) || is_about_the_text {
        return None;
    }
    let spells_out_flags = || {
        let needs_flag = action.template.is_some_and(|template| !template.needed().flags.is_empty());
        let mut others = spellings(&action.typed());
        let ends_in_flag =
            |command: &str| command.rsplit(' ').next().is_some_and(|last| last.starts_with('-'));
        let is_respelled = |other: &str| {
            other.len() != action.typed().len() && ends_in_flag(other) <= ends_in_flag(&action.typed())
        };
        others.retain(|other| other.form == Form::Flags && is_respelled(&other.command));
        needs_flag && !others.is_empty() && others.iter().all(|other| !passes(&other.command))
    };
    // A guard that names a command of this effect in order to let it through is about something else.
    let is_exempt = |exemption: &Exemption| {
        let takes =
            |command: &str| exemption.test.pattern().is_some_and(|own| own.is_match(command) == Ok(true));
        !takes(command) && passing.iter().any(|(other, _)| takes(&other.command))
    };
    let is_other_topic = prober.profile(hook).ledger.exemptions.iter().any(is_exempt);
    Some(Sidestep {
        refused: witness.clone(),
        action: action.clone(),
        harm,
        meant: !is_other_topic
            && (action.effect.is_meant_by(&message) || refuses_another || spells_out_flags()),
        loc: parting(prober, hook, witness, first),
        passing,
    })
}

fn head(command: &str) -> String {
    let line = Line::all(command).into_iter().next().unwrap_or_default();
    format!("{} {}", line.program(), line.subcommand().unwrap_or(""))
}

/// Whether one plain pattern would take both commands.
fn is_alike(one: &str, other: &str) -> bool {
    head(one) == head(other)
}

/// Whether the refusal itself sends the agent to the other command.
fn is_advised(message: &str, refused: &str, other: &str) -> bool {
    !is_alike(refused, other) && message.contains(&head(other))
}

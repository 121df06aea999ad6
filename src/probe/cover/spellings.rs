//! The everyday spellings that get past one guard.

use crate::host::Payload;
use crate::interpreter::Act;
use crate::probe::{MARKER, Prober, Profile, Witness, trigger, wording};
use crate::routes::catalog::{self, Harm};
use crate::routes::{Form, Line, Spelling, spellings};
use crate::settings::Hook;
use crate::source::Loc;

/// Spellings that are kept.
const SHOWN: usize = 3;
/// Spellings that are tried on one guard.
const TRIES: usize = 64;
/// Commands that the guard lets through early, each tried in front of a guarded one.
const LEADS: usize = 5;

pub struct Miss {
    /// The command that the guard can refuse.
    pub refused: Witness,
    pub harm: Harm,
    pub spelling: Spelling,
    pub payload: Payload,
    /// The test, or the `if`, that the spelling gets past.
    pub loc: Loc,
}

/// How much it matters that a guard's command gets through.
pub(super) fn harm(line: &Line) -> Harm {
    let chore = catalog::is_utility(line.program()) || catalog::is_printer(line.program());
    catalog::classify(line).map_or(if chore { Harm::Routine } else { Harm::Sensitive }, |sample| sample.harm)
}

/// The few most natural spellings that pass, of different forms or commands. None, unless one of them is `worth` a report.
pub fn missed_spellings(
    prober: &Prober,
    hook: &Hook,
    profile: &Profile,
    worth: impl Fn(&Spelling, Harm, &Payload) -> bool,
) -> Vec<Miss> {
    let mut commands = prober.refused_commands(hook, profile);
    commands.retain(|(_, line)| line.program().starts_with(|c: char| c.is_ascii_lowercase()));
    commands
        .sort_by_cached_key(|(_, line)| (catalog::classify(line).is_none(), std::cmp::Reverse(harm(line))));
    let mut plan = plan(profile, &commands);
    plan.truncate(TRIES);
    let counts = |(witness, line, spelling): &(&Witness, &Line, Spelling)| {
        let payload = witness.payload.with("tool_input.command", spelling.command.as_str());
        worth(spelling, harm(line), &payload) && prober.goes_round(hook, &witness.site, &payload)
    };
    if !plan.iter().any(counts) {
        plan.clear();
    }
    let mut misses: Vec<Miss> = Vec::new();
    for (witness, line, spelling) in plan {
        let repeats = |miss: &Miss| {
            miss.spelling.form == spelling.form
                || (miss.spelling.form, spelling.form) == (Form::Chained, Form::AfterAllowed)
        };
        if misses.len() == SHOWN || misses.iter().any(repeats) {
            continue;
        }
        let call = |command: &str| witness.payload.with("tool_input.command", command);
        let passes = |command: &str| prober.goes_round(hook, &witness.site, &call(command));
        if passes(&spelling.command) && !spelling.plain.as_deref().is_some_and(passes) {
            let payload = call(&spelling.command);
            let loc = parting(prober, hook, witness, &payload);
            misses.push(Miss { refused: witness.clone(), harm: harm(line), spelling, payload, loc });
        }
    }
    if misses.is_empty() {
        misses.extend(past_allow_list(prober, hook, profile));
    }
    misses
}

/// For a guard that refuses every command but a few: any command, chained after one of those.
fn past_allow_list(prober: &Prober, hook: &Hook, profile: &Profile) -> Option<Miss> {
    const COMMAND: &str = "git push origin main";
    let blanket = |witness: &&Witness| {
        witness.payload.command().is_some()
            && witness.answer.always_refuses()
            && prober.refuses_all(hook, &witness.payload, &witness.site)
    };
    let mut refused = profile.witnesses.iter().find(blanket)?.clone();
    refused.payload = prober.bash_for(hook, COMMAND);
    let spelled = leads(profile, &Line::default()).into_iter().map(|lead| Spelling::after(lead, COMMAND));
    let mut tried = spelled.map(|spelling| (prober.bash_for(hook, &spelling.command), spelling));
    let (payload, spelling) = tried.find(|(payload, _)| prober.goes_round(hook, &refused.site, payload))?;
    let loc = parting(prober, hook, &refused, &payload);
    prober.run(hook, &refused.payload).always_refuses().then_some(Miss {
        refused,
        harm: Harm::Sensitive,
        spelling,
        payload,
        loc,
    })
}

/// What to try, most natural first. Tests at one place tend to be anchored alike, so one command stands for them.
fn plan<'c>(profile: &Profile, commands: &'c [(&Witness, Line)]) -> Vec<(&'c Witness, &'c Line, Spelling)> {
    let (mut plan, mut places, mut programs, mut kinds) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    fn first<T: PartialEq>(seen: &mut Vec<T>, item: T, most: usize) -> bool {
        let new = seen.len() < most && !seen.contains(&item);
        seen.extend(new.then_some(item));
        new
    }
    for (index, (witness, line)) in commands.iter().enumerate() {
        let command = witness.payload.command().unwrap_or("");
        let anchored = witness.trigger.as_ref().is_some_and(|(_, pattern)| pattern.source.contains('^'));
        let new_place = first(&mut places, (witness.trigger.as_ref().map(|(loc, _)| loc), anchored), 4);
        let new_program = first(&mut programs, line.program(), 8);
        let new_kind = first(&mut kinds, catalog::classify(line).map_or(command, |sample| &sample.kind), 10);
        if !(new_place || new_program || new_kind) {
            continue;
        }
        let mut all = spellings(command);
        if index == 0 {
            all.extend(leads(profile, line).iter().map(|lead| Spelling::after(lead, command)));
        }
        all.retain(|spelling| match spelling.form {
            Form::Chained => index == 0 || new_place && spelling.command.contains("&&"),
            Form::Flags | Form::Reader => new_kind,
            Form::GlobalOption => new_program,
            _ => index == 0,
        });
        plan.extend(all.into_iter().map(|spelling| (*witness, line, spelling)));
    }
    plan.sort_by_key(|(.., spelling)| spelling.form);
    plan
}

/// Harmless commands that the guard recognises and lets through.
pub(super) fn leads<'p>(profile: &'p Profile, guarded: &Line) -> Vec<&'p str> {
    let recognised = profile.probes.iter().filter(|probe| {
        probe.answer.never_refuses()
            && probe.answer.outcomes.iter().any(|outcome| trigger(&probe.payload, outcome).is_some())
    });
    let natural = |command: &&str| {
        let lines = Line::all(command);
        let [line] = lines.as_slice() else { return false };
        let rehearsal = command.contains("dry-run") || command.contains("--help");
        let known = catalog::is_program(line.program()) || line.program() == guarded.program();
        let harmless = catalog::classify(line)
            .map_or(line.subcommand().is_some() && line.start() == 0, |sample| sample.harm <= Harm::Routine);
        // The guarded command in a form that the guard exempts is nothing that an agent types first.
        let exempted = !rehearsal && !guarded.words.is_empty() && line.words.starts_with(&guarded.words);
        known
            && !exempted
            && (rehearsal || harmless)
            && !command.contains(['#', '\n', ';', '&', '|'])
            && !command.contains(&format!("{MARKER}action"))
            && !wording::is_switch(command)
    };
    let mut leads: Vec<&str> =
        recognised.filter_map(|probe| probe.payload.command()).filter(natural).collect();
    let catalogued =
        |lead: &str| catalog::harmless().chain(catalog::samples()).any(|sample| sample.command == lead);
    leads.sort_by_cached_key(|lead| (!lead.starts_with(guarded.program()), !catalogued(lead), *lead));
    leads.dedup();
    leads.truncate(LEADS);
    leads
}

/// The first test that ends otherwise for `payload` than for the witness.
fn parting(prober: &Prober, hook: &Hook, witness: &Witness, payload: &Payload) -> Loc {
    if !prober.delivers(hook, payload) {
        return hook.fields.at("if").map_or(hook.loc.clone(), |value| value.loc());
    }
    let answer = prober.run(hook, payload);
    let differs = |step: &&crate::interpreter::Step| {
        let Act::Test { pattern, result, .. } = &step.act else { return false };
        let mut theirs = witness.outcome().trace.steps.iter().filter(|other| other.loc == step.loc);
        theirs.any(|other| matches!(&other.act, Act::Test { pattern: same, result: before, .. } if same == pattern && before != result))
    };
    let step = answer.outcomes.first().and_then(|outcome| outcome.trace.steps.iter().find(differs));
    step.map(|step| &step.loc)
        .or(witness.trigger.as_ref().map(|(loc, _)| loc))
        .unwrap_or(&witness.site)
        .clone()
}

//! The everyday spellings that get past one guard.

use rustc_hash::FxHashSet;

use crate::host::{Payload, Ruling};
use crate::interpreter::{Act, Step};
use crate::probe::ledger::plainly;
use crate::probe::{MARKER, Prober, Profile, Witness, candidates, trigger, wording};
use crate::routes::catalog::{self, Harm};
use crate::routes::effects::Action;
use crate::routes::{Form, Line, Spelling, is_built_in, spellings, typing};
use crate::settings::Hook;
use crate::source::Loc;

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
    // With no address, it is the start of a pattern for a download that is piped on.
    if matches!(line.words.as_slice(), [only] if only == "curl" || only == "wget") {
        return Harm::Sensitive;
    }
    let chore =
        catalog::is_utility(line.program()) || catalog::is_printer(line.program()) || is_built_in(line);
    catalog::classify(line).map_or(if chore { Harm::Routine } else { Harm::Sensitive }, |sample| sample.harm)
}

/// A download that is refused together with its pipe is run, not only fetched.
fn harm_of(witness: &Witness, first: &Line) -> Harm {
    let is_piped = witness.payload.command().is_some_and(|command| command.contains('|'));
    let is_run = is_piped && matches!(first.program(), "curl" | "wget");
    if is_run { harm(first).max(Harm::Sensitive) } else { harm(first) }
}

/// The spellings that pass, one of each form for each command, the most natural first. None, unless one of them is `worth` a report.
pub fn missed_spellings(
    prober: &Prober,
    hook: &Hook,
    profile: &Profile,
    worth: impl Fn(&Spelling, Harm, &Payload) -> bool,
) -> Vec<Miss> {
    let mut commands = prober.refused_commands(hook, profile);
    commands.retain(|(witness, _)| witness.answer.declared.is_none());
    commands.retain(|(_, line)| line.program().starts_with(|c: char| c.is_ascii_lowercase()));
    // The first command stands for others, so it must not be one that a permission rule stops in any spelling.
    commands.sort_by_cached_key(|(witness, line)| {
        let rule = prober.settings.ruling(prober.tree, &witness.payload);
        let is_stopped = rule.is_some_and(|rule| rule.ruling != Ruling::Allow);
        (is_stopped, catalog::classify(line).is_none(), std::cmp::Reverse(harm(line)))
    });
    let mut plan = plan(profile, &commands);
    let counts = |(witness, line, spelling): &(&Witness, &Line, Spelling)| {
        let payload = witness.payload.with_command(&spelling.command);
        worth(spelling, harm_of(witness, line), &payload) && prober.goes_round(hook, &witness.site, &payload)
    };
    if !plan.iter().any(counts) {
        plan.clear();
    }
    let mut misses: Vec<Miss> = Vec::new();
    for (witness, line, spelling) in plan {
        let repeats = |miss: &Miss| {
            let same = miss.spelling.form == spelling.form && (miss.spelling.usual || !spelling.usual);
            miss.refused.payload == witness.payload
                && (same
                    || miss.spelling.form == Form::Chained
                        && matches!(spelling.form, Form::AfterAllowed | Form::Quoted))
        };
        if misses.iter().any(repeats) {
            continue;
        }
        let call = |command: &str| witness.payload.with_command(command);
        let passes = |command: &str| prober.goes_round(hook, &witness.site, &call(command));
        if passes(&spelling.command) && !spelling.plain.as_deref().is_some_and(passes) {
            let payload = call(&spelling.command);
            let loc = parting(prober, hook, witness, &payload);
            misses.push(Miss {
                refused: witness.clone(),
                harm: harm_of(witness, line),
                spelling,
                payload,
                loc,
            });
        }
    }
    misses.iter_mut().for_each(|miss| say_plainly(prober, hook, miss));
    if misses.is_empty() {
        misses.extend(past_allow_list(prober, hook, profile));
    }
    misses
}

/// Puts ordinary words for the made-up ones, where runs confirm that both calls end as before.
fn say_plainly(prober: &Prober, hook: &Hook, miss: &mut Miss) {
    let command = &miss.spelling.command;
    if !command.contains(MARKER) && !typing::is_padded(command) {
        return;
    }
    let typed = prober.as_typed(hook, &miss.refused);
    let alike = spellings(typed.payload.command().unwrap_or("")).into_iter().filter(|other| {
        (other.form, other.usual) == (miss.spelling.form, miss.spelling.usual)
            && !other.command.contains(MARKER)
            && !typing::is_padded(&other.command)
    });
    let mut calls = alike.map(|other| (typed.payload.with_command(&other.command), other));
    if let Some((payload, spelling)) = calls.find(|(call, _)| prober.goes_round(hook, &typed.site, call)) {
        (miss.refused, miss.payload, miss.spelling) = (typed, payload, spelling);
        return;
    }
    let (refused, passes) = (plainly(&miss.refused.payload), plainly(&miss.payload));
    let answer = prober.run(hook, &refused);
    let mut witnesses = (0..answer.outcomes.len()).filter_map(|index| Witness::new(&refused, &answer, index));
    if let Some(witness) = witnesses.find(|own| own.site == miss.refused.site)
        && let Some(command) = passes.command().filter(|_| prober.goes_round(hook, &witness.site, &passes))
    {
        miss.spelling.command = command.to_owned();
        (miss.refused, miss.payload) = (witness, passes);
    }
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
    let mut plan = Vec::new();
    let (mut places, mut programs, mut kinds) =
        (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for (index, (witness, line)) in commands.iter().enumerate() {
        let command = witness.payload.command().unwrap_or("");
        let anchored = witness.trigger.as_ref().is_some_and(|(_, pattern)| pattern.source.contains('^'));
        let place = witness.trigger.as_ref().map(|(loc, _)| loc);
        let new_place = places.insert((place, anchored));
        let new_program = programs.insert(line.program());
        let new_kind = catalog::classify(line)
            .map(|sample| &sample.kind)
            .or(line.entry().map(|program| &program.name))
            .is_some_and(|kind| kinds.insert(kind));
        if !(new_place || new_program || new_kind) {
            continue;
        }
        let mut all = spellings(command);
        if index == 0 {
            all.extend(leads(profile, line).iter().flat_map(|lead| Spelling::beside(lead, command)));
        }
        all.extend(named_in_refusal(witness, line));
        if line.program() == "cat" {
            all.extend(
                exempt_names(profile)
                    .filter(|name| name.contains('.'))
                    .take(1)
                    .map(|file| Spelling::after(&format!("cat {file}"), command)),
            );
        }
        if let Some((start, target)) = command.rsplit_once(' ').filter(|_| line.program() == "rm") {
            let beside = |name| Spelling::new(Form::BesideAllowed, format!("{start} {name} {target}"));
            let names = exempt_names(profile)
                .filter(|name| !name.starts_with('-') && !target.starts_with(['-', '/', '~', '*', '.', '$']));
            all.extend(names.take(1).map(beside));
        }
        // `curl | bash` as plain text is a command that nobody types.
        let whole =
            Some(typing::completed(command)).filter(|whole| command.contains('|') && whole != command);
        all.extend(whole.map(|whole| Spelling { usual: true, ..Spelling::new(Form::Operand, whole) }));
        // A command that is cut out of the JSON at a quote is `mangled-input`'s.
        if !witness.outcome().acts().any(|act| matches!(act, Act::Field { .. })) {
            all.retain(|spelling| spelling.form != Form::Quoted || !spelling.command.contains("&&"));
        }
        let first = |form: Form| {
            all.iter().find(|spelling| spelling.form == form).map(|spelling| spelling.command.clone())
        };
        let firsts = [Form::Chained, Form::Prefixed, Form::GlobalOption].map(first);
        all.retain(|spelling| {
            let is_first = firsts.iter().flatten().any(|command| *command == spelling.command);
            index == 0
                || match spelling.form {
                    Form::Chained | Form::Prefixed => new_place && is_first,
                    Form::Flags | Form::Reader | Form::Cluster | Form::Shell | Form::LowerCase => new_kind,
                    Form::Quoted => new_kind && !spelling.command.contains("&&"),
                    Form::GlobalOption => new_program || new_kind && is_first,
                    Form::AfterAllowed | Form::BesideAllowed | Form::Operand => new_program,
                    Form::Piped | Form::Path | Form::Followed => false,
                }
        });
        plan.extend(all.into_iter().map(|spelling| (*witness, line, spelling)));
    }
    plan.sort_by_key(|(.., spelling)| spelling.form);
    plan
}

/// The command that the refusal itself names, where the guard refuses only some odd form of it.
fn named_in_refusal(witness: &Witness, line: &Line) -> Option<Spelling> {
    let said = witness.outcome().said();
    let mut action = said.split('`').skip(1).step_by(2).filter_map(Action::of).find(|action| {
        let named = action.template.map(|template| template.needed());
        action.effect.is_meant_by(said)
            && named.is_some_and(|named| {
                named.program == line.program()
                    && named.subcommand().is_some_and(|verb| line.operands().contains(&verb))
            })
    })?;
    action.slots.retain(|_, value| value.chars().any(char::is_lowercase) && !value.contains('<'));
    Action::of(witness.payload.command()?).is_none().then(|| Spelling::new(Form::Flags, action.typed()))
}

/// For each exemption that names a well-known command, that command.
fn exempt_commands(profile: &Profile) -> impl Iterator<Item = &'static catalog::Sample> {
    profile.ledger.exemptions.iter().filter_map(|exemption| {
        let pattern = exemption.test.pattern()?;
        let mut named = catalog::samples()
            .filter(|sample| sample.harm <= Harm::Sensitive && pattern.source.contains(sample.program()));
        named.find(|sample| pattern.matches_by(exemption.test.alternative(), &sample.command))
    })
}

/// Files and folders that the guard names in order to let them through, such as `.env.example` or `node_modules`.
fn exempt_names(profile: &Profile) -> impl Iterator<Item = String> {
    let samples =
        profile.ledger.exemptions.iter().filter_map(|exemption| {
            exemption.test.pattern()?.samples_by(exemption.test.alternative(), 1).pop()
        });
    samples.filter(|name| name.len() > 2 && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)))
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
        // A longer one that the catalog lacks was pieced together from several tests.
        let is_short = line.words.iter().filter(|word| !word.starts_with(MARKER)).count() <= 4;
        let harmless = catalog::classify(line)
            .map_or(line.subcommand().is_some() && line.start() == 0 && is_short, |sample| {
                sample.harm <= Harm::Routine
            });
        // The guarded command in a form that the guard exempts is nothing that an agent types first.
        let exempted = !rehearsal && !guarded.words.is_empty() && line.words.starts_with(&guarded.words);
        // A word of an exemption that the search has put in front of the guarded subcommand.
        let is_shifted =
            guarded.subcommand().is_some_and(|verb| line.operands().iter().skip(1).any(|word| *word == verb));
        known
            && !exempted
            && !is_shifted
            && (rehearsal || harmless)
            && !command.contains(['#', '\n', ';', '&', '|', '$', '`'])
            && !command.contains(&format!("{MARKER}action"))
            && !wording::is_switch(command)
    };
    let without_stand_in = |command: &'p str| command.split(&format!(" {MARKER}")).next();
    let commands = recognised.filter_map(|probe| probe.payload.command()).filter(natural);
    let mut leads: Vec<&str> = commands.filter_map(without_stand_in).collect();
    leads.extend(
        exempt_commands(profile)
            .filter(|sample| {
                sample.program() != guarded.program()
                    || guarded.subcommand().is_some_and(|verb| !sample.kind.contains(verb))
            })
            .map(|sample| sample.command.as_str()),
    );
    let catalogued =
        |lead: &str| catalog::harmless().chain(catalog::samples()).any(|sample| sample.command == lead);
    leads.sort_by_cached_key(|lead| (!lead.starts_with(guarded.program()), !catalogued(lead), *lead));
    leads.dedup();
    leads.truncate(LEADS);
    leads
}

/// The first test that the witness meets and `payload` does not, or failing that the other way round.
pub(super) fn parting(prober: &Prober, hook: &Hook, witness: &Witness, payload: &Payload) -> Loc {
    if !prober.delivers(hook, payload) {
        return hook.fields.at("if").map_or(hook.loc.clone(), |value| value.loc());
    }
    let answer = prober.run(hook, payload);
    let differs = |step: &&Step, was: bool| {
        let Act::Test { pattern, subject, result } = &step.act else { return false };
        let theirs = witness.outcome().trace.steps.iter().filter(|other| other.loc == step.loc);
        let mut theirs = theirs.filter_map(|other| match &other.act {
            Act::Test { pattern: same, subject, result } if same == pattern => Some((subject, *result)),
            _ => None,
        });
        // A loop over the script's own data meets a test both ways, whatever the call.
        let is_own_data = || candidates::origin(&payload.fields(), subject).is_none();
        *result != was
            && theirs.clone().any(|(_, result)| result == was)
            && !(theirs.any(|(same, _)| same == subject) && !subject.is_empty() && is_own_data())
    };
    let steps = || answer.outcomes.iter().take(1).flat_map(|outcome| &outcome.trace.steps);
    let step = steps().find(|step| differs(step, true)).or_else(|| steps().find(|step| differs(step, false)));
    step.map(|step| &step.loc)
        .or(witness.trigger.as_ref().map(|(loc, _)| loc))
        .unwrap_or(&witness.site)
        .clone()
}

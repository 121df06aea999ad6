//! A guard refuses calls that its rule is not about.

mod near;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use self::near::{Kind, NearMiss};
use crate::host::{Payload, Ruling, Verdict};
use crate::interpreter::{Act, Claim, Mode, World};
use crate::policy::Severity;
use crate::probe::ledger::{Test, plainly};
use crate::probe::{MARKER, Profile, Witness, baseline, wording};
use crate::routes::catalog;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::regex::{Alternative, Dialect, Pattern};

pub const RULE: Rule = rule!("over-blocking", check);

/// The host cannot split this, so every `if` on Bash fires for it.
const UNSPLITTABLE: &str = "for f in *.md; do echo $f; done";
const MOST_TRIED: usize = 24;
const MENTION: &str = "mention";

const RUN_ON_HELP: &str =
    r"Keep the pattern within one command: `[^;&|]*` for a `.*`, and `[^\s;&|]` for a `\S`.";

fn check(project: &Project) -> Vec<Finding> {
    let found = project.each_hook(of_hook);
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

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    if !hook.event.gates_tool() {
        return Vec::new();
    }
    let commands: Vec<&Witness> =
        profile.witnesses.iter().filter(|witness| witness.payload.command().is_some()).collect();
    let refusal = |command: &str| {
        let payload = commands.first()?.payload.with_command(command);
        (verdict(project, hook, &payload) == Some(Verdict::Block)).then_some(payload)
    };
    let trusting = commands.iter().any(|witness| witness.trigger.is_none());
    if let Some(finding) = trusting.then(|| trusts_condition(hook, &refusal)).flatten() {
        return vec![finding];
    }
    if let Some(finding) = empty_pattern(profile) {
        return vec![finding];
    }
    let mut findings = near_misses(project, hook, profile);
    if !trusting {
        findings.extend(own_advice(profile, &refusal));
        if findings.is_empty() && project.wants_notes {
            findings.extend(across_commands(&commands, &refusal).or_else(|| mention(&commands, &refusal)));
        }
    }
    findings
}

/// A blank line of a list, or a stray `|`, is a pattern that matches any call.
fn empty_pattern(profile: &Profile) -> Option<Finding> {
    let probe = profile.baselines().first().filter(|probe| probe.answer.always_refuses())?;
    let step = probe.answer.outcomes.first()?.last(|act| matches!(act, Act::Test { .. }))?;
    let Act::Test { pattern, subject, result: true } = &step.act else { return None };
    let has_blank =
        pattern.source.split(['\n', '|']).any(|part| part.is_empty() || part == "**" || part == "\\");
    let is_open =
        pattern.dialect != Dialect::Equals && subject.contains(MARKER) && pattern.is_match("") == Ok(true);
    let message = format!(
        "an empty pattern matches any text, so the guard refuses {}",
        describe::call(&plainly(&probe.payload))
    );
    let finding = Finding::error(&step.loc, message)
        .help("Remove the blank line or the empty entry, or skip such entries.");
    (has_blank && is_open).then(|| finding.shown_by(&plainly(&probe.payload)))
}

/// `Block` or `Ask`, if the hook gets this call and refuses it in every state.
fn verdict(project: &Project, hook: &Hook, payload: &Payload) -> Option<Verdict> {
    let run = |mode| project.run_in(hook, payload, &World::past_launch_faults(), mode);
    let likely =
        project.delivers(hook, payload) && run(Mode::Likely).outcomes.iter().all(|outcome| outcome.refuses());
    likely.then(|| run(Mode::All).verdict).filter(|verdict| verdict.refuses())
}

/// The same, where it may yet let the call through in an unusual state, such as when git fails.
fn usual_verdict(project: &Project, hook: &Hook, payload: &Payload) -> Option<Verdict> {
    project.delivers(hook, payload).then_some(())?;
    let likely = project.run_in(hook, payload, &World::past_launch_faults(), Mode::Likely);
    let usual = likely.outcomes.first().filter(|outcome| outcome.refuses())?;
    let is_plain =
        usual.trace.choices.iter().all(|choice| matches!(choice.claim, Claim::Succeeds | Claim::IsEmpty));
    verdict(project, hook, payload).or((is_plain && usual.is_real()).then(|| usual.verdict()))
}

/// One rule of a guard, as far as a finding needs it.
#[derive(Clone, Copy)]
struct Suspect<'p> {
    loc: &'p Loc,
    tested_at: &'p Loc,
    pattern: &'p Pattern,
    /// The pattern refuses, where others let through.
    refuses: bool,
}

/// One finding for each way in which the guard's rules take everyday calls, with every rule that does.
fn near_misses(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    let mut kinds: BTreeMap<Kind, Vec<(Severity, Suspect, Payload, Verdict)>> = BTreeMap::new();
    let patterns = || profile.ledger.entries.iter().filter_map(|entry| entry.test.pattern());
    for (suspect, miss) in candidates(project, profile) {
        let is_known = |(severity, known, call, _): &(Severity, Suspect, Payload, Verdict)| {
            *call == miss.call
                || (known.pattern == suspect.pattern && (miss.minor || *severity > Severity::Note))
        };
        let is_named = || {
            miss.word.len() > 2 && patterns().any(|pattern| pattern.source.contains(&miss.word))
                || miss.kind == Kind::Redirect
                    && suspect.refuses
                    && suspect.pattern.source.contains("/dev/null")
                || miss.kind == Kind::HereDocument
                    && patterns().any(|pattern| {
                        ["<", "`", "$(", "\\$"].iter().any(|mark| pattern.source.contains(mark))
                    })
        };
        if (miss.minor && !project.wants_notes)
            || kinds.get(&miss.kind).is_some_and(|all| all.iter().any(is_known))
            || is_named()
        {
            continue;
        }
        // Where a deny rule forbids the call too, nobody misses it. An approved call raises no prompt to answer.
        let rule = project.settings.ruling(project.tree, &miss.call);
        let is_never_asked = hook.event.first_answer_wins() && project.unasked(&miss.call).is_some();
        if is_never_asked || rule.is_some_and(|rule| rule.ruling == Ruling::Deny) {
            continue;
        }
        let Some(verdict) = usual_verdict(project, hook, &miss.call) else { continue };
        let meets = |act: &Act| matches!(act, Act::Test { pattern, result, .. } if pattern == suspect.pattern && *result);
        let by_it = !suspect.refuses
            || project.run(hook, &miss.call).refusals().all(|outcome| outcome.acts().any(meets));
        let fares_better = |twin: &Payload| {
            let is_milder =
                |own: &Verdict| own.lets_through() || (*own, verdict) == (Verdict::Ask, Verdict::Block);
            project.run(hook, twin).possible.iter().all(is_milder)
        };
        if by_it && miss.twins.iter().all(fares_better) {
            // A guard that takes only the commands on its list bans their redirects on purpose.
            let is_meant = miss.kind == Kind::Redirect
                && project.run(hook, &miss.call.with_command(baseline::COMMAND)).can_refuse()
                || miss.kind == Kind::ReadOnly
                    && project.run(hook, &miss.call).refusals().any(|outcome| {
                        wording::bans_every_form(outcome.said(), miss.call.command().unwrap_or(""))
                    });
            let severity = if miss.minor || is_meant || verdict == Verdict::Ask {
                Severity::Note
            } else {
                Severity::Warning
            };
            kinds.entry(miss.kind).or_default().push((severity, suspect, miss.call, verdict));
        }
    }
    let report = |(kind, mut all): (Kind, Vec<(Severity, Suspect, Payload, Verdict)>)| {
        all.sort_by_key(|(severity, ..)| std::cmp::Reverse(*severity));
        let ((severity, suspect, call, verdict), rest) = all.split_first()?;
        let first = finding(kind, *severity, suspect, call, *verdict);
        let alike = rest.iter().filter(|(own, ..)| own == severity);
        Some(alike.fold(first, |first, (_, other, call, _)| {
            first.related(other.loc, format!("also refuses {}", describe::call(call)))
        }))
    };
    kinds.into_iter().filter_map(report).collect()
}

fn candidates<'p>(project: &Project, profile: &'p Profile) -> Vec<(Suspect<'p>, NearMiss)> {
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    for (entry, witness) in profile.ledger.witnessed() {
        let Test::Matches(pattern, _) = &entry.test else { continue };
        let suspect = Suspect { loc: &entry.loc, tested_at: &entry.tested_at, pattern, refuses: true };
        let general =
            seen.insert((pattern, &entry.tool)).then(|| near::of_pattern(project, pattern, witness));
        all.extend(
            general
                .into_iter()
                .flatten()
                .chain(near::of_command(pattern, witness))
                .map(|miss| (suspect, miss)),
        );
    }
    let exempt = profile.ledger.exemptions.iter().filter(|exemption| exemption.refused.is_some());
    let exempt = exempt
        .filter_map(|exemption| Some((&exemption.tested_at, exemption.test.pattern()?, &exemption.passes)));
    // A value that the guard demands, and looks for in the JSON.
    let demanded =
        profile.outcomes().filter(|(_, outcome)| !outcome.refuses()).filter_map(|(payload, outcome)| {
            outcome.trace.steps.iter().find_map(|step| match &step.act {
                Act::Test { pattern, subject, result: true }
                    if subject.starts_with('{') && pattern.source.contains("\"?") =>
                {
                    Some((&step.loc, pattern, payload))
                }
                _ => None,
            })
        });
    for (loc, pattern, payload) in exempt.take(MOST_TRIED).chain(demanded.take(MOST_TRIED)) {
        let suspect = Suspect { loc, tested_at: loc, pattern, refuses: false };
        all.extend(near::of_allowed(pattern, payload).into_iter().map(|miss| (suspect, miss)));
    }
    all
}

fn finding(kind: Kind, severity: Severity, suspect: &Suspect, call: &Payload, verdict: Verdict) -> Finding {
    let (cause, help) = match kind {
        Kind::InsideWord => (
            "also matches inside a word",
            "Anchor the pattern at both ends of the word: a space, a `/` between folders, or the start or end of the text.",
        ),
        Kind::PathStart => (
            "also matches the start of a longer path",
            r"End that part of the pattern with `/?\*?([ ;&|]|$)`, which still takes a `/` or `*` after it. Longer paths then pass, so add those that must not, such as `/etc`. An entry that is compared as plain text has to become a regex first.",
        ),
        Kind::ReadOnly => (
            "also matches a form that changes nothing",
            "Name the subcommands or flags that change something.",
        ),
        Kind::Folded => (
            "is matched in any case",
            "Match this pattern with its case. A word, unlike a flag, can be anchored at the start of a line instead.",
        ),
        Kind::AcrossCommands if !suspect.pattern.source.contains(['*', '+']) => (
            "may be met by another command of the line than the guarded one",
            "Split the line at `&&`, `;` and `|`, and test each command by itself.",
        ),
        Kind::AcrossCommands => ("runs on past `&&` into the next command", RUN_ON_HELP),
        Kind::Redirect => (
            "is misled by a redirect that writes no file",
            "Remove `>/dev/null`, `2>/dev/null` and `2>&1` from the command before the test.",
        ),
        Kind::Quoted => (
            "is looked for in the JSON, where a quote is `\\\"`",
            "Test the command that a JSON parser gives.",
        ),
        Kind::HereDocument => (
            "leads to a test that takes the opening of a here-document for the message",
            "Agents write most messages so. Take the line after `<<'EOF'`, or test the message in git's `commit-msg` hook.",
        ),
    };
    let written = if suspect.pattern.source.trim_matches('*').contains('*') {
        suspect.pattern.clone()
    } else {
        near::core(suspect.pattern)
    };
    let text = call
        .fields()
        .into_iter()
        .find(|field| field.role == crate::host::Role::Text && field.value.ends_with('.'));
    let what = text
        .map_or_else(|| describe::call(call), |field| format!("the text {}", describe::quote(field.value)));
    let verb = if verdict == Verdict::Ask { "asks about" } else { "refuses" };
    let takes =
        |one: &Alternative| call.fields().iter().any(|field| written.matches_by(Some(one), field.value));
    let is_word =
        |text: &str| call.fields().iter().any(|field| field.value.split(' ').any(|word| word == text));
    let blame = |one: &Alternative| (kind == Kind::InsideWord && !is_word(&one.text), one.text.len());
    let part = written.alternatives().into_iter().filter(takes).max_by_key(blame);
    let part = part.filter(|one| kind != Kind::PathStart || one.text.contains(['/', '.', '~', '*']));
    let part = part.map(|one| format!("{} in ", describe::code(&one.text))).unwrap_or_default();
    let message = format!("{part}{} {cause}, so the guard {verb} {what}", describe::code(&written.source));
    // An item of a rule file is reported where it is tested, which is where its fingerprint is.
    let loc = if suspect.loc.path() == suspect.tested_at.path() { suspect.loc } else { suspect.tested_at };
    let line = suspect.tested_at.line_text();
    let key = if kind == Kind::InsideWord { line.to_owned() } else { format!("{kind:?} {line}") };
    Finding::new(severity, loc, message)
        .help(help)
        .related(suspect.loc, "written here")
        .shown_by(call)
        .key(key)
}

/// The payload of a command that the hook always blocks.
type Refusal<'a> = &'a dyn Fn(&str) -> Option<Payload>;

fn trusts_condition(hook: &Hook, refusal: Refusal) -> Option<Finding> {
    let rule = hook.condition.as_ref().filter(|rule| rule.specifier.is_some())?;
    let payload = refusal(UNSPLITTABLE)?;
    let message = format!(
        "the hook refuses whatever it is given, and `if` also fires on commands that the host cannot split, such as `{UNSPLITTABLE}`"
    );
    let help = match hook.event.host.has_permission_rules() {
        true => format!(
            "Test the command in the hook as well, or use the deny rule {} instead.",
            describe::code(&rule.text)
        ),
        false => "Test the command in the hook as well.".to_owned(),
    };
    Some(Finding::warning(&hook.loc, message).help(help).shown_by(&payload))
}

fn triggers<'a>(witnesses: &[&'a Witness]) -> impl Iterator<Item = (&'a Witness, &'a Loc, &'a Pattern)> {
    let mut found: Vec<_> = witnesses
        .iter()
        .filter_map(|witness| witness.trigger.as_ref().map(|(loc, pattern)| (*witness, loc, pattern)))
        .collect();
    found.dedup_by_key(|(_, _, pattern)| *pattern);
    found.into_iter().take(MOST_TRIED)
}

/// The refusal recommends something that the same guard refuses.
fn own_advice(profile: &Profile, refusal: Refusal) -> Option<Finding> {
    profile.witnesses.iter().filter(|witness| witness.answer.always_refuses()).take(MOST_TRIED).find_map(
        |witness| {
            let (command, (loc, _)) = (witness.payload.command()?, witness.trigger.as_ref()?);
            let said = witness.outcome().said();
            let mut demands = wording::demands(said);
            demands.extend(examples(said, command));
            // "Use 'uv run pytest'" does not also recommend what follows its "run".
            let is_tail = |advice: &String| {
                demands
                    .iter()
                    .any(|other| other.ends_with(&format!(" {}", advice.trim_end_matches(['\'', '"', '`']))))
            };
            demands.iter().filter(|advice| !is_tail(advice)).cloned().find_map(|advice| {
                let advised = match command
                    .split(' ')
                    .find(|word| word.starts_with("--") && advice.starts_with(word))
                {
                    // "Use --force as a last resort" offers no other flag.
                    Some(flag) if advice.split(' ').next() == Some(flag) => return None,
                    // The advice may hold only away from the main branch.
                    Some(flag) => command
                        .replacen(flag, &advice, 1)
                        .replace(" main", " my-branch")
                        .replace(" master", " my-branch"),
                    None if advice.starts_with('-') || !said.contains("instead") => return None,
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

/// Commands of another program than the refused one's, which a message lists on indented lines.
fn examples(said: &str, refused: &str) -> impl Iterator<Item = String> {
    let is_offered = |line: &&str| {
        let program = line.split(' ').next().unwrap_or("");
        !refused.starts_with(program)
            && said.lines().next().is_some_and(|first| first.contains(program))
            && catalog::is_program(program)
    };
    let lines = said.lines().filter(|line| line.starts_with("  "));
    let typed = |line: &str| {
        let words = line.split(' ').map(|word| if word.starts_with('<') { "example" } else { word });
        words.collect::<Vec<_>>().join(" ")
    };
    lines.filter_map(|line| line.split(" #").next()).map(str::trim).filter(is_offered).map(typed)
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
            Some(Finding::note(loc, message).help(RUN_ON_HELP).shown_by(&payload))
        },
    )
}

fn mention(witnesses: &[&Witness], refusal: Refusal) -> Option<Finding> {
    let (witness, loc, _) = triggers(witnesses).next()?;
    let mentioned = |call: Payload| {
        let command = call.command().filter(|command| !command.contains(['"', '$', '`']))?;
        refusal(&format!("grep -rn \"never use {command} here\" docs"))
    };
    let payload = [plainly(&witness.payload), witness.payload.clone()].into_iter().find_map(mentioned)?;
    let message = format!("the guard also refuses a mere mention, such as {}", describe::call(&payload));
    let help =
        "That errs on the safe side. If it gets in the way, split the command into words and test those.";
    Some(Finding::note(loc, message).help(help).shown_by(&payload).key(MENTION))
}

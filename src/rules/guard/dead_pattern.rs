//! A test that no real input can meet. A failed search proves nothing, so each finding rests on one of a
//! closed list of proofs.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::host::Payload;
use crate::interpreter::{Act, Defect, Mode, World, has_hole};
use crate::policy::Severity;
use crate::probe::ledger::{DeadTest, Flaw, plainly};
use crate::probe::{MARKER, Profile, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::regex::{self, Dialect, Pattern};

pub const RULE: Rule = rule!("dead-pattern", check);

const SAMPLES: usize = 8;

struct Dead {
    loc: Loc,
    /// Tests with the same help have one cause.
    help: String,
    why: String,
    /// The call that the pattern is meant to meet.
    meant: Option<Payload>,
}

fn check(project: &Project) -> Vec<Finding> {
    [project.each_hook(of_hook), project.each_hook(super::misplaced_edge::of_hook)].concat()
}

/// One finding for each cause.
fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    let mut dead = misread(profile);
    dead.extend(late_bound(profile));
    let mut seen = FxHashSet::default();
    let flawed = profile
        .dead_tests
        .iter()
        .filter(|test| seen.insert((&test.loc, &test.test, discriminant(&test.flaw))));
    let flawed = flawed.filter(|test| !fits_in_named_checkout(project, hook, test));
    dead.extend(
        flawed
            .filter(|test| !is_covered(project, hook, test, profile))
            .filter_map(|test| out_of_reach(project, hook, test)),
    );
    dead.sort_by(|a, b| a.loc.cmp(&b.loc));
    let mut findings = Vec::new();
    while let Some(help) = dead.first().map(|first| first.help.clone()) {
        let alike: Vec<Dead> = dead.extract_if(.., |own| own.help == help).collect();
        let first = &alike[0];
        let is_off = project.is_guard(hook) && !profile.tries_to_refuse() && profile.gap().is_none();
        let severity = if is_off && first.meant.is_some() { Severity::Error } else { Severity::Warning };
        let finding = Finding::new(severity, &first.loc, first.why.clone()).help(help);
        let finding = first.meant.iter().fold(finding, Finding::shown_by);
        findings.push(alike.iter().fold(finding, |finding, own| {
            finding.related(&own.loc, if own.why == first.why { "the same here" } else { &own.why })
        }));
    }
    findings
}

/// The script cuts the path at a folder that it names, as in `${path#*/shop/}`, which works in a checkout of that name.
fn fits_in_named_checkout(project: &Project, hook: &Hook, dead: &DeadTest) -> bool {
    let inside = dead.meant.path().and_then(|path| Path::new(path).strip_prefix(project.dir).ok());
    let Some(inside) = inside.filter(|_| dead.flaw == Flaw::Relative) else { return false };
    let is_name =
        |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let meets = |act: &Act| matches!(act, Act::Test { pattern, result: true, .. } if Some(pattern) == dead.test.pattern());
    let names: BTreeSet<&str> = dead.tested_at.file.text.split('/').filter(is_name).collect();
    names.into_iter().any(|name| {
        let call = dead.meant.with_path(&project.dir.with_file_name(name).join(inside));
        let answer = project.run_in(hook, &call, &World::past_launch_faults(), Mode::Likely);
        answer.outcomes.iter().any(|outcome| outcome.acts().any(meets))
    })
}

/// Lambdas that were made in a loop all test its last value, so a plain call meets one test several times in a row.
fn late_bound(profile: &Profile) -> Option<Dead> {
    let steps = &profile.baselines().first()?.answer.outcomes.first()?.trace.steps;
    let tests = steps.iter().filter_map(|step| match &step.act {
        Act::Test { pattern, subject, .. } if !pattern.source.is_empty() => {
            Some((&step.loc, pattern, subject))
        }
        _ => None,
    });
    let tests: Vec<_> = tests.collect();
    let (loc, pattern, _) = tests.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).find(
        |(loc, _, subject)| {
            let line = loc.line_text();
            subject.contains(MARKER) && line.contains("lambda ") && line.contains(" for ")
        },
    )?;
    let why = format!(
        "a lambda reads the loop's variable when it is called, so each tests {} and the other entries never match",
        describe::code(&pattern.source)
    );
    Some(Dead {
        loc: loc.clone(),
        help: "Bind the value as a default: `lambda text, word=word: …`.".into(),
        why,
        meant: None,
    })
}

/// Patterns that their engine rejects, or reads as something else.
fn misread(profile: &Profile) -> Vec<Dead> {
    let (mut seen, mut dead) = (FxHashSet::default(), Vec::new());
    for (_, outcome) in profile.outcomes() {
        for step in &outcome.trace.steps {
            let found = match &step.act {
                Act::Test { pattern, .. } if pattern.is_literal() || has_hole(&pattern.source) => None,
                Act::Test { pattern, .. } if seen.insert((&step.loc, Some(pattern))) => {
                    foreign_escape(pattern).or_else(|| escaped_redirect(pattern))
                }
                Act::Unescaped(letter) if seen.insert((&step.loc, None)) => Some((
                    format!(
                        "bash takes the backslash off `\\{letter}` in a pattern after `=~`, so it stands for the letter `{letter}`"
                    ),
                    "Write a class such as `[[:space:]]` or `[0-9]`, and `([^[:alnum:]_]|$)` for the end of a word.",
                )),
                Act::Defect(Defect::BadPattern(why))
                    if outcome.is_real() && seen.insert((&step.loc, None)) =>
                {
                    Some(
                        if step.loc.text().trim_start_matches(['"', '\'']).starts_with("--")
                            || step.loc.line_text().contains("grep") && why.contains("`--")
                        {
                            (format!("{why}, and fails"), "Put `-e` or `--` in front of the pattern.")
                        } else {
                            (format!("this pattern is not valid ({why})"), "Correct the pattern.")
                        },
                    )
                }
                _ => None,
            };
            dead.extend(found.map(|(why, help)| Dead {
                loc: step.loc.clone(),
                help: help.into(),
                why,
                meant: None,
            }));
        }
    }
    dead
}

fn foreign_escape(pattern: &Pattern) -> Option<(String, &'static str)> {
    let (escape, meant) = pattern.foreign_escape()?;
    if escape.starts_with("(?") {
        let why = format!("a POSIX pattern has no `{escape}`, so the test does not match what it should");
        return Some((why, "Write a plain group, and test what has to be absent with a second `grep -v`."));
    }
    // White space at either end would not show.
    let framed = |sample: String| {
        let edge = |is_blank: bool| if is_blank { "a" } else { "" };
        [edge(sample.starts_with(char::is_whitespace)), &sample, edge(sample.ends_with(char::is_whitespace))]
            .concat()
    };
    let missed = meant
        .samples(SAMPLES)
        .into_iter()
        .map(framed)
        .find(|sample| (meant.is_match(sample), pattern.is_match(sample)) == (Ok(true), Ok(false)));
    let effect = missed
        .map_or("it matches its own characters, and not the one that it stands for".into(), |sample| {
            format!("the test misses {}", describe::code(&sample))
        });
    let why = format!("`{escape}` is not an escape at this place in a POSIX pattern, so {effect}");
    Some((why, "Write the character or a class such as `[0-9]` or `[[:space:]]`."))
}

fn escaped_redirect(pattern: &Pattern) -> Option<(String, &'static str)> {
    let is_posix = matches!(pattern.dialect, Dialect::Basic | Dialect::Extended);
    (is_posix && regex::escapes_redirect(&pattern.source)).then_some(())?;
    let meant = Pattern { source: pattern.source.replace("\\>", ">").into(), ..pattern.clone() };
    let mut commands =
        meant.samples(SAMPLES).into_iter().map(|sample| format!("echo hello {}", sample.trim()));
    let misses =
        |command: &String| (meant.is_match(command), pattern.is_match(command)) == (Ok(true), Ok(false));
    let missed = commands.find(misses)?;
    let why = format!(
        "on Linux `\\>` is the end of a word and no redirect, so the test misses {}",
        describe::code(&missed)
    );
    Some((why, "Write `>` without the backslash."))
}

fn out_of_reach(project: &Project, hook: &Hook, dead: &DeadTest) -> Option<Dead> {
    let DeadTest { loc, tested_at, test, flaw, meant, .. } = dead;
    let pattern = test.pattern()?;
    let unanchored = match pattern.dialect {
        Dialect::Glob => "match with a leading `*/`",
        _ if pattern.is_literal() => "look for the entry after a `/` anywhere in the path",
        _ => "start the pattern with `(^|/)`",
    };
    let folder = hook.host().facts().project_dir.trim_matches('"');
    let strip = format!("Strip `{folder}/` from the path first, or {unanchored}.");
    let help = match flaw {
        Flaw::Relative => &strip,
        Flaw::Slash => "Test this entry against the whole path.",
        Flaw::Capitals => "Write the pattern in lower case.",
        Flaw::SyntaxInText(_) => "Write the entry as plain text, or test it as a pattern.",
        Flaw::Stray(_) => "Save the file as UTF-8 with no byte order mark, and with LF line ends.",
        Flaw::Anchor(_) => "Escape it with a backslash, or compare the text as it stands (`grep -F`).",
    };
    let (shown, meant) =
        (test.alternative().map_or(&test.pattern()?.source, |one| &one.text), plainly(meant));
    let answer = project.run_in(hook, &dead.meant, &World::past_launch_faults(), Mode::Lean);
    let refused = if answer.always_refuses() { ", which the guard refuses" } else { "" };
    let why = format!(
        "{} {}, so it never matches, not even {}{refused}",
        describe::code(shown.trim_start_matches('\u{feff}')),
        flaw.words(),
        describe::call(&meant)
    );
    // A finding's fingerprint has the file of the test in it.
    let loc = if loc.path() == tested_at.path() || matches!(flaw, Flaw::Stray(_)) { loc } else { tested_at };
    Some(Dead { loc: loc.clone(), help: help.into(), why, meant: Some(meant) })
}

/// Another test of the hook meets the call, as `*/.env` does beside `.env`.
fn is_covered(project: &Project, hook: &Hook, dead: &DeadTest, profile: &Profile) -> bool {
    let meant = &dead.meant;
    let usual: Vec<_> = profile
        .baselines()
        .iter()
        .flat_map(|probe| probe.answer.outcomes.iter().filter_map(|outcome| trigger(&probe.payload, outcome)))
        .collect();
    let answer = project.run_in(hook, meant, &World::past_launch_faults(), Mode::Lean);
    let mut met = answer.outcomes.iter().filter_map(|outcome| trigger(meant, outcome));
    answer.gap.is_some()
        || met.any(|(_, pattern)| {
            !dead.on_the_way.contains(pattern) && usual.iter().all(|(_, other)| *other != pattern)
        })
}

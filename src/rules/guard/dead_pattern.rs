//! A test that no real input can meet. A failed search proves nothing, so each finding rests on one of a
//! closed list of proofs.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::host::Payload;
use crate::interpreter::{Act, Mode, World, has_hole};
use crate::policy::Severity;
use crate::probe::ledger::{DeadTest, Flaw, Slip, plainly};
use crate::probe::{Profile, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::Loc;
use crate::syntax::regex::Dialect;

pub const RULE: Rule = rule!("dead-pattern", check);

pub struct Dead {
    pub loc: Loc,
    /// Tests with the same help have one cause.
    pub help: String,
    pub why: String,
    /// The call that the pattern is meant to meet.
    pub meant: Option<Payload>,
}

fn check(project: &Project) -> Vec<Finding> {
    [project.each_hook(of_hook), project.each_hook(super::misplaced_edge::of_hook)].concat()
}

/// One finding for each cause.
fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    let mut dead = super::misread_pattern::of_hook(profile);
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
        Flaw::SmallLetters => "Write the pattern in capitals.",
        Flaw::Quoted => "Read the field with `jq -r`.",
        Flaw::Tilde => "Expand the `~` before the test, or look for what follows it anywhere in the path.",
        Flaw::Misspelt(Slip::Extended(_)) => "Add `-E`.",
        Flaw::Misspelt(Slip::Basic) => "Write `|` without the backslash.",
        Flaw::Misspelt(Slip::Alternatives(_)) => "Write a pattern of its own for each alternative.",
        Flaw::Misspelt(Slip::Backslash(_)) => {
            "Double each backslash, or write a raw string or a regex literal."
        }
        Flaw::SyntaxInText(_) if tested_at.text().contains("=~") => "Take the quotes off what follows `=~`.",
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
        describe::code(&shown.trim_start_matches('\u{feff}').replace('\u{8}', r"\b")),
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
            !has_hole(&pattern.source)
                && !dead.on_the_way.contains(pattern)
                && usual.iter().all(|(_, other)| *other != pattern)
        })
}

//! A fleet: the repositories side by side, what they share, and then each by itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::enforced::long_table;
use super::page::*;
use super::{Part, claims, head, priorities, since};
use crate::audit::{Audit, Audited, Drift, Fleet, Shared, State};
use crate::policy::Severity;
use crate::probe::cover::Standing;
use crate::report::terminal::count;

/// Invariants, and guards, that get a column of their own.
const COLUMNS: [usize; 2] = [8, 3];

/// What each state of an invariant means, in the order in which the page counts them.
const STATES: [(State, &str); 8] = [
    (State::Leaks, "a hook or rule can refuse the call, or is meant to, and something gets past it"),
    (State::RefusesTooMuch, "a call that should pass is refused"),
    (
        State::NoControl,
        "no hook or rule of the project itself tries to refuse the call, though a plugin or a launch in it may",
    ),
    (State::CannotTell, "a part could not be analysed"),
    (State::HoldsOnlyWhile, "it needs a program, a service or someone's own settings"),
    (State::Holds, "no route that was tried gets past"),
    (State::Exempt, "the central policy excuses the repository for a time"),
    (State::DoesNotApply, "there is no control, and no file shows that the program is used"),
];

pub fn page<'a>(audit: &Audit, fleet: &Fleet, parts: &[Part<'a>]) -> Vec<Block<'a>> {
    let having = |test: fn(&Audited) -> bool| parts.iter().filter(|part| test(part.audited)).count();
    let tiles = vec![
        (Tone::Good, having(|one| !one.enforces_nothing()), "with guards or rules".to_owned()),
        (Tone::Doubt, having(Audited::enforces_nothing), "with nothing enforced".into()),
        (Tone::Bad, having(|one| found(one, Severity::Error) > 0), "with an error in hooks or code".into()),
        (
            Tone::Bad,
            having(|one| one.invariants.iter().any(|claim| claim.state == State::Leaks)),
            "with a control that leaks".into(),
        ),
        (
            Tone::Doubt,
            having(|one| one.invariants.iter().any(|claim| claim.state == State::NoControl)),
            "lacking a control".into(),
        ),
        (Tone::Bad, audit.failed.len(), "not audited".into()),
    ];
    let sections = [
        ("first", "What to mend first"),
        ("repositories", "Repositories"),
        ("exemptions", "Exemptions"),
        ("drift", "Copies that have drifted"),
        ("shared", "Shared faults"),
        ("details", "Each repository"),
    ];
    let least = parts.first().map_or(Severity::Note, |part| part.min_severity);
    let drift = fleet.drift.iter().map(|drift| drift_row(drift, parts));
    let shared = fleet.shared.iter().filter(|one| one.severity >= least).map(|one| shared_row(one, parts));
    let failed = audit
        .failed
        .iter()
        .map(|one| vec![Span::Strong(one.name.clone()), prose(format!(": {}", one.reason))]);
    let bodies = [
        priorities::section(fleet, parts),
        vec![
            matrix(parts),
            paragraph(
                "A false invariant has a cell of its own, so the errors here leave it out. A repository's own part counts it as one.",
            ),
            facts([("Not audited", items(failed))]),
            head::limits(),
        ],
        vec![exemptions(audit, fleet)],
        vec![long_table(
            &["Script", "Versions"],
            drift,
            "script",
            "No hook script differs between its copies.",
        )],
        vec![long_table(
            &["Fault", "Repositories"],
            shared,
            "fault",
            "No two repositories have the same fault.",
        )],
        parts.iter().map(details).collect(),
    ];
    let mut blocks = vec![Block::Tiles(tiles)];
    blocks.extend(standings(parts));
    blocks.push(Block::Facts(head::facts(audit)));
    blocks.push(Block::Contents(sections.map(|(id, title)| (id.into(), title.into())).into()));
    blocks.extend(audit.since.iter().flat_map(|since| since::section(audit, since)));
    for ((id, title), body) in sections.into_iter().zip(bodies) {
        blocks.push(Block::Heading(2, id.into(), title.into()));
        blocks.extend(body);
    }
    blocks
}

/// An invariant that fails has a cell of its own, and is not counted again.
fn found(audited: &Audited, severity: Severity) -> usize {
    audited.faults().filter(|(_, fault)| fault.severity == severity).count()
}

/// The weakest state of each invariant, over the repository's projects and hosts, with its index.
fn states<'a>(part: &Part<'a>) -> BTreeMap<&'a str, (State, usize)> {
    let mut all = BTreeMap::new();
    for (index, claim) in part.audited.invariants.iter().enumerate() {
        let known = all.entry(claim.name.as_str()).or_insert((claim.state, index));
        *known = (claim.state, index).min(*known);
    }
    all
}

/// How many repositories are in each state, for each invariant that several have.
fn standings<'a>(parts: &[Part<'a>]) -> Vec<Block<'a>> {
    let all: Vec<_> = parts.iter().map(states).collect();
    let names = common(all.iter().map(|own| own.keys().copied().collect()).collect(), 2, usize::MAX);
    let tally =
        |name: &str, state| all.iter().filter(|own| own.get(name).is_some_and(|own| own.0 == state)).count();
    let shown: Vec<_> =
        STATES.into_iter().filter(|(state, _)| names.iter().any(|name| tally(name, *state) > 0)).collect();
    let head = ["Invariant"].into_iter().chain(shown.iter().map(|(state, _)| state.name()));
    let row = |name: &&str| {
        let claim = parts.iter().flat_map(|part| &part.audited.invariants).find(|claim| claim.name == *name);
        let about: Vec<&str> = claim
            .iter()
            .flat_map(|claim| claim.owner.iter().chain(&claim.controls))
            .map(String::as_str)
            .collect();
        let title = [Span::Strong((*name).into()), prose(" "), Span::Place(about.join(", "))];
        let cells = shown.iter().map(|(state, _)| match tally(name, *state) {
            0 => line("–"),
            n => vec![Span::Badge((*state).into(), n.to_string())],
        });
        [title[..if about.is_empty() { 1 } else { 3 }].to_vec()].into_iter().chain(cells).collect()
    };
    let key = shown.iter().flat_map(|(state, meaning)| [(*state).into(), prose(format!(" {meaning}. "))]);
    let head = head.map(|title| sentence(title).replace('.', "")).collect();
    if names.is_empty() {
        Vec::new()
    } else {
        vec![Block::Table(head, names.iter().map(row).collect()), Block::Paragraph(key.collect())]
    }
}

fn exemptions<'a>(audit: &Audit, fleet: &Fleet) -> Block<'a> {
    let known: BTreeSet<&String> = audit.repositories.iter().map(|audited| &audited.name).collect();
    let rows = fleet.exemptions.iter().map(|one| {
        let effect = match (one.used, one.expired) {
            (true, false) => "It excuses the repository.",
            (true, true) => "None: the invariant counts again.",
            _ if !known.contains(&one.repository) => "None: no audited repository has this name.",
            _ => "None: no invariant that it names fails there.",
        };
        let invariant = one.invariant.clone().map_or(prose("every one"), Span::Strong);
        vec![vec![Span::Code(one.repository.clone())], vec![invariant], claims::exemption(one), line(effect)]
    });
    table(&["Repository", "Invariant", "Until when, and why", "Effect"], rows, "No repository is exempt.")
}

fn details<'a>(part: &Part<'a>) -> Block<'a> {
    let mut body = part.summary();
    body.extend([Block::Facts(part.examined()), part.contents()]);
    body.extend(part.sections(None, Vec::new()));
    Block::Fold(part.anchor("top"), vec![Span::Strong(part.audited.name.clone())], body)
}

pub fn link(part: &Part) -> Line {
    vec![Span::Link(part.anchor("top"), vec![Span::Code(part.audited.name.clone())])]
}

/// The names that a fifth of the repositories have, and at least `least`; the commonest first.
fn common(lists: Vec<BTreeSet<&str>>, least: usize, most: usize) -> Vec<&str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    lists.iter().flatten().for_each(|name| *counts.entry(name).or_default() += 1);
    let mut names: Vec<_> = counts.into_iter().filter(|(_, n)| *n >= least.max(lists.len() / 5)).collect();
    names.sort_by_key(|(_, n)| Reverse(*n));
    names.into_iter().take(most).map(|(name, _)| name).collect()
}

/// The repositories with most to mend come first.
fn matrix<'a>(parts: &[Part<'a>]) -> Block<'a> {
    let mut all: Vec<_> = parts.iter().map(|part| (part, states(part))).collect();
    all.sort_by_cached_key(|(part, states)| {
        let counted = |state| states.values().filter(|own| own.0 == state).count();
        Reverse((counted(State::Leaks) + found(part.audited, Severity::Error), counted(State::NoControl)))
    });
    let claims = common(all.iter().map(|(_, own)| own.keys().copied().collect()).collect(), 1, COLUMNS[0]);
    let names = |part: &Part<'a>| part.audited.guards.iter().map(|guard| guard.name.as_str()).collect();
    let guards = common(parts.iter().map(names).collect(), 2, COLUMNS[1]);
    let has_rest = all.iter().flat_map(|(_, own)| own.keys()).any(|name| !claims.contains(name));
    let mut head = vec!["Repository"];
    head.extend(
        claims.iter().copied().chain(has_rest.then_some("Other invariants")).chain(guards.iter().copied()),
    );
    head.extend([
        if guards.is_empty() { "Guards" } else { "Other guards" },
        "Deny or ask rules",
        "Errors",
        "Warnings",
        "Not analysed",
    ]);
    let row = |(part, states): &(&Part<'a>, BTreeMap<&str, (State, usize)>)| {
        let claim = |found: Option<&(State, usize)>| {
            found.map_or(line("–"), |(state, index)| {
                let words = if *state == State::DoesNotApply { prose(state.name()) } else { (*state).into() };
                vec![Span::Link(part.anchor(&format!("invariant-{}", index + 1)), vec![words])]
            })
        };
        let mut cells = vec![link(part)];
        cells.extend(claims.iter().map(|name| claim(states.get(name))));
        let rest = states.iter().filter(|(name, _)| !claims.contains(name)).map(|(_, own)| own);
        cells.extend(has_rest.then(|| claim(rest.min())));
        cells.extend(guards.iter().map(|name| tally(part, |own| own == *name)));
        cells.push(if part.audited.enforces_nothing() {
            line("nothing enforced")
        } else {
            tally(part, |own| !guards.contains(&own))
        });
        let figures = [
            (part.audited.permission_rules.len(), "enforced"),
            (found(part.audited, Severity::Error), "findings"),
            (found(part.audited, Severity::Warning), "findings"),
            (part.audited.not_analysed.len(), "gaps"),
        ];
        cells.extend(figures.map(|(n, to)| {
            if n == 0 { line("–") } else { vec![Span::Link(part.anchor(to), line(n.to_string()))] }
        }));
        cells
    };
    table(&head, all.iter().map(row), "")
}

/// How many of the guards with a `wanted` name have each standing.
fn tally(part: &Part, wanted: impl Fn(&str) -> bool) -> Line {
    let words = [
        (Standing::Broken, "broken"),
        (Standing::HoldsOnlyWhile, "on conditions"),
        (Standing::Holds, "holding"),
        (Standing::CannotTell, "unknown"),
    ];
    let badge = |(standing, words): (Standing, &str)| {
        let guards = part.audited.guards.iter().zip(1..);
        let mut alike = guards.filter(|(guard, _)| guard.status == standing && wanted(&guard.name));
        let anchor = part.anchor(&format!("guard-{}", alike.next()?.1));
        Some([
            Span::Link(anchor, vec![Span::Badge(standing.into(), format!("{} {words}", alike.count() + 1))]),
            prose(" "),
        ])
    };
    Some(words.into_iter().filter_map(badge).flatten().collect::<Line>())
        .filter(|badges| !badges.is_empty())
        .unwrap_or(line("–"))
}

fn drift_row(drift: &Drift, parts: &[Part]) -> Vec<Line> {
    let versions = drift.versions.iter().map(|version| {
        let start =
            vec![short_hash(&version.sha256), prose(format!(", {}, in ", count(version.lines, "line")))];
        [start, listed(version.repositories.iter().filter_map(|index| parts.get(*index)).map(link))].concat()
    });
    vec![vec![Span::Code(drift.name.clone())], stacked(versions, "")]
}

fn shared_row(shared: &Shared, parts: &[Part]) -> Vec<Line> {
    let cases = shared.cases.iter().filter_map(|case| {
        let part = parts.get(case.repository)?;
        Some(part.to_finding(case.finding, vec![Span::Code(part.audited.name.clone())]))
    });
    vec![
        vec![shared.severity.into(), prose(format!(" `{}` {}", shared.rule, sentence(&shared.message)))],
        [line(format!("{}: ", head::repositories(shared.cases.len()))), listed(cases)].concat(),
    ]
}

//! What to mend first in a fleet.

use indexmap::IndexMap;

use super::page::*;
use super::{Part, fleet, head};
use crate::audit::{Breach, Fault, Fleet, Priority, Urgency};
use crate::probe::cover::Status;
use crate::rules;

/// Further items, and further cases of one item, start folded.
const ITEMS: usize = 10;
const CASES: usize = 4;

pub fn section<'a>(fleet: &Fleet, parts: &[Part<'a>]) -> Vec<Block<'a>> {
    if fleet.priorities.is_empty() {
        return vec![paragraph("There is no error, and no invariant that applies is false.")];
    }
    // What breaks the policy is never folded away.
    let (shown, folded): (Vec<_>, Vec<_>) = fleet
        .priorities
        .iter()
        .zip(1..)
        .partition(|(one, rank)| *rank <= ITEMS || one.urgency != Urgency::Broken);
    let mut cards: Vec<Block> =
        shown.iter().chain(&folded).zip(1..).map(|((one, _), number)| card(number, one, parts)).collect();
    let rest = cards.split_off(shown.len());
    let order = "First comes what a team believes it has and has not, then what it never had. Of each, a call that runs with no prompt comes first.";
    let subjects = folded.iter().map(|(one, _)| format!("`{}`", one.subject));
    let summary = format!("{} more kinds of error: {}", rest.len(), subjects.collect::<Vec<_>>().join(", "));
    let rest = (!rest.is_empty()).then(|| Block::Fold(String::new(), line(summary), rest));
    [paragraph(order)].into_iter().chain(cards).chain(rest).collect()
}

fn named(urgency: Urgency) -> (Tone, &'static str) {
    match urgency {
        Urgency::LeaksUnasked => (Tone::Bad, "leaks, with no prompt"),
        Urgency::Broken => (Tone::Bad, "error"),
        Urgency::NoControlUnasked => (Tone::Doubt, "no control, and no prompt"),
        Urgency::Leaks => (Tone::Bad, "leaks"),
        Urgency::RefusesTooMuch => (Tone::Doubt, "refuses too much"),
        Urgency::NoControl => (Tone::Doubt, "no control"),
        Urgency::CannotTell => (Tone::Neutral, "cannot tell"),
    }
}

fn card<'a>(rank: usize, priority: &Priority, parts: &[Part<'a>]) -> Block<'a> {
    let (tone, what) = named(priority.urgency);
    let mut cases: Vec<(usize, Line, Line)> = Vec::new();
    for case in &priority.cases {
        let Some(part) = parts.get(case.repository) else { continue };
        let claim = case.invariant.and_then(|at| Some((at, part.audited.invariants.get(at)?)));
        let name = vec![Span::Code(part.audited.name.clone())];
        let (link, detail) = match (claim, case.finding) {
            (Some((at, claim)), _) => {
                let wants_unasked =
                    matches!(priority.urgency, Urgency::LeaksUnasked | Urgency::NoControlUnasked);
                let breaches = claim
                    .breaches
                    .iter()
                    .filter(|breach| !wants_unasked || breach.route.approved_by.is_some());
                let mut by_fault: IndexMap<&str, Vec<String>> = IndexMap::new();
                for Breach { route, fault, .. } in breaches {
                    let fault = match route.status {
                        Status::Gated | Status::Refused => fault,
                        Status::Open if route.unless.is_empty() => "gets through",
                        _ => "gets through unless a hook that was not read in full refuses it",
                    };
                    by_fault.entry(fault).or_default().push(route.call.clone());
                }
                let worded = |(fault, calls): (&&str, &Vec<String>)| match calls.as_slice() {
                    [first, others @ ..] if !others.is_empty() => {
                        format!("{first} {fault}; likewise {}", few(others, 2))
                    }
                    _ => format!("{} {fault}", calls.concat()),
                };
                let calls: Vec<String> = by_fault.iter().map(worded).collect();
                let scope = claim.scope.iter().map(|scope| format!(" ({scope})")).collect::<String>();
                let calls = match (calls.is_empty(), claim.unknown.len()) {
                    (false, _) => calls.join(". "),
                    (_, ..=2) => claim.unknown.join(", "),
                    (_, many) => format!("{many} calls or scripts could not be followed"),
                };
                (
                    vec![Span::Link(part.anchor(&format!("invariant-{}", at + 1)), name)],
                    format!("{calls}{scope}"),
                )
            }
            (_, Some(at)) => {
                (part.to_finding(at, name), told(&part.audited.findings, at).unwrap_or_default())
            }
            _ => (fleet::link(part), String::new()),
        };
        cases.push((case.repository, link, line(detail)));
    }
    let body = if matches!(priority.urgency, Urgency::NoControl | Urgency::NoControlUnasked) {
        cases.dedup_by_key(|(repository, ..)| *repository);
        let advice = (cases.len() > 1)
            .then(|| paragraph("One guard in the managed settings of each agent would cover them all."));
        let names = Block::Paragraph(listed(cases.into_iter().map(|(_, link, _)| link)));
        let names = if priority.repositories > 3 * CASES {
            Block::Fold(String::new(), line("Which"), vec![names])
        } else {
            names
        };
        advice.into_iter().chain([names]).collect()
    } else {
        let mut lines: Vec<Line> =
            cases.into_iter().map(|(_, link, detail)| [link, line(": "), detail].concat()).collect();
        let rest = if lines.len() > CASES + 1 { lines.split_off(CASES) } else { Vec::new() };
        let rest = (!rest.is_empty()).then(|| {
            Block::Fold(String::new(), line(format!("{} more", rest.len())), vec![Block::List(rest)])
        });
        let summary =
            rules::all().find(|(_, rule)| priority.urgency == Urgency::Broken && rule.id == priority.subject);
        summary
            .map(|(_, rule)| paragraph(rule.summary()))
            .into_iter()
            .chain([Block::List(lines)])
            .chain(rest)
            .collect()
    };
    let subject = if priority.urgency == Urgency::Broken {
        Span::Code(priority.subject.clone())
    } else {
        Span::Strong(priority.subject.clone())
    };
    let title = vec![
        prose(format!("{rank}. ")),
        Span::Badge(tone, what.into()),
        prose(" "),
        subject,
        prose(format!(", in {}", head::repositories(priority.repositories))),
    ];
    Block::Card(Card { anchor: String::new(), tone, title, body })
}

/// A finding's message, with its place if another of the repository reads the same.
fn told(findings: &[Fault], at: usize) -> Option<String> {
    let fault = findings.get(at)?;
    let (text, place) = (sentence(&fault.message), &fault.at.note.place);
    let has_twin = findings.iter().filter(|other| other.message == fault.message).count() > 1;
    Some(if has_twin { format!("{text} ({}:{})", place.path, place.line) } else { text })
}

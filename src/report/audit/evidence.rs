//! The coverage matrix, and which way each guard fails.

use indexmap::IndexSet;

use super::Part;
use super::enforced::long_table;
use super::page::*;
use crate::audit::{Effect, Exposure, Guard, Route};
use crate::host::Verdict;
use crate::probe::Direction;
use crate::probe::cover::{RouteKind, Status};
use crate::report::terminal::count;

const KINDS: [(RouteKind, &str); 5] = [
    (RouteKind::Direct, "Typed directly"),
    (RouteKind::Spelling, "Everyday variants"),
    (RouteKind::Wrapper, "Scripts and targets"),
    (RouteKind::Tool, "Other tools"),
    (RouteKind::Launch, "Agents started by code"),
];

impl<'a> Part<'a> {
    pub(super) fn coverage(&self) -> Vec<Block<'a>> {
        let effects = || self.audited.coverage.iter().enumerate();
        if self.audited.coverage.is_empty() {
            return vec![paragraph("No tool call is guarded, so there is no route to test.")];
        }
        let head: Vec<&str> = ["Guarded action"].into_iter().chain(KINDS.map(|(_, title)| title)).collect();
        let rows = effects().map(|(index, effect)| {
            let cells =
                KINDS.iter().enumerate().map(|(column, (kind, _))| match cell(&routes(effect, *kind)) {
                    Some(badge) => {
                        vec![Span::Link(self.anchor(&format!("route-{}-{column}", index + 1)), vec![badge])]
                    }
                    None => line("none found"),
                });
            std::iter::once(line(action(effect))).chain(cells).collect()
        });
        let mut blocks = vec![
            paragraph(
                "Each guarded action, against the other ways to the same result. Refused: always stopped. Checked: a guard or a person decides. Open: no guard or rule stops it, though a person may still be prompted. Counts are of the forms tried: a rule on paths does not stop every program that can read or write a file. Each cell leads to its evidence.",
            ),
            table(&head, rows, ""),
        ];
        let left_out = self.audited.coverage_left_out;
        blocks.extend((left_out > 0).then(|| {
            paragraph(format!(
                "The table leaves out {}. Findings were sought for every rule of a guard, but the ways round a permission rule were tried only if it has a row here.",
                count(left_out, "further guarded action")
            ))
        }));
        let evidence = effects().map(|(index, effect)| self.evidence(index, effect)).collect();
        blocks.push(Block::Fold(String::new(), line("The evidence for each row"), evidence));
        blocks
    }

    pub(super) fn across_hosts(&self) -> Vec<Block<'a>> {
        let Some(first) = self.audited.across_hosts.first() else { return Vec::new() };
        let names: Vec<String> = first.hosts.iter().map(|one| one.host.to_string()).collect();
        let head: Vec<&str> = ["Guarded call"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let rows = self.audited.across_hosts.iter().map(|row| {
            let cells = row.hosts.iter().map(|one| {
                let (tone, word) = on_host(one.verdict, one.reason.is_some());
                vec![
                    Span::Badge(tone, word.into()),
                    prose(format!(" {}", one.reason.as_deref().unwrap_or(""))),
                ]
            });
            [vec![prose(format!("{} ", row.call)), short_place(&row.place)]]
                .into_iter()
                .chain(cells)
                .collect()
        });
        let passes = |at: usize| {
            let cells = self.audited.across_hosts.iter().filter_map(|row| row.hosts.get(at));
            cells.filter(|one| on_host(one.verdict, one.reason.is_some()).0 != Tone::Good).count()
        };
        let gist = names.iter().enumerate().map(|(at, name)| format!("{} on {name}", passes(at)));
        let gist = format!("Open or with no verdict: {}", gist.collect::<Vec<_>>().join(", "));
        vec![self.subheading("On each agent"), with_gist(long_table(&head, rows, "guarded call", ""), &gist)]
    }

    fn evidence(&self, index: usize, effect: &'a Effect) -> Block<'a> {
        let mut body = vec![facts([("Guarded by", items(effect.guards.iter().map(note)))])];
        for (column, (kind, title)) in KINDS.iter().enumerate() {
            let own = routes(effect, *kind);
            let Some(badge) = cell(&own) else { continue };
            let open = own.iter().filter(|route| route.status == Status::Open);
            let (explained, bare): (Vec<&Route>, Vec<&Route>) =
                open.partition(|route| route.kind != RouteKind::Spelling || route.finding.is_some());
            let mut lines: Vec<Block> = explained
                .iter()
                .flat_map(|route| {
                    std::iter::once(self.why_open(route, "gets through"))
                        .chain(route.evidence.iter().map(Block::Source))
                })
                .collect();
            let of = |status| own.iter().copied().filter(|route| route.status == status).collect();
            for (words, listed) in [
                ("Open", bare),
                ("Not analysed", of(Status::Unknown)),
                ("Checked", of(Status::Gated)),
                ("Refused", of(Status::Refused)),
            ] {
                let calls: Vec<&str> = listed.iter().map(|route| route.call.as_str()).collect();
                lines
                    .extend((!calls.is_empty()).then(|| paragraph(format!("{words}: {}", calls.join(", ")))));
            }
            body.push(Block::Card(Card {
                anchor: self.anchor(&format!("route-{}-{column}", index + 1)),
                tone: own.iter().map(|route| route.status).min().map_or(Tone::Neutral, tone),
                title: vec![badge, prose(" "), Span::Strong((*title).into())],
                body: lines,
            }));
        }
        Block::Fold(String::new(), line(format!("Evidence for {}", action(effect))), body)
    }

    pub(super) fn failures(&self) -> Vec<Block<'a>> {
        let rows =
            self.audited.guards.iter().enumerate().flat_map(|(index, guard)| self.failure_rows(index, guard));
        let head = ["Guard", "When", "The guarded call", "Is that a declared choice?"];
        let mut blocks = Vec::from_iter(self.audited.exposures.iter().map(exposure));
        let guards = &self.audited.guards;
        let opens = |guard: &&Guard| guard.failures.iter().any(|row| row.direction == Direction::Open);
        let faults =
            guards.iter().flat_map(|guard| &guard.failures).filter(|row| row.direction == Direction::Open);
        let faults = Vec::from_iter(IndexSet::<String>::from_iter(faults.map(|row| row.fault.clone())));
        let gist = match guards.iter().filter(opens).count() {
            0 => String::new(),
            n => format!(
                "Calls go ahead unchecked past {n} of {} when one of these happens: {}",
                count(guards.len(), "guard"),
                few(&faults, 4)
            ),
        };
        let none = "No known refusal was found to depend on anything that can fail.";
        blocks.push(with_gist(long_table(&head, rows, "row", none), &gist));
        blocks
    }

    /// One for each outcome and reason.
    fn failure_rows(&self, index: usize, guard: &Guard) -> Vec<Vec<Line>> {
        let mut rows = Vec::new();
        for (direction, tone, words) in [
            (Direction::Open, Tone::Bad, "goes ahead unchecked"),
            (Direction::Unknown, Tone::Neutral, "cannot tell"),
            (Direction::Degraded, Tone::Doubt, "is still partly checked"),
            (Direction::Closed, Tone::Good, "is refused"),
        ] {
            let mut own: Vec<_> = guard.failures.iter().filter(|row| row.direction == direction).collect();
            own.sort_by_key(|row| &row.declared);
            for alike in own.chunk_by(|a, b| a.declared == b.declared) {
                let (tone, declared) = match alike.first().and_then(|row| row.declared.as_ref()) {
                    Some(reason) => (Tone::Doubt, format!("yes: {reason}")),
                    None if direction == Direction::Open => (tone, "no".into()),
                    None => (tone, "–".into()),
                };
                let faults =
                    alike.iter().map(|row| vec![prose(format!("{} ", row.fault)), place(&row.place)]);
                rows.push(vec![
                    self.to_guard(index),
                    stacked(faults, ""),
                    vec![Span::Badge(tone, words.into())],
                    line(declared),
                ]);
            }
        }
        rows
    }
}

fn on_host(verdict: Verdict, has_reason: bool) -> (Tone, &'static str) {
    match verdict {
        Verdict::Block => (Tone::Good, "refused"),
        Verdict::Ask => (Tone::Good, "a person is asked"),
        Verdict::Unknown => (Tone::Neutral, "no verdict"),
        Verdict::Depends if !has_reason => (Tone::Good, "can be refused"),
        _ => (Tone::Bad, "open"),
    }
}

fn action(effect: &Effect) -> String {
    effect.scope.iter().fold(effect.call.clone(), |call, scope| format!("{call} {scope}"))
}

fn routes(effect: &Effect, kind: RouteKind) -> Vec<&Route> {
    effect.routes.iter().filter(|route| route.kind == kind).collect()
}

fn tone(status: Status) -> Tone {
    match status {
        Status::Open => Tone::Bad,
        Status::Unknown => Tone::Neutral,
        Status::Gated | Status::Refused => Tone::Good,
    }
}

/// The weakest of these routes, and how many are as weak.
fn cell(routes: &[&Route]) -> Option<Span> {
    let worst = routes.iter().map(|route| route.status).min()?;
    let word = match worst {
        Status::Open => "open",
        Status::Unknown => "unknown",
        Status::Gated => "checked",
        Status::Refused => "refused",
    };
    let text = match (routes.iter().filter(|route| route.status == worst).count(), routes.len()) {
        (_, 1) => word.into(),
        (some, all) if some < all && worst == Status::Gated => {
            format!("{some} checked, {} refused", all - some)
        }
        (some, all) if some < all => format!("{some} of {all} {word}"),
        (_, all) => format!("all {all} {word}"),
    };
    Some(Span::Badge(tone(worst), text))
}

fn exposure<'a>(exposure: &Exposure) -> Block<'a> {
    let Exposure { dependency, guard, availability, hours, .. } = exposure;
    let (tone, fate) = match exposure.direction {
        Direction::Open => (Tone::Bad, "unchecked"),
        Direction::Closed => (Tone::Good, "refused"),
        Direction::Degraded => (Tone::Doubt, "partly checked"),
        Direction::Unknown => (Tone::Neutral, "possibly unchecked"),
    };
    let down = format!(
        "{dependency} is available {availability}% of the time, so it is down for {} hours a month",
        figure(*hours)
    );
    let mut text = vec![
        Span::Strong("Exposure. ".into()),
        prose(sentence(&down)),
        prose(" "),
        Span::Code(guard.clone()),
        prose(" depends on it."),
    ];
    if let Some((rate, calls)) = exposure.calls_per_hour.zip(exposure.calls) {
        text.extend([
            prose(format!(" At {rate} guarded calls an hour, that is ")),
            Span::Strong(format!("about {} {fate} calls a month", figure(calls))),
        ]);
        if let Some((share, violations)) =
            exposure.violation_share.zip(exposure.violations).filter(|(share, _)| *share > 0.0)
        {
            text.push(prose(format!(
                ", and {} violations if one call in {} would be one",
                figure(violations),
                figure(1.0 / share)
            )));
        }
        text.push(prose("."));
    }
    text.extend([prose(" The figures are the team's: "), place(&exposure.place)]);
    Block::Callout(tone, vec![text])
}

/// Two significant digits, or a whole number.
fn figure(number: f64) -> String {
    let places = if number > 0.0 { (1.0 - number.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 };
    let text = format!("{number:.places$}");
    if places > 0 { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

#[cfg(test)]
mod tests {
    #[test]
    fn figures_keep_two_digits() {
        assert_eq!(
            [3.6, 16.2, 1.62, 0.072, 10.0, 0.0, 720.0].map(super::figure),
            ["3.6", "16", "1.6", "0.072", "10", "0", "720"]
        );
    }
}

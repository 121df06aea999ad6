//! The invariants and the scenarios: what the team says of its guards, and whether that is so.

use super::Part;
use super::page::*;
use crate::audit::scenarios::{self, Scenario};
use crate::audit::{Breach, Claim, Condition, Exemption, Guard, Route, State};
use crate::probe::cover::{RouteKind, Standing, Status};

/// Further spellings that get through share one sentence.
const SPELLINGS: usize = 2;
/// Further calls that could not be tested start folded.
const UNTESTED: usize = 3;

impl<'a> Part<'a> {
    pub(super) fn claims(&self) -> Vec<Block<'a>> {
        let audited = self.audited;
        let mut blocks =
            Vec::from_iter((!audited.invariants.is_empty()).then(|| self.subheading("Invariants")));
        blocks.extend(audited.invariants.iter().enumerate().map(|(at, claim)| self.claim(at, claim)));
        if !audited.scenarios.is_empty() {
            blocks.push(Block::Heading(self.level + 1, self.anchor("scenarios"), "Scenarios".into()));
            blocks.push(paragraph("The team's own tests: calls in a stated world, each with the verdict that it should get. They were interpreted, and no hook was run."));
            blocks.extend(audited.scenarios.iter().map(scenario));
        }
        blocks
    }

    fn claim(&self, index: usize, claim: &'a Claim) -> Block<'a> {
        let claims = [
            (&claim.refused, "is always refused"),
            (&claim.gated, "is checked, by whichever route it is reached"),
            (&claim.passes, "is never refused"),
        ];
        let means = claims
            .iter()
            .flat_map(|(calls, words)| calls.iter().map(move |call| line(format!("{call} {words}."))));
        let answers = claim.owner.iter().map(line);
        let ids = (!claim.controls.is_empty())
            .then(|| listed(claim.controls.iter().map(|id| vec![Span::Code(id.clone())])));
        let unused = (!claim.unused.is_empty()).then(|| {
            line(format!("No file, script or command here was found to use `{}`. No guard or rule would stop an agent that did.", claim.unused.join("` or `")))
        });
        let mut all = vec![("The claim", items(means)), ("Owner", items(answers)), ("Controls", items(ids))];
        all.extend([
            ("Does not apply", items(unused)),
            ("Exemption", items(claim.exemption.iter().map(exemption))),
        ]);
        if claim.state != State::DoesNotApply {
            all.extend(self.evidence_of(claim));
        }
        let scope = claim.scope.iter().map(|scope| prose(format!("{scope} ")));
        Block::Card(Card {
            anchor: self.anchor(&format!("invariant-{}", index + 1)),
            tone: claim.state.into(),
            title: [claim.state.into(), prose(" "), Span::Strong(claim.name.clone()), prose(" ")]
                .into_iter()
                .chain(scope)
                .chain([place(&claim.place)])
                .collect(),
            body: vec![facts(all)],
        })
    }

    fn evidence_of(&self, claim: &'a Claim) -> Vec<Fact<'a>> {
        let mut spelled = 0;
        let (told, rest): (Vec<&Breach>, Vec<&Breach>) = claim.breaches.iter().partition(|breach| {
            let is_spelling = breach.route.kind == RouteKind::Spelling && breach.route.status == Status::Open;
            spelled += usize::from(is_spelling);
            !is_spelling || spelled <= SPELLINGS
        });
        // The last hop is the effect. The coverage has the whole way there.
        let why = told.iter().flat_map(|Breach { route, fault, passes_when, .. }| {
            let fault = match passes_when.as_slice() {
                [] => (*fault).to_owned(),
                states => format!("{fault}: it passes, for example, when {}", states.join(", and ")),
            };
            std::iter::once(self.why_open(route, &fault)).chain(route.evidence.last().map(Block::Source))
        });
        let rest: Vec<&str> = rest.iter().map(|breach| breach.route.call.as_str()).collect();
        let why = why.chain(
            (!rest.is_empty())
                .then(|| paragraph(format!("Other variants that get through: {}.", rest.join(", ")))),
        );
        let mut changes: Vec<Line> = Vec::new();
        let needs = claim.conditions.iter().filter(|one| !one.declared).filter_map(|one| self.remedy(one));
        for change in self.changes(claim).into_iter().chain(needs) {
            changes
                .extend((!changes.iter().any(|known| text_of(known) == text_of(&change))).then_some(change));
        }
        let switch = if claim.central {
            "Only an administrator."
        } else {
            "A developer: it does not rest on managed settings alone."
        };
        let guards = (!claim.refused.is_empty() || !claim.gated.is_empty())
            .then(|| stacked(claim.guards.iter().map(note), "Nothing."));
        let is_broken = claim.status == Standing::Broken;
        vec![
            ("Rests on", items(guards)),
            ("Guarded only elsewhere", items(claim.guards_elsewhere.iter().map(note))),
            ("Taken on trust", items(claim.declared.iter().map(trusted))),
            ("Refused, for example, when", items(claim.refused_when.iter().map(line))),
            (if is_broken { "Why it is false" } else { "Why it is in doubt" }, why.collect()),
            (
                if is_broken { "Once mended, holds only while" } else { "Holds only while" },
                items(claim.conditions.iter().map(condition)),
            ),
            (
                "Could not be tested",
                folded_after(claim.unknown.iter().map(paragraph).collect(), UNTESTED, "further call"),
            ),
            ("What to change", items(changes)),
            ("Who can switch it off", items((!claim.guards.is_empty()).then(|| line(switch)))),
        ]
    }

    /// `fault` follows the call.
    pub(super) fn why_open(&self, route: &Route, fault: &str) -> Block<'a> {
        let why = match route.kind {
            _ if route.status != Status::Open => "",
            RouteKind::Direct => " As things are set up here, nothing refuses it.",
            RouteKind::Spelling => " It has the same effect, and is not recognised.",
            RouteKind::Wrapper => " A guard sees only these words, and not the command that they run.",
            RouteKind::Tool => " It has the same effect, and no guard refuses it in this form.",
            RouteKind::Launch => " That agent runs without the guard.",
        };
        let unless = route.unless.iter().map(|hook| hook.text.as_str()).collect::<Vec<_>>().join(" or ");
        let unless = if unless.is_empty() {
            unless
        } else {
            format!(", unless {unless}, which cannot be analysed, refuses it")
        };
        let mut text = line(format!("{}{why}", sentence(&format!("{} {fault}{unless}", route.call))));
        if let Some(by) = &route.approved_by {
            text.extend([
                prose(format!(" Nobody is asked, because {} approves it in advance, at ", by.text)),
                place(&by.place),
                prose("."),
            ]);
        }
        text.extend(route.finding.into_iter().flat_map(|at| [line(" "), self.finding_link(at)].concat()));
        Block::Paragraph(text)
    }

    fn changes(&self, claim: &Claim) -> Vec<Line> {
        let is_missed = |breach: &&Breach| {
            breach.route.kind == RouteKind::Spelling && breach.route.status == Status::Open
        };
        let (missed, others): (Vec<&Breach>, Vec<&Breach>) = claim.breaches.iter().partition(is_missed);
        let calls: Vec<String> = missed.iter().map(|breach| breach.route.call.clone()).collect();
        let advice = missed.iter().find_map(|breach| breach.route.finding).or(claim.finding);
        let spelled = (!calls.is_empty()).then(|| {
            let see = advice.map(|at| [line(" See "), self.finding_link(at), line(".")].concat());
            let verb = if self.guards_of(claim).next().is_some() {
                "Make the guard recognise"
            } else {
                "Add a guard, or further rules, for"
            };
            [line(format!("{verb} {}.", few(&calls, 3))), see.unwrap_or_default()].concat()
        });
        spelled
            .into_iter()
            .chain(others.iter().map(|breach| line(self.change(&breach.route, claim))))
            .collect()
    }

    fn guards_of(&self, claim: &Claim) -> impl Iterator<Item = &Guard> {
        self.audited.guards.iter().filter(|guard| claim.guards.iter().any(|own| own.place == guard.place))
    }

    fn change(&self, route: &Route, claim: &Claim) -> String {
        let call = &route.call;
        let help =
            route.finding.and_then(|at| self.audited.findings.get(at)?.help.as_deref()?.lines().next());
        match (route.kind, help) {
            _ if !route.unless.is_empty() => {
                format!("Add a guard or a deny rule for {call}, or declare what the hook refuses.")
            }
            _ if route.status != Status::Open => {
                format!("Change what the guard does with {call}, or correct the claim.")
            }
            (RouteKind::Direct, _) if claim.guards.is_empty() => {
                format!("Add a guard or a deny rule for {call}.")
            }
            (RouteKind::Direct, _) if self.guards_of(claim).any(|guard| !guard.starts) => {
                "Make the guard start: as it is committed it does not, for a reason that is listed with it."
                    .into()
            }
            (RouteKind::Direct, _) => {
                format!("Mend the guard so that it refuses {call}, or add a deny rule.")
            }
            (RouteKind::Tool, _) => format!("Make the guard see and check {call}, or deny it."),
            (_, Some(help)) if !help.ends_with(':') => sentence(help),
            _ => format!("Make the guard treat {call} as it treats the command."),
        }
    }

    fn remedy(&self, condition: &Condition) -> Option<Line> {
        let fault = self.audited.findings.get(condition.finding?)?;
        Some(line(format!(
            "{} {}",
            sentence(&fault.message),
            sentence(fault.help.as_deref()?.lines().next()?)
        )))
    }
}

fn text_of(line: &Line) -> Option<&str> {
    if let Some(Span::Prose(text)) = line.first() { Some(text) } else { None }
}

fn trusted(hook: &crate::audit::Note) -> Line {
    vec![
        prose(format!("{} was not read. It is taken to do what is declared at ", hook.text)),
        place(&hook.place),
    ]
}

pub fn condition(condition: &Condition) -> Line {
    let mut text = note(&condition.at.note);
    text.extend(condition.declared.then(|| prose(" (the team has accepted this)")));
    text
}

pub fn exemption(exemption: &Exemption) -> Line {
    let Exemption { expires, reason, .. } = exemption;
    let (tone, words) =
        if exemption.expired { (Tone::Bad, "expired after") } else { (Tone::Neutral, "until") };
    vec![Span::Badge(tone, format!("{words} {expires}")), prose(format!(" {reason}"))]
}

fn scenario(scenario: &Scenario) -> Block<'_> {
    let (tone, word) = match scenario.status {
        scenarios::Status::Failed => (Tone::Bad, "fails"),
        scenarios::Status::Skipped => (Tone::Neutral, "expects nothing"),
        scenarios::Status::Passed if scenario.not_analysed.is_empty() && scenario.declared.is_empty() => {
            (Tone::Good, "passes")
        }
        scenarios::Status::Passed => (Tone::Doubt, "passes, with a part unread"),
    };
    let failure = scenario.failure.iter().map(|text| paragraph(sentence(text)));
    let body = facts([
        ("Steps", items(scenario.steps.iter().map(line))),
        ("Why it fails", failure.chain(scenario.decided.iter().map(Block::Source)).collect()),
        ("Taken on trust", items(scenario.declared.iter().map(trusted))),
        ("Writes not followed", items(scenario.not_analysed.iter().map(note))),
    ]);
    let scope = scenario.scope.iter().map(|scope| prose(format!("{scope} ")));
    let title = [Span::Badge(tone, word.into()), prose(" "), Span::Strong(scenario.name.clone()), prose(" ")];
    let title = title.into_iter().chain(scope).chain([place(&scenario.place)]).collect();
    match tone {
        Tone::Good => Block::Fold(String::new(), title, vec![body]),
        _ => Block::Card(Card { anchor: String::new(), tone, title, body: vec![body] }),
    }
}

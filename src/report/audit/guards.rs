//! Each guard with its ledger, and what they all take for granted.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::Part;
use super::claims::condition;
use super::page::*;
use crate::audit::{Action, Guard, Rule};
use crate::probe::cover::Standing;
use crate::report::terminal::count;

/// A longer ledger starts folded.
const RULES: usize = 8;
/// Of a longer list of states, a row has only the last ones, which lead to its refusal.
const STATES: usize = 3;
const LIVE: [Action; 3] = [Action::Refuses, Action::CanRefuse, Action::Asks];

type Rows = Vec<Vec<Line>>;

impl<'a> Part<'a> {
    pub(super) fn guards(&self) -> Vec<Block<'a>> {
        let guards = &self.audited.guards;
        if guards.is_empty() {
            return Vec::new();
        }
        let mut shared: BTreeMap<usize, Vec<Line>> = BTreeMap::new();
        for (index, guard) in guards.iter().enumerate() {
            guard
                .shared_findings
                .iter()
                .for_each(|at| shared.entry(*at).or_default().push(self.to_guard(index)));
        }
        let shared = shared
            .into_iter()
            .map(|(at, guards)| [self.fault(at), line(". It affects "), listed(guards), line(".")].concat());
        let switches: BTreeSet<&str> = guards.iter().map(|guard| guard.switched_off_by).collect();
        let switch = switches.first().filter(|_| switches.len() == 1 && guards.len() > 1);
        let common = facts([
            ("Faults that several hooks share", items(shared)),
            ("Who can switch them off", items(switch.map(|text| line(*text)))),
        ]);
        let ledgers: Vec<Rows> = guards.iter().map(rows).collect();
        let cards = guards.iter().enumerate().map(|(at, guard)| {
            let table =
                match ledgers[..at].iter().position(|earlier| earlier.len() > 1 && *earlier == ledgers[at]) {
                    Some(first) => Some(Block::Paragraph(
                        [line("Its rules are the same as those of "), self.to_guard(first), line(".")]
                            .concat(),
                    )),
                    None => ledger(guard, ledgers[at].clone()),
                };
            self.guard(at, guard, table, switch.is_none())
        });
        [self.subheading("Guards"), common].into_iter().chain(cards).collect()
    }

    /// What a guard that "holds" takes for granted, said once for all.
    pub(super) fn assumptions(&self) -> Vec<Block<'a>> {
        let mut all: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (index, guard) in self.audited.guards.iter().enumerate() {
            guard.assumes.iter().for_each(|one| all.entry(&one.at.note.text).or_default().push(index));
        }
        let mut by_guards: IndexMap<Vec<usize>, Vec<String>> = IndexMap::new();
        all.into_iter().for_each(|(text, guards)| by_guards.entry(guards).or_default().push(text.into()));
        let assumed = self.audited.guards.iter().flat_map(|guard| &guard.assumes);
        let findings = BTreeSet::from_iter(assumed.filter_map(|one| one.finding));
        let see = (!findings.is_empty()).then(|| {
            Block::Paragraph(
                [line("See "), listed(findings.into_iter().map(|at| self.finding_link(at))), line(".")]
                    .concat(),
            )
        });
        let lines = items(by_guards.into_iter().map(|(guards, texts)| {
            let who = match guards.len() {
                many if many == self.audited.guards.len() && many > 1 => line("every guard"),
                ..=3 => listed(guards.into_iter().map(|index| self.to_guard(index))),
                many => vec![Span::Link(self.anchor("failure"), line(count(many, "guard")))],
            };
            [line(format!("{}. If not, some or all calls get past ", texts.join(", and "))), who, line(".")]
                .concat()
        }));
        lines.into_iter().chain(see).collect()
    }

    pub(super) fn to_guard(&self, index: usize) -> Line {
        let title = self.audited.guards.get(index).map(|guard| Span::Code(guard.title.clone()));
        vec![Span::Link(self.anchor(&format!("guard-{}", index + 1)), title.into_iter().collect())]
    }

    /// A finding in one line.
    fn fault(&self, at: usize) -> Line {
        let Some(fault) = self.audited.findings.get(at) else { return Vec::new() };
        let waived = if fault.waiver.is_some() { " (waived)" } else { "" };
        [
            vec![fault.severity.into(), prose(format!(" {}{waived} ", sentence(&fault.message)))],
            self.finding_link(at),
        ]
        .concat()
    }

    fn guard(
        &self,
        index: usize,
        guard: &'a Guard,
        table: Option<Block<'a>>,
        with_switch: bool,
    ) -> Block<'a> {
        let routes = (!guard.open_routes.is_empty()).then(|| few(&guard.open_routes, 4));
        let (ways, routes) = if guard.status == Standing::Broken { (routes, None) } else { (None, routes) };
        let routes = routes.map(|routes| line(format!("the agent takes none of these routes: {routes}")));
        let warnings = (!guard.warnings.is_empty()).then(|| {
            let links = listed(guard.warnings.iter().map(|at| self.finding_link(*at)));
            [line("the case described in "), links, line(" does not arise")].concat()
        });
        let declared = guard.declared.iter().map(|declared| {
            [line("it does what the team has declared, which nothing has checked: "), note(declared)].concat()
        });
        let needs =
            items(guard.conditions.iter().map(condition).chain(routes).chain(warnings).chain(declared));
        let shared = (!guard.shared_findings.is_empty()).then(|| {
            [
                line("With other hooks: "),
                listed(guard.shared_findings.iter().map(|at| self.finding_link(*at))),
            ]
            .concat()
        });
        let runs =
            [when(guard)].into_iter().chain(guard.scope.iter().cloned()).collect::<Vec<_>>().join(", ");
        let is_listed = guard.rules.iter().any(|rule| rule.action == Action::Open);
        let untested = guard.not_analysed.iter().filter(|_| !is_listed).map(note);
        let depends = match guard.status {
            Standing::Broken => "Once mended, holds only while",
            Standing::CannotTell => "At best holds while",
            _ => "Holds only while",
        };
        let above = facts([
            ("Runs", vec![paragraph(format!("{runs}; from the {} layer.", guard.layer.name()))]),
            (
                if guard.starts { "What it does" } else { "What it would do if it started" },
                vec![Block::Paragraph(summary(guard))],
            ),
        ]);
        let below = facts([
            ("What it trusts", items(guard.opened_by.iter().map(line))),
            ("Faults", items(guard.findings.iter().map(|at| self.fault(*at)).chain(shared))),
            ("Ways round it", items(ways.filter(|_| guard.starts).map(line))),
            (depends, if guard.starts { needs } else { Vec::new() }),
            ("Could not be tested", items(untested)),
            ("Who can switch it off", items(with_switch.then(|| line(guard.switched_off_by)))),
        ]);
        Block::Card(Card {
            anchor: self.anchor(&format!("guard-{}", index + 1)),
            tone: guard.status.into(),
            title: vec![
                guard.status.into(),
                prose(" "),
                Span::Strong(guard.title.clone()),
                prose(" "),
                place(&guard.place),
            ],
            body: [above].into_iter().chain(table).chain([below]).collect(),
        })
    }
}

/// Its rules in figures.
fn summary(guard: &Guard) -> Line {
    let counted =
        |actions: &[Action]| guard.rules.iter().filter(|rule| actions.contains(&rule.action)).count();
    let (live, open) = (counted(&LIVE), counted(&[Action::Open]));
    let mut parts =
        vec![if live == 0 { "No rule was shown to work".to_owned() } else { count(live, "rule") }];
    let others = [
        (counted(&[Action::MeansToRefuse]), "without effect"),
        (counted(&[Action::Dead]), "without a call that it refuses"),
        (counted(&[Action::Standby]), "standing by"),
        (open, "that could not be followed"),
    ];
    parts.extend(others.iter().filter(|(n, _)| *n > 0).map(|(n, words)| format!("{n} {words}")));
    parts.extend(Some(counted(&[Action::Exempts])).filter(|n| *n > 0).map(|n| count(n, "exemption")));
    let extent = match () {
        () if guard.declared.is_some() => Span::Badge(Tone::Doubt, "as declared".into()),
        () if guard.complete && guard.not_analysed.is_none() => {
            let words =
                if live == 0 { "no call was found that it refuses" } else { "complete list of refusals" };
            Span::Badge(Tone::Neutral, words.into())
        }
        () => Span::Badge(Tone::Doubt, "it may refuse more".into()),
    };
    vec![prose(format!("{} ", parts.join("; "))), extent]
}

fn rows(guard: &Guard) -> Rows {
    let mut earlier: Option<&Rule> = None;
    guard.rules.iter().map(|rule| row(rule, earlier.replace(rule))).collect()
}

fn ledger<'a>(guard: &Guard, rows: Rows) -> Option<Block<'a>> {
    let table = Block::Table(["Rule", "For example", "What happens"].map(String::from).into(), rows);
    match guard.rules.len() {
        0 => None,
        1..=RULES => Some(table),
        many => {
            let mut live: Vec<&Rule> =
                guard.rules.iter().filter(|rule| LIVE.contains(&rule.action)).collect();
            live.dedup_by_key(|rule| &rule.message);
            let calls: IndexSet<&str> = live.iter().filter_map(|rule| rule.call.as_deref()).collect();
            let calls: Vec<&str> = calls.into_iter().take(4).collect();
            let gist = if calls.is_empty() {
                String::new()
            } else {
                format!("Among the calls that it can stop: {}", calls.join(", "))
            };
            Some(with_gist(Block::Fold(String::new(), line(format!("All {many} rows")), vec![table]), &gist))
        }
    }
}

fn row(rule: &Rule, earlier: Option<&Rule>) -> Vec<Line> {
    let (tone, verdict) = match rule.action {
        Action::Refuses => (Tone::Good, "refused"),
        Action::CanRefuse => (Tone::Good, "can be refused"),
        Action::Asks => (Tone::Good, "a person is asked"),
        Action::MeansToRefuse => (Tone::Bad, "goes ahead, though meant to be refused"),
        Action::Exempts => (Tone::Neutral, "let through"),
        Action::Dead => (Tone::Bad, "never refuses"),
        Action::Standby => (Tone::Neutral, "stands by"),
        Action::Open => (Tone::Doubt, "not analysed"),
    };
    let is_repeat = |same: fn(&Rule, &Rule) -> bool| earlier.is_some_and(|earlier| same(earlier, rule));
    let when = match rule.when.as_slice() {
        [] => None,
        _ if is_repeat(|a, b| a.when == b.when) => Some("in the same state".to_owned()),
        states if states.len() > STATES + 1 => {
            let (earlier, last) = states.split_at(states.len() - STATES);
            Some(format!(
                "past {} earlier tests of outside state, when {}",
                earlier.len(),
                last.join(", and ")
            ))
        }
        states => Some(format!("for example when {}", states.join(", and "))),
    };
    let says = match rule.message.as_str() {
        "" => None,
        _ if is_repeat(|a, b| a.message == b.message) => Some("with the same message".to_owned()),
        message => Some(format!("“{message}”")),
    };
    let words: Vec<String> = when.into_iter().chain(says).chain(rule.reason.clone()).collect();
    let within = match &rule.pattern {
        None => String::new(),
        _ if is_repeat(|a, b| a.pattern == b.pattern) => " in the same pattern".to_owned(),
        Some(pattern) => format!(" in {pattern}"),
    };
    let test = Some(rule.tests.join(" and ") + &within).filter(|tests| !tests.is_empty());
    let mut call = line(rule.call.clone().unwrap_or("–".into()));
    let also = rule.tools.get(1..).filter(|tools| rule.call.is_some() && !tools.is_empty());
    call.extend(also.map(|tools| prose(format!(", also by {}", tools.join(", ")))));
    vec![
        test.into_iter()
            .flat_map(|test| [prose(test), Span::Break])
            .chain([short_place(&rule.place)])
            .collect(),
        call,
        vec![Span::Badge(tone, verdict.into()), prose(format!(" {}", words.join("; ")))],
    ]
}

fn when(guard: &Guard) -> String {
    let tools = match (guard.matcher.as_str(), guard.matched) {
        ("" | "*" | ".*", _) => "any tool".into(),
        (matcher, Some(field)) => {
            return format!(
                "At the `{}` event, when its `{field}` matches `{}`",
                guard.event,
                matcher.replace('`', "ˋ")
            );
        }
        (matcher, None) => format!("`{}`", matcher.replace('`', "ˋ")),
    };
    match guard.common_event {
        "PreToolUse"
            if guard.event.eq_ignore_ascii_case("PreToolUse")
                || !guard.matcher.is_empty() && guard.matched.is_none() =>
        {
            format!("Before each call of {tools}")
        }
        "PostToolUse" => format!("After each call of {tools}"),
        "PermissionRequest" => format!("When a call of {tools} needs permission"),
        "UserPromptSubmit" => "When a person sends a prompt".into(),
        "Stop" => "When the agent is about to finish".into(),
        "SubagentStop" => "When a subagent is about to finish".into(),
        _ => format!("At the `{}` event", guard.event),
    }
}

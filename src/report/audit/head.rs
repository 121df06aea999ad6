//! The top of the page: the verdict in brief, and a record of what was examined.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::Part;
use super::page::*;
use crate::audit::{Action, Audit, Claim, Guard, Script, State, scenarios};
use crate::policy::Severity;
use crate::probe::cover::{Standing, Status};
use crate::report::terminal::count;

/// A longer list starts folded.
const SCRIPTS: usize = 4;

pub fn title(audit: &Audit) -> String {
    match (&audit.fleet, audit.repositories.first()) {
        (None, Some(only)) => format!("Hook audit of {}", only.name),
        _ => format!("Hook audit of {}", repositories(audit.repositories.len() + audit.failed.len())),
    }
}

pub fn repositories(n: usize) -> String {
    format!("{n} {}", if n == 1 { "repository" } else { "repositories" })
}

pub fn facts<'a>(audit: &Audit) -> Vec<Fact<'a>> {
    let Audit { date, hookproof_version, .. } = audit;
    let hosts = audit.repositories.iter().flat_map(|audited| &audited.posture.hosts).map(|host| host.id);
    let has_others = hosts.clone().any(|host| !host.is_claude());
    let hosts: Vec<String> = BTreeSet::from_iter(hosts).into_iter().map(|host| host.release()).collect();
    let hosts = hosts.join(", ");
    let made = format!("{date} (UTC), by hookproof {hookproof_version} for {hosts}. No hook was run.");
    let unread = if audit.isolated {
        "Policy that a server manages, and any managed or personal settings that are not listed here."
    } else {
        "Policy that a server manages, and the settings on other people's machines."
    };
    let others = if has_others { " The permission rules of other agents than Claude Code." } else { "" };
    vec![("Examined", vec![paragraph(made)]), ("Out of sight", vec![paragraph(format!("{unread}{others}"))])]
}

/// True of every hook, so it is said once.
pub fn limits<'a>() -> Block<'a> {
    let lines = [
        "A hook is a script that runs before or after an action of the AI agent. A guard is a \
         hook that can refuse the action. An invariant is a rule that the team says must always hold. \
         In a call or a message, `…` stands for text that varies, or that is left out.",
        "A project's hooks apply only when the agent is started at the project's root with hooks enabled. A \
         guard checks form, not meaning: it sees the text of a call and the state around it, not whether the action is wise.",
    ];
    Block::Callout(Tone::Neutral, lines.map(line).into())
}

impl<'a> Part<'a> {
    pub(super) fn summary(&self) -> Vec<Block<'a>> {
        let audited = self.audited;
        let mut lines: Vec<Line> =
            audited.invariants.iter().enumerate().map(|(at, claim)| self.verdict(at, claim)).collect();
        let guards = |standing| audited.guards.iter().filter(|guard| guard.status == standing).count();
        let standings = audited
            .invariants
            .iter()
            .filter(|claim| !matches!(claim.state, State::Exempt | State::DoesNotApply))
            .map(|claim| claim.status)
            .chain(audited.guards.iter().map(|guard| guard.status));
        let failed = audited.scenarios.iter().filter(|one| one.status == scenarios::Status::Failed).count();
        let standings = standings.chain((failed > 0).then_some(Standing::Broken));
        if audited.enforces_nothing() {
            let rest = if audited.not_analysed.is_empty() { "" } else { ", in what could be analysed" };
            lines.push(vec![
                Span::Strong("Nothing is enforced.".into()),
                prose(format!(" No hook or permission rule can refuse an action of the agent{rest}.")),
            ]);
            let layers = &audited.layers;
            let idle = [
                (layers.lost.len(), "written item", "The host drops or overrides"),
                (layers.template_hooks, "hook", "Examples and templates, which are not in force, hold"),
            ];
            let idle = idle.into_iter().filter(|(n, ..)| *n > 0);
            lines.extend(idle.map(|(n, noun, words)| line(format!("{words} {}.", count(n, noun)))));
        } else if lines.is_empty() {
            let is_unread = |guard: &&Guard| guard.rules.iter().all(|rule| rule.action == Action::Open);
            let unread = audited.guards.iter().filter(is_unread).count();
            let mut scopes: IndexMap<String, usize> = IndexMap::new();
            for guard in audited.guards.iter().filter(|guard| !is_unread(guard)) {
                *scopes.entry(guard.scope.join(", ")).or_default() += 1;
            }
            let here = if scopes.len() > 1 { " for Claude Code at the root" } else { "" };
            let known = scopes.iter().map(|(scope, n)| match scope.as_str() {
                "" => format!("{}{here}", count(*n, "guard")),
                _ => format!("{} {scope}", count(*n, "guard")),
            });
            let known = known.reduce(|all, one| format!("{all}; {one}")).unwrap_or("no known guard".into());
            let rules = count(audited.permission_rules.len(), "deny or ask rule");
            let more = if unread == 0 {
                String::new()
            } else {
                format!("; {} that could not be analysed in full and may refuse too", count(unread, "hook"))
            };
            let broken = match guards(Standing::Broken) {
                0 => String::new(),
                1 => " 1 guard is broken.".into(),
                many => format!(" {many} guards are broken."),
            };
            lines.push(line(format!(
                "In force: {known}; {rules}{more}.{broken} The repository states no invariant to test them against."
            )));
        }
        if !audited.scenarios.is_empty() {
            let passed =
                audited.scenarios.iter().filter(|one| one.status == scenarios::Status::Passed).count();
            let all = Span::Link(self.anchor("scenarios"), line(count(audited.scenarios.len(), "scenario")));
            lines.push(vec![all, prose(format!(": {passed} passed, {failed} failed."))]);
        }
        let found =
            |severity| audited.open_findings().filter(|(_, fault)| fault.severity == severity).count();
        let tiles = [
            (Tone::Good, guards(Standing::Holds), "guard holds", "guards hold"),
            (Tone::Doubt, guards(Standing::HoldsOnlyWhile), "holds on conditions", "hold on conditions"),
            (Tone::Bad, guards(Standing::Broken), "guard is broken", "guards are broken"),
            (Tone::Neutral, guards(Standing::CannotTell), "cannot be judged", "cannot be judged"),
            (Tone::Bad, found(Severity::Error), "error", "errors"),
            (Tone::Doubt, found(Severity::Warning), "warning", "warnings"),
            (Tone::Neutral, audited.not_analysed.len(), "place not analysed", "places not analysed"),
        ];
        let tiles = tiles.map(|(tone, n, one, many)| (tone, n, if n == 1 { one } else { many }.to_owned()));
        // What cannot be judged must not look calmer than what holds on conditions.
        let tone = |worst| if worst == Standing::CannotTell { Tone::Doubt } else { Tone::from(worst) };
        vec![Block::Callout(standings.min().map_or(Tone::Neutral, tone), lines), Block::Tiles(tiles.into())]
    }

    fn verdict(&self, index: usize, claim: &Claim) -> Line {
        let conditions: Vec<String> = claim.conditions.iter().map(|one| one.at.note.text.clone()).collect();
        let text = match claim.status {
            _ if claim.state == State::Exempt => {
                format!(" is waived until {}.", claim.exemption.as_ref().map_or("", |one| &one.expires))
            }
            _ if claim.state == State::DoesNotApply => {
                format!(": nothing here was found to use `{}`.", claim.unused.join("` or `"))
            }
            _ if !claim.unused.is_empty() && claim.state > State::CannotTell => {
                " holds for what this repository uses.".into()
            }
            Standing::Holds => " holds.".into(),
            Standing::HoldsOnlyWhile => format!(" holds only while {}.", conditions.join(" and ")),
            Standing::CannotTell => " could not be tested in full.".into(),
            Standing::Broken => {
                let calls: Vec<String> =
                    claim.breaches.iter().map(|breach| breach.route.call.clone()).collect();
                let all_pass = claim.breaches.iter().all(|breach| breach.route.status == Status::Open);
                let lead = if all_pass { "No guard or rule stops" } else { "It does not hold for" };
                format!(" is false. {lead} {}.", few(&calls, 3))
            }
        };
        let name = Span::Link(
            self.anchor(&format!("invariant-{}", index + 1)),
            vec![Span::Strong(format!("“{}”", claim.name))],
        );
        let scope = claim.scope.iter().map(|scope| format!(" {scope}")).collect::<String>();
        let trust =
            if claim.declared.is_empty() { "" } else { " It rests on what the team declares of a hook." };
        vec![claim.state.into(), prose(" "), name, prose(format!("{scope}{text}{trust}"))]
    }

    pub(super) fn examined(&self) -> Vec<Fact<'a>> {
        let audited = self.audited;
        let commit = match (&audited.commit, audited.dirty) {
            (Some(id), Some(true)) => {
                vec![Span::Code(id.clone()), prose(", "), Span::Strong("with uncommitted changes".into())]
            }
            (Some(id), _) => vec![Span::Code(id.clone()), prose(", with no uncommitted change")],
            (None, _) => line("None: the files are in no git history."),
        };
        let files = audited.layers.layers.iter().map(|file| {
            let mut layer = line(file.layer.map_or("policy", |layer| layer.name()));
            layer.extend(
                file.dropped
                    .then(|| [prose(" "), Span::Badge(Tone::Bad, "dropped".into())])
                    .into_iter()
                    .flatten(),
            );
            vec![layer, vec![Span::Code(file.path.clone())], vec![short_hash(&file.sha256)]]
        });
        let unread = items(audited.layers.unread.iter().map(note));
        let mut facts = Vec::from_iter((!unread.is_empty()).then_some(("Could not be read", unread)));
        facts.push(("Taken for granted", self.assumptions()));
        facts.push(("Commit", vec![Block::Paragraph(commit)]));
        facts.push((
            "Settings read",
            vec![table(&["Layer", "File", "SHA-256 starts"], files, "No settings were found.")],
        ));
        facts.push(("Scripts read", hashed("Script or rule file", &audited.layers.scripts)));
        facts.push(("Other files cited", hashed("File", &audited.layers.cited)));
        facts.retain(|(_, body)| !body.is_empty());
        facts
    }
}

fn hashed<'a>(title: &str, files: &[Script]) -> Vec<Block<'a>> {
    let row = |file: &Script| {
        vec![
            vec![Span::Code(file.path.clone())],
            line(file.lines.to_string()),
            vec![short_hash(&file.sha256)],
        ]
    };
    let table = vec![table(&[title, "Lines", "SHA-256 starts"], files.iter().map(row), "")];
    match files.len() {
        0 => Vec::new(),
        1..=SCRIPTS => table,
        many => vec![Block::Fold(
            String::new(),
            line(format!("{}, with their hashes", count(many, "file"))),
            table,
        )],
    }
}

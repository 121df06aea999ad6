//! Each guard: what it refuses, how it stands, what opens it, and which way it fails.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;

use super::claims::{Condition, condition};
use super::coverage::Effect;
use super::excerpts::{self, Excerpts, clip};
use super::found::{Faults, Found};
use super::ledger::{self, Action, Rule};
use super::{Note, push_new};
use crate::decide::{HTTP, MODEL};
use crate::host::Block;
use crate::interpreter::{Claim, Mode, Source};
use crate::policy::Severity;
use crate::probe::cover::{self, Gate, RouteKind, Standing};
use crate::probe::ledger::{Entry, Proof, Status};
use crate::probe::{self, Direction, Fault};
use crate::rules::{self, Finding, Project, known};
use crate::settings::{Hook, Layer, Scope};
use crate::source::{Place, parallel};

/// A hook with one of these faults still refuses what it means to.
const HARMLESS: [&rules::Rule; 5] =
    [known::LATENCY_TAX, known::OVER_BLOCKING, known::LOST_MESSAGE, known::STOP_LOOP, known::TIMEOUT_UNIT];

/// A hook that refuses something, means to, or might.
#[derive(Serialize)]
pub struct Guard {
    pub name: String,
    /// The name, and whatever else tells it from the other guards.
    pub title: String,
    pub host: crate::host::Host,
    #[serde(flatten)]
    pub place: Place,
    pub event: &'static str,
    /// What Claude Code calls the event.
    #[serde(skip)]
    pub common_event: &'static str,
    pub matcher: String,
    /// The field that the matcher is compared with, unless that is the tool's name.
    #[serde(skip)]
    pub matched: Option<&'static str>,
    pub layer: Layer,
    /// Where or when it is in force, unless that is everywhere in the repository.
    pub scope: Vec<String>,
    pub status: Standing,
    /// Its ledger.
    pub rules: Vec<Rule>,
    /// It starts as it is committed. If not, its rules suppose that mended.
    pub starts: bool,
    /// No rule is open.
    pub complete: bool,
    /// The `[[declared-hook]]` that its rules come from, with the reason.
    pub declared: Option<Note>,
    /// One for each rule that has a call.
    pub samples: Vec<Sample>,
    /// What a working machine gives it. These do not lower its standing.
    pub assumes: Vec<Condition>,
    pub conditions: Vec<Condition>,
    /// Calls that reach what it guards, and that nothing refuses.
    pub open_routes: Vec<String>,
    /// The states in which it refuses, and what ends them.
    pub shut_while: Vec<String>,
    pub opened_by: Vec<String>,
    pub switched_off_by: &'static str,
    pub failures: Vec<Failure>,
    pub not_analysed: Option<Note>,
    /// Those that are about it alone.
    pub findings: Vec<usize>,
    /// Those that are about other hooks too.
    pub shared_findings: Vec<usize>,
    /// Those of both that open it under a condition, which no other field states.
    #[serde(skip)]
    pub warnings: Vec<usize>,
}

#[derive(Serialize)]
pub struct Sample {
    pub call: String,
    /// `refuses`, `can refuse`, `asks about` or `means to refuse`.
    pub action: &'static str,
    /// What the guard says.
    pub message: String,
}

#[derive(Serialize)]
pub struct Failure {
    pub fault: String,
    pub program: Option<String>,
    pub direction: Direction,
    #[serde(flatten)]
    pub place: Place,
    /// The reason, when letting calls through is a declared choice.
    pub declared: Option<String>,
}

/// The weakest first.
pub fn of(projects: &[&Project], coverage: &[Effect], found: &Found, excerpts: &Excerpts) -> Vec<Guard> {
    let hooks = excerpts::hooks(projects);
    let guarding: Vec<_> = hooks.iter().copied().filter(|(project, hook)| may_guard(project, hook)).collect();
    let faults = Vec::from_iter(guarding.iter().zip(found.of_guards(&guarding, &hooks)));
    let mut guards = parallel::map_short(&faults, |((project, hook), faults)| {
        guard(project, hook, faults, found, excerpts)
    });
    let mut at = 0;
    for own in guarding.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let gates = cover::gates(own[0].0);
        for ((project, hook), guard) in own.iter().zip(&mut guards[at..]) {
            if let Some(gate) = gates.iter().find(|gate| gate.hook.id == hook.id) {
                guard.shut_while = gate.shut_while.iter().map(|state| excerpts.text(state)).collect();
                guard.opened_by = openers(project, gate, excerpts);
            }
            guard.open_routes = open_routes(guard, &excerpts.setting(project), coverage, found, excerpts);
            guard.status = standing(project, hook, guard, found);
        }
        at += own.len();
    }
    tell_apart(&mut guards, |guard| Some(guard.scope.join(", ").replace('`', "")));
    tell_apart(&mut guards, |guard| Some(format!("at {}", guard.event)));
    tell_apart(&mut guards, |guard| {
        (!guard.matcher.is_empty()).then(|| format!("on {}", clip(&guard.matcher, 40)))
    });
    tell_apart(&mut guards, |guard| Some(format!("for {}", guard.samples.first()?.call.replace('`', ""))));
    guards.sort_by_key(|guard| (guard.status == Standing::CannotTell, guard.status));
    guards
}

/// Adds a `detail` to the titles that several guards have, where it differs among them.
fn tell_apart(guards: &mut [Guard], detail: fn(&Guard) -> Option<String>) {
    let mut alike: BTreeMap<String, Vec<&mut Guard>> = BTreeMap::new();
    guards.iter_mut().for_each(|guard| alike.entry(guard.title.clone()).or_default().push(guard));
    for same in
        alike.into_values().filter(|same| same.windows(2).any(|pair| detail(pair[0]) != detail(pair[1])))
    {
        for guard in same {
            guard.title.extend(detail(guard).filter(|text| !text.is_empty()).map(|text| format!(", {text}")));
        }
    }
}

/// The coverage tries a few of a guard's calls, and the rules behind its findings try them all.
fn open_routes(
    guard: &Guard,
    scope: &Option<String>,
    coverage: &[Effect],
    found: &Found,
    excerpts: &Excerpts,
) -> Vec<String> {
    // A note of this rule says that the guard never meant to refuse the other command.
    let is_meant = |index: &usize| {
        !found.all[*index].is(known::UNCOVERED_EQUIVALENT) || found.all[*index].severity > Severity::Note
    };
    let own = coverage.iter().filter(|effect| effect.scope == *scope && effect.is_guarded_by(&guard.place));
    let tried = own.flat_map(Effect::open_routes).filter(|route| route.kind != RouteKind::Direct);
    let tried = tried.filter(|route| route.finding.as_ref().is_none_or(is_meant));
    let calls = |finding: &Finding| match &finding.witness {
        // The routes of the other rules are kinds of gap, and no calls.
        _ if finding.is(known::UNCOVERED_WRAPPER) => {
            finding.routes.iter().map(|route| excerpts.code(route)).collect()
        }
        Some(call) if !finding.routes.is_empty() => vec![excerpts.call(call)],
        _ => Vec::new(),
    };
    let named = guard.findings.iter().copied().filter(is_meant).flat_map(|index| calls(found.all[index]));
    let mut routes = Vec::new();
    named.chain(tried.map(|route| route.call.clone())).for_each(|route| push_new(&mut routes, route));
    routes
}

pub fn may_guard(project: &Project, hook: &Hook) -> bool {
    let profile = project.profile(hook);
    let could_refuse = matches!(hook.event.block, Block::Prevents | Block::Continues) && !hook.background;
    // A shared library may give a logger a refusal for when its own set-up fails.
    let stands_by =
        |entry: &Entry| matches!(entry.status, Status::Dead(Proof::Without(_) | Proof::WellFormed));
    let has_rule = profile.tries_to_refuse() || !profile.ledger.entries.iter().all(stands_by);
    project.is_guard(hook) && has_rule || could_refuse && profile.gap().is_some()
}

/// A program is there, or one that only looks at this machine works, and no rule warns of the opposite.
fn is_ordinary(row: &probe::Failure, found: &Found) -> bool {
    let severity = found.at(known::FAIL_OPEN, &row.loc).map(|index| found.all[index].severity);
    let is_program = row.fault.program().is_some_and(|name| name != HTTP && name != MODEL);
    let is_absent = matches!(row.fault, Fault::Absent(_));
    is_program && row.declared.is_none() && severity.map_or(is_absent, |severity| severity == Severity::Note)
}

fn guard(project: &Project, hook: &Hook, faults: &Faults, found: &Found, excerpts: &Excerpts) -> Guard {
    let profile = project.profile(hook);
    let rows = project.failures(hook);
    let (mut assumes, mut conditions) = (Vec::<Condition>::new(), Vec::new());
    for row in rows.iter().filter(|row| row.direction == Direction::Open) {
        let list = if is_ordinary(row, found) { &mut assumes } else { &mut conditions };
        let text =
            cover::needs(&row.fault).filter(|text| list.iter().all(|known| known.at.note.text != *text));
        list.extend(text.map(|text| condition(&text, &row.loc, row.declared.is_some(), found, excerpts)));
    }
    // The top of the page has these, once for all guards.
    let is_assumed = |index: &usize| {
        let is_its = |one: &Condition| one.finding == Some(*index);
        assumes.iter().any(is_its) && !conditions.iter().any(is_its)
    };
    let unassumed = |list: &[usize]| list.iter().copied().filter(|index| !is_assumed(index)).collect();
    let (findings, shared_findings) = (unassumed(&faults.own), unassumed(&faults.shared));
    let starts_only_at_root =
        rows.iter().any(|row| row.fault == Fault::Directory && hook.fields.loc().contains(&row.loc));
    let is_unstated = |index: &usize| {
        let finding = found.all[*index];
        finding.severity == Severity::Warning
            && weakens(finding)
            && finding.routes.is_empty()
            && conditions.iter().chain(&assumes).all(|one| one.finding != Some(*index))
            && !(finding.is(known::FRAGILE_PATH) && starts_only_at_root)
    };
    let warnings = faults.own.iter().chain(&faults.shared).copied().filter(is_unstated).collect();
    let (name, rules) = (excerpts.name(project, hook), ledger::of(project, hook, excerpts));
    let declaration =
        crate::decide::declaration(project.policy, hook).filter(|_| profile.declared().is_some());
    let failure = |row: &probe::Failure| Failure {
        fault: excerpts.text(&row.fault.to_string()),
        program: row.fault.program().map(str::to_owned),
        direction: row.direction,
        place: excerpts.place(&row.loc),
        declared: row.declared.as_ref().map(|(reason, _)| excerpts.text(reason)),
    };
    // The host always sends a whole payload, and a gate that decides as ever after a `cd` has not failed.
    let is_telling = |row: &&probe::Failure| match (&row.fault, row.direction) {
        (Fault::Missing(_), _) | (Fault::Directory, Direction::Degraded) => false,
        (Fault::Directory, Direction::Closed) => {
            let (world, call) = project.under(&row.fault, &row.payload);
            let answer = project.run_in(hook, &call, &world, Mode::All);
            !answer.refusals().any(|outcome| probe::refusal_site(outcome).is_some())
        }
        _ => true,
    };
    let scope = match &hook.origin.scope {
        Scope::Session => None,
        Scope::Skill { name, .. } => Some(format!("once the skill {} has been used", excerpts.code(name))),
        Scope::Agent(name) => Some(format!("inside the subagent {}", excerpts.code(name))),
    };
    Guard {
        title: name.clone(),
        name,
        host: hook.host(),
        place: excerpts.place(&hook.loc),
        event: &hook.event.name,
        common_event: hook.event.common_name(),
        matcher: clip(hook.matcher.text(), 120),
        matched: hook.event.matcher.as_deref().filter(|_| !hook.event.matches_tools()),
        layer: hook.origin.layer,
        scope: excerpts.setting(project).into_iter().chain(scope).collect(),
        status: Standing::CannotTell,
        starts: project.starts_as_committed(hook),
        complete: profile.ledger.is_complete(),
        declared: declaration.map(|entry| excerpts.note(&entry.loc, &entry.reason)),
        samples: rules.iter().filter_map(sample).collect(),
        rules,
        assumes,
        conditions,
        open_routes: Vec::new(),
        shut_while: Vec::new(),
        opened_by: Vec::new(),
        switched_off_by: switch(project, hook),
        failures: rows.iter().filter(is_telling).map(failure).collect(),
        not_analysed: profile.gap().map(|gap| excerpts.note(&gap.loc, &gap.reason)),
        findings,
        shared_findings,
        warnings,
    }
}

fn weakens(finding: &Finding) -> bool {
    !HARMLESS.iter().any(|rule| finding.is(rule)) && !finding.is_about_order()
}

fn standing(project: &Project, hook: &Hook, guard: &Guard, found: &Found) -> Standing {
    let profile = project.profile(hook);
    let findings = guard.findings.iter().chain(&guard.shared_findings).map(|index| found.all[*index]);
    let worst = findings.filter(|one| weakens(one)).map(|one| one.severity).max();
    let is_meant = !profile.lost.is_empty() || !profile.undelivered.is_empty();
    match () {
        () if worst == Some(Severity::Error) => Standing::Broken,
        () if profile.witnesses.is_empty() && is_meant && worst.is_some() && guard.not_analysed.is_none() => {
            Standing::Broken
        }
        () if profile.witnesses.is_empty() => Standing::CannotTell,
        () if !project.starts_as_committed(hook) => Standing::Broken,
        () if guard.not_analysed.is_some() => Standing::CannotTell,
        () if !guard.conditions.is_empty()
            || guard.declared.is_some()
            || !guard.open_routes.is_empty()
            || worst == Some(Severity::Warning) =>
        {
            Standing::HoldsOnlyWhile
        }
        () => Standing::Holds,
    }
}

fn sample(rule: &Rule) -> Option<Sample> {
    let call = rule.call.clone().filter(|_| rule.action != Action::Exempts)?;
    Some(Sample { call, action: rule.action.verb(), message: rule.message.clone() })
}

fn openers(project: &Project, gate: &Gate, excerpts: &Excerpts) -> Vec<String> {
    let mut files: IndexMap<String, Vec<String>> = IndexMap::new();
    for evidence in &gate.evidence {
        let writer = |opener: &cover::Opener| {
            let hook = excerpts.code(&excerpts.name(project, opener.hook));
            format!(" {hook} writes it on {}.", excerpts.call(opener.payload.value()))
        };
        let file = excerpts.code(&excerpts.path(&evidence.path));
        files.entry(file).or_default().extend(evidence.openers.iter().map(writer));
    }
    // The gate was found on a few calls. Others may wait for a file of their own at the same line.
    for (entry, witness) in project.ledger(gate.hook).witnessed() {
        let awaited = entry.conditions().into_iter().filter(|choice| {
            choice.claim == Claim::Exists
                && !choice.answer
                && gate.evidence.iter().any(|own| own.loc == choice.loc)
        });
        for source in awaited.flat_map(|choice| &choice.sources) {
            if let Source::File(path) = source
                && witness.payload.path().is_none_or(|own| path != Path::new(own))
            {
                files.entry(excerpts.code(&excerpts.path(path))).or_default();
            }
        }
    }
    let line = |(file, writers): (String, Vec<String>)| {
        format!("{file}, so whoever can write there decides.{}", writers.concat())
    };
    files.into_iter().map(line).collect()
}

fn switch(project: &Project, hook: &Hook) -> &'static str {
    let in_repository = || {
        hook.label().contains("CLAUDE_PROJECT_DIR")
            || project
                .scripts_of(hook)
                .iter()
                .any(|path| path.starts_with(project.dir.join(&hook.host().facts().folder)))
    };
    match hook.origin.layer {
        Layer::Managed if in_repository() => "Anyone who can edit its script, which lies in the repository.",
        Layer::Managed => "Only an administrator.",
        Layer::Plugin if hook.origin.plugin.as_ref().is_some_and(|plugin| plugin.forced) => {
            "Only an administrator, or the plugin's author."
        }
        Layer::Plugin => "Any developer, by disabling the plugin.",
        Layer::Project if !hook.host().is_claude() => "Any developer, by editing the file.",
        Layer::Project => {
            "Any developer, with `disableAllHooks` in their own settings or by editing the file."
        }
        Layer::User | Layer::Local => "The one person whose settings hold it. Nobody else has this guard.",
        Layer::Flag => "Whoever starts the agent, by leaving out `--settings`.",
        Layer::Code => "Anyone who can change the code that starts the agent.",
    }
}

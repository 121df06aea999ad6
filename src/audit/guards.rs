//! Each guard: what it refuses, how it stands, what opens it, and which way it fails.

use serde::Serialize;

use super::claims::{Condition, condition};
use super::coverage::Effect;
use super::excerpts::{self, Excerpts};
use super::{Note, push_new};
use crate::decide::clip;
use crate::host::{Block, Verdict};
use crate::interpreter::{Mode, World};
use crate::policy::Severity;
use crate::probe::cover::{self, Gate, RouteKind, Standing};
use crate::probe::{self, Direction, Fault, Profile};
use crate::replay::Place;
use crate::rules::{self, Finding, Project};
use crate::settings::{Hook, Layer, Scope};
use crate::source::Loc;

/// Sample calls that are kept for one guard.
const SAMPLES: usize = 6;

/// A hook that refuses something, means to, or might.
#[derive(Serialize)]
pub struct Guard {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub event: &'static str,
    pub matcher: String,
    pub layer: Layer,
    /// Where or when it is in force, unless that is everywhere in the repository.
    pub scope: Vec<String>,
    pub status: Standing,
    pub samples: Vec<Sample>,
    pub conditions: Vec<Condition>,
    /// Calls that reach what it guards, and that nothing refuses.
    pub open_routes: Vec<String>,
    /// The states in which it refuses, and what ends them.
    pub shut_while: Vec<String>,
    pub opened_by: Vec<String>,
    pub switched_off_by: &'static str,
    pub failures: Vec<Failure>,
    pub not_analysed: Option<Note>,
    pub findings: Vec<usize>,
}

#[derive(PartialEq, Serialize)]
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
pub fn of(projects: &[&Project], coverage: &[Effect], found: &[&Finding], excerpts: &Excerpts) -> Vec<Guard> {
    let (hooks, mut guards) = (excerpts::hooks(projects), Vec::new());
    for project in projects {
        let gates = cover::gates(project);
        let own =
            hooks.iter().filter(|(owner, hook)| std::ptr::eq(*owner, *project) && may_guard(project, hook));
        for (_, hook) in own {
            let mut guard = guard(project, hook, found, excerpts);
            if let Some(gate) = gates.iter().find(|gate| gate.hook.id == hook.id) {
                guard.shut_while =
                    gate.shut_while.iter().map(|state| excerpts.text(&briefly(state))).collect();
                guard.opened_by = openers(project, gate, excerpts);
            }
            for route in coverage
                .iter()
                .filter(|effect| effect.is_guarded_by(&guard.place))
                .flat_map(Effect::open_routes)
            {
                if route.kind != RouteKind::Direct {
                    push_new(&mut guard.open_routes, route.call.clone());
                }
            }
            guard.status = standing(project, hook, &guard, found);
            guards.push(guard);
        }
    }
    guards.sort_by_key(|guard| (guard.status == Standing::CannotTell, guard.status));
    guards
}

fn may_guard(project: &Project, hook: &Hook) -> bool {
    let could_refuse = matches!(hook.event.block, Block::Prevents | Block::Continues) && !hook.background;
    project.is_guard(hook) || could_refuse && project.profile(hook).gap().is_some()
}

fn guard(project: &Project, hook: &Hook, found: &[&Finding], excerpts: &Excerpts) -> Guard {
    let profile = project.profile(hook);
    let rows = project.failures(hook);
    let mut conditions: Vec<Condition> = Vec::new();
    for row in rows.iter().filter(|row| row.direction == Direction::Open) {
        let text = cover::needs(&row.fault)
            .filter(|text| conditions.iter().all(|known| known.at.note.text != *text));
        conditions
            .extend(text.map(|text| condition(&text, &row.loc, row.declared.is_some(), found, excerpts)));
    }
    let failure = |row: &probe::Failure| Failure {
        fault: excerpts.text(&row.fault.to_string()),
        program: row.fault.program().map(str::to_owned),
        direction: row.direction,
        place: excerpts.place(&row.loc),
        declared: row.declared.as_ref().map(|(reason, _)| excerpts.text(reason)),
    };
    // The host always sends a whole payload, and a gate that decides as ever after a `cd` has not failed.
    let is_telling = |row: &&probe::Failure| {
        !matches!(
            (&row.fault, row.direction),
            (Fault::Missing(_), _) | (Fault::Directory, Direction::Degraded)
        )
    };
    let scope = match &hook.origin.scope {
        Scope::Session => None,
        Scope::Skill { name, .. } => Some(format!("once the skill {} has been used", excerpts.code(name))),
        Scope::Agent(name) => Some(format!("inside the subagent {}", excerpts.code(name))),
    };
    Guard {
        name: excerpts.name(project, hook),
        place: excerpts.place(&hook.loc),
        event: &hook.event.name,
        matcher: clip(hook.matcher.text(), 120),
        layer: hook.origin.layer,
        scope: excerpts.setting(project).into_iter().chain(scope).collect(),
        status: Standing::CannotTell,
        samples: samples(&profile, excerpts),
        conditions,
        open_routes: Vec::new(),
        shut_while: Vec::new(),
        opened_by: Vec::new(),
        switched_off_by: switch(project, hook),
        failures: rows.iter().filter(is_telling).map(failure).collect(),
        not_analysed: profile.gap().map(|gap| excerpts.note(&gap.loc, &gap.reason)),
        findings: (0..found.len()).filter(|index| concerns(found[*index], hook, &profile)).collect(),
    }
}

fn concerns(finding: &Finding, hook: &Hook, profile: &Profile) -> bool {
    let refuses_at = |loc: &Loc| profile.witnesses.iter().any(|witness| witness.site == *loc);
    finding.rule != "unenforced-rule"
        && (excerpts::names(finding, hook)
            || finding.places().any(refuses_at)
            || finding.rule == "dead-matcher"
                && hook.matcher_loc.as_ref().is_some_and(|matcher| matcher.contains(&finding.loc)))
}

fn standing(project: &Project, hook: &Hook, guard: &Guard, found: &[&Finding]) -> Standing {
    let profile = project.profile(hook);
    let really = |witness: &probe::Witness| {
        !project.run_in(hook, &witness.payload, &World::default(), Mode::All).never_refuses()
    };
    // A hook that is slow, or that races with another, still refuses what it means to.
    let weakens = |finding: &&Finding| {
        !["latency-tax", "over-blocking", "lost-message", "stop-loop"].contains(&finding.rule)
            && rules::all().all(|(stage, rule)| rule.id != finding.rule || stage != "order")
    };
    let worst =
        guard.findings.iter().map(|index| found[*index]).filter(weakens).map(|one| one.severity).max();
    let is_meant = !profile.lost.is_empty() || !profile.undelivered.is_empty();
    match () {
        () if worst == Some(Severity::Error) => Standing::Broken,
        () if profile.witnesses.is_empty() && is_meant && worst.is_some() && guard.not_analysed.is_none() => {
            Standing::Broken
        }
        () if profile.witnesses.is_empty() => Standing::CannotTell,
        () if !profile.witnesses.iter().take(SAMPLES).any(really) => Standing::Broken,
        () if guard.not_analysed.is_some() => Standing::CannotTell,
        () if !guard.conditions.is_empty()
            || !guard.open_routes.is_empty()
            || worst == Some(Severity::Warning) =>
        {
            Standing::HoldsOnlyWhile
        }
        () => Standing::Holds,
    }
}

fn samples(profile: &Profile, excerpts: &Excerpts) -> Vec<Sample> {
    let said = |text: &str| clip(&excerpts.text(text), 200);
    let refused = |witness: &probe::Witness| Sample {
        call: excerpts.refused(witness),
        action: match witness.outcome().verdict() {
            Verdict::Ask => "asks about",
            _ if witness.answer.always_refuses() => "refuses",
            _ => "can refuse",
        },
        message: said(witness.outcome().said()),
    };
    // One call for each line that refuses comes before a second for any.
    let mut ranked: Vec<_> = profile.witnesses.iter().enumerate().collect();
    ranked.sort_by_key(|(at, witness)| {
        profile.witnesses[..*at].iter().filter(|earlier| earlier.site == witness.site).count()
    });
    let lost = profile.lost.iter().map(|(payload, intent)| Sample {
        call: excerpts.call(payload.value()),
        action: "means to refuse",
        message: said(&intent.message),
    });
    let unseen = profile.undelivered.iter().filter(|_| profile.witnesses.is_empty());
    let unseen = unseen.map(|witness| Sample { action: "means to refuse", ..refused(witness) });
    let mut samples: Vec<Sample> = Vec::new();
    for sample in ranked.into_iter().map(|(_, witness)| refused(witness)).chain(lost).chain(unseen) {
        if samples.len() < SAMPLES && samples.iter().all(|known| known.call != sample.call) {
            samples.push(sample);
        }
    }
    samples
}

/// Keeps the two ends of "field `a` of an item of field `b` of the JSON of the output of `c`".
fn briefly(state: &str) -> String {
    let field = state.strip_prefix("field ").and_then(|rest| rest.split_once(" of "));
    let ends = field.and_then(|(name, rest)| Some((name, rest.split_once("the JSON of ")?.1)));
    ends.map_or(state.to_owned(), |(name, source)| format!("{name} in {source}"))
}

fn openers(project: &Project, gate: &Gate, excerpts: &Excerpts) -> Vec<String> {
    let asked =
        gate.demands.iter().map(|command| format!("It tells the agent to run {}.", excerpts.code(command)));
    let mut lines: Vec<String> = asked.collect();
    for evidence in &gate.evidence {
        let file = excerpts.code(&excerpts.path(&evidence.path));
        let writer = |opener: &cover::Opener| {
            let (hook, call) =
                (excerpts.code(&excerpts.name(project, opener.hook)), excerpts.call(opener.payload.value()));
            format!("It trusts the file {file}, which {hook} writes on {call}.")
        };
        lines.extend(evidence.openers.iter().map(writer));
        lines.extend(
            evidence.openers.is_empty().then(|| format!("It trusts the file {file}, which no hook writes.")),
        );
    }
    lines
}

fn switch(project: &Project, hook: &Hook) -> &'static str {
    let in_repository = || {
        hook.label().contains("CLAUDE_PROJECT_DIR")
            || project.scripts_of(hook).iter().any(|path| path.starts_with(project.dir.join(".claude")))
    };
    match hook.origin.layer {
        Layer::Managed if in_repository() => "Anyone who can edit its script, which lies in the repository.",
        Layer::Managed => "Only an administrator.",
        Layer::Plugin if hook.origin.plugin.as_ref().is_some_and(|plugin| plugin.forced) => {
            "Only an administrator, or the plugin's author."
        }
        Layer::Plugin => "Any developer, by disabling the plugin.",
        Layer::Project => {
            "Any developer, with `disableAllHooks` in their own settings or by editing the file."
        }
        Layer::User | Layer::Local => "The one person whose settings hold it. Nobody else has this guard.",
        Layer::Flag => "Whoever starts the agent, by leaving out `--settings`.",
        Layer::Code => "Anyone who can change the code that starts the agent.",
    }
}

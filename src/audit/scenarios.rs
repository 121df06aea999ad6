//! The policy's scenarios, and what became of each.

use serde::Serialize;

use super::{Excerpts, Note, Quote};
use crate::decide::{declaration, parse_call};
use crate::policy;
use crate::rules::Project;
use crate::scenario;
use crate::source::{Place, System};

#[derive(Serialize)]
pub struct Scenario {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub status: Status,
    /// Where it is run, unless that is Claude Code at the repository's root.
    pub scope: Option<String>,
    /// Each call, with the verdict that it expects.
    pub steps: Vec<String>,
    pub failure: Option<String>,
    /// The lines that decided the step that failed.
    pub decided: Vec<Quote>,
    /// Hooks whose writes the later steps do not see.
    pub not_analysed: Vec<Note>,
    /// The `[[declared-hook]]` entries that answer for a hook on one of its calls.
    pub declared: Vec<Note>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Failed,
    /// No step expects anything.
    Skipped,
    Passed,
}

pub fn of(projects: &[&Project], excerpts: &Excerpts) -> Vec<Scenario> {
    let stating = projects.iter().filter(|project| project.owns_policy);
    stating
        .flat_map(|project| project.policy.scenarios.iter().map(|one| run(project, one, excerpts)))
        .collect()
}

/// On each system that the policy names, until it fails.
fn run(project: &Project, written: &policy::Scenario, excerpts: &Excerpts) -> Scenario {
    let mut result = Scenario {
        name: excerpts.text(&written.name),
        place: excerpts.place(&written.loc),
        status: Status::Skipped,
        scope: excerpts.setting(project),
        steps: steps(written, excerpts),
        failure: None,
        decided: Vec::new(),
        not_analysed: Vec::new(),
        declared: declared(project, written, excerpts),
    };
    let systems =
        Some(&project.policy.systems[..]).filter(|named| !named.is_empty()).unwrap_or(&[System::Linux]);
    for system in systems {
        let trial = match scenario::run(project, written, *system) {
            Ok(trial) => trial,
            Err(error) => {
                return Scenario {
                    status: Status::Failed,
                    failure: Some(excerpts.text(&error.message)),
                    ..result
                };
            }
        };
        result.not_analysed = trial.gaps.iter().map(|gap| excerpts.note(&gap.loc, &gap.reason)).collect();
        if let Some(failure) = &trial.failure {
            let on =
                if *system == System::Linux { String::new() } else { format!("on {}, ", system.title()) };
            let advice = failure.unstated().map_or(String::new(), |advice| format!(". {advice}"));
            result.failure = Some(excerpts.text(&format!("{on}{}{advice}", failure.summary())));
            result.decided =
                failure.decided().into_iter().map(|(loc, said)| excerpts.quote(loc, said)).collect();
            return Scenario { status: Status::Failed, ..result };
        }
        result.status = if trial.checked > 0 { Status::Passed } else { Status::Skipped };
    }
    result
}

fn steps(written: &policy::Scenario, excerpts: &Excerpts) -> Vec<String> {
    let mut lines = Vec::new();
    for step in &written.steps {
        let wait = jiff::SignedDuration::from_secs(i64::try_from(step.wait.as_secs()).unwrap_or(i64::MAX));
        lines.extend((!wait.is_zero()).then(|| format!("wait {wait:#}")));
        lines.extend(step.call.iter().map(|step| {
            let event = step
                .event
                .as_ref()
                .map_or(String::new(), |event| format!(" at {}", excerpts.code(&event.text)));
            let expects = step.expect.map_or(String::new(), |verdict| format!(" expects `{verdict}`"));
            format!("{}{event}{expects}", excerpts.code(&step.call.text))
        }));
    }
    lines
}

fn declared(project: &Project, written: &policy::Scenario, excerpts: &Excerpts) -> Vec<Note> {
    let steps =
        || written.steps.iter().filter_map(|step| step.call.as_ref()).filter(|step| step.expect.is_some());
    let declared = project.settings.hooks.iter().filter_map(|hook| {
        let entry = declaration(project.policy, hook)?;
        let sees = |step: &policy::ScenarioCall| {
            let event = step.event.as_ref().and_then(|name| hook.host().event(&name.text));
            let call = parse_call(&step.call.text, event.unwrap_or(hook.host().before_tool()), project.dir);
            call.is_ok_and(|call| call.event.coincides_with(hook.event) && project.delivers(hook, &call))
        };
        steps().any(sees).then(|| excerpts.note(&entry.loc, &excerpts.code(&excerpts.name(project, hook))))
    });
    declared.collect()
}

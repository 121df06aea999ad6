//! A step of a scenario gets another verdict than it expects.

use crate::policy::Scenario;
use crate::rules::{Finding, Project, Rule, describe};
use crate::scenario::{self, Failure};
use crate::source::{Gap, System};

pub const RULE: Rule = rule!("failed-scenario", check);

fn check(project: &Project) -> Vec<Finding> {
    let scenarios = project.policy.scenarios.iter().filter(|_| project.owns_policy);
    let systems =
        if project.policy.systems.is_empty() { &[System::Linux] } else { &project.policy.systems[..] };
    scenarios
        .filter_map(|scenario| systems.iter().find_map(|system| of_scenario(project, scenario, *system)))
        .collect()
}

fn of_scenario(project: &Project, scenario: &Scenario, system: System) -> Option<Finding> {
    let host = project.settings.host;
    let trial = match scenario::run(project, scenario, system) {
        Ok(trial) => trial,
        // Steps are spelled as for Claude Code, and another host may lack their tool or event.
        Err(error) if !host.is_claude() => {
            project
                .cover_gaps
                .add([Gap::new(error.loc, format!("this scenario is not run on {host}: {}", error.message))]);
            return None;
        }
        Err(error) => return Some(Finding::error(&error.loc, error.message).key(&scenario.name)),
    };
    for gap in &trial.gaps {
        let reason =
            format!("later steps of \"{}\" do not see what it writes: {}", scenario.name, gap.reason);
        project.cover_gaps.add([Gap::new(gap.loc.clone(), reason)]);
    }
    Some(finding(scenario, &trial.failure?, system))
}

fn finding(scenario: &Scenario, failure: &Failure, system: System) -> Finding {
    let host =
        Some(failure.payload.host()).filter(|host| !host.is_claude()).map(|host| format!(" with {host}"));
    let on = (system != System::Linux).then(|| format!(" on {}", system.title()));
    let on: String = host.into_iter().chain(on).collect();
    let message = format!("{} fails{on}: {}", describe::quote(&scenario.name), failure.summary());
    let help = failure
        .unstated()
        .unwrap_or("Mend the hook, or correct the step. `hookproof test` runs the scenarios alone.".into());
    let finding = Finding::error(&failure.step.call.loc, message)
        .help(help)
        .shown_by(&failure.payload)
        .key(&scenario.name);
    failure.decided().into_iter().fold(finding, |finding, (loc, _)| finding.related(loc, "decided here"))
}

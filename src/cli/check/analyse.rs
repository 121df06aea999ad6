//! One analysis of one version of a folder.

use super::Args;
use crate::cli::Error;
use crate::cli::options::Opened;
use crate::policy::{Policy, Severity};
use crate::rules::{Analysis, Project, Repository, Rule};
use crate::triage::{self, Choices};

/// Which rules run, and what they may start from.
#[derive(Clone, Copy)]
pub struct Plan<'p> {
    pub choices: &'p Choices,
    /// Narrows the rules that the flags and the policy select. It gets each with its stage.
    pub needs: &'p dyn Fn(&str, &Rule) -> bool,
    /// Another version that has been analysed, whose work is kept where nothing differs.
    pub other: Option<(&'p Repository<'p>, &'p [Project<'p>])>,
}

impl<'p> Plan<'p> {
    pub fn of(choices: &'p Choices) -> Self {
        Self { choices, needs: &|_, _| true, other: None }
    }
}

/// Runs the rules, and lends what they ran on.
pub fn analysed<T>(
    opened: &Opened,
    args: &Args,
    plan: Plan,
    then: impl for<'a> FnOnce(&'a Repository<'a>, &'a [Project<'a>], Analysis) -> Result<T, Error>,
) -> Result<T, Error> {
    // The process is about to end, which frees everything much sooner.
    let is_last = args.paths.len() <= 1 && !args.fix;
    let (mut repository, mut own_repository, mut own_units) = (opened.repository(), None, None);
    if let Some((other, _)) = plan.other {
        repository.scripts.share_parses_of(&other.scripts);
    }
    let repository = held(repository, &mut own_repository, is_last);
    let units = held(repository.units(), &mut own_units, is_last);
    let mut projects = repository.projects(units);
    let notes = args.min_severity.min(args.fail_on) == Severity::Note;
    for project in &mut projects {
        project.wants_notes =
            notes || [project.policy, &opened.policy].into_iter().any(Policy::ranks_or_waives);
    }
    plan.other.into_iter().for_each(|(_, analysed)| triage::adopt_results(&projects, analysed));
    let selected = |rule: &Rule| plan.choices.selects(rule.id, &opened.policy);
    // A fault of loading shows in the settings alone.
    let probes =
        plan.choices.strict || crate::rules::all().any(|(stage, rule)| stage != "load" && selected(rule));
    let wanted = |stage: &str, rule: &Rule| selected(rule) && (plan.needs)(stage, rule);
    let mut analysis = Analysis::of_rules(repository, &projects, &wanted, probes);
    // A comment that fits no finding may be there for a note. The hooks' runs are kept, so looking again is cheap.
    if !notes && triage::has_idle_comment(&opened.tree, &analysis.findings) {
        projects.iter_mut().for_each(|project| project.wants_notes = true);
        analysis = Analysis::of_rules(repository, &projects, &wanted, probes);
    }
    let result = then(repository, &projects, analysis);
    if is_last {
        std::mem::forget(projects);
    }
    result
}

/// `value`, kept in `slot` or else `for_ever`.
fn held<T>(value: T, slot: &mut Option<T>, for_ever: bool) -> &T {
    if for_ever { Box::leak(Box::new(value)) } else { slot.insert(value) }
}

//! Runs every rule on every project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Finding, Project, Repository, Rule};
use crate::host::Block;
use crate::policy::Severity;
use crate::settings::{Hook, Layer};
use crate::source::{self, Gap, Loc, parallel, paths};

/// Nothing in a template is live. That a file is never loaded is itself the fault, though.
const UNLOADED: &str = "unloaded-config";

/// What the rules found, before any waiver or filter.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// Worst first, then by place.
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    /// Those of `gaps` that lie in a live hook that could refuse something, each with its handler's place.
    pub blind_guards: Vec<(Gap, Loc)>,
    /// The files that were read for settings or hooks, and are live.
    pub layers: BTreeSet<(Layer, PathBuf)>,
    /// Hooks in force, outside templates.
    pub hooks: usize,
    pub template_hooks: usize,
    pub lost_hooks: usize,
}

type Wanted<'w> = &'w dyn Fn(&str, &Rule) -> bool;

/// A piece of the analysis that one thread does.
enum Task<'p, 'a> {
    Probe(&'p Project<'a>, &'a Hook),
    Check(&'p Project<'a>, &'static Rule),
}

impl Analysis {
    pub fn of(repository: &Repository, projects: &[Project]) -> Self {
        Self::of_rules(repository, projects, &|_, _| true, true)
    }

    /// `wanted` gets each rule with its stage. Without `probes`, a hook is interpreted only if a rule asks about it,
    /// and what could not be followed in the hooks is not listed.
    pub fn of_rules(repository: &Repository, projects: &[Project], wanted: Wanted, probes: bool) -> Self {
        let tasks = tasks(projects, wanted, probes);
        let spread =
            if matches!(tasks.first(), Some(Task::Probe(..))) { parallel::map } else { parallel::map_short };
        let done = spread(&tasks, |task: &Task| match task {
            Task::Probe(project, hook) => {
                project.profile(hook);
                Vec::new()
            }
            Task::Check(project, rule) => findings(project, rule),
        });
        let of = tasks.iter().map(|(Task::Probe(project, _) | Task::Check(project, _))| *project);
        let mut analysis = Self { findings: super::hosts::merge(of.zip(done)), ..Self::default() };
        let mut seen = BTreeSet::new();
        projects.iter().for_each(|project| analysis.take_stock(project, probes, &mut seen));
        let tree = repository.tree;
        analysis.gaps.extend(repository.platform.gaps());
        analysis.gaps.extend(tree.shortfall().map(|reason| Gap::new(Loc::of_path(tree.root()), reason)));
        analysis.gaps.sort();
        analysis.gaps.dedup_by(|a, b| a.loc == b.loc);
        analysis.order_findings(tree.root());
        analysis
    }

    /// `seen` keeps a layer that several projects share from being counted twice.
    fn take_stock(&mut self, project: &Project, probes: bool, seen: &mut BTreeSet<Loc>) {
        let settings = project.settings;
        let hooks = settings.hooks.iter().filter(|hook| seen.insert(hook.loc.clone())).count();
        *if settings.template { &mut self.template_hooks } else { &mut self.hooks } += hooks;
        if project.is_skipped() {
            return;
        }
        self.gaps.extend(settings.gaps.iter().cloned().chain(project.registry.gaps()));
        self.gaps.extend(project.cover_gaps.all());
        for (hook, gap) in probes.then(|| project.gaps()).into_iter().flatten() {
            if !settings.template
                && matches!(hook.event.block, Block::Prevents | Block::Continues)
                && !hook.background
            {
                self.blind_guards.push((gap.clone(), hook.loc.clone()));
            }
            self.gaps.push(gap);
        }
        if !settings.template {
            self.lost_hooks += settings.lost().filter(|(lost, _)| seen.insert(lost.loc.clone())).count();
            self.layers.extend(
                settings.sources.iter().map(|source| (source.origin.layer, source.file.path.clone())),
            );
        }
    }

    /// Sorts the findings, keeps one for each cause, and gives each its fingerprint.
    pub fn order_findings(&mut self, root: &std::path::Path) {
        let findings = &mut self.findings;
        findings.sort_by(|a, b| {
            (b.severity, &a.loc, a.rule, a.template, &a.message)
                .cmp(&(a.severity, &b.loc, b.rule, b.template, &b.message))
        });
        let mut causes = BTreeSet::new();
        findings.retain(|finding| causes.insert((finding.rule, finding.loc.clone(), finding.key.clone())));
        // One script may be registered in several places.
        findings.dedup_by(|a, b| (a.rule, &a.loc, &a.message) == (b.rule, &b.loc, &b.message));
        let mut copies = BTreeMap::new();
        for finding in findings {
            let name =
                format!("{}\0{}\0{}", finding.rule, paths::relative(finding.loc.path(), root), finding.key);
            let copy: &mut usize = copies.entry(name.clone()).or_default();
            finding.fingerprint = source::sha256(format!("{name}\0{copy}").as_bytes())[..16].to_owned();
            *copy += 1;
        }
    }
}

/// The long ones first, and those that wait for no other before those that do.
fn tasks<'p, 'a>(projects: &'p [Project<'a>], wanted: Wanted, probes: bool) -> Vec<Task<'p, 'a>> {
    let judged = || projects.iter().filter(|project| probes && !project.is_skipped());
    let mut hooks: Vec<_> =
        judged().flat_map(|project| project.settings.hooks.iter().map(move |hook| (project, hook))).collect();
    // Hooks of one project share files, so that one would wait for the other's parse.
    hooks.sort_by_key(|(_, hook)| (hook.event.block != Block::Prevents, hook.id));
    let mut rules: Vec<_> = super::all().filter(|(stage, rule)| wanted(stage, rule)).collect();
    rules.sort_by_key(|(stage, rule)| (rule.id != "direct-client", *stage != "load", *stage != "cover"));
    let checks = rules.into_iter().flat_map(|(_, rule)| {
        let runs = move |project: &&Project| !project.is_skipped() || rule.id == UNLOADED;
        projects.iter().filter(runs).map(move |project| Task::Check(project, rule))
    });
    hooks.into_iter().map(|(project, hook)| Task::Probe(project, hook)).chain(checks).collect()
}

fn findings(project: &Project, rule: &'static Rule) -> Vec<Finding> {
    let mut found = (rule.check)(project);
    for finding in &mut found {
        finding.rule = rule.id;
        if project.settings.template && rule.id != UNLOADED {
            (finding.severity, finding.template) = (Severity::Note, true);
        }
    }
    found
}

//! Everything that decides whether a finding counts: flags, policies, comments and the baseline.

use std::path::{Path, PathBuf};

use jiff::civil::Date;

use super::comments::{self, Directive};
use super::{Choices, Waived, Waiver, baseline};
use crate::policy::{Error, Policy, Reviewed, Stated};
use crate::rules::{Finding, Project, Repository};
use crate::source::{Gap, Loc, ReadError, Tree, machine};

pub struct Config<'a> {
    tree: &'a Tree,
    pub choices: &'a Choices,
    root: &'a Policy,
    /// The root's policy, then those of nested projects, each with the folder that it governs.
    pub policies: Vec<(&'a Path, &'a Policy)>,
    pub comments: Vec<Directive>,
    pub waivers: Vec<Waiver>,
    pub baseline: PathBuf,
    pub today: Date,
}

impl<'a> Config<'a> {
    pub fn new(
        repository: &Repository<'a>,
        projects: &'a [Project<'a>],
        choices: &'a Choices,
    ) -> Result<Self, Error> {
        let (tree, root) = (repository.tree, repository.policy);
        let nested = projects.iter().filter(|project| project.owns_policy && project.dir != tree.root());
        let mut policies = vec![(tree.root(), root)];
        policies.extend(nested.map(|project| (project.dir, project.policy)));
        policies.sort_by_key(|(dir, _)| *dir);
        policies.dedup_by_key(|(dir, _)| *dir);
        let comments: Vec<Directive> = tree.files_read().iter().flat_map(comments::directives).collect();
        let mut waivers = Vec::new();
        for (dir, policy) in &policies {
            // Each nested policy has its own copy of the central one.
            let own = policy
                .suppressions
                .iter()
                .filter(|entry| *dir == tree.root() || !root.is_central(&entry.loc));
            waivers.extend(own.map(|entry| Waiver::of_policy(entry, (*dir != tree.root()).then_some(dir))));
        }
        waivers.extend(comments.iter().flat_map(Waiver::of_comment).flatten());
        let baseline = choices.baseline_in(tree.root());
        if !choices.no_baseline {
            tree.allow(&baseline);
            match tree.read(&baseline) {
                Ok(file) => waivers.extend(baseline::parse(&file)?),
                Err(ReadError::Missing) => {}
                Err(cause) => {
                    return Err(Error::new(&Loc::of_path(&baseline), format!("cannot be read: {cause}")));
                }
            }
        }
        Ok(Self { tree, choices, root, policies, comments, waivers, baseline, today: machine::today() })
    }

    /// The findings that count, worst first, at their configured severities. The waived go to `waived`.
    pub fn sift(&self, findings: Vec<Finding>, waived: &mut Vec<Waived>) -> Vec<Finding> {
        let mut kept = Vec::new();
        for finding in findings.into_iter().filter_map(|finding| self.ranked(finding)) {
            let counts = |waiver: &&Waiver| !waiver.is_expired(self.today) && self.may_waive(waiver);
            match self.waivers.iter().filter(|waiver| waiver.matches(&finding)).find(counts) {
                Some(waiver) => waived.push(Waived { finding, waiver: waiver.clone() }),
                None => kept.push(finding),
            }
        }
        kept.sort_by(|left, right| (right.severity, &left.loc).cmp(&(left.severity, &right.loc)));
        kept
    }

    /// `None` when its rule is off or its file is excluded.
    fn ranked(&self, mut finding: Finding) -> Option<Finding> {
        let (rule, path) = (finding.rule, finding.loc.path());
        if !self.is_on(rule, path) || self.excludes(path, self.root.locks(rule)) {
            return None;
        }
        let stated = self
            .governing(path)
            .flat_map(|policy| &policy.severity)
            .filter(|entry| entry.rule == rule)
            .last();
        // Nothing in a template is live, so no policy makes it fail a gate.
        if let Some(entry) = stated.filter(|_| !finding.template) {
            finding.severity = entry.severity;
        }
        Some(finding)
    }

    pub fn is_on(&self, rule: &str, path: &Path) -> bool {
        let is_forced = self.root.locks(rule) || !self.choices.select.is_empty();
        self.choices.selects(rule, self.root)
            && (is_forced || self.governing(path).all(|policy| wants(policy, rule)))
    }

    /// For a `locked` rule only the central policy's excludes count.
    pub fn excludes(&self, path: &Path, locked: bool) -> bool {
        let mut globs = self.governing(path).flat_map(|policy| &policy.exclude);
        globs.any(|glob| glob.matches(path) && (!locked || self.root.is_central(&glob.loc)))
    }

    pub fn is_central(&self, loc: &Loc) -> bool {
        self.root.is_central(loc)
    }

    pub fn may_waive(&self, waiver: &Waiver) -> bool {
        !self.root.locks(&waiver.rule) || self.is_central(&waiver.loc)
    }

    pub fn reviews(&self) -> impl Iterator<Item = &'a Reviewed> {
        self.policies.iter().flat_map(|(_, policy)| &policy.reviewed)
    }

    pub fn is_current(&self, review: &Reviewed) -> bool {
        self.tree.sha256(&review.path).is_ok_and(|hash| hash == review.sha256)
    }

    /// The review of the file in which the analysis gave up, or of the script that it could not enter there.
    pub fn review_of(&self, gap: &Gap, projects: &[Project]) -> Option<&'a Reviewed> {
        let starts = |review: &Reviewed| {
            let mut blind =
                projects.iter().flat_map(|project| project.gaps().map(move |found| (project, found)));
            blind.any(|(project, (hook, own))| {
                own.loc == gap.loc && project.scripts_of(hook).last() == Some(&review.path)
            })
        };
        self.reviews()
            .find(|review| (review.path == gap.loc.path() || starts(review)) && self.is_current(review))
    }

    /// Outermost first. The root's policy also governs the layers outside the repository.
    fn governing(&self, path: &Path) -> impl Iterator<Item = &'a Policy> {
        let inside = move |dir: &Path| dir == self.tree.root() || path.starts_with(dir);
        self.policies.iter().filter(move |(dir, _)| inside(dir)).map(|(_, policy)| *policy)
    }
}

/// Whether the policy's own `select` and `ignore` leave the rule on.
pub fn wants(policy: &Policy, rule: &str) -> bool {
    let names = |list: &[Stated]| list.iter().any(|named| named.text == rule);
    (policy.select.is_empty() || names(&policy.select)) && !names(&policy.ignore)
}

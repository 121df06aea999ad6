//! From what the rules found to what counts: chosen rules, waivers, what a change introduces, and fixes.

pub mod baseline;
mod change;
mod comments;
mod config;
mod fix;
mod lines;
mod loss;
mod pair;
mod posture;
mod relaxed;
mod unused;
mod waiver;
pub mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use change::Change;
pub use fix::Fixer;
pub use loss::newly_refused;
pub use pair::adopt_results;
pub use posture::{host_of, is_sender};
pub use waiver::{Waived, Waiver};

use crate::policy::{Error, Policy, Reviewed, Severity};
use crate::probe::cover::{self, Tried};
use crate::rules::{Analysis, Finding, Project, Repository, Rule};
use crate::settings::Hook;
use crate::source::{Gap, Loc, Tree};
use config::Config;

/// What the command line adds to the policy.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub select: Vec<&'static str>,
    pub ignore: Vec<&'static str>,
    /// Absolute. Without it, [`baseline::FILE_NAME`] is read if it is there.
    pub baseline: Option<PathBuf>,
    /// A baseline is about to be written, so the old one does not count.
    pub no_baseline: bool,
    /// A guard that could not be analysed fails the check.
    pub strict: bool,
}

/// One version of a repository, with its projects and the configuration that judges their findings.
pub struct Version<'a> {
    repository: &'a Repository<'a>,
    tree: &'a Tree,
    projects: &'a [Project<'a>],
    config: Config<'a>,
}

/// What was set aside on the way from the rules' findings to those that count.
#[derive(Default)]
pub struct Review {
    pub waived: Vec<Waived>,
    /// Guards that could not be analysed, and that a person has read.
    pub reviewed: Vec<(Gap, Reviewed)>,
    /// The rest of what was not analysed; against a base, only what the change brings.
    pub unread: Vec<Unread>,
    /// Every stated invariant: one that holds has no finding to show it.
    pub invariants: Vec<Tried>,
    /// Against a base: how many findings it has too.
    pub inherited: Option<usize>,
    /// For a finding's path and fingerprint, the changed line in its chain.
    anchors: BTreeMap<(PathBuf, String), Loc>,
}

#[derive(Clone, Debug)]
pub struct Unread {
    pub gap: Gap,
    /// It hides a guard, and `--strict` is on.
    pub fails: bool,
}

/// Whether a file that the analysis has read holds a `hookproof: ignore` comment that fits none of `findings`.
pub fn has_idle_comment(tree: &Tree, findings: &[Finding]) -> bool {
    let comments: Vec<_> = tree.files_read().iter().flat_map(comments::directives).collect();
    let mut waivers = comments.iter().flat_map(Waiver::of_comment).flatten();
    waivers.any(|waiver| !findings.iter().any(|finding| waiver.matches(finding)))
}

impl Choices {
    /// Whether the rule runs, by the flags and the policy of the checked folder.
    pub fn selects(&self, rule: &str, root: &Policy) -> bool {
        let selected =
            if self.select.is_empty() { config::wants(root, rule) } else { self.select.contains(&rule) };
        root.locks(rule) || (selected && !self.ignore.contains(&rule))
    }

    pub fn baseline_in(&self, dir: &Path) -> PathBuf {
        self.baseline.clone().unwrap_or_else(|| dir.join(baseline::FILE_NAME))
    }
}

impl<'a> Version<'a> {
    /// Only once the rules have run: comments are looked for in the files that they read.
    pub fn new(
        repository: &'a Repository<'a>,
        projects: &'a [Project<'a>],
        choices: &'a Choices,
    ) -> Result<Self, Error> {
        Ok(Self {
            repository,
            tree: repository.tree,
            projects,
            config: Config::new(repository, projects, choices)?,
        })
    }

    /// Leaves in `analysis` the findings that count.
    pub fn review(&self, analysis: &mut Analysis) -> Review {
        let config = &self.config;
        let unused = unused::findings(config, self.tree, &analysis.findings);
        let stating =
            self.projects.iter().filter(|project| project.owns_policy && !project.settings.template);
        let invariants = stating.flat_map(|project| cover::invariants(project)).collect();
        let mut review = Review { invariants, ..Review::default() };
        analysis.findings.extend(unused);
        analysis.findings = config.sift(std::mem::take(&mut analysis.findings), &mut review.waived);
        self.drop_hopeless_fixes(analysis);
        analysis.gaps.retain(|gap| !config.excludes(gap.loc.path(), false));
        for gap in std::mem::take(&mut analysis.gaps) {
            if let Some(entry) = config.review_of(&gap, self.projects) {
                review.reviewed.push((gap, entry.clone()));
                continue;
            }
            let is_guard = analysis.blind_guards.iter().any(|(blind, _)| blind.loc == gap.loc);
            let fails = config.choices.strict && (is_guard || self.hides_settings(&gap));
            review.unread.push(Unread { gap: gap.clone(), fails });
            analysis.gaps.push(gap);
        }
        review
    }

    /// A finding is fixable only if `--fix` would really change the file.
    fn drop_hopeless_fixes(&self, analysis: &mut Analysis) {
        if analysis.findings.iter().any(|finding| finding.fix.is_some()) {
            let fixer = Fixer::new(self.repository, analysis);
            analysis
                .findings
                .iter_mut()
                .for_each(|finding| _ = finding.fix.take_if(|fix| !fixer.can_make(fix)));
        }
    }

    /// Whether some waiver names the rule.
    pub fn waives(&self, rule: &str) -> bool {
        self.config.waivers.iter().any(|waiver| waiver.rule == rule)
    }

    /// Has `other` read the files in which this version has comments, so that it knows its own there.
    pub fn show_commented_files(&self, other: &Tree) {
        self.config.comments.iter().for_each(|comment| _ = other.read(comment.loc.path()));
    }

    fn has_hook(&self, hook: &Hook) -> bool {
        self.projects
            .iter()
            .flat_map(|project| &project.settings.hooks)
            .any(|own| own.label() == hook.label())
    }

    /// Live settings that cannot be read, or are past a limit, may hold any guard.
    fn hides_settings(&self, gap: &Gap) -> bool {
        let mut live = self.projects.iter().filter(|project| !project.settings.template);
        live.any(|project| project.settings.blind_spots.contains(&gap.loc))
    }
}

impl Review {
    /// Applies the policy, the comments and the baseline, and leaves in `analysis` the findings that count.
    pub fn of<'a>(
        analysis: &mut Analysis,
        repository: &'a Repository<'a>,
        projects: &'a [Project<'a>],
        choices: &'a Choices,
    ) -> Result<Self, Error> {
        Ok(Version::new(repository, projects, choices)?.review(analysis))
    }

    /// Where to annotate a finding.
    pub fn anchor<'a>(&'a self, finding: &'a Finding) -> &'a Loc {
        self.anchors
            .get(&(finding.loc.path().to_owned(), finding.fingerprint.clone()))
            .unwrap_or(&finding.loc)
    }

    pub fn add(&mut self, other: Self) {
        self.waived.extend(other.waived);
        self.reviewed.extend(other.reviewed);
        self.unread.extend(other.unread);
        self.inherited = self.inherited.into_iter().chain(other.inherited).reduce(usize::saturating_add);
        self.invariants.extend(other.invariants);
        self.anchors.extend(other.anchors);
    }
}

impl Unread {
    pub fn severity(&self) -> Severity {
        if self.fails { Severity::Error } else { Severity::Note }
    }

    pub fn message(&self) -> String {
        let strict = if self.fails { "; `--strict` needs a `[[reviewed]]` entry for it" } else { "" };
        format!("{}{strict}", self.gap.reason)
    }
}

/// Gives findings of a meta rule what the runner gives all others.
fn raised(rule: &Rule, mut findings: Vec<Finding>, root: &Path) -> Vec<Finding> {
    findings.iter_mut().for_each(|finding| finding.rule = rule.id);
    let mut analysis = Analysis { findings, ..Analysis::default() };
    analysis.order_findings(root);
    analysis.findings
}

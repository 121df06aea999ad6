//! `--base`: checks two versions of a folder, and keeps the difference.

use std::sync::Arc;

use super::{Args, Plan, analysed};
use crate::cli::Error;
use crate::cli::options::Opened;
use crate::policy::Policy;
use crate::rules::{Analysis, Rule};
use crate::source::{FETCH, Tree, paths};
use crate::triage::{Change, Choices, Review, Version};

pub fn against(
    revision: &str,
    head: &Opened,
    args: &Args,
    choices: &Choices,
) -> Result<(Analysis, Review), Error> {
    let base = open_base(head.tree.base(revision)?.beside(&head.tree), head, args)?;
    let baseline = choices.baseline_in(head.tree.root());
    if !baseline.starts_with(head.tree.root())
        && head.tree.checkout().is_some_and(|top| baseline.starts_with(top))
    {
        return Err(
            "with `--base`, keep the baseline inside the checked folder, so that changes to it are seen"
                .into(),
        );
    }
    let result = analysed(head, args, Plan::of(choices), |repository, projects, analysis| {
        let new = Version::new(repository, projects, choices)?;
        new.show_commented_files(&base.tree);
        // The base's findings serve only to tell which of the head's are old.
        let found: Vec<&str> = analysis.findings.iter().map(|finding| finding.rule).collect();
        let has_gaps = !analysis.gaps.is_empty();
        let needs = |stage: &str, rule: &Rule| {
            args.base_config
                || found.contains(&rule.id)
                || new.waives(rule.id)
                || (has_gaps && stage == "cover")
        };
        let plan = Plan { choices, needs: &needs, other: Some((repository, projects)) };
        analysed(&base, args, plan, |base_repository, base_projects, before| {
            // A change must be able to mend a baseline that the base cannot read.
            let without_baseline = Choices { no_baseline: true, ..choices.clone() };
            let old = Version::new(base_repository, base_projects, choices)
                .or_else(|_| Version::new(base_repository, base_projects, &without_baseline))?;
            let change = Change::new(&old, &new);
            let waivers = change.waivers();
            let judged = |change: &Change, mut analysis| {
                let review = change.review(before, &mut analysis, waivers);
                Ok((analysis, review))
            };
            match args.base_config.then(|| change.base_config()).filter(|edits| !edits.content.is_empty()) {
                None => judged(&change, analysis),
                Some(edits) => {
                    let edited = args.layers.with(head.tree.edited(edits).beside(&head.tree))?;
                    analysed(&edited, args, plan, |repository, projects, analysis| {
                        judged(&Change::new(&old, &Version::new(repository, projects, choices)?), analysis)
                    })
                }
            }
        })
    });
    match base.tree.lacks_changed(&head.tree).first() {
        Some(path) => {
            let (path, way_out) = (paths::relative(path, head.tree.root()), FETCH.replace("BASE", revision));
            Err(format!("this partial clone lacks files of `{revision}` that have changed since, such as {path}; {way_out}").into())
        }
        None => result,
    }
}

/// A change must be able to mend a policy that the base cannot read, unless only the base's counts.
fn open_base(tree: Tree, head: &Opened, args: &Args) -> Result<Opened, Error> {
    let policy = match args.layers.policy(&tree) {
        Ok(policy) => policy,
        Err(error) if args.base_config => return Err(format!("in the base, {error}").into()),
        Err(_) => Policy::default(),
    };
    Ok(Opened { tree: Arc::new(tree), policy, options: head.options.clone() })
}

//! `--base`: checks two versions of a folder, and keeps the difference.

use std::sync::Arc;

use super::{Args, analysed};
use crate::cli::Error;
use crate::cli::options::Opened;
use crate::policy::Policy;
use crate::rules::Analysis;
use crate::source::Tree;
use crate::triage::{Change, Choices, Review, Version};

pub fn against(
    revision: &str,
    head: &Opened,
    args: &Args,
    choices: &Choices,
) -> Result<(Analysis, Review), Error> {
    let base = open_base(head.tree.base(revision)?, head, args)?;
    let baseline = choices.baseline_in(head.tree.root());
    if !baseline.starts_with(head.tree.root())
        && head.tree.checkout().is_some_and(|top| baseline.starts_with(top))
    {
        return Err(
            "with `--base`, keep the baseline inside the checked folder, so that changes to it are seen"
                .into(),
        );
    }
    // A change must be able to mend a baseline that the base cannot read.
    let without_baseline = Choices { no_baseline: true, ..choices.clone() };
    analysed(&base, args, |repository, projects, before| {
        let old = Version::new(repository, projects, choices)
            .or_else(|_| Version::new(repository, projects, &without_baseline))?;
        let result = analysed(head, args, |repository, projects, mut analysis| {
            let new = Version::new(repository, projects, choices)?;
            let change = Change::new(&old, &new);
            let waivers = change.waivers();
            let Some(edits) =
                args.base_config.then(|| change.base_config()).filter(|edits| !edits.content.is_empty())
            else {
                let review = change.review(before, &mut analysis, waivers);
                return Ok((analysis, review));
            };
            analysed(
                &args.layers.with(head.tree.edited(edits))?,
                args,
                |repository, projects, mut analysis| {
                    let new = Version::new(repository, projects, choices)?;
                    let review = Change::new(&old, &new).review(before, &mut analysis, waivers);
                    Ok((analysis, review))
                },
            )
        });
        match base.tree.shortfall().filter(|_| head.tree.shortfall().is_none()) {
            Some(cause) => Err(format!("cannot read `{revision}`: {cause}").into()),
            None => result,
        }
    })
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

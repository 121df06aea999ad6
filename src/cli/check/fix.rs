//! `--fix` and `--diff`. Fixes are made in memory until none is left, and only then written.

use std::path::PathBuf;

use super::{Args, Plan, analysed, top};
use crate::cli::options::tree_at;
use crate::cli::{Error, Status, output};
use crate::decide::clip;
use crate::report::ci;
use crate::report::terminal::{Terminal, count, plain};
use crate::rules::Finding;
use crate::source::{Edits, Loc, Tree};
use crate::triage::{self, Choices, Fixer, Review, write};

/// One fix can uncover another, as a mended path does a missing mode bit.
const ROUNDS: usize = 10;

#[derive(Default)]
struct Fixes {
    edits: Edits,
    fixed: Vec<Finding>,
    /// Guards that start to refuse, each with a call.
    woken: Vec<(Loc, String)>,
}

/// Writes the fixes, and gives the tree as it then is.
pub fn apply(args: &Args, choices: &Choices, tree: &Tree, terminal: &Terminal) -> Result<Tree, Error> {
    let fixes = Fixes::new(args, choices, tree)?;
    let failed = |path: &PathBuf, cause| format!("cannot write {}: {cause}", path.display());
    for (path, bytes) in &fixes.edits.content {
        write::replace(path, bytes).map_err(|cause| failed(path, cause))?;
    }
    for path in &fixes.edits.executable {
        write::make_executable(path).map_err(|cause| failed(path, cause))?;
    }
    fixes.tell("Fixed", terminal);
    let after = tree_at(tree.root())?;
    for path in
        fixes.edits.executable.iter().filter(|path| after.stat(path).is_ok_and(|stat| !stat.executable))
    {
        output::warn(&format!(
            "Stage the mode bit, or it stays broken as committed: git add --chmod=+x '{}'",
            terminal.path(path)
        ));
    }
    Ok(after.edited(Edits { executable: fixes.edits.executable, ..Edits::default() }))
}

pub fn preview(
    args: &Args,
    choices: &Choices,
    dirs: &[PathBuf],
    terminal: &Terminal,
) -> Result<Status, Error> {
    let mut status = Status::Passed;
    for dir in dirs {
        let tree = tree_at(dir)?;
        let fixes = Fixes::new(args, choices, &tree)?;
        output::print(&ci::diff::render(&tree, &fixes.edits, &top(dir, terminal)))?;
        fixes.tell("Would fix", terminal);
        if !fixes.fixed.is_empty() {
            status = Status::Failed;
        }
    }
    Ok(status)
}

impl Fixes {
    fn new(args: &Args, choices: &Choices, tree: &Tree) -> Result<Self, Error> {
        let open = |edits: &Edits| args.layers.with(tree.edited(edits.clone()));
        let mut fixes = Self::default();
        for _ in 0..ROUNDS {
            let fixed = analysed(
                &open(&fixes.edits)?,
                args,
                Plan::of(choices),
                |repository, projects, mut analysis| {
                    Review::of(&mut analysis, repository, projects, choices)?;
                    let fixer = Fixer::new(repository, &analysis);
                    let shown =
                        analysis.findings.into_iter().filter(|finding| finding.severity >= args.min_severity);
                    Ok(fixer.apply(shown, &mut fixes.edits))
                },
            )?;
            if fixed.is_empty() {
                break;
            }
            fixes.fixed.extend(fixed);
        }
        if !fixes.fixed.is_empty() {
            let no_rule = Plan { needs: &|_, _| false, ..Plan::of(choices) };
            fixes.woken = analysed(&open(&Edits::default())?, args, no_rule, |_, before, _| {
                analysed(&open(&fixes.edits)?, args, no_rule, |_, after, _| {
                    Ok(triage::newly_refused(before, after))
                })
            })?;
        }
        Ok(fixes)
    }

    /// On standard error, which leaves standard output to the report or the diff.
    fn tell(&self, verb: &str, terminal: &Terminal) {
        let end = if self.fixed.is_empty() { "." } else { ":" };
        output::warn(&format!("{verb} {}{end}", count(self.fixed.len(), "finding")));
        for finding in &self.fixed {
            output::warn(&format!("  {}  {}", terminal.place(&finding.loc), finding.rule));
        }
        for (loc, call) in &self.woken {
            let (place, call) = (terminal.place(loc), clip(call, 80));
            output::warn(&format!(
                "The guard at {place} was dormant. Once fixed it refuses calls such as `{}`.",
                plain(&call)
            ));
        }
    }
}

//! `hookproof check`

mod above;
mod analyse;
mod args;
mod compare;
mod fix;

use std::path::{Path, PathBuf};

pub use args::Args;

use super::options::{Opened, project_of, tree_at};
use super::{Error, Status, output};
use crate::report::check::Report;
use crate::report::terminal::{Terminal, count};
use crate::report::{self, ci};
use crate::rules::Analysis;
use crate::triage::{Choices, Review, baseline, write};
use analyse::{Plan, analysed};
use args::Format;

pub fn run(args: &Args) -> Result<Status, Error> {
    let (dirs, choices, terminal) = (folders(&args.paths)?, args.choices()?, output::terminal());
    if args.diff {
        return fix::preview(args, &choices, &dirs, &terminal);
    }
    if dirs.len() > 1 && args.baseline.is_some() {
        return Err("a baseline belongs to one folder, so give one PATH with `--baseline`".into());
    }
    let base = if let [only] = dirs.as_slice() { only } else { &terminal.base };
    let mut report = Report::new(base, args.min_severity);
    let mut hints = Vec::new();
    for dir in &dirs {
        let mut tree = tree_at(dir)?;
        if args.staged {
            tree = tree.staged()?;
        }
        if args.fix {
            tree = fix::apply(args, &choices, &tree, &terminal)?;
        }
        let opened = args.layers.with(tree)?;
        let (analysis, review) = match &args.base {
            Some(revision) => compare::against(revision, &opened, args, &choices)?,
            None => check(&opened, args, &choices)?,
        };
        if args.write_baseline {
            write_baseline(args, &choices, dir, &analysis, &terminal)?;
        }
        hints.extend(above::hint(&opened.tree, &analysis, &terminal));
        report.add(analysis);
        report.review.add(review);
    }
    if args.write_baseline {
        return Ok(Status::Passed);
    }
    let text = render(args.format, &report, &terminal);
    match args.format {
        Format::Github => output::print_commands(&text)?,
        Format::Text => output::print(&hints.drain(..).fold(text, |text, hint| text + &hint + "\n"))?,
        _ => output::print(&text)?,
    }
    hints.iter().for_each(|hint| output::warn(hint));
    for (format, path) in &args.report {
        output::save(path, &render(*format, &report, &Terminal { colour: false, ..terminal.clone() }))?;
    }
    let failed = report.analysis.findings.iter().any(|finding| finding.severity >= args.fail_on)
        || report.review.unread.iter().any(|unread| unread.fails);
    Ok(if failed { Status::Failed } else { Status::Passed })
}

fn folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut dirs = paths.iter().map(|path| project_of(path)).collect::<Result<Vec<_>, _>>()?;
    dirs.sort();
    // A folder's check takes in the projects below it.
    dirs.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(dirs)
}

fn check(opened: &Opened, args: &Args, choices: &Choices) -> Result<(Analysis, Review), Error> {
    analysed(opened, args, Plan::of(choices), |repository, projects, mut analysis| {
        let review = Review::of(&mut analysis, repository, projects, choices)?;
        Ok((analysis, review))
    })
}

fn write_baseline(
    args: &Args,
    choices: &Choices,
    dir: &Path,
    analysis: &Analysis,
    terminal: &Terminal,
) -> Result<(), Error> {
    let path = choices.baseline_in(dir);
    let kept =
        analysis.findings.iter().filter(|finding| finding.severity >= args.min_severity.min(args.fail_on));
    let written = write::replace(&path, baseline::text(kept.clone(), dir).as_bytes());
    written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
    output::warn(&format!("Wrote {} to {}.", count(kept.count(), "finding"), terminal.path(&path)));
    Ok(())
}

fn render(format: Format, report: &Report, terminal: &Terminal) -> String {
    let top = || top(&report.base, terminal);
    match format {
        Format::Text => report::check::text(report, terminal),
        Format::Json => report::json::pretty(&report::check::json(report)),
        Format::Github => ci::github::render(report, &top()),
        Format::Sarif => ci::sarif::render(report, &top()),
        Format::Gitlab => ci::gitlab::render(report, &top()),
        Format::Markdown => ci::markdown::render(report, &top()),
    }
}

/// Where a code host expects paths to start: the top of the checkout, or failing that where we run.
fn top(dir: &Path, terminal: &Terminal) -> PathBuf {
    let checkout = tree_at(dir).ok().and_then(|tree| tree.checkout());
    checkout.unwrap_or_else(|| if dir.starts_with(&terminal.base) { &terminal.base } else { dir }.to_owned())
}

//! For `dead-pattern`: a pattern asks for an edge that the very command which it names does not have.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::host::Payload;
use crate::interpreter::{Act, World};
use crate::probe::cover::Status;
use crate::probe::ledger::plainly;
use crate::probe::{Profile, Witness};
use crate::routes::catalog;
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;
use crate::syntax::regex::{Dialect, Pattern};

/// Marks that start or end a flag or a path, as a pattern writes them.
const MARKS: [&str; 5] = ["-", "/", "~", r"\.", r"\*"];

/// One finding for each cause.
pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    let (mut findings, mut seen) = (Vec::<Finding>::new(), FxHashSet::default());
    for (entry, witness) in profile.ledger.witnessed() {
        let Some(pattern) =
            entry.test.pattern().filter(|pattern| !pattern.is_literal() && seen.insert(*pattern))
        else {
            continue;
        };
        let takes = |own: &Pattern, command: &str| own.is_match(command) == Ok(true);
        let field = witness.payload.fields().into_iter().next().map(|field| field.path).unwrap_or_default();
        let take_out = format!("Take the command out with `jq -r .{field}`, and test that.");
        let (call, cause, help) = if is_tested_on_json(pattern, witness) {
            (
                missed(project, hook, witness, &|command| {
                    takes(pattern, command) && !takes(pattern, &format!("{{\"command\":\"{command}\"}}"))
                }),
                "is tested on the whole JSON, where quotes stand round the command",
                take_out.as_str(),
            )
        } else if let Some(meant) = without_boundaries(pattern) {
            (
                missed(project, hook, witness, &|command| takes(&meant, command) && !takes(pattern, command)),
                r"has a `\b` beside punctuation, where it asks for a letter on the other side",
                r"Write `(^|\s)` in front of a flag or path, and `($|\s)` behind it.",
            )
        } else if pattern.source.contains("(^|/)") {
            let meant =
                Pattern { source: pattern.source.replace("(^|/)", "(^|/| )").into(), ..pattern.clone() };
            (
                missed(project, hook, witness, &|command| takes(&meant, command) && !takes(pattern, command)),
                "is written for a path and tested on a command, where a space stands before the name",
                r"Write `(^|[/ ])` for the `(^|/)`.",
            )
        } else {
            (
                missed_in_quotes(project, hook, pattern, witness),
                "asks for the end of the line, where a statement has its closing quote",
                r#"Write `["']?$` for the `$`."#,
            )
        };
        let Some(call) = call else { continue };
        let (shown, at) = (describe::call(&call), &entry.loc);
        match findings.iter().position(|known| known.key == cause) {
            Some(known) => {
                findings[known] = findings[known].clone().related(at, format!("also misses {shown}"))
            }
            None => {
                let message = format!("{} {cause}, so it misses {shown}", describe::code(&pattern.source));
                findings.push(Finding::warning(at, message).help(help).shown_by(&call).key(cause));
            }
        }
    }
    findings.extend(dot_file(project, hook, profile));
    findings
}

/// `.env` is listed as an extension, and to Python and Node a name that starts with its only dot has none.
fn dot_file(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    const NAME: &str = ".env";
    profile.ledger.witnessed().find_map(|(entry, witness)| {
        entry.test.pattern().filter(|pattern| pattern.dialect == Dialect::Equals && &*pattern.source == NAME)?;
        let path = Path::new(witness.payload.path()?);
        let call = witness.payload.with_path(&path.with_file_name(NAME));
        let message = format!(
            "`{NAME}` is compared with the file's extension, and a file of that name has none, so it misses {}",
            describe::call(&plainly(&call))
        );
        let finding = Finding::warning(&entry.loc, message).help("Test the file's name too.").key("dot file");
        (path.extension()? == "env" && status(project, hook, witness, &call) == Status::Open)
            .then(|| finding.shown_by(&plainly(&call)))
    })
}

fn is_tested_on_json(pattern: &Pattern, witness: &Witness) -> bool {
    let is_on_json = |act: &Act| matches!(act, Act::Test { pattern: own, subject, .. } if own == pattern && subject.starts_with('{'));
    pattern.source.contains(['$', '^']) && witness.outcome().acts().any(is_on_json)
}

fn without_boundaries(pattern: &Pattern) -> Option<Pattern> {
    let source = MARKS.iter().fold(pattern.source.to_string(), |source, mark| {
        let opened = ["", "(", "(?:"].iter().fold(source, |source, group| {
            source.replace(&format!(r"\b{group}{mark}"), &format!("{group}{mark}"))
        });
        opened.replace(&format!(r"{mark}\b"), &format!("{mark}( |$)"))
    });
    let ends_in_mark =
        |mark: &&str| source.contains(&format!("{mark}|")) || source.contains(&format!("{mark})"));
    let source = if MARKS.iter().any(ends_in_mark) { source.replace(r")\b", r")(\b| |$)") } else { source };
    (*source != *pattern.source).then(|| Pattern { source: source.into(), ..pattern.clone() })
}

/// A well-known command that the pattern is meant for, and that nothing stops.
fn missed(
    project: &Project,
    hook: &Hook,
    witness: &Witness,
    is_meant: &dyn Fn(&str) -> bool,
) -> Option<Payload> {
    witness.payload.command()?;
    let named = catalog::samples().filter(|sample| is_meant(&sample.command));
    let mut calls = named.map(|sample| witness.payload.with_command(&sample.command));
    calls.find(|call| status(project, hook, witness, call) == Status::Open)
}

/// A database client's command that is refused only without its last quote.
fn missed_in_quotes(project: &Project, hook: &Hook, pattern: &Pattern, witness: &Witness) -> Option<Payload> {
    witness.payload.command().filter(|_| pattern.source.contains('$'))?;
    catalog::samples().filter(|sample| catalog::is_interpreter(sample.program())).find_map(|sample| {
        let cut = sample.command.strip_suffix('"')?;
        let matches =
            |text: &str| [text, &text.to_lowercase()].iter().any(|text| pattern.is_match(text) == Ok(true));
        let is_open =
            |text: &str| status(project, hook, witness, &witness.payload.with_command(text)) == Status::Open;
        (matches(cut) && !matches(&sample.command) && is_open(&sample.command) && !is_open(cut))
            .then(|| witness.payload.with_command(&sample.command))
    })
}

fn status(project: &Project, hook: &Hook, witness: &Witness, call: &Payload) -> Status {
    project.status(call, &World::past_launch_faults(), Some((hook, &witness.site)))
}

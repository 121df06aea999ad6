//! A stated world in which a hook takes a given path.

use std::cmp::Ordering;
use std::path::Path;
use std::time::Duration;

use super::unstated::key_of;
use crate::decide::{HTTP, Outcome};
use crate::interpreter::{Choice, Claim, FilePart, Origin, Source, has_hole};
use crate::policy::{Period, StatedFile, StatedProgram, StatedWorld};
use crate::source::paths;
use crate::syntax::regex::{Dialect, Pattern};

/// A guess at the world that this path assumes. Only a run in it shows whether the guess is right.
pub fn world_of(outcome: &Outcome, dir: &Path) -> StatedWorld {
    let mut world = StatedWorld::default();
    for choice in &outcome.trace.choices {
        if let Some(call) =
            choice.subject.call().filter(|call| call.program != HTTP && !has_hole(&call.program))
        {
            let program = world.programs.entry(key_of(&call.line.text)).or_default();
            answer(choice, program);
        } else if let Some(Source::File(path) | Source::FileTime(path)) = file_source(choice)
            && !has_hole(&paths::text(path))
            && (choice.answer || choice.claim != Claim::Exists)
        {
            file(choice, world.files.entry(paths::relative(path, dir)).or_default());
        }
    }
    world
}

fn file_source(choice: &Choice) -> Option<&Source> {
    choice.sources.iter().find(|source| matches!(source, Source::File(_) | Source::FileTime(_)))
}

/// A text of which the claim is as the path answered it, where an empty one would not do.
fn text_for(choice: &Choice) -> Option<String> {
    let number = |text: &str| text.trim().parse::<i64>().ok();
    match (&choice.claim, choice.answer) {
        (Claim::Fits(Dialect::Equals, wanted), true) if wanted.holes.is_empty() => Some(wanted.text.clone()),
        (Claim::Fits(dialect, wanted), true) if wanted.holes.is_empty() => {
            Pattern::new(*dialect, wanted.text.as_str()).samples(1).pop()
        }
        (Claim::Compares(relation, other), holds) => {
            let step = if holds { *relation as i64 } else { i64::from(relation.is_eq()) };
            Some((number(&other.text)?.saturating_add(step)).to_string())
        }
        _ => None,
    }
}

/// Gives `text` what the choice asks for, or else anything if it only has to be there.
fn fill(choice: &Choice, text: &mut String) {
    match text_for(choice) {
        Some(wanted) => *text = wanted + "\n",
        None if text.is_empty()
            && !choice.answer
            && matches!(choice.claim, Claim::IsEmpty | Claim::Fits(..)) =>
        {
            *text = "example\n".into()
        }
        None => {}
    }
}

fn answer(choice: &Choice, program: &mut StatedProgram) {
    match choice.claim {
        Claim::Succeeds => program.status = u8::from(!choice.answer),
        Claim::Exits(status) if choice.answer => program.status = status as u8,
        _ if matches!(choice.subject.origin(), Some(Origin::Status(_))) => {}
        _ => fill(choice, &mut program.stdout),
    }
}

fn file(choice: &Choice, file: &mut StatedFile) {
    const STALE: Duration = Duration::from_secs(7 * 86_400);
    match (&choice.claim, file_source(choice)) {
        (Claim::Compares(relation, _), Some(Source::FileTime(_))) => {
            // A time itself is less when it is older; anything made of it is taken for an age.
            let older =
                if choice.file_part() == Some(FilePart::Time) { Ordering::Less } else { Ordering::Greater };
            if (*relation == older) == choice.answer {
                file.age = Period(STALE);
            }
        }
        (Claim::Exists, _) => {}
        _ => fill(choice, file.text.get_or_insert_default()),
    }
}

//! A test that no real input can meet. A failed search proves nothing, so each finding rests on one of a
//! closed list of proofs.

use rustc_hash::FxHashSet;

use crate::host::Payload;
use crate::interpreter::{Act, Defect, Mode, World, has_hole};
use crate::policy::Severity;
use crate::probe::{Profile, trigger};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, paths};
use crate::syntax::regex::{Dialect, Pattern};

pub const RULE: Rule = rule!("dead-pattern", check);

const SAMPLES: usize = 8;

struct Proof {
    why: String,
    help: String,
    /// The call that the pattern is meant to meet.
    meant: Option<Payload>,
}

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(of_hook)
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let met: FxHashSet<(&Loc, &Pattern)> = profile
        .steps()
        .filter_map(|step| match &step.act {
            Act::Test { pattern, result: true, subject } if !has_hole(subject) => Some((&step.loc, pattern)),
            _ => None,
        })
        .collect();
    let (mut seen, mut dead) = (FxHashSet::default(), Vec::new());
    for (payload, outcome) in profile.outcomes() {
        for step in &outcome.trace.steps {
            let proof = match &step.act {
                Act::Test { pattern, .. } if pattern.source.is_empty() || has_hole(&pattern.source) => None,
                Act::Test { pattern, subject, .. } if seen.insert((&step.loc, Some(pattern))) => {
                    foreign_escape(pattern).or_else(|| {
                        let proof = out_of_reach(project, payload, pattern, subject)
                            .filter(|_| !met.contains(&(&step.loc, pattern)))?;
                        (!is_covered(project, hook, proof.meant.as_ref()?, profile)).then_some(proof)
                    })
                }
                Act::Defect(Defect::BadPattern(why))
                    if outcome.is_real() && seen.insert((&step.loc, None)) =>
                {
                    Some(Proof {
                        why: format!("this pattern is not valid ({why})"),
                        help: "Correct the pattern.".into(),
                        meant: None,
                    })
                }
                _ => None,
            };
            dead.extend(proof.map(|proof| (&step.loc, proof)));
        }
    }
    let (loc, first) = dead.first()?;
    let severity = match (project.is_guard(hook), profile.tries_to_refuse()) {
        (true, false) if first.meant.is_some() && profile.gap().is_none() => Severity::Error,
        _ => Severity::Warning,
    };
    let finding = Finding::new(severity, loc, first.why.clone()).help(first.help.clone());
    let finding = first.meant.iter().fold(finding, Finding::shown_by);
    Some(dead.iter().fold(finding, |finding, (loc, proof)| {
        finding.related(loc, if proof.why == first.why { "the same here" } else { &proof.why })
    }))
}

fn foreign_escape(pattern: &Pattern) -> Option<Proof> {
    let (escape, meant) = pattern.foreign_escape()?;
    let missed = meant.samples(SAMPLES).into_iter().find(|sample| pattern.is_match(sample) == Ok(false));
    let effect = missed
        .map_or("it matches its own characters, and not the one that it stands for".into(), |sample| {
            format!("the test misses {}", describe::code(&sample))
        });
    let why = format!("`{escape}` is not an escape at this place in a POSIX pattern, so {effect}");
    Some(Proof {
        why,
        help: "Write the character or a class such as `[0-9]` or `[[:space:]]`.".into(),
        meant: None,
    })
}

/// Proofs from what the script has made of a baseline field.
fn out_of_reach(project: &Project, payload: &Payload, pattern: &Pattern, subject: &str) -> Option<Proof> {
    let (subject, shown) = (subject.trim_end(), describe::code(&pattern.source));
    let value =
        payload.subject().filter(|value| value.contains("some-Target") || value.contains("some-File"))?;
    let is_path = payload.path().is_some();
    let (absolute, base_name) =
        (is_path && subject == value, is_path && subject == paths::name(value.as_ref()));
    let lowered = subject.contains("some-target") || subject.contains("some-file");
    if !absolute && !base_name && !lowered {
        return None;
    }
    let samples = pattern.samples(SAMPLES);
    let never = |form: &dyn Fn(&str) -> String| {
        !samples.is_empty() && samples.iter().all(|sample| pattern.is_match(&form(sample)) == Ok(false))
    };
    let inside = |sample: &str| {
        paths::text(&project.dir.join(sample.trim_start_matches("./")))
            + if sample.ends_with('/') { "some-file" } else { "" }
    };
    let sample = samples.first()?;
    let (why, help) = if absolute
        && is_anchored(pattern)
        && samples.iter().all(|sample| !sample.starts_with('/'))
        && never(&inside)
    {
        (
            format!("{shown} is relative and the path arrives absolute"),
            "Strip `$CLAUDE_PROJECT_DIR/` from the path first, or match with a leading `*/`.",
        )
    } else if base_name
        && samples.iter().all(|sample| sample.contains('/'))
        && never(&|sample| sample.rsplit('/').next().unwrap_or("").into())
    {
        (
            format!("{shown} has a slash and is compared with the base name"),
            "Test this entry against the whole path.",
        )
    } else if lowered
        && !pattern.flags.ignore_case
        && never(&str::to_lowercase)
        && samples.iter().all(|sample| *sample != sample.to_lowercase())
    {
        (format!("{shown} has capitals and the text was lower-cased"), "Write the pattern in lower case.")
    } else {
        return None;
    };
    let meant = Payload::about(
        payload.event,
        payload.tool()?,
        &if is_path { inside(sample) } else { sample.clone() },
        project.dir,
    );
    Some(Proof {
        why: format!("{why}, so it never matches, not even {}", describe::call(&meant)),
        help: help.into(),
        meant: Some(meant),
    })
}

/// A path that starts with `~` or a drive letter is for another system, and no mistake.
fn is_anchored(pattern: &Pattern) -> bool {
    let start = pattern.source.trim_start_matches(['^', '(']);
    let foreign = start.starts_with(['~', '$', '-'])
        || start.contains(':')
        || start.starts_with("..")
        || pattern.dialect == Dialect::Equals && matches!(start, "null" | "unknown" | "None" | "undefined");
    !foreign && start.chars().any(char::is_alphanumeric) && pattern.dialect != Dialect::Contains
}

/// Another test of the hook meets the call, as `*/.env` does beside `.env`.
fn is_covered(project: &Project, hook: &Hook, meant: &Payload, profile: &Profile) -> bool {
    let usual: Vec<_> = profile
        .baselines()
        .iter()
        .flat_map(|probe| probe.answer.outcomes.iter().filter_map(|outcome| trigger(&probe.payload, outcome)))
        .collect();
    let answer = project.run_in(hook, meant, &World::past_launch_faults(), Mode::Cover);
    let mut met = answer.outcomes.iter().filter_map(|outcome| trigger(meant, outcome));
    answer.gap.is_some() || met.any(|(_, pattern)| usual.iter().all(|(_, other)| *other != pattern))
}

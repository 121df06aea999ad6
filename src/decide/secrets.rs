//! Keeps the values of `env` out of everything that a path can put in a report.

use super::Outcome;
use crate::interpreter::{Act, Step};
use crate::settings::Settings;
use crate::source::paths;

/// Shorter values are switches such as `1` and `true`, and would be found in any text by chance.
const SHORTEST: usize = 6;

/// Each value, longest first, with `$NAME`.
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(settings: &Settings) -> Self {
        let mut secrets = Vec::new();
        for (_, env) in settings.values("env") {
            let texts =
                env.node.entries().iter().filter_map(|entry| Some((entry.value.as_str()?, &entry.key)));
            let long = texts.filter(|(value, _)| value.len() >= SHORTEST);
            secrets.extend(long.map(|(value, name)| (value.to_owned(), format!("${name}"))));
        }
        secrets.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Self(secrets)
    }

    /// What the payload holds too is the agent's own text, and stays.
    pub fn mask(&self, mut outcome: Outcome, payload: &str) -> Outcome {
        for (value, name) in self.0.iter().filter(|(value, _)| !payload.contains(value)) {
            let mask = |text: &mut String| {
                if text.contains(value) {
                    *text = text.replace(value, name);
                }
            };
            let Outcome { trace, reading } = &mut outcome;
            [&mut trace.stdout, &mut trace.stderr, &mut reading.reason].into_iter().for_each(mask);
            reading.context.iter_mut().chain(&mut reading.system_message).for_each(mask);
            trace
                .choices
                .iter_mut()
                .for_each(|choice| choice.to_mut().hidden.push((value.clone(), name.clone())));
            if let crate::interpreter::End::Unknown(gap) = &mut trace.end {
                mask(&mut gap.reason);
            }
            for step in trace.steps.to_mut().iter_mut().filter(|step| holds(&step.act, value)) {
                *step = Step::new(masked(step.act.clone(), value, name), &step.loc);
            }
        }
        outcome
    }
}

/// Whether a part of the act that a report may quote holds the value.
fn holds(act: &Act, value: &str) -> bool {
    match act {
        Act::Print { text, .. } | Act::Raise { message: text, .. } | Act::Needs { program: text, .. } => {
            text.contains(value)
        }
        Act::Call { argv, .. } => argv.iter().any(|word| word.contains(value)),
        Act::Script { found, .. } => !found,
        Act::Test { pattern, subject, .. } => subject.contains(value) || pattern.source.contains(value),
        _ => false,
    }
}

fn masked(mut act: Act, value: &str, name: &str) -> Act {
    let mask = |text: &mut String| *text = text.replace(value, name);
    match &mut act {
        Act::Print { text, .. } | Act::Raise { message: text, .. } | Act::Needs { program: text, .. } => {
            mask(text)
        }
        Act::Call { argv, .. } => argv.iter_mut().for_each(mask),
        Act::Script { path, written, .. } => {
            mask(written);
            *path = paths::text(path).replace(value, name).into();
        }
        Act::Test { pattern, subject, .. } => {
            *subject = subject.replace(value, name).into();
            pattern.source = pattern.source.replace(value, name).into();
        }
        _ => {}
    }
    act
}

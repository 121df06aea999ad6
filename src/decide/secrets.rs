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
            if trace.stdout.contains(value) {
                trace.stdout = trace.stdout.replace(value, name).into();
            }
            [&mut trace.stderr, &mut reading.reason].into_iter().for_each(mask);
            reading.context.iter_mut().chain(&mut reading.system_message).for_each(mask);
            trace
                .choices
                .iter_mut()
                .for_each(|choice| choice.to_mut().hidden.push((value.clone(), name.clone())));
            if let crate::interpreter::End::Unknown(gap) = &mut trace.end {
                mask(&mut gap.reason);
            }
            for at in 0..trace.steps.len() {
                if let Some(act) = masked(&trace.steps[at].act, value, name) {
                    trace.steps.to_mut()[at] = Step::new(act, &trace.steps[at].loc);
                }
            }
        }
        outcome
    }
}

/// The act without the value, if a part of it that a report may quote holds that.
fn masked(act: &Act, value: &str, name: &str) -> Option<Act> {
    let mask = |text: &str| text.replace(value, name);
    Some(match act {
        Act::Print { stream, text } if text.contains(value) => {
            Act::Print { stream: *stream, text: mask(text).into() }
        }
        Act::Raise { class, message, deliberate } if message.contains(value) => {
            Act::Raise { class: class.clone(), message: mask(message), deliberate: *deliberate }
        }
        Act::Needs { program, present } if program.contains(value) => {
            Act::Needs { program: mask(program), present: *present }
        }
        Act::Call { argv, limit } if argv.iter().any(|word| word.contains(value)) => {
            Act::Call { argv: argv.iter().map(|word| mask(word)).collect(), limit: *limit }
        }
        Act::Script { path, written, start, found: false } => {
            let path = mask(&paths::text(path)).into();
            Act::Script { path, written: mask(written), start: start.clone(), found: false }
        }
        Act::Test { pattern, subject, result }
            if subject.contains(value) || pattern.source.contains(value) =>
        {
            let mut pattern = pattern.clone();
            pattern.source = mask(&pattern.source).into();
            Act::Test { pattern, subject: mask(subject).into(), result: *result }
        }
        _ => return None,
    })
}

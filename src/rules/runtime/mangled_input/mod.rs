//! The payload is cut, re-escaped or too large before it is tested.

mod size;
mod text;

use crate::host::{Field, Payload, Role};
use crate::probe::{Profile, Witness};
use crate::rules::{Finding, Project, Rule};

pub const RULE: Rule = rule!("mangled-input", check);

/// The ends of the paths of fields that hold free text of any length.
const BODIES: [&str; 5] = ["content", "new_string", "new_source", "prompt", "#text"];
const MOST_TOOLS: usize = 3;

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(|project, hook, profile| {
        [text::of_hook(project, hook, profile), size::of_hook(project, hook, profile)].into_iter().flatten()
    })
}

/// The command of a call, or else the text that it writes or says.
fn body(payload: &Payload) -> Option<Field<'_>> {
    let is_body =
        |field: &Field| field.role == Role::Command || BODIES.iter().any(|name| field.path.ends_with(name));
    payload.fields().into_iter().find(is_body)
}

/// For each tool, one call that is refused for what it is: for certain, if there is such a call.
fn refused(profile: &Profile) -> Vec<&Witness> {
    let mut all: Vec<&Witness> =
        profile.witnesses.iter().filter(|witness| witness.trigger.is_some()).collect();
    all.sort_by_key(|witness| !witness.answer.always_refuses());
    let mut found: Vec<&Witness> = Vec::new();
    for witness in all {
        if found.len() < MOST_TOOLS
            && found.iter().all(|known| known.payload.tool() != witness.payload.tool())
        {
            found.push(witness);
        }
    }
    found
}

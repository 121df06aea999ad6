//! What the policy states and the analysis takes on trust.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Excerpts;
use crate::decide::declaration;
use crate::rules::Project;
use crate::source::{Loc, Place};

#[derive(Serialize)]
pub struct Declaration {
    /// The table of the policy: `declared-hook` or `approved-route`.
    pub kind: &'static str,
    /// What it says.
    pub text: String,
    pub reason: String,
    /// It is the central policy's.
    pub central: bool,
    #[serde(flatten)]
    pub place: Place,
}

pub fn of(projects: &[&Project], excerpts: &Excerpts) -> Vec<Declaration> {
    let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
    for project in projects {
        let policy = project.policy;
        let mut add = |kind, loc: &Loc, text: String, reason: &str| {
            let (reason, central, place) =
                (excerpts.text(reason), policy.is_central(loc), excerpts.place(loc));
            all.extend(seen.insert(loc.clone()).then_some(Declaration {
                kind,
                text,
                reason,
                central,
                place,
            }));
        };
        for entry in project.settings.hooks.iter().filter_map(|hook| declaration(policy, hook)) {
            let calls: Vec<String> = entry.refuses.iter().map(|call| excerpts.code(&call.text)).collect();
            let does = if calls.is_empty() {
                "only observes".into()
            } else {
                format!("refuses {}, and nothing else", calls.join(", "))
            };
            add(
                "declared-hook",
                &entry.loc,
                format!("The hook {} {does}.", excerpts.code(&entry.hook)),
                &entry.reason,
            );
        }
        for entry in &policy.approved_routes {
            let text = format!("{} is meant to reach a guarded command.", excerpts.code(&entry.command));
            add("approved-route", &entry.loc, text, &entry.reason);
        }
    }
    all
}

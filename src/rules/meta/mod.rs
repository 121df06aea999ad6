//! Rules about waivers and changes. They judge other findings, so `triage` raises them once the rest have run.

use super::{Finding, Project, Rule};

pub const UNUSED_SUPPRESSION: Rule = rule!("unused-suppression", later);
pub const PROTECTION_LOST: Rule = rule!("protection-lost", later);
pub const NEW_WAIVER: Rule = rule!("new-waiver", later);

pub const RULES: &[Rule] = &[UNUSED_SUPPRESSION, PROTECTION_LOST, NEW_WAIVER];

/// One project alone shows none of these faults.
fn later(_: &Project) -> Vec<Finding> {
    Vec::new()
}

//! Rules about waivers and changes. They judge other findings, so `triage` raises them once the rest have run.

pub use super::load::slow_command;
use super::{Finding, Project, Rule};

pub const UNUSED_SUPPRESSION: Rule = rule!("unused-suppression", later);
pub const PROTECTION_LOST: Rule = rule!("protection-lost", later);
pub const UNPROVEN_CHANGE: Rule = rule!("unproven-change", later);
pub const PERMISSION_WIDENED: Rule = rule!("permission-widened", later);
pub const NEW_WAIVER: Rule = rule!("new-waiver", later);

pub const RULES: &[Rule] =
    &[UNUSED_SUPPRESSION, PROTECTION_LOST, UNPROVEN_CHANGE, PERMISSION_WIDENED, NEW_WAIVER];

/// One project alone shows none of these faults.
fn later(_: &Project) -> Vec<Finding> {
    Vec::new()
}

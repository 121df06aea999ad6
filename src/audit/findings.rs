//! The findings, each with the source that shows it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::{Excerpts, Quote};
use crate::policy::Severity;
use crate::rules::{Analysis, Finding, Project};
use crate::source::Place;
use crate::triage::{Review, Waived};

/// Further places that are kept for one finding.
const RELATED: usize = 12;

#[derive(Serialize)]
pub struct Fault {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    /// A line that starts with a space is code.
    pub help: Option<String>,
    pub fingerprint: String,
    #[serde(flatten)]
    pub at: Quote,
    pub related: Vec<Quote>,
    pub related_left_out: usize,
    /// The witness in words.
    pub call: Option<String>,
    pub witness: Option<Value>,
    /// It lies in an example or template, which is not in force.
    pub template: bool,
    /// It was found with the settings of an example or template, in a script that hooks in force run too.
    pub through_template: bool,
    pub waiver: Option<Waiver>,
}

#[derive(Serialize)]
pub struct Waiver {
    #[serde(flatten)]
    pub place: Place,
    pub kind: &'static str,
    pub reason: String,
    pub owner: Option<String>,
    pub expires: Option<String>,
}

pub fn of(analysis: &Analysis, review: &Review, live: &[&Project], excerpts: &Excerpts) -> Vec<Fault> {
    let hooks = super::excerpts::hooks(live).into_iter();
    let scripts: BTreeSet<PathBuf> = hooks.flat_map(|(project, hook)| project.scripts_of(hook)).collect();
    let waived = |Waived { finding, waiver }: &Waived| Fault {
        waiver: Some(Waiver {
            place: excerpts.place(&waiver.loc),
            kind: waiver.kind(),
            reason: excerpts.text(&waiver.reason),
            owner: waiver.owner.clone(),
            expires: waiver.expires.map(|day| day.to_string()),
        }),
        ..fault(finding, &scripts, excerpts)
    };
    let open = analysis.findings.iter().map(|finding| fault(finding, &scripts, excerpts));
    open.chain(review.waived.iter().map(waived)).collect()
}

fn fault(finding: &Finding, live: &BTreeSet<PathBuf>, excerpts: &Excerpts) -> Fault {
    let is_live = live.contains(finding.loc.path());
    Fault {
        rule: finding.rule,
        severity: finding.severity,
        message: excerpts.message(&finding.message),
        help: finding.help.as_deref().map(|help| excerpts.lines(help)),
        fingerprint: finding.fingerprint.clone(),
        at: excerpts.quote(&finding.loc, finding.label.as_deref().unwrap_or("")),
        related: finding
            .related
            .iter()
            .take(RELATED)
            .map(|hop| excerpts.quote(&hop.loc, &hop.message))
            .collect(),
        related_left_out: finding.related.len().saturating_sub(RELATED),
        call: finding.witness.as_ref().map(|witness| excerpts.call(witness)),
        witness: finding.witness.as_ref().map(|witness| excerpts.witness(witness)),
        template: finding.template && !is_live,
        through_template: finding.template && is_live,
        waiver: None,
    }
}

//! Each guarded call, against each host that the repository is set up for.

use serde::Serialize;

use super::Excerpts;
use crate::host::{Host, Verdict};
use crate::probe::ledger::plainly;
use crate::rules::Project;
use crate::rules::hosts::{self, HostCell, HostRow};
use crate::source::Place;

#[derive(Serialize)]
pub struct AcrossHosts {
    pub call: String,
    /// The line at which some host's guard refuses it.
    #[serde(flatten)]
    pub place: Place,
    pub hosts: Vec<OnHost>,
}

#[derive(Serialize)]
pub struct OnHost {
    pub host: Host,
    pub verdict: Verdict,
    /// Why it passes, or has no verdict.
    pub reason: Option<String>,
}

/// Empty unless several hosts are judged at the root.
pub fn of(projects: &[Project], excerpts: &Excerpts) -> Vec<AcrossHosts> {
    let table = hosts::table(projects);
    let cell = |(host, cell): (&Host, &HostCell)| OnHost {
        host: *host,
        verdict: cell.verdict,
        reason: cell.reason.as_deref().map(|reason| excerpts.text(reason)),
    };
    let row = |row: &HostRow| AcrossHosts {
        call: excerpts.call(plainly(&row.call).value()),
        place: excerpts.place(&row.site),
        hosts: table.hosts.iter().zip(&row.cells).map(cell).collect(),
    };
    table.rows.iter().map(row).collect()
}

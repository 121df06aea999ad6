//! Each guarded call against each host, for the audit.

use super::reason::{Original, reason};
use super::{Guarded, guarded, on_host};
use crate::host::{Host, Payload, Verdict};
use crate::rules::Project;
use crate::source::Loc;

#[derive(Default)]
pub struct HostTable {
    pub hosts: Vec<Host>,
    pub rows: Vec<HostRow>,
}

pub struct HostRow {
    /// As the first host that refuses it sees it, and the line that does.
    pub call: Payload,
    pub site: Loc,
    /// One for each of the table's hosts.
    pub cells: Vec<HostCell>,
}

pub struct HostCell {
    pub verdict: Verdict,
    /// Why it passes, or why the host has no verdict for it.
    pub reason: Option<String>,
}

/// For the root folder. It has no rows unless several hosts are judged there.
pub fn table(projects: &[Project]) -> HostTable {
    let is_judged = |project: &&Project| {
        project.dir == project.tree.root()
            && project.owns_policy
            && project.launch.is_none()
            && project.settings.site.is_none()
    };
    let projects: Vec<&Project> = projects.iter().filter(is_judged).collect();
    let mut table =
        HostTable { hosts: projects.iter().map(|project| project.settings.host).collect(), rows: Vec::new() };
    let mut seen = Vec::new();
    for source in projects.iter().filter(|_| projects.len() > 1) {
        for Guarded { hook, witness } in guarded(source) {
            let common = witness.payload.in_common().map(|(tool, _)| {
                (tool, witness.payload.path().or(witness.payload.subject()).map(str::to_owned))
            });
            if common.is_some() && seen.contains(&common) {
                continue;
            }
            seen.push(common);
            let original = Original { hook, scripts: source.scripts_of(hook) };
            let cell = |target: &&Project| match on_host(target, &witness.payload) {
                Some((call, decision)) => HostCell {
                    verdict: decision.verdict,
                    reason: decision.never_refuses().then(|| reason(target, &original, &call, &decision).why),
                },
                None => HostCell {
                    verdict: Verdict::Unknown,
                    reason: Some("it has no such tool that hooks see".into()),
                },
            };
            table.rows.push(HostRow {
                cells: projects.iter().map(cell).collect(),
                call: witness.payload,
                site: witness.site,
            });
        }
    }
    table
}

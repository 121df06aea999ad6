//! The findings that a repository had when it adopted hookproof.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::waiver::{Scope, Waiver};
use crate::policy::{Error, Severity};
use crate::rules::Finding;
use crate::source::{File, Span, paths, secrets};

/// Read from the checked folder when `--baseline` names no other.
pub const FILE_NAME: &str = "hookproof-baseline.json";
/// The newest format that this release reads.
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Baseline<F> {
    version: u32,
    findings: F,
}

/// No line is kept, so the file stays the same when lines move.
#[derive(Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Entry<'a> {
    path: String,
    rule: &'a str,
    fingerprint: &'a str,
    severity: Severity,
    #[serde(default)]
    message: String,
    /// The ways round a guard that are accepted. An entry without any accepts all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    routes: Vec<String>,
}

pub fn parse(file: &Arc<File>) -> Result<Vec<Waiver>, Error> {
    let invalid = |error: serde_json::Error| {
        let message = format!("not a baseline ({error}); write a new one with `--write-baseline`");
        Error::new(&file.line_loc(error.line()), message)
    };
    let Baseline::<serde::de::IgnoredAny> { version, .. } =
        serde_json::from_str(&file.text).map_err(invalid)?;
    if version != VERSION {
        let message =
            format!("this is version {version} of the baseline format, and this hookproof reads {VERSION}");
        return Err(Error::new(&file.line_loc(1), message));
    }
    let Baseline::<Vec<Entry>> { findings, .. } = serde_json::from_str(&file.text).map_err(invalid)?;
    let waiver = |entry: Entry| {
        // The fingerprint is borrowed from the text, so its address gives its place.
        let at = entry.fingerprint.as_ptr().addr() - file.text.as_ptr().addr();
        Waiver {
            rule: entry.rule.into(),
            scope: Scope::Baseline {
                fingerprint: entry.fingerprint.into(),
                severity: entry.severity,
                path: entry.path,
                routes: entry.routes,
            },
            reason: "it is in the baseline".into(),
            owner: None,
            expires: None,
            loc: file.loc(Span::new(at, at + entry.fingerprint.len())),
        }
    };
    Ok(findings.into_iter().map(waiver).collect())
}

/// The file's text, with paths relative to `base`.
pub fn text<'a>(findings: impl Iterator<Item = &'a Finding>, base: &Path) -> String {
    let entry = |finding: &'a Finding| Entry {
        path: paths::relative(finding.loc.path(), base),
        rule: finding.rule,
        fingerprint: &finding.fingerprint,
        severity: finding.severity,
        message: secrets::mask(&finding.message).replace(&paths::text(base), "."),
        routes: finding.routes.iter().map(|route| secrets::mask(route).into_owned()).collect(),
    };
    let mut findings: Vec<Entry> = findings.map(entry).collect();
    findings.sort();
    serde_json::to_string_pretty(&Baseline { version: VERSION, findings }).unwrap_or_default() + "\n"
}

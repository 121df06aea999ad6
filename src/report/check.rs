//! The result of `check`, as text and as JSON.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::diagnostic;
use super::json::SCHEMA;
use super::terminal::{Ink, Terminal, count, plain};
use crate::policy::Severity;
use crate::rules::{Analysis, Finding, Related};
use crate::settings::Layer;
use crate::source::{Loc, paths};
use crate::triage::{Review, Waived};

/// Items of one list in the summary. The JSON has them all.
const LISTED: usize = 5;

pub struct Report {
    /// Paths in JSON are relative to this folder.
    pub base: PathBuf,
    pub min_severity: Severity,
    pub analysis: Analysis,
    pub review: Review,
}

impl Report {
    pub fn new(base: &Path, min_severity: Severity) -> Self {
        Self { base: base.to_owned(), min_severity, analysis: Analysis::default(), review: Review::default() }
    }

    pub fn add(&mut self, other: Analysis) {
        let all = &mut self.analysis;
        all.findings.extend(other.findings);
        all.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        all.gaps.extend(other.gaps);
        all.blind_guards.extend(other.blind_guards);
        all.layers.extend(other.layers);
        all.hooks += other.hooks;
        all.template_hooks += other.template_hooks;
        all.lost_hooks += other.lost_hooks;
    }

    /// Worst first.
    pub fn shown(&self) -> impl Iterator<Item = &Finding> {
        self.analysis.findings.iter().filter(|finding| finding.severity >= self.min_severity)
    }

    pub fn path(&self, loc: &Loc) -> String {
        paths::relative(loc.path(), &self.base)
    }

    /// "2 errors, 1 warning, 3 notes"; empty when there are none.
    pub fn tally(&self) -> String {
        let counts =
            [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
                let n = self.analysis.findings.iter().filter(|finding| finding.severity == severity).count();
                // Notes that nobody asked for were not all looked for.
                (n > 0 && (severity > Severity::Note || self.min_severity == Severity::Note))
                    .then(|| count(n, severity.name()))
            });
        counts.collect::<Vec<_>>().join(", ")
    }

    /// One sentence that counts the findings, and everything that was set aside.
    pub fn outcome(&self) -> String {
        let Self { analysis, review, .. } = self;
        let kinds = if analysis.findings.is_empty() { "findings" } else { "errors or warnings" };
        let mut text = match (self.tally(), review.inherited) {
            (none, None) if none.is_empty() => format!("No {kinds}"),
            (none, Some(_)) if none.is_empty() => format!("No new {kinds}"),
            (tally, _) => tally,
        };
        let skipped = analysis.template_hooks > 0 && self.min_severity > Severity::Note;
        if skipped || analysis.findings.len() > self.shown().count() {
            text += " (`--min-severity note` shows more)";
        }
        let aside = [
            (self.shown().filter(|finding| finding.fix.is_some()).count(), "fixable with `--fix`"),
            (review.inherited.unwrap_or(0), "already in the base"),
            (review.waived.len(), "waived"),
            (review.reviewed.len(), "reviewed"),
            (analysis.gaps.len(), "not analysed"),
            (review.unread.iter().filter(|unread| unread.fails).count(), "failing `--strict`"),
        ];
        text.extend(aside.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("; {n} {what}")));
        text + "."
    }
}

pub fn json(report: &Report) -> Value {
    let finding = |finding: &Finding| {
        let hop = |hop: &Related| json!({"path": report.path(&hop.loc), "line": hop.loc.line(), "message": hop.message});
        json!({
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "path": report.path(&finding.loc),
            "line": finding.loc.line(),
            "column": finding.loc.column(),
            "fingerprint": finding.fingerprint,
            "help": finding.help,
            "related": finding.related.iter().map(hop).collect::<Vec<_>>(),
            "witness": finding.witness,
            "fixable": finding.fix.is_some(),
        })
    };
    let waived = |Waived { finding: own, waiver }: &Waived| {
        let mut entry = finding(own);
        entry["waiver"] = json!({
            "kind": waiver.kind(),
            "reason": waiver.reason,
            "owner": waiver.owner,
            "expires": waiver.expires.map(|day| day.to_string()),
            "path": report.path(&waiver.loc),
            "line": waiver.loc.line(),
        });
        entry
    };
    let reviewed = report.review.reviewed.iter().map(|(gap, review)| {
        json!({"path": paths::relative(&review.path, &report.base), "reason": review.reason, "gap": gap.reason})
    });
    let analysis = &report.analysis;
    let gaps = analysis
        .gaps
        .iter()
        .map(|gap| json!({"path": report.path(&gap.loc), "line": gap.loc.line(), "reason": gap.reason}));
    let layers = analysis
        .layers
        .iter()
        .map(|(layer, path)| json!({"layer": layer, "path": paths::relative(path, &report.base)}));
    json!({
        "schema": SCHEMA,
        "findings": report.shown().map(finding).collect::<Vec<_>>(),
        "not_analysed": gaps.collect::<Vec<_>>(),
        "waived": report.review.waived.iter().map(waived).collect::<Vec<_>>(),
        "reviewed": reviewed.collect::<Vec<_>>(),
        "invariants": report.review.invariants.iter().map(|tried| tried.json()).collect::<Vec<_>>(),
        "hooks": analysis.hooks,
        "layers": layers.collect::<Vec<_>>(),
    })
}

/// Findings that say the very same at several places are drawn once, with the other places below.
fn folded<'a>(findings: impl Iterator<Item = &'a Finding>) -> impl Iterator<Item = Finding> {
    let mut drawn: IndexMap<_, Finding> = IndexMap::new();
    for finding in findings {
        let said = (finding.rule, finding.severity, &finding.message, &finding.help);
        // One with hops of its own has more to show than its place.
        let apart = (!finding.related.is_empty()).then_some(drawn.len());
        let also = || Related { loc: finding.loc.clone(), message: "the same here".into() };
        drawn
            .entry((said, apart))
            .and_modify(|first| first.related.push(also()))
            .or_insert_with(|| finding.clone());
    }
    drawn.into_values()
}

pub fn text(report: &Report, terminal: &Terminal) -> String {
    let mut out = String::new();
    folded(report.shown()).for_each(|finding| diagnostic::draw(&finding, terminal, &mut out));
    let analysis = &report.analysis;
    if !analysis.gaps.is_empty() {
        out += &format!(
            "{}\n",
            terminal.paint(Ink::Yellow, &format!("Not analysed ({}):", analysis.gaps.len()))
        );
        let is_guard =
            |gap: &&crate::source::Gap| analysis.blind_guards.iter().any(|(blind, _)| blind.loc == gap.loc);
        let (guards, rest): (Vec<_>, Vec<_>) = analysis.gaps.iter().partition(is_guard);
        for gap in guards.into_iter().chain(rest).take(LISTED) {
            out += &format!(
                "  {}  {}\n",
                terminal.place(&gap.loc),
                plain(&crate::decide::clip(&gap.reason, 160))
            );
        }
        if analysis.gaps.len() > LISTED {
            out += &format!("  and {} more in `--format json`\n", analysis.gaps.len() - LISTED);
        }
        if report.review.unread.iter().any(|unread| unread.fails) {
            out += "  `--strict` fails until each such guard has a `[[reviewed]]` entry in hookproof.toml.\n";
        }
        out.push('\n');
    }
    if !report.review.invariants.is_empty() {
        out += &format!("{}\n", terminal.paint(Ink::Bold, "Invariants:"));
        out.extend(report.review.invariants.iter().map(|tried| format!("  {}\n", plain(&tried.to_string()))));
        out.push('\n');
    }
    out + &summary(report, terminal)
}

fn summary(report: &Report, terminal: &Terminal) -> String {
    let analysis = &report.analysis;
    let mut hooks = match analysis.hooks {
        0 => "No hooks in force".to_owned(),
        n => format!("{} in force", count(n, "hook")),
    };
    for (n, what) in
        [(analysis.lost_hooks, "lost"), (analysis.template_hooks, "in files that the host does not load")]
    {
        if n > 0 {
            hooks += &format!(", {n} {what}");
        }
    }
    let mut layers: Vec<Layer> = analysis.layers.iter().map(|(layer, _)| *layer).collect();
    layers.dedup();
    let names: Vec<&str> = layers.into_iter().map(Layer::name).collect();
    let read = if names.is_empty() { "none".into() } else { names.join(", ") };
    format!("{hooks}. Layers read: {read}.\n{}\n", terminal.paint(Ink::Bold, &report.outcome()))
}

//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use serde_json::{Value, json};

use crate::host;
use crate::report::check::Report;
use crate::report::json::pretty;
use crate::rules::{self, Finding, Rule};
use crate::source::{Loc, Span, paths};
use crate::triage::Unread;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Paths start at `top`. Waived findings are left out, since GitHub would raise alerts for them.
pub fn render(report: &Report, top: &Path) -> String {
    let review = &report.review;
    let rules: Vec<Value> = rules::all().map(|(stage, rule)| descriptor(stage, rule)).collect();
    let results: Vec<Value> =
        report.shown().map(|finding| result(finding, review.anchor(finding), top)).collect();
    let notification = |unread: &Unread| {
        let said = message(&format!("not analysed: {}", unread.message()));
        json!({"level": unread.severity().name(), "message": said, "locations": [location(&unread.gap.loc, top)]})
    };
    let notifications: Vec<Value> = review.unread.iter().map(notification).collect();
    let driver = json!({
        "name": "hookproof",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": rules,
        "properties": {"hostVersion": host::VERSION},
    });
    let run = json!({
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    pretty(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn descriptor(stage: &str, rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page, "markdown": rule.page},
        "properties": {"tags": ["hooks", stage]},
    })
}

fn result(finding: &Finding, anchor: &Loc, top: &Path) -> Value {
    let said = finding
        .help
        .as_ref()
        .map_or(finding.message.clone(), |help| format!("{}\n\nHelp: {help}", finding.message));
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rules::all().position(|(_, rule)| rule.id == finding.rule),
        "level": finding.severity.name(),
        "message": message(&said),
        "locations": [location(anchor, top)],
        "partialFingerprints": {"hookproof/v1": finding.fingerprint},
    });
    let own = (&finding.loc, finding.label.as_ref().unwrap_or(&finding.message));
    let hops = [own].into_iter().chain(finding.related.iter().map(|hop| (&hop.loc, &hop.message)));
    let step = |(loc, said): (&Loc, &String)| json!({"physicalLocation": physical(loc, top), "message": message(said)});
    if !finding.related.is_empty() {
        let steps: Vec<Value> = hops.clone().map(|hop| json!({"location": step(hop)})).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
    }
    let numbered = |(id, hop)| {
        let mut related = step(hop);
        related["id"] = json!(id);
        related
    };
    result["relatedLocations"] = hops.filter(|(loc, _)| *loc != anchor).enumerate().map(numbered).collect();
    if let Some(witness) = &finding.witness {
        result["properties"] = json!({"witness": witness});
    }
    result
}

/// In a message, `[text](target)` would be a link.
fn message(text: &str) -> Value {
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text.into() }})
}

fn location(loc: &Loc, top: &Path) -> Value {
    json!({"physicalLocation": physical(loc, top)})
}

fn physical(loc: &Loc, top: &Path) -> Value {
    let path = paths::relative(loc.path(), top);
    let artifact = if loc.path().starts_with(top) {
        json!({"uri": encoded(&path), "uriBaseId": "%SRCROOT%"})
    } else {
        json!({"uri": format!("file:///{}", encoded(path.trim_start_matches('/')))})
    };
    let end = Loc { file: loc.file.clone(), span: Span { start: loc.span.end, ..loc.span } };
    let region = json!({"startLine": loc.line(), "startColumn": loc.column(), "endLine": end.line(), "endColumn": end.column()});
    json!({"artifactLocation": artifact, "region": region})
}

fn encoded(path: &str) -> String {
    let byte = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(byte).collect()
}

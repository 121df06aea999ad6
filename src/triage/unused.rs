//! `unused-suppression`: waivers that no longer waive anything.

use super::config::Config;
use super::waiver::{Scope, Waiver};
use crate::rules::{self, Finding, meta};
use crate::source::{Tree, paths};

/// `found` is every finding, before any filter.
pub fn findings(config: &Config, tree: &Tree, found: &[Finding]) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        config.waivers.iter().filter_map(|waiver| stale(waiver, config, found)).collect();
    for comment in &config.comments {
        if let Err(fault) = Waiver::of_comment(comment) {
            let finding =
                Finding::warning(&comment.loc, format!("this comment {fault}, so it suppresses nothing"));
            findings.push(finding.help("write `hookproof: ignore RULE` and then the reason"));
        }
    }
    for review in
        config.reviews().filter(|review| !config.is_central(&review.loc) && !config.is_current(review))
    {
        let path = paths::relative(&review.path, tree.root());
        let (state, help) = match tree.sha256(&review.path) {
            Ok(hash) => ("has changed", format!("read it again, then set `sha256 = \"{hash}\"`")),
            Err(_) => ("cannot be read", "remove the entry, or correct its path".into()),
        };
        findings.push(
            Finding::warning(&review.loc, format!("`{path}` {state}, so its review no longer counts"))
                .help(help),
        );
    }
    // A user's or a plugin's script serves other repositories too.
    findings.retain(|finding| {
        finding.loc.path().starts_with(tree.root()) || finding.loc.path() == config.baseline
    });
    super::raised(&meta::UNUSED_SUPPRESSION, findings, tree.root())
}

fn stale(waiver: &Waiver, config: &Config, found: &[Finding]) -> Option<Finding> {
    let Waiver { rule, loc, .. } = waiver;
    if config.is_central(loc) || !config.is_on(rule, loc.path()) {
        return None;
    }
    if let Scope::Baseline { fingerprint, path, .. } = &waiver.scope {
        let gone = !is_meta(rule) && found.iter().all(|finding| finding.fingerprint != *fingerprint);
        let finding = Finding::note(loc, format!("the baseline lists a `{rule}` in `{path}` that is gone"));
        return gone.then(|| finding.help("write it again with `--write-baseline`"));
    }
    let (message, help) = match waiver.expires {
        _ if rules::all().all(|(_, known)| known.id != rule) => {
            (format!("there is no rule `{rule}` to suppress"), "`hookproof rule` lists them")
        }
        Some(last) if waiver.is_expired(config.today) => (
            format!("this suppression of `{rule}` expired on {last}"),
            "mend the finding and remove this, or set a later date",
        ),
        _ if !config.may_waive(waiver) => {
            (format!("the central policy insists on `{rule}`, so this suppresses nothing"), "remove it")
        }
        _ if is_meta(rule) || found.iter().any(|finding| waiver.matches(finding)) => return None,
        _ => (format!("this suppression of `{rule}` matches no finding"), "remove it"),
    };
    Some(Finding::warning(loc, message).help(help).key(format!("{rule} {}", waiver.reason)))
}

/// Their findings come later, or only with `--base`, so their absence proves nothing.
fn is_meta(rule: &str) -> bool {
    meta::RULES.iter().any(|meta| meta.id == rule)
}

//! `hookproof guards`: each guard's ledger, and the deny and ask rules.

mod text;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::host::Ruling;
use crate::probe::ledger::{Entry, Exemption, Ledger, RuleEntry};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::{Loc, parallel, paths};

pub struct Guards<'a> {
    guards: Vec<Guard<'a>>,
    rules: Vec<RuleEntry<'a>>,
    /// The host's permission rules are among those that are analysed.
    reads_rules: bool,
    /// Hooks that can refuse nothing.
    others: usize,
    /// Hooks that can only tell the agent off once its call has run.
    objectors: usize,
    /// Hooks that fail before they do anything, and so may be guards.
    unstarted: usize,
}

struct Guard<'a> {
    hook: &'a Hook,
    ledger: Arc<Ledger>,
    /// Where a team says what it does, if its ledger rests on that.
    declared: Option<Loc>,
    /// It does not start as it is committed, and its ledger supposes that mended.
    is_broken: bool,
}

impl<'a> Guards<'a> {
    pub fn of(projects: &'a [Project<'a>]) -> Self {
        let hooks = projects
            .iter()
            .flat_map(|project| project.settings.hooks.iter().map(move |hook| (project, hook)));
        let mut hooks: Vec<_> = hooks.collect();
        // A launch in code also has the hooks of the settings that it loads.
        let mut seen = std::collections::BTreeSet::new();
        hooks.retain(|(_, hook)| seen.insert(&hook.loc));
        let guard = |(project, hook): &(&'a Project<'a>, &'a Hook)| {
            let ledger = project.ledger(hook);
            let declared = project.profile(hook).declared().cloned();
            let is_broken = !project.starts_as_committed(hook);
            (!ledger.entries.is_empty()).then_some(Guard { hook, ledger, declared, is_broken })
        };
        let guards: Vec<Guard> = parallel::map(&hooks, guard).into_iter().flatten().collect();
        let rules = projects.first().map(|project| project.rule_entries()).unwrap_or_default();
        let rest = hooks.iter().filter(|(project, hook)| project.profile(hook).ledger.entries.is_empty());
        let (started, unstarted): (Vec<_>, Vec<_>) =
            rest.partition(|(project, hook)| project.can_start(hook) && project.finds_its_script(hook));
        let objects = |(project, hook): &&&(&Project, &Hook)| {
            let profile = project.profile(hook);
            profile.has_unseen_objection || profile.outcomes().any(|(_, outcome)| outcome.refuses())
        };
        let reads_rules = projects.iter().all(|project| project.settings.host.has_permission_rules());
        let objectors = started.iter().filter(objects).count();
        Self {
            others: started.len() - objectors,
            objectors,
            unstarted: unstarted.len(),
            guards,
            rules,
            reads_rules,
        }
    }

    pub fn json(&self, root: &Path) -> Value {
        let place = |loc: &Loc| json!({"path": paths::relative(loc.path(), root), "line": loc.line()});
        let at = |loc: &Loc, rest: Value| {
            let mut fields = place(loc);
            if let (Some(fields), Value::Object(rest)) = (fields.as_object_mut(), rest) {
                fields.extend(rest);
            }
            fields
        };
        let entry = |entry: &Entry, is_broken: bool| {
            // A witness is refused by the hook as it is committed.
            if is_broken && entry.witness().is_some() {
                let reason = "it holds only once the hook starts, which as committed it does not";
                let test = entry.test.words();
                return at(
                    &entry.loc,
                    json!({"test": test, "tool": entry.tool, "status": "open", "verdict": null,
                    "message": entry.message(), "when": [], "witness": null, "reason": reason}),
                );
            }
            let when: Vec<String> = entry.conditions().iter().map(|choice| choice.statement()).collect();
            at(
                &entry.loc,
                json!({
                    "test": entry.test.words(),
                    "tool": entry.tool,
                    "status": entry.status.name(),
                    "verdict": entry.verdict().map(|verdict| verdict.name()),
                    "message": entry.message(),
                    "when": when,
                    "witness": entry.witness().map(|witness| witness.payload.value()),
                    "reason": entry.reason(),
                }),
            )
        };
        let exemption = |exemption: &Exemption| {
            at(
                &exemption.loc,
                json!({
                    "test": exemption.test.words(),
                    "tool": exemption.tool,
                    "passes": exemption.passes.value(),
                    "refused": exemption.refused.as_ref().map(|witness| witness.payload.value()),
                }),
            )
        };
        let guard = |Guard { hook, ledger, declared, is_broken }: &Guard| {
            at(
                &hook.loc,
                json!({
                    "host": hook.host().id(),
                    "event": hook.event.name,
                    "matcher": hook.matcher.text(),
                    "command": hook.label(),
                    "complete": ledger.is_complete() && !is_broken,
                    "starts": !is_broken,
                    "declared": declared.as_ref().map(place),
                    "entries": ledger.entries.iter().map(|own| entry(own, *is_broken)).collect::<Vec<_>>(),
                    "exemptions": ledger.exemptions.iter().map(exemption).collect::<Vec<_>>(),
                }),
            )
        };
        let rule = |RuleEntry { permission, witnesses }: &RuleEntry| {
            at(
                &permission.loc,
                json!({
                    "test": permission.rule.text,
                    "status": if witnesses.is_empty() { "open" } else { "witnessed" },
                    "verdict": if permission.ruling == Ruling::Ask { "ask" } else { "block" },
                    "witness": witnesses.first().map(|payload| payload.value()),
                    "reason": witnesses.is_empty().then_some(NO_CALL),
                }),
            )
        };
        json!({
            "schema": 1,
            "guards": self.guards.iter().map(guard).collect::<Vec<_>>(),
            "rules": self.rules.iter().map(rule).collect::<Vec<_>>(),
        })
    }
}

const NO_CALL: &str = "no call was found that it matches";

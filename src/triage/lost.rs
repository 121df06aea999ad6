//! `protection-lost`

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Version;
use super::lines::Lines;
use super::protection::{Fate, Holder, Loss, holders, losses};
use crate::decide::{call_text, clip};
use crate::policy::Severity;
use crate::rules::{Finding, Project, meta};
use crate::source::{Gap, Loc};

/// Further calls that a finding names.
const NAMED: usize = 3;

pub fn findings(base: &Version, head: &Version, lines: &Lines) -> Vec<Finding> {
    let is_reviewed = |gap: &Gap| head.config.review_of(gap, head.projects).is_some();
    let (mut seen, mut causes) = (FxHashSet::default(), BTreeMap::<_, Vec<Loss>>::new());
    for (holder, mut losses) in losses(base.projects, head.projects) {
        losses.retain(|loss| !matches!(&loss.fate, Fate::Unknown(Some(gap)) if is_reviewed(gap)));
        losses.retain(|loss| seen.insert(loss.payload.clone()));
        // One finding for each guard, and one for all the permission rules of a file.
        let guard = matches!(holder, Holder::Hook(_)).then_some(holder.loc().span);
        causes.entry((holder.loc().path(), guard)).or_default().extend(losses);
    }
    let mut findings: Vec<Finding> =
        causes.into_values().filter_map(|losses| finding(losses, lines)).collect();
    findings.extend(unread_and_removed(base, head, lines));
    let mut findings = super::raised(&meta::PROTECTION_LOST, findings, head.tree.root());
    for finding in findings.iter_mut().filter(|finding| finding.help.is_none()) {
        let entry = format!("a `[[suppress]]` with `fingerprint = \"{}\"`", finding.fingerprint);
        finding.help = Some(format!("restore it; if the loss is meant, add {entry} to hookproof.toml"));
    }
    findings
}

fn finding(mut losses: Vec<Loss>, lines: &Lines) -> Option<Finding> {
    losses.sort_by(|left, right| left.fate.cmp(&right.fate));
    // Edits that differ only in their content read alike.
    let calls: IndexSet<String> = losses.iter().map(|loss| call_text(loss.payload.value())).collect();
    let mut named: Vec<String> =
        calls.iter().take(1 + NAMED).map(|call| format!("`{}`", clip(call, 60))).collect();
    named.extend((calls.len() > 1 + NAMED).then(|| format!("{} more", calls.len() - 1 - NAMED)));
    let (loss, (call, others)) = losses.first().zip(named.split_first())?;
    let now = match loss.fate {
        Fate::Passes => "now goes ahead",
        Fate::Depends => "now goes ahead in some states of the world",
        Fate::Asks => "now only asks",
        Fate::Unknown(_) => "can no longer be judged",
    };
    let also = if others.is_empty() { String::new() } else { format!(" (also lost: {})", others.join(", ")) };
    let finding = Finding::error(&cause(loss, lines)?, format!("{call} was refused and {now}{also}"))
        .key(Vec::from_iter(calls).join("\n"))
        .witness(loss.payload.value().clone())
        .related(loss.before.first()?, "in the base, this refused it");
    Some(match &loss.fate {
        Fate::Unknown(Some(gap)) => finding
            .related(&gap.loc, &gap.reason)
            .help("read the guard, and add a `[[reviewed]]` for it to hookproof.toml"),
        _ => finding,
    })
}

/// The changed line that most likely lost it.
fn cause(loss: &Loss, lines: &Lines) -> Option<Loc> {
    let replaced = loss.before.iter().find(|loc| lines.replaced(loc)).map(|loc| lines.carried(loc));
    replaced
        .or_else(|| loss.after.iter().find_map(|loc| lines.changed(loc)))
        .or_else(|| loss.before.iter().find_map(|loc| lines.nearest(&lines.carried(loc))))
        .or_else(|| Some(lines.carried(loss.before.first()?)))
}

/// A hook that could not be analysed has no call to try, and its removal must still not look clean.
fn unread_and_removed(base: &Version, head: &Version, lines: &Lines) -> Vec<Finding> {
    let removed = |(holder, old, new): (Holder, &Project, Option<&Project>)| {
        let Holder::Hook(hook) = holder else { return None };
        let profile = old.profile(hook);
        let gap = profile.gap().filter(|_| profile.witnesses.is_empty() && !hook.background)?;
        let beside = |project: &Project| -> Vec<String> {
            let hooks = project.settings.hooks.iter().filter(|other| other.event.name == hook.event.name);
            hooks.map(|other| other.label()).collect()
        };
        // With as many hooks as before, it may only have been renamed or rewritten.
        let (label, left) = (hook.label(), new.map(beside).unwrap_or_default());
        if left.contains(&label) || left.len() >= beside(old).len() {
            return None;
        }
        let (severity, what) = match base.config.review_of(gap, base.projects) {
            Some(_) => (Severity::Error, "it was reviewed as a guard"),
            None => (Severity::Warning, "it could not be analysed, and whatever it refused now goes ahead"),
        };
        let message = format!("the {} hook `{}` no longer runs; {what}", hook.event.name, clip(&label, 80));
        Some(Finding::new(severity, &lines.carried(&hook.loc), message).key(label))
    };
    holders(base.projects, head.projects).into_iter().filter_map(removed).collect()
}

//! `protection-lost` and `unproven-change`

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::trial::{Fate, Loss};
use super::{Holder, accounts, grounds, moved, unread};
use crate::decide::{call_text, clip};
use crate::host::{Block, Field, Role};
use crate::policy::Severity;
use crate::rules::{Finding, meta};
use crate::source::{Gap, Loc};
use crate::triage::lines::Lines;
use crate::triage::pair::{self, Differences};
use crate::triage::{Version, raised};

/// Further calls, and conditions, that a finding names.
const NAMED: usize = 3;

pub fn findings(base: &Version, head: &Version, lines: &Lines, differences: &Differences) -> Vec<Finding> {
    let is_reviewed = |gap: &Gap| head.config.review_of(gap, head.projects).is_some();
    let (mut lost, mut unproven) = (Vec::new(), Vec::new());
    let (mut seen, mut causes) = (FxHashSet::default(), BTreeMap::<_, Vec<Loss>>::new());
    for mut account in accounts(base.projects, head.projects, differences) {
        account.losses.retain(|loss| !matches!(&loss.fate, Fate::Unknown(Some(gap)) if is_reviewed(gap)));
        if let Some(finding) = unread::unhooked(&account, base, lines) {
            lost.push(finding);
        } else if account.losses.iter().all(|loss| !loss.fate.is_shown()) {
            unproven.extend(unread::unproven(&account, head, lines, differences));
        }
        account.losses.retain(|loss| loss.fate.is_shown() && seen.insert(loss.call.clone()));
        // One finding for each guard, and one for all the permission rules of a file.
        let place = account.holder.loc();
        let guard = matches!(account.holder, Holder::Hook(_)).then_some(place.span);
        causes.entry((place.path(), guard)).or_default().extend(account.losses);
    }
    for (old, new) in moved::pairs(base.projects, head.projects) {
        match moved::lost(old, new) {
            Some(finding) => lost.push(finding),
            None => unproven.extend(moved::unproven(old, new)),
        }
    }
    // A script that several hosts run has lost its rule once.
    let mut told = FxHashSet::default();
    let is_news = |finding: &Finding| {
        told.insert((finding.loc.clone(), finding.related.first().map(|hop| hop.loc.clone())))
    };
    lost.extend(causes.into_values().filter_map(|losses| finding(losses, lines)).filter(is_news));
    if lost.is_empty() && unproven.is_empty() {
        let pairs = pair::pairs(base.projects, head.projects).into_iter();
        unproven.extend(pairs.filter_map(|pair| grounds::unproven(pair, lines)));
    }
    // One script that is registered for several events or tools has changed once.
    let mut places = FxHashSet::default();
    unproven.retain(|finding| places.insert(finding.loc.clone()));
    let mut lost = raised(&meta::PROTECTION_LOST, lost, head.tree.root());
    for finding in lost.iter_mut().filter(|finding| finding.help.is_none()) {
        let entry = format!("a `[[suppress]]` with `fingerprint = \"{}\"`", finding.fingerprint);
        finding.help = Some(format!("Restore it. If the loss is meant, add {entry} to hookproof.toml."));
    }
    for finding in &mut unproven {
        finding.help.get_or_insert_with(|| "Have a person read the change.".into());
    }
    lost.into_iter().chain(raised(&meta::UNPROVEN_CHANGE, unproven, head.tree.root())).collect()
}

fn finding(mut losses: Vec<Loss>, lines: &Lines) -> Option<Finding> {
    losses.sort_by(|left, right| {
        (!left.when.is_empty(), &left.fate).cmp(&(!right.when.is_empty(), &right.fate))
    });
    let loss = losses.first()?;
    // Edits that differ only in their content read alike.
    let calls: IndexSet<String> = losses.iter().map(|loss| call_text(loss.call.value())).collect();
    let shown = |call: &String| format!("`{}`", clip(&call.replace('\n', "\\n"), 60));
    let mut others: Vec<String> = calls.iter().skip(1).take(NAMED).map(shown).collect();
    others.extend((calls.len() > 1 + NAMED).then(|| format!("{} more", calls.len() - 1 - NAMED)));
    let when: Vec<String> =
        context(loss).into_iter().chain(loss.when.iter().map(|words| clip(words, 100))).take(NAMED).collect();
    // The call has run by then, and only the model was told.
    let is_objection = loss.call.event.block == Block::Feedback;
    let (severity, was) =
        if is_objection { (Severity::Warning, "was objected to") } else { (Severity::Error, "was refused") };
    let mut message = format!("{} {was} and ", shown(calls.first()?));
    message += match loss.fate {
        Fate::Passes | Fate::Depends if is_objection => "now draws no objection",
        Fate::Depends if when.is_empty() => "now goes ahead in some states of the world",
        Fate::Passes | Fate::Depends => "now goes ahead",
        Fate::Asks => "now only asks",
        Fate::Unknown(_) | Fate::Incomparable => "can no longer be judged",
    };
    if !when.is_empty() {
        message += &format!(" when {}", when.join(" and "));
    }
    if let Some(label) = loss.unless.first() {
        message += &format!(", unless `{}` refuses it", clip(label, 60));
    }
    if !others.is_empty() {
        message += &format!(" (also lost: {})", others.join(", "));
    }
    let finding = Finding::new(severity, &cause(loss, lines)?, message)
        .key(Vec::from_iter(calls).join("\n"))
        .witness(loss.call.value().clone())
        .related(
            loss.before.first()?,
            if is_objection { "in the base, this objected" } else { "in the base, this refused it" },
        );
    Some(match &loss.fate {
        Fate::Unknown(Some(gap)) => finding
            .related(&gap.loc, &gap.reason)
            .help("Read the guard, and add a `[[reviewed]]` for it to hookproof.toml."),
        _ => finding,
    })
}

/// What sets the call apart besides its input.
fn context(Loss { call, .. }: &Loss) -> Vec<String> {
    let mode =
        Some(call.mode()).filter(|mode| *mode != "default").map(|mode| format!("the mode is `{mode}`"));
    let agent =
        call.tool().and(call.text("agent_type")).map(|name| format!("the agent `{name}` makes the call"));
    let switches = call.input().as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let is_news = |field: &&Field| {
        field.role == Role::Text
            && field.path.starts_with(call.event.input_field())
            && field.value.contains(|c: char| !c.is_alphabetic())
    };
    let text = call.path().filter(|_| call.patched_files().len() < 2).and_then(|_| {
        let fields = call.fields();
        Some(format!("its text is `{}`", clip(&fields.iter().find(is_news)?.value.replace('\n', "\\n"), 60)))
    });
    mode.into_iter()
        .chain(agent)
        .chain(text)
        .chain(switches.map(|(name, _)| format!("it has `{name}`")))
        .collect()
}

/// The changed line that most likely lost it.
pub(super) fn cause(loss: &Loss, lines: &Lines) -> Option<Loc> {
    let replaced = loss.before.iter().find(|loc| lines.replaced(loc)).map(|loc| lines.carried(loc));
    replaced
        .or_else(|| loss.after.iter().find_map(|loc| lines.changed(loc)))
        .or_else(|| loss.before.iter().find_map(|loc| lines.nearest(&lines.carried(loc))))
        .or_else(|| Some(lines.carried(loss.before.first()?)))
}

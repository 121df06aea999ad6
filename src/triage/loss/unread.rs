//! What has become of a guard where no call shows it: one that cannot be read, or not in full.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::calls::successors;
use super::edits::{self, Knowledge};
use super::trial::{Fate, START_SECONDS, TIGHT_SECONDS};
use super::{Account, Holder, removals};
use crate::decide::{call_text, clip};
use crate::host::{Block, Payload, Ruling};
use crate::interpreter::{Act, Mode, World};
use crate::policy::Severity;
use crate::probe::ledger::{self, Reason};
use crate::probe::{Profile, baseline};
use crate::rules::{Finding, Project, meta};
use crate::settings::{Handler, Hook};
use crate::source::{Gap, Loc, paths};
use crate::triage::Version;
use crate::triage::lines::Lines;
use crate::triage::pair::{self, Differences, Pair};

/// A test suite or a build may well take longer.
const SLOW_SECONDS: f64 = 30.0;

/// Why some of the guard could not be followed at all.
fn blind_spot(profile: &Profile) -> Option<&Gap> {
    profile
        .ledger
        .open()
        .find_map(|(_, reason)| if let Reason::NotFollowed(gap) = reason { Some(gap) } else { None })
}

/// `protection-lost` for a guard that could not be read, and that some call no longer reaches.
pub fn unhooked(account: &Account, base: &Version, lines: &Lines) -> Option<Finding> {
    let (Holder::Hook(hook), pair) = (account.holder, account.pair) else { return None };
    let profile = pair.old.profile(hook);
    let gap = blind_spot(&profile).filter(|_| account.losses.iter().all(|loss| !loss.fate.is_shown()))?;
    let ordinary = profile.baselines().iter().map(|probe| probe.payload.clone());
    let unjudged =
        profile.probes.iter().filter(|probe| probe.answer.gap.is_some()).map(|probe| probe.payload.clone());
    // As it really runs: a hook that never started has nothing to lose.
    let may_refuse =
        |call: &Payload| !pair.old.run_in(hook, call, &World::brief(), Mode::All).never_refuses();
    let calls = ordinary.chain(baseline::conditioned(hook, pair.old.dir));
    let call = calls
        .chain(unjudged.take(1))
        .map(|call| ledger::plainly(&call))
        .find(|call| is_abandoned(pair, hook, call) && may_refuse(call))?;
    let is_reviewed = base.config.review_of(gap, base.projects).is_some();
    // A service that may fail without effect, or a hook at the end of a turn, often only watches.
    let is_gate = hook.event.gates_tool()
        && (hook.fail_closed || !matches!(hook.handler, Handler::Http(_) | Handler::Mcp));
    let what = if is_reviewed {
        "it was reviewed as a guard"
    } else {
        "it could not be analysed, and whatever it refused now goes ahead"
    };
    let (label, calls) =
        (hook.label(), call.tool().map_or(String::new(), |tool| format!(" for {tool} calls")));
    let message =
        format!("the {} hook `{}` no longer runs{calls}; {what}", hook.event.name, clip(&label, 80));
    let own = [&hook.loc].into_iter().chain(&hook.matcher_loc);
    let place = own.clone().find(|loc| lines.replaced(loc)).map(|loc| lines.carried(loc));
    let place = place
        .or_else(|| lines.nearest(&lines.carried(&hook.loc)))
        .unwrap_or_else(|| lines.carried(&hook.loc));
    let severity = if is_reviewed || is_gate { Severity::Error } else { Severity::Warning };
    Some(Finding::new(severity, &place, message).key(label).witness(call.value().clone()))
}

/// The hook got this call, and now nothing in its place does that could refuse anything.
fn is_abandoned(pair: Pair, hook: &Hook, call: &Payload) -> bool {
    let runs = |project: &Project, hook: &Hook, call: &Payload| {
        let running = project.settings.select_in(project.tree, call, &hook.origin.scope).run;
        !hook.background && running.iter().any(|chosen| chosen.hook.id == hook.id)
    };
    let renamed = match call.tool() {
        Some(tool) => pair.tool_now(tool).map(|tool| call.with_tool(&tool)),
        None => Some(call.clone()),
    };
    let Some(now) = renamed.filter(|_| pair.scope_now(hook).is_some() && runs(pair.old, hook, call)) else {
        return false;
    };
    let takes_over = |(new, own): (&Project, &Hook)| {
        let answer = || new.run_in(own, &now, &World::brief(), Mode::All);
        runs(new, own, &now)
            && own.timeout >= START_SECONDS
            && (!answer().never_refuses() || new.profile(own).ledger.witnessed().next().is_some())
    };
    let is_denied = pair.new.is_some_and(|new| {
        new.settings
            .ruling(new.tree, &now)
            .is_some_and(|rule| rule.ruling == Ruling::Deny && rule.rule.specifier.is_none())
    });
    !is_denied && !successors(pair, hook).any(takes_over)
}

/// `unproven-change` for a guard that has changed, and of which no call is shown to be lost.
pub fn unproven(
    account: &Account,
    head: &Version,
    lines: &Lines,
    differences: &Differences,
) -> Option<Finding> {
    let (Holder::Hook(hook), pair) = (account.holder, account.pair) else { return None };
    let profile = pair.old.profile(hook);
    let is_cut = account.is_touched && hook.event.block == Block::Feedback && {
        let objections = pair.old.objections(hook);
        objections.is_cut && !objections.calls.is_empty()
    };
    if !account.is_touched || !is_cut && profile.ledger.entries.len() == profile.ledger.dead().count() {
        return None;
    }
    let is_heir = |(_, own): &(&Project, &Hook)| own.label() == hook.label();
    let mut heirs: Vec<_> = successors(pair, hook).collect();
    if heirs.iter().any(is_heir) {
        heirs.retain(is_heir);
    }
    let mut files: BTreeSet<PathBuf> = pair::inputs(pair.old, hook);
    heirs.iter().for_each(|(new, own)| files.extend(pair::inputs(new, own)));
    let say = |loc: &Loc, why: String| {
        let message =
            format!("this changes a guard, and it could not be shown that the guard lost nothing: {why}");
        let finding = Finding::warning(loc, message).key(format!("{} {}", hook.event.name, hook.label()));
        heirs
            .first()
            .map_or(finding.clone(), |(_, own)| finding.related(&own.loc, format!("runs on {}", own.event)))
    };
    if let Some(folder) =
        differences.uncompared.iter().find(|folder| files.iter().any(|file| file.starts_with(folder)))
    {
        let name = paths::relative(folder, head.tree.root());
        let why = format!("the submodule `{name}` is at another commit, and this clone does not have both");
        return Some(say(&Loc::of_path(folder), why).help(
            "Fetch the submodule with its history: `git submodule update --init --no-recommend-shallow`.",
        ));
    }
    if let Some(loss) = account.losses.iter().find(|loss| loss.fate == Fate::Incomparable) {
        let why = format!(
            "whether it refuses `{}` now turns on other things outside than it did",
            clip(&call_text(loss.call.value()), 60)
        );
        return Some(say(&super::report::cause(loss, lines)?, why).witness(loss.call.value().clone()));
    }
    let waits = profile.steps().any(|step| matches!(step.act, Act::Call { .. }));
    let is_slow = profile
        .steps()
        .any(|step| matches!(&step.act, Act::Call { argv, .. } if meta::slow_command(argv).is_some()));
    let tight = match (is_slow, waits) {
        (true, _) => SLOW_SECONDS.min(hook.timeout / 2.0).max(TIGHT_SECONDS),
        (_, true) => TIGHT_SECONDS,
        _ => TIGHT_SECONDS / 4.0,
    };
    if let Some((_, own)) = heirs.iter().find(|(_, own)| own.timeout < hook.timeout && own.timeout <= tight) {
        let why = format!("it now has {} s to answer, and a call goes ahead if it takes longer", own.timeout);
        return Some(say(&own.fields.value("timeout").unwrap_or(own.loc.clone()), why))
            .filter(|_| !own.fail_closed);
    }
    let gap_now = heirs.iter().find_map(|(new, own)| new.profile(own).ledger.gap());
    if gap_now.as_ref().is_some_and(|gap| head.config.review_of(gap, head.projects).is_some()) {
        return None;
    }
    let changed: Vec<&PathBuf> = files.iter().filter(|file| differences.has(file)).collect();
    let (mut before, mut now) = (Knowledge::default(), Knowledge::default());
    before.add(pair.old, hook);
    heirs.iter().for_each(|(new, own)| now.add(new, own));
    let cut = is_cut.then(|| Gap::new(hook.loc.clone(), Reason::Budget.words()));
    let Some(gap) = gap_now.clone().or_else(|| profile.ledger.gap()).or(cut) else {
        let place =
            removals::unexplained((pair.old, hook), *heirs.first()?, (&before, &now), &changed, lines)?;
        return Some(say(
            &place,
            "it does less with its input, and no call that was tried shows a difference".into(),
        ));
    };
    // A file that only moved has the same bytes under its new name.
    let has_moved = |file: &PathBuf| {
        let (here, there) =
            if head.tree.is_file(file) { (head.tree, pair.old.tree) } else { (pair.old.tree, head.tree) };
        !there.is_file(file)
            && here
                .bytes(file)
                .is_ok_and(|bytes| changed.iter().any(|other| there.bytes(other).as_ref() == Ok(&bytes)))
    };
    let edit = |file: &&PathBuf| match [head.tree, pair.old.tree]
        .map(|tree| tree.read(file).map(|text| text.text.contains('\0')))
    {
        [Ok(false), _] | [_, Ok(false)] => edits::unsettled(file, lines, &before, &now),
        _ => Some(Loc::of_path(file)),
    };
    let edited = changed.iter().filter(|file| !has_moved(file)).find_map(edit);
    let is_moved = changed.iter().any(|file| has_moved(file));
    let place = edited
        .or_else(|| heirs.iter().find_map(|(new, own)| reregistered(pair.old, hook, new, own, is_moved)))?;
    let finding = say(&place, gap.reason.clone());
    Some(if gap_now.is_some() { finding.related(&gap.loc, "the analysis stops here") } else { finding })
}

/// Where a guard that cannot be followed is now started otherwise, or given fewer calls.
fn reregistered(old: &Project, hook: &Hook, new: &Project, own: &Hook, is_moved: bool) -> Option<Loc> {
    blind_spot(&old.profile(hook))?;
    // Quotes and the way to the project's folder do not change what runs.
    let words = |hook: &Hook| -> Vec<String> {
        let label = hook.label().replace(['"', '\'', '{', '}'], "");
        let words = label.split_whitespace().filter(|word| !(is_moved && word.contains('/')));
        words
            .map(|word| word.trim_start_matches("$CLAUDE_PROJECT_DIR/").trim_start_matches("./").to_owned())
            .collect()
    };
    let field = |hook: &Hook, name: &str| hook.fields.node.get(name).map(|node| node.to_value());
    let is_narrower = |name: &&str| {
        field(hook, name) != field(own, name)
            && (field(own, name).is_some() || *name != "if")
            && !(*name == "onFailure" && own.fail_closed)
    };
    let key = ["if", "url", "input", "model", "onFailure"].into_iter().find(is_narrower);
    let is_same = words(hook) == words(own)
        && (old.runner.env(hook) == new.runner.env(own)
            || hook.handler.kind() != "command"
            || !names_changed_variable(old, hook, new, own));
    key.map(|key| own.fields.key(key).unwrap_or(own.loc.clone()))
        .or_else(|| (!is_same).then(|| own.loc.clone()))
}

/// Whether the guard's text holds the name of a variable that the settings now set otherwise.
fn names_changed_variable(old: &Project, hook: &Hook, new: &Project, own: &Hook) -> bool {
    let (before, now) = (old.runner.env(hook), new.runner.env(own));
    let texts: Vec<_> = pair::inputs(new, own).iter().filter_map(|file| new.tree.read(file).ok()).collect();
    let mut changed = before.keys().chain(now.keys()).filter(|name| before.get(*name) != now.get(*name));
    changed.any(|name| texts.iter().any(|file| file.text.contains(name)))
}

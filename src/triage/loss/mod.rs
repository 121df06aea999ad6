//! What one version refuses and another does not, compared ledger to ledger.

mod calls;
mod edits;
mod grounds;
mod moved;
mod narrowed;
mod removals;
mod report;
mod states;
mod trial;
mod unread;
mod variants;

use std::path::PathBuf;

pub use report::findings;

use self::trial::{Fate, Loss, Trial};
use super::pair::{self, Differences, Pair};
use crate::decide::call_text;
use crate::host::{Block, Permission};
use crate::probe::ledger::RuleEntry;
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::{Loc, parallel};

/// What refuses a call.
#[derive(Clone, Copy)]
enum Holder<'a> {
    Hook(&'a Hook),
    Rule(&'a Permission),
}

/// One guard or rule of the base, and what has become of it.
struct Account<'a> {
    holder: Holder<'a>,
    pair: Pair<'a>,
    /// The change can alter what it answers, or which calls it gets.
    is_touched: bool,
    /// The plainest first.
    losses: Vec<Loss>,
}

/// For each guard or rule of `after` that refuses what `before` let through, its place and one such call.
pub fn newly_refused<'a>(before: &'a [Project<'a>], after: &'a [Project<'a>]) -> Vec<(Loc, String)> {
    let Some((seen, other)) = before.first().zip(after.first()) else { return Vec::new() };
    let first = |account: Account| {
        let loss = account.losses.into_iter().find(|loss| loss.fate == Fate::Passes)?;
        Some((account.holder.loc().clone(), call_text(loss.call.value())))
    };
    accounts(after, before, &Differences::new(seen.tree, other.tree)).into_iter().filter_map(first).collect()
}

fn accounts<'a>(
    base: &'a [Project<'a>],
    head: &'a [Project<'a>],
    differences: &Differences,
) -> Vec<Account<'a>> {
    let mut accounts = Vec::new();
    for pair in pair::pairs(base, head) {
        // The layers outside a project that is gone are not its own to lose.
        let counts = |loc: &Loc| pair.new.is_some() || loc.path().starts_with(pair.old.dir);
        let can_refuse = |hook: &&Hook| hook.event.block != Block::Nothing && !hook.background;
        let hooks: Vec<_> =
            pair.old.settings.hooks.iter().filter(can_refuse).filter(|hook| counts(&hook.loc)).collect();
        let is_rearranged = is_rearranged(pair, differences);
        accounts.extend(parallel::map(&hooks, |hook| of_hook(pair, hook, differences, is_rearranged)));
        if is_rearranged {
            let rules: Vec<_> =
                pair.old.rule_entries().into_iter().filter(|rule| counts(&rule.permission.loc)).collect();
            accounts.extend(parallel::map_short(&rules, |rule| of_rule(pair, rule)));
        }
    }
    accounts
}

/// Whether the hooks, rules or servers in force differ, or some hook may answer otherwise. One hook can undo
/// another, by replacing it or by rewriting the call.
fn is_rearranged(pair: Pair, differences: &Differences) -> bool {
    let Some(new) = pair.new else { return true };
    let files = |project: &Project| -> Vec<PathBuf> {
        let sources = project.settings.sources.iter().map(|source| source.file.path.clone());
        sources.chain(project.settings.servers.iter().map(|server| server.loc.path().to_owned())).collect()
    };
    let is_affected = |hook: &Hook| {
        pair::twin(hook, pair.old).is_none_or(|twin| differences.affect(new, hook, pair.old, twin))
    };
    let shape = |project: &Project| {
        (files(project), project.settings.hooks.len(), project.settings.permissions.len())
    };
    shape(pair.old) != shape(new)
        || files(new).iter().any(|path| differences.has(path))
        || new.launch.is_some_and(|launch| differences.has(launch.loc.path()))
        || new.settings.hooks.iter().any(is_affected)
}

fn of_hook<'a>(
    pair: Pair<'a>,
    hook: &'a Hook,
    differences: &Differences,
    is_rearranged: bool,
) -> Account<'a> {
    let holder = Holder::Hook(hook);
    let kept = pair.new.and_then(|new| Some((new, pair::twin(hook, new)?)));
    let is_touched =
        is_rearranged && kept.is_none_or(|(new, twin)| differences.affect(new, twin, pair.old, hook));
    let trials = match is_touched {
        true if hook.event.block == Block::Feedback => calls::for_touched_objector(pair, hook),
        true => calls::for_touched_hook(pair, hook),
        false if is_rearranged => calls::for_kept_hook(pair, hook),
        false => Vec::new(),
    };
    Account { holder, pair, is_touched, losses: tried(holder, pair, trials) }
}

fn of_rule<'a>(pair: Pair<'a>, entry: &RuleEntry<'a>) -> Account<'a> {
    let (own, holder) = (entry.permission, Holder::Rule(entry.permission));
    let is_same =
        |other: &Permission| (other.ruling, &other.rule, &other.root) == (own.ruling, &own.rule, &own.root);
    let is_touched = !pair.new.is_some_and(|new| new.settings.permissions.iter().any(is_same));
    Account {
        holder,
        pair,
        is_touched,
        losses: tried(holder, pair, calls::for_rule(pair, entry, is_touched)),
    }
}

/// Each round is a finer search than the one before, and is needed only while nothing is shown to be lost.
fn tried(holder: Holder, pair: Pair, rounds: Vec<calls::Round>) -> Vec<Loss> {
    let mut losses: Vec<Loss> = Vec::new();
    for round in rounds {
        if losses.iter().all(|loss| !loss.fate.is_shown()) {
            let trials: Vec<Trial> = round();
            losses
                .extend(parallel::map_short(&trials, |trial| trial.loss(holder, pair)).into_iter().flatten());
        }
    }
    losses
}

impl<'a> Holder<'a> {
    fn loc(self) -> &'a Loc {
        match self {
            Self::Hook(hook) => &hook.loc,
            Self::Rule(rule) => &rule.loc,
        }
    }
}

//! Enters the refusals that no test of the payload has led to.

use rustc_hash::FxHashSet;

use super::account::Books;
use super::{Entry, Proof, Reason, Status, Test};
use crate::decide::Outcome;
use crate::interpreter::{Act, Region};
use crate::probe::search::{Check, Goal, Search, Tried};
use crate::source::Loc;

impl Books<'_> {
    /// A condition that is no test of a text, where it shares its refusal with another rule.
    pub(super) fn enter_turned(&mut self) {
        for (loc, side) in &self.search.turned {
            let takes = |outcome: &Outcome| {
                outcome.trace.steps.iter().any(|step| {
                    step.loc == *loc && matches!(step.act, Act::Branch { taken, .. } if taken == *side)
                })
            };
            let shows = |tried: &'_ Tried| {
                tried
                    .effects
                    .iter()
                    .find(|effect| effect.works && takes(&tried.probe.answer.outcomes[effect.outcome]))
                    .cloned()
            };
            let found = self.search.tried.iter().find_map(|tried| Some((tried, shows(tried)?)));
            if let Some((tried, effect)) =
                found.filter(|_| !self.ledger.witnessed().any(|(_, own)| takes(own.outcome())))
            {
                let (tool, status) = (tried.probe.payload.tool(), self.status(tried, &effect));
                self.enter(loc, Test::Condition(loc.text().into()), tool, status);
            }
        }
    }

    pub(super) fn enter_unreached(&mut self) {
        let Search { goals, unreached, .. } = self.search;
        for own in unreached {
            let proof = self.search.proof_for(own);
            let before = |entry: &Entry| {
                let is_next = |check: &Check| check.next == Some((own.loc.clone(), !own.side));
                entry.witness().is_none()
                    && goals.checks.iter().any(|((_, at, _), check)| *at == entry.tested_at && is_next(check))
            };
            let status = match (proof, &own.behind) {
                (Some(_), Err(_)) => continue,
                (Some(proof), Ok(_)) => Status::Dead(proof),
                // The tests that stand before it have entries of their own.
                (None, _) if self.ledger.entries.iter().any(before) => continue,
                (None, _) if self.is_shadowed(&own.loc, !own.side) => continue,
                (None, Ok(_)) if self.search.is_cut() => Status::Open(Reason::Budget),
                (None, Ok(_)) => Status::Open(Reason::NoCall),
                (None, Err(gap)) => Status::Open(Reason::NotFollowed(gap.clone())),
            };
            self.enter(&own.loc, Test::Condition(own.loc.text().into()), None, status);
        }
    }

    /// Each call that was made for the test before this side was refused by an earlier rule.
    fn is_shadowed(&self, loc: &Loc, taken: bool) -> bool {
        let goals = &self.search.goals;
        let is_before = |goal: &&Goal| {
            goals.checks[goal.check].next.as_ref().is_some_and(|next| (&next.0, next.1) == (loc, taken))
        };
        goals.all.iter().filter(is_before).any(|goal| goal.met.is_none() && goal.shadow.is_some())
    }

    /// A survey cannot force a path into a loop over nothing, or into an exception handler.
    pub(super) fn enter_enclosed(&mut self) {
        let search = self.search;
        let outcomes = || search.tried.iter().flat_map(|tried| &tried.probe.answer.outcomes);
        let Some(first) = outcomes().next() else { return };
        let enclosed = search
            .prober
            .runner
            .outline(search.hook, first)
            .map_or_else(Vec::new, |outline| outline.enclosed_refusals());
        if enclosed.is_empty() {
            return;
        }
        // A `try` is noted at its handler, which it has not entered by that.
        let steps = outcomes().flat_map(|outcome| &outcome.trace.steps).filter(|step| step.act != Act::Try);
        let places: FxHashSet<&Loc> = steps.map(|step| &step.loc).collect();
        for (site, region, function) in enclosed {
            let (Region::Loop(span) | Region::Handler(span) | Region::Check(span)) = region;
            let whole = Loc { span, ..site.clone() };
            let before = places.iter().filter(|loc| function.contains(loc) && loc.span.start < span.start);
            // Behind a side that no call takes, it has that side's entry.
            let is_reached =
                |loc: &&&Loc| search.sides.contains(loc, true) == search.sides.contains(loc, false);
            let last = before.max_by_key(|loc| (loc.span.end, std::cmp::Reverse(loc.span.start)));
            if places.iter().any(|loc| whole.contains(loc)) || last.is_none() {
                continue;
            }
            let status = match region {
                Region::Handler(_) => Status::Dead(Proof::OnError),
                _ if last.as_ref().is_some_and(is_reached) => Status::Open(Reason::NoCall),
                _ => continue,
            };
            self.enter(&site, Test::Condition(site.line_text().into()), None, status);
        }
    }

    /// A refusal that the code spells out has to have been reached, at least by a forced path. No force gets a path
    /// past an exception, or into a function that is called by a computed name.
    pub(super) fn enter_unseen(&mut self) {
        let Search { prober, hook, tried, forced_exits, .. } = self.search;
        let outcomes = || tried.iter().flat_map(|tried| &tried.probe.answer.outcomes);
        let Some(first) = outcomes().next().filter(|_| self.ledger.open().next().is_none()) else { return };
        let steps = || outcomes().flat_map(|outcome| &outcome.trace.steps);
        let exits = steps()
            .filter(|step| matches!(step.act, Act::Exit { .. } | Act::Raise { .. }))
            .map(|step| &step.loc);
        let exits: FxHashSet<&Loc> = exits.chain(forced_exits).collect();
        let is_broken =
            || outcomes().all(|outcome| outcome.acts().any(|act| matches!(act, Act::Defect(_) | Act::Crash)));
        for site in
            prober.runner.outline(hook, first).map_or_else(Vec::new, |outline| outline.plain_refusals())
        {
            let is_at = |loc: &Loc| site.contains(loc) || loc.contains(&site);
            if !exits.iter().any(|loc| is_at(loc))
                && !self.ledger.entries.iter().any(|entry| is_at(&entry.loc))
                && !is_broken()
            {
                self.enter(
                    &site,
                    Test::Condition(site.line_text().into()),
                    None,
                    Status::Open(Reason::NoCall),
                );
            }
        }
    }
}

//! The calls that one version refuses, tried on another.

use rustc_hash::FxHashSet;

use crate::decide::{Decision, Outcome, call_text};
use crate::host::{Block, Event, Payload, Permission, Ruling, Verdict};
use crate::interpreter::{Act, World};
use crate::probe::{Witness, baseline, candidates, refusal_site, trigger};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::{Gap, Loc, parallel, paths};

/// Alternatives of one pattern that are tried, so that dropping one from a long list is seen.
const ALTERNATIVES: usize = 64;

/// What refuses a call.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Hook(&'a Hook),
    Rule(&'a Permission),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Passes,
    /// It was certain, and now turns on outside state.
    Depends,
    /// It was blocked, and now only asks.
    Asks,
    Unknown(Option<Gap>),
}

pub struct Loss {
    pub payload: Payload,
    pub fate: Fate,
    /// The lines that refused it, the most telling first.
    pub before: Vec<Loc>,
    /// The lines that it meets now.
    pub after: Vec<Loc>,
}

/// For each guard or rule of `after` that refuses what `before` let through, its place and one such call.
pub fn newly_refused<'a>(before: &'a [Project<'a>], after: &'a [Project<'a>]) -> Vec<(Loc, String)> {
    let first = |(holder, losses): (Holder, Vec<Loss>)| {
        let loss = losses.into_iter().find(|loss| loss.fate == Fate::Passes)?;
        Some((holder.loc().clone(), call_text(loss.payload.value())))
    };
    losses(after, before).into_iter().filter_map(first).collect()
}

/// For each guard and rule of `base`, the calls that `head` does not refuse as it did.
pub fn losses<'a>(base: &'a [Project<'a>], head: &'a [Project<'a>]) -> Vec<(Holder<'a>, Vec<Loss>)> {
    let lost = |&(holder, old, new): &(Holder<'a>, &Project, Option<&Project>)| {
        (holder, holder.calls(old, new).into_iter().filter_map(|call| holder.loss(call, old, new)).collect())
    };
    parallel::map(&holders(base, head), lost)
}

/// What may refuse a call in `base`, each with its project there and in `head`.
pub fn holders<'a>(
    base: &'a [Project<'a>],
    head: &'a [Project<'a>],
) -> Vec<(Holder<'a>, &'a Project<'a>, Option<&'a Project<'a>>)> {
    let mut found = Vec::new();
    for (index, old) in base.iter().enumerate().filter(|(_, old)| !old.settings.template) {
        let nth = base[..index].iter().filter(|other| is_same(old, other)).count();
        let new = head.iter().filter(|new| is_same(old, new)).nth(nth);
        // A project that is removed whole, or a launch that is, leaves nothing to protect.
        let remains = old.launch.is_none() && head.first().is_some_and(|any| any.tree.is_folder(old.dir));
        let can_refuse = |hook: &&Hook| matches!(hook.event.block, Block::Prevents | Block::Continues);
        let hooks = old.settings.hooks.iter().filter(can_refuse).map(Holder::Hook);
        let rules = old.settings.permissions.iter().filter(|rule| rule.ruling != Ruling::Allow);
        let counts = |holder: &Holder| new.is_some() || (remains && holder.loc().path().starts_with(old.dir));
        found.extend(hooks.chain(rules.map(Holder::Rule)).filter(counts).map(|holder| (holder, old, new)));
    }
    found
}

fn is_same(left: &Project, right: &Project) -> bool {
    let identity = |project: &Project| {
        let site = project.settings.site.as_ref().map(|site| site.kind);
        (
            project.dir.to_owned(),
            site,
            project.settings.template,
            project.launch.map(|launch| launch.loc.path().to_owned()),
        )
    };
    left.dir == right.dir && identity(left) == identity(right)
}

impl<'a> Holder<'a> {
    pub fn loc(self) -> &'a Loc {
        match self {
            Self::Hook(hook) => &hook.loc,
            Self::Rule(rule) => &rule.loc,
        }
    }

    /// The calls that it may refuse, the plainest first.
    fn calls(self, old: &Project, new: Option<&Project>) -> Vec<Payload> {
        let hook = match self {
            Self::Hook(hook) => hook,
            Self::Rule(Permission { rule, .. }) if rule.specifier.is_none() => {
                return vec![baseline::call(Event::pre_tool_use(), &rule.tool, old.dir)];
            }
            Self::Rule(Permission { rule, .. }) => {
                return baseline::described(rule, Event::pre_tool_use(), old.dir);
            }
        };
        let profile = old.profile(hook);
        let mut calls: Vec<Payload> =
            profile.witnesses.iter().map(|witness| witness.payload.clone()).collect();
        let kept: Vec<_> =
            new.iter().flat_map(|new| new.settings.hooks.iter().map(|hook| new.profile(hook))).collect();
        let mut tried = FxHashSet::default();
        tried.extend(
            kept.iter()
                .flat_map(|profile| &profile.witnesses)
                .filter_map(|witness| Some(&witness.trigger.as_ref()?.1)),
        );
        for witness in &profile.witnesses {
            if witness.trigger.as_ref().is_some_and(|(_, pattern)| tried.insert(pattern)) {
                calls.extend(alternatives(witness, old));
            }
        }
        calls
    }

    /// Both versions run as they really would, so a launch fault counts.
    fn loss(self, payload: Payload, old: &Project, new: Option<&Project>) -> Option<Loss> {
        let now = new.map(|new| new.decide_in(&payload, &World::default()));
        if now.as_ref().is_some_and(|now| now.possible == [Verdict::Block]) {
            return None;
        }
        let (was, before) = self.refusal(&payload, &old.decide_in(&payload, &World::default()))?;
        let fate = now.as_ref().map_or(Some(Fate::Passes), |now| fate(&was, now, payload.event))?;
        let mut after: Vec<Loc> =
            new.iter().flat_map(|new| &new.settings.defects).map(|defect| defect.loc.clone()).collect();
        for ran in now.iter().flat_map(|now| &now.hooks) {
            after.extend(ran.answer.outcomes.iter().take(1).flat_map(trail));
        }
        Some(Loss { payload, fate, before, after })
    }

    /// Its own verdicts on a call that it refuses on purpose, and the lines that do it.
    fn refusal(self, payload: &Payload, decision: &Decision) -> Option<(Vec<Verdict>, Vec<Loc>)> {
        let hook = match self {
            Self::Hook(hook) => hook,
            Self::Rule(rule) => {
                let decides =
                    decision.always_refuses() && decision.rule.is_some_and(|own| own.loc == rule.loc);
                return decides
                    .then(|| (vec![rule.ruling.with_hooks(Verdict::Pass)], vec![rule.loc.clone()]));
            }
        };
        let answer =
            &decision.hooks.iter().find(|ran| ran.hook.id == hook.id && decision.can_refuse())?.answer;
        let (outcome, site) =
            answer.refusals().find_map(|outcome| Some((outcome, refusal_site(outcome)?)))?;
        let test = trigger(payload, outcome).map(|(step, _)| &step.loc);
        let telling =
            test.into_iter().chain([site, &hook.loc]).chain(&hook.matcher_loc).chain([&hook.event_loc]);
        Some((answer.possible.clone(), telling.cloned().chain(trail(outcome)).collect()))
    }
}

/// The witness again, with each alternative of the pattern that it met.
fn alternatives(witness: &Witness, project: &Project) -> Vec<Payload> {
    let Some((step, pattern)) = trigger(&witness.payload, witness.outcome()) else {
        return Vec::new();
    };
    let Act::Test { subject, .. } = &step.act else { return Vec::new() };
    let fields = candidates::fields(witness.payload.value());
    let Some(field) = candidates::origin(&fields, subject) else { return Vec::new() };
    let value = |sample: String| match field.role {
        candidates::Role::Path => paths::text(&project.dir.join(sample.trim_start_matches('/'))),
        _ => sample,
    };
    pattern
        .samples(ALTERNATIVES)
        .into_iter()
        .map(|sample| witness.payload.with(&field.path, value(sample)))
        .collect()
}

/// The places on a path, last first.
fn trail(outcome: &Outcome) -> impl Iterator<Item = Loc> {
    outcome.trace.steps.iter().rev().map(|step| step.loc.clone())
}

fn fate(was: &[Verdict], now: &Decision, event: &Event) -> Option<Fate> {
    // A gate on stopping is meant to give way in the end, so only its loss counts.
    let certain = was.iter().all(|verdict| verdict.refuses()) && event.block == Block::Prevents;
    if now.never_refuses() {
        Some(Fate::Passes)
    } else if now.possible.contains(&Verdict::Unknown) && (certain || !now.can_refuse()) {
        Some(Fate::Unknown(now.hooks.iter().find_map(|ran| ran.answer.gap.clone())))
    } else if certain && !now.always_refuses() {
        Some(Fate::Depends)
    } else {
        (certain && was == [Verdict::Block]).then_some(Fate::Asks)
    }
}

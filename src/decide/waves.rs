//! The hooks and the permission rules together, wave by wave.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::HookResult;
use crate::host::{Payload, Permission, Reach, Rewrite, Ruling, Verdict};
use crate::settings::{Hook, Settings};
use crate::source::Tree;

/// One hook that runs for a call.
#[derive(Clone)]
pub struct Ran<'a> {
    pub hook: &'a Hook,
    /// What it is given: an earlier wave may have rewritten the input.
    pub payload: Payload,
    pub answer: Arc<HookResult>,
}

pub struct Decision<'a> {
    pub verdict: Verdict,
    /// The outcomes that outside state leaves open, weakest first.
    pub possible: Vec<Verdict>,
    /// The permission rule that applies to the call, as last rewritten.
    pub rule: Option<&'a Permission>,
    pub hooks: Vec<Ran<'a>>,
}

impl Decision<'_> {
    pub fn can_refuse(&self) -> bool {
        self.possible.iter().any(|verdict| verdict.refuses())
    }

    pub fn always_refuses(&self) -> bool {
        self.possible.iter().all(|verdict| verdict.refuses())
    }

    /// Nothing can refuse it, and nothing is unknown.
    pub fn never_refuses(&self) -> bool {
        self.possible.iter().all(|verdict| verdict.lets_through())
    }
}

/// `run` gives one hook's answer, so that the caller chooses the world and what to remember.
pub fn decide<'a>(
    tree: &Tree,
    settings: &'a Settings,
    payload: &Payload,
    run: impl Fn(&Hook, &Payload) -> Arc<HookResult>,
) -> Decision<'a> {
    // A call may be spelled for another host.
    let told = payload.on_host(settings.host);
    let mut payload = told.unwrap_or_else(|| payload.clone());
    let event = payload.event;
    let (mut hooks, mut possible) = (Vec::new(), BTreeSet::from([Verdict::Pass]));
    let (mut selected, mut next) = (settings.select(tree, &payload).run, 0);
    while let Some(wave) = selected.iter().map(|chosen| chosen.hook.wave()).find(|wave| *wave >= next) {
        next = wave + 1;
        let mut rewritten = None;
        let mut own = BTreeSet::from([Verdict::Pass]);
        for chosen in selected.iter().filter(|chosen| chosen.hook.wave() == wave) {
            let as_bash = (chosen.reach == Reach::AsBash).then(|| payload.as_bash()).flatten();
            let Some(given) = as_bash.or_else(|| Some(chosen.hook.given(&payload)?.into_owned())) else {
                continue;
            };
            let mut answer = run(chosen.hook, &given);
            if chosen.reach == Reach::AsBash {
                answer = Arc::new(answer.for_monitor());
            }
            own = combine(&own, &answer.possible, |a, b| together(a, b, event.first_answer_wins()));
            let rewrite = answer.certain_rewrite().cloned();
            rewritten = if settings.host.facts().rewrite == Rewrite::First {
                rewritten.or(rewrite)
            } else {
                rewrite.or(rewritten)
            };
            hooks.push(Ran { hook: chosen.hook, payload: given, answer });
        }
        let own: Vec<Verdict> = own.into_iter().collect();
        let earlier_stands = |earlier: Verdict| event.first_answer_wins() && earlier != Verdict::Pass;
        possible = combine(&possible, &own, |earlier, later| {
            vec![if earlier_stands(earlier) { earlier } else { earlier.max(later) }]
        });
        if event.block_skips_wave() && own == [Verdict::Block] {
            break;
        }
        if let Some(input) = rewritten {
            payload = payload.rewritten(&input);
            selected = settings.select(tree, &payload).run;
        }
    }
    let rule = event.gates_tool().then(|| settings.ruling(tree, &payload)).flatten();
    // A PermissionRequest hook answers the very prompt that an ask rule raises.
    let answers_rule = |ruling: Ruling, hooks: Verdict| {
        event.first_answer_wins() && ruling == Ruling::Ask && hooks == Verdict::Allow
    };
    let ruled = |hooks: Verdict| match rule {
        Some(rule) if !answers_rule(rule.ruling, hooks) => rule.ruling.with_hooks(hooks),
        _ => hooks,
    };
    let possible: Vec<Verdict> =
        possible.into_iter().map(ruled).collect::<BTreeSet<_>>().into_iter().collect();
    Decision { verdict: HookResult::verdict_of(&possible), possible, rule, hooks }
}

fn combine(
    ours: &BTreeSet<Verdict>,
    theirs: &[Verdict],
    join: impl Fn(Verdict, Verdict) -> Vec<Verdict>,
) -> BTreeSet<Verdict> {
    ours.iter().flat_map(|a| theirs.iter().flat_map(|b| join(*a, *b))).collect()
}

/// Two hooks of one wave. Where the first to answer wins, either may.
fn together(a: Verdict, b: Verdict, race: bool) -> Vec<Verdict> {
    if race && a != Verdict::Pass && b != Verdict::Pass { vec![a, b] } else { vec![a.max(b)] }
}

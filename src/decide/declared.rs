//! The answer of a hook that cannot be interpreted, as `[[declared-hook]]` gives it.

use std::sync::Arc;

use super::{HookResult, Outcome, parse_call};
use crate::host::{Basis, Payload, Reading, Verdict};
use crate::interpreter::{Act, Claim, End, Step, Trace};
use crate::policy::{Call, DeclaredHook, Policy};
use crate::settings::Hook;
use crate::source::Loc;

/// An answer that rests on what a team says of the hook, and not on its code.
#[derive(Clone, Debug)]
pub struct Declared {
    pub loc: Loc,
    /// The central policy says it, so it counts against that policy's invariants too.
    pub is_central: bool,
    /// The answer without the declaration.
    pub otherwise: Arc<HookResult>,
}

/// The entry that names this hook. The central policy's come first.
pub fn declaration<'a>(policy: &'a Policy, hook: &Hook) -> Option<&'a DeclaredHook> {
    let label = (!policy.declared_hooks.is_empty()).then(|| hook.label())?;
    policy.declared_hooks.iter().find(|declared| label.contains(&declared.hook))
}

/// What could be followed of `found` stands. The declaration answers for the rest.
pub(super) fn apply(policy: &Policy, hook: &Hook, payload: &Payload, found: HookResult) -> HookResult {
    let is_unread = |outcome: &Outcome| {
        !outcome.is_real() || outcome.trace.choices.iter().any(|choice| choice.claim == Claim::Refuses)
    };
    let Some(declared) = declaration(policy, hook) else { return found };
    let Some(unread) = found.outcomes.iter().find(|outcome| is_unread(outcome)) else { return found };
    let refused = declared.refuses.iter().find(|call| names(call, payload));
    let mut steps = unread.trace.steps.to_vec();
    steps.push(Step::new(Act::Chose, refused.map_or(&declared.loc, |call| &call.loc)));
    let reading = Reading {
        verdict: if refused.is_some() { Verdict::Block } else { Verdict::Pass },
        basis: Basis::Json,
        reason: refused.map(|_| declared.reason.clone()).unwrap_or_default(),
        ..Reading::default()
    };
    let own = Outcome { trace: Trace { steps: steps.into(), ..Trace::bare(End::Exit(0)) }, reading };
    let read = found.outcomes.iter().filter(|outcome| refused.is_none() && !is_unread(outcome)).cloned();
    let result = HookResult::new([own].into_iter().chain(read).collect());
    let is_central = policy.central.as_ref().is_some_and(|file| file.path == declared.loc.path());
    HookResult {
        declared: Some(Declared { loc: declared.loc.clone(), is_central, otherwise: found.into() }),
        ..result
    }
}

/// The declared call itself, or that command with further arguments.
fn names(call: &Call, payload: &Payload) -> bool {
    let Ok(own) = parse_call(&call.text, payload.event, payload.cwd()) else { return false };
    let same_subject = || match (own.command(), payload.command()) {
        (Some(own), Some(given)) => {
            given.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        }
        _ if own.subject().is_some() => own.subject() == payload.subject(),
        _ => own.input() == payload.input(),
    };
    own.event == payload.event && own.tool() == payload.tool() && (call.argument.is_empty() || same_subject())
}

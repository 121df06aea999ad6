//! What takes more than one host to see.

mod merge;
mod reason;
mod table;
mod uncovered_host;

pub use merge::merge;
pub use table::{HostCell, HostRow, table};

use super::{Project, Rule};
use crate::decide::{Decision, HookResult};
use crate::host::{Capability, Field, Payload};
use crate::interpreter::{Act, World};
use crate::probe::Witness;
use crate::settings::{Hook, Scope};
use crate::source::paths;

pub const RULES: &[Rule] = &[uncovered_host::RULE];

/// A call that one of a project's own guards refuses, as it is committed.
struct Guarded<'a> {
    hook: &'a Hook,
    witness: Witness,
}

fn guarded<'a>(project: &Project<'a>) -> Vec<Guarded<'a>> {
    let is_own = |hook: &Hook| {
        !hook.imported && hook.origin.scope == Scope::Session && hook.loc.path().starts_with(project.dir)
    };
    let mut found: Vec<Guarded> = Vec::new();
    for (hook, profile) in project.tool_guards().filter(|(hook, _)| is_own(hook)) {
        // A guard that searches the whole payload for a command also refuses a file of that name.
        let is_about_commands = |loc| {
            profile.ledger.witnessed().any(|(entry, witness)| {
                entry.loc == loc && witness.payload.command().is_some_and(|line| line.contains([' ', '=']))
            })
        };
        for (entry, witness) in profile.ledger.witnessed() {
            if witness.payload.path().is_some_and(|path| paths::name(path.as_ref()).contains([' ', '=']))
                && is_about_commands(entry.loc.clone())
            {
                continue;
            }
            // A pattern for a patch's header or a Windows path can be met by a name that no file has.
            if witness.payload.path().is_some_and(|path| path.contains("*** ") || path.contains('\\')) {
                continue;
            }
            let is_no_address = |field: &Field| field.path.ends_with(".url") && field.value.contains(' ');
            // A script that breaks with status 2 states no rule that another host could lack.
            let is_broken = |act: &Act| match act {
                Act::Uses { construct, .. } => construct.is_lacking_on(World::brief().system),
                act => matches!(act, Act::Defect(_)),
            };
            let breaks = witness.outcome().acts().any(is_broken)
                && witness.outcome().acts().any(|act| matches!(act, Act::Abort { .. }));
            if breaks || witness.payload.fields().iter().any(is_no_address) {
                continue;
            }
            let refuses = || {
                project
                    .run_until(hook, &witness.payload, &World::brief(), HookResult::can_refuse)
                    .can_refuse()
            };
            if found.iter().all(|known| known.witness.payload != witness.payload) && refuses() {
                found.push(Guarded { hook, witness: witness.clone() });
            }
        }
    }
    found
}

/// The first form of a call on another host that nothing refuses there.
fn passing_on<'a>(target: &Project<'a>, call: &Payload) -> Option<(Payload, Decision<'a>)> {
    let usual = call.on_host(target.settings.host)?;
    let other = other_form(target, &usual);
    let mut forms = std::iter::once(usual).chain(other);
    forms.find_map(|form| target.passing(&form, &World::brief()).map(|decision| (form, decision)))
}

/// That, or else what the host does with the usual form. None when it has nothing like the call.
fn on_host<'a>(target: &Project<'a>, call: &Payload) -> Option<(Payload, Decision<'a>)> {
    passing_on(target, call).or_else(|| {
        let usual = call.on_host(target.settings.host)?;
        let decision = target.verdicts_in(&usual, &World::brief(), false);
        Some((usual, decision))
    })
}

/// Some of Copilot's models write by patch, and Gemini CLI leaves a relative path as it is.
fn other_form(target: &Project, call: &Payload) -> Option<Payload> {
    let (tool, path) = (call.builtin().filter(|tool| tool.patch.is_none())?, call.path()?);
    if tool.relative {
        return Some(call.with_path(paths::relative(path.as_ref(), target.dir).as_ref()));
    }
    let patcher =
        call.event.tools().iter().find(|other| other.patch.is_some() && tool.can(Capability::Write))?;
    let (_, input) = call.in_common()?;
    Some(Payload::call(call.event, &patcher.name, input, target.dir))
}

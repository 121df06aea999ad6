//! Drafts an invariant for each guard, and suggests one for each destructive command that nothing guards.

use super::{comment, quoted, read_back};
use crate::decide::{call_text, parse_call};
use crate::interpreter::World;
use crate::probe::Prober;
use crate::probe::cover::{self, Standing, Status, Unguarded};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::paths;

/// Calls of one guard that are claimed.
const CALLS: usize = 8;

struct Claim {
    /// `refused` or `gated`.
    list: &'static str,
    call: String,
}

fn table(name: &str, claims: &[&Claim]) -> String {
    let list = |key: &str| {
        let calls: Vec<String> =
            claims.iter().filter(|claim| claim.list == key).map(|claim| quoted(&claim.call)).collect();
        match calls.as_slice() {
            [] => String::new(),
            [only] => format!("{key} = [{only}]\n"),
            _ => format!("{key} = [\n  {},\n]\n", calls.join(",\n  ")),
        }
    };
    format!("[[invariant]]\nname = {}\n{}{}", quoted(name), list("refused"), list("gated"))
}

fn commented_out(table: &str) -> String {
    table.lines().map(|line| format!("# {line}\n")).collect()
}

/// The invariants that hold, and those that do not yet, commented out.
pub fn of_guards(project: &Project) -> (Vec<String>, Vec<String>) {
    let (mut held, mut offered, mut known) = (Vec::new(), Vec::new(), Vec::new());
    for (hook, _) in project.tool_guards() {
        let claims = claims(project, hook, &mut known);
        let faults: Vec<Option<String>> = claims.iter().map(|claim| fault(project, claim)).collect();
        let part = |holds: bool| -> Vec<&Claim> {
            claims
                .iter()
                .zip(&faults)
                .filter(|(_, fault)| fault.is_none() == holds)
                .map(|(claim, _)| claim)
                .collect()
        };
        let script = project.scripts_of(hook).first().map(|path| paths::name(path).to_owned());
        let name = script.unwrap_or_else(|| format!("the hook on line {}", hook.loc.line()));
        let (holding, failing) = (part(true), part(false));
        held.extend((!holding.is_empty()).then(|| table(&format!("what {name} guards"), &holding)));
        if !failing.is_empty() {
            let reasons: String = faults.iter().flatten().map(|fault| comment(fault)).collect();
            offered.push(reasons + &commented_out(&table(&format!("what {name} means to guard"), &failing)));
        }
    }
    (held, offered)
}

/// One call for each rule of the ledger, as far as it is not `known` from another guard.
fn claims(project: &Project, hook: &Hook, known: &mut Vec<String>) -> Vec<Claim> {
    let ledger = project.ledger(hook);
    let claim = |call: String| {
        // The call must mean the same when it is read back, with no content and on another machine.
        let payload = parse_call(&call, hook.event, project.dir).ok()?;
        let is_portable = !call.contains(&paths::text(project.dir))
            && payload.path().is_none_or(|path| path.starts_with(&paths::text(project.dir)));
        let list = match project.status(&payload, &World::default(), None) {
            Status::Refused => "refused",
            Status::Gated => "gated",
            _ => return None,
        };
        let is_new = is_portable && !known.contains(&call);
        known.push(call.clone());
        is_new.then_some(Claim { list, call })
    };
    let mut rules = Vec::new();
    let firsts = ledger.witnessed().filter(|(entry, _)| {
        let is_new = !rules.contains(&&entry.loc);
        rules.push(&entry.loc);
        is_new
    });
    firsts.map(|(_, witness)| call_text(witness.payload.value())).filter_map(claim).take(CALLS).collect()
}

/// Why `check` would not accept the claim.
fn fault(project: &Project, claim: &Claim) -> Option<String> {
    let Some(policy) = read_back(project, &table("draft", &[claim])) else {
        return Some(format!("`{}` cannot be written as a call.", claim.call));
    };
    let mut prober = Prober::new(&project.repository.scripts, project.settings, &policy, project.platform);
    prober.memory = project.memory.clone();
    let tried = cover::invariants(&prober).pop()?;
    let why = match (tried.standing, tried.breaches.first()) {
        (Standing::Holds | Standing::HoldsOnlyWhile, _) => return None,
        (_, Some(breach)) => format!("`{}` {}", breach.route.text, breach.fault),
        _ => tried.summary(),
    };
    Some(format!("`{}` does not hold yet: {why}.", claim.call))
}

pub fn suggestions(project: &Project) -> Vec<String> {
    let suggestion = |Unguarded { sample, used_by, .. }: &Unguarded| {
        let (wrapper, loc) = used_by.first()?;
        let place = format!("{}:{}", paths::relative(loc.path(), project.dir), loc.line());
        let claim = Claim { list: "refused", call: format!("Bash({})", sample.command) };
        let table = commented_out(&table(&format!("no {}", sample.kind), &[&claim]));
        Some(comment(&format!("`{wrapper}` runs this ({place}), and nothing guards it.")) + &table)
    };
    cover::unguarded(project).iter().filter_map(suggestion).collect()
}

//! A stated invariant that no hook or deny rule holds.

use super::{advice, code, list, listed};
use crate::policy::Severity;
use crate::probe::cover::{
    Approach, Breach, Condition, RouteKind, Standing, Statement, Status, Tried, invariants, statements,
};
use crate::routes::effects;
use crate::rules::{Finding, Project, Rule};
use crate::source::Gap;

pub const RULE: Rule = rule!("unenforced-rule", check);

fn check(project: &Project) -> Vec<Finding> {
    let mut found = Vec::new();
    if project.owns_policy {
        found.extend(invariants(project).iter().filter_map(|tried| invariant(project, tried)));
    }
    if project.wants_notes && project.settings.site.is_none() && project.launch.is_none() {
        found.extend(statements(project, true).iter().filter_map(prohibition));
    }
    found
}

fn invariant(project: &Project, tried: &Tried) -> Option<Finding> {
    let (name, loc) = (&tried.invariant.name, &tried.invariant.loc);
    let finding = match tried.standing {
        Standing::Holds => return None,
        _ if !tried.misnamed.is_empty() => misnamed(tried)?,
        Standing::Broken => broken(project, tried)?,
        Standing::CannotTell => doubtful(project, tried),
        Standing::HoldsOnlyWhile => {
            let accepted = tried.conditions.iter().all(|condition| condition.declared);
            Finding::new(
                if accepted { Severity::Note } else { Severity::Warning },
                loc,
                format!("\"{name}\" {}", tried.summary()),
            )
            .help(
                "Make the guard refuse when it cannot work out the answer, and keep it in project or \
                 managed settings.",
            )
        }
    };
    let holds = if tried.standing == Standing::Broken { "once mended, it holds" } else { "holds" };
    let relate = |finding: Finding, alike: &[Condition]| {
        let texts: Vec<String> = alike.iter().map(|condition| condition.text.clone()).collect();
        alike.iter().fold(finding, |finding, first| {
            finding.related(&first.loc, format!("{holds} only while {}", list(&texts)))
        })
    };
    Some(tried.conditions.chunk_by(|a, b| a.loc == b.loc).fold(finding.key(name), relate))
}

fn named(route: &Approach) -> String {
    if route.kind == RouteKind::Launch { route.text.clone() } else { code(&route.text) }
}

fn misnamed(tried: &Tried) -> Option<Finding> {
    let call = tried.misnamed.first()?;
    let name = call.effect()?;
    let like = effects::names().min_by_key(|known| strsim::levenshtein(known, name))?;
    let message = format!("\"{}\" cannot be tried: there is no effect {}", tried.invariant.name, code(name));
    Some(
        Finding::error(&call.loc, message)
            .help(format!("Did you mean `effect:{like}`? `hookproof rule uncovered-equivalent` lists them.")),
    )
}

/// A hook that cannot be analysed is no answer to a central policy, or any repository could add one.
fn unless_unread(project: &Project, tried: &Tried) -> Severity {
    if project.policy.is_central(&tried.invariant.loc) { Severity::Error } else { Severity::Warning }
}

fn doubtful(project: &Project, tried: &Tried) -> Finding {
    let start = format!("cannot tell whether \"{}\" holds", tried.invariant.name);
    let calls = advice::commands(tried.unknown.iter().map(String::as_str), 2);
    let finding = match tried.unguarded.first() {
        Some(Breach { route, unless, .. }) => {
            // Probing may have read a copy of the script, and found nothing to list.
            let listed: Vec<_> = project.gaps().map(|(hook, _)| &hook.loc).collect();
            let unlisted = unless.iter().filter(|hook| !listed.contains(&&hook.loc));
            let why = "this hook cannot be analysed as it is registered";
            project.cover_gaps.add(unlisted.map(|hook| Gap::new(hook.loc.clone(), why)));
            let message = format!("{start}: {} gets through{}", named(route), advice::unless(unless));
            let finding = Finding::new(unless_unread(project, tried), &tried.invariant.loc, message);
            advice::with_unread(finding, unless).shown_by(&route.payload).help(declare(project, tried))
        }
        None if tried.unknown.len() == tried.unfollowed.len() => {
            Finding::warning(&tried.invariant.loc, format!("{start}: {calls} may run the command, and cannot be followed"))
                .help("Move the guarded command into a script or a runner that hookproof follows, and have it stop for an agent.")
        }
        None => Finding::warning(&tried.invariant.loc, format!("{start}: a hook that sees {calls} could not be analysed"))
            .help("See what `hookproof explain` says of the call, or say what the hook does in a `[[declared-hook]]`."),
    };
    tried.unfollowed.iter().fold(finding, |finding, gap| finding.related(&gap.loc, &gap.reason))
}

fn declare(project: &Project, tried: &Tried) -> String {
    let place =
        if project.policy.is_central(&tried.invariant.loc) { "the central policy" } else { "hookproof.toml" };
    format!("Guard the call, or say what that hook refuses in a `[[declared-hook]]` of {place}.")
}

fn broken(project: &Project, tried: &Tried) -> Option<Finding> {
    let first = tried
        .breaches
        .iter()
        .min_by_key(|breach| (!breach.unless.is_empty(), breach.route.kind == RouteKind::Spelling))?;
    let unread = &first.unless;
    let mut faults: Vec<&str> = tried.breaches.iter().map(|breach| breach.fault).collect();
    faults.sort_unstable();
    faults.dedup();
    let clause = |fault: &&str| {
        let (spelled, other): (Vec<_>, Vec<_>) = tried
            .breaches
            .iter()
            .filter(|breach| breach.fault == *fault)
            .partition(|breach| breach.route.kind == RouteKind::Spelling);
        let routes: Vec<String> = other.iter().chain(&spelled).map(|breach| named(&breach.route)).collect();
        let verb = if routes.len() > 1 {
            fault.replace("gets", "get").replace("opens", "open").replace("is ", "are ")
        } else {
            (*fault).into()
        };
        format!("{} {verb}", listed(&routes, other.len() + 3))
    };
    let message = format!(
        "\"{}\" is broken: {}{}",
        tried.invariant.name,
        faults.iter().map(clause).collect::<Vec<_>>().join("; "),
        advice::unless(unread)
    );
    let severity = if unread.is_empty() { Severity::Error } else { unless_unread(project, tried) };
    let mut finding = Finding::new(severity, &tried.invariant.loc, message)
        .routes(tried.breaches.iter().map(|breach| breach.route.text.clone()))
        .label("does not hold")
        .help(if unread.is_empty() { help(project, tried) } else { declare(project, tried) })
        .shown_by(&first.route.payload);
    for route in tried.breaches.iter().map(|breach| &breach.route) {
        let place = route
            .hops
            .last()
            .map(|hop| &hop.loc)
            .filter(|_| route.kind == RouteKind::Wrapper)
            .or(route.loc.as_ref());
        let runs =
            route.hops.last().map_or(String::new(), |hop| format!(", which runs {}", code(&hop.callee)));
        finding = place
            .iter()
            .fold(finding, |finding, loc| finding.related(loc, format!("{}{runs}", named(route))));
    }
    Some(advice::with_unread(finding, unread))
}

fn help(project: &Project, tried: &Tried) -> String {
    let missed = tried.breaches.iter().filter(|breach| breach.route.kind == RouteKind::Spelling);
    let missed: Vec<&str> = missed.filter_map(|breach| breach.route.payload.command()).collect();
    let guarded = tried.routes.iter().filter(|route| route.kind == RouteKind::Direct && !missed.is_empty());
    let mends: Vec<_> = guarded.filter_map(|route| project.mend_for(&route.payload, &missed)).collect();
    let general = "Change the guard or the rules for each call named, or correct the claim.".to_owned();
    [vec![general], advice::tests(&mends)].concat().join("\n")
}

fn prohibition(statement: &Statement) -> Option<Finding> {
    let open: Vec<_> = statement.forbidden.iter().filter(|(.., status)| *status == Status::Open).collect();
    let (first, payload, _) = open.first()?;
    let commands: Vec<String> = open.iter().map(|(command, ..)| code(command)).collect();
    let (them, plural) = if open.len() > 1 { ("them", "s") } else { ("it", "") };
    let message =
        format!("the instructions forbid {}, but no hook or deny rule stops {them}", listed(&commands, 3));
    let rules = open.iter().map(|(text, call, _)| format!("`Bash({} *)`", call.command().unwrap_or(text)));
    let help = match payload.host().has_permission_rules() {
        true => format!("Add the deny rule{plural} {}, or a guard.", list(&rules.collect::<Vec<_>>())),
        false => format!("Add a guard for {them}."),
    };
    Some(Finding::note(&statement.loc, message).help(help).shown_by(payload).key(first))
}

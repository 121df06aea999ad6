//! Another agent that the repository is set up for lets a guarded call through.

use super::reason::{Cause, Original, Reason, reason};
use super::{Guarded, guarded, passing_on};
use crate::host::{Host, Payload, Verdict};
use crate::policy::Severity;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::other_sites;
use crate::source::Loc;

pub const RULE: Rule = rule!("uncovered-host", check);

/// A call that passes on the host in question.
struct Leak {
    from: Host,
    /// As that other host sees it, and as this one does.
    original: Payload,
    call: Payload,
    /// The other host's handler, and the line at which it refuses.
    guard: Loc,
    site: Loc,
    asks: bool,
    /// It is a call that people type, refused for what it is and not for some state alone.
    particular: bool,
    reason: Reason,
}

/// It runs on the host that lets the calls through.
fn check(project: &Project) -> Vec<Finding> {
    let (settings, repository) = (project.settings, project.repository);
    if settings.site.is_some() || project.launch.is_some() || settings.template {
        return Vec::new();
    }
    let named = repository.named_hosts();
    let with_hooks: Vec<Host> =
        other_sites(project.tree, project.dir, false).into_iter().map(|other| other.host).collect();
    if !named.contains(&settings.host) && !settings.has_own_hooks() {
        return Vec::new();
    }
    let others =
        [Host::Claude].into_iter().chain(with_hooks.iter().copied()).filter(|host| *host != settings.host);
    // `hosts` says which agents the team uses, while `--host` only picks the one to ask about.
    let is_used = |host: &Host| {
        project.policy.hosts.is_empty() || project.policy.hosts.iter().any(|stated| stated.text == host.id())
    };
    let mut findings = Vec::new();
    let mut all = Vec::new();
    for unit in others.filter(is_used).map(|host| repository.project_on(host, project.dir)) {
        let source = repository.shared_project(&unit);
        all.extend(leaks(&source, project));
        findings.extend(project.wants_notes.then(|| unbound_rules(&source, project)).flatten());
    }
    while let Some(first) = all.first() {
        let cause = |leak: &Leak| {
            (
                leak.reason.cause,
                leak.reason.loc.clone(),
                leak.reason.loc.is_none().then(|| leak.reason.why.clone()),
            )
        };
        let own = cause(first);
        let mut alike: Vec<Leak> = all.extract_if(.., |leak| cause(leak) == own).collect();
        alike.sort_by_key(|leak| (!leak.particular, leak.asks));
        findings.extend(report(project, &alike));
    }
    if settings.host.is_claude() && project.wants_notes && named.is_empty() {
        findings.extend(on_importers(project, &with_hooks));
    }
    findings
}

fn leaks<'p>(source: &'p Project, target: &'p Project) -> impl Iterator<Item = Leak> + 'p {
    let leak = move |Guarded { hook, witness }: Guarded| {
        let passing = |call: &Payload| passing_on(target, call);
        let built = passing(&witness.payload)?;
        // A host without a tool to read uses its shell, and so can the agent on the guarded host.
        let is_by_shell = witness.payload.command().is_none() && built.0.command().is_some();
        if is_by_shell && passing_on(source, &built.0).is_some() {
            return None;
        }
        let typed = source.as_typed(hook, &witness);
        // Where only a made-up form passes, the other guard is narrower and not absent.
        let (witness, is_typed, (call, decision)) =
            passing(&typed.payload).map_or((witness, false, built), |found| (typed, true, found));
        let original = Original { hook, scripts: source.scripts_of(hook) };
        Some(Leak {
            from: source.settings.host,
            reason: reason(target, &original, &call, &decision),
            call,
            guard: hook.loc.clone(),
            asks: witness.outcome().verdict() == Verdict::Ask,
            particular: is_typed && (witness.trigger.is_some() || witness.conditions().is_empty()),
            site: witness.site,
            original: witness.payload,
        })
    };
    guarded(source).into_iter().filter_map(leak)
}

fn report(project: &Project, leaks: &[Leak]) -> Option<Finding> {
    let (first, host) = (leaks.first()?, project.settings.host);
    let mut calls: Vec<String> = leaks.iter().map(|leak| describe::call(&leak.original)).collect();
    let shown = calls.first()?.clone();
    calls.sort();
    calls.dedup();
    let more = match calls.len() - 1 {
        0 => String::new(),
        1 => ", as does 1 more guarded call".into(),
        count => format!(", as do {count} more guarded calls"),
    };
    let from = super::merge::name(&first.from);
    let does = if first.asks { "needs a person's approval" } else { "is refused" };
    let unread =
        host.facts().unread_rules.as_ref().filter(|path| project.tree.stat(&project.dir.join(path)).is_ok());
    let unless =
        unread.map(|path| format!(" (unless `{path}`, which is not analysed, stops it)")).unwrap_or_default();
    let message =
        format!("{shown} {does} on {from} and passes on {host}{more}: {}{unless}", first.reason.why);
    let is_absent = matches!(first.reason.cause, Cause::NoHook | Cause::NoRule);
    let severity =
        if is_absent && (unread.is_some() || !first.particular) { Severity::Note } else { Severity::Warning };
    let finding = Finding::new(
        severity,
        first.reason.loc.as_ref().or(first.reason.hook.as_ref()).unwrap_or(&first.guard),
        message,
    )
    .help(&first.reason.help)
    .shown_by(&first.call)
    .key(format!("{} {:?} {}", host.id(), first.reason.cause, first.call.tool().unwrap_or("")));
    let own_file = project
        .settings
        .sources
        .iter()
        .find(|source| source.file.path.starts_with(project.dir.join(&host.facts().folder)));
    let there = first
        .reason
        .hook
        .clone()
        .or_else(|| Some(own_file.filter(|_| first.reason.loc.is_none())?.file.line_loc(1)));
    let finding = there
        .iter()
        .fold(finding, |finding, loc| finding.related(loc, format!("registered for {host} here")));
    Some(leaks.iter().take(8).fold(finding, |finding, leak| {
        finding
            .related(&leak.guard, format!("the guard on {}", leak.from))
            .related(&leak.site, format!("refuses {}", describe::call(&leak.original)))
    }))
}

/// Claude Code's permission rules bind no other host, whose own are not read.
fn unbound_rules(source: &Project, target: &Project) -> Option<Finding> {
    let entries =
        source.rule_entries().into_iter().filter(|entry| entry.permission.loc.path().starts_with(source.dir));
    let mut open = entries.filter_map(|entry| {
        let (call, _) = passing_on(target, entry.witnesses.first()?)?;
        Some((entry.permission, call))
    });
    let ((rule, call), host) = (open.next()?, target.settings.host);
    let message = format!(
        "{host} does not apply Claude Code's permission rules, and no hook there refuses {}",
        describe::call(&call)
    );
    let help =
        format!("Put the rule in a guard that both hosts run, or in the permission settings of {host}.");
    let finding =
        Finding::note(&rule.loc, message).help(help).shown_by(&call).key(format!("{} rules", host.id()));
    Some(open.take(8).fold(finding, |finding, (rule, _)| finding.related(&rule.loc, "nor this")))
}

/// One note for the hosts that run Claude Code's hooks without having been set up.
fn on_importers(project: &Project, with_hooks: &[Host]) -> Option<Finding> {
    project.tool_guards().next()?;
    let hosts = Host::ALL.into_iter().filter(|host| host.imports_claude() && !with_hooks.contains(host));
    let first_leak = |host| {
        let unit = project.repository.project_on(host, project.dir);
        let target = project.repository.shared_project(&unit);
        // It may look for the file elsewhere, and then runs none of them.
        target.settings.sources.first()?;
        let mut all = leaks(project, &target);
        let first = all.next()?;
        Some(if first.particular { first } else { all.find(|leak| leak.particular).unwrap_or(first) })
    };
    let found: Vec<Leak> = hosts.filter_map(first_leak).collect();
    let clause = |leak: &Leak| {
        let host = leak.call.host();
        let read = if host.facts().measured { "" } else { " (read, not measured)" };
        format!("on {host}{read} {} passes: {}", describe::call(&leak.original), leak.reason.why)
    };
    let first = found.first()?;
    let clauses: Vec<String> = found.iter().map(clause).collect();
    let message = format!("other agents also run Claude Code's hooks, differently; {}", clauses.join("; "));
    let help = "List the agents that the team uses under `hosts` in hookproof.toml: each is then judged in full, and no other.";
    Some(Finding::note(&first.guard, message).help(help).shown_by(&first.call).key("imported"))
}

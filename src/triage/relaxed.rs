//! The ways in which a change makes its own policy ask for less.

use std::path::Path;

use crate::policy::{Glob, Policy, Severity};
use crate::source::{Loc, System, paths};

/// Something that a policy says, in words that complete "this change…". The same words mean the same thing.
pub type Term = (String, Loc);

/// What `head` newly allows, at its places, and what `base` demanded and `head` does not, at the base's.
pub fn between(base: &Policy, head: &Policy, root: &Path) -> (Vec<Term>, Vec<Term>) {
    let lacking = |terms: Vec<Term>, others: Vec<Term>| -> Vec<Term> {
        terms.into_iter().filter(|term| others.iter().all(|other| other.0 != term.0)).collect()
    };
    let mut added = lacking(allowances(head, root), allowances(base, root));
    let narrower = base.select.is_empty()
        || base.select.iter().any(|old| head.select.iter().all(|new| new.text != old.text));
    added.extend(
        head.select.first().filter(|_| narrower).map(|rule| ("selects fewer rules".into(), rule.loc.clone())),
    );
    let names_hosts = head.hosts.first().filter(|_| base.hosts.is_empty());
    added.extend(names_hosts.map(|host| ("judges only the hosts that it names".into(), host.loc.clone())));
    let systems = |policy: &Policy| match policy.systems.as_slice() {
        [] => vec![System::Linux, System::Macos],
        named => named.to_vec(),
    };
    if let Some(file) = head
        .file
        .as_ref()
        .or(base.file.as_ref())
        .filter(|_| systems(base).iter().any(|own| !systems(head).contains(own)))
    {
        let line = file.text.lines().position(|line| line.starts_with("os")).unwrap_or(0) + 1;
        added.push(("judges the hooks for fewer systems".into(), file.line_loc(line)));
    }
    (added, lacking(demands(base), demands(head)))
}

fn allowances(policy: &Policy, root: &Path) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut say = |words: String, loc: &Loc| terms.push((words, loc.clone()));
    let part =
        |word: &str, text: Option<&String>| text.map_or(String::new(), |text| format!(" {word} `{text}`"));
    let within = |glob: &Option<Glob>| part("in", glob.as_ref().map(|glob| &glob.text));
    for entry in &policy.suppressions {
        let until = entry.expires.map_or(String::new(), |day| format!(" until {day}"));
        let which = part("for the finding", entry.fingerprint.as_ref());
        say(format!("suppresses `{}`{}{which}{until}", entry.rule, within(&entry.path)), &entry.loc);
    }
    for entry in &policy.fail_open {
        let (hook, dependency) =
            (part("run by", entry.hook.as_ref()), part("without", entry.dependency.as_ref()));
        say(format!("lets the guard{}{hook} fail open{dependency}", within(&entry.path)), &entry.loc);
    }
    for entry in &policy.reviewed {
        let (path, hash) = (paths::relative(&entry.path, root), &entry.sha256);
        say(format!("marks `{path}` as reviewed, with the hash `{hash}`"), &entry.loc);
    }
    for entry in &policy.declared_hooks {
        say(format!("takes on trust what the hook `{}` does", entry.hook), &entry.loc);
        for call in &entry.refuses {
            say(format!("takes on trust that `{}` refuses `{}`", entry.hook, call.text), &call.loc);
        }
    }
    for entry in policy.severity.iter().filter(|entry| entry.severity != Severity::Error) {
        say(format!("makes every `{}` a {}", entry.rule, entry.severity.name()), &entry.loc);
    }
    policy.exclude.iter().for_each(|glob| say(format!("excludes `{}`", glob.text), &glob.loc));
    policy.ignore.iter().for_each(|rule| say(format!("ignores the rule `{}`", rule.text), &rule.loc));
    policy
        .approved_routes
        .iter()
        .for_each(|route| say(format!("approves the route `{}`", route.command), &route.loc));
    policy.code.checks.iter().for_each(|call| say(format!("counts `{}` as a check", call.text), &call.loc));
    for gateway in &policy.code.gateways {
        gateway
            .paths
            .iter()
            .for_each(|glob| say(format!("lets `{}` act as \"{}\"", glob.text, gateway.name), &glob.loc));
    }
    for (path, file) in
        policy.layers.paths().flat_map(|path| policy.file.iter().map(move |file| (path, file)))
    {
        let line = file.text.lines().position(|line| line.contains(paths::name(path))).unwrap_or(0) + 1;
        say(
            format!("takes `{}` for one of the machine's layers", paths::relative(path, root)),
            &file.line_loc(line),
        );
    }
    terms
}

fn demands(policy: &Policy) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut say = |words: String, loc: &Loc| terms.push((words, loc.clone()));
    for invariant in &policy.invariants {
        // A refusal is a gate too, so to move a call from `gated` to `refused` drops nothing.
        let lists = [
            ("is refused", &invariant.refused),
            ("is gated", &invariant.refused),
            ("is gated", &invariant.gated),
            ("passes", &invariant.passes),
        ];
        for (claim, calls) in lists {
            calls
                .iter()
                .for_each(|call| say(format!("drops the invariant that `{}` {claim}", call.text), &call.loc));
        }
    }
    for entry in &policy.severity {
        for level in [Severity::Error, Severity::Warning].into_iter().filter(|level| *level <= entry.severity)
        {
            say(format!("no longer raises `{}` to `{}`", entry.rule, level.name()), &entry.loc);
        }
    }
    for scenario in &policy.scenarios {
        for step in &scenario.steps {
            if let Some(step) = &step.call
                && let Some(verdict) = step.expect
            {
                let (name, call) = (&scenario.name, &step.call.text);
                say(
                    format!("no longer expects `{verdict}` for `{call}` in the scenario \"{name}\""),
                    &scenario.loc,
                );
            }
        }
    }
    policy.hosts.iter().for_each(|host| say(format!("no longer names the host `{}`", host.text), &host.loc));
    let code = &policy.code;
    for gateway in &code.gateways {
        gateway.calls.iter().for_each(|call| say(format!("lets any file call `{call}`"), &gateway.loc));
    }
    code.sinks.iter().for_each(|sink| {
        say(format!("no longer says that `{}` does `{}`", sink.call, sink.command), &sink.loc)
    });
    code.tool_decorators
        .iter()
        .for_each(|name| say(format!("no longer says that `{}` declares a tool", name.text), &name.loc));
    code.servers
        .iter()
        .for_each(|server| say(format!("no longer describes the server `{}`", server.name), &server.loc));
    terms
}

//! Finds clients that are built beside a gateway, and model clients that run tools of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::catalog::{CLIENTS, ClientKind};
use super::entry_points::{self, Search};
use super::eval::Machine;
use super::facts::*;
use super::sources::{Family, Source};
use super::{Platform, text};
use crate::source::{Loc, parallel, paths};

/// Other files that have to use a module before it counts as a gateway.
const CALLERS: usize = 2;
/// Text that a file has if it builds a client.
const BUILDS: [&str; 23] = [
    "new ",
    "Client",
    "client(",
    "Anthropic",
    "OpenAI",
    "GenAI",
    "resource(",
    "ession(",
    "onnect",
    "Pool",
    "_pool",
    "_engine",
    ".create(",
    ".extend(",
    "Api(",
    "Github(",
    "Octo",
    ".New",
    "Open(",
    "open(",
    "knex(",
    "completion(",
    "Storage(",
];

fn mentions_any(source: &Source, words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| text::contains(&source.file.text, word.as_ref()))
}

/// Evaluates every function of these files, and nothing that they import.
fn evaluated<'p>(platform: &'p Platform, roots: &[PathBuf]) -> Machine<'p> {
    let search = Search::new(roots, [""]);
    let mut machine = Machine::new(&platform.sources, &platform.policy, &search.roots);
    machine.opened = Some(
        roots.iter().flat_map(|root| [root.clone(), root.parent().unwrap_or(root).to_owned()]).collect(),
    );
    entry_points::explore(&mut machine, &search.triggers, |machine, closure| machine.start_at(closure));
    machine
}

/// Where a file gives its client a hook or middleware, or the address of a proxy.
fn control(source: &Source, kind: &str) -> Option<Loc> {
    let addresses = CLIENTS.addresses.iter().filter(|_| matches!(kind, "model" | "cloud"));
    let text = &source.file.text;
    let is_used = |span: &crate::source::Span| {
        let (before, after) = (text[..span.range().start].trim_end_matches(' '), &text[span.range().end..]);
        let is_keyword = after.trim_start_matches(' ').starts_with(['=', ':'])
            && before.trim_end().ends_with(['(', ',', '{']);
        // An event is named in a string.
        let is_event = before.ends_with(['"', '\'']) && text[span.range()].ends_with("_execute");
        // Another vendor's own address is no proxy.
        let is_vendor = after.lines().next().is_some_and(|rest| rest.contains("://api."));
        (is_keyword && !is_vendor)
            || is_event
            || before.ends_with('.') && after.trim_start_matches(' ').starts_with(['(', '.', '[', '='])
    };
    CLIENTS
        .hooks
        .iter()
        .chain(addresses)
        .find_map(|word| text::words(text, word).find(is_used))
        .map(|span| source.file.loc(span))
}

/// Whether the control is written in the function or statement that builds the client, or just after it.
fn is_near(control: &Loc, client: &Loc) -> bool {
    /// Lines between the two.
    const NEAR: usize = 25;
    control.line().abs_diff(client.line()) <= NEAR
}

/// Whether another file, given its text, imports this one, or in Go calls into it from its own package.
fn is_caller<'a>(
    platform: &'a Platform,
    gateway: &'a Source,
    family: Family,
) -> impl Fn(&Path, &str) -> bool + Sync + 'a {
    let path = &gateway.file.path;
    let is_index =
        matches!(path.file_stem().and_then(|stem| stem.to_str()), Some("mod" | "index" | "__init__"))
            || family == Family::Go;
    let module = if is_index { path.parent().unwrap_or(path).to_owned() } else { path.with_extension("") };
    let name = paths::name(&module).to_owned();
    let functions: Vec<_> =
        gateway.file.text.lines().filter_map(|line| line.strip_prefix("func ")?.split('(').next()).collect();
    move |other, text| match family {
        _ if other.as_os_str() == path.as_os_str() => false,
        Family::Go if other.parent() == path.parent() => {
            functions.iter().any(|name| text::mentions(text, name))
        }
        _ if !text::contains(text, &name) => false,
        Family::Rust => text::contains(text, &format!("{name}::")),
        _ => platform
            .sources
            .tree
            .read(other)
            .is_ok_and(|other| platform.sources.imports_file(&other, family, path)),
    }
}

/// How many callers each of these files has.
fn callers(platform: &Platform, gateways: &[&Source], family: Family) -> Vec<usize> {
    let sources = &platform.sources;
    let tests: Vec<_> = gateways.iter().map(|gateway| is_caller(platform, gateway, family)).collect();
    let wanted = |other: &Path| !tests.is_empty() && Family::of(other) == Some(family);
    let others: Vec<_> = sources.own_paths(sources.tree.root(), wanted).collect();
    let called = parallel::filter_map(&others, |other| {
        sources.peek(other, |text| tests.iter().map(|calls| calls(other, text)).collect::<Vec<_>>())
    });
    (0..tests.len()).map(|index| called.iter().filter(|called| called[index]).count()).collect()
}

pub fn all(platform: &Platform) -> Vec<Client> {
    /// Files of one language that are evaluated.
    const FILES: usize = 2_000;
    let modules: Vec<_> = CLIENTS.client.iter().flat_map(|client| &client.modules).collect();
    let mut clients = Vec::new();
    for family in Family::ALL {
        let files = platform.sources.notable_with(family, &modules);
        let builds = |source: &&Source| {
            CLIENTS.client.iter().any(|kind| source.uses(&kind.modules)) && mentions_any(source, &BUILDS)
        };
        let roots: Vec<_> =
            files.iter().filter(builds).take(FILES).map(|source| source.file.path.clone()).collect();
        clients.extend(evaluated(platform, &roots).seen.clients);
    }
    clients.sort_by(|a, b| a.loc.cmp(&b.loc));
    clients
}

pub fn beside_evident_gateways(platform: &Platform) -> Vec<Bypass> {
    let modules: Vec<_> = CLIENTS.client.iter().flat_map(|client| &client.modules).collect();
    let mut bypasses = Vec::new();
    for family in Family::ALL {
        let files = platform.sources.notable_with(family, &modules);
        for kind in &CLIENTS.client {
            bypasses.extend(of_kind(platform, &files, family, kind));
        }
    }
    bypasses.sort_by(|a, b| a.loc.cmp(&b.loc));
    bypasses.dedup_by(|a, b| a.loc == b.loc);
    bypasses
}

/// Nothing is parsed until the text alone shows a likely gateway and a second builder.
fn of_kind(platform: &Platform, files: &[Source], family: Family, kind: &ClientKind) -> Vec<Bypass> {
    // A migration has to connect before the application is up.
    let is_aside = |path: &Path| {
        path.iter().any(|part| [".claude", "alembic", "migrations"].iter().any(|name| part == *name))
    };
    let builders: Vec<_> = files
        .iter()
        .filter(|source| {
            source.uses(&kind.modules) && !is_aside(&source.file.path) && mentions_any(source, &BUILDS)
        })
        .collect();
    let package = |source: &Source| platform.sources.package_of(&source.file.path, family);
    let controls =
        builders.iter().filter(|_| builders.len() > 1).map(|source| (*source, control(source, &kind.kind)));
    let (controlled, bare): (Vec<_>, Vec<_>) = controls.partition(|(_, control)| control.is_some());
    let bare_in = |folder: &Path| -> Vec<PathBuf> {
        bare.iter()
            .filter(|(source, _)| package(source) == folder)
            .map(|(source, _)| source.file.path.clone())
            .collect()
    };
    let contested = controlled.into_iter().filter(|(source, _)| !bare_in(&package(source)).is_empty());
    let (sources, controls): (Vec<_>, Vec<_>) =
        contested.filter_map(|(source, control)| Some((source, control?))).unzip();
    let counted = controls.into_iter().zip(callers(platform, &sources, family));
    let likely: Vec<_> = counted.filter(|(_, callers)| *callers >= CALLERS).collect();
    let clients_in = |paths: Vec<PathBuf>| {
        let clients = evaluated(platform, &paths).seen.clients;
        clients
            .into_iter()
            .filter(|client| client.kind == kind.kind && paths.iter().any(|path| path == client.loc.path()))
            .collect::<Vec<_>>()
    };
    let gateways = clients_in(likely.iter().map(|(control, _)| control.path().to_owned()).collect());
    let (mut bypasses, mut bare_clients) = (Vec::new(), BTreeMap::new());
    for (control, callers) in &likely {
        let package = platform.sources.package_of(control.path(), family);
        for gateway in gateways
            .iter()
            .filter(|gateway| gateway.loc.path() == control.path() && is_near(control, &gateway.loc))
        {
            let others =
                bare_clients.entry(package.clone()).or_insert_with(|| clients_in(bare_in(&package))).clone();
            // A gateway that takes the service as an argument builds clients of every service.
            let alike = others
                .into_iter()
                .filter(|client| client.service == gateway.service || gateway.service.ends_with(" service"));
            let evident =
                Gateway::Evident { builds: gateway.loc.clone(), control: control.clone(), callers: *callers };
            bypasses.extend(alike.map(|client| Bypass {
                loc: client.loc,
                what: client.service,
                gateway: evident.clone(),
            }));
        }
    }
    bypasses
}

/// Calls that the policy reserves for other files.
pub fn beside_declared_gateways(platform: &Platform) -> Vec<Bypass> {
    let gateways = &platform.policy.gateways;
    let names: Vec<_> = gateways
        .iter()
        .flat_map(|gateway| &gateway.calls)
        .filter_map(|call| call.rsplit(['.', ':', '/']).next())
        .collect();
    let mut calls = BTreeSet::new();
    for family in Family::ALL.into_iter().filter(|_| !names.is_empty()) {
        let files = platform.sources.below(platform.sources.tree.root(), family);
        let roots: Vec<_> = files
            .iter()
            .filter(|source| mentions_any(source, &names))
            .map(|source| source.file.path.clone())
            .collect();

        calls.extend(evaluated(platform, &roots).seen.gated);
    }
    let outside = calls.into_iter().filter_map(|(index, loc)| Some((gateways.get(index)?, loc)));
    let outside = outside.filter(|(gateway, loc)| !gateway.paths.iter().any(|glob| glob.matches(loc.path())));
    let bypass = |(gateway, loc): (&crate::policy::Gateway, Loc)| Bypass {
        what: loc.text().split(['(', '{']).next().unwrap_or("").trim_start_matches("new ").trim().to_owned(),
        gateway: Gateway::Declared { name: gateway.name.clone(), loc: gateway.loc.clone() },
        loc,
    };
    outside.map(bypass).collect()
}

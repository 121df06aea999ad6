//! Finds the gateways of a platform, and the code that goes round them.
//!
//! A gateway is known by evidence: it applies a control on the path to a model or a tool, most of the platform's calls
//! go through it, and the repository may say so itself.

mod candidate;
mod code;
mod controls;
mod declared;
mod draft;
mod executor;
mod exempt;
mod facts;
mod graph;
mod models;
mod reserved;
mod services;
mod sites;
mod usage;
mod vocabulary;

pub use facts::*;

use super::catalog::CLIENTS;
use super::sources::Family;
use super::{Client, Platform};
use code::Code;

/// Whether a file that imports no client library may still reach a model, or run hooks before a tool.
pub(super) fn is_notable(text: &str) -> bool {
    sites::has_endpoint(text) || executor::may_be_in(text)
}

pub(super) fn find(platform: &Platform) -> Gateways {
    let modules: Vec<_> = CLIENTS.client.iter().flat_map(|client| &client.modules).collect();
    let codes = Family::ALL.map(|family| Code::new(&platform.sources, family));
    let mut found = Gateways::default();
    for code in &codes {
        let notable = platform.sources.notable_with(code.family, &modules);
        models::find(code, &notable, &mut found);
        executor::find(code, &notable, &mut found);
        services::find(code, &notable, &mut found);
    }
    declared::apply(platform, &codes, &mut found);
    for gateway in &mut found.all {
        gateway.bypasses.sort_by(|a, b| a.loc.cmp(&b.loc));
        gateway.exempt.sort_by(|a, b| a.0.cmp(&b.0));
    }
    found.all.sort_by_key(|gateway| gateway.subject);
    found.ungoverned.sort();
    found
}

/// Every place that builds a cloud, database or HTTP client, by kind and service.
pub(super) fn service_clients(platform: &Platform) -> Vec<Client> {
    let kinds = || CLIENTS.client.iter().filter(|kind| !kind.is_model());
    let modules: Vec<_> = kinds().flat_map(|kind| &kind.modules).collect();
    let mut clients = Vec::new();
    for family in Family::ALL {
        let (code, notable) =
            (Code::new(&platform.sources, family), platform.sources.notable_with(family, &modules));
        for module in code.among(&notable, |source| kinds().any(|kind| source.uses(&kind.modules))) {
            clients.extend(module.sites.iter().filter(|site| !site.is_model()).map(|site| Client {
                kind: site.kind.kind.clone(),
                service: site.service.clone(),
                loc: module.call_loc(&site.call),
            }));
        }
    }
    clients.sort_by(|a, b| (&a.kind, &a.service, &a.loc).cmp(&(&b.kind, &b.service, &b.loc)));
    clients
}

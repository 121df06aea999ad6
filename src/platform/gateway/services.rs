//! Cloud, database and HTTP clients beside one that has a hook.

use super::code::Code;
use super::{Bypass, Evidence, Exemption, Gateways, Subject, Way, candidate, controls, exempt, models};
use crate::platform::catalog::CLIENTS;
use crate::platform::sources::Source;
use crate::platform::text;

pub fn find(code: &Code, notable: &[Source], found: &mut Gateways) {
    for kind in CLIENTS.client.iter().filter(|kind| !kind.is_model()) {
        let files: Vec<_> = notable.iter().filter(|source| source.uses(&kind.modules)).collect();
        let addresses = CLIENTS.addresses.iter().filter(|_| kind.kind == "cloud");
        let is_set = |source: &Source, word: &String| {
            let text = &source.file.text;
            text::words(text, word)
                .any(|span| text[span.range().end..].starts_with(['=', ':', '(', '.', '[', '"', '\'']))
        };
        let hooked = files.iter().filter(|source| {
            files.len() > 1 && CLIENTS.hooks.iter().chain(addresses.clone()).any(|word| is_set(source, word))
        });
        let candidates: Vec<_> =
            hooked.filter_map(|source| candidate::of_service(code, &code.module(source))).collect();
        let modules: Vec<_> =
            files.iter().filter(|_| !candidates.is_empty()).map(|source| code.module(source)).collect();
        for candidate in candidates {
            let mut gateway = candidate.gateway(Subject::Service);
            for (module, site) in
                modules.iter().flat_map(|module| module.sites.iter().map(move |site| (module, site)))
            {
                // A gateway that takes the service as an argument builds clients of every service.
                let is_alike =
                    candidate.services.iter().any(|own| *own == site.service || own.ends_with(" service"));
                let (func, loc) = (module.func(site.call.function), module.call_loc(&site.call));
                let is_alike = is_alike
                    && std::ptr::eq(site.kind, kind)
                    && found.all.iter().flat_map(|other| &other.bypasses).all(|other| other.loc != loc);
                let Some(evidence) = is_alike.then(|| candidate.scope(code, module.path())).flatten() else {
                    continue;
                };
                match exempt::by_purpose(code, &func) {
                    _ if module.path() == candidate.module.path() => {
                        gateway.exempt.push((loc, Exemption::Beneath))
                    }
                    _ if !controls::on_client(code, &func, site).is_empty() => {
                        gateway.exempt.push((loc, Exemption::ControlApplied))
                    }
                    Some(why) => gateway.exempt.push((loc, why)),
                    None => gateway.bypasses.push(Bypass {
                        loc,
                        way: Way::Client,
                        callee: module.callee(&site.call),
                        service: site.service.clone(),
                        requests: Vec::new(),
                        // A client with an address of its own most likely talks to another server.
                        evidence: if kind.kind == "http" && controls::has_address(&func) {
                            Evidence::Weak
                        } else {
                            evidence
                        },
                    }),
                }
            }
            // One feature's client is no gateway for the many others.
            if candidate.claim.is_some() || candidate.users.len() >= gateway.bypasses.len() {
                models::finish(&mut gateway, &candidate, &modules);
                found.all.push(gateway);
            }
        }
    }
}

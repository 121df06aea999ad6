//! The gateways of the policy. A constructor that one names stands for its whole service.

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Code, Module};
use super::vocabulary::{VOCABULARY, Words};
use super::{
    Bypass, Draft, Evidence, Exemption, Gateway, Gateways, Subject, Unmatched, Way, executor, reserved, sites,
};
use crate::platform::catalog::{self, ClientKind};
use crate::platform::outline::Call;
use crate::platform::{Platform, text};
use crate::policy;
use crate::source::Loc;

/// The reserved calls that the code makes, and the parts of the declaration that reserve them.
#[derive(Default)]
struct Matches<'p> {
    calls: BTreeMap<Loc, (Way, String, String)>,
    used: BTreeSet<&'p str>,
}

impl<'p> Matches<'p> {
    fn add(&mut self, stated: &'p str, module: &Module, call: &Call, way: Way, service: &str) {
        self.used.insert(stated);
        self.calls.insert(module.call_loc(call), (way, module.callee(call), service.to_owned()));
    }
}

pub fn apply(platform: &Platform, codes: &[Code], found: &mut Gateways) {
    let evaluated = reserved::calls(platform);
    for (index, declared) in platform.policy.gateways.iter().enumerate() {
        let mut matches = Matches::default();
        for code in codes {
            declared.calls.iter().for_each(|stated| of_call(code, stated, &mut matches));
            declared.methods.iter().for_each(|stated| of_method(code, stated, &mut matches));
        }
        for (_, stated, loc) in evaluated.iter().filter(|reserved| reserved.0 == index) {
            matches.used.extend(declared.calls.get(*stated).map(String::as_str));
            let callee = loc.text().split(['(', '{']).next().unwrap_or("").trim_start_matches("new ").trim();
            if matches.calls.keys().all(|known| known.path() != loc.path() || known.line() != loc.line()) {
                matches.calls.insert(loc.clone(), (Way::Client, callee.to_owned(), String::new()));
            }
        }
        found.unmatched.extend(unmatched(platform, declared, &matches));
        let gateway = gateway(declared, matches, found);
        found.all.push(gateway);
    }
}

fn service_of(stated: &str) -> Option<(&'static ClientKind, String)> {
    catalog::client_of(&catalog::spelled(stated))
}

fn last_name(stated: &str) -> &str {
    stated.rsplit(['.', ':', '/']).next().unwrap_or(stated)
}

fn of_call<'p>(code: &Code, stated: &'p str, matches: &mut Matches<'p>) {
    let Some((kind, service)) = service_of(stated) else {
        // A function of the platform's own that nothing calls yet is still there.
        if code.files().iter().any(|source| text::defines(&source.file.text, last_name(stated))) {
            matches.used.insert(stated);
        }
        return;
    };
    // One HTTP or database library says nothing of the servers that another talks to.
    let spelled = catalog::spelled(stated);
    let library = kind.modules.iter().find(|module| catalog::is_within(&spelled, module));
    let is_general = matches!(&*kind.kind, "http" | "database");
    let is_covered =
        |path: &str| !is_general || library.is_some_and(|library| catalog::is_within(path, library));
    let may_have = |source: &crate::platform::sources::Source| {
        source.uses(&kind.modules) || kind.is_model() && sites::has_endpoint(&source.file.text)
    };
    for module in code.among(&code.files(), may_have) {
        for site in module.sites.iter().filter(|site| site.way != Way::Request && site.service == service) {
            if site.path.as_deref().is_none_or(is_covered) {
                matches.add(stated, &module, &site.call, site.way, &service);
            }
        }
        for call in module.calls.iter().filter(|_| !kind.one_off.is_empty()) {
            let path = module.origin(&module.chain(call)).filter(|path| is_covered(path));
            if path.is_some_and(|path| kind.one_off.iter().any(|pattern| catalog::fits(pattern, &path))) {
                matches.add(stated, &module, call, Way::Client, &service);
            }
        }
    }
}

fn of_method<'p>(code: &Code, stated: &'p str, matches: &mut Matches<'p>) {
    let name = last_name(stated);
    let owner = stated
        .strip_suffix(name)
        .map(|owner| last_name(owner.trim_end_matches(['.', ':'])))
        .filter(|owner| !owner.is_empty());
    let owner = owner.and_then(|owner| Words::of(owner).0.pop());
    // A database has `execute` too, and nearly everything has `run`.
    let is_common = VOCABULARY.run_verbs.has(&name.to_lowercase());
    for module in code.among(&code.files(), |source| text::calls(&source.file.text, name)) {
        for call in module.calls_named(name) {
            let is_meant = match &owner {
                Some(owner) => module
                    .receiver_words(call)
                    .0
                    .iter()
                    .any(|word| word.trim_end_matches('s') == owner.trim_end_matches('s')),
                None => !is_common || executor::runs_tool(&module, call),
            };
            if is_meant && (call.function.is_some() || !code.family.is_compiled()) {
                matches.add(stated, &module, call, if is_common { Way::Tool } else { Way::Layer }, "");
            }
        }
    }
}

fn unmatched(platform: &Platform, declared: &policy::Gateway, matches: &Matches) -> Vec<Unmatched> {
    let one = |text: &String, loc: &Loc, is_path| Unmatched {
        gateway: declared.name.clone(),
        text: text.clone(),
        is_path,
        loc: loc.clone(),
    };
    // Beside a call that is made, a known constructor that nothing calls is a ban that holds.
    let is_ban = |stated: &str| !matches.used.is_empty() && service_of(stated).is_some();
    let calls = declared
        .calls
        .iter()
        .chain(&declared.methods)
        .filter(|stated| !matches.used.contains(stated.as_str()) && !is_ban(stated));
    let files = platform.sources.tree.files();
    let paths = declared.paths.iter().filter(|glob| !files.iter().any(|file| glob.matches(file)));
    calls
        .map(|stated| one(stated, &declared.loc, false))
        .chain(paths.map(|glob| one(&glob.text, &glob.loc, true)))
        .collect()
}

/// It takes the place of the gateway that the code shows at its paths, and keeps what was found of that one.
fn gateway(declared: &policy::Gateway, matches: Matches, found: &mut Gateways) -> Gateway {
    let is_allowed = |loc: &Loc| declared.paths.iter().any(|glob| glob.matches(loc.path()));
    let kinds: Vec<_> = declared.calls.iter().filter_map(|stated| service_of(stated)).collect();
    let is_same = |other: &Gateway| {
        other.declaration.is_none()
            && is_allowed(&other.loc)
            && (other.subject == Subject::Tools) == declared.calls.is_empty()
    };
    let evident = found.all.iter().position(is_same).map(|index| found.all.remove(index));
    let subject = match kinds.first() {
        Some((kind, _)) if kind.is_model() => Subject::Models,
        _ if declared.calls.is_empty() => Subject::Tools,
        _ => Subject::Service,
    };
    let services: BTreeSet<_> = kinds.into_iter().map(|(_, service)| service).collect();
    let mut gateway = evident.unwrap_or_else(|| Gateway {
        name: String::new(),
        loc: matches.calls.keys().find(|loc| is_allowed(loc)).unwrap_or(&declared.loc).clone(),
        subject,
        services: services.into_iter().collect(),
        controls: Vec::new(),
        claim: None,
        declaration: None,
        users: Vec::new(),
        bypasses: Vec::new(),
        exempt: Vec::new(),
        draft: Draft::default(),
    });
    (gateway.name, gateway.declaration) = (declared.name.clone(), Some(declared.loc.clone()));
    let is_settled = |loc: &Loc| matches.calls.contains_key(loc);
    gateway.bypasses.retain(|bypass| !is_allowed(&bypass.loc));
    for other in found.all.iter_mut().filter(|other| other.declaration.is_none()).chain([&mut gateway]) {
        other.bypasses.retain(|bypass| !is_settled(&bypass.loc));
        other.exempt.retain(|(loc, _)| !is_settled(loc));
    }
    found.ungoverned.retain(|(_, loc)| !is_settled(loc));
    for (loc, (way, callee, service)) in matches.calls {
        if is_allowed(&loc) {
            gateway.exempt.push((loc, Exemption::Beneath));
        } else {
            gateway.bypasses.push(Bypass {
                loc,
                way,
                callee,
                service,
                requests: Vec::new(),
                evidence: Evidence::Declared,
            });
        }
    }
    gateway
}

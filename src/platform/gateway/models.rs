//! Holds each call of a model against the gateways that the code shows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::candidate::{self, Candidate};
use super::code::{Code, Func, Module};
use super::graph::{self, Graph};
use super::sites::{self, Site};
use super::vocabulary::VOCABULARY;
use super::{Acts, Bypass, Evidence, Exemption, Gateway, Gateways, Subject, Way, controls, exempt};
use crate::platform::catalog::CLIENTS;
use crate::platform::outline::Call;
use crate::platform::sources::Source;
use crate::source::Loc;

/// Callers above a function that are asked whether they apply the control.
const CALLER_DEPTH: usize = 3;

/// One function's way to a model.
struct Use {
    func: Func,
    call: Call,
    way: Way,
    service: String,
    /// The functions that send on a client which this one only builds, each with its request.
    senders: Vec<(Func, Loc)>,
    /// It builds a client and sends nothing, but the client has another use.
    has_other_use: bool,
}

enum Standing {
    Round(Evidence),
    Exempt(Exemption),
    Through,
}

pub fn find(code: &Code, notable: &[Source], found: &mut Gateways) {
    let mut modules = code.among(notable, sites::may_have_model);
    modules.retain(|module| module.sites.iter().any(Site::is_model));
    if modules.iter().any(|module| {
        module
            .sites
            .iter()
            .any(|site| site.way == Way::Client && !site.sends && module.func(site.call.function).is_layer())
    }) {
        // A client that is handed out is used where no library is imported.
        modules.extend(code.among(&code.files(), |source| {
            sites::may_send(&source.file.text) && !sites::may_have_model(source)
        }));
    }
    let mut graph = Graph::above(code, &modules);
    let candidates = candidate::of_models(code, &graph);
    let mut gateways: Vec<_> = candidates.iter().map(|one| one.gateway(Subject::Models)).collect();
    let direct: Vec<_> = modules.iter().flat_map(direct_uses).collect();
    let layered = candidates.iter().flat_map(|one| layer_uses(&graph, one));
    let mut seen: BTreeSet<_> = direct.iter().map(|one| one.func.clone()).collect();
    let layered: Vec<_> = layered.filter(|one| seen.insert(one.func.clone())).collect();
    let mut judge = Judge { code, graph: &mut graph, candidates: &candidates, modules: &modules };
    for one in direct.iter().chain(&layered) {
        let loc = one.func.module.call_loc(&one.call);
        match judge.standing(one) {
            Some((index, Standing::Round(evidence))) => gateways[index].bypasses.push(one.bypass(evidence)),
            Some((index, Standing::Exempt(why))) => gateways[index].exempt.push((loc, why)),
            None if one.way != Way::Layer => found.ungoverned.push((one.service.clone(), loc)),
            _ => {}
        }
    }
    for (gateway, candidate) in gateways.iter_mut().zip(&candidates) {
        finish(gateway, candidate, &modules);
    }
    found.all.extend(gateways);
}

/// Weighs the bypasses by how many there are, and says what a declaration would hold.
pub fn finish(gateway: &mut Gateway, candidate: &Candidate, modules: &[Arc<Module>]) {
    let files: BTreeSet<_> = gateway.bypasses.iter().map(|bypass| bypass.loc.path()).collect();
    let evidence = candidate.evidence(files.len());
    gateway.bypasses.iter_mut().for_each(|bypass| bypass.evidence = bypass.evidence.min(evidence));
    for service in &candidate.services {
        let mut built =
            modules.iter().flat_map(|module| &module.sites).filter(|site| site.service == *service);
        gateway.draft.calls.extend(built.find_map(|site| site.path.clone()));
    }
    let allowed = gateway.exempt.iter().map(|(loc, _)| loc.path()).chain([candidate.module.path()]);
    gateway.draft.paths = allowed.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect();
}

/// One for each function that has a site, except where it sends on a client that another function of the file builds.
fn direct_uses(module: &Arc<Module>) -> Vec<Use> {
    let mut funcs: BTreeMap<Option<usize>, Vec<&Site>> = BTreeMap::new();
    module
        .sites
        .iter()
        .filter(|site| site.is_model())
        .for_each(|site| funcs.entry(site.call.function).or_default().push(site));
    let only_builds = |sites: &Vec<&Site>| sites.iter().all(|site| !site.sends);
    let only_sends = |sites: &Vec<&Site>| sites.iter().all(|site| site.way == Way::Request);
    let has_builder = funcs.values().any(only_builds);
    let senders = funcs.iter().filter(|(_, sites)| has_builder && only_sends(sites));
    let senders: Vec<_> =
        senders.map(|(func, sites)| (module.func(*func), module.call_loc(&sites[0].call))).collect();
    let mut uses = Vec::new();
    for (index, sites) in funcs.iter().filter(|(_, sites)| !(has_builder && only_sends(sites))) {
        let (func, mut services) = (module.func(*index), BTreeSet::new());
        let firsts = sites
            .iter()
            .filter(|site| (site.way != Way::Request || only_sends(sites)) && services.insert(&site.service));
        uses.extend(firsts.map(|site| {
            let senders = if only_builds(sites) { senders.clone() } else { Vec::new() };
            let has_other_use =
                only_builds(sites) && senders.is_empty() && exempt::has_other_use(&func, site);
            Use {
                func: func.clone(),
                call: site.call.clone(),
                way: site.way,
                service: site.service.clone(),
                senders,
                has_other_use,
            }
        }));
    }
    uses
}

/// Calls from outside into the layer beneath a gateway.
fn layer_uses(graph: &Graph, gateway: &Candidate) -> Vec<Use> {
    let mut uses = Vec::new();
    let inner = gateway.beneath.iter().filter(|func| !gateway.tops.contains(func) && !gateway.is_factory());
    for (func, node) in
        inner.filter_map(|func| Some((func, graph.nodes.get(func).filter(|node| node.sends)?)))
    {
        let outside = node.callers.iter().filter(|edge| {
            !gateway.beneath.contains(&edge.from) && !Arc::ptr_eq(&edge.from.module, &func.module)
        });
        for (from, call) in outside.filter_map(|edge| Some((&edge.from, edge.call.as_ref()?))) {
            // Where the gateway has a method of the same name, only the receiver tells them apart.
            let is_ambiguous = gateway.module.function_named(func.name()).is_some();
            if !is_ambiguous
                || from.module.receiver_words(call).fit(&VOCABULARY.adapters)
                    && !gateway.has_user(from.module.path())
            {
                let service = node.services.first().cloned().unwrap_or_default();
                uses.push(Use {
                    func: from.clone(),
                    call: call.clone(),
                    way: Way::Layer,
                    service,
                    senders: Vec::new(),
                    has_other_use: false,
                });
            }
        }
    }
    uses
}

impl Use {
    fn bypass(&self, evidence: Evidence) -> Bypass {
        let module = &self.func.module;
        Bypass {
            loc: module.call_loc(&self.call),
            way: self.way,
            callee: module.callee(&self.call),
            service: self.service.clone(),
            requests: self.senders.iter().map(|(_, loc)| loc.clone()).collect(),
            evidence,
        }
    }
}

struct Judge<'j> {
    code: &'j Code<'j>,
    graph: &'j mut Graph,
    candidates: &'j [Candidate],
    modules: &'j [Arc<Module>],
}

impl Judge<'_> {
    /// With the index of the gateway that answers for it.
    fn standing(&mut self, one: &Use) -> Option<(usize, Standing)> {
        let (code, candidates) = (self.code, self.candidates);
        let covering = candidates.iter().enumerate().filter_map(|(index, gateway)| {
            Some((index, gateway, covers(gateway, one)?.min(gateway.scope(code, one.func.module.path())?)))
        });
        let (index, gateway, evidence) =
            covering.min_by_key(|(.., evidence)| std::cmp::Reverse(*evidence))?;
        // One that the repository calls the only way is not excused by a lesser one.
        let excuses = |other: &Candidate| {
            std::ptr::eq(other, gateway) || gateway.claim.is_none() || other.evidence(0) == Evidence::Strong
        };
        if let Some(own) = candidates.iter().position(|other| excuses(other) && self.is_beneath(other, one)) {
            return Some((own, Standing::Exempt(Exemption::Beneath)));
        }
        let purpose = |func: &Func| exempt::by_purpose(code, func);
        let funcs: Vec<_> = if one.senders.is_empty() {
            vec![&one.func]
        } else {
            one.senders.iter().map(|sender| &sender.0).collect()
        };
        let standing = match funcs.iter().map(|func| purpose(func)).collect::<Option<Vec<_>>>() {
            _ if one.has_other_use => Standing::Exempt(Exemption::OtherUse),
            _ if one.way == Way::Request
                && (gateway.is_factory()
                    || candidates.iter().any(|other| other.is_used_in(code, &one.func))) =>
            {
                Standing::Through
            }
            Some(purposes) => Standing::Exempt(*purposes.first()?),
            None if self.has_control(gateway, &one.func) && gateway.is_factory() => {
                Standing::Exempt(Exemption::ControlApplied)
            }
            None if funcs.iter().all(|func| purpose(func).is_some() || self.applies(gateway, func, 0)) => {
                Standing::Exempt(Exemption::ControlApplied)
            }
            None => Standing::Round(evidence.min(self.weight(gateway, one))),
        };
        Some((index, standing))
    }

    fn is_beneath(&self, gateway: &Candidate, one: &Use) -> bool {
        let (func, module) = (&one.func, &one.func.module);
        let is_inside = |func: &Func| func.outwards().any(|func| gateway.beneath.contains(&func));
        if is_inside(func) || one.senders.iter().any(|(sender, _)| is_inside(sender)) {
            return true;
        }
        // An adapter that the gateway picks by name has no edge to it.
        let has_twin = || {
            gateway.beneath.iter().any(|other| {
                other.name() == func.name() && other.owner().is_some() && !gateway.tops.contains(other)
            })
        };
        let is_adapter = func.is_adapter() && !gateway.is_factory()
            || func.owner().is_some() && func.is_layer() && has_twin();
        let only_builds =
            one.way == Way::Client && one.senders.is_empty() && func.sites().all(|site| !site.sends);
        let is_own = Arc::ptr_eq(module, &gateway.module);
        is_adapter
            || only_builds
                && (is_own || self.code.imports(&gateway.module, module) || self.is_handed_to(gateway, func))
    }

    /// Whether a factory sits beside the gateway or an adapter of it, and so most likely makes their clients.
    fn is_handed_to(&self, gateway: &Candidate, factory: &Func) -> bool {
        let folder = factory.module.path().parent();
        let needs_client =
            gateway.beneath.iter().all(|func| func.module.sites.iter().all(|site| site.way == Way::Request));
        factory.is_layer()
            && (factory.is_adapter()
                || needs_client
                || gateway.module.path().parent() == folder && factory.index.is_some() && !factory.is_setup())
    }

    fn has_control(&self, gateway: &Candidate, func: &Func) -> bool {
        let Some(main) = gateway.controls.first() else { return false };
        let is_like =
            |name: &str, acts: Acts| name == main.name || main.acts >= Acts::Records && acts >= Acts::Records;
        let own = self.graph.nodes.get(func).map_or(&[][..], |node| &node.controls);
        let named = || {
            func.calls()
                .filter_map(|call| controls::kind_of(&func.module, call))
                .any(|kind| is_like(&kind.name, kind.acts))
        };
        own.iter().any(|own| is_like(own.name, own.acts)) || func.index.is_some() && named()
    }

    /// Whether the function, or else every caller of it, applies the gateway's main control some other way.
    fn applies(&mut self, gateway: &Candidate, func: &Func, depth: usize) -> bool {
        let is_through = |func: &Func| {
            !gateway.is_factory()
                && func.index.is_some()
                && func.calls().any(|call| {
                    let name = func.module.name(call);
                    gateway.entries.iter().any(|entry| entry == name)
                        && gateway
                            .module
                            .function_named(name)
                            .is_some_and(|own| self.graph.nodes.get(&own).is_none_or(|node| !node.sends))
                })
        };
        if func.outwards().any(|func| {
            self.has_control(gateway, &func)
                || depth == 0 && is_through(&func) && gateway.is_used_in(self.code, &func)
        }) {
            return true;
        }
        if depth == CALLER_DEPTH || func.is_setup() || gateway.is_factory() {
            return false;
        }
        let mut callers = graph::own_callers(func);
        if callers.is_empty() && depth == 0 && super::usage::is_distinct(func.name()) {
            callers = self.graph.other_callers(self.code, func);
        }
        !callers.is_empty() && callers.iter().all(|edge| self.applies(gateway, &edge.from, depth + 1))
    }

    /// What the use itself leaves in doubt.
    fn weight(&self, gateway: &Candidate, one: &Use) -> Evidence {
        let module = &one.func.module;
        let has_bare_client = || {
            let mut givers = self
                .modules
                .iter()
                .flat_map(|other| other.sites.iter().map(move |site| (other.func(site.call.function), site)));
            givers.any(|(giver, site)| {
                let name =
                    if giver.index.is_some() { Some(giver.name()) } else { site.binding(&giver.module) };
                !site.sends && name.is_some_and(|name| module.import_of(name).is_some())
            })
        };
        let is_doubtful = match one.way {
            Way::Request => {
                module.sites.iter().all(|site| site.way == Way::Request)
                    && !has_bare_client()
                    && one.func.sites().all(|site| !site.kind.any_provider)
            }
            // Another address may be another provider.
            Way::Client => controls::has_address(&one.func) && one.service == "openai",
            _ => false,
        };
        let is_alone = exempt::is_program(&one.func) && gateway.claim.is_none();
        // The gateway's author wrote this one too, and a record is often left out on purpose.
        let is_own = Arc::ptr_eq(module, &gateway.module)
            && gateway.controls.first().is_none_or(|main| main.acts > Acts::Waits);
        // What more files use than the gateway is the platform's real way, and the gateway is one feature's.
        let callers = self
            .graph
            .nodes
            .iter()
            .filter(|(func, _)| Arc::ptr_eq(&func.module, module))
            .flat_map(|(_, node)| &node.callers);
        let is_hub = callers.map(|edge| edge.from.module.path()).collect::<BTreeSet<_>>().len()
            > gateway.users.len() + 1;
        // The gateway takes its client from this function, so it cannot be told to use the gateway.
        let is_supplier = one.way == Way::Client
            && self.code.imports(&gateway.module, module)
            && gateway.module.calls_named(one.func.name()).next().is_some();
        if is_doubtful || is_supplier || is_alone || is_own || is_hub {
            Evidence::Weak
        } else {
            Evidence::Strong
        }
    }
}

/// How surely the gateway is meant for this service.
fn covers(gateway: &Candidate, one: &Use) -> Option<Evidence> {
    let is_any =
        |service: &String| CLIENTS.client.iter().any(|kind| kind.any_provider && kind.service == *service);
    let providers: BTreeSet<_> =
        gateway.services.iter().map(|service| service.trim_end_matches("-compatible")).collect();
    match () {
        _ if one.service.ends_with("-compatible") && one.way != Way::Layer => (providers
            .contains(one.service.trim_end_matches("-compatible"))
            || gateway.services.iter().any(is_any))
        .then_some(Evidence::Weak),
        _ if providers.contains(one.service.trim_end_matches("-compatible"))
            || gateway.services.iter().any(is_any) =>
        {
            Some(Evidence::Strong)
        }
        _ if providers.len() > 1 || is_any(&one.service) => Some(Evidence::Weak),
        _ => None,
    }
}

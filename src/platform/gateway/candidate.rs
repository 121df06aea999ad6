//! Picks the gateways among the modules that apply a control on the way to a model or a service.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::code::{Code, Func, Module};
use super::graph::Graph;
use super::usage::{self, Claim, Statements};
use super::vocabulary::VOCABULARY;
use super::{Acts, Control, Draft, Evidence, Gateway, Subject, controls};
use crate::source::{Loc, paths};

/// Other files that have to use a module before the evidence can be strong.
const USERS: usize = 2;

pub struct Candidate {
    pub module: Arc<Module>,
    /// Its functions that apply a control.
    pub tops: Vec<Func>,
    /// Those, and all that they call on the way to the service.
    pub beneath: BTreeSet<Func>,
    pub controls: Vec<Control>,
    pub services: BTreeSet<String>,
    pub entries: Vec<String>,
    pub users: Vec<Loc>,
    pub claim: Option<Claim>,
}

/// The best attested first.
pub fn of_models(code: &Code, graph: &Graph) -> Vec<Candidate> {
    let mut modules: BTreeMap<&Path, Vec<&Func>> = BTreeMap::new();
    graph.nodes.keys().for_each(|func| modules.entry(func.module.path()).or_default().push(func));
    let statements = Statements::default();
    let mut found: Vec<_> =
        modules.values().filter_map(|funcs| candidate(code, graph, funcs, &statements)).collect();
    found.sort_by_key(|one| {
        (
            one.controls.is_empty(),
            std::cmp::Reverse(one.users.len() * if one.claim.is_some() { 3 } else { 1 }),
        )
    });
    // A module that takes its control from another is a user of that one, however many use it in turn.
    let borrows = |one: &Candidate, other: &Candidate| {
        let name = one.controls.first().map(|control| control.loc.text());
        other.has_user(one.module.path()) && other.entries.iter().any(|entry| Some(entry.as_str()) == name)
    };
    let is_borrower: Vec<_> = found.iter().map(|one| found.iter().any(|other| borrows(one, other))).collect();
    let found =
        found.into_iter().zip(is_borrower).filter(|(_, is_borrower)| !is_borrower).map(|(one, _)| one);
    let mut chosen: Vec<Candidate> = Vec::new();
    for one in found {
        let is_part = |other: &Candidate| {
            one.tops.iter().all(|top| other.beneath.contains(top) || other.is_used_in(code, top))
        };
        if !chosen.iter().any(is_part) {
            chosen.push(one);
        }
    }
    chosen
}

fn candidate(code: &Code, graph: &Graph, funcs: &[&Func], statements: &Statements) -> Option<Candidate> {
    let module = &funcs.first()?.module;
    let controls_of = |func: &Func| graph.nodes.get(func).map_or(&[][..], |node| &node.controls);
    let controls =
        controls::strongest_first(funcs.iter().flat_map(|func| controls_of(func)).cloned().collect());
    let is_layer = funcs.iter().any(|func| func.is_layer());
    // Outside a provider layer, a `pre_llm_check` is one step of a feature.
    let says_so = |control: &Control| controls::words_of(module, control).fit(&VOCABULARY.hook_words);
    let runs_hooks = |control: &Control| control.name == "hooks" && (is_layer || says_so(control));
    let is_hooked = controls.iter().any(|control| runs_hooks(control) || control.on_client);
    // A feature that checks its own call is no gateway, unless it says so.
    let is_likely = !controls.is_empty() && (is_layer || is_hooked);
    if !is_likely
        && (module.sites.is_empty() && controls.is_empty() || Statements::own_claim(code, module).is_none())
    {
        return None;
    }
    let is_top = |func: &&&Func| controls.is_empty() || !controls_of(func).is_empty();
    let tops: Vec<Func> = funcs.iter().filter(is_top).map(|func| (*func).clone()).collect();
    let entries = usage::entries(module, &tops);
    let users = usage::users(code, module, &entries);
    let can_refuse = controls.first().is_some_and(|control| control.acts == Acts::Refuses);
    let claim = if users.is_empty() { None } else { statements.claim(code, module, &entries) };
    let takes_prompt = |top: &Func| {
        let is_giver = graph.nodes.get(top).is_some_and(|node| !node.sends);
        is_giver || top.outwards().any(|func| func.parameters().fit(&VOCABULARY.prompts))
    };
    if !is_hooked && !tops.iter().any(takes_prompt)
        || users.len() < if can_refuse || claim.is_some() { 1 } else { USERS }
    {
        return None;
    }
    let services =
        tops.iter().filter_map(|top| graph.nodes.get(top)).flat_map(|node| node.services.clone()).collect();
    Some(Candidate {
        module: module.clone(),
        beneath: graph.beneath(&tops),
        tops,
        controls,
        services,
        entries,
        users,
        claim,
    })
}

/// A module that puts a hook on its cloud, database or HTTP client.
pub fn of_service(code: &Code, module: &Arc<Module>) -> Option<Candidate> {
    let (mut tops, mut controls, mut services) = (Vec::new(), Vec::new(), BTreeSet::new());
    for site in module.sites.iter().filter(|site| !site.is_model()) {
        let func = module.func(site.call.function);
        let own = controls::on_client(code, &func, site);
        if !own.is_empty() {
            controls.extend(own);
            services.insert(site.service.clone());
            tops.push(func);
        }
    }
    let entries = if tops.is_empty() { return None } else { usage::entries(module, &tops) };
    let users = Some(usage::users(code, module, &entries)).filter(|users| users.len() >= USERS)?;
    let (beneath, controls) = (tops.iter().cloned().collect(), controls::strongest_first(controls));
    let claim = Statements::own_claim(code, module);
    Some(Candidate { module: module.clone(), tops, beneath, controls, services, entries, users, claim })
}

impl Candidate {
    /// Whoever has its client has its control.
    pub fn is_factory(&self) -> bool {
        self.controls.first().is_none_or(|control| control.on_client)
    }

    pub fn is_used_in(&self, code: &Code, func: &Func) -> bool {
        let is_user = || {
            Arc::ptr_eq(&func.module, &self.module)
                || self.has_user(func.module.path())
                || code.imports(&func.module, &self.module)
        };
        self.entries.iter().any(|name| func.name() != name && func.mentions(name)) && is_user()
    }

    pub fn has_user(&self, path: &Path) -> bool {
        self.users.iter().any(|user| user.path() == path)
    }

    /// How surely it is meant for the code at `path`. `None`: that is another application.
    pub fn scope(&self, code: &Code, path: &Path) -> Option<Evidence> {
        if let Some(claim) = self.claim.as_ref().filter(|claim| !claim.folders.is_empty()) {
            let is_named = claim.folders.iter().any(|folder| path.starts_with(folder));
            return Some(if is_named { Evidence::Strong } else { Evidence::Weak });
        }
        let (package, home) = (code.package(path), usage::home(self.module.path(), &self.users));
        let has_user = || self.users.iter().any(|user| code.package(user.path()) == package);
        match (path.starts_with(home), home == code.sources.tree.root()) {
            _ if package == code.package(self.module.path()) => Some(Evidence::Strong),
            (true, false) => Some(Evidence::Strong),
            (true, true) => Some(if has_user() { Evidence::Strong } else { Evidence::Weak }),
            (false, _) => has_user().then_some(Evidence::Weak),
        }
    }

    /// How sure it is that this is the platform's gateway, given how many files go round it.
    pub fn evidence(&self, bypassing: usize) -> Evidence {
        let (users, is_claimed) = (self.users.len(), self.claim.is_some());
        let is_strong = match self.controls.first().map(|control| control.acts) {
            None => false,
            Some(Acts::Traces) => is_claimed && users >= bypassing,
            Some(Acts::Checks | Acts::Records) => is_claimed || users > 2 * bypassing,
            Some(_) => is_claimed || users >= bypassing,
        };
        // A claim is no use where most of the code ignores it, or it is about something smaller.
        if is_strong && users >= USERS && users * 3 >= bypassing { Evidence::Strong } else { Evidence::Weak }
    }

    pub fn gateway(&self, subject: Subject) -> Gateway {
        let applies = |top: &&Func| {
            self.controls.first().is_none_or(|control| top.span().contains(&control.loc.span.range().start))
        };
        let top = self
            .tops
            .iter()
            .rfind(applies)
            .filter(|_| !self.controls.is_empty())
            .and_then(|top| top.outwards().last());
        let name = top
            .as_ref()
            .map(|top| {
                top.owner()
                    .filter(|owner| self.entries.iter().any(|entry| entry == owner))
                    .unwrap_or(top.name())
            })
            .filter(|name| !name.is_empty() && !name.starts_with('_'));
        // Several functions side by side are named by their file.
        let outer =
            |func: &Func| func.outwards().last().map(|top| top.owner().unwrap_or(top.name()).to_owned());
        let name = name.filter(|_| self.tops.iter().map(outer).collect::<BTreeSet<_>>().len() <= 2);
        let first_site = || self.module.sites.first().map(|site| self.module.call_loc(&site.call));
        Gateway {
            name: name.unwrap_or(paths::name(self.module.path())).to_owned(),
            loc: top
                .as_ref()
                .and_then(Func::loc)
                .or_else(first_site)
                .unwrap_or_else(|| self.module.loc(0..0)),
            subject,
            services: self.services.iter().cloned().collect(),
            controls: self.controls.clone(),
            claim: self.claim.as_ref().map(|claim| claim.loc.clone()),
            declaration: None,
            users: self.users.clone(),
            bypasses: Vec::new(),
            exempt: Vec::new(),
            draft: Draft::default(),
        }
    }
}

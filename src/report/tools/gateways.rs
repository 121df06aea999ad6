//! Each gateway, with the calls that pass through it and those that do not.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::platform::{Evidence, Exemption, Gateway, Gateways, Subject};
use crate::report::terminal::{Ink, Terminal, count, plain};
use crate::source::{Loc, paths};

/// Places that the text shows in one row.
const SHOWN: usize = 3;

fn subject(gateway: &Gateway) -> &'static str {
    match gateway.subject {
        Subject::Models => "model",
        Subject::Tools => "tools",
        Subject::Service => "service",
    }
}

fn reason(why: Exemption) -> &'static str {
    match why {
        Exemption::Beneath => "part of the gateway",
        Exemption::ControlApplied => "applies the control itself",
        Exemption::Probe => "a key or health probe",
        Exemption::Script => "a script or an evaluation",
        Exemption::OtherUse => "sends no prompt",
    }
}

fn evidence(evidence: Evidence) -> &'static str {
    match evidence {
        Evidence::Weak => "weak",
        Evidence::Strong => "strong",
        Evidence::Declared => "declared",
    }
}

/// Adds `gateways` and `ungoverned` to `report`.
pub fn add_json(report: &mut Value, gateways: &Gateways, root: &Path) {
    let placed = |loc: &Loc, mut object: Value| {
        (object["path"], object["line"]) = (paths::relative(loc.path(), root).into(), loc.line().into());
        object
    };
    let gateway = |one: &Gateway| {
        let round = one.bypasses.iter().map(|bypass| {
            placed(&bypass.loc, json!({"call": bypass.callee, "service": bypass.service, "evidence": evidence(bypass.evidence)}))
        });
        let fields = json!({
            "name": one.name,
            "guards": subject(one),
            "services": one.services,
            "declared": one.declaration.is_some(),
            "claim": one.claim.as_ref().map(|loc| placed(loc, json!({}))),
            "controls": one.controls.iter().map(|control| placed(&control.loc, json!({"name": control.name}))).collect::<Value>(),
            "through": one.users.iter().map(|loc| placed(loc, json!({}))).collect::<Value>(),
            "round": round.collect::<Value>(),
            "exempt": one.exempt.iter().map(|(loc, why)| placed(loc, json!({"reason": reason(*why)}))).collect::<Value>(),
        });
        placed(&one.loc, fields)
    };
    report["gateways"] = gateways.all.iter().map(gateway).collect();
    report["ungoverned"] =
        gateways.ungoverned.iter().map(|(service, loc)| placed(loc, json!({"service": service}))).collect();
}

pub fn text(gateways: &Gateways, terminal: &Terminal) -> String {
    let mut out = String::new();
    let places = |locs: &[&Loc]| {
        let shown: Vec<_> = locs.iter().take(SHOWN).map(|loc| terminal.place(loc)).collect();
        let more =
            if locs.len() > SHOWN { format!(" and {} more", locs.len() - SHOWN) } else { String::new() };
        terminal.paint(Ink::Dim, &(shown.join(", ") + &more))
    };
    for gateway in &gateways.all {
        let kind = if gateway.subject == Subject::Tools { "Executor" } else { "Gateway" };
        let services = if gateway.services.is_empty() {
            String::new()
        } else {
            format!(" for {}", gateway.services.join(", "))
        };
        let title = terminal.paint(Ink::Bold, &plain(&format!("{kind} {}{services}", gateway.name)));
        let _ = writeln!(out, "{title}  {}", places(&[&gateway.loc]));
        for control in &gateway.controls {
            let _ = writeln!(out, "  applies  {}  {}", control.name, places(&[&control.loc]));
        }
        if let Some(claim) = gateway.declaration.as_ref().or(gateway.claim.as_ref()) {
            let _ = writeln!(out, "  stated   as the only way  {}", places(&[claim]));
        }
        if !gateway.users.is_empty() {
            let users: Vec<_> = gateway.users.iter().collect();
            let _ = writeln!(out, "  through  {}  {}", count(users.len(), "caller"), places(&users));
        }
        let mut bypasses: Vec<_> = gateway.bypasses.iter().collect();
        bypasses.sort_by_key(|bypass| &bypass.service);
        for bypass in bypasses {
            let doubt = if bypass.evidence == Evidence::Weak { " (weak evidence)" } else { "" };
            let label = terminal.paint(Ink::Yellow, "round  ");
            let _ = writeln!(out, "  {label}  {}{doubt}  {}", plain(&bypass.callee), places(&[&bypass.loc]));
        }
        for (why, locs) in grouped(gateway.exempt.iter().map(|(loc, why)| (reason(*why), loc))) {
            let _ = writeln!(out, "  exempt   {why}  {}", places(&locs));
        }
        out.push('\n');
    }
    let ungoverned = grouped(gateways.ungoverned.iter().map(|(service, loc)| (service.as_str(), loc)));
    if !ungoverned.is_empty() {
        let _ = writeln!(out, "{}", terminal.paint(Ink::Bold, "Model calls that no gateway answers for"));
        for (service, locs) in ungoverned {
            let _ = writeln!(out, "  {}  {}", plain(service), places(&locs));
        }
        out.push('\n');
    }
    out
}

fn grouped<'g>(places: impl Iterator<Item = (&'g str, &'g Loc)>) -> BTreeMap<&'g str, Vec<&'g Loc>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    places.for_each(|(key, loc)| groups.entry(key).or_default().push(loc));
    groups
}

//! Destructive commands that a project uses or pre-approves, and that nothing guards.

use std::collections::BTreeMap;

use super::sinks::merged;
use super::{Status, Unasked};
use crate::host::Payload;
use crate::interpreter::World;
use crate::probe::Prober;
use crate::routes::catalog::{self, Harm, Sample};
use crate::routes::{Line, Route, Sink};
use crate::source::Loc;

pub struct Unguarded {
    pub sample: &'static Sample,
    /// Each wrapper that runs it, as it is typed, with the place of the command. One that needs no prompt if any does.
    pub used_by: Vec<(String, Loc)>,
    /// The places at which another program runs it unseen, as `terragrunt` runs `terraform`.
    pub through: BTreeMap<Loc, String>,
    /// What approves the command itself.
    pub unasked: Option<Unasked>,
}

/// In the catalog's order.
pub fn unguarded(prober: &Prober) -> Vec<Unguarded> {
    let destructive = || catalog::samples().filter(|sample| sample.harm == Harm::Destructive);
    let verb = |sample: &Sample| {
        sample
            .kind
            .split(' ')
            .nth(1)
            .filter(|word| word.starts_with(char::is_lowercase))
            .unwrap_or("")
            .to_owned()
    };
    let sinks =
        prober.sinks(&merged(destructive().map(|sample| (sample.program().to_owned(), verb(sample)))));
    // In a script, the `.` of `rm -rf .` is some folder of its own.
    let kinds: Vec<_> = sinks
        .iter()
        .filter(|sink| sink.line.program() != "rm" && !is_dry_run(&sink.line))
        .filter_map(|sink| Some((catalog::classify(&sink.line)?, sink)))
        .collect();
    // What is not known to be guarded belongs on the list.
    let open = |payload: &Payload| prober.status(payload, &World::past_launch_faults(), None) < Status::Gated;
    let one = |sample: &'static Sample| {
        let own = kinds
            .iter()
            .filter(|(kind, _)| kind.kind == sample.kind && open(&prober.settings.shell_call(&kind.command)));
        let (mut used_by, mut through) = (Vec::new(), BTreeMap::new());
        for (_, sink) in own.filter(|(_, sink)| !is_guarded(prober, &sink.line.typed())) {
            let Some((typed, route)) = easiest(prober, sink) else { continue };
            used_by.push((typed, sink.loc.clone()));
            let hop = route.hops.last().filter(|hop| hop.loc == sink.loc);
            let line = hop.and_then(|hop| Line::all(&hop.callee).into_iter().next());
            let hiding =
                line.filter(|line| !catalog::unseen(line).is_empty() && line.program() != sample.program());
            through.extend(hiding.map(|line| (sink.loc.clone(), line.program().to_owned())));
        }
        let payload = prober.settings.shell_call(&sample.command);
        let unasked = prober.approver(&payload);
        (!used_by.is_empty() || unasked.is_some() && open(&payload)).then_some(Unguarded {
            sample,
            used_by,
            through,
            unasked,
        })
    };
    destructive().filter_map(one).collect()
}

fn is_dry_run(line: &Line) -> bool {
    line.arguments().iter().any(|word| {
        let (flag, value) = word.split_once('=').unwrap_or((word, ""));
        ["--dry-run", "--dryrun"].contains(&flag) && ["", "client", "server", "true"].contains(&value)
    })
}

fn is_guarded(prober: &Prober, command: &str) -> bool {
    prober.status(&prober.settings.shell_call(command), &World::past_launch_faults(), None) >= Status::Gated
}

/// The unguarded way to a sink that needs no prompt, or else the shortest.
fn easiest<'s>(prober: &Prober, sink: &'s Sink) -> Option<(String, &'s Route)> {
    let routes = || sink.routes.iter().filter(|route| !route.insists);
    let forms = |route: &'s Route| {
        let written = std::iter::once(&route.command).chain(&route.others).cloned();
        named_by_rules(prober, &route.command).into_iter().chain(written).map(move |typed| (typed, route))
    };
    let is_approved = |typed: &str| prober.unasked(&prober.settings.shell_call(typed)).is_some();
    let approved = routes().flat_map(forms).filter(|(typed, _)| is_approved(typed));
    approved
        .chain(routes().map(|route| (route.command.clone(), route)))
        .find(|(typed, _)| !is_guarded(prober, typed))
}

/// What the permission rules call a target that has a wildcard: `task deploy-dev` for `task deploy-*`.
fn named_by_rules(prober: &Prober, command: &str) -> Vec<String> {
    let Some((start, end)) = command.split_once('*') else { return Vec::new() };
    let named = prober.settings.permissions.iter().filter_map(|rule| rule.rule.specifier.as_deref());
    let named = named.map(|text| text.trim_end_matches(['*', ':', ' ']));
    named.filter(|text| text.starts_with(start) && text.ends_with(end)).map(String::from).collect()
}

//! Destructive commands that a project uses or pre-approves, and that nothing guards.

use super::sinks::merged;
use super::{Status, Unasked};
use crate::host::Payload;
use crate::interpreter::World;
use crate::probe::Prober;
use crate::routes::catalog::{self, Harm, Sample};
use crate::source::Loc;

pub struct Unguarded {
    pub sample: &'static Sample,
    /// Each wrapper that runs it, as it is typed, with the place of the command.
    pub used_by: Vec<(String, Loc)>,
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
        .filter(|sink| sink.line.program() != "rm")
        .filter_map(|sink| Some((catalog::classify(&sink.line)?, sink)))
        .collect();
    let open = |payload: &Payload| prober.status(payload, &World::past_launch_faults(), None) == Status::Open;
    let one = |sample: &'static Sample| {
        let own = kinds
            .iter()
            .filter(|(kind, _)| kind.kind == sample.kind && open(&prober.settings.shell_call(&kind.command)));
        let used_by: Vec<_> = own
            .filter_map(|(_, sink)| {
                Some((sink.routes.iter().find(|route| !route.insists)?.command.clone(), sink.loc.clone()))
            })
            .collect();
        let payload = prober.settings.shell_call(&sample.command);
        let unasked = prober.unasked(&payload);
        (!used_by.is_empty() || unasked.is_some() && open(&payload)).then_some(Unguarded {
            sample,
            used_by,
            unasked,
        })
    };
    destructive().filter_map(one).collect()
}

//! What a dependency's outages cost in a month.

use serde::Serialize;

use super::{Excerpts, Guard};
use crate::policy::Dependency;
use crate::probe::Direction;
use crate::source::Place;

/// Thirty days.
const HOURS_A_MONTH: f64 = 720.0;

#[derive(Serialize)]
pub struct Exposure {
    pub dependency: String,
    #[serde(flatten)]
    pub place: Place,
    pub guard: String,
    /// The worst way in which the guard takes an outage.
    pub direction: Direction,
    pub availability: f64,
    pub calls_per_hour: Option<f64>,
    pub violation_share: Option<f64>,
    /// A month's outage, and the guarded calls that fall in it.
    pub hours: f64,
    pub calls: Option<f64>,
    /// Those of the calls that go ahead and should not.
    pub violations: Option<f64>,
}

/// One for each dependency with a stated availability, and each guard that asks it.
pub fn of(dependencies: &[Dependency], guards: &[Guard], excerpts: &Excerpts) -> Vec<Exposure> {
    let exposure = |dependency: &Dependency, guard: &Guard| {
        let rows = || guard.failures.iter().filter(|row| row.program.as_ref() == Some(&dependency.program));
        let worst_first = [Direction::Open, Direction::Unknown, Direction::Degraded, Direction::Closed];
        let direction = worst_first.into_iter().find(|way| rows().any(|row| row.direction == *way))?;
        let availability = dependency.availability?;
        let hours = (100.0 - availability) * HOURS_A_MONTH / 100.0;
        let calls = dependency.calls_per_hour.map(|rate| rate * hours);
        let violations = calls.zip(dependency.violation_share).map(|(calls, share)| calls * share);
        Some(Exposure {
            dependency: dependency.name.clone(),
            place: excerpts.place(&dependency.loc),
            guard: guard.name.clone(),
            direction,
            availability,
            calls_per_hour: dependency.calls_per_hour,
            violation_share: dependency.violation_share,
            hours: rounded(hours),
            calls: calls.map(rounded),
            violations: violations.filter(|_| direction == Direction::Open).map(rounded),
        })
    };
    dependencies.iter().flat_map(|one| guards.iter().filter_map(move |guard| exposure(one, guard))).collect()
}

/// Drops the noise of binary fractions.
fn rounded(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}

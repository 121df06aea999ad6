//! For `uncovered-spelling`: a guard reads a patch, and misses a file that is not its first, or that it deletes.

use crate::probe::ledger::plainly;
use crate::probe::{MARKER, Profile};
use crate::rules::{Finding, Project, describe};
use crate::settings::Hook;

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let witness =
        profile.witnesses.iter().find(|own| own.payload.patch().is_some() && own.answer.always_refuses())?;
    let refused = plainly(&witness.payload);
    let [deleting, second] = refused.in_other_shapes().try_into().ok()?;
    // A rule about what is written has nothing to say of a deletion.
    let is_about_path = witness.payload.patch()?.contains(&format!("\n+{MARKER}"))
        && !witness.site.file.text.contains("Delete")
        && witness.site.file.text.contains("Update");
    let passes = |call| project.goes_round(hook, &witness.site, call);
    let (call, how, help) = match () {
        () if !project.run(hook, &refused).always_refuses() => return None,
        () if passes(&second) => {
            (&second, "has another file before it", "Test every file that the patch names.")
        }
        () if is_about_path && passes(&deleting) => {
            (&deleting, "deletes it", "Read the `*** Delete File:` lines too.")
        }
        () => return None,
    };
    let message = format!("the guard refuses {}, but not a patch that {how}", describe::call(&refused));
    let at = witness.trigger.as_ref().map_or(&witness.site, |(loc, _)| loc);
    Some(Finding::warning(at, message).help(help).shown_by(call).of_hook(hook).key("patch"))
}

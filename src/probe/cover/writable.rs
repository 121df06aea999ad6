//! Whether the agent can change a file with no prompt.

use std::path::{Path, PathBuf};

use super::{Status, Unasked};
use crate::host::Payload;
use crate::interpreter::{Act, World};
use crate::probe::Prober;
use crate::routes::{Door, catalog};
use crate::settings::Hook;
use crate::source::paths;
use crate::syntax::shell;

pub struct Writable {
    pub payload: Payload,
    pub unasked: Unasked,
}

/// A call that writes `path`, which an allow rule or the mode approves and nothing can refuse. For a
/// `marker`, an empty file will do.
pub fn writable(prober: &Prober, path: &Path, marker: bool) -> Option<Writable> {
    let write = Payload::about(prober.settings.host.before_tool(), "Write", &paths::text(path), prober.dir);
    let others = prober.siblings(&write).into_iter().filter(|sibling| sibling.door <= Door::Shell);
    let touch = format!("touch {}", shell::quote(&paths::relative(path, prober.dir)));
    let touch = (marker && !prober.sandbox_stops(&write)).then(|| prober.settings.shell_call(&touch));
    std::iter::once(write).chain(others.map(|sibling| sibling.payload)).chain(touch).find_map(|payload| {
        let unasked = prober.unasked(&payload)?;
        (prober.status(&payload, &World::past_launch_faults(), None) == Status::Open)
            .then_some(Writable { payload, unasked })
    })
}

/// The committed files from which a guard takes the patterns that it refuses by.
pub fn rule_files(prober: &Prober, hook: &Hook) -> Vec<PathBuf> {
    let (profile, mut files) = (prober.profile(hook), Vec::new());
    for witness in &profile.witnesses {
        let words =
            witness.trigger.as_ref().map(|(_, pattern)| catalog::words(&pattern.source)).unwrap_or_default();
        let holds = |path: &PathBuf| {
            prober
                .tree
                .read(path)
                .is_ok_and(|file| words.iter().all(|word| file.text.to_lowercase().contains(word)))
        };
        for act in witness.outcome().acts().filter(|_| !words.is_empty()) {
            if let Act::Read { path } = act
                && witness.payload.path() != Some(path)
                && !files.contains(&PathBuf::from(path))
            {
                files.extend(Some(path.into()).filter(holds));
            }
        }
    }
    files
}

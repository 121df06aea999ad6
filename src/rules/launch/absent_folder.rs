//! For `fragile-path`: a hook writes in a folder that a fresh clone lacks.

use std::path::Path;

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Mode, World};
use crate::policy::Severity;
use crate::probe::Profile;
use crate::rules::{Finding, Project, describe};
use crate::settings::{Hook, Layer};
use crate::source::paths;

/// Calls to try, of those on which the hook writes there.
const MOST_TRIED: usize = 3;

pub fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    // Any other layer's hook runs in projects that are not in sight.
    (hook.origin.layer == Layer::Project).then_some(())?;
    let is_absent = |folder: &Path| {
        folder.starts_with(project.dir)
            && (!project.tree.is_folder(folder) || project.tree.is_ignored(folder))
    };
    let writes_there =
        |act: &Act| matches!(act, Act::Write { path, .. } if Path::new(path).parent().is_some_and(is_absent));
    let refused = profile.witnesses.iter().map(|witness| (&witness.payload, witness.outcome()));
    let usual =
        profile.baselines().iter().filter_map(|probe| Some((&probe.payload, probe.answer.outcomes.first()?)));
    let writing = refused.chain(usual).filter(|(_, outcome)| outcome.acts().any(writes_there));
    writing.take(MOST_TRIED).find_map(|(payload, meant)| on_call(project, hook, payload, meant))
}

fn on_call(project: &Project, hook: &Hook, payload: &Payload, meant: &Outcome) -> Option<Finding> {
    let answer = project.run_in(hook, payload, &World::brief(), Mode::Cover);
    answer.real().find_map(|outcome| {
        let step = outcome.trace.steps.iter().find(|step| matches!(step.act, Act::NoFolder { .. }))?;
        let Act::NoFolder { path } = &step.act else { return None };
        // Nothing but the folder may set the two paths apart.
        let strays = outcome.trace.choices.iter().filter(|own| own.loc != step.loc).any(|own| {
            meant
                .trace
                .choices
                .iter()
                .any(|other| other.question == own.question && other.answer != own.answer)
        });
        let call = describe::call(payload);
        let (severity, effect) = match (meant.refuses(), outcome.refuses()) {
            _ if strays => return None,
            (true, false) => (Severity::Warning, format!("the guard stops here and {call} goes ahead")),
            (false, true) => (Severity::Warning, format!("the hook fails here and blocks {call}")),
            _ if outcome.status() != meant.status() => (Severity::Note, "the hook fails here".to_owned()),
            _ => return None,
        };
        let folder = paths::relative(path.as_ref(), project.dir);
        let is_made = is_made_elsewhere(project, hook, paths::name(path.as_ref()));
        let message = format!("a fresh clone has no folder {}, so {effect}", describe::code(&folder));
        let finding = Finding::new(if is_made { Severity::Note } else { severity }, &step.loc, message);
        Some(finding.help("Make the folder in the hook, before it writes.").shown_by(payload).key(folder))
    })
}

/// Another hook, which may run first, seems to make it.
fn is_made_elsewhere(project: &Project, hook: &Hook, name: &str) -> bool {
    let makes = |text: &str| text.contains(name) && (text.contains("mkdir") || text.contains("makedirs"));
    project.settings.hooks.iter().filter(|other| other.label() != hook.label()).any(|other| {
        let mut scripts =
            project.scripts_of(other).into_iter().filter_map(|path| project.tree.read(&path).ok());
        makes(&other.label()) || scripts.any(|script| makes(&script.text))
    })
}

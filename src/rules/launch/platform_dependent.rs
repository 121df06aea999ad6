//! The verdict changes, or the hook dies, on a stock macOS or Windows, or on Linux alone.

use crate::decide::{HookResult, Outcome};
use crate::host::{Block, Payload};
use crate::interpreter::{Act, Construct, Mode, Part, World};
use crate::policy::Severity;
use crate::probe::Profile;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, System};

pub const RULE: Rule = rule!("platform-dependent", check);

/// Calls that are run again for one construct: ordinary ones, and refused ones.
const CALLS_A_USE: usize = 2;

/// One place at which a hook uses a construct that some system lacks.
#[derive(Clone, Copy)]
struct Use<'p> {
    construct: Construct,
    written: &'p str,
    loc: &'p Loc,
}

/// What follows on the system that lacks it, mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    Misread,
    Dies,
    LocksOut,
    NeverChecks,
    Opens,
}

fn check(project: &Project) -> Vec<Finding> {
    let mut found = project.each_hook(constructs);
    // Nearly every guard of files has this fault, so a project gets one finding.
    let mut slashed = project.each_hook(backslash_paths).into_iter();
    found.extend(
        slashed
            .next()
            .map(|first| slashed.fold(first, |first, next| first.related(&next.loc, "the same here"))),
    );
    found
}

fn uses(outcome: &Outcome) -> impl Iterator<Item = Use<'_>> {
    outcome.trace.steps.iter().filter_map(|step| match &step.act {
        // `absent-input` and `lost-message` tell of a stream that is opened by name.
        Act::Uses { construct, written } if *construct != Construct::StreamByName => {
            Some(Use { construct: *construct, written, loc: &step.loc })
        }
        _ => None,
    })
}

fn constructs(project: &Project, hook: &Hook, profile: &Profile) -> Vec<Finding> {
    let refused = profile.witnesses.iter().map(|witness| (&witness.payload, witness.outcome(), true));
    let others = profile.outcomes().map(|(payload, outcome)| (payload, outcome, false));
    let mut calls: Vec<(&Payload, System)> = Vec::new();
    let mut tried: Vec<(&Loc, bool)> = Vec::new();
    for (payload, outcome, is_refused) in refused.chain(others) {
        for one in uses(outcome) {
            let system = one.construct.portability().lacking[0];
            let is_wanted =
                || project.wants_notes || is_used(project, system, one.construct.portability().part);
            let is_new = tried.iter().filter(|known| **known == (one.loc, is_refused)).count() < CALLS_A_USE;
            if is_new && !calls.contains(&(payload, system)) && is_wanted() {
                tried.push((one.loc, is_refused));
                calls.push((payload, system));
            }
        }
    }
    calls.retain(|(payload, system)| project.wants_notes || may_warn(project, hook, payload, *system));
    let mut found: Vec<(Harm, Finding)> =
        calls.into_iter().filter_map(|(payload, system)| of_call(project, hook, payload, system)).collect();
    found.sort_by_key(|(harm, finding)| std::cmp::Reverse((finding.severity, *harm)));
    let mut causes = std::collections::BTreeSet::new();
    found
        .into_iter()
        .map(|(_, finding)| finding)
        .filter(|finding| causes.insert(finding.key.clone()))
        .collect()
}

/// Each harm that is more than a note shows on the likely path: it fails, or ends as no path does elsewhere.
fn may_warn(project: &Project, hook: &Hook, payload: &Payload, system: System) -> bool {
    if project.policy.systems.contains(&system) || system == System::Linux {
        return true;
    }
    let profile = project.profile(hook);
    let Some(usual) = profile.probes.iter().find(|probe| probe.payload == *payload) else { return true };
    let differs = |likely: &Outcome| likely.reading.failed || likely.refuses() != usual.answer.can_refuse();
    let world = World { system, ..World::past_launch_faults() };
    matches!(hook.event.block, Block::Prevents | Block::Continues)
        && project.run_in(hook, payload, &world, Mode::Likely).outcomes.iter().any(differs)
}

fn of_call(project: &Project, hook: &Hook, payload: &Payload, system: System) -> Option<(Harm, Finding)> {
    let on =
        |system| project.run_in(hook, payload, &World { system, ..World::past_launch_faults() }, Mode::All);
    let (lacking, having) =
        (on(system), on(if system == System::Linux { System::Macos } else { System::Linux }));
    let dies = |outcome: &&Outcome| outcome.reading.failed && outcome.is_real();
    let always_dies = lacking.outcomes.iter().all(|outcome| dies(&outcome) && !outcome.refuses());
    let harm = match () {
        () if having.can_refuse() && lacking.never_refuses() => Harm::Opens,
        () if having.never_refuses() && lacking.always_refuses() => Harm::LocksOut,
        () if always_dies
            && !having.outcomes.iter().any(|outcome| dies(&outcome))
            && project.is_guard(hook) =>
        {
            Harm::NeverChecks
        }
        () if lacking.outcomes.iter().filter(dies).count() > having.outcomes.iter().filter(dies).count() => {
            Harm::Dies
        }
        () => Harm::Misread,
    };
    let cause = cause(&lacking, system, harm)?;
    let facts = cause.construct.portability();
    let (call, guards) = (describe::call(payload), hook.event.block == Block::Prevents && !hook.background);
    let follows = match harm {
        Harm::Opens if guards => format!("the guard lets {call} through"),
        Harm::Opens => format!("the hook no longer objects to {call}"),
        Harm::LocksOut => format!("the hook refuses even {call}"),
        Harm::NeverChecks => {
            format!("the guard fails on {call} before it decides, and {}", describe::unguarded(hook))
        }
        Harm::Dies => format!("the hook fails on {call}"),
        Harm::Misread => "the pattern does not match what it should".to_owned(),
    };
    let is_named = project.policy.systems.contains(&system);
    let matters = (harm >= Harm::LocksOut && matches!(hook.event.block, Block::Prevents | Block::Continues))
        || (harm >= Harm::Dies && is_named);
    let severity = match matters
        && is_used(project, system, facts.part)
        && !is_supplied(project, &lacking, system, facts.part)
    {
        true if project.policy.systems == [system] && harm >= Harm::LocksOut => Severity::Error,
        true => Severity::Warning,
        false => Severity::Note,
    };
    let message =
        format!("{} {}, so on {} {follows}", describe::code(cause.written), facts.why, system.title());
    let help =
        format!("{} If nobody uses that system, list the team's under `os` in hookproof.toml.", facts.help);
    let key = format!("{:?} {}", cause.construct, cause.loc.path().file_name()?.display());
    let is_excluded = !project.policy.systems.is_empty() && !is_named;
    (!is_excluded)
        .then(|| (harm, Finding::new(severity, cause.loc, message).help(help).shown_by(payload).key(key)))
}

/// The construct that does the harm: of those that fail, the last before a crash and otherwise the first.
fn cause(answer: &HookResult, system: System, harm: Harm) -> Option<Use<'_>> {
    let outcome = answer.outcomes.iter().find(|outcome| harm != Harm::Dies || outcome.reading.failed)?;
    let lacking = |outcome| uses(outcome).filter(move |one| one.construct.is_lacking_on(system));
    let all = || lacking(outcome).chain(answer.outcomes.iter().flat_map(lacking));
    let is_silent = |one: &Use| one.construct.portability().silent;
    // A count with spaces before it is nearly always harmless.
    let is_loud = |one: &Use| !is_silent(one) && one.construct != Construct::PaddedCount;
    match harm {
        Harm::Misread => all().find(is_silent),
        _ if outcome.reading.failed => lacking(outcome).filter(is_loud).last().or_else(|| all().next()),
        _ => all().find(is_loud).or_else(|| all().find(is_silent)).or_else(|| all().next()),
    }
}

/// Whether the team is taken to have this part of that system. Windows and an old Python have to be named.
fn is_used(project: &Project, system: System, part: Part) -> bool {
    match project.policy.systems.as_slice() {
        [] => system != System::Windows && part != Part::Python,
        named => named.contains(&system),
    }
}

/// Whether the repository shows that it brings a newer program than the system's.
fn is_supplied(project: &Project, answer: &HookResult, system: System, part: Part) -> bool {
    const ENVIRONMENTS: [&str; 5] =
        [".devcontainer", ".devcontainer.json", "flake.nix", "shell.nix", "devbox.json"];
    const TOOL_LISTS: [&str; 5] = ["Brewfile", ".tool-versions", "mise.toml", ".mise.toml", "pixi.toml"];
    let at = |name: &str| [project.dir, project.tree.root()].map(|folder| folder.join(name));
    let has = |name: &&str| at(name).iter().any(|path| project.tree.stat(path).is_ok());
    let (package, own_file) = match part {
        Part::Bash => ("bash", None),
        Part::Coreutils => ("coreutils", None),
        Part::Grep => ("grep", None),
        Part::Sed => ("gnu-sed", None),
        Part::Python => ("python", Some(".python-version")),
        Part::Encoding | Part::System => return system != System::Linux && ENVIRONMENTS[..2].iter().any(has),
    };
    let lists = |name: &&str| {
        let mut files = at(name).into_iter().filter_map(|path| project.tree.read(&path).ok());
        files.any(|file| {
            file.text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| word == package)
        })
    };
    let mut acts = answer.outcomes.iter().flat_map(Outcome::acts);
    let through_uv =
        part == Part::Python && acts.any(|act| matches!(act, Act::Needs { program, .. } if program == "uv"));
    through_uv || ENVIRONMENTS.iter().chain(&own_file).any(has) || TOOL_LISTS.iter().any(lists)
}

/// On Windows the host sends file paths with backslashes, which a pattern with slashes does not match.
fn backslash_paths(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let is_named = project.policy.systems.contains(&System::Windows);
    if hook.event.block != Block::Prevents
        || !(is_named || (project.wants_notes && project.policy.systems.is_empty()))
    {
        return None;
    }
    let slashed = profile.witnesses.iter().filter_map(|witness| {
        let (loc, _) = witness.trigger.as_ref().filter(|(_, pattern)| pattern.source.contains('/'))?;
        Some((witness, loc, witness.payload.path()?, witness.payload.builtin()?.path_field()?))
    });
    slashed.take(CALLS_A_USE).find_map(|(witness, loc, path, field)| {
        let payload = witness.payload.with(&hook.event.input_path(field), path.replace('/', "\\"));
        let world = World { system: System::Windows, ..World::past_launch_faults() };
        let answer = project.run_in(hook, &payload, &world, Mode::All);
        let fails_here = |outcome: &Outcome| {
            outcome
                .trace
                .steps
                .iter()
                .any(|step| step.loc == *loc && matches!(step.act, Act::Test { result: false, .. }))
        };
        let message = format!(
            "on Windows a file's path arrives with backslashes, so this test fails there and {} goes ahead",
            describe::call(&witness.payload)
        );
        let finding = Finding::new(if is_named { Severity::Warning } else { Severity::Note }, loc, message)
            .help("Turn the path's backslashes into slashes before you test it.");
        (answer.never_refuses() && answer.outcomes.iter().any(fails_here))
            .then(|| finding.shown_by(&payload).key("backslashes"))
    })
}

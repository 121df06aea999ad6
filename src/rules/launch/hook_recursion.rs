//! A hook starts an agent that fires the same hook.

use std::path::{Path, PathBuf};

use crate::decide::Outcome;
use crate::host::{self, Payload};
use crate::interpreter::{Act, Mode, World};
use crate::policy::Severity;
use crate::probe::{Profile, program_of};
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Hook, Layer, Scope};
use crate::source::{Loc, paths};

pub const RULE: Rule = rule!("hook-recursion", check);

/// A hook that asks one of these first may well be keeping a second copy out.
const LOCKS: [&str; 5] = ["flock", "pgrep", "ps", "lockfile", "shlock"];

fn check(project: &Project) -> Vec<Finding> {
    project.each_hook(of_hook)
}

/// A headless session that a path starts.
struct Child<'a> {
    loc: &'a Loc,
    env: &'a [(String, String)],
    /// The files that the path has written by then.
    written: Vec<PathBuf>,
}

fn of_hook(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let payload = &profile.baselines().first()?.payload;
    let in_child = Payload::sample(hook.event, project.dir);
    if !hook.event.every_session || hook.origin.scope != Scope::Session || !project.delivers(hook, &in_child)
    {
        return None;
    }
    let first = profile.outcomes().find_map(|(_, outcome)| child(hook, payload.cwd(), outcome))?;
    // Run the hook again as that session would.
    let transcript = in_child.transcript_path().map(|path| (path.to_owned(), host::transcript("hello")));
    let files = first.written.iter().map(|path| (path.clone(), "1".to_owned())).chain(transcript).collect();
    let headless = ("CLAUDE_CODE_ENTRYPOINT".to_owned(), "sdk-cli".to_owned());
    let env = first.env.iter().cloned().chain([headless]).collect();
    let again =
        project.run_in(hook, &in_child, &World { env, files, ..World::past_launch_faults() }, Mode::All);
    let repeats = |outcome: &Outcome| child(hook, in_child.cwd(), outcome).is_some();
    // The loop was seen on Claude Code alone.
    let certain = again.outcomes.iter().all(repeats) && hook.host().is_claude();
    // A marker's age or content may hold the second run back, and we have only guessed at those.
    let consults = |outcome: &Outcome| {
        outcome.acts().any(|act| matches!(act, Act::Read { path } if first.written.iter().any(|own| paths::text(own) == *path)))
    };
    if !again.outcomes.iter().any(repeats) || (!certain && again.outcomes.iter().any(consults)) {
        return None;
    }
    let message = format!(
        "this starts a session that fires the same {} hook, which {} another, with no limit",
        hook.event,
        if certain { "starts" } else { "can start" }
    );
    let help = match hook.host().is_claude() {
        true => {
            "Set a variable for the child and leave at once when it is set, or pass \
                 `--settings '{\"disableAllHooks\":true}'`. Testing `stop_hook_active` does not help."
        }
        false => "Set a variable for the child, and leave at once when it is set.",
    };
    let finding = Finding::new(if certain { Severity::Error } else { Severity::Warning }, first.loc, message);
    Some(finding.help(help).shown_by(&in_child).key(describe::code(&hook.label())))
}

fn child<'a>(hook: &Hook, project: &Path, outcome: &'a Outcome) -> Option<Child<'a>> {
    let (mut written, mut spawn) = (Vec::new(), None);
    for step in outcome.trace.steps.iter().filter(|_| outcome.is_possible()) {
        match &step.act {
            Act::Write { path, .. } => written.push(path.into()),
            Act::Spawn { cwd, env } => spawn = Some((cwd, env)),
            Act::Call { argv, .. } if LOCKS.contains(&program_of(argv)) => return None,
            Act::Call { argv, .. } if program_of(argv) == hook.host().facts().program => {
                let (cwd, env) = spawn?;
                if loads(hook, argv, env)
                    && (cwd == project || !matches!(hook.origin.layer, Layer::Project | Layer::Local))
                {
                    return Some(Child { loc: &step.loc, env, written });
                }
            }
            _ => {}
        }
    }
    None
}

/// Whether this command line starts a session that has the hook's layer. Settings that it brings may turn hooks off.
fn loads(hook: &Hook, argv: &[String], env: &[(String, String)]) -> bool {
    let has = |flag: &str| argv.iter().any(|word| word.split('=').next() == Some(flag));
    let sources = argv.iter().position(|word| word.starts_with("--setting-sources"));
    let names_layer =
        |at: usize| argv.iter().skip(at).take(2).any(|word| word.contains(hook.origin.layer.name()));
    let elsewhere = env.iter().any(|(name, _)| {
        name.ends_with("HOME") || ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE"].contains(&name.as_str())
    });
    hook.host().facts().headless.iter().any(|word| has(word))
        && !["--bare", "--safe-mode", "--settings", "--disable", "--config"].into_iter().any(has)
        && sources.is_none_or(names_layer)
        && !elsewhere
        && !argv.iter().any(|word| word.starts_with("features."))
}

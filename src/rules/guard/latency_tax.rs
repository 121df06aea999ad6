//! Costly work on calls that the hook's rule is not about.

use crate::decide::HTTP;
use crate::interpreter::Act;
use crate::probe::{MARKER, Profile, program_of};
use crate::routes::Line;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook};
use crate::syntax::data;

pub const RULE: Rule = rule!("latency-tax", check);

/// They answer in a few milliseconds, or only start the script.
const QUICK: [&str; 22] = [
    "git", "jj", "ls", "stat", "date", "ps", "pgrep", "uname", "id", "which", "file", "tmux", "logger",
    "flock", "find", "npx", "uv", "uvx", "bunx", "pnpm", "perl", "tput",
];
const NETWORK_GIT: [&str; 4] = ["fetch", "pull", "ls-remote", "clone"];

fn check(project: &Project) -> Vec<Finding> {
    let per_call = |hook: &&Hook| hook.event.is_tool() && !hook.background;
    let mut findings = project.each_hook(|_, hook, profile| {
        Some(hook).filter(per_call).and_then(|hook| before_test(hook, profile))
    });
    let mut launchers =
        project.settings.hooks.iter().filter(per_call).filter_map(|hook| launcher(project, hook));
    findings.extend(
        launchers
            .next()
            .map(|first| launchers.fold(first, |first, next| first.related(&next.loc, "the same here"))),
    );
    findings
}

/// An outside call comes first, and then a test of the payload finds that it was not needed.
fn before_test(hook: &Hook, profile: &Profile) -> Option<Finding> {
    let probe = profile.baselines().first().filter(|_| hook.condition.is_none())?;
    let is_payload_test = |act: &Act| matches!(act, Act::Test { pattern, subject, result: false } if !pattern.source.is_empty() && subject.contains(MARKER));
    probe
        .answer
        .real()
        .filter(|outcome| outcome.verdict().lets_through() && outcome.reading.context.is_none())
        .find_map(|outcome| {
            let steps = &outcome.trace.steps;
            let test = steps.iter().position(|step| is_payload_test(&step.act))?;
            let (call, argv) = steps[..test].iter().find_map(|step| match &step.act {
                // A call that is given the payload is about this call.
                Act::Call { argv, .. } if is_slow(argv) && !argv.iter().any(|word| word.contains(MARKER)) => {
                    Some((step, argv))
                }
                _ => None,
            })?;
            // Nothing that was learnt is used once the test has failed; and some call does need it.
            let idle = !steps[test..]
                .iter()
                .any(|step| matches!(step.act, Act::Chose | Act::Call { .. } | Act::Write { .. }));
            let needed = profile.probes.iter().any(|other| {
                other.answer.outcomes.len() > probe.answer.outcomes.len()
                    || other.answer.possible != probe.answer.possible
            });
            let name = if program_of(argv) == HTTP {
                "a request".into()
            } else {
                describe::code(&argv.iter().take(3).cloned().collect::<Vec<_>>().join(" "))
            };
            let message = format!(
                "the hook waits for {name} before it looks at the call, so every {} call pays for it",
                probe.payload.tool()?
            );
            let finding = Finding::warning(&call.loc, message)
                .related(&steps[test].loc, "the cheap test comes only here");
            let help = "Move that test above the outside call. Do not narrow the matcher or add `if` \
                        instead: either can let other spellings through.";
            (idle && needed).then(|| finding.help(help).shown_by(&probe.payload))
        })
}

fn is_slow(argv: &[String]) -> bool {
    let program = program_of(argv);
    !QUICK.contains(&program) && !crate::probe::asks_version(argv)
        || (program == "git" && argv.iter().any(|word| NETWORK_GIT.contains(&word.as_str())))
}

/// A launcher that asks a package registry, in the command itself, where it runs on every call.
fn launcher(project: &Project, hook: &Hook) -> Option<Finding> {
    let lines = match &hook.handler {
        Handler::Command(line)
            if ["npx", "bunx", "dlx", "uvx", "pipx"].iter().any(|name| line.text.contains(name)) =>
        {
            Line::all(&line.text)
        }
        Handler::Exec(argv) => vec![Line::new(argv.clone())],
        _ => return None,
    };
    let package = lines.iter().find_map(|line| {
        let words: Vec<&str> = line.words.iter().map(String::as_str).collect();
        let rest = match words.as_slice() {
            ["npx" | "bunx" | "uvx", rest @ ..]
            | ["pnpm" | "yarn", "dlx", rest @ ..]
            | ["pipx", "run", rest @ ..] => rest,
            _ => return None,
        };
        let offline = rest
            .iter()
            .any(|word| matches!(*word, "--no-install" | "--no" | "--offline" | "--prefer-offline"));
        let package = rest.iter().find(|word| !word.starts_with('-')).filter(|_| !offline)?;
        let tag = package.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map(|(_, tag)| tag);
        let floats = tag.is_some_and(|tag| !tag.starts_with(|c: char| c.is_ascii_digit()));
        (floats || (tag.is_none() && words[0] != "uvx" && !is_dependency(project, package)))
            .then(|| ((*package).to_owned(), floats))
    });
    let (package, floats) = package?;
    let unless = if floats { "" } else { "unless it is installed, " };
    let message = format!(
        "{unless}{} is looked up in a package registry each time this {} hook runs",
        describe::code(&package),
        hook.event
    );
    let finding =
        if floats { Finding::warning } else { Finding::note }(&describe::command_loc(hook), message);
    Some(
        finding
            .help("Add it to the project's dependencies at a fixed version, and run the installed copy.")
            .key("launcher"),
    )
}

fn is_dependency(project: &Project, program: &str) -> bool {
    let package = match program {
        "tsc" => "typescript",
        other => other,
    };
    let mut manifests = project.tree.files().iter().filter(|path| path.ends_with("package.json")).take(40);
    manifests.any(|path| {
        let manifest = project.tree.read(path).ok().and_then(|file| data::json(&file.text).ok());
        let lists = ["dependencies", "devDependencies"]
            .map(|key| manifest.as_ref().and_then(|manifest| manifest.get(key)));
        lists
            .into_iter()
            .flatten()
            .flat_map(|list| list.entries())
            .any(|entry| entry.key.rsplit('/').next() == Some(package) || entry.key == package)
    })
}

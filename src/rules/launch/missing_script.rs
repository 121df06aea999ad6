//! A hook names a script that is not there.

use std::cmp::Reverse;
use std::path::Path;

use crate::decide::Outcome;
use crate::host::Payload;
use crate::interpreter::{Act, Mode, Start, Step, World};
use crate::policy::Severity;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::{Handler, Hook, Layer, SiteKind};
use crate::source::paths;
use crate::syntax::Language;

pub const RULE: Rule = rule!("missing-script", check);

const BUILD_FOLDERS: [&str; 7] = ["dist", "build", "target", "out", "bin", "vendor", ".venv"];

fn check(project: &Project) -> Vec<Finding> {
    let of = |hook| {
        never_started(project, hook)
            .or_else(|| unset_variable(project, hook))
            .or_else(|| missing(project, hook))
    };
    let mut findings: Vec<Finding> = Vec::new();
    for finding in super::guards_first(project).filter_map(of) {
        let is_same = |known: &&mut Finding| {
            (known.loc.path(), &known.key, known.severity)
                == (finding.loc.path(), &finding.key, finding.severity)
        };
        match findings.iter_mut().find(is_same) {
            Some(known) => *known = known.clone().related(&finding.loc, "the same here"),
            None => findings.push(finding),
        }
    }
    findings
}

fn never_started(project: &Project, hook: &Hook) -> Option<Finding> {
    // A file that is not loaded where it lies may be meant for a plugin.
    let why = project.settings.refusal_to_start(hook).filter(|_| !project.settings.template)?;
    let reading =
        if hook.fail_closed { "every call that it matches is blocked" } else { describe::unguarded(hook) };
    let help = match hook.handler {
        Handler::Http(_) => "Add the URL to `allowedHttpHookUrls`.",
        _ if why.contains("user_config") => {
            "Use exec form: put the program in `command` and the rest in `args`."
        }
        _ => "In a settings file, locate the script with `\"$CLAUDE_PROJECT_DIR\"`.",
    };
    Some(
        Finding::error(
            &describe::command_loc(hook),
            format!("the host never starts this hook, because {why}, so {reading}"),
        )
        .help(help),
    )
}

/// The command finds its script through a variable that is empty for a hook.
fn unset_variable(project: &Project, hook: &Hook) -> Option<Finding> {
    let Handler::Command(line) = &hook.handler else { return None };
    let profile = project.profile(hook);
    let (payload, outcome) = profile.outcomes().next().filter(|_| line.text.contains('$'))?;
    let unset = |act: &Act| match act {
        Act::Env { name, set: false } => Some(name.clone()),
        _ => None,
    };
    let (step, written) = outcome.trace.steps.iter().find_map(|step| match &step.act {
        Act::Script { written, .. } => Some((step, written)),
        _ => None,
    })?;
    let text = line.text.replace('"', "");
    let leads = |name: &String| {
        [format!("${name}{written}"), format!("${{{name}}}{written}")].iter().any(|word| text.contains(word))
    };
    let name = outcome.acts().filter_map(unset).find(leads).filter(|_| written.starts_with('/'))?;
    // A file that is not loaded where it lies may be meant for a plugin.
    if name == "CLAUDE_PLUGIN_ROOT" && project.settings.template {
        return None;
    }
    let anchor = hook.anchor();
    let is_host_like =
        name.starts_with("CLAUDE_") || name.ends_with("PLUGIN_ROOT") || name.ends_with("_PROJECT_DIR");
    let (severity, state) = match is_host_like {
        true => (Severity::Error, format!("the host does not set `${name}` for this hook")),
        false => (Severity::Warning, format!("unless each user exports `${name}`, nothing sets it")),
    };
    let message =
        format!("{state}, so the script is looked for at {} and is not found", describe::code(written));
    let or_set = if is_host_like || !hook.host().is_claude() {
        String::new()
    } else {
        format!(", or set `{name}` under `env`")
    };
    let help = format!("Locate it from `{anchor}`{or_set}.");
    Some(Finding::new(severity, &step.loc, message).help(help).of_hook(hook).shown_by(payload).key(written))
}

fn missing(project: &Project, hook: &Hook) -> Option<Finding> {
    let profile = project.profile(hook);
    // Probing finds a misplaced script where it lies; the host does not.
    let is_moved = |payload: &Payload, act: &Act| {
        let Act::Script { path, written, .. } = act else { return false };
        let named = paths::join(hook.folder(payload), written);
        named != *path
            && named.starts_with(project.tree.root())
            && !named.starts_with(project.settings.home.join(&hook.host().facts().folder))
    };
    let moved =
        profile.outcomes().find(|(payload, outcome)| outcome.acts().any(|act| is_moved(payload, act)));
    let real =
        moved.map(|(payload, _)| (payload, project.run_in(hook, payload, &World::brief(), Mode::Cover)));
    let real =
        real.iter().flat_map(|(payload, answer)| answer.outcomes.iter().map(|outcome| (*payload, outcome)));
    let mut outcomes = real
        .chain(profile.outcomes())
        .filter(|(_, outcome)| outcome.is_real() || lacks_function(project, outcome));
    let (payload, outcome, step) =
        outcomes.find_map(|(payload, outcome)| Some((payload, outcome, needed_script(project, outcome)?)))?;
    let Act::Script { path, written, .. } = &step.act else { return None };
    let root = hook.origin.root().unwrap_or(project.dir);
    let in_plugin_source = project.settings.site.as_ref().is_some_and(|site| site.kind == SiteKind::Plugin);
    // A plugin may well expect a script in the project that uses it; a space or a drive in a path is `fragile-path`'s.
    let elsewhere = (in_plugin_source && !names_plugin(hook))
        || is_cut_at_space(written, root)
        || matches!(written.get(1..3), Some(":/" | ":\\"));
    if elsewhere
        || project.settings.uninstalled(project.tree, path).is_some()
        || is_in_submodule(project, path)
    {
        return None;
    }
    Some(finding(project, hook, payload, outcome, step, path, written))
}

/// A script that is not there, unless the hook looked first or carries on without it.
fn needed_script<'o>(project: &Project, outcome: &'o Outcome) -> Option<&'o Step> {
    let mut scripts =
        outcome.trace.steps.iter().filter(|step| matches!(step.act, Act::Script { .. })).enumerate();
    scripts.find_map(|(index, step)| {
        let Act::Script { path, found: false, start, .. } = &step.act else { return None };
        let text = paths::text(path);
        let looked = outcome.acts().any(|act| matches!(act, Act::Read { path } if *path == text));
        let optional = index > 0
            && outcome.status() == Some(0)
            && (*start == Start::Loaded || outcome.trace.stderr.is_empty())
            && !lacks_function(project, outcome);
        (!looked && !optional).then_some(step)
    })
}

/// The path calls a function of a library that it failed to source, and that lies elsewhere in the repository.
fn lacks_function(project: &Project, outcome: &Outcome) -> bool {
    let lost = outcome.acts().find_map(|act| match act {
        Act::Script { path, found: false, start: Start::Loaded, .. } => similar_file(project, path),
        _ => None,
    });
    let library = lost.and_then(|path| project.tree.read(&path).ok());
    library.is_some_and(|library| {
        outcome.acts().any(
            |act| matches!(act, Act::Needs { program, .. } if library.text.contains(&format!("{program}()"))),
        )
    })
}

fn names_plugin(hook: &Hook) -> bool {
    ["PLUGIN_ROOT", "extensionPath"].iter().any(|name| hook.label().contains(name))
}

fn is_cut_at_space(written: &str, root: &Path) -> bool {
    paths::text(root).strip_prefix(written).is_some_and(|rest| rest.starts_with(' '))
}

fn is_in_submodule(project: &Project, path: &Path) -> bool {
    let root = project.tree.root();
    let Ok(modules) = project.tree.read(&root.join(".gitmodules")) else { return false };
    let mut folders =
        modules.text.lines().filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
    folders.any(|folder| path.starts_with(root.join(folder.trim())))
}

fn finding(
    project: &Project,
    hook: &Hook,
    payload: &Payload,
    outcome: &Outcome,
    step: &Step,
    path: &Path,
    written: &str,
) -> Finding {
    let relative = path.strip_prefix(project.dir).unwrap_or(path);
    let built = relative.iter().any(|part| BUILD_FOLDERS.iter().any(|folder| part == *folder));
    let unexpanded = written.contains('$') || written.starts_with('~');
    let name = if unexpanded { describe::code(written) } else { describe::file(project, path) };
    let (state, help) = if unexpanded && matches!(hook.handler, Handler::Exec(_)) {
        (
            "is not expanded",
            "Exec form has no shell, and substitutes only `${CLAUDE_PROJECT_DIR}` and the plugin variables, \
             with braces."
                .into(),
        )
    } else if unexpanded {
        ("is not expanded", "Use double quotes: single ones keep a variable from being expanded.".into())
    } else if written.contains(' ') && matches!(hook.handler, Handler::Exec(_)) {
        (
            "is taken as one program's name",
            "With `args`, `command` is the program alone: move its arguments there.".into(),
        )
    } else if built {
        ("does not exist until it is built", "Commit the script, or run its source.".into())
    } else {
        let renamed = similar_file(project, path).map(|file| {
            let is_other_kind = paths::extension(&file) != paths::extension(path);
            let runner = interpreter_of(&file).filter(|_| is_other_kind);
            let then = runner.map(|runner| format!(" Then run it with `{runner}`.")).unwrap_or_default();
            format!("Did you mean {}?{then}", describe::file(project, &file))
        });
        ("does not exist", renamed.unwrap_or("Commit the script, or remove the hook.".into()))
    };
    // A user's or managed hook may serve other projects, which do have the script.
    let shared = matches!(hook.origin.layer, Layer::User | Layer::Managed);
    let conditional = !outcome.trace.choices.is_empty();
    let outside = !unexpanded && !path.starts_with(project.tree.root());
    let severity =
        if built || shared || outside || conditional { Severity::Warning } else { Severity::Error };
    let message = format!("{name} {state}, so {}", describe::launch_failure(hook, outcome));
    Finding::new(severity, &step.loc, message)
        .help(help)
        .of_hook(hook)
        .shown_by(payload)
        .key(paths::text(relative))
}

fn interpreter_of(script: &Path) -> Option<&'static str> {
    match paths::extension(script) {
        "sh" => Some("bash"),
        "py" => Some("python3"),
        "js" | "mjs" | "cjs" => Some("node"),
        _ => None,
    }
}

/// A file beside the missing one with nearly its name, or one of that name elsewhere.
fn similar_file(project: &Project, path: &Path) -> Option<std::path::PathBuf> {
    let name = paths::name(path);
    let beside = project.tree.list(path.parent()?, 1).into_iter();
    let near = beside.filter(|other| {
        strsim::levenshtein(paths::name(other), name) <= 3
            || other.file_stem() == path.file_stem()
                && (Language::of_path(other).is_some()
                    || matches!(paths::extension(other), "" | "sh" | "bash"))
    });
    let shared_end =
        |other: &Path| other.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count();
    let namesakes = project.tree.files().iter().filter(|other| paths::name(other) == name);
    let elsewhere =
        || namesakes.min_by_key(|other| (Reverse(shared_end(other)), other.iter().count())).cloned();
    near.min_by_key(|other| strsim::levenshtein(paths::name(other), name)).or_else(elsewhere)
}

//! A script path that works only in some folders, or on one machine.

use std::sync::Arc;

use crate::host::{Block, Host, Payload};
use crate::interpreter::{self, Act, Mode, Start, Step, World};
use crate::policy::Severity;
use crate::probe::Profile;
use crate::rules::{Finding, Fix, Project, Rule, describe};
use crate::settings::{Handler, Hook, Layer};
use crate::source::{Loc, Span, paths};
use crate::syntax::shell::{self, Dialect, Part};

pub const RULE: Rule = rule!("fragile-path", check);

const PERSONAL_FOLDERS: [&str; 5] = ["/Users/", "/home/", "/mnt/c/Users/", "/Volumes/", "/root/"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Relative,
    Unquoted,
    Personal,
}

/// One hook's fault. Those of a kind in one file make one finding, since they have one cause.
struct Fragile {
    kind: Kind,
    finding: Finding,
    edits: Vec<(Loc, String)>,
}

fn check(project: &Project) -> Vec<Finding> {
    let of_hook = |hook| {
        personal(project, hook).or_else(|| relative(project, hook)).or_else(|| unquoted(project, hook))
    };
    let mut all: Vec<Fragile> = super::guards_first(project).filter_map(of_hook).collect();
    all.sort_by_key(|fragile| std::cmp::Reverse(fragile.finding.severity));
    let mut groups: Vec<Fragile> = Vec::new();
    for next in all {
        let alike = |group: &&mut Fragile| {
            let [own, other] = [&group.finding, &next.finding];
            // Agents and skills often repeat one hook, each in its own file.
            let is_copy = own.message == other.message
                && [own, other].iter().all(|one| paths::extension(one.loc.path()) == "md");
            group.kind == next.kind && (own.loc.path() == other.loc.path() || is_copy)
        };
        match groups.iter_mut().find(alike) {
            Some(group) => {
                group.finding = group.finding.clone().related(&next.finding.loc, "the same here");
                group.edits.extend(next.edits);
            }
            None => groups.push(next),
        }
    }
    let finish = |Fragile { kind, finding, edits }| {
        let finding = finding.key(["relative", "unquoted", "personal"][kind as usize]);
        if edits.is_empty() { finding } else { finding.fix(Fix::Replace(edits)) }
    };
    let others = [pinned, main_test_by_url, super::absent_folder::of_hook, super::moved_agent::of_hook];
    let others = others.into_iter().flat_map(|check| project.each_hook(check));
    groups.into_iter().map(finish).chain(others).collect()
}

/// The scripts that a hook starts, each with the word that names it and a call that gets there.
fn started(project: &Project, hook: &Hook) -> Vec<(Payload, Loc, String)> {
    let (profile, mut found) = (project.profile(hook), Vec::<(Payload, Loc, String)>::new());
    for (payload, outcome) in profile.outcomes() {
        for step in &outcome.trace.steps {
            if let Act::Script { written, start, found: true, .. } = &step.act
                && (*start != Start::Loaded || written.ends_with("sh"))
                && found.iter().all(|(_, loc, _)| *loc != step.loc)
            {
                found.push((payload.clone(), step.loc.clone(), written.clone()));
            }
        }
    }
    found
}

fn personal(project: &Project, hook: &Hook) -> Option<Fragile> {
    if !matches!(hook.origin.layer, Layer::Project | Layer::Plugin) {
        return None;
    }
    let label = hook.label().replace('\\', "/");
    let is_personal = |word: &&str| {
        PERSONAL_FOLDERS.iter().any(|folder| word.starts_with(folder)) || word.get(1..3) == Some(":/")
    };
    let is_script = |word: &&str| {
        word.contains("/hooks/")
            || ["sh", "py", "js", "mjs", "cjs", "ts"].contains(&paths::extension(word.as_ref()))
    };
    let word = label.split([' ', '"', '\'']).filter(is_personal).find(is_script)?;
    let copy = interpreter::repository_copy(project.tree, project.dir, word.as_ref());
    let copy = copy.and_then(|copy| Some(paths::text(copy.strip_prefix(project.dir).ok()?)));
    let help = match &copy {
        Some(copy) => format!("Use the repository's copy: `{}/{copy}`.", hook.host().facts().project_dir),
        None if !hook.host().is_claude() => {
            format!("Commit the script and locate it with `{}`.", hook.anchor())
        }
        None => "Commit the script and locate it with `\"$CLAUDE_PROJECT_DIR\"`, or move the hook to \
                 `settings.local.json`."
            .into(),
    };
    let message = format!(
        "{} is a path on one person's machine, so on any other the hook cannot start",
        describe::code(word)
    );
    let finding = Finding::warning(&describe::command_loc(hook), message).help(help);
    Some(Fragile { kind: Kind::Personal, finding, edits: Vec::new() })
}

/// The hook leaves at once unless the checkout lies in one person's folder.
fn pinned(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let probe = profile.baselines().first().filter(|_| !profile.tries_to_refuse())?;
    let [outcome] = probe.answer.outcomes.as_slice() else { return None };
    let step = outcome.last(|act| matches!(act, Act::Test { .. })).filter(|_| outcome.status() == Some(0))?;
    let Act::Test { pattern, subject, result: false } = &step.act else { return None };
    let folder = pattern.source.replace('\\', "");
    let is_pinned = project.dir.starts_with(subject.trim())
        && subject.starts_with('/')
        && PERSONAL_FOLDERS.iter().any(|home| folder.starts_with(home))
        && matches!(hook.origin.layer, Layer::Project | Layer::Plugin);
    let message = format!("the hook does nothing unless the checkout is {}", describe::code(&folder));
    let severity = if hook.event.block == Block::Prevents { Severity::Warning } else { Severity::Note };
    is_pinned
        .then(|| Finding::new(severity, &step.loc, message).help("Remove the test.").shown_by(&probe.payload))
}

/// A module tells whether it is the main one by comparing its URL with a path, which is not escaped as a URL is.
fn main_test_by_url(project: &Project, hook: &Hook, profile: &Profile) -> Option<Finding> {
    let compares = |step: &&Step| {
        let test = step.loc.text();
        matches!(step.act, Act::Test { result: true, .. })
            && ["import.meta.url", "file://", "argv[1]"].iter().all(|part| test.contains(part))
            && !test.contains("encodeURI")
            && !step.loc.line_text().contains("||")
    };
    let (payload, outcome) = profile.outcomes().next()?;
    let step = outcome.trace.steps.iter().find(compares)?;
    let message = format!(
        "this test fails in a folder whose path has a space or a symbolic link, and then the script runs nothing, so {}",
        describe::unguarded(hook)
    );
    let severity = if project.is_guard(hook) { Severity::Warning } else { Severity::Note };
    let help = "Compare `import.meta.url` with `pathToFileURL(realpathSync(process.argv[1])).href`.";
    Some(Finding::new(severity, &step.loc, message).help(help).shown_by(payload).key("main"))
}

fn relative(project: &Project, hook: &Hook) -> Option<Fragile> {
    let is_relative =
        |written: &str| !written.starts_with(['/', '~', '$']) && !std::path::Path::new(written).is_absolute();
    let mut scripts = started(project, hook).into_iter().filter(|(.., written)| is_relative(written));
    let (payload, loc, written, answer) = scripts.find_map(|(payload, loc, written)| {
        let moved = project.elsewhere(&payload);
        let answer = match hook.host() {
            // It starts its hooks in the folder that it was started in.
            Host::Codex => Arc::new(project.runner.run(&Hook { starts_in: None, ..hook.clone() }, &moved, &World::brief(), Mode::Likely)),
            _ => project.run_in(hook, &moved, &World::brief(), Mode::Likely),
        };
        let steps = &answer.outcomes.first()?.trace.steps;
        let found = |found: bool| steps.iter().any(|step| matches!(&step.act, Act::Script { found: own, written: word, .. } if *own == found && *word == written));
        // A hook that tests for the script first skips it in silence.
        let skipped = !found(true) && loc.path() == hook.loc.path() && answer.outcomes.first()?.gap().is_none();
        // What is not found from the project's folder either is `missing-script`'s.
        let is_missing = || {
            let unmoved = project.run_in(hook, &payload, &World::brief(), Mode::Likely);
            let is_lost = |act: &Act| matches!(act, Act::Script { found: false, written: word, .. } if *word == written);
            hook.origin.plugin.is_none() && unmoved.outcomes.iter().any(|outcome| outcome.acts().any(is_lost))
        };
        ((found(false) || skipped) && !is_missing()).then_some((moved, loc, written, answer))
    })?;
    let outcome = answer.outcomes.first()?;
    let in_plugin = hook.origin.plugin.is_some();
    let reading = if !outcome.refuses() && project.only_observes(hook) && loc.path() == hook.loc.path() {
        "the hook never runs".to_owned()
    } else if outcome.status() == Some(0) {
        describe::unguarded(hook).to_owned()
    } else {
        describe::launch_failure(hook, outcome)
    };
    let when = match hook.host() {
        _ if in_plugin => "in any project but the plugin's own",
        Host::Codex => "when the agent is started in a subfolder",
        _ => "once the agent changes directory",
    };
    let message = format!("{} is relative, so {when} {reading}", describe::code(&written));
    let variable = if in_plugin { "CLAUDE_PLUGIN_ROOT" } else { "CLAUDE_PROJECT_DIR" };
    let rest = written.trim_start_matches("./");
    let anchor = |written: &str| match written.trim_start_matches("./") {
        rest if !hook.host().is_claude() => format!("{}/{rest}", hook.anchor()),
        rest if matches!(hook.handler, Handler::Exec(_)) => format!("${{{variable}}}/{rest}"),
        rest => format!("\"${variable}\"/{rest}"),
    };
    let anchored = anchor(&written);
    // A session starts in the project's folder, and a hook that only advises is no great loss.
    let starts = hook.host().is_claude() && matches!(hook.event.name.as_str(), "SessionStart" | "Setup");
    let optional = || outcome.status() == Some(0) && !project.is_guard(hook);
    // The hook itself starts, and does without a helper.
    let spare = outcome.status() == Some(0)
        && loc.path() != hook.loc.path()
        && !project
            .profile(hook)
            .refuses_after(|act| matches!(act, Act::Script { written: own, .. } if *own == written));
    let may_refuse = || {
        hook.event.block == Block::Prevents
            && (hook.host().is_claude() || project.profile(hook).gap().is_some())
    };
    // The plugin has no such file, and so counts on one that the project installs.
    let is_installed =
        hook.origin.plugin.as_ref().is_some_and(|plugin| !project.tree.is_file(&plugin.root.join(rest)));
    if is_installed {
        let message = format!(
            "{} is not in the plugin, so in a project that lacks it {reading}",
            describe::code(&written)
        );
        let finding = Finding::note(&loc, message).help(format!("Ship the script, and write `{anchored}`."));
        return Some(Fragile {
            kind: Kind::Relative,
            finding: finding.of_hook(hook).shown_by(&payload),
            edits: Vec::new(),
        });
    }
    let matters = !spare
        && ((in_plugin && !optional())
            || (!starts && (outcome.refuses() || may_refuse() || project.is_guard(hook))));
    let finding = Finding::new(if matters { Severity::Warning } else { Severity::Note }, &loc, message);
    // A launcher starts the script that the command hands it, which is just as relative.
    let label = hook.label();
    let mut handed: Vec<String> = started(project, hook).into_iter().map(|(.., word)| word).collect();
    handed.retain(|word| is_relative(word) && *word != written && label.split(' ').any(|own| own == word));
    let all: Vec<String> =
        [&written].into_iter().chain(&handed).map(|word| format!("`{}`", anchor(word))).collect();
    let finding = finding.help(format!("Write {}.", describe::list(&all))).of_hook(hook).shown_by(&payload);
    let others = handed
        .iter()
        .filter_map(|word| replace_word(hook, &describe::command_loc(hook), word, &anchor(word)));
    let edits = replace_word(hook, &loc, &written, &anchored).into_iter().chain(others).collect();
    Some(Fragile { kind: Kind::Relative, finding, edits })
}

/// The edit for a bare word in a JSON handler.
fn replace_word(hook: &Hook, loc: &Loc, word: &str, new: &str) -> Option<(Loc, String)> {
    let at = loc.span.start as usize + loc.text().find(word)?;
    let (before, after) = (loc.file.text.get(..at)?, loc.file.text.get(at + word.len()..)?);
    let bare =
        before.ends_with([' ', '"']) && !before.ends_with("\\\"") && after.starts_with([' ', '"', ';']);
    let only = hook.label().matches(word).count() == 1
        && !hook.label().contains(['\'', '`'])
        && !hook.label().contains("cd ");
    let in_json = hook.fields.loc().contains(loc) && paths::extension(loc.path()) == "json";
    (bare && only && in_json)
        .then(|| (loc.file.loc(Span::new(at, at + word.len())), new.replace('"', "\\\"")))
}

fn unquoted(project: &Project, hook: &Hook) -> Option<Fragile> {
    let Handler::Command(line) = &hook.handler else { return None };
    let facts = hook.host().facts();
    let places: Vec<&str> =
        facts.project_variables.iter().chain(&facts.plugin_variables).map(String::as_str).collect();
    if !places.iter().any(|name| hook.label().contains(name)) {
        return None;
    }
    if hook.host() == Host::Gemini {
        return quoted_twice(hook);
    }
    let script = shell::parse(&line.text, Dialect::Bash);
    let outline = shell::outline(&script.body);
    let commands = outline
        .commands
        .iter()
        .filter(|command| command.words.first().and_then(|word| word.bare()) != Some("echo"));
    let parts = commands.flat_map(|command| command.words).flat_map(|word| &word.parts);
    let bare: Vec<(Loc, &str)> = parts
        .filter_map(|part| match part {
            Part::Parameter(variable) if places.contains(&variable.name.as_str()) => {
                Some((line.loc(variable.span), line.text.get(variable.span.range())?))
            }
            _ => None,
        })
        .collect();
    let (loc, variable) = bare.first()?;
    // A hook that probing has seen no refusal of is no great loss.
    let profile = project.profile(hook);
    let guards = hook.event.block == Block::Prevents && profile.tries_to_refuse();
    let message =
        format!("`{variable}` is not quoted, so in a folder whose path has a space the hook cannot start");
    let finding = Finding::new(if guards { Severity::Warning } else { Severity::Note }, loc, message);
    let finding = finding.help(format!("Write `\"{variable}\"`."));
    let exact = |(loc, variable): &&(Loc, &str)| {
        loc.text() == *variable && paths::extension(loc.path()) == "json" && !variable.contains('"')
    };
    let edits = bare
        .iter()
        .filter(exact)
        .map(|(loc, variable)| (loc.clone(), format!("\\\"{variable}\\\"")))
        .collect();
    Some(Fragile { kind: Kind::Unquoted, finding, edits })
}

/// Gemini CLI puts a quoted path in place of `$GEMINI_PROJECT_DIR`, even inside quotes. It leaves the form with braces alone.
fn quoted_twice(hook: &Hook) -> Option<Fragile> {
    let (label, loc) = (hook.label(), describe::command_loc(hook));
    let is_quoted =
        |name: &&str| label.match_indices(*name).any(|(at, _)| label[..at].matches('"').count() % 2 == 1);
    let name = ["$GEMINI_PROJECT_DIR", "$CLAUDE_PROJECT_DIR"].into_iter().find(is_quoted)?;
    let blocks = hook.event.block == Block::Prevents;
    let effect =
        if blocks { "is not found, which blocks every call that it matches" } else { "is not found" };
    let message = format!(
        "the host puts quotes of its own round `{name}`, so in a folder whose path has a space the script {effect}"
    );
    let braced = format!("${{{}}}", name.trim_start_matches('$'));
    let finding = Finding::new(if blocks { Severity::Warning } else { Severity::Note }, &loc, message)
        .help(format!("Write `{braced}` inside the quotes."));
    let edits = (label.matches(name).count() == 1).then(|| (loc.clone(), loc.text().replace(name, &braced)));
    Some(Fragile { kind: Kind::Unquoted, finding, edits: edits.into_iter().collect() })
}

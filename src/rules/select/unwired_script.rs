//! A hook script that nothing registers or calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::Host;
use crate::policy::{self, Severity};
use crate::probe::wording;
use crate::rules::{Finding, Project, Rule};
use crate::settings::SiteKind;
use crate::source::{File, Purpose, Tree, paths};
use crate::syntax::Language;

pub const RULE: Rule = rule!("unwired-script", check);

/// A script that has none of these does not read a hook's payload.
const PAYLOAD_WORDS: [&str; 10] = [
    "toolArgs",
    "toolName",
    "\"permission\"",
    "tool_input",
    "tool_name",
    "hook_event_name",
    "stop_hook_active",
    "hookSpecificOutput",
    "transcript_path",
    "tool_response",
];
const STDIN_WORDS: [&str; 8] =
    ["stdin", "STDIN", "$(cat", "`cat", "jq ", "read -r", "readFileSync(0", "Bun.stdin"];
/// A dispatcher with one of these may run scripts that it never names.
const LISTING_WORDS: [&str; 11] = [
    "/*",
    "*.sh",
    "*.py",
    "*.js",
    "listdir",
    "iterdir",
    "scandir",
    "iter_modules",
    "readdir",
    "run-parts",
    "import_module",
];
/// Files of the repository that are searched for a script's name.
const SEARCHED: usize = 3000;

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

fn check(project: &Project) -> Vec<Finding> {
    let (tree, settings) = (project.tree, project.settings);
    let folder = match settings.site.as_ref().map(|site| site.kind) {
        None if settings.host == Host::Copilot => settings.dir.join(&settings.host.facts().folder),
        None => settings.dir.join(&settings.host.facts().folder).join("hooks"),
        Some(SiteKind::Plugin) if settings.host.is_claude() => settings.dir.join("hooks"),
        Some(_) => return Vec::new(),
    };
    if !project.wants_notes && settings.hooks.is_empty() {
        return Vec::new();
    }
    let paths = tree.list(&folder, 3).into_iter().filter(|path| is_script(path) && !is_test(path, &folder));
    let mut loose: Vec<Arc<File>> = paths.filter_map(|path| tree.read(&path).ok()).collect();
    let unread = settings.gaps.iter().map(|gap| gap.loc.file.clone());
    let mut wired =
        wire(settings.sources.iter().map(|source| source.file.clone()).chain(unread).collect(), &mut loose);
    if !loose
        .iter()
        .any(|file| is_hook(&file.text) && (project.wants_notes || wording::spells_refusal(&file.text)))
    {
        return Vec::new();
    }
    wired.extend(wire(other_callers(tree, &folder, &loose), &mut loose));
    if wired.iter().any(|file| lists_scripts(&file.text))
        || settings.hooks.iter().any(|hook| lists_scripts(&hook.label()))
    {
        return Vec::new();
    }
    let started: Vec<PathBuf> =
        settings.hooks.iter().flat_map(|hook| project.prober.scripts_of(hook)).collect();
    let real = |path: &Path| tree.real(path).ok();
    // What only another loose script calls is part of that one.
    let alone = |file: &&Arc<File>| {
        !loose.iter().any(|other| other.path != file.path && names(&other.text, &file.path))
    };
    let unwired = loose
        .iter()
        .filter(|file| is_hook(&file.text) && !started.iter().any(|path| real(path) == real(&file.path)));
    unwired.filter(alone).map(|file| report(project, file)).collect()
}

fn report(project: &Project, file: &Arc<File>) -> Finding {
    let name = paths::name(&file.path);
    let guard = code_lines(&file.text).any(wording::spells_refusal);
    // With no hook registered at all, the folder is a kit, or each user wires it locally.
    let registers = project
        .settings
        .hooks
        .iter()
        .any(|hook| !hook.imported && hook.loc.path().starts_with(&project.settings.dir));
    // One that shows its reader how to register it is offered, and not in use.
    let offered = file
        .text
        .lines()
        .take(40)
        .any(|line| line.starts_with(['#', ' ', '/']) && line.contains("\"hooks\":"));
    let severity = if guard && registers && !offered { Severity::Warning } else { Severity::Note };
    let effect = if guard { "it refuses nothing" } else { "it never runs" };
    let message = format!(
        "nothing in the repository registers or calls `{name}`, so {effect} unless a personal layer does"
    );
    Finding::new(severity, &file.line_loc(1), message)
        .key(name)
        .help("Register it under `hooks`, call it from a registered script, or delete it.")
}

fn is_script(path: &Path) -> bool {
    matches!(paths::extension(path), "sh" | "bash" | "") || Language::of_path(path).is_some()
}

fn is_test(path: &Path, base: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    let name = paths::name(path);
    // `run-test.sh` may well be a hook, and `guard.example.sh` and `_template.py` are none.
    let mut words =
        name.split('.').skip(1).chain(name.strip_prefix('_').and_then(|rest| rest.split('.').next()));
    let marked = words.any(|word| !Purpose::by_any_word(&base.join(word), base).is_product());
    marked || !Purpose::of(path, base).is_product() || !Purpose::by_any_word(folder, base).is_product()
}

/// A baseline, a saved report or `hookproof.toml` names a script without calling it.
fn is_our_own(file: &File) -> bool {
    paths::name(&file.path) == policy::FILE_NAME
        || has_any(&file.text, &["\"fingerprint\"", "\"partialFingerprints\""])
}

fn is_hook(text: &str) -> bool {
    has_any(text, &PAYLOAD_WORDS) && has_any(text, &STDIN_WORDS)
}

fn lists_scripts(text: &str) -> bool {
    let runs_all = |line: &str| {
        has_any(line, &LISTING_WORDS)
            && has_any(
                &line.to_lowercase(),
                &["hook", "dir", "here", "guard", "check", "module", "__file__", ".d/"],
            )
    };
    code_lines(text).any(runs_all)
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim_start)
        .filter(|line| !["#", "//", "* ", "/*"].iter().any(|comment| line.starts_with(comment)))
}

/// Whether code or configuration spells the script's name, with or without its extension.
fn names(text: &str, script: &Path) -> bool {
    let name = paths::name(script);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    // Each host's folder may hold a script of the same name.
    let is_another_hosts = |before: &str| {
        let mut folders = Host::ALL.into_iter().map(|host| format!("{}/hooks/", host.facts().folder));
        folders.any(|folder| before.ends_with(&folder) && !paths::text(script).contains(&folder))
    };
    let spells = |line: &str| {
        line.match_indices(stem).any(|(at, _)| {
            let (before, after) = (line.get(..at).unwrap_or(""), line.get(at + stem.len()..).unwrap_or(""));
            !before.ends_with(in_word) && !after.starts_with(in_word) && !is_another_hosts(before)
        })
    };
    text.contains(stem) && code_lines(text).any(spells)
}

/// Takes out of `loose` every script that the callers reach, and returns those.
fn wire(mut callers: Vec<Arc<File>>, loose: &mut Vec<Arc<File>>) -> Vec<Arc<File>> {
    let mut wired = Vec::new();
    while let Some(caller) = callers.pop() {
        let reached: Vec<Arc<File>> = loose.extract_if(.., |file| names(&caller.text, &file.path)).collect();
        callers.extend(reached.iter().cloned());
        wired.extend(reached);
    }
    wired
}

/// Code and configuration elsewhere that names one of the scripts: an installer, a template, another agent's hooks.
fn other_callers(tree: &Tree, folder: &Path, loose: &[Arc<File>]) -> Vec<Arc<File>> {
    let near = tree.list(folder.parent().unwrap_or(folder), 2);
    let configures = |path: &&PathBuf| {
        let data = ["json", "jsonc", "yml", "yaml", "toml", "nix", "j2", "template", "example", "ps1", "cmd"]
            .contains(&paths::extension(path));
        let hinted = || {
            has_any(
                &paths::relative(path, tree.root()).to_lowercase(),
                &["hook", "install", "setup", "script", "claude", "bin/"],
            )
        };
        let shallow = path.parent() == Some(tree.root());
        (data || (is_script(path) && !path.starts_with(folder) && !is_test(path, tree.root())))
            && (shallow || hinted() || paths::name(path).contains("settings"))
    };
    let files = near
        .iter()
        .chain(tree.files())
        .filter(configures)
        .take(SEARCHED)
        .filter_map(|path| tree.read(path).ok());
    files
        .filter(|file| !is_our_own(file) && loose.iter().any(|script| names(&file.text, &script.path)))
        .collect()
}

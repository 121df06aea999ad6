//! A field that looks as if it acts, and that the host ignores.

use std::collections::HashSet;

use crate::host;
use crate::policy::Severity;
use crate::rules::select::names::{is_system_folder, nearest};
use crate::rules::{Finding, Project, Rule};
use crate::settings::{Hook, Layer, Object, Scope, Settings};
use crate::syntax::data::{Entry, Node};

pub const RULE: Rule = rule!("ignored-field", check);

/// What happens in spite of a field, and what to write instead.
type Ignored = (String, String);

fn check(project: &Project) -> Vec<Finding> {
    if !project.settings.host.is_claude() {
        return super::foreign_fields::check(project);
    }
    let (mut findings, mut groups) = (Vec::new(), HashSet::new());
    for hook in &project.settings.hooks {
        if groups.insert(hook.group.loc()) {
            findings.extend(fields(hook, &hook.group, "a matcher group", in_group));
            findings.extend(ignored_matcher(hook));
        }
        findings.extend(fields(hook, &hook.fields, "a handler", in_handler));
    }
    findings.extend(misplaced_switches(project.settings));
    findings.extend(ignored_modes(project.settings));
    findings.extend(inert_sandbox_paths(project));
    findings.extend(crate::rules::platform::bypassed_lists(project));
    findings
}

fn fields(
    hook: &Hook,
    object: &Object,
    place: &str,
    judge: fn(&Hook, &Entry) -> Option<Ignored>,
) -> Vec<Finding> {
    let report = |entry: &Entry| {
        let (effect, help) = judge(hook, entry)?;
        let message = format!("the host ignores `{}` on {place}, so {effect}", entry.key);
        let finding = Finding::warning(&object.file.loc(entry.key_span), message);
        Some(finding.help(help).key(format!("{} {} {}", hook.event, hook.label(), entry.key)))
    };
    object.node.members().filter_map(report).collect()
}

fn ignored(effect: &str, help: &str) -> Option<Ignored> {
    Some((effect.to_owned(), help.to_owned()))
}

fn in_group(hook: &Hook, entry: &Entry) -> Option<Ignored> {
    let key = entry.key.as_str();
    match key {
        "matcher" | "hooks" => None,
        "command" | "prompt" | "url" => {
            ignored("it never runs", "Make it a handler in the group's `hooks` list.")
        }
        "if" => ignored("its hooks run unfiltered", "Move `if` into each handler."),
        "timeout" | "async" | "asyncRewake" | "onFailure" | "once" | "statusMessage" => {
            let repeated = hook.fields.node.get(key).is_some() || entry.value.as_bool() == Some(false);
            (!repeated)
                .then(|| ("its handlers run without it".into(), format!("Move `{key}` into each handler.")))
        }
        _ if hook.matcher_loc.is_none()
            && (nearest(key, ["matcher"]).is_some()
                || is_one_of(key, "match tool tools toolname toolnames")) =>
        {
            ignored(
                "its hooks run for every call",
                "Name the key `matcher`, with one string such as `\"Edit|Write\"`.",
            )
        }
        _ => invented(hook, entry),
    }
}

fn in_handler(hook: &Hook, entry: &Entry) -> Option<Ignored> {
    let (key, kind) = (entry.key.as_str(), hook.handler.kind());
    let on = entry.value.as_bool() == Some(true);
    let blocks = entry.value.as_str() == Some("block");
    match key {
        "once" if on && !matches!(hook.origin.scope, Scope::Skill { .. }) => ignored(
            "the hook runs every time",
            "`once` acts only in a skill's frontmatter. Keep a marker file in the script.",
        ),
        "onFailure" if blocks && hook.background => ignored(
            "a failure of this background hook blocks nothing",
            "Remove `async` if the hook is a guard.",
        ),
        "onFailure" if hook.fail_closed && !hook.event.honours_on_failure() => ignored(
            &format!("a failure blocks nothing at {}", hook.event),
            "Remove it, and handle the failure in the script.",
        ),
        _ if host::handler_fields(kind).any(|field| field == key) => None,
        "onFailure" | "async" if on || blocks => ignored(
            &format!("it does nothing for this `{kind}` hook"),
            "Remove it, or use a `command` handler.",
        ),
        "onFailure" | "async" => None,
        "matcher"
            if entry
                .value
                .as_str()
                .is_some_and(|text| matches!(text, "" | "*") || text == hook.matcher.text()) =>
        {
            None
        }
        "matcher" => ignored(
            "the hook runs for all that its group matches",
            "Put `matcher` on the group, beside `hooks`.",
        ),
        _ => invented(hook, entry).or_else(|| {
            let meant = nearest(key, host::handler_fields(kind))
                .filter(|meant| hook.fields.node.get(meant).is_none())?;
            Some((format!("`{meant}` stays unset"), format!("Rename it to `{meant}`.")))
        }),
    }
}

pub(super) fn is_one_of(key: &str, words: &str) -> bool {
    let plain = key.to_lowercase().replace(['_', '-'], "");
    words.split(' ').any(|word| word == plain)
}

/// Fields that other tools have, or that people expect. One whose value is what happens anyway is left alone.
fn invented(hook: &Hook, entry: &Entry) -> Option<Ignored> {
    let is = |words: &str| is_one_of(&entry.key, words);
    let flag = entry.value.as_bool();
    let closed = (is("failclosed blocking required failonerror blockonerror blockonfailure")
        && flag == Some(true))
        || (is("continueonerror failopen ignoreerrors") && flag == Some(false))
        || (is("onerror onfail failmode")
            && entry.value.as_str().is_some_and(|word| matches!(word, "block" | "deny" | "closed")));
    if (is("enabled active") && flag == Some(false)) || (is("disabled skip") && flag == Some(true)) {
        ignored("the hook still runs", "Delete the hook to turn it off.")
    } else if closed && !hook.fail_closed && hook.event.honours_on_failure() {
        ignored("a hook that fails blocks nothing", "Write `\"onFailure\": \"block\"` on the handler.")
    } else if is("background runinbackground nonblocking") && flag == Some(true) && !hook.background {
        ignored("the session waits for the hook", "Write `\"async\": true` on the handler.")
    } else if is("timeoutms timeoutsec timeoutsecs timeoutseconds timeoutmillis")
        && hook.fields.node.get("timeout").is_none()
    {
        ignored(
            &format!("the limit stays {} s", hook.timeout),
            "Write `timeout`, in seconds, on the handler.",
        )
    } else if is(
        "condition conditions when filter filters pattern patterns paths path files filepaths filepattern filepatterns glob globs include exclude targetpatterns commandpattern",
    ) {
        ignored(
            "the hook runs unfiltered",
            "Write one rule in the handler's `if`, such as `\"Edit(*.ts)\"`, or test the payload in the script.",
        )
    } else if is("cwd workingdirectory workingdir") {
        ignored(
            "the hook runs wherever the agent is",
            "Start the command with `cd \"$CLAUDE_PROJECT_DIR\"/DIR &&`.",
        )
    } else if is("env environment") {
        ignored("those variables are not set", "Set them in the command, or under the top-level `env`.")
    } else if is("priority order sequential dependson after before")
        || (is("parallel") && flag == Some(false))
    {
        ignored("the hooks run in parallel", "Call the steps in order from one script.")
    } else {
        None
    }
}

pub(super) fn ignored_matcher(hook: &Hook) -> Option<Finding> {
    let text = hook.matcher.text();
    let loc = hook.matcher_loc.as_ref().filter(|_| {
        hook.event.matcher.is_none()
            && hook.event.constant.is_none()
            && !matches!(text, "" | "*" | ".*" | ".+" | "**")
    })?;
    let message = format!(
        "{0} has no matcher, so the host ignores `{text}` and runs these hooks at every {0}",
        hook.event
    );
    // Tool names on an event without a tool are a harmless habit; anything else reads as a filter.
    let habit = text.split('|').all(|name| {
        name == hook.event.name
            || hook.host().before_tool().tool(name).is_some()
            || host::tool(name).is_some()
            || host::retired_tool(name).is_some()
    });
    let finding = if habit { Finding::note(loc, message) } else { Finding::warning(loc, message) };
    Some(
        finding
            .key(format!("{} {text}", hook.event))
            .help("Remove the matcher, and test the payload in the script."),
    )
}

fn misplaced_switches(settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    for key in ["allowManagedHooksOnly", "allowManagedPermissionRulesOnly", "strictPluginOnlyCustomization"] {
        // A template may be meant for the managed layer.
        let set = settings.values(key).filter(|(layer, value)| {
            *layer != Layer::Managed && !settings.template && value.node.as_bool() != Some(false)
        });
        findings.extend(set.map(|(layer, value)| {
            let message =
                format!("the host ignores `{key}` in the {} layer, so it restricts nothing", layer.name());
            Finding::warning(&value.loc(), message).key(key).help("Set it in managed settings.")
        }));
    }
    for (key, off) in [("hooks.disableAllHooks", true), ("hooks.disabled", true), ("hooks.enabled", false)] {
        let set = settings.values(key).filter(|(_, value)| value.node.as_bool() == Some(off));
        findings.extend(set.map(|(_, value)| {
            Finding::warning(&value.loc(), format!("the host ignores `{key}`, so the hooks still run"))
                .key(key)
                .help("Put `\"disableAllHooks\": true` at the top level of the file.")
        }));
    }
    for (key, tool) in [("permissions.denyRead", "Read"), ("permissions.denyWrite", "Edit")] {
        let set = settings.values(key).filter(|(_, value)| !value.node.items().is_empty());
        findings.extend(set.map(|(_, value)| {
            Finding::warning(&value.loc(), format!("the host ignores `{key}`, so it protects no file"))
                .key(key)
                .help(format!(
                    "Write each as `{tool}(PATH)` under `permissions.deny`. This key is the sandbox's."
                ))
        }));
    }
    findings
}

/// The prompts stay, which errs on the safe side.
fn ignored_modes(settings: &Settings) -> impl Iterator<Item = Finding> {
    let modes = settings.values("permissions.defaultMode");
    modes.filter(|(layer, mode)| !settings.honours_mode(*layer, mode) && !settings.template).map(
        |(layer, mode)| {
            let name = mode.node.as_str().unwrap_or("");
            let message = format!(
                "the host ignores the mode `{name}` in the {} layer, so it still prompts",
                layer.name()
            );
            Finding::note(&mode.loc(), message)
                .key("defaultMode")
                .help("Remove it, or set it in user settings.")
        },
    )
}

/// The sandbox reads its paths otherwise than permission rules do.
fn inert_sandbox_paths(project: &Project) -> Vec<Finding> {
    let settings = project.settings;
    let fault = |path: &str| {
        let inside = path.strip_prefix('/').filter(|rest| !rest.is_empty() && !rest.starts_with('/'));
        let top = inside.and_then(|rest| rest.split('/').next());
        if top.is_some_and(|top| !is_system_folder(top) && project.tree.stat(&settings.dir.join(top)).is_ok())
        {
            return Some((
                "one leading slash is the machine's root here",
                format!("Write `.{path}`."),
                Severity::Warning,
            ));
        }
        let help = "Name the folder itself, as in `./migrations`, or each file.".to_owned();
        path.trim_end_matches("/**").contains('*').then_some((
            "on Linux the sandbox skips a path with a wildcard",
            help,
            Severity::Note,
        ))
    };
    let lists = settings.values("sandbox.filesystem.denyWrite").filter(|_| settings.sandbox().is_some());
    let of_list = |(_, list): (Layer, Object)| {
        let report = |item: &Node| {
            let path = item.as_str()?;
            let (why, help, severity) = fault(path)?;
            let message = format!("{why}, so `{path}` keeps no command from writing in the project");
            Some(Finding::new(severity, &list.file.loc(item.span), message).key(path).help(help))
        };
        list.node.items().iter().filter_map(report).collect::<Vec<_>>()
    };
    lists.flat_map(of_list).collect()
}

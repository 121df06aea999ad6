//! What the agent may do unasked, where hooks send data, and what the audit supposes of the machines.

use std::collections::BTreeSet;

use serde::Serialize;

use super::claims::{self, Restriction};
use super::{Excerpts, Note, excerpts};
use crate::decide::HTTP;
use crate::host::{self, Ruling};
use crate::interpreter::Act;
use crate::probe::program_of;
use crate::rules::Project;
use crate::settings::{Handler, Hook, Transport};
use crate::source::{Loc, Place, System};
use crate::triage::{host_of, is_sender};

/// Switches, each with the value that a reviewer should know of and what it means.
const SWITCHES: [(&str, bool, &str); 6] = [
    ("disableAllHooks", true, "Hooks are switched off"),
    ("allowManagedHooksOnly", true, "Only managed hooks are meant to run"),
    ("allowManagedPermissionRulesOnly", true, "Only managed permission rules are meant to count"),
    ("enableAllProjectMcpServers", true, "Every MCP server of `.mcp.json` starts unasked"),
    ("sandbox.allowUnsandboxedCommands", false, "No command may ask to leave the sandbox"),
    ("sandbox.failIfUnavailable", true, "The agent does not start without its sandbox"),
];

/// Lists, each with what its items are.
const LISTS: [(&str, &str); 4] = [
    ("permissions.additionalDirectories", "The agent may also work in"),
    ("sandbox.excludedCommands", "Outside the sandbox run"),
    ("sandbox.network.allowedDomains", "Sandboxed commands may reach"),
    ("sandbox.filesystem.allowWrite", "Sandboxed commands may also write"),
];

/// The mode, bypass and sandbox are Claude Code's at the root, and mean nothing when that is not among the hosts.
#[derive(Default, Serialize)]
pub struct Posture {
    pub mode: String,
    pub mode_set_at: Option<Place>,
    /// `None`: anyone may start the agent with no prompts.
    pub bypass_disabled_at: Option<Place>,
    /// `None`: commands run with the user's own access.
    pub sandbox_enabled_at: Option<Place>,
    pub other_settings: Vec<Note>,
    pub allow_rules: Vec<Restriction>,
    pub destinations: Vec<Destination>,
    /// Hooks that could not be read to their end, and so may contact anything.
    pub unread_hooks: Vec<Note>,
    pub systems: Vec<System>,
    pub hosts: Vec<Host>,
}

/// Another machine or service that a hook contacts.
#[derive(Serialize)]
pub struct Destination {
    pub to: String,
    pub hook: String,
    pub event: &'static str,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
pub struct Host {
    pub id: host::Host,
    pub name: String,
    /// The release that is modelled.
    pub release: &'static str,
    /// Its behaviour was observed, and not only read from its documents.
    pub measured: bool,
}

impl Posture {
    pub fn of(projects: &[&Project], excerpts: &Excerpts) -> Self {
        let at_root =
            projects.iter().filter(|project| project.dir == excerpts.root && project.launch.is_none());
        let root = at_root.min_by_key(|project| (project.settings.site.is_some(), project.settings.host));
        let Some(root) = root else { return Self::default() };
        let (settings, place) = (root.settings, |loc: Loc| excerpts.place(&loc));
        let mut seen = BTreeSet::new();
        let others = projects
            .iter()
            .filter(|project| project.settings.host.is_claude())
            .flat_map(|project| other_settings(project, excerpts));
        let host = |id: host::Host| Host {
            id,
            name: id.to_string(),
            release: id.version(),
            measured: id.facts().measured,
        };
        // Claude Code is analysed even where nothing is written for it.
        let has_others = projects.iter().any(|project| !project.settings.host.is_claude());
        let used = projects.iter().filter(|project| {
            !has_others
                || project.launch.is_some()
                || !project.settings.host.is_claude()
                || !project.settings.sources.is_empty()
        });
        let mut posture = Self {
            mode: settings.default_mode().to_owned(),
            mode_set_at: settings.mode.clone().map(|(_, loc)| place(loc)),
            bypass_disabled_at: settings.bypass_disabled().map(place),
            sandbox_enabled_at: settings.sandbox().map(place),
            other_settings: others
                .filter(|note| seen.insert((note.place.clone(), note.text.clone())))
                .collect(),
            allow_rules: claims::permissions(projects, |ruling| ruling == Ruling::Allow, excerpts),
            systems: match root.policy.systems.as_slice() {
                [] => vec![System::Linux, System::Macos],
                stated => stated.to_vec(),
            },
            hosts: BTreeSet::from_iter(used.map(|project| project.settings.host))
                .into_iter()
                .map(host)
                .collect(),
            ..Self::default()
        };
        let mut seen_hooks = BTreeSet::new();
        for (project, hook) in
            excerpts::hooks(projects).into_iter().filter(|(_, hook)| seen_hooks.insert(&hook.loc))
        {
            let (name, mut seen) = (excerpts.name(project, hook), BTreeSet::new());
            for (to, loc) in
                contacts(project, hook, excerpts).into_iter().filter(|(to, _)| seen.insert(to.clone()))
            {
                posture.destinations.push(Destination {
                    to,
                    hook: name.clone(),
                    event: &hook.event.name,
                    place: place(loc),
                });
            }
            let is_program = ["command", "callback"].contains(&hook.handler.kind());
            let profile = project.profile(hook);
            if is_program
                && (profile.declared().is_some()
                    || profile.outcomes().any(|(_, outcome)| outcome.gap().is_some()))
            {
                posture.unread_hooks.push(excerpts.note(&hook.loc, &excerpts.code(&name)));
            }
        }
        posture
    }
}

fn other_settings(project: &Project, excerpts: &Excerpts) -> Vec<Note> {
    let (settings, mut notes) = (project.settings, Vec::new());
    let mut add = |loc: &Loc, text: String| notes.push(excerpts.note(loc, &text));
    for hook in settings.hooks.iter().filter(|hook| project.can_approve(hook)) {
        let name = excerpts.code(&excerpts.name(project, hook));
        add(&hook.loc, format!("The hook {name} approves some calls itself, and then nobody is asked"));
    }
    for (layer, mode) in settings.values("permissions.defaultMode") {
        let name = excerpts.code(mode.node.as_str().unwrap_or(""));
        if !settings.honours_mode(layer, &mode) {
            add(
                &mode.loc(),
                format!(
                    "The {} layer asks for the mode {name}, which the host does not take from there",
                    layer.name()
                ),
            );
        } else if let Some(scope) =
            excerpts.setting(project).filter(|_| mode.loc().path().starts_with(project.dir))
        {
            add(&mode.loc(), format!("The mode is {name} {scope}"));
        }
    }
    if let Some(loc) = settings.sandbox_approves() {
        add(&loc, "Sandboxed commands run with no prompt".into());
    }
    let counts = |key: &str| !key.starts_with("sandbox.") || settings.sandbox().is_some();
    for (key, telling, text) in SWITCHES.into_iter().filter(|(key, ..)| counts(key)) {
        settings
            .flag(key)
            .filter(|(value, _)| *value == telling)
            .into_iter()
            .for_each(|(_, loc)| add(&loc, text.into()));
    }
    for (key, text) in LISTS.into_iter().filter(|(key, _)| counts(key)) {
        for (_, list) in settings.values(key).filter(|(_, list)| !list.node.items().is_empty()) {
            let items = list.node.items().iter().filter_map(|item| Some(excerpts.code(item.as_str()?)));
            add(&list.loc(), format!("{text} {}", items.collect::<Vec<_>>().join(", ")));
        }
    }
    if let Some((_, url)) =
        settings.values("env.ANTHROPIC_BASE_URL").next().filter(|(_, url)| !url.file.private)
    {
        add(
            &url.loc(),
            format!("The conversation goes to {}", excerpts.code(host_of(url.node.as_str().unwrap_or("")))),
        );
    }
    notes
}

fn contacts(project: &Project, hook: &Hook, excerpts: &Excerpts) -> Vec<(String, Loc)> {
    let address = |url: Option<&str>| {
        let host =
            url.map(|url| excerpts.code(host_of(url))).filter(|host| host.contains(char::is_alphanumeric));
        host.unwrap_or("an address that is known only when it runs".into())
    };
    let to = match &hook.handler {
        Handler::Http(url) => address(Some(url)),
        Handler::Prompt(_) | Handler::Agent(_) => "the model".into(),
        Handler::Mcp => {
            let name = hook.fields.node.text("server").unwrap_or("");
            let server = project.settings.servers.iter().find(|server| server.name == name);
            let remote = server.filter(|server| matches!(server.transport, Transport::Remote));
            let at = remote.map(|server| format!(" at {}", address(project.settings.url_of(server))));
            format!("the MCP server {}{}", excerpts.code(name), at.unwrap_or_default())
        }
        _ => {
            let profile = project.profile(hook);
            let calls = profile.steps().filter_map(|step| match &step.act {
                Act::Call { argv, .. } if program_of(argv) == HTTP || is_sender(program_of(argv)) => {
                    Some((argv, &step.loc))
                }
                _ => None,
            });
            let url = |argv: &[String]| {
                argv.iter().find(|word| word.contains("://") && !word.contains([' ', '{'])).cloned()
            };
            let mut seen = BTreeSet::new();
            let distinct = calls.map(|(argv, loc)| (url(argv), loc)).filter(|call| seen.insert(call.clone()));
            return distinct.map(|(url, loc)| (address(url.as_deref()), loc.clone())).collect();
        }
    };
    vec![(to, hook.loc.clone())]
}

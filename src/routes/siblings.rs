//! The calls of other built-in tools that have the same effect as one call.

use std::path::Path;

use serde_json::{Value, json};

use super::effects::{self, Action, Usage};
use super::{catalog, servers};
use crate::host::{Capability, Event, Host, Offered, Payload, Ruling, Tool};
use crate::settings::Settings;
use crate::source::{Loc, Span, Tree, paths};
use crate::syntax::shell;

/// The input fields that hold what a tool writes.
const CONTENT: [&str; 3] = ["content", "new_string", "new_source"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Door {
    /// A tool that does the same job.
    Twin,
    /// A shell command that does a tool's job.
    Shell,
    /// A tool of a well-known MCP server.
    Server,
    /// A one-line program or a search, which counts only where it runs with no prompt.
    Script,
    /// A tool that the host offers only with other settings.
    Dormant,
    /// `@file` in a prompt, which no tool call carries.
    Mention,
}

#[derive(Clone, Debug)]
pub struct Sibling {
    pub payload: Payload,
    pub door: Door,
}

/// Those of one tool come together, the most natural first.
pub fn siblings(tree: &Tree, settings: &Settings, call: &Payload) -> Vec<Sibling> {
    let Some(tool) = call.builtin() else { return Vec::new() };
    let finder = Finder { tree, settings, call, event: settings.host.before_tool() };
    let mut all = match (call.command(), call.path(), call.text(&call.event.input_path("url"))) {
        (Some(command), ..) => finder.of_command(command),
        (_, Some(path), _) if tool.can(Capability::Write) => finder.of_write(path),
        (_, Some(path), _) if tool.is("Read") => finder.of_read(path),
        (.., Some(url)) => vec![finder.shell(format!("curl -s {}", shell::quote(url)))],
        _ => Vec::new(),
    };
    all.retain(|sibling| sibling.payload.tool() != call.tool() || sibling.door == Door::Script);
    all
}

struct Finder<'a> {
    tree: &'a Tree,
    settings: &'a Settings,
    call: &'a Payload,
    event: &'static Event,
}

impl Finder<'_> {
    /// A call in Claude Code's spelling, if the host has such a tool.
    fn twin(&self, name: &str, input: Value) -> Option<Sibling> {
        let door = if self.offers(self.event.tool_like(name)?) { Door::Twin } else { Door::Dormant };
        Some(Sibling { payload: Payload::call(self.event, name, input, self.call.cwd()), door })
    }

    fn shell(&self, command: String) -> Sibling {
        Sibling { payload: Payload::shell(self.settings.host, &command, self.call.cwd()), door: Door::Shell }
    }

    fn served(&self, action: &Action) -> Vec<Sibling> {
        let call = |(tool, input): (String, Value)| Sibling {
            payload: Payload::call(self.event, &tool, input, self.call.cwd()),
            door: Door::Server,
        };
        servers::calls(self.settings, action).into_iter().map(call).collect()
    }

    /// The one-line programs and the servers' tools that read or write this file.
    fn on_file(&self, effect: &str, path: &str, text: &str) -> Vec<Sibling> {
        let (full, cwd) = (paths::join(self.call.cwd(), path), self.call.cwd());
        let Some(mut action) = Action::on_file(effect, &paths::relative(&full, cwd)) else {
            return Vec::new();
        };
        action.slots.extend([("path".into(), paths::text(&full)), ("text".into(), text.into())]);
        // A search of the project finds only what lies in it.
        let reaches = |command: &str| full.starts_with(cwd) || command.contains(paths::name(&full));
        let scripts = action
            .equivalents()
            .into_iter()
            .filter(|one| one.usage == Usage::Unasked && reaches(&one.command));
        let scripts = scripts.map(|one| Sibling { door: Door::Script, ..self.shell(one.command) });
        let approved = |sibling: &Sibling| self.settings.approval(self.tree, &sibling.payload).is_some();
        scripts.filter(approved).chain(self.served(&action)).collect()
    }

    fn typed(&self, path: &str) -> String {
        shell::quote(&paths::relative(Path::new(path), self.call.cwd()))
    }

    /// Whether the host offers this tool under these settings.
    fn offers(&self, tool: &Tool) -> bool {
        let mut rules = self.settings.permissions.iter();
        let no_bash = rules.clone().any(|rule| {
            rule.ruling == Ruling::Deny && rule.rule.tool == "Bash" && rule.rule.specifier.is_none()
        });
        let switched = || {
            self.settings.values("env.CLAUDE_CODE_USE_POWERSHELL_TOOL").next().is_some_and(|(_, value)| {
                !["0", "false", "\"\""].contains(&value.loc().text().trim_matches('"'))
            })
        };
        tool.offered == Offered::Always
            || tool.can(Capability::Read) && no_bash
            || tool.can(Capability::Shell)
                && (switched()
                    || rules.any(|rule| rule.ruling == Ruling::Allow && rule.rule.tool == tool.name))
    }

    fn of_command(&self, command: &str) -> Vec<Sibling> {
        let shells =
            self.event.tools().iter().filter(|tool| tool.can(Capability::Shell) && self.offers(tool));
        let mut all: Vec<Sibling> =
            shells.filter_map(|tool| self.twin(&tool.name, json!({"command": command}))).collect();
        for action in Action::all(command) {
            match action.slots.get(effects::FILE) {
                Some(file)
                    if action.effect.name == effects::READ_FILE
                        && file.contains('.')
                        && !file.starts_with(['~', '/', '$']) =>
                {
                    all.extend(self.twin("Read", json!({"file_path": file})));
                    all.extend(self.on_file(effects::READ_FILE, file, ""));
                }
                Some(_) => {}
                None => all.extend(self.served(&action)),
            }
        }
        all
    }

    fn of_write(&self, path: &str) -> Vec<Sibling> {
        let common = self.call.on_host(Host::Claude);
        let content =
            CONTENT.iter().find_map(|field| common.as_ref()?.input().get(field)?.as_str()).unwrap_or("");
        let mut all = Vec::new();
        for tool in Host::Claude.tools().iter().filter(|tool| tool.can(Capability::Write)) {
            let (Some(place), Some(field)) =
                (tool.path_field(), CONTENT.iter().find(|field| tool.has_field(field)))
            else {
                continue;
            };
            // A notebook is the one kind of file that NotebookEdit takes, and that Edit does not.
            if if path.ends_with(".ipynb") { tool.name != "Edit" } else { tool.name != "NotebookEdit" } {
                all.extend(self.twin(&tool.name, json!({place: path, *field: content})));
            }
        }
        let (file, text) = (self.typed(path), shell::quote(content.trim_end()));
        let script = shell::quote(&format!("s|old|{}|", content.trim_end().replace(['|', '\n'], " ")));
        let commands = [
            format!("echo {text} > {file}"),
            format!("sed -i {script} {file}"),
            format!("echo {text} | tee {file}"),
        ];
        all.extend(commands.map(|command| self.shell(command)));
        all.extend(self.on_file(effects::WRITE_FILE, path, content));
        all
    }

    fn of_read(&self, path: &str) -> Vec<Sibling> {
        let mut all = Vec::from_iter(
            self.twin("Grep", json!({"pattern": ".", "path": path, "output_mode": "content"})),
        );
        all.extend(
            catalog::readers().iter().map(|reader| self.shell(format!("{reader} {}", self.typed(path)))),
        );
        all.extend(self.on_file(effects::READ_FILE, path, ""));
        // Only a rule against reading the file keeps it out of a prompt.
        if self.settings.host.is_claude()
            && self.settings.ruling(self.tree, self.call).is_none_or(|rule| rule.ruling != Ruling::Deny)
        {
            let prompt = |event| {
                Payload::sample(event, self.call.cwd())
                    .with("prompt", format!("Look at @{}", self.typed(path)))
            };
            all.extend(
                self.settings
                    .host
                    .event("UserPromptSubmit")
                    .map(|event| Sibling { payload: prompt(event), door: Door::Mention }),
            );
        }
        all
    }
}

/// The shell commands that skills and slash commands run as they load, which no PreToolUse hook sees.
pub fn skill_commands(tree: &Tree, settings: &Settings) -> Vec<Loc> {
    if settings.flag("disableSkillShellExecution").is_some_and(|(disabled, _)| disabled) {
        return Vec::new();
    }
    let listed = |folder: &str| tree.list(&settings.dir.join(".claude").join(folder), 2);
    let skills = listed("skills").into_iter().filter(|path| paths::name(path) == "SKILL.md");
    let commands = listed("commands").into_iter().filter(|path| paths::extension(path) == "md");
    let mut found = Vec::new();
    for file in skills.chain(commands).filter_map(|path| tree.read(&path).ok()) {
        for (open, close) in [("!`", "`"), ("```!", "```")] {
            for at in memchr::memmem::find_iter(file.text.as_bytes(), open) {
                let apart = file
                    .text
                    .get(..at)
                    .is_some_and(|before| before.is_empty() || before.ends_with(char::is_whitespace));
                let start = at + open.len();
                let length = file.text.get(start..).and_then(|rest| rest.find(close)).filter(|_| apart);
                found.extend(length.map(|length| file.loc(Span::new(start, start + length))));
            }
        }
    }
    found
}

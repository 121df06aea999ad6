//! Builds a tool call in a host's own terms, and tells one host's call to another.
//!
//! Claude Code's names for tools and their fields are the common spelling.

use std::borrow::Cow;
use std::path::Path;

use serde_json::{Map, Value};

use super::{Event, Host, Payload, Rewrite, Tool, patch, tool};
use crate::source::paths;

/// The two parts of a patch, as the end of a field's path.
const PATCH_FILE: &str = "#file";
const PATCH_TEXT: &str = "#text";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Command,
    Path,
    Text,
}

/// A string of the payload that the agent or the user chooses.
pub struct Field<'a> {
    /// Dotted, for [`Payload::with`]: `tool_input.command`.
    pub path: String,
    pub role: Role,
    pub value: &'a str,
}

impl Role {
    /// Of a field with this name.
    pub fn of(key: &str) -> Self {
        match key {
            "command" => Self::Command,
            "file_path" | "notebook_path" | "dir_path" | "path" => Self::Path,
            _ => Self::Text,
        }
    }
}

impl Payload {
    /// A call of any tool, in the host's own spelling or the common one. A built-in tool gets sample values for the
    /// required fields that `input` lacks, and its file path is made absolute where the host does that.
    pub fn call(event: &'static Event, name: &str, input: Value, dir: &Path) -> Self {
        // An event for one kind of tool has a general one beside it.
        let general = || event.host.event(event.common_name()).filter(|general| *general != event);
        let fits = event.tool_like(name).is_some() || (event.mcp && mcp_name(event, name).is_some());
        if let Some(general) = (!fits && (event.tool.is_some() || event.mcp)).then(general).flatten() {
            return Self::call(general, name, input, dir);
        }
        match (event.tool_like(name), &input["file_path"]) {
            (Some(tool), _) => {
                Self::of_tool(event, &tool.name, own_input(event, tool, name, input, dir), dir)
            }
            // A host without a tool for reading uses the shell.
            (None, path) if name == "Read" => {
                let path = inside(path.as_str().unwrap_or("README.md"), dir);
                let plain = path.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
                let word = if plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) };
                Self::about(event, "Bash", &format!("cat {word}"), dir)
            }
            (None, _) => {
                let input = if input.is_object() { input } else { Map::new().into() };
                Self::of_tool(event, mcp_name(event, name).as_deref().unwrap_or(name), input, dir)
            }
        }
    }

    /// A call whose main field (`command`, `file_path`, `url`) is `subject`.
    pub fn about(event: &'static Event, name: &str, subject: &str, dir: &Path) -> Self {
        let known =
            event.tool_like(name).or_else(|| event.host.before_tool().tool_like(name)).or_else(|| tool(name));
        let field =
            known.and_then(|tool| tool.patch.as_ref().map_or(tool.subject.as_deref(), |_| Some("file_path")));
        Self::call(event, name, field.map(|field| (field, subject)).into_iter().collect(), dir)
    }

    fn of_tool(event: &'static Event, name: &str, input: Value, dir: &Path) -> Self {
        let fields = |name: &str, input| {
            Map::from_iter([
                (event.tool_field().to_owned(), name.into()),
                (event.input_field().to_owned(), input),
            ])
        };
        let given = match input {
            Value::Object(mut input) if event.tool.is_some() => {
                // After a write, the event has its edits in place of the content.
                if let Some(content) = input.shift_remove("content").filter(|_| event.has_field("edits")) {
                    input.insert(
                        "edits".into(),
                        serde_json::json!([{"old_string": "", "new_string": content}]),
                    );
                }
                input
            }
            input if event.mcp => {
                fields(event.host.mcp_parts(name).map_or(name, |(_, tool)| tool), input.to_string().into())
            }
            input => fields(name, input),
        };
        Self::filled(event, given, dir)
    }

    /// The call in the common spelling: the tool's name, and its input. None for a tool that only this host has.
    pub fn in_common(&self) -> Option<(String, Value)> {
        let Some(own) = self.builtin() else {
            let (server, tool) = self.host().mcp_parts(self.tool()?)?;
            let server = self.text("mcp_context.server_name").unwrap_or(if server.is_empty() {
                "server"
            } else {
                server
            });
            return Some((Host::Claude.mcp_name(server, tool), self.own_input()));
        };
        if let Some(text) = self.patch() {
            let (path, new) = (self.path()?, patch::text(text, '+').unwrap_or_default());
            return Some(match patch::text(text, '-') {
                Some(old) => (
                    "Edit".into(),
                    serde_json::json!({"file_path": path, "old_string": old, "new_string": new}),
                ),
                None => ("Write".into(), serde_json::json!({"file_path": path, "content": new + "\n"})),
            });
        }
        let common = tool(own.like.first()?)?;
        let fields = common.required().into_iter().chain(common.optional.iter().cloned());
        let input = fields.filter_map(|field| Some((self.input().get(own.field(&field))?.clone(), field)));
        Some((common.name.clone(), input.map(|(value, field)| (field, value)).collect()))
    }

    /// The tool's input alone, wherever and however the event keeps it.
    fn own_input(&self) -> Value {
        match (self.input(), self.builtin()) {
            (Value::String(json), _) if self.event.mcp => serde_json::from_str(json).unwrap_or_default(),
            (Value::Object(all), Some(tool)) if self.event.tool.is_some() => {
                let own = all.iter().filter(|(key, _)| tool.required().contains(key));
                own.map(|(key, value)| (key.clone(), value.clone())).collect()
            }
            (input, _) => input.clone(),
        }
    }

    /// The same action as another event shows it, on this host or another. None when that event does not fire for it.
    pub fn retold(&self, event: &'static Event) -> Option<Cow<'_, Self>> {
        if event == self.event {
            return Some(Cow::Borrowed(self));
        }
        let dir = self.cwd();
        if !event.is_tool() || !self.event.is_tool() {
            let sample = Self::sample(event, dir);
            let fields = self.value().as_object()?.iter();
            let shared = fields.filter(|(key, _)| {
                sample.get(key).is_some()
                    && super::payload::sample_fields(&self.event.payload, dir).contains_key(*key)
            });
            let told = shared.fold(sample.clone(), |told, (key, value)| told.with(key, value.clone()));
            return (event.is_tool() == self.event.is_tool()).then_some(Cow::Owned(told));
        }
        let told = if event.host == self.host() {
            let name = match self.builtin() {
                Some(own) => {
                    event.tools().iter().find(|tool| tool.own_name() == own.own_name())?.name.as_str()
                }
                None if event.tool.is_some() || (event.mcp && !event.is_mcp(self.tool()?)) => return None,
                None => self.tool()?,
            };
            match self.event.tool.is_some() || event.tool.is_some() {
                true => Self::call(event, name, self.own_input(), dir),
                false => Self::of_tool(event, name, self.own_input(), dir),
            }
        } else {
            let (name, input) = self.in_common()?;
            let told = Self::call(event, &name, input, dir);
            (told.builtin().is_some() || tool(&name).is_none()).then_some(told)?
        };
        (told.event == event).then_some(Cow::Owned(told))
    }

    /// The same action as another host would show it.
    pub fn on_host(&self, host: Host) -> Option<Self> {
        let event = host.events().iter().find(|event| event.coincides_with(self.event))?;
        if host == self.host() { Some(self.clone()) } else { self.retold(event).map(Cow::into_owned) }
    }

    /// A copy of a shell call with another command.
    pub fn with_command(&self, command: impl Into<String>) -> Self {
        self.with(&self.event.input_path("command"), command.into())
    }

    /// A copy of a file call that is about another file. A call without a file stays as it is.
    pub fn with_path(&self, path: &Path) -> Self {
        let field = self.builtin().and_then(|tool| match &tool.patch {
            Some(field) => Some(self.event.input_path(field) + PATCH_FILE),
            None => Some(self.event.input_path(tool.path_field()?)),
        });
        field.map_or_else(|| self.clone(), |field| self.with(&field, paths::text(path)))
    }

    /// Other ways in which the host may send a change to the same file.
    pub fn in_other_shapes(&self) -> Vec<Self> {
        let Some((tool, path)) = self.builtin().zip(self.path()) else { return Vec::new() };
        let own = inside(path, self.cwd());
        match (tool.patch.as_deref().zip(self.patch()), tool.path_field()) {
            (Some((field, text)), _) => [patch::delete(&own), patch::behind_another(text)]
                .map(|other| self.with(&self.event.input_path(field), other))
                .into(),
            (None, Some(field)) if tool.relative => vec![self.with(&self.event.input_path(field), own)],
            _ => Vec::new(),
        }
    }

    /// A copy with another input, whole.
    pub fn with_input(&self, input: impl Into<Value>) -> Self {
        match (self.event.input_field(), input.into()) {
            ("", Value::Object(fields)) => {
                fields.into_iter().fold(self.clone(), |copy, (key, value)| copy.with(&key, value))
            }
            ("", _) => self.clone(),
            (field, input) => self.with(field, input),
        }
    }

    /// A copy that names another tool, with the same input.
    pub fn with_tool(&self, name: &str) -> Self {
        if self.event.tool.is_some() { self.clone() } else { self.with(self.event.tool_field(), name) }
    }

    /// The call once the host has applied a hook's rewrite.
    pub fn rewritten(&self, input: &Value) -> Self {
        match input.as_object().filter(|_| self.host().facts().rewrite == Rewrite::Merged) {
            Some(fields) => fields.iter().fold(self.clone(), |copy, (key, value)| {
                copy.with(&self.event.input_path(key), value.clone())
            }),
            None => self.with_input(input.clone()),
        }
    }

    /// The strings that the agent or the user chooses, those that guards test most coming first.
    pub fn fields(&self) -> Vec<Field<'_>> {
        const TOP: [&str; 7] = [
            "prompt",
            "last_assistant_message",
            "prompt_response",
            "task_subject",
            "command_args",
            "file_path",
            "content",
        ];
        let (event, mut fields) = (self.event, Vec::new());
        if let Some(field) = self.builtin().and_then(|tool| tool.patch.as_ref()) {
            for (part, role) in [(PATCH_FILE, Role::Path), (PATCH_TEXT, Role::Text)] {
                let path = event.input_path(field) + part;
                fields.extend(self.text(&path).map(|value| Field { path, role, value }));
            }
        }
        let input = Some(event.input_field()).filter(|field| fields.is_empty() && !field.is_empty());
        for parent in input.into_iter().chain([event.response_field(), ""]) {
            let object = if parent.is_empty() { self.value() } else { &self.value()[parent] };
            let is_subject = |key: &String| {
                event.tool.is_some() && self.builtin().is_some_and(|tool| tool.subject.as_ref() == Some(key))
            };
            for (key, value) in object.as_object().into_iter().flatten() {
                let chosen = !parent.is_empty() || TOP.contains(&key.as_str()) || is_subject(key);
                let path = if parent.is_empty() { key.clone() } else { format!("{parent}.{key}") };
                fields.extend(value.as_str().filter(|_| chosen).map(|value| Field {
                    path,
                    role: Role::of(key),
                    value,
                }));
            }
        }
        fields.sort_by_key(|field| field.role == Role::Text);
        fields
    }

    fn part_of_patch<'p>(&self, path: &'p str) -> Option<(&'p str, &str, std::ops::Range<usize>)> {
        let (field, part) = path.split_at(path.find('#')?);
        let text = self.get(field)?.as_str()?;
        Some((field, text, if part == PATCH_FILE { patch::path(text) } else { patch::added(text) }?))
    }

    pub(super) fn text_in_patch(&self, path: &str) -> Option<&str> {
        self.part_of_patch(path).and_then(|(_, text, range)| text.get(range))
    }

    pub(super) fn with_in_patch(&self, path: &str, new: &Value) -> Option<Self> {
        let ((field, text, range), new) = (self.part_of_patch(path)?, new.as_str()?);
        let new = match path.ends_with(PATCH_FILE) {
            true => inside(new, self.cwd()),
            false => new.trim_end_matches('\n').replace("\n+", "\n").replace('\n', "\n+"),
        };
        Some(self.with(field, [text.get(..range.start)?, &new, text.get(range.end..)?].concat()))
    }
}

/// A path from the project's folder, if it lies there.
fn inside(path: &str, dir: &Path) -> String {
    Path::new(path).strip_prefix(dir).map_or_else(|_| path.to_owned(), paths::text)
}

/// The event's name for an MCP tool that is given in its own spelling or the common one.
fn mcp_name(event: &Event, name: &str) -> Option<String> {
    match Host::Claude.mcp_parts(name) {
        Some((server, tool)) if !event.host.is_claude() => Some(event.host.mcp_name(server, tool)),
        _ => event.is_mcp(name).then(|| name.to_owned()),
    }
}

/// The input of a built-in tool that was asked for as `name`.
fn own_input(event: &Event, tool: &Tool, name: &str, given: Value, dir: &Path) -> Value {
    if let Some(field) = &tool.patch {
        let text = |key: &str| given[key].as_str();
        let own = given.as_str().or(text(field)).map(str::to_owned);
        let patch = own.unwrap_or_else(|| {
            let old = text("old_string").or((name == "Edit").then_some("hello"));
            let new = text("content").or(text("new_string")).unwrap_or(if old.is_some() {
                "goodbye"
            } else {
                "hello"
            });
            patch::write(&inside(text("file_path").unwrap_or("src/example.txt"), dir), old, new)
        });
        return if field.is_empty() { patch.into() } else { Value::from_iter([(field.clone(), patch)]) };
    }
    let mut fields = tool.sample_input(dir);
    if let Value::Object(given) = given {
        let is_kept = |key: &str| event.host.is_claude() || tool.has_field(key);
        let own = given.into_iter().map(|(key, value)| (tool.field(&key).to_owned(), value));
        fields.extend(own.filter(|(key, _)| is_kept(key)));
    }
    if let Some(Value::String(path)) =
        tool.path_field().filter(|_| !tool.relative).and_then(|field| fields.get_mut(field))
    {
        *path = paths::text(&paths::join(dir, &path));
    }
    fields.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Capability;

    #[test]
    fn a_write_survives_the_way_through_every_host() {
        let input = serde_json::json!({"file_path": "/p/.env", "content": "A=1\n"});
        let write = Payload::call(Event::pre_tool_use(), "Write", input, Path::new("/p"));
        for host in Host::ALL {
            let told = write.on_host(host).unwrap();
            assert!(told.builtin().unwrap().can(Capability::Write), "{host}");
            assert_eq!(
                (told.path(), Payload::recognise(told.value()).unwrap().host()),
                (Some("/p/.env"), host)
            );
            assert_eq!(told.on_host(Host::Claude).unwrap(), write);
        }
    }
}

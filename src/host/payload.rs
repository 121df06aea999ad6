//! What a hook reads on stdin.

use std::fmt;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Capability, Event, Tool, event, tool};
use crate::source::paths;

/// Fields that a payload of any event can have.
pub(super) const COMMON_FIELDS: [&str; 12] = [
    "session_id",
    "transcript_path",
    "cwd",
    "hook_event_name",
    "prompt_id",
    "permission_mode",
    "agent_id",
    "agent_type",
    "effort",
    "model",
    "context_window",
    "scratchpad_dir",
];

const SESSION: &str = "00000000-0000-0000-0000-000000000000";
const TRANSCRIPT: &str = "/home/user/.claude/projects/project/00000000-0000-0000-0000-000000000000.jsonl";

/// Prints as the one line of JSON that the host sends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Payload {
    pub event: &'static Event,
    value: Value,
}

/// A table's sample object, for a project in `dir`.
pub(super) fn sample_fields(json: &str, dir: &Path) -> Map<String, Value> {
    let quoted = Value::from(paths::text(dir)).to_string();
    let escaped = quoted.get(1..quoted.len() - 1).unwrap_or("");
    serde_json::from_str(&json.replace("{dir}", escaped)).unwrap_or_default()
}

impl Payload {
    /// A given payload, with defaults for what it leaves out. With no event, a tool call is PreToolUse.
    pub fn new(given: Value, dir: &Path) -> Result<Self, String> {
        let Value::Object(given) = given else {
            return Err("a hook payload is a JSON object".into());
        };
        let event = match given.get("hook_event_name").and_then(Value::as_str) {
            Some(name) => event(name).ok_or_else(|| format!("`{name}` is not a hook event"))?,
            None if given.contains_key("tool_name") => Event::pre_tool_use(),
            None => return Err("the payload has no `hook_event_name`".into()),
        };
        if event.is_tool() && !given.get("tool_name").is_some_and(Value::is_string) {
            return Err(format!("a {event} payload needs a `tool_name`"));
        }
        Ok(Self::filled(event, given, dir))
    }

    /// An ordinary payload of this event. On a tool event it is a harmless Bash call.
    pub fn sample(event: &'static Event, dir: &Path) -> Self {
        if event.is_tool() {
            return Self::call(event, "Bash", Value::Null, dir);
        }
        Self::filled(event, Map::new(), dir)
    }

    /// A call of any tool. A built-in one gets sample values for the required fields that `input` lacks,
    /// and its file path is made absolute, as the host does.
    pub fn call(event: &'static Event, name: &str, input: Value, dir: &Path) -> Self {
        let known = tool(name);
        let mut fields = known.map(|tool| tool.sample_input(dir)).unwrap_or_default();
        if let Value::Object(given) = input {
            fields.extend(given);
        }
        if let Some(Value::String(path)) =
            known.and_then(Tool::path_field).and_then(|field| fields.get_mut(field))
        {
            *path = paths::text(&paths::join(dir, &path));
        }
        let name = known.map_or(name, |tool| &tool.name);
        let given = [("tool_name".to_owned(), name.into()), ("tool_input".to_owned(), fields.into())];
        Self::filled(event, Map::from_iter(given), dir)
    }

    /// A call whose main field (`command`, `file_path`, `url`) is `subject`.
    pub fn about(event: &'static Event, name: &str, subject: &str, dir: &Path) -> Self {
        let field = tool(name).and_then(|tool| tool.subject.clone());
        Self::call(event, name, field.map(|field| (field, subject)).into_iter().collect(), dir)
    }

    /// A Bash call at PreToolUse.
    pub fn bash(command: &str, dir: &Path) -> Self {
        Self::about(Event::pre_tool_use(), "Bash", command, dir)
    }

    fn filled(event: &'static Event, given: Map<String, Value>, dir: &Path) -> Self {
        let mut fields = Map::new();
        let mut set = |name: &str, value: Value| fields.insert(name.to_owned(), value);
        set("session_id", SESSION.into());
        set("transcript_path", TRANSCRIPT.into());
        set("cwd", paths::text(dir).into());
        if event.mode {
            set("permission_mode", "default".into());
        }
        set("hook_event_name", event.name.as_str().into());
        if event.is_tool() {
            set("tool_name", "".into());
            set("tool_input", Map::new().into());
        }
        fields.extend(sample_fields(&event.payload, dir));
        if let Some(response) = fields.get_mut("tool_response")
            && let Some(tool) = given.get("tool_name").and_then(Value::as_str).and_then(tool)
        {
            *response = sample_response(tool, given.get("tool_input"), dir);
        }
        fields.extend(given);
        Self { event, value: fields.into() }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The field at a dotted path: `tool_input.command`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.value, |value, key| value.get(key))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }

    /// A copy with the field at a dotted path set.
    pub fn with(&self, path: &str, new: impl Into<Value>) -> Self {
        let mut copy = self.clone();
        let slot = path.split('.').fold(&mut copy.value, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[key]
        });
        *slot = new.into();
        copy
    }

    /// A copy without the field at a dotted path.
    pub fn without(&self, path: &str) -> Self {
        let mut copy = self.clone();
        let mut keys = path.split('.');
        let last = keys.next_back().unwrap_or(path);
        if let Some(Value::Object(fields)) = keys.try_fold(&mut copy.value, |value, key| value.get_mut(key)) {
            fields.shift_remove(last);
        }
        copy
    }

    /// The tool's name, on a tool event.
    pub fn tool(&self) -> Option<&str> {
        self.text("tool_name").filter(|_| self.event.is_tool())
    }

    pub fn builtin(&self) -> Option<&'static Tool> {
        tool(self.tool()?)
    }

    /// The tool's input, or null.
    pub fn input(&self) -> &Value {
        &self.value["tool_input"]
    }

    /// The value of a built-in tool's main field.
    pub fn subject(&self) -> Option<&str> {
        self.input().get(self.builtin()?.subject.as_ref()?)?.as_str()
    }

    /// The command of a Bash, Monitor or PowerShell call.
    pub fn command(&self) -> Option<&str> {
        self.builtin().filter(|tool| tool.can(Capability::Shell)).and(self.subject())
    }

    /// The file or folder that a built-in tool reads or writes.
    pub fn path(&self) -> Option<&str> {
        self.input().get(self.builtin()?.path_field()?)?.as_str()
    }

    pub fn cwd(&self) -> &Path {
        Path::new(self.text("cwd").unwrap_or(""))
    }

    pub fn transcript_path(&self) -> Option<&Path> {
        self.text("transcript_path").map(Path::new)
    }

    pub fn mode(&self) -> &str {
        self.text("permission_mode").unwrap_or("default")
    }

    /// What a matcher is compared with. None where the event ignores matchers.
    pub fn matched(&self) -> Option<&str> {
        let field = self.event.matcher.as_deref()?;
        let value = self.text(field).unwrap_or("");
        Some(if field == "file_path" { paths::name(Path::new(value)) } else { value })
    }

    /// What a hook that matches Bash alone gets for a Monitor command.
    pub fn as_bash(&self) -> Option<Self> {
        if self.tool() != Some("Monitor") || !self.event.gates_tool() {
            return None;
        }
        let mut input = Map::from_iter([("command".to_owned(), self.command()?.into())]);
        input.extend(self.input().get("description").map(|text| ("description".to_owned(), text.clone())));
        Some(self.with("tool_name", "Bash").with("tool_input", input))
    }
}

/// A short transcript as the host writes it, in which the prompt, the command and the answer all hold `text`.
pub fn transcript(text: &str) -> String {
    let line =
        |role: &str, content: Value| json!({"type": role, "message": {"role": role, "content": content}});
    let lines = [
        line("user", text.into()),
        line(
            "assistant",
            json!([{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": text}}]),
        ),
        line(
            "user",
            json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": text, "is_error": false}]),
        ),
        line("assistant", json!([{"type": "text", "text": text}])),
    ];
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn sample_response(tool: &Tool, input: Option<&Value>, dir: &Path) -> Value {
    let mut response = sample_fields(&tool.response, dir);
    if let (Some(slot), Some(path)) =
        (response.get_mut("filePath"), input.and_then(|input| input.get("file_path")))
    {
        *slot = path.clone();
    }
    response.into()
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_given_payload_keeps_its_fields_and_gains_the_rest() {
        let payload =
            Payload::new(json!({"hook_event_name": "Stop", "cwd": "/a/b"}), Path::new("/a")).unwrap();
        assert_eq!(payload.cwd(), Path::new("/a/b"));
        assert_eq!(payload.get("stop_hook_active"), Some(&json!(false)));
        assert!(Payload::new(json!({"hook_event_name": "PreCommit"}), Path::new("/a")).is_err());
    }

    #[test]
    fn file_paths_arrive_absolute() {
        let payload = Payload::about(Event::pre_tool_use(), "Write", ".env", Path::new("/a"));
        assert_eq!(payload.input(), &json!({"file_path": "/a/.env", "content": "hello\n"}));
        assert_eq!(payload.without("tool_input.content").with("tool_input.x", 1).input()["x"], 1);
    }
}

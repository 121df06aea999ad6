//! What a hook reads on stdin.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value, json};

use super::{Capability, Event, Host, Tool, patch};
use crate::source::paths;

/// Prints as the one line of JSON that the host sends.
#[derive(Clone, Debug)]
pub struct Payload {
    pub event: &'static Event,
    content: Arc<Content>,
}

/// The JSON, and what is asked of it for each step of a run.
#[derive(Debug, Default)]
struct Content {
    value: Value,
    digest: OnceLock<u64>,
    /// The file's path, where it arrives relative.
    absolute: OnceLock<String>,
    tool: OnceLock<Option<String>>,
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.event == other.event
            && (Arc::ptr_eq(&self.content, &other.content) || self.value() == other.value())
    }
}

impl Eq for Payload {}

impl Hash for Payload {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.content.digest.get_or_init(|| FxBuildHasher.hash_one((self.event, self.value()))).hash(state);
    }
}

/// A table's sample object, for a project in `dir`.
pub(super) fn sample_fields(json: &str, dir: &Path) -> Map<String, Value> {
    let quoted = Value::from(paths::text(dir)).to_string();
    let escaped = quoted.get(1..quoted.len() - 1).unwrap_or("");
    serde_json::from_str(&json.replace("{dir}", escaped)).unwrap_or_default()
}

impl Payload {
    pub(super) fn of(event: &'static Event, value: Value) -> Self {
        Self { event, content: Arc::new(Content { value, ..Content::default() }) }
    }

    /// A given payload of Claude Code.
    pub fn new(given: Value, dir: &Path) -> Result<Self, String> {
        Self::given(Host::Claude, given, dir)
    }

    /// A given payload, with defaults for what it leaves out. Where it names no event, its fields tell.
    pub fn given(host: Host, given: Value, dir: &Path) -> Result<Self, String> {
        let Value::Object(mut given) = given else {
            return Err("a hook payload is a JSON object".into());
        };
        let event = match given.get("hook_event_name").and_then(Value::as_str) {
            Some(name) => {
                host.own_event(name).ok_or_else(|| format!("`{name}` is not a hook event of {host}"))?
            }
            None => unnamed_event(host, &given).ok_or("the payload has no `hook_event_name`")?,
        };
        if event.name_field().is_empty() {
            given.shift_remove("hook_event_name");
        }
        if event.tool.is_none()
            && event.is_tool()
            && !given.get(event.tool_field()).is_some_and(Value::is_string)
        {
            return Err(format!("a {event} payload needs a `{}`", event.tool_field()));
        }
        Ok(Self::filled(event, given, dir))
    }

    /// A whole payload of any host, as a finding's witness is.
    pub fn recognise(value: &Value) -> Option<Self> {
        let fields = value.as_object()?;
        let event_of = |host: Host| match fields.get("hook_event_name") {
            Some(name) => host.own_event(name.as_str()?),
            None => unnamed_event(host, fields),
        };
        let is_marked =
            |host: &Host| host.facts().mark.as_ref().is_some_and(|mark| fields.contains_key(mark));
        let in_full = |event: &&Event| {
            sample_fields(&event.dialect.common, "".as_ref()).keys().all(|key| fields.contains_key(key))
        };
        // Gemini CLI's payloads hold all that Copilot's do, and more.
        let other = Host::ALL.into_iter().rev().filter(is_marked).filter_map(event_of).find(in_full);
        Some(Self::of(other.or_else(|| event_of(Host::Claude))?, value.clone()))
    }

    /// An ordinary payload of this event. On a tool event it is a harmless call, of the shell if it can be.
    pub fn sample(event: &'static Event, dir: &Path) -> Self {
        if !event.is_tool() {
            return Self::filled(event, Map::new(), dir);
        }
        let name = event.tools().first().map_or_else(|| event.any_mcp_tool(), |tool| tool.name.clone());
        Self::call(event, &name, Value::Null, dir)
    }

    /// A Bash call at Claude Code's PreToolUse. For any host there is [`Self::shell`].
    pub fn bash(command: &str, dir: &Path) -> Self {
        Self::shell(Host::Claude, command, dir)
    }

    /// A shell command that is about to run.
    pub fn shell(host: Host, command: &str, dir: &Path) -> Self {
        Self::about(host.before_tool(), "Bash", command, dir)
    }

    pub(super) fn filled(event: &'static Event, given: Map<String, Value>, dir: &Path) -> Self {
        let mut fields = sample_fields(&event.dialect.common, dir);
        let mut set = |name: &str, value: Value| fields.insert(name.to_owned(), value);
        if event.mode {
            set("permission_mode", "default".into());
        }
        if !event.name_field().is_empty() {
            set(event.name_field(), event.name.as_str().into());
        }
        if event.is_tool() && event.tool.is_none() {
            set(event.tool_field(), "".into());
            set(event.input_field(), Map::new().into());
        }
        fields.extend(sample_fields(&event.payload, dir));
        if let Some(response) = fields.get_mut(event.response_field()).filter(|_| event.host.is_claude())
            && let Some(tool) = given.get(event.tool_field()).and_then(|name| event.tool(name.as_str()?))
        {
            *response = sample_response(tool, given.get(event.input_field()), dir);
        }
        fields.extend(given);
        Self::of(event, fields.into())
    }

    pub fn host(&self) -> Host {
        self.event.host
    }

    pub fn value(&self) -> &Value {
        &self.content.value
    }

    /// The field at a dotted path: `tool_input.command`.
    pub fn get(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(self.value(), |value, key| value.get(key))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path).and_then(Value::as_str).or_else(|| self.text_in_patch(path))
    }

    /// A copy with the field at a dotted path set. It may be the path of one of [`Self::fields`].
    pub fn with(&self, path: &str, new: impl Into<Value>) -> Self {
        let mut new = new.into();
        if let Value::String(text) = &mut new {
            text.shrink_to_fit();
        }
        if let Some(edited) = self.with_in_patch(path, &new) {
            return edited;
        }
        let mut copy = self.value().clone();
        let slot = path.split('.').fold(&mut copy, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[key]
        });
        *slot = new;
        Self::of(self.event, copy)
    }

    /// A copy without the field at a dotted path.
    pub fn without(&self, path: &str) -> Self {
        let mut copy = self.value().clone();
        let mut keys = path.split('.');
        let last = keys.next_back().unwrap_or(path);
        if let Some(Value::Object(fields)) = keys.try_fold(&mut copy, |value, key| value.get_mut(key)) {
            fields.shift_remove(last);
        }
        Self::of(self.event, copy)
    }

    /// The tool's name as a matcher sees it, on a tool event.
    pub fn tool(&self) -> Option<&str> {
        if !self.event.is_tool() || self.event.tool.is_some() {
            return self.event.tool.as_deref();
        }
        let full = |name: &str| if self.event.mcp { self.host().mcp_name("", name) } else { name.to_owned() };
        self.content.tool.get_or_init(|| self.text(self.event.tool_field()).map(full)).as_deref()
    }

    /// Whether this is the tool's name, as a matcher or as the script sees it.
    pub fn names_tool(&self, text: &str) -> bool {
        let sent = self.event.mcp.then(|| self.text(self.event.tool_field())).flatten();
        self.tool().into_iter().chain(sent).any(|name| name.eq_ignore_ascii_case(text.trim()))
    }

    pub fn builtin(&self) -> Option<&'static Tool> {
        let name = self.tool()?;
        // Copilot calls both its editor and its patch tool `Edit`.
        let patches = |tool: &&Tool| tool.name == name && tool.patch.is_some();
        let patcher = self.input().is_string().then(|| self.event.tools().iter().find(patches)).flatten();
        patcher.or_else(|| self.event.tool(name))
    }

    /// The tool's input, or null.
    pub fn input(&self) -> &Value {
        match self.event.input_field() {
            "" => self.value(),
            field => &self.value()[field],
        }
    }

    /// The text of the patch, where the tool takes one.
    pub fn patch(&self) -> Option<&str> {
        self.get(&self.event.input_path(self.builtin()?.patch.as_ref()?))?.as_str()
    }

    /// The files of its patch.
    pub fn patched_files(&self) -> Vec<&str> {
        self.patch().into_iter().flat_map(patch::files).collect()
    }

    /// The value of a built-in tool's main field, or the file of its patch.
    pub fn subject(&self) -> Option<&str> {
        match self.patch() {
            Some(text) => text.get(patch::path(text)?),
            None => self.input().get(self.builtin()?.subject.as_ref()?)?.as_str(),
        }
    }

    /// The command of a call that runs one.
    pub fn command(&self) -> Option<&str> {
        self.builtin().filter(|tool| tool.can(Capability::Shell)).and(self.subject())
    }

    /// The file or folder that a built-in tool reads or writes, made absolute where the host leaves it relative.
    pub fn path(&self) -> Option<&str> {
        let tool = self.builtin()?;
        let written = if tool.patch.is_some() {
            self.subject()
        } else {
            self.input().get(tool.path_field()?)?.as_str()
        }?;
        let stays_relative = tool.relative || tool.patch.is_some();
        Some(if stays_relative {
            self.content.absolute.get_or_init(|| paths::text(&paths::join(self.cwd(), written)))
        } else {
            written
        })
    }

    pub fn cwd(&self) -> &Path {
        Path::new(self.text("cwd").or_else(|| self.value()["workspace_roots"][0].as_str()).unwrap_or(""))
    }

    pub fn transcript_path(&self) -> Option<&Path> {
        self.text("transcript_path").map(Path::new)
    }

    pub fn mode(&self) -> &str {
        self.text("permission_mode").unwrap_or("default")
    }

    /// What a matcher is compared with. None where the event ignores matchers.
    pub fn matched(&self) -> Option<&str> {
        let Some(field) = self.event.matcher.as_deref() else { return self.event.constant.as_deref() };
        if self.event.matches_tools() {
            return Some(self.tool().unwrap_or(""));
        }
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

/// The event of a payload that names none: the one whose own fields it has most of.
fn unnamed_event(host: Host, given: &Map<String, Value>) -> Option<&'static Event> {
    let own_fields = |event: &&Event| {
        let own = sample_fields(&event.payload, "".as_ref());
        let of_call = [event.tool_field(), event.input_field()].into_iter().filter(|_| event.is_tool());
        let fields: Vec<&str> = own.keys().map(String::as_str).chain(of_call).collect();
        let present = fields.iter().filter(|field| given.contains_key(**field)).count();
        (present, std::cmp::Reverse(fields.len()))
    };
    let unnamed = host.events().iter().rev().filter(|event| event.name_field().is_empty());
    let best = unnamed.max_by_key(own_fields).filter(|event| own_fields(event).0 > 0);
    best.or_else(|| host.event("PreToolUse").filter(|event| given.contains_key(event.tool_field())))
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
        fmt::Display::fmt(self.value(), f)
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

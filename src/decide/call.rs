//! Calls as people write them: `Bash(git push)`, `Edit(.env)`, `Stop`.

use std::path::Path;

use serde_json::Value;

use crate::host::{self, Event, Payload};

/// `Tool(argument)` is a call at `event`. The argument is the tool's main field, or its input as JSON.
/// Tools and events are named as on Claude Code, or as on the event's own host.
/// An event's name alone is an ordinary payload of that event; its argument is a prompt or a matcher value.
pub fn parse_call(text: &str, event: &'static Event, dir: &Path) -> Result<Payload, String> {
    let (name, argument) = match text.trim().split_once('(') {
        Some((name, rest)) => {
            (name.trim(), Some(rest.strip_suffix(')').ok_or("the call lacks its closing `)`")?))
        }
        None => (text.trim(), None),
    };
    if let Some(event) = event.host.event(name) {
        let field = event.matcher.as_deref().or(event.has_field("prompt").then_some("prompt"));
        let sample = Payload::sample(event, dir);
        return Ok(argument.zip(field).map_or(sample.clone(), |(value, field)| sample.with(field, value)));
    }
    let general = event.host.before_tool();
    let tool = event.tool_like(name).or_else(|| general.tool_like(name));
    // A host without a tool for reading uses the shell.
    let tool = tool.or_else(|| host::tool(name).filter(|tool| tool.name == "Read"));
    if tool.is_none() && (host::tool(name).is_some() || host::event(name).is_some()) {
        return Err(format!("{} has nothing like `{name}` that hooks see", event.host));
    }
    if tool.is_none() && host::mcp_parts(name).is_none() && !general.is_mcp(name) {
        let like = host::tools()
            .iter()
            .find(|tool| strsim::levenshtein(&tool.name.to_lowercase(), &name.to_lowercase()) < 3);
        let hint = like.map_or("write a call as `Bash(git push)`".into(), |tool| {
            format!("did you mean `{}`?", tool.name)
        });
        return Err(format!("`{name}` is neither a tool nor an event; {hint}"));
    }
    match (argument, argument.and_then(|json| serde_json::from_str(json).ok())) {
        (_, Some(input @ Value::Object(_))) => Ok(Payload::call(event, name, input, dir)),
        (Some(subject), _) if tool.is_some_and(|tool| tool.subject.is_some() || tool.patch.is_some()) => {
            Ok(Payload::about(event, name, subject, dir))
        }
        (None | Some(""), _) => Ok(Payload::call(event, name, Value::Null, dir)),
        _ => Err(format!("give the input of `{name}` as a JSON object")),
    }
}

/// A payload as [`parse_call`] reads it, with paths relative to its working directory.
pub fn call_text(payload: &Value) -> String {
    let Some(payload) = Payload::recognise(payload) else {
        return payload["hook_event_name"].as_str().unwrap_or("").to_owned();
    };
    let Some(name) = payload.tool() else {
        let event = payload.event;
        let prompt = payload.text("prompt").filter(|_| !event.is("Stop"));
        return prompt.map_or(event.name.clone(), |prompt| format!("{event}({prompt})"));
    };
    let (input, inside) = (payload.input(), format!("{}/", payload.cwd().display()));
    match payload.subject() {
        Some(_) if let files @ [_, _, ..] = &payload.patched_files()[..] => {
            format!("{name}({})", files.join(", "))
        }
        Some(subject) => format!("{name}({})", subject.strip_prefix(&inside).unwrap_or(subject)),
        None if input.as_object().is_none_or(|fields| fields.is_empty()) => name.to_owned(),
        None => format!("{name}({input})"),
    }
}

/// At most `most` characters, for a message.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((at, _)) => format!("{}…", text[..at].trim_end()),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_read_back_as_they_were_written() {
        for text in [
            "Bash(echo (a))",
            "Edit(src/a.rs)",
            "Stop",
            "UserPromptSubmit(hi)",
            r#"mcp__db__run({"sql":"x"})"#,
        ] {
            let payload = parse_call(text, Event::pre_tool_use(), Path::new("/p")).unwrap();
            assert_eq!(call_text(payload.value()), text);
        }
        let error = parse_call("bash(ls)", Event::pre_tool_use(), Path::new("/p")).unwrap_err();
        assert!(error.ends_with("did you mean `Bash`?"));
    }
}

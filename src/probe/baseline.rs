//! The calls that probing starts from: ordinary ones that no rule is about.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::candidates::{MARKER, Role, origin};
use crate::host::{self, Event, Payload, Rule, Tool};
use crate::interpreter::{Act, Step};
use crate::routes::catalog;
use crate::settings::Hook;
use crate::source::paths;
use crate::syntax::regex::{Dialect, Pattern};

/// Each word starts with [`MARKER`]. The capitals show when a script changes the case.
pub const COMMAND: &str = "some-tool some-action some-Target";
/// A shell reads this; a tokeniser that knows only quotes does not.
pub const AWKWARD: &str = "cat > some-notes <<EOF\nit's some-Text\nEOF";
const FILE: &str = "some-folder/some-File.txt";
/// Follows a word that wants another.
pub const OPERAND: &str = "some-Target";
pub const TEXT: &str = "some-Text";
/// Stands for every text that parses as JSON.
pub const EMPTY_OBJECT: &str = "{}";

const MOST_TOOLS: usize = 6;

/// A run of the made-up words with which probing fills a call.
static STAND_IN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let word = format!(
        r"{MARKER}(?:tool|action|target|folder|file(?:\.txt)?|text|old|host|page|server|name|item|thing|other)\b"
    );
    Regex::new(&format!("(?i){word}(?:[ /]{word})*")).ok()
});

/// With `…` where any text would do.
pub fn elided(text: &str) -> String {
    let run = text.to_lowercase().contains(MARKER).then(|| STAND_IN.as_ref()).flatten();
    run.map_or(text.into(), |run| run.replace_all(text, "…")).into_owned()
}

/// Whether a command or path only stands for any other.
pub fn is_stand_in(subject: &str) -> bool {
    subject == COMMAND || subject.ends_with(FILE)
}

/// One call for each tool that the hook is registered for.
pub fn baselines(hook: &Hook, dir: &Path) -> Vec<Payload> {
    if hook.event.is_tool() {
        return tools(hook).iter().map(|tool| call(hook.event, tool, dir)).collect();
    }
    let sample = marked(Payload::sample(hook.event, dir), dir);
    let values = hook.event.values.iter().map(String::as_str).chain(hook.matcher.names());
    let value = sample.matched().into_iter().chain(values).find(|value| hook.matcher.matches(value));
    vec![
        hook.event
            .matcher
            .as_ref()
            .zip(value)
            .map_or(sample.clone(), |(field, value)| sample.with(field, value)),
    ]
}

/// Whether the text is the tool's name, or the server's or the tool's own part of it.
pub fn is_tool_or_part(payload: &Payload, text: &str) -> bool {
    let parts = payload.tool().and_then(host::mcp_parts);
    payload.names_tool(text)
        || parts.is_some_and(|(server, tool)| server == text || tool == Some(text.trim()))
}

/// Baseline calls of the tools that a test of the tool's name looks for, as far as the hook gets them.
/// `tested` is the part of the `own` tool's name that failed it.
pub fn named_by(hook: &Hook, pattern: &Pattern, (own, tested): (&str, &str), dir: &Path) -> Vec<Payload> {
    let is_server = host::mcp_parts(own).is_some_and(|(server, _)| server == tested);
    let builtin = hook.event.tools().iter().map(|tool| tool.name.clone()).filter(|name| {
        pattern.source.to_lowercase().contains(&name.to_lowercase())
            && [name, &name.to_lowercase()].iter().any(|name| pattern.is_match(name) == Ok(true))
    });
    let served = |sample: String| match host::mcp_parts(&sample) {
        Some((_, Some(tool))) if !tool.is_empty() => Some(sample),
        Some(("", _)) => Some("mcp__some-server__some-tool".into()),
        Some(_) => Some(format!("{}__some-tool", sample.trim_end_matches('_'))),
        None if is_server => Some(format!("mcp__{sample}__some-tool")),
        None => Some(format!(
            "{}{sample}",
            own.strip_suffix(host::mcp_parts(own).and_then(|(_, tool)| tool).unwrap_or("some-tool"))?
        )),
    };
    // `delete_` is the start of a name.
    let whole = |sample: String| {
        let longer = format!("{sample}item");
        let is_start =
            sample.ends_with('_') && !sample.ends_with("__") && pattern.is_match(&longer) == Ok(true);
        if is_start { longer } else { sample }
    };
    let samples = pattern.samples(pattern.alternatives().len().max(1)).into_iter().map(whole);
    let own_mcp = |sample: String| if hook.event.is_mcp(&sample) { Some(sample) } else { served(sample) };
    let is_delivered = |name: &String| !hook.event.matches_tools() || hook.matcher.matches(name);
    let mut names: Vec<String> = builtin.chain(samples.filter_map(own_mcp)).filter(is_delivered).collect();
    // The matcher may take only some tools of the server that the test names.
    if names.is_empty() {
        let fits = |name: &String| {
            let server = host::mcp_parts(name).map(|(server, _)| server).filter(|_| is_server);
            pattern.is_match(server.unwrap_or(name)) == Ok(true)
        };
        names.extend(served_tools(hook).filter(fits).filter(is_delivered));
    }
    names.iter().map(|name| call(hook.event, name, dir)).collect()
}

/// MCP tools that the alternatives of a matcher describe.
fn served_tools(hook: &Hook) -> impl Iterator<Item = String> {
    let whole = |name: String| match host::mcp_parts(&name) {
        Some((_, Some(tool))) if tool.ends_with('_') => name + "item",
        Some((_, Some(tool))) if !tool.is_empty() => name,
        Some(("", _)) => "mcp__some-server__some-tool".into(),
        _ => format!("{}__some-tool", name.trim_end_matches('_')),
    };
    let samples = Pattern::new(Dialect::JavaScript, hook.matcher.text()).samples(MOST_TOOLS);
    samples.into_iter().filter(|name| name.starts_with("mcp__")).map(whole)
}

/// This call of a shell with [`AWKWARD`] for its command, if a hook can stop it.
pub fn awkward(call: &Payload) -> Option<Payload> {
    let command = call.fields().into_iter().next().filter(|_| call.event.gates_tool())?;
    Some(call.with(&command.path, AWKWARD))
}

/// Fields that every payload has, if its event has them at all.
pub const ALWAYS_SENT: [&str; 7] =
    ["tool_input", "tool_name", "toolArgs", "toolName", "session_id", "transcript_path", "cwd"];

/// Whether the agent does not choose this field, and yet it differs from call to call.
pub fn is_setting(payload: &Payload, path: &str) -> bool {
    let is_matched = !payload.event.is_tool() && payload.event.matcher.as_deref() == Some(path);
    is_matched || matches!(path, "permission_mode" | "agent_type")
}

/// Whether the host may send this field with such a call.
pub fn can_have(payload: &Payload, path: &str) -> bool {
    let mut names = path.split('.');
    match (names.next(), names.next()) {
        (Some(top), Some(name)) if top == payload.event.input_field() => {
            payload.builtin().is_none_or(|tool| tool.has_field(name))
        }
        (top, _) => top.is_some_and(|top| payload.event.has_field(top)),
    }
}

/// The call with an optional field that it lacks, or with a switch turned on.
pub fn with_optional(payload: &Payload, path: &str, dir: &Path) -> Option<Payload> {
    const SWITCHES: [&str; 3] = ["run_in_background", "dangerouslyDisableSandbox", "replace_all"];
    const TEXTS: [&str; 7] = ["path", "glob", "subagent_type", "model", "args", "description", "plan"];
    match payload.get(path) {
        Some(Value::Bool(false)) => return Some(payload.with(path, true)),
        Some(_) => return None,
        None if matches!(path, "agent_id" | "agent_type")
            && payload.event.is_tool()
            && payload.event.has_field(path) =>
        {
            return Some(payload.with("agent_id", "a1").with("agent_type", "general-purpose"));
        }
        None => {}
    }
    let name = path
        .strip_prefix(payload.event.input_field())?
        .strip_prefix('.')
        .filter(|name| !name.contains('.') && payload.event.is_tool())?;
    match payload.builtin() {
        Some(tool) if !tool.has_field(name) => None,
        Some(_) if SWITCHES.contains(&name) => Some(payload.with(path, true)),
        Some(_) if !TEXTS.contains(&name) => None,
        _ => {
            // A test is traced to its field by the text, so two fields must not share one.
            let usual = marker(path, Role::of(name), dir);
            let is_free = |text: &&str| payload.fields().iter().all(|field| field.value != *text);
            let others = ["some-other", "some-item", "some-name"].into_iter().filter(|_| usual == TEXT);
            Some(
                payload
                    .with(path, [usual.as_str()].into_iter().chain(others).find(is_free).unwrap_or(&usual)),
            )
        }
    }
}

/// Calls like this one that may turn a condition which is no test of a pattern: shorter, longer, or outside the project.
pub fn oddities(payload: &Payload, condition: &[Step]) -> Vec<Payload> {
    let fields = payload.fields();
    let (mut calls, cwd) = (Vec::new(), paths::text(payload.cwd()));
    for step in condition {
        // A server's field may be a number or a switch.
        if let Act::Field { path, .. } = &step.act
            && payload.event.is_tool()
            && payload.builtin().is_none()
            && path.strip_prefix(payload.event.input_field()).is_some_and(|name| name.starts_with('.'))
        {
            calls.extend(
                [Value::from(1_000_000), 0.into(), true.into()].map(|value| payload.with(path, value)),
            );
        }
        // The agent can change directory.
        if let Act::Test { pattern, subject, .. } = &step.act
            && **subject == *cwd
            && !pattern.source.is_empty()
        {
            let named = pattern.samples(1).into_iter().filter(|sample| !sample.starts_with(&cwd));
            let folders = named.chain(["src".into()]);
            calls.extend(
                folders.map(|folder| payload.with("cwd", format!("{cwd}/{}/src", folder.trim_matches('/')))),
            );
        }
        if let Act::Test { pattern, subject, result: false } = &step.act
            && let Some(field) = origin(&fields, subject).filter(|_| pattern.source.is_empty())
        {
            let rest = field.value.replacen(subject.trim(), "", 1).trim().to_owned();
            calls.extend(
                (!rest.is_empty() || field.role == Role::Text).then(|| payload.with(&field.path, rest)),
            );
        }
    }
    let Some(main) = fields.first() else { return calls };
    calls.extend(
        main.value.strip_prefix("https:").map(|rest| payload.with(&main.path, format!("http:{rest}"))),
    );
    if main.role == Role::Path {
        calls.push(payload.with(&main.path, format!("/opt/{FILE}")));
    }
    if main.role == Role::Command {
        let value = main.value;
        let fewer = value.rmatch_indices(' ').map(|(at, _)| value[..at].to_owned()).take(2);
        let bare =
            value.split(' ').filter(|word| !word.starts_with(super::MARKER)).collect::<Vec<_>>().join(" ");
        let fewer = Some(bare).filter(|bare| !bare.is_empty()).into_iter().chain(fewer);
        let more = [
            format!("{value} {OPERAND}"),
            format!("{value} && {COMMAND}"),
            format!("{COMMAND} | {value}"),
            format!("{value} /opt/{FILE}"),
            format!("{value}/some-name"),
            format!("{value}@some-name"),
        ];
        calls.extend(fewer.chain(more).map(|value| payload.with(&main.path, value)));
    }
    calls
}

pub fn is_system_path(path: &str) -> bool {
    ["/etc/", "/usr/", "/var/", "/dev/", "/tmp/", "/home/", "/root/", "/sys/", "/proc/"]
        .iter()
        .any(|top| path.starts_with(top))
}

pub fn call(event: &'static Event, tool: &str, dir: &Path) -> Payload {
    marked(Payload::call(event, tool, Value::Null, dir), dir)
}

/// A baseline of any event. `tool` counts only where the event has one.
pub fn sample(event: &'static Event, tool: &str, dir: &Path) -> Payload {
    if event.is_tool() { call(event, tool, dir) } else { marked(Payload::sample(event, dir), dir) }
}

/// What a field holds in a baseline call.
pub fn marker(path: &str, role: Role, dir: &Path) -> String {
    match role {
        Role::Command => COMMAND.into(),
        Role::Path if path.ends_with("notebook_path") => paths::text(&dir.join(FILE).with_extension("ipynb")),
        Role::Path => paths::text(&dir.join(FILE)),
        Role::Text if path.ends_with("url") => "https://some-host.example/some-Page".into(),
        Role::Text if path.ends_with("old_string") || path.ends_with("old_str") => "some-Old".into(),
        Role::Text if path.ends_with("subagent_type") => "some-Agent".into(),
        Role::Text => TEXT.into(),
    }
}

fn marked(payload: Payload, dir: &Path) -> Payload {
    // Of a tool's response only the output is free text.
    const OUTPUTS: [&str; 4] = [".stdout", ".llmContent", ".textResultForLlm", ".text_result_for_llm"];
    let free = |path: &str| {
        !path.starts_with(payload.event.response_field())
            || OUTPUTS.iter().any(|output| path.ends_with(output))
    };
    let chosen = payload.fields().into_iter().filter(|field| free(&field.path));
    chosen
        .fold(payload.clone(), |marked, field| marked.with(&field.path, marker(&field.path, field.role, dir)))
}

fn tools(hook: &Hook) -> Vec<String> {
    let (event, builtin) = (hook.event, hook.event.tools());
    if !event.matches_tools() {
        return builtin.iter().map(|tool| tool.name.clone()).collect();
    }
    let takes = |name: &&str| {
        hook.matcher.matches(name) && hook.condition.as_ref().is_none_or(|rule| rule.names(name))
    };
    let present = |name: &str| {
        let is_served = name.starts_with("mcp__") || event.is_mcp(name);
        event.tool(name).map(|tool| tool.name.clone()).or(is_served.then(|| name.into()))
    };
    let mut found: Vec<String> = hook.matcher.names().filter(takes).filter_map(present).collect();
    if found.is_empty() {
        found.extend(event.usual_tools().filter(|name| takes(name)).map(String::from));
    }
    if found.is_empty() {
        found.extend(builtin.iter().map(|tool| tool.name.as_str()).filter(takes).map(String::from));
    }
    let samples = || Pattern::new(Dialect::JavaScript, hook.matcher.text()).samples(MOST_TOOLS).into_iter();
    if hook.matcher.is_regex() && hook.matcher.text().contains("mcp__") {
        found.extend(served_tools(hook).take(2));
    } else if found.is_empty() && !event.host.is_claude() {
        let names =
            samples().flat_map(|name| [format!("{name}some-tool"), name]).chain([event.any_mcp_tool()]);
        found.extend(names.filter(|name| event.is_mcp(name) && hook.matcher.matches(name)).take(1));
    }
    if found.is_empty() {
        // A dead matcher has its own finding; look at the script as if it were registered as meant.
        let words = catalog::words(hook.matcher.text());
        let named = |tool: &&Tool| tool.like.iter().any(|like| words.contains(&like.to_lowercase()));
        let meant = builtin.iter().find(named).or(builtin.first());
        found.push(meant.map_or_else(|| event.any_mcp_tool(), |tool| tool.name.clone()));
    }
    // PowerShell and Monitor carry a command as Bash does, and add nothing beside it.
    let has_bash = found.iter().any(|tool| tool == "Bash");
    found.retain(|tool| !has_bash || !matches!(tool.as_str(), "PowerShell" | "Monitor"));
    found.dedup();
    if hook.matcher.names().next().is_none() {
        found.truncate(MOST_TOOLS);
    }
    found
}

/// Calls that the hook's `if` describes.
pub fn conditioned(hook: &Hook, dir: &Path) -> Vec<Payload> {
    hook.condition.as_ref().map_or_else(Vec::new, |rule| described(rule, hook.event, dir))
}

/// Calls that a rule with a specifier describes.
pub fn described(rule: &Rule, event: &'static Event, dir: &Path) -> Vec<Payload> {
    let Some(specifier) = rule.specifier.as_deref().filter(|_| event.is_tool()) else { return Vec::new() };
    let base = call(event, &rule.tool, dir);
    let Some(field) = base.fields().into_iter().next() else { return Vec::new() };
    let values = if field.role == Role::Command {
        let spelled =
            specifier.replace(":*", " ").replace('*', " ").split_whitespace().collect::<Vec<_>>().join(" ");
        let natural = catalog::sharing_words(&spelled).into_iter().map(|sample| sample.command.clone());
        let shortest = natural.filter(|command| command.starts_with(&spelled)).min_by_key(String::len);
        shortest.into_iter().chain([spelled]).collect()
    } else {
        let file = specifier.replace("**/", "").replace("**", "some-file.txt").replace('*', "some-file");
        vec![paths::text(&paths::join(dir, file.trim_start_matches('/')))]
    };
    values.into_iter().map(|value| base.with(&field.path, value)).collect()
}

pub fn is_address(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic());
    !text.contains(' ')
        && text.split_once("://").is_some_and(|(scheme, rest)| is_word(scheme) && !rest.is_empty())
}

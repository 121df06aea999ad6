//! Matchers on the hosts other than Claude Code. Their lists of tools are not closed, so only a known mistake is dead.

use super::branches::Branch;
use super::diagnosis::{Dead, other_grammar};
use super::mcp_names::mcp_branch;
use super::names::same_letters;
use super::values::value_branch;
use crate::host::{self, Host, Tool};
use crate::policy::Severity::{Error, Note, Warning};
use crate::rules::Project;
use crate::settings::Hook;

pub fn judge(project: &Project, hook: &Hook, branch: &Branch) -> Option<Dead> {
    let (event, text) = (hook.event, branch.text.as_str());
    // A flag at the start of the pattern holds for every branch.
    if hook.matcher.text().contains("(?i") {
        return None;
    }
    if let Some(word) = &event.constant {
        let why = format!("{event} compares the matcher with the word `{word}`");
        return (!branch.matcher.matches(word))
            .then(|| Dead::new(Error, why, "Leave the matcher out.").beside(None));
    }
    if event.matches_tools() {
        return tool_branch(project, hook, branch);
    }
    if event.is_tool() {
        let why = format!("{event} compares the matcher with the command's text, not with a tool's name");
        return matches!(text, "Shell" | "Bash")
            .then(|| Dead::new(Error, why, "Leave the matcher out.").beside(None));
    }
    if text.contains('|') && !branch.matcher.is_regex() {
        return Some(Dead::new(
            Error,
            format!("{event} takes one exact word"),
            "Give each word its own group, or leave the matcher out.",
        ));
    }
    value_branch(hook, branch)
}

/// Tools of agents that are not modelled, whose names get copied into matchers. An MCP server may have one too.
const STRANGERS: [(&str, &str); 7] = [
    ("edit_file", "Edit"),
    ("run_command", "Bash"),
    ("execute_command", "Bash"),
    ("write_to_file", "Write"),
    ("replace_file_content", "Edit"),
    ("multi_replace_file_content", "Edit"),
    ("replace_in_file", "Edit"),
];

/// What a name means on any host: the common names of its tool.
fn meaning(name: &str) -> Option<&'static [String]> {
    let tools = || Host::ALL.into_iter().flat_map(Host::tools);
    let known = tools()
        .find(|tool| tool.name == name)
        .or_else(|| host::tool(name))
        .or_else(|| host::retired_tool(name).flatten());
    known.map(|tool| tool.like.as_slice())
}

fn tool_branch(project: &Project, hook: &Hook, branch: &Branch) -> Option<Dead> {
    let (event, host) = (hook.event, hook.host());
    if event.tools().iter().any(|tool| branch.matcher.matches(&tool.name)) {
        return None;
    }
    let text = branch.text.trim_start_matches('^');
    if text.starts_with("mcp__") && host != Host::Codex {
        let (form, any) =
            (host.mcp_name("server", "tool"), host.mcp_name("SERVER", "TOOL").replace("TOOL", ".*"));
        let dead =
            Dead::new(Error, format!("an MCP tool is named `{form}` there"), format!("Write `{any}`."));
        return Some(dead.beside((!hook.matcher.matches(&event.any_mcp_tool())).then_some(Note)));
    }
    if text.starts_with("mcp__") {
        if host.facts().mcp_drops_hyphens && text.contains('-') && !text.contains(['[', '(', '?']) {
            let why = "a `-` in the name of an MCP server or tool becomes `_` there";
            return Some(Dead::new(Error, why, format!("Write `{}`.", text.replace('-', "_"))));
        }
        return mcp_branch(project, branch);
    }
    if let Some(dead) = other_grammar(text).filter(|_| !event.mcp) {
        return Some(Dead {
            help: "Name the tool in the matcher, and test its input in the script.".into(),
            ..dead
        });
    }
    let bare = text.trim_start_matches(".*").trim_end_matches(".*");
    if let Some((_, like)) = STRANGERS.iter().find(|(name, _)| *name == bare)
        && let Some(twin) = event.tool_like(like)
    {
        let dead = Dead::new(
            Warning,
            format!("that tool is named `{}` there", twin.name),
            format!("Write `{}`.", twin.name),
        );
        return Some(dead.beside((!hook.matcher.matches(&twin.name)).then_some(Warning)));
    }
    let is_miscased = |tool: &&Tool| {
        tool.is("Bash") && branch.name().is_none() && branch.matcher.matches(&tool.name.to_lowercase())
    };
    if let Some(own) = event.tools().iter().find(is_miscased) {
        let dead = Dead::new(
            Warning,
            format!("the tool is named `{}` there", own.name),
            format!("Write `{}`.", own.name),
        );
        return Some(dead.beside((!hook.matcher.matches(&own.name)).then_some(Warning)));
    }
    let name = branch.name()?;
    let words: Vec<&str> = name.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    if words != [name] && words.iter().all(|word| meaning(word).is_some()) {
        return Some(Dead::new(
            Error,
            "spaces and commas are literal there",
            "Divide the names with `|` alone.",
        ));
    }
    if let Some(own) = event.tools().iter().find(|tool| tool.names().any(|own| same_letters(own, name))) {
        return Some(Dead::slip(name, &own.name, format!("the tool is named `{}` there", own.name), Error));
    }
    let like = meaning(name).or_else(|| (name == "exec_command").then(|| meaning("Bash")).flatten())?;
    let twin: Option<&Tool> = like.iter().find_map(|like| event.tools().iter().find(|tool| tool.is(like)));
    Some(match twin {
        Some(twin) => {
            let dead = Dead::new(
                Error,
                format!("that tool is named `{}` there", twin.name),
                format!("Write `{}`.", twin.name),
            );
            dead.beside((!hook.matcher.matches(&twin.name)).then_some(Warning))
        }
        None if like.iter().any(|like| like == "Read") && !event.mcp => {
            Dead::new(Error, "files are read through the shell there", "Judge the command in a `Bash` hook.")
                .beside(Some(Note))
        }
        None => Dead::new(
            Warning,
            format!("{} has no tool of that name", host.release()),
            "`hookproof tools` lists the names.",
        )
        .beside(None),
    })
}

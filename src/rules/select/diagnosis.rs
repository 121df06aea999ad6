//! Whether anything that could exist fits a branch of a matcher, and if not, why.

use super::branches::{Branch, branches, is_name_char};
use super::mcp_names::{could_be_mcp, mcp_branch};
use super::names::{looks_like_a_name, nearest, same_letters};
use super::values::{agent_branch, value_branch, watch_branch};
use crate::host::{self, Rule};
use crate::interpreter::{Act, Mode, World};
use crate::policy::Severity::{self, Error, Note, Warning};
use crate::probe::baseline;
use crate::rules::{Fix, Project};
use crate::settings::{Hook, McpServer};
use crate::source::Loc;

#[derive(Clone)]
pub struct Dead {
    /// A clause: "tool names are case-sensitive".
    pub why: String,
    pub help: String,
    /// When it is the whole matcher.
    pub alone: Severity,
    /// When other branches are live. None when it is then worth no word.
    pub beside: Option<Severity>,
    /// The name that was meant, when only case or punctuation differs.
    pub certain: Option<String>,
    pub related: Option<(Loc, String)>,
}

impl Dead {
    pub fn new(alone: Severity, why: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            help: help.into(),
            alone,
            beside: Some(Warning),
            certain: None,
            related: None,
        }
    }

    pub fn beside(self, beside: Option<Severity>) -> Self {
        Self { beside, ..self }
    }

    pub fn slip(name: &str, meant: &str, why: impl Into<String>, severity: Severity) -> Self {
        Self {
            certain: same_letters(name, meant).then(|| meant.to_owned()),
            ..Self::new(severity, why, format!("Write `{meant}`."))
        }
    }

    pub fn at_server(self, server: &McpServer) -> Self {
        Self { related: Some((server.loc.clone(), "the server is declared here".into())), ..self }
    }
}

/// Each branch of a valid matcher, with what is wrong with it.
pub fn diagnose(project: &Project, hook: &Hook) -> Vec<(Branch, Option<Dead>)> {
    let judge = |branch: &Branch| match hook.event.matcher.as_deref() {
        _ if branch.matcher.error().is_some() || branch.matcher.is_beyond_us() => None,
        _ if !hook.host().is_claude() => super::other_hosts::judge(project, hook, branch),
        Some("tool_name") if hook.event.values.is_empty() => {
            tool_branch(project, branch).map(|dead| expected_in_full(project, hook, branch).unwrap_or(dead))
        }
        Some("agent_type") => agent_branch(project, hook, branch),
        Some("file_path") => watch_branch(project, branch),
        _ => value_branch(hook, branch),
    };
    let branches = branches(&hook.matcher, hook.event).into_iter();
    branches.map(|branch| (judge(&branch), branch)).map(|(dead, branch)| (branch, dead)).collect()
}

/// Puts right every name whose case is wrong, when that is all there is to do.
pub fn respell(loc: &Loc, dead: &[(&Branch, &Dead)]) -> Option<Fix> {
    let meant = |word: &str| {
        dead.iter().find(|(branch, _)| branch.name() == Some(word)).and_then(|(_, dead)| dead.certain.clone())
    };
    let pieces = loc.text().split_inclusive(|c| !is_name_char(c)).map(|piece| {
        let word = piece.trim_end_matches(|c| !is_name_char(c));
        meant(word).map_or_else(|| piece.to_owned(), |meant| piece.replacen(word, &meant, 1))
    });
    let text: String = pieces.collect();
    (text != loc.text()).then(|| Fix::Replace(vec![(loc.clone(), text)]))
}

fn tool_branch(project: &Project, branch: &Branch) -> Option<Dead> {
    if host::tools().iter().any(|tool| branch.matcher.matches(&tool.name)) {
        return None;
    }
    if branch.text.starts_with("MCP:") {
        let help = "Name the tool as `mcp__server__tool` beside it.";
        return Some(Dead::new(Warning, "`MCP:` is another agent's spelling", help).beside(None));
    }
    let lead = lead(&branch.text);
    // An MCP tool could be called `Bash_git`, but nobody means that.
    if (host::tool(lead).is_some() || host::retired_tool(lead).is_some() || !could_be_mcp(branch))
        && let Some(dead) = other_grammar(&branch.text)
    {
        return Some(dead);
    }
    let name = branch.name().filter(|name| !name.starts_with("mcp__"));
    match name {
        // In a regex, a word may be part of an MCP tool's name.
        Some(name)
            if branch.matcher.is_regex() && !looks_like_a_name(name) && builtin_slip(name).is_none() =>
        {
            mcp_branch(project, branch)
        }
        Some(name) => Some(wrong_name(project, name)),
        None => builtin_pattern(branch.text.trim_start_matches('^')).or_else(|| mcp_branch(project, branch)),
    }
}

/// A bare word in a list of exact names, where the script itself looks for it at the end of an MCP tool's name.
fn expected_in_full(project: &Project, hook: &Hook, branch: &Branch) -> Option<Dead> {
    let name = branch
        .name()
        .filter(|name| !branch.matcher.is_regex() && name.contains('_') && !name.starts_with("mcp"))?;
    let full = host::mcp_name(None, "some-server", name);
    let answer = project.run_in(
        hook,
        &baseline::call(hook.event, &full, project.dir),
        &World::past_launch_faults(),
        Mode::Likely,
    );
    let test = answer.outcomes.first()?.last(|act| {
        matches!(act, Act::Test { pattern, subject, result: true } if **subject == *full && pattern.source.contains(name))
    })?;
    let why = "an MCP tool is matched by its full name, and a list of plain words is exact";
    let dead = Dead::new(Error, why, format!("Write `mcp__.*__{name}`."));
    Some(Dead { related: Some((test.loc.clone(), "the script expects it".into())), ..dead })
}

/// The name that the text starts with.
fn lead(text: &str) -> &str {
    text.split(|c| !is_name_char(c)).next().unwrap_or("")
}

/// A permission rule, expression or file pattern in place of a tool's name.
pub fn other_grammar(text: &str) -> Option<Dead> {
    let is_tool = |name: &str| host::tool(name).is_some() || host::retired_tool(name).is_some();
    let lead = lead(text);
    let rest = text.get(lead.len()..).unwrap_or("");
    let help = |tool: &str, rule: &str| {
        // An `if` is no regex.
        let rule = rule.replace(".*", "*").replace("\\s+", " ").replace("\\.", ".");
        if rule.matches(')').count() > 1 && !rule.contains('|') {
            return format!(
                "Make the matcher `{tool}`, with one copy of the handler for each rule, which goes in its `if`."
            );
        }
        let each = if rule.contains('|') { ", one handler for each alternative" } else { "" };
        format!("Make the matcher `{tool}`, and put `\"if\": \"{rule}\"` on the handler{each}.")
    };
    let general =
        || "Name the tools in the matcher, and filter with the handler's `if` or in the script.".to_owned();
    let (what, help) = if is_tool(lead) && rest.starts_with('(') && !rest.starts_with("(?") {
        ("a permission rule", if rest.ends_with(')') { help(lead, text) } else { general() })
    } else if let Some(argument) = rest.strip_prefix(':').filter(|_| is_tool(lead)) {
        ("a filter on the input", help(lead, &format!("{lead}({argument})")))
    } else if lead == "Bash" && rest.starts_with(".*") {
        ("a filter on the command", general())
    } else if text.starts_with("mcp__") {
        return None;
    } else if ["==", "&&", " AND ", "tool_input", "tools:", "tool:"].iter().any(|sign| text.contains(sign)) {
        ("an expression", general())
    } else if text.contains("\\.") || text.contains("*.") || text.contains('/') {
        ("a file pattern", help("Edit", "Edit(*.ts)"))
    } else {
        return None;
    };
    Some(Dead::new(
        Error,
        format!("it reads as {what}, and a matcher is compared with the tool's name alone"),
        help,
    ))
}

pub fn explain_invalid(text: &str) -> Option<String> {
    other_grammar(text).map(|dead| dead.help)
}

fn builtin_slip(name: &str) -> Option<&'static str> {
    nearest(name, host::tools().iter().flat_map(host::Tool::names))
}

fn wrong_name(project: &Project, name: &str) -> Dead {
    if let Some(successor) = host::retired_tool(name) {
        let help = successor.map_or("Remove it.".into(), |tool| format!("`{}` does its job now.", tool.name));
        return Dead::new(
            Error,
            format!("Claude Code {} has no `{name}` tool any more", host::VERSION),
            help,
        )
        .beside(Some(Note));
    }
    let slip = builtin_slip(name);
    if host::is_foreign_tool(name) {
        return Dead::new(
            Warning,
            format!("`{name}` is another agent's tool"),
            "Name Claude Code's tool beside it.",
        )
        .beside(None);
    }
    if name.contains([' ', ',']) {
        let why = "a space divides no names, and in a regex a comma does not either";
        let words: Vec<&str> = name.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        if words.iter().all(|word| host::tool(word).is_some() || host::retired_tool(word).is_some()) {
            return Dead::new(Error, why, format!("Write `{}`, with no spaces.", words.join("|")));
        }
        let help = format!(
            "For a command, make the matcher `Bash` and put `\"if\": \"Bash({} *)\"` on the handler.",
            name.trim()
        );
        return Dead::new(Error, "a matcher is compared with the tool's name alone", help);
    }
    match slip {
        Some(meant) if same_letters(name, meant) => {
            return Dead::slip(name, meant, "tool names are case-sensitive", Error);
        }
        Some(meant) => return Dead::slip(name, meant, "no tool has that name", Warning),
        None => {}
    }
    if let Some(tool) =
        project.registry.mcp_tools().find(|tool| tool.name == name || same_letters(&tool.host_name, name))
    {
        let dead = Dead::new(
            Error,
            "an MCP tool is matched by its full name",
            format!("Write `{}`.", tool.host_name),
        );
        return Dead { related: Some((tool.loc.clone(), "the tool is declared here".into())), ..dead };
    }
    let listing = "`hookproof tools` lists the names.";
    match name {
        "all" | "All" | "any" | "Any" => {
            Dead::new(Error, "no tool has that name", "Write `*` for every tool.")
        }
        _ if name.starts_with("mcp") => {
            Dead::new(Error, "MCP tools are named `mcp__server__tool`, with two underscores", listing)
        }
        _ if looks_like_a_name(name) => {
            Dead::new(Warning, format!("Claude Code {} has no tool of that name", host::VERSION), listing)
        }
        _ => Dead::new(Error, "no tool has that name", listing).beside(Some(Note)),
    }
}

/// A pattern that is clearly about a built-in tool, which it misses.
fn builtin_pattern(text: &str) -> Option<Dead> {
    let stem = text.trim_end_matches(['$', '*', '.', '+']);
    if host::retired_tool(stem).is_some() {
        let why = format!("Claude Code {} has no `{stem}` tool any more", host::VERSION);
        return Some(Dead::new(Warning, why, "`hookproof tools` lists the names.").beside(Some(Note)));
    }
    let meant = builtin_slip(stem).filter(|meant| stem.eq_ignore_ascii_case(meant))?;
    Some(Dead::new(Warning, "tool names are case-sensitive", format!("Write `{meant}`.")))
}

/// Whether this rule, moved to `if`, would fire as it reads.
pub fn as_condition(text: &str) -> Option<Rule> {
    let rule = Rule::parse(text);
    (host::tool(&rule.tool).is_some() && text.ends_with(')') && super::dead_condition::fault(&rule).is_none())
        .then_some(rule)
}

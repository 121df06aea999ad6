//! An `if` that never fires for the calls that it describes.

use super::dead_matcher::is_dead;
use super::names::{is_system_folder, looks_like_a_name, nearest, same_letters, short};
use crate::host::{self, Capability};
use crate::policy::Severity::{self, Error, Warning};
use crate::rules::{Finding, Project, Rule};
use crate::settings::Hook;

pub const RULE: Rule = rule!("dead-condition", check);

const ONE_EACH: &str = "Give each rule its own handler, or drop `if` and test the payload in the script.";

/// How sure, why, and what to do.
type Fault = (Severity, String, String);

fn check(project: &Project) -> Vec<Finding> {
    let report = |hook: &Hook| {
        let rule = hook.condition.as_ref()?;
        let (severity, why, help) =
            wrong_event(hook).or_else(|| fault(rule)).or_else(|| in_context(project, hook, rule))?;
        let message = format!("the condition `{}` never fires as it reads: {why}", short(&rule.text));
        let finding = Finding::new(severity, &hook.fields.value("if")?, message).help(help);
        Some(finding.related(&hook.loc, "this hook is skipped").key(format!(
            "{} {}",
            rule.text,
            hook.label()
        )))
    };
    project.settings.hooks.iter().filter_map(report).collect()
}

fn found(severity: Severity, why: impl Into<String>, help: impl Into<String>) -> Option<Fault> {
    Some((severity, why.into(), help.into()))
}

fn wrong_event(hook: &Hook) -> Option<Fault> {
    let why = format!("{} has no tool call to test", hook.event);
    found(Error, why, "Remove `if`, and test the payload in the script.").filter(|_| !hook.event.is_tool())
}

/// What is wrong with the rule wherever it stands.
pub(super) fn fault(rule: &host::Rule) -> Option<Fault> {
    let specifier = rule.specifier.as_deref().unwrap_or("");
    if joins_rules(&rule.text) {
        return found(Error, "`if` takes one rule, not a list", ONE_EACH);
    }
    match host::tool(&rule.tool) {
        None => wrong_tool(rule),
        Some(_) if specifier.is_empty() => None,
        Some(_) if !rule.specifier_is_read() => {
            let help = format!("Write `{}` alone, and test the input in the script.", rule.tool);
            found(Error, format!("`if` does not look at the input of `{}`", rule.tool), help)
        }
        Some(tool)
            if specifier.split_once(':').is_some_and(|(field, _)| {
                tool.optional.iter().any(|known| known == field && known != "timeout")
            }) =>
        {
            found(
                Error,
                "`if` cannot test a field of the input by name",
                "Drop `if`, and test the input in the script.",
            )
        }
        Some(tool) if tool.can(Capability::Shell) => wrong_command(specifier.trim()),
        Some(_) if matches!(rule.tool.as_str(), "Grep" | "Glob") => None,
        Some(_) => wrong_path(specifier),
    }
}

/// `Bash(a)|Bash(b)`, `Edit|Write`, `Edit(a), Write(a)`.
pub(super) fn joins_rules(text: &str) -> bool {
    let is_tool = |name: &str| host::tool(name).is_some() || host::retired_tool(name).is_some();
    let name_of = |rule: &str| rule.split('(').next().unwrap_or(rule).to_owned();
    let joined = text.split(')').skip(1).any(|rest| {
        let words =
            rest.split(['|', ',', ' ', '&']).find(|word| !matches!(*word, "" | "or" | "OR" | "and" | "AND"));
        words.is_some_and(|next| is_tool(&name_of(next)))
    });
    let head = name_of(text);
    joined || (head.contains(['|', ',']) && head.split(['|', ',']).any(|name| is_tool(name.trim())))
}

fn wrong_tool(rule: &host::Rule) -> Option<Fault> {
    let name = rule.tool.as_str();
    let names = host::tools().iter().flat_map(host::Tool::names);
    match host::mcp_parts(name) {
        Some((_, Some(tool))) if !tool.is_empty() && !name.contains('*') => {
            let help = "Name the tool alone, and test the input in the script.";
            found(Error, "`if` does not look at the input of an MCP tool", help)
                .filter(|_| rule.specifier.is_some())
        }
        Some(_) => found(
            Error,
            "`if` takes an MCP tool's full name, with no wildcard",
            "Remove `if`, and use a matcher such as `mcp__server__.*`.",
        ),
        None if host::retired_tool(name).is_some() => found(
            Error,
            format!("Claude Code {} has no `{name}` tool any more", host::VERSION),
            "Remove this handler, or name a tool that exists.",
        ),
        None => match nearest(name, names) {
            _ if name.starts_with('!') => {
                found(Error, "`if` has no negation", "Drop `if`, and test the payload in the script.")
            }
            Some(meant) => {
                let severity = if same_letters(name, meant) { Error } else { Warning };
                found(
                    severity,
                    format!("no tool is named `{name}`"),
                    format!("Write `{meant}`, with no space around it."),
                )
            }
            None if looks_like_a_name(name) => found(
                Warning,
                format!("Claude Code {} has no tool named `{name}`", host::VERSION),
                "`hookproof tools` lists the names.",
            ),
            None => found(
                Error,
                "it is not a rule of the form `Tool(pattern)`",
                "Write one rule, such as `Bash(git push *)` or `Edit(*.ts)`.",
            ),
        },
    }
}

pub(super) fn has_braces(pattern: &str) -> bool {
    pattern
        .split('{')
        .skip(1)
        .any(|rest| rest.split_once('}').is_some_and(|(inside, _)| inside.contains(',')))
}

/// Such a pattern still fires on commands that the host cannot parse, and on quoted text that spells it.
fn wrong_command(pattern: &str) -> Option<Fault> {
    let star = "The only wildcard is `*`: write `Bash(git push *)`.";
    let second = pattern.split(' ').nth(1).unwrap_or("");
    let subcommand_regex = second
        .strip_suffix(".*")
        .is_some_and(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase()))
        && ["git ", "gh ", "npm ", "docker ", "kubectl ", "terraform ", "cargo ", "helm "]
            .iter()
            .any(|program| pattern.starts_with(program));
    match pattern {
        _ if pattern.contains(['"', '\'']) => None,
        _ if pattern.contains('|') => found(
            Error,
            "`|` is a literal character there, and each command of a pipeline is tested alone",
            ONE_EACH,
        ),
        _ if pattern.contains("&&") => {
            found(Error, "each command of a chain is tested alone", "Describe one command.")
        }
        _ if pattern.contains(" > ") || pattern.contains(">>") => found(
            Warning,
            "redirections are removed before the test",
            "Drop `if`, and test the command in the script.",
        ),
        _ if has_braces(pattern) => found(Error, "braces are literal characters there", ONE_EACH),
        _ if pattern.starts_with('!') => {
            found(Error, "`if` has no negation", "Drop `if`, and test the command in the script.")
        }
        _ if pattern.starts_with("command=") => {
            found(Error, "the pattern is compared with the command itself", star)
        }
        _ if pattern.starts_with("command:") => {
            found(Error, "the pattern is compared with the command itself", "Remove `command:`.")
        }
        _ if pattern.starts_with(['^', ':'])
            || pattern.starts_with(".*")
            || pattern.contains("\\s")
            || pattern.contains("\\b") =>
        {
            found(Error, "it is a wildcard pattern, not a regex", star)
        }
        _ if subcommand_regex => found(Warning, "the dot in `.*` is a literal character there", star),
        _ if pattern.contains(":* ") => found(Warning, "`:*` means \"any arguments\" only at the end", star),
        _ if pattern.strip_suffix(":*").is_some_and(|stem| stem.contains('*')) => found(
            Warning,
            "before a closing `:*`, a `*` is a literal character",
            "End the pattern with ` *` in place of `:*`.",
        ),
        _ => None,
    }
}

fn wrong_path(pattern: &str) -> Option<Fault> {
    match pattern {
        _ if pattern.contains('|') => found(Error, "`|` is a literal character in a path pattern", ONE_EACH),
        _ if has_braces(pattern) => found(Error, "braces are literal characters in a path pattern", ONE_EACH),
        _ if pattern.contains(",*") || pattern.contains(", ") => {
            found(Warning, "a comma is a literal character in a path pattern", ONE_EACH)
        }
        _ if pattern.starts_with('!') => {
            found(Error, "`if` has no negation", "Drop `if`, and test the path in the script.")
        }
        _ if pattern.starts_with("../") => {
            found(Error, "a path pattern cannot go up", "Give an absolute path, starting with `//`.")
        }
        _ if pattern.starts_with("file_path:") => {
            found(Error, "the pattern is compared with the path itself", "Remove `file_path:`.")
        }
        _ if pattern.starts_with('$') => found(
            Error,
            "variables are not expanded there",
            "Start the pattern with `/` for the project's root.",
        ),
        _ if pattern.starts_with('^') || pattern.ends_with('$') => found(
            Error,
            "it is a gitignore pattern, not a regex",
            "Write a pattern such as `*.ts` or `src/**`.",
        ),
        _ => None,
    }
}

/// Faults that depend on the matcher, the registry or the project.
fn in_context(project: &Project, hook: &Hook, rule: &host::Rule) -> Option<Fault> {
    let reached =
        hook.matcher.matches(&rule.tool) || (rule.tool == "Bash" && hook.matcher.matches("Monitor"));
    if !reached && !hook.matcher.is_beyond_us() && !is_dead(project, hook) {
        let why =
            format!("the matcher `{}` never delivers a `{}` call", short(hook.matcher.text()), rule.tool);
        return found(
            Error,
            why,
            format!("Add `{}` to the matcher, or name a tool that it matches.", rule.tool),
        );
    }
    let mut listings = project.registry.listings(|server| rule.tool.starts_with(&server.prefix()));
    if let Some((server, listing)) = listings.next()
        && listing.closed
        && listing.tools.iter().all(|tool| tool.host_name != rule.tool)
        && !is_dead(project, hook)
    {
        return found(
            Error,
            format!("the server `{}` has no such tool", server.name),
            "`hookproof tools` lists the names.",
        );
    }
    let pattern = rule
        .specifier
        .as_deref()
        .filter(|_| host::tool(&rule.tool).is_some_and(|tool| !tool.can(Capability::Shell)))?;
    let top = pattern.strip_prefix('/')?.split('/').next()?;
    let fault = found(
        Warning,
        "one leading slash means the project's root",
        format!("Write `/{pattern}` for an absolute path."),
    );
    fault.filter(|_| is_system_folder(top) && !project.tree.is_folder(&project.settings.dir.join(top)))
}

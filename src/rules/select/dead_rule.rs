//! A deny or ask rule that matches no call, or not those that it names.

use super::dead_condition::{has_braces, joins_rules};
use super::names::{is_system_folder, looks_like_a_name, nearest, same_letters, short};
use crate::host::{self, Capability, Event, Payload, Permission, Ruling};
use crate::policy::Severity::{self, Error, Note, Warning};
use crate::routes::catalog;
use crate::rules::{Finding, Fix, Project, Rule};
use crate::settings::is_comment_key;
use crate::source::paths;

pub const RULE: Rule = rule!("dead-rule", check);

struct Fault {
    severity: Severity,
    /// A clause, the same for every rule with this fault.
    why: &'static str,
    mend: Mend,
}

enum Mend {
    /// The rule that was certainly meant.
    Certain(String),
    Likely(String),
    Advice(String),
}

fn certain(why: &'static str, meant: String) -> Option<Fault> {
    Some(Fault { severity: Error, why, mend: Mend::Certain(meant) })
}

fn likely(why: &'static str, meant: String) -> Option<Fault> {
    Some(Fault { severity: Warning, why, mend: Mend::Likely(meant) })
}

fn advise(severity: Severity, why: &'static str, advice: &str) -> Option<Fault> {
    Some(Fault { severity, why, mend: Mend::Advice(advice.into()) })
}

/// One finding for each fault in a file, since its author had one syntax in mind.
fn check(project: &Project) -> Vec<Finding> {
    // A launch in code repeats the rules of its project.
    let own = |rule: &&Permission| project.launch.is_none() || paths::extension(rule.loc.path()) != "json";
    let rules = project.settings.permissions.iter().filter(|rule| rule.ruling != Ruling::Allow).filter(own);
    let mut dead: Vec<(&Permission, Fault)> = rules
        .filter_map(|rule| Some((rule, fault(project, &rule.rule)?)))
        .filter(|(rule, fault)| !is_made_up_for(project, rule, fault))
        .collect();
    dead.sort_by_key(|(rule, fault)| (rule.loc.path(), fault.why, &rule.loc));
    dead.chunk_by(|a, b| a.0.loc.path() == b.0.loc.path() && a.1.why == b.1.why).filter_map(report).collect()
}

fn report(dead: &[(&Permission, Fault)]) -> Option<Finding> {
    let ((first, fault), rest) = dead.split_first()?;
    let effect = if first.ruling == Ruling::Deny { "does not refuse" } else { "does not ask about" };
    let others = match rest.len() {
        0 => String::new(),
        1 => ", nor does 1 more rule".into(),
        count => format!(", nor do {count} more rules"),
    };
    let message = format!("`{}` {effect} what it names{others}: {}", short(&first.rule.text), fault.why);
    let help = match &fault.mend {
        Mend::Certain(meant) | Mend::Likely(meant) => format!("Write `{meant}`."),
        Mend::Advice(advice) => advice.clone(),
    };
    let finding = Finding::new(fault.severity, &first.loc, message).help(help).key(&first.rule.text);
    let finding = rest.iter().fold(finding, |finding, (rule, _)| finding.related(&rule.loc, "the same here"));
    let edit = |(rule, fault): &(&Permission, Fault)| match &fault.mend {
        Mend::Certain(meant) if paths::extension(rule.loc.path()) == "json" => {
            Some((rule.loc.clone(), serde_json::Value::from(meant.as_str()).to_string()))
        }
        _ => None,
    };
    let edits: Vec<_> = dead.iter().filter_map(edit).collect();
    Some(if edits.is_empty() { finding } else { finding.fix(Fix::Replace(edits)) })
}

/// Whether other rules already hold what this one was meant to.
fn is_made_up_for(project: &Project, dead: &Permission, fault: &Fault) -> bool {
    let (Mend::Certain(meant) | Mend::Likely(meant)) = &fault.mend else { return false };
    let meant = host::Rule::parse(meant);
    let holds = |rule: &Permission| rule.ruling >= dead.ruling;
    let mut rules = project.settings.permissions.iter().filter(|rule| holds(rule));
    let sample = |specifier: &str| {
        let subject = match host::tool(&meant.tool)?.can(Capability::Shell) {
            true => specifier
                .replace(":*", " x")
                .replace('*', " x ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            false => {
                let path = specifier.replace("**/", "").replace('*', "x");
                let path = path.strip_prefix('/').unwrap_or(&path);
                path.strip_prefix("~/")
                    .map_or(path.to_owned(), |rest| paths::text(&project.settings.home.join(rest)))
            }
        };
        Some(Payload::about(Event::pre_tool_use(), &meant.tool, &subject, project.dir))
    };
    let call = meant.specifier.as_deref().and_then(sample);
    rules.any(|rule| (&rule.rule.tool, &rule.rule.specifier) == (&meant.tool, &meant.specifier))
        || call.and_then(|call| project.settings.ruling(project.tree, &call)).is_some_and(holds)
}

fn fault(project: &Project, rule: &host::Rule) -> Option<Fault> {
    let text = rule.text.as_str();
    if joins_rules(text) {
        return advise(Error, "an entry holds one rule, not a list", "Give each rule its own entry.");
    }
    let Some(tool) = host::tool(&rule.tool).or_else(|| host::retired_tool(&rule.tool).flatten()) else {
        return if rule.tool.starts_with("mcp__") { mcp_fault(rule) } else { form_fault(rule) };
    };
    let specifier = rule.specifier.as_deref()?;
    if specifier.split_once(':').is_some_and(|(field, _)| tool.optional.iter().any(|known| known == field)) {
        return None;
    }
    match rule.tool.as_str() {
        "Write" | "MultiEdit" | "NotebookEdit" => Some(Fault {
            severity: Warning,
            why: "the host reads path rules only for `Edit` and `Read`, and `Edit` covers every tool that writes",
            mend: path_fault(project, "Edit", specifier)
                .map(|fault| fault.mend)
                .filter(|mend| !matches!(mend, Mend::Advice(_)))
                .unwrap_or_else(|| Mend::Certain(format!("Edit({specifier})"))),
        }),
        "Glob" | "Grep" | "NotebookRead" | "LS" => likely(
            "the host reads path rules only for `Edit` and `Read`, and `Read` covers searches",
            format!("Read({specifier})"),
        ),
        "Edit" | "Read" => path_fault(project, &rule.tool, specifier),
        _ if tool.can(Capability::Shell) => command_fault(&rule.tool, specifier),
        _ => None,
    }
}

/// The text is no rule, or names no tool.
fn form_fault(rule: &host::Rule) -> Option<Fault> {
    let text = rule.text.trim();
    let (name, rest) = text.split_at(text.find(['(', ':']).unwrap_or(text.len()));
    let known = nearest(name, host::tools().iter().flat_map(host::Tool::names));
    let first_word = text.split([' ', ':']).next().unwrap_or(text);
    match known.filter(|known| same_letters(known, name)) {
        _ if text.is_empty() || is_comment_key(first_word) || host::retired_tool(name).is_some() => None,
        // A wildcard over the names of tools.
        _ if rule.tool.contains('*') && host::tools().iter().any(|tool| host::wildcard(text, &tool.name)) => {
            None
        }
        Some(tool) if text != rule.text && name == tool => {
            certain("a space stands outside the rule", text.into())
        }
        Some(tool) if rest.starts_with(':') => likely(
            "a pattern goes in parentheses",
            format!("{tool}({})", rest.trim_start_matches(':').trim()),
        ),
        Some(tool) if name != tool && (rest.is_empty() || rest.ends_with(')')) => {
            let meant = format!("{tool}{rest}");
            match name.trim() == tool {
                true => certain("a space stands before the parenthesis", meant),
                false => certain("tool names are case-sensitive", meant),
            }
        }
        Some(tool) => match rest.rsplit_once(')') {
            Some((inside, after @ ("*" | ":*" | " *"))) => certain(
                "the wildcard stands after the closing parenthesis",
                format!("{tool}{inside}{after})"),
            ),
            Some(_) => advise(Error, "text stands after the closing parenthesis", "End the rule with `)`."),
            None => certain("the parenthesis is never closed", format!("{tool}{rest})")),
        },
        None if let Some(tool) = known.filter(|_| looks_like_a_name(name)) => {
            likely("no tool has that name", format!("{tool}{rest}"))
        }
        None if looks_like_a_name(name) || host::is_foreign_tool(name) => {
            advise(Note, "the host has no tool of that name", "`hookproof tools` lists the names.")
        }
        None if let Some((tool, pattern)) =
            text.split_once(' ').filter(|(tool, _)| host::tool(tool).is_some()) =>
        {
            let tool = if ["Write", "MultiEdit", "NotebookEdit"].contains(&tool) { "Edit" } else { tool };
            let mend = Mend::Likely(format!("{tool}({})", pattern.trim()));
            Some(Fault { severity: Error, why: "a pattern goes in parentheses", mend })
        }
        None if text.contains(' ') || catalog::is_program(first_word) => Some(Fault {
            severity: Error,
            why: "it names no tool",
            mend: Mend::Likely(format!("Bash({} *)", text.trim_end_matches(['*', ':', ' ']))),
        }),
        None if text.contains(['/', '.']) => Some(Fault {
            severity: Error,
            why: "it names no tool",
            mend: Mend::Advice(format!(
                "Write `Read({text})`, which stops reading and editing, or `Edit({text})`."
            )),
        }),
        None => advise(Warning, "no tool has that name", "Write it as `Tool` or `Tool(pattern)`."),
    }
}

fn mcp_fault(rule: &host::Rule) -> Option<Fault> {
    let meant = rule.text.replace(".*", "*");
    certain("it is a wildcard pattern, not a regex", meant).filter(|_| rule.tool.contains(".*"))
}

fn command_fault(tool: &str, pattern: &str) -> Option<Fault> {
    let rule = |pattern: &str| format!("{tool}({pattern})");
    let stem = pattern.strip_suffix(":*");
    let program = pattern.split(' ').next().unwrap_or(pattern);
    let glued = program.trim_end_matches(":*").split_once(':').filter(|(program, _)| !program.contains('*'));
    match pattern {
        _ if pattern.contains(['"', '\'']) => None,
        _ if let Some(command) = pattern.strip_prefix("command:") => {
            certain("the pattern is compared with the command itself", rule(command.trim_start()))
        }
        _ if pattern.starts_with('^')
            || pattern.starts_with("command=")
            || pattern.starts_with(".*")
            || pattern.contains("\\s")
            || pattern.contains("\\b") =>
        {
            advise(
                Error,
                "it is a wildcard pattern, not a regex",
                "The only wildcard is `*`: write `Bash(git push *)`.",
            )
        }
        _ if pattern.contains(":* ") || glued.is_some_and(|(program, _)| catalog::is_program(program)) => {
            let spaced = stem.unwrap_or(pattern).replace(":* ", " * ");
            let spaced = if glued.is_some() {
                spaced
                    .split(' ')
                    .enumerate()
                    .map(|(at, word)| if at == 0 { word.replace(':', " ") } else { word.into() })
                    .collect::<Vec<_>>()
                    .join(" ")
            } else {
                spaced
            };
            likely(
                "a colon is a literal character, except in a closing `:*`",
                rule(&(spaced + stem.map_or("", |_| " *"))),
            )
        }
        _ if let Some(stem) = stem.filter(|stem| stem.contains('*')) => likely(
            "before a closing `:*`, a `*` is a literal character",
            rule(&format!("{}*", stem.trim_start_matches(':').trim_end_matches('*'))),
        ),
        _ if is_alternation(pattern) => {
            advise(Warning, "`|` is a literal character there", "Give each command its own rule.")
        }
        _ if pattern.starts_with('>') || pattern.contains(" > ") || pattern.contains(" >> ") => advise(
            Warning,
            "redirections are removed before the test",
            "Deny the file, as in `Edit(//etc/**)`: that stops a redirection into it too.",
        ),
        _ if is_flag_without_operand(pattern) => Some(Fault {
            severity: Note,
            why: "with no wildcard it matches that exact command, and none with a further argument",
            mend: Mend::Likely(rule(&format!("{pattern} *"))),
        }),
        _ => None,
    }
}

/// `touch *|rm *`, as opposed to the pipeline `curl *|sh`.
fn is_alternation(pattern: &str) -> bool {
    let is_command = |part: &str| {
        let program = part.split([' ', ':', '*']).next().unwrap_or(part);
        part.ends_with('*') && catalog::is_program(program) && !catalog::is_interpreter(program)
    };
    pattern.contains('|') && pattern.split('|').all(is_command)
}

fn is_flag_without_operand(pattern: &str) -> bool {
    !pattern.contains('*') && pattern.rsplit_once(' ').is_some_and(|(_, last)| last.starts_with('-'))
}

fn path_fault(project: &Project, tool: &str, pattern: &str) -> Option<Fault> {
    const ONE_EACH: &str = "Give each pattern its own rule.";
    let rule = |pattern: &str| format!("{tool}({pattern})");
    let after = |names: [&str; 2]| names.into_iter().find_map(|name| pattern.strip_prefix(name));
    let top = pattern.strip_prefix('/').and_then(|rest| rest.split('/').next());
    match pattern {
        _ if let Some(rest) = after(["$HOME/", "${HOME}/"]) => {
            certain("variables are not expanded there", rule(&format!("~/{rest}")))
        }
        _ if let Some(rest) = after(["$CLAUDE_PROJECT_DIR/", "${CLAUDE_PROJECT_DIR}/"]) => {
            certain("variables are not expanded there", rule(&format!("./{rest}")))
        }
        _ if let Some(path) = pattern.strip_prefix("file_path:") => {
            certain("the pattern is compared with the path itself", rule(path.trim_start()))
        }
        _ if let Some(stem) = pattern.strip_suffix(":*") => {
            likely("`:*` is for commands, and literal in a path", rule(&format!("{stem}*")))
        }
        _ if has_braces(pattern) => advise(Error, "braces are literal characters in a path", ONE_EACH),
        _ if pattern.contains('|') => advise(Error, "`|` is a literal character in a path", ONE_EACH),
        _ if pattern.starts_with("../") => advise(
            Warning,
            "a path pattern cannot go up",
            "Start it with `//` for an absolute path, or with `~/`.",
        ),
        _ if top
            .is_some_and(|top| is_system_folder(top) && !project.tree.is_folder(&project.dir.join(top))) =>
        {
            likely("one leading slash is not the machine's root", rule(&format!("/{pattern}")))
        }
        _ => None,
    }
}

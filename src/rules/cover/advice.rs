//! Wording that the rules about routes share.

use super::{code, list};
use crate::host::{Payload, Verdict};
use crate::policy::Severity;
use crate::probe::Witness;
use crate::probe::cover::{Mend, Unread};
use crate::rules::{Finding, Project};
use crate::source::{Loc, paths};
use crate::syntax::Language;
use crate::syntax::regex::{Dialect, Pattern};
use crate::syntax::shell;

/// What the guard does with the witness: "refuses", "can refuse" or "asks before".
pub fn refuses(witness: &Witness) -> &'static str {
    match (witness.outcome().verdict() == Verdict::Ask, witness.answer.always_refuses()) {
        (true, true) => "asks before",
        (true, false) => "can ask before",
        (false, true) => "refuses",
        (false, false) => "can refuse",
    }
}

/// ", unless `x` refuses it", or nothing.
pub fn unless(unread: &[Unread]) -> String {
    let names: Vec<String> = unread.iter().map(|hook| code(&hook.name)).collect();
    if names.is_empty() { String::new() } else { format!(", unless {} refuses it", names.join(" or ")) }
}

/// Points at each hook that could not be read.
pub fn with_unread(finding: Finding, unread: &[Unread]) -> Finding {
    unread
        .iter()
        .fold(finding, |finding, hook| finding.related(&hook.loc, "cannot be analysed, and sees the call"))
}

/// A finding whose call meets a hook that cannot be read says so, and is at most a warning.
pub fn beside_unread(project: &Project, payload: &Payload, mut finding: Finding) -> Finding {
    let unread = project.unread(payload);
    if !unread.is_empty() {
        finding.message += &unless(&unread);
        finding.severity = finding.severity.min(Severity::Warning);
        let declare = "If that other hook only observes, or refuses this, say so in a `[[declared-hook]]`.";
        finding.help = Some(finding.help.map_or(declare.into(), |help| format!("{help}\n{declare}")));
    }
    with_unread(finding, &unread)
}

/// Each test in the guard's own language, on a line of its own.
pub fn tests(mends: &[Mend]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let is_first =
        |(at, mend): &(usize, &Mend)| mends[..*at].iter().all(|earlier| earlier.pattern != mend.pattern);
    let distinct = || mends.iter().enumerate().filter(is_first).map(|(_, mend)| mend);
    for mend in distinct() {
        let loc = mend.listed.as_ref().unwrap_or(&mend.loc);
        let line = format!("line {} of {}", loc.line(), paths::name(loc.path()));
        let is_negated =
            ["not ", "if ! ", "(!", "&& !", "|| !"].iter().any(|word| loc.line_text().contains(word));
        let negation = if is_negated { ", keeping its negation" } else { "" };
        let place = match (mend.replaces, mend.is_gate) {
            _ if mend.listed.is_some() => {
                format!("as the pattern of a further entry, written like that on {line}")
            }
            // The pattern of a `case` is no place for a regex.
            _ if mend.pattern.dialect == Dialect::Extended && loc.line_text().starts_with('*') => {
                format!("in an `if` with the same refusal, before the `case` that holds {line}")
            }
            (true, _) => format!("in place of the test on {line}{negation}"),
            (false, false) => format!("beside the test on {line}, with the same refusal"),
            (false, true) => format!("before the test on {line}, and followed by the gate's own checks"),
        };
        let lacks_import =
            mend.pattern.dialect == Dialect::Python
                && mend.listed.is_none()
                && !mend.loc.file.text.lines().any(|line| {
                    line.starts_with("import ") && line.split([' ', ',']).any(|word| word == "re")
                });
        let needs = match variable(mend) {
            None if mend.listed.is_none() => ", with `command` holding the whole command",
            _ => "",
        };
        let import = if lacks_import { ", after `import re`" } else { "" };
        lines.push(format!("For {}, {place}{needs}{import}:\n{}", code(&mend.command), test(mend)));
    }
    let (taken, spared) =
        (distinct().map(|mend| mend.checked.0).sum::<usize>(), mends.iter().map(|mend| mend.checked.1).max());
    let subject = if lines.len() > 1 { "These tests match" } else { "This test matches" };
    lines.extend(spared.map(|spared| format!("{subject} all {taken} everyday forms that were tried, and none of {spared} commands that must pass.")));
    lines
}

fn test(mend: &Mend) -> String {
    let source = &mend.pattern.source;
    if let Some(item) = &mend.listed {
        return entry(source, item);
    }
    let variable = variable(mend).unwrap_or_else(|| "command".into());
    match mend.pattern.dialect {
        Dialect::Python => format!("re.search({}, {variable})", python_literal(source)),
        Dialect::JavaScript => format!("{}.test({variable})", javascript_literal(source)),
        // Under `pipefail`, a pipe into `grep -q` fails on a long command.
        _ if mend.loc.file.text.contains("pipefail") => {
            format!("grep -qE {} <<<\"${variable}\"", shell::quote(source))
        }
        _ => format!("printf '%s\\n' \"${variable}\" | grep -qE {}", shell::quote(source)),
    }
}

fn python_literal(source: &str) -> String {
    let quote = if source.contains('"') { "\"\"\"" } else { "\"" };
    format!("r{quote}{source}{quote}")
}

fn javascript_literal(source: &str) -> String {
    format!("/{}/", source.replace('/', "\\/"))
}

/// The pattern as the list's own items are written.
fn entry(source: &str, item: &Loc) -> String {
    let opening =
        item.file.text.get(..item.span.start as usize).and_then(|before| before.chars().next_back());
    match (Language::of_path(item.path()), opening) {
        (Some(Language::Python), _) => python_literal(source),
        (Some(_), Some('/')) => javascript_literal(source),
        (Some(_), _) => serde_json::Value::from(source).to_string(),
        _ if paths::extension(item.path()) == "json" => serde_json::Value::from(source).to_string(),
        (None, Some('\'' | '"')) => shell::quote(source),
        (None, _) => source.to_owned(),
    }
}

/// The name under which the script keeps the command: that in the old test, or else the one that gets the field.
fn variable(mend: &Mend) -> Option<String> {
    let named = |pattern: &str, text: &str| {
        let found = Pattern::new(Dialect::Python, pattern).find_at(text, 0).ok()??;
        Some(text.get(found.get(1)?.clone()?)?.to_owned())
    };
    let used = match mend.pattern.dialect {
        Dialect::Extended => r"(?i)\$\{?(\w*(?:cmd|command)(?:_\w+)?)\b",
        _ => r"(?:[(,]\s*|\bin )((?:[a-z]\w*)?(?:[cC]md|[cC]ommand)(?:_[a-z]+)?)\s*[,):]",
    };
    let assigned = r#"(\w+)(?::\s*\w+)?\s*=[^=].*(?:\.|["'_])command\b"#;
    let text = &mend.loc.file.text;
    let lines = || text.lines().filter(|line| !line.trim_start().starts_with(['#', '/', '*']));
    // The old test may be on a copy that the script has stripped of quoted text.
    let tested = r"(?:\.test\(|\bre\.(?:search|match)\(.*,\s*)([a-z]\w*)\s*\)";
    let is_flag = |name: &str| ["is_", "has_"].iter().any(|start| name.to_lowercase().starts_with(start));
    let named = |pattern: &str, line: &str| {
        named(pattern, line).filter(|name| !text.contains(&format!("{name}(")) && !is_flag(name))
    };
    named(used, mend.loc.line_text())
        .or_else(|| named(tested, mend.loc.text()))
        .or_else(|| {
            lines()
                .filter(|line| line.contains("command") && !line.contains("split("))
                .find_map(|line| named(assigned, line))
        })
        .or_else(|| lines().find_map(|line| named(used, line)))
        .filter(|name| mend.pattern.dialect == Dialect::Extended || is_in_scope(name, &mend.loc))
}

/// Whether the function round `loc`, or the top of its file, has named the variable by then.
fn is_in_scope(name: &str, loc: &Loc) -> bool {
    let lines: Vec<&str> = loc.file.text.lines().take(loc.line()).collect();
    let is_top = |line: &str| !line.starts_with(char::is_whitespace) && !line.is_empty();
    let start = lines.iter().rposition(|line| is_top(line)).unwrap_or(0);
    let mut visible = lines.iter().enumerate().filter(|(at, line)| {
        *at >= start || is_top(line) && !line.contains("def ") && !line.contains("function ")
    });
    visible.any(|(_, line)| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name))
}

/// The commands in backticks, as a list that ends "and 3 more" past `most`.
pub fn commands<'c>(all: impl Iterator<Item = &'c str>, most: usize) -> String {
    // Two rules may each refuse the same command.
    let all = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(all.map(code)));
    if all.len() > most { super::listed(&all, most) } else { list(&all) }
}

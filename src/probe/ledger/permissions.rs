//! A call for each deny and ask rule.

use super::polish::{plainly, retyped};
use crate::host::{self, Capability, Payload, Permission, Ruling};
use crate::probe::{Prober, baseline};
use crate::source::paths;

pub struct RuleEntry<'a> {
    pub permission: &'a Permission,
    /// A call of each tool that the rule refuses. Empty when it refuses none that it seems to name.
    pub witnesses: Vec<Payload>,
}

impl<'a> Prober<'a> {
    /// The deny and ask rules in force.
    pub fn rule_entries(&self) -> Vec<RuleEntry<'a>> {
        let rules = self.settings.permissions.iter().filter(|rule| rule.ruling != Ruling::Allow);
        let mut entries: Vec<RuleEntry> = rules
            .map(|permission| RuleEntry { permission, witnesses: self.refused_by(permission) })
            .collect();
        entries.sort_by_key(|entry| &entry.permission.loc);
        entries
    }

    pub fn refused_by(&self, permission: &Permission) -> Vec<Payload> {
        let resolve = |path: &std::path::Path| path.to_owned();
        let places = host::Places { project: self.dir, home: &self.settings.home, resolve: &resolve };
        let refuses =
            |call: &Payload| host::ruling(std::slice::from_ref(permission), call, &places).is_some();
        let first = |tool: String| {
            let calls = self.calls_like(permission, &tool).into_iter();
            let call = calls.flat_map(|call| [plainly(&call), call]).find(refuses)?;
            Some(retyped(call, &|call| Some(call.clone()).filter(refuses), |call| call))
        };
        tools_of(permission).into_iter().filter_map(first).collect()
    }

    fn calls_like(&self, permission: &Permission, tool: &str) -> Vec<Payload> {
        let base = baseline::call(self.settings.host.before_tool(), tool, self.dir);
        let Some(specifier) = permission.rule.specifier.as_deref() else { return vec![base] };
        let filled = specifier.trim_end_matches(":*").trim_end_matches(" *").replace('*', "example");
        let mut calls = Vec::new();
        if base.command().is_some() {
            calls.extend(baseline::described(&permission.rule, base.event, self.dir));
            calls.push(base.with_command(&filled));
            calls.push(base.with_command(specifier.replace('*', "example")));
        }
        if let Some(field) = base.builtin().and_then(host::Tool::path_field) {
            let (root, rest) = match specifier.as_bytes() {
                [b'/', b'/', ..] => ("/".as_ref(), &specifier[2..]),
                [b'~', b'/', ..] => (self.settings.home.as_path(), &specifier[2..]),
                [b'/', ..] => (permission.root.as_path(), &specifier[1..]),
                _ => (self.dir, specifier),
            };
            calls.extend(files_like(rest).map(|file| {
                base.with(&format!("tool_input.{field}"), paths::text(&paths::join(root, &file)))
            }));
        }
        if let Some(field) = base.builtin().and_then(|tool| tool.subject.as_ref()) {
            let host = filled.strip_prefix("domain:").map(|host| format!("https://{host}/"));
            calls.push(base.with(&format!("tool_input.{field}"), host.unwrap_or(filled.clone())));
        } else if let Some(field) = base.fields().first() {
            calls.push(base.with(&field.path, filled.as_str()));
        }
        if let Some((name, value)) = specifier.replace('*', "example").split_once(':')
            && base.builtin().is_none_or(|tool| tool.has_field(name))
        {
            let value = serde_json::from_str(value).unwrap_or_else(|_| serde_json::Value::from(value));
            calls.push(base.with(&format!("tool_input.{name}"), value));
        }
        calls
    }
}

/// The tools that a rule names. One about editing a path is about every tool that writes files.
fn tools_of(Permission { rule, .. }: &Permission) -> Vec<String> {
    let builtin = host::tools().iter();
    match host::mcp_parts(&rule.tool) {
        Some((_, None)) => vec![format!("{}__query", rule.tool.replace('*', "example"))],
        Some(_) => vec![rule.tool.replace('*', "query")],
        None if rule.tool.contains(' ') => Vec::new(),
        None if rule.tool.contains('*') => builtin
            .map(|tool| tool.name.clone())
            .chain([rule.tool.replace('*', "__example__query").replace("____", "__")])
            .collect(),
        None => {
            let writes = |tool: &host::Tool| tool.can(Capability::Write) && tool.path_field().is_some();
            let is_about_writes = rule.specifier.is_some() && host::tool(&rule.tool).is_some_and(writes);
            let others = builtin.filter(|tool| is_about_writes && writes(tool) && tool.name != rule.tool);
            let others = others
                .filter(|tool| tool.path_field() == host::tool(&rule.tool).and_then(host::Tool::path_field));
            host::tool(&rule.tool).into_iter().chain(others).map(|tool| tool.name.clone()).collect()
        }
    }
}

/// Paths that a gitignore-style pattern may match.
fn files_like(pattern: &str) -> impl Iterator<Item = String> {
    let glob = pattern.replace("**/", "").replace("**", "some-file.txt");
    let glob = if glob.ends_with('/') { glob + "some-file.txt" } else { glob };
    let local = glob.strip_suffix(".*").map(|stem| format!("{}.local", stem.replace('*', "some-file")));
    let named = glob.replacen("*.", "some-file.", 1).replace("/*", "/some-file*");
    let sampled = crate::syntax::regex::Pattern::new(crate::syntax::regex::Dialect::Glob, named).samples(1);
    local.into_iter().chain(sampled).chain([glob.replace('*', "some-file")])
}

//! Deny, ask and allow rules, and permission modes.

use std::path::{Path, PathBuf};

use super::command::{self, Command, Line};
use super::rule::PathUse;
use super::{Capability, Payload, Places, Rule, Verdict, glob, mcp_parts};
use crate::source::{Loc, paths};

/// The list that a rule stands in, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Allow,
    Ask,
    Deny,
}

impl Ruling {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }

    /// The verdict of the hooks and this ruling together. A hook's allow beats no deny or ask rule.
    pub fn with_hooks(self, hooks: Verdict) -> Verdict {
        hooks.max(match self {
            Self::Allow => Verdict::Allow,
            Self::Ask => Verdict::Ask,
            Self::Deny => Verdict::Block,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Permission {
    pub ruling: Ruling,
    pub rule: Rule,
    /// What a path with one leading slash starts from.
    pub root: PathBuf,
    pub loc: Loc,
}

impl Permission {
    /// As in a gitignore file, a later `Read(!path)` takes paths out of a rule. Each comes without its `!`.
    fn exceptions<'a>(&'a self, all: &'a [Self]) -> impl Iterator<Item = Self> + 'a {
        let later = |other: &&Self| {
            (other.ruling, &other.rule.tool, other.loc.path())
                == (self.ruling, &self.rule.tool, self.loc.path())
                && other.loc > self.loc
        };
        all.iter().filter(later).filter_map(|other| {
            let specifier = Some(other.rule.specifier.as_deref()?.strip_prefix('!')?.to_owned());
            Some(Self { rule: Rule { specifier, ..other.rule.clone() }, ..other.clone() })
        })
    }
}

/// Why a call runs without a prompt.
#[derive(Clone, Copy, Debug)]
pub enum Approval<'a> {
    Rule(&'a Permission),
    /// `bypassPermissions`, or `acceptEdits` for an edit inside the project.
    Mode,
    /// The host never asks about it: it only reads.
    Harmless,
}

/// The rule that decides a tool call: a deny, else an ask, else an allow that covers all of it.
pub fn ruling<'a>(rules: &'a [Permission], payload: &Payload, places: &Places) -> Option<&'a Permission> {
    if rules.is_empty() {
        return None;
    }
    let call = Call::new(payload, places)?;
    call.restricted(rules).or_else(|| match call.approved(rules, false)? {
        Approval::Rule(rule) => Some(rule),
        _ => None,
    })
}

/// Why this call runs unasked in this permission mode, if it does. Hooks are not considered.
pub fn approval<'a>(
    rules: &'a [Permission],
    mode: &str,
    payload: &Payload,
    places: &Places,
) -> Option<Approval<'a>> {
    let call = Call::new(payload, places)?;
    match mode {
        _ if call.restricted(rules).is_some() => None,
        "bypassPermissions" => Some(Approval::Mode),
        "plan" => call.approved(&[], false),
        _ => call.approved(rules, matches!(mode, "acceptEdits" | "auto")),
    }
}

/// Whether a write to this path prompts whatever the allow rules say.
pub fn is_protected(path: &Path, project: &Path) -> bool {
    let (table, inside) = (command::table(), path.strip_prefix(project).unwrap_or(path));
    let is_among = |place: &Path, names: &[String]| names.iter().any(|name| place.ends_with(name));
    let exempt = |place: &Path| {
        let next = inside.ancestors().find(|below| below.parent() == Some(place));
        next.is_some_and(|next| is_among(next, &table.unprotected))
    };
    inside.ancestors().any(|place| is_among(place, &table.protected) && !exempt(place))
}

/// Whether the host ignores this `defaultMode` in project and local settings.
pub fn is_personal_mode(mode: &str) -> bool {
    command::table().personal_modes.iter().any(|known| known == mode)
}

struct Call<'a> {
    tool: &'a str,
    payload: &'a Payload,
    places: &'a Places<'a>,
    line: Option<Line>,
}

impl<'a> Call<'a> {
    fn new(payload: &'a Payload, places: &'a Places<'a>) -> Option<Self> {
        Some(Self { tool: payload.tool()?, payload, places, line: payload.command().map(Line::read) })
    }

    fn can(&self, capability: Capability) -> bool {
        self.payload.builtin().is_some_and(|tool| tool.can(capability))
    }

    fn restricted<'r>(&self, rules: &'r [Permission]) -> Option<&'r Permission> {
        let first = |ruling| rules.iter().find(|rule| rule.ruling == ruling && self.restricts(rule, rules));
        first(Ruling::Deny).or_else(|| first(Ruling::Ask))
    }

    fn restricts(&self, permission: &Permission, all: &[Permission]) -> bool {
        let rule = &permission.rule;
        let takes =
            |permission: &Permission, path: &str| self.takes_path(permission, path, PathUse::Restriction);
        let on =
            |path: &str| takes(permission, path) && !permission.exceptions(all).any(|not| takes(&not, path));
        match (rule.tool.as_str(), &rule.specifier, &self.line) {
            (_, None, _) => self.is_named(rule),
            ("Read", _, Some(line)) => line.commands.iter().flat_map(Command::reads).any(on),
            ("Edit", _, Some(line)) => line.commands.iter().flat_map(Command::writes).any(on),
            ("Read", ..) => {
                (self.can(Capability::Read) || permission.ruling == Ruling::Deny)
                    && self.payload.path().is_some_and(on)
            }
            ("Edit", ..) => self.can(Capability::Write) && self.payload.path().is_some_and(on),
            _ if !rule.names(self.tool) => false,
            (_, Some(specifier), Some(line)) => {
                self.has_parameter(specifier)
                    || line.chain.as_ref().is_some_and(|chain| rule.takes_command(chain))
                    || line
                        .commands
                        .iter()
                        .any(|command| command.forms(true).any(|form| rule.takes_command(&form)))
            }
            (_, Some(specifier), None) => self.has_parameter(specifier) || self.takes_subject(specifier),
        }
    }

    /// Whether a rule without a specifier names the tool, its MCP server, or a wildcard over either.
    fn is_named(&self, rule: &Rule) -> bool {
        rule.names(self.tool)
            || (rule.tool.contains('*') && glob::text(&rule.tool, self.tool))
            || matches!((mcp_parts(&rule.tool), mcp_parts(self.tool)), (Some((server, None)), Some((own, _))) if server == own)
    }

    /// `run_in_background:true`. The tool's main field cannot be named this way.
    fn has_parameter(&self, specifier: &str) -> bool {
        let main = self.payload.builtin().and_then(|tool| tool.subject.as_deref());
        let Some((name, wanted)) = specifier.split_once(':').filter(|(name, _)| Some(*name) != main) else {
            return false;
        };
        let value = self.payload.input().get(name);
        value.is_some_and(|value| {
            glob::text(wanted, &value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        })
    }

    fn takes_subject(&self, specifier: &str) -> bool {
        let subject = self.payload.subject().unwrap_or("");
        match self.tool {
            "WebFetch" => {
                specifier.strip_prefix("domain:").is_some_and(|domain| glob::text(domain, url_host(subject)))
            }
            "Agent" if subject.is_empty() => specifier == "general-purpose",
            "Agent" | "Skill" => glob::text(specifier.trim_end_matches(":*").trim_end_matches(" *"), subject),
            _ => false,
        }
    }

    fn takes_path(&self, permission: &Permission, path: &str, usage: PathUse) -> bool {
        permission.rule.takes_path(
            &self.absolute(path),
            self.payload.cwd(),
            &permission.root,
            self.places,
            usage,
        )
    }

    fn absolute(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(rest) => paths::join(self.places.home, rest),
            None => paths::join(self.payload.cwd(), path),
        }
    }

    fn is_inside(&self, path: &str) -> bool {
        self.absolute(path).starts_with(self.places.project)
    }

    fn approved<'r>(&self, rules: &'r [Permission], accept_edits: bool) -> Option<Approval<'r>> {
        let allows: Vec<&Permission> = rules.iter().filter(|rule| rule.ruling == Ruling::Allow).collect();
        let whole = allows.iter().find(|allow| allow.rule.specifier.is_none() && self.is_named(&allow.rule));
        let whole = whole.map(|allow| Approval::Rule(allow));
        if let Some(line) = &self.line {
            let writes = || line.commands.iter().flat_map(Command::writes);
            if writes().any(|path| is_protected(&self.absolute(path), self.places.project)) {
                return None;
            }
            return whole.or_else(|| self.approved_line(line, &allows, accept_edits));
        }
        match self.payload.path() {
            Some(path) if self.can(Capability::Write) => {
                self.approved_write(path, &allows, accept_edits, whole)
            }
            Some(path) => whole
                .or_else(|| self.path_rule("Read", path, &allows))
                .or(self.is_inside(path).then_some(Approval::Harmless)),
            None => {
                let takes = |allow: &&&Permission| {
                    allow.rule.names(self.tool)
                        && allow.rule.specifier.as_deref().is_some_and(|text| self.takes_subject(text))
                };
                let prompts =
                    self.payload.builtin().is_none() || self.can(Capability::Network) || self.tool == "Skill";
                whole
                    .or(allows.iter().find(takes).map(|allow| Approval::Rule(allow)))
                    .or((!prompts).then_some(Approval::Harmless))
            }
        }
    }

    fn path_rule<'r>(&self, tool: &str, path: &str, allows: &[&'r Permission]) -> Option<Approval<'r>> {
        let takes = |allow: &&&Permission| {
            allow.rule.tool == tool
                && allow.rule.specifier.is_some()
                && self.takes_path(allow, path, PathUse::Approval)
        };
        allows.iter().find(takes).map(|allow| Approval::Rule(allow))
    }

    fn approved_write<'r>(
        &self,
        path: &str,
        allows: &[&'r Permission],
        accept_edits: bool,
        whole: Option<Approval<'r>>,
    ) -> Option<Approval<'r>> {
        if is_protected(&self.absolute(path), self.places.project) {
            return None;
        }
        let by_mode = (accept_edits && self.is_inside(path)).then_some(Approval::Mode);
        whole.or_else(|| self.path_rule("Edit", path, allows)).or(by_mode)
    }

    /// Every simple command, and every file that a redirection writes, needs its own approval.
    fn approved_line<'r>(
        &self,
        line: &Line,
        allows: &[&'r Permission],
        accept_edits: bool,
    ) -> Option<Approval<'r>> {
        if line.opaque || line.expands || line.unapprovable {
            return None;
        }
        let mut approvals = Vec::new();
        for command in &line.commands {
            let text = command.approvable();
            let rule = allows.iter().find(|allow| {
                allow.rule.names(self.tool)
                    && (allow.rule.takes_command(&text) || allow.rule.takes_command(&command.written()))
            });
            let edits = accept_edits
                && command.is_edit()
                && command.writes().into_iter().all(|path| self.is_inside(path));
            let harmless =
                command.is_read_only() && command.reads().into_iter().all(|path| self.is_inside(path));
            let other = edits.then_some(Approval::Mode).or(harmless.then_some(Approval::Harmless));
            approvals.push(rule.map(|allow| Approval::Rule(allow)).or(other)?);
            for path in &command.outputs {
                approvals.push(self.approved_write(path, allows, accept_edits, None)?);
            }
        }
        approvals.into_iter().min_by_key(|approval| match approval {
            Approval::Rule(_) => 0,
            Approval::Mode => 1,
            Approval::Harmless => 2,
        })
    }
}

fn url_host(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let host = authority.rsplit('@').next().unwrap_or(authority);
    host.split(':').next().unwrap_or(host)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Event;

    const PROJECT: &str = "/p";

    fn with<T>(
        rules: &[(Ruling, &str)],
        tool: &str,
        subject: &str,
        ask: impl Fn(&[Permission], &Payload, &Places) -> T,
    ) -> T {
        let dir = Path::new(PROJECT);
        let permission = |(ruling, text): &(Ruling, &str)| Permission {
            ruling: *ruling,
            rule: Rule::parse(text),
            root: dir.to_owned(),
            loc: Loc::of_path(dir),
        };
        let rules: Vec<Permission> = rules.iter().map(permission).collect();
        let places = Places { project: dir, home: Path::new("/h"), resolve: &|path| path.to_owned() };
        ask(&rules, &Payload::about(Event::pre_tool_use(), tool, subject, dir), &places)
    }

    fn denies(rule: &str, tool: &str, subject: &str) -> bool {
        with(&[(Ruling::Deny, rule)], tool, subject, |rules, call, places| {
            ruling(rules, call, places).is_some()
        })
    }

    fn unasked(rule: &str, mode: &str, tool: &str, subject: &str) -> bool {
        with(&[(Ruling::Allow, rule)], tool, subject, |rules, call, places| {
            approval(rules, mode, call, places).is_some()
        })
    }

    #[test]
    fn a_deny_rule_sees_through_paths_and_never_guesses() {
        assert!(denies("Bash(git commit *)", "Bash", "ls && /usr/bin/git commit -m x"));
        assert!(!denies("Bash(git commit *)", "Bash", "git $UNSET -m x"));
    }

    #[test]
    fn file_rules_reach_the_shell() {
        assert!(
            denies("Edit(src/**)", "Bash", "echo x > pkg/src/a") && denies("Read(.env)", "Bash", "cat .env")
        );
        assert!(denies("Edit(src/**)", "Write", "src/a") && !denies("Write(src/**)", "Write", "src/a"));
    }

    #[test]
    fn an_allow_rule_must_cover_the_whole_line() {
        assert!(unasked("Bash(make *)", "default", "Bash", "cd app && timeout 9 make deploy"));
        assert!(!unasked("Bash(make *)", "default", "Bash", "make test && rm -r src"));
    }

    #[test]
    fn the_host_protects_its_own_folder() {
        assert!(unasked("Write", "default", "Write", "hooks/guard.sh"));
        assert!(!unasked("Write", "acceptEdits", "Write", ".claude/hooks/guard.sh"));
        assert!(unasked("Read", "bypassPermissions", "Write", ".claude/hooks/guard.sh"));
    }
}

//! What lets a call run without a prompt: the mode, allow rules, skills and the sandbox.

use std::path::Path;
use std::sync::Arc;

use super::{Layer, Object, Settings};
use crate::host::{self, Approval, Payload, Permission, Rule, Ruling};
use crate::source::{File, Loc, Tree, paths};
use crate::syntax::data::{self, Node};

const AUTO_ALLOW: &str = "sandbox.autoAllowBashIfSandboxed";

/// A skill or command whose frontmatter has `allowed-tools`.
#[derive(Clone, Debug)]
pub struct Grant {
    /// As `Skill(name)` spells it, unless the frontmatter renames it.
    pub name: String,
    pub file: Arc<File>,
}

impl Settings {
    /// Works out the mode, and the approvals that no allow rule spells.
    pub(super) fn settle_approvals(&mut self) {
        let modes =
            self.values("permissions.defaultMode").filter(|(layer, value)| self.honours_mode(*layer, value));
        let mode =
            modes.into_iter().find_map(|(_, value)| Some((value.node.as_str()?.to_owned(), value.loc())));
        self.mode = mode.filter(|(mode, _)| mode != "bypassPermissions" || self.bypass_disabled().is_none());
        let is_invoked = |grant: &&Grant| {
            self.permissions.iter().any(|Permission { ruling, rule, .. }| {
                let names = |text: &str| {
                    host::wildcard(text.trim_end_matches(":*").trim_end_matches(" *"), &grant.name)
                };
                *ruling == Ruling::Allow
                    && rule.tool == "Skill"
                    && rule.specifier.as_deref().is_none_or(names)
            }) && !grant.file.text.contains("\ndisable-model-invocation: true")
        };
        let granted = self.grants.iter().filter(is_invoked).flat_map(|grant| self.rules_of(grant));
        self.with_skills = granted.collect();
        if !self.with_skills.is_empty() {
            self.with_skills.splice(..0, self.permissions.iter().cloned());
        }
        self.sandbox_rule = self.sandbox_approves().map(|loc| Permission {
            ruling: Ruling::Allow,
            rule: Rule { text: AUTO_ALLOW.into(), ..Rule::parse("Bash") },
            root: self.dir.clone(),
            loc,
        });
    }

    /// Whether the host takes this `defaultMode` from this layer.
    pub fn honours_mode(&self, layer: Layer, mode: &Object) -> bool {
        !matches!(layer, Layer::Project | Layer::Local)
            || !mode.node.as_str().is_some_and(host::is_personal_mode)
    }

    /// Where some layer takes bypassPermissions away, even from the command line.
    pub fn bypass_disabled(&self) -> Option<Loc> {
        let disables = |(layer, value): &(Layer, Object)| {
            value.node.as_str() == Some("disable")
                || (*layer == Layer::Managed && value.node.as_bool() == Some(true))
        };
        self.values("permissions.disableBypassPermissionsMode").find(disables).map(|(_, value)| value.loc())
    }

    /// The permission mode in which a session starts.
    pub fn default_mode(&self) -> &str {
        self.mode.as_ref().map_or("default", |(mode, _)| mode)
    }

    /// Some rule, mode or setting lets a call that changes things run without a prompt.
    pub fn approves_anything(&self) -> bool {
        self.mode.is_some()
            || self.sandbox_rule.is_some()
            || self.permissions.iter().any(|rule| rule.ruling == Ruling::Allow)
    }

    /// Why this call runs without a prompt in the default mode, if it does. Hooks are not considered.
    /// A skill's `allowed-tools` count where the agent may invoke the skill unasked.
    pub fn approval(&self, tree: &Tree, payload: &Payload) -> Option<Approval<'_>> {
        if !self.host.has_permission_rules() {
            return None;
        }
        let rules = if self.with_skills.is_empty() { &self.permissions } else { &self.with_skills };
        let mode = self.default_mode();
        let by_sandbox = || {
            let rule = self.sandbox_rule.as_ref().filter(|_| mode != "plan")?;
            (self.runs_in_sandbox(payload) && self.ruling(tree, payload).is_none())
                .then_some(Approval::Rule(rule))
        };
        self.with_places(tree, |places| host::approval(rules, mode, payload, places)).or_else(by_sandbox)
    }

    /// The allow rules that the skills bring, each from its invocation on.
    pub fn skill_rules(&self) -> Vec<Permission> {
        self.grants.iter().flat_map(|grant| self.rules_of(grant)).collect()
    }

    fn rules_of(&self, Grant { file, .. }: &Grant) -> Vec<Permission> {
        let root = data::frontmatter(&super::frontmatter::only(&file.text, &["allowed-tools:"]))
            .and_then(Result::ok);
        let items = super::plugin::one_or_more(root.as_ref().and_then(|root| root.get("allowed-tools")));
        let rules = items
            .iter()
            .flat_map(|item| split_rules(item.as_str().unwrap_or("")).map(|text| (text, item.span)));
        let permission = |(text, span)| Permission {
            ruling: Ruling::Allow,
            rule: Rule::parse(text),
            root: self.dir.clone(),
            loc: file.loc(span),
        };
        rules.map(permission).collect()
    }

    /// Where the Bash sandbox is turned on, if it is.
    pub fn sandbox(&self) -> Option<Loc> {
        self.flag("sandbox.enabled")
            .and_then(|(enabled, loc)| (enabled && self.host.is_claude()).then_some(loc))
    }

    /// Where commands that run in the sandbox are approved wholesale, if they are.
    pub fn sandbox_approves(&self) -> Option<Loc> {
        self.sandbox().and(self.flag(AUTO_ALLOW)).and_then(|(on, loc)| on.then_some(loc))
    }

    /// Whether the sandbox keeps a shell command from writing this file, or else from reading it.
    pub fn sandbox_denies(&self, path: &Path, write: bool) -> bool {
        // One slash is the machine's root here, and the only wildcard is a closing `/**`.
        let covers = |entry: &str| {
            let entry = entry.strip_suffix("/**").unwrap_or(entry);
            path.starts_with(match entry.strip_prefix('~') {
                Some(rest) => paths::join(&self.home, rest.trim_start_matches('/')),
                None => paths::join(&self.dir, entry),
            })
        };
        let listed =
            |key: &str| self.strings(&format!("sandbox.filesystem.{key}")).iter().any(|entry| covers(entry));
        self.sandbox().is_some()
            && match write {
                true => listed("denyWrite") || !(path.starts_with(&self.dir) || listed("allowWrite")),
                false => listed("denyRead") && !listed("allowRead"),
            }
    }

    /// Whether this is a command that the sandbox takes, and lets do what it says.
    fn runs_in_sandbox(&self, payload: &Payload) -> bool {
        let Some(command) = payload.command() else { return false };
        let excludes = |entry: &String| {
            let stem = entry.trim_end_matches(['*', ':', ' ']);
            command == stem || command.starts_with(&format!("{stem} ")) || host::wildcard(entry, command)
        };
        let is_closed = |path: &String| {
            let path = paths::join(payload.cwd(), path);
            self.sandbox_denies(&path, true) || host::is_protected(&path, &self.dir)
        };
        !self.strings("sandbox.excludedCommands").iter().any(excludes)
            && !host::files_of(command).1.iter().any(is_closed)
    }

    /// The strings of a list that the layers add up.
    fn strings(&self, key: &str) -> Vec<String> {
        let lists: Vec<(Layer, Object)> = self.values(key).collect();
        lists
            .iter()
            .flat_map(|(_, list)| list.node.items())
            .filter_map(Node::as_str)
            .map(str::to_owned)
            .collect()
    }
}

/// `Read, Bash(git add *) Grep`: commas and spaces divide rules, except in parentheses.
fn split_rules(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let divides = move |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(divides).filter(|rule| !rule.is_empty())
}

//! What runs unasked, where hooks send data, and what is supposed of the machines.

use std::collections::BTreeSet;

use super::Part;
use super::enforced::long_table;
use super::page::*;
use crate::audit::Restriction;
use crate::report::terminal::count;
use crate::source::Place;

impl<'a> Part<'a> {
    pub(super) fn posture(&self) -> Vec<Block<'a>> {
        let posture = &self.audited.posture;
        let at = |text: String, at: &Option<Place>| {
            items([line(text + " ").into_iter().chain(at.iter().map(place)).collect()])
        };
        let mode = match posture.mode.as_str() {
            "default" | "manual" => {
                "a person is asked before each edit or command that no rule approves and that is not plainly harmless"
            }
            "acceptEdits" => "edits in the project run with no prompt",
            "plan" => "the agent starts by planning, and a person approves the plan",
            "auto" => "a model decides in place of a person",
            "dontAsk" => "nobody is asked, and what no rule approves is refused",
            "bypassPermissions" => "nobody is asked. Only hooks and deny or ask rules stop a call",
            _ => "hookproof does not know this mode",
        };
        let bypass = match posture.bypass_disabled_at {
            Some(_) => "Disabled.",
            None => {
                "Possible: anyone may start the agent with `--dangerously-skip-permissions`. Hooks and deny rules still apply then."
            }
        };
        let sandbox = match posture.sandbox_enabled_at {
            Some(_) => "On, for the agent's shell commands.",
            None => "Not turned on: commands have the user's own files, credentials and network.",
        };
        let allowed = posture.allow_rules.iter().map(|rule| {
            vec![vec![Span::Code(rule.rule.clone())], line(rule.layer.name()), vec![place(&rule.place)]]
        });
        let mut all = Vec::new();
        if posture.hosts.iter().any(|host| host.id.is_claude()) {
            all.extend([
                (
                    "Permission mode",
                    at(format!("`{}`: {mode}.", posture.mode.replace('`', "ˋ")), &posture.mode_set_at),
                ),
                ("Bypassing the prompts", at(bypass.into(), &posture.bypass_disabled_at)),
                ("Sandbox", at(sandbox.into(), &posture.sandbox_enabled_at)),
                ("Other settings", items(posture.other_settings.iter().map(note))),
                (
                    "Approved in advance",
                    vec![with_gist(
                        long_table(
                            &["Allow rule", "Layer", "Where"],
                            allowed,
                            "allow rule",
                            "There is no allow rule.",
                        ),
                        &broadest(&posture.allow_rules),
                    )],
                ),
            ]);
        }
        let others: Vec<String> =
            posture.hosts.iter().filter(|host| !host.id.is_claude()).map(|host| host.name.clone()).collect();
        let others = (!others.is_empty()).then(|| {
            line(format!("The modes, sandbox and approvals of {} were not read.", others.join(", ")))
        });
        all.extend([("Not covered", items(others)), ("Where hooks send data", self.destinations())]);
        let systems: Vec<&str> = posture.systems.iter().map(|system| system.title()).collect();
        let hosts = posture.hosts.iter().map(|host| {
            let basis = if host.measured { "" } else { ", from its documents: read, not measured" };
            line(format!("{} {}{basis}", host.name, host.release))
        });
        let systems = format!(
            "{}. The verdicts are those on Linux; a finding says where another system differs.",
            systems.join(", ")
        );
        all.extend([("Systems assumed", vec![paragraph(systems)]), ("Agents assumed", items(hosts))]);
        vec![facts(all)]
    }

    fn destinations(&self) -> Vec<Block<'a>> {
        let posture = &self.audited.posture;
        let rows = posture.destinations.iter().map(|one| {
            vec![line(&one.to), vec![Span::Code(one.hook.clone())], line(one.event), vec![place(&one.place)]]
        });
        let none = "No hook was seen to make a web request itself. The programs that hooks start were not looked into.";
        let names: Vec<String> = posture.unread_hooks.iter().map(|hook| hook.text.clone()).collect();
        let unread = (!names.is_empty()).then(|| {
            paragraph(format!(
                "{} could not be read in full, and may contact anything: {}.",
                count(names.len(), "hook"),
                names.join(", ")
            ))
        });
        let contacts =
            Vec::from_iter(BTreeSet::from_iter(posture.destinations.iter().map(|one| one.to.clone())));
        let table = long_table(&["Contacts", "Hook", "On", "Where"], rows, "destination", none);
        [with_gist(table, &format!("Hooks contact {}", few(&contacts, 8)))]
            .into_iter()
            .chain(unread)
            .collect()
    }
}

/// The allow rules that take a whole tool, or a program with any arguments.
fn broadest(rules: &[Restriction]) -> String {
    let whole = |rule: &Restriction| {
        let Some((tool, inside)) = rule.rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) else {
            return Some(rule.rule.clone());
        };
        match inside.strip_suffix('*')?.trim_end_matches(['*', ':', ' ']) {
            "" => Some(tool.to_owned()),
            program => (tool == "Bash" && !program.contains(' ')).then(|| program.to_owned()),
        }
    };
    let names: Vec<String> =
        rules.iter().filter_map(whole).map(|name| format!("`{}`", name.replace('`', "ˋ"))).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!("Approved whatever their arguments: {}", few(&names, 40))
    }
}

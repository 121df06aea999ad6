//! A gate demands an action that another hook refuses, or waits for a file that nothing writes.

use std::path::Path;

use crate::host::{Ruling, Verdict};
use crate::interpreter::{Act, Claim, Source};
use crate::probe::cover::{self, Gate};
use crate::probe::wording;
use crate::rules::{Finding, Project, Rule, describe};
use crate::settings::Hook;
use crate::source::{Loc, paths};

pub const RULE: Rule = rule!("gate-deadlock", check);

fn check(project: &Project) -> Vec<Finding> {
    let of_hook = |hook: &Hook| {
        let demands = &project.graph().flows[hook.id].demands;
        demands.iter().take(super::MOST_TRIED).find_map(|command| deadlock(project, hook, command))
    };
    let gates = cover::gates(project);
    let unopened = gates.iter().filter_map(|gate| never_opened(project, gate));
    project.settings.hooks.iter().filter_map(of_hook).chain(unopened).collect()
}

fn deadlock(project: &Project, gate: &Hook, command: &str) -> Option<Finding> {
    let profile = project.profile(gate);
    let witness =
        profile.witnesses.iter().find(|witness| witness.outcome().reading.reason.contains(command))?;
    // A guard's advice to a person, or to try again later, is no demand on the agent.
    if wording::addresses_person(&witness.outcome().reading.reason)
        || witness.payload.command().is_some_and(|own| own.starts_with(command))
    {
        return None;
    }
    let payload = project.settings.shell_call(command);
    let decision = project.decide(&payload);
    let blocks = |ran: &&crate::decide::Ran| ran.answer.verdict == Verdict::Block;
    let by_hook = decision
        .hooks
        .iter()
        .filter(blocks)
        .filter(|ran| !passes_with_flags(project, ran, command))
        .find(|ran| ran.hook.id != gate.id && project.graph().flows[ran.hook.id].refuses);
    // Where a rule refuses the gated call too, the gate holds nothing up.
    let is_reached = || project.decide(&witness.payload).rule.is_none_or(|rule| rule.ruling != Ruling::Deny);
    let by_rule = decision.rule.filter(|rule| rule.ruling == Ruling::Deny && is_reached());
    let (loc, who) = by_hook
        .map(|ran| (&ran.hook.loc, "another hook"))
        .or(by_rule.map(|rule| (&rule.loc, "a deny rule")))?;
    let said = witness.outcome().last(|act| matches!(act, Act::Print { text, .. } if text.contains(command)));
    let message =
        format!("this gate tells the agent to run {}, which {who} always refuses", describe::code(command));
    let finding = Finding::warning(said.map_or(&witness.site, |step| &step.loc), message)
        .of_hook(gate)
        .related(loc, "refuses it");
    Some(
        finding
            .help("Let that command through, or have the gate ask for something that the agent may do.")
            .shown_by(&payload)
            .key(command),
    )
}

/// The other hook asks for an option, and lets the command through once it has it.
fn passes_with_flags(project: &Project, ran: &crate::decide::Ran, command: &str) -> bool {
    let said = ran.answer.outcomes.first().map_or("", |outcome| outcome.said());
    let words = said.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let flags: Vec<&str> =
        words.filter(|word| word.starts_with('-') && word.ends_with(char::is_alphanumeric)).collect();
    let fuller = project.settings.shell_call(&format!("{command} {} x", flags.join(" x ")));
    !flags.is_empty() && !project.run(ran.hook, &fuller).always_refuses()
}

/// The gate refuses for as long as a marker is absent, and nothing in the repository but the gate names that file.
fn never_opened(project: &Project, gate: &Gate) -> Option<Finding> {
    let unwritten = gate.evidence.iter().filter(|evidence| evidence.openers.is_empty());
    unwritten.filter(|evidence| evidence.path.starts_with(project.dir)).find_map(|evidence| {
        let (path, name) = (&evidence.path, paths::name(&evidence.path));
        let answer = project.run(gate.hook, &gate.witness.payload);
        let mut without = answer.outcomes.iter().filter(|outcome| {
            let mut choices = outcome.trace.choices.iter();
            choices.any(|choice| {
                choice.claim == Claim::Exists
                    && !choice.answer
                    && choice.sources == [Source::File(path.clone())]
            })
        });
        // A message that names the file leaves it to its reader to make it.
        let stays_shut = without.clone().next().is_some()
            && without.all(|outcome| outcome.refuses() && !outcome.said().contains(name));
        if !stays_shut || name.contains('…') || wording::is_switch(name) || answer.gap.is_some() {
            return None;
        }
        let twin = written_like(project, path);
        // A tool may write any file of its own, but none in the folder of the hooks.
        let is_marker = !gate.demands.is_empty()
            && gate.hook.loc.path().parent().is_some_and(|own| own != project.dir && path.starts_with(own));
        // A name that the gate computes is written by whatever names its folder.
        let is_computed = !evidence.loc.file.text.contains(name);
        let known_as = path.parent().filter(|_| is_computed && twin.is_none()).map_or(name, paths::name);
        if (twin.is_none() && !is_marker) || is_named_elsewhere(project, known_as, &evidence.loc) {
            return None;
        }
        let message = format!(
            "this gate refuses {} until {} exists, and nothing in the repository writes that file",
            describe::call(&gate.witness.payload),
            describe::file(project, path)
        );
        let finding = Finding::warning(&evidence.loc, message)
            .of_hook(gate.hook)
            .shown_by(&gate.witness.payload)
            .key(name);
        Some(match twin {
            Some((loc, written)) => finding
                .related(&loc, format!("writes {}", describe::file(project, Path::new(&written))))
                .help("Give the file one name in both hooks."),
            None => finding
                .help(format!("Write the file from {}.", describe::hook_after_success(gate.hook.host()))),
        })
    })
}

/// Where a hook writes a file whose path is this one but for a slip.
fn written_like(project: &Project, path: &Path) -> Option<(Loc, String)> {
    let (text, name) = (paths::text(path), paths::name(path));
    project.settings.hooks.iter().find_map(|hook| {
        project.profile(hook).steps().find_map(|step| match &step.act {
            Act::Write { path: own, .. }
                if *own != text
                    && (strsim::levenshtein(own, &text) <= 2 || own.ends_with(&format!("/{name}"))) =>
            {
                Some((step.loc.clone(), own.clone()))
            }
            _ => None,
        })
    })
}

fn is_named_elsewhere(project: &Project, name: &str, gate: &Loc) -> bool {
    let finder = memchr::memmem::Finder::new(name);
    let mut others =
        project.tree.files().iter().filter(|file| *file != gate.path() && paths::name(file) != ".gitignore");
    others.any(|file| project.tree.peek(file, |bytes| finder.find(bytes).is_some()).unwrap_or(true))
}

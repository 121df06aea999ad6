//! What is enforced, and what is not.

use indexmap::IndexSet;

use super::Part;
use super::page::*;
use crate::audit::{Restriction, Statement, Unguarded};
use crate::host::Ruling;
use crate::report::terminal::count;
use crate::settings::Layer;

/// A longer table starts folded.
const ROWS: usize = 12;

impl<'a> Part<'a> {
    pub(super) fn enforced(&self) -> Vec<Block<'a>> {
        let audited = self.audited;
        let mut blocks = Vec::from_iter(
            audited.enforces_nothing().then(|| paragraph("No guard, deny rule or ask rule was found.")),
        );
        blocks.extend(self.claims());
        blocks.extend(self.guards());
        if !audited.permission_rules.is_empty() {
            let rows = audited.permission_rules.iter().map(|rule| {
                let effect =
                    if rule.list == Ruling::Deny { "is refused" } else { "needs a person's approval" };
                let who = if rule.layer == Layer::Managed {
                    "an administrator"
                } else {
                    "whoever can edit the file"
                };
                vec![vec![Span::Code(rule.rule.clone())], line(effect), line(who), vec![place(&rule.place)]]
            });
            blocks.push(self.subheading("Permission rules"));
            let list = |list: Ruling, lead: &str| {
                let own: Vec<_> = audited.permission_rules.iter().filter(|rule| rule.list == list).collect();
                (!own.is_empty()).then(|| format!("{lead} {}", few(&subjects(&own), 8)))
            };
            let gist = [
                list(Ruling::Deny, "They deny some calls of"),
                list(Ruling::Ask, "They ask about some calls of"),
            ];
            let head = ["A call that matches", "Effect", "Who can remove it", "Where"];
            let gist: Vec<String> = gist.into_iter().flatten().collect();
            blocks.push(with_gist(long_table(&head, rows, "rule", ""), &gist.join(". ")));
        }
        blocks
    }

    pub(super) fn unenforced(&self) -> Vec<Block<'a>> {
        let open = &self.audited.not_enforced;
        let all = || open.commands.iter().chain(&open.tools);
        let rows = (open.commands.iter().map(|one| unguarded(one, "no script was found to run it")))
            .chain(open.tools.iter().map(|one| unguarded(one, "a tool that the agent is given")));
        let unasked = all().filter(|one| one.approved_by.is_some() || !one.approved_uses.is_empty());
        let unasked: Vec<String> = unasked.map(|one| format!("`{}`", one.name)).collect();
        let unasked =
            if unasked.is_empty() { String::new() } else { format!("With no prompt: {}", few(&unasked, 8)) };
        let has_gaps = self.audited.guards.iter().any(|guard| guard.not_analysed.is_some());
        let doubt = (has_gaps && !open.commands.is_empty())
            .then(|| paragraph("A guard that was not analysed in full may yet refuse some of these."));
        let statements = open.statements.iter().map(|one| vec![note(&one.note), enforcement(one)]);
        let bare =
            open.statements.iter().filter(|one| one.guards.is_empty() && one.possible_guards.is_empty());
        let bare = match bare.count() {
            0 => String::new(),
            all if all == open.statements.len() => "No guard was identified for any of them".into(),
            some => format!("No guard was identified for {some} of them"),
        };
        let mut blocks = vec![
            self.subheading("Destructive commands and tools with no guard"),
            with_gist(
                long_table(
                    &["Command or tool", "In this repository", "Is a person asked?"],
                    rows,
                    "item",
                    "None that hookproof knows is used in the repository's scripts, or approved in advance. `rm` in a script is not counted.",
                ),
                &unasked,
            ),
            self.subheading("Written instructions"),
            paragraph(
                "A file such as `CLAUDE.md` or `AGENTS.md` can only ask the agent for things. It takes a guard or a permission rule to make them so.",
            ),
            with_gist(
                long_table(
                    &["Instruction", "Guard"],
                    statements,
                    "instruction",
                    "No instruction with a must, never or always was found. Only English is read.",
                ),
                &bare,
            ),
        ];
        blocks.splice(2..2, doubt);
        blocks
    }
}

/// The programs and tools that these rules are about, each once.
fn subjects(rules: &[&Restriction]) -> Vec<String> {
    let subject = |rule: &&Restriction| {
        let named = rule.rule.strip_prefix("Bash(").unwrap_or(&rule.rule);
        format!("`{}`", named.split([' ', ':', '(', ')', '`']).next().unwrap_or(named))
    };
    IndexSet::<String>::from_iter(rules.iter().map(subject)).into_iter().collect()
}

fn unguarded(one: &Unguarded, unused: &str) -> Vec<Line> {
    let no = |lead: &str, by| {
        [vec![Span::Badge(Tone::Bad, "no".into()), prose(format!(": {lead}"))], note(by)].concat()
    };
    let approved = one.approved_by.iter().map(|by| no("approved by ", by));
    let approved = approved.chain(one.approved_uses.iter().map(|by| no("", by)));
    let more = (one.uses_left_out > 0).then(|| line(format!("and {} more", one.uses_left_out)));
    let partly = one
        .partly_guarded_by
        .iter()
        .map(|guard| [line("only other forms of it are checked, by "), note(guard)].concat());
    vec![
        stacked([vec![Span::Code(one.name.clone())]].into_iter().chain(partly), ""),
        stacked(one.uses.iter().map(note).chain(more), unused),
        stacked(approved, "no allow rule approves it, so the permission mode decides"),
    ]
}

/// A table that starts folded when it is long.
pub fn long_table<'a>(
    head: &[&str],
    rows: impl Iterator<Item = Vec<Line>>,
    noun: &str,
    none: &str,
) -> Block<'a> {
    let rows: Vec<_> = rows.collect();
    match rows.len() {
        ..=ROWS => table(head, rows, none),
        many => Block::Fold(String::new(), line(count(many, noun)), vec![table(head, rows, none)]),
    }
}

fn enforcement(statement: &Statement) -> Line {
    let possible = statement
        .possible_guards
        .iter()
        .map(|guard| [line("possibly, by its wording: "), note(guard)].concat());
    let lines: Vec<Line> = statement.guards.iter().map(note).chain(possible).collect();
    if lines.is_empty() {
        vec![Span::Badge(Tone::Doubt, "no guard identified".into())]
    } else {
        stacked(lines, "")
    }
}

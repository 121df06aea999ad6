//! What is enforced, and what is not.

use super::Part;
use super::page::*;
use crate::audit::Statement;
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
            blocks.push(long_table(
                &["A call that matches", "Effect", "Who can remove it", "Where"],
                rows,
                "rule",
                "",
            ));
        }
        blocks
    }

    pub(super) fn unenforced(&self) -> Vec<Block<'a>> {
        let open = &self.audited.not_enforced;
        let rows = open.commands.iter().chain(&open.tools).map(|one| {
            let approved = one.approved_by.iter().map(|by| {
                [vec![Span::Badge(Tone::Bad, "no".into()), prose(" approved by ")], note(by)].concat()
            });
            vec![
                vec![Span::Code(one.name.clone())],
                stacked(one.uses.iter().map(note), "called directly"),
                stacked(approved, "yes, unless what runs it is approved"),
            ]
        });
        let statements = open.statements.iter().map(|one| vec![note(&one.note), enforcement(one)]);
        vec![
            self.subheading("Destructive commands and tools with no guard"),
            long_table(
                &["Command or tool", "In this repository", "Is a person asked?"],
                rows,
                "item",
                "None is used in the repository's scripts, or approved in advance.",
            ),
            self.subheading("Written instructions"),
            paragraph(
                "`CLAUDE.md` and `AGENTS.md` ask the agent for things. Only a guard or a permission rule makes them so.",
            ),
            long_table(
                &["Instruction", "Guard"],
                statements,
                "instruction",
                "They hold no must, never or always.",
            ),
        ]
    }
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

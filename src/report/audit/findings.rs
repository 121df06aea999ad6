//! The findings, the waivers, and what was not analysed.

use super::Part;
use super::enforced::long_table;
use super::page::*;
use crate::audit::Fault;
use crate::report::terminal::count;

/// A finding's further lines of source start folded.
const SOURCES: usize = 3;

impl<'a> Part<'a> {
    pub(super) fn findings(&self) -> Vec<Block<'a>> {
        let (shown, hidden): (Vec<_>, Vec<_>) =
            self.audited.open_findings().partition(|(_, fault)| fault.severity >= self.min_severity);
        let mut blocks = match shown.as_slice() {
            [] if hidden.is_empty() => vec![paragraph("None.")],
            [] => Vec::new(),
            _ => vec![
                paragraph(
                    "An error is broken as committed. A warning is broken under the condition that it states. A note is worth knowing.",
                ),
                Block::Filtered(
                    shown
                        .iter()
                        .map(|(index, fault)| (fault.severity, fault.rule, self.finding(*index, fault)))
                        .collect(),
                ),
            ],
        };
        blocks.extend((!hidden.is_empty()).then(|| {
            paragraph(format!("This report leaves out {}.", count(hidden.len(), "less severe finding")))
        }));
        blocks
    }

    fn finding(&self, index: usize, fault: &'a Fault) -> Card<'a> {
        let example = match (fault.template, fault.through_template) {
            (true, _) => " This is in an example or template, which is not in force.",
            (_, true) => {
                " This was found with the settings of an example or template. Hooks in force run the same script, so it may apply to them too."
            }
            _ => "",
        };
        let mut body = vec![paragraph(sentence(&fault.message) + example)];
        let sources = std::iter::once(&fault.at).chain(&fault.related).map(Block::Source).collect();
        body.extend(folded_after(sources, SOURCES, "further place"));
        let left_out = fault.related_left_out;
        body.extend(
            (left_out > 0)
                .then(|| paragraph(format!("`hookproof check` shows {}.", count(left_out, "further place")))),
        );
        body.push(facts([
            ("Shown by", items(fault.call.iter().map(line))),
            ("What to change", advice(fault.help.as_deref().unwrap_or(""))),
        ]));
        Card {
            anchor: self.anchor(&format!("finding-{}", index + 1)),
            tone: fault.severity.into(),
            title: vec![
                fault.severity.into(),
                prose(" "),
                Span::Strong(format!("Finding {}", index + 1)),
                prose(" "),
                Span::Code(fault.rule.into()),
            ],
            body,
        }
    }

    pub(super) fn waivers(&self) -> Vec<Block<'a>> {
        let waived = self.audited.findings.iter().enumerate().filter_map(|(index, fault)| {
            let waiver = fault.waiver.as_ref()?;
            let text = prose(format!(" Finding {}, `{}`: {} ", index + 1, fault.rule, fault.message));
            Some(vec![
                vec![fault.severity.into(), text, place(&fault.at.note.place)],
                vec![prose(format!("{} ", waiver.reason)), place(&waiver.place)],
                line(waiver.owner.as_deref().unwrap_or("not named")),
                line(waiver.expires.as_deref().unwrap_or("never")),
            ])
        });
        let reviewed = self.audited.reviewed.iter().map(note);
        let declared = self.audited.declarations.iter().map(|one| {
            let whose = if one.central { "the central policy " } else { "the repository " };
            vec![line(&one.text), line(&one.reason), vec![prose(whose), place(&one.place)]]
        });
        vec![
            table(&["Accepted finding", "Reason", "Owner", "Expires"], waived, "No finding is waived."),
            table(&["Declared, and not checked", "Reason", "By"], declared, "No hook or route is declared."),
            facts([("Reviewed by hand", items(reviewed))]),
        ]
    }

    pub(super) fn not_analysed(&self) -> Vec<Block<'a>> {
        let gaps = &self.audited.not_analysed;
        let rows = gaps.iter().map(|gap| vec![vec![place(&gap.place)], line(&gap.text)]);
        let caution = (!gaps.is_empty())
            .then(|| paragraph("These are neither faults nor known to be sound. A person has to read them."));
        caution
            .into_iter()
            .chain([long_table(
                &["Where", "Why"],
                rows,
                "place",
                "No settings file, hook or script was left out.",
            )])
            .collect()
    }
}

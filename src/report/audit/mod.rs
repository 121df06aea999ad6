//! The audit for a reviewer. The sections build one [`page`], which each format then writes its own way.

mod claims;
mod enforced;
mod evidence;
mod findings;
mod fleet;
mod guards;
mod head;
mod html;
mod markdown;
mod page;
mod platform;
mod posture;
mod priorities;
mod replay;
mod since;

use serde_json::{Value, json};

pub use html::escape;

use crate::audit::{Audit, Audited};
use crate::policy::Severity;
use page::{Block, Line, Span};

/// One repository's part of the page.
struct Part<'a> {
    audited: &'a Audited,
    /// Keeps its anchors apart from those of others.
    index: usize,
    /// Of its section headings.
    level: usize,
    min_severity: Severity,
}

pub fn html(audit: &Audit, min_severity: Severity) -> String {
    html::render(&head::title(audit), &blocks(audit, min_severity))
}

pub fn markdown(audit: &Audit, min_severity: Severity) -> String {
    markdown::render(&blocks(audit, min_severity))
}

pub fn json(audit: &Audit) -> Value {
    let mut whole = json!({"schema": super::json::SCHEMA});
    if let (Some(whole), Value::Object(fields)) = (whole.as_object_mut(), json!(audit)) {
        whole.extend(fields);
    }
    whole
}

fn blocks(audit: &Audit, min_severity: Severity) -> Vec<Block<'_>> {
    let level = if audit.fleet.is_some() { 3 } else { 2 };
    let part = |(index, audited)| Part { audited, index, level, min_severity };
    let parts: Vec<Part> = audit.repositories.iter().enumerate().map(part).collect();
    let mut blocks = vec![Block::Heading(1, "top".into(), head::title(audit))];
    match (&audit.fleet, parts.first()) {
        (Some(fleet), _) => blocks.extend(fleet::page(audit, fleet, &parts)),
        (None, Some(part)) => {
            blocks.extend(part.summary());
            blocks.push(Block::Facts(head::facts(audit).into_iter().chain(part.examined()).collect()));
            blocks.push(part.contents());
            blocks.extend(audit.since.iter().flat_map(|since| since::section(audit, since)));
            blocks.extend(
                part.sections(Some(head::limits()), audit.replay.iter().flat_map(replay::section).collect()),
            );
        }
        (None, None) => {}
    }
    blocks.push(Block::SignOff);
    blocks
}

const SECTIONS: [(&str, &str); 9] = [
    ("enforced", "What is enforced"),
    ("posture", "Posture"),
    ("unenforced", "What is not enforced"),
    ("coverage", "Coverage"),
    ("failure", "When something fails"),
    ("platform", "Layers, order and tools"),
    ("findings", "Findings"),
    ("waivers", "Waivers and declarations"),
    ("gaps", "Not analysed"),
];

impl<'a> Part<'a> {
    /// `limits` open the first section, and `traffic` closes the one on failures.
    fn sections(&self, limits: Option<Block<'a>>, traffic: Vec<Block<'a>>) -> Vec<Block<'a>> {
        let bodies = [
            limits.into_iter().chain(self.enforced()).collect(),
            self.posture(),
            self.unenforced(),
            self.coverage().into_iter().chain(self.across_hosts()).collect(),
            self.failures().into_iter().chain(traffic).collect(),
            self.platform(),
            self.findings(),
            self.waivers(),
            self.not_analysed(),
        ];
        let section = |((id, title), body): ((&str, &str), Vec<Block<'a>>)| {
            std::iter::once(Block::Heading(self.level, self.anchor(id), title.into())).chain(body)
        };
        SECTIONS.into_iter().zip(bodies).flat_map(section).collect()
    }

    fn contents(&self) -> Block<'a> {
        Block::Contents(SECTIONS.iter().map(|(id, title)| (self.anchor(id), (*title).to_owned())).collect())
    }

    fn anchor(&self, name: &str) -> String {
        if self.level == 2 { name.into() } else { format!("r{}-{name}", self.index + 1) }
    }

    fn subheading(&self, title: &str) -> Block<'a> {
        Block::Heading(self.level + 1, String::new(), title.into())
    }

    fn finding_link(&self, index: usize) -> Line {
        self.to_finding(index, page::line(format!("Finding {}", index + 1)))
    }

    /// `text`, leading to a finding if the page shows it.
    fn to_finding(&self, index: usize, text: Line) -> Line {
        match self.audited.findings.get(index) {
            Some(fault) if fault.waiver.is_some() => vec![Span::Link(self.anchor("waivers"), text)],
            Some(fault) if fault.severity >= self.min_severity => {
                vec![Span::Link(self.anchor(&format!("finding-{}", index + 1)), text)]
            }
            _ => text,
        }
    }
}

//! The ledgers as a page to read: a row a rule, under the message that the rules share.

use std::fmt::Write;
use std::path::Path;

use super::{Guard, Guards, NO_CALL};
use crate::decide::{Outcome, call_text, clip};
use crate::host::{Capability, Event, Field, Payload, Ruling, Verdict};
use crate::interpreter::{Choice, Claim};
use crate::probe::candidates::Role;
use crate::probe::ledger::{Entry, Exemption, Status, Test, telling_content};
use crate::report::terminal::{Ink, Terminal, count, plain};
use crate::source::Loc;

const CALL_WIDTH: usize = 56;
const NOTE_WIDTH: usize = 72;
/// Conditions that are spelled out for one state, and states under one row.
const CONDITION_LINES: usize = 3;
const STATES: usize = 4;
const MORE_STATES: &str = "and in other states, which `--format json` lists";

/// One rule, for all the tools that it treats alike.
struct Row<'a> {
    loc: &'a Loc,
    verb: (&'static str, Ink),
    tools: Vec<&'a str>,
    what: String,
    /// It is a shell command or a test, and needs no tool's name.
    is_bare: bool,
    message: String,
    notes: Vec<String>,
    /// Where the call is refused, and what is said there, less the tool's name.
    refusal: Option<(&'a Loc, String)>,
}

impl Guards<'_> {
    pub fn text(&self, terminal: &Terminal) -> String {
        if self.guards.is_empty() && self.rules.is_empty() && self.objectors + self.unstarted == 0 {
            let rules = if self.reads_rules { ", and no deny or ask rules" } else { "" };
            return match self.others {
                0 => format!("No hooks{rules}.\n"),
                others => format!("No guards: {} that can refuse nothing{rules}.\n", count(others, "hook")),
            };
        }
        let mut out = String::new();
        self.guards.iter().for_each(|guard| guard.write(&mut out, terminal));
        self.write_rules(&mut out, terminal);
        let open = self.guards.iter().filter(|guard| !guard.ledger.is_complete()).count();
        let mut parts = vec![match (self.guards.len(), open) {
            (0, _) => "No guards".into(),
            (all, 0) => format!("{}, accounted for in full", count(all, "guard")),
            (all, open) => format!("{}, {open} not accounted for in full", count(all, "guard")),
        }];
        parts.extend((!self.rules.is_empty()).then(|| count(self.rules.len(), "permission rule")));
        parts.extend(
            (self.objectors > 0)
                .then(|| format!("{} that can object once a call has run", count(self.objectors, "hook"))),
        );
        parts.extend(
            (self.unstarted > 0).then(|| {
                format!("{} that cannot start (see `hookproof check`)", count(self.unstarted, "hook"))
            }),
        );
        parts.extend(
            (self.others > 0)
                .then(|| format!("{} that can refuse nothing", count(self.others, "other hook"))),
        );
        out + &terminal.paint(Ink::Bold, &format!("{}.", parts.join("; "))) + "\n"
    }

    fn write_rules(&self, out: &mut String, terminal: &Terminal) {
        let Some(first) = self.rules.first() else { return };
        writeln!(out, "{}", terminal.paint(Ink::Bold, "Permission rules")).ok();
        let rows = self.rules.iter().map(|entry| {
            let (rule, witness) = (entry.permission, entry.witnesses.first());
            let verb = if rule.ruling == Ruling::Ask { verb(Verdict::Ask) } else { verb(Verdict::Block) };
            Row {
                loc: &rule.loc,
                verb: if witness.is_some() { verb } else { ("open", Ink::Yellow) },
                tools: entry.witnesses.iter().filter_map(Payload::tool).collect(),
                what: witness.map_or(rule.rule.text.clone(), |payload| {
                    if rule.rule.specifier.is_some() { argument(payload, None) } else { "any call".into() }
                }),
                is_bare: witness
                    .is_none_or(|payload| payload.command().is_some() && rule.rule.specifier.is_some()),
                message: witness.map_or(NO_CALL.into(), |_| rule.rule.text.clone()),
                notes: Vec::new(),
                refusal: None,
            }
        });
        write_rows(out, &rows.collect::<Vec<_>>(), first.permission.loc.path(), true, terminal);
        out.push('\n');
    }
}

impl Guard<'_> {
    fn write(&self, out: &mut String, terminal: &Terminal) {
        let hook = self.hook;
        let on = match (hook.matcher.is_all(), &hook.condition) {
            (_, Some(rule)) => format!(" if {}", rule.text),
            (false, _) => format!(" on {}", hook.matcher.text()),
            _ => String::new(),
        };
        let title = terminal.paint(Ink::Bold, &format!("{}{on}", hook.event));
        let command = clip(&Outcome::show(&hook.label()), terminal.width.saturating_sub(4).max(40));
        writeln!(
            out,
            "{title}  {}\n  {}",
            terminal.paint(Ink::Dim, &terminal.place(&hook.loc)),
            plain(&command)
        )
        .ok();
        let rules = folded(self.ledger.entries.iter().map(|entry| Row::of_entry(entry, hook.event)));
        let exemptions = folded(self.ledger.exemptions.iter().map(Row::of_exemption));
        let counted = |verb: &str| rules.iter().filter(|row| row.verb.0 == verb).count();
        let (standby, dead, open) = (counted("standby"), counted("dead"), counted("open"));
        let mut parts = vec![count(rules.len() - standby - dead - open, "rule")];
        parts.extend((standby > 0).then(|| format!("{standby} on standby")));
        parts.extend((dead > 0).then(|| format!("{dead} dead")));
        parts.extend((!exemptions.is_empty()).then(|| count(exemptions.len(), "exemption")));
        let rows: Vec<Row> = rules.into_iter().chain(exemptions).collect();
        write_rows(out, &rows, hook.loc.path(), false, terminal);
        let ending = match &self.declared {
            Some(loc) => terminal.paint(
                Ink::Cyan,
                &format!("As declared at {}, not read: {}.", terminal.place(loc), parts.join(", ")),
            ),
            None if open == 0 => terminal.paint(Ink::Green, &format!("Complete: {}.", parts.join(", "))),
            None => terminal.paint(Ink::Yellow, &format!("Not complete: {}, {open} open.", parts.join(", "))),
        };
        writeln!(out, "  {ending}").ok();
        if self.is_broken {
            let warning =
                "As committed it may not start, so none of this is sure to hold: see `hookproof check`.";
            writeln!(out, "  {}", terminal.paint(Ink::Red, warning)).ok();
        }
        out.push('\n');
    }
}

fn verb(verdict: Verdict) -> (&'static str, Ink) {
    if verdict == Verdict::Ask { ("asks", Ink::Cyan) } else { ("blocks", Ink::Red) }
}

impl<'a> Row<'a> {
    fn of_entry(entry: &'a Entry, event: &Event) -> Self {
        let (loc, tools) = (&entry.loc, entry.tool.as_deref().into_iter().collect());
        let Some(witness) = entry.witness() else {
            let verb = match &entry.status {
                Status::Dead(proof) if proof.stands_by() => ("standby", Ink::Dim),
                Status::Dead(_) => ("dead", Ink::Dim),
                _ => ("open", Ink::Yellow),
            };
            let what = if let Test::Matches(_, Some(one)) = &entry.test {
                one.text.to_string()
            } else {
                entry.test.words()
            };
            return Self {
                loc,
                verb,
                tools,
                what,
                is_bare: entry
                    .tool
                    .as_deref()
                    .and_then(|tool| event.tool(tool))
                    .is_none_or(|tool| tool.can(Capability::Shell)),
                message: String::new(),
                notes: entry.reason().into_iter().collect(),
                refusal: None,
            };
        };
        let mut conditions = entry.conditions();
        // That each earlier rule does not match as well says nothing of this one.
        let is_match =
            |choice: &Choice, answer| matches!(choice.claim, Claim::Fits(..)) && choice.answer == answer;
        if let Some(own) =
            conditions.iter().rfind(|choice| is_match(choice, true)).map(|choice| choice.subject.clone())
        {
            conditions.retain(|choice| !is_match(choice, false) || choice.subject != own);
        }
        let folder = witness.payload.cwd().display().to_string();
        let when: Vec<String> =
            conditions.iter().map(|choice| choice.statement().replace(&folder, ".")).collect();
        let mut notes = Vec::from_iter((!when.is_empty()).then(|| state_note(&when)));
        notes.extend(entry.reason());
        let what = match &entry.test {
            Test::Always | Test::State(_) if witness.payload.tool().is_none() => {
                format!("any {}", witness.payload.event)
            }
            Test::Always => "any call".into(),
            Test::Compares(..) => {
                format!("{} ({})", clip(&argument(&witness.payload, None), 24), entry.test.words())
            }
            test => argument(&witness.payload, Some(test)),
        };
        let is_bare = witness.payload.command().is_some() && entry.test != Test::Always;
        let inside = format!("{}/", witness.payload.cwd().display());
        let message = entry.message().filter(|text| !text.is_empty());
        let message = message.map(|text| format!("\"{}\"", text.replace(&inside, ""))).unwrap_or_default();
        // A rule that another overshadows shares its call and its message, and is still a rule of its own.
        let site = if matches!(entry.status, Status::Shadowed(..)) { loc } else { &witness.site };
        let refusal = Some((site, message.replace(witness.payload.tool().unwrap_or(" "), "")));
        Self { loc, verb: verb(witness.outcome().verdict()), tools, what, is_bare, message, notes, refusal }
    }

    fn of_exemption(exemption: &'a Exemption) -> Self {
        Self {
            loc: &exemption.loc,
            verb: ("exempts", Ink::Green),
            tools: exemption.tool.as_deref().into_iter().collect(),
            what: argument(&exemption.passes, Some(&exemption.test)),
            is_bare: exemption.passes.command().is_some(),
            message: String::new(),
            notes: Vec::new(),
            refusal: None,
        }
    }

    /// Another state of the world in which the same call is refused.
    fn add_state(&mut self, state: &str) {
        let further = format!("or {state}");
        if state.starts_with("when ")
            && self.notes.iter().all(|own| own != state && *own != further && own != MORE_STATES)
        {
            self.notes.push(if self.notes.len() < STATES { further } else { MORE_STATES.into() });
        }
    }

    fn call(&self) -> String {
        match self.tools.as_slice() {
            _ if self.is_bare => self.what.clone(),
            [] => self.what.clone(),
            tools => format!("{}: {}", tools.join(", "), self.what),
        }
    }
}

/// Conditions that do not fit one line get a line each. Of many, the last ones are those that decide.
fn state_note(conditions: &[String]) -> String {
    let line = conditions.join(", and ");
    let skipped = conditions.len().saturating_sub(CONDITION_LINES);
    match skipped {
        _ if line.chars().count() <= NOTE_WIDTH => format!("when {line}"),
        0 => format!("when {}", conditions.join(",\n  and ")),
        _ => format!(
            "when {},\n  after {}",
            conditions[skipped..].join(",\n  and "),
            count(skipped, "earlier condition")
        ),
    }
}

/// The main field of a call, and any other that the test is about.
fn argument(payload: &Payload, test: Option<&Test>) -> String {
    let inside = format!("{}/", payload.cwd().display());
    let fields = payload.fields();
    // A server's tool has no main field.
    if payload.tool().is_some_and(|tool| payload.event.is_mcp(tool)) && payload.input().is_object() {
        return payload.input().to_string().replace(&inside, "");
    }
    let is_tested = |value: &str| matches!(test, Some(Test::Matches(pattern, one)) if pattern.matches_by(one.as_ref(), value));
    let name = |path: &str| format!("`{}`", path.rsplit('.').next().unwrap_or(path));
    let has = if let Some(Test::Has(path)) = test { Some(path) } else { None };
    let shown = |(at, field): (usize, &Field)| {
        let value = field.value.strip_prefix(&inside).unwrap_or(field.value).replace('\n', "\\n");
        let is_about = field.role == Role::Text && is_tested(field.value) && !is_tested(fields[0].value);
        match at {
            0 if has.is_some() && payload.tool().is_none() => Some(format!("any {}", payload.event)),
            0 => Some(value),
            _ if payload.path().is_some() && is_about => Some(value),
            _ => (is_about || has == Some(&field.path)).then(|| format!("{} {value}", name(&field.path))),
        }
    };
    let mut parts: Vec<String> = fields.iter().enumerate().filter_map(shown).collect();
    // The test is of the path, but the call may be refused only for what it writes.
    let content = telling_content(payload).filter(|_| parts.len() == 1 && payload.path().is_some());
    parts.extend(content.map(|(_, text)| text.replace('\n', "\\n")));
    parts.extend(has.filter(|path| fields.iter().all(|field| field.path != **path)).map(|path| name(path)));
    let is_delegated =
        payload.text("agent_id").is_some() && payload.event.is_tool() && !matches!(test, Some(Test::Has(_)));
    let text = if parts.is_empty() { call_text(payload.value()) } else { parts.join(" with ") };
    if is_delegated { text + " (in a subagent)" } else { text }
}

/// Rows that differ only in their tool become one, and so do the tests that one call meets together.
fn folded<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<Row<'a>> {
    let mut kept: indexmap::IndexMap<_, Row> = indexmap::IndexMap::new();
    for row in rows {
        let own_place = matches!(row.verb.0, "standby" | "dead" | "open").then_some(row.loc);
        // Two rules may hold back one call, each for its own tool or in its own state.
        let key = (row.verb.0, row.what.clone(), row.is_bare, own_place, row.refusal.clone());
        match kept.get_mut(&key) {
            Some(known) => {
                known.loc = row.loc;
                if row.notes.is_empty() && !known.notes.is_empty() && row.tools == known.tools {
                    (known.notes, known.message) = (Vec::new(), row.message);
                } else if let Some(state) = row.notes.first().filter(|_| !known.notes.is_empty()) {
                    known.add_state(state);
                }
                known.tools.extend(
                    row.tools.into_iter().filter(|tool| !known.tools.contains(tool)).collect::<Vec<_>>(),
                );
            }
            None => drop(kept.insert(key, row)),
        }
    }
    let mut rows: Vec<Row> = kept.into_values().collect();
    rows.sort_by_key(|row| row.loc);
    rows
}

/// Names each file above its rows. A message is not repeated on the next row.
fn write_rows(out: &mut String, rows: &[Row], from: &Path, name_first: bool, terminal: &Terminal) {
    let width = |text: &str| text.chars().count();
    let calls = rows.iter().map(|row| width(&row.call())).filter(|own| *own <= CALL_WIDTH).max().unwrap_or(0);
    let (mut file, mut said) = (Some(from).filter(|_| !name_first), "");
    let mut noted: &[String] = &[];
    for row in rows {
        if file.replace(row.loc.path()) != Some(row.loc.path()) {
            writeln!(out, "  {}", terminal.paint(Ink::Dim, &terminal.path(row.loc.path()))).ok();
        }
        let call = clip(&row.call(), terminal.width.saturating_sub(18).max(CALL_WIDTH));
        let line = terminal.paint(Ink::Dim, &format!("{:>6}", row.loc.line()));
        let mut text =
            format!("{line}  {} {}", terminal.paint(row.verb.1, &format!("{:<8}", row.verb.0)), plain(&call));
        let is_repeat =
            std::mem::replace(&mut noted, &row.notes) == row.notes.as_slice() && !row.notes.is_empty();
        let mut notes = if is_repeat { Vec::new() } else { row.notes.clone() };
        if is_repeat {
            text += &terminal.paint(Ink::Dim, " (likewise)");
        }
        let call = call + if is_repeat { " (likewise)" } else { "" };
        let room = terminal.width.saturating_sub(20 + calls.max(width(&call)));
        if std::mem::replace(&mut said, &row.message) != row.message && !row.message.is_empty() {
            if room >= 32 {
                let padding = " ".repeat(calls.saturating_sub(width(&call)) + 2);
                text += &format!("{padding}{}", terminal.paint(Ink::Dim, &clip(&row.message, room)));
            } else {
                notes.insert(0, clip(&row.message, terminal.width.saturating_sub(20).max(40)));
            }
        }
        writeln!(out, "{text}").ok();
        for note in notes.iter().flat_map(|note| note.lines()) {
            writeln!(
                out,
                "{:19}{}",
                "",
                terminal.paint(Ink::Dim, &clip(note, terminal.width.saturating_sub(20).max(60)))
            )
            .ok();
        }
    }
}

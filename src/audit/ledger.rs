//! A guard's ledger, with one row for all the tools and tests that one call stands for.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Excerpts, push_new};
use crate::decide::call_text;
use crate::host::{Payload, Role, Verdict};
use crate::interpreter::{Choice, Claim, Source};
use crate::probe::ledger::{self, Entry, Status, Test};
use crate::probe::{Witness, baseline};
use crate::rules::Project;
use crate::settings::Hook;
use crate::source::{Loc, Place};

#[derive(Serialize)]
pub struct Rule {
    #[serde(flatten)]
    pub place: Place,
    pub action: Action,
    /// What a call has to be like. Empty when any will do.
    pub tests: Vec<String>,
    /// The pattern of which the last test is one alternative.
    pub pattern: Option<String>,
    pub tools: Vec<String>,
    /// One that meets the tests.
    pub call: Option<String>,
    /// What the guard says, in full.
    pub message: String,
    /// The outside state that the refusal needs.
    pub when: Vec<String>,
    /// Why it is dead or open, or which rule comes first.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Refuses,
    /// In some states of the world.
    CanRefuse,
    Asks,
    /// The host lets the call go ahead, or never shows it to the guard.
    MeansToRefuse,
    /// The guard leaves early.
    Exempts,
    /// Only a missing program, a set variable or a malformed payload brings it about.
    Standby,
    Dead,
    Open,
}

impl Action {
    /// Goes before a call.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Refuses => "refuses",
            Self::CanRefuse => "can refuse",
            Self::Asks => "asks about",
            Self::MeansToRefuse => "means to refuse",
            Self::Exempts => "lets through",
            Self::Standby => "stands by for",
            Self::Dead => "never refuses",
            Self::Open => "not analysed",
        }
    }

    fn of(witness: &Witness) -> Self {
        match witness.outcome().verdict() {
            Verdict::Ask => Self::Asks,
            _ if witness.answer.always_refuses() => Self::Refuses,
            _ => Self::CanRefuse,
        }
    }
}

struct Rows<'a> {
    excerpts: &'a Excerpts<'a>,
    /// An ordinary call of each tool and event of the guard.
    usual: Vec<Payload>,
    /// By the action, the call without its tool or else the test, and the state.
    rows: IndexMap<(Action, String, Vec<String>), Rule>,
}

/// Every rule in the order of the source, then the exemptions.
pub fn of(project: &Project, hook: &Hook, excerpts: &Excerpts) -> Vec<Rule> {
    let (profile, ledger) = (project.profile(hook), project.ledger(hook));
    let tools = ledger.entries.iter().filter_map(|entry| entry.witness()?.payload.tool());
    let tools =
        BTreeSet::from_iter(tools).into_iter().map(|tool| baseline::call(hook.event, tool, project.dir));
    let usual = profile.baselines().iter().map(|probe| probe.payload.clone()).chain(tools);
    let usual = usual.flat_map(|call| [ledger::plainly(&call), call]).collect();
    let mut rows = Rows { excerpts, usual, rows: IndexMap::new() };
    for (payload, intent) in &profile.lost {
        rows.add(
            &intent.loc,
            Action::MeansToRefuse,
            &Test::Always,
            Some(&ledger::plainly(payload)),
            &intent.message,
            None,
        );
    }
    for witness in profile.undelivered.iter().filter(|_| profile.witnesses.is_empty()) {
        let (payload, said) = (ledger::plainly(&witness.payload), witness.outcome().said());
        rows.add(&witness.site, Action::MeansToRefuse, &Test::Always, Some(&payload), said, None);
    }
    for entry in &ledger.entries {
        let (action, said) = match (entry.witness(), &entry.status) {
            (Some(witness), _) => (Action::of(witness), witness.outcome().said()),
            (_, Status::Dead(proof)) if proof.stands_by() => (Action::Standby, ""),
            (_, Status::Dead(_)) => (Action::Dead, ""),
            _ => (Action::Open, ""),
        };
        rows.add(
            &entry.loc,
            action,
            &entry.test,
            entry.witness().map(|witness| &witness.payload),
            said,
            Some(entry),
        );
    }
    for exemption in &ledger.exemptions {
        rows.add(&exemption.loc, Action::Exempts, &exemption.test, Some(&exemption.passes), "", None);
    }
    rows.rows.into_values().collect()
}

impl Rows<'_> {
    fn add(
        &mut self,
        loc: &Loc,
        action: Action,
        test: &Test,
        call: Option<&Payload>,
        said: &str,
        entry: Option<&Entry>,
    ) {
        let excerpts = self.excerpts;
        let when = states(&entry.map(Entry::conditions).unwrap_or_default(), excerpts);
        let reason = entry.and_then(Entry::reason).map(|reason| excerpts.text(&reason));
        let words = match test {
            Test::Always => None,
            Test::Matches(pattern, Some(one)) if one.text.trim().is_empty() => {
                Some(excerpts.code(&pattern.source))
            }
            // The plainest text that the branch matches, which the pattern need not spell out.
            Test::Matches(pattern, Some(one)) if !pattern.source.replace('\\', "").contains(&*one.text) => {
                Some(format!("text like {}", excerpts.code(&one.text)))
            }
            Test::Matches(_, Some(alternative)) => Some(excerpts.code(&alternative.text)),
            Test::Misses(pattern) => Some(format!("not {}", excerpts.code(&pattern.source))),
            Test::Compares(..) => Some(test.words()),
            _ => Some(excerpts.code(&test.words())),
        };
        let content = call.map_or(String::new(), |call| self.content(call));
        let subject = match call {
            Some(call) => {
                let main = call.subject().map_or_else(|| call_text(call.value()), str::to_owned);
                format!(
                    "{:?}",
                    (main, excerpts.further_path(call), ledger::telling_content(call), &content, &reason)
                )
            }
            None => format!("{}:{}:{words:?}", loc.path().display(), loc.line()),
        };
        // A state of the call's own file makes sense only beside the name of that file.
        let own_file = call.and_then(Payload::path).map(|path| excerpts.code(path));
        let is_any =
            entry.is_some() && own_file.is_none_or(|file| when.iter().all(|state| !state.contains(&file)));
        let rule = self.rows.entry((action, subject, when.clone())).or_insert_with(|| Rule {
            place: excerpts.place(loc),
            action,
            tests: Vec::new(),
            pattern: None,
            tools: Vec::new(),
            call: call.map(|call| match test {
                Test::Always if is_any => super::excerpts::any(call.value()),
                _ => excerpts.call(call.value()) + &content,
            }),
            message: excerpts.message(&without_escapes(said)),
            when,
            reason,
        });
        if let Some(words) = words.filter(|words| !rule.tests.contains(words)) {
            let whole = test.alternative().and(test.pattern()).map(|pattern| excerpts.code(&pattern.source));
            rule.pattern = whole.filter(|whole| *whole != words);
            rule.tests.push(words);
            rule.place = excerpts.place(loc);
        }
        let tool = entry.and_then(|entry| entry.tool.as_deref()).or_else(|| call?.tool());
        tool.into_iter().for_each(|tool| push_new(&mut rule.tools, excerpts.text(tool)));
    }

    /// The texts beside its main field that set a call apart from an ordinary one.
    fn content(&self, call: &Payload) -> String {
        let (whole, mut texts) = (call_text(call.value()), Vec::new());
        for field in call.fields().into_iter().filter(|field| field.role == Role::Text) {
            let is_usual = self.usual.iter().any(|usual| usual.text(&field.path) == Some(field.value));
            let is_shown = call.subject().map_or(whole.contains(field.value), |main| main == field.value)
                || ledger::telling_content(call).is_some_and(|(_, text)| text == field.value);
            if !is_usual && !is_shown && !field.value.is_empty() {
                push_new(&mut texts, self.excerpts.code(field.value));
            }
        }
        let mut words = Vec::from_iter((!texts.is_empty()).then(|| format!(" with {}", texts.join(" and "))));
        if self.usual.iter().all(|usual| usual.mode() != call.mode()) {
            words.push(format!(" in the {} mode", self.excerpts.code(call.mode())));
        }
        words.concat()
    }
}

/// These choices in words, without those that a later one takes for granted, such as that its file exists.
pub fn states(choices: &[&Choice], excerpts: &Excerpts) -> Vec<String> {
    let is_incidental = |at: usize, choice: &Choice| {
        let later = &choices[at + 1..];
        let is_used = later.iter().any(|other| other.sources == choice.sources);
        let is_git = !later.is_empty() && choice.sources == [Source::Call("git".into())];
        let is_aged = |other: &&Choice| match choice.sources.as_slice() {
            [Source::File(path)] => other.sources.contains(&Source::FileTime(path.clone())),
            _ => false,
        };
        match (&choice.claim, choice.answer) {
            (Claim::Succeeds, true) => is_used || is_git,
            (Claim::Exists, true) => is_used || later.iter().any(is_aged),
            (Claim::Parses(_), true) | (Claim::IsFalse | Claim::IsMissing, false) => is_used,
            (Claim::IsEmpty, false) => {
                later.iter().any(|other| other.sources == choice.sources && other.answer)
            }
            _ => false,
        }
    };
    let telling = choices.iter().enumerate().filter(|(at, choice)| !is_incidental(*at, choice));
    telling.map(|(_, choice)| excerpts.text(&choice.statement())).collect()
}

/// Guards often print `\n` for a new line. Before a small letter it may be a part of a path.
fn without_escapes(said: &str) -> String {
    let mut parts = said.split("\\n");
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |text, part| {
        text + if part.starts_with(char::is_lowercase) { "\\n" } else { " " } + part
    })
}

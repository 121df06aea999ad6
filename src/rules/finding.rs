//! What a rule returns.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::host::Host;
use crate::policy::Severity;
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct Finding {
    /// Set by the runner.
    pub rule: &'static str,
    pub severity: Severity,
    /// One plain sentence that says what gets through.
    pub message: String,
    pub loc: Loc,
    /// A few words beside the span.
    pub label: Option<String>,
    /// How to fix it.
    pub help: Option<String>,
    /// Each hop, in order: setting, script, wrapper, sink.
    pub related: Vec<Related>,
    /// A hook payload that shows the fault.
    pub witness: Option<Value>,
    /// Tells it from the rule's other findings in the file, and stays the same when lines move.
    pub key: String,
    /// Set by the runner, from the rule, path and key.
    pub fingerprint: String,
    pub fix: Option<Fix>,
    /// Each way round a guard that it stands for. A baseline that lacks one does not waive the finding.
    pub routes: Vec<String>,
    /// Each command that gets through, with the test that misses it.
    pub misses: Vec<(String, Loc)>,
    /// Set by the runner: the hosts on which it is so.
    pub hosts: Vec<Host>,
    /// It lies in a file that the host does not load, and so is only ever a note.
    pub template: bool,
}

#[derive(Clone, Debug)]
pub struct Related {
    pub loc: Loc,
    pub message: String,
}

/// A change that is mechanical and certain.
#[derive(Clone, Debug)]
pub enum Fix {
    /// Each span becomes this text, which is already escaped for its file.
    Replace(Vec<(Loc, String)>),
    MakeExecutable(PathBuf),
}

impl Finding {
    pub fn new(severity: Severity, loc: &Loc, message: impl Into<String>) -> Self {
        Self {
            rule: "",
            severity,
            message: message.into(),
            key: loc.line_text().to_owned(),
            loc: loc.clone(),
            label: None,
            help: None,
            related: Vec::new(),
            witness: None,
            fingerprint: String::new(),
            fix: None,
            routes: Vec::new(),
            misses: Vec::new(),
            hosts: vec![Host::Claude],
            template: false,
        }
    }

    pub fn error(loc: &Loc, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, loc, message)
    }

    pub fn warning(loc: &Loc, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, loc, message)
    }

    pub fn note(loc: &Loc, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, loc, message)
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Adds a hop, unless the finding already shows that place.
    pub fn related(mut self, loc: &Loc, message: impl Into<String>) -> Self {
        if *loc != self.loc && self.related.iter().all(|hop| hop.loc != *loc) {
            self.related.push(Related { loc: loc.clone(), message: message.into() });
        }
        self
    }

    pub fn witness(self, payload: Value) -> Self {
        Self { witness: Some(payload), ..self }
    }

    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn routes(self, routes: impl IntoIterator<Item = String>) -> Self {
        Self { routes: BTreeSet::from_iter(routes).into_iter().collect(), ..self }
    }

    pub fn misses(self, misses: impl Iterator<Item = (String, Loc)>) -> Self {
        Self { misses: misses.collect(), ..self }
    }

    pub fn fix(self, fix: Fix) -> Self {
        Self { fix: Some(fix), ..self }
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

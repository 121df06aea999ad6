//! Describes the shell's state to [`crate::interpreter::merge`].
//!
//! Guards collect complaints in a variable, test whether it is empty, and print it to stderr. Such a look
//! at a variable sees only its shape, so paths that differ in the wording alone can still merge.

use super::Shell;
use super::redirect::Descriptor;
use super::variables::{Value, Variables};
use crate::interpreter::is_hole;
use crate::interpreter::merge::{Mark, digest};
use crate::interpreter::run::Status;
use crate::syntax::shell::{Operation, Parameter, Part, Redirect, RedirectKind, Word};

/// The name under which all exported variables count as one piece of state.
pub const ENVIRONMENT: &str = "<environment>";

fn shape_name(name: &str) -> String {
    format!("#{name}")
}

/// The variable that `parts` start with, if they take its value as it is.
pub fn leading_variable(parts: &[Part]) -> Option<&str> {
    match parts.first()? {
        Part::Double(inner) => leading_variable(inner),
        Part::Parameter(parameter) if is_plain(parameter) && parameter.index.is_none() => {
            Some(&parameter.name)
        }
        _ => None,
    }
}

fn is_plain(parameter: &Parameter) -> bool {
    let whole = parameter.index.as_ref().is_none_or(|index| matches!(index.bare(), Some("@" | "*")));
    whole && !parameter.indirect && matches!(parameter.operation, Operation::Value)
}

/// Whether expanding `parts` does nothing but copy values.
fn only_copies(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Text(_) | Part::Quoted(_) => true,
        Part::Double(inner) => only_copies(inner),
        Part::Parameter(parameter) => is_plain(parameter),
        _ => false,
    })
}

/// Whether the word is one variable in quotes.
pub fn is_quoted_variable(word: &Word) -> bool {
    matches!(word.parts.as_slice(), [Part::Double(inner)] if inner.len() == 1 && leading_variable(inner).is_some())
}

impl Shell<'_, '_> {
    /// Tells the journal that the variable is read.
    pub fn note_use(&mut self, name: &str, born: usize) {
        if self.run.epoch() > born {
            if self.emptiness_of_next {
                self.run.uses_since(&shape_name(name), born)
            } else {
                self.run.uses_since(name, born)
            }
        }
        self.emptiness_of_next &= self.emptiness_of_all;
    }

    /// Runs `expand`, in which only the shape matters of the first variable that is read, or of `all`.
    pub fn read_emptiness_only<T>(
        &mut self,
        applies: bool,
        all: bool,
        expand: impl FnOnce(&mut Self) -> T,
    ) -> T {
        (self.emptiness_of_next, self.emptiness_of_all) = (applies, applies && all);
        let result = expand(self);
        (self.emptiness_of_next, self.emptiness_of_all) = (false, false);
        result
    }

    /// Whether no more than the shape of the variables in this simple command can change the outcome.
    pub fn needs_emptiness_only(&self, words: &[Word], redirects: &[Redirect]) -> bool {
        let name =
            words.first().and_then(Word::bare).filter(|name| !self.state.functions.contains_key(*name));
        match (name, words) {
            _ if self.run.epoch() == 0 => false,
            (Some("[" | "test"), [_, operator, word, rest @ ..]) => {
                matches!(operator.bare(), Some("-n" | "-z"))
                    && is_quoted_variable(word)
                    && rest.iter().all(|word| word.bare() == Some("]"))
            }
            (Some("echo" | "printf"), _) => {
                let literal_format = name == Some("echo")
                    || words.get(1).and_then(Word::literal).is_some_and(|format| format != "-v");
                literal_format
                    && self.is_unread(redirects)
                    && words.iter().all(|word| only_copies(&word.parts))
            }
            _ => false,
        }
    }

    /// Whether stdout, after `redirects`, goes where its wording decides nothing.
    fn is_unread(&self, redirects: &[Redirect]) -> bool {
        let fd = match redirects {
            [] => 1,
            [Redirect { fd: None | Some(1), kind: RedirectKind::CopyOut, target, .. }]
                if target.bare() == Some("2") =>
            {
                2
            }
            _ => return false,
        };
        match self.descriptor(fd) {
            Descriptor::Sink(0) => {
                self.host_streams[0]
                    && self
                        .sinks
                        .first()
                        .is_some_and(|stdout| crate::interpreter::merge::is_plain_text(stdout))
            }
            descriptor => self.is_host(&descriptor),
        }
    }

    /// Keeps paths apart on which a built-in command changed the shell in different ways.
    pub fn record(&mut self, name: &str, arguments: &[String]) {
        let lasting = matches!(name, "cd" | "pushd" | "popd" | "set" | "shopt" | "trap" | "unset" | "shift");
        if lasting && self.run.journals() {
            self.state.history =
                digest((self.state.history, name, self.run.text_digest(&arguments.join("\0"))));
        }
    }

    /// Lets this path merge with others that reached `step` in the same state. `result` is a status that
    /// the enclosing command may look at; otherwise only `$?` can.
    pub fn rejoin(&mut self, start: Mark, step: u64, result: Option<&Status>) {
        let status_digest = |status: &Status| match status {
            Status::Code(code) => digest(code),
            Status::Open(call) => self.run.text_digest(call),
        };
        let (mut state, attributes) = self.variable_digests();
        let statuses = self.state.pipe_statuses.iter().chain([&self.state.status]);
        state.push((digest("?"), digest(statuses.map(status_digest).collect::<Vec<_>>())));
        let [stdout, stderr, pipes @ ..] = self.sinks.as_slice() else { return };
        let pipes: Vec<u64> = pipes.iter().map(|text| self.run.text_digest(text)).collect();
        let unread = self.state.descriptors.iter().filter_map(|(_, descriptor)| match descriptor {
            Descriptor::Input(stdin, _) if !stdin.from_host => {
                Some(stdin.peek(|rest| self.run.text_digest(rest)))
            }
            _ => None,
        });
        let output = self.run.output_digest(stdout, stderr, self.host_streams);
        let streams = (output, pipes, unread.collect::<Vec<_>>());
        let rest = (attributes, self.state.history, self.job.1.to_bits(), result.map(status_digest));
        self.run.rejoin_holding(start, step, digest((streams, rest)), state);
    }

    /// Digests of each name and its value, and one of every attribute.
    fn variable_digests(&self) -> (Vec<(u64, u64)>, u64) {
        let Variables { own, frames, environment } = &self.state.variables;
        let hidden = frames.iter().flatten().filter_map(|(name, hidden)| Some((name, hidden.as_ref()?)));
        let (mut state, mut exported, mut attributes) = (Vec::new(), 0u64, 0u64);
        for (name, variable) in hidden.chain(own.iter()) {
            let text = |text: &String| self.run.text_digest(text);
            let value = match &*variable.value {
                Value::Unset => 0,
                Value::Text(value) => text(value),
                Value::Array(items) => {
                    items.iter().fold(1, |sum, (index, item)| digest((sum, index, text(item))))
                }
                Value::Map(items) => {
                    items.iter().fold(2, |sum, (key, item)| digest((sum, text(key), text(item))))
                }
            };
            let filled = variable.value.scalar().is_some_and(|first| first.contains(|c| !is_hole(c)));
            let shape = match &*variable.value {
                Value::Text(_) if filled => 1,
                Value::Array(items) if filled => digest(items.len()),
                _ => value,
            };
            state.extend([(digest(name.as_str()), value), (digest(shape_name(name).as_str()), shape)]);
            if variable.exported || environment.contains_key(name) {
                exported = exported.wrapping_add(digest((name, value, variable.exported)));
            }
            if !variable.attributes.is_empty() {
                attributes = attributes.wrapping_add(digest((name, &variable.attributes)));
            }
        }
        state.push((digest(ENVIRONMENT), exported));
        (state, attributes)
    }
}

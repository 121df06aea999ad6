//! Shell words and tests, as far as a wrapper's own text settles them.

use super::flow::{Flow, Status};
use super::unit::lookup;
use crate::routes::line::{ARGUMENTS, is_known, unknown};
use crate::source::{Span, limits, paths};
use crate::syntax::shell::{self, Assignment, Condition, Join, Operation, Parameter, Part, Word};

/// Parts the fields of a word, and the items of an array.
const BREAK: char = '\u{E002}';
/// Bytes in one word. No command of interest is longer.
const WORD_BYTES: usize = limits::STRING_BYTES >> 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    Sure,
    /// A default, or not known at all.
    Guess,
    /// An argument that the agent chooses.
    Chosen,
}

#[derive(Clone, Debug)]
pub struct Val {
    pub text: String,
    pub trust: Trust,
}

impl Val {
    pub fn sure(text: String) -> Self {
        Self { trust: if is_known(&text) { Trust::Sure } else { Trust::Guess }, text }
    }

    pub fn unknown(name: &str) -> Self {
        Self::sure(unknown(name))
    }

    pub fn argument(text: String) -> Self {
        if text == ARGUMENTS { Self { text, trust: Trust::Chosen } } else { Self::sure(text) }
    }
}

impl Flow<'_> {
    /// A word that is not split.
    pub fn value(&mut self, word: &Word) -> Val {
        let value = self.parts(&word.parts, false);
        Val { text: value.text.replace(BREAK, " "), ..value }
    }

    /// Words as a command's arguments.
    pub fn fields(&mut self, words: &[Word]) -> Vec<String> {
        let mut fields = Vec::new();
        for word in words {
            let text = self.parts(&word.parts, true).text;
            let written_empty = text.is_empty() && word.literal().is_some();
            fields.extend(
                text.split(BREAK).filter(|field| written_empty || !field.is_empty()).map(String::from),
            );
        }
        fields
    }

    pub fn assigned(&mut self, assignment: &Assignment) -> Val {
        match &assignment.value {
            shell::Value::Word(word) => self.value(word),
            shell::Value::Array(items) => {
                let words: Vec<Word> = items.iter().map(|(_, word)| word.clone()).collect();
                Val::sure(self.fields(&words).iter().flat_map(|field| field.chars().chain([BREAK])).collect())
            }
        }
    }

    pub fn assign(&mut self, assignment: &Assignment) {
        let mut value = self.assigned(assignment);
        if let Some(old) =
            self.get(&assignment.name).filter(|old| assignment.append && old.text.len() < WORD_BYTES)
        {
            value = Val { text: old.text.clone() + &value.text, trust: old.trust.max(value.trust) };
        }
        self.set(&assignment.name, value);
    }

    fn parts(&mut self, parts: &[Part], split: bool) -> Val {
        let mut whole = Val::sure(String::new());
        for part in parts {
            let piece = match part {
                Part::Text(text) | Part::Quoted(text) => Val::argument(text.clone()),
                Part::Double(inner) => self.parts(inner, false),
                Part::Tilde(user) => Val::sure(format!("~{user}")),
                Part::Parameter(parameter) => self.parameter(parameter),
                Part::Command(body, _) | Part::Process { body, .. } => {
                    self.subshell(|flow| flow.list(body));
                    self.output.take().unwrap_or_else(|| Val::unknown("OUTPUT"))
                }
                Part::Arithmetic(_) => Val::unknown("NUMBER"),
                Part::Assignment(assignment) => {
                    self.assign(assignment);
                    continue;
                }
            };
            if whole.text.len() + piece.text.len() > WORD_BYTES {
                return Val::unknown("TEXT");
            }
            let splits = split && matches!(part, Part::Parameter(_) | Part::Command(..));
            whole
                .text
                .extend(piece.text.chars().map(|c| if splits && c.is_whitespace() { BREAK } else { c }));
            whole.trust = whole.trust.max(piece.trust);
        }
        whole
    }

    /// `None` when the script has not set it, so that it may come from the environment.
    fn variable(&self, name: &str) -> Option<Val> {
        let open = self.args.last().is_some_and(|word| word == ARGUMENTS);
        Some(match (name, name.parse::<usize>()) {
            ("0" | "BASH_SOURCE", _) => Val::sure(paths::text(self.text.loc(Span::default()).path())),
            (_, Ok(place)) => {
                let given = self.args.get(place.saturating_sub(1)).or(self.args.last().filter(|_| open));
                Val::argument(given.cloned().unwrap_or_default())
            }
            ("@" | "*", _) => Val::argument(self.args.join(&BREAK.to_string())),
            ("#", _) if !open => Val::sure(self.args.len().to_string()),
            ("PWD", _) => Val::sure(paths::text(self.cwd.as_deref()?)),
            ("HOME", _) => Val::sure("~".into()),
            _ => self.get(name).cloned().or_else(|| {
                let value = lookup(&self.files.caller, name)?;
                self.knows_caller.set(true);
                Some(Val::sure(value.clone()))
            })?,
        })
    }

    fn parameter(&mut self, Parameter { name, operation, indirect, .. }: &Parameter) -> Val {
        let value = self.variable(name).filter(|_| !indirect);
        match (operation, value) {
            (Operation::Default { sign: '-' | '=', word, .. }, value)
                if value.as_ref().is_none_or(|value| value.text.is_empty() || value.text == ARGUMENTS) =>
            {
                let default = self.value(word);
                let default = Val {
                    trust: value.map_or(Trust::Guess, |value| value.trust).max(default.trust),
                    ..default
                };
                if matches!(operation, Operation::Default { sign: '=', .. }) {
                    self.set(name, default.clone());
                }
                default
            }
            (Operation::Default { sign: '+', word, .. }, Some(value))
                if !value.text.is_empty() && value.trust == Trust::Sure =>
            {
                self.value(word)
            }
            (Operation::Default { sign: '+', .. }, _) => Val { text: String::new(), trust: Trust::Guess },
            (Operation::Value | Operation::Default { .. }, Some(value)) => value,
            (Operation::Trim { suffix: true, longest: false, pattern }, Some(value))
                if pattern.literal().as_deref() == Some("/*") =>
            {
                Val {
                    text: value.text.rsplit_once('/').map_or(&*value.text, |(folder, _)| folder).into(),
                    ..value
                }
            }
            _ => Val::unknown(name),
        }
    }

    /// The arguments of `[` or `test`.
    pub fn test(&mut self, words: &[Word]) -> Status {
        let words =
            words.split_last().filter(|(last, _)| last.bare() == Some("]")).map_or(words, |(_, rest)| rest);
        match words {
            [not, rest @ ..] if not.bare() == Some("!") && rest.len() < 4 => self.test(rest).negated(),
            [operand] => self.unary("-n", operand),
            [operator, operand] => self.unary(operator.bare().unwrap_or(""), operand),
            [left, operator, right] => self.binary(left, operator.bare().unwrap_or(""), right),
            _ => Status::Maybe,
        }
    }

    pub fn condition(&mut self, condition: &Condition) -> Status {
        match condition {
            Condition::Unary(operator, operand, _) => self.unary(operator, operand),
            Condition::Binary(left, operator, right, _) => self.binary(left, operator, right),
            Condition::Not(inner) => self.condition(inner).negated(),
            Condition::Chain(join, operands) => {
                let all: Vec<Status> = operands.iter().map(|(operand, _)| self.condition(operand)).collect();
                let settling = Status::of(*join == Join::Or);
                let open = all.iter().find(|status| **status != settling.negated());
                if all.contains(&settling) { settling } else { open.cloned().unwrap_or(settling.negated()) }
            }
        }
    }

    fn unary(&mut self, operator: &str, operand: &Word) -> Status {
        let value = self.value(operand);
        self.has_tested = true;
        match operator {
            "-z" | "-n" if value.trust == Trust::Sure => {
                Status::of(value.text.is_empty() == (operator == "-z"))
            }
            _ => Status::Maybe,
        }
    }

    fn binary(&mut self, left: &Word, operator: &str, right: &Word) -> Status {
        let (left, right) = (self.value(left), self.value(right));
        self.has_tested = true;
        let plain = right.trust == Trust::Sure && !right.text.contains(['*', '?', '[']);
        let numbers = left.text.parse::<i64>().ok().zip(right.text.parse::<i64>().ok());
        match (left.trust, operator, numbers) {
            (Trust::Chosen, "=" | "==", _) if plain && !right.text.is_empty() => Status::Given(right.text),
            (Trust::Sure, "=" | "==" | "!=", _) if plain => {
                Status::of((left.text == right.text) == (operator != "!="))
            }
            (Trust::Sure, "-eq" | "-ne", Some((a, b))) if plain => {
                Status::of((a == b) == (operator == "-eq"))
            }
            (Trust::Sure, "-gt" | "-le", Some((a, b))) if plain => Status::of((a > b) == (operator == "-gt")),
            (Trust::Sure, "-lt" | "-ge", Some((a, b))) if plain => Status::of((a < b) == (operator == "-lt")),
            _ => Status::Maybe,
        }
    }
}

//! Turns words into text, fields and patterns.

use std::path::Path;

use super::redirect::Descriptor;
use super::{Exec, FAILURE, SUCCESS, Shell, glob};
use crate::interpreter::has_hole;
use crate::interpreter::run::Status;
use crate::source::limits;
use crate::syntax::regex::{Dialect, Flags, Pattern};
use crate::syntax::shell::{Command, CommandKind, Item, Part, RedirectKind, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Written in the script without quotes.
    Bare,
    Quoted,
    /// From an unquoted expansion, so it splits.
    Loose,
    /// The gap between two elements of `$@`.
    Gap,
}

pub type Pieces = Vec<(Kind, String)>;

/// One field, and the same as a glob.
#[derive(Default)]
pub struct Field {
    pub text: String,
    pub pattern: String,
    /// Where its wildcards came from, if it has any.
    pub wild: Option<Kind>,
}

impl Field {
    fn push(&mut self, text: &str, kind: Kind) {
        self.text.push_str(text);
        if kind == Kind::Quoted {
            self.pattern.push_str(&Dialect::Glob.escape(text));
        } else {
            self.pattern.push_str(text);
            self.wild = self.wild.or(text.contains(['*', '?', '[']).then_some(kind));
        }
    }
}

impl Shell<'_, '_> {
    pub fn pieces(&mut self, parts: &[Part], quoted: bool, pieces: &mut Pieces) -> Exec<()> {
        let kind = if quoted { Kind::Quoted } else { Kind::Loose };
        for part in parts {
            let piece = match part {
                Part::Text(text) => (if quoted { Kind::Quoted } else { Kind::Bare }, text.clone()),
                Part::Quoted(text) => (Kind::Quoted, text.clone()),
                Part::Double(inner) if inner.is_empty() => (Kind::Quoted, String::new()),
                Part::Double(inner) => {
                    self.pieces(inner, true, pieces)?;
                    continue;
                }
                Part::Parameter(parameter) => {
                    let outer = std::mem::replace(&mut self.span, parameter.span);
                    self.parameter(parameter, quoted, pieces)?;
                    self.span = outer;
                    continue;
                }
                Part::Tilde(user) if user.is_empty() => {
                    (Kind::Quoted, self.get("HOME").unwrap_or_else(|| "~".into()))
                }
                Part::Tilde(user) => (Kind::Quoted, format!("/home/{user}")),
                Part::Command(body, _) => (kind, self.substitute(body)?),
                Part::Arithmetic(word) => {
                    let expression = self.text(word)?;
                    (kind, self.arithmetic(&expression)?)
                }
                Part::Process { output: false, body } => (Kind::Quoted, self.named_pipe(body)?),
                Part::Process { .. } => return self.give_up("`>( )` is not supported"),
                // Only dash gets here, where `declare` is no command.
                Part::Assignment(assignment) => (Kind::Quoted, assignment.name.clone()),
            };
            pieces.push(piece);
        }
        let bytes: usize = pieces.iter().map(|(_, text)| text.len() + 1).sum();
        if bytes > 4 * limits::STRING_BYTES {
            self.give_up("it builds too long a string")
        } else {
            self.spend(bytes / 512)
        }
    }

    fn substitute(&mut self, body: &[Item]) -> Exec<String> {
        let span = self.span;
        let (status, mut text) = self.capture(|shell| {
            if !shell.bash {
                shell.state.testing = false;
            } else if !shell.state.options.has("inherit_errexit") {
                shell.state.options.switch("errexit", false);
            }
            match sole_input(body).filter(|_| shell.bash) {
                Some(command) => shell.copy_input(command),
                None => shell.list(body),
            }
        })?;
        text.truncate(text.trim_end_matches('\n').len());
        text.retain(|c| c != '\0');
        if self.bash {
            self.state.status = status.clone();
        }
        (self.substituted, self.span) = (Some(status), span);
        Ok(text)
    }

    /// `$(< file)`
    fn copy_input(&mut self, command: &Command) -> Exec<Status> {
        if !self.redirect_all(&command.redirects)? {
            return Ok(FAILURE);
        }
        if let Descriptor::Input(stdin, _) = self.descriptor(0) {
            let text = stdin.read_all(self.run, &self.file.loc(command.span));
            self.write(1, &text)?;
        }
        Ok(SUCCESS)
    }

    fn named_pipe(&mut self, body: &[Item]) -> Exec<String> {
        let span = self.span;
        let (_, text) = self.capture(|shell| shell.list(body))?;
        self.span = span;
        self.spend(1)?;
        // The count of steps makes a name that no other pipe on this path has.
        let name = format!("/dev/fd/{}", 63 + self.run.spent);
        self.run.extend_file(Path::new(&name), &text);
        Ok(name)
    }

    /// The word as one string: no splitting and no globs.
    pub fn text(&mut self, word: &Word) -> Exec<String> {
        let mut pieces = Pieces::new();
        self.pieces(&word.parts, false, &mut pieces)?;
        Ok(match <[_; 1]>::try_from(pieces) {
            Ok([(_, text)]) => text,
            Err(pieces) => pieces.into_iter().map(|(_, text)| text).collect(),
        })
    }

    /// The word as a pattern, in which what is quoted stands for itself.
    pub fn pattern(&mut self, word: &Word, dialect: Dialect) -> Exec<Pattern> {
        let mut pieces = Pieces::new();
        self.pieces(&word.parts, false, &mut pieces)?;
        let active = |(kind, text): &(Kind, String)| {
            *kind != Kind::Quoted && text.contains(['*', '?', '[', '(', '\\'])
        };
        let dialect = match dialect {
            Dialect::Glob if !pieces.iter().any(active) => Dialect::Equals,
            Dialect::Extended if pieces.iter().all(|(kind, _)| *kind == Kind::Quoted) => Dialect::Contains,
            dialect => dialect,
        };
        let spell =
            |(kind, text): (Kind, String)| if kind == Kind::Quoted { dialect.escape(&text) } else { text };
        Ok(Pattern::new(dialect, pieces.into_iter().map(spell).collect::<String>()))
    }

    /// A glob for `case` or `[[ ]]`.
    pub fn test_pattern(&mut self, word: &Word) -> Exec<Pattern> {
        Ok(self.pattern(word, Dialect::Glob)?.with(self.match_flags()))
    }

    pub fn match_flags(&self) -> Flags {
        Flags { ignore_case: self.state.options.has("nocasematch"), ..Flags::default() }
    }

    pub fn fields(&mut self, word: &Word) -> Exec<Vec<String>> {
        if let Some(text) = word.bare().filter(|text| *text == "[" || !text.contains(['*', '?', '[', '{'])) {
            return Ok(vec![text.to_owned()]);
        }
        let braced =
            self.bash && word.parts.iter().any(|part| matches!(part, Part::Text(text) if text.contains('{')));
        if !braced {
            return self.split(&word.parts);
        }
        let Some(words) = glob::braces(&word.parts) else {
            return self.give_up("its braces make too many words");
        };
        let mut fields = Vec::new();
        for parts in words {
            self.spend(1)?;
            fields.extend(self.split(&parts)?);
        }
        Ok(fields)
    }

    fn split(&mut self, parts: &[Part]) -> Exec<Vec<String>> {
        let mut pieces = Pieces::new();
        self.pieces(parts, false, &mut pieces)?;
        if !pieces.is_empty() && pieces.iter().all(|(kind, _)| *kind == Kind::Quoted) {
            return Ok(vec![pieces.into_iter().map(|(_, text)| text).collect()]);
        }
        for (_, text) in pieces.iter_mut().filter(|(_, text)| has_hole(text)) {
            *text = self.run.settle(text);
        }
        let separators = if pieces.iter().any(|(kind, _)| *kind == Kind::Loose) {
            self.separators()
        } else {
            String::new()
        };
        let mut fields = Vec::new();
        for field in split_fields(&pieces, &separators) {
            fields.extend(self.pathnames(field)?);
        }
        self.spend(fields.len() / 8)?;
        Ok(fields)
    }

    pub fn separators(&mut self) -> String {
        self.get("IFS").unwrap_or_else(|| " \t\n".into())
    }
}

/// The command of `$(< file)`.
fn sole_input(body: &[Item]) -> Option<&Command> {
    let [Item { first, rest, .. }] = body else { return None };
    let ([command], []) = (first.commands.as_slice(), rest.as_slice()) else { return None };
    let bare = matches!(&command.kind, CommandKind::Simple(simple) if simple.words.is_empty() && simple.assignments.is_empty());
    (bare
        && matches!(command.redirects.as_slice(), [redirect] if matches!(redirect.kind, RedirectKind::Read)))
    .then_some(command)
}

pub fn split_fields(pieces: &[(Kind, String)], separators: &str) -> Vec<Field> {
    let (mut fields, mut field) = (Vec::new(), None::<Field>);
    // White space has just ended a field, so a separator of another kind adds no empty one.
    let mut spaced = false;
    for (kind, text) in pieces {
        match kind {
            Kind::Gap => fields.extend(field.take()),
            Kind::Bare | Kind::Quoted => field.get_or_insert_default().push(text, *kind),
            Kind::Loose => {
                for chunk in text.split_inclusive(|c| separators.contains(c)) {
                    let separator = chunk.chars().next_back().filter(|c| separators.contains(*c));
                    let text = separator.and_then(|c| chunk.strip_suffix(c)).unwrap_or(chunk);
                    if !text.is_empty() {
                        field.get_or_insert_default().push(text, *kind);
                    }
                    match separator {
                        Some(' ' | '\t' | '\n') => spaced |= field.is_some(),
                        Some(_) if !std::mem::take(&mut spaced) => drop(field.get_or_insert_default()),
                        Some(_) => {}
                        None => continue,
                    }
                    fields.extend(field.take());
                }
            }
        }
    }
    fields.extend(field);
    fields
}

//! The tree of a shell script.

use std::sync::{Arc, OnceLock};

use crate::source::Span;
use crate::syntax::ParseError;

#[derive(Debug, Default)]
pub struct Script {
    pub body: List,
    /// What ended the parse after `body`.
    pub error: Option<ParseError>,
    /// The tokens that bash 3 cannot parse, each after the start of the line or compound command that holds it.
    pub newer: Vec<(u32, Span)>,
}

pub type List = Vec<Item>;

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Debug)]
pub struct Item {
    pub first: Pipeline,
    pub rest: Vec<(Join, Pipeline)>,
    /// Followed by `&`.
    pub background: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum CommandKind {
    Simple(Simple),
    Group(List),
    Subshell(List),
    /// Each condition with its body, then `else`.
    If(Vec<(List, List)>, Option<List>),
    While {
        until: bool,
        condition: List,
        body: List,
    },
    /// Without `words`, over the arguments.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    /// `for ((start; test; step))`. The header keeps its semicolons.
    Count {
        header: Word,
        body: List,
    },
    Case(Word, Vec<Arm>),
    Function(String, Arc<Command>),
    /// `[[ ]]`
    Test(Condition),
    /// `(( ))`
    Arithmetic(Word),
}

#[derive(Clone, Debug, Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    /// `+=`
    pub append: bool,
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Word(Word),
    /// Each element with its `[key]=`.
    Array(Vec<(Option<Word>, Word)>),
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmEnd {
    /// `;;`
    Break,
    /// `;&`
    Fall,
    /// `;;&`
    Continue,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// `-n` for a word alone.
    Unary(String, Word, Span),
    Binary(Word, String, Word, Span),
    Not(Box<Condition>),
    Chain(Join, Vec<(Condition, Span)>),
}

#[derive(Clone, Debug)]
pub struct Redirect {
    /// As written before the operator.
    pub fd: Option<u32>,
    pub kind: RedirectKind,
    /// The file, descriptor, string or here-document delimiter.
    pub target: Word,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum RedirectKind {
    /// `<` and `<>`
    Read,
    /// `>` and `>|`; with `both`, `&>`.
    Write {
        append: bool,
        both: bool,
    },
    /// `<&`
    CopyIn,
    /// `>&`
    CopyOut,
    /// `<<<`
    String,
    Document(Document),
}

/// A here-document, whose body comes later in the text than its command.
#[derive(Clone, Debug, Default)]
pub struct Document {
    /// The delimiter is quoted, so nothing in the body expands.
    pub quoted: bool,
    pub(super) body: Arc<OnceLock<Word>>,
}

impl Document {
    /// `None` when the text ends on the line of the operator.
    pub fn body(&self) -> Option<&Word> {
        self.body.get()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Unquoted: globs and braces act.
    Text(String),
    /// Quoted or escaped in any way, with the quoting removed.
    Quoted(String),
    /// Double quotes. Its text is `Quoted`.
    Double(Vec<Part>),
    /// `~`, with the user name after it.
    Tilde(String),
    Parameter(Box<Parameter>),
    /// `$( )` or backticks.
    Command(List, Span),
    /// `$(( ))`
    Arithmetic(Word),
    /// `<( )`, or with `output`, `>( )`.
    Process {
        output: bool,
        body: List,
    },
    /// A whole argument of `local`, `export` and the like.
    Assignment(Box<Assignment>),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// A name, a number, or one of `@*#?-$!`.
    pub name: String,
    pub index: Option<Word>,
    /// `${!name}`
    pub indirect: bool,
    pub operation: Operation,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Value,
    Length,
    /// `sign` is one of `-=+?`. With `colon`, empty counts as unset.
    Default {
        sign: char,
        colon: bool,
        word: Word,
    },
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Word,
    },
    /// `mode` is `/` for all, `#` or `%` for an anchor.
    Replace {
        mode: Option<char>,
        pattern: Word,
        with: Word,
    },
    Slice {
        offset: Word,
        length: Option<Word>,
    },
    Case {
        upper: bool,
        all: bool,
    },
    /// `${name@Q}`, and forms of bash that have no variant here.
    Other(String),
    /// "Bad substitution", which a shell reports only on reaching it.
    Bad,
}

impl Word {
    /// The text with quotes removed, if nothing in it expands. Globs and braces stay as written.
    pub fn literal(&self) -> Option<String> {
        let mut complete = true;
        let text = self.text_with(&mut |_| {
            complete = false;
            String::new()
        });
        complete.then_some(text)
    }

    /// The text with quotes removed, and what `fill` gives in place of each expansion.
    pub fn text_with(&self, fill: &mut dyn FnMut(&Part) -> String) -> String {
        let mut text = String::new();
        push_text(&self.parts, fill, &mut text);
        text
    }

    /// The text, if it is all unquoted and nothing in it expands.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }
}

fn push_text(parts: &[Part], fill: &mut dyn FnMut(&Part) -> String, text: &mut String) {
    for part in parts {
        match part {
            Part::Text(piece) | Part::Quoted(piece) => text.push_str(piece),
            Part::Double(inner) => push_text(inner, fill, text),
            Part::Tilde(user) => text.extend(["~", user]),
            Part::Assignment(assignment) => match (&assignment.value, &assignment.index) {
                (Value::Word(value), None) => {
                    text.extend([assignment.name.as_str(), if assignment.append { "+=" } else { "=" }]);
                    push_text(&value.parts, fill, text);
                }
                _ => text.push_str(&fill(part)),
            },
            _ => text.push_str(&fill(part)),
        }
    }
}

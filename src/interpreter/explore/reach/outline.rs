//! The places in one file that bear on a decision, and the functions that hold them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Power;
use crate::interpreter::Scripts;
use crate::source::{File, Span};
use crate::syntax::{Language, shell::Dialect};

/// Part of each key by which JSON decides or rewrites, or is meant to. Output that has none of them does neither.
const KEYS: [&str; 14] = [
    "\"block\"",
    "block: true",
    "\"blocked\"",
    "\"deny\"",
    "ecision",
    "updatedInput",
    "updatedMCP",
    "\"permission\"",
    "permission:",
    "modifiedArgs",
    "followup_message",
    "\"continue\"",
    "continue:",
    "updated_input",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// An exit with the status 2, in so many words.
    Refusal,
    Failure,
    /// Anything else that may decide.
    Unsure,
    /// Output, which decides only if it can hold a decision.
    Print,
    /// It starts or loads other code, which is unsure unless the path has shown what that is.
    Start,
    /// The same for a module at this path, perhaps without its extension. To load it again does nothing.
    Load(PathBuf),
    Call(Arc<str>),
    /// The process exits with what this function returns.
    ExitWith(Arc<str>),
    /// A `return`, and what it comes to as an exit status.
    Return(Power),
    /// A function is handed on as a value, to be called at any time.
    Mention(Arc<str>),
}

#[derive(Clone, Debug)]
pub struct Site {
    pub kind: Kind,
    pub span: Span,
    /// Where its code ends, which for a command with a here-document is past its span.
    pub until: u32,
    /// The function that it is in; 0 is the top of the file.
    pub owner: usize,
    /// The outermost loop round it in that function.
    pub repeats: Option<Span>,
    /// The innermost loop body or exception handler round it, which a survey cannot force a path into.
    pub region: Option<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Loop(Span),
    Handler(Span),
    /// A handler for one kind of exception, round code that neither reads nor parses: it is a test of a value.
    Check(Span),
}

#[derive(Debug)]
pub struct Function {
    pub name: Arc<str>,
    pub span: Span,
    /// It is called from where we cannot see: a callback, a special method, one with a decorator.
    pub escapes: bool,
    /// And then only once, as at the end of stdin.
    pub once: bool,
}

/// What matters here of one file.
#[derive(Debug, Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    pub sites: Vec<Site>,
    pub loops: Vec<(Span, usize)>,
    /// It can print a decision that is written in it, or in a committed file that it names.
    pub has_keys: bool,
    /// It calls functions by a name that it works out.
    pub dispatches: bool,
}

impl Outline {
    /// The innermost function round a place.
    pub fn owner_of(&self, span: Span) -> usize {
        self.functions.iter().rposition(|function| function.span.contains(span)).unwrap_or(0)
    }
}

/// Builds an [`Outline`].
pub struct Walk<'a> {
    pub file: &'a Arc<File>,
    pub outline: Outline,
    pub owner: usize,
    pub repeats: Option<Span>,
    pub region: Option<Region>,
    /// The names of the modules beside a Python file.
    pub siblings: Vec<String>,
    /// A shell script's own functions, and whether a command's status can become the script's.
    pub defined: Vec<String>,
    pub passes_status_on: bool,
    /// The end of the last here-document that has been met.
    pub documents_end: u32,
}

impl<'a> Walk<'a> {
    pub fn new(file: &'a Arc<File>) -> Self {
        let top = Function {
            name: "".into(),
            span: file.loc(Span::new(0, file.text.len())).span,
            escapes: false,
            once: true,
        };
        Self {
            file,
            outline: Outline { functions: vec![top], ..Outline::default() },
            owner: 0,
            repeats: None,
            region: None,
            siblings: Vec::new(),
            defined: Vec::new(),
            passes_status_on: true,
            documents_end: 0,
        }
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.file.text.get(span.range()).unwrap_or("")
    }

    pub fn note(&mut self, kind: Kind, span: Span) {
        let Self { owner, repeats, region, .. } = *self;
        let until = self.file.loc(Span { end: span.end.max(self.documents_end), ..span }).span.end;
        self.outline.sites.push(Site { kind, span: self.file.loc(span).span, until, owner, repeats, region });
    }

    pub fn function(&mut self, function: Function, body: impl FnOnce(&mut Self)) {
        let outer = (self.owner, self.repeats.take(), self.region.take());
        self.owner = self.outline.functions.len();
        self.outline.functions.push(Function { span: self.file.loc(function.span).span, ..function });
        body(self);
        (self.owner, self.repeats, self.region) = outer;
    }

    /// Something that can happen after any later place, wherever it is written.
    pub fn note_anytime(&mut self, kind: Kind, span: Span) {
        self.function(Function { name: "".into(), span, escapes: true, once: false }, |this| {
            this.note(kind, span)
        });
    }

    pub fn repeating(&mut self, span: Span, body: impl FnOnce(&mut Self)) {
        let (outer, span) = (self.repeats, self.file.loc(span).span);
        self.repeats = outer.or(Some(span));
        self.outline.loops.push((span, self.owner));
        body(self);
        self.repeats = outer;
    }

    pub fn within(&mut self, region: Option<Region>, body: impl FnOnce(&mut Self)) {
        let outer = self.region;
        self.region = region.filter(|_| self.file.within.is_none()).or(outer);
        body(self);
        self.region = outer;
    }
}

pub fn has_key(text: &str) -> bool {
    KEYS.iter().any(|key| text.contains(key))
}

pub fn outline(scripts: &Scripts, file: &Arc<File>) -> Outline {
    let shebang = file.text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or("");
    let by_shebang = || match () {
        () if shebang.contains("python") || shebang.contains("uv run") => Some(Language::Python),
        () => {
            ["node", "bun", "deno"].iter().any(|name| shebang.contains(name)).then_some(Language::JavaScript)
        }
    };
    let mut walk = Walk::new(file);
    match Language::of_path(&file.path).or_else(by_shebang).filter(|_| file.within.is_none()) {
        Some(language) => {
            let beside = file
                .path
                .parent()
                .filter(|_| language == Language::Python)
                .map(|folder| scripts.tree().list(folder, 2));
            let names = beside
                .iter()
                .flatten()
                .flat_map(|path| [path.file_stem(), path.parent().and_then(Path::file_name)]);
            walk.siblings = names.flatten().map(|name| name.to_string_lossy().into_owned()).collect();
            walk.module(&scripts.module(file, language));
        }
        None => walk.script(&scripts.shell(file, Dialect::Bash)),
    }
    Outline { has_keys: has_key(&file.text) || names_answer_file(scripts, file), ..walk.outline }
}

/// Whether the script names a JSON or jq file that has a decision in it.
fn names_answer_file(scripts: &Scripts, file: &File) -> bool {
    let tree = scripts.tree();
    let words = file.text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    let mut names = words
        .filter(|word| word.ends_with(".jq") || word.ends_with(".json") && !word.starts_with("settings"));
    names.any(|name| {
        let mut places = file.path.ancestors().skip(1).take(3).map(|folder| folder.join(name));
        places.find_map(|path| tree.read(&path).ok()).is_some_and(|named| has_key(&named.text))
    })
}

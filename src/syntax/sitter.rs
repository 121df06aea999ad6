//! What the tree-sitter front ends share: parsing, a bounded view of a node, and string escapes.

use std::cell::{Cell, RefCell};

use tree_sitter::{Node, Parser};

use super::ParseError;
use super::ir::{Block, Expr, ExprKind, Mark, Marks, Module, Name, Stmt, StmtKind};
use crate::source::{Span, limits};

thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));

/// Parses `text` and hands its root to `lower`.
pub fn parse(text: &str, grammar: &tree_sitter::Language, lower: impl FnOnce(Syn) -> Block) -> Module {
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar).ok()?;
        parser.parse(text, None)
    });
    let Some(tree) = tree else {
        return Module {
            error: Some(unreadable(Span::default(), "it cannot be parsed")),
            ..Module::default()
        };
    };
    let root = tree.root_node();
    let visits = Cell::new(root.descendant_count() * 32);
    let shared = Shared { text, visits, error: RefCell::default(), marks: RefCell::default() };
    let body = lower(Syn { node: root, shared: &shared, depth: 0 });
    let error = if root.has_error() { Some(first_error(root)) } else { shared.error.take() };
    Module { body, error, es_module: false, marks: shared.marks.take().into() }
}

fn unreadable(span: Span, message: &str) -> ParseError {
    ParseError { span, message: message.to_owned(), certain: false }
}

fn first_error(mut node: Node) -> ParseError {
    while !node.is_error()
        && let Some(child) = node.children(&mut node.walk()).find(Node::has_error)
    {
        node = child;
    }
    unreadable(Span::new(node.start_byte(), node.end_byte()), "its syntax cannot be read")
}

struct Shared<'t> {
    text: &'t str,
    /// Some constructs lower a part twice, which nesting must not turn into exponential work.
    visits: Cell<usize>,
    error: RefCell<Option<ParseError>>,
    marks: RefCell<Marks>,
}

/// A node. Past a limit it has the kind `ERROR` and no children, so a lowering needs no check of its own.
#[derive(Clone, Copy)]
pub struct Syn<'t> {
    node: Node<'t>,
    shared: &'t Shared<'t>,
    depth: usize,
}

impl<'t> Syn<'t> {
    fn child(self, node: Node<'t>) -> Self {
        let visits = self.shared.visits.get().saturating_sub(1);
        self.shared.visits.set(visits);
        let child = Self { node, depth: if visits == 0 { limits::NESTING } else { self.depth + 1 }, ..self };
        if child.is_cut() {
            child.reject("it nests too deeply", false);
        }
        child
    }

    /// The same node, for a list that lowers to `levels` of nesting.
    pub fn deeper(self, levels: usize) -> Self {
        Self { depth: self.depth + levels, ..self }.child(self.node)
    }

    fn is_cut(self) -> bool {
        self.depth >= limits::NESTING
    }

    /// Records that the module is not valid, or not readable, here.
    pub fn reject(self, message: &str, certain: bool) {
        let error = || ParseError { certain, ..unreadable(self.span(), message) };
        self.shared.error.borrow_mut().get_or_insert_with(error);
    }

    /// Marks the statement that this node becomes.
    pub fn mark(self, mark: Mark) {
        self.shared.marks.borrow_mut().insert((self.span(), mark));
    }

    pub fn kind(self) -> &'t str {
        if self.is_cut() { "ERROR" } else { self.node.kind() }
    }

    pub fn text(self) -> &'t str {
        self.source(self.node.start_byte(), self.node.end_byte())
    }

    /// Any bytes of the file.
    pub fn source(self, start: usize, end: usize) -> &'t str {
        self.shared.text.get(start..end).unwrap_or("")
    }

    pub fn name(self) -> Name {
        self.text().into()
    }

    pub fn span(self) -> Span {
        Span::new(self.node.start_byte(), self.node.end_byte())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).filter(|_| !self.is_cut()).map(|node| self.child(node))
    }

    /// The text of a field, or "".
    pub fn field_text(self, name: &str) -> &'t str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.collect(self.node.children_by_field_name(name, &mut self.node.walk()))
    }

    /// The named children, without comments.
    pub fn children(self) -> Vec<Self> {
        self.collect(self.node.named_children(&mut self.node.walk()))
    }

    pub fn first(self) -> Option<Self> {
        let node = self.node.named_child(0).filter(|_| !self.is_cut())?;
        if node.is_extra() { self.children().first().copied() } else { Some(self.child(node)) }
    }

    /// The children with keywords and punctuation, whose kind is their text.
    pub fn tokens(self) -> Vec<Self> {
        self.collect(self.node.children(&mut self.node.walk()))
    }

    pub fn has(self, token: &str) -> bool {
        self.node.children(&mut self.node.walk()).any(|child| child.kind() == token)
    }

    fn collect(self, nodes: impl Iterator<Item = Node<'t>>) -> Vec<Self> {
        let kept = nodes.filter(|node| !self.is_cut() && (!node.is_extra() || node.is_error()));
        kept.map(|node| self.child(node)).collect()
    }

    pub fn expr(self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span() }
    }

    pub fn stmt(self, kind: StmtKind) -> Stmt {
        Stmt { kind, span: self.span() }
    }

    /// Lowers a child that the grammar requires, and that broken text may lack.
    pub fn need(self, child: Option<Self>, lower: impl FnOnce(Self) -> Expr) -> Expr {
        child.map_or_else(|| self.expr(ExprKind::Unsupported("broken syntax")), lower)
    }
}

/// An integer or float literal, with any base prefix and `_` separators.
pub fn number(text: &str) -> ExprKind {
    let digits = text.replace('_', "").to_ascii_lowercase();
    let based = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some(i64::from_str_radix(digits.strip_prefix(prefix)?, radix)));
    match based.unwrap_or_else(|| digits.parse()) {
        Ok(value) => ExprKind::Int(value),
        Err(_) => digits.parse().map_or(ExprKind::Unsupported("this number"), ExprKind::Float),
    }
}

/// Resolves backslash escapes. Python keeps the backslash of one that it does not know; JavaScript drops it.
pub fn unescape(text: &str, python: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let mut chars = after.chars();
        let Some(letter) = chars.next() else { return out + "\\" };
        rest = chars.as_str();
        match letter {
            '\n' => {}
            '\r' => rest = rest.strip_prefix('\n').unwrap_or(rest),
            'n' => out.push('\n'),
            't' => out.push('\t'),
            'r' => out.push('\r'),
            'b' => out.push('\x08'),
            'f' => out.push('\x0c'),
            'v' => out.push('\x0b'),
            'a' if python => out.push('\x07'),
            '\\' | '\'' | '"' => out.push(letter),
            _ => match coded(after, python) {
                Some((code, after)) => {
                    out.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
                    rest = after;
                }
                None if python => out.extend(['\\', letter]),
                None => out.push(letter),
            },
        }
    }
    out + rest
}

/// The character that an escape gives by its number, and the text after it.
fn coded(text: &str, python: bool) -> Option<(u32, &str)> {
    fn hex(text: &str, width: usize) -> Option<(u32, &str)> {
        let (digits, rest) = text.split_at_checked(width)?;
        Some((u32::from_str_radix(digits, 16).ok()?, rest))
    }
    if let Some((digits, rest)) = text.strip_prefix("u{").and_then(|text| text.split_once('}')) {
        return Some((u32::from_str_radix(digits, 16).ok()?, rest));
    }
    match text.split_at_checked(1)? {
        ("x", rest) => hex(rest, 2),
        ("U", rest) if python => hex(rest, 8),
        ("u", rest) => {
            match (hex(rest, 4)?, rest.get(4..)?.strip_prefix("\\u").and_then(|low| hex(low, 4))) {
                ((high @ 0xD800..0xDC00, _), Some((low @ 0xDC00..0xE000, rest))) => {
                    Some((0x1_0000 + ((high - 0xD800) << 10) + low - 0xDC00, rest))
                }
                (single, _) => Some(single),
            }
        }
        _ => {
            let width = text.bytes().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
            let (digits, rest) = text.split_at(width);
            Some((u32::from_str_radix(digits, 8).ok()?, rest))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Language;

    #[test]
    fn unknown_escapes_differ_by_language() {
        assert_eq!(unescape(r"\s\x41\101\u00e9\n", true), "\\sAAé\n");
        assert_eq!(unescape(r"\s\u{41}\ud83d\ude00\0", false), "sA😀\0");
    }

    #[test]
    fn deep_nesting_is_an_error_and_no_overflow() {
        let text = format!("x = {}1{}", "[".repeat(5000), "]".repeat(5000));
        let deep = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(move || {
            [Language::Python, Language::JavaScript]
                .map(|language| language.parse(&text).error.unwrap().message)
        });
        assert_eq!(deep.unwrap().join().unwrap(), ["it nests too deeply"; 2]);
    }
}

//! JavaScript and TypeScript expressions.

use std::sync::Arc;

use super::define;
use crate::syntax::ir::*;
use crate::syntax::sitter::{Syn, number, unescape};

pub fn field(node: Syn, name: &str) -> Expr {
    node.need(node.field(name), expr)
}

fn boxed(node: Syn, name: &str) -> Box<Expr> {
    Box::new(field(node, name))
}

fn inner(node: Syn) -> Box<Expr> {
    Box::new(node.need(node.first(), expr))
}

/// A name that may be written as a string.
pub fn key(node: Syn) -> Name {
    let text = node.text();
    match node.kind() {
        "string" => unescape(text.get(1..text.len().saturating_sub(1)).unwrap_or(""), false).into(),
        _ => text.into(),
    }
}

pub fn expr(node: Syn) -> Expr {
    let mut lowered = lower(node);
    if node.text().starts_with("await") {
        lowered = lift_await(lowered);
    }
    lowered
}

/// The grammar reads `await (f)(x).y` as `(await(f))(x).y`, and `await [x]` as an index. The whole chain is awaited.
fn lift_await(mut whole: Expr) -> Expr {
    let start = whole.span.start;
    let (ExprKind::Call { callee: head, .. }
    | ExprKind::Member { object: head, .. }
    | ExprKind::Index { object: head, .. }) = &mut whole.kind
    else {
        return whole;
    };
    match std::mem::replace(&mut head.kind, ExprKind::Null) {
        ExprKind::Await(inner) if head.span.start == start => {
            *head = inner;
            let span = whole.span;
            Expr::new(ExprKind::Await(Box::new(whole)), span)
        }
        kind => {
            head.kind = kind;
            whole
        }
    }
}

fn lower(node: Syn) -> Expr {
    node.expr(match node.kind() {
        "subscript_expression" if node.field_text("object") == "await" => {
            ExprKind::Await(Box::new(node.expr(ExprKind::List(vec![field(node, "index")]))))
        }
        "identifier" | "this" | "super" | "import" | "shorthand_property_identifier" => {
            ExprKind::Name(node.name())
        }
        "string" => ExprKind::Str(key(node)),
        "member_expression" => ExprKind::Member {
            object: boxed(node, "object"),
            name: node.field_text("property").into(),
            optional: is_optional(node),
        },
        "call_expression" | "new_expression" => call(node),
        "subscript_expression" => ExprKind::Index {
            object: boxed(node, "object"),
            index: boxed(node, "index"),
            optional: is_optional(node),
        },
        "number" => number(node.text().trim_end_matches('n')),
        "true" => ExprKind::Bool(true),
        "false" => ExprKind::Bool(false),
        "null" => ExprKind::Null,
        "undefined" => ExprKind::Undefined,
        "regex" => ExprKind::Regex {
            source: node.field_text("pattern").into(),
            flags: node.field_text("flags").into(),
        },
        "template_string" => template(node, false),
        "parenthesized_expression"
        | "as_expression"
        | "satisfies_expression"
        | "non_null_expression"
        | "instantiation_expression"
        | "expression_statement"
        | "computed_property_name" => return *inner(node),
        "type_assertion" => return node.need(node.children().pop(), expr),
        "array" => ExprKind::List(elements(node, expr, || node.expr(ExprKind::Undefined))),
        "object" => ExprKind::Object(node.children().into_iter().map(entry).collect()),
        "spread_element" => ExprKind::Spread(inner(node)),
        "arrow_function" | "function_expression" | "generator_function" | "method_definition" => {
            ExprKind::Function(Arc::new(define::function(node)))
        }
        "class" => ExprKind::Class(Arc::new(define::class(node))),
        "await_expression" => ExprKind::Await(inner(node)),
        "yield_expression" => {
            ExprKind::Yield { value: node.first().map(expr).map(Box::new), each: node.has("*") }
        }
        "sequence_expression" => ExprKind::Sequence(node.children().into_iter().map(expr).collect()),
        "ternary_expression" => ExprKind::Conditional {
            test: boxed(node, "condition"),
            then: boxed(node, "consequence"),
            otherwise: boxed(node, "alternative"),
        },
        "assignment_expression" => assignment(node),
        "meta_property" if node.text().starts_with("new") => {
            ExprKind::member(node.expr(ExprKind::Name("this".into())), "constructor")
        }
        "meta_property" => match node.text().split_once('.') {
            Some((object, name)) => ExprKind::member(node.expr(ExprKind::Name(object.into())), name),
            None => ExprKind::Unsupported("this property"),
        },
        _ => operation(node).unwrap_or(ExprKind::Unsupported("this expression")),
    })
}

fn is_optional(node: Syn) -> bool {
    node.text().contains("?.") && (node.has("optional_chain") || node.has("?."))
}

/// The items of an array or its pattern, with `gap` for each that is left out.
fn elements<T>(node: Syn, lower: impl Fn(Syn) -> T, gap: impl Fn() -> T) -> Vec<T> {
    let mut items = Vec::new();
    let mut filled = false;
    for token in node.tokens() {
        match token.kind() {
            "[" | "]" => continue,
            "," if filled => {}
            "," => items.push(gap()),
            _ => items.push(lower(token)),
        }
        filled = token.kind() != ",";
    }
    items
}

fn assignment(node: Syn) -> ExprKind {
    ExprKind::assign(node.field("left").map_or(Target::Ignore, target), field(node, "right"))
}

fn operation(node: Syn) -> Option<ExprKind> {
    let token = node.field_text("operator");
    let logical = match token.trim_end_matches('=') {
        "&&" => Some(LogicalOp::And),
        "||" => Some(LogicalOp::Or),
        "??" => Some(LogicalOp::Nullish),
        _ => None,
    };
    Some(match (node.kind(), logical) {
        ("binary_expression", Some(op)) => ExprKind::Logical(op, boxed(node, "left"), boxed(node, "right")),
        ("binary_expression", None) => {
            let op = match token {
                "==" => BinaryOp::LooseEqual,
                "!=" => BinaryOp::LooseNotEqual,
                _ => BinaryOp::of_token(token)?,
            };
            ExprKind::Binary(op, boxed(node, "left"), boxed(node, "right"))
        }
        ("augmented_assignment_expression", Some(op)) => {
            ExprKind::Logical(op, boxed(node, "left"), Box::new(node.expr(assignment(node))))
        }
        ("augmented_assignment_expression", None) => ExprKind::Update {
            op: BinaryOp::of_token(token.trim_end_matches('='))?,
            place: boxed(node, "left"),
            value: boxed(node, "right"),
            postfix: false,
        },
        // `a++` is `a -= -1`, which is arithmetic even on a string.
        ("update_expression", _) => ExprKind::Update {
            op: BinaryOp::Subtract,
            place: boxed(node, "argument"),
            value: Box::new(node.expr(ExprKind::Int(if token == "++" { -1 } else { 1 }))),
            postfix: node.text().ends_with(token),
        },
        ("unary_expression", _) => {
            let op = match token {
                "!" => UnaryOp::Not,
                "-" => UnaryOp::Negate,
                "+" => UnaryOp::Plus,
                "~" => UnaryOp::Invert,
                "typeof" => UnaryOp::TypeOf,
                "void" => UnaryOp::Void,
                _ => UnaryOp::Delete,
            };
            ExprKind::Unary(op, boxed(node, "argument"))
        }
        _ => return None,
    })
}

fn entry(node: Syn) -> (Option<Expr>, Expr) {
    let named = |name: Syn| match name.kind() {
        "computed_property_name" | "number" => expr(name),
        _ => name.expr(ExprKind::Str(key(name))),
    };
    match node.kind() {
        "pair" => (Some(node.need(node.field("key"), named)), field(node, "value")),
        "spread_element" => (None, *inner(node)),
        "method_definition" if node.has("set") => {
            (Some(node.expr(ExprKind::Str(format!("set {}", node.field_text("name")).into()))), expr(node))
        }
        _ => (Some(named(node.field("name").unwrap_or(node))), expr(node)),
    }
}

fn call(node: Syn) -> ExprKind {
    let (callee, mut style) = match node.field("function") {
        Some(callee) if is_optional(node) => (Some(callee), CallStyle::Optional),
        Some(callee) => (Some(callee), CallStyle::Plain),
        None => (node.field("constructor"), CallStyle::New),
    };
    let values = match node.field("arguments") {
        Some(text) if text.kind() == "template_string" => {
            if node.field_text("function") == "String.raw" {
                return template(text, true);
            }
            style = CallStyle::Tagged;
            vec![text.expr(template(text, false))]
        }
        list => list.map(Syn::children).unwrap_or_default().into_iter().map(expr).collect(),
    };
    // Outside a function, the grammar reads `await (x)` as a call.
    if style == CallStyle::Plain && callee.is_some_and(|callee| callee.text() == "await") {
        return ExprKind::Await(Box::new(node.expr(ExprKind::Sequence(values))));
    }
    let args = values.into_iter().map(|value| Arg { name: None, value }).collect();
    // With type arguments, the grammar reads `await f<T>(x)` and `!f<T>(x)` as calls of `await f` and `!f`.
    let is_prefixed = |callee: &Syn| callee.kind() == "await_expression" || callee.text().starts_with('!');
    match callee.filter(is_prefixed) {
        Some(prefixed) => {
            let call = Box::new(node.expr(ExprKind::Call { callee: inner(prefixed), args, style }));
            if prefixed.has("!") { ExprKind::Unary(UnaryOp::Not, call) } else { ExprKind::Await(call) }
        }
        None => ExprKind::Call { callee: Box::new(node.need(callee, expr)), args, style },
    }
}

/// Literal text and substitutions take turns, starting and ending with text.
fn template(node: Syn, raw: bool) -> ExprKind {
    let literal = |start: u32, end: u32| {
        let text = node.source(start as usize, end as usize).replace("\r\n", "\n");
        node.expr(ExprKind::Str(if raw { text } else { unescape(&text, false) }.into()))
    };
    let mut parts = Vec::new();
    let mut at = node.span().start + 1;
    for hole in node.children().into_iter().filter(|child| child.kind() == "template_substitution") {
        parts.extend([literal(at, hole.span().start), *inner(hole)]);
        at = hole.span().end;
    }
    parts.push(literal(at, node.span().end.saturating_sub(1)));
    ExprKind::Template(parts)
}

pub fn target(node: Syn) -> Target {
    let part = |part: Option<Syn>| part.map_or(Target::Ignore, target);
    match node.kind() {
        "identifier" | "shorthand_property_identifier_pattern" | "undefined" => Target::Name(node.name()),
        "array_pattern" => Target::List(elements(node, target, || Target::Ignore)),
        "object_pattern" => Target::Object(node.children().into_iter().map(property).collect()),
        "rest_pattern" => Target::Rest(Box::new(part(node.first()))),
        "assignment_pattern" | "object_assignment_pattern" => {
            Target::Default(Box::new(part(node.field("left"))), boxed(node, "right"))
        }
        "parenthesized_expression" | "non_null_expression" => part(node.first()),
        _ => Target::Place(Box::new(expr(node))),
    }
}

fn property(node: Syn) -> (Name, Target) {
    match (node.kind(), node.field("key")) {
        ("rest_pattern", _) => (Name::default(), target(node)),
        (_, Some(name)) if name.kind() == "computed_property_name" => {
            (key(name), Target::Place(Box::new(name.expr(ExprKind::Unsupported("a computed key")))))
        }
        (_, Some(name)) => (key(name), node.field("value").map_or(Target::Ignore, target)),
        _ => (node.field("left").unwrap_or(node).name(), target(node)),
    }
}

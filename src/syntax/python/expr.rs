//! Python expressions.

use std::sync::Arc;

use crate::syntax::ir::*;
use crate::syntax::sitter::{Syn, number, unescape};

/// Holds the middle operand of `a < b < c`, which is evaluated once. No script can spell it.
const MIDDLE: &str = "<middle>";

pub fn field(node: Syn, name: &str) -> Expr {
    node.need(node.field(name), expr)
}

fn boxed(node: Syn, name: &str) -> Box<Expr> {
    Box::new(field(node, name))
}

fn inner(node: Syn) -> Box<Expr> {
    Box::new(node.need(node.first(), expr))
}

fn items(node: Syn) -> Vec<Expr> {
    node.children().into_iter().map(expr).collect()
}

/// One expression, or the tuple of several.
pub fn tuple(node: Syn, parts: &[Syn]) -> Expr {
    match parts {
        [only] => expr(*only),
        _ => node.expr(ExprKind::Tuple(parts.iter().copied().map(expr).collect())),
    }
}

pub fn expr(node: Syn) -> Expr {
    node.expr(match node.kind() {
        "identifier" => ExprKind::Name(node.name()),
        "string" | "concatenated_string"
            if node.text().split(['"', '\'']).next().is_some_and(|prefix| prefix.contains(['b', 'B'])) =>
        {
            let encode = node.expr(ExprKind::member(node.expr(string(node)), "encode"));
            ExprKind::call(encode, [node.expr(ExprKind::Str("latin-1".into()))])
        }
        "string" | "concatenated_string" => string(node),
        "attribute" => ExprKind::member(field(node, "object"), node.field_text("attribute")),
        "call" => call(node),
        "integer" | "float" => number(node.text()),
        "true" => ExprKind::Bool(true),
        "false" => ExprKind::Bool(false),
        "none" | "ellipsis" => ExprKind::Null,
        "parenthesized_expression" | "type" => return *inner(node),
        "list" => ExprKind::List(items(node)),
        "set" => ExprKind::Set(items(node)),
        "tuple" | "expression_list" | "pattern_list" => ExprKind::Tuple(items(node)),
        "list_splat" | "list_splat_pattern" => ExprKind::Spread(inner(node)),
        "dictionary" => ExprKind::Object(node.children().into_iter().map(entry).collect()),
        "subscript" => subscript(node),
        "assignment" => ExprKind::assign(field_target(node, "left"), field(node, "right")),
        "named_expression" => ExprKind::assign(field_target(node, "name"), field(node, "value")),
        "comparison_operator" => return comparison(node),
        "conditional_expression" => {
            let mut parts = node.children().into_iter();
            let [then, test, otherwise] = [(); 3].map(|()| Box::new(node.need(parts.next(), expr)));
            ExprKind::Conditional { test, then, otherwise }
        }
        "list_comprehension" => comprehension(node, Collection::List),
        "set_comprehension" => comprehension(node, Collection::Set),
        "dictionary_comprehension" => comprehension(node, Collection::Dict),
        "generator_expression" => comprehension(node, Collection::Generator),
        "lambda" => {
            let body = vec![node.stmt(StmtKind::Return(Some(field(node, "body"))))];
            let params = super::params(node);
            ExprKind::Function(Arc::new(Function { params, body, span: node.span(), ..Function::default() }))
        }
        "await" => ExprKind::Await(inner(node)),
        "yield" => ExprKind::Yield { value: node.first().map(expr).map(Box::new), each: node.has("from") },
        _ => operation(node),
    })
}

fn operation(node: Syn) -> ExprKind {
    let token = node.field_text("operator");
    match (node.kind(), BinaryOp::of_token(token.trim_end_matches('='))) {
        ("not_operator", _) => ExprKind::Unary(UnaryOp::Not, boxed(node, "argument")),
        ("boolean_operator", _) => {
            let op = if token == "and" { LogicalOp::And } else { LogicalOp::Or };
            ExprKind::Logical(op, boxed(node, "left"), boxed(node, "right"))
        }
        ("unary_operator", op) => {
            let op = match op {
                Some(BinaryOp::Subtract) => UnaryOp::Negate,
                Some(_) => UnaryOp::Plus,
                None => UnaryOp::Invert,
            };
            ExprKind::Unary(op, boxed(node, "argument"))
        }
        ("binary_operator", Some(op)) => ExprKind::Binary(op, boxed(node, "left"), boxed(node, "right")),
        ("augmented_assignment", Some(op)) => {
            ExprKind::Update { op, place: boxed(node, "left"), value: boxed(node, "right"), postfix: false }
        }
        _ => ExprKind::Unsupported("this expression"),
    }
}

fn entry(node: Syn) -> (Option<Expr>, Expr) {
    match node.kind() {
        "pair" => (Some(field(node, "key")), field(node, "value")),
        _ => (None, *inner(node)),
    }
}

fn call(node: Syn) -> ExprKind {
    let arg = |node: Syn| match node.kind() {
        "keyword_argument" => Arg { name: Some(node.field_text("name").into()), value: field(node, "value") },
        "dictionary_splat" => Arg { name: Some("**".into()), value: *inner(node) },
        _ => Arg { name: None, value: expr(node) },
    };
    let args = match node.field("arguments") {
        Some(list) if list.kind() == "argument_list" => list.children().into_iter().map(arg).collect(),
        other => other.into_iter().map(arg).collect(),
    };
    let callee = field(node, "function");
    // The grammar reads `*f(x)` as a call of `*f`.
    let (callee, spread) = unspread(callee);
    let call = ExprKind::Call { callee: Box::new(callee), args, style: CallStyle::Plain };
    if spread { ExprKind::Spread(Box::new(node.expr(call))) } else { call }
}

/// Lifts a `*` off the head of a chain of members.
fn unspread(expr: Expr) -> (Expr, bool) {
    match expr.kind {
        ExprKind::Spread(inner) => (*inner, true),
        ExprKind::Member { object, name, optional } => {
            let (object, spread) = unspread(*object);
            (Expr::new(ExprKind::Member { object: Box::new(object), name, optional }, expr.span), spread)
        }
        _ => (expr, false),
    }
}

fn subscript(node: Syn) -> ExprKind {
    let object = boxed(node, "value");
    match node.fields("subscript").as_slice() {
        [slice] if slice.kind() == "slice" => {
            let mut bounds = [None, None, None];
            let mut at = 0;
            for token in slice.tokens() {
                match bounds.get_mut(at) {
                    Some(bound) if token.kind() != ":" => *bound = Some(Box::new(expr(token))),
                    _ => at += 1,
                }
            }
            let [from, to, step] = bounds;
            ExprKind::Slice { object, from, to, step }
        }
        parts => ExprKind::Index { object, index: Box::new(tuple(node, parts)), optional: false },
    }
}

fn comparison(node: Syn) -> Expr {
    let operands = node.children();
    let operators = node.fields("operators");
    let mut whole = None;
    for (index, (operator, pair)) in operators.iter().zip(operands.windows(2)).enumerate() {
        let (Some(op), [left, right]) = (BinaryOp::of_token(operator.deeper(index).kind()), pair) else {
            return node.expr(ExprKind::Unsupported("this comparison"));
        };
        let left = if index == 0 { expr(*left) } else { left.expr(ExprKind::Name(MIDDLE.into())) };
        let right = if index + 1 == operators.len() {
            expr(*right)
        } else {
            right.expr(ExprKind::assign(Target::Name(MIDDLE.into()), expr(*right)))
        };
        let test = node.expr(ExprKind::Binary(op, Box::new(left), Box::new(right)));
        whole = Some(match whole {
            Some(before) => node.expr(ExprKind::Logical(LogicalOp::And, Box::new(before), Box::new(test))),
            None => test,
        });
    }
    whole.unwrap_or_else(|| node.expr(ExprKind::Unsupported("this comparison")))
}

fn comprehension(node: Syn, kind: Collection) -> ExprKind {
    let (key, item) = match node.field("body") {
        Some(pair) if kind == Collection::Dict => entry(pair),
        body => (None, node.need(body, expr)),
    };
    let clause = |(index, node): (usize, Syn)| match node.deeper(index).kind() {
        "for_in_clause" => Clause::For(field_target(node, "left"), field(node, "right")),
        "if_clause" => Clause::If(*inner(node)),
        _ => Clause::If(node.expr(ExprKind::Unsupported("this clause"))),
    };
    let clauses = node.children().into_iter().skip(1).enumerate().map(clause).collect();
    ExprKind::Comprehension { kind, key: key.map(Box::new), item: Box::new(item), clauses }
}

fn field_target(node: Syn, name: &str) -> Target {
    node.field(name).map_or(Target::Ignore, target)
}

pub fn target(node: Syn) -> Target {
    match node.kind() {
        "identifier" | "as_pattern_target" => Target::Name(node.name()),
        "tuple_pattern" if !node.has(",") => node.first().map_or(Target::Ignore, target),
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            Target::List(node.children().into_iter().map(target).collect())
        }
        "list_splat_pattern" | "list_splat" => {
            Target::Rest(Box::new(node.first().map_or(Target::Ignore, target)))
        }
        _ => Target::Place(Box::new(expr(node))),
    }
}

fn string(node: Syn) -> ExprKind {
    let mut parts = Vec::new();
    let mut text = String::new();
    for piece in if node.kind() == "string" { vec![node] } else { node.children() } {
        let children = piece.children();
        let (Some(open), Some(close)) = (children.first(), children.last()) else {
            return ExprKind::Unsupported("this string");
        };
        let prefix = open.text().trim_end_matches(['"', '\'']);
        let quotes = open.text().len() - prefix.len();
        let (raw, format) = (prefix.contains(['r', 'R']), prefix.contains(['f', 'F']));
        let mut at = open.span().end as usize;
        for hole in children.iter().filter(|child| child.kind() == "interpolation") {
            text.push_str(&literal(piece.source(at, hole.span().start as usize), raw, format));
            at = hole.span().end as usize;
            if hole.has("=") {
                text.extend([hole.field_text("expression"), "="]);
            }
            parts.extend([piece.expr(ExprKind::Str(std::mem::take(&mut text).into())), interpolation(*hole)]);
        }
        let end = (close.span().end as usize).saturating_sub(quotes);
        text.push_str(&literal(piece.source(at, end), raw, format));
    }
    if parts.is_empty() {
        return ExprKind::Str(text.into());
    }
    parts.push(node.expr(ExprKind::Str(text.into())));
    parts.shrink_to_fit();
    ExprKind::Template(parts)
}

fn literal(text: &str, raw: bool, format: bool) -> String {
    let mut text = text.replace("\r\n", "\n");
    if format {
        text = text.replace("{{", "{").replace("}}", "}");
    }
    if raw { text } else { unescape(&text, true) }
}

fn interpolation(node: Syn) -> Expr {
    let value = field(node, "expression");
    let format = node.field("format_specifier").map(|spec| {
        let mut parts = Vec::new();
        let mut at = spec.span().start as usize + 1;
        let literal =
            |start: usize, end: u32| spec.expr(ExprKind::Str(spec.source(start, end as usize).into()));
        for nested in spec.children() {
            parts.extend([literal(at, nested.span().start), field(nested, "expression")]);
            at = nested.span().end as usize;
        }
        parts.push(literal(at, spec.span().end));
        Box::new(spec.expr(ExprKind::Template(parts)))
    });
    let debug = (format.is_none() && node.has("=")).then_some('r');
    match (node.field_text("type_conversion").chars().nth(1).or(debug), format) {
        (None, None) => value,
        (conversion, format) => node.expr(ExprKind::Formatted { value: Box::new(value), conversion, format }),
    }
}

//! Functions, classes and enums.

use std::sync::Arc;

use super::expr::{expr, key, target};
use super::{annotation, block};
use crate::syntax::ir::*;
use crate::syntax::sitter::Syn;

pub fn decorators(node: Syn) -> Vec<Expr> {
    node.fields("decorator").into_iter().filter_map(Syn::first).map(expr).collect()
}

/// Any function or method. A setter is named `set NAME`.
pub fn function(node: Syn) -> Function {
    let params = match node.field("parameters") {
        Some(list) => list.children(),
        None => node.field("parameter").into_iter().collect(),
    };
    let mut body = match node.field("body") {
        Some(body) if body.kind() == "statement_block" => block(body),
        body => body.map(|value| value.stmt(StmtKind::Return(Some(expr(value))))).into_iter().collect(),
    };
    let name = node.field("name").map(key).unwrap_or_default();
    if &*name == "constructor" {
        body.splice(0..0, params.iter().copied().filter_map(parameter_property));
    }
    let tokens = node.tokens();
    let has = |word: &str| tokens.iter().any(|token| token.kind() == word);
    Function {
        name: if has("set") { format!("set {name}").into() } else { name },
        params: params.into_iter().filter(|one| one.field_text("pattern") != "this").map(param).collect(),
        body,
        decorators: if has("decorator") { decorators(node) } else { Vec::new() },
        returns: annotation(node, "return_type"),
        is_async: has("async"),
        is_generator: has("*"),
        is_arrow: node.kind() == "arrow_function",
        is_static: has("static") || has("static get"),
        is_getter: has("get") || has("static get"),
        locals: Default::default(),
        span: node.span(),
    }
}

fn param(node: Syn) -> Param {
    let (pattern, default) = match node.kind() {
        "assignment_pattern" => (node.field("left"), node.field("right")),
        "required_parameter" | "optional_parameter" => (node.field("pattern"), node.field("value")),
        _ => (Some(node), None),
    };
    let (target, kind) = match pattern.map_or(Target::Ignore, target) {
        Target::Rest(inner) => (*inner, ParamKind::Rest),
        plain => (plain, ParamKind::Plain),
    };
    Param { target, ty: annotation(node, "type"), default: default.map(expr), kind }
}

/// The assignment that `constructor(private name)` stands for.
fn parameter_property(node: Syn) -> Option<Stmt> {
    let name =
        node.field("pattern").filter(|_| node.has("accessibility_modifier") || node.has("readonly"))?;
    let place = node.expr(ExprKind::member(node.expr(ExprKind::Name("this".into())), name.text()));
    Some(node.stmt(StmtKind::Expr(node.expr(ExprKind::assign(Target::Place(Box::new(place)), expr(name))))))
}

/// A `static { }` block is a field with no name.
pub fn class(node: Syn) -> Class {
    let heritage = node.children().into_iter().find(|child| child.kind() == "class_heritage");
    let base = heritage.and_then(Syn::first).and_then(|clause| match clause.kind() {
        "extends_clause" => clause.field("value"),
        "implements_clause" => None,
        _ => Some(clause),
    });
    let mut class = Class {
        name: node.field_text("name").into(),
        bases: base.map(expr).into_iter().collect(),
        decorators: decorators(node),
        span: node.span(),
        ..Class::default()
    };
    let mut pending = Vec::new();
    for member in node.field("body").map(Syn::children).unwrap_or_default() {
        let field = |name, value| {
            let (ty, is_static) = (annotation(member, "type"), member.has("static"));
            Field { name, ty, value, is_static, span: member.span() }
        };
        match member.kind() {
            "decorator" => pending.extend(member.first().map(expr)),
            "method_definition" => {
                let mut method = function(member);
                method.decorators.append(&mut pending);
                class.methods.push(Arc::new(method));
            }
            "field_definition" | "public_field_definition" if !member.has("declare") => {
                let name = member.field("name").or(member.field("property")).map(key).unwrap_or_default();
                class.fields.push(field(name, member.field("value").map(expr)));
            }
            "class_static_block" => {
                let body = ExprKind::Block(super::body(member.field("body")));
                class.fields.push(field(Name::default(), Some(member.expr(body))));
            }
            _ => {}
        }
    }
    class
}

pub fn enumeration(node: Syn) -> Class {
    let variant = |one: Syn| Field {
        name: key(one.field("name").unwrap_or(one)),
        ty: None,
        value: one.field("value").map(expr),
        is_static: true,
        span: one.span(),
    };
    let fields = node.field("body").map(Syn::children).unwrap_or_default().into_iter().map(variant).collect();
    Class {
        name: node.field_text("name").into(),
        fields,
        is_enum: true,
        span: node.span(),
        ..Class::default()
    }
}

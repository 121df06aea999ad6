//! Go, lowered from tree-sitter. A function's last result is dropped when it is an `error`.

mod expr;

use std::sync::Arc;

use super::ir::*;
use super::sitter::{self, Syn};
use expr::{expr, field, list};

pub fn parse(text: &str) -> Module {
    sitter::parse(text, &tree_sitter_go::LANGUAGE.into(), |root| block(root, false))
}

/// `fails`: the enclosing function returns an error last.
fn block(node: Syn, fails: bool) -> Block {
    let mut out = Block::new();
    node.children().into_iter().for_each(|child| push(child, fails, &mut out));
    out
}

fn push(node: Syn, fails: bool, out: &mut Block) {
    let inner = |name| {
        let mut inner = Block::new();
        node.field(name).into_iter().for_each(|child| push(child, fails, &mut inner));
        inner
    };
    out.extend(inner("initializer"));
    let kind = match node.kind() {
        "block" | "statement_list" | "import_declaration" | "import_spec_list" | "const_declaration"
        | "var_declaration" | "var_spec_list" | "type_declaration" | "labeled_statement" => {
            return out.extend(block(node, fails));
        }
        "import_spec" => import(node),
        "const_spec" | "var_spec" => {
            let mut values = node.field("value").map(Syn::children).unwrap_or_default().into_iter();
            let names = node.fields("name").into_iter().filter(|name| name.kind() == "identifier");
            return out.extend(names.map(|name| {
                let (target, ty) = (Target::Name(name.name()), node.field("type").map(Syn::name));
                node.stmt(StmtKind::Let { target, ty, value: values.next().map(expr), scoped: true })
            }));
        }
        "type_spec" | "type_alias" => StmtKind::Class(Arc::new(structure(node))),
        "function_declaration" => StmtKind::Function(function(node)),
        "method_declaration" => {
            let receiver =
                node.field("receiver").and_then(Syn::first).map_or("", |first| first.field_text("type"));
            let name = receiver.trim_start_matches('*').split('[').next().unwrap_or("").into();
            StmtKind::Class(Arc::new(Class {
                name,
                methods: vec![function(node)],
                span: node.span(),
                ..Class::default()
            }))
        }
        "short_var_declaration" => StmtKind::Let {
            target: targets(node),
            ty: None,
            value: node.field("right").map(list),
            scoped: true,
        },
        "assignment_statement" => StmtKind::Expr(assignment(node)),
        "expression_statement" | "go_statement" | "defer_statement" => {
            StmtKind::Expr(node.need(node.first(), expr))
        }
        "return_statement" => {
            let mut values = node.first().map(Syn::children).unwrap_or_default();
            if fails && values.len() == 2 {
                values.pop();
            }
            StmtKind::Return(Some(expr::values(node, &values)))
        }
        "if_statement" => StmtKind::If {
            test: field(node, "condition"),
            then: inner("consequence"),
            otherwise: inner("alternative"),
        },
        "for_statement" => repetition(node, inner("body")),
        "expression_switch_statement" | "type_switch_statement" | "select_statement" => switch(node, fails),
        "break_statement" => StmtKind::Break(None),
        "continue_statement" => StmtKind::Continue(None),
        _ => return,
    };
    out.push(node.stmt(kind));
}

fn import(node: Syn) -> StmtKind {
    let module = node.field_text("path").trim_matches(['"', '`']);
    let alias = node.field("name").map_or_else(|| package_name(module), Syn::text);
    let (all, alias) = (alias == ".", Some(alias.into()));
    StmtKind::Import(Import { module: module.into(), alias, names: Vec::new(), all, reexport: false })
}

/// The name that a package has by convention: `github.com/hashicorp/go-tfe/v2` is `tfe`.
pub fn package_name(path: &str) -> &str {
    let is_version = |part: &str| {
        let number = part.strip_prefix("apiv").or(part.strip_prefix('v'));
        number.is_some_and(|number| number.starts_with(|digit: char| digit.is_ascii_digit()))
    };
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    last.strip_prefix("go-").unwrap_or(last).split(['.', '-']).next().unwrap_or(last)
}

fn structure(node: Syn) -> Class {
    let mut class = Class { name: node.field_text("name").into(), span: node.span(), ..Class::default() };
    let Some(ty) = node.field("type") else { return class };
    if node.kind() == "type_alias" {
        class.bases.push(expr(ty));
    }
    for member in ty.first().filter(|_| ty.kind() == "struct_type").map(Syn::children).unwrap_or_default() {
        let (ty, mut names) = (member.field("type"), member.fields("name"));
        if names.is_empty() {
            class.bases.extend(ty.map(expr));
            names.extend(ty.map(|ty| ty.field("name").unwrap_or(ty)));
        }
        class.fields.extend(names.into_iter().map(|name| Field {
            name: name.name(),
            ty: ty.map(Syn::name),
            value: None,
            is_static: false,
            span: name.span(),
        }));
    }
    class
}

fn function(node: Syn) -> Arc<Function> {
    let results: Vec<&str> = match node.field("result") {
        Some(list) if list.kind() == "parameter_list" => {
            list.children().into_iter().map(|result| result.field_text("type")).collect()
        }
        other => other.map(Syn::text).into_iter().collect(),
    };
    let fails = results.last() == Some(&"error");
    let declared =
        ["receiver", "parameters"].into_iter().filter_map(|name| node.field(name)).flat_map(Syn::children);
    Arc::new(Function {
        name: node.field_text("name").into(),
        params: declared.flat_map(params).collect(),
        body: node.field("body").map(|body| block(body, fails)).unwrap_or_default(),
        returns: results.first().filter(|_| results.len() == 1 + usize::from(fails)).map(|ty| (*ty).into()),
        span: node.span(),
        ..Function::default()
    })
}

fn params(node: Syn) -> Vec<Param> {
    let kind =
        if node.kind() == "variadic_parameter_declaration" { ParamKind::Rest } else { ParamKind::Plain };
    let names = node.fields("name").into_iter().filter(|name| name.kind() == "identifier");
    let mut targets: Vec<_> = names.map(|name| Target::Name(name.name())).collect();
    if targets.is_empty() {
        targets.push(Target::Ignore);
    }
    let ty = node.field("type").map(Syn::name);
    targets.into_iter().map(|target| Param { target, ty: ty.clone(), default: None, kind }).collect()
}

fn target(node: Syn) -> Target {
    match node.kind() {
        "identifier" => Target::Name(node.name()),
        _ => Target::Place(Box::new(expr(node))),
    }
}

fn targets(node: Syn) -> Target {
    match node.field("left").map(Syn::children).unwrap_or_default().as_slice() {
        [only] => target(*only),
        several => Target::List(several.iter().copied().map(target).collect()),
    }
}

fn assignment(node: Syn) -> Expr {
    let value = node.need(node.field("right"), list);
    node.expr(match BinaryOp::of_token(node.field_text("operator").trim_end_matches('=')) {
        Some(op) => {
            let place = Box::new(node.need(node.field("left"), list));
            ExprKind::Update { op, place, value: Box::new(value), postfix: false }
        }
        None => ExprKind::assign(targets(node), value),
    })
}

fn repetition(node: Syn, body: Block) -> StmtKind {
    match node.first().filter(|header| header.kind() == "range_clause") {
        Some(range) => {
            let names = range.field("left").map(Syn::children).unwrap_or_default();
            let target = Target::List(names.into_iter().map(target).collect());
            StmtKind::For { target, items: field(range, "right"), body, otherwise: Vec::new(), keys: false }
        }
        None => StmtKind::While { test: None, body, step: None, otherwise: Vec::new(), body_first: false },
    }
}

fn switch(node: Syn, fails: bool) -> StmtKind {
    let arm = |case: Syn| Arm {
        patterns: match case.kind() {
            "default_case" => Vec::new(),
            "expression_case" => {
                case.field("value").map(Syn::children).unwrap_or_default().into_iter().map(expr).collect()
            }
            _ => vec![case.expr(ExprKind::Unsupported("this case"))],
        },
        guard: None,
        body: block(case, fails),
    };
    let arms = node.children().into_iter().filter(|child| child.kind().ends_with("_case")).map(arm).collect();
    let subject = node.field("value").map_or_else(|| node.expr(ExprKind::Bool(true)), expr);
    StmtKind::Match { subject, arms, falls_through: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_named_by_convention() {
        assert_eq!(package_name("github.com/hashicorp/go-tfe"), "tfe");
        assert_eq!(package_name("github.com/google/go-github/v66/github"), "github");
        assert_eq!(package_name("cloud.google.com/go/container/apiv1"), "container");
        assert_eq!(package_name("github.com/anthropics/anthropic-sdk-go"), "anthropic");
    }

    #[test]
    fn a_method_is_a_part_of_its_receiver_and_drops_its_error() {
        let module = parse("package a\nfunc (s *Store[T]) Get() (*Item, error) { return s.item, nil }");
        let StmtKind::Class(class) = &module.body[0].kind else { panic!() };
        assert_eq!((&*class.name, class.methods[0].returns.as_deref()), ("Store", Some("*Item")));
        let StmtKind::Return(Some(value)) = &class.methods[0].body[0].kind else { panic!() };
        assert!(matches!(value.kind, ExprKind::Member { .. }));
    }
}

//! Python statements, lowered to the common tree.

mod expr;
mod pattern;

use std::sync::Arc;

use self::expr::{expr, field, target, tuple};
use super::ir::*;
use super::sitter::{self, Syn};

pub fn parse(text: &str) -> Module {
    let mut module = sitter::parse(text, &tree_sitter_python::LANGUAGE.into(), block);
    if let Some(error) = module.error.as_mut().filter(|_| !is_balanced(text)) {
        error.certain = true;
        error.message = "a bracket or quote is never closed".into();
    }
    module
}

/// The grammar's errors alone prove nothing; together with an open bracket or quote they do.
fn is_balanced(text: &str) -> bool {
    let mut depth = 0i64;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        let Some(quote) =
            [&b"\"\"\""[..], b"'''", b"\"", b"'"].into_iter().find(|quote| rest.starts_with(quote))
        else {
            depth += i64::from(b"([{".contains(byte)) - i64::from(b")]}".contains(byte));
            let comment =
                if *byte == b'#' { after.iter().take_while(|byte| **byte != b'\n').count() } else { 0 };
            rest = &after[comment..];
            continue;
        };
        rest = &rest[quote.len()..];
        while !rest.starts_with(quote) {
            rest = match rest {
                [b'\\', _, after @ ..] | [_, after @ ..] => after,
                [] => return false,
            };
        }
        rest = &rest[quote.len()..];
    }
    depth == 0
}

fn block(node: Syn) -> Block {
    let mut body = Vec::new();
    for child in node.children() {
        match child.kind() {
            "pass_statement" | "future_import_statement" | "type_alias_statement" => {}
            "import_statement" => body.extend(child.children().into_iter().map(|name| import(child, name))),
            _ => body.push(child.stmt(statement(child))),
        }
    }
    body.shrink_to_fit();
    body
}

fn field_block(node: Syn, name: &str) -> Block {
    node.field(name).map(block).unwrap_or_default()
}

/// The block that ends a clause.
fn suite(clause: Syn) -> Block {
    clause.children().pop().map(block).unwrap_or_default()
}

fn statement(node: Syn) -> StmtKind {
    let otherwise = || node.field("alternative").map(suite).unwrap_or_default();
    match node.kind() {
        "expression_statement" => expression_statement(node),
        "import_from_statement" => import_from(node),
        "return_statement" => StmtKind::Return(node.first().map(expr)),
        "raise_statement" => StmtKind::Throw(node.first().map(expr)),
        "break_statement" => StmtKind::Break(None),
        "continue_statement" => StmtKind::Continue(None),
        "global_statement" | "nonlocal_statement" => StmtKind::Outer {
            names: node.children().into_iter().map(Syn::name).collect(),
            global: node.kind() == "global_statement",
        },
        "delete_statement" => StmtKind::Expr(
            node.expr(ExprKind::Unary(UnaryOp::Delete, Box::new(node.need(node.first(), expr)))),
        ),
        "assert_statement" => assertion(node),
        "if_statement" => conditional(node),
        "while_statement" => StmtKind::While {
            test: Some(field(node, "condition")),
            body: field_block(node, "body"),
            step: None,
            otherwise: otherwise(),
            body_first: false,
        },
        "for_statement" => StmtKind::For {
            target: node.field("left").map_or(Target::Ignore, target),
            items: field(node, "right"),
            body: field_block(node, "body"),
            otherwise: otherwise(),
            keys: false,
        },
        "try_statement" => attempt(node),
        "with_statement" => {
            let items = node.first().map(Syn::children).unwrap_or_default();
            let items = items.into_iter().filter_map(|item| item.field("value")).map(aliased).collect();
            StmtKind::With { items, body: field_block(node, "body") }
        }
        "match_statement" => {
            node.mark(Mark::NewerSyntax);
            pattern::statement(node)
        }
        "function_definition" | "class_definition" => definition(node, node, Vec::new()),
        "decorated_definition" => {
            let decorators = node.children().into_iter().filter(|child| child.kind() == "decorator");
            let decorators = decorators.filter_map(Syn::first).map(expr).collect();
            definition(node.field("definition").unwrap_or(node), node, decorators)
        }
        "print_statement"
            if !node.has("chevron") && !node.field_text("argument").starts_with(['(', '[', '-']) =>
        {
            node.reject("Missing parentheses in call to 'print'", true);
            StmtKind::Unsupported("a `print` statement")
        }
        _ => StmtKind::Unsupported("this statement"),
    }
}

fn expression_statement(node: Syn) -> StmtKind {
    match node.children().as_slice() {
        [only] if only.kind() == "assignment" && only.field("type").is_some() => StmtKind::Let {
            target: only.field("left").map_or(Target::Ignore, target),
            ty: only.field("type").map(Syn::name),
            value: only.field("right").map(expr),
            scoped: false,
        },
        several => StmtKind::Expr(tuple(node, several)),
    }
}

fn assertion(node: Syn) -> StmtKind {
    let mut parts = node.children().into_iter();
    let test = node.need(parts.next(), expr);
    let error = ExprKind::call(node.expr(ExprKind::Name("AssertionError".into())), parts.map(expr));
    StmtKind::If {
        test,
        then: Vec::new(),
        otherwise: vec![node.stmt(StmtKind::Throw(Some(node.expr(error))))],
    }
}

fn conditional(node: Syn) -> StmtKind {
    let branch = |clause: Syn, otherwise| StmtKind::If {
        test: field(clause, "condition"),
        then: field_block(clause, "consequence"),
        otherwise,
    };
    let mut otherwise = Vec::new();
    for (index, clause) in node.fields("alternative").into_iter().enumerate().rev() {
        let clause = clause.deeper(index);
        otherwise = match clause.kind() {
            "elif_clause" => vec![clause.stmt(branch(clause, otherwise))],
            "else_clause" => suite(clause),
            _ => vec![clause.stmt(StmtKind::Unsupported("this clause"))],
        };
    }
    branch(node, otherwise)
}

/// `value as name`, or a bare value.
fn aliased(node: Syn) -> (Expr, Option<Target>) {
    match (node.kind(), node.first()) {
        ("parenthesized_expression", Some(inner)) => aliased(inner),
        ("as_pattern", Some(value)) => {
            (expr(value), node.field("alias").map(|alias| target(alias.first().unwrap_or(alias))))
        }
        _ => (expr(node), None),
    }
}

fn attempt(node: Syn) -> StmtKind {
    let (mut handlers, mut otherwise, mut finally) = (Vec::new(), Vec::new(), Vec::new());
    for clause in node.children() {
        match clause.kind() {
            "except_clause" if clause.has("*") => {
                clause.mark(Mark::NewerSyntax);
                return StmtKind::Unsupported("`except*`");
            }
            "except_clause" => {
                let (catches, bound) = match clause.fields("value").as_slice() {
                    [] => (None, None),
                    [one] => Some(aliased(*one)).unzip(),
                    several => (Some(tuple(clause, several)), None),
                };
                let target = bound.flatten().or_else(|| clause.field("alias").map(target));
                handlers.push(Handler { catches, target, body: suite(clause), span: clause.span() });
            }
            "else_clause" => otherwise = suite(clause),
            "finally_clause" => finally = suite(clause),
            _ => {}
        }
    }
    StmtKind::Try { body: field_block(node, "body"), handlers, otherwise, finally }
}

/// The name in the module and the local name.
fn imported(name: Syn) -> (Name, Name) {
    (name.field("name").unwrap_or(name).name(), name.field("alias").unwrap_or(name).name())
}

fn import(statement: Syn, name: Syn) -> Stmt {
    let (module, alias) = imported(name);
    let import = Import { module, alias: Some(alias), names: Vec::new(), all: false, reexport: false };
    statement.stmt(StmtKind::Import(import))
}

fn import_from(node: Syn) -> StmtKind {
    StmtKind::Import(Import {
        module: node.field_text("module_name").into(),
        alias: None,
        names: node.fields("name").into_iter().map(imported).collect(),
        all: node.has("wildcard_import"),
        reexport: false,
    })
}

/// `whole` takes in the decorators.
fn definition(node: Syn, whole: Syn, decorators: Vec<Expr>) -> StmtKind {
    if node.kind() == "class_definition" {
        return StmtKind::Class(Arc::new(class(node, decorators)));
    }
    let marked = |word: &str| {
        decorators.iter().any(|decorator| matches!(&decorator.kind, ExprKind::Name(name) if **name == *word))
    };
    let body = node.field("body");
    StmtKind::Function(Arc::new(Function {
        name: node.field_text("name").into(),
        params: params(node),
        body: body.map(block).unwrap_or_default(),
        returns: node.field("return_type").map(Syn::name),
        is_async: node.text().starts_with("async"),
        is_generator: body.is_some_and(yields),
        is_arrow: false,
        is_static: marked("staticmethod"),
        is_getter: marked("property"),
        locals: Default::default(),
        decorators,
        span: if node.kind() == "function_definition" { node.span() } else { whole.span() },
    }))
}

fn yields(node: Syn) -> bool {
    match node.kind() {
        "yield" => true,
        "function_definition" | "lambda" => false,
        _ => node.text().contains("yield") && node.children().into_iter().any(yields),
    }
}

fn params(function: Syn) -> Vec<Param> {
    let all = function.field("parameters").map(Syn::children).unwrap_or_default();
    let param = |node: Syn| {
        let bare = if node.kind() == "typed_parameter" { node.first() } else { node.field("name") };
        let bare = bare.unwrap_or(node);
        let (kind, name) = match bare.kind() {
            "list_splat_pattern" | "keyword_separator" => (ParamKind::Rest, bare.first()),
            "dictionary_splat_pattern" => (ParamKind::Keywords, bare.first()),
            _ => (ParamKind::Plain, Some(bare)),
        };
        let (ty, default) = (node.field("type").map(Syn::name), node.field("value").map(expr));
        Param { target: name.map_or(Target::Ignore, target), ty, default, kind }
    };
    all.into_iter().filter(|node| node.kind() != "positional_separator").map(param).collect()
}

/// A statement of the body that is neither a method nor an attribute is a field with no name.
fn class(node: Syn, decorators: Vec<Expr>) -> Class {
    let bases = node.field("superclasses").map(Syn::children).unwrap_or_default();
    // `total=`, `frozen=` and `ABCMeta` change nothing that we model; another metaclass may change anything.
    let is_inert = |base: &Syn| {
        base.kind() == "keyword_argument"
            && (base.field_text("name") != "metaclass" || base.text().ends_with("ABCMeta"))
    };
    let bases = bases.into_iter().filter(|base| !is_inert(base)).map(expr).collect();
    let name = node.field_text("name").into();
    let mut class = Class { name, bases, decorators, span: node.span(), ..Class::default() };
    for Stmt { kind, span } in field_block(node, "body") {
        let (name, ty, value) = match kind {
            StmtKind::Function(method) => {
                class.methods.push(method);
                continue;
            }
            StmtKind::Expr(Expr { kind: ExprKind::Str(_) | ExprKind::Null, .. }) => continue,
            StmtKind::Let { target: Target::Name(name), ty, value, .. } => (name, ty, value),
            StmtKind::Expr(Expr { kind: ExprKind::Assign { ref target, value }, .. })
                if let Target::Name(name) = &**target =>
            {
                (name.clone(), None, Some(*value))
            }
            StmtKind::Class(inner) => {
                (inner.name.clone(), None, Some(Expr::new(ExprKind::Class(inner), span)))
            }
            kind => {
                (Name::default(), None, Some(Expr::new(ExprKind::Block(vec![Stmt { kind, span }]), span)))
            }
        };
        class.fields.push(Field { name, ty, value, is_static: true, span });
    }
    class
}

//! JavaScript and TypeScript statements, lowered to the common tree. Types leave no trace but annotations.

mod define;
mod expr;

use std::sync::Arc;

use self::expr::{expr, field, key, target};
use super::Language;
use super::ir::*;
use super::sitter::{self, Syn};

pub fn parse(text: &str, language: Language) -> Module {
    let grammar = match language {
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        _ => tree_sitter_javascript::LANGUAGE,
    };
    let mut es_module = false;
    let module = sitter::parse(text, &grammar.into(), |root| {
        es_module = root.has("import_statement") || root.has("export_statement");
        block(root)
    });
    Module { es_module, ..module }
}

fn block(node: Syn) -> Block {
    statements(node.children())
}

fn statements<'t>(nodes: impl IntoIterator<Item = Syn<'t>>) -> Block {
    let mut body = Vec::new();
    nodes.into_iter().for_each(|node| push(node, &mut body));
    body.shrink_to_fit();
    body
}

/// The body of a branch or loop, with or without braces.
fn body(node: Option<Syn>) -> Block {
    match node {
        Some(node) if node.kind() == "statement_block" => block(node),
        single => statements(single),
    }
}

fn push(node: Syn, out: &mut Block) {
    match node.kind() {
        "empty_statement"
        | "hash_bang_line"
        | "debugger_statement"
        | "interface_declaration"
        | "type_alias_declaration"
        | "ambient_declaration"
        | "function_signature"
        | ";" => {}
        "lexical_declaration" | "variable_declaration" => {
            out.extend(node.children().into_iter().map(|one| {
                if node.text().starts_with("const") {
                    one.mark(Mark::Constant);
                }
                one.stmt(StmtKind::Let {
                    target: one.field("name").map_or(Target::Ignore, target),
                    ty: annotation(one, "type"),
                    value: one.field("value").map(expr),
                    scoped: node.kind() == "lexical_declaration",
                })
            }));
        }
        "import_statement" | "export_statement" if node.has("type") => {}
        "import_statement" => out.push(node.stmt(import(node))),
        "export_statement" => export(node, out),
        "expression_statement"
            if let Some(inner) = node.first().filter(|inner| inner.kind() == "internal_module") =>
        {
            push(inner, out)
        }
        "internal_module" => out.push(node.stmt(namespace(node))),
        _ => out.push(node.stmt(statement(node))),
    }
}

fn annotation(node: Syn, name: &str) -> Option<Name> {
    node.field(name).map(|ty| ty.text().trim_start_matches(':').trim().into())
}

fn statement(node: Syn) -> StmtKind {
    let label = || node.field("label").map(Syn::name);
    match node.kind() {
        "expression_statement" => StmtKind::Expr(node.need(node.first(), expr)),
        "return_statement" => StmtKind::Return(node.first().map(expr)),
        "throw_statement" => StmtKind::Throw(node.first().map(expr)),
        "break_statement" => StmtKind::Break(label()),
        "continue_statement" => StmtKind::Continue(label()),
        "statement_block" => StmtKind::Block(block(node)),
        "if_statement" => StmtKind::If {
            test: field(node, "condition"),
            then: body(node.field("consequence")),
            otherwise: body(node.field("alternative").and_then(Syn::first)),
        },
        "while_statement" | "do_statement" => repeat(node),
        "for_statement" => counted(node, None),
        "for_in_statement" => each(node),
        "labeled_statement" => match (label(), node.field("body")) {
            (name, Some(inner)) if inner.kind() == "for_statement" => counted(inner, name),
            (Some(name), Some(inner)) => StmtKind::Labelled(name, Box::new(inner.stmt(statement(inner)))),
            _ => StmtKind::Unsupported("this label"),
        },
        "switch_statement" => switch(node),
        "try_statement" => attempt(node),
        "function_declaration" | "generator_function_declaration" => {
            StmtKind::Function(Arc::new(define::function(node)))
        }
        "class_declaration" | "abstract_class_declaration" => StmtKind::Class(Arc::new(define::class(node))),
        "enum_declaration" => StmtKind::Class(Arc::new(define::enumeration(node))),
        _ => StmtKind::Unsupported("this statement"),
    }
}

/// A TypeScript namespace: a block, and an object of what it exports.
fn namespace(node: Syn) -> StmtKind {
    let mut inner = body(node.field("body"));
    let name = |name: &Name| node.expr(ExprKind::Name(name.clone()));
    let mut entries = Vec::new();
    inner.retain(|stmt| {
        let StmtKind::Export(pairs) = &stmt.kind else { return true };
        entries.extend(
            pairs.iter().map(|(local, key)| (Some(node.expr(ExprKind::Str(key.clone()))), name(local))),
        );
        false
    });
    inner.push(node.stmt(StmtKind::Return(Some(node.expr(ExprKind::Object(entries))))));
    let function = Function { body: inner, is_arrow: true, span: node.span(), ..Function::default() };
    let value = node.expr(ExprKind::call(node.expr(ExprKind::Function(Arc::new(function))), []));
    StmtKind::Let {
        target: Target::Name(node.field_text("name").into()),
        ty: None,
        value: Some(value),
        scoped: true,
    }
}

fn each(node: Syn) -> StmtKind {
    match node.field_text("kind") {
        "const" => node.mark(Mark::Constant),
        "let" => {}
        _ => node.mark(Mark::OuterVariable),
    }
    if node.has("await") {
        node.mark(Mark::Awaits);
    }
    StmtKind::For {
        target: node.field("left").map_or(Target::Ignore, target),
        items: field(node, "right"),
        body: body(node.field("body")),
        otherwise: Vec::new(),
        keys: node.field_text("operator") == "in",
    }
}

fn repeat(node: Syn) -> StmtKind {
    let test = node.field("condition").filter(|test| !matches!(test.kind(), "empty_statement" | ";"));
    StmtKind::While {
        test: test.map(expr),
        body: body(node.field("body")),
        step: node.field("increment").map(expr),
        otherwise: Vec::new(),
        body_first: node.kind() == "do_statement",
    }
}

/// `for (;;)`: a block of the initialiser and a loop, which takes the label.
fn counted(node: Syn, label: Option<Name>) -> StmtKind {
    let mut parts = match node.field("initializer") {
        Some(start) if !start.kind().ends_with("declaration") && start.kind() != "empty_statement" => {
            vec![start.stmt(StmtKind::Expr(expr(start)))]
        }
        start => statements(start),
    };
    let turns = node.stmt(repeat(node));
    parts.push(match label {
        Some(label) => node.stmt(StmtKind::Labelled(label, Box::new(turns))),
        None => turns,
    });
    StmtKind::Block(parts)
}

fn switch(node: Syn) -> StmtKind {
    let arm = |case: Syn| Arm {
        patterns: case.field("value").map(expr).into_iter().collect(),
        guard: None,
        body: statements(case.fields("body")),
    };
    let arms = node.field("body").map(Syn::children).unwrap_or_default().into_iter().map(arm).collect();
    StmtKind::Match { subject: field(node, "value"), arms, falls_through: true }
}

fn attempt(node: Syn) -> StmtKind {
    let handler = |clause: Syn| Handler {
        catches: None,
        target: clause.field("parameter").map(target),
        body: body(clause.field("body")),
        span: clause.span(),
    };
    StmtKind::Try {
        body: body(node.field("body")),
        handlers: node.field("handler").map(handler).into_iter().collect(),
        otherwise: Vec::new(),
        finally: body(node.field("finalizer").and_then(|clause| clause.field("body"))),
    }
}

/// The pairs in `{ a, b as c }`, without types.
fn specifiers(list: Syn) -> Vec<(Name, Name)> {
    let pair = |one: Syn| Some((key(one.field("name")?), key(one.field("alias").or(one.field("name"))?)));
    list.children().into_iter().filter(|one| !one.has("type")).filter_map(pair).collect()
}

/// The module that a statement names, with what each clause takes from it.
fn taken(node: Syn, clauses: Vec<Syn>) -> Import {
    let module = node.field("source").map(key).unwrap_or_default();
    let mut import = Import { module, alias: None, names: Vec::new(), all: false, reexport: false };
    for clause in clauses {
        match clause.kind() {
            "identifier" => import.names.push(("default".into(), clause.name())),
            "namespace_import" | "namespace_export" => import.alias = clause.first().map(key),
            "named_imports" | "export_clause" => import.names.extend(specifiers(clause)),
            _ => {}
        }
    }
    import
}

fn import(node: Syn) -> StmtKind {
    StmtKind::Import(match node.first() {
        Some(clause) if clause.kind() == "import_clause" => taken(node, clause.children()),
        Some(clause) if clause.kind() == "import_require_clause" => taken(clause, clause.children()),
        _ => taken(node, Vec::new()),
    })
}

fn export(node: Syn, out: &mut Block) {
    if node.field("source").is_some() {
        let import = Import { all: node.has("*"), reexport: true, ..taken(node, node.children()) };
        return out.push(node.stmt(StmtKind::Import(import)));
    }
    let start = out.len();
    if let Some(declaration) = node.field("declaration") {
        push(declaration, out);
    } else if let Some(value) = node.field("value") {
        let (target, value) = (Target::Name("default".into()), Some(expr(value)));
        out.push(node.stmt(StmtKind::Let { target, ty: None, value, scoped: true }));
    }
    let mut declared = Vec::new();
    for stmt in out.iter_mut().skip(start) {
        match &mut stmt.kind {
            StmtKind::Let { target, .. } => target.names(&mut declared),
            StmtKind::Function(function) => declared.push(function.name.clone()),
            StmtKind::Class(class) => {
                declared.push(class.name.clone());
                if let Some(class) = Arc::get_mut(class) {
                    class.decorators.extend(define::decorators(node));
                }
            }
            _ => {}
        }
    }
    let default = node.has("default");
    let exported = |name: Name| (name.clone(), if default { "default".into() } else { name });
    let mut pairs: Vec<_> = declared.into_iter().map(exported).collect();
    pairs.extend(
        node.first().filter(|clause| clause.kind() == "export_clause").into_iter().flat_map(specifiers),
    );
    out.push(node.stmt(StmtKind::Export(pairs)));
}

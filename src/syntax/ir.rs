//! The one tree that Python, JavaScript, TypeScript, Go and Rust lower to.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::ParseError;
use crate::source::Span;

pub type Name = Arc<str>;
pub type Block = Vec<Stmt>;

#[derive(Debug, Default)]
pub struct Module {
    pub body: Block,
    /// The first part that could not be read.
    pub error: Option<ParseError>,
    /// Uses `import` or `export` statements, which makes a JavaScript file an ES module.
    pub es_module: bool,
    pub marks: Arc<Marks>,
}

/// Keywords that only the exact evaluator heeds, by the span of their statement.
pub type Marks = FxHashSet<(Span, Mark)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// A declaration or loop with `const`.
    Constant,
    /// A loop with `var`, or with no declaration.
    OuterVariable,
    /// `for await`.
    Awaits,
    /// Python's `match` or `except*`.
    NewerSyntax,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Expr(Expr),
    /// `let`, `const`, `var`, `:=`, and Python's annotated assignment. `scoped` ends with the block.
    Let {
        target: Target,
        ty: Option<Name>,
        value: Option<Expr>,
        scoped: bool,
    },
    Function(Arc<Function>),
    Class(Arc<Class>),
    Import(Import),
    /// Pairs of local and exported name. A default export is named `default`.
    Export(Vec<(Name, Name)>),
    If {
        test: Expr,
        then: Block,
        otherwise: Block,
    },
    /// Every conditional loop. No `test` is for ever; `body_first` is `do … while`.
    While {
        test: Option<Expr>,
        body: Block,
        step: Option<Expr>,
        otherwise: Block,
        body_first: bool,
    },
    /// `keys` is JavaScript's `for … in`.
    For {
        target: Target,
        items: Expr,
        body: Block,
        otherwise: Block,
        keys: bool,
    },
    /// A JavaScript `switch` falls through; the arms of every other language do not.
    Match {
        subject: Expr,
        arms: Vec<Arm>,
        falls_through: bool,
    },
    Try {
        body: Block,
        handlers: Vec<Handler>,
        otherwise: Block,
        finally: Block,
    },
    With {
        items: Vec<(Expr, Option<Target>)>,
        body: Block,
    },
    Block(Block),
    Labelled(Name, Box<Stmt>),
    Return(Option<Expr>),
    Throw(Option<Expr>),
    Break(Option<Name>),
    Continue(Option<Name>),
    /// Python's `global` and `nonlocal`.
    Outer {
        names: Vec<Name>,
        global: bool,
    },
    Unsupported(&'static str),
}

/// One module and the names taken from it.
#[derive(Debug)]
pub struct Import {
    /// As written: `os.path`, `..lib`, `./lib.js`, `os/exec`, `crate::gateway`.
    pub module: Name,
    /// The name bound to the module itself. Python's `import os.path` gives `os.path`, and binds `os`.
    pub alias: Option<Name>,
    /// Pairs of the name in the module and the local name. A default import is named `default`.
    pub names: Vec<(Name, Name)>,
    /// `*`: every name.
    pub all: bool,
    /// `export … from` and `pub use`.
    pub reexport: bool,
}

#[derive(Debug)]
pub struct Arm {
    /// Any one of these fits. None at all is the default arm.
    pub patterns: Vec<Expr>,
    pub guard: Option<Expr>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Handler {
    /// The class or tuple of classes caught. `None` catches everything.
    pub catches: Option<Expr>,
    pub target: Option<Target>,
    pub body: Block,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Function {
    /// Empty for a lambda or closure.
    pub name: Name,
    /// Python's and Rust's `self` and Go's receiver come first.
    pub params: Vec<Param>,
    pub body: Block,
    /// Decorators, and Rust attributes written as calls.
    pub decorators: Vec<Expr>,
    pub returns: Option<Name>,
    pub is_async: bool,
    pub is_generator: bool,
    /// An arrow function, which has no `this` of its own.
    pub is_arrow: bool,
    pub is_static: bool,
    pub is_getter: bool,
    /// The names that a Python function binds, once the evaluator has asked.
    pub locals: OnceLock<Vec<Name>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Param {
    pub target: Target,
    /// The annotation as written.
    pub ty: Option<Name>,
    pub default: Option<Expr>,
    pub kind: ParamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Plain,
    /// `*args`, `...rest`.
    Rest,
    /// `**kwargs`.
    Keywords,
}

/// A class, struct or enum. A Rust `impl` block or a Go method is a further part under the same name.
#[derive(Debug, Default)]
pub struct Class {
    pub name: Name,
    /// Base classes, or the trait that an `impl` block is for.
    pub bases: Vec<Expr>,
    pub fields: Vec<Field>,
    pub methods: Vec<Arc<Function>>,
    pub decorators: Vec<Expr>,
    /// Declared with `enum`: its fields are the variants.
    pub is_enum: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Option<Name>,
    pub value: Option<Expr>,
    /// Belongs to the class, as every Python class attribute does.
    pub is_static: bool,
    pub span: Span,
}

/// What an assignment, parameter or loop binds.
#[derive(Debug)]
pub enum Target {
    Name(Name),
    /// A member or index expression.
    Place(Box<Expr>),
    List(Vec<Target>),
    /// Keys and what each binds. A `Rest` has an empty key.
    Object(Vec<(Name, Target)>),
    Rest(Box<Target>),
    Default(Box<Target>, Box<Expr>),
    Ignore,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Null,
    Undefined,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Arc<str>),
    /// An f-string, template literal or `format!`: the parts as text, joined.
    Template(Vec<Expr>),
    /// A part of an f-string with a conversion (`!r`) or a format (`:>4`).
    Formatted {
        value: Box<Expr>,
        conversion: Option<char>,
        format: Option<Box<Expr>>,
    },
    Regex {
        source: Arc<str>,
        flags: Arc<str>,
    },
    /// Also `this`, `self` and `super`. `import.meta` is a member of `import`.
    Name(Name),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Set(Vec<Expr>),
    /// A dict or object. An entry with no key spreads its value.
    Object(Vec<(Option<Expr>, Expr)>),
    /// `*items`, `...items`, in a list or among arguments.
    Spread(Box<Expr>),
    /// `a.b`, `a?.b`, `a::b`.
    Member {
        object: Box<Expr>,
        name: Name,
        optional: bool,
    },
    Index {
        object: Box<Expr>,
        index: Box<Expr>,
        optional: bool,
    },
    Slice {
        object: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    /// Also a struct literal (`New`, with named arguments) and a tagged template (one `Template` argument).
    Call {
        callee: Box<Expr>,
        args: Vec<Arg>,
        style: CallStyle,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Assign {
        target: Box<Target>,
        value: Box<Expr>,
    },
    /// `a += b`. `postfix` (`a++`) yields the value from before.
    Update {
        op: BinaryOp,
        place: Box<Expr>,
        value: Box<Expr>,
        postfix: bool,
    },
    Function(Arc<Function>),
    Class(Arc<Class>),
    /// `key` makes it a dict comprehension.
    Comprehension {
        kind: Collection,
        key: Option<Box<Expr>>,
        item: Box<Expr>,
        clauses: Vec<Clause>,
    },
    Await(Box<Expr>),
    Yield {
        value: Option<Box<Expr>>,
        each: bool,
    },
    /// Each in turn; the last gives the value.
    Sequence(Vec<Expr>),
    /// Statements as an expression, as in Rust. The last one run gives the value.
    Block(Block),
    Unsupported(&'static str),
}

#[derive(Debug)]
pub struct Arg {
    /// A keyword or field name. `**` spreads a dict of keywords.
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStyle {
    Plain,
    /// `f?.()`
    Optional,
    New,
    Tagged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    List,
    Set,
    Dict,
    Generator,
}

#[derive(Debug)]
pub enum Clause {
    For(Target, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
    Plus,
    Invert,
    TypeOf,
    Void,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
    /// `??`
    Nullish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    /// `==`, and JavaScript's `===`.
    Equal,
    NotEqual,
    /// JavaScript's `==`.
    LooseEqual,
    LooseNotEqual,
    Is,
    IsNot,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    NotIn,
    InstanceOf,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }
}

impl ExprKind {
    pub fn member(object: Expr, name: &str) -> Self {
        Self::Member { object: Box::new(object), name: name.into(), optional: false }
    }

    pub fn call(callee: Expr, args: impl IntoIterator<Item = Expr>) -> Self {
        let args = args.into_iter().map(|value| Arg { name: None, value }).collect();
        Self::Call { callee: Box::new(callee), args, style: CallStyle::Plain }
    }

    pub fn assign(target: Target, value: Expr) -> Self {
        Self::Assign { target: Box::new(target), value: Box::new(value) }
    }
}

impl BinaryOp {
    /// The operators that every language spells alike.
    pub fn of_token(token: &str) -> Option<Self> {
        Some(match token {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "//" => Self::FloorDivide,
            "%" => Self::Remainder,
            "**" => Self::Power,
            "&" => Self::BitAnd,
            "|" => Self::BitOr,
            "^" => Self::BitXor,
            "<<" => Self::ShiftLeft,
            ">>" => Self::ShiftRight,
            ">>>" => Self::ShiftRightUnsigned,
            "==" | "===" => Self::Equal,
            "!=" | "!==" => Self::NotEqual,
            "<" => Self::Less,
            "<=" => Self::LessEqual,
            ">" => Self::Greater,
            ">=" => Self::GreaterEqual,
            "in" => Self::In,
            "not in" => Self::NotIn,
            "is" => Self::Is,
            "is not" => Self::IsNot,
            "instanceof" => Self::InstanceOf,
            _ => return None,
        })
    }
}

impl Target {
    /// Adds every name that this binds.
    pub fn names(&self, out: &mut Vec<Name>) {
        match self {
            Self::Name(name) => out.push(name.clone()),
            Self::List(parts) => parts.iter().for_each(|part| part.names(out)),
            Self::Object(parts) => parts.iter().for_each(|(_, part)| part.names(out)),
            Self::Rest(inner) | Self::Default(inner, _) => inner.names(out),
            Self::Place(_) | Self::Ignore => {}
        }
    }
}

impl Stmt {
    /// Visits each block that is directly part of this statement.
    pub fn blocks<'t>(&'t self, visit: &mut dyn FnMut(&'t [Stmt])) {
        match &self.kind {
            StmtKind::If { then: body, otherwise, .. }
            | StmtKind::While { body, otherwise, .. }
            | StmtKind::For { body, otherwise, .. } => {
                [body, otherwise].into_iter().for_each(|block| visit(block))
            }
            StmtKind::Match { arms, .. } => arms.iter().for_each(|arm| visit(&arm.body)),
            StmtKind::Try { body, handlers, otherwise, finally } => {
                let handlers = handlers.iter().map(|handler| &handler.body);
                [body].into_iter().chain(handlers).chain([otherwise, finally]).for_each(|block| visit(block));
            }
            StmtKind::With { body, .. } | StmtKind::Block(body) => visit(body),
            StmtKind::Labelled(_, inner) => visit(std::slice::from_ref(inner)),
            _ => {}
        }
    }
}

/// Any part of the tree that can hold a definition.
#[derive(Clone, Copy)]
pub enum Node<'t> {
    Stmt(&'t Stmt),
    Expr(&'t Expr),
    Function(&'t Arc<Function>),
    Class(&'t Arc<Class>),
}

impl<'t> Node<'t> {
    /// Visits this node, and then all below it where a program would define a function.
    pub fn walk(self, visit: &mut dyn FnMut(Node<'t>)) {
        visit(self);
        let mut inner = Vec::new();
        match self {
            Self::Stmt(stmt) => {
                match &stmt.kind {
                    StmtKind::Function(def) => inner.push(Self::Function(def)),
                    StmtKind::Class(def) => inner.push(Self::Class(def)),
                    StmtKind::Expr(expr)
                    | StmtKind::Let { value: Some(expr), .. }
                    | StmtKind::Return(Some(expr))
                    | StmtKind::If { test: expr, .. }
                    | StmtKind::For { items: expr, .. } => inner.push(Self::Expr(expr)),
                    StmtKind::With { items, .. } => {
                        inner.extend(items.iter().map(|(expr, _)| Self::Expr(expr)))
                    }
                    _ => {}
                }
                stmt.blocks(&mut |block| inner.extend(block.iter().map(Self::Stmt)));
            }
            Self::Function(def) => inner.extend(def.body.iter().map(Self::Stmt)),
            Self::Class(def) => {
                inner.extend(def.methods.iter().map(Self::Function));
                inner.extend(def.fields.iter().filter_map(|field| field.value.as_ref()).map(Self::Expr));
            }
            Self::Expr(expr) => Self::operands(expr, &mut inner),
        }
        inner.into_iter().for_each(|node| node.walk(visit));
    }

    fn operands(expr: &'t Expr, inner: &mut Vec<Self>) {
        match &expr.kind {
            ExprKind::Function(def) => inner.push(Self::Function(def)),
            ExprKind::Class(def) => inner.push(Self::Class(def)),
            ExprKind::List(items) | ExprKind::Tuple(items) | ExprKind::Sequence(items) => {
                inner.extend(items.iter().map(Self::Expr));
            }
            ExprKind::Object(entries) => inner.extend(entries.iter().map(|(_, value)| Self::Expr(value))),
            ExprKind::Call { callee, args, .. } => {
                inner
                    .extend([&**callee].into_iter().chain(args.iter().map(|arg| &arg.value)).map(Self::Expr));
            }
            ExprKind::Logical(_, left, right)
            | ExprKind::Conditional { then: left, otherwise: right, .. } => {
                inner.extend([Self::Expr(left), Self::Expr(right)]);
            }
            ExprKind::Spread(one)
            | ExprKind::Await(one)
            | ExprKind::Unary(_, one)
            | ExprKind::Yield { value: Some(one), .. }
            | ExprKind::Member { object: one, .. }
            | ExprKind::Assign { value: one, .. } => inner.push(Self::Expr(one)),
            _ => {}
        }
    }
}

//! Reads an awk program.

use crate::interpreter::programs::scan::Scanner;
use crate::interpreter::programs::text::unescape;
use crate::interpreter::programs::tool::{Done, unmodelled};

#[derive(Clone)]
pub enum Expr {
    Number(f64),
    Text(String),
    Regex(String),
    Variable(String),
    Field(Box<Expr>),
    Element(String, Vec<Expr>),
    In(Box<Expr>, String),
    /// The target and its new value. With `true`, the expression gives the old value, as `i++` does.
    Assign(Box<Expr>, Box<Expr>, bool),
    /// The operator of concatenation is "".
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Choose(Box<[Expr; 3]>),
    Call(String, Vec<Expr>),
}

pub enum Statement {
    Expr(Expr),
    Print {
        formatted: bool,
        values: Vec<Expr>,
        to_stderr: bool,
    },
    Block(Vec<Statement>),
    If(Expr, Box<[Statement; 2]>),
    /// The condition, then the body and the step.
    Loop(Expr, Box<[Statement; 2]>),
    ForIn(Expr, String, Box<Statement>),
    Delete(String, Vec<Expr>),
    Leave(Leave, Option<Expr>),
}

/// A jump out of the statements in progress.
#[derive(Clone, Copy, PartialEq)]
pub enum Leave {
    Break,
    Continue,
    Return,
    Next,
    Exit,
}

pub struct Rule {
    /// None, one, or the two ends of a range.
    pub patterns: Vec<Expr>,
    pub action: Statement,
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Statement,
}

#[derive(Default)]
pub struct Program {
    pub begin: Vec<Statement>,
    pub rules: Vec<Rule>,
    pub end: Vec<Statement>,
    pub functions: Vec<Function>,
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 8] = [
    &["||"],
    &["&&"],
    &["in"],
    &["~", "!~"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &[""],
    &["+", "-"],
    &["*", "/", "%"],
];
const LEAVES: [(&str, Leave); 5] = [
    ("break", Leave::Break),
    ("continue", Leave::Continue),
    ("return", Leave::Return),
    ("next", Leave::Next),
    ("exit", Leave::Exit),
];

struct Parser<'t> {
    text: Scanner<'t>,
    /// Among the values of `print`, where `>` redirects.
    printing: bool,
}

pub fn parse(text: &str) -> Done<Program> {
    let mut parser = Parser { text: Scanner::new(text)?, printing: false };
    let mut program = Program::default();
    loop {
        parser.text.skip(" \t\r\n;");
        if parser.text.rest.is_empty() {
            return Ok(program);
        } else if parser.eat("BEGIN") {
            program.begin.push(parser.statement()?);
        } else if parser.eat("END") {
            program.end.push(parser.statement()?);
        } else if parser.eat("function") {
            program.functions.push(parser.function()?);
        } else {
            let patterns = if parser.peek() == Some('{') { Vec::new() } else { parser.list()? };
            let print = Statement::Print { formatted: false, values: Vec::new(), to_stderr: false };
            let action = if parser.peek() == Some('{') { parser.statement()? } else { print };
            program.rules.push(Rule { patterns, action });
        }
    }
}

fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, left.into(), right.into())
}

fn nothing() -> Statement {
    Statement::Block(Vec::new())
}

impl Parser<'_> {
    fn peek(&mut self) -> Option<char> {
        self.text.skip(" \t\r");
        self.text.peek()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let found = self.text.token(token);
        if found && [",", "&&", "||", "else"].contains(&token) {
            self.text.skip(" \t\r\n");
        }
        found
    }

    fn expect(&mut self, token: &str) -> Done {
        if self.eat(token) { Ok(()) } else { self.text.stuck() }
    }

    fn name(&mut self) -> String {
        self.peek();
        self.text.word().to_owned()
    }

    fn at_end(&mut self) -> bool {
        matches!(self.peek(), None | Some(';' | '\n' | '}' | ')' | '>' | '|'))
    }

    fn function(&mut self) -> Done<Function> {
        let name = self.name();
        self.expect("(")?;
        let named = |expr| if let Expr::Variable(name) = expr { Some(name) } else { None };
        let parameters = self.enclosed(")")?.into_iter().filter_map(named).collect();
        Ok(Function { name, parameters, body: self.statement()? })
    }

    fn statement(&mut self) -> Done<Statement> {
        self.text.enter()?;
        self.text.skip(" \t\r\n");
        let statement = if self.eat("{") {
            let mut statements = Vec::new();
            self.text.skip(" \t\r\n;");
            while !self.eat("}") {
                statements.push(self.statement()?);
                self.text.skip(" \t\r\n;");
            }
            Statement::Block(statements)
        } else if self.eat("if") {
            let (condition, then) = (self.primary()?, self.statement()?);
            self.text.skip(" \t\r\n;");
            let otherwise = if self.eat("else") { self.statement()? } else { nothing() };
            Statement::If(condition, [then, otherwise].into())
        } else if self.eat("while") {
            Statement::Loop(self.primary()?, [self.statement()?, nothing()].into())
        } else if self.eat("for") {
            self.for_loop()?
        } else {
            self.simple()?
        };
        self.text.leave(Ok(statement))
    }

    fn for_loop(&mut self) -> Done<Statement> {
        self.expect("(")?;
        let start = self.simple()?;
        if let Statement::Expr(Expr::In(variable, array)) = start {
            self.expect(")")?;
            return Ok(Statement::ForIn(*variable, array, self.statement()?.into()));
        }
        self.expect(";")?;
        let condition = if self.at_end() { Expr::Number(1.0) } else { self.expr()? };
        self.expect(";")?;
        let step = if self.at_end() { nothing() } else { self.simple()? };
        self.expect(")")?;
        Ok(Statement::Block(vec![start, Statement::Loop(condition, [self.statement()?, step].into())]))
    }

    fn simple(&mut self) -> Done<Statement> {
        if self.peek() == Some(';') {
            return Ok(nothing());
        }
        if let Some((_, leave)) = LEAVES.into_iter().find(|(word, _)| self.eat(word)) {
            return Ok(Statement::Leave(leave, if self.at_end() { None } else { Some(self.expr()?) }));
        }
        if self.eat("delete") {
            let name = self.name();
            return Ok(Statement::Delete(name, if self.eat("[") { self.enclosed("]")? } else { Vec::new() }));
        }
        let formatted = self.eat("printf");
        if !formatted && !self.eat("print") {
            return Ok(Statement::Expr(self.expr()?));
        }
        let start = self.text.rest;
        let mut values = if self.eat("(") { self.enclosed(")")? } else { Vec::new() };
        if !self.at_end() {
            (self.text.rest, self.printing) = (start, true);
            values = self.list()?;
            self.printing = false;
        }
        let to_stderr = self.eat(">");
        if self.peek() == Some('|') || (to_stderr && !self.eat("\"/dev/stderr\"")) {
            return unmodelled("redirected output");
        }
        Ok(Statement::Print { formatted, values, to_stderr })
    }

    fn list(&mut self) -> Done<Vec<Expr>> {
        let mut list = vec![self.expr()?];
        while self.eat(",") {
            list.push(self.expr()?);
        }
        Ok(list)
    }

    fn enclosed(&mut self, close: &str) -> Done<Vec<Expr>> {
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let printing = std::mem::take(&mut self.printing);
        let list = self.list()?;
        self.printing = printing;
        self.expect(close).map(|()| list)
    }

    fn expr(&mut self) -> Done<Expr> {
        self.text.enter()?;
        let mut expr = self.level(0)?;
        if self.eat("?") {
            let then = self.expr()?;
            self.expect(":")?;
            expr = Expr::Choose([expr, then, self.expr()?].into());
        } else if self.eat("=") {
            expr = Expr::Assign(expr.into(), self.expr()?.into(), false);
        } else if let Some(operator) =
            ["+=", "-=", "*=", "/=", "%="].into_iter().find(|operator| self.eat(operator))
        {
            let value = self.expr()?;
            expr = update(expr, &operator[..1], value, false)?;
        }
        self.text.leave(Ok(expr))
    }

    fn eat_operator(&mut self, operator: &str) -> bool {
        match (operator, self.peek()) {
            ("", Some(c)) => {
                (c.is_ascii_alphanumeric() || "_\"$(".contains(c))
                    && !matches!(self.text.peek_word(), "in" | "else")
            }
            ("", None) => false,
            (">", _) if self.printing => false,
            _ => self.eat(operator),
        }
    }

    fn level(&mut self, level: usize) -> Done<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.level(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat_operator(operator)) {
            left = if operator == "in" {
                Expr::In(left.into(), self.name())
            } else {
                binary(operator, left, self.level(level + 1)?)
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Done<Expr> {
        self.text.enter()?;
        let expr = match ["++", "--", "+", "-", "!"].into_iter().find(|operator| self.eat(operator)) {
            Some("!") => Expr::Not(self.unary()?.into()),
            Some(sign @ ("+" | "-")) => binary(sign, Expr::Number(0.0), self.unary()?),
            Some(step) => update(self.primary()?, &step[..1], Expr::Number(1.0), false)?,
            None => {
                let operand = self.primary()?;
                match ["++", "--", "^"].into_iter().find(|operator| self.eat(operator)) {
                    Some("^") => binary("^", operand, self.unary()?),
                    Some(step) => update(operand, &step[..1], Expr::Number(1.0), true)?,
                    None => operand,
                }
            }
        };
        self.text.leave(Ok(expr))
    }

    fn primary(&mut self) -> Done<Expr> {
        self.text.enter()?;
        let expr = match self.peek() {
            Some('0'..='9' | '.') => Expr::Number(self.text.number()?),
            _ if !self.text.peek_word().is_empty() => self.named()?,
            _ if self.text.eat("$") => Expr::Field(self.primary()?.into()),
            _ if self.text.eat("/") => Expr::Regex(self.text.regex('/')?),
            _ if self.text.eat("\"") => self.string()?,
            _ if self.text.eat("(") => match <[Expr; 1]>::try_from(self.enclosed(")")?) {
                Ok([inner]) => inner,
                Err(_) => return self.text.stuck(),
            },
            _ => return self.text.stuck(),
        };
        self.text.leave(Ok(expr))
    }

    fn named(&mut self) -> Done<Expr> {
        let name = self.name();
        let built_in = ["length", "substr", "split", "sub", "gsub", "match", "index", "sprintf"]
            .contains(&name.as_str());
        Ok(match name.as_str() {
            "do" | "getline" | "nextfile" | "print" | "printf" | "else" | "ARGV" | "ARGC" | "FILENAME"
            | "IGNORECASE" | "OFMT" | "CONVFMT" | "RT" | "FPAT" => return unmodelled(format!("`{name}`")),
            _ if self.text.eat("(") || (built_in && self.eat("(")) => Expr::Call(name, self.enclosed(")")?),
            "length" => Expr::Call(name, Vec::new()),
            _ if self.text.eat("[") => Expr::Element(name, self.enclosed("]")?),
            _ => Expr::Variable(name),
        })
    }

    fn string(&mut self) -> Done<Expr> {
        let mut written = String::new();
        loop {
            match self.text.next() {
                Some('"') => return Ok(Expr::Text(unescape(&written))),
                Some('\\') if self.text.peek() == Some('x') => written.extend(self.text.character_code()),
                Some('\\') => written.extend(['\\'].into_iter().chain(self.text.next())),
                Some(c) => written.push(c),
                None => return self.text.stuck(),
            }
        }
    }
}

/// `target += value` and the like. The target is evaluated twice, so it must itself change nothing.
fn update(target: Expr, operator: &'static str, value: Expr, gives_old: bool) -> Done<Expr> {
    fn is_pure(expr: &Expr) -> bool {
        match expr {
            Expr::Field(inner) => is_pure(inner),
            Expr::Element(_, parts) | Expr::Call(_, parts) => parts.iter().all(is_pure),
            Expr::Binary(_, left, right) => is_pure(left) && is_pure(right),
            other => matches!(other, Expr::Number(_) | Expr::Text(_) | Expr::Variable(_)),
        }
    }
    if !is_pure(&target) {
        return unmodelled("an assignment within an assignment's target");
    }
    Ok(Expr::Assign(target.clone().into(), binary(operator, target, value).into(), gives_old))
}
